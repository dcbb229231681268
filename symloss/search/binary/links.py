"""The verdicts on a loss with one score; a composition that is given by its link is first restated by the inverse."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy as sp

from symloss.algebra import domain
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NULL, POSITIVE
from symloss.algebra.limits import Undetermined
from symloss.algebra.terms import ETA, ONE, ZERO, V
from symloss.kernel.goals import Holds, Rejected, Shows
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.kernel.rules.binary import links as kernel
from symloss.kernel.rules.binary.curve import Curve
from symloss.record.findings import Named
from symloss.search.binary import calibration, verdicts
from symloss.search.binary import tracing as tr
from symloss.search.binary.forms import shown
from symloss.search.binary.solving import solutions
from symloss.search.gather import length
from symloss.search.prover import Prover, first, tactic
from symloss.search.samples import seen_signs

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
def _inverses(loss: Loss, direction: int) -> list[sp.Expr]:
    link, ends, _ = kernel.monotone_link(loss, direction)
    inside, scores = loss.ctx.between(ETA, 0, 1), loss.ctx.between(V, *ends[::direction])
    found = solutions(link, V, ETA, scores.between(ETA, 0, 1))
    right = (x for x in found if seen_signs(tm.substitute(x, {V: link}) - ETA, inside) == NULL)
    return sorted(right, key=lambda x: (not domain.has_value(x, scores), length(x)))[:2]


def restatements(loss: Loss, key: str) -> Iterator[Restatement]:
    """Ways to be rid of the given link: its inverse, or where that will do, a straight link in its place."""
    direction = direction_of(loss)
    link, ends, _ = kernel.monotone_link(loss, direction)
    if key in ("bayes_risk", "partial_loss", "link") and loss.definition.domain is None:
        yield _straight(loss, direction, ZERO)
    for term in _inverses(loss, direction):
        inverse = shown(term, loss.ctx.between(V, *ends[::direction]))
        certificate = {"inverse": inverse, "direction": direction}
        yield "link_inverted", certificate, kernel.with_inverse(loss, inverse, direction)
    if key == "proper_composite" and loss.definition.domain is None:
        yield _straight(loss, direction, ZERO)
    if key == "classification_calibrated" and loss.definition.domain is None:
        yield from (_straight(loss, direction, x) for x in tr.zeros_between(link, ETA, ZERO, ONE, loss.ctx)[:1])


def _straight(loss: Loss, direction: int, centre: sp.Expr) -> Restatement:
    certificate = {"direction": direction, "centre": centre}
    return "link_straightened", certificate, kernel.with_straight_link(loss, direction, centre)


@tactic(Holds, Shows)
@tr.suggesting
def with_one_score(prover: Prover, goal: Holds | Shows) -> Proof | None:
    loss, d = goal.loss, goal.loss.definition
    if goal.key not in _TACTICS or goal.given or not d.is_score_loss or not tr.is_scalar(loss):
        return None
    if isinstance(goal, Holds) and goal.truth not in (0, 1):
        return None
    if loss.kind == "weight":
        formula = prover.partial_losses
        return None if formula is None else prover.by("weight_integrated", goal, partial_losses=formula)
    if d.link is None:
        return _TACTICS[goal.key](prover, goal)
    if goal.key == "convex" and (proof := prover.by("convex_through_link", goal, direction=direction_of(loss))):
        return proof
    return first(prover.by(rule, goal, **certificate) for rule, certificate, _ in restatements(loss, goal.key))


def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Candidate counterexamples to a verdict."""
    for own in [loss] if loss.definition.link is None else [own for _, _, own in restatements(loss, key)]:
        more = (ZERO,) * (key == "classification_calibrated")
        with suppress(tm.Unsupported, Rejected):
            curve = Curve(own, tr.with_knots(tr.formula_knots(own), more, own.ctx))
            seen = set()
            for _, _, witness in _REFUTATIONS[key](curve):
                if witness is not None and witness not in seen:
                    seen.add(witness)
                    yield witness
