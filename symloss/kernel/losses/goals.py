"""The statements about a loss that findings make. A subject's own statements are defined beside its rules."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra.lowering import lower
from symloss.kernel.core.goals import Goal
from symloss.kernel.losses.loss import Loss
from symloss.record.findings import Named
from symloss.syntax.frozen import frozen
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Formula, Node, entries


@frozen
class Holds(Goal):
    """The verdict `key` holds where the 0/1 term `truth` is 1, and fails where it is 0."""

    loss: Loss
    key: str
    truth: Expr = sp.S.One
    given: Named = ()


@frozen
class Shows(Goal):
    """The witness is a counterexample to the verdict `key`."""

    loss: Loss
    key: str
    witness: Named
    given: Named = ()


@frozen
class Equals(Goal):
    """The formula has a value and is the result `key`: inside the simplex, away from ties, and under `where`."""

    loss: Loss
    key: str
    formula: Formula
    where: Node | None = None
    given: Named = ()


@frozen
class HasNone(Goal):
    """For some allowed n and parameters there is no such thing as the result `key`, such as a link."""

    loss: Loss
    key: str
    given: Named = ()


@frozen
class Describes(Goal):
    """One clause of the description `key`. The rule for the clause says what it states of the formula."""

    loss: Loss
    key: str
    clause: str
    formula: Formula


def same_formula(a: Formula | None, b: Formula | None) -> bool:
    """Equal but for the grouping of sums and products, which saving a formula as text does not keep."""
    if a == b or a is None or b is None or isinstance(a, tuple) != isinstance(b, tuple):
        return a == b
    first, second = ([(to_text(x), lower(x)) for x in entries(formula)] for formula in (a, b))
    return first == second
