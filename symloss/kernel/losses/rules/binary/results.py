"""Formulas for a two-class loss whose prediction is one number: derivatives, links and Bayes risk."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ETA, ONE, ZERO, P, V
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.core.rules.signs import interval, within
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.one_number import CLASSES, Pair, at_prediction
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Traced, among, risk
from symloss.kernel.losses.rules.binary.optimum import Band, MinimumAt, Root, at_score, inside_band, met_on_arc
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_SCORES
from symloss.syntax import tree as t

Minimisers = tuple[tuple[Expr, int, Expr | None], ...]
"""For each band: its upper end, the part of the curve that is optimal, and in a cell perhaps the optimal prediction."""


def require_form(goal: Equals, names: set[str], listed: bool = True) -> None:
    require(all(t.free_names(entry) <= names for entry in t.entries(goal.formula)), "the formula has another variable")
    require(listed or not isinstance(goal.formula, tuple), "the result is one formula")


def bands(winners: Minimisers, start: Expr = ZERO) -> Iterator[tuple[Band, int, Expr | None]]:
    require(winners and winners[-1][0] == 1, "the bands do not reach 1")
    for end, k, score in winners:
        yield (start, end), k, score
        start = end


def _on_cell(curve: Curve, cell: Cell) -> Context:
    return among(cell.ctx, cell.x, curve.knots, (*curve.knots, sp.oo).index(cell.high))


def agrees(
    goal: Equals, y: Expr, true: Expr, ctx: Context, vectors: dict[sp.Symbol, tm.Vector], arc: Cell | None = None
) -> list[Goal]:
    """Goals under which the formula has the true value. The ratio of `arc` takes every eta of the context."""
    claimed, needs = goal.loss.read(goal.formula, y, ctx, vectors)
    require(not claimed.has(tm.UNDEFINED), "the formula has no value")
    needs.append((pieces.resolve(claimed, ctx) - true, "==", ctx))
    return met_on_arc(needs, arc, ctx) if arc else met(needs)


@theorem(Equals, answers="gradient hessian", about=ON_SCORES)
def derivative_by_cells(goal: Equals, knots: tuple[Expr, ...]) -> list[Goal]:
    """Away from the knots, each partial loss is differentiated by the formula that applies there."""
    require_form(goal, {"v", "y"})
    curve = Curve(goal.loss, knots)
    goals: list[Goal] = [Traced(curve)]
    for cell in curve.cells.values():
        for y, true in zip(CLASSES, cell.slopes if goal.key == "gradient" else cell.curvatures):
            goals += agrees(goal, y, true, _on_cell(curve, cell), {})
    return goals


def _read_off(goal: Equals, score: Expr, losses: Pair) -> Pair:
    """The entries of the result, given the optimal prediction and its partial losses."""
    if goal.key == "link":
        return (score,) if goal.loss.definition.is_score_loss else (score, 1 - score)
    return losses if goal.key == "partial_loss" else (risk(ETA, losses),)


@theorem(Equals, answers="link bayes_risk partial_loss")
def at_the_optimum(goal: Equals, knots: tuple[Expr, ...], winners: Minimisers) -> list[Goal]:
    """The Bayes risk is the risk at the optimum; if that is attained, its partial losses are the proper loss, and if
    it is unique too, it is the link. With no formula for the optimum of a cell, the result is compared at eta = r(v).
    The ends of the bands count as ties."""
    on_scores = goal.loss.definition.is_score_loss
    by_class = goal.key == "partial_loss" or goal.key == "link" and not on_scores
    require(on_scores or goal.key != "partial_loss", "a probability loss has its partial losses by definition")
    require_form(goal, {"p", "eta", "y"} if by_class else {"p", "eta"}, by_class)
    curve, unique, point = Curve(goal.loss, knots), goal.key == "link", {P: (ETA, 1 - ETA)}
    goals: list[Goal] = []
    for place, (band, k, score) in enumerate(bands(winners)):
        ctx = among(inside_band(goal.loss.ctx, band), ETA, tuple(end for end, _, _ in winners), place)
        goals.append(MinimumAt(curve, band, k, unique))
        if k in curve.endpoints:
            require(goal.key == "bayes_risk" or curve.is_attained(k), "the infimum is not attained")
            results = _read_off(goal, curve.endpoint(k).at, curve.endpoint(k).finite)
        elif score is not None:
            cell = curve.cell(k)
            goals.append(Root(cell, band, score))
            results = _read_off(goal, score, at_score(cell, score))
        else:
            cell, results = curve.cell(k), ()
            for y, true in zip(CLASSES, _read_off(goal, cell.x, cell.losses)):
                claimed, needs = goal.loss.read(goal.formula, y, ctx, point)
                gap = tm.substitute(pieces.resolve(claimed, ctx) - true, {ETA: cell.ratio})
                require(not gap.has(tm.UNDEFINED), "the formula has no value")
                goals += [*met(needs), Sign(gap, "==", cell.ctx)]
        goals += [g for y, true in zip(CLASSES, results) for g in agrees(goal, y, true, ctx, point, curve.cells.get(k))]
    return list(dict.fromkeys(goals))


def _ratio_in_band(cell: Cell, band: Band, ctx: Context) -> list[Goal]:
    """Goals under which the monotone ratio stays in the closed band, on the part of the cell that ctx describes."""
    goals: list[Goal] = []
    for s, bound, reached, end in zip((1, -1), band, cell.span, interval(cell.x, ctx)[:: cell.direction]):
        if not reached.is_infinite and is_zero(reached - bound, cell.base):
            continue
        if not end.is_infinite and is_zero(tm.substitute(cell.ratio, {cell.x: end}) - bound, cell.base):
            goals += within(end, cell.low, cell.high, cell.base)
        else:
            goals.append(Sign(s * (cell.ratio - bound), ">=", ctx))
    return goals


def served_bands(winners: Minimisers) -> dict[int, Band]:
    """For each part that wins, its last run of adjacent bands."""
    runs = ((k, [band for band, _, _ in run]) for k, run in groupby(bands(winners), key=lambda won: won[1]))
    return {k: (run[0][0], run[-1][1]) for k, run in runs}


def optimal_endpoints(curve: Curve, winners: Minimisers) -> Iterator[tuple[Expr, int]]:
    """Spots that are optimal at an end of a band, by the continuity of the risk in eta."""
    for band, k, _ in bands(winners):
        for place, eta in enumerate(band):
            if k in curve.endpoints:
                yield eta, k
            elif not (end := curve.cell(k).span[place]).is_infinite and is_zero(end - eta, curve.loss.ctx):
                yield eta, k + (2 * place - 1) * curve.cell(k).direction


def optimal_levels(curve: Curve, winners: Minimisers) -> list[int]:
    """The cells whose ratio is a constant for which a finite endpoint at one end is optimal."""
    endpoints = list(optimal_endpoints(curve, winners))

    def is_optimal(k: int, cell: Cell) -> bool:
        ends = (j for eta, j in endpoints if abs(j - k) == 1 and is_zero(cell.ratio - eta, cell.ctx))
        return any(not any(x.is_infinite for x in curve.endpoint(j).losses) for j in ends)

    return [k for k, c in curve.cells.items() if c.spread != 0 and c.x not in tm.symbols(c.ratio) and is_optimal(k, c)]


def _read_at(curve: Curve, formula: t.Formula, y: Expr, x: Expr) -> Expr:
    """A formula in the prediction, at a constant."""
    loss = curve.loss
    if loss.definition.is_score_loss:
        return pieces.resolve(at_prediction(loss, x).read(formula, y, loss.ctx)[0], loss.ctx)
    return pieces.resolve(loss.read(formula, y, loss.ctx, {V: (x, 1 - x)})[0], loss.ctx)


def wrong_knots(curve: Curve, winners: Minimisers, formula: t.Formula) -> list[Expr]:
    """The allowed knots that are not evidently optimal for the probability that an inverse link gives them."""
    on_scores, ctx = curve.loss.definition.is_score_loss, curve.loss.ctx
    optimal = list(optimal_endpoints(curve, winners))
    optimal += [(curve.cell(k).ratio, k + side) for k in optimal_levels(curve, winners) for side in (-1, 1)]

    def is_right(k: int, x: Expr) -> bool:
        claimed = [_read_at(curve, formula, y, x) for y in CLASSES[: 2 - on_scores]]
        if any(value.has(tm.UNDEFINED) for value in claimed):
            return False
        return any(all(is_zero(a - b, ctx) for a, b in zip(claimed, (eta, 1 - eta))) for eta, j in optimal if j == k)

    knots = (
        (k, endpoint.at)
        for k, endpoint in curve.endpoints.items()
        if not endpoint.side and (on_scores or endpoint.at not in (0, 1))
    )
    return [x for k, x in knots if not is_right(k, x)]


@theorem(Equals, answers="inverse_link")
def ratio_is_inverse_link(goal: Equals, knots: tuple[Expr, ...], winners: Minimisers) -> list[Goal]:
    """A prediction in a cell that is optimal for a band is optimal for eta = r(v), and for no other. So is one in a
    cell on which r is constant, if a finite endpoint at its end is optimal for that eta. A knot that `where`
    admits must be optimal for the eta that the formula gives it, as the continuous end of such a cell or of a band."""
    loss, on_scores = goal.loss, goal.loss.definition.is_score_loss
    require_form(goal, {"v"} if on_scores else {"v", "y"}, not on_scores)
    require(goal.where is None or t.free_names(goal.where) <= {"v"}, "the condition has another variable")
    curve = Curve(loss, knots)
    goals: list[Goal] = [MinimumAt(curve, band, k, False) for band, k, _ in bands(winners)]
    served = served_bands(winners)
    for k, cell in curve.cells.items():
        point: dict[sp.Symbol, tm.Vector] = {} if on_scores else {V: (cell.x, 1 - cell.x)}
        test, needs = loss.read(goal.where or t.Const("true"), ONE, cell.ctx, point)
        goals += met(needs)
        if (test := pieces.resolve(test, cell.ctx)) == 0:
            continue
        ctx = _on_cell(curve, cell).when(test)
        if k in served:
            goals += _ratio_in_band(cell, served[k], ctx)
        else:
            require(k in optimal_levels(curve, winners), "the cell is not shown to be optimal")
            goals.append(Sign(cell.direction * cell.spread, ">", cell.ctx))
        for y, true in zip(CLASSES, (cell.ratio,) if on_scores else (cell.ratio, 1 - cell.ratio)):
            goals += agrees(goal, y, true, ctx, point)
    admitted = (
        _read_at(curve, goal.where or t.Const("true"), ONE, x) for x in wrong_knots(curve, winners, goal.formula)
    )
    goals += met((test, "==", loss.ctx) for test in admitted)
    return list(dict.fromkeys(goals))
