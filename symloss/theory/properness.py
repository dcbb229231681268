"""The verdicts on a probability loss: concave, proper, strictly proper, fair and convex."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.goals import Holds, Shows
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.record.findings import Named, Result, Verdict
from symloss.search import properness, refutation  # noqa: F401  (registers the tactics)
from symloss.search.counterexamples import witnesses
from symloss.search.prover import Prover, tactic
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Formula, Integral, entries, walk
from symloss.theory.study import Study
from symloss.theory.verdicts import decide


def verdict(study: Study, key: str, given: Named) -> Verdict:
    weaker, like = properness.WEAKER.get(key), None
    if weaker is not None and weaker in study.keys():  # noqa: SIM118
        study.find(weaker)
        like = study.note(("partition", weaker), lambda: None)
    if study.loss.kind != "weight":
        return decide(study, key, given, witnesses, like=like)
    partial = study.find("partial_loss")
    if not isinstance(partial, Result):
        return Verdict(key, "undecided", reason=f"the weight gives no partial losses: {partial.reason}")
    if partial.where is not None:
        reason = f"the integrals of the weight converge only if {to_text(partial.where)}; assume that"
        return Verdict(key, "undecided", reason=reason)
    formula = study.prover.partial_losses = partial.formula

    def of_integrals(loss: Loss, key: str, given: Named) -> Iterator[Named]:
        return witnesses(loss.redefined("loss", formula), key, given)

    return decide(study, key, given, of_integrals, like=like)


def _has_integral(formula: Formula) -> bool:
    return any(isinstance(node, Integral) for entry in entries(formula) for node in walk(entry))


@tactic(Holds, Shows)
def from_weight(prover: Prover, goal: Holds | Shows) -> Proof | None:
    """A loss given by its weight is decided by the weight's sign, or else from its partial losses."""
    formula = prover.partial_losses
    if goal.loss.kind != "weight" or goal.loss.definition.is_score_loss or formula is None:
        return None
    proof = prover.by("weight_sign", goal, partial_losses=formula) if isinstance(goal, Holds) else None
    return proof or (None if _has_integral(formula) else prover.by("integrated", goal, partial_losses=formula))
