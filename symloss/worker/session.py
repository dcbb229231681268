"""Reports within a budget: what the commands and the Python API call. Imports no SymPy."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from symloss.read.core.scope import suggestion
from symloss.record.findings import (
    CRASHED,
    MOST_VALUES,
    OUT_OF_TIME,
    UNTOLD,
    Absent,
    Finding,
    Named,
    Report,
    Result,
    Ruling,
    ValueAt,
    was_cut_short,
)
from symloss.record.findings import Point as GivenPoint
from symloss.record.questions import LINE_KEYS, QUANTITIES, QUESTIONS, report_keys
from symloss.report.tasks import Task
from symloss.syntax.claims import Claim
from symloss.syntax.definition import SCORE_KINDS, Definition
from symloss.syntax.errors import InputError
from symloss.syntax.tree import Node, Var, number
from symloss.worker import process, schedule
from symloss.worker.schedule import Deadline

BUDGET, DIGITS = 20.0, 50
_FOR_VALUES = 4.0
"""Seconds of the budget that are kept for putting a point into the results."""
NO_ANSWER = "no answer was given"
_COMPARED = (
    *("concave", "proper", "strictly_proper", "fair", "convex", "proper_composite", "classification_calibrated"),
    *("partial_loss", "bayes_risk"),
)
Point = tuple[Node, ...]
_serials = itertools.count()


def checked_budget(seconds: float) -> float:
    if not isinstance(seconds, int | float) or math.isnan(seconds) or seconds <= 0:
        raise InputError(f"the budget must be a positive number of seconds, not {seconds}")
    return min(seconds, 1e6)


def checked_digits(digits: int) -> int:
    if not isinstance(digits, int) or not 15 <= digits <= 500:
        raise InputError(f"the cross-checks take from 15 to 500 digits, not {digits}")
    return digits


class Session:
    """One loss. What has been answered is kept, so that asking again costs nothing."""

    def __init__(self, definition: Definition, digits: int = DIGITS) -> None:
        self.definition, self.digits = definition, checked_digits(digits)
        self._serial = os.getpid(), next(_serials)
        self._answers: dict[Task, Finding | Ruling] = {}

    def resolved(self, deadline: Deadline) -> Definition:
        """The definition, with a formula for the link if it only asks for the canonical one."""
        for _ in range(2):  # once more if the worker died
            if self.definition.link == Var("canonical") and deadline.left > 0:
                request = "resolve", self._serial, self.definition, self.digits
                self.definition = schedule.last_reply(deadline, process.ENGINE, *request) or self.definition
        return self.definition

    def answer(self, tasks: Sequence[Task], deadline: Deadline) -> dict[Task, Finding | Ruling]:
        """The answers that came in time. Cheap tasks go first."""
        definition = self.resolved(deadline)
        new = sorted((x for x in dict.fromkeys(tasks) if x not in self._answers), key=lambda x: QUESTIONS[x.key].effort)
        found = schedule.run(new, deadline, self._serial, definition, self.digits) if new else {}
        for task, answer in found.items():
            if not was_cut_short(answer):
                self._answers[task] = self._answers[replace(task, is_told=False)] = answer
        known = self._answers | found
        return {task: known[task] for task in tasks if task in known}

    def _report(self, tasks: Sequence[Task], deadline: Deadline) -> Report:
        answers = self.answer(tasks, deadline)
        findings = tuple(x for x in answers.values() if not isinstance(x, Ruling))
        unfinished = tuple(task.key for task in tasks if task not in answers)
        return Report(self.definition, findings, unfinished=unfinished)

    def derive(
        self,
        deadline: Deadline,
        only: Sequence[str] | None = None,
        cost: Point | None = None,
        told: Collection[str] = QUESTIONS,
    ) -> Report:
        """The whole report, or `only` some keys; one that does not apply to this loss is reported as absent.

        Prose is made for the keys that are `told`, and for the findings that these cite.
        """
        d = self.definition
        for key in only or ():
            if key not in QUESTIONS:
                hint = suggestion(key, QUESTIONS) or f" This loss has: {', '.join(report_keys(d))}."
                raise InputError(f"unknown result or verdict `{key[:40]}`.{hint}")
            if key in LINE_KEYS or (QUESTIONS[key].given and cost is None):
                raise InputError(f"`{key}` needs " + ("a line: see `symloss line`" if key in LINE_KEYS else "a cost"))
        keys = [key for key in dict.fromkeys((*report_keys(d), *(only or ()))) if only is None or key in only]
        foreign = [key for key in keys if not QUESTIONS[key].about.holds(d)]
        tasks = [Task(key, is_told=key in told) for key in keys if key not in foreign and not QUESTIONS[key].given]
        if cost is not None:
            tasks.append(Task("cost_calibrated", self._cost(cost), is_told="cost_calibrated" in told))
        report = self._report(tasks, deadline)
        findings = (*report.findings, *(Absent(key, QUESTIONS[key].why_not) for key in foreign))
        return replace(report, findings=findings, is_whole=only is None)

    def derive_at(
        self,
        deadline: Deadline,
        point: GivenPoint,
        only: Sequence[str] | None,
        cost: Point | None,
        told: Collection[str],
    ) -> Report:
        """The results with their values. Unless some are chosen, they are those that are functions of the point."""
        given = set(dict(point.variables))
        formulas = [QUANTITIES[key] for key in report_keys(self.definition) if key in QUANTITIES]
        keys = []
        for formula in (x for x in formulas if x.variables and not given.isdisjoint(x.variables)):
            left_open = set(formula.variables or ()) - given
            if left_open <= set("ykm") and point.classes ** len(left_open) <= MOST_VALUES:
                keys.append(formula.key)
        earlier = replace(deadline, at=deadline.at - min(_FOR_VALUES, deadline.left / 4))
        report = self.derive(earlier, only or keys or None, cost, told)
        results = [x for x in report.findings if isinstance(x, Result) and not x.withheld and not x.rests_on]
        bare = [replace(x, proof=None, text=(), cited=()) for x in results]
        request = "evaluate", report.definition, bare, point, self.digits
        values = schedule.last_reply(deadline, process.ENGINE, *request) or ()
        late = [key for key in ("loss", *(x.key for x in results)) if key not in [x.key for x in values]]
        reason = OUT_OF_TIME if deadline.left <= 0 else CRASHED
        return replace(report, point=point, values=(*values, *(ValueAt(key, reason=reason) for key in late)))

    def with_prose(self, deadline: Deadline, report: Report, keys: Collection[str]) -> Report:
        """A report of this session's, with those of these findings told that can be in time."""
        tasks = [Task(x.key, getattr(x, "given", ())) for x in report.findings if x.key in keys and _can_be_told(x)]
        answers = self.answer(tasks, deadline)
        findings = (x for x in answers.values() if not isinstance(x, Ruling))
        told = {x.key: x for x in findings if x.text == UNTOLD or not was_cut_short(x)}
        return replace(report, findings=tuple(told.get(x.key, x) for x in report.findings))

    def summary(self, deadline: Deadline, only: Sequence[str] | None = None) -> Report:
        """What a comparison table shows of this loss."""
        keys = report_keys(self.definition)
        report = self.derive(deadline, only or [key for key in keys if key in _COMPARED], told=())
        return replace(report, findings=tuple(x for x in report.findings if x.key in keys))

    def for_export(self, deadline: Deadline, only: Sequence[str] | None = None) -> Report:
        """What exported code is made of, beside the definition. It finds its own derivatives, which hold at ties."""
        if self.definition.kind == "regularizer":
            return self.derive(deadline, ["prediction_map"], told=())
        keys = [] if self.definition.kind in ("loss", *SCORE_KINDS) else ["partial_loss"]
        is_wanted = not only or "inverse_link" in only or self.definition.link is not None
        if self.definition.is_score_loss and is_wanted:
            keys.append("inverse_link")
        return self.derive(deadline, keys, told=())

    def for_figures(self, deadline: Deadline, verdicts: Sequence[str]) -> Report:
        """The definition with its link resolved, and those of these verdicts that apply.

        On a domain of several scores a search for the optimal one is least sure, so figures take the derived link."""
        if self.definition.domain is not None and not self.definition.scalar_score:
            verdicts = [*verdicts, "link"]
        return self.derive(deadline, [key for key in verdicts if QUESTIONS[key].about.holds(self.definition)], told=())

    def line(
        self,
        deadline: Deadline,
        start: Point | None = None,
        end: Point | None = None,
        keys: Sequence[str] = LINE_KEYS,
        told: Collection[str] = LINE_KEYS,
    ) -> Report:
        """The restriction to the chord from `start` to `end`, or to a general line."""
        given: Named = ()
        if start is not None and end is not None:
            given = ("from", self._fitting(start, "the line's start")), ("to", self._fitting(end, "the line's end"))
            if len(start) != len(end):
                raise InputError(f"the line's end points have {len(start)} and {len(end)} entries")
            if start == end:
                raise InputError("the line's end points must differ")
        elif start is not None or end is not None:
            raise InputError("a line needs both end points, or neither for a general line")
        return self._report([Task(key, given, is_told=key in told) for key in LINE_KEYS if key in keys], deadline)

    def check(self, deadline: Deadline, claims: Sequence[tuple[str, Claim]], cost: Point | None = None) -> Report:
        if not claims:
            raise InputError("there is nothing to check: give a [claims] table, with lines such as proper = true")
        tasks = [Task(key, self._cost(cost) if QUESTIONS[key].given else (), claimed) for key, claimed in claims]
        answers = self.answer([task for task in tasks if task.claimed], deadline)
        rulings = (answers.get(x) or x.unanswered(OUT_OF_TIME if x.claimed else NO_ANSWER) for x in tasks)
        return Report(self.definition, rulings=tuple(x for x in rulings if isinstance(x, Ruling)))

    def _cost(self, cost: Point | None) -> Named:
        if cost is None:
            raise InputError("`cost_calibrated` needs a cost")
        if number(0) in self._fitting(cost, "the cost"):
            raise InputError("the cost must lie inside the simplex: no entry may be 0")
        return (("cost", cost),)

    def _fitting(self, point: Point, what: str) -> Point:
        classes, least = self.definition.classes, self.definition.min_classes
        if len(point) != (classes or max(least, len(point))):
            raise InputError(
                f"{what} has {len(point)} entries, and the loss has {classes or f'at least {least}'} classes"
            )
        return point


def _can_be_told(finding: Finding) -> bool:
    if isinstance(finding, Absent) and QUESTIONS[finding.key].given:
        return False  # It does not say for which points it was asked.
    is_foreign = isinstance(finding, Absent) and finding.reason == QUESTIONS[finding.key].why_not
    return not is_foreign and not was_cut_short(finding)
