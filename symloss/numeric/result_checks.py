"""Each result's meaning, restated as a numerical comparison with the definition."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product

from symloss.numeric.arithmetic import NoValue, Number, OutOfReach
from symloss.numeric.calculus import Vector, between, dot, moved, slope, unit
from symloss.numeric.evaluate import Scope, compile_formula
from symloss.numeric.losses import by_class
from symloss.numeric.trial import (
    AT_BOUNDARY,
    EXACT,
    ON_CURVED_DOMAIN,
    Claim,
    Observation,
    Probe,
    Slack,
    Trial,
    error_between,
    never_vetoing,
)
from symloss.syntax import tree as t
from symloss.syntax.tree import entries


def _at_p(trial: Trial) -> Iterator[tuple[Vector, Scope]]:
    return ((p, trial.loss.at_probability(p)) for p in trial.probabilities())


def _at_p_and_q(trial: Trial) -> Iterator[tuple[tuple[Vector, Vector], Scope]]:
    return (((p, q), trial.loss.at_probability(p) | {"q": q}) for p, q in trial.pairs())


def _at_v(trial: Trial) -> Iterator[tuple[Vector, Scope]]:
    for x in trial.predictions():
        with suppress(NoValue):
            trial.vector(x)
            yield x, trial.loss.at_score(trial.loss.score(x))


def _wider(a: Slack, b: Slack) -> Slack:
    return max(a, b, key=lambda slack: slack.vetoes)


def partial_loss(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(p: Vector, scope: Scope) -> Observation:
        true, slack = trial.proper_loss(p)
        return Observation(error_between(claim.vector(scope), true), {"p": p}, slack)

    return claim.probes(compare, _at_p(trial))


def canonical_link(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(p: Vector, scope: Scope) -> Observation:
        losses, slack = trial.proper_loss(p)
        claimed = claim.vector(scope) if by_class(claim.formula) else claim.entries(scope)
        return Observation(error_between(claimed, [losses[-1] - entry for entry in losses]), {"p": p}, slack)

    return claim.probes(compare, _at_p(trial))


def bayes_risk(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(p: Vector, scope: Scope) -> Observation:
        claimed = claim.number(scope)
        if (least := trial.optimiser.least_on_boundary(p)) is not None:
            return Observation(error_between([claimed], [least]), {"p": p}, ON_CURVED_DOMAIN)
        optimum = trial.optimiser.best(p)
        if claimed == -trial.arithmetic.inf and not optimum.sharp:
            raise OutOfReach("a risk that is unbounded below cannot be confirmed")
        # A prediction that does better is a counterexample, however roughly it was found.
        slack = EXACT if claimed > optimum.risk + 1e-15 * (1 + abs(optimum.risk)) else trial.slack(p)
        return Observation(error_between([claimed], [optimum.risk]), {"p": p}, slack)

    return claim.probes(compare, _at_p(trial))


def embeds(trial: Trial, claim: Claim) -> list[Probe]:
    """The best of the rows must have the Bayes risk."""
    p = [t.Var("p", (t.number(y + 1),)) for y in range(trial.n)]
    risks = tuple(t.Add(tuple(map(t.Mul, zip(p, row)))) for row in claim.result.rows(trial.n))
    return bayes_risk(trial, Claim(trial, replace(claim.result, formula=t.Call("min", (risks[0], *risks)))))


def regret(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(pair: tuple[Vector, Vector], scope: Scope) -> Observation:
        p, q = pair
        (losses, slack), optimum = trial.proper_loss(q), trial.optimiser.best(p)
        error = error_between([claim.number(scope)], [dot(p, losses) - optimum.risk])
        return Observation(error, {"p": p, "q": q}, _wider(slack, trial.slack(p)))

    return claim.probes(compare, _at_p_and_q(trial))


def conditional_risk(trial: Trial, claim: Claim) -> list[Probe]:
    def by_report(pair: tuple[Vector, Vector], scope: Scope) -> Observation:
        p, q = pair
        losses, slack = trial.proper_loss(q)
        return Observation(error_between([claim.number(scope)], [dot(p, losses)]), {"p": p, "q": q}, slack)

    def by_score(pair: tuple[Vector, Vector], scope: Scope) -> Observation:
        p, x = pair
        return Observation(error_between([claim.number(scope)], [dot(p, trial.vector(x))]), {"p": p, "v": scope["v"]})

    if "v" not in claim.names:
        return claim.probes(by_report, _at_p_and_q(trial))
    return claim.probes(by_score, (((p, x), a | b) for (p, a), (x, b) in zip(_at_p(trial), _at_v(trial))))


def link(trial: Trial, claim: Claim) -> list[Probe]:
    loss = trial.loss

    def compare(p: Vector, scope: Scope) -> Observation:
        if trial.definition.score_per_class:
            v = claim.entries(scope)[:1] if loss.scalar or not by_class(claim.formula) else claim.vector(scope)
        else:
            v = [claim.number(scope | {"y": k + 1}) for k in range(loss.size)]
        v = trial.numbers(v)
        if loss.size > 1 and not loss.scalar and len(v) == 1:
            v = [v[0], 1 - v[0]] if trial.n == 2 and loss.on_simplex else v * trial.n
        if max(map(abs, v)) == trial.arithmetic.inf:
            raise OutOfReach("an infinite score cannot be tried")
        x = loss.prediction(v, trial.optimiser.best(p).x) if trial.definition.link else v
        # Of the optimal scores that differ by an idle shift, a derived link gives those that sum to zero.
        is_centred = claim.result.proof is not None and trial.definition.score_per_class
        has_sum = loss.is_constrained or loss.ignores_shifts and is_centred
        off = abs(sum(x) - loss.on_simplex) / max(1, *map(abs, x)) if has_sum else 0
        if off > 1e-9 or not loss.allows(x):
            return Observation(off if off > 1e-9 else 1, {"p": p})
        return Observation(max(off, trial.shortfall(p, x)), {"p": p}, _slack_at(trial, x))

    return claim.probes(compare, _at_p(trial))


def _slack_at(trial: Trial, x: Vector) -> Slack:
    return AT_BOUNDARY if trial.loss.on_simplex and not min(x) else EXACT


def inverse_link(trial: Trial, claim: Claim) -> list[Probe]:
    loss = trial.loss

    def claimed_at(scope: Scope) -> Vector:
        if by_class(claim.formula) or trial.n > 2:
            return trial.numbers(claim.vector(scope))
        eta = trial.arithmetic.number(claim.number(scope))
        return [eta, 1 - eta]

    def is_stationary(x: Vector, scope: Scope) -> Observation | None:
        p = claimed_at(scope)
        if min(p) < 0:
            return None  # this score is optimal for no probability, and the formula claims nothing
        error = max(abs(sum(p) - 1), trial.optimiser.descent(p, x, dot(p, trial.vector(x))))
        return Observation(error, {"v": loss.score(x)})

    def recovers(p: Vector) -> Observation | None:
        optimum = trial.optimiser.best(p)
        scope = loss.at_score(loss.score(optimum.x))
        if not optimum.sharp or trial.optimiser.piecewise and not optimum.smooth or not claim.applies(scope):
            return None
        if not trial.definition.is_score_loss and min(optimum.x) < 1e-12:
            return None  # The formula is for reports inside the simplex.
        claimed = claimed_at(scope)
        # Where several probabilities share the prediction, any of them will do.
        error = error_between(claimed, p) if min(claimed) < 0 else trial.shortfall(claimed, optimum.x)
        return Observation(max(error, abs(sum(claimed) - 1)), {"p": p}, Slack(0, 1e-9))

    # With more free scores than probabilities, almost no score is optimal for any.
    probes = claim.probes(is_stationary, _at_v(trial)) if len(loss.basis) < trial.n else []
    return probes + [partial(recovers, p) for p in islice(trial.probabilities(), 2 if probes else trial.size)]


def _index_samples(trial: Trial, names: str) -> list[tuple[int, ...]]:
    """Every choice of the derivative's indices for few classes, and else equal and unequal ones at both ends."""
    size = 1 if trial.loss.scalar else trial.loss.size
    classes = range(1, size + 1) if size <= 3 else (1, 2, size)
    return list(product(classes, repeat=len(names)))


def _derivative(trial: Trial, claim: Claim, names: str) -> list[Probe]:
    loss, vector_link = trial.loss, trial.definition.link is not None and not trial.loss.scalar

    def compare(x: Vector, scope: Scope) -> Observation:
        v, worst, known = loss.score(x), 0, dict[tuple[int, ...], Vector]()

        def differentiated(indices: tuple[int, ...], at: Vector) -> Vector:
            if not indices:
                return loss.vector(loss.prediction(at, x))
            return slope(partial(differentiated, indices[1:]), at, unit(len(v), indices[0] - 1), loss.step)

        for indices in _index_samples(trial, names):
            if (key := tuple(sorted(indices))) not in known:
                known[key] = differentiated(key, v)
            worst = max(worst, error_between(claim.vector(scope | dict(zip(names, indices))), known[key]))
        # Off the range of a vector link the loss depends on how the link's inverse is extended.
        return Observation(worst, {"v": v}, never_vetoing(EXACT) if vector_link else EXACT)

    def along_the_link(x: Vector, scope: Scope) -> Observation:
        direction, step = moved(loss.basis[0], loss.basis[-1], 2), loss.step * min(x)
        columns = [claim.vector(scope | {"k": k}) for k in range(1, trial.n + 1)]
        claimed = [dot(slope(loss.score, x, direction, step), row) for row in zip(*columns)]
        return Observation(error_between(claimed, slope(loss.vector, x, direction, step)), {"v": loss.score(x)})

    probes = claim.probes(along_the_link if vector_link and names == "k" else compare, _at_v(trial))
    return probes if loss.scalar or names == "k" else probes[:2]


def gradient(trial: Trial, claim: Claim) -> list[Probe]:
    return _derivative(trial, claim, "k")


def hessian(trial: Trial, claim: Claim) -> list[Probe]:
    return _derivative(trial, claim, "km")


def _along_line(trial: Trial, claim: Claim) -> Iterator[tuple[tuple[Vector, Vector, Number], Scope]]:
    given = dict(claim.result.given)
    ends = [
        trial.numbers(compile_formula(entry, trial.arithmetic)(trial.loss.scope) for entry in entries(given[name]))
        for name in ("from", "to")
        if name in given
    ]
    shares = (trial.arithmetic.number(k) / 99991 for k in (37123, 81017, 7, 59023, 99984, 14009, 48017, 70001, 25013))
    for eta, pair in zip(shares, trial.pairs()):
        p, q = ends or pair
        yield (p, q, eta), {**trial.loss.scope, "p": p, "q": q, "eta": eta}


def _restriction(trial: Trial, p: Vector, q: Vector, eta: Number) -> tuple[list[Number], Slack]:
    r = between(p, q, eta)
    losses, slack = trial.proper_loss(r)
    return [dot(q, losses), dot(p, losses)], never_vetoing(slack) if trial.loss.is_ambiguous_at(r) else slack


def line_loss(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(case: tuple[Vector, Vector, Number], scope: Scope) -> Observation:
        true, slack = _restriction(trial, *case)
        return Observation(error_between(claim.entries(scope), true), dict(zip(("p", "q", "eta"), case)), slack)

    return claim.probes(compare, _along_line(trial, claim))


def line_weight(trial: Trial, claim: Claim) -> list[Probe]:
    def compare(case: tuple[Vector, Vector, Number], scope: Scope) -> Observation:
        p, q, eta = case
        r, (_, slack) = between(p, q, eta), _restriction(trial, *case)
        if trial.definition.is_score_loss:
            direction = [b - a for a, b in zip(p, q)][:-1]
            matrix = trial.optimiser.curvature(r, trial.optimiser.best(r).x)
            candidates = [dot(direction, [dot(direction, row) for row in matrix])]
            slack = never_vetoing(slack) if trial.optimiser.piecewise else slack
        else:
            step = trial.loss.step ** (1 if min(r) else 0.5)
            first, second = slope(lambda x: _restriction(trial, p, q, x[0])[0], [eta], [1], step)
            # The three coincide when the restriction is stationary, and else each is a fair reading of "weight".
            candidates = [second - first, second / eta, -first / (1 - eta)]
        error = min(error_between([claim.number(scope)], [true]) for true in candidates)
        return Observation(error, dict(zip(("p", "q", "eta"), case)), slack)

    return claim.probes(compare, _along_line(trial, claim))
