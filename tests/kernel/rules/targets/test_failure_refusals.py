"""Near misses for the refutation of calibration by an optimal prediction, and for the targets that it reads."""

import pytest
from loss_goals import free, named, numbers, reports, shows
from refusals import loss, near_misses
from terms import proves, term

from symloss.algebra.terms import ONE, ZERO, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.costs import CLASSES, COST
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import BestReport
from symloss.kernel.losses.target import KEY, target_of

RULE, TWO = "wrong_decision_optimal", 2 * ONE
LOG, CROSS_ENTROPY = "-log(p[y])", "log(sum(exp(v[j]) for j)) - v[y]"
WEIGHTED = ["-log(eta)", "-2*log(1 - eta)"]
LIKELY, CENTRE, UNEVEN = numbers("2/3", "1/3"), numbers("1/2", "1/2"), term("(1 + ind(each == 1))/(n + 1)")
TIE, TIES = {"p": LIKELY, "v": CENTRE, "d": TWO}, {"p": UNEVEN, "v": ZERO, "d": TWO}
TOP = {"p": numbers("1/2", "1/3", "1/6"), "v": numbers(0, 0, 0), "d": numbers(2, 3), "better": numbers(1, 2)}
TABLE = {"cost": [["0", "1", "1"], ["1", "0", "1"], ["1", "1", "0"]]}


def for_cost(subject, *cost):
    return lambda: Holds(subject(), COST, ZERO, named(cost=cost) if cost else ())


def for_target(target, is_listed=False, **more):
    def goal():
        subject = free(more.pop("text", None) or CROSS_ENTROPY, target=target, **more)
        return Holds(subject.written_out() if is_listed else subject, KEY, ZERO)

    return goal


def binary_log():
    return reports(LOG, classes=2)


test_costs = near_misses(
    ("no cost is given", RULE, for_cost(binary_log), TIE),
    ("the cost is not inside the simplex", RULE, for_cost(binary_log, "3/2", "-1/2"), TIE),
    ("the cost does not fit the classes", RULE, for_cost(binary_log, "1/3", "1/3", "1/3"), TIE),
    ("a cost needs listed classes", RULE, for_cost(lambda: reports(LOG), "1/3", "2/3"), TIES),
    ("a cost is for a loss on probabilities", RULE, for_cost(lambda: free(CROSS_ENTROPY), "1/3", "2/3"), TIES),
    ("the target is not the 0-1 loss", "zero_one_target", for_target({"top": 2}, classes=3), {}),
)  # fmt: skip

test_decisions = near_misses(
    ("p does not fit", RULE, lambda: Holds(binary_log(), CLASSES, ZERO), TIE | {"p": TOP["p"]}),
    ("a decision is a whole number", RULE, lambda: Holds(binary_log(), CLASSES, ZERO), TIE | {"d": 3 * ONE / 2}),
    ("the decision is not of the target's kind", RULE, for_target({"top": 2}, True, classes=3),
     TOP | {"d": numbers(3, 3)}),
    ("the classes are not named", RULE, for_target({"top": 2}, classes="n >= 3"), TIES | {"d": (ONE, term("n"))}),
    ("the top classes need one score for each listed class", RULE, for_target({"top": 2}, classes="n >= 3"),
     TOP | {"p": UNEVEN, "v": ZERO}),
    ("a table of costs needs listed classes", RULE, for_target(TABLE, classes=3), TIES),
)  # fmt: skip

test_optimal_reports = near_misses(
    ("the classes are not listed", "exchange_is_free", lambda: Holds(reports(LOG), CLASSES, ZERO),
     {"p": UNEVEN, "y": TWO, "rival": ONE}),
    ("the rule shows no report to be optimal", "exchange_is_free",
     lambda: shows(reports(WEIGHTED), CLASSES, p=("2/3", "1/3"), q=("0", "1"), y="2"), {"rival": ONE}),
    ("the rule shows no prediction to be optimal", "ties_reach_floor",
     lambda: shows(free("exp(-v[y])", classes=2), CLASSES, p=("2/3", "1/3"), v=("0", "0"), y="2", k="1"),
     {"level": term("1/epsilon")}),
    ("the loss has no finite limit", "ties_reach_floor", lambda: Holds(free("exp(-v[y])"), CLASSES, ZERO),
     {"level": term("log(epsilon)"), "p": UNEVEN, "y": TWO}),
    ("there are not two classes", "stationary_report",
     lambda: BestReport(reports(LOG, classes=3).written_out(), TOP["p"], numbers("1/2", "1/4", "1/4")), {"convex": 0}),
    ("the partial losses are not given", "no_better_report",
     lambda: BestReport(loss(bayes_risk="eta*(1 - eta)"), LIKELY, CENTRE), {"closed": 1}),
)  # fmt: skip


@pytest.mark.parametrize(
    ("reason", "goal", "ask"),
    [
        ("not one on calibration", lambda: Holds(binary_log(), "proper"), lambda target: target),
        ("the classes are not listed", for_target({"top": 2}, classes="n >= 3"), lambda target: target.decisions),
        ("the decisions are not listed", for_target({"cost": "abs(d - y)"}), lambda target: target.decisions),
        ("named as the true class", for_target({"cost": "abs(d - y)"}), lambda x: x.risk(Y, x.space.ctx)),
        ("not the places of the scores", for_target({"cost": "d*y"}, True, classes=3), lambda x: x.region(Y)),
        (
            "not the places of the scores",
            lambda: Holds(free("sum(v[j]^2 for j in scores)", dimension="n + 1"), KEY),
            lambda target: target.region(ONE),
        ),
    ],
)
def test_a_target_answers_only_what_it_can(reason, goal, ask):
    with pytest.raises(Rejected, match=reason):
        ask(target_of(goal()))


@pytest.mark.parametrize(("k", "is_right"), [("1", True), ("2", False), ("3", False)])
def test_the_witness_names_the_more_probable_class(k, is_right):
    """Every prediction is optimal for a constant loss."""
    goal = shows(free("1 + 0*v[y]", classes=3), CLASSES, p=("1/2", "1/3", "1/6"), v=("0", "1", "0"), y="2", k=k)
    assert proves(RULE, goal, better=ONE) == is_right
