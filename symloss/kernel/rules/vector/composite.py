"""Rules for whether optimal scores exist, are unique and determine p: proper composite losses on vectors of scores."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, limit, near_zero
from symloss.algebra.terms import ONE, D, Entry, K, P, T, V, Vector
from symloss.kernel.goals import STRICT, Concave, Goal, Holds, Shows, Sign, defined, require, smooth
from symloss.kernel.predictions import Optima, Optimal, Predictions, after, only, predictions
from symloss.kernel.proofs import rule
from symloss.kernel.rules.vector.calculus import eventually, on_scores, witnessed
from symloss.kernel.rules.vector.optimum import factors, onto
from symloss.syntax.tree import Formula


def _about(goal: Optima, claim: str) -> Predictions:
    require(goal.claim == claim, "the rule proves another claim")
    return predictions(goal.loss)


@rule(Optima)
def strictly_proper_optima(goal: Optima) -> list[Goal]:
    """For a strictly proper loss, p is the only optimal report for p, and is optimal for nothing else."""
    require(not goal.loss.definition.is_score_loss, "the loss is not one on probabilities")
    return [Holds(goal.loss, "strictly_proper")]


@rule(Optima)
def optima_through_report(goal: Optima, report: Vector, inner: Formula | None, section: Vector) -> list[Goal]:
    """A loss that is a probability loss after a bijection, up to idle shifts, onto the open simplex has its optima."""
    own = predictions(goal.loss)
    base, goals = factors(own, report, inner)
    back = own.same(after(section, P, report), own.whole(V), own.reduced) if goal.claim == "single" else []
    return [*goals, *onto(own, report, section), *back, replace(goal, loss=base)]


@rule(Optima)
def attained_at_link(goal: Optima, link: Vector) -> list[Goal]:
    """The optimal prediction is given by a formula."""
    own = _about(goal, "attained")
    own.check(link, P)
    return [Optimal(goal.loss, own.whole(P), link, goal.loss.inside)]


@rule(Optima)
def no_recession(goal: Optima, p: Vector, v: Vector, floor: Expr) -> list[Goal]:
    """If the partial losses are convex and bounded below, the risk grows along a ray exactly when one of them does,
    whatever the interior p. So if one interior p has exactly one optimal prediction, every one has some."""
    own, ctx = _about(goal, "attained"), goal.loss.ctx
    require(not own.are_reports and not own.domain, "the scores do not form a linear space")
    own.check(p)
    own.check(v)
    only(floor)
    return [
        *own.goals,
        *defined(floor, ctx),
        *own.in_simplex(p, ctx),
        *(Sign(own.partial(y) - floor, ">=", own.ctx) for y in goal.loss.classes),
        Holds(goal.loss, "convex"),
        Optimal(goal.loss, p, v, ctx),
        Optima(goal.loss, "single"),
    ]


@rule(Optima)
def barrier(goal: Optima, curves: Vector) -> list[Goal]:
    """If l_y(v) = g_y(v_y), with g_y smooth, infinite at 0 and finite at 1, the risk is least inside the simplex."""
    own, ctx = _about(goal, "attained"), goal.loss.ctx
    require(own.are_reports, "the loss is not one on probabilities")
    own.check(curves, T)
    goals = list(own.goals)
    for y in goal.loss.classes:
        g = tm.entry(curves, y)
        require(limit(g, T, 0, 1, ctx) == sp.oo and not limit(g, T, 1, -1, ctx).is_infinite, "there is no barrier")
        goals += [
            *smooth(g, T, ctx.between(T, 0, 1)),
            Sign(own.partial(y) - tm.substitute(g, {T: Entry(V, y)}), "==", own.ctx),
        ]
    return goals


@rule(Optima)
def strictly_convex_risk(goal: Optima, risk: Expr) -> list[Goal]:
    """A strictly convex conditional risk has at most one minimiser."""
    own = _about(goal, "single")
    require(own.is_convex_set, "the predictions may not form a convex set")
    only(risk, P, V)
    ctx = own.reduced.inside(P)
    return [*own.goals, *defined(risk, ctx), Sign(risk - own.risk, "==", ctx), Concave(-risk, V, ctx, STRICT)]


def _always_optimal(own: Predictions, p: Vector) -> list[Goal]:
    own.check(p, V)
    return [*own.in_simplex(p, own.ctx), Optimal(own.loss, p, own.whole(V), own.ctx)]


@rule(Optima)
def link_undoes(goal: Optima, inverse: Vector, link: Vector) -> list[Goal]:
    """If v is optimal for r(v) and for nothing else, and a link takes r(v) back to v, each p has at most one optimum."""
    own = _about(goal, "single")
    own.check(link, P)
    back = own.same(after(link, P, inverse), own.whole(V), own.reduced)
    return [
        *own.has_value(link, goal.loss.inside),
        *back,
        *_always_optimal(own, inverse),
        Optima(goal.loss, "identified"),
    ]


@rule(Optima)
def diagonal_slopes(goal: Optima, diagonal: Vector, column: Vector) -> list[Goal]:
    """Let sum_y d_y D_k l_y = m c_k - a_k d_k for all d that sum to zero, with a_k, c_k > 0 and one m; and c = 1 if the
    entries of v have a fixed sum. If v is stationary for p and p + d, the d_k have one sign, and so d = 0."""
    own = _about(goal, "identified")
    require(own.is_open, "an optimal prediction need not be stationary")
    own.check(diagonal, V)
    own.check(column, V)
    ctx = own.ctx.summing_to_zero(D)

    def multiplier(k: Expr) -> Expr:
        change = goal.loss.total(lambda y: Entry(D, y) * own.slope(y, k))
        return (change + tm.entry(diagonal, k) * Entry(D, k)) / tm.entry(column, k)

    signs = [g for x in (diagonal, column) for g in (*own.has_value(x, own.ctx), *own.each(x, ">", own.ctx))]
    signs += own.same(column, own.vector(lambda _: ONE), own.ctx) if own.has_fixed_sum else []
    pairs = [(k, ONE) for k in goal.loss.classes[1:]] if ctx.explicit else [(K, tm.M)]
    return [*own.smoothness, *signs, *(Sign(multiplier(k) - multiplier(m), "==", ctx) for k, m in pairs)]


@rule(Optima)
def markov_slopes(goal: Optima) -> list[Goal]:
    """If D_k l_y > 0 for k != y and these slopes sum to zero over k, they generate an irreducible Markov chain. A p for
    which v is stationary is an invariant distribution of that chain, and there is only one."""
    own = _about(goal, "identified")
    require(own.is_open, "an optimal prediction need not be stationary")
    rows = (own.sum(own.vector(lambda k, y=y: own.slope(y, k))) for y in goal.loss.classes)  # type: ignore[misc]
    rates = (Sign(own.slope(y, k), ">", ctx) for y, k, ctx in own.distinct(own.ctx, tm.Y, K))
    return [*own.smoothness, *(Sign(row, "==", own.ctx) for row in rows), *rates]


@rule(Holds)
def scores_match_probabilities(goal: Holds, inverse: Vector) -> list[Goal]:
    """A loss is proper composite if each v is optimal for an interior r(v) and for nothing else, and each interior p
    has exactly one optimal prediction."""
    own = on_scores(goal, "proper_composite")
    return [*_always_optimal(own, inverse), *(Optima(goal.loss, x) for x in ("identified", "single", "attained"))]


def every_class(own: Predictions, ctx: Context) -> list[tuple[Expr, Context]]:
    """The classes, with the first one apart."""
    return [(y, ctx) for y in own.loss.classes] if ctx.explicit else [(ONE, ctx), (tm.Y, ctx.assume((tm.Y - 1, ">")))]


@rule(Holds, Shows)
def dominated_scores(goal: Holds | Shows, v: Vector = (), u: Vector = ()) -> list[Goal]:
    """A loss is not proper composite if u costs less than v whatever the class: v is then optimal for no p."""
    own, ctx = on_scores(goal, "proper_composite", 0), goal.loss.ctx
    if isinstance(goal, Shows):
        v, u = witnessed(goal, "v"), witnessed(goal, "u")
    own.check(v, SMALL)
    own.check(u, SMALL)
    gaps = (
        eventually(tm.plug(own.partial(y), {V: v}) - tm.plug(own.partial(y), {V: u}), where)
        for y, where in every_class(own, ctx)
    )
    return [*own.goals, *own.allow(v, near_zero(ctx)), *own.allow(u, near_zero(ctx)), *gaps]


@rule(Holds, Shows)
def two_optimal_scores(goal: Holds | Shows, p: Vector = (), v: Vector = (), u: Vector = ()) -> list[Goal]:
    """A loss is not proper composite if two predictions with different losses are optimal for one interior p."""
    own, ctx = on_scores(goal, "proper_composite", 0), goal.loss.ctx
    if isinstance(goal, Shows):
        p, v, u = (witnessed(goal, name) for name in "pvu")
    for x in (p, v, u):
        own.check(x)
    gap = tm.plug(own.partial(ONE), {V: v}) - tm.plug(own.partial(ONE), {V: u})
    return [*own.goals, *own.in_simplex(p, ctx), Sign(gap, "!=", ctx), *(Optimal(goal.loss, p, x, ctx) for x in (v, u))]
