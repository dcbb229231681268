"""Rules that refute properness, concavity and convexity: at exact points, or for all parameter values along a curve.

A curve is a vector of terms in `SMALL`; what is shown holds for all small enough values of it.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, Fact
from symloss.algebra.limits import SMALL, leading, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, D, P, V, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.reports import conditional_risk, in_simplex, risk_at, sums_to
from symloss.kernel.losses.rules.properness import at_own_vertex, smooth_partials, stationarity, unfolded
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.kernel.losses.witnesses import witnessed_class, witnessed_head
from symloss.record.families import FROM_PAIRS, FROM_RISK, WITH_FORMULAS, given_by

_BY_TWO_POINTS = "concave proper strictly_proper convex"


def _require_class(y: Expr | None, ctx: Context) -> None:
    require(y is not None and pieces.is_class(y, ctx) and not tm.symbols(y) - {tm.N}, "no class is named")


def _require_subject(loss: Loss, key: str, y: Expr | None) -> None:
    """Require that the loss has the function which the verdict is about: a partial loss, or a risk on the simplex."""
    if key == "convex":
        _require_class(y, loss.ctx)
    else:
        require(WITH_FORMULAS.holds(loss.definition), "the loss is not given by formulas on the simplex")
        require(key != "concave" or FROM_RISK.holds(loss.definition), "the loss is not given by a risk")


def midpoint(p: Vector, q: Vector) -> Vector:
    if isinstance(p, tuple) and isinstance(q, tuple):
        return tuple(
            (tm.entry(p, min(k, len(p))) + tm.entry(q, min(k, len(q)))) / 2 for k in range(1, 1 + max(len(p), len(q)))
        )
    return (tm.entry(p, EACH) + tm.entry(q, EACH)) / 2


def compared(
    loss: Loss, key: str, p: Vector, q: Vector, y: Expr | None, chord: bool, ctx: Context
) -> tuple[Expr, Expr, list[Goal]]:
    """Two numbers of which, by the verdict, the first is not the larger; and the goals under which they are these."""
    points = (midpoint(p, q), p, q)
    if key == "convex":
        (middle, *ends), needs = zip(*(space_of(loss).partial_at(y, x, ctx) for x in points))
        return middle, _mean(ends), list(dict.fromkeys(goal for goals in needs for goal in goals))
    require(chord or key != "concave", "a better report refutes only properness")
    inside = all(evident(x, ">", ctx) for point in ((p, q) if chord else (p,)) for x in listed(point))
    require(key == "concave" or inside or loss.is_continuous or "loss" in loss.kind, "the risk may jump")
    # Every probability loss has values inside the simplex, or it is no loss; here that has to be shown.
    if not chord:
        return risk_at(loss, p, ctx), conditional_risk(loss, p, q, ctx), met(loss.needs)
    middle, *ends = (risk_at(loss, x, ctx) for x in points)
    return _mean(ends), middle, met(loss.needs)


def _is_finite(x: Expr) -> bool:
    return not x.has(sp.oo, -sp.oo, sp.nan, tm.UNDEFINED)


def _mean(ends: list[Expr]) -> Expr:
    require(all(map(_is_finite, ends)), "a value is not finite")
    return sp.Add(*(x / 2 for x in ends))


def excess(
    loss: Loss, key: str, p: Vector, q: Vector, y: Expr | None, chord: bool, ctx: Context
) -> tuple[Expr, list[Goal]]:
    """What the verdict says is not positive: the gain from reporting q, or the gap on the wrong side of a chord."""
    larger, smaller, goals = compared(loss, key, p, q, y, chord, ctx)
    if key == "convex" and larger == sp.oo:
        return ONE, goals
    require(_is_finite(larger) and _is_finite(smaller), "a value is not finite")
    return larger - smaller, goals


def _lemmas(loss: Loss, lemmas: tuple[Fact, ...]) -> tuple[Context, list[Goal]]:
    ctx, goals = loss.ctx, list[Goal]()
    for x, relation in lemmas:
        only(x)
        goals += [*defined(x, ctx), Sign(x, relation, ctx)]
        ctx = ctx.assume((x, relation))
    return ctx, goals


def on_curve(loss: Loss, x: Expr, ctx: Context) -> Expr:
    """A term in the form in which it is expanded. Exponentials of moving scores cancel only in normal form."""
    return normal(x, near_zero(ctx)) if SMALL in tm.symbols(x) and not space_of(loss).are_reports else x


def eventually(loss: Loss, x: Expr, relation: str, ctx: Context) -> Goal:
    """A goal under which the term has this sign for all small enough values of `SMALL`."""
    return Sign(leading(on_curve(loss, x, ctx), ctx).coefficient if SMALL in tm.symbols(x) else x, relation, ctx)


def _two_points(loss: Loss, key: str, p: Vector, q: Vector, y: Expr | None, chord: bool, ctx: Context) -> list[Goal]:
    _require_subject(loss, key, y)
    space, near = space_of(loss), near_zero(ctx)
    goals = [*space.contains(p, near), *space.contains(q, near)]
    if space.domain:
        goals += space.contains(midpoint(p, q), near)
    gap, needs = excess(loss, key, p, q, y, chord, near)
    if key == "strictly_proper":
        distance = loss.total(lambda k: (tm.entry(p, k) - tm.entry(q, k)) ** 2)
        return [*goals, *needs, Sign(distance, ">", near), eventually(loss, gap, ">=", ctx)]
    return [*goals, *needs, eventually(loss, gap, ">", ctx)]


@theorem(Holds, refutes=_BY_TWO_POINTS)
def two_points(
    goal: Holds, p: Vector, q: Vector, chord: int, y: Expr | None = None, lemmas: tuple[Fact, ...] = ()
) -> list[Goal]:
    """Reporting q beats the truth p; or the midpoint of two predictions p and q is on the wrong side of the `chord` of
    the risk L(p, p), which properness makes concave, or of a partial loss. For strictness a tie is enough."""
    ctx, goals = _lemmas(goal.loss, lemmas)
    return goals + _two_points(goal.loss, goal.key, p, q, y, bool(chord), ctx)


def witnessed_points(goal: Shows) -> tuple[Vector, Vector]:
    """The reports p and q, or the scores v and u."""
    space = space_of(goal.loss)
    if space.are_reports:
        return witnessed_head(goal, "p"), witnessed_head(goal, "q")
    return space.witnessed(goal, "v"), space.witnessed(goal, "u")


@theorem(Shows, refutes=f"{_BY_TWO_POINTS} fair")
def counterexample(goal: Shows, chord: int = 0) -> list[Goal]:
    """The same at the witness's exact points; for fairness, l_y(e_y) is not zero."""
    loss = goal.loss
    y = witnessed_class(goal, "y") if goal.key in ("fair", "convex") else None
    if goal.key == "fair":
        return unfair(Holds(loss, "fair", ZERO), y)
    require(goal.key != "proper" or not chord, "properness is refuted by a better report")
    return _two_points(loss, goal.key, *witnessed_points(goal), y, bool(chord), loss.ctx)


@theorem(Holds, refutes="fair", about=WITH_FORMULAS)
def unfair(goal: Holds, y: Expr) -> list[Goal]:
    """l_y(e_y) is not zero."""
    loss = goal.loss
    _require_class(y, loss.ctx)
    value = at_own_vertex(loss, y)
    return [] if value.is_infinite else [*defined(value, loss.ctx), Sign(value, "!=", loss.ctx)]


@theorem(Holds, refutes="proper", about=given_by("loss"))
def not_stationary(goal: Holds, p: Vector, d: Vector, lemmas: tuple[Fact, ...] = ()) -> list[Goal]:
    """A smooth loss is not proper if L(p, q) is not stationary at q = p for some interior p (Corollary 10)."""
    loss = goal.loss
    ctx, goals = _lemmas(loss, lemmas)
    goals += [*smooth_partials(loss), *in_simplex(loss, p, ">", near_zero(ctx)), *sums_to(loss, d, 0, near_zero(ctx))]
    slope = tm.plug(flat(stationarity(loss, tm.Entry(D, EACH)), loss), {P: p, D: d})
    return [*goals, eventually(loss, slope, "!=", ctx)]


def flat(x: Expr, loss: Loss) -> Expr:
    """A term in p and d without nested sums, which are dear to evaluate."""
    return x if loss.ctx.explicit else normal(x, loss.inside.summing_to_zero(D))


def curved(loss: Loss, key: str, y: Expr | None) -> Expr:
    """The function that the verdict makes concave."""
    return unfolded(-loss.partial(y) if key == "convex" else loss.risk, loss.inside)


def bend(loss: Loss, key: str, y: Expr | None) -> tuple[Expr, sp.Symbol, list[Goal]]:
    """The second derivative along d that the verdict makes non-positive, its variable, and the goals that it needs."""
    space = predictions(loss)
    if not space.are_reports:
        analytic = smooth(space.partial(y if loss.ctx.explicit else tm.Y), V, space.ctx)
        return -curvature_form(space.partial(y), V), V, [*space.goals, *analytic]
    function, needs = curved(loss, key, y), has_derivative(loss) if key == "convex" else met(loss.needs)
    return flat(curvature_form(function, P), loss), P, [*needs, *smooth(function, P, loss.inside)]


@theorem(Holds, refutes="concave proper convex")
def wrong_curvature(
    goal: Holds, p: Vector, d: Vector, y: Expr | None = None, lemmas: tuple[Fact, ...] = ()
) -> list[Goal]:
    """At a point p of an open set of predictions, the second derivative in the direction d has the wrong sign: that of
    the risk L(p, p), which properness makes concave, or that of a partial loss."""
    loss, space = goal.loss, predictions(goal.loss)
    _require_subject(loss, goal.key, y)
    require(space.is_open, "the domain has an edge")
    ctx, goals = _lemmas(loss, lemmas)
    form, variable, needs = bend(loss, goal.key, y)
    goals += [*needs, *space.contains(p, near_zero(ctx), ">"), *space.is_direction(d, near_zero(ctx))]
    return [*goals, eventually(loss, tm.plug(form, {variable: p, D: d}), ">", ctx)]


@theorem(Holds, refutes="proper strictly_proper")
def fails_weaker(goal: Holds) -> list[Goal]:
    """What is not proper is not strictly proper, and a risk that is not concave gives no proper loss."""
    if goal.key == "strictly_proper":
        return [replace(goal, key="proper")]
    _require_subject(goal.loss, "concave", None)
    require(goal.loss.is_continuous, "the risk may jump")
    return [replace(goal, key="concave")]


@theorem(Holds, refutes="concave proper strictly_proper", about=FROM_PAIRS)
def fails_on_edge(goal: Holds, pair: tuple[Expr, Expr] | None) -> list[Goal]:
    """On an edge a pairwise construction is its binary input plus an affine function, so it inherits a failure."""
    loss = goal.loss
    require(pair in loss.pairs and loss.is_continuous, "the binary inputs may jump")
    finite = [at_own_vertex(binary, y) for binary in loss.pairs.values() for y in binary.classes]
    require(not any(value.is_infinite for value in finite), "a binary input is infinite on its own class")
    return [replace(goal, loss=loss.pairs[pair])]
