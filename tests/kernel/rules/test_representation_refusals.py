"""Near misses for the rules that give partial losses, risks, regrets and weights."""

from dataclasses import replace

import pytest
from loss_goals import result
from refusals import loss, refused
from results import formula

BRIER, BINARY = loss(bayes_risk="1 - sum(p[i]^2 for i)"), loss(bayes_risk="eta*(1 - eta)", classes=2)
LOSSES, RISK = formula("1 - 2*p[y] + sum(p[i]^2 for i)"), formula("1 - sum(p[i]^2 for i)")
PARABOLA, LOW = formula("eta*(1 - eta)"), formula("p[1] < 1/2")
SCALED = loss(loss="-a*log(p[y])", parameters={"a": "real"})
REGRET = result(BRIER, "regret", "sum((p[i] - q[i])^2 for i)")

CASES = [
    (
        "the condition depends on the class",
        "partial_losses_as_defined",
        result(BINARY, "partial_loss", "p[2]^2", "y == 1"),
        {},
    ),
    # Only the first entry, or the first class, would be looked at.
    ("the result is not a list", "honest_report", result(BINARY, "bayes_risk", ["eta*(1 - eta)", "7"]), {}),
    ("the result depends on no class", "honest_report", result(BINARY, "bayes_risk", "y*eta*(1 - eta)"), {}),
    ("the formula has a stray variable", "honest_report", result(BINARY, "bayes_risk", "q[1]*(1 - eta)"), {}),
    ("only a weight needs", "honest_report", result(BRIER, "bayes_risk", "0"), {"partial_losses": LOSSES}),
    ("only a weight needs", "honest_report", result(loss(weight="2"), "bayes_risk", "0"), {}),
    ("not one on the parameters", "under_condition", result(BRIER, "bayes_risk", "0", "p[1] < 1/2"), {}),
    ("the condition may have no value", "under_condition", result(SCALED, "bayes_risk", "0", "log(a) < 0"), {}),
    (
        "the condition is not that of the premise",
        "expected_loss",
        result(BRIER, "conditional_risk", "1 + sum(q[i]^2 - 2*p[i]*q[i] for i)", "p[1] < 1/2"),
        {"partial_losses": LOSSES, "loss_where": LOW},
    ),
    ("not that of the premises", "excess_risk", REGRET, {"partial_losses": LOSSES, "risk": RISK, "risk_where": LOW}),
    (
        "not that of the premises",
        "excess_risk",
        replace(REGRET, where=LOW),
        {"partial_losses": LOSSES, "risk": RISK, "loss_where": LOW},
    ),
    (
        "both formulas must be restated",
        "excess_risk",
        REGRET,
        {"partial_losses": LOSSES, "risk": RISK, "alike": (LOSSES,)},
    ),
    ("the weight is for two classes", "risk_curvature", result(BRIER, "weight", "4"), {"risk": RISK}),
    ("not that of the premise", "risk_curvature", result(BINARY, "weight", "2"), {"risk": PARABOLA, "risk_where": LOW}),
    # The risk is 1/4 at 1/2, but its curvature there is not that of a constant.
    *(
        (
            "may not hold on an open set",
            "risk_curvature",
            result(BINARY, "weight", "0", where.format("c")),
            {"risk": formula("1/4"), "risk_where": formula(where.format("eta"))},
        )
        for where in ("{0} == 1/2", "{0} <= 1/2 and {0} >= 1/2", "(2*{0} - 1)^2 <= 0", "ind({0} == 1/2) > 0")
    ),
    ("may not hold on an open set", "honest_report", result(BINARY, "bayes_risk", "7", "eta^3 == 1/8"), {}),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), CASES)
def test_a_rule_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)
