"""The ruling on one step of a manuscript. Each of its readings is a statement, and is decided as any other is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symloss.algebra.terms import Unsupported
from symloss.derive.steps import Slopes, cases, for_any_distribution, with_one_term, with_usual_ranges
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.statements import conditions_for_a_value
from symloss.read.core.satisfy import is_impossible, without_conventions
from symloss.record.decision import WORK, Decision
from symloss.record.faults import tolerate
from symloss.record.manuscript import SLOPE, Outcome, Question, Reading
from symloss.report.statements import decide
from symloss.search.claims.step_slips import slip_in
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text
from symloss.syntax.statement import Assertion, free_occurrences

_SHORT_WORK = 200
_ONLY_FROM_TWO = "it holds for {0} >= 2, but perhaps not for {0} = 1, and no comment says `classes {0}`"


def rule_on(question: Question, digits: int) -> Iterator[Outcome]:
    """The ruling, and after a refutation perhaps the same with its slip."""
    failures: list[tuple[Outcome, Assertion]] = []
    open_outcome: Outcome | None = None
    for reading in sorted(question.readings, key=lambda x: bool(x.guess)):
        outcome, assertion = _of_reading(reading, digits)
        if outcome.status == "proved" and reading.count and not _holds_for_one_term(reading.assertion, digits):
            outcome = Outcome("undecided", _ONLY_FROM_TWO.format(reading.count))
        if outcome.status == "proved" and not reading.guess:
            yield outcome
            return
        if outcome.status == "proved":
            open_outcome = replace(failures[0][0] if failures else outcome, status="undecided", reason=reading.guess)
            break
        if outcome.status == "refuted":
            failures.append((outcome, assertion))
        elif outcome.status != "skipped" or not failures:
            open_outcome = open_outcome or outcome
    if failures and question.condition:
        yield Outcome("skipped", question.condition)
    elif open_outcome is not None:
        yield open_outcome
    else:
        outcome, assertion = failures[0]
        if question.doubt:
            outcome = replace(outcome, status="undecided", reason=f"it fails at a point, but {question.doubt}")
        yield outcome
        if all(outcome.values) and not question.doubt and len(failures) == 1:
            has_slope = any(getattr(x, "name", "") == SLOPE for x in t.walk(question.readings[0].assertion.relation))
            try:
                yield replace(outcome, slip=slip_in(assertion, has_slope, lambda x: _holds(x, digits)))
            except (Unsupported, Rejected, InputError):
                return
            except Exception as error:
                tolerate(error)


def _decided(assertion: Assertion, digits: int, work: int = WORK) -> Decision:
    *_, last = decide(assertion, work, digits, is_brief=True)
    return last


def _holds(assertion: Assertion, digits: int) -> bool:
    return _decided(assertion, digits, _SHORT_WORK).status == "proved"


def _holds_for_one_term(assertion: Assertion, digits: int) -> bool:
    try:
        single = with_one_term(Slopes(assertion).assertion)
        return single is None or _is_vacuous(single) or _holds(single, digits)
    except (Unsupported, InputError):
        return False


def _of_reading(reading: Reading, digits: int) -> tuple[Outcome, Assertion]:
    """With the assertion that the outcome is about."""
    try:
        slopes = Slopes(reading.assertion)
        outcomes = []
        for values, assertion in cases(with_usual_ranges(slopes.assertion)):
            outcome = _of_case(assertion, digits)
            if outcome.witness:
                outcome = replace(outcome, witness=outcome.witness | {name: to_text(x) for name, x in values.items()})
            if outcome.status == "refuted":
                if slopes.has_kinks:
                    outcome = replace(outcome, status="undecided", reason="it fails at a point, which may be a kink")
                return outcome, assertion
            outcomes.append(outcome)
    except Unsupported as error:
        return Outcome("undecided", str(error)), reading.assertion
    except InputError as error:
        return Outcome("skipped", str(error).removeprefix("the statement: ")), reading.assertion
    trusts = tuple(sorted({name for x in outcomes for name in x.trusts}))
    return next((x for x in outcomes if x.status != "proved"), Outcome("proved", trusts=trusts)), reading.assertion


def _of_case(assertion: Assertion, digits: int) -> Outcome:
    decision = _by_generalising(assertion, digits) or _decided(assertion, digits)
    if decision.status == "refuted" and not all(decision.values):
        return _without_a_value(decision, digits)
    if decision.status == "proved" and not (decision.check and decision.check.points) and _is_vacuous(assertion):
        return Outcome("undecided", "its assumptions contradict one another, or a side has a value nowhere")
    return _outcome(decision)


def _by_generalising(assertion: Assertion, digits: int) -> Decision | None:
    """Many inequalities about a softmax are about any distribution, and are easier to prove as such."""
    is_inequality = isinstance(assertion.relation, t.Compare) and assertion.relation.operators != ("==",)
    if not is_inequality or (found := for_any_distribution(assertion)) is None:
        return None
    has_value, general = found
    decision = _decided(general, digits, _SHORT_WORK)
    return decision if decision.status == "proved" and _holds(has_value, digits) else None


def _without_a_value(decision: Decision, digits: int) -> Outcome:
    """A step is wrong for that alone only if it leads from a side with a value to one without, and not by dividing."""
    assertion = decision.assertion
    where_defined = _decided(replace(assertion, where_defined=True), digits)
    if where_defined.status == "refuted":
        return _outcome(where_defined)
    assert isinstance(assertion.relation, t.Compare)
    for_left, for_right = (conditions_for_a_value(assertion, side) for side in assertion.relation.operands)
    divisors = [x for x in for_right if isinstance(x, t.Compare) and x.operators == ("!=",)]
    left, right = (_letters_of(side) for side in assertion.relation.operands)
    if set(for_right) - {*for_left, *divisors} and right <= left:
        from_a_value = _decided(assertion.assuming(*for_left, *divisors), digits)
        if from_a_value.status == "refuted" and from_a_value.values[0]:
            return _outcome(from_a_value)
    known = (
        "it holds wherever both sides have a value, but"
        if where_defined.status == "proved"
        else "no proof was found, and"
    )
    return replace(_outcome(decision), status="undecided", reason=f"{known} at a point one has none")


def _letters_of(side: t.Node) -> set[str]:
    return {x.name for x in free_occurrences(side)} - {"n"}


def _is_vacuous(assertion: Assertion) -> bool:
    conditions = list(assertion.hypotheses)
    if assertion.where_defined:
        conditions += conditions_for_a_value(assertion, assertion.relation)
    entries = {
        x for node in conditions for x in t.walk(node) if isinstance(x, t.Var) and x.name in assertion.letters.simplex
    }
    conditions += [t.Compare(("<", "<"), (t.number(0), x, t.number(1))) for x in entries]
    variants = [[*conditions, x] for x in assertion.small_entries()] or [conditions]
    renamed = (list(map(without_conventions, x)) for x in variants)
    return bool(conditions) and any(is_impossible(x, assertion.letters.classes) for x in renamed)


def _outcome(decision: Decision) -> Outcome:
    if decision.status != "refuted":
        return Outcome(decision.status, decision.reason, trusts=decision.trusts)
    nodes = list(t.walk(decision.assertion.relation))
    has_classes = any(isinstance(x, t.Over) or x == t.Var("n") or getattr(x, "indices", ()) for x in nodes)
    witness: dict[str, object] = {"n": decision.classes} if has_classes else {}
    for name, value in decision.whole_witness:
        if isinstance(value, tuple):
            witness[name] = [to_text(x) for x in value]
        else:
            witness[name] = int(to_text(value)) if name in decision.assertion.letters.indices else to_text(value)
    return Outcome("refuted", witness=witness, values=decision.values)
