"""Matplotlib, set up for print: TeX's fonts at the page's size, lines told apart by their dashes, and no dates."""

from __future__ import annotations

import io
import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import mpltern  # noqa: F401  (registers the ternary projection)
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.mathtext import MathTextParser

from symloss.numeric.samples import Setting
from symloss.record.prose import Math, Text
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write.box_latex import TEXT, to_latex
from symloss.write.figures import KINDS
from symloss.write.figures.landscape import Array
from symloss.write.notation import Notation
from symloss.write.templates import fill

_STYLE = {
    "font.family": "cmr10", "font.size": 9, "mathtext.fontset": "cm", "axes.formatter.use_mathtext": True,
    "axes.unicode_minus": False, "axes.linewidth": 0.5, "axes.spines.top": False, "axes.spines.right": False,
    "axes.labelpad": 2, "axes.formatter.limits": (-3, 4), "xtick.labelsize": 8, "ytick.labelsize": 8,
    "xtick.major.width": 0.5, "ytick.major.width": 0.5, "xtick.major.size": 2.5, "ytick.major.size": 2.5,
    "lines.linewidth": 1.3, "lines.markersize": 4, "hatch.linewidth": 0.4, "legend.frameon": False,
    "pdf.fonttype": 42, "svg.hashsalt": "symloss",  # publishers refuse Type 3 fonts
}  # fmt: skip
_UNDATED = {"pdf": {"Creator": None, "Producer": None, "CreationDate": None}, "svg": {"Creator": None, "Date": None}}
_COLOURS, _GREYS = ("#173f73", "#c45a10", "#707070"), ("black", "#505050", "#707070")
_DASHES = ("-", (0, (4, 1.6)), (0, (1, 1.3)))
_POINTS_PER_INCH, _ASPECT, _TITLE = 72.27, 0.8, 0.24
_lock = threading.RLock()  # matplotlib's settings belong to the whole process


@dataclass
class Canvas:
    """A rectangle of a figure, in inches."""

    figure: Figure
    left: float
    bottom: float
    width: float
    height: float
    notation: Notation
    grey: bool

    def label(self, template: str, *args: t.Node) -> str:
        """LaTeX of our own, in the user's notation."""
        latex = to_latex(fill(Math(template, args), self.notation, TEXT)).replace(r"\BayesRisk", r"\underline{L}")
        latex = re.sub(r"\\[bB]igg?[lr](?![A-Za-z])", "", latex).replace(r"\tfrac", r"\frac")
        try:
            MathTextParser("path").parse(f"${latex}$")
        except ValueError:
            raise InputError(f"matplotlib cannot set {latex} in a figure; choose a plainer notation") from None
        return f"${latex}$"

    def colour(self, k: int) -> str:
        return (_GREYS if self.grey else _COLOURS)[k]

    def pen(self, k: int) -> dict[str, Any]:
        return {"color": self.colour(k), "linestyle": _DASHES[k]}

    def shades(self, count: int) -> list[Any]:
        """From white to a tint on which black text can be read."""
        darkest = np.array((0.68, 0.68, 0.68) if self.grey else (0.56, 0.69, 0.86))
        return [tuple(1 - (1 - darkest) * k / max(count - 1, 1)) for k in range(count)]

    def _add(self, left: float, bottom: float, right: float, top: float, **options: Any) -> Any:
        """Axes with these margins."""
        x, y = self.figure.get_size_inches()
        box = self.left + left, self.bottom + bottom, self.width - left - right, self.height - bottom - top
        return self.figure.add_axes((box[0] / x, box[1] / y, box[2] / x, box[3] / y), **options)

    def axes(self, x: str, y: str = "", left: float = 0.48, right: float = 0.12) -> Any:
        axes = self._add(left, 0.36, right, 0.26)
        axes.set(xlabel=self.label(x), ylabel=self.label(y) if y else "")
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        return axes

    def half(self, x: str, y: str, upper: bool) -> Any:
        middle = self.height / 2
        axes = self._add(0.35, middle + 0.25, 0.12, 0.05) if upper else self._add(0.35, 0.36, 0.12, middle - 0.05)
        axes.set(xlabel=self.label(x) if x else "", ylabel=self.label(y))
        return axes

    def plane(self) -> Any:
        axes = self._add(0.05, 0.05, 0.05, 0.05, aspect="equal")
        axes.set_axis_off()
        return axes

    def triangle(self, margins: Sequence[float] = (0.22, 0.16, 0.22, 0.2), size: float = 9) -> Any:
        """Class 1 is at the top, class 2 at the left and class 3 at the right."""
        axes = self._add(*margins, projection="ternary")
        for axis in (axes.taxis, axes.laxis, axes.raxis):
            axis.set_ticks([])
        for spine in axes.spines.values():
            spine.set(linewidth=0.7, zorder=5)
        for k, (place, offset) in enumerate((((0.5, 1), (0, 0.75)), ((0, 0), (-0.8, -0.4)), ((1, 0), (0.8, -0.4))), 1):
            shift = 9 * offset[0], 9 * offset[1]
            style = {"ha": "center", "va": "center", "size": size}
            axes.annotate(self.label(f"e_{k}"), place, shift, "axes fraction", "offset points", **style)
        return axes

    def mark(self, axes: Any, point: Sequence[float], name: str, offset: tuple[float, float] = (6, 5)) -> None:
        """A dot and its name."""
        (dot,) = axes.plot(*point, "o", color="black", mec="white", mew=0.6, ms=5, zorder=7, clip_on=False, gid=name)
        style = {"ha": "center", "va": "center", "zorder": 6}
        axes.annotate(self.label(name), (0.5, 0.5), offset, dot, "offset points", **style)

    def curve(self, axes: Any, x: Array, y: Array, k: int = 0, name: str = "", **style: Any) -> None:
        """A graph, with a gap at each jump."""
        x, y = np.asarray(x, float), np.where(np.isfinite(y), y, np.nan)
        cuts = np.union1d(jumps(x), jumps(y)).astype(int) + 1
        style = self.pen(k) | {"label": self.label(name) if name else None, "gid": name or None} | style
        axes.plot(np.insert(x, cuts, np.nan), np.insert(y, cuts, np.nan), **style)

    def legend(self, axes: Any) -> None:
        """Above the axes, where it covers nothing."""
        spacing = {"borderpad": 0, "borderaxespad": 0.3, "columnspacing": 1.0, "handletextpad": 0.4}
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, handlelength=1.7, **spacing)


@frozen
class Drawing:
    """The numbers are computed already; `paint` only puts them on a canvas. `values` are the parameters'."""

    caption: Text
    paint: Callable[[Canvas], None]
    setting: Setting | None = None
    kind: str = ""
    values: tuple[tuple[str, t.Node], ...] = ()


def jumps(values: Array) -> Array:
    """The places k at which the step to k + 1 is far greater than the steps beside it."""
    steps = np.nan_to_num(np.abs(np.diff(values)), posinf=0)
    padded = np.pad(steps, 2, constant_values=np.inf)
    # A point that falls on the jump itself, with a value between its two sides, makes two steps of it.
    beside = np.minimum(np.maximum(padded[1:-3], padded[3:-1]), np.maximum(padded[:-4], padded[4:]))
    return np.flatnonzero((steps > 6 * beside) & (steps > 1e-4 * steps.max()))


def window(*curves: Array, floor: float | None = None) -> tuple[float, float]:
    """A range that shows the body of these curves, and cuts off a pole."""
    values = np.concatenate([np.asarray(x, float).ravel() for x in curves])
    values = values[np.isfinite(values)]
    low, lower, upper, high = np.quantile(values, (0, 0.2, 0.8, 1)) if values.size else (0, 0, 1, 1)
    reach = 2 * (upper - lower) or np.inf
    low, high = max(low, lower - reach), min(high, upper + reach)
    low = low if floor is None else min(low, floor)
    margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.5 * max(abs(high), 1)
    return float(low - margin), float(high + margin)


@contextmanager
def styled() -> Iterator[None]:
    # The tool that embeds fonts warns of the dates inside matplotlib's own.
    logger = logging.getLogger("fontTools")
    with _lock, matplotlib.style.context(["default", _STYLE]):
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            logger.setLevel(level)


def painted(drawings: Sequence[Drawing], points: float, notation: Notation, grey: bool, title: str = "") -> Figure:
    """One figure `points` wide; or several of that width on a sheet, each under its title."""
    count, width = len(drawings), points / _POINTS_PER_INCH
    columns = count if count < 4 else 2 if count == 4 else 3
    is_headed = count > 1 or any(drawing.values for drawing in drawings)
    rows, height = -(-count // columns), width * _ASPECT + (_TITLE if is_headed else 0)
    with styled():
        figure = Figure(figsize=(columns * width, rows * height + (1.5 * _TITLE if title else 0)))
        for k, drawing in enumerate(drawings):
            left, bottom = k % columns * width, (rows - 1 - k // columns) * height
            drawing.paint(canvas := Canvas(figure, left, bottom, width, width * _ASPECT, notation, grey))
            # A figure is pasted without its caption, so it says itself for which parameters it is drawn.
            heading = [f"({chr(ord('a') + k)}) {KINDS[drawing.kind]}"] if count > 1 else []
            for name, value in drawing.values[: 2 if heading else 4]:
                heading.append(canvas.label("#1 = #2", t.Param(name), value))
            if heading:
                place = left + width / 2, bottom + width * _ASPECT + 0.02
                figure.text(*place, ", ".join(heading), ha="center", size=10, transform=figure.dpi_scale_trans)
        if title:
            _entitle(figure, title, rows * height + 0.4 * _TITLE)
    return figure


def _entitle(figure: Figure, title: str, level: float) -> None:
    """The user's name for the loss is text, in a font that has most letters; any other is shown by its code point."""
    font = FontProperties(family="STIXGeneral")
    known = get_font(findfont(font)).get_charmap()
    title = "".join(x if ord(x) in known else f"[U+{ord(x):04X}]" for x in title)
    width = figure.get_size_inches()[0]
    room = int(width * 11)
    font.set_size(12)
    title = title if len(title) <= room else title[: room - 1] + "…"
    figure.text(width / 2, level, title, ha="center", font=font, parse_math=False, transform=figure.dpi_scale_trans)


def encoded(figure: Figure, format: str) -> bytes:
    stream = io.BytesIO()
    with styled():
        figure.savefig(stream, format=format, dpi=300, metadata=_UNDATED.get(format, {"Software": None}))
    return stream.getvalue()
