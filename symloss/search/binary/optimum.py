"""Proofs that a prediction is optimal on a band of eta, and that no other part of the curve is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any
from weakref import WeakKeyDictionary

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE
from symloss.algebra.limits import Undetermined
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, inner_point
from symloss.kernel.losses.rules.binary.ends import nestings
from symloss.kernel.losses.rules.binary.optimum import AT_BOTH_ENDS, Arc, Band, MinimumAt, NotOptimal, Root, Slope
from symloss.kernel.losses.rules.binary.results import Minimisers
from symloss.search.binary import tracing as tr
from symloss.search.binary.bands import finite, reaches_its_ends, roots, runs, span, winner
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import seen_signs
from symloss.syntax.frozen import frozen
from symloss.tidy.gather import length

WORK = 300
_KNOWN: WeakKeyDictionary[Prover, dict[object, tuple[Optimum | None, list[Expr]]]] = WeakKeyDictionary()


def by_ratio(prover: Prover, goal: Arc) -> Proof | None:
    cell = goal.cell
    if not tr.looks_arc(cell):
        if tr.has_ratio(cell):
            for term in (cell.spread, cell.derived(cell.ratio)):
                prover.suggest(tm.substitute(term, {cell.x: inner_point(cell.low, cell.high)}))
        return None
    for low, high in ((cell.low, -cell.low), (-cell.high, cell.high)):
        is_known = ZERO in (cell.low, cell.high) and prover.knows(Arc(replace(cell, low=low, high=high)))
        if is_known and (proof := prover.by("part_of_an_arc", goal, low=low, high=high)):
            return proof
    methods: list[tuple[str, dict[str, Any]]] = [("opposed_convex_losses", {"scale": m}) for m in _scales(cell)]
    plain = tr.is_evident_arc(cell) or length(cell.ratio) < 12
    methods.insert(0 if plain else len(methods), ("monotone_ratio", {}))
    if not evident(cell.direction * cell.spread, ">", cell.ctx):
        for inner, certificate in _inner_functions(cell):
            # An affine change of the variable makes the proof no shorter to read.
            place = len(methods) if cell.x not in tm.symbols(cell.derived(inner)) else 0
            methods.insert(place, ("through_inner_function", certificate))
    for rule, certificate in methods:
        with prover.limited(160):
            if proof := prover.by(rule, goal, **certificate):
                return proof
    return None


def _inner_functions(cell: Cell) -> Iterator[tuple[Expr, dict[str, int]]]:
    """The outermost function through which the losses depend on the prediction, if it is evidently monotone."""
    for place, (inner, _) in list(enumerate(nestings(cell.losses, cell.x)))[-1:]:
        slope = cell.derived(inner)
        yield from ((inner, {"place": place, "rising": s}) for s in (1, -1) if evident(s * slope, ">", cell.ctx))


def _scales(cell: Cell) -> Iterator[Expr]:
    """Derivatives of other variables in which the partial losses may be convex."""
    yield ONE
    inner = (x for term in cell.losses for x in tm.subterms(term) if isinstance(x, sp.exp | sp.erf | sp.atan))
    for x in list(dict.fromkeys(x for x in inner if cell.x in tm.symbols(x)))[:1]:
        slope = cell.derived(1 / (1 + x) if isinstance(x, sp.exp) else x)
        yield slope if seen_signs(slope, cell.ctx) & POSITIVE else -slope


def by_slope(prover: Prover, goal: Slope) -> Proof | None:
    def by_span() -> Proof | None:
        return prover.by("ratio_misses_band", goal) if tr.looks_arc(goal.cell) else None

    def by_ends() -> Proof | None:
        with prover.limited(30):
            return prover.by("slope_at_band_ends", goal)

    agree = all(evident(goal.sign * slope, ">=", goal.cell.ctx) for slope in goal.cell.slopes)
    if agree and (proof := prover.by("both_losses_agree", goal)):
        return proof
    # The ratio gives the shorter proof, where it is monotone for an evident reason.
    plain = tr.is_evident_arc(goal.cell) and not tr.is_level(goal.cell)
    return (by_span() or by_ends()) if plain else (by_ends() or by_span())


def by_substitution(prover: Prover, goal: Root) -> Proof | None:
    return prover.by("score_undoes_the_ratio", goal) or prover.by("score_has_the_ratio", goal)


def minimum(prover: Prover, goal: MinimumAt) -> Proof | None:
    """Where the minimum is known to be the only one, every finding rests on that same proof."""
    if not goal.unique and prover.knows(replace(goal, unique=True)):
        return prover.by("only_minimum", goal)
    if _is_for_convexity(goal.curve) and (proof := prover.by("convex_risk", goal)):
        return proof
    return prover.by("all_else_is_beaten", goal)


def _is_for_convexity(curve: Curve) -> bool:
    """Whether the loss seems convex, and that verdict could be cited. Linear pieces are compared directly."""
    loss, d = curve.loss, curve.loss.definition
    if not d.is_score_loss or d.is_composed or loss != Loss.of(d) or not curve.is_continuous:
        return False
    signs = [seen_signs(bend, cell.ctx) for cell in curve.cells.values() for bend in cell.curvatures]
    return any(mask & POSITIVE for mask in signs) and not any(mask & NEGATIVE for mask in signs)


def ruled_out(prover: Prover, goal: NotOptimal) -> Proof | None:
    return _directly(prover, goal) or first(_through(prover, goal, rival) for rival in _neighbours(goal))


def _directly(prover: Prover, goal: NotOptimal) -> Proof | None:
    for rule, certificate in _reasons(goal):
        before = prover.work
        with prover.limited(40):
            if proof := prover.by(rule, goal, **certificate):
                return proof
        # A loss has many parts, and a reason that the samples dismiss at once should not count against the others.
        prover.work += before - prover.work == 1
    return None


def _neighbours(goal: NotOptimal) -> list[int]:
    near = (goal.k + step for step in (-1, 1, -2, 2, -3, 3))
    return [k for k in near if k in goal.curve.endpoints and finite(goal.curve.endpoint(k))]


def _through(prover: Prover, goal: NotOptimal, rival: int) -> Proof | None:
    """No better than an endpoint that is ruled out directly."""

    def prove(premise: NotOptimal) -> Proof | None:
        return _directly(prover, premise) if isinstance(premise, NotOptimal) else prover.prove(premise)

    with prover.limited(40):
        return prover.using("worse_than_spot", goal, {"rival": rival, "strict": 0}, prove)


def _reasons(goal: NotOptimal) -> Iterator[tuple[str, dict[str, Any]]]:
    """The rules by which a part may be ruled out, the most natural first."""
    curve, k = goal.curve, goal.k
    slopes = [(k, 1), (k, -1)] if k in curve.cells else [(k - 1, 1), (k + 1, -1)]
    for cell, sign in slopes:
        if cell in curve.cells and _looks_sloped(curve, cell, goal.band, sign):
            yield "on_a_slope", {"cell": cell, "sign": sign}
    if k in curve.endpoints:
        yield "infinite_risk", {}
        yield from (("descent_from_spot", {"side": side}) for side in (1, -1) if k + side in curve.cells)
    else:
        yield "only_maxima", {}
    best = winner(curve, _middle(goal.band, curve.loss))
    rivals = [j for j in dict.fromkeys((goal.tie, best, *curve.endpoints)) if j in curve.endpoints and j != k]
    for rival in (j for j in rivals if finite(curve.endpoint(j))):
        for strict in (0,) if rival == goal.tie else (AT_BOTH_ENDS, 1):
            yield "worse_than_spot", {"rival": rival, "strict": strict}
    if k in curve.cells:
        high = curve.cell(k).high
        images = (j for j, c in curve.cells.items() if j != k and tr.is_same(c.low, -high, c.base))
        yield from (("worse_than_mirror", {"rival": j}) for j in images)
    if best in curve.cells and best != k and (scores := roots(curve.cell(best), goal.band)):
        stationary = roots(curve.cell(k), goal.band)[:1] if k in curve.cells and tr.looks_arc(curve.cell(k)) else ()
        yield from (("worse_than_score", {"rival": best, "score": scores[0], "own": x}) for x in (*stationary, None))


def _middle(band: Band, loss: Loss) -> float:
    return sum(tr.number(end, loss) or 0.0 for end in band) / 2


def _looks_sloped(curve: Curve, k: int, band: Band, sign: int) -> bool:
    cell = curve.cell(k)
    eta = sp.Add(*band) / 2
    mask = seen_signs(sign * (eta * cell.slopes[0] + (1 - eta) * cell.slopes[1]), cell.ctx)
    return bool(mask & POSITIVE)


@frozen
class BandOptimum:
    """The part `k` is optimal on a band; in a cell, at the `score` if that has a closed form."""

    band: Band
    k: int
    score: Expr | None
    unique: bool


@frozen
class Optimum:
    curve: Curve
    bands: tuple[BandOptimum, ...]

    @property
    def winners(self) -> Minimisers:
        return tuple((least.band[1], least.k, least.score) for least in self.bands)

    @property
    def certificate(self) -> dict[str, Any]:
        return {"knots": self.curve.knots, "winners": self.winners}


def minimum_on(prover: Prover, curve: Curve, band: Band, k: int) -> BandOptimum | None:
    for unique in (True, False)[: 1 + (k in curve.endpoints)]:
        if prover.prove(MinimumAt(curve, band, k, unique)):
            for score in roots(curve.cell(k), band)[:3] if k in curve.cells else ():
                with prover.limited(60):
                    if prover.prove(Root(curve.cell(k), band, score)):
                        return BandOptimum(band, k, score, True)
            return BandOptimum(band, k, None, unique)
    return None


def optimum_on(prover: Prover, curve: Curve, start: Expr = ZERO) -> Optimum | None:
    found: list[BandOptimum] = []
    for cell in curve.cells.values():
        span(cell)  # A limit that depends on the parameters calls for cases at once.
    found_runs = runs(curve, start)
    if not all(reaches_its_ends(curve, k, ends) for k, ends in found_runs):
        return None
    for k, ends in found_runs:
        assert k is not None
        for bands in dict.fromkeys((((ends[0], ends[-1]),), tuple(pairwise(ends)))):
            proved = list(filter(None, takewhile(bool, (minimum_on(prover, curve, band, k) for band in bands))))
            if len(proved) == len(bands):
                found += proved
                break
        else:
            return None
    return Optimum(curve, tuple(found))


def optimum(prover: Prover, loss: Loss, *more: Expr, start: Expr = ZERO) -> Optimum:
    """The optimal predictions for all eta above `start`, with `more` among the knots."""
    known = _KNOWN.setdefault(prover, {})
    if (loss, more, start) not in known:
        known[loss, more, start] = _first_optimum(prover, loss, more, start), list(prover.splitters)
    found, splitters = known[loss, more, start]
    if found is None:
        prover.splitters = list(splitters)
        raise tm.Unsupported("no prediction was shown to minimise the conditional risk")
    return found


def _first_optimum(prover: Prover, loss: Loss, more: Pair, start: Expr) -> Optimum | None:
    tr.require_one_trend(tr.traced(prover, loss, *more))
    for curve in tr.refinements(prover, loss, *more):
        try:
            with prover.limited(WORK):
                if found := optimum_on(prover, curve, start):
                    return found
        except Undetermined as error:
            prover.suggest(error.term)
    return None
