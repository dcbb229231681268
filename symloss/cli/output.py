"""Where reports go: the terminal, standard output or files. Names are checked before any work is done."""

from __future__ import annotations

import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from symloss.cli.exits import complain
from symloss.cli.sources import Outcome, assignments, chosen_figures
from symloss.record.findings import Absent, Report
from symloss.report import proof_file
from symloss.syntax.errors import InputError
from symloss.write.files import write_atomically
from symloss.write.json_report import to_json
from symloss.write.style import Style

_SUFFIXES = {"text": "txt"}


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2))


def print_document(text: str) -> None:
    """A document is UTF-8 whatever the console's encoding is."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(text.encode("utf-8", "replace"))
    else:
        sys.stdout.write(text)


def check_targets(targets: Sequence[str], sources: Sequence[str]) -> None:
    inputs = {os.path.realpath(re.sub(r"(?i)(?<=\.py):.*", "", source)) for source in sources}
    real = [os.path.realpath(target) for target in targets]
    for target, path in zip(targets, real):
        if path in inputs and os.path.exists(path):
            raise InputError(f"{target} is a source of this command, and would be overwritten")
        if real.count(path) > 1:
            raise InputError(f"two outputs would be written to {target}; for several sources, put {{name}} in it")
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path)):
            cause = "it is a folder" if os.path.isdir(path) else "its folder does not exist"
            raise InputError(f"cannot write {target}: {cause}")


class Output:
    """`joint` says that all the sources make one document."""

    def __init__(self, options: Namespace, joint: bool = False) -> None:
        self.options, self.several = options, len(options.sources) > 1
        self.style = Style(
            fragment=options.fragment,
            notation=notation_of(options.notation),
            width=options.width,
            prefix=options.prefix,
            detail=options.detail,
            cross_checks=not options.no_cross_checks,
            bibtex=options.bibtex is not None,
        )
        self.format = options.format or ("tex" if options.fragment else None)
        names = [options.command] if joint else [name_of(source) for source in options.sources] or ["loss"]
        suffix = _SUFFIXES.get(self.format or "", self.format or "tex")
        self.documents = _targets(options.output, names, suffix)
        self.proofs = _targets(getattr(options, "proof", None), names, "json")
        check_targets([*self.documents, *self.proofs, *filter(None, [options.bibtex])], options.sources)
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
        if self.exercise:
            self._check_exercise()
        self.figures = self._figures() if getattr(options, "figures", False) or getattr(options, "figure", 0) else None

    def _figures(self) -> dict[str, Any]:
        from symloss.write.documents import format_of
        from symloss.write.figures import embedding, plates

        chosen = chosen_figures(self.options)
        plates.verdicts_needed(chosen["kinds"], chosen["about"])
        embedding.check_format(format_of(self.documents[0]) if self.documents else self.format, bool(self.documents))
        return chosen

    def _sheet(self, report: Report) -> Any:
        from symloss.write.figures import plates

        drawings = plates.drawings(report, **self.figures or {})
        return plates.Sheet(drawings, report.definition, self.style, self.options.grey)

    def _illustrate(self, report: Report, position: int) -> None:
        from symloss.write.compose import report_page
        from symloss.write.figures import embedding

        page, figures = report_page(report, self.style), self._sheet(report)
        if self.documents:
            self.announce(*embedding.save(page, figures, self.documents[position]))
        else:
            print_document(embedding.render(page, figures, self.format or ""))

    def _check_exercise(self) -> None:
        from symloss.write.exercises.sheets import paths_beside

        if not self.documents:
            raise InputError(
                "an exercise is three files: add -o FILE.pdf for the problems, and the others go beside it"
            )
        beside = [str(path) for document in self.documents for path in paths_beside(document)]
        check_targets([*self.documents, *self.proofs, *beside], self.options.sources)

    def _set_exercise(self, report: Report, position: int) -> None:
        from symloss.write.exercises.sheets import Exercise

        figures = self._sheet(report) if self.figures else None
        for saved in Exercise(report).save(self.documents[position], self.style, figures):
            self.announce(*saved)

    def deliver(self, outcomes: Sequence[Outcome]) -> None:
        for k, outcome in enumerate(outcomes):
            if outcome.report is None:
                complain(outcome.error)
                continue
            warn(outcome, self.several)
            if self.proofs:
                write_atomically(self.proofs[k], proof_file.dumps(outcome.report))
            if self.exercise:
                self._set_exercise(outcome.report, k)
            elif self.figures is not None:
                self._illustrate(outcome.report, k)
            elif self.documents:
                from symloss.write.documents import save

                self.announce(*save(outcome.report, self.documents[k], self.style))
            elif not self.options.json:
                self._print(outcome.report, k)
        if self.options.bibtex:
            self._write_bibliography([x.report for x in outcomes if x.report])
        if self.options.json:
            self.print_json(outcomes, self.several)

    def _print(self, report: Report, position: int) -> None:
        if position:
            print()
        if self.format:
            from symloss.write.documents import render

            print_document(render(report, self.format, self.style))
        else:
            from symloss.write.terminal import show

            show(report, self.style)

    def _write_bibliography(self, reports: Sequence[Report]) -> None:
        from symloss.write.documents import render

        entries = (x.strip() for report in reports for x in re.split(r"(?m)^(?=@)", render(report, "bib", self.style)))
        write_atomically(self.options.bibtex, "\n\n".join(dict.fromkeys(filter(None, entries))) + "\n")

    def print_json(self, outcomes: Sequence[Outcome], as_list: bool) -> None:
        bodies = [to_json(x.report, self.style) if x.report else {"error": x.error} for x in outcomes]
        listed = [{"source": outcome.source} | body for outcome, body in zip(outcomes, bodies)]
        print_json({"format": 1, "reports": listed} if as_list else bodies[0])

    def announce(self, path: Path, note: str) -> None:
        if note:
            complain(note)
        elif not self.options.json:
            print(f"wrote {path}")


def warn(outcome: Outcome, name_source: bool = False) -> None:
    """Say on standard error what a reader of the output must not miss."""
    report, place = outcome.report, f"{outcome.source}: " if name_source else ""
    for finding in report.findings if report else ():
        if not isinstance(finding, Absent) and finding.withheld:
            complain(f"{place}WITHHELD {finding.key}: {finding.withheld}")
    if report and report.unfinished:
        complain(f"{place}the time budget ran out before {', '.join(report.unfinished)}; --budget gives more")


def notation_of(items: Sequence[str] | None) -> dict[str, str]:
    separate = [part for item in items or () for part in re.split(r"(?<!\\),\s*(?=\w+\s*=[^{}]*(?:{|$))", item)]
    return dict(assignments(separate, "--notation"))


def name_of(source: str) -> str:
    function = re.search(r"(?i)\.py:(\w+)$", source)
    return function[1] if function else Path(source).stem


def _targets(pattern: str | None, names: Sequence[str], suffix: str) -> list[str]:
    if pattern is None:
        return []
    if os.path.isdir(pattern):
        return [os.path.join(pattern, f"{name}.{suffix}") for name in names]
    return [pattern.replace("{name}", name) for name in names]
