"""Deciding one statement within so much work. What the search finds is replayed, cross-checked, and only then told."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symloss.algebra.terms import Unsupported
from symloss.derive.statements import decisions
from symloss.kernel import statements
from symloss.kernel.core.goals import Rejected
from symloss.numeric.statements import cross_check
from symloss.record.decision import WORK, Decision
from symloss.record.faults import fault, tolerate
from symloss.record.findings import Result
from symloss.report.inquiry import Inquiry
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.statement import Assertion, Letters, negation
from symloss.tell.findings import NARRATORS
from symloss.tell.statements import sides_at_witness, text_of


def decide(assertion: Assertion, work: int = WORK, digits: int = 50, is_brief: bool = False) -> Iterator[Decision]:
    """Answers, each of which may stand if time runs out before the next. The last is the best.

    If it `is_brief`, no exact condition is sought and no prose is written. A malformed statement raises `InputError`.
    """
    question, is_settled = Decision(assertion, "undecided"), False
    try:
        question = _with_grounds(question, digits)
        _check_form(question)
        for found in decisions(question, work, seeks_condition=not is_brief):
            for decision in _vetted(found, question, digits, is_brief) if found.proof else (found,):
                if decision.proof or not is_settled:
                    is_settled = decision.proof is not None
                    yield decision
    except InputError:
        raise
    except Exception as error:
        if not isinstance(error, Unsupported | Rejected):
            tolerate(error)
        if not is_settled:
            is_expected = isinstance(error, Unsupported | Rejected)
            yield replace(question, reason=str(error) if is_expected else f"the search stopped on {fault(error)}")


def given_loss(definition: Definition, digits: int) -> Assertion:
    """An equation whose left side is the loss of the class y at p, or at v; with all that the definition assumes."""
    d = definition
    letters = Letters(() if d.is_score_loss else ("p",), (), ("y",), d.classes, d.min_classes)
    call = t.Call("loss", (t.Var("y"), t.Var(d.letter("p"))))
    relation = t.Compare(("==",), (call, t.number(0)))
    question = _with_grounds(Decision(Assertion(relation, letters, loss=d), "undecided"), digits)
    return statements.without_loss(question.assertion, question.grounds)


def _check_form(question: Decision) -> None:
    try:
        statements.goals_of(replace(question, status="proved"))
    except Rejected as error:
        raise InputError(f"the statement: {error}") from None


def _with_grounds(question: Decision, digits: int) -> Decision:
    assertion, grounds = question.assertion, []
    if assertion.loss is None:
        return question
    inquiry = Inquiry(assertion.loss, digits)
    assertion = replace(assertion, loss=inquiry.definition)
    for key in statements.results_needed(assertion):
        found = inquiry.vetted(key)
        if not isinstance(found, Result) or found.withheld:
            reason = getattr(found, "withheld", "") or getattr(found, "reason", "")
            raise Unsupported(f"the loss's {key.replace('_', ' ')} was not derived: {reason}")
        grounds.append(replace(found, text=(), cited=()))
    return replace(question, assertion=assertion, grounds=tuple(grounds))


def _is_vacuous(proved: Decision) -> bool:
    """Whether the opposite of a statement follows from its hypotheses as well."""
    assertion = proved.assertion
    if not assertion.hypotheses:
        return False
    opposite = replace(proved, assertion=replace(assertion, relation=negation(assertion.relation)))
    return any(x.status == "proved" for x in decisions(opposite, WORK // 16, seeks_condition=False))


def _vetted(decision: Decision, question: Decision, digits: int, is_brief: bool) -> Iterator[Decision]:
    try:
        proofs = statements.check(decision)
    except Rejected as error:
        yield replace(question, reason=f"withheld: the kernel rejected its proof: {error}")
        return
    check = cross_check(proofs[-1].goal.assertion, decision, digits)
    if check.outcome == "disagrees":
        yield replace(question, check=check, reason=f"withheld: the numerical cross-check disagrees ({check.note})")
        return
    if decision.status == "proved" and not check.points and _is_vacuous(question):
        yield replace(question, reason="its assumptions contradict one another")
        return
    decision = replace(decision, check=check, values=sides_at_witness(proofs[-1]) if decision.classes else ())
    yield decision
    if not is_brief:
        try:
            yield replace(decision, text=text_of(decision, proofs, NARRATORS))
        except (Unsupported, Rejected):  # a formula is too large to print, and the bare answer stands
            return
