"""The text of a derivation, independent of the format that it is written in.

Passes write `say("As $g''(t) = #1 < 0$, the risk is concave [@vernet2011, Proposition 11].", curvature)`.
A template is ours and may hold LaTeX between dollars; whatever comes from a user enters only as an argument.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Node


@frozen
class Math:
    r"""LaTeX of our own in which `#1` to `#9` stand for formulas. `\BayesRisk` is the one macro."""

    template: str
    args: tuple[Node, ...] = ()


@frozen
class Cite:
    source: str
    place: str = ""


@frozen
class Ref:
    """The proposition that states the finding with this key, or that has this label."""

    label: str


Text = tuple[str | Math | Cite | Ref, ...]
"""Running text. A `str` is literal, and every writer escapes it."""


@frozen
class Paragraph:
    """Text that continues the paragraph before it, also across a display, unless `fresh`.

    One that `has_limits` says for which predictions, and under which hypotheses, the result after it holds.
    """

    text: Text
    fresh: bool = False
    has_limits: bool = False


@frozen
class Row:
    """One line of a display. With no `left` it continues the chain above; `relation` is LaTeX such as `=`."""

    left: Math | None
    relation: str
    right: Math
    reason: Text = ()


@frozen
class Display:
    """Aligned equations, and the punctuation that follows the last."""

    rows: tuple[Row, ...]
    end: str = "."


@frozen
class Items:
    """A list, such as the cases of a proof."""

    items: tuple[tuple[Block, ...], ...]


@frozen
class Table:
    header: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]


@frozen
class Theorem:
    """A `proposition` or a `remark`. `idea` is the proof in a sentence, for the middle depth of detail."""

    label: str
    statement: tuple[Block, ...]
    proof: tuple[Block, ...] = ()
    idea: Text = ()
    kind: str = "proposition"


@frozen
class Shared:
    """An argument that several proofs need. A page prints it in the first, and in the others the `recall`, which
    refers to `label`. With no `recall` it is notation, which stands before the first proposition that uses it."""

    label: str
    argument: tuple[Block, ...]
    recall: Text


@frozen
class Remark:
    """What the kernel has not checked. A page says so."""

    blocks: tuple[Block, ...]


Block = Paragraph | Display | Items | Table | Theorem | Shared | Remark

_MARKUP = re.compile(r"\$(?P<math>[^$]+)\$|\[@(?P<source>\w+)(?:, (?P<place>[^]]+))?]|\[=(?P<label>[\w:-]+)]|#(\d)")


def text(template: str, *args: Node | str | Text) -> Text:
    """Parse `$math$`, `[@source, place]`, `[=label]` and `#1`: a formula, literal text or more running text."""
    parts: list[str | Math | Cite | Ref] = []
    position = 0
    for match in _MARKUP.finditer(template):
        parts.append(template[position : match.start()])
        position = match.end()
        if match["math"]:
            parts.append(_math(match["math"], args))
        elif match["source"]:
            parts.append(Cite(match["source"], match["place"] or ""))
        elif match["label"]:
            parts.append(Ref(match["label"]))
        else:
            value = args[int(match[0][1]) - 1]
            parts.extend(
                value if isinstance(value, tuple) else [value if isinstance(value, str) else math("#1", value)]
            )
    return tuple(part for part in (*parts, template[position:]) if part != "")


def _math(template: str, args: tuple[Node | str | Text, ...]) -> Math:
    used: list[Node] = []

    def renumber(match: re.Match[str]) -> str:
        value = args[int(match[1]) - 1]
        if not isinstance(value, Node):
            raise TypeError("only a formula can stand between dollars")
        used.append(value)
        return f"#{len(used)}"

    return Math(re.sub(r"#(\d)", renumber, template), tuple(used))


def math(template: str, *args: Node) -> Math:
    return Math(template, args)


def say(template: str, *args: Node | str | Text, fresh: bool = False) -> Paragraph:
    return Paragraph(text(template, *args), fresh)


def row(left: str | Math | Node | None, right: str | Math | Node, reason: Text = (), relation: str = "=") -> Row:
    def side(value: str | Math | Node) -> Math:
        return value if isinstance(value, Math) else Math(value) if isinstance(value, str) else math("#1", value)

    return Row(None if left is None else side(left), relation, side(right), reason)


def display(*rows: Row, end: str = ".") -> Display:
    return Display(rows, end)


def notation(letter: str, *definition: Block) -> Shared:
    """What a letter stands for. A page says so once, before its first use."""
    return Shared(f"notation-{letter}", definition, ())


def listed(items: Sequence[Text], last: str = " and ") -> Text:
    """`a, b and c`."""
    out: Text = ()
    for k, item in enumerate(items):
        joint = last if k + 1 == len(items) else ", "
        out += (joint, *item) if k else item
    return out


def parts_of(blocks: Iterable[object]) -> Iterator[object]:
    """Every block, and every piece of text or mathematics in it, in reading order."""
    for block in blocks:
        yield block
        match block:
            case Paragraph(words):
                yield from words
            case Display(rows):
                for line in rows:
                    yield from (line.left, Math(line.relation), line.right, *line.reason)
            case Items(items):
                yield from parts_of(inner for item in items for inner in item)
            case Table(header, body):
                yield from (part for cells in (header, *body) for cell in cells for part in cell)
            case Theorem():
                yield from (*parts_of(block.statement), *parts_of(block.proof), *block.idea)
            case Shared(_, inner) | Remark(inner):
                yield from parts_of(inner)
