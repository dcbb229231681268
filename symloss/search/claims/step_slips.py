"""The slip behind a false step: a nearby statement that is true. Each is proved before it is named."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import MIRRORED, to_tree
from symloss.kernel.core.statements import Statement
from symloss.search.claims.slips import MOST_FLIPS, sign_flips
from symloss.search.core.hunting import Hunt
from symloss.syntax import tree as t
from symloss.syntax.plain import to_text
from symloss.syntax.statement import Assertion
from symloss.tidy.gather import length
from symloss.tidy.printing import neat

_GUESSES, _LONGEST = 40, 12


def slip_in(assertion: Assertion, has_derivative: bool, holds: Callable[[Assertion], bool]) -> str:
    for words, repaired in _repairs(assertion, has_derivative):
        hunt = Hunt(Statement(repaired))
        if next(hunt.failing_guesses(_GUESSES), None) is None and hunt.allowed and holds(repaired):
            return words
    return ""


def _repairs(assertion: Assertion, has_derivative: bool) -> Iterator[tuple[str, Assertion]]:
    assert isinstance(assertion.relation, t.Compare)
    (left, right), (sign,) = assertion.relation.operands, assertion.relation.operators

    def with_sides(new: t.Node, operator: str = sign) -> Assertion:
        return replace(assertion, relation=t.Compare((operator,), (left, new)))

    if sign in ("<", ">"):
        yield "the inequality is not strict", with_sides(right, sign + "=")
    if sign != "==":
        yield "the inequality is reversed", with_sides(right, MIRRORED[sign[0]] + "=")
    else:
        yield "the right side has the wrong sign", with_sides(t.Neg(right))
        for changed, term in islice(sign_flips(right), MOST_FLIPS):
            yield f"on the right, the term {to_text(term)} has the wrong sign", with_sides(changed)
        yield from _exact_repairs(assertion, left, right, has_derivative, with_sides)
    has_classes = any(isinstance(x, t.Over) or x == t.Var("n") for x in t.walk(assertion.relation))
    if has_classes and assertion.letters.classes is None and assertion.letters.min_classes == 2:
        yield "it is true for two classes only", replace(assertion, letters=replace(assertion.letters, classes=2))
    if sign == "==":
        yield from ((f"it holds only with {x}", with_sides(right, x)) for x in ("<=", ">="))
    elif right != t.number(0):
        for factor in (t.number(2), t.Div(t.number(1), t.number(2))):
            yield f"it holds with the factor {to_text(factor)} on the right", with_sides(t.Mul((factor, right)))


def _exact_repairs(
    assertion: Assertion, left: t.Node, right: t.Node, has_derivative: bool, with_right: Callable[[t.Node], Assertion]
) -> Iterator[tuple[str, Assertion]]:
    goal = Statement(assertion)
    with suppress(tm.Unsupported):
        a, b = goal.term(left), goal.term(right)
        if not is_zero(a, goal.ctx) and not is_zero(b, goal.ctx):
            ratio = neat(normal(a / b, goal.ctx), goal.ctx)
            if length(ratio) <= min(_LONGEST, length(b)) and (
                has_derivative or not (ratio.is_Add or ratio.has(tm.Over))
            ):
                words = f"the right side lacks the factor {to_text(to_tree(ratio))}"
                is_inner = has_derivative and bool(tm.symbols(ratio))
                yield (
                    words + (", as if the chain rule was forgotten" if is_inner else ""),
                    with_right(t.Mul((to_tree(ratio), right))),
                )
        gap = neat(normal(a - b, goal.ctx), goal.ctx)
        if length(gap) <= min(_LONGEST, length(b)) and not is_zero(b, goal.ctx):
            yield f"the right side lacks the term {to_text(to_tree(gap))}", with_right(t.Add((right, to_tree(gap))))
