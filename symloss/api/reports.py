"""Reports, checks and comparison tables as a Python user meets them."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from symloss.api.figures import Figure
from symloss.api.findings import NotDerived, Ruling, Undecided, is_description, presented
from symloss.api.vocabulary import Vocabulary
from symloss.record import findings as record
from symloss.report import proof_file
from symloss.report.tasks import Task
from symloss.report.verification import Verification
from symloss.worker import session, verifying
from symloss.worker.schedule import Deadline
from symloss.write import documents
from symloss.write.compose import report_page
from symloss.write.figures import plates
from symloss.write.files import File, saving
from symloss.write.json_report import to_json
from symloss.write.page import Page
from symloss.write.stamps import stamped
from symloss.write.style import Style, keys_to_tell

Figures = bool | Sequence[str] | Sequence[Figure]


def keys_of(only: str | Sequence[str] | None) -> list[str] | None:
    return None if only is None else only.replace(",", " ").split() if isinstance(only, str) else list(only)


def _noted(saved: documents.Saved) -> Path:
    if saved.note:
        warnings.warn(saved.note, stacklevel=3)
    return saved.path


class Document:
    _reports: Sequence[record.Report]

    def _render(self, format: str, style: Style) -> str:
        raise NotImplementedError

    def render(self, format: str = "tex", **style: Any) -> str:
        """The document as `tex`, `typ`, `md`, `html`, `text` or `bib`.

        The style's keywords are `fragment`, `notation`, `width`, `prefix`, `detail`, `cross_checks` and `bibtex`.
        """
        return self._render(format, Style(**style))

    def save(self, path: File, *, force: bool = False, **style: Any) -> Path:
        """Write the format that the suffix names. A `.pdf` is set by pdflatex, or without that by Typst.

        `force` lets it replace a file that is the user's.
        """
        text = self.render(documents.format_of(path, Style(**style)), **style)
        return _noted(self._save(documents.Document(path, text), force))

    def _save(self, document: documents.Document, force: bool) -> documents.Saved:
        with saving(document.path, self._reports, force) as batch:
            return documents.add(batch, document)[0]

    def __str__(self) -> str:
        return self.render("text")

    def _repr_markdown_(self) -> str:
        return self.render("md")


class Report(Document):
    """What was found about a loss. `report[key]` is a `Result` or a `Verdict`; iterating gives those keys."""

    def __init__(
        self, found: record.Report, vocabulary: Vocabulary, with_prose: Callable[[Sequence[str]], record.Report]
    ) -> None:
        self._found, self._reports, self._vocabulary, self._with_prose = found, [found], vocabulary, with_prose

    def _told(self, style: Style) -> record.Report:
        keys = [finding.key for finding in self._found.findings]
        return self._with_prose(keys_to_tell(keys, self._found.is_whole and style.summary, style.detail))

    def _page(self, style: Style) -> Page:
        return report_page(self._told(style), style)

    def _told_finding(self, key: str) -> record.Finding | None:
        return next((x for x in self._with_prose([key]).findings if x.key == key), None)

    @property
    def unfinished(self) -> tuple[str, ...]:
        """The keys that the budget cut off."""
        return self._found.unfinished

    def __getitem__(self, key: str) -> Any:
        late = [Task(name).unanswered(record.OUT_OF_TIME) for name in self.unfinished]
        for finding in (*self._found.findings, *late):
            if finding.key == key and not isinstance(finding, record.Ruling):
                return presented(finding, self._found.definition, self._vocabulary, lambda: self._told_finding(key))
        raise NotDerived(f"{key}: it is not in this report")

    def __iter__(self) -> Iterator[str]:
        for x in self._found.findings:
            established = isinstance(x, record.Result) and not x.withheld and not x.rests_on
            if established or isinstance(x, record.Verdict) or is_description(x):
                yield x.key

    def _render(self, format: str, style: Style) -> str:
        return documents.render(self._found if format == "json" else self._told(style), format, style)

    def render(self, format: str = "tex", *, figures: Figures = False, **style: Any) -> str:
        """With `figures`, which may be a list of kinds or of `Figure`s, `html` and `md` hold those too."""
        if not figures:
            return super().render(format, **style)
        from symloss.write.figures import embedding

        return embedding.render(self._page(Style(**style)), self._sheet(figures, style), format)

    def save(self, path: File, *, figures: Figures = False, force: bool = False, **style: Any) -> Path:
        """With `figures`, a `.tex` or `.md` file gets those as files beside it."""
        if not figures:
            return super().save(path, force=force, **style)
        from symloss.write.figures import embedding

        page = self._page(Style(**style))
        return _noted(self._save(embedding.document(page, self._sheet(figures, style), path), force))

    def _sheet(self, figures: Figures, style: dict[str, Any]) -> Any:
        if not isinstance(figures, bool) and (made := [x._sheet for x in figures if isinstance(x, Figure)]):
            return replace(made[0], drawings=[x.drawings[0] for x in made], style=Style(**style))
        given = dict(pair for x in self._found.findings for pair in getattr(x, "given", ()))
        points = {"cost": given.get("cost"), "start": given.get("from"), "end": given.get("to")}
        drawings = plates.drawings(
            self._found,
            None
            if isinstance(figures, bool)
            else keys_of(figures if isinstance(figures, str) else list(map(str, figures))),
            **points,
        )
        return plates.Sheet(drawings, self._found.definition, Style(**style))

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return to_json(self._found)

    def save_proof(self, path: File, *, force: bool = False) -> Path:
        """Write the proofs, for `verify`."""
        with saving(path, self._reports, force) as batch:
            return batch.add(path, proof_file.dumps(self._found), "json")

    def __repr__(self) -> str:
        return "\n".join(repr(self[key]) for key in self) or "<an empty report>"


class _Pages(Document):
    def __init__(self, compose: Callable[[Style, int], Page], found: record.Report) -> None:
        self._compose, self._reports = compose, [found]

    def _render(self, format: str, style: Style) -> str:
        return documents.render_page(self._compose(style, documents.columns_for(format)), format, style)

    def __repr__(self) -> str:
        return str(self)


class Exercise:
    """`problems` and `solutions` are documents with `render` and `save`; `answers` is the text of the answer file."""

    def __init__(self, report: Report) -> None:
        from symloss.write.exercises import sheets

        self._report, self._sheets = report, sheets.Exercise(report._told(Style()))
        self.problems = _Pages(self._sheets.problems, report._found)
        self.solutions = _Pages(self._sheets.solutions, report._found)
        self.answers = stamped(self._sheets.answers(), "toml").decode()

    def save(self, path: File, *, figures: Figures = False, force: bool = False, **style: Any) -> list[Path]:
        """Write the problems to `path`, and the solutions and the answer file beside it."""
        sheet = self._report._sheet(figures, style) if figures else None
        return list(map(_noted, self._sheets.save(path, Style(**style), sheet, force=force)))

    def __repr__(self) -> str:
        return str(self.problems)

    def _repr_markdown_(self) -> str:
        return self.problems.render("md")


class Check(Document):
    """Rulings on claims. As a bool: true if all are proved, false if one is refuted, and else raises `Undecided`."""

    def __init__(self, found: record.Report, vocabulary: Vocabulary) -> None:
        self._found, self._reports = found, [found]
        self._rulings = {x.key: Ruling(x, found.definition, vocabulary) for x in found.rulings}

    def __getitem__(self, key: str) -> Ruling:
        return self._rulings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rulings)

    @property
    def status(self) -> str:
        statuses = {ruling.status for ruling in self._rulings.values()}
        return next((status for status in ("refuted", "undecided") if status in statuses), "proved")

    def __bool__(self) -> bool:
        if self.status == "undecided":
            raise Undecided(repr(self))
        return self.status == "proved"

    def _render(self, format: str, style: Style) -> str:
        return documents.render(self._found, format, style)

    def to_json(self) -> dict[str, Any]:
        """What `check --json` prints."""
        return to_json(self._found)

    def save_proof(self, path: File, *, force: bool = False) -> Path:
        """Write the proofs, for `verify`."""
        with saving(path, self._reports, force) as batch:
            return batch.add(path, proof_file.dumps(self._found), "json")

    def __repr__(self) -> str:
        # pytest shortens a long repr in the middle, so what failed comes first.
        return "\n".join(map(repr, sorted(self._rulings.values(), key=lambda ruling: ruling.status == "proved")))


class Table(Document):
    """Several losses and their properties, side by side."""

    def __init__(self, reports: Sequence[record.Report]) -> None:
        self._reports = reports

    def _render(self, format: str, style: Style) -> str:
        from symloss.write import comparison

        return comparison.render(self._reports, format, style)

    def __repr__(self) -> str:
        return str(self)


def verify(path: File, budget: float = session.BUDGET) -> Verification:
    """Replay a saved proof with the kernel alone. The outcome is true if all holds; `.replays` says what was proved."""
    return verifying.verify(Path(path), Deadline.after(session.checked_budget(budget)))
