"""Nelder and Mead's simplex search, in floats. It needs no derivative and takes `inf` outside the domain."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from symloss.numeric.calculus import Vector, between, moved


def minimise(
    objective: Callable[[Vector], float], start: Vector, basis: Sequence[Vector], size: float, width: float
) -> tuple[float, Vector]:
    """The least value found, and where, when the simplex has shrunk from `size` to `width` or the work is spent."""

    def vertex(x: Vector) -> tuple[float, Vector]:
        return objective(x), x

    simplex = [vertex(start), *(min(vertex(moved(start, d, size)), vertex(moved(start, d, -size))) for d in basis)]
    for _ in range(40 + 50 * len(basis)):
        simplex.sort()
        (least, best), (most, worst) = simplex[0], simplex[-1]
        if least == most or max(abs(a - b) for _, x in simplex for a, b in zip(x, best)) < width:
            break
        centre = [sum(column) / len(basis) for column in zip(*(x for _, x in simplex[:-1]))]
        trial = vertex(between(worst, centre, 2))
        if trial[0] < least:
            simplex[-1] = min(trial, vertex(between(worst, centre, 3)))
        elif trial[0] < simplex[-2][0]:
            simplex[-1] = trial
        elif (pulled := vertex(between(worst, centre, 1.5 if trial[0] < most else 0.5)))[0] < min(most, trial[0]):
            simplex[-1] = pulled
        else:
            simplex[1:] = [vertex(between(best, x, 0.5)) for _, x in simplex[1:]]
    return min(simplex)
