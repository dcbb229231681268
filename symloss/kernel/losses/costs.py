"""The cost vector of cost-sensitive calibration: the point at which the cells of the decisions meet."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra.terms import N
from symloss.kernel.core.goals import require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.witnesses import exact_point

CLASSES, COST, DECODED = "classification_calibrated", "cost_calibrated", "prediction_calibrated"
Point = tuple[Expr, ...]
"""A vector; unless the classes are listed, its last entry stands for all the remaining classes."""


def cost_of(goal: Holds | Shows) -> Point:
    """The point c at which the cells meet: the given cost, or the centre."""
    loss = goal.loss
    if goal.key != COST:
        return (1 / loss.n,) * len(loss.classes)
    require([name for name, _ in goal.given] == ["cost"], "no cost is given")
    cost = exact_point(loss, goal.given[0][1])
    require(all(x.is_Rational and x > 0 for x in cost) and sum(cost) == 1, "the cost is not inside the simplex")
    require(loss.n in (N, len(cost)), "the cost does not fit the classes")
    return cost
