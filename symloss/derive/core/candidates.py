"""Guess and check: formulas are proposed for a result, and the first that the kernel's rules accept is the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import Any

from symloss.algebra.raising import comparison
from symloss.algebra.terms import Unsupported
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Goal
from symloss.kernel.core.proofs import ASSUMPTION, Proof
from symloss.kernel.losses.goals import Equals, HasNone, Holds
from symloss.record.findings import Named, Result
from symloss.search.core.cases import Cases
from symloss.search.core.prover import Prover
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

WORK = 600


@frozen
class Argument:
    """A rule and its certificate. Its premises that are results, in their order, follow the arguments in `then`.

    One whose argument is None is cited.
    """

    rule: str
    certificate: Mapping[str, Any] = field(default_factory=dict)
    then: tuple[Argument | None, ...] = ()

    def proof(self, prover: Prover, goal: Goal, assumed: tuple[str, ...] = ()) -> Proof | None:
        """Any other premise is cited or searched for, unless it is a verdict that is `assumed`."""
        then = iter(self.then)

        def prove(premise: Goal) -> Proof | None:
            if isinstance(premise, Holds) and premise.key in assumed:
                return prover.prove(premise) or Proof(ASSUMPTION, premise, {})
            argument = next(then, None) if isinstance(premise, Equals | HasNone) else None
            return argument.proof(prover, premise, assumed) if argument else prover.prove(premise)

        return prover.using(self.rule, goal, dict(self.certificate), prove)


@frozen
class Candidate:
    """A formula that is to hold under `where`, and if the undecided verdicts that it `rests_on` do."""

    formula: t.Formula
    argument: Argument
    where: t.Node | None = None
    rests_on: tuple[str, ...] = ()
    pruned: Callable[[Proof], Proof] | None = None
    """Takes from the proof an extra that has turned out not to be worth telling."""


def first_proved(
    study: Study, key: str, candidates: Iterable[Candidate], given: Named = (), work: int = WORK
) -> Result:
    """Raises `Unsupported` if there is none."""
    reason = "no closed form was found"
    for candidate in candidates:
        result = Result(key, candidate.formula, candidate.where, given, candidate.rests_on)
        study.prover.restart(work)
        if proof := candidate.argument.proof(study.prover, study.goals(result)[0], candidate.rests_on):
            return study.proved(result, candidate.pruned(proof) if candidate.pruned else proof)
        reason = "a formula was found, but the kernel could not confirm it"
    raise Unsupported(reason)


def argument_by_cases(cases: Cases[Candidate]) -> Argument:
    if not cases.branches:
        return cases.answer.argument if cases.answer else Argument("no_such_parameters")
    certificate = {"on": cases.on, "relations": tuple(relation for relation, _ in cases.branches)}
    return Argument("parameter_cases", certificate, tuple(argument_by_cases(branch) for _, branch in cases.branches))


def joined(cases: Cases[Candidate]) -> Candidate | None:
    """One formula that asks which case applies."""
    found = [(relation, x) for relation, branch in cases.branches if (x := joined(branch))]
    if not found:
        return cases.answer
    tests = [comparison(cases.on, relation) for relation, _ in found]
    rows, wheres = [t.entries(x.formula) for _, x in found], [x.where for _, x in found]
    width = max(map(len, rows))
    entries = tuple(_chosen(tests, [row[y % len(row)] for row in rows]) for y in range(width))
    where = wheres[0]
    if len(set(wheres)) > 1:
        where = t.Logic("or", tuple(t.Logic("and", (a, b)) if b else a for a, b in zip(tests, wheres)))
    return Candidate(entries if width > 1 else entries[0], argument_by_cases(cases), where)


def _chosen(tests: list[t.Node], formulas: list[t.Node]) -> t.Node:
    if len(set(formulas)) == 1:
        return formulas[0]
    return t.If(tests[0], formulas[0], _chosen(tests[1:], formulas[1:]))
