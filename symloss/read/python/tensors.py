"""Arrays whose entries are formulas. An axis runs over the examples of a batch, over the classes, or has length one.

An entry is written for one example: along the batch's axis, `p`, `v` and `y` are that example's own. What cannot be
written so, such as a maximum over the batch, is wrapped in a `Flaw`, and is refused if it reaches the result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from typing import Any

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.core.assumptions import with_values
from symloss.read.core.conform import is_condition
from symloss.read.python.labels import TRUE, folded, is_whole
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

ROW = t.Var("#row")
"""The position of an example in its batch."""
PREDICTIONS = frozenset({"p", "v", "eta", "c"})
COUPLED, STOPPED, STALE, FAILS = "coupled", "stopped", "stale", "fails"
_DTYPES = ("bool", "int", "float")
_SERIALS = count()


class Mismatch(InputError):
    """The code was not written for input of this shape or type. Any other `InputError` leaves that open."""


@frozen
class Flaw(t.Node):
    """A value that is `COUPLED` to other examples, has its gradient `STOPPED`, is `STALE` after a write through
    another view of its memory, or is missing since the code `FAILS`."""

    operand: t.Node
    kind: str
    cause: str
    step: int = field(default=0, compare=False)


@frozen
class Axis:
    """A `flat` axis is a batch of vectors laid end to end. Only the places that meet `only`, in `SLOT`, are present.

    An axis that `is_listed` has a length that the code wrote out. It is that of the classes only if it meets them.
    """

    kind: str
    only: t.Node | None = None
    is_listed: bool = field(default=False, compare=False)


BATCH, CLASSES, UNIT, FLAT = Axis("batch"), Axis("classes"), Axis("unit"), Axis("flat")
Shape = tuple[Axis, ...]


def slot(axis: int) -> t.Var:
    """The class along an axis. Axes are counted from the end, as broadcasting aligns them: the last is -1."""
    return t.Var(f"#{-axis}")


@dataclass(eq=False)
class Tensor:
    """An array or, unless `is_array`, a number or a list of Python's own.

    The entry is that for a batch of one. A `pooled` value is linear in a sum over the batch. Repeating a batch k times
    multiplies a value by k to its `degree`: 1 for a sum and for the batch's size, 0 for a mean.
    """

    entry: t.Node
    shape: Shape = ()
    dtype: str = "float"
    is_array: bool = True
    pooled: bool = False
    degree: int = 0
    views: list[Tensor] = field(default_factory=list, init=False, repr=False)
    serial: int = field(default_factory=_SERIALS.__next__, init=False)
    is_state: bool = field(default=False, init=False)

    def axes(self) -> range:
        return range(-len(self.shape), 0)

    def has(self, *kinds: str) -> bool:
        return any(axis.kind in kinds for axis in self.shape)


@dataclass
class Run:
    """What one evaluation of a function has found so far. `library` is torch, numpy, or empty while either fits."""

    classes: int | None
    library: str = ""
    values: Mapping[str, t.Node] = field(default_factory=dict)
    shapeless: tuple[str, ...] = ()
    is_batch: bool = False
    place: str = ""
    steps: int = 0
    no_grad: bool = False
    fork: int = 0
    """Arrays with a lower serial number were made before the branch or the loop that is being followed."""
    indices: list[str] = field(default_factory=list)
    writes: list[tuple[Tensor, t.Node]] = field(default_factory=list)
    """Each array that was changed in place, with the entry that it had before."""
    settled: set[str] = field(default_factory=set)
    """The parameters whose values chose an axis or a branch, so that the formula holds for those values alone."""
    classes_in_doubt: bool = False
    """Whether `classes` is just the length of a list that has met neither the prediction nor the label."""
    degree: int = 0
    """That of the result, which is 1 for a sum over the batch."""
    whole: set[str] = field(default_factory=set)
    """The parameters that were taken as integers."""
    applied: list[tuple[Any, Sequence[Any], Any]] = field(default_factory=list)
    """The context, the arguments and the result of each function with a hand-written `backward`."""
    signs: set[str] = field(default_factory=set)
    """What the code points to: that it takes "scores" or "probabilities", in "batches" or "columns"; and that it uses
    a "softmax", names an "axis", or forms "1 - y"."""
    undeclared: str = ""
    """Why a parameter's shape must be declared. That matters only if the code turns out to fit the convention."""

    @property
    def is_sum(self) -> bool:
        return self.degree == 1

    def flaw(self, node: t.Node, kind: str, cause: str) -> t.Node:
        return Flaw(node, kind, f"{self.place}: {cause}", self.steps)

    def coupled(self, node: t.Node, what: str) -> t.Node:
        return self.flaw(node, COUPLED, f"{what}, so the loss of one example depends on the rest of its batch")

    def known(self, node: t.Node) -> t.Node:
        """The node with the values of its parameters put in, if that makes it a number or a truth value."""
        used = {x.name for x in t.walk(node) if isinstance(x, t.Param)}
        found = folded(with_values(node, self.values), self.classes, numbers=True)
        if not isinstance(found, t.Const) and limits.rational(found) is None:
            return node
        self.settled |= used & set(self.values)
        return found

    def integer(self, value: object) -> int:
        if isinstance(value, Tensor) and not value.shape and not value.degree:
            found = limits.rational(self.known(v.as_number(value.entry)))
            if found is not None and found.denominator == 1:
                return int(found)
            if isinstance(value.entry, t.Param):
                raise InputError(
                    f'`{value.entry.name}` must be a whole number; give it, as --set "{value.entry.name}=3"'
                )
        raise InputError("a fixed whole number is needed here")

    def truth(self, value: object) -> bool:
        return value is not None and self.integer(value) != 0

    def class_axis(self, length: int, is_listed: bool = False) -> Axis:
        """An axis of a fixed length can only be that of the classes, and so says how many there are."""
        if length == 1:
            return UNIT
        if length < 1 or self.classes not in (None, length):
            raise Mismatch(f"an axis of length {length} does not fit {self.classes or 'the'} classes")
        self.classes_in_doubt = is_listed and (self.classes is None or self.classes_in_doubt)
        self.classes = length
        return Axis("classes", is_listed=is_listed)


def flaws(node: t.Node) -> list[Flaw]:
    return [x for x in t.walk(node) if isinstance(x, Flaw)]


def with_gradient(node: t.Node) -> t.Node:
    if isinstance(node, Flaw) and node.kind == STOPPED:
        return with_gradient(node.operand)
    return t.map_children(node, with_gradient)


def without_flaws(node: t.Node) -> t.Node:
    return without_flaws(node.operand) if isinstance(node, Flaw) else t.map_children(node, without_flaws)


def varies(node: t.Node) -> bool:
    """Whether the value may differ from one example to the next."""
    return bool(t.free_names(node) & {*PREDICTIONS, "y", ROW.name}) or bool(flaws(node))


def number(value: int | Fraction) -> Tensor:
    return Tensor(t.number(value), dtype="int" if isinstance(value, int) else "float", is_array=False)


def truth_value(value: bool) -> Tensor:
    return Tensor(t.Const("true" if value else "false"), dtype="bool", is_array=False)


def tensor(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise InputError("a number or an array is needed here")
    return value


def widest(tensors: Iterable[Tensor]) -> str:
    return max((x.dtype for x in tensors), key=_DTYPES.index)


def condition(node: t.Node) -> t.Node:
    if isinstance(node, Flaw):
        return replace(node, operand=condition(node.operand))
    if isinstance(node, t.Call) and node.name == "ind":
        return node.args[0]
    return node if is_condition(node) else folded(t.Compare(("!=",), (node, v.ZERO)), None)


def numeric(node: t.Node) -> t.Node:
    if isinstance(node, Flaw):
        return replace(node, operand=numeric(node.operand))
    return t.number(int(node == TRUE)) if isinstance(node, t.Const) and is_condition(node) else v.as_number(node)


def described(shape: Shape) -> str:
    words = {"batch": "batch", "classes": "n", "unit": "1", "flat": "batch*n"}
    return f"({', '.join(words[axis.kind] + ('' if axis.only is None else ' in part') for axis in shape)})"


def broadcast(*shapes: Shape) -> Shape:
    found = []
    for place in range(-max(map(len, shapes)), 0):
        axes = {shape[place] for shape in shapes if len(shape) >= -place} - {UNIT}
        if len(axes) > 1:
            error = InputError if len({axis.kind for axis in axes}) == 1 else Mismatch
            raise error(f"the shapes {' and '.join(dict.fromkeys(map(described, shapes)))} do not broadcast")
        found.append(next(iter(axes), UNIT))
    return tuple(found)


def entrywise(run: Run, build: Callable[..., object], args: Sequence[object], dtype: str, law: str = "") -> Tensor:
    """Broadcast. A sum over the batch stays one only under the `law` of a "sum", a "product" or a "quotient"."""
    tensors = [tensor(x) for x in args]
    shape, is_array = broadcast(*(x.shape for x in tensors)), any(x.is_array for x in tensors)
    if shape and not is_array and law:
        raise InputError("arithmetic on a list is not translated; make it an array")
    entry = build(*(x.entry for x in tensors))
    assert isinstance(entry, t.Node)
    limits.check_shape(entry)
    found = Tensor(entry, shape, dtype, is_array or bool(shape))
    if found.has("classes", "flat"):
        _check_declared(run, tensors)
        for place in found.axes():
            meeting = [x.shape[place] for x in tensors if place in x.axes() and x.shape[place] != UNIT]
            if len({axis.is_listed for axis in meeting}) > 1:
                run.classes_in_doubt = False
    pooled, degrees = [x for x in tensors if x.pooled], [x.degree for x in tensors if x.entry != v.ZERO]
    linear = law == "sum" or (law == "product" and len(pooled) == 1) or (law == "quotient" and not tensors[1].pooled)
    if sum(axis.kind in ("batch", "flat") for axis in shape) > 1:
        shapes = " and ".join(described(x.shape) for x in tensors)
        found.entry = run.coupled(entry, f"broadcasting the shapes {shapes} pairs each example with all the others")
    elif pooled and (found.has("batch", "flat") or not linear):
        found.entry = run.coupled(entry, "a sum or mean over the batch is used in further calculation")
    elif law in ("product", "quotient"):
        found.pooled = bool(pooled)
        found.degree = tensors[0].degree + (tensors[1].degree if law == "product" else -tensors[1].degree)
    elif len(set(degrees)) > 1 or (any(degrees) and law != "sum"):
        what = "a sum over the batch meets a term of another kind" if pooled else "the batch's size does not cancel"
        found.entry = run.coupled(entry, what)
    else:
        found.pooled, found.degree = bool(pooled), next(iter(degrees), 0)
    return found


def _check_declared(run: Run, tensors: Sequence[Tensor]) -> None:
    for x in (x for one in tensors if not one.shape for x in t.walk(one.entry)):
        if isinstance(x, t.Param) and not x.indices and x.name in run.shapeless:
            run.undeclared = (
                f"{run.place}: `{x.name}` could be a number or have one entry a class; "
                f'say which, as in --assume "{x.name} > 0" or --assume "{x.name}[i] > 0"'
            )


def rearranged(x: Tensor, sources: Sequence[int | Axis], put: Mapping[int, t.Node] | None = None) -> Tensor:
    """The array whose axes are these axes of `x`, or new ones. The other axes of `x` are fixed at the classes `put`."""
    names = {slot(old).name: node for old, node in (put or {}).items()}
    names |= {slot(old).name: slot(new) for new, old in enumerate(sources, -len(sources)) if isinstance(old, int)}
    shape = tuple(x.shape[old] if isinstance(old, int) else old for old in sources)
    return replace(x, entry=t.substitute(x.entry, names), shape=shape)


def view(x: Tensor, found: Tensor) -> Tensor:
    """Note that `found` may share memory with `x`."""
    if x.is_array and found is not x:
        x.views = found.views = x.views or [x]
        x.views.append(found)
    return found


def cast(x: Tensor, dtype: str) -> t.Node:
    if dtype == "bool":
        return condition(x.entry)
    if dtype == "int" and x.dtype == "float" and not is_whole(numeric(x.entry)):
        raise InputError("a fraction is put into an array that may hold integers, which would cut it off")
    return numeric(x.entry)


def overwrite(run: Run, x: Tensor, new: Tensor) -> Tensor:
    """Change an array in place, under every name that it has."""
    if any(other.is_state for other in (x, *x.views)):
        raise InputError("this changes an array that outlives the call, so the code is no function of one example")
    if new.shape != x.shape:
        raise Mismatch(f"the shape {described(new.shape)} cannot be written into {described(x.shape)}")
    entry = cast(new, x.dtype)
    if (x.pooled, x.degree) != (new.pooled, new.degree) and x.serial < run.fork:
        entry = run.coupled(entry, "a sum over the batch is written into an array")
    else:
        x.pooled, x.degree = new.pooled, new.degree
    for other in x.views:
        if other is not x:
            make_stale(run, other)
    run.writes.append((x, x.entry))
    x.entry = entry
    return x


def make_stale(run: Run, x: Tensor) -> None:
    run.writes.append((x, x.entry))
    cause = "this writes in place to memory that another array may share, and that one is used later; assign a new one"
    x.entry = run.flaw(x.entry, STALE, cause)


def stopped(run: Run, x: Tensor, by: str) -> Tensor:
    if not t.free_names(x.entry) & PREDICTIONS or x.dtype == "bool":
        return replace(x)
    cause = f"{by} stops the gradient of one part, so training does not follow the gradient of this loss; leave it out"
    return replace(x, entry=run.flaw(with_gradient(x.entry), STOPPED, cause))


def axis_of(run: Run, x: Tensor, given: object, extra: int = 0) -> int:
    """An axis as the code gave it, counted from the end. `extra` axes are about to be added."""
    place, rank = run.integer(given), len(x.shape) + extra
    if not -rank <= place < rank:
        raise Mismatch(f"an array of shape {described(x.shape)} has no axis {place}")
    return place if place < 0 else place - rank


def length(run: Run, axis: Axis) -> Tensor:
    if axis == UNIT:
        return number(1)
    if axis.kind == "batch" and axis.only is not None:
        return Tensor(numeric(axis.only), dtype="int", is_array=False, pooled=True, degree=1)
    match axis.only:
        case None:
            size = v.ONE if axis.kind == "batch" else v.N
        case t.Compare(("!=",), (v.SLOT, t.Var(_, ()))):
            size = t.Add((v.N, t.Neg(v.ONE)))
        case t.Compare(("!=",), (v.SLOT, t.Num(left_out))) if left_out in range(1, (run.classes or 2) + 1):
            size = t.Add((v.N, t.Neg(v.ONE)))
        case _:
            size = v.reduce("sum", v.Vector(v.ONE, axis.only))
    pooled = axis.kind == "flat" and varies(size)
    return Tensor(size, dtype="int", is_array=False, pooled=pooled, degree=int(axis.kind != "classes"))


def along(x: Tensor, place: int) -> v.Vector:
    return v.Vector(t.substitute(x.entry, {slot(place).name: v.SLOT}), x.shape[place].only)


def reduced(run: Run, operator: str, x: Tensor, places: Sequence[int], keep: bool, name: str) -> Tensor:
    """The sum, product, minimum or maximum along some axes, by the function called `name`."""
    found = replace(x, entry=numeric(x.entry), dtype="int" if x.dtype == "bool" else x.dtype)
    if operator != "sum" and (x.pooled or x.degree):
        found = Tensor(run.coupled(found.entry, f"`{name}` is taken of a sum over the batch"), x.shape)
    for place in sorted(places, reverse=True):
        axis = x.shape[place]
        if axis.kind in ("classes", "flat"):
            entries = along(found, place)
            is_one = operator == "sum" and axis.only is None and entries.entry == v.one_hot(v.Y).entry
            found.entry = v.ONE if is_one else v.reduce(operator, entries)
        elif axis.only is not None:
            found.entry = t.If(axis.only, found.entry, v.ZERO)
        if axis.kind in ("batch", "flat"):
            if operator == "sum":
                found.pooled, found.degree = varies(found.entry), found.degree + 1
            elif varies(found.entry) or operator == "prod":
                found.entry = run.coupled(found.entry, f"`{name}` runs over the examples of the batch")
    if sum(axis.kind in ("batch", "flat") for axis in x.shape) > 1 and (pairing := flaws(x.entry)):
        found.entry = replace(pairing[0], operand=found.entry)  # masks on two axes must not seem to exclude each other
    limits.check_shape(found.entry)
    kept = [UNIT if place in places else place for place in x.axes() if keep or place not in places]
    return rearranged(found, kept)
