"""Which losses the methods of this folder are for."""

from __future__ import annotations

from symloss.derive.core.study import Study
from symloss.kernel.losses.polyhedra.reading import in_entries, is_piecewise_linear
from symloss.kernel.losses.space import Space


def applies(study: Study) -> bool:
    """Whether the partial losses, and the conditions on the scores, are piecewise linear."""
    space = Space(study.loss)

    def is_polyhedral() -> bool:
        terms = [*map(space.partial, space.loss.classes), *(x for x, _ in space.domain)]
        return all(is_piecewise_linear(in_entries(space, x)) for x in terms)

    return bool(study.note("piecewise linear", is_polyhedral))
