"""When the formulas of a probability loss inside the simplex are the whole loss."""

from __future__ import annotations

import sympy as sp

from symloss.algebra import pieces
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, P, Unsupported
from symloss.kernel.core.goals import Goal, Sign, met, require, smooth
from symloss.kernel.losses.loss import Loss

TWO = sp.Integer(2)


def ends_are_limits(loss: Loss) -> list[Goal]:
    if loss.is_continuous:
        return []
    require(loss.n == 2 and loss.ctx.explicit, "the formula may jump at the boundary")
    ends = [(y, loss.vertex(k)) for k in loss.classes for y in (loss.classes if loss.kind == "loss" else (ONE,))]
    goals: list[Goal] = []
    for y, end in ends:
        value = loss.given_at(y, end, loss.ctx)
        approach = loss.radial(loss.partial(y) if loss.kind == "loss" else loss.risk, end, loss.ctx)
        require(value == approach or not (value.is_infinite or approach.is_infinite), "the formula jumps at an end")
        goals += [Sign(value - approach, "==", loss.ctx)] if value != approach else []
    return goals


def has_derivative(loss: Loss) -> list[Goal]:
    """Goals under which `loss.partial` is the loss at every interior point, and boundary values are its limits."""
    if loss.kind.startswith("pairwise"):
        return [g for binary in dict.fromkeys(loss.pairs.values()) for g in has_derivative(binary)]
    differentiable = smooth(pieces.resolve(loss.risk, loss.inside), P, loss.inside) if loss.kind == "bayes_risk" else []
    return [*met(loss.needs), *ends_are_limits(loss), *differentiable]


def is_unbounded(loss: Loss) -> bool:
    """True only if L(p, p) is infinite at a vertex."""
    try:
        risk = normal(loss.risk, loss.inside)
        return any(loss.radial(risk, loss.vertex(y), loss.ctx).is_infinite for y in loss.classes)
    except Unsupported:
        return False
