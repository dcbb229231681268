"""Which prediction minimises the conditional risk of a two-class loss, for all eta in a band.

The cells with their endpoints form a compact set, so the infimum is taken in a part that nothing beats.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.domain import Requirement, requirements
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import ETA, ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.signs import within
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Endpoint, Traced, constants, ordered, risk
from symloss.kernel.losses.rules.binary.ends import INNER, nestings
from symloss.syntax.frozen import frozen

AT_BOTH_ENDS = 2
Band = tuple[Expr, Expr]
"""An open interval of eta, inside (0, 1)."""


@frozen
class Arc(Goal):
    """The spread is not zero on the cell, and the ratio moves in its direction: constant, or strictly monotone."""

    cell: Cell


@frozen
class NotOptimal(Goal):
    """For each eta of the band, no minimising sequence of the conditional risk converges in the part `k` of the curve;
    or else that part is nowhere better than the endpoint `tie`."""

    curve: Curve
    band: Band
    k: int
    tie: int | None = None


@frozen
class MinimumAt(Goal):
    """For each eta of the band, the infimum of the risk is at the endpoint `k`, or at the one stationary point of the
    cell `k`; and if `unique`, nowhere else."""

    curve: Curve
    band: Band
    k: int
    unique: bool


@frozen
class Slope(Goal):
    """For each eta of the band, the conditional risk strictly rises (`sign` 1) or falls (-1) across the cell."""

    cell: Cell
    band: Band
    sign: int


@frozen
class Root(Goal):
    """For each eta of the band that the ratio of an `Arc` takes, `score` is the prediction at which it does."""

    cell: Cell
    band: Band
    score: Expr


def at_score(cell: Cell, score: Expr) -> Pair:
    """The partial losses of a prediction in the cell."""
    losses = tuple(tm.substitute(term, {cell.x: score}) for term in cell.losses)
    require(not any(term.has(tm.UNDEFINED) for term in losses), "the loss has no value there")
    return losses


def inside_band(ctx: Context, band: Band, x: Expr = ETA) -> Context:
    """With x in a band. Where an end is an irrational number, it is spelt out that the band lies in (0, 1)."""
    if any(not end.is_Rational and not tm.symbols(end) for end in band):
        ctx = ctx.between(x, 0, 1)
    return ctx.between(x, *band)


def is_band(band: Band, ctx: Context) -> list[Goal]:
    low, high = band
    constants(low, high)
    inside = (*ordered(ZERO, low, ">=", ctx), *ordered(low, high, ">", ctx), *ordered(high, ONE, ">=", ctx))
    return [*defined(low, ctx), *defined(high, ctx), *inside]


def throughout(gaps: Pair, band: Band, ctx: Context, strict: bool = True) -> list[Goal]:
    """Goals under which the mean of two gaps, which is affine in eta, is positive (or not negative) on the band."""
    first, last, middle = (normal(risk(eta, gaps), ctx) for eta in (*band, sp.Add(*band) / 2))
    if strict and 0 in (first, last):
        return met([(first + last, ">", ctx)])
    needs = [(first, ">=", ctx), (last, ">=", ctx)]
    if strict and not (evident(first, ">", ctx) or evident(last, ">", ctx)):
        needs.append((middle, ">", ctx))
    return met(needs)


def covers(cell: Cell, band: Band) -> list[Goal]:
    """Goals under which, for each eta of the band, the risk falls to one point of the cell and rises after it."""
    low, high = cell.span
    return [Arc(cell), *ordered(low, band[0], ">=", cell.base), *ordered(band[1], high, ">=", cell.base)]


@rule(MinimumAt)
def all_else_is_beaten(goal: MinimumAt) -> list[Goal]:
    """The cells with their endpoints form a compact set, so a minimising sequence converges in some part. An endpoint
    with finite losses is optimal if no other part is. So is a cell whose ratio rises through the band, as the risk
    then falls from either end to the stationary point."""
    curve, band, k = goal.curve, goal.band, goal.k
    needs: list[Goal] = []
    if k in curve.cells:
        needs, spared, tie = covers(curve.cell(k), band), {k - 1, k, k + 1}, None
    else:
        curve.endpoint(k).require_finite()
        spared, tie = {k}, None if goal.unique else k
    others = (NotOptimal(curve, band, j, tie) for j in range(len(curve.parts)) if j not in spared)
    return [Traced(curve), *is_band(band, curve.loss.ctx), *needs, *others]


def slopes_beside(curve: Curve, k: int) -> dict[int, Pair]:
    """The one-sided slopes of both partial losses below (-1) and above (1) an endpoint, where there is a cell."""
    cells = {side: curve.cell(k + side) for side in (-1, 1) if k + side in curve.cells}
    slopes = {side: tuple(cell.at_end(slope, -side) for slope in cell.slopes) for side, cell in cells.items()}
    require(not any(x.is_infinite for pair in slopes.values() for x in pair), "a slope is infinite there")
    return slopes


@rule(MinimumAt)
def convex_risk(goal: MinimumAt) -> list[Goal]:
    """A convex risk is least where its derivative changes sign: in a cell whose ratio rises through the band, or at a
    knot from which it falls to neither side. The minimum is the only one if the signs beside it are strict."""
    curve, band, k, loss = goal.curve, goal.band, goal.k, goal.curve.loss
    require(loss.definition.is_score_loss and curve.is_continuous, "the loss is not continuous in a score")
    if k in curve.cells:
        needs = covers(curve.cell(k), band)
    else:
        require(curve.endpoint(k).side == 0, "the endpoint is no prediction")
        curve.endpoint(k).require_finite()
        rises = (tuple(side * x for x in slopes) for side, slopes in slopes_beside(curve, k).items())
        needs = [need for rise in rises for need in throughout(rise, band, loss.ctx, goal.unique)]
    return [Traced(curve), *is_band(band, loss.ctx), *needs, Holds(loss, "convex")]


@rule(MinimumAt)
def only_minimum(goal: MinimumAt) -> list[Goal]:
    """The only minimum is a minimum."""
    require(not goal.unique, "nothing would be gained")
    return [replace(goal, unique=True)]


@rule(Arc)
def monotone_ratio(goal: Arc) -> list[Goal]:
    """An analytic ratio whose derivative keeps its sign is constant or strictly monotone."""
    cell, s = goal.cell, goal.cell.direction
    return met([(s * cell.spread, ">", cell.ctx), (s * cell.derived(cell.ratio), ">=", cell.ctx)])


@rule(Arc)
def opposed_convex_losses(goal: Arc, scale: Expr) -> list[Goal]:
    """Let m > 0 be analytic. If l_1'/m and l_2'/m have opposite signs and neither falls, the ratio is monotone. With
    m = 1 this says that both partial losses are convex; otherwise, that they are so in another variable."""
    cell, s = goal.cell, goal.cell.direction
    require(all(x == cell.x or isinstance(x, tm.Parameter) for x in tm.symbols(scale)), "m has another variable")
    needs = [(scale, ">"), (-s * cell.slopes[0], ">"), (s * cell.slopes[1], ">")]
    needs += [(cell.derived(slope / scale), ">=") for slope in cell.slopes]
    return [*smooth(scale, cell.x, cell.ctx), *met((x, relation, cell.ctx) for x, relation in needs)]


def outer_cell(cell: Cell, place: int, rising: int) -> tuple[Expr, Cell]:
    """An inner function of both partial losses, and the cell between its limits on which they are functions of it."""
    found = list(nestings(cell.losses, cell.x))
    require(rising in (1, -1) and place in range(len(found)), "there is no such inner function")
    inner, outer = found[place]
    low, high = (cell.at_end(inner, end * rising) for end in (-1, 1))
    return inner, Cell(INNER, low, high, cell.base, outer)


@rule(Arc)
def through_inner_function(goal: Arc, place: int, rising: int) -> list[Goal]:
    """Let the partial losses be analytic functions of some u(v) whose slope is nowhere zero. The ratio does not depend
    on the variable, and the spread is multiplied by that slope, so an arc in u is one in v."""
    cell = goal.cell
    inner, outer = outer_cell(cell, place, rising)
    require(cell.direction == rising * outer.direction, "the spread has the other sign")
    goals = [*smooth(inner, cell.x, cell.ctx), *met([(rising * cell.derived(inner), ">", cell.ctx)])]
    return [*goals, *(need for term in outer.losses for need in smooth(term, INNER, outer.ctx)), Arc(outer)]


@rule(Arc)
def part_of_an_arc(goal: Arc, low: Expr, high: Expr) -> list[Goal]:
    """What holds of the ratio on a wider interval, on which the same formulas are analytic, holds on the cell."""
    cell, wide = goal.cell, replace(goal.cell, low=low, high=high)
    constants(*(end for end in (low, high) if not end.is_infinite))
    require(wide != cell and wide.direction == cell.direction, "the interval is not a wider one of the same direction")
    ends = (pair for pair in ((low, cell.low), (cell.high, high)) if pair[0] != pair[1])
    goals = [need for small, large in ends for need in ordered(small, large, ">=", cell.base)]
    goals += [need for end in (low, high) if not end.is_infinite for need in defined(end, cell.base)]
    return [*goals, *(need for term in cell.losses for need in smooth(term, cell.x, wide.ctx)), Arc(wide)]


@rule(Slope)
def both_losses_agree(goal: Slope) -> list[Goal]:
    """If neither partial loss falls and their sum rises, the risk rises for every eta; and likewise for falling."""
    first, second = (goal.sign * slope for slope in goal.cell.slopes)
    return met((x, relation, goal.cell.ctx) for x, relation in ((first, ">="), (second, ">="), (first + second, ">")))


@rule(Slope)
def slope_at_band_ends(goal: Slope) -> list[Goal]:
    """The slope of the risk is affine in eta, so its signs at the two ends of the band settle it."""
    return throughout(tuple(goal.sign * slope for slope in goal.cell.slopes), goal.band, goal.cell.ctx)


@rule(Slope)
def ratio_misses_band(goal: Slope) -> list[Goal]:
    """The slope D (r - eta) keeps its sign if the monotone ratio r stays on one side of the band."""
    cell = goal.cell
    small, large = (goal.band[1], cell.span[0]) if goal.sign == cell.direction else (cell.span[1], goal.band[0])
    return [Arc(cell), *ordered(small, large, ">=", cell.base)]


@rule(NotOptimal)
def on_a_slope(goal: NotOptimal, cell: int, sign: int) -> list[Goal]:
    """Where the risk is strictly monotone across a cell, neither a point of it nor its upper end is optimal."""
    require(sign in (1, -1) and goal.k in (cell, cell + sign), "the part is not on the slope or at its top")
    return [Slope(goal.curve.cell(cell), goal.band, sign)]


@rule(NotOptimal)
def descent_from_spot(goal: NotOptimal, side: int) -> list[Goal]:
    """An endpoint is not optimal if the one-sided slope of the risk into the next cell is negative."""
    require(side in (1, -1) and not goal.curve.endpoint(goal.k).at.is_infinite, "the endpoint is at infinity")
    goal.curve.endpoint(goal.k).require_finite()
    cell = goal.curve.cell(goal.k + side)
    falls = tuple(-side * cell.at_end(slope, -side) for slope in cell.slopes)
    require(-sp.oo not in falls, "the risk may rise infinitely fast")
    return [] if sp.oo in falls else throughout(falls, goal.band, cell.base)


@rule(NotOptimal)
def only_maxima(goal: NotOptimal) -> list[Goal]:
    """If the spread keeps its sign on a cell and the ratio moves strictly against it, the risk has no local minimum
    there."""
    cell = goal.curve.cell(goal.k)
    s = cell.direction
    return met([(s * cell.spread, ">", cell.ctx), (-s * cell.derived(cell.ratio), ">", cell.ctx)])


@rule(NotOptimal)
def infinite_risk(goal: NotOptimal) -> list[Goal]:
    """An endpoint at which one partial loss is infinite, and the other is bounded below, is not optimal."""
    losses = goal.curve.endpoint(goal.k).losses
    require(sp.oo in losses and -sp.oo not in losses, "the risk is not evidently infinite")
    return []


@rule(NotOptimal)
def worse_than_spot(goal: NotOptimal, rival: int, strict: int) -> list[Goal]:
    """A part is not optimal if its risk exceeds that of an endpoint, or is no less than that of one that is not
    optimal. The difference is affine in eta, so it is compared at the ends of the band, and if need be between."""
    part = goal.curve.parts[goal.k]
    losses, ctx = (part.finite, goal.curve.loss.ctx) if isinstance(part, Endpoint) else (part.losses, part.ctx)
    gaps = tuple(a - b for a, b in zip(losses, goal.curve.endpoint(rival).finite))
    also = [] if strict or rival == goal.tie else [replace(goal, k=rival)]
    if strict == AT_BOTH_ENDS:
        return met((normal(risk(eta, gaps), ctx), ">", ctx) for eta in goal.band)
    return [*throughout(gaps, goal.band, ctx, bool(strict)), *also]


@rule(NotOptimal)
def worse_than_score(goal: NotOptimal, rival: int, score: Expr, own: Expr | None) -> list[Goal]:
    """A part is ruled out if a prediction in the `rival` cell, which may depend on eta, has a smaller risk. Of a cell
    whose ratio rises through the band it is enough to compare the stationary point `own`."""
    part, other = goal.curve.parts[goal.k], goal.curve.cell(rival)
    ctx = _on_band(Root(other, goal.band, score))
    goals = [*defined(score, ctx), *within(score, other.low, other.high, ctx)]
    if isinstance(part, Endpoint):
        losses = part.finite
    elif own is None:
        losses, ctx = part.losses, part.ctx.between(ETA, *goal.band)
    else:
        losses = at_score(part, own)
        goals += [*covers(part, goal.band), Root(part, goal.band, own)]
    return [*goals, *met([(risk(ETA, losses) - risk(ETA, at_score(other, score)), ">", ctx)])]


@rule(NotOptimal)
def worse_than_mirror(goal: NotOptimal, rival: int) -> list[Goal]:
    """No point v of a cell is optimal if -v, which lies in the `rival` cell, has a smaller risk."""
    cell, image = goal.curve.cell(goal.k), goal.curve.cell(rival)
    inside = within(-cell.x, image.low, image.high, cell.ctx)
    gaps = tuple(a - tm.substitute(b, {cell.x: -cell.x}) for a, b in zip(cell.losses, image.losses))
    return [*inside, *throughout(gaps, goal.band, cell.ctx)]


def met_on_arc(needs: Iterable[Requirement], cell: Cell, ctx: Context) -> list[Goal]:
    """Requirements on those eta of a band that the ratio takes; one that is evident at eta = r(v) is met."""

    def is_met(goal: Goal) -> bool:
        assert isinstance(goal, Sign)
        there = tm.substitute(goal.expr, {ETA: cell.ratio})
        return goal.ctx == ctx and not there.has(tm.UNDEFINED) and evident(there, goal.relation, cell.ctx)

    return [goal for goal in met(needs) if not is_met(goal)]


def _on_band(goal: Root) -> Context:
    constants(tm.substitute(goal.score, {ETA: tm.Parameter("eta")}))
    return goal.cell.base.between(ETA, *goal.band)


@rule(Root)
def score_has_the_ratio(goal: Root) -> list[Goal]:
    """The score lies in the cell, and the ratio there is eta."""
    cell, ctx = goal.cell, _on_band(goal)
    require(is_zero(tm.substitute(cell.ratio, {cell.x: goal.score}) - ETA, ctx), "the ratio there is not evidently eta")
    return [*defined(goal.score, ctx), *within(goal.score, cell.low, cell.high, ctx)]


@rule(Root)
def score_undoes_the_ratio(goal: Root) -> list[Goal]:
    """Applied to the ratio at any prediction of the cell, the formula returns that prediction."""
    cell, ctx = goal.cell, _on_band(goal)
    require(is_zero(tm.substitute(goal.score, {ETA: cell.ratio}) - cell.x, cell.ctx), "it is not evidently the inverse")
    return met_on_arc(requirements(goal.score, ctx), cell, ctx)
