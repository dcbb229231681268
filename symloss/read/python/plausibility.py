"""Whether a formula behaves like a loss, judged at sample points. Code for labels -1 and 1 also runs on 0 and 1, but
then gives nonsense, such as a loss that is constant for one class. This tells such readings from the real ones.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

from symloss.numeric.evaluate import FLOATS, NoValue, compile_formula, scope_of
from symloss.read.core.assumptions import with_values
from symloss.read.python.conventions import Convention, Outcome
from symloss.syntax import tree as t

_MOST_CLASSES = 12
_PARAMETERS = (0.6, 1.7, 3.1)
_DOUBTS = (0.3, 0.1, 1e-3, 1e-6, 1e-12)
_LEADS = (0.25, 0.5, 1.0, 2.0, 5.0, 15.0, 30.0)


class Merit(IntEnum):
    """Each grade includes those before it."""

    NONE = 0
    FAVOURS_THE_TRUTH = 1
    BOUNDED = 2
    ZERO_WHEN_RIGHT = 3


class _Loss:
    """The formula as a function of a class and a prediction. Where it has no value, it is nan."""

    def __init__(self, outcome: Outcome, classes: int, parameter: float) -> None:
        entries = [with_values(entry, outcome.run.values) for entry in t.entries(outcome.formula)]
        self.convention, self.classes = outcome.convention, classes
        self.compiled = [compile_formula(entry) for entry in entries]
        used = {x.name: len(x.indices) for entry in entries for x in t.walk(entry) if isinstance(x, t.Param)}
        self.parameters = {
            name: self.sample(arity, parameter + k / 23) for k, (name, arity) in enumerate(sorted(used.items()))
        }

    def sample(self, arity: int, value: float) -> Any:
        return [value + k / 17 for k in range(self.classes**arity)] if arity else value

    def __call__(self, y: int, prediction: Any) -> float:
        variables = {"n": self.classes, "y": y, self.convention.variable: prediction}
        try:
            return float(self.compiled[(y - 1) % len(self.compiled)](scope_of(variables, self.parameters, FLOATS)))
        except (NoValue, IndexError, TypeError):  # a parameter that is used with and without an index is refused later
            return math.nan


def _bets(convention: Convention, n: int) -> Iterator[list[list[Any]]]:
    """Rays of ever more confident predictions. Each step of a ray has one prediction for each class."""
    classes = range(n)
    if convention.variable != "v":
        rays = [[[1 - doubt if j == k else doubt / (n - 1) for j in classes] for k in classes] for doubt in _DOUBTS]
        yield rays if convention.is_vector else [[bet[0] for bet in step] for step in rays]
        return
    for other in (0.0, -1 / (n - 1), -1.0):
        rays = [[[lead if j == k else other * lead for j in classes] for k in classes] for lead in _LEADS]
        yield rays if convention.is_vector else [[bet[0] for bet in step] for step in rays]


def _merit(loss: _Loss) -> Merit:
    n, best = loss.classes, Merit.NONE
    rays = list(_bets(loss.convention, n))
    tables = [[[[loss(y + 1, bet) for bet in step] for y in range(n)] for step in ray] for ray in rays]
    if all(any(math.isnan(x) for row in table for x in row) for ray in tables for table in ray):
        return best
    for sign in (1, -1):  # a reward, or a prediction for the other class, is as clear as a loss
        gaps = [
            [sign * (row[k] - row[y]) for y, row in enumerate(table) for k in range(n) if k != y]
            for ray in tables
            for table in ray
        ]
        if not any(all(gap > 1e-9 for gap in step) for step in gaps):
            continue
        when_right = [[[sign * table[y][y] for table in ray] for y in range(n)] for ray in tables]
        if any(values[-1] < values[-2] - 0.5 for ray in when_right for values in ray):
            best = max(best, Merit.FAVOURS_THE_TRUTH)
        elif any(all(_reaches_zero(loss.convention, values) for values in ray) for ray in when_right):
            best = Merit.ZERO_WHEN_RIGHT
        else:
            best = max(best, Merit.BOUNDED)
    return best


def _reaches_zero(convention: Convention, values: Sequence[float]) -> bool:
    least = min(values) if convention.variable == "v" else values[-1]
    return abs(least) < 1e-3 and not min(values) < -1e-3


def merit(outcome: Outcome, classes: int | None = None) -> Merit:
    n = outcome.run.classes or classes or 3
    if n > _MOST_CLASSES:
        if isinstance(outcome.formula, tuple) or outcome.convention.labels == "index":
            return Merit.BOUNDED
        n = 3
    return max(_merit(_Loss(outcome, n, parameter)) for parameter in _parameters(outcome))


def _parameters(outcome: Outcome) -> Sequence[float]:
    names = {x.name for entry in t.entries(outcome.formula) for x in t.walk(entry) if isinstance(x, t.Param)}
    return _PARAMETERS if names - set(outcome.run.values) else _PARAMETERS[:1]


def _points(convention: Convention, n: int) -> Iterator[Any]:
    chooser = random.Random(0)
    yield from (bet for ray in _bets(convention, n) for step in ray[:4] for bet in step[:3])
    for scale in (0.1, 1, 1, 3, 3, 10):
        scores = [chooser.gauss(0, scale) for _ in range(n)]
        total = sum(map(math.exp, scores))
        point = scores if convention.variable == "v" else [math.exp(x) / total for x in scores]
        yield point if convention.is_vector else point[0]


def agree(first: Outcome, second: Outcome) -> bool:
    """Whether two readings are the same loss."""
    one, other = first.convention, second.convention
    if (one.variable, one.is_vector, first.run.classes) != (other.variable, other.is_vector, second.run.classes):
        return False
    if first.formula == second.formula:
        return True
    for n in [min(first.run.classes, _MOST_CLASSES)] if first.run.classes else (2, 3, 4):
        for parameter in _parameters(first):
            losses = [_Loss(outcome, n, parameter) for outcome in (first, second)]
            for y, point in ((y, point) for point in _points(one, n) for y in range(1, n + 1)):
                a, b = (loss(y, point) for loss in losses)
                if not (math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))):
                    return False
    return True


def ignores_other_scores(outcome: Outcome) -> bool:
    """A loss on a vector of scores that sees only the true class's score was probably written for other labels."""
    if outcome.convention.takes != "scores":
        return False
    n = min(outcome.run.classes or 3, _MOST_CLASSES)
    loss = _Loss(outcome, n, _PARAMETERS[0])
    return all(loss(1, [score, *[-2.0] * (n - 1)]) == loss(1, [score, *[2.0] * (n - 1)]) for score in (-0.5, 0.5))
