"""PyTorch's built-in losses, by their documented formulas, for a batch of one example."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from symloss.read import functions
from symloss.read import values as v
from symloss.read.python import labels
from symloss.read.values import ONE, SLOT, TWO, Value, Vector
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

MODULES = {
    "CrossEntropyLoss": "cross_entropy",
    "NLLLoss": "nll_loss",
    "MultiMarginLoss": "multi_margin_loss",
    "MSELoss": "mse_loss",
    "L1Loss": "l1_loss",
    "BCELoss": "binary_cross_entropy",
    "BCEWithLogitsLoss": "binary_cross_entropy_with_logits",
}
_KEYWORDS = {
    "cross_entropy": ("weight", "label_smoothing"),
    "nll_loss": ("weight",),
    "multi_margin_loss": ("margin", "p"),
}
OF_A_LABEL = tuple(_KEYWORDS)
"""These give one number an example. The others give one a class, and `reduction` applies to the classes too."""


@dataclass(frozen=True)
class Criterion:
    """A module such as `nn.CrossEntropyLoss(...)`, waiting for its input and target."""

    name: str
    keywords: Mapping[str, Any]


def unreduced(name: str, args: list[Value], keywords: Mapping[str, Value], classes: int | None) -> Value:
    if extra := set(keywords) - set(_KEYWORDS.get(name, ())):
        raise InputError(f"the argument `{min(extra)}` of `{name}` is not translated")
    if len(args) != 2:
        raise InputError(f"give `{name}` an input and a target, and the rest by keyword")
    value, target = args
    if name == "multi_margin_loss":
        y = labels.class_at(v.scalar(target), classes)
        hinges = v.call("pos", v.add(keywords.get("margin", ONE), value, v.negate(v.whole(value).at(y))))
        hinges = v.power(hinges, keywords["p"]) if "p" in keywords else hinges
        return v.divide(v.reduce("sum", Vector(v.whole(hinges).entry, t.Compare(("!=",), (SLOT, y)))), v.N)
    if name in OF_A_LABEL:
        logs = functions.apply("log_softmax", [value], {}) if name == "cross_entropy" else value
        if isinstance(weight := keywords.get("weight", Vector(ONE)), t.Param):
            weight = Vector(t.Param(weight.name, (SLOT,)))
        logs = v.multiply(v.whole(weight), v.whole(logs))
        soft = isinstance(target, Vector) and name == "cross_entropy"
        own = v.inner(target, logs) if soft else v.whole(logs).at(labels.class_at(v.scalar(target), classes))
        if (share := keywords.get("label_smoothing")) is None:
            return v.negate(own)
        uniform = v.multiply(share, functions.apply("mean", [logs], {}))
        return v.subtract(v.multiply(v.subtract(ONE, share), v.negate(own)), uniform)
    if name in ("mse_loss", "l1_loss"):
        gap = v.subtract(value, target)
        return v.power(gap, TWO) if name == "mse_loss" else v.call("abs", gap)
    if name == "binary_cross_entropy":
        yes, no = (v.negate(v.call("log", x)) for x in (value, v.subtract(ONE, value)))
    else:
        yes, no = (functions.apply("softplus", [x], {}) for x in (v.negate(value), value))
    return v.add(v.multiply(target, yes), v.multiply(v.subtract(ONE, target), no))
