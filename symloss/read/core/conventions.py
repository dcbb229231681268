"""The conventions under which a formula may be meant. A loss must have just one reading; a claim may have several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symloss.read.core import labels
from symloss.read.core.conform import conform
from symloss.read.core.readings import Draft, takes_number, takes_vector
from symloss.read.core.scope import Scope
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.syntax.plain import to_text

AS_NUMBER = {
    "0/1": "y is 1 for the positive class and 0 for the negative",
    "-1/1": "y is 1 for the positive class and -1 for the negative",
    "class-code": "y is 1 for the positive class and -1 for the negative",
    "index": "y is the number of the class, counted from 1",
}
AS_VECTOR = {
    "one-hot": "y is the one-hot vector of the true class",
    "0/1": "y is the one-hot vector of the true class",
    "-1/1": "y has the entry 1 for the true class and -1 for the others",
    "class-code": "y has the entry 1 for the true class and -1/(n - 1) for the others",
}


@frozen
class Decoded:
    """A draft in the class number `y`, for the `labels` that `words` describe. Both are empty if no code matters."""

    formula: t.Formula
    draft: Draft
    labels: str = ""
    words: str = ""


def _codes(node: t.Node, scope: Scope) -> tuple[str, ...]:
    """The labels that the formula may be written for, the likeliest first."""
    if scope.labels:
        return (scope.labels,)
    if labels.has_entries(node):
        return ("one-hot",) if labels.is_plainly_one_hot(node, scope.centred) else labels.VECTOR_CODES
    codes = _number_codes(node, scope.classes)
    return ("0/1",) if "0/1" in codes and labels.chooses_a_term(node) else codes


def _number_codes(node: t.Node, classes: int | None) -> tuple[str, ...]:
    is_binary = labels.is_single(node) or (classes == 2 and labels.has_complement(node))
    if classes not in (None, 2) or labels.counts_classes(node) or (labels.is_class(node) and not is_binary):
        return ("index",)
    return ("-1/1", "0/1", "index") if labels.is_factor(node) else ("0/1", "-1/1", "index")


def _decoded(draft: Draft, code: str, scope: Scope) -> Decoded:
    node = draft.node
    if labels.has_entries(node):
        if labels.is_number(node) and not labels.counts_classes(node):
            raise InputError("y is used both as a number and as a vector")
        if takes_number(scope):
            raise InputError(f"y is a vector here, but the loss takes one {scope.takes}")
        entries_only = labels.decoded(node, code, numbers=False)
        return Decoded(conform(entries_only, scope), draft, code, AS_VECTOR[code])
    if code != "index" and (scope.classes not in (None, 2) or labels.counts_classes(node)):
        raise InputError(f"y is a class number here, but the labels are said to be {code}")
    formula: t.Formula = conform(labels.decoded(node, code), scope)
    # Even class numbers are put in where they are one reading of several, so that the formula reads back.
    is_binary = scope.classes == 2 or (labels.is_single(node) and scope.dimension is None)
    if code != "index" or (is_binary and len(_number_codes(node, 2)) > 1):
        formula = labels.for_two_classes(t.entries(formula)[0])
    return Decoded(formula, draft, code, AS_NUMBER[code])


def decodings(drafts: Sequence[Draft], scope: Scope) -> list[Decoded]:
    """Each distinct formula that the drafts may stand for. If there is none, the first error is raised."""
    found: dict[t.Formula, Decoded] = {}
    errors = []
    for draft in drafts:
        if "y" not in scope.indices or not (labels.has_entries(draft.node) or labels.is_number(draft.node)):
            formula = conform(draft.node, scope)
            found.setdefault(formula, Decoded(formula, draft))
            continue
        for code in _codes(draft.node, replace(scope, labels=scope.labels or draft.labels)):
            try:
                reading = _decoded(draft, code, scope)
                found.setdefault(reading.formula, reading)
            except InputError as error:
                errors.append(error)
    if not found:
        raise errors[0]
    return list(found.values())


def the_formula(drafts: Sequence[Draft], scope: Scope) -> t.Formula:
    """The one formula that is meant. Where there could be several, they are shown, each with the flag for it."""
    readings = decodings(drafts, scope)
    if len(readings) == 1:
        _check_prediction(readings[0].formula, scope)
        return readings[0].formula
    choices = [
        (f"{_flags(x, scope)}: {_described(x, len(drafts) > 1)}", shown(x.formula, scope.parameters)) for x in readings
    ]
    raise which_is_meant("the formula", choices)


def which_is_meant(what: str, choices: Sequence[tuple[str, str]], remedy: str = "") -> InputError:
    """The refusal of input with several readings. Each choice is a convention, and the formula that it gives."""
    remedy = remedy or "say which is meant, by its flag or the key of that name"
    lines = [f"{what} has {len(choices)} readings; {remedy}"]
    for convention, formula in choices:
        lines += [f"  {convention}", f"      {formula}"]
    return InputError("\n".join(lines))


def _check_prediction(formula: t.Formula, scope: Scope) -> None:
    if scope.key in ("loss", "score_loss") and takes_vector(scope) and any(map(labels.is_single, t.entries(formula))):
        raise InputError(f"the prediction is one number here, but the loss is said to take {scope.takes}")


def _flags(reading: Decoded, scope: Scope) -> str:
    flags = f"--labels {reading.labels}"
    one, several = ("score", "scores") if "v" in scope.vectors else ("probability", "probabilities")
    if labels.has_entries(reading.draft.node):
        return f"{flags} --takes {several}" if reading.labels in labels.BINARY else flags
    needs_takes = reading.draft.per_example and (reading.labels == "-1/1" or scope.labels)
    return f"{flags} --takes {one}" if needs_takes else flags


def _described(reading: Decoded, sum_is_open: bool) -> str:
    if not sum_is_open:
        return reading.words
    if labels.has_entries(reading.draft.node):
        return f"a sum over the classes, where {reading.words}"
    return f"the loss of one example, where {reading.words}"


def shown(formula: t.Formula, parameters: Sequence[str] = ()) -> str:
    text = ", ".join(to_text(entry, parameters) for entry in t.entries(formula))
    text = text if len(text) <= 300 else text[:297] + "..."
    return f"[{text}]" if isinstance(formula, tuple) else text
