"""Regions that hyperplanes cut: polyhedra of scores with their vertices and rays, and open cones of probabilities.

`above(form, strict)` is the part where `form > 0`, or `>= 0`; it is None if that part has a lower dimension.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import accumulate

from symloss.algebra.context import NEGATIVE, NULL, POSITIVE
from symloss.kernel.polyhedra.field import UNIT, Field, Form, combined, dot, scaled, unit


@dataclass(frozen=True)
class Polyhedron:
    """The mixtures of the vertices, plus positive multiples of the rays, plus any multiples of the `lines`.

    `generators` are (v, 1) for a vertex and (d, 0) for a ray, none redundant. Each comes with the bits of those among
    the `cuts` inequalities so far that it meets with equality (Motzkin's double description).
    """

    field: Field
    generators: tuple[tuple[Form, int], ...]
    lines: tuple[Form, ...]
    cuts: int = 1

    @classmethod
    def space(cls, field: Field, dimension: int) -> Polyhedron:
        *lines, origin = (unit(k, dimension + 1) for k in range(dimension + 1))
        return cls(field, ((origin, 0),), tuple(lines))

    @property
    def is_empty(self) -> bool:
        return not any(g[-1] for g, _ in self.generators)

    def above(self, form: Form, strict: bool) -> Polyhedron | None:
        field = self.field
        if any(field.side(dot(form, line)) for line in self.lines):
            return self.cut(form)
        values = [dot(form, g) for g, _ in self.generators]
        masks = [field.mask(x) for x in values]
        if not any(m & NEGATIVE for m in masks) and (not strict or POSITIVE in masks):
            return self
        if not any(m & POSITIVE for m in masks) and (strict or NEGATIVE in masks):
            return None
        return self._cut_generators(values)

    def cut(self, form: Form) -> Polyhedron:
        """The part where `form >= 0`, whatever its dimension."""
        bit = 1 << self.cuts
        for k, line in enumerate(self.lines):
            if side := self.field.side(slope := dot(form, line)):
                others = (*self.lines[:k], *self.lines[k + 1 :])
                moved = [(combined(g, -dot(form, g) / slope, line), tight | bit) for g, tight in self.generators]
                lines = tuple(combined(g, -dot(form, g) / slope, line) for g in others)
                return Polyhedron(self.field, (*moved, (scaled(side, line), bit - 1)), lines, self.cuts + 1)
        values = [dot(form, g) for g, _ in self.generators]
        return self if all(self.field.holds(x, ">=") for x in values) else self._cut_generators(values)

    def _cut_generators(self, values: list[Form]) -> Polyhedron:
        bit, marks = 1 << self.cuts, [tight for _, tight in self.generators]
        rows = [(g, tight, x, self.field.side(x)) for (g, tight), x in zip(self.generators, values)]
        kept = [(g, tight if side else tight | bit) for g, tight, _, side in rows if side >= 0]
        for a, tight_a, x, _ in (row for row in rows if row[3] > 0):
            for b, tight_b, z, _ in (row for row in rows if row[3] < 0):
                common = tight_a & tight_b
                # Two generators span an edge exactly when no third lies on every hyperplane that they share.
                if sum(tight & common == common for tight in marks) == 2:
                    g = combined(scaled(x, b), -z, a)
                    kept.append((scaled(UNIT / (g[-1] or x - z), g), common | bit))
        return replace(self, generators=tuple(kept), cuts=self.cuts + 1)


@dataclass(frozen=True)
class Cone:
    """Probabilities up to scale, `sizes[b]` classes having the b-th; in decreasing order if `ordered`; off ties.

    A row has the values of a linear form on the cone's edges: the unit vectors, or (1, ..., 1, 0, ..., 0) if ordered.
    `rows` are further conditions: `> 0` where the flag is set, else `>= 0`.
    """

    field: Field
    sizes: Form
    ordered: bool
    rows: tuple[tuple[Form, bool], ...] = ()

    def row(self, form: Form) -> Form:
        """Of an affine form in the probabilities, whose constant comes last."""
        linear = combined(form[:-1], form[-1], self.sizes)
        return tuple(accumulate(linear)) if self.ordered else linear

    def risk(self, losses: Form) -> Form:
        """The row of the expected loss."""
        linear = tuple(size * x for size, x in zip(self.sizes, losses))
        return tuple(accumulate(linear)) if self.ordered else linear

    def above(self, form: Form, strict: bool) -> Cone | None:
        row = self.row(form)
        masks = [self.field.mask(x) for x in row]
        strict = strict or any(not m & NULL for m in masks)
        if not any(m & NEGATIVE for m in masks) and (not strict or POSITIVE in masks):
            return self
        if not any(m & POSITIVE for m in masks) and strict:
            return None
        opposite = scaled(-1, row)
        if (opposite, True) in self.rows or strict and (opposite, False) in self.rows:
            return None
        return self if (row, strict) in self.rows else replace(self, rows=(*self.rows, (row, strict)))
