"""Order, continuity and extremality (Propositions 6, 7, 9, 12 and 13, Corollary 10 and Lemma 23)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from symloss.algebra.terms import Unsupported
from symloss.derive.core import formulas as f
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import Witnesses, confirmed, settled
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.structure.order import ORDER_SENSITIVE
from symloss.record.findings import Named, Verdict
from symloss.record.questions import PROPERTIES
from symloss.search.core.cases import Cases
from symloss.search.probability.weights import with_partial_losses
from symloss.search.structure import witnesses
from symloss.search.structure.verdicts import MAX_CLASSES
from symloss.syntax import tree as t

WORK = 1000
_NO_SIGN = "a proof needs smooth partial losses whose derivative has a known sign"
_SEARCHES = {
    "monotone": (witnesses.not_monotone, _NO_SIGN),
    "invertible": (witnesses.not_invertible, _NO_SIGN),
    "stationary": (witnesses.not_stationary, "a proof needs smooth partial losses whose slopes cancel"),
    "continuous": (witnesses.jumps, "its formula may jump"),
}


def verdict(study: Study, key: str, given: Named) -> Verdict:
    """Monotone, invertible, stationary or continuous."""
    search, obstacle = _SEARCHES[key]
    return _decided(study, key, lambda loss, *_: search(with_partial_losses(study.prover, loss)), obstacle)


def extremal(study: Study, key: str, given: Named) -> Verdict:
    risk = f.unconditional(study, "bayes_risk").formula
    assert isinstance(risk, t.Node)
    obstacle = "the tests need a risk that is piecewise linear with rational coefficients, or else curved somewhere"
    return _decided(study, key, lambda loss, *_: witnesses.not_extremal(loss, risk), obstacle)


def _decided(study: Study, key: str, search: Witnesses, obstacle: str) -> Verdict:
    def with_few_classes(loss: Loss, key: str, given: Named) -> Iterable[Named]:
        if loss.n > MAX_CLASSES:
            raise Unsupported("there are too many classes to search")
        return search(loss, key, given)

    study.prover.restart(WORK)
    proof = study.prover.prove(Holds(study.loss, key))
    cases = Cases(study.loss, proof) if proof else None
    return settled(study, key, (), cases, confirmed(study.prover, with_few_classes), obstacle)


def order_sensitive(study: Study, key: str, given: Named) -> Verdict:
    return _equivalent(study, key, ORDER_SENSITIVE[key], "order_sensitivity")


def like_continuity(study: Study, key: str, given: Named) -> Verdict:
    """Whether the Bayes risk of a proper loss is differentiable, or determines the loss."""
    if not f.is_proper(study):
        raise Unsupported("the test is for proper losses, and this one was not proved proper")
    return _equivalent(study, key, "continuous", "one_supergradient")


def _equivalent(study: Study, key: str, other: str, rule: str) -> Verdict:
    """The verdict that a rule shows to be the same as that on another key."""
    found = f.verdict_on(study, other)
    if found.status == "undecided":
        raise Unsupported(f"it is undecided whether {PROPERTIES[other].clause()}")
    claim = replace(found, key=key, proof=None)
    proofs = [study.prover.by(rule, goal) for goal in study.goals(claim)]
    if not all(proofs):
        raise Unsupported(f"the verdict on {PROPERTIES[other].noun} was not shown to carry over")
    return study.proved(claim, *filter(None, proofs))
