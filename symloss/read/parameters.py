"""Parameters: their names, values and conditions, from `[parameters]`, `--set` and `--assume`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from symloss.read.formula import read_node
from symloss.read.scope import Scope, placed
from symloss.syntax import plain
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_TAKEN = {"n": "the number of classes", "y": "the true class", "p": "the probability vector"}
_TAKEN |= dict.fromkeys(("if", "else", "for", "and", "or", "not"), "a word of the formula language")


@dataclass
class Declarations:
    """The parameters in the order of declaration, with their values and the conditions on them."""

    names: tuple[str, ...] = ()
    values: dict[str, t.Node] = field(default_factory=dict)
    assumptions: list[t.Node] = field(default_factory=list)


def checked_name(name: str) -> str:
    if name in _TAKEN:
        raise InputError(f"`{name}` is {_TAKEN[name]}, and cannot name a parameter")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        raise InputError(f"`{name[:40]}` cannot name a parameter: use letters and digits, starting with a letter")
    return name


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _names_in(condition: object) -> list[str]:
    node = plain.parse(condition) if isinstance(condition, str) else condition
    if not isinstance(node, t.Node):
        return []
    named = [x for x in t.walk(node) if isinstance(x, t.Var | t.Param)]
    indices = {index for x in named for index in x.indices}
    return [x.name for x in named if x not in indices and x != t.Var("n")]


def declare(table: Mapping[str, object], scope: Scope) -> Declarations:
    given = table.get("parameters") or {}
    if not isinstance(given, Mapping):
        raise InputError('`parameters` must be a table, with lines such as gamma = "gamma >= 0"')
    entries = [(checked_name(name), value) for name, value in given.items()]
    for setting in _listed(table.get("set")):
        name, _, value = str(setting).partition("=")
        entries.append((checked_name(name.strip()), value))
    assumed = _listed(table.get("assume"))
    names = [name for name, _ in entries] + [checked_name(name) for item in assumed for name in _names_in(item)]
    found = Declarations(tuple(dict.fromkeys(names)))
    scope = replace(scope.at("parameters"), parameters=found.names)
    conditions = scope.as_condition(free_indices=True)
    for name, value in entries:
        try:
            if value == "real":
                continue
            if isinstance(value, t.Compare | t.Logic) or (isinstance(value, str) and re.search("[<>=]", value)):
                found.assumptions.append(read_node(value, conditions))
            else:
                found.values[name] = read_node(value, scope)
        except InputError as error:
            raise placed(f"parameters.{name}", error) from None
    found.assumptions += [read_node(item, conditions) for item in assumed]
    return found
