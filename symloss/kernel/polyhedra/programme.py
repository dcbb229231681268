"""A piecewise-linear loss as a finite table: the vertices of the cells on which it is affine, and their losses.

A conditional risk that falls along no ray of a cell is least at one of these vertices, whether it is convex or not.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE, Context, indices_in
from symloss.algebra.terms import ONE, Entry, N, Unsupported, V, Y
from symloss.kernel.loss import Loss
from symloss.kernel.polyhedra.field import NOUGHT, UNIT, Field, Form, Undecided, combined, dot, scaled, unit
from symloss.kernel.polyhedra.piecewise import Piecewise, Reader, pieces, value
from symloss.kernel.polyhedra.regions import Cone, Polyhedron

MAX_LISTED = 12
MAX_ORBIT = 5040


@dataclass(frozen=True)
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
    """`sizes[b]` classes share the b-th score. The allowed scores are those where every `domain` function is >= 0.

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

    def at(self, scores: Form) -> Vertex:
        if len(scores) != len(self.sizes):
            raise Unsupported("a vector does not fit the classes")
        for bound in self.domain:
            self.field.need(value(bound, scores, self.field), ">=", "the scores are not allowed")
        return Vertex(scores, tuple(value(f, scores, self.field) for f in self.partial_losses))

    def require_bounded(self) -> None:
        for slope in (slope for ray in self.rays for slope in ray.losses):
            self.field.need(slope, ">=", "the conditional risk is unbounded below for some p")

    def cone(self, ordered: bool) -> Cone:
        return Cone(self.field, self.sizes, ordered)

    @cached_property
    def contenders(self) -> tuple[Vertex, ...]:
        """The vertices, with those permutations of them that may do as well when p is in decreasing order.

        Increasing losses are the best arrangement; if another ties with them, so does a swap of two neighbours.
        """
        found = list(self.vertices)
        for vertex in self.vertices if self.symmetric else ():
            rising = all(self.field.holds(b - a, ">=") for a, b in pairwise(vertex.losses))
            found += map(vertex.swapped, range(len(self.sizes) - 1)) if rising else orbit(vertex)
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


def is_listed(loss: Loss) -> bool:
    return loss.ctx.explicit or bool(loss.n.is_Integer and loss.n <= MAX_LISTED)


def is_symmetric(terms: list[Expr], invariants: set[Expr], vector: sp.Symbol) -> bool:
    """Whether a swap and a cycle of the classes, which generate all permutations, just permute the terms."""
    n = len(terms)
    for image in ([1, 0, *range(2, n)], [*range(1, n), 0]):
        moved = {vector: tuple(Entry(vector, k + 1) for k in image)}
        if [tm.plug(x, moved) for x in terms] != [terms[k] for k in image]:
            return False
        if {tm.plug(x, moved) for x in invariants} != invariants:
            return False
    return True


@lru_cache(maxsize=128)
def programme(loss: Loss, ranked: bool = False, blocks: tuple[Expr, ...] = ()) -> Programme:
    """Of the listed classes or, for a convex loss that treats them alike, of three blocks: by default 1, n - 2 and 1.

    Other `blocks` add up to n, and a symbol among them is at least 2. If `ranked`, one score is greatest on each cell.
    """
    if loss.kind != "score_loss" or loss.definition.is_composed or loss.definition.scalar_score:
        raise Unsupported("the loss is not given on a vector of scores")
    if is_listed(loss) and not blocks:
        loss = loss.written_out()
        terms, bounds = _terms(loss)
        reader = Reader(Field.holding([*terms, *bounds], loss.ctx), V, len(terms))
        sizes, partial_losses = (UNIT,) * len(terms), tuple(map(reader.read, terms))
        symmetric = is_symmetric(terms, set(bounds), V)
    else:
        reader, term, bounds = _on_blocks(loss, blocks or (ONE, loss.n - 2, ONE))
        sizes, symmetric = reader.sizes or (), False
        partial_losses = tuple(reader.naming(Y, block).read(term) for block in range(len(sizes)))
    sums = [Piecewise((*scaled(s, sizes), NOUGHT)) for s in (UNIT, -UNIT) if loss.definition.scores != "free"]
    domain = (*sums, *map(reader.read, bounds))
    return _enumerated(Programme(reader.field, sizes, partial_losses, domain, symmetric), ranked)


def _terms(loss: Loss) -> tuple[list[Expr], list[Expr]]:
    """The partial losses, and terms that are >= 0 exactly on the domain."""
    read = [loss.score(y) for y in loss.classes]
    if loss.definition.domain is not None:
        needs = loss.read(loss.definition.domain, ONE, loss.ctx)[1]
        read.append((ONE, needs))
    if not all(signs.evident(*need) for _, needs in read for need in needs):
        raise Unsupported("it is not evident that the loss has a value")
    known, bounds = loss.ctx.facts + loss.ctx.universal, []
    for x, relation in (fact for fact in loss.scores.facts + loss.scores.universal if fact not in known):
        if relation not in (">=", "==") and not x.is_Rational:
            raise Unsupported("the domain is not closed")
        if x.is_Rational and signs.evident(x, relation, Context()):
            continue
        for bound in (x, -x) if relation == "==" else (x if relation == ">=" else -ONE,):
            for index in indices_in(bound):
                bound = tm.ClassMin.of(index, bound)
            bounds.append(loss.known(bound))
    return [term for term, _ in read[: len(loss.classes)]], bounds


def _on_blocks(loss: Loss, blocks: tuple[Expr, ...]) -> tuple[Reader, Expr, list[Expr]]:
    if loss.ctx.explicit:
        raise Unsupported("the classes are listed")
    if loss.ctx.fewest_classes < 3:
        raise Undecided(N - 2)
    (term,), bounds = _terms(loss)
    for x in (term, *(-bound for bound in bounds)):
        _require_convex(x, 1, loss.ctx)
    total = {N: sp.Add(*blocks)}
    ctx = loss.ctx
    if total[N] != loss.n:
        facts = [(tm.substitute(x, total), to) for x, to in ctx.facts if tm.symbols(x) != {N}]
        ctx = Context(facts=(*facts, *((size - 2, ">=") for size in blocks if size.is_Symbol)))
    term, *bounds = (tm.substitute(x, total) for x in (term, *bounds))
    field = Field.holding([term, *bounds, *blocks], ctx)
    return Reader(field, V, len(blocks), tuple(map(field.of, blocks))), term, bounds


def _require_convex(x: Expr, sign: int, ctx: Context) -> None:
    """That `sign * x` is convex in v, by the rules for sums and maxima."""
    moving = [arg for arg in x.args if V in tm.symbols(arg)]
    if not moving or isinstance(x, Entry):
        return
    if x.is_Mul and len(moving) == 1:
        factor = sp.Mul(*(arg for arg in x.args if arg not in moving))
        mask = signs.sign(factor, ctx)
        try:
            for side in (side for side, bit in ((1, POSITIVE), (-1, NEGATIVE)) if mask & bit):
                _require_convex(moving[0], sign * side, ctx)
        except Unsupported:
            if mask & POSITIVE and mask & NEGATIVE:
                raise Undecided(factor) from None
            raise
        return
    kinds = (sp.Add, tm.If, tm.ClassSum, *((tm.Greatest, tm.ClassMax) if sign > 0 else (tm.Least, tm.ClassMin)))
    test = x.args[0] if isinstance(x, tm.If) else x.args[2] if isinstance(x, tm.Over) else ONE
    if not isinstance(x, kinds) or V in tm.symbols(test):
        raise Unsupported("for every n the loss must be convex by the rules for sums and maxima; fix n")
    for arg in [x.opened(ctx.symbols)[1]] if isinstance(x, tm.Over) else moving:
        _require_convex(arg, sign, ctx)


def _chambers(d: int, symmetric: bool, ranked: bool) -> Iterator[list[Form]]:
    def gap(i: int, j: int) -> Form:
        return combined(unit(i, d + 1), -UNIT, unit(j, d + 1))

    if symmetric or not ranked:
        yield [gap(k, k + 1) for k in range(d - 1) if symmetric]
    else:
        yield from ([gap(top, k) for k in range(d) if k != top] for top in range(d))


def _enumerated(table: Programme, ranked: bool) -> Programme:
    field, d, regions = table.field, len(table.sizes), []
    for walls in _chambers(d, table.symmetric, ranked):
        regions.append(Polyhedron.space(field, d))
        for wall in walls:
            regions[-1] = regions[-1].cut(wall)
    for bound in table.domain:
        parts = (part.cut(form) for region in regions for part, (form,) in pieces([bound], region))
        regions = [part for part in parts if not part.is_empty]
    cells = [cell for region in regions for cell in pieces(table.partial_losses, region)]
    if not cells:
        raise Unsupported("no scores are allowed")
    ones = (UNIT,) * d + (NOUGHT,)
    shifts = all(
        len(cell.lines) == 1 and len(set(cell.lines[0][:-1])) == 1 and not any(dot(form, ones) for form in forms)
        for cell, forms in cells
    )
    vertices: dict[Form, Vertex] = {}
    rays: dict[Vertex, None] = {}
    for cell, forms in cells:
        lines = [scaled(s, line) for line in cell.lines for s in (UNIT, -UNIT) if not shifts]
        own = []
        for g in (*(g for g, _ in cell.generators), *lines):
            g = combined(g, -dot(g, table.sizes) / dot(ones, table.sizes), ones) if shifts else g
            own.append((g[-1], Vertex(g[:-1], tuple(dot(form, g) for form in forms))))
        rays |= {ray: None for finite, ray in own if not finite}
        loose = any(not finite and not field.is_nonzero(ray.losses) for finite, ray in own)
        for vertex in (vertex for finite, vertex in own if finite):
            vertices[vertex.scores] = replace(vertex, loose=loose or vertices.get(vertex.scores, vertex).loose)
    return replace(table, shifts=shifts, cells=len(cells), vertices=tuple(vertices.values()), rays=tuple(rays))
