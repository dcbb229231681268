"""The numerical search for a p whose optimal report lies in a wrong cell. The kernel confirms what it finds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, islice, permutations

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import ONE, N, P, Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.costs import Point
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.reports import partial_at
from symloss.kernel.losses.rules.properness import unfolded
from symloss.search.core.grids import Vector, moved, simple_points
from symloss.search.core.values import exact, fraction, sign_of, value, values

MOST_CLASSES = 6
_HUGE = Fraction(10**100)
_STEPS = tuple(fmpq(1, k) for k in (10, 20, 100, 1000, 10**6))
Failure = tuple[Point, Point, Expr]
"""p, a report that seems optimal for it, and a class whose cell holds the report and not p."""


def _terms(point: Vector) -> Point:
    return tuple(sp.Rational(fraction(x)) for x in point)


def _cells(point: Vector, c: Vector) -> list[int]:
    ratios = [x / cost for x, cost in zip(point, c)]
    return [k for k, ratio in enumerate(ratios) if ratio == max(ratios)]


def _complexity(*points: Vector) -> int:
    return sum(math.lcm(*(int(x.q) for x in point)) for point in points)


def _directions(n: int) -> list[Vector]:
    return [tuple(fmpq((k == i) - (k == j)) for k in range(n)) for i, j in permutations(range(n), 2)]


class _Search:
    def __init__(self, loss: Loss, cost: Point) -> None:
        self.loss, self.n, self.c = loss, int(loss.n), tuple(map(exact, cost))
        self.partials = [unfolded(loss.partial(y), loss.inside) for y in loss.classes]
        self.given = [loss.given(y, loss.ctx, {})[0] for y in loss.classes] if loss.kind == "loss" else self.partials
        self.losses = cache(self._losses)
        n, ladder = self.n, [fmpq(self.n - 1 - 2 * k, 2 * self.n) for k in range(self.n)]
        slopes = [*islice(permutations(ladder), 0, None, max(math.factorial(n) // 6, 1)), tuple(reversed(ladder))]
        near = [moved(self.c, d, h) for h in _STEPS for d in (*slopes, *(_directions(n)[:6] if n > 2 else ()))]
        inside = (*simple_points(n, True, 60 if n < 5 else 30), self.c, *(p for p in near if min(p) > 0))
        self.inside = list(dict.fromkeys(inside))
        edge = simple_points(n, False, 24) if loss.kind == "loss" else ()
        self.grid = list(dict.fromkeys((*edge, *self.inside)))

    def _losses(self, q: Vector) -> list[Fraction] | None:
        found = values(self.given, {N: self.n, P: q})
        return None if any(x is None for x in found) else list(map(fraction, found))

    def _vector(self, q: Vector) -> list[float]:
        return [float(min(max(x, -_HUGE), _HUGE)) for x in self.losses(q) or [_HUGE] * self.n]

    def is_best(self, p: list[Fraction], q: Vector) -> bool:
        """Whether no report nearby or on the grid does better, to 30 digits."""
        at_report = self.losses(q)
        nearby = (moved(q, d, h) for h in (fmpq(1, 10**9), *_STEPS[2:4]) for d in _directions(self.n))
        others = (self.losses(r) for group in (nearby, self.grid) for r in group if min(r) >= 0)
        gains = (sum(w * (a - b) for w, a, b in zip(p, at_report, other)) for other in others if at_report and other)
        return at_report is not None and all(gain < 1e-30 for gain in gains)

    def wrong(self, p: Vector, q: Vector) -> list[int]:
        return [k for k in _cells(q, self.c) if k not in _cells(p, self.c)]

    def is_exact(self, q: Vector) -> bool:
        """Whether the kernel knows the loss at q, which it does not at a kink of a given risk."""
        try:
            return partial_at(self.loss, ONE, _terms(q), self.loss.ctx) is not None
        except (Rejected, Unsupported):
            return False

    def on_grid(self) -> Iterator[tuple[Vector, Vector]]:
        vectors = list(map(self._vector, self.grid))
        for p in self.inside:
            weights = [float(fraction(x)) for x in p]
            risks = [sum(map(float.__mul__, weights, losses)) for losses in vectors]
            least = min(risks) + 1e-14 * (1 + abs(min(risks)))
            tied = [q for q, risk in zip(self.grid, risks) if risk <= least and self.wrong(p, q)]
            tied.sort(key=lambda q: (len(_cells(q, self.c)), _complexity(q)))
            best = (q for q in tied[:12] if self.is_best(list(map(fraction, p)), q) and self.is_exact(q))
            yield from ((p, q) for q in islice(best, 1))

    def stationary(self) -> Iterator[tuple[list[Fraction], bool, Vector]]:
        """For simple reports q, the p at which q is stationary, and whether it is rational."""
        if any(pieces.varies_in_pieces(x, P) for x in self.partials):
            return
        slopes = _slopes(self.loss, self.partials)
        for q in dict.fromkeys((*self.inside[:30], self.c)):
            rows = [values(row, {N: self.n, P: q}) for row in slopes]
            if all(x is not None for row in rows for x in row):
                matrix = sp.Matrix([[1] * self.n, *([sp.Rational(_rounded(x)) for x in row] for row in rows)]).to_DM()
                if matrix.det():
                    p = [Fraction(x.p, x.q) for x in matrix.to_field().inv().to_Matrix()[:, 0]]
                    yield p, not any(isinstance(x, arb) for row in rows for x in row), q

    def failures(self) -> Iterator[Failure]:
        found, irrational = list(islice(self.on_grid(), 6)), list[tuple[Vector, Vector]]()
        for weights, is_rational, q in self.stationary() if not found else ():
            near = tuple(exact(x if is_rational else x.limit_denominator(10**9)) for x in weights)
            if min(near) > 0 and self.wrong(near, q) and self.is_best(weights, q):
                (found if is_rational else irrational).append((near, q))
        for p, q in sorted(found, key=lambda pair: (len(_cells(pair[1], self.c)) > 1, _complexity(*pair))):
            yield _terms(p), _terms(q), sp.Integer(self.wrong(p, q)[0] + 1)
        for near, q in sorted(irrational, key=lambda pair: pair[1] != self.c)[:2]:
            with suppress(Unsupported):
                yield stationary_at(self.loss, _terms(q)), _terms(q), sp.Integer(self.wrong(near, q)[0] + 1)


def _rounded(x: object) -> Fraction:
    return fraction(x).limit_denominator(10**25) * abs(sign_of(x)) if isinstance(x, arb) else fraction(x)


def _slopes(loss: Loss, partials: list[Expr]) -> list[list[Expr]]:
    directions = (tuple(a - b for a, b in zip(loss.vertex(y), loss.vertex(ONE))) for y in loss.classes[1:])
    return [[along(x, P, d) for x in partials] for d in directions]


def stationary_at(loss: Loss, q: Point) -> Point:
    """The p for which the report q is stationary, by elimination."""
    ctx, partials = loss.ctx, [unfolded(loss.partial(y), loss.inside) for y in loss.classes]
    rows = [[*(normal(tm.plug(x, {P: q}), ctx) for x in row), tm.ZERO] for row in _slopes(loss, partials)]
    rows.append([ONE] * (len(q) + 1))
    for k in range(len(q)):
        pivot = next((j for j in range(k, len(q)) if not is_zero(rows[j][k], ctx)), None)
        if pivot is None:
            raise Unsupported("the report is stationary for several probabilities, or for none")
        rows[k], rows[pivot] = rows[pivot], rows[k]
        lead = [normal(x / rows[k][k], ctx) for x in rows[k]]
        rows = [
            lead if j == k else [normal(a - row[k] * b, ctx) for a, b in zip(row, lead)] for j, row in enumerate(rows)
        ]
    return tuple(row[-1] for row in rows)


def at_centre(loss: Loss) -> Iterator[Failure]:
    """The uniform report, if it is stationary for an uneven p. This needs no search, however many the classes."""
    centre = (1 / loss.n,) * int(loss.n)
    with suppress(Unsupported):
        p = stationary_at(loss, centre)
        heights = [value(x, {N: int(loss.n)}) for x in p]
        if len(set(p)) > 1 and all(x is not None and x > 0 for x in heights):
            yield p, centre, min(loss.classes, key=lambda y: fraction(heights[y - 1]))


def _weightless(loss: Loss, c: Expr) -> Iterator[Failure]:
    """Points beside c up to which a given weight is zero."""
    for h, side in ((sp.Rational(fraction(h)), side) for h in _STEPS for side in (1, -1)):
        heights = (value(loss.weight, {N: 2, C: exact(c + side * h * sp.Rational(k, 7))}) for k in range(1, 7))
        if 0 < c + side * h < 1 and all(x is not None and sign_of(x) == 0 for x in heights):
            yield (c + side * h, 1 - c - side * h), (c, 1 - c), sp.Integer(1 + (side > 0))


@lru_cache(maxsize=32)
def failures(loss: Loss, cost: Point) -> tuple[Failure, ...]:
    """Candidates, simplest first, for a loss whose n and parameters are numbers."""
    most = MOST_CLASSES if loss.definition.classes else min(max(loss.definition.min_classes + 1, 3), MOST_CLASSES)
    if not loss.ctx.explicit or loss.n > most or loss.definition.functions:
        return ()
    return tuple(islice(_weightless(loss, cost[0]) if loss.kind == "weight" else _Search(loss, cost).failures(), 3))


def exchanges(loss: Loss) -> Iterator[tuple[Point, Expr]]:
    """Points, with a class, at which exchanging two entries of a report may never raise the risk."""
    n = int(loss.n)
    with suppress(Unsupported):
        p = stationary_at(loss, (1 / loss.n,) * n)
        if any(x != p[0] for x in p):
            yield from ((p, y) for y in loss.classes)
    ladder = tuple(sp.Rational(2 * (n - k), n * (n + 1)) for k in range(n))
    yield ladder, loss.classes[-1]
    yield ladder[::-1], ONE


@lru_cache(maxsize=64)
def _share_of_pair(n: Expr, rest: Expr, part: Expr) -> Expr:
    return sp.cancel((1 - (n - 2) * rest) * (1 + part) / 2)


def chords(loss: Loss) -> Iterator[tuple[Point, Point]]:
    """Pairs of points with different most probable classes, between which a Bayes risk is often affine."""
    n, half = loss.n, sp.S.Half
    size = int(n) if loss.ctx.explicit else 3
    # Two classes share what the others leave, and differ by a part of their mean.
    shapes = [(1 / n, sp.Rational(1, k)) for k in (6, 100, 10**6)]
    shapes += [(tm.ZERO, sp.Rational(1, k)) for k in (1, 5, 500)]
    shapes += [(share / n, sp.Rational(1, k)) for share in (half, 3 * half / 2) for k in (5, 100) if n != 2]
    for i, j in islice(combinations(range(size), 2), 10 if loss.ctx.explicit else 1):
        for rest, part in shapes:
            high, low = (_share_of_pair(n, rest, s * part) for s in (1, -1))
            ends = ({i: high, j: low}, {i: low, j: high})
            p, q = (tuple(end.get(k, rest) for k in range(size)) for end in ends)
            yield p, q
