"""Whether a formula with branches is continuous all the same."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident


def solve_linear(expr: Expr, x: Expr, ctx: Context) -> Expr | None:
    """The x at which expr is zero, if expr is a x + b with an a that is evidently not zero."""
    spare = ctx.fresh(sp.Symbol, expr)
    line = tm.substitute(expr, {x: spare})
    bare = Context(ctx.n, explicit=ctx.explicit)
    try:
        shift = tm.substitute(line, {spare: 0})
        slope = normal(tm.substitute(line, {spare: 1}) - shift, bare)
        if is_zero(line - shift - slope * spare, bare) and evident(slope, "!=", ctx):
            return normal(-shift / slope, bare)
    except tm.Unsupported:
        pass
    return None


def is_continuous(expr: Expr, variable: sp.Symbol, ctx: Context) -> bool:
    """True only if the term is continuous on the set where it has a value. `ctx` holds facts on parameters alone."""
    powers = (x for x in tm.subterms(expr) if x.is_Pow and variable in tm.symbols(x.exp))
    if not all(evident(x.base, ">", ctx) for x in powers):
        return False  # 0^t jumps at t = 0.
    if not pieces.may_jump(expr, variable):
        return True
    if isinstance(expr, tm.Over):
        _, body, guard = expr.opened(ctx.symbols)
        return variable not in tm.symbols(guard) and is_continuous(body, variable, ctx)
    if isinstance(expr, tm.If):
        meet = variable not in tm.symbols(expr.args[0]) or _branches_meet(expr, variable, ctx)
        return meet and all(is_continuous(branch, variable, ctx) for branch in expr.args[1:])
    if isinstance(expr, tm.Indicator | tm.Binder) or expr.is_Pow and variable in tm.symbols(expr.exp):
        return False
    return all(is_continuous(arg, variable, ctx) for arg in expr.args)


def _branches_meet(choice: Expr, variable: sp.Symbol, ctx: Context) -> bool:
    """Whether the branches agree wherever a comparison in the condition is an equality."""
    tests = [term for term in tm.subterms(choice.args[0]) if isinstance(term, tm.Indicator)]
    coordinates = [
        term
        for term in tm.subterms(choice)
        if isinstance(term, tm.Entry) and term.args[0] == variable and tm.is_closed(term)
    ] or [variable]
    for test in tests:
        roots = ((x, solve_linear(test.args[0], x, ctx)) for x in coordinates)
        x, root = next(((x, root) for x, root in roots if root is not None), (None, None))
        if root is None or pieces.varies_in_pieces(test.args[0], variable):
            return False
        gap = tm.substitute(choice.args[1] - choice.args[2], {x: root})
        closed = ctx.assume(*((entry, ">=") for entry in coordinates if variable == tm.P))
        meet = is_zero(gap, ctx) and _same_poles(choice, {x: root}, closed)
        if not meet and not (coordinates == [x] and _limit_is_value(choice, x, root, variable, ctx)):
            return False
    return True


def _same_poles(choice: Expr, tie: dict[Expr, Expr], ctx: Context) -> bool:
    """Whether neither branch fills a hole in the other, as `0 if a == 0 else a/(a + b)` does at a = b = 0."""
    first, second = (
        {(tm.substitute(x, tie), to, where) for x, to, where in domain.requirements(branch, ctx) if to != ">="}
        for branch in choice.args[1:]
    )
    return all(evident(*need) for need in first ^ second)


def _limit_is_value(choice: Expr, x: Expr, root: Expr, variable: sp.Symbol, ctx: Context) -> bool:
    """For a function of one probability, such as `0 if t == 0 else t log t`, at an end of [0, 1]."""
    spare = ctx.fresh(sp.Symbol, choice)
    curve = tm.substitute(choice, {x: spare})
    if root not in (0, 1) or variable not in (tm.P, tm.ETA) or variable in tm.symbols(curve):
        return False
    try:
        return is_zero(limit(curve, spare, root, 1 - 2 * int(root), ctx) - tm.substitute(curve, {spare: root}), ctx)
    except tm.Unsupported:
        return False
