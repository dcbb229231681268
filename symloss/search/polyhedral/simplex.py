"""Exact linear programming with parameters: pivots are chosen at a sample, and the arithmetic stays symbolic.

Either some x >= 0 has D x <= b, or some weights w >= 0 have w D >= 0 and w b < 0 (Farkas).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from flint import fmpq, fmpq_mat

from symloss.algebra.terms import Unsupported
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Number, Ratio, combined, dot, minus, scaled
from symloss.search.core.samples import points
from symloss.search.core.values import exact, fraction, values
from symloss.syntax.frozen import frozen

MAX_PIECES = 100


@frozen
class Sample:
    """Rational values for the atoms of a field."""

    atoms: tuple[fmpq, ...] = ()

    def of(self, x: Number) -> fmpq:
        if not isinstance(x, Ratio):
            return x
        if not (below := x.below(*self.atoms)):
            raise Unsupported("a coefficient has no value")
        return x.above(*self.atoms) / below

    def vector(self, form: Iterable[Number]) -> Form:
        return tuple(map(self.of, form))


@lru_cache(maxsize=256)
def samples(field: Field) -> tuple[Sample, ...]:
    """An inner sample, which is unlikely to sit on a threshold, and two outer ones."""
    if not field.atoms:
        return (Sample(),)
    rows = (values(list(field.atoms), point) for point in points(field.ctx, *field.atoms))
    found = sorted({tuple(exact(fraction(x)) for x in row if x is not None) for row in rows if None not in row})
    if not found:
        raise Unsupported("no values of the parameters were found")
    inner = max(found, key=lambda row: (len(set(row)), min(x.q for x in row), sum(min(x.q, 999) for x in row), row))
    return tuple(map(Sample, dict.fromkeys((inner, found[0], found[-1]))))


@frozen
class Answer:
    """A feasible `point`; or else the `weights` of the rows that show that there is none."""

    point: Form | None = None
    weights: tuple[tuple[int, Number], ...] = ()


def feasible(rows: Sequence[Form], bounds: Sequence[Number], width: int, sample: Sample) -> Answer:
    """Few rows matter, so each is taken in only when it is the most violated."""
    numbers = fmpq_mat(len(rows), width + 1, [sample.of(x) for row, b in zip(rows, bounds) for x in (*row, -b)])
    taken: dict[int, Form] = {}
    while (answer := _simplex(taken, width, sample)).point is not None:
        excess = (numbers * fmpq_mat(width + 1, 1, [*sample.vector(answer.point), 1])).entries()
        if max(excess, default=0) <= 0:
            break
        worst = excess.index(max(excess))
        taken[width + worst] = (*scaled(-UNIT, rows[worst]), bounds[worst])
    return answer


def _simplex(slacks: dict[int, Form], width: int, sample: Sample) -> Answer:
    """The dual simplex method with Bland's rule. A line gives a basic variable in the free ones, its constant last."""
    free, lines = list(range(width)), dict(slacks)
    while (leaving := min((k for k, line in lines.items() if sample.of(line[-1]) < 0), default=None)) is not None:
        line = lines.pop(leaving)
        place = min((k for k in range(width) if sample.of(line[k]) > 0), key=free.__getitem__, default=None)
        if place is None:
            weights = [(leaving, UNIT), *((k, -x) for k, x in zip(free, line))]
            return Answer(None, tuple(sorted((k - width, x) for k, x in weights if k >= width and x)))
        solved = scaled(-UNIT / line[place], (*line[:place], -UNIT, *line[place + 1 :]))
        lines = {k: combined((*x[:place], NOUGHT, *x[place + 1 :]), x[place], solved) for k, x in lines.items()}
        lines[free[place]], free[place] = solved, leaving
    return Answer(tuple(lines[k][-1] if k in lines else NOUGHT for k in range(width)))


def beats(row: Form, rivals: Sequence[Form], sample: Sample) -> Answer:
    """A point of the closed cone where the row is below all its rivals; or a mixture of them nowhere above it."""
    return feasible([minus(row, x) for x in rivals], [-UNIT] * len(rivals), len(row), sample)


def matches(row: Form, rivals: Sequence[Form], sample: Sample, margin: int = 0) -> Answer:
    """A point of the open cone where the row is at least `margin` below its rivals. With no margin, the alternative is
    a mixture of them that is below it throughout the open cone."""
    gaps = [minus(row, x) for x in rivals]
    answer = feasible(gaps, [-sum(gap, UNIT * margin) for gap in gaps], len(row), sample)
    return answer if answer.point is None else Answer(tuple(x + 1 for x in answer.point))


def envelope(rows: Sequence[Form]) -> list[int]:
    """The places of those rows of numbers that are the least on an open part of the cone; of equal rows, the first."""
    kept: list[int] = []
    for place, row in enumerate(rows):
        while place not in kept and (point := beats(row, [rows[k] for k in kept], Sample()).point) is not None:
            # The least in this order is the only least one near the point.
            kept.append(min((dot(x, point), x, k) for k, x in enumerate(rows))[2])
            if len(kept) > MAX_PIECES:
                raise Unsupported(f"the Bayes risk has more than {MAX_PIECES} linear pieces")
    return sorted(kept, key=rows.__getitem__)
