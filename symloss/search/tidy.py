"""The form in which an author would print a term. The kernel checks whatever is chosen here."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra.context import Context
from symloss.algebra.normal import expanded, normal
from symloss.algebra.raising import to_tree
from symloss.search.gather import shorter
from symloss.syntax.tree import Node


def tidy(expr: Expr, ctx: Context) -> Expr:
    """An equal term that is short and natural."""
    return shorter(expr, normal(expr, ctx), expanded(expr, ctx))


def show(expr: Expr, ctx: Context, eta: bool = True) -> Node:
    """The tidy form as a tree."""
    return to_tree(tidy(expr, ctx))
