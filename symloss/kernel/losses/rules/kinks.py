"""A loss that is typed with kinks which it does not have."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.kinks import without_kinks
from symloss.algebra.normal import is_zero
from symloss.algebra.pieces import may_be_flat
from symloss.algebra.terms import P, V, Y
from symloss.kernel.core.goals import Goal, are_evident, met, require
from symloss.kernel.losses.goals import Equals, HasNone, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import Losses
from symloss.syntax import tree as t

BY_FORMULA = Losses(
    "a loss that is given by its Bayes risk, or by its partial losses on probabilities or on one score a class",
    lambda d: (
        d.kind in ("loss", "bayes_risk", "score_loss") and d.score_per_class and not (d.is_composed or d.scalar_score)
    ),
)


def retyped(loss: Loss, formula: t.Formula) -> Loss:
    return replace(loss, definition=replace(loss.definition, formula=formula))


def as_typed(loss: Loss) -> tuple[list[Expr], sp.Symbol, Context]:
    """The formulas as terms with their sums left whole, their vector, and a set of full dimension that holds the
    predictions: derivatives by the scores are taken as if these were free."""
    loss, formulas = unlisted(loss), t.entries(loss.definition.formula or ())
    vector, ctx = (V, replace(loss.scores, centred=frozenset())) if loss.kind == "score_loss" else (P, loss.inside)
    ctx = loss.ctx if may_be_flat(ctx) else ctx
    classes = map(sp.Integer, range(1, len(formulas) + 1)) if isinstance(loss.definition.formula, tuple) else [Y]
    read = [loss.read(formula, y, ctx) for formula, y in zip(formulas, classes)]
    require(are_evident(met(need for _, needs in read for need in needs)), "the formula may have no value")
    return [x for x, _ in read], vector, ctx


@theorem(Holds, Shows, Equals, HasNone, about=BY_FORMULA)
def kinks_cancel(goal: Holds | Shows | Equals | HasNone, formula: t.Formula, is_listed: int) -> list[Goal]:
    """Two formulas define the same loss if they agree at all allowed scores; or inside the simplex, and are continuous.
    A kink is left out where one side of it is never met, or where the formulas on its two sides are the same."""
    loss, plain = goal.loss, retyped(goal.loss, formula)
    require(goal.key != "jacobian", "the result depends on the formula off the simplex")
    require(isinstance(formula, tuple) == isinstance(loss.definition.formula, tuple), "only one formula is a list")
    (terms, vector, ctx), (others, _, _) = as_typed(loss), as_typed(plain)
    for x, other in zip(terms, others, strict=True):
        require(is_zero(without_kinks(x, vector, ctx) - other, ctx), "the formulas differ")
    require(vector == tm.V or loss.is_continuous and plain.is_continuous, "a formula may jump at the boundary")
    return [replace(goal, loss=plain if is_listed else unlisted(plain))]
