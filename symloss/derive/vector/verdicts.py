"""The verdicts on a loss on a vector of scores: convex, proper composite and classification calibrated."""

from __future__ import annotations

from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.derive.vector.space import studied_space
from symloss.kernel.losses.rules.vector.links import has_vector_link
from symloss.record.findings import Named, Verdict
from symloss.search.vector.given import witnesses
from symloss.search.vector.verdicts import is_piecewise_linear


def verdict(study: Study, key: str, given: Named) -> Verdict | None:
    if not has_vector_link(study.definition) and is_piecewise_linear(studied_space(study)) and key != "convex":
        return None
    return decide(study, key, given, witnesses)
