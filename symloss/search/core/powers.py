"""An inequality between powers of x and of 1 - x with a parameter in the exponent, as a binary loss often has.

Calculus does not settle one that is tight at some value of the parameter. The tangent of one power at that place does.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import factored, normal
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.inequalities import instance
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks
from symloss.search.core.signs import prove_sign
from symloss.tidy.gather import is_parametric

WORK = 60


def by_tangent_of_power(prover: Prover, goal: Sign) -> Proof | None:
    powers = [x for x in tm.subterms(goal.expr) if x.is_Pow and tm.symbols(x.exp) and not is_parametric(x.base)]
    bases, ctx = tm.ordered({x.base for x in powers}), goal.ctx
    x = next((base for base in bases if base.is_Symbol), None)
    if goal.relation != ">=" or x is None or set(bases) != {x, 1 - x} or len(tm.symbols(goal.expr)) != 2:
        return None
    for place in _tight_places(goal.expr, x, ctx):
        for base, other in ((1 - x, x), (x, 1 - x)):
            part = goal.expr - goal.expr.xreplace({power: tm.ZERO for power in powers if power.base == base})
            exponent = normal(base * derivative(part, x) / (part * derivative(base, x)), ctx)
            if not is_parametric(exponent) or not evident(exponent - 1, ">=", ctx) or not looks(goal.expr, ">=", ctx):
                continue
            at = other * tm.substitute(base / other, {x: place})
            with prover.limited(WORK):
                if proof := _above_tangent(prover, goal, part, base, exponent, at):
                    return proof
    return None


def _above_tangent(prover: Prover, goal: Sign, part: Expr, base: Expr, exponent: Expr, at: Expr) -> Proof | None:
    """`part` is a multiple of base^exponent, and is replaced by its tangent."""
    ctx = goal.ctx
    variable = next(s for s in sp.symbols("u s x") if s not in ctx.symbols)
    terms = (variable**exponent, variable, tm.ZERO, sp.oo, base, at)
    tangent, multiplier = instance("tangent", terms, tm.ONE, ctx), normal(part / base**exponent, ctx)
    rest = goal.expr - part + multiplier * tangent.small

    def prove(premise: Sign) -> Proof | None:
        if premise.expr == tangent.gap:
            return prover.by("classical", premise, name="tangent", terms=terms)
        return prove_sign(prover, premise)

    return prover.using("subtract", goal, {"gap": tangent.gap, "multiplier": multiplier, "rest": rest}, prove)


def _tight_places(expr: Expr, x: sp.Symbol, ctx: Context) -> Iterator[Expr]:
    """The double roots that the term has when its parameter is at an end of its range."""
    (parameter,) = tm.symbols(expr) - {x}
    line = Context().between(x, 0, 1)
    for end in (end for end in bounds(parameter, ctx)[:2] if abs(end) != inf):
        at_end = tm.substitute(expr, {parameter: sp.Rational(end)})
        for factor, multiplicity, _ in () if at_end.has(tm.UNDEFINED) else factored(at_end, line)[1]:
            if multiplicity > 1 and factor.is_polynomial(x) and sp.degree(factor, x) == 1:
                yield from (root for root in sp.roots(factor, x) if 0 < root < 1)
