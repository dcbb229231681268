"""The superprediction set of a loss on scores, from its verdicts."""

from __future__ import annotations

from symloss.kernel.core.proofs import Checked
from symloss.record.findings import Description
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.page.phrases import capitalised, condition, say, text
from symloss.tell.page.telling import Telling, narrator, source, statement
from symloss.tell.vector import remarks

_SET = r"Let $S$ be the superprediction set: the vectors that lie on or above some loss vector $\ell(v)$."
_CLAUSES = {
    "convex": "the set $S$ is convex.",
    "strictly_convex_and_smooth": "the inner part of $S$ is strictly convex and smooth: each interior $p$ has exactly "
    "one loss vector of least risk, and no loss vector has the least risk for two such $p$.",
}


@statement("superprediction_set")
def _superprediction(page: Telling, description: Description, step: Checked) -> list[Block]:
    goal = step.goal
    words = text(_CLAUSES[goal.clause])
    if goal.formula != t.Const("true"):
        words = text("if #1, #2", condition(goal.formula), words)
    blocks: list[Block] = [say(_SET)] if page.is_new(_SET) else []
    blocks.append(say("#1", capitalised(words)))
    if "convex" not in dict(description.clauses):
        blocks.append(remarks.convex_if_continuous())
    return blocks


def _by_verdict(step: Checked) -> Text:
    if step.goal.formula == t.Const("true"):
        return text("By #1", source(step.premises[-1]))
    return text("If #1, then by #2", condition(step.goal.formula), source(step.premises[-1]))


@narrator("convex_superprediction_set", idea="A mean of loss vectors lies above the loss vector of the mean.")
def _convex_set(page: Telling, step: Checked) -> list[Block]:
    lead = "#1, a mean of loss vectors lies on or above the loss vector of the mean prediction. So $S$ is convex."
    return [say(lead, _by_verdict(step))]


@narrator("one_supporting_plane", idea="Optimal predictions match the probabilities one to one.")
def _supported(page: Telling, step: Checked) -> list[Block]:
    lead = "#1, an interior $p$ has just one optimal prediction, and this is optimal for no other interior $p$."
    return [say(lead, _by_verdict(step))]
