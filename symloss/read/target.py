"""The `[target]` of a loss file: the task that the predictions are for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from symloss.read.core import limits
from symloss.read.core.dimension import count_of
from symloss.read.core.scope import Scope
from symloss.read.core.values import is_label_arithmetic
from symloss.read.sources import section
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, Definition, TargetTask
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

KEYS = ("cost", "decisions", "decode", "top")
Read = Callable[[str, object, Scope], t.Formula]
"""Reads the formula at a place of the file."""


def keys_of(given: object) -> dict[str, object]:
    return section("target", given, KEYS, 'cost = "abs(d - y)"')


def read_target(table: Mapping[str, object], scope: Scope, on_scores: bool, read: Read) -> TargetTask:
    scope = scope.in_class_numbers()
    decode = table.get("decode", "argmax")
    is_argmax = isinstance(decode, str) and decode.strip().lower().replace(" ", "") == "argmax"
    if "top" in table:
        if other := [key for key in table if key != "top" and not (key == "decode" and is_argmax)]:
            raise InputError(f"target: `top` is a whole task, so `{other[0]}` cannot stand beside it")
        return _top(table["top"])
    target = TargetTask(decisions=count_of("decisions", table.get("decisions", "n"), scope.classes, scope.parameters))
    cost = table.get("cost")
    if isinstance(cost, str) and ";" in cost and "\\" not in cost:
        cost = [row.split(",") for row in cost.split(";")]
    if isinstance(cost, list | tuple):
        target = replace(target, table=_rows(cost, scope, read))
    elif cost is not None:
        target = replace(target, cost=_one(read("target.cost", cost, scope.at("cost")), "cost"))
    if not is_argmax:
        in_prediction = replace(scope.at("domain" if on_scores else "bayes_risk"), key="decode")
        target = replace(target, decode=_one(read("target.decode", decode, in_prediction), "decode"))
    return target


def check_labels_of_cost(target: TargetTask, are_coded: bool) -> None:
    """Refuse a cost that seems to be in labels such as 0 and 1, or -1 and 1: it computes with d or y beside a loss
    whose labels `are_coded` so, or it asks for the sign of d*y."""
    if target.cost is None:
        return
    d, y = t.Var("d"), t.Var("y")
    tests = [x for x in t.walk(target.cost) if isinstance(x, t.Compare) and set(x.operators) - {"==", "!="}]
    asks_sign = any({t.number(0), t.Mul(pair)} <= set(x.operands) for x in tests for pair in ((d, y), (y, d)))
    computes = any(is_label_arithmetic(target.cost, k) or any(k in x.operands for x in tests) for k in (d, y))
    if asks_sign or are_coded and computes:
        raise InputError(
            "target: in `cost`, d and y count from 1, and are not the labels of the loss; "
            "give the costs as a table, with one row a decision and the positive class first"
        )


def _top(value: object) -> TargetTask:
    text = to_text(value) if isinstance(value, t.Node) else str(value).strip()
    if not (text.isascii() and text.isdigit() and 1 <= int(text[:9]) < limits.CLASSES):
        raise InputError(f"target: `top` must be a positive integer, not `{text[:40]}`")
    return TargetTask(top=int(text)) if int(text) > 1 else ZERO_ONE


def _one(formula: t.Formula, key: str) -> t.Node:
    if isinstance(formula, tuple):
        raise InputError(f"target: `{key}` must be one formula")
    return formula


def _rows(given: list[object] | tuple[object, ...], scope: Scope, read: Read) -> tuple[tuple[t.Node, ...], ...]:
    rows = [row for row in given if isinstance(row, list | tuple)]
    if not rows or len(rows) < len(given):
        raise InputError("target: a table of costs is a list of rows, one a decision, as in [[0, 1], [2, 0]]")
    for d, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(f"target: row {d} of `cost` has {len(row)} entries, but row 1 has {len(rows[0])}")
    if len(rows) * len(rows[0]) > limits.LIST_ENTRIES:
        raise InputError(f"target: `cost` has more than {limits.LIST_ENTRIES:,} entries")
    constants = replace(scope.at(""), key="cost")
    return tuple(
        tuple(_one(read(f"target.cost, row {d}, entry {y}", x, constants), "cost") for y, x in enumerate(row, 1))
        for d, row in enumerate(rows, 1)
    )


def checked_target(definition: Definition, classes_given: bool) -> Definition:
    """Check the target against the loss. The top-k error needs more than k classes, which it may imply."""
    d, target = definition, definition.target
    if target.top and (d.classes or d.min_classes) <= target.top:
        if d.classes or classes_given and d.min_classes > 2:
            raise InputError(f"target: the top-{target.top} error needs more than {target.top} classes")
        d = replace(d, min_classes=target.top + 1)
    if target.decisions is not None:
        target = replace(target, decisions=count_of("decisions", target.decisions, d.classes))
    decisions = d.counted(target.decisions)
    if decisions == t.number(1):
        raise InputError("target: there must be at least two decisions")
    if target.table and t.number(len(target.table)) != decisions:
        raise InputError(
            f"target: `cost` has {len(target.table)} rows, one a decision, but there are {to_text(decisions)} "
            f"decisions; if the table is right, give decisions = {len(target.table)}"
        )
    if target.cost is not None:
        _check_cost(target.cost)
    elif not target.table and target.decisions is not None:
        raise InputError(f"target: with {to_text(decisions)} decisions, give the `cost` of each")
    if target != ZERO_ONE and target.decode is None:
        entries = t.number(2) if d.scalar_score else d.counted(d.dimension)
        if entries != decisions or (d.scalar_score and target.top):
            what = "the sign of v gives 2" if d.scalar_score else f"the largest entry is one of {to_text(entries)}"
            raise InputError(f"target: there are {to_text(decisions)} decisions, but {what}; give a `decode` formula")
    return replace(d, target=target)


def _check_cost(cost: t.Node) -> None:
    if "d" not in t.free_names(cost):
        hint = "; as d is a parameter, write the decision d_" if t.Param("d") in t.walk(cost) else ""
        raise InputError(f"target: `cost` does not depend on the decision d{hint}")


def table_of_target(target: TargetTask, show: Callable[[t.Node], str]) -> dict[str, object]:
    table: dict[str, object] = {key: show(formula) for key, formula in target.formulas}
    if target.table:
        table["cost"] = [[show(x) for x in row] for row in target.table]
    if target.decisions is not None:
        table["decisions"] = show(target.decisions)
    return {"top": target.top} if target.top else table
