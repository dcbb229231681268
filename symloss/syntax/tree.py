"""Formulas as unevaluated trees.

A definition stays in this form because SymPy changes a formula on sight: `t/t` would lose its domain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain, count

from symloss.syntax.frozen import frozen

UNARY_FUNCTIONS = frozenset(
    {"log", "exp", "sqrt", "abs", "sign", "pos", "sigmoid", "erf", "erfinv", "lambertw", "Gamma"}
    | {prefix + name + suffix for prefix in ("", "a") for name in ("sin", "cos", "tan") for suffix in ("", "h")}
)
FUNCTIONS = UNARY_FUNCTIONS | {"min", "max", "ind"}
CONSTANTS = frozenset({"pi", "e", "oo", "true", "false"})


class Node:
    """A formula or a condition."""


@frozen
class Num(Node):
    """An exact number, never negative: a negative one is `Neg(Num(...))`."""

    value: Fraction


@frozen
class Const(Node):
    """One of `CONSTANTS`."""

    name: str


@frozen
class Var(Node):
    """A variable (`n`, `y`, `eta`, `v`, a bound index) or, with indices, an entry of a vector (`p[i]`)."""

    name: str
    indices: tuple[Node, ...] = ()


@frozen
class Param(Node):
    """A parameter of the user's. It is never confused with a variable of the same name."""

    name: str
    indices: tuple[Node, ...] = ()


@frozen
class Neg(Node):
    operand: Node


@frozen
class Add(Node):
    """A sum of terms; `a - b` is `Add((a, Neg(b)))`."""

    terms: tuple[Node, ...]


@frozen
class Mul(Node):
    factors: tuple[Node, ...]


@frozen
class Div(Node):
    numerator: Node
    denominator: Node


@frozen
class Pow(Node):
    """A power. `0^0` is 1, and a negative base needs an integer exponent."""

    base: Node
    exponent: Node


@frozen
class Call(Node):
    """One of `FUNCTIONS`; the argument of `ind` is a condition."""

    name: str
    args: tuple[Node, ...]


@frozen
class Unknown(Node):
    """The derivative of some order of an unspecified function of one variable."""

    name: str
    order: int
    argument: Node


@frozen
class Compare(Node):
    """A chain `a < b <= c`, with operators from `== != < <= > >=`."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]


@frozen
class Logic(Node):
    """`and`, `or`, or `not` (one operand)."""

    operator: str
    operands: tuple[Node, ...]


@frozen
class If(Node):
    """Only the branch that is taken needs a value."""

    condition: Node
    then: Node
    otherwise: Node


@frozen
class Over(Node):
    """`sum`, `prod`, `min` or `max` of `body`, as each index runs over the classes that meet `condition`."""

    operator: str
    body: Node
    indices: tuple[str, ...]
    condition: Node | None = None


@frozen
class Integral(Node):
    body: Node
    variable: str
    low: Node
    high: Node


Formula = Node | tuple[Node, ...]
"""One formula, or a list with one formula a class."""

ONE_MORE = Add((Var("n"), Num(Fraction(1))))
ONE_FEWER = Add((Var("n"), Neg(Num(Fraction(1)))))


def among_scores(index: str) -> Node:
    """The condition that stands for `in scores` until the reader, who knows how many there are, spells it out."""
    return Compare(("<=",), (Var(index), Const("scores")))


def number(value: int | Fraction) -> Node:
    return Num(Fraction(value)) if value >= 0 else Neg(Num(Fraction(-value)))


def entries(formula: Formula) -> tuple[Node, ...]:
    return formula if isinstance(formula, tuple) else (formula,)


def rows_of(formula: Formula, width: int) -> tuple[tuple[Node, ...], ...]:
    """A matrix whose entries are listed row by row."""
    return tuple(entries(formula)[k : k + width] for k in range(0, len(entries(formula)), width))


def conjuncts(condition: Node | None) -> tuple[Node, ...]:
    """The conditions that `and` joins."""
    if isinstance(condition, Logic) and condition.operator == "and":
        return tuple(part for operand in condition.operands for part in conjuncts(operand))
    return () if condition is None else (condition,)


def conjunction(conditions: Iterable[Node | None]) -> Node | None:
    """The conditions joined by `and`, each once. None stands for a condition that always holds."""
    parts = tuple(dict.fromkeys(part for condition in conditions for part in conjuncts(condition)))
    return Logic("and", parts) if len(parts) > 1 else next(iter(parts), None)


def may_jump(node: Node) -> bool:
    """Whether the formula tests a probability or a score, and not just a class or a parameter."""
    tests = (x for x in walk(node) if isinstance(x, Compare) or (isinstance(x, Call) and x.name == "sign"))
    return any({"p", "q", "v", "eta", "c"} & free_names(x) for x in tests)


def is_piecewise(node: Node) -> bool:
    """Whether the formula compares anything, and so may have a kink or a jump."""
    return any(
        isinstance(x, Compare)
        or (isinstance(x, Call) and x.name in ("abs", "sign", "pos", "min", "max"))
        or (isinstance(x, Over) and x.operator in ("min", "max"))
        for x in walk(node)
    )


def children(node: Node) -> Iterator[Node]:
    return iter(_children(node))


def _children(node: Node) -> list[Node]:
    found: list[Node] = []
    for value in vars(node).values():
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            found += value
    return found


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    changed: dict[str, object] = {}
    for name, value in vars(node).items():
        if isinstance(value, Node):
            changed[name] = change(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            changed[name] = tuple([change(item) for item in value])
    return type(node)(**vars(node) | changed) if changed else node


def walk(node: Node) -> Iterator[Node]:
    """Each node before its children, from left to right."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(_children(node))


def size(node: Node) -> int:
    return sum(1 for _ in walk(node))


def free_names(node: Node) -> frozenset[str]:
    """The variables and vectors that occur free."""
    if isinstance(node, Integral):
        return (free_names(node.body) - {node.variable}) | free_names(node.low) | free_names(node.high)
    names = frozenset[str]().union(*map(free_names, children(node)))
    if isinstance(node, Over):
        return names - set(node.indices)
    return names | {node.name} if isinstance(node, Var) else names


def unused_name(taken: frozenset[str] | set[str], choices: str = "ijklrs") -> str:
    return next(name for name in chain(choices, (f"{choices[0]}{k}" for k in count(1))) if name not in taken)


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free scalar variables, renaming a bound one wherever it would capture."""
    if isinstance(node, Var) and not node.indices:
        return values.get(node.name, node)
    if not isinstance(node, Over | Integral):
        return map_children(node, lambda child: substitute(child, values))
    bound = node.indices if isinstance(node, Over) else (node.variable,)
    inner = {name: value for name, value in values.items() if name not in bound}
    incoming = set[str]().union(*(free_names(inner[name]) for name in free_names(node) if name in inner))
    taken, names = incoming | free_names(node) | set(bound), []
    for name in bound:
        names.append(unused_name(taken, "ijklrs" if isinstance(node, Over) else "tus") if name in incoming else name)
        taken.add(names[-1])
        inner[name] = Var(names[-1])
    body = substitute(node.body, inner)
    if isinstance(node, Integral):
        return Integral(body, names[0], substitute(node.low, values), substitute(node.high, values))
    return Over(node.operator, body, tuple(names), node.condition and substitute(node.condition, inner))


def rename_vectors(node: Node, names: Mapping[str, str]) -> Node:
    node = map_children(node, lambda child: rename_vectors(child, names))
    return Var(names.get(node.name, node.name), node.indices) if isinstance(node, Var) and node.indices else node
