"""The optimal prediction for a probability, found numerically.

A search in floats finds the basin. Newton's method, or rounding to small fractions at a kink, then gives all the
digits. Where neither does, as at an infimum at infinity, the optimum is only rough.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, permutations, product

from symloss.numeric.arithmetic import NoValue, Number, OutOfReach
from symloss.numeric.boundary import CurvedDomain
from symloss.numeric.calculus import Matrix, Vector, combined, dot, expansion, is_positive_definite, moved, solve, unit
from symloss.numeric.losses import NumericLoss, trees_of
from symloss.numeric.minimise import minimise
from symloss.numeric.samples import landmarks, score_points, simplex_points
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

MOST_CLASSES_SEARCHED = 8
_FARTHEST_SCORE = 1e7


@frozen
class Optimum:
    """`sharp`: no direction leads down, to all the digits. `smooth`: and it is a stationary point, not a corner."""

    x: Vector
    losses: Vector
    risk: Number
    sharp: bool
    smooth: bool


class Optimiser:
    def __init__(self, loss: NumericLoss, floats: NumericLoss, tolerance: Number, thorough: bool) -> None:
        self.loss, self.floats, self.tolerance, self.thorough = loss, floats, tolerance, thorough
        # Fractional powers of precise numbers are slow, so these are taken once.
        self._ridge, self._corner_curvature, self._accuracy = loss.step**1.6, loss.step**-0.8, tolerance**0.55
        self._step_on_face, self._step_inside = loss.step**0.5, loss.step**1.4
        self._optima: dict[tuple[Number, ...], Optimum] = {}
        self._expansions: dict[tuple[Number, ...], tuple[Matrix, list[Matrix]]] = {}
        nodes = [x for tree in trees_of(loss.definition) for x in t.walk(tree)]
        self.piecewise = loss.definition.domain is not None or any(map(is_piecewise, nodes))
        # The search moves on straight lines, so it may stall on an equation, or on a curved or slanted boundary.
        self.may_stall = loss.definition.domain is not None and any(map(_confines, t.walk(loss.definition.domain)))

    @cached_property
    def directions(self) -> list[Vector]:
        """Enough directions to leave a corner: along the basis, and raising any set of entries together."""
        loss, size = self.loss, self.loss.size
        found: list[Vector] = list(loss.basis[:6])
        if self.piecewise and 2 <= size <= MOST_CLASSES_SEARCHED:
            subsets = [list(bits) for bits in product((0, 1), repeat=size) if any(bits)]
            if len(loss.basis) < size:
                found = (
                    [[size * bit - sum(bits) for bit in bits] for bits in subsets if not bits[0]] if size > 2 else []
                )
                subsets = []
            pairs = combinations(range(size), 2)
            found += subsets + [[(k == i) - (k == j) for k in range(size)] for i, j in pairs]
        return [list(x) for x in dict.fromkeys(tuple(sign * a for a in d) for d in found for sign in (1, -1))]

    def descent(self, p: Vector, x: Vector, risk: Number, enough: Number = math.inf) -> Number:
        """The steepest one-sided slope downwards from `x`, relative to the risk; 0 at a local minimum."""
        loss, steepest = self.loss, 0
        step = self._step_on_face if loss.on_simplex and not min(x) else self._step_inside
        for direction in self.directions:
            with suppress(NoValue):
                if loss.allows(there := moved(x, direction, step)):
                    steepest = max(steepest, (risk - loss.risk(p, there)) / step / max(1, abs(risk)))
            if steepest > enough:
                break
        return steepest

    @cached_property
    def candidates(self) -> list[tuple[Vector, Vector]]:
        """Predictions of many shapes, with their losses in floats: ordinary, tied, extreme and on the boundary."""
        loss, table = self.floats, list[tuple[Vector, Vector]]()
        for x in dict.fromkeys(tuple(map(float, x)) for x in self._shapes()):
            with suppress(NoValue):
                if loss.allows(x):
                    table.append((list(x), loss.vector(x)))
        return table

    def _shapes(self) -> Iterator[Vector]:
        loss, size, count = self.floats, self.floats.size, 48 if self.thorough else 12
        bits = [x for x in product((0, 1), repeat=size) if size <= 5 or min(sum(x), size - sum(x)) <= 1]
        if loss.on_simplex:
            yield from islice(simplex_points(size), count)
            yield from ([(b + floor) / (sum(x) + size * floor) for b in x] for x in bits[1:] for floor in (0, 1e-3))
            return
        centred = len(loss.basis) < size
        marks = landmarks([loss.definition.domain] if loss.definition.domain else [], loss.scope)
        yield from islice(score_points(size, centred, marks), count * (1 + len(marks)))
        scales: tuple[float, ...] = (1, 2, size, 30, 150, *((0.5, 5, 1e4) if self.thorough else ()))
        if self.thorough:  # a narrow well lies where the formula's own numbers put it
            numbers = (x.value for tree in trees_of(loss.definition) for x in t.walk(tree) if isinstance(x, t.Num))
            scales += tuple(float(x) for x in dict.fromkeys(numbers) if 2 < x < _FARTHEST_SCORE)[:6]
        shapes: list[list[Number]] = [
            [scale * (2 * b - 1) / (2 if centred else 1) for b in x] for x in bits for scale in scales
        ]
        shapes += [[mark] * size for mark in (0, *marks)] + [list(x) for x in islice(permutations(range(size)), 6)]
        if self.thorough:  # the corners of a box
            shapes += [[ends[b] for b in x] for ends in islice(combinations(marks, 2), 6) for x in bits]
        if self.thorough and self.piecewise and size <= 6:  # No slope leads from one ranking to a better one.
            shapes += [[150 * rank for rank in x] for x in permutations(range(size))]
        yield from ([a - sum(x) / size for a in x] if centred else x for x in shapes)

    def float_risk(self, p: Vector) -> Callable[[Vector], float]:
        loss, weights = self.floats, [float(entry) for entry in p]

        def risk(x: Vector) -> float:
            try:
                usable = max(map(abs, x)) < _FARTHEST_SCORE and loss.allows(x)
                value = float(loss.risk(weights, x)) if usable else math.inf
            except NoValue:
                return math.inf
            return value if value == value else math.inf

        return risk

    def ranked(self, p: Vector) -> list[tuple[float, Vector]]:
        weights = [float(entry) for entry in p]
        return sorted((value, x) for x, losses in self.candidates if math.isfinite(value := dot(weights, losses)))

    def search(self, objective: Callable[[Vector], float], start: Vector, restarts: int) -> tuple[float, Vector]:
        if self.loss.on_simplex and not self.piecewise and min(start) > 0:  # an optimum may be very near a face
            value, logs = self._descend(lambda z: objective(_softmax(z)), list(map(math.log, start)), 0.5, restarts)
            return value, _softmax(logs)
        return self._descend(objective, start, 0.1 if self.loss.on_simplex else 0.7, restarts)

    def _descend(
        self, objective: Callable[[Vector], float], start: Vector, size: float, restarts: int
    ) -> tuple[float, Vector]:
        basis = self.loss.basis
        best = minimise(objective, start, basis, size, 1e-9 if self.piecewise else 1e-5)
        for turn in range(restarts):
            turned = [moved(d, basis[(k + turn + 1) % len(basis)], 0.37 * (-1) ** turn) for k, d in enumerate(basis)]
            best = min(best, minimise(objective, best[1], turned, size * (4, 0.2, 0.01)[turn % 3], 1e-10))
        return best

    def lifted(self, x: Vector) -> list[Number]:
        """A prediction in floats as a precise one that meets the constraint on its sum exactly."""
        loss = self.loss
        x = [loss.arithmetic.number(entry) for entry in x]
        if loss.on_simplex:
            return [entry / sum(x) for entry in x]
        return [entry - sum(x) / len(x) for entry in x] if loss.is_constrained else x

    def judged(self, p: Vector, x: Vector, smooth: bool = False) -> Optimum:
        if not self.loss.allows(x):
            raise NoValue("the prediction is not allowed")
        losses = self.loss.vector(x)
        risk = dot(p, losses)
        sharp = smooth or not self.may_stall and self.descent(p, x, risk, self.tolerance) <= self.tolerance
        return Optimum(x, losses, risk, sharp, smooth)

    def best(self, p: Vector) -> Optimum:
        key = tuple(p)
        if key not in self._optima:
            self._optima[key] = self._best(p)
        return self._optima[key]

    def _best(self, p: Vector) -> Optimum:
        loss, found = self.loss, list[Optimum]()
        if loss.definition.kind == "regularizer":
            return self._supporting(p)
        if loss.on_simplex:
            with suppress(NoValue):
                found.append(self.judged(p, p))
        if loss.n <= MOST_CLASSES_SEARCHED:
            objective, ranked = self.float_risk(p), self.ranked(p)
            ordinary = [x for _, x in ranked if max(map(abs, x)) < 6 and (not loss.on_simplex or min(x) > 0.01)]
            starts = ordinary[:1] + [x for _, x in ranked[:1]] + (ordinary[1::4][:5] if self.thorough else [])
            for start in dict.fromkeys(map(tuple, starts)):
                settled = [x.risk - 1e-9 * (1 + abs(x.risk)) for x in found if x.sharp]
                if settled and not self.thorough and min(settled) <= ranked[0][0]:
                    break
                with suppress(NoValue):
                    found.append(self._polished(p, objective, list(start)))
            # Floats cannot take a limit on the boundary, so the vertices are tried here.
            if loss.on_simplex and not (found and min(found, key=lambda x: x.risk).sharp):
                for y in range(loss.n):
                    with suppress(NoValue):
                        found.append(self.judged(p, self.lifted(unit(loss.n, y))))
        elif not (found and found[0].sharp):
            found = []
        if not found:
            raise OutOfReach("no optimal prediction was found")
        least = min(x.risk for x in found)
        tied = (x for x in found if x.sharp and x.risk <= least + self.tolerance * (1 + abs(least)))
        return next(tied, min(found, key=lambda x: x.risk))

    def least_on_boundary(self, p: Vector) -> float | None:
        """The least risk where the search `may_stall`, unless that has found a stationary point all the same."""
        loss, size = self.floats, self.floats.size
        if not self.may_stall or loss.on_simplex or loss.n > MOST_CLASSES_SEARCHED:
            return None
        # Perhaps no candidate meets an equation, so there are two more starts.
        spare = [[float(x) for x in p] + [0.5] * size, [1 / (size + k + 1) for k in range(size)]]
        starts = [x for _, x in self.ranked(p)[:2]] + [list(map(float, self.lifted(x[:size]))) for x in spare]
        with suppress(OutOfReach):
            if self.best(p).smooth:
                return None
        return self._curved_domain.least_risk(p, starts)

    @cached_property
    def _curved_domain(self) -> CurvedDomain:
        return CurvedDomain(self.floats)

    def _supporting(self, p: Vector) -> Optimum:
        """For a regularizer: its slopes at p, if p is then seen to maximise p.v - Omega(p)."""
        conjugate = self.loss.conjugate
        x = conjugate.slopes(p) if min(p) > 0 else None
        if x is None or conjugate.ascent(x, p) > self.tolerance:
            raise OutOfReach("the regularizer has no gradient here")
        conjugate.last = list(p)
        return self.judged(p, x, smooth=True)

    def has_levelled(self, p: Vector, optimum: Optimum) -> bool:
        """Whether a rough optimum is near the infimum: going much further out the same way gains next to nothing."""
        loss, x = self.loss, optimum.x
        further = [entry ** (2 if entry < 1e-3 else 1) if loss.on_simplex else 2 * entry for entry in x]
        try:
            gain = optimum.risk - loss.risk(p, self.lifted(further)) if loss.allows(further) else 0
        except NoValue:
            return False
        return gain < 1e-5 * max(1, abs(optimum.risk))

    def _polished(self, p: Vector, objective: Callable[[Vector], float], start: Vector) -> Optimum:
        for restarts in (3 if self.thorough else 0, 2):
            value, start = self.search(objective, start, restarts)
            for rounded in self._roundings(start) if self.piecewise or restarts else ():
                if objective([float(entry) for entry in rounded]) <= value + 1e-12 * (1 + abs(value)):
                    with suppress(NoValue):
                        if (optimum := self.judged(p, self.lifted(rounded))).sharp:
                            return optimum
            with suppress(NoValue):
                if (optimum := self.newton(p, self.lifted(start), 7)).risk <= value + 1e-7 * (1 + abs(value)):
                    return optimum
        return self.judged(p, self.lifted(start))

    def _roundings(self, x: Vector) -> Iterator[list[Fraction]]:
        if self.loss.ignores_shifts:
            x = [entry - x[-1] for entry in x]
        for largest in (6, 60, 5000):
            yield [Fraction(entry).limit_denominator(largest) for entry in x]

    def derivatives(self, p: Vector, x: Vector) -> tuple[Matrix, Matrix]:
        """The Jacobian of the losses and the Hessian of the risk along the basis; a ridge fills its null space."""
        loss, key = self.loss, tuple(x)
        if key not in self._expansions:  # Newton's method for one p often starts at the optimum for another.
            step = loss.step * (min(x) if loss.on_simplex else 1)
            self._expansions[key] = expansion(loss.vector, x, loss.basis, step)
        first, second = self._expansions[key]
        hessian = [[dot(p, entry) for entry in row] for row in second]
        for k, row in enumerate(hessian):
            row[k] += self._ridge
        return first, hessian

    def newton(self, p: Vector, x: Vector, iterations: int, accuracy: Number = None) -> Optimum:
        """A stationary point with a positive definite Hessian, or `OutOfReach`."""
        loss, accuracy = self.loss, accuracy or self._accuracy
        for _ in range(iterations):
            if loss.on_simplex and not min(x):
                break
            first, hessian = self.derivatives(p, x)
            if (
                not is_positive_definite(hessian)
                or max(row[k] for k, row in enumerate(hessian)) > self._corner_curvature
            ):
                break
            move = combined([0] * len(x), loss.basis, solve(hessian, [-dot(p, row) for row in first]))
            size = max(abs(a / b) for a, b in zip(move, x)) if loss.on_simplex else max(map(abs, move))
            if size > 1e6 * (1 + max(map(abs, x))):
                break
            longest = 0.9 if loss.on_simplex else 2 + max(map(abs, x))
            x = moved(x, move, longest / size if size > longest else 1)
            if size <= accuracy:  # the error is now about its square
                return self.judged(p, x, smooth=True)
        raise OutOfReach("Newton's method did not settle")

    def curvature(self, p: Vector, x: Vector) -> Matrix:
        """Minus the Hessian of the Bayes risk in p[1], ..., p[n - 1], by the implicit function theorem at `x`."""
        first, hessian = self.derivatives(p, x)
        if max(abs(row[k]) for k, row in enumerate(hessian)) > self._corner_curvature:
            raise OutOfReach("the optimum is a corner")
        sensitivities = [[row[y] - row[-1] for row in first] for y in range(self.loss.n - 1)]
        responses = [solve(hessian, row) for row in sensitivities]
        return [[dot(a, b) for b in responses] for a in sensitivities]


def _softmax(logs: Vector) -> list[float]:
    weights = [math.exp(max(entry - max(logs), -60)) for entry in logs]
    return [weight / sum(weights) for weight in weights]


def _confines(node: t.Node) -> bool:
    if isinstance(node, t.Compare):
        return "==" in node.operators
    if isinstance(node, t.Over) and not any(map(is_piecewise, t.walk(node))):
        return "v" in t.free_names(node)
    is_curved = isinstance(node, t.Pow) or isinstance(node, t.Call) and not is_piecewise(node)
    return is_curved and "v" in t.free_names(node)


def is_piecewise(node: t.Node) -> bool:
    match node:
        case t.If() | t.Over("min" | "max") | t.Call("abs" | "sign" | "pos" | "min" | "max" | "ind"):
            return True
    return False
