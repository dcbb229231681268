"""Symmetric losses, whose partial losses have the same sum K at every prediction (Ghosh, Kumar and Sastry 2017).

For such a loss the risk at (1 - e) p + e/n is (1 - e) times that at p, plus e K/n.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, leading, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, V, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import inner_loss, space_of
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.kernel.losses.witnesses import witnessed
from symloss.record.families import FENCHEL_YOUNG, ON_PROBABILITIES, Losses, given_by

KEY = "symmetric"
_NO_LINK = Losses("a loss that is given in terms of its predictions", lambda d: d.link is None)
_LINKED = Losses("a loss with a link that is given for all reports", lambda d: d.link is not None and d.domain is None)


def sum_at(loss: Loss, v: Vector, ctx: Context) -> tuple[Expr, list[Goal]]:
    """The sum of the partial losses at an allowed prediction, and the goals under which it is that."""
    values = {y: space_of(loss).partial_at(y, v, ctx) for y in loss.classes}
    return loss.total(lambda y: values[y][0]), list(dict.fromkeys(g for _, goals in values.values() for g in goals))


def whole_sum(loss: Loss) -> tuple[Expr, list[Goal]]:
    space = space_of(loss)
    if space.coordinates == (V,):
        return sum_at(loss, (V,), space.ctx)
    return loss.total(space.partial), space.goals


@theorem(Holds, proves=KEY, about=_NO_LINK)
def constant_sum(goal: Holds, total: Expr) -> list[Goal]:
    """The partial losses add up to a term in the parameters and n."""
    loss = goal.loss
    only(total)
    x, goals = whole_sum(loss)
    return [*goals, *defined(total, loss.ctx), Sign(x - total, "==", space_of(loss).ctx)]


@theorem(Holds, proves=KEY, about=given_by("bayes_risk"))
def constant_off_ties(goal: Holds, total: Expr) -> list[Goal]:
    """For a proper loss that is made from its Bayes risk, it is enough that the sum is constant away from kinks: at a
    kink the loss is a mean of limits of its values near by."""
    loss, ctx = goal.loss, replace(goal.loss.inside, generic=True)
    only(total)
    return [*defined(total, loss.ctx), Sign(loss.total(loss.partial) - total, "==", ctx), Holds(loss, "proper")]


def witness_names(loss: Loss) -> str:
    return "uv" if loss.definition.is_score_loss and loss.definition.link is None else "pq"


def compared(goal: Holds | Shows, u: Vector, v: Vector) -> tuple[Vector, Vector]:
    if isinstance(goal, Holds):
        return u, v
    first, second = (witnessed(goal, name) for name in witness_names(goal.loss))
    return first, second


@theorem(Holds, Shows, refutes=KEY, about=_NO_LINK)
def sums_differ(goal: Holds | Shows, u: Vector = (), v: Vector = ()) -> list[Goal]:
    """A loss is not symmetric if the sums at two allowed predictions differ. The second may move along a curve in
    `SMALL`, and the difference then has a leading term that is not zero."""
    loss, (u, v), goals, sums = goal.loss, compared(goal, u, v), list[Goal](), []
    for point, free in ((u, ()), (v, (SMALL,))):
        ctx = near_zero(loss.ctx) if any(SMALL in tm.symbols(x) for x in listed(point)) else loss.ctx
        for x in listed(point):
            only(x, *free, *(() if isinstance(point, tuple) else (EACH,)))
        total, needs = sum_at(loss, point, ctx)
        require(not total.has(tm.UNDEFINED, sp.oo, -sp.oo), "the loss has no value there")
        goals += [*space_of(loss).allow(point, ctx), *needs]
        sums.append(total)
    gap = sums[1] - sums[0]
    if SMALL in tm.symbols(gap):
        gap = leading(normal(gap, near_zero(loss.ctx)), loss.ctx).coefficient
    return list(dict.fromkeys([*goals, Sign(gap, "!=", loss.ctx)]))


@theorem(Holds, Shows, refutes=KEY, about=ON_PROBABILITIES)
def strict_at_centre(goal: Holds | Shows) -> list[Goal]:
    """A strictly proper loss is not symmetric: the sum is n times the risk under the uniform distribution, which is
    least at that report alone."""
    loss = goal.loss
    if isinstance(goal, Shows):
        p, q = compared(goal, (), ())
        is_inside = len(q) == loss.n and all(x.is_Rational and x > 0 for x in q) and sum(q) == 1
        require(p == (1 / loss.n,) * int(loss.n) and is_inside and q != p, "the witness is not the centre and a report")
    return [Holds(loss, "strictly_proper")]


@theorem(Holds, Shows, answers=KEY, about=_LINKED)
def sum_behind_link(goal: Holds | Shows) -> list[Goal]:
    """A link only renames the reports, so the sums are those of the probability loss."""
    return [replace(goal, loss=inner_loss(goal.loss))]


@theorem(Holds, Shows, refutes=KEY, about=FENCHEL_YOUNG)
def unbounded_sum(goal: Holds | Shows) -> list[Goal]:
    """A Fenchel-Young loss is not symmetric. As Omega*(v) >= v_1 - Omega(e_1), its sum at t e_1 is at least (n - 1) t
    plus a constant. The witness is that direction."""
    loss = regularizer_of(goal.loss).loss
    require(isinstance(goal, Holds) or witnessed(goal, "direction") == loss.vertex(tm.ONE), "the witness is not e_1")
    return [Regular(loss)]
