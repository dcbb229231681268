"""The formulas and verdicts of the loss of a regularizer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, Entry, K, P, T, Unsupported, V, Vector, Y
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.fenchel.prediction_map import inverted, softmax, sparsemax
from symloss.kernel.losses.rules.representation import domain_of
from symloss.kernel.losses.vectors import listed, mapped
from symloss.record.findings import Description, Named, Result, Verdict
from symloss.search.fenchel.regularizers import witnesses
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.forms import show, tidy

NOT_REGULAR = "the regularizer was not shown to be convex and finite on the simplex"


def regular(study: Study) -> Loss:
    if not study.prover.prove(Regular(study.loss)):
        raise Unsupported(NOT_REGULAR)
    return study.loss


def verdict(study: Study, key: str, given: Named) -> Verdict:
    regular(study)
    return decide(study, key, given, partial(witnesses, study.prover))


def at_optimum(study: Study, key: str, given: Named) -> Result:
    """The Bayes risk, the link, or the loss there."""

    def candidates(loss: Loss) -> Iterator[Candidate]:
        omega, ctx = regularizer_of(loss), domain_of(loss, "partial_loss")
        argument = f.by("fenchel_risk" if key == "bayes_risk" else "fenchel_optimum")
        for form in (partial(show, ctx=ctx), to_tree):
            if key == "bayes_risk":
                yield Candidate(form(omega.bayes_risk), argument)
            else:
                term = omega.link if key == "link" else omega.proper_loss
                yield Candidate(f.per_class({y: term(y) for y in loss.classes}, form), argument)

    return first_proved(study, key, candidates(regular(study)))


@frozen
class _Power:
    """Slopes a_y t^power + b_y, or a_y log t + b_y for the power 0."""

    a: Vector
    power: Expr
    b: Vector


def _as_power(loss: Loss) -> _Power:
    omega, space, line = regularizer_of(loss), predictions(loss), loss.ctx.between(T, 0, 1)
    bend = derivative(omega.slope(loss.classes[0]), T)
    power = normal(1 + T * derivative(bend, T) / bend, line) if normal(bend, line) != 0 else T
    if not tm.symbols(power).isdisjoint({T, Y}):
        raise Unsupported("the slopes of the regularizer are no powers or logarithms, so no closed form was found")
    shape = sp.log(T) if power == 0 else T**power
    a = space.vector(lambda k: tidy(normal(derivative(omega.slope(k), T) / derivative(shape, T), line), line))
    b = space.vector(lambda k: tidy(normal(omega.slope(k) - tm.entry(a, k) * shape, line), line))
    if any(T in tm.symbols(x) for x in (*listed(a), *listed(b))):
        raise Unsupported("the slopes of the regularizer are not of one form, so no closed form was found")
    return _Power(a, power, b)


def _without_shift(b: Vector) -> Vector:
    """Less the terms that all classes share, which the threshold absorbs."""
    shared = set.intersection(*(set(sp.Add.make_args(sp.expand_mul(entry))) for entry in listed(b)))
    shift = sp.Add(*(x for x in shared if EACH not in tm.symbols(x)))
    return mapped(b, lambda x: sp.expand_mul(x) - shift)


def closed_map(study: Study, key: str, given: Named) -> Result:
    """The prediction map or the gradient, for an entropy or a quadratic."""
    loss = regular(study)
    slopes = _as_power(loss)
    if slopes.power not in (0, 1):
        raise Unsupported("the threshold of the prediction map has no closed form")
    rule, form = ("entropic_map", softmax) if slopes.power == 0 else ("quadratic_map", sparsemax)
    b = _without_shift(slopes.b)
    p = form(loss, slopes.a, b)

    def shown(y: Expr) -> Expr:
        return tm.entry(p, y) if key == "inverse_link" else tm.entry(p, K) - tm.IsZero(K - y)

    formula = f.per_class({y: shown(y) for y in loss.classes}, to_tree)
    return first_proved(study, key, [Candidate(formula, f.by(rule, a=slopes.a, b=b))])


def described_map(study: Study, key: str, given: Named) -> Description:
    """The prediction map of a separable regularizer, by its threshold."""
    loss, prover = regular(study), study.prover
    omega, line = regularizer_of(loss), loss.ctx.between(T, 0, 1)
    terms = {y: tm.substitute(tidy(omega.slope(y), line), {T: Entry(P, y)}) for y in loss.classes}
    clauses: dict[str, tuple[t.Formula, str, dict[str, object]]] = {}
    clauses["slopes"] = f.per_class(terms, to_tree), "rising_slopes", {}
    with suppress(Unsupported):
        slopes = _as_power(loss)
        a, power, b = slopes.a, slopes.power, _without_shift(slopes.b)
        terms = {y: inverted(tm.entry(a, y), power, tm.entry(b, y), Entry(V, y)) for y in loss.classes}
        side = -1 if evident(power, "<", loss.ctx) else 1
        clauses["inverse"] = (
            f.per_class(terms, to_tree),
            "inverted_slopes",
            {"a": a, "power": power, "b": b, "side": side},
        )
    proved, proofs = [], []
    for name, (formula, rule, certificate) in clauses.items():
        (goal,) = study.goals(Description(key, clauses=((name, formula),)))
        if proof := prover.by(rule, goal, **certificate):
            proved.append((name, formula))
            proofs.append(proof)
        elif not proofs:
            raise Unsupported("the terms of the regularizer were not shown to have strictly increasing slopes")
    return study.proved(Description(key, clauses=tuple(proved)), *proofs)
