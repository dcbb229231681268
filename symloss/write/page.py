"""A document before and after typesetting. Once it is set, every line fits and every format can write it as it is."""

from __future__ import annotations

from symloss.record.prose import Block, Cite
from symloss.syntax.frozen import frozen
from symloss.write.boxes import Boxes

NARROW_GAP = 0.8
"""The space between the columns of a table whose cells are wrapped, in ems."""
UNCHECKED = "unchecked"
"""The kind of `Theorem` that a `Remark` is set as."""
CROSS_CHECKS = "Numerical cross-checks"


@frozen
class Heading:
    text: str


@frozen
class Notice:
    """A warning that must not be overlooked."""

    lead: str
    text: str


@frozen
class Inline:
    boxes: Boxes


@frozen
class Link:
    label: str
    kind: str
    number: int


Spans = tuple[str | Inline | Link | Cite, ...]


@frozen
class Prose:
    spans: Spans
    fresh: bool = False


@frozen
class Line:
    """The two sides of the alignment point. A line with no formula carries the reason for the one above."""

    left: Boxes
    right: Boxes
    reason: Spans = ()


@frozen
class Equations:
    """Reasons stand in a `column` of their own, or else follow their formulas."""

    lines: tuple[Line, ...]
    column: bool = False


@frozen
class Listing:
    items: tuple[tuple[Element, ...], ...]


@frozen
class Tabular:
    """The first row is the header, and may be blank. Cells are wrapped to `widths`, in ems, if there are any."""

    rows: tuple[tuple[Spans, ...], ...]
    widths: tuple[float, ...] = ()

    @property
    def has_header(self) -> bool:
        return any(self.rows[0])


@frozen
class Statement:
    """`note` stands in brackets after the number."""

    link: Link
    body: tuple[Element, ...]
    proof: tuple[Element, ...] = ()
    sketch: bool = False
    note: str = ""

    @property
    def head(self) -> str:
        name = f"{self.link.kind} {self.link.number}"
        return f"{name} ({self.note})." if self.note else f"{name}."

    @property
    def proof_head(self) -> str:
        return "Idea of the proof" if self.sketch else "Proof"


@frozen
class Picture:
    """A drawn figure: `source` is a file's name or a data URI, and `points` is its width."""

    source: str
    points: float
    title: str
    caption: Spans


@frozen
class Plate:
    """Figures side by side."""

    pictures: tuple[Picture, ...]


Draft = Block | Heading | Notice
Element = Heading | Notice | Prose | Equations | Listing | Tabular | Plate | Statement


@frozen
class Page:
    """`sources` are the keys cited, in order; `plain` holds the results as formulas that can be pasted back.

    `declarations` say what its letters range over, as the comments of a manuscript do.
    """

    title: str
    elements: tuple[Element, ...]
    sources: tuple[str, ...] = ()
    plain: tuple[tuple[str, str], ...] = ()
    declarations: tuple[tuple[str, Boxes], ...] = ()
