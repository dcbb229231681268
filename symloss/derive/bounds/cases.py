"""A result from several families of candidates, on ranges of the parameters where no one of them serves for all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE, Context
from symloss.algebra.limits import Undetermined
from symloss.algebra.normal import factored
from symloss.algebra.raising import comparison
from symloss.algebra.terms import N, Unsupported
from symloss.derive.core.candidates import Argument, Candidate, joined
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.search.core.cases import Depends, by_cases
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks, seen_signs
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Node
from symloss.tidy.gather import is_parametric

MAX_SPLITS, WORK = 3, 200


@dataclass
class Attempt:
    """The search for one result under the hypotheses of `loss`."""

    study: Study
    loss: Loss
    splitters: list[Expr] = field(default_factory=list)

    @property
    def prover(self) -> Prover:
        return self.study.prover

    def is_proved(self, key: str) -> bool:
        return getattr(self.study.find(key), "status", "") == "proved"

    @property
    def risk(self) -> Node:
        if (risk := self.prover.bayes_risk(self.loss)) is None:
            raise Unsupported("it is derived from the Bayes risk, for which no formula was found")
        return risk

    def wants_negative(self, x: Expr, ctx: Context) -> None:
        """A method needs x <= 0. Note the factors in the parameters that decide this, turned so that it holds where
        they are not positive."""
        for factor, _, _ in factored(x, ctx)[1]:
            is_plain = tm.symbols(factor) and is_parametric(factor) and factor.is_polynomial()
            if is_plain and seen_signs(factor, ctx) & (POSITIVE | NEGATIVE) == POSITIVE | NEGATIVE:
                self.splitters.append(factor if looks(x, "<=", ctx.assume((factor, "<"))) else -factor)


Family = Callable[[Attempt], Iterable[Candidate]]


def _candidates(attempt: Attempt, families: Sequence[Family]) -> Iterator[Candidate]:
    for family in families:
        try:
            yield from family(attempt)
        except Undetermined as error:
            attempt.wants_negative(error.term, attempt.loss.ctx)
        except (Unsupported, Rejected):
            continue


def found_by(study: Study, key: str, families: Sequence[Family], reason: str) -> Candidate:
    """Raises `Unsupported` with the reason if some range has none."""
    prover, splitters = study.prover, list[Expr]()

    def solve(loss: Loss) -> Candidate:
        if loss.n == 2 and not loss.ctx.explicit:
            listed = solve(loss.written_out())
            return replace(listed, argument=Argument("list_classes", {}, (listed.argument,)))
        attempt = Attempt(study, loss)
        for candidate in _candidates(attempt, families):
            prover.restart(WORK)
            if candidate.argument.proof(prover, Equals(loss, key, candidate.formula, candidate.where)):
                return candidate
        attempt.splitters.sort(key=lambda x: N in tm.symbols(x))
        splitters.extend(attempt.splitters)
        raise Depends(attempt.splitters, reason, ("<=", ">"))

    with suppress(Unsupported):
        if candidate := joined(by_cases(prover, study.loss, solve, MAX_SPLITS)):
            return candidate
    for on in splitters[:1]:
        with suppress(Unsupported):
            solve(study.loss.assuming(on, "<="))
            reason += f". It is found if you assume {to_text(comparison(on, '<='))}"
    raise Unsupported(reason)
