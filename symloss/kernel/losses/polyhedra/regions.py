"""Polyhedra, held as their vertices, rays and lines, and cut by one hyperplane at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

from symloss.algebra.context import NEGATIVE, POSITIVE
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Number, combined, dot, scaled, unit
from symloss.syntax.frozen import frozen


def gap(i: int, j: int, dimension: int) -> Form:
    """The i-th coordinate less the j-th."""
    return combined(unit(i, dimension + 1), -UNIT, unit(j, dimension + 1))


def descending(dimension: int) -> list[Form]:
    return [gap(k, k + 1, dimension) for k in range(dimension - 1)]


@frozen
class Polyhedron:
    """The mixtures of the vertices, plus positive multiples of the rays, plus any multiples of the `lines`.

    `generators` are (v, 1) for a vertex and (d, 0) for a ray, none redundant. Each comes with the bits of those among
    the `cuts` inequalities so far that it meets with equality (Motzkin's double description).
    If `generic`, what happens on a part of lower dimension is of no concern, so functions may jump.
    """

    field: Field
    generators: tuple[tuple[Form, int], ...]
    lines: tuple[Form, ...]
    cuts: int = 1
    generic: bool = False

    @classmethod
    def space(cls, field: Field, dimension: int) -> Polyhedron:
        *lines, origin = (unit(k, dimension + 1) for k in range(dimension + 1))
        return cls(field, ((origin, 0),), tuple(lines))

    @classmethod
    def simplex(cls, field: Field, sizes: Form, ordered: bool) -> Polyhedron:
        """The probabilities, where `sizes[b]` classes have the b-th; only the decreasing ones if `ordered`."""
        d, total = len(sizes), (*sizes, -UNIT)
        walls = descending(d) + [unit(d - 1, d + 1)] if ordered else [unit(k, d + 1) for k in range(d)]
        return replace(cls.space(field, d).within([*walls, total, scaled(-UNIT, total)]), generic=True)

    @cached_property
    def splits(self) -> dict[object, Any]:
        """A note of how each kink has cut this polyhedron."""
        return {}

    def within(self, walls: list[Form]) -> Polyhedron:
        return reduce(Polyhedron.cut, walls, self)

    @property
    def is_empty(self) -> bool:
        return not any(g[-1] for g, _ in self.generators)

    def above(self, form: Form, strict: bool) -> Polyhedron | None:
        """The closure of the part where `form > 0`, or `>= 0`; None if that part has a lower dimension."""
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

    def greatest(self, forms: tuple[Form, ...]) -> Form | None:
        """One of the forms that is evidently the greatest throughout."""
        points = (*(g for g, _ in self.generators), *self.lines, *(scaled(-UNIT, line) for line in self.lines))
        values = [[dot(form, g) for g in points] for form in forms]

        def covers(a: int, b: int) -> bool:
            return all(self.field.holds(x - z, ">=") for x, z in zip(values[a], values[b]))

        best = reduce(lambda a, b: b if covers(b, a) else a, range(len(forms)))
        return forms[best] if all(covers(best, k) for k in range(len(forms))) else None

    def cut(self, form: Form) -> Polyhedron:
        """The part where `form >= 0`, whatever its dimension."""
        bit = 1 << self.cuts
        for k, line in enumerate(self.lines):
            if side := self.field.side(slope := dot(form, line)):
                others = (*self.lines[:k], *self.lines[k + 1 :])
                moved = [(combined(g, -dot(form, g) / slope, line), tight | bit) for g, tight in self.generators]
                lines = tuple(combined(g, -dot(form, g) / slope, line) for g in others)
                return replace(
                    self, generators=(*moved, (scaled(side, line), bit - 1)), lines=lines, cuts=self.cuts + 1
                )
        values = [dot(form, g) for g, _ in self.generators]
        return self if all(self.field.holds(x, ">=") for x in values) else self._cut_generators(values)

    def _cut_generators(self, values: list[Number]) -> Polyhedron:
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


@frozen
class HalfOpen(Polyhedron):
    """A polyhedron less the faces on which one of the `strict` forms vanishes. It is split with no point lost or
    counted twice, so functions may jump; and as it is never empty, its closure is the polyhedron."""

    generic: bool = True
    strict: tuple[Form, ...] = ()

    def above(self, form: Form, strict: bool) -> Polyhedron | None:
        """The part where `form > 0`, or `>= 0`; None if it is empty."""
        part, forms = self.cut(form), (*self.strict, form) if strict else self.strict
        if part.is_empty:
            return None
        # Each form is positive at the generators' mean if it is at one of them.
        for values in ([dot(x, g) for g, _ in part.generators] for x in forms):
            if not any(self.field.holds(x, ">") for x in values) and not any(map(self.field.side, values)):
                return None
        return HalfOpen(self.field, part.generators, part.lines, part.cuts, strict=forms)


def corners(field: Field, *families: Sequence[Form]) -> list[Form]:
    """Cut the simplex into the cells on which the least form of each family is linear. These are the cells' corners,
    each followed by the least values there: the vertices of the set of points that lie below all the forms."""
    n, count = len(families[0][0]), len(families)
    total = (*(UNIT,) * n, *(NOUGHT,) * count, -UNIT)
    walls = [*(unit(y, n + count + 1) for y in range(n)), total, scaled(-UNIT, total)]
    walls += [(*row, *scaled(-UNIT, unit(k, count + 1))) for k, family in enumerate(families) for row in family]
    return [g[:-1] for g, _ in Polyhedron.space(field, n + count).within(walls).generators if g[-1]]
