"""Rules for whether optimal scores exist, are unique and determine p: proper composite losses on vectors of scores."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, limit, near_zero
from symloss.algebra.terms import ONE, D, Entry, K, P, T, V, Vector
from symloss.kernel.core.goals import STRICT, Concave, Goal, Sign, defined, require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.predictions import Optima, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.counterexamples import eventually
from symloss.kernel.losses.rules.vector.optimum import always_optimal, factors, onto
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import after, only
from symloss.kernel.losses.witnesses import witnessed, witnessed_class, witnessed_vector
from symloss.record.families import ON_PROBABILITIES, ON_SCORES
from symloss.syntax.tree import Formula

COMPOSITE = "proper_composite"


def about_claim(goal: Optima, *claims: str) -> Predictions:
    """The predictions, if the goal makes one of these claims."""
    require(goal.claim in claims, "the rule proves another claim")
    return predictions(goal.loss)


@theorem(Optima, about=ON_PROBABILITIES)
def strictly_proper_optima(goal: Optima) -> list[Goal]:
    """For a strictly proper loss, p is the only optimal report for p, and is optimal for nothing else."""
    return [Holds(goal.loss, "strictly_proper")]


@theorem(Optima)
def optima_through_report(goal: Optima, report: Vector, inner: Formula | None, section: Vector) -> list[Goal]:
    """A loss that is a probability loss after a map onto the open simplex shares each claim on optima with it; for
    uniqueness, the map must be one-to-one up to idle shifts."""
    space = predictions(goal.loss)
    base, goals = factors(space, report, inner)
    back = space.same(after(section, P, report), space.whole(V), space.reduced) if goal.claim == "single" else []
    return [*goals, *onto(space, report, section), *back, replace(goal, loss=base)]


@theorem(Optima)
def attained_at_link(goal: Optima, link: Vector) -> list[Goal]:
    """The optimal prediction is given by a formula."""
    space = about_claim(goal, "attained")
    space.check(link, P)
    return [Optimal(goal.loss, space.whole(P), link, goal.loss.inside)]


@theorem(Optima, about=ON_SCORES)
def symmetric_recession(goal: Optima, floor: Expr) -> list[Goal]:
    """A convex loss that is bounded below and treats the classes alike attains its least risk at every interior p, if
    the scores sum to zero, or their shifts change nothing, or l_y(t, ..., t) tends to infinity at both ends.

    The directions in which no partial loss grows form a convex cone that is closed under permutations, and so a linear
    space, along which the loss is constant.
    """
    space, ctx = about_claim(goal, "attained"), goal.loss.ctx
    require(space.is_symmetric, "the loss does not treat the classes alike")
    only(floor)
    if not space.has_fixed_sum and not space.ignores_shifts:
        level = tm.plug(space.partial(ONE), {V: space.vector(lambda _: T)})
        require(all(limit(level, T, s * sp.oo, -s, ctx) == sp.oo for s in (1, -1)), "equal scores may cost little")
    bounds = (Sign(space.partial(y) - floor, ">=", space.ctx) for y in goal.loss.classes[:1])
    return [*space.goals, *defined(floor, ctx), *bounds, Holds(goal.loss, "convex")]


@theorem(Optima)
def strictly_convex_risk(goal: Optima, risk: Expr) -> list[Goal]:
    """A strictly convex conditional risk has at most one minimiser."""
    space = about_claim(goal, "single")
    require(space.is_convex_set, "the predictions may not form a convex set")
    only(risk, P, V)
    ctx = space.reduced.inside(P)
    return [*space.goals, *defined(risk, ctx), Sign(risk - space.risk, "==", ctx), Concave(-risk, V, ctx, STRICT)]


@theorem(Optima)
def strictly_convex_partial(goal: Optima) -> list[Goal]:
    """The risk of a convex loss at an interior p has at most one minimiser if one partial loss is strictly convex."""
    space = about_claim(goal, "single")
    strict = Concave(-space.partial(goal.loss.classes[0]), V, space.reduced, STRICT)
    return [*space.goals, Holds(goal.loss, "convex"), strict]


@theorem(Optima)
def link_undoes(goal: Optima, inverse: Vector, link: Vector) -> list[Goal]:
    """If v is optimal for r(v) and for nothing else, and a link takes r(v) back to v, each p has at most one
    optimum."""
    space = about_claim(goal, "single")
    space.check(link, P)
    back = space.same(after(link, P, inverse), space.whole(V), space.reduced)
    return [
        *space.has_value(link, goal.loss.inside),
        *back,
        *always_optimal(space, inverse),
        Optima(goal.loss, "identified"),
    ]


@theorem(Optima)
def diagonal_slopes(goal: Optima, diagonal: Vector, column: Vector, sign: int = 1) -> list[Goal]:
    """Let s sum_y d_y D_k l_y = m c_k - a_k d_k for all d that sum to zero, with a_k, c_k > 0, s = 1 or -1 and one m;
    and c = 1 if the entries of v have a fixed sum. If v is stationary for p and p + d, the d_k have one sign, so d = 0.
    """
    space = about_claim(goal, "identified")
    require(space.is_open, "an optimal prediction need not be stationary")
    require(sign in (1, -1), "the sign is 1 or -1")
    space.check(diagonal, V)
    space.check(column, V)
    ctx = space.ctx.summing_to_zero(D)

    def multiplier(k: Expr) -> Expr:
        change = sign * goal.loss.total(lambda y: Entry(D, y) * space.slope(y, k))
        return (change + tm.entry(diagonal, k) * Entry(D, k)) / tm.entry(column, k)

    signs = [g for x in (diagonal, column) for g in (*space.has_value(x, space.ctx), *space.each(x, ">", space.ctx))]
    signs += space.same(column, space.vector(lambda _: ONE), space.ctx) if space.has_fixed_sum else []
    pairs = [(k, ONE) for k in goal.loss.classes[1:]] if ctx.explicit else [(K, tm.M)]
    return [*space.smoothness, *signs, *(Sign(multiplier(k) - multiplier(m), "==", ctx) for k, m in pairs)]


@theorem(Optima)
def markov_slopes(goal: Optima) -> list[Goal]:
    """If D_k l_y > 0 for k != y and these slopes sum to zero over k, they generate an irreducible Markov chain. The p
    for which v is stationary are its invariant distributions: there is exactly one, and it is interior. If the loss is
    convex, v is optimal for it."""
    space = about_claim(goal, "identified", "served")
    require(space.is_open, "an optimal prediction need not be stationary")
    rows = (space.sum(space.vector(partial(space.slope, y))) for y in goal.loss.classes)
    rates = (Sign(space.slope(y, k), ">", ctx) for y, k, ctx in space.distinct(space.ctx, tm.Y, K))
    convex = [Holds(goal.loss, "convex")] if goal.claim == "served" else []
    return [*convex, *space.smoothness, *(Sign(row, "==", space.ctx) for row in rows), *rates]


@theorem(Optima, about=ON_SCORES)
def one_optimum_suffices(goal: Optima, floor: Expr) -> list[Goal]:
    """If the partial losses are convex and bounded below, the risk grows along a ray exactly when one of them does,
    whatever the interior p. So if some interior p has exactly one optimal prediction, every one has some."""
    space, ctx = about_claim(goal, "attained"), goal.loss.ctx
    require(not space.domain, "the scores do not form a linear space")
    only(floor)
    bounds = (Sign(space.partial(y) - floor, ">=", space.ctx) for y in goal.loss.classes)
    claims = (Optima(goal.loss, claim) for claim in ("served", "single"))
    return [*space.goals, *defined(floor, ctx), *bounds, Holds(goal.loss, "convex"), *claims]


@theorem(Optima)
def served_by_inverse(goal: Optima, inverse: Vector) -> list[Goal]:
    """The p for which a prediction is optimal is given by a formula."""
    return always_optimal(about_claim(goal, "served"), inverse)


@theorem(Holds, proves=COMPOSITE, about=ON_SCORES)
def scores_match_probabilities(goal: Holds) -> list[Goal]:
    """A loss is proper composite if each prediction is optimal for an interior p and for nothing else, and each
    interior p has exactly one optimal prediction."""
    return [Optima(goal.loss, claim) for claim in ("served", "identified", "attained", "single")]


def rivals_of(goal: Shows) -> list[str]:
    return [name for name, _ in goal.witness if name.startswith("u")]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def dominated_scores(goal: Holds | Shows, v: Vector = (), u: Vector = (), y: Expr = ONE) -> list[Goal]:
    """A loss is not proper composite if u costs no more than v for any class, and less for the class y: then v is the
    only optimal prediction for no p. A witness may give u1, u2, ... instead, whose mean cost counts."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    if isinstance(goal, Shows):
        v, y = witnessed_vector(goal, "v"), witnessed_class(goal, "y")
    rivals = [witnessed_vector(goal, name) for name in rivals_of(goal)] if isinstance(goal, Shows) else [u]
    require(rivals and y.is_Integer and pieces.is_class(y, ctx), "no class or no rival is named")
    for x in (v, *rivals):
        space.check(x, SMALL)

    def gap(k: Expr) -> Expr:
        return sp.Add(*(tm.plug(space.partial(k), {V: v}) - tm.plug(space.partial(k), {V: x}) for x in rivals))

    others = [(k, ctx) for k in goal.loss.classes] if ctx.explicit else [(tm.Y, ctx.assume((tm.Y - y, "!=")))]
    gaps = [eventually(goal.loss, gap(y), ">", ctx)]
    gaps += [eventually(goal.loss, gap(k), ">=", where) for k, where in others if k != y]
    return [*space.goals, *(g for x in (v, *rivals) for g in space.allow(x, near_zero(ctx))), *gaps]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def two_optimal_scores(goal: Holds | Shows, p: Vector = (), v: Vector = (), u: Vector = ()) -> list[Goal]:
    """A loss is not proper composite if two predictions that differ by more than a shift are optimal for one
    interior p."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    if isinstance(goal, Shows):
        p, v, u = (witnessed(goal, name) for name in "pvu")
    for x in (p, v, u):
        space.check(x)
    first, second = (tm.entry(v, k) - tm.entry(u, k) for k in (ONE, 2 * ONE))
    return [
        *space.in_simplex(p, ctx),
        Sign(first - second, "!=", ctx),
        *(Optimal(goal.loss, p, x, ctx) for x in (v, u)),
    ]


@theorem(Shows, refutes=COMPOSITE, about=ON_SCORES)
def one_score_two_probabilities(goal: Shows) -> list[Goal]:
    """A loss is not proper composite if one prediction is optimal for two interior points p and q."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    p, q, v = (witnessed(goal, name) for name in "pqv")
    for x in (p, q, v):
        space.check(x)
    apart = Sign(sum((a - b) ** 2 for a, b in zip(p, q)), ">", ctx)
    return [
        *space.in_simplex(p, ctx),
        *space.in_simplex(q, ctx),
        apart,
        *(Optimal(goal.loss, x, v, ctx) for x in (p, q)),
    ]
