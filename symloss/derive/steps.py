"""A step made ready for the prover: its derivatives are taken, and its hypotheses are put in their usual forms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TypeGuard

import sympy as sp

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, facts_of, mentions
from symloss.algebra.lowering import lower, written_out
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import evident
from symloss.kernel.core.statements import Statement, conditions_for_a_value
from symloss.record.manuscript import SLOPE
from symloss.syntax import tree as t
from symloss.syntax.statement import Assertion, Letters, free_occurrences, parts

_ZERO, _ONE = t.number(0), t.number(1)
_MOST_CASES = 16


class Slopes:
    """A derivative is claimed only where its formula has a value, and away from kinks.

    `has_kinks` says that some kinks could not be set aside by a hypothesis.
    """

    def __init__(self, assertion: Assertion) -> None:
        self.given, self.has_kinks = assertion, False
        self._hypotheses: list[t.Node] = []
        self._steps = {
            x.args[1] for node in (assertion.relation, *assertion.hypotheses) for x in t.walk(node) if _is_slope(x)
        }
        relation, *hypotheses = (self._taken(x, ()) for x in (assertion.relation, *assertion.hypotheses))
        self.assertion = replace(
            assertion, relation=relation, hypotheses=tuple(dict.fromkeys((*hypotheses, *self._hypotheses)))
        )

    def _taken(self, node: t.Node, bound: tuple[str, ...]) -> t.Node:
        inner = (*bound, *node.indices) if isinstance(node, t.Over) else bound
        node = t.map_children(node, lambda child: self._taken(child, inner))
        if not _is_slope(node):
            return node
        assert isinstance(node.args[1], t.Var)
        body, name = node.args[0], node.args[1].name
        letters = replace(self.given.letters, indices=(*self.given.letters.indices, *bound))
        goal = Statement(Assertion(t.Compare(("==",), (body, _ZERO)), letters))
        term, step = goal.term(body), goal.symbols.get(name, sp.Symbol(name))
        at_zero = {x.name: _ZERO for x in self._steps if isinstance(x, t.Var)}
        conditions = list(conditions_for_a_value(goal.assertion, t.substitute(body, at_zero)))
        if pieces.varies_in_pieces(term, step):
            kinks = [x for x in pieces.switches(term) if step in tm.symbols(x)]
            conditions += [t.Compare(("!=",), (t.substitute(to_tree(x), at_zero), _ZERO)) for x in kinks]
            self.has_kinks |= not kinks or mentions(term, tm.Over) or bool(bound)
        self._hypotheses += [x for x in conditions if t.free_names(x).isdisjoint(bound) and not self._is_plain(x)]
        slope = tm.substitute(derivative(term, step), {step: tm.ZERO})
        tree = to_tree(slope)
        if (again := goal.term(tree)) != slope and not is_zero(again - slope, Context(goal.n)):
            raise tm.Unsupported("a derivative cannot be written as a formula")
        return tree

    def _is_plain(self, condition: t.Node) -> bool:
        """Whether the hypotheses already say so."""
        hypotheses = tuple(x for x in self.given.hypotheses if not any(map(_is_slope, t.walk(x))))
        running = self.given.running_indices(condition)
        letters = replace(self.given.letters, indices=(*self.given.letters.indices, *running))
        goal = Statement(Assertion(condition, letters, hypotheses))
        return all(evident(x, relation, goal.ctx) for x, relation in facts_of(goal.term(condition)))


def _is_slope(node: t.Node) -> TypeGuard[t.Call]:
    return isinstance(node, t.Call) and node.name == SLOPE


def with_usual_ranges(assertion: Assertion) -> Assertion:
    """A vector that is assumed to sum to 0, or to be positive and sum to 1, and a bound on n, become its `Letters`."""
    letters, kept = assertion.letters, []
    single = [part for x in assertion.hypotheses for part in parts(x)]
    for hypothesis in single:
        match hypothesis:
            case t.Compare((sign,), (t.Var("n", ()), t.Num(value))) if value in range(2, 10**6) and sign in (
                "==",
                ">=",
                ">",
            ):
                least = max(letters.min_classes, int(value) + (sign == ">"))
                if letters.classes is None and (sign != "==" or least == value):
                    letters = replace(letters, classes=least) if sign == "==" else replace(letters, min_classes=least)
                    continue
            case t.Compare(("==",), (t.Over("sum", t.Var(name, (t.Var(index),)), (bound,), None), total)) if (
                index == bound
            ):
                entry = t.Var(name, (t.Var("each1"),))
                is_positive = {t.Compare((">",), (entry, _ZERO)), t.Compare(("<",), (_ZERO, entry))} & set(single)
                if total == _ZERO and name not in letters.simplex:
                    letters = replace(letters, centred=tuple(dict.fromkeys((*letters.centred, name))))
                    continue
                if total == _ONE and name not in letters.centred and (is_positive or name in letters.simplex):
                    letters = replace(letters, simplex=tuple(dict.fromkeys((*letters.simplex, name))))
                    continue
        kept.append(hypothesis)
    return replace(assertion, letters=letters, hypotheses=tuple(kept))


def _listed_values(hypothesis: t.Node) -> tuple[str, list[t.Node]] | None:
    """For `y = -1 or y = 1`, the letter and its values."""
    options = hypothesis.operands if isinstance(hypothesis, t.Logic) and hypothesis.operator == "or" else (hypothesis,)
    names, values = set(), []
    for option in options:
        match option:
            case t.Compare(("==",), (t.Pow(t.Var(name, ()), t.Num(power)), t.Num(value))) if (power, value) == (2, 1):
                values += [t.number(-1), _ONE]
            case t.Compare(("==",), (t.Var(name, ()), value)) if name not in {x.name for x in free_occurrences(value)}:
                values.append(value)
            case _:
                return None
        names.add(name)
    return (names.pop(), values) if len(names) == 1 and names != {"n"} else None


def _can_be_put_in(name: str, values: list[t.Node], listed: dict[str, list[t.Node]], classes: tuple[str, ...]) -> bool:
    """No letter that is replaced may stand in another's value, and a class must stay a class."""
    in_values = {
        x for value in (*values, *(y for others in listed.values() for y in others)) for x in t.free_names(value)
    }
    stays_class = name not in classes or all(x in [t.Var(k) for k in classes] for x in values)
    return stays_class and name not in listed and in_values.isdisjoint({name, *listed})


def cases(assertion: Assertion) -> Iterator[tuple[dict[str, t.Node], Assertion]]:
    """The assertion at each of the few values that its hypotheses leave a letter. It holds if all of these do."""
    listed: dict[str, list[t.Node]] = {}
    kept = []
    for hypothesis in assertion.hypotheses:
        found = _listed_values(hypothesis)
        if found and 2 ** len(listed) < _MOST_CASES and _can_be_put_in(*found, listed, assertion.letters.indices):
            listed[found[0]] = found[1]
        else:
            kept.append(hypothesis)
    for chosen in product(*listed.values()):
        values = dict(zip(listed, chosen))
        relation, *hypotheses = (t.substitute(x, values) for x in (assertion.relation, *kept))
        yield values, replace(assertion, relation=relation, hypotheses=tuple(hypotheses))


def for_any_distribution(assertion: Assertion) -> tuple[Assertion, Assertion] | None:
    """Two that imply the assertion: its softmax has a value, and it holds for any distribution in that place."""
    bound = {name for x in t.walk(assertion.relation) if isinstance(x, t.Over) for name in x.indices}
    totals = (x for x in t.walk(assertion.relation) if isinstance(x, t.Over) and x.operator == "sum")
    for total in totals:
        is_positive = isinstance(total.body, t.Call) and total.body.name == "exp"
        if not is_positive or total.condition or len(total.indices) > 1 or t.free_names(total) & bound:
            continue
        name = t.unused_name({*assertion.unknowns(), *bound}, "s")
        relation = _with_shares(assertion.relation, total, name)
        if relation != assertion.relation:
            letters = replace(assertion.letters, simplex=(*assertion.letters.simplex, name))
            has_value = replace(assertion, relation=t.Compare((">",), (total, _ZERO)))
            return has_value, replace(assertion, relation=relation, letters=letters)
    return None


def _with_shares(node: t.Node, total: t.Over, name: str) -> t.Node:
    def term(of: t.Over, index: t.Node) -> t.Node:
        return t.substitute(of.body, {of.indices[0]: index})

    match node:
        case t.Div(top, t.Over("sum", _, (_,), None) as bottom) if term(bottom, _ZERO) == term(total, _ZERO):
            for index in {index for x in t.walk(top) if isinstance(x, t.Var) for index in x.indices}:
                if top == term(total, index):
                    return t.Var(name, (index,))
    return t.map_children(node, lambda child: _with_shares(child, total, name))


def with_one_term(assertion: Assertion) -> Assertion | None:
    """What it says of real vectors with one entry, wherever it then has a value. None if it says nothing."""
    entries = (index for x in free_occurrences(assertion.relation) for index in x.indices)
    if any(isinstance(index, t.Num) and index.value > 1 for index in entries):
        return None

    def single(node: t.Node, indices: tuple[str, ...]) -> t.Node:
        return written_out(t.substitute(node, dict.fromkeys(("n", *indices), t.number(1))), 1)

    indices = assertion.letters.indices
    hypotheses = tuple(single(x, indices + assertion.running_indices(x)) for x in assertion.hypotheses)
    assert isinstance(assertion.relation, t.Compare)
    sides = tuple(single(side, indices) for side in assertion.relation.operands)
    if any(lower(side).has(tm.UNDEFINED) for side in sides):
        return None
    return Assertion(replace(assertion.relation, operands=sides), Letters(), hypotheses, where_defined=True)
