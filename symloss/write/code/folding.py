"""Arithmetic on trees that folds constants as it goes, so that exported code has no `0*x` or `1 == 1` in it."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

from symloss.syntax import tree as t

ZERO, ONE, TWO = map(t.number, range(3))
TRUE, FALSE = t.Const("true"), t.Const("false")
Terms = dict[t.Node, Fraction]
"""A linear combination. The constant term stands under `ONE`."""

_RELATIONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def call(name: str, *args: t.Node) -> t.Node:
    return t.Call(name, args)


def compare(left: t.Node, relation: str, right: t.Node) -> t.Node:
    return t.Compare((relation,), (left, right))


def varies(node: t.Node) -> bool:
    """Whether the value depends on the prediction."""
    return (isinstance(node, t.Var) and node.name in ("v", "p", "eta")) or any(map(varies, t.children(node)))


def neutral(operator: str) -> t.Node:
    """The value of a sum, a product or an extremum of no terms."""
    return {"sum": ZERO, "prod": ONE, "min": t.Const("oo")}.get(operator, t.Neg(t.Const("oo")))


def constant(node: t.Node) -> Fraction | None:
    coefficient, rest = coefficient_of(node)
    return coefficient if rest == ONE else None


def coefficient_of(node: t.Node) -> tuple[Fraction, t.Node]:
    match node:
        case t.Num(value):
            return value, ONE
        case t.Neg(operand):
            coefficient, rest = coefficient_of(operand)
            return -coefficient, rest
        case t.Mul((t.Num(value), *rest)):
            return value, rest[0] if len(rest) == 1 else t.Mul(tuple(rest))
        case t.Div(top, t.Num(value)) if value:
            coefficient, rest = coefficient_of(top)
            return coefficient / value, rest
    return Fraction(1), node


def scaled(coefficient: Fraction, node: t.Node) -> t.Node:
    if node == ONE or not coefficient:
        return t.number(coefficient)
    if coefficient < 0:
        return t.Neg(scaled(-coefficient, node))
    if coefficient.numerator != 1:
        node = t.Mul((t.number(coefficient.numerator), *factors_of(node)))
    return node if coefficient.denominator == 1 else t.Div(node, t.number(coefficient.denominator))


def factors_of(node: t.Node) -> tuple[t.Node, ...]:
    return node.factors if isinstance(node, t.Mul) else () if node == ONE else (node,)


def combined(*parts: tuple[Fraction | int, Terms]) -> Terms:
    total: Terms = {}
    for weight, terms in parts:
        for atom, coefficient in terms.items():
            total[atom] = total.get(atom, Fraction(0)) + weight * coefficient
    return {atom: coefficient for atom, coefficient in total.items() if coefficient}


def terms_of(node: t.Node) -> Terms:
    coefficient, rest = coefficient_of(node)
    if isinstance(rest, t.Add):
        return combined(*((coefficient, terms_of(term)) for term in rest.terms))
    return {rest: coefficient} if coefficient else {}


def from_terms(terms: Terms) -> t.Node:
    ordered = list(terms.items())
    first = next((k for k, (_, coefficient) in enumerate(ordered) if coefficient > 0), 0)
    nodes = [scaled(c, atom) for atom, c in ordered[first : first + 1] + ordered[:first] + ordered[first + 1 :]]
    return t.Add(tuple(nodes)) if len(nodes) > 1 else next(iter(nodes), ZERO)


def add(nodes: Iterable[t.Node]) -> t.Node:
    return from_terms(combined(*((1, terms_of(node)) for node in nodes)))


def times(nodes: Iterable[t.Node]) -> t.Node:
    total, factors = Fraction(1), list[t.Node]()
    for node in nodes:
        coefficient, rest = coefficient_of(node)
        total *= coefficient
        factors += factors_of(rest)
    return scaled(total, t.Mul(tuple(factors)) if len(factors) > 1 else next(iter(factors), ONE))


def negated(node: t.Node) -> t.Node:
    return from_terms(combined((-1, terms_of(node))))


def minus(left: t.Node, right: t.Node) -> t.Node:
    return add([left, negated(right)])


def divided(top: t.Node, bottom: t.Node) -> t.Node:
    value = constant(bottom)
    if value or top == ZERO:
        return times([t.number(1 / (value or Fraction(1))), top])
    return t.Neg(t.Div(top.operand, bottom)) if isinstance(top, t.Neg) else t.Div(top, bottom)


def raised(base: t.Node, exponent: t.Node) -> t.Node:
    value, degree = constant(base), constant(exponent)
    if base == t.Const("e"):
        return t.Call("exp", (exponent,))
    if degree is not None and degree < 0:
        return divided(ONE, raised(base, t.number(-degree)))
    if degree == 0 or value == 1:
        return ONE
    if value is not None and degree is not None and degree.denominator == 1 and degree < 20:
        return t.number(value ** int(degree))
    return base if degree == 1 else t.Call("sqrt", (base,)) if degree == Fraction(1, 2) else t.Pow(base, exponent)


def conjuncts(condition: t.Node | None) -> list[t.Node]:
    return [x for x in t.conjuncts(condition) if x != TRUE]


def both(*conditions: t.Node | None) -> t.Node | None:
    return t.conjunction(x for condition in conditions for x in conjuncts(condition))


def opposite(condition: t.Node) -> t.Node:
    if isinstance(condition, t.Compare) and len(condition.operators) == 1:
        relation = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}[condition.operators[0]]
        return t.Compare((relation,), condition.operands)
    return t.Logic("not", (condition,))


def only_if(condition: t.Node | None, value: t.Node) -> t.Node:
    return value if condition is None or value == ZERO else t.If(condition, value, ZERO)


@dataclass
class Product:
    """`coefficient * above / below` where all `tests` hold. Elsewhere it is zero, even if a factor has no value."""

    coefficient: Fraction = Fraction(1)
    above: list[t.Node] = field(default_factory=list)
    below: list[t.Node] = field(default_factory=list)
    tests: list[t.Node] = field(default_factory=list)

    @classmethod
    def of(cls, *nodes: t.Node) -> Product:
        found = cls()
        for node in nodes:
            found.include(node)
        return found

    def include(self, node: t.Node) -> None:
        coefficient, rest = coefficient_of(node)
        self.coefficient *= coefficient
        match rest:
            case t.Mul(factors):
                for factor in factors:
                    self.include(factor)
            case t.Div(top, bottom):
                self.include(top)
                self.below.append(bottom)
            case t.If(test, value, t.Num(0)):
                self.tests += conjuncts(test)
                self.include(value)
            case t.If(test, t.Num(0), value):
                self.tests.append(t.Logic("not", (test,)))
                self.include(value)
            case t.Call("ind", (test,)):
                self.tests += conjuncts(test)
            case _ if rest != ONE:
                self.above.append(rest)

    def split(self, name: str) -> tuple[Product, Product]:
        """The factors and tests that have this variable in them, and the rest."""
        inner, outer = Product(), Product(self.coefficient)
        for x in self.above:
            (inner if name in t.free_names(x) else outer).above.append(x)
        for x in self.below:
            (inner if name in t.free_names(x) else outer).below.append(x)
        for x in self.tests:
            (inner if name in t.free_names(x) else outer).tests.append(x)
        return inner, outer

    def node(self) -> t.Node:
        above, below = Counter(self.above), Counter(self.below)
        top, bottom = (times(raised(x, t.number(k)) for x, k in c.items()) for c in (above - below, below - above))
        value = times([t.number(self.coefficient), divided(top, bottom)])
        return only_if(both(*self.tests), value)


def product(*nodes: t.Node) -> t.Node:
    return Product.of(*nodes).node()


def summed(term: t.Node, index: str, condition: t.Node | None = None) -> t.Node:
    """A sum over the classes, with all that is free of the index outside it, so that it needs few axes."""
    whole = Product.of(only_if(condition, term))
    if not whole.coefficient:
        return ZERO
    for test in whole.tests:
        match test:
            case t.Compare(("==",), (t.Var(a, ()), t.Var(b, ()))) if a != b and index in (a, b):
                other = b if a == index else a
                if other not in ("v", "eta"):
                    return product(folded(t.substitute(whole.node(), {index: t.Var(other)})))
    inner, outer = whole.split(index)
    total = t.Over("sum", replace(inner, tests=[]).node(), (index,), both(*inner.tests))
    return product(outer.node(), t.Var("n") if inner == Product() else total)


@lru_cache(maxsize=1 << 12)
def folded(node: t.Node) -> t.Node:
    node = t.map_children(node, folded)
    match node:
        case t.Add(terms):
            return add(terms)
        case t.Neg(operand):
            return times([t.number(-1), operand])
        case t.Mul(factors):
            return times(factors)
        case t.Div(top, bottom):
            return divided(top, bottom)
        case t.Pow(base, exponent):
            return raised(base, exponent)
        case t.Compare((relation,), (left, right)):
            gap = Fraction(0) if left == right else constant(add([left, negated(right)]))
            return node if gap is None else TRUE if _RELATIONS[relation](gap, 0) else FALSE
        case t.Call("settled", (t.Const() | t.Num() as value,)):
            return value
        case t.Logic("not", (t.Const() as truth,)):
            return FALSE if truth == TRUE else TRUE
        case t.Logic("and" | "or" as word, operands):
            decisive, idle = (FALSE, TRUE) if word == "and" else (TRUE, FALSE)
            rest = tuple(dict.fromkeys(x for x in operands if x != idle))
            return decisive if decisive in rest else t.Logic(word, rest) if len(rest) > 1 else next(iter(rest), idle)
        case t.Call("ind", (t.Const() as truth,)):
            return ONE if truth == TRUE else ZERO
        case t.If(t.Const() as truth, then, otherwise):
            return then if truth == TRUE else otherwise
        case t.If(_, then, otherwise) if then == otherwise:
            return then
        case t.Over("sum", body, indices, condition):
            # An indicator belongs in the range: a huge term times zero would be nan.
            coefficient, term = coefficient_of(body)
            tests = {x: x.args[0] for x in factors_of(term) if isinstance(x, t.Call) and x.name == "ind"}
            body = times([t.number(coefficient), *(x for x in factors_of(term) if x not in tests)])
            return ZERO if body == ZERO else t.Over("sum", body, indices, both(condition, *tests.values()))
    return node


def _renamed(node: t.Over, names: tuple[str, ...]) -> t.Node:
    put = dict(zip(node.indices, map(t.Var, names)))
    return t.Over(
        node.operator, t.substitute(node.body, put), names, node.condition and t.substitute(node.condition, put)
    )


def _apart(node: t.Node, depth: int = 0) -> t.Node:
    """The formula with no index bound twice along a branch, and none that has a standard name."""
    if isinstance(node, t.Over):
        node = _renamed(node, tuple(f"${depth}.{k}" for k in range(len(node.indices))))
        depth += 1
    return t.map_children(node, lambda child: _apart(child, depth))


def _standard(node: t.Node) -> t.Node:
    node = t.map_children(node, _standard)
    if not isinstance(node, t.Over):
        return node
    inside = (x for child in t.children(node) for x in t.walk(child) if isinstance(x, t.Over))
    depth = max((int(name[1:]) for x in inside for name in x.indices), default=0)
    return _renamed(node, tuple(f"#{depth + k}" for k in range(1, len(node.indices) + 1)))


def with_standard_indices(node: t.Node) -> t.Node:
    """Name each bound index by the depth of the sums inside it, so that equal sums are equal trees."""
    return _standard(_apart(node))
