"""What a finding claims about a definition, and the replay of its proof."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.signs import evident
from symloss.kernel.conclusions import conclusion, is_conclusion
from symloss.kernel.core.certificates import check_formula
from symloss.kernel.core.goals import Goal, Rejected, require
from symloss.kernel.core.proofs import Checked, Proof
from symloss.kernel.core.replay import MALFORMED, Replay, steps_of, unchecked
from symloss.kernel.losses.goals import Describes, Equals, HasNone, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.members import member
from symloss.kernel.losses.rules.rulings import Claimed
from symloss.kernel.rulebook import RULES
from symloss.record.findings import Absent, Description, Finding, Result, Ruling, Step, Verdict
from symloss.record.questions import PROPERTIES
from symloss.syntax.definition import Definition
from symloss.syntax.tree import entries


def check(
    definition: Definition, finding: Finding, lemmas: Mapping[Goal, Checked] = MappingProxyType({})
) -> tuple[Checked, ...]:
    """Replay the proof: one checked tree for each of the finding's goals. It may cite the `lemmas`."""
    root = finding.proof
    if root is None:
        raise Rejected(f"{finding.key} has no proof")
    require(root.rule == "claim" and not root.certificate, "the proof does not start from the claim")
    require(is_conclusion(root.conclusion, definition, finding), "the proof was made for another statement or loss")
    _check_statement(finding)
    try:
        goals = goals_of(definition, finding)
    except MALFORMED as error:
        raise unchecked(error) from error
    hypotheses = finding.rests_on if isinstance(finding, Result) else ()

    def is_hypothesis(goal: Goal) -> bool:
        is_verdict = isinstance(goal, Holds) and goal.truth == 1 and goal.loss.definition == definition
        return is_verdict and getattr(goal, "key", "") in hypotheses

    return Replay(RULES, lemmas, is_hypothesis).close_all(goals, root.premises)


def _check_statement(finding: Finding) -> None:
    if isinstance(finding, Absent):
        condition, named = None, finding.clauses if isinstance(finding, Description) else ()
    elif isinstance(finding, Result):
        condition, named = finding.where, (("", finding.formula), *finding.given)
    else:
        condition, named = finding.condition, (*finding.witness, *finding.witness_parameters, *finding.given)
    for node in (node for _, formula in named for node in entries(formula)):
        check_formula(node)
    if condition is not None:
        check_formula(condition, True)


def check_ruling(
    definition: Definition, ruling: Ruling, lemmas: Mapping[Goal, Checked] = MappingProxyType({})
) -> Checked:
    """Replay the proof that a user's claim is true, or that it is false."""
    if ruling.proof is None:
        raise Rejected(f"the ruling on {ruling.key} has no proof")
    require(is_conclusion(ruling.proof.conclusion, definition, ruling), "the proof was made for another claim or loss")
    require(ruling.status in ("proved", "refuted"), f"an {ruling.status} claim has no proof")
    for node in entries(ruling.claimed):
        check_formula(node, ruling.key in PROPERTIES)
    return Replay(RULES, lemmas).close_all([claim_of(definition, ruling)], ruling.proof.premises)[0]


def claim_of(definition: Definition, ruling: Ruling) -> Claimed:
    is_true = ruling.status == "proved"
    return Claimed(Loss.of(definition), ruling.key, ruling.claimed, is_true, ruling.entries, ruling.given)


def check_proof(proof: Proof) -> Checked:
    """Replay a proof of a goal that is no finding, such as the comparison of a claim with one."""
    return Replay(RULES).close_all([proof.goal], steps_of([proof]))[0]


def goals_of(definition: Definition, finding: Finding) -> list[Goal]:
    """What a finding claims."""
    loss = Loss.of(definition)
    if isinstance(finding, Description):
        require(finding.clauses, "the description states nothing")
        return [Describes(loss, finding.key, *clause) for clause in finding.clauses]
    if isinstance(finding, Absent):
        return [HasNone(loss, finding.key, finding.given)]
    if isinstance(finding, Result):
        return [Equals(loss, finding.key, finding.formula, finding.where, finding.given)]
    require(finding.status in ("proved", "refuted", "conditional"), f"an {finding.status} verdict has no proof")
    require((finding.condition is None) != (finding.status == "conditional"), "the condition does not fit the status")
    require(finding.status == "refuted" or not finding.fails_always, "only a refuted verdict fails always")
    if finding.status == "proved":
        return [Holds(loss, finding.key, sp.S.One, finding.given)]
    shown: Goal = Shows(witness_loss(loss, finding), finding.key, finding.witness, finding.given)
    if finding.condition is None:
        return [Holds(loss, finding.key, sp.S.Zero, finding.given), shown] if finding.fails_always else [shown]
    truth, needs = loss.read(finding.condition, tm.Y, loss.ctx)
    require(all(evident(*need) for need in needs), "the condition may have no value")
    return [Holds(loss, finding.key, truth, finding.given), shown]


def witness_loss(loss: Loss, verdict: Verdict) -> Loss:
    return member(loss, verdict.witness_classes, verdict.witness_parameters)


def sealed(definition: Definition, finding: Finding | Ruling, proofs: Iterable[Proof]) -> Step:
    """The proofs of `goals_of(definition, finding)` as plain data."""
    return Step("claim", conclusion(definition, finding), (), steps_of(proofs))
