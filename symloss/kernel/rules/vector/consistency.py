"""Rules for the classification calibration (Fisher consistency) of smooth losses on vectors of scores.

A convex risk with exactly one minimiser stays a positive distance above its minimum on any closed set without it.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Symbol

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import ONE, Entry, K, P, T, V, Vector
from symloss.kernel.goals import Goal, Holds, Shows, Sign, defined, require, smooth
from symloss.kernel.predictions import Optima, Optimal, Predictions, only, predictions
from symloss.kernel.proofs import rule
from symloss.kernel.rules.vector.calculus import on_scores, witnessed
from symloss.kernel.rules.vector.optimum import factors, onto, with_scores
from symloss.syntax.tree import Formula

KEY = "classification_calibrated"


def _calibrated(goal: Holds) -> Predictions:
    require(goal.key == KEY and goal.truth == 1 and not goal.given, "the rule proves another verdict")
    return predictions(goal.loss)


def _one_minimiser(goal: Holds) -> list[Goal]:
    return [Holds(goal.loss, "convex"), Optima(goal.loss, "single"), Optima(goal.loss, "attained")]


def is_symmetric(own: Predictions) -> bool:
    """True only if renaming the classes changes nothing."""
    if not own.ctx.explicit:
        return _names_no_class(own.partial(tm.Y))
    classes = own.loss.classes
    for order in ((classes[1], classes[0], *classes[2:]), (*classes[1:], classes[0])):
        moved = {V: tuple(Entry(V, k) for k in order)}
        if not all(is_zero(tm.plug(own.partial(y), moved) - own.partial(k), own.ctx) for y, k in zip(classes, order)):
            return False
    return True


def _names_no_class(x: Expr) -> bool:
    if isinstance(x, Entry):
        return x.args[0] == V and isinstance(x.args[1], tm.Index)
    if (
        isinstance(x, tm.IsZero)
        and len(own := tm.ordered(tm.symbols(x))) == 2
        and all(type(s) is tm.Index for s in own)
    ):
        return x == tm.IsZero(own[0] - own[1])
    arguments = x.args[1:] if isinstance(x, tm.Binder) else x.args
    return not isinstance(x, tm.Index | tm.ArgMax) and all(map(_names_no_class, arguments))


def slope_at_tie(own: Predictions) -> tuple[Expr, Context]:
    """D_k l_y - D_y l_y for another class k, where v_k = v_y."""
    y, k, ctx = own.distinct(own.ctx, tm.Y, K)[0]
    slope = own.slope(y, k) - own.slope(y, y)
    loose = replace(ctx, centred=frozenset()) if ctx.explicit else ctx
    if own.are_reports and ctx.explicit:
        return tm.substitute(slope, {Entry(V, k): Entry(V, y)}), ctx
    return tm.substitute(normal(slope, loose), {Entry(V, k): Entry(V, y)}), loose


@rule(Holds)
def slope_at_ties(goal: Holds) -> list[Goal]:
    """The consistency theorem. Let a smooth convex loss treat the classes alike, and let each interior p have exactly
    one optimal prediction. If D_k l_y > D_y l_y wherever v_k = v_y, then p_y > p_k gives v_y > v_k at the optimum."""
    own = _calibrated(goal)
    require(not own.domain and is_symmetric(own), "the loss does not treat the classes alike")
    slope, ctx = slope_at_tie(own)
    return [*own.smoothness, Sign(slope, ">", ctx), *_one_minimiser(goal)]


def _rises(own: Predictions, vector: Vector, variable: Symbol, curve: Expr, ctx: Context) -> list[Goal]:
    """Goals under which entry k of the vector is h(x_k), for one increasing h that may depend on the whole of x."""
    only(curve, T, variable)
    line = ctx.between(T, 0, 1) if variable in ctx.simplex else ctx
    along = own.vector(lambda k: tm.substitute(curve, {T: Entry(variable, k)}))
    return [*smooth(curve, T, line), *own.same(vector, along, ctx), Sign(derivative(curve, T), ">", line)]


@rule(Holds)
def increasing_link(goal: Holds, link: Vector, curve: Expr) -> list[Goal]:
    """A convex loss is calibrated if the only optimal prediction has entries h(p_y), for an increasing h."""
    own, ctx = _calibrated(goal), goal.loss.inside
    own.check(link, P)
    return [*_rises(own, link, P, curve, ctx), *_one_minimiser(goal)[:2], Optimal(goal.loss, own.whole(P), link, ctx)]


@rule(Holds)
def same_ranking(goal: Holds, report: Vector, inner: Formula | None, section: Vector, curve: Expr) -> list[Goal]:
    """A calibrated probability loss whose boundary values are its limits stays calibrated after a map onto the open
    simplex that keeps the order of the entries."""
    own = _calibrated(goal)
    base, goals = factors(own, report, inner)
    return [*goals, *onto(own, report, section), *_rises(own, report, V, curve, own.ctx), replace(goal, loss=base)]


@rule(Holds)
def penalised_shift(goal: Holds, rest: Formula, penalty: Expr, shift: Expr) -> list[Goal]:
    """A calibrated loss that ignores shifts stays so under a non-negative penalty that some shift of v removes."""
    own = on_scores(goal, KEY)
    require(goal.loss.kind == "score_loss", "the loss is not given on scores")
    other = predictions(with_scores(goal.loss, formula=rest, orientation="loss"))
    require(other.ignores_shifts, "a shift changes the rest of the loss")
    only(penalty, V)
    only(shift, V)
    return [
        *own.goals,
        *other.goals,
        *defined(penalty, own.ctx),
        *defined(shift, own.ctx),
        *own.same(own.vector(own.partial), own.vector(lambda y: other.partial(y) + penalty), own.ctx),
        Sign(penalty, ">=", own.ctx),
        Sign(tm.plug(penalty, {V: own.vector(lambda k: Entry(V, k) + shift)}), "==", own.ctx),
        replace(goal, loss=other.loss),
    ]


@rule(Holds, Shows)
def wrong_class_optimal(
    goal: Holds | Shows, p: Vector = (), v: Vector = (), y: Expr = ONE, k: Expr = ONE
) -> list[Goal]:
    """A loss is not calibrated if an optimal prediction for an interior p ranks y first, ties included, and p_k > p_y."""
    own, ctx = on_scores(goal, KEY, 0), goal.loss.ctx
    if isinstance(goal, Shows):
        p, v, y, k = witnessed(goal, "p"), witnessed(goal, "v"), witnessed(goal, "y")[0], witnessed(goal, "k")[0]
    require(all(x.is_Integer and pieces.is_class(x, ctx) for x in (y, k)), "no class is named")
    own.check(p)
    own.check(v)
    lead = own.each(own.vector(lambda j: tm.entry(v, y) - tm.entry(v, j)), ">=", ctx)
    return [
        *own.in_simplex(p, ctx),
        *lead,
        Sign(tm.entry(p, k) - tm.entry(p, y), ">", ctx),
        Optimal(goal.loss, p, v, ctx),
    ]
