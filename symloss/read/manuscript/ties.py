"""Equations that tie letters together. A derivative by one of them may or may not hold the others fixed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from symloss.read.manuscript.chains import Chain
from symloss.read.manuscript.conditions import single_conditions, tokens_from
from symloss.read.manuscript.page import Page, letter_name
from symloss.read.manuscript.reader import shown
from symloss.read.text.grammar import Branch, core, leaves, parts
from symloss.syntax.errors import InputError


class Tie(NamedTuple):
    """The letters of an equation, and the `subject` if its left side is one of them.

    One that `may_be_point` may only say where a derivative by its subject is taken, as "at q = p" does.
    """

    letters: set[str]
    subject: str
    may_be_point: bool


def ties_in(page: Page, texts: Iterable[str], namings: Collection[str] = ()) -> Iterator[Tie]:
    for text in (x for x in texts if "=" in x):
        with suppress(InputError):
            for single in single_conditions(text):
                yield from _tie(page, page.parse(tokens_from(single)), text not in namings)


def ties_of(page: Page, chain: Chain) -> Iterator[Tie]:
    yield from (tie for x in page.assumptions for tie in _tie(page, x, False))
    yield from ties_in(page, (*chain.bounds, *(text for _, text in chain.conditions)), chain.namings)
    for definition in (x for found in page.definitions.values() for x in found if x.is_tentative):
        if not isinstance(definition.body, str) and not definition.arguments:
            yield Tie({definition.name, *page.reached_from(definition.body)}, definition.name, True)


def _tie(page: Page, condition: Branch, may_be_point: bool) -> Iterator[Tie]:
    relation = core(parts(condition)[0])
    if relation.kind == "comparison" and parts(relation)[1].text in ("=", "=="):
        left = parts(relation)[0]
        subject = next(leaves(left)).text if letter_name(left) else ""
        if letter_name(left) in page.used:  # x_1, where that is a number of its own
            subject = letter_name(left)
        yield Tie(page.reached_from(condition), subject, may_be_point)


def check_is_untied(ties: Sequence[Tie], moved: Collection[str], fixed: Collection[str], classes: set[str]) -> None:
    """Of a derivative by the letters that are `moved`, of a formula that also has those that are `fixed`."""
    pending = [x for x in ties if not (x.may_be_point and x.subject in moved)]
    tied = set(moved) - classes
    while tie := next((x for x in pending if x.letters & tied), None):
        pending.remove(tie)
        # In t = x/T, a change of x moves t and leaves T alone.
        tied |= ({tie.subject} if tie.subject and tie.subject not in tied else tie.letters) - classes
    if unclear := tied.intersection(fixed):
        name = shown(min(unclear))
        raise InputError(f"it is unclear whether `{name}` varies in its derivative; a definition of it would say so")
