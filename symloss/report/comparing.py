"""Whether two losses are the same. Each sense is put as a statement, which is proved or refuted like any other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.statements import Statement
from symloss.kernel.losses.loss import Loss
from symloss.read.core.assumptions import values_of, with_values
from symloss.record.decision import WORK, Comparison, Decision
from symloss.record.findings import OUT_OF_TIME, Result
from symloss.report.inquiry import Inquiry
from symloss.report.statements import decide, given_loss
from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import Assertion, Letters
from symloss.tidy.forms import show

_ZERO, _ONE, _N, _Y, _V = t.number(0), t.number(1), t.Var("n"), t.Var("y"), t.Var("v")
_MOST_LISTED = 4
Entries = Callable[[t.Node], t.Node]


@frozen
class Side:
    """A formula in y and in the prediction, which is the vector `p`, the vector `v`, or one `score` v.

    It holds under the `assumptions` on the parameters, for the predictions in the `domain`.
    """

    formula: t.Node
    takes: str
    assumptions: tuple[t.Node, ...]
    domain: tuple[t.Node, ...] = ()
    is_centred: bool = False

    @property
    def letter(self) -> str:
        return "p" if self.takes == "p" else "v"

    @property
    def predictions(self) -> object:
        return self.takes, frozenset(self.domain), self.is_centred


def comparisons(first: Definition, second: Definition, digits: int) -> Iterator[Comparison]:
    """Answers, each of which may stand if time runs out before the next. Both losses have the same classes."""
    inquiries = Inquiry(first, digits), Inquiry(second, digits)
    found = Comparison(first, second, reason="the two losses have no formulas on the same predictions")
    a, b = (_given(x.definition, digits) for x in inquiries)
    about = "losses"
    if a and b and (a.takes == "p") != (b.takes == "p"):
        about = "sigmoid" if "score" in (a.takes, b.takes) else "softmax"
        a, b = _on_scores(a, about), _on_scores(b, about)
    if a and b and a.predictions == b.predictions:
        found = _Pair(a, b, replace(found, about=about), digits).related()
    if found.scale is not None and about != "losses":
        yield replace(found, status="same_under_link")
        (on_reports,) = (x for x in inquiries if not x.definition.is_score_loss)
        if _status(on_reports, "proper") == "proved":
            yield replace(found, status="same_proper_loss")
    elif not (first.is_score_loss or second.is_score_loss):
        yield _on_closed_simplex(found)
    elif found.scale is not None:
        yield found
    else:
        yield replace(found, status="undecided", reason=OUT_OF_TIME)
        yield _at_the_optimum(found, inquiries, digits)


def _on_closed_simplex(inside: Comparison) -> Comparison:
    """Statements are about the inside of the simplex. On its boundary a loss is its limit, unless it jumps there."""
    first, second = inside.first, inside.second
    is_same_text = (first.kind, first.formulas, first.orientation) == (second.kind, second.formulas, second.orientation)
    if inside.scale is None or is_same_text and first.parameters == second.parameters:
        return inside
    with suppress(Unsupported):
        if all(d.kind == "weight" or Loss.of(d).is_continuous for d in (first, second)):
            return inside
    sense = "agree" if inside.status == "equal" else "agree up to scale and constants"
    reason = f"they {sense} inside the simplex, but one may jump at its boundary, where they were not compared"
    return replace(inside, status="undecided", scale=None, shift=None, reason=reason)


def _at_the_optimum(direct: Comparison, inquiries: tuple[Inquiry, Inquiry], digits: int) -> Comparison:
    """The losses are not known to be the same as they stand. They may still be one proper loss under two links."""
    a, b = (_proper_loss(x, digits) for x in inquiries)
    if a is None or b is None:
        which = "first" if a is None else "second"
        lack = f"no formula was found for the {which} loss at its optimal scores, so another link is not ruled out"
        return replace(direct, reason=lack if direct.status == "different" else f"{direct.reason}; and {lack}")
    found = _Pair(a, b, Comparison(direct.first, direct.second, about="optimum"), digits).related()
    if found.status == "different":
        return replace(direct, grounds=direct.grounds + found.grounds) if direct.status == "different" else found
    if found.scale is None:
        reason = f"it is open whether they are one proper loss under two links: {found.reason}"
        return replace(direct if direct.difference else found, status="undecided", reason=reason)
    if a.domain or b.domain:
        reason = "at their optimal predictions they agree, at least away from ties or on a part of the simplex"
        return replace(direct, reason=reason)
    on_scores = [x for x in inquiries if x.definition.is_score_loss]
    is_direct = direct.status == "different" and direct.about == "losses"
    if is_direct and any(_status(x, "proper_composite") == "refuted" for x in on_scores):
        return replace(direct, reason="they do agree at their optimal scores, up to scale and constants")
    return replace(found, status="same_proper_loss")


def _status(inquiry: Inquiry, key: str) -> str:
    verdict = inquiry.vetted(key)
    return "undecided" if getattr(verdict, "withheld", "") else getattr(verdict, "status", "undecided")


def _given(d: Definition, digits: int) -> Side | None:
    try:
        loss = given_loss(d, digits)
    except (Unsupported, Rejected):
        return None
    domain = tuple(x for x in loss.hypotheses if "v" in t.free_names(x))
    return Side(
        next(t.children(loss.relation)),
        "score" if d.scalar_score else d.letter("p"),
        tuple(x for x in loss.hypotheses if x not in domain),
        domain,
        bool(loss.letters.centred),
    )


def _on_scores(side: Side, link: str) -> Side:
    if side.takes != "p":
        return side

    def sigmoid(k: t.Node) -> t.Node:
        first, second = t.Call("sigmoid", (_V,)), t.Call("sigmoid", (t.Neg(_V),))
        return folded(t.If(t.Compare(("==",), (k, _ONE)), first, second))

    def softmax(k: t.Node) -> t.Node:
        j = t.unused_name({*t.free_names(k), "y"}, "jl")
        return t.Div(t.Call("exp", (t.Var("v", (k,)),)), t.Over("sum", t.Call("exp", (t.Var("v", (t.Var(j),)),)), (j,)))

    formula = _with_entries(side.formula, "p", sigmoid if link == "sigmoid" else softmax)
    return replace(side, formula=formula, takes="score" if link == "sigmoid" else "v")


def _proper_loss(inquiry: Inquiry, digits: int) -> Side | None:
    """A loss on probabilities as it is; one on scores, at the optimal score for p."""
    d = inquiry.definition
    if not d.is_score_loss and (given := _given(d, digits)):
        return given
    found = inquiry.vetted("partial_loss")
    if not isinstance(found, Result) or found.withheld or found.rests_on or d.functions:
        return None
    *earlier, formula = t.entries(found.formula)
    for k, entry in reversed(list(enumerate(earlier, 1))):
        formula = t.If(t.Compare(("==",), (_Y, t.number(k))), entry, formula)

    def plain(node: t.Node) -> t.Node:
        return with_values(t.substitute(node, {"eta": t.Var("p", (_ONE,))}), values_of(d))

    return Side(plain(formula), "p", tuple(map(plain, d.assumptions)), tuple(map(plain, t.conjuncts(found.validity))))


def _with_entries(node: t.Node, vector: str, entries: Entries) -> t.Node:
    if isinstance(node, t.Var) and node.name == vector:
        return entries(node.indices[0] if node.indices else _ONE)
    return t.map_children(node, lambda child: _with_entries(child, vector, entries))


def _minus(a: t.Node, b: t.Node) -> t.Node:
    return t.Add((a, t.Neg(b)))


def _equal(a: t.Node, b: t.Node) -> t.Node:
    return t.Compare(("==",), (a, b))


class _Pair:
    """Two formulas on the same predictions."""

    def __init__(self, a: Side, b: Side, question: Comparison, digits: int) -> None:
        self.a, self.b, self.question, self.digits = a, b, question, digits
        self.domain = tuple(dict.fromkeys((*a.domain, *b.domain)))
        self.assumptions = tuple(dict.fromkeys((*a.assumptions, *b.assumptions)))

    def related(self) -> Comparison:
        """Equal, equal up to scale and constants, different or undecided."""
        question, sameness = self.question, self.decided(self.assertion(_equal(self.a.formula, self.b.formula)))
        if sameness.status == "proved":
            return replace(question, status="equal", scale=_ONE, shift=_ZERO, grounds=(sameness,), reason="")
        difference = sameness if sameness.status == "refuted" else None
        if found := self.affine():
            return found
        if difference and (unrelated := self.decided(self.in_proportion(), WORK // 4)).status == "refuted":
            return replace(
                question, status="different", difference=difference, grounds=(sameness, unrelated), reason=""
            )
        reason = "they differ, but perhaps only by a scale and constants" if difference else sameness.reason
        return replace(question, difference=difference, grounds=(sameness,) if difference else (), reason=reason)

    def assertion(self, relation: t.Node, vectors: tuple[str, ...] = (), indices: tuple[str, ...] = ()) -> Assertion:
        """With further predictions and classes, which range over what the first do."""
        d, vectors = self.question.first, (self.a.letter, *vectors)
        letters = Letters(
            vectors if self.a.takes == "p" else (),
            vectors if self.a.is_centred else (),
            ("y", *indices),
            d.classes,
            d.min_classes,
        )
        domain = (self.renamed(x, name) for name in vectors for x in self.domain)
        return Assertion(relation, letters, (*self.assumptions, *domain))

    def renamed(self, node: t.Node, name: str) -> t.Node:
        return t.substitute(t.rename_vectors(node, {self.a.letter: name}), {self.a.letter: t.Var(name)})

    def decided(self, assertion: Assertion, work: int = WORK) -> Decision:
        return list(decide(assertion, work, self.digits, is_brief=True))[-1]

    def in_proportion(self) -> Assertion:
        """If a is a positive multiple of b plus constants, any two changes of a are in proportion to those of b."""
        nodes = (self.a.formula, self.b.formula, *self.assumptions, *self.domain)
        taken = {x.name for node in nodes for x in t.walk(node) if isinstance(x, t.Var | t.Param)}
        q, r, k = (t.unused_name(taken, choices) for choices in ("qs" if self.a.takes == "p" else "uw", "rz", "km"))
        formulas = self.a.formula, self.b.formula
        da, db = (_minus(x, self.renamed(x, q)) for x in formulas)
        of_class_k = (t.substitute(x, {"y": t.Var(k)}) for x in formulas)
        ea, eb = (_minus(self.renamed(x, r), self.renamed(x, q)) for x in of_class_k)
        same_way = t.Compare((">=",), (t.Mul((da, db)), _ZERO))
        relation = t.Logic("and", (_equal(t.Mul((da, eb)), t.Mul((db, ea))), same_way))
        return replace(self.assertion(relation, (q, r), (k,)), where_defined=True)

    def affine(self) -> Comparison | None:
        """The scale and the constants are guessed from two predictions, and then the statement is decided."""
        classes = self.question.first.classes
        labels = [t.number(k + 1) for k in range(classes)] if classes and classes <= _MOST_LISTED else [_Y]
        try:
            if (scale := self.scale()) is None:
                return None
            gap = _minus(self.a.formula, t.Mul((scale, self.b.formula)))
            shifts = [self.constant(self.at(gap, y, Fraction(0))) for y in labels]
        except Unsupported:
            return None
        equations = []
        for y, constant in zip(labels, shifts):
            equation = _equal(self.a.formula, t.Add((t.Mul((scale, self.b.formula)), constant)))
            equations.append(t.map_children(t.substitute(equation, {"y": y}), folded))
        found = self.decided(self.assertion(t.Logic("and", (t.Compare((">",), (scale, _ZERO)), *equations))))
        if found.status != "proved":
            return None
        shift = shifts[0] if len(set(shifts)) == 1 else tuple(shifts)
        status = "equal" if (scale, shift) == (_ONE, _ZERO) else "equal_up_to_scale"
        return replace(self.question, status=status, scale=scale, shift=shift, grounds=(found,), reason="")

    def scale(self) -> t.Node | None:
        for step in map(Fraction, ("1", "-1/2", "3")):
            da, db = (
                _minus(self.at(x, _ONE, step), self.at(x, _ONE, Fraction(0))) for x in (self.a.formula, self.b.formula)
            )
            goal = Statement(self.assertion(_equal(da, db)))
            if not is_zero(goal.term(db), goal.ctx):
                return self.constant(t.Div(da, db))
        return None

    def at(self, formula: t.Node, y: t.Node, step: Fraction) -> t.Node:
        """At the neutral prediction, moved by so much towards the first class."""
        size = t.number(step)

        def entry(k: t.Node) -> t.Node:
            lead = t.Mul((size, t.Call("ind", (_equal(k, _ONE),))))
            if self.a.takes == "p":
                return folded(t.Div(t.Add((_ONE, lead)), t.Add((_N, size))))
            return folded(_minus(lead, t.Div(size, _N)) if self.a.is_centred else lead)

        return _with_entries(t.substitute(formula, {"y": y}), self.a.letter, entry)

    def constant(self, node: t.Node) -> t.Node:
        goal = Statement(self.assertion(_equal(node, _ZERO)))
        return show(normal(goal.term(node), goal.ctx), goal.ctx)
