"""Limits on the size of input, far above real use. They keep every later stage from hanging on a typo."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from symloss.numeric.evaluate import NoValue, OutOfReach, evaluate, precise
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

FILE_BYTES = 250_000
FORMULA_CHARACTERS = 20_000
BRACKETS = 40
DEPTH = 60
FACTORS = 200
NAME_CHARACTERS = 500
PARAMETERS = 100
PYTHON_STEPS = 5_000
LIST_ENTRIES = 1_000
NODES = 20_000
DIGITS = 1_000
EXPONENT = 1_000
EXPANDED_TERMS = 10**7
CLASSES = 1_000_000
NESTED_INDICES = 6
NESTED_SUMS = 8
MANUSCRIPT_BYTES = 1_000_000
MANUSCRIPT_FILES = 200
MANUSCRIPT_STEPS = 5_000
INPUT_DEPTH = 15
MACRO_DEPTH = 50
EXPANDED_TOKENS = 500_000


def check_shape(node: t.Node) -> None:
    """Bound depth and size without recursion, so that everything after this may recurse."""
    pending, seen = [(node, 1, 0)], 0
    while pending:
        current, depth, sums = pending.pop()
        seen, sums = seen + 1, sums + isinstance(current, t.Over)
        if sums > NESTED_SUMS:
            raise InputError(f"more than {NESTED_SUMS} sums over the classes are nested")
        if depth > DEPTH:
            raise InputError(f"the formula is nested more than {DEPTH} levels deep")
        if seen > NODES:
            raise InputError(f"the formula has more than {NODES:,} operations")
        pending.extend((child, depth + 1, sums) for child in t.children(current))


def rational(node: t.Node, values: dict[str, t.Node] | None = None) -> Fraction | None:
    """The value of rational arithmetic on numbers and on parameters with `values`; None for anything else."""
    if isinstance(node, t.Num):
        return _bounded(node.value)
    if isinstance(node, t.Param) and values and node.name in values:
        return rational(values[node.name])
    if not isinstance(node, t.Neg | t.Add | t.Mul | t.Div | t.Pow):
        return None
    found = [rational(child, values) for child in t.children(node)]
    parts = [part for part in found if part is not None]
    if len(parts) < len(found):
        return None
    match node:
        case t.Neg():
            return -parts[0]
        case t.Add() | t.Mul():
            total = parts[0]
            for part in parts[1:]:
                total = _bounded(total + part if isinstance(node, t.Add) else total * part)
            return total
        case t.Div():
            return _bounded(parts[0] / parts[1]) if parts[1] else None
    base, exponent = parts
    height = max(abs(base.numerator), base.denominator)
    if height > 1 and abs(exponent) > DIGITS / math.log10(height):
        raise _too_long()
    return base ** int(exponent) if exponent.denominator == 1 and (base or exponent >= 0) else None


def _bounded(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator).bit_length() > DIGITS * 10 // 3:
        raise _too_long()
    return value


def _too_long() -> InputError:
    return InputError(f"a number in the formula would have more than {DIGITS:,} digits")


def _is_closed(node: t.Node, values: dict[str, t.Node] | None) -> bool:
    if isinstance(node, t.Param):
        return node.name in (values or {})
    closed = not isinstance(node, t.Var | t.Over | t.Integral | t.Unknown) and node != t.Const("oo")
    return closed and all(_is_closed(child, values) for child in t.children(node))


def _size(node: t.Node, values: dict[str, t.Node] | None) -> Any:
    """The absolute value of an irrational constant such as 9^(9^(19/2)), roughly; 0 for what is not a constant."""
    if not _is_closed(node, values):
        return 0
    arithmetic = precise(20)
    try:
        known = {name: evaluate(value, arithmetic=arithmetic) for name, value in (values or {}).items()}
        return abs(arithmetic.number(evaluate(node, {}, known, arithmetic)))
    except OutOfReach:
        raise _too_long() from None
    except NoValue:
        return 0


def check_growth(node: t.Node, values: dict[str, t.Node] | None = None) -> None:
    """Refuse huge numbers and exponents, and products that would be enormous when multiplied out."""

    def measure(x: t.Node) -> tuple[int, Fraction]:
        """The number of terms when multiplied out, and the largest power of anything."""
        if rational(x, values) is not None:
            return 1, Fraction(1)
        inner = [measure(child) for child in t.children(x)]
        terms, power = 1, max((power for _, power in inner), default=Fraction(1))
        if isinstance(x, t.Add):
            terms = sum(count for count, _ in inner)
        elif isinstance(x, t.Mul | t.Div | t.Neg):
            terms = math.prod(count for count, _ in inner)
        elif isinstance(x, t.Pow) and (exponent := rational(x.exponent, values)) is not None:
            power = inner[0][1] * max(Fraction(1), exponent, -exponent)
            if power > EXPONENT:
                raise InputError(f"an exponent, or a product of nested exponents, is larger than {EXPONENT:,}")
            terms = math.comb(inner[0][0] + int(abs(exponent)) - 1, int(abs(exponent)))
        elif isinstance(x, t.Call) and x.name == "Gamma" and (rational(x.args[0], values) or Fraction(0)) > DIGITS // 2:
            raise _too_long()
        if isinstance(x, t.Pow) and not _is_closed(x.base, values) and _size(x.exponent, values) > EXPONENT:
            raise InputError(f"an exponent is larger than {EXPONENT:,}")
        if isinstance(x, t.Pow | t.Call) and (size := _size(x, values)) and max(size, 1 / size) > 10**DIGITS:
            raise _too_long()
        if terms > EXPANDED_TERMS:
            raise InputError(f"multiplied out, the formula would have more than {EXPANDED_TERMS:,} terms")
        return terms, power

    measure(node)


def exact(value: Decimal) -> t.Node:
    """A decimal as the fraction that it spells."""
    if value.is_nan():
        raise InputError("nan is not a number")
    if value.is_infinite():
        return t.Const("oo") if value > 0 else t.Neg(t.Const("oo"))
    if abs(value.adjusted()) > DIGITS or len(value.as_tuple().digits) > DIGITS:
        raise _too_long()
    return t.number(Fraction(value))


def cost(node: t.Node, classes: int) -> int:
    """The number of operations in one evaluation."""
    inner = 1 + sum(cost(child, classes) for child in t.children(node))
    return inner * int(classes ** len(node.indices)) if isinstance(node, t.Over) else inner
