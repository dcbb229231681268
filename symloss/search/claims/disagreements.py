"""Certificates against a claim that cannot be compared with a proved formula at a listed point."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.normal import normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import P, Unsupported, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import free_scores, predictions
from symloss.kernel.losses.rules.claims import Comparison, Differs, prediction
from symloss.kernel.losses.rules.disagreements import Point, derivative_at, link_at, risk_at
from symloss.kernel.losses.vectors import after
from symloss.search.claims.points import MOST_LISTED, landmarks, parameters_for, place_of, places, settings_of
from symloss.search.core.samples import looks, satisfies
from symloss.search.vector.stationary import eliminated

Certificate = dict[str, Any]
MOST_SETTINGS, MOST_POINTS = 6, 12
_STEPS = tuple(sp.Rational(1, k) for k in (1, 2, 10, 1000, 10**9))


def _few_classes(goal: Comparison) -> Iterator[tuple[Loss, Certificate]]:
    for loss, parameters in islice(settings_of(replace(goal, key="bayes_risk"), 3), MOST_SETTINGS):
        if loss.ctx.explicit:
            yield loss, {"n": int(loss.n), "parameters": parameters}


def many_classes(goal: Comparison) -> Iterator[Certificate]:
    """Settings with too many classes to list, beside the numbers at which a formula changes."""
    span = bounds(goal.loss.n, goal.loss.ctx)
    counts = {span.low, *(x for x in landmarks(goal) if x.denominator == 1)}
    for n in sorted(int(n) for n in counts if max(span.low, MOST_LISTED + 1) <= n <= span.high):
        if not any(x.arity for x in goal.loss.definition.parameters):
            yield from ({"n": n, "parameters": named} for named in islice(parameters_for(goal, n), 3))


def missed_optima(goal: Comparison) -> Iterator[Certificate]:
    """Scores, with the p at which they are stationary, of which the claimed inverse link makes another p."""
    for loss, setting in _few_classes(goal):
        space = predictions(loss)
        for point in islice((x for x in places(goal, loss) if satisfies(x, space.ctx)), MOST_POINTS):
            with suppress(Rejected, Unsupported):
                place = place_of(point)
                v = dict(place)[V]
                weights = eliminated(space, after(space.vector(space.risk_slope), V, v), loss.ctx) or ()
                p = tuple(normal(x / sp.Add(*weights), loss.ctx) for x in weights)
                there = Differs(goal.loss, goal.key, goal.claimed, goal.claimed, None, loss, place)
                gaps = (a - b for a, b in zip(p, prediction(there, goal.claimed)))
                if all(looks(x, ">", loss.ctx) for x in p) and any(evident(x, "!=", loss.ctx) for x in gaps):
                    yield setting | {"v": v, "p": p}


def other_derivatives(goal: Comparison) -> Iterator[Certificate]:
    for loss, setting in _few_classes(goal):
        space = free_scores(loss)
        numbers = range(1, len(space.coordinates or ()) + 1)
        ladder = [sp.Integer(len(numbers) - k) for k in numbers]
        orders = list(product(numbers, repeat=1 if goal.key == "gradient" else 2))
        for scale, shift in product((1, -1, sp.Rational(2, 7), 10), (0, sp.Rational(1, 3))):
            v = tuple(scale * (x + shift) for x in ladder)
            for y, scores in islice(product(range(1, int(loss.n) + 1), orders), 40):
                with suppress(Rejected, Unsupported):
                    claimed, true = (derivative_at(space, x, v, y, scores) for x in (goal.claimed, goal.proved))
                    if not tm.symbols(claimed - true) and evident(claimed - true, "!=", loss.ctx):
                        yield setting | {"v": v, "y": y, "scores": scores}


def better_scores(goal: Comparison) -> Iterator[Certificate]:
    """Those of the proved link, if `proved` is one; or else the claimed ones with one of them moved."""
    for loss, setting in _few_classes(goal):
        space = free_scores(loss)
        for point in islice(places(replace(goal, key="bayes_risk"), loss), 4):
            with suppress(Rejected, Unsupported):
                p = dict(place_of(point))[P]
                assert isinstance(p, tuple)
                v = link_at(space, goal.claimed, p)
                rivals = [link_at(space, goal.proved, p)] if goal.proved != goal.claimed else _nearby(v)
                for rival in rivals:
                    if evident(risk_at(space, p, v) - risk_at(space, p, rival), ">", loss.ctx):
                        yield setting | {"p": p, "rival": rival}


def _nearby(v: Point) -> Iterator[tuple[Expr, ...]]:
    for step, k, side in product(_STEPS, range(len(v)), (1, -1)):
        yield *v[:k], v[k] + side * step, *v[k + 1 :]
