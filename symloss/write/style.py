"""The options of a written report: its notation, width, labels and depth of detail."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from symloss.record.questions import QUESTIONS, Shown
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

DETAILS = ("summary", "statements", "ideas", "proofs", "all")
_POINTS = {"pt": 1.0, "bp": 1.00375, "in": 72.27, "cm": 28.4528, "mm": 2.84528}
_PAGE, _ARTICLE, _NARROWEST, _WIDEST = 455.0, 345.0, 170.0, 1000.0


@frozen
class Style:
    r"""How a report is written.

    `notation` pairs a name (`n`, `bayes_risk`, `ell`, a variable or a parameter) with LaTeX; a mapping will do.
    `width` is the column's, in TeX points or as text with a unit. `detail` is one of `DETAILS`: with
    `summary` the table stands alone, and only with `all` does a whole report prove its minor findings.
    A `fragment` names its sources in words, or with `\cite` if the manuscript has their `bibtex` entries.
    """

    fragment: bool = False
    notation: tuple[tuple[str, str], ...] | Mapping[str, str] = ()
    width: float | str | None = None
    prefix: str = ""
    detail: str = "proofs"
    summary: bool = True
    cross_checks: bool = True
    bibtex: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "notation", tuple(dict(self.notation).items()))
        if self.detail not in DETAILS:
            raise InputError(f"the detail must be one of {', '.join(DETAILS)}, not {self.detail!r}")
        if not re.fullmatch(r"[A-Za-z0-9:._-]*", self.prefix):
            raise InputError(f"a label prefix holds only letters, digits and : . _ -, unlike {self.prefix!r}")
        for name, latex in dict(self.notation).items():
            _check_symbol(name, latex)
        if not _NARROWEST <= self.points <= _WIDEST:
            raise InputError(f"the width must lie between 6cm and 35cm, unlike {self.width!r}")

    def label_prefix(self, title: str) -> str:
        """What starts each label of a page with this title. Fragments may share a manuscript, so each has one."""
        prefix = self.prefix
        if self.fragment and not prefix:
            prefix = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40]
        return prefix + ":" if prefix[-1:].isalnum() else prefix

    @property
    def points(self) -> float:
        """The width that lines are broken to. A fragment assumes the narrow column of the article class."""
        if self.width is None:
            return _ARTICLE if self.fragment else _PAGE
        match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(pt|bp|in|cm|mm)?\s*", str(self.width))
        if match is None:
            raise InputError(f"a width is a number with a unit (pt, mm, cm or in), unlike {self.width!r}")
        return float(match[1]) * _POINTS[match[2] or "pt"]


def keys_to_tell(keys: Iterable[str], is_whole: bool, detail: str) -> list[str]:
    """The findings whose prose a page prints. That of the others need never be made."""
    if detail == "summary":
        return []
    return [key for key in keys if not is_whole or detail == "all" or QUESTIONS[key].shown is not Shown.LISTED]


def _check_symbol(name: str, latex: str) -> None:
    bare, depth = re.sub(r"\\[^A-Za-z]", "x", latex), 0
    for character in bare:
        depth += (character == "{") - (character == "}")
        if depth < 0:
            break
    # A sum or a multiple, such as K + 1 or 2K, would be printed without the brackets that it needs.
    outside = re.sub(r"\{(?:[^{}]|\{[^{}]*\})*\}|\(.*?\)|\[.*?\]|\|.*?\||[_^]\s*[-+*]", "x", bare)
    is_compound = re.search(r"[-+*/]|\\(?:cdot|times|pm)\b|^\s*\d+\s*[^\d\s]", outside)
    if depth or is_compound or not bare.strip() or re.search(r"[$%#&\x00-\x1f]|[\\^_]\s*$", bare):
        raise InputError(f"the notation for {name} must be one LaTeX symbol without dollars, unlike {latex!r}")


DEFAULT = Style()
