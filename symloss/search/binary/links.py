"""The verdicts on a loss with one score; a composition that is given by its link is first restated by the inverse."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NULL, POSITIVE
from symloss.algebra.limits import Undetermined, limit
from symloss.algebra.terms import ETA, ONE, ZERO, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.binary import links as kernel
from symloss.kernel.losses.rules.binary.curve import Curve
from symloss.record.findings import Named
from symloss.search.binary import calibration, verdicts
from symloss.search.binary import tracing as tr
from symloss.search.binary.solving import solutions
from symloss.search.core.integrals import breakpoints
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import seen_signs
from symloss.search.probability.weights import partial_losses
from symloss.syntax import tree as t
from symloss.tidy.binary import in_cases, shown
from symloss.tidy.gather import length

Restatement = tuple[str, dict[str, Any], Loss]
"""A rule, its certificate, and the loss that it leaves."""

_TACTICS: dict[str, Callable[[Prover, Holds | Shows], Proof | None]] = {
    "convex": verdicts.convex,
    "proper_composite": verdicts.composite,
    "classification_calibrated": calibration.calibrated,
}
_REFUTATIONS = {
    "convex": verdicts.chords,
    "proper_composite": verdicts.not_composite,
    "classification_calibrated": calibration.wrong_signs,
}


def direction_of(loss: Loss) -> int:
    slope = derivative(kernel.given_link(loss)[0], ETA)
    mask = seen_signs(slope, loss.ctx.between(ETA, 0, 1)) & ~NULL
    if mask & POSITIVE and mask & ~POSITIVE:
        if tm.symbols(middle := tm.substitute(slope, {ETA: sp.S.Half})):
            raise Undetermined(middle)
        raise tm.Unsupported("the link is not monotone, so it has no inverse")
    return 1 if mask == POSITIVE else -1


@lru_cache(maxsize=32)
def _inverses(loss: Loss, direction: int) -> list[t.Node]:
    """Formulas for the inverse of the link, piece by piece."""
    link, ends, _ = kernel.continuous_link(loss, direction)
    cuts = breakpoints(link, ETA, loss.ctx)
    scores = (ends[0], *(limit(link, ETA, cut, 1, loss.ctx) for cut in cuts), ends[1])
    columns = []
    for band, (low, high) in zip(pairwise((ZERO, *cuts, ONE)), (pair[::direction] for pair in pairwise(scores))):
        inside, on_scores = loss.ctx.between(ETA, *band), loss.ctx.between(V, low, high)
        piece = pieces.resolve(link, inside)
        found = solutions(piece, V, ETA, on_scores.between(ETA, *band))
        right = [x for x in found if seen_signs(tm.substitute(x, {V: piece}) - ETA, inside) == NULL]
        right.sort(key=lambda x: (not domain.has_value(x, on_scores), length(x)))  # noqa: B023
        columns.append([(high, shown(x, on_scores)) for x in right[:2]])
    return [in_cases(t.Var("v"), choice) for choice in zip(*columns[::direction])]


def restatements(loss: Loss, key: str, inverse_first: bool = False) -> Iterator[Restatement]:
    """Ways to be rid of the given link: its inverse, or where that will do, a straight link in its place."""
    direction = direction_of(loss)
    link = kernel.given_link(loss)[0]
    straight = loss.definition.domain is None and not pieces.varies_in_pieces(link, ETA)
    is_at_optimum = key in ("bayes_risk", "partial_loss", "link")
    if is_at_optimum and straight and not inverse_first:
        yield _straight(loss, direction, ZERO)
    for inverse in _inverses(loss, direction):
        certificate = {"inverse": inverse, "direction": direction}
        yield "link_inverted", certificate, kernel.with_inverse(loss, inverse, direction)
    if (key == "proper_composite" or is_at_optimum and inverse_first) and straight:
        yield _straight(loss, direction, ZERO)
    if key == "classification_calibrated" and straight:
        yield from (_straight(loss, direction, x) for x in tr.zeros_between(link, ETA, ZERO, ONE, loss.ctx)[:1])


def _straight(loss: Loss, direction: int, centre: sp.Expr) -> Restatement:
    certificate = {"direction": direction, "centre": centre}
    return "link_straightened", certificate, kernel.with_straight_link(loss, direction, centre)


def integrated(prover: Prover, loss: Loss) -> t.Formula:
    """The partial losses of a loss that is given by its weight, before it is composed."""
    formula = partial_losses(prover, kernel.uncomposed(loss))
    if formula is None:
        raise tm.Unsupported("the weight gives no partial losses: an integral may diverge")
    return formula


@tr.suggesting
def with_one_score(prover: Prover, goal: Holds | Shows) -> Proof | None:
    loss, d = goal.loss, goal.loss.definition
    if goal.key not in _TACTICS or goal.given or not d.is_score_loss or not tr.is_scalar(loss):
        return None
    if isinstance(goal, Holds) and goal.truth not in (0, 1):
        return None
    if loss.kind == "weight":
        return prover.by("weight_integrated", goal, partial_losses=integrated(prover, loss))
    if d.link is None:
        return _TACTICS[goal.key](prover, goal)
    if goal.key == "convex" and (proof := prover.by("convex_through_link", goal, direction=direction_of(loss))):
        return proof
    return first(prover.by(rule, goal, **certificate) for rule, certificate, _ in restatements(loss, goal.key))


def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Candidate counterexamples to a verdict."""
    is_searched = False
    for restated in (
        [loss] if loss.definition.link is None else [restated for _, _, restated in restatements(loss, key)]
    ):
        more = (ZERO,) if key == "classification_calibrated" else ()
        with suppress(tm.Unsupported, Rejected):
            curve = Curve(restated, tr.with_knots(tr.formula_knots(restated), more, restated.ctx))
            seen = set()
            for _, _, witness in _REFUTATIONS[key](curve):
                if witness is not None and witness not in seen:
                    seen.add(witness)
                    yield witness
            is_searched = True
    if not is_searched:
        raise tm.Unsupported("the loss could not be traced")
