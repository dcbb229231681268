"""Where reports go: the terminal, standard output or files. Names are checked before any work is done."""

from __future__ import annotations

import json
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symloss.cli.exits import BAD_INPUT, CUT_SHORT, DONE, complain
from symloss.cli.sources import Outcome, assignments, chosen_figures, within_budget
from symloss.cli.targets import announce, batch_for, complain_of_unwritten, source_names, targets
from symloss.record.findings import CRASHED, Absent, Report
from symloss.record.questions import QUESTIONS
from symloss.report import proof_file
from symloss.syntax.errors import InputError
from symloss.write.files import File
from symloss.write.style import Style, keys_to_tell

if TYPE_CHECKING:
    from symloss.write.documents import Saved

_SUFFIXES = {"text": "txt"}
SLOW_FIGURES = "the time budget ran out while the figures were computed; raise --budget, or choose a --figure"
_ASK_LESS = "the work was cut short; --only can name just what was finished"
_MORE = """
For proofs, add --only KEY (such as --only bayes_risk) or --detail all.
For a document, add -o FILE.pdf, .tex, .typ, .html or .md."""


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2))


def print_document(text: str) -> None:
    """A document is UTF-8 whatever the console's encoding is."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    else:
        sys.stdout.write(text)


def _is_bare(options: Namespace) -> bool:
    """Whether a whole report is asked for on the terminal, with nothing said of its depth."""
    asks_more = options.only or options.output or options.format or options.fragment or options.bibtex
    return options.command == "derive" and not asks_more


class Output:
    """`joint` says that all the sources make one document."""

    def __init__(self, options: Namespace, joint: bool = False) -> None:
        self.options, self.several = options, len(options.sources) > 1
        self.style = Style(
            fragment=options.fragment,
            notation=notation_of(options.notation),
            width=options.width,
            prefix=options.prefix,
            detail=options.detail or ("summary" if _is_bare(options) else "proofs"),
            summary=not options.no_summary,
            cross_checks=not options.no_cross_checks,
            bibtex=options.bibtex is not None,
        )
        self.format = options.format or ("tex" if options.fragment else None)
        names = [options.command] if joint else source_names(options)
        suffix = _SUFFIXES.get(self.format or "", self.format or "tex")
        self.documents = targets(options.output, names, suffix)
        self.proofs = targets(getattr(options, "proof", None), names, "json")
        self.bibliographies = [] if options.bibtex is None else [options.bibtex]
        if self.format == "pdf" and not self.documents:
            raise InputError("a PDF needs a file: add -o FILE.pdf")
        if options.json and options.format and not self.documents:
            raise InputError("--json and --format both write to standard output: add -o FILE, or drop one")
        for document in self.documents:
            from symloss.write.documents import format_of

            format_of(document, self.style)
        if not (self.documents or self.format or options.json):
            import_module("symloss.write.terminal")  # now, while the worker is still starting
        self.exercise = getattr(options, "exercise", False)
        if self.exercise and not self.documents:
            raise InputError(
                "an exercise is three files: add -o FILE.pdf for the problems, and the others go beside it"
            )
        self.figures = self._figures() if getattr(options, "figures", False) or getattr(options, "figure", 0) else None
        self.batch, self.notes = batch_for(options), list[str]()
        self._check_targets()

    def keys_to_tell(self, is_whole: bool) -> list[str]:
        """The findings whose prose will be printed or written."""
        has_pages = any(not path.lower().endswith(".json") for path in self.documents) or self.bibliographies
        if not has_pages and (self.options.json or self.documents):
            return []
        return keys_to_tell(QUESTIONS, is_whole, "proofs" if self.exercise else self.style.detail)

    def _check_targets(self) -> None:
        """All but the files whose names the work decides: which figures a loss has, and whether a PDF compiles."""
        replaced: list[File] = []
        extended: list[File] = [*self.bibliographies]
        for document in self.documents:
            (extended if document.lower().endswith(".bib") else replaced).append(document)
            illustrated: File = document
            if self.exercise:
                from symloss.write.exercises import sheets

                illustrated, answers = sheets.paths_beside(document)
                replaced += [illustrated, answers]
            if self.figures:
                from symloss.write.figures import embedding

                replaced += embedding.paths_beside(illustrated, self.figures["kinds"] or ())
        self.batch.check([*replaced, *self.proofs], extended)

    def _figures(self) -> dict[str, Any]:
        from symloss.write.documents import format_of
        from symloss.write.figures import embedding, plates

        chosen = chosen_figures(self.options)
        plates.verdicts_needed(chosen["kinds"], chosen["about"])
        embedding.check_format(format_of(self.documents[0]) if self.documents else self.format, bool(self.documents))
        return chosen

    def _sheet(self, report: Report) -> Any:
        from symloss.write.figures import plates

        drawings = within_budget(self.options, lambda: plates.drawings(report, **self.figures or {}))
        return plates.Sheet(drawings, report.definition, self.style, self.options.grey)

    def deliver(self, outcomes: Sequence[Outcome]) -> int:
        """Write or print each report, and return the exit code. One that was cut short is printed, not written."""
        codes, unwritten = [], []
        for position, outcome in enumerate(outcomes):
            if outcome.report is None:
                complain(outcome.error)
                codes.append(BAD_INPUT)
                continue
            warn(outcome, self.several)
            codes.append(self._add_files(outcome, outcome.report, position))
            if not self.documents or codes[-1] == CUT_SHORT:
                unwritten.append(outcome.report)
        written = self._write([x.report for x, code in zip(outcomes, codes) if x.report and code == DONE])
        if self.options.json:
            print_json(self._json(outcomes, self.several))
        else:
            for position, report in enumerate(unwritten):
                try:
                    self._print(report, position)
                except TimeoutError:
                    complain(SLOW_FIGURES)
                    codes.append(CUT_SHORT)
            if unwritten and not self.options.detail and _is_bare(self.options):
                print(_MORE)
        return self._finish(written, codes)

    def deliver_table(self, outcomes: Sequence[Outcome], reports: Sequence[Report]) -> int:
        """As `deliver`, for one table of these reports. It is written only if it is whole."""
        from symloss.write import comparison, documents

        files, code = [*self.documents, *self.bibliographies], DONE
        if len(reports) < len(outcomes):
            code = BAD_INPUT
        elif (files or self.format) and any(report.cut_short for report in reports):
            code = CUT_SHORT
        if files and code == BAD_INPUT:
            complain_of_unwritten(files, "the table lacks a row")
        elif files and code == CUT_SHORT:
            complain_of_unwritten(files, _ASK_LESS)
        elif self.documents and documents.format_of(self.documents[0]) == "json":
            self.batch.add(self.documents[0], json.dumps(self._json(outcomes, as_list=True), indent=2), "json")
        elif self.documents:
            self._note(documents.add(self.batch, comparison.document(reports, self.documents[0], self.style)))
        written = self._write([] if code else reports)
        if self.options.json:
            print_json(self._json(outcomes, as_list=True))
        elif reports and self.format and not self.documents:
            print_document(comparison.render(reports, self.format, self.style))
        elif reports and (code or not self.documents):
            comparison.show(reports, self.style)
        return self._finish(written, [code])

    def _add_files(self, outcome: Outcome, report: Report, position: int) -> int:
        document, proof = self.documents[position : position + 1], self.proofs[position : position + 1]
        if report.cut_short and (files := [*document, *proof] or self.bibliographies):
            complain_of_unwritten(files, _ASK_LESS)
            return CUT_SHORT
        if report.cut_short and self.format:  # standard output is then redirected to a file
            return CUT_SHORT
        try:
            if document:
                self._add_document(report, document[0])
        except TimeoutError:
            complain(SLOW_FIGURES)
            return CUT_SHORT
        except InputError as error:
            if not self.several:
                raise
            complain(f"{outcome.source}: {error}")
            return BAD_INPUT
        if proof:
            self.batch.add(proof[0], proof_file.dumps(report), "json")
        return DONE

    def _add_document(self, report: Report, path: str) -> None:
        from symloss.write import documents

        if self.exercise:
            from symloss.write.exercises.sheets import Exercise

            figures = self._sheet(report) if self.figures else None
            self._note(Exercise(report).add_to(self.batch, path, self.style, figures))
        elif self.figures:
            from symloss.write.compose import report_page
            from symloss.write.figures import embedding

            illustrated = embedding.document(report_page(report, self.style), self._sheet(report), path)
            self._note(documents.add(self.batch, illustrated))
        else:
            self._note(documents.add(self.batch, documents.document(report, path, self.style)))

    def _note(self, saved: Sequence[Saved]) -> None:
        self.notes += [x.note for x in saved if x.note]

    def _write(self, citing: Sequence[Report]) -> list[Path]:
        if citing and self.bibliographies:
            from symloss.write.documents import add_bibliography, render

            texts = [render(report, "bib", self.style) for report in citing]
            self._note([add_bibliography(self.batch, self.bibliographies[0], texts)])
        return self.batch.write()

    def _finish(self, written: Sequence[Path], codes: Sequence[int]) -> int:
        announce(self.batch, written, stdout_is_taken=self.options.json or bool(self.format and not self.documents))
        for note in self.notes:
            complain(note)
        return BAD_INPUT if self.batch.failures or BAD_INPUT in codes else max(codes)

    def _print(self, report: Report, position: int) -> None:
        if position:
            print()
        if self.documents or not self.format:
            from symloss.write.terminal import show

            show(report, self.style)
        elif self.figures:
            from symloss.write.compose import report_page
            from symloss.write.figures import embedding

            print_document(embedding.render(report_page(report, self.style), self._sheet(report), self.format))
        else:
            from symloss.write.documents import render

            print_document(render(report, self.format, self.style))

    def _json(self, outcomes: Sequence[Outcome], as_list: bool) -> dict[str, Any]:
        from symloss.write.json_report import to_json

        bodies = [to_json(x.report, self.style) if x.report else {"error": x.error} for x in outcomes]
        listed = [{"source": outcome.source} | body for outcome, body in zip(outcomes, bodies)]
        return {"format": 1, "reports": listed} if as_list else bodies[0]


def warn(outcome: Outcome, name_source: bool = False) -> None:
    """Say on standard error what a reader of the output must not miss."""
    report, place = outcome.report, f"{outcome.source}: " if name_source else ""
    for finding in report.findings if report else ():
        if not isinstance(finding, Absent) and finding.withheld:
            complain(f"{place}WITHHELD {finding.key}: {finding.withheld}")
    if report is None:
        return
    answers = (*report.findings, *report.rulings, *report.values)
    crashed = [x.key for x in answers if getattr(x, "reason", "") == CRASHED]
    if crashed:
        complain(f"{place}{CRASHED} during {', '.join(crashed)}")
    if late := [key for key in report.cut_short if key not in crashed]:
        complain(f"{place}the time budget ran out before {', '.join(late)}; --budget gives more")


def notation_of(items: Sequence[str] | None) -> dict[str, str]:
    separate = [part for item in items or () for part in re.split(r"(?<!\\),\s*(?=\w+\s*=[^{}]*(?:{|$))", item)]
    return dict(assignments(separate, "--notation"))
