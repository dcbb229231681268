"""What the kernel's goals mean in numbers. Each function looks for a point at which a goal is false.

The rules are tested against these meanings. Finding no such point proves nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from random import Random
from typing import Any

from symloss.numeric.arithmetic import NoValue, Number, precise
from symloss.numeric.calculus import between, dot
from symloss.numeric.evaluate import Scope, compile_failures, compile_formula, parameter_key, scope_of
from symloss.numeric.losses import NumericLoss
from symloss.numeric.samples import Setting
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen

_DIGITS = precise(40)
_NOISE = 1e-25
_NUMBERS = tuple(
    Fraction(x)
    for x in ("0", "1/2", "1", "1/4", "3/4", "1/3", "2", "-1", "-1/2", "3/2", "1/20", "19/20", "4", "-3", "9")
)
_TRIES = 150
Point = dict[str, Any]
"""Exact values by name; those of parameters are under their `parameter_key`."""


@frozen
class Region:
    """The hypotheses of a goal. `indices` are the letters that stand for classes. If it is `generic`, ties are out.

    A free index of a `universal` fact runs over all classes.
    """

    classes: int | None
    simplex: frozenset[str]
    centred: frozenset[str]
    facts: tuple[t.Node, ...]
    universal: tuple[t.Node, ...]
    indices: frozenset[str]
    generic: bool = False

    def holds_at(self, point: Point) -> bool:
        scope = _scope(point)
        known = [name for name in point if name not in self.indices]
        try:
            stated = all(compile_formula(fact, _DIGITS)(scope) for fact in self.facts)
            return stated and not any(compile_failures(fact, known, _DIGITS)(scope) for fact in self.universal)
        except NoValue:
            return False

    def points(self, *formulas: t.Node) -> Iterator[Point]:
        """Points of the region, always the same ones, with a value for each letter of the formulas."""
        chooser, letters = Random(0), self._letters(formulas)
        for _ in range(_TRIES):
            n = self.classes or chooser.randint(2, 5)
            point = {name: self._value(chooser, name, rank, n) for name, rank in letters.items()} | {"n": n}
            if self.holds_at(point):
                yield point

    def _letters(self, formulas: tuple[t.Node, ...]) -> dict[str, int]:
        """Each with its number of indices."""
        nodes = (*formulas, *self.facts, *self.universal)
        free = frozenset[str]().union(*map(t.free_names, nodes))
        ranks = dict.fromkeys(sorted(self.simplex | self.centred), 1)
        for x in (x for node in nodes for x in t.walk(node)):
            if isinstance(x, t.Param):
                ranks[parameter_key(x.name)] = len(x.indices)
            elif isinstance(x, t.Var) and x.name in free:
                ranks[x.name] = len(x.indices)
        return ranks

    def _value(self, chooser: Random, name: str, rank: int, n: int) -> Any:
        def number() -> Fraction:
            is_round = not self.generic and chooser.random() < 0.6
            return chooser.choice(_NUMBERS) + (0 if is_round else Fraction(chooser.randint(1, 9972), 99730))

        if name in self.indices:
            return chooser.randint(1, n)
        if not rank:
            return number()
        is_positive = name in self.simplex or chooser.random() < 0.5
        entries = [abs(number()) or Fraction(1) if is_positive else number() for _ in range(n**rank)]
        if name in self.simplex:
            return [x / sum(entries) for x in entries]
        return [x - sum(entries) / n for x in entries] if name in self.centred else entries


def _scope(point: Point) -> Scope:
    return scope_of(point, {}, _DIGITS)


def _first(points: Iterator[Point], fails: Callable[[Point], bool]) -> Point | None:
    for point in points:
        with suppress(NoValue):
            if fails(point):
                return point
    return None


def wrong_sign(term: t.Node, relation: str, region: Region) -> Point | None:
    """`Sign`: the term compares so with 0 wherever it has a value."""
    value, holds = (compile_formula(x, _DIGITS) for x in (term, t.Compare((relation,), (term, t.number(0)))))

    def fails(point: Point) -> bool:
        may_be_rounding = relation in ("==", ">=", "<=") and abs(value(_scope(point))) < _NOISE
        return not holds(_scope(point)) and not may_be_rounding

    return _first(region.points(term), fails)


def below_chord(function: t.Node, variable: str, is_strict: bool, region: Region) -> Point | None:
    """`Concave`: between two points of the region the function lies above its chord."""
    value, points = compile_formula(function, _DIGITS), list(region.points(function))

    def dips(pair: Point) -> bool:
        a, b = pair["from"], pair["from"] | {variable: pair["to"]}
        middle = a | {variable: _midpoint(a[variable], b[variable])}
        if a == b or not (region.holds_at(b) and region.holds_at(middle)):
            return False
        gap = 2 * value(_scope(middle)) - value(_scope(a)) - value(_scope(b))
        return bool(gap < (_NOISE if is_strict else -_NOISE))

    pairs = combinations([x for x in points if variable in x][:24], 2)
    return _first(({"from": a, "to": b[variable]} for a, b in pairs if a["n"] == b["n"]), dips)


def _midpoint(a: Any, b: Any) -> Any:
    return [(x + y) / 2 for x, y in zip(a, b)] if isinstance(a, list) else (a + b) / 2


def negative_direction(form: t.Node, is_strict: bool, region: Region) -> Point | None:
    """`Definite`: the form is not negative, and if strict, it vanishes only at d = 0."""
    value = compile_formula(form, _DIGITS)

    def fails(point: Point) -> bool:
        return bool(value(_scope(point)) < (_NOISE if is_strict and any(point.get("d", ())) else -_NOISE))

    return _first(region.points(form), fails)


def better_prediction(definition: Definition, p: t.Formula, v: t.Formula, region: Region) -> Point | None:
    """`Optimal`: for an interior p, v is allowed, and no step from it towards another prediction lowers the risk."""
    free = [t.Param(x.name, (t.number(1),) * x.arity) for x in definition.parameters if x.value is None]
    points = list(islice(region.points(*t.entries(p), *t.entries(v), *free), 12))

    def vector(formula: t.Formula, point: Point) -> list[Number]:
        entries = formula if isinstance(formula, tuple) else (formula,) * point["n"]
        return [compile_formula(x, _DIGITS)(_scope(point) | {"y": y}) for y, x in enumerate(entries, 1)]

    def is_beaten(point: Point) -> bool:
        values = (point[parameter_key(x.name)] for x in free)
        named = tuple((x.name, tuple(value) if x.indices else value) for x, value in zip(free, values))
        loss = NumericLoss(definition, Setting(point["n"], named), _DIGITS)
        truth, best = vector(p, point), vector(v, point)
        if min(truth) <= 0 or abs(sum(truth) - 1) > _NOISE:
            return False
        if not loss.allows(best):
            return True
        rivals = (
            between(best, vector(v, other), step) for other in points if other["n"] == point["n"] for step in (1, 0.01)
        )
        least = dot(truth, loss.vector(best))
        return any(loss.allows(x) and dot(truth, loss.vector(x)) < least - 1e-12 for x in rivals)

    return _first(iter(points), is_beaten)
