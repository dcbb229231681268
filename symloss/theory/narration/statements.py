"""A verdict as a proposition with its proof and its counterexample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from symloss.kernel.proofs import Proof
from symloss.record.findings import Verdict
from symloss.record.prose import Block, Theorem, say
from symloss.theory.narration.registry import narrate_all

if TYPE_CHECKING:
    from symloss.theory.study import Study


def verdict_text(study: Study, verdict: Verdict, *proofs: Proof) -> tuple[Block, ...]:
    return (Theorem(verdict.key, (say("#1: #2.", verdict.key, verdict.status),), tuple(narrate_all(proofs))),)


def describe_goal(goal: Any) -> str:
    return f"{goal.expr} {goal.relation} 0"
