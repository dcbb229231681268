"""One loss under study. Each finding is derived when it is first asked for, by a user or by the proof of another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from symloss.algebra.terms import Unsupported
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.replay import goals_of, sealed
from symloss.record.faults import fault, tolerate
from symloss.record.findings import Absent, Description, Finding, Named, Result, Verdict, unanswered
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax.definition import Definition

Claim = TypeVar("Claim", Result, Verdict, Absent, Description)
Method = Callable[["Study", str, Named], Finding | None]
"""It answers the question with this key about these given points, or returns None if it is not for this loss."""


class Study:
    def __init__(self, definition: Definition, methods_for: Callable[[Definition, str], Sequence[Method]]) -> None:
        self.definition, self._methods_for = definition, methods_for
        self.loss = Loss.of(definition)
        self.prover = Prover(TACTICS, self._lemmas)
        self._findings: dict[tuple[str, Named], Finding | None] = {}  # None while it is being derived
        self._proofs: dict[Goal, Proof] = {}
        self._notes: dict[object, Any] = {}

    def find(self, key: str, given: Named = ()) -> Finding:
        if (key, given) not in self._findings:
            self._findings[key, given] = None
            with self.prover.aside():
                self._findings[key, given] = self._derived(key, given)
        return self._findings[key, given] or unanswered(key, "it depends on itself", given)

    def _derived(self, key: str, given: Named) -> Finding:
        """The first method that settles the question wins. If none does, the first that tried gives the reason."""
        first_attempt = None
        for method in self._methods_for(self.definition, key):
            self.prover.restart()
            try:
                finding = method(self, key, given)
            except (Unsupported, Rejected) as error:
                finding = unanswered(key, str(error), given)
            except Exception as error:
                tolerate(error)
                finding = unanswered(key, f"the derivation stopped on {fault(error)}", given)
            if finding is not None and (isinstance(finding, Result) or finding.proof):
                return finding
            first_attempt = first_attempt or finding
        return first_attempt or unanswered(key, "symloss has no method for it on this kind of loss", given)

    def _lemmas(self, definition: Definition, key: str, given: Named) -> list[Proof] | None:
        if definition != self.definition or self._findings.get((key, given), True) is None:
            return None
        finding = self.find(key, given)
        if finding.proof is None or isinstance(finding, Result) and finding.rests_on:
            return []
        return self.proofs(finding)

    def proofs(self, finding: Finding) -> list[Proof]:
        return [self._proofs[goal] for goal in self.goals(finding)]

    def note(self, name: object, compute: Callable[[], Any]) -> Any:
        """Work that several methods share, done once."""
        if name not in self._notes:
            self._notes[name] = compute()
        return self._notes[name]

    def goals(self, claim: Finding) -> list[Any]:
        return self.note(("goals", replace(claim, proof=None)), lambda: goals_of(self.definition, claim))

    def proved(self, claim: Claim, *proofs: Proof) -> Claim:
        """The claim with the proofs of its goals attached."""
        self._proofs.update(
            zip(self.goals(claim), (replace(x, goal=goal) for x, goal in zip(proofs, self.goals(claim))))
        )
        return replace(claim, proof=sealed(self.definition, claim, proofs))
