"""Instances of the classical inequalities that bear on a term, and the tactic that takes one of them away from it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, differs, indices_in, mentions
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.pieces import PIECEWISE
from symloss.algebra.terms import EACH, ONE, ZERO, Unsupported
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.inequalities import INEQUALITIES, Classes
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.core.sum_signs import variable_for
from symloss.syntax.frozen import frozen
from symloss.tidy.gather import atoms, coefficients, length, shorter
from symloss.tidy.printing import neat

MOST_SUMS, LONGEST, MOST_TRIED = 5, 250, 4
DEEP = 1
"""An inequality that leaves something to prove is tried only so many steps below the first goal."""


@frozen
class Named:
    """The certificate of the rule `classical`."""

    name: str
    terms: tuple[Expr, ...]
    guard: Expr = ONE

    def gap(self, ctx: Context) -> Expr:
        return INEQUALITIES[self.name](Classes(ctx, self.guard), *self.terms).gap

    def prove(self, prover: Prover, goal: Sign) -> Proof | None:
        certificate = {"name": self.name, "terms": self.terms, "guard": self.guard}
        if goal.relation == ">=":
            return prover.by("classical", goal, **certificate)
        classes = [*indices_in(tm.Term(*(fact for fact, _ in goal.ctx.facts))), ONE, 2 * ONE]
        return first(prover.by("classical", goal, **certificate, strict_at=k) for k in classes)


def sums_in(x: Expr) -> list[Expr]:
    return [term for term in tm.subterms(x) if isinstance(term, tm.ClassSum) and tm.is_closed(term)]


def entries_in(body: Expr) -> list[Expr]:
    return tm.ordered(x for x in tm.subterms(body) if isinstance(x, tm.Entry) and x.args[1:] == (EACH,))


def gathered(x: Expr, ctx: Context) -> tuple[Expr, Expr]:
    """(body, rest) with x = rest + the sum of the body over `EACH`, from the sums in which x is linear."""
    body, rest = ZERO, x
    for total in (atom for atom in atoms(x, ctx) if isinstance(atom, tm.ClassSum)):
        parts = coefficients(rest, total, ctx)
        if set(parts) <= {0, 1} and 1 in parts and not any(part.has(total) for part in parts.values()):
            term, guard = total.at(EACH)
            body, rest = body + parts[1] * tm.If(guard, term, ZERO), parts.get(0, ZERO)
    return body, rest


def interval_around(ctx: Context, *terms: Expr) -> tuple[Expr, Expr]:
    """The least of a few simple open intervals that evidently holds the terms."""
    low = next((end for end in (ONE, ZERO, -ONE) if all(signs.evident(x - end, ">", ctx) for x in terms)), -sp.oo)
    high = next((end for end in (ZERO, ONE) if all(bounds(x, ctx).high <= end for x in terms)), sp.oo)
    return low, high if high.is_infinite or all(signs.evident(high - x, ">", ctx) for x in terms) else sp.oo


def convex_side(f: Expr, t: sp.Symbol, inside: Context) -> int:
    """1 if f looks convex, -1 if concave, and 0 if it looks neither or affine."""
    curvature = derivative(derivative(f, t), t)
    return looks(curvature, ">=", inside) - looks(curvature, "<=", inside)


def _jensen(f: Expr, t: sp.Symbol, u: Expr, w: Expr, guard: Expr, ctx: Context) -> Iterator[Named]:
    """Jensen's inequality for f or -f, under the name that it has for this function."""
    if EACH in tm.symbols(f) or mentions(f, *PIECEWISE):
        return
    low, high = interval_around(ctx, u)
    if not (side := convex_side(f, t, ctx.between(t, low, high))):
        return
    f = (side * f).as_content_primitive()[1]
    if f == -sp.log(t) and guard == 1 and is_zero(tm.total(w * (u - 1)), ctx):
        yield Named("gibbs", (u, w))
    elif f == -sp.log(t) and mentions(w * u, tm.Entry) and not (w * u).has(w):
        yield Named("log_sum", (w, w * u), guard)
    elif f == t * sp.log(t):
        yield Named("log_sum", (w * u, w), guard)
    elif f == sp.exp(t) and isinstance(u, sp.log):
        yield Named("means", (u.args[0], w), guard)
    else:
        yield Named("jensen", (f, t, low, high, u, w), guard)


def _of_summands(body: Expr, guard: Expr, t: sp.Symbol, ctx: Context) -> Iterator[Named]:
    """The summand is a weight times a function of one entry, or of the ratio of two."""
    entries = entries_in(body)
    positive = [x for x in entries if signs.evident(x, ">", ctx)]
    ways = [(x, ONE, ONE) for x in entries if len(entries) == 1]
    for x, w in permutations(entries, 2) if len(entries) == 2 else ():
        ways += [(x, unit, w) for unit in (w, ONE) if w in positive]
    for x, unit, w in ways:
        inside = ctx.assume((t, ">")) if x in positive else ctx
        f = normal(tm.substitute(body, {x: unit * t}) / w, inside)
        yield from _jensen(f, t, x / unit, w, guard, ctx)


def _of_functions_of_sums(x: Expr, t: sp.Symbol, ctx: Context) -> Iterator[Named]:
    for outer in (term for term in tm.subterms(x) if tm.is_closed(term)):
        if isinstance(outer, tm.ClassProduct):
            body, guard = outer.at(EACH)
            base, exponent = body.args if body.is_Pow else (body, ONE)
            yield Named("means", (base, exponent) if EACH in tm.symbols(exponent) else (base, ONE), guard)
        inner = sums_in(outer) if outer.is_Pow or isinstance(outer, sp.Function) else []
        if len(inner) == 1 and not mentions(outer.args[0] / inner[0], tm.ClassSum):
            body, guard = inner[0].at(EACH)
            weights = [w for w in entries_in(body) if w.args[0] in ctx.simplex]
            for w in (*weights, ONE):
                f = tm.substitute(outer, {inner[0]: t if w != 1 else ctx.n * t})
                yield from _jensen(f, t, body / w, w, guard, ctx)
            if outer.is_Pow and outer.exp == 2:
                yield from (Named("cross_terms", (body / w, w), guard) for w in weights)


def _of_products(x: Expr, ctx: Context) -> Iterator[Named]:
    """Cauchy-Schwarz and Hölder, for two sums of non-negative terms. One may be the sum of 1, or of a distribution."""
    bodies = [total.at(EACH)[0] for total in sums_in(x) if total.args[2] == 1]
    powers = [term for term in tm.subterms(x) if term.is_Pow and isinstance(term.base, tm.ClassSum)]
    implicit = [tm.Entry(vector, EACH) for vector in tm.ordered(ctx.simplex & tm.symbols(x))]
    squares = list(dict.fromkeys(body for body in (*bodies, *implicit, ONE) if signs.evident(body, ">=", ctx)))
    for one, other in combinations(squares, 2):
        roots = [square_root(body, ctx) for body in (one, other)]
        for a in dict.fromkeys((roots[0], -roots[0])):
            if any(is_zero(a * roots[1] - s * body, ctx) for body in (*bodies, *implicit) for s in (1, -1)):
                yield from (Named("cauchy_schwarz", (a, roots[1], squared)) for squared in (ZERO, ONE))
    for inner in filter(None, (_under_bars(body, ctx) for body in bodies)):
        yield Named("square_of_sum", (inner,))
        for a in (square_root(body, ctx) for body in squares if not mentions(body, *PIECEWISE)):
            yield from (Named("absolute_products", (a, normal(inner / a, ctx), squared)) for squared in (ZERO, ONE))
    for power in (term for term in powers if tm.is_closed(term) and term.exp not in (sp.S.Half, -sp.S.Half)):
        body = power.base.at(EACH)[0]
        for share in (s for s in (power.exp, -power.exp, 1 + power.exp) if looks(s * (1 - s), ">", ctx)):
            yield from (Named("holder", (body, other, share)) for other in squares if other != body)


def _under_bars(body: Expr, ctx: Context) -> Expr | None:
    """x, if the body is |x| once its positive factors are taken inside."""
    for factor in sp.Mul.make_args(body):
        is_absolute = isinstance(factor, tm.Greatest) and len(factor.args) == 2 and sp.Add(*factor.args) == 0
        if is_absolute and signs.evident(body / factor, ">", ctx):
            return factor.args[0] * body / factor
    return None


def square_root(body: Expr, ctx: Context) -> Expr:
    """A term whose square is the body, if possible with no root in it."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(shorter(body, normal(body, ctx)))]
    if not all(exponent.is_even or signs.evident(base, ">=", ctx) for base, exponent in powers):
        return sp.sqrt(body)
    return sp.Mul(*(base ** (exponent / 2) for base, exponent in powers))


def instances(goal: Sign) -> Iterator[Named]:
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    named = dict.fromkeys(k for term in (x, *(fact for fact, _ in ctx.facts)) for k in indices_in(term))
    classes = list(named)[:3] or [k for k in (ONE, 2 * ONE) if any(e.args[1] == k for e in x.atoms(tm.Entry))]
    summands = [total.at(EACH) for total in sums_in(x)]
    whole = gathered(x, ctx)[0]
    logarithmic = sp.Add(*(term for term in sp.Add.make_args(whole) if term.has(sp.log)))
    for body, guard in dict.fromkeys([*summands, (logarithmic, ONE), (whole, ONE)]):
        guards = [guard, *(differs(EACH, k) for k in classes[:2] if guard == 1)]
        for part in guards if not mentions(body, tm.Over) else ():
            yield from _of_summands(body, part, t, ctx)
    yield from _of_products(x, ctx)
    yield from _of_functions_of_sums(x, t, ctx)
    if logarithmic != 0:
        vectors = tm.ordered(ctx.simplex & tm.symbols(logarithmic))
        yield from (Named("pinsker", (tm.Entry(p, EACH), tm.Entry(q, EACH))) for p, q in permutations(vectors, 2))
    if classes and looks(whole, ">=", ctx):
        summands.append((neat(whole, ctx), ONE))
    for body, guard in dict.fromkeys(summands) if classes else ():
        if not signs.evident(body, ">=", ctx):
            continue
        members = [k for k in classes if signs.evident(tm.entry(guard, k) - 1, "==", ctx)]
        for kept in (*combinations(members, 1), *combinations(members, 2)):
            yield Named("some_terms", (body, *kept), guard)


def multipliers(x: Expr, gap: Expr, ctx: Context) -> Iterator[Expr]:
    """The multiples of the gap that cancel one of its sums in x."""
    found = []
    for atom in (atom for atom in atoms(gap, ctx) if mentions(atom, tm.Over)):
        ours, theirs = coefficients(x, atom, ctx), coefficients(gap, atom, ctx)
        if max(ours) == max(theirs) > 0:
            found.append(normal(ours[max(ours)] / theirs[max(theirs)], ctx))
    return iter(sorted(dict.fromkeys(found), key=length))


def _splits(goal: Sign) -> Iterator[tuple[Named, Expr, Expr, Expr]]:
    """An inequality, its gap, a multiplier and the rest, where the last two look non-negative."""
    for named in sorted(
        dict.fromkeys(instances(goal)), key=lambda named: (named.name != "gibbs", named.name == "jensen")
    ):
        try:
            gap = named.gap(goal.ctx)
            for multiplier in multipliers(goal.expr, gap, goal.ctx):
                rest = goal.expr - multiplier * gap
                if looks(multiplier, ">=", goal.ctx) and looks(rest, ">=", goal.ctx):
                    yield named, gap, multiplier, ZERO if is_zero(rest, goal.ctx) else neat(rest, goal.ctx)
        except (Unsupported, Rejected):
            continue


def take_away(prover: Prover, goal: Sign, named: Named, gap: Expr, multiplier: Expr, rest: Expr) -> Proof | None:
    if multiplier == 1 and rest == 0:
        return named.prove(prover, goal)

    def premise(x: Sign) -> Proof | None:
        return named.prove(prover, x) if x.expr == gap else prover.prove(x)

    certificate = {"gap": gap, "multiplier": multiplier, "rest": rest}
    orders = (0, 1) if goal.relation == ">" else (0,)
    return first(prover.using("subtract", goal, {**certificate, "strict": k}, premise) for k in orders)


def is_of_the_form(goal: Sign) -> bool:
    x, ctx = goal.expr, goal.ctx
    if goal.relation not in (">", ">=") or ctx.generic or ctx.explicit or EACH in ctx.symbols | tm.symbols(x):
        return False
    is_small = len(sums_in(x)) <= MOST_SUMS and length(x) <= LONGEST and not mentions(x, tm.Unspecified)
    return is_small and mentions(x, tm.ClassSum, tm.ClassProduct) and looks(x, goal.relation, ctx)


def _is_hypothesis(goal: Sign) -> bool:
    """Whether the goal repeats what is assumed of every class. It then holds for no classical reason."""
    at = indices_in(goal.expr)
    facts = (fact for fact, _ in goal.ctx.universal if len(indices_in(fact)) == len(at))
    return any(tm.substitute(fact, dict(zip(indices_in(fact), at))) == goal.expr for fact in facts)


def by_classical_inequality(prover: Prover, goal: Sign, is_exact: bool = False) -> Proof | None:
    """Those that leave the least to prove come first. If it `is_exact`, what is left must be evident."""
    if prover.steps > DEEP or not is_of_the_form(goal):
        return None
    if not is_exact and _is_hypothesis(goal):
        return None
    splits = []
    for split in _splits(goal):
        if split[3] == 0 and (proof := take_away(prover, goal, *split)):
            return proof
        splits.append(split)
    splits.sort(key=lambda split: (len(sums_in(split[3])), length(split[3])))
    prover.steps += 1
    try:
        for split in splits[:MOST_TRIED]:
            if not is_exact or signs.evident(split[3], goal.relation, goal.ctx):
                with prover.limited(120):
                    if proof := take_away(prover, goal, *split):
                        return proof
    finally:
        prover.steps -= 1
    return None
