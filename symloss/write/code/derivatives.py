"""Derivatives of stabilised formulas whose ties are broken: every condition in them counts as a constant.

The formulas on the page are simplified for readers, at the price of ties and of digits. Differentiating the stable
form of the loss keeps both, since each stable function has a stable derivative.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.write.code import folding as f
from symloss.write.code.folding import ONE, TWO, ZERO, call, product

_ENTRY = t.Var("@")
Differential = dict[t.Node, t.Node]
"""A sum of products, as {a factor that depends on the entry differentiated by: one that does not}. Kept apart, the
second can be summed over the classes once for all entries."""
Direction = Callable[[t.Var], t.Node]
"""The velocity of the prediction, or of an entry of it."""


def along(node: t.Node, direction: Direction) -> t.Node:
    return _assembled(_Differentiator(lambda x: {ONE: direction(x)}).of(node))


def partial(node: t.Node, index: t.Node | None = None) -> t.Node:
    """The derivative by the prediction's entry `index`, or by the prediction if that is one number."""
    if index is None:
        return along(node, lambda _: ONE)
    found = _Differentiator(lambda x: {f.only_if(f.compare(_ENTRY, "==", x.indices[0]), ONE): ONE}).of(node)
    return f.folded(t.substitute(_assembled(found), {_ENTRY.name: index}))


def _assembled(differential: Differential) -> t.Node:
    return f.add(product(coefficient, factor) for factor, coefficient in differential.items())


def _total(*parts: tuple[t.Node, Differential]) -> Differential:
    terms: dict[t.Node, list[t.Node]] = {}
    for weight, differential in parts:
        for factor, coefficient in differential.items():
            terms.setdefault(factor, []).append(product(weight, coefficient))
    return {factor: total for factor, found in terms.items() if (total := f.add(found)) != ZERO}


def _squared(x: t.Node) -> t.Node:
    return t.Pow(x, TWO)


def _exp(x: t.Node) -> t.Node:
    return call("exp", x)


def _root(x: t.Node) -> t.Node:
    return call("sqrt", x)


def _bell(x: t.Node) -> t.Node:
    return product(call("sigmoid", x), call("sigmoid", f.negated(x)))


_PI = t.Const("pi")
_RULES: dict[str, Callable[[t.Node], t.Node]] = {
    "exp": _exp,
    "expm1": _exp,
    "decay": lambda x: call("decay", x),
    "log": lambda x: t.Div(ONE, x),
    "sigmoid": _bell,
    "softplus": lambda x: call("sigmoid", x),
    "log_softplus": lambda x: _exp(t.Neg(f.add([call("softplus", f.negated(x)), call("log_softplus", x)]))),
    "sin": lambda x: call("cos", x),
    "cos": lambda x: t.Neg(call("sin", x)),
    "tan": lambda x: t.Div(ONE, _squared(call("cos", x))),
    "asin": lambda x: t.Div(ONE, _root(f.minus(ONE, _squared(x)))),
    "acos": lambda x: t.Neg(t.Div(ONE, _root(f.minus(ONE, _squared(x))))),
    "atan": lambda x: t.Div(ONE, f.add([ONE, _squared(x)])),
    "sinh": lambda x: call("cosh", x),
    "cosh": lambda x: call("sinh", x),
    "tanh": lambda x: product(t.number(4), _bell(f.times([TWO, x]))),
    "asinh": lambda x: t.Div(ONE, _root(f.add([ONE, _squared(x)]))),
    "acosh": lambda x: t.Div(ONE, _root(f.minus(_squared(x), ONE))),
    "atanh": lambda x: t.Div(ONE, f.minus(ONE, _squared(x))),
    "erf": lambda x: t.Div(f.times([TWO, _exp(t.Neg(_squared(x)))]), _root(_PI)),
    "erfinv": lambda x: t.Div(f.times([_root(_PI), _exp(_squared(call("erfinv", x)))]), TWO),
    "lambertw": lambda x: t.Div(_exp(t.Neg(call("lambertw", x))), f.add([ONE, call("lambertw", x)])),
    "Gamma": lambda x: f.times([call("Gamma", x), call("digamma", x)]),
    "lgamma": lambda x: call("digamma", x),
    "digamma": lambda x: call("trigamma", x),
    "ndtr": lambda x: t.Div(_exp(t.Neg(t.Div(_squared(x), TWO))), _root(f.times([TWO, _PI]))),
    "log_ndtr": lambda x: call("mills", x),
    "mills": lambda x: call("mills_slope", x),
    "log_cloglog": lambda x: call("cloglog_rate", x),
    "cloglog_rate": lambda x: call("cloglog_rate_slope", x),
}


def _may_vanish(node: t.Node) -> bool:
    """False where the form of a formula shows that it is positive."""
    coefficient, rest = f.coefficient_of(node)
    if isinstance(rest, t.Add):
        terms = f.terms_of(node)
        squares = all(x == ONE or (isinstance(x, t.Pow) and x.exponent == TWO) or not _may_vanish(x) for x in terms)
        return not (squares and min(terms.values()) > 0 and not all(map(_may_vanish, terms)))
    positive = rest == ONE or (isinstance(rest, t.Call) and rest.name in ("exp", "cosh"))
    return not (coefficient > 0 and positive)


class _Differentiator:
    def __init__(self, leaf: Callable[[t.Var], Differential]) -> None:
        self.leaf = leaf
        self.known: dict[t.Node, Differential] = {}

    def of(self, node: t.Node) -> Differential:
        if node not in self.known:
            self.known[node] = self.computed(node) if f.varies(node) else {}
        return self.known[node]

    def computed(self, node: t.Node) -> Differential:
        match node:
            case t.Var():
                return _total((ONE, self.leaf(node)))
            case t.Neg(operand):
                return _total((t.Neg(ONE), self.of(operand)))
            case t.Add(terms):
                return _total(*((ONE, self.of(x)) for x in terms))
            case t.Mul(factors):
                return _total(*((product(*factors[:k], *factors[k + 1 :]), self.of(x)) for k, x in enumerate(factors)))
            case t.Div(top, bottom):
                return _total((t.Div(ONE, bottom), self.of(top)), (t.Neg(t.Div(node, bottom)), self.of(bottom)))
            case t.Pow(base, exponent):
                return _total((ONE, self.power(base, exponent)), (product(node, call("log", base)), self.of(exponent)))
            case t.Call("sqrt", (x,)):
                return self.power(x, t.number(Fraction(1, 2)))
            case t.If(test, then, otherwise):
                a, b = self.of(then), self.of(otherwise)
                return {x: f.folded(t.If(test, a.get(x, ZERO), b.get(x, ZERO))) for x in a | b}
            case t.Call("ind" | "sign" | "gamma_sign" | "peak" | "settled"):
                return {}
            case t.Call("times_exp", (factor, exponent)):
                return self.of(t.Mul((factor, _exp(exponent))))
            case t.Call("softmax", (t.Over(_, body, (index,)) as total, at)):
                return self.of(_exp(f.minus(t.substitute(body, {index: at}), total)))
            case t.Call("logaddexp", (a, b)):
                return _total(*((call("sigmoid", f.minus(x, other)), self.of(x)) for x, other in ((a, b), (b, a))))
            case t.Call(name, (x,)) if name in _RULES:
                return _total((_RULES[name](x), self.of(x)))
            case t.Over():
                return self.over(node)
        raise InputError("this loss has a function whose derivative cannot be exported")

    def power(self, base: t.Node, exponent: t.Node) -> Differential:
        slope, inner = product(exponent, f.raised(base, f.minus(exponent, ONE))), self.of(base)
        degree = f.constant(exponent)
        if (degree is not None and not 0 < degree < 1) or not _may_vanish(base):
            return _total((slope, inner))
        # Where the base is stationary at zero, as in a norm at the origin, zero takes the place of 0 * oo.
        found: Differential = {}
        for factor, coefficient in inner.items():
            if f.constant(coefficient) is not None and f.Product.of(factor).above == []:
                found[factor] = product(slope, coefficient)
            else:
                moves = t.Logic(
                    "or", (f.compare(base, "!=", ZERO), f.compare(product(coefficient, factor), "!=", ZERO))
                )
                term = product(f.only_if(call("settled", moves), slope), coefficient, factor)
                found = _total((ONE, found), (ONE, {ONE: term} if factor == ONE else {term: ONE}))
        return found

    def over(self, node: t.Over) -> Differential:
        """With its ties broken an extremum has a single term, and the derivative of a sum."""
        inner = self.of(node.body)
        if node.operator == "logsumexp":
            inner = _total((_exp(f.minus(node.body, node)), inner))
        if node.operator == "prod":
            others = tuple(f"{name}'" for name in node.indices)
            put = dict(zip(node.indices, map(t.Var, others)))
            differ = t.Logic("or", tuple(f.compare(put[name], "!=", t.Var(name)) for name in node.indices))
            condition = f.both(node.condition and t.substitute(node.condition, put), f.folded(differ))
            inner = _total((t.Over("prod", t.substitute(node.body, put), others, condition), inner))
        inner = _total((f.only_if(node.condition, ONE), inner))
        for index in reversed(node.indices):
            inner = _total(*((ONE, _summed(factor, coefficient, index)) for factor, coefficient in inner.items()))
        return inner


def _summed(factor: t.Node, coefficient: t.Node, index: str) -> Differential:
    if index not in t.free_names(factor):
        return {factor: f.summed(coefficient, index)}
    with_entry, without = f.Product.of(f.summed(product(factor, coefficient), index)).split(_ENTRY.name)
    return {with_entry.node(): without.node()}
