"""From a report to figures: which a loss has, and each as a file. Matplotlib is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symloss.read.core.scope import suggestion
from symloss.record.findings import Report
from symloss.record.prose import Math, Paragraph
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write.box_latex import to_latex
from symloss.write.compose import notation_for, printable, typeset
from symloss.write.documents import columns_for, render_page
from symloss.write.figures import BOUNDS, KINDS, WITNESSED
from symloss.write.page import Inline, Prose, Spans
from symloss.write.style import DEFAULT, Style
from symloss.write.tex_text import escape

if TYPE_CHECKING:
    from symloss.write.figures.canvas import Drawing

FORMATS = ("pdf", "svg", "png")
POINTS = 216.0
"""The width of a figure unless one is given: two fit side by side on a page, and one fits a paper's column."""


def require_libraries() -> None:
    if missing := [name for name in ("matplotlib", "mpltern", "scipy") if find_spec(name) is None]:
        raise InputError(f"figures need {' and '.join(missing)}: install them with pip install 'symloss[plot]'")


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"cannot tell the format of {os.fspath(path)}: end a figure's name in .pdf, .svg or .png")
    return suffix


def verdicts_needed(kinds: Sequence[str] | None, about: str | None) -> Sequence[str]:
    """What must be derived before these figures are drawn. Unknown names are refused here, before any work."""
    require_libraries()
    for kind in kinds or ():
        if kind not in KINDS:
            hint = suggestion(kind, KINDS) or f" There are {', '.join(KINDS)}."
            raise InputError(f"unknown figure `{kind[:40]}`.{hint}")
    if about is not None and about not in WITNESSED:
        raise InputError(f"a counterexample is drawn about one of {', '.join(WITNESSED)}, not `{about[:40]}`")
    verdicts = () if kinds and "counterexample" not in kinds else [about] if about else WITNESSED
    return [*verdicts, *BOUNDS] if "psi_transform" in (kinds or ()) else verdicts


def drawings(report: Report, kinds: Sequence[str] | None = None, **points: Any) -> list[Drawing]:
    """The figures of these kinds, or all that the loss has. The keywords are those of a `Scene`."""
    verdicts_needed(kinds, points.get("about"))
    import numpy as np

    from symloss.numeric.arithmetic import NoValue
    from symloss.write.figures import binary, bounds, chords, triangles
    from symloss.write.figures.landscape import NoFigure
    from symloss.write.figures.scene import Scene, conditions, numbers_of

    if not report.definition.score_per_class and set(kinds or KINDS) - {"psi_transform", "decisions"}:
        raise InputError("figures other than psi_transform and decisions are drawn for a loss with one score a class")
    scene, found = Scene(report, **points), []
    for kind in dict.fromkeys(kinds or KINDS):
        draw = next(getattr(module, kind) for module in (binary, bounds, triangles, chords) if hasattr(module, kind))
        try:
            with np.errstate(all="ignore"):
                drawing = draw(scene)
            if drawing.setting:
                caption = drawing.caption + conditions(report.definition, drawing.setting)
                drawing = replace(drawing, caption=caption, values=numbers_of(report.definition, drawing.setting))
            found.append(replace(drawing, kind=kind))
        except (NoFigure, NoValue) as error:
            if kinds:
                raise InputError(f"this loss has no figure `{kind}`: {error}") from None
    return found


@frozen
class Sheet:
    """One figure, or several on one sheet. The style's `width` is that of each."""

    drawings: Sequence[Drawing]
    definition: Definition
    style: Style = DEFAULT
    grey: bool = False

    def painted(self) -> Any:
        from symloss.write.figures.canvas import painted

        maths = [part for drawing in self.drawings for part in drawing.caption if isinstance(part, Math)]
        notation = notation_for([self.definition], maths, self.style)
        title = printable(self.definition.name) if len(self.drawings) > 1 else ""
        return painted(self.drawings, self.style.points if self.style.width else POINTS, notation, self.grey, title)

    def encoded(self, format: str) -> bytes:
        from symloss.write.figures.canvas import encoded

        if format not in FORMATS:
            raise InputError(f"a figure is written as pdf, svg or png, not {format!r}")
        return encoded(self.painted(), format)

    def caption_spans(self) -> Spans:
        """A caption is running text, so it is set for a page on which nothing needs a display."""
        wide = replace(self.style, width="35cm")
        parts = (typeset("", [Paragraph(x.caption)], [self.definition], wide).elements for x in self.drawings)
        return tuple(span for elements in parts for x in elements if isinstance(x, Prose) for span in x.spans)

    def caption(self, format: str) -> str:
        if format == "tex":
            spans = self.caption_spans()
            parts = (f"${to_latex(x.boxes)}$" if isinstance(x, Inline) else escape(str(x)) for x in spans)
            return "".join(parts).replace(r"\BayesRisk", r"\underline{L}")
        blocks = [Paragraph(x.caption, fresh=True) for x in self.drawings]
        page = typeset("", blocks, [self.definition], self.style, columns_for(format))
        return render_page(page, format, self.style).strip()
