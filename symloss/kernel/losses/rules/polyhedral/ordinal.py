"""For every n: one score v, whose loss is linear on each side of the class y, and which is rounded to a class."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import EACH, ONE, THETA, Entry, K, N, P, V, Y
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Number, minus
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces, value
from symloss.kernel.losses.polyhedra.reading import SCORE, terms_on
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.kernel.losses.rules.bounds.general import TRANSFORM, is_function
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import KEY, Target
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen


def slopes(x: Expr, field: Field) -> tuple[Number, Number]:
    """The a and b for which a term in the score s is a s where s is positive, and -b s where it is negative."""
    require(not any(isinstance(s, tm.Index) for s in tm.symbols(x)), "the term depends on the class in another way")
    f, found = Reader(field, V, 1).read(x), []
    for side in (UNIT, -UNIT):
        found.append(value(f, (side,), field))
        for _, (form,) in pieces([f], Polyhedron.space(field, 1).cut((side, NOUGHT))):
            require(field.is_zero(minus(form, (side * found[-1], NOUGHT))), "the term has another kink")
    pieces([f], Polyhedron.space(field, 1))  # It may not jump at 0.
    return found[0], found[1]


def _of_the_error(loss: Loss) -> Expr:
    """The partial loss as a term in the score v - y."""
    space = Space(loss)
    require(space.coordinates == (V,) and loss.n == N and not space.domain, "the prediction is not one free number")
    return tm.substitute(terms_on(space)[0][0], {SCORE: SCORE + Y})


def _rising(x: Expr, field: Field) -> tuple[Number, Number]:
    for slope in (found := slopes(x, field)):
        field.need(slope, ">", "an error costs nothing")
    return found


def least_at_a_class(loss: Loss) -> Expr:
    """The least risk of the scores 1, ..., n."""
    space, j = Space(loss), tm.Index("j")
    at_j = tm.substitute(space.partial(Y), {V: j, Y: EACH})
    return tm.ClassMin.of(j, tm.total(Entry(P, EACH) * at_j))


@theorem(Equals, answers="bayes_risk")
def kinks_at_the_classes(goal: Equals) -> list[Goal]:
    """Let the loss of one score v rise linearly from 0 on each side of the class y. The risk is linear between two
    classes and rises beyond the first and the last, so it is least at a class."""
    loss, term = goal.loss, _of_the_error(goal.loss)
    _rising(term, Field.holding([term], loss.ctx))
    require(isinstance(goal.formula, t.Node) and "y" not in t.free_names(goal.formula), "the class has no place here")
    claimed, needs = loss.read(goal.formula, ONE, loss.inside)
    return met([*needs, (claimed - least_at_a_class(loss), "==", loss.inside)])


@frozen
class Rounding:
    """The `loss` and the `cost` of an error of 1, upwards and downwards. The decision passes j at v = j + `offset`.

    The `goals` are those under which the cost and the decoder have values.
    """

    field: Field
    loss: tuple[Number, Number]
    cost: tuple[Number, Number]
    offset: Number
    goals: list[Goal]

    @classmethod
    def of(cls, loss: Loss) -> Rounding:
        term, target = _of_the_error(loss), Target(Space(loss), loss.definition.target)
        require(target.count == N and target.task.decode is not None, "the decisions are not the classes")
        cost, goals = target.cost(K, Y, loss.ctx)
        decoded, needs = loss.read(target.task.decode or (), ONE, loss.ctx)
        require(isinstance(decoded - 1, tm.ClassSum), "the decoder does not count thresholds")
        test, guard = (decoded - 1).at(K)
        is_count = isinstance(test, tm.IsPositive | tm.IsNonnegative) and guard == tm.IsPositive(N - K)
        require(is_count, "the decoder does not count one threshold between each two classes")
        cost, offset = tm.substitute(cost, {K: SCORE + Y}), sp.expand(V - K - test.args[0])
        field = Field.holding([term, cost, offset], loss.ctx)
        return cls(field, _rising(term, field), _rising(cost, field), field.of(offset), [*goals, *met(needs)])

    @property
    def rounds(self) -> bool:
        """Whether each class lies inside its own decision's region."""
        return self.field.side(self.offset) > 0 and self.field.side(1 - self.offset) > 0

    @property
    def is_calibrated(self) -> bool:
        return self.rounds and not self.field.side(self.loss[0] * self.cost[1] - self.loss[1] * self.cost[0])

    @property
    def bound(self) -> tuple[Expr, Expr]:
        """Psi and the greatest regret, if errors count alike in both directions."""
        is_median = self.field.is_zero((self.loss[0] - self.loss[1], self.cost[0] - self.cost[1]))
        require(is_median and self.rounds, "the loss does not ask for the median, or the decoder does not round")
        a, b, c = map(self.field.term, (self.loss[0], self.cost[0], self.offset))
        share = tm.Least(c, 1 - c)
        return tm.Greatest(a * share * THETA / b, a * THETA / b - a * (1 - share)), b * (N - 1)


@theorem(Equals, answers=TRANSFORM)
def rounded_median(goal: Equals) -> list[Goal]:
    """Let the loss be a |v - y| and the cost b |d - y|, and let the decision be 1 plus the number of j < n with v
    beyond j + c, where 0 < c < 1. With m = min(c, 1 - c), psi(b r) = a max(m r, r - 1 + m) for r up to n - 1.

    The risk is convex and linear between the classes, with slopes of size at most a. So leaving a class by 1 - m saves
    at most 1 - m times the lesser of a and its regret. A p on two neighbours attains this, as does one on an end."""
    rounding = Rounding.of(goal.loss)
    true, top = rounding.bound
    return [*rounding.goals, *is_function(goal, true, top=top)]


@theorem(Holds, answers=KEY)
def rounded_quantile(goal: Holds) -> list[Goal]:
    """Let the loss of one score v, and the cost of a decision d, rise linearly from 0 on each side of the class y. Let
    the decision be 1 plus the number of j < n with v beyond j + c. The loss is calibrated exactly if 0 < c < 1 and the
    two slopes have the same ratio in both. For the optimal scores are the interval between the classes that are a
    quantile of p, and the optimal decisions those that are one; the ratios say which quantile."""
    rounding = Rounding.of(goal.loss)
    require(goal.truth == int(rounding.is_calibrated), "the rule proves the opposite")
    return rounding.goals
