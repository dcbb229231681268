"""The verdicts on a loss with one score: convex, proper composite and classification calibrated."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.loss import Loss
from symloss.kernel.rules.binary.links import with_partial_losses
from symloss.record.findings import Named, Verdict
from symloss.search.binary.links import witnesses
from symloss.theory.binary.weights import integrated
from symloss.theory.study import Study
from symloss.theory.verdicts import decide


def verdict(study: Study, key: str, given: Named) -> Verdict:
    partial_losses = integrated(study) if study.loss.kind == "weight" else None

    def candidates(loss: Loss, key: str, given: Named) -> Iterator[Named]:
        return witnesses(with_partial_losses(loss, partial_losses) if partial_losses else loss, key, given)

    return decide(study, key, given, candidates)
