"""The numerical search for counterexamples to the verdicts on a probability loss. The kernel confirms what it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, islice, product
from math import gcd, lcm
from typing import Any

from flint import arb, fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.intervals import precision
from symloss.kernel.losses.loss import Loss
from symloss.record.findings import Named
from symloss.search.core.grids import (
    MANY_CLASSES,
    Vector,
    crossings,
    distinct,
    extreme_points,
    least,
    midpoint,
    moved,
    name_of,
    simple_points,
    simplest,
    steps,
)
from symloss.search.core.values import BITS, Number, fraction, runs, sign_of, value
from symloss.syntax.tree import Node, number

Function = Callable[[Vector], Number | None]
Pair = tuple[Vector, Vector]
_TIE = fmpq(1, 10**10)


def witnesses(loss: Loss, key: str, given: Named = ()) -> Iterator[Named]:
    """Candidates, simplest first, for a loss whose n and parameters are numbers."""
    if found := first_witnesses(loss, key):
        yield from found
        yield from islice(_candidates(loss, key), 1, None)


@lru_cache(maxsize=64)
def first_witnesses(loss: Loss, key: str) -> tuple[Named, ...]:
    return tuple(islice(_candidates(loss, key), 1))


def _candidates(loss: Loss, key: str) -> Iterator[Named]:
    n = int(loss.n)
    classes = range(1, n + 1) if loss.ctx.explicit else (1, n)
    if key == "fair":
        yield from ((("y", number(y)),) for y in classes)
    elif key == "convex":
        for stage, y in product(range(3), classes):
            term = -loss.partial(tm.ONE * y if loss.ctx.explicit else tm.Y)
            pairs = dents(_function(term, n, y), [term], n, stage, loss.kind != "loss")
            yield from ((("y", number(y)), *named(pair)) for pair in pairs)
    elif key == "concave":
        risk = _function(loss.given(tm.ONE, loss.ctx, {})[0] if loss.kind == "bayes_risk" else loss.risk, n)
        yield from (named(pair) for stage in range(3) for pair in dents(risk, [loss.risk], n, stage, False))
    else:
        yield from map(named, _Reports(loss, ties=key == "strictly_proper").pairs())


def named(pair: Pair) -> Named:
    def written(point: Vector) -> tuple[Node, ...]:
        return tuple(entry for (x,), length in runs(point) for entry in [number(fraction(x))] * length)

    return tuple(zip("pq", map(written, pair)))


def _remembered(f: Callable[[Vector], Any]) -> Callable[[Vector], Any]:
    known: dict[str, Any] = {}
    names: dict[int, tuple[Vector, str]] = {}  # A point of a grid comes again as the same object, which is kept alive.

    def at(p: Vector) -> Any:
        if id(p) not in names:
            names[id(p)] = p, name_of(p)
        if (key := names[id(p)][1]) not in known:
            known[key] = f(p)
        return known[key]

    return at


def _function(term: Expr, n: int, y: int = 1) -> Function:
    """The term on the closed simplex; where it has no value, its value just inside, unless that grows without end."""

    def inside(p: Vector, digits: int) -> Number | None:
        share = fmpq(1, 10**digits)
        near = [entry for (x,), length in runs(p) for entry in [x + share * (fmpq(1, n) - x)] * length]
        return value(term, {tm.N: n, tm.Y: y, tm.P: near})

    def diverges(p: Vector, nearest: Number) -> bool:
        """A small multiple of a logarithm is still small there, but its steps do not shrink."""
        if (nearer := inside(p, 30)) is None or not abs(nearest - nearer) > _TIE:
            return False
        return (near := inside(p, 20)) is not None and 10 * abs(nearest - nearer) > 9 * abs(nearer - near)

    @_remembered
    def at(p: Vector) -> Number | None:
        found = value(term, {tm.N: n, tm.Y: y, tm.P: p})
        if found is None and least(p) == 0:
            found = inside(p, 40)
            with precision(BITS):
                is_finite = found is not None and abs(found) < 50 and not diverges(p, found)
                return found + arb(0, 1e-12) if is_finite else None
        return found

    return at


def _combination(*terms: tuple[Number, Number | None]) -> Number | None:
    with precision(BITS):
        total = fmpq(0)
        for w, x in terms:
            if x is None and w:
                return None
            total = total + w * x if w else total
        return total


def _sag(f: Function, p: Vector, q: Vector) -> Number | None:
    """How far the midpoint lies below the chord, doubled."""
    return _combination((1, f(p)), (1, f(q)), (-2, f(midpoint(p, q))))


def dents(f: Function, terms: list[Expr], n: int, stage: int, interior: bool) -> Iterator[Pair]:
    """Chords that lie above f: between simple points (stage 0), where f curves upwards (1), at kinks and ends (2)."""

    def works(p: Vector, q: Vector) -> bool:
        return not (interior and least(p, q) == 0) and (gap := _sag(f, p, q)) is not None and gap > 0

    if stage == 0:
        grid = (*(() if interior else simple_points(n, False, 15)), *simple_points(n, True, 16))
        yield from (pair for pair in _by_simplicity(grid) if works(*pair))
    elif stage == 1:
        for p, d in _upward_directions(f, n, False):
            chords = ((moved(p, d, -h), moved(p, d, h)) for h in steps(p, d))
            yield from _first_working(chords, works)
    else:
        yield from (pair for r, d in crossings(terms, n) for pair in _first_working(_straddling(r, d), works))
        centre = (fmpq(1, n),) * n
        for end in simple_points(n, False, 6) if n <= MANY_CLASSES and not interior else ():
            inwards = (moved(end, moved(centre, end, -1), fmpq(1, 10**k)) for k in (1, 2, 4, 6, 9, 13, 18))
            yield from _first_working(((end, q) for q in inwards if q != end), works)


def _by_simplicity(grid: tuple[Vector, ...]) -> Iterator[Pair]:
    ordered = sorted(distinct(grid), key=lambda p: lcm(*(int(x.q) for (x,), _ in runs(p))))
    return ((p, q) for k, q in enumerate(ordered) for p in ordered[:k])


def _first_working(pairs: Iterator[Pair], works: Callable[[Vector, Vector], bool]) -> Iterator[Pair]:
    pair = next((pair for pair in pairs if least(*pair) >= 0 and works(*pair)), None)
    return iter([simplest(*pair, works)] if pair else [])


def _straddling(r: Vector, d: Vector) -> Iterator[Pair]:
    for h in steps(r, d, 14):
        for a, b in ((-2, 2), (2, -2), (0, 2), (0, -2), (2, 0), (-2, 0), (1, 2), (-1, -2), (-2, 1), (2, -1)):
            yield moved(r, d, a * h / 2), moved(r, d, b * h / 2)


def _basis(n: int) -> list[Vector]:
    if n > MANY_CLASSES:
        return [(fmpq(n - 1), *[fmpq(-1)] * (n - 1)), (fmpq(0), fmpq(1), fmpq(-1), *[fmpq(0)] * (n - 3))]
    return [tuple(fmpq((k == i) - (k == n - 1)) for k in range(n)) for i in range(n - 1)]


def _centres(n: int) -> tuple[Vector, ...]:
    return (
        *simple_points(n, True, 60 if n < 4 else 20 if n < 7 else 4 if n <= MANY_CLASSES else 22),
        *extreme_points(n),
    )


def _upward_directions(f: Function, n: int, flat: bool) -> Iterator[Pair]:
    """Points and integer directions in which the second difference of f is positive, or if `flat`, zero."""
    basis = _basis(n)
    for p in _centres(n)[: None if n < 7 or n > MANY_CLASSES else 16]:
        h = least(p) / 10**9

        def bend(d: Vector, p: Vector = p, h: Number = h) -> Fraction | None:
            gap = _sag(f, moved(p, d, h), moved(p, d, -h))
            return None if gap is None else fraction(gap) * abs(sign_of(gap))

        pure = [bend(d) for d in basis]
        mixed = {(i, j): bend(moved(basis[i], basis[j], 1)) for i, j in combinations(range(len(basis)), 2)}
        if None not in pure and None not in mixed.values():
            matrix = [[pure[i] if i == j else (mixed[min(i, j), max(i, j)] - pure[i] - pure[j]) / 2  # type: ignore[operator]
                       for j in range(len(pure))] for i in range(len(pure))]  # fmt: skip
            if weights := _ascent(matrix, flat):  # type: ignore[arg-type]
                yield p, tuple(sum(w * d[k] for w, d in zip(weights, basis)) for k in range(n))


def _ascent(matrix: list[list[Fraction]], flat: bool) -> list[int] | None:
    """Small integers x with x'Mx > 0, or = 0 if `flat`, by orthogonalising the unit vectors against M."""

    def form(a: list[Any], b: list[Any]) -> Fraction:
        return sum((x * m * y for x, row in zip(a, matrix) if x for m, y in zip(row, b) if y), Fraction(0))

    done: list[list[Fraction]] = []
    for k in range(len(matrix)):
        x = [Fraction(i == k) for i in range(len(matrix))]
        for other in done:
            ratio = form(x, other) / form(other, other)
            x = [(a - ratio * b).limit_denominator(10**24) for a, b in zip(x, other)]
        if form(x, x) < 0:
            done.append(x)
        for scale in (1, 2, 3, 4, 6, 12, 60, 10**3, 10**6, 10**12) if form(x, x) >= 0 else ():
            whole = [round(a * scale / max(*x, *(-b for b in x))) for a in x]
            if form(whole, whole) > 0 or flat and form(whole, whole) == 0:
                return [a // gcd(*whole) for a in whole]
    return None


class _Reports:
    """The search for a report q that does better than the truth p, or with `ties`, as well."""

    def __init__(self, loss: Loss, ties: bool) -> None:
        self.loss, self.ties, self.n = loss, ties, int(loss.n)
        self.terms = [loss.partial(y) for y in loss.classes]
        written = [loss.given(y, loss.ctx, {})[0] for y in loss.classes] if loss.kind == "loss" else self.terms
        self.partials = [_function(written[y if loss.ctx.explicit else 0], self.n, y + 1) for y in range(self.n)]
        self.given = loss.kind.endswith("loss")
        self.risk = _remembered(lambda p: self.expected(p, p)) if self.given else _function(loss.risk, self.n)
        self.switches = list(dict.fromkeys(pieces.switches(loss.risk)))[:12]
        self.losses = _remembered(self._losses)

    def _losses(self, q: Vector) -> list[Number | None]:
        """With many classes, one with the probability of the class before it is taken to have its loss too."""
        if self.n <= MANY_CLASSES:
            return [f(q) for f in self.partials]
        found: list[Number | None] = []
        for _, length in runs(q):
            y = len(found)
            found += [found[-1] if y and q[y] == q[y - 1] else self.partials[y](q)] * length
        return found

    def expected(self, p: Vector, q: Vector) -> Number | None:
        if self.n <= MANY_CLASSES:
            return _combination(*zip(p, self.losses(q)))
        return _combination(*((weight * length, x) for (weight, x), length in runs(p, self.losses(q))))

    def _is_kink(self, q: Vector) -> bool:
        gaps = (value(x, {tm.N: self.n, tm.P: q}) for x in self.switches)
        return any(gap is not None and sign_of(gap) == 0 for gap in gaps)

    def works(self, p: Vector, q: Vector) -> bool:
        if self.loss.kind != "loss" and (least(q) == 0 or not self.given and self._is_kink(q)):
            gain = _sag(self.risk, p, q) if self.ties else None
        else:
            gain = _combination((1, self.risk(p)), (-1, self.expected(p, q)))
        tie = self.ties and gain is not None and sign_of(gain) == 0 and abs(gain) < _TIE
        # Between points that are very close, a tie that is not exact is only a lack of precision.
        tie = tie and (not isinstance(gain, arb) or max(abs(a - b) for a, b in zip(p, q)) > fmpq(1, 1000))
        return tie or gain is not None and gain > 0

    def pairs(self) -> Iterator[Pair]:
        n = self.n
        grid = (*simple_points(n, False, 30 if n < 7 else 12), *simple_points(n, True, 30 if n < 7 else 8))
        simple = (pair for p, q in _by_simplicity(grid) for pair in ((p, q), (q, p)) if self.works(*pair))
        yield from (pair for _, pair in zip(range(4), simple))
        for p, d in self._slopes() if self.given else ():
            yield from _first_working(((p, moved(p, d, h)) for h in steps(p, d, 22)), self.works)
        for p, d in _upward_directions(self.risk, n, self.ties):
            yield from _first_working(((moved(p, d, s * h), p) for h in steps(p, d) for s in (1, -1)), self.works)
        for r, d in crossings(self.terms if self.given else [self.loss.risk], n):
            yield from _first_working(_straddling(r, d), self.works)

    def _slopes(self) -> Iterator[Pair]:
        """Points and directions in which L(p, q) falls as q leaves p."""
        for p, d in product(_centres(self.n), _basis(self.n)):
            h = least(p) / 10**24
            for s in (1, -1):
                if self.works(p, moved(p, d, s * h)):
                    yield p, tuple(s * x for x in d)
