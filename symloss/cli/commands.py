"""One function a command. Each takes the parsed flags and returns the exit code."""

from __future__ import annotations

import tomllib
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace
from functools import partial

from symloss.cli.exits import BAD_INPUT, CUT_SHORT, DONE, FALSE, UNDECIDED, complain, harmless
from symloss.cli.output import Output, print_document, print_json, warn
from symloss.cli.sources import assignments, chosen_keys, outcomes, read_within, within_budget
from symloss.cli.targets import announce, batch_for, complain_of_unwritten, source_names, targets
from symloss.read import catalogue
from symloss.read.formula import read_claim, read_point, split_derivatives
from symloss.read.loss_file import KINDS, table_of
from symloss.read.point import read_values
from symloss.record.findings import Report
from symloss.record.questions import LINE_KEYS
from symloss.syntax.errors import InputError
from symloss.worker import session as sessions
from symloss.worker.schedule import Deadline
from symloss.worker.session import Session
from symloss.write.stamps import stamped


def derive(options: Namespace) -> int:
    output, only = Output(options), chosen_keys(options)
    cost = None if options.cost is None else read_point(options.cost)
    told = output.keys_to_tell(is_whole=only is None and not options.at)
    if options.at:
        given = assignments(options.at, "--at")

        def work(session: Session, deadline: Deadline) -> Report:
            return session.derive_at(deadline, read_values(given, session.definition), only, cost, told)

        return output.deliver(outcomes(options, work))
    return output.deliver(outcomes(options, lambda session, deadline: session.derive(deadline, only, cost, told)))


def line(options: Namespace) -> int:
    output, only = Output(options), chosen_keys(options) or LINE_KEYS
    if not set(only) <= set(LINE_KEYS):
        raise InputError(f"the results of `line` are {' and '.join(LINE_KEYS)}")
    start, end = (None if text is None else read_point(text) for text in (options.start, options.end))
    told = output.keys_to_tell(is_whole=False)
    return output.deliver(outcomes(options, lambda session, deadline: session.line(deadline, start, end, only, told)))


def _tally(report: Report) -> str:
    counts = Counter(ruling.status if ruling.claimed else "not answered" for ruling in report.rulings)
    rest = (f", {counts[word]} {word}" for word in ("refuted", "undecided", "not answered") if counts[word])
    return f"{counts['proved']} of {len(report.rulings)} claims proved{''.join(rest)}."


def check(options: Namespace) -> int:
    from symloss.record.manuscript import MANUSCRIPT_SUFFIXES

    if any(source.lower().endswith(MANUSCRIPT_SUFFIXES) for source in options.sources):
        from symloss.cli import manuscripts

        return manuscripts.check(options)
    output, only = Output(options), chosen_keys(options)
    extra = split_derivatives(assignments(options.claim, "--claim"))

    def work(session: Session, deadline: Deadline) -> Report:
        claims = dict(session.definition.claims)
        for key in dict(extra):
            formulas = [text for name, text in extra if name == key]
            reading = partial(read_claim, session.definition, key, formulas if len(formulas) > 1 else formulas[0])
            claims[key] = read_within(deadline, reading)
        for key in only or ():
            if key not in claims:
                raise InputError(f"--only names `{key[:40]}`, and there is no claim about that")
        cost = None if options.cost is None else read_point(options.cost)
        return session.check(deadline, [item for item in claims.items() if only is None or item[0] in only], cost)

    found = outcomes(options, work)
    code = output.deliver(found)
    rulings = [(x.source, ruling) for x in found if x.report for ruling in x.report.rulings]
    for source, ruling in rulings if options.output and not options.json else ():
        convention = f" ({ruling.convention})" if ruling.convention else ""
        print((f"{source}: " if output.several else "") + f"{ruling.key}: {ruling.status}{convention}")
    for outcome in () if options.json or (output.format and not options.output) else found:
        if outcome.report and len(outcome.report.rulings) > 1:
            print(
                harmless(
                    ("" if options.output else "\n")
                    + (f"{outcome.source}: " if output.several else "")
                    + _tally(outcome.report)
                )
            )
    statuses = {ruling.status for _, ruling in rulings}
    if code == BAD_INPUT:
        return code
    return FALSE if "refuted" in statuses else UNDECIDED if "undecided" in statuses else code


def prove(options: Namespace) -> int:
    from symloss.cli import statements

    return statements.prove(options)


def compare(options: Namespace) -> int:
    from symloss.cli import comparing

    return comparing.compare(options)


def verify(options: Namespace) -> int:
    from symloss.worker import verifying

    budget = sessions.BUDGET if options.budget is None else sessions.checked_budget(options.budget)
    outcome = verifying.verify(options.file, Deadline(options.started + budget))
    table = table_of(outcome.definition) if outcome.definition else {}
    if options.json:
        replays = [asdict(replay) for replay in outcome.replays]
        print_json({"format": 1, "holds": bool(outcome), "loss": table, "replays": replays, "failure": outcome.failure})
        return DONE if outcome else FALSE
    lines = [f"{key} = {value}" for key, value in table.items()]
    if table:
        lines.append("")
    lines += [f"replayed  {x.sentence}" if x.holds else f"FAILS     {x.key}: {x.sentence}" for x in outcome.replays]
    failed, count = sum(not x.holds for x in outcome.replays), len(outcome.replays)
    verdict = f"NOT verified: {outcome.failure or f'{failed} of {count} failed'}."
    lines += ["", f"Verified: {count} statement{'' if count == 1 else 's'}." if outcome else verdict]
    print(harmless("\n".join(lines).strip()))
    return DONE if outcome else FALSE


def catalog(options: Namespace) -> int:
    names = catalogue.names() if options.name is None else (options.name,)
    tables = {name: tomllib.loads(catalogue.text(name)) for name in names}
    if options.json:
        print_json({"format": 1, "losses": tables, "links": list(catalogue.link_names())})
    elif options.name is not None:
        print_document(catalogue.text(options.name))
    else:
        rows = [(name, next(kind for kind in KINDS if kind in x), x.get("name", "")) for name, x in tables.items()]
        widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
        for name, kind, title in rows:
            print(f"{name:{widths[0]}}  {kind:{widths[1]}}  {title}")
        print(f"\nLinks, for --inverse-link: {', '.join(catalogue.link_names())}. And --link canonical.")
    return DONE


def table(options: Namespace) -> int:
    output, only = Output(options, joint=True), chosen_keys(options)
    found = outcomes(options, lambda session, deadline: session.summary(deadline, only))
    reports = []
    for outcome in found:
        warn(outcome, output.several)
        if outcome.report is None:
            complain(outcome.error)
        else:
            definition = outcome.report.definition
            named = replace(definition, name=definition.name or outcome.source or "")
            reports.append(replace(outcome.report, definition=named))
    return output.deliver_table(found, reports)


def plot(options: Namespace) -> int:
    from symloss.cli.plotting import plot_all

    return plot_all(options)


def export(options: Namespace) -> int:
    from symloss.write.code import export_module

    batch, paths = batch_for(options), targets(options.output, source_names(options)[:1], "py")
    batch.check(paths)
    (outcome,) = outcomes(options, lambda session, deadline: session.for_export(deadline, chosen_keys(options)))
    assert outcome.report
    warn(outcome)
    if outcome.report.cut_short:
        complain_of_unwritten(paths or ["the module"])
        return CUT_SHORT
    try:
        code = within_budget(options, partial(export_module, outcome.report, options.target))
    except TimeoutError:
        complain("the time budget ran out while the code was written; raise --budget")
        return CUT_SHORT
    if paths:
        batch.add(paths[0], code, "py")
        announce(batch, batch.write())
    else:
        print_document(stamped(code, "py").decode())
    return DONE
