"""Prediction calibration (Vernet, Williamson and Reid, Definition 4), which depends on the Bayes risk B alone.

A vector z in the convex hull of the loss vectors has p.z >= B(p) for all p. A decoder must name a class that is most
probable for every p at which z is nearly optimal. B is concave; the rules check that its limits on the
boundary are finite and are its values there.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, leading, limit
from symloss.algebra.terms import ETA, P
from symloss.kernel.core.goals import STRICT_ON_FACES, Concave, Goal, Sign, are_evident, defined, met, require
from symloss.kernel.losses.costs import CLASSES, DECODED, Point
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.calibration.cells import largest
from symloss.kernel.losses.rules.calibration.premises import (
    adds_up,
    also_at_ties,
    bounded_by_risk,
    chosen_point,
    constant,
    risk_term,
)
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.theorems import theorem
from symloss.syntax.tree import Node

HALF = sp.S.Half


def _finite(loss: Loss, risk: Expr, points: list[tm.Vector]) -> tuple[list[Expr], list[Goal]]:
    """The Bayes risk at points of the closed simplex."""
    values = [loss.radial(risk, point, loss.ctx) for point in points]
    require(not any(x.is_infinite for x in values), "the Bayes risk is not finite")
    return values, [*also_at_ties(risk, loss), *(g for x in values for g in defined(x, loss.ctx))]


@theorem(Holds, proves=DECODED)
def strictly_concave_risk(goal: Holds, risk: Node) -> list[Goal]:
    """A loss is prediction calibrated if its Bayes risk is finite and strictly concave on the closed simplex. The
    decoder takes a most probable class of the p that minimises p.z - B(p)."""
    loss = goal.loss
    x, goals = risk_term(loss, risk)
    goals += _finite(loss, x, [loss.vertex(y) for y in loss.classes])[1]
    return [*goals, *bounded_by_risk(loss), Concave(x, P, loss.inside, STRICT_ON_FACES)]


@theorem(Holds, proves=DECODED)
def zero_one_risk(goal: Holds, risk: Node, rate: Expr, rest: Expr) -> list[Goal]:
    """A loss is prediction calibrated if its Bayes risk is R(p) - a max_i p_i, with a > 0 and R concave and bounded.
    The decoder takes a class k with p.z - B(p) >= a (max_i p_i - p_k)/n for all p."""
    loss = goal.loss
    x, goals = risk_term(loss, risk)
    goals += [*defined(constant(rate), loss.ctx), *defined(constant(rest, P), loss.inside)]
    goals += [*_finite(loss, rest, [loss.vertex(y) for y in loss.classes])[1], *bounded_by_risk(loss)]
    goals += [Sign(x + rate * largest(loss) - rest, "==", replace(loss.inside, generic=True))]
    return [*goals, Sign(rate, ">", loss.ctx), Concave(rest, P, loss.inside)]


def tangent_at_half(loss: Loss, risk: Expr) -> tuple[Expr, list[Expr]]:
    """The mean of the one-sided slopes of B at 1/2, and a `SMALL` step to each side the gap between B and the
    line with that slope."""
    ctx, curve = loss.ctx, tm.plug(risk, LINE)
    top = limit(curve, ETA, HALF, 1, ctx)
    drops = {side: top - tm.substitute(curve, {ETA: HALF + side * SMALL}) for side in (-1, 1)}
    slopes = [limit(-side * drop / SMALL, SMALL, 0, 1, ctx) for side, drop in drops.items()]
    require(not any(x.is_infinite for x in (top, *slopes)), "the Bayes risk is not finite")
    slope = sp.Add(*slopes) / 2
    return slope, [drop + side * slope * SMALL for side, drop in drops.items()]


@theorem(Holds, answers=DECODED)
def exposed_at_half(goal: Holds, risk: Node) -> list[Goal]:
    """A binary loss is prediction calibrated if and only if a supporting line of its Bayes risk touches it at 1/2
    alone. With the slope s of that line, the decoder takes class 1 where z_1 - z_2 < s."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
    require(goal.truth in (0, 1), "the verdict is conditional")
    x, goals = risk_term(loss, risk)
    left, right = (leading(gap, loss.ctx).coefficient for gap in tangent_at_half(loss, x)[1])
    return [*goals, Sign(left * right, "!=" if goal.truth else "==", loss.ctx)]


@theorem(Holds, proves=DECODED)
def calibrated_margin(goal: Holds) -> list[Goal]:
    """A non-negative binary loss on one score is prediction calibrated if it is classification calibrated, for then
    a supporting line touches its Bayes risk at 1/2 alone."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit and loss.definition.scalar_score, "the prediction is not a number")
    if loss.definition.is_composed:
        return [*(Sign(loss.partial(y), ">=", loss.inside) for y in loss.classes), Holds(loss, CLASSES)]
    return [*(Sign(loss.score(y)[0], ">=", loss.scores) for y in loss.classes), Holds(loss, CLASSES)]


def chord_heights(loss: Loss, risk: Expr, p: Point, q: Point) -> tuple[list[Expr], list[Goal]]:
    return _finite(loss, risk, [p, q, tuple((a + b) / 2 for a, b in zip(p, q))])


@theorem(Holds, Shows, refutes=DECODED)
def flat_across_classes(goal: Holds | Shows, risk: Node, p: Point = (), q: Point = ()) -> list[Goal]:
    """No decoder exists if the Bayes risk is affine between two points of the closed simplex that have one most
    probable class each, and not the same: what is nearly optimal at their midpoint is so at both."""
    loss = goal.loss
    p, q = chosen_point(goal, "p", p), chosen_point(goal, "q", q)
    require(len(p) == len(q) and not any(x.has(SMALL) for x in (*p, *q)), "the points do not fit")
    x, goals = risk_term(loss, risk)
    (a, b, middle), finite = chord_heights(loss, x, p, q)
    goals += [
        *finite,
        *(bounded_by_risk(loss) if loss.n != 2 else ()),
        *adds_up(loss, p, 1, ">="),
        *adds_up(loss, q, 1, ">="),
    ]
    # Unless the classes are listed, the last entry stands for several classes, or for none.
    named = range(len(p) if loss.ctx.explicit else len(p) - 1)
    tops = [
        [k for k in named if are_evident(met((r[k] - r[j], ">", loss.ctx) for j in range(len(r)) if j != k))]
        for r in (p, q)
    ]
    require(all(tops) and tops[0] != tops[1], "the two points may share a most probable class")
    return [*goals, Sign(2 * middle - a - b, "==", loss.ctx)]
