"""Numbers, conditions and vectors over the classes, as the readers of text and of Python combine them.

A vector is the formula of its entry, so norms, inner products and NumPy's arithmetic all become sums over the classes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from symloss.read.core.conform import is_condition
from symloss.read.core.limits import check_shape
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

SLOT = t.Var("#")
ZERO, ONE, TWO = map(t.number, range(3))
N, Y = t.Var("n"), t.Var("y")


@dataclass(frozen=True, eq=False)
class Vector:
    """`entry` is a formula in the class `SLOT`. Only the classes that meet `only` are present.

    If it is made `of_scores` that are not one a class, it has an entry for each score.
    """

    entry: t.Node
    only: t.Node | None = None
    transposed: bool = False
    of_scores: bool = False

    def places(self, index: str) -> list[t.Node]:
        """The conditions under which the index is that of an entry."""
        conditions = [t.among_scores(index)] if self.of_scores else []
        return [*conditions, t.substitute(self.only, {SLOT.name: t.Var(index)})] if self.only else conditions

    def at(self, index: t.Node) -> t.Node:
        if self.only is not None:
            raise InputError("a vector with some classes left out cannot be indexed")
        return t.substitute(self.entry, {SLOT.name: index})


Value = t.Node | Vector


class LabelMeetsVector(InputError):
    """`y` is combined with a whole vector, so it can only be meant as the one-hot vector."""


def vector(name: str, of_scores: bool = False) -> Vector:
    return Vector(t.Var(name, (SLOT,)), of_scores=of_scores)


def one_hot(index: t.Node) -> Vector:
    return Vector(t.Call("ind", (t.Compare(("==",), (SLOT, index)),)))


def scalar(value: Value) -> t.Node:
    if isinstance(value, Vector):
        raise InputError(
            "this is a vector where a number is needed; take an entry, as in p[y], or sum over the classes"
        )
    return value


def bounded(value: Value) -> Value:
    """The value, if it is within the limits. Nested calls that repeat their argument would grow exponentially."""
    check_shape(value.entry if isinstance(value, Vector) else value)
    return value


def as_number(node: t.Node) -> t.Node:
    return t.Call("ind", (node,)) if is_condition(node) else node


def is_label_arithmetic(node: t.Node, label: t.Node = Y) -> bool:
    """Whether `label` is used as a number, and not just to pick an entry or to compare classes."""
    if isinstance(node, t.Compare):
        return not all(isinstance(x, t.Var | t.Num) for x in node.operands) and any(
            is_label_arithmetic(x, label) for x in node.operands
        )
    if isinstance(node, t.Var | t.Param):
        return node == label
    return any(is_label_arithmetic(child, label) for child in t.children(node))


def entrywise(build: Callable[..., t.Node], values: Sequence[Value]) -> Value:
    """Apply an operation on numbers, entry by entry where some of the values are vectors."""
    vectors = [value for value in values if isinstance(value, Vector)]
    node = build(*(value.entry if isinstance(value, Vector) else value for value in values))
    if not vectors:
        return node
    if any(other.only != vectors[0].only or other.transposed != vectors[0].transposed for other in vectors):
        raise InputError("these vectors have different shapes")
    entries = (x for other in vectors for x in t.walk(other.entry))
    if any(isinstance(value, t.Node) and is_label_arithmetic(value) for value in values) and any(
        isinstance(x, t.Var | t.Param) and x.indices for x in entries
    ):
        raise LabelMeetsVector("y is the true class, and is combined with a whole vector; the one-hot vector is e_y")
    return replace(vectors[0], entry=node, of_scores=any(other.of_scores for other in vectors))


def arithmetic(build: Callable[..., t.Node], *values: Value) -> Value:
    return entrywise(lambda *nodes: build(*map(as_number, nodes)), values)


def negate(value: Value) -> Value:
    return arithmetic(lambda x: x.operand if isinstance(x, t.Neg) else t.Neg(x), value)


def add(*values: Value) -> Value:
    def build(first: t.Node, *rest: t.Node) -> t.Node:
        return t.Add((*(first.terms if isinstance(first, t.Add) else (first,)), *rest)) if rest else first

    return arithmetic(build, *values)


def subtract(left: Value, right: Value) -> Value:
    return add(left, negate(right))


def multiply(left: Value, right: Value) -> Value:
    def build(a: t.Node, b: t.Node) -> t.Node:
        if isinstance(a, t.Neg):
            return t.Neg(build(a.operand, b))
        return b if a == ONE else t.Mul((*(a.factors if isinstance(a, t.Mul) else (a,)), b))

    return arithmetic(build, left, right)


def divide(left: Value, right: Value) -> Value:
    return arithmetic(lambda a, b: t.Neg(t.Div(a.operand, b)) if isinstance(a, t.Neg) else t.Div(a, b), left, right)


def power(base: Value, exponent: Value) -> Value:
    def build(a: t.Node, b: t.Node) -> t.Node:
        match a:
            case t.Const("e"):
                return t.Call("exp", (b,))
            case t.Call("sqrt", (t.Over("sum", t.Pow(_, square)) as total,)) if b == square == TWO:
                return total
            case t.Pow(t.Over("sum", t.Pow(t.Call("abs"), _)) as total, root) if root == t.Div(ONE, b):
                return total
        return t.Pow(a, b)

    return arithmetic(build, base, exponent)


def call(name: str, *values: Value) -> Value:
    return arithmetic(lambda *nodes: t.Call(name, nodes), *values)


def compare(operators: Sequence[str], values: Sequence[Value]) -> Value:
    return arithmetic(lambda *nodes: t.Compare(tuple(operators), nodes), *values)


def logic(word: str, values: Sequence[Value]) -> Value:
    return entrywise(lambda *nodes: t.Logic(word, nodes), values)


def choose(test: Value, then: Value, otherwise: Value) -> Value:
    return entrywise(lambda c, a, b: t.If(c, as_number(a), as_number(b)), (test, then, otherwise))


def conjunction(conditions: Sequence[t.Node]) -> t.Node | None:
    return t.Logic("and", tuple(conditions)) if len(conditions) > 1 else next(iter(conditions), None)


def whole(value: Value) -> Vector:
    if not isinstance(value, Vector):
        raise InputError("this is a number where a vector is needed")
    return value


def unmasked(value: Vector, neutral: t.Node) -> Vector:
    """Leave out the one entry that a mask has set to `neutral`, so that it does not count."""
    match value.entry:
        case t.If(t.Compare(("==",), (slot, index)), fill, rest) if (slot, fill, value.only) == (SLOT, neutral, None):
            return Vector(rest, t.Compare(("!=",), (SLOT, index)), of_scores=value.of_scores)
    return value


def reduce(operator: str, value: Value) -> t.Node:
    """The sum, product, minimum or maximum of a vector's entries."""
    entries = whole(value)
    neutral = {"sum": ZERO, "prod": ONE, "max": t.Neg(t.Const("oo")), "min": t.Const("oo")}[operator]
    entries = unmasked(entries, neutral)
    used = t.free_names(entries.entry) | (t.free_names(entries.only) if entries.only else set())
    name = t.unused_name(used, "ijlrs")
    body = t.substitute(as_number(entries.entry), {SLOT.name: t.Var(name)})
    return t.Over(operator, body, (name,), conjunction(entries.places(name)))


def inner(left: Value, right: Value) -> t.Node:
    if (left == Y and isinstance(right, Vector)) or (right == Y and isinstance(left, Vector)):
        raise LabelMeetsVector("y is the true class, and is used as a vector; the one-hot vector is e_y")
    return reduce("sum", multiply(*(replace(whole(x), transposed=False) for x in (left, right))))


def norm(value: Value, order: t.Node = TWO) -> Value:
    if order == TWO:
        return call("sqrt", reduce("sum", power(value, TWO)))
    if order in (ONE, t.Const("oo")):
        return reduce("sum" if order == ONE else "max", call("abs", value))
    if order == ZERO or isinstance(order, t.Neg):
        raise InputError("the order of a norm must be positive")
    return t.Pow(reduce("sum", power(call("abs", value), order)), t.Div(ONE, order))


def of_whole_vectors(condition: Vector) -> Value:
    """A condition on whole vectors is one on each entry, but two vectors differ if one entry does."""
    entry = condition.entry
    if isinstance(entry, t.Compare) and entry.operators == ("!=",):
        gap = Vector(scalar(subtract(*entry.operands)))
        return t.Compare((">",), (inner(gap, gap), ZERO))
    if any(isinstance(x, t.Logic) or "!=" in getattr(x, "operators", ()) for x in t.conjuncts(entry)):
        raise InputError("this could be about the whole vectors or about each entry; write an entry as p[i]")
    return condition
