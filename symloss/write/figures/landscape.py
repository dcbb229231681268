"""One loss at one setting, in floats: its loss vectors l(x), and the prediction x that minimises p . l(x).

A table of predictions gives the basin, and a local search the digits. On a domain of several scores, where the search
is least sure, the derived link is used if there is one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise, product
from random import Random
from typing import Any, NamedTuple

import numpy as np

from symloss.numeric.arithmetic import NoValue, OutOfReach, precise
from symloss.numeric.calculus import between, combined, dot, moved
from symloss.numeric.evaluate import Compiled, compile_failures, compile_vector, evaluate
from symloss.numeric.losses import NumericLoss
from symloss.numeric.minimise import minimise
from symloss.numeric.samples import Setting, landmarks, simplex_points
from symloss.record.findings import Result
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.write.figures.domain import Domain

Array = Any
_FARTHEST = 1e6


class NoFigure(Exception):
    """This loss has no such figure. The message says why."""


class Optimum(NamedTuple):
    x: list[float]
    losses: list[float]
    risk: float


def lattice(steps: int, margin: float = 0.0) -> Array:
    """Points of the triangle, drawn in towards its centre by `margin`."""
    points = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    return np.array(points) / steps * (1 - 3 * margin) + margin


def unit_interval(count: int) -> Array:
    """Points inside (0, 1), closer together near its ends. None is a small fraction, where a tie might lie."""
    return (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2 * 0.9996 + 0.0002


class Landscape:
    def __init__(self, definition: Definition, setting: Setting, link: Result | None = None) -> None:
        self.definition, self.setting, self.n = definition, setting, setting.n
        self.loss = NumericLoss(definition, setting)
        self.domain = Domain(definition, setting) if definition.domain and self.loss.size > 1 else None
        if self.loss.on_simplex and self.n == 2:  # one number, on which the plain search does not stall
            self.domain = None
        self._allows, self._link = (self.domain or self.loss).allows, link
        self._optima: dict[tuple[float, ...], Optimum] = {}
        # A loss that is given by its Bayes risk comes from finite differences.
        self._noise = 1e-6 if definition.kind.endswith("bayes_risk") else 1e-9
        self._latest: list[Optimum] = []

    @cached_property
    def _precise(self) -> NumericLoss:
        return NumericLoss(self.definition, self.setting, precise(40))

    def losses(self, x: Sequence[float]) -> list[float]:
        """The partial losses at a prediction, or NaNs where it is not allowed."""
        x = [float(entry) for entry in x]
        with suppress(NoValue):
            try:
                return [float(entry) for entry in self.loss.vector(x)] if self._allows(x) else [math.nan] * self.n
            except OutOfReach:
                if self.loss.on_simplex:  # a limit on the boundary needs more digits
                    return [float(a) for a in self._precise.vector([self._precise.arithmetic.number(a) for a in x])]
        return [math.nan] * self.n

    def risk(self, p: Sequence[float], x: Sequence[float]) -> float:
        with suppress(NoValue):
            if max(map(abs, x)) <= _FARTHEST and self._allows(x):
                value = float(self.loss.risk(p, x))
                return value if value == value else math.inf
        return math.inf

    def given_risk(self, p: Sequence[float]) -> float:
        """The Bayes risk as the definition gives it, concave or not."""
        with suppress(NoValue):
            return float(self._precise.given_risk([self._precise.arithmetic.number(float(a)) for a in p]))
        return math.nan

    def gain(self, p: Sequence[t.Node], q: Sequence[t.Node]) -> tuple[float, float]:
        """L(p, p), and how much less the report q costs, from exact points."""
        truth, report = ([evaluate(x, arithmetic=self._precise.arithmetic) for x in point] for point in (p, q))
        honest, other = (self._precise.risk(truth, x) for x in (truth, report))
        return float(honest), float(honest - other)

    def partial_losses(self, p: Sequence[float]) -> list[float]:
        """At the report `p`; of a loss on scores, at the optimal score for `p`."""
        return self.optimum(p).losses if self.definition.is_score_loss else self.losses(p)

    def shown(self, x: Sequence[float]) -> list[float]:
        """A prediction as the formulas have it: a score, and centred if shifts change nothing."""
        v = [float(entry) for entry in self.loss.score(list(x))]
        return [entry - sum(v) / len(v) for entry in v] if self.loss.ignores_shifts else v

    def prediction(self, v: Sequence[float]) -> Sequence[float]:
        """The prediction that the formulas call `v`."""
        return self.loss.prediction([float(entry) for entry in v], [1 / self.n] * self.n)

    def _predictions(self) -> Iterator[list[float]]:
        loss = self.loss
        if loss.on_simplex:
            if self.n <= 3:
                yield from lattice(24, 1e-4).tolist() if self.n == 3 else ([a, 1 - a] for a in unit_interval(120))
            yield from ([float(entry) for entry in x] for x in islice(simplex_points(self.n), 12 * self.n))
            return
        size = len(loss.basis)
        step, reach = {1: (0.05, 100), 2: (0.25, 14), 3: (0.5, 5)}.get(size, (1.0, 1))
        values = [step * k for k in range(-reach, reach + 1)]
        values += [
            sign * x for x in ((7, 10, 15, 30, 100, 1000) if size == 1 else (8,)[: size < 4]) for sign in (1, -1)
        ]
        if self.definition.domain and size < 4:
            marks = [float(x) for x in landmarks([self.definition.domain], loss.scope)]
            values += [*marks, *(a + (b - a) * k / 4 for a, b in pairwise(marks) for k in (1, 2, 3))]
        for steps in islice(product(dict.fromkeys(values), repeat=size), 7000):
            yield combined([0.0] * loss.size, loss.basis, steps)

    @cached_property
    def table(self) -> tuple[list[list[float]], Array]:
        """Predictions, the smallest first, and their finite loss vectors."""
        points = list(self._predictions())
        if self.domain:  # A grid misses an equation, and a slanted or curved edge.
            points += map(self.domain.nearest, Random(0).sample(points, min(len(points), 400)))
        rows = ((x, self.losses(x)) for x in sorted(points, key=lambda x: round(dot(x, x), 9)))
        finite = [(x, losses) for x, losses in rows if all(map(math.isfinite, losses))]
        if not finite:
            raise NoFigure("the loss has no finite value at the predictions tried")
        return [x for x, _ in finite], np.array([losses for _, losses in finite])

    def optimum(self, p: Sequence[float], restarts: int = 0) -> Optimum:
        """Among equally good predictions, the honest report or the smallest score."""
        key = tuple(map(float, p))
        if restarts or key not in self._optima:
            self._optima[key] = found = self._searched(list(key), restarts)
            self._latest = [found]
            if max(map(abs, found.x)) > 500 and self.risk(key, [a / 2 for a in found.x]) > found.risk + 100:
                raise NoFigure("the conditional risk seems to have no lower bound")
        return self._optima[key]

    def _searched(self, p: list[float], restarts: int) -> Optimum:
        if self.definition.kind == "regularizer":  # Its slopes are optimal, and a search would be slow.
            conjugate = self.loss.conjugate
            conjugate.last = between(p, conjugate.centre, 1e-5)
            return self._at(p, conjugate.slopes(conjugate.last))
        if derived := self._derived(p):
            return derived
        predictions, losses = self.table
        risks = losses @ p
        tie = self._noise * (1 + abs(risks.min()))
        if self.loss.on_simplex and self._is_local_minimum(p, risks.min() + tie):
            return self._at(p, p)
        x = predictions[int(np.argmax(risks <= risks.min() + tie / 1000))]
        best = self.risk(p, x)
        for earlier in self._latest:
            if (risk := dot(p, earlier.losses)) < best - tie:
                x, best = earlier.x, risk
        if self.domain and len(self.loss.basis) > 1:
            x, is_settled = self._along_edges(self.domain, p, x)
            if is_settled:
                return self._at(p, x)
            best = self.risk(p, x)
        basis, size = self.loss.basis, 0.02 if self.loss.on_simplex else 0.1 * max(1, *map(abs, x))
        width = 1e-7 if self.n == 2 or restarts else 1e-4
        for turn in range(restarts + 1):
            # A turned basis gets past the ridges of a polyhedral risk.
            turned = [moved(d, basis[(k + 1) % len(basis)], 0.37 * (turn % 3 - 1)) for k, d in enumerate(basis)]
            risk, there = minimise(
                lambda z: self.risk(p, z), x, turned if turn else basis, size * 3 ** (turn % 2), width
            )
            if risk < best - 1e-14 * (1 + abs(best)):
                x, best = list(there), risk
        return self._at(p, x)

    @cached_property
    def _link_formulas(self) -> tuple[Compiled, Compiled] | None:
        """The derived link, and the count of its conditions that fail."""
        if not (self.domain and self._link) or self.loss.on_simplex:
            return None
        condition = self._link.validity or t.Const("true")
        return compile_vector(self._link.formula), compile_failures(condition, ("n", "p", "eta"))

    def _derived(self, p: list[float]) -> Optimum | None:
        with suppress(NoValue, KeyError):
            if self._link_formulas and min(p) > 0:
                (link, failures), scope = self._link_formulas, self.loss.at_probability(p)
                if not failures(scope) and math.isfinite((found := self._at(p, list(map(float, link(scope))))).risk):
                    return found
        return None

    def _along_edges(self, domain: Domain, p: list[float], x: list[float]) -> tuple[list[float], bool]:
        """A prediction that is no worse, and whether it is optimal. If not, the plain search can be left to finish."""
        if domain.is_union:
            raise NoFigure("no link was derived, and the least risk is not sought on a domain with `or` or `not`")
        searches = [domain.descend] if domain.is_box and not domain.is_smooth else [domain.descend, domain.slide]
        for search in searches:
            there, has_converged = search(p, x)
            here = self.risk(p, x)
            if (gain := (here - self.risk(p, there)) / (1 + abs(here))) > 1e-14:
                x = there
            if has_converged and gain > -1e-9 and (domain.is_smooth or search == domain.slide):
                return x, True
        if not domain.is_box:
            raise NoFigure("no link was derived, and the search for the least risk did not settle on this domain")
        return x, False

    def _is_local_minimum(self, p: list[float], ceiling: float) -> bool:
        here, step = self.risk(p, p), 1e-3 * min(p)
        near = (moved(p, d, sign * step) for d in self.loss.basis for sign in (1, -1))
        return here <= ceiling and all(self.risk(p, x) >= here - self._noise / 10 * (1 + abs(here)) for x in near)

    def _at(self, p: list[float], x: list[float]) -> Optimum:
        losses = self.losses(x)
        return Optimum(x, losses, dot(p, losses))

    def is_attained(self, p: Sequence[float]) -> bool:
        """Whether the optimum is a minimum, and not a far point on the way to an infimum."""
        x, _, risk = self.optimum(p)
        if self.domain and self.domain.is_on_open_edge(x):
            return False
        if (size := max(map(abs, x))) < 5:
            return True
        nearer, further = (self.risk(p, [scale * a for a in x]) - risk for scale in (0.9, 2))
        return size < _FARTHEST / 100 and (further > 1e-10 or nearer > 1e-7)
