"""Python counts the classes from 0 and symloss from 1: a label in Python is the class minus one."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from symloss.read import values as v
from symloss.read.limits import rational
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


def label(index: t.Node) -> t.Node:
    return t.Add((index, t.Neg(v.ONE)))


def _split(node: t.Node) -> tuple[t.Node | None, Fraction]:
    """A node as `base + offset`, where the base is None for a number."""
    terms = node.terms if isinstance(node, t.Add) else (node,)
    rest = [term for term in terms if rational(term) is None]
    if len(rest) > 1 or (rest and not (isinstance(rest[0], t.Var) and not rest[0].indices)):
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
    if base is not None and (offset != -1 or isinstance(base, t.Param)):
        raise InputError("an index must be a number, the label y, or the variable of a loop over the classes")
    return _joined(base, offset + 1)


def comparison(operators: Sequence[str], operands: Sequence[t.Node]) -> t.Node:
    """A comparison, decided if it is of numbers, and stated in classes if it is of labels."""
    split = [_split(operand) for operand in operands]
    if all(base is None for base, _ in split):
        gaps = [a[1] - b[1] for a, b in zip(split, split[1:])]
        signs = ["<" if gap < 0 else ">" if gap else "=" for gap in gaps]
        true = all(sign != "=" if operator == "!=" else sign in operator for sign, operator in zip(signs, operators))
        return t.Const("true" if true else "false")
    if any(isinstance(base, t.Var) and offset == -1 for base, offset in split):
        operands = [_joined(base, offset + 1) for base, offset in split]
    return t.Compare(tuple(operators), tuple(operands))


def between(start: t.Node, stop: t.Node, classes: int | None) -> t.Node | None:
    """The condition on `SLOT` for the labels of `range(start, stop)`."""
    (low_base, low), (high_base, high) = _split(start), _split(stop)
    inside = high <= classes if high_base is None and classes else high_base is not None and high <= 0
    labels = all(base is None or isinstance(base, t.Var) and not base.indices for base in (low_base, high_base))
    if not labels or not inside or low < (0 if low_base is None else -1) or (high_base is None and high < 0):
        raise InputError("this range may leave the classes 0 to n - 1; use len(p), or give the number of classes")
    tests: list[t.Node] = []
    if (low_base, low) != (None, 0):
        tests.append(t.Compare((">",), (v.SLOT, _joined(low_base, low))))
    if (high_base, high) not in ((v.N, 0), (None, classes)):
        tests.append(t.Compare(("<=",), (v.SLOT, _joined(high_base, high))))
    return v.conjunction(tests)
