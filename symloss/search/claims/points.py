"""The search for the simplest point at which a claimed formula is wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, permutations, product
from math import floor
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import Context
from symloss.algebra.intervals import precision
from symloss.algebra.normal import normal
from symloss.algebra.terms import N, Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.claims import (
    Comparison,
    Differs,
    Place,
    named_classes,
    needs_no_list,
    term_of,
    variables,
)
from symloss.kernel.replay import witness_loss
from symloss.record.findings import Named, Verdict
from symloss.search.core.grids import simple_points
from symloss.search.core.samples import points, satisfies
from symloss.search.core.settings import settings
from symloss.search.core.values import BITS, Point, exact, fraction, sign_of, value
from symloss.syntax import tree as t
from symloss.tidy.gather import length

MOST_LISTED = 12
_MOST_UNLISTED = 10**4
_THOROUGH = 20
"""A search of more settings than this also tries many classes."""
_ROUND = tuple(map(Fraction, ("1", "2", "0", "3", "1/2", "-1", "3/2", "1/3", "-2", "2/3", "1/4", "3/4", "-1/2", "5")))
_FAR = tuple(map(Fraction, ("1/10", "9/10", "-5", "10", "1/100", "99/100", "-30", "30")))


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    fits = (x for d in range(1, 1000) if (x := Fraction(floor(low * d) + 1, d)) < high)
    return next(fits, (low + high) / 2)


def landmarks(goal: Comparison) -> list[Fraction]:
    """The numbers at which a piece of either formula may change, and a number on each side of every one."""
    found = set[Fraction]()
    for node in (x for f in (goal.claimed, goal.proved, goal.where or ()) for e in t.entries(f) for x in t.walk(e)):
        if (
            isinstance(node, t.Compare)
            or isinstance(node, t.Call)
            and node.name in ("abs", "pos", "min", "max", "sign")
        ):
            for part in t.walk(node):
                if isinstance(part, t.Num):
                    found |= {part.value, -part.value, 1 - part.value}
                elif (
                    isinstance(part, t.Div)
                    and isinstance(part.numerator, t.Num)
                    and isinstance(part.denominator, t.Num)
                ):
                    ratio = part.numerator.value / (part.denominator.value or 1)
                    found |= {ratio, -ratio, 1 - ratio}
    marks = sorted(found | {Fraction(0), Fraction(1)}) if found else []
    beside = [_simplest_between(a, b) for a, b in zip(marks, marks[1:])] + [x + s for x in marks for s in (1, -1)]
    return sorted({*marks, *beside}, key=lambda x: (abs(x.numerator) + x.denominator, -x))[:40]


def _class_counts(goal: Comparison, is_thorough: bool) -> list[int]:
    span = bounds(goal.loss.n, goal.loss.ctx)
    listed = _MOST_UNLISTED if is_thorough and needs_no_list(goal.loss, goal.key) else MOST_LISTED
    low, most = int(span.low), listed if variables(goal.loss, goal.key)[0] else 10**6
    marked = [int(x) for x in landmarks(goal) if x.denominator == 1]
    if is_thorough:
        marked += [MOST_LISTED, 100, 1000]
    return [n for n in sorted({*range(low, low + 6), *marked}) if low <= n <= min(span.high, max(most, low))]


def parameters_for(goal: Comparison, n: int) -> Iterator[Named]:
    loss = goal.loss.fixing({N: sp.Integer(n)})
    free = [x for x in loss.definition.parameters if x.value is None]
    if not any(x.arity for x in free):
        pool = list(dict.fromkeys((*_ROUND[:8], *landmarks(goal), *_ROUND, *_FAR)))
        ranks = islice(product(range(len(pool) if len(free) < 3 else 6), repeat=len(free)), 4000)
        for at in sorted(ranks, key=lambda at: (sum(at), at))[:600]:
            point: Point = {N: n} | {tm.Parameter(x.name): exact(pool[k]) for x, k in zip(free, at)}
            if satisfies(point, loss.ctx):
                yield tuple((x.name, t.number(pool[k])) for x, k in zip(free, at))
    yield from (named for _, named in settings(loss))


def settings_of(goal: Comparison, most: int) -> Iterator[tuple[Loss, Named]]:
    """The loss with numbers for n and the parameters, the simplest first; `most` for each of the first two counts."""
    for rank, n in enumerate(_class_counts(goal, most > _THOROUGH)):
        for named in islice(dict.fromkeys(parameters_for(goal, n)), most if rank < 2 else max(most // 5, 3)):
            try:
                yield witness_loss(goal.loss, Verdict("", "", witness_classes=n, witness_parameters=named)), named
            except (Rejected, Unsupported):
                continue


def _distributions(n: int, marks: list[Fraction]) -> Iterator[tuple[Fraction, ...]]:
    """Points with distinct entries, then the others."""
    ladder = [Fraction(2 * k, n * (n + 1)) for k in range(n, 0, -1)]
    simple = [tuple(map(fraction, p)) for p in simple_points(n, True, 40 if n < 4 else 8)]
    yield from islice((p for p in simple if len(set(p)) == n), 10)
    yield from (tuple(ladder[k:] + ladder[:k]) for k in range(min(n, 3)))
    yield tuple(reversed(ladder))
    for head, k in product((x for x in (*marks, *_FAR) if 0 < x < 1), range(min(n, 3))):
        rest = [(1 - head) * Fraction(2 * j, n * (n - 1)) for j in range(1, n)]
        yield (*rest[:k], head, *rest[k:])


def _scores(n: int, marks: list[Fraction], centred: bool) -> Iterator[tuple[Fraction, ...]]:
    ladder = [Fraction(k) for k in range(n - 1, -1, -1)]
    rows = [*islice(permutations(ladder), 3), ladder[::-1], *([x * s for x in ladder] for s in _ROUND[4:8] + _FAR[:4])]
    rows += [[x, *(Fraction(s * k, 2 * n + 1) for k in range(1, n))] for x in (*marks, *_ROUND) for s in (1, -1)]
    for row in rows:
        yield tuple(x - Fraction(sum(row), n) if centred else x for x in row)


def places(goal: Comparison, loss: Loss) -> Iterator[Point]:
    vectors, numbers, ctx = variables(loss, goal.key)
    n, marks = int(loss.n), landmarks(goal)
    if not vectors:
        rows = product(dict.fromkeys((*_ROUND, *marks, *_FAR)), repeat=len(numbers))
        yield from ({N: n} | dict(zip(numbers, map(exact, row))) for row in rows)
        return
    x = vectors[0]
    if n > MOST_LISTED and not loss.ctx.explicit:  # Two entries apart from the others keep the sums short.
        high, low = (exact(Fraction(k, n + 1)) for k in (2, 1)) if x in ctx.simplex else (exact(1), exact(0))
        second = -high if x in ctx.centred else low
        yield {N: n} | dict(zip(vectors, ([high, second, *[low] * (n - 2)], [low, high, *[low] * (n - 2)])))
        return
    found = list(dict.fromkeys(_distributions(n, marks) if x in ctx.simplex else _scores(n, marks, x in ctx.centred)))
    if goal.key == "inverse_link" and goal.where is not None and x not in ctx.centred:
        found = [*islice(_distributions(n, marks), 3), *found]  # Optimal scores may have to sum to 1.
    others = [found[:0]] if len(vectors) == 1 else [[q] for q in found[:3]]
    pairs = ([p, *q] for p in found for q in others if [p] != q)
    for row in chain(pairs, ([found[0], q] for q in found[3:] if len(vectors) == 2)):
        yield {N: n} | {symbol: list(map(exact, vector)) for symbol, vector in zip(vectors, row)}
    yield from islice(points(ctx, *(tm.Entry(symbol, 1) for symbol in vectors)), 10)


def _is_tied(term: Expr, point: Point) -> bool:
    """Whether a switch is zero at the point, though not around it."""

    def nudged(x: Any) -> Any:
        if isinstance(x, list):
            return [a + exact(Fraction(k * k + 1, 10**9)) for k, a in enumerate(x)]
        return x + exact(Fraction(1, 10**9))

    nearby = {symbol: x if symbol == N else nudged(x) for symbol, x in point.items()}
    heights = ((value(x, point), value(x, nearby)) for x in pieces.switches(term))
    return any(a is not None and b is not None and sign_of(a) == 0 != sign_of(b) for a, b in heights)


def place_of(point: Point) -> Place:
    def number(x: object) -> Expr:
        return sp.Rational(fraction(x))

    return tuple((x, tuple(map(number, v)) if isinstance(v, list) else number(v)) for x, v in point.items() if x != N)


def suspects(goal: Comparison, most: int, work: int) -> Iterator[tuple[Differs, Named]]:
    """Places at which the two formulas seem to differ, with the parameters' values. The settings share the `work`."""
    for loss, named in settings_of(goal, most):
        ctx, compared = variables(loss, goal.key)[2], list[Any]()
        every = named_classes(goal, loss)
        for classes in (at for at in every if len(every) < 28 or {k for _, k in at} <= {1, 2, int(loss.n)}):
            try:
                terms = [term_of(loss, goal.key, x, classes, ctx)[0] for x in (goal.claimed, goal.proved)]
                compared.append(
                    (classes, *terms, term_of(loss, "", goal.where, classes, ctx)[0] if goal.where else tm.ONE)
                )
            except Unsupported:
                continue
        size = sum(length(a) + length(b) for _, a, b, _ in compared) + 1
        allowed = (point for point in places(goal, loss) if satisfies(point, ctx))
        for point in islice(allowed, max(work // size, 3)):
            for classes, claimed, proved, where in compared:
                if (
                    value(where, point) == 1
                    and _differ(claimed, proved, point, ctx if most > _THOROUGH else None)
                    and not _is_tied(claimed - proved, point)
                ):
                    of_claim = (goal.loss, goal.key, goal.claimed, goal.proved, goal.where)
                    yield Differs(*of_claim, loss, place_of(point), classes), named
                    break
        if (work := work - size // 4) < 0:
            return


def _differ(claimed: Expr, proved: Expr, point: Point, ctx: Context | None) -> bool:
    """With a context, like terms are cancelled first, so that a difference shows however small it is."""
    a, b = value(claimed, point), value(proved, point)
    with precision(BITS):
        if b is None or a is None or sign_of(a - b) != 0:
            return b is not None
    if ctx is None:
        return False
    gap = value(claimed - proved, point)
    if gap is None or not sign_of(gap):
        with suppress(Unsupported):
            gap = value(normal(claimed - proved, ctx), point)
    return gap is not None and sign_of(gap) != 0
