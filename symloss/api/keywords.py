"""Python keywords and SymPy expressions, turned into the keys of a loss file."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from symloss.api.from_sympy import Translator, expressions_in
from symloss.api.vocabulary import Vocabulary, is_series, name_of
from symloss.read.loss_file import KINDS
from symloss.syntax.errors import InputError

_FORMULA_KEYS = (*KINDS, "link", "inverse_link", "domain")
_OPTIONS: tuple[str, ...] = (
    "classes",
    "assume",
    "parameters",
    "functions",
    "name",
    "orientation",
    "scores",
    "takes",
    "labels",
)
_OPTIONS += ("dimension", "target", "noise")


def table_from(keywords: Mapping[str, Any], vocabulary: Vocabulary, declared: Collection[str] = ()) -> dict[str, Any]:
    """The vocabulary learns the user's symbols. `declared` names the parameters that the loss has already."""
    if unknown := [key for key in keywords if key not in (*_FORMULA_KEYS, *_OPTIONS)]:
        raise TypeError(f"unexpected keyword `{unknown[0]}`; a parameter's value goes in parameters={{...}}")
    table = {key: value for key, value in keywords.items() if value is not None}
    formulas = {key: list(expressions_in(table[key])) for key in _FORMULA_KEYS if key in table}
    target = table.get("target")
    for key, formula in target.items() if isinstance(target, Mapping) else ():
        if key in ("cost", "decode"):
            formulas[key] = list(expressions_in(formula))
    if isinstance(noise := table.get("noise"), Mapping):
        table["noise"] = {key: x.tolist() if hasattr(x, "tolist") else x for key, x in noise.items()}
        formulas["noise"] = list(expressions_in(table["noise"]))
    if isinstance(table.get("dimension"), sp.Basic):
        table["dimension"] = str(table["dimension"])
    parts = [part for group in formulas.values() for part in group]
    assumed, given = _conditions(table.pop("assume", ())), table.pop("parameters", {})
    if not isinstance(given, Mapping):
        given = dict.fromkeys([given] if isinstance(given, str | sp.Basic) else given, "real")
    functions = table.pop("functions", {})
    vocabulary.functions |= {name_of(key): None if isinstance(key, str) else key for key in functions}
    if isinstance(table.get("classes"), sp.Basic):
        table["classes"] = _class_count(table["classes"], vocabulary)
    vocabulary.learn_class_count(parts)
    vocabulary.declare([*expressions_in(list(given)), *expressions_in(given), *expressions_in(assumed)])
    named = {*declared, *map(name_of, given), *(word for x in assumed if isinstance(x, str) for word in _words(x))}
    for key, group in formulas.items():
        vocabulary.learn(key, group, named - {"n", "y", "p"})
    if "classes" not in table and not declared and (count := _implied_classes(parts, vocabulary)):
        table["classes"] = count
    translate = Translator(vocabulary, table["classes"] if isinstance(table.get("classes"), int) else None)
    values = dict.fromkeys((name for name in vocabulary.parameters if name not in declared), "real")
    values |= {name_of(key): value for key, value in given.items()}
    signs = [x for x in vocabulary.sign_conditions() if name_of(x.lhs) in values]
    table |= {
        "parameters": values,
        "assume": signs + assumed,
        "functions": {name_of(g): x for g, x in functions.items()},
    }
    for key in ("pairwise_bayes_risk", "pairwise_loss"):
        if isinstance(table.get(key), Mapping):
            table[key] = {",".join(map(str, k)) if isinstance(k, tuple) else k: x for k, x in table[key].items()}
    return {key: translate(value) for key, value in table.items() if key in _FORMULA_KEYS or value not in ({}, [])}


def _words(condition: str) -> list[str]:
    return "".join(x if x.isalnum() or x == "_" else " " for x in condition).split()


def _conditions(assume: Any) -> list[Any]:
    """SymPy decides `a > 0` on sight for a positive symbol, and Python decides `a != 1` for any symbol."""
    listed = list(assume) if isinstance(assume, list | tuple) else [assume]
    for condition in listed:
        if isinstance(condition, bool):
            raise InputError("an assumption is a Python bool: write sympy.Ne(a, 1) for a != 1, and sympy.Eq for ==")
        if condition is sp.false:
            raise InputError("an assumption contradicts what its SymPy symbol was created with")
        if not isinstance(condition, str | Boolean):
            raise InputError(f"an assumption is a condition such as alpha > 1, not {str(condition)[:40]}")
    return [condition for condition in listed if condition is not sp.true]


def _class_count(classes: sp.Basic, vocabulary: Vocabulary) -> int | str:
    """`3`, a symbol `K`, or `K >= 3`."""
    if classes.is_Integer:
        return int(classes)
    symbol = classes.lhs if classes.is_Relational else classes
    if not isinstance(symbol, sp.Symbol):
        raise InputError(f"`classes` must be an integer, a symbol or a bound such as n >= 3, not {classes}")
    vocabulary.assign(symbol, "n", False)
    return f"n {classes.rel_op} {classes.rhs}" if classes.is_Relational else "n"


def _implied_classes(parts: list[sp.Basic], vocabulary: Vocabulary) -> int | None:
    """The last class that `p1, p2, p3`, `p[3]` or `Sum(..., (i, 1, 3))` mention, if nothing is said of n.

    Beside `p[y]` or a sum over all classes, `p[3]` says nothing of it.
    """
    if "n" in vocabulary.numbers:
        return None
    nodes = [x for part in parts for x in sp.preorder_traversal(part)]
    places = {x: vocabulary.entries[x][1] for x in nodes if x in vocabulary.entries}
    entries = [x for x in nodes if isinstance(x, sp.Indexed)]
    tops = [limit[-1] for x in nodes if isinstance(x, sp.Sum | sp.Product) and not is_series(x) for limit in x.limits]
    if all(x.indices[0].is_Integer for x in entries) or any(top.is_Integer for top in tops):
        places |= {x: int(x.indices[0]) for x in entries if x.indices[0].is_Integer}
    last = max([*places.values(), *(int(top) for top in tops if top.is_Integer)], default=0)
    total = sp.Add(*places)
    if last > 1 and any(x.is_Add and (x + total == 1 or x - total == -1) for x in nodes):
        raise InputError(f"{1 - total} may be class {last + 1}, or zero: give the number of classes, as classes=...")
    return max(last, 2) if last else None
