"""The command `prove`."""

from __future__ import annotations

from argparse import Namespace

from symloss.cli.exits import BAD_INPUT, DONE, FALSE, UNDECIDED, complain, harmless
from symloss.cli.output import Output, print_document, print_json
from symloss.cli.sources import overrides_of, read_within
from symloss.cli.targets import announce, complain_of_unwritten
from symloss.read.statements import read_statement
from symloss.record.decision import Decision
from symloss.report import statement_file
from symloss.syntax.errors import InputError
from symloss.worker.schedule import Deadline
from symloss.worker.session import BUDGET, checked_budget
from symloss.worker.statements import decide
from symloss.write import documents, statements

_EXITS = {"proved": DONE, "refuted": FALSE, "conditional": FALSE, "undecided": UNDECIDED}


def prove(options: Namespace) -> int:
    if len(options.sources) > 1:
        raise InputError("`prove` takes one statement and at most one source; quote a statement with spaces")
    output, source = Output(options), next(iter(options.sources), None)
    deadline = Deadline(options.started + (BUDGET if options.budget is None else checked_budget(options.budget)))
    assertion = read_within(deadline, lambda: read_statement(options.statement, source, overrides_of(options)))
    decision = decide(assertion, deadline, digits=options.digits)
    if decision.is_cut_short:
        complain("the time budget ran out; --budget gives more")
    _write(output, decision)
    if options.json:
        print_json(statements.to_json(decision))
    elif output.documents:
        print(harmless(statements.outcome(decision)))
    elif output.format:
        print_document(statements.render(decision, output.format, output.style))
    else:
        from rich.console import Console

        from symloss.write.terminal import columns_of, show_page

        console = Console()
        show_page(statements.page_of(decision, output.style, columns_of(console)), console)
    return BAD_INPUT if output.batch.failures else _EXITS[decision.status]


def _write(output: Output, decision: Decision) -> None:
    if decision.proof is None:
        if files := [*output.documents, *output.proofs]:
            complain_of_unwritten(files, "the statement is undecided")
        return
    for path in output.documents:
        text = statements.render(decision, documents.format_of(path, output.style), output.style)
        for saved in documents.add(output.batch, documents.Document(path, text)):
            if saved.note:
                complain(saved.note)
    for path in output.proofs:
        output.batch.add(path, statement_file.dumps(decision), "json")
    for path in output.bibliographies:
        cited = statements.render(decision, "bib", output.style)
        if note := documents.add_bibliography(output.batch, path, [cited]).note:
            complain(note)
    is_taken = output.options.json or bool(output.format and not output.documents)
    announce(output.batch, output.batch.write(), stdout_is_taken=is_taken)
