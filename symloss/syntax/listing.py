"""Sums, products and extrema over a fixed number of classes, written out term by term."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from symloss.syntax import tree as t
from symloss.syntax.constants import folded

_TRUE, _FALSE = t.Const("true"), t.Const("false")


def joined(operator: str, terms: Sequence[t.Node]) -> t.Node:
    """The `sum`, `prod`, `min` or `max` of the terms. An extremum of none has no value."""
    if not terms:
        return {"sum": t.number(0), "prod": t.number(1)}.get(operator, t.Div(t.number(0), t.number(0)))
    if len(terms) == 1:
        return terms[0]
    items = tuple(terms)
    return t.Add(items) if operator == "sum" else t.Mul(items) if operator == "prod" else t.Call(operator, items)


def joined_where(operator: str, terms: Sequence[tuple[t.Node, t.Node | None]]) -> t.Node:
    """The same of those terms whose conditions hold. A term that has no condition always counts."""
    if operator in ("sum", "prod"):
        neutral = joined(operator, ())
        return joined(operator, [t.If(test, term, neutral) if test else term for term, test in terms])
    # In an extremum, a term that does not count is replaced by one that does.
    sure = [term for term, test in terms if not test]
    tested = [(term, test) for term, test in terms if test]
    counted = joined(operator, sure)
    for term, test in () if sure else tested:
        counted = t.If(test, term, counted)
    return joined(operator, [counted, *(t.If(test, term, counted) for term, test in tested)])


def listed(node: t.Node, classes: int, wanted: Callable[[t.Over], bool] = lambda _: True) -> t.Node:
    """With each `wanted` sum, product and extremum written out, if its range is plain to see and not empty."""
    if isinstance(node, t.Over) and wanted(node):
        numbers = product(map(t.number, range(1, classes + 1)), repeat=len(node.indices))
        places = [dict(zip(node.indices, at)) for at in numbers]
        tests = [folded(t.substitute(node.condition or _TRUE, at)) for at in places]
        if _TRUE in tests and set(tests) <= {_TRUE, _FALSE}:
            terms = (t.substitute(node.body, at) for at, test in zip(places, tests) if test == _TRUE)
            return joined(node.operator, [listed(term, classes, wanted) for term in terms])
    return t.map_children(node, lambda child: listed(child, classes, wanted))
