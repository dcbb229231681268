"""The exact numbers of a counterexample."""

from __future__ import annotations

from itertools import groupby

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import EACH, ONE, Vector
from symloss.kernel.core.goals import are_evident, met, require
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.loss import Loss
from symloss.syntax import tree as t


def exact_point(loss: Loss, formula: t.Formula) -> tuple[Expr, ...]:
    point: list[Expr] = []
    for node, repeats in groupby(t.entries(formula)):
        x, needs = loss.read(node, ONE, loss.ctx)
        require(not tm.symbols(x) and are_evident(met(needs)), "a point must be exact numbers")
        point += [x for _ in repeats]
    return tuple(point)


def _without_repeats(loss: Loss, point: tuple[Expr, ...]) -> tuple[Expr, ...]:
    while not loss.ctx.explicit and len(point) > 1 and point[-1] == point[-2]:
        point = point[:-1]
    return point


def vector_of(loss: Loss, formula: t.Formula) -> tuple[Expr, ...]:
    """Unless the classes are listed, its last entry stands for all the remaining ones."""
    return _without_repeats(loss, exact_point(loss, formula))


def witnessed(goal: Shows, name: str) -> tuple[Expr, ...]:
    require(dict(goal.witness).get(name), f"the witness has no {name}")
    return exact_point(goal.loss, dict(goal.witness)[name])


def witnessed_class(goal: Shows, name: str) -> Expr:
    return witnessed(goal, name)[0]


def witnessed_head(goal: Shows, name: str) -> tuple[Expr, ...]:
    """A vector with one entry a class, in the form that `vector_of` gives."""
    point = witnessed(goal, name)
    require(len(point) == goal.loss.n, f"the witness has no {name} with one entry a class")
    return _without_repeats(goal.loss, point)


def witnessed_vector(goal: Shows, name: str) -> Vector:
    """The same, as one formula if the classes are not listed."""
    head = witnessed_head(goal, name)
    return head if goal.loss.ctx.explicit else tm.entry(head, EACH)
