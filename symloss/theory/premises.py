"""Findings as premises: a rule may rest on what another pass has proved about the same loss."""

from __future__ import annotations

from typing import Any

from symloss.kernel.certificates import decode
from symloss.kernel.goals import Equals, Goal, Holds, Shows
from symloss.kernel.proofs import Proof
from symloss.record.findings import Absent, Step
from symloss.theory.study import Study


def _reopened(step: Step, goal: Goal | None = None) -> Proof:
    """A saved proof in the form in which it can be sealed again. Only its root knows its goal."""
    certificate = {name: decode(value) for name, value in step.certificate}
    return Proof(step.rule, goal, certificate, tuple(map(_reopened, step.premises)))


def _is_instance(goal: Goal, study: Study) -> bool:
    return isinstance(goal, Shows) and goal.loss.definition == study.definition


def from_finding(study: Study, goal: Goal) -> Proof | None:
    """The proof of a goal that one of the study's findings states, or else a new proof."""
    own = isinstance(goal, Holds | Equals) and goal.loss == study.loss
    if isinstance(goal, Holds | Equals | Shows) and (own or _is_instance(goal, study)):
        finding = study.find(goal.key, goal.given)
        if not isinstance(finding, Absent) and finding.proof:
            for stated, step in zip(study.goals(finding), finding.proof.premises):
                if stated == goal:
                    return _reopened(step, goal)
    return study.prover.prove(goal)


def by_findings(study: Study, rule: str, goal: Goal, /, **certificate: Any) -> Proof | None:
    """Apply a rule, and take those of its premises that are findings from the study."""
    return study.prover.using(rule, goal, certificate, lambda premise: from_finding(study, premise))
