"""A nested `if` as the rows of `cases`, with conditions that a reader need not take in order where possible."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from symloss.syntax import tree as t

_OPPOSITE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_DENIAL = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_LONGEST_DENIAL = 16


class Branch(NamedTuple):
    """`word` is `if`, `otherwise`, or `else if` where the condition may overlap an earlier one."""

    value: t.Node
    word: str
    condition: t.Node | None


def branches(node: t.If) -> list[Branch]:
    *rows, last = _rows(node)
    return [*rows, Branch(last.value, "otherwise", None)]


def _rows(node: t.Node) -> Iterator[Branch]:
    earlier: list[t.Node] = []
    while True:
        test, value = (node.condition, node.then) if isinstance(node, t.If) else (None, node)
        word, condition = _exclusive(earlier, test)
        for inner in _rows(value) if isinstance(value, t.If) else [Branch(value, "if", None)]:
            yield Branch(inner.value, word if inner.word == "if" else inner.word, _both(condition, inner.condition))
        if not isinstance(node, t.If):
            return
        earlier.append(node.condition)
        node = node.otherwise


def _exclusive(earlier: list[t.Node], condition: t.Node | None) -> tuple[str, t.Node | None]:
    """The condition under which a branch is reached, if that is short."""
    overlaps = [x for x in earlier if not (condition and _disjoint(x, condition))]
    if overlaps and condition and (between := _between(overlaps, condition)):
        return "if", between
    simple = [x for x in overlaps if isinstance(x, t.Compare) and len(x.operators) == 1]
    if len(simple) < len(overlaps) or sum(map(t.size, simple)) > _LONGEST_DENIAL:
        return "else if", condition
    return "if", _both(*(t.Compare((_DENIAL[x.operators[0]],), x.operands) for x in simple), condition)


def _both(*conditions: t.Node | None) -> t.Node | None:
    parts: list[t.Node] = []
    for x in filter(None, conditions):
        parts += x.operands if isinstance(x, t.Logic) and x.operator == "and" else [x]
    return t.Logic("and", tuple(parts)) if parts[1:] else next(iter(parts), None)


def _bound(condition: t.Node) -> tuple[t.Node, str, Fraction] | None:
    """`x < 3` and its like."""
    match condition:
        case t.Compare((operator,), (x, t.Num(value))):
            return x, operator, value
        case t.Compare((operator,), (x, t.Neg(t.Num(value)))):
            return x, operator, -value
        case t.Compare((operator,), (x, t.Div(t.Num(top), t.Num(bottom)))) if bottom:
            return x, operator, top / bottom
    return None


def _disjoint(first: t.Node, second: t.Node) -> bool:
    a, b = _bound(first), _bound(second)
    if not a or not b or a[0] != b[0] or "!=" in (a[1], b[1]):
        return False
    if a[2] == b[2]:
        return a[1][0] != b[1][0] and not (a[1].endswith("=") and b[1].endswith("="))
    low, high = (a, b) if a[2] < b[2] else (b, a)
    return low[1][0] in "<=" and high[1][0] in ">="


def _between(earlier: list[t.Node], condition: t.Node) -> t.Node | None:
    """After `v < 0`, the condition `v < 1` is `0 <= v < 1`."""
    bounds = [bound for x in (*earlier, condition) if (bound := _bound(x))]
    if len(bounds) <= len(earlier) or any(x[0] != bounds[0][0] or x[1][0] != bounds[0][1][0] for x in bounds):
        return None
    (x, before, last), (_, now, limit) = bounds[-2:]
    values = [bound[2] if now[0] == "<" else -bound[2] for bound in bounds]
    if now not in _OPPOSITE or any(a >= b for a, b in zip(values, values[1:])):
        return None
    if now[0] == "<":
        return t.Compare((_OPPOSITE[before], now), (t.number(last), x, t.number(limit)))
    return t.Compare((now.replace(">", "<"), _OPPOSITE[before].replace(">", "<")), (t.number(limit), x, t.number(last)))
