"""Why a two-class loss whose prediction is one number has no link, no proper loss behind it, or no inverse link."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import SIGNS, Context, Fact
from symloss.algebra.domain import has_value
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.goals import HasNone
from symloss.kernel.losses.rules.binary.curve import Curve
from symloss.kernel.losses.rules.binary.optimum import MinimumAt
from symloss.kernel.losses.rules.binary.results import Minimisers, bands
from symloss.kernel.losses.theorems import theorem


@theorem(HasNone, answers="link partial_loss")
def infimum_not_attained(goal: HasNone, knots: tuple[Expr, ...], winners: Minimisers, place: int) -> list[Goal]:
    """If, on the band at this `place`, the risk has its infimum only in a limit, no prediction is optimal there. So
    there is no link, and no loss at the link."""
    require(goal.key == "link" or goal.loss.definition.is_score_loss, "a probability loss has its partial losses")
    require(place in range(len(winners)), "there is no such band")
    curve = Curve(goal.loss, knots)
    require(not curve.is_attained(winners[place][1]), "the infimum is attained")
    return [MinimumAt(curve, band, k, j == place) for j, (band, k, _) in enumerate(bands(winners))]


@theorem(HasNone, answers="inverse_link")
def piecewise_affine_risk(goal: HasNone, knots: tuple[Expr, ...], winners: Minimisers) -> list[Goal]:
    """If an endpoint is optimal on each band, the Bayes risk is affine on each. A prediction that is optimal for one
    eta of a band is then optimal for all, so no function takes the optimal predictions back to the probabilities."""
    curve = Curve(goal.loss, knots)
    require(all(k in curve.endpoints for _, k, _ in winners), "the optimum moves with the probability")
    return [MinimumAt(curve, band, k, False) for band, k, _ in bands(winners)]


@theorem(HasNone)
def none_in_a_case(goal: HasNone, case: tuple[Fact, ...], example: tuple[tuple[Expr, Expr], ...]) -> list[Goal]:
    """It is enough that there is none under more hypotheses on the parameters, if an `example` meets them all."""
    loss, values = goal.loss, dict(example)
    require(loss.n == 2 and not loss.ctx.universal, "the hypotheses are not listed")
    require(all(x.is_Rational for x in values.values()), "the example is not in numbers")
    require(all(isinstance(x, tm.Parameter) for x in values), "the example is not of the parameters")
    require(values.keys().isdisjoint(dict(loss.values)), "a parameter has a value already")
    for x, relation in (*loss.ctx.facts, *case):
        there = tm.substitute(x, values)
        require(relation in SIGNS and not tm.symbols(there), "the example leaves a hypothesis open")
        require(has_value(there, Context()) and evident(there, relation, Context()), "the example breaks a hypothesis")
    for x, relation in case:
        loss = loss.assuming(loss.known(x), relation)
    return [replace(goal, loss=loss)]
