"""The findings on a loss whose risk splits into binary problems, one for each class or for each pair of classes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from symloss.algebra.pieces import varies_in_pieces
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import Unsupported, V, Y
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.rules.leaders import ON_VECTORS
from symloss.kernel.losses.rules.splitting import UNTIED_SCORES, of_one_class, rivalry, summed_over_classes
from symloss.kernel.losses.space import Space
from symloss.record.findings import Named, Result, Verdict
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition

WORK = 200


def _spelt_out(proof: Proof) -> Proof:
    """With the proofs in place of citations, as no page states the findings on an auxiliary loss."""
    if proof.rule == "cite":
        return _spelt_out(proof.premises[0])
    return replace(proof, premises=tuple(map(_spelt_out, proof.premises)))


def by_classes(study_of: Callable[[Definition], Study], study: Study, key: str, given: Named) -> Result | None:
    """For curves with kinks or jumps. Smooth ones are served by their link."""
    if given or not UNTIED_SCORES.holds(study.definition) or study.loss.n == 2:
        return None
    try:
        if not varies_in_pieces(Space(unlisted(study.loss)).partial(Y), V):
            return None
        binary = study_of(of_one_class(study.loss).definition)
    except (Rejected, Unsupported):
        return None
    found = binary.find(key)
    if not isinstance(found, Result) or found.where or found.rests_on or not isinstance(found.formula, t.Node):
        return None

    def prove(premise: Goal) -> Proof | None:
        return _spelt_out(binary.proofs(found)[0]) if isinstance(premise, Equals) else study.prover.prove(premise)

    claim = Result(key, to_tree(summed_over_classes(study.loss, found.formula)))
    proof = study.prover.using("risk_class_by_class", study.goals(claim)[0], {"binary_risk": found.formula}, prove)
    return study.proved(claim, proof) if proof else None


def by_pairs(study: Study, key: str, given: Named) -> Result | Verdict | None:
    """Two classes have methods of their own."""
    if given or not ON_VECTORS.holds(study.definition) or study.loss.n == 2:
        return None
    with suppress(Rejected, Unsupported):
        risk = rivalry(study.loss).least_risk(study.loss.n)
        claim = Result(key, to_tree(risk)) if key == "bayes_risk" else Verdict(key, "proved")
        study.prover.restart(WORK)
        if proof := study.prover.by("risk_pair_by_pair", study.goals(claim)[0]):
            return study.proved(claim, proof)  # type: ignore[type-var]
    return None
