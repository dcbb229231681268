"""When a term in pieces has a continuous derivative."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.context import Context
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, D, Entry
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.core.rules.concavity import is_affine


def differentiable(x: Expr, variable: sp.Symbol, ctx: Context) -> list[Goal]:
    """Goals under which the term has a continuous derivative, and the rules of differentiation give it everywhere."""
    require(_pieces_join(x, variable, ctx), "the formula may have a kink or a jump")
    return met(domain.requirements(x, ctx, variable))


def _pieces_join(x: Expr, variable: sp.Symbol, ctx: Context) -> bool:
    """Whether every change of piece is that of max(u, 0)^k or |u|^k with k >= 2, or joins branches to first order."""
    if not pieces.varies_in_pieces(x, variable):
        return True
    if x.is_Pow and isinstance(x.base, tm.Extreme) and len(x.base.args) == 2 and x.exp.is_Integer and x.exp > 1:
        a, b = x.base.args
        return (0 in (a, b) or a == -b) and _pieces_join(a, variable, ctx) and _pieces_join(b, variable, ctx)
    if isinstance(x, tm.ClassSum):
        _, body, guard = x.opened(ctx.symbols)
        return variable not in tm.symbols(guard) and _pieces_join(body, variable, ctx)
    if isinstance(x, tm.If):
        tests = (t for t in tm.subterms(x.args[0]) if isinstance(t, tm.Indicator) and variable in tm.symbols(t))
        joined = all(_touch(x.args[1] - x.args[2], test.args[0], variable, ctx) for test in tests)
        return joined and all(_pieces_join(branch, variable, ctx) for branch in x.args[1:])
    return not isinstance(x, (*pieces.PIECEWISE, tm.Binder)) and all(_pieces_join(a, variable, ctx) for a in x.args)


def _touch(gap: Expr, switch: Expr, variable: sp.Symbol, ctx: Context) -> bool:
    """Whether `gap` and its derivative vanish wherever the affine `switch` does."""
    entries = [e for e in tm.subterms(switch) if isinstance(e, Entry) and e.args[0] == variable and tm.is_closed(e)]
    unknown = entries[0] if entries else variable
    root = solve_linear(switch, unknown, ctx) if is_affine(switch, variable) else None
    slope = along(gap, variable, Entry(D, EACH)) if entries else derivative(gap, variable)
    if root is None:
        return False
    # SymPy makes 0/x zero even if x is a zero in disguise, so both must evidently have values at the root.
    needs = (need for x in (gap, slope) for need in domain.requirements(x, ctx) if unknown in tm.subterms(need[0]))
    regular = all(evident(tm.substitute(x, {unknown: root}), relation, ctx) for x, relation, _ in needs)
    return regular and all(is_zero(tm.substitute(x, {unknown: root}), ctx) for x in (gap, slope))
