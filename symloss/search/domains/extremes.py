"""Tactics for a risk that is least far from any stationary point."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, ZERO, Entry, P, V
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.witnesses import exact_point
from symloss.record.findings import Named
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, seen_signs
from symloss.search.vector import views as vw
from symloss.search.vector.domains import box


def _looks_reversed(space: Predictions) -> bool:
    """Whether the larger of two scores seems to cost more. If no sample meets the domain, small scores stand in."""
    gap = (space.partial(ONE) - space.partial(2 * ONE)) * (Entry(V, 1) - Entry(V, 2))
    return not (seen_signs(gap, space.ctx) or seen_signs(gap, space.loss.ctx.inside(V))) & NEGATIVE


def reversed_ranking(space: Predictions) -> Iterator[Named]:
    """A p whose second class is the least likely."""
    if _looks_reversed(space):
        p = space.vector(lambda k: (1 + tm.IsZero(k - 1)) / (space.loss.n + 1))
        yield vw.as_witness(space.loss, {"p": p, "y": 2 * ONE, "k": ONE})


def _falling_far_out(loss: Loss) -> list[sp.Expr]:
    """Values of eta whose risk seems unbounded below, as one score grows towards the wrong class."""
    if loss.kind not in ("margin", "score_loss") or loss.definition.domain:
        return []

    def seems_to_fall(eta: sp.Expr) -> bool:
        risk = tm.plug(Space(loss).risk, {P: (eta, 1 - eta)})
        near, far = (tm.substitute(risk, {V: sp.sign(1 - 2 * eta) * x}) for x in (100, 1000))
        return not looks(near - far - ONE / 100, "<=", loss.ctx)

    return list(filter(seems_to_fall, (sp.Rational(k, 5) for k in (3, 2))))


def wrong_signs(loss: Loss) -> Iterator[Named]:
    return ((("p", (to_tree(eta), to_tree(1 - eta))),) for eta in _falling_far_out(loss))


def refute_at_extremes(prover: Prover, goal: Holds | Shows) -> Proof | None:
    loss = goal.loss
    if goal.key != CLASSES or getattr(goal, "truth", 0) != 0 or not loss.definition.is_score_loss:
        return None
    if loss.definition.scalar_score:
        shares = exact_point(loss, dict(goal.witness)["p"])[:1] if isinstance(goal, Shows) else _falling_far_out(loss)
        return first(prover.by("unbounded_for_wrong_sign", goal, eta=eta) for eta in shares)
    space = predictions(loss)
    levels = (ZERO, 1 / loss.n, *(end for end in box(space) or () if not end.is_infinite))
    points = [*(space.vector(lambda _: x) for x in levels), space.vector(lambda k: tm.IsZero(k - 1))]  # noqa: B023
    for v in points if _looks_reversed(space) else ():
        if all(looks(tm.plug(x, {V: v}), relation, loss.ctx) for x, relation in space.domain):
            return prover.by("larger_score_costs_more", goal, allowed=v)
    return None
