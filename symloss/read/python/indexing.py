"""The operations that move entries about: subscripts, gathering and scattering, and changes of shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.python import labels
from symloss.read.python import tensors as a
from symloss.read.python.labels import TRUE, folded
from symloss.read.python.tensors import BATCH, CLASSES, FLAT, ROW, UNIT, Axis, Mismatch, Run, Shape, Tensor, slot
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_ALL = slice(None)
_IS_TRUE_CLASS = t.Compare(("==",), (v.SLOT, v.Y))


def at_position(run: Run, position: t.Node, value_at: Callable[[t.Node], t.Node]) -> t.Node:
    """The value for the class that Python numbers `position`."""
    if isinstance(position, t.If):
        branches = (at_position(run, x, value_at) for x in (position.then, position.otherwise))
        return t.If(position.condition, *branches)
    if isinstance(position, t.Call) and position.name == "ind":
        if any(name.startswith("#") for name in t.free_names(position)):
            raise Mismatch("a one-hot vector is used as an index")
        return at_position(run, t.If(position.args[0], v.ONE, v.ZERO), value_at)
    if t.free_names(position) & {ROW.name}:
        raise Mismatch("the position of an example is used as a class")
    if flawed := a.flaws(position):
        raise InputError(f"this index is not known, because of {flawed[0].cause}")
    index = labels.class_at(run.known(position), run.classes)
    if (fixed := limits.rational(index)) is not None and not 1 <= fixed <= (run.classes or fixed):
        raise Mismatch(f"the index {limits.rational(position)} is outside the {run.classes} classes")
    return value_at(index)


def _index(value: object) -> Tensor:
    if isinstance(value, list | tuple):
        raise InputError("a list of indices is not translated")
    found = a.tensor(value)
    if found.dtype == "float":
        raise Mismatch("an index must be a whole number")
    return found


def _places(x: Tensor, key: object) -> list[Any]:
    """The subscript with `...` and the missing axes written out."""
    given: list[Any] = list(key) if isinstance(key, tuple) else [key]
    used = sum(len(k.shape) if _is_mask(k) else 1 for k in given if k is not None and k is not Ellipsis)
    if used > len(x.shape):
        raise Mismatch(f"an array of shape {a.described(x.shape)} is given too many indices")
    at = next((k for k, item in enumerate(given) if item is Ellipsis), len(given))
    return [*given[:at], *[_ALL] * (len(x.shape) - used), *given[at + 1 :]]


def _is_mask(value: object) -> bool:
    return isinstance(value, Tensor) and value.dtype == "bool"


def _sliced(run: Run, axis: Axis, part: slice) -> tuple[Axis, t.Node | None]:
    """The axis that a slice leaves, and the class if it leaves just one."""
    if (part.start, part.stop, part.step) == (None, None, None):
        return axis, None
    if axis.kind != "classes":
        raise Mismatch("this slice is not one of the classes")
    if axis.only is not None or part.step is not None:
        raise InputError("this slice is not translated")
    start = v.ZERO if part.start is None else _bound(run, part.start)
    stop = v.N if part.stop is None else _bound(run, part.stop)
    low, high = limits.rational(start), limits.rational(stop)
    if low is not None and low >= 0 and high == low + 1 and high <= (run.classes or 2):
        return UNIT, t.number(high)
    return replace(axis, only=labels.between(start, stop, run.classes, is_slice=True)), None


def _bound(run: Run, value: object) -> t.Node:
    found = _index(value)
    if found.shape or found.degree:
        raise Mismatch("a slice of the classes needs one number at each end")
    return run.known(found.entry)


def _picked(run: Run, entry: t.Node, name: str, axis: Axis, index: Tensor) -> t.Node:
    """The entry with the variable `name` of this axis replaced by what `index` picks."""
    if axis.only is not None or axis == FLAT:
        raise InputError("an array that was flattened, or has some entries left out, cannot be indexed")
    if axis == BATCH:
        if index.entry != ROW:
            raise Mismatch("this index picks among the examples of the batch, not among the classes")
        return entry
    if axis == UNIT:
        if limits.rational(index.entry) not in (0, -1):
            raise Mismatch("an axis of length one has only the index 0")
        return entry
    if index.degree or index.pooled:
        raise Mismatch("the size of the batch is used as a class")
    if axis.is_listed and t.free_names(index.entry):
        run.classes_in_doubt = False
    return at_position(run, index.entry, lambda found: t.substitute(entry, {name: found}))


def subscript(run: Run, x: Tensor, key: object) -> Tensor:
    places = _places(x, key)
    if any(map(_is_mask, places)):
        return _masked(run, x, places)
    indices = [_index(k) for k in places if k is not None and not isinstance(k, slice)]
    block = a.broadcast((), *(k.shape for k in indices))
    taken = [k for k, item in enumerate(places) if item is not None and not isinstance(item, slice)]
    if block and taken != list(range(taken[0], taken[-1] + 1)):
        raise InputError("arrays of indices with a slice between them are not translated")
    sources: list[int | Axis] = []
    put: dict[int, t.Node] = {}
    picks: list[tuple[int, Tensor]] = []
    axes, narrowed, block_end = iter(x.axes()), list(x.shape), 0
    for item in places:
        if item is None:
            sources.append(UNIT)
            continue
        old = next(axes)
        if isinstance(item, slice):
            narrowed[old], single = _sliced(run, x.shape[old], item)
            sources.append(old if single is None else UNIT)
            put |= {} if single is None else {old: single}
        else:
            if not picks:
                sources += block
                block_end = len(sources)
            put[old] = t.Var(f"#pick{-old}")
            picks.append((old, item))
    found = a.rearranged(replace(x, shape=tuple(narrowed)), sources, put)
    for old, index in picks:
        aligned = a.rearranged(index, [*index.axes(), *[UNIT] * (len(sources) - block_end)])
        found.entry = _picked(run, found.entry, f"#pick{-old}", x.shape[old], aligned)
    if sum(axis.kind == "batch" for axis in found.shape) > 1 or (x.pooled and any(a.varies(k.entry) for k in indices)):
        found.entry = run.coupled(found.entry, "this subscript pairs each example with the labels of all the others")
    found.entry = folded(found.entry, run.classes)
    is_copy = bool(block) or (not found.shape and run.library == "numpy")
    return found if is_copy else a.view(x, found)


def _mask(x: Tensor, places: Sequence[Any]) -> tuple[Tensor, int]:
    """The one mask of a subscript, and the first axis that it covers."""
    at = next(k for k, item in enumerate(places) if _is_mask(item))
    mask = places[at]
    if not x.shape:
        raise Mismatch("a mask needs an array, not one number")
    if not mask.shape or any(item != _ALL for item in places if item is not mask):
        raise InputError("a mask is translated only as an array, and with no other index")
    covered = x.shape[at : at + len(mask.shape)]
    if [axis.kind for axis in covered] != [axis.kind for axis in mask.shape]:
        raise Mismatch(f"a mask of shape {a.described(mask.shape)} does not fit {a.described(x.shape)}")
    if covered != mask.shape or any(axis.only is not None for axis in covered):
        raise InputError("a mask on an array with some entries left out is not translated")
    return mask, at - len(x.shape)


def _masked(run: Run, x: Tensor, places: Sequence[Any]) -> Tensor:
    mask, first = _mask(x, places)
    covered = range(first, first + len(mask.shape))
    kinds = tuple(axis.kind for axis in mask.shape if axis != UNIT)
    if kinds not in (("batch",), ("classes",), ("flat",), ("batch", "classes")):
        raise InputError(f"a mask of shape {a.described(mask.shape)} is not translated")
    last = max(place for place in covered if x.shape[place] != UNIT)
    test = folded(a.along(mask, last - covered.stop).entry, run.classes)
    sources: list[int | Axis] = [place for place in x.axes() if place not in covered or place == last]
    if test == _IS_TRUE_CLASS and kinds != ("batch",):
        left = UNIT if kinds == ("classes",) else BATCH
        return a.rearranged(x, [left if place == last else place for place in sources], {last: v.Y})
    shape = list(x.shape)
    shape[last] = Axis("flat" if len(kinds) > 1 else kinds[0], None if test == TRUE else test)
    return a.rearranged(replace(x, shape=tuple(shape)), sources)


def where(run: Run, test: Any, then: Any, otherwise: Any) -> Tensor:
    dtype = a.widest(map(a.tensor, (then, otherwise)))

    def build(c: t.Node, yes: t.Node, no: t.Node) -> t.Node:
        choice = t.If(a.with_gradient(a.condition(c)), a.numeric(yes), a.numeric(no))
        found = folded(choice, run.classes)
        return a.condition(found) if dtype == "bool" else found

    return a.entrywise(run, build, [test, then, otherwise], dtype)


def with_entries(run: Run, x: Tensor, key: object, value: Tensor) -> Tensor:
    """What `x` is after `x[key] = value`."""
    places, target = _places(x, key), subscript(run, x, key).shape
    if a.broadcast(target, value.shape) != target:
        raise Mismatch(f"the shape {a.described(value.shape)} cannot be written into {a.described(target)}")
    value = replace(value, entry=a.cast(value, x.dtype), dtype=x.dtype)
    if any(map(_is_mask, places)):
        mask, first = _mask(x, places)
        test = a.rearranged(mask, [*mask.axes(), *[UNIT] * (-first - len(mask.shape))])
    else:
        test = Tensor(_is_written(run, x, places), x.shape, "bool")
    # Each axis of the value goes back to the axis of x that it was cut from.
    class_axes = [place for place in x.axes() if x.shape[place].kind in ("classes", "flat")]
    spread = [place for place in value.axes() if value.shape[place].kind in ("classes", "flat")]
    if spread and (len(class_axes) > 1 or len(spread) > 1):
        raise InputError("writing a vector into a matrix over the classes is not translated")
    entry = t.substitute(value.entry, {slot(place).name: slot(class_axes[0]) for place in spread})
    return where(run, test, replace(value, entry=entry, shape=()), x)


def _is_written(run: Run, x: Tensor, places: Sequence[Any]) -> t.Node:
    tests: list[t.Node] = []
    if any(item is None for item in places):
        raise InputError("a new axis on the left of an assignment is not translated")
    by_row = any(isinstance(item, Tensor) and item.entry == ROW for item in places)
    for place, item in zip(x.axes(), places):
        if isinstance(item, slice):
            axis, single = _sliced(run, x.shape[place], item)
            test = axis.only if single is None else t.Compare(("==",), (v.SLOT, single))
            tests += [] if test is None or item == _ALL else [t.substitute(test, {v.SLOT.name: slot(place)})]
        elif item.has("classes", "flat") or (x.shape[place] == BATCH and not item.shape):
            raise InputError("writing entry by entry is not translated; assign a new array")
        elif x.shape[place] == CLASSES:
            test = _is_at(run, place, item)
            if item.has("batch") and not by_row:
                test = run.coupled(test, "this writes at the labels of all the examples")
            tests.append(test)
    return v.conjunction(tests) or TRUE


def _is_at(run: Run, place: int, index: Tensor) -> t.Node:
    found = at_position(run, index.entry, lambda at: v.as_number(t.Compare(("==",), (slot(place), at))))
    return a.condition(found)


def _aligned_index(run: Run, x: Tensor, dim: object, index: object, broadcasts: bool = False) -> tuple[int, Tensor]:
    place, found = a.axis_of(run, x, dim), _index(index)
    if len(found.shape) != len(x.shape) or found.dtype == "bool":
        raise Mismatch(f"an index of shape {a.described(found.shape)} does not fit {a.described(x.shape)}")
    for other in x.axes():
        if other != place and found.shape[other] != x.shape[other] and not (broadcasts and found.shape[other] == UNIT):
            raise Mismatch(f"an index of shape {a.described(found.shape)} does not cover {a.described(x.shape)}")
    return place, found


def gather(run: Run, x: Tensor, dim: object, index: object, broadcasts: bool = False) -> Tensor:
    place, found = _aligned_index(run, x, dim, index, broadcasts)
    entry = _picked(run, a.along(x, place).entry, v.SLOT.name, x.shape[place], found)
    shape = tuple(found.shape[other] if other == place else x.shape[other] for other in x.axes())
    if sum(axis.kind == "batch" for axis in shape) > 1 or x.pooled:
        entry = run.coupled(entry, "this index pairs each example with the labels of all the others")
    return replace(x, entry=folded(entry, run.classes), shape=shape)


def scatter(run: Run, x: Tensor, dim: object, index: object, src: Tensor) -> Tensor:
    place, found = _aligned_index(run, x, dim, index)
    if x.shape[place] != CLASSES or found.shape[place] != UNIT:
        raise Mismatch("scattering needs one class for each example, along the axis of the classes")
    if src.shape and src.shape != found.shape:
        raise InputError("the values to scatter must have the shape of the index")
    test = Tensor(_is_at(run, place, found), x.shape, "bool")
    return where(run, test, replace(src, entry=a.cast(src, x.dtype), dtype=x.dtype), x)


def axis_of_length(run: Run, size: object) -> Axis:
    found = a.tensor(size)
    if found.shape or found.pooled:
        raise InputError("a length must be one number")
    entry = folded(found.entry, run.classes)
    axes = {(v.ONE, 1): BATCH, (v.N, 0): CLASSES, (v.N, 1): FLAT}
    if (entry, found.degree) in axes:
        return axes[entry, found.degree]
    return run.class_axis(run.integer(found))


def sizes(given: Sequence[Any]) -> Sequence[Any]:
    """Lengths are given one by one, or as a tuple."""
    return given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given


def is_free(size: object) -> bool:
    return isinstance(size, Tensor) and size.entry == t.number(-1)


def _factors(shape: Shape) -> list[Axis]:
    """The axes in the order of memory."""
    parts = [(BATCH, Axis("classes", axis.only)) if axis.kind == "flat" else (axis,) for axis in shape if axis != UNIT]
    return [axis for part in parts for axis in part]


def reshape(run: Run, x: Tensor, *given: Any) -> Tensor:
    have = _factors(x.shape)
    for axis in x.shape:
        if axis.kind == "flat" and axis.only is not None and a.length(run, axis).pooled:
            raise InputError("the examples may keep different numbers of entries, so this shape is not known")
    partial = {a.length(run, axis).entry: axis for axis in have if axis.kind == "classes" and axis.only is not None}
    wanted = [
        None if is_free(size) else partial.get(a.tensor(size).entry) or axis_of_length(run, size)
        for size in sizes(given)
    ]
    if wanted.count(None) == 1:
        at = wanted.index(None)
        before, after = (len(_factors(tuple(filter(None, part)))) for part in (wanted[:at], wanted[at:]))
        rest = have[before : len(have) - after]
        is_flat = len(rest) == 2 and rest[0] == BATCH and rest[1].kind == "classes"
        wanted[at] = Axis("flat", rest[1].only) if is_flat else (*rest, UNIT)[0]
    shape = tuple(filter(None, wanted))
    if _factors(shape) != have or len(shape) < len(wanted):
        error = InputError if sum(axis.kind == "classes" for axis in have) > 1 else Mismatch
        raise error(f"the shape {a.described(x.shape)} cannot become {a.described(shape)} with its examples intact")
    old = [place for place in x.axes() if x.shape[place].kind in ("classes", "flat")]
    new = [place for place in range(-len(shape), 0) if shape[place].kind in ("classes", "flat")]
    entry = t.substitute(x.entry, {slot(source).name: slot(place) for source, place in zip(old, new)})
    return a.view(x, replace(x, entry=entry, shape=shape, is_array=True))


def unsqueeze(run: Run, x: Tensor, dim: object) -> Tensor:
    sources: list[int | Axis] = list(x.axes())
    sources.insert(a.axis_of(run, x, dim, extra=1) + len(x.shape) + 1, UNIT)
    return a.view(x, replace(a.rearranged(x, sources), is_array=True))


def squeeze(run: Run, x: Tensor, dim: object = None) -> Tensor:
    places = x.axes() if dim is None else [a.axis_of(run, x, dim)]
    if dim is not None and x.shape[places[0]] == CLASSES:
        run.signs.add("columns")
    return a.view(x, a.rearranged(x, [k for k in x.axes() if k not in places or x.shape[k] != UNIT]))


def permute(run: Run, x: Tensor, *dims: Any) -> Tensor:
    places = [a.axis_of(run, x, dim) for dim in sizes(dims)] if dims else list(reversed(x.axes()))
    if sorted(places) != list(x.axes()):
        raise Mismatch(f"these are not the axes of an array of shape {a.described(x.shape)}")
    return a.view(x, a.rearranged(x, places))


def swap(run: Run, x: Tensor, dim0: object, dim1: object) -> Tensor:
    first, second = a.axis_of(run, x, dim0), a.axis_of(run, x, dim1)
    return a.view(x, a.rearranged(x, [{first: second, second: first}.get(place, place) for place in x.axes()]))


def expand(run: Run, x: Tensor, *given: Any) -> Tensor:
    wanted = tuple(UNIT if is_free(size) else axis_of_length(run, size) for size in sizes(given))
    return a.view(x, a.entrywise(run, lambda entry, _: entry, [x, Tensor(v.ZERO, wanted)], x.dtype, "sum"))


def tile(run: Run, x: Tensor, *given: Any) -> Tensor:
    copies = [axis_of_length(run, size) for size in sizes(given)]
    if any(UNIT not in pair for pair in zip(reversed(copies), reversed(x.shape))):
        raise InputError("only an axis of length one can be repeated")
    return replace(expand(run, x, *given))


def stack(run: Run, parts: Any, dim: object = None) -> Tensor:
    """Arrays of one shape, one a class."""
    if not isinstance(parts, tuple | list) or not parts:
        raise InputError("only a list that is written out can be stacked")
    rows = [stack(run, part) if isinstance(part, tuple | list) else a.tensor(part) for part in parts]
    if len({row.shape for row in rows}) > 1:
        raise Mismatch("the arrays to stack have different shapes")
    dim = a.number(0) if dim is None else dim
    place, rows = a.axis_of(run, rows[0], dim, extra=1), [replace(unsqueeze(run, replace(row), dim)) for row in rows]
    shape = list(rows[0].shape)
    shape[place] = run.class_axis(len(rows), is_listed=True)
    found = replace(rows[-1], shape=tuple(shape))
    for position in range(len(rows) - 1, 0, -1):
        test = Tensor(t.Compare(("==",), (slot(place), t.number(position))), tuple(shape), "bool")
        found = where(run, test, rows[position - 1], found)
    return found
