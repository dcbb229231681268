"""What a report says and in what order: definition, summary, findings, rulings on claims and cross-checks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import cast

from symloss.record.findings import (
    UNTOLD,
    Absent,
    CrossCheck,
    Finding,
    Named,
    Report,
    Result,
    Ruling,
    Verdict,
    with_cited,
)
from symloss.record.prose import (
    Block,
    Display,
    Items,
    Math,
    Paragraph,
    Remark,
    Shared,
    Table,
    Text,
    Theorem,
    listed,
    say,
    text,
)
from symloss.record.questions import PROPERTIES
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.plain import to_text
from symloss.write import summary
from symloss.write import vocabulary as words
from symloss.write.page import CROSS_CHECKS, Draft, Heading, Notice
from symloss.write.sharing import covered, in_reading_order, with_grounds
from symloss.write.style import Style, keys_to_tell
from symloss.write.values import values_at


def body(report: Report, style: Style, fits: summary.Fits, has_plain: bool) -> tuple[list[Draft], dict[str, str]]:
    """All that follows the opening definition; and for each finding that has a proposition, the label of that.

    A page `has_plain` if it ends with the established results as plain formulas.
    """
    d, findings = report.definition, _to_print(report)
    keys = keys_to_tell([x.key for x in findings], report.is_whole and style.summary, style.detail)
    told = [x for x in findings if x.key in keys]
    has_table = style.summary and len(findings) + len(report.unfinished) > 1
    # What has no room in a row needs a place of its own, though it be a minor finding.
    names, rows = summary.with_shares(findings)
    too_long = [x.key for x in rows if not has_table or summary.is_too_long(x, d, fits)]
    if has_plain and has_table and style.detail == "summary":
        too_long = [key for key in too_long if key not in [x.key for x in plain_results(report)]]
    stated = with_grounds(told, style.detail)
    keys = [x.key for x in stated]
    stated += [replace(x, text=()) for x in findings if x.key in too_long and x.key not in keys]
    stated = [x for x in stated if not _is_open(x) and (isinstance(x, Absent) or not x.withheld)]
    texts = {x.key: finding_blocks(x, d, style) for x in in_reading_order(stated)}
    texts |= {key: _as_proposition(key, texts[key]) for key in too_long if key in texts and has_table}
    labels = labels_of(texts, stated)

    blocks: list[Draft] = [_withheld(x) for x in findings if not isinstance(x, Absent) and x.withheld]
    if style.summary:
        blocks += names if has_table else ()
        blocks += summary.table(report, rows, texts, labels, fits)
    blocks += (block for part in texts.values() for block in part)
    if style.detail != "summary" or not has_table:
        blocks += _left_open(replace(report, findings=tuple(told if has_table else findings)), style)
    blocks += values_at(report)
    if report.rulings:
        blocks.append(Heading("Claims"))
        blocks += (block for ruling in report.rulings for block in ruling_blocks(ruling, d, style))
        grounds = with_cited(x for ruling in report.rulings for x in ruling.cited)
        if grounds:
            blocks.append(Heading("What the rulings rest on"))
            blocks += (block for finding in grounds for block in finding_blocks(finding, d, style))
    if style.cross_checks and style.detail != "summary":
        blocks += _cross_checks(report, narrow=style.points < 300)
    return blocks, labels


def plain_results(report: Report) -> list[Result]:
    """Those that are established, and so may be pasted back."""
    return [x for x in _relevant(report) if isinstance(x, Result) and not x.withheld and not x.rests_on]


def _relevant(report: Report) -> list[Finding]:
    """Only a proper loss has a canonical link. For another, the difference of its partial losses must be asked for."""
    statuses = {x.key: x.status for x in report.findings if isinstance(x, Verdict)}
    is_in_doubt = statuses.get("proper", "proved") != "proved"
    return [x for x in report.findings if not (x.key == "canonical_link" and report.is_whole and is_in_doubt)]


def _to_print(report: Report) -> list[Finding]:
    decided = {x.key for x in report.findings if isinstance(x, Verdict) and x.status == "conditional"}
    findings: list[Finding] = []
    for finding in _relevant(report):
        if isinstance(finding, Result) and finding.where:
            # The condition under which the verdict holds is part of the result, so nothing is assumed.
            finding = replace(finding, rests_on=tuple(key for key in finding.rests_on if key not in decided))
        findings.append(finding)
    return findings


def _as_proposition(key: str, blocks: list[Draft]) -> list[Draft]:
    """Running text with a number, by which the summary can point to it."""
    if any(isinstance(x, Theorem) for x in blocks):
        return blocks
    statement = tuple(takewhile(lambda x: isinstance(x, Paragraph | Display | Items | Table | Shared), blocks))
    if not statement:
        return blocks
    if isinstance(statement[0], Paragraph):
        statement = (replace(statement[0], fresh=False), *statement[1:])
    return [Theorem(key, cast(tuple[Block, ...], statement)), *blocks[len(statement) :]]


def labels_of(texts: Mapping[str, Sequence[Draft]], findings: Sequence[Finding]) -> dict[str, str]:
    """The label of the proposition that states each finding, or that says more."""
    labels = {key: x.label for key, blocks in texts.items() for x in reversed(blocks) if isinstance(x, Theorem)}
    return labels | {key: labels[other] for key, other in covered(findings).items() if other in labels}


def _is_open(finding: Finding) -> bool:
    """An `Absent` with a text is a remark: it has something to say, though no formula."""
    if isinstance(finding, Absent):
        return not finding.text and not finding.proof
    return isinstance(finding, Verdict) and finding.status == "undecided" and not finding.withheld


def _left_open(report: Report, style: Style) -> list[Draft]:
    """What was not settled stands apart, so that the derivation above it can be pasted whole."""
    items: list[Sequence[Block]] = []
    missing: dict[str, list[Text]] = {}
    undecided: dict[str, list[str]] = {}
    for finding in filter(_is_open, report.findings):
        if isinstance(finding, Absent):
            missing.setdefault(finding.reason, []).append((words.noun(finding.key),))
        elif isinstance(finding, Verdict) and finding.text:
            items.append(_undecided(finding, style))
        elif isinstance(finding, Verdict):
            undecided.setdefault(finding.reason, []).append(PROPERTIES[finding.key].clause())
    items += ([_whether(clauses, reason)] for reason, clauses in undecided.items())
    items += ([_not_found(listed(nouns, " or "), reason)] for reason, nouns in missing.items())
    if report.unfinished:
        late = listed([(words.noun(key),) for key in report.unfinished])
        items.append([say("The time budget ran out before #1 could be settled.", late, fresh=True)])
    blocks: list[Draft] = [Items(tuple(map(tuple, items)))] if items[1:] else [x for item in items for x in item]
    return [Heading("Left open"), *blocks] if blocks and not all(map(_is_open, report.findings)) else blocks


def _undecided(verdict: Verdict, style: Style) -> list[Block]:
    return [_whether([PROPERTIES[verdict.key].clause()], verdict.reason), *_at_depth(verdict.text, style)]


def _whether(clauses: Sequence[str], reason: str) -> Block:
    first, *others = clauses
    subject = first.partition(" is ")[0] + " is "
    questions = listed([(first,), *((x.removeprefix(subject),) for x in others)], " or ")
    return say("It is undecided whether #1#2", questions, _because(reason), fresh=True)


def _not_found(what: Text, reason: str) -> Block:
    return say("No formula is given for #1#2", what, _because(reason), fresh=True)


def _sentence(reason: str) -> str:
    return reason.strip().rstrip(".") + "."


def _because(reason: str) -> str:
    return f": {_sentence(reason)}" if reason.strip() else "."


def _withheld(finding: Result | Verdict) -> Notice:
    what = words.noun(finding.key) if isinstance(finding, Result) else f"the verdict on {words.noun(finding.key)}"
    cause = f"{words.capitalised(_sentence(finding.withheld))} Do not rely on it; this points to a fault in symloss."
    return Notice(f"Withheld: {what}.", cause)


def finding_blocks(finding: Finding, d: Definition, style: Style) -> list[Draft]:
    if isinstance(finding, Absent):
        return list(_at_depth(finding.text, style)) or [_not_found((words.noun(finding.key),), finding.reason)]
    if finding.withheld:
        return [_withheld(finding)]
    if isinstance(finding, Verdict) and finding.status == "undecided":
        return list(_undecided(finding, style))
    told = (*_bare_statement(finding, d), *finding.text) if finding.text in ((), UNTOLD) else finding.text
    blocks = list(_at_depth(told, style))
    if isinstance(finding, Result):
        blocks = _with_limits(blocks, finding)
    if finding.proof and any(step.rule == "z3" for step in finding.proof):
        blocks.append(say("This proof rests on z3, which leaves no certificate.", fresh=True))
    return list(blocks)


def _with_limits(blocks: list[Block], result: Result) -> list[Block]:
    """A statement is pasted without its page, so it says itself for which scores, off which ties and under which
    undecided verdicts it holds."""
    first = blocks[0]
    statement = first.statement if isinstance(first, Theorem) else tuple(blocks)
    if any(isinstance(x, Paragraph) and x.has_limits for x in statement):
        return blocks
    limits: list[Text] = []
    if result.domain is not None:
        limits.append(text("for $#1$", result.domain))
    if result.off_ties is not None:
        limits.append(text("away from ties"))
    if result.rests_on and result.where is None:
        assumed = listed([(PROPERTIES[key].clause(),) for key in result.rests_on])
        limits.append(text("if #1, which was not decided", assumed))
    if not limits:
        return blocks
    last = max((k for k, x in enumerate(statement) if isinstance(x, Display)), default=len(statement) - 1)
    statement = (*statement[: last + 1], say("This holds #1.", listed(limits)), *statement[last + 1 :])
    return [replace(first, statement=statement), *blocks[1:]] if isinstance(first, Theorem) else list(statement)


def _at_depth(blocks: Sequence[Block], style: Style) -> Iterator[Block]:
    for k, block in enumerate(blocks):
        if isinstance(block, Theorem):
            proof = block.proof if style.detail in ("proofs", "all") else ()
            is_sketched = not proof and style.detail not in ("summary", "statements")
            yield replace(block, proof=proof, idea=block.idea if is_sketched else ())
        else:
            yield replace(block, fresh=True) if isinstance(block, Paragraph) and not k else block


def _values(named: Named, make: type[t.Var] | type[t.Param]) -> Iterator[Text]:
    for name, value in named:
        if isinstance(value, tuple):
            # A template has nine places, so a longer vector is made of several.
            chunks = [value[k : k + 6] for k in range(0, len(value), 6)]
            if len(chunks) == 1:
                places = ", ".join(f"#{k + 2}" for k in range(len(value)))
                yield (Math(f"#1 = ({places})", (make(name), *value)),)
            else:
                yield text("$#1$ with entries #2", make(name), listed([text("$#1$", x) for x in value]))
        else:
            yield text("$#1 = #2$", make(name), value)


def _point(point: Named, parameters: Named) -> Text:
    return listed([*_values(parameters, t.Param), *_values(point, t.Var)])


def _bare_statement(finding: Result | Verdict, d: Definition) -> Iterator[Block]:
    """For a finding that comes with no text of its own."""
    if isinstance(finding, Result):
        verb = "are" if finding.key == "partial_loss" else "is"
        subject = f"{words.noun(finding.key)} {verb}"
        yield say("Where $#1$, #2", finding.where, subject) if finding.where else say("#1", words.capitalised(subject))
        yield Display(words.equations(words.symbol_of(finding, d), finding.formula))
        return
    claim, point = PROPERTIES[finding.key].clause(), _point(finding.witness, finding.witness_parameters)
    if finding.status == "refuted":
        yield say("It is false that #1.", claim)
    elif finding.condition:
        yield say("#1 if and only if $#2$.", words.capitalised(claim), finding.condition)
    else:
        yield say("#1.", words.capitalised(claim))
    if point:
        yield say("It fails at #1.", point)


def _with_letters(convention: str) -> Text:
    """The words of a convention, with its letters and numbers set as mathematics."""
    return text(re.sub(r"-1/\(n - 1\)|-1|\b[01pvy]\b", lambda match: f"${match[0]}$", convention))


def ruling_blocks(ruling: Ruling, d: Definition, style: Style) -> Iterator[Block]:
    claimed, key = ruling.claimed, ruling.key
    if not claimed:
        yield say("No answer was given on #1.", words.noun(key), fresh=True)
        return
    if key in PROPERTIES and not isinstance(claimed, tuple):
        claim = text("it is false that #1" if claimed == t.Const("false") else "#1", PROPERTIES[key].clause())
        claim += () if isinstance(claimed, t.Const) else text(" if and only if $#1$", claimed)
        yield say("The claim that #1 is #2.", claim, ruling.status, fresh=True)
    else:
        yield say("The claim about #1,", words.noun(key), fresh=True)
        yield Display(words.result_rows(key, claimed, d, ruling.entries), ",")
        yield say("is #1.", ruling.status)
    if ruling.convention:
        yield say("It was read with this convention: #1.", _with_letters(ruling.convention))
    point = _point(ruling.point, ruling.point_parameters)
    if ruling.text:
        yield from ruling.text
    elif point and len(ruling.values) == 2:
        yield say("At #1 it gives #2, and the true value is #3.", point, *map(_numeral, ruling.values))
    elif point:
        yield say("It fails at #1.", point)
    if ruling.reason:
        yield say("#1", words.capitalised(_sentence(ruling.reason)))
    which = "derived" if ruling.status == "undecided" else "right"
    if ruling.correct is not None and key not in PROPERTIES:
        limits = [text("for $#1$", ruling.correct_where)] if ruling.correct_where else []
        limits += [text("away from ties")] if ruling.correct_off_ties else []
        yield say(f"The {which} formula#1 is", text(", #1,", listed(limits)) if limits else ())
        yield Display(words.result_rows(key, ruling.correct, d, ruling.entries))
    elif ruling.correct is not None and not isinstance(ruling.correct, tuple | t.Const):
        yield say(f"The {which} condition is $#1$.", ruling.correct)
    if ruling.hint:
        yield Remark((Paragraph(_hint(ruling)),))


def _hint(ruling: Ruling) -> Text:
    hint = words.capitalised(_sentence(ruling.hint))
    if ruling.hint_formula is None:
        return (hint,)
    before, _, after = hint.rpartition(to_text(ruling.hint_formula))
    return text("#1$#2$#3", before, ruling.hint_formula, after)


def _numeral(written: str) -> Text:
    """A float, given as text, in mathematical type."""
    match = re.fullmatch(r"(-?\d{1,20}(?:\.\d{1,20})?)(?:e\+?(-?)0*(\d+))?", written)
    if match is None:
        return (written,) if written else ()
    return (Math(match[1] + (rf" \cdot 10^{{{match[2]}{match[3]}}}" if match[3] else "")),)


def _error(check: CrossCheck) -> Text:
    """Guard digits may agree too, but nothing is claimed beyond the digits that were asked for."""
    power = re.fullmatch(r"[\d.]+e-(\d+)", check.error)
    if power and check.digits and int(power[1]) > check.digits:
        return (Math(f"< 10^{{-{check.digits}}}"),)
    return _numeral(check.error)


def _cross_checks(report: Report, narrow: bool) -> Iterator[Draft]:
    checks = [(x.key, x.check) for x in report.findings if not isinstance(x, Absent) and x.check]
    if not checks:
        return
    header: list[Text] = [("Finding",), text("$n$"), ("Points",), ("Digits",), ("Error",), ("Outcome",)]
    rows = [
        [
            (words.title(key),),
            (", ".join(map(str, check.classes)),),
            (str(check.points or ""),),
            (str(check.digits or ""),),
            _error(check),
            (check.outcome.upper() if check.outcome == "disagrees" else check.outcome,),
        ]
        for key, check in checks
    ]
    yield Heading(CROSS_CHECKS)
    yield say(
        "These findings were compared with the definition in floating point, which can veto a proof but never "
        "replaces one. The error is the largest relative error seen.",
        fresh=True,
    )
    if narrow:
        digits = [check.digits for _, check in checks if check.digits]
        yield say("At least #1 digits were used." if digits else "", str(min(digits, default=0)))
        header, *rows = (row[:3] + row[4:] for row in (header, *rows))
    yield Table(tuple(header), tuple(map(tuple, rows)))
    for k, note in enumerate(dict.fromkeys(check.note for _, check in checks if check.note)):
        names = [words.title(key).lower() for key, check in checks if check.note == note]
        where = ", ".join(names) if len(names) <= 4 else f"{len(names)} findings"
        yield say("#1 (#2).", words.capitalised(_sentence(note)[:-1]), where, fresh=not k)
