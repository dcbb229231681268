"""The loss that the methods on vectors work on. With a given link, that is the composition with its inverse."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from symloss.algebra.terms import Unsupported
from symloss.derive.core.candidates import Argument, Candidate
from symloss.derive.core.study import Study
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.links import has_vector_link
from symloss.search.vector.given import inversion
from symloss.search.vector.views import is_on_vectors

WORK = 1500


def studied_space(study: Study) -> Predictions:
    loss = study.loss
    if has_vector_link(loss.definition):
        if (found := inversion(loss)) is None:
            raise Unsupported("no formula was found for the inverse of the link")
        loss = found.of(loss)
    space = predictions(loss)
    if not is_on_vectors(loss):
        raise Unsupported("the formula is too long")
    return space


def for_given_loss(study: Study, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    """Candidates about `studied_space(study)`, as ones about the study's loss."""
    found = inversion(study.loss) if has_vector_link(study.definition) else None
    if found is None:
        return candidates
    return (replace(x, argument=Argument("inverted_vector_link", found.certificate, (x.argument,))) for x in candidates)
