"""The simplex code of angle-based classification (Zhang and Liu, 2014)."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.terms import ONE, N
from symloss.kernel.core.goals import Goal, defined, met, require
from symloss.kernel.losses.goals import Describes
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t


def inner_products(a: Expr, b: Expr, c: Expr) -> list[tuple[Expr, Expr]]:
    """Those of u_1 with itself, u_j with itself, u_1 with u_j, and u_i with u_j; and what each is to be."""
    m = N - 1
    return [
        (m * a**2, ONE),
        (c**2 - 2 * b * c + m * b**2, ONE),
        (a * (c - m * b), -1 / m),
        (m * b**2 - 2 * b * c, -1 / m),
    ]


@theorem(Describes, answers="simplex_code")
def regular_simplex(goal: Describes) -> list[Goal]:
    """In n - 1 dimensions let u_1 = a 1, and u_j = c e_{j-1} - b 1 for j > 1. If they have norm 1 and inner products
    -1/(n - 1), they are the vertices of a regular simplex. Then the scores <f, u_j> are, once each, the vectors that
    sum to zero; and the least angle, the least distance and the greatest score pick the same class."""
    require(goal.clause == "vertices", "the rule proves another clause")
    a, b, c = map(lower, t.entries(goal.formula))
    require(tm.symbols(a) | tm.symbols(b) | tm.symbols(c) <= {N}, "a coefficient depends on more than n")
    ctx = Context()
    values = [need for x in (a, b, c) for need in defined(x, ctx)]
    return [*values, *met((found - wanted, "==", ctx) for found, wanted in inner_products(a, b, c))]
