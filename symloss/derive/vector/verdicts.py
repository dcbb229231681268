"""The verdicts on a loss on a vector of scores: convex, proper composite and classification calibrated."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.derive.vector.space import studied_space
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.rules.vector.links import has_vector_link
from symloss.record.findings import Named, Verdict
from symloss.search.domains import ranges
from symloss.search.domains.extremes import reversed_ranking
from symloss.search.vector.given import witnesses
from symloss.search.vector.refutation import MAX_CLASSES
from symloss.search.vector.verdicts import is_piecewise_linear
from symloss.search.vector.views import is_on_vectors


def verdict(study: Study, key: str, given: Named) -> Verdict | None:
    if not has_vector_link(study.definition) and is_piecewise_linear(studied_space(study)) and key != "convex":
        return None
    return decide(study, key, given, _witnesses)


def _witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    yield from witnesses(loss, key, given)
    if is_on_vectors(loss) and loss.ctx.explicit and loss.n <= MAX_CLASSES:
        if key == CLASSES:
            yield from reversed_ranking(predictions(loss))
        yield from ranges.witnesses(predictions(loss), key)
