"""Several losses side by side: a table of their properties, and one of their formulas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import Console

from symloss.record.findings import Report, Result, Verdict
from symloss.record.prose import Table, Text, listed, say, text
from symloss.record.questions import PROPERTIES
from symloss.syntax import tree as t
from symloss.write import vocabulary as words
from symloss.write.compose import printable, typeset
from symloss.write.documents import Document, Saved, add, columns_for, format_of, render_page
from symloss.write.files import File, saving
from symloss.write.page import Draft, Page
from symloss.write.style import DEFAULT, Style
from symloss.write.summary import answer, is_refuted_at_one_setting, limits_of
from symloss.write.terminal import columns_of, show_page

_FORMULAS = ("partial_loss", "bayes_risk")
_SHORT = {
    "strictly_proper": "Strictly proper",
    "proper_composite": "Composite",
    "classification_calibrated": "Calibrated",
    "calibrated": "Calibrated for its target",
}
_NOTHING: Text = ("–",)


def comparison_page(reports: Sequence[Report], style: Style = DEFAULT, columns: int = 0) -> Page:
    title = "" if style.fragment else "A comparison of losses"
    return typeset(title, list(_blocks(reports)), [report.definition for report in reports], style, columns)


def render(reports: Sequence[Report], format: str, style: Style = DEFAULT) -> str:
    return render_page(comparison_page(reports, style, columns_for(format)), format, style)


def document(reports: Sequence[Report], path: File, style: Style = DEFAULT) -> Document:
    return Document(path, render(reports, format_of(path, style), style))


def save(reports: Sequence[Report], path: File, style: Style = DEFAULT, *, force: bool = False) -> Saved:
    with saving(path, reports, force) as batch:
        return add(batch, document(reports, path, style))[0]


def show(reports: Sequence[Report], style: Style = DEFAULT, console: Console | None = None) -> None:
    console = console or Console()
    show_page(comparison_page(reports, style, columns_of(console)), console)


def _scope(report: Report) -> Text:
    d = report.definition
    items = [text("$n = #1$", t.number(d.classes))] if d.classes else []
    if not d.classes and d.min_classes > 2:
        items.append(text(r"$n \ge #1$", t.number(d.min_classes)))
    items += [text("$#1 = #2$", t.Param(x.name), x.value) for x in d.parameters if x.value is not None]
    items += [text("$#1$", condition) for condition in d.assumptions]
    return text(" (#1)", listed(items, ", ")) if items else ()


def _cell(report: Report, key: str) -> Text:
    for finding in report.findings:
        if finding.key == key and isinstance(finding, Verdict):
            return answer(finding, report.definition) + ((" (z3)",) if finding.trusts else ())
        if finding.key == key and isinstance(finding, Result) and not finding.withheld and not finding.rests_on:
            formula = listed([text("$#1$", entry) for entry in t.entries(finding.formula)], ", ")
            return listed([formula, *limits_of(finding, report.definition)], ", ")
    return ("out of time",) if key in report.unfinished else _NOTHING


def _blocks(reports: Sequence[Report]) -> Iterator[Draft]:
    names = [printable(report.definition.name) or f"Loss {k}" for k, report in enumerate(reports, 1)]
    gaps = False
    for keys in (PROPERTIES, _FORMULAS):
        shown = [key for key in keys if any(_cell(report, key) != _NOTHING for report in reports)]
        rows = tuple(
            ((name, *(_scope(report) if keys is PROPERTIES else ())), *(_cell(report, key) for key in shown))
            for name, report in zip(names, reports)
        )
        if shown:
            yield Table((("Loss",), *((_SHORT.get(key) or words.title(key),) for key in shown)), rows)
        gaps |= any(_NOTHING in row for row in rows)
    if gaps:
        yield say("A dash marks what does not apply to a loss, or was not found.", fresh=True)
    verdicts = [(x, report.definition) for report in reports for x in report.findings if isinstance(x, Verdict)]
    if any(is_refuted_at_one_setting(verdict, d) for verdict, d in verdicts):
        yield say("Where a property is denied for some values only, the others are open.", fresh=not gaps)
