"""A search for points that show a regularizer to be infinite or not convex. Finding none proves nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from typing import Any

from symloss.numeric.calculus import between, unit
from symloss.numeric.evaluate import NoValue, compile_formula, precise, scope_of
from symloss.numeric.samples import simplex_points
from symloss.read.core.assumptions import samples, values_of, with_values
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError

_MOST_CLASSES = 12
Point = list[Fraction]


def check_regularizer(d: Definition) -> None:
    formula = with_values(t.entries(d.formula or ())[0], values_of(d))
    if any(isinstance(x, t.Unknown | t.Integral) for x in t.walk(formula)):
        return
    for n in [d.classes] if d.classes else [d.min_classes, d.min_classes + 1]:
        for parameters in samples(d, n, 4) if n <= _MOST_CLASSES else ():
            _Omega(formula, n, parameters).check()


class _Omega:
    def __init__(self, formula: t.Node, n: int, parameters: dict[str, Any]) -> None:
        self.n, self.parameters, self.arithmetic = n, parameters, precise(120)
        self.compiled = compile_formula(formula, self.arithmetic)
        self.known: dict[tuple[Fraction, ...], Any] = {}

    def at(self, p: Point) -> Any:
        if tuple(p) not in self.known:
            scope = scope_of({"n": self.n, "p": p, "eta": p[0]}, self.parameters, self.arithmetic)
            self.known[tuple(p)] = self.compiled(scope)
        return self.known[tuple(p)]

    def chords(self) -> Iterator[tuple[Point, Point]]:
        """Between round points first, so that a message is easy to check."""
        centre = [Fraction(1, self.n)] * self.n
        corners = [unit(self.n, y) for y in sorted({0, 1, self.n - 1})]
        points = [between(centre, x, share) for share in (Fraction(1, 2), Fraction(9, 10)) for x in corners]
        yield from combinations([*points, centre], 2)
        others = [list(x) for x in islice(simplex_points(self.n), 6)]
        yield from ((a, between(a, b, Fraction(1, 10))) for a, b in zip(others, others[1:]))

    def check(self) -> None:
        for a, b in self.chords():
            with suppress(NoValue):
                middle, mean = self.at(between(a, b, Fraction(1, 2))), (self.at(a) + self.at(b)) / 2
                if middle - mean > 1e-30 * (1 + abs(mean)):
                    raise self.refusal(
                        f"is not convex: its mean at p = {_shown(a)} and p = {_shown(b)} is {float(mean):.6g}, which "
                        f"is below its value {float(middle):.6g} at their midpoint",
                        "if it is an entropy, change its sign",
                    )
        centre = [Fraction(1, self.n)] * self.n
        for y in sorted({0, self.n - 1}):
            with suppress(NoValue):
                far, near, nearer = (
                    self.at(between(unit(self.n, y), centre, Fraction(1, 10**k))) for k in (20, 40, 80)
                )
                if nearer - near > near - far > 1:
                    vertex = _shown(unit(self.n, y))
                    raise self.refusal(f"tends to infinity at p = {vertex}", "its loss would be infinite everywhere")

    def refusal(self, what: str, hint: str) -> InputError:
        if not self.parameters:
            return InputError(f"`regularizer` {what}; {hint}")
        values = ", ".join(f"{name} = {_shown(x)}" for name, x in self.parameters.items())
        return InputError(f"for {values}, `regularizer` {what}; a condition on the parameters may be missing")


def _shown(x: Any) -> str:
    return "(" + ", ".join(map(_shown, x)) + ")" if isinstance(x, list | tuple) else str(x)
