"""The statements about terms that the kernel can be asked to accept."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.syntax.frozen import frozen

WEAK, STRICT, STRICT_ON_FACES = range(3)


class Rejected(Exception):
    """A step whose hypotheses the kernel could not confirm."""


class Goal:
    """A statement, made for all values of the symbols that its context allows."""


@frozen
class Sign(Goal):
    """`expr relation 0` wherever expr has a value."""

    expr: Expr
    relation: str
    ctx: Context


@frozen
class SideCondition(Sign):
    """A sign that a rule needs and has found evident. A checked step records it, and has no premise for it."""


@frozen
class Concave(Goal):
    """expr, which has a value throughout, is concave in the number or vector `variable` on every segment of the domain.

    `STRICT_ON_FACES`: moreover, if it is bounded below, its continuous extension to the closed simplex is strictly so.
    """

    expr: Expr
    variable: sp.Symbol
    ctx: Context
    strictness: int = WEAK


@frozen
class Definite(Goal):
    """A quadratic form in the vector d is non-negative; if `strict`, positive unless d = 0."""

    form: Expr
    ctx: Context
    strict: bool = False


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def met(needs: Iterable[domain.Requirement]) -> list[Goal]:
    """The requirements, as goals."""
    return [SideCondition(*need) if evident(*need) else Sign(*need) for need in dict.fromkeys(needs)]


def are_evident(goals: Iterable[Goal]) -> bool:
    return all(isinstance(goal, SideCondition) for goal in goals)


def defined(expr: Expr, ctx: Context) -> list[Goal]:
    return met(domain.requirements(expr, ctx))


def smooth(expr: Expr, variable: sp.Symbol, ctx: Context) -> list[Goal]:
    """Goals under which the term is analytic in the variable throughout the context."""
    require(not pieces.varies_in_pieces(expr, variable), "the formula may have a kink or a jump")
    return met(domain.requirements(expr, ctx, variable))
