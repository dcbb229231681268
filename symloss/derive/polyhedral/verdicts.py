"""Whether a piecewise-linear loss is classification calibrated, and why it is not proper composite."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from symloss.algebra.pieces import has_nested_extrema
from symloss.algebra.terms import ZERO, Unsupported
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import settled
from symloss.derive.polyhedral.scope import applies
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import terms_of
from symloss.record.findings import Named, Verdict
from symloss.search.core.cases import Cases
from symloss.search.polyhedral.attempts import applied, first_of, in_cases
from symloss.search.polyhedral.calibration import calibration
from symloss.search.polyhedral.counterexamples import (
    Step,
    shared_optimum,
    through_bayes_risk,
    witness_of,
    wrong_ranking,
)
from symloss.search.polyhedral.optimum import either_way

MAX_CLASSES = 8


def _refutations(
    study: Study, search: Callable[[Loss, Step, bool], Proof], loss: Loss, key: str, given: Named
) -> Iterator[Proof]:
    def shown(rule: str, certificate: dict[str, Any]) -> Proof:
        return applied(rule, Shows(loss, key, witness_of(certificate)), **certificate)

    if loss.n > max(MAX_CLASSES, study.loss.ctx.fewest_classes):
        raise Unsupported("there are too many classes for a search")
    proof = either_way(loss, partial(search, loss, shown, False), partial(search, loss, shown, True))
    yield through_bayes_risk(study.prover, proof)


def calibrated(study: Study, key: str, given: Named) -> Verdict | None:
    if given or not applies(study):
        return None
    cases, obstacle = None, ""
    try:
        cases = in_cases(study.prover, study.loss, partial(calibration, study.prover))
    except Unsupported as error:
        obstacle = str(error)
    return settled(study, key, given, cases, partial(_refutations, study, wrong_ranking), obstacle)


def convex(study: Study, key: str, given: Named) -> Verdict | None:
    """For a maximum over pairs, which the general tactics cannot take apart."""
    if given or not applies(study) or not any(map(has_nested_extrema, terms_of(study.loss)[0])):
        return None
    rules = ("maxima_of_affine", "sums_of_largest")
    return study.proved(Verdict(key, "proved"), first_of(partial(applied, x, Holds(study.loss, key)) for x in rules))


def composite(study: Study, key: str, given: Named) -> Verdict | None:
    if given or not applies(study):
        return None
    always = Cases(study.loss, applied("finitely_many_optima", Holds(study.loss, key, ZERO)))
    return settled(study, key, given, always, partial(_refutations, study, shared_optimum), "")
