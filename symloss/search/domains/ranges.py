"""Tactics for a loss that sees its scores through a map: a report that keeps their order, or a bounded curve."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.terms import EACH, ONE, D, Entry, T, Unsupported, V, Vector, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.predictions import Optimal, Predictions, predictions
from symloss.kernel.losses.rules.domains.ranges import in_a_box
from symloss.kernel.losses.vectors import mapped
from symloss.record.families import SCORE_PER_CLASS
from symloss.record.findings import Named
from symloss.search.calibration.verdicts import wrong_cells
from symloss.search.core.prover import Prover, first
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.misranking import misrankings
from symloss.search.vector.optima import whole_inverse
from symloss.search.vector.verdicts import through_report
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.gather import length

MAX_CURVE = 20
MOST_WITNESSES = 3


@frozen
class Squashing:
    """The loss is `base`, which has this formula, at the scores that the curve gives."""

    curve: Expr
    formula: t.Formula
    base: Predictions


def _without(curve: Expr, x: Expr) -> Expr:
    """The term with d_j in the place of the curve at v_j."""
    for index in (s for s in tm.symbols(x) if isinstance(s, tm.Index)):
        if x == tm.substitute(curve, {T: Entry(V, index)}):
            return Entry(D, index)
    return tm.transform(x, lambda arg: _without(curve, arg), tm.symbols(x)) if V in tm.symbols(x) else x


@lru_cache(maxsize=64)
def squashing(space: Predictions) -> Squashing | None:
    view = vw.general(space)
    if space.domain or space.has_fixed_sum or view.ctx.explicit:
        return None
    loss, ctx = view.partial(Y), view.loss.ctx
    parts = (x for x in tm.subterms(loss) if x.has(Entry(V, Y)) and not x.has(tm.Binder) and length(x) < MAX_CURVE)
    for part in sorted(parts, key=length):
        curve = tm.substitute(part, {Entry(V, Y): T})
        if curve != T and V not in tm.symbols(rest := _without(curve, loss)) and Y not in tm.symbols(curve):
            with suppress(Rejected, Unsupported):
                formula = vw.as_formula(tm.plug(rest, {D: Entry(V, EACH)}))
                if vw.all_look(derivative(curve, T), ">=", ctx):
                    return Squashing(curve, formula, in_a_box(space.loss, curve, formula))
    return None


def _failures(space: Predictions) -> Iterator[tuple[Named, str, dict[str, Any]]]:
    """Witnesses for the loss behind the map. Each comes without its prediction, which the certificate then holds."""
    if found := squashing(space):
        for failure in islice(misrankings(found.base), MOST_WITNESSES):
            witness = dict(vw.as_witness(space.loss, failure))
            certificate = {"curve": found.curve, "formula": found.formula, "v": witness.pop("v", ())}
            yield tuple(witness.items()), "squashed_scores", certificate
    elif (report := through_report(space)) and (factored := fm.onto_simplex(space)):
        for cell in islice(wrong_cells(factored.base.loss, CLASSES, ()), MOST_WITNESSES):
            witness = dict(cell)
            q = witness.pop("q", ())
            yield tuple(witness.items()), "misranking_through_report", {**report, "q": q}


def inverse_link(space: Predictions) -> Vector | None:
    """The p for which v seems optimal, if it is interior for every v."""
    found = squashing(space)
    if found is None:
        return whole_inverse(space)
    inverse = whole_inverse(vw.general(found.base))
    image = tm.substitute(found.curve, {T: Entry(V, EACH)})
    return None if inverse is None else vw.fit(space, mapped(inverse, lambda x: tm.plug(x, {V: image})))


def _out_of_range(space: Predictions) -> Iterator[tuple[Vector, Vector]]:
    """The inverse link, and points whose first entry seems to be below all that it takes."""
    if (inverse := inverse_link(space)) is None:
        return
    n, ctx = space.loss.n, space.loss.ctx
    lowest = space.vector(lambda k: 200 * (1 - n * tm.IsZero(k - 1)) / n)
    floor = tm.plug(tm.entry(inverse, ONE), {V: lowest})
    for share in (ONE / 10**k for k in (1, 2, 4)):
        if vw.all_look(floor - share, ">", ctx):
            yield inverse, space.vector(lambda k: tm.If(tm.IsZero(k - 1), share, (1 - share) / (n - 1)))  # noqa: B023


def witnesses(space: Predictions, key: str) -> Iterator[Named]:
    """For a loss whose n and parameters are numbers."""
    with suppress(Rejected, Unsupported):
        if key == CLASSES:
            yield from (witness for witness, _, _ in _failures(space))
        elif key == "proper_composite":
            yield from (vw.as_witness(space.loss, {"p": p, "y": sp.S.One}) for _, p in _out_of_range(space))


def through_map(prover: Prover, goal: Holds | Shows) -> Proof | None:
    d = goal.loss.definition
    if goal.key not in (CLASSES, "proper_composite") or not SCORE_PER_CLASS.holds(d) or not vw.is_on_vectors(goal.loss):
        return None
    space = predictions(goal.loss)
    if isinstance(goal, Shows) and goal.key == CLASSES:
        ways = ((rule, given) for witness, rule, given in _failures(space) if witness == goal.witness)
        return first(prover.by(rule, goal, **given) for rule, given in ways)
    if isinstance(goal, Shows):
        inverse = inverse_link(space)
        return None if inverse is None else prover.by("probability_out_of_range", goal, inverse=inverse)
    if goal.key == CLASSES and (found := squashing(space)):
        return prover.by("squashed_scores", goal, curve=found.curve, formula=found.formula)
    report = through_report(space) if goal.key == CLASSES and goal.truth == 0 else None
    return prover.by("misranking_through_report", goal, **report) if report else None


def optimal_when_squashed(prover: Prover, goal: Optimal) -> Proof | None:
    found = squashing(predictions(goal.loss))
    return prover.by("squashed_scores", goal, curve=found.curve, formula=found.formula) if found else None
