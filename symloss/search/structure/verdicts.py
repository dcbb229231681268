"""Tactics for the verdicts on structure: monotone, invertible, stationary, continuous and extremal."""

from __future__ import annotations

from contextlib import suppress

from sympy import Expr

from symloss.algebra.terms import Term, Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.structure.continuity import curves
from symloss.kernel.losses.rules.structure.integral import risk_curve
from symloss.search.core.concavity import breakpoints
from symloss.search.core.prover import Prover, first

MAX_CLASSES = 6
_REFUTED_BY = {
    "monotone": "two_reports",
    "invertible": "two_reports",
    "stationary": "slope_at_truth",
    "continuous": "two_limits",
}


def kinks(loss: Loss, curve: Expr) -> tuple[Expr, ...]:
    """The points of (0, 1) at which a term in c may change its formula."""
    return tuple(breakpoints(curve, C, loss.ctx.between(C, 0, 1)))


def prove_structure(prover: Prover, goal: Holds) -> Proof | None:
    if goal.truth != 1:
        return None
    match goal.key:
        case "monotone" | "invertible":
            return prover.by("implied_by_properness", goal) or _by_slopes(prover, goal)
        case "stationary":
            return prover.by("vanishing_slope", goal)
        case "continuous":
            return prover.by("continuous_formulas", goal) or _by_arcs(prover, goal)
        case "extremal":
            return _extremal(prover, goal)
    return None


def _by_slopes(prover: Prover, goal: Holds) -> Proof | None:
    proof = first(prover.by("falling_along_lines", goal, side=side) for side in (-1, 1))
    choices = ((y, side) for y in goal.loss.classes for side in (-1, 1))
    return proof or first(prover.by("one_monotone_partial", goal, y=y, side=side) for y, side in choices)


def _by_arcs(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if loss.n != 2 or loss.kind not in ("loss", "bayes_risk"):
        return None
    return prover.by("arcs_meet", goal, points=kinks(loss, Term(*curves(loss))))


def _extremal(prover: Prover, goal: Holds) -> Proof | None:
    loss, risk = goal.loss, prover.bayes_risk(goal.loss)
    if risk is None:
        return None
    with suppress(Unsupported, Rejected):
        if proof := prover.by("one_kink", goal, risk=risk, points=kinks(loss, risk_curve(loss, risk))):
            return proof
    if proof := first(prover.by("simplicial_fan", goal, risk=risk, side=side) for side in (1, -1)):
        return proof
    return prover.by("rank_test", goal, risk=risk) if loss.n.is_Integer and loss.n <= MAX_CLASSES else None


def confirm_structure(prover: Prover, goal: Shows) -> Proof | None:
    if goal.key in _REFUTED_BY:
        return prover.by(_REFUTED_BY[goal.key], goal)
    if goal.key == "extremal" and (risk := prover.bayes_risk(goal.loss)) is not None:
        return prover.by("curved_somewhere" if "p" in dict(goal.witness) else "concave_summand", goal, risk=risk)
    return None
