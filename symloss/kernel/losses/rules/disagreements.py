"""Rules that refute a claimed formula where no value of a proved one can be put beside it at a listed point."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import P, V
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.members import member
from symloss.kernel.losses.predictions import Optimal, free_scores
from symloss.kernel.losses.rules.claims import (
    Differs,
    piece_around,
    put,
    risk_not_stationary,
    term_of,
    variables,
)
from symloss.kernel.losses.rules.rulings import Claimed
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.record.findings import Named
from symloss.record.questions import CLAIM_KEYS, QUANTITIES
from symloss.syntax import tree as t

Point = tuple[Expr, ...]
_UNIQUE = " ".join(key for key in CLAIM_KEYS if key in QUANTITIES and key not in ("link", "inverse_link"))


def _setting(goal: Claimed, n: int, parameters: Named, *points: Point) -> Loss:
    require(not goal.is_true and not goal.given and not goal.entries, "the rule decides another claim")
    are_numbers = (not tm.symbols(x) and domain.has_value(x, Context()) for point in points for x in point)
    require(all(are_numbers), "a point is not exact")
    return member(goal.loss, n, parameters)


@theorem(Claimed, answers=_UNIQUE)
def claim_differs_throughout(goal: Claimed, proved: t.Formula, n: int, parameters: Named) -> list[Goal]:
    """For one n, however large, and one value of each parameter, the claim differs from a proved formula everywhere."""
    loss = _setting(goal, n, parameters)
    require(not loss.definition.domain and not loss.definition.target.has_costs, "the domain may be empty")
    require(not loss.ctx.explicit and loss.definition.link is None, "a point can be listed, or may not be allowed")
    ctx = variables(loss, goal.key)[2]
    claimed, true = (term_of(loss, goal.key, x, (), ctx)[0] for x in (goal.claimed, proved))
    require(not (claimed - true).has(tm.UNDEFINED, sp.oo, -sp.oo, sp.nan), "a formula has no finite value")
    return [Equals(goal.loss, goal.key, proved), Sign(claimed - true, "!=", ctx)]


def at_scores(goal: Claimed, n: int, parameters: Named, v: Point) -> Differs:
    setting = _setting(goal, n, parameters, v)
    require(not setting.definition.scalar_score and setting.definition.is_score_loss, "the scores are no vector")
    return Differs(goal.loss, goal.key, goal.claimed, goal.claimed, None, setting, ((V, v),), (("y", 1),))


def _inside(loss: Loss, p: Point) -> list[Goal]:
    require(loss.ctx.explicit and len(p) == loss.n and not any(map(tm.symbols, p)), "p does not fit the classes")
    values = (goal for x in p for goal in defined(x, loss.ctx))
    return [*values, *met([*((x, ">", loss.ctx) for x in p), (sp.Add(*p) - 1, "==", loss.ctx)])]


@theorem(Claimed, answers="inverse_link")
def claim_misses_optimum(goal: Claimed, n: int, parameters: Named, v: Point, p: Point) -> list[Goal]:
    """The scores v are optimal for p, but not even stationary for the p that a claimed inverse link gives them."""
    there = at_scores(goal, n, parameters, v)
    loss = there.setting or there.loss
    return [*_inside(loss, p), *risk_not_stationary(there), Optimal(loss, p, v, loss.ctx)]


def _listed_scores(goal: Claimed, n: int, parameters: Named, *points: Point) -> Space:
    space = free_scores(_setting(goal, n, parameters, *points))
    require(space.ctx.explicit and not space.loss.definition.score_per_class, "the scores are not listed")
    return space


def _entry(space: Space, formula: t.Formula, y: int, places: dict[str, t.Node]) -> t.Node:
    require(not isinstance(formula, tuple) or len(formula) == space.loss.n, "a list needs one formula a class")
    return t.substitute(formula[y - 1] if isinstance(formula, tuple) else formula, places)


def derivative_at(space: Space, formula: t.Formula, v: Point, y: int, scores: tuple[int, ...]) -> Expr:
    """The value of a formula for a derivative of l_y, by the scores with these numbers, at a v that is at no tie."""
    loss, coordinates = space.loss, space.coordinates or ()
    is_named = 1 <= y <= loss.n and all(1 <= k <= len(coordinates) for k in scores)
    require(len(v) == len(coordinates) and is_named, "the point does not fit the scores")
    places = {name: space.place_of(coordinates[k - 1]) for name, k in zip("km", scores)}
    term, place = loss.read(_entry(space, formula, y, places), sp.Integer(y), space.ctx)[0], tuple(zip(coordinates, v))
    return put(piece_around(term, place, space.ctx, loss.ctx), place)


@theorem(Claimed, answers="gradient hessian")
def claim_other_derivative(
    goal: Claimed, proved: t.Formula, n: int, parameters: Named, v: Point, y: int, scores: tuple[int, ...]
) -> list[Goal]:
    """For any number of scores: a claimed derivative and a proved one are continuous at v, and differ there."""
    space = _listed_scores(goal, n, parameters, v)
    require(len(scores) == (1 if goal.key == "gradient" else 2), "the derivative has another order")
    ctx = space.loss.ctx
    claimed, true = (derivative_at(space, x, v, y, scores) for x in (goal.claimed, proved))
    require(not tm.symbols(claimed - true), "a formula has no value at the point")
    goals = [*defined(claimed, ctx), *defined(true, ctx), Sign(claimed - true, "!=", ctx)]
    return [Equals(goal.loss, goal.key, proved), *goals]


def link_at(space: Space, formula: t.Formula, p: Point) -> Point:
    """The scores that a formula in y, which here runs over the scores, gives to a p that is at no tie."""
    loss, place, coordinates = space.loss, ((P, p),), space.coordinates or ()
    require(not isinstance(formula, tuple), "the link is one formula")
    is_indexed = any("y" in t.free_names(x) for x in t.entries(formula))
    require(coordinates != (V,) or not is_indexed, "the link is one number")
    nodes = (_entry(space, formula, 1, {"y": space.place_of(x)} if x != V else {}) for x in coordinates)
    terms = (loss.read(node, tm.ONE, loss.inside)[0] for node in nodes)
    v = tuple(put(piece_around(term, place, loss.inside, loss.ctx), place) for term in terms)
    require(not any(map(tm.symbols, v)), "the formula has no value at the point")
    return v


def risk_at(space: Space, p: Point, v: Point) -> Expr:
    losses = (pieces.resolve(space.at(space.partial(y), v), space.loss.ctx) for y in space.loss.classes)
    return sp.Add(*(weight * x for weight, x in zip(p, losses)))


@theorem(Claimed, answers="link")
def claim_beaten_by_scores(goal: Claimed, n: int, parameters: Named, p: Point, rival: Point) -> list[Goal]:
    """For any number of scores: at p, other scores have a lower conditional risk than those of a claimed link."""
    space = _listed_scores(goal, n, parameters, p, rival)
    ctx, inside = space.loss.ctx, _inside(space.loss, p)
    v = link_at(space, goal.claimed, p)
    excess = risk_at(space, p, v) - risk_at(space, p, rival)
    values = [need for x in (*v, *rival, excess) for need in defined(x, ctx)]
    return [*inside, *space.goals, *values, Sign(excess, ">", ctx)]
