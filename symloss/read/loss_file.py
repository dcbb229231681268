"""A loss file, a catalogue entry or a table of keys, to a definition; and back to a table."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from symloss.read import catalogue, limits
from symloss.read.consistency import CANONICAL, arities, parts, settle
from symloss.read.formula import read_claim, read_formula, read_node
from symloss.read.parameters import checked_name, declare
from symloss.read.scope import Scope, placed, suggestion
from symloss.syntax import tree as t
from symloss.syntax.definition import PROBABILITY_KINDS, SCORE_KINDS, Definition, Parameter, UnknownFunction
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

KINDS = (*PROBABILITY_KINDS, *SCORE_KINDS)
_LINKS = ("link", "inverse_link")
_KEYS = (
    *KINDS, *_LINKS, "name", "classes", "scores", "domain", "orientation",
    "parameters", "functions", "claims", "set", "assume", "expect",
)  # fmt: skip
_SHAPES = ("concave", "convex", "strictly concave", "strictly convex")


def read_source(source: str | None, overrides: Mapping[str, object] = MappingProxyType({})) -> Definition:
    """Read a path, a catalogue name or `file.py:name`. The keys of `overrides` replace the source's own."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if source is None:
        return definition_from(given)
    try:
        text = Path(source).read_text() if Path(source).is_file() else catalogue.text(source)
        return definition_from({**tomllib.loads(text), **given})
    except InputError as error:
        raise placed(source, error) from None


def definition_from(table: Mapping[str, object]) -> Definition:
    """Read the keys of a loss file. A formula is text, a list, a tree or a Python function."""
    table = {key: value for key, value in table.items() if value is not None}
    for key in table:
        if key not in _KEYS:
            raise InputError(f"unknown key `{key}`.{suggestion(key, _KEYS)}")
    kinds = [key for key in KINDS if key in table]
    if len(kinds) != 1:
        found = f"both `{kinds[0]}` and `{kinds[1]}` are given" if kinds else "no loss is defined"
        raise InputError(f"{found}; exactly one of {', '.join(KINDS)} must define it")
    kind = kinds[0]
    classes, least = _classes(table.get("classes", "n"))
    functions = _functions(table.get("functions", {}))
    scope = Scope("", functions=tuple(function.name for function in functions), classes=classes)
    declared = declare(table, scope)
    scope = replace(scope, parameters=declared.names)

    def read(key: str) -> t.Formula | None:
        try:
            if key == "link" and table.get(key) == "canonical":
                return CANONICAL
            return read_formula(table[key], scope.at(key)) if key in table else None
        except InputError as error:
            raise placed(key, error) from None

    pairs = table[kind]
    d = Definition(
        kind,
        None if isinstance(pairs, Mapping) else read(kind),
        _pairs(pairs, scope.at(kind)) if isinstance(pairs, Mapping) else (),
        classes,
        least,
        assumptions=tuple(declared.assumptions),
        functions=functions,
        link=read("link"),
        inverse_link=read("inverse_link"),
        scores=_choice(table, "scores", ("free", "sum-to-zero", "simplex-coded")),
        domain=read_node(table["domain"], scope.at("domain").as_condition(free_indices=True))
        if "domain" in table
        else None,
        orientation=_choice(table, "orientation", ("loss", "reward")),
        name=str(table.get("name", "")),
    )
    arity = arities([*(formula for _, formula in parts(d)), *d.assumptions])
    parameters = tuple(Parameter(name, arity.get(name, 0), declared.values.get(name)) for name in declared.names)
    d = settle(replace(d, parameters=parameters), "classes" in table)
    claims = table.get("claims", {})
    if not isinstance(claims, Mapping):
        raise InputError("`claims` must be a table, with lines such as proper = true")
    return replace(d, claims=tuple((key, read_claim(d, key, value)) for key, value in claims.items()))


def _classes(value: object) -> tuple[int | None, int]:
    match = re.fullmatch(r"(\d{1,9})|[nNKCk](?:(>=|>|≥|\\geq?)(\d{1,9}))?", "".join(str(value)[:99].split()))
    count = int(match[1] or match[3] or 2) + (match[2] == ">") if match else 0
    if not match or count < 2:
        raise InputError(f'`classes` must be an integer >= 2, "n" or a bound such as "n >= 3", not {str(value)[:40]}')
    if count > limits.CLASSES:
        raise InputError(f'`classes` is more than {limits.CLASSES:,}; "n" covers every number of classes')
    return (count, 2) if match[1] else (None, count)


def _choice(table: Mapping[str, object], key: str, choices: tuple[str, ...]) -> str:
    word = re.sub(r"[\s_\u2010-\u2015\u2212]+", "-", str(table.get(key, choices[0])).strip().lower())
    if word not in choices:
        raise InputError(f"`{key}` must be one of {', '.join(choices)}, not `{word[:40]}`.{suggestion(word, choices)}")
    return word


def _functions(given: object) -> tuple[UnknownFunction, ...]:
    if not isinstance(given, Mapping):
        raise InputError('`functions` must be a table, with lines such as g = "concave"')
    found = []
    for name, shape in given.items():
        words = re.sub(r"[\s_-]+", " ", str(shape).strip().lower())
        if words not in _SHAPES:
            raise InputError(f"functions.{name} must be one of: {', '.join(_SHAPES)}")
        if name in t.FUNCTIONS | {"sum", "prod", "integral"}:
            raise InputError(f"functions.{name}: that function is built in")
        found.append(UnknownFunction(checked_name(str(name)), words))
    return tuple(found)


def _pairs(given: Mapping[object, object], scope: Scope) -> tuple[tuple[tuple[int, int], t.Formula], ...]:
    if not scope.key.startswith("pairwise"):
        raise InputError(f'`{scope.key}` takes a formula, not a table: write {scope.key} = "..."')
    if not given:
        raise InputError(f"the table `{scope.key}` is empty")
    found: dict[tuple[int, int], t.Formula] = {}
    for key, value in given.items():
        match = re.fullmatch(r"\(?(\d{1,6}),(\d{1,6})\)?", "".join(str(key).split()))
        pair = (int(match[1]), int(match[2])) if match else (0, 0)
        if not 1 <= pair[0] < pair[1]:
            raise InputError(f'{scope.key}: the key "{key}" must be two classes i < j, numbered from 1, as in "1,2"')
        if pair in found:
            raise InputError(f'{scope.key}: the pair "{key}" is given twice')
        try:
            found[pair] = read_formula(value, scope)
        except InputError as error:
            raise placed(f'{scope.key}."{key}"', error) from None
    return tuple(sorted(found.items(), key=lambda item: item[0]))


def table_of(definition: Definition) -> dict[str, object]:
    """The definition as the keys of a loss file, in plain formulas. `definition_from` reads it back."""
    d = definition
    names = [parameter.name for parameter in d.parameters]

    def show(formula: t.Formula) -> str | list[str]:
        return [to_text(x, names) for x in formula] if isinstance(formula, tuple) else to_text(formula, names)

    table: dict[str, object] = {
        "name": d.name,
        "classes": d.classes or ("n" if d.min_classes == 2 else f"n >= {d.min_classes}"),
        **{key: "canonical" if formula == CANONICAL else show(formula) for key, formula in parts(d)},
        "scores": "" if d.scores == "free" else d.scores,
        "orientation": "" if d.orientation == "loss" else d.orientation,
        "assume": show(d.assumptions),
        "parameters": {x.name: "real" if x.value is None else show(x.value) for x in d.parameters},
        "functions": {function.name: function.shape for function in d.functions},
        "claims": {key: show(formula) for key, formula in d.claims},
    }
    if d.table:
        table[d.kind] = {f"{i},{j}": show(formula) for (i, j), formula in d.table}
    return {key: value for key, value in table.items() if value}
