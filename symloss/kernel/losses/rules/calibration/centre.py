"""Calibration of a convex loss that looks at the true class alone. Its curve need not fall throughout."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.terms import Entry, P, T
from symloss.kernel.core.goals import Concave, Goal, Sign, require, smooth
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.calibration.premises import constant
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES


@theorem(Holds, answers=CLASSES, about=ON_PROBABILITIES)
def slope_at_centre(goal: Holds, curve: Expr) -> list[Goal]:
    """Let l_y(q) = g(q_y) for a smooth convex g, with boundary values that are its limits. The loss is calibrated if
    and only if g'(1/n) < 0.

    At a minimiser p_j g'(q_j) is the same for all j with q_j > 0, and no lower for the others. As 1/n lies between the
    least and the largest entry, g' is negative at every entry if g'(1/n) is, and then a likelier class has more than
    any that ranks first. If g'(1/n) > 0, a rarest class ranks first; if it is zero, the uniform report is optimal.
    """
    loss, line = goal.loss, goal.loss.ctx.between(T, 0, 1)
    require(goal.truth in (0, 1), "the verdict has a condition")
    goals = [*has_derivative(loss), *smooth(constant(curve, T), T, line)]
    goals += [Sign(loss.partial(y) - tm.substitute(curve, {T: Entry(P, y)}), "==", loss.inside) for y in loss.classes]
    slope = tm.substitute(derivative(curve, T), {T: 1 / loss.n})
    return [*goals, Sign(slope, "<" if goal.truth == 1 else ">=", loss.ctx), Concave(-curve, T, line)]
