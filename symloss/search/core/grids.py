"""Rational points of the simplex at which inequalities tend to fail: simple ones, extreme ones, and those on kinks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain, combinations, count, islice, permutations
from math import lcm

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.search.core.values import Number, exact, fraction, runs, sign_of, value

Vector = tuple[Number, ...]
MANY_CLASSES = 12


def _compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    for cuts in combinations(range(total + parts - 1), parts - 1):
        yield tuple(b - a - 1 for a, b in zip((-1, *cuts), (*cuts, total + parts - 1)))[::-1]


def _block(n: int, k: int, *head: Number) -> Vector:
    """The head from class k + 1 on, and the rest of the mass shared equally."""
    entries = [*head, *[(1 - sum(head)) / (n - len(head))] * (n - len(head))]
    return tuple(entries[-k:] + entries[:-k])


@lru_cache(maxsize=32)
def simple_points(n: int, interior: bool, most: int) -> tuple[Vector, ...]:
    """By growing denominator."""
    if n > MANY_CLASSES:
        return tuple(_block(n, 0, u) for u in (fmpq(1, n), *(fmpq(k, 20) for k in range(1, 20)), fmpq(2, n)))[:most]
    found: dict[Vector, None] = {}
    for spare in count(0 if interior else 1):
        for parts in islice(_compositions(spare, n), most // 2 + 1):
            found[tuple(fmpq(k + interior, spare + n * interior) for k in parts)] = None
        if len(found) >= most:
            break
    blocks = (_block(n, 0, fmpq(k, 10)) for k in range(1, 10)) if interior and n > 3 else ()
    return tuple(dict.fromkeys((*list(found)[:most], *blocks)))


@lru_cache(maxsize=32)
def extreme_points(n: int) -> tuple[Vector, ...]:
    """Near the vertices, edges and facets, on a logarithmic scale."""
    found: list[Vector] = []
    for small in (fmpq(1, k) for k in (20, 100, 10**3, 10**4, 10**6, 10**8, 10**11, 10**14, 10**18)):
        for k in range(n) if n <= 4 else (0, n - 1) if n <= MANY_CLASSES else (0,):
            found.append(_block(n, k, 1 - (n - 1) * small if n * small < 1 else 1 - small))
            found.append(_block(n, k, small))
            if n > 2 and n * small < 1:
                found.append(_block(n, k, *[(1 - (n - 2) * small) / 2] * 2))
                found.append(_block(n, k, fmpq(9, 10), fmpq(1, 10) - (n - 2) * small / 10))
    return tuple(point for point in distinct(found) if least(point) > 0)


def name_of(p: Vector) -> str:
    """A key for a point: FLINT's fractions are much quicker to print than to hash."""
    return repr(p if len(p) <= MANY_CLASSES else runs(p))


def distinct(points: Iterable[Vector]) -> list[Vector]:
    return list({name_of(p): p for p in points}.values())


def moved(p: Vector, d: Vector, h: Number) -> Vector:
    if len(p) <= MANY_CLASSES:
        return tuple([a + h * b for a, b in zip(p, d)])
    return tuple(chain.from_iterable([a + h * b] * length for (a, b), length in runs(p, d)))


def midpoint(p: Vector, q: Vector) -> Vector:
    if len(p) <= MANY_CLASSES:
        return tuple([(a + b) / 2 for a, b in zip(p, q)])
    return tuple(chain.from_iterable([(a + b) / 2] * length for (a, b), length in runs(p, q)))


def least(*points: Vector) -> Number:
    return min(min(p) if len(p) <= MANY_CLASSES else min(x for (x,), _ in runs(p)) for p in points)


def steps(p: Vector, d: Vector, most: int = 16) -> Iterator[Number]:
    """Round step lengths, falling, for which p + h d and p - h d are inside the simplex."""
    room = min(a / abs(b) for (a, b), _ in runs(p, d) if b)
    lengths = (fmpq(m, 10**k) for k in count(1) for m in ((5, 2, 1) if 10**-k * 300 > fraction(room) else (1,)))
    return islice((h for h in lengths if h < room), most)


def crossings(exprs: list[Expr], n: int) -> Iterator[tuple[Vector, Vector]]:
    """Points, with a direction, at which a sum or a switch inside the terms changes sign."""
    inner = (t for x in exprs for t in tm.subterms(x) if t.is_Add and tm.is_closed(t) and t not in exprs)
    roots = (t.base for x in exprs for t in tm.subterms(x) if t.is_Pow and not t.exp.is_Integer and tm.is_closed(t))
    terms = [*(s for x in exprs for s in pieces.switches(x)), *(f for base in roots for f in _factors(base)), *inner]
    terms = [t for t in dict.fromkeys(terms) if tm.symbols(t) == {tm.P}][:24]
    for depth in (fmpq(1, 10 * n), fmpq(1, 10**20)) if n <= MANY_CLASSES else ():
        corners = [_block(n, k, 1 - (n - 1) * depth) for k in range(min(n, 4))]
        middles = [_block(n, k, depth) for k in range(min(n, 4))] if n > 2 else []
        for term in terms:
            segments = (*combinations(corners, 2), *zip(corners, middles), *permutations(middles, 2))
            found = (_crossing(lambda p, term=term: value(term, {tm.N: n, tm.P: p}), a, b) for a, b in segments)  # type: ignore[misc]
            yield from islice(filter(None, found), 3)


def _factors(base: Expr) -> list[Expr]:
    return [factor for factor, _ in sp.factor_list(base)[1]] if base.is_Add and _is_polynomial(base) else [base]


def _is_polynomial(x: Expr) -> bool:
    if isinstance(x, tm.Entry) or x.is_Rational:
        return True
    return bool(x.is_Add or x.is_Mul or x.is_Pow and x.exp.is_Integer and x.exp > 0) and all(
        map(_is_polynomial, x.args)
    )


def _crossing(f: Callable[[Vector], Number | None], a: Vector, b: Vector) -> tuple[Vector, Vector] | None:
    d, ends = moved(b, a, -1), [f(a), f(b)]
    if ends[0] is None or ends[1] is None or sign_of(ends[0]) * sign_of(ends[1]) >= 0:
        return None
    low, high = Fraction(0), Fraction(1)
    guess = (fraction(ends[0]) / (fraction(ends[0]) - fraction(ends[1]))).limit_denominator(10**45)
    for _ in range(70):
        if (height := f(moved(a, d, exact(guess)))) is None or sign_of(height) == 0:
            break
        low, high = (guess, high) if sign_of(height) == sign_of(ends[0]) else (low, guess)
        guess = (low + high) / 2
    return moved(a, d, exact(guess)), d


def simplest(p: Vector, q: Vector, works: Callable[[Vector, Vector], bool]) -> tuple[Vector, Vector]:
    """The pair rounded to the smallest common denominator at which it still works."""
    scale = lcm(*(int(x.q) for x in (*p, *q)))
    for denominator in (*range(2, 25), 30, 40, 50, 60, *(m * 10**k for k in range(2, 30) for m in (1, 2, 5))):
        if denominator >= scale or len(p) > MANY_CLASSES:
            break
        pair = _rounded(p, denominator), _rounded(q, denominator)
        if pair[0] != pair[1] and min(*pair[0], *pair[1]) >= 0 and works(*pair):
            return pair
    return p, q


def _rounded(p: Vector, denominator: int) -> Vector:
    parts = [round(fraction(x) * denominator) for x in p]
    parts[parts.index(max(parts))] += denominator - sum(parts)
    return tuple(fmpq(k, denominator) for k in parts)
