"""A loss file, a catalogue entry or a table of keys, to a definition; and back to a table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from symloss.read import catalogue
from symloss.read.core import limits
from symloss.read.core.arrays import without_units, written_out
from symloss.read.core.assumptions import checked_assumptions, values_of
from symloss.read.core.conform import conform
from symloss.read.core.consistency import CANONICAL, all_parts, arities, check_use, parts, settle
from symloss.read.core.dimension import count_of, for_each_score
from symloss.read.core.files import parse_toml
from symloss.read.core.labels import BINARY
from symloss.read.core.scope import LABELS, TAKES, Scope, placed, suggestion
from symloss.read.formula import is_function, read_claim, read_formula, read_node, split_derivatives
from symloss.read.noise import check_noise, read_noise, with_noise
from symloss.read.parameters import Declarations, bound_on_classes, checked_name, declare
from symloss.read.probe import check_defined
from symloss.read.regularizer import check_regularizer
from symloss.read.sources import (
    KINDS,
    LINKS,
    Keyless,
    Shared,
    listed,
    load,
    overridden,
    with_functions,
    with_plain_keys,
)
from symloss.read.target import check_labels_of_cost, checked_target, keys_of, read_target, table_of_target
from symloss.syntax import tree as t
from symloss.syntax.claims import Claim, first_formula, map_claim
from symloss.syntax.definition import Definition, Parameter, UnknownFunction
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

if TYPE_CHECKING:
    from symloss.read.python.function import Reading

Test = Callable[[Callable[[], bool]], bool]
_SETTINGS = ("classes", "scores", "domain", "dimension", "orientation", "takes", "labels", *LINKS)
_KEYS = (*KINDS, *_SETTINGS, "name", "parameters", "functions", "claims", "target", "noise", "set", "assume", "expect")
_SHAPES = ("concave", "convex", "strictly concave", "strictly convex")


def read_source(
    source: object, overrides: Mapping[str, object] = MappingProxyType({}), test: Test | None = None, run: bool = False
) -> Definition:
    """Read a path, a catalogue name, `file.py:name` or a live function. `overrides` replace the source's own keys.

    With `run`, the file of a Python loss is imported, in this process.
    """
    given = with_functions(with_plain_keys(overrides), Path(), run)
    if source is None:
        return definition_from(given, test)
    source = str(source) if isinstance(source, Path) else source
    try:
        return definition_from(overridden(load(source, run), given), test)
    except InputError as error:
        raise (placed(source[:200], error) if isinstance(source, str) else error) from None


def definition_from(table: Mapping[str, object], test: Test | None = None) -> Definition:
    """Read the keys of a loss file. A formula is text, a list, a tree or a Python function.

    If that function is live, `test` is handed the trial that compares it with its reading, and says if it made it.
    """
    table = with_plain_keys(table)
    has_shared_flags = isinstance(table.get("shared"), Shared) and bool(table.pop("shared"))
    kind = _defining_key(table)
    classes, least = classes_from(table.get("classes", "n"))
    functions = _functions(table.get("functions", {}))
    scope = Scope("", functions=tuple(function.name for function in functions), classes=classes)
    takes = _choice(table, "takes", TAKES) if "takes" in table else ""
    labels = _choice(table, "labels", LABELS) if "labels" in table else ""
    scope = replace(scope, takes=takes, labels=labels)
    is_keyless = isinstance(given := table[kind], Keyless)
    if isinstance(given, Keyless):
        table[kind] = given.function
    defaults, as_written = _from_python(table, kind, scope)
    declared = declare(table, defaults, scope)
    classes, least, assumptions = _narrowed(classes, least, declared)
    scores = _choice(table, "scores", ("free", "sum-to-zero", "simplex-coded"))
    scope = replace(scope, parameters=declared.names, classes=classes, coded=scores == "simplex-coded")
    scope = replace(scope, centred=scores != "free", dimension=_dimension(table, kind, scope))
    if scope.dimension is not None and classes != 2 and not labels:
        scope = replace(scope, labels="index")
    scope = _with_shapes(scope, declared) if defaults else scope
    scope = replace(scope, lengths=_series_lengths(table[kind], declared))
    is_python = is_function(table[kind])
    if is_python:
        reading = _read_function(table.pop(kind), scope.at("" if is_keyless else kind), declared)
        kind, classes, table[reading.key] = reading.key, classes or reading.classes, reading.formula
        scope, assumptions = replace(scope, classes=classes), tuple(map(declared.inline, assumptions))
    pairs, links = table[kind], _links(table, scope, declared)
    domain = None
    if "domain" in table:
        domain = t.entries(
            _read("domain", table["domain"], scope.at("domain").as_condition(free_indices=True), declared)
        )[0]
        domain = for_each_score(domain, scope.dimension, classes) if scope.dimension else domain
    if is_python:
        scope = scope.in_class_numbers()
    d = Definition(
        kind,
        None if isinstance(pairs, Mapping) else _read(kind, pairs, scope.at(kind), declared),
        _pairs(pairs, scope.at(kind), declared) if isinstance(pairs, Mapping) else (),
        classes,
        least,
        assumptions=assumptions,
        functions=functions,
        link=links.get("link"),
        inverse_link=links.get("inverse_link"),
        scores=scores,
        domain=domain,
        orientation=_choice(table, "orientation", ("loss", "reward")),
        name=_name(table.get("name", "")),
        as_written=as_written,
        labels=labels,
        dimension=scope.dimension,
    )
    noise = read_noise(table["noise"], scope, partial(_read, declared=declared)) if "noise" in table else None
    given_loss, d = d, with_noise(d, noise) if noise else d
    target = read_target(keys_of(table.get("target", {})), scope, d.is_score_loss, partial(_read, declared=declared))
    check_labels_of_cost(target, _has_coded_labels(given_loss, pairs))
    d = settle(_with_parameters(replace(d, target=target), declared), "classes" in table)
    d = checked_assumptions(checked_target(d, "classes" in table))
    must_occur = [] if has_shared_flags else [name for name in declared.from_flags if name not in declared.inlined]
    check_use(d, must_occur, declared.assumptions)
    for entry in (entry for _, formula in parts(d) for entry in t.entries(formula)) if declared.values else ():
        limits.check_growth(entry, values_of(d))
    if noise:
        check_noise(d, noise)
    check_defined(d)
    if kind == "regularizer":
        check_regularizer(d)
    claims = dict(_claims(table.get("claims", {}), d, declared))
    if is_python:
        before_noise = replace(d, kind=kind, formula=given_loss.formula)
        claims = _tested(reading, before_noise, declared, test) | claims
    return replace(d, claims=tuple(claims.items()))


def _has_coded_labels(d: Definition, written: object) -> bool:
    """Whether the author writes the two classes as 1 and 0, or 1 and -1. One formula was then split into two."""
    if d.labels:
        return d.labels in BINARY
    is_pair = isinstance(d.formula, tuple) and len(d.formula) == 2 and d.score_per_class
    is_list = isinstance(written, list | tuple) or str(written).lstrip().startswith("[")
    return is_pair and not is_list


def _defining_key(table: Mapping[str, object]) -> str:
    for key in table:
        if key not in _KEYS:
            raise InputError(
                f"unknown key `{key[:60]}`.{suggestion(key, _KEYS) or ' A parameter goes under [parameters].'}"
            )
    kinds = [key for key in KINDS if key in table]
    parameters = table.get("parameters")
    for key in parameters if isinstance(parameters, Mapping) else ():
        if key in _SETTINGS or (key in KINDS and not kinds):
            raise InputError(f"`{key}` stands under [parameters]; move it above that line")
    if len(kinds) != 1:
        found = f"both `{kinds[0]}` and `{kinds[1]}` are given" if kinds else "no loss is defined"
        raise InputError(f"{found}; exactly one of {', '.join(KINDS)} must define it")
    return kinds[0]


def _dimension(table: Mapping[str, object], kind: str, scope: Scope) -> t.Node | None:
    """None for one score a class, and for the single score of two classes."""
    dimension = count_of("dimension", table.get("dimension", "n"), scope.classes, scope.parameters)
    is_single = dimension == t.number(1)
    if dimension is None or is_single and (scope.classes == 2 or kind in ("margin", "weight")):
        return None
    if kind != "score_loss" or table.get("scores", "free") != "free":
        raise InputError("`dimension` applies to a `score_loss` on free scores")
    if is_function(table[kind]) and not is_single:
        raise InputError("Python code is read with one score a class; for this `dimension`, give the loss as a formula")
    if is_single and not table.keys() & {"classes", "target", "labels"}:
        raise InputError('one score may serve two classes or every number of them: give classes = 2 or classes = "n"')
    return dimension


def _from_python(table: Mapping[str, object], kind: str, scope: Scope) -> tuple[dict[str, object], str]:
    """The parameters of the Python functions in the table, and the defining one as it was written."""
    keys = [key for key in (kind, *LINKS) if is_function(table.get(key))]
    if not keys:
        return {}, ""
    from symloss.read.python import as_written, function, live

    found = {key: live.from_object(table[key]) for key in keys}
    defaults = {
        name: value for key, one in found.items() for name, value in function.parameters_of(one, scope.at(key)).items()
    }
    return defaults, as_written.as_written(found[kind]) if kind in found else ""


def _read_function(given: object, scope: Scope, declared: Declarations) -> Reading:
    """A parameter whose value chose an axis or a branch is a parameter no longer, so nobody can change it later."""
    from symloss.read.python import function, live, source

    try:
        reading = function.read(live.from_object(given), scope, dict(declared.values))
    except InputError as error:
        if getattr(given, "live", given) is not None:  # it has been run already
            error = InputError(str(error).replace(source.RUN_HELPS, ""))
        raise (placed(scope.key, error) if scope.key else error) from None
    declared.inlined |= {name: {(): declared.values.pop(name)} for name in reading.settled}
    return reading


def _tested(reading: Reading, d: Definition, declared: Declarations, test: Test | None) -> dict[str, Claim]:
    """Run live code against its reading. A hand-written `backward` is a claim about the gradient."""
    from symloss.read.python import derivatives, trial

    is_live = reading.task.source.live is not None
    given: dict[str, dict[tuple[int, ...], t.Node]] = {name: {(): x} for name, x in declared.values.items()}
    given |= declared.inlined
    has_passed = is_live and test is not None and test(partial(trial.compare, reading.task, reading.outcome, d, given))
    if not reading.outcome.run.applied:
        return {}
    try:
        return {"gradient": map_claim(derivatives.backward_of(d, reading.task, reading.outcome), declared.inline)}
    except InputError as error:
        if has_passed:
            return {}
        raise InputError(f"{error}; with --run, symloss tests the gradient that autograd gives") from None


def _series_lengths(formula: object, declared: Declarations) -> tuple[tuple[str, t.Node], ...]:
    """A series is written out, so a parameter at which it ends is a parameter no longer."""
    texts = [x for x in listed(formula) if isinstance(x, str)]
    ends = [x for text in texts for x in re.findall(r"\\(?:sum|prod)[^{}^]{0,12}\{[^{}]*\}\s*\^\s*(\w|\{[^{}]*)", text)]
    names = sorted({name for end in ends for name in re.findall(r"\w+", end)} & declared.values.keys())
    lengths = tuple((name, declared.values.pop(name)) for name in names)
    declared.inlined |= {name: {(): value} for name, value in lengths}
    return lengths


def _with_shapes(scope: Scope, declared: Declarations) -> Scope:
    """Python does not say whether an argument is a number or has one entry a class. Its declaration does."""
    arity = arities(declared.assumptions) | {name: len(min(array)) for name, array in declared.inlined.items()}
    return replace(
        scope,
        indexed=tuple(name for name, count in arity.items() if count == 1),
        shapeless=tuple(name for name in declared.bare if name not in arity and name not in declared.values),
    )


def _narrowed(classes: int | None, least: int, declared: Declarations) -> tuple[int | None, int, tuple[t.Node, ...]]:
    """The number of classes as the parameters' arrays and the assumptions on n fix it, and the other assumptions."""
    rest = []
    for assumption in declared.assumptions:
        operator, count = bound_on_classes(assumption) or ("", 0)
        if operator == ">=" and classes is None and count <= limits.CLASSES:
            least = max(least, count)
        elif operator == "==" and classes is None and 2 <= count <= limits.CLASSES:
            classes = count
        else:
            rest.append(assumption)
    for name, size in declared.array_sizes().items():
        if (classes := classes or size) != size:
            raise InputError(f"the list of values of `{name}` has {size} entries, but the loss has {classes} classes")
    return classes, least, tuple(rest)


def _read(place: str, value: object, scope: Scope, declared: Declarations) -> t.Formula:
    try:
        formula = read_node(value, scope) if scope.condition else read_formula(value, scope)
        return _inlined(formula, scope, declared)
    except InputError as error:
        raise placed(place, error) from None


def _inlined(formula: t.Formula, scope: Scope, declared: Declarations) -> t.Formula:
    if not declared.inlined:
        return formula
    if (arrays := declared.array_sizes()) and scope.classes and not scope.condition:
        formula = written_out(formula, arrays, scope.classes, by_class=scope.key in ("loss", "score_loss"))
    entries = tuple(conform(without_units(declared.inline(entry)), scope) for entry in t.entries(formula))
    return entries if isinstance(formula, tuple) else entries[0]


def _links(table: Mapping[str, object], scope: Scope, declared: Declarations) -> dict[str, t.Formula]:
    if all(key in table for key in LINKS):
        raise InputError("give `link` or `inverse_link`, not both; the other one can go under [claims]")
    for key in (key for key in LINKS if key in table):
        name = value.strip().lower() if isinstance(value := table[key], str) else ""
        if name == "canonical":
            return {"link": CANONICAL}
        if name in catalogue.link_names():
            formula = parse_toml(catalogue.link_text(name))["inverse_link"]
            return {"inverse_link": conform(read_node(formula, Scope("").at("inverse_link")), scope.at("inverse_link"))}
        if name.isalpha() and len(name) > 3:
            known = ("canonical", *catalogue.link_names())
            raise InputError(f"{key}: `{name[:40]}` is none of {', '.join(known)}.{suggestion(name, known)}")
        return {key: _read(key, value, scope.at(key), declared)}
    return {}


def _with_parameters(d: Definition, declared: Declarations) -> Definition:
    arity = arities([*(formula for _, formula in all_parts(d)), *d.assumptions])
    for name in declared.values:
        if arity.get(name):
            raise InputError(f"the parameter `{name}` has class indices, so its value must be a list")
    names = [name for name in declared.names if name not in declared.inlined]
    return replace(
        d, parameters=tuple(Parameter(name, arity.get(name, 0), declared.values.get(name)) for name in names)
    )


def _claims(given: object, d: Definition, declared: Declarations) -> tuple[tuple[str, Claim], ...]:
    if not isinstance(given, Mapping):
        raise InputError("`claims` must be a table, with lines such as proper = true")
    inlined = (Parameter(name, len(next(iter(array)))) for name, array in declared.inlined.items())
    d = replace(d, parameters=(*d.parameters, *inlined))
    claims = split_derivatives(with_plain_keys(given).items())
    return tuple((key, map_claim(read_claim(d, key, value), declared.inline)) for key, value in claims)


def _name(value: object) -> str:
    if isinstance(value, Mapping | list) or len(str(value)) > limits.NAME_CHARACTERS:
        raise InputError(f"`name` must be text of at most {limits.NAME_CHARACTERS} characters")
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", unicodedata.normalize("NFC", str(value))).split())


def classes_from(value: object) -> tuple[int | None, int]:
    value = to_text(value) if isinstance(value, t.Node) else value
    match = re.fullmatch(r"(\d{1,9})(?:\.0+)?|[nNKCk](?:(>=|>|≥|\\geq?)(\d{1,9}))?", "".join(str(value)[:99].split()))
    count = int(match[1] or match[3] or 2) + (match[2] == ">") if match else 0
    if not match or count < 2:
        raise InputError(f'`classes` must be an integer >= 2, "n" or a bound such as "n >= 3", not `{str(value)[:40]}`')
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


def _pairs(
    given: Mapping[object, object], scope: Scope, declared: Declarations
) -> tuple[tuple[tuple[int, int], t.Formula], ...]:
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
        found[pair] = _read(f'{scope.key}."{key}"', value, scope, declared)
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
        "dimension": d.dimension and show(d.dimension),
        "orientation": "" if d.orientation == "loss" else d.orientation,
        "assume": show(d.assumptions),
        "parameters": {x.name: "real" if x.value is None else show(x.value) for x in d.parameters},
        "functions": {function.name: function.shape for function in d.functions},
        "target": table_of_target(d.target, lambda x: to_text(x, names)),
        "claims": {key: show(first_formula(claim)) for key, claim in d.claims},
    }
    if d.table:
        table[d.kind] = {f"{i},{j}": show(formula) for (i, j), formula in d.table}
    return {key: value for key, value in table.items() if value}
