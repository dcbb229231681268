"""What a statement means: its formulas as terms, and its hypotheses as a context."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.conditions import cancelled_needs, facts_as_typed
from symloss.algebra.context import Context, Fact, facts_of, indices_in
from symloss.algebra.domain import Requirement
from symloss.algebra.limits import SMALL
from symloss.algebra.lowering import Scope, lower, lower_checked, variable, written_out
from symloss.algebra.terms import EACH, Entry, N
from symloss.kernel.core.certificates import check_formula
from symloss.kernel.core.goals import Goal, require
from symloss.record.findings import Named
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import Assertion, free_occurrences, loss_calls

_ZERO = t.number(0)


@frozen
class Statement(Goal):
    """The assertion is true. If it is `listed`, n is a number and its sums are written out."""

    assertion: Assertion
    listed: bool = False

    @property
    def n(self) -> Expr:
        classes = self.assertion.letters.classes
        return N if classes is None else sp.Integer(classes)

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        """The symbol for each letter."""
        indices, found = self.assertion.letters.indices, {}
        for name, node in self.assertion.unknowns().items():
            kind = tm.Parameter if isinstance(node, t.Param) else tm.Index if name in indices else sp.Symbol
            found[name] = kind(name)
        return found

    @cached_property
    def scope(self) -> Scope:
        values: dict[str, tm.Vector] = {}
        for name, node in self.assertion.unknowns().items():
            symbol = self.symbols[name]
            if self.listed and self.n == 2 and name in self.assertion.letters.simplex:
                values[name] = (Entry(symbol, 1), 1 - Entry(symbol, 1))
            elif len(node.indices) < 2:
                values[name] = Entry(symbol, EACH) if node.indices else symbol
        return scope_at(self.assertion, values, self.n)

    def term(self, node: t.Node) -> Expr:
        return self._written(lower(node, self.scope))

    def needs(self, node: t.Node) -> list[Requirement]:
        """What the formula needs in order to have a value."""
        return lower_checked(written_out(node, int(self.n)) if self.listed else node, self.ctx, self.scope)[1]

    def _written(self, x: Expr) -> Expr:
        return tm.write_out(x, int(self.n)) if self.listed else x

    @cached_property
    def ctx(self) -> Context:
        letters, facts, universal = self.assertion.letters, list[Fact](), list[Fact]()
        if letters.classes is None and letters.min_classes > 2:
            facts.append((N - letters.min_classes, ">="))
        for hypothesis in (part for x in self.assertion.hypotheses for part in t.conjuncts(x)):
            running = self.assertion.running_indices(hypothesis)
            if not running:
                facts += facts_of(self.term(hypothesis))
                needs = cancelled_needs(hypothesis, self.scope, self.n)
                facts += [(self._written(x), to) for x, to in needs if not indices_in(x)]
            elif not self.listed and t.free_names(hypothesis).isdisjoint(letters.indices):
                values = {**self.scope.values, **{variable(name): tm.Index(name) for name in running}}
                for fact in facts_as_typed(hypothesis, Scope(values, self.scope.vectors), self.n):
                    (universal if indices_in(fact[0]) else facts).append(fact)
            else:
                # A context's universal facts would also run over the classes that the statement names.
                named = [t.Var(name) for name in letters.indices if name in self.symbols]
                classes = [t.number(k + 1) for k in range(int(self.n))] if self.listed else named
                for at in product(classes, repeat=len(running)):
                    facts += facts_of(self.term(t.substitute(hypothesis, dict(zip(running, at)))))
        simplex, centred = (
            frozenset(self.symbols[name] for name in names if name in self.symbols)
            for names in (letters.simplex, letters.centred)
        )
        return Context(self.n, simplex, centred, universal=tuple(universal), explicit=self.listed).assume(*facts)


@frozen
class Counterexample(Goal):
    """The assertion fails for so many classes at the witness. The last entry of a vector fills it."""

    assertion: Assertion
    classes: int
    witness: Named


@frozen
class FailsThroughout(Goal):
    """For every n and every value of the `fixed` letters that the hypotheses allow, the assertion fails somewhere."""

    assertion: Assertion
    fixed: tuple[str, ...]


def scope_at(assertion: Assertion, values: Mapping[str, tm.Vector], n: Expr) -> Scope:
    numbers, vectors = {N: n}, {}
    for name, node in assertion.unknowns().items():
        key = tm.Parameter(name) if isinstance(node, t.Param) else variable(name)
        if name in values and node.indices:
            vectors[key] = values[name]
        elif name in values:
            numbers[key] = values[name]
    return Scope(numbers, vectors)


_BOUND = ("_", "bound", "dummy")


def check_form(assertion: Assertion) -> None:
    """Require what the rules take for granted: each letter is one thing, and nothing is infinite or unspecified."""
    letters, unknowns = assertion.letters, assertion.unknowns()
    require(min(letters.min_classes, letters.classes or 2) >= 2, "there are fewer than two classes")
    roles = (*letters.simplex, *letters.centred, *letters.indices, "n")
    require(len(set(roles)) == len(roles) and "n" not in unknowns, "a letter has two roles")
    # Once a part of the relation is supposed, such an index would run over all classes.
    require(not assertion.running_indices(assertion.relation), "an index is not declared to be a class")
    for node in (assertion.relation, *map(assertion.for_all, assertion.hypotheses)):
        check_formula(node, True)
        is_foreign = loss_calls(node) or any(isinstance(x, t.Unknown) or x == t.Const("oo") for x in t.walk(node))
        require(not is_foreign, "a formula has an infinity or an unspecified function")
        for x in (x for x in free_occurrences(node) if x != t.Var("n")):
            first = unknowns[x.name]
            require((type(x), len(x.indices)) == (type(first), len(first.indices)), f"{x.name} is used in two ways")
            is_reserved = x.name in (EACH.name, SMALL.name, tm.UNDEFINED.name) and isinstance(x, t.Var)
            require(not (is_reserved or x.name.startswith(_BOUND)), f"{x.name} cannot name a letter")
            if x.name in roles:
                has_shape = isinstance(x, t.Var) and bool(x.indices) != (x.name in letters.indices)
                require(has_shape, f"{x.name} is not used as it was declared")


def necessary(node: t.Node, taken: frozenset[str]) -> Iterator[t.Node]:
    """Conditions that hold wherever the formula has a value. An index that is not `taken` runs over all classes."""
    if isinstance(node, t.If | t.Integral | t.Logic) or isinstance(node, t.Over) and node.condition:
        return
    if isinstance(node, t.Over):
        body = node.body
        for index in node.indices:
            name = t.unused_name(taken | set(node.indices), "ij")
            body, taken = t.substitute(body, {index: t.Var(name)}), taken | {name}
        yield from necessary(body, taken)
        return
    for child in list(t.children(node))[: 2 if isinstance(node, t.Compare) else None]:
        yield from necessary(child, taken)
    if isinstance(node, t.Div) and not isinstance(node.denominator, t.Num):
        yield t.Compare(("!=",), (node.denominator, _ZERO))
    elif isinstance(node, t.Call) and node.name in ("log", "sqrt"):
        yield t.Compare((">" if node.name == "log" else ">=",), (node.args[0], _ZERO))
    elif isinstance(node, t.Pow) and (exponent := lower(node.exponent)).is_Rational:
        if not exponent.is_Integer:
            yield t.Compare((">" if exponent < 0 else ">=",), (node.base, _ZERO))
        elif exponent < 0:
            yield t.Compare(("!=",), (node.base, _ZERO))


def conditions_for_a_value(assertion: Assertion, node: t.Node) -> tuple[t.Node, ...]:
    taken = frozenset({*assertion.unknowns(), *assertion.letters.indices})
    return tuple(dict.fromkeys(necessary(node, taken)))
