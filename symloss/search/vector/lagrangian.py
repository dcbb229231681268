"""Guessing the optimum of a sum of curves under a domain: one score at a time, with a multiplier for a joint bound."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, indices_in
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, T, Unsupported, V, Vector, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.costs import CLASSES
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Converges, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.domains.lagrangian import Constraint, Ends, as_optimal, clipped, lagrangian_term
from symloss.kernel.losses.rules.vector.domains import pinned_class
from symloss.kernel.losses.vectors import after, listed
from symloss.record.families import SCORE_PER_CLASS
from symloss.search.core.concavity import breakpoints
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, looks_concave
from symloss.search.vector import views as vw
from symloss.search.vector.solving import solutions
from symloss.search.vector.stationary import LEVEL
from symloss.syntax.frozen import frozen
from symloss.tidy.gather import constant_factor
from symloss.tidy.vectors import balanced

LINE = (-sp.oo, sp.oo)
FREE = Constraint(ZERO, ZERO, "==")


@frozen
class Solution:
    """The terms of `least_score_by_score`, with one class for all, in p."""

    a: Expr
    b: Expr
    stationary: Expr
    ends: Ends
    span: Ends
    constraint: Constraint = FREE
    multiplier: Expr = ZERO

    @property
    def link(self) -> Expr:
        return clipped(self.stationary, self.ends)


def _ends(space: Predictions) -> Ends:
    """The bounds that the domain puts on every score alike."""
    ends = {1: -sp.oo, -1: sp.oo}
    for x, relation in space.domain:
        indices = indices_in(x)
        curve = tm.substitute(x, {Entry(V, index): T for index in indices[:1]})
        if len(indices) == 1 and V not in tm.symbols(curve) and relation in (">", ">="):
            # An absolute value bounds a score on both sides.
            for piece in (pieces.resolve(curve, space.loss.ctx.assume((T, side))) for side in "><"):
                for root in solutions(piece, ZERO, T, space.loss.ctx):
                    side = vw.sign_at_sample(tm.substitute(derivative(piece, T), {T: root}), space.loss.ctx)
                    ends[side] = root
    return ends[1], ends[-1]


def _constraints(space: Predictions) -> Iterator[Constraint]:
    """The bounds of the domain on one sum over the scores."""
    ctx = space.loss.ctx
    for x, relation in space.domain:
        sums = [term for term in tm.subterms(x) if isinstance(term, tm.ClassSum) and V in tm.symbols(term)]
        if len(sums) == 1 and sums[0].args[2] == 1 and relation in (">=", "=="):
            curve = tm.substitute(sums[0].at(EACH)[0], {Entry(V, EACH): T})
            gap = tm.substitute(x, {sums[0]: T})
            for level in solutions(gap, ZERO, T, ctx)[:1]:
                is_floor = relation == ">=" and vw.sign_at_sample(derivative(gap, T), ctx.assume((T, ">"))) > 0
                side = -1 if is_floor else 1
                yield Constraint(side * curve, side * normal(level, ctx), relation)


def _roots(slope: Expr, ctx: Context) -> Iterator[Expr]:
    """Those of a slope in t, on its pieces beside zero."""
    near = (ctx.between(T, low, low + ONE / 100) for low in (0, -ONE / 100))
    for piece in dict.fromkeys(pieces.resolve(slope, line) for line in near):
        for root in solutions(piece, ZERO, T, ctx):
            if vw.has_values(root, ctx) and vw.all_look(tm.substitute(slope, {T: root}), "==", ctx):
                yield root


def _stationary_points(space: Predictions, slope: Expr, bound: Constraint) -> Iterator[tuple[Expr, Expr]]:
    """Multipliers, each with the stationary point at which the constraint is tight."""
    ctx = space.loss.inside
    signed = ctx.assume((LEVEL, ">"))
    for side in (1, -1) if bound.relation == "==" else (1,):
        for root in _roots(slope + side * LEVEL * derivative(bound.curve, T), signed):
            with suppress(Unsupported):
                for level in solutions(normal(bound.slack(space, root), signed), ZERO, LEVEL, signed):
                    point = tm.substitute(root, {LEVEL: level})
                    if vw.has_values(point, ctx) and (bound.relation == "==" or looks(level, ">=", ctx)):
                        yield balanced(normal(side * level, ctx), ctx), balanced(normal(point, ctx), ctx)


def _solutions(space: Predictions, a: Expr, b: Expr) -> Iterator[Solution]:
    ctx, ends = space.loss.inside, _ends(space)
    slope = derivative(lagrangian_term(a, b, ZERO, space.whole(P), EACH), T)
    points = [(FREE, ZERO, balanced(root, ctx)) for root in _roots(slope, ctx)]
    tight = ((x, *found) for x in _constraints(space) for found in _stationary_points(space, slope, x))
    for bound, multiplier, point in (x for group in (points, tight) for x in group):
        gaps = (point - ends[0], ends[1] - point)
        needed = (whole if gap == sp.oo or looks(gap, ">=", ctx) else end for gap, end, whole in zip(gaps, ends, LINE))
        active: Ends = tuple(needed)  # type: ignore[assignment]
        link = clipped(point, active)
        if not all(vw.all_look(tm.plug(x, {V: link}), relation, ctx) for x, relation in space.domain):
            continue
        term = lagrangian_term(a, b, multiplier * bound.curve, space.whole(P), EACH)
        for span in (LINE, (ZERO, sp.oo), (ZERO, ONE), ends):
            line = ctx.between(T, *span)
            if vw.has_values(term, line) and looks_concave(-term, T, line):
                yield Solution(a, b, point, active, span, bound, multiplier)
                break


def _curves(space: Predictions) -> tuple[Expr, Expr] | None:
    a, b = vw.general_curves(space, space.partial(Y))
    return (a, b) if tm.symbols(a + T * b).isdisjoint({V, Y}) else None


@lru_cache(maxsize=64)
def solution(space: Predictions) -> Solution | None:
    """For scores under a domain, and for free ones if the curves have kinks."""
    with suppress(Rejected, Unsupported):
        view = vw.general(space)
        if view.ctx.explicit or view.has_fixed_sum:
            return None
        if (view.domain or pieces.varies_in_pieces(view.partial(Y), V)) and (curves := _curves(view)):
            return next(_solutions(view, *curves), None)
    return None


def confined_links(space: Predictions) -> Iterator[Vector]:
    """The link, if the domain keeps it from being stationary."""
    found = solution(space) if space.domain else None
    if found and (found.ends != LINE or found.constraint != FREE):
        yield found.link
    pinned = pinned_class(space) if space.domain and not space.ctx.explicit else None
    if pinned is not None and (curves := _curves(space)):
        slope = derivative(lagrangian_term(*curves, ZERO, space.whole(P), EACH), T)
        yield from (tm.If(tm.IsZero(EACH - pinned), ZERO, root) for root in _roots(slope, space.loss.inside))


def kinked_links(space: Predictions) -> Iterator[Vector]:
    if not space.domain and (found := solution(space)):
        yield found.link


def inverse_between_kinks(space: Predictions) -> tuple[Expr | None, tuple[Expr, ...]]:
    """The p at which each score is stationary, and the terms that are positive between the two kinks around it."""
    found, ctx = solution(space), space.loss.inside
    if found is None or space.domain or space.ctx.explicit:
        return None, ()
    kinks = breakpoints(tm.Term(found.a, found.b), T, space.loss.ctx)
    below = [x for x in kinks if looks(found.stationary - x, ">", ctx)][-1:]
    above = [x for x in kinks if looks(x - found.stationary, ">", ctx)][:1]
    gaps = [*(T - x for x in below), *(x - T for x in above)]
    piece = space.loss.ctx.assume(*((x, ">") for x in gaps))
    true, other = (derivative(pieces.resolve(x, piece), T) for x in (found.a, found.b))
    share, *region = (tm.substitute(x, {T: Entry(V, EACH)}) for x in (balanced(other / (other - true), piece), *gaps))
    return share, tuple(region)


def inverse_on_reports(space: Predictions) -> Expr | None:
    """The p at which all terms of the risk have one slope, with the powers in the curves left as they are."""
    if not space.are_reports or space.ctx.explicit or (curves := vw.curves(space)) is None:
        return None
    true, other = (tm.substitute(derivative(x, T), {T: Entry(V, EACH)}) for x in curves)
    scale, gap = constant_factor(sp.factor_terms(other - true), V)
    free = other / scale / gap
    return free + (1 - space.sum(free)) / (gap * space.sum(1 / gap))


def least_score_by_score(prover: Prover, goal: Optimal | Converges) -> Proof | None:
    space, claim = predictions(goal.loss), as_optimal(goal)
    if (found := solution(space)) is None:
        return None
    known, stationary = space.loss.known, after(vw.fit(space, found.stationary), P, claim.p)
    if found.ends == LINE:
        stationary = claim.v
    elif any(V in tm.symbols(x) for x in listed(claim.v)):
        return None
    a, b = (vw.fit(space, x) for x in (found.a, found.b))
    multiplier = tm.plug(known(found.multiplier), {P: claim.p})
    bounds = {"ends": found.ends, "span": found.span, "constraint": astuple(found.constraint)}
    return prover.by("least_score_by_score", goal, a=a, b=b, stationary=stationary, multiplier=multiplier, **bounds)


def calibrate_by_clipping(prover: Prover, goal: Holds) -> Proof | None:
    if goal.key != CLASSES or not SCORE_PER_CLASS.holds(goal.loss.definition) or not vw.is_on_vectors(goal.loss):
        return None
    space = predictions(goal.loss)
    if not space.domain or (found := solution(space)) is None:
        return None
    curve = goal.loss.known(tm.substitute(found.stationary, {Entry(P, EACH): T}))
    if goal.truth == 1:
        return prover.by("clipping_keeps_the_lead", goal, curve=curve, ends=found.ends)
    return first(prover.by("clipping_makes_a_tie", goal, curve=curve, ends=found.ends, side=x) for x in (ONE, -ONE))
