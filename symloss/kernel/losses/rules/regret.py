"""The rule that proves a loss proper from its regret, by a classical inequality."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import EACH, ONE, Entry, P, Q
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.core.rules.inequalities import instance
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import has_limits_at_the_boundary, unfolded
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import given_by

TRUE, REPORTED = Entry(P, EACH), Entry(Q, EACH)


def conditional_risk(loss: Loss) -> Expr:
    """L(p, q) inside the simplex."""
    return loss.total(lambda y: Entry(P, y) * tm.plug(unfolded(loss.partial(y), loss.inside), {P: REPORTED}))


@theorem(Holds, proves="proper strictly_proper", about=given_by("loss", "bayes_risk"))
def by_regret(goal: Holds, name: str, terms: tuple[Expr, ...], multiplier: Expr) -> list[Goal]:
    """A smooth loss with a bounded Bayes risk, whose boundary values are its limits, is proper if inside the simplex
    its regret is a positive multiple of the gap in a classical inequality. It is strictly proper if neither the gap
    nor the multiplier tends to zero as p and q tend to two distinct points of the closed simplex."""
    loss = goal.loss
    ctx = loss.ctx.inside(P, Q)
    found = instance(name, terms, ONE, ctx)
    goals = [*has_limits_at_the_boundary(loss), *defined(multiplier, ctx), *defined(found.gap, ctx)]
    if goal.key == "strictly_proper":
        require(loss.is_continuous, "the loss may jump at the boundary")
        goals += [*found.needs, *found.strictness, *_separates(name, terms, ctx), *_stays_positive(multiplier, ctx)]
    return [
        *goals,
        Sign(conditional_risk(loss) - loss.risk - multiplier * found.gap, "==", ctx),
        Sign(multiplier, ">", ctx),
        Sign(found.gap, ">=", ctx),
    ]


def _is_constant(*terms: Expr) -> bool:
    return all(tm.symbols(x).isdisjoint((P, Q)) for x in terms)


def _separates(name: str, terms: tuple[Expr, ...], ctx: Context) -> list[Goal]:
    """Goals under which the gap stays away from zero near any two distinct points of the closed simplex."""
    if name == "gibbs":
        # At the limit some class has p_i > q_i, and its term is positive.
        require(terms == (REPORTED / TRUE, TRUE), "the inequality does not compare q with p")
    elif name == "squares":
        require(terms[0] == TRUE - REPORTED and _is_constant(terms[1]), "the squares are not those of p - q")
    elif name == "tangents":
        # A term is an integral of the curvature from q_i to p_i, which at the limit span an interval for some i.
        require(terms[4:6] == (TRUE, REPORTED) and _is_constant(*terms[:4], terms[6]), "the tangents are not at q")
    else:
        # Both sides are continuous on the closed simplex, and are equal there only for proportional vectors.
        require(name in ("cauchy_schwarz", "holder"), "the case of equality on the boundary is not known")
        require(terms[1] == tm.plug(terms[0], {P: REPORTED}) and _is_constant(terms[2]), "p and q enter differently")
        return _is_power(terms[0], TRUE, ctx)
    return []


def _is_power(term: Expr, entry: Expr, ctx: Context) -> list[Goal]:
    """Goals under which the term is a positive constant times a positive power of the entry."""
    constant = sp.Mul(*filter(_is_constant, sp.Mul.make_args(term)))
    base, exponent = (term / constant).as_base_exp()
    require(base == entry and _is_constant(exponent) and EACH not in tm.symbols(exponent), "the term is not a power")
    return met((x, ">", ctx) for x in (constant, exponent))


def _stays_positive(multiplier: Expr, ctx: Context) -> list[Goal]:
    """A sum of positive powers of the entries lies between two positive constants, and so do its powers."""
    goals = []
    for factor in (x for x in sp.Mul.make_args(multiplier) if not _is_constant(x)):
        total, exponent = factor.as_base_exp()
        is_sum = isinstance(total, tm.ClassSum) and total.args[2] == 1 and _is_constant(exponent)
        require(is_sum, "the multiplier may vanish on the boundary")
        goals += _is_power(total.at(EACH)[0], TRUE if P in tm.symbols(total) else REPORTED, ctx)
    return goals
