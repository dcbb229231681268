"""Piecewise-linear functions of one vector: read from a term, and split into their affine pieces.

A coordinate stands for one class, or for a block of classes that share it, however many those are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import is_condition
from symloss.algebra.terms import Unsupported
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Number, combined, dot, scaled, unit
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.syntax.frozen import frozen

MAX_PIECES = 3000


@frozen
class Piecewise:
    """An affine form, whose constant comes last, plus multiples of kinks."""

    affine: Form
    kinks: tuple[tuple[Number, Maximum | Choice], ...] = ()

    def plus(self, factor: Number, other: Piecewise) -> Piecewise:
        kinks = ((factor * c, kink) for c, kink in other.kinks if factor)
        return Piecewise(combined(self.affine, factor, other.affine), (*self.kinks, *kinks))

    def times(self, factor: Number) -> Piecewise:
        return Piecewise(scaled(NOUGHT, self.affine)).plus(factor, self)

    @property
    def constant(self) -> Number | None:
        return None if self.kinks or any(self.affine[:-1]) else self.affine[-1]


@dataclass(frozen=True, eq=False)
class Maximum:
    args: tuple[Piecewise, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """`then` where `gap > 0`."""

    gap: Piecewise
    then: Piecewise
    otherwise: Piecewise


@frozen
class Reader:
    """Without `sizes` the classes are the numbers 1, 2, ...; with them a class is a block and a serial number in it.

    Then all that a term may do with an index is to take an entry or test for equality, so it treats the classes alike.
    """

    field: Field
    vector: sp.Symbol
    dimension: int
    sizes: Form | None = None
    named: tuple[tuple[Expr, tuple[int, int]], ...] = ()

    def naming(self, index: Expr, block: int, serial: int = 0) -> Reader:
        return replace(self, named=(*self.named, (index, (block, serial))))

    def number(self, x: Number) -> Piecewise:
        return Piecewise((NOUGHT,) * self.dimension + (x,))

    @cached_property
    def _known(self) -> dict[Expr, Piecewise]:
        return {}

    def read(self, x: Expr) -> Piecewise:
        """Equal subterms give one and the same kink, which is then split once."""
        if x not in self._known:
            self._known[x] = self._read(x)
        return self._known[x]

    def _read(self, x: Expr) -> Piecewise:
        if isinstance(x, tm.Entry) and x.args[0] == self.vector:
            return Piecewise(unit(self._coordinate(*x.args[1:]), self.dimension + 1))
        if x.is_Add:
            return self._total((UNIT, self.read(arg)) for arg in x.args)
        if x.is_Mul:
            return self._product(x.args)
        if isinstance(x, tm.Extreme):
            return self._extreme(x.direction, [self.read(arg) for arg in x.args])
        if isinstance(x, tm.If):
            return self._choice(*x.args)
        if isinstance(x, tm.Indicator):
            return self._choice(x, tm.ONE, tm.ZERO)
        if isinstance(x, tm.ClassSum):
            return self._total(
                (count, reader.read(tm.If(guard, body, 0))) for count, reader, body, guard in self._each(x)
            )
        if isinstance(x, tm.ClassMax | tm.ClassMin):
            ranged = ((count, reader, body) for count, reader, body, guard in self._each(x) if reader.constant(guard))
            args = [reader.read(body) for count, reader, body in ranged if self.field.side(count) > 0]
            return self._extreme(1 if isinstance(x, tm.ClassMax) else -1, args)
        if x.is_Pow and x.exp.is_Integer:
            return self.number(self.field.power(self.constant(x.base), int(x.exp)))
        return self.number(self.field.of(x))

    def constant(self, x: Expr) -> Number:
        if (value := self.read(x).constant) is None:
            raise Unsupported("the formula is not piecewise linear")
        return value

    def _coordinate(self, index: Expr) -> int:
        if self.sizes is None and index.is_Integer and 1 <= index <= self.dimension:
            return int(index) - 1
        if index not in dict(self.named):
            raise Unsupported("the formula does not treat the classes alike")
        return dict(self.named)[index][0]

    def _each(self, x: tm.Over) -> Iterator[tuple[Number, Reader, Expr, Expr]]:
        """The classes that have been named, and one for all the others of each block, with their number."""
        if self.sizes is None:
            raise Unsupported("a sum over the classes is not written out")
        index, body, guard = x.opened(dict(self.named))
        for block, size in enumerate(self.sizes):
            taken = len({serial for _, (place, serial) in self.named if place == block})
            for serial, count in enumerate([UNIT] * taken + [size - taken]):
                if count:
                    yield count, self.naming(index, block, serial), body, guard

    def _total(self, parts: Iterable[tuple[Number, Piecewise]]) -> Piecewise:
        total = self.number(NOUGHT)
        for factor, part in parts:
            total = total.plus(factor, part)
        return total

    def _product(self, args: tuple[Expr, ...]) -> Piecewise:
        for k, arg in enumerate(args):
            if is_condition(arg):
                return self._choice(arg, sp.Mul(*args[:k], *args[k + 1 :]), tm.ZERO)
        *fixed, last = sorted(args, key=lambda arg: self.vector in tm.symbols(arg))
        product = self.read(last)
        for arg in fixed:
            product = product.times(self.constant(arg))
        return product

    def _kink(self, factor: Number, kink: Maximum | Choice) -> Piecewise:
        return replace(self.number(NOUGHT), kinks=((factor, kink),))

    def _extreme(self, direction: int, args: list[Piecewise]) -> Piecewise:
        args = list(dict.fromkeys(args))
        if not args:
            raise Unsupported("an extremum over no classes")
        kink = Maximum(tuple(arg.times(direction * UNIT) for arg in args))
        if all(arg.constant is not None for arg in args):
            return self.number(value(self._kink(direction * UNIT, kink), (NOUGHT,) * self.dimension, self.field))
        return args[0] if len(args) == 1 else self._kink(direction * UNIT, kink)

    def _choice(self, test: Expr, then: Expr, otherwise: Expr) -> Piecewise:
        if not is_condition(test):
            raise Unsupported("a condition is not made of comparisons")
        if test.is_Mul and self.vector != tm.V and (then, otherwise) != (1, 0):  # Only a loss may not jump.
            return self._choice(tm.IsPositive(tm.If(test, 1, 0)), then, otherwise)
        if test.is_Mul:
            return self._choice(test.args[0], tm.If(sp.Mul(*test.args[1:]), then, otherwise), otherwise)
        if not isinstance(test, tm.Indicator):
            return self._choice(test.base, then, otherwise) if test.is_Pow else self._choice(1 - test, otherwise, then)
        x, named = test.args[0], dict(self.named)
        for a, b in ((a, b) for a in named for b in named if isinstance(test, tm.IsZero) and x == a - b):
            return self.read(then if named[a] == named[b] else otherwise)
        gap = self.read(x)
        if gap.constant is not None:
            relations = {tm.IsPositive: (">", "<="), tm.IsNonnegative: (">=", "<"), tm.IsZero: ("==", "!=")}[type(test)]
            if self.field.holds(gap.constant, relations[1]):
                return self.read(otherwise)
            self.field.need(gap.constant, relations[0], "a condition has no value")
            return self.read(then)
        yes, no = self.read(then), self.read(otherwise)
        if isinstance(test, tm.IsPositive):
            return self._kink(UNIT, Choice(gap, yes, no))
        nonnegative = self._kink(UNIT, Choice(gap.times(-UNIT), no, yes))
        return self._kink(UNIT, Choice(gap, no, nonnegative)) if isinstance(test, tm.IsZero) else nonnegative


def value(f: Piecewise, point: Form, field: Field) -> Number:
    total = dot(f.affine, (*point, UNIT))
    for factor, kink in f.kinks:
        if isinstance(kink, Choice):
            gap = value(kink.gap, point, field)
            chosen = kink.otherwise if field.holds(gap, "<=") or field.side(gap) < 0 else kink.then
            total += factor * value(chosen, point, field)
            continue
        values = [value(arg, point, field) for arg in kink.args]
        total += factor * field.greatest(values)
    return total


def pieces(functions: Sequence[Piecewise], region: Polyhedron) -> list[tuple[Polyhedron, tuple[Form, ...]]]:
    """Parts whose closures cover the region, each with the affine forms that the functions have on it."""
    states: list[tuple[Polyhedron, tuple[Form, ...]]] = [(region, tuple(f.affine for f in functions))]
    uses: dict[Maximum | Choice, list[tuple[int, Number]]] = {}
    for k, f in enumerate(functions):
        for factor, kink in f.kinks:
            uses.setdefault(kink, []).append((k, factor))
    for kink, places in uses.items():
        factors = {k: sum((c for at, c in places if at == k), NOUGHT) for k, _ in places}
        states = [
            (part, _added(forms, factors, piece)) for whole, forms in states for part, piece in _parts(kink, whole)
        ]
        if len(states) > MAX_PIECES:
            raise Unsupported(f"the formula has more than {MAX_PIECES} affine pieces")
    return states


def _added(forms: tuple[Form, ...], factors: Mapping[int, Number], form: Form) -> tuple[Form, ...]:
    return tuple(combined(x, factors[k], form) if k in factors else x for k, x in enumerate(forms))


def _parts(kink: Maximum | Choice, region: Polyhedron) -> list[tuple[Polyhedron, Form]]:
    """The kink's pieces; the whole region if they are all alike."""
    if kink not in region.splits:
        parts = list(_split(kink, region))
        alike = len(parts) > 1 and all(form == parts[0][1] for _, form in parts)
        region.splits[kink] = [(region, parts[0][1])] if alike else parts
    return list(region.splits[kink])


def _split(kink: Maximum | Choice, region: Polyhedron) -> Iterator[tuple[Polyhedron, Form]]:
    if isinstance(kink, Maximum):
        for whole, forms in pieces(kink.args, region):
            if len(forms) > 2 and (greatest := whole.greatest(forms)):
                yield whole, greatest
                continue
            for k, form in enumerate(forms):
                part: Polyhedron | None = whole
                for rival in (rival for rival in range(len(forms)) if rival != k):
                    if part is not None:
                        part = part.above(combined(form, -UNIT, forms[rival]), rival < k)
                if part is not None:
                    yield part, form
        return
    for whole, (gap,) in pieces([kink.gap], region):
        if not whole.generic:
            _require_equal(kink.then, kink.otherwise, whole.cut(gap).cut(scaled(-UNIT, gap)))
        for sign, branch in ((UNIT, kink.then), (-UNIT, kink.otherwise)):
            if (part := whole.above(scaled(sign, gap), sign > 0)) is not None:
                yield from ((cell, form) for cell, (form,) in pieces([branch], part))


def _require_equal(f: Piecewise, g: Piecewise, face: Polyhedron) -> None:
    """A polyhedron is closed, so the branches of a choice must agree where they meet."""
    for part, (jump,) in [] if face.is_empty else pieces([f.plus(-UNIT, g)], face):
        for direction in (*part.lines, *(generator for generator, _ in part.generators)):
            face.field.need(dot(jump, direction), "==", "the loss jumps")
