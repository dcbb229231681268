"""What the rules for regret bounds share, and those that hold for any target.

A regret bound is a convex function f with f(0) = 0 such that f(the target's regret) <= the loss's regret, for every p
in the closed simplex and every prediction. The psi-transform is the largest. It is stated for theta from 0 to the
largest regret of the target, which `where` gives unless it is 1. The Bayes risk is continuous on the closed simplex
wherever it is finite, so a bound that holds inside holds on the boundary.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, limit, limit_at_zero, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, THETA, ZERO, K, M, V
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.regularizer import KIND, Regular, regularizer_of
from symloss.kernel.losses.rules.calibration.premises import constant
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import Target
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import BY_CLASS
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE

TRANSFORM, BOUND = "psi_transform", "regret_bound"
EITHER = f"{TRANSFORM} {BOUND}"


def largest_regret(goal: Equals) -> Expr:
    """The end of the range of theta that the goal states."""
    where, loss = goal.where, goal.loss
    if where is None:
        return ONE
    fits = isinstance(where, t.Compare) and where.operators == ("<=",) and where.operands[0] == t.Var("theta")
    require(fits, "the condition is not a range of theta")
    assert isinstance(where, t.Compare)
    return pieces.resolve(constant(loss.read(where.operands[1], ONE, loss.ctx)[0]), loss.ctx)


def claimed(goal: Equals, ctx: Context) -> tuple[Expr, list[Goal]]:
    """The formula as a term, and the goals under which it has a value."""
    require(isinstance(goal.formula, t.Node), "the result is one formula")
    x, needs = goal.loss.read(goal.formula, ONE, ctx)
    return pieces.resolve(constant(x, THETA), ctx), met(needs)


def is_function(goal: Equals, true: Expr, *, top: Expr = ONE) -> list[Goal]:
    """Goals under which the formula is this function of theta, on the range from 0 to `top`."""
    ctx = goal.loss.ctx.between(THETA, 0, top)
    x, goals = claimed(goal, ctx)
    return [*goals, *met([(largest_regret(goal) - top, "==", goal.loss.ctx)]), Sign(x - true, "==", ctx)]


def is_parabola(goal: Equals, rate: Expr) -> list[Goal]:
    """Goals under which the formula is the regret bound `rate` theta^2, which needs no range."""
    ctx = goal.loss.ctx.between(THETA, 0, sp.oo)
    require(goal.where is None, "the bound has a condition")
    x, goals = claimed(goal, ctx)
    return [*goals, Sign(x - rate * THETA**2, "==", ctx)]


@theorem(Equals, answers=EITHER)
def above_a_power(goal: Equals, rate: Expr, power: int, by_fourth: int = 0) -> list[Goal]:
    """A regret bound f is convex and least at 0, where it vanishes. So it is at least c theta if f(theta)/theta tends
    to c > 0 at 0, and at least c theta^2 if f'' >= 2c > 0. That is so if f'' starts from 2c with the slope 0, and is
    convex, which is `by_fourth` derivative. The result itself is left to prove."""
    loss = goal.loss
    ctx = loss.ctx.between(THETA, 0, largest_regret(goal))
    x, goals = claimed(goal, ctx)
    goals += [*defined(constant(rate), loss.ctx), Sign(rate, ">", loss.ctx)]
    if power == 1:
        slope = limit(x / THETA, THETA, 0, 1, loss.ctx)
        require(not slope.is_infinite, "the bound does not vanish at 0")
        return [*goals, Sign(slope - rate, "==", loss.ctx), goal]
    require(power == 2, "there is no such power")
    goals += smooth(x, THETA, ctx)
    slack = derivative(derivative(x, THETA), THETA) - 2 * rate
    if by_fourth:
        starts = (limit(z, THETA, 0, 1, loss.ctx) for z in (slack, derivative(slack, THETA)))
        require(all(start == 0 for start in starts), "the curvature starts otherwise")
        slack = derivative(derivative(slack, THETA), THETA)
    return [*goals, Sign(slack, ">=", ctx), goal]


@theorem(Holds, proves="calibrated")
def bound_rises(goal: Holds, formula: t.Node, where: t.Node | None = None) -> list[Goal]:
    """A loss is calibrated if its psi-transform, which is convex and vanishes at 0, has a positive slope there."""
    loss, bound = goal.loss, Equals(goal.loss, TRANSFORM, formula, where)
    x, goals = claimed(bound, loss.ctx.between(THETA, 0, largest_regret(bound)))
    slope = limit(x / THETA, THETA, 0, 1, loss.ctx)
    require(not slope.is_infinite, "the bound does not vanish at 0")
    return [*goals, Sign(slope, ">", loss.ctx), bound]


@theorem(Equals, answers=BOUND)
def best_bound(goal: Equals) -> list[Goal]:
    """The psi-transform is a regret bound."""
    return [replace(goal, key=TRANSFORM)]


def tied_prediction(space: Space, rise: Expr) -> tm.Vector:
    """The centre, or 0, with the first two entries raised by this much and the others lowered to keep the sum."""
    n, level = space.loss.n, 1 / space.loss.n if space.are_reports else ZERO
    entry = level if rise == 0 else level + rise * (n * (tm.IsZero(EACH - 1) + tm.IsZero(EACH - 2)) - 2) / (n - 2)
    if space.coordinates is None:
        return entry
    return tuple(tm.entry(entry, k + ONE) for k in range(len(space.coordinates)))


@theorem(Equals, answers=TRANSFORM, about=BY_CLASS)
def tie_costs_nothing(goal: Equals, y: Expr, rise: Expr = ZERO) -> list[Goal]:
    """The psi-transform for the 0-1 loss is zero if predictions that tie a class y and another at the top bring its
    loss to the infimum. For if y is certain, they have no regret for the loss and the largest 0-1 regret.

    All entries are tied, or for n > 2 the first two, by a positive `rise` that may tend to infinity. For a
    Fenchel-Young loss it is enough that the regularizer is least at the vertex of y."""
    loss, space = goal.loss, space_of(goal.loss)
    require(loss.definition.target == ZERO_ONE, "the target is not the 0-1 loss")
    require(y in (ONE, 2 * ONE) or rise == 0 and y in loss.classes, "the class is not among the tied ones")
    require(rise == 0 or loss.ctx.fewest_classes > 2 and loss.kind != KIND, "there is no third class to lower")
    tie, ctx = tied_prediction(space, constant(rise, SMALL)), near_zero(loss.ctx)
    goals = [*is_function(goal, ZERO), *space.allow(tie, ctx), *met([(rise, ">=", ctx)])]
    if loss.kind == KIND:
        omega = regularizer_of(loss)
        return [*goals, Regular(loss), Sign(omega.term - omega.at_vertex(y), ">=", loss.inside)]
    least = limit_at_zero(normal(space.at(space.partial(y), tie), ctx), loss.ctx)
    require(not least.is_infinite, "the loss has no finite limit")
    return [*goals, *space.goals, *defined(least, loss.ctx), Sign(space.partial(y) - least, ">=", space.ctx)]


def cost_differences(loss: Loss) -> tuple[list[Expr], list[Goal]]:
    """By how much one decision costs more than another, for each class."""
    target = Target(Space(loss), loss.definition.target)
    if not target.task.has_costs:
        return [ONE], []
    require(target.count.is_Integer or target.count == loss.n, "the decisions are neither listed nor classes")
    decisions = target.decisions if target.count.is_Integer else (K, M)
    costs = {(d, y): target.cost(d, y, loss.ctx) for d in decisions for y in loss.classes}
    gaps = [costs[d, y][0] - costs[e, y][0] for d, e in permutations(decisions, 2) for y in loss.classes]
    return list(dict.fromkeys(gaps)), [goal for _, goals in costs.values() for goal in goals]


def _each_is_optimal(loss: Loss, inverse: t.Formula | None) -> list[Goal]:
    """Goals under which every prediction is optimal for some interior point, or is decoded as nearby ones that are."""
    if not loss.definition.is_score_loss:
        require(loss.definition.target.decode is None, "a report on the boundary may be decoded to anything")
        return [Holds(loss, "proper")]
    require(inverse is not None, "the inverse link is not given")
    assert inverse is not None
    if loss.definition.scalar_score:
        eta = constant(loss.read(inverse, ONE, loss.scores)[0], V)
        return [Sign(eta, ">", loss.scores), Sign(1 - eta, ">", loss.scores), Equals(loss, "inverse_link", inverse)]
    space = predictions(loss)
    return [*space.in_simplex(space.read(inverse, space.ctx, V)[0], space.ctx), Equals(loss, "inverse_link", inverse)]


@theorem(Equals, answers=BOUND)
def by_strong_properness(goal: Equals, modulus: t.Node, width: Expr, inverse: t.Formula | None = None) -> list[Goal]:
    """Let a loss be m-strongly proper and calibrated, and let each prediction be optimal for some interior q. Let no
    decision cost more than another by more than W, for any class. Then m theta^2/(2 W^2) is a regret bound.

    By calibration the decision is optimal for q, so its regret at p is at most W times the 1-distance from p to q."""
    loss, ctx = goal.loss, goal.loss.ctx
    rate = constant(loss.read(modulus, ONE, ctx)[0]) / (2 * constant(width) ** 2)
    gaps, goals = cost_differences(loss)
    goals += [*defined(width, ctx), *met([(width, ">", ctx), *((width - gap, ">=", ctx) for gap in gaps)])]
    premises = [Equals(loss, "strong_properness", modulus), Holds(loss, "calibrated")]
    return [*is_parabola(goal, rate), *goals, *_each_is_optimal(loss, inverse), *premises]
