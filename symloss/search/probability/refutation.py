"""Tactics that refute a verdict on a probability loss for every parameter value of a range, and for every n in it.

Where a probe shows a failure for only some parameter values, its leading coefficient tells where to split the range.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import NEGATIVE, POSITIVE, Fact
from symloss.algebra.limits import Undetermined
from symloss.algebra.terms import ONE, N
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.witnesses import vector_of
from symloss.kernel.rulebook import premises_of
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import points, satisfies, seen_signs
from symloss.search.core.values import Point, exact, value
from symloss.search.probability.counterexamples import first_witnesses, witnesses
from symloss.search.probability.probes import Probe, padded_probes, probes
from symloss.search.probability.properness import WEAKER, can_list, is_ours

MAX_SAMPLES, MAX_ATTEMPTS, SHARPENINGS, MOST_COUNTED, MANY = 12, 4, 4, 6, 200


def confirm(prover: Prover, goal: Shows) -> Proof | None:
    if goal.key not in ("concave", "strictly_proper"):
        return prover.by("counterexample", goal)
    return first(prover.by("counterexample", goal, chord=chord) for chord in (0, 1))


def refute_verdict(prover: Prover, goal: Holds) -> Proof | None:
    if not is_ours(goal) or goal.truth != 0:
        return None
    loss = goal.loss
    if goal.key in WEAKER and (goal.key != "proper" or "risk" in loss.kind) and (proof := _from_weaker(prover, goal)):
        return proof
    if can_list(loss) and (loss.n == 2 or _is_numeric(loss)):
        return prover.by("list_classes", goal)
    if goal.key == "fair":
        return first(prover.by("unfair", goal, y=y) for y in (loss.classes if loss.ctx.explicit else (ONE, loss.n)))
    if loss.kind.startswith("pairwise") and goal.key != "convex" and not _is_numeric(loss):
        return first(prover.by("fails_on_edge", goal, pair=pair) for pair in loss.pairs)
    if _is_numeric(loss):
        return _at_witness(prover, goal, loss)
    return _by_probes(prover, goal)


def _from_weaker(prover: Prover, goal: Holds) -> Proof | None:
    if prover.prove(replace(goal, key=WEAKER[goal.key], truth=ONE)):
        return None
    return prover.by("fails_weaker", goal)


def _by_probes(prover: Prover, goal: Holds) -> Proof | None:
    samples, hits, attempts = _samples(goal.loss), dict[Probe, list[Point]](), 0
    tried: list[tuple[str, Any]] = []
    if goal.key == "proper" and (gap := _stationary_locus(goal, samples)) is not None:
        prover.suggest(gap)
        return None

    def attempt(probe: Probe) -> Proof | None:
        nonlocal attempts
        place = probe.rule, probe.certificate["p"]
        if probe.rule == "not_stationary" and place in tried and prover.splitters:
            return None  # Another direction will need the same signs.
        attempts += 1
        tried.append(place)
        return _with_lemmas(prover, goal, probe.rule, probe.certificate) if attempts <= MAX_ATTEMPTS else None

    def first_of(source: Iterable[Probe]) -> Proof | None:
        for probe in source:
            hits[probe] = probe.hits(samples)
            if len(hits[probe]) == len(samples) and (proof := attempt(probe)):
                return proof
        return None

    if proof := first_of(probes(goal, fine=False)):
        return proof
    attempts, some = min(attempts, MAX_ATTEMPTS - 1), any(hits.values())
    everywhere = (probe for probe in probes(goal, fine=True) if all(map(probe.fails_at, samples)))
    if proof := first(map(attempt, everywhere if some else ())):
        return proof
    if (attempts and not prover.splitters or not some) and (proof := first_of(padded_probes(goal))):
        return proof
    partial = {probe: failing for probe, failing in hits.items() if 0 < len(failing) < len(samples)}
    for probe in _sharpest(goal, partial, samples) if partial else ():
        if probe.fewest_classes > goal.loss.ctx.fewest_classes:
            # A threshold that more classes need comes first, as on its one side all n may go alike.
            more = N - goal.loss.ctx.fewest_classes
            _with_lemmas(prover, replace(goal, loss=goal.loss.assuming(more, ">")), probe.rule, probe.certificate)
            prover.suggest(more)
        # Next to a threshold a sample may miss a failure. Otherwise this fails, but suggests where to split.
        elif proof := _with_lemmas(prover, goal, probe.rule, probe.certificate):
            return proof
    if not some and (many := _with_many_classes(goal.loss, samples)):
        for probe in islice((probe for probe in hits if probe.fails_at(many)), 2):  # It suggests where that begins.
            _with_lemmas(prover, goal, probe.rule, probe.certificate)
    if not prover.splitters and (n := _first_failing_count(goal)) > goal.loss.ctx.fewest_classes:
        prover.suggest(N - n + 1)
    return None


def _with_many_classes(loss: Loss, samples: list[Point]) -> Point | None:
    if loss.n != N or not samples or any(x.arity for x in loss.definition.parameters):
        return None
    many = samples[0] | {N: MANY}
    return many if satisfies(many, loss.ctx) else None


def _first_failing_count(goal: Holds) -> int:
    """For a loss without free parameters, the least small n with a counterexample; else 0."""
    loss, fewest = goal.loss, goal.loss.ctx.fewest_classes
    counts = range(fewest, int(min(bounds(N, loss.ctx).high, MOST_COUNTED)) + 1) if loss.n == N else ()
    for n in counts:
        fixed = loss.fixing({N: sp.Integer(n)})
        if not _is_numeric(fixed):
            break
        # Written out, each bracket of each class is searched for a kink, which a polynomial does not have.
        if first_witnesses(fixed if _is_polynomial(loss.risk) else fixed.written_out(), goal.key):
            return n
    return 0


def _is_polynomial(risk: Expr) -> bool:
    """In the probabilities."""
    varying = (x for x in tm.subterms(risk) if tm.P in tm.symbols(x))
    return all(
        isinstance(x, sp.Symbol | sp.Add | sp.Mul | tm.Entry | tm.ClassSum)
        or x.is_Pow
        and x.exp.is_Integer
        and x.exp > 0
        for x in varying
    )


def _stationary_locus(goal: Holds, samples: list[Point]) -> Expr | None:
    """A simple term in the parameters that is zero where, as an exception, the honest report is stationary."""
    slopes = [probe for probe in islice(probes(goal, fine=False), 12) if probe.rule == "not_stationary"][-4:]
    free = [symbol for symbol, x in samples[-1].items() if isinstance(x, fmpq)] if samples and slopes else []
    few = sorted(samples, key=lambda sample: sample[N] == 2)[:3]
    if not any(probe.fails_at(sample) for probe in slopes for sample in few if free):
        return None
    numbers = [sp.Rational(x) for x in ("0", "1", "2", "1/2", "-1", "3")]
    for x in free[:3]:
        others = (c * other + shift for other in free[:3] if other != x for c in numbers[1:4] for shift in numbers[:2])
        for root in (*numbers, *others):
            moved = [sample | {x: value(root, sample)} for sample in few]
            allowed = [sample for sample in moved if satisfies(sample, goal.loss.ctx)]
            if allowed and not any(probe.fails_at(sample) for sample in allowed for probe in slopes):
                return x - root
    return None


def _samples(loss: Loss) -> list[Point]:
    """Distinct values of n and the parameters, first some next to the ends of their ranges."""
    free = [x for x in loss.definition.parameters if x.value is None]
    terms = [
        loss.known(tm.Entry(tm.Parameter(x.name), *[ONE] * x.arity) if x.arity else tm.Parameter(x.name)) for x in free
    ]
    terms += [x for x in tm.subterms(loss.risk) if isinstance(x, tm.Unspecified)] if loss.definition.functions else []
    found = ({s: x for s, x in point.items() if s != tm.P} for point in points(loss.ctx, *terms))
    samples = list({str(sample): sample for sample in found}.values())[:MAX_SAMPLES]
    near = (
        samples[0] | {symbol: exact(end) + fmpq(side, 10**6)}
        for symbol, x in (samples[0].items() if samples else ())
        for end, side in zip(bounds(symbol, loss.ctx), (1, -1))
        if isinstance(x, fmpq) and isinstance(end, Fraction)
    )
    return [*(sample for sample in near if satisfies(sample, loss.ctx)), *samples]


def _sharpest(goal: Holds, hits: dict[Probe, list[Point]], samples: list[Point]) -> list[Probe]:
    """The two probes that fail most widely. The leader is challenged just outside the range in which it fails."""
    fine = None
    for _ in range(SHARPENINGS):
        best = max(hits, key=lambda probe: len(hits[probe]))
        edge = _just_outside(best, hits[best], samples, goal.loss)
        rivals = [probe for probe in hits if any(map(probe.fails_at, edge))]
        if not rivals and edge:
            fine = list(probes(goal, fine=True)) if fine is None else fine
            rivals = [probe for probe in fine if any(map(probe.fails_at, edge))]
        if not rivals:
            break
        samples = samples + edge
        hits |= {probe: probe.hits(samples) for probe in rivals}
    return sorted(hits, key=lambda probe: -len(hits[probe]))[:2]


def _just_outside(probe: Probe, hits: list[Point], samples: list[Point], loss: Loss) -> list[Point]:
    """Samples at which the probe only just shows no failure: a few, for different n."""
    found: dict[tuple[int, bool], Point] = {}
    for bad, other in ((bad, other) for bad in hits for other in samples if other not in hits):
        numbers = [symbol for symbol, x in bad.items() if isinstance(x, fmpq)]
        good = bad | {symbol: other[symbol] for symbol in numbers}
        side = (bad[N], bool(numbers) and bad[numbers[0]] > good[numbers[0]])
        if len(found) < 3 and side not in found and satisfies(good, loss.ctx) and not probe.fails_at(good):
            for _ in range(16):
                middle = good | {symbol: (good[symbol] + bad[symbol]) / 2 for symbol in numbers}
                good, bad = (good, middle) if probe.fails_at(middle) else (middle, bad)
            found[side] = good
    return list(found.values())


def _is_numeric(loss: Loss) -> bool:
    fixed = {symbol for symbol, x in loss.values if not tm.symbols(x)}
    unknown = any(tm.Parameter(x.name) not in fixed for x in loss.definition.parameters)
    return loss.n != N and not unknown and not loss.definition.functions


def _at_witness(prover: Prover, goal: Holds, numeric: Loss) -> Proof | None:
    for witness in map(dict, islice(witnesses(numeric, goal.key), 6)):
        certificate: dict[str, Any] = {name: vector_of(numeric, witness[name]) for name in "pq"}
        certificate |= {"y": vector_of(numeric, witness["y"])[0]} if "y" in witness else {}
        chords = (1,) if goal.key in ("concave", "convex") else (0, 1) if goal.key == "strictly_proper" else (0,)
        if proof := first(prover.by("two_points", goal, **certificate, chord=chord) for chord in chords):
            return proof
    return None


def _with_lemmas(prover: Prover, goal: Holds, rule: str, certificate: dict[str, Any]) -> Proof | None:
    """Supply the signs that the expansion asks for, as long as they do not change over the range."""
    lemmas: tuple[Fact, ...] = ()
    for _ in range(5):
        try:
            premises_of(rule, goal, {**certificate, "lemmas": lemmas})
            return prover.by(rule, goal, **certificate, lemmas=lemmas)
        except Rejected as error:
            if not isinstance(error.__cause__, Undetermined):
                return None
            term = error.__cause__.term
        ctx = goal.loss.ctx.assume(*lemmas)
        relation = {POSITIVE: ">", NEGATIVE: "<"}.get(seen_signs(term, ctx))
        with prover.limited(120):
            if relation is None or (term, relation) in lemmas or not prover.sign(term, relation, ctx):
                prover.suggest(term)
                return None
        lemmas += ((term, relation),)
    return None
