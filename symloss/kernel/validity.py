"""Where a checked formula holds, beyond the condition that its statement names.

A result is proved for the allowed predictions and away from ties. Here both are spelt out as conditions, so that no
one evaluates the formula where nothing was proved.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, differs, indices_in
from symloss.algebra.continuity import is_continuous
from symloss.algebra.lowering import Scope, lower
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ETA, ONE, Entry, K, P, Q, V, Y
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.one_number import losses_at
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.rules.binary.curve import Curve
from symloss.kernel.losses.rules.constructions.lines import Chord, is_direct
from symloss.kernel.losses.rules.representation import AT_C, AT_Q, unlisted
from symloss.kernel.losses.rules.vector.links import given_link
from symloss.kernel.losses.space import slope
from symloss.kernel.losses.vectors import after, listed
from symloss.record.findings import Result
from symloss.syntax import tree as t

_IN_SCORES = ("gradient", "hessian", "inverse_link")
_PROVED_AT_TIES = (
    *("inverse_link", "point_masses"),
    *("mixability", "psi_transform", "regret_bound", "strong_properness", "embeds"),
)
_ON_LINES = ("line_loss", "line_weight")


def spelt_out(result: Result, proof: Checked) -> Result:
    proof = proof.premises[0] if proof.rule == "kinks_cancel" else proof
    return replace(result, domain=_domain(proof), off_ties=_off_ties(proof))


def _for_all(condition: t.Node) -> t.Node:
    """A condition with a free class index, as one about every class."""
    indices = tuple(sorted(t.free_names(condition) - {"n", "v", "p", "eta"}))
    if not indices:
        return condition
    if isinstance(condition, t.Compare) and len(indices) == 1 and {"==", "!="}.isdisjoint(condition.operators):
        pairs = zip(condition.operators, condition.operands, condition.operands[1:])
        return t.conjunction(_extremal(operator, a, b, indices) for operator, a, b in pairs) or condition
    failures = t.Over("sum", t.Call("ind", (t.Logic("not", (condition,)),)), indices)
    return t.Compare(("==",), (failures, t.number(0)))


def _extremal(operator: str, left: t.Node, right: t.Node, indices: tuple[str, ...]) -> t.Node:
    """a_i < b for every i, as max_i a_i < b."""
    of_left, of_right = ("max", "min") if "<" in operator else ("min", "max")
    if indices[0] not in t.free_names(left):
        return t.Compare((operator,), (left, t.Over(of_right, right, indices)))
    if indices[0] in t.free_names(right):
        left, right = t.Add((left, t.Neg(right))), t.number(0)
    return t.Compare((operator,), (t.Over(of_left, left, indices), right))


def _domain(proof: Checked) -> t.Node | None:
    """The scores that the definition allows, and the parameters for which the result's own condition has a value."""
    goal = proof.goal
    scores = _scores(proof) if goal.key in _IN_SCORES and goal.loss.definition.is_score_loss else None
    return t.conjunction([*_parameters_needed(goal), scores])


def _parameters_needed(goal: Equals) -> Iterator[t.Node]:
    needs = goal.loss.read(goal.where, Y, goal.loss.ctx)[1] if goal.where else []
    for x, relation, ctx in needs:
        in_parameters = all(isinstance(s, tm.Parameter | tm.Index) for s in tm.symbols(x))
        if in_parameters and ctx == goal.loss.ctx and not evident(x, relation, ctx):
            relation = ">" if relation == "!=" and evident(x, ">=", ctx) else relation
            yield _for_all(comparison(tm.substitute(x, dict(zip(indices_in(x), map(tm.Index, "ijk")))), relation))


def _scores(proof: Checked) -> t.Node | None:
    """The domain of the scores; for a given link, its range."""
    definition = proof.goal.loss.definition
    inner = [x for x in proof.premises if isinstance(x.goal, Equals) and x.goal.key == proof.goal.key]
    if proof.rule == "one_to_one_link":
        return _range_of_link(proof.goal.loss, proof.certificate["inverse"])
    if definition.link is None or not inner:
        parts = t.conjuncts(definition.domain)
        return t.conjunction(map(_for_all, parts))
    ranges = [_scores(x) for x in inner]
    if len(set(ranges)) == 1:
        return ranges[0]
    cases = (comparison(proof.certificate["on"], relation) for relation in proof.certificate["relations"])
    return t.Logic("or", tuple(t.conjunction(pair) or pair[0] for pair in zip(cases, ranges)))


def _range_of_link(loss: Loss, inverse: t.Formula) -> t.Node | None:
    """The scores that the inverse takes into the simplex and the link takes back, up to a shift that both ignore."""
    base, link, _ = given_link(loss)
    ctx, report = loss.scores, base.read(inverse, loss.ctx, V)[0]
    needs = [(x, ">") for x in listed(report)] + [(base.sum(report) - 1, "==")]
    drift = base.vector(lambda k: tm.entry(after(link, P, report), k) - Entry(V, k))
    shifted = after(report, V, base.vector(lambda k: Entry(V, k) + tm.T))
    ignores_shifts = all(is_zero(a - b, ctx) for a, b in zip(listed(shifted), listed(report)))
    needs += [(x - tm.entry(drift, ONE) if ignores_shifts else x, "==") for x in listed(drift)]
    open_needs = ((tm.substitute(x, {EACH: tm.Index("i")}), to) for x, to in needs if not evident(x, to, ctx))
    return t.conjunction(_for_all(t.Compare((to,), (to_tree(x), t.number(0)))) for x, to in open_needs)


def _off_ties(proof: Checked) -> t.Node | None:
    """That the point is at no tie where the formula, or the true value, may jump. None if neither can."""
    goal, definition = proof.goal, proof.goal.loss.definition
    if goal.key in _PROVED_AT_TIES or not any(_has_pieces(step) for step in proof):
        return None
    if goal.key == "partial_loss" and definition.kind == "loss" and goal.formula == definition.formula:
        return None
    ctx = unlisted(goal.loss).inside.inside(Q)
    ties = [tie for term in _terms(goal) for tie in _ties(term, goal.loss)] + list(_ties_of_truth(proof))
    in_eta = goal.loss.n == 2 and not any({"p", "q"} & t.free_names(x) for x in t.entries(goal.formula))
    conditions = []
    for tie in ties:
        tie = _summed(tie, [k for k in indices_in(tie) if k != Y or not _is_in_y(goal.formula)])
        conditions.append(_is_no_tie(tm.plug(tie, {P: (ETA, 1 - ETA)}) if in_eta else tie, goal.loss, ctx))
    return t.conjunction(conditions)


def _has_pieces(step: Checked) -> bool:
    goal = step.goal
    if not isinstance(goal, Equals):
        return False
    return any(map(t.is_piecewise, (*t.entries(goal.formula), *goal.loss.definition.formulas)))


def _is_in_y(formula: t.Formula) -> bool:
    return isinstance(formula, t.Node) and "y" in t.free_names(formula)


def _terms(goal: Equals) -> list[Expr]:
    """The entries of a formula, with every sum and extremum as it is written."""
    values = dict(goal.loss.values)
    if goal.loss.n == 2 and goal.key not in _ON_LINES:
        values[ETA] = Entry(P, 1)
    if isinstance(goal.formula, t.Node):
        return [lower(goal.formula, Scope(values))]
    return [lower(entry, Scope({**values, Y: sp.Integer(y)})) for y, entry in enumerate(goal.formula, 1)]


def _ties_of_truth(proof: Checked) -> Iterator[Expr]:
    """The true value may jump where the formula does not: at a spike of the loss, or a kink under a derivative."""
    goal, key = proof.goal, proof.goal.key
    if key in ("gradient", "hessian"):
        yield from _ties_of_derivative(proof)
    elif key == "weight":
        risk = next(x.goal for x in proof if isinstance(x.goal, Equals) and x.goal.key == "bayes_risk")
        yield from _ties(derivative(tm.plug(_terms(risk)[0], AT_C), C), goal.loss)
    elif key in _ON_LINES and goal.given and is_direct(goal.loss):
        chord = Chord.of(goal.loss, goal.given)
        yield from (tie for x in chord.restriction() for tie in _ties(pieces.resolve(x, chord.ctx), chord.loss))
    elif key != "bayes_risk":  # It is concave, and so continuous.
        report = AT_Q if key in ("regret", "conditional_risk") else {}
        if key in _ON_LINES:
            chord_point = Chord.of(goal.loss, goal.given).point if goal.given else None
            report = {P: chord_point or Entry(P, EACH) + ETA * (Entry(Q, EACH) - Entry(P, EACH))}
        for tie in _ties_of_partial_losses(proof):
            yield tm.plug(tie if key in ("partial_loss", "link") else _summed(tie, indices_in(tie)), report)


def _ties_of_derivative(proof: Checked) -> Iterator[Expr]:
    for step in proof:
        loss = getattr(step.goal, "loss", None)
        if loss is not None and step.rule == "derivative_by_cells":
            terms = losses_at(loss, V, loss.ctx)[0]
            slopes = [derivative(x, V) for x in terms]
        elif loss is not None and step.rule == "score_derivative":
            terms = tuple(space_of(loss).partial(y) for y in loss.classes)
            slopes = [slope(x, score) for x in terms for score, _ in space_of(loss).scores(K)]
        else:
            continue
        for term in (*terms, *slopes) if proof.goal.key == "hessian" else terms:
            yield from _ties(term, loss)


def _ties_of_partial_losses(proof: Checked) -> Iterator[Expr]:
    """In p: those of a probability loss, or of the proper loss at the optimal prediction."""
    loss = proof.goal.loss
    if not loss.definition.is_score_loss and loss.kind != "weight" and proof.goal.key != "link":
        yield from (tie for y in loss.classes for tie in _ties(loss.partial(y), loss))
        return
    for step in proof:
        if step.rule == "at_the_optimum" and not Curve(step.goal.loss, step.certificate["knots"]).is_continuous:
            yield from (tm.IsZero(Entry(P, 1) - end) for end, _, _ in step.certificate["winners"][:-1])
        if step is not proof and isinstance(step.goal, Equals) and step.goal.key == "partial_loss":
            yield from (tie for term in _terms(step.goal) for tie in _ties(term, loss))


def _coordinates(x: Expr) -> set[sp.Symbol]:
    return {s for s in tm.symbols(x) if not isinstance(s, tm.Parameter | tm.Index) and s != tm.N}


def _summed(x: Expr, indices: Iterable[Expr]) -> Expr:
    for index in indices:
        x = tm.total(x, index)
    return x


def _ties(x: Expr, loss: Loss) -> Iterator[Expr]:
    """Counts, each zero almost everywhere, such that the term is continuous wherever they are all zero."""
    moving = [s for s in _coordinates(x) if pieces.varies_in_pieces(x, s, (tm.Indicator, tm.ArgMax))]
    if all(is_continuous(x, s, loss.ctx) for s in moving):
        return
    if isinstance(x, tm.Over | tm.ArgMax):
        index, body, guard = x.opened(loss.ctx.symbols | {Y, K, tm.M})
        yield from (_summed(tie, {index} & tm.symbols(tie)) for tie in _ties(guard, loss))
        yield from (tm.ClassSum.of(index, a, guard) if index in tm.symbols(a) else a for a in _ties(body, loss))
        if isinstance(x, tm.ArgMax):
            yield _attained_again(tm.ClassMax(*x.args))
    elif isinstance(x, tm.If):
        yield from _ties(x.args[0], loss)
        for tie, condition in zip(map(list, (_ties(a, loss) for a in x.args[1:])), (x.args[0], 1 - x.args[0])):
            # A test inside a branch may have no value outside it.
            yield from (a if _is_total(a) else tm.If(condition, a, 0) for a in tie)
    elif not isinstance(x, tm.Binder):
        yield from (tie for arg in x.args for tie in _ties(arg, loss))
        if isinstance(x, tm.Indicator) and _coordinates(x):
            yield from _crossings(x.args[0], loss)


def _is_total(x: Expr) -> bool:
    parts = list(tm.subterms(x))
    has_pole = any(part.is_Pow and not (part.exp.is_Integer and part.exp > 0) and _coordinates(part) for part in parts)
    return not has_pole and not any(isinstance(part, sp.Function) and not isinstance(part, sp.exp) for part in parts)


def _crossings(gap: Expr, loss: Loss) -> Iterator[Expr]:
    """Where a test of the sign of the gap may change its answer."""
    ctx = replace(loss.inside.inside(Q), centred=loss.scores.centred)
    if not _coordinates(tm.substitute(gap, {x: K for x in tm.subterms(gap) if isinstance(x, tm.ArgMax)})):
        return  # Two classes are compared, and one changes only where a maximum is attained twice.
    extrema = [x for x in tm.subterms(gap) if isinstance(x, tm.Extreme | tm.ClassMax | tm.ClassMin) and tm.is_closed(x)]
    places = tm.ordered({x.args[1] for x in tm.subterms(gap) if isinstance(x, Entry) and tm.is_closed(x)})
    # A term equals a maximum on an open set if it is one of the candidates. Then a tie is a second one that does.
    for extremum in extrema:
        candidates = extremum.args if isinstance(extremum, tm.Extreme) else [extremum.at(k)[0] for k in places]
        if any(is_zero(tm.substitute(gap, {extremum: x}), ctx) for x in candidates):
            yield _attained_again(extremum)
            return
    # Two entries are equal throughout where their indices are.
    for a, b in combinations(places, 2):
        index, other = (a, b) if isinstance(a, tm.Index) else (b, a)
        if isinstance(index, tm.Index) and is_zero(tm.substitute(gap, {index: other}), ctx):
            yield tm.IsZero(gap) * differs(a, b)
            return
    if not is_zero(gap, ctx):
        yield tm.IsZero(gap)


def _attained_again(extremum: Expr) -> Expr:
    if isinstance(extremum, tm.Extreme):
        return sp.Add(*(tm.IsZero(x - extremum) for x in extremum.args)) - 1
    index, body, guard = extremum.opened({Y, K, tm.M})
    return tm.ClassSum.of(index, tm.IsZero(body - extremum), guard) - 1


def _is_no_tie(count: Expr, loss: Loss, ctx: Context) -> t.Node | None:
    if count == 0:
        return None
    if not isinstance(count, tm.IsZero):
        shift, rest = count.as_coeff_Add()
        return t.Compare(("==",), (to_tree(rest), to_tree(-shift)))
    gap = count.args[0]
    if not gap.has(tm.Binder, tm.Extreme, tm.If):
        gap = sp.expand_mul(normal(gap, replace(ctx, explicit=loss.n == 2)))
    if evident(gap, "!=", ctx.between(ETA, 0, 1).between(C, 0, 1)):
        return None
    return comparison(-gap if gap.could_extract_minus_sign() else gap, "!=")
