"""Which numbers a two-class loss allows as predictions, and which of its formulas apply between two knots."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, RELATION, Context
from symloss.algebra.limits import Undetermined
from symloss.algebra.signs import sign
from symloss.algebra.terms import ONE, Q, V
from symloss.kernel.core.goals import Goal, Sign, defined, met
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair, Reading, at_prediction
from symloss.syntax import tree as t

MAX_KNOTS = 16


def prediction(loss: Loss) -> sp.Symbol:
    """The score v, or the report q for the first class."""
    return V if loss.definition.is_score_loss else Q


def allowed(loss: Loss, x: Expr, ctx: Context) -> Reading:
    """The 0/1 term that says whether the prediction x is allowed."""
    if not loss.definition.is_score_loss:
        return (tm.IsNonnegative(x) * tm.IsNonnegative(1 - x),), []
    test, needs = at_prediction(loss, x).read(loss.definition.domain or t.Const("true"), ONE, ctx)
    return (test,), needs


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
        if (mask := next((seen for seen in masks if seen in (NEGATIVE, NULL, POSITIVE)), None)) is None:
            raise Undetermined(there)
        settled_already.add(switch)
        goals += [*defined(switch, ctx), Sign(switch, RELATION[mask], ctx)]
        ctx = ctx.assume((switch, RELATION[mask]))
    raise tm.Unsupported("the loss has too many pieces")
