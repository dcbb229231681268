"""Calling live code on random batches, to compare its values and autograd's gradients with its reading."""

from __future__ import annotations

import importlib
import math
import random
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from itertools import product, takewhile
from types import SimpleNamespace
from typing import Any

from symloss.numeric.evaluate import NoValue, OutOfReach, evaluate
from symloss.read.core.assumptions import samples
from symloss.read.core.conventions import shown
from symloss.read.python.conventions import Outcome, Task
from symloss.read.python.live import raised
from symloss.read.python.roles import COUNTS
from symloss.read.python.source import Class
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError

_STEP = 1e-6
_TOLERANCES = {"float64": 1e-5, "float32": 1e-3}


def compare(task: Task, outcome: Outcome, d: Definition, given: Mapping[str, Mapping[tuple[int, ...], t.Node]]) -> bool:
    """Raise an `InputError` that says what differs, if anything does. False says that there are no arrays to try.

    `given` holds the parameters that have values, entry by entry.
    """
    name, convention, chooser = (
        "torch" if outcome.run.library == "torch" else "numpy",
        outcome.convention,
        random.Random(0),
    )
    if not find_spec(name):
        return False
    library: Any = importlib.import_module(name)
    if name == "torch" and not library.cuda.is_available():  # where a tensor lies changes no value
        library.Tensor.cuda = library.nn.Module.cuda = lambda moved, *args, **keywords: moved
        library.cuda.FloatTensor, library.Tensor.get_device = library.FloatTensor, lambda tensor: "cpu"
    for n in [d.classes] if d.classes else [d.min_classes + more for more in (0, 1, 3)]:
        for symbolic, size in product(samples(d, n, 2), (2, 3, 7) if convention.is_batch else (1, 1, 1)):
            values = {name: [*map(float, x)] if isinstance(x, list) else float(x) for name, x in symbolic.items()}
            for word, entries in given.items():
                numbers = [float(evaluate(x, {"n": n}, values)) for x in entries.values()]
                values[word] = numbers[0] if () in entries else numbers
            with suppress(NoValue, OutOfReach):
                _Batch(task, outcome, library, values, n if convention.is_vector else 2, size, chooser).compare()
    return True


class _Batch:
    """Random examples, each with a direction in which its prediction is moved to test the gradient."""

    def __init__(
        self,
        task: Task,
        outcome: Outcome,
        library: Any,
        values: Mapping[str, Any],
        n: int,
        size: int,
        chooser: random.Random,
    ) -> None:
        self.task, self.outcome, self.convention, self.library = task, outcome, outcome.convention, library
        self.values, self.n, self.size = values, n, size
        self.place = (
            f"on {f'a batch of {size} examples' if self.convention.is_batch else 'one example'} with {n} classes"
        )
        self.classes = [chooser.randint(1, n) for _ in range(size)]
        self.points, self.directions = ([[chooser.gauss(0, 1.5) for _ in range(n)] for _ in range(size)] for _ in "vd")
        if self.convention.variable != "v":
            self.points = [[math.exp(x / 2) / sum(math.exp(z / 2) for z in row) for x in row] for row in self.points]

    def read(self, step: float = 0) -> list[float]:
        """What the reading gives for each example, a `step` along its direction."""
        found, entries, convention = [], t.entries(self.outcome.formula), self.convention
        for y, point, direction in zip(self.classes, self.points, self.directions):
            moved = [x + step * change for x, change in zip(point, direction)]
            variables = {"n": self.n, "y": y, convention.variable: moved if convention.is_vector else moved[0]}
            meant = [entries[(y - 1) % len(entries)]] if convention.labels else entries
            found += [float(evaluate(entry, variables, self.values)) for entry in meant]
        return found

    def array(self, rows: Any, dtype: str, is_column: bool) -> Any:
        """One row an example, laid out as the code expects. A single number is the first of its row."""
        found = self.library.asarray(rows, dtype=getattr(self.library, dtype))
        if found.ndim == 2 and not self.convention.is_vector:
            found = found[:, 0]
        return found.reshape(-1, 1) if is_column else found if self.convention.is_batch else found[0]

    def labels(self, dtype: str) -> Any:
        other = {"-1/1": -1, "class-code": -1 / (self.n - 1)}.get(self.convention.labels, 0)
        coded = [[1 if j == y else other for j in range(1, self.n + 1)] for y in self.classes]
        rows = [y - 1 for y in self.classes] if self.convention.labels == "index" else coded
        found = self.array(rows, dtype, self.convention.label_column)
        is_data_set = "data set" in self.outcome.run.signs
        return SimpleNamespace(get_label=lambda: found, get_weight=lambda: None) if is_data_set else found

    def called(self, prediction: Any, labels: Any) -> Any:
        source, roles = self.task.source, self.task.roles
        function, names = roles.function, roles.arguments
        data = (labels, prediction) if self.convention.swapped else (prediction, labels)
        given: dict[Any, Any] = dict(zip((roles.prediction, roles.label), data))
        for name in roles.parameters:
            if isinstance(value := self.n if name in COUNTS else self.values.get(name.strip("_")), list):
                shape = (-1,) if len(value) == self.n else (self.n, -1)
                given[name] = self.library.asarray(value, dtype=prediction.dtype).reshape(shape)
            elif value is not None:
                given[name] = round(value) if name in self.outcome.run.whole else value
        target = source.live
        if isinstance(source, Class):
            if isinstance(target, type) and not source.is_autograd:
                target = target(
                    **{name: given[name] for name in roles.parameters if name in given and name not in names}
                )
            usual = "apply" if source.is_autograd else "__call__" if callable(target) else "forward"
            target = getattr(target, source.entry or usual)
        is_by_position = isinstance(source, Class) and source.is_autograd
        leading = [*takewhile(lambda x: x in given and (is_by_position or x not in function.defaults), names)]
        leading = leading[: len(names) - len(function.node.args.kwonlyargs)]
        return target(*map(given.get, leading), **{x: given[x] for x in names[len(leading) :] if x in given})

    def computed(self, dtype: str, label_dtype: str) -> tuple[list[float], float | None]:
        """The code's values, and the slope of their sum if autograd gives it."""
        leaf, direction = (self.array(x, dtype, self.convention.number_column) for x in (self.points, self.directions))
        is_torch = self.library.__name__ == "torch"
        result = self.called(leaf.requires_grad_().clone() if is_torch else leaf, self.labels(label_dtype))
        if isinstance(result, tuple | list):  # a booster's metric, or one loss a class
            columns = map(_numbers, result[1:2] if self.convention.labels else result)
            return [x for row in zip(*columns) for x in row], None
        if not getattr(result, "requires_grad", False):
            return _numbers(result), None
        return _numbers(result), float((self.library.autograd.grad(result.sum(), leaf)[0] * direction).sum())

    def compare(self) -> None:
        each, slope_read = self.read(), (sum(self.read(_STEP)) - sum(self.read(-_STEP))) / (2 * _STEP)
        errors = []
        for dtype, is_usual in product(_TOLERANCES, (True, False)):  # the types that the code wants are found by trying
            is_whole = is_usual == (self.convention.labels == "index") and self.convention.labels != "class-code"
            try:
                found, slope = self.computed(dtype, "int64" if is_whole else dtype)
                break
            except (Exception, SystemExit) as error:
                errors.append(error)
        else:
            raise InputError(f"{self.place}, {raised(errors[0], self.task.roles.function.file)}")
        is_total, tolerance = len(found) == 1 and self.size > 1, _TOLERANCES[dtype]
        divisor = self.size ** (is_total - self.outcome.run.degree)
        each = [x / divisor for x in ([sum(each)] if is_total else each)]
        if len(found) != len(each):
            raise InputError(f"{self.place}, the code returns {len(found)} numbers, and not {len(each)}")
        for value, wanted in zip(found, each):
            if not math.isclose(value, wanted, rel_tol=tolerance, abs_tol=tolerance):
                reading = shown(self.outcome.formula)
                raise InputError(
                    f"{self.place}, the code gives {value:.6g}, but its reading gives {wanted:.6g}: {reading}"
                )
        if slope is not None and not math.isclose(slope, slope_read / divisor, rel_tol=tolerance, abs_tol=tolerance):
            cause = "; look at the hand-written `backward`" if self.outcome.run.applied else ""
            raise InputError(
                f"training does not follow the gradient of this loss: {self.place}, autograd gives the slope "
                f"{slope:.6g} in a direction in which the loss has the slope {slope_read / divisor:.6g}{cause}"
            )


def _numbers(result: Any) -> list[float]:
    return [float(x) for x in (result.reshape(-1).tolist() if hasattr(result, "reshape") else [result])]
