"""A piecewise-linear loss beside its target: the vertices of the predictions that lead to each decision.

The loss is continuous, so its least risk in a decision's region is the least at a vertex of the region's closure.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sympy import Expr

from symloss.algebra.terms import ONE, Unsupported
from symloss.kernel.core.goals import Goal
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Scores
from symloss.kernel.losses.polyhedra.field import UNIT, Field, Form, Number, dot
from symloss.kernel.losses.polyhedra.piecewise import Piecewise, Reader, pieces, value
from symloss.kernel.losses.polyhedra.programme import (
    Cell,
    Programme,
    Vertex,
    cells_of,
    listed_space,
    on_space,
    orbit,
    restricted,
    whole_programme,
)
from symloss.kernel.losses.polyhedra.reading import in_entries, is_piecewise_linear
from symloss.kernel.losses.polyhedra.regions import HalfOpen, corners
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import Decision, Target
from symloss.syntax.frozen import frozen


def best_rows(loss: Loss, optimal: tuple[Scores, ...], table: Programme) -> list[Vertex]:
    """The predictions of an `AmongOptimal` for p in any order, one for each loss vector, in this table's field."""
    found: dict[Form, Vertex] = {}
    for vertex in (table.at(table.field.vector(v)) for v in optimal):
        for x in orbit(vertex) if whole_programme(loss).symmetric else [vertex]:
            found.setdefault(x.losses, x)
    return list(found.values())


@frozen
class Face:
    """A vertex of a decision's region, and the corners of the set of p for which it is optimal."""

    decision: int
    vertex: Vertex
    corners: tuple[Form, ...]


@frozen
class Excess:
    """At a corner p, the `regret` of a decision, and the excess `risk` of a vertex of its region."""

    regret: Number
    risk: Number
    p: Form
    decision: int
    vertex: Vertex


@dataclass(frozen=True, eq=False)
class Decoding:
    """A decision is known by its place in `decisions`. One of the predictions `best` is always optimal.

    The `tests` are 1 on the decisions' regions. The `goals` are those under which the costs and the `decoder`
    have values.
    """

    target: Target
    reader: Reader
    table: Programme
    best: list[Vertex]
    costs: list[Form]
    tests: list[Expr]
    decoder: Expr | None
    goals: list[Goal]

    @property
    def field(self) -> Field:
        return self.table.field

    @cached_property
    def decisions(self) -> tuple[Decision, ...]:
        return self.target.decisions

    @cached_property
    def _regions(self) -> dict[int, Programme]:
        return {}

    @cached_property
    def _cells(self) -> list[Cell]:
        return [(HalfOpen(x.field, x.generators, x.lines, x.cuts), forms) for x, forms in cells_of(self.table)]

    def _read(self, x: Expr) -> Piecewise:
        if not is_piecewise_linear(x):
            raise Unsupported("the decoder is not piecewise linear")
        return self.reader.read(x)

    def _by_value(self, x: Expr) -> dict[Number, list[Cell]]:
        """The parts of the cells on which a step function has each of its values."""
        steps, found = self._read(x), dict[Number, list[Cell]]()
        for cell, forms in self._cells:
            for part, (form,) in pieces([steps], cell):
                found.setdefault(None if any(form[:-1]) else form[-1], []).append((part, forms))
        return found

    @cached_property
    def _decoded(self) -> dict[Number, list[Cell]]:
        found = self._by_value(self.decoder)
        if not found.keys() <= set(self.field.vector(self.decisions)):
            raise Unsupported("`decode` leaves some predictions without a decision")
        return found

    def region(self, k: int) -> Programme:
        """The table of the closure of a decision's region. It is checked that the regions cover the predictions, as
        they do if the largest scores decide."""
        if k not in self._regions:
            if self.decoder is None:
                cells = self._by_value(self.tests[k]).get(UNIT, [])
            else:
                cells = self._decoded.get(self.field.of(self.decisions[k]), [])
            table = restricted(self.table, cells)
            table.require_bounded()
            self._regions[k] = table
        return self._regions[k]

    def leads_to(self, scores: Form, k: int) -> bool:
        return bool(value(self._read(self.tests[k]), scores, self.field))

    @cached_property
    def corners(self) -> list[Form]:
        """Those of the cells on which the Bayes risk is linear, each followed by the Bayes risk."""
        return corners(self.field, [x.losses for x in self.best])

    def faces(self, k: int) -> Iterator[Face]:
        """For each vertex of the decision's region that is optimal for some p inside the simplex."""
        for vertex in self.region(k).vertices:
            met = tuple(x[:-1] for x in self.corners if not self.field.side(dot(vertex.losses, x) - x[-1]))
            if met and all(self.field.side(sum(column)) for column in zip(*met)):
                yield Face(k, vertex, met)

    def saving(self, k: int, other: int, p: Form) -> Number:
        """By how much the other decision costs less."""
        return dot(self.costs[k], p) - dot(self.costs[other], p)

    @cached_property
    def common_corners(self) -> list[Form]:
        """Those of the cells on which the Bayes risk and the least cost are both linear, each followed by these."""
        return corners(self.field, [x.losses for x in self.best], self.costs)

    @cached_property
    def excesses(self) -> list[Excess]:
        """At the common corners. Of those with one regret, any that is evidently no less than another is left out."""
        by_regret: dict[Number, list[Excess]] = {}
        for *p, least_risk, least_cost in self.common_corners:
            for k, costs in enumerate(self.costs):
                regret = dot(costs, p) - least_cost
                kept = by_regret.setdefault(regret, [])
                for vertex in self.region(k).vertices:
                    risk = dot(vertex.losses, p) - least_risk
                    if not any(self.field.holds(risk - x.risk, ">=") for x in kept):
                        kept[:] = [x for x in kept if not self.field.holds(x.risk - risk, ">=")]
                        kept.append(Excess(regret, risk, tuple(p), k, vertex))
        return [x for kept in by_regret.values() for x in kept]


def decoding(loss: Loss, optimal: tuple[Scores, ...], with_regions: bool = True) -> Decoding:
    return _decoding(listed_space(loss), optimal, with_regions)


@lru_cache(maxsize=64)
def _decoding(space: Space, optimal: tuple[Scores, ...], with_regions: bool) -> Decoding:
    loss = space.loss
    target, classes = Target(space, loss.definition.target), space.loss.classes
    costs = [[target.cost(d, y, space.loss.ctx) for y in classes] for d in target.decisions]
    regions = [target.region(d) for d in target.decisions if with_regions]
    tests, cost_terms = [in_entries(space, x) for x, _ in regions], [x for row in costs for x, _ in row]
    decoder = None
    if with_regions and target.task.decode is not None:
        decoder = in_entries(space, space.loss.read(target.task.decode, ONE, space.ctx)[0])
    reader, table = on_space(space, *tests, *cost_terms)
    rows = [tuple(reader.constant(x) for x, _ in row) for row in costs]
    goals = dict.fromkeys(goal for row in (*costs, regions) for _, needs in row for goal in needs)
    return Decoding(target, reader, table, best_rows(loss, optimal, table), rows, tests, decoder, list(goals))
