"""A report as the JSON object that scripts rely on. Every formula in it is a plain formula."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from symloss.read.target import table_of_target
from symloss.record.findings import Absent, Point, Report, Result, Ruling, ValueAt, Verdict
from symloss.record.questions import PROPERTIES
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.plain import to_text
from symloss.write.latex_formula import result_latex, variable_names
from symloss.write.style import DEFAULT, Style

Json = dict[str, Any]


def to_json(report: Report, style: Style = DEFAULT) -> Json:
    """`results` holds only what is established: a withheld result, or one that rests on a hypothesis, is not there."""
    definition = report.definition
    out: Json = {"format": 1, "definition": definition_json(definition), "results": {}, "verdicts": {}}
    out |= {"absent": {}, "withheld": {}, "cross_checks": {}, "unfinished": list(report.unfinished)}
    for finding in report.findings:
        key = finding.key
        if isinstance(finding, Absent):
            out["absent"][key] = finding.reason
            continue
        if finding.check:
            out["cross_checks"][key] = asdict(finding.check) | {"classes": list(finding.check.classes)}
        if finding.withheld:
            out["withheld"][key] = finding.withheld
        if isinstance(finding, Verdict):
            out["verdicts"][key] = _verdict(finding, definition)
        elif finding.rests_on and not finding.withheld:
            out["absent"][key] = finding.assumption
        elif not finding.withheld:
            out["results"][key] = _result(finding, definition, style)
    for key in report.unfinished:
        if key in PROPERTIES:
            out["verdicts"].setdefault(key, {"status": "undecided", "reason": "the time budget ran out"})
    if report.point:
        out["at"] = _values(report.point, report.values, definition)
    if report.rulings:
        out["claims"] = {ruling.key: _ruling(ruling, definition) for ruling in report.rulings}
    return out


def plain(formula: t.Formula, definition: Definition) -> Any:
    """A plain formula, or a list of them."""
    if isinstance(formula, tuple):
        return [plain(entry, definition) for entry in formula]
    return to_text(formula, _names(definition))


def plain_result(result: Result, definition: Definition) -> Any:
    """For a matrix, a list of rows."""
    return [plain(row, definition) for row in result.rows(definition.classes)] or plain(result.formula, definition)


def _names(definition: Definition) -> list[str]:
    return [parameter.name for parameter in definition.parameters]


def _named(pairs: tuple[tuple[str, t.Formula], ...], definition: Definition) -> Json:
    return {name: plain(value, definition) for name, value in pairs}


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}


def _result(result: Result, definition: Definition, style: Style) -> Json:
    names = _names(definition)
    used = variable_names([*t.entries(result.formula), *t.conjuncts(result.validity)])
    return _present(
        expr=plain_result(result, definition),
        latex=result_latex(result, names, style, definition.classes),
        where=result.validity and plain(result.validity, definition),
        variables={name: to_text(t.Var(name), names) for name in sorted(used) if name in names},
        given=_named(result.given, definition),
        trusts=["z3"] if result.proof and any(step.rule == "z3" for step in result.proof) else [],
    )


def _values(point: Point, values: tuple[ValueAt, ...], d: Definition) -> Json:
    """A value is one object; or, if the point leaves a class open, a list of them that name it."""
    given = _present(n=point.classes) | _named(point.variables, d) | _present(parameters=_named(point.parameters, d))
    out: Json = {"point": given, "values": {}, "absent": {}}
    for x in values:
        fields = _present(exact=x.exact and plain(x.exact, d), decimal=x.decimal, reason=x.reason)
        if x.classes:
            out["values"].setdefault(x.key, []).append(dict(x.classes) | fields)
        elif x.reason:
            out["absent"][x.key] = x.reason
        else:
            out["values"][x.key] = fields
    return out


def _verdict(verdict: Verdict, definition: Definition) -> Json:
    if verdict.withheld:
        return {"status": "undecided", "reason": f"withheld: {verdict.withheld}"}
    witness = _named(verdict.witness, definition) | _present(
        parameters=_named(verdict.witness_parameters, definition), n=verdict.witness_classes
    )
    return _present(
        status=verdict.status,
        condition=verdict.condition and plain(verdict.condition, definition),
        fails_always=verdict.fails_always,
        witness=witness,
        reason=verdict.reason,
        given=_named(verdict.given, definition),
        trusts=list(verdict.trusts),
    )


def _ruling(ruling: Ruling, definition: Definition) -> Json:
    return _present(
        status=ruling.status,
        claimed=plain(ruling.claimed, definition),
        convention=ruling.convention,
        correct=ruling.correct and plain(ruling.correct, definition),
        where=ruling.correct_where and plain(ruling.correct_where, definition),
        point=_named(ruling.point, definition) | _present(parameters=_named(ruling.point_parameters, definition)),
        values=dict(zip(("claimed", "true"), ruling.values)),
        hint=ruling.hint,
        reason=ruling.reason,
    )


def definition_json(d: Definition) -> Json:
    table = {f"{i},{j}": plain(formula, d) for (i, j), formula in d.table}
    head = {
        "kind": d.kind,
        "formula": table if d.formula is None else plain(d.formula, d),
        "classes": d.classes or ("n" if d.min_classes == 2 else f"n >= {d.min_classes}"),
    }
    return head | _present(
        name=d.name,
        parameters={x.name: _present(indices=x.arity, value=x.value and plain(x.value, d)) for x in d.parameters},
        assumptions=plain(d.assumptions, d),
        functions={function.name: function.shape for function in d.functions},
        link=d.link and plain(d.link, d),
        inverse_link=d.inverse_link and plain(d.inverse_link, d),
        scores=d.is_score_loss and d.scores,
        domain=d.domain and plain(d.domain, d),
        dimension=d.dimension and plain(d.dimension, d),
        target=table_of_target(d.target, lambda x: plain(x, d)),
        orientation=d.orientation,
    )
