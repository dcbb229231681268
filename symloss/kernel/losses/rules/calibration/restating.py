"""A Bayes risk in a plainer form, such as without a cap that it never reaches."""

from __future__ import annotations

from symloss.kernel.core.goals import Goal, defined
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.kernel.losses.rules.vector.optimum import is_risk
from symloss.kernel.losses.theorems import theorem
from symloss.syntax.tree import Node


@theorem(Equals, answers="bayes_risk")
def same_risk(goal: Equals, known: Node) -> list[Goal]:
    """A formula that equals the `known` Bayes risk throughout the open simplex is the Bayes risk too."""
    ctx, (risk, premises) = goal.loss.inside, risk_term(goal.loss, known)
    return [*premises, *defined(risk, ctx), *is_risk(goal, risk, ctx)]
