"""Intervals with exact end points that may be open or infinite.

A function is applied by Arb at the end points and rounded outwards: Arb's own balls are useless near a singularity.
An operation encloses its values at the points of its arguments where it has one.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import flint

End = Fraction | float
_PRECISION_LOCK = threading.RLock()


class Interval(NamedTuple):
    low: End = -inf
    high: End = inf
    low_open: bool = True
    high_open: bool = True

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or self.low == self.high and (self.low_open or self.high_open)

    def ends(self) -> tuple[tuple[End, bool], tuple[End, bool]]:
        return (self.low, self.low_open), (self.high, self.high_open)

    def meet(self, other: Interval) -> Interval:
        low, low_open = max(self.ends()[0], other.ends()[0])
        high, closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        return Interval(low, high, low_open, not closed)

    def negated(self) -> Interval:
        return Interval(-self.high, -self.low, self.high_open, self.low_open)

    def plus(self, other: Interval) -> Interval:
        low = -inf if -inf in (self.low, other.low) else self.low + other.low
        high = inf if inf in (self.high, other.high) else self.high + other.high
        return Interval(low, high, self.low_open or other.low_open, self.high_open or other.high_open)

    def times(self, other: Interval) -> Interval:
        corners: list[tuple[End, bool]] = []
        for a, a_open in self.ends():
            for b, b_open in other.ends():
                if a == 0 or b == 0:
                    corners.append((Fraction(0), not (a == 0 and not a_open or b == 0 and not b_open)))
                elif isinstance(a, float) or isinstance(b, float):
                    corners.append((inf if (a > 0) == (b > 0) else -inf, True))
                else:
                    corners.append((a * b, a_open or b_open))
        if self.low < 0 < self.high or other.low < 0 < other.high:
            corners.append((Fraction(0), False))
        return hull(corners)

    def power(self, k: int) -> Interval:
        if k < 0:
            return self.power(-k).reciprocal()
        corners = [(x**k, is_open) for x, is_open in self.ends()]
        if k % 2 == 0 and self.low < 0 < self.high:
            corners.append((Fraction(0), False))
        return hull(corners)

    def reciprocal(self) -> Interval:
        if self.low < 0 < self.high or self.low == self.high == 0:
            return LINE
        if self.high <= 0:
            return self.negated().reciprocal().negated()
        low = Fraction(0) if self.high == inf else 1 / self.high
        return Interval(low, 1 / self.low if self.low else inf, self.high_open, self.low_open or not self.low)


LINE = Interval()
POSITIVE = Interval(Fraction(0), inf)
UNIT = Interval(Fraction(0), Fraction(1))


def point(value: Fraction | int) -> Interval:
    return Interval(Fraction(value), Fraction(value), False, False)


def closed(low: Fraction | int, high: Fraction | int) -> Interval:
    return Interval(Fraction(low), Fraction(high), False, False)


def hull(ends: list[tuple[End, bool]]) -> Interval:
    low, low_open = min(ends)
    high, attained = max((x, not is_open) for x, is_open in ends)
    return Interval(low, high, low_open, not attained)


class precision:
    """Arb's precision is global, so a thread holds a lock for as long as it has changed it."""

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        _PRECISION_LOCK.acquire()
        self.saved = flint.ctx.prec
        if self.saved != self.bits:
            flint.ctx.prec = self.bits

    def __exit__(self, *_: object) -> None:
        if self.saved != self.bits:
            flint.ctx.prec = self.saved
        _PRECISION_LOCK.release()


def enclose(compute: Callable[[], Any], bits: int) -> Interval:
    """The ball that Arb computes, as exact end points."""
    with precision(bits):
        ball = compute()
        if not ball.is_finite():
            return LINE
        ends = [x.man_exp() for x in (ball.lower(), ball.upper())]
    if any(abs(exponent) > 40_000 for _, exponent in ends):
        return LINE
    low, high = (int(mantissa) * Fraction(2) ** int(exponent) for mantissa, exponent in ends)
    return closed(low, high)


def ball(x: End) -> Any:
    value = Fraction(x)
    return flint.arb(flint.fmpq(value.numerator, value.denominator))


@lru_cache(maxsize=8)
def pi(bits: int) -> Interval:
    return enclose(flint.arb.pi, bits)


_INCREASING: dict[str, tuple[Interval, Interval]] = {
    "exp": (LINE, POSITIVE),
    "log": (POSITIVE, LINE),
    "sinh": (LINE, LINE),
    "asinh": (LINE, LINE),
    "tanh": (LINE, Interval(Fraction(-1), Fraction(1))),
    "atanh": (Interval(Fraction(-1), Fraction(1)), LINE),
    "erf": (LINE, Interval(Fraction(-1), Fraction(1))),
    "erfinv": (Interval(Fraction(-1), Fraction(1)), LINE),
    "asin": (closed(-1, 1), closed(-2, 2)),
    "acosh": (Interval(Fraction(1), inf, False), Interval(Fraction(0), inf, False)),
    "lambertw": (LINE, Interval(Fraction(-1), inf, False)),
}
"""The domain of each strictly increasing function, and an interval that holds its values."""


def _increasing(function: Callable[[Any], Any], x: Interval, values: Interval, bits: int) -> Interval:
    def at(end: End) -> Interval:
        return LINE if isinstance(end, float) else enclose(lambda: function(ball(end)), bits)

    low, high = at(x.low).low, at(x.high).high
    return values.meet(Interval(low, high, x.low_open or low == -inf, x.high_open or high == inf))


@lru_cache(maxsize=1 << 12)
def apply(name: str, x: Interval, bits: int) -> Interval:
    """The values of an elementary function, by its name in Arb."""
    if name == "atan":
        quarter = pi(bits).high / 2
        return _increasing(flint.arb.atan, x, Interval(-quarter, quarter), bits)
    if name in _INCREASING:
        domain, values = _INCREASING[name]
        x = x.meet(domain)
        return values if x.is_empty else _increasing(getattr(flint.arb, name), x, values, bits)
    if name == "cosh":
        sizes = [(max(end, -end), is_open) for end, is_open in x.ends()]
        if x.low < 0 < x.high:
            sizes.append((Fraction(0), False))
        size = hull(sizes)
        return _increasing(flint.arb.cosh, size, Interval(Fraction(1), inf, False), bits)
    values = closed(-1, 1) if name in ("sin", "cos") else closed(0, 4) if name == "acos" else LINE
    if isinstance(x.low, float) or isinstance(x.high, float) or name not in ("sin", "cos", "tan", "acos", "gamma"):
        return values
    return values.meet(enclose(lambda: getattr(ball(x.low).union(ball(x.high)), name)(), bits))


def sine_of_pi_times(x: Interval, bits: int) -> Interval:
    """sin(pi x), exact at the zeros and the extrema."""
    if isinstance(x.low, float) or isinstance(x.high, float) or x.high - x.low > 2:
        return closed(-1, 1)
    corners = [(end, is_open) for at, is_open in x.ends() for end, _ in _sine_at(at, bits).ends()]
    for k in range(int(x.low) - 2, int(x.high) + 2):
        if x.low < k + Fraction(1, 2) < x.high:
            corners.append((Fraction(-1 if k % 2 else 1), False))
    return closed(-1, 1).meet(hull(corners) if x.low != x.high else _sine_at(x.low, bits))


def _sine_at(x: End, bits: int) -> Interval:
    return enclose(lambda: ball(x).sin_pi(), bits)
