"""Classification calibration of a two-class loss with one score, which ranks the classes by its sign."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Goal, Rejected, met, require
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Endpoint, Traced
from symloss.kernel.losses.rules.binary.optimum import Band, NotOptimal, is_band, throughout
from symloss.kernel.losses.rules.binary.verdicts import Knots, curve_for, in_band, is_mirrored
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_SCORES

HALF = sp.S.Half
HALVES = {1: (HALF, ONE), -1: (ZERO, HALF)}
"""For each sign, the probabilities for which it is the right one."""


def slopes_at_zero(curve: Curve, side: int) -> Pair:
    """The one-sided slopes of both partial losses at the score 0, from above (1) or below (-1)."""
    cell = next((c for c in curve.cells.values() if (c.low if side > 0 else c.high) == 0), None)
    if cell is None or not curve.is_continuous:
        raise Rejected("the loss may jump, or 0 is not a knot inside its domain")
    slopes = tuple(cell.at_end(slope, -side) for slope in cell.slopes)
    require(not any(slope.is_infinite for slope in slopes), "a slope is infinite at 0")
    return slopes


def _falls_from_zero(curve: Curve) -> list[Goal]:
    """Goals under which the risk falls as the score moves from 0 towards the more probable class."""
    falls = {side: tuple(-side * slope for slope in slopes_at_zero(curve, side)) for side in HALVES}
    return [goal for side, band in HALVES.items() for goal in throughout(falls[side], band, curve.loss.ctx)]


@theorem(Holds, proves=CLASSES, about=ON_SCORES)
def convex_and_falling_at_zero(goal: Holds, knots: Knots) -> list[Goal]:
    """A convex risk that falls from 0 towards the more probable class is, on the other side, at least its value at 0.
    So the loss is calibrated."""
    curve = Curve(goal.loss, knots)
    return [Traced(curve), *_falls_from_zero(curve), Holds(goal.loss, "convex")]


@theorem(Holds, proves=CLASSES, about=ON_SCORES)
def decreasing_and_falling_at_zero(goal: Holds, knots: Knots) -> list[Goal]:
    """Let l_2(v) = l_1(-v), with l_1 continuous, bounded below and nowhere increasing. If the risk falls from 0 towards
    the more probable class, the loss is calibrated: a score of the wrong sign is near 0, or else worse than its mirror
    image by a fixed amount."""
    curve = Curve(goal.loss, knots)
    require(is_mirrored(curve), "the partial losses are not evidently mirror images")
    cells = list(curve.cells.values())
    require(not cells[-1].at_end(cells[-1].losses[0], 1).is_infinite, "the loss is not bounded below")
    return [Traced(curve), *_falls_from_zero(curve), *met((-cell.slopes[0], ">=", cell.ctx) for cell in cells)]


def wrong_parts(curve: Curve, favoured: int) -> list[int]:
    """The parts on which the score does not have the sign `favoured`; a score of zero is a tie, and so is wrong."""

    def is_wrong(part: Cell | Endpoint) -> bool:
        ends = (part.low, part.high) if isinstance(part, Cell) else (part.at,)
        near = (part.side * favoured <= 0) if isinstance(part, Endpoint) else True
        known = [
            [e == s * sp.oo or not e.is_infinite and evident(s * e, ">=", ctx) for e in ends]
            for s in (-favoured, favoured)
        ]
        require(all(known[0]) or all(known[1]), "the score has no evident sign on a part")
        at_zero = isinstance(part, Endpoint) and all(known[0]) and all(known[1])
        require(
            at_zero or isinstance(part, Cell) or part.at.is_infinite or evident(part.at, "!=", ctx), "a knot may be 0"
        )
        return near if at_zero else all(known[0])

    ctx = curve.loss.ctx
    return [k for k, part in enumerate(curve.parts) if is_wrong(part)]


@theorem(Holds, proves=CLASSES, about=ON_SCORES)
def wrong_sign_is_beaten(goal: Holds, knots: Knots) -> list[Goal]:
    """The scores of the wrong sign, with their limits, form a compact set; if none of them is optimal, they stay a
    positive distance above the Bayes risk."""
    curve = Curve(goal.loss, knots)
    beaten = (NotOptimal(curve, band, k) for sign, band in HALVES.items() for k in wrong_parts(curve, sign))
    return [Traced(curve), *beaten]


@theorem(Holds, Shows, refutes=CLASSES, about=ON_SCORES)
def right_sign_is_beaten(
    goal: Holds | Shows, knots: Knots, favoured: int, band: Band, tie: int | None, eta: Expr | None = None
) -> list[Goal]:
    """A loss is not calibrated if, on a band on which one class is the more probable, no score with that class's sign
    does better than those of the wrong sign."""
    require(favoured in (1, -1), "there is no such sign")
    curve = curve_for(goal, knots, **({} if eta is None else {"p": (eta, 1 - eta)}))
    wrong, ctx = wrong_parts(curve, favoured), goal.loss.ctx
    require(wrong and (tie is None or tie in wrong), "no score has the wrong sign")
    if eta is not None:
        in_band(eta, band, goal)
    beaten = (NotOptimal(curve, band, k, tie) for k in range(len(curve.parts)) if k not in wrong)
    return [Traced(curve), *is_band(band, ctx), *met((favoured * (end - HALF), ">=", ctx) for end in band), *beaten]
