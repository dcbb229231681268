"""The two number systems that formulas are evaluated in: plain floats, and mpmath at any precision.

Each mpmath context is private to one thread, so the caller's precision is never touched.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count
from typing import Any

Number = Any
"""An `int`, a `float` or an `mpf`."""

_SHARED = (
    "sqrt",
    "erf",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
)
_LARGEST_ARGUMENT = 10**15  # beyond it mpmath would spend its time on argument reduction
_MOST_REMEMBERED = 5000
_contexts = threading.local()


class NoValue(ArithmeticError):
    """The formula has no real value at this point: a division by zero, a logarithm of zero, a complex root."""


class OutOfReach(NoValue):
    """The formula may have a value, but this arithmetic cannot get it: an overflow, an unsettled integral."""


class Arithmetic:
    """Real numbers with `digits` significant digits. Two that differ by less than `tie`, relatively, are equal."""

    digits: int
    integral_digits: int
    _known_nodes: dict[tuple[int, int], tuple[Number, Number]]
    tie: Number
    inf: Number
    pi: Number
    functions: dict[str, Callable[[Number], Number]]

    def number(self, value: int | float | Fraction | Number) -> Number:
        raise NotImplementedError

    def power(self, base: Number, exponent: Number) -> Number:
        raise NotImplementedError

    def integrate(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        """The integral, to `integral_digits`, of a function that is smooth strictly between the end points."""
        if low == high:
            return 0
        if low > high:
            return -self.integrate(integrand, high, low)
        if low == -self.inf:
            middle = min(high, 0)
            return self.integrate(lambda t: integrand(-t), -middle, self.inf) + self.integrate(integrand, middle, high)
        if high == self.inf:
            return self.integrate(lambda u: integrand(low + (1 - u) / u) / (u * u), 0, 1)
        return self._tanh_sinh(integrand, low, high)

    def _tanh_sinh(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        """Takahasi and Mori's rule. Unlike mpmath's, it goes as near a singular end as all our digits allow."""
        width, goal = high - low, self.number(10) ** -self.integral_digits
        total = size = previous = 0
        for level in range(9):
            for end, inward in ((low, width), (high, -width)):
                term = last = 0
                for offset, weight in self._nodes(level):
                    if abs(offset * inward) <= 4 * self.tie * abs(end):
                        break
                    try:
                        term = weight * integrand(end + offset * inward)
                    except (ArithmeticError, ValueError):
                        if offset > 1e-9:
                            raise
                        break
                    total, size, last = total + term, size + abs(term), offset
                    if offset < 1e-9 and abs(term) <= goal * size / 1000:
                        break
                if level > 2 and last < 1e-9 and abs(term) > 1000 * goal * size:
                    raise OutOfReach("an integral diverges, or converges too slowly")
            estimate = total / 2**level
            if level > 2 and abs(estimate - previous) <= goal**0.7 * size / 2**level:
                return estimate * width
            previous = estimate
        raise OutOfReach("an integral did not settle")

    def _nodes(self, level: int) -> Iterator[tuple[Number, Number]]:
        """The nodes new at this level, as distances from an end of [0, 1], and their weights."""
        exp = self.functions["exp"]
        for k in count(1, 2) if level else count():
            if (level, k) not in self._known_nodes:
                growth = exp(self.number(k) / 2**level)
                decay = exp(-self.pi * (growth - 1 / growth) / 2)
                weight = self.pi * (growth + 1 / growth) / 2 * decay / (1 + decay) ** 2
                self._known_nodes[level, k] = decay / (1 + decay), weight if k else weight / 2
            node = self._known_nodes[level, k]
            if node[0] < self.tie**2:
                return
            yield node


class Floats(Arithmetic):
    """Machine floats, for searches."""

    def __init__(self) -> None:
        self.digits, self.tie, self.inf, self.pi = 15, 2.0**-49, math.inf, math.pi
        self.integral_digits, self._known_nodes = 9, {}
        self.functions = {name: getattr(math, name) for name in (*_SHARED, "log", "exp")}
        self.functions["Gamma"] = math.gamma
        for name in ("erfinv", "lambertw"):
            self.functions[name] = self._borrowed(name)

    @staticmethod
    def _borrowed(name: str) -> Callable[[float], float]:
        return lambda x: float(precise(17).functions[name](x))

    def number(self, value: int | float | Fraction | Number) -> float:
        return float(value)

    def power(self, base: Number, exponent: Number) -> float:
        return math.pow(base, exponent)


class Precise(Arithmetic):
    """mpmath numbers. Get one from `precise`."""

    def __init__(self, digits: int, integral_digits: int) -> None:
        import mpmath  # most commands read their input with floats alone

        self.integral_digits, self._known_nodes = integral_digits, {}
        self.context = context = mpmath.MPContext()
        context.dps = self.digits = digits
        self.tie, self.inf, self.pi = context.ldexp(1, 10 - context.prec), context.inf, +context.pi
        self.functions = {name: self._real(name, getattr(context, name)) for name in (*_SHARED, "erfinv", "lambertw")}
        self.functions |= {"Gamma": self._real("Gamma", context.gamma), "log": self._log, "exp": self._exp}
        self.functions = {name: _remembered(function) for name, function in self.functions.items()}
        self._powers = _remembered(self._power)

    def _real(self, name: str, function: Callable[[Number], Number]) -> Callable[[Number], Number]:
        context, reduces = self.context, name in ("sin", "cos", "tan", "sinh", "cosh", "Gamma")

        def real(x: Number) -> Number:
            if reduces and abs(x) > _LARGEST_ARGUMENT:
                raise OutOfReach(f"{name} of a huge number")
            value = function(x)
            if not isinstance(value, context.mpf) or (context.isinf(value) and not context.isinf(x)):
                raise NoValue(f"{name} has no real value at {context.nstr(x)}")
            return value

        return real

    def _log(self, x: Number) -> Number:
        if x <= 0:
            raise NoValue("the logarithm of a number that is not positive")
        return self.context.ln(x)

    def _exp(self, x: Number) -> Number:
        if x != -self.inf and self.context.mag(x) > 50:
            raise OutOfReach("the exponential of a huge number")
        return self.context.exp(x)

    def number(self, value: int | float | Fraction | Number) -> Number:
        if isinstance(value, Fraction):
            return self.context.mpf(value.numerator) / value.denominator
        return self.context.mpf(value)

    def power(self, base: Number, exponent: Number) -> Number:
        return self._power(base, exponent) if type(exponent) is int else self._powers(base, exponent)

    def _power(self, base: Number, exponent: Number) -> Number:
        if type(exponent) is not int and base and base != 1 and self.context.mag(exponent) > 50:
            raise OutOfReach("a huge power")
        value = self.context.mpf(base) ** exponent
        if not isinstance(value, self.context.mpf) or (not base and exponent < 0):
            raise NoValue("a power has no real value")
        return value


def _remembered(function: Callable[..., Number]) -> Callable[..., Number]:
    """A finite difference moves one or two entries of a vector, and meets all the others again."""
    known: dict[tuple[object, ...], Number] = {}

    def value(*args: Number) -> Number:
        key = tuple([getattr(x, "_mpf_", x) for x in args])
        if key not in known:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            known[key] = function(*args)
        return known[key]

    return value


def precise(digits: int, integral_digits: int | None = None) -> Precise:
    """This thread's arithmetic with so many digits; integrals get half of them unless told otherwise."""
    known = vars(_contexts).setdefault("by_digits", {})
    key = digits, integral_digits or digits // 2
    if key not in known:
        known[key] = Precise(*key)
    return known[key]


FLOATS = Floats()
