"""The study's findings as premises, also where the parameters are restricted to one case or to a witness."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from symloss.algebra import pieces
from symloss.kernel.goals import Equals, Holds
from symloss.kernel.proofs import Proof
from symloss.record.findings import Absent, Result, Verdict
from symloss.search.calibration.earlier import EARLIER, Earlier
from symloss.syntax.tree import Node
from symloss.theory.premises import by_findings, from_finding
from symloss.theory.study import Study


def proved_risk(study: Study) -> Node | None:
    found = study.find("bayes_risk")
    usable = isinstance(found, Result) and found.proof and found.where is None
    return found.formula if usable and isinstance(found, Result) and isinstance(found.formula, Node) else None


def _recall(study: Study, goal: Holds | Equals) -> Proof | None:
    prover, finding = study.prover, study.find(goal.key, goal.given)
    if (
        isinstance(finding, Absent)
        or finding.proof is None
        or isinstance(finding, Verdict)
        and finding.status == "refuted"
    ):
        with prover.limited(100):
            return prover.prove(goal) if goal.loss != study.loss and _has_cases(study) else None
    stated = study.goals(finding)[0]
    if stated == goal:
        return from_finding(study, goal)
    if isinstance(stated, Equals):
        return by_findings(study, "special_case", goal)
    proof = by_findings(study, "special_case", goal, truth=stated.truth)
    for switch in () if proof else pieces.switches(goal.loss.known(stated.truth)):
        prover.suggest(switch)
    return proof


def _has_cases(study: Study) -> bool:
    return study.definition.classes is None or any(x.value is None for x in study.definition.parameters)


@contextmanager
def citing(study: Study, *keys: str) -> Iterator[None]:
    """Let the tactics cite the study's findings; for a probability loss, these are derived first.

    A given weight is read as it is, not through its integrals.
    """
    for key in () if study.definition.is_score_loss else keys:
        study.find(key)
    token = EARLIER.set(Earlier(study.definition, partial(proved_risk, study), partial(_recall, study)))
    integrals, study.prover.partial_losses = study.prover.partial_losses, None
    try:
        yield
    finally:
        EARLIER.reset(token)
        study.prover.partial_losses = integrals
