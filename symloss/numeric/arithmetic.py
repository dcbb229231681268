"""The two number systems that formulas are evaluated in: plain floats, and mpmath at any precision.

Each mpmath context is private to one thread, so the caller's precision is never touched.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath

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
_contexts = threading.local()


class NoValue(ArithmeticError):
    """The formula has no real value at this point: a division by zero, a logarithm of zero, a complex root."""


class OutOfReach(NoValue):
    """The formula may have a value, but this arithmetic cannot get it: an overflow, an unsettled integral."""


class Arithmetic:
    """Real numbers with `digits` significant digits. Two that differ by less than `tie`, relatively, are equal."""

    digits: int
    tie: Number
    inf: Number
    pi: Number
    functions: dict[str, Callable[[Number], Number]]

    def number(self, value: int | float | Fraction | Number) -> Number:
        raise NotImplementedError

    def power(self, base: Number, exponent: Number) -> Number:
        raise NotImplementedError

    def quadrature(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> tuple[Number, Number]:
        raise NotImplementedError

    def integrate(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        """The integral of a function that is smooth strictly between the end points."""
        if low == high:
            return self.number(0)

        def guarded(t: Number) -> Number:
            try:
                return integrand(t)
            except NoValue:
                # Rounding puts the outermost nodes on a singular end point.
                if any(abs(t - end) <= 100 * self.tie * max(1, abs(t)) for end in (low, high)) or abs(t) > 100:
                    return 0
                raise

        value, error = self.quadrature(guarded, low, high)
        if not error <= self.tie**0.4 * max(1, abs(value)):
            raise OutOfReach("an integral did not settle")
        return value


class Floats(Arithmetic):
    """Machine floats, for searches."""

    def __init__(self) -> None:
        self.digits, self.tie, self.inf, self.pi = 15, 2.0**-49, math.inf, math.pi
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

    def quadrature(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> tuple[float, float]:
        value, error = precise(15).quadrature(lambda t: integrand(float(t)), low, high)
        return float(value), float(error)


class Precise(Arithmetic):
    """mpmath numbers. Get one from `precise`."""

    def __init__(self, digits: int) -> None:
        self.context = context = mpmath.MPContext()
        context.dps = self.digits = digits
        self.tie, self.inf, self.pi = context.ldexp(1, 10 - context.prec), context.inf, +context.pi
        self.functions = {name: self._real(name, getattr(context, name)) for name in (*_SHARED, "erfinv", "lambertw")}
        self.functions |= {"Gamma": self._real("Gamma", context.gamma), "log": self._log, "exp": self._exp}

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
        if type(exponent) is not int and base and base != 1 and self.context.mag(exponent) > 50:
            raise OutOfReach("a huge power")
        value = self.context.mpf(base) ** exponent
        if not isinstance(value, self.context.mpf) or (not base and exponent < 0):
            raise NoValue("a power has no real value")
        return value

    def quadrature(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> tuple[Number, Number]:
        return self.context.quad(integrand, [low, high], error=True)


def precise(digits: int) -> Precise:
    """This thread's arithmetic with so many digits."""
    known = vars(_contexts).setdefault("by_digits", {})
    if digits not in known:
        known[digits] = Precise(digits)
    return known[digits]


FLOATS = Floats()
