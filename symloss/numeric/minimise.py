"""Nelder and Mead's simplex search, in floats. It needs no derivative and takes `inf` outside the domain."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from symloss.numeric.calculus import Vector, between, combined, unit


def minimise(
    objective: Callable[[Vector], float], start: Vector, basis: Sequence[Vector], size: float, width: float
) -> tuple[float, Vector]:
    """The least value found, and where, when the simplex has shrunk from `size` to `width` or the work is spent."""

    # The search runs in the basis's coordinates: among the points themselves it would amplify rounding off their plane.
    def vertex(steps: Vector) -> tuple[float, Vector]:
        return objective(combined(start, basis, steps)), steps

    axes = [[[sign * size * x for x in unit(len(basis), k)] for sign in (1, -1)] for k in range(len(basis))]
    simplex = [vertex([0.0] * len(basis)), *(min(map(vertex, pair)) for pair in axes)]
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
    least, best = min(simplex)
    return least, combined(start, basis, best)
