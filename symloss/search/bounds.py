"""What the rules for regret bounds need to be told: the shape of the Bayes risk, and why the losses are ordered."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, ZERO, Entry, P, T, Unsupported, V, Y
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.regularizer import KIND
from symloss.kernel.losses.rules.bounds.multiclass import Entropy, Ordered, S
from symloss.kernel.losses.rules.calibration.ordering import names_of, summand
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.search.calibration.mixability import turning_points
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.vector.verdicts import curve_of
from symloss.search.vector.views import general
from symloss.syntax.tree import Node
from symloss.tidy.forms import tidy
from symloss.tidy.symmetry import rolled


def entropy_of(loss: Loss, risk: Node) -> Entropy:
    """The Bayes risk as -G(sum of h(p_i)) with a convex h. If it is affine in its sums, G is s plus a constant."""
    x = pieces.resolve(risk_term(loss, risk)[0], loss.inside)
    x = rolled(x, int(loss.n)) if loss.ctx.explicit else x
    sums = tuple(s for s in tm.subterms(x) if isinstance(s, tm.ClassSum) and P in tm.symbols(s) and tm.is_closed(s))
    names, line = names_of(sums), loss.ctx.between(T, 0, 1)
    outer = -tm.substitute(x, dict(zip(sums, names)))
    slopes = [derivative(outer, name) for name in names]
    is_affine = all(tm.symbols(slope).isdisjoint(names) for slope in slopes)
    if not sums or P in tm.symbols(outer) or sums[1:] and not is_affine:
        raise Unsupported("the Bayes risk is not a function of one sum over the classes")
    if is_affine:
        h = sp.Add(*(slope * summand(total) for slope, total in zip(slopes, sums)))
        return Entropy(loss, S + tm.substitute(outer, dict.fromkeys(names, ZERO)), h, 0)
    h = summand(sums[0])
    turn = 1 if looks(derivative(derivative(h, T), T), ">", line) else -1
    sign = next((s for s in (1, -1) if looks(s * turn * h, ">", line)), 0)
    return Entropy(loss, tm.substitute(outer, {names[0]: turn * S}), turn * h, sign)


def prove_ordered(prover: Prover, goal: Ordered) -> Proof | None:
    if goal.loss.kind == KIND:
        return prover.by("own_score_is_subtracted", goal)
    view = general(predictions(goal.loss))
    if view.ctx.explicit:
        curves = [curve_of(view, view.vector(view.partial), V)]
    else:
        forms = dict.fromkeys((view.partial(Y), normal(view.partial(Y), view.ctx)))
        curves = [tm.substitute(x, {Entry(V, Y): T}) for x in forms]
    plain = (goal.loss.known(x) for x in curves if Y not in tm.symbols(x))
    return first(prover.by("falls_with_own_entry", goal, curve=x) for x in plain)


def lowest_places(
    prover: Prover, weight: Expr, ctx: Context, kinks: tuple[Expr, ...] = ()
) -> Iterator[tuple[Expr, int, Expr]]:
    """Where on (0, 1), and on which side, a weight may be least; and its limit there."""
    spans = [(low, high, ctx.between(C, low, high)) for low, high in pairwise((ZERO, *kinks, ONE))]

    def places() -> Iterator[tuple[Expr, int]]:
        yield from ((sp.S.Half, 1), (ZERO, 1), (ONE, -1))
        yield from ((c, side) for c in kinks for side in (-1, 1))
        yield from ((c, 1) for low, high, piece in spans for c in turning_points(prover, weight, piece, low, high))

    for place, side in places():
        least = limit(weight, C, place, side, ctx)
        if not least.is_infinite and all(looks(weight - least, ">=", piece) for _, _, piece in spans):
            yield place, side, tidy(least, ctx)
