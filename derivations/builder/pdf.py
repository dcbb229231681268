"""The figures and the PDF, in build/. Neither is committed."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence

import symloss
from builder.places import BOOK, BUILD, MAIN, ROOT, chapter_names
from builder.subjects import loss

_FAULT = re.compile(r"^(?:!|Overfull|Missing character|.*Warning: .*(?:undefined|multiply.defined|too large)).*", re.M)


def _draw(redrawn: Sequence[str]) -> Iterator[str]:
    for name in chapter_names():
        latex = (BOOK / f"{name}.tex").read_text(encoding="utf-8")
        for stem, request in re.findall(r"% figure ([\w-]+): (.*)", latex):
            subject, kind, options = json.loads(request)
            try:
                if name in redrawn or not (BUILD / f"{stem}.pdf").exists():
                    figure = loss(subject).figure(kind, **{"width": "7cm", **options})
                    figure.save(BUILD / f"{stem}.pdf")
                    (BUILD / f"{stem}-caption.tex").write_text(figure.caption("tex"), encoding="utf-8")
            except (symloss.NotDerived, symloss.InputError) as error:
                yield f"book/{name}.tex: no figure {kind} of {subject}: {error}"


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
