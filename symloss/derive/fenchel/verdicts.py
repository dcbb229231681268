"""The verdict on convexity under a canonical link."""

from __future__ import annotations

from symloss.derive.core.study import Study
from symloss.record.findings import Named, Verdict


def convex_under_link(study: Study, key: str, given: Named) -> Verdict | None:
    verdict = Verdict(key, "proved")
    proof = study.prover.by("part_of_conjugate", study.goals(verdict)[0])
    return study.proved(verdict, proof) if proof else None
