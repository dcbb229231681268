"""Hinges on the largest scores."""

from __future__ import annotations

from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block
from symloss.tell.page.phrases import say
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.polyhedral.counterexamples import optimal_scores


@narrator("sums_of_largest", idea="The sum of the $k$ largest of some convex terms is a maximum of convex sums.")
def _sums(page: Telling, step: Checked) -> list[Block]:
    return [say(
        "The sum of the $k$ largest of some convex terms is their greatest sum over $k$ classes, and so is convex. The "
        "loss gives no term more weight than a larger one, so it takes them in as a positive combination of such sums. "
        "The rest of it is made of affine functions, maxima, sums and positive multiples."
    )]  # fmt: skip


@narrator("wrong_top_optimal", idea="For some $p$, optimal scores leave out one of the most probable classes.")
def _wrong_top(page: Telling, step: Checked) -> list[Block]:
    k = step.goal.loss.definition.target.top
    rival = sum(step.certificate["blocks"][: step.certificate["rival"] + 1])
    words = f"Yet class ${k + 1}$ scores no less than the more probable class ${rival}$, so a wrong set may be named."
    return [*optimal_scores(step, "p"), say(words)]
