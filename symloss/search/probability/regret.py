"""The tactic that proves a loss proper from its regret, by the inequality that is the shortest to read."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import mentions
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import EACH, ONE, ZERO, D, P, Q, T
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import stationarity, unfolded
from symloss.kernel.losses.rules.regret import REPORTED, TRUE, conditional_risk
from symloss.search.core.classical import Named, gathered, multipliers, square_root, sums_in
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks
from symloss.tidy.gather import constant_factor, length
from symloss.tidy.printing import neat

LONGEST, WORK = 90, 40


def from_regret(prover: Prover, goal: Holds) -> Proof | None:
    if goal.key not in ("proper", "strictly_proper") or not (found := _decomposed(goal.loss)):
        return None
    named, gap, multiplier = found

    def premise(x: Sign) -> Proof | None:
        return named.prove(prover, x) if (x.expr, x.relation) == (gap, ">=") else prover.prove(x)

    with prover.limited(WORK):
        certificate = {"name": named.name, "terms": named.terms, "multiplier": multiplier}
        return prover.using("by_regret", goal, certificate, premise)


@lru_cache(maxsize=64)
def _decomposed(loss: Loss) -> tuple[Named, Expr, Expr] | None:
    """The regret as a multiple of the gap in an inequality."""
    if loss.kind not in ("loss", "bayes_risk") or loss.ctx.explicit:
        return None
    if loss.kind == "bayes_risk" and not _is_like_a_norm(loss.risk):
        return None  # Where a given risk is a sum, its concavity is the shorter way.
    partial = unfolded(loss.partial(tm.Y), loss.inside)
    if length(partial) > LONGEST or pieces.varies_in_pieces(partial, P) or mentions(partial, tm.Unspecified):
        return None
    if not looks(stationarity(loss, tm.Entry(D, EACH)), "==", loss.inside.summing_to_zero(D)):
        return None
    ctx, regret = loss.ctx.inside(P, Q), conditional_risk(loss) - loss.risk
    for named in _inequalities(loss):
        gap = named.gap(ctx)
        for multiplier in (ONE,) if named.name in ("squares", "tangents") else multipliers(regret, gap, ctx):
            if is_zero(regret - multiplier * gap, ctx):
                return named, gap, _as_powers(multiplier)
    return None


def _is_like_a_norm(risk: Expr) -> bool:
    is_root = any(x.is_Pow and isinstance(x.base, tm.ClassSum) and not x.exp.is_Integer for x in tm.subterms(risk))
    return is_root and len(sums_in(risk)) == 1 and not mentions(risk, sp.Function, *pieces.PIECEWISE)


def _as_powers(multiplier: Expr) -> Expr:
    """With the powers of one sum joined."""
    exponents: dict[Expr, Expr] = {}
    for factor in sp.Mul.make_args(multiplier):
        base, exponent = factor.as_base_exp()
        exponents[base] = exponents.get(base, ZERO) + exponent
    return sp.Mul(*(base**exponent for base, exponent in exponents.items()))


def _inequalities(loss: Loss) -> Iterator[Named]:
    """Those that the form of the Bayes risk suggests: a sum of one function of each entry, or a norm."""
    ctx, inside = loss.inside, loss.ctx.between(T, 0, 1)
    body, rest = gathered(loss.risk, ctx)
    f = tm.substitute(-body, {TRUE: T})
    if body != 0 and P not in tm.symbols(f) and not sums_in(rest):
        curvature = normal(derivative(derivative(f, T), T), inside)
        if T not in tm.symbols(curvature):
            yield Named("squares", (TRUE - REPORTED, curvature / 2))
        elif tm.symbols(normal(curvature * T, inside)).isdisjoint((T, EACH)):
            yield Named("gibbs", (REPORTED / TRUE, TRUE))
        else:
            yield Named("tangents", (neat(f, inside), T, ZERO, ONE, TRUE, REPORTED, ONE))
    elif len(sums := sums_in(normal(loss.risk, ctx))) == 1:
        summand = sums[0].at(EACH)[0]
        base, power = constant_factor(summand, P)[1].as_base_exp()
        if base == TRUE and power == 2:
            root = square_root(summand, ctx)
            yield Named("cauchy_schwarz", (root, tm.plug(root, {P: REPORTED}), ZERO))
        elif base == TRUE:
            yield Named("holder", (summand, tm.plug(summand, {P: REPORTED}), 1 / power))
