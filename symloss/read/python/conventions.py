"""A convention says what a function is called with. Under each, the function is a formula, or fails for a cause."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symloss.read.core import values as v
from symloss.read.core.assumptions import with_values
from symloss.read.core.labels import code
from symloss.read.core.scope import Scope
from symloss.read.python import labels
from symloss.read.python import tensors as a
from symloss.read.python.expressions import as_state
from symloss.read.python.labels import folded
from symloss.read.python.roles import COUNTS, Roles, mentions_torch
from symloss.read.python.shifts import without_shift
from symloss.read.python.source import Class, Source
from symloss.read.python.statements import Statements
from symloss.read.python.tensors import BATCH, CLASSES, UNIT, Mismatch, Run, Tensor, slot
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

READ, MISMATCH, UNTRANSLATED = "read", "mismatch", "untranslated"
DERIVATIVES = ("gradient", "hessian")
_MOST_LISTED = 8


@frozen
class Convention:
    """The prediction is the `variable`, as a vector or one number. `labels` is one of `LABELS`, or empty.

    A batch may hold its labels, or its single numbers, in a column. If `transposed`, it has one row a class.
    If `swapped`, the arguments trade their roles.
    """

    variable: str
    is_vector: bool
    labels: str = ""
    is_batch: bool = False
    label_column: bool = False
    number_column: bool = False
    transposed: bool = False
    swapped: bool = False

    @property
    def takes(self) -> str:
        if self.variable == "v":
            return "scores" if self.is_vector else "score"
        return "probabilities" if self.is_vector else "probability"

    @property
    def prediction(self) -> Tensor:
        batch = (BATCH,) if self.is_batch else ()
        if self.is_vector:
            return Tensor(t.Var(self.variable, (slot(-1),)), (*batch, CLASSES))
        return Tensor(t.Var(self.variable), (BATCH, UNIT) if self.number_column else batch, is_array=self.is_batch)


@frozen
class Outcome:
    """The `status` is `READ`, `MISMATCH`, `UNTRANSLATED`, or the kind of the `Flaw` in the result."""

    convention: Convention
    run: Run
    status: str
    formula: t.Formula = ()
    cause: str = ""


@frozen
class Task:
    """A function to be read, with the values of the parameters that have one."""

    source: Source
    roles: Roles
    scope: Scope
    values: Mapping[str, t.Node]


def _label(convention: Convention) -> Tensor:
    """Labels count as integers where they may be, so that nothing is read that would cut a fraction off."""
    batch = (BATCH,) if convention.is_batch else ()
    is_true = t.Compare(("==",), (slot(-1), v.Y) if convention.is_vector else (v.Y, v.ONE))
    entry = labels.label(v.Y) if convention.labels == "index" else code(is_true, convention.labels)
    if convention.is_vector and convention.labels != "index":
        return Tensor(entry, (*batch, CLASSES), "float" if convention.labels == "class-code" else "int")
    return Tensor(entry, (BATCH, UNIT) if convention.label_column else batch, "int", convention.is_batch)


def _parameter(task: Task, run: Run, name: str) -> Any:
    owner, default = task.roles.parameters[name]
    declared = name.strip("_")
    if name in COUNTS:
        return Tensor(v.N, dtype="int", is_array=False)
    if declared not in task.scope.parameters:
        return Statements(owner, run).outer(default, name)
    if declared in task.scope.indexed:
        return as_state(Tensor(t.Param(declared, (slot(-1),)), (CLASSES,)))
    is_whole = declared in task.values and labels.is_whole(task.values[declared])
    if is_whole and default is not None:
        is_whole = getattr(Statements(owner, run).outer(default, name), "dtype", "") == "int"
    if is_whole:
        run.whole.add(name)
    return Tensor(t.Param(declared), dtype="int" if is_whole else "float", is_array=False)


def _result(task: Task, convention: Convention, run: Run) -> Any:
    function, names = task.roles.function, task.roles.arguments
    reader = Statements(function, run)
    reader.at(function.node)
    prediction, label = task.roles.prediction, task.roles.label
    if convention.swapped and label:
        prediction, label = label, prediction
    arguments = {name: _parameter(task, run, name) for name in task.roles.parameters}
    arguments[prediction] = convention.prediction
    if label:
        arguments[label] = _label(convention)
        if convention.transposed:
            arguments |= {name: a.rearranged(arguments[name], [-1, -2]) for name in (prediction, label)}
    target: Any = task.source
    if isinstance(target, Class):
        target = reader.called(target, [], {name: x for name, x in arguments.items() if name not in names})
    count = len(names) - len(function.node.args.kwonlyargs)
    return reader.called(target, [arguments[x] for x in names[:count]], {x: arguments[x] for x in names[count:]})


def _of_one_example(task: Task, convention: Convention, run: Run, result: object) -> t.Node:
    """A batch must give each example's loss, or their sum or mean."""
    if result is None:
        raise InputError("the function ends without returning a value")
    if not isinstance(result, Tensor):
        raise InputError("the function must return one number, the loss of one example")
    entry, shape = a.numeric(result.entry), [axis for axis in result.shape if axis != UNIT]
    if task.scope.key.endswith("link") and shape[-1:] == [CLASSES] and result.shape[-1] == CLASSES:
        entry, shape = t.substitute(entry, {slot(-1).name: v.Y}), shape[:-1]
    if task.scope.key in DERIVATIVES and convention.is_vector:
        if result.shape not in (convention.prediction.shape, (a.FLAT,)):
            raise Mismatch(f"a derivative needs the shape of the scores, not {a.described(result.shape)}")
        entry, shape = t.substitute(entry, {slot(-1).name: t.Var("k")}), []
    if task.scope.key in DERIVATIVES and result.pooled:
        entry = run.coupled(entry, "the derivative is summed over the batch")
    if any(axis.kind in ("classes", "flat") for axis in shape):
        raise Mismatch(
            f"the function must return one number for each example, not an array of shape {a.described(result.shape)}"
        )
    if any(axis.only is not None for axis in shape):
        raise InputError("the function returns the losses of only some examples")
    if a.ROW.name in t.free_names(entry):
        entry = run.coupled(entry, "the position in the batch is used as a number")
    if result.degree not in ((0, 1) if result.pooled else (0, -1)):
        entry = run.coupled(entry, "the result is neither a sum nor a mean over the batch")
    run.degree = result.degree
    if isinstance(entry, a.Flaw) and entry.kind == a.STOPPED and not result.is_array:
        return entry.operand  # the whole loss as a Python number, to be reported
    return entry


def formula_of(task: Task, convention: Convention, run: Run, result: Any) -> t.Formula:
    if isinstance(result, tuple) and len(result) == 2 and task.scope.key in DERIVATIVES:
        result = result[DERIVATIVES.index(task.scope.key)]
    if isinstance(result, tuple | list) and convention.labels:
        is_metric = len(result) in (2, 3) and isinstance(result[0], str)
        if not is_metric or (len(result) == 3 and run.truth(result[2])):
            raise InputError(
                "the function must return one number, the loss, and nothing else. If it returns (grad, hess), "
                'check it against its loss: symloss check LOSS --claim "derivatives=FILE.py:NAME"'
            )
        result = result[1]
    if isinstance(result, tuple | list):
        return tuple(_tidied(_of_one_example(task, convention, run, item), run) for item in result)
    entry = _tidied(_of_one_example(task, convention, run, result), run)
    may_fail = any(x.kind == a.FAILS for x in a.flaws(entry))
    by_class = not convention.is_vector or (run.classes == 2 and v.is_label_arithmetic(entry))
    if convention.labels and run.classes and (by_class or (may_fail and run.classes <= _MOST_LISTED)):
        numbers = map(t.number, range(1, run.classes + 1))
        return tuple(folded(t.substitute(entry, {"y": y}), None, numbers=True) for y in numbers)
    return entry


def _tidied(entry: t.Node, run: Run) -> t.Node:
    settled = {name: run.values[name] for name in run.settled}
    return folded(without_shift(with_values(entry, settled)), run.classes)


def outcome_of(task: Task, convention: Convention) -> Outcome:
    classes = task.scope.classes if convention.is_vector else 2
    library = "torch" if mentions_torch(task.source) else ""
    run = Run(classes, library, task.values, task.scope.shapeless, convention.is_batch)
    try:
        formula = formula_of(task, convention, run, _result(task, convention, run))
        if run.classes_in_doubt:
            raise InputError(
                f"an array of {run.classes} entries is translated only as one over the classes; "
                f"give --classes {run.classes}, or write its terms out"
            )
    except RecursionError:
        return Outcome(convention, run, UNTRANSLATED, cause="the function is recursive, or nested too deeply")
    except InputError as error:
        status = MISMATCH if isinstance(error, Mismatch) else UNTRANSLATED
        return Outcome(convention, run, status, cause=f"{run.place}: {error}")
    if run.undeclared:
        return Outcome(convention, run, UNTRANSLATED, formula, run.undeclared)
    found = [flaw for entry in t.entries(formula) for flaw in a.flaws(entry)]
    if not found:
        return Outcome(convention, run, READ, formula)
    flaw = min(found, key=lambda x: (x.kind != a.COUPLED, x.step))
    status = {a.STALE: UNTRANSLATED, a.FAILS: MISMATCH}.get(flaw.kind, flaw.kind)
    return Outcome(convention, run, status, formula, flaw.cause)
