"""The line of a saved proof that tells a reader what it proves, and of which loss."""

from __future__ import annotations

import re

from symloss.record.findings import Absent, Description, Finding, Result, Ruling
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.plain import parse, to_text
from symloss.syntax.tree import Const, Formula, Node, number

_JOINT = re.compile(r"(; |, given | where | holds exactly when | for (?=\w+ = )|, (?=\w+ = ))")


def _text(formula: Formula) -> str:
    return "[" + ", ".join(map(to_text, formula)) + "]" if isinstance(formula, tuple) else to_text(formula)


def sentence(finding: Finding | Ruling) -> str:
    if isinstance(finding, Description):
        clauses = (name if x == Const("true") else f"{name} = {_text(x)}" for name, x in finding.clauses)
        return f"{finding.key}: {'; '.join(clauses)}"
    given = ", ".join(f"{name} = {_text(formula)}" for name, formula in finding.given)
    return _claim(finding) + (f" for {given}" if given else "")


def _claim(finding: Finding | Ruling) -> str:
    if isinstance(finding, Ruling):
        part = f" ({finding.entries})" if finding.entries else ""
        return f"{finding.status}: {finding.key}{part} = {_text(finding.claimed)}"
    if isinstance(finding, Absent):
        return f"there is no {finding.key}"
    if isinstance(finding, Result):
        return f"{finding.key} = {_text(finding.formula)}" + (f" where {_text(finding.where)}" if finding.where else "")
    if finding.condition is not None:
        return f"{finding.key} holds exactly when {_text(finding.condition)}"
    if finding.fails_always:
        return f"{finding.key} never holds"
    return f"{finding.key} {'holds' if finding.status == 'proved' else 'fails'}"


def conclusion(d: Definition, finding: Finding | Ruling) -> str:
    formulas = [(d.kind, d.formula), ("link", d.link), ("inverse_link", d.inverse_link), ("domain", d.domain)]
    formulas += [(f"{d.kind} {i},{j}", formula) for (i, j), formula in sorted(d.table, key=lambda row: row[0])]
    formulas += [("dimension", d.dimension), ("decisions", d.target.decisions), ("decode", d.target.decode)]
    formulas += [("cost", d.target.cost), *((f"cost {k}", row) for k, row in enumerate(d.target.table, 1))]
    formulas += [("top", number(d.target.top) if d.target.top else None)]
    formulas += sorted(((x.name, x.value) for x in d.parameters), key=lambda item: item[0])
    parts = [f"{name} = {_text(formula)}" for name, formula in formulas if formula is not None]
    parts += [f"n = {d.classes}" if d.classes else f"n >= {d.min_classes}", *sorted(map(_text, d.assumptions))]
    parts += [f"{f.name} {f.shape}" for f in d.functions]
    parts += [word for word in (d.scores, d.orientation) if word not in ("free", "loss")]
    return f"{sentence(finding)}, given {'; '.join(parts)}"


def is_conclusion(stated: str, d: Definition, finding: Finding | Ruling) -> bool:
    """Whether the line says this of this loss, however the release that wrote it printed formulas."""
    expected = conclusion(d, finding)
    return stated == expected or _clauses(stated, d) == _clauses(expected, d)


def _clauses(line: str, d: Definition) -> list[tuple[str, str, str]]:
    """Each clause as the words that open it, the name that it defines, and its formula as that is printed today."""
    parts = ["", *_JOINT.split(line)]
    clauses = []
    for joint, clause in zip(parts[::2], parts[1::2]):
        name, _, formula = clause.rpartition(" = ")
        clauses.append((joint, name, _reprinted(formula, d)))
    return sorted(clauses)  # The assumptions stand in the order of their printed text.


def _reprinted(text: str, d: Definition) -> str:
    def parsed(entry: str) -> Node:
        return parse(entry, [x.name for x in d.parameters], [x.name for x in d.functions])

    try:
        return _text(tuple(map(parsed, _entries(text[1:-1]))) if text.startswith("[") else parsed(text))
    except InputError:
        return text  # It is words, such as `proper holds`.


def _entries(listed: str) -> list[str]:
    """The text between the commas that stand in no bracket."""
    entries, depth = [""], 0
    for character in listed:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            entries.append("")
        else:
            entries[-1] += character
    return entries
