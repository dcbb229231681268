"""Formulas rewritten, at equal value, so that floats survive extreme scores.

A product of exponentials is held as `mantissa * exp(exponent)`, and the exponents are added before anything is
exponentiated. The result has functions that only exported code knows:

    softplus, logaddexp, logsumexp   logarithms of sums of exponentials
    ndtr, log_ndtr                   the normal distribution function, and its logarithm
    log_cloglog(x), log_softplus(x)  log(1 - exp(-exp(x))) and log(log(1 + exp(x)))
    gamma_sign, lgamma               the sign of Gamma, and the logarithm of its size
    softmax(logsumexp, k)            the share of the term k in a sum of exponentials
    times_exp(x, e), sum_exp(x, e, ...)  x * exp(e), and a sum of such terms
    peak(x), decay(x)                x, as a scale that cancels; and exp(x), for an x that is not positive
"""

from __future__ import annotations

import itertools
from dataclasses import replace
from fractions import Fraction

from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.write.code import folding as f
from symloss.write.code.folding import ONE, TWO, ZERO, Terms, call, varies
from symloss.write.code.powers import with_scaled_powers

_NONE, _VANISHING, _ALL = range(3)  # a vanishing sum is one whose terms can all underflow
_LEFT_OUT = t.number(-(10**9))  # the exponent of a term whose indicator is zero


@frozen
class _Scaled:
    mantissa: t.Node
    exponent: Terms


def stabilised(node: t.Node) -> t.Node:
    return f.folded(_stable(f.with_standard_indices(f.folded(with_scaled_powers(_prepared(node), _is_wild)))))


def _prepared(node: t.Node) -> t.Node:
    return f.with_standard_indices(f.folded(_complemented(f.with_standard_indices(f.folded(node)))))


def regrouped(derivative: t.Node) -> t.Node:
    """The derivative of a stabilised formula has no new differences that cancel, but new products of exponentials."""
    return _collected(f.with_standard_indices(f.folded(derivative)))


def _collected(node: t.Node) -> t.Node:
    """A sum with one term for each exponential."""
    if isinstance(node, t.If) and _is_wild(node):
        return t.If(node.condition, _collected(node.then), _collected(node.otherwise))
    groups: dict[tuple[frozenset[object], frozenset[t.Node]], list[_Scaled]] = {}
    for term in _multiplied_out(node):
        tests = f.Product.of(term.mantissa).tests
        groups.setdefault((frozenset(term.exponent.items()), frozenset(tests)), []).append(term)
    terms = []
    for group in groups.values():
        products = [f.Product.of(x.mantissa) for x in group]
        mantissa = f.add(replace(x, tests=[]).node() for x in products)
        if mantissa != ZERO:
            terms.append((f.both(*products[0].tests), _Scaled(mantissa, group[0].exponent)))
    if sum(not _is_bounded(x.exponent) for _, x in terms) < 2:
        return f.add(f.only_if(test, _joined(x)) for test, x in terms)
    return call("sum_exp", *(y for test, x in terms for y in (f.only_if(test, x.mantissa), f.from_terms(x.exponent))))


def _multiplied_out(node: t.Node) -> list[_Scaled]:
    if not _is_wild(node):
        return [_Scaled(_stable(node), {})]
    match node:
        case t.Add(terms):
            return [x for term in terms for x in _multiplied_out(term)]
        case t.If(test, then, otherwise):
            branches = ((test, then), (t.Logic("not", (test,)), otherwise))
            return [x for c, branch in branches for x in _multiplied_out(t.Mul((call("ind", c), branch)))]
        case t.Neg(operand):
            return _multiplied_out(t.Mul((t.Neg(ONE), operand)))
        case t.Div(top, bottom) if top != ONE:
            return _multiplied_out(t.Mul((top, t.Div(ONE, bottom))))
        case t.Mul(factors):
            return [
                _Scaled(f.product(*(x.mantissa for x in chosen)), f.combined(*((1, x.exponent) for x in chosen)))
                for chosen in itertools.product(*map(_multiplied_out, factors))
            ]
    found = _Splitter(_NONE).split(node)
    return [found if _is_bounded(found.exponent) else _Splitter(_ALL).split(node)]


def is_positive(node: t.Node) -> bool:
    """Whether the form of a formula shows that it is positive at every prediction."""
    return (f.constant(_Splitter(_ALL, logarithms=True).split(_prepared(node)).mantissa) or 0) > 0


def _complemented(node: t.Node, linear: bool = True, magnified: bool = False) -> t.Node:
    """Rewrite the differences that cancel, such as 1 - sigmoid(v) and 1 - softmax(v)[y], as positive terms.

    For a class that runs along an axis that costs a sum for each class, so it is not done where the difference
    enters `linear`ly and its error stays small beside the other entries. The costliest forms are kept for a
    difference whose error is `magnified`: by a logarithm, a division or a root.
    """
    below = linear and isinstance(node, t.Add | t.Mul | t.Neg | t.If)
    parent = node
    node = t.map_children(node, lambda child: _complemented(child, below, magnified or _magnifies(parent, child)))
    terms = f.terms_of(node) if isinstance(node, t.Add) else {}
    if len(terms) > 2 and ONE in terms and not linear:
        shares = [x for x in terms if isinstance(x, t.Div) and _is_wild(x) and terms[x] == -terms[ONE]]
        if len(shares) > 1 and len({x.denominator for x in shares}) == 1:
            rest_of: t.Node | None = shares[0].denominator
            for share in shares:
                rest_of = rest_of and _without(rest_of, share.numerator)
            if rest_of:
                others = {x: c for x, c in terms.items() if x != ONE and x not in shares}
                return f.from_terms({t.Div(rest_of, shares[0].denominator): terms[ONE], **others})
        for part in (x for x in terms if x != ONE and _is_wild_inside(x)):
            two = f.from_terms({ONE: terms[ONE], part: terms[part]})
            if (rewritten := _complemented(two, linear, magnified)) != two:
                return f.add([rewritten, f.minus(node, two)])
    if len(terms) != 2:
        return node
    (whole, c), (part, d) = sorted(terms.items(), key=lambda item: (item[0] != ONE, not isinstance(item[0], t.Over)))
    found: t.Node | None = None
    match part:
        case _ if whole != ONE:
            if d == -c:
                found = _without(whole, part) or (_rise(whole, part) if magnified else None)
        case t.Call("tanh", (x,)) if abs(d) == abs(c):
            found = f.times([TWO, call("sigmoid", f.times([t.number(2 * d / c), x]))])
        case t.Call("erf", (x,)) if abs(d) == abs(c):
            root, (sign, rest) = call("sqrt", TWO), f.coefficient_of(x)
            inner = rest.numerator if isinstance(rest, t.Div) and rest.denominator == root else f.times([root, rest])
            found = f.times([TWO, call("ndtr", f.times([t.number(sign * d / c), inner]))])
        case t.Call("sigmoid" | "ndtr" as name, (x,)) if d == -c:
            found = call(name, f.negated(x))
        case t.Call("exp", (x,)) if d == -c and _is_wild(x):
            found = t.Neg(call("expm1", x))
        case t.Pow(base, t.Num(2)) if d == -c and _is_saturating(base):
            found = f.times(_complemented(x, False) for x in (f.minus(ONE, base), f.add([ONE, base])))
        case t.Pow(base, t.Num(k)) if d == -c and magnified and k in (2, 3, 4):
            found = f.times([_complement(base), f.add(f.raised(base, t.number(j)) for j in range(int(k)))])
        case t.Pow(base, exponent) if d == -c and _is_wild(base) and is_positive(base):
            logarithm = call("log", base)
            if magnified and is_positive(gap := _complement(base)):  # which keeps its digits where the base is near 1
                logarithm = t.Neg(call("log", f.add([ONE, t.Div(gap, base)])))
            found = t.Neg(call("expm1", f.times([exponent, logarithm])))
        case t.Call("sqrt", (base,)) if d == -c and magnified:
            found = t.Div(_complement(base), f.add([ONE, part]))
        case t.Mul() | t.Over("prod") if d == -c and magnified and _is_wild(part):
            found = t.Neg(call("expm1", call("log", part))) if is_positive(part) else None
        case t.Over("max" | "min") | t.Call("max" | "min") | t.If() if d == -c and magnified and _is_wild_inside(part):
            found = _complement_of_choice(part)
        case t.Over("sum") if d == -c and magnified:
            found = _complement_of_shares(part)
        case t.Div(top, bottom) if d == -c and (rest_of := _without(bottom, top)):
            costly = isinstance(rest_of, t.Over) and not t.free_names(top).isdisjoint("km")
            found = None if linear and costly else t.Div(rest_of, bottom)
    return node if found is None else f.times([t.number(c), found])


def _magnifies(parent: t.Node, child: t.Node) -> bool:
    match parent:
        case t.Div(_, bottom):
            return child == bottom
        case t.Pow(base, exponent):
            return child == base and (f.constant(exponent) or 0) < 1
    return isinstance(parent, t.Call) and parent.name in ("log", "sqrt")


def _complement(node: t.Node) -> t.Node:
    return _complemented(f.minus(ONE, node), linear=False, magnified=True)


def _is_wild_inside(node: t.Node) -> bool:
    return any(_is_wild(x) or (isinstance(x, t.Call) and _is_saturating(x)) for x in t.walk(node))


def _complement_of_choice(node: t.Node) -> t.Node:
    """1 - max(a, b) is min(1 - a, 1 - b), and so on."""
    opposite = {"max": "min", "min": "max"}
    if isinstance(node, t.If):
        return t.If(node.condition, _complement(node.then), _complement(node.otherwise))
    if isinstance(node, t.Over):
        return replace(node, operator=opposite[node.operator], body=_complement(node.body))
    assert isinstance(node, t.Call)
    return call(opposite[node.name], *map(_complement, node.args))


def _complement_of_shares(total: t.Over) -> t.Node | None:
    """If the shares s sum to 1, then 1 - sum(s^a) is the sum of s*(1 - s^(a - 1)) and of the shares left out."""
    share, degree = (total.body.base, total.body.exponent) if isinstance(total.body, t.Pow) else (total.body, ONE)
    match share, total.indices:
        case t.Div(top, t.Over("sum", body, (inner,), None) as whole), (index,) if _is_wild(top):
            if t.substitute(body, {inner: t.Var(index)}) != top or index in t.free_names(whole):
                return None
        case _:
            return None
    terms: list[t.Node] = []
    if total.condition is not None:
        terms.append(t.Div(replace(total, body=top, condition=f.opposite(total.condition)), whole))
    if degree != ONE:
        terms.append(replace(total, body=f.times([share, _complement(f.raised(share, f.minus(degree, ONE)))])))
    return f.add(terms)


def _logit(node: t.Node) -> t.Node | None:
    match node:
        case t.Call("sigmoid", (x,)):
            return x
        case t.Div(t.Num(1), t.Add((t.Num(1), t.Call("exp", (x,))) | (t.Call("exp", (x,)), t.Num(1)))):
            return f.negated(x)
    return None


def _rise(upper: t.Node, lower: t.Node) -> t.Node | None:
    """The difference of two values of a distribution function, as in an ordinal loss, also where both are near 1."""
    if (a := _logit(upper)) and (b := _logit(lower)):
        tails = (f.times([call("sigmoid", x), call("sigmoid", f.negated(other))]) for x, other in ((a, b), (b, a)))
        return f.times([call("tanh", f.divided(f.minus(a, b), TWO)), f.add(tails)])
    match upper, lower:
        case t.Call("erf", (a,)), t.Call("erf", (b,)):
            root = call("sqrt", TWO)
            return f.times([TWO, _normal_mass(f.product(root, b), f.product(root, a))])
        case t.Call("ndtr", (a,)), t.Call("ndtr", (b,)):
            return _normal_mass(b, a)
    return None


def _normal_mass(low: t.Node, high: t.Node) -> t.Node:
    """An interval on the right is mirrored to the left, where the distribution function keeps its digits."""
    is_right = call("settled", f.compare(f.add([low, high]), ">", ZERO))
    ends = (call("ndtr", t.If(is_right, f.negated(other), x)) for x, other in ((high, low), (low, high)))
    return f.minus(*ends)


def _is_saturating(node: t.Node) -> bool:
    return isinstance(node, t.Call) and node.name in ("tanh", "erf", "sigmoid", "ndtr")


def _without(total: t.Node, term: t.Node) -> t.Node | None:
    """A sum less some of its own terms."""
    if isinstance(total, t.Over) and total.operator == "sum" and len(total.indices) == 1:
        if isinstance(term, t.Over) and term.condition is not None and replace(term, condition=None) == total:
            return f.summed(term.body, term.indices[0], f.opposite(term.condition))
        for index in (i for x in t.walk(term) if isinstance(x, t.Var) for i in x.indices):
            put = {total.indices[0]: index}
            is_present = total.condition is None or f.folded(t.substitute(total.condition, put)) == f.TRUE
            if is_present and t.substitute(total.body, put) == term:
                return replace(
                    total, condition=f.both(total.condition, f.compare(t.Var(total.indices[0]), "!=", index))
                )
    if isinstance(total, t.Add) and all(f.terms_of(total).get(x) == c for x, c in f.terms_of(term).items()):
        return f.add([total, f.negated(term)])
    return None


def _is_wild(node: t.Node) -> bool:
    """Whether the value may overflow or underflow at a moderate score."""
    match node:
        case t.Call("exp" | "sigmoid" | "cosh" | "sinh" | "ndtr" | "Gamma", (x,)):
            return varies(x)
        case t.Call("expm1", (x,)):
            return any(map(_is_wild, t.walk(x))) and is_positive(f.negated(x))
        case t.Call("sqrt" | "abs", (x,)) | t.Over("sum" | "prod", x):
            return _is_wild(x)
        case t.Over("max" | "min", x):
            return _is_wild(x) and is_positive(x)
        case t.Call("max" | "min", args):
            return any(map(_is_wild, args)) and all(map(is_positive, args))
        case t.Pow(base, exponent):
            return _is_wild(base) or (varies(exponent) and (f.constant(base) or 0) > 0)
        case t.If(_, then, otherwise):
            return _is_wild(then) or _is_wild(otherwise)
    return isinstance(node, t.Add | t.Mul | t.Div | t.Neg) and any(map(_is_wild, t.children(node)))


def _stable(node: t.Node) -> t.Node:
    match node:
        case t.Call("log", (x,)) if _is_wild(x) or _is_small_logarithm(x):
            inside = _Splitter(_ALL, logarithms=True).split(x)
            rest = f.terms_of(call("log", inside.mantissa)) if inside.mantissa != ONE else {}
            return f.from_terms(f.combined((1, inside.exponent), (1, rest)))
        case t.Mul(factors) if sum(map(_is_wild, factors)) < 2:
            pass
        case t.Div(_, bottom) if not _is_wild(bottom):
            pass
        case t.Mul() | t.Div() | t.Pow() | t.Call("sqrt") if _is_wild(node):
            found = _Splitter(_NONE).split(node)
            if not _is_bounded(found.exponent):
                powers = (x for atom in found.exponent for x in t.walk(atom) if isinstance(x, t.Mul))
                symbolic = any(
                    isinstance(x.factors[0], t.Param) and any(map(_is_normaliser, t.walk(x))) for x in powers
                )
                found = _Splitter(_VANISHING if symbolic else _ALL).split(node)
            return _joined(found)
        case t.Neg(operand):
            return f.negated(_stable(operand))
    return t.map_children(node, _stable)


def _is_small_logarithm(node: t.Node) -> bool:
    """Whether this is a multiple of a logarithm that may underflow, such as -log(p[y])."""
    rest = f.coefficient_of(node)[1]
    return isinstance(rest, t.Call) and rest.name == "log" and _is_wild(rest.args[0])


def _is_normaliser(atom: t.Node) -> bool:
    return (isinstance(atom, t.Over) and atom.operator == "logsumexp") or (
        isinstance(atom, t.Call) and atom.name in ("softplus", "logaddexp")
    )


def _is_bounded(exponent: Terms) -> bool:
    """A guess, which affects only rounding: the exponent is that of a term divided by a sum that contains it."""
    weight = Fraction(0)
    sums = [(x.condition is None, c > 0) for x, c in exponent.items() if isinstance(x, t.Over) and _is_normaliser(x)]
    if (False, False) in sums and len(sums) > 1:  # a division by a part of the whole sum
        return False
    for atom, coefficient in exponent.items():
        if _is_normaliser(atom):
            weight += coefficient * (100 - (isinstance(atom, t.Over) and atom.condition is not None))
        elif any(map(_is_normaliser, t.walk(atom))):
            return False
    return weight < 0 or not exponent


def _joined(value: _Scaled) -> t.Node:
    exponent, factors = value.exponent, [value.mantissa]
    if not exponent:
        return value.mantissa
    for atom, c in value.exponent.items():
        if isinstance(atom, t.Call) and atom.name == "softplus" and c in (-1, -2, -3, -4):
            # exp(k x - m softplus(x)) is sigmoid(x)^k sigmoid(-x)^(m - k)
            x = atom.args[0]
            for k in range(int(-c) + 1):
                if not f.combined((1, exponent), (-c, {atom: Fraction(1)}), (-k, f.terms_of(x))):
                    powers = zip((x, f.negated(x)), (k, int(-c) - k))
                    return f.times([*factors, *(f.raised(call("sigmoid", a), t.number(m)) for a, m in powers)])
    logistic = [
        (x.args[0], -c) for x, c in exponent.items() if isinstance(x, t.Call) and x.name == "softplus" and c < 0
    ]
    if len(logistic) == len(exponent) and all(c.denominator == 1 for _, c in logistic):
        return f.times([*factors, *(f.raised(call("sigmoid", f.negated(x)), t.number(c)) for x, c in logistic)])
    shares = _as_softmax(exponent)
    if shares:
        return f.times([*factors, *shares])
    if _is_bounded(exponent) or not varies(value.mantissa):
        return f.times([*factors, call("exp", f.from_terms(exponent))])
    return call("times_exp", value.mantissa, f.from_terms(exponent))


def with_log_softmax(node: t.Node) -> t.Node:
    """v[k] - logsumexp(v) as one function, which keeps the digits of the logarithm of a probability near 1."""
    node = t.map_children(node, with_log_softmax)
    terms = f.terms_of(node) if isinstance(node, t.Add) else {}
    for total, c in terms.items():
        if isinstance(total, t.Over) and total.operator == "logsumexp" and len(terms) == 2:
            for share in _as_softmax(f.combined((-1 / c, terms))):
                return f.times([t.number(-c), call("log_softmax", *t.children(share))])
    return node


def _as_softmax(exponent: Terms) -> list[t.Node]:
    """The exponential as a product of entries of one softmax, if it is one. That is cheaper, and more exact."""
    for atom, c in exponent.items():
        if isinstance(atom, t.Over) and atom.operator == "logsumexp" and not atom.condition and c in (-1, -2):
            indices = list(
                dict.fromkeys(
                    i for x in exponent if x != atom for v in t.walk(x) if isinstance(v, t.Var) for i in v.indices
                )
            )
            chosen = indices * int(-c) if len(indices) == 1 else indices
            entries = [t.substitute(atom.body, {atom.indices[0]: index}) for index in chosen]
            rest = f.combined((1, exponent), (-c, {atom: Fraction(1)}), *((-1, f.terms_of(x)) for x in entries))
            if not rest and len(chosen) == -c and len(atom.indices) == 1:
                return [call("softmax", atom, index) for index in chosen]
    return []


class _Splitter:
    """`care` says which sums of bounded terms of either sign are scaled by their largest term, and not just added.

    With `logarithms`, as in a denominator, the logarithm of a probability near 1 is scaled too, before it underflows.
    """

    def __init__(self, care: int, logarithms: bool = False) -> None:
        self.care, self.logarithms = care, logarithms

    def split(self, node: t.Node) -> _Scaled:
        if self.logarithms and isinstance(node, t.Call) and node.name == "log" and _is_wild(node.args[0]):
            plain = _stable(node)
            match f.coefficient_of(with_log_softmax(plain) if isinstance(plain, t.Add) else plain):
                case c, t.Call("softplus", (x,)):
                    return _Scaled(t.number(c), {call("log_softplus", x): Fraction(1)})
                case c, t.Call("log_softmax", (t.Over(_, body, (index,)) as total, at)):
                    rest = replace(total, condition=f.compare(t.Var(index), "!=", at))
                    odds = f.minus(rest, t.substitute(body, {index: at}))
                    return _Scaled(t.number(-c), {call("log_softplus", odds): Fraction(1)})
        if self.logarithms and _is_small_logarithm(node) and (c := f.coefficient_of(node)[0]) != 1:
            inner = self.split(f.coefficient_of(node)[1])
            return _Scaled(f.times([t.number(c), inner.mantissa]), inner.exponent)
        if not _is_wild(node):
            return _Scaled(_stable(node), {})
        match node:
            case t.Call("exp", (x,)):
                return _Scaled(ONE, f.terms_of(_stable(x)))
            case t.Call("sigmoid", (x,)):
                return _Scaled(ONE, {call("softplus", f.negated(_stable(x))): Fraction(-1)})
            case t.Call("ndtr", (x,)):
                return _Scaled(ONE, {call("log_ndtr", _stable(x)): Fraction(1)})
            case t.Call("Gamma", (x,)):
                return _Scaled(call("gamma_sign", _stable(x)), {call("lgamma", _stable(x)): Fraction(1)})
            case t.Call("expm1", (x,)):
                logarithm = _stable(call("log", f.negated(x)))
                return _Scaled(t.Neg(ONE), {call("log_cloglog", logarithm): Fraction(1)})
            case t.Call("cosh" | "sinh" as name, (x,)):
                other = call("exp", f.negated(x))
                return self.split(t.Div(t.Add((call("exp", x), other if name == "cosh" else t.Neg(other))), TWO))
            case t.Call("max" | "min" as name, args):
                return _Scaled(ONE, {call(name, *(_stable(call("log", x)) for x in args)): Fraction(1)})
            case t.Call(name, (x,)):
                inner = self.split(x)
                mantissa = ONE if inner.mantissa == ONE else call(name, inner.mantissa)
                return _Scaled(mantissa, f.combined((Fraction(1, 2 if name == "sqrt" else 1), inner.exponent)))
            case t.Neg(operand):
                inner = self.split(operand)
                return _Scaled(f.negated(inner.mantissa), inner.exponent)
            case t.Mul(factors):
                parts = [self.split(factor) for factor in factors]
                return _Scaled(f.times(x.mantissa for x in parts), f.combined(*((1, x.exponent) for x in parts)))
            case t.Div(top, bottom):
                a, b = self.split(top), _Splitter(_ALL, logarithms=True).split(bottom)
                return _Scaled(f.divided(a.mantissa, b.mantissa), f.combined((1, a.exponent), (-1, b.exponent)))
            case t.Pow(base, exponent):
                return self.power(base, _stable(exponent))
            case t.If(test, then, otherwise):
                a, b, test = self.split(then), self.split(otherwise), _stable(test)
                if self.care == _NONE and _is_bounded(a.exponent) and _is_bounded(b.exponent):
                    return _Scaled(t.If(test, _joined(a), _joined(b)), {})
                mantissa = a.mantissa if a.mantissa == b.mantissa else t.If(test, a.mantissa, b.mantissa)
                return _Scaled(mantissa, {t.If(test, f.from_terms(a.exponent), f.from_terms(b.exponent)): Fraction(1)})
            case t.Over():
                return self.over(node)
        return self.sum([self.split(term) for term in t.children(node)])

    def power(self, base: t.Node, exponent: t.Node) -> _Scaled:
        if not _is_wild(base):
            return _Scaled(ONE, f.terms_of(f.times([call("log", base), exponent])))
        inner, degree = self.split(base), f.constant(exponent)
        if degree is not None:
            return _Scaled(f.raised(inner.mantissa, exponent), f.combined((degree, inner.exponent)))
        logarithm = f.from_terms(inner.exponent)
        parts = [(c, f.terms_of(f.times([atom, logarithm]))) for atom, c in f.terms_of(exponent).items()]
        return _Scaled(f.raised(inner.mantissa, exponent), f.combined(*parts))

    def sum(self, parts: list[_Scaled]) -> _Scaled:
        tame = f.add(x.mantissa for x in parts if not x.exponent)
        parts = [x for x in parts if x.exponent]
        if tame != ZERO:
            parts.insert(0, _Scaled(tame, {}))
        sizes = [f.constant(x.mantissa) or Fraction(0) for x in parts]
        if all(size * sizes[0] > 0 for size in sizes):
            logs = [{} if size == sizes[0] else {call("log", t.number(size / sizes[0])): Fraction(1)} for size in sizes]
            total, *rest = (f.combined((1, x.exponent), (1, log)) for x, log in zip(parts, logs))
            for exponent in rest:
                a, b = f.from_terms(total), f.from_terms(exponent)
                total = {call("softplus", b) if a == ZERO else call("logaddexp", a, b): Fraction(1)}
            return _Scaled(parts[0].mantissa, total)
        if self.care <= (_VANISHING if tame != ZERO else _NONE) and all(_is_bounded(x.exponent) for x in parts):
            return _Scaled(f.add(map(_joined, parts)), {})
        exponents = [_present(x) for x in parts]
        top = call("peak", call("max", *dict.fromkeys(exponents))) if len(set(exponents)) > 1 else exponents[0]
        shifted = (
            ONE if e == top else call("decay", t.Add((e, t.Neg(top))) if e != ZERO else t.Neg(top)) for e in exponents
        )
        return _Scaled(f.add(f.times([x.mantissa, e]) for x, e in zip(parts, shifted)), f.terms_of(top))

    def over(self, node: t.Over) -> _Scaled:
        body, test = self.split(node.body), node.condition and _stable(node.condition)

        def over(operator: str, term: t.Node) -> t.Node:
            return t.Over(operator, term, node.indices, test)

        if node.operator == "prod":
            mantissa = ONE if body.mantissa == ONE else over("prod", body.mantissa)
            return _Scaled(mantissa, {over("sum", f.from_terms(body.exponent)): Fraction(1)})
        inner = {atom: c for atom, c in body.exponent.items() if t.free_names(atom) & set(node.indices)}
        outer, exponent = f.combined((1, body.exponent), (-1, inner)), f.from_terms(inner)
        if node.operator != "sum":
            return _Scaled(body.mantissa, f.combined((1, outer), (1, {over(node.operator, exponent): Fraction(1)})))
        if not inner:
            return _Scaled(over("sum", body.mantissa), outer)
        if not t.free_names(body.mantissa) & set(node.indices):
            return _Scaled(body.mantissa, f.combined((1, outer), (1, {over("logsumexp", exponent): Fraction(1)})))
        if self.care == _NONE and _is_bounded(body.exponent):
            return _Scaled(over("sum", _joined(body)), {})
        top = call("peak", over("max", exponent))
        mantissa = over("sum", f.times([body.mantissa, call("decay", t.Add((exponent, t.Neg(top))))]))
        return _Scaled(mantissa, f.combined((1, outer), (1, {top: Fraction(1)})))


def _present(term: _Scaled) -> t.Node:
    """The exponent of a term, or a very low one where an indicator switches the term off."""
    test = f.both(*f.Product.of(term.mantissa).tests)
    exponent = f.from_terms(term.exponent)
    return exponent if test is None else t.If(test, exponent, _LEFT_OUT)
