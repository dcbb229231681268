"""A loss as its author defined it, after reading and before any algebra."""

from __future__ import annotations

from dataclasses import field
from enum import Enum

from symloss.syntax.claims import Claim
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import ONE_FEWER, ONE_MORE, Formula, Node, Num, Var, entries, number, walk

PROBABILITY_KINDS = ("loss", "bayes_risk", "weight", "pairwise_bayes_risk", "pairwise_loss")
SCORE_KINDS = ("margin", "score_loss", "regularizer")


class Role(Enum):
    GIVEN = "the user's loss"
    AUXILIARY = "a loss that a proof introduces"


@frozen
class Parameter:
    """A parameter with `arity` class indices. With a `value` it is a name for that number."""

    name: str
    arity: int = 0
    value: Node | None = None


@frozen
class UnknownFunction:
    """An unspecified function: continuous on [0, 1], smooth inside, and `concave`, `convex` or `strictly ...`."""

    name: str
    shape: str


@frozen
class TargetTask:
    """What the predictions are for: the `[target]` of a loss file. With nothing given, it is the 0-1 loss.

    The cost of the decision `d` for the class `y` is the formula `cost`, or is in `table`, one row a decision. There
    are as many `decisions` as classes, unless a number or n + 1 is given. `decode` is a formula in the prediction whose
    value is the decision; without it, any largest entry is. With `top`, a decision is a set of so many classes.
    """

    cost: Node | None = None
    table: tuple[tuple[Node, ...], ...] = ()
    decisions: Node | None = None
    decode: Node | None = None
    top: int = 0

    @property
    def has_costs(self) -> bool:
        """Whether they are given, so that a regret may exceed 1."""
        return self.cost is not None or bool(self.table)

    @property
    def formulas(self) -> tuple[tuple[str, Node], ...]:
        keyed = [("cost", self.cost), *(("cost", x) for row in self.table for x in row), ("decode", self.decode)]
        return tuple((key, formula) for key, formula in keyed if formula is not None)


ZERO_ONE = TargetTask()


@frozen
class Definition:
    """The content of a loss file, in canonical variable names (`p`, `y`, `n`, `eta`, `c`, `v`).

    `formula` is None exactly when a pairwise `table` is given. `classes` is None for every n >= `min_classes`.
    A free variable in `assumptions` or `domain`, other than `n` and the number `v`, runs over all classes.
    `dimension` is None for one score a class, and for the single score of two classes; else it is a number, n + 1 or
    n - 1. The formulas then spell out which scores each sum is over.
    A claim under a verdict's key is a condition: `true`, `false`, or a formula in the parameters and `n`.
    """

    kind: str
    formula: Formula | None
    table: tuple[tuple[tuple[int, int], Formula], ...] = ()
    classes: int | None = None
    min_classes: int = 2
    parameters: tuple[Parameter, ...] = ()
    assumptions: tuple[Node, ...] = ()
    functions: tuple[UnknownFunction, ...] = ()
    link: Formula | None = None
    inverse_link: Formula | None = None
    scores: str = "free"
    domain: Node | None = None
    orientation: str = "loss"
    name: str = ""
    claims: tuple[tuple[str, Claim], ...] = ()
    dimension: Node | None = None
    target: TargetTask = ZERO_ONE
    role: Role = Role.GIVEN
    as_written: str = ""
    """LaTeX of the Python function that the loss was translated from, for display only."""
    read_from: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The files that the loss was read from, which no output may replace."""
    labels: str = field(default="", compare=False)
    """The code of the labels in the author's claims, if one was given. The formulas above are in class numbers."""

    @property
    def formulas(self) -> tuple[Node, ...]:
        """Those of the loss and of its link."""
        given = (self.formula, self.link, self.inverse_link, *(formula for _, formula in self.table))
        return tuple(entry for formula in given for entry in entries(formula or ()))

    @property
    def is_family(self) -> bool:
        """Whether n or a parameter is free."""
        return self.classes is None or any(x.value is None for x in self.parameters)

    @property
    def score_per_class(self) -> bool:
        """Whether the prediction is a report, has one score a class, or is the single score of two classes."""
        return self.dimension is None

    def counted(self, count: Node | None) -> Node:
        """A number of scores or of decisions, as a plain number if n is fixed. None stands for n."""
        if self.classes is None or isinstance(count, Num):
            return count or Var("n")
        return number(self.classes + (count == ONE_MORE) - (count == ONE_FEWER))

    @property
    def is_composed(self) -> bool:
        return self.link is not None or self.inverse_link is not None

    @property
    def is_score_loss(self) -> bool:
        return self.kind in SCORE_KINDS or self.is_composed

    @property
    def noun(self) -> str:
        """What a prediction is called."""
        return "report" if not self.is_score_loss else "score" if self.scalar_score else "score vector"

    def letter(self, of_report: str = "q") -> str:
        """That of a prediction. A report is q beside the true p, and p where it stands alone."""
        return "v" if self.is_score_loss else of_report

    @property
    def scalar_score(self) -> bool:
        """Whether the prediction is the number `v` and not a vector."""
        if self.dimension is not None:
            return self.dimension == number(1)
        if self.kind == "regularizer":
            return False
        if self.link == Var("canonical"):
            return self.classes == 2
        if self.link is not None:
            return not isinstance(self.link, tuple) and Var("y") not in walk(self.link)
        source = self.formula if self.kind in SCORE_KINDS else self.inverse_link
        if source is None:
            return False
        nodes = (node for entry in entries(source) for node in walk(entry))
        return self.classes == 2 and not any(isinstance(x, Var) and x.name == "v" and x.indices for x in nodes)
