"""The search for a proof: tactics propose rules and certificates, and the kernel's rules say what is left to prove."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Concave, Goal, Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.rulebook import premises_of
from symloss.record.faults import tolerate
from symloss.record.findings import Named
from symloss.search.core.samples import looks, looks_concave
from symloss.syntax.definition import Definition
from symloss.syntax.tree import Formula, Node
from symloss.tidy.gather import is_parametric

Tactic = Callable[["Prover", Any], Proof | None]
Lemmas = Callable[[Definition, str, Named], Sequence[Proof] | None]
"""The proofs of the finding with this key, which are none if it is open. None if it is not to be had: for another
loss than the one under study, and while it is being derived."""
WORK = 4000
MAX_DEPTH = 40


def first(proofs: Iterable[Proof | None]) -> Proof | None:
    return next((proof for proof in proofs if proof is not None), None)


class Prover:
    """Remembers what it has proved. `work` counts rule applications, so that a search ends alike on every machine.

    `stuck` is the last goal that looked true and was not proved. `splitters` collects terms in the parameters and n
    on whose signs the answer seems to depend.
    """

    def __init__(self, tactics: Mapping[type[Goal], Sequence[Tactic]], lemmas: Lemmas = lambda *_: None) -> None:
        self._tactics, self._lemmas = tactics, lemmas
        self.work = WORK
        self.stuck: Goal | None = None
        self.splitters: list[Expr] = []
        self.steps = 0
        self._proved: dict[Goal, Proof] = {}
        self._failed: dict[Goal, tuple[int, list[Expr]]] = {}
        self._open: list[Goal] = []

    def restart(self, work: int = WORK) -> None:
        self.work, self.stuck, self.splitters = work, None, []

    @contextmanager
    def limited(self, work: int) -> Iterator[None]:
        """Spend at most this much of the work that is left."""
        spare = max(self.work - work, 0)
        self.work -= spare
        try:
            yield
        finally:
            self.work += spare

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For another search in the middle of this one."""
        saved = self.work, self.stuck, self.splitters, self._open
        self._open = []
        try:
            yield
        finally:
            self.work, self.stuck, self.splitters, self._open = saved

    def suggest(self, x: Expr) -> None:
        if (tm.symbols(x) or x.has(tm.ClassSum)) and is_parametric(x) and x not in self.splitters:
            self.splitters.append(x)

    def knows(self, goal: Goal) -> bool:
        return goal in self._proved

    def formula(self, loss: Loss, key: str) -> Formula | None:
        """The one that has been proved for this result, with no condition."""
        goals = (proof.goal for proof in self._lemmas(loss.definition, key, ()) or ())
        return next((goal.formula for goal in goals if isinstance(goal, Equals) and goal.where is None), None)

    def bayes_risk(self, loss: Loss) -> Node | None:
        risk = self.formula(loss, "bayes_risk")
        return risk if isinstance(risk, Node) else None

    def prove(self, goal: Goal) -> Proof | None:
        """A goal that a finding settles is cited; any other is searched for."""
        if isinstance(goal, Holds | Equals | Shows):
            lemmas = self._lemmas(goal.loss.definition, goal.key, goal.given)
            if lemmas and (proof := self._cited(goal, lemmas)):
                return proof
            if lemmas is not None and goal == Holds(Loss.of(goal.loss.definition), goal.key, given=goal.given):
                return None  # The search for that finding has tried this.
        return self._searched(goal)

    def _cited(self, goal: Holds | Equals | Shows, lemmas: Sequence[Proof]) -> Proof | None:
        for lemma in lemmas:
            if lemma.goal == goal:
                return Proof("cite", goal, {}, (lemma,))
        stated = lemmas[0].goal
        if isinstance(goal, Equals) and isinstance(stated, Equals) and replace(goal, loss=stated.loss) == stated:
            return self.by("special_case", goal)
        if not isinstance(goal, Holds) or not isinstance(stated, Holds):
            return None
        proof = self.by("special_case", goal, truth=stated.truth)
        for switch in () if proof else pieces.switches(goal.loss.known(stated.truth)):
            self.suggest(switch)
        return proof

    def _searched(self, goal: Goal) -> Proof | None:
        if goal in self._proved:
            return self._proved[goal]
        if goal in self._failed and self._failed[goal][0] <= self.steps:
            for x in self._failed[goal][1]:
                self.suggest(x)
            return None
        if goal in self._open or len(self._open) > MAX_DEPTH or self.work <= 0:
            return None
        self._open.append(goal)
        earlier, self.splitters = self.splitters, []
        try:
            proof = first(self.attempt(function, goal) for function in self._tactics.get(type(goal), ()))
        finally:
            self._open.pop()
            suggested, self.splitters = self.splitters, earlier
        for x in suggested:
            self.suggest(x)
        if proof is not None:
            self._proved[goal] = proof
        elif self.work > 0:
            self._failed[goal] = self.steps, suggested
        return proof

    def attempt(self, function: Callable[..., Proof | None], goal: Goal) -> Proof | None:
        """Run one tactic. If the goal is beyond it, there is no proof."""
        try:
            return function(self, goal)
        except (tm.Unsupported, Rejected):
            return None
        except Exception as error:
            tolerate(error)
            return None

    def by_any(self, methods: Iterable[Tactic], goal: Goal) -> Proof | None:
        """Try the methods in turn. Once the work is spent no rule can be applied, so the rest are not even prepared."""
        return first(method(self, goal) for method in methods if self.work > 0)

    def by(self, rule: str, goal: Goal, /, **certificate: Any) -> Proof | None:
        """Apply a rule, and search for a proof of each premise."""
        return self.using(rule, goal, certificate, self.prove)

    def using(
        self, rule: str, goal: Goal, certificate: dict[str, Any], prove: Callable[[Any], Proof | None]
    ) -> Proof | None:
        """Apply a rule, and prove each premise by the given function."""
        if self.work <= 0:
            return None
        self.work -= 1
        try:
            premises = premises_of(rule, goal, certificate)
        except Rejected as error:
            self.suggest(getattr(error.__cause__, "term", tm.ZERO))
            return None
        if not all(map(self._is_plausible, premises)):
            return None
        proofs = []
        for premise in premises:
            if (proof := prove(premise)) is None:
                return None
            proofs.append(proof)
        return Proof(rule, goal, certificate, tuple(proofs))

    def _is_plausible(self, goal: Goal) -> bool:
        if goal in self._proved:
            return True
        if isinstance(goal, Sign) and goal.relation != "==" and not looks(goal.expr, goal.relation, goal.ctx):
            self.suggest(goal.expr)
            # A number may be too small for its sample to show its sign.
            return not tm.symbols(goal.expr) and evident(goal.expr, goal.relation, goal.ctx)
        return not isinstance(goal, Concave) or looks_concave(goal.expr, goal.variable, goal.ctx, goal.strictness > 0)

    def sign(self, expr: Expr, relation: str, ctx: Context) -> Proof | None:
        return self.prove(Sign(expr, relation, ctx))
