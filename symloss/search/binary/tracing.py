"""Where to cut a loss into cells: at the changes of its formula, and then where its spread or its ratio turns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, wraps
from math import inf
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, Context, mentions
from symloss.algebra.limits import Undetermined
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.signs import evident, sign
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import losses_at
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Traced, inner_point
from symloss.kernel.losses.rules.binary.reading import MAX_KNOTS, allowed, prediction
from symloss.search.binary.solving import zeros
from symloss.search.core.prover import Prover
from symloss.search.core.samples import points, seen_signs
from symloss.search.core.values import Point, fraction, value
from symloss.tidy.gather import is_parametric, shorter

Knots = tuple[Expr, ...]
_HUGE = Fraction(10**300)
Found = TypeVar("Found")


def suggesting(function: Callable[..., Found]) -> Callable[..., Found | None]:
    """For a function of a prover that may meet a sign which depends on the parameters: pass that sign on."""

    @wraps(function)
    def guarded(prover: Prover, *args: Any) -> Found | None:
        try:
            return function(prover, *args)
        except Undetermined as error:
            prover.suggest(error.term)
            return None

    return guarded


def between_knots(prover: Prover, goal: Traced) -> Proof | None:
    return prover.by("smooth_between_knots", goal)


def is_scalar(loss: Loss) -> bool:
    d = loss.definition
    return loss.n == 2 and not d.functions and (d.scalar_score or not d.is_score_loss)


@lru_cache(maxsize=64)
def reference(loss: Loss) -> Point:
    """Values of the parameters that are unlikely to be special."""
    terms = (tm.Entry(tm.Parameter(x.name), *[1] * x.arity) if x.arity else tm.Parameter(x.name)
             for x in loss.definition.parameters)  # fmt: skip
    found = points(loss.ctx, *terms)
    if not found:
        raise tm.Unsupported("no values of the parameters were found that meet the assumptions")

    def oddness(point: Point) -> int:
        numbers = (
            x for s, drawn in point.items() if s != tm.N for x in (drawn if isinstance(drawn, list) else [drawn])
        )
        return sum(fraction(x).denominator > 100 and 0.2 < abs(fraction(x)) < 4 for x in numbers if not callable(x))

    return max(found, key=oddness)


def number(term: Expr, loss: Loss, at: Point | None = None) -> float | None:
    """The value of a term at the reference parameters."""
    if term.is_infinite:
        return inf if term == sp.oo else -inf
    found = value(term, reference(loss) | (at or {}))
    return None if found is None else float(max(min(fraction(found), _HUGE), -_HUGE))


def compared(a: Expr, b: Expr, ctx: Context) -> int:
    """The sign of a - b, which must not depend on the parameters."""
    if a.is_infinite or b.is_infinite:
        return 0 if a == b else 1 if a == sp.oo or b == -sp.oo else -1
    mask = sign(a - b, ctx)
    if mask | NULL == ANY and seen_signs(a - b, ctx) != NULL:
        mask = seen_signs(a - b, ctx)
    if mask not in (NEGATIVE, NULL, POSITIVE):
        raise Undetermined(normal(a - b, ctx))
    return mask // 2 - 1


def with_knots(knots: Knots, more: Iterable[Expr], ctx: Context) -> Knots:
    found = list(knots)
    for knot in more:
        order = [compared(knot, other, ctx) for other in found]
        if 0 not in order:
            found.insert(order.count(1), knot)
    if len(found) > MAX_KNOTS:
        raise tm.Unsupported("the loss has too many pieces")
    return tuple(found)


def zeros_between(term: Expr, x: sp.Symbol, low: Expr, high: Expr, base: Context) -> list[Expr]:
    """The zeros and poles of a term inside an interval, as far as they have closed forms."""
    found = []
    for root in zeros(term, x, base.between(x, low, high)):
        needs = domain.open_requirements(root, base)
        if seen_signs(root, base) == 0:
            continue
        gaps = [gap for gap, end in ((root - low, low), (high - root, high)) if not end.is_infinite]
        if not all(seen_signs(gap, base) & POSITIVE for gap in gaps):
            continue
        if needs and tm.symbols(needs[0][0]):
            raise Undetermined(needs[0][0])
        root = shorter(normal(root, base), root)
        there = tm.substitute(term, {x: root})
        inside = compared(root, low, base) > 0 and compared(root, high, base) < 0
        if inside and (there.has(tm.UNDEFINED) or not seen_signs(there, base) & ~NULL):
            found.append(root)
    return found


def _changes(loss: Loss, low: Expr, high: Expr) -> list[Expr]:
    """The first knots that are found between two others."""
    x, base = prediction(loss), loss.ctx
    ctx, point = base.between(x, low, high), inner_point(low, high)
    for read in (allowed, losses_at):
        for _ in range(MAX_KNOTS):
            terms = [pieces.resolve(term, ctx) for term in read(loss, x, ctx)[0]]
            switches = (s for term in terms for s in pieces.switches(term) if not mentions(s, *pieces.PIECEWISE))
            switch = next((s for s in switches if sign(s, ctx) not in (NEGATIVE, NULL, POSITIVE)), None)
            if switch is None:
                break
            if found := zeros_between(switch, x, low, high, base):
                return found
            side = compared(tm.substitute(switch, {x: point}), ZERO, base)
            ctx = ctx.assume((switch, ("==", ">", "<")[side]))
        if read is allowed and terms == [0]:
            return []
    needs = (need for term in terms for need, _, _ in domain.open_requirements(term, ctx, x))
    return next(filter(None, (zeros_between(need, x, low, high, base) for need in needs)), [])


@lru_cache(maxsize=64)
def formula_knots(loss: Loss) -> Knots:
    """The ends of the domain, and the predictions at which a formula changes or is not smooth."""
    knots: Knots = () if loss.definition.is_score_loss else (ZERO, ONE)
    pending = [(ZERO, ONE) if knots else (-sp.oo, sp.oo)]
    while pending:
        low, high = pending.pop()
        if found := with_knots((), _changes(loss, low, high), loss.ctx):
            knots = with_knots(knots, found, loss.ctx)
            pending += zip((low, *found), (*found, high))
    return knots


def traced(prover: Prover, loss: Loss, *more: Expr) -> Curve:
    """The curve with the knots of the formula and some more, once the kernel has accepted it."""
    curve = Curve(loss, with_knots(formula_knots(loss), more, loss.ctx))
    curve.parts  # noqa: B018  (raises what the kernel objects to)
    if prover.prove(Traced(curve)) is None:
        raise tm.Unsupported("the loss was not shown to have a value, and smooth pieces, for every allowed prediction")
    return curve


def has_ratio(cell: Cell) -> bool:
    return cell.spread != 0


def is_level(cell: Cell) -> bool:
    """Whether the ratio is constant."""
    return has_ratio(cell) and cell.x not in tm.symbols(cell.ratio)


def is_evident_arc(cell: Cell) -> bool:
    return has_ratio(cell) and evident(cell.direction * cell.derived(cell.ratio), ">=", cell.ctx)


def looks_arc(cell: Cell) -> bool:
    if not has_ratio(cell):
        return False
    against = NEGATIVE if cell.direction > 0 else POSITIVE
    return not any(seen_signs(term, cell.ctx) & against for term in (cell.spread, cell.derived(cell.ratio)))


def require_one_trend(curve: Curve, strictly: bool = False) -> None:
    """Call for cases where a factor in the parameters alone decides which way a spread or a ratio goes; if `strictly`,
    also where it may vanish."""
    for cell in filter(has_ratio, curve.cells.values()):
        for term in (cell.spread, cell.derived(cell.ratio)):
            for factor, k, mask in (item for item in factored(term, cell.ctx)[1] if is_parametric(item[0])):
                seen = mask & seen_signs(factor, cell.base)
                if k % 2 and seen | NULL == ANY or strictly and seen & NULL and seen != NULL:
                    raise Undetermined(factor)


def turning_points(curve: Curve) -> list[Expr]:
    """Where the spread vanishes, or the ratio turns."""
    found: list[Expr] = []
    for cell in filter(has_ratio, curve.cells.values()):
        for term in (cell.spread, cell.derived(cell.ratio)):
            mask = seen_signs(term, cell.ctx)
            turns = mask & POSITIVE and mask & NEGATIVE
            if turns or term is cell.spread and not evident(term, "!=", cell.ctx):
                found += zeros_between(term, cell.x, cell.low, cell.high, cell.base)
    return found


def stationary_points(curve: Curve) -> list[Expr]:
    """Where one partial loss turns, so that the ratio leaves [0, 1], in cells on which it is not evidently monotone."""
    cells = (c for c in curve.cells.values() if has_ratio(c) and not is_evident_arc(c))
    turning = ((c, x) for c in cells for x in c.slopes if seen_signs(x, c.ctx) | NULL == ANY)
    return [root for c, x in turning for root in zeros_between(x, c.x, c.low, c.high, c.base)]


def refinements(prover: Prover, loss: Loss, *more: Expr) -> Iterator[Curve]:
    """Curves to try, the most promising first."""
    curve, seen = traced(prover, loss, *more), set[Knots]()
    centre = (ZERO,) if loss.definition.is_score_loss else ()
    for finders in ((stationary_points,), (), (turning_points,), (stationary_points, turning_points)):
        try:
            extra = [knot for finder in finders for knot in finder(curve)]
            for added in ((*extra,), (*extra, *centre)):
                if (finer := traced(prover, loss, *more, *added)).knots not in seen:
                    seen.add(finer.knots)
                    yield finer
        except Undetermined as error:
            prover.suggest(error.term)
        except (tm.Unsupported, Rejected):
            continue


def is_same(a: Expr, b: Expr, ctx: Context) -> bool:
    with suppress(tm.Unsupported):
        return bool(a == b or not (a.is_infinite or b.is_infinite) and is_zero(a - b, ctx))
    return False
