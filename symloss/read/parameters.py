"""Parameters: their names, values and conditions, from `[parameters]`, `--set` and `--assume`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from symloss.read.core import functions, limits
from symloss.read.core.conform import is_condition
from symloss.read.core.satisfy import free_indices, instances
from symloss.read.core.scope import Scope, placed
from symloss.read.formula import read_node
from symloss.read.sources import listed
from symloss.read.text.spelling import GREEK, parameter_name, respell
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_WORDS = ("if", "else", "for", "and", "or", "not")
_TAKEN = {"n": "the number of classes", "y": "the true class", "p": "the probability vector"}
_TAKEN |= dict.fromkeys(_WORDS, "a word of the formula language")
_SIGNS = {"positive": "> 0", "nonnegative": ">= 0", "non-negative": ">= 0", "negative": "< 0"}
_RELATION = re.compile(r"[<>=≤≥≠∈⩽⩾]|\\(?:[lg]e|[lg]t|ne|in(?!f))|\bin\b")


@dataclass
class Declarations:
    """The parameters in the order of declaration, with their values and the conditions on them.

    `inlined` holds the values that are not one number: an array over the classes, row by row, or a formula in n.
    `from_flags` are the names that only `set` or `assume` declared, and `bare` a function's arguments with no default.
    """

    names: tuple[str, ...]
    from_flags: tuple[str, ...]
    bare: tuple[str, ...]
    values: dict[str, t.Node] = field(default_factory=dict)
    inlined: dict[str, dict[tuple[int, ...], t.Node]] = field(default_factory=dict)
    assumptions: list[t.Node] = field(default_factory=list)

    def inline(self, node: t.Node) -> t.Node:
        if not isinstance(node, t.Param) or node.name not in self.inlined:
            return t.map_children(node, self.inline)
        terms: list[t.Node] = []
        for place, value in self.inlined[node.name].items():
            if len(place) != len(node.indices):
                raise InputError(
                    f"`{node.name}` is used with {len(node.indices)} indices, but its value has {len(place)}"
                )
            pairs = [(index, t.number(k)) for index, k in zip(node.indices, place) if index != t.number(k)]
            if value != t.number(0) and not any(isinstance(index, t.Num) for index, _ in pairs):
                tests = [t.Call("ind", (t.Compare(("==",), pair),)) for pair in pairs]
                terms.append(t.Mul((value, *tests)) if tests else value)
        return t.Add(tuple(terms)) if len(terms) > 1 else next(iter(terms), t.number(0))

    def array_sizes(self) -> dict[str, int]:
        return {name: max(array)[0] for name, array in self.inlined.items() if max(array)}


def checked_name(spelling: object) -> str:
    name = parameter_name(str(spelling)[:80])
    if name in _TAKEN:
        raise InputError(f"`{name}` is {_TAKEN[name]}, and cannot name a parameter")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        raise InputError(f"`{name[:40]}` cannot name a parameter: use letters and digits, starting with a letter")
    return name


def names_in(condition: object) -> list[str]:
    """The names that an assumption is about."""
    if isinstance(condition, t.Node):
        limits.check_shape(condition)
        return [x.name for x in t.walk(condition) if isinstance(x, t.Param)]
    if not isinstance(condition, str):
        return []
    text = respell(condition[: limits.FORMULA_CHARACTERS]).text
    subscript = r"(?<=[\w ])(?:\[[a-z\d, ]+]|_ ?[ijkl]\b|_ ?\{[ijkl, ]+\})"
    indices = set(re.findall(r"\bfor (\w+)", text))
    text = re.sub(r"\\?in ?[\[(]", " (", text)
    indices |= {letter for found in re.findall(subscript, text) for letter in found if letter.isalpha()}
    found = []
    text = re.sub(r" ?_ ?\{(\w+)\}", r"_\1", re.sub(subscript, " ", text))
    for command, word, called in re.findall(
        r"(\\?)(?<![\w.])([A-Za-z]\w*)(?=('*\()?)", re.sub(r"\b\d[\d.]*(?:[eE][-+]?\d+)?", " ", text)
    ):
        word = word.removeprefix("var") if command else word
        if (
            word.partition("_")[0] in GREEK.values()
            if command
            else not (called and word in (*functions.NAMES, "integral"))
        ):
            found.append(word)
    found = [x for x in found if x not in (*_WORDS, *indices, "n", "oo", "inf", "true", "false") and x[-1] != "_"]
    return [x for x in found if x not in ("e", "pi")] or found


def declare(table: Mapping[str, object], defaults: Mapping[str, object], scope: Scope) -> Declarations:
    """Read the declarations. `defaults` are a Python function's arguments, which anything else overrides."""
    given = table.get("parameters", {})
    if not isinstance(given, Mapping):
        raise InputError('`parameters` must be a table, with lines such as gamma = "gamma >= 0"')
    entries = [(checked_name(name), value) for name, value in given.items()]
    if len(dict(entries)) < len(entries):
        raise InputError("a parameter is declared twice, in two spellings")
    assumed = [one for item in listed(table.get("assume")) for one in separated(item)]
    if max(len(entries), len(assumed)) > limits.PARAMETERS:
        raise InputError(f"there are more than {limits.PARAMETERS} parameters or assumptions")
    mentioned = [checked_name(name) for item in assumed for name in names_in(item) if name not in scope.functions]
    bare = tuple(name for name, value in defaults.items() if value == "real" and name not in dict(entries))
    for name, value in defaults.items():
        if checked_name(name) not in dict(entries):
            entries.append((name, "real" if name in mentioned else value))
    by_name = dict(entries)
    for setting in listed(table.get("set")):
        name, equals, value = str(setting).partition("=")
        if not equals or name.endswith(("<", ">", "!")) or _RELATION.search(value):
            raise InputError(
                f"--set takes name=value, as in gamma=2, not `{str(setting)[:40]}`; a condition goes to --assume"
            )
        entries.append((checked_name(name), _array_text(value)))
    names = tuple(dict.fromkeys([name for name, _ in entries] + mentioned))
    if clash := [name for name in names if name in scope.functions]:
        raise InputError(f"`{clash[0]}` is declared both as a parameter and as a function")
    found = Declarations(names, tuple(name for name in names if name not in by_name), bare)
    scope = replace(scope.at("parameters"), parameters=names)
    for name, value in entries:
        try:
            _read_entry(found, name, value, scope)
        except InputError as error:
            raise placed(f"the parameter {name}", error) from None
    try:
        found.assumptions += [read_node(item, scope.as_condition(free_indices=True)) for item in assumed]
    except InputError as error:
        raise placed("assume", error) from None
    _resolve_values(found)
    stated = [x for x in dict.fromkeys(found.assumptions) if x != t.Const("true")]
    found.assumptions = [found.inline(one) for x in stated for one in _for_each_entry(x, found.array_sizes())]
    return found


def _for_each_entry(condition: t.Node, sizes: Mapping[str, int]) -> list[t.Node]:
    """A condition such as w[i] > 0 on a list of values, once for each class."""
    used = [sizes[x.name] for x in t.walk(condition) if isinstance(x, t.Param) and x.name in sizes]
    if not used:
        return [condition]
    if used[0] ** len(free_indices(condition)) > limits.LIST_ENTRIES:
        raise InputError(f"a condition on a list of values has more than {limits.LIST_ENTRIES:,} instances")
    return list(instances(condition, used[0]))


def separated(condition: object) -> list[object]:
    """`a, b > 0` and `0 < a, b < 1` as one condition for each name."""
    if not isinstance(condition, str) or len(condition) > limits.NAME_CHARACTERS:
        return [condition]
    if shared := re.fullmatch(r"\s*((?:\\?\w+ *, *)+\\?\w+) *((?:[<>≤≥∈]|\\[lg]e|\\in).*)", condition):
        return [f"{name} {shared[2]}" for name in shared[1].split(",")]
    below, name = r"(?:<=?|≤|\\leq?\b)", r"\\?[A-Za-z]\w*"
    if shared := re.fullmatch(rf"\s*(-?[\d./]+ *{below}) *((?:{name} *, *)+{name}) *({below}[^,]*|)", condition):
        return [f"{shared[1]} {letter} {shared[3]}" for letter in shared[2].split(",")]
    return [condition]


def _array_text(value: str) -> object:
    """The value of `--set "w=[1, 2, 5]"` as a list."""
    inside = re.fullmatch(r"\s*\[(.*,.*)]\s*", value)
    rows = re.findall(r"\[([^][]*)]", inside[1]) if inside else []
    return [row.split(",") for row in rows] if rows else inside[1].split(",") if inside else value


def _is_condition(value: object) -> bool:
    return (
        is_condition(value) if isinstance(value, t.Node) else isinstance(value, str) and bool(_RELATION.search(value))
    )


def _read_entry(found: Declarations, name: str, value: object, scope: Scope) -> None:
    if isinstance(value, str):
        word = value.strip().lower()
        if word == "real":
            return
        value = _SIGNS.get(word, value)
        value = f"{name} {value}" if _RELATION.match(value.strip()) else value
    if listed(value) and all(map(_is_condition, listed(value))):
        found.assumptions += [read_node(item, scope.as_condition(free_indices=True)) for item in listed(value)]
        return
    found.values.pop(name, None)
    found.inlined.pop(name, None)
    if isinstance(value, list | tuple):
        found.inlined[name] = _array(value, scope)
    else:
        found.values[name] = read_node(value, scope)


def _array(value: Sequence[object], scope: Scope) -> dict[tuple[int, ...], t.Node]:
    size = len(value)
    matrix = any(isinstance(row, list | tuple) for row in value)
    if not 2 <= size <= limits.PARAMETERS or (matrix and any(len(listed(row)) != size for row in value)):
        raise InputError("a list of values needs one number for each class, or one row of such numbers for each class")
    numbers = replace(scope, parameters=())
    places = product(range(1, size + 1), repeat=1 + matrix)
    return {place: read_node(listed(value[place[0] - 1])[place[-1] - 1 if matrix else 0], numbers) for place in places}


def _resolve_values(found: Declarations) -> None:
    """Put earlier values into later ones. What still depends on n or on a parameter is only an abbreviation."""

    def resolved(node: t.Node, path: tuple[str, ...]) -> t.Node:
        if isinstance(node, t.Param) and node.name in path:
            raise InputError(f"the value of the parameter {node.name} refers to itself")
        if isinstance(node, t.Param) and node.name in found.values and not node.indices:
            found.values[node.name] = value = resolved(found.values[node.name], (*path, node.name))
            limits.check_shape(value)
            return value
        return t.map_children(node, lambda child: resolved(child, path))

    for name, value in [(name, resolved(t.Param(name), ())) for name in list(found.values)]:
        if t.free_names(value) or any(isinstance(x, t.Param | t.Over) for x in t.walk(value)):
            found.inlined[name] = {(): found.inline(value)}
            del found.values[name]


def bound_on_classes(assumption: t.Node) -> tuple[str, int] | None:
    """An assumption `n >= 3`, `n > 2` or `n == 3`, as the operator `>=` or `==` and the number."""
    if not isinstance(assumption, t.Compare) or len(assumption.operators) != 1:
        return None
    (operator,), (left, right) = assumption.operators, assumption.operands
    if right == t.Var("n"):
        operator, left, right = operator.translate(str.maketrans("<>", "><")), right, left
    if left != t.Var("n") or not isinstance(right, t.Num) or right.value.denominator != 1:
        return None
    return {">": (">=", int(right.value) + 1), ">=": (">=", int(right.value)), "==": ("==", int(right.value))}.get(
        operator
    )
