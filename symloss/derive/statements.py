"""Deciding a statement: a counterexample, a proof, or the exact condition. The cheap attempts come first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.replay import steps_of
from symloss.kernel.core.statements import Counterexample, Statement
from symloss.kernel.statements import goals_of
from symloss.record.decision import Decision
from symloss.record.findings import Step
from symloss.search.core.hunting import Hunt
from symloss.search.core.prover import Prover, first
from symloss.search.statements import best_constants, statement_prover

_FIRST_GUESSES, _MOST_WITNESSES = 24, 6


def decisions(question: Decision, work: int, seeks_condition: bool) -> Iterator[Decision]:
    """The answer to an undecided question; after a counterexample, perhaps a second one with the exact condition."""
    (goal,) = goals_of(replace(question, status="proved"))
    assert isinstance(goal, Statement)
    prover, hunt = statement_prover(), Hunt(goal)
    proof = (
        _refutation(prover, hunt.among_round_numbers(_FIRST_GUESSES))
        or _proof(statement_prover(is_easy=True), goal, work)
        or _refutation(prover, hunt.among_round_numbers(work // 12))
        or (None if seeks_condition else _proof(statement_prover(), goal, work // 12))  # nobody will read it
        or _refutation(prover, hunt.among_round_numbers(work))
        or _proof(prover, goal, work)
        or _refutation(prover, hunt.among_round_numbers(4 * work))
        or _refutation(prover, hunt.by_descent())
    )
    if proof is None:
        seen = f"it held at the {hunt.allowed} points tried" if hunt.allowed else "no point that was tried is allowed"
        if hunt.has_seen_a_failure:
            seen = "it seems to fail at a point, but that could not be confirmed exactly"
        yield replace(question, reason=f"no proof was found, and {seen}")
    elif isinstance(proof.goal, Statement):
        yield _sealed(replace(question, status="proved"), proof)
    else:
        refuted = replace(question, status="refuted", witness=proof.goal.witness, classes=proof.goal.classes)
        yield _sealed(refuted, proof)
        if seeks_condition:
            yield from islice(_conditional(prover, goal, refuted, proof, work), 1)


def _sealed(decision: Decision, *proofs: Proof) -> Decision:
    return replace(decision, proof=Step("claim", "", (), steps_of(proofs)))


def _proof(prover: Prover, goal: Statement, work: int) -> Proof | None:
    prover.restart(work)
    return prover.prove(goal)


def _refutation(prover: Prover, witnesses: Iterable[Counterexample]) -> Proof | None:
    prover.restart()
    return first(prover.by("at_the_point", goal) for goal in islice(witnesses, _MOST_WITNESSES))


def _conditional(prover: Prover, goal: Statement, refuted: Decision, shown: Proof, work: int) -> Iterator[Decision]:
    for condition, path in best_constants(goal):
        decision = replace(refuted, status="conditional", condition=condition)
        holding, failing, _ = goals_of(decision)
        assert isinstance(holding, Statement)
        hunt = Hunt(holding)
        if next(hunt.among_round_numbers(work // 4), None) is None and hunt.allowed:
            prover.restart(work // 4)
            if (fails := prover.by("near_the_end", failing, path=path)) and (
                holds := _proof(prover, holding, work // 2)
            ):
                yield _sealed(decision, holds, fails, shown)
