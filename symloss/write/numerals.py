"""Exact numbers in their shortest readable form: a fraction, a decimal or a power of ten."""

from __future__ import annotations

from fractions import Fraction

from symloss.syntax import tree as t


def decimal(value: Fraction) -> str | None:
    """The exact decimal expansion, if there is one."""
    places = next((k for k in range(60) if 10**k % value.denominator == 0), None)
    if places is None:
        return None
    digits = str(int(value * 10**places)).rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}" if places else digits


def with_power_of_ten(value: Fraction) -> t.Node | None:
    """`10^-12`, `3*10^8` or `1 - 10^-9`, for a number that is mostly zeros or nines."""
    if direct := _scaled(value):
        return direct
    whole = round(value)
    if whole and value.denominator >= 10**5 and (rest := _scaled(abs(value - whole))):
        return t.Add((t.number(whole), rest if value > whole else t.Neg(rest)))
    return None


def _scaled(value: Fraction) -> t.Node | None:
    if not value:
        return None
    guess = len(str(value.numerator)) - len(str(value.denominator))
    for power in range(guess + 1, guess - 3, -1):
        digits = value / Fraction(10) ** power
        if (
            digits.denominator == 1
            and digits < 100
            and digits % 10
            and (power >= 5 or guess <= -4 and value < Fraction(1, 1000))
        ):
            ten = t.Pow(t.number(10), t.number(power))
            return ten if digits == 1 else t.Mul((t.Num(digits), ten))
    return None


def in_blocks(whole: int, digits: int) -> t.Node:
    """A long integer as a sum of short ones times powers of ten, which can be broken into lines."""
    terms: list[t.Node] = []
    for power in range(0, len(str(whole)), digits):
        if block := whole // 10**power % 10**digits:
            terms.append(t.Mul((t.number(block), t.Pow(t.number(10), t.number(power)))) if power else t.number(block))
    return t.Add(tuple(reversed(terms)))
