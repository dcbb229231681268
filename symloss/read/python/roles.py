"""What the names of a function's arguments say: which is the prediction, which the label, and which are parameters."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from symloss.read.python.source import Class, Function, Library, Source
from symloss.read.text.spelling import GREEK
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

COUNTS = ("n", "num_classes", "n_classes", "num_class", "n_class", "nb_classes", "class_num", "classes", "num_labels")
PROBABILITIES = ("p", "q", "eta", "prob", "probs", "proba", "probabilities", "p_hat", "y_prob")
SCORES = ("v", "f", "z", "s", "score", "scores", "logit", "logits", "margin", "m")
_LABEL = re.compile(
    r"(y_?)?(labels?|targets?|true|truth|gt)(_tensor)?|(true|class)_labels?|y_?one_?hot"
    r"|(train|eval)_data|dtrain|dataset|dmatrix"
)
_PREDICTION = re.compile(r"x|(y_?)?(hat|preds?|predictions?|predicted|inputs?|outputs?|scores?|logits?|probas?|probs?)")


@frozen
class Roles:
    """`may_swap` says that the names leave open which of the two is the label.

    The `parameters` are those of the function and of its class's constructor, each with its default or None.
    The `function` is the one that is given the prediction.
    """

    prediction: str
    label: str | None
    may_swap: bool
    parameters: Mapping[str, tuple[Function, object]]
    function: Function
    arguments: list[str]


def _entry_of(source: Source) -> tuple[Function, list[str]]:
    function = source.forward if isinstance(source, Class) else source
    has_receiver = isinstance(source, Class) and (function.binding != "staticmethod" or source.is_autograd)
    while function.wraps and len(function.arguments) <= has_receiver:
        function = function.wraps
    return function, function.arguments[has_receiver:]


def is_named_like_a_parameter(name: str) -> bool:
    stem = name.strip("_").partition("_")[0]
    return stem in (*GREEK.values(), "lam", "lamb", "eps", "temperature") and name != "eta"


def _is_prediction(name: str) -> bool:
    return name in (*PROBABILITIES, *SCORES) or bool(_PREDICTION.fullmatch(name.lower()))


def roles_of(source: Source, has_labels: bool) -> Roles:
    """With `has_labels`, the user has said that the function takes labels, whatever they are called."""
    function, names = _entry_of(source)
    owners = dict.fromkeys(names, function)
    if isinstance(source, Class) and source.constructor:
        for name in source.constructor.arguments[1:]:
            if name == "n" and name in source.constructor.defaults:
                continue  # the object is built with that default, as for `p`
            if owners.setdefault(name, source.constructor) is function:
                raise InputError(f"`{name}` is an argument of both `__init__` and `forward`; rename one")
    if "n" in owners and "n" in owners["n"].defaults:
        raise InputError(
            "the argument `n` would be the number of classes; if it is, call it num_classes, else rename it"
        )
    asked = {
        ast.unparse(x.value) for x in ast.walk(function.node) if isinstance(x, ast.Attribute) and x.attr == "get_label"
    }
    named = [name for name in names if _LABEL.fullmatch(name.lower()) or name in asked]
    labels = named or [x for x in names if x.lower() == "y"]
    if len(labels) > 1:
        raise InputError(f"both `{labels[0]}` and `{labels[1]}` are named like labels; rename one")
    data = [x for x in names if x not in (*labels, *COUNTS) and x not in function.defaults]
    data = [x for x in data if not is_named_like_a_parameter(x)] or data
    data = data or [x for x in names if x not in (*labels, *COUNTS)][:1]
    if not data:
        raise InputError("the function has no argument for the prediction")
    if not _is_prediction(data[0]) and (
        later := [x for x in data[1:] if x in PROBABILITIES or len(x) > 1 and _is_prediction(x)]
    ):
        if labels or len(data) > 2:
            raise InputError(f"the prediction could be `{data[0]}` or `{later[0]}`; make it the first argument")
        data.reverse()
    if not labels and has_labels and len(data) > 1:
        if len(data) > 2:
            raise InputError(f"the label could be `{data[1]}` or `{data[2]}`; call it y or target")
        labels = data[1:]
    label = next(iter(labels), None)
    is_named = label is None or label in named
    may_swap = not is_named and (not _is_prediction(data[0]) or _is_prediction(str(label)))
    others = {x: (owner, owner.defaults.get(x)) for x, owner in owners.items() if x not in (data[0], label)}
    return Roles(data[0], label, may_swap, others, function, names)


def mentions_torch(source: Source) -> bool:
    """Whether the code itself, annotations and base classes included, names a part of PyTorch."""
    if isinstance(source, Class):
        return bool(source.root) or mentions_torch(source.forward)
    found = (source.lookup(x.id) for x in ast.walk(source.node) if isinstance(x, ast.Name))
    return bool(source.wraps and mentions_torch(source.wraps)) or any(
        isinstance(x, Library) and x.name.partition(".")[0] == "torch" for x in found
    )
