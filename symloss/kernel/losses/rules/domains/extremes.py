"""Rules for a risk that is least far from any stationary point, as when that point is a maximum."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import differs
from symloss.algebra.limits import SMALL, limit, near_zero
from symloss.algebra.terms import EACH, ONE, Entry, K, P, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, require
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.predictions import INFINITE, names_no_class, predictions
from symloss.kernel.losses.rules.vector.domains import unlisted
from symloss.kernel.losses.rules.vector.infima import limit_along
from symloss.kernel.losses.rules.vector.optimum import is_risk
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.kernel.losses.witnesses import exact_point, witnessed_class, witnessed_vector
from symloss.record.families import BINARY, BY_CLASS, SCORE_PER_CLASS


@theorem(Holds, Shows, refutes=CLASSES, about=SCORE_PER_CLASS)
def larger_score_costs_more(goal: Holds | Shows, allowed: Vector) -> list[Goal]:
    """Let a loss and its domain, which holds the `allowed` scores, treat the classes alike. If l_k(v) >= l_y(v)
    wherever v_k >= v_y, it is not calibrated: the largest score may as well go to a least likely class."""
    space, ctx = predictions(goal.loss), goal.loss.ctx
    general = unlisted(space)
    parts = (general.partial(Y), *(x for x, _ in general.domain))
    require(all(map(names_no_class, parts)), "the loss or its domain does not treat the classes alike")
    space.check(allowed)
    goals = [*general.goals, *space.allow(allowed, ctx)]
    if isinstance(goal, Shows):
        require([name for name, _ in goal.witness] == ["p", "y", "k"], "the rule shows no prediction to be optimal")
        p, y, k = witnessed_vector(goal, "p"), witnessed_class(goal, "y"), witnessed_class(goal, "k")
        require(ctx.explicit and {y, k} <= set(goal.loss.classes), "no class is named")
        goals += [*space.in_simplex(p, ctx), Sign(tm.entry(p, k) - tm.entry(p, y), ">", ctx)]
        goals += space.each(space.vector(lambda j: tm.entry(p, j) - tm.entry(p, y)), ">=", ctx)
    ordered = general.ctx.when(differs(K, Y)).assume((Entry(V, K) - Entry(V, Y), ">="))
    return [*goals, Sign(general.partial(K) - general.partial(Y), ">=", ordered)]


@theorem(Holds, Shows, refutes=CLASSES, about=BINARY)
def unbounded_for_wrong_sign(goal: Holds | Shows, eta: Expr) -> list[Goal]:
    """A loss on one free score is not calibrated if, for an eta other than 1/2, the risk tends to minus infinity as the
    score grows towards the less probable class."""
    space = Space(goal.loss)
    is_free = not space.domain and not goal.loss.definition.is_composed
    require(space.coordinates == (V,) and is_free, "the prediction is not one free score")
    require(eta.is_Rational and 0 < eta < 1 and 2 * eta != 1, "no class is the more probable")
    if isinstance(goal, Shows):
        points = {name: exact_point(goal.loss, formula) for name, formula in goal.witness}
        require(points == {"p": (eta, 1 - eta)}, "the witness is another")
    side = -1 if 2 * eta > 1 else 1
    end = limit(tm.plug(space.risk, {P: (eta, 1 - eta)}), V, side * sp.oo, -side, goal.loss.ctx)
    require(end == -sp.oo, "the risk is bounded on that side")
    return space.goals


@theorem(Equals, answers="bayes_risk", about=BY_CLASS)
def rarest_class_pays_all(goal: Equals, v: Vector, total: Expr) -> list[Goal]:
    """Let the partial losses treat the classes alike, be non-negative with a constant sum c, and have their limits on
    the boundary. If l_1 tends to c along some predictions, the Bayes risk is c min_i p_i."""
    space, loss, ctx = predictions(goal.loss), goal.loss, goal.loss.ctx
    require(space.is_symmetric, "the loss does not treat the classes alike")
    space.check(v, SMALL)
    only(total)
    end, losses = limit_along(space.partial(ONE), v, ctx), space.vector(space.partial)
    require(end not in INFINITE, "the loss has no finite limit")
    goals = [*space.goals, *space.allow(v, near_zero(ctx)), *defined(total, ctx), *defined(end, ctx)]
    goals += [Sign(end - total, "==", ctx), Sign(space.sum(losses) - total, "==", space.ctx)]
    rarest = loss.known(tm.ClassMin.of(EACH, Entry(P, EACH)))
    return [*goals, *space.each(losses, ">=", space.ctx), *is_risk(goal, total * rarest, loss.inside)]
