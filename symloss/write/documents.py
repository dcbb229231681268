"""Reports as text in each format, and as files by their suffix."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from symloss.record.findings import Finding, Report, Ruling
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write.bibliography import additions, bibtex
from symloss.write.compose import finding_page, report_page
from symloss.write.files import Batch, File, content_of, is_disposable, saving
from symloss.write.html import write_html
from symloss.write.json_report import to_json
from symloss.write.markdown import write_markdown
from symloss.write.page import Page
from symloss.write.pdf import PdfError, compile_tex, compile_typst, source_format
from symloss.write.style import DEFAULT, Style
from symloss.write.tex import write_tex
from symloss.write.text import write_text
from symloss.write.typ import write_typst

SUFFIXES = {f".{name}": name for name in ("pdf", "tex", "typ", "md", "html", "bib", "json")} | {".txt": "text"}
TEXT_COLUMNS = 100
_NO_FILE_NAMES = "\\pdfsuppressptexinfo=-1\n"  # so that a PDF does not depend on its own name


class Saved(NamedTuple):
    """The file that was written. `note` is what the user must be told, such as a clash of BibTeX keys."""

    path: Path
    note: str = ""


@frozen
class Document:
    """The text for a file, which for a `.pdf` is its source, and the figures that it refers to by their file names."""

    path: File
    text: str
    figures: Mapping[str, bytes] = field(default_factory=dict)


def render(report: Report, format: str, style: Style = DEFAULT) -> str:
    """`format` is `tex`, `typ`, `md`, `html`, `text`, `json`, or `bib` for the sources that the report cites."""
    if format == "json":
        return json.dumps(to_json(report, style), indent=2) + "\n"
    return render_page(report_page(report, style, columns_for(format)), format, style)


def render_finding(
    finding: Finding | Ruling, definition: Definition, format: str = "md", style: Style = DEFAULT
) -> str:
    """One finding on its own; as Markdown, this is what a notebook shows."""
    return render_page(finding_page(finding, definition, style, columns_for(format)), format, style)


def columns_for(format: str) -> int:
    return TEXT_COLUMNS if format == "text" else 0


def render_page(page: Page, format: str, style: Style = DEFAULT) -> str:
    match format:
        case "tex":
            return write_tex(page, style)
        case "typ":
            return write_typst(page, style)
        case "md":
            return write_markdown(page)
        case "html":
            return write_html(page)
        case "text":
            return write_text(page, TEXT_COLUMNS)
        case "bib":
            return bibtex(page.sources)
    raise InputError(f"this cannot be written as {format!r}; choose tex, typ, md, html or text")


def format_of(path: File, style: Style = DEFAULT) -> str:
    """The format that a file's suffix asks for, or a PDF's source is in. Call it before the work: it may refuse."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot tell the format of {os.fspath(path)}: end its name in {', '.join(SUFFIXES)}")
    if suffix == ".pdf" and style.fragment:
        raise InputError("a fragment cannot be compiled on its own: write it to a .tex or .typ file")
    return source_format() if suffix == ".pdf" else SUFFIXES[suffix]


def document(report: Report, path: File, style: Style = DEFAULT) -> Document:
    return Document(path, render(report, format_of(path, style), style))


def save(report: Report, path: File, style: Style = DEFAULT, *, force: bool = False) -> Saved:
    with saving(path, [report], force) as batch:
        return add(batch, document(report, path, style))[0]


def add(batch: Batch, *documents: Document) -> list[Saved]:
    """Add documents of one format that belong together. If one cannot be compiled, all are written as source."""
    if Path(documents[0].path).suffix.lower() != ".pdf":
        return [_add_text(batch, x, x.path) for x in documents]
    batch.check([x.path for x in documents])
    try:
        pdfs = [_compiled(x) for x in documents]
    except PdfError as error:
        return [_add_in_place_of_pdf(batch, x, error) for x in documents]
    return [Saved(batch.add(x.path, pdf, "pdf")) for x, pdf in zip(documents, pdfs)]


def _compiled(document: Document) -> bytes:
    if source_format() == "typ":
        return compile_typst(document.text, document.figures)[0]
    return compile_tex(_NO_FILE_NAMES + document.text if document.figures else document.text, document.figures)[0]


def add_bibliography(batch: Batch, path: File, texts: Sequence[str]) -> Saved:
    """Add those BibTeX entries of the texts that the file lacks. If it lacks none, it is left untouched."""
    try:
        addition, other_works = additions(content_of(path), texts)
    except UnicodeError:
        raise InputError(f"cannot add to {os.fspath(path)}: it is not text; save it as UTF-8") from None
    if addition or not os.path.exists(path):
        batch.extend(path, addition)
    notes = (
        f"{os.fspath(path)} has its own `{key}`, which was kept; the proofs mean “{title}”"
        for key, title in other_works.items()
    )
    return Saved(Path(path), "\n".join(notes))


def _add_text(batch: Batch, document: Document, path: File) -> Saved:
    if format_of(path) == "bib":
        return add_bibliography(batch, path, [document.text])
    batch.add(path, document.text, format_of(path))
    for name, data in document.figures.items():
        batch.add(Path(path).with_name(name), data, Path(name).suffix[1:])
    return Saved(Path(path))


def _add_in_place_of_pdf(batch: Batch, document: Document, error: PdfError) -> Saved:
    """The source shows what went wrong. An old PDF of symloss's goes, since it would pass for the new one."""
    pdf, suffix = Path(document.path), source_format()
    # The user did not ask for this file, so one of theirs by that name is left alone.
    names = (pdf.with_suffix(f".{k}.{suffix}" if k > 1 else f".{suffix}") for k in count(1))
    source = next(filter(batch.is_spare, names))
    _add_text(batch, document, source)
    failure = f"{source} stands in place of {pdf}: {error}"
    if pdf.is_file() and is_disposable(pdf):
        batch.stale.append(pdf)
    elif pdf.is_file():
        failure += f"\n{pdf} was kept, and is out of date."
    batch.failures.append(failure)
    return Saved(source)
