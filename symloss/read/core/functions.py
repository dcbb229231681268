"""The functions of papers, math, NumPy, SciPy and PyTorch, each in terms of the plain language."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from symloss.read.core import values as v
from symloss.read.core.values import ONE, SLOT, TWO, ZERO, Value, Vector
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


def _unary(name: str) -> Callable[[Value], Value]:
    return lambda x: v.call(name, x)


_log, _exp = _unary("log"), _unary("exp")


def logarithm(x: Value, base: Value) -> Value:
    return _log(x) if base == t.Const("e") else v.divide(_log(x), _log(base))


def _extremum(name: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: v.call(name, a, b)


def _logsumexp(x: Value) -> Value:
    return _log(v.reduce("sum", _exp(v.unmasked(v.whole(x), t.Neg(t.Const("oo"))))))


def _softmax(x: Value) -> Value:
    return v.divide(_exp(x), v.reduce("sum", _exp(x)))


def _softplus(x: Value) -> Value:
    return _log(v.add(ONE, _exp(x)))


def _normal_cdf(x: Value) -> Value:
    return v.divide(v.add(ONE, v.call("erf", v.divide(x, v.call("sqrt", TWO)))), TWO)


def _mean(x: Value) -> Value:
    if v.whole(x).only is not None:
        raise InputError("the mean of only some classes is not translated; divide their sum by their number")
    count = v.reduce("sum", Vector(ONE, of_scores=True)) if v.whole(x).of_scores else v.N
    return v.divide(v.reduce("sum", x), count)


def _cumsum(x: Value) -> Value:
    entries = v.whole(x)
    name = t.unused_name(t.free_names(entries.entry), "jlrs")
    earlier = v.conjunction([*entries.places(name), t.Compare(("<=",), (t.Var(name), SLOT))])
    return Vector(t.Over("sum", entries.at(t.Var(name)), (name,), earlier), of_scores=entries.of_scores)


def _largest(x: Value, rank: Value) -> Value:
    """The k-th largest entry is the greatest, over all sets of k places, of the least entry there."""
    entries, k = v.whole(x), v.scalar(rank)
    if k not in map(t.number, range(1, 5)):
        raise InputError("in `largest(v, k)`, k must be 1, 2, 3 or 4")
    if k == ONE:
        return v.reduce("max", x)
    names: list[str] = []
    taken = t.free_names(entries.entry) | (t.free_names(entries.only) if entries.only else set())
    while t.number(len(names)) != k:
        names.append(t.unused_name({*taken, *names}, "ijlrs"))
    least = t.Call("min", tuple(t.substitute(v.as_number(entries.entry), {SLOT.name: t.Var(i)}) for i in names))
    rising = t.Compare(("<",) * (len(names) - 1), tuple(map(t.Var, names)))
    places = [condition for name in names for condition in entries.places(name)]
    return t.Over("max", least, tuple(names), v.conjunction([rising, *places]))


def _reducer(name: str) -> Callable[[Value], Value]:
    return lambda x: v.reduce(name, x)


_ONE_ARGUMENT: dict[str, Callable[[Value], Value]] = {
    **{name: _unary(name) for name in sorted(t.UNARY_FUNCTIONS)},
    **{f"arc{name}": _unary(f"a{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"ar{name}": _unary(f"a{name}") for name in ("sinh", "cosh", "tanh")},
    **dict.fromkeys(("relu", "ReLU"), _unary("pos")),
    **dict.fromkeys(("fabs", "absolute", "Abs"), _unary("abs")),
    **dict.fromkeys(("logsumexp", "LogSumExp", "LSE", "lse"), _logsumexp),
    **dict.fromkeys(("logsigmoid", "log_sigmoid", "log_expit"), lambda x: v.negate(_softplus(v.negate(x)))),
    **dict.fromkeys(("Phi", "ndtr"), _normal_cdf),
    **{name: _reducer(name.removeprefix("a").removeprefix("f")) for name in ("sum", "fsum", "prod", "amax", "amin")},
    "ln": _log,
    "sgn": _unary("sign"),
    **dict.fromkeys(("expit", "Sigmoid"), _unary("sigmoid")),
    "LambertW": _unary("lambertw"),
    "log2": lambda x: logarithm(x, TWO),
    "log10": lambda x: logarithm(x, t.number(10)),
    "log1p": lambda x: _log(v.add(ONE, x)),
    "expm1": lambda x: v.subtract(_exp(x), ONE),
    "square": lambda x: v.power(x, TWO),
    "reciprocal": lambda x: v.divide(ONE, x),
    "neg": v.negate,
    "logit": lambda x: _log(v.divide(x, v.subtract(ONE, x))),
    "erfc": lambda x: v.subtract(ONE, v.call("erf", x)),
    "log_ndtr": lambda x: _log(_normal_cdf(x)),
    "entr": lambda x: v.negate(v.multiply(x, _log(x))),
    "sech": lambda x: v.divide(ONE, v.call("cosh", x)),
    "softplus": _softplus,
    **dict.fromkeys(("softmax", "Softmax", "SoftMax"), _softmax),
    "log_softmax": lambda x: v.subtract(x, _logsumexp(x)),
    "mean": _mean,
    "cumsum": _cumsum,
    "ind": lambda x: v.entrywise(lambda test: t.Call("ind", (test,)), [x]),
}
_TWO_ARGUMENTS: dict[str, Callable[[Value, Value], Value]] = {
    **dict.fromkeys(("pow", "power"), v.power),
    **dict.fromkeys(("dot", "inner", "vdot"), v.inner),
    **dict.fromkeys(("maximum", "clamp_min"), _extremum("max")),
    **dict.fromkeys(("minimum", "clamp_max"), _extremum("min")),
    "logaddexp": lambda a, b: _log(v.add(_exp(a), _exp(b))),
    "xlogy": lambda a, b: v.multiply(a, _log(b)),
    "rel_entr": lambda a, b: v.multiply(a, _log(v.divide(a, b))),
    "largest": _largest,
    "hypot": lambda a, b: v.call("sqrt", v.add(v.power(a, TWO), v.power(b, TWO))),
}
OVER_CLASSES = frozenset(
    {"sum", "fsum", "prod", "max", "min", "amax", "amin", "mean", "cumsum", "norm", "vector_norm"}
    | {"logsumexp", "softmax", "log_softmax"}
)
NAMES = (*_ONE_ARGUMENT, *_TWO_ARGUMENTS, "max", "min", "Max", "Min", "clip", "clamp", "where", "norm", "vector_norm")


def apply(name: str, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    """The value of one of `NAMES`. A keyword that is not understood is refused, never dropped."""
    return v.bounded(_applied(name, args, keywords))


def _applied(name: str, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    understood = {"clip": ("min", "a_min", "max", "a_max"), "norm": ("ord", "p")}
    name = {"clamp": "clip", "vector_norm": "norm", "Max": "max", "Min": "min"}.get(name, name)
    for keyword in keywords:
        if keyword not in understood.get(name, ()):
            raise InputError(f"the argument `{keyword}` of `{name}` is not translated")
    count = len(args)
    if name in ("max", "min") and count == 1:
        return v.reduce(name, args[0])
    if name == "max" and count == 2 and ZERO in args:
        return v.call("pos", args[1] if args[0] == ZERO else args[0])
    if name in ("max", "min") and count:
        return v.call(name, *args)
    if name == "norm" and count and count + len(keywords) <= 2:
        return v.norm(args[0], v.scalar([*args[1:], *keywords.values(), TWO][0]))
    if name == "clip" and 1 <= count <= 3 and count + len(keywords) > 1:
        bounds = dict(zip(("min", "max"), args[1:])) | {key[-3:]: value for key, value in keywords.items()}
        above = v.call("max", args[0], bounds["min"]) if "min" in bounds else args[0]
        return v.call("min", above, bounds["max"]) if "max" in bounds else above
    if name == "where" and count == 3:
        return v.choose(*args)
    if name == "log" and count == 2:
        return logarithm(*args)
    if name in _ONE_ARGUMENT and count == 1:
        return _ONE_ARGUMENT[name](args[0])
    if name in _TWO_ARGUMENTS and count == 2:
        return _TWO_ARGUMENTS[name](*args)
    raise InputError(f"`{name}` does not take {count} argument{'' if count == 1 else 's'}")
