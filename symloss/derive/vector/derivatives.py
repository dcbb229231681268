"""The gradient and the Hessian of a loss on a vector of scores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.pieces import has_nested_extrema
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import Entry, K, M, V, Vector, Y
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.vector.space import WORK, for_given_loss, studied_space
from symloss.kernel.losses.predictions import Predictions, spelt_out
from symloss.record.findings import Named, Result
from symloss.search.vector import views as vw
from symloss.search.vector.derivatives import forms
from symloss.search.vector.formulas import factoring
from symloss.search.vector.verdicts import is_piecewise_linear
from symloss.syntax import tree as t

_LONG = 400


def derivative(study: Study, key: str, given: Named) -> Result:
    candidates = _candidates(studied_space(study), key)
    if key == "hessian":
        candidates = _within_reach(study, candidates)
    return first_proved(study, key, for_given_loss(study, candidates), work=WORK)


def _within_reach(study: Study, hessians: Iterable[Candidate]) -> Iterator[Candidate]:
    """What keeps the kernel from confirming the gradient is still there in a long Hessian, and far dearer to find."""
    for hessian in hessians:
        if sum(map(t.size, t.entries(hessian.formula))) > _LONG and not isinstance(study.find("gradient"), Result):
            raise tm.Unsupported("the kernel could not confirm the gradient, from which it follows")
        yield hessian


def _candidates(space: Predictions, key: str) -> Iterator[Candidate]:
    """Each form is tried first with a rule that says how the loss is built, for the chain rule to follow."""
    view = vw.general(space)
    if has_nested_extrema(view.partial(view.loss.classes[0])):
        if key == "hessian" and is_piecewise_linear(space):
            yield Candidate(t.number(0), Argument("score_derivative"))
        raise tm.Unsupported("no method differentiates a maximum over pairs of classes")
    for terms, report in forms(view, (K,) if key == "gradient" else (K, M)):
        formula = short = tuple(map(to_tree, terms)) if view.ctx.explicit else to_tree(terms[0])
        if report is not None:
            shares = _one_formula(report)
            formula = spelt_out(short, "p", shares)
            if found := factoring(space):
                certificate = {"report": shares, "inner": found.inner, "short": short}
                yield Candidate(formula, Argument("derivative_through_report", certificate))
        elif curves := vw.curves(space):
            yield Candidate(formula, Argument("derivative_of_curves", dict(zip("ab", curves))))
        yield Candidate(formula, Argument("score_derivative"))


def _one_formula(report: Vector) -> t.Node:
    """Listed shares as one formula in y, in which only a coefficient goes by cases."""
    if not isinstance(report, tuple):
        return to_tree(tm.substitute(report, {tm.EACH: Y}))
    shared = sp.Mul(*(f for f in sp.Mul.make_args(report[0]) if all(f in sp.Mul.make_args(x) for x in report)))
    rests = [tm.substitute(x / shared, {Entry(V, k): Entry(V, Y)}) for k, x in enumerate(report, 1)]
    common = sp.Mul(*(f for f in sp.Mul.make_args(rests[0]) if all(f in sp.Mul.make_args(x) for x in rests)))
    return to_tree(tm.entry(tuple(x / common for x in rests), Y) * common * shared)
