"""Tactics for an inequality that a user has stated. They are too dear for the many signs that a derivation asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations, product
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, SIGNS, Context, indices_in, mentions
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.terms import EACH, ONE, ZERO
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.signs import interval
from symloss.search.core.calculus import slope_at
from symloss.search.core.classical import (
    Named,
    by_classical_inequality,
    convex_side,
    entries_in,
    gathered,
    interval_around,
    sums_in,
    take_away,
)
from symloss.search.core.prover import Prover, Tactic, first
from symloss.search.core.samples import looks, points, seen_signs
from symloss.search.core.signs import prove_sign
from symloss.search.core.sum_signs import under_sum, variable_for
from symloss.syntax.tree import unused_name
from symloss.tidy.gather import atoms, coefficients, length
from symloss.tidy.printing import neat

MOST_NESTED, SHARE = 6, 160


class Estimating:
    """The tactic for signs: the methods in the order in which their proofs are short to read."""

    def __init__(self) -> None:
        self.depth = 0

    def __call__(self, prover: Prover, goal: Sign) -> Proof | None:
        x, relation, ctx = goal.expr, goal.relation, goal.ctx
        is_plain = relation not in (">", ">=") or prover.steps > 1 or self.depth >= MOST_NESTED
        if is_plain or signs.evident(x, relation, ctx) or not looks(x, relation, ctx) or _has_equation(goal):
            return prove_sign(prover, goal)
        self.depth += 1
        try:
            for method in _METHODS:
                with prover.limited(max(SHARE, prover.work // 3)):
                    if proof := _tried(method, prover, goal):
                        return proof
            return None
        finally:
            self.depth -= 1


def _tried(method: Tactic, prover: Prover, goal: Sign) -> Proof | None:
    try:
        return method(prover, goal) if prover.work > 0 else None
    except (tm.Unsupported, Rejected):
        return None


def _has_equation(goal: Sign) -> bool:
    return not points(goal.ctx, goal.expr) or any(to == "==" and not x.has(tm.Indicator) for x, to in goal.ctx.facts)


def _at_once(prover: Prover, goal: Sign) -> Proof | None:
    return by_classical_inequality(prover, goal, is_exact=True)


def _by_pieces(prover: Prover, goal: Sign) -> Proof | None:
    """Settle the simplest kink first, as the others often follow from it."""
    ctx, x = goal.ctx, pieces.resolve(goal.expr, goal.ctx)
    switches = [s.as_content_primitive()[1] for s in pieces.switches(x) if not mentions(s, *pieces.PIECEWISE)]
    switches = sorted((s for s in dict.fromkeys(switches) if domain.has_value(s, ctx)), key=length)
    if not switches:
        return prover.by("have", goal, form=x) if x != goal.expr else None
    wanted = (">", ">=") if x.has(tm.Indicator) else (">=",)  # At a kink the two pieces agree.
    for on in switches:
        for side, relation in product((on, -on), wanted):
            is_open = looks(side, relation, ctx) and not signs.evident(side, relation, ctx)
            if is_open and (proof := prover.by("have", goal, lemmas=((side, relation),))):
                return proof
    on = switches[0]
    relations: tuple[str, ...] = (">", "==", "<")
    for halves in ((">", "<="), (">=", "<")):
        if not any(on in _primitive_switches(pieces.resolve(x, ctx.assume((on, to)))) for to in halves):
            relations = halves
    relations = tuple(to for to in relations if SIGNS[to] & signs.sign(on, ctx))
    return prover.by("cases", goal, on=on, relations=relations) if len(switches) <= 6 and len(relations) > 1 else None


def _primitive_switches(x: Expr) -> list[Expr]:
    return [s.as_content_primitive()[1] for s in pieces.switches(x)]


def _bounded(
    prover: Prover, goal: Sign, term: Expr, bound: Expr, prove: Callable[[Sign], Proof | None]
) -> Proof | None:
    """Put a bound in place of a subterm. `prove` shows that it is one."""
    ctx, t = goal.ctx, variable_for(goal)
    function = tm.substitute(goal.expr, {term: t})
    rest = tm.substitute(function, {t: bound})
    if function == goal.expr or rest.has(tm.UNDEFINED) or not looks(rest, ">=", ctx):
        return None
    low, high = interval_around(ctx, term, bound)
    if low.is_infinite and function.has(sp.log(t), sp.sqrt(t)):
        low = ZERO
    seen = seen_signs(derivative(function, t), ctx.between(t, low, high)) & ~NULL
    if seen not in (POSITIVE, NEGATIVE):
        return None
    side = 1 if seen == POSITIVE else -1

    def premise(x: Sign) -> Proof | None:
        return prove(x) if x.expr == side * (term - bound) else prover.prove(x)

    certificate = {"term": term, "bound": bound, "side": side, "variable": t, "low": low, "high": high}
    orders = (0, 1) if goal.relation == ">" else (0,)
    return first(prover.using("at_bound", goal, {**certificate, "strict": k}, premise) for k in orders)


def _by_extrema(prover: Prover, goal: Sign) -> Proof | None:
    """An extremum over the classes bounds each of its terms and their means, and is one of those terms."""
    x, ctx = goal.expr, goal.ctx
    for extremum in (e for e in tm.subterms(x) if isinstance(e, tm.ClassMax | tm.ClassMin) and tm.is_closed(e)):
        body, guard = extremum.at(EACH)
        name, sign = ("maximum", 1) if isinstance(extremum, tm.ClassMax) else ("minimum", -1)
        for k in indices_in(x):
            one = Named(name, (body, k), guard)
            if proof := _bounded(prover, goal, extremum, tm.entry(body, k), partial(one.prove, prover)):
                return proof
        taken = {symbol.name for symbol in ctx.symbols | tm.symbols(x)}
        if proof := prover.by("attained", goal, extremum=extremum, index=tm.Index(unused_name(taken, "kmlr"))):
            return proof
        weights = [1 / ctx.n, *(tm.Entry(vector, EACH) for vector in tm.ordered(ctx.simplex))]
        for w in weights if guard == 1 else ():
            termwise = partial(_term_by_term, prover, form=tm.total(sign * w * (extremum - body)))
            if proof := _bounded(prover, goal, extremum, tm.total(w * body), termwise):
                return proof
    return None


def _reals(goal: Sign) -> list[Expr]:
    """The letters and entries that can vary alone."""
    x = goal.expr
    entries = [e for e in tm.subterms(x) if isinstance(e, tm.Entry)]
    summed = {e.args[0] for e in entries if not tm.is_closed(e)}
    letters = tm.symbols(x) - {e.args[0] for e in entries} - {tm.N, *indices_in(x)}
    return [*tm.ordered(letters), *(e for e in tm.ordered(entries) if e.args[0] not in summed)]


def solved(x: Expr, unknown: Expr, target: Expr = ZERO) -> Expr | None:
    """A guess at the root of x = target, where the unknown occurs once."""
    if x == unknown:
        return None if target.has(sp.zoo, sp.nan, sp.I, sp.oo) else target
    moving = [arg for arg in x.args if arg.has(unknown)]
    if len(moving) != 1:
        return None
    if x.is_Add or x.is_Mul:
        return solved(moving[0], unknown, target - (x - moving[0]) if x.is_Add else target / (x / moving[0]))
    if x.is_Pow:
        return solved(
            moving[0], unknown, target ** (1 / x.exp) if x.base in moving else sp.log(target) / sp.log(x.base)
        )
    inverse = {sp.exp: sp.log, sp.log: sp.exp}.get(x.func)
    return solved(moving[0], unknown, inverse(target)) if inverse else None


def _roots(x: Expr, t: sp.Symbol, ctx: Context) -> Iterator[Expr]:
    found = [solved(x, t)]
    for factor in (factor for factor, k, _ in factored(x, ctx)[1] if k > 0):
        moving = [atom for atom in atoms(factor, ctx) if t in tm.symbols(atom)]
        if len(moving) == 1 and set(parts := coefficients(factor, moving[0], ctx)) == {0, 1}:
            found.append(solved(moving[0], t, -parts[0] / parts[1]))
    return (root for root in dict.fromkeys(found) if root is not None)


def _is_transcendental(x: Expr) -> bool:
    terms = (term for term in tm.subterms(x) if tm.symbols(term))
    return any(isinstance(term, sp.Function) or term.is_Pow and not term.exp.is_Rational for term in terms)


def _by_tangent(prover: Prover, goal: Sign) -> Proof | None:
    """The difference of the sides is convex in one variable, and one of its tangents is not negative."""
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    if mentions(x, *pieces.PIECEWISE) or not _is_transcendental(x):
        return None
    found, reals = [], _reals(goal)
    for u in reals:
        f, inside = tm.substitute(x, {u: t}), ctx.between(t, *interval_around(ctx, u))
        if 3 * length(plainer := neat(f, inside)) < 2 * length(f):
            f = plainer
        for at in dict.fromkeys((*_roots(derivative(f, t), t, inside), *reals, ZERO, ONE, sp.S.Half)):
            low, high = interval_around(ctx, u, at)
            if at == u or convex_side(f, t, ctx.between(t, low, high)) != 1:
                continue
            height, slope = (tm.substitute(y, {t: at}) for y in (f, derivative(f, t)))
            line = height + slope * (u - at)
            if not line.has(tm.UNDEFINED) and looks(line, ">=", ctx):
                found.append((neat(line, ctx), Named("tangent", (f, t, low, high, u, at))))
    found.sort(key=lambda item: length(item[0]))
    return first(take_away(prover, goal, named, named.gap(ctx), ONE, line) for line, named in found[:2])


def _by_chord(prover: Prover, goal: Sign) -> Proof | None:
    ctx = goal.ctx
    for x in (x for x in _reals(goal) if x.is_Symbol and _is_transcendental(goal.expr)):
        low, high = interval(x, ctx)
        if not low.is_infinite and not high.is_infinite and convex_side(goal.expr, x, ctx) == -1:
            for end, inward in ((low, ">"), (high, "<")):
                if signs.sign(x - end, ctx) & NULL:
                    return prover.by("cases", goal, on=x - end, relations=("==", inward))
            if proof := prover.by("above_its_chord", goal, variable=x):
                return proof
    return None


def _term_by_term(prover: Prover, goal: Sign, form: Expr) -> Proof | None:
    def premise(x: Sign) -> Proof | None:
        return prover.by("termwise", x) if x.expr == form else prover.prove(x)

    return prover.using("have", goal, {"form": form}, premise)


def _by_terms(prover: Prover, goal: Sign) -> Proof | None:
    """Term by term, after adding a multiple of the sum of p_i - q_i, which is zero."""
    x, ctx = goal.expr, goal.ctx
    if not sums_in(x) or ctx.explicit or EACH in ctx.symbols:
        return None
    body, rest = gathered(x, ctx)
    entries = [entry for entry in entries_in(body) if entry.args[0] in ctx.simplex]
    for p, q in permutations(entries, 2):
        term = body + rest * p
        slope = None if mentions(term, *pieces.PIECEWISE) else slope_at(term, q, p)
        for multiple in (ONE, 2 * ONE) if slope is None else (normal(slope, ctx),):
            padded = term - multiple * (q - p)
            fits = EACH not in tm.symbols(multiple) and looks(padded, goal.relation, ctx) and tm.total(padded) != x
            if fits and (proof := _term_by_term(prover, goal, tm.total(padded))):
                return proof
    return under_sum(prover, goal)


def _by_rescaling(prover: Prover, goal: Sign) -> Proof | None:
    """An inequality that is homogeneous in two positive variables is one in their ratio."""
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    positive = [u for u in _reals(goal) if signs.evident(u, ">", ctx)]
    if mentions(x, tm.Over) or not _is_transcendental(x) or len(positive) > 3:
        return None
    power = 2 if any(term.is_Pow and term.exp.is_Rational and term.exp.q == 2 for term in tm.subterms(x)) else 1
    for unit, term in permutations(positive, 2):
        factors = factored(tm.substitute(x, {term: unit * t**power}), ctx.assume((t, ">")))[1]
        if all(mask == POSITIVE or not factor.has(unit) for factor, _, mask in factors):
            return prover.by("rescale", goal, term=term, unit=unit, power=power, variable=t)
    return None


def _by_isolating(prover: Prover, goal: Sign) -> Proof | None:
    """Solve for a sum that stands inside a logarithm or a power, or for the argument of a logarithm."""
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    if mentions(x, tm.Extreme, tm.Indicator) and any(pieces.switches(x)):
        return None
    outers = [y for y in tm.subterms(x) if tm.is_closed(y) and tm.symbols(y)]
    arguments = [y.args[0] for y in outers if isinstance(y, sp.log) and not y.args[0].is_Atom]
    arguments += [y.base for y in outers if y.is_Pow and not y.exp.is_Integer and sums_in(y.base)]
    arguments += [y.args[0] for y in outers if isinstance(y, sp.exp) and sums_in(y)]
    for term in sorted(dict.fromkeys(arguments), key=length, reverse=True)[:2]:
        root = solved(tm.substitute(x, {term: t}), t)
        if root is not None and (proof := _bounded(prover, goal, term, neat(root, ctx), prover.prove)):
            return proof
    return None


def _by_logarithms(prover: Prover, goal: Sign) -> Proof | None:
    """A product over the classes is the exponential of a sum."""
    products = [x for x in tm.subterms(goal.expr) if isinstance(x, tm.ClassProduct) and tm.is_closed(x)]
    sums = {x: sp.exp(tm.ClassSum.of(EACH, sp.log(x.at(EACH)[0]), x.at(EACH)[1])) for x in products}
    return prover.by("have", goal, form=tm.substitute(goal.expr, sums)) if products else None


def _by_squaring(prover: Prover, goal: Sign) -> Proof | None:
    terms = sp.Add.make_args(goal.expr)
    roots = (x for term in terms for x in sp.Mul.make_args(term) if x.is_Pow and x.exp == sp.S.Half)
    is_mixed = len(terms) == 2 and mentions(goal.expr, sp.exp)
    if len(terms) not in (2, 3) or not any(is_mixed or mentions(root, tm.Over, sp.Function) for root in roots):
        return None
    large = sp.Add(*(term for term in terms if looks(term, ">=", goal.ctx)))
    small = large - goal.expr
    return prover.by("by_squaring", goal, large=large, small=small) if large != 0 and small != 0 else None


def _by_exponentiating(prover: Prover, goal: Sign) -> Proof | None:
    """The logarithm of a sum, against multiples of other logarithms: compare the sum with a product of powers."""
    logarithms = [y for y in tm.subterms(goal.expr) if isinstance(y, sp.log) and tm.is_closed(y)]
    multiples = {y: derivative(tm.substitute(goal.expr, {y: (t := variable_for(goal))}), t) for y in logarithms[:4]}
    if len(multiples) < 2 or not is_zero(goal.expr - sp.Add(*(c * y for y, c in multiples.items())), goal.ctx):
        return None
    for y in (y for y, c in multiples.items() if c.is_Rational and c and isinstance(y.args[0], tm.ClassSum)):
        bound = sp.Mul(*(other.args[0] ** (-c / multiples[y]) for other, c in multiples.items() if other != y))
        if proof := _bounded(prover, goal, y.args[0], bound, prover.prove):
            return proof
    return None


def _by_one_term(prover: Prover, goal: Sign) -> Proof | None:
    """A sum is at least one of its terms, once a multiple of p_i - q_i has made them all non-negative."""
    x, ctx = goal.expr, goal.ctx
    classes = indices_in(x)
    if len(classes) != 1 or len(sums_in(x)) != 1 or ctx.explicit or EACH in ctx.symbols:
        return None
    body = gathered(x, ctx)[0]
    for p, q in permutations([entry for entry in entries_in(body) if entry.args[0] in ctx.simplex], 2):
        for padded in (body + (p - q) / 2, body + p - q):
            named = Named("some_terms", (padded, classes[0]))
            if looks(padded, ">=", ctx) and looks(rest := x - named.gap(ctx), ">=", ctx):
                return take_away(prover, goal, named, named.gap(ctx), ONE, normal(rest, ctx))
    return None


def _by_classes(prover: Prover, goal: Sign) -> Proof | None:
    """Two classes can be singled out of a sum only if they differ."""
    classes = indices_in(goal.expr)
    if len(classes) != 2 or not sums_in(goal.expr) or not signs.sign(classes[0] - classes[1], goal.ctx) & NULL:
        return None
    return prover.by("cases", goal, on=classes[0] - classes[1], relations=("==", "!="))


def _by_ends(prover: Prover, goal: Sign) -> Proof | None:
    """The difference of the sides is monotone in a letter, and is linear in it or vanishes at an end of its range."""
    ctx, expr = goal.ctx, goal.expr
    for x in (x for x in _reals(goal) if x.is_Symbol and not pieces.varies_in_pieces(expr, x)):
        is_linear = len(tm.symbols(expr)) > 1 and x not in tm.symbols(derivative(expr, x))
        for end in (end for end in interval(x, ctx) if not end.is_infinite):
            is_promising = is_linear or _is_transcendental(expr) and is_zero(tm.substitute(expr, {x: end}), ctx)
            if is_promising and (proof := _bounded(prover, goal, x, end, prover.prove)):
                return proof
    return None


def _outer_functions(x: Expr, t: sp.Symbol) -> list[tuple[Expr, Expr]]:
    """Each logarithm, exponential or power that has no bound index: as a function of t, and its argument."""
    outers = [y for y in tm.subterms(x) if tm.is_closed(y) and tm.symbols(y)]
    found = [(y.func(t), y.args[0]) for y in outers if isinstance(y, sp.log | sp.exp)]
    found += [(t**y.exp, y.base) for y in outers if y.is_Pow and (mentions(y.base, tm.Over) or not y.exp.is_Integer)]
    return sorted(dict.fromkeys(found), key=lambda pair: -length(pair[1]))


def _by_arguments(prover: Prover, goal: Sign) -> Proof | None:
    """Where the sides apply one function to two arguments, compare those."""
    outers = _outer_functions(goal.expr, variable_for(goal))[:6]
    for (f, term), (g, bound) in permutations(outers, 2):
        is_alike = f == g and not term.is_Atom and is_zero(tm.substitute(goal.expr, {term: bound}), goal.ctx)
        if is_alike and (proof := _bounded(prover, goal, term, bound, prover.prove)):
            return proof
    return None


def _by_logarithm_of_sum(prover: Prover, goal: Sign) -> Proof | None:
    """Solve for the one sum that there is, if it stands in a logarithm."""
    totals = sums_in(goal.expr)
    return _by_isolating(prover, goal) if len(totals) == 1 and goal.expr.has(sp.log(totals[0])) else None


def _by_standard_tangent(prover: Prover, goal: Sign) -> Proof | None:
    """Take away a multiple of log u <= u - 1 or of exp u >= 1 + u, which leaves no such function of u."""
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    for f, u in (pair for pair in _outer_functions(x, t)[:3] if not pair[0].is_Pow and not pair[1].is_Atom):
        is_log, outer = isinstance(f, sp.log), f.func(u)
        function = tm.substitute(x, {outer: t})
        multiplier = derivative(function, t) * (-1 if is_log else 1)
        if multiplier == 0 or t in tm.symbols(multiplier) or not signs.evident(multiplier, ">=", ctx):
            continue
        rest = tm.substitute(function, {t: u - 1 if is_log else 1 + u})
        named = Named("tangent", (-f, t, ZERO, sp.oo, u, ONE) if is_log else (f, t, -sp.oo, sp.oo, u, ZERO))
        if signs.evident(rest, ">=", ctx):
            rest = ZERO if is_zero(rest, ctx) else rest
            if proof := take_away(prover, goal, named, named.gap(ctx), multiplier, rest):
                return proof
    return None


def _by_naming(prover: Prover, goal: Sign) -> Proof | None:
    """An inequality that holds for any value of a sum, of an extremum or of an entry in its range."""
    x, ctx, t = goal.expr, goal.ctx, variable_for(goal)
    wholes = [y for y in tm.subterms(x) if isinstance(y, tm.Over) and tm.is_closed(y)]
    entries = [] if wholes or not _is_transcendental(x) else [y for y in _reals(goal) if isinstance(y, tm.Entry)]
    for term in sorted(wholes, key=length, reverse=True)[:1] + entries[:1] if len(wholes) <= 3 else ():
        span = bounds(term, ctx)
        low, high = (sp.Rational(end) if abs(end) != inf else sp.oo * end for end in (span.low, span.high))
        relation = ">" if span.low_open and span.high_open else ">="
        if proof := prover.by("between", goal, term=term, name=t, low=low, high=high, relation=relation, scaled=0):
            return proof
    return None


def _by_matching_terms(prover: Prover, goal: Sign) -> Proof | None:
    """Sums over the same classes, compared term by term. What is outside them is shared out among those classes."""
    x, ctx = goal.expr, goal.ctx
    totals = [y for term in sp.Add.make_args(x) for y in sp.Mul.make_args(term) if isinstance(y, tm.ClassSum)]
    guards = {total.at(EACH)[1] for total in totals}
    if len(guards) != 1 or ctx.explicit or EACH in ctx.symbols:
        return None
    guard, body, rest = guards.pop(), ZERO, ZERO
    for term in sp.Add.make_args(x):
        total = next((y for y in sp.Mul.make_args(term) if y in totals), None)
        body, rest = (body + term / total * total.at(EACH)[0], rest) if total else (body, rest + term)
    body += rest / normal(tm.ClassSum.of(EACH, ONE, guard), ctx)
    if not looks(body, goal.relation, ctx.when(guard)):
        return None
    return _term_by_term(prover, goal, tm.ClassSum.of(EACH, body, guard))


def _by_common_factor(prover: Prover, goal: Sign) -> Proof | None:
    """Leave out the factors that every term has, and that are not negative."""
    terms = sp.Add.make_args(goal.expr)
    shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in terms))
    signed = [(s, x) for x in tm.ordered(shared) for s in (1, -1) if looks(s * x, goal.relation, goal.ctx)]
    sign, common = (sp.Mul(*(pair[k] for pair in signed if tm.symbols(pair[1]))) for k in (0, 1))
    gap, common = sp.Add(*(sign * term / common for term in terms)), sign * common
    if common == 1 or len(terms) < 2 or not (_is_transcendental(gap) or sums_in(gap)):
        return None
    return prover.by("subtract", goal, gap=gap, multiplier=common, rest=ZERO, strict=int(goal.relation == ">"))


_METHODS: tuple[Tactic, ...] = (
    *(_at_once, _by_standard_tangent, _by_arguments, _by_common_factor, _by_matching_terms, _by_one_term),
    *(_by_pieces, _by_classes, _by_extrema, _by_exponentiating, _by_ends, _by_tangent, _by_terms),
    *(
        by_classical_inequality,
        _by_squaring,
        _by_naming,
        _by_logarithm_of_sum,
        _by_rescaling,
        _by_chord,
        _by_logarithms,
    ),
    *(prove_sign, _by_isolating),
)
