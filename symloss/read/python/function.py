"""A Python function as the formula under a key: which arguments are the prediction, the label and parameters."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from symloss.read import values as v
from symloss.read.python.calls import USUALLY_A_BATCH
from symloss.read.python.expressions import FIRST_AXIS, Translation
from symloss.read.python.labels import label
from symloss.read.python.shifts import without_shift
from symloss.read.python.source import Function
from symloss.read.python.statements import Statements
from symloss.read.readings import check_signed_labels, without_label
from symloss.read.scope import Scope
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_LABELS = ("y", "label", "labels", "target", "targets", "y_true")
_COUNTS = ("n", "num_classes", "n_classes")
_PROBABILITIES = ("p", "q", "eta", "prob", "probs", "proba", "probabilities", "p_hat", "y_prob")
_SCORES = ("v", "f", "z", "s", "score", "scores", "logit", "logits", "margin", "m")
_ONE_NUMBER = "the function must return one number, the loss of one example"
_LABELS_UNCLEAR = "with one score, labels could be 0 and 1 or -1 and 1; return the two partial losses as a list"


@dataclass(frozen=True)
class _Roles:
    prediction: str
    label: str | None
    parameters: tuple[str, ...]
    options: dict[str, ast.Constant]
    """Arguments whose default is None, a string or a truth value. They keep it."""


def _roles(function: Function) -> _Roles:
    options = {
        name: x
        for name, x in function.defaults.items()
        if isinstance(x, ast.Constant) and type(x.value) not in (int, float)
    }
    if "n" in function.defaults:
        raise InputError(
            "the argument `n` would be the number of classes; if it is, call it num_classes, else rename it"
        )
    names = [name for name in function.arguments if name not in _COUNTS and name not in options]
    target = next((name for name in names if name in _LABELS), None)
    others = [name for name in names if name != target]
    if not others:
        raise InputError("the function has no argument for the prediction")
    return _Roles(others[0], target, tuple(others[1:]), options)


@contextmanager
def _bounded() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("the function is recursive, or nested too deeply") from None


def parameters_of(function: Function) -> dict[str, object]:
    """The function's parameters, each with its default value or `real`."""
    reader = Statements(function, Translation(Scope("parameters"), True, False))
    found: dict[str, object] = {}
    for name in _roles(function).parameters:
        with _bounded(), reader.line(function.node):
            default = reader.outer(function.defaults[name], name) if name in function.defaults else "real"
        found[name.strip("_")] = default
    return found


def kind_of(function: Function) -> str:
    """The key that the names of the arguments imply."""
    roles = _roles(function)
    if roles.prediction in _PROBABILITIES:
        return "loss" if roles.label or _returns_list(function) else "bayes_risk"
    if roles.prediction == "c" and not roles.label:
        return "weight"
    if roles.prediction not in _SCORES:
        raise InputError(
            f"it is unclear what the argument `{roles.prediction}` is; name it p (probabilities) or v (scores), "
            "or give the function under its key, as in --loss file.py:name"
        )
    try:
        translate(function, Scope("", parameters=tuple(parameters_of(function))).at("margin"))
    except InputError:
        if roles.label or _returns_list(function):
            return "score_loss"
    return "margin"


def _returns_list(function: Function) -> bool:
    node = function.node
    results = (
        [node.body] if isinstance(node, ast.Lambda) else [x.value for x in ast.walk(node) if isinstance(x, ast.Return)]
    )
    return any(isinstance(result, ast.Tuple | ast.List) for result in results)


def translate(function: Function, scope: Scope) -> t.Formula:
    roles = _roles(function)
    if roles.label and "y" not in scope.indices and scope.key != "margin":
        raise InputError(f"`{scope.key}` does not depend on the label, but the function takes `{roles.label}`")
    # One number is tried first where a vector would pass through entry by entry, as it does through a link.
    single_first = roles.prediction == "eta" or (not roles.label and scope.key != "bayes_risk")
    errors = []
    for single in (single_first, not single_first):
        if scope.numbers or scope.binary if single else scope.vectors:
            try:
                with _bounded():
                    return _single(function, roles, scope) if single else _vector(function, roles, scope)
            except InputError as error:
                errors.append(error)
    if errors and scope.key == "score_loss" and _ONE_NUMBER in str(errors[0]) and _LABELS_UNCLEAR in str(errors[-1]):
        raise errors[-1]
    raise errors[0] if errors else InputError(f"`{scope.key}` cannot be given as a Python function")


def _run(function: Function, roles: _Roles, shared: Translation, prediction: v.Value, target: v.Value) -> t.Formula:
    variables: dict[str, object] = {name: t.Param(name.strip("_")) for name in roles.parameters}
    variables |= {
        name: v.Vector(t.Param(name.strip("_"), (v.SLOT,)))
        for name in roles.parameters
        if name.strip("_") in shared.scope.indexed
    }
    reader = Statements(function, shared)
    variables |= {name: reader.outer(default, name) for name, default in roles.options.items()}
    variables |= {name: v.N for name in function.arguments if name in _COUNTS}
    variables |= {roles.prediction: prediction} | ({roles.label: target} if roles.label else {})
    result = reader.body(variables)
    with reader.line(function.node):
        if isinstance(result, v.Vector) and shared.scope.key.endswith("link"):
            return result.at(v.Y)
        entries = result if isinstance(result, tuple) else (result,)
        if not all(isinstance(entry, t.Node) for entry in entries):
            raise InputError(_ONE_NUMBER)
        found = tuple(without_shift(v.as_number(entry)) for entry in entries)
    return found if isinstance(result, tuple) else found[0]


def _vector(function: Function, roles: _Roles, scope: Scope) -> t.Formula:
    """`len(p)` counts the classes of one example, but the examples of a batch. Both readings are tried."""
    found: list[t.Formula] = []
    errors: list[InputError] = []
    shapes: set[str] = set()
    for batch in (False, True):
        try:
            found.append(_with_label(function, roles, scope, batch, shapes))
        except InputError as error:
            errors.append(error)
        if FIRST_AXIS not in shapes or not roles.label:
            break
    if not found:
        raise errors[0]
    if found[0] != found[-1] and USUALLY_A_BATCH not in shapes:
        raise InputError(
            "the length of the first axis could be the number of classes or the size of a batch; "
            "write shape[-1] for the classes, or leave the batch's size out"
        )
    return found[-1]


def _with_label(function: Function, roles: _Roles, scope: Scope, batch: bool, shapes: set[str]) -> t.Formula:
    prediction = v.vector(scope.vectors[0])
    shapes.clear()
    try:
        return _run(function, roles, Translation(scope, False, False, batch, shapes=shapes), prediction, label(v.Y))
    except v.LabelMeetsVector:
        shapes.clear()
        formula = _run(
            function, roles, Translation(scope, False, True, batch, shapes=shapes), prediction, v.one_hot(v.Y)
        )
    for entry in t.entries(formula):
        check_signed_labels(entry)
    return formula


def _single(function: Function, roles: _Roles, scope: Scope) -> t.Formula:
    def run(target: t.Node) -> t.Formula:
        return _run(function, roles, Translation(scope, True, False), t.Var((*scope.numbers, *scope.binary)[0]), target)

    if not roles.label:
        return run(v.Y)
    if scope.key == "margin":
        return without_label(t.entries(run(v.Y))[0])
    general = t.entries(run(v.Y))[0]
    # A factor 1 - y is also what labels -1 and 1 give, but then together with 1 + y.
    complements = [x for x in t.walk(general) if isinstance(x, t.Add) and v.ONE in x.terms and len(x.terms) == 2]
    zero_one = any(t.Neg(v.Y) in x.terms for x in complements) and not any(v.Y in x.terms for x in complements)
    if scope.key != "loss" and not (scope.key == "score_loss" and zero_one):
        raise InputError(_LABELS_UNCLEAR)
    if "y" not in t.free_names(general):
        raise InputError("the function does not use the label")
    for x in t.walk(general):
        if isinstance(x, t.Compare) and v.Y in x.operands and {v.TWO, t.number(-1)} & set(x.operands):
            raise InputError("with one probability, the label must be 1 (positive) or 0 (negative)")
    return tuple(_folded(t.entries(run(target))[0]) for target in (v.ONE, v.ZERO))


def _folded(node: t.Node) -> t.Node:
    """Drop the terms that a label of 0 or 1 has switched off."""
    node = t.map_children(node, _folded)
    match node:
        case t.Add((a, t.Neg(b))) if a == b == v.ONE:
            return v.ZERO
        case t.Neg(operand) | t.Mul((operand, *_)) if operand == v.ZERO:
            return v.ZERO
        case t.Call("ind", (t.Const(truth),)):
            return v.ONE if truth == "true" else v.ZERO
        case t.Add(items) | t.Mul(items):
            neutral = v.ZERO if isinstance(node, t.Add) else v.ONE
            rest = tuple(item for item in items if item != neutral)
            return v.ZERO if v.ZERO in rest else type(node)(rest) if len(rest) > 1 else next(iter(rest), neutral)
    return node
