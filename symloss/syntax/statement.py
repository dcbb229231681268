"""An identity or inequality as its author stated it, with what its letters range over."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen

LOSS_FUNCTIONS = {"loss": 2, "risk": 2, "bayes_risk": 1, "regret": 2}
"""What a statement may call, with the numbers of arguments."""
OPPOSITE = {"==": "!=", "!=": "==", ">": "<=", ">=": "<", "<": ">=", "<=": ">"}


@frozen
class Letters:
    """`simplex` vectors are positive and sum to 1, `centred` ones sum to 0, and `indices` are classes.

    Any other letter is a real number or, if it has an index, a real vector. The number of classes is always `n`;
    `classes` is None for every n >= `min_classes`.
    """

    simplex: tuple[str, ...] = ()
    centred: tuple[str, ...] = ()
    indices: tuple[str, ...] = ()
    classes: int | None = None
    min_classes: int = 2


@frozen
class Assertion:
    """Under the `hypotheses`, both sides of the `relation` have a value and it holds.

    The relation is a comparison, or several joined by `and` and `or`. An alternative needs a value only where those
    before it fail. If `where_defined`, it claims nothing where a side has no value. In a hypothesis, an index that is
    none of the letters runs over all classes. With a `loss`, the relation may call the `LOSS_FUNCTIONS`.
    """

    relation: t.Node
    letters: Letters = Letters()
    hypotheses: tuple[t.Node, ...] = ()
    where_defined: bool = False
    loss: Definition | None = None

    def assuming(self, *conditions: t.Node) -> Assertion:
        return replace(self, hypotheses=(*self.hypotheses, *conditions))

    def small_entries(self) -> list[t.Node]:
        """For each entry of a distribution that a hypothesis is about at every class, what is true at some class."""
        found = {
            x: None
            for node in self.hypotheses
            for x in free_occurrences(node)
            if x.name in self.letters.simplex and x.indices in [(t.Var(k),) for k in self.running_indices(node)]
        }
        return [t.Compare(("<=",), (x, t.Div(t.number(1), t.number(2)))) for x in found]

    def running_indices(self, hypothesis: t.Node) -> tuple[str, ...]:
        entries = (x for x in t.walk(hypothesis) if isinstance(x, t.Var | t.Param))
        names = {index.name for x in entries for index in x.indices if isinstance(index, t.Var)}
        return tuple(sorted(names & t.free_names(hypothesis) - {"n", *self.letters.indices}))

    def for_all(self, hypothesis: t.Node) -> t.Node:
        """The hypothesis as a condition with no running index."""
        if not (indices := self.running_indices(hypothesis)):
            return hypothesis
        failures = t.Over("sum", t.Call("ind", (t.Logic("not", (hypothesis,)),)), indices)
        return t.Compare(("==",), (failures, t.number(0)))

    def unknowns(self) -> dict[str, t.Var | t.Param]:
        """The letters that occur, n apart, each with one of its occurrences."""
        found: dict[str, t.Var | t.Param] = {}
        for node in (self.relation, *map(self.for_all, self.hypotheses)):
            found |= {x.name: x for x in free_occurrences(node) if x != t.Var("n")}
        return dict(sorted(found.items()))


def free_occurrences(node: t.Node, bound: frozenset[str] = frozenset()) -> Iterator[t.Var | t.Param]:
    if isinstance(node, t.Param) or isinstance(node, t.Var) and (node.indices or node.name not in bound):
        yield node
    if isinstance(node, t.Integral):
        yield from free_occurrences(node.body, bound | {node.variable})
        yield from (x for end in (node.low, node.high) for x in free_occurrences(end, bound))
        return
    for child in t.children(node):
        yield from free_occurrences(child, bound | set(node.indices) if isinstance(node, t.Over) else bound)


def parts(relation: t.Node) -> tuple[t.Node, ...]:
    """What `and` joins, with a chain taken apart into single comparisons."""
    if isinstance(relation, t.Compare):
        pairs = zip(relation.operators, relation.operands, relation.operands[1:])
        return tuple(t.Compare((operator,), (left, right)) for operator, left, right in pairs)
    if isinstance(relation, t.Logic) and relation.operator == "and":
        return tuple(part for operand in relation.operands for part in parts(operand))
    return (relation,)


def negation(condition: t.Node) -> t.Node:
    """With `not` moved into the comparisons."""
    if len(joined := parts(condition)) > 1:
        return t.Logic("or", tuple(map(negation, joined)))
    if isinstance(condition, t.Compare):
        return t.Compare((OPPOSITE[condition.operators[0]],), condition.operands)
    if isinstance(condition, t.Logic) and condition.operator == "or":
        return t.Logic("and", tuple(map(negation, condition.operands)))
    return t.Logic("not", (condition,))


def loss_calls(node: t.Node) -> list[t.Call]:
    return list(dict.fromkeys(x for x in t.walk(node) if isinstance(x, t.Call) and x.name in LOSS_FUNCTIONS))
