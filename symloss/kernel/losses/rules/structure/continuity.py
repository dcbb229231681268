"""Inside the simplex a proper loss is continuous, its Bayes risk is differentiable, and that risk determines it,
all at the same points. Vernet, Williamson and Reid, Propositions 12 and 13.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.continuity import is_continuous
from symloss.algebra.limits import SMALL, limit, limit_at_zero, near_zero
from symloss.algebra.terms import ETA, P
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.reports import partial_at
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.rules.representation import AT_C
from symloss.kernel.losses.rules.structure.integral import arcs, drops
from symloss.kernel.losses.rules.structure.order import points_of, positive
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES, WITH_FORMULAS, given_by


def whole_family(goal: Holds | Shows) -> Loss:
    """The loss that a verdict is about. That of a witness is one member of it."""
    return Loss.of(goal.loss.definition) if isinstance(goal, Shows) else goal.loss


def _has_no_jump(x: Expr, loss: Loss) -> bool:
    x = pieces.resolve(x, loss.inside)
    if loss.n == 2 and loss.ctx.explicit:
        return is_continuous(tm.plug(x, LINE), ETA, loss.ctx)
    return is_continuous(x, P, loss.ctx)


@theorem(Holds, proves="continuous", about=WITH_FORMULAS)
def continuous_formulas(goal: Holds) -> list[Goal]:
    """A loss is continuous inside the simplex if its formulas have values there and their branches meet. For a loss
    made from a risk this is asked of the risk and of its gradient; of a pairwise one, for each binary input."""
    loss = goal.loss
    if loss.kind.startswith("pairwise"):
        return [replace(goal, loss=binary) for binary in dict.fromkeys(loss.pairs.values())]
    terms = [*map(loss.partial, loss.classes), *([loss.risk] if loss.kind == "bayes_risk" else [])]
    require(all(_has_no_jump(x, loss) for x in terms), "a formula may jump")
    return [*met(loss.needs), *dict.fromkeys(g for x in terms for g in defined(x, loss.inside))]


@theorem(Holds, proves="continuous", about=given_by("loss", "bayes_risk"))
def arcs_meet(goal: Holds, points: tuple[Expr, ...]) -> list[Goal]:
    """A binary loss is continuous if it is analytic between the `points`, and at each of them has its value as its
    limit from both sides. For a loss made from a risk this is asked of the risk, whose slopes must agree too."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "the rule is for two classes")
    goals = met(loss.needs)
    for curve in curves(loss):
        goals += [g for _, _, analytic in arcs(loss, curve, points) for g in analytic]
        sides = [(x, limit(curve, C, x, side, loss.ctx)) for x in points for side in (-1, 1)]
        require(not any(beside.is_infinite for _, beside in sides), "a limit is not finite")
        gaps = [tm.substitute(curve, {C: x}) - beside for x, beside in sides]
        gaps += drops(loss, curve, points) if loss.kind == "bayes_risk" else []
        goals += [g for gap in gaps for g in (*defined(gap, loss.ctx), Sign(gap, "==", loss.ctx))]
    return goals


def curves(loss: Loss) -> list[Expr]:
    """The given formulas of a binary loss, as terms in c."""
    return [tm.plug(x, AT_C) for x in (map(loss.partial, loss.classes) if loss.kind == "loss" else [loss.risk])]


def limits_from(loss: Loss, p: tuple[Expr, ...], q: tuple[Expr, ...]) -> list[Expr]:
    """The limit of the loss vector at p along the segment from q; for q = p, its value there."""
    moving = tuple(a + SMALL * (b - a) for a, b in zip(p, q))
    found = [limit_at_zero(partial_at(loss, y, moving, near_zero(loss.ctx)), loss.ctx) for y in loss.classes]
    require(not any(x.is_infinite or x.has(tm.UNDEFINED) for x in found), "a limit is not finite")
    return found


@theorem(Shows, refutes="continuous", about=WITH_FORMULAS)
def two_limits(goal: Shows) -> list[Goal]:
    """A loss jumps at an interior point p if its limits along the segments from q and from r differ."""
    loss = goal.loss
    (p, q, r), goals = points_of(goal, "pqr")
    distance = sum((a - b) ** 2 for a, b in zip(limits_from(loss, p, q), limits_from(loss, p, r)))
    return [*goals, *positive(loss, p), Sign(distance, ">", loss.ctx)]


@theorem(Holds, Shows, answers="risk_differentiable determined_by_risk", about=ON_PROBABILITIES)
def one_supergradient(goal: Holds | Shows) -> list[Goal]:
    """At an interior point a proper loss is continuous exactly when its Bayes risk is differentiable (Proposition 13),
    and exactly when every proper loss with that Bayes risk has the same value (Proposition 12)."""
    return [Holds(whole_family(goal), "proper"), replace(goal, key="continuous")]
