"""Tactics for the statements that a prediction is optimal, and that optima exist, are unique and determine p."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import differs
from symloss.algebra.normal import normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO, Entry, K, P, T, V, Vector, Y
from symloss.kernel.core.goals import Concave, Goal, Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.core.rules.instances import is_instance
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Optima, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.separable import slopes_beside
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.kernel.rulebook import premises_of
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, looks_concave
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.stationary import risk_slope, sums_to_one
from symloss.tidy.forms import tidy
from symloss.tidy.gather import constant_factor, length, spread
from symloss.tidy.vectors import loose

MAX_CURVE = 24
STRICTNESS_WORK = 300
MAX_DIAGONAL = 100
MAX_POWER = 6
FAR = 1000


def prove_optimal(prover: Prover, goal: Optimal) -> Proof | None:
    space = predictions(goal.loss)
    methods = (_as_truth, _through_report, _as_stationary, _without_penalty, _term_by_term)
    return first(method(prover, goal, space) for method in methods)


def _as_truth(prover: Prover, goal: Optimal, space: Predictions) -> Proof | None:
    """The strict form is tried first, since the verdicts rest on it too, and a page then proves it once for all."""
    if not space.are_reports or not vw.look_alike(goal.p, goal.v, goal.ctx):
        return None
    with prover.limited(STRICTNESS_WORK):
        proof = prover.by("only_the_truth", goal)
    return proof or prover.by("truth_is_optimal", goal)


def _through_report(prover: Prover, goal: Optimal, space: Predictions) -> Proof | None:
    found = fm.factoring(space) if fm.prefers_factoring(space) else None
    if found is None or not fm.is_new(found, space):
        return None
    image = after(found.report, V, goal.v)
    if goal.v != space.whole(V):
        known = [goal.p, *(after(link, P, goal.p) for link in fm.links(found.base))]
        image = next((x for x in known if vw.look_alike(x, image, goal.ctx)), image)
    return prover.by("through_report", goal, report=found.report, inner=found.inner, image=image)


def _as_stationary(prover: Prover, goal: Optimal, space: Predictions) -> Proof | None:
    if not vw.looks_convex(space) or not prover.prove(Holds(goal.loss, "convex")):
        return None
    return first(prover.by("stationary_prediction", goal, slope=slope) for slope in _slopes(space))


def _slopes(space: Predictions) -> Iterator[Vector]:
    yield risk_slope(space)
    yield space.vector(space.risk_slope)


def _without_penalty(prover: Prover, goal: Optimal, space: Predictions) -> Proof | None:
    found = fm.penalty_of(space)
    return prover.by("without_penalty", goal, rest=found.rest, penalty=found.penalty) if found else None


def _term_by_term(prover: Prover, goal: Optimal, space: Predictions) -> Proof | None:
    if (found := vw.curves(space)) is None:
        return None
    a, b = found
    point = (*listed(goal.p), *listed(goal.v))
    if goal.ctx.explicit and all(tm.symbols(x).isdisjoint({P, V}) for x in point):
        levels = multipliers(space, goal.p, goal.v) if space.has_fixed_sum else [ZERO]
        return first(prover.by("slopes_enclose_multiplier", goal, a=a, b=b, multiplier=level) for level in levels)
    if max(map(length, (*point, *listed(a), *listed(b)))) > MAX_CURVE:
        return None
    term = tm.entry(goal.p, ONE) * tm.entry(a, ONE) + (1 - tm.entry(goal.p, ONE)) * tm.entry(b, ONE)
    level = tm.substitute(derivative(term, T), {T: tm.entry(goal.v, ONE)}) if space.has_fixed_sum else ZERO
    with prover.limited(4):
        return prover.by("least_term_by_term", goal, a=a, b=b, multiplier=normal(level, goal.ctx))


def multipliers(space: Predictions, p: Vector, v: Vector) -> list[Expr]:
    """A number between the one-sided slopes of every term of the risk at v, if there seems to be one."""
    a, b = vw.curves(space) or (ZERO, ZERO)
    ctx = space.loss.ctx
    left, right = zip(*(slopes_beside(a, b, p, v, k, ctx) for k in space.loss.classes))
    largest = (x for x in left if all(looks(x - y, ">=", ctx) for y in left))
    return [x for x in largest if all(looks(y - x, ">=", ctx) for y in right)][:1]


def whole_inverse(space: Predictions) -> Vector | None:
    """The inverse link, if it seems to give an interior p for every prediction."""
    p, region = fm.inverse_link(space)
    return p if p is not None and not region and vw.all_look(p, ">", space.ctx) and sums_to_one(space, p) else None


def prove_optima(prover: Prover, goal: Optima) -> Proof | None:
    space = predictions(goal.loss)
    if fm.looks_honest(space) and (proof := prover.by("strictly_proper_optima", goal)):
        return proof
    found = fm.factoring(space) if fm.prefers_factoring(space) else None
    if found and found.section is not None and fm.is_new(found, space):
        certificate = {"report": found.report, "inner": found.inner, "section": found.section}
        if proof := prover.by("optima_through_report", goal, **certificate):
            return proof
    methods = {"served": _served, "identified": _identified, "attained": _attained, "single": _single}
    return methods[goal.claim](prover, goal, space)


def looks_markov(space: Predictions) -> bool:
    """Whether shifts seem idle, and each partial loss seems to grow with every other score."""
    if space.are_reports or not space.is_open or not vw.looks_convex(space):
        return False
    rows = (space.sum(space.vector(partial(space.slope, y))) for y in space.loss.classes)
    rates = space.distinct(space.ctx, Y, K)
    return all(vw.all_look(x, "==", space.ctx) for x in rows) and all(
        vw.all_look(space.slope(*r[:2]), ">", r[2]) for r in rates
    )


def _served(prover: Prover, goal: Optima, space: Predictions) -> Proof | None:
    if not fm.links(space) and looks_markov(space) and (proof := prover.by("markov_slopes", goal)):
        return proof
    inverse = whole_inverse(space)
    return None if inverse is None else prover.by("served_by_inverse", goal, inverse=inverse)


def _attained(prover: Prover, goal: Optima, space: Predictions) -> Proof | None:
    if proof := first(prover.by("attained_at_link", goal, link=link) for link in fm.links(space)):
        return proof
    if (found := vw.curves(space)) and (proof := prover.by("walls_of_terms", goal, a=found[0], b=found[1])):
        return proof
    if space.are_reports or not vw.looks_convex(space):
        return None
    rule = "symmetric_recession" if space.is_symmetric else "one_optimum_suffices"
    return first(prover.by(rule, goal, floor=floor) for floor in _floors(space))


def _floors(space: Predictions) -> Iterator[Expr]:
    loss = space.partial(space.loss.classes[0])
    constant = sp.Add(*(term for term in spread(loss, V) if tm.symbols(term).isdisjoint({V, Y})))
    # Samples do not go far out, where one very low score may take the loss of another class down with it.
    far = space.vector(lambda k: FAR * (1 - space.loss.n * tm.IsZero(k - 2)))
    lowest = tm.plug(space.partial(ONE), {V: far})
    for x in dict.fromkeys((ZERO, constant, -space.loss.n)):
        if looks(loss - x, ">=", space.ctx) and (space.domain or looks(lowest - x, ">=", space.loss.ctx)):
            yield x


def _single(prover: Prover, goal: Optima, space: Predictions) -> Proof | None:
    inverse = whole_inverse(space) if fm.links(space) else None
    links = fm.links(space) if inverse is not None else ()
    if proof := first(prover.by("link_undoes", goal, inverse=inverse, link=link) for link in links):
        return proof
    if not vw.curves(space) and not space.are_reports and (space.ignores_shifts or space.has_fixed_sum):

        def strictly(premise: Goal) -> Proof | None:
            return _by_laplacian(prover, premise) if isinstance(premise, Concave) else prover.prove(premise)

        if proof := prover.using("strictly_convex_partial", goal, {}, strictly):
            return proof
    return first(prover.by("strictly_convex_risk", goal, risk=risk) for risk in _risks(space))


def _by_laplacian(prover: Prover, goal: Concave) -> Proof | None:
    """The entries of the Hessian are screened for a weak sign only: with a large scale they vanish in rounding."""
    with suppress(Rejected):
        premises = premises_of("laplacian_hessian", goal, {})
        if all(looks(x.expr, ">=", x.ctx) for x in premises if isinstance(x, Sign) and x.relation == ">"):
            proofs = tuple(takewhile(bool, map(prover.prove, premises)))
            return Proof("laplacian_hessian", goal, {}, proofs) if len(proofs) == len(premises) else None  # type: ignore[arg-type]
    return None


def _risks(space: Predictions) -> Iterator[Expr]:
    if found := vw.curves(space):

        def term(k: Expr) -> Expr:
            a, b = (tm.substitute(tm.entry(curve, k), {T: Entry(V, k)}) for curve in found)
            return Entry(P, k) * a + (1 - Entry(P, k)) * b

        yield space.sum(space.vector(term))
    else:
        yield space.risk


def _if_plausible(prover: Prover, goal: Goal) -> Proof | None:
    """A false identity between long terms is far cheaper to sample than to bring to normal form."""
    return None if isinstance(goal, Sign) and not looks(goal.expr, goal.relation, goal.ctx) else prover.prove(goal)


def _identified(prover: Prover, goal: Optima, space: Predictions) -> Proof | None:
    if not fm.links(space) and looks_markov(space) and (proof := prover.by("markov_slopes", goal)):
        return proof
    view = vw.general(space)
    ctx = loose(view.ctx)

    def parts(k: Expr) -> tuple[Expr, Expr]:
        """a_k and c_k, where D_k l_y is -a_k [y = k] + m_y c_k."""
        y = Y if not ctx.explicit else 2 * ONE if k == 1 else ONE
        other = normal(view.slope(y, k), ctx.when(differs(y, k)))
        diagonal = tm.substitute(other, {Y: k}) - normal(view.slope(k, k), ctx)
        diagonal = tidy(diagonal, ctx) if length(diagonal) <= 2 * MAX_DIAGONAL else diagonal
        plain = ctx.explicit or view.has_fixed_sum or Y not in tm.symbols(other)
        return diagonal, ONE if plain else vw.varying(other, k, ctx)

    pairs = [parts(k) for k in view.indices]
    if not any(Y in tm.symbols(x) or length(x) > MAX_DIAGONAL for pair in pairs for x in pair):
        diagonal, column = (vw.fit(space, x if ctx.explicit else x[0]) for x in zip(*pairs))
        sign = -1 if vw.all_look(diagonal, "<", space.ctx) else 1
        certificate = {"diagonal": mapped(diagonal, lambda x: sign * x), "column": column, "sign": sign}
        if proof := prover.using("diagonal_slopes", goal, certificate, partial(_if_plausible, prover)):
            return proof
    return prover.by("markov_slopes", goal)


def prove_exponential_convexity(prover: Prover, goal: Concave) -> Proof | None:
    """Log-sum-exp and its kin, where the general tactics have failed."""
    if goal.variable != V or not goal.expr.has(sp.exp) or not goal.expr.has(Entry):
        return None
    if not looks_concave(goal.expr, V, goal.ctx, goal.strictness > 0):
        return None
    return (None if goal.strictness else prover.by("log_convex", goal)) or prover.by("laplacian_hessian", goal)


def by_hypothesis(prover: Prover, goal: Sign) -> Proof | None:
    """The condition of a result, where it is too long for its sign to be evident."""
    is_needed = is_instance(goal) and not evident(goal.expr, goal.relation, goal.ctx)
    return prover.by("assumed_of_every_class", goal) if is_needed else None


def by_power_of_sum(prover: Prover, goal: Sign) -> Proof | None:
    """A whole multiple of a listed log-sum-exp less scores: the power of the sum has the other side as a term."""
    x, ctx = goal.expr, goal.ctx
    if not ctx.explicit or not x.is_Add or goal.relation not in (">=", ">", "!=") or V not in tm.symbols(x):
        return None
    curved = [term.as_coeff_Mul() for term in x.args if not is_affine(term, V)]
    factor, log = curved[0] if len(curved) == 1 else (ZERO, ZERO)
    if not isinstance(log, sp.log) or not log.has(sp.exp) or not factor.is_Integer or abs(factor) > MAX_POWER:
        return None
    if evident(x, goal.relation, ctx):
        return None
    if goal.relation == "!=":
        return prover.by("have", goal, lemmas=((x if factor > 0 else -x, ">"),))
    with prover.limited(4):
        return prover.by("exponentiated", goal, scale=ONE) if factor > 0 else None


def prove_logarithmic_sign(prover: Prover, goal: Sign) -> Proof | None:
    """The sign of a logarithm of a sum less a score, and of a sum of such terms and others of the same sign."""
    x, ctx = goal.expr, goal.ctx
    if goal.relation != ">=" or V not in tm.symbols(x) or not x.has(sp.log) or length(x) > 200:
        return None
    terms = spread(x, V)
    spare = sp.Add(*(term for term in terms if not term.has(sp.log) and looks(term, ">=", ctx)))
    if spare != 0 and looks(x - spare, ">=", ctx):
        return prover.by("have", goal, lemmas=((sp.Add(*terms) - spare, ">="), (spare, ">=")))
    scales = [constant_factor(term, V)[0] for term in terms if isinstance(constant_factor(term, V)[1], sp.log)]
    scale = scales[0] * vw.sign_at_sample(scales[0], ctx) if len(scales) == 1 else ZERO
    return prover.by("exponentiated", goal, scale=scale) if scale != 0 else None
