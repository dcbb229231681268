"""The mixability constant of any loss, from its Bayes risk or its weight; by cases where it depends on a parameter."""

from __future__ import annotations

from functools import partial

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.domain import has_value
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.derive.core.study import Study
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals
from symloss.record.findings import Absent, Named, Result
from symloss.search.calibration.mixability import NOT_FOUND, constant_of
from symloss.search.core.cases import Cases, assembled, by_cases
from symloss.search.core.prover import Prover

MAX_SPLITS = 3


def mixability(study: Study, key: str, given: Named) -> Result | Absent:
    prover = study.prover
    by_weight = study.loss.kind == "weight" and not study.definition.is_score_loss
    risk = None if by_weight else prover.bayes_risk(study.loss)
    if risk is None and not by_weight:
        return Absent(key, "it is derived from the Bayes risk, for which no formula was found")
    cases = by_cases(prover, study.loss, partial(constant_of, prover, risk), MAX_SPLITS)
    claim = Result(key, to_tree(_formula(cases)))
    prover.restart()
    proof = assembled(prover, study.goals(claim)[0], cases, partial(_restated, prover))
    return study.proved(claim, proof) if proof else Absent(key, NOT_FOUND)


def _formula(cases: Cases[Proof]) -> Expr:
    """One formula for the cases, in which a case of equality goes with a neighbour whose formula covers it."""
    if cases.answer is not None:
        goal = cases.answer.goal
        return goal.loss.read(goal.formula, tm.ONE, goal.loss.ctx)[0]
    on, branches = cases.on, {relation: branch for relation, branch in cases.branches if branch.leaves()}
    rates = {relation: _formula(branch) for relation, branch in branches.items()}
    tests = {">": tm.IsPositive(on), "<": tm.IsPositive(-on), "==": tm.IsZero(on), "<=": tm.IsZero(on)}
    edge = next((relation for relation in ("==", "<=") if relation in rates), None)  # n <= 2 says that n is 2.
    for side, closed in ((">", tm.IsNonnegative(on)), ("<", tm.IsNonnegative(-on))):
        if edge in rates and side in rates:
            loss = branches[edge].loss
            there = loss.known(rates[side])
            if has_value(there, loss.ctx) and is_zero(there - rates[edge], loss.ctx):
                del rates[edge]
                tests[side] = closed
    *others, last = rates
    formula = rates[last]
    for relation in reversed(others):
        if rates[relation] != rates[last]:
            formula = tm.If(tests[relation], rates[relation], formula)
    return formula


def _restated(prover: Prover, goal: Equals, proof: Proof) -> Proof | None:
    """The proof of one case, for the formula that covers them all."""
    if proof.goal.loss.ctx.explicit and not goal.loss.ctx.explicit:
        return prover.using("list_classes", goal, {}, lambda listed: _restated(prover, listed, proof))
    known = {premise.goal: premise for premise in proof.premises}
    return prover.using(proof.rule, goal, dict(proof.certificate), lambda x: known.get(x) or prover.prove(x))
