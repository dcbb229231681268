"""A loss that sees the scores through a map: what carries over from the image, and what a small image rules out."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.continuity import is_continuous
from symloss.algebra.limits import limit
from symloss.algebra.terms import ONE, T, V, Vector
from symloss.kernel.core.goals import Goal, Sign, require, smooth
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import rises
from symloss.kernel.losses.rules.vector.optimum import always_optimal, factors, onto, with_scores
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import after, mapped, only
from symloss.kernel.losses.witnesses import witnessed_class, witnessed_vector
from symloss.record.families import SCORE_PER_CLASS
from symloss.record.findings import Named
from symloss.syntax import tree as t


def _about(base: Loss, goal: Holds | Shows, prediction: Named) -> Holds | Shows:
    """The goal for another loss. A witness may gain a prediction of that loss."""
    if isinstance(goal, Holds):
        return replace(goal, loss=base)
    require(dict(goal.witness).keys() <= {"p", "y", "k"}, "the witness names a prediction")
    return replace(goal, loss=base, witness=(*goal.witness, *prediction))


@theorem(Holds, Shows, refutes=CLASSES, about=SCORE_PER_CLASS)
def misranking_through_report(
    goal: Holds | Shows, report: Vector, inner: t.Formula | None, section: Vector, curve: Expr, q: t.Formula = ()
) -> list[Goal]:
    """A probability loss whose boundary values are its limits, and which is not calibrated, fails at the same p after a
    map onto the open simplex that keeps the order of the entries. For the line from the centre to a report keeps
    that report's order."""
    space = predictions(goal.loss)
    base, goals = factors(space, report, inner)
    goals += [*onto(space, report, section), *rises(space, report, V, curve, space.ctx)]
    return [*goals, _about(base, goal, (("q", q),) if q else ())]


def range_of(curve: Expr, loss: Loss) -> tuple[Expr, ...]:
    return tuple(limit(curve, T, side * sp.oo, -side, loss.ctx) for side in (-1, 1))


def in_a_box(loss: Loss, curve: Expr, formula: t.Formula) -> Predictions:
    """The loss with this formula, on scores between the two limits of the curve."""
    ends = range_of(curve, loss)
    require(all(end.is_Rational for end in ends), "the limits of the curve are not rational numbers")
    low, high = (t.Div(t.number(end.p), t.number(end.q)) if end.q > 1 else t.number(end.p) for end in ends)
    box = t.Compare(("<=", "<="), (low, t.Var("v", (t.Var("i"),)), high))
    changes = {"kind": "score_loss", "inverse_link": None, "orientation": "loss"}
    return predictions(with_scores(loss, formula=formula, domain=box, **changes))


@theorem(Holds, Shows, Optimal, answers=CLASSES, about=SCORE_PER_CLASS)
def squashed_scores(goal: Holds | Shows | Optimal, curve: Expr, formula: t.Formula, v: t.Formula = ()) -> list[Goal]:
    """Let a loss on free scores be a continuous loss on a closed box, at the scores g(v_k), where g increases from one
    end of the box to the other. Then one is calibrated if the other is, and v is optimal if its image is. For each
    point of the box is a limit of images that rank the classes as it does."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    require(not space.domain and not space.has_fixed_sum, "the scores are not free")
    only(curve, T)
    base = in_a_box(goal.loss, curve, formula)
    require(all(is_continuous(base.partial(y), V, ctx) for y in goal.loss.classes), "the loss may jump")

    def image(scores: Vector) -> Vector:
        return mapped(scores, lambda x: tm.substitute(curve, {T: x}))

    same = space.same(space.vector(space.partial), after(base.vector(base.partial), V, image(space.whole(V))), ctx)
    goals = [*space.goals, *base.goals, *same, *smooth(curve, T, ctx), Sign(derivative(curve, T), ">", ctx)]
    if isinstance(goal, Optimal):
        return [*space.allow(goal.v, goal.ctx), *goals, replace(goal, loss=base.loss, v=image(goal.v))]
    return [*goals, _about(base.loss, goal, (("v", v),) if v else ())]


@theorem(Holds, Shows, refutes="proper_composite", about=SCORE_PER_CLASS)
def probability_out_of_range(goal: Holds | Shows, inverse: Vector, p: Vector = (), y: Expr = ONE) -> list[Goal]:
    """Let every v be optimal for an interior r(v), and let r_y stay above p_y for an interior p. Then the loss is not
    proper composite: either p has no optimal prediction, or one prediction is optimal for two probabilities."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    if isinstance(goal, Shows):
        require([name for name, _ in goal.witness] == ["p", "y"], "the witness is not a probability and a class")
        p, y = witnessed_vector(goal, "p"), witnessed_class(goal, "y")
    require(y.is_Integer and pieces.is_class(y, ctx), "no class is named")
    space.check(p)
    above = Sign(tm.entry(inverse, y) - tm.entry(p, y), ">", space.ctx)
    return [*space.in_simplex(p, ctx), above, *always_optimal(space, inverse)]
