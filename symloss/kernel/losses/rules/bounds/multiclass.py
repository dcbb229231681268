"""Regret bounds for the 0-1 loss and the top-k error, with any number of classes (Zhang 2004).

Let a larger entry of the prediction never have a larger loss. If it ranks j no lower than i, and p_i >= p_j, then
replacing both by their mean does not raise the risk. So the regret is at least what that adds to the Bayes risk.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.terms import EACH, ONE, THETA, Entry, P, T, V, Vector
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.bounds.general import BOUND, EITHER, TRANSFORM, is_function
from symloss.kernel.losses.rules.calibration.premises import constant, risk_term
from symloss.kernel.losses.rules.vector.consistency import rises
from symloss.kernel.losses.rules.vector.optimum import onto
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.record.families import FENCHEL_YOUNG
from symloss.syntax.definition import ZERO_ONE, TargetTask
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Node

S = sp.Symbol("s")
FALLING, BALANCED, RISING = range(3)
"""How h'' may vary: it never rises; it is convex with h'''(t) + h'''(1 - t) <= 0; it never falls."""


@frozen
class Ordered(Goal):
    """v_i >= v_j implies l_i(v) <= l_j(v). Reports on the boundary have the limits of the losses inside."""

    loss: Loss


@frozen
class Entropy:
    """The Bayes risk as -G(h(p_1) + ... + h(p_n)): `outer` is G(s) and `summand` is h(t). Unless `sign` is 0, it is
    that of h, and G need be known only for s of that sign."""

    loss: Loss
    outer: Expr
    summand: Expr
    sign: int

    @property
    def line(self) -> Context:
        return self.loss.ctx.between(T, 0, 1)

    @property
    def sums(self) -> Context:
        return self.loss.ctx.assume((self.sign * S, ">")) if self.sign else self.loss.ctx

    def h(self, x: Expr = T, order: int = 0) -> Expr:
        return tm.substitute(_derived(self.summand, T, order), {T: x})

    def g(self, x: Expr = S, order: int = 0) -> Expr:
        return tm.substitute(_derived(self.outer, S, order), {S: x})

    def h_at_end(self, end: int) -> Expr:
        value = limit(self.summand, T, end, 1 - 2 * end, self.loss.ctx)
        require(not value.is_infinite, "the Bayes risk is not finite on the boundary")
        return value

    @property
    def is_sum(self) -> bool:
        return self.sign == 0 and S not in tm.symbols(self.g(order=1))

    @property
    def of_absent_class(self) -> Expr:
        """h(0+). If the Bayes risk is a plain sum, it cancels in every difference."""
        return tm.ZERO if self.is_sum else self.h_at_end(0)

    @property
    def risk(self) -> Expr:
        return -self.g(self.loss.known(tm.total(self.h(Entry(P, EACH)))))

    def goals(self, risk: Node) -> list[Goal]:
        """Those under which it is the Bayes risk, and G and h are smooth with G' > 0 and h'' > 0."""
        require(self.sign in (-1, 0, 1), "there is no such sign")
        stated, goals = risk_term(self.loss, risk)
        goals += [*smooth(constant(self.summand, T), T, self.line), *smooth(constant(self.outer, S), S, self.sums)]
        goals += met([(self.sign * self.summand, ">", self.line)] if self.sign else [])
        goals += [Sign(stated - self.risk, "==", self.loss.inside), Sign(self.g(order=1), ">", self.sums)]
        return [*goals, Sign(self.h(order=2), ">", self.line)]

    def has_shape(self, shape: int) -> list[Sign]:
        third = self.h(order=3)
        if shape == BALANCED:
            return [Sign(self.h(order=4), ">=", self.line), Sign(-third - self.h(1 - T, 3), ">=", self.line)]
        require(shape in (FALLING, RISING), "there is no such shape")
        return [Sign(third if shape == RISING else -third, ">=", self.line)]

    def on_pairs(self, theta: Expr, pairs: int) -> Expr:
        """The sum of h where so many pairs share all the mass, and their larger entries lead by theta in all."""
        shares = (self.h((1 + side * theta) / (2 * pairs)) for side in (1, -1))
        return pairs * sp.Add(*shares) + (self.loss.n - 2 * pairs) * self.of_absent_class

    def gap_on_pairs(self, pairs: int) -> Expr:
        return self.g(self.on_pairs(THETA, pairs)) - self.g(self.on_pairs(tm.ZERO, pairs))

    def flattest_sum(self, bend: int) -> Expr:
        """The sum at which G' is least: the largest if G is concave (`bend` -1), and else the smallest."""
        n = self.loss.n
        return self.h_at_end(1) + (n - 1) * self.h_at_end(0) if bend < 0 else n * self.h(1 / n)

    def least_difference(self, shape: int) -> Expr:
        """A lower bound on h(m + theta/2) + h(m - theta/2) - 2 h(m), for 1/(2n) <= m <= 1/2."""
        if shape == RISING:
            return self.h(1 / (2 * self.loss.n), 2) * THETA**2 / 8
        return self.on_pairs(THETA, 1) - self.on_pairs(tm.ZERO, 1)


def _derived(x: Expr, variable: sp.Symbol, order: int) -> Expr:
    for _ in range(order):
        x = derivative(x, variable)
    return x


def top_classes(loss: Loss) -> int:
    """k, if the target is the top-k error; 1 for the 0-1 loss."""
    task = loss.definition.target
    require(task == TargetTask(top=task.top), "the target is neither the 0-1 loss nor a top-k error")
    return task.top or 1


@theorem(Ordered)
def falls_with_own_entry(goal: Ordered, curve: Expr) -> list[Goal]:
    """The losses are ordered if l_y(v) = f(v_y) for one f that never rises. It may depend on the whole of v."""
    space = predictions(goal.loss)
    only(curve, T, V)
    line = space.ctx.between(T, 0, 1) if space.are_reports else space.ctx
    at_entries = space.vector(lambda y: tm.substitute(curve, {T: Entry(V, y)}))
    goals = [*space.goals, *differentiable(curve, T, line)]
    return [
        *goals,
        *space.same(space.vector(space.partial), at_entries, space.ctx),
        Sign(-derivative(curve, T), ">=", line),
    ]


@theorem(Ordered, about=FENCHEL_YOUNG)
def own_score_is_subtracted(goal: Ordered) -> list[Goal]:
    """The losses Omega*(v) + Omega(e_y) - v_y are ordered if Omega has one value at all vertices."""
    loss, omega = goal.loss, regularizer_of(goal.loss)
    alike = met((omega.at_vertex(y) - omega.at_vertex(ONE), "==", loss.ctx) for y in loss.classes)
    return [*alike, Regular(loss)]


@theorem(Equals, answers=EITHER)
def two_classes_are_worst(goal: Equals, risk: Node, outer: Expr, summand: Expr, sign: int, shape: int) -> list[Goal]:
    """Let the losses be ordered, and B(p) = -G(sum of h(p_i)) with G' > 0, G'' <= 0 and h'' > 0. Let G be affine or
    h(0+) finite. Let h'' never rise, or be convex with h'''(t) + h'''(1 - t) <= 0. Then for the 0-1 loss
    psi(theta) = B(1/2, 1/2, 0, ...) - B((1 + theta)/2, (1 - theta)/2, 0, ...).

    For the second difference of h is least at the centre 1/2, and the sum, whose entries are at most 1/2 after the
    averaging, is largest there. Since B is differentiable, nearly optimal predictions for points near the tie rank
    either class first, and attain the bound.

    For the top-k error let G be affine and 1/h'' concave, so that the second difference is jointly convex. Then the
    same with k equal pairs is a regret bound, and it is psi if n >= 2k."""
    loss, entropy, pairs = goal.loss, Entropy(goal.loss, outer, summand, sign), top_classes(goal.loss)
    require(shape in (FALLING, BALANCED), "the second difference need not be least at the centre")
    goals = [Ordered(loss), *entropy.goals(risk), *entropy.has_shape(shape)]
    goals += [*defined(entropy.of_absent_class, loss.ctx), Sign(-entropy.g(order=2), ">=", entropy.sums)]
    if pairs > 1:
        require(entropy.is_sum, "the Bayes risk is not a sum")
        goals += met([(loss.n - 2 * pairs, ">=", loss.ctx)] if goal.key == TRANSFORM else [])
        goals.append(Concave(1 / entropy.h(order=2), T, entropy.line))
    return [*goals, *is_function(goal, entropy.gap_on_pairs(pairs))]


@theorem(Equals, answers=BOUND)
def bounded_second_difference(
    goal: Equals, risk: Node, outer: Expr, summand: Expr, sign: int, shape: int, bend: int
) -> list[Goal]:
    """Let the losses be ordered, and B(p) = -G(sum of h(p_i)) with G' > 0 and h'' > 0, where G is concave (`bend` -1)
    or convex (1). The least slope of G on the range of the sum, times a lower bound on the second difference of h, is a
    regret bound for the 0-1 loss. That difference is least at 1/2 if h'' is as in `two_classes_are_worst`. If h'' never
    falls it is at least h''(1/(2n)) theta^2/8, for the largest probability is at least 1/n."""
    loss, entropy = goal.loss, Entropy(goal.loss, outer, summand, sign)
    require(top_classes(loss) == 1, "the target is not the 0-1 loss")
    require(bend in (1, -1), "G is neither concave nor convex")
    flattest = entropy.flattest_sum(bend)
    goals = [Ordered(loss), *entropy.goals(risk), *entropy.has_shape(shape), *defined(flattest, loss.ctx)]
    goals += met([(sign * flattest, ">", loss.ctx)] if sign else [])
    goals.append(Sign(bend * entropy.g(order=2), ">=", entropy.sums))
    return [*goals, *is_function(goal, entropy.g(flattest, 1) * entropy.least_difference(shape))]


def broken_line(n: Expr) -> Expr:
    """The convex function through the origin and the points (1/j, 1/(j (j + 1))) for j < n."""
    line = (2 * THETA - 1 / (EACH + 1)) / (EACH + 2)
    lines = tm.ClassMax.of(EACH, tm.If(tm.IsNonnegative(EACH + 1 - n), THETA / n, line))
    return tm.write_out(lines, int(n)) if n.is_Integer and n <= 4 else lines


@theorem(Equals, answers=TRANSFORM)
def linear_loss(
    goal: Equals, level: Expr, rate: Expr, report: Vector, section: Vector = (), curve: Expr = T
) -> list[Goal]:
    """Let l_y = a - b q_y with b > 0, where q is the report, or a map of the scores onto the open simplex that keeps
    their order. For the 0-1 loss, psi is b times the broken line through the origin and the points
    (1/j, 1/(j (j + 1))) for j < n, and so at least b theta/n.

    The best q that ranks d first is uniform on a set that holds d. Where the order of p is fixed, the regret of that is
    concave in p and the 0-1 regret is linear, so only the corners count: the p that are uniform on j classes."""
    loss, space = goal.loss, predictions(goal.loss)
    require(loss.definition.target == ZERO_ONE, "the target is not the 0-1 loss")
    space.check(report, V)
    goals = [*space.goals, *defined(constant(level), loss.ctx), *defined(constant(rate), loss.ctx)]
    goals.append(Sign(rate, ">", loss.ctx))
    if space.are_reports:
        require(report == space.whole(V), "the report is another")
    else:
        goals += [*space.in_simplex(report, space.ctx), *onto(space, report, section)]
        goals += rises(space, report, V, curve, space.ctx)
    linear = space.vector(lambda y: level - rate * tm.entry(report, y))
    goals += space.same(space.vector(space.partial), linear, space.ctx)
    return [*goals, *is_function(goal, rate * loss.known(broken_line(loss.n)))]
