"""Optimal scores by a chain of inequalities, and what equality in that chain says of them."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import P, V
from symloss.kernel.core.goals import Goal, Sign, defined, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Scores
from symloss.kernel.losses.polyhedra.field import dot, minus
from symloss.kernel.losses.polyhedra.hinges import Expansion, Hinge, LowerBound, Share, conditions, expansion
from symloss.kernel.losses.polyhedra.programme import FIRST_APART
from symloss.kernel.losses.polyhedra.reading import listed, unlisted
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED
from symloss.kernel.losses.theorems import theorem
from symloss.syntax.frozen import frozen

Weights = tuple[tuple[tuple[int, int, Scores], ...], ...]
"""For each region its shares: the place of a hinge, that of a piece, and the coefficients of the weight."""


def bounds_of(loss: Loss, optimal: tuple[Scores, ...], in_blocks: int, weights: Weights) -> list[LowerBound]:
    risk, bounds = expansion(loss, in_blocks), []
    vertices = [risk.table.at(risk.field.vector(v)) for v in optimal]
    require(vertices, "there are no predictions")
    halved = len(weights) > len(vertices)
    require(not halved or in_blocks == FIRST_APART, "only the greatest probability may be compared with 1/2")
    for region, rows in zip(risk.regions(vertices, halved), weights, strict=True):
        require(all(len(weight) == risk.dimension + 1 for *_, weight in rows), "a weight does not fit the classes")
        shares = [Share(risk.hinges[h], risk.hinges[h].pieces[k], risk.field.vector(weight)) for h, k, weight in rows]
        bounds.append(LowerBound(region.vertex, region.ties, region.walls, risk, shares))
    return bounds


@frozen
class Inequality:
    """`left - right` is the sum of the `gaps`, each a weight times a maximum less one of its pieces."""

    left: Expr
    right: Expr
    gaps: tuple[tuple[Expr, Expr, Expr], ...]
    ctx: Context

    @property
    def goal(self) -> Sign:
        return Sign(self.left - self.right, ">=", self.ctx)


def context_of(risk: Expansion) -> Context:
    ctx = (listed if risk.apart is None else unlisted)(risk.loss).ctx.inside(P)
    return ctx.summing_to_zero(V) if risk.is_centred else ctx


def _mixture(risk: Expansion, hinge: Hinge, shares: list[Share]) -> Expr:
    """Both signs of an absolute value make one multiple of its argument."""
    if hinge.is_absolute_value and len(shares) == 2 and shares[0].piece != shares[1].piece:
        return risk.term(minus(shares[0].weight, shares[1].weight), P) * risk.term(shares[0].piece, V)
    return sp.Add(*(risk.term(x.weight, P) * risk.term(x.piece, V) for x in shares))


def lowered(bound: LowerBound, hinges: list[Hinge]) -> Inequality:
    risk, shares = bound.risk, [x for x in bound.shares if x.hinge in hinges]
    gaps = tuple((risk.term(x.weight, P), risk.maximum(x.hinge), risk.term(x.piece, V)) for x in shares)
    facts = [(weight, ">=") for weight, _, _ in gaps]
    facts += [(-piece, ">=") for x, (_, _, piece) in zip(shares, gaps) if x.hinge.factor is None]
    right = sp.Add(*(_mixture(risk, hinge, [x for x in shares if x.hinge == hinge]) for hinge in hinges))
    return Inequality(risk.total(hinges), right, gaps, context_of(risk).assume(*(x for x in facts if tm.symbols(x[0]))))


def inequalities(bound: LowerBound) -> list[Inequality]:
    """The lines of the bound: one for each class; if they are listed, one for all, or one for each wide maximum."""
    hinges = list(bound.risk.hinges)
    if bound.risk.apart is not None:
        return [lowered(bound, [x for x in hinges if x.block == block]) for block in range(2)]
    if all(len(x.pieces) <= 2 for x in hinges) or any(x.factor is None for x in hinges):
        return [lowered(bound, hinges)]
    return [lowered(bound, [x]) for x in hinges if len(x.pieces) > 1]


@rule(Sign)
def pieces_below(goal: Sign, gaps: tuple[tuple[Expr, Expr, Expr], ...]) -> list[Goal]:
    """A maximum is at least each of its pieces, and such inequalities may be added with weights that are not
    negative."""
    total = sp.Add(*(weight * (high - low) for weight, high, low in gaps))
    require(goal.relation == ">=" and is_zero(goal.expr - total, goal.ctx), "the term is not the sum of the gaps")
    for weight, high, low in gaps:
        require(weight.is_Rational and weight >= 0 or (weight, ">=") in goal.ctx.facts, "a weight may be negative")
        is_piece = high == low or isinstance(high, tm.Greatest) and low in high.args
        require(is_piece or (high - low, ">=") in goal.ctx.facts, "a term is not a piece of its maximum")
    # The sum is the goal's term only where all of its parts have values.
    return [need for part in dict.fromkeys(x for gap in gaps for x in gap) for need in defined(part, goal.ctx)]


@theorem(AmongOptimal)
def bound_attained(goal: AmongOptimal, weights: Weights) -> list[Goal]:
    """Write the risk as a sum of maxima. Where one of the predictions is the best of them, lower each maximum to a
    mixture of the pieces that are greatest at that prediction, and add multiples of the constraints that it meets with
    equality. If what is left does not depend on the scores, the prediction is optimal. Any optimum loses nothing where
    a weight is positive; it is unique if, away from ties, this determines it."""
    bounds = bounds_of(goal.loss, goal.optimal, goal.in_blocks, weights)
    for bound in bounds:
        bound.require_attained()
        if goal.unique:
            table = bound.risk.table
            require(not table.shifts or not dot(bound.vertex.scores, table.sizes), "the scores do not sum to zero")
            is_unique = bound.risk.leave_one_prediction(conditions(bound.forced_off_ties()))
            require(is_unique, "equality does not determine the scores")
    return [line.goal for bound in bounds for line in inequalities(bound)]


@theorem(Holds, proves=CALIBRATED)
def wrong_rankings_lose(goal: Holds, optimal: tuple[Scores, ...], in_blocks: int, weights: Weights) -> list[Goal]:
    """Let lower bounds on a piecewise-linear risk be attained. Optimal scores lose nothing where a weight is positive.
    The loss is classification calibrated if, whenever another class is more probable than y, this keeps y from the
    first place."""
    for bound in bounds_of(goal.loss, optimal, in_blocks, weights):
        bound.require_attained()
        for y, _, shares in bound.forced_by_mistakes():
            require(bound.risk.keep_from_the_top(conditions(shares), y), "a wrong ranking may be optimal")
    return [AmongOptimal(goal.loss, optimal, in_blocks)]
