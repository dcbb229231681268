"""The psi-transform of a loss that is not piecewise linear, and a regret bound where that is out of reach."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.continuity import solve_linear
from symloss.algebra.limits import SMALL, limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ETA, ONE, THETA, ZERO, Entry, K, M, N, Q, T, Unsupported, V, Y
from symloss.derive.binary import results as one_score
from symloss.derive.bounds.cases import WORK, Attempt, found_by
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.one_number import CLASSES
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.rules.bounds import binary, general, multiclass
from symloss.kernel.losses.rules.bounds.binary import Stakes
from symloss.kernel.losses.rules.bounds.general import TRANSFORM
from symloss.kernel.losses.rules.bounds.multiclass import BALANCED, FALLING, RISING, Entropy
from symloss.kernel.losses.rules.bounds.thresholds import margin_loss
from symloss.kernel.losses.rules.polyhedral.ordinal import Rounding
from symloss.kernel.losses.rules.polyhedral.separable import hinge_on_others
from symloss.kernel.losses.space import Space
from symloss.record.findings import Named, Result
from symloss.search.binary.transform import psi_transform
from symloss.search.bounds import entropy_of, lowest_places
from symloss.search.core.samples import looks
from symloss.search.vector import views
from symloss.search.vector.formulas import factoring
from symloss.search.vector.verdicts import curve_of
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE
from symloss.tidy.binary import in_theta
from symloss.tidy.forms import tidy
from symloss.tidy.gather import length

_NO_TRANSFORM = "no method settled the largest such function; regret_bound may give a smaller one"
_NO_BOUND = "no method settled it"


def of_margin(study: Study, key: str, given: Named) -> Result:
    return _first_inverted(study, key, one_score.candidates(study, key))


def transform(study: Study, key: str, given: Named) -> Result:
    families = (_flat, _linear, _hinges, _median, _thresholds, _binary, _two_classes)
    return _first_inverted(study, key, [found_by(study, key, families, _reason(study, _NO_TRANSFORM))])


def bound(study: Study, key: str, given: Named) -> Result:
    best = study.find(TRANSFORM)
    if isinstance(best, Result):
        return first_proved(study, key, [Candidate(best.formula, Argument("best_bound"), best.where)])
    families = (_two_classes, _least_weight, _second_difference, _strong_properness)
    return _first_inverted(study, key, [found_by(study, key, families, _reason(study, _NO_BOUND))])


def _reason(study: Study, otherwise: str) -> str:
    """Every method but those for a linear loss and for thresholds starts from the Bayes risk."""
    d = study.definition
    if d.score_per_class and study.prover.bayes_risk(study.loss) is None:
        return "no method settled it, as no formula was found for the Bayes risk"
    return otherwise


def _first_inverted(study: Study, key: str, candidates: Iterable[Candidate]) -> Result:
    """With a line or a parabola below it if one is found, by which a page bounds the target's excess risk."""

    def each() -> Iterator[Candidate]:
        for candidate in candidates:
            with suppress(Unsupported, Rejected):
                for certificate in _minorants(Equals(study.loss, key, candidate.formula, candidate.where)):
                    below = Argument("above_a_power", certificate, (candidate.argument,))
                    yield replace(candidate, argument=below, pruned=_without_minorant_by_z3)
            yield candidate

    return first_proved(study, key, each(), work=2 * WORK)


def _without_minorant_by_z3(proof: Proof) -> Proof:
    """A line or a parabola is an extra, and is not worth an appeal to z3."""
    *minorant, bound = proof.premises
    return bound if any(step.rule == "z3" for premise in minorant for step in premise) else proof


def _minorants(goal: Equals) -> Iterator[dict[str, Expr | int]]:
    ctx, top = goal.loss.ctx, general.largest_regret(goal)
    line = ctx.between(THETA, 0, top)
    x = general.claimed(goal, line)[0]
    if (slope := limit(x / THETA, THETA, 0, 1, ctx)) != 0:
        yield {"rate": tidy(slope, ctx), "power": 1}
    elif not pieces.varies_in_pieces(x, THETA):
        curvature = derivative(derivative(x, THETA), THETA)
        for end, side in ((ZERO, 1), (top, -1)):
            least = limit(curvature, THETA, end, side, ctx)
            if least != 0 and not least.is_infinite and looks(curvature - least, ">=", line):
                parabola = {"rate": tidy(least / 2, ctx), "power": 2}
                fourth = derivative(derivative(curvature, THETA), THETA)
                if end == 0 and not evident(curvature - least, ">=", line) and evident(fourth, ">=", line):
                    yield parabola | {"by_fourth": 1}
                yield parabola
                return


def _up_to(top: Expr) -> t.Node | None:
    return None if top == 1 else t.Compare(("<=",), (t.Var("theta"), to_tree(top)))


def _shown(x: Expr, loss: Loss) -> t.Node:
    """A function of theta on (0, 1), in 1 + theta and 1 - theta."""
    etas, thetas = loss.ctx.between(ETA, sp.S.Half, 1), loss.ctx.between(THETA, 0, 1)
    return in_theta(tm.substitute(x, {THETA: 2 * ETA - 1}), etas, thetas)


def _parabola(rate: Expr, loss: Loss) -> t.Node:
    return to_tree(tidy(rate, loss.ctx) * THETA**2)


def _flat(attempt: Attempt) -> Iterator[Candidate]:
    loss = attempt.loss
    for y in loss.classes:
        yield Candidate(t.number(0), Argument("tie_costs_nothing", {"y": y}))
    # If the scores sum to zero, a third class may pay for the rise of two.
    if loss.definition.scores != "free" and loss.ctx.fewest_classes > 2:
        for rise in (1 / SMALL, ONE):
            yield Candidate(t.number(0), Argument("tie_costs_nothing", {"y": ONE, "rise": rise}))
    elif loss.definition.scores != "free" and loss.n == N:
        attempt.splitters.append(N - 2)


def _linear(attempt: Attempt) -> Iterator[Candidate]:
    loss, space = attempt.loss, predictions(attempt.loss)
    view, certificate = views.general(space), {"report": space.whole(V)}
    base = view
    if not space.are_reports:
        found = factoring(view)
        if found is None or found.section is None:
            return
        base, curve = found.base, loss.known(curve_of(view, found.report, V))
        certificate = {"report": views.fit(space, found.report), "section": views.fit(space, found.section)}
        certificate["curve"] = curve
    y = base.loss.classes[0]
    line = tm.substitute(normal(base.partial(y), base.ctx), {Entry(V, y): T})
    level, rate = tm.substitute(line, {T: ZERO}), normal(-derivative(line, T), loss.ctx)
    if tm.symbols(rate).isdisjoint((T, V, Y)):
        formula = to_tree(rate * loss.known(multiclass.broken_line(loss.n)))
        yield Candidate(formula, Argument("linear_loss", {**certificate, "level": level, "rate": rate}))


def _hinges(attempt: Attempt) -> Iterator[Candidate]:
    a, b = hinge_on_others(attempt.loss)
    n = attempt.loss.n
    yield Candidate(to_tree(a * b * n * multiclass.broken_line(n)), Argument("hinges_are_linear"))


def _median(attempt: Attempt) -> Iterator[Candidate]:
    bound, top = Rounding.of(attempt.loss).bound
    yield Candidate(to_tree(bound), Argument("rounded_median"), _up_to(top))


def _thresholds(attempt: Attempt) -> Iterator[Candidate]:
    loss = attempt.loss
    if loss.definition.dimension is None or loss.count(loss.definition.dimension) != loss.n - 1:
        return
    # The loss of the last class is the sum of phi(v_j); the other scores only add a constant to its first term.
    last = Space(loss).partial(loss.n)
    if loss.ctx.explicit:
        alike = tm.plug(last, {V: (T,) * int(loss.n)}) / (loss.n - 1)
    else:
        terms = {x: pieces.resolve(x.at(EACH)[0], loss.ctx.when(x.at(EACH)[1])) for x in last.atoms(tm.ClassSum)}
        alike = tm.plug(tm.substitute(last, terms), {V: T})
    for direction in (1, -1):
        phi = tm.substitute(alike, {T: direction * V})
        if not looks(tm.substitute(phi, {V: -V}) - phi, ">=", loss.ctx.assume((V, ">"))):
            continue
        margin = to_tree(tidy(phi, loss.ctx))
        single = psi_transform(attempt.prover, margin_loss(loss, margin), TRANSFORM)[-1]
        assert isinstance(single.formula, t.Node)
        f = loss.read(single.formula, ONE, loss.ctx.between(THETA, 0, 1))[0]
        formula = to_tree((loss.n - 1) * tm.substitute(f, {THETA: THETA / (loss.n - 1)}))
        for strict in (1, 0):
            certificate = {"margin": margin, "single": single.formula, "direction": direction, "strict": strict}
            argument = Argument("sum_of_thresholds", certificate, (Argument(single.rule, single.certificate),))
            yield Candidate(formula, argument, _up_to(loss.n - 1))


def _decisions(attempt: Attempt) -> Iterator[tuple[Stakes, dict[str, Expr | int | t.Node], Expr]]:
    """The stakes, the part of a certificate that says where the decision changes, and the eta at which it does."""
    loss, d = attempt.loss, attempt.loss.definition
    if not d.score_per_class:
        return
    decision = next((k for k in CLASSES if looks(Stakes.of(loss, k)[0].first, ">", loss.ctx)), ONE)
    stakes, x = Stakes.of(loss, decision)[0], V if d.is_score_loss else Q
    region = binary.regions(loss)[0][0]
    switches = [s for s in pieces.switches(region) if x in tm.symbols(s) and not pieces.varies_in_pieces(s, x)]
    if not switches:
        return
    is_number = binary.is_number(loss)
    root = solve_linear(switches[0], x, loss.ctx) if is_number else ZERO
    if root is None:
        return
    is_proper = d.link is not None or not d.is_score_loss and attempt.is_proved("proper")
    switch, tie = x - root if is_number else switches[0], root
    if d.link is not None:
        inverse = attempt.prover.formula(loss, "inverse_link")
        tie = tm.substitute(loss.read(inverse, ONE, loss.ctx)[0], {V: root}) if inverse else stakes.threshold
    elif not is_proper:
        # The prediction at which the decision changes is stationary for this eta.
        losses = binary.partial_losses(loss)[0]
        slopes = [derivative(z, x) if is_number else along(z, V, (ONE, -ONE)) for z in losses]
        first, second = (tm.substitute(z, {x: root}) if is_number else tm.plug(z, {V: (ZERO, ZERO)}) for z in slopes)
        tie = second / (second - first)
    tie = normal(pieces.resolve(tie, loss.ctx), loss.ctx)
    ways = [(1, binary.PROPER)] if is_proper else [(1, binary.DIRECTLY), (-1, binary.DIRECTLY), (1, binary.CONVEX)]
    for turn, reason in ways:
        yield stakes, {"risk": attempt.risk, "decision": decision, "switch": turn * switch, "reason": reason}, tie


def _as_divergence(risk: Expr, stakes: Stakes, tie: Expr, side: int, loss: Loss) -> t.Node:
    """The gap to the tangent, as the mean change in the two proper losses unless it has a shorter form."""
    ctx = loss.ctx.between(THETA, 0, stakes.reach(side))
    eta, terms = stakes.threshold + side * THETA / stakes.total, []
    for share, end in ((eta, 1), (1 - eta, 0)):
        partial = risk + (end - ETA) * derivative(risk, ETA)
        change = tm.substitute(partial, {ETA: tie}) - tm.substitute(partial, {ETA: eta})
        terms.append(tidy(share, ctx) * tidy(change, ctx))
    whole = tidy(binary.gap_on_side(risk, stakes, tie, side), ctx)
    return to_tree(whole if length(whole) < length(sp.Add(*terms)) else sp.Add(*terms))


def _binary(attempt: Attempt) -> Iterator[Candidate]:
    loss, ctx = attempt.loss, attempt.loss.ctx
    for stakes, certificate, tie in _decisions(attempt):
        attempt.wants_negative(stakes.first - stakes.second, ctx)
        attempt.wants_negative(tie - stakes.threshold, ctx)
        top = pieces.resolve(tm.Greatest(stakes.first, stakes.second), attempt.study.loss.ctx)
        for side in (1, -1):
            start = normal(side * (tie - stakes.threshold) * stakes.total, ctx)
            if not (looks(start, ">=", ctx) and looks(stakes.reach(side) - stakes.reach(-side), ">=", ctx)):
                continue
            gap = binary.gap_on_side(binary.on_line(loss, attempt.risk), stakes, tie, side)
            if stakes == Stakes(ONE, ONE) and start == 0:
                formula = _shown(gap, loss)
            else:
                formula = _as_divergence(binary.on_line(loss, attempt.risk), stakes, tie, side, loss)
            if start != 0:
                formula = t.If(t.Compare((">",), (t.Var("theta"), to_tree(tidy(start, ctx)))), formula, t.number(0))
            for by_weight in (1, 0):
                argument = Argument("gap_to_tangent", {**certificate, "tie": tie, "side": side, "by_weight": by_weight})
                yield Candidate(formula, argument, _up_to(top))


def _least_weight(attempt: Attempt) -> Iterator[Candidate]:
    loss = attempt.loss
    for stakes, certificate, tie in _decisions(attempt):
        if is_zero(tie - stakes.threshold, loss.ctx):
            weight = -derivative(derivative(binary.on_line(loss, attempt.risk), ETA), ETA)
            weight = tidy(tm.substitute(weight, {ETA: C}), loss.ctx.between(C, 0, 1))
            for _, _, floor in lowest_places(attempt.prover, weight, loss.ctx):
                argument = Argument("weight_stays_above", {**certificate, "floor": floor})
                yield Candidate(_parabola(floor / (2 * stakes.total**2), loss), argument)


def _entropy(attempt: Attempt) -> tuple[Entropy, dict[str, object], list[int]]:
    """The form of the Bayes risk, as a certificate too, and the shapes that h'' seems to have."""
    entropy = entropy_of(attempt.loss, attempt.risk)
    attempt.wants_negative(entropy.h(order=3), entropy.line)
    attempt.wants_negative(entropy.g(order=2), entropy.sums)
    certificate = {"risk": attempt.risk, "outer": entropy.outer, "summand": entropy.summand, "sign": entropy.sign}
    shapes = (FALLING, BALANCED, RISING)
    return entropy, certificate, [k for k in shapes if all(looks(x.expr, ">=", x.ctx) for x in entropy.has_shape(k))]


def _two_classes(attempt: Attempt) -> Iterator[Candidate]:
    pairs = multiclass.top_classes(attempt.loss)
    entropy, certificate, shapes = _entropy(attempt)
    if shapes and shapes[0] != RISING and looks(entropy.g(order=2), "<=", entropy.sums):
        formula = _shown(entropy.gap_on_pairs(pairs), attempt.loss)
        yield Candidate(formula, Argument("two_classes_are_worst", {**certificate, "shape": shapes[0]}))


def _second_difference(attempt: Attempt) -> Iterator[Candidate]:
    loss = attempt.loss
    if loss.definition.target != ZERO_ONE:
        return
    entropy, certificate, shapes = _entropy(attempt)
    bend = -1 if looks(entropy.g(order=2), "<=", entropy.sums) else 1
    slope = tidy(entropy.g(entropy.flattest_sum(bend), 1), loss.ctx)
    for shape in shapes[:1]:
        x = slope * entropy.least_difference(shape)
        formula = _parabola(x / THETA**2, loss) if shape == RISING else _shown(x, loss)
        yield Candidate(formula, Argument("bounded_second_difference", {**certificate, "shape": shape, "bend": bend}))


def _strong_properness(attempt: Attempt) -> Iterator[Candidate]:
    loss, prover = attempt.loss, attempt.prover
    modulus = prover.formula(loss, "strong_properness")
    if not isinstance(modulus, t.Node) or modulus == t.number(0):
        return
    inverse = prover.formula(loss, "inverse_link") if loss.definition.is_score_loss else None
    gaps = general.cost_differences(loss)[0]
    # Among n decisions, the worst mistake is likely to be the first for the last class.
    widest = (normal(tm.substitute(x, {K: ONE, M: loss.n, Y: loss.n}), loss.ctx) for x in gaps)
    width = pieces.resolve(tm.Greatest(*widest), loss.ctx)
    rate = loss.read(modulus, ONE, loss.ctx)[0] / (2 * width**2)
    certificate = {"modulus": modulus, "width": width, "inverse": inverse}
    yield Candidate(to_tree(rate * THETA**2), Argument("by_strong_properness", certificate))
