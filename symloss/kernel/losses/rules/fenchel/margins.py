"""The separation margin: the least m >= 0 such that l_y(v) = 0 whenever v_y leads every other score by m or more.

A single score v leads by v for class 1, and by -v for class 2.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, differs
from symloss.algebra.limits import SMALL, leading, limit_at_zero, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.sums import split
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, K, P, T, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.fenchel.duality import has_gradient, treats_classes_alike
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import FENCHEL_YOUNG, SCORE_PER_CLASS
from symloss.syntax import tree as t

KEY = "separation_margin"
Curve = tuple[Expr, Expr, Vector]
"""A class, a lead, and a prediction in which the class has at least that lead; both are terms in `SMALL`."""


def stated(goal: Equals) -> tuple[Expr, list[Goal]]:
    """The margin that is claimed, and the goals under which it has a value."""
    loss = goal.loss
    require(goal.where is None, "the margin has a condition")
    require(isinstance(goal.formula, t.Node), "the margin is one formula")
    require(not t.free_names(t.entries(goal.formula)[0]) - {"n"}, "the margin is a constant")
    m = pieces.resolve(loss.read(goal.formula, ONE, loss.ctx)[0], loss.ctx)
    require(m == sp.oo or not m.has(sp.oo, -sp.oo, tm.UNDEFINED), "it is not evident whether the margin is finite")
    return m, [] if m == sp.oo else defined(m, loss.ctx)


def largest(terms: Sequence[Expr]) -> Expr:
    """Of these terms, over all classes y, and all other classes k, that they mention."""
    if sp.oo in terms:
        return sp.oo
    require(not any(x.has(sp.oo, -sp.oo) for x in terms), "a term is infinite")

    def over_classes(x: Expr) -> Expr:
        if K in tm.symbols(x):
            x = tm.ClassMax.of(K, x, differs(K, Y) if Y in tm.symbols(x) else ONE)
        return tm.ClassMax.of(Y, x) if Y in tm.symbols(x) else x

    return tm.Greatest(*map(over_classes, terms))


def _is_largest(goal: Equals, terms: Sequence[Expr], at: tuple[Expr, ...]) -> list[Goal]:
    """Goals under which the margin is the largest of these; `at` may name the classes y and k that attain it."""
    (m, goals), ctx, true = stated(goal), goal.loss.ctx, largest(terms)
    if sp.oo in (m, true):
        require(m == true, "only one of the two is infinite")
        return []
    apart = ctx if ctx.explicit else ctx.when(differs(Y, K))
    goals += [g for x in terms for g in defined(x, apart)]
    if not at:
        return [*goals, Sign(m - true, "==", ctx)]
    require(len(terms) == 1 and len(at) == 2 and all(pieces.is_class(x, ctx) for x in at), "no classes are named")
    only(sp.Tuple(*at))
    reached = tm.substitute(terms[0], dict(zip((Y, K), at)))
    return [*goals, Sign(at[0] - at[1], "!=", ctx), Sign(m - terms[0], ">=", apart), Sign(m - reached, "==", ctx)]


def jumps_of_slopes(loss: Loss) -> list[Expr]:
    """h_y'(1) - h_k'(0), for each two classes."""
    omega, pairs = regularizer_of(loss), predictions(loss).distinct(loss.ctx, Y, K)
    jumps = [omega.slope_at_end(y, 1) - omega.slope_at_end(k, 0) for y, k, _ in pairs]
    require(not any(x.has(sp.nan) for x in jumps), "two infinite slopes cancel")
    return [sp.oo if sp.oo in sp.Add.make_args(x) else x for x in jumps]


@theorem(Equals, answers=KEY, about=FENCHEL_YOUNG)
def separable_margin(goal: Equals, at: tuple[Expr, ...] = ()) -> list[Goal]:
    """A Fenchel-Young loss l_y vanishes exactly at the subgradients of Omega at e_y. If Omega is a sum of
    differentiable h_y(p_y), these are the v with v_y - v_k >= h_y'(1) - h_k'(0) for each other class k."""
    loss = goal.loss
    return [*has_gradient(loss), *_is_largest(goal, jumps_of_slopes(loss), at), Regular(loss)]


def jumps_at_vertices(loss: Loss) -> list[Expr]:
    """D_y Omega - D_k Omega at e_y, for each two classes."""
    omega, pairs = regularizer_of(loss), predictions(loss).distinct(loss.ctx, Y, K)
    jumps = [(tm.entry(omega.gradient, y) - tm.entry(omega.gradient, k), y, ctx) for y, k, ctx in pairs]
    return [normal(pieces.resolve(tm.plug(x, {P: loss.vertex(y)}), ctx), ctx) for x, y, ctx in jumps]


@theorem(Equals, answers=KEY, about=FENCHEL_YOUNG)
def smooth_margin(goal: Equals, at: tuple[Expr, ...] = ()) -> list[Goal]:
    """If Omega is smooth around each vertex, the margin is the largest D_y Omega - D_k Omega at e_y."""
    loss, omega = goal.loss, regularizer_of(goal.loss)
    require(not pieces.varies_in_pieces(omega.term, P), "the regularizer may have a kink")
    terms = [omega.term, *listed(omega.gradient)]
    needs = [need for x in terms for need in domain.requirements(x, loss.ctx, P)]
    at_vertices = ((tm.plug(x, {P: loss.vertex(y)}), to, ctx) for x, to, ctx in needs for y in loss.classes)
    goals = met(at_vertices)
    require(not any(isinstance(x, Sign) and x.expr.has(tm.UNDEFINED) for x in goals), "a formula has no value")
    return [*goals, *_is_largest(goal, jumps_at_vertices(loss), at), Regular(loss)]


def falls_from_vertices(loss: Loss) -> list[Expr]:
    """The limit of (Omega(e_y) - Omega(p))/(1 - p_y) on the line from the centre to e_y, for each class."""
    omega = regularizer_of(loss)
    quotients = {y: (omega.at_vertex(y) - omega.term) / (1 - Entry(P, y)) for y in loss.classes}
    return [loss.radial(x, loss.vertex(y), loss.ctx) for y, x in quotients.items()]


@theorem(Equals, answers=KEY, about=FENCHEL_YOUNG)
def radial_margin(goal: Equals) -> list[Goal]:
    """The margin is the supremum of (Omega(e_y) - Omega(p))/(1 - p_y) over y and p. The quotient grows as p moves
    straight to e_y, and is concave where p_y is fixed. So its limit from the centre is the supremum, if it is infinite,
    if there are two classes, or if Omega treats the classes alike."""
    loss, falls = goal.loss, falls_from_vertices(goal.loss)
    require(sp.oo in falls or loss.n == 2 or treats_classes_alike(loss), "another direction may be steeper")
    return [*_is_largest(goal, falls, ()), Regular(loss)]


def loss_at(loss: Loss, y: Expr, v: Vector, ctx: Context) -> tuple[Expr, list[Goal]]:
    """l_y at a prediction, and the goals under which it is that if the prediction is allowed."""
    x, goals = space_of(loss).partial_at(y, v, ctx)
    if not ctx.explicit:
        extrema = [term for term in tm.subterms(x) if isinstance(term, tm.ClassMax | tm.ClassMin)]
        require(all(map(tm.is_closed, extrema)), "an extremum over pairs of classes needs a fixed number of them")
        x = _constants_out(split(x, ctx))
    return pieces.resolve(x, ctx), goals


def _constants_out(x: Expr) -> Expr:
    """With each extremum of a + f(i) over the classes as a plus that of f(i)."""
    if not x.has(tm.ClassMax, tm.ClassMin):
        return x
    if not isinstance(x, tm.ClassMax | tm.ClassMin):
        return tm.transform(x, _constants_out)
    index, body, guard = x.opened()
    constant = sp.Add(*(term for term in sp.Add.make_args(body) if index not in tm.symbols(term)))
    return body if constant == body else constant + x.of(index, body - constant, guard)


def beyond(loss: Loss, y: Expr, m: Expr) -> tuple[Vector, Context]:
    """A prediction that may be any allowed one in which the class y leads by m or more."""
    space = space_of(loss)
    if space.coordinates == (V,):
        return (V,), space.ctx.assume(((V if y == 1 else -V) - m, ">="))
    top = ZERO if predictions(loss).ignores_shifts else T
    if not loss.ctx.explicit:
        ctx = replace(loss.ctx, universal=(*loss.ctx.universal, (Entry(D, tm.Index("i")), ">=")))
        if space.has_fixed_sum:
            top = (m * (loss.n - 1) + tm.ClassSum.of(K, Entry(D, K), differs(K, y))) / loss.n
        return tm.If(tm.IsZero(EACH - y), top, top - m - Entry(D, EACH)), ctx
    gaps = [ZERO if k == y else m + Entry(D, k) for k in loss.classes]
    top = sp.Add(*gaps) / loss.n if space.has_fixed_sum else top
    return tuple(top - x for x in gaps), loss.ctx.assume(*((Entry(D, k), ">=") for k in loss.classes if k != y))


def remaining(loss: Loss, y: Expr, v: Vector) -> tuple[Expr, list[Goal]]:
    """The loss on a curve."""
    return loss_at(loss, y, v, near_zero(loss.ctx))


def _falls_short(loss: Loss, curve: Curve, by_sign: int) -> list[Goal]:
    """Goals under which, for small values of `SMALL`, the prediction is allowed and has the lead, and a loss."""
    (y, lead, v), ctx, space = curve, near_zero(loss.ctx), space_of(loss)
    free = () if ctx.explicit else (Y,)
    require(y in loss.classes or y.is_Integer and pieces.is_class(y, ctx), "no class is named")
    only(lead, SMALL, *free)
    for x in listed(v):
        only(x, SMALL, *free, *(() if isinstance(v, tuple) else (EACH,)))
    goals = [*defined(lead, ctx), *space.allow(v, ctx)]
    if space.coordinates == (V,):
        goals.append(Sign(listed(v)[0] * (1 if y == 1 else -1) - lead, ">=", ctx))
    else:
        rivals = [(k, ctx) for k in loss.classes if k != y] if ctx.explicit else [(K, ctx.when(differs(K, y)))]
        goals += [Sign(tm.entry(v, y) - tm.entry(v, k) - lead, ">=", where) for k, where in rivals]
    x, needs = remaining(loss, y, v)
    if by_sign:
        return [*goals, *needs, Sign(x, ">", ctx)]
    return [*goals, *needs, Sign(leading(x, loss.ctx).coefficient, "!=", loss.ctx)]


@theorem(Equals, answers=KEY, about=SCORE_PER_CLASS)
def zero_beyond_margin(
    goal: Equals, curves: tuple[Curve, ...], by_sign: int = 0, at: tuple[Expr, ...] = ()
) -> list[Goal]:
    """The margin is m if each l_y vanishes wherever y leads by m, and m is 0 or the largest limit of the leads on
    curves along which a loss remains. It is infinite if such a lead tends to infinity."""
    loss, (m, _) = goal.loss, stated(goal)
    goals = [g for curve in curves for g in _falls_short(loss, curve, by_sign)]
    leads = [limit_at_zero(lead, loss.ctx) for _, lead, _ in curves] or [ZERO]
    goals += _is_largest(goal, leads, at)
    if m == sp.oo:
        return goals
    m = leads[0] if len(leads) == 1 else m  # Each class may have a lead of its own, which is no larger.
    goals.append(Sign(m, ">=", loss.ctx))
    for y in loss.classes:
        v, ctx = beyond(loss, y, m)
        x, needs = loss_at(loss, y, v, ctx)
        goals += [*needs, Sign(x, "==", ctx)]
    return list(dict.fromkeys(goals))
