"""Attempts that end at a coefficient whose sign is open, and the case distinctions that they call for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE
from symloss.algebra.terms import N, Unsupported
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import Undecided
from symloss.kernel.losses.polyhedra.reading import SPARE
from symloss.kernel.rulebook import premises_of
from symloss.search.core.cases import Cases, Depends, by_cases
from symloss.search.core.prover import Prover

MAX_SPLITS, MAX_COUNT = 9, 6
MANY = 24
"""Beyond this many classes, the derivation for every n is the quicker."""
TOO_MANY_CASES = "the linear programme depends on the parameters or on n in too many ways"
T = TypeVar("T")


def applied(
    rule: str, goal: Goal, prove: Callable[[Any], Proof | None] = lambda _: None, /, **certificate: Any
) -> Proof:
    """The rule's step, or the reason why there is none: `Undecided` if a case distinction may help."""
    try:
        premises = premises_of(rule, goal, certificate)
    except Rejected as error:
        raise error.__cause__ if isinstance(error.__cause__, Unsupported) else Unsupported(str(error)) from None
    proofs = tuple(filter(None, map(prove, premises)))
    if len(proofs) < len(premises):
        raise Unsupported("a side condition could not be proved")
    return Proof(rule, goal, certificate, proofs)


def first_of(attempts: Iterable[Callable[[], T]], reason: str = "") -> T:
    """The first that succeeds. Of the failures, the simplest that a case distinction may mend is passed on."""
    errors: list[Unsupported] = []
    for attempt in attempts:
        try:
            return attempt()
        except Unsupported as error:
            errors.append(error)
    if open_ := [x for x in errors if isinstance(x, Undecided)]:
        raise min(open_, key=lambda error: _complexity(error.term))
    raise errors[0] if errors else Unsupported(reason)


def _complexity(x: Expr) -> tuple[int, int]:
    """The degree of the worst factor, and the sum of its coefficients' sizes."""

    def degree(term: Expr) -> int:
        powers = (f.as_base_exp()[1] for f in sp.Mul.make_args(term) if not f.is_Rational)
        return sum(abs(int(k)) if k.is_Integer else 1 for k in powers)

    factors = (sp.Add.make_args(factor.as_base_exp()[0].primitive()[1]) for factor in sp.Mul.make_args(x))
    return max((max(map(degree, terms)), sum(abs(int(term.as_coeff_Mul()[0])) for term in terms)) for terms in factors)


def in_cases(prover: Prover, loss: Loss, prove: Callable[[Loss], Proof]) -> Cases[Proof]:
    """A proof on each part of the parameters."""

    def solve(part: Loss) -> Proof:
        if part.n.is_Integer and part.n > MANY:
            try:
                return _for_every_n(part, prove, smaller=0)
            except Undecided as error:
                if N not in tm.symbols(error.term):
                    raise Depends(_splitters(error.term, part), TOO_MANY_CASES) from None
            except (Rejected, Unsupported):
                pass
        elif part.n != loss.n:  # A proof for every n is told once, for all the cases that it serves.
            with suppress(Rejected, Unsupported):
                return _for_every_n(part, prove, smaller=1)
        try:
            return prove(part)
        except Undecided as error:
            raise Depends(_splitters(error.term, part), TOO_MANY_CASES) from None

    return by_cases(prover, loss, solve, MAX_SPLITS)


def _for_every_n(loss: Loss, prove: Callable[[Loss], Proof], smaller: int) -> Proof:
    wider: Any = premises_of("every_n", Holds(loss, "convex"), {"smaller": smaller})[0]
    proof = prove(wider.loss)
    if isinstance(proof.goal, Holds | Equals):
        return Proof("every_n", replace(proof.goal, loss=loss), {"smaller": smaller}, (proof,))
    return proof


def _splitters(term: Expr, loss: Loss) -> Iterator[Expr]:
    """Factors of the term whose signs are open. One that also holds a number of classes is tried at that number's
    extremes first, since a threshold that does not depend on it is the likeliest."""
    factors = [x.as_base_exp()[0] if x.is_Pow and x.exp.is_Integer else x for x in sp.Mul.make_args(term)]
    for x in sorted((x for x in factors if tm.symbols(x)), key=lambda x: len(tm.symbols(x))):
        counts = [size for size in (*SPARE, N) if size in tm.symbols(x)]
        if tm.symbols(x) == {N}:
            fewest = loss.ctx.fewest_classes
            if loss.n == N and fewest < max(MAX_COUNT, 2 * loss.definition.target.top + 1) and _is_open(x, loss):
                yield N - fewest
            continue
        if counts and x.is_polynomial(counts[0]):
            lowest = loss.ctx.fewest_classes if counts[0] == N else 0
            for extreme in (sp.LC(x, counts[0]), tm.substitute(x, {counts[0]: lowest})):
                yield from _splitters(sp.factor(extreme), loss)
        if set(counts) <= {N} and _is_open(x, loss):
            yield _normalised(x)


def _is_open(x: Expr, loss: Loss) -> bool:
    return signs.sign(x, loss.ctx) not in (NEGATIVE, NULL, POSITIVE)


def _normalised(x: Expr) -> Expr:
    """`gamma - 1/2` for `1 - 2 gamma`."""
    slope, rest = x.as_coeff_Add()[1].as_coeff_Mul()
    x = x.primitive()[1] if rest.is_Add else x / slope
    return -x if rest.is_Add and x.could_extract_minus_sign() else x
