"""A candidate for the psi-transform: the excess risk of a wrong sign, with chords where that is not convex."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.normal import normal
from symloss.algebra.terms import ETA, ONE, THETA, ZERO
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Curve, risk
from symloss.kernel.losses.rules.binary.optimum import Band, inside_band
from symloss.kernel.losses.rules.binary.transform import HALF, Chords, chord
from symloss.search.binary import optimum as op
from symloss.search.binary import tracing as tr
from symloss.search.binary.results import NO_CLOSED_FORM, Draft, NoClosedForm, optimal_losses
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks_concave
from symloss.search.core.values import exact
from symloss.syntax import tree as t
from symloss.tidy.binary import in_cases, in_theta

Excesses = list[tuple[Band, Expr]]
STEPS = 16
"""Sample points in a band."""
NO_ENVELOPE = "the excess risk of a wrong sign is not convex, and its convex envelope was not found"


def _graph(excesses: Excesses, loss: Loss) -> list[tuple[float, float]]:
    """Points of the excess at one value of the parameters: `STEPS` for each band, and the one at eta = 1."""
    found = []
    for place, (band, excess) in enumerate(excesses):
        low, high = (Fraction(tr.number(end, loss) or 0) for end in band)
        for step in range(STEPS + (place == len(excesses) - 1)):
            # At an end the formula may have only a limit.
            eta = low + (high - low) * min(max(Fraction(step, STEPS), Fraction(1, 10**14)), 1 - Fraction(1, 10**14))
            if (height := tr.number(excess, loss, {ETA: exact(eta)})) is None:
                raise tm.Unsupported(NO_ENVELOPE)
            found.append((float(eta), height))
    return found


def _chords(excesses: Excesses, loss: Loss) -> Chords:
    """The edges of the lower hull that leave the graph. They are found if they end where bands do."""
    graph, hull = _graph(excesses, loss), list[int]()

    def is_above(a: int, b: int, c: int) -> bool:
        (x0, y0), (x1, y1), (x2, y2) = graph[a], graph[b], graph[c]
        return y1 - y0 - (y2 - y0) * (x1 - x0) / (x2 - x0) > 1e-9

    for k in range(len(graph)):
        while len(hull) > 1 and is_above(hull[-2], hull[-1], k):
            hull.pop()
        hull.append(k)
    edges = [(a, b) for a, b in pairwise(hull) if b > a + 1]
    if any(end % STEPS for edge in edges for end in edge):
        raise tm.Unsupported(NO_ENVELOPE)
    return tuple((a // STEPS, b // STEPS - 1) for a, b in edges)


def _envelope(excesses: Excesses, chords: Chords, loss: Loss) -> t.Node:
    lines = {k: chord(excesses, first, last, loss.ctx) for first, last in chords for k in range(first, last + 1)}
    pieces = []
    for k, (band, excess) in enumerate(excesses):
        low, high = (2 * end - 1 for end in band)
        form = in_theta(lines.get(k, excess), inside_band(loss.ctx, band), inside_band(loss.ctx, (low, high), THETA))
        pieces.append((normal(high, loss.ctx), form))
    return in_cases(t.Var("theta"), pieces)


def psi_transform(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    best = op.optimum(prover, loss, ZERO, start=HALF)
    knots, cells = best.curve.knots, list(best.curve.cells.values())
    if not tr.is_same(cells[0].low, -cells[-1].high, loss.ctx):
        raise tm.Unsupported("the allowed scores are not symmetric about 0")
    half = Curve(loss, knots[: knots.index(ZERO) + 1], True)
    wrong = op.optimum_on(prover, half, HALF)
    if wrong is None:
        raise tm.Unsupported("the best score of the wrong sign was not found")
    ends = tr.with_knots((), (least.band[1] for least in (*best.bands, *wrong.bands)), loss.ctx)
    whole = wrong
    best, wrong = (_cut(prover, found, ends) for found in (best, wrong))
    excesses: Excesses = []
    for right, other in zip(best.bands, wrong.bands):
        for found, least in ((best, right), (wrong, other)):
            if least.k in found.curve.cells and least.score is None:
                raise NoClosedForm(NO_CLOSED_FORM)
        gap = risk(ETA, optimal_losses(wrong, other)) - risk(ETA, optimal_losses(best, right))
        excesses.append((right.band, gap))
    chords = _chords(excesses, loss) if len(whole.bands) > 1 else ()
    formula, thetas = _envelope(excesses, chords, loss), loss.ctx.between(THETA, 0, 1)
    if len(whole.bands) > 1 and not looks_concave(-loss.read(formula, ONE, thetas)[0], THETA, thetas):
        raise tm.Unsupported(NO_ENVELOPE)
    certificate = {**best.certificate, "wrong": wrong.winners, "chords": chords}
    drafts = [Draft(formula, "excess_of_wrong_sign", certificate)]
    if (stated := prover.bayes_risk(loss)) is not None:
        drafts.insert(0, Draft(formula, "excess_of_wrong_sign", {**certificate, "bayes_risk": stated}))
    return drafts


def _cut(prover: Prover, found: op.Optimum, ends: Pair) -> op.Optimum:
    """The same winners on finer bands."""
    bands = []
    for band in zip((HALF, *ends), ends):
        wide = next(least for least in found.bands if tr.compared(least.band[1], band[1], found.curve.loss.ctx) >= 0)
        if (narrow := wide if wide.band == band else op.minimum_on(prover, found.curve, band, wide.k)) is None:
            raise tm.Unsupported("the optimum was not confirmed on a part of its band")
        bands.append(narrow)
    assert bands[-1].band[1] == ONE
    return replace(found, bands=tuple(bands))
