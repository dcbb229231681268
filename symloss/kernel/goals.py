"""The statements that the kernel can be asked to accept. A topic's own statements are defined beside its rules."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.signs import evident
from symloss.kernel.loss import Loss
from symloss.record.findings import Named
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Formula, Node, entries

WEAK, STRICT, STRICT_ON_FACES = range(3)


class Rejected(Exception):
    """A step whose hypotheses the kernel could not confirm."""


@dataclass(frozen=True)
class Goal:
    """A statement, made for all values of the symbols that its context allows."""


@dataclass(frozen=True)
class Sign(Goal):
    """`expr relation 0` wherever expr has a value."""

    expr: Expr
    relation: str
    ctx: Context


@dataclass(frozen=True)
class Concave(Goal):
    """expr, which has a value throughout, is concave in the number or vector `variable` on every segment of the domain.

    `STRICT_ON_FACES`: moreover, if it is bounded below, its continuous extension to the closed simplex is strictly so.
    """

    expr: Expr
    variable: sp.Symbol
    ctx: Context
    strictness: int = WEAK


@dataclass(frozen=True)
class Definite(Goal):
    """A quadratic form in the vector d is non-negative; if `strict`, positive unless d = 0."""

    form: Expr
    ctx: Context
    strict: bool = False


@dataclass(frozen=True)
class Holds(Goal):
    """The verdict `key` holds where the 0/1 term `truth` is 1, and fails where it is 0."""

    loss: Loss
    key: str
    truth: Expr = sp.S.One
    given: Named = ()


@dataclass(frozen=True)
class Shows(Goal):
    """The witness is a counterexample to the verdict `key`."""

    loss: Loss
    key: str
    witness: Named
    given: Named = ()


@dataclass(frozen=True)
class Equals(Goal):
    """The formula has a value and is the result `key`: inside the simplex, away from ties, and under `where`."""

    loss: Loss
    key: str
    formula: Formula
    where: Node | None = None
    given: Named = ()


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def same_formula(a: Formula | None, b: Formula | None) -> bool:
    """Equal but for the grouping of sums and products, which saving a formula as text does not keep."""
    if a == b or a is None or b is None or isinstance(a, tuple) != isinstance(b, tuple):
        return a == b
    first, second = ([(to_text(x), lower(x)) for x in entries(formula)] for formula in (a, b))
    return first == second


def met(needs: Iterable[domain.Requirement]) -> list[Goal]:
    """The requirements that are not evident, as goals."""
    return [Sign(*need) for need in dict.fromkeys(needs) if not evident(*need)]


def defined(expr: Expr, ctx: Context) -> list[Goal]:
    return met(domain.requirements(expr, ctx))


def smooth(expr: Expr, variable: sp.Symbol, ctx: Context) -> list[Goal]:
    """Goals under which the term is analytic in the variable throughout the context."""
    require(not pieces.varies_in_pieces(expr, variable), "the formula may have a kink or a jump")
    return met(domain.requirements(expr, ctx, variable))
