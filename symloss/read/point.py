"""The point of `--at`: values for the variables of the results and for the loss's parameters."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from symloss.numeric.evaluate import FLOATS, count_at, scope_of
from symloss.read.core import limits
from symloss.read.core.assumptions import holds, values_of, with_values
from symloss.read.core.scope import Scope, placed, suggestion
from symloss.read.formula import read_node, read_point
from symloss.read.text.spelling import parameter_name
from symloss.record.findings import Point
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

_VARIABLES = ("n", "y", "k", "m", "p", "q", "eta", "v", "c", "theta")
_OPEN_ENDS = ("...", "…", "rest", "uniform", "vertex")


def read_values(given: Sequence[tuple[str, str]], d: Definition) -> Point:
    """Where a parameter has taken a variable's name, the variable has a trailing underscore."""
    declared = {x.name: x for x in d.parameters}
    texts: dict[str, list[str]] = {}
    for spelling, text in given:
        name = parameter_name(spelling)
        if name in texts:
            raise InputError(f"--at gives `{name}` twice")
        if name not in declared and name.removesuffix("_") not in _VARIABLES:
            hint = suggestion(name, [*declared, *_VARIABLES])
            raise InputError(
                f"--at: `{name[:40]}` is neither a variable of a result nor a parameter of the loss.{hint}"
            )
        if name in declared and declared[name].value is not None:
            raise InputError(f"--at: `{name}` has a value already; --set changes it")
        is_bracketed = "," in text and text[0] + text[-1] in ("()", "[]")
        texts[name] = [part.strip() for part in (text[1:-1] if is_bracketed else text).split(",")]
    variables = {name.removesuffix("_"): parts for name, parts in texts.items() if name not in declared}
    weights = [parts for name, parts in texts.items() if name in declared and declared[name].arity == 1]
    n = _classes(variables, weights, d)
    values: dict[str, t.Formula] = {}
    parameters: dict[str, t.Formula] = {}
    for name in sorted(texts, key=lambda name: name != "y"):  # a vertex is that of y
        try:
            if name in declared:
                parameters[name] = _parameter(texts[name], declared[name].arity, n)
            elif name != "n":
                values |= _variable(name.removesuffix("_"), texts[name], n, values, d)
        except InputError as error:
            raise placed(f"--at {name}", error) from None
    point = Point(n, tuple(values.items()), tuple(parameters.items()))
    _check_assumptions(point, d)
    return point


def _classes(variables: dict[str, list[str]], weights: list[list[str]], d: Definition) -> int:
    vectors = [*weights, *(variables[name] for name in "pq" if name in variables)]
    if "v" in variables and not d.scalar_score and d.dimension is None:
        vectors.append(variables["v"])
    counts = {len(parts) for parts in vectors if parts[-1] not in _OPEN_ENDS and len(parts) > 1}
    if "n" in variables:
        count = _rational(",".join(variables["n"]))
        if count.denominator != 1 or not 2 <= count <= limits.CLASSES:
            raise InputError(f"--at n: the number of classes is an integer from 2 to {limits.CLASSES:,}")
        counts.add(int(count))
    if "eta" in variables:
        counts.add(2)
    if len(counts) > 1:
        raise InputError(f"--at: the point is for {min(counts)} classes and for {max(counts)}")
    n = next(iter(counts), d.classes or 0)
    if n and n != (d.classes or max(n, d.min_classes)):
        raise InputError(
            f"--at: the point is for {n} classes, and the loss has {d.classes or f'at least {d.min_classes}'}"
        )
    return n


def _rational(text: str) -> Fraction:
    value = limits.rational(read_node(text, Scope("point")))
    if value is None:
        raise InputError(f"`{text[:40]}` is no fraction or decimal")
    return value


def _number(parts: Sequence[str]) -> t.Node:
    if len(parts) != 1:
        raise InputError("one number was expected")
    return t.number(_rational(parts[0]))


def _vector(parts: Sequence[str], length: int) -> tuple[t.Node, ...]:
    """After `...` the last entry is repeated."""
    if not length:
        raise InputError("the number of classes is not known; list all the entries, or give it, as with --at n=1000")
    is_open = parts[-1] in ("...", "…")
    entries = [t.number(_rational(part)) for part in parts[: -1 if is_open else None]]
    if not entries or len(entries) > length or (len(entries) < length and not is_open):
        raise InputError(f"{length} entries were expected, not {len(entries)}")
    return (*entries, *entries[-1:] * (length - len(entries)))


def _parameter(parts: Sequence[str], arity: int, n: int) -> t.Formula:
    if arity > 1:
        raise InputError("give the values of a table with --set")
    return _vector(parts, n) if arity else _number(parts)


def _distribution(parts: Sequence[str], n: int, y: int) -> tuple[t.Node, ...]:
    if parts[-1] not in _OPEN_ENDS:
        return read_point(",".join(parts))
    if list(parts) == ["vertex"]:
        zeros = _vector(["0", "..."], n)
        return (*zeros[: y - 1], t.number(1), *zeros[y:])
    if list(parts) == ["uniform"] or parts[-1] == "rest":
        if n and len(parts) > n:
            raise InputError("no class is left for the rest")
        share = (1 - sum(map(_rational, parts[:-1]))) / Fraction(max(n - len(parts) + 1, 1))
        parts = [*parts[:-1], str(share), "..."]
    entries, first = _vector(parts, n), [_rational(part) for part in parts[:-1]]
    total = sum(first) + first[-1] * (n - len(first))
    if min(first) < 0:
        raise InputError("the point is not in the simplex: it has a negative entry, or too little is left for the rest")
    if total != 1:
        raise InputError(
            f"the entries sum to {total}; `...` repeats the last entry, and `rest` shares out what is left"
        )
    return entries


def _variable(
    name: str, parts: Sequence[str], n: int, earlier: dict[str, t.Formula], d: Definition
) -> dict[str, t.Formula]:
    if name in ("y", "k", "m"):
        most = max(n, count_at(d.dimension, n)) if n and name != "y" else n or limits.CLASSES
        if (index := _rational(",".join(parts))).denominator != 1 or not 1 <= index <= most:
            raise InputError(f"there is no class {index}; the classes are numbered from 1" + (f" to {n}" if n else ""))
        return {name: t.number(index)}
    if name == "eta" or (name in ("p", "q") and n == 2 and len(parts) == 1 and parts[0] not in _OPEN_ENDS):
        name, parts = "q" if name == "q" else "p", [*parts, "rest"]
    if name in earlier:
        raise InputError("give p or eta, not both")
    if name in ("p", "q"):
        y = earlier.get("y")
        entries = _distribution(parts, n, int(y.value) if isinstance(y, t.Num) else 1)
        return {name: entries} | ({"eta": entries[0]} if name == "p" and n == 2 else {})
    if name == "v" and not d.scalar_score and (d.is_score_loss or len(parts) > 1):
        scores = _vector(parts, count_at(d.dimension, n) if n else 0)
        if d.scores != "free" and sum(limits.rational(x) or 0 for x in scores) != 0:
            raise InputError("the scores of this loss sum to zero")
        return {name: scores}
    if name == "c" and not 0 < _rational(",".join(parts)) < 1:
        raise InputError("a weight is defined for 0 < c < 1")
    if name == "theta" and (_rational(",".join(parts)) < 0 or _rational(parts[0]) > 1 and not d.target.has_costs):
        raise InputError("no regret of the target has this value")
    return {name: _number(parts)}


def _check_assumptions(point: Point, d: Definition) -> None:
    exact = {
        name: [limits.rational(x) for x in value] if isinstance(value, tuple) else limits.rational(value)
        for name, value in point.parameters
    }
    scope = scope_of({"n": point.classes or d.min_classes}, exact, FLOATS)
    for assumption in (with_values(x, values_of(d)) for x in d.assumptions):
        is_given = all(x.name in exact for x in t.walk(assumption) if isinstance(x, t.Param))
        if is_given and (point.classes or "n" not in t.free_names(assumption)) and not holds(assumption, scope):
            raise InputError(f"--at: the loss assumes {to_text(assumption, list(exact))}, which fails at this point")
