"""The fair binary loss with a given weight (Vernet, Williamson and Reid, Section 7)."""

from __future__ import annotations

from symloss.algebra.signs import evident
from symloss.algebra.terms import Unsupported
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.constructions.weights import integral_regret
from symloss.record.findings import Absent, Named, Result
from symloss.search.core.integrals import breakpoints
from symloss.search.core.prover import first
from symloss.search.probability import weights


def partial_loss(study: Study, key: str, given: Named) -> Result | Absent:
    loss = study.loss
    for y in (1, 2):
        if (power := weights.growth(loss, y)) is not None and evident(power + 1, "<=", loss.ctx):
            return _divergent(study, key, y)
    argument = f.by("integrals_of_weight", points=tuple(breakpoints(loss.weight, C, loss.ctx)))
    return first_proved(
        study, key, (Candidate(x, argument, weights.convergence(loss)) for x in weights.integrals(loss))
    )


def _divergent(study: Study, key: str, y: int) -> Absent:
    claim = Absent(key, f"the integral for class {y} diverges at c = {2 - y}, so no fair loss has this weight")
    (goal,), choices = study.goals(claim), (weights.from_the_middle(study.loss), ())
    if proof := first(study.prover.by("divergent_integral", goal, y=y, unfair=x) for x in choices):
        return study.proved(claim, proof)
    raise Unsupported(f"the integral for class {y} may diverge at c = {2 - y}")


def regret(study: Study, key: str, given: Named) -> Result | None:
    """One integral, where the partial losses are left as two."""
    if not weights.has_integral(f.earlier(study, "partial_loss").formula) or not f.is_proper(study):
        return None
    return first_proved(study, key, [Candidate(integral_regret(study.loss), f.by("regret_of_weight"))])
