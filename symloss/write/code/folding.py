"""Arithmetic on trees that folds constants as it goes, so that exported code has no `0*x` or `1 == 1` in it."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from fractions import Fraction

from symloss.syntax import tree as t

ZERO, ONE, TWO = map(t.number, range(3))
TRUE, FALSE = t.Const("true"), t.Const("false")
Terms = dict[t.Node, Fraction]
"""A linear combination. The constant term stands under `ONE`."""

_RELATIONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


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


def both(*conditions: t.Node | None) -> t.Node | None:
    given = tuple(dict.fromkeys(x for x in conditions if x is not None))
    return t.Logic("and", given) if len(given) > 1 else next(iter(given), None)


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
        case t.Logic("not", (t.Const() as truth,)):
            return FALSE if truth == TRUE else TRUE
        case t.Logic("and" | "or" as word, operands):
            decisive, neutral = (FALSE, TRUE) if word == "and" else (TRUE, FALSE)
            rest = tuple(x for x in operands if x != neutral)
            return decisive if decisive in rest else t.Logic(word, rest) if len(rest) > 1 else next(iter(rest), neutral)
        case t.Call("ind", (t.Const() as truth,)):
            return ONE if truth == TRUE else ZERO
        case t.If(t.Const() as truth, then, otherwise):
            return then if truth == TRUE else otherwise
        case t.Over("sum", body, indices, condition):
            # An indicator belongs in the range: a huge term times zero would be nan.
            coefficient, term = coefficient_of(body)
            tests = {x: x.args[0] for x in factors_of(term) if isinstance(x, t.Call) and x.name == "ind"}
            body = times([t.number(coefficient), *(x for x in factors_of(term) if x not in tests)])
            return ZERO if body == ZERO else t.Over("sum", body, indices, both(condition, *tests.values()))
    return node


def with_standard_indices(node: t.Node) -> t.Node:
    """Name each bound index by the depth of the sums inside it, so that equal sums are equal trees."""
    node = t.map_children(node, with_standard_indices)
    if not isinstance(node, t.Over):
        return node
    inner = [
        int(name[1:])
        for child in t.children(node)
        for x in t.walk(child)
        if isinstance(x, t.Over)
        for name in x.indices
    ]
    names = tuple(f"#{max(inner, default=0) + k}" for k in range(1, len(node.indices) + 1))
    put = dict(zip(node.indices, map(t.Var, names)))
    return t.Over(
        node.operator, t.substitute(node.body, put), names, node.condition and t.substitute(node.condition, put)
    )
