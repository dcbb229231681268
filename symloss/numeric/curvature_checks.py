"""Numerical checks of the results that describe the Bayes risk's shape: weight, mixability, psi-transform."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import combinations, islice, product

from symloss.numeric.arithmetic import NoValue, Number, OutOfReach
from symloss.numeric.calculus import (
    Matrix,
    Vector,
    between,
    dot,
    expansion,
    is_positive_definite,
    moved,
    root_between,
    slope,
    unit,
)
from symloss.numeric.evaluate import Scope
from symloss.numeric.minimise import minimise
from symloss.numeric.trial import EXACT, Claim, Observation, Probe, Slack, Trial, error_between, never_vetoing

_INFIMUM = "the infimum was sought numerically, so it has fewer digits"


def weight(trial: Trial, claim: Claim) -> list[Probe]:
    loss, optimiser = trial.loss, trial.optimiser

    def compare(p: Vector, scope: Scope) -> Observation | None:
        error = math.inf
        if not trial.definition.is_score_loss:
            first, second = slope(loss.vector, p, [1, -1], loss.step * min(p))
            if abs(dot(p, [first, second])) <= 1e-15 * (abs(first) + abs(second)):  # stationary, if not proper
                error = error_between([claim.number(scope)], [second - first])
                if error < 1e-15:
                    return Observation(error, {"c": p[0]})
        optimum = optimiser.best(p)
        if optimiser.piecewise and trial.definition.is_score_loss and min(p) < 0.01:
            return None  # so near an end, the search may have stopped on a flat piece beside the optimum
        true, slack = 0, EXACT if optimum.sharp and len(loss.basis) == 1 else never_vetoing(EXACT)
        with suppress(NoValue):
            stationary = optimiser.newton(p, optimum.x, 1)
            true, slack = optimiser.curvature(p, stationary.x)[0][0], EXACT
        return Observation(min(error, error_between([claim.number(scope)], [true])), {"c": p[0]}, slack)

    return claim.probes(compare, ((p, loss.at_probability(p) | {"c": p[0]}) for p in trial.probabilities()))


def mixability(trial: Trial, claim: Claim) -> list[Probe]:
    """The constant is the infimum of a ratio of curvatures (van Erven, Reid and Williamson), and 0 at a kink."""
    most = 5 if trial.n == trial.definition.classes else 2 if trial.definition.is_score_loss else 3
    stands_in = trial.n == 3 and (trial.definition.classes or 0) > 5
    if (trial.n > most and not stands_in) or not claim.applies(trial.loss.scope):
        return []

    def compare() -> Observation | None:
        claimed = claim.number(trial.loss.scope)
        if claimed == trial.arithmetic.inf:
            return None
        if trial.optimiser.piecewise or not claimed:
            shortfall = max(_mixing_failures(trial, claimed or 1e-6), default=0)
            if shortfall > 1e-9:
                return Observation(1) if claimed else Observation(1e-6, slack=Slack(1e-6, 1, _INFIMUM))
        if not claimed and (ratio := _ratio_at_centre(trial)) < 1e-2:
            return Observation(ratio, slack=Slack(1e-2, 1, _INFIMUM))
        try:
            least, settled = _least_ratio(trial)
        except OutOfReach:
            if claimed > 2 * _ratio_at_centre(trial):
                return Observation(1)
            raise
        error = abs(claimed - least) / (least if claimed and least else 1)
        firm = claimed > least or (settled and trial.n == 2 and not trial.optimiser.piecewise)
        return Observation(
            error, slack=Slack(1e-3, (2e-3 if claimed > least else 0.05) if firm else math.inf, _INFIMUM)
        )

    return [compare]


def _mixing_failures(trial: Trial, rate: Number) -> Iterator[Number]:
    """By how much the Bayes risk exceeds that of an even mixture of two optimal predictions, where they tie."""
    exp, log = trial.arithmetic.functions["exp"], trial.arithmetic.functions["log"]
    points = [p for p in islice(trial.probabilities(), 6) if min(p) > 0.01]
    for p, q in islice(combinations(points, 2), 4):
        with suppress(NoValue):
            a, b = trial.optimiser.best(p).losses, trial.optimiser.best(q).losses
            gap = [x - y for x, y in zip(a, b)]
            if dot(q, gap) - dot(p, gap) > 1e-6:
                tie = between(p, q, dot(p, gap) / (dot(p, gap) - dot(q, gap)))
                mixed = [-log((exp(-rate * x) + exp(-rate * y)) / 2) / rate for x, y in zip(a, b)]
                if min(tie) > 0 and (optimum := trial.optimiser.best(tie)).sharp:
                    yield optimum.risk - dot(tie, mixed)


def _least_risk(trial: Trial, p: Vector) -> Number:
    optimiser = trial.optimiser
    if (least := optimiser.least_on_boundary(p)) is not None:
        return least
    if optimiser.may_stall and not optimiser.best(p).smooth:
        raise OutOfReach("the search may have stalled on the boundary of the domain")
    return optimiser.best(p).risk


def _ratio_at_centre(trial: Trial) -> float:
    """The ratio of second differences across the centre, which is tiny at a kink."""
    n, step = trial.n, trial.arithmetic.number(10) ** -3
    centre, direction = [1 / trial.arithmetic.number(n)] * n, [n - 1, *[-1] * (n - 1)]
    with suppress(NoValue):
        behind, here, ahead = (_least_risk(trial, moved(centre, direction, k * step)) for k in (-1, 0, 1))
        if (sag := 2 * here - behind - ahead) > 1e-4 * max(1, abs(here)):  # far above a rough minimum's error
            return float(step**2 * n * dot(direction, direction) / sag)
    return math.inf


def _least_ratio(trial: Trial) -> tuple[float, bool]:
    """The least ratio found over the simplex, in log-odds, and whether it had stopped falling towards the boundary."""
    n, optimiser, exp = trial.n, trial.optimiser, trial.arithmetic.functions["exp"]
    first = optimiser.best(next(islice(trial.probabilities(), 1, None)))
    honest = trial.loss.on_simplex and not first.smooth and first.x == next(islice(trial.probabilities(), 1, None))
    solved: list[tuple[Vector, Vector]] = [([0] * (n - 1), first.x)]

    @cache
    def ratio(*odds: float) -> float:
        if max(map(abs, odds)) > 30:
            return math.inf
        weights = [*map(exp, odds), 1]
        p = [entry / sum(weights) for entry in weights]
        try:
            if honest and trial.definition.kind == "weight":
                return _ratio(p, [[trial.loss.given_weight(p[0])]])
            if honest and trial.definition.kind.endswith("bayes_risk"):
                loss = trial.loss
                second = expansion(lambda q: [loss.given_risk(q)], p, loss.basis, loss.step * min(p))[1]
                return _ratio(p, [[-entry[0] for entry in row] for row in second])
            if honest:
                columns = [slope(trial.loss.vector, p, d, trial.loss.step * min(p)) for d in trial.loss.basis]
                return _ratio(p, [[column[-1] - entry for entry in column[:-1]] for column in columns])
            start = min(solved, key=lambda known: math.dist(known[0], odds))[1]
            try:
                x = optimiser.newton(p, start, 25, 1e-4).x
            except OutOfReach:
                if n > 2 or max(map(abs, odds)) > 10:
                    raise
                x = optimiser.newton(p, optimiser.best(p).x, 2, 1e-4).x  # the way there led over a kink
            if optimiser.piecewise and max(map(abs, odds)) > 5:
                # Beside a joint the curvature may blow up, so that a rough optimum says nothing of it.
                try:
                    x = optimiser.newton(p, x, 6, 1e-20).x
                except OutOfReach:
                    return math.inf
            solved.append((odds, x))
            return _ratio(p, optimiser.curvature(p, x))
        except NoValue:
            return math.inf

    rays = [[bit - bits[-1] for bit in bits[:-1]] for bits in product((0, 1), repeat=n) if 0 < sum(bits) < min(n, 3)]
    reaches: tuple[float, ...] = (2, 12) if not honest else (0.001, 2, 8, 24) if n == 3 else (2, 24)
    reaches = (0.001, 0.7, 1.5, 3, 6, 10, 15, 21, 28) if n == 2 else reaches
    found = sorted((ratio(*odds), odds) for ray in rays for reach in reaches for odds in [[reach * x for x in ray]])
    value, start = found[0]
    if value == math.inf:
        raise OutOfReach("the Bayes risk has no curvature at the points tried")
    if n <= 3 and max(map(abs, start)) < 10 and found[-1][0] > value * (1 + 1e-6):
        value = minimise(lambda odds: ratio(*odds), start, [unit(n - 1, k) for k in range(n - 1)], 0.5, 0.02)[0]
    settled = n == 2 and all(
        ratio(28 * sign) < math.inf and ratio(28 * sign) > 0.999 * ratio(21 * sign) for sign in (1, -1)
    )
    return value, settled


def _ratio(p: Vector, curvature: Matrix) -> float:
    """The largest rate at which the log loss's curvature still dominates."""
    if len(p) == 2:
        return float(1 / (p[0] * p[1] * curvature[0][0])) if curvature[0][0] > 0 else math.inf
    # In the coordinates below, the log loss's curvature is the identity on the vectors orthogonal to sqrt(p).
    padded = [[*row, 0] for row in curvature] + [[0] * len(p)]
    means = [dot(p, row) for row in padded]
    roots, total = [entry**0.5 for entry in p], dot(p, means)
    matrix = [
        [float((x - a - b + total) * r * s) for x, b, s in zip(row, means, roots)]
        for row, a, r in zip(padded, means, roots)
    ]
    bound = sum(abs(x) for row in matrix for x in row)

    def exceeds(level: float) -> int:
        return is_positive_definite([[level * (k == m) - x for m, x in enumerate(row)] for k, row in enumerate(matrix)])

    return 1 / root_between(exceeds, 0, 2 * bound, bound * 1e-9) if bound else math.inf


def psi_transform(trial: Trial, claim: Claim) -> list[Probe]:
    """The convex envelope of the least excess risk of a score with the wrong sign (Bartlett, Jordan and McAuliffe)."""
    loss, optimiser = trial.loss, trial.optimiser
    if loss.size != 1:
        return []

    def excess(p: Vector) -> tuple[Number, bool]:
        optimum, side = optimiser.best(p), 1 if p[0] > p[1] else -1
        risk = optimiser.float_risk(p)
        wrong = [x for _, x in optimiser.ranked(p) if side * x[0] <= 0]
        if not wrong:
            raise OutOfReach("no score has the wrong sign")
        x = optimiser.search(lambda x: risk(x) if side * x[0] <= 0 else math.inf, wrong[0], 0)[1]
        at_zero = risk([0.0]) <= risk(x) + 1e-13
        return loss.risk(p, trial.numbers([0] if at_zero else x)) - optimum.risk, at_zero and optimum.sharp

    @cache
    def on_grid(k: int) -> float:
        eta = trial.arithmetic.number(min(24 + k, 48 - 1e-9)) / 48
        return float(excess([eta, 1 - eta])[0]) if k else 0.0

    def is_convex() -> bool:
        return all(on_grid(k - 1) + on_grid(k + 1) - 2 * on_grid(k) > -1e-6 for k in range(1, 24))

    def compare(p: Vector, scope: Scope) -> Observation:
        (bound, sharp), claimed, point = excess(p), claim.number(scope), {"theta": scope["theta"]}
        error, slack = error_between([claimed], [bound]), EXACT if sharp else Slack(1e-6, 1e-3, _INFIMUM)
        # Where the excess is not convex, its envelope may lie below it by very little.
        if claimed < bound and (error > 1e-6 or error > optimiser.tolerance and not is_convex()):
            envelope = _envelope(on_grid, 24, float(scope["theta"]))
            if envelope < bound:
                error, slack = error_between([claimed], [envelope]), Slack(3e-3, 2e-2, _INFIMUM)
            elif error < 2e-2:
                slack = never_vetoing(slack)
        return Observation(error, point, slack if trial.definition.kind == "margin" else never_vetoing(slack))

    return claim.probes(compare, ((p, loss.scope | {"theta": abs(p[0] - p[1])}) for p in trial.probabilities()))


def _envelope(value: Callable[[int], float], steps: int, theta: float) -> float:
    """The lowest chord at `theta` between the values at 0, 1/steps, ..., 1."""
    place = theta * steps
    chords = ((a, b) for a, b in combinations(range(steps + 1), 2) if a <= place <= b)
    return min(value(a) + (value(b) - value(a)) * (place - a) / (b - a) for a, b in chords)
