"""Tactics and witnesses for the classification calibration of a loss with one score."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE
from symloss.algebra.normal import normal
from symloss.algebra.terms import ZERO
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.rules.binary.calibration import HALF, HALVES, slopes_at_zero, wrong_parts
from symloss.kernel.losses.rules.binary.curve import Curve
from symloss.search.binary import bands
from symloss.search.binary import tracing as tr
from symloss.search.binary.verdicts import Refutation, inside, refuted, witness
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import seen_signs


def calibrated(prover: Prover, goal: Holds | Shows) -> Proof | None:
    curve = tr.traced(prover, goal.loss, ZERO)
    for term in _imbalance(curve):
        prover.suggest(term)
    if isinstance(goal, Shows) or goal.truth == 0:
        return first(refuted(prover, goal, c, wrong_signs(c)) for c in tr.refinements(prover, goal.loss, ZERO))
    cells = curve.cells.values()
    convex = not any(seen_signs(bend, cell.ctx) & NEGATIVE for cell in cells for bend in cell.curvatures)
    rules = ["convex_and_falling_at_zero"] if convex else []
    for rule in (*rules, "decreasing_and_falling_at_zero"):
        with prover.limited(600):
            if proof := prover.by(rule, goal, knots=curve.knots):
                return proof
    return first(
        prover.by("wrong_sign_is_beaten", goal, knots=c.knots) for c in tr.refinements(prover, goal.loss, ZERO)
    )


def _imbalance(curve: Curve) -> list[Expr]:
    """The slope at the score 0 of the risk for eta = 1/2, on which calibration mostly turns."""
    with suppress(tm.Unsupported, Rejected):
        return [normal(sp.Add(*slopes_at_zero(curve, side)), curve.loss.ctx) for side in (1, -1)]
    return []


def wrong_signs(curve: Curve) -> Iterator[Refutation]:
    """Bands on which a score of the wrong sign seems to be as good as any."""
    loss = curve.loss
    cuts = [(x, cut) for x, cut in bands.cuts(curve) if abs(x - 0.5) > bands.CLOSE]
    for favoured in HALVES:
        ends = [HALF, *(cut for x, cut in cuts[::favoured] if (x - 0.5) * favoured > 0)]
        wrong = wrong_parts(curve, favoured)
        for band in ((a, b)[::favoured] for a, b in zip(ends, ends[1:])):
            eta = inside(band, loss)
            best = bands.winner(curve, float(eta))
            ties = [k for k in wrong if k in curve.endpoints and _level(curve, k, best, eta)]
            bands_to_try = [band]
            if not tm.symbols(sp.Add(*band)):
                bands_to_try.append((inside((band[0], eta), loss), inside((eta, band[1]), loss)))
            unsure = best is None or not all(map(tr.looks_arc, filter(tr.has_ratio, curve.cells.values())))
            for tried in bands_to_try if best in wrong or ties or unsure else ():
                for tie in (*ties[:1], None):
                    certificate = {"favoured": favoured, "band": tried, "tie": tie, "eta": eta}
                    yield "right_sign_is_beaten", certificate, witness(p=(eta, 1 - eta))


def _level(curve: Curve, k: int, best: int | None, eta: Expr) -> bool:
    """Whether an endpoint has the risk of the best one."""
    pairs = [bands.finite(curve.endpoint(j)) if j in curve.endpoints else None for j in (k, best)]
    if not all(pairs):
        return False
    (a, b), (c, d) = pairs  # type: ignore[misc]
    return abs(tr.number(eta * (a - c) + (1 - eta) * (b - d), curve.loss) or 0.0) < bands.CLOSE
