"""Numerical checks of regret bounds and of the constant of strong properness."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from symloss.numeric import curvature_checks
from symloss.numeric.arithmetic import NoValue, OutOfReach
from symloss.numeric.calculus import Vector, between, dot, moved, root_between
from symloss.numeric.calibration_checks import decoded, target_regrets
from symloss.numeric.trial import Claim, Observation, Probe, Slack, Trial, never_vetoing
from symloss.syntax.definition import ZERO_ONE

_SOUGHT = Slack(5e-3, 2e-2, "the infimum was sought numerically, so it has fewer digits")
_MOST_CLASSES = 6
_RESOLUTION = 1e-6
"""A search in floats tells no smaller error from none."""
_RARE, _NUDGE = 1e-9, 1e-3


class Regrets(NamedTuple):
    """Those of one prediction at one p."""

    target: float
    loss: float


def _edges(trial: Trial) -> Iterator[tuple[Vector, Vector]]:
    """Segments between points that are all but uniform on as many classes as a decision names."""
    n, size = trial.n, trial.definition.target.top or 1
    corners = [
        [1 / size - _RARE * (n - size) / size if y in x else _RARE for y in range(n)]
        for x in combinations(range(n), size)
    ]
    yield corners[0], corners[-1]
    if trial.definition.target.has_costs:
        yield from islice((pair for pair in combinations(corners, 2) if pair != (corners[0], corners[-1])), 2)


def _optimal(trial: Trial, p: Vector) -> tuple[Vector, Vector]:
    """A prediction that is nearly optimal for p, and its losses."""
    optimiser, kind = trial.optimiser, trial.definition.kind
    loss, exact = optimiser.floats, [x / sum(trial.numbers(p)) for x in trial.numbers(p)]
    if kind == "regularizer":
        optimum = optimiser.best(exact)
        return optimum.x, list(map(float, optimum.losses))
    if loss.on_simplex and kind in ("bayes_risk", "pairwise_bayes_risk", "weight"):
        # Near a face, the finite differences that make a loss of a Bayes risk need more digits than floats have.
        return p, list(map(float, trial.vector(exact)))
    start = p if loss.on_simplex else next((x for _, x in optimiser.ranked(p) if max(map(abs, x)) < 6), None)
    if start is None:
        raise OutOfReach("no prediction has a finite risk")
    x = optimiser.search(optimiser.float_risk(p), start, 1)[1]
    return x, loss.vector(x)


def _turning_point(trial: Trial, start: Vector, end: Vector) -> float:
    """The share of the way at which the decision that is best at the start stops being so."""
    at_start = target_regrets(trial, start)
    first = min(at_start, key=at_start.__getitem__)
    return root_between(lambda s: target_regrets(trial, between(start, end, s))[first] > 1e-7, 0, 1, 1e-5)


def sampled_regrets(trial: Trial, steps: int = 6) -> list[Regrets]:
    """At points of some edges and a few others, the least regret of the loss for each decision, among many predictions.

    Those that matter most are optimal just beside a point at which the best decision changes."""
    points, beside = [[float(x) for x in p] for p in islice(trial.probabilities(), 2)], []
    for start, end in _edges(trial):
        turn = _turning_point(trial, start, end)
        beside += [between(start, end, min(max(turn + s, 0), 1)) for s in (-_NUDGE, _NUDGE)]
        points += [between(start, end, min(max(k / steps, 0.01), 0.99)) for k in range(steps + 1)]
    predictions = [_optimal(trial, p) for p in (*beside, *points)]
    if trial.definition.kind != "regularizer":  # Each of its losses is a search.
        predictions += trial.optimiser.candidates
    by_decision: dict[tuple[int, ...], list[Vector]] = {}
    for x, losses in predictions:
        with suppress(NoValue):
            for decision in decoded(trial, x) if all(map(math.isfinite, losses)) else ():
                by_decision.setdefault(decision, []).append(losses)
    found = []
    for p in points:
        risks = {d: min(dot(p, losses) for losses in vectors) for d, vectors in by_decision.items()}
        regrets = target_regrets(trial, p)
        found += [Regrets(float(regrets[d]), risks[d] - min(risks.values())) for d in regrets if d in risks]
    return found


def regret_bound(trial: Trial, claim: Claim) -> list[Probe]:
    """No sample may lie below the bound. The psi-transform must also touch one, well away from zero."""
    d = trial.definition
    if d.kind == "margin" and d.target == ZERO_ONE and claim.result.key == "psi_transform":
        return curvature_checks.psi_transform(trial, claim)
    if trial.n > max(3, min(d.classes or d.min_classes, _MOST_CLASSES)) or d.link is not None and d.classes != 2:
        return []

    @cache
    def slacks() -> list[tuple[float, float]]:
        found = []
        for theta, regret in (x for x in sampled_regrets(trial) if x.target > 1e-3):
            scope = trial.loss.scope | {"theta": trial.arithmetic.number(theta)}
            if not claim.applies(scope):
                return [(-1, theta)]  # The target has a regret beyond the stated range.
            found.append(((regret - float(claim.number(scope))) / max(1, regret), theta))
        if not found:
            raise OutOfReach("no prediction was found that leads to a wrong decision")
        return found

    def holds() -> Observation:
        least, theta = min(slacks())
        # A search that misses the least risk makes every regret look too small.
        is_rough = trial.optimiser.may_stall or trial.optimiser.piecewise and len(trial.loss.basis) > 2
        return Observation(max(-least, _RESOLUTION), {"theta": theta}, never_vetoing(_SOUGHT) if is_rough else _SOUGHT)

    def touches() -> Observation:
        reach = max(theta for _, theta in slacks())
        least, theta = min(x for x in slacks() if x[1] > reach / 3)
        return Observation(max(least, _RESOLUTION), {"theta": theta}, never_vetoing(_SOUGHT))

    return [holds, touches] if claim.result.key == "psi_transform" else [holds]


def _two_levels(n: int, odds: tuple[float, ...]) -> Iterator[tuple[Vector, Vector]]:
    """Points and directions of 1-norm 1 in which one group of classes rises and another falls, each level."""
    for rising, falling in {(1, 1), *((j, n - j) for j in range(1, n))}:
        rest = n - rising - falling
        for mass in (1 - 1e-6, 1e-6) if rest else (1,):
            for share in (1 / (1 + math.exp(x)) for x in odds):
                p = [mass * share / rising] * rising + [mass * (1 - share) / falling] * falling
                d = [0.5 / rising] * rising + [-0.5 / falling] * falling
                yield p + [(1 - mass) / (rest or 1)] * rest, d + [0] * rest


def strong_properness(trial: Trial, claim: Claim) -> list[Probe]:
    """The least curvature of the Bayes risk among some points and directions is at least the constant, and near it."""
    on_scores = trial.definition.is_score_loss and trial.definition.kind != "regularizer"
    if trial.n > (3 if on_scores else 6):
        return []

    def curvature(point: Vector, direction: Vector) -> float:
        p, d = trial.numbers(point), trial.numbers(direction)
        p, d = [x / sum(p) for x in p], [*d[:-1], -sum(d[:-1])]
        if trial.definition.kind == "regularizer":
            step = min(p) * 1e-8
            ahead, here, behind = (trial.loss.conjugate.omega(moved(p, d, s)) for s in (step, 0, -step))
            return float((ahead + behind - 2 * here) / step**2)
        if on_scores:
            matrix = trial.optimiser.curvature(p, trial.optimiser.best(p).x)
            return float(dot(d[:-1], [dot(row, d[:-1]) for row in matrix]))
        step = min(p) * 1e-8
        q = moved(p, d, step)
        return float(2 * (dot(p, trial.vector(q)) - dot(p, trial.vector(p))) / step**2)

    def compare() -> Observation:
        odds = (0, 1, -1, 7, -7) if on_scores else (14, -14, *(k / 5 for k in range(-10, 11)), 5, -5)
        values = []
        for p, d in _two_levels(trial.n, odds if trial.n == 2 or not on_scores else odds[:3]):
            with suppress(NoValue):
                values += [curvature(p, d)] if min(p) > 1e-4 or not on_scores else []
        if not values:
            raise OutOfReach("the Bayes risk has no curvature at the points tried")
        claimed, least = float(claim.number(trial.loss.scope)), min(values)
        error = max(abs(claimed - least) / max(1, least), _RESOLUTION)
        return Observation(error, slack=Slack(1e-4, 1e-3, _SOUGHT.why) if claimed > least else never_vetoing(_SOUGHT))

    return [compare]
