"""Replaying saved steps against their goals: the only way in which anything comes to be believed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from types import MappingProxyType

from symloss.algebra.terms import Unsupported
from symloss.kernel.core.certificates import decode, encode
from symloss.kernel.core.goals import Goal, Rejected, SideCondition, Sign
from symloss.kernel.core.proofs import ASSUMPTION, Checked, Proof, Rulebook
from symloss.record.findings import Step

MALFORMED = (Unsupported, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_EVIDENT = Step("evident", "")


def unchecked(error: Exception) -> Rejected:
    return Rejected(f"a step could not be checked ({type(error).__name__}: {error})")


class Replay:
    """Steps do not store their goals, and a release whose algebra finds more signs evident leaves fewer goals than
    the one that wrote them. So any step on offer may close a goal, and a step that closes none is passed over.

    A step that cites one of the `lemmas` is not replayed again. A goal may be assumed only if it `may_be_assumed`.
    """

    def __init__(
        self,
        rules: Rulebook,
        lemmas: Mapping[Goal, Checked] = MappingProxyType({}),
        may_be_assumed: Callable[[Goal], bool] = lambda goal: False,
    ) -> None:
        self._rules, self._lemmas, self._may_be_assumed = rules, lemmas, may_be_assumed
        self._proved: dict[Goal, Checked] = {}
        self._refused: dict[tuple[Goal, int], Rejected] = {}

    def close_all(self, goals: list[Goal], steps: tuple[Step, ...]) -> tuple[Checked, ...]:
        start = 0
        for goal in goals:
            if goal in self._proved:
                start += 1
            else:
                start = self._close(goal, steps, start) + 1
        return tuple(self._proved[goal] for goal in goals)

    def _close(self, goal: Goal, steps: tuple[Step, ...], start: int) -> int:
        """The place of the step that proves the goal. Steps keep their order, so the search begins at `start`."""
        first_refusal, places = None, range(len(steps))
        for place in chain(places[start:], places[:start]):
            refusal = self._refusal(goal, steps[place])
            if refusal is None:
                return place
            first_refusal = first_refusal or refusal
        if isinstance(goal, Sign) and self._refusal(goal, _EVIDENT) is None:
            return start - 1
        raise first_refusal or Rejected("a step has too few premises")

    def _refusal(self, goal: Goal, step: Step) -> Rejected | None:
        """Why the step does not prove the goal; None if it does."""
        if (goal, id(step)) not in self._refused:
            try:
                self._proved[goal] = self._checked(goal, step)
                return None
            except Rejected as error:
                self._refused[goal, id(step)] = error
            except MALFORMED as error:
                self._refused[goal, id(step)] = unchecked(error)
        return self._refused[goal, id(step)]

    def _checked(self, goal: Goal, step: Step) -> Checked:
        if step.rule == ASSUMPTION and self._may_be_assumed(goal):
            return Checked(ASSUMPTION, goal, {})
        if step.rule == "cite" and goal in self._lemmas and not self._lemmas[goal].assumes:
            return Checked("cite", goal, {}, (self._lemmas[goal],))
        certificate = {name: decode(value) for name, value in step.certificate}
        asked = self._rules.apply(step.rule, goal, certificate)
        premises = self.close_all([x for x in asked if not isinstance(x, SideCondition)], step.premises)
        conditions = tuple(dict.fromkeys(x for x in asked if isinstance(x, SideCondition)))
        return Checked(step.rule, goal, certificate, premises, conditions)


def steps_of(proofs: Iterable[Proof]) -> tuple[Step, ...]:
    """Proofs as plain data. A step that several share stays one object."""
    done: dict[int, Step] = {}

    def step(proof: Proof) -> Step:
        if id(proof) not in done:
            certificate = tuple((name, encode(value)) for name, value in proof.certificate.items())
            done[id(proof)] = Step(proof.rule, "", certificate, tuple(map(step, proof.premises)))
        return done[id(proof)]

    return tuple(map(step, list(proofs)))
