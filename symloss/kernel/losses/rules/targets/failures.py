"""The 0-1 target, and the one way in which calibration for any target fails: a wrong decision has the least risk."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra.terms import ONE, Vector
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.costs import CLASSES, COST
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.predictions import BestReport, Optimal
from symloss.kernel.losses.reports import interior
from symloss.kernel.losses.target import KEY, Decision, is_mistake, target_of, witnessed_decision
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import witnessed_class
from symloss.record.families import BY_CLASS
from symloss.syntax.definition import ZERO_ONE


@theorem(Holds, Shows, answers=KEY, about=BY_CLASS)
def zero_one_target(goal: Holds | Shows) -> list[Goal]:
    """Calibration for the 0-1 loss, with the largest entry as the decision, is classification calibration."""
    require(goal.loss.definition.target == ZERO_ONE, "the target is not the 0-1 loss")
    return [replace(goal, key=CLASSES)]


def mistake_of(
    goal: Holds | Shows, better: Decision = ONE, p: Vector = (), v: Vector = (), d: Decision = ONE
) -> tuple[Vector, Vector, Decision, Decision]:
    """p, v, d and the better decision: those of the certificate, unless a witness names them."""
    if isinstance(goal, Shows):
        p, v, d = witnessed_decision(goal, target_of(goal))
        better = witnessed_class(goal, "k") if "k" in dict(goal.witness) else better
    return p, v, d, better


@theorem(Holds, Shows, refutes=f"{KEY} {CLASSES} {COST}")
def wrong_decision_optimal(
    goal: Holds | Shows, better: Decision = ONE, p: Vector = (), v: Vector = (), d: Decision = ONE
) -> list[Goal]:
    """A loss is not calibrated if, for an interior p, the decision d costs more than a `better` one, and an optimal
    prediction v may be decoded to d. Among classes every tie counts, and a report may lie on the boundary."""
    target, loss, ctx = target_of(goal), goal.loss, goal.loss.ctx
    p, v, d, better = mistake_of(goal, better, p, v, d)
    target.space.check(v)
    goals = [*is_mistake(target, p, d, better, ctx), *target.leads_to(v, d, ctx)]
    if target.ranks_classes and target.space.are_reports and ctx.explicit:
        return [*goals, *interior(loss, v, ctx, ">="), BestReport(loss, p, v)]
    return [*goals, Optimal(loss, p, v, ctx)]
