"""Tactics for the sign of a term, from the most readable proof to the least."""

from __future__ import annotations

from dataclasses import replace
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, SIGNS, Fact, indices_in, is_bound, mentions
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import factored, normal
from symloss.algebra.terms import ONE
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.search.core import calculus
from symloss.search.core.linear import contradiction
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks, points, seen_signs
from symloss.search.core.sum_signs import by_bounding_sums, under_sum, variable_for
from symloss.tidy.gather import atoms, coefficients, is_parametric

MAX_STEPS = 5
MAX_SWITCHES = 4
READABLE_WORK = 4


def prove_sign(prover: Prover, goal: Sign) -> Proof | None:
    x, relation, ctx = goal.expr, goal.relation, goal.ctx
    if signs.evident(x, relation, ctx):
        return Proof("evident", goal, {})
    if not looks(x, relation, ctx):
        prover.suggest(x)
        return None
    proof = prover.by_any((_same_class, _without_points, _by_cases, _inequality, _by_z3), goal)
    if proof is None and tm.symbols(x):
        prover.stuck = goal if prover.steps == 0 else prover.stuck
    return proof


def _same_class(prover: Prover, goal: Sign) -> Proof | None:
    for fact, relation in goal.ctx.facts:
        for index in indices_in(fact) if relation == "==" else ():
            if pieces.compared(tm.IsZero(fact), index, goal.ctx):
                return prover.by("eliminate", goal, equation=fact, unknown=index)
    return None


def _without_points(prover: Prover, goal: Sign) -> Proof | None:
    """No sample meets the facts: they contradict one another, or hold an equation."""
    ctx = goal.ctx
    sampled = points(ctx, goal.expr)
    if sampled and not any(relation == "==" and is_bound(fact) for fact, relation in ctx.facts):
        return None
    if (
        not sampled
        and (combination := contradiction(ctx))
        and (proof := prover.by("impossible", goal, combination=combination))
    ):
        return proof
    for equation in (fact for fact, relation in ctx.facts if relation == "==" and not ctx.generic):
        present = [t for t in tm.subterms(goal.expr) if t.is_Symbol or isinstance(t, tm.Entry) and tm.is_closed(t)]
        for unknown in sorted(present, key=lambda t: isinstance(t, tm.Parameter) or t == tm.N):
            if (
                equation.has(unknown)
                and unknown != tm.N
                and not isinstance(unknown, tm.Index)
                and solve_linear(equation, unknown, ctx) is not None
            ):
                return prover.by("eliminate", goal, equation=equation, unknown=unknown)
    return None


def open_switches(x: Expr, goal: Sign) -> list[Expr]:
    found = []
    for switch in dict.fromkeys(pieces.switches(x)):
        if domain.has_value(switch, goal.ctx) and not mentions(switch, tm.ArgMax):
            number, factors = factored(switch, goal.ctx)
            unknown = [factor for factor, _, mask in factors if mask != POSITIVE]
            found += unknown if not any(mentions(factor, *pieces.PIECEWISE) for factor in unknown) else []
    return list(dict.fromkeys(found))


def _by_cases(prover: Prover, goal: Sign) -> Proof | None:
    ctx = goal.ctx
    x = pieces.resolve(goal.expr, ctx)
    switches = open_switches(x, goal)
    if len(switches) > MAX_SWITCHES and (proof := _by_z3(prover, goal)):
        return proof
    if not switches:
        return under_sum(prover, goal) if goal.relation == "==" else None
    on = switches[0]
    possible = signs.sign(on, ctx) & ~(NULL * pieces.is_never_tied(on, ctx))
    three = tuple(relation for relation in (">", "==", "<") if SIGNS[relation] & possible)
    for relations in ((">", "<="), (">=", "<"), ("==", "!=")) if len(three) == 3 else ():
        if all(not _depends(x, on, _given(goal, on, r)) for r in relations):
            return prover.by("cases", goal, on=on, relations=relations)
    return prover.by("cases", goal, on=on, relations=three) if len(three) > 1 else None


def _given(goal: Sign, on: Expr, relation: str) -> Sign:
    return replace(goal, ctx=goal.ctx.assume((on, relation)))


def _depends(x: Expr, on: Expr, goal: Sign) -> bool:
    return any(switch in (on, -on) for switch in open_switches(pieces.resolve(x, goal.ctx), goal))


def _inequality(prover: Prover, goal: Sign) -> Proof | None:
    x, relation, ctx = goal.expr, goal.relation, goal.ctx
    if relation == "==" or prover.steps > MAX_STEPS:
        return None
    if relation in ("<", "<="):
        return prover.by("have", goal, lemmas=((-x, relation.replace("<", ">")),))
    if proof := _by_factors(prover, goal):
        return proof
    if (
        not _is_polynomial(goal)
        and (implied := _implied_bounds(goal))
        and (proof := prover.by("have", goal, lemmas=implied))
    ):
        return proof
    if prover.work <= 0 or relation == "!=" or mentions(x, *pieces.PIECEWISE) and open_switches(x, goal):
        return None
    form = normal(x, ctx)
    if form.is_Pow and form.exp.is_Rational and not form.exp.is_Integer:
        return prover.by("have", goal, lemmas=((form.base, relation),))
    if form.is_Mul or form.is_Pow:
        return None
    if entries := _lone_entry(goal):
        return generalise(prover, goal, entries)
    if not (_is_polynomial(goal) and prover.steps == 0 and len(ctx.facts) > 2):
        return _by_steps(prover, goal)
    # z3 decides small polynomial goals. Where it succeeds, a proof that can be read is worth a short search.
    if (fallback := _by_z3(prover, goal)) is None:
        return None
    with prover.limited(READABLE_WORK):
        proof = _by_steps(prover, goal)
    return fallback if proof is None or any(step.rule == "z3" for step in proof) else proof


def _by_steps(prover: Prover, goal: Sign) -> Proof | None:
    prover.steps += 1
    try:
        methods = (
            _by_roots,
            _by_squares,
            under_sum,
            by_bounding_sums,
            _by_facts,
            _by_coefficients,
            calculus.by_calculus,
        )
        return prover.by_any(methods, goal)
    finally:
        prover.steps -= 1


def _implied_bounds(goal: Sign) -> tuple[Fact, ...]:
    """Numerical bounds on a parameter that follow from a bound in n, as a < 2 does from a (n - 1) < n."""
    ctx, found = goal.ctx, []
    for fact, _ in ctx.facts if len(tm.symbols(goal.expr)) > 2 else ():
        others = tm.symbols(fact) - {tm.N}
        if tm.N in tm.symbols(fact) and len(others) == 1 and isinstance(x := next(iter(others)), tm.Parameter):
            root = solve_linear(fact, x, ctx) if x in tm.symbols(goal.expr) else None
            end = None if root is None else tm.substitute(root, {tm.N: ctx.fewest_classes})
            for gap in (end - x, x - end) if end is not None and end.is_Rational else ():
                relation = next((r for r in (">", ">=") if looks(gap, r, ctx)), None)
                if relation and bounds(gap, ctx).low < 0:
                    found.append((gap, relation))
    return tuple(found)


def _is_polynomial(goal: Sign) -> bool:
    found = atoms(goal.expr, goal.ctx)
    return 1 < len(found) <= 5 and all(x.is_Symbol or isinstance(x, tm.Entry) for x in found)


def _by_factors(prover: Prover, goal: Sign) -> Proof | None:
    """Prove the sign of each irreducible factor that is not evident."""
    _, factors = factored(goal.expr, goal.ctx)
    strict, lemmas = not SIGNS[goal.relation] & NULL, []
    for factor, k, mask in factors:
        if mask == POSITIVE or not strict and (k % 2 == 0 or not mask & NEGATIVE):
            continue
        seen = seen_signs(factor, goal.ctx)
        if seen & NEGATIVE and seen & POSITIVE and (k % 2 == 0 or goal.relation == "!="):
            if goal.relation == "!=":  # It is likely to vanish between the samples.
                prover.suggest(factor)
            return None
        if seen & NEGATIVE and seen & POSITIVE:
            splits = tuple(r for r in (">", "==", "<") if SIGNS[r] & signs.sign(factor, goal.ctx))
            easy = len(tm.symbols(factor)) <= 2 and factor.is_polynomial()
            if easy:
                return prover.by("cases", goal, on=factor, relations=splits)
            continue
        lemmas.append((-factor if seen & NEGATIVE else factor, ">" if strict else ">="))
    if not lemmas or lemmas == [(goal.expr, goal.relation)]:
        return None
    return prover.by("have", goal, lemmas=tuple(lemmas))


def _lone_entry(goal: Sign) -> Expr | None:
    """An entry of a vector that can be treated as a real variable of its own."""
    entries = {t for t in tm.subterms(goal.expr) if isinstance(t, tm.Entry)}
    if mentions(goal.expr, tm.Binder) or len({entry.args[0] for entry in entries}) < len(entries):
        return None
    algebraic = all(isinstance(x, tm.Entry) or x.is_Symbol for x in atoms(goal.expr, goal.ctx))
    return None if algebraic else next(iter(tm.ordered(entries)), None)


def generalise(prover: Prover, goal: Sign, term: Expr) -> Proof | None:
    span = bounds(term, goal.ctx)
    low, high = (sp.oo * (1 if end > 0 else -1) if abs(end) == inf else sp.Rational(end) for end in span[:2])
    relation = ">" if span.low_open and span.high_open else ">="
    name = variable_for(goal)
    return prover.by("between", goal, term=term, name=name, low=low, high=high, relation=relation, scaled=0)


def _by_roots(prover: Prover, goal: Sign) -> Proof | None:
    found = atoms(goal.expr, goal.ctx)
    return prover.by("no_roots", goal, variable=found[0]) if len(found) == 1 else None


def _by_squares(prover: Prover, goal: Sign) -> Proof | None:
    """A multiple of a square root outweighs the other terms, if its square evidently exceeds theirs."""
    ctx = goal.ctx
    for root in (x for x in atoms(goal.expr, ctx) if x.is_Pow and x.exp == sp.S.Half and x.base.is_Add):
        parts = coefficients(goal.expr, root, ctx)
        if set(parts) == {0, 1} and signs.evident(parts[1], ">", ctx):
            large, small = parts[1] * root, -parts[0]
            if signs.evident(large**2 - small**2, goal.relation, ctx):
                return prover.by("by_squaring", goal, large=large, small=small)
    return None


def _unknowns(goal: Sign) -> list[Expr]:
    """The atoms, where the exponential of a parameter's entry stands for that entry."""
    found = atoms(goal.expr, goal.ctx)
    return [x.args[0] if isinstance(x, sp.exp) and x.has(tm.Entry) and is_parametric(x) else x for x in found]


def _by_facts(prover: Prover, goal: Sign) -> Proof | None:
    """A fact that bounds one variable by others: write the variable as the bound plus a slack."""
    ctx = goal.ctx
    for fact, relation in ctx.facts[::-1][:6] if prover.steps <= 2 else ():
        if prover.work <= 0 or is_bound(fact) or relation in ("==", "!=") or mentions(fact, *pieces.PIECEWISE):
            continue
        for x in (x for x in _unknowns(goal) if fact.has(x) and x != tm.N and not isinstance(x, tm.Index)):
            root = solve_linear(fact, x, ctx) if x.is_Symbol or isinstance(x, tm.Entry) else None
            if root is None:
                continue
            strict = relation in (">", "<")
            span, to = bounds(x, ctx), ">" if strict else ">="
            if signs.evident(x - root, to, ctx):
                low, high = root, sp.oo if span.high == inf else sp.Rational(span.high)
            else:
                low, high = -sp.oo if span.low == -inf else sp.Rational(span.low), root
            to = to if all(end.is_infinite or signs.evident(x - end, "!=", ctx) for end in (low, high)) else ">="
            cert = {"term": x, "low": low, "high": high, "relation": to, "scaled": 1}
            with prover.limited(40):
                if proof := prover.by("between", goal, name=variable_for(goal), **cert):
                    return proof
    return None


def _by_coefficients(prover: Prover, goal: Sign) -> Proof | None:
    """As a polynomial in the distances of an atom from the ends of its range, it has coefficients of one sign."""
    ctx = goal.ctx
    found = atoms(goal.expr, ctx)
    for atom in sorted(found, key=lambda x: not (isinstance(x, tm.Parameter) or x == tm.N)) if len(found) > 1 else ():
        parts, span = coefficients(goal.expr, atom, ctx), bounds(atom, ctx)
        degree = max(parts)
        if (
            degree > 4
            or span.low == -inf
            and span.high == inf
            or atom.is_Symbol
            and type(atom) is sp.Symbol
            and degree > 1
        ):
            continue
        if any(not isinstance(end, float) and end.denominator > 10**6 for end in span[:2]):
            continue
        u = sp.Dummy()
        if span.high == inf or span.low == -inf:
            end, s = (sp.Rational(span.low), 1) if span.high == inf else (sp.Rational(span.high), -1)
            shifted, basis = sum(c * (end + s * u) ** k for k, c in parts.items()), [s * (atom - end), ONE]
        else:
            low, high = map(sp.Rational, span[:2])
            shifted = sum(c * (low + high * u) ** k * (1 + u) ** (degree - k) for k, c in parts.items())
            basis = [(atom - low) / (high - low), (high - atom) / (high - low)]
        terms = {k: normal(c, ctx) for k, c in coefficients(shifted, u, ctx).items()}
        if len(terms) == 1 or not all(looks(c, ">=", ctx) for c in terms.values()):
            continue
        strict = goal.relation == ">"
        lemmas = tuple((c, ">" if strict and looks(c, ">", ctx) else ">=") for c in terms.values())
        form = sp.Add(*(sp.Mul(c, basis[0] ** k, basis[1] ** (degree - k)) for k, c in terms.items()))
        lemmas = tuple(lemma for lemma in lemmas if not signs.evident(*lemma, ctx))
        if signs.evident(form, goal.relation, ctx.assume(*lemmas)):
            with prover.limited(150):
                if proof := prover.by("have", goal, lemmas=lemmas, form=form):
                    return proof
    return None


def _by_z3(prover: Prover, goal: Sign) -> Proof | None:
    """Last, and only where the atoms are algebraic or the goal is not a step of another method."""
    terms = list(tm.subterms(goal.expr))
    transcendental = any(isinstance(t, sp.Function) or t.is_Pow and not t.exp.is_Rational for t in terms)
    if len(terms) > 600 or prover.steps > (1 if transcendental else 2):
        return None
    # z3 does not count its work on algebraic numbers, and long ones keep it busy for minutes.
    roots = [t for t in terms if t.is_Pow and t.exp.is_Rational and not t.exp.is_Integer]
    if roots and (any(t.is_Rational and max(abs(t.p), t.q) > 10**9 for t in terms) or len(roots) > 6):
        return None
    prover.work -= 5
    return prover.by("z3", goal, work=60_000 if transcendental or prover.steps else 1_500_000)
