"""How a rule about a loss says which question it answers, and for which losses."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from symloss.kernel.core.goals import Goal, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.goals import Holds, Shows
from symloss.record.families import ALL, Losses
from symloss.record.questions import QUESTIONS
from symloss.syntax.frozen import frozen

Function = Callable[..., list[Goal]]


@frozen
class Scope:
    """With no `keys`, any question. `truth` is 1 or 0 for a rule that only proves a verdict or only refutes it."""

    keys: tuple[str, ...]
    truth: int | None
    about: Losses

    def check(self, goal: Any) -> None:
        if self.keys and hasattr(goal, "key"):  # A subject's own goal says by its kind what it is about.
            require(goal.key in self.keys, "the rule answers another question")
            require(QUESTIONS[goal.key].given or not getattr(goal, "given", ()), "the question takes no argument")
        if self.truth is not None and isinstance(goal, Holds | Shows):
            truth = goal.truth if isinstance(goal, Holds) else 0  # A counterexample refutes.
            require(truth == self.truth, "the rule gives the other answer")
        require(self.about.holds(goal.loss.definition), f"the rule is for {self.about.words}")


def theorem(
    *kinds: type[Goal], proves: str = "", refutes: str = "", answers: str = "", about: Losses = ALL
) -> Callable[[Function], Function]:
    """A rule that `proves` these verdicts, `refutes` them, or `answers` these questions in whichever way its goal says.

    Keys are separated by spaces. The scope is checked at every call, also where one rule builds on another.
    """
    scope = Scope(tuple((proves or refutes or answers).split()), 1 if proves else 0 if refutes else None, about)

    def mark(function: Function) -> Function:
        @wraps(function)
        def within_scope(goal: Any, /, *arguments: Any, **certificate: Any) -> list[Goal]:
            scope.check(goal)
            return function(goal, *arguments, **certificate)

        within_scope.scope = scope  # type: ignore[attr-defined]
        return rule(*kinds)(within_scope)

    return mark
