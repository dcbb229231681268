"""Tactics that refute a verdict on a probability loss for every parameter value of a range, and for every n in it.

They follow curves into the vertices, edges and centre. Where a curve shows a failure for only some parameter values,
the leading coefficient along it tells where to split the range.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice, permutations
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE, Fact
from symloss.algebra.limits import SMALL, Undetermined, near_zero
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, N, P, Vector
from symloss.kernel.goals import Definite, Holds, Rejected, Shows
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof, premises_of
from symloss.kernel.rules.concavity import curvature_form
from symloss.kernel.rules.counterexamples import curved, excess, flat, vector_of
from symloss.kernel.rules.properness import stationarity, unfolded
from symloss.kernel.rules.quadratic_forms import matrix_of
from symloss.search.counterexamples import witnesses
from symloss.search.gather import length
from symloss.search.properness import can_list, is_ours, kinks
from symloss.search.prover import Prover, first, tactic
from symloss.search.samples import points, seen_signs
from symloss.search.settings import settings
from symloss.search.values import sign_of, value

Test = tuple[float, str, dict[str, Any]]
"""The share of sampled parameter values at which it shows a failure, a rule, and the certificate."""
_TINY = fmpq(1, 10**14)


@tactic(Shows)
def confirm(prover: Prover, goal: Shows) -> Proof | None:
    if goal.key not in ("concave", "strictly_proper"):
        return prover.by("counterexample", goal)
    return first(prover.by("counterexample", goal, chord=chord) for chord in (0, 1))


@tactic(Holds)
def refute_verdict(prover: Prover, goal: Holds) -> Proof | None:
    if not is_ours(goal) or goal.truth != 0:
        return None
    loss = goal.loss
    if can_list(loss) and (loss.n == 2 or _is_numeric(loss)):
        return prover.by("list_classes", goal)
    if goal.key == "fair":
        return first(prover.by("unfair", goal, y=y) for y in (loss.classes if loss.ctx.explicit else (ONE, loss.n)))
    if goal.key == "strictly_proper" and (proof := prover.by("fails_weaker", goal)):
        return proof
    if loss.kind.startswith("pairwise") and goal.key != "convex" and not _is_numeric(loss):
        return first(prover.by("fails_on_edge", goal, pair=pair) for pair in loss.pairs)
    if _is_numeric(loss):
        return _at_witness(prover, goal, loss)
    partial, tried = list[Test](), 0
    for test in _tests(goal):
        if test[0] == 1 and (tried := tried + 1) <= 4 and (proof := _with_lemmas(prover, goal, *test[1:])):
            return proof
        partial += [test] * (0 < test[0] < 1)
    for test in sorted(partial, key=lambda test: -test[0])[:3]:
        _with_lemmas(prover, goal, *test[1:])  # It cannot succeed, but it suggests where to split.
    return _at_sampled_witness(prover, goal) if loss.ctx.explicit and not partial else None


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


def _at_sampled_witness(prover: Prover, goal: Holds) -> Proof | None:
    """Points that serve at one parameter value may serve at all."""
    loss = goal.loss
    for _, parameters in islice(settings(loss), 0 if any(x.arity for x in loss.definition.parameters) else 1):
        values = {tm.Parameter(name): loss.read(node, ONE, loss.ctx)[0] for name, node in parameters}
        return _at_witness(prover, goal, loss.fixing(values))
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


def _placed(loss: Loss, head: tuple[Expr, ...], rest: Expr) -> list[Vector]:
    """The vector with this head and equal other entries; if the classes are listed, with the head in each place."""
    if not loss.ctx.explicit:
        return [(*head, rest)]
    n = int(loss.n)
    places = permutations(range(n), len(head)) if n <= 3 else combinations(range(n), len(head))
    return list(dict.fromkeys(tuple(dict(zip(at, head)).get(k, rest) for k in range(n)) for at in islice(places, 6)))


def _curves(loss: Loss) -> list[Vector]:
    n, half = loss.n, sp.S.Half
    found = _placed(loss, (), 1 / n)
    for lead in (1 - SMALL, SMALL, sp.Rational(3, 4), sp.Rational(1, 5)):
        found += _placed(loss, (lead,), (1 - lead) / (n - 1))
    if loss.ctx.fewest_classes > 2:
        found += _placed(loss, ((1 - SMALL) * half,) * 2, SMALL / (n - 2))
    return list(dict.fromkeys(found))


def _directions(loss: Loss) -> list[Vector]:
    found = _placed(loss, (loss.n - 1,), -ONE) + _placed(loss, (ONE, -ONE), ZERO)
    if not loss.ctx.explicit:
        found += [2 * EACH - loss.n - 1] + [(ZERO, ONE, -ONE, ZERO)] * (loss.ctx.fewest_classes > 2)
    return list(dict.fromkeys(found))


def _share(loss: Loss, term: Expr, signs: tuple[int, ...], vectors: dict[sp.Symbol, Vector]) -> float:
    """At how many sampled parameter values the term has one of the signs, far along the curve."""
    own = [tm.entry(vector, EACH) for vector in vectors.values()]
    parameters = tm.Term(*(t for x in (term, *own) for t in tm.subterms(x) if _is_parameter(t)))
    distinct = {str(sample): sample for sample in points(loss.ctx, parameters)}
    samples, hits = list(distinct.values())[:14], 0
    for sample in samples:
        at = {**sample, SMALL: _TINY}
        for symbol, x in zip(vectors, own):
            at[symbol] = [value(x, {**at, EACH: k + 1}) for k in range(sample[N])]
        usable = all(x is not None for symbol in vectors for x in at[symbol])
        hits += usable and (found := value(term, at)) is not None and sign_of(found) in signs
    return hits / max(len(samples), 1)


def _is_parameter(x: Expr) -> bool:
    return isinstance(x.args[0] if isinstance(x, Entry) else x, tm.Parameter) or isinstance(x, tm.Unspecified)


def _tests(goal: Holds) -> Iterator[Test]:
    loss, key = goal.loss, goal.key
    classes = (None,) if key != "convex" else loss.classes if loss.ctx.explicit else (ONE, 2 * ONE)
    if key == "strictly_proper":
        yield from _chord_tests(goal, classes)
        return
    if key == "proper" and loss.kind == "loss":
        if any(pieces.varies_in_pieces(unfolded(loss.partial(y), loss.inside), P) for y in loss.classes):
            yield from _chord_tests(goal, classes)
            return
        slope = flat(stationarity(loss, Entry(D, EACH)), loss)
        for p, d in ((p, d) for p in _curves(loss) for d in _directions(loss)[:3]):
            yield _share(loss, slope, (1, -1), {P: p, D: d}), "not_stationary", {"p": p, "d": d}
    for y in classes:
        function = curved(loss, key, y)
        if pieces.varies_in_pieces(function, P):
            yield from _chord_tests(goal, (y,))
        elif length(function) < 1500:
            form = flat(curvature_form(function, P), loss)
            for p in _curves(loss):
                for d in (*_directions(loss), *_weakest_directions(loss, form, p)):
                    yield _share(loss, form, (1,), {P: p, D: d}), "wrong_curvature", {"p": p, "d": d, "y": y}


def _weakest_directions(loss: Loss, form: Expr, p: Vector) -> list[Vector]:
    """For three classes, the direction in which the form is a multiple of its determinant."""
    if not (loss.ctx.explicit and loss.n == 3 and p == (sp.Rational(1, 3),) * 3):
        return []
    (a, b), _ = matrix_of(Definite(tm.plug(form, {P: p}), loss.ctx.summing_to_zero(D)))
    return [(-b, a, b - a)]


def _chord_tests(goal: Holds, classes: tuple[Expr | None, ...]) -> Iterator[Test]:
    loss = goal.loss
    vertices = _placed(loss, (ONE,), ZERO) + [(ZERO, ONE, ZERO)] * (not loss.ctx.explicit)
    centre = _placed(loss, (), 1 / loss.n)[0]
    near = [_placed(loss, (1 - k * SMALL / 2,), k * SMALL / 2 / (loss.n - 1)) for k in (1, 2)]
    pairs = [*combinations(vertices, 2), *((centre, x) for x in vertices[:3]), *zip(*near)]
    for kink in kinks(loss) if loss.ctx.explicit and loss.n == 2 else ():
        left, right, far = (kink + s * SMALL * kink * (1 - kink) for s in (-1, 1, sp.S.Half))
        pairs += [((a, 1 - a), (b, 1 - b)) for a, b in ((left, right), (right, left), (right, far))]
    ctx, signs = near_zero(loss.ctx), (0, 1) if goal.key == "strictly_proper" else (1,)
    for (p, q), y in ((pair, y) for pair in pairs for y in classes):
        for chord in (1, 0) if "proper" in goal.key and loss.kind == "loss" else (1,):
            try:
                gap = excess(loss, goal.key, p, q, y, bool(chord), ctx)
            except (Rejected, tm.Unsupported):
                continue
            yield _share(loss, gap, signs, {}), "two_points", {"p": p, "q": q, "y": y, "chord": chord}
