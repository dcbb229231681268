"""What nearly optimal predictions have in common: a term in the prediction takes the sign of a term in p."""

from __future__ import annotations

from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, POSITIVE, Context
from symloss.algebra.continuity import is_continuous, solve_linear
from symloss.algebra.limits import limit
from symloss.algebra.normal import expanded, factored, normal
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, K, P, T, V, Vector, Y
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import INFINITE, Converges, Optimal, space_of
from symloss.kernel.losses.rules.hypotheses import special_case
from symloss.kernel.losses.rules.targets.scores import ignores_shifts
from symloss.kernel.losses.rules.vector.consistency import KeepsOrder
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import BY_CLASS
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

Weights = tuple[tuple[Expr, ...], ...]
"""A row for each of the loss's `classes`, with an entry for each of the space's `scores(K)`."""


@frozen
class Follows(Goal):
    """For each p and indices of the context at which `form` is not zero, every prediction whose risk is close enough
    to the Bayes risk gives `test` the sign of `form`.

    If `at_the_top`, the test is a difference of two scores, and only predictions count in which one of them is largest.
    """

    loss: Loss
    test: Expr
    form: Expr
    ctx: Context
    at_the_top: bool = False


def _multiple(goal: Follows, true: Expr, scale: Expr) -> list[Goal]:
    """Goals under which the form has the sign of the `true` one."""
    ctx = goal.ctx
    return [*defined(scale, ctx), Sign(scale, ">", ctx), Sign(true - scale * goal.form, "==", ctx)]


def widest(loss: Loss) -> Loss:
    """Under the assumptions of the definition alone, with the classes listed if they are here."""
    whole = Loss.of(loss.definition)
    return whole.fixing({tm.N: loss.n}).written_out() if loss.ctx.explicit and not whole.ctx.explicit else whole


@theorem(Follows)
def for_all_parameters(goal: Follows, test: Expr, form: Expr, guard: Expr) -> list[Goal]:
    """What holds under the assumptions of the definition carries over to hypotheses that imply them."""
    loss, whole = goal.loss, widest(goal.loss)
    *implied, _ = special_case(Equals(loss, "", ()))
    require(goal.ctx == loss.inside.when(loss.known(guard)), "the indices are others")
    require((goal.test, goal.form) == (loss.known(test), loss.known(form)), "the statement is another")
    return [*implied, Follows(whole, test, form, whole.inside.when(guard), goal.at_the_top)]


def plain_sign(x: Expr, ctx: Context) -> Expr:
    """A term with the sign of x, affine in p if that can be had by cancelling positive factors, taking exponentials
    and taking logarithms."""
    for _ in range(4):
        number, factors = factored(x, ctx)
        x = sp.sign(number) * sp.Mul(*(f ** (2 - k % 2) for f, k, mask in factors if mask != POSITIVE))
        if is_affine(x, P):
            break
        terms = sp.Add.make_args(expanded(x, ctx))
        logs = [(term, f) for term in terms for f in sp.Mul.make_args(term) if isinstance(f, sp.log) and f.has(P)]
        masks = [signs.sign(term, ctx) for term in terms]
        if logs and (mask := signs.sign(scale := logs[0][0] / logs[0][1], ctx)) in (POSITIVE, NEGATIVE):
            x = normal(sp.exp(x / (scale if mask == POSITIVE else -scale), evaluate=False) - 1, ctx)
        elif sorted(masks) == [NEGATIVE, POSITIVE]:
            x = normal(sp.log(terms[masks.index(POSITIVE)]) - sp.log(-terms[masks.index(NEGATIVE)]), ctx)
        else:
            break
    return x


def at_link(goal: Follows, link: Vector) -> Expr:
    return pieces.resolve(space_of(goal.loss).at(goal.test, link), goal.ctx)


@theorem(Follows)
def sign_at_link(goal: Follows, link: Vector, scale: Expr = ONE) -> list[Goal]:
    """If minimising sequences converge to the link, a continuous test comes to have the sign that it has there."""
    space = space_of(goal.loss)
    space.check(link, P)
    require(all(is_continuous(goal.test, x, goal.loss.ctx) for x in space.variables), "the test may jump")
    if space.ignores_shifts:
        require(ignores_shifts(space, goal.test), "a shift that leaves the loss unchanged changes the decision")
    value = at_link(goal, link)
    goals = [*defined(value, goal.ctx), *_multiple(goal, plain_sign(value, goal.ctx), scale)]
    return [*goals, Converges(goal.loss, link)]


def threshold(goal: Follows) -> tuple[Expr, Expr, Expr]:
    """For a test a (x - b) on one score x: that score, b, and -a times the slope of the risk at b.

    With two classes, a report counts as its first entry.
    """
    space, test, ctx = space_of(goal.loss), goal.test, goal.ctx
    if space.are_reports:
        require(goal.loss.n == 2 and ctx.explicit, "there are not two classes")
        score, line = Entry(V, 1), (T, 1 - T)
        test, rate = space.at(test, line), derivative(space.at(space.risk, line), T)
    else:
        require(not space.domain and not space.has_fixed_sum and space.is_separable, "the scores act together")
        score = space.only_score(test)
        test, rate = (tm.substitute(x, {score: T}) for x in (test, space.risk_derivative(score, ctx)))
    level = solve_linear(test, T, ctx)
    require(level is not None and not space.varies(level + rate), "the test is no threshold on one score")
    return score, level, pieces.resolve(tm.substitute(-derivative(test, T) * rate, {T: level}), ctx)


def _rises_outwards(space: Space) -> list[Goal]:
    goals: list[Goal] = []
    for (score, guard), side in product(space.scores(K), (1, -1)):
        ctx = space.loss.inside.when(guard)
        rate = normal(tm.substitute(space.risk_derivative(score, ctx), {score: T}), ctx)
        outwards = limit(side * rate, T, side * sp.oo, -side, ctx)
        require(outwards != -sp.oo, "the risk is not bounded below")
        goals += [] if outwards == sp.oo else met([(outwards, ">", ctx)])
    return goals


@theorem(Follows)
def slope_at_threshold(goal: Follows, scale: Expr = ONE) -> list[Goal]:
    """Let a convex differentiable risk be a sum of functions of one score each, which, if there are several, rise
    towards both ends. If it falls as a score passes a threshold, the predictions that do not pass it stay above the
    infimum."""
    loss, space = goal.loss, space_of(goal.loss)
    _, level, fall = threshold(goal)
    goals = [*space.smoothness, *defined(level, goal.ctx), *_multiple(goal, fall, scale)]
    if space.are_reports:
        goals += [Sign(level, ">", goal.ctx), Sign(1 - level, ">", goal.ctx)]
    elif space.coordinates != (V,):
        goals += _rises_outwards(space)
    return [*goals, Holds(loss, "convex")]


def compared(goal: Follows) -> tuple[Expr, Expr]:
    """The a and b of a test a - b between two scores."""
    terms = sp.Add.make_args(goal.test)
    scores = sorted(terms, key=lambda x: bool(x.could_extract_minus_sign()))
    require(len(scores) == 2, "the test does not compare two scores")
    a, b = scores[0], -scores[1]
    space = space_of(goal.loss)
    require(all(space.varies(x) and (x.is_Symbol or isinstance(x, Entry)) for x in (a, b)), "no scores are compared")
    return a, b


@theorem(Follows, about=BY_CLASS)
def order_is_kept(goal: Follows) -> list[Goal]:
    """A loss that keeps the order of the classes gives v_k - v_m the sign of p_k - p_m."""
    a, b = compared(goal)
    require(isinstance(a, Entry) and isinstance(b, Entry), "not two classes")
    return [*_multiple(goal, Entry(P, a.args[1]) - Entry(P, b.args[1]), ONE), KeepsOrder(goal.loss)]


def is_centred(space: Space) -> bool:
    return V in space.ctx.centred and space.loss.definition.score_per_class


def share(space: Space, score: Expr) -> Expr:
    """The entry of a prediction that has a fixed sum, and else that of its softmax."""
    return score if space.are_reports or is_centred(space) else sp.exp(score) / space.total(sp.exp)


def share_range(space: Space) -> Context:
    """With t among the values of a share."""
    return space.loss.ctx if is_centred(space) else space.loss.ctx.between(T, 0, 1)


def mass(space: Space, weights: Weights, score: Expr) -> Expr:
    """The weight of one score's term in the conditional risk."""
    scores = [x for x, _ in space.scores(K)]
    column = scores.index(score if score in scores else Entry(V, K))
    rows = dict(zip(space.loss.classes, weights))
    index = {K: score.args[1]} if K in tm.symbols(scores[column]) else {}
    return tm.substitute(space.loss.total(lambda y: Entry(P, y) * rows[y][column]), index)


def weighted(space: Space, curve: Expr, weights: Weights) -> list[Goal]:
    """Goals under which l_y is the sum of M_yk g(s_k) over the scores and a constant, for the shares s, a smooth g, and
    weights whose means under p are not negative."""
    loss, scores = space.loss, space.scores(K)
    require(not space.domain and loss.definition.dimension != t.ONE_FEWER and scores != [(V, ONE)], "no shares")
    require(len(weights) == len(loss.classes) and all(len(row) == len(scores) for row in weights), "a wrong size")
    only(curve, T)
    goals = [*space.goals, *smooth(curve, T, share_range(space))]
    for y, row in zip(loss.classes, weights):
        made = ZERO
        for (score, _), weight in zip(scores, row):
            only(weight, *tm.symbols(y), *(tm.symbols(score) & {K}))
            goals += defined(weight, loss.ctx)
            term = weight * tm.substitute(curve, {T: share(space, score)})
            made += tm.total(term, K) if K in tm.symbols(score) else term
        require(not space.varies(normal(space.partial(y) - made, space.ctx)), "the loss is not of that form")
    return [*goals, *(Sign(mass(space, weights, x), ">=", loss.inside) for x, _ in scores)]


@theorem(Follows)
def heavier_share(goal: Follows, curve: Expr, weights: Weights, scale: Expr = ONE) -> list[Goal]:
    """Let the risk be the sum of u_k g(s_k), for the shares s of the prediction, weights u_k >= 0, and a g with
    g' < 0. At a minimiser in the closed simplex, u_k > u_m implies s_k > s_m unless both vanish, since a swap or a
    split would improve it. They do not vanish if one is the largest, or if g' is infinite at 0 and finite at 1."""
    space, ctx = space_of(goal.loss), goal.loss.ctx
    a, b = compared(goal)
    require(not is_centred(space), "the shares are not those of a report")
    require(limit(curve, T, 1, -1, ctx) not in INFINITE, "the loss is not bounded below")
    goals = [*weighted(space, curve, weights), Sign(-derivative(curve, T), ">", share_range(space))]
    if not goal.at_the_top:
        first, last = (limit(derivative(curve, T), T, end, 1 - 2 * end, ctx) for end in (0, 1))
        require(first == -sp.oo and last not in INFINITE, "shares may vanish")
    return [*goals, *_multiple(goal, mass(space, weights, a) - mass(space, weights, b), scale)]


@theorem(Follows)
def heavier_score(goal: Follows, curve: Expr, weights: Weights, side: int, scale: Expr = ONE) -> list[Goal]:
    """Let the scores sum to zero, and the risk be the sum of u_k g(v_k) with u_k > 0. If g is bounded below, and rises
    without bound towards one `side`, the risk has compact sublevel sets. At a minimiser, a score with a larger weight
    lies further from that side, since a swap or a split would improve it."""
    space, ctx = space_of(goal.loss), goal.loss.ctx
    a, b = compared(goal)
    require(is_centred(space) and side in (1, -1), "the scores do not sum to zero")
    top, floor = (limit(curve, T, s * sp.oo, -s, ctx) for s in (side, -side))
    require(top == sp.oo and floor not in INFINITE, "the risk may have no minimum")
    goals = [*weighted(space, curve, weights), Sign(side * derivative(curve, T), ">", ctx)]
    goals += [Sign(mass(space, weights, x), ">", goal.loss.inside) for x, _ in space.scores(K)]
    return [*goals, *_multiple(goal, side * (mass(space, weights, b) - mass(space, weights, a)), scale)]


def marginal_gains(goal: Optimal, curve: Expr, weights: Weights) -> list[Expr]:
    """u_k g'(s_k) for each score."""
    space, rate = space_of(goal.loss), derivative(curve, T)
    gains = (mass(space, weights, x) * tm.substitute(rate, {T: share(space, x)}) for x, _ in space.scores(K))
    return [pieces.resolve(space.at(tm.plug(x, {P: goal.p}), goal.v), goal.ctx) for x in gains]


@theorem(Optimal)
def equal_marginal_gains(goal: Optimal, curve: Expr, weights: Weights, level: Expr) -> list[Goal]:
    """If the risk is the sum of u_k g(s_k), for the shares s of the prediction, weights u_k >= 0 and a convex g, it is
    least where all u_k g'(s_k) have one `level`."""
    space, ctx = space_of(goal.loss), goal.ctx
    only(level, P)
    given = (*listed(goal.p), *listed(goal.v))
    require(all(tm.symbols(x).isdisjoint({K, Y}) and not space.varies(x) for x in given), "a name is not new")
    require(ctx.symbols.isdisjoint({K, EACH}), "an index is not new")
    goals = [*weighted(space, curve, weights), *space.allow(goal.v, ctx), *defined(level, ctx)]
    goals += [Sign(x - level, "==", ctx) for x in marginal_gains(goal, curve, weights)]
    return [*goals, Concave(-curve, T, share_range(space))]
