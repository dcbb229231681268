"""The search for the mixability constant: a kink, or the place where the Bayes risk bends most against the entropy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, permutations
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, Context
from symloss.algebra.limits import SMALL, Undetermined, limit, limit_at_zero
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import sign
from symloss.algebra.terms import ONE, ZERO, D, N, P, Unsupported
from symloss.kernel.core.goals import Definite, Goal
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.costs import Point
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.calibration.mixability import bend_along, entropy_form, on_line, weight_of
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.search.calibration.edges import has_symbolic_power, on_an_edge, over_classes
from symloss.search.core.cases import Depends
from symloss.search.core.concavity import breakpoints
from symloss.search.core.grids import crossings
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, points, seen_signs
from symloss.search.core.values import Point as Sample
from symloss.search.core.values import fraction, value
from symloss.syntax.tree import Node
from symloss.tidy.forms import tidy
from symloss.tidy.gather import atoms, length
from symloss.tidy.symmetry import numbered

MOST_LISTED = 6
NOT_FOUND = "the greatest curvature of the Bayes risk, relative to the entropy, was not found in closed form"
_HUGE = Fraction(10**200)


def constant_of(prover: Prover, risk: Node | None, loss: Loss) -> Proof:
    """A proof of the constant's value. Without a `risk` the loss is given by its weight."""
    prover.splitters = []
    forms = [] if loss.n == 2 else [loss]
    if loss.n != N and loss.n <= MOST_LISTED:
        forms.append(loss.written_out())
    if proof := first(attempt for form in dict.fromkeys(forms) for attempt in _attempts(prover, form, risk)):
        return proof
    suggested = list(prover.splitters)
    if risk is not None and (plain := _without_idle_pieces(prover, loss, risk)) != risk:
        return constant_of(prover, plain, loss)
    prover.splitters = suggested
    raise Depends(_splitters(prover.splitters, loss) if prover.work > 0 else (), NOT_FOUND)


def _without_idle_pieces(prover: Prover, loss: Loss, risk: Node) -> Node:
    """The risk without a cap or a floor that it never reaches, where that takes a proof."""
    x = pieces.resolve(risk_term(loss, risk)[0], loss.inside)
    for choice in (term for term in tm.subterms(x) if isinstance(term, tm.Extreme) and tm.is_closed(term)):
        for kept, idle in permutations(choice.args) if len(choice.args) == 2 else ():
            lead = choice.direction * (kept - idle)
            if looks(lead, ">=", loss.inside) and prover.sign(lead, ">=", loss.inside):
                return to_tree(tm.substitute(x, {choice: kept}))
    return risk


def restated_risk(prover: Prover, goal: Equals) -> Proof | None:
    known = prover.bayes_risk(goal.loss) if goal.key == "bayes_risk" else None
    if known is None or known == goal.formula or not pieces.varies_in_pieces(risk_term(goal.loss, known)[0], P):
        return None
    return prover.by("same_risk", goal, known=known)


def _splitters(suggested: list[Expr], loss: Loss) -> Iterator[Expr]:
    """The polynomial factors in the parameters that have not one sign, simplest first; and then n - 2."""
    ctx = loss.ctx
    factors = [f for x in suggested for f, _, _ in factored(x, ctx)[1] if tm.symbols(f) - {N} and f.is_polynomial()]
    for factor in sorted(factors, key=length):
        if sign(factor, ctx) not in (NEGATIVE, NULL, POSITIVE) and seen_signs(factor, ctx):
            yield factor
    if loss.n == N and ctx.fewest_classes == 2:
        yield N - 2


def _tried(prover: Prover, loss: Loss, top: Expr, rule: str, **certificate: Any) -> Proof | None:
    """Try to show that `top` is the supremum of the ratio of the curvatures."""

    def prove(premise: Goal) -> Proof | None:
        if isinstance(premise, Definite):
            return _dominated(prover, premise, loss, certificate["risk"], top)
        return prover.prove(premise)

    rate = ZERO if top == sp.oo else tidy(1 / top, loss.ctx)
    with prover.limited(300):
        return prover.using(rule, Equals(loss, "mixability", to_tree(rate)), certificate, prove)


def _attempts(prover: Prover, loss: Loss, risk: Node | None) -> Iterator[Proof | None]:
    """What the answer depends on is suggested to the prover."""
    x = None if risk is None else pieces.resolve(risk_term(loss, risk)[0], loss.inside)
    is_smooth = x is not None and not pieces.varies_in_pieces(x, P)
    try:
        if x is not None and (not is_smooth or loss.n == 2):
            yield from (_tried(prover, loss, sp.oo, "kinked_risk", risk=risk, p=p, d=d) for p, d in _kinks(loss, x))
        if loss.n == 2 and loss.ctx.explicit:
            # Jensen's inequality is shorter than the sign of a third derivative with a symbolic exponent.
            if is_smooth and has_symbolic_power(x) and not numbered(over_classes(x, 2)):
                yield from _multiclass(prover, loss, risk, x)
            yield from _binary(prover, loss, risk, x)
        elif is_smooth:
            yield from _multiclass(prover, loss, risk, x)
    except Undetermined as error:
        prover.suggest(error.term)


def through_centre(loss: Loss) -> tuple[Point, Point]:
    """The centre, and the direction of the first vertex."""
    size = int(loss.n) if loss.ctx.explicit else 2
    return (1 / loss.n,) * size, (loss.n - 1, *[-ONE] * (size - 1))


def _kinks(loss: Loss, x: Expr) -> Iterator[tuple[Point, Point]]:
    if loss.n == 2 and loss.ctx.explicit:
        yield from (((c, 1 - c), (ONE, -ONE)) for c in breakpoints(on_line(x), C, loss.ctx.between(C, 0, 1)))
        return
    yield through_centre(loss)
    size, span = len(through_centre(loss)[0]), loss.ctx.between(C, 0, 1)
    for k in range(min(size, 3) if loss.ctx.explicit else 1):
        line = tuple(C if j == k else (1 - C) / (loss.n - 1) for j in range(size))
        with suppress(Unsupported):
            curve = tm.plug(x, {P: line})
            for c in breakpoints(curve if loss.ctx.explicit else normal(curve, span), C, span)[:4]:
                yield tuple(tm.substitute(a, {C: c}) for a in line), tuple(derivative(a, C) for a in line)
    if loss.ctx.explicit:
        for p, d in islice(crossings([x], int(loss.n)), 6):
            yield tuple(sp.Rational(fraction(a)) for a in p), tuple(sp.Rational(fraction(a)) for a in d)


def _height(x: Expr, sample: Sample) -> float:
    found = value(x, sample)
    return -math.inf if found is None else float(max(min(fraction(found), _HUGE), -_HUGE))


def _greatest(heights: list[list[float]]) -> int | None:
    """The first row that is nowhere below another."""
    tops = [max(column) for column in zip(*heights)]
    rows = (k for k, row in enumerate(heights) if all(a >= top - 1e-7 * abs(top) for a, top in zip(row, tops)))
    return next(rows, None)


def turning_points(prover: Prover, ratio: Expr, piece: Context, low: Expr, high: Expr) -> Iterator[Expr]:
    ctx = piece.without(C)
    slope = derivative(pieces.resolve(ratio, piece), C)
    for factor in (f for f, k, _ in factored(slope, piece)[1] if k > 0 and C in tm.symbols(f) and f.is_polynomial(C)):
        for root in (
            sorted(sp.roots(factor, C), key=sp.default_sort_key) if sp.degree(factor, C) <= 2 else _mirrored(factor)
        ):
            gaps = [] if root.has(sp.I) else [gap for gap in (root - low, high - root) if not looks(gap, ">", ctx)]
            if not gaps and not root.has(sp.I):
                yield root
            for gap in (gap for gap in gaps if seen_signs(gap, ctx) & POSITIVE):
                prover.suggest(gap)


def _mirrored(factor: Expr) -> list[Expr]:
    """The roots of a quartic that is a parabola in (c - 1/2)^2."""
    shifted = sp.Poly(factor.xreplace({C: C + sp.S.Half}), C)
    if shifted.degree() != 4 or shifted.nth(1) != 0 or shifted.nth(3) != 0:
        return []
    squares = sorted(sp.roots(sp.Poly(shifted.all_coeffs()[::2], C)), key=sp.default_sort_key)
    return [sp.S.Half - sp.sqrt(square) for square in squares]


def _binary(prover: Prover, loss: Loss, risk: Node | None, x: Expr | None) -> Iterator[Proof | None]:
    ctx, line = loss.ctx, loss.ctx.between(C, 0, 1)
    weight = loss.weight if x is None else weight_of(loss, x)
    kinks = tuple(breakpoints(weight if x is None else on_line(x), C, line))
    ratio = C * (1 - C) * weight
    ratio = ratio if kinks else tidy(ratio, replace(line, generic=True))
    certificate = {"risk": risk, "ratio": ratio, "points": kinks}
    peaks, open_, suggested = {}, None, len(prover.splitters)
    for peak, side in ((ZERO, 1), (ONE, -1)):
        try:
            peaks[peak, side] = limit(ratio, C, peak, side, ctx)
        except Undetermined as error:
            open_ = open_ or error
    if sp.oo not in peaks.values():
        if open_:
            raise open_
        spans = zip((ZERO, *kinks), (*kinks, ONE))
        turns = [c for low, high in spans for c in turning_points(prover, ratio, ctx.between(C, low, high), low, high)]
        inner = [(sp.S.Half, 1), *((c, 1) for c in turns), *((c, side) for c in kinks for side in (-1, 1))]
        peaks = {at: limit(ratio, C, *at, ctx) for at in inner} | peaks
    samples = points(ctx, ratio.xreplace({C: sp.S.Half / 3}))[:12]
    best = _greatest([[1e300 if top == sp.oo else _height(top, s) for s in samples] for top in peaks.values()])
    if best is None:
        # Whether a turning point lies inside comes first.
        for a, b in combinations(peaks.values(), 2) if len(prover.splitters) == suggested else ():
            prover.suggest(a - b)
        return
    (peak, side), top = list(peaks.items())[best]
    if x is not None and not pieces.varies_in_pieces(x, P) and is_zero(ratio, line):
        raise Unsupported("the Bayes risk is affine, so the loss is mixable at every rate")
    if top == 0:
        # The risk is straight between its kinks, and which of them are there depends on their order.
        for a, b in combinations((*kinks, ZERO, ONE), 2):
            prover.suggest(a - b)
        return
    certificate |= {"peak": peak, "side": side}
    symbolic = has_symbolic_power(ratio) or not peak.is_Rational
    for unimodal in (0,) if top == sp.oo or kinks else (1, 0) if symbolic else (0, 1):
        yield _tried(prover, loss, top, "greatest_weight", **certificate, unimodal=unimodal)


def _curves(loss: Loss) -> Iterator[tuple[Point, Point]]:
    """Lines from the centre to the middle of an edge, a vertex or a face, and the centre, with a direction."""
    explicit, n = loss.ctx.explicit, loss.n
    size = int(n) if explicit else min(loss.ctx.fewest_classes, 3) + 1

    def vector(entries: dict[int, Expr], rest: Expr = ZERO) -> Point:
        return tuple(entries.get(k, rest) for k in range(size))

    for i, j in combinations(range(size), 2) if explicit else [(0, 1)]:
        ends = [vector({i: sp.S.Half, j: sp.S.Half}), vector({}, 1 / n)]
        ends += [vector({k: ONE}) for k in range(size if explicit else size - 1)]
        ends += [vector({k: ZERO}, 1 / (n - 1)) for k in (i, j)]
        ends += [vector({i: ZERO, j: ZERO}, 1 / (n - 2))] if loss.ctx.fewest_classes > 2 else []
        for end in ends:
            yield tuple(a + SMALL * (1 / n - a) for a in end), vector({i: ONE, j: -ONE})


def _numerical_bend(form: Expr, curve: tuple[Point, Point], sample: Sample) -> float:
    heights = []
    for small in (fmpq(1, 10**12), fmpq(1, 10**24)):
        at = sample | {SMALL: small}
        p, d = ([value(entry, at) for entry in x[: sample[N]]] for x in curve)
        shares, more = [fraction(b) ** 2 / fraction(a) for a, b in zip(p, d)], sample[N] - len(p)
        entropy, p, d = sum(shares) + more * shares[-1], p + p[-1:] * more, d + d[-1:] * more
        heights.append(_height(-form, sample | {P: p, D: d}) / entropy)
    return 1e300 if heights[1] > 1.2 * heights[0] > 0 else heights[1]


def _multiclass(prover: Prover, loss: Loss, risk: Node | None, x: Expr) -> Iterator[Proof | None]:
    if loss.ctx.explicit and loss.n > MOST_LISTED:
        return
    form, curves = curvature_form(x, P), list(_curves(loss))
    samples = [s for s in points(loss.inside, x) if s[N] <= max(8, loss.ctx.fewest_classes)]
    samples = samples[: 6 if tm.symbols(x) - {P} or loss.n == N else 1]
    heights = [[_numerical_bend(form, curve, s) for s in samples] for curve in curves]
    best = _greatest(heights) if samples else None
    leaders = [
        curves[k] for k in dict.fromkeys(max(range(len(curves)), key=column.__getitem__) for column in zip(*heights))
    ]
    if best is None:
        tops = [limit_at_zero(bend_along(loss, x, *curve), loss.ctx) for curve in leaders[:3]]
        for a, b in combinations((top for top in tops if top != sp.oo), 2):
            prover.suggest(a - b)
        return
    p, d = curves[best]
    top = limit_at_zero(bend_along(loss, x, p, d), loss.ctx)
    if top == 0:
        raise Unsupported("no place was found at which the Bayes risk is curved")
    yield _tried(prover, loss, top, "greatest_curvature", risk=risk, p=p, d=d)


def _dominated(prover: Prover, goal: Definite, loss: Loss, risk: Node, top: Expr) -> Proof | None:
    """The risk is no more curved than the entropy, scaled: by an edge, pair by pair, or as a matrix."""
    ctx, entropy = goal.ctx, entropy_form(loss)
    if is_zero(goal.form, ctx):
        return prover.by("diagonal", goal, weights=ZERO, rest=ZERO)
    if not looks(goal.form, ">=", ctx):
        return None
    x = pieces.resolve(risk_term(loss, risk)[0], loss.inside)
    # For a quadratic risk the argument by pairs is the shorter.
    proof = on_an_edge(prover, goal, x, top) if P in tm.symbols(curvature_form(x, P)) else None
    if proof or ctx.explicit and loss.n == 2:
        return proof
    shares = [top]
    with suppress(Unsupported):
        # At a vertex only a multiple of the entropy keeps a curvature that is comparable with it.
        entropic = limit_at_zero(bend_along(loss, x, *list(_curves(loss))[2]), loss.ctx)
        shares = list(dict.fromkeys([top, normal(top - entropic, loss.ctx)]))
    with prover.limited(30):
        by_pairs = (
            prover.by("two_classes_at_a_time", goal, share=a, form=normal(a * entropy - goal.form, ctx)) for a in shares
        )
        proof = first(by_pairs)
    # The minors of a matrix with roots or logarithms in it are rarely decided, and take long to give up on.
    is_rational = not ctx.explicit or all(isinstance(x, tm.Entry) or x.is_Symbol for x in atoms(goal.form, ctx))
    return proof or (prover.prove(goal) if is_rational else None)
