"""What the methods for formulas share: building on earlier results, and reading their formulas as terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, Unsupported, Y
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.representation import able_to_read, as_cases, restricted, unlisted
from symloss.record.findings import Named, Result, Verdict
from symloss.record.questions import QUESTIONS
from symloss.search.probability.weights import convergence
from symloss.syntax import tree as t
from symloss.tidy.forms import show
from symloss.tidy.gather import length
from symloss.tidy.symmetry import numbered, renumbered, rolled

Terms = dict[Expr, Expr]
"""A formula's term for each class; one for all classes has the key `Y`."""
_LONGEST_IN_CASES = 140
_MOST_TERMS_IN_ROOT = 4


def by(rule: str, *then: Argument | None, **certificate: Any) -> Argument:
    """An argument whose certificate has no entry for what is None."""
    return Argument(rule, {name: x for name, x in certificate.items() if x is not None}, then)


def earlier(study: Study, key: str, given: Named = ()) -> Result:
    """A result that another is derived from."""
    found = study.find(key, given)
    if not isinstance(found, Result):
        raise Unsupported(f"it needs a formula for {QUESTIONS[key].noun}")
    return found


def unconditional(study: Study, key: str, given: Named = ()) -> Result:
    """The same, if it holds with no condition and rests on nothing undecided."""
    found = earlier(study, key, given)
    if found.where is not None or found.rests_on:
        raise Unsupported(f"the formula for {QUESTIONS[key].noun} holds only under a condition")
    return found


def verdict_on(study: Study, key: str) -> Verdict:
    found = study.find(key)
    assert isinstance(found, Verdict)
    return found


def is_proper(study: Study) -> bool:
    return verdict_on(study, "proper").status == "proved"


def if_proper(study: Study, key: str, candidates: Callable[[Loss], Iterable[Candidate]]) -> Result:
    """A result for a proper loss: under the exact condition for properness, or assuming it if that is undecided."""
    if is_proper(study):
        return first_proved(study, key, candidates(study.loss))
    where = verdict_on(study, "proper").condition
    if where is None and study.loss.kind == "weight":
        where = convergence(study.loss)
    if where is None:
        return first_proved(study, key, (replace(x, rests_on=("proper",)) for x in candidates(study.loss)))
    inner = candidates(restricted(study.loss, where))
    return first_proved(
        study, key, (Candidate(x.formula, by("under_condition", x.argument), where, ("proper",)) for x in inner)
    )


def views(loss: Loss, *formulas: t.Formula) -> Iterator[tuple[Loss, list[Terms]]]:
    """The formulas as terms: with one class for all if they treat the classes alike, and as the loss has them."""
    loss = able_to_read(loss, formulas[0])
    ctx = loss.inside
    listed = [{y: loss.read(formula, y, ctx)[0] for y in loss.classes} for formula in formulas]
    if ctx.explicit and loss.n > 2 and not any(x.arity for x in loss.definition.parameters):
        with suppress(Unsupported):
            general = unlisted(loss)
            yield general, [{Y: _general(general, formula, terms, ctx)} for formula, terms in zip(formulas, listed)]
    yield loss, listed


def _general(loss: Loss, formula: t.Formula, terms: Terms, ctx: Context) -> Expr:
    if isinstance(formula, tuple):
        x = renumbered(rolled(terms[ONE], int(loss.n)), {ONE: Y})
    else:
        x = rolled(loss.read(formula, Y, loss.inside)[0], int(loss.n))
    if numbered(x) or not all(
        is_zero(tm.write_out(tm.substitute(x, {Y: y}), int(loss.n)) - terms[y], ctx) for y in terms
    ):
        raise Unsupported("the formula does not treat the classes alike")
    return x


def alike(view: Loss, formula: t.Formula, terms: Terms) -> t.Node | None:
    """The formula without the numbers of classes, if the view is one in which a class stands for all."""
    if view.ctx.explicit:
        return None
    if isinstance(formula, t.Node) and numbered(view.read(formula, Y, view.inside)[0]) == numbered(terms[Y]):
        return formula
    return to_tree(terms[Y])


def is_tangled(x: Expr) -> bool:
    """Whether a long term has the root of a long sum inside a logarithm."""
    inner = (part for term in tm.subterms(x) if isinstance(term, sp.log) for part in tm.subterms(term))
    roots = (part for part in inner if part.is_Pow and part.exp.is_Rational and not part.exp.is_Integer)
    return length(x) > _LONGEST_IN_CASES and any(
        len(sp.Add.make_args(part.base)) > _MOST_TERMS_IN_ROOT for part in roots
    )


def is_unwieldy(x: Expr) -> bool:
    """Whether a term has so much in cases or roots that merging them would neither be quick nor make it shorter."""
    return length(x) > _LONGEST_IN_CASES and x.has(tm.If) or is_tangled(x)


def single(terms: Terms) -> Expr:
    """The term of a formula that does not depend on the class."""
    return next(iter(terms.values()))


def per_class(terms: Terms, form: Callable[[Expr], t.Node]) -> t.Formula:
    return form(terms[Y]) if Y in terms else tuple(map(form, terms.values()))


def by_pieces(x: Expr, ctx: Context) -> t.Node:
    """A risk with kinks and its slopes are shorter when the same tests choose the pieces of both."""
    return min((show(form, ctx) for form in dict.fromkeys((as_cases(x), x))), key=t.size)


def shown(terms: Terms, ctx: Context) -> t.Formula:
    return per_class(terms, lambda x: show(x, ctx))
