"""The figures and the PDF, in build/. Neither is committed."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

import symloss
from builder.calls import figure_name
from builder.places import BOOK, BUILD, MAIN, ROOT, chapter_names
from builder.subjects import loss
from builder.templates import calls_in

_FAULT = re.compile(r"^(?:!|Overfull|Missing character|.*Warning: .*(?:undefined|multiply.defined|too large)).*", re.M)


def _draw(redrawn: Sequence[str]) -> Iterator[str]:
    for name in chapter_names():
        for arguments, options in (call[1:] for call in calls_in(name) if call[0] == "figure"):
            (subject, kind), _ = arguments, options.pop("serves", None)
            path = BUILD / f"{figure_name(subject, kind, **options)}.pdf"
            try:
                if name in redrawn or not path.exists():
                    loss(subject).figure(kind, **{"width": "7cm", **options}).save(path)
            except (symloss.NotDerived, symloss.InputError) as error:
                yield f"text/{name}.tex: no figure {kind} of {subject}: {error}"


def compiled(redrawn: Sequence[str]) -> list[str]:
    """What is wrong with the PDF: errors, overfull lines and undefined references."""
    if not (shutil.which("pdflatex") and shutil.which("bibtex")):
        return ["--pdf needs pdflatex and bibtex; on Debian, install texlive-latex-recommended"]
    BUILD.mkdir(exist_ok=True)
    faults = list(_draw(redrawn))
    for suffix in ("aux", "toc", "out", "bbl"):
        (BUILD / f"book.{suffix}").unlink(missing_ok=True)
    paths = {"TEXINPUTS": f"{ROOT}{os.pathsep}", "BIBINPUTS": str(BOOK), "max_print_line": "1000"}
    latex = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", MAIN.name]
    for command in (latex, ["bibtex", "book"], latex, latex):
        subprocess.run(command, cwd=BUILD, env=os.environ | paths, capture_output=True, check=False)
    log = (BUILD / "book.log").read_text(encoding="utf-8", errors="replace")
    return [*faults, *(f"build/book.log: {line}" for line in _FAULT.findall(log))]
