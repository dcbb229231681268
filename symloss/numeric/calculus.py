"""Small dense linear algebra and finite differences, in whichever arithmetic the numbers are."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from symloss.numeric.arithmetic import Number, OutOfReach

Vector = Sequence[Number]
Matrix = list[list[Number]]
Field = Callable[[Vector], Vector]
MANY_CLASSES = 24
"""With more, neighbouring classes that have the same entries are worked on once."""


def runs(rows: Iterable[Any]) -> list[tuple[Any, int]]:
    """Each stretch of equal rows, as the row and its length."""
    return [(row, len(list(alike))) for row, alike in groupby(rows)]


def entrywise(function: Callable[..., Number], *vectors: Vector) -> list[Number]:
    if len(vectors[0]) <= MANY_CLASSES:
        return list(map(function, *vectors))
    return [entry for row, length in runs(zip(*vectors)) for entry in [function(*row)] * length]


def dot(weights: Vector, values: Vector) -> Number:
    """The inner product, in which a zero weight cancels even an infinite value."""
    if len(weights) > MANY_CLASSES:
        return sum(length * weight * value for (weight, value), length in runs(zip(weights, values)) if weight)
    return sum(weight * value for weight, value in zip(weights, values) if weight)


def moved(x: Vector, direction: Vector, step: Number) -> list[Number]:
    return [a + step * d if d else a for a, d in zip(x, direction)]


def combined(x: Vector, basis: Sequence[Vector], steps: Vector) -> list[Number]:
    for direction, step in zip(basis, steps):
        x = moved(x, direction, step)
    return list(x)


def between(start: Vector, end: Vector, share: Number) -> list[Number]:
    return entrywise(lambda a, b: a + share * (b - a), start, end)


def unit(size: int, k: int) -> list[int]:
    return [0] * k + [1] + [0] * (size - k - 1)


def slope(field: Field, x: Vector, direction: Vector, step: Number) -> list[Number]:
    """The derivative of each entry along a direction, by a central difference."""
    ahead, behind = field(moved(x, direction, step)), field(moved(x, direction, -step))
    width = 2 * step
    return entrywise(lambda a, b: (a - b) / width, ahead, behind)


def expansion(field: Field, x: Vector, basis: Sequence[Vector], step: Number) -> tuple[Matrix, list[Matrix]]:
    """First and second derivatives along a basis: `first[k][y]` and `second[k][m][y]`."""
    twice_here, width, square = [2 * c for c in field(x)], 2 * step, step * step

    def beside(direction: Vector) -> tuple[Vector, Vector]:
        return field(moved(x, direction, step)), field(moved(x, direction, -step))

    def bends(ahead: Vector, behind: Vector) -> list[Number]:
        return [(a + b - c) / square for a, b, c in zip(ahead, behind, twice_here)]

    sides = [beside(direction) for direction in basis]
    first = [[(a - b) / width for a, b in zip(ahead, behind)] for ahead, behind in sides]
    pure = [bends(ahead, behind) for ahead, behind in sides]
    second = [[bend] * len(basis) for bend in pure]
    for k in range(len(basis)):
        for m in range(k):
            both = bends(*beside(moved(basis[k], basis[m], 1)))
            second[k][m] = second[m][k] = [(c - a - b) / 2 for a, b, c in zip(pure[k], pure[m], both)]
    return first, second


def solve(matrix: Matrix, right: Vector) -> list[Number]:
    """Gauss-Jordan elimination with partial pivoting."""
    rows = [[*row, value] for row, value in zip(matrix, right)]
    for k in range(len(rows)):
        best = max(range(k, len(rows)), key=lambda j: abs(rows[j][k]))
        rows[k], rows[best] = rows[best], rows[k]
        if not rows[k][k]:
            raise OutOfReach("a singular matrix")
        rows[k] = [value / rows[k][k] for value in rows[k]]
        rows = [row if j == k else moved(row, rows[k], -row[k]) for j, row in enumerate(rows)]
    return [row[-1] for row in rows]


def is_positive_definite(matrix: Matrix) -> bool:
    while matrix:
        top, *rest = matrix
        if not top[0] > 0:
            return False
        matrix = [moved(row, top, -row[0] / top[0])[1:] for row in rest]
    return True


def root_between(function: Callable[[Number], Number], low: Number, high: Number, width: Number) -> Number:
    """Where a function changes sign, by bisection."""
    rising = function(high) > 0
    while high - low > width:
        middle = (low + high) / 2
        low, high = (low, middle) if (function(middle) > 0) == rising else (middle, high)
    return (low + high) / 2
