"""Tactics for the calibration of a probability loss, and for the prediction calibration of any loss."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.normal import factored, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, Entry, N, P, T, Unsupported, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.costs import CLASSES, COST, DECODED, Point, cost_of
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import BestReport, predictions
from symloss.kernel.losses.rules.calibration.cells import largest
from symloss.kernel.losses.rules.calibration.mixability import slopes_at
from symloss.kernel.losses.rules.calibration.premises import is_central, risk_term
from symloss.kernel.losses.vectors import after
from symloss.kernel.losses.witnesses import witnessed, witnessed_class
from symloss.kernel.replay import witness_loss
from symloss.record.findings import Named, Verdict
from symloss.search.calibration import reports
from symloss.search.calibration.forms import forms, window
from symloss.search.calibration.mixability import through_centre
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks_concave, points
from symloss.search.core.settings import settings
from symloss.search.core.values import fraction, value
from symloss.search.probability.properness import risk_forms
from symloss.search.vector.formulas import inverse_link
from symloss.search.vector.infima import limit_witnesses
from symloss.search.vector.views import looks_convex
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import is_parametric, length, spread

WORK = 250


def _attempts(prover: Prover, goal: Holds, *methods: Callable[[Prover, Holds], Proof | None]) -> Proof | None:
    for method in methods:
        with prover.limited(WORK), suppress(Rejected, Unsupported):
            if proof := method(prover, goal):
                return proof
    return None


def _is_binary(loss: Loss) -> bool:
    return loss.n == 2 and loss.ctx.explicit


def calibrate(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if goal.key not in (CLASSES, COST) or loss.definition.is_score_loss or goal.truth not in (0, 1):
        return None
    if goal.truth == 1 and (proof := _attempts(prover, goal, _if_strict)):
        return proof
    if goal.key == COST and not loss.ctx.explicit:
        return prover.by("classes_of_cost", goal)
    if loss.n == 2 and not loss.ctx.explicit:
        return prover.by("list_classes", goal)
    if goal.truth == 1:
        return _attempts(prover, goal, _at_threshold, _if_proper, _by_order, _at_centre, _by_threshold, _by_excess)
    return _attempts(prover, goal, _at_threshold, _by_reversal, _at_centre, _by_uniform_report, _by_wrong_cell)


def _if_strict(prover: Prover, goal: Holds) -> Proof | None:
    return prover.by("calibrated_if_strict", goal)


def _at_threshold(prover: Prover, goal: Holds) -> Proof | None:
    proper = _is_binary(goal.loss) and prover.prove(Holds(goal.loss, "proper"))
    return prover.by("changes_at_threshold", goal) if proper else None


def _if_proper(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if loss.kind == "weight" or not looks_concave(loss.risk, P, loss.inside):
        return None
    if loss.kind == "bayes_risk" and (part := _zero_one_part(loss, loss.risk)):
        return prover.by("zero_one_part", goal, **part)
    if loss.kind.startswith("pairwise") and (proof := prover.by("calibrated_pairs", goal)):
        return proof
    strictly = goal.key == CLASSES and looks_concave(loss.risk, P, loss.inside, True)
    return first(prover.by("strict_inside", goal, risk=risk) for risk in risk_forms(loss)) if strictly else None


def _zero_one_part(loss: Loss, risk: Expr) -> dict[str, Expr] | None:
    """a and R with risk = R - a max_i p_i: a is the jump in slope at the centre."""
    if not pieces.varies_in_pieces(risk, P):
        return None
    behind, ahead = slopes_at(loss, risk, *through_centre(loss))
    rate = normal((behind - ahead) / loss.n, loss.ctx)
    rest = normal(risk + rate * largest(loss), loss.inside)
    if pieces.varies_in_pieces(rest, P):
        # The pieces cancel case by case, so what is left is the value where class 1 is the most probable.
        leads = ((Entry(P, 1) - Entry(P, k), ">") for k in loss.classes[1:])
        rest = pieces.resolve(risk, loss.inside.assume(*leads)) + rate * Entry(P, 1) if loss.ctx.explicit else rest
    if not loss.ctx.explicit and pieces.varies_in_pieces(rest, P):
        rest = sp.Add(*spread(risk, P)) + rate * largest(loss)
    return {"rate": rate, "rest": tidy(rest, loss.inside)} if rate != 0 else None


def _by_order(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if loss.kind == "pairwise_loss" and (proof := prover.by("pairs_keep_order", goal)):
        return proof
    for form in forms(loss) if is_central(goal) else ():
        if proof := prover.by("keeps_order", goal, **form, **window(loss, form)):
            return proof
        if _has_parameters(loss) and length(form["outer"]) < 60:
            slope = factored(derivative(form["outer"], T), loss.ctx.between(T, 0, 1))[1]
            prover.splitters[:0] = [x for x, _, _ in slope if is_parametric(x) and x not in prover.splitters]
    return None


def _by_reversal(prover: Prover, goal: Holds) -> Proof | None:
    return (
        first(prover.by("reverses_order", goal, **form) for form in forms(goal.loss)) if goal.key == CLASSES else None
    )


def _at_centre(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if goal.key != CLASSES or loss.kind != "loss":
        return None
    curves = (form["outer"] for form in forms(loss) if not form["sums"] and form["each"] == 0)
    convex = (x for x in curves if looks_concave(-x, T, loss.ctx.between(T, 0, 1)))
    return first(prover.by("slope_at_centre", goal, curve=curve) for curve in convex)


def _by_uniform_report(prover: Prover, goal: Holds) -> Proof | None:
    """For every n: it is optimal for a p that is not uniform, as it is where the classes have weights."""
    loss = goal.loss
    if goal.key != CLASSES or loss.n != N or loss.kind != "loss" or (space := predictions(loss)).is_symmetric:
        return None
    if not looks_convex(space) or (inverse := inverse_link(space)[0]) is None:
        return None
    p = normal(after(inverse, V, 1 / N), loss.ctx)
    pairs = ((ONE, 2 * ONE), (2 * ONE, ONE))
    return first(prover.by("wrong_decision_optimal", goal, p=p, v=1 / N, d=d, better=k) for d, k in pairs)


def _by_threshold(prover: Prover, goal: Holds) -> Proof | None:
    return prover.by("optimal_threshold", goal) if _is_binary(goal.loss) else None


def _by_excess(prover: Prover, goal: Holds) -> Proof | None:
    """For a loss with few values, such as the 0-1 loss with its example rule for ties."""
    loss = goal.loss
    if loss.kind != "loss" or loss.n == N or loss.n > 3 or not pieces.may_jump(loss.risk, P) or length(loss.risk) > 150:
        return None
    if not loss.ctx.explicit:
        return prover.by("list_classes", goal)
    if any(reports.failures(example, cost_of(goal)) for example in _examples(loss)):
        return None
    bounds = ((ONE, 1), (1 / loss.n, 1), (sp.Rational(1, 100), 2))
    return first(prover.by("wrong_class_costs", goal, rate=rate, power=power) for rate, power in bounds)


def _examples(loss: Loss) -> Iterator[Loss]:
    for n, values in islice(settings(loss), 1):
        yield witness_loss(loss, Verdict("", "", witness_classes=n, witness_parameters=values))


def _by_wrong_cell(prover: Prover, goal: Holds) -> Proof | None:
    loss, c = goal.loss, cost_of(goal)
    if loss.n == N or loss.n > reports.MOST_CLASSES:
        return None
    if not loss.ctx.explicit:
        return prover.by("list_classes", goal)
    general: list[reports.Failure] = []
    if _has_parameters(loss) and loss.kind != "weight":
        with suppress(Unsupported):
            p = reports.stationary_at(loss, c)
            prover.splitters[:0] = [a - b for a, b in zip(p[:-1], c) if tm.symbols(a)]
            general = [(p, c, y) for y in loss.classes[:3]]

    def shown(candidates: Iterable[reports.Failure]) -> Proof | None:
        return first(_failure(prover, goal, p, q, y) for p, q, y in candidates)

    exchanges = reports.exchanges(loss) if goal.key == CLASSES and loss.kind != "weight" else ()
    free = (_failure(prover, goal, p, (), y) for p, y in exchanges)
    if proof := general and (first(free) or shown(general)):
        return proof
    # Where one example stops working is no threshold of the verdict, so it suggests no cases.
    suggested = list(prover.splitters)
    proof = shown(failure for example in _examples(loss) for failure in reports.failures(example, c)[:2]) or first(free)
    prover.splitters = suggested
    return proof


def _has_parameters(loss: Loss) -> bool:
    return any(isinstance(s, tm.Parameter) for s in tm.symbols(loss.weight if loss.kind == "weight" else loss.risk))


def _failure(prover: Prover, goal: Holds | Shows, p: Point, q: Point, y: Expr) -> Proof | None:
    """By an optimal report q, or else by exchanges. The rival of y is the class whose cell holds p, at one sample."""
    c, loss = cost_of(goal), goal.loss
    sample = next(iter(points(loss.ctx, *p)), None)
    heights = [value(x / cost, sample) if sample else None for x, cost in zip(p, c)]
    if any(x is None for x in heights):
        return None
    rival = max(loss.classes, key=lambda k: fraction(heights[int(k) - 1]))
    if rival == y:
        return None
    with prover.limited(120):
        if q:
            return prover.by("wrong_decision_optimal", goal, better=rival, p=p, v=q, d=y)
        return prover.by("exchange_is_free", goal, rival=rival, p=p, y=y)


def best_report(prover: Prover, goal: BestReport) -> Proof | None:
    loss = goal.loss
    if (proof := prover.by("as_good_as_truth", goal)) or loss.kind == "weight":
        return proof
    methods = [("stationary_report", {"convex": 0}), ("stationary_report", {"convex": 1})]
    methods += [("no_better_report", {"closed": int(not loss.is_continuous)})]
    if loss.n == 3 and pieces.varies_in_pieces(loss.risk, P):
        methods.insert(0, ("rises_along_rays", {}))
    for rule, certificate in methods:
        with prover.limited(60):
            if proof := prover.by(rule, goal, **certificate):
                return proof
    return None


def _named(**vectors: Point | Expr) -> Named:
    return tuple((name, tuple(map(to_tree, x)) if isinstance(x, tuple) else to_tree(x)) for name, x in vectors.items())


def _require_few_classes(loss: Loss) -> None:
    if not loss.ctx.explicit or loss.n > reports.MOST_CLASSES:
        raise tm.Unsupported("the simplex is searched only for a few classes")


def wrong_cells(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Candidate witnesses against calibration, for a loss whose n and parameters are numbers."""
    if key == CLASSES and loss.n <= max(loss.definition.classes or loss.definition.min_classes, reports.MOST_CLASSES):
        yield from limit_witnesses(loss)
        if loss.n > reports.MOST_CLASSES and loss.ctx.explicit:
            yield from (_named(p=p, q=q, y=y) for p, q, y in reports.at_centre(loss))
    _require_few_classes(loss)
    failures = reports.failures(loss, cost_of(Shows(loss, key, (), given)))
    if (
        failures
        and loss.n == 3
        and loss.kind == "loss"
        and pieces.varies_in_pieces(loss.risk, P)
        and loss.risk.has(sp.log)
    ):
        # Intervals settle sooner the further p is from where the kink at q stops being optimal.
        p, q, y = failures[0]
        yield _named(p=tuple((a + 3 * b) / 4 for a, b in zip(p, q)), q=q, y=y)
    yield from (_named(p=p, q=q, y=y) for p, q, y in failures)
    if key == CLASSES and loss.kind != "weight" and loss.n < 4:
        yield from (_named(p=p, y=y) for p, y in reports.exchanges(loss))


def show_failure(prover: Prover, goal: Shows) -> Proof | None:
    loss, witness = goal.loss, dict(goal.witness)
    if goal.key == DECODED:
        risk = prover.bayes_risk(loss)
        return prover.by("flat_across_classes", goal, risk=risk) if risk else None
    if goal.key not in (CLASSES, COST) or loss.definition.is_score_loss or not {"p", "y"} <= set(witness):
        return None
    if not loss.ctx.explicit:
        return None
    q = witnessed(goal, "q") if "q" in witness else ()
    return _failure(prover, goal, witnessed(goal, "p"), q, witnessed_class(goal, "y"))


def decode(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if goal.key != DECODED or goal.truth not in (0, 1):
        return None
    if loss.n == 2 and not loss.ctx.explicit:
        return _attempts(prover, goal, _if_strict) or prover.by("list_classes", goal)
    if goal.truth == 0:
        return _attempts(prover, goal, _at_half, _by_flat_chord)
    if loss.definition.is_score_loss:
        return _attempts(prover, goal, _at_half, _by_shape, _from_margin)
    return _attempts(prover, goal, _if_strict, _by_order, _at_half, _by_shape)


def _at_half(prover: Prover, goal: Holds) -> Proof | None:
    risk = prover.bayes_risk(goal.loss) if _is_binary(goal.loss) else None
    return prover.by("exposed_at_half", goal, risk=risk) if risk else None


def _from_margin(prover: Prover, goal: Holds) -> Proof | None:
    return prover.by("calibrated_margin", goal)


def _by_shape(prover: Prover, goal: Holds) -> Proof | None:
    loss, risk = goal.loss, prover.bayes_risk(goal.loss)
    if risk is None or next(_flat_chords(loss, risk), None):
        return None
    x = risk_term(loss, risk)[0]
    if part := _zero_one_part(loss, x):
        return prover.by("zero_one_risk", goal, risk=risk, **part)
    return prover.by("strictly_concave_risk", goal, risk=risk) if length(x) < 300 else None


def _flat_chords(loss: Loss, risk: t.Node) -> Iterator[tuple[Point, Point]]:
    """Chords along which the risk seems affine at every sample of n and the parameters."""
    x, inward = risk_term(loss, risk)[0], fmpq(1, 10**400)
    samples = points(loss.inside, x)[:4]

    def height(vector: Point, sample: dict[Expr, object]) -> float:
        n = int(sample[N])  # type: ignore[call-overload]
        at = [value(tm.entry(vector, k + 1), sample) for k in range(min(n, len(vector)))]
        head = [a + inward * (fmpq(1, n) - a) for a in at]
        found = value(x, {**sample, P: head + head[-1:] * (n - len(head))})
        return float("nan") if found is None else fraction(found)  # type: ignore[return-value]

    for p, q in reports.chords(loss):
        middle = tuple((a + b) / 2 for a, b in zip(p, q))
        if samples and all(abs(2 * height(middle, s) - height(p, s) - height(q, s)) < 1e-40 for s in samples):
            yield p, q


def _by_flat_chord(prover: Prover, goal: Holds) -> Proof | None:
    risk = prover.bayes_risk(goal.loss)
    found = islice(_flat_chords(goal.loss, risk), 3) if risk else ()
    return first(prover.by("flat_across_classes", goal, risk=risk, p=p, q=q) for p, q in found)


def flat_chords(prover: Prover, loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Candidate witnesses against prediction calibration."""
    _require_few_classes(loss)
    risk = prover.bayes_risk(loss)
    if risk is None:
        raise tm.Unsupported("the search needs a formula for the Bayes risk")
    yield from (_named(p=p, q=q) for p, q in _flat_chords(loss, risk))
