"""From a term to a formula tree, in the order in which people write: `1 - p`, `p[i]*log(p[i])`, `a/b`.

Nothing rests on this being right: the kernel lowers every tree again and checks that.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from math import gcd

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import RELATION, is_condition, mask_of
from symloss.algebra.lowering import FUNCTIONS, OPERATORS
from symloss.algebra.terms import ONE, Unsupported
from symloss.syntax import tree as t

_FUNCTION_NAMES = {function: name for name, function in FUNCTIONS.items()}
_OPERATOR_NAMES = {kind: name for name, kind in OPERATORS.items()}
MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
Names = Mapping[Expr, str]


def to_tree(x: Expr, names: Names | None = None) -> t.Node:
    names = names or {}
    if x.is_Rational:
        return t.number(Fraction(x.p, x.q))
    if x in (sp.pi, sp.E, sp.oo):
        return t.Const("pi" if x is sp.pi else "e" if x is sp.E else "oo")
    if type(x) is sp.Symbol and x not in names and (place := re.fullmatch(r"v_(last|\d+)", x.name)):
        return t.Var("v", (t.ONE_MORE if x == tm.LAST_SCORE else t.number(int(place[1])),))
    if x.is_Symbol and x != tm.UNDEFINED:
        return t.Param(x.name) if isinstance(x, tm.Parameter) else t.Var(names.get(x, x.name))
    if is_condition(x) and not x.is_Pow:
        return t.Call("ind", (to_condition(x, names),))
    if x.is_Add:
        return _sum(x, names)
    if x.is_Mul or x.is_Pow or x is -sp.oo:
        return _product(x, names)
    if isinstance(x, tm.Binder):
        return _binder(x, names)
    if isinstance(x, tm.Entry):
        return _entry(x, names)
    if isinstance(x, tm.If) and set(x.args[1:]) == {0, 1}:
        return t.Call("ind", (to_condition(x.args[0], names, x.args[1] == 1),))
    if isinstance(x, tm.If):
        return t.If(to_condition(x.args[0], names), to_tree(x.args[1], names), to_tree(x.args[2], names))
    if isinstance(x, tm.Unspecified):
        return t.Unknown(x.args[0].name, int(x.args[1]), to_tree(x.args[2], names))
    if isinstance(x, tm.Greatest) and len(x.args) == 2 and (x.args[0] == -x.args[1] or 0 in x.args):
        inner = max(x.args, key=lambda arg: (arg != 0, not arg.could_extract_minus_sign()))
        return t.Call("pos" if 0 in x.args else "abs", (to_tree(inner, names),))
    if isinstance(x, tm.Extreme):
        return t.Call("max" if x.direction > 0 else "min", tuple(to_tree(arg, names) for arg in x.args))
    if isinstance(x, sp.cot):
        return t.Div(t.number(1), t.Call("tan", (to_tree(x.args[0], names),)))
    if x.func in _FUNCTION_NAMES:
        return t.Call(_FUNCTION_NAMES[x.func], (to_tree(x.args[0], names),))
    if x in (sp.zoo, sp.nan):
        raise Unsupported("the formula that was tried has no value")
    raise Unsupported(f"{type(x).__name__} is outside the plain language")


def to_condition(x: Expr, names: Names | None = None, holds: bool = True) -> t.Node:
    """A 0/1 term as a condition."""
    if x in (0, 1):
        return t.Const("true" if (x == 1) == holds else "false")
    if isinstance(x, tm.Indicator):
        relation = RELATION[mask_of(x)]
        return comparison(x.args[0], relation if holds else _NEGATED[relation], names)
    if not is_condition(x):
        return t.Compare(("==",), (to_tree(x, names), t.number(int(holds))))
    if x.is_Mul:
        return t.Logic("and" if holds else "or", tuple(to_condition(arg, names, holds) for arg in x.args))
    return to_condition(x.base, names, holds) if x.is_Pow else to_condition(1 - x, names, not holds)


def comparison(x: Expr, relation: str, names: Names | None = None) -> t.Node:
    """`x relation 0`, with the negative terms moved across and the variable on the left."""
    names = names or {}
    shift, rest = x.as_coeff_Add()
    scale, single = rest.as_coeff_Mul()
    if single != 1 and scale and not single.is_Add:
        left, right, relation = single, -shift / scale, relation if scale > 0 else MIRRORED[relation]
    else:
        right = -sp.Add(*(term for term in sp.Add.make_args(x) if term.could_extract_minus_sign()))
        left = x + right
        if _prominence(right, names) > _prominence(left, names):
            left, right, relation = right, left, MIRRORED[relation]
    best = next((side for side in (left, right) if isinstance(side, tm.ArgMax)), None)
    if best is not None and relation in ("==", "!="):
        body, peak = best.at(left + right - best)[0], tm.ClassMax(*best.args)
        if body.could_extract_minus_sign():
            body, peak = -body, tm.ClassMin(best.args[0], -best.args[1], best.args[2])
        strict = "<" if isinstance(peak, tm.ClassMax) else ">"
        return t.Compare((strict if relation == "!=" else "==",), (to_tree(body, names), to_tree(peak, names)))
    return t.Compare((relation,), (to_tree(left, names), to_tree(right, names)))


def _prominence(x: Expr, names: Names) -> tuple[bool, ...]:
    letters = tm.symbols(x)
    moving = any(not isinstance(symbol, tm.Parameter) and symbol != tm.N for symbol in letters)
    innermost = x in names and x == list(names)[-1]
    return innermost, x in names, moving and x != tm.Y, bool(letters), not x.has(tm.Binder)


@lru_cache(maxsize=1 << 12)
def _rank(x: Expr) -> int:
    """Numbers come first, then parameters, variables, brackets, functions and sums."""
    base = x.base if x.is_Pow else x
    if not tm.symbols(x):
        return 0 if not isinstance(x, sp.Function) else 5
    if not any(not isinstance(symbol, tm.Parameter) and symbol != tm.N for symbol in tm.symbols(x)):
        return 1 if base.is_Symbol else 2 if not isinstance(base, sp.Function) else 5
    if any(isinstance(term, tm.Binder) for term in tm.subterms(base)):
        return 8 if isinstance(x, tm.Binder) else 7
    return 3 if base.is_Symbol or isinstance(base, tm.Entry) else 4 if base.is_Add or isinstance(x, sp.exp) else 6


@lru_cache(maxsize=1 << 12)
def _term_order(term: Expr) -> tuple[object, ...]:
    """Constants first and sums over the classes last; between them p before q, and low powers before high ones."""
    factors = [factor for factor in sp.Mul.make_args(term) if not factor.is_Rational]
    ranks = [_rank(factor) for factor in factors]
    moving = [factor for factor, rank in zip(factors, ranks) if rank > 2]
    degree = sum(f.exp if f.is_Pow and f.exp.is_Rational else 1 for f in moving or factors)
    parts = [x for factor in moving for x in tm.subterms(factor)]
    entries = {x for x in parts if isinstance(x, tm.Entry) and not isinstance(x.args[0], tm.Parameter)}
    vectors = sorted({x.args[0].name for x in entries})
    classes = sorted({(x.args[1] != tm.Y, len(str(x)), str(x)) for x in entries})
    level = max(ranks, default=0)
    return level if level > 6 else min(level, 3), vectors, abs(degree), classes, len(parts), sp.Mul(*factors).sort_key()


def _is_negative(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def _opens_with_minus(x: Expr) -> bool:
    return _is_negative(min(x.args, key=_term_order))


def _is_complement(x: Expr) -> bool:
    """Whether x is 1 - p, for a variable p."""
    return isinstance(1 - x, sp.Symbol | tm.Entry) and not isinstance(1 - x, tm.Index) and _rank(1 - x) > 2


def _content(x: Expr) -> Expr:
    """The number that an author would take out of a sum: 2 (a - b), (a + 3 b)/2."""
    numbers = [term.as_coeff_Mul()[0] for term in x.args]
    if not all(number.is_Rational for number in numbers) or len({number.q for number in numbers}) > 1:
        return ONE
    return sp.Rational(gcd(*(k.p for k in numbers)) if len({abs(k) for k in numbers}) == 1 else 1, numbers[0].q)


def _sum(x: Expr, names: Names) -> t.Node:
    if _content(x) != 1:
        return _product(x, names)
    terms = sorted(x.args, key=_term_order)
    if terms[0].is_Rational and all(_rank(f) <= 2 for term in terms for f in sp.Mul.make_args(term)) and x.has(tm.N):
        terms = terms[::-1]
    minus = {term for term in terms if (_powers(term, turn=False)[0] if term.is_Mul else term.as_coeff_Mul()[0]) < 0}
    first = next((term for term in terms if term not in minus), terms[0])
    if terms[0] in minus and terms[0].is_Rational and first != terms[0]:
        terms = [*terms[1:], terms[0]]
    terms.remove(first)
    return t.Add(tuple(_product(x, names, turn=False) if x.is_Mul else to_tree(x, names) for x in (first, *terms)))


def _powers(x: Expr, turn: bool) -> tuple[Expr, list[tuple[Expr, Expr]]]:
    """A number and (base, exponent) pairs, with each bracket turned so that few minus signs are left."""
    number, rest = x.as_coeff_Mul()
    powers = []
    for factor in sorted(sp.Mul.make_args(rest), key=lambda f: (_rank(f), f.as_base_exp()[0].sort_key())):
        base, exponent = factor.args if factor.is_Pow else (factor, ONE)
        if base.is_Add and exponent.is_Integer and not is_condition(base):
            scale = _content(base) if abs(exponent) <= 6 else ONE
            even = exponent % 2 == 0 and _opens_with_minus(base) and _rank(base) > 2
            complement = rest.is_Mul and _is_complement(-base / scale)
            scale = -scale if even or complement or all(map(_is_negative, base.args)) else scale
            number, base = number * scale**exponent, sp.Add(*(term / scale for term in base.args))
        if base.is_Integer and exponent == sp.S.Half and number.q % base == 0:
            number, exponent = number * base, -exponent  # v/sqrt(2), which SymPy holds as sqrt(2) v/2
        powers.append((base, exponent))
    alone = sum(not _is_negative(exponent) for _, exponent in powers) == 1
    for k, (base, exponent) in enumerate(powers):
        mixed = base.is_Add and exponent == 1 and any(map(_is_negative, base.args)) and not is_condition(base)
        if (
            turn
            and number < 0
            and mixed
            and (alone and not _is_complement(base) or _opens_with_minus(base) and _rank(base) > 2)
        ):
            number, powers[k] = -number, (-base, exponent)
    return number, powers


def _product(x: Expr, names: Names, turn: bool = True) -> t.Node:
    if x is -sp.oo:
        return t.Neg(t.Const("oo"))
    number, powers = _powers(_at_best_class(x), turn)
    above: list[t.Node] = [t.number(abs(number.p))] if abs(number.p) != 1 else []
    below: list[t.Node] = [t.number(number.q)] if number.q != 1 else []
    if len(powers) == 2 and powers[0][1] == -powers[1][1] and powers[0][1].is_Integer and abs(powers[0][1]) > 1:
        (over, k), (under, _) = sorted(powers, key=lambda power: -power[1])
        if under.is_Add and _rank(over) > 2:
            above.append(t.Pow(t.Div(to_tree(over, names), to_tree(under, names)), t.number(int(k))))
            powers = []
    for base, exponent in powers:
        down = _is_negative(exponent) and (exponent.is_Rational or len(powers) > 1)
        exponent = -exponent if down else exponent
        node = to_tree(base, names)
        if exponent != 1:
            node = t.Call("sqrt", (node,)) if exponent == sp.S.Half else t.Pow(node, to_tree(exponent, names))
        (below if down else above).append(node)
    top, bottom = (t.Mul(tuple(part)) if len(part) > 1 else next(iter(part), t.number(1)) for part in (above, below))
    node = t.Div(top, bottom) if below else top
    return t.Neg(node) if number < 0 else node


def _at_best_class(x: Expr) -> Expr:
    """A product of entries at the best class, such as p[k]/w[k], as the extremum or as one sum that picks k."""
    entries = [f for f in sp.Mul.make_args(x) if isinstance(f.as_base_exp()[0], tm.Entry) and f.has(tm.ArgMax)]
    indices = {index for f in entries for index in f.as_base_exp()[0].args[1:] if isinstance(index, tm.ArgMax)}
    if len(entries) < 2 or len(indices) > 1:
        return x
    best, at_best = indices.pop(), sp.Mul(*entries)
    return x / at_best * _picked(at_best, best)


def _picked(x: Expr, best: tm.ArgMax) -> Expr:
    """A term at the best class, without the name of that class."""
    if best.at(best)[0] == x:
        return tm.ClassMax(*best.args)
    if best.at(best)[0] == -x:
        return tm.ClassMin(best.args[0], -best.args[1], best.args[2])
    index = tm.fresh(tm.Index, tm.symbols(x))
    return tm.ClassSum.of(index, tm.substitute(x, {best: index}) * tm.IsZero(index - best))


def _entry(x: Expr, names: Names) -> t.Node:
    vector, *indices = x.args
    for best in (index for index in indices if isinstance(index, tm.ArgMax)):
        return to_tree(_picked(x, best), names)
    kind = t.Param if isinstance(vector, tm.Parameter) else t.Var
    return kind(vector.name, tuple(to_tree(index, names) for index in indices))


def _binder(x: tm.Binder, names: Names) -> t.Node:
    if isinstance(x, tm.ArgMax):
        return to_tree(_picked(x, x), names)
    taken = {names.get(symbol, symbol.name) for symbol in tm.symbols(x)} | set(names.values())
    variable, body, guard = x.opened(names)
    if isinstance(x, tm.Integral):
        name = t.unused_name(taken, "tsu")
        return t.Integral(to_tree(body, {**names, variable: name}), name, *(to_tree(end, names) for end in x.args[3:]))
    name = t.unused_name(taken, "jilrs" if guard != 1 and tm.Y in tm.symbols(guard) else "ijlrs")
    inner = {**names, variable: name}
    if isinstance(x, tm.ClassMax | tm.ClassMin) and guard == 1 and isinstance(body, type(x)) and body.args[2] == 1:
        other, choice, _ = body.opened(inner)
        # An extremum over some pairs is read with the pair (1, 2) in the place of the others.
        at_first_pair = [tm.substitute(part, {variable: 1, other: 2}) for part in choice.args[:2]]
        if isinstance(choice, tm.If) and at_first_pair == [1, choice.args[2]]:
            body = body.of(other, choice.args[1], choice.args[0])
    node = to_tree(body, inner)
    if guard == 1 and isinstance(body, type(x)) and isinstance(node, t.Over):
        return _ascending(t.Over(node.operator, node.body, (name, *node.indices), node.condition), x, names)
    return t.Over(_OPERATOR_NAMES[x.func], node, (name,), None if guard == 1 else to_condition(guard, inner))


def _ascending(node: t.Over, x: tm.Binder, names: Names) -> t.Node:
    """A sum over pairs, written over i < j."""
    outer, inner, _ = x.opened(names)
    other, body, guard = inner.opened({*names, outer})
    if len(node.indices) != 2 or guard not in (tm.IsPositive(outer - other), tm.IsPositive(other - outer)):
        return node
    low, high = (other, outer) if guard == tm.IsPositive(outer - other) else (outer, other)
    first, second = tm.Index(node.indices[0]), tm.Index(node.indices[1])
    renaming = {first: first.name, second: second.name}
    if not renaming.keys().isdisjoint({*names, *tm.symbols(x)}):
        renaming = {low: first.name, high: second.name}
    else:
        body = tm.substitute(body, {low: first, high: second})
    order = t.Compare(("<",), (t.Var(first.name), t.Var(second.name)))
    return t.Over(node.operator, to_tree(body, {**names, **renaming}), node.indices, order)
