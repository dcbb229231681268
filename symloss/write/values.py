"""The section of a page with the values at a point."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

from symloss.record.findings import Point, Report, Result, ValueAt
from symloss.record.prose import Display, Math, Row, Text, listed, say, text
from symloss.syntax import tree as t
from symloss.write import vocabulary as words
from symloss.write.page import Draft, Heading


def values_at(report: Report) -> Iterator[Draft]:
    if report.point is None:
        return
    yield Heading("Values")
    place = listed(list(_coordinates(report.point)))
    if rows := [row for x in report.values if not x.reason for row in _rows(x, report)]:
        yield say("At #1,", place, fresh=True)
        yield Display(tuple(rows))
    # A loss that the point does not speak of, as a loss on scores at p alone, goes without saying.
    has_prediction = report.definition.letter("p") in dict(report.point.variables)
    for x in (x for x in report.values if x.reason and (x.key != "loss" or has_prediction or not rows)):
        noun = "the loss" if x.key == "loss" else words.noun(x.key)
        classes = "".join(f" for {name} = {k}" for name, k in x.classes)
        yield say("No value is given for #1#2: #3.", noun, classes, x.reason, fresh=True)


def _coordinates(point: Point) -> Iterator[Text]:
    if point.classes:
        yield text("$n = #1$", t.number(point.classes))
    letters = [(t.Var(name), x) for name, x in point.variables if name != "eta"]
    for letter, value in [*letters, *((t.Param(name), x) for name, x in point.parameters)]:
        if not isinstance(value, tuple):
            yield text("$#1 = #2$", letter, value)
            continue
        entries = []
        for entry, run in groupby(value):
            count, latex = len(list(run)), _fraction(entry)
            entries += [latex, r"\dots", latex] if count > 3 else [latex] * count
        yield (Math(f"#1 = ({', '.join(entries)})", (letter,)),)


def _fraction(number: t.Node) -> str:
    return str(number.value) if isinstance(number, t.Num) else "-" + _fraction(next(t.children(number)))


def _rows(value: ValueAt, report: Report) -> Iterator[Row]:
    d, point = report.definition, report.point
    result = next((x for x in report.findings if x.key == value.key and isinstance(x, Result)), None)
    symbol = words.symbol_of(result, d) if result else rf"\ell_y({d.letter('p')})"
    if (
        value.key == "partial_loss"
        and any(x.key == "loss" and not x.reason for x in report.values)
        and not d.is_score_loss
    ):
        return  # it is the loss itself
    given = {
        name: int(x.value) for name, x in (point.variables if point else ()) if name in "ykm" and isinstance(x, t.Num)
    }
    for name, k in (given | dict(value.classes)).items():
        symbol = re.sub(rf"_{name}(?![A-Za-z])", f"_{{{k}}}", symbol)
    left: Math | None = Math(symbol)
    if value.exact is not None:
        yield Row(left, "=", Math("#1", (value.exact,)))
        left = None
    size = value.exact.operand if isinstance(value.exact, t.Neg) else value.exact
    if value.decimal and not (isinstance(size, t.Num) and size.value.denominator == 1):
        is_exact = isinstance(size, t.Num) and size.value == abs(Fraction(value.decimal))
        yield Row(
            left, "=" if is_exact else r"\approx", Math(re.sub(r"e\+?(-?\d+)", r" \\cdot 10^{\1}", value.decimal))
        )
