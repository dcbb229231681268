"""The search for a point at which a statement fails: among round numbers, near the boundary, near equality, and with
many classes. What it finds is then made as simple as it can be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import inf
from random import Random

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import SIGNS
from symloss.algebra.continuity import solve_linear
from symloss.algebra.intervals import Interval, point
from symloss.kernel.core.statements import Counterexample, Statement, conditions_for_a_value
from symloss.search.core.values import FEW_CLASSES, Point, exact, fraction, sign_of, value
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import parts

_SIZES = tuple(
    map(
        Fraction,
        [
            "1",
            "2",
            "1/2",
            "3",
            "1/4",
            "3/2",
            "3/4",
            "1/10",
            "5",
            "10",
            "9/10",
            "1/3",
            "4",
            "1/100",
            "20",
            "100",
            "1/1000",
            "1000",
            "1e-6",
            "1e6",
        ],
    )
)
_WEIGHTS = tuple(
    map(
        Fraction,
        [
            "1",
            "3",
            "2",
            "1/3",
            "9",
            "1/9",
            "4",
            "1/2",
            "99",
            "1/99",
            "19",
            "999",
            "1/999",
            "9999",
            "1e-5",
            "1e8",
            "1e-8",
            "1e15",
            "1e-15",
        ],
    )
)
_MORE_CLASSES = (0, 0, 1, 0, 1, 2, 0, 3, 1, 5, 0, 8, 2, 14, 1, 28, 0, 98, 1, 998, 0, 9998)
_MOST_DISTINCT, _CLIMBERS, _CLIMB = 4, 5, 120


@frozen
class Guess:
    """For each letter its number, or the first entries of its vector; those of a distribution are weights."""

    n: int
    numbers: tuple[tuple[str, tuple[Fraction, ...]], ...]

    def changed(self, name: str, entries: tuple[Fraction, ...]) -> Guess:
        return replace(self, numbers=tuple({**dict(self.numbers), name: entries}.items()))


@cache
def _round_numbers(span: Interval) -> list[Fraction]:
    """Numbers of an interval, the simplest first."""
    ends = [(Fraction(end), side) for end, side in ((span.low, 1), (span.high, -1)) if abs(end) != inf]
    found = [Fraction(0), *(end for end, _ in ends)]
    for size in _SIZES:
        found += [size, -size, *(end + side * size for end, side in ends)]
        if len(ends) == 2:
            found.append(ends[0][0] + size * (ends[1][0] - ends[0][0]))
    return [x for x in dict.fromkeys(found) if not span.meet(point(x)).is_empty] or [Fraction(0)]


def _rounded(x: float) -> Fraction:
    return Fraction(f"{x:.4g}")


class Hunt:
    """It goes on from where it stopped, so that a short look before a search for a proof is not repeated."""

    def __init__(self, goal: Statement) -> None:
        self.goal, self.letters, self.unknowns = goal, goal.assertion.letters, goal.assertion.unknowns()
        self.tried, self.allowed, self._rng = 0, 0, Random(0)
        self._closest: dict[Guess, float] = {}
        self._terms: dict[t.Node, tuple[Expr, Expr, list[Expr]]] = {}
        nodes = [x for node in (goal.assertion.relation, *goal.assertion.hypotheses) for x in t.walk(node)]
        uses_classes = any(isinstance(x, t.Over) or x == t.Var("n") or getattr(x, "indices", ()) for x in nodes)
        self._counts = _MORE_CLASSES if uses_classes and self.letters.classes is None else (0,)
        self._hypotheses = [goal.term(goal.assertion.for_all(x)) for x in goal.assertion.hypotheses]
        self._solved: dict[sp.Symbol, Expr] = {}
        reals = [
            goal.symbols[x] for x, node in self.unknowns.items() if not node.indices and x not in self.letters.indices
        ]
        for equation in (x for x, relation in goal.ctx.facts if relation == "=="):
            for symbol in (x for x in reals if x in tm.symbols(equation) and x not in self._solved):
                if (root := solve_linear(equation, symbol, goal.ctx)) is not None:
                    self._solved[symbol] = root
                    break

    @property
    def has_seen_a_failure(self) -> bool:
        return any(margin < -1e-55 for margin in self._closest.values())

    def _choices(self, name: str, n: int) -> list[Fraction]:
        symbol = self.goal.symbols[name]
        if name in self.letters.indices:
            return [Fraction(k) for k in (1, 2, 3) if k <= n]
        if name in self.letters.simplex:
            return list(
                dict.fromkeys((*_WEIGHTS[:2], Fraction(n - 1), *_WEIGHTS[2:8], Fraction(9 * n - 9), *_WEIGHTS[8:]))
            )
        return _round_numbers(
            bounds(tm.Entry(symbol, tm.EACH) if self.unknowns[name].indices else symbol, self.goal.ctx)
        )

    def _drawn(self) -> Guess:
        rng, k = self._rng, self.tried
        n = self.letters.classes or int(bounds(tm.N, self.goal.ctx).low) + self._counts[k % len(self._counts)]
        reach, numbers = min(3 + k // 8, rng.choice((6, 16, 99))), dict[str, tuple[Fraction, ...]]()
        for name, node in self.unknowns.items():
            choices = self._choices(name, n)[:reach]
            size = min(n, rng.choice((1, 2, 2, 2, 3, 3, _MOST_DISTINCT))) if node.indices else 1
            alike = [x for x in numbers if self._kind(x) == self._kind(name)]
            if alike and name not in self.letters.indices and rng.random() < 0.3:
                numbers[name] = self._nudged(name, numbers[rng.choice(alike)], rng.choice((0, 1, 2, 2, 3)), n)
            else:
                numbers[name] = tuple(rng.choice(choices) for _ in range(size))
                if k > 100 and name not in self.letters.indices and rng.random() < 0.15:
                    numbers[name] = self._nudged(name, numbers[name], rng.choice((1, 1, 2, 3)), n)
        return Guess(n, tuple(numbers.items()))

    def _kind(self, name: str) -> tuple[bool, ...]:
        return name in self.letters.simplex, name in self.letters.indices, bool(self.unknowns[name].indices)

    def _nudged(self, name: str, entries: tuple[Fraction, ...], digits: int, n: int) -> tuple[Fraction, ...]:
        """With one entry changed in the given decimal place; for 0, as it is."""
        if self.unknowns[name].indices and len(entries) < min(n, 3):
            entries += entries[-1:]
        place, step = self._rng.randrange(len(entries)), Fraction(self._rng.choice((1, -1, 3, -3)), 10**digits)
        moved = entries[place] * (1 + step) if name in self.letters.simplex else entries[place] + step
        return (*entries[:place], moved, *entries[place + 1 :]) if digits else entries

    def _values(self, guess: Guess) -> dict[str, tuple[Fraction, ...]]:
        found = {}
        for name, entries in guess.numbers:
            entries = entries[: guess.n]
            total = sum(entries) + (guess.n - len(entries)) * entries[-1]
            if name in self.letters.simplex:
                entries = tuple(x / total for x in entries)
            elif name in self.letters.centred:
                entries = tuple(x - total / guess.n for x in entries)
            found[name] = entries
        for symbol, root in self._solved.items():
            if (number := value(root, self._point(guess.n, found))) is not None:
                found[symbol.name] = (fraction(number).limit_denominator(10**18),)
        return found

    def _point(self, n: int, values: dict[str, tuple[Fraction, ...]]) -> Point:
        at: Point = {tm.N: n}
        for name, entries in values.items():
            numbers = [int(x) if name in self.letters.indices else exact(x) for x in entries]
            is_vector = bool(self.unknowns[name].indices)
            at[self.goal.symbols[name]] = numbers + numbers[-1:] * (n - len(numbers)) if is_vector else numbers[0]
        return at

    def margin(self, guess: Guess) -> float:
        """How nearly the statement fails, relative to the size of its sides: it does if this is negative."""
        at = self._point(guess.n, self._values(guess))
        if any(at[self.goal.symbols[name]] > guess.n for name in self.letters.indices if name in self.unknowns):
            return inf
        if not all(value(x, at) == 1 for x in self._hypotheses):
            return inf
        self.allowed += 1
        return self._margin(self.goal.assertion.relation, at)

    def _margin(self, relation: t.Node, at: Point) -> float:
        if len(joined := parts(relation)) > 1:
            return min(self._margin(x, at) for x in joined)
        if not isinstance(relation, t.Compare):
            return max(self._margin(x, at) for x in t.children(relation))
        if relation not in self._terms:
            assertion, (left, right) = self.goal.assertion, map(self.goal.term, relation.operands)
            conditions = map(assertion.for_all, conditions_for_a_value(assertion, relation))
            self._terms[relation] = left, left - right, list(map(self.goal.term, conditions))
        left, gap, needed = self._terms[relation]
        size, difference = value(left, at), value(gap, at)
        is_few = at[tm.N] <= FEW_CLASSES  # With many classes a value may be missing because it is too dear.
        if size is None or difference is None or is_few and any(value(x, at) == 0 for x in needed):
            is_missing = is_few and not gap.has(tm.Integral)  # which has no fast value
            return -1.0 if is_missing and not self.goal.assertion.where_defined else inf
        sign, operator = sign_of(difference), relation.operators[0]
        if not sign:
            is_tie = abs(fraction(difference)) < 1e-50 and getattr(difference, "rad", int)() < 1e-50
            return -1e-60 if is_tie and operator in ("<", ">", "!=") else inf
        distance = abs(fraction(difference))
        share = max(float(distance / (abs(fraction(size)) + distance or 1)), 1e-50)
        return share if SIGNS[operator] >> sign + 1 & 1 else -share

    def failing_guesses(self, most: int) -> Iterator[Guess]:
        """Of up to so many guesses in all."""
        if any(len(node.indices) > 1 for node in self.unknowns.values()):
            return
        while self.tried < most:
            guess = self._drawn()
            self.tried += 1
            if guess not in self._closest:
                self._closest[guess] = self.margin(guess)
                if self._closest[guess] < 0:
                    yield guess

    def among_round_numbers(self, most: int) -> Iterator[Counterexample]:
        return (self._counterexample(self._simplest(guess)) for guess in self.failing_guesses(most))

    def by_descent(self) -> Iterator[Counterexample]:
        """From the guesses that came closest to failing, and from some that did not."""
        rng, movable = self._rng, [name for name in self.unknowns if name not in self.letters.indices]
        near = sorted(
            (x for x, margin in self._closest.items() if 0 < margin < inf and x.n <= 30), key=self._closest.__getitem__
        )
        moderate = [x for x in near if self._closest[x] > 1e-4]
        for guess in (*near[:2], *moderate[:_CLIMBERS], *moderate[_CLIMBERS :: 1 + len(moderate) // _CLIMBERS]):
            margin = self._closest[guess]
            for _ in range(_CLIMB if movable else 0):
                name, size = rng.choice(movable), rng.choice((0.5, 0.1, 0.02))
                entries = dict(guess.numbers)[name]
                shift = 0 if name in self.letters.simplex else size * rng.choice((0, 0, 1, -1))
                moved = tuple(
                    _rounded(float(x) * (1 + size * rng.uniform(-1, 1)) + shift * rng.random()) for x in entries
                )
                if (found := self.margin(guess.changed(name, moved))) < margin:
                    guess, margin = guess.changed(name, moved), found
                if margin < 0:
                    yield self._counterexample(self._simplest(guess))
                    break

    def _simplest(self, guess: Guess) -> Guess:
        """A point where the sides are apart is not given up for one where they only tie, or have no value."""
        is_clear = -1 < self.margin(guess) < -1e-55

        def fails(other: Guess) -> bool:
            margin = self.margin(other)
            return -1 < margin < -1e-55 if is_clear else margin < 0

        for _ in range(2):
            fewer = (
                *range(self.letters.min_classes, min(guess.n, 17)),
                *(n for n in (20, 50, 100, 1000) if n < guess.n),
            )
            counts = () if self.letters.classes else fewer
            guess = next((x for x in (replace(guess, n=n) for n in counts) if fails(x)), guess)
            for name, _ in guess.numbers:
                guess = next((x for x in self._simpler(guess, name) if fails(x)), guess)
                for place in range(len(dict(guess.numbers)[name])):
                    guess = next((x for x in self._simpler_at(guess, name, place) if fails(x)), guess)
        return guess

    def _simpler(self, guess: Guess, name: str) -> Iterator[Guess]:
        entries = dict(guess.numbers)[name]
        return (guess.changed(name, entries[:size]) for size in range(1, len(entries)))

    def _simpler_at(self, guess: Guess, name: str, place: int) -> Iterator[Guess]:
        entries, choices = dict(guess.numbers)[name], self._choices(name, guess.n)
        now = entries[place]
        simpler = (
            choices[: choices.index(now)]
            if now in choices
            else [*choices, *(Fraction(f"{float(now):.{k}g}") for k in (1, 2, 3))]
        )
        return (guess.changed(name, (*entries[:place], x, *entries[place + 1 :])) for x in simpler)

    def _counterexample(self, guess: Guess) -> Counterexample:
        witness = tuple(
            (name, tuple(map(t.number, entries)) if self.unknowns[name].indices else t.number(entries[0]))
            for name, entries in self._values(guess).items()
        )
        return Counterexample(self.goal.assertion, guess.n, witness)
