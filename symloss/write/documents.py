"""Reports as text in each format, and as files by their suffix."""

from __future__ import annotations

import json
import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from symloss.record.findings import Finding, Report, Ruling
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.write.bibliography import bibtex
from symloss.write.compose import finding_page, report_page
from symloss.write.files import write_atomically
from symloss.write.html import write_html
from symloss.write.json_report import to_json
from symloss.write.markdown import write_markdown
from symloss.write.page import Page
from symloss.write.pdf import TexError, compile_tex
from symloss.write.style import DEFAULT, Style
from symloss.write.tex import write_tex
from symloss.write.text import write_text

SUFFIXES = {".tex": "tex", ".pdf": "tex", ".md": "md", ".html": "html", ".txt": "text", ".bib": "bib", ".json": "json"}
TEXT_COLUMNS = 100


class Saved(NamedTuple):
    """The file that was written. If that is the `.tex` in place of a `.pdf`, `note` says why."""

    path: Path
    note: str = ""


def render(report: Report, format: str, style: Style = DEFAULT) -> str:
    """`format` is `tex`, `md`, `html`, `text`, `json`, or `bib` for the sources that the report cites."""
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
        case "md":
            return write_markdown(page)
        case "html":
            return write_html(page)
        case "text":
            return write_text(page, TEXT_COLUMNS)
        case "bib":
            return bibtex(page.sources)
    raise InputError(f"this cannot be written as {format!r}; choose tex, md, html or text")


def format_of(path: str | os.PathLike[str], style: Style = DEFAULT) -> str:
    """The format that a file's suffix asks for. Call it early, to refuse a bad name before any work is done."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"cannot tell the format of {os.fspath(path)}: end its name in {', '.join(SUFFIXES)}")
    if suffix == ".pdf" and style.fragment:
        raise InputError("a fragment cannot be compiled on its own: write it to a .tex file")
    return SUFFIXES[suffix]


def save(report: Report, path: str | os.PathLike[str], style: Style = DEFAULT) -> Saved:
    return save_rendered(render(report, format_of(path, style), style), path)


def save_rendered(content: str, path: str | os.PathLike[str]) -> Saved:
    """Write `content`, which for a `.pdf` is LaTeX. If it cannot be compiled, the LaTeX is written instead."""
    if Path(path).suffix.lower() != ".pdf":
        return Saved(write_atomically(path, content))
    try:
        return Saved(write_atomically(path, compile_tex(content)[0]))
    except TexError as error:
        # The user did not ask for this file, so one of theirs by that name is left alone.
        names = (Path(path).with_suffix(f"{'' if k == 1 else f'.{k}'}.tex") for k in count(1))
        source = next(x for x in names if not x.exists() or (x.is_file() and x.read_bytes() == content.encode()))
        return Saved(write_atomically(source, content), f"wrote {source} in place of {os.fspath(path)}: {error}")
