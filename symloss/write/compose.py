"""A report, or one finding of it, made into a page for a given width."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from symloss.record.findings import Finding, Report, Ruling
from symloss.record.prose import Math, parts_of
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.plain import to_text
from symloss.write import outline
from symloss.write.box_latex import TEXT
from symloss.write.declarations import Declared, about_loss
from symloss.write.glossary import glossary
from symloss.write.latex_formula import variable_names
from symloss.write.measure import POINTS_PER_EM, Ruler
from symloss.write.notation import Notation, letters, spell
from symloss.write.opening import as_written, opening
from symloss.write.page import Draft, Page
from symloss.write.sharing import argued_once, with_grounds
from symloss.write.style import Style
from symloss.write.summary import Fits
from symloss.write.templates import fill
from symloss.write.typeset import Typesetter, is_tall

_TITLE_ROOM, _WRAPPED_TITLE_ROOM, _REFERENCE_ROOM, _SHORT_FORMULA = 12.5, 8.5, 8.0, 17.0
"""In ems, for a row of the summary. Titles are wrapped to make room for a short formula, but not for a long one."""


def report_page(report: Report, style: Style, columns: int = 0) -> Page:
    """With `columns`, the page is set for a terminal of that many."""
    d = report.definition
    blocks, labels = outline.body(report, style, _cell_test(d, style, columns), has_plain=bool(columns))
    blocks = [*as_written(d, style.points / POINTS_PER_EM), *blocks]
    keys = [x.key for x in (*report.findings, *report.rulings)]
    page = loss_page(d.name or "The loss", d, blocks, keys, style, columns, labels)
    names = [parameter.name for parameter in d.parameters]
    plain = []
    for result in outline.plain_results(report):
        entries = ", ".join(to_text(entry, names) for entry in t.entries(result.formula))
        if rows := result.rows(d.classes):
            entries = ", ".join(f"[{', '.join(to_text(entry, names) for entry in row)}]" for row in rows)
        key = result.key + (f" (where {to_text(result.validity, names)})" if result.validity else "")
        plain.append((key, f"[{entries}]" if isinstance(result.formula, tuple) else entries))
    return replace(page, plain=tuple(plain))


def _width(style: Style, columns: int) -> float:
    return (columns - 4) / 2 if columns else style.points / POINTS_PER_EM


def _cell_test(d: Definition, style: Style, columns: int) -> Fits:
    notation, ruler = notation_for([d], [], style, slashed=bool(columns)), Ruler(terminal=bool(columns))
    has_references = style.detail != "summary" or not columns
    width = _width(style, columns) - (_REFERENCE_ROOM if has_references else 0)
    room = max(width - _TITLE_ROOM, min(width - _WRAPPED_TITLE_ROOM, _SHORT_FORMULA))

    def fits(math: Math) -> bool:
        boxes = fill(math, notation, TEXT)
        return not is_tall(boxes) and ruler.math(boxes, TEXT) <= room

    return fits


def loss_page(
    title: str,
    d: Definition,
    blocks: Sequence[Draft],
    keys: Collection[str],
    style: Style,
    columns: int = 0,
    labels: Mapping[str, str] | None = None,
) -> Page:
    """These blocks about the findings with these `keys`, after the loss's definition and the notation they use."""
    head = list(opening(d))
    shortened = notation_for([d], _maths([*head, *blocks]), style, slashed=bool(columns)).shortened
    notes = glossary(d, _maths(head), _maths(blocks), keys, shortened)
    return typeset(title, [*head, *notes, *blocks], [d], style, columns, labels, about_loss(d, keys))


def finding_page(finding: Finding | Ruling, d: Definition, style: Style, columns: int = 0) -> Page:
    if isinstance(finding, Ruling):
        return typeset("", list(outline.ruling_blocks(finding, d, style)), [d], style, columns)
    findings = with_grounds([finding], style.detail)
    return typeset("", [x for cited in findings for x in outline.finding_blocks(cited, d, style)], [d], style, columns)


def typeset(
    title: str,
    blocks: Sequence[Draft],
    definitions: Sequence[Definition],
    style: Style,
    columns: int = 0,
    aliases: Mapping[str, str] | None = None,
    declared: Declared = (),
) -> Page:
    """Any blocks as a page, in a notation that suits the parameters of these `definitions`."""
    blocks, homes = argued_once(blocks)
    notation = notation_for(definitions, _maths(blocks), style, slashed=bool(columns))
    setter = Typesetter(blocks, notation, Ruler(terminal=bool(columns)), {**homes, **(aliases or {})})
    elements = setter.set(blocks, _width(style, columns))
    declarations = () if columns else tuple((keyword, fill(math, notation, TEXT)) for keyword, math in declared)
    return Page(printable(title), elements, tuple(setter.sources), declarations=declarations)


def printable(text: str) -> str:
    """On one line, and with no control characters."""
    return " ".join("".join(" " if unicodedata.category(x) in ("Cc", "Cf", "Cs") else x for x in text).split())


def _maths(blocks: Sequence[Draft]) -> list[Math]:
    return [part for part in parts_of(blocks) if isinstance(part, Math)]


def notation_for(
    definitions: Sequence[Definition], maths: Sequence[Math], style: Style, slashed: bool = False
) -> Notation:
    nodes = [node for math in maths for node in math.args]
    inner = [x for node in nodes for x in t.walk(node) if isinstance(x, t.Param | t.Unknown)]
    names = {x.name for x in inner if isinstance(x, t.Param)}
    names |= {x.name for d in definitions for x in d.parameters} | {x.name for d in definitions for x in d.functions}
    used = set(map(spell, variable_names(nodes) | {x.name for x in inner if isinstance(x, t.Unknown)}))
    used = used.union(*map(letters, {math.template for math in maths}))
    return Notation(
        names, dict(style.notation), definitions[0].classes if len(definitions) == 1 else None, used, slashed
    )
