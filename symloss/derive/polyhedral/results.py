"""The Bayes risk, the link and the partial losses of a piecewise-linear loss, in as few cases as possible."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from symloss.algebra.terms import Unsupported
from symloss.derive.core.study import Study
from symloss.derive.polyhedral.scope import applies
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import Undecided
from symloss.record.findings import Absent, Named, Result
from symloss.search.core.cases import Cases, assembled
from symloss.search.polyhedral.attempts import applied, in_cases
from symloss.search.polyhedral.formulas import Optima, least_of
from symloss.search.polyhedral.optimum import among_vertices, class_by_class, least, premise
from symloss.syntax import tree as t

Leaf = tuple[Loss, Proof]
Test = Callable[[t.Formula, Leaf], bool]
"""Whether a formula holds on a leaf."""
Propose = Callable[[list[Leaf], Test], tuple[t.Formula, list[Leaf]]]
"""A formula for the first of the leaves, and all those on which it holds."""
Confirm = Callable[[Study, Result, Loss], Proof]


def _optima(key: str, loss: Loss) -> Proof:
    """For a link, with their uniqueness where that can be shown."""
    if key == "link":
        try:
            return least(loss, unique=True)
        except Undecided:
            raise
        except Unsupported:
            pass
    return least(loss)


def result(study: Study, key: str, given: Named) -> Result | None:
    if given or not applies(study):
        return None
    # Cases may share a proof; each gets a copy, by which it is told from the others.
    cases, where = in_cases(study.prover, study.loss, partial(_optima, key)).map(replace), None
    leaves = [(loss, proof) for loss, proof in cases.leaves() if proof.goal.unique or key != "link"]
    if not leaves:
        raise Unsupported("the optimal scores were not shown to be unique")
    if len(leaves) < len(cases.leaves()):
        where = cases.condition(lambda proof: bool(proof.goal.unique))
    leaves.sort(key=lambda leaf: (*generality(leaf[0]), -len(leaf[1].goal.optimal)))
    return over_all_cases(study, Result(key, (), where), cases, leaves, partial(_proposal, key), _confirmed)


def over_all_cases(
    study: Study, claim: Result, cases: Cases[Proof], leaves: list[Leaf], propose: Propose, confirm: Confirm
) -> Result:
    """The claim with one formula for all these leaves, of which the most general come first."""

    def holds(formula: t.Formula, leaf: Leaf) -> bool:
        try:
            in_cases(study.prover, leaf[0], partial(confirm, study, Result(claim.key, formula)))
        except Unsupported:
            return False
        return True

    claim = replace(claim, formula=_formula(cases, leaves, lambda left: propose(left, holds)))
    confirmed = in_cases(study.prover, study.loss, partial(confirm, study, claim))
    study.prover.restart()
    if proof := assembled(study.prover, study.goals(claim)[0], confirmed, lambda _, proof: proof):
        return study.proved(claim, proof)
    raise Unsupported("a formula was found, but the kernel could not confirm it")


def _confirmed(study: Study, claim: Result, loss: Loss) -> Proof:
    def by(known: Proof) -> Proof:
        goal, prove = Equals(loss, claim.key, claim.formula, claim.where), partial(premise, study.prover, known)
        return applied("optimal_on_regions", goal, prove, optimal=known.goal.optimal, in_blocks=known.goal.in_blocks)

    known = _optima(claim.key, loss)
    if known is not class_by_class(loss, known.goal.unique):
        return by(known)
    with suppress(Unsupported):  # A formula that serves other cases too may use both extremes of p.
        return by(known)
    return by(among_vertices(loss, known.goal.unique))


def generality(loss: Loss) -> tuple[bool, int]:
    """Those ranges come first that fix the least."""
    return not loss.n.is_Symbol, len(loss.values)


def _proposal(key: str, left: list[Leaf], holds: Test) -> tuple[t.Formula, list[Leaf]]:
    best = Optima(left[0][1].goal)
    formula = best.formula(key)
    if best.table.field.atoms and formula != (full := replace(best, terse=False).formula(key)):
        formula = formula if holds(formula, left[0]) else full
    covered = [left[0], *(leaf for leaf in left[1:] if holds(formula, leaf))]
    if key == "bayes_risk" and len(covered) < len(left):
        alike = [Optima(proof.goal) for loss, proof in left if loss.values == left[0][0].values]
        union = least_of([optima.risk(vertex) for optima in alike for vertex in optima.vertices])
        if union != formula and all(holds(union, leaf) for leaf in left):
            return union, left
    return formula, covered


def _formula(
    cases: Cases[Proof], left: list[Leaf], propose: Callable[[list[Leaf]], tuple[t.Formula, list[Leaf]]]
) -> t.Formula:
    """The formula of the most general case, for all the cases in which it holds; and so on for the others."""
    groups = []
    while left:
        groups.append(propose(left))
        left = [leaf for leaf in left if leaf not in groups[-1][1]]
    formula, served = groups[0][0], {proof: False for _, proof in groups[0][1]}
    for special, covered in groups[1:]:
        formula = _chosen(cases.condition((served | {proof: True for _, proof in covered}).get), special, formula)
        served |= {proof: False for _, proof in covered}
    return formula


def _chosen(test: t.Node, then: t.Formula, otherwise: t.Formula) -> t.Formula:
    if isinstance(then, t.Node) and isinstance(otherwise, t.Node):
        return then if then == otherwise else t.If(test, then, otherwise)
    count = max(len(t.entries(then)), len(t.entries(otherwise)))
    lists = (
        x if isinstance(x, tuple) else [t.substitute(x, {"y": t.number(y + 1)}) for y in range(count)]
        for x in (then, otherwise)
    )
    return tuple(a if a == b else t.If(test, a, b) for a, b in zip(*lists))


def inverse_link(study: Study, key: str, given: Named) -> Absent | None:
    if given or not applies(study):
        return None
    claim = Absent(key, "the same scores are optimal for different probabilities")
    prover, goal = study.prover, study.goals(claim)[0]
    risk = prover.bayes_risk(study.loss)
    if proof := prover.by("vertex_serves_many", goal, bayes_risk=risk):
        return study.proved(claim, proof)
    return Absent(key, "it was not decided whether the optimal scores determine the probabilities")
