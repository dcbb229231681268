"""Strict properness from an infinite slope of the Bayes risk at the boundary of the simplex."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import indices_in
from symloss.algebra.limits import limit
from symloss.algebra.terms import Entry, P, T
from symloss.kernel.core.goals import Concave, Goal, defined, require, smooth
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.properness import strictly_concave
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import given_by


def is_polynomial(expr: Expr, x: sp.Symbol) -> bool:
    """In the entries of the vector x."""
    if x not in tm.symbols(expr):
        return True
    if isinstance(expr, Entry):
        return not any(x in tm.symbols(index) for index in expr.args[1:])
    if isinstance(expr, tm.ClassSum):
        return x not in tm.symbols(expr.args[2]) and is_polynomial(expr.args[1], x)
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and expr.exp > 0) and is_polynomial(expr.base, x)
    return bool(expr.is_Add or expr.is_Mul) and all(is_polynomial(arg, x) for arg in expr.args)


@theorem(Holds, proves="strictly_proper", about=given_by("loss", "bayes_risk"))
def steep_at_the_boundary(goal: Holds, curve: Expr, rest: Expr) -> list[Goal]:
    """A proper loss is strictly proper if its Bayes risk is a polynomial plus the sum of g(p_i), where g is concave
    and analytic on (0, 1) and g'(0) is infinite. For were the risk affine on a segment, it would stay so as the segment
    is prolonged inside its face, being analytic there; but where an entry reaches 0 its slope is infinite."""
    loss, line = goal.loss, goal.loss.ctx.between(T, 0, 1)
    require(P not in tm.symbols(curve) and not indices_in(curve), "the curve depends on more than t")
    require(is_polynomial(rest, P), "the rest is no polynomial")
    require(limit(derivative(curve, T), T, 0, 1, loss.ctx) == sp.oo, "the slope at 0 may be finite")
    risk = loss.total(lambda k: tm.substitute(curve, {T: Entry(P, k)})) + rest
    all_but_strictness = [x for x in strictly_concave(goal, risk) if not isinstance(x, Concave)]
    return [*all_but_strictness, *defined(curve, line), *smooth(curve, T, line), Concave(curve, T, line)]
