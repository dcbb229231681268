"""Case distinctions on the parameters and n: making them where a sign is open, and proving a goal by them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.context import SIGNS
from symloss.algebra.terms import ZERO, N, Unsupported
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.search.core.prover import Prover
from symloss.search.core.samples import points
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.conditions import separating

T = TypeVar("T")
U = TypeVar("U")
MAX_CASES = 90


class Depends(Unsupported):
    """An answer depends on the sign of one of these terms in the parameters and n; the likeliest is first.

    `sides` are the relations to tell apart, if not all three signs."""

    def __init__(self, terms: Iterable[Expr], reason: str, sides: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.terms, self.sides = terms, sides


@frozen
class Split:
    """A term in the parameters and n, and the signs of it that are to be told apart."""

    on: Expr
    sides: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Cases(Generic[T]):
    """A range of the parameters. It is split by the sign of `on`, or has one `answer`, or has none as it is empty."""

    loss: Loss
    answer: T | None = None
    on: Expr = ZERO
    branches: tuple[tuple[str, Cases[T]], ...] = ()

    def leaves(self) -> list[tuple[Loss, T]]:
        """Each range that is not split, with its answer."""
        here = [] if self.answer is None else [(self.loss, self.answer)]
        return here + [leaf for _, branch in self.branches for leaf in branch.leaves()]

    def splitters(self) -> Iterator[Expr]:
        if self.branches:
            yield self.on
        for _, branch in self.branches:
            yield from branch.splitters()

    def map(self, change: Callable[[T], U]) -> Cases[U]:
        branches = tuple((relation, branch.map(change)) for relation, branch in self.branches)
        return Cases(self.loss, None if self.answer is None else change(self.answer), self.on, branches)

    def condition(self, holds: Callable[[T], bool | None]) -> t.Node:
        """A short condition that is true where the answer `holds`, and false where it does not. None: either way."""
        inside, outside = ([loss for loss, x in self.leaves() if holds(x) is truth] for truth in (True, False))
        return separating(list(dict.fromkeys(self.splitters())), inside, outside, self.loss.ctx)


def sides_of(on: Expr, loss: Loss) -> tuple[str, ...]:
    """The signs that the term may have. A threshold in n has two sides."""
    if tm.symbols(on) == {N}:
        return "<=", ">"
    return tuple(relation for relation in (">", "<", "==") if SIGNS[relation] & signs.sign(on, loss.ctx))


def is_empty(prover: Prover, loss: Loss) -> bool:
    return not points(loss.ctx) and prover.sign(ZERO, ">", loss.ctx) is not None


def by_cases(prover: Prover, loss: Loss, solve: Callable[[Loss], T], most_splits: int) -> Cases[T]:
    """Answers on a partition of the parameters. Where `solve` raises `Depends`, the range is split."""
    left = MAX_CASES

    def visit(part: Loss, splits: int) -> Cases[T]:
        nonlocal left
        left -= 1
        if splits:
            prover.restart()
            if is_empty(prover, part):
                return Cases(part)
        try:
            return Cases(part, solve(part))
        except Depends as error:
            on = next(iter(error.terms), None)
            if on is None or left < 0 or splits >= most_splits:
                raise Unsupported(str(error)) from None
            sides = error.sides or sides_of(on, part)
        # Many classes are the harder case, so a search that is going to fail fails there first.
        found = {side: visit(part.assuming(on, side), splits + 1) for side in sorted(sides, key=lambda x: x != ">")}
        return Cases(part, on=on, branches=tuple((side, found[side]) for side in sides))

    return visit(loss, 0)


def assembled(
    prover: Prover, goal: Holds | Equals, cases: Cases[T], prove: Callable[[Any, T], Proof | None]
) -> Proof | None:
    """The proof of a goal by these cases. `prove` gets the goal under a leaf's hypotheses, and the leaf's answer."""
    if not cases.branches:
        return prover.by("no_such_parameters", goal) if cases.answer is None else prove(goal, cases.answer)
    branches = iter(cases.branches)

    def premise(x: Any) -> Proof | None:
        return prover.prove(x) if isinstance(x, Sign) else assembled(prover, x, next(branches)[1], prove)

    certificate: dict[str, Any] = {"on": cases.on, "relations": tuple(relation for relation, _ in cases.branches)}
    if any(part.loss != cases.loss.assuming(cases.on, relation) for relation, part in cases.branches):
        certificate["solved"] = 1
    return prover.using("parameter_cases", goal, certificate, premise)


def verdict_by_cases(prover: Prover, goal: Holds, cases: Cases[Proof]) -> Proof | None:
    """Each answer proves that the verdict holds, or that it fails. The goal's `truth` says where it does which."""

    def prove(part: Holds, proof: Proof) -> Proof | None:
        if part.truth == proof.goal.truth:
            return proof

        def premise(x: Any) -> Proof | None:
            return proof if x == replace(part, truth=proof.goal.truth) else prover.prove(x)

        return prover.using("truth_value", part, {"value": int(proof.goal.truth)}, premise)

    return assembled(prover, goal, cases, prove)


def holds(proof: Proof) -> bool:
    return bool(proof.goal.truth != 0)
