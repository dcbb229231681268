"""Which part of a curve seems optimal for which eta, at one value of the parameters. Nothing is proved here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, groupby, pairwise
from math import inf, isfinite, pi, tan

import sympy as sp
from sympy import Expr

from symloss.algebra import domain
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, Context
from symloss.algebra.normal import normal
from symloss.algebra.terms import ETA, ONE, ZERO
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, Endpoint
from symloss.kernel.losses.rules.binary.ends import INNER, nestings, ratio_of
from symloss.kernel.losses.rules.binary.optimum import Band
from symloss.search.binary import tracing as tr
from symloss.search.binary.solving import solutions
from symloss.search.core.samples import seen_signs
from symloss.search.core.values import exact
from symloss.tidy.gather import length

CLOSE = 1e-11
SHORT = 20


@lru_cache(maxsize=256)
def roots(cell: Cell, band: Band) -> tuple[Expr, ...]:
    """Formulas in eta that seem to give the prediction of the cell whose ratio is eta, the shortest first."""
    ctx = cell.base.between(ETA, *band)
    both = cell.ctx.between(ETA, *band)
    equations = [(cell.ratio, ETA)]
    if 0 not in cell.slopes:
        equations.insert(0, (normal(-cell.slopes[1] / cell.slopes[0], cell.ctx), ETA / (1 - ETA)))

    def is_root(score: Expr) -> bool:
        gaps = (gap for gap in (score - cell.low, cell.high - score) if not gap.has(sp.oo, -sp.oo))
        inside = not any(seen_signs(gap, ctx) & NEGATIVE for gap in gaps)
        return inside and seen_signs(tm.substitute(cell.ratio, {cell.x: score}) - ETA, ctx) == NULL

    found = [score for term, target in equations for score in solutions(term, target, cell.x, both) if is_root(score)]
    if all(length(score) > SHORT for score in found):
        found += filter(is_root, _by_inner_function(cell, ctx, both))
    return tuple(sorted(dict.fromkeys(found), key=lambda x: (not domain.has_value(x, ctx), length(x))))


def _by_inner_function(cell: Cell, etas: Context, both: Context) -> Iterator[Expr]:
    """Solve for a function through which both losses depend on the prediction, and then undo that function."""
    for u, outer in list(nestings(cell.losses, cell.x))[::-1][:3]:
        with suppress(tm.Unsupported):
            for value in solutions(ratio_of(outer, INNER, etas), ETA, INNER, etas):
                yield from solutions(u, value, cell.x, both)


def finite(endpoint: Endpoint) -> Pair | None:
    with suppress(tm.Unsupported, Rejected):
        return endpoint.finite
    return None


def span(cell: Cell) -> Pair | None:
    return cell.span if tr.looks_arc(cell) else None


def cuts(curve: Curve) -> list[tuple[float, Expr]]:
    """The values of eta at which the winner may change, in order, with 0 and 1."""
    loss, found = curve.loss, [ZERO, ONE]
    for cell in filter(tr.has_ratio, curve.cells.values()):
        with suppress(tm.Unsupported):
            found += cell.span
    if not _one_arc(curve):
        found.append(sp.S.Half)
        for a, b in combinations(filter(None, map(finite, curve.endpoints.values())), 2):
            if (apart := normal(a[0] - b[0] - a[1] + b[1], loss.ctx)) != 0:
                found.append(normal((b[1] - a[1]) / apart, loss.ctx))
    kept: list[tuple[float, Expr]] = []
    for term in found:
        x = tr.number(term, loss)
        if x is not None and 0 <= x <= 1 and all(abs(x - other) > CLOSE for other, _ in kept):
            kept.append((x, term))
    return sorted(kept, key=lambda cut: cut[0])


def _one_arc(curve: Curve) -> bool:
    return curve.is_continuous and len(curve.cells) == 1 and tr.looks_arc(curve.cell(1))


def _covers(cell: Cell, eta: float, loss: Loss) -> bool:
    ends = [tr.number(end, loss) for end in span(cell) or ()]
    return bool(ends) and None not in ends and ends[0] < eta < ends[1]  # type: ignore[operator]


def _least_in(cell: Cell, eta: float, loss: Loss) -> float | None:
    """The risk at the stationary point, by bisection."""
    low, high = (tr.number(end, loss) or 0.0 for end in (cell.low, cell.high))

    def at(share: float) -> dict[Expr, object]:
        reach = tan(pi * (share - 0.5))
        if isfinite(low) and isfinite(high):
            x = low + share * (high - low)
        else:
            x = low + share / (1 - share) if isfinite(low) else high - (1 - share) / share if isfinite(high) else reach
        return {cell.x: exact(Fraction(x))}

    a, b = 0.0, 1.0
    for _ in range(30):
        ratio = tr.number(cell.ratio, loss, at((a + b) / 2))
        if ratio is None:
            return None
        a, b = ((a + b) / 2, b) if (ratio - eta) * cell.direction < 0 else (a, (a + b) / 2)
    return _risk(cell.losses, eta, loss, at((a + b) / 2))


def _risk(losses: Pair, eta: float, loss: Loss, at: dict[Expr, object] | None = None) -> float | None:
    one, other = (tr.number(term, loss, at) for term in losses)
    return None if one is None or other is None else eta * one + (1 - eta) * other


@lru_cache(maxsize=256)
def winner(curve: Curve, eta: float) -> int | None:
    """The part that seems optimal; among equals a prediction that is attained, and the one nearest to zero."""
    loss = curve.loss
    arcs = []
    with suppress(tm.Unsupported):
        arcs = [k for k, cell in curve.cells.items() if _covers(cell, eta, loss)]
    endpoints = {k: finite(endpoint) for k, endpoint in curve.endpoints.items() if not {k - 1, k + 1} & set(arcs)}
    risks = {k: _risk(losses, eta, loss) for k, losses in endpoints.items() if losses}
    if len(arcs) == 1 and not risks:
        return arcs[0]
    risks |= {k: _least_in(curve.cell(k), eta, loss) for k in arcs}
    least = min((x for x in risks.values() if x is not None), default=inf)
    best = [k for k, x in risks.items() if x is not None and x - least <= CLOSE * (1 + abs(least))]

    def rank(k: int) -> tuple[bool, float]:
        endpoint = curve.endpoints.get(k)
        return (endpoint.side != 0, abs(tr.number(endpoint.at, loss) or 0.0)) if endpoint else (False, 0.0)

    return min(best, key=rank, default=None)


def runs(curve: Curve, start: Expr = ZERO) -> list[tuple[int | None, list[Expr]]]:
    """Each part that seems to win, with the cuts from the start of its band to the end."""
    least = float(start)
    ends = [(least, start), *(cut for cut in cuts(curve) if cut[0] > least + CLOSE)]
    steps = [(winner(curve, (a + b) / 2), low, high) for (a, low), (b, high) in pairwise(ends)]
    grouped = ((k, list(run)) for k, run in groupby(steps, key=lambda step: step[0]))
    return [(k, [run[0][1], *(high for _, _, high in run)]) for k, run in grouped]


def reaches_its_ends(curve: Curve, k: int | None, ends: list[Expr]) -> bool:
    """Whether the part still wins near the ends of its band; if not, the true end is none of the cuts."""
    low, high = (tr.number(end, curve.loss) or 0.0 for end in (ends[0], ends[-1]))
    near = (low + (high - low) * share for share in (0.01, 0.99))
    return k is not None and all(winner(curve, eta) == k for eta in near)
