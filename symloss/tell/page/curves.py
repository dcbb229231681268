"""Points that may move with the kernel's small parameter, as a page writes them."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, P, T, Vector
from symloss.kernel.losses.vectors import listed, mapped
from symloss.record.prose import Text
from symloss.tell.page import relations
from symloss.tell.page.names import Named
from symloss.tell.page.relations import NEAR_ZERO, Approach, inline
from symloss.tidy.printing import neat


def far_out(*vectors: Vector) -> Approach:
    """Scores that move with the kernel's small parameter are written with a large t."""
    if any(x.has(sp.log(SMALL)) for vector in vectors for x in listed(vector)):
        return Approach(sp.exp(-T), T, r"$t \to \infty$", "large $t$")
    return Approach(1 / T, sp.log(T), r"$t \to \infty$", "large $t$")


def on_curve(latex: str, x: Expr, ctx: Context) -> Named:
    """A term along a curve of scores, in the form in which the kernel has expanded it."""
    return Named(latex, normal(x, near_zero(ctx)) if SMALL in tm.symbols(x) else x)


def point(name: str, vector: Vector, ctx: Context, way: Approach = NEAR_ZERO) -> Text:
    """`v = (1, 0, ..., 0)`."""
    vector = mapped(vector, way.of)
    if not isinstance(vector, tuple):
        rest = neat(vector, ctx.assume((EACH - 2, ">")))
        if EACH not in tm.symbols(rest):
            vector = (tm.entry(vector, ONE), tm.entry(vector, 2 * ONE), rest)
    return relations.point(name, vector, ctx)


def prediction(name: str, v: Vector, ctx: Context, way: Approach = NEAR_ZERO) -> Text:
    """The same, whatever the number of listed scores."""
    if not isinstance(v, tuple):
        return point(name, v, ctx, way)
    if len(v) == 1:
        return inline(ctx, Named(name, way.of(v[0])), "==", neat(way.of(v[0]), ctx))
    return point(name, v, replace(ctx, n=ONE * len(v), simplex=ctx.simplex - {P}), way)
