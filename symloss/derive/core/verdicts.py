"""From proofs and counterexamples to a verdict: proved, refuted, an exact condition, or an honest "undecided"."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice

from symloss.algebra.terms import Unsupported
from symloss.derive.core.obstacles import describe_goal
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.replay import witness_loss
from symloss.record.findings import Named, Verdict
from symloss.record.questions import PROPERTIES
from symloss.search.core.cases import Cases, holds, verdict_by_cases
from symloss.search.core.conditions import explore
from symloss.search.core.prover import WORK, Prover
from symloss.search.core.settings import settings

Witnesses = Callable[[Loss, str, Named], Iterable[Named]]
"""Candidate counterexamples, simplest first, for a loss whose n and parameters are numbers."""
Refutations = Callable[[Loss, str, Named], Iterable[Proof]]
"""Proofs of `Shows` for such a loss. A search that does not run raises `Unsupported`, so that no report says that it
found nothing."""
MAX_CANDIDATES = 8
WORK_FOR_CONVEXITY = 400
"""Its exact conditions seldom have a closed form, so the search for them is short."""


def confirmed(prover: Prover, witnesses: Witnesses) -> Refutations:
    """Those of the first few candidates that a tactic confirms."""

    def refutations(loss: Loss, key: str, given: Named) -> Iterable[Proof]:
        for witness in islice(witnesses(loss, key, given), MAX_CANDIDATES):
            prover.restart(200)
            if proof := prover.prove(Shows(loss, key, witness, given)):
                yield proof

    return refutations


def decide(study: Study, key: str, given: Named, witnesses: Witnesses) -> Verdict:
    """Decide a verdict with the tactics for `Holds` (truth 1 and 0) and for `Shows`."""
    prover, goal = study.prover, Holds(study.loss, key, given=given)
    like = None
    for weaker in (x for x in PROPERTIES[key].implies if PROPERTIES[x].about.holds(study.definition)):
        study.find(weaker)  # Its cases are likely to be cases of this one too.
        like = study.note(("cases", weaker), lambda: None)
    cases = explore(prover, goal, WORK_FOR_CONVEXITY if key == "convex" else WORK, like)
    study.note(("cases", key), lambda: cases)
    return settled(study, key, given, cases, confirmed(prover, witnesses), "no rule of proof applies", prover.stuck)


def settled(
    study: Study,
    key: str,
    given: Named,
    cases: Cases[Proof] | None,
    refutations: Refutations,
    obstacle: str,
    stuck: Goal | None = None,
) -> Verdict:
    """The verdict that the cases and a counterexample make.

    The goal at which the search got `stuck`, or else the `obstacle`, says why there are no cases.
    """
    prover, leaves = study.prover, cases.leaves() if cases else []
    failing = [loss for loss, proof in leaves if not holds(proof)]
    prover.restart()
    if (
        cases
        and leaves
        and not failing
        and (proof := verdict_by_cases(prover, Holds(study.loss, key, given=given), cases))
    ):
        return study.proved(Verdict(key, "proved", given=given), proof)
    hunt = _Hunt(study, Verdict(key, "refuted", given=given), refutations)
    found = hunt.first([*failing, study.loss] if failing or not cases else [])
    if found is None:
        obstacle = f"no proof was found that {describe_goal(stuck)}" if stuck else obstacle
        reason = "it was shown to fail, but no counterexample in small exact numbers was confirmed"
        return Verdict(key, "undecided", reason=reason if failing else obstacle + hunt.account, given=given)
    verdict, shown = found
    if cases and (len(failing) < len(leaves) or study.definition.is_family):
        if len(failing) < len(leaves):
            exact = replace(verdict, status="conditional", condition=cases.condition(holds))
        else:
            exact = replace(verdict, fails_always=True)
        prover.restart()
        if proof := verdict_by_cases(prover, study.goals(exact)[0], cases):
            return study.proved(exact, proof, shown)
    return study.proved(verdict, shown)


@dataclass
class _Hunt:
    """The search for a counterexample, with its own record of the class counts that it has `searched`."""

    study: Study
    verdict: Verdict
    refutations: Refutations
    searched: set[int] = field(default_factory=set)

    def first(self, regions: list[Loss]) -> tuple[Verdict, Proof] | None:
        for n, parameters in (setting for region in regions for setting in settings(region)):
            claim = replace(self.verdict, witness_classes=n, witness_parameters=parameters)
            try:
                for proof in self.refutations(witness_loss(self.study.loss, claim), claim.key, claim.given):
                    return replace(claim, witness=proof.goal.witness), proof
                self.searched.add(n)
            except (Rejected, Unsupported):
                continue
        return None

    @property
    def account(self) -> str:
        counts = ", ".join(map(str, sorted(self.searched)))
        return f"; a numerical search with n = {counts} confirmed no counterexample" if counts else ""
