"""Verdicts on a two-class loss with one score: convex, proper composite, classification calibrated.

A refuting rule proves `Holds` with truth 0 from points that may depend on the parameters, or `Shows` from a witness.
"""

from __future__ import annotations

from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, leading
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO, V
from symloss.kernel.goals import Goal, Holds, Shows, Sign, met, require
from symloss.kernel.proofs import rule
from symloss.kernel.rules.binary.curve import Cell, Curve, Pair, Spot, Traced, ordered
from symloss.kernel.rules.binary.optimum import Arc, Band, Beaten, is_band, wins
from symloss.syntax.tree import entries

HALF = sp.S.Half
Knots = tuple[Expr, ...]


def _curve(goal: Holds | Shows, key: str, truth: int, knots: Knots, **points: Pair) -> Curve:
    """The curve, if the goal is this verdict on a score loss, and its witness, if any, has these points."""
    require(goal.key == key and not goal.given and goal.loss.definition.is_score_loss, "it is another verdict")
    if isinstance(goal, Holds):
        require(goal.truth == truth, "the rule proves the opposite")
        return Curve(goal.loss, knots)
    witness, ctx = dict(goal.witness), goal.loss.ctx
    require(points and witness.keys() == points.keys(), "the witness is of another kind")
    for name, numbers in points.items():
        read = [goal.loss.read(node, ONE, ctx) for node in entries(witness[name])]
        same = (not met(needs) and is_zero(x - number, ctx) for (x, needs), number in zip(read, numbers))
        require(len(read) == len(numbers) and all(same), "the witness is another point")
    return Curve(goal.loss, knots)


def _slope_jump(curve: Curve, k: int, y: int) -> Expr:
    before, after = (curve.cell(k + side).at_end(curve.cell(k + side).slopes[y - 1], -side) for side in (-1, 1))
    require(not before.is_infinite and not after.is_infinite, "a slope is infinite at a knot")
    return after - before


@rule(Holds)
def convex_by_cells(goal: Holds, knots: Knots) -> list[Goal]:
    """A continuous function on an interval is convex if it is so on each cell and its slope does not fall at a knot."""
    curve = _curve(goal, "convex", 1, knots)
    require(curve.is_continuous, "the loss may jump")
    bends = (Sign(cell.curvatures[y], ">=", cell.ctx) for y in (0, 1) for cell in curve.cells.values())
    inner = list(curve.spots)[1:-1]
    return [
        Traced(curve),
        *bends,
        *(Sign(_slope_jump(curve, k, y), ">=", goal.loss.ctx) for y in (1, 2) for k in inner),
    ]


@rule(Holds, Shows)
def above_a_chord(goal: Holds | Shows, knots: Knots, y: int, v: Expr, w: Expr) -> list[Goal]:
    """A partial loss is not convex if, midway between two scores, it lies above their chord."""
    require(y in (1, 2), "there is no such class")
    curve = _curve(goal, "convex", 0, knots, y=(sp.Integer(y),), v=(v,), w=(w,))
    left, middle, right = (curve.at(x)[y - 1] for x in (v, (v + w) / 2, w))
    return [Traced(curve), Sign(2 * middle - left - right, ">", goal.loss.ctx)]


def near_end(cell: Cell, end: int, scale: int) -> Expr:
    """A score that tends to an end of the cell as `SMALL` decreases; to infinity like a logarithm, if `scale`."""
    at = cell.high if end > 0 else cell.low
    return at - end * SMALL if not at.is_infinite else end * (-sp.log(SMALL) if scale else 1 / SMALL)


@rule(Holds)
def bends_down(goal: Holds, knots: Knots, y: int, k: int, v: Expr | None, end: int, scale: int) -> list[Goal]:
    """A partial loss is not convex if its slope falls at a knot, or its second derivative is negative at a score v or
    near an end of a cell."""
    curve, ctx = _curve(goal, "convex", 0, knots), goal.loss.ctx
    require(y in (1, 2) and end in (1, -1), "there is no such class or end")
    if k in curve.spots:
        return [Traced(curve), Sign(-_slope_jump(curve, k, y), ">", ctx)]
    cell = curve.cell(k)
    require(v is None or curve.around(v) == cell, "the score is not evidently in the cell")
    there = tm.substitute(cell.curvatures[y - 1], {V: near_end(cell, end, scale) if v is None else v})
    require(not there.has(tm.UNDEFINED), "the second derivative has no value")
    return [Traced(curve), Sign(-(leading(there, ctx).coefficient if v is None else there), ">", ctx)]


@rule(Holds)
def ratio_is_bijection(goal: Holds, knots: Knots) -> list[Goal]:
    """A continuous loss is proper composite if its spread keeps one sign and its ratio runs continuously and strictly
    monotonically, in the direction of that sign, through all of (0, 1): Proposition 15, with the range condition."""
    curve, ctx = _curve(goal, "proper_composite", 1, knots), goal.loss.ctx
    cells = list(curve.cells.values())
    require(curve.is_continuous and len({cell.direction for cell in cells}) == 1, "the loss may jump or turn back")
    spans = [cell.span for cell in cells[:: cells[0].direction]]
    require(not any(end.is_infinite for span in spans for end in span), "the ratio is not bounded")
    joints = (Sign(a[1] - b[0], "==", ctx) for a, b in pairwise([(ZERO, ZERO), *spans, (ONE, ONE)]))
    return [Traced(curve), *map(Arc, cells), *joints, *(g for span in spans for g in ordered(*span, ">", ctx))]


@rule(Holds, Shows)
def dominated_score(goal: Holds | Shows, knots: Knots, v: Expr, w: Expr) -> list[Goal]:
    """A score v is never the only optimal one if another score w is as good on both classes."""
    curve, ctx = _curve(goal, "proper_composite", 0, knots, v=(v,), w=(w,)), goal.loss.ctx
    return [Traced(curve), Sign(v - w, "!=", ctx), *(Sign(a - b, ">=", ctx) for a, b in zip(curve.at(v), curve.at(w)))]


def local(curve: Curve, v: Expr) -> Pair:
    """At a score inside a cell: the slopes and the second derivatives of both partial losses."""
    cell = curve.around(v)
    if cell is None:
        raise tm.Unsupported("the score is not evidently inside a cell")
    values = tuple(tm.substitute(term, {V: v}) for term in (*cell.slopes, *cell.curvatures))
    require(not any(value.has(tm.UNDEFINED) for value in values), "a derivative has no value")
    return values


@rule(Holds, Shows)
def one_probability_two_scores(goal: Holds | Shows, knots: Knots, v: Expr, w: Expr) -> list[Goal]:
    """A score inside a cell can be optimal only for eta = r(v), so two scores with one ratio are not both the only
    optimal score of some probability."""
    curve, ctx = _curve(goal, "proper_composite", 0, knots, v=(v,), w=(w,)), goal.loss.ctx
    (a, b, _, _), (c, d, _, _) = local(curve, v), local(curve, w)
    return [Traced(curve), *(Sign(x, "!=", ctx) for x in (v - w, b - a, d - c)), Sign(a * d - b * c, "==", ctx)]


@rule(Holds, Shows)
def stationary_maximum(goal: Holds | Shows, knots: Knots, v: Expr) -> list[Goal]:
    """A score is optimal for no probability if, for the one eta at which it is stationary, it is a local maximum."""
    curve = _curve(goal, "proper_composite", 0, knots, v=(v,))
    a, b, first, second = local(curve, v)
    return [Traced(curve), Sign((b - a) * (a * second - b * first), ">", goal.loss.ctx)]


def _in_band(eta: Expr, band: Band, goal: Holds | Shows) -> None:
    require(all(evident(gap, ">", goal.loss.ctx) for gap in (eta - band[0], band[1] - eta)), "eta is not in the band")


@rule(Holds, Shows)
def affine_bayes_risk(goal: Holds | Shows, knots: Knots, band: Band, k: int, etas: Pair = ()) -> list[Goal]:
    """If one spot is optimal for a whole band, the Bayes risk is affine there. A score that is optimal for one eta of
    the band is then optimal for all, so no probability of the band has a score of its own."""
    require(len(etas) == 2 * isinstance(goal, Shows), "a witness names two probabilities")
    curve = _curve(goal, "proper_composite", 0, knots, **{name: (x, 1 - x) for name, x in zip("pq", etas)})
    require(k in curve.spots, "there is no such spot")
    for eta in etas:
        _in_band(eta, band, goal)
    return wins(curve, band, k, False)


def wrong_parts(curve: Curve, favoured: int) -> list[int]:
    """The parts on which the score does not have the sign `favoured`; a score of zero is a tie, and so is wrong."""

    def is_wrong(part: Cell | Spot) -> bool:
        ends = (part.low, part.high) if isinstance(part, Cell) else (part.at,)
        near = (part.side * favoured <= 0) if isinstance(part, Spot) else True
        known = [
            [e == s * sp.oo or not e.is_infinite and evident(s * e, ">=", ctx) for e in ends]
            for s in (-favoured, favoured)
        ]
        require(all(known[0]) or all(known[1]), "the score has no evident sign on a part")
        at_zero = isinstance(part, Spot) and all(known[0]) and all(known[1])
        require(
            at_zero or isinstance(part, Cell) or part.at.is_infinite or evident(part.at, "!=", ctx), "a knot may be 0"
        )
        return near if at_zero else all(known[0])

    ctx = curve.loss.ctx
    return [k for k, part in enumerate(curve.parts) if is_wrong(part)]


@rule(Holds)
def wrong_sign_is_beaten(goal: Holds, knots: Knots) -> list[Goal]:
    """The scores of the wrong sign, with their limits, form a compact set; if none of them is optimal, they stay a
    positive distance above the Bayes risk."""
    curve = _curve(goal, "classification_calibrated", 1, knots)
    halves = (((HALF, ONE), 1), ((ZERO, HALF), -1))
    return [Traced(curve), *(Beaten(curve, band, k) for band, sign in halves for k in wrong_parts(curve, sign))]


@rule(Holds, Shows)
def right_sign_is_beaten(
    goal: Holds | Shows, knots: Knots, favoured: int, band: Band, tie: int | None, eta: Expr | None = None
) -> list[Goal]:
    """A loss is not calibrated if, on a band on which one class is the more probable, no score with that class's sign
    does better than those of the wrong sign."""
    require(favoured in (1, -1), "there is no such sign")
    curve = _curve(goal, "classification_calibrated", 0, knots, **({} if eta is None else {"p": (eta, 1 - eta)}))
    wrong, ctx = wrong_parts(curve, favoured), goal.loss.ctx
    require(wrong and (tie is None or tie in wrong), "no score has the wrong sign")
    if eta is not None:
        _in_band(eta, band, goal)
    beaten = (Beaten(curve, band, k, tie) for k in range(len(curve.parts)) if k not in wrong)
    return [Traced(curve), *is_band(band, ctx), *met((favoured * (end - HALF), ">=", ctx) for end in band), *beaten]
