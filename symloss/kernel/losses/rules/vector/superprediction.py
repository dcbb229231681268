"""Rules for the superprediction set S of a loss on scores: all that lies on or above one of its loss vectors.

Vernet, Williamson and Reid, Propositions 18 and 19; the printed Proposition 19 interchanges two of its conclusions.
"""

from __future__ import annotations

from symloss.algebra.terms import Y
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Describes, Holds
from symloss.kernel.losses.rules.vector.links import WITHOUT_VECTOR_LINK
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_SCORES

KEY = "superprediction_set"


def _wherever(goal: Describes, clause: str, verdict: str) -> list[Goal]:
    """Goals under which the verdict holds wherever the clause's condition on the parameters does."""
    loss = goal.loss
    require(goal.clause == clause, "the rule proves another clause")
    require(not isinstance(goal.formula, tuple), "the condition is a list")
    truth, needs = loss.read(goal.formula, Y, loss.ctx)
    return [*met(needs), Holds(loss, verdict, truth)]


@theorem(Describes, answers=KEY, about=WITHOUT_VECTOR_LINK)
def convex_superprediction_set(goal: Describes) -> list[Goal]:
    """If the loss is convex then so is S: a mean of loss vectors lies above the loss vector of the mean prediction."""
    return _wherever(goal, "convex", "convex")


@theorem(Describes, answers=KEY, about=ON_SCORES)
def one_supporting_plane(goal: Describes) -> list[Goal]:
    """If the loss is proper composite, each interior p has exactly one loss vector of least risk, and no loss vector
    has the least risk for two interior p: the inner part of S is strictly convex and smooth."""
    return _wherever(goal, "strictly_convex_and_smooth", "proper_composite")
