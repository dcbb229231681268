"""A prediction may be one number or a vector, and y a class or a one-hot vector. The way they are used decides."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from symloss.read.scope import Scope
from symloss.read.values import LabelMeetsVector, Y
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_V = t.Var("v")


def first_reading(reading: Callable[[bool, bool], t.Node], scope: Scope, named_eta: bool, labelled: bool) -> t.Node:
    """The formula under `reading(single, one_hot)`. If none works, the error of the one that got further."""
    errors: list[InputError] = []
    if scope.binary == ("v",):
        single = scope.classes in (None, 2) and not (labelled and scope.classes is None)
    else:
        single = bool(scope.binary) and (named_eta or scope.classes == 2)
        single = single and (named_eta or scope.listed or not labelled)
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
    raise max(errors, key=lambda error: getattr(error, "position", 0))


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


def check_signed_labels(node: t.Node, inside: bool = False) -> None:
    """Refuse y_i v_i inside a function: there y_i is a label -1 or 1, and not the entry of a one-hot vector."""
    if inside and isinstance(node, t.Mul):
        factors = [x.operand if isinstance(x, t.Neg) else x for x in node.factors]
        labelled = any(isinstance(x, t.Call) and x.name == "ind" and "y" in t.free_names(x) for x in factors)
        if labelled and any(isinstance(x, t.Var) and x.name == "v" for x in factors):
            raise InputError(
                "the entries of y seem to be -1 and 1 here; write the terms for j = y and for j != y apart"
            )
    for child in t.children(node):
        check_signed_labels(child, not isinstance(node, t.Over) and (inside or isinstance(node, t.Call | t.Pow)))
