"""For a test of the decoder, the term in p whose sign nearly optimal predictions give it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import POSITIVE, Context
from symloss.algebra.normal import expanded, factored, normal
from symloss.algebra.terms import EACH, Entry, P, Unsupported, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.decoding import J
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.rules.targets.signs import (
    Follows,
    at_link,
    compared,
    is_centred,
    mass,
    plain_sign,
    threshold,
)
from symloss.kernel.losses.rules.vector.consistency import KeepsOrder
from symloss.search.core.prover import Prover, first
from symloss.search.targets.scores import links, weighting
from symloss.search.vector.verdicts import ways_to_calibration
from symloss.search.vector.views import sign_at_sample
from symloss.tidy.vectors import in_running_totals

Attempt = tuple[Expr, str, dict[str, Any]]
"""A term with the right sign, and the rule and certificate that would show it."""


def _by_shares(prover: Prover, goal: Follows) -> Iterator[Attempt]:
    space, (a, b) = space_of(goal.loss), compared(goal)
    if found := weighting(space):
        lead = mass(space, found[1], a) - mass(space, found[1], b)
        certificate = {"curve": found[0], "weights": found[1]}
        if is_centred(space):
            side = sign_at_sample(derivative(found[0], tm.T), goal.loss.ctx)
            yield -side * lead, "heavier_score", {**certificate, "side": side}
        else:
            yield lead, "heavier_share", certificate


def _by_slope(prover: Prover, goal: Follows) -> Iterator[Attempt]:
    yield threshold(goal)[2], "slope_at_threshold", {}


def _by_link(prover: Prover, goal: Follows) -> Iterator[Attempt]:
    for link in links(prover, goal.loss):
        yield plain_sign(at_link(goal, link), goal.ctx), "sign_at_link", {"link": link}


def _cancelled(x: Expr, ctx: Context) -> tuple[Expr, Expr]:
    """x as a positive factor that is free of p, and the rest."""
    number, factors = factored(x, ctx)
    if number == 0:
        return tm.ONE, tm.ZERO
    scale = abs(number) * sp.Mul(*(f**k for f, k, mask in factors if mask == POSITIVE and P not in tm.symbols(f)))
    return scale, in_running_totals(expanded(x / scale, ctx), J, ctx)


def follow(prover: Prover, goal: Follows) -> Proof | None:
    """A proof of the goal with a form of its own choice."""
    methods: tuple[Callable[[Prover, Follows], Iterator[Attempt]], ...] = (_by_shares, _by_slope, _by_link)
    for method in methods:
        with suppress(Rejected, Unsupported):
            for true, rule, certificate in method(prover, goal):
                scale, form = _cancelled(true, goal.ctx)
                if proof := prover.by(rule, replace(goal, form=form), scale=scale, **certificate):
                    return proof
    return prover.by("order_is_kept", replace(goal, form=normal(tm.plug(goal.test, {V: Entry(P, EACH)}), goal.ctx)))


def keeps_order(prover: Prover, goal: KeepsOrder) -> Proof | None:
    return first(prover.by(rule, goal, **given) for rule, given in ways_to_calibration(predictions(goal.loss)))
