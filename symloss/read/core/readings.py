"""A prediction may be one number or a vector, and y a class or a one-hot vector. The way they are used decides."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from symloss.read.core.labels import BINARY, is_class, is_number
from symloss.read.core.scope import Scope
from symloss.read.core.values import ONE, LabelMeetsVector, Y
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_V = t.Var("v")


@frozen
class Draft:
    """A formula in which `y` is still as its author wrote it: a class, a number, or a vector with entries `y[j]`.

    It is `per_example` if a sum over the examples, or their index, was taken out. A derivative's left-hand side may
    name the variable, `by`, which is then `v` or `p`, and a number of `indices`.
    """

    node: t.Node
    per_example: bool = False
    by: str = ""
    indices: int = 0
    names_q_first: bool = False
    """Whether a regret's left-hand side is D(q, p), so that q may be the true distribution."""
    labels: str = ""
    """The code of the labels, if the formula itself says which it is."""


def first_reading(reading: Callable[[bool, bool], t.Node], scope: Scope, named_eta: bool, labelled: bool) -> t.Node:
    """The formula under `reading(single, one_hot)`. If none works, the error of the one that got further."""
    errors: list[InputError] = []
    if "v" in scope.binary:
        single = scope.classes in (None, 2) and not (labelled and scope.classes is None)
    else:
        single = bool(scope.binary) and (named_eta or scope.classes == 2)
        single = single and (named_eta or scope.listed or not labelled)
    may_be_single = bool(scope.binary) and scope.classes in (None, 2) and not takes_vector(scope)
    if may_be_single and labelled and scope.labels in BINARY or scope.binary and takes_number(scope):
        single = True
    if scope.takes == "scores" and "v" in scope.binary:
        single = False
    if single and "q" in scope.vectors and not named_eta:  # p.q is an inner product if it can be
        with suppress(InputError):
            return reading(False, False)
    if single:
        try:
            return reading(True, False)
        except InputError as error:
            errors.append(error)
    try:
        try:
            return reading(False, False)
        except LabelMeetsVector:
            return reading(False, True)
    except InputError as error:
        errors.insert(0, error)
    if may_be_single and labelled and not single:
        with suppress(InputError):
            node = reading(True, False)
            if is_number(node) or (t.Compare(("==",), (Y, ONE)) in t.walk(node) and not is_class(node)):
                return node
    raise max(errors, key=lambda error: getattr(error, "position", 0))


def takes_vector(scope: Scope) -> bool:
    return scope.takes in ("probabilities", "scores")


def takes_number(scope: Scope) -> bool:
    return scope.takes in ("probability", "score")


def without_label(node: t.Node) -> t.Node:
    """A margin loss that is written in the product y*v, for labels -1 and 1, as a function of that product."""
    if "y" not in t.free_names(node):
        return node

    def strip(x: t.Node) -> t.Node:
        if isinstance(x, t.Mul) and x.factors.count(Y) == x.factors.count(_V) == 1:
            rest = tuple(factor if factor == _V else strip(factor) for factor in x.factors if factor != Y)
            return t.Mul(rest) if len(rest) > 1 else rest[0]
        if x in (Y, _V):
            raise InputError("a margin loss may use the label y only in the product of y and the score")
        return t.map_children(x, strip)

    return strip(node)
