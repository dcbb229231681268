"""What a piecewise-linear loss embeds, whether it is calibrated for its target, and at what rate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import N, Unsupported
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import settled
from symloss.derive.polyhedral.results import Leaf, Test, generality, over_all_cases
from symloss.derive.polyhedral.scope import applies
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.polyhedral.ordinal import least_at_a_class
from symloss.record.findings import Absent, Named, Result, Verdict
from symloss.record.questions import QUESTIONS
from symloss.search.core.cases import Cases
from symloss.search.polyhedral.attempts import in_cases
from symloss.search.polyhedral.targets import (
    FEW_FOR_TARGET,
    NEEDS_N,
    calibration,
    counterexamples,
    embedding,
    range_of_regret,
    regret_bound,
)
from symloss.search.polyhedral.top_classes import misses
from symloss.syntax import tree as t
from symloss.syntax.plain import to_text

_SEARCHES = {"embeds": embedding, "psi_transform": regret_bound}


def bayes_risk(study: Study, key: str, given: Named) -> Result | None:
    """Of one score for every n."""
    if given or not study.definition.scalar_score or study.loss.n != N or not applies(study):
        return None
    return first_proved(
        study, key, [Candidate(to_tree(least_at_a_class(study.loss)), Argument("kinks_at_the_classes"))]
    )


def result(study: Study, key: str, given: Named) -> Result | Absent | None:
    if given or not applies(study):
        return Absent(key, QUESTIONS[key].why_not) if key == "embeds" else None
    if study.loss.n == N:
        raise Unsupported(NEEDS_N)
    where = range_of_regret(study.loss) if key == "psi_transform" else None
    cases = in_cases(study.prover, study.loss, partial(_SEARCHES[key], study.prover, where=where)).map(replace)
    leaves = sorted(cases.leaves(), key=lambda leaf: generality(leaf[0]))

    def is_usual(proof: Proof) -> bool:
        return len(t.entries(proof.goal.formula)) == len(t.entries(leaves[0][1].goal.formula))

    if others := [loss for loss, proof in leaves if not is_usual(proof)]:
        usual = cases.condition(is_usual)
        if generality(others[0]) == generality(leaves[0][0]):
            raise Unsupported(f"the number of rows depends on the parameters: assume {to_text(usual)}, or its opposite")
        where, leaves = usual, [leaf for leaf in leaves if is_usual(leaf[1])]
    return over_all_cases(study, Result(key, (), where), cases, leaves, _proposal, _confirmed)


def _proposal(left: list[Leaf], holds: Test) -> tuple[t.Formula, list[Leaf]]:
    formula = left[0][1].goal.formula
    return formula, [left[0], *(leaf for leaf in left[1:] if holds(formula, leaf))]


def _confirmed(study: Study, claim: Result, loss: Loss) -> Proof:
    return _SEARCHES[claim.key](study.prover, loss, claim.formula, claim.where)


def calibrated(study: Study, key: str, given: Named) -> Verdict | None:
    if given or not applies(study):
        return None

    def refutations(loss: Loss, key: str, given: Named) -> Iterator[Proof]:
        if loss.definition.target.top and loss.n > FEW_FOR_TARGET:
            return misses(loss)
        if loss.n > max(FEW_FOR_TARGET, study.loss.ctx.fewest_classes):
            raise Unsupported("there are too many classes for a search")
        return counterexamples(study.prover, loss)

    cases, obstacle = None, ""
    try:
        cases = in_cases(study.prover, study.loss, partial(calibration, study.prover))
    except Unsupported as error:
        obstacle = str(error)
    if cases is None and study.loss.n == N and isinstance(bound := study.find("psi_transform"), Result):
        proof = study.prover.by("bound_rises", Holds(study.loss, key), formula=bound.formula, where=bound.where)
        cases = Cases(study.loss, proof) if proof else None
    return settled(study, key, given, cases, refutations, obstacle)
