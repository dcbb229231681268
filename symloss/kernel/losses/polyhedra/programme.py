"""A piecewise-linear loss as a finite table: the vertices of the cells on which it is affine, and their losses.

A conditional risk that falls along no ray of a cell is least at one of these vertices, whether it is convex or not.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from sympy import Expr

from symloss.algebra.context import Context
from symloss.algebra.terms import ONE, Unsupported, V, Y
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Number, combined, dot, scaled
from symloss.kernel.losses.polyhedra.piecewise import Piecewise, Reader, pieces, value
from symloss.kernel.losses.polyhedra.reading import (
    is_on_score_vectors,
    is_symmetric,
    listed,
    on_blocks,
    terms_of,
    terms_on,
)
from symloss.kernel.losses.polyhedra.regions import Polyhedron, descending, gap
from symloss.kernel.losses.space import Space
from symloss.syntax.frozen import frozen

MAX_LISTED = 12
MAX_ORBIT = 5040
Blocks = tuple[Expr, ...]
"""The sizes of blocks of classes that share one score; none if every class is listed."""
Cell = tuple[Polyhedron, tuple[Form, ...]]
"""A polyhedron of scores, and the affine forms that the partial losses have on it."""
LISTED, ENDS_APART, FIRST_APART, LAST_APART = range(4)
"""Which classes a prediction gives scores of their generators: all, the first and the last, the first, or the last."""


@frozen
class Vertex:
    """Scores and their partial losses; for a ray, a direction and the slopes. A `loose` vertex starts a flat ray."""

    scores: Form
    losses: Form
    loose: bool = False

    def swapped(self, k: int) -> Vertex:
        scores, losses = ((*x[:k], x[k + 1], x[k], *x[k + 2 :]) for x in (self.scores, self.losses))
        return Vertex(scores, losses, self.loose)


@dataclass(frozen=True, eq=False)
class Programme:
    """`sizes[b]` classes share the b-th partial loss, and unless they are listed, the b-th score. The allowed scores
    are those where every `domain` function is >= 0.

    If `symmetric`, only the cells of decreasing scores are listed. If `shifts`, adding a constant to all scores
    changes nothing, and the vertices sum to zero.
    """

    field: Field
    sizes: Form
    partial_losses: tuple[Piecewise, ...]
    domain: tuple[Piecewise, ...]
    symmetric: bool
    shifts: bool = False
    cells: int = 0
    vertices: tuple[Vertex, ...] = ()
    rays: tuple[Vertex, ...] = ()

    @property
    def dimension(self) -> int:
        return len(self.partial_losses[0].affine) - 1

    @property
    def score_sizes(self) -> Form:
        """How many scores each coordinate stands for."""
        return self.sizes if self.dimension == len(self.sizes) else (UNIT,) * self.dimension

    def at(self, scores: Form) -> Vertex:
        if len(scores) != self.dimension:
            raise Unsupported("a vector does not fit the classes")
        for bound in self.domain:
            self.field.need(value(bound, scores, self.field), ">=", "the scores are not allowed")
        return Vertex(scores, tuple(value(f, scores, self.field) for f in self.partial_losses))

    def require_bounded(self) -> None:
        for slope in (slope for ray in self.rays for slope in ray.losses):
            self.field.need(slope, ">=", "the conditional risk is unbounded below for some p")

    def weights(self, vertex: Vertex) -> Form:
        """The conditional risk as a linear form in the probabilities of the blocks' members."""
        return tuple(size * x for size, x in zip(self.sizes, vertex.losses))

    def risk(self, vertex: Vertex, p: Form) -> Number:
        return dot(self.weights(vertex), p)

    def in_order(self, p: Form) -> Form:
        """The probabilities as the `contenders` are meant for them."""
        rest, ordered = list(p), list[Number]()
        while rest and self.symmetric:
            ordered.append(rest.pop(rest.index(self.field.greatest(rest))))
        return tuple(ordered) or p

    def require_optimal(self, vertex: Vertex, p: Form) -> None:
        self.require_bounded()
        risk, ordered = self.risk(vertex, p), self.in_order(p)
        for rival in self.contenders:
            self.field.need(self.risk(rival, ordered) - risk, ">=", "the scores are not optimal")

    @cached_property
    def contenders(self) -> tuple[Vertex, ...]:
        """The vertices; if `symmetric`, those permutations of them that may be optimal for decreasing p.

        Increasing losses are the best arrangement; if another ties with it, so does a swap of two neighbours.
        """
        if not self.symmetric:
            return self.vertices
        found, places = [], range(len(self.sizes) - 1)
        for vertex in self.vertices:
            for k in (k for _ in places for k in places):
                if (fall := vertex.losses[k] - vertex.losses[k + 1]) and self.field.holds(fall, ">="):
                    vertex = vertex.swapped(k)
            steps = [b - a for a, b in pairwise(vertex.losses)]
            if all(self.field.holds(step, ">=") for step in steps):
                found += [vertex, *(vertex.swapped(k) for k in places if not self.field.holds(steps[k], ">"))]
            else:
                found += orbit(vertex)
        return tuple(dict.fromkeys(found))


def orbit(vertex: Vertex) -> list[Vertex]:
    found, seen = [vertex], {vertex}
    for known in found:
        fresh = [x for x in dict.fromkeys(map(known.swapped, range(len(vertex.scores) - 1))) if x not in seen]
        found += fresh
        seen.update(fresh)
        if len(found) > MAX_ORBIT:
            raise Unsupported("a vertex has too many permutations")
    return found


def on_edges(weights: Form, ordered: bool) -> Form:
    """The values of a linear form in p on the edges of the cone of all p, or of the decreasing ones."""
    return tuple(accumulate(weights)) if ordered else weights


def on_wrong_edges(weights: Form, y: int, likelier: int) -> Form:
    """The same for the cone in which the class `likelier` is at least as probable as y."""
    return (*weights[:y], weights[y] + weights[likelier], *weights[y + 1 :])


def ends_apart(loss: Loss) -> Blocks:
    """The first class, those in the middle, and the last."""
    return ONE, loss.n - 2, ONE


def blocks_of(loss: Loss, in_blocks: int) -> Blocks:
    return {LISTED: (), ENDS_APART: ends_apart(loss), FIRST_APART: (ONE, loss.n - 1), LAST_APART: (loss.n - 1, ONE)}[
        in_blocks
    ]


def programme(loss: Loss, blocks: Blocks = (), top: int | None = None) -> Programme:
    """With `top`, of those scores alone in which that one is greatest. A symmetric table has the first on top."""
    if top is not None and not 0 <= top < len(_read(loss, blocks).sizes):
        raise Unsupported("there is no such class")
    if top and _read(loss, blocks).symmetric:
        raise Unsupported("the first class stands for all")
    return _enumerated(_read(loss, blocks), None if _read(loss, blocks).symmetric else top)


def whole_programme(loss: Loss, blocks: Blocks = ()) -> Programme:
    """Of all predictions. If the classes are listed, there may be any fixed number of scores."""
    if blocks or is_on_score_vectors(loss):
        return programme(loss, blocks)
    return _enumerated(on_space(listed_space(loss))[1], None)


def listed_space(loss: Loss) -> Space:
    if not loss.n.is_Integer or loss.n > MAX_LISTED:
        raise Unsupported("there are too many classes to list")
    return Space(listed(replace(loss, values=tuple(dict.fromkeys(loss.values)))))


@lru_cache(maxsize=256)
def on_space(space: Space, *others: Expr) -> tuple[Reader, Programme]:
    """The table before its vertices are found, and a reader in whose field these other terms lie as well."""
    terms, bounds = terms_on(space)
    reader = Reader(Field.holding([*terms, *bounds, *others], space.loss.ctx), V, len(space.coordinates or ()))
    return reader, _table(reader, tuple(map(reader.read, terms)), bounds, space.has_fixed_sum, False)


@lru_cache(maxsize=256)
def _read(loss: Loss, blocks: Blocks) -> Programme:
    centred = loss.definition.scores != "free"
    if blocks:
        reader, term, bounds = on_blocks(loss, blocks)
        partial_losses = tuple(reader.naming(Y, block).read(term) for block in range(len(blocks)))
        return _table(reader, partial_losses, bounds, centred, False)
    terms, bounds = terms_of(written := listed_space(loss).loss)
    return _listed(tuple(terms), tuple(bounds), written.ctx, centred)


@lru_cache(maxsize=256)
def _listed(terms: tuple[Expr, ...], bounds: tuple[Expr, ...], ctx: Context, centred: bool) -> Programme:
    reader = Reader(Field.holding([*terms, *bounds], ctx), V, len(terms))
    return _table(reader, tuple(map(reader.read, terms)), bounds, centred, is_symmetric(list(terms), set(bounds), V))


def _table(
    reader: Reader, partial_losses: tuple[Piecewise, ...], bounds: Sequence[Expr], centred: bool, symmetric: bool
) -> Programme:
    sizes = reader.sizes or (UNIT,) * reader.dimension
    sums = [Piecewise((*scaled(s, sizes), NOUGHT)) for s in (UNIT, -UNIT) if centred]
    domain = (*sums, *map(reader.read, bounds))
    return Programme(reader.field, reader.sizes or (UNIT,) * len(partial_losses), partial_losses, domain, symmetric)


def cells_of(table: Programme, walls: Sequence[Form] = ()) -> list[Cell]:
    """They cover the allowed scores on which these forms are not negative."""
    regions = [Polyhedron.space(table.field, table.dimension).within(list(walls))]
    for bound in table.domain:
        parts = (part.cut(form) for region in regions for part, (form,) in pieces([bound], region))
        regions = [part for part in parts if not part.is_empty]
    return [cell for region in regions for cell in pieces(table.partial_losses, region)]


@lru_cache(maxsize=256)
def _enumerated(table: Programme, top: int | None) -> Programme:
    d = table.dimension
    walls = descending(d) if table.symmetric else [gap(top, k, d) for k in range(d) if top is not None and k != top]
    found = restricted(table, cells_of(table, walls))
    if not found.cells and top is None:
        raise Unsupported("no scores are allowed")
    return found


def restricted(table: Programme, cells: Sequence[Cell]) -> Programme:
    """With the vertices and rays of these cells."""
    field, sizes, ones = table.field, table.score_sizes, (UNIT,) * table.dimension + (NOUGHT,)
    shifts = all(
        len(cell.lines) == 1 and len(set(cell.lines[0][:-1])) == 1 and not any(dot(form, ones) for form in forms)
        for cell, forms in cells
    )
    vertices: dict[Form, Vertex] = {}
    rays: dict[Vertex, None] = {}
    for cell, forms in cells:
        lines = [scaled(s, line) for line in cell.lines for s in (UNIT, -UNIT) if not shifts]
        generators = []
        for g in (*(g for g, _ in cell.generators), *lines):
            g = combined(g, -dot(g, sizes) / dot(ones, sizes), ones) if shifts else g
            generators.append((g[-1], Vertex(g[:-1], tuple(dot(form, g) for form in forms))))
        rays |= {ray: None for finite, ray in generators if not finite}
        loose = any(not finite and not field.is_nonzero(ray.losses) for finite, ray in generators)
        for vertex in (vertex for finite, vertex in generators if finite):
            vertices[vertex.scores] = replace(vertex, loose=loose or vertices.get(vertex.scores, vertex).loose)
    return replace(table, shifts=shifts, cells=len(cells), vertices=tuple(vertices.values()), rays=tuple(rays))
