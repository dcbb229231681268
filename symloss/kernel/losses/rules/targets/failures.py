"""The 0-1 target, and the one way in which calibration for any target fails: a wrong decision has the least risk."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, facts_of
from symloss.algebra.continuity import is_continuous
from symloss.algebra.terms import EACH, ONE, P, T, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.costs import CLASSES, exact_point
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Optimal, listed, only
from symloss.kernel.losses.target import KEY, Decision, Target, target_of
from symloss.syntax.definition import ZERO_ONE


@rule(Holds, Shows)
def zero_one_target(goal: Holds | Shows) -> list[Goal]:
    """Calibration for the 0-1 loss, with the largest entry as the decision, is classification calibration."""
    d = goal.loss.definition
    require(goal.key == KEY and d.target == ZERO_ONE and d.score_per_class, "the target is not the 0-1 loss")
    return [replace(goal, key=CLASSES)]


def interior(loss: Loss, p: Vector, ctx: Context, relation: str = ">") -> list[Goal]:
    """Goals under which p, a tuple if the classes are listed and else a term in `EACH`, is inside the simplex; or with
    the relation >=, in the closed simplex."""
    require(len(p) == loss.n if isinstance(p, tuple) and ctx.explicit else not isinstance(p, tuple), "p does not fit")
    entries = [tm.entry(p, y) for y in loss.classes]
    goals = [goal for x in entries for goal in (*defined(x, ctx), Sign(x, relation, ctx))]
    return [*goals, Sign(loss.total(lambda y: tm.entry(p, y)) - 1, "==", ctx)]


def excess(target: Target, p: Vector, d: Decision, better: Decision) -> tuple[Expr, list[Goal]]:
    """How much more the decision d costs under p than the `better` one, and the goals under which that is so."""
    ctx = target.space.loss.ctx
    (cost, goals), (less, more) = target.risk(d, ctx), target.risk(better, ctx)
    return tm.plug(cost - less, {P: p}), [*target.admits(d), *target.admits(better), *goals, *more]


def witnessed_decision(goal: Shows, target: Target) -> tuple[Vector, Vector, Decision]:
    """The p, the prediction (v, or q for a report; empty if there is none) and the decision d of a witness."""
    points = {name: exact_point(goal.loss, formula) for name, formula in goal.witness}
    require({"p", "d"} <= points.keys(), "the witness has no p or no d")
    d = points["d"] if target.task.top else points["d"][0]
    return points["p"], points.get("q" if target.space.are_reports else "v", ()), d


def towards(v: Vector, u: Vector) -> Vector:
    """The point v + t (u - v)."""
    require(isinstance(u, tuple) == isinstance(v, tuple) and len(listed(u)) == len(listed(v)), "the points do not fit")
    moved = tuple(a + T * (b - a) for a, b in zip(listed(v), listed(u)))
    return moved if isinstance(v, tuple) else moved[0]


@rule(Holds, Shows)
def wrong_decision_optimal(
    goal: Holds | Shows, better: Decision, p: Vector = (), v: Vector = (), d: Decision = ONE, u: Vector = ()
) -> list[Goal]:
    """A loss is not calibrated if, for an interior p, the decision d costs more than a `better` one, and an optimal
    prediction v may be decoded to d. It is enough that the predictions strictly between v and some u may be, if the
    risk is continuous on that segment."""
    require(getattr(goal, "truth", 0) == 0, "the rule proves another verdict")
    target, loss, ctx = target_of(goal), goal.loss, goal.loss.ctx
    space = target.space
    if isinstance(goal, Shows):
        p, v, d = witnessed_decision(goal, target)
    for vector in (p, v, u):
        for x in listed(vector):
            only(x, *(() if isinstance(vector, tuple) else (EACH,)))
    loses, goals = excess(target, p, d, better)
    goals += [*interior(loss, p, ctx), *space.allow(v, ctx), Sign(loses, ">", ctx)]
    decoded, where = v, ctx
    if u != ():
        decoded, where = towards(v, u), ctx.between(T, 0, 1)
        risk = tm.plug(space.at(space.risk, decoded), {P: p})
        require(is_continuous(risk, T, ctx), "the risk may jump")
        goals += [*space.goals, *space.allow(decoded, where)]
    region, needs = target.region(d)
    inside = (Sign(x, relation, where) for x, relation in facts_of(pieces.resolve(space.at(region, decoded), where)))
    return [*goals, *needs, *inside, Optimal(loss, p, v, ctx)]
