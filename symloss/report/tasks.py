"""What can be asked about a loss, and what stands in for an answer that did not come. Imports no SymPy."""

from __future__ import annotations

from dataclasses import replace

from symloss.record.findings import Finding, Named, Ruling, unanswered
from symloss.syntax.claims import Claim, Readings
from symloss.syntax.frozen import frozen


@frozen
class Task:
    """Find `key`, or rule on the formula that the user has `claimed` for it. Unless it `is_told`, write no prose."""

    key: str
    given: Named = ()
    claimed: Claim | None = None
    is_told: bool = True

    def unanswered(self, reason: str) -> Finding | Ruling:
        if isinstance(self.claimed, Readings):
            first = self.claimed.each[0]
            ruling = Ruling(self.key, first.formula, "undecided", reason=reason)
            return replace(ruling, convention=first.convention, entries=first.entries)
        if self.claimed is not None:
            return Ruling(self.key, self.claimed, "undecided", reason=reason)
        return unanswered(self.key, reason, self.given)
