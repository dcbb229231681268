"""The fair binary loss with a weight w: l_1 is the integral of (1 - c) w over [eta, 1], l_2 that of c w over [0, eta].

Vernet, Williamson and Reid, Section 7.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, leading, limit
from symloss.algebra.terms import ETA, ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, HasNone, Holds, Shows, same_formula
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import witnessed, witnessed_class
from symloss.record.families import given_by
from symloss.syntax import tree as t

_BY_WEIGHT = given_by("weight")


def parameters_under(loss: Loss, where: t.Node | None) -> Context:
    """The hypotheses, with a further condition on the parameters."""
    if where is None:
        return loss.ctx
    require(not t.free_names(where), "the condition is not one on the parameters")
    return loss.ctx.when(loss.read(where, ONE, loss.ctx)[0])


def stretches(points: tuple[Expr, ...], x: Expr, ctx: Context) -> list[Context]:
    """x in each of the open intervals into which increasing points cut (0, 1)."""
    ends = (ZERO, *points, ONE)
    return [
        ctx.assume(*((x - end if k < place else end - x, ">") for k, end in enumerate(ends)))
        for place in range(1, len(ends))
    ]


@theorem(Equals, answers="partial_loss", about=_BY_WEIGHT)
def integrals_of_weight(goal: Equals, points: tuple[Expr, ...] = ()) -> list[Goal]:
    """Two functions are the partial losses of the weight w if, between the increasing `points`, they are smooth with
    the derivatives -(1 - eta) w and eta w; if each has the same finite limit on both sides of every point; and if the
    first tends to 0 at eta = 1 and the second at eta = 0."""
    loss = goal.loss
    require(all(isinstance(s, tm.Parameter) for x in points for s in tm.symbols(x)), "a point is not a constant")
    ctx, ends = parameters_under(loss, goal.where), (ZERO, *points, ONE)
    goals = [g for low, high in zip(ends, ends[1:]) for g in (*defined(high, ctx), Sign(high - low, ">", ctx))]
    for y, slope in zip(loss.classes, (ETA - 1, ETA)):
        arcs = []
        for piece, at_c in zip(stretches(points, ETA, ctx), stretches(points, C, ctx)):
            weight, needs = loss.given(ONE, at_c, {})
            weight = pieces.resolve(tm.substitute(weight, {C: ETA}), piece)
            x, more = loss.read(goal.formula, y, piece, LINE)
            require(all(s == ETA or isinstance(s, tm.Parameter) for s in tm.symbols(x)), "there is a stray variable")
            arcs.append(pieces.resolve(x, piece))
            goals += [*met([*needs, *more]), *smooth(arcs[-1], ETA, piece)]
            goals.append(Sign(derivative(arcs[-1], ETA) - slope * weight, "==", piece))
        gaps = [(limit(a, ETA, x, -1, ctx), limit(b, ETA, x, 1, ctx)) for x, a, b in zip(points, arcs, arcs[1:])]
        gaps.append((_at_end(arcs[-1], ONE, ctx) if y == 1 else _at_end(arcs[0], ZERO, ctx), ZERO))
        require(not any(value.is_infinite for gap in gaps for value in gap), "an integral diverges")
        goals += [g for a, b in gaps for g in (*defined(a - b, ctx), Sign(a - b, "==", ctx))]
    return list(dict.fromkeys(goals))


def _at_end(x: Expr, end: Expr, ctx: Context) -> Expr:
    """The limit at 0 or 1 of a term that has a value nearby. The tail of a convergent integral tends to 0."""

    def is_tail(term: Expr) -> bool:
        moving = [factor for factor in sp.Mul.make_args(term) if ETA in tm.symbols(factor)]
        if len(moving) != 1 or not isinstance(moving[0], tm.Integral):
            return False
        return set(moving[0].args[3:]) == {ETA, end} and ETA not in tm.symbols(moving[0].args[1])

    return limit(sp.Add(*(term for term in sp.Add.make_args(x) if not is_tail(term))), ETA, end, 1 - 2 * int(end), ctx)


def integrand_near_end(loss: Loss, y: int) -> Expr:
    """What l_y is the integral of, at a small distance from the end at which that integral starts."""
    return SMALL * tm.substitute(loss.weight, {C: 1 - SMALL if y == 1 else SMALL})


@theorem(HasNone, answers="partial_loss", about=_BY_WEIGHT)
def divergent_integral(goal: HasNone, y: int, unfair: tuple[t.Node, ...] = ()) -> list[Goal]:
    """No fair loss has the weight w if the integrand of l_y grows like the inverse distance to its end, or faster.

    The two functions `unfair`, if given, have that weight inside (0, 1).
    """
    loss = goal.loss
    require(y in (1, 2), "there is no such class")
    require(len(unfair) in (0, 2), "a binary loss has two partial losses")
    growth, ctx = leading(integrand_near_end(loss, y), loss.ctx), loss.ctx.between(ETA, 0, 1)
    goals = [*defined(growth.coefficient, loss.ctx), Sign(growth.coefficient, "!=", loss.ctx)]
    goals.append(Sign(growth.power + 1, "<=" if growth.logs == 0 else "<", loss.ctx))
    for node, slope in zip(unfair, (ETA - 1, ETA)):
        x, needs = loss.read(node, ONE, ctx, LINE)
        goals += [*met(needs), *smooth(x, ETA, ctx)]
        goals.append(Sign(derivative(x, ETA) - slope * tm.substitute(loss.weight, {C: ETA}), "==", ctx))
    return goals


def integral_regret(loss: Loss) -> t.Node:
    p, q, c = t.Var("p", (t.number(1),)), t.Var("q", (t.number(1),)), t.Var("t")
    weight = t.substitute(t.entries(loss.definition.formula or ())[0], {"c": c})
    gap = t.Add((c, t.Neg(p)))
    if isinstance(weight, t.Div) and weight.numerator == t.number(1):
        return t.Integral(t.Div(gap, weight.denominator), "t", p, q)
    return t.Integral(t.Mul((gap, *(weight.factors if isinstance(weight, t.Mul) else (weight,)))), "t", p, q)


@theorem(Equals, answers="regret", about=_BY_WEIGHT)
def regret_of_weight(goal: Equals) -> list[Goal]:
    """The regret of a proper loss with a smooth weight w is the integral of (t - p_1) w(t) from p_1 to q_1."""
    loss = goal.loss
    require(
        loss.definition.orientation == "loss" and same_formula(goal.formula, integral_regret(loss)),
        "the formula is another",
    )
    return [Holds(loss, "proper"), *met(loss.needs), *smooth(loss.weight, C, loss.ctx.between(C, 0, 1))]


def bends(loss: Loss) -> list[Expr]:
    """The second derivatives of the two partial losses, in c."""
    return [derivative(slope * loss.weight, C) for slope in (C - 1, C)]


def _smooth_loss(goal: Holds | Shows, partial_losses: t.Formula) -> list[Goal]:
    loss = goal.loss
    return [
        *met(loss.needs),
        *smooth(loss.weight, C, loss.ctx.between(C, 0, 1)),
        Equals(loss, "partial_loss", partial_losses),
    ]


@theorem(Holds, proves="convex", about=_BY_WEIGHT)
def weight_convexity(goal: Holds, partial_losses: t.Formula) -> list[Goal]:
    """If its integrals converge, the loss with a smooth weight w is convex if neither -(1 - c) w nor c w decreases."""
    ctx = goal.loss.ctx.between(C, 0, 1)
    return [*_smooth_loss(goal, partial_losses), *(Sign(x, ">=", ctx) for x in bends(goal.loss))]


def bend_at(loss: Loss, y: int, at: Expr) -> Expr:
    """The second derivative of l_y at a number inside (0, 1); at an end, the coefficient of its leading term."""
    require(y in (1, 2) and at.is_Rational and 0 <= at <= 1, "there is no such class or point")
    bend = bends(loss)[y - 1]
    if at not in (0, 1):
        return tm.substitute(bend, {C: at})
    return leading(tm.substitute(bend, {C: 1 - SMALL if at else SMALL}), loss.ctx).coefficient


@theorem(Holds, refutes="convex", about=_BY_WEIGHT)
def weight_bends_down(goal: Holds, partial_losses: t.Formula, y: int, at: Expr) -> list[Goal]:
    """The loss with a smooth weight is not convex if the second derivative of l_y is negative at a point of (0, 1),
    or has a negative leading term at an end."""
    return [*_smooth_loss(goal, partial_losses), Sign(bend_at(goal.loss, y, at), "<", goal.loss.ctx)]


@theorem(Shows, refutes="convex", about=_BY_WEIGHT)
def weight_concave_between(goal: Shows, partial_losses: t.Formula) -> list[Goal]:
    """If the second derivative of l_y is negative between two reports p and q inside the simplex, then at their
    midpoint l_y lies above its chord."""
    p, q, y = witnessed(goal, "p"), witnessed(goal, "q"), witnessed_class(goal, "y")
    require(y in (1, 2), "there is no such class")
    inside = (len(x) == 2 and sum(x) == 1 and all(entry.is_Rational and entry > 0 for entry in x) for x in (p, q))
    require(all(inside) and p != q, "the reports are not two rational points inside the simplex")
    span = goal.loss.ctx.between(C, min(p[0], q[0]), max(p[0], q[0]))
    return [*_smooth_loss(goal, partial_losses), Sign(bends(goal.loss)[int(y) - 1], "<", span)]
