"""The table at the head of a report: a row for each formula and verdict, with the place of its proof."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from symloss.record.findings import Absent, Description, Finding, Report, Result, Verdict, was_cut_short
from symloss.record.prose import Block, Display, Math, Ref, Table, Text, listed, notation, row, say, text
from symloss.record.questions import PROPERTIES, QUANTITIES, QUESTIONS
from symloss.record.shares import with_shares_named
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.write import vocabulary as words

Fits = Callable[[Math], bool]
"""Whether a formula has room in a cell."""

_MOST_VALUES, _MOST_FORMULAS = 2, 3
_CLAUSES = {
    ("superprediction_set", "convex"): "convex",
    ("superprediction_set", "strictly_convex_and_smooth"): "its inner part is strictly convex and smooth",
    ("objective", "strictly_convex"): "strictly convex, with a ridge penalty",
}
"""The clauses of a description that can be said in a few words."""


def answer(verdict: Verdict, d: Definition) -> Text:
    if verdict.withheld:
        return ("withheld",)
    if verdict.status == "conditional" and verdict.condition:
        return text("iff $#1$", verdict.condition)
    if is_refuted_at_one_setting(verdict, d):
        return _denial(verdict, d)
    return ({"proved": "yes", "refuted": "no"}.get(verdict.status, "undecided"),)


def is_refuted_at_one_setting(verdict: Verdict, d: Definition) -> bool:
    """Other numbers of classes, or other values of the parameters, may then well have the property."""
    return verdict.status == "refuted" and not verdict.withheld and d.is_family and not verdict.fails_always


def _denial(verdict: Verdict, d: Definition) -> Text:
    values = [text("$#1 = #2$", t.Param(name), x) for name, x in verdict.witness_parameters if isinstance(x, t.Node)]
    if len(values) < len(verdict.witness_parameters) or len(values) > _MOST_VALUES:
        return ("not always",)
    if not d.classes and verdict.witness_classes:
        values.insert(0, text("$n = #1$", t.number(verdict.witness_classes)))
    return text("not for #1", listed(values, ", ")) if values else ("not always",)


def with_shares(findings: Sequence[Finding]) -> tuple[list[Block], list[Finding]]:
    """The findings with s for the shares, such as the softmax, that their formulas are made of; and what says so."""
    rows, share = list(findings), None
    for k, result in enumerate(findings):
        if isinstance(result, Result) and isinstance(result.formula, t.Node) and not result.withheld:
            nodes = [result.formula, *t.conjuncts(result.where)]
            (formula, *where), found = with_shares_named(nodes, lambda index: t.Var("s", (index,)))
            if found is not None and (found == share or share is None and not isinstance(formula, t.Var)):
                rows[k], share = replace(result, formula=formula, where=t.conjunction(where)), found
    if share is None:
        return [], rows
    return [notation("s", say("Write", fresh=True), Display((row("s_y", share),)))], rows


def is_too_long(finding: Finding, d: Definition, fits: Fits) -> bool:
    """Whether the row must point to the finding's place, for want of room."""
    if isinstance(finding, Result) and len(t.entries(finding.formula)) > _MOST_FORMULAS:
        return True
    return not all(fits(part) for part in _content(finding, d) if isinstance(part, Math))


def table(
    report: Report, findings: Collection[Finding], printed: Collection[str], numbered: Collection[str], fits: Fits
) -> Iterator[Table]:
    """Formulas, then verdicts; one row is no table. Of the keys `printed` below, the `numbered` are propositions."""
    d, rows = report.definition, list[tuple[Text, ...]]()
    for finding in sorted(findings, key=lambda x: (x.key not in QUANTITIES, x.key not in PROPERTIES)):
        if _repeats_the_definition(finding, d):
            continue
        content = _content(finding, d)
        place: Text = (Ref(finding.key),) if finding.key in numbered else ()
        if is_too_long(finding, d, fits):
            content = _pointer(finding, d)
        elif not content:
            content = ("stated below" if finding.key in printed else "stated on request",)
        rows.append(((words.title_for(finding.key, d),), content, place))
    rows += [((words.title_for(key, d),), ("out of time",), ()) for key in report.unfinished]
    if len(rows) > 1:
        columns = 3 if any(place for *_, place in rows) else 2
        yield Table((), tuple(row[:columns] for row in rows))


def _repeats_the_definition(finding: Finding, d: Definition) -> bool:
    is_given = d.kind == "loss" and not d.is_score_loss and d.orientation != "reward"
    return is_given and finding.key == "partial_loss" and isinstance(finding, Result) and not finding.withheld


def _pointer(finding: Finding, d: Definition) -> Text:
    if isinstance(finding, Result):
        return Math(words.symbol_of(finding, d)), ", stated below"
    return ("under a condition, stated below",)


def _content(finding: Finding, d: Definition) -> Text:
    if isinstance(finding, Absent):
        return _without_formula(finding)
    if finding.withheld:
        return ("withheld",)
    content = _formula(finding, d) if isinstance(finding, Result) else answer(finding, d)
    if isinstance(finding, Verdict) and is_refuted_at_one_setting(finding, d):
        content += ("; other values are open",)
    if finding.proof and any(step.rule == "z3" for step in finding.proof):
        content += (" (rests on z3)",)
    return content


def _without_formula(finding: Absent) -> Text:
    """Nothing, for what takes more words than a cell holds."""
    if isinstance(finding, Description):
        return listed(list(_clauses(finding)), "; ")
    if was_cut_short(finding):
        return ("out of time",)
    if finding.reason == QUESTIONS[finding.key].why_not:
        return ("does not apply",)
    if finding.proof:
        return ("there is none",)
    return () if finding.text and finding.key not in QUANTITIES else ("no formula",)


def _clauses(description: Description) -> Iterator[Text]:
    for name, condition in description.clauses:
        if (clause := _CLAUSES.get((description.key, name))) and isinstance(condition, t.Node):
            yield (clause,) if condition == t.Const("true") else text("#1 if $#2$", clause, condition)


def _formula(result: Result, d: Definition) -> Text:
    rows = words.equations(words.symbol_of(result, d), result.formula)
    if result.key == "canonical_link" and isinstance(result.formula, tuple):
        rows = rows[:-1]  # The last class differs from itself by 0.
    parts: list[Text] = [(Math(f"{row.left.template} = #1", row.right.args),) for row in rows if row.left]
    return listed([*parts, *limits_of(result, d)], ", ")


def limits_of(result: Result, d: Definition) -> list[Text]:
    """Where a formula holds, for a cell of a table."""
    parts: list[Text] = []
    domain = None if result.domain == d.domain else result.domain
    if (where := t.conjunction([domain, result.where])) is not None:
        parts.append(text("for $#1$", where))
    if result.off_ties is not None:
        parts.append(("away from ties",))
    parts += [text("if #1", PROPERTIES[key].clause()) for key in result.rests_on]
    return parts
