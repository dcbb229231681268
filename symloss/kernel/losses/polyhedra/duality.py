"""Dual certificates: a vertex is never better than the best of some chosen predictions if a mixture of them is as good.

Risks are linear in p, so a comparison on a cone of probabilities is one on its edges; a *row* holds the values there.
"""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import Unsupported
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, Field, Form, combined, minus
from symloss.kernel.losses.polyhedra.programme import (
    Blocks,
    Programme,
    Vertex,
    ends_apart,
    on_edges,
    programme,
    whole_programme,
)
from symloss.kernel.losses.polyhedra.reading import arrangements
from symloss.syntax.frozen import frozen

Scores = tuple[Expr, ...]
Mixture = tuple[tuple[int, Expr], ...]
"""Places in a list of predictions, with weights that need not add up to one."""


def surplus(field: Field, row: Form, rivals: list[Form], mixture: Mixture) -> Form:
    """By how much the row exceeds the mixture of its rivals on each edge, which must be nowhere negative."""
    total, mass = (NOUGHT,) * len(row), NOUGHT
    for place, term in mixture:
        field.need(weight := field.of(term), ">=", "a weight is negative")
        total, mass = combined(total, weight, minus(row, rivals[place])), mass + weight
    field.need(mass, ">", "a mixture is empty")
    for x in total:
        field.need(x, ">=", "a vertex may do better than the mixture")
    return total


@frozen
class Contest:
    """A table on a cone of probabilities, with the rows of the chosen predictions and their means over the blocks."""

    table: Programme
    blocks: Blocks
    rows: list[Form]
    scores: list[Form]

    def row(self, vertex: Vertex) -> Form:
        return on_edges(self.table.weights(vertex), self.table.symmetric or bool(self.blocks))


def contests(loss: Loss, optimal: tuple[Scores, ...], cutoff: int) -> list[Contest]:
    """Of the listed classes; or with a `cutoff`, one for each arrangement (a, 1, b) of the classes in blocks."""
    if not cutoff:
        table = whole_programme(loss)
        chosen = [table.at(table.field.vector(v)) for v in optimal]
        return [Contest(table, (), [on_edges(x.losses, table.symmetric) for x in chosen], [x.scores for x in chosen])]
    found = []
    for blocks in arrangements(loss, cutoff, 1):
        table, rows, means = programme(loss, blocks), [], []
        a, _, b = table.sizes
        for v in optimal:
            vertex = carried(loss, v, blocks, table.field)
            scores, losses = ((x + (a - 1) * m, m, z + (b - 1) * m) for x, m, z in (vertex.scores, vertex.losses))
            rows.append(on_edges(losses, True))
            means.append(tuple(x / size for x, size in zip(scores, table.sizes)))
        found.append(Contest(table, blocks, rows, means))
    return found


def carried(loss: Loss, scores: Scores, blocks: Blocks, field: Field) -> Vertex:
    """The scores and losses of the first, the middle and the last classes, where n is the total of these blocks."""
    table = programme(loss, ends_apart(loss))
    vertex = table.at(table.field.vector(scores))
    terms = [
        [tm.substitute(table.field.term(x), {tm.N: sum(blocks)}) for x in form]
        for form in (vertex.scores, vertex.losses)
    ]
    if any(x.has(tm.UNDEFINED) for form in terms for x in form):
        raise Unsupported("a score has no value")
    return Vertex(field.vector(terms[0]), field.vector(terms[1]))
