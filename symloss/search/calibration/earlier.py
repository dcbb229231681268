"""What was found before about the loss under study, so that a tactic can cite it instead of proving it again."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from symloss.kernel.goals import Equals, Goal, Holds
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.search.prover import Prover
from symloss.syntax.definition import Definition
from symloss.syntax.tree import Node


@dataclass(frozen=True)
class Earlier:
    """`risk` gives the proved formula for the Bayes risk, if there is one; `recall` proves a goal from a finding."""

    definition: Definition
    risk: Callable[[], Node | None]
    recall: Callable[[Holds | Equals], Proof | None]


EARLIER: ContextVar[Earlier | None] = ContextVar("earlier", default=None)


def _about(loss: Loss) -> Earlier | None:
    earlier = EARLIER.get()
    return earlier if earlier and earlier.definition == loss.definition else None


def bayes_risk(loss: Loss) -> Node | None:
    earlier = _about(loss)
    return earlier.risk() if earlier else None


def premise(prover: Prover, goal: Goal) -> Proof | None:
    earlier = _about(goal.loss) if isinstance(goal, Holds | Equals) else None
    return earlier.recall(goal) if earlier and isinstance(goal, Holds | Equals) else prover.prove(goal)


def citing(prover: Prover, rule: str, goal: Goal, /, **certificate: Any) -> Proof | None:
    """Apply a rule, with earlier findings for the premises that they settle."""
    return prover.using(rule, goal, certificate, lambda own: premise(prover, own))
