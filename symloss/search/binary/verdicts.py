"""Tactics and witnesses for `convex` and `proper_composite` on a loss with one score."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, islice
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, inner_point
from symloss.kernel.losses.rules.binary.optimum import Band
from symloss.kernel.losses.rules.binary.verdicts import local
from symloss.record.findings import Named
from symloss.search.binary import bands
from symloss.search.binary import tracing as tr
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import seen_signs
from symloss.search.core.values import sign_of, value

Refutation = tuple[str, dict[str, Any], Named | None]
"""A rule, its certificate, and the witness that it shows; None for a rule that takes none."""

_SIMPLE = (0, 1, 2, "1/2", 3, 4, "3/2", "1/4", "3/4", 5, 6, 8, "1/10", 12, 20, "1/100", 40, 100)
SCORES = tuple(dict.fromkeys(s * sp.Rational(x) for x in _SIMPLE for s in (1, -1)))
STEPS = tuple(map(sp.Rational, (1, "1/2", "1/4", "1/10", "1/100", "1/10000")))


def witness(**points: Expr | tuple[Expr, ...]) -> Named:
    return tuple((name, tuple(map(to_tree, x)) if isinstance(x, tuple) else to_tree(x)) for name, x in points.items())


def simplest(low: float, high: float) -> Expr:
    """The fraction with the smallest denominator in an open interval."""
    a, b = Fraction(low) + Fraction(1, 10**12), Fraction(high) - Fraction(1, 10**12)

    def between(a: Fraction, b: Fraction) -> Fraction:
        whole = a.numerator // a.denominator
        if whole == a or whole + 1 <= b:
            return Fraction(whole + (whole != a))
        return whole + 1 / between(1 / (b - whole), 1 / (a - whole))

    return sp.Rational(between(a, b) if a < b else (a + b) / 2)


def inside(band: Band, loss: Loss) -> Expr:
    return simplest(*(tr.number(end, loss) or 0.0 for end in band))


@lru_cache(maxsize=128)
def scores_in(curve: Curve, cell: Cell) -> list[Expr]:
    """Simple scores that evidently lie in the cell."""
    low, high = (tr.number(end, curve.loss) or 0.0 for end in (cell.low, cell.high))
    middle = inner_point(cell.low, cell.high)
    spread_out = [middle, inner_point(middle, cell.high), inner_point(cell.low, middle)]
    return [x for x in dict.fromkeys((*(x for x in SCORES if low < x < high), *spread_out)) if curve.around(x) == cell]


def refuted(prover: Prover, goal: Holds | Shows, curve: Curve, found: Iterator[Refutation]) -> Proof | None:
    """The first refutation that the kernel accepts; for a witness, among those that show it."""
    if isinstance(goal, Shows):
        found = (item for item in found if item[2] == goal.witness)
    for rule, certificate, _ in islice(found, 24):
        if isinstance(goal, Holds):
            certificate = {name: x for name, x in certificate.items() if name not in ("eta", "etas")}
        with prover.limited(300):
            if proof := prover.by(rule, goal, knots=curve.knots, **certificate):
                return proof
    return None


def convex(prover: Prover, goal: Holds | Shows) -> Proof | None:
    curve = tr.traced(prover, goal.loss)
    if isinstance(goal, Shows):
        return refuted(prover, goal, curve, chords(curve))
    if goal.truth == 1:
        return prover.by("convex_by_cells", goal, knots=curve.knots)
    return refuted(prover, goal, curve, _bends(curve)) or refuted(prover, goal, curve, islice(chords(curve), 2))


def _bends(curve: Curve) -> Iterator[Refutation]:
    """Where a partial loss may bend down. Kinks and ends come first, as they tend to give the exact condition."""
    bent = [(y, k) for y in (1, 2) for k, cell in curve.cells.items()
            if seen_signs(cell.curvatures[y - 1], cell.ctx) & NEGATIVE]  # fmt: skip
    for y in (1, 2):
        kinks = (k for k in curve.endpoints if {k - 1, k + 1} <= curve.cells.keys())
        yield from (("bends_down", {"y": y, "k": k, "v": None, "end": 1, "scale": 0}, None) for k in kinks)
    for y, k in bent:
        cell = curve.cell(k)
        curvature = cell.curvatures[y - 1]
        masks = [(x, seen_signs(tm.substitute(curvature, {V: x}), cell.base)) for x in scores_in(curve, cell)[:12]]
        places = [(x, 1, 0) for x, mask in masks if mask == NEGATIVE][:1]
        exponential = any(isinstance(x, sp.exp) for x in tm.subterms(curvature))
        places += [(None, end, int(exponential and abs(at) == sp.oo)) for end, at in ((-1, cell.low), (1, cell.high))]
        yield from (("bends_down", {"y": y, "k": k, "v": x, "end": e, "scale": s}, None) for x, e, s in places)


def _losses(curve: Curve, x: Expr) -> tuple[Expr, ...] | None:
    with suppress(tm.Unsupported, Rejected):
        return curve.at(x)
    return None


def chords(curve: Curve) -> Iterator[Refutation]:
    """Scores midway between which a partial loss lies above its chord."""
    point = tr.reference(curve.loss)

    def is_bent(cell: Cell, x: Expr) -> bool:
        at = value(x, point)
        return any(sign_of(value(bend, {**point, V: at}) or 0) < 0 for bend in cell.curvatures)

    def middles() -> Iterator[Expr]:
        for cell in curve.cells.values():
            low, high = (tr.number(end, curve.loss) or 0.0 for end in (cell.low, cell.high))
            fine = (sp.Rational(k, 8) for k in sorted(range(-80, 81), key=abs) if low < k / 8 < high)
            yield from islice((x for x in (*scores_in(curve, cell), *fine) if is_bent(cell, x)), 3)
        yield from curve.knots

    found = list(middles())
    for step in STEPS:
        for middle in (x + shift for x in found for shift in ((0, step, -step) if x in curve.knots else (0,))):
            three = [_losses(curve, middle + k * step) for k in (-1, 0, 1)]
            for y in (1, 2) if all(three) else ():
                left, centre, right = (losses[y - 1] for losses in three)  # type: ignore[index]
                if sign_of(value(2 * centre - left - right, point) or 0) > 0:
                    ends = {"v": middle - step, "w": middle + step}
                    yield "above_a_chord", {"y": y, **ends}, witness(y=sp.Integer(y), **ends)


def composite(prover: Prover, goal: Holds | Shows) -> Proof | None:
    curve = tr.traced(prover, goal.loss)
    tr.require_one_trend(curve, strictly=True)
    if isinstance(goal, Holds) and goal.truth == 1:
        finer = (tr.traced(prover, goal.loss, *more(curve)) for more in (lambda _: (), tr.turning_points))
        return first(prover.by("ratio_is_bijection", goal, knots=finer_curve.knots) for finer_curve in finer)
    return refuted(prover, goal, curve, not_composite(curve))


def not_composite(curve: Curve) -> Iterator[Refutation]:
    """Reasons why the optimal scores and the probabilities do not pair off."""
    ctx, rows = curve.loss.ctx, []
    for x in sorted((x for cell in curve.cells.values() for x in scores_in(curve, cell)[:9]), key=_plainness):
        with suppress(tm.Unsupported, Rejected):
            rows.append((x, *local(curve, x)))
    signs = {x: (seen_signs(a * b, ctx), seen_signs((b - a) * (a * d - b * c), ctx)) for x, a, b, c, d in rows}
    for x in [x for x in signs if signs[x][0] == POSITIVE][:1]:
        yield "both_losses_fall", {"v": x}, witness(v=x)
    for v, w in islice(_twins(curve, rows), 2):
        yield "one_probability_two_scores", {"v": v, "w": w}, witness(v=v, w=w)
    for cell in (cell for cell in curve.cells.values() if cell.is_flat):
        v, w = scores_in(curve, cell)[:2]
        yield "dominated_score", {"v": v, "w": w}, witness(v=v, w=w)
    for x in [x for x in signs if signs[x][1] == POSITIVE][:1]:
        yield "stationary_maximum", {"v": x}, witness(v=x)
    for k in (k for k, cell in curve.cells.items() if tr.looks_arc(cell) and not tr.is_level(cell)):
        yield from (("ratio_overshoots", {"k": k, "end": end}, None) for end in (0, 1))
    yield from _without_own_score(curve)
    yield from islice(_matched(curve, rows), 2)
    for cell in filter(tr.has_ratio, curve.cells.values()):
        for x in (x for x in _far_scores(curve, cell) if seen_signs(sp.Mul(*local(curve, x)[:2]), ctx) == POSITIVE):
            yield "both_losses_fall", {"v": x}, witness(v=x)
            break
    endpoints = [endpoint.at for endpoint in curve.endpoints.values() if endpoint.side == 0]
    for v, w in ((v, w) for v in endpoints for w in (*endpoints, *(row[0] for row in rows[:6])) if v != w):
        for worse, better in ((v, w), (w, v)):
            pairs = zip(_losses(curve, worse) or (ONE,), _losses(curve, better) or (2 * ONE,))
            if not any(seen_signs(a - b, ctx) & NEGATIVE for a, b in pairs):
                yield "dominated_score", {"v": worse, "w": better}, witness(v=worse, w=better)


def _without_own_score(curve: Curve) -> Iterator[Refutation]:
    """Bands on which the infimum is at an endpoint, or nowhere."""
    loss = curve.loss
    for part, ends in bands.runs(curve)[::-1]:
        band = (ends[0], ends[-1])
        if part is not None and not bands.reaches_its_ends(curve, part, ends):
            continue
        eta = inside(band, loss)
        if part is None or part in curve.endpoints and curve.endpoint(part).side:
            yield "no_optimal_score", {"band": band, "eta": eta}, witness(p=(eta, 1 - eta))
        if part in curve.endpoints:
            other = inside((eta, band[1]), loss)
            shown = witness(p=(eta, 1 - eta), q=(other, 1 - other))
            yield "affine_bayes_risk", {"band": band, "k": part, "etas": (eta, other)}, shown


def _matched(curve: Curve, rows: list[tuple[Expr, ...]]) -> Iterator[Refutation]:
    """Scores that another does as well as, for the one probability at which they are stationary."""
    loss = curve.loss
    rivals = [*(row[0] for row in rows), *(endpoint.at for endpoint in curve.endpoints.values() if not endpoint.side)]
    values = {x: [tr.number(term, loss) for term in _losses(curve, x) or ()] for x in rivals}
    known = {
        x: (pair[0], pair[1]) for x, pair in values.items() if pair and pair[0] is not None and pair[1] is not None
    }
    for v, a, b, _, _ in (row for row in rows if row[0] in known):
        if (r := tr.number(b / (b - a), loss) if a != b else None) is not None:
            risks = {x: r * first + (1 - r) * second for x, (first, second) in known.items()}
            for w in islice((x for x in risks if risks[x] < risks[v] - 1e-9), 1):
                yield "matched_at_its_ratio", {"v": v, "w": w}, witness(v=v, w=w)


def _plainness(x: Expr) -> int:
    return SCORES.index(x) if x in SCORES else len(SCORES)


def _far_scores(curve: Curve, cell: Cell) -> list[Expr]:
    """More scores of a cell, among them those just inside its finite ends."""
    near = [end + s * step for end, s in ((cell.low, 1), (cell.high, -1)) if not end.is_infinite for step in STEPS]
    return [*scores_in(curve, cell)[9:], *(x for x in near if curve.around(x) == cell)]


def _twins(curve: Curve, rows: list[tuple[Expr, ...]]) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of scores with one ratio."""
    loss = curve.loss
    ratios = [(x, b / (b - a)) for x, a, b, _, _ in rows if seen_signs(b - a, loss.ctx) in (POSITIVE, NEGATIVE)]
    numbers = [(x, ratio, r) for x, ratio in ratios if (r := tr.number(ratio, loss)) is not None]
    pairs = [(v, w, r) for (v, a, r), (w, b, s) in combinations(numbers, 2)
             if abs(r - s) < 1e-14 and tr.is_same(a, b, loss.ctx)]  # fmt: skip
    yield from ((v, w) for v, w, _ in pairs)
