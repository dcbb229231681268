"""Bounding a curvature by its value on an edge: for a sum of like terms, one for each class, or a norm of p."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import expanded, normal
from symloss.algebra.terms import EACH, D, Entry, P
from symloss.kernel.core.goals import Definite
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.calibration.mixability import shares_of
from symloss.search.core.prover import Prover, first
from symloss.search.core.quadratic_forms import diagonal_parts
from symloss.tidy.symmetry import numbered, rolled

_ENTRY = Entry(P, EACH)


def over_classes(risk: Expr, n: int) -> Expr:
    """A risk with its like terms under one sum."""
    return rolled(risk.xreplace({1 - Entry(P, 1): Entry(P, 2)}) if n == 2 else risk, n)


def has_symbolic_power(x: Expr) -> bool:
    return any(term.is_Pow and not term.exp.is_Rational for term in tm.subterms(x))


def on_an_edge(prover: Prover, goal: Definite, risk: Expr, top: Expr) -> Proof | None:
    """The goal is that the curvature of the risk is at most `top` times that of the entropy."""
    ctx, form = replace(goal.ctx, explicit=False), goal.form
    if goal.ctx.explicit:
        if numbered(risk := over_classes(risk, int(ctx.n))):
            return None
        form = top * tm.total(Entry(D, EACH) ** 2 / _ENTRY) + curvature_form(risk, P)
    diagonal, rest = next(diagonal_parts(form, ctx))
    level, centred = top, int(rest != 0)
    if centred:  # A multiple of the entropy in the risk only lowers the level.
        terms = sp.Add.make_args(expanded(diagonal * _ENTRY, ctx))
        level = normal(sp.Add(*(x for x in terms if P not in tm.symbols(x))), ctx)
    weights = normal(level - diagonal * _ENTRY, ctx)
    curve = _power_of_share(weights, ctx) if centred else tm.substitute(weights, {_ENTRY: C})
    if not tm.symbols(curve).isdisjoint({P, EACH}):
        return None
    if (power := normal(C * derivative(curve, C) / curve, ctx.between(C, 0, 1))).is_polynomial():
        for bound in (1, 2):  # Where a power stops being concave, or a concave multiple of c.
            prover.suggest(power - bound)
    certificate = {"level": level, "weights": weights, "curve": curve, "centred": centred}
    shapes = (1, 2) if has_symbolic_power(curve) else (1, 2, 0)
    with prover.limited(100):
        return first(prover.by("worst_on_an_edge", goal, **certificate, shape=shape) for shape in shapes)


def _power_of_share(weights: Expr, ctx: Context) -> Expr:
    """If w_i is a multiple of p_i^k, then s_i is one of p_i^(k + 1)."""
    curve = tm.substitute(weights, {_ENTRY: C})
    k = normal(C * derivative(curve, C) / curve, ctx.between(C, 0, 1))
    if C in tm.symbols(k) or k == -1:
        return weights
    power = normal(k / (k + 1), ctx)
    return normal(weights / normal(shares_of(weights, 1), ctx) ** power, ctx) * C**power
