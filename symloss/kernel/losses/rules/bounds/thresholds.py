"""The psi-transform of an all-threshold loss for the absolute error (Pedregosa, Bach and Gramfort 2017)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import EACH, ONE, THETA, Entry, K, N, V
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.bounds.general import TRANSFORM, is_function
from symloss.kernel.losses.rules.calibration.premises import constant
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import Target
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import Losses
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, Role

_FREE_SCORES = Losses(
    "a loss that is given on free scores", lambda d: d.kind == "score_loss" and d.scores == "free" and d.domain is None
)


def margin_loss(loss: Loss, margin: t.Node) -> Loss:
    """The binary loss of one threshold, under the same hypotheses on the parameters."""
    require(t.free_names(margin) <= {"v"}, "the margin loss depends on more than its score")
    by_class = (isinstance(x, t.Over) or isinstance(x, t.Param | t.Var) and x.indices for x in t.walk(margin))
    require(not any(by_class), "the margin loss depends on the classes")
    facts = tuple(fact for fact in loss.ctx.facts if all(isinstance(s, tm.Parameter) for s in tm.symbols(fact[0])))
    values = tuple(item for item in loss.values if item[0] != N)
    require(not any(x.has(N, tm.Over, Entry) for x, _ in facts), "an assumption depends on the classes")
    require(not any(x.has(N, tm.Over, Entry) for _, x in values), "a parameter depends on the classes")
    changes = {"kind": "margin", "formula": margin, "classes": 2, "dimension": None, "orientation": "loss"}
    definition = replace(loss.definition, **changes, target=ZERO_ONE, role=Role.AUXILIARY)  # type: ignore[arg-type]
    return Loss(definition, Context(sp.Integer(2), facts=facts, explicit=True), (*values, (N, sp.Integer(2))))


def over_thresholds(loss: Loss, term: Callable[[Expr], Expr]) -> Expr:
    """The sum over j < n of a term in the score v_j and in `EACH`, which is j."""
    return loss.known(tm.ClassSum.of(EACH, term(Entry(V, EACH)), tm.IsPositive(loss.n - EACH)))


@theorem(Equals, answers=TRANSFORM, about=_FREE_SCORES)
def sum_of_thresholds(goal: Equals, margin: t.Node, single: t.Node, direction: int, strict: int) -> list[Goal]:
    """Let l_y(v) be the sum over j < n of phi(v_j) if y > j and phi(-v_j) otherwise. Let the decision be 1 plus the
    number of positive scores, or of non-negative ones, and let it cost |d - y|. If phi has the psi-transform f, the
    `single` one, then psi(theta) = (n - 1) f(theta/(n - 1)). The scores may have the opposite `direction` throughout.

    Both regrets add up over the thresholds, the target's as an upper bound, so Jensen's inequality applies. A p on the
    classes 1 and n makes all thresholds alike, and attains it."""
    loss, d, space = goal.loss, goal.loss.definition, Space(goal.loss)
    target, binary = Target(space, d.target), margin_loss(loss, margin)
    require(loss.count(d.dimension) == loss.n - 1 and not d.scalar_score, "there is not one score a threshold")
    require(target.count == loss.n and d.target.decode is not None and direction in (1, -1), "the target is another")
    phi, needs = binary.score(ONE)
    decoded, decodes = loss.read(d.target.decode or (), ONE, space.ctx)
    test = tm.IsPositive if strict else tm.IsNonnegative
    goals = [*space.goals, *met([*needs, *decodes])]
    goals.append(Sign(decoded - 1 - over_thresholds(loss, lambda v: test(direction * v)), "==", space.ctx))

    def of_threshold(y: Expr, v: Expr) -> Expr:
        above, below = (tm.substitute(phi, {V: side * direction * v}) for side in (1, -1))
        return below + tm.IsPositive(y - EACH) * (above - below)

    for y in loss.classes:
        goals.append(Sign(space.partial(y) - over_thresholds(loss, lambda v: of_threshold(y, v)), "==", space.ctx))  # noqa: B023
        for decision in loss.classes if loss.ctx.explicit else (K,):
            cost, has_value = target.cost(decision, y, loss.ctx)
            goals += [*has_value, *met([(cost - tm.absolute(decision - y), "==", loss.ctx)])]
    f = constant(binary.read(single, ONE, binary.ctx.between(THETA, 0, 1))[0], THETA)
    true = (loss.n - 1) * tm.substitute(f, {THETA: THETA / (loss.n - 1)})
    return [*goals, *is_function(goal, true, top=loss.n - 1), Equals(binary, TRANSFORM, single)]
