"""One loss under study: which findings it gets, and the pass that derives each when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

from symloss.algebra.terms import Unsupported
from symloss.kernel.goals import Rejected
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.kernel.replay import goals_of, sealed
from symloss.record.faults import fault, tolerate
from symloss.record.findings import Absent, Finding, Named, Result, Verdict
from symloss.search import concavity, quadratic_forms, signs  # noqa: F401  (registers the tactics)
from symloss.search.prover import Prover
from symloss.syntax.definition import VERDICT_KEYS, Definition
from symloss.theory.passes import WORK_ORDER as WORK_ORDER
from symloss.theory.passes import page_keys, passes_for

Claim = TypeVar("Claim", Result, Verdict)


class Study:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.loss = Loss.of(definition)
        self.prover = Prover()
        self._findings: dict[tuple[str, Named], Finding] = {}
        self._notes: dict[object, Any] = {}

    def keys(self) -> tuple[str, ...]:
        """The findings that apply, in the order of the page."""
        return page_keys(self.definition)

    def find(self, key: str, given: Named = ()) -> Finding:
        if (key, given) not in self._findings:
            self._findings[key, given] = _nothing(key, "it depends on itself")
            self._findings[key, given] = self._derived(key, given)
        return self._findings[key, given]

    def _derived(self, key: str, given: Named) -> Finding:
        """The first pass that settles the key wins; a pass returns None where it does not apply."""
        best, saved = None, (self.prover.work, self.prover.stuck, self.prover.splitters)
        for module, function in passes_for(self.definition, key):
            self.prover.restart()
            try:
                finding = getattr(import_module(f"symloss.theory.{module}"), function)(self, key, given)
            except (Unsupported, Rejected) as error:
                finding = _nothing(key, str(error))
            except Exception as error:
                tolerate(error)
                finding = _nothing(key, f"the derivation stopped on {fault(error)}")
            best = finding if best is None or _is_settled(finding) else best
            if _is_settled(best):
                break
        self.prover.work, self.prover.stuck, self.prover.splitters = saved
        return best or _nothing(key, "no method applies to this kind of loss")

    def note(self, name: object, compute: Callable[[], Any]) -> Any:
        """Work that several passes share, done once."""
        if name not in self._notes:
            self._notes[name] = compute()
        return self._notes[name]

    def goals(self, claim: Result | Verdict) -> list[Any]:
        return goals_of(self.definition, claim)

    def proved(self, claim: Claim, *proofs: Proof) -> Claim:
        """The claim with the proofs of its goals attached."""
        return replace(claim, proof=sealed(self.definition, claim, list(proofs)))


def _nothing(key: str, reason: str) -> Finding:
    is_verdict = key in VERDICT_KEYS or key.endswith("_calibrated")
    return Verdict(key, "undecided", reason=reason) if is_verdict else Absent(key, reason)


def _is_settled(finding: Finding | None) -> bool:
    return isinstance(finding, Result) or isinstance(finding, Verdict) and finding.status != "undecided"
