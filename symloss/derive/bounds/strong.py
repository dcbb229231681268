"""The constant of strong properness."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.limits import SMALL, limit
from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, ZERO, N, T
from symloss.derive.bounds.cases import WORK, Attempt, found_by
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.bounds.strong import SIZE, of_two_groups, on_an_edge, over_sizes
from symloss.kernel.losses.rules.calibration.mixability import on_line, weight_of
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.record.findings import Absent, Named, Result, Verdict
from symloss.search.bounds import entropy_of, lowest_places
from symloss.search.core.concavity import breakpoints
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy

_NOT_FOUND = "no method found the least curvature of the Bayes risk in closed form"


def strong_properness(study: Study, key: str, given: Named) -> Result | Absent:
    if study.definition.is_score_loss:
        if study.prover.formula(study.loss, "partial_loss") is None:
            return Absent(key, "it is that of the proper loss behind the scores, for which no formula was found")
    elif isinstance(proper := study.find("proper"), Verdict) and proper.status != "proved":
        reasons = {"undecided": "no method settled whether it is", "conditional": "it is for some parameters alone"}
        return Absent(key, f"it applies only to a proper loss, and {reasons.get(proper.status, 'this one is not')}")
    found = found_by(study, key, (_binary, _separable, _flat, _not_strictly), _NOT_FOUND)
    return first_proved(study, key, [found], work=4 * WORK)


def _shared(attempt: Attempt) -> dict[str, object]:
    is_on_scores = attempt.loss.definition.is_score_loss
    return {"proper_loss": attempt.prover.formula(attempt.loss, "partial_loss") if is_on_scores else None}


def _at_lowest(
    attempt: Attempt, weight: Expr, rule: str, certificate: dict[str, object], kinks: tuple[Expr, ...] = ()
) -> Iterator[Candidate]:
    for place, side, least in lowest_places(attempt.prover, weight, attempt.loss.ctx, kinks):
        for unimodal in (0,) if kinks else (0, 1):
            where = {"place": place, "side": side, "unimodal": unimodal}
            yield Candidate(to_tree(tidy(least / 4, attempt.loss.ctx)), Argument(rule, {**certificate, **where}))


def _binary(attempt: Attempt) -> Iterator[Candidate]:
    loss = attempt.loss
    if loss.n != 2:
        return
    risk = None if loss.kind == "weight" and not loss.definition.is_score_loss else attempt.risk
    x, line = risk and risk_term(loss, risk)[0], loss.ctx.between(C, 0, 1)
    kinks = tuple(breakpoints(loss.weight if x is None else on_line(x), C, line))
    weight = tidy(weight_of(loss, x), replace(line, generic=True) if kinks else line)
    certificate = {**_shared(attempt), "risk": risk, "weight": weight, "points": kinks}
    yield from _at_lowest(attempt, weight, "least_weight", certificate, kinks)
    # Which end of a piece is the lowest may depend on the parameters.
    ends = [(ZERO, 1), (ONE, -1), *((c, side) for c in kinks for side in (-1, 1))] if kinks else []
    for a, b in combinations((limit(weight, C, *end, loss.ctx) for end in ends), 2):
        if not (a.is_infinite or b.is_infinite):
            attempt.wants_negative(a - b, loss.ctx)


def _separable(attempt: Attempt) -> Iterator[Candidate]:
    loss, entropy = attempt.loss, entropy_of(attempt.loss, attempt.risk)
    if entropy.g(order=2) != 0:
        return
    curvature, line = normal(entropy.h(order=2), entropy.line), entropy.line
    certificate = {**_shared(attempt), "risk": attempt.risk, "outer": entropy.outer, "summand": entropy.summand}
    attempt.wants_negative(derivative(curvature, T), line)
    attempt.wants_negative(derivative(T * curvature, T), line)
    if looks(derivative(T * curvature, T), "<=", line):
        yield from _at_lowest(attempt, on_an_edge(curvature), "flattest_on_an_edge", certificate)
    power = normal(-T * derivative(curvature, T) / curvature, line)
    if T not in tm.symbols(power) and looks(power, ">=", loss.ctx) and looks(1 - power, ">=", loss.ctx):
        scale, body = tidy(tm.substitute(curvature, {T: ONE}) / 4, loss.ctx), of_two_groups(loss.n, power)
        if power == 0:
            scale, body = scale * loss.n, 1 / (SIZE * (loss.n - SIZE))
        else:
            body = body.replace(lambda x: x.is_Pow, lambda x: x.base ** tidy(x.exp, loss.ctx))
        least = scale * over_sizes(loss, body)
        argument = Argument("two_level_groups", {**certificate, "power": power, "scale": scale, "body": body})
        yield Candidate(to_tree(tidy(least, loss.ctx) if loss.n.is_Integer else least), argument)


def _flat(attempt: Attempt) -> Iterator[Candidate]:
    """Two rare classes may be told apart at no cost."""
    loss = attempt.loss
    if loss.ctx.fewest_classes == 2:
        attempt.splitters += [N - 2] if loss.n == N else []
        return
    others = int(loss.n) - 2 if loss.ctx.explicit else 1
    p = (SMALL / 2, SMALL / 2, *[(1 - SMALL) / (loss.n - 2)] * others)
    certificate = {**_shared(attempt), "risk": attempt.risk, "p": p, "d": (ONE, -ONE, *[ZERO] * others)}
    yield Candidate(t.number(0), Argument("flat_somewhere", certificate))


def _not_strictly(attempt: Attempt) -> Iterator[Candidate]:
    if not attempt.loss.definition.is_score_loss and not attempt.is_proved("strictly_proper"):
        yield Candidate(t.number(0), Argument("not_even_strictly"))
