"""What linear programming asks of a loss: a closed domain, and for blocks of classes, convexity and symmetry.

If the loss is convex and treats the classes alike, then averaging the scores of equally probable classes does no harm.
So for p that is constant on blocks of classes it is enough to know the loss on scores that are constant on them.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, signs
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE, Context, differs, indices_in, is_condition
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.ranks import as_sums_of_largest, unnumbered
from symloss.algebra.terms import ONE, Entry, N, Unsupported, V, Y
from symloss.kernel.core.goals import are_evident, met
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import Field, Undecided
from symloss.kernel.losses.polyhedra.piecewise import Reader
from symloss.kernel.losses.space import Space

SPARE = (sp.Symbol("a"), sp.Symbol("b"))
"""Whole numbers, not negative, in the sizes of blocks."""
SCORE = Entry(V, 1)


def unlisted(loss: Loss) -> Loss:
    return replace(loss, ctx=replace(loss.ctx, explicit=False))


def listed(loss: Loss) -> Loss:
    """With the classes written out, and each equation that is linear in an entry of a parameter solved for it."""
    loss = loss.written_out()
    for x in (x for x, relation in loss.ctx.facts if relation == "=="):
        for entry in (term for term in tm.subterms(x) if isinstance(term, Entry)):
            if (root := solve_linear(x, entry, loss.ctx)) is not None:
                others = tuple(fact for fact in loss.ctx.facts if fact != (x, "=="))
                return listed(replace(loss, ctx=replace(loss.ctx, facts=others)).fixing({entry: root}))
    return loss


def terms_of(loss: Loss) -> tuple[list[Expr], list[Expr]]:
    """The partial losses, and terms that are >= 0 exactly on the domain."""
    if not is_on_score_vectors(loss):
        raise Unsupported("the loss is not given on a vector of scores")
    return terms_on(Space(loss))


def is_on_score_vectors(loss: Loss) -> bool:
    """Whether the prediction has one score for each class."""
    d = loss.definition
    return loss.kind == "score_loss" and d.score_per_class and not d.is_composed and not d.scalar_score


def in_entries(space: Space, x: Expr) -> Expr:
    """A term with the scores called v_1, v_2, ..., be they one number or more than there are classes."""
    if is_on_score_vectors(space.loss) or space.coordinates is None:
        return x
    return space.at(x, tuple(Entry(V, k + 1) for k in range(len(space.coordinates))))


def terms_on(space: Space) -> tuple[list[Expr], list[Expr]]:
    """As `terms_of`, for any number of scores."""
    loss, bounds = space.loss, []
    needs = loss.read(loss.definition.domain, ONE, loss.ctx)[1] if loss.definition.domain else []
    if loss.definition.is_composed or not are_evident([*space.goals, *met(needs)]):
        raise Unsupported("it is not evident that the loss has a value")
    for x, relation in space.domain:
        if relation not in (">=", "==") and not x.is_Rational:
            raise Unsupported("the domain is not closed")
        if x.is_Rational and signs.evident(x, relation, Context()):
            continue
        for bound in (x, -x) if relation == "==" else (x if relation == ">=" else -ONE,):
            for index in indices_in(bound):
                bound = tm.ClassMin.of(index, bound)
            bounds.append(loss.known(bound))
    return [in_entries(space, space.partial(y)) for y in loss.classes], [in_entries(space, x) for x in bounds]


def is_symmetric(terms: list[Expr], invariants: set[Expr], vector: sp.Symbol) -> bool:
    """Whether a swap and a cycle of the classes, which generate all permutations, just permute the terms."""
    n = len(terms)
    for image in ([1, 0, *range(2, n)], [*range(1, n), 0]):
        moved = {vector: tuple(Entry(vector, k + 1) for k in image)}
        if [tm.plug(x, moved) for x in terms] != [terms[k] for k in image]:
            return False
        if {tm.plug(x, moved) for x in invariants} != invariants:
            return False
    return True


def on_blocks(loss: Loss, blocks: tuple[Expr, ...]) -> tuple[Reader, Expr, list[Expr]]:
    """A reader for blocks of these sizes, the partial loss and the bounds, where n is the total of the blocks."""
    loss = unlisted(loss)
    (term,), bounds = terms_of(loss)
    term = as_sums_of_largest(unnumbered(term))
    for x in (term, *(-bound for bound in bounds)):
        try:
            require_convex(x, 1, loss.ctx)
        except Unsupported:
            require_convex(own_term_apart(x), 1, loss.ctx)
    ctx, total = loss.ctx, {N: sp.Add(*blocks)}
    if total[N] != loss.n:
        facts = [(tm.substitute(x, total), to) for x, to in ctx.facts if tm.symbols(x) != {N}]
        ctx = Context(facts=(*facts, *((size, ">=") for size in SPARE if size in tm.symbols(total[N]))))
    term, *bounds = (tm.substitute(x, total) for x in (term, *bounds))
    field = Field.holding([term, *bounds, *blocks], ctx)
    for size in blocks:
        field.need(field.of(size), ">", "a block is empty")
    return Reader(field, V, len(blocks), field.vector(blocks)), term, bounds


def arrangements(loss: Loss, cutoff: int, fewest: int) -> list[tuple[Expr, ...]]:
    """All blocks (a, 1, b) of the n classes with a >= 1 and b >= `fewest`; sizes from `cutoff` on share one entry."""
    if not 2 <= cutoff <= 6 or loss.n.is_Integer and loss.n > 200:
        raise Unsupported("there are too many arrangements of the classes")
    if loss.n.is_Integer:
        pairs = [(sp.Integer(a), loss.n - 1 - a) for a in range(1, int(loss.n) - fewest)]
    else:
        pairs = []
        firsts, lasts = ([*map(sp.Integer, range(k, cutoff)), cutoff + x] for k, x in zip((1, fewest), SPARE))
        for a, b in ((a, b) for a in firsts for b in lasts):
            short = max(loss.ctx.fewest_classes - (a + b + 1).as_coeff_Add()[0], 0)
            if a.is_Integer != b.is_Integer:
                pairs.append((a, b + short) if a.is_Integer else (a + short, b))
            elif not a.is_Integer or not short:
                pairs.append((a, b))
    return [(a, ONE, b) if b != 0 else (a, ONE) for a, b in pairs]


def own_term_apart(x: Expr) -> Expr:
    """With the term of class y taken out of each outer sum, so that a term which is subtracted again cancels."""
    if isinstance(x, tm.ClassSum) and x.args[2] == 1:
        index, body, _ = x.opened({Y})
        return own_term_apart(x.at(Y)[0]) + tm.ClassSum.of(index, body, differs(index, Y))
    if x.is_Mul and len(moving := [arg for arg in x.args if V in tm.symbols(arg)]) == 1:
        factor = sp.Mul(*(arg for arg in x.args if arg != moving[0]))
        return sp.Add(*(factor * term for term in sp.Add.make_args(own_term_apart(moving[0]))))
    if not x.is_Add:
        return x
    factors: dict[Expr, Expr] = {}
    for term in (term for arg in x.args for term in sp.Add.make_args(own_term_apart(arg))):
        moving = [arg for arg in sp.Mul.make_args(term) if V in tm.symbols(arg)]
        in_scores = sp.Mul(*moving)
        factors[in_scores] = factors.get(in_scores, 0) + sp.Mul(
            *(arg for arg in sp.Mul.make_args(term) if arg not in moving)
        )
    return sp.Add(*(factor * in_scores for in_scores, factor in factors.items()))


def separated(loss: Loss) -> tuple[Expr, Expr]:
    """The f and h for which l_y(v) = f(v_y) + sum of h(v_j) over j != y, as terms in `SCORE`."""
    (term,), _ = terms_of(unlisted(loss))
    return separated_term(term)


def separated_term(term: Expr) -> tuple[Expr, Expr]:
    f, h = tm.ZERO, tm.ZERO
    for part in sp.Add.make_args(own_term_apart(term)):
        total = next((x for x in sp.Mul.make_args(part) if isinstance(x, tm.ClassSum)), None)
        if total is None:
            f += of_one_score(part, Y)
            continue
        index, body, guard = total.opened({Y})
        factor = sp.Mul(*(x for x in sp.Mul.make_args(part) if x != total))
        if guard != differs(index, Y) or V in tm.symbols(factor):
            raise Unsupported("a sum is not over the other classes")
        h += of_one_score(factor * tm.substitute(body, {tm.IsZero(index - Y): 0}), index)
    return f, h


def of_one_score(x: Expr, index: Expr) -> Expr:
    rest = tm.substitute(x, {Entry(V, index): tm.T})
    if V in tm.symbols(rest) or indices_in(rest):
        raise Unsupported("a term depends on more than one score")
    return tm.substitute(rest, {tm.T: SCORE})


def is_continuous_in(vector: sp.Symbol, x: Expr) -> bool:
    """A piecewise-linear term can jump only where it tests the vector."""
    return not any(isinstance(term, tm.Indicator) and vector in tm.symbols(term) for term in tm.subterms(x))


def _has_value(x: Expr, ctx: Context) -> bool:
    return all(signs.evident(*need) for need in domain.requirements(x, ctx))


def _as_extremum(x: Expr, ctx: Context) -> Expr:
    """A choice between two branches that differ by a fixed multiple of what is compared is the greater or the less."""
    if isinstance(x, tm.If) and isinstance(x.args[0], tm.IsPositive | tm.IsNonnegative):
        gap, difference = x.args[0].args[0], x.args[1] - x.args[2]
        slope = normal(difference / gap, ctx) if V in tm.symbols(gap) else gap
        if V in tm.symbols(gap) and V not in tm.symbols(slope) and is_zero(difference - slope * gap, ctx):
            for relation, kind in ((">=", tm.Greatest), ("<=", tm.Least)):
                if signs.evident(slope, relation, ctx) and _has_value(slope, ctx):
                    return kind(*x.args[1:])
    return x


def require_convex(x: Expr, sign: int, ctx: Context) -> None:
    """That `sign * x` is convex in v, by the rules for sums and maxima."""
    x = _as_extremum(x, ctx)
    moving = [arg for arg in x.args if V in tm.symbols(arg)]
    if not moving or isinstance(x, Entry):
        return
    if x.is_Mul and len(moving) == 1:
        factor = sp.Mul(*(arg for arg in x.args if arg not in moving))
        mask = signs.sign(factor, ctx)
        try:
            for side in (side for side, bit in ((1, POSITIVE), (-1, NEGATIVE)) if mask & bit):
                require_convex(moving[0], sign * side, ctx)
        except Unsupported:
            if mask & POSITIVE and mask & NEGATIVE:
                raise Undecided(factor) from None
            raise
        return
    kinds = (sp.Add, tm.If, tm.ClassSum, *((tm.Greatest, tm.ClassMax) if sign > 0 else (tm.Least, tm.ClassMin)))
    test = x.args[0] if isinstance(x, tm.If) else x.args[2] if isinstance(x, tm.Over) else ONE
    if not isinstance(x, kinds) or V in tm.symbols(test):
        raise Unsupported("the method for every n needs a loss that is convex by the rules for sums and maxima")
    for arg in [x.opened(ctx.symbols)[1]] if isinstance(x, tm.Over) else moving:
        require_convex(arg, sign, ctx)


def is_piecewise_linear(x: Expr) -> bool:
    """Whether the term is built from the scores by linear combinations, extrema and choices on comparisons of such."""
    moving = [arg for arg in x.args if V in tm.symbols(arg)]
    if V not in tm.symbols(x) or isinstance(x, Entry):
        return not isinstance(x, Entry) or all(V not in tm.symbols(index) for index in x.args[1:])
    if x.is_Mul and sum(not is_condition(arg) for arg in moving) > 1:
        return False
    kinds = (sp.Add, sp.Mul, tm.If, tm.Indicator, tm.Extreme, tm.ClassSum, tm.ClassMax, tm.ClassMin)
    return isinstance(x, kinds) and all(map(is_piecewise_linear, moving))
