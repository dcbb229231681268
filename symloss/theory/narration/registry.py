"""Each rule's sentence. A narrator turns one step of a checked proof into prose, and calls `narrate` on its premises."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from symloss.kernel.proofs import RULES, Proof
from symloss.record.prose import Block, say

Narrator = TypeVar("Narrator", bound=Callable[[Proof], list[Block]])
_NARRATORS: dict[str, Callable[[Proof], list[Block]]] = {}


def narrator(*rules: str) -> Callable[[Narrator], Narrator]:
    def register(function: Narrator) -> Narrator:
        _NARRATORS.update(dict.fromkeys(rules, function))
        return function

    return register


def narrate(proof: Proof) -> list[Block]:
    """Whole sentences that establish the proof's goal."""
    if proof.rule in _NARRATORS:
        return _NARRATORS[proof.rule](proof)
    statement = " ".join((RULES[proof.rule][1].__doc__ or "").split())
    return [say("#1", statement), *narrate_all(proof.premises)]


def narrate_all(proofs: Iterable[Proof]) -> list[Block]:
    return [block for proof in proofs for block in narrate(proof)]
