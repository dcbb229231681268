"""A claim whose meaning depends on a convention, such as the code of the labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symloss.syntax.constants import folded
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Formula, Node, Var, entries, number, substitute

_FIXED: dict[str, dict[str, Node]] = {
    "diagonal": {"m": Var("k")},
    "true class": {"k": Var("y"), "m": Var("y")},
    "margin": {"y": number(1)},
}


@frozen
class Reading:
    """The `formula` that a claim is under a `convention`, which is told in words.

    If y is a label 1 for class 1, then `negative_label` is that for class 2.
    A derivative may be about some `entries` only: the `diagonal`, that of the `true class`, or that of the `margin`
    function, which is the loss of class 1. It may be written in the probabilities, and may say that it is taken `by`
    the scores `v` or the probabilities `p`. A reading that `is_unlikely` may prove the claim, but is not held
    against it.
    """

    formula: Formula
    convention: str = ""
    negative_label: Node | None = None
    entries: str = ""
    by: str = ""
    is_unlikely: bool = False


@frozen
class Readings:
    """What a claim may mean, the likeliest first."""

    each: tuple[Reading, ...]


Claim = Formula | Readings


def first_formula(claim: Claim) -> Formula:
    return claim.each[0].formula if isinstance(claim, Readings) else claim


def map_entries(formula: Formula, change: Callable[[Node], Node]) -> Formula:
    return tuple(map(change, formula)) if isinstance(formula, tuple) else change(formula)


def map_claim(claim: Claim, change: Callable[[Node], Node]) -> Claim:
    if not isinstance(claim, Readings):
        return map_entries(claim, change)
    return Readings(tuple(replace(x, formula=map_entries(x.formula, change)) for x in claim.each))


def on_entries(formula: Formula, which: str) -> Formula:
    """A derivative's formula on the entries that a reading is about."""
    if which == "margin":
        formula = entries(formula)[0]
    return map_entries(formula, lambda node: at_entries(node, which))


def at_entries(node: Node, which: str) -> Node:
    return folded(substitute(node, _FIXED[which])) if which else node
