"""Points that satisfy a context, always the same ones. They tell the search what is not worth trying to prove."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from math import inf
from random import Random

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import SIGNS, Context, Fact, indices_in
from symloss.algebra.intervals import Interval, precision
from symloss.search.core.values import (
    BITS,
    FEW_CLASSES,
    Number,
    Point,
    exact,
    kinds_of_class,
    sign_of,
    value,
    values,
    values_over,
)

WANTED, TRIES = 28, 400
_DISTINCT, _WITH_MANY_CLASSES = 6, 8
_CLASS_COUNTS = (0, 1, 0, 2, 1, 3, 0, 5, 1, 2, 8, 4, 14)
_OFFSETS = tuple(map(fmpq, ("1", "1/2", "2", "1/4", "3", "3/2", "1/10", "5", "3/4", "1/50", "12", "7/3", "40")))
_SHARES = tuple(map(fmpq, ("1/2", "1/4", "3/4", "1/10", "9/10", "1/3", "2/3", "1/100", "99/100", "3/5", "2/5")))


def draw(span: Interval, rng: Random, simple: bool) -> Number:
    """A number of the interval; if `simple`, a round one, or a closed end."""
    low, high = (None if isinstance(end, float) else exact(end) for end in span[:2])
    ends = [end for end, is_open in ((low, span.low_open), (high, span.high_open)) if not is_open]
    if ends and (low == high or rng.random() < 0.2):
        return rng.choice(ends)
    noise = 1 if simple else 1 - fmpq(rng.randrange(1, 150), 997)
    if low is None or high is None:
        offset = rng.choice(_OFFSETS) * noise
        if low is None and high is None:
            return min(offset, fmpq(9)) * rng.choice((1, -1)) * int(not simple or rng.random() > 0.1)
        return low + offset if high is None else high - offset
    share = rng.choice(_SHARES) * noise
    return low + (high - low) * (share if rng.random() < 0.5 else 1 - share)


def _vector(symbol: sp.Symbol, arity: int, n: int, ctx: Context, rng: Random) -> object:
    distinct = n if n <= FEW_CLASSES else _DISTINCT  # Of many classes, all the last share one entry.
    if symbol in ctx.simplex:
        power = rng.choice((1, 1, 2, 4, 0))
        weights = [rng.randrange(3, 60) ** power * 20 + rng.randrange(5) for _ in range(distinct)]
        weights[rng.choice((0, rng.randrange(distinct)))] *= rng.choice((1, 1, 1, 8 * n, 300 * n))
        total = sum(weights) + (n - distinct) * weights[-1]
        return _padded([fmpq(w, total) for w in weights], n)
    simple, table = isinstance(symbol, tm.Parameter), dict[tuple[int, ...], Number]()
    seed = rng.random()

    def entry(*at: int) -> Number:
        if at not in table:
            table[at] = draw(_range_of(symbol, at, ctx), Random(f"{seed}{at}"), simple)
        return table[at]

    if arity > 1:
        return entry
    entries = [draw(_range_of(symbol, (k + 1,), ctx), rng, simple) for k in range(distinct)]
    if symbol in ctx.centred:
        shrink = rng.choice((1, 4, 16)) if ctx.universal or symbol == tm.V else 1
        mean = (sum(entries) + (n - distinct) * entries[-1]) / n
        entries = [(x - mean) / shrink for x in entries]
    return _padded(entries, n)


@lru_cache(maxsize=1 << 10)
def _range_of(vector: sp.Symbol, at: tuple[int, ...], ctx: Context) -> Interval:
    return bounds(tm.Entry(vector, *at), ctx)


def _padded(entries: list[Number], n: int) -> list[Number]:
    return entries + entries[-1:] * (n - len(entries))


def unknowns(*terms: Expr) -> tuple[tuple[sp.Symbol, int], ...]:
    """The free symbols with their numbers of indices; an unspecified function has -1."""
    arities = {symbol: 0 for term in terms for symbol in tm.symbols(term) if symbol != tm.N}
    for x in (x for term in terms for x in tm.subterms(term)):
        if isinstance(x, tm.Entry | tm.Unspecified):
            arities[x.args[0]] = len(x.args) - 1 if isinstance(x, tm.Entry) else -1
    return tuple(sorted(arities.items(), key=lambda item: (item[0].name, type(item[0]).__name__)))


def redraw(point: Point, symbol: sp.Symbol, arity: int, ctx: Context, rng: Random) -> None:
    n = point[tm.N]
    if arity:
        shape = dict(ctx.shapes).get(symbol.name, "concave")
        point[symbol] = _vector(symbol, arity, n, ctx, rng) if arity > 0 else 1 if "concave" in shape else -1
    elif isinstance(symbol, tm.Index):
        point[symbol] = rng.choice((1, rng.randint(1, n), rng.randint(1, n)))
    else:
        point[symbol] = draw(bounds(symbol, ctx), rng, isinstance(symbol, tm.Parameter) and rng.random() < 0.7)


def _holds(number: Number | None, relation: str) -> bool:
    return number is not None and bool(SIGNS[relation] >> sign_of(number) + 1 & 1)


def satisfies(point: Point, ctx: Context) -> bool:
    def everywhere(x: Expr, relation: str, at: Point, indices: list[Expr]) -> bool:
        if not indices:
            return _holds(value(x, at), relation)
        index, *others = indices
        classes = range(1, point[tm.N] + 1) if others else kinds_of_class(x, index, at)
        return all(everywhere(x, relation, {**at, index: k}, others) for k in classes)

    numbers = values([x for x, _ in ctx.facts], point) if ctx.facts else []
    return all(_holds(number, relation) for number, (_, relation) in zip(numbers, ctx.facts)) and all(
        everywhere(x, relation, point, indices_in(x)) for x, relation in ctx.universal
    )


def points(ctx: Context, *terms: Expr) -> tuple[Point, ...]:
    """Points of the context with values for the terms' symbols. There may be none, where equations bind."""
    with precision(BITS):  # once, and not for each value
        return _points(ctx, unknowns(*terms, *(fact for fact, _ in ctx.facts + ctx.universal)))


class _Draws:
    """Points that meet the bounds on single symbols. Contexts that differ only in other facts share them."""

    def __init__(self, ctx: Context, wanted: tuple[tuple[sp.Symbol, int], ...]) -> None:
        self.ctx, self.wanted, self.points = ctx, wanted, dict[int, Point]()
        self._tests: dict[Fact, Callable[[int], bool]] = {}

    def test(self, fact: Fact) -> Callable[[int], bool]:
        """Whether the k-th point meets the fact."""
        if fact not in self._tests:
            self._tests[fact] = cache(lambda k: _holds(value(fact[0], self[k]), fact[1]))
        return self._tests[fact]

    def __getitem__(self, k: int) -> Point:
        if k not in self.points:
            span, rng = bounds(self.ctx.n, self.ctx), Random(k)
            point: Point = {tm.N: int(min(span.low + _CLASS_COUNTS[k % len(_CLASS_COUNTS)], span.high))}
            for symbol, arity in self.wanted:
                redraw(point, symbol, arity, self.ctx, rng)
            self.points[k] = point
        return self.points[k]


_draws = lru_cache(maxsize=64)(_Draws)


@lru_cache(maxsize=256)
def _points(ctx: Context, wanted: tuple[tuple[sp.Symbol, int], ...]) -> tuple[Point, ...]:
    simple = tuple(fact for fact in ctx.plain.facts if not indices_in(fact[0]))
    draws, found = _draws(replace(ctx, facts=simple, generic=False), wanted), list[Point]()
    universal, tests = replace(ctx, facts=()), [draws.test(fact) for fact in ctx.facts]
    for k in range(TRIES if bounds(ctx.n, ctx).low != -inf else 0):
        point = draws[k]
        if all(meets(k) for meets in tests) and satisfies(point, universal):
            found.append(point)
        elif found and len(found) % 2 and ctx.plain != ctx:
            found.append(_near_boundary(found[k % len(found)], point, ctx))
        enough = WANTED if wanted else len(_CLASS_COUNTS)
        enough = _WITH_MANY_CLASSES if point[tm.N] >= 50 and any(arity for _, arity in wanted) else enough
        if len(found) >= enough or k > 120 and not found:
            break
    return tuple(found)


def _near_boundary(good: Point, bad: Point, ctx: Context) -> Point:
    """Move the numbers of a point towards those of a rejected one, as far as the facts allow."""
    numbers = [symbol for symbol, x in good.items() if isinstance(x, fmpq)]
    for _ in range(7):
        middle = good | {symbol: (good[symbol] + bad[symbol]) / 2 for symbol in numbers}
        good, bad = (middle, bad) if satisfies(middle, ctx) else (good, middle)
    return good


@lru_cache(maxsize=1 << 12)
def seen_signs(expr: Expr, ctx: Context) -> int:
    """The signs that the term takes at the sample points, as a mask."""
    mask = 0
    for number in values_over(expr, points(ctx, expr)):
        if number is not None and not _is_blurred(number):
            mask |= 1 << sign_of(number) + 1
    return mask


def _is_blurred(number: Number) -> bool:
    """Whether cancellation has left too few digits to tell a number from zero."""
    return isinstance(number, arb) and not sign_of(number) and number.rad() > 1e-40


def looks(expr: Expr, relation: str, ctx: Context) -> bool:
    """Whether no sample contradicts `expr relation 0`."""
    return not seen_signs(expr, ctx) & ~SIGNS[relation]


@lru_cache(maxsize=1 << 10)
def looks_concave(expr: Expr, x: sp.Symbol, ctx: Context, strictly: bool = False) -> bool:
    """Whether no sampled chord, long or short, lies above the function."""
    arity, rng = dict(unknowns(expr)).get(x), Random(2)
    if arity is None:
        return not strictly
    for point in points(ctx, expr):
        other, here = dict(point), value(expr, point)
        redraw(other, x, arity, ctx, rng)
        for share in (fmpq(1), fmpq(1, 200)) if satisfies(other, ctx) and other[x] != point[x] else ():
            chord = ({**point, x: toward(point[x], other[x], share * k / 2)} for k in (1, 2))
            heights = [here, *values_over(expr, chord)]
            exact_tie = strictly and not any(isinstance(h, arb) for h in heights)
            if all(h is not None for h in heights) and bend(*heights) < int(exact_tie):
                return False
    return True


def bend(left: Number, middle: Number, right: Number) -> int:
    """1 if the middle value lies above the chord, -1 if below."""
    with precision(BITS):
        return sign_of(2 * middle - left - right)


def toward(start: Number, end: Number, share: Number) -> Number:
    if isinstance(start, list | tuple):
        found: list[Number] = []
        for k, (a, b) in enumerate(zip(start, end)):
            found.append(found[-1] if k and a is start[k - 1] and b is end[k - 1] else a + share * (b - a))
        return found
    return start + share * (end - start)
