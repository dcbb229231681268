"""Tactics that compare a claimed formula with a proved one."""

from __future__ import annotations

from symloss.algebra.terms import N
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.rules.claims import Agrees, Differs, constraints
from symloss.kernel.losses.rules.rulings import Covers
from symloss.search.claims.points import MOST_LISTED
from symloss.search.claims.slips import shift_between
from symloss.search.core.prover import Prover, first


def agree(prover: Prover, goal: Agrees) -> Proof | None:
    loss, proof = goal.loss, prover.by("same_formula", goal)
    if proof is None and not loss.ctx.explicit and loss.n != N and loss.n <= MOST_LISTED:
        proof = prover.by("same_formula", goal, listed=1)
    if proof is None and goal.key == "link":
        proof = prover.by("harmless_shift", goal, shift=shift_between(goal))
    return proof


def differ(prover: Prover, goal: Differs) -> Proof | None:
    if (proof := prover.by("other_value", goal)) or "link" not in goal.key:
        return proof
    outside = (prover.by("not_a_prediction", goal, broken=k) for k in range(len(constraints(goal, goal.claimed))))
    worse = "worse_prediction" if goal.key == "link" else "risk_not_stationary"
    return first(outside) or prover.by(worse, goal) or prover.by("other_value", goal, unique=1)


def cover(prover: Prover, goal: Covers) -> Proof | None:
    link = prover.formula(goal.loss, "link")
    return None if link is None else prover.by("link_lands_inside", goal, link=link)
