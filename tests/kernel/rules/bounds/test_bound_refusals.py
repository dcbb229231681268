"""Near misses for the rules on regret bounds and strong properness."""

import pytest
import sympy as sp
from engine import study
from loss_goals import free, numbers, reports, result
from refusals import loss, refused
from results import accepts, formula
from terms import term

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO, Q, T, V
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.bounds.binary import CONVEX, DIRECTLY, PROPER
from symloss.kernel.losses.rules.bounds.multiclass import FALLING, RISING, S

PSI, BOUND, STRONG = "psi_transform", "regret_bound", "strong_properness"
BRIER, BRIER_RISK = "sum((p[i] - ind(i == y))^2 for i)", formula("1 - sum(p[i]^2 for i)")
LOG, ENTROPY = "-log(p[y])", formula("-sum(p[i]*log(p[i]) for i)")
SPHERICAL = "-p[y]/sqrt(sum(p[i]^2 for i))"
LOGIT = "log(eta/(1 - eta))"
HALF = sp.S.Half


@pytest.mark.parametrize(
    ("reason", "psi", "where", "certificate"),
    [
        ("the condition is not a range of theta", "theta^2", "theta >= 1/2", {"rate": ONE, "power": 2}),
        ("the result is one formula", ["theta^2", "0"], None, {"rate": ONE, "power": 2}),
        ("the bound does not vanish at 0", "1 + theta", None, {"rate": ONE, "power": 1}),
        ("there is no such power", "theta^2", None, {"rate": ONE, "power": 0}),
        ("the curvature starts otherwise", "theta^2", None, {"rate": 2 * ONE, "power": 2, "by_fourth": 1}),
    ],
)
def test_a_bound_lies_above_the_power_with_which_it_starts(reason, psi, where, certificate):
    refused(reason, "above_a_power", result(loss(margin="(1 - v)^2"), PSI, psi, where), **certificate)


def test_a_bound_that_shows_calibration_starts_at_zero():
    goal = Holds(loss(margin="pos(-v)"), "calibrated")
    refused("the bound does not vanish at 0", "bound_rises", goal, formula=formula("1"))


@pytest.mark.parametrize(
    ("reason", "text", "more", "y", "rise"),
    [
        ("the target is not the 0-1 loss", "pos(-v[y])", {"target": {"cost": "2*ind(d != y)"}}, 1, ZERO),
        ("the class is not among the tied ones", "exp(v[y])", {"classes": 3}, 3, 1 / SMALL),
        ("there is no third class to lower", "exp(-v[y])", {"scores": "sum-to-zero"}, 1, 1 / SMALL),
        ("the loss has no finite limit", "-v[y]", {"classes": 3}, 1, 1 / SMALL),
    ],
)
def test_a_tie_costs_nothing_only_if_it_brings_a_tied_class_to_its_floor(reason, text, more, y, rise):
    refused(reason, "tie_costs_nothing", result(free(text, **more), PSI, "0"), y=sp.Integer(y), rise=rise)


DEFERRAL = {"decisions": "n + 1", "cost": "9 if d == n + 1 else ind(d != y)", "decode": "n + 1"}
WRONG_AT_AN_END = {"decode": "1 if p[1]*(2*p[1] - 1) >= 0 else 2"}
"""The report p[1] = 0 is optimal for p[1] = 0, and leads to the first class. So no positive bound holds."""


@pytest.mark.parametrize(
    ("reason", "table", "where"),
    [
        ("the bound has a condition", {"loss": LOG}, "theta <= 1"),
        ("the decisions are neither listed nor classes", {"loss": LOG, "target": DEFERRAL}, None),
        ("a report on the boundary may be decoded", {"loss": LOG, "classes": 2, "target": WRONG_AT_AN_END}, None),
        ("the inverse link is not given", {"margin": "log(1 + exp(-v))"}, None),
    ],
)
def test_strong_properness_bounds_the_regret_of_optimal_predictions(reason, table, where):
    goal = result(loss(**table), BOUND, "theta^2/2", where)
    refused(reason, "by_strong_properness", goal, modulus=formula("1"), width=ONE)


def tangent(**changes):
    """As it stands, the certificate for the Brier loss with two classes."""
    given = {"risk": BRIER_RISK, "decision": ONE, "tie": HALF, "switch": Q - HALF, "reason": PROPER, "side": 1}
    return {**given, "by_weight": 1, **changes}


def binary_brier(**more):
    return {"loss": BRIER, "classes": 2, **more}


@pytest.mark.parametrize(
    ("reason", "table", "certificate"),
    [
        ("there is no such side", binary_brier(), tangent(side=2)),
        ("there are not two classes", {"loss": BRIER}, tangent()),
        ("there are not two decisions", binary_brier(), tangent(decision=3 * ONE)),
        (
            "the decision does not change at the tie",
            binary_brier(target={"decode": "1 if p[1] > 1/3 else 2"}),
            tangent(switch=Q - ONE / 3),
        ),
        (
            "the decision may change at an end",
            binary_brier(target=WRONG_AT_AN_END),
            tangent(switch=Q - HALF + tm.IsZero(Q), reason=DIRECTLY),
        ),
        ("the partial losses are not given by a formula", binary_brier(link=LOGIT), tangent(switch=V, reason=DIRECTLY)),
        ("the scores are restricted", binary_brier(link=LOGIT, domain="v >= 1"), tangent(switch=V)),
        (
            "the score is not any number",
            {"margin": "(1 - v)^2/2", "domain": "v >= 1"},
            tangent(switch=V, reason=CONVEX),
        ),
    ],
)
def test_the_gap_to_the_tangent_is_psi_only_if_the_decision_changes_at_the_tie(reason, table, certificate):
    refused(reason, "gap_to_tangent", result(loss(**table), PSI, "theta^2/2"), **certificate)


@pytest.mark.parametrize(
    ("target", "switch", "is_true"),
    [({"decode": "1 if p[1] >= 1/2 else 2"}, 2 * Q - 1, True), (WRONG_AT_AN_END, Q * (2 * Q - 1), False)],
)
def test_the_reports_at_the_ends_are_decoded_too(target, switch, is_true):
    subject = study(**binary_brier(target=target))
    certificate = tangent(risk=subject.find("bayes_risk").formula, switch=switch, reason=DIRECTLY)
    assert accepts(subject, "gap_to_tangent", result(subject.loss, PSI, "theta^2/2"), **certificate) == is_true


def entropy(**changes):
    """As it stands, the certificate for the Brier loss."""
    return {"risk": BRIER_RISK, "outer": S - 1, "summand": T**2, "sign": 0, "shape": FALLING, **changes}


@pytest.mark.parametrize(
    ("reason", "table", "certificate"),
    [
        ("neither the 0-1 loss nor a top-k error", {"loss": BRIER, "target": {"cost": "9*ind(d != y)"}}, entropy()),
        ("need not be least at the centre", {"loss": BRIER}, entropy(summand=T**3, shape=RISING)),
        ("there is no such sign", {"loss": BRIER}, entropy(sign=2)),
        (
            "the Bayes risk is not a sum",
            {"loss": SPHERICAL, "classes": 4, "target": {"top": 2}},
            entropy(outer=sp.sqrt(S), sign=1),
        ),
    ],
)
def test_two_classes_are_worst_only_for_some_entropies_and_targets(reason, table, certificate):
    refused(reason, "two_classes_are_worst", result(loss(**table), PSI, "theta^2/2"), **certificate)


@pytest.mark.parametrize(
    ("reason", "more", "certificate"),
    [
        # With two pairs at a distance theta/2 each, the regret is theta^2/4.
        ("the target is not the 0-1 loss", {"classes": 4, "target": {"top": 2}}, entropy(bend=1)),
        ("G is neither concave nor convex", {}, entropy(bend=0)),
        ("there is no such shape", {}, entropy(bend=1, shape=3)),
        ("the Bayes risk is not finite on the boundary", {}, entropy(bend=-1, summand=-sp.log(T))),
    ],
)
def test_a_second_difference_is_bounded_only_if_the_shape_is_known(reason, more, certificate):
    refused(reason, "bounded_second_difference", result(reports(BRIER, **more), BOUND, "theta^2/2"), **certificate)


@pytest.mark.parametrize(
    ("reason", "text", "more", "report"),
    [
        ("the target is not the 0-1 loss", "1 - p[y]", {"target": {"cost": "2*ind(d != y)"}}, ("v[1]", "v[2]")),
        ("the report is another", "p[y]", {}, ("v[2]", "v[1]")),
    ],
)
def test_a_linear_loss_rewards_the_entry_of_the_true_class(reason, text, more, report):
    goal = result(reports(text, classes=2, **more), PSI, "theta/2")
    refused(reason, "linear_loss", goal, level=ONE, rate=ONE, report=tuple(map(term, report)))


def least(**changes):
    """As it stands, the certificate for the log loss, whose constant is 1."""
    given = {"risk": ENTROPY, "weight": 1 / (C * (1 - C)), "place": HALF, "side": 1, "unimodal": 0}
    return {**given, "proper_loss": None, **changes}


@pytest.mark.parametrize(
    ("reason", "table", "where", "certificate"),
    [
        ("there are not two classes", {"loss": LOG}, None, least()),
        ("no weight is given", {"loss": LOG, "classes": 2}, None, least(risk=None)),
        ("there is no such side", {"loss": LOG, "classes": 2}, None, least(side=0)),
        ("the weight is not least there", {"loss": LOG, "classes": 2}, None, least(place=ZERO)),
        ("the constant has a condition", {"loss": LOG, "classes": 2}, "n == 2", least()),
        ("the proper loss behind the scores is not given", {"margin": "log(1 + exp(-v))"}, None, least()),
    ],
)
def test_the_constant_is_a_quarter_of_the_least_weight_of_two_classes(reason, table, where, certificate):
    refused(reason, "least_weight", result(loss(**table), STRONG, "1", where), **certificate)


def test_a_weight_has_no_limit_where_it_has_no_value():
    """The test is passed wherever it has a value, which is up to 1/2. The constant of the Brier loss is 1."""
    subject, test = study(**binary_brier()), term("(1/2 - c)^(1/4)*((1/2 - c)^(3/4) + (1/2 - c)^(7/4))")
    risk = subject.find("bayes_risk").formula
    assert accepts(subject, "least_weight", result(subject.loss, STRONG, "1"), **least(risk=risk, weight=4 * ONE))
    certificate = least(risk=risk, weight=tm.If(tm.IsNonnegative(test), 4, 0))
    assert not accepts(subject, "least_weight", result(subject.loss, STRONG, "0"), **certificate)


def test_the_curvature_is_diagonal_only_for_a_sum():
    certificate = {"risk": formula("-sqrt(sum(p[i]^2 for i))"), "outer": sp.sqrt(S), "summand": T**2}
    certificate |= {"place": HALF, "side": 1, "unimodal": 0, "proper_loss": None}
    refused(
        "the Bayes risk is not a sum", "flattest_on_an_edge", result(reports(SPHERICAL), STRONG, "1"), **certificate
    )


@pytest.mark.parametrize(
    ("reason", "d"),
    [
        ("the direction may vanish", numbers(0, 0)),
        ("the direction may vanish", (SMALL, -SMALL)),
        ("the curvature does not vanish there", numbers(1, -1)),
    ],
)
def test_the_brier_risk_is_flat_nowhere(reason, d):
    goal = result(loss(**binary_brier()), STRONG, "0")
    refused(reason, "flat_somewhere", goal, risk=BRIER_RISK, p=(HALF, HALF), d=d, proper_loss=None)


COUNT = "1 + sum(ind(v[j] > 0) for j if j < n)"
THRESHOLDS = "sum(pos(1 - v[j]) if y > j else pos(1 + v[j]) for j if j < n)"


@pytest.mark.parametrize(
    ("reason", "margin", "more", "direction"),
    [
        ("the margin loss depends on more than its score", "pos(n - v)", {}, 1),
        ("the margin loss depends on the classes", "pos(sum(1 for j) - v)", {}, 1),
        ("an assumption depends on the classes", "pos(1 - v)", {"classes": 3, "parameters": {"w": "w[i] > 0"}}, 1),
        ("there is not one score a threshold", "pos(1 - v)", {"dimension": "n"}, 1),
        ("the target is another", "pos(1 - v)", {}, 0),
    ],
)
def test_each_threshold_has_one_score_and_the_same_margin_loss(reason, margin, more, direction):
    table = {"score_loss": THRESHOLDS, "dimension": "n - 1", "target": {"cost": "abs(d - y)", "decode": COUNT}}
    goal = result(loss(**table | more), PSI, "theta", "theta <= n - 1")
    certificate = {"margin": formula(margin), "single": formula("theta"), "direction": direction, "strict": 1}
    refused(reason, "sum_of_thresholds", goal, **certificate)


def test_a_threshold_does_not_know_the_number_of_classes_through_a_parameter():
    target = {"cost": "abs(d - y)", "decode": COUNT}
    subject = free(f"a*{THRESHOLDS}", dimension="n - 1", target=target, parameters={"a": "a > 0"})
    goal = result(subject.assuming(term("a - n"), "=="), PSI, "2*theta", "theta <= n - 1")  # It is n theta.
    certificate = {"margin": formula("a*pos(1 - v)", "a"), "single": formula("2*theta"), "direction": 1, "strict": 1}
    refused("a parameter depends on the classes", "sum_of_thresholds", goal, **certificate)
