"""The answer to one statement, as data that can cross a process boundary."""

from __future__ import annotations

from symloss.record.findings import OUT_OF_TIME, CrossCheck, Named, Result, Step
from symloss.record.prose import Block
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import Assertion
from symloss.syntax.tree import Formula, Node

WORK = 1200
"""The rule applications that the search for a proof of a statement may spend."""


@frozen
class Decision:
    """`proved`, `refuted`, `conditional` (it holds exactly when `condition`) or `undecided` (with a `reason`).

    The `witness` is for `classes` classes, and the last entry of each of its vectors fills that vector. `values` are
    those of the two sides there, in decimals; one that has none is empty. `grounds` are the results about the loss
    that stand for the functions which the statement calls.
    """

    assertion: Assertion
    status: str
    condition: Node | None = None
    witness: Named = ()
    classes: int = 0
    values: tuple[str, ...] = ()
    reason: str = ""
    grounds: tuple[Result, ...] = ()
    proof: Step | None = None
    check: CrossCheck | None = None
    text: tuple[Block, ...] = ()

    @property
    def whole_witness(self) -> Named:
        """With every entry of each vector."""
        return tuple(
            (name, value + value[-1:] * (self.classes - len(value)) if isinstance(value, tuple) else value)
            for name, value in self.witness
        )

    @property
    def trusts(self) -> tuple[str, ...]:
        proofs = [x for x in (self.proof, *(result.proof for result in self.grounds)) if x]
        return ("z3",) if any(step.rule == "z3" for proof in proofs for step in proof) else ()

    @property
    def is_cut_short(self) -> bool:
        return self.reason == OUT_OF_TIME


@frozen
class Comparison:
    """`equal`, `equal_up_to_scale`, `same_proper_loss`, `same_under_link`, `different` or `undecided`.

    What was compared is `about` the two `losses` as given; or the one on scores, and the other after a `softmax` or
    a `sigmoid`; or each at its `optimum`. There the first is `scale` times the second, plus `shift`; or they have a
    `difference`. The answer rests on the statements in `grounds`, and the `reason` says what is left open.
    """

    first: Definition
    second: Definition
    status: str = "undecided"
    about: str = "losses"
    scale: Node | None = None
    shift: Formula | None = None
    difference: Decision | None = None
    grounds: tuple[Decision, ...] = ()
    reason: str = ""
