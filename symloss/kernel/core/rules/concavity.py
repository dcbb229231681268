"""Rules for concavity: composition rules, second derivatives, gluing at kinks, and the faces of the simplex."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import along, derivative
from symloss.algebra.context import Context, facts_of, indices_in
from symloss.algebra.continuity import is_continuous
from symloss.algebra.kinks import in_absolute_values
from symloss.algebra.limits import SMALL, limit, limit_at_zero
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import ABSENT, EACH, ETA, D, Entry, N
from symloss.kernel.core.goals import (
    STRICT,
    STRICT_ON_FACES,
    WEAK,
    Concave,
    Definite,
    Goal,
    Sign,
    defined,
    require,
    smooth,
)
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.signs import interval, within


def is_vector(goal: Concave) -> bool:
    x = goal.variable
    entries = (term for term in tm.subterms(goal.expr) if isinstance(term, Entry) and term.args[0] == x)
    return x in goal.ctx.simplex | goal.ctx.centred or any(entries)


def is_affine(expr: Expr, x: sp.Symbol) -> bool:
    if x not in tm.symbols(expr) or expr == x:
        return True
    if isinstance(expr, Entry):
        return all(x not in tm.symbols(index) for index in expr.args[1:])
    if isinstance(expr, tm.ClassSum | tm.If):
        fixed, rest = (expr.args[2], expr.args[1:2]) if isinstance(expr, tm.ClassSum) else (expr.args[0], expr.args[1:])
        return x not in tm.symbols(fixed) and all(is_affine(arg, x) for arg in rest)
    moving = [arg for arg in expr.args if x in tm.symbols(arg)]
    return bool(expr.is_Add or expr.is_Mul and len(moving) == 1) and all(is_affine(arg, x) for arg in moving)


def _is_new(name: sp.Symbol, goal: Concave, *terms: Expr) -> None:
    taken = goal.ctx.symbols.union({goal.variable}, *map(tm.symbols, (goal.expr, *terms)))
    require(type(name) is sp.Symbol and name not in taken | {tm.UNDEFINED}, "the new variable is not new")


def _constants(goal: Concave) -> Context:
    """What is known of everything but the variable."""
    x = goal.variable
    return replace(goal.ctx.without(x), universal=tuple(f for f in goal.ctx.universal if x not in tm.symbols(f[0])))


@rule(Concave)
def affine(goal: Concave) -> list[Goal]:
    """An affine function is concave."""
    require(goal.strictness == WEAK and is_affine(goal.expr, goal.variable), "the function is not affine")
    return []


@rule(Concave)
def concave_sum(goal: Concave, parts: tuple[Expr, ...]) -> list[Goal]:
    """A sum of concave functions is concave, and strictly so if the first is."""
    rest, ctx = goal.expr - sp.Add(*parts), goal.ctx
    adds_up = is_zero(rest, ctx) or is_zero(in_absolute_values(rest, ctx), ctx)
    require(parts and not ctx.generic and adds_up, "the parts do not add up")
    summands = sp.Add.make_args(goal.expr)
    values = [g for part in parts if part not in summands for g in defined(part, goal.ctx)]
    return [*values, *(replace(goal, expr=x, strictness=WEAK if k else goal.strictness) for k, x in enumerate(parts))]


@rule(Concave)
def scale(goal: Concave, factor: Expr, function: Expr) -> list[Goal]:
    """A non-negative multiple of a concave function is concave."""
    require(goal.variable not in tm.symbols(factor), "the factor is not constant")
    require(is_zero(goal.expr - factor * function, goal.ctx), "the product is another function")
    values = defined(factor, goal.ctx) + defined(function, goal.ctx)
    return [*values, Sign(factor, ">" if goal.strictness else ">=", goal.ctx), replace(goal, expr=function)]


@rule(Concave)
def each_concave(goal: Concave, sign: int) -> list[Goal]:
    """A sum or a minimum of concave functions is concave; `sign` -1 is for minus a sum or a maximum of convex ones."""
    require(sign in (1, -1), "the sign is 1 or -1")
    x = sign * goal.expr
    if isinstance(x, tm.Extreme):
        require(x.direction == -sign, "the extremum is of the wrong kind")
        return [replace(goal, expr=sign * arg) for arg in x.args]
    if isinstance(x, tm.If):
        require(goal.variable not in tm.symbols(x.args[0]), "the choice depends on the variable")
        return [replace(goal, expr=sign * x.args[k], ctx=goal.ctx.when(x.args[0], k == 1)) for k in (1, 2)]
    require(isinstance(x, (tm.ClassSum, tm.ClassMin if sign > 0 else tm.ClassMax)), "not a sum or an extremum")
    _, body, guard = x.opened(goal.ctx.symbols)
    require(goal.variable not in tm.symbols(guard) and goal.strictness == WEAK, "the range depends on the variable")
    return [replace(goal, expr=pieces.resolve(sign * body, goal.ctx.when(guard)), ctx=goal.ctx.when(guard))]


@rule(Concave)
def compose(
    goal: Concave, outer: Expr, name: sp.Symbol, inner: Expr, low: Expr, high: Expr, relation: str, slope: int
) -> list[Goal]:
    """h(u) is concave if h is concave on an interval that holds u, and u is affine (`slope` 0), concave with h
    increasing (1), or convex with h decreasing (-1). It is strictly so if u and the monotonicity are strict."""
    _is_new(name, goal, inner, low, high)
    x = goal.variable
    require(all(x not in tm.symbols(term) for term in (outer, low, high)), "the outer function depends on the variable")
    require(is_zero(goal.expr - tm.substitute(outer, {name: inner}), goal.ctx), "the composition is another function")
    require(relation in (">", ">=") and slope in (-1, 0, 1) and low != sp.oo and high != -sp.oo, "not an interval")
    rest = _constants(goal)
    ctx = rest.assume(*((s * (name - end), relation) for s, end in ((1, low), (-1, high)) if not end.is_infinite))
    goals = [*defined(inner, goal.ctx), *within(inner, low, high, goal.ctx, relation), *defined(outer, ctx)]
    if slope == 0:
        require(goal.strictness == WEAK and is_affine(inner, x), "the inner function is not affine")
        return [*goals, Concave(outer, name, ctx)]
    # A concave function is monotone if its slope has one sign away from its finitely many kinks.
    require(relation == ">" or is_continuous(outer, name, rest), "the outer function may jump at an end")
    inside = replace(rest.between(name, low, high), generic=pieces.varies_in_pieces(outer, name))
    rising = Sign(slope * derivative(outer, name), ">" if goal.strictness else ">=", inside)
    return [*goals, *defined(rising.expr, inside), Concave(outer, name, ctx), rising, replace(goal, expr=slope * inner)]


@rule(Concave)
def perspective(goal: Concave, outer: Expr, name: sp.Symbol, part: Expr, mass: Expr) -> list[Goal]:
    """s g(u/s) is concave if g is concave on (0, 1), and u and s are affine with 0 < u < s."""
    _is_new(name, goal, part, mass)
    x = goal.variable
    require(goal.strictness == WEAK and is_affine(part, x) and is_affine(mass, x), "the arguments are not affine")
    require(x not in tm.symbols(outer), "the outer function depends on the variable")
    require(is_zero(goal.expr - mass * tm.substitute(outer, {name: part / mass}), goal.ctx), "another function")
    ctx = _constants(goal).between(name, 0, 1)
    return [*within(part, tm.ZERO, mass, goal.ctx), *defined(outer, ctx), Concave(outer, name, ctx)]


@rule(Concave)
def norm(goal: Concave) -> list[Goal]:
    """Minus (sum of c |u|^r)^(1/r) is concave if r >= 1, each c >= 0 and each u is affine (Minkowski's inequality)."""
    x, root = goal.variable, -goal.expr
    require(goal.strictness == WEAK and root.is_Pow and x not in tm.symbols(root.exp), "the function is not a norm")
    r = 1 / root.exp

    def terms(total: Expr, ctx: Context) -> list[Goal]:
        factors = sp.Mul.make_args(total)
        moving = [f for f in factors if x in tm.symbols(f)]
        require(len(moving) <= 1, "a term is a product of functions")
        goals: list[Goal] = [Sign(sp.Mul(*(f for f in factors if f not in moving)), ">=", ctx)]
        for f in moving:
            if isinstance(f, tm.ClassSum):
                _, body, guard = f.opened(ctx.symbols | tm.symbols(goal.expr))
                require(x not in tm.symbols(guard), "the range depends on the variable")
                goals += terms(body, ctx.when(guard))
            elif f.is_Add:
                goals += [g for arg in f.args for g in terms(arg, ctx)]
            else:
                base, exponent = f.as_base_exp()
                u = base.args[0] if isinstance(base, tm.Greatest) and base == tm.absolute(base.args[0]) else base
                require(is_zero(exponent - r, ctx) and is_affine(u, x), "a term is not a power of an affine function")
                if u is base and not (r.is_Integer and r % 2 == 0):
                    goals.append(Sign(u, ">=", ctx))
        return goals

    return [Sign(r - 1, ">=", goal.ctx), *terms(root.base, goal.ctx)]


@rule(Concave)
def separable(goal: Concave, terms: tuple[Expr, ...], name: sp.Symbol) -> list[Goal]:
    """The sum of g_i(p_i) is concave if each g_i is, and strictly so, on every face, if each g_i is.

    If the classes are listed and the entries have a fixed sum, the last g_i need not be strict.
    """
    _is_new(name, goal)
    x, ctx = goal.variable, goal.ctx
    require(is_vector(goal) and all(x not in tm.symbols(term) for term in terms), "a term depends on other entries")
    require(len(terms) == (ctx.n if ctx.explicit else 1), "there must be one term a class")
    classes = [sp.Integer(k + 1) for k in range(len(terms))] if ctx.explicit else [EACH]
    require(EACH not in ctx.symbols | tm.symbols(goal.expr), "the index is not new")
    total = sp.Add(*(tm.substitute(term, {name: Entry(x, k)}) for term, k in zip(terms, classes)))
    require(is_zero(goal.expr - (total if ctx.explicit else tm.total(total)), ctx), "the sum is another function")
    goals: list[Goal] = []
    for term, k in zip(terms, classes):
        ends = zip(bounds(Entry(x, k), ctx).ends(), (1, -1))
        facts = ((s * (name - sp.Rational(e)), ">" if o else ">=") for (e, o), s in ends if not isinstance(e, float))
        on_line = _constants(goal).assume(*facts)
        spared = k == ctx.n and x in ctx.simplex | ctx.centred
        goals += [
            *defined(term, on_line),
            Concave(term, name, on_line, WEAK if spared else min(goal.strictness, STRICT)),
        ]
    return goals


def _open_interval(goal: Concave) -> tuple[Expr, Expr, Context]:
    """The inside of the domain of a function of one variable; concavity there extends to the ends by continuity."""
    x = goal.variable
    require(not is_vector(goal) and not goal.ctx.generic, "the variable is not a number")
    low, high = interval(x, goal.ctx)
    is_open = all(end.is_infinite or evident(s * (x - end), ">", goal.ctx) for s, end in ((1, low), (-1, high)))
    require(is_open or is_continuous(goal.expr, x, _constants(goal)), "the function may jump at an end")
    return low, high, _constants(goal).between(x, low, high)


@rule(Concave)
def second_derivative(goal: Concave) -> list[Goal]:
    """A smooth function of one variable is concave if g'' <= 0, and strictly so if g'' < 0."""
    x, (_, _, ctx) = goal.variable, _open_interval(goal)
    g = pieces.resolve(goal.expr, ctx)
    return [*smooth(g, x, ctx), Sign(-derivative(derivative(g, x), x), ">" if goal.strictness else ">=", ctx)]


@rule(Concave)
def analytic(goal: Concave, point: Expr) -> list[Goal]:
    """A concave analytic function of one variable is strictly concave unless g'' is zero everywhere."""
    x, (low, high, ctx) = goal.variable, _open_interval(goal)
    g, rest = pieces.resolve(goal.expr, ctx), _constants(goal)
    require(x not in tm.symbols(point) and not g.has(tm.Unspecified), "the function may not be analytic")
    curvature = derivative(derivative(g, x), x)
    somewhere = Sign(-tm.substitute(curvature, {x: point}), ">", rest)
    return [*smooth(g, x, ctx), *within(point, low, high, rest), Sign(-curvature, ">=", ctx), somewhere]


@rule(Concave)
def declared(goal: Concave, sign: int) -> list[Goal]:
    """An unspecified function has the shape that it was declared to have."""
    g = sign * goal.expr
    require(isinstance(g, tm.Unspecified) and g.args[1:] == (0, goal.variable), "not an unspecified function")
    shape = {1: "concave", -1: "convex"}[sign]
    allowed = ["strictly " + shape, shape] if goal.strictness == WEAK else ["strictly " + shape]
    require(dict(goal.ctx.shapes).get(g.args[0].name) in allowed, "the function was not declared so")
    return []


@rule(Concave)
def glue(goal: Concave, point: Expr) -> list[Goal]:
    """A function that is concave on each side of a point is concave if it is continuous there and its slope falls."""
    x, (low, high, _) = goal.variable, _open_interval(goal)
    rest = _constants(goal)
    require(x not in tm.symbols(point), "the point is not a constant")
    contexts = rest.between(x, low, point), rest.between(x, point, high)
    parts = [pieces.resolve(goal.expr, ctx) for ctx in contexts]
    values = [limit(g, x, point, side, rest) for g, side in zip(parts, (-1, 1))]
    slopes = [limit(derivative(g, x), x, point, side, rest) for g, side in zip(parts, (-1, 1))]
    require(not any(value.is_infinite for value in values + slopes), "a limit at the kink is infinite")
    return [
        *within(point, low, high, rest),
        *defined(goal.expr, rest.between(x, low, high)),
        *(Sign(value - tm.substitute(goal.expr, {x: point}), "==", rest) for value in values),
        Sign(slopes[0] - slopes[1], ">=", rest),
        *(Concave(g, x, ctx, min(goal.strictness, STRICT)) for g, ctx in zip(parts, contexts)),
    ]


@rule(Concave)
def on_the_line(goal: Concave) -> list[Goal]:
    """With two classes, p is (eta, 1 - eta)."""
    x = goal.variable
    require(goal.ctx.explicit and goal.ctx.n == 2 and x in goal.ctx.simplex, "there are not two classes")
    _is_new(ETA, goal)
    ctx = replace(_constants(goal), simplex=goal.ctx.simplex - {x}).between(ETA, 0, 1)
    require(ctx.facts[: len(goal.ctx.facts)] == goal.ctx.facts, "the domain is not the whole simplex")
    return [Concave(tm.plug(goal.expr, {x: (ETA, 1 - ETA)}), ETA, ctx, min(goal.strictness, STRICT))]


def curvature_form(expr: Expr, x: sp.Symbol) -> Expr:
    """The second derivative by the vector x in the direction d."""
    return along(along(expr, x, Entry(D, EACH)), x, Entry(D, EACH))


@rule(Concave)
def hessian(goal: Concave) -> list[Goal]:
    """A smooth function is concave if its second derivative in every direction of the domain is not positive.

    If that derivative is negative and does not depend on the point, the function is strictly concave on every face.
    """
    x, ctx = goal.variable, goal.ctx
    _is_new(D, goal)
    require(is_vector(goal) and not ctx.generic, "the variable is not a vector")
    form = curvature_form(goal.expr, x)
    ctx = ctx.summing_to_zero(D) if x in ctx.simplex | ctx.centred else ctx
    if goal.strictness == STRICT_ON_FACES:
        other = ctx.fresh(sp.Symbol, form)
        require(is_zero(along(form, x, Entry(other, EACH)), ctx.summing_to_zero(other)), "it is not quadratic")
    return [*smooth(goal.expr, x, goal.ctx), Definite(-form, ctx, goal.strictness > WEAK)]


@rule(Concave)
def faces(goal: Concave) -> list[Goal]:
    """A concave function is strictly concave on the closed simplex if its limit is so inside every face."""
    x, ctx = goal.variable, goal.ctx
    require(x in ctx.simplex and ctx == _constants(goal), "the domain is not the whole simplex")
    if not ctx.explicit:
        return _general_face(goal)
    n = int(ctx.n)
    require(n <= 6 and ctx.simplex == {x}, "there are too many faces")
    # A face has fewer classes, so nothing may be left that counts them or runs over them.
    expr, facts = tm.write_out(goal.expr, n), tuple((tm.write_out(fact, n), to) for fact, to in ctx.facts)
    left = [expr, *(fact for fact, _ in facts + ctx.universal)]
    require(not any(indices_in(term) or term.has(tm.ArgMax, SMALL) for term in left), "the classes are not listed")
    goals: list[Goal] = []
    for face in (face for size in range(n, 1, -1) for face in combinations(range(1, n + 1), size)):
        on_face = replace(ctx, n=sp.Integer(len(face)), facts=facts)
        point = (Entry(x, face.index(k) + 1) if k in face else tm.ZERO for k in range(1, n + 1))
        ray = tuple((1 - SMALL) * entry + SMALL / n for entry in point)
        g = expr if len(face) == n else limit_at_zero(tm.plug(expr, {x: ray}), on_face)
        require(not g.is_infinite, "the function is infinite on a face")
        goals += [*defined(g, on_face), Concave(g, x, on_face, STRICT)]
    return list(dict.fromkeys(goals))


def _general_face(goal: Concave) -> list[Goal]:
    """A function of sums of f(p_i, w_i) is, on a face, the same function with `ABSENT` terms f(0) added to each sum.

    The classes of the face are numbered afresh, which bounds on each w_i survive.
    """
    x, ctx = goal.variable, goal.ctx
    free = ctx.universal == ctx.bounding and not any(f.has(Entry) or indices_in(f) for f, _ in ctx.facts)
    free = free and not indices_in(goal.expr) and all(f.has(Entry) and N not in tm.symbols(f) for f, _ in ctx.universal)
    require(free and not pieces.may_jump(goal.expr, x), "the classes are not alike")
    require(ABSENT not in ctx.symbols | tm.symbols(goal.expr), "the count of absent classes is not new")
    spare = ctx.fresh(sp.Symbol, goal.expr)

    def restricted(term: Expr) -> Expr:
        require(not isinstance(term, Entry), "an entry stands outside the sums")
        if not isinstance(term, tm.Binder):
            return N + ABSENT if term == N else tm.transform(term, restricted)
        index, body, guard = term.opened(ctx.symbols)
        f = tm.substitute(body, {Entry(x, index): spare})
        indexed = {e for e in tm.subterms(f) if isinstance(e, Entry) and e.args[1:] == (index,)}
        bare = tm.substitute(f, {e: e.args[0] for e in indexed})
        require(term.func in (tm.ClassSum, tm.ClassProduct) and guard == 1, "not a sum or product over all classes")
        is_local = tm.symbols(bare).isdisjoint({x, index}) and not bare.has(tm.Binder, Entry)
        require(is_local, "a term depends on more than the entries of its class")
        at_zero = limit(f, spare, 0, 1, ctx)
        require(not at_zero.is_infinite and (term.func is tm.ClassSum or evident(at_zero, ">", ctx)), "no limit at 0")
        require(index not in tm.symbols(at_zero), "the absent classes differ")
        kept, at_zero = term.of(index, tm.substitute(body, {N: N + ABSENT})), tm.substitute(at_zero, {N: N + ABSENT})
        return kept + ABSENT * at_zero if term.func is tm.ClassSum else kept * at_zero**ABSENT

    facts = [(tm.substitute(fact, {N: N + ABSENT}), relation) for fact, relation in ctx.facts]
    require(not any(fact.has(tm.Binder) for fact, _ in facts), "an assumption runs over the classes")
    facts += [(ABSENT, ">="), *(facts_of(tm.IsNonnegative(ctx.n - N)) if ctx.n != N else ())]
    if ctx.n != N:
        facts.append((N + ABSENT - ctx.n, "=="))
    face, g = replace(ctx, n=N, facts=tuple(facts)), restricted(goal.expr)
    return [*smooth(g, x, face), Concave(g, x, face, STRICT)]
