"""Results, verdicts and reports as immutable data that can cross a process boundary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from symloss.record.prose import Block, Paragraph
from symloss.record.questions import PROPERTIES, QUANTITIES
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Formula, Node, conjunction, rows_of

Value = Node | int | str | None | tuple["Value", ...]
Named = tuple[tuple[str, Formula], ...]
MOST_VALUES = 10
"""How many values of one result are listed, if a point leaves its classes open."""
OUT_OF_TIME, CRASHED = "the time budget ran out", "the worker process was killed or crashed"


@frozen
class Step:
    """One step of a proof. The kernel recomputes the conclusion from the rule above it; the text is for readers."""

    rule: str
    conclusion: str
    certificate: tuple[tuple[str, Value], ...] = ()
    premises: tuple[Step, ...] = ()

    def __iter__(self) -> Iterator[Step]:
        """Each step once, though several may rest on it."""
        seen, pending = set(), [self]
        while pending:
            step = pending.pop()
            if id(step) not in seen:
                seen.add(id(step))
                pending += reversed(step.premises)
                yield step


@frozen
class CrossCheck:
    """One row of the table of numerical checks. `outcome` is `agrees`, `disagrees` or `inconclusive`."""

    outcome: str
    classes: tuple[int, ...] = ()
    points: int = 0
    digits: int = 0
    error: str = ""
    note: str = ""


@frozen
class Result:
    """A formula for one key, valid inside the simplex, away from ties and under `where`.

    `given` holds what was asked: the end points `from` and `to` of a line, or a `cost`.
    `rests_on` names the undecided verdicts that the formula assumes; `withheld` says which check vetoed it.
    `domain` says which scores are allowed, and `off_ties` which points are at no tie that the formula may fail at.
    `cited` holds the findings that its text refers to, so that a page with it alone is whole.
    """

    key: str
    formula: Formula
    where: Node | None = None
    given: Named = ()
    rests_on: tuple[str, ...] = ()
    proof: Step | None = None
    text: tuple[Block, ...] = ()
    check: CrossCheck | None = None
    withheld: str = ""
    domain: Node | None = None
    off_ties: Node | None = None
    cited: tuple[Finding, ...] = ()

    @property
    def validity(self) -> Node | None:
        """All that a point inside the simplex must meet for the formula to hold there."""
        return conjunction([self.domain, self.where, self.off_ties])

    def rows(self, classes: int | None) -> tuple[tuple[Node, ...], ...]:
        """Those of a result that is a matrix; none for any other."""
        if not classes or self.key not in QUANTITIES or not QUANTITIES[self.key].has_rows:
            return ()
        return rows_of(self.formula, classes)

    @property
    def assumption(self) -> str:
        """Why a formula that rests on a verdict is not established."""
        verdicts = " and ".join(self.rests_on).replace("_", " ")
        if self.where is None:
            return f"it holds if the loss is {verdicts}, which is undecided"
        return f"it was derived only for {to_text(self.where)}, where the loss is {verdicts}"


@frozen
class Verdict:
    """`proved`, `refuted`, `conditional` (exactly when `condition`) or `undecided` (with a `reason`).

    A `witness` has exact numbers under `p`, `q`, `v`, `y` and so on, for `witness_classes` classes and the values
    `witness_parameters` (a tuple for an indexed parameter, row by row). A refuted verdict `fails_always`
    if it is proved to fail for every allowed n and parameter value, and not only for those.
    """

    key: str
    status: str
    condition: Node | None = None
    witness: Named = ()
    witness_classes: int = 0
    witness_parameters: Named = ()
    reason: str = ""
    given: Named = ()
    proof: Step | None = None
    text: tuple[Block, ...] = ()
    check: CrossCheck | None = None
    withheld: str = ""
    cited: tuple[Finding, ...] = ()
    fails_always: bool = False

    @property
    def trusts(self) -> tuple[str, ...]:
        return ("z3",) if self.proof and any(step.rule == "z3" for step in self.proof) else ()


@frozen
class Absent:
    """A result for which there is no formula. With a `proof`, there is no such thing; else none was found."""

    key: str
    reason: str
    text: tuple[Block, ...] = ()
    proof: Step | None = None
    cited: tuple[Finding, ...] = ()
    given: Named = ()


@frozen
class Description(Absent):
    """A result that has no formula because it is a statement. Its `proof` proves each of its `clauses`.

    A clause is the name of a statement, with the condition under which it holds or the formula that it is about.
    """

    reason: str = "it is described in words"
    clauses: Named = ()


@frozen
class Ruling:
    """The decision on one of the user's claims: `proved`, `refuted` or `undecided`.

    A refuted formula has the `point`, the claimed and the true value there, the `correct` formula and perhaps a `hint`.
    That formula holds under `correct_where`, and with `correct_off_ties` only away from ties.
    `claimed` is the very formula that was decided. If the claim could be read in several ways, `convention` says in
    which it is this one, and `entries` whether it is about a part of a derivative only, as in `Reading`.
    """

    key: str
    claimed: Formula
    status: str
    correct: Formula | None = None
    point: Named = ()
    point_parameters: Named = ()
    values: tuple[str, ...] = ()
    hint: str = ""
    reason: str = ""
    text: tuple[Block, ...] = ()
    convention: str = ""
    entries: str = ""
    given: Named = ()
    hint_formula: Node | None = None
    proof: Step | None = None
    cited: tuple[Finding, ...] = ()
    correct_where: Node | None = None
    correct_off_ties: bool = False


Finding = Result | Verdict | Absent
UNTOLD: tuple[Block, ...] = (Paragraph(("The time budget ran out before the proof was written out.",)),)
"""The text of a finding whose prose is still being made."""


def unanswered(key: str, reason: str, given: Named = ()) -> Finding:
    return Verdict(key, "undecided", reason=reason, given=given) if key in PROPERTIES else Absent(key, reason)


def with_cited(findings: Iterable[Finding]) -> list[Finding]:
    """These findings and those that they refer to, each once, and none before one that it refers to."""
    asked = {finding.key: finding for finding in findings}
    ordered: dict[str, Finding] = {}

    def add(finding: Finding) -> None:
        for other in finding.cited:
            add(other)
        ordered.setdefault(finding.key, finding if finding.text else asked.get(finding.key, finding))

    for finding in asked.values():
        add(finding)
    return list(ordered.values())


@frozen
class Point:
    """Values for some variables and parameters. A vector has all its entries. `classes` is 0 if nothing fixes it."""

    classes: int
    variables: Named
    parameters: Named


@frozen
class ValueAt:
    """What the `loss`, or the result with this key, is at a point, for the `classes` y, k and m that it left open.

    `exact` is None if the plain language cannot say it. With no `decimal` either, there is a `reason`.
    """

    key: str
    classes: tuple[tuple[str, int], ...] = ()
    exact: Node | None = None
    decimal: str = ""
    reason: str = ""


@frozen
class Report:
    """All that was found about one loss. `unfinished` lists the keys that the budget cut off.

    A report `is_whole` if nobody chose its keys, so that a page may leave the minor ones to its summary.
    """

    definition: Definition
    findings: tuple[Finding, ...] = ()
    rulings: tuple[Ruling, ...] = ()
    unfinished: tuple[str, ...] = ()
    is_whole: bool = False
    point: Point | None = None
    values: tuple[ValueAt, ...] = ()

    @property
    def cut_short(self) -> tuple[str, ...]:
        """The keys that the budget or a crash left unfinished, unchecked or undecided: another run may give more."""
        answers: tuple[Finding | Ruling | ValueAt, ...] = (*self.findings, *self.rulings, *self.values)
        return (*self.unfinished, *(x.key for x in answers if was_cut_short(x)))


def was_cut_short(answer: Finding | Ruling | ValueAt) -> bool:
    check = getattr(answer, "check", None)
    if getattr(answer, "text", ()) == UNTOLD:
        return True
    return getattr(answer, "reason", "") in (OUT_OF_TIME, CRASHED) or (check is not None and check.note == OUT_OF_TIME)
