"""Points of the closed simplex, and the values of a probability loss at them.

Unless the classes are listed, the last entry of a tuple stands for all the remaining classes.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, P, Vector
from symloss.kernel.core.goals import Goal, Sign, are_evident, defined, met, require
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.vectors import listed, only


def interior(loss: Loss, p: Vector, ctx: Context, relation: str = ">") -> list[Goal]:
    """Goals under which p, a tuple if the classes are listed and else a term in `EACH`, is inside the simplex; or with
    the relation >=, in the closed simplex."""
    require(len(p) == loss.n and ctx.explicit if isinstance(p, tuple) else not ctx.explicit, "p does not fit")
    entries = [tm.entry(p, y) for y in loss.classes]
    goals = [*(goal for x in entries for goal in defined(x, ctx)), *(Sign(x, relation, ctx) for x in entries)]
    return [*goals, Sign(loss.total(lambda y: tm.entry(p, y)) - 1, "==", ctx)]


def sums_to(loss: Loss, vector: Vector, total: int, ctx: Context) -> list[Goal]:
    is_listed, size = isinstance(vector, tuple), len(listed(vector))
    fits = is_listed and size == loss.n if loss.ctx.explicit else 0 < size <= ctx.fewest_classes + 1
    require(fits, "the vector does not fit the classes")
    for x in listed(vector):
        only(x, SMALL, *(() if is_listed else (EACH,)))
    require(is_zero(loss.total(lambda y: tm.entry(vector, y)) - total, ctx), f"the entries do not sum to {total}")
    return [g for x in listed(vector) for g in defined(x, ctx)]


def in_simplex(loss: Loss, point: Vector, relation: str, ctx: Context) -> list[Goal]:
    return [*sums_to(loss, point, 1, ctx), *met((x, relation, ctx) for x in listed(point))]


def risk_at(loss: Loss, point: Vector, ctx: Context) -> Expr:
    """L(p, p) at a point of the closed simplex."""
    if loss.kind == "bayes_risk":
        return loss.given_at(ONE, point, ctx)
    if loss.kind == "loss":
        return conditional_risk(loss, point, point, ctx)
    if all(evident(x, ">", ctx) for x in listed(point)):
        return tm.plug(loss.risk, {P: point})
    require(loss.ctx.explicit, "the classes are not listed")
    pairs = ((i, j, tm.entry(point, i), tm.entry(point, j)) for i in loss.classes for j in loss.classes if i < j)
    kept = [(i, j, a, b) for i, j, a, b in pairs if not is_zero(a + b, ctx)]
    require(all(evident(a + b, ">", ctx) for _, _, a, b in kept), "the mass of a pair may be zero")
    return sp.Add(*((a + b) * risk_at(loss.pair(i, j), (a / (a + b), b / (a + b)), ctx) for i, j, a, b in kept))


def partial_at(loss: Loss, y: Expr, point: Vector, ctx: Context) -> Expr:
    """l_y at a point: any point if the partial losses are given, and otherwise an interior one off every kink."""
    if loss.kind == "loss":
        return loss.given_at(y, point, ctx)
    require(all(evident(x, ">", ctx) for x in listed(point)), "the point is on the boundary")
    if loss.kind.startswith("pairwise") and loss.ctx.explicit:
        pairs = (sorted((y, j)) for j in loss.classes if j != y)
        masses = ((i, j, tm.entry(point, i), tm.entry(point, j)) for i, j in pairs)
        return sp.Add(
            *(partial_at(loss.pair(i, j), ONE + (y == j), (a / (a + b), b / (a + b)), ctx) for i, j, a, b in masses)
        )
    if loss.kind == "bayes_risk" and loss.ctx.explicit:
        _require_smooth_at(loss.risk, point, ctx)
    else:
        require(are_evident(has_derivative(loss)), "the risk may not be smooth")
    return tm.plug(loss.partial(y), {P: point})


def _require_smooth_at(x: Expr, point: Vector, ctx: Context) -> None:
    """Require that the term is analytic in p around a point: no piece is tied there, no root is at zero."""
    if P not in tm.symbols(x) or isinstance(x, tm.Entry):
        return

    def at(term: Expr) -> Expr:
        return tm.plug(term, {P: point})

    parts, needs = list(x.args), list(domain.of_operation(x.func, tuple(map(at, x.args)), ctx, smooth=True))
    require(not isinstance(x, tm.Binder), "the risk has an integral")
    if isinstance(x, tm.If):
        test = pieces.resolve(at(x.args[0]), ctx)
        require(test in (0, 1), "it is not evident which piece applies")
        parts = [x.args[0], x.args[2 - int(test)]]
    elif isinstance(x, tm.Extreme):
        parts = [a for a in x.args if all(b is a or evident(x.direction * at(a - b), ">", ctx) for b in x.args)]
        require(parts, "the point is at a kink")
    elif isinstance(x, tm.Indicator):
        needs = [(at(x.args[0]), "!=", ctx)]
    require(all(evident(*need) for need in needs), "the risk may not be smooth at the point")
    for part in parts:
        _require_smooth_at(part, point, ctx)


def conditional_risk(loss: Loss, p: Vector, q: Vector, ctx: Context) -> Expr:
    """L(p, q), with 0 times infinity taken as 0."""
    if not loss.ctx.explicit:
        inside = all(evident(x, ">", ctx) for x in listed(q))
        require(inside or not partial_at(loss, tm.Y, q, ctx).has(sp.oo, -sp.oo), "the risk is infinite")
        return loss.total(lambda y: tm.entry(p, y) * partial_at(loss, y, q, ctx))
    values = [(w, partial_at(loss, y, q, ctx)) for y in loss.classes if not is_zero(w := tm.entry(p, y), ctx)]
    require(not any(value.is_infinite for _, value in values), "the risk is infinite")
    return sp.Add(*(w * value for w, value in values))
