"""Tactics for the loss of a regularizer."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.normal import normal
from symloss.algebra.pieces import resolve, switches
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, ZERO, N, P
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Converges, Optima, Optimal, predictions
from symloss.kernel.losses.regularizer import KIND, Regular, regularizer_of
from symloss.kernel.losses.rules.fenchel.duality import tilt
from symloss.kernel.losses.rules.vector.consistency import KEY, KeepsOrder
from symloss.record.findings import Named
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks
from symloss.syntax import tree as t

TWO = sp.Integer(2)
_PROVED_BY = {"convex": "conjugate_is_convex", "proper_composite": "legendre_type", KEY: "symmetric_regularizer"}


def regular(prover: Prover, goal: Regular) -> Proof | None:
    return prover.by("convex_regularizer", goal)


def optimal(prover: Prover, goal: Optimal) -> Proof | None:
    return prover.by("gradient_is_optimal", goal) if goal.loss.kind == KIND else None


def optima(prover: Prover, goal: Optima) -> Proof | None:
    return prover.by("subgradients", goal) if goal.loss.kind == KIND else None


def converges(prover: Prover, goal: Converges) -> Proof | None:
    return prover.by("only_subgradient", goal) if goal.loss.kind == KIND else None


def keeps_order(prover: Prover, goal: KeepsOrder) -> Proof | None:
    return prover.by("symmetric_regularizer", goal) if goal.loss.kind == KIND else None


def verdict(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if loss.kind != KIND or goal.key not in _PROVED_BY:
        return None
    if goal.truth == 1:
        return prover.by(_PROVED_BY[goal.key], goal) or prover.by("level_at_centre", goal)
    if goal.key != KEY:
        return _by_margin(prover, goal)
    for k in loss.classes[1:4] if loss.ctx.explicit else (TWO,):
        if proof := prover.by("tilted_at_centre", goal, y=ONE, k=k):
            return proof
        prover.suggest(normal(tm.substitute(tilt(loss, ONE, k), {N: 2}), loss.ctx))
    space = predictions(loss)
    p = space.vector(lambda k: (1 + tm.IsZero(k - 2)) / (loss.n + 1))
    return prover.by("wrong_decision_optimal", goal, p=p, v=space.vector(lambda _: ZERO), d=ONE, better=TWO)


def _by_margin(prover: Prover, goal: Holds | Shows) -> Proof | None:
    margin = prover.formula(goal.loss, "separation_margin")
    if margin is None:
        return None
    for switch in switches(goal.loss.read(margin, ONE, goal.loss.ctx)[0]):
        prover.suggest(switch)
    return prover.by("beyond_the_margin", goal, margin=margin)


def confirm(prover: Prover, goal: Shows) -> Proof | None:
    if goal.loss.kind != KIND:
        return None
    return _by_margin(prover, goal) if goal.key == "proper_composite" else prover.by("wrong_decision_optimal", goal)


def witnesses(prover: Prover, loss: Loss, key: str, given: Named) -> Iterator[Named]:
    margin = prover.formula(loss, "separation_margin") if key == "proper_composite" else None
    if margin is not None and (m := resolve(loss.read(margin, ONE, loss.ctx)[0], loss.ctx)) != sp.oo:
        yield (("v", (to_tree(normal(m + 1, loss.ctx)), *[t.number(0)] * (int(loss.n) - 1))),)
    elif key == KEY and loss.ctx.explicit:
        yield from _misranked(loss)
    else:
        raise tm.Unsupported("there is nothing to search")


def _misranked(loss: Loss) -> Iterator[Named]:
    """Points near the centre, and then on lines through it, whose optimal scores put a less probable class first."""
    gradient = regularizer_of(loss).gradient
    for weight in (2, sp.Rational(3, 2), sp.Rational(11, 10), sp.Rational(101, 100), sp.Rational(10001, 10000), 9):
        for y, k in permutations(loss.classes[:4], 2):
            for rest in dict.fromkeys((1, sp.Rational(1, 2), sp.Rational(1, 20)) if loss.n > 2 else (1,)):
                weights = [ONE * (weight if j == k else 1 if j == y else rest) for j in loss.classes]
                p = tuple(x / sum(weights) for x in weights)
                v = [tm.plug(x, {P: p}) for x in gradient]
                if all(looks(v[int(y) - 1] - x, ">=", loss.ctx) for x in v):
                    scores = tuple(to_tree(normal(x, loss.ctx)) for x in v)
                    yield ("p", tuple(map(to_tree, p))), ("v", scores), ("y", to_tree(y)), ("k", to_tree(k))
