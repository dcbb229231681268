"""Guessing the inverse link and the link from the condition that the conditional risk be stationary.

That condition is linear in p, which gives p as a function of v. The link solves this for v, one entry at a time, with
the sums over the classes frozen; a shift, a scale or the constraint then fixes what they left open.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import ANY, NULL, Context, differs
from symloss.algebra.normal import expanded, factored, normal
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, K, P, Unsupported, V, Vector, Y
from symloss.kernel.losses.predictions import Predictions
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.search.core.samples import looks, points, seen_signs
from symloss.search.core.values import sign_of, value
from symloss.search.vector import views as vw
from symloss.search.vector.solving import linear_root, solutions
from symloss.tidy.forms import tidy
from symloss.tidy.gather import coordinates, length
from symloss.tidy.vectors import loose, unconstrained

LEVEL, UNKNOWN = sp.symbols("level_ unknown_")
MAX_ELIMINATED = 4
MAX_FORMULA = 400
MAX_TIDIED = 100


@lru_cache(maxsize=64)
def risk_slope(space: Predictions) -> Vector:
    """The gradient of the conditional risk, simplified with the sum of p being 1."""
    view = vw.general(space)
    ctx = loose(view.ctx.inside(P))
    if not view.ctx.explicit:
        form = normal(view.risk_slope(EACH), ctx)
        return vw.fit(space, tidy(form, ctx) if length(form) < MAX_TIDIED else form)

    def slope(k: Expr) -> Expr:
        others = view.vector(lambda j: Entry(P, k) if j == k else (1 - Entry(P, k)) / (view.loss.n - 1))
        alone = tm.plug(true := view.risk_slope(k), {P: others})
        return (
            tidy(alone, unconstrained(ctx))
            if length(true) < 3 * MAX_TIDIED and looks(alone - true, "==", ctx)
            else true
        )

    return view.vector(slope)


@lru_cache(maxsize=64)
def stationary_p(space: Predictions) -> tuple[Vector | None, tuple[Expr, ...]]:
    """The p at which v is stationary, and the terms that are positive on the piece of the loss where this holds.

    If the scores are free and no shift is idle, its entries may sum to 1 only for some v.
    """
    region: list[Expr] = []
    with suppress(Unsupported):
        risk = vw.central(space.risk, space, region)
        slope = space.vector(lambda k: tm.substitute(partial(risk, V, K), {K: k}))
        ctx = loose(space.ctx.inside(P))
        for p in _listed_guesses(space, slope, ctx) if ctx.explicit else _general_guesses(space, slope, ctx):
            if _is_stationary(space, slope, p) and max(map(length, listed(p))) < MAX_FORMULA:
                return p, tuple(dict.fromkeys(region))
    return None, ()


def _is_stationary(space: Predictions, slope: Vector, p: Vector) -> bool:
    """At the samples; where p does not sum to 1, the slope must have been simplified as if it did."""
    if not sums_to_one(space, p):
        reached = seen_signs(space.sum(p) - 1, space.ctx) | NULL == ANY
        return reached and not space.has_fixed_sum and not space.ignores_shifts and _is_free_of_others(p)
    at = after(slope, P, p)
    level = tm.entry(at, ONE) if space.has_fixed_sum else ZERO
    return all(looks(x - level, "==", space.ctx) for x in listed(at))


def sums_to_one(space: Predictions, p: Vector) -> bool:
    return looks(space.sum(p) - 1, "==", space.ctx)


def _is_free_of_others(p: Vector) -> bool:
    return not any(P in tm.symbols(x) for x in listed(p))


def _general_guesses(space: Predictions, slope: Expr, ctx: Context) -> Iterator[Expr]:
    slope = normal(slope, ctx)
    means = [x for x in tm.subterms(slope) if isinstance(x, tm.ClassSum) and P in tm.symbols(x) and tm.is_closed(x)]
    if not any(EACH in tm.symbols(x) for x in means):
        for kept in ([None, *means] if space.has_fixed_sum or not means else means)[:3]:
            frozen = tm.substitute(slope, {x: LEVEL if x == kept else ZERO for x in means} | {Entry(P, EACH): UNKNOWN})
            p = linear_root(frozen - LEVEL if kept is None and space.has_fixed_sum else frozen, UNKNOWN, ctx)
            if p is not None:
                yield _normalised(space, p, ctx)
    # Detailed balance: p_y D_k l_y = p_k D_y l_k.
    apart = ctx.when(differs(Y, K))
    there, back = (normal(vw.central(space.slope(y, k), space, []), apart) for y, k in ((Y, K), (K, Y)))
    if there != 0:
        weight = tm.substitute(vw.varying(back / there, Y, apart), {Y: EACH})
        if K not in tm.symbols(weight):
            yield shares(space, weight, ctx)


def shares(space: Predictions, weights: Vector, ctx: Context) -> Vector:
    neat = vw.tidied(weights, ctx)
    if neat == 1:
        return 1 / space.loss.n
    return neat if neat == space.whole(V) and space.are_reports else mapped(neat, lambda x: x / space.sum(neat))


def _normalised(space: Predictions, p: Vector, ctx: Context) -> Vector:
    """Choose the `LEVEL`, in which p is linear, so that p sums to 1."""
    base = mapped(p, lambda x: normal(tm.substitute(x, {LEVEL: ZERO}), ctx))
    if not any(LEVEL in tm.symbols(x) for x in listed(p)) or sums_to_one(space, base):
        return vw.tidied(base, ctx)
    rate = space.vector(lambda k: normal(tm.substitute(tm.entry(p, k), {LEVEL: ONE}) - tm.entry(base, k), ctx))
    weights = _reduced(rate, ctx) if isinstance(rate, tuple) else vw.varying(rate, EACH, ctx)
    if not isinstance(weights, tuple) and vw.sign_at_sample(tm.plug(weights, {V: vw.centre(space)}), ctx) < 0:
        weights = -weights
    part, base = shares(space, weights, ctx), vw.tidied(base, ctx)
    left = tidy(1 - space.sum(base), ctx)
    sign = -1 if vw.sign_at_sample(left, ctx) < 0 and V not in tm.symbols(left) else 1
    return space.vector(lambda k: tm.entry(base, k) + sp.Mul(sign, sign * left, tm.entry(part, k)))


def _reduced(weights: tuple[Expr, ...], ctx: Context) -> tuple[Expr, ...]:
    """Weights in the same ratios, without the factors that they all share, and with whole coefficients."""
    forms = [factored(x, ctx) for x in weights]
    powers = [{f: k for f, k, _ in factors} for _, factors in forms]
    shared = {f: min((x[f] for x in powers), key=abs) for f in powers[0] if all(f in x for x in powers)}
    cleared = {f: min(x.get(f, 0) for x in powers) for factors in powers for f in factors}
    choices = []
    for common in (shared, cleared):
        unit = sp.gcd_list([number for number, _ in forms]) * sp.Mul(*(f**k for f, k in common.items()))
        unit *= vw.sign_at_sample(weights[0] / unit, ctx) or 1
        choices.append(tuple(normal(x / unit, ctx) for x in weights))
    return min(choices, key=lambda choice: (sum(len(coordinates(x, V)) for x in choice), sum(map(length, choice))))


def _listed_guesses(space: Predictions, slope: Vector, ctx: Context) -> Iterator[Vector]:
    classes, level = space.loss.classes, LEVEL if space.has_fixed_sum else ZERO

    def alone(k: Expr) -> Expr | None:
        even = space.vector(lambda j: UNKNOWN if j == k else (1 - UNKNOWN) / (space.loss.n - 1))
        return linear_root(tm.plug(tm.entry(slope, k), {P: even}) - level, UNKNOWN, ctx)

    separate = tuple(map(alone, classes))
    if None not in separate and (space.has_fixed_sum or space.ignores_shifts or _looks_separate(space, slope, ctx)):
        yield _normalised(space, separate, ctx)  # type: ignore[arg-type]
    if len(classes) <= MAX_ELIMINATED and (weights := eliminated(space, slope, ctx)):
        yield shares(space, _reduced(weights, ctx), ctx)


def _looks_separate(space: Predictions, slope: Vector, ctx: Context) -> bool:
    """Whether each partial derivative depends on one probability alone."""
    pairs = ((k, [j for j in space.loss.classes if j != k]) for k in space.loss.classes)
    rates = ((partial(tm.entry(slope, k), P, j), partial(tm.entry(slope, k), P, js[0])) for k, js in pairs for j in js)
    return all(looks(a - b, "==", ctx) for a, b in rates)


def eliminated(space: Predictions, slope: Vector, ctx: Context) -> tuple[Expr, ...] | None:
    """A multiple of the p that makes the slopes vanish, or agree, by Gaussian elimination."""
    unknowns = sp.symbols(f"share_:{int(space.loss.n) - 1}")
    p = (*unknowns, ONE)
    rows = [tm.plug(x, {P: p}) for x in listed(slope)]
    for row in [x - rows[-1] for x in rows[:-1]] if space.has_fixed_sum else rows[:-1]:
        row = tm.substitute(row, dict(zip(unknowns, p)))
        roots = ((x, linear_root(row, x, ctx)) for x in unknowns if x in tm.symbols(row))
        x, root = next(((x, root) for x, root in roots if root is not None), (None, None))
        if root is None or length(root) > 4 * MAX_FORMULA:
            return None
        p = tuple(normal(tm.substitute(entry, {x: root}), ctx) for entry in p)
    return p


def inverses(space: Predictions, report: Vector) -> Iterator[Vector]:
    """Predictions, as functions of p, at which the function `report` of v is p. They look right at the samples."""
    ctx = space.loss.inside
    for guess in islice(_inverse_guesses(space, report, unconstrained(ctx)), 24):
        with suppress(Unsupported):
            if _looks_inverse(space, report, guess, ctx):
                yield guess


def _looks_inverse(space: Predictions, report: Vector, v: Vector, ctx: Context) -> bool:
    if not all(tm.symbols(x).isdisjoint({LEVEL, V}) for x in listed(v)) or not vw.has_values(v, ctx):
        return False
    if space.has_fixed_sum and not looks(space.sum(v) - space.fixed_sum, "==", ctx):
        return False
    gaps = [a - b for a, b in zip(listed(after(report, V, v)), listed(space.whole(P)))]
    seen = [value(gap, point) for gap in gaps for point in points(ctx, gap)]
    known = [sign_of(x) for x in seen if x is not None]
    return bool(known) and not any(known)


def entrywise(space: Predictions, report: Vector, ctx: Context) -> Iterator[Vector]:
    """Solutions of report_k = p_k for v_k, with one sum over the classes as the unknown `LEVEL` and others as 1."""
    sums = vw.aggregates(listed(report), V)
    for kept in sums[:2] or [None]:
        frozen = mapped(report, lambda x: tm.substitute(x, {s: LEVEL if s == kept else ONE for s in sums}))  # noqa: B023
        roots = []
        for k in space.indices:
            left = tm.substitute(tm.entry(frozen, k), {Entry(V, k): UNKNOWN})
            roots.append([] if coordinates(left, V) else solutions(left, Entry(P, k), UNKNOWN, ctx))
        yield from zip(*roots) if ctx.explicit else roots[0]


def _inverse_guesses(space: Predictions, report: Vector, ctx: Context) -> Iterator[Vector]:
    for v in entrywise(space, report, ctx):
        plain = mapped(v, lambda x: tm.substitute(x, {LEVEL: ONE}))
        if space.are_reports and not any(x.has(tm.UNDEFINED) for x in listed(plain)):
            with suppress(Unsupported):
                weights = _reduced(plain, ctx) if isinstance(plain, tuple) else vw.varying(plain, EACH, ctx)
                yield plain if looks(space.sum(plain) - 1, "==", space.loss.inside) else shares(space, weights, ctx)
        elif space.has_fixed_sum or space.ignores_shifts:
            with suppress(Unsupported):
                yield centred(space, plain, ctx)
        if not space.has_fixed_sum and not space.ignores_shifts:
            yield from (mapped(v, lambda x: tm.substitute(x, {LEVEL: c})) for c in (ONE, ONE / 2))  # noqa: B023
        for positive, total in _constraints(space, report, v):
            with suppress(Unsupported):
                for level in solutions(normal(total, positive), ZERO, LEVEL, positive):
                    yield mapped(v, lambda x: tm.substitute(x, {LEVEL: level}))  # noqa: B023


def _constraints(space: Predictions, report: Vector, v: Vector) -> Iterator[tuple[Context, Expr]]:
    """What the `LEVEL` must make zero: the constraint on the prediction, or else its own definition."""
    if any(LEVEL in tm.symbols(x) for x in listed(v)):
        sums = vw.aggregates(listed(report), V)[:1]
        totals = [space.sum(v) - space.fixed_sum] if space.has_fixed_sum else [tm.plug(s, {V: v}) - LEVEL for s in sums]
        yield from product([space.loss.inside.assume((LEVEL, ">"))], totals)


def centred(space: Predictions, v: Vector, ctx: Context) -> Vector:
    """The shift of v that sums to zero."""
    if isinstance(v, sp.log) and (share := v.args[0]).is_Add:
        return sp.log(share) - space.sum(sp.log(share)) / space.loss.n
    if not isinstance(v, tuple):
        number, factors = factored(v, ctx)
        factor = sp.Mul(number, *(f**k for f, k, _ in factors if EACH not in tm.symbols(f)))
        moving = sp.Add(*(x for x in sp.Add.make_args(expanded(v / factor, ctx)) if EACH in tm.symbols(x)))
        if moving.has(sp.log):
            return factor * (moving - space.sum(moving) / space.loss.n)
    return mapped(v, lambda x: x - space.sum(v) / space.loss.n)


def inverse_on_simplex(base: Predictions, link: Vector) -> Iterator[Vector]:
    """Functions of v that undo a link; first those that sum to 1 for every v. `base` is a loss on reports."""
    ctx = base.loss.ctx
    report = after(link, P, base.whole(V))
    if not ctx.explicit:
        # An entry that is the same for all classes, such as p_n, is frozen like a sum.
        for x in (x for x in coordinates(report, V) if not any(isinstance(s, tm.Index) for s in tm.symbols(x))):
            report = tm.substitute(report, {x: tm.total(x)})
    found: list[Vector] = []
    for solved in entrywise(base, report, ctx) if not ctx.explicit else _against_last(base, report):
        v = after(solved, P, base.whole(V))
        with suppress(Unsupported):
            plain = mapped(v, lambda x: tm.substitute(x, {LEVEL: ONE}))
            weights = _reduced(plain, ctx) if isinstance(plain, tuple) else vw.varying(plain, EACH, ctx)
            found += [shares(base, weights, ctx)]
        with suppress(Unsupported):
            positive = ctx.assume((LEVEL, ">"))
            levels = solutions(normal(base.sum(v), positive), ONE, LEVEL, positive)
            found += [vw.tidied(mapped(v, lambda x: tm.substitute(x, {LEVEL: level})), ctx) for level in levels]  # noqa: B023
        if all(LEVEL not in tm.symbols(x) for x in listed(v)):
            found.append(v)
    yield from (r for r in found if vw.look_alike(after(r, V, link), base.whole(P), base.loss.inside))


def _against_last(base: Predictions, report: Vector) -> Iterator[Vector]:
    """For listed classes: each entry solved with the sums, or else the last probability, frozen as the `LEVEL`."""
    ctx, last = base.loss.ctx, Entry(V, base.loss.n)
    yield from entrywise(base, report, ctx)
    frozen = [tm.substitute(tm.entry(report, k), {Entry(V, k): UNKNOWN, last: LEVEL}) for k in base.loss.classes[:-1]]
    if not any(V in tm.symbols(x) for x in frozen):
        roots = (solutions(x, Entry(P, k) - Entry(P, base.loss.n), UNKNOWN, ctx) for k, x in enumerate(frozen, 1))
        yield from ((*entries, LEVEL) for entries in zip(*roots))
