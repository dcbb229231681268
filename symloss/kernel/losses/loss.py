"""What a definition means: its formulas as terms, under hypotheses on the parameters and on n."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import along
from symloss.algebra.conditions import facts_as_typed, with_facts
from symloss.algebra.context import Context, Fact, indices_in
from symloss.algebra.continuity import is_continuous, solve_linear
from symloss.algebra.domain import Requirement
from symloss.algebra.limits import SMALL, limit_at_zero
from symloss.algebra.lowering import Scope, lower, lower_checked, variable, written_out
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ETA, ONE, Entry, N, P, Unsupported, V, Vector, Y
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, Definition
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import OPPOSITE

C = sp.Symbol("c")
COUNT = tm.Parameter("n")
"""Within a binary input of a pairwise construction, the number of all the classes."""
MAX_EXPLICIT = 40


@frozen
class Loss:
    """`ctx` holds what is known of the parameters and n; `values` gives those parameters that are fixed.

    A value for an entry whose indices are letters is a formula for all the entries of that parameter.
    If `ctx.explicit`, the classes are 1, ..., n and sums are written out; otherwise the one class `Y` stands for all.
    """

    definition: Definition
    ctx: Context
    values: tuple[tuple[Expr, Expr], ...] = ()

    @classmethod
    def of(cls, definition: Definition) -> Loss:
        n = N if definition.classes is None else sp.Integer(definition.classes)
        values: dict[Expr, Expr] = {N: n}
        for parameter in definition.parameters:
            if parameter.value is not None:
                values[tm.Parameter(parameter.name)] = lower(parameter.value, Scope(values))
        facts = [(N - definition.min_classes, ">=")] if n == N and definition.min_classes > 2 else []
        facts += [fact for node in definition.assumptions for fact in _facts(node, values)]
        ctx = with_facts(Context(n, shapes=tuple((f.name, f.shape) for f in definition.functions)), facts)
        loss = cls(definition, replace(ctx, facts=()), tuple(item for item in values.items() if item != (N, N)))
        for fact in ctx.facts:
            loss = loss.assuming(loss.known(fact[0]), fact[1])
        is_listed = n == 2 or _names_classes(definition) or not definition.score_per_class
        return loss.written_out() if n != N and is_listed else loss

    def assuming(self, x: Expr, relation: str) -> Loss:
        """With one more hypothesis. An equation that is linear in a parameter fixes it, and so for n."""
        loss = replace(self, ctx=self.ctx.assume((x, relation)))
        scalars = (s for s in tm.ordered(tm.symbols(x)) if isinstance(s, tm.Parameter) and relation == "==")
        for symbol in (s for s in scalars if not any(isinstance(e, Entry) and e.args[0] == s for e in tm.subterms(x))):
            if (root := solve_linear(x, symbol, self.ctx)) is not None:
                return loss.fixing({symbol: root})
        span = loss.ctx.ranges[N]
        return loss.fixing({N: sp.Integer(int(span.low))}) if self.n == N and span.low == span.high else loss

    def fixing(self, values: Mapping[Expr, Expr]) -> Loss:
        """With values for n, parameters, or entries of parameters."""

        def changed(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
            return tuple(dict.fromkeys((tm.substitute(x, values), relation) for x, relation in facts))

        ctx = replace(self.ctx, n=tm.substitute(self.n, values), universal=changed(self.ctx.universal))
        facts = (fact for fact in changed(ctx.facts) if not (fact[0].is_Rational and evident(*fact, Context())))
        earlier = ((name, tm.substitute(value, values)) for name, value in self.values)
        return Loss(self.definition, replace(ctx, facts=tuple(facts)), (*earlier, *values.items()))

    def written_out(self) -> Loss:
        if not self.n.is_Integer or self.n > MAX_EXPLICIT:
            raise Unsupported("the classes can be listed only when their number is fixed and small")
        return replace(self, ctx=_written_out(self.ctx))

    def redefined(self, kind: str, formula: t.Formula) -> Loss:
        """Another probability loss under the same hypotheses."""
        changes: dict[str, Any]
        changes = {"table": (), "link": None, "inverse_link": None, "domain": None, "orientation": "loss"}
        changes |= {"dimension": None, "target": ZERO_ONE}
        return replace(self, definition=replace(self.definition, kind=kind, formula=formula, **changes))

    @property
    def n(self) -> Expr:
        return self.ctx.n

    @property
    def kind(self) -> str:
        return self.definition.kind

    @property
    def classes(self) -> tuple[Expr, ...]:
        return tuple(map(sp.Integer, range(1, int(self.n) + 1))) if self.ctx.explicit else (Y,)

    @cached_property
    def inside(self) -> Context:
        """With p in the open simplex."""
        return self.ctx.inside(P)

    def known(self, expr: Expr) -> Expr:
        """A term with the fixed parameters put in, and written out if the classes are."""
        expr = tm.write_out(expr, int(self.n)) if self.ctx.explicit else expr
        return tm.substitute(self._with_entries(expr), {x: value for x, value in self.values if not indices_in(x)})

    @cached_property
    def _entry_formulas(self) -> list[tuple[Expr, Expr]]:
        return [(x, formula) for x, formula in self.values if indices_in(x)]

    def _with_entries(self, expr: Expr) -> Expr:
        for general, formula in self._entry_formulas:
            expr = _put_entries(expr, general, formula)
        return expr

    def vector(self, entry: Callable[[Expr], Expr]) -> Vector:
        """With `entry(y)` for each class."""
        return tuple(map(entry, self.classes)) if self.ctx.explicit else entry(EACH)

    def total(self, term: Callable[[Expr], Expr]) -> Expr:
        """The sum of `term(y)` over the classes."""
        return sp.Add(*map(term, self.classes)) if self.ctx.explicit else tm.total(term(Y), Y)

    def read(
        self,
        formula: t.Formula,
        y: Expr,
        ctx: Context,
        vectors: Mapping[sp.Symbol, Vector] | None = None,
        numbers: Mapping[Expr, Expr] | None = None,
    ) -> tuple[Expr, list[Requirement]]:
        """A formula, or entry y of a list, as a term; and what it needs in order to have a value."""
        if isinstance(formula, tuple):
            if not self.ctx.explicit or len(formula) != self.n:
                raise Unsupported("a list needs one formula for each class")
            formula = formula[int(y) - 1]
        if (self.kind.startswith("pairwise") or (N, COUNT) in self.values) and t.Param("n") in t.walk(formula):
            raise Unsupported("a binary input depends on the number of classes, which is not fixed")
        if self.ctx.explicit:
            formula = written_out(formula, int(self.n))
        eta = tm.entry(vectors[P], ONE) if vectors and P in vectors else Entry(P, 1)
        values = {**dict(self.values), Y: y, **({ETA: eta} if self.n == 2 else {}), **(numbers or {})}
        sizes = {} if self.definition.dimension is None else {V: self.count(self.definition.dimension)}
        term, needs = lower_checked(formula, ctx, Scope(values | self.scores_beyond_classes, vectors or {}, sizes))
        return self._with_entries(term), [(self._with_entries(x), relation, where) for x, relation, where in needs]

    def count(self, count: t.Node | None) -> Expr:
        """A number of scores or of decisions; None stands for n."""
        return self.n if count is None else lower(count, Scope({N: self.n}))

    @cached_property
    def scores_beyond_classes(self) -> dict[Expr, Expr]:
        """Of a fixed number of scores, those that may belong to no class are numbers of their own."""
        d = self.definition
        last = int(d.dimension.value) if isinstance(d.dimension, t.Num) else 0
        return {Entry(V, k): sp.Symbol(f"v_{k}") for k in range((d.classes or d.min_classes) + 1, last + 1)}

    def given(self, y: Expr, ctx: Context, vectors: Mapping[sp.Symbol, Vector]) -> tuple[Expr, list[Requirement]]:
        """The defining formula as a loss, whatever its orientation, and what it needs."""
        if self.definition.formula is None:
            raise Unsupported("the loss is given as a table")
        if self.kind == "regularizer":
            raise Unsupported("the partial losses are not given by a formula")
        if not self.definition.score_per_class:  # Such a loss is read by `Space` alone.
            raise Unsupported("the method is for one score a class")
        term, needs = self.read(self.definition.formula, y, ctx, vectors)
        return -term if self.definition.orientation == "reward" and term != tm.UNDEFINED else term, needs

    @cached_property
    def pairs(self) -> dict[tuple[Expr, Expr] | None, Loss]:
        """The binary inputs of a pairwise construction; one formula for all pairs has the key None."""
        facts = tuple(fact for fact in self.ctx.facts if N not in tm.symbols(fact[0]) and not fact[0].has(tm.Over))
        values = tuple(item for item in self.values if item[0] != N)
        if any(x.has(N, tm.Over) for _, x in values) or any(x.arity for x in self.definition.parameters):
            raise Unsupported("a parameter of a binary input depends on the classes")
        counts = self.n == N and any("n" in t.free_names(x) for x in t.entries(self.definition.formula or ()))
        facts += ((COUNT - self.ctx.fewest_classes, ">="),) * counts
        values += ((N, COUNT if counts else sp.Integer(2)),)
        ctx = Context(sp.Integer(2), facts=facts, explicit=True, shapes=self.ctx.shapes)
        table: list[tuple[tuple[Expr, Expr] | None, t.Formula]]
        table = [((sp.Integer(i), sp.Integer(j)), formula) for (i, j), formula in self.definition.table]
        kind = self.kind.removeprefix("pairwise_")
        return {
            pair: Loss(replace(self.definition, kind=kind, formula=self._counted(f), table=(), classes=2), ctx, values)
            for pair, f in table or [(None, self.definition.formula or ())]
        }

    def _counted(self, formula: t.Formula) -> t.Formula:
        """A binary input in which n is the number of all the classes, and not 2."""
        if isinstance(formula, tuple):
            return tuple(t.entries(self._counted(entry))[0] for entry in formula)
        if any(isinstance(x, t.Over) for x in t.walk(formula)):
            formula = written_out(formula, int(self.written_out().n))
        return formula if self.n == N else t.substitute(formula, {"n": t.number(int(self.n))})

    def pair(self, i: Expr, j: Expr) -> Loss:
        return self.pairs.get(None) or self.pairs[i, j]

    @cached_property
    def needs(self) -> list[Requirement]:
        """What the given formulas of a probability loss need in order to have values inside the simplex."""
        if self.kind.startswith("pairwise"):
            return [need for binary in self.pairs.values() for need in binary.needs]
        ctx = self.ctx.between(C, 0, 1) if self.kind == "weight" else self.inside
        return [need for y in (self.classes if self.kind == "loss" else (ONE,)) for need in self.given(y, ctx, {})[1]]

    @cached_property
    def weight(self) -> Expr:
        """The given weight, in c."""
        return self.given(ONE, self.ctx.between(C, 0, 1), {})[0]

    @cached_property
    def risk(self) -> Expr:
        """L(p, p) inside the simplex: the given Bayes risk, if there is one."""
        if self.kind == "bayes_risk":
            return self.given(ONE, self.inside, {})[0]
        if not self.kind.startswith("pairwise"):
            return self.total(lambda y: Entry(P, y) * self.partial(y))

        def term(i: Expr, j: Expr) -> Expr:
            return (Entry(P, i) + Entry(P, j)) * _on_pair(self.pair(i, j).risk, i, j)

        if self.ctx.explicit:
            return sp.Add(*(term(i, j) for i, j in combinations(self.classes, 2)))
        i, j = tm.Index("i"), tm.Index("j")
        return tm.total(tm.ClassSum.of(j, term(i, j), tm.IsPositive(j - i)), i)

    @cached_property
    def _partials(self) -> dict[Expr, Expr]:
        return {}

    def partial(self, y: Expr) -> Expr:
        """The partial loss of class y inside the simplex; if it comes from a Bayes risk, away from its kinks."""
        if y not in self._partials:
            self._partials[y] = self._partial(y)
        return self._partials[y]

    def _partial(self, y: Expr) -> Expr:
        if self.kind == "loss":
            return self.given(y, self.inside, {})[0]
        if self.kind == "bayes_risk":
            if EACH in tm.symbols(y):  # The direction has that index too.
                return tm.substitute(self.partial(Y), {Y: y})
            return self.risk + along(self.risk, P, tm.IsZero(EACH - y) - Entry(P, EACH))
        if not self.kind.startswith("pairwise"):
            raise Unsupported("the partial losses are not given by a formula")

        # Lemma 21. For a pairwise Bayes risk this is its gradient, as it is homogeneous of degree one.
        def term(j: Expr, first: bool) -> Expr:
            pair = (y, j) if first else (j, y)
            return _on_pair(self.pair(*pair).partial(sp.Integer(2 - first)), *pair)

        if self.ctx.explicit:
            return sp.Add(*(term(j, bool(j > y)) for j in self.classes if j != y))
        j = self.ctx.fresh(tm.Index, y)
        return sp.Add(*(tm.ClassSum.of(j, term(j, s > 0), tm.IsPositive(s * (j - y))) for s in (1, -1)))

    @cached_property
    def is_continuous(self) -> bool:
        """Whether the given formulas are continuous where they have values, so that boundary values are limits."""
        if self.kind.startswith("pairwise"):
            return all(binary.is_continuous for binary in self.pairs.values())
        classes = self.classes if self.kind == "loss" else (ONE,)
        return all(is_continuous(self.given(y, self.ctx, {})[0], P, self.ctx) for y in classes)

    def given_at(self, y: Expr, point: Vector, ctx: Context) -> Expr:
        """The given partial loss or Bayes risk at a point of the closed simplex: its value, or else its limit."""
        if self.kind not in ("loss", "bayes_risk"):
            raise Unsupported("the loss has no single given formula")
        value, needs = self.given(y, ctx, {P: point})
        if not value.has(tm.UNDEFINED) and all(evident(*need) for need in needs):
            return value
        # SymPy gives 0^(-a) no value, whatever the sign of a, so only a broken requirement shows that there is none.
        broken = (evident(x, OPPOSITE[to], ctx) for x, to, where in needs if where == ctx)
        if not self.is_continuous and not (value == tm.UNDEFINED and any(broken)):
            raise Unsupported("it is not evident whether the formula has a value at a point")
        return self.radial(self.partial(y) if self.kind == "loss" else self.risk, point, ctx)

    def radial(self, expr: Expr, point: Vector, ctx: Context) -> Expr:
        """The limit of a term in p along the line from the centre to a point."""
        entries = point if isinstance(point, tuple) else (point,)
        if any(SMALL in tm.symbols(x) for x in (expr, *entries)):
            raise Unsupported("a limit at a moving point")
        moved = tuple((1 - SMALL) * x + SMALL / self.n for x in entries)
        if not isinstance(point, tuple):
            moved = (_per_case(point, lambda x: (1 - SMALL) * x + SMALL / self.n),)
        return limit_at_zero(tm.plug(expr, {P: moved if isinstance(point, tuple) else moved[0]}), ctx)

    def vertex(self, y: Expr) -> Vector:
        return tuple(sp.Integer(k == y) for k in self.classes) if self.ctx.explicit else tm.IsZero(EACH - y)

    @cached_property
    def scores(self) -> Context:
        """With v among the allowed predictions of a score loss."""
        definition = self.definition
        ctx = self.ctx.summing_to_zero(V) if definition.scores != "free" and not definition.scalar_score else self.ctx
        values = dict(self.values) | self.scores_beyond_classes
        sizes = {} if definition.dimension is None else {V: self.count(definition.dimension)}
        ctx = with_facts(ctx, _facts(definition.domain, values, sizes)) if definition.domain else ctx
        return _written_out(ctx) if ctx.explicit else ctx

    def score(self, y: Expr) -> tuple[Expr, list[Requirement]]:
        """The partial loss of a margin or score loss, in v, and what it needs in order to have a value."""
        if self.kind == "margin" and y == 2:
            formula = t.substitute(t.entries(self.definition.formula or ())[0], {"v": t.Neg(t.Var("v"))})
            return replace(self, definition=replace(self.definition, formula=formula)).given(y, self.scores, {})
        if self.kind not in ("margin", "score_loss"):
            raise Unsupported("the loss is not given on scores")
        return self.given(y, self.scores, {})


def _put_entries(x: Expr, general: Expr, formula: Expr) -> Expr:
    if general.args[0] not in tm.symbols(x):
        return x
    x = tm.transform(x, lambda arg: _put_entries(arg, general, formula), tm.symbols(formula)) if x.args else x
    if isinstance(x, Entry) and x.args[0] == general.args[0]:
        return tm.substitute(formula, dict(zip(general.args[1:], x.args[1:])))
    is_constant = isinstance(x, tm.ClassMax | tm.ClassMin) and x.args[2] == 1 and x.args[0] not in tm.symbols(x.args[1])
    return x.args[1] if is_constant else x


def _per_case(x: Expr, change: Callable[[Expr], Expr]) -> Expr:
    return tm.If(x.args[0], *(_per_case(arg, change) for arg in x.args[1:])) if isinstance(x, tm.If) else change(x)


def _on_pair(binary: Expr, i: Expr, j: Expr) -> Expr:
    mass = Entry(P, i) + Entry(P, j)
    return tm.plug(tm.substitute(binary, {COUNT: N}), {P: (Entry(P, i) / mass, Entry(P, j) / mass)})


def _facts(node: t.Node, values: Mapping[Expr, Expr], sizes: Mapping[sp.Symbol, Expr] | None = None) -> list[Fact]:
    bare = {x.name for x in t.walk(node) if isinstance(x, t.Var) and not x.indices} & t.free_names(node)
    indices = {variable(name): tm.Index(name) for name in bare - {"n", "v"}}
    return facts_as_typed(node, Scope({**values, **indices}, sizes=sizes or {}), values.get(N, N))


def _written_out(ctx: Context) -> Context:
    n, facts = int(ctx.n), list(ctx.facts)
    for x, relation in ctx.universal:
        indices = indices_in(x)
        for at in product(range(1, n + 1), repeat=len(indices)):
            facts += [(tm.substitute(x, dict(zip(indices, at))), relation)]
    listed = tuple(dict.fromkeys((tm.write_out(x, n), relation) for x, relation in facts))
    return replace(ctx, facts=listed, universal=(), explicit=True)


def _names_classes(definition: Definition) -> bool:
    """Whether the definition treats some class by its number."""
    formulas = [f for f in (definition.formula, definition.link, definition.inverse_link) if f is not None]
    if definition.table or definition.kind != "pairwise_loss" and any(isinstance(f, tuple) for f in formulas):
        return True
    nodes = (x for f in formulas for entry in t.entries(f) for x in t.walk(entry))
    indices = (index for x in nodes if isinstance(x, t.Var | t.Param) for index in x.indices)
    return not definition.kind.startswith("pairwise") and any(not isinstance(index, t.Var) for index in indices)
