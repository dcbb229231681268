"""Rules for the derivatives and the convexity of a loss on scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, partial
from symloss.algebra.context import Context, differs, mentions
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import EACH, LAST_SCORE, ONE, Entry, K, M, N, V, Y
from symloss.kernel.core.goals import STRICT, WEAK, Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.concavity import is_affine, is_vector
from symloss.kernel.losses.goals import Equals, Holds, same_formula
from symloss.kernel.losses.predictions import predictions, simple_space, space_of, spelt_out
from symloss.kernel.losses.rules.vector.optimum import factors
from symloss.kernel.losses.space import Space, slope
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.record.families import ON_SCORES
from symloss.syntax import tree as t
from symloss.syntax.tree import Formula


def without_idle_tests(x: Expr, ctx: Context) -> Expr:
    """An equal term: beside a positive power of max(u, 0), a choice on the sign of u may as well take u > 0, if that
    branch always has a value."""
    if x.has(tm.If) and x.has(tm.Greatest):
        x = tm.transform(x, lambda arg: without_idle_tests(arg, ctx), ctx.symbols | tm.symbols(x))
    parts = sp.Mul.make_args(x)
    powers = (factor.as_base_exp() for factor in parts)
    kinks = [sp.Add(*b.args) for b, k in powers if isinstance(b, tm.Greatest) and b.args[:1] == (0,) and k.is_positive
             and len(b.args) == 2]  # fmt: skip
    for choice in (f for f in parts if isinstance(f, tm.If) and isinstance(f.args[0], tm.IsPositive)):
        for side, branch in ((1, choice.args[1]), (-1, choice.args[2])):
            if side * choice.args[0].args[0] in kinks and domain.has_value(branch, ctx):
                return sp.Mul(branch, *(f for f in parts if f is not choice))
    return x


def entries_at(indices: tuple[Expr, ...]) -> tuple[Expr, ...]:
    return tuple(Entry(V, k) for k in indices)


def differentiated(x: Expr, scores: tuple[Expr, ...], ctx: Context) -> Expr:
    """By these scores in turn, as the rules of differentiation leave it."""
    for score in scores:
        x = without_idle_tests(slope(x, score), ctx)
    return x


def named_scores(space: Space, names: tuple[Expr, ...]) -> Iterator[tuple[tuple[Expr, ...], Context]]:
    """Each choice of one score for each of these indices."""
    for choice in product(*map(space.scores, names)):
        yield tuple(x for x, _ in choice), space.ctx.when(sp.Mul(*(guard for _, guard in choice)))


@theorem(Equals, answers="gradient hessian", about=ON_SCORES)
def score_derivative(goal: Equals) -> list[Goal]:
    """Away from kinks, the gradient and the Hessian follow from the rules of differentiation."""
    loss, space, names = goal.loss, simple_space(goal.loss), (K,) if goal.key == "gradient" else (K, M)
    require(not space.lies_on_a_kink, "every allowed prediction may be at a kink of the loss")
    goals = list(space.goals)

    @cache
    def claimed(y: Expr, places: tuple[tuple[str, t.Node], ...], ctx: Context) -> Expr:
        entries = tuple(t.substitute(x, dict(places)) for x in t.entries(goal.formula))
        x, needs = loss.read(entries if isinstance(goal.formula, tuple) else entries[0], y, ctx)
        only(x, *space.variables, Y, *names)
        needs += [need for v in space.variables for need in domain.requirements(space.partial(y), ctx, v)]
        goals.extend(met(needs))
        return x

    for y, (scores, ctx) in product(loss.classes, named_scores(space, names)):
        # The letters k and m are read as classes. Any other place is put into the formula before it is read.
        classes = {k: x.args[1] for k, x in zip(names, scores) if isinstance(x, Entry)}
        places = tuple((k.name, space.place_of(x)) for k, x in zip(names, scores) if x != V and k not in classes)
        true, ctx = differentiated(space.partial(y), scores[:1], space.ctx), replace(ctx, generic=True)
        if len(scores) == 2 and not any(pieces.varies_in_pieces(true, x) for x in space.variables):
            true = normal(true, loss.ctx)  # That is the cheaper to differentiate. It is taken with nothing known of v.
        gap = tm.substitute(claimed(y, places, ctx), classes) - differentiated(true, scores[1:], space.ctx)
        if not is_zero(gap, ctx):
            goals.append(Sign(gap, "==", ctx))
    return list(dict.fromkeys(goals))


@theorem(Equals, answers="gradient hessian", about=ON_SCORES)
def derivative_through_report(goal: Equals, report: Formula, inner: Formula | None, short: Formula) -> list[Goal]:
    """If the loss is a probability loss at a report s(v), a derivative may be stated as `short`, with p for s(v)."""
    space = predictions(goal.loss)
    require(same_formula(goal.formula, spelt_out(short, "p", report)), "the formula is not the short one")
    shares, goals = space.read(report, space.ctx, V)
    return [*goals, *factors(space, shares, inner)[1], *score_derivative(goal)]


def as_one_vector(space: Space, x: Expr) -> tuple[Expr, Context]:
    """A term in the scores as one in the entries of a vector that holds them all, and what is then known."""
    ctx, scores = space.ctx, space.coordinates
    beyond = [s for s in space.variables if s != V and s in tm.symbols(x)]
    if not beyond:
        return x, ctx
    require(not ctx.universal and not any(mentions(f, tm.Over) for f, _ in ctx.facts), "the hypotheses name classes")
    if ctx.explicit and scores:
        entries = {score: Entry(V, k) for k, score in enumerate(scores, 1)}
        return tm.substitute(x, entries), replace(ctx, n=sp.Integer(len(scores)))
    require(beyond == [LAST_SCORE] and ctx.n == N, "the scores do not fit one vector")

    def over_fewer(term: Expr) -> Expr:
        term = tm.transform(term, over_fewer, {Y})
        if not isinstance(term, tm.Binder) or isinstance(term, tm.Integral):
            return term
        index, body, guard = term.opened({Y})
        return term.of(index, body, guard * differs(index, N))

    facts = [(tm.substitute(fact, {N: N - 1}), relation) for fact, relation in ctx.facts]
    x = tm.substitute(over_fewer(tm.substitute(x, {N: N - 1})), {LAST_SCORE: Entry(V, N)})
    return x, replace(ctx, facts=(*facts, (N - 3, ">="), (N - Y, ">")))


@theorem(Holds, proves="convex", about=ON_SCORES)
def convex_in_scores(goal: Holds) -> list[Goal]:
    """A loss on a convex set of scores is convex if each partial loss is, as a function of all the scores."""
    space = space_of(goal.loss)
    goals = [*space.goals, *space.convexity_of_domain]
    functions = (as_one_vector(space, -space.partial(y)) for y in goal.loss.classes)
    return [*goals, *(Concave(x, V, ctx) for x, ctx in functions)]


@rule(Concave)
def log_convex(goal: Concave) -> list[Goal]:
    """Sums, products and non-negative powers of exponentials of convex functions and of non-negative constants have
    convex logarithms (Boyd and Vandenberghe, Section 3.5), and so are convex too."""
    x, function = goal.variable, -goal.expr
    require(goal.strictness == WEAK, "the rule does not give strictness")

    def parts(f: Expr, ctx: Context) -> list[Goal]:
        if x not in tm.symbols(f):
            return [Sign(f, ">=", ctx)]
        if isinstance(f, sp.exp):
            return [] if is_affine(f.args[0], x) else [Concave(-f.args[0], x, ctx)]
        if f.is_Pow:
            require(x not in tm.symbols(f.exp), "an exponent varies")
            return [Sign(f.exp, ">=", ctx), *parts(f.base, ctx)]
        if isinstance(f, tm.ClassSum):
            _, body, guard = f.opened(ctx.symbols)
            require(x not in tm.symbols(guard), "the range depends on the variable")
            return parts(body, ctx.when(guard))
        if isinstance(f, tm.If):
            require(x not in tm.symbols(f.args[0]), "the choice depends on the variable")
            return [g for k in (1, 2) for g in parts(f.args[k], ctx.when(f.args[0], k == 1))]
        require(f.is_Add or f.is_Mul, "the function is not built from exponentials")
        return [g for arg in f.args for g in parts(arg, ctx)]

    return list(dict.fromkeys(parts(function.args[0] if isinstance(function, sp.log) else function, goal.ctx)))


@rule(Concave)
def laplacian_hessian(goal: Concave) -> list[Goal]:
    """A smooth function is convex if its Hessian H has H_km <= 0 for k != m and rows that sum to zero, because
    d'Hd = -sum_{k<m} H_km (d_k - d_m)^2. If every H_km < 0, it is strictly so on vectors with a fixed sum."""
    x, ctx, f = goal.variable, goal.ctx, -goal.expr
    require(is_vector(goal) and not ctx.generic and goal.strictness <= STRICT, "the variable is not a vector")
    require(not goal.strictness or x in ctx.centred | ctx.simplex, "the function is affine along shifts")
    require({K, M, EACH}.isdisjoint(ctx.symbols | tm.symbols(f)), "an index is not new")
    classes = [sp.Integer(k + 1) for k in range(int(ctx.n))] if ctx.explicit else [K]
    pairs = [(k, m) for k in classes for m in classes if k < m] if ctx.explicit else [(K, M)]
    require(all(is_zero(along(partial(f, x, k), x, ONE), ctx) for k in classes), "a row does not sum to zero")
    apart = ctx if ctx.explicit else ctx.assume((K - M, "!="))
    entries = [normal(-partial(partial(f, x, k), x, m), apart) for k, m in pairs]
    values = (g for entry in entries for g in defined(entry, apart))
    return [*smooth(f, x, ctx), *values, *(Sign(entry, ">" if goal.strictness else ">=", apart) for entry in entries)]


@rule(Sign)
def exponentiated(goal: Sign, scale: Expr) -> list[Goal]:
    """For c > 0, x has the sign of exp(x/c) - 1."""
    power = normal(sp.exp(goal.expr / scale, evaluate=False) - 1, goal.ctx)
    return [*defined(scale, goal.ctx), Sign(scale, ">", goal.ctx), *defined(power, goal.ctx), replace(goal, expr=power)]
