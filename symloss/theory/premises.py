"""Findings as premises: a rule may rest on what another pass has proved about the same loss."""

from __future__ import annotations

from typing import Any

from symloss.kernel.certificates import decode
from symloss.kernel.goals import Equals, Goal, Holds
from symloss.kernel.proofs import Proof
from symloss.record.findings import Absent, Step
from symloss.theory.study import Study


def _reopened(step: Step, goal: Goal | None = None) -> Proof:
    """A saved proof in the form in which it can be sealed again. Only its root knows its goal."""
    certificate = {name: decode(value) for name, value in step.certificate}
    return Proof(step.rule, goal, certificate, tuple(map(_reopened, step.premises)))


def from_finding(study: Study, goal: Goal) -> Proof | None:
    """The proof of a goal that one of the study's findings states, or else a new proof."""
    if isinstance(goal, Holds | Equals) and goal.loss == study.loss:
        finding = study.find(goal.key, goal.given)
        if not isinstance(finding, Absent) and finding.proof and study.goals(finding)[0] == goal:
            return _reopened(finding.proof.premises[0], goal)
    return study.prover.prove(goal)


def by_findings(study: Study, rule: str, goal: Goal, /, **certificate: Any) -> Proof | None:
    """Apply a rule, and take those of its premises that are findings from the study."""
    return study.prover.using(rule, goal, certificate, lambda premise: from_finding(study, premise))
