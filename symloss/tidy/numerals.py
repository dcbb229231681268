"""Exact numbers as decimals, every digit of which interval arithmetic vouches for."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Context as Precision
from decimal import Decimal
from fractions import Fraction

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import enclosure
from symloss.algebra.context import Context

_BITS = 512


def decimals(numbers: Sequence[Expr]) -> Sequence[Decimal | None]:
    """Each number, to enough digits to tell apart those that differ; None for all if there is no such rounding."""
    if not any(tm.symbols(x) or x.is_infinite for x in numbers):
        spans = [enclosure(x, Context(), {}, _BITS) for x in numbers]
        if all(isinstance(end, Fraction | int) for span in spans for end in span[:2]):
            for digits in range(4, 61):
                ends = [{_rounded(Fraction(end), digits) for end in span[:2]} for span in spans]
                apart = (a != b or _overlap(x, y) for a, x in zip(ends, spans) for b, y in zip(ends, spans))
                if all(len(both) == 1 for both in ends) and all(apart):
                    return [both.pop() for both in ends]
    return [None] * len(numbers)


def rounded(number: Expr, digits: int) -> Decimal | None:
    """One number to so many digits, however much cancels in it; None if they cannot be vouched for."""
    for bits in (_BITS, 32 * _BITS):
        ends = enclosure(number, Context(), {}, bits)[:2]
        if all(isinstance(end, Fraction | int) for end in ends):
            low, high = (_rounded(Fraction(end), digits) for end in ends)
            if low == high:
                return low
    return None


def _overlap(a: Sequence[Fraction | float], b: Sequence[Fraction | float]) -> bool:
    return a[0] <= b[1] and b[0] <= a[1]


def _rounded(x: Fraction, digits: int) -> Decimal:
    return Precision(prec=digits).divide(Decimal(x.numerator), Decimal(x.denominator))
