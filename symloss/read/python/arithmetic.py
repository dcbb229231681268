"""Arithmetic, comparisons and reductions of arrays, with the types and the broadcasting of NumPy and PyTorch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any

from symloss.read.core import functions, limits
from symloss.read.core import values as v
from symloss.read.core.assumptions import with_values
from symloss.read.python import indexing
from symloss.read.python import tensors as a
from symloss.read.python.labels import FALSE, TRUE, comparison, folded
from symloss.read.python.tensors import UNIT, Mismatch, Run, Tensor, slot
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

ZERO, ONE, TWO = a.number(0), a.number(1), a.number(2)


@frozen
class Extremum:
    """What PyTorch's `max` and `min` return along an axis: the values, and indices that are not translated."""

    values: Tensor


def _numbers(run: Run, build: Callable[..., object], args: Sequence[Any], law: str = "", dtype: str = "") -> Tensor:
    dtype = dtype or a.widest([ONE, *map(a.tensor, args)])
    return a.entrywise(run, lambda *entries: build(*map(a.numeric, entries)), args, dtype, law)


def _are_masks(*args: Any) -> bool:
    """Whether these are arrays of truth values, whose sum is their union. Python's own count as 0 and 1."""
    tensors = [a.tensor(x) for x in args]
    if a.widest(tensors) != "bool" or not any(x.is_array for x in tensors):
        return False
    if not any(x.shape for x in tensors):
        raise InputError("True + True is 2 in Python, but True in NumPy and PyTorch; convert each with float()")
    return True


def add(run: Run, x: Any, other: Any) -> Tensor:
    if _are_masks(x, other):
        return logic(run, "or", x, other)
    return _numbers(run, lambda b, c: c if b == v.ZERO else v.add(b, c), [x, other], "sum")


def subtract(run: Run, x: Any, other: Any) -> Tensor:
    if _are_masks(x, other):
        raise InputError("arrays of truth values cannot be subtracted")
    if x.entry == v.ONE and other.entry == t.Call("ind", (t.Compare(("==",), (v.Y, v.ONE)),)):
        run.signs.add("1 - y")
    return _numbers(run, v.subtract, [x, other], "sum")


def negate(run: Run, x: Any) -> Tensor:
    return _numbers(run, v.negate, [x], "sum")


def multiply(run: Run, x: Any, other: Any) -> Tensor:
    if a.widest(map(a.tensor, (x, other))) == "bool" and (x.is_array or other.is_array):
        return logic(run, "and", x, other)
    return _numbers(run, v.multiply, [x, other], "product")


def divide(run: Run, x: Any, other: Any) -> Tensor:
    return _numbers(run, v.divide, [x, other], "quotient", "float")


def power(run: Run, x: Any, exponent: Any) -> Tensor:
    found = _numbers(run, v.power, [x, exponent])
    if found.dtype == "int" and not isinstance(with_values(exponent.entry, run.values), t.Num):
        if found.is_array and isinstance(with_values(exponent.entry, run.values), t.Neg):
            raise InputError("an array of integers has no negative powers")
        found.dtype = "int" if found.is_array else "float"
    return found


def floor_divide(run: Run, x: Any, other: Any) -> Tensor:
    try:
        return a.number(run.integer(x) // run.integer(other))
    except (InputError, ZeroDivisionError):
        raise InputError("`//` rounds down, and is translated only for fixed whole numbers") from None


def function(run: Run, name: str, *args: Any) -> Tensor:
    """A function of numbers from `functions`, entry by entry."""
    keeps_type = name in ("abs", "fabs", "absolute", "relu", "sign", "square", "max", "min")
    if name in ("max", "min") and (count := [x for x in args if a.tensor(x).degree == 1 and x.entry == v.ONE]):
        others = [limits.rational(with_values(x.entry, run.values)) for x in args if x is not count[0]]
        if name == "max" and not count[0].pooled and all(x is not None and x <= 1 for x in others):
            return replace(count[0])  # a guard against an empty batch
    if a.widest(map(a.tensor, args)) == "bool" and name in ("max", "min"):
        return logic(run, "or" if name == "max" else "and", *args)
    if name == "reciprocal" and args[0].dtype != "float":
        raise InputError("the reciprocal of integers is rounded by NumPy; write 1/x")
    if name in ("sigmoid", "expit", "logsigmoid", "log_sigmoid", "log_expit"):
        note_input(run, args[0], "scores")
    if name == "log":
        note_input(run, replace(args[0], entry=_unguarded(run, args[0].entry)), "probabilities")
    return _numbers(run, lambda *x: functions.apply(name, x, {}), args, dtype="" if keeps_type else "float")


def _unguarded(run: Run, node: t.Node) -> t.Node:
    """A logarithm's argument, without what keeps it away from 0 and 1."""
    match node:
        case t.Call("max" | "min", (inner, bound)) | t.Add((inner, bound)):
            value = limits.rational(with_values(bound, run.values))
            if value is not None and (0 < value < 0.01 or (0.99 < value <= 1 and getattr(node, "name", "") == "min")):
                return _unguarded(run, inner)
    return node


def xlogy(run: Run, x: Tensor, other: Tensor) -> Tensor:
    """x*log(other), which is 0 where x is. Of a label, it is taken for each value apart."""

    def build(factor: t.Node, argument: t.Node) -> t.Node:
        tests = (z for z in t.walk(factor) if isinstance(z, t.Compare) and "y" in t.free_names(z))
        if test := next((z for z in tests if _replaced(factor, z, TRUE) != factor), None):
            sides = (
                [folded(_replaced(z, test, truth), run.classes) for z in (factor, argument)] for truth in (TRUE, FALSE)
            )
            return folded(t.If(test, *(build(*side) for side in sides)), run.classes)
        is_zero = limits.rational(with_values(factor, run.values)) == 0 and run.known(factor) == v.ZERO
        return v.ZERO if is_zero or argument == v.ONE else t.Mul((factor, t.Call("log", (argument,))))

    return _numbers(run, build, [as_array(run, x), as_array(run, other)], dtype="float")


def _replaced(node: t.Node, old: t.Node, new: t.Node) -> t.Node:
    if node == old:
        return new
    return node if isinstance(node, t.Over) else t.map_children(node, lambda child: _replaced(child, old, new))


def note_input(run: Run, x: Tensor, kind: str) -> None:
    """Note that the prediction, perhaps with a temperature, went into a function that is meant for this `kind`."""
    entry = x.entry.numerator if isinstance(x.entry, t.Div) and not a.varies(x.entry.denominator) else x.entry
    if isinstance(entry, t.Var) and entry.name in a.PREDICTIONS:
        run.signs.add(kind)


def logic(run: Run, word: str, *args: Any) -> Tensor:
    def build(*entries: t.Node) -> t.Node:
        return folded(t.Logic(word, tuple(map(a.condition, entries))), run.classes)

    return a.entrywise(run, build, args, "bool")


def bitwise(run: Run, word: str, *args: Any) -> Tensor:
    if a.widest(map(a.tensor, args)) != "bool" or (word == "not" and not args[0].is_array):
        raise InputError("`~`, `&` and `|` work on the bits of a number; they are translated only for masks")
    return logic(run, word, *args)


def _compared_sizes(operator: str, left: Tensor, right: Tensor) -> t.Node | None:
    """A comparison with the size of the batch, if it comes out the same for every size from 1 on."""
    if any(x.pooled or x.shape or a.varies(x.entry) for x in (left, right)) or not (left.degree or right.degree):
        return None
    sides = [left.entry, right.entry]
    if left.degree != right.degree:
        count, other = (left, right) if left.degree else (right, left)
        if count.degree != 1 or count.entry not in (v.ONE, v.N) or other.degree or limits.rational(other.entry) is None:
            return None
        sides = [t.Var("#size") if x is count else x.entry for x in (left, right)]
    decided = comparison([operator], sides)
    return decided if isinstance(decided, t.Const) else None


def compare(run: Run, operator: str, x: Any, other: Any) -> Tensor:
    left, right = a.tensor(x), a.tensor(other)
    if (decided := _compared_sizes(operator, left, right)) is not None:
        return Tensor(decided, dtype="bool", is_array=False)

    def build(b: t.Node, c: t.Node) -> t.Node:
        sides = [a.with_gradient(a.numeric(side)) for side in (b, c)]
        found = comparison([operator], sides, run.classes)
        if any(isinstance(side, t.Param) and side.name.startswith("ignore") for side in sides):
            known = folded(with_values(found, run.values), run.classes)
            run.settled |= {side.name for side in sides if isinstance(side, t.Param) and side.name in run.values}
            found = known
        return _for_each_label(run, found)

    return a.entrywise(run, build, [left, right], "bool")


def _for_each_label(run: Run, test: t.Node) -> t.Node:
    """A comparison of a label with a number, as in `y == 1` or `y > 0`, as a condition on the class."""
    match test:
        case t.Compare(operators, (t.If(inner, yes, no), t.Num() | t.Neg(t.Num()) as other)):
            pass
        case t.Compare(operators, (t.Call("ind", (inner,)), t.Num() | t.Neg(t.Num()) as other)):
            yes, no = v.ONE, v.ZERO
        case _:
            return test
    first, second = (comparison(operators, [side, other], run.classes) for side in (yes, no))
    if not isinstance(first, t.Const) or not isinstance(second, t.Const):
        return test
    if first == second:
        return first
    return inner if first.name == "true" else folded(t.Logic("not", (inner,)), run.classes)


def clip(run: Run, x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    above = replace(x) if min is None else function(run, "max", x, min)
    return above if max is None else function(run, "min", above, max)


def places_of(run: Run, x: Tensor, dim: Any, name: str) -> list[int]:
    if not x.shape and not run.is_batch and not a.flaws(x.entry):  # a flaw is the better cause to report
        raise Mismatch(f"`{name}` is taken of one number")
    if dim is None:
        return list(x.axes())
    run.signs.add("axis")
    return [a.axis_of(run, x, one) for one in (dim if isinstance(dim, tuple | list) else [dim])]


def _keeps(run: Run, keepdim: Any) -> bool:
    if keepdim is not None and a.tensor(keepdim).dtype == "float":
        raise InputError("`keepdim` must be True or False")
    return run.truth(keepdim)


def _is_along_list(run: Run, items: Sequence[Any], dim: Any) -> bool:
    shapes = {x.shape if isinstance(x, Tensor) else None for x in items}
    return len(shapes) == 1 and None not in shapes and (shapes == {()} if dim is None else run.integer(dim) == 0)


def of_items(run: Run, operator: str, items: Sequence[Any]) -> Tensor:
    """The sum, product, minimum or maximum of a list that is written out."""
    if operator in ("max", "min"):
        return function(run, operator, *items) if len(items) > 1 else replace(a.tensor(items[0]))
    total = ZERO if operator == "sum" else ONE
    for item in items:
        total = (add if operator == "sum" else multiply)(run, total, item)
    return total


def reduction(run: Run, operator: str, x: Any, dim: Any = None, keepdim: Any = None, name: str = "") -> Tensor:
    if isinstance(x, tuple | list) and keepdim is None and _is_along_list(run, x, dim):
        return replace(of_items(run, operator, x), is_array=True)
    name, x = name or operator, as_array(run, x)
    found = a.reduced(run, operator, x, places_of(run, x, dim, name), _keeps(run, keepdim), name)
    if x.dtype == "bool" and operator in ("max", "min"):
        return replace(found, entry=folded(a.condition(found.entry), run.classes), dtype="bool")
    return found


def as_array(run: Run, x: Any) -> Tensor:
    if isinstance(x, tuple | list):
        return indexing.stack(run, x)
    return x if a.tensor(x).is_array else replace(x, is_array=True)


def size(run: Run, x: Tensor, places: Sequence[int]) -> Tensor:
    return reduce(
        lambda b, c: multiply(run, b, c), (a.length(run, x.shape[k]) for k in places if x.shape[k] != UNIT), ONE
    )


def mean(run: Run, x: Any, dim: Any = None, keepdim: Any = None) -> Tensor:
    x = as_array(run, x)
    total = reduction(run, "sum", x, dim, keepdim, "mean")
    return divide(run, total, size(run, x, places_of(run, x, dim, "mean")))


def quantifier(run: Run, operator: str, x: Any, dim: Any = None, keepdim: Any = None) -> Tensor:
    """`any` is the maximum of truth values, and `all` their minimum."""
    truths = logic(run, "or", as_array(run, x))
    if isinstance(truths.entry, t.Const) and dim is None:
        return Tensor(truths.entry, dtype="bool")
    return reduction(run, operator, truths, dim, keepdim, "any" if operator == "max" else "all") if x.shape else truths


def _exponentials(run: Run, x: Tensor, dim: Any, keepdim: Any, name: str) -> Tensor:
    note_input(run, x, "scores")
    if name != "logsumexp":
        run.signs.add("softmax")
    match x.entry:
        case t.If(test, t.Neg(t.Const("oo")), rest):
            terms = replace(function(run, "exp", replace(x, entry=rest)))
            terms.entry = t.If(test, v.ZERO, terms.entry)
        case _:
            terms = function(run, "exp", x)
    found = reduction(run, "sum", terms, dim, keepdim, name)
    if found.pooled:
        cause = f"`{name}` runs over the examples of the batch (the classes are along dim=-1)"
        return Tensor(run.coupled(found.entry, cause), found.shape)
    return found


def logsumexp(run: Run, x: Any, dim: Any = None, keepdim: Any = None) -> Tensor:
    return function(run, "log", _exponentials(run, as_array(run, x), dim, keepdim, "logsumexp"))


def softmax(run: Run, x: Tensor, dim: Any = None) -> Tensor:
    return divide(run, function(run, "exp", x), _exponentials(run, x, dim, ONE, "softmax"))


def log_softmax(run: Run, x: Tensor, dim: Any = None) -> Tensor:
    return subtract(run, x, function(run, "log", _exponentials(run, x, dim, ONE, "log_softmax")))


def cumsum(run: Run, x: Tensor, dim: Any = None) -> Tensor:
    if dim is None and len(x.shape) > 1:
        x = indexing.reshape(run, x, a.number(-1))
    place, *others = places_of(run, x, dim, "cumsum") or [0]
    if not place or others or x.shape[place].only is not None:
        raise InputError("this cumulative sum is not translated")
    found = add(run, ZERO, x)
    if x.shape[place].kind in ("classes", "flat"):
        sums = v.whole(functions.apply("cumsum", [a.along(found, place)], {}))
        found.entry = sums.at(slot(place))
    if x.shape[place].kind in ("batch", "flat"):
        found.entry = run.coupled(found.entry, "`cumsum` runs over the examples of the batch")
    return found


def norm(run: Run, x: Any, p: Any = None, dim: Any = None, keepdim: Any = None) -> Tensor:
    x, order = as_array(run, x), v.TWO if p is None or p == "fro" else a.tensor(p).entry
    places = places_of(run, x, dim, "norm")
    if len(places) == 1 and x.shape[places[0]].kind == "classes" and not x.pooled and not x.degree:
        shaped = reduction(run, "sum", x, dim, keepdim)
        entry = v.scalar(v.norm(a.along(add(run, ZERO, x), places[0]), order))
        sources = [UNIT if k in places else k for k in x.axes() if len(shaped.shape) == len(x.shape) or k not in places]
        return a.rearranged(Tensor(entry, x.shape), sources)
    if p is not None and p != "fro" and sum(x.shape[k].kind == "classes" for k in places) > 1:
        raise InputError("the norms of a matrix are not translated")
    found = reduction(run, "sum", power(run, x, TWO), dim, keepdim, "norm")
    if order == v.TWO and (p is None or len(places) == 1):
        return function(run, "sqrt", found)
    if any(x.shape[k].kind in ("batch", "flat") for k in places):
        return Tensor(run.coupled(found.entry, "`norm` runs over the examples of the batch"), found.shape)
    raise InputError("this norm is not translated")


def matmul(run: Run, x: Any, other: Any) -> Tensor:
    left, right = as_array(run, x), as_array(run, other)
    if not left.shape or not right.shape:
        raise Mismatch("a matrix product needs arrays, not numbers")
    if max(len(left.shape), len(right.shape)) > 2 or a.widest([left, right]) == "bool":
        raise InputError("this matrix product is not translated")
    inner, last = left.shape[-1], a.number(-len(right.shape))
    if inner.kind != right.shape[0].kind:
        raise Mismatch(f"the shapes {a.described(left.shape)} and {a.described(right.shape)} have no matrix product")
    if len(right.shape) == 2:
        left = indexing.unsqueeze(run, replace(left), a.number(-1))
    return reduction(run, "sum", multiply(run, left, right), last, name="a matrix product")


def inner(run: Run, x: Any, other: Any) -> Tensor:
    if max(len(as_array(run, side).shape) for side in (x, other)) > 1:
        raise Mismatch("an inner product needs two vectors")
    return matmul(run, x, other)


def argmax(run: Run, x: Tensor, dim: Any = None, keepdim: Any = None) -> Tensor:
    places = places_of(run, x, dim, "argmax")
    if len(places) != 1 or x.shape[places[0]].kind != "classes":
        raise Mismatch("`argmax` does not run over the classes")
    if x.shape[places[0]].only is not None or a.along(x, places[0]).entry != v.one_hot(v.Y).entry:
        raise InputError("`argmax` is not translated, since ties matter; compare with the extreme entry")
    return Tensor(t.Add((v.Y, t.Neg(v.ONE))), reduction(run, "sum", x, dim, keepdim).shape, "int")


def exact(value: float) -> Tensor:
    if math.isnan(value):
        raise InputError("nan is not a number")
    if math.isinf(value):
        return Tensor(t.Const("oo") if value > 0 else t.Neg(t.Const("oo")), is_array=False)
    return a.number(Fraction(repr(value)))
