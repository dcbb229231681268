"""Exact optimal predictions that refute a verdict: one that ranks a wrong class first, or two for the same p."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, permutations, product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, ZERO, P, T, Unsupported, V, Vector
from symloss.kernel.losses.predictions import Predictions
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.search.core.concavity import breakpoints
from symloss.search.core.samples import looks
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.domains import box, farthest_for_first_class, shift_free
from symloss.search.vector.optima import multipliers
from symloss.search.vector.stationary import LEVEL, eliminated, entrywise
from symloss.tidy.gather import length

LEVELS = (1 / SMALL, -1 / SMALL, ZERO, sp.log(SMALL), -sp.log(SMALL))
"""The common values of all scores along which a risk may tend to its infimum."""
MAX_ENTRY = 12
_PAIRS = ((ONE, 2 * ONE), (2 * ONE, ONE))


def _probabilities(n: int) -> Iterator[tuple[Expr, ...]]:
    """Interior points, from simple ones to those that are nearly uniform or nearly on a face."""
    pairs = [(2, 1), (3, 2), (4, 3), (11, 10), (101, 100)]
    triples = [(3, 2, 1), (8, 7, 5), (4, 3, 3), (12, 11, 10), (10, 9, 1), (102, 101, 100), (50, 49, 1)]
    for shape in pairs if n == 2 else triples:
        weights = (*shape, *[shape[-1]] * (n - len(shape)))
        orders = dict.fromkeys(permutations(weights)) if n <= 4 else (weights, weights[::-1])
        yield from (tuple(sp.Rational(w, sum(weights)) for w in order) for order in orders)


def _wrong_class(space: Predictions, p: Vector, v: Vector, relation: str) -> dict[str, Vector] | None:
    """The witness, if a class that is not most probable leads v; for `>`, alone."""
    ctx, classes = space.loss.ctx, space.loss.classes
    if vw.all_look(p, ">", ctx) and vw.has_values(v, ctx):
        for y, k in permutations(classes, 2):
            leads = all(looks(tm.entry(v, y) - tm.entry(v, j), relation, ctx) for j in classes if j != y)
            if leads and looks(tm.entry(p, k) - tm.entry(p, y), ">", ctx):
                likeliest = all(looks(tm.entry(p, k) - x, ">=", ctx) for x in listed(p))
                if likeliest:
                    return {"p": vw.tidied(p, ctx), "v": vw.tidied(v, ctx), "y": y, "k": k}
    return None


def _optimal_pairs(space: Predictions) -> Iterator[tuple[Vector, Vector]]:
    """Exact pairs of a p and a prediction that seems optimal for it."""
    n = int(space.loss.n)
    yield from _at_corner(space)
    if (p := _at_zero(space)) is not None:
        yield p, space.vector(lambda _: ZERO)
    for link in fm.links(space)[:1] if p is None or max(map(length, listed(p))) < MAX_ENTRY else ():
        yield from ((p, after(link, P, p)) for p in _probabilities(n))
    if not vw.looks_convex(space) and (inverse := fm.inverse_link(space)[0]) is not None:
        yield from ((after(inverse, V, v), v) for v in _lone_scores(space))
    for v in _kinks(space):
        yield from ((p, v) for p in _probabilities(n) if _wrong_class(space, p, v, ">=") and multipliers(space, p, v))


def _at_corner(space: Predictions) -> Iterator[tuple[Vector, Vector]]:
    """Two scores at the top of a box and the others at its bottom. They stay optimal when the p for which they are
    stationary moves mass to the two, and more of it to the first. Or all scores at one end."""
    whole, ends = shift_free(space), box(space) if space.domain else None
    if ends and not whole:
        uneven = space.vector(lambda j: (1 + tm.IsZero(j - 1)) / (space.loss.n + 1))
        for end, relation in zip(ends, (">=", "<=")):
            v = space.vector(lambda _, end=end: end)  # type: ignore[misc]
            slopes = after(after(space.vector(space.risk_slope), V, v), P, uneven) if not end.is_infinite else None
            if slopes is not None and vw.all_look(slopes, relation, space.loss.ctx):
                yield uneven, v
    if not whole or not ends or space.ctx.fewest_classes < 3 or any(end.is_infinite for end in ends):
        return
    if (inverse := fm.inverse_link(whole)[0]) is None:
        return

    def placed(first: Expr, second: Expr, rest: Expr) -> Vector:
        return space.vector(lambda k: tm.If(tm.IsZero(k - 1), first, tm.If(tm.IsZero(k - 2), second, rest)))

    ctx, v = space.loss.ctx, placed(ends[1], ends[1], ends[0])
    top, low = (normal(tm.entry(after(inverse, V, v), k), ctx) for k in (1, 3))
    spare = (space.loss.n - 2) * low / 2
    yield placed(normal(top + 2 * spare / 3, ctx), normal(top + spare / 3, ctx), low / 2), v


def _lone_scores(space: Predictions) -> Iterator[Vector]:
    """One score apart from the others, out to where an inverse link that is not monotone may have turned."""
    unit = [tm.IsZero(k - 1) for k in space.loss.classes]
    move = [space.loss.n * x - 1 for x in unit] if space.has_fixed_sum else unit
    return (tuple(s * step * x for x in move) for step in (1, 2, 3, 4, 8) for s in (-1, 1))


def _kinks(space: Predictions) -> Iterator[Vector]:
    """Scores that sum to zero and tie for first place, most of them at a point where a curve changes its formula."""
    n, found = int(space.loss.n), vw.curves(space) if space.has_fixed_sum else None
    both = tm.Term(*listed(found[0]), *listed(found[1])) if found else ZERO
    for kink in breakpoints(both, T, space.loss.ctx)[:3] if pieces.varies_in_pieces(both, T) else ():
        if looks(kink, ">=", space.loss.ctx):
            yield *[kink] * (n - 1), -(n - 1) * kink
        else:
            yield *[-(n - 2) * kink / 2] * 2, *[kink] * (n - 2)


def shared_optima(space: Predictions) -> Iterator[dict[str, Vector]]:
    """A prediction at a kink, or on the boundary of the domain, and two points for which it is optimal."""
    n = space.loss.n
    for v, rest in product(farthest_for_first_class(space), (ONE / 100, ONE / 10**6)):
        p, q = ((1 - x, *[x / (n - 1)] * int(n - 1)) for x in (rest, rest / 10))
        yield {"p": p, "q": q, "v": v}
    for v in _kinks(space):
        found = list(islice((p for p in _probabilities(int(space.loss.n)) if multipliers(space, p, v)), 2))
        if len(found) == 2:
            yield {"p": found[0], "q": found[1], "v": v}


def _at_zero(space: Predictions) -> Vector | None:
    """The p at which equal scores are stationary."""
    zero = space.vector(lambda _: ZERO)
    with suppress(Unsupported):
        if space.ctx.explicit:
            slopes = after(space.vector(space.risk_slope), V, zero)
            weights = eliminated(space, slopes, space.loss.ctx) or ()
            p: Vector | None = tuple(x / sp.Add(*weights) for x in weights) or None
        else:
            p = None if (inverse := fm.inverse_link(space)[0]) is None else after(inverse, V, zero)
        if p is None:
            return None
        if looks(space.sum(p) - 1, "==", space.loss.ctx):
            return mapped(p, lambda x: normal(x, space.loss.ctx))
    return None


def _has_free_level(space: Predictions) -> bool:
    """Whether all scores may move together, and that may change the loss."""
    return not space.has_fixed_sum and not space.ignores_shifts and all(to != "==" for _, to in space.domain)


def misrankings(space: Predictions) -> Iterator[dict[str, Vector]]:
    """Witnesses against calibration, those without a tie first."""
    pairs = list(_optimal_pairs(space))
    for relation in (">", ">="):
        found = (_wrong_class(space, p, v, relation) for p, v in pairs)
        yield from (witness for witness, _ in zip(filter(None, found), range(3)))
    if _has_free_level(space):
        yield {"p": next(_probabilities(int(space.loss.n))), "y": 2 * ONE, "k": ONE}


def tied_optima(space: Predictions) -> Iterator[tuple[str, dict[str, object]]]:
    """Refutations of calibration that hold for all parameter values: equal scores are optimal for an uneven p."""
    ctx, n = space.loss.ctx, space.loss.n
    pairs = list(permutations(space.loss.classes, 2)) if ctx.explicit and n <= 4 else _PAIRS
    yield from (("wrong_decision_optimal", {"p": p, "v": v, "d": 2 * ONE, "better": ONE}) for p, v in _at_corner(space))
    if (p := _at_zero(space)) is not None:
        for y, k in pairs:
            gap = tm.entry(p, k) - tm.entry(p, y)
            if not looks(gap, "==", ctx) and not looks(gap, "<=", ctx):
                yield "wrong_decision_optimal", {"p": p, "v": space.vector(lambda _: ZERO), "d": y, "better": k}
    uneven = space.vector(lambda j: (1 + tm.IsZero(j - 1)) / (n + 1))
    for v in (space.vector(lambda _: ZERO), *(after(link, P, uneven) for link in fm.links(space))):
        slopes = [tm.plug(space.risk_slope(k), {P: uneven, V: v}) for k in (ONE, 2 * ONE)]
        if vw.all_look(tm.entry(v, 2 * ONE) - tm.entry(v, ONE), ">=", ctx) and vw.all_look(
            slopes[0] - slopes[1], "==", ctx
        ):
            yield "wrong_decision_optimal", {"p": uneven, "v": v, "d": 2 * ONE, "better": ONE}
    if _has_free_level(space):
        yield from (("ties_reach_floor", {"level": x, "p": uneven, "y": 2 * ONE, "k": ONE}) for x in LEVELS)


def twin_optima(space: Predictions) -> Iterator[tuple[Vector, Vector, Vector]]:
    """A p and two optimal predictions, where free scores give the same report at several levels of its normaliser."""
    if not space.has_fixed_sum and vw.all_look(space.vector(partial(space.slope, ONE)), "==", space.ctx):
        yield (
            space.vector(lambda _: 1 / space.loss.n),
            space.vector(lambda _: ZERO),
            space.vector(lambda j: tm.IsZero(j - 1)),
        )
    found = fm.factoring(space) if fm.prefers_factoring(space) and not space.has_fixed_sum else None
    inverse = found and fm.inverse_link(found.base)[0]
    if found and inverse is not None and not any(V in tm.symbols(x) for x in listed(inverse)):
        yield inverse, space.vector(lambda _: ZERO), space.vector(lambda j: tm.IsZero(j - 1))
    if not found or inverse is None or space.ignores_shifts:
        return
    view, ctx, n = vw.general(space), space.loss.ctx, space.loss.n
    report = space.vector(lambda j: (1 + tm.IsZero(j - 1)) / (n + 1))
    for v in entrywise(view, (fm.factoring(view) or found).report, view.loss.inside):
        at = after(vw.fit(space, v), P, report)
        for levels in ((ONE, ONE / 2), (2 * n, 3 * n)):
            pair = [mapped(at, lambda x: tm.substitute(x, {LEVEL: level})) for level in levels]  # noqa: B023
            if all(vw.has_values(x, ctx) for x in pair):
                yield vw.tidied(after(inverse, V, report), ctx), vw.tidied(pair[0], ctx), vw.tidied(pair[1], ctx)
