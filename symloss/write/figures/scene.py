"""What a figure is drawn from: the loss, values for its parameters, and the points that the user chose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, product

from symloss.numeric.evaluate import evaluate
from symloss.numeric.samples import Setting, settings, violations
from symloss.record.findings import Report, Result
from symloss.record.prose import Math, Text, listed, text
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.write.figures.landscape import Landscape, NoFigure

Point = tuple[t.Node, ...]
_PLAIN_VALUES = tuple(map(Fraction, ("2", "1/2", "1/4", "3/2", "3", "1/10", "1", "-1", "-1/2", "5", "0")))


@dataclass
class Scene:
    """`p` is the true distribution, `q` the report, and `about` the verdict whose counterexample is wanted."""

    report: Report
    p: Point | None = None
    q: Point | None = None
    cost: Point | None = None
    start: Point | None = None
    end: Point | None = None
    about: str | None = None
    _landscapes: dict[Setting, Landscape] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.definition = d = self.report.definition
        if (self.start is None) != (self.end is None):
            raise InputError("a line needs both end points")
        if self.start and self.end and (len(self.start) != len(self.end) or self.start == self.end):
            raise InputError("a line's end points must differ, and have the same number of entries")
        for name, point in (("p", self.p), ("q", self.q), ("the cost", self.cost), ("the line's start", self.start)):
            if point and len(point) != (d.classes or max(d.min_classes, len(point))):
                classes = d.classes or f"at least {d.min_classes}"
                raise InputError(f"{name} has {len(point)} entries, and the loss has {classes} classes")
            if point and point is not self.start and t.number(0) in point:
                raise InputError(f"{name} must lie inside the simplex: no entry may be 0")
        if any(point and len(point) > most for point, most in ((self.p, 3), (self.q, 2))):
            raise InputError("in a figure, p has two or three entries, and q has two")

    def point(self, given: Point | None, *usual: str) -> Point:
        """The user's point if it is for as many classes as the usual one."""
        return given if given and len(given) == len(usual) else tuple(t.number(Fraction(x)) for x in usual)

    def proved(self, key: str) -> Result | None:
        results = (x for x in self.report.findings if isinstance(x, Result) and x.key == key)
        return next((x for x in results if not x.withheld and not x.rests_on), None)

    def require_classes(self, n: int) -> None:
        d = self.definition
        if n != (d.classes or max(n, d.min_classes)):
            raise NoFigure(f"it is for {n} classes, and the loss has {d.classes or f'at least {d.min_classes}'}")

    def landscape(self, n: int) -> Landscape:
        self.require_classes(n)
        return self.at(self._setting(n))

    def at(self, setting: Setting) -> Landscape:
        if self.definition.functions:
            raise NoFigure(f"the function {self.definition.functions[0].name} is not specified")
        if setting not in self._landscapes:
            self._landscapes[setting] = Landscape(self.definition, setting, self.proved("link"))
        return self._landscapes[setting]

    def _setting(self, n: int) -> Setting:
        """The plainest values that the assumptions allow."""
        free, broken = [x for x in self.definition.parameters if x.value is None], violations(self.definition)
        choices = [_choices(x.arity, n) for x in free]
        for values in islice(product(*choices), 2000):
            if not broken(setting := Setting(n, tuple(zip((x.name for x in free), values)))):
                return setting
        for setting in settings(self.definition, [n])[:1]:
            return setting
        raise NoFigure(f"no values of the parameters were found that the assumptions allow for {n} classes")


def _choices(arity: int, n: int) -> Sequence[object]:
    if arity == 1:
        return [tuple(Fraction(k + 1, total) for k in range(n)) for total in (1, n * (n + 1) // 2)]
    if arity == 2:
        return [tuple(Fraction(abs(i - j) + floor) for i in range(n) for j in range(n)) for floor in (0, 1)]
    return _PLAIN_VALUES if not arity else [(Fraction(1),) * n**arity]


def exactly(value: t.Node | Fraction) -> t.Node:
    return value if isinstance(value, t.Node) else t.number(value)


def floats(point: t.Formula) -> list[float]:
    return [float(evaluate(entry)) for entry in t.entries(point)]


def _vector(entries: Sequence[t.Node]) -> Text:
    """A long point in running text, where a line may break inside it."""
    return ("(", *listed([text("$#1$", x) for x in entries], ", "), ")")


def equation(left: t.Node, entries: Sequence[t.Node]) -> Text:
    if 1 < len(entries) <= 4:
        return (Math("#1 = (" + ", ".join(f"#{k + 2}" for k in range(len(entries))) + ")", (left, *entries)),)
    return text("$#1 = #2$", left, entries[0]) if len(entries) == 1 else text("$#1$ is #2", left, _vector(entries))


def _fixed(definition: Definition) -> list[tuple[str, t.Node]]:
    return [(x.name, x.value) for x in definition.parameters if x.value is not None]


def numbers_of(definition: Definition, setting: Setting) -> tuple[tuple[str, t.Node], ...]:
    """The value of each parameter that has no index, whether the user gave it or it was chosen."""
    chosen = [(name, exactly(value)) for name, value in setting.parameters if not isinstance(value, tuple)]
    return (*_fixed(definition), *chosen)


def conditions(definition: Definition, setting: Setting) -> Text:
    """The sentence of a caption that gives the parameters, and n if the definition leaves it open."""
    items = [] if definition.classes else [text("$n = #1$", t.number(setting.n))]
    for name, value in (*_fixed(definition), *setting.parameters):
        entries = value if isinstance(value, tuple) else (value,)
        items.append(equation(t.Param(name), [exactly(x) for x in entries]))
    return text(" Drawn for #1.", listed(items)) if items else ()
