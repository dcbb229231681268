"""The steps of a manuscript and the rulings on them, as data that can cross a process boundary."""

from __future__ import annotations

from collections import Counter
from dataclasses import field
from typing import Any, NamedTuple

from symloss.syntax.frozen import frozen
from symloss.syntax.statement import Assertion

MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd")
MANUSCRIPT_SUFFIXES = (".tex", ".ltx", *MARKDOWN_SUFFIXES)
STATUSES = ("proved", "refuted", "undecided", "skipped")
SLOPE = "slope"
"""In a step, `Call(SLOPE, (f, h))` is the derivative of the formula f by the variable h, at h = 0."""


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@frozen
class Reading:
    """What a step may mean. If it holds only on a `guess`, such as a value that a letter was given, it is undecided.

    `count` is the letter at which its sums end, if no comment says that it counts classes: so it may be 1.
    """

    assertion: Assertion
    guess: str = ""
    count: str = ""


@frozen
class Question:
    """All that the ruling on a step depends on. It is proved if a reading with no guess is, and refuted if all are.

    A step that fails is undecided if there is a `doubt` that it was understood, and skipped if it may be a `condition`.
    Both are reasons.
    """

    readings: tuple[Reading, ...]
    doubt: str = ""
    condition: str = ""


@frozen
class Outcome:
    """`witness` has exact numbers as text, and `values` the two sides there in decimals; one with none is empty."""

    status: str
    reason: str = ""
    witness: dict[str, Any] = field(default_factory=dict)
    values: tuple[str, ...] = ()
    slip: str = ""
    trusts: tuple[str, ...] = ()


@frozen
class Step:
    """One sign and its sides in LaTeX, with macros expanded. `count` is the letter for the number of classes.

    It has a `question`, or from the start an `outcome` that says why it is skipped.
    """

    place: Place
    left: str
    sign: str
    right: str
    question: Question | None = None
    outcome: Outcome = field(default_factory=lambda: Outcome("undecided"))
    count: str = "n"


@frozen
class Manuscript:
    """`notes` are about what could not be used. `suggestions` are comments for one that has none, with their places."""

    files: tuple[str, ...]
    steps: tuple[Step, ...]
    is_declared: bool
    notes: tuple[tuple[Place, str], ...] = ()
    suggestions: tuple[tuple[Place, str], ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(step.outcome.status for step in self.steps)
        return {status: found[status] for status in STATUSES}
