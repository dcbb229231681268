"""Rules for the classification calibration (Fisher consistency) of smooth losses on vectors of scores.

For every interior p, the predictions that rank a class first must stay above the Bayes risk unless it is most probable.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Symbol

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, limit_at_zero, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.sums import split
from symloss.algebra.terms import ONE, Entry, K, P, T, V, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, require, smooth
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import INFINITE, Optima, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.optimum import GIVEN_ON_SCORES, factors, onto, with_scores
from symloss.kernel.losses.target import Target, is_mistake
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.kernel.losses.witnesses import witnessed_class, witnessed_vector
from symloss.record.families import ON_SCORES
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Formula

KEY = "classification_calibrated"


@frozen
class KeepsOrder(Goal):
    """If p is interior and p_y > p_k, the predictions with v_y <= v_k stay a positive distance above the Bayes risk.

    The rules that prove calibration in this way prove either goal.
    """

    loss: Loss


def slope_at_tie(space: Predictions) -> tuple[Expr, Context]:
    """D_k l_y - D_y l_y for another class k, where v_k = v_y."""
    y, k, ctx = space.distinct(space.ctx, tm.Y, K)[0]
    slope = pieces.resolve(space.slope(y, k) - space.slope(y, y), ctx)
    loose = replace(ctx, centred=frozenset()) if ctx.explicit else ctx
    if not ctx.explicit:
        slope = split(slope, ctx)
    return tm.substitute(slope, {Entry(V, k): Entry(V, y)}), loose


def convex_and_symmetric(goal: Holds | KeepsOrder, space: Predictions) -> list[Goal]:
    require(space.is_symmetric, "the loss does not treat the classes alike")
    return [*space.smoothness, Holds(goal.loss, "convex"), Optima(goal.loss, "attained")]


@theorem(Holds, KeepsOrder, proves=KEY)
def slope_at_ties(goal: Holds | KeepsOrder) -> list[Goal]:
    """Let a differentiable convex loss treat the classes alike and attain its least risk at every interior p. It is
    calibrated if D_k l_y > D_y l_y wherever v_k = v_y for two classes k and y.

    For p_y > p_k, the point with their mean in both places has an optimum with v_y = v_k. Under p the gradient there is
    a positive multiple of e_k - e_y, so that prediction is the best with v_y <= v_k, and is not optimal.
    """
    space = predictions(goal.loss)
    slope, ctx = slope_at_tie(space)
    return [*convex_and_symmetric(goal, space), *defined(slope, ctx), Sign(slope, ">", ctx)]


def rises(space: Predictions, vector: Vector, variable: Symbol, curve: Expr, ctx: Context) -> list[Goal]:
    """Goals under which entry k of the vector is h(x_k), for one increasing h that may depend on the whole of x."""
    only(curve, T, variable)
    line = ctx.between(T, 0, 1) if variable in ctx.simplex else ctx
    along = space.vector(lambda k: tm.substitute(curve, {T: Entry(variable, k)}))
    return [*smooth(curve, T, line), *space.same(vector, along, ctx), Sign(derivative(curve, T), ">", line)]


@theorem(Holds, proves=KEY)
def increasing_link(goal: Holds, link: Vector, curve: Expr) -> list[Goal]:
    """A convex loss is calibrated if the only optimal prediction has entries h(p_y), for an increasing h."""
    space, ctx = predictions(goal.loss), goal.loss.inside
    space.check(link, P)
    unique = [Holds(goal.loss, "convex"), Optima(goal.loss, "single"), Optimal(goal.loss, space.whole(P), link, ctx)]
    return [*space.has_value(link, ctx), *rises(space, link, P, curve, ctx), *unique]


@theorem(Holds, proves=KEY)
def same_ranking(goal: Holds, report: Vector, inner: Formula | None, section: Vector, curve: Expr) -> list[Goal]:
    """A calibrated probability loss whose boundary values are its limits stays calibrated after a map onto the open
    simplex that keeps the order of the entries."""
    space = predictions(goal.loss)
    base, goals = factors(space, report, inner)
    return [*goals, *onto(space, report, section), *rises(space, report, V, curve, space.ctx), replace(goal, loss=base)]


@theorem(Holds, Equals, proves=f"{KEY} bayes_risk", about=GIVEN_ON_SCORES)
def penalised_shift(goal: Holds | Equals, rest: Formula, penalty: Expr, shift: Expr) -> list[Goal]:
    """A loss that ignores shifts keeps its Bayes risk, and stays calibrated, under a non-negative penalty that some
    shift of v removes, if only in the limit."""
    space = predictions(goal.loss)
    other = predictions(with_scores(goal.loss, formula=rest, orientation="loss"))
    require(other.ignores_shifts, "a shift changes the rest of the loss")
    only(penalty, V)
    only(shift, V, SMALL)
    left = tm.plug(penalty, {V: space.vector(lambda k: Entry(V, k) + shift)})
    if SMALL in tm.symbols(left):
        left = limit_at_zero(normal(left, near_zero(space.ctx)), space.ctx)
        require(left not in INFINITE, "the penalty grows")
    return [
        *space.goals,
        *other.goals,
        *defined(penalty, space.ctx),
        *defined(shift, near_zero(space.ctx) if SMALL in tm.symbols(shift) else space.ctx),
        *(defined(left, space.ctx) if SMALL in tm.symbols(shift) else ()),
        *space.same(space.vector(space.partial), space.vector(lambda y: other.partial(y) + penalty), space.ctx),
        Sign(penalty, ">=", space.ctx),
        Sign(left, "==", space.ctx),
        replace(goal, loss=other.loss),
    ]


def misranked(space: Predictions, p: Vector, v: Vector, y: Expr, k: Expr, ctx: Context) -> list[Goal]:
    """Goals under which p is interior, p_k > p_y, and v ranks y first."""
    target = Target(space)
    return [*is_mistake(target, p, y, k, ctx), *target.leads_to(v, y, ctx)]


@theorem(Holds, Shows, refutes=KEY, about=ON_SCORES)
def ties_reach_floor(
    goal: Holds | Shows, level: Expr, p: Vector = (), y: Expr = ONE, k: Expr = ONE, pooled: int = 0
) -> list[Goal]:
    """A loss is not calibrated if, along predictions with equal entries, each partial loss tends to its infimum; or,
    if `pooled`, their mean under an interior p with p_k > p_y does."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    if isinstance(goal, Shows):
        require("v" not in dict(goal.witness), "the rule shows no prediction to be optimal")
        p, y, k = witnessed_vector(goal, "p"), witnessed_class(goal, "y"), witnessed_class(goal, "k")
    only(level, SMALL)
    v = space.vector(lambda _: level)
    goals = [*space.goals, *space.allow(v, near_zero(ctx)), *misranked(space, p, v, y, k, ctx)]
    for cost in [tm.plug(space.risk, {P: p})] if pooled else map(space.partial, goal.loss.classes):
        floor = limit_at_zero(tm.plug(cost, {V: v}), ctx)
        require(floor not in INFINITE, "the loss has no finite limit")
        goals += [*defined(floor, ctx), Sign(cost - floor, ">=", space.ctx)]
    return goals
