"""High powers and long products leave the range of floats, though their roots, ratios and logarithms do not.

A sum of powers is taken in units of its leading base: sum(p[i]^a) is unit^a * sum((p[i]/unit)^a), and the powers of the
unit are collected before any is computed. That holds for every positive unit, so it counts as a constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.write.code import folding as f
from symloss.write.code.folding import ONE, TWO, ZERO, call

_HIGHEST_SAFE_POWER = 4
_HALF = t.Div(ONE, TWO)


def _is_nonnegative(node: t.Node) -> bool:
    """Whether the form of a formula shows it."""
    match node:
        case t.Num() | t.Var("p" | "eta" | "n") | t.Call("abs" | "pos" | "exp" | "sqrt" | "sigmoid" | "ind"):
            return True
        case t.Call("peak"):  # a unit
            return True
        case t.Add((t.Num(1), t.Neg(t.Var("p" | "eta")))) | t.Pow(_, t.Num(2)):
            return True
        case t.Pow(x) | t.Over("sum" | "prod", x):
            return _is_nonnegative(x)
    return isinstance(node, t.Add | t.Mul | t.Div) and all(map(_is_nonnegative, t.children(node)))


def _is_high(node: t.Node) -> bool:
    if not isinstance(node, t.Pow) or not f.varies(node.base) or f.varies(node.exponent):
        return False
    degree = f.constant(node.exponent)
    return degree is None or abs(degree) > _HIGHEST_SAFE_POWER


def without_small_products(node: t.Node) -> t.Node:
    """The power or the logarithm of a product is taken factor by factor."""
    node = t.map_children(node, without_small_products)
    match node:
        case t.Call("sqrt", (t.Over("prod", factor) as whole,)) if _is_nonnegative(factor):
            return replace(whole, body=call("sqrt", factor))
        case t.Pow(t.Over("prod", factor) as whole, exponent) if _is_nonnegative(factor):
            if t.free_names(exponent).isdisjoint(whole.indices):
                return replace(whole, body=t.Pow(factor, exponent))
        case t.Call("log", (t.Over("prod", factor) as whole,)) if _is_nonnegative(factor):
            return replace(whole, operator="sum", body=call("log", factor))
        case t.Call("log" | "sqrt", (t.Mul() | t.Div() as whole,)) | t.Pow(t.Mul() | t.Div() as whole):
            parts = list(t.children(whole))
            if _is_nonnegative(whole) and any(isinstance(x, t.Over) and x.operator == "prod" for x in parts):
                each = [without_small_products(_applied(node, x)) for x in parts]
                if isinstance(node, t.Call) and node.name == "log":
                    return f.minus(*each) if isinstance(whole, t.Div) else f.add(each)
                return t.Div(*each) if isinstance(whole, t.Div) else f.times(each)
    return node


def _applied(function: t.Call | t.Pow, argument: t.Node) -> t.Node:
    return call(function.name, argument) if isinstance(function, t.Call) else t.Pow(argument, function.exponent)


def with_scaled_powers(node: t.Node, is_exponential: Callable[[t.Node], bool]) -> t.Node:
    """Powers of a base that `is_exponential` are left to be scaled as exponentials."""
    is_logarithm = isinstance(node, t.Call) and node.name == "log"
    inside = next(iter(t.children(node))) if is_logarithm else node
    units = (_unit_of(x, is_exponential) for x in _magnified(inside, is_logarithm))
    unit = next(filter(None, units), None)
    mantissa, degree = unit.split(inside) if unit else (inside, ZERO)
    if is_logarithm:
        node = _logarithm(mantissa, is_exponential)
    else:
        node = t.map_children(mantissa, lambda child: with_scaled_powers(child, is_exponential))
    if unit is None:
        return node
    if is_logarithm:
        return f.add([node, f.times([degree, call("log", unit.size)])])
    return f.times([node, f.raised(unit.size, degree)])


def _logarithm(node: t.Node, is_exponential: Callable[[t.Node], bool]) -> t.Node:
    """The logarithm of a product, with its powers and probabilities taken apart."""
    product, terms = f.Product.of(node), list[t.Node]()
    for sign, factors in ((1, product.above), (-1, product.below)):
        is_single = sum(map(f.varies, factors)) < 2
        for x in [] if product.tests else list(factors):
            base, exponent = (x.base, x.exponent) if isinstance(x, t.Pow) else (x, ONE)
            is_small = _is_high(x) or (isinstance(base, t.Var) and not (is_single and exponent == ONE))
            if is_small and _is_nonnegative(base) and not (is_exponential(base) or f.varies(exponent)):
                factors.remove(x)
                base = f.folded(t.If(f.compare(exponent, "==", ZERO), ONE, base))  # as 0^0 is 1
                logarithm = with_scaled_powers(call("log", base), is_exponential)
                terms.append(f.times([t.number(sign), exponent, logarithm]))
    rest = with_scaled_powers(product.node() if terms else node, is_exponential)
    return f.add(terms if terms and rest == ONE else [*terms, call("log", rest)])


def _magnified(node: t.Node, is_magnified: bool) -> Iterator[t.Node]:
    """The factors that stand in a logarithm, a power or a denominator."""
    match node:
        case t.Neg() | t.Mul():
            for factor in t.children(node):
                yield from _magnified(factor, is_magnified)
        case t.Div(top, bottom):
            yield from _magnified(bottom, True)
            yield from _magnified(top, is_magnified)
        case t.Pow(base, exponent) if not f.varies(exponent):
            yield from _magnified(base, True)
        case t.Call("sqrt", (base,)):
            yield from _magnified(base, True)
        case _ if is_magnified:
            yield node


def _at_any_class(node: t.Node) -> t.Node:
    if isinstance(node, t.Var | t.Param):
        return replace(node, indices=())
    return t.map_children(node, _at_any_class)


@frozen
class _Unit:
    """The `size` of the leading base in a `total` of powers. Its `bases` are kept without their classes."""

    size: t.Node
    total: t.Node
    exponent: t.Node
    bases: frozenset[t.Node]

    def split(self, node: t.Node) -> tuple[t.Node, t.Node]:
        """A formula as `mantissa * size^degree`."""
        match node:
            case t.Pow(base, exponent) if not f.varies(exponent):
                if _at_any_class(base) in self.bases:
                    return t.Pow(t.Div(base, self.size), exponent), exponent
                mantissa, degree = self.split(base)
                return t.Pow(mantissa, exponent), f.product(degree, exponent)
            case t.Call("sqrt", (base,)):
                mantissa, degree = self.split(base)
                return call("sqrt", mantissa), f.product(degree, _HALF)
            case t.Neg(operand):
                mantissa, degree = self.split(operand)
                return t.Neg(mantissa), degree
            case t.Mul(factors):
                mantissas, degrees = zip(*map(self.split, factors))
                return t.Mul(mantissas), f.add(degrees)
            case t.Div(top, bottom):
                (above, rise), (below, fall) = self.split(top), self.split(bottom)
                if _is_high(bottom) and fall != ZERO and (f.constant(self.exponent) or 0) < 0:
                    # Autograd has no slope for the reciprocal of a power that overflows.
                    match below:
                        case t.Pow(t.Div(base, size), exponent):
                            return f.times([above, t.Pow(t.Div(size, base), exponent)]), f.minus(rise, fall)
                return t.Div(above, below), f.minus(rise, fall)
            case t.Over("sum", body):
                mantissa, degree = self.split(body)
                if t.free_names(degree).isdisjoint(node.indices):
                    return replace(node, body=mantissa), degree
            case t.Add(terms):
                parts = [self.split(term) for term in terms]
                if node == self.total or all(degree != ZERO for _, degree in parts):
                    common = self.exponent if node == self.total else parts[0][1]
                    return f.add(f.times([x, f.raised(self.size, f.minus(d, common))]) for x, d in parts), common
        return node, ZERO


def _unit_of(total: t.Node, is_exponential: Callable[[t.Node], bool]) -> _Unit | None:
    """The unit of a sum whose terms are constants, and multiples of powers with one high exponent."""
    is_sum = isinstance(total, t.Add) or (isinstance(total, t.Over) and total.operator == "sum")
    if not is_sum or any(isinstance(x, t.Call) and x.name == "peak" for x in t.walk(total)):
        return None
    bases: list[tuple[t.Node, t.Over | None]] = []
    exponents = set()
    for term in f.terms_of(total):
        sums = [x for x in f.Product.of(term).above if isinstance(x, t.Over) and x.operator == "sum"]
        over = next(iter(sums), None)
        product = f.Product.of(over.body if over else term)
        powers = [(x, sign) for sign, side in ((1, product.above), (-1, product.below)) for x in side if _is_high(x)]
        if not f.varies(term):
            bases.append((ONE, None))
            continue
        if not powers:
            return None
        power, sign = powers[0]
        assert isinstance(power, t.Pow)
        if is_exponential(power.base) or (over and not t.free_names(power.exponent).isdisjoint(over.indices)):
            return None
        bases.append((power.base, over))
        exponents.add(f.times([t.number(sign), power.exponent]))
    if len(exponents) != 1:
        return None
    (exponent,) = exponents

    def extreme(name: str) -> t.Node:
        sizes = ((x if _is_nonnegative(x) else call("abs", x), over) for x, over in bases)
        found = list(dict.fromkeys(replace(over, operator=name, body=x) if over else x for x, over in sizes))
        return call(name, *found) if len(found) > 1 else found[0]

    leading = f.folded(t.If(f.compare(exponent, ">=", ZERO), extreme("max"), extreme("min")))
    is_usable = t.Compare(("<", "<"), (ZERO, leading, t.Const("oo")))
    shapes = frozenset(_at_any_class(x) for x, _ in bases if x != ONE)
    return _Unit(call("peak", t.If(is_usable, leading, ONE)), total, exponent, shapes)
