"""What can be proved of the regularised empirical risk of a linear model."""

from __future__ import annotations

from symloss.derive.core.study import Study
from symloss.kernel.losses.goals import Describes
from symloss.kernel.losses.rules.polyhedral.objective import TRUE
from symloss.record.findings import Description, Named, Result

_RULES = {
    "gradient": "objective_gradient",
    "strictly_convex": "objective_strictly_convex",
    "margin_loss": "objective_of_margins",
    "linear_under_constraints": "objective_linear",
}


def objective(study: Study, key: str, given: Named) -> Description:
    gradient, proofs = study.find("gradient"), {}
    for clause, rule in _RULES.items():
        certificate = {}
        if clause == "gradient" and isinstance(gradient, Result) and gradient.proof and not gradient.where:
            certificate["gradient"] = gradient.formula
        if proof := study.prover.by(rule, Describes(study.loss, key, clause, TRUE), **certificate):
            proofs[clause] = proof
    reason = "the objective is not a formula in one prediction; the report prints it"
    return study.proved(Description(key, reason, clauses=tuple((x, TRUE) for x in proofs)), *proofs.values())
