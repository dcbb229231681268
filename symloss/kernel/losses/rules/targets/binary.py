"""Where minimising sequences go, for two classes and a loss that is given by its weight or composed with a link."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.terms import ETA, Entry, P
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.predictions import Converges
from symloss.kernel.losses.rules.binary.links import monotone_link, uncomposed, weight_integrated
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import BINARY
from symloss.syntax.tree import Formula


@theorem(Converges, about=BINARY)
def towards_the_linked_truth(goal: Converges, direction: int = 1) -> list[Goal]:
    """The risk of a strictly proper binary loss rises strictly on both sides of p, so minimising sequences of reports
    converge to p. Under a continuous and strictly monotone link, the scores converge to the link at p."""
    loss = goal.loss
    if not loss.definition.is_score_loss:
        require(goal.link == Space(loss).truth, "the link is not the truth")
        return [Holds(loss, "strictly_proper")]
    link, _, goals = monotone_link(loss, direction)
    require(loss.definition.domain is None, "the scores are restricted")
    require(goal.link == (tm.substitute(link, {ETA: Entry(P, 1)}),), "the link is not the given one")
    return [*goals, Holds(uncomposed(loss), "strictly_proper")]


@theorem(Converges, about=BINARY)
def converges_when_integrated(goal: Converges, partial_losses: Formula) -> list[Goal]:
    """To compose the loss with a given weight is to compose its partial losses, if they are continuous."""
    integrals, composed = weight_integrated(Equals(goal.loss, "link", ()), partial_losses)
    assert isinstance(composed, Equals)
    return [integrals, replace(goal, loss=composed.loss)]
