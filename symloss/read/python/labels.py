"""Python counts the classes from 0 and symloss from 1: a label in Python is the class minus one.

What is known of a label or a number is put in here, so that the branches and terms it switches off are left out.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from symloss.read.core import values as v
from symloss.read.core.limits import rational
from symloss.syntax import tree as t
from symloss.syntax.constants import folded_at_top
from symloss.syntax.errors import InputError

TRUE, FALSE = t.Const("true"), t.Const("false")
_NUMBERS = ("v", "eta", "c")


def label(index: t.Node) -> t.Node:
    return t.Add((index, t.Neg(v.ONE)))


def _is_class(node: t.Node) -> bool:
    """Whether this is y, n or the index of a sum."""
    return (
        isinstance(node, t.Var) and not node.indices and node.name not in _NUMBERS and node.name[:2] not in ("#r", "#c")
    )


def is_whole(node: t.Node) -> bool:
    match node:
        case t.Call("ind" | "sign"):
            return True
        case t.If(_, then, otherwise):
            return is_whole(then) and is_whole(otherwise)
        case t.Neg() | t.Add() | t.Mul():
            return all(map(is_whole, t.children(node)))
    return _is_class(node) or (isinstance(node, t.Num) and node.value.denominator == 1)


def _split(node: t.Node) -> tuple[t.Node | None, Fraction]:
    """A node as `base + offset`, where the base is None for a number."""
    terms = node.terms if isinstance(node, t.Add) else (node,)
    rest = [term for term in terms if rational(term) is None]
    if len(rest) > 1 or (rest and not _is_class(rest[0])):
        return node, Fraction(0)
    return next(iter(rest), None), sum((rational(term) or Fraction(0) for term in terms), Fraction(0))


def _joined(base: t.Node | None, offset: Fraction) -> t.Node:
    return t.number(offset) if base is None else t.Add((base, t.number(offset))) if offset else base


def class_at(position: t.Node, classes: int | None) -> t.Node:
    base, offset = _split(position)
    if base is None and offset < 0:
        if classes is None and offset < -1:
            raise InputError("an index from the end needs the number of classes")
        return t.number(classes + 1 + offset) if classes else v.N
    if offset.denominator != 1 or (base is not None and (offset != -1 or not _is_class(base))):
        raise InputError("an index must be a number, the label y, or the variable of a loop over the classes")
    return _joined(base, offset + 1)


def _gap(left: t.Node, right: t.Node, classes: int | None) -> tuple[Fraction | float, Fraction | float]:
    """Bounds on `left - right`."""
    (a, shift_a), (b, shift_b) = _split(left), _split(right)

    def bounds(base: t.Node | None) -> tuple[float, float]:
        if base is None:
            return 0, 0
        if base == v.N:
            return classes or 2, classes or math.inf
        return (1, classes or math.inf) if _is_class(base) else (-math.inf, math.inf)

    low, high = bounds(a)[0] - bounds(b)[1], bounds(a)[1] - bounds(b)[0]
    if a == b and (a is None or _is_class(a)):
        low = high = 0
    elif a is not None and b is not None and _is_class(a) and _is_class(b):
        low, high = (0 if a == v.N else low), (0 if b == v.N else high)
    shift = shift_a - shift_b
    return (low if math.isinf(low) else low + shift), (high if math.isinf(high) else high + shift)


def comparison(operators: Sequence[str], operands: Sequence[t.Node], classes: int | None = None) -> t.Node:
    """A comparison, decided if the range of the classes decides it, and stated in classes if it is of labels."""
    truths = set()
    for operator, left, right in zip(operators, operands, operands[1:]):
        low, high = _gap(left, right, classes)
        signs = [sign for sign, occurs in (("<", low < 0), ("=", low <= 0 <= high), (">", high > 0)) if occurs]
        truths |= {sign != "=" if operator == "!=" else sign in operator for sign in signs}
    if len(truths) == 1:
        return TRUE if True in truths else FALSE
    split = [_split(operand) for operand in operands]
    if any(base is not None and _is_class(base) and offset == -1 for base, offset in split):
        operands = [_joined(base, offset + 1) for base, offset in split]
    return t.Compare(tuple(operators), tuple(operands))


def folded(node: t.Node, classes: int | None, numbers: bool = False) -> t.Node:
    """Decide conditions, and drop the terms 0 and the factors 1. With `numbers`, do the arithmetic on numbers too."""
    node = t.map_children(node, lambda child: folded(child, classes, numbers))
    if numbers and (value := rational(t.number(classes) if node == v.N and classes else node)) is not None:
        return t.number(value)
    match node:
        case t.Compare(operators, operands):
            return comparison(operators, operands, classes)
        case t.Logic("not", (t.Const() as operand,)):
            return FALSE if operand == TRUE else TRUE
        case t.Logic("not", (t.Compare(("==" | "!=" as operator,), operands),)):
            return t.Compare(("!=" if operator == "==" else "==",), operands)
        case t.Logic("and" | "or" as word, operands):
            neutral, decisive = (TRUE, FALSE) if word == "and" else (FALSE, TRUE)
            rest = tuple(x for x in operands if x != neutral)
            return decisive if decisive in rest else t.Logic(word, rest) if len(rest) > 1 else (*rest, neutral)[0]
        case t.If(test, v.ONE, v.ZERO):
            return folded_at_top(t.Call("ind", (test,)))
    return folded_at_top(node)


def between(start: t.Node, stop: t.Node, classes: int | None, is_slice: bool = False) -> t.Node | None:
    """The condition on `SLOT` for the labels of `range(start, stop)`. A slice's negative stop counts from the end."""
    (low_base, low), (high_base, high) = _split(start), _split(stop)
    if low.denominator != 1 or high.denominator != 1:
        raise InputError("a range is translated only between whole numbers")
    is_negative = comparison(["<"], [stop, v.ZERO], classes) if is_slice else FALSE
    if high_base is None and is_negative == TRUE:
        high_base, is_negative = v.N, FALSE
    inside = high <= classes if high_base is None and classes else high_base is not None and high <= 0
    labels = all(base is None or _is_class(base) for base in (low_base, high_base))
    if not labels or not inside or low < (0 if low_base is None else -1):
        raise InputError("this range may leave the classes 0 to n - 1; use len(p), or give the number of classes")
    tests: list[t.Node] = []
    if (low_base, low) != (None, 0):
        tests.append(t.Compare((">",), (v.SLOT, _joined(low_base, low))))
    if (high_base, high) not in ((v.N, 0), (None, classes)):
        tests.append(t.Compare(("<=",), (v.SLOT, _joined(high_base, high))))
    if high_base is not None and is_negative != FALSE:
        from_the_end = t.Compare(("<=",), (v.SLOT, t.Add((v.N, high_base, t.number(high)))))
        wraps = t.Logic("and", (comparison(["<"], [high_base, t.number(-high)], classes), from_the_end))
        tests[-1] = folded(t.Logic("or", (tests[-1], wraps)), classes)
    return v.conjunction(tests)
