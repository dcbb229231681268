"""A maximum or minimum that always takes the same argument."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.kernel.proofs import Proof
from symloss.record.prose import Block, say
from symloss.search.tidy import show
from symloss.theory.narration.registry import narrator
from symloss.theory.narration.signs import side_conditions
from symloss.theory.narration.subjects import about, subject_of


@narrator("idle_clipping")
def _idle(proof: Proof) -> list[Block]:
    *conditions, rest = proof.premises
    kind = "maximum" if isinstance(proof.certificate["extremum"], tm.Greatest) else "minimum"
    kept = show(proof.certificate["kept"], proof.goal.ctx)
    return [*side_conditions(conditions), say("The #1 is always $#2$.", kind, kept), *about(rest, subject_of(proof))]
