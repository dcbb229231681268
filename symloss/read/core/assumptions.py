"""Values of the parameters that meet the assumptions, and the message when there are none."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from symloss.numeric.evaluate import FLOATS, NoValue, OutOfReach, compile_formula, evaluate, precise, scope_of
from symloss.read.core import limits
from symloss.read.core.satisfy import free_indices, instances, is_impossible
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

# No round numbers: a formula may be undefined at one special value, such as alpha = 1, and still be of use.
_POOL = tuple(Fraction(x) for x in ("2.137", "0.419", "1.283", "0.871", "0.067", "3.719", "7.331", "-0.613", "-2.419"))


def values_of(definition: Definition) -> dict[str, t.Node]:
    return {x.name: x.value for x in definition.parameters if x.value is not None}


def with_values(node: t.Node, values: Mapping[str, t.Node]) -> t.Node:
    if isinstance(node, t.Param):
        return values.get(node.name, node)
    return t.map_children(node, lambda child: with_values(child, values))


def holds(condition: t.Node, scope: dict[str, Any]) -> bool:
    """Whether a condition is true for every value of its free class indices."""
    names, test = free_indices(condition), compile_formula(condition)
    try:
        return all(test(scope | dict(zip(names, at))) for at in product(range(1, scope["n"] + 1), repeat=len(names)))
    except (NoValue, KeyError):
        return False


def samples(definition: Definition, n: int, count: int) -> list[dict[str, Any]]:
    """Up to `count` assignments to the parameters without a value that meet the assumptions."""
    symbolic = [x for x in definition.parameters if x.value is None]
    conditions = [with_values(x, values_of(definition)) for x in definition.assumptions]
    cost = sum(limits.cost(x, n) * n ** len(free_indices(x)) for x in conditions) + sum(n**x.arity for x in symbolic)
    chooser, found = random.Random(0), list[dict[str, Any]]()
    for attempt in range(min(80, 100_000 // (cost + 1)) if symbolic else 1):
        values: dict[str, Any] = {}
        for x in symbolic:
            value = _POOL[attempt] if attempt < len(_POOL) and len(symbolic) == 1 else chooser.choice(_POOL)
            value += Fraction(len(values), 997)
            values[x.name] = [value + Fraction(k, 1009 * n**x.arity) for k in range(n**x.arity)] if x.arity else value
        if values not in found and all(holds(x, scope_of({"n": n}, values, FLOATS)) for x in conditions):
            found.append(values)
    return found[: count - 1] + found[count - 1 :][-1:]


def checked_assumptions(definition: Definition) -> Definition:
    """The definition without the assumptions that its values settle. Contradictory ones are refused."""
    values, kept = values_of(definition), []
    for name, value in values.items():
        if t.Const("oo") in t.walk(value) or _value(value, {}) is None:
            raise InputError(f"the value of the parameter {name}, {to_text(value)}, is not a real number")
    for assumption in definition.assumptions:
        closed = with_values(assumption, values)
        symbolic = any(isinstance(x, t.Param | t.Unknown | t.Over) for x in t.walk(closed))
        if symbolic or t.free_names(closed) - ({"n"} if definition.classes else set()):
            kept.append(assumption)
        elif not _value(closed, {"n": definition.classes or definition.min_classes}):
            raise _contradiction([assumption], definition)
    definition = replace(definition, assumptions=tuple(kept))
    if kept and not samples(definition, definition.classes or definition.min_classes, 1):
        _refuse_if_impossible(kept, definition)
    return definition


def _value(node: t.Node, variables: Mapping[str, Any]) -> Any:
    try:
        return evaluate(node, variables, {}, precise(60))
    except OutOfReach:
        raise InputError(f"{to_text(node)[:60]} is too large to work with") from None
    except (NoValue, KeyError):
        return None


def _refuse_if_impossible(assumptions: Sequence[t.Node], definition: Definition) -> None:
    d = definition
    least = t.Compare((">=",), (t.Var("n"), t.number(d.min_classes)))

    def impossible(chosen: Sequence[t.Node]) -> bool:
        each = [
            x for one in chosen for x in instances(with_values(one, values_of(d)), min(4, d.classes or d.min_classes))
        ]
        return is_impossible([least, *each], d.classes)

    if impossible(assumptions):
        needed = list(assumptions)
        for assumption in assumptions[:8]:
            rest = [x for x in needed if x != assumption]
            needed = rest if impossible(rest) else needed
        raise _contradiction(needed, d)


def _contradiction(assumptions: Sequence[t.Node], definition: Definition) -> InputError:
    used = {x for assumption in assumptions for x in t.walk(assumption)}
    facts = [f"{name} = {to_text(value)}" for name, value in values_of(definition).items() if t.Param(name) in used]
    if t.Var("n") in used:
        facts.append(f"n = {definition.classes}" if definition.classes else f"n >= {definition.min_classes}")
    stated = "; ".join([*facts, *(to_text(x)[:100] for x in assumptions)])
    return InputError(f"the assumptions are contradictory, as this cannot hold: {stated}")
