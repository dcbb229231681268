"""One setting on the bench: the loss, its sample points, and the means to compare a formula with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import field
from functools import partial
from itertools import islice
from typing import Any

from symloss.numeric.arithmetic import FLOATS, NoValue, Number, OutOfReach, precise
from symloss.numeric.calculus import MANY_CLASSES, Vector, dot, entrywise
from symloss.numeric.evaluate import Compiled, Scope, compile_failures, compile_formula, compile_vector, scope_of
from symloss.numeric.losses import NumericLoss, integrates
from symloss.numeric.optimum import Optimiser
from symloss.numeric.samples import Setting, landmarks, score_points, simplex_points
from symloss.record.findings import Result
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen


@frozen
class Slack:
    """For a method with few digits: an error up to `agrees` is agreement, and only one above `vetoes` is not."""

    agrees: float = 0
    vetoes: float = 0
    why: str = ""


EXACT = Slack()
MINIMISED = Slack(1e-6, 1e-3, "the minimum is not smooth or not attained, so it has fewer digits")
ROUGH_MINIMISER = Slack(1e-3, 5e-2, MINIMISED.why)
ON_CURVED_DOMAIN = Slack(1e-6, 1e-4, "the minimum was sought along the boundary of the domain, so it has fewer digits")
AT_BOUNDARY = Slack(1e-9, 1e-3, "limits on the boundary have fewer digits")


def never_vetoing(slack: Slack) -> Slack:
    return Slack(slack.agrees, float("inf"), slack.why)


@frozen
class Observation:
    """The relative error at one point."""

    error: Number
    point: dict[str, Any] = field(default_factory=dict)
    slack: Slack = EXACT


Probe = Callable[[], Observation | None]
"""One comparison, not yet made. It gives None, or raises `NoValue`, where there is nothing to compare."""


Witness = dict[str, Vector]
"""The points of a counterexample, and a given cost, by name."""


class FormulaUndefined(Exception):
    """The formula under test has no value where it should."""


def error_between(claimed: Vector, true: Vector) -> Number:
    """The largest error, relative where the values exceed 1."""

    def error(a: Number, b: Number) -> Number:
        size = max(1, abs(a), abs(b))
        return 0 if a == b else 1 if size == float("inf") else abs(a - b) / size

    return max(entrywise(error, claimed, true))


class Trial:
    def __init__(self, definition: Definition, setting: Setting, digits: int, thorough: bool = False) -> None:
        """A `thorough` trial, which confirms a disagreement, has more digits and searches harder."""
        self.definition, self.setting, self.n = definition, setting, setting.n
        digits += 20 * thorough
        self.arithmetic = precise(5 * digits // 2 + 55, digits // 2 + 2)
        self.loss = NumericLoss(definition, setting, self.arithmetic)
        tolerance = self.arithmetic.number(10) ** -(digits // 2 if integrates(definition) else digits)
        self.optimiser = Optimiser(self.loss, NumericLoss(definition, setting, FLOATS), tolerance, thorough)
        self.size = 6 if self.n == 2 else 5 if self.n == 3 else 3 if self.n <= 8 else 1
        # Classes that share an entry are evaluated once. A loss with pieces may have a kink at such a tie.
        is_large = min(self.n, self.loss.size) > MANY_CLASSES
        self._distinct = 10 if is_large and not self.optimiser.piecewise else 0
        self._vectors: dict[tuple[Number, ...], list[Number]] = {}

    @property
    def is_cheap_to_refine(self) -> bool:
        """Whether the loss is a plain formula, with no integral to take and no link to invert."""
        return not integrates(self.definition) and self.definition.link is None and self.n <= 8

    def numbers(self, point: Iterable[Any]) -> list[Number]:
        return entrywise(self.arithmetic.number, list(point))

    def probabilities(self) -> Iterator[list[Number]]:
        return map(self.numbers, islice(simplex_points(self.n, self._distinct), 60 if self.n <= 8 else 3))

    def pairs(self) -> Iterator[tuple[list[Number], list[Number]]]:
        """Pairs of probabilities, made of few points so that the work on each is shared."""
        points = list(islice(self.probabilities(), 24))
        size = max(self.size, 2)
        return (
            (p, points[k // size * size + (k + 1) % size]) for k, p in enumerate(points[: len(points) // size * size])
        )

    def predictions(self) -> Iterator[list[Number]]:
        loss, domain = self.loss, self.definition.domain
        marks = landmarks([domain] if domain else [], self.optimiser.floats.scope)
        scores = score_points(loss.size, loss.is_constrained, marks, self._distinct)
        points = self.probabilities() if loss.on_simplex else map(self.numbers, islice(scores, 96))
        return filter(loss.allows, points)

    def vector(self, x: Vector) -> list[Number]:
        key = tuple(x)
        if key not in self._vectors:
            self._vectors[key] = self.loss.vector(x)
        return self._vectors[key]

    def proper_loss(self, p: Vector) -> tuple[Vector, Slack]:
        """What `partial_loss` means: the given probability loss, or a score loss at the optimal prediction."""
        if not self.definition.is_score_loss:
            return self.vector(p), EXACT if min(p) else AT_BOUNDARY
        if not min(p):
            raise OutOfReach("the optimal score for a point of the boundary is not sought")
        optimum = self.optimiser.best(p)
        if not optimum.sharp and min(p) < 0.01:
            raise OutOfReach("a rough minimum says little about the loss of a rare class")
        return optimum.losses, self.slack(p, ROUGH_MINIMISER)

    def slack(self, p: Vector, rough: Slack = MINIMISED) -> Slack:
        """How far the optimum for `p` can be trusted."""
        optimum = self.optimiser.best(p)
        if self.optimiser.may_stall and not optimum.smooth:
            return never_vetoing(rough)
        if self.optimiser.piecewise and len(self.loss.basis) > 4 and optimum.x != p:
            return never_vetoing(rough)  # with kinks in so many dimensions, the search may have stalled
        if self.optimiser.piecewise and not optimum.smooth and optimum.x != p and min(p) < 0.01:
            # Near a face the optimum may be so close to a flat piece that the search has stopped on that.
            return rough if optimum.sharp or self.optimiser.has_levelled(p, optimum) else never_vetoing(rough)
        return EXACT if optimum.sharp else rough if self.optimiser.has_levelled(p, optimum) else never_vetoing(rough)

    def shortfall(self, p: Vector, x: Vector) -> Number:
        """How far a prediction is from optimal: its steepest way down, or its excess over the best one found."""
        if self.definition.kind == "regularizer":
            return self.loss.conjugate.ascent(x, p)
        risk = dot(p, self.vector(x))
        if abs(risk) == self.arithmetic.inf:
            return 1
        excess = 0
        with suppress(OutOfReach):
            excess = (risk - self.optimiser.best(p).risk) / max(1, abs(risk))
        return max(excess, self.optimiser.descent(p, x, risk))


class Claim:
    """A result, ready to be evaluated in a trial."""

    def __init__(self, trial: Trial, result: Result) -> None:
        self.trial, self.result, self.formula = trial, result, result.formula
        self._number = [compile_formula(entry, trial.arithmetic) for entry in t.entries(result.formula)]
        self._vector = compile_vector(result.formula, trial.arithmetic)
        self._where: Compiled | None = None
        self.names = frozenset[str]().union(*map(t.free_names, t.entries(result.formula)))

    def applies(self, scope: Scope) -> bool:
        if self.result.where is None:
            return True
        coarse = precise(20)  # so that an equation holds at a numerical optimum
        self._where = self._where or compile_failures(self.result.where, scope, coarse)
        try:
            return not self._where(scope_of(scope, {}, coarse))
        except (NoValue, KeyError):
            return False

    def entries(self, scope: Scope) -> list[Number]:
        return [_defined(compiled, scope) for compiled in self._number]

    def number(self, scope: Scope) -> Number:
        return self.entries(scope)[0]

    def vector(self, scope: Scope) -> list[Number]:
        values = _defined(self._vector, scope)
        if len(values) != self.trial.n:
            raise FormulaUndefined("the list has the wrong length")
        return values

    def probes(
        self, compare: Callable[[Any, Scope], Observation | None], cases: Iterable[tuple[Any, Scope]]
    ) -> list[Probe]:
        """The comparison at the first few cases that meet the result's `where`."""
        usable = (partial(compare, case, scope) for case, scope in cases if self.applies(scope))
        return list(islice(usable, self.trial.size))


def _defined(compiled: Compiled, scope: Scope) -> Any:
    try:
        return compiled(scope)
    except OutOfReach:
        raise
    except NoValue as error:
        raise FormulaUndefined(str(error)) from None
    except (KeyError, TypeError) as error:
        raise FormulaUndefined(f"it uses a variable that it should not ({error})") from None
