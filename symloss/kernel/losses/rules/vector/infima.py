"""Rules for a least risk that is known without a stationary point: a floor under the loss, or no floor at all."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, limit_at_zero, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, ZERO, Entry, P, V, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import INFINITE, Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY, misranked
from symloss.kernel.losses.rules.vector.optimum import is_risk
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.kernel.losses.witnesses import witnessed_class, witnessed_vector


def at_even_prediction(loss: Loss) -> tuple[list[tuple[Expr, Expr]], Context, list[Goal]]:
    """Each partial loss, with its value at the uniform report or at zero scores; a set that holds all predictions,
    those on the boundary too; and the goals under which the formulas have values on it."""
    space = predictions(loss)
    if not space.are_reports:
        zero = space.vector(lambda _: ZERO)
        pairs = [(space.partial(y), tm.plug(space.partial(y), {V: zero})) for y in loss.classes]
        return pairs, space.ctx, [*space.goals, *space.allow(zero, loss.ctx)]
    require(loss.kind == "loss", "the partial losses are not given")
    if loss.ctx.explicit:
        ctx = loss.ctx.assume(*((Entry(P, y), ">=") for y in loss.classes))
    else:
        ctx = replace(loss.ctx, universal=(*loss.ctx.universal, (Entry(P, tm.Index("i")), ">=")))
    read = [loss.given(y, ctx, {}) for y in loss.classes]
    pairs = [(x, tm.plug(x, {P: space.vector(lambda _: 1 / loss.n)})) for x, _ in read]
    return pairs, ctx, met(need for _, needs in read for need in needs)


@theorem(Equals, answers="bayes_risk")
def best_for_every_class(goal: Equals) -> list[Goal]:
    """If every partial loss is least at the uniform report, or at zero scores, that prediction is optimal for all p.
    The loss may jump."""
    require(goal.where is None, "the result has a condition")
    loss = goal.loss
    pairs, ctx, goals = at_even_prediction(loss)
    least = dict(zip(loss.classes, (floor for _, floor in pairs)))
    goals += is_risk(goal, loss.total(lambda y: Entry(P, y) * least[y]), loss.inside)
    return [*goals, *(Sign(x - floor, ">=", ctx) for x, floor in pairs)]


def limit_along(x: Expr, v: Vector, ctx: Context) -> Expr:
    """That of a term in v along a curve of predictions."""
    return limit_at_zero(normal(tm.plug(x, {V: v}), near_zero(ctx)), ctx)


def _misranking_curve(
    goal: Holds | Shows, v: Vector, p: Vector, y: Expr, k: Expr
) -> tuple[Predictions, Vector, list[Goal]]:
    """The point p, and goals under which p_k > p_y although every prediction of the curve v ranks y first."""
    space, near = predictions(goal.loss), near_zero(goal.loss.ctx)
    if isinstance(goal, Shows):
        require([name for name, _ in goal.witness] == ["p", "y", "k"], "the rule shows no prediction to be optimal")
        p, y, k = witnessed_vector(goal, "p"), witnessed_class(goal, "y"), witnessed_class(goal, "k")
    space.check(v, SMALL)
    return space, p, [*space.goals, *space.allow(v, near), *misranked(space, p, v, y, k, near)]


@theorem(Holds, Shows, refutes=KEY)
def unbounded_for_wrong_class(
    goal: Holds | Shows, v: Vector, p: Vector = (), y: Expr = ONE, k: Expr = ONE
) -> list[Goal]:
    """A loss is not calibrated if, for an interior p with p_k > p_y, the risk tends to minus infinity along predictions
    that rank y first, ties included."""
    space, p, goals = _misranking_curve(goal, v, p, y, k)
    require(limit_along(tm.plug(space.risk, {P: p}), v, goal.loss.ctx) == -sp.oo, "the risk is bounded along the curve")
    return goals


@theorem(Holds, Shows, refutes=KEY)
def least_likely_pays_all(
    goal: Holds | Shows, v: Vector, least: Expr, total: Expr, p: Vector = (), y: Expr = ONE, k: Expr = ONE
) -> list[Goal]:
    """Let the partial losses be non-negative with a constant sum c, and have their limits on the boundary. Then the
    risk is at least c p_m for a `least` likely class m. The loss is not calibrated if l_m tends to c along predictions
    that rank y first, ties included, for an interior p with p_k > p_y."""
    space, p, goals = _misranking_curve(goal, v, p, y, k)
    ctx, losses = goal.loss.ctx, space.vector(space.partial)
    require(least.is_Integer and pieces.is_class(least, ctx), "no class is named")
    only(total)
    end = limit_along(space.partial(least), v, ctx)
    require(end not in INFINITE, "the loss has no finite limit")
    goals += [*defined(total, ctx), *defined(end, ctx), Sign(end - total, "==", ctx)]
    goals += space.each(space.vector(lambda j: tm.entry(p, j) - tm.entry(p, least)), ">=", ctx)
    return [*goals, Sign(space.sum(losses) - total, "==", space.ctx), *space.each(losses, ">=", space.ctx)]
