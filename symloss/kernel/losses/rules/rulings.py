"""Rules that decide a user's claim about a loss, from a finding or from an exact counterexample."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra import domain
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO, P, V
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.members import member
from symloss.kernel.losses.predictions import Optima, predictions
from symloss.kernel.losses.rules.claims import Agrees, Classes, Differs, Place, term_of, variables, worse_prediction
from symloss.kernel.losses.rules.representation import off_ties
from symloss.kernel.losses.theorems import theorem
from symloss.record.findings import Named
from symloss.record.questions import CLAIM_KEYS, PROPERTIES, QUANTITIES
from symloss.syntax import tree as t
from symloss.syntax.claims import at_entries, on_entries
from symloss.syntax.frozen import frozen

TRUE, FALSE = t.Const("true"), t.Const("false")
_RESULTS = " ".join(key for key in CLAIM_KEYS if key in QUANTITIES)
_VERDICTS = " ".join(PROPERTIES)


@frozen
class Claimed(Goal):
    """The formula is the result `key`, on the `entries` meant; or the condition is that under which the verdict `key`
    holds, where `false` says that it fails somewhere. Unless the goal `is_true`, it denies this."""

    loss: Loss
    key: str
    claimed: t.Formula
    is_true: bool
    entries: str = ""
    given: Named = ()


@frozen
class Covers(Goal):
    """Away from ties, every prediction that is optimal for an interior p meets the condition."""

    loss: Loss
    condition: t.Node


def _rules_that_it_is(goal: Claimed, is_true: bool) -> None:
    require(goal.is_true == is_true, "the rule gives the other ruling")


@theorem(Claimed, answers=_RESULTS)
def claim_is_result(goal: Claimed) -> list[Goal]:
    """The claimed formula is proved to be the result."""
    _rules_that_it_is(goal, True)
    require(not goal.entries, "the claim is about some entries only")
    return [Equals(goal.loss, goal.key, goal.claimed)]


@theorem(Claimed, answers=_RESULTS)
def claim_of_other_kind(goal: Claimed, proved: t.Formula) -> list[Goal]:
    """A constant that is infinite is not one that is finite."""
    _rules_that_it_is(goal, False)
    require(QUANTITIES[goal.key].variables == (), "the result is not a constant")
    infinite, pair = t.Const("oo"), (goal.claimed, proved)
    is_finite = [all(infinite not in t.walk(entry) for entry in t.entries(x)) for x in pair]
    require(infinite in pair and any(is_finite), "both may be finite, or both infinite")
    return [Equals(goal.loss, goal.key, proved)]


@theorem(Claimed, answers=_RESULTS)
def claim_agrees(
    goal: Claimed, proved: t.Formula, where: t.Node | None = None, inside: t.Node | None = None
) -> list[Goal]:
    """The claim agrees with a proved formula whose condition `where` leaves nothing out: it always holds or, for an
    inverse link, it holds at all optimal predictions, or it is the range of psi. Off `inside`, the inverse link of one
    score is 0 or 1, about which nothing is claimed."""
    _rules_that_it_is(goal, True)
    loss, ctx = goal.loss, variables(goal.loss, goal.key)[2]
    goals: list[Goal] = [Equals(loss, goal.key, proved, where)]
    for part in t.conjuncts(where):
        if goal.key == "inverse_link" and "v" in t.free_names(part):
            goals.append(Covers(loss, part))
        elif goal.key != "psi_transform" or "theta" not in t.free_names(part):
            test, needs = loss.read(part, tm.Y, ctx)
            goals += [*met(needs), Sign(test - 1, "==", ctx)]
    for part in t.conjuncts(inside):
        require(goal.key == "inverse_link" and loss.definition.scalar_score, "not the inverse link of one score")
        test = loss.read(part, ONE, ctx)[0]
        beyond = ctx.when(test, False)
        eta = term_of(loss, goal.key, proved, (("y", 1),), beyond)[0]
        goals += [*defined(test, ctx), Sign(eta * (1 - eta), "==", replace(beyond, generic=True))]
    within = t.conjunction([where and at_entries(where, goal.entries), inside])
    return [*goals, Agrees(loss, goal.key, goal.claimed, on_entries(proved, goal.entries), within)]


@theorem(Covers)
def link_lands_inside(goal: Covers, link: t.Formula) -> list[Goal]:
    """Each p has one optimal prediction, the link's, and that meets the condition. Shifts that leave the loss
    unchanged must leave the condition so."""
    loss, ctx = goal.loss, replace(goal.loss.inside, generic=True)
    test = loss.read(goal.condition, tm.Y, variables(loss, "inverse_link")[2])[0]
    goals: list[Goal] = [Equals(loss, "link", link)]
    if loss.definition.scalar_score:  # The rule for such a link proves that it is the only optimum.
        test = tm.substitute(test, {V: loss.read(link, ONE, ctx)[0]})
    else:
        space = predictions(loss)
        scores = space.read(link, ctx, P)[0]
        if space.ignores_shifts:
            scores = space.vector(lambda k: tm.entry(scores, k) + tm.T)
        test = tm.plug(test, {V: scores})
        goals.append(Optima(loss, "single"))
    return [*goals, *off_ties(domain.requirements(test, ctx)), Sign(test - 1, "==", ctx)]


@theorem(Claimed, answers=_RESULTS)
def claim_differs(
    goal: Claimed, proved: t.Formula, where: t.Node | None, n: int, parameters: Named, place: Place, classes: Classes
) -> list[Goal]:
    """At an exact point the claim contradicts a proved formula."""
    _rules_that_it_is(goal, False)
    loss, within = goal.loss, where and at_entries(where, goal.entries)
    has_range = goal.key != "psi_transform" or where is not None or not loss.definition.target.has_costs
    require(has_range, "the point may lie beyond the target's largest regret")
    compared = goal.claimed, on_entries(proved, goal.entries), within
    differs = Differs(loss, goal.key, *compared, member(loss, n, parameters), place, classes)
    return [Equals(loss, goal.key, proved, where), differs]


def against_rival(goal: Claimed, rival: t.Formula, n: int, parameters: Named, place: Place) -> Differs:
    classes = (("y", 1),) if goal.key == "link" else ()
    return Differs(goal.loss, goal.key, goal.claimed, rival, None, member(goal.loss, n, parameters), place, classes)


@theorem(Claimed, answers=_RESULTS)
def claim_beaten(goal: Claimed, rival: t.Formula, n: int, parameters: Named, place: Place) -> list[Goal]:
    """At an exact point an allowed prediction does better than a claimed link or Bayes risk allows."""
    _rules_that_it_is(goal, False)
    return worse_prediction(against_rival(goal, rival, n, parameters, place))


def truth_at(setting: Loss, condition: t.Node) -> bool | None:
    """For numbers in place of n and the parameters. None if it is not evident."""
    term, needs = setting.read(condition, ONE, setting.ctx)
    if tm.symbols(term) or not all(evident(*need) for need in needs):
        return None
    return next((bool(k) for k in (0, 1) if evident(term - k, "==", Context(setting.n))), None)


def _condition(goal: Claimed) -> t.Node:
    require(not goal.entries, "a verdict has no entries")
    require(isinstance(goal.claimed, t.Node) and t.free_names(goal.claimed) <= {"n"}, "the claim is no condition")
    return t.entries(goal.claimed)[0]


@theorem(Claimed, answers=_VERDICTS)
def claim_by_verdict(goal: Claimed, proved: t.Node = TRUE) -> list[Goal]:
    """The verdict holds exactly under the `proved` condition. That is the claimed one; or it is `true`, and the claim
    was `false`."""
    claimed, loss = _condition(goal), goal.loss
    truth, needs = loss.read(proved, tm.Y, loss.ctx)
    goals: list[Goal] = [*met(needs), Holds(loss, goal.key, truth, goal.given)]
    if not goal.is_true:
        require((claimed, proved) == (FALSE, TRUE), "the verdict does not contradict the claim")
        return goals
    require(claimed != FALSE, "a failure needs a counterexample")
    return goals if claimed == proved else [*goals, Agrees(loss, goal.key, claimed, proved)]


@theorem(Claimed, answers=_VERDICTS)
def claim_at_setting(goal: Claimed, n: int, parameters: Named, witness: Named | None = None) -> list[Goal]:
    """For one n and one value of each parameter the verdict fails, though the claimed condition is true, or holds,
    though it is false. A failure also proves the claim `false`. A `witness` may show the failure."""
    claimed, setting = _condition(goal), member(goal.loss, n, parameters)
    require(goal.is_true == (claimed == FALSE), "one setting cannot show this")
    fails = True if goal.is_true else truth_at(setting, claimed)
    require(fails is not None, "the claimed condition has no evident value there")
    if fails and witness is not None:
        return [Shows(setting, goal.key, witness, goal.given)]
    return [Holds(setting, goal.key, ZERO if fails else ONE, goal.given)]
