"""A Python function as the formula under a key. It is evaluated under each convention that the user has left open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from symloss.read.core.conventions import shown
from symloss.read.core.scope import Scope
from symloss.read.python import tensors as a
from symloss.read.python.choice import chosen, flags, refusal
from symloss.read.python.conventions import MISMATCH, READ, Convention, Outcome, Task, outcome_of
from symloss.read.python.labels import folded
from symloss.read.python.plausibility import agree, merit
from symloss.read.python.roles import COUNTS, PROBABILITIES, SCORES, Roles, is_named_like_a_parameter, roles_of
from symloss.read.python.source import Source
from symloss.read.python.statements import Statements
from symloss.read.python.tensors import Run, Tensor
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_LABELLED = ("loss", "score_loss", "margin")
_RESERVED = ("p", "y")


@frozen
class Reading:
    """`classes` is the number that the code needs, if any. The `settled` parameters have been put into the formula."""

    key: str
    formula: t.Formula
    classes: int | None
    settled: frozenset[str]
    task: Task
    outcome: Outcome


def parameters_of(source: Source, scope: Scope) -> dict[str, object]:
    """The arguments that are numbers, each with its default value or `real`. Any other keeps its default."""
    found: dict[str, object] = {}
    for name, (owner, default) in _roles(source, scope).parameters.items():
        if name in COUNTS or (name in _RESERVED and default is not None):
            continue
        if default is None:
            found[name.strip("_")] = "real"
            continue
        run = Run(scope.classes, place=f"line {owner.node.lineno} of {owner.file}")
        try:
            value = Statements(owner, run).outer(default, name)
        except RecursionError:
            raise InputError(f"the default of `{name}` refers to itself") from None
        except InputError as error:
            raise InputError(f"{run.place}: {error}") from None
        if isinstance(value, Tensor) and not value.shape and value.dtype != "bool":
            found[name.strip("_")] = value.entry
    return found


def _roles(source: Source, scope: Scope) -> Roles:
    return roles_of(source, bool(scope.labels) and scope.key in ("", *_LABELLED))


def read(source: Source, scope: Scope, values: Mapping[str, t.Node]) -> Reading:
    """Read the function under the scope's key. Without a key, find the one that it defines."""
    task = Task(source, _roles(source, scope), scope, values)
    _check_label(task)
    if scope.key:
        outcome = _under_key(task)
    else:
        task, outcome = _without_key(task)
    key, formula = task.scope.key, outcome.formula
    if key == "margin" and task.roles.label:
        if (margin := _as_margin(outcome)) is None:
            raise InputError(
                "a margin loss may use the label only through its product with the score; use `score_loss`"
            )
        formula = margin
    elif not scope.key and outcome.convention.labels == "-1/1" and (margin := _as_margin(outcome)) is not None:
        key, formula = "margin", margin
    classes = outcome.run.classes if outcome.convention.is_vector else None
    return Reading(key, formula, classes, frozenset(outcome.run.settled), task, outcome)


def _check_label(task: Task) -> None:
    key, roles = task.scope.key, task.roles
    if roles.label and key and key != "margin" and "y" not in task.scope.indices:
        raise InputError(f"`{key}` does not depend on the label, but the function takes `{roles.label}`")
    if roles.label or key not in ("", *_LABELLED):
        return
    if task.scope.labels and not key:
        raise InputError("--labels is given, but the function has no argument for the labels")
    for name in roles.arguments:
        if name in roles.parameters and name.strip("_") in task.scope.shapeless and not is_named_like_a_parameter(name):
            raise InputError(
                f"`{name}` could be the label or a parameter; say which is meant\n"
                "  the label: --labels index, one-hot, 0/1 or -1/1\n"
                f'  a parameter: --assume "{name} > 0" or --set "{name}=1"'
            )


def _without_key(task: Task) -> tuple[Task, Outcome]:
    """Probabilities or scores: `takes` says which, or else the name and the use of the prediction, if they agree."""
    name, takes = task.roles.prediction, task.scope.takes
    if name == "c" and not task.roles.label and not takes:
        return _under_first(task, ["weight"])
    kinds = {"scores" if takes.startswith("score") else "probabilities"} if takes else set()
    if not takes:
        as_scores = _keyed(task, "score_loss")
        outcomes = [outcome_of(as_scores, x) for x in _conventions(as_scores)]
        outcomes = [x for x in outcomes if x.status != MISMATCH] or outcomes
        kinds = {sign for x in outcomes for sign in x.run.signs} & {"scores", "probabilities"}
        kinds |= {"probabilities"} if name in PROBABILITIES else {"scores"} if name in SCORES else set()
        if len(kinds) != 1:
            if not any(x.status == READ for x in outcomes):
                raise refusal(outcomes)
            raise InputError(
                f"it is unclear whether `{name}` holds probabilities or scores; say which is meant\n"
                "  one number a class: --takes probabilities or --takes scores\n"
                "  one number an example: --takes probability or --takes score"
            )
    if task.roles.label:
        return _under_first(task, ["score_loss" if kinds == {"scores"} else "loss"])
    keyed, outcome = _under_first(task, ["margin", "score_loss"] if kinds == {"scores"} else ["bayes_risk"])
    if isinstance(outcome.formula, tuple):
        return _keyed(task, "score_loss" if kinds == {"scores"} else "loss"), outcome
    if keyed.scope.key == "score_loss":
        raise InputError("the function has no argument for the label; call it y or target")
    return keyed, outcome


def _keyed(task: Task, key: str) -> Task:
    return replace(task, scope=task.scope.at(key))


def _under_first(task: Task, keys: Sequence[str]) -> tuple[Task, Outcome]:
    for key in keys[:-1]:
        try:
            return _keyed(task, key), _under_key(_keyed(task, key))
        except InputError as error:
            try:
                return _under_first(task, keys[1:])
            except InputError:
                raise error from None
    return _keyed(task, keys[-1]), _under_key(_keyed(task, keys[-1]))


def _conventions(task: Task) -> list[Convention]:
    """All that the key, the number of classes, `takes` and `labels` allow, the usual ones first."""
    scope, roles = task.scope, task.roles
    predictions = [Convention(name, True) for name in scope.vectors[:1]]
    if scope.numbers or (scope.binary and scope.classes in (None, 2)):
        predictions.append(Convention((*scope.numbers, *scope.binary)[0], False))
    if not predictions:
        raise InputError(f"`{scope.key}` cannot be given as a Python function")
    is_defining = scope.key in (*_LABELLED, "bayes_risk")
    if scope.takes and is_defining:
        fitting = [x for x in predictions if x.takes == scope.takes]
        if not fitting:
            classes = f" for {scope.classes} classes" if scope.classes else ""
            raise InputError(
                f"`{scope.key}`{classes} takes {' or '.join(x.takes for x in predictions)}, not {scope.takes}"
            )
        predictions = fitting
    elif roles.prediction == "eta" or (not roles.label and scope.key != "bayes_risk"):
        predictions.reverse()  # a vector would pass through entry by entry, as it does through a link
    elif roles.label and set(COUNTS) & set(roles.parameters) and scope.vectors:
        predictions = predictions[:1]
    if not roles.label:
        return [replace(x, is_batch=is_batch) for is_batch in (False, True) for x in predictions]
    orders = (False, True) if roles.may_swap else (False,)
    found = [
        replace(x, labels=coding, is_batch=is_batch, swapped=swapped)
        for x in predictions
        for coding, swapped, is_batch in product(_codings(x, scope.labels), orders, (True, False))
    ]
    if not found:
        raise InputError(f"the labels {scope.labels} do not go with {' or '.join(x.takes for x in predictions)}")
    return found


def _codings(prediction: Convention, given: str) -> tuple[str, ...]:
    if not prediction.is_vector:
        return {"": ("0/1", "-1/1"), "0/1": ("0/1",), "-1/1": ("-1/1",), "index": ("0/1",)}.get(given, ())
    if given:
        return () if given == "0/1" else (given,)
    return ("index", "one-hot", "class-code") if prediction.variable == "v" else ("index", "one-hot")


def _in_columns(conventions: Sequence[Convention]) -> list[Convention]:
    batches = [x for x in conventions if x.is_batch]
    found = [replace(x, label_column=True) for x in batches if x.labels == "index"]
    for label_column, number_column in ((False, True), (True, True)):
        found += [
            replace(x, label_column=label_column, number_column=number_column) for x in batches if not x.is_vector
        ]
    return found


def _under_key(task: Task) -> Outcome:
    conventions = _conventions(task)
    if not task.roles.label:
        return _first(task, conventions)
    if task.scope.labels == "-1/1" and not task.scope.takes:
        conventions = [x for x in conventions if not x.is_vector] or conventions
    if task.scope.labels == "index" and not task.scope.takes:
        conventions = [x for x in conventions if x.is_vector] or conventions
    outcomes = [outcome_of(task, x) for x in conventions]
    outcomes += _other_layouts(task, outcomes)
    if "n" in task.roles.parameters and any(x.status == READ and x.run.is_sum for x in outcomes):
        raise InputError("`n` could be the size of the batch or the number of classes; write len(y) or num_classes")
    reading = chosen(task, outcomes)
    _check_reading(task, reading)
    return reading


def _other_layouts(task: Task, usual: Sequence[Outcome]) -> list[Outcome]:
    """A batch has one row an example, and flat labels. Other layouts count where the code points to them."""
    columns = [outcome_of(task, x) for x in _in_columns([x.convention for x in usual])]
    readable_columns = [x for x in columns if x.status == READ]
    if all(x.status == MISMATCH for x in usual):
        return [x for x in columns if x.status != a.COUPLED or not readable_columns]
    readings = [x for x in usual if x.status == READ]
    found = []
    if readings and all(x.convention.is_vector for x in readings):
        # A sum along axis 1 also runs on a column, but that alone does not point to one.
        points_to_columns = any("columns" in x.run.signs for x in readings) or not any(map(merit, readings))
        found = [
            x for x in readable_columns if points_to_columns or not x.convention.label_column or "1 - y" in x.run.signs
        ]
    for reading in readings:
        if reading.run.is_sum and reading.convention.is_vector and reading.convention.labels != "index":
            # A sum over the rows that is divided by the number of columns may be a mean over the examples.
            other = outcome_of(task, replace(reading.convention, transposed=True))
            if other.status == READ and not other.run.is_sum and not agree(other, reading):
                found += [x for x in readable_columns if x.convention.label_column]
                if reading.run.library != "torch":  # where the classes never come first
                    found.append(other)
    return found


def _first(task: Task, conventions: Sequence[Convention]) -> Outcome:
    """Without labels, the function is one of a single prediction if it can be."""
    outcomes = []
    for convention in conventions:
        outcomes.append(outcome_of(task, convention))
        if outcomes[-1].status == READ:
            return outcomes[-1]
        if outcomes[-1].status != MISMATCH:
            raise InputError(outcomes[-1].cause)
    raise refusal(outcomes)


def _check_reading(task: Task, reading: Outcome) -> None:
    entries = t.entries(reading.formula)
    if len(set(entries)) == 1 and "y" not in t.free_names(entries[0]):
        raise InputError(f"with {flags(reading.convention)}, the function does not depend on the label")
    indices = (index for entry in entries for x in t.walk(entry) if isinstance(x, t.Var) for index in x.indices)
    picks_a_class = reading.convention.labels == "index" and any(isinstance(x, t.Num) for x in indices)
    if picks_a_class and not reading.run.classes and not merit(reading) and merit(reading, 2):
        raise InputError(
            f"{shown(reading.formula)} is a loss for two classes, but not for three; "
            "give --classes 2, or the number meant"
        )


def _as_margin(outcome: Outcome) -> t.Node | None:
    """The loss of the positive class, if that of the negative class is its mirror image."""
    if outcome.convention.takes != "score" or not isinstance(outcome.formula, tuple):
        return None
    positive, negative = outcome.formula
    mirrored = folded(t.substitute(positive, {"v": t.Neg(t.Var("v"))}), 2)
    return positive if mirrored == folded(negative, 2) else None
