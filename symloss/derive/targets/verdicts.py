"""The verdict on calibration for the target."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.kernel.losses.costs import CLASSES
from symloss.record.findings import Named, Verdict
from symloss.search.targets.verdicts import is_smooth_task, witnesses
from symloss.syntax.definition import ZERO_ONE


def for_zero_one(study: Study, key: str, given: Named) -> Verdict | None:
    """For the 0-1 loss it is the verdict on classification calibration."""
    known = study.find(CLASSES) if study.definition.target == ZERO_ONE else None
    if not isinstance(known, Verdict):
        return None
    verdict = replace(known, key=key, proof=None)
    if known.proof is None:
        return verdict
    proofs = [study.prover.by("zero_one_target", goal) for goal in study.goals(verdict)]
    return study.proved(verdict, *filter(None, proofs)) if all(proofs) else None


def by_signs(study: Study, key: str, given: Named) -> Verdict | None:
    if not is_smooth_task(study.loss):
        return None
    verdict = decide(study, key, given, partial(witnesses, study.prover))
    if verdict.status == "undecided" and verdict.reason.startswith("no rule of proof applies"):
        return replace(verdict, reason="no method settled which decisions its nearly optimal predictions lead to")
    return verdict
