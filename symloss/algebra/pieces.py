"""Kinks and jumps: deciding which piece of `if`, `max` or an indicator applies, and listing what is left to decide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import normal, signs
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, Context, differs, indices_in, mask_of
from symloss.algebra.rational import Quotient
from symloss.algebra.terms import ONE, ZERO, Unsupported

PIECEWISE = (tm.Indicator, tm.If, tm.Extreme, tm.ClassMax, tm.ClassMin, tm.ArgMax)


def decide(x: Expr, ctx: Context) -> Expr:
    """The piece that evidently applies at the top of x, or x itself."""
    if isinstance(x, tm.Indicator):
        mask = signs.sign(x.args[0], ctx)
        if mask & NULL and mask != NULL and is_never_tied(x.args[0], ctx):
            mask &= ~NULL
        if not mask & ~mask_of(x) or not mask & mask_of(x):
            return ONE if mask & mask_of(x) else ZERO
        return _at_maximum(x, ctx) if ctx.generic else x
    if isinstance(x, tm.If):
        return tm.If(resolve(x.args[0], ctx), *x.args[1:])
    if isinstance(x, tm.Extreme):
        kept = list(x.args)
        for arg in x.args:
            if any(other is not arg and signs.evident(x.direction * (other - arg), ">=", ctx) for other in kept):
                kept.remove(arg)
        return x.func(*kept)
    return x


@lru_cache(maxsize=1 << 13)
def resolve(expr: Expr, ctx: Context) -> Expr:
    """The term with every evident choice of piece made, and otherwise as it was."""
    if not any(isinstance(term, PIECEWISE) for term in tm.subterms(expr)):
        return expr
    if isinstance(expr, tm.If):
        condition = resolve(expr.args[0], ctx)
        if condition in (0, 1):
            return resolve(expr.args[2 - int(condition)], ctx)
        return tm.If(condition, *(resolve(expr.args[k], ctx.when(condition, k == 1)) for k in (1, 2)))
    if isinstance(expr, tm.Over):
        index, body, guard = expr.opened(ctx.symbols)
        return expr.of(index, resolve(body, ctx.when(guard)), resolve(guard, ctx))
    return decide(tm.transform(expr, lambda arg: resolve(arg, ctx), ctx.symbols), ctx)


def switches(expr: Expr) -> Iterator[Expr]:
    """Terms whose signs choose the pieces, inner ones first. Those that vary with a bound index are left out."""
    for term in tm.subterms(expr):
        if isinstance(term, tm.Indicator | tm.Extreme) and tm.is_closed(term):
            yield from (term.args if isinstance(term, tm.Indicator) else (a - b for a, b in combinations(term.args, 2)))


def varies_in_pieces(expr: Expr, variable: sp.Symbol, kinds: tuple[type, ...] = PIECEWISE) -> bool:
    """Whether the choice of some piece depends on the variable."""
    return any(
        variable in tm.symbols(term.args[0] if isinstance(term, tm.If) else term)
        for term in tm.subterms(expr)
        if isinstance(term, kinds)
    )


def has_nested_extrema(expr: Expr) -> bool:
    """As a maximum over pairs of classes has. Its normal form is too large to be of use."""
    extrema = [x for x in tm.subterms(expr) if isinstance(x, tm.ClassMax | tm.ClassMin)]
    return any(not tm.is_closed(inner) and inner in tm.subterms(x.args[1]) for x in extrema for inner in extrema)


def may_jump(expr: Expr, variable: sp.Symbol) -> bool:
    """False only if the term is continuous in the variable on the set where it has a value."""
    towers = (x for x in tm.subterms(expr) if x.is_Pow and variable in tm.symbols(x.base) & tm.symbols(x.exp))
    return varies_in_pieces(expr, variable, (tm.Indicator, tm.If, tm.ArgMax)) or any(towers)


def is_class(x: Expr, ctx: Context) -> bool:
    return isinstance(x, tm.Index | tm.ArgMax) or x == ctx.n or bool(x.is_Integer and 1 <= x <= ctx.fewest_classes)


def compared(indicator: Expr, index: Expr, ctx: Context) -> tuple[Expr, int] | None:
    """(e, s) if the indicator tests s (index - e) for another class e."""
    if isinstance(indicator, tm.Indicator) and tm.is_closed(indicator):
        for direction in (1, -1):
            other = index - direction * indicator.args[0]
            if index not in tm.symbols(other) and is_class(other, ctx):
                return other, direction
    return None


def index_cases(atoms: Iterable[Expr], expr: Expr, ctx: Context) -> list[tuple[Expr, Context]]:
    """The term in each case of the first open comparison of two classes among the atoms; none if there is none."""
    for term in (x for atom in atoms for x in tm.subterms(atom) if isinstance(x, tm.Indicator)):
        for index in indices_in(term):
            if (pair := compared(term, index, ctx)) and index not in tm.symbols(pair[0]):
                gap = index - pair[0]
                mask = signs.sign(gap, ctx)
                if not mask & mask_of(term) and pair[1] > 0 or mask & (mask - 1) == 0:
                    continue
                sides = ("!=",) if isinstance(term, tm.IsZero) else (">", "<")
                if isinstance(term, tm.IsZero) and not mask & NULL:
                    continue
                cases = [(expr, ctx.assume((gap, side))) for side in sides]
                if mask & NULL:
                    same = {index: pair[0]}
                    facts = ((tm.substitute(fact, same), relation) for fact, relation in ctx.facts)
                    cases.append((tm.substitute(expr, same), ctx.without(index).assume(*facts)))
                if all(case != (expr, ctx) for case in cases):
                    return cases
    return []


def is_never_tied(x: Expr, ctx: Context) -> bool:
    """Whether `x = 0` is a tie that a generic statement leaves out: a proper algebraic subset of the domain."""
    if not ctx.generic or may_be_flat(ctx):
        return False
    try:
        fraction = normal.rational(x, ctx)
    except Unsupported:
        return False
    moving = [k for k, atom in enumerate(fraction.generators) if any(map(_is_coordinate, tm.symbols(atom)))]
    atoms = [fraction.generators[k] for k in moving]
    # A parameter's entry at the class of the largest score is no coordinate: it is constant on open sets.
    if not moving or not all(x.is_Symbol or isinstance(x, tm.Entry) and _is_coordinate(x.args[0]) for x in atoms):
        return False
    entries = [atom for atom in atoms if isinstance(atom, tm.Entry)]
    twins = [(a, b) for a, b in combinations(entries, 2) if a.args[0] == b.args[0]]
    if any(signs.sign(a.args[1] - b.args[1], ctx) & NULL for a, b in twins):
        return False
    listed = max((sum(a.args[0] == b.args[0] for b in entries) for a in entries), default=0)
    is_reduced = ctx.explicit and all(entry.args[1].is_Integer for entry in entries)  # The last entry is traded away.
    if not is_reduced and listed >= ctx.fewest_classes and not _is_homogeneous(fraction, entries, ctx):
        # All the entries may be present, and tied by their sum; only a plain difference is safe.
        return len(entries) == 2 and normal.normal(x / (entries[0] - entries[1]), ctx).is_Rational
    groups: dict[tuple[int, ...], list[Expr]] = {}
    for (powers, _), term in zip(fraction.numerator.terms(), fraction.terms(fraction.numerator)):
        monomial = tuple(power if k in moving else 0 for k, power in enumerate(powers))
        groups.setdefault(monomial, []).append(term / fraction.monomial(monomial))
    return any(
        signs.sign(sp.Add(*group), ctx) in (POSITIVE, NEGATIVE) for monomial, group in groups.items() if any(monomial)
    )


@lru_cache(maxsize=1 << 10)
def may_be_flat(ctx: Context) -> bool:
    """Whether the scores may be confined to a set of lower dimension, such as v[n] = 0. There a tie can be all."""
    on_scores = [(x, relation) for x, relation in ctx.facts + ctx.universal if tm.V in tm.symbols(x)]
    bare = Context(ctx.n, centred=ctx.centred, explicit=ctx.explicit)
    closed = [x if relation == ">=" else -x for x, relation in on_scores if relation in (">=", "<=")]
    pinched = (x for x in (*closed, *map(sum, combinations(closed, 2)), sp.Add(*closed)) if closed)
    return any(relation == "==" for _, relation in on_scores) or any(signs.evident(x, "<=", bare) for x in pinched)


def _is_homogeneous(fraction: Quotient, entries: list[Expr], ctx: Context) -> bool:
    """Such a polynomial vanishes on the simplex only if it does so everywhere."""
    for vector in {entry.args[0] for entry in entries if not isinstance(entry.args[0], tm.Parameter)}:
        places = [k for k, x in enumerate(fraction.generators) if x in entries and x.args[0] == vector]
        if vector in ctx.centred or len({sum(powers[k] for k in places) for powers in fraction.numerator.monoms()}) > 1:
            return False
    return True


def _is_coordinate(symbol: sp.Symbol) -> bool:
    return not isinstance(symbol, tm.Parameter | tm.Index) and symbol != tm.N


def _at_maximum(x: Expr, ctx: Context) -> Expr:
    """Away from ties, a term of a maximum over the classes reaches it at one class only."""
    try:
        gap = normal.normal(x.args[0], ctx)
        for best in (term for term in tm.subterms(gap) if isinstance(term, tm.ArgMax) and tm.is_closed(term)):
            for index in (k for k in indices_in(gap) if best.args[2] == 1 and k not in tm.symbols(best)):
                other = ctx.fresh(tm.Index, gap)
                apart = ctx.when(differs(index, other))
                # First, since a term that tests its own index would bring x back into the ratio.
                if not is_never_tied(best.at(other)[0] - best.at(index)[0], apart):
                    continue
                ratio = normal.normal(gap / (best.at(best)[0] - best.at(index)[0]), ctx)
                if ratio.is_Rational:
                    return tm.If(tm.IsZero(index - best), int(0 in x.signs), int(int(sp.sign(ratio)) in x.signs))
    except Unsupported:
        pass
    return x
