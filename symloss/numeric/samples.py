"""Deterministic samples: class counts and parameter values that meet the assumptions, points, and scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice, product
from operator import sub, truediv
from random import Random
from typing import Any

from symloss.numeric.arithmetic import FLOATS, Arithmetic, NoValue, Number
from symloss.numeric.calculus import dot, entrywise
from symloss.numeric.evaluate import Scope, compile_failures, compile_formula, evaluate, parameter_key, scope_of
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen

Point = tuple[Fraction, ...]
_ORDINARY = tuple(map(Fraction, ("7/5", "3/7", "12/5", "5/7", "2/13", "17/5", "-3/5", "9/7", "1/23", "-12/7", "47/7")))


@frozen
class Setting:
    """A class count and exact values of the free parameters; an indexed one is a tuple, row by row.

    A value is a `Fraction` or a constant formula. `stand_in` says which function plays the unspecified ones.
    """

    n: int
    parameters: tuple[tuple[str, Any], ...] = ()
    stand_in: int = 0

    def scope(self, definition: Definition, arithmetic: Arithmetic) -> Scope:
        def exact(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(exact, value))
            return evaluate(value, {"n": self.n}, arithmetic=arithmetic) if isinstance(value, t.Node) else value

        scope = scope_of({"n": self.n}, {name: exact(value) for name, value in self.parameters}, arithmetic)
        for shift, function in enumerate(definition.functions):
            sign = -1 if "convex" in function.shape else 1
            scope[parameter_key(function.name)] = partial(_stand_in, arithmetic, self.stand_in + shift, sign)
        for parameter in definition.parameters:
            if parameter.value is not None:
                value, names = compile_formula(parameter.value, arithmetic), "ijkl"[: parameter.arity]
                places = product(range(1, self.n + 1), repeat=parameter.arity)
                values = [value(scope | dict(zip(names, place))) for place in places]
                scope[parameter_key(parameter.name)] = values if parameter.arity else values[0]
        return scope


def _stand_in(arithmetic: Arithmetic, choice: int, sign: int, order: int, x: Number) -> Number:
    """Derivatives of the strictly concave `a + b x - exp(r x)`: one that vanishes at 0 and 1, or one that does not."""
    exp = arithmetic.functions["exp"]
    a, b, rate = (1, exp(1) - 1, 1) if choice % 2 else (3, -1, -2)
    return sign * ((a + b * x, b, 0)[min(order, 2)] - rate**order * exp(rate * x))


def violations(definition: Definition, arithmetic: Arithmetic = FLOATS) -> Callable[[Setting], int]:
    """A function that counts the assumptions that a setting breaks."""
    tests = [compile_failures(part, ("n",), arithmetic) for part in _conjuncts(definition.assumptions)]

    def broken(setting: Setting) -> int:
        try:
            scope = setting.scope(definition, arithmetic)
            return sum(test(scope) for test in tests)
        except NoValue:
            return 10**6

    return broken


def _conjuncts(conditions: Iterable[t.Node]) -> Iterator[t.Node]:
    for condition in conditions:
        if isinstance(condition, t.Logic) and condition.operator == "and":
            yield from _conjuncts(condition.operands)
        elif isinstance(condition, t.Compare):
            links = zip(condition.operators, condition.operands, condition.operands[1:])
            yield from (t.Compare((operator,), (a, b)) for operator, a, b in links)
        else:
            yield condition


def class_counts(definition: Definition) -> tuple[int, ...]:
    """The given class count, or three small ones that the assumptions on `n` alone allow."""
    if definition.classes:
        return (definition.classes,)
    tests = [
        compile_formula(part)
        for part in _conjuncts(definition.assumptions)
        if t.free_names(part) == {"n"} and not any(isinstance(x, t.Param | t.Unknown) for x in t.walk(part))
    ]
    least = definition.min_classes
    return tuple(islice((n for n in range(least, least + 40) if all(test({"n": n}) for test in tests)), 3))


def settings(definition: Definition, counts: Sequence[int] | None = None) -> list[Setting]:
    """Ordinary parameter values at each class count, and then values on the boundary of the allowed range."""
    counts = counts or class_counts(definition)
    if not counts:
        return []
    sampler, found = _Sampler(definition), []
    varies = sampler.free or definition.functions
    for turn in range(max(len(counts), 2 if varies else 1)):
        if setting := sampler.ordinary(counts[turn % len(counts)], turn):
            found.append(setting)
    extremes = [extreme for setting in found[1:2] or found for extreme in islice(sampler.extremes(setting), 2)]
    return list(dict.fromkeys(found + extremes))


def landmarks(conditions: Iterable[t.Node], scope: Scope) -> list[Fraction]:
    """The values that conditions compare with, as far as a scope in floats settles them."""
    found = set()
    for node in (x for condition in conditions for x in t.walk(condition) if isinstance(x, t.Compare)):
        for operand in node.operands:
            with suppress(KeyError, ArithmeticError):
                value = Fraction(compile_formula(operand)(scope))
                found.add(value.limit_denominator(10**6) if abs(value) > 1e-5 else value)
    return sorted(found)


class _Sampler:
    """Finds allowed values by changing one entry at a time, so that fewer assumptions are broken."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.free = [parameter for parameter in definition.parameters if parameter.value is None]
        self.broken = violations(definition)
        comparisons = (x for part in definition.assumptions for x in t.walk(part) if isinstance(x, t.Compare))
        gaps = (t.Add((a, t.Neg(b))) for x in comparisons for a, b in zip(x.operands, x.operands[1:]))
        self.gaps = [compile_formula(gap) for gap in gaps if t.free_names(gap) <= {"n"}]

    def setting(self, n: int, entries: Sequence[Fraction], turn: int) -> Setting:
        stream = iter(entries)
        values = [(x.name, tuple(islice(stream, n**x.arity)) if x.arity else next(stream)) for x in self.free]
        return Setting(n, tuple(values), turn if self.definition.functions else 0)

    def ordinary(self, n: int, turn: int) -> Setting | None:
        marks = landmarks(self.definition.assumptions, {"n": n})
        shares = [Fraction(3, 7), Fraction(5, 7), Fraction(2, 13), Fraction(1, 2 * n + 1), Fraction(6, 7)]
        inside = [a + (b - a) * share for a, b in zip(marks, marks[1:]) for share in shares]
        outside = [end + sign * x for end, sign in zip(marks[:1] + marks[-1:], (-1, 1)) for x in _ORDINARY[:3]]
        size = sum(n**parameter.arity for parameter in self.free)
        random = Random(turn)
        for attempt in range(turn, turn + 2 + 60 // (size + 1)):
            pools = [_turned(_ORDINARY, attempt + k) + _turned(inside, attempt + k) + outside for k in range(size)]
            entries = [pool[0] if attempt < turn + 2 else random.choice(pool) for pool in pools]
            cost = self.broken(self.setting(n, entries, attempt))
            for k in list(range(size)) * 2:
                for value in (*pools[k], *self.roots(n, entries, k), *marks, *entries) if cost else ():
                    trial = [*entries[:k], value, *entries[k + 1 :]]
                    if (lower := self.broken(self.setting(n, trial, attempt))) < cost:
                        entries, cost = trial, lower
                    if not cost:
                        break
            if not cost:
                return self.setting(n, entries, attempt)
        for scaled in ([Fraction(2 * (k % n + 1), n * (n + 1)) for k in range(size)], [Fraction(1)] * size):
            if not self.broken(self.setting(n, scaled, turn)):
                return self.setting(n, scaled, turn)
        return None

    def roots(self, n: int, entries: Sequence[Fraction], k: int) -> Iterator[Fraction]:
        """Values of one entry that would make a comparison tight, were it linear."""
        for gap in self.gaps:
            with suppress(ArithmeticError):
                moved = ([*entries[:k], entries[k] + step, *entries[k + 1 :]] for step in (0, 1))
                here, there = (gap(self.setting(n, x, 0).scope(self.definition, FLOATS)) for x in moved)
                yield (entries[k] - Fraction(here / (there - here))).limit_denominator(10**4)

    def extremes(self, setting: Setting) -> Iterator[Setting]:
        n, values = setting.n, (value for _, value in setting.parameters)
        entries = [entry for value in values for entry in (value if isinstance(value, tuple) else (value,))]
        for k in range(min(len(entries), 6)):
            for value in dict.fromkeys((*self.roots(n, entries, k), *landmarks(self.definition.assumptions, {"n": n}))):
                trial, *beside = (
                    self.setting(n, [*entries[:k], value + step, *entries[k + 1 :]], setting.stand_in)
                    for step in (0, Fraction(1, 10**9), Fraction(-1, 10**9))
                )
                if trial != setting and not self.broken(trial) and any(map(self.broken, beside)):
                    yield trial


def _turned(values: Sequence[Fraction], by: int) -> list[Fraction]:
    by %= max(len(values), 1)
    return [*values[by:], *values[:by]]


def _with_a_bulk(entries: list[Fraction], size: int) -> list[Fraction]:
    """Filled up, before the last two, with copies of one number that is neither the largest nor the least."""
    if len(entries) == size:
        return entries
    low, high = sorted(entries)[len(entries) // 2 :][:2]
    return entries[:-2] + [(low + high) / 2] * (size - len(entries)) + entries[-2:]


def simplex_points(n: int, distinct: int = 0) -> Iterator[Point]:
    """Interior points: lopsided, near the centre, near a face, ordinary, near a vertex, and so on.

    They have no ties, unless only so many classes are to be `distinct` from the rest.
    """
    random = Random(n)
    for turn in count():
        weights = _with_a_bulk([Fraction(random.randint(10**4, 10**5)) for _ in range(distinct or n)], n)
        kind, chosen = turn % 6, (turn // 2 + turn // 6) % n
        if kind in (0, 5):
            weights[chosen if kind == 0 else -1] += 10**5 * n
        elif kind == 1:
            weights = sorted(entrywise(lambda weight: weight + 2 * 10**5, weights))
        elif kind == 2:
            weights[chosen] /= 10**4
        elif kind == 4:
            weights[chosen - 1] *= 10**6
        yield tuple(entrywise(truediv, weights, [dot([1] * n, weights)] * n))


def score_points(size: int, centred: bool, marks: Sequence[Fraction] = (), distinct: int = 0) -> Iterator[Point]:
    """Scores on several scales, also beside and between the `marks` that bound a domain; ties are as above."""
    random = Random(size)
    centres = [Fraction(0), *marks, *((a + b) / 2 for a, b in zip(marks, marks[1:]))]
    for turn in count():
        scale, centre = Fraction((4, 1, 9, 2, 14, Fraction(1, 4))[turn // 2 % 6], 2), centres[turn // 12 % len(centres)]
        sizes = [scale * Fraction(random.randint(500, 9972), 9973) for _ in range(distinct or size)]
        scores = _with_a_bulk([centre + (-1) ** (turn + k) * x for k, x in enumerate(sizes)], size)
        mean = dot([1] * size, scores) / size if centred else 0
        yield tuple(entrywise(sub, scores, [mean] * size))


def describe(setting: Setting, point: Mapping[str, Any]) -> str:
    """A place for a message, such as `n = 3, gamma = 1.4, p = (0.5, 0.3, 0.2)`."""

    def short(value: Any) -> str:
        if isinstance(value, tuple | list):
            return "(" + ", ".join(map(short, value[:8])) + (", ...)" if len(value) > 8 else ")")
        return f"{float(evaluate(value, {'n': setting.n}) if isinstance(value, t.Node) else value):.6g}"

    return ", ".join(
        f"{name} = {short(value)}" for name, value in [("n", setting.n), *setting.parameters, *point.items()]
    )
