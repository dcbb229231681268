"""Verdicts on a two-class loss with one score: convex, and proper composite.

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
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Traced, ordered, risk
from symloss.kernel.losses.rules.binary.optimum import Arc, Band, MinimumAt, NotOptimal, is_band
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import witnessed
from symloss.record.families import ON_SCORES

Knots = tuple[Expr, ...]
COMPOSITE = "proper_composite"


def curve_for(goal: Holds | Shows, knots: Knots, **points: Pair) -> Curve:
    """The curve, if the goal has no witness or one with just these points."""
    if isinstance(goal, Shows):
        require(points and dict(goal.witness).keys() == points.keys(), "the witness is of another kind")
        for name, numbers in points.items():
            shown = witnessed(goal, name)
            is_same = len(shown) == len(numbers) and all(is_zero(a - b, goal.loss.ctx) for a, b in zip(shown, numbers))
            require(is_same, "the witness is another point")
    return Curve(goal.loss, knots)


def is_mirrored(curve: Curve) -> bool:
    """Whether the allowed scores are symmetric about 0, and l_2(v) = l_1(-v) on them."""
    cells, ctx = list(curve.cells.values()), curve.loss.ctx
    first, last = (curve.endpoint(k) for k in (0, len(curve.parts) - 1))
    if not curve.is_continuous or first.side != -last.side:
        return False
    return all(
        (a.low == -b.high or not (a.low.is_infinite or b.high.is_infinite) and is_zero(a.low + b.high, ctx))
        and (curve.loss.kind == "margin" or is_zero(a.losses[1] - tm.substitute(b.losses[0], {V: -V}), a.ctx))
        for a, b in zip(cells, cells[::-1])
    )


def slope_jump(curve: Curve, k: int, y: int) -> Expr:
    before, after = (curve.cell(k + side).at_end(curve.cell(k + side).slopes[y - 1], -side) for side in (-1, 1))
    require(not before.is_infinite and not after.is_infinite, "a slope is infinite at a knot")
    return after - before


@theorem(Holds, proves="convex", about=ON_SCORES)
def convex_by_cells(goal: Holds, knots: Knots) -> list[Goal]:
    """A continuous function on an interval is convex if it is so on each cell and its slope does not fall at a knot.
    If l_2(v) = l_1(-v), it is enough to look at l_1."""
    curve = Curve(goal.loss, knots)
    require(curve.is_continuous, "the loss may jump")
    classes = (1,) if is_mirrored(curve) else (1, 2)
    bends = [(cell.curvatures[y - 1], ">=", cell.ctx) for y in classes for cell in curve.cells.values()]
    kinks = [(slope_jump(curve, k, y), ">=", goal.loss.ctx) for y in classes for k in list(curve.endpoints)[1:-1]]
    return [Traced(curve), *met(bends + kinks)]


@theorem(Holds, Shows, refutes="convex", about=ON_SCORES)
def above_a_chord(goal: Holds | Shows, knots: Knots, y: int, v: Expr, w: Expr) -> list[Goal]:
    """A partial loss is not convex if, midway between two scores, it lies above their chord."""
    require(y in (1, 2), "there is no such class")
    curve = curve_for(goal, knots, y=(sp.Integer(y),), v=(v,), w=(w,))
    left, middle, right = (curve.at(x)[y - 1] for x in (v, (v + w) / 2, w))
    return [Traced(curve), Sign(2 * middle - left - right, ">", goal.loss.ctx)]


def near_end(cell: Cell, end: int, scale: int) -> Expr:
    """A score that tends to an end of the cell as `SMALL` decreases; to infinity like a logarithm, if `scale`."""
    at = cell.high if end > 0 else cell.low
    return at - end * SMALL if not at.is_infinite else end * (-sp.log(SMALL) if scale else 1 / SMALL)


@theorem(Holds, refutes="convex", about=ON_SCORES)
def bends_down(goal: Holds, knots: Knots, y: int, k: int, v: Expr | None, end: int, scale: int) -> list[Goal]:
    """A partial loss is not convex if its slope falls at a knot, or its second derivative is negative at a score v or
    near an end of a cell."""
    curve, ctx = Curve(goal.loss, knots), goal.loss.ctx
    require(y in (1, 2) and end in (1, -1), "there is no such class or end")
    if k in curve.endpoints:
        return [Traced(curve), Sign(-slope_jump(curve, k, y), ">", ctx)]
    cell = curve.cell(k)
    require(v is None or curve.around(v) == cell, "the score is not evidently in the cell")
    there = tm.substitute(cell.curvatures[y - 1], {V: near_end(cell, end, scale) if v is None else v})
    require(not there.has(tm.UNDEFINED), "the second derivative has no value")
    return [Traced(curve), Sign(-(leading(there, ctx).coefficient if v is None else there), ">", ctx)]


@theorem(Holds, proves=COMPOSITE, about=ON_SCORES)
def ratio_is_bijection(goal: Holds, knots: Knots) -> list[Goal]:
    """A continuous loss is proper composite if its spread keeps one sign and its ratio runs continuously and strictly
    monotonically, in the direction of that sign, through all of (0, 1): Proposition 15, with the range condition."""
    curve, ctx = Curve(goal.loss, knots), goal.loss.ctx
    cells = list(curve.cells.values())
    require(curve.is_continuous and len({cell.direction for cell in cells}) == 1, "the loss may jump or turn back")
    spans = [cell.span for cell in cells[:: cells[0].direction]]
    require(not any(end.is_infinite for span in spans for end in span), "the ratio is not bounded")
    joints = met((a[1] - b[0], "==", ctx) for a, b in pairwise([(ZERO, ZERO), *spans, (ONE, ONE)]))
    return [Traced(curve), *map(Arc, cells), *joints, *(g for low, high in spans for g in ordered(low, high, ">", ctx))]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def dominated_score(goal: Holds | Shows, knots: Knots, v: Expr, w: Expr) -> list[Goal]:
    """A score v is never the only optimal one if another score w is as good on both classes."""
    curve, ctx = curve_for(goal, knots, v=(v,), w=(w,)), goal.loss.ctx
    return [Traced(curve), Sign(v - w, "!=", ctx), *(Sign(a - b, ">=", ctx) for a, b in zip(curve.at(v), curve.at(w)))]


def local(curve: Curve, v: Expr) -> Pair:
    """At a score inside a cell: the slopes and the second derivatives of both partial losses."""
    cell = curve.around(v)
    if cell is None:
        raise tm.Unsupported("the score is not evidently inside a cell")
    values = tuple(tm.substitute(term, {V: v}) for term in (*cell.slopes, *cell.curvatures))
    require(not any(value.has(tm.UNDEFINED) for value in values), "a derivative has no value")
    return values


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def one_probability_two_scores(goal: Holds | Shows, knots: Knots, v: Expr, w: Expr) -> list[Goal]:
    """A score inside a cell can be optimal only for eta = r(v), so two scores with one ratio are not both the only
    optimal score of some probability."""
    curve, ctx = curve_for(goal, knots, v=(v,), w=(w,)), goal.loss.ctx
    (a, b, _, _), (c, d, _, _) = local(curve, v), local(curve, w)
    return [Traced(curve), *(Sign(x, "!=", ctx) for x in (v - w, b - a, d - c)), Sign(a * d - b * c, "==", ctx)]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def matched_at_its_ratio(goal: Holds | Shows, knots: Knots, v: Expr, w: Expr) -> list[Goal]:
    """A score v inside a cell is never the only optimal one if, for eta = r(v), another score w has no larger risk."""
    curve, ctx = curve_for(goal, knots, v=(v,), w=(w,)), goal.loss.ctx
    a, b, _, _ = local(curve, v)
    require(not is_zero(b - a, ctx), "the two slopes are equal")
    gaps = tuple(x - y for x, y in zip(curve.at(v), curve.at(w)))
    return [Traced(curve), Sign(v - w, "!=", ctx), Sign(b - a, "!=", ctx), Sign(risk(b / (b - a), gaps), ">=", ctx)]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def both_losses_fall(goal: Holds | Shows, knots: Knots, v: Expr) -> list[Goal]:
    """A score inside a cell is optimal for no probability if both partial losses have slopes of one sign there."""
    curve = curve_for(goal, knots, v=(v,))
    a, b, _, _ = local(curve, v)
    return [Traced(curve), Sign(a * b, ">", goal.loss.ctx)]


@theorem(Holds, refutes=COMPOSITE, about=ON_SCORES)
def ratio_overshoots(goal: Holds, knots: Knots, k: int, end: int) -> list[Goal]:
    """If the monotone ratio of a cell tends to a value below 0 (`end` 0) or above 1 (`end` 1), the scores near that end
    are optimal for no probability."""
    curve = Curve(goal.loss, knots)
    require(end in (0, 1), "there is no such end")
    cell = curve.cell(k)
    small, large = (ONE, cell.span[1]) if end else (cell.span[0], ZERO)
    return [Traced(curve), Arc(cell), *ordered(small, large, ">", goal.loss.ctx)]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def stationary_maximum(goal: Holds | Shows, knots: Knots, v: Expr) -> list[Goal]:
    """A score is optimal for no probability if, for the one eta at which it is stationary, it is a local maximum."""
    curve = curve_for(goal, knots, v=(v,))
    a, b, first, second = local(curve, v)
    return [Traced(curve), Sign((b - a) * (a * second - b * first), ">", goal.loss.ctx)]


def in_band(eta: Expr, band: Band, goal: Holds | Shows) -> None:
    require(all(evident(gap, ">", goal.loss.ctx) for gap in (eta - band[0], band[1] - eta)), "eta is not in the band")


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def affine_bayes_risk(goal: Holds | Shows, knots: Knots, band: Band, k: int, etas: Pair = ()) -> list[Goal]:
    """If one endpoint is optimal for a whole band, the Bayes risk is affine there. A score that is optimal for one
    eta of the band is then optimal for all, so no probability of the band has a score of its own."""
    require(len(etas) == len(set(etas)) == (2 if isinstance(goal, Shows) else 0), "a witness names two probabilities")
    curve = curve_for(goal, knots, **{name: (x, 1 - x) for name, x in zip("pq", etas)})
    require(k in curve.endpoints, "there is no such endpoint")
    for eta in etas:
        in_band(eta, band, goal)
    return [MinimumAt(curve, band, k, False)]


@theorem(Holds, Shows, refutes=COMPOSITE, about=ON_SCORES)
def no_optimal_score(goal: Holds | Shows, knots: Knots, band: Band, eta: Expr | None = None) -> list[Goal]:
    """A loss is not proper composite if, on some band, every score is beaten."""
    curve = curve_for(goal, knots, **({} if eta is None else {"p": (eta, 1 - eta)}))
    if eta is not None:
        in_band(eta, band, goal)
    scores = (k for k in range(len(curve.parts)) if k in curve.cells or curve.endpoint(k).side == 0)
    return [Traced(curve), *is_band(band, goal.loss.ctx), *(NotOptimal(curve, band, k) for k in scores)]
