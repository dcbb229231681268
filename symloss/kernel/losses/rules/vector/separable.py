"""Rules for losses l_y(v) = a_y(v_y) + sum over j != y of b_j(v_j), whose risk has the terms p_k a_k + (1 - p_k) b_k.

They hold the margin-vector and angle-based losses (b = 0), those of Lee, Lin and Wahba's type (a = 0), one-versus-all
losses, and the probability losses that look at the true class alone.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.terms import EACH, ZERO, Entry, P, T, V, Vector
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, require
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.predictions import INFINITE, Optima, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.calculus import score_derivative
from symloss.kernel.losses.rules.vector.composite import about_claim
from symloss.kernel.losses.rules.vector.consistency import KEY, KeepsOrder, convex_and_symmetric
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import ON_SCORES


def ends(space: Predictions) -> tuple[Expr, Expr]:
    """The open interval of one entry of a prediction."""
    require(not space.domain, "the scores are restricted")
    return (ZERO, tm.ONE) if space.are_reports else (-sp.oo, sp.oo)


def _separated(space: Predictions, a: Vector, b: Vector, ctx: Context | None = None) -> list[Goal]:
    """Goals under which the loss is made of these curves in t, which have values on the whole interval. If `ctx` is
    given, it need be so only there."""
    space.check(a, T)
    space.check(b, T)
    line = space.loss.ctx.between(T, *ends(space))

    def at(curves: Vector, k: Expr) -> Expr:
        return tm.substitute(tm.entry(curves, k), {T: Entry(V, k)})

    rest = space.sum(space.vector(lambda k: at(b, k)))
    made = space.vector(lambda y: at(a, y) - at(b, y) + rest)
    return [
        *space.goals,
        *space.has_value(a, line),
        *space.has_value(b, line),
        *space.same(space.vector(space.partial), made, ctx or space.ctx),
    ]


def _coercive(space: Predictions, a: Vector, b: Vector) -> list[Goal]:
    """Goals under which the curves are continuous and bounded below, and the risk has compact sublevel sets."""
    ctx, (low, high), goals = space.loss.ctx, ends(space), _separated(space, a, b)
    walls = {1, -1}
    for y in space.loss.classes:
        curves = (tm.entry(a, y), tm.entry(b, y))
        goals += [g for curve in curves for g in differentiable(curve, T, ctx.between(T, low, high))]
        for end, side in ((low, 1), (high, -1)):
            limits = [limit(curve, T, end, side, ctx) for curve in curves]
            require(-sp.oo not in limits, "the loss is not bounded below")
            walls -= {side} if sp.oo not in limits else set()
    enough = 1 in walls if space.are_reports else len(walls) >= (1 if space.has_fixed_sum else 2)
    require(enough, "the risk may stay bounded along a ray")
    return goals


@theorem(Equals, answers="gradient hessian", about=ON_SCORES)
def derivative_of_curves(goal: Equals, a: Vector, b: Vector) -> list[Goal]:
    """A loss that is made of curves is differentiated curve by curve."""
    return [*_separated(predictions(goal.loss), a, b), *score_derivative(goal)]


@theorem(Optima)
def walls_of_terms(goal: Optima, a: Vector, b: Vector) -> list[Goal]:
    """The least risk is attained if the curves are differentiable, none tends to minus infinity, and each a_k + b_k
    tends to infinity: at both ends for free scores, at one common end for scores that sum to zero, at 0 for reports."""
    return _coercive(about_claim(goal, "attained"), a, b)


def _with_multiplier(goal: Optimal, a: Vector, b: Vector, multiplier: Expr) -> list[Goal]:
    """Goals under which v is allowed, and the risk is a constant plus the sum of the terms less m v_k."""
    space = predictions(goal.loss)
    require(space.has_fixed_sum or multiplier == 0, "free scores have no multiplier")
    require(T not in goal.ctx.symbols, "the variable is not new")
    return [*_separated(space, a, b), *space.allow(goal.v, goal.ctx), *defined(multiplier, goal.ctx)]


@theorem(Optimal)
def least_term_by_term(goal: Optimal, a: Vector, b: Vector, multiplier: Expr) -> list[Goal]:
    """A prediction v is optimal if each v_k minimises p_k a_k(t) + (1 - p_k) b_k(t) - m t, for one m, which
    must be zero unless the entries of a prediction have a fixed sum. The curves may have kinks."""
    space = predictions(goal.loss)
    only(multiplier, P, V)
    goals = _with_multiplier(goal, a, b, multiplier)
    for k in goal.loss.classes:
        p = tm.entry(goal.p, k)
        term = p * tm.entry(a, k) + (1 - p) * tm.entry(b, k) - multiplier * T
        goals.append(
            Sign(term - tm.substitute(term, {T: tm.entry(goal.v, k)}), ">=", goal.ctx.between(T, *ends(space)))
        )
    return goals


def slopes_beside(a: Vector, b: Vector, p: Vector, v: Vector, k: Expr, ctx: Context) -> list[Expr]:
    """The slopes of p_k a_k + (1 - p_k) b_k to the left and to the right of v_k."""
    term = tm.entry(p, k) * tm.entry(a, k) + (1 - tm.entry(p, k)) * tm.entry(b, k)
    slopes = [limit(derivative(term, T), T, tm.entry(v, k), side, ctx) for side in (-1, 1)]
    require(not any(slope in INFINITE for slope in slopes), "a slope is infinite")
    return slopes


@theorem(Optimal)
def slopes_enclose_multiplier(goal: Optimal, a: Vector, b: Vector, multiplier: Expr) -> list[Goal]:
    """If the curves are convex, v is optimal if one m lies between the two one-sided slopes of p_k a_k + (1 - p_k) b_k
    at v_k for every k. It must be zero unless the entries of a prediction have a fixed sum."""
    space, ctx = predictions(goal.loss), goal.ctx
    require(ctx.explicit, "the classes are not listed")
    for x in (multiplier, *listed(goal.p), *listed(goal.v)):
        only(x)
    goals = _with_multiplier(goal, a, b, multiplier)
    for k in goal.loss.classes:
        left, right = slopes_beside(a, b, goal.p, goal.v, k, ctx)
        goals += [*defined(left, ctx), *defined(right, ctx)]
        goals += [Sign(multiplier - left, ">=", ctx), Sign(right - multiplier, ">=", ctx)]
    line = goal.loss.ctx.between(T, *ends(space))
    return [*goals, *(Concave(-curve, T, line) for curve in dict.fromkeys((*listed(a), *listed(b))) if curve != 0)]


def _alike(space: Predictions, a: Expr, b: Expr) -> tuple[Vector, Vector, Context]:
    require(EACH not in tm.symbols(a) | tm.symbols(b), "a curve depends on the class")
    require(not a.has(Entry) and not b.has(Entry), "a curve has an entry of a parameter")
    return space.vector(lambda _: a), space.vector(lambda _: b), space.loss.ctx.between(T, *ends(space))


@theorem(Holds, KeepsOrder, proves=KEY)
def falling_terms(goal: Holds | KeepsOrder, a: Expr, b: Expr) -> list[Goal]:
    """The consistency theorem without convexity. A loss with the same differentiable curves for all classes is
    calibrated if a' < b' everywhere and the hypotheses of `walls_of_terms` hold.

    At a minimiser with p_y > p_k, v_y < v_k would be improved by a swap, and v_y = v_k by moving the two apart.
    """
    space = predictions(goal.loss)
    first, second, line = _alike(space, a, b)
    return [*_coercive(space, first, second), Sign(derivative(b - a, T), ">", line)]


@theorem(Holds, KeepsOrder, proves=KEY)
def turning_terms(goal: Holds | KeepsOrder, a: Expr, b: Expr) -> list[Goal]:
    """A loss on free scores with the same differentiable curves for all classes is calibrated if a' < b' everywhere,
    and r = b'/(b' - a') has a limit <= 0 at minus infinity and one >= 1 at infinity. It may be bounded.

    The slope of p a + (1 - p) b has the sign of r - p, so the risk rises towards both ends. The rest is as in
    `falling_terms`.
    """
    space, ctx = predictions(goal.loss), goal.loss.ctx
    require(not space.has_fixed_sum, "the scores are not free")
    first, second, line = _alike(space, a, b)
    goals = [*_separated(space, first, second), *differentiable(a, T, line), *differentiable(b, T, line)]
    for side, end in zip((-1, 1), turning_limits(a, b, ctx)):
        require(end != -side * sp.oo, "the risk falls towards one end")
        goals += [] if end in INFINITE else [*defined(end, ctx), Sign(end - 1 if side > 0 else -end, ">=", ctx)]
    return [*goals, Sign(derivative(b - a, T), ">", line)]


def turning_limits(a: Expr, b: Expr, ctx: Context) -> list[Expr]:
    """Those of b'/(b' - a') at the two ends of the line."""
    return [limit(derivative(b, T) / derivative(b - a, T), T, side * sp.oo, -side, ctx) for side in (-1, 1)]


@theorem(Holds, KeepsOrder, proves=KEY)
def slope_at_zero(goal: Holds | KeepsOrder, a: Expr, b: Expr) -> list[Goal]:
    """Let the scores sum to zero, or their shifts change nothing. Where they sum to zero, let the loss have the same
    convex differentiable curves for all classes. If it attains its least risk at every interior p, it is calibrated as
    soon as a'(0) < b'(0). If one curve is zero, the other is convex because the loss is.

    The multiplier of the constraint lies strictly between a'(0) and b'(0), so a' < b' at every entry of a minimiser.
    """
    space, ctx = predictions(goal.loss), goal.loss.ctx
    require(V in space.reduced.centred, "the scores need not sum to zero")
    first, second, line = _alike(space, a, b)
    slope = tm.substitute(derivative(b - a, T), {T: ZERO})
    goals = [*_separated(space, first, second, space.reduced), *differentiable(a, T, line), *differentiable(b, T, line)]
    goals += [] if ZERO in (a, b) else [Concave(-a, T, line), Concave(-b, T, line)]
    return [*goals, *defined(slope, ctx), Sign(slope, ">", ctx), *convex_and_symmetric(goal, space)]
