"""The two partial losses of a prediction that is one number: a score, or the report for the first class."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NULL, Context
from symloss.algebra.domain import Requirement, requirements
from symloss.algebra.normal import normal
from symloss.algebra.signs import sign
from symloss.algebra.terms import ETA, ONE, P, V
from symloss.kernel.core.goals import require
from symloss.kernel.losses.loss import Loss
from symloss.syntax import tree as t

CLASSES = (ONE, sp.Integer(2))
Pair = tuple[Expr, ...]
Reading = tuple[Pair, list[Requirement]]


def at_prediction(loss: Loss, x: Expr) -> Loss:
    return replace(loss, values=(*loss.values, (V, x)))


def reported(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """The probability of the first class that the prediction x hands to a probability loss."""
    formula = loss.definition.inverse_link
    if formula is None:
        return (x,), []
    eta, needs = at_prediction(loss, x).read(formula, ONE, ctx)
    if isinstance(formula, tuple) or "y" in t.free_names(formula):
        needs.append((eta + at_prediction(loss, x).read(formula, CLASSES[1], ctx)[0] - 1, "==", ctx))
    return (eta,), needs


def _sides(loss: Loss, eta: Expr, ctx: Context) -> tuple[list[Context], list[Requirement]]:
    """The two sides of the kink of a given risk on which eta lies, if it lies on one; and what that rests on."""
    if not pieces.varies_in_pieces(loss.risk, P):
        return [], []
    require(loss.is_continuous, "the Bayes risk may jump")
    line, at = {P: (ETA, 1 - ETA)}, {P: (eta, 1 - eta)}
    switches = [s for s in dict.fromkeys(pieces.switches(loss.risk)) if P in tm.symbols(s)]
    tied = [s for s in switches if sign(tm.plug(s, at), ctx) == NULL]
    needs: list[Requirement] = [(tm.plug(s, at), "!=", ctx) for s in switches if s not in tied]
    if not tied:
        return [], needs
    kink = tm.plug(tied[0], line)
    alone = all(normal(tm.plug(s, line) / kink, loss.ctx) in (1, -1) for s in tied)
    require(alone and not pieces.varies_in_pieces(kink, ETA), "more than two pieces of the risk may meet")
    slope = tm.substitute(derivative(kink, ETA), {ETA: eta})
    require(not slope.has(tm.UNDEFINED), "two pieces of the risk may not cross")
    return [loss.inside.assume((tied[0], to)) for to in "<>"], [*needs, *requirements(slope, ctx), (slope, "!=", ctx)]


def _mean(term: Expr, sides: list[Context]) -> Expr:
    """At a kink, the loss is the mean of those of the two pieces."""
    return sp.Add(*(pieces.resolve(term, side) for side in sides)) / 2 if sides else term


def losses_at(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """Both partial losses of the prediction x, and what they need in order to have values."""
    require(loss.definition.link is None, "the loss is not given in terms of the scores")
    needs: list[Requirement] = []
    if loss.kind in ("margin", "score_loss"):
        flips = (1, -1 if loss.kind == "margin" else 1)
        read = [at_prediction(loss, flip * x).given(y, ctx, {}) for y, flip in zip(CLASSES, flips)]
    else:
        (eta,), needs = reported(loss, x, ctx)
        point = {P: (eta, 1 - eta)}
        needs += [(share, ">=" if loss.kind == "loss" else ">", ctx) for share in point[P]]
        if loss.kind == "loss":
            read = [loss.given(y, ctx, point) for y in CLASSES]
        else:
            sides, kink_needs = _sides(loss, eta, ctx) if loss.kind != "pairwise_loss" else ([], [])
            means = (_mean(loss.partial(y), sides) for y in CLASSES)
            read = [(tm.plug(term, point), loss.needs + kink_needs) for term in means]
    return tuple(term for term, _ in read), needs + [need for _, more in read for need in more]
