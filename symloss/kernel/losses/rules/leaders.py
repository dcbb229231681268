"""Losses that behave as the 0-1 loss or the top-k error does, for any number of classes. They may jump."""

from __future__ import annotations

from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, indices_in
from symloss.algebra.pieces import resolve
from symloss.algebra.ranks import Largest, order_statistics, unnumbered
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, Q, V, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.leaders import LEADERS, LOWER, SECOND, TOP, is_picked, places
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import exact_point
from symloss.record.families import Losses
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

ON_VECTORS = Losses(
    "a loss that is given by one formula in the probabilities, or in one free score a class",
    lambda d: (
        d.kind in ("loss", "score_loss")
        and isinstance(d.formula, t.Node)
        and d.score_per_class
        and not (d.is_composed or d.scalar_score or d.domain)
        and d.scores == "free"
    ),
)


@frozen
class Levels:
    """A class pays `hit` at best, and `miss` if it is not among the leaders. `goals` say that this is so."""

    hit: Expr
    miss: Expr
    goals: list[Goal]
    picks_one: bool = False


def _constants(hit: Expr, miss: Expr, ctx: Context) -> list[Goal]:
    is_constant = all(isinstance(s, tm.Parameter) or s == tm.N for x in (hit, miss) for s in tm.symbols(x))
    require(is_constant, "a class that is behind, or far ahead, does not pay a constant")
    return [*defined(hit, ctx), *defined(miss, ctx), Sign(miss - hit, ">", ctx)]


def _lead(lead: Expr, ctx: Context) -> list[Goal]:
    require(all(isinstance(s, tm.Parameter) for s in tm.symbols(lead)), "the lead is not a constant")
    return [*defined(lead, ctx), Sign(lead, ">", ctx)]


def levels(loss: Loss, lead: Expr, relation: str) -> Levels:
    """The m leaders each pay `relation` miss - (miss - hit)/m; or one of them is picked, and pays `hit`."""
    loss = unlisted(loss)
    vector, ctx = V if loss.definition.is_score_loss else P, loss.ctx
    require(vector == V or lead == 1, "a report leads by 1 at its vertex")
    term, needs = loss.given(Y, ctx, {})
    alone, tied, behind = everywhere = places(vector, ctx, on_simplex=vector == P)
    goals = _lead(lead, ctx)
    for x, to, where in needs:
        goals += [] if evident(x, to, where) else [Sign(place.value(x), to, place.ctx) for place in everywhere]
    for test in (test for test in is_picked(vector) if term.has(test)):
        hit, miss = (tm.substitute(term, {test: truth}) for truth in (1, 0))
        return Levels(hit, miss, [*goals, *_constants(hit, miss, ctx)], picks_one=True)
    hit, miss = resolve(tm.substitute(alone.value(term), {TOP: lead, SECOND: 0}), ctx), behind.value(term)
    goals.append(Sign(alone.value(term) - hit, relation, alone.ctx))
    goals.append(Sign(tied.value(term) - miss + (miss - hit) / LEADERS, relation, tied.ctx))
    return Levels(hit, miss, [*_constants(hit, miss, ctx), *goals])


@rule(Sign)
def in_every_place(goal: Sign, vector: Expr) -> list[Goal]:
    """A class has the largest entry of a vector alone, or shares it with others, or is behind."""
    taken = goal.ctx.symbols | tm.symbols(goal.expr)
    require(vector in (P, Q, V) and taken.isdisjoint({TOP, SECOND, LOWER, LEADERS}), "a letter is not free")
    return [Sign(x.value(goal.expr), goal.relation, x.ctx) for x in places(vector, goal.ctx, on_simplex=False)]


def least_risk(found: Levels, k: int) -> Expr:
    return found.miss - (found.miss - found.hit) * Largest(Entry(P, EACH), k, False).greatest(sp.Add)


def _is_least_risk(goal: Equals, found: Levels, k: int) -> list[Goal]:
    loss = unlisted(goal.loss)
    require(isinstance(goal.formula, t.Node), "the Bayes risk is one formula")
    term, needs = loss.read(goal.formula, Y, loss.inside)
    return [*found.goals, *met(needs), Sign(unnumbered(term) - least_risk(found, k), "==", loss.inside)]


@theorem(Holds, proves="proper", about=ON_VECTORS)
def leaders_share(goal: Holds) -> list[Goal]:
    """Let every class pay b, except that the classes with the largest report share a rebate b - a > 0, equally or by
    giving it to one of them. The loss is proper: L(p, q) is b less the rebate times a mean of entries of p, and that
    mean is max p if q = p."""
    require(not goal.loss.definition.is_score_loss, "the loss is on scores")
    return levels(goal.loss, ONE, "==").goals


@theorem(Holds, Equals, proves="bayes_risk classification_calibrated", about=ON_VECTORS)
def only_leaders_gain(goal: Holds | Equals, lead: Expr) -> list[Goal]:
    """Let a class that is behind pay b, each of m leaders at least b - (b - a)/m, and a class with the entry `lead`,
    where all others have 0, just a < b. Then the Bayes risk is b - (b - a) max p, and the loss is classification
    calibrated: with a less probable class among the leaders, their mean probability is below max p by at least 1/n of
    its gap. The Bayes risk is the same if one of the leaders is picked to pay a, and all other classes pay b."""
    found = levels(goal.loss, lead, ">=")
    require(isinstance(goal, Equals) == (goal.key == "bayes_risk"), "the question is of another kind")
    if isinstance(goal, Equals):
        return _is_least_risk(goal, found, 1)
    require(not found.picks_one, "a class may tie for the lead at no cost")
    return found.goals


def top_levels(loss: Loss, k: int, lead: Expr) -> Levels:
    """For a loss in v_y and the largest scores, with or without that of y."""
    loss, ctx = unlisted(loss), unlisted(loss).ctx
    require(0 < k < ctx.fewest_classes and loss.definition.is_score_loss, "there are no scores beyond the top")
    term, needs = loss.given(Y, ctx, {})
    ranked = order_statistics(term := unnumbered(term))
    require(all(x.body == Entry(V, EACH) for x in ranked.values()), "a maximum is not one of the scores")

    def at(of_y: Expr, of_rival: list[Expr]) -> Expr:
        """The rivals' scores decrease. The r-th largest of all is the median of y's and of their r-th and (r-1)-th."""
        values = {Entry(V, Y): of_y}
        for x, found in ranked.items():
            rival, before = of_rival[found.rank - 1], of_rival[max(found.rank - 2, 0)]
            among_all = tm.Greatest(rival, tm.Least(of_y, before) if found.rank > 1 else of_y)
            values[x] = rival if found.without_y else among_all
        value = tm.substitute(term, values)
        require(V not in tm.symbols(value) and not indices_in(value), "the loss depends on more than the top scores")
        return value

    count = max([k + 1, *(x.rank for x in ranked.values())])
    rivals = list(sp.symbols(f"s1:{count + 1}"))
    decreasing = ctx.assume(*((a - b, ">=") for a, b in pairwise(rivals)))
    outside = decreasing.assume(*((x - tm.T, ">=") for x in rivals[:k]))
    hit, miss = (
        resolve(at(x, [lead if j < m else ZERO for j in range(count)]), ctx) for x, m in ((lead, k - 1), (ZERO, k))
    )
    bounds = [
        Sign(resolve(at(tm.T, rivals), where) - x, ">=", where) for x, where in ((hit, decreasing), (miss, outside))
    ]
    return Levels(hit, miss, [*met(needs), *_lead(lead, ctx), *_constants(hit, miss, ctx), *bounds])


@theorem(Holds, Equals, proves="bayes_risk calibrated classification_calibrated", about=ON_VECTORS)
def tight_on_top(goal: Holds | Equals, k: int, lead: Expr) -> list[Goal]:
    """Let every class pay at least a, and at least b > a if k others score as much. Let the scores that give k classes
    the `lead` and the others 0 cost just that. Then the Bayes risk is b less b - a times the sum of the k largest
    probabilities, and the excess risk is at least b - a times the top-k regret, however ties are broken."""
    found = top_levels(goal.loss, k, lead)
    require(isinstance(goal, Equals) == (goal.key == "bayes_risk"), "the question is of another kind")
    if isinstance(goal, Equals):
        return _is_least_risk(goal, found, k)
    top = goal.loss.definition.target.top if goal.key == "calibrated" else 1
    require(top == k, "the target is not the top-k error")
    return found.goals


@theorem(Holds, Shows, refutes="classification_calibrated", about=ON_VECTORS)
def top_classes_tie(goal: Holds | Shows, k: int, lead: Expr) -> list[Goal]:
    """Under the hypotheses of `tight_on_top`, equal scores for k >= 2 most probable classes are optimal. So the loss is
    not classification calibrated: it fails where class 1 is twice as probable as each other class."""
    require(k > 1, "one class ties with no other")
    if isinstance(goal, Shows):
        points = {name: exact_point(goal.loss, formula) for name, formula in goal.witness}
        require(points == tied_witness(int(goal.loss.n), k, lead), "the witness is another")
    return top_levels(goal.loss, k, lead).goals


def tied_witness(n: int, k: int, lead: Expr) -> dict[str, tuple[Expr, ...]]:
    p = tuple(sp.Rational(2 if j == 0 else 1, n + 1) for j in range(n))
    return {"p": p, "v": tuple(lead if j < k else ZERO for j in range(n)), "y": (2 * ONE,)}
