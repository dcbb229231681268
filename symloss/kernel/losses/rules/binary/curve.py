"""A two-class loss whose prediction is one number, as a curve: smooth cells, and the endpoints at which they end.

The conditional risk has the slope D(v) (r(v) - eta), where D = l_2' - l_1' is the `spread` and r = l_2'/D the `ratio`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from functools import cached_property, lru_cache
from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import Undetermined
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import ZERO
from symloss.kernel.core.goals import Goal, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair, Reading, losses_at, reported
from symloss.kernel.losses.rules.binary.ends import end_ratio, end_value
from symloss.kernel.losses.rules.binary.reading import MAX_KNOTS, allowed, prediction, settled
from symloss.syntax.frozen import frozen


def risk(eta: Expr, losses: Pair) -> Expr:
    return eta * losses[0] + (1 - eta) * losses[1]


def inner_point(low: Expr, high: Expr) -> Expr:
    if low.is_infinite:
        return ZERO if high.is_infinite else high - 1
    return low + 1 if high.is_infinite else (low + high) / 2


def among(ctx: Context, x: Expr, ends: Pair, k: int) -> Context:
    """For x between the increasing ends k - 1 and k, with its order against the others spelled out."""
    below = [x - end for end in ends[: max(k - 1, 0)] if tm.symbols(end - ends[k - 1])]
    above = [end - x for end in ends[k + 1 :] if tm.symbols(end - ends[k])]
    return ctx.assume(*((gap, ">") for gap in (*below, *above)))


def constants(*terms: Expr) -> None:
    free = (symbol for term in terms for symbol in tm.symbols(term))
    require(all(isinstance(symbol, tm.Parameter) for symbol in free), "a term is not a constant")
    require(not any(term.has(sp.oo, -sp.oo) for term in terms), "a constant is not finite")


def ordered(small: Expr, large: Expr, relation: str, ctx: Context) -> list[Goal]:
    """Goals for `large - small relation 0`, where either may be infinite."""
    if small.is_infinite or large.is_infinite:
        require(small != sp.oo and large != -sp.oo, "an infinite value is on the wrong side")
        return []
    return met([(large - small, relation, ctx)])


@frozen
class Cell:
    """An open interval on which both partial losses are analytic. `base` knows only the parameters."""

    x: sp.Symbol
    low: Expr
    high: Expr
    base: Context
    losses: Pair

    @cached_property
    def ctx(self) -> Context:
        return self.base.between(self.x, self.low, self.high)

    def derived(self, term: Expr) -> Expr:
        return normal(derivative(term, self.x), self.ctx)

    def at_end(self, term: Expr, end: int) -> Expr:
        """The limit at the lower (-1) or the upper (1) end."""
        return end_value(term, self.x, self.high if end > 0 else self.low, -end, self.base)

    @cached_property
    def slopes(self) -> Pair:
        return tuple(map(self.derived, self.losses))

    @cached_property
    def curvatures(self) -> Pair:
        return tuple(map(self.derived, self.slopes))

    @cached_property
    def spread(self) -> Expr:
        return normal(self.slopes[1] - self.slopes[0], self.ctx)

    @cached_property
    def ratio(self) -> Expr:
        require(self.spread != 0, "the two partial losses have the same slope")
        return normal(self.slopes[1] / self.spread, self.ctx)

    @cached_property
    def is_flat(self) -> bool:
        return self.slopes == (0, 0)

    @cached_property
    def direction(self) -> int:
        """-1 where a larger prediction seems to favour the second class; the goal `Arc` confirms it."""
        there = tm.substitute(self.spread, {self.x: inner_point(self.low, self.high)})
        return -1 if not there.has(tm.UNDEFINED) and evident(there, "<", self.base) else 1

    @cached_property
    def span(self) -> Pair:
        """On an `Arc`, the least and the greatest value that the ratio approaches."""
        ends = ((self.low, 1), (self.high, -1))[:: self.direction]
        return tuple(end_ratio(self.ratio, self.losses, self.x, end, side, self.base) for end, side in ends)


@frozen
class Endpoint:
    """A prediction, if `side` is 0; otherwise the limit towards `at` from above (1) or below (-1)."""

    at: Expr
    side: int
    find: Callable[[], Pair] = field(compare=False)

    @property
    def losses(self) -> Pair:
        return self.find()

    def require_finite(self) -> None:
        require(not any(value.is_infinite for value in self.losses), "a partial loss is infinite there")

    @property
    def finite(self) -> Pair:
        self.require_finite()
        return self.losses


@frozen
class Curve:
    """The loss cut at the `knots`; if `negative`, only its part with v <= 0.

    `parts` lists cells and endpoints from left to right. An endpoint next to a cell is that cell's limit, so a knot
    at which the loss is continuous gives one endpoint and a jump gives two or three. All this holds once `Traced` is
    proved.
    """

    loss: Loss
    knots: tuple[Expr, ...]
    negative: bool = False

    @property
    def parts(self) -> tuple[Cell | Endpoint, ...]:
        return _traced(self)[0]

    @property
    def cells(self) -> dict[int, Cell]:
        return {k: part for k, part in enumerate(self.parts) if isinstance(part, Cell)}

    @property
    def endpoints(self) -> dict[int, Endpoint]:
        return {k: part for k, part in enumerate(self.parts) if isinstance(part, Endpoint)}

    def cell(self, k: int) -> Cell:
        require(k in self.cells, "there is no such cell")
        return self.cells[k]

    def endpoint(self, k: int) -> Endpoint:
        require(k in self.endpoints, "there is no such endpoint")
        return self.endpoints[k]

    @property
    def is_continuous(self) -> bool:
        """Whether cells and endpoints alternate."""
        return len(self.endpoints) == len(self.cells) + 1

    def flat_beside(self, k: int) -> Cell | None:
        """A cell throughout which the losses are those of the endpoint `k`."""
        return next((cell for j, cell in self.cells.items() if abs(j - k) == 1 and cell.is_flat), None)

    def is_attained(self, k: int) -> bool:
        """Whether some prediction evidently has the losses of the endpoint `k`."""
        return self.endpoint(k).side == 0 or self.flat_beside(k) is not None

    def around(self, point: Expr) -> Cell | None:
        """The cell that evidently holds a constant."""
        constants(point)
        require(domain.has_value(point, self.loss.ctx), "the prediction has no value")
        for cell in self.cells.values():
            gaps = (s * (point - end) for s, end in ((1, cell.low), (-1, cell.high)) if not end.is_infinite)
            if all(evident(gap, ">", cell.base) for gap in gaps):
                return cell
        return None

    def at(self, point: Expr) -> Pair:
        """The finite partial losses of an allowed prediction."""
        if cell := self.around(point):
            return tuple(tm.substitute(term, {cell.x: point}) for term in cell.losses)
        found = [s for s in self.endpoints.values() if s.side == 0 and is_zero(s.at - point, self.loss.ctx)]
        require(found, "the prediction is not evidently allowed")
        return found[0].finite


def _is_allowed(curve: Curve, x: Expr, point: Expr, ctx: Context, goals: list[Goal]) -> bool:
    def read(known: Context) -> Reading:
        (test,), needs = allowed(curve.loss, x, known)
        return (test * tm.IsNonnegative(-x) if curve.negative else test,), needs

    (test,), needs = settled(read, prediction(curve.loss), point, ctx)
    if test not in (0, 1):
        raise Undetermined(next(pieces.switches(test), test))
    goals += needs
    return bool(test)


def _limit(cell: Cell, end: int, side: int) -> Endpoint:
    return Endpoint(cell.high if end > 0 else cell.low, side, lambda: tuple(cell.at_end(f, end) for f in cell.losses))


def _endpoints(curve: Curve, knot: Expr, beside: dict[int, Cell], goals: list[Goal]) -> list[Endpoint]:
    """What lies at a knot. `beside` has the cells below (-1) and above (1) it."""
    loss, ctx = curve.loss, curve.loss.ctx
    limits = {side: _limit(cell, -side, side) for side, cell in beside.items()}
    if knot.is_infinite or not _is_allowed(curve, knot, knot, ctx, goals):
        require(len(beside) < 2 and (beside or not knot.is_infinite), "the allowed predictions are not an interval")
        return list(limits.values())
    require(beside, "the allowed predictions are not an interval")
    values, needs = losses_at(loss, knot, ctx)
    values = tuple(pieces.resolve(value, ctx) for value in values)
    if loss.kind not in ("margin", "score_loss") and len(beside) == 1 and loss.is_continuous:
        # On the boundary of the simplex a probability loss is its limit.
        ((side, cell),) = beside.items()
        (eta,), report_needs = reported(loss, knot, ctx)
        inside = pieces.resolve(reported(loss, cell.x, cell.ctx)[0][0], cell.ctx)
        if is_zero(eta * (1 - eta), ctx) and is_zero(eta - cell.at_end(inside, -side), ctx):
            goals += met(report_needs)
            return [_limit(cell, -side, 0)]
    require(not any(value.has(tm.UNDEFINED) for value in values), "the loss has no value at a knot")
    goals += met(needs)

    def jumps(side: int) -> list[Endpoint]:
        pairs = zip(limits[side].losses, values) if side in limits else ()
        return [] if all(not a.is_infinite and is_zero(a - b, ctx) for a, b in pairs) else [limits[side]]

    return [*jumps(-1), Endpoint(knot, 0, lambda: values), *jumps(1)]


@lru_cache(maxsize=128)
def _traced(curve: Curve) -> tuple[tuple[Cell | Endpoint, ...], tuple[Goal, ...]]:
    loss, base, x = curve.loss, curve.loss.ctx, prediction(curve.loss)
    d = loss.definition
    require(loss.n == 2 and base.explicit and not d.functions, "the loss is not a formula for two classes")
    require(d.link is None and (d.scalar_score or not d.is_score_loss), "the loss is not given in one number")
    require(len(curve.knots) <= MAX_KNOTS, "there are too many knots")
    constants(*curve.knots)
    ends = (-sp.oo, *curve.knots, sp.oo)
    goals = [goal for knot in curve.knots for goal in defined(knot, base)]
    cells: dict[int, Cell] = {}
    for k, (low, high) in enumerate(pairwise(ends)):
        ctx, point = among(base.between(x, low, high), x, curve.knots, k), inner_point(low, high)
        goals += ordered(low, high, ">", base)
        if _is_allowed(curve, x, point, ctx, goals):
            terms, signs = settled(lambda known: losses_at(loss, x, known), x, point, ctx)
            goals += signs + [goal for term in terms for goal in smooth(term, x, ctx)]
            cells[k] = Cell(x, low, high, base, terms)
    require(cells and len(cells) == max(cells) - min(cells) + 1, "the allowed predictions are not an interval")
    parts: list[Cell | Endpoint] = []
    for k, knot in enumerate(ends):
        beside = {side: cells[at] for side, at in ((-1, k - 1), (1, k)) if at in cells}
        parts += _endpoints(curve, knot, beside, goals) if beside or not knot.is_infinite else []
        parts += [cells[k]] if k in cells else []
    return tuple(parts), tuple(dict.fromkeys(goals))


@frozen
class Traced(Goal):
    """The allowed predictions form an interval, on which the loss has values and is what the curve's parts say."""

    curve: Curve


@rule(Traced)
def smooth_between_knots(goal: Traced) -> list[Goal]:
    """The knots increase, and between them no piece of a formula changes and no root or denominator vanishes."""
    return list(_traced(goal.curve)[1])
