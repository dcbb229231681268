"""The table of operations: every operator, function and method that is translated, by name.

An operation takes the `Run` and the arguments of the call. Its signature is the list of what is understood, so an
argument that it does not name is refused. An entry such as `torch.max` comes before the plain `max` in that library.
Nothing here knows of Python's syntax.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from symloss.read.core import functions
from symloss.read.core import values as v
from symloss.read.python import arithmetic as m
from symloss.read.python import criteria, indexing, labels
from symloss.read.python import tensors as a
from symloss.read.python.arithmetic import ONE, TWO, ZERO, Extremum
from symloss.read.python.tensors import BATCH, CLASSES, ROW, Axis, Mismatch, Run, Tensor, slot
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

Operation = Callable[..., Any]
_LAST = a.number(-1)
_SPELLINGS = {"input": "x", "axis": "dim", "keepdims": "keepdim", "a_min": "min", "a_max": "max", "ord": "p"}
_PREFIXES = {
    "": ("",),
    "builtins": ("builtins.",),
    "math": ("math.",),
    "numpy": ("numpy.", ""),
    "jax": ("jax.", "numpy.", ""),
    "torch": ("torch.", ""),
}
_DTYPES = {
    **dict.fromkeys(("float", "double", "float32", "float64", "FloatTensor", "DoubleTensor"), "float"),
    **dict.fromkeys(("int", "long", "int32", "int64", "LongTensor"), "int"),
    **dict.fromkeys(("bool", "bool_", "BoolTensor"), "bool"),
}


@frozen
class Layer:
    """A module such as `nn.CrossEntropyLoss(...)`: an operation with its keywords, waiting for its input."""

    name: str
    keywords: Mapping[str, Any]


def dtype_of(given: Any, default: str) -> str:
    name = getattr(given, "name", given)
    if given is not None and (not isinstance(name, str) or name.rpartition(".")[2] not in _DTYPES):
        raise InputError("only the types float, int, long and bool are translated, in 32 or 64 bits")
    return default if given is None else _DTYPES[name.rpartition(".")[2]]


def _converted(run: Run, x: Any, dtype: Any = None, *, device: Any = None) -> Tensor:
    x = m.as_array(run, x)
    wanted = dtype_of(dtype, x.dtype)
    if wanted == "bool" and x.dtype != "bool":
        return m.compare(run, "!=", x, ZERO)
    found = replace(x, entry=a.cast(x, wanted), dtype=wanted)
    return a.view(x, found) if wanted == x.dtype or a.varies(x.entry) and x.dtype == "int" else found


def _cast(dtype: str) -> Operation:
    return lambda run, x: _converted(run, x, dtype)


def _copied(run: Run, x: Any, dtype: Any = None, *, device: Any = None) -> Tensor:
    return replace(_converted(run, replace(x) if isinstance(x, Tensor) else x, dtype))


def _to(run: Run, x: Tensor, *targets: Any, dtype: Any = None, device: Any = None) -> Tensor:
    for target in targets:
        if isinstance(target, Tensor):
            dtype = target.dtype
        elif not (isinstance(target, str) and target.startswith(("cpu", "cuda", "mps", "device"))):
            dtype = target
    return _converted(run, x, dtype)


def _detached(by: str) -> Operation:
    return lambda run, x: a.view(x, a.stopped(run, x, by))


def _python_number(run: Run, x: Any, name: str) -> Tensor:
    """One number, taken out of its array."""
    stops = run.library == "torch" or (name == ".item()" and not run.library)
    if any(axis != a.UNIT for axis in a.tensor(x).shape):
        also = ", and it stops the gradient" if stops else ""
        raise Mismatch(f"`{name}` needs one number, not an array of shape {a.described(x.shape)}{also}")
    return replace(a.stopped(run, x, f"`{name}`") if stops else x, shape=(), is_array=False)


def _python_cast(dtype: str) -> Operation:
    def convert(run: Run, x: Any) -> Tensor:
        if isinstance(x, str) and x.lstrip("+-").lower() in ("inf", "infinity") and dtype == "float":
            return m.exact(float(x))
        return replace(_copied(run, _python_number(run, x, f"{dtype}()"), dtype), is_array=False)

    return convert


def _entrywise(name: str, count: int) -> Operation:
    if count == 1:
        return lambda run, x: m.function(run, name, m.as_array(run, x))
    return lambda run, x, other: m.function(run, name, m.as_array(run, x), m.as_array(run, other))


def _math(name: str) -> Operation:
    def call(run: Run, *args: Any) -> Tensor:
        numbers = [_python_number(run, x, f"math.{name}") for x in args]
        return m.power(run, *numbers) if name == "pow" and len(args) == 2 else m.function(run, name, *numbers)

    return call


def _reduction(operator: str) -> Operation:
    return lambda run, x, dim=None, keepdim=None: m.reduction(run, operator, x, dim, keepdim)


def _torch_extremum(operator: str) -> Operation:
    def call(run: Run, x: Tensor, dim: Any = None, keepdim: Any = None) -> Tensor | Extremum:
        if isinstance(dim, Tensor) and dim.is_array and keepdim is None:
            return m.function(run, operator, x, dim)
        found = m.reduction(run, operator, x, dim, keepdim)
        return found if dim is None else Extremum(found)

    return call


def _method_extremum(operator: str) -> Operation:
    def call(run: Run, x: Tensor, dim: Any = None) -> Tensor:
        if dim is not None:
            a.axis_of(run, x, dim)
            raise InputError(f"`.{operator}(1)` differs between NumPy and PyTorch; write axis= or dim=")
        return m.reduction(run, operator, x)

    return call


def _over_first_axis(operator: str) -> Operation:
    """Python's own `sum`, `max` and `min`."""

    def call(run: Run, *args: Any) -> Tensor:
        if len(args) == 1 and isinstance(args[0], Tensor):
            x = args[0]
            if not x.shape or (operator in ("max", "min") and len(x.shape) > 1):
                raise Mismatch(f"`{operator}` cannot run over an array of shape {a.described(x.shape)}")
            return m.reduction(run, operator, x, ZERO)
        items = args[0] if len(args) == 1 else args
        if not isinstance(items, tuple | list) or not items or (len(args) > 1 and operator in ("sum", "prod")):
            raise InputError(f"this call of `{operator}` is not translated")
        if operator in ("max", "min") and any(axis != a.UNIT for x in items for axis in a.tensor(x).shape):
            raise Mismatch(f"Python's `{operator}` compares numbers, not arrays")
        return m.of_items(run, operator, items)

    return call


def _len(run: Run, x: Any) -> Tensor:
    if isinstance(x, tuple | list):
        return a.number(len(x))
    if not a.tensor(x).shape:
        raise Mismatch("a number has no length")
    return a.length(run, x.shape[0])


def _size(run: Run, x: Tensor, dim: Any = None) -> Any:
    if dim is None:
        return tuple(a.length(run, axis) for axis in x.shape)
    return a.length(run, x.shape[a.axis_of(run, x, dim)])


def _arange(run: Run, x: Any, stop: Any = None, *, dtype: Any = None, device: Any = None) -> Tensor:
    start, stop = (ZERO, a.tensor(x)) if stop is None else (a.tensor(x), a.tensor(stop))
    kind = dtype_of(dtype, a.widest([start, stop]))
    if start.shape or stop.shape:
        raise Mismatch("a range needs one number at each end")
    if start.degree or stop.degree:
        if start.entry != v.ZERO or indexing.axis_of_length(run, stop) != BATCH:
            raise Mismatch("this range covers only a part of the batch")
        return Tensor(ROW, (BATCH,), kind)
    low, high = (
        run.known(start.entry),
        stop.entry if a.varies(stop.entry) or stop.entry == v.N else run.known(stop.entry),
    )
    is_listed = isinstance(high, t.Num)
    if low == v.ZERO and is_listed and run.class_axis(run.integer(stop), is_listed) == a.UNIT:
        return Tensor(v.ZERO, (a.UNIT,), kind)
    if isinstance(high, t.Neg):
        raise InputError("this range is empty")
    return Tensor(labels.label(slot(-1)), (Axis("classes", labels.between(low, high, run.classes), is_listed),), kind)


def _range(run: Run, *args: Any) -> Any:
    if all(not t.free_names(a.tensor(x).entry) and not x.degree for x in args) and 1 <= len(args) <= 3:
        bounds = [run.integer(x) for x in args]
        if 0 in bounds[2:] or max(map(abs, bounds)) > 200:
            raise InputError("a range of fixed numbers is translated only up to 200")
        return [a.number(k) for k in range(*bounds)]
    if not 1 <= len(args) <= 2:
        raise InputError("a range with a step is not translated")
    return replace(_arange(run, *args), is_array=False)


def _filled(run: Run, shape: a.Shape, value: Any, dtype: str) -> Tensor:
    fill = replace(a.tensor(value), entry=a.cast(value, dtype), dtype=dtype)
    return a.entrywise(run, lambda entry, _: entry, [fill, Tensor(v.ZERO, shape)], dtype, "sum")


def _unset(run: Run) -> Tensor:
    return Tensor(run.flaw(v.ZERO, a.STALE, "an `empty` array is used before it is filled"), dtype="int")


def _new(value: Tensor | None) -> Operation:
    def call(run: Run, *sizes: Any, dtype: Any = None, device: Any = None) -> Tensor:
        shape = tuple(indexing.axis_of_length(run, size) for size in indexing.sizes(sizes))
        return _filled(run, shape, value or _unset(run), dtype_of(dtype, "float"))

    return call


def _like(value: Tensor | None) -> Operation:
    def call(run: Run, x: Tensor, *, dtype: Any = None, device: Any = None) -> Tensor:
        is_mask = getattr(dtype, "name", "") == "torch.uint8"  # as PyTorch had them before it had truth values
        return _full_like(run, x, value or _unset(run), dtype="bool" if is_mask else dtype)

    return call


def _full_like(run: Run, x: Tensor, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return _filled(run, x.shape, fill_value, dtype_of(dtype, x.dtype))


def _full(run: Run, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return _full_like(run, _new(ZERO)(run, size), fill_value, dtype=dtype_of(dtype, a.tensor(fill_value).dtype))


def _eye(run: Run, x: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    if indexing.axis_of_length(run, x) != CLASSES:
        raise Mismatch("the identity matrix is not one of the classes")
    same = Tensor(t.Compare(("==",), (slot(-1), slot(-2))), (CLASSES, CLASSES), "bool")
    return _copied(run, same, dtype_of(dtype, "float"))


def _one_hot(run: Run, x: Tensor, num_classes: Any = None) -> Tensor:
    if num_classes is None or indexing.is_free(num_classes):
        raise InputError("without `num_classes`, the width of `one_hot` depends on the labels in the batch")
    return replace(indexing.subscript(run, _eye(run, num_classes, dtype="int"), x))


def _delete(run: Run, x: Tensor, obj: Tensor) -> Tensor:
    if x.shape != (CLASSES,) or a.tensor(obj).shape:
        raise Mismatch("`delete` needs one vector over the classes, and one class")
    left_out = t.Compare(("!=",), (v.SLOT, labels.class_at(obj.entry, run.classes)))
    return replace(x, shape=(Axis("classes", left_out),), is_array=True)


def _scatter(run: Run, x: Tensor, dim: Any, index: Any, src: Any = None, *, value: Any = None) -> Tensor:
    return indexing.scatter(run, x, dim, index, a.tensor(value if src is None else src))


def _masked_fill(run: Run, x: Tensor, mask: Any, value: Any) -> Tensor:
    return indexing.where(run, mask, _filled(run, (), value, x.dtype), x)


def _normalize(run: Run, x: Tensor, p: Any = TWO, dim: Any = ONE, eps: Any = None) -> Tensor:
    return m.divide(run, x, m.function(run, "max", m.norm(run, x, p, dim, ONE), eps or m.exact(1e-12)))


def _typed(dtype: str) -> Operation:
    """`torch.FloatTensor` and its kin take a list of entries, or the lengths of an empty array."""

    def call(run: Run, *args: Any, dtype: Any = dtype, device: Any = None) -> Tensor:
        first = args[0] if len(args) == 1 else None
        is_shape = isinstance(first, tuple) and any(t.free_names(x.entry) or x.degree for x in first)
        has_entries = not is_shape and (isinstance(first, tuple | list) or bool(getattr(first, "shape", None)))
        return _converted(run, first, dtype) if has_entries else _new(None)(run, *args, dtype=dtype)

    return call


def _softplus(run: Run, x: Tensor, beta: Any = ONE) -> Tensor:
    return m.divide(run, m.function(run, "softplus", m.multiply(run, beta, x)), beta)


def _last_by_default(operation: Operation) -> Operation:
    def call(run: Run, x: Tensor, dim: Any = None) -> Any:
        if dim is None and len(x.shape) > 2:
            raise InputError("give `dim`")
        return operation(run, x, _LAST if dim is None else dim)

    return call


def _layer(name: str, *first: str) -> Operation:
    def build(run: Run, *args: Any, **keywords: Any) -> Layer:
        if len(args) > len(first):
            raise InputError("give the arguments of this module by keyword")
        return Layer(name, dict(zip(first, args)) | keywords)

    return build


def _comparison(operator: str) -> Operation:
    return lambda run, x, other: m.compare(run, operator, x, other)


def _each(names: str, operation: Operation) -> dict[str, Operation]:
    return dict.fromkeys(names.split(), operation)


def _of_arrays(operation: Operation) -> Operation:
    return lambda run, x, other: operation(run, m.as_array(run, x), other)


_ELEMENTARY = (
    "log", "exp", "sqrt", "abs", "fabs", "absolute", "sign", "sigmoid", "expit", "erf", "erfc", "erfinv", "relu",
    "log2", "log10", "log1p", "expm1", "square", "reciprocal", "logit", "logsigmoid", "log_sigmoid", "log_expit",
    "ndtr", "log_ndtr", "entr", "lambertw", "sech",
    *(name for name in functions.NAMES if name.removesuffix("h").endswith(("sin", "cos", "tan"))),
)  # fmt: skip
_RELATIONS = {"==": "eq equal", "!=": "ne not_equal", "<": "lt less", "<=": "le less_equal"}
_RELATIONS |= {">": "gt greater", ">=": "ge greater_equal"}

OPERATIONS: dict[str, Operation] = {
    # Python's operators
    "+": m.add,
    "-": m.subtract,
    "*": m.multiply,
    "/": m.divide,
    "//": m.floor_divide,
    "**": m.power,
    "&": lambda run, x, other: m.bitwise(run, "and", x, other),
    "|": lambda run, x, other: m.bitwise(run, "or", x, other),
    "~": lambda run, x: m.bitwise(run, "not", x),
    "[]": indexing.subscript,
    **{operator: _comparison(operator) for operator in _RELATIONS},
    # entry by entry
    **{name: _entrywise(name, 1) for name in _ELEMENTARY},
    **{name: _entrywise(name, 2) for name in ("logaddexp", "rel_entr", "hypot")},
    "xlogy": m.xlogy,
    "rsqrt": lambda run, x: m.divide(run, ONE, m.function(run, "sqrt", x)),
    **{f"math.{name}": _math(name) for name in (*_ELEMENTARY, "pow", "hypot")},
    **{name: _comparison(operator) for operator, names in _RELATIONS.items() for name in names.split()[:1]},
    **{f"numpy.{names.split()[1]}": _comparison(operator) for operator, names in _RELATIONS.items()},
    "gamma": _entrywise("Gamma", 1),
    "math.gamma": _math("Gamma"),
    "builtins.abs": lambda run, x: m.function(run, "abs", x),
    "builtins.pow": m.power,
    **_each("maximum clamp_min", _entrywise("max", 2)),
    **_each("minimum clamp_max", _entrywise("min", 2)),
    "add": _of_arrays(m.add),
    **_each("sub subtract", _of_arrays(m.subtract)),
    **_each("mul multiply", _of_arrays(m.multiply)),
    **_each("div divide true_divide", _of_arrays(m.divide)),
    **_each("pow power", lambda run, x, exponent: m.power(run, m.as_array(run, x), exponent)),
    **_each("neg negative", m.negate),
    **_each("clip clamp", m.clip),
    "softplus": _softplus,
    "logical_and": lambda run, x, other: m.logic(run, "and", x, other),
    "logical_or": lambda run, x, other: m.logic(run, "or", x, other),
    "logical_not": lambda run, x: m.logic(run, "not", x),
    "where": lambda run, test, x, other: indexing.where(run, m.as_array(run, test), x, other),
    "masked_fill": _masked_fill,
    # along axes
    **{name: _reduction(name.removeprefix("a")) for name in ("sum", "prod", "amax", "amin")},
    **{f"numpy.{name}": _reduction(name) for name in ("max", "min")},
    **{f"torch.{name}": _torch_extremum(name) for name in ("max", "min")},
    **{name: _method_extremum(name) for name in ("max", "min")},
    **{f"builtins.{name}": _over_first_axis(name) for name in ("sum", "max", "min")},
    "math.fsum": _over_first_axis("sum"),
    "math.prod": _over_first_axis("prod"),
    "any": lambda run, x, dim=None: m.quantifier(run, "max", x, dim),
    "all": lambda run, x, dim=None: m.quantifier(run, "min", x, dim),
    "mean": m.mean,
    "cumsum": m.cumsum,
    "logsumexp": lambda run, x, dim=None, *, keepdim=None: m.logsumexp(run, x, dim, keepdim),
    "torch.logsumexp": m.logsumexp,
    "softmax": m.softmax,
    "log_softmax": m.log_softmax,
    **_each("torch.softmax jax.softmax", _last_by_default(m.softmax)),
    **_each("torch.log_softmax jax.log_softmax", _last_by_default(m.log_softmax)),
    **_each("norm vector_norm", m.norm),
    "torch.normalize": _normalize,
    **_each("@ matmul mm mv dot", m.matmul),
    **_each("inner vdot", m.inner),
    "argmax": m.argmax,
    # shapes and subscripts
    "builtins.len": _len,
    "size": _size,
    "numpy.size": lambda run, x: m.size(run, x, x.axes()),
    "numel": lambda run, x: m.size(run, x, x.axes()),
    "shape": lambda run, x: _size(run, x),
    **_each("dim ndim ndimension", lambda run, x: a.number(len(x.shape))),
    **_each("view reshape", indexing.reshape),
    **_each("view_as reshape_as", lambda run, x, other: indexing.reshape(run, x, _size(run, a.tensor(other)))),
    **_each("ravel flatten", lambda run, x: indexing.reshape(run, x, _LAST)),
    "numpy.flatten": lambda run, x: replace(indexing.reshape(run, replace(x), _LAST)),
    **_each("unsqueeze expand_dims", indexing.unsqueeze),
    "squeeze": indexing.squeeze,
    **_each("permute numpy.transpose t T", indexing.permute),
    **_each("torch.transpose swapaxes", indexing.swap),
    **_each("expand broadcast_to", indexing.expand),
    "expand_as": lambda run, x, other: indexing.expand(run, x, _size(run, a.tensor(other))),
    **_each("tile torch.repeat", indexing.tile),
    "stack": indexing.stack,
    "gather": lambda run, x, dim, index: indexing.gather(run, x, dim, index),
    **_each("take_along_axis take_along_dim", lambda run, x, indices, dim: indexing.gather(run, x, dim, indices, True)),
    "scatter": _scatter,
    "numpy.delete": _delete,
    # new arrays
    "builtins.range": _range,
    "arange": _arange,
    **{name: _new(value) for name, value in (("zeros", ZERO), ("ones", ONE), ("empty", None))},
    **{f"{name}_like": _like(value) for name, value in (("zeros", ZERO), ("ones", ONE), ("empty", None))},
    "full": _full,
    "full_like": _full_like,
    "torch.fill": lambda run, x, value: _full_like(run, x, value),
    "torch.zero": _like(ZERO),
    **_each("eye identity", _eye),
    "one_hot": _one_hot,
    # types, copies, and what stops a gradient
    **_each("asarray as_tensor from_numpy", _converted),
    **_each("torch.Variable torch.Parameter", _detached("`Variable`")),
    "type": lambda run, x, dtype=None: x.dtype if dtype is None else _converted(run, x, dtype),
    **{f"torch.{name}": _typed(dtype) for name, dtype in (*_DTYPES.items(), ("Tensor", "float")) if "Tensor" in name},
    "torch.get_device": lambda run, x: "cpu",
    "torch.requires_grad": lambda run, x, flag: x if run.truth(flag) else a.stopped(run, x, "`requires_grad_`"),
    "torch.is_available": lambda run: a.truth_value(False),
    **_each("array astype copy clone", _copied),
    "torch.tensor": lambda run, x, *, dtype=None, device=None: a.stopped(run, _copied(run, x, dtype), "`torch.tensor`"),
    **{name: _cast(dtype) for name, dtype in _DTYPES.items() if name.islower()},
    **{f"builtins.{name}": _python_cast(name) for name in ("float", "int", "bool")},
    "builtins.list": lambda run, x: list(x) if isinstance(x, tuple | list) else replace(a.tensor(x), is_array=False),
    **_each("to type_as", _to),
    **_each("contiguous cpu cuda", lambda run, x, device=None: _converted(run, x)),
    "torch.device": lambda run, name: "cpu",
    "item": lambda run, x: _python_number(run, x, ".item()"),
    "detach": _detached("`.detach()`"),
    "data": _detached("`.data`"),
    "jax.stop_gradient": _detached("`stop_gradient`"),
    # PyTorch's losses and modules
    **{f"torch.{loss.__name__}": criteria.documented(loss, names) for loss, names in criteria.CRITERIA.values()},
    **{f"torch.{name}": _layer(loss.__name__, *names) for name, (loss, names) in criteria.CRITERIA.items()},
    "torch.Softmax": _layer("softmax", "dim"),
    "torch.LogSoftmax": _layer("log_softmax", "dim"),
    **{f"torch.{name}": _layer(name.lower()) for name in ("Sigmoid", "LogSigmoid", "ReLU", "Softplus")},
}
_signature = cache(inspect.signature)


def apply(run: Run, library: str, name: str, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Call an operation. PyTorch's names that end in an underscore write their result into the first argument."""
    if library == "torch" and name.endswith("_") and name[:-1] and args:
        return a.overwrite(run, a.tensor(args[0]), a.tensor(apply(run, library, name[:-1], args, keywords)))
    operation = next((OPERATIONS[prefix + name] for prefix in _PREFIXES[library] if prefix + name in OPERATIONS), None)
    if operation is None:
        raise InputError(f"the function `{name}` is not translated")
    signature = _signature(operation)
    keywords = {key: value for key, value in keywords.items() if not _is_idle(run, key, value, args)}
    given = {_SPELLINGS.get(key, key): value for key, value in keywords.items()}
    is_open = any(x.kind == x.VAR_KEYWORD for x in signature.parameters.values())
    for key in keywords:
        if not is_open and (key in ("run", "name") or _SPELLINGS.get(key, key) not in signature.parameters):
            raise InputError(f"the argument `{key}` of `{name}` is not translated")
    try:
        bound = signature.bind(run, *args, **given)
    except TypeError:
        raise InputError(f"`{name}` is not translated with these arguments") from None
    try:
        found = operation(*bound.args, **bound.kwargs)
    except AttributeError:  # text, a tuple or a module stood where an array belongs
        raise InputError(f"the arguments of `{name}` must be numbers or arrays") from None
    return without_gradient(run, found)


def _is_idle(run: Run, key: str, value: Any, args: Sequence[Any]) -> bool:
    """Whether a keyword changes neither a value nor a gradient."""
    if key == "requires_grad":
        return not any(isinstance(x, Tensor) and t.free_names(x.entry) & a.PREDICTIONS for x in args)
    return key in ("non_blocking", "_stacklevel") or (key == "inplace" and not run.truth(value))


def without_gradient(run: Run, found: Any) -> Any:
    if not run.no_grad:
        return found
    if isinstance(found, Extremum):
        return Extremum(without_gradient(run, found.values))
    return a.view(found, a.stopped(run, found, "`no_grad`")) if isinstance(found, Tensor) else found
