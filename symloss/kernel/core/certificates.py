"""Terms in certificates as text, in prefix notation: `=(+ 1 (* -1 (at p #y)))`. They read back exactly."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import is_condition
from symloss.algebra.lowering import FUNCTIONS, OPERATORS
from symloss.kernel.core.goals import Rejected, require
from symloss.record.findings import Value
from symloss.syntax import tree as t

_HEADS = {"+": sp.Add, "*": sp.Mul, "^": sp.Pow, "at": tm.Entry, "if": tm.If, "cot": sp.cot, "apply": tm.Unspecified}
_HEADS |= {">": tm.IsPositive, ">=": tm.IsNonnegative, "==": tm.IsZero, "greatest": tm.Greatest, "least": tm.Least}
_HEADS |= {"argmax": tm.ArgMax, "integral": tm.Integral} | FUNCTIONS | OPERATORS
_NAMES = {kind: name for name, kind in _HEADS.items()}
_CONSTANTS = {"%pi": sp.pi, "%e": sp.E, "%oo": sp.oo, "%-oo": -sp.oo}
_SIGILS = {"$": tm.Parameter, "#": tm.Index}


def encode(value: Any) -> Value:
    if isinstance(value, tuple | list):
        return tuple(map(encode, value))
    if isinstance(value, sp.Basic):
        return "=(" + _text(value) + ")"
    return int(value) if isinstance(value, bool) else value


def decode(value: Value) -> Any:
    if isinstance(value, tuple):
        return tuple(map(decode, value))
    if isinstance(value, str) and value.startswith("=("):
        tokens = iter(re.findall(r"[()]|[^\s()]+", value[2:-1]))
        term = _term(next(tokens, ")"), tokens)
        require(next(tokens, None) is None and tm.is_closed(term), "a term in a certificate is malformed")
        return term
    if isinstance(value, str):
        require(re.fullmatch(r"[\w <>=!-]*", value), "a word in a certificate is malformed")
    if isinstance(value, t.Node):
        check_formula(value)
    return value


def check_formula(node: t.Node, condition: bool = False) -> None:
    """Require a condition wherever one is tested, and one index on a vector: the algebra takes both for granted."""
    if condition:
        truth = isinstance(node, t.Compare | t.Logic) or node in (t.Const("true"), t.Const("false"))
        require(truth, "a number stands where a condition is needed")
    require(not isinstance(node, t.Var) or len(node.indices) < 2, "a vector has one index")
    all_tested = isinstance(node, t.Logic) or isinstance(node, t.Call) and node.name == "ind"
    for child in t.children(node):
        check_formula(child, all_tested or isinstance(node, t.If | t.Over) and child is node.condition)


def _text(x: Expr) -> str:
    if x.is_Symbol:
        return next((sigil for sigil, kind in _SIGILS.items() if isinstance(x, kind)), "") + x.name
    if not x.args:
        return next((name for name, constant in _CONSTANTS.items() if x is constant), str(x))
    require(x.func in _NAMES, f"{x.func.__name__} cannot stand in a certificate")
    return f"({_NAMES[x.func]} {' '.join(map(_text, x.args))})"


def _term(token: str, tokens: Iterator[str]) -> Expr:
    if token == "(":
        kind, args = _HEADS.get(next(tokens, "")), []
        while (token := next(tokens, "")) != ")":
            args.append(_term(token, tokens))
        if kind is None or kind is sp.Pow and all(x.is_Rational for x in args) and max(abs(x) for x in args[1:]) > 999:
            raise Rejected("a term in a certificate has an unknown operation")
        require(_fits(kind, args), "an operation in a certificate has the wrong arguments")
        return kind(*args)
    if re.fullmatch(r"-?\d+(/[1-9]\d*)?", token):
        return sp.Rational(*map(int, token.split("/")))
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    require(re.fullmatch(r"[$#]?[^\W\d]\w*", token), "a name in a certificate is malformed")
    return _SIGILS[token[0]](token[1:]) if token[0] in _SIGILS else sp.Symbol(token)


def _fits(kind: type, args: list[Expr]) -> bool:
    """Whether the arguments are of the sorts that the algebra takes for granted."""
    if kind is tm.Entry:
        head = type(args[0])
        return head is sp.Symbol and len(args) == 2 or head is tm.Parameter and len(args) > 1
    if kind is tm.Unspecified:
        return len(args) == 3 and type(args[0]) is sp.Symbol and bool(args[1].is_Integer and args[1] >= 0)
    if issubclass(kind, tm.Binder) and not re.fullmatch(r"_[1-9]\d*", str(args[0])):
        return False
    if kind is tm.Integral:
        return len(args) == 5 and type(args[0]) is sp.Symbol and args[2] == 1
    if issubclass(kind, tm.Binder):
        return len(args) == 3 and isinstance(args[0], tm.Index) and _is_truth(args[2])
    if kind is tm.If:
        return len(args) == 3 and _is_truth(args[0])
    return len(args) == 1 or not issubclass(kind, sp.Function)


def _is_truth(x: Expr) -> bool:
    """Whether the term is 0 or 1, whatever signs the terms that it tests may have."""
    if is_condition(x):
        return True
    tests = x.atoms(tm.Indicator)
    tested = tm.ordered({test.args[0] for test in tests})
    ways = (dict(zip(tested, signs)) for signs in product((-1, 0, 1), repeat=len(tested)))
    values = (x.xreplace({test: sp.Integer(way[test.args[0]] in test.signs) for test in tests}) for way in ways)
    return len(tested) <= 6 and all(value in (0, 1) for value in values)
