"""The separation margin of a loss on scores, by cases on the parameters and n where it needs them."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import indices_in
from symloss.algebra.continuity import solve_linear
from symloss.algebra.limits import SMALL, Undetermined
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, ZERO, K, N, T, Unsupported, Vector, Y
from symloss.derive.core.candidates import Argument
from symloss.derive.core.study import Study
from symloss.derive.fenchel.regularizers import regular
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.regularizer import KIND
from symloss.kernel.losses.rules.fenchel import margins
from symloss.kernel.losses.rules.fenchel.margins import Curve, largest, loss_at
from symloss.record.findings import Named, Result
from symloss.search.core.cases import Depends, assembled, by_cases, sides_of
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.tidy.forms import show
from symloss.tidy.gather import is_parametric

Guess = tuple[Expr, Argument]
TWO = sp.Integer(2)
_MOST_LISTED = 8
_ENDS = ((N, ONE), (ONE, N), (ONE, TWO), (N, N - 1))
_FROM_REGULARIZER = (
    ("separable_margin", margins.jumps_of_slopes),
    ("radial_margin", margins.falls_from_vertices),
    ("smooth_margin", margins.jumps_at_vertices),
)


def separation_margin(study: Study, key: str, given: Named) -> Result:
    prover, loss = study.prover, regular(study) if study.loss.kind == KIND else study.loss
    cases = by_cases(prover, loss, lambda part: _proved_guess(prover, part), 3)
    *first, last = sorted(dict.fromkeys(node for _, (node, _) in cases.leaves()), key=lambda x: x == t.Const("oo"))
    formula = last
    for node in reversed(first):
        formula = t.If(cases.condition(lambda answer, node=node: answer[0] == node), node, formula)  # type: ignore[misc]
    result = Result(key, formula)
    prover.restart()
    proof = assembled(prover, study.goals(result)[0], cases, lambda goal, answer: answer[1].proof(prover, goal))
    if proof is None:
        raise Unsupported("a margin was found, but the kernel could not confirm it")
    return study.proved(result, proof)


def _proved_guess(prover: Prover, loss: Loss) -> tuple[t.Node, Argument]:
    open_signs: list[Expr] = []
    if loss.kind == KIND:
        guesses = _of_regularizer(loss, open_signs)
    elif loss.n.is_Integer and loss.n <= _MOST_LISTED and not loss.ctx.explicit:
        guesses = ((m, Argument("list_classes", then=(x,))) for m, x in _of_scores(loss.written_out(), open_signs))
    else:
        guesses = _of_scores(loss, open_signs)
    for margin, argument in guesses:
        prover.restart(150)
        node = t.Const("oo") if margin == sp.oo else show(margin, loss.ctx)
        if argument.proof(prover, Equals(loss, margins.KEY, node)):
            return node, argument
        open_signs += prover.splitters
    if loss.n == N and loss.ctx.fewest_classes == 2:
        open_signs.append(N - 2)
    raise Depends(_splitters(loss, open_signs), "no margin was found that could be proved to be the least")


def _splitters(loss: Loss, open_signs: list[Expr]) -> list[Expr]:
    terms = [x for x in open_signs if is_parametric(x) and not indices_in(x) and len(sides_of(x, loss)) > 1]
    return [x for x in terms if tm.symbols(x) != {N} or x == N - loss.ctx.fewest_classes]


def _forms(loss: Loss, terms: list[Expr], rule: str, **certificate: object) -> Iterator[Guess]:
    """The largest of the terms: where the first or last classes attain it, and else as a maximum."""
    if len(terms) == 1 and not tm.symbols(terms[0]).isdisjoint({Y, K}):
        for ends in _ENDS:
            at = tuple(tm.substitute(x, {N: loss.n}) for x in ends)
            yield tm.substitute(terms[0], dict(zip((Y, K), at))), Argument(rule, certificate | {"at": at})
    yield largest(terms), Argument(rule, certificate)


def _of_regularizer(loss: Loss, open_signs: list[Expr]) -> Iterator[Guess]:
    for rule, find in _FROM_REGULARIZER:
        try:
            yield from _forms(loss, find(loss), rule)
        except Undetermined as error:
            open_signs.append(error.term)
            if len(sides_of(error.term, loss)) > 1 and not indices_in(error.term):
                return
        except (Unsupported, Rejected):
            continue


def _shapes(loss: Loss, y: Expr, lead: Expr) -> Iterator[Vector]:
    """Predictions in which the class y leads by so much: over all others alike, or over one that is far ahead."""
    if loss.definition.scalar_score or loss.kind == "margin":
        yield (lead if y == 1 else -lead,)
        return
    space, n = predictions(loss), loss.n

    def vector(top: Expr) -> Vector:
        return space.vector(lambda k: tm.If(tm.IsZero(k - y), top, top - lead))

    yield from map(vector, [lead * (n - 1) / n] if space.has_fixed_sum else [lead, ZERO, 2 * lead])
    if space.has_fixed_sum and loss.ctx.fewest_classes > 2 and y == 1:
        yield space.vector(lambda k: tm.entry((2 * lead, lead, -3 * lead / (n - 2)), min(k, 3) if k.is_Integer else k))


def _kinks(loss: Loss, y: Expr) -> list[Expr]:
    """The leads at which the loss of the class y may change its formula, as that class moves ahead of all others."""
    v = next(_shapes(loss, y, T))
    x = loss_at(loss, y, v, loss.ctx)[0]
    switches = [*pieces.switches(x), *(() if loss.ctx.explicit else pieces.switches(normal(x, loss.ctx)))]
    if isinstance(v, tuple) and len(v) == 1:
        switches += [space_of(loss).at(end, v) for end, _ in space_of(loss).domain]
    roots = []
    for switch in (s for s in switches if T in tm.symbols(s)):
        far = pieces.resolve(switch, loss.ctx.assume((T, ">")))
        roots += [solve_linear(s, T, loss.ctx) for s in (far, *sp.Mul.make_args(far))]
    return list(dict.fromkeys(root for root in roots if root is not None))


def _last_kink(loss: Loss, y: Expr) -> Expr | None:
    """The least kink, or 0, from which on the loss seems to vanish."""
    found = []
    for m in dict.fromkeys((ZERO, *_kinks(loss, y))):
        v, ctx = margins.beyond(loss, y, m)
        if looks(loss_at(loss, y, v, ctx)[0], "==", ctx):
            if m == 0:
                return m
            found.append(m)
    return next((m for m in found if all(looks(other - m, ">=", loss.ctx) for other in found)), None)


def _of_scores(loss: Loss, open_signs: list[Expr]) -> Iterator[Guess]:
    kinks = {y: _last_kink(loss, y) for y in loss.classes}
    if None not in kinks.values():
        by_lead = {m: y for y, m in reversed(kinks.items()) if m != 0}
        by_lead = {m: ONE if y == Y and Y not in tm.symbols(m) else y for m, y in by_lead.items()}
        curves = tuple((y, m - SMALL, next(_shapes(loss, y, m - SMALL))) for m, y in by_lead.items())
        for by_sign in (0, 1):
            yield from _forms(loss, list(by_lead) or [ZERO], "zero_beyond_margin", curves=curves, by_sign=by_sign)
        open_signs += list(by_lead)
        return
    open_signs += [m for y in loss.classes for m in _kinks(loss, y)]
    for curve, by_sign in _unbounded(loss, [y for y, m in kinks.items() if m is None][0]):
        if by_sign and _splitters(loss, open_signs):  # Cases on the parameters are cheaper than a proof of a sign.
            return
        yield sp.oo, Argument("zero_beyond_margin", {"curves": (curve,), "by_sign": by_sign})


def _unbounded(loss: Loss, y: Expr) -> Iterator[tuple[Curve, int]]:
    y = ONE if y == Y else y
    for by_sign in (0, 1):
        for lead in (1 / SMALL, -sp.log(SMALL)):
            yield from (((y, lead, v), by_sign) for v in _shapes(loss, y, lead))
