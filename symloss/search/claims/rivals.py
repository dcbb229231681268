"""Against a claimed link or Bayes risk for which no formula is known: the search for a prediction that does better."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import Entry, N, P, Unsupported, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.claims import Comparison, Differs, on_scores, risk_of, value_at
from symloss.record.findings import Named
from symloss.search.claims.points import place_of, places, settings_of
from symloss.search.core.samples import satisfies
from symloss.search.core.values import Point, exact, fraction, value
from symloss.syntax import tree as t

Vector = tuple[Fraction, ...]
_STEPS = tuple(Fraction(1, k) for k in (1, 2, 4, 12, 60, 600, 6000))
MOST_CLASSES, MOST_MOVES = 3, 12


def _risk(loss: Loss, point: Point) -> Callable[[Vector], Fraction | None]:
    """The conditional risk of a prediction, at the probability of the point."""
    definition, p = loss.definition, point[P]
    partials: list[Expr] = []
    for y in loss.classes:
        if not definition.is_score_loss:
            partials.append(tm.plug(loss.partial(y), {P: Entry(V, tm.EACH)}))
        elif definition.is_composed:
            partials.append(tm.plug(loss.partial(y), {P: tuple(on_scores(loss, k) for k in loss.classes)}))
        else:
            partials.append(on_scores(loss, y))

    def risk(x: Vector) -> Fraction | None:
        at = {N: len(p), V: exact(x[0]) if definition.scalar_score else list(map(exact, x))}
        allowed = satisfies(at, loss.scores) if definition.is_score_loss else min(x) > 0
        found = [value(term, at) for term in partials] if allowed else [None]
        if any(a is None for a in found):
            return None
        return Fraction(sum(fraction(w) * fraction(a) for w, a in zip(p, found)))

    return risk


def _descent(loss: Loss, point: Point) -> Iterator[tuple[Vector, Fraction]]:
    """Better and better predictions, in finer and finer fractions, with their risks."""
    definition, risk = loss.definition, _risk(loss, point)
    size = 1 if definition.scalar_score else int(loss.n)
    best = (Fraction(0),) * size if definition.is_score_loss else tuple(map(fraction, point[P]))
    moves = [tuple((k == i) - (k == j) for k in range(size)) for i, j in permutations(range(size), 2)]
    if definition.is_score_loss and (definition.scores == "free" or size == 1):
        moves += [tuple(s * (k == i) for k in range(size)) for i in range(size) for s in (1, -1)]
    least = risk(best)
    for step in _STEPS:
        for _ in range(MOST_MOVES):
            nearby = (tuple(a + step * d for a, d in zip(best, move)) for move in moves)
            found = min(((r, x) for x in nearby if (r := risk(x)) is not None), default=None)
            if found is None or least is not None and found[0] >= least:
                break
            least, best = found
        if least is not None:
            yield best, least


def rivals(goal: Comparison) -> Iterator[tuple[Differs, Named]]:
    """Places with a prediction, in the goal's `proved`, whose risk seems lower than the claim allows."""
    for loss, named in islice(settings_of(goal, 3), 5):
        for point in islice(places(goal, loss), 3) if loss.n <= MOST_CLASSES else ():
            with suppress(Rejected, Unsupported):
                classes = (("y", 1),) if goal.key == "link" else ()
                there = Differs(goal.loss, goal.key, goal.claimed, (), None, loss, place_of(point), classes)
                claimed = risk_of(there, goal.claimed) if goal.key == "link" else value_at(there, goal.claimed, ())
                height = value(sp.S.One * claimed, {N: 2})
                better = (x for x, risk in _descent(loss, point) if risk < fraction(height) - Fraction(1, 10**30))
                if height is not None and (rival := next(better, None)):
                    formula = t.number(rival[0]) if len(rival) == 1 else tuple(map(t.number, rival))
                    yield Differs(goal.loss, goal.key, goal.claimed, formula, None, loss, there.place, classes), named
