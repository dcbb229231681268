"""A parameter given as a list of numbers, as w = [1, 2, 5], treats each class differently. So the formula is written
out class by class, as its author would, and each w[k] is then one number.
"""

from __future__ import annotations

from collections.abc import Collection

from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.listing import joined, listed

_MOST_CLASSES = 8
_TRUE, _FALSE = t.Const("true"), t.Const("false")


def written_out(formula: t.Formula, arrays: Collection[str], classes: int, by_class: bool) -> t.Formula:
    """Write out each sum whose index picks from one of `arrays`. With `by_class`, y may give way to a list."""

    def picks(node: t.Node, names: Collection[str]) -> bool:
        used = (x for x in t.walk(node) if isinstance(x, t.Param) and x.name in arrays)
        return any(isinstance(index, t.Var) and index.name in names for x in used for index in x.indices)

    def expanded(node: t.Node) -> t.Node:
        return listed(node, classes, lambda x: len(x.indices) <= 2 and picks(x, x.indices))

    if classes > _MOST_CLASSES:
        return formula
    if isinstance(formula, tuple):
        return tuple(map(expanded, formula))
    sums = [x for x in t.walk(formula) if isinstance(x, t.Over) and picks(x, x.indices)]
    if by_class and (picks(formula, ["y"]) or any("y" in t.free_names(x) for x in sums)):
        return tuple(expanded(t.substitute(formula, {"y": t.number(y)})) for y in range(1, classes + 1))
    return expanded(formula)


def _is_switched_off(term: t.Node) -> bool:
    """Zero times something that is finite everywhere. Zero times a logarithm stays, as it has no value at 0."""
    factors = term.factors if isinstance(term, t.Mul) else (term,)
    return t.number(0) in factors and all(isinstance(x, t.Num | t.Var) for x in factors)


def without_units(node: t.Node) -> t.Node:
    """Drop the factors 1 and the terms 0*p[k] that putting numbers in has left, and decide indicators."""
    node = t.map_children(node, without_units)
    match node:
        case t.Call("ind", (test,)) if folded(test) in (_TRUE, _FALSE):
            return t.number(int(folded(test) == _TRUE))
        case t.Add(terms):
            return joined("sum", [x for x in terms if not _is_switched_off(x)])
        case t.Mul(factors):
            return joined("prod", [x for x in factors if x != t.number(1)])
    return node
