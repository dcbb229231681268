"""Classification calibration and composite representations of piecewise-linear losses.

On a closed polyhedral set a piecewise-linear risk that is bounded below attains its infimum. So predictions stay a
positive distance above the Bayes risk as soon as none of them is optimal.
"""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra.terms import ONE, N, P, V
from symloss.kernel.core.goals import Goal, Sign, require
from symloss.kernel.losses import witnesses
from symloss.kernel.losses.goals import Equals, HasNone, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Mixture, Scores, carried, surplus
from symloss.kernel.losses.polyhedra.field import UNIT, Form, Number, dot, minus
from symloss.kernel.losses.polyhedra.piecewise import Reader, value
from symloss.kernel.losses.polyhedra.programme import ENDS_APART, Blocks, Programme, Vertex, on_wrong_edges, programme
from symloss.kernel.losses.polyhedra.reading import (
    arrangements,
    is_continuous_in,
    is_piecewise_linear,
    listed,
    require_convex,
    terms_of,
    unlisted,
)
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal, term_of
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t

CALIBRATED, COMPOSITE = "classification_calibrated", "proper_composite"


def mistakes(loss: Loss) -> Iterator[tuple[Programme, int, int]]:
    """The scores that rank a class y first, y, and a class that may be more probable."""
    whole = programme(loss)
    for y in range(1 if whole.symmetric else len(whole.sizes)):
        yield from ((programme(loss, (), y), y, k) for k in range(len(whole.sizes)) if k != y)


@theorem(Holds, proves=CALIBRATED)
def wrong_vertices_dominated(
    goal: Holds, rivals: tuple[Scores, ...], mixtures: tuple[tuple[Mixture, ...], ...]
) -> list[Goal]:
    """A continuous piecewise-linear loss on a closed polyhedral domain is classification calibrated if this holds for
    all classes y and k and all interior p with p_k > p_y: among the scores that rank y first, the risk falls along no
    ray, and each vertex is strictly worse than a mixture of allowed predictions, the same for all these p."""
    whole = programme(goal.loss)
    field, others = whole.field, [whole.at(whole.field.vector(v)) for v in rivals]
    for (table, y, k), chosen in zip(mistakes(goal.loss), mixtures, strict=True):
        for slope in (slope for ray in table.rays for slope in on_wrong_edges(ray.losses, y, k)):
            field.need(slope, ">=", "the risk of a wrong ranking is unbounded below")
        rows = [on_wrong_edges(x.losses, y, k) for x in others]
        for vertex, mixture in zip(table.vertices, chosen, strict=True):
            excess = surplus(field, on_wrong_edges(vertex.losses, y, k), rows, mixture)
            field.need_nonzero(excess, "a wrong ranking may be optimal")
    return []


@theorem(Holds, proves=CALIBRATED)
def wrong_blocks_worse(goal: Holds, optimal: Scores, cutoff: int) -> list[Goal]:
    """Let a convex piecewise-linear loss treat n >= 3 classes alike, and let one prediction be optimal for all
    decreasing p. The Bayes risk is then linear on these, so scores that are optimal for an interior p are optimal as
    well when its a most probable classes have weight 2 and the others weight 1. The loss is classification calibrated
    if, for each a < n, no scores that are constant on these a classes, on one more and on the rest, and rank that one
    first, are optimal there."""
    for blocks in arrangements(goal.loss, cutoff, 0):
        table = programme(goal.loss, blocks, 1)
        table.require_bounded()
        first, middle, last = carried(goal.loss, optimal, blocks, table.field).losses
        least = 2 * first + (2 * (table.sizes[0] - 1) + sum(table.sizes[2:])) * middle + last
        for vertex in table.vertices:
            table.field.need(table.risk(vertex, (2 * UNIT, UNIT, UNIT)) - least, ">", "a wrong ranking is optimal")
    return [AmongOptimal(goal.loss, (optimal,), ENDS_APART)]


def block_table(goal: Holds | Shows, blocks: Blocks, top: int | None = None) -> Programme:
    whole = all(size.is_Integer or (size - N).is_Integer for size in blocks)
    require(not blocks or whole and sp.Add(*blocks) == goal.loss.n, "the blocks do not make up the classes")
    return programme(goal.loss, blocks, top)


def block_vector(goal: Holds | Shows, table: Programme, name: str, entries: Scores) -> Form:
    """A vector with one entry a block, which must be the one that the witness shows."""
    vector = table.field.vector(entries)
    require(len(vector) == len(table.sizes), "a vector does not fit the classes")
    if isinstance(goal, Shows):
        spread = [x for x, size in zip(vector, table.sizes) for _ in range(int(size.p))]
        require(
            table.field.is_zero(minus(witnessed(goal, table, name), tuple(spread))), f"the witness has another {name}"
        )
    return vector


def witnessed(goal: Shows, table: Programme, name: str) -> Form:
    return table.field.vector(witnesses.witnessed(goal, name))


def inner_point(goal: Holds | Shows, table: Programme, name: str, entries: Scores) -> Form:
    p = block_vector(goal, table, name, entries)
    require(table.field.holds(dot(p, table.sizes) - 1, "=="), "the probabilities do not add up to one")
    for x in p:
        table.field.need(x, ">", "the probabilities are not inside the simplex")
    return p


def _require_wrong(goal: Holds | Shows, table: Programme, p: Form, y: int, likelier: int) -> None:
    require(0 <= y < len(p), "there is no such class")
    table.field.need(p[likelier] - p[y], ">", "the class is not less probable")
    if isinstance(goal, Shows):
        require(witnessed(goal, table, "y") == (sum(table.sizes[:y], UNIT),), "the witness names another class")


def bayes_risk_at(loss: Loss, blocks: Blocks, formula: t.Node, p: Form) -> Number:
    """The Bayes risk is continuous inside the simplex, so a continuous formula for it holds at ties too."""
    table = programme(loss, blocks)
    term, _ = term_of(unlisted(loss) if blocks else listed(loss), formula, ONE)
    require(is_continuous_in(P, term), "the formula may jump at a tie")
    return value(Reader(table.field, P, len(p), table.sizes if blocks else None).read(term), p, table.field)


def _optimal_at(
    loss: Loss, blocks: Blocks, vertex: Vertex, points: list[Form], bayes_risk: t.Node | None
) -> list[Goal]:
    """The scores have the Bayes risk, if its formula is given; else they are as good as every vertex."""
    table = programme(loss, blocks)
    for p in points:
        if bayes_risk is None:
            table.require_optimal(vertex, p)
        else:
            excess = table.risk(vertex, p) - bayes_risk_at(loss, blocks, bayes_risk, p)
            table.field.need(excess, "==", "the scores are not optimal")
    return [] if bayes_risk is None else [Equals(loss, "bayes_risk", bayes_risk)]


@theorem(Holds, Shows, refutes=CALIBRATED)
def wrong_vertex_optimal(
    goal: Holds | Shows,
    p: Scores,
    v: Scores,
    y: int,
    likelier: int,
    blocks: Blocks = (),
    bayes_risk: t.Node | None = None,
) -> list[Goal]:
    """A continuous piecewise-linear loss on a closed polyhedral domain is not classification calibrated if, at an
    interior p, scores that rank a less probable class first have the Bayes risk; or are as good as every vertex, while
    the risk falls along no ray. For a convex loss that treats the classes alike, p and the scores may be taken constant
    on blocks."""
    table = block_table(goal, blocks)
    at, scores = inner_point(goal, table, "p", p), block_vector(goal, table, "v", v)
    _require_wrong(goal, table, at, y, likelier)
    for x in scores:
        table.field.need(scores[y] - x, ">=", "the class is not ranked first")
    return _optimal_at(goal.loss, blocks, table.at(scores), [at], bayes_risk)


@theorem(Holds, Shows, refutes=f"{CALIBRATED} {COMPOSITE}")
def falling_ray(
    goal: Holds | Shows, p: Scores, direction: Scores, y: int = -1, likelier: int = 0, blocks: Blocks = ()
) -> list[Goal]:
    """If at an interior p the risk falls along a ray of a cell, then p has no optimal prediction, and the loss is not
    proper composite. If the cell ranks a less probable class first, it is not classification calibrated either."""
    table = block_table(goal, blocks, y if goal.key == CALIBRATED else None)
    at, along = inner_point(goal, table, "p", p), block_vector(goal, table, "direction", direction)
    if goal.key == CALIBRATED:
        _require_wrong(goal, table, at, y, likelier)
    slopes = [table.risk(ray, at) for ray in table.rays if ray.scores == along]
    require(slopes, "no cell has this ray")
    if not any(table.field.holds(slope, "<") for slope in slopes):
        table.field.need(slopes[0], "<", "the risk does not fall along the ray")
    return []


@theorem(Shows, refutes=COMPOSITE)
def shared_optimum(
    goal: Shows, p: Scores, q: Scores, v: Scores, blocks: Blocks = (), bayes_risk: t.Node | None = None
) -> list[Goal]:
    """A loss is not proper composite if one prediction is optimal for two interior probability vectors. For a
    continuous piecewise-linear loss that falls along no ray, it is enough to compare it with the cells' vertices."""
    table = block_table(goal, blocks)
    first, second = inner_point(goal, table, "p", p), inner_point(goal, table, "q", q)
    require(table.field.is_nonzero(minus(first, second)), "the two probability vectors are the same")
    vertex = table.at(block_vector(goal, table, "v", v))
    return _optimal_at(goal.loss, blocks, vertex, [first, second], bayes_risk)


@theorem(Holds, refutes=COMPOSITE)
def finitely_many_optima(goal: Holds) -> list[Goal]:
    """A loss with finitely many affine pieces on a polyhedral domain is not proper composite: a prediction that is the
    only optimal one for some p is a vertex, up to shifts, and there are finitely many of these."""
    terms: list[Expr] = [x for group in terms_of(goal.loss) for x in group]
    require(all(map(is_piecewise_linear, terms)), "the loss is not piecewise linear")
    return []


@theorem(Holds, proves="convex")
def maxima_of_affine(goal: Holds) -> list[Goal]:
    """Sums, positive multiples and maxima of affine functions are convex, and so is a set on which they are bounded."""
    losses, bounds = terms_of(goal.loss)
    for x in (*losses, *(-bound for bound in bounds)):
        require(is_piecewise_linear(x), "the loss is not piecewise linear")
        require_convex(x, 1, goal.loss.ctx)
    return []


@theorem(HasNone, answers="inverse_link")
def vertex_serves_many(goal: HasNone, bayes_risk: t.Node | None = None) -> list[Goal]:
    """Let a continuous piecewise-linear loss on a closed polyhedral domain be non-negative, or have a finite Bayes
    risk. Then for each interior p one of finitely many vertices is optimal. So one of them is optimal for many p, and
    there is no inverse link."""
    losses, bounds = terms_of(goal.loss)
    is_polyhedral = all(is_piecewise_linear(x) and is_continuous_in(V, x) for x in (*losses, *bounds))
    require(is_polyhedral, "the loss is not continuous and piecewise linear")
    if bayes_risk is not None:
        return [Equals(goal.loss, "bayes_risk", bayes_risk)]
    require(not bounds, "the domain may be empty")
    return [Sign(x, ">=", goal.loss.scores) for x in losses]
