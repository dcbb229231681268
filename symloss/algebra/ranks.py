"""The k-th largest of the terms g(i), and the sum of the k largest, as maxima over k different classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import differs
from symloss.algebra.terms import EACH, ONE, T, Y
from symloss.syntax.frozen import frozen


def is_symmetric_in(x: Expr, indices: Sequence[Expr]) -> bool:
    return all(tm.substitute(x, {i: j, j: i}) == x for i, j in pairwise(indices))


def exclusions(indices: Sequence[Expr], body: Expr, guard: Expr) -> list[list[Expr]] | None:
    """For each index, the classes that it must differ from, if the guard of an extremum says no more than that.

    In i < j < ..., the order does not matter to a symmetric term.
    """
    tests, rising = set(sp.Mul.make_args(guard)), {tm.IsPositive(j - i) for i, j in pairwise(indices)}
    if rising <= tests and is_symmetric_in(body, indices) and is_symmetric_in(sp.Mul(*tests - rising), indices):
        tests = tests - rising | {differs(i, j) for k, j in enumerate(indices) for i in indices[:k]}
    outer = tm.ordered(x for x in tm.symbols(guard) if isinstance(x, tm.Index) and x not in indices)
    found = [[x for x in (*outer, *indices[:k]) if differs(index, x) in tests] for k, index in enumerate(indices)]
    return found if sum(map(len, found)) == len(tests) else None


def nested(kind: type[tm.Over], indices: Sequence[Expr], body: Expr, excluded: list[list[Expr]]) -> Expr:
    for index, others in reversed(list(zip(indices, excluded))):
        body = kind.of(index, body, sp.Mul(*(differs(index, x) for x in others)))
    return body


def unnumbered(x: Expr) -> Expr:
    """The same term, where an extremum over the pairs i < j or i != j no longer falls back on the pair (1, 2)."""
    if not x.has(tm.ClassMax, tm.ClassMin):
        return x
    if isinstance(x, tm.ClassMax | tm.ClassMin) and x.args[2] == 1 and type(x.args[1]) is type(x):
        i, inner, _ = x.opened({Y})
        j, choice, guard = inner.opened({Y, i})
        if guard == 1 and isinstance(choice, tm.If) and choice.args[0] in (tm.IsPositive(j - i), differs(i, j)):
            test, body, fallback = choice.args
            if fallback == tm.substitute(body, {i: 1, j: 2}) and (excluded := exclusions((i, j), body, test)):
                return nested(type(x), (i, j), unnumbered(body), excluded)
    return tm.transform(x, unnumbered, tm.symbols(x))


@frozen
class Largest:
    """The `rank`-th largest of a term in `EACH`, over all classes, or over all but y."""

    body: Expr
    rank: int
    without_y: bool

    @classmethod
    def read(cls, x: Expr) -> Largest | None:
        """From an `unnumbered` term."""
        indices, body = list[Expr](), x
        while isinstance(body, tm.ClassMax):
            index, body, _ = body.opened({Y, *indices, *tm.symbols(x)})
            indices.append(index)
        if not indices or EACH in tm.symbols(x):
            return None
        body = tm.substitute(body, dict.fromkeys(indices, EACH))
        readings = (cls(body, len(indices), without_y) for without_y in (False, True))
        return next((found for found in readings if found.greatest(tm.Least) == x), None)

    def greatest(self, combine: Callable[..., Expr]) -> Expr:
        """Of the terms of `rank` different classes: with `Least` the number itself, with `Add` the sum down to it."""
        indices: list[Expr] = []
        for _ in range(self.rank):
            indices.append(tm.fresh(tm.Index, {*tm.symbols(self.body), *indices}))
        excluded = [[Y, *indices[:k]] if self.without_y else indices[:k] for k in range(self.rank)]
        return nested(tm.ClassMax, indices, combine(*(tm.entry(self.body, i) for i in indices)), excluded)


def order_statistics(x: Expr) -> dict[Expr, Largest]:
    return {term: found for term in tm.subterms(x) if tm.is_closed(term) and (found := Largest.read(term))}


def _rises(x: Expr) -> bool:
    """Whether the term never falls as T grows."""
    if x == T or T not in tm.symbols(x):
        return True
    if x.is_Mul:
        number, rest = x.as_coeff_Mul()
        return bool(number > 0) and rest != x and _rises(rest)
    return isinstance(x, sp.Add | tm.Extreme) and all(map(_rises, x.args))


def as_sums_of_largest(x: Expr) -> Expr:
    """The same `unnumbered` term, with weighted order statistics summed by parts. A rising function of the k-th largest
    term is the k-th largest of its values."""
    if not x.has(tm.ClassMax) or isinstance(x, tm.Binder) or T in tm.symbols(x):
        return x
    x = tm.transform(x, as_sums_of_largest)
    weights: dict[Largest, Expr] = {}
    rest = tm.ZERO
    for term in sp.Add.make_args(x):
        number, shape = term.as_coeff_Mul()
        found = list(order_statistics(shape).items())
        if len(found) == 1 and _rises(outer := tm.substitute(shape, {found[0][0]: T})):
            ranked = replace(found[0][1], body=tm.substitute(outer, {T: found[0][1].body}))
            weights[ranked] = weights.get(ranked, tm.ZERO) + number
        else:
            rest += term
    if not x.is_Add or len(weights) < 2 or all(ranked.rank == 1 for ranked in weights):
        return x
    for ranked, weight in weights.items():
        rest += weight * ranked.greatest(sp.Add)
        if ranked.rank > ONE:
            rest -= weight * replace(ranked, rank=ranked.rank - 1).greatest(sp.Add)
    return rest
