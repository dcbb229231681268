"""The task that a loss is to be calibrated for: decisions, their costs, and which predictions lead to which."""

from __future__ import annotations

from functools import cached_property
from itertools import combinations
from typing import TypeAlias

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, facts_of
from symloss.algebra.terms import LAST_SCORE, Entry, P, V, Vector
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.losses.costs import CLASSES, COST, cost_of
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.reports import interior
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import listed, only
from symloss.kernel.losses.witnesses import witnessed, witnessed_vector
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, TargetTask
from symloss.syntax.frozen import frozen

KEY = "calibrated"
Decision: TypeAlias = Expr | tuple[Expr, ...]
"""Its number; for the top-k error, the k classes that it names."""


@frozen
class Target:
    """A loss is calibrated for it if, for each p inside the simplex and each decision whose `risk` is not the least,
    the predictions in that decision's `region` stay a positive distance above the Bayes risk.

    With a point `centre` c, an error on the class y costs 1/c_y, and the largest q_y/c_y decides.
    """

    space: Space
    task: TargetTask = ZERO_ONE
    centre: tuple[Expr, ...] = ()

    @property
    def count(self) -> Expr:
        """Of the decisions, unless they are sets of classes."""
        return self.space.loss.count(self.task.decisions)

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """All of them, if their number is fixed."""
        loss = self.space.loss
        if self.task.top:
            require(loss.ctx.explicit, "the classes are not listed")
            return tuple(combinations(loss.classes, self.task.top))
        require(self.count.is_Integer, "the decisions are not listed")
        return tuple(map(sp.Integer, range(1, int(self.count) + 1)))

    def _check(self, d: Decision) -> None:
        size = len(set(d)) if isinstance(d, tuple) else 0
        require(size == self.task.top, "the decision is not of the target's kind")

    def admits(self, d: Decision) -> list[Goal]:
        """Goals under which this is one of the decisions."""
        self._check(d)
        loss = self.space.loss
        count, numbers = (loss.n, d) if isinstance(d, tuple) else (self.count, (d,))
        require(not isinstance(d, tuple) or all(k.is_Integer for k in d), "the classes are not named")
        require(all(k.is_Integer or (k - tm.N).is_Integer for k in numbers), "a decision is a whole number")
        return met((gap, ">=", loss.ctx) for k in numbers for gap in (k - 1, count - k))

    def cost(self, d: Decision, y: Expr, ctx: Context) -> tuple[Expr, list[Goal]]:
        """What the decision costs if the class is y, and the goals under which that has a value."""
        task = self.task
        self._check(d)
        if isinstance(d, tuple):
            return 1 - sp.Add(*(tm.IsZero(k - y) for k in d)), []
        if task.table:
            require(d.is_Integer and y.is_Integer, "a table of costs needs listed classes")
            term, needs = self.space.loss.read(task.table[int(d) - 1][int(y) - 1], y, ctx)
        elif task.cost is None:
            return (1 - tm.IsZero(d - y)) / (tm.entry(self.centre, y) if self.centre else 1), []
        else:
            term, needs = self.space.loss.read(task.cost, y, ctx, numbers={sp.Symbol("d"): d})
        return term, met(needs)

    def risk(self, d: Decision, ctx: Context) -> tuple[Expr, list[Goal]]:
        """The expected cost of the decision under p."""
        loss = self.space.loss
        require(not isinstance(d, Expr) or tm.Y not in tm.symbols(d), "the decision is named as the true class is")
        costs = {y: self.cost(d, y, ctx) for y in loss.classes}
        return loss.total(lambda y: Entry(P, y) * costs[y][0]), [x for _, goals in costs.values() for x in goals]

    @property
    def decodes_on(self) -> Context:
        """What may be assumed of a prediction that is decoded. A report may lie on the boundary of the simplex."""
        return self.space.loss.ctx if self.space.are_reports else self.space.ctx

    @cached_property
    def decoded(self) -> tuple[Expr, list[Goal]]:
        """The given decoder as a term in v, and the goals under which it has a value."""
        space = self.space
        report = {P: space.coordinates or Entry(V, tm.EACH)} if space.are_reports else {}
        decoded, _ = space.loss.read(self.task.decode or (), tm.ONE, self.decodes_on, report)
        _, needs = space.loss.read(self.task.decode or (), tm.ONE, space.ctx, report)
        return decoded, met(needs)

    def region(self, d: Decision) -> tuple[Expr, list[Goal]]:
        """The 0/1 term in v that says whether v may be decoded to this decision. Every tie-break counts."""
        space, loss = self.space, self.space.loss
        self._check(d)
        if self.task.decode is not None:
            assert isinstance(d, Expr)
            return tm.IsZero(self.decoded[0] - d), self.decoded[1]
        scores = (V, -V) if space.coordinates == (V,) else space.coordinates
        if self.centre:
            scores = tuple(self.weighed(scores or (), y) for y in loss.classes)
        if isinstance(d, tuple):
            require(scores and len(scores) == loss.n, "the top classes need one score for each listed class")
            others = [k for k in loss.classes if k not in d]
            return sp.Mul(*(tm.IsNonnegative(Entry(V, k) - Entry(V, j)) for k in d for j in others)), []
        if scores is not None:
            require(len(scores) == self.count and d.is_Integer, "the decisions are not the places of the scores")
            return sp.Mul(*(tm.IsNonnegative(scores[int(d) - 1] - x) for x in scores)), []
        dimension = loss.definition.dimension
        require(dimension == self.task.decisions != t.ONE_FEWER, "the decisions are not the places of the scores")
        largest = tm.ClassMax.of(tm.EACH, Entry(V, tm.EACH))
        if dimension == t.ONE_MORE:
            largest = tm.Greatest(largest, LAST_SCORE)
        return tm.IsNonnegative((LAST_SCORE if d == loss.n + 1 else Entry(V, d)) - largest), []

    @property
    def ranks_classes(self) -> bool:
        """Whether the decisions are the classes, and a prediction has an entry for each."""
        return self.task == ZERO_ONE and self.space.has_entry_per_class

    def weighed(self, vector: Vector, y: Expr) -> Expr:
        """The entry by which a vector ranks the class y."""
        require(not self.centre or self.space.ctx.explicit, "a cost needs listed classes")
        return tm.entry(vector, y) / (tm.entry(self.centre, y) if self.centre else 1)

    def leads_to(self, v: Vector, d: Decision, ctx: Context) -> list[Goal]:
        """Goals under which the prediction may be decoded to this decision."""
        if self.ranks_classes:
            return [Sign(self.weighed(v, d) - self.weighed(v, y), ">=", ctx) for y in self.space.loss.classes]
        region, needs = self.region(d)
        facts = facts_of(pieces.resolve(self.space.at(region, v), ctx))
        return [*needs, *(Sign(x, relation, ctx) for x, relation in facts)]


def excess(target: Target, p: Vector, d: Decision, better: Decision) -> tuple[Expr, list[Goal]]:
    """How much more the decision d costs under p than the `better` one, and the goals under which that is so."""
    ctx, goals = target.space.loss.ctx, [*target.admits(d), *target.admits(better)]
    if target.ranks_classes:
        return target.weighed(p, better) - target.weighed(p, d), goals
    (cost, needs), (less, more) = target.risk(d, ctx), target.risk(better, ctx)
    return tm.plug(cost - less, {P: p}), [*goals, *needs, *more]


def is_mistake(target: Target, p: Vector, d: Decision, better: Decision, ctx: Context) -> list[Goal]:
    """Goals under which p is a fixed interior point, at which the decision d costs more than the `better` one."""
    for x in listed(p):
        only(x, *(() if isinstance(p, tuple) else (tm.EACH,)))
    gap, goals = excess(target, p, d, better)
    return [*goals, *interior(target.space.loss, p, ctx), Sign(gap, ">", ctx)]


def witnessed_decision(goal: Shows, target: Target) -> tuple[Vector, Vector, Decision]:
    """The p of a witness, its prediction (v, or q for a report; empty if it has none) and its decision, d or y."""
    names, prediction = dict(goal.witness), "q" if target.space.are_reports else "v"
    d = witnessed(goal, "y" if "y" in names and target.ranks_classes else "d")
    v = target.space.witnessed(goal, prediction) if prediction in names else ()
    return witnessed_vector(goal, "p"), v, d if target.task.top else d[0]


def target_of(goal: Holds | Shows) -> Target:
    """The task that a verdict on calibration is about."""
    require(goal.key in (KEY, CLASSES, COST), "the verdict is not one on calibration")
    space = space_of(goal.loss)
    if goal.key == COST:
        require(space.are_reports, "a cost is for a loss on probabilities")
        return Target(space, centre=cost_of(goal))
    return Target(space, goal.loss.definition.target if goal.key == KEY else ZERO_ONE)
