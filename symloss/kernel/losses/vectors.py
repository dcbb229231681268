"""Vectors of terms: a tuple, or one term in `EACH` that stands for every entry."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import D, P, Q, T, V, Vector
from symloss.kernel.core.goals import require


def listed(vector: Vector) -> tuple[Expr, ...]:
    return vector if isinstance(vector, tuple) else (vector,)


def mapped(vector: Vector, change: Callable[[Expr], Expr]) -> Vector:
    return tuple(map(change, vector)) if isinstance(vector, tuple) else change(vector)


def after(outer: Vector, variable: sp.Symbol, inner: Vector) -> Vector:
    """A vector of terms in `variable`, at the point `inner`."""
    return mapped(outer, lambda x: tm.plug(x, {variable: inner}))


def only(x: Expr, *variables: sp.Symbol) -> None:
    """Require a term in the parameters, n, unspecified functions and these variables."""
    functions = {term.args[0] for term in tm.subterms(x) if isinstance(term, tm.Unspecified)}
    functions = {name for name in functions if type(name) is sp.Symbol} - {P, Q, V, D, T, SMALL}
    free = {s for s in tm.symbols(x) if not isinstance(s, tm.Parameter)} - functions
    require(free <= {tm.N, *variables}, "a term mentions a variable that it must not")
