"""Points at which a loss may fail to be monotone, invertible, stationary, continuous or extremal; simplest first."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import combinations, islice, permutations

from flint import fmpq

from symloss.algebra import terms as tm
from symloss.algebra.intervals import precision
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import D, P, Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import stationarity
from symloss.kernel.losses.rules.structure.cells import cells_of, least_of
from symloss.kernel.losses.rules.structure.extremal import risk_term
from symloss.record.findings import Named
from symloss.search.core.grids import Vector, crossings, extreme_points, moved, simple_points, steps
from symloss.search.core.values import BITS, Number, fraction, sign_of, value
from symloss.search.structure.summands import extremal_summand
from symloss.syntax.tree import Node, number

_CLOSE = fmpq(1, 10**30)


def named(**points: Vector) -> Named:
    return tuple((name, tuple(number(fraction(x)) for x in point)) for name, point in points.items())


class _Values:
    def __init__(self, loss: Loss) -> None:
        self.n, self.terms = int(loss.n), [loss.partial(y) for y in loss.classes]
        self.at = cache(lambda p: [value(x, {tm.N: self.n, P: p}) for x in self.terms])

    def gaps(self, p: Vector, q: Vector) -> list[Number]:
        """l(p) - l(q), or nothing where it has no value."""
        pairs: list[tuple[Number, Number]] = list(zip(self.at(p), self.at(q)))
        with precision(BITS):
            return [] if any(a is None or b is None for a, b in pairs) else [a - b for a, b in pairs]

    def pairs(self) -> Iterator[tuple[Vector, Vector]]:
        grid = simple_points(self.n, True, 40)
        yield from ((p, q) for k, q in enumerate(grid) for p in grid[:k])
        near = ((p, d) for p in (*grid[:12], *extreme_points(self.n)) for d in _edges(self.n))
        for p, d in (*near, *crossings(self.terms, self.n)):
            yield from ((moved(p, d, -h), moved(p, d, h)) for h in islice(steps(p, d), 0, 9, 4))


def _edges(n: int) -> list[Vector]:
    return [tuple(fmpq((k == i) - (k == j)) for k in range(n)) for i, j in combinations(range(n), 2)]


def not_monotone(loss: Loss) -> Iterator[Named]:
    values = _Values(loss)
    for p, q in values.pairs():
        with precision(BITS):
            rises = sum(gap * (a - b) for gap, a, b in zip(values.gaps(p, q), p, q)) > 0
        if rises:
            yield named(p=p, q=q)


def not_invertible(loss: Loss) -> Iterator[Named]:
    values = _Values(loss)
    alike = ((p, q) for p, q in values.pairs() if (gaps := values.gaps(p, q)) and not any(map(sign_of, gaps)))
    return (named(p=p, q=q) for p, q in alike)


def not_stationary(loss: Loss) -> Iterator[Named]:
    n, slope = int(loss.n), stationarity(loss, tm.Entry(D, tm.EACH))
    for p in simple_points(n, True, 20):
        for q in (tuple(fmpq(k == y) for k in range(n)) for y in range(n)):
            if (x := value(slope, {tm.N: n, P: p, D: moved(q, p, -1)})) is not None and sign_of(x):
                yield named(p=p, q=q)


def jumps(loss: Loss) -> Iterator[Named]:
    values = _Values(loss)
    n = values.n
    ties = (p for p, _ in crossings([*values.terms, loss.risk], n) if min(p) > fmpq(1, 10**6))
    # Unequal entries keep a segment off the ties between classes.
    slants = _edges(2) if n == 2 else [moved(d, (fmpq(sum(d), -n),) * n, 1) for d in islice(permutations(range(n)), 6)]
    for p in (*simple_points(n, True, 20), *ties):
        for d in (tuple(x * n for x in d) if n > 2 else d for d in slants):
            for a, b in ((1, -1), (1, 0)):
                if any(abs(x) > fmpq(1, 10**9) for x in values.gaps(moved(p, d, a * _CLOSE), moved(p, d, b * _CLOSE))):
                    for h in islice(steps(p, d), 0, 9, 3):
                        yield named(p=p, q=moved(p, d, a * h), r=moved(p, d, b * h))


def not_extremal(loss: Loss, risk: Node) -> Iterator[Named]:
    """A summand of a piecewise-linear risk; for any other, points at which it may be curved."""
    try:
        cells = cells_of(risk_term(loss, risk), int(loss.n))
    except (Unsupported, Rejected):
        yield from (named(p=p) for p in simple_points(int(loss.n), True, 12))
        return
    if cells.freedom() > 1:
        yield (("summand", to_tree(least_of(extremal_summand(cells)))),)
