"""A loss that is a sum of curves, on a domain that bounds each score and one sum over the scores.

With a multiplier for that sum the scores part, and each solves a convex problem on an interval. The domain need not be
convex, so spheres are covered.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, indices_in
from symloss.algebra.continuity import is_continuous
from symloss.algebra.terms import ZERO, Entry, P, T, V, Vector, Y
from symloss.kernel.core.goals import STRICT, WEAK, Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import INFINITE, Converges, Optimal, Predictions, predictions
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import SCORE_PER_CLASS
from symloss.syntax.frozen import frozen

Ends = tuple[Expr, Expr]
"""Those of an interval, which may be infinite."""


@frozen
class Constraint:
    """`level - sum_k curve(v_k)` is not negative, or is zero, as the `relation` says."""

    curve: Expr
    level: Expr
    relation: str

    def slack(self, space: Predictions, v: Vector) -> Expr:
        return self.level - space.sum(space.vector(lambda k: tm.substitute(self.curve, {T: tm.entry(v, k)})))


def clipped(x: Expr, ends: Ends) -> Expr:
    low, high = ends
    x = x if high == sp.oo else tm.Least(high, x)
    return x if low == -sp.oo else tm.Greatest(low, x)


def as_optimal(goal: Optimal | Converges) -> Optimal:
    if isinstance(goal, Optimal):
        return goal
    space = predictions(goal.loss)
    space.check(goal.link, P)
    return Optimal(goal.loss, space.whole(P), goal.link, goal.loss.inside)


def lagrangian_term(a: Vector, b: Vector, price: Expr, p: Vector, k: Expr) -> Expr:
    """p_k a_k(t) + (1 - p_k) b_k(t), plus the constraint's curve times its multiplier."""
    return tm.entry(p, k) * tm.entry(a, k) + (1 - tm.entry(p, k)) * tm.entry(b, k) + price


def _between(x: Expr, ends: Ends, relation: str, ctx: Context) -> list[Goal]:
    require(ends[0] != sp.oo and ends[1] != -sp.oo, "an interval is empty")
    finite = [(side, end) for side, end in zip((1, -1), ends) if end not in INFINITE]
    for _, end in finite:
        only(end)
    return [goal for side, end in finite for goal in (*defined(end, ctx), Sign(side * (x - end), relation, ctx))]


def _is_sum_of_curves(space: Predictions, a: Vector, b: Vector, curve: Expr) -> list[Goal]:
    """Goals under which the loss is made of a and b, and all three curves are continuous at every allowed score."""
    space.check(a, T)
    space.check(b, T)
    only(curve, T)
    require(all(is_continuous(x, T, space.loss.ctx) for x in (*listed(a), *listed(b), curve)), "a curve may jump")

    def at_scores(curves: Vector) -> Vector:
        return space.vector(lambda k: tm.substitute(tm.entry(curves, k), {T: Entry(V, k)}))

    first, second, third = map(at_scores, (a, b, curve))
    made = space.vector(lambda y: tm.entry(first, y) - tm.entry(second, y) + space.sum(second))
    values = (goal for x in (first, second, third) for goal in space.has_value(x, space.ctx))
    return [*space.goals, *values, *space.same(space.vector(space.partial), made, space.ctx)]


def _is_stationary(term: Expr, at: Expr, ctx: Context) -> list[Goal]:
    """Goals under which a term in t has a derivative at a point, which is zero."""
    require(not any(isinstance(x, tm.Binder) and T in tm.symbols(x) for x in tm.subterms(term)), "a curve holds a sum")
    kinks = ((x, "!=") for x in pieces.switches(term) if T in tm.symbols(x))
    needs = [*kinks, *((x, to) for x, to, _ in domain.requirements(term, ctx, T))]
    goals = met((tm.substitute(x, {T: at}), to, ctx) for x, to in needs)
    return [*goals, Sign(tm.substitute(derivative(term, T), {T: at}), "==", ctx)]


@theorem(Optimal, Converges)
def least_score_by_score(
    goal: Optimal | Converges,
    a: Vector,
    b: Vector,
    stationary: Vector,
    ends: Ends,
    span: Ends,
    constraint: tuple[Expr, Expr, str] = (ZERO, ZERO, "=="),
    multiplier: Expr = ZERO,
) -> list[Goal]:
    """Let l_y(v) be a_y(v_y) plus the sum of b_j(v_j) over j != y. Let all allowed scores lie between two `ends`, and
    let sum_k c(v_k) be at most a level, with a multiplier m >= 0, or equal to it, with any m. Let each
    h_k = p_k a_k + (1 - p_k) b_k + m c be convex on an open `span` whose closure holds those ends, and have a
    `stationary` point u_k in it. If u, clipped to the ends, is allowed and reaches the level, then it is optimal.
    If the h_k are strictly convex, minimising sequences converge to it.

    Up to a constant, sum_k h_k(v_k) is nowhere above the risk, and equals it at that point, where each term is least.
    """
    space, claim, bound = predictions(goal.loss), as_optimal(goal), Constraint(*constraint)
    ctx, price = claim.ctx, multiplier * bound.curve
    require(T not in ctx.symbols and bound.relation in (">=", "=="), "the variable is not new, or the relation unknown")
    require(all(tm.symbols(x).isdisjoint({T, Y}) for x in (*listed(claim.p), *listed(claim.v))), "a letter is not new")
    space.check(stationary, P, V)
    only(multiplier, P, V)
    only(bound.level)
    goals = [*_is_sum_of_curves(space, a, b, bound.curve), *space.allow(claim.v, ctx), *defined(multiplier, ctx)]
    goals += [*defined(bound.level, ctx), Sign(bound.slack(space, space.whole(V)), bound.relation, space.ctx)]
    goals += [*space.has_value(stationary, ctx), Sign(bound.slack(space, claim.v), "==", ctx)]
    if bound.relation == ">=":
        goals.append(Sign(multiplier, ">=", ctx))
    goals += space.same(claim.v, space.vector(lambda k: clipped(tm.entry(stationary, k), ends)), ctx)
    convex: list[Goal] = []
    for k in goal.loss.classes:
        term, point = lagrangian_term(a, b, price, claim.p, k), tm.entry(stationary, k)
        at_class = ((tm.substitute(x, dict.fromkeys(indices_in(x), k)), to) for x, to in space.ctx.universal)
        allowed = space.ctx.assume(*at_class)
        goals += [need for interval in (ends, span) for need in _between(Entry(V, k), interval, ">=", allowed)]
        goals += [*_between(point, span, ">", ctx), *_is_stationary(term, point, ctx)]
        line = ctx.between(T, *span)
        if is_affine(price, T):  # Then one proof serves every p.
            term, line = lagrangian_term(a, b, ZERO, space.whole(P), k), goal.loss.inside.between(T, *span)
        goals += defined(term, line)
        convex.append(Concave(-term, T, line, STRICT if isinstance(goal, Converges) else WEAK))
    return [*dict.fromkeys(goals), *convex]


def room_for_ranking(curve: Expr, ends: Ends, n: Expr) -> dict[Expr, Expr]:
    """By how much the curve clears the lower end at 1/n, and the upper one at 1/2."""
    places = ((1 / n, 1, ends[0]), (sp.S.Half, -1, ends[1]))
    return {
        side * tm.ONE: side * (tm.substitute(curve, {T: t}) - end) for t, side, end in places if end not in INFINITE
    }


def _clipped_link(space: Predictions, curve: Expr, ends: Ends) -> tuple[Vector, list[Goal]]:
    ctx = space.loss.inside
    require(ends[0] != sp.oo and ends[1] != -sp.oo, "an interval is empty")
    goals = smooth(curve, T, ctx.between(T, 0, 1))
    for end in (end for end in ends if end not in INFINITE):
        only(end)
        goals += defined(end, ctx)
    if not any(end in INFINITE for end in ends):
        goals.append(Sign(ends[1] - ends[0], ">", ctx))
    return space.vector(lambda k: clipped(tm.substitute(curve, {T: Entry(P, k)}), ends)), goals


@theorem(Holds, proves=CLASSES, about=SCORE_PER_CLASS)
def clipping_keeps_the_lead(goal: Holds, curve: Expr, ends: Ends) -> list[Goal]:
    """Let minimising sequences converge to the scores g(p_y), clipped to two `ends`, for an increasing g that may
    depend on the whole of p. The loss is calibrated if g(1/n) is not below the lower end, nor g(1/2) above the upper.

    If y is most probable and k is not, then p_y > 1/n and p_k < 1/2, so clipping leaves the two scores apart.
    """
    space, ctx = predictions(goal.loss), goal.loss.inside
    only(curve, T, P)
    link, goals = _clipped_link(space, curve, ends)
    goals += [Sign(room, ">=", ctx) for room in room_for_ranking(curve, ends, goal.loss.n).values()]
    return [*goals, Sign(derivative(curve, T), ">", ctx.between(T, 0, 1)), Converges(goal.loss, link)]


@theorem(Holds, refutes=CLASSES, about=SCORE_PER_CLASS)
def clipping_makes_a_tie(goal: Holds, curve: Expr, ends: Ends, side: Expr) -> list[Goal]:
    """Let the scores g(p_y), clipped to two `ends`, be optimal, for a continuous g. The loss is not calibrated if
    g(1/n) is below the lower end (`side` 1), or g(1/2) above the upper (-1): near the centre, or the middle of an
    edge, two classes of different probability then share the first place."""
    space, ctx = predictions(goal.loss), goal.loss.inside
    only(curve, T)
    link, goals = _clipped_link(space, curve, ends)
    rooms = room_for_ranking(curve, ends, goal.loss.n)
    require(side in rooms, "the scores have no end on that side")
    return [*goals, Sign(-rooms[side], ">", goal.loss.ctx), Optimal(goal.loss, space.whole(P), link, ctx)]
