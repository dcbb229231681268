"""A decided statement as a proposition, with its proof or its counterexample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.normal import is_zero, normal
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.statements import Failure, Point, along
from symloss.kernel.core.statements import Statement
from symloss.record.decision import Decision
from symloss.record.prose import Block, Display, Items, Text, Theorem
from symloss.syntax import tree as t
from symloss.syntax.statement import Assertion, negation, parts
from symloss.tell.core.estimates import instance_of
from symloss.tell.core.inequalities import shows_its_sign
from symloss.tell.core.signs import established, is_routine, side_conditions
from symloss.tell.page import relations
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import capitalised, condition, joined, say, text
from symloss.tell.page.relations import (
    Written,
    asymptotic,
    decimals,
    displayed,
    equations,
    exact_point,
    form_of,
    inline,
    restated,
    values,
)
from symloss.tell.page.telling import Narrator, Telling, narrator
from symloss.tidy.gather import shorter
from symloss.tidy.printing import is_short, neat

_NAMES = {
    "loss": r"\ell_{#1}(#2)",
    "risk": "L(#1, #2)",
    "bayes_risk": r"\BayesRisk(#1)",
    "regret": r"L(#1, #2) - \BayesRisk(#1)",
}


def text_of(decision: Decision, proofs: Sequence[Checked], narrators: Mapping[str, Narrator]) -> tuple[Block, ...]:
    """`proofs` are those of the decision's goals."""
    assertion = proofs[-1].goal.assertion
    page = Telling("statement", narrators, set(assertion.unknowns()))
    setting, claim = _setting(assertion), _claim(decision.assertion.relation, assertion.relation)
    if decision.status == "proved":
        lead = "Wherever both sides have a value," if assertion.where_defined else "Then" if setting else "We have"
        statement, proof = [*setting, say(lead), *claim], page.tell(proofs[0])
    elif decision.condition is None:
        statement, proof = [*setting, say("It is not true in general that"), *claim], page.tell(proofs[0])
    else:
        lead = "The following holds for all values of the other letters if and only if #1:"
        statement = [*setting, say(lead, condition(decision.condition)), *claim]
        proof = [say("Let #1.", condition(decision.condition)), *page.tell(proofs[0])]
        proof += [say("Now let #1.", condition(negation(decision.condition)), fresh=True), *page.tell(proofs[1])]
    named = _definitions(decision.assertion.relation, Statement(assertion))
    return (Theorem("statement", tuple(statement), (*named, *proof), page.idea(proofs[0])),)


def _listed(names: Sequence[t.Node]) -> Text:
    return joined([text("$#1$", x) for x in names])


def _setting(assertion: Assertion) -> list[Block]:
    """Each letter is introduced, and then the hypotheses are stated."""
    letters, unknowns = assertion.letters, assertion.unknowns()
    kinds: dict[tuple[str, str], list[t.Node]] = {}
    for name, node in unknowns.items():
        if name in letters.simplex:
            kind = ("lie inside the simplex",) * 2
        elif name in letters.centred:
            kind = "be a real vector with sum zero", "be real vectors with sum zero"
        elif name in letters.indices:
            kind = "be a class", "be classes"
        else:
            kind = ("have real entries",) * 2 if node.indices else ("be real",) * 2
        kinds.setdefault((kind[0], kind[1]), []).append(type(node)(name))
    clauses = [text("#1 #2", _listed(names), kind[len(names) > 1]) for kind, names in kinds.items()]
    has_classes = any(
        isinstance(x, t.Over) or x == t.Var("n") or getattr(x, "indices", ()) for x in t.walk(assertion.relation)
    )
    if has_classes or letters.classes:
        count = t.Compare(
            ("==" if letters.classes else ">=",), (t.Var("n"), t.number(letters.classes or letters.min_classes))
        )
        clauses.insert(0, text("there be #1 classes", condition(count)))
    hypotheses = [
        condition(x)
        + (text(" for all #1", _listed([*map(t.Var, running)])) if (running := assertion.running_indices(x)) else ())
        for hypothesis in assertion.hypotheses
        for x in t.conjuncts(hypothesis)
    ]
    opening = joined([text("let #1", x) for x in clauses], ", and ")
    blocks: list[Block] = [say("#1.", capitalised(opening))] if clauses else []
    return [*blocks, say("Suppose that #1.", joined(hypotheses))] if hypotheses else blocks


def _side(typed: t.Node, written_out: t.Node) -> Written:
    if isinstance(typed, t.Call) and typed.name in _NAMES:
        return Written(_NAMES[typed.name], typed.args)
    return Written("#1", (written_out,))


def _claim(typed: t.Node, written_out: t.Node, end: str = ".") -> list[Block]:
    """The goal's own relation. A side that is one of the loss's functions goes by its name."""
    if isinstance(typed, t.Compare) and isinstance(written_out, t.Compare):
        first, *rest = map(_side, typed.operands, written_out.operands)
        return [restated(first, *zip(typed.operators, rest), end=end)]
    assert isinstance(typed, t.Logic) and isinstance(written_out, t.Logic)
    if any(isinstance(x, t.Logic) for x in typed.operands):
        return [restated(Written("#1", (written_out,)), end=end)]
    blocks: list[Block] = []
    for x, y in zip(typed.operands[:-1], written_out.operands):
        blocks += [*_claim(x, y, ""), say(typed.operator)]
    return blocks + _claim(typed.operands[-1], written_out.operands[-1], end)


def _definitions(typed: t.Node, goal: Statement) -> list[Block]:
    """What the names of the loss's functions stand for."""

    def named(x: t.Node, y: t.Node) -> list[Named]:
        if isinstance(x, t.Compare | t.Logic):
            return [name for pair in zip(t.children(x), t.children(y)) for name in named(*pair)]
        return [Named(_NAMES[x.name], goal.term(y), x.args)] if isinstance(x, t.Call) and x.name in _NAMES else []

    found = dict.fromkeys(named(typed, goal.assertion.relation))
    pairs = [(x, shorter(x.term, neat(x.term, goal.ctx))) for x in found]
    return [say("For this loss,"), equations(goal.ctx, pairs)] if pairs else []


@narrator("two_sides")
def _two_sides(page: Telling, step: Checked) -> list[Block]:
    *needs, sign = step.premises
    goal, relation = step.goal, step.goal.assertion.relation
    blocks = side_conditions(page, needs, "Both sides have a value, as ")
    if sign.rule == "evident" and is_zero(sign.goal.expr, sign.goal.ctx):
        form = neat(goal.term(relation.operands[0]), sign.goal.ctx)
        if not is_short(form, 80):
            return [*blocks, say("Multiplied out, the two sides have the same terms.")]
        return [*blocks, say("Both sides are equal to"), _common_form(goal, form, sign)]
    if sign.rule == "classical" and {instance_of(sign).small, instance_of(sign).large} != {
        *map(goal.term, relation.operands)
    }:
        return [*blocks, *page.tell(sign), say("Rearranged, this is the claim.")]
    if sign.rule in ("classical", "subtract", "at_bound", "attained", "above_its_chord"):
        return [*blocks, *page.tell(sign)]
    if is_routine(sign) or shows_its_sign(sign):
        return [*blocks, *established(page, "The difference of the two sides is ", sign, as_value=True)]
    return [*blocks, *established(page, "We have to show that ", sign)]


def _common_form(goal: Statement, form: Expr, sign: Checked) -> Display:
    for side in goal.assertion.relation.operands:  # type: ignore[attr-defined]
        form_of(goal.term(side), form, sign.goal.ctx)
    return displayed(form)


@narrator("each_part", "each_class")
def _one_by_one(page: Telling, step: Checked) -> list[Block]:
    blocks: list[Block] = []
    if step.rule == "each_class":
        simplex = [name for name in step.goal.assertion.letters.simplex if name in step.goal.symbols]
        if step.goal.n == 2 and simplex:
            goal = Statement(step.goal.assertion)
            seconds = (tm.Entry(goal.symbols[name], 2) for name in simplex)
            ctx = replace(goal.ctx, explicit=True)
            blocks.append(say("Here #1.", joined([inline(ctx, x, "==", 1 - tm.Entry(x.args[0], 1)) for x in seconds])))
        if len(step.premises) == 1:
            return blocks + page.tell(step.premises[0])
        blocks.append(say("Take each choice of the classes in turn."))
    items = [(say("For #1:", condition(x.goal.assertion.relation)), *page.branch().tell(x)) for x in step.premises]
    return [*blocks, Items(tuple(items))]


@narrator("one_alternative")
def _alternative(page: Telling, step: Checked) -> list[Block]:
    *needs, kept = step.premises
    supposed = kept.goal.assertion.hypotheses[len(step.goal.assertion.hypotheses) :]
    opening = say("Suppose that #1.", joined([condition(part) for x in supposed for part in parts(x)]))
    return [*side_conditions(page, needs), opening, *page.tell(kept)]


def sides_at_witness(step: Checked) -> tuple[str, ...]:
    """The two sides of the last comparison that fails, in decimals."""
    point = Point(step.goal)
    sides = point.failures(step.goal.assertion.relation)[-1].sides
    found = iter(decimals([normal(x, point.ctx) for x in sides if x is not None]))
    return tuple("" if x is None else (next(found) or "").replace(r" \cdot 10^{", "e").rstrip("}") for x in sides)


@narrator("at_the_point")
def _at_the_point(page: Telling, step: Checked) -> list[Block]:
    goal, point = step.goal, Point(step.goal)
    unknowns, choices = goal.assertion.unknowns(), list[Text]()
    if any(x.indices for x in unknowns.values()) or "n" in t.free_names(goal.assertion.relation):
        choices.append(condition(t.Compare(("==",), (t.Var("n"), t.number(goal.classes)))))
    for name, value in goal.witness:
        letter = type(unknowns[name])(name)
        if not isinstance(value, tuple):
            choices.append(condition(t.Compare(("==",), (letter, value))))
        elif goal.classes > 6:
            choices.append(exact_point(Written("#1", (letter,)), value, is_filled=True))
        else:
            choices.append(exact_point(Written("#1", (letter,)), value + value[-1:] * (goal.classes - len(value))))
    blocks: list[Block] = [say("Take #1.", joined(choices))] if choices else []
    is_single = len(parts(goal.assertion.relation)) == 1 and isinstance(goal.assertion.relation, t.Compare)
    for failure in point.failures(goal.assertion.relation):
        blocks += _failure(point, failure, () if is_single else text(" in #1", condition(failure.comparison)))
    return blocks


def _failure(point: Point, failure: Failure, place: Text) -> list[Block]:
    left, right = failure.sides
    if left is None or right is None:
        return [say("Then the #1 side#2 has no value.", "left" if left is None else "right", place)]
    sides = [Named(rf"\text{{{word} side}}", normal(x, point.ctx)) for word, x in (("left", left), ("right", right))]
    return [say("Then#1", place), values(point.ctx, sides, ".")]


@narrator("near_the_end")
def _near_the_end(page: Telling, step: Checked) -> list[Block]:
    goal, path = step.goal, step.certificate["path"]
    gap, ctx, _ = along(goal, path)
    symbols, choices = Statement(goal.assertion).symbols, []
    for name, value in path:
        if isinstance(value, tuple):
            choices.append(relations.point(name, value, near_zero(ctx)))
        else:
            choices.append(relations.substituting(symbols[name], value))
    difference, last = Named(r"\text{left side} - \text{right side}", gap), step.premises[-1]
    if SMALL not in tm.symbols(gap):
        return [say("Take #1.", joined(choices)), *established(page, "Then ", last, difference)]
    return [
        say(r"Take #1. As $\varepsilon$ decreases to zero, #2.", joined(choices), asymptotic(difference, ctx)),
        *side_conditions(page, [last]),
        say(r"This has the wrong sign, so the inequality fails for small $\varepsilon$."),
    ]
