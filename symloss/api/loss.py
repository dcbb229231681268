"""A loss, whose results and verdicts are derived when they are first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar, overload

from symloss.api.figures import Figure
from symloss.api.findings import Result, Verdict
from symloss.api.from_sympy import Translator, exact, expressions_in
from symloss.api.keywords import table_from
from symloss.api.reports import Check, Exercise, File, Report, keys_of
from symloss.api.statements import Comparison, Decision, prove_about
from symloss.api.vocabulary import Vocabulary, name_of
from symloss.read.formula import read_claim, read_point, split_derivatives
from symloss.read.loss_file import definition_from, table_of
from symloss.read.sources import files_of
from symloss.record import findings as record
from symloss.record.questions import PROPERTIES
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.worker import comparing
from symloss.worker.schedule import Deadline
from symloss.worker.session import BUDGET, DIGITS, Point, Session, checked_budget
from symloss.write.documents import render
from symloss.write.figures import plates
from symloss.write.files import saving
from symloss.write.stamps import stamped
from symloss.write.style import Style

Found = TypeVar("Found")


class _Derived(Generic[Found]):
    """An attribute that stands for `loss[name]`."""

    def __init__(self, meaning: str) -> None:
        self.__doc__ = meaning

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name

    @overload
    def __get__(self, loss: None, owner: type) -> _Derived[Found]: ...
    @overload
    def __get__(self, loss: Loss, owner: type) -> Found: ...
    def __get__(self, loss: Loss | None, owner: type) -> Any:
        return self if loss is None else loss[self.key]


def _point(point: str | Iterable[Any] | None) -> Point | None:
    if point is None or isinstance(point, str):
        return None if point is None else read_point(point)
    return read_point(",".join(str(exact(float(x)) if isinstance(x, float) else x) for x in point))


class Loss:
    """Made by `load` and the `from_...` functions. It never changes, and may be shared between threads."""

    partial_loss = _Derived[Result]("The loss of class y at p; of a score loss, at the optimal score for p.")
    bayes_risk = _Derived[Result]("The least conditional risk at p.")
    regret = _Derived[Result]("The excess risk at p of reporting q.")
    weight = _Derived[Result]("Minus the Bayes risk's second derivative at c, for two classes.")
    link = _Derived[Result]("The optimal prediction for p.")
    inverse_link = _Derived[Result]("The probability for which the prediction v is optimal.")
    canonical_link = _Derived[Result]("The last partial loss minus that of class y.")
    gradient = _Derived[Result]("The derivative of the loss of class y by v[k].")
    hessian = _Derived[Result]("The second derivative of the loss of class y by v[k] and v[m].")
    embeds = _Derived[Result]("Of a piecewise-linear loss: the matrix of the loss vectors that make up its Bayes risk.")
    mixability = _Derived[Result]("The largest constant for which the loss is mixable.")
    psi_transform = _Derived[Result]("The largest convex function of the target's regret theta that the regret bounds.")
    regret_bound = _Derived[Result]("Such a function that may not be the largest.")
    strong_properness = _Derived[Result]("The largest m with regret >= m/2 times the squared 1-distance.")
    separation_margin = _Derived[Result]("The least lead of v[y] over all other scores that makes the loss zero.")

    concave = _Derived[Verdict]("Whether the given Bayes risk is concave.")
    proper = _Derived[Verdict]("Whether the honest report is optimal.")
    strictly_proper = _Derived[Verdict]("Whether only the honest report is optimal.")
    fair = _Derived[Verdict]("Whether a sure and right prediction costs nothing.")
    convex = _Derived[Verdict]("Whether every partial loss is convex in the prediction.")
    proper_composite = _Derived[Verdict]("Whether probabilities and optimal predictions correspond one to one.")
    classification_calibrated = _Derived[Verdict]("Whether minimising the risk picks a most probable class.")
    symmetric = _Derived[Verdict]("Whether the partial losses have the same sum at every prediction.")
    calibrated = _Derived[Verdict]("Whether minimising the risk picks a best decision for the target.")

    def __init__(self, definition: Definition, vocabulary: Vocabulary, budget: float = BUDGET, digits: int = DIGITS):
        self._definition, self._vocabulary, self._budget = definition, vocabulary, checked_budget(budget)
        self._session = Session(definition, digits)

    @property
    def name(self) -> str:
        return self._definition.name

    @property
    def classes(self) -> int | None:
        """The number of classes, or None for every n."""
        return self._definition.classes

    def _deadline(self, budget: float | None = None) -> Deadline:
        return Deadline.after(self._budget if budget is None else checked_budget(budget))

    def __getitem__(self, key: str) -> Any:
        return self.report([key])[key]

    def report(
        self, only: str | Sequence[str] | None = None, *, cost: Any = None, budget: float | None = None
    ) -> Report:
        """Everything, or `only` some keys, within one budget. With a `cost`, c-calibration is decided as well."""
        found = self._session.derive(self._deadline(budget), keys_of(only), _point(cost), told=())
        return self._report(found, budget)

    def _report(self, found: record.Report, budget: float | None) -> Report:
        """Its prose is made when it is first shown, within a budget of its own."""
        return Report(
            found, self._vocabulary, lambda keys: self._session.with_prose(self._deadline(budget), found, keys)
        )

    def cost_calibrated(self, cost: Any) -> Verdict:
        """Whether the loss is c-calibrated for this point inside the simplex."""
        return self.report([], cost=cost)["cost_calibrated"]

    def line(self, start: Any = None, end: Any = None, *, budget: float | None = None) -> Report:
        """The restriction to the chord from `start` to `end`, or to a general one: `line_loss` and `line_weight`."""
        return self._report(self._session.line(self._deadline(budget), _point(start), _point(end)), budget)

    def check(self, *, cost: Any = None, budget: float | None = None, **claims: Any) -> Check:
        """Decide claims such as `proper=True` or `bayes_risk=...`; with none, those of the loss file."""
        definition, read = self._definition, []
        for key, claim in split_derivatives(claims.items()):
            vocabulary = self._vocabulary.copy()
            vocabulary.learn(key, list(expressions_in(claim)), [x.name for x in definition.parameters], is_claim=True)
            if foreign := sorted(vocabulary.parameters.keys() - {x.name for x in definition.parameters}):
                what = "a parameter of this loss" if key in PROPERTIES else f"a variable of {key} or a parameter"
                raise InputError(f"{key}: `{foreign[0]}` is not {what}")
            read.append((key, read_claim(definition, key, Translator(vocabulary, definition.classes)(claim))))
        found = self._session.check(self._deadline(budget), tuple(read) or definition.claims, _point(cost))
        return Check(found, self._vocabulary)

    def prove(self, statement: Any, *, assume: Any = None, budget: float | None = None) -> Decision:
        """Decide a statement that may call this loss's `loss`, `risk`, `bayes_risk` and `regret`."""
        return prove_about(self._definition, statement, assume, self._deadline(budget), self._session.digits)

    def compare(self, other: Loss | str, *, budget: float | None = None) -> Comparison:
        """Whether this is the same loss as another, which may be a source or a formula as for `symloss compare`."""
        deadline = self._deadline(budget)
        second = other._definition if isinstance(other, Loss) else comparing.read_one(other, {}, deadline)
        return Comparison(comparing.compare(self._definition, second, deadline, self._session.digits))

    def exercise(self, only: str | Sequence[str] | None = None, *, budget: float | None = None) -> Exercise:
        """What was proved about this loss, or `only` some of it, as problems with solutions."""
        return Exercise(self.report(only, budget=budget))

    def export(self, to: str = "numpy", path: File | None = None, *, force: bool = False) -> str:
        """The source of a `numpy` or `torch` module with the loss and its derivatives, also written to `path`."""
        from symloss.write.code import export_module

        report = self._session.for_export(self._deadline())
        if report.cut_short:
            raise InputError(f"the export was cut short before {', '.join(report.cut_short)}; budget= gives more time")
        code = export_module(report, to)
        if path is not None:
            with saving(path, [report], force) as batch:
                batch.add(path, code, "py")
        return stamped(code, "py").decode()

    def figure(self, kind: str, **options: Any) -> Figure:
        """One figure. The options are the points `p`, `q`, `cost`, `start` and `end`; `about`, the verdict whose
        counterexample is wanted; and `width`, `notation` and `grey`."""
        return self._figures([kind], **options)[0]

    def figures(self, **options: Any) -> dict[str, Figure]:
        """Every figure that this loss has, by kind."""
        return {figure.kind: figure for figure in self._figures(None, **options)}

    def _figures(
        self,
        kinds: Sequence[str] | None,
        *,
        about: str | None = None,
        width: float | str | None = None,
        notation: Mapping[str, str] | None = None,
        grey: bool = False,
        **points: Any,
    ) -> list[Figure]:
        if unknown := points.keys() - {"p", "q", "cost", "start", "end"}:
            raise TypeError(f"unexpected keyword `{min(unknown)}`; a parameter's value goes in with_parameters")
        style, chosen = Style(width=width, notation=notation or ()), {name: _point(x) for name, x in points.items()}
        report = self._session.for_figures(self._deadline(), plates.verdicts_needed(kinds, about))
        drawings = plates.drawings(report, kinds, about=about, **chosen)
        return [Figure(plates.Sheet([drawing], report.definition, style, grey)) for drawing in drawings]

    def with_classes(self, classes: Any) -> Loss:
        """The same loss for another number of classes."""
        return self._changed(classes=classes)

    def with_parameters(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Loss:
        """The same loss with values for some parameters, by symbol or by name."""
        given = {**(values or {}), **named}
        if unknown := set(map(name_of, given)) - {x.name for x in self._definition.parameters}:
            raise InputError(f"this loss has no parameter `{min(unknown)}`; a list of values is set only once")
        return self._changed(parameters=given)

    def assuming(self, *conditions: Any) -> Loss:
        """The same loss under further conditions on its parameters."""
        return self._changed(assume=conditions)

    def with_target(self, **target: Any) -> Loss:
        """The same loss for another task: `cost`, `decisions` and `decode`, or `top`; `assume` declares parameters."""
        options = {key: target.pop(key) for key in ("assume", "parameters") if key in target}
        return self._changed(target=target or {"decode": "argmax"}, **options)

    def with_noise(self, **noise: Any) -> Loss:
        """The loss under label noise: a `matrix`, or the rate `uniform` or `flip`; with a `correction`, and `averaged`
        over the noisy label. `assume` declares parameters."""
        options = {key: noise.pop(key) for key in ("assume", "parameters") if key in noise}
        return self._changed(noise=noise, **options)

    def compose(self, *, link: Any = None, inverse_link: Any = None, **options: Any) -> Loss:
        """This probability loss as a loss on scores. The options are those of the `from_...` functions."""
        if self._definition.is_score_loss:
            raise InputError("this is a loss on scores already, and takes no link")
        if (link is None) == (inverse_link is None):
            raise InputError("give exactly one of link= and inverse_link=")
        return self._changed(link=link, inverse_link=inverse_link, **options)

    def _changed(self, **keywords: Any) -> Loss:
        old, vocabulary = self._definition, self._vocabulary.copy()
        budget, digits = keywords.pop("budget", self._budget), keywords.pop("digits", self._session.digits)
        table: dict[str, Any] = table_of(replace(old, claims=()))
        changes = table_from({"classes": old.classes, **keywords}, vocabulary, [x.name for x in old.parameters])
        for key in ("parameters", "functions"):
            changes[key] = table.get(key, {}) | changes.get(key, {})
        changes["assume"] = [*table.get("assume", []), *changes.get("assume", [])]
        if table["classes"] == "n":
            del table["classes"]  # so that a link on one score can imply two classes
        new = definition_from(table | changes)
        read_from = (*old.read_from, *files_of(None, keywords))
        definition = replace(new, as_written=old.as_written, read_from=read_from, labels=new.labels or old.labels)
        return Loss(definition, vocabulary, budget, digits)

    def __repr__(self) -> str:
        table = table_of(replace(self._definition, claims=()))
        return f"<Loss {', '.join(f'{key}={value!r}' for key, value in table.items())}>"

    def _repr_markdown_(self) -> str:
        return render(record.Report(self._definition), "md")
