"""The verdicts on a loss with one score: convex, proper composite and classification calibrated."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.binary.links import with_partial_losses
from symloss.record.findings import Named, Verdict
from symloss.search.binary.links import integrated, witnesses
from symloss.search.domains.extremes import wrong_signs

WORK = 1500


def verdict(study: Study, key: str, given: Named) -> Verdict:
    partial_losses = integrated(study.prover, study.loss) if study.loss.kind == "weight" else None

    def candidates(loss: Loss, key: str, given: Named) -> Iterator[Named]:
        if key == "classification_calibrated":
            yield from wrong_signs(loss)
        yield from witnesses(with_partial_losses(loss, partial_losses) if partial_losses else loss, key, given)

    if key != "convex":
        study.find("inverse_link")  # Its proof has the facts about the ratio that these two need.
    study.prover.restart(WORK)
    return decide(study, key, given, candidates)
