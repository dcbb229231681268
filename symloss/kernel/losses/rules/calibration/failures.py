"""Reports of least risk, by which the calibration of a probability loss is refuted."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.terms import EACH, ETA, ONE, Entry, P, V
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.costs import CLASSES, Point
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.predictions import BestReport
from symloss.kernel.losses.reports import conditional_risk, risk_at
from symloss.kernel.losses.rules.calibration.premises import closed_simplex
from symloss.kernel.losses.rules.properness import LINE, unfolded
from symloss.kernel.losses.target import is_mistake, target_of, witnessed_decision
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES


def expected(loss: Loss, p: Point) -> Expr:
    """L(p, q) at an interior report, which is written as the vector `P`."""
    return sp.Add(*(x * unfolded(loss.partial(y), loss.inside) for x, y in zip(p, loss.classes)))


@theorem(Holds, Shows, refutes=CLASSES, about=ON_PROBABILITIES)
def exchange_is_free(goal: Holds | Shows, rival: Expr, p: Point = (), y: Expr = ONE) -> list[Goal]:
    """A loss whose boundary values are its limits is not classification calibrated if, for an interior p in which y
    is not among the most probable classes, exchanging q_y with a larger q_j never raises the risk."""
    loss, target = goal.loss, target_of(goal)
    require(loss.ctx.explicit, "the classes are not listed")
    if isinstance(goal, Shows):
        p, q, y = witnessed_decision(goal, target)
        require(q == (), "the rule shows no report to be optimal")
    goals, risk = [*is_mistake(target, p, y, rival, loss.ctx), *has_derivative(loss)], expected(loss, p)
    for j in (j for j in loss.classes if j != y):
        exchanged = tm.plug(risk, {P: tuple(Entry(P, {j: y, y: j}.get(k, k)) for k in loss.classes)})
        goals.append(Sign(risk - exchanged, ">=", loss.inside.assume((Entry(P, j) - Entry(P, y), ">"))))
    return goals


@theorem(BestReport)
def as_good_as_truth(goal: BestReport) -> list[Goal]:
    """For a proper loss q is optimal if L(p, q) = L(p, p); with a given weight, if that is zero between p and q."""
    loss, ctx = goal.loss, goal.loss.ctx
    if loss.kind == "weight":
        spans = (replace(ctx.between(C, a[0], b[0]), generic=True) for a, b in ((goal.p, goal.q), (goal.q, goal.p)))
        return [Holds(loss, "proper"), *(Sign(loss.weight, "==", span) for span in spans)]
    gap = conditional_risk(loss, goal.p, goal.q, ctx) - risk_at(loss, goal.p, ctx)
    return [Holds(loss, "proper"), *met(loss.needs), Sign(gap, "==", ctx)]


@theorem(BestReport)
def stationary_report(goal: BestReport, convex: int) -> list[Goal]:
    """If the loss is smooth and its boundary values are its limits, an interior q is optimal if L(p, .) is `convex`
    and stationary at q, or with two classes, if it falls up to q and rises after it."""
    loss, q = goal.loss, goal.q
    risk = expected(loss, goal.p)
    goals = [*has_derivative(loss), *smooth(risk, P, loss.inside), *met((x, ">", loss.ctx) for x in q)]
    if not convex:
        require(loss.n == 2, "there are not two classes")
        slope = derivative(tm.plug(risk, LINE), ETA)
        return [
            *goals,
            Sign(-slope, ">=", loss.ctx.between(ETA, 0, q[0])),
            Sign(slope, ">=", loss.ctx.between(ETA, q[0], 1)),
        ]
    for y in loss.classes[1:]:
        direction = tuple(a - b for a, b in zip(loss.vertex(y), loss.vertex(ONE)))
        goals.append(Sign(tm.plug(along(risk, P, direction), {P: q}), "==", loss.ctx))
    return [*goals, Concave(-tm.plug(risk, {P: Entry(V, EACH)}), V, loss.ctx.inside(V))]


@theorem(BestReport)
def no_better_report(goal: BestReport, closed: int) -> list[Goal]:
    """q is optimal if L(p, r) >= L(p, q) for all r of the `closed` simplex, on which the loss has a value; or for all
    interior r, if the boundary values are limits."""
    loss = goal.loss
    least = conditional_risk(loss, goal.p, goal.q, loss.ctx)
    goals = defined(least, loss.ctx)
    if not closed:
        return [*goals, *has_derivative(loss), Sign(expected(loss, goal.p) - least, ">=", loss.inside)]
    require(loss.kind == "loss", "the partial losses are not given")
    report = closed_simplex(loss, P)
    ctx = loss.ctx.assume(*((x, ">=") for x in report))
    read = [loss.given(y, ctx, {P: report}) for y in loss.classes]
    risk = sp.Add(*(weight * x for weight, (x, _) in zip(goal.p, read)))
    return [*goals, *met(need for _, needs in read for need in needs), Sign(risk - least, ">=", ctx)]
