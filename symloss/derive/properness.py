"""The verdicts on a probability loss: concave, proper, strictly proper, fair and convex."""

from __future__ import annotations

from functools import partial

from symloss.derive.core.formulas import verdict_on
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.record.findings import Named, Result, Verdict
from symloss.search.probability import counterexamples, weights
from symloss.syntax.plain import to_text


def _is_proper_and_unbounded(study: Study) -> bool:
    proper = verdict_on(study, "proper")
    return proper.status == "proved" and study.proofs(proper)[0].rule == "tangents_of_unbounded_risk"


def verdict(study: Study, key: str, given: Named) -> Verdict:
    if key == "strictly_proper" and study.loss.n != 2 and _is_proper_and_unbounded(study):
        reason = "the Bayes risk is minus infinity at a vertex, where other reports may have the same risk"
        return Verdict(key, "undecided", reason=reason)
    if study.loss.kind != "weight":
        return decide(study, key, given, counterexamples.witnesses)
    partials = study.find("partial_loss")
    if not isinstance(partials, Result):
        return Verdict(key, "undecided", reason=f"the weight gives no partial losses: {partials.reason}")
    if partials.where is not None:
        reason = f"the integrals of the weight converge only if {to_text(partials.where)}; assume that"
        return Verdict(key, "undecided", reason=reason)
    return decide(study, key, given, partial(weights.witnesses, study.prover))
