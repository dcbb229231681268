"""The psi-transform of a margin loss: the convex envelope of the excess risk of a score of the wrong sign.

Bartlett, Jordan and McAuliffe (2006).
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import ETA, ONE, THETA, ZERO, P
from symloss.kernel.core.goals import Concave, Goal, met, require
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.binary.curve import Curve, risk
from symloss.kernel.losses.rules.binary.ends import end_value
from symloss.kernel.losses.rules.binary.optimum import Band, MinimumAt, Root, at_score, inside_band
from symloss.kernel.losses.rules.binary.results import Minimisers, agrees, bands
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import Losses
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE

HALF = sp.S.Half
_MARGIN = Losses("a margin loss for the 0-1 target", lambda d: d.kind == "margin" and d.target == ZERO_ONE)
Chords = tuple[tuple[int, int], ...]
"""Runs of bands, each by the places of its first and its last."""


def at_theta(excess: Expr) -> Expr:
    return tm.substitute(excess, {ETA: (1 + THETA) / 2})


def chord(excesses: list[tuple[Band, Expr]], first: int, last: int, ctx: Context) -> Expr:
    """The line, in eta, that meets the excess at both ends of a run of bands."""
    require(0 <= first <= last < len(excesses), "there is no such run of bands")
    ((low, _), left), ((_, high), right) = excesses[first], excesses[last]
    require(not any(pieces.varies_in_pieces(x, ETA) for x in (left, right)), "an optimal score has cases")
    start, end = end_value(left, ETA, low, 1, ctx), end_value(right, ETA, high, -1, ctx)
    require(not start.is_infinite and not end.is_infinite, "the excess is not bounded")
    return start + normal((end - start) / (high - low), ctx) * (ETA - low)


def least_risk(curve: Curve, band: Band, k: int, score: Expr | None) -> tuple[Expr, list[Goal]]:
    goals: list[Goal] = [MinimumAt(curve, band, k, False)]
    if k in curve.endpoints:
        return risk(ETA, curve.endpoint(k).finite), goals
    require(score is not None, "the optimal score is not given")
    return risk(ETA, at_score(curve.cell(k), score)), [*goals, Root(curve.cell(k), band, score)]


def _stated_risk(loss: Loss, band: Band, formula: t.Node) -> tuple[Expr, list[Goal]]:
    require(t.free_names(formula) <= {"eta"}, "the Bayes risk is not a formula in eta")
    ctx = inside_band(loss.ctx.between(ETA, HALF, 1), band)
    term, needs = loss.read(formula, ONE, ctx, {P: (ETA, 1 - ETA)})
    return pieces.resolve(term, ctx), [*met(needs), Equals(loss, "bayes_risk", formula)]


@theorem(Equals, answers="psi_transform", about=_MARGIN)
def excess_of_wrong_sign(
    goal: Equals,
    knots: tuple[Expr, ...],
    winners: Minimisers,
    wrong: Minimisers,
    chords: Chords = (),
    bayes_risk: t.Node | None = None,
) -> list[Goal]:
    """For a margin loss on a symmetric interval, psi is the least risk over v <= 0 minus the Bayes risk, at
    eta = (1 + theta)/2, if that difference is convex. It is so if one endpoint is always the best with v <= 0.

    Otherwise psi is a convex function that equals the difference, except on runs of bands where it is one of the
    `chords` of the difference and lies below it: no convex minorant can be larger.

    The Bayes risk is the formula `bayes_risk` if that is given, and else the risk at the `winners`."""
    require(isinstance(goal.formula, t.Node) and t.free_names(goal.formula) <= {"theta"}, "not one formula in theta")
    loss, whole = goal.loss, Curve(goal.loss, knots)
    require(goal.where is None, "the result has a condition")
    require(ZERO in knots, "the loss is not cut at zero")
    ends = [[s for s in whole.endpoints.values() if s.at == whole.parts[k].at] for k in (0, -1)]  # type: ignore[union-attr]
    low, high = (end[0].at for end in ends)
    closed = {any(endpoint.side == 0 for endpoint in end) for end in ends}
    require((low == -high or is_zero(low + high, loss.ctx)) and len(closed) == 1, "the domain is not symmetric")
    half, goals = Curve(loss, knots[: knots.index(ZERO) + 1], True), list[Goal]()
    require([end for end, _, _ in winners] == [end for end, _, _ in wrong], "the two lists of bands differ")
    excesses = []
    for best, other in zip(bands(winners, HALF), bands(wrong, HALF)):
        least, needs = least_risk(whole, *best) if bayes_risk is None else _stated_risk(loss, best[0], bayes_risk)
        worse, more = least_risk(half, *other)
        goals += [*needs, *more]
        excesses.append((best[0], worse - least))
    lines = {
        k: chord(excesses, *run, loss.ctx) for run in chords for k in range(len(excesses)) if run[0] <= k <= run[1]
    }
    for k, (band, excess) in enumerate(excesses):
        ctx = inside_band(loss.ctx, (2 * band[0] - 1, 2 * band[1] - 1), THETA)
        goals += agrees(goal, ONE, at_theta(lines.get(k, excess)), ctx, {})
        goals += met([(excess - lines[k], ">=", loss.ctx.between(ETA, *band))]) if k in lines else []
    if chords or len({k for _, k, _ in wrong}) > 1 or wrong[0][1] in half.cells:
        ctx = loss.ctx.between(THETA, 0, 1)
        claimed, requirements = loss.read(goal.formula, ONE, ctx)
        goals += [*met(requirements), Concave(-claimed, THETA, ctx)]
    return list(dict.fromkeys(goals))
