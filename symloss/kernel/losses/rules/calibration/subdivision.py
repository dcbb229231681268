"""That a report at a kink of the risk is optimal among all, for three classes, by interval arithmetic."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from itertools import permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import enclosure
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.continuity import is_continuous
from symloss.algebra.intervals import Interval
from symloss.algebra.terms import P, T
from symloss.kernel.core.goals import Goal, defined, require, smooth
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.predictions import BestReport
from symloss.kernel.losses.rules.calibration.failures import expected
from symloss.kernel.losses.rules.calibration.premises import adds_up
from symloss.kernel.losses.theorems import theorem

DISTANCE = sp.Symbol("s")
MOST_BOXES = 1200


def _halves(span: Interval) -> list[Interval]:
    middle = (span.low + span.high) / 2
    return [span._replace(high=middle, high_open=False), span._replace(low=middle, low_open=False)]


@lru_cache(maxsize=32)
def _is_covered(height: Expr, ctx: Context) -> bool:
    """Whether bisection covers the open unit square by boxes where the height or its slope in s is not negative."""
    slope, unit = derivative(height, DISTANCE), Interval(Fraction(0), Fraction(1), True, True)
    boxes = [(unit, unit)]
    for count, (s, t) in enumerate(boxes):
        if count > MOST_BOXES:
            return False
        if all(enclosure(x, ctx, {DISTANCE: s, T: t}).low < 0 for x in (slope, height)):
            # A step in t moves the report in proportion to s.
            is_long = s.high - s.low > (t.high - t.low) * max(s.high, Fraction(1, 4))
            boxes += [(half, t) for half in _halves(s)] if is_long else [(s, half) for half in _halves(t)]
    return True


@theorem(BestReport)
def rises_along_rays(goal: BestReport) -> list[Goal]:
    """Let a loss with three classes be continuous, with boundary values that are its limits. The segments from an
    interior q to the vertices and to the midpoints of the edges cut the simplex into six triangles. Let the risk be
    smooth inside each, and at each point be at least that of q, or not fall along the ray from q. Then q is optimal.
    Interval arithmetic checks this on finitely many boxes."""
    loss, q = goal.loss, goal.q
    require(loss.n == 3 and loss.ctx.explicit, "there are not three classes")
    risk, ctx = expected(loss, goal.p), loss.ctx.between(DISTANCE, 0, 1).between(T, 0, 1)
    require(tm.symbols(risk) == {P} and all(x.is_Rational and x > 0 for x in q), "the risk or q is not in numbers")
    require(is_continuous(risk, P, loss.ctx), "the risk may jump")
    goals = [*has_derivative(loss), *defined(risk, loss.inside), *adds_up(loss, q, 1)]
    for rim in permutations((1 - T / 2, T / 2, tm.ZERO)):
        report = tuple(start + DISTANCE * (end - start) for start, end in zip(q, rim))
        height = pieces.resolve(tm.plug(risk, {P: report}), ctx) - tm.plug(risk, {P: q})
        goals += smooth(height, DISTANCE, ctx)
        require(_is_covered(height, ctx), "the boxes did not settle")
    return list(dict.fromkeys(goals))
