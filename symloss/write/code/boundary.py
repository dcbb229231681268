"""Where a formula has no value on the boundary of the simplex, the loss is its limit along the line from the centre.

Exported code finds that limit numerically, from the formula at `p + step * (centre - p)` for very small steps.
"""

from __future__ import annotations

from fractions import Fraction

from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.write.code import folding as f
from symloss.write.code.derivatives import along
from symloss.write.code.folding import ZERO, call, compare
from symloss.write.code.ties import one_piece

STEP = t.Var("step")
_UNBOUNDED = ("log", "tan", "atanh", "erfinv", "Gamma")


def _may_vanish(divisor: t.Node) -> bool:
    """A number of active pieces, which is settled, is at least 1."""
    return any(f.varies(x) and not (isinstance(x, t.Call) and x.name == "settled") for x in f.factors_of(divisor))


def with_limit(quotient: t.Div, limit: t.Node) -> t.Node:
    """A bounded quotient whose limit at 0/0 is known."""
    return t.If(call("settled", compare(quotient.denominator, "==", ZERO)), limit, quotient)


def _has_its_limit(node: t.Node) -> bool:
    return (
        isinstance(node, t.If) and isinstance(node.otherwise, t.Div) and node == with_limit(node.otherwise, node.then)
    )


def _has_pole(node: t.Node) -> bool:
    match node:
        case t.Call(name, (argument,)) if name in _UNBOUNDED and f.varies(argument):
            return True
        case t.Div(_, bottom) if _may_vanish(bottom):
            return True
        case t.Pow(base, exponent) if _may_vanish(base) and (f.constant(exponent) or -1) < 0:
            return True
    return not _has_its_limit(node) and any(map(_has_pole, t.children(node)))


def may_be_indeterminate(node: t.Node) -> bool:
    """Whether the formula may come to 0 * oo, 0/0 or oo - oo."""
    parts = [x for x in t.children(node) if f.constant(x) is None]
    poles = sum(map(_has_pole, parts))
    match node:
        case t.Div(top, bottom) if f.varies(top) and _may_vanish(bottom):
            return True
        case t.Mul() | t.Div() if poles and len(parts) > 1:
            return True
        case t.Add() if poles > 1:
            return True
        case t.Over() | t.Call("sin" | "cos") if poles:
            return True
    return not _has_its_limit(node) and any(map(may_be_indeterminate, parts))


def may_oscillate(node: t.Node) -> bool:
    """Whether it takes a periodic function of what may be unbounded."""
    periodic = (x for x in t.walk(node) if isinstance(x, t.Call) and x.name in ("sin", "cos", "tan"))
    return any(_has_pole(x.args[0]) for x in periodic)


def _inward(entry: t.Var) -> t.Node:
    return f.minus(t.Div(f.ONE, t.Var("n")), entry)


def stepped_inward(node: t.Node) -> t.Node:
    """A formula in p or eta, a small step towards the centre."""
    if not f.varies(node) or (isinstance(node, t.Call) and node.name == "settled"):
        return node
    if isinstance(node, t.Var):
        return t.Add((node, t.Mul((STEP, _inward(node)))))
    moved = t.map_children(node, stepped_inward)
    cancels = isinstance(node, t.Add) and min(f.terms_of(node).values(), default=0) < 0
    if not (cancels or (isinstance(node, t.Call) and node.name in ("log", "sin", "cos"))):
        return moved
    # Beside 1 a small step is rounded away, so a difference such as 1 - p[y] takes its first-order term.
    slope = along(one_piece(node, _inward), _inward)
    vanishes = f.both(compare(node, "==", ZERO), t.Compare(("<", "<"), (ZERO, call("abs", slope), t.Const("oo"))))
    return t.If(call("settled", vanishes or f.TRUE), t.Mul((STEP, slope)), moved)


def with_limits_in_conditions(node: t.Node) -> t.Node:
    """A comparison would hide that a side has no value, so such a side is taken just inside the simplex."""

    def or_inside(side: t.Node) -> t.Node:
        if not may_be_indeterminate(side):
            return side
        if may_oscillate(side):
            raise InputError("a condition in the loss may oscillate near the boundary, where code could not decide it")
        inside = t.substitute(stepped_inward(side), {STEP.name: t.number(Fraction(1, 10**30))})
        return t.If(call("settled", call("isnan", side)), inside, side)

    if isinstance(node, t.Compare):
        return t.Compare(node.operators, tuple(map(or_inside, node.operands)))
    return t.map_children(node, with_limits_in_conditions)
