"""Regret bounds for two classes and two decisions with any costs, from a smooth Bayes risk B (Scott 2012).

The loss changes its decision where the prediction is optimal for some eta = `tie`. On the wrong side of that, the
least risk is the tangent of B at the tie.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.continuity import is_continuous
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import ETA, ONE, THETA, ZERO, P, Q, T, V
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import CLASSES, losses_at
from symloss.kernel.losses.predictions import inner_loss, predictions
from symloss.kernel.losses.regularizer import KIND, Regular, regularizer_of
from symloss.kernel.losses.rules.binary.links import monotone_link
from symloss.kernel.losses.rules.bounds.general import BOUND, TRANSFORM, is_function, is_parabola
from symloss.kernel.losses.rules.calibration.premises import constant, risk_term
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import Target
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import BY_CLASS
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Node

DIRECTLY, PROPER, CONVEX = range(3)
"""The reasons for which no prediction beyond the tie does better than the tangent."""


@frozen
class Stakes:
    """What the wrong decision costs more than the right one, on class 1 and on class 2."""

    first: Expr
    second: Expr

    @classmethod
    def of(cls, loss: Loss, decision: Expr) -> tuple[Stakes, list[Goal]]:
        """`decision` is the right one for class 1."""
        target = Target(Space(loss), loss.definition.target)
        require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
        require(target.decisions == CLASSES and decision in CLASSES, "there are not two decisions")
        costs = {(d, y): target.cost(d, y, loss.ctx) for d in CLASSES for y in CLASSES}
        rights = zip(CLASSES, (decision, 3 - decision))
        stakes = [normal(costs[3 - d, y][0] - costs[d, y][0], loss.ctx) for y, d in rights]
        return cls(*stakes), [
            *(g for _, goals in costs.values() for g in goals),
            *met((x, ">", loss.ctx) for x in stakes),
        ]

    @property
    def total(self) -> Expr:
        """The target's regret is this times the distance from eta to the threshold."""
        return self.first + self.second

    @property
    def threshold(self) -> Expr:
        return self.second / self.total

    def reach(self, side: int) -> Expr:
        """The largest regret above (1) or below (-1) the threshold."""
        return self.first if side > 0 else self.second


def on_line(loss: Loss, risk: Node) -> Expr:
    return pieces.resolve(tm.plug(risk_term(loss, risk)[0], {P: (ETA, 1 - ETA)}), loss.ctx.between(ETA, 0, 1))


def below_tangent(risk: Expr, tie: Expr) -> Expr:
    """How far the Bayes risk at eta lies below its tangent at the tie."""
    return tm.substitute(risk, {ETA: tie}) + tm.substitute(derivative(risk, ETA), {ETA: tie}) * (ETA - tie) - risk


def _as_number(loss: Loss) -> dict[sp.Symbol, tm.Vector]:
    """A report is (q, 1 - q), and two scores that sum to zero are (v, -v)."""
    d = loss.definition
    if not d.is_score_loss:
        return {V: (Q, 1 - Q)}
    return {V: (V, -V)} if V in loss.scores.centred and d.domain is None else {}


def is_number(loss: Loss) -> bool:
    return loss.definition.scalar_score or bool(_as_number(loss))


def _scores(loss: Loss) -> Context:
    return loss.ctx if _as_number(loss) else loss.scores


def partial_losses(loss: Loss) -> tuple[list[Expr], Context, list[Goal]]:
    """In the score or scores v, or in the report q for class 1; where they vary; and the goals that they need.

    Of a Fenchel-Young loss the common term is left out."""
    if loss.definition.scalar_score:
        require(loss.definition.link is None, "the partial losses are not given by a formula")
        terms, needs = losses_at(loss, V, loss.scores)
        return list(terms), loss.scores, met(needs)
    if loss.kind == KIND:
        partials = [regularizer_of(loss).at_vertex(y) - tm.Entry(V, y) for y in CLASSES]
        goals: list[Goal] = [Regular(loss)]
    else:
        partials, goals = [predictions(loss).partial(y) for y in CLASSES], predictions(loss).goals
    ctx = _scores(loss) if loss.definition.is_score_loss else loss.ctx.between(Q, 0, 1)
    return [tm.plug(x, _as_number(loss)) for x in partials], ctx, goals


def regions(loss: Loss) -> tuple[list[Expr], Context, list[Goal]]:
    """The same for the regions of the two decisions. Here the report may be 0 or 1."""
    target = Target(Space(loss), loss.definition.target)
    read = [target.region(d) for d in CLASSES]
    tests = [tm.plug(x, _as_number(loss)) for x, _ in read]
    ctx = _scores(loss) if loss.definition.is_score_loss else loss.ctx.assume((Q, ">="), (1 - Q, ">="))
    return tests, ctx, [*(goal for _, needs in read for goal in needs), *(g for x in tests for g in defined(x, ctx))]


def _stationary_at(loss: Loss, tie: Expr, score: Expr) -> list[Goal]:
    """Goals under which the risk has the slope 0 at this score for eta = tie, and a negative one for a larger eta."""
    d = loss.definition
    require(d.is_score_loss and is_number(loss) and d.domain is None and d.kind != KIND, "the score is not any number")
    losses, ctx, goals = partial_losses(loss)
    first, second = (tm.substitute(derivative(x, V), {V: constant(score)}) for x in losses)
    goals = [*goals, *(goal for x in losses for goal in differentiable(x, V, ctx))]
    return [*goals, Sign(tie * first + (1 - tie) * second, "==", loss.ctx), Sign(second - first, ">", loss.ctx)]


def _keeps_sign_at_ends(switch: Expr, ctx: Context) -> list[Goal]:
    """Goals under which the reports 0 and 1 are decoded as those beside them are, whose losses they share."""
    require(is_continuous(switch, Q, ctx), "the decision may change at an end")
    return met((tm.substitute(switch, {Q: end}), "!=", ctx) for end in (ZERO, ONE))


def _decides_at(loss: Loss, risk: Node, decision: Expr, tie: Expr, switch: Expr, reason: int) -> list[Goal]:
    """Goals under which B is smooth, the `decision` is taken where the `switch` is positive and the other where it is
    negative, and a prediction with switch >= 0 does no better than the tangent at the tie for a smaller eta, and
    conversely."""
    line, curve = loss.ctx.between(ETA, 0, 1), on_line(loss, risk)
    tests, allowed, goals = regions(loss)
    constant(switch, V if loss.definition.is_score_loss else Q)
    goals += [*defined(constant(tie), loss.ctx), *met((x, ">", loss.ctx) for x in (tie, 1 - tie))]
    goals += [*smooth(curve, ETA, line), *defined(switch, allowed), *risk_term(loss, risk)[1]]
    for side, taken in ((">", decision), ("<", 3 - decision)):
        ctx = allowed.assume((switch, side))
        goals += met((pieces.resolve(x, ctx) - int(d == taken), "==", ctx) for d, x in zip(CLASSES, tests))
    if reason == CONVEX:
        return [*goals, *_stationary_at(loss, tie, V - switch), Holds(loss, "convex")]
    if reason == DIRECTLY:
        (first, second), ctx, needs = partial_losses(loss)
        if not loss.definition.is_score_loss:
            goals += _keeps_sign_at_ends(switch, loss.ctx)
        lead = tm.substitute(derivative(curve, ETA), {ETA: tie}) - first + second
        return [*goals, *needs, *(Sign(side * lead, ">=", ctx.assume((side * switch, ">="))) for side in (1, -1))]
    if not loss.definition.is_score_loss:
        require(is_zero(switch - Q + tie, loss.ctx), "the decision does not change at the tie")
        return [*goals, Holds(loss, "proper")]
    require(loss.definition.domain is None, "the scores are restricted")
    link, _, rises = monotone_link(loss, 1)
    at_tie = Sign(switch - V + tm.substitute(link, {ETA: tie}), "==", loss.ctx)
    return [*goals, *rises, at_tie, Holds(inner_loss(loss), "proper")]


def gap_on_side(curve: Expr, stakes: Stakes, tie: Expr, side: int) -> Expr:
    """`below_tangent` at the eta on this side of the threshold whose wrong decision has the regret theta."""
    return tm.substitute(below_tangent(curve, tie), {ETA: stakes.threshold + side * THETA / stakes.total})


@theorem(Equals, answers=TRANSFORM, about=BY_CLASS)
def gap_to_tangent(
    goal: Equals, risk: Node, decision: Expr, tie: Expr, switch: Expr, reason: int, side: int, by_weight: int
) -> list[Goal]:
    """Let B be smooth with B'' < 0. Let the decision follow the side of B'(tie) on which l_1 - l_2 lies; or compare the
    report of a proper loss with the tie; or compare the score of a convex loss with one that is stationary for the tie.
    Let the tie be the target's threshold, or lie on the `side` of it that has the larger regrets.

    Then psi is zero up to the tie, and beyond it the gap between B and its tangent there, provided that the other side
    has no smaller gap at the same regret. For that it is enough that the weight -B'' is no larger on the one side of
    the tie than at the same distance on the other."""
    loss, ctx = goal.loss, goal.loss.ctx
    require(side in (1, -1), "there is no such side")
    stakes, goals = Stakes.of(loss, decision)
    curve, start = on_line(loss, risk), normal(side * (tie - stakes.threshold) * stakes.total, ctx)
    weight, gap = -derivative(derivative(curve, ETA), ETA), gap_on_side(curve, stakes, tie, side)
    goals += _decides_at(loss, risk, decision, tie, switch, reason)
    goals += met([(start, ">=", ctx), (stakes.reach(side) - stakes.reach(-side), ">=", ctx)])
    true = gap if start == 0 else tm.If(tm.IsPositive(THETA - start), gap, 0)
    goals += [*is_function(goal, true, top=stakes.reach(side)), Sign(weight, ">", ctx.between(ETA, 0, 1))]
    if not by_weight:
        both = ctx.between(THETA, start, stakes.reach(-side))
        return [*goals, Sign(gap_on_side(curve, stakes, tie, -side) - gap, ">=", both)]
    near, far = (tm.substitute(weight, {ETA: tie + s * T}) for s in (side, -side))
    return [*goals, Sign(far - near, ">=", ctx.between(T, 0, tie).between(T, 0, 1 - tie))]


@theorem(Equals, answers=BOUND, about=BY_CLASS)
def weight_stays_above(goal: Equals, risk: Node, decision: Expr, switch: Expr, reason: int, floor: Expr) -> list[Goal]:
    """If the decision changes at the target's threshold as in `gap_to_tangent`, and -B'' >= w > 0, then
    w theta^2/(2 k^2) is a regret bound, where k is the sum of the costs of the two errors."""
    loss, ctx = goal.loss, goal.loss.ctx
    stakes, goals = Stakes.of(loss, decision)
    goals += _decides_at(loss, risk, decision, stakes.threshold, switch, reason)
    goals += [*is_parabola(goal, constant(floor) / (2 * stakes.total**2)), *defined(floor, ctx), Sign(floor, ">", ctx)]
    weight = -derivative(derivative(on_line(loss, risk), ETA), ETA)
    return [*goals, Sign(weight - floor, ">=", ctx.between(ETA, ZERO, ONE))]
