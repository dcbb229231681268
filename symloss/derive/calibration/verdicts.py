"""The verdicts on calibration: for classification, for a given cost, and for prediction from the loss vector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.kernel.losses.loss import Loss
from symloss.record.findings import Named, Verdict
from symloss.search.calibration.verdicts import flat_chords, wrong_cells
from symloss.search.probability.weights import with_partial_losses


def classification(study: Study, key: str, given: Named) -> Verdict:
    def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
        yield from wrong_cells(loss, key, given)
        if loss.kind == "weight":
            yield from wrong_cells(with_partial_losses(study.prover, loss), key, given)

    return decide(study, key, given, witnesses)


def cost(study: Study, key: str, given: Named) -> Verdict:
    if study.definition.is_score_loss:
        reason = "it is defined for a loss on probabilities; ask it of the proper loss behind this one"
        return Verdict(key, "undecided", reason=reason, given=given)
    return classification(study, key, given)


def prediction(study: Study, key: str, given: Named) -> Verdict:
    verdict = decide(study, key, given, partial(flat_chords, study.prover))
    if verdict.status == "undecided" and study.prover.bayes_risk(study.loss) is None:
        return replace(verdict, reason="it is decided from the Bayes risk, for which no formula was found")
    return verdict
