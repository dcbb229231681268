"""From a term to a formula tree, in the order in which people write: `1 - p`, `p[i]*log(p[i])`, `a/b`.

Nothing rests on this being right: the kernel lowers every tree again and checks that.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import RELATION, is_condition, mask_of
from symloss.algebra.lowering import FUNCTIONS, OPERATORS
from symloss.algebra.terms import ONE, Unsupported
from symloss.syntax import tree as t

_FUNCTION_NAMES = {function: name for name, function in FUNCTIONS.items()}
_OPERATOR_NAMES = {kind: name for name, kind in OPERATORS.items()}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "!=": "!="}
_NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "==": "!=", "!=": "=="}
Names = Mapping[Expr, str]


def to_tree(x: Expr, names: Names | None = None) -> t.Node:
    names = names or {}
    if x.is_Rational:
        return t.number(Fraction(x.p, x.q))
    if x in (sp.pi, sp.E, sp.oo):
        return t.Const("pi" if x is sp.pi else "e" if x is sp.E else "oo")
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
        left, right, relation = single, -shift / scale, relation if scale > 0 else _MIRRORED[relation]
    else:
        right = -sp.Add(*(term for term in sp.Add.make_args(x) if term.could_extract_minus_sign()))
        left = x + right
        if _prominence(right, names) > _prominence(left, names):
            left, right, relation = right, left, _MIRRORED[relation]
    best = next((side for side in (left, right) if isinstance(side, tm.ArgMax)), None)
    if best is not None and relation in ("==", "!="):
        body, peak = best.at(left + right - best)[0], tm.ClassMax(*best.args)
        if body.could_extract_minus_sign():
            body, peak = -body, tm.ClassMin(best.args[0], -best.args[1], best.args[2])
        strict = "<" if isinstance(peak, tm.ClassMax) else ">"
        return t.Compare((strict if relation == "!=" else "==",), (to_tree(body, names), to_tree(peak, names)))
    return t.Compare((relation,), (to_tree(left, names), to_tree(right, names)))


def _prominence(x: Expr, names: Names) -> tuple[bool, bool, bool]:
    own = tm.symbols(x)
    moving = any(not isinstance(symbol, tm.Parameter) and symbol != tm.N for symbol in own)
    return x in names and x == min(names, key=names.__getitem__), moving and x != tm.Y, bool(own)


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


def _term_order(term: Expr) -> tuple[object, ...]:
    factors = [factor for factor in sp.Mul.make_args(term) if not factor.is_Rational]
    ranks = [_rank(factor) for factor in factors]
    moving = sp.Mul(*(factor for factor, rank in zip(factors, ranks) if rank > 2))
    degree = sum(f.exp if f.is_Pow and f.exp.is_Rational else 1 for f in factors)
    names = sorted(str(x) for x in tm.subterms(moving) if isinstance(x, tm.Entry))
    level = max(ranks, default=0)
    return level if level > 6 else min(level, 3), degree, names, sp.Mul(*factors).sort_key()


def _sum(x: Expr, names: Names) -> t.Node:
    terms = sorted(x.args, key=_term_order)
    if terms[0].is_Rational and all(_rank(f) <= 2 for term in terms for f in sp.Mul.make_args(term)) and x.has(tm.N):
        terms = terms[::-1]
    first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
    if terms[0].could_extract_minus_sign() and terms[0].is_Rational:
        terms = [*terms[1:], terms[0]]
    terms.remove(first)
    return t.Add(tuple(to_tree(term, names) for term in (first, *terms)))


def _product(x: Expr, names: Names) -> t.Node:
    number, rest = x.as_coeff_Mul()
    if number < 0:
        return t.Neg(to_tree(-x, names) if not rest.is_Add else _product(sp.Mul(-number, rest, evaluate=False), names))
    above: list[t.Node] = [t.number(number.p)] * (number.p != 1)
    below: list[t.Node] = [t.number(number.q)] * (number.q != 1)
    for factor in sorted(sp.Mul.make_args(rest), key=lambda f: (_rank(f), f.as_base_exp()[0].sort_key())):
        base, exponent = factor.args if factor.is_Pow else (factor, ONE)
        down = exponent.as_coeff_Mul()[0] < 0 and (exponent.is_Rational or len(sp.Mul.make_args(rest)) > 1)
        exponent = -exponent if down else exponent
        node = to_tree(base, names)
        if exponent != 1:
            node = t.Call("sqrt", (node,)) if exponent == sp.S.Half else t.Pow(node, to_tree(exponent, names))
        (below if down else above).append(node)
    top, bottom = (t.Mul(tuple(part)) if len(part) > 1 else next(iter(part), t.number(1)) for part in (above, below))
    return t.Div(top, bottom) if below else top


def _entry(x: Expr, names: Names) -> t.Node:
    vector, *indices = x.args
    for best in (index for index in indices if isinstance(index, tm.ArgMax)):
        if best.at(best)[0] in (x, -x):
            peak = (
                tm.ClassMax(*best.args)
                if best.at(best)[0] == x
                else tm.ClassMin(best.args[0], -best.args[1], best.args[2])
            )
            return to_tree(peak, names)
        index = tm.fresh(tm.Index, tm.symbols(x))
        return to_tree(tm.ClassSum.of(index, tm.substitute(x, {best: index}) * tm.IsZero(index - best)), names)
    kind = t.Param if isinstance(vector, tm.Parameter) else t.Var
    return kind(vector.name, tuple(to_tree(index, names) for index in indices))


def _binder(x: tm.Binder, names: Names) -> t.Node:
    if isinstance(x, tm.ArgMax):
        index = tm.fresh(tm.Index, tm.symbols(x))
        return to_tree(tm.ClassSum.of(index, index * tm.IsZero(index - x)), names)
    taken = {names.get(symbol, symbol.name) for symbol in tm.symbols(x)} | set(names.values())
    variable, body, guard = x.opened(names)
    if isinstance(x, tm.Integral):
        name = t.unused_name(taken, "tsu")
        return t.Integral(to_tree(body, {**names, variable: name}), name, *(to_tree(end, names) for end in x.args[3:]))
    name = t.unused_name(taken, "jilrs" if guard != 1 and tm.Y in tm.symbols(guard) else "ijlrs")
    inner = {**names, variable: name}
    node = to_tree(body, inner)
    if guard == 1 and isinstance(body, type(x)) and isinstance(node, t.Over):
        return t.Over(node.operator, node.body, (name, *node.indices), node.condition)
    return t.Over(_OPERATOR_NAMES[x.func], node, (name,), None if guard == 1 else to_condition(guard, inner))
