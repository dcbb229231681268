"""Rules for the prediction that is optimal for p: the link, its inverse, the proper loss and the Bayes risk.

Vernet, Williamson and Reid, Proposition 5 and Section 5, for predictions that are vectors.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, facts_of
from symloss.algebra.terms import EACH, Entry, K, P, V, Vector, Y
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals, Holds, same_formula
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import (
    INFINITE,
    Converges,
    Optimal,
    Predictions,
    inner_loss,
    predictions,
    simple_space,
    spelt_out,
)
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import after, listed, only
from symloss.record.families import ON_PROBABILITIES, Losses, given_by
from symloss.syntax import tree as t
from symloss.syntax.definition import Role

GIVEN_ON_SCORES = Losses("a loss that is given by `score_loss`", lambda d: d.kind == "score_loss")


def _restricted(goal: Equals, variable: sp.Symbol) -> tuple[Space, Context]:
    """The loss and the context of a result in p or in v, under its condition."""
    loss = goal.loss
    facts = facts_of(loss.read(goal.where, Y, loss.ctx)[0]) if goal.where else []
    for x, relation in facts:
        only(x, variable)
        loss = loss if variable in tm.symbols(x) else replace(loss, ctx=loss.ctx.assume((x, relation)))
    space = simple_space(loss)
    ctx = loss.inside if variable == P else space.ctx
    for x, relation in facts:
        ctx = _assuming(ctx, x, relation)
    return space, ctx


def under(goal: Equals, variable: sp.Symbol) -> tuple[Predictions, Context]:
    """The same for a prediction with one entry a class."""
    space, ctx = _restricted(goal, variable)
    return predictions(space.loss), ctx


def _assuming(ctx: Context, x: Expr, relation: str) -> Context:
    """A lower bound on a minimum, or an upper bound on a maximum, is one on each of its terms."""
    for term in sp.Add.make_args(x) if relation in (">", ">=") else ():
        c, extremum = term.as_coeff_Mul()
        if isinstance(extremum, tm.Least if c > 0 else tm.Greatest):
            return ctx.assume(*((x - term + c * arg, relation) for arg in extremum.args))
        if isinstance(extremum, tm.ClassMin if c > 0 else tm.ClassMax) and extremum.args[2] == 1:
            return replace(ctx, universal=(*ctx.universal, (x - term + c * extremum.at(tm.Index("i"))[0], relation)))
    return ctx.assume((x, relation))


def _is_optimal(space: Space, link: Vector, ctx: Context) -> Goal:
    """The link of a single score has to be the only optimal one."""
    return Converges(space.loss, link) if space.coordinates == (V,) else Optimal(space.loss, space.truth, link, ctx)


@theorem(Equals, answers="link")
def optimal_link(goal: Equals) -> list[Goal]:
    """The link gives an optimal prediction for p: for a single score the only one, and if shifts of one score a class
    change nothing, one that sums to zero."""
    space, ctx = _restricted(goal, P)
    link, goals = space.read(goal.formula, ctx, P)
    if space.ignores_shifts:
        goals.append(Sign(predictions(space.loss).sum(link), "==", ctx))
    return [*goals, _is_optimal(space, link, ctx)]


@theorem(Equals, answers="inverse_link")
def optimal_for(goal: Equals) -> list[Goal]:
    """The inverse link gives a point of the simplex for which v is optimal."""
    space, ctx = under(goal, V)
    p, goals = space.read(goal.formula, ctx, V)
    return [*goals, *space.in_simplex(p, ctx), Optimal(space.loss, p, space.whole(V), ctx)]


@theorem(Equals, answers="partial_loss bayes_risk")
def loss_at_link(goal: Equals, link: Vector, proper_loss: Vector | None = None) -> list[Goal]:
    """The loss at the optimal prediction for p is a proper loss, whose mean under p is the Bayes risk
    (Proposition 5)."""
    scores, ctx = _restricted(goal, P)
    scores.check(link, P)
    optimal = _is_optimal(scores, link, ctx)
    if proper_loss is None:
        require(goal.key == "bayes_risk", "the proper loss is not given")
        return [*scores.goals, *is_risk(goal, scores.risk_at(link), ctx), optimal]
    space = predictions(scores.loss)
    space.check(proper_loss, P)
    goals = [*space.goals, *space.has_value(proper_loss, ctx)]
    goals += space.same(proper_loss, after(space.vector(space.partial), V, link), ctx)
    if goal.key == "partial_loss":
        require(not space.are_reports, "a probability loss has its partial losses by definition")
        claimed, needs = space.read(goal.formula, ctx, P)
        goals += [*needs, *space.same(claimed, proper_loss, ctx)]
    else:
        goals += is_risk(goal, space.sum(space.vector(lambda y: Entry(P, y) * tm.entry(proper_loss, y))), ctx)
    return [*goals, optimal]


def is_risk(goal: Equals, risk: Expr, ctx: Context) -> list[Goal]:
    require(not isinstance(goal.formula, tuple), "a risk is one formula")
    claimed, needs = goal.loss.read(goal.formula, Y, ctx)
    only(claimed, P)
    return [*met(needs), Sign(claimed - risk, "==", ctx)]


@theorem(Equals, answers="link inverse_link", about=ON_PROBABILITIES)
def identity_link(goal: Equals) -> list[Goal]:
    """For a strictly proper loss the only optimal report is the truth."""
    require(goal.formula == t.Var("p" if goal.key == "link" else "v", (t.Var("y"),)), "the formula is not the identity")
    return [Holds(goal.loss, "strictly_proper")]


def vertex_worth(space: Predictions, gain: Vector) -> tuple[Vector, Expr, Expr]:
    """The b_y p_y and the largest of them, in units of b if that is the same for all classes; and the unit."""
    first, *others = listed(gain)
    unit = first if EACH not in tm.symbols(first) and all(x == first for x in others) else tm.ONE
    worth = space.vector(lambda y: tm.entry(gain, y) / unit * Entry(P, y))
    return worth, tm.Greatest(*worth) if isinstance(worth, tuple) else tm.ClassMax.of(EACH, worth), unit


@theorem(Equals, answers="link bayes_risk", about=given_by("loss"))
def best_vertex(goal: Equals, cost: Vector, gain: Vector) -> list[Goal]:
    """If the partial losses are concave, some vertex is an optimal report. If l_y(e_k) = a_y - b_y [k = y] with
    b_y > 0, it is the one with the largest b_k p_k."""
    space, ctx = under(goal, P)
    loss = space.loss
    space.check(cost)
    space.check(gain)
    goals = [*space.goals, *space.has_value(cost, ctx), *space.has_value(gain, ctx), *space.each(gain, ">", ctx)]
    for y, k, where in [*((y, y, loss.ctx) for y in loss.classes), *space.distinct(loss.ctx, Y, K)]:
        value = loss.given_at(y, loss.vertex(k), where)
        require(value not in INFINITE, "the loss is infinite at a vertex")
        stated = tm.entry(cost, y) - tm.entry(gain, y) if k == y else tm.entry(cost, y)
        goals += [*defined(value, where), Sign(value - stated, "==", where)]
    worth, best, unit = vertex_worth(space, gain)
    if goal.key == "link":
        link, needs = space.read(goal.formula, ctx, P)
        goals += [*needs, *space.same(link, space.vector(lambda y: tm.IsZero(tm.entry(worth, y) - best)), ctx)]
    else:
        goals += is_risk(goal, space.sum(space.vector(lambda y: tm.entry(cost, y) * Entry(P, y))) - unit * best, ctx)
    return [*goals, *(Concave(space.partial(y), V, space.ctx) for y in loss.classes)]


@theorem(Optimal)
def stationary_prediction(goal: Optimal, slope: Vector) -> list[Goal]:
    """A differentiable convex conditional risk is least where its gradient, the `slope`, vanishes; or, if the
    entries of a prediction have a fixed sum, where all its partial derivatives agree."""
    space, level = simple_space(goal.loss), tm.ZERO
    space.check(slope, P, *space.variables)
    require(all(tm.symbols(x).isdisjoint({K, Y}) for x in (*listed(goal.p), *listed(goal.v))), "an index is not new")
    if space.has_fixed_sum:
        level = space.at(tm.entry(slope, tm.ONE if goal.ctx.explicit else K), goal.v, goal.p)
    goals, gradient = [*space.smoothness, *space.allow(goal.v, goal.ctx)], space.risk_gradient
    for score, guard in space.scores(Y):
        stated, everywhere = space.at(score, slope), space.ctx.inside(P).when(guard)
        goals += [*defined(stated, everywhere), Sign(stated - space.at(score, gradient), "==", everywhere)]
        goals.append(Sign(space.at(stated, goal.v, goal.p) - level, "==", goal.ctx.when(guard)))
    return [*goals, Holds(goal.loss, "convex")]


@theorem(Optimal, about=ON_PROBABILITIES)
def truth_is_optimal(goal: Optimal) -> list[Goal]:
    """For a proper loss the truth is an optimal report."""
    space = predictions(goal.loss)
    return [*space.has_value(goal.v, goal.ctx), *space.same(goal.p, goal.v, goal.ctx), Holds(goal.loss, "proper")]


@theorem(Optimal, about=ON_PROBABILITIES)
def only_the_truth(goal: Optimal) -> list[Goal]:
    """For a strictly proper loss the truth is an optimal report, and no other is."""
    *conditions, _ = truth_is_optimal(goal)
    return [*conditions, Holds(goal.loss, "strictly_proper")]


def factors(space: Predictions, report: Vector, inner: t.Formula | None) -> tuple[Loss, list[Goal]]:
    """A probability loss, and goals under which the loss is that one at the interior `report`, a function of v."""
    space.check(report, V)
    base = predictions(inner_loss(space.loss, inner))
    equal = space.same(space.vector(space.partial), after(space.vector(base.partial), V, report), space.ctx)
    return base.loss, list(dict.fromkeys([*space.goals, *base.goals, *space.in_simplex(report, space.ctx), *equal]))


def onto(space: Predictions, report: Vector, section: Vector) -> list[Goal]:
    """Goals under which every interior p is the report of the prediction `section`, a function of p."""
    space.check(section, P)
    inside = space.loss.inside
    return [*space.allow(section, inside), *space.same(after(report, V, section), space.whole(P), inside)]


@theorem(Optimal)
def through_report(goal: Optimal, report: Vector, inner: t.Formula | None, image: Vector) -> list[Goal]:
    """If the loss is a probability loss at a report s(v), then v is optimal whenever its `image` s(v) is."""
    space = predictions(goal.loss)
    base, goals = factors(space, report, inner)
    space.check(image, P, V)
    goals += [*space.allow(goal.v, goal.ctx), *space.has_value(image, goal.ctx)]
    goals += [*space.same(image, after(report, V, goal.v), goal.ctx)]
    return [*goals, Optimal(base, goal.p, image, goal.ctx)]


def with_scores(loss: Loss, **changes: object) -> Loss:
    return replace(loss, definition=replace(loss.definition, role=Role.AUXILIARY, **changes))  # type: ignore[arg-type]


@theorem(Optimal, about=GIVEN_ON_SCORES)
def without_penalty(goal: Optimal, rest: t.Formula, penalty: Expr) -> list[Goal]:
    """A prediction that is optimal for a loss stays so when a non-negative penalty that vanishes there is added."""
    space = predictions(goal.loss)
    only(penalty, V)
    other = predictions(with_scores(goal.loss, formula=rest, orientation="loss"))
    return [
        *space.goals,
        *other.goals,
        *defined(penalty, space.ctx),
        *space.same(space.vector(space.partial), space.vector(lambda y: other.partial(y) + penalty), space.ctx),
        Sign(penalty, ">=", space.ctx),
        Sign(tm.plug(penalty, {V: goal.v}), "==", goal.ctx),
        replace(goal, loss=other.loss),
    ]


@theorem(Equals, answers="inverse_link")
def inverse_through_report(goal: Equals, report: t.Formula, inner: t.Formula | None, inverse: t.Formula) -> list[Goal]:
    """If the loss is a probability loss at the report s(v), and each report q is optimal for r(q), then v is optimal
    for r(s(v))."""
    require(same_formula(goal.formula, spelt_out(inverse, "v", report)), "the formula is not the composition")
    space, _ = under(replace(goal, where=None), V)
    shares, goals = space.read(report, space.ctx, V)
    loss, equal = factors(space, shares, inner)
    base = predictions(loss)
    p, needs = base.read(inverse, base.ctx, V)
    return [*goals, *equal, *needs, *always_optimal(base, p)]


@theorem(Equals, answers="bayes_risk")
def risk_through_report(goal: Equals, report: Vector, inner: t.Formula | None, section: Vector) -> list[Goal]:
    """A probability loss whose boundary values are its limits keeps its Bayes risk under a map onto the open
    simplex."""
    space = predictions(goal.loss)
    base, goals = factors(space, report, inner)
    return [*goals, *onto(space, report, section), replace(goal, loss=base)]


def always_optimal(space: Predictions, p: Vector) -> list[Goal]:
    """Goals under which every prediction v is optimal for the interior point p, a function of v."""
    space.check(p, V)
    return [*space.in_simplex(p, space.ctx), Optimal(space.loss, p, space.whole(V), space.ctx)]
