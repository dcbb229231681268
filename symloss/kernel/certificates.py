"""Terms in certificates as text, in prefix notation: `=(+ 1 (* -1 (at p #y)))`. They read back exactly."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.lowering import FUNCTIONS, OPERATORS
from symloss.kernel.goals import Rejected, require
from symloss.record.findings import Value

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
    return value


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
        if issubclass(kind, tm.Binder):
            require(isinstance(args[0], tm.Index) != (kind is tm.Integral), "a sum must run over a class")
        return kind(*args)
    if re.fullmatch(r"-?\d+(/[1-9]\d*)?", token):
        return sp.Rational(*map(int, token.split("/")))
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    require(re.fullmatch(r"[$#]?[^\W\d]\w*", token), "a term in a certificate is malformed")
    return _SIGILS[token[0]](token[1:]) if token[0] in _SIGILS else sp.Symbol(token)
