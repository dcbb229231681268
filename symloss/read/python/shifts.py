"""Code subtracts the largest score so that `exp` does not overflow. Where that cancels exactly, it is left out.

With M in place of the maximum, each part of the formula must be `f + a*M` or `f * exp(a*M)` for a rational a and an f
without M. If the whole has a = 0, it is the same for every M, and so for M = 0.
"""

from __future__ import annotations

from fractions import Fraction

from symloss.read.core.limits import rational
from symloss.read.python.tensors import COUPLED, STOPPED, Flaw, flaws
from symloss.syntax import tree as t

_ZERO = Fraction(0)
Response = tuple[Fraction, Fraction]
"""The a of `f + a*M` and that of `f * exp(a*M)`. At most one is not zero."""


def without_shift(formula: t.Node) -> t.Node:
    maxima = [x for x in t.walk(formula) if _may_be_shift(x) and t.free_names(x) == {"v"}]
    for shift in dict.fromkeys(map(_nameless, maxima)):
        if _response(formula, shift) == (0, 0):
            formula = _dropped(formula, shift)
    return formula


def _may_be_shift(node: t.Node) -> bool:
    """A maximum that is detached, or taken over the whole batch, does no harm either if it cancels."""
    if any(x.kind not in (COUPLED, STOPPED) for x in flaws(node)):
        return False
    return isinstance(node, Flaw) or (isinstance(node, t.Over) and node.operator == "max")


def _nameless(node: t.Node) -> t.Node:
    if not isinstance(node, t.Over) or len(node.indices) > 1:
        return node
    put = {node.indices[0]: t.Var("#")}
    return t.Over(
        node.operator, t.substitute(node.body, put), ("#",), node.condition and t.substitute(node.condition, put)
    )


def _response(node: t.Node, shift: t.Node) -> Response | None:
    if _nameless(node) == shift:
        return Fraction(1), _ZERO
    found = [_response(child, shift) for child in t.children(node)]
    inner = [x for x in found if x is not None]
    if len(inner) < len(found):
        return None
    adds, scales = [a for a, _ in inner], [a for _, a in inner]
    if not any(adds) and not any(scales):
        return _ZERO, _ZERO
    match node:
        case t.Neg():
            return -adds[0], scales[0]
        case t.Add() if len(set(scales)) == 1:
            return sum(adds, _ZERO), scales[0]
        case t.Mul() if not any(adds):
            return _ZERO, sum(scales, _ZERO)
        case t.Div() if not any(adds):
            return _ZERO, scales[0] - scales[1]
        case t.Div(_, below) if count := rational(below):
            return adds[0] / count, _ZERO
        case t.Call("exp") if not scales[0]:
            return _ZERO, adds[0]
        case t.Call("log") if not adds[0]:
            return scales[0], _ZERO
        case t.Over("sum") if not any(adds) and not any(scales[1:]):
            return _ZERO, scales[0]
    return None


def _dropped(node: t.Node, shift: t.Node) -> t.Node:
    if _nameless(node) == shift:
        return t.number(0)
    node = t.map_children(node, lambda child: _dropped(child, shift))
    if not isinstance(node, t.Add):
        return node
    terms = tuple(x for x in node.terms if rational(x) != 0) or (t.number(0),)
    return t.Add(terms) if len(terms) > 1 else terms[0]
