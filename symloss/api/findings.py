"""Results, verdicts and rulings as a Python user meets them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symloss.api.from_sympy import exact
from symloss.api.symbols import expression
from symloss.api.to_sympy import Builder
from symloss.api.vocabulary import Vocabulary
from symloss.record import findings as record
from symloss.record.questions import LINE_KEYS
from symloss.report.evaluation import require_value
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.write.documents import render_finding
from symloss.write.json_report import plain, plain_result
from symloss.write.latex_formula import result_latex
from symloss.write.style import Style

_IN_WORDS = ("simplex_code", "superprediction_set", "objective", "pairwise_edges")
Told = Callable[[], record.Finding | None]
"""Gives a finding with its prose, which is made only when it is shown."""


class NotDerived(LookupError):
    """A result is not there: it does not apply, has no closed form, was withheld, or ran out of time."""


class Undecided(Exception):
    """A verdict or a check was used as a bool, and it is neither true nor false."""


class Steps(tuple[record.Step, ...]):
    """The steps of a proof, each after its premises. A notebook shows the derivation as it reads on the page."""

    _write: Callable[[], str]

    @property
    def page(self) -> str:
        return self._write()

    def _repr_markdown_(self) -> str:
        return self.page


class _Finding:
    def __init__(self, found: Any, definition: Definition, vocabulary: Vocabulary, told: Told | None = None) -> None:
        self._found, self._definition, self._told = found, definition, told
        ends = dict(getattr(found, "given", ())).get("from")
        classes = len(ends) if ends else definition.classes
        self._builder = Builder(definition, vocabulary, classes=classes, on_line=found.key in LINE_KEYS)

    @property
    def key(self) -> str:
        return self._found.key

    def _sympy(self, formula: t.Formula | None) -> Any:
        return None if formula is None else self._builder.formula(formula)

    def _point(self, *groups: record.Named) -> dict[str, Any]:
        return {name: self._sympy(value) for group in groups for name, value in group}

    def _page(self, format: str, detail: str) -> str:
        told = self._told() if self._told else None
        return render_finding(told or self._found, self._definition, format, Style(detail=detail))

    def _repr_markdown_(self) -> str:
        return self._page("md", "statements")


class _Proved(_Finding):
    @property
    def steps(self) -> Steps:
        """The derivation as data: each step has a `rule`, a `conclusion`, a `certificate` and `premises`."""
        ordered: dict[int, record.Step] = {}

        def visit(step: record.Step) -> None:
            if id(step) not in ordered:
                for premise in step.premises:
                    visit(premise)
                ordered[id(step)] = step

        if self._found.proof and not self._found.withheld:
            visit(self._found.proof)
        steps = Steps(ordered.values())
        steps._write = partial(self._page, "md", "proofs")
        return steps

    @property
    def cross_check(self) -> record.CrossCheck | None:
        """The numerical check: its `outcome`, `classes`, `points`, `digits`, `error` and `note`."""
        return self._found.check

    def explain(self) -> str:
        """The statement and its proof, as text."""
        return self._page("text", "proofs")


def _check_point(d: Definition, variables: Mapping[str, Any], parameters: Mapping[str, Any]) -> None:
    if fixed := [x.name for x in d.parameters if x.value is not None and x.name in parameters]:
        raise InputError(f"`{fixed[0]}` has a value already; with_parameters changes it")
    c, theta, v = (variables.get(name, sp.Dummy()) for name in ("c", "theta", "v"))
    if (c * (1 - c)).is_nonpositive:
        raise InputError("a weight is defined for 0 < c < 1")
    if theta.is_negative or (theta - 1).is_positive and not d.target.has_costs:
        raise InputError("no regret of the target has this value")
    if d.scores != "free" and isinstance(v, tuple) and (total := sp.Add(*v)).is_number and abs(total) > 1e-9:
        raise InputError("the scores of this loss sum to zero")


class Result(_Proved):
    """A derived formula. It holds inside the simplex under `where`, which leaves out any tie at which it may fail."""

    @property
    def expr(self) -> Any:
        """A SymPy expression in the symbols that the loss was given in, or a tuple with one for each class."""
        return self._built(self._builder)

    def _built(self, builder: Builder) -> Any:
        if rows := self._found.rows(self._definition.classes):
            return sp.ImmutableMatrix([builder.formula(row) for row in rows])
        return builder.formula(self._found.formula)

    @property
    def where(self) -> Any:
        return None if self._found.validity is None else self._builder.build(self._found.validity, {})

    @property
    def plain(self) -> str | list[str] | list[list[str]]:
        """The formula as text that symloss reads back."""
        return plain_result(self._found, self._definition)

    def to_sympy(self, classes: int | None = None) -> Any:
        """`expr` with only SymPy's own `Sum`, `Product`, `Max` and `Min`, for so many classes if that is given."""
        return self._built(replace(self._builder, native=True, classes=self._classes(classes)))

    def at(self, **values: Any) -> Any:
        """The exact value at a point, as in `at(p=[0.5, 0.5], y=1, alpha=2)`. What is not given stays a symbol.

        Where a parameter has taken a variable's name, the variable has a trailing underscore.
        """
        names = {x.name for x in self._definition.parameters}
        given = {name: _exact(value) for name, value in values.items()}
        variables = {name.rstrip("_"): value for name, value in given.items() if name not in names}
        if unknown := variables.keys() - {"p", "q", "v", "y", "k", "m", "n", "eta", "c", "theta"}:
            raise InputError(f"`{min(unknown)}` is neither a variable of a result nor a parameter of this loss")
        if "eta" in variables and self.key not in LINE_KEYS:
            variables.setdefault("p", (variables["eta"], 1 - variables["eta"]))
        sizes = {len(x) for x in variables.values() if isinstance(x, tuple)} | {int(variables.get("n", 0))} - {0}
        if len(sizes) > 1:
            raise InputError("the vectors must have one entry for each class")
        for name in ("p", "q"):
            total = sp.Add(*variables[name]) if isinstance(variables.get(name), tuple) else sp.S.One
            if total.is_number and abs(total - 1) > 1e-9:
                raise InputError(f"the entries of {name} sum to {total}, and the formula holds only on the simplex")
            if isinstance(variables.get(name), tuple) and any(x.is_negative for x in variables[name]):
                raise InputError(f"{name} has a negative entry")
        parameters = {name: value for name, value in given.items() if name in names}
        _check_point(self._definition, variables, parameters)
        classes = self._classes(next(iter(sizes), None))
        for name in (name for name in ("y", "k", "m") if name in variables):
            x = variables[name]
            if isinstance(x, tuple) or x.is_number and not (x.is_Integer and 1 <= x <= (classes or x)):
                raise InputError(f"{name} must be a class, and the classes are numbered from 1")
        builder = replace(self._builder, classes=classes, values=variables, parameter_values=parameters)
        builder.require_valid(self._found)
        value = self._built(builder)
        value = value[int(variables["y"]) - 1] if isinstance(value, tuple) and "y" in variables else value
        require_value(*(value if isinstance(value, tuple) else (value,)))
        return value

    def _classes(self, wanted: int | None) -> int | None:
        fixed, least = self._builder.classes, self._definition.min_classes
        if wanted is not None and wanted != (fixed or max(wanted, least)):
            raise InputError(f"this result is for {fixed or f'at least {least}'} classes, not {wanted}")
        return fixed or wanted

    def latex(self, notation: dict[str, str] | None = None) -> str:
        """The formula as one line of LaTeX; `notation` maps names to LaTeX, as in `{"n": "K"}`."""
        names, style = [x.name for x in self._definition.parameters], Style(notation=notation or ())
        return result_latex(self._found, names, style, self._builder.classes)

    def __repr__(self) -> str:
        where = self._found.validity and f", where {plain(self._found.validity, self._definition)}"
        return f"<{self.key}: {self.plain}{where or ''}>"


def _exact(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(map(_exact, value))
    return expression(exact(value) if isinstance(value, float) else value)


class Verdict(_Proved):
    """A property of a loss. As a bool it is true if proved, false if refuted, and else raises `Undecided`."""

    def __init__(
        self, found: record.Verdict, definition: Definition, vocabulary: Vocabulary, told: Told | None
    ) -> None:
        if found.withheld:
            told = None
            found = record.Verdict(found.key, "undecided", reason=f"withheld: {found.withheld}", check=found.check)
        super().__init__(found, definition, vocabulary, told)

    @property
    def status(self) -> str:
        """`proved`, `refuted`, `conditional` or `undecided`."""
        return self._found.status

    @property
    def condition(self) -> Any:
        """For a conditional verdict, the SymPy condition under which, exactly, it holds."""
        return self._sympy(self._found.condition)

    @property
    def witness(self) -> dict[str, Any]:
        """The counterexample in exact numbers, by name, with the parameters' values under `parameters`."""
        parameters = self._point(self._found.witness_parameters)
        count = {"n": self._found.witness_classes} if self._found.witness_classes else {}
        return self._point(self._found.witness) | count | ({"parameters": parameters} if parameters else {})

    @property
    def reason(self) -> str:
        return self._found.reason

    @property
    def trusts(self) -> tuple[str, ...]:
        """`("z3",)` if the proof rests on z3."""
        return self._found.trusts

    def __bool__(self) -> bool:
        if self.status not in ("proved", "refuted"):
            raise Undecided(f"{self!r} is neither true nor false; look at its .status")
        return self.status == "proved"

    def __repr__(self) -> str:
        condition = self._found.condition and f", exactly when {plain(self._found.condition, self._definition)}"
        return f"<{self.key}: {self.status}{condition or ''}{f' ({self.reason})' if self.reason else ''}>"


class Ruling(_Finding):
    """The decision on one claim."""

    @property
    def status(self) -> str:
        """`proved`, `refuted` or `undecided`."""
        return self._found.status

    @property
    def correct(self) -> Any:
        """For a refuted claim, the right formula or condition."""
        return self._sympy(self._found.correct)

    @property
    def where(self) -> Any:
        """The condition under which the `correct` formula holds, away from ties."""
        return self._sympy(self._found.correct_where)

    @property
    def point(self) -> dict[str, Any]:
        """Where a refuted claim fails: variables and parameters by name."""
        return self._point(self._found.point_parameters, self._found.point)

    @property
    def claimed(self) -> Any:
        """The formula or condition that was decided."""
        return self._sympy(self._found.claimed)

    @property
    def convention(self) -> str:
        """How the claim was read, if that matters: the code of the labels, what p is, or which entries are meant."""
        return self._found.convention

    @property
    def hint(self) -> str:
        return self._found.hint

    @property
    def reason(self) -> str:
        return self._found.reason

    def __bool__(self) -> bool:
        if self.status == "undecided":
            raise Undecided(repr(self))
        return self.status == "proved"

    def __repr__(self) -> str:
        found, parts = self._found, [self.status]
        if found.point or found.point_parameters:
            parts.append("at " + ", ".join(f"{name} = {value}" for name, value in self.point.items()))
        if len(found.values) == 2:
            parts.append("claimed {}, true {}".format(*found.values))
        parts += filter(None, [found.convention, found.hint, found.reason])
        if found.correct is not None:
            parts.append(f"right is {plain(found.correct, self._definition)}")
        if found.correct_where is not None:
            parts.append(f"where {plain(found.correct_where, self._definition)}")
        return f"<claim on {self.key}: {'; '.join(parts)}>"


class Description(_Finding):
    """A finding that is told in words and displays, since no one formula holds it."""

    def explain(self) -> str:
        return self._page("text", "proofs")

    def __repr__(self) -> str:
        return f"<{self.key}: in words; see .explain()>"


def is_description(finding: record.Finding) -> bool:
    if isinstance(finding, record.Description):
        return True
    return isinstance(finding, record.Absent) and finding.key in _IN_WORDS and bool(finding.text)


def presented(finding: record.Finding, definition: Definition, vocabulary: Vocabulary, told: Told) -> Any:
    """A verdict, a description, or a result that is established; any other result raises `NotDerived`."""
    if is_description(finding):
        return Description(finding, definition, vocabulary, told)
    if isinstance(finding, record.Verdict):
        return Verdict(finding, definition, vocabulary, told)
    if isinstance(finding, record.Absent):
        raise NotDerived(f"{finding.key}: {finding.reason}")
    if finding.withheld:
        raise NotDerived(f"{finding.key} is withheld: {finding.withheld}")
    if finding.rests_on:
        raise NotDerived(f"{finding.key}: {finding.assumption}")
    return Result(finding, definition, vocabulary, told)
