"""What properness implies about the order of losses: monotonicity, invertibility, order sensitivity, stationarity.

Vernet, Williamson and Reid, Propositions 6, 7 and 9 and Corollary 10. Order sensitivity is meant on the closed simplex;
the others are meant inside it, where every loss is finite.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative, partial
from symloss.algebra.terms import EACH, ETA, ONE, D, Entry, K, P, Y
from symloss.kernel.core.goals import Definite, Goal, Sign, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.reports import in_simplex, partial_at
from symloss.kernel.losses.rules.properness import LINE, smooth_partials, stationarity, unfolded
from symloss.kernel.losses.rules.representation import domain_of, off_ties, premise
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.families import ON_PROBABILITIES, WITH_FORMULAS, given_by
from symloss.syntax import tree as t

IMPLIED_BY = {"monotone": "proper", "invertible": "strictly_proper"}
ORDER_SENSITIVE = {"order_sensitive": "proper", "strictly_order_sensitive": "strictly_proper"}


def points_of(goal: Shows, names: str) -> tuple[list[tuple[Expr, ...]], list[Goal]]:
    """The named points of a witness, with the goals under which they are in the closed simplex."""
    loss, witness = goal.loss, dict(goal.witness)
    require(loss.ctx.explicit and all(name in witness for name in names), "the witness lacks a point")
    points = [vector_of(loss, witness[name]) for name in names]
    return points, [*met(loss.needs), *(g for x in points for g in in_simplex(loss, x, ">=", loss.ctx))]


def positive(loss: Loss, *points: tuple[Expr, ...]) -> list[Goal]:
    return met((x, ">", loss.ctx) for point in points for x in point)


@theorem(Holds, proves="monotone invertible", about=ON_PROBABILITIES)
def implied_by_properness(goal: Holds) -> list[Goal]:
    """A proper loss is monotone: (l(p) - l(q)).(p - q) <= 0 (Proposition 6). A strictly proper loss is invertible:
    different reports have different loss vectors (Proposition 7)."""
    return [replace(goal, key=IMPLIED_BY[goal.key])]


def jacobian_form(loss: Loss) -> Expr:
    """d.Md, for a direction d that sums to zero."""
    return loss.total(lambda y: Entry(D, y) * along(unfolded(loss.partial(y), loss.inside), P, Entry(D, EACH)))


@theorem(Holds, proves="monotone invertible", about=WITH_FORMULAS)
def falling_along_lines(goal: Holds, side: int = -1) -> list[Goal]:
    """A loss that is smooth inside the simplex is monotone if d.Md <= 0 for every d that sums to zero, where M is its
    Jacobian; and invertible if d.Md has one strict sign, the `side`, for all such d but 0."""
    loss = goal.loss
    require(side == -1 or (side == 1 and goal.key == "invertible"), "a monotone loss falls along lines")
    form = Definite(side * jacobian_form(loss), loss.inside.summing_to_zero(D), goal.key == "invertible")
    return [*smooth_partials(loss), form]


@theorem(Holds, proves="invertible", about=given_by("loss"))
def one_monotone_partial(goal: Holds, y: Expr, side: int) -> list[Goal]:
    """A binary loss is invertible if one of its partial losses is smooth, with a derivative of one strict sign."""
    loss = goal.loss
    require(loss.n == 2 and y in loss.classes and loss.ctx.explicit and side in (1, -1), "not a class of two")
    ctx = loss.ctx.between(ETA, 0, 1)
    curve = pieces.resolve(tm.plug(loss.partial(y), LINE), ctx)
    return [*met(loss.needs), *smooth(curve, ETA, ctx), Sign(side * derivative(curve, ETA), ">", ctx)]


def loss_gaps(loss: Loss, p: tuple[Expr, ...], q: tuple[Expr, ...]) -> list[Expr]:
    return [partial_at(loss, y, p, loss.ctx) - partial_at(loss, y, q, loss.ctx) for y in loss.classes]


@theorem(Shows, refutes="monotone invertible", about=WITH_FORMULAS)
def two_reports(goal: Shows) -> list[Goal]:
    """Two interior points refute monotonicity if (l(p) - l(q)).(p - q) > 0, and invertibility if they differ and have
    one loss vector."""
    loss = goal.loss
    (p, q), goals = points_of(goal, "pq")
    goals += positive(loss, p, q)
    gaps, steps = loss_gaps(loss, p, q), [a - b for a, b in zip(p, q)]
    require(not any(x.has(tm.UNDEFINED) or x.is_infinite for x in gaps), "a loss has no finite value")
    if goal.key == "monotone":
        return [*goals, Sign(sum(a * b for a, b in zip(gaps, steps)), ">", loss.ctx)]
    return [*goals, Sign(sum(x**2 for x in steps), ">", loss.ctx), *(Sign(x, "==", loss.ctx) for x in gaps)]


@theorem(Holds, Shows, answers="order_sensitive strictly_order_sensitive", about=ON_PROBABILITIES)
def order_sensitivity(goal: Holds | Shows) -> list[Goal]:
    """h -> L(p, p + h (q - p)) is non-decreasing on [0, 1] for all p and q exactly when the loss is proper, and
    strictly increasing for all p != q exactly when it is strictly proper (Proposition 9). A counterexample to either
    property serves for the other."""
    return [replace(goal, key=ORDER_SENSITIVE[goal.key])]


@theorem(Holds, proves="stationary", about=WITH_FORMULAS)
def vanishing_slope(goal: Holds) -> list[Goal]:
    """A loss that is smooth inside the simplex is stationary if p.Md = 0 there for every d that sums to zero."""
    loss = goal.loss
    return [*smooth_partials(loss), Sign(stationarity(loss, Entry(D, EACH)), "==", loss.inside.summing_to_zero(D))]


def slope_towards(loss: Loss, p: tuple[Expr, ...], q: tuple[Expr, ...]) -> Expr:
    return tm.plug(stationarity(loss, tuple(b - a for a, b in zip(p, q))), {P: p})


@theorem(Shows, refutes="stationary", about=WITH_FORMULAS)
def slope_at_truth(goal: Shows) -> list[Goal]:
    """A loss that is smooth inside the simplex is not stationary if p.M(q - p) != 0 at an interior p."""
    loss = goal.loss
    (p, q), goals = points_of(goal, "pq")
    return [*goals, *positive(loss, p), *smooth_partials(loss), Sign(slope_towards(loss, p, q), "!=", loss.ctx)]


def jacobian_entry(loss: Loss, term: Expr, k: Expr) -> Expr:
    return partial(term, P, k) - partial(term, P, loss.n)


@theorem(Equals, answers="jacobian", about=ON_PROBABILITIES)
def jacobian_on_simplex(goal: Equals, partial_losses: t.Formula) -> list[Goal]:
    """The matrix M of Corollary 10 has in row y and column k the derivative of l_y in the direction e_k - e_n."""
    loss = goal.loss
    require(goal.where is None, "the result has a condition")
    ctx, goals = domain_of(loss, "partial_loss"), list[Goal]()
    for y, term in premise(loss, "partial_loss", partial_losses, None).items():
        claimed, needs = loss.read(goal.formula, y, ctx)
        require(all(s in ctx.symbols | {Y, K} | tm.symbols(term) for s in tm.symbols(claimed)), "a stray variable")
        goals += off_ties([*needs, *domain.requirements(term, ctx, P)])
        for k in loss.classes if loss.ctx.explicit else (K,):
            goals.append(Sign(tm.substitute(claimed, {K: k * ONE}) - jacobian_entry(loss, term, k), "==", ctx))
    return [Equals(loss, "partial_loss", partial_losses), *dict.fromkeys(goals)]
