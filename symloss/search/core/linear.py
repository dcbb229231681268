"""Contradictions among facts that are linear in their monomials, found by Fourier-Motzkin elimination."""

from __future__ import annotations

from fractions import Fraction
from math import inf
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import Context
from symloss.algebra.normal import expanded

MAX_ROWS = 400


class _Row(NamedTuple):
    """A combination of the facts, with these multipliers, that is >= 0, or > 0 if strict."""

    terms: dict[Expr, Fraction]
    multipliers: dict[int, Fraction]
    strict: bool


def contradiction(ctx: Context) -> tuple[tuple[Expr, Expr, str], ...] | None:
    """A certificate for the rule `impossible`."""
    bare = Context(ctx.n, ctx.simplex, ctx.centred, explicit=ctx.explicit)
    facts = [(-x, to.replace("<", ">")) if "<" in to else (x, to) for x, to in ctx.facts if to != "!="]
    if ctx.explicit:
        facts += [(tm.Entry(x, k + 1), ">") for x in tm.ordered(ctx.simplex) for k in range(int(ctx.n))]
    for monomial in tm.ordered({m for x, _ in facts for m in _terms(x, bare)} - {tm.ONE}):
        for (end, is_open), s in zip(bounds(monomial, bare).ends(), (1, -1)):
            facts += [(s * (monomial - sp.Rational(end)), ">" if is_open else ">=")] if abs(end) != inf else []
    facts.append((tm.ONE, ">"))
    rows = [
        _Row({m: s * c for m, c in _terms(x, bare).items()}, {k: Fraction(s)}, relation == ">")
        for k, (x, relation) in enumerate(facts)
        for s in ((1, -1) if relation == "==" else (1,))
    ]
    while len(rows) < MAX_ROWS:
        if found := [row for row in rows if row.strict and not row.terms]:
            best = min(found, key=lambda row: len(row.multipliers))
            return tuple((sp.Rational(c), *facts[k]) for k, c in sorted(best.multipliers.items()) if c)
        left = tm.ordered({m for row in rows for m in row.terms})
        if not left:
            break
        sides = {m: [[row for row in rows if s * row.terms.get(m, 0) > 0] for s in (1, -1)] for m in left}
        m = min(left, key=lambda m: len(sides[m][0]) * len(sides[m][1]))
        rows = [row for row in rows if m not in row.terms] + [
            _joined(a, b, m) for a in sides[m][0] for b in sides[m][1]
        ]
    return None


def _terms(x: Expr, ctx: Context) -> dict[Expr, Fraction]:
    return {m: Fraction(c.p, c.q) for m, c in expanded(x, ctx).as_coefficients_dict().items() if c}


def _joined(a: _Row, b: _Row, m: Expr) -> _Row:
    ratio = -a.terms[m] / b.terms[m]
    terms, multipliers = (
        {key: c for key in {**mine, **theirs} if (c := mine.get(key, 0) + ratio * theirs.get(key, 0))}
        for mine, theirs in zip(a[:2], b[:2])
    )
    return _Row(terms, multipliers, a.strict or b.strict)
