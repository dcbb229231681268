"""Bounding a curvature by its value on an edge: for a sum of like terms, one for each class, or a norm of p."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import expanded, normal
from symloss.algebra.terms import EACH, Entry, P
from symloss.kernel.goals import Definite
from symloss.kernel.loss import C
from symloss.kernel.proofs import Proof
from symloss.kernel.rules.calibration.mixability import shares_of
from symloss.search.prover import Prover, first
from symloss.search.quadratic_forms import diagonal_parts

_OWN = Entry(P, EACH)


def on_an_edge(prover: Prover, goal: Definite) -> Proof | None:
    ctx = goal.ctx
    if ctx.explicit:
        return None
    diagonal, rest = next(diagonal_parts(goal.form, ctx))
    terms = sp.Add.make_args(expanded(diagonal * _OWN, ctx))
    level = normal(sp.Add(*(x for x in terms if P not in tm.symbols(x))), ctx)
    weights, centred = normal(level - diagonal * _OWN, ctx), int(rest != 0)
    curve = _power_of_share(weights, ctx) if centred else tm.substitute(weights, {_OWN: C})
    if not tm.symbols(curve).isdisjoint({P, EACH}):
        return None
    if (power := normal(C * derivative(curve, C) / curve, ctx.between(C, 0, 1))).is_polynomial():
        for bound in (1, 2):  # Where a power stops being concave, or a concave multiple of c.
            prover.suggest(power - bound)
    certificate = {"level": level, "weights": weights, "curve": curve, "centred": centred}
    with prover.limited(100):
        return first(prover.by("worst_on_an_edge", goal, **certificate, shape=shape) for shape in (1, 2, 0))


def _power_of_share(weights: Expr, ctx: Context) -> Expr:
    """If w_i is a multiple of p_i^k, then s_i is one of p_i^(k + 1)."""
    own = tm.substitute(weights, {_OWN: C})
    k = normal(C * derivative(own, C) / own, ctx.between(C, 0, 1))
    if C in tm.symbols(k) or k == -1:
        return weights
    power = normal(k / (k + 1), ctx)
    return normal(weights / normal(shares_of(weights, 1), ctx) ** power, ctx) * C**power
