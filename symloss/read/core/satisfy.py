"""Whether conditions can hold together. z3 sees all but arithmetic as unknowns, so "impossible" is sure."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any

from symloss.read.core.limits import rational
from symloss.syntax import tree as t

_WORK = 500_000
_RELATIONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def free_indices(condition: t.Node) -> list[str]:
    return sorted(t.free_names(condition) - {"n", "v"})


def instances(condition: t.Node, classes: int) -> list[t.Node]:
    """The condition for each value of its free class indices, up to `classes`."""
    free = free_indices(condition)[:3]
    values = product(range(1, classes + 1), repeat=len(free))
    return [t.substitute(condition, dict(zip(free, map(t.number, chosen)))) for chosen in values]


def without_conventions(node: t.Node) -> t.Node:
    """With other names, for a condition in which p, eta and y need not be what they are in a loss."""
    node = t.map_children(node, without_conventions)
    return t.Var(node.name + "_", node.indices) if isinstance(node, t.Var) and node.name != "n" else node


def is_impossible(conditions: Sequence[t.Node], classes: int | None) -> bool:
    import z3

    context = z3.Context()
    solver = z3.Solver(ctx=context)
    solver.set(rlimit=_WORK, timeout=1500)
    n, y = z3.Int("n", context), z3.Int("y", context)
    solver.add(n == classes if classes else n >= 2, y >= 1, y <= n)
    atoms: dict[t.Node, Any] = {t.Var("n"): z3.ToReal(n), t.Var("y"): z3.ToReal(y)}

    def build(x: t.Node) -> Any:
        match x:
            case t.Num(value):
                return z3.RealVal(str(value), context)
            case t.Const("true" | "false" as word):
                return z3.BoolVal(word == "true", context)
            case t.Neg(operand):
                return -build(operand)
            case t.Add(items) | t.Mul(items):
                return reduce(operator.add if isinstance(x, t.Add) else operator.mul, map(build, items))
            case t.Div(top, bottom):
                return build(top) / build(bottom)
            case t.Pow(base, exponent) if (degree := rational(exponent)) in (1, 2, 3, 4):
                return reduce(operator.mul, [build(base)] * int(degree or 1))
            case t.Call("abs", (argument,)):
                return z3.Abs(build(argument))
            case t.Compare(names, operands):
                sides = [build(side) for side in operands]
                return z3.And([_RELATIONS[name](a, b) for name, a, b in zip(names, sides, sides[1:])])
            case t.Logic(word, operands):
                return {"and": z3.And, "or": z3.Or, "not": z3.Not}[word](*map(build, operands))
        if x not in atoms:
            atoms[x] = atom = z3.Real(f"atom{len(atoms)}", context)
            if isinstance(x, t.Call) and x.name in ("exp", "sqrt", "pos"):
                solver.add(atom > 0 if x.name == "exp" else atom >= 0)
            if isinstance(x, t.Var) and x.name in ("p", "eta"):
                solver.add(atom >= 0, atom <= 1)
        return atoms[x]

    try:
        solver.add(*map(build, conditions))
    except z3.Z3Exception:  # a number where a condition belongs, which is reported elsewhere
        return False
    return bool(solver.check() == z3.unsat)
