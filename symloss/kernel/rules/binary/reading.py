"""What a two-class definition says of one prediction: whether it is allowed, and its two partial losses."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, RELATION, Context
from symloss.algebra.domain import Requirement
from symloss.algebra.limits import Undetermined
from symloss.algebra.signs import sign
from symloss.algebra.terms import ONE, P, Q, V
from symloss.kernel.goals import Goal, Sign, defined, met, require
from symloss.kernel.loss import Loss
from symloss.syntax import tree as t

CLASSES = (ONE, sp.Integer(2))
MAX_KNOTS = 16
Pair = tuple[Expr, ...]
Reading = tuple[Pair, list[Requirement]]


def prediction(loss: Loss) -> sp.Symbol:
    """The score v, or the report q for the first class."""
    return V if loss.definition.is_score_loss else Q


def _at(loss: Loss, x: Expr) -> Loss:
    return replace(loss, values=(*loss.values, (V, x)))


def allowed(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """The 0/1 term that says whether the prediction x is allowed."""
    if not loss.definition.is_score_loss:
        return (tm.IsNonnegative(x) * tm.IsNonnegative(1 - x),), []
    test, needs = _at(loss, x).read(loss.definition.domain or t.Const("true"), ONE, ctx)
    return (test,), needs


def reported(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """The probability of the first class that the prediction x hands to a probability loss."""
    formula = loss.definition.inverse_link
    if formula is None:
        return (x,), []
    eta, needs = _at(loss, x).read(formula, ONE, ctx)
    if isinstance(formula, tuple) or "y" in t.free_names(formula):
        needs.append((eta + _at(loss, x).read(formula, CLASSES[1], ctx)[0] - 1, "==", ctx))
    return (eta,), needs


def losses_at(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """Both partial losses of the prediction x, and what they need in order to have values."""
    needs: list[Requirement] = []
    if loss.kind in ("margin", "score_loss"):
        flips = (1, -1 if loss.kind == "margin" else 1)
        read = [_at(loss, flip * x).given(y, ctx, {}) for y, flip in zip(CLASSES, flips)]
    else:
        (eta,), needs = reported(loss, x, ctx)
        point = {P: (eta, 1 - eta)}
        needs += [(share, ">=" if loss.kind == "loss" else ">", ctx) for share in point[P]]
        if loss.kind == "loss":
            read = [loss.given(y, ctx, point) for y in CLASSES]
        else:
            require(not pieces.varies_in_pieces(loss.risk, P), "the risk may have a kink")
            read = [(tm.plug(loss.partial(y), point), loss.needs) for y in CLASSES]
    return tuple(term for term, _ in read), needs + [need for _, own in read for need in own]


def settled(read: Callable[[Context], Reading], x: sp.Symbol, point: Expr, ctx: Context) -> tuple[Pair, list[Goal]]:
    """The formulas that apply on a whole cell: each switch is to keep the sign that it has at one point."""
    goals: list[Goal] = []
    settled_already: set[Expr] = set()
    for _ in range(MAX_KNOTS):
        terms, needs = read(ctx)
        terms = tuple(pieces.resolve(term, ctx) for term in terms)
        switches = (s for term in terms for s in pieces.switches(term) if x in tm.symbols(s))
        switch = next((s for s in switches if s not in settled_already), None)
        if switch is None:
            return terms, goals + met(needs)
        there = tm.substitute(switch, {x: point})
        masks = (sign(switch, ctx), sign(there, ctx.without(x)))
        if (mask := next((own for own in masks if own in (NEGATIVE, NULL, POSITIVE)), None)) is None:
            raise Undetermined(there)
        settled_already.add(switch)
        goals += [*defined(switch, ctx), Sign(switch, RELATION[mask], ctx)]
        ctx = ctx.assume((switch, RELATION[mask]))
    raise tm.Unsupported("the loss has too many pieces")
