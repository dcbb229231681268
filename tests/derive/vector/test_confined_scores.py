"""Boxes, spheres, bounded links, maxima and kinks. Expected values come from Hölder's inequality, or are by hand."""

import pytest
from engine import find, study
from pages import told
from results import assert_result

from symloss.kernel.losses.predictions import predictions
from symloss.numeric.evaluate import evaluate
from symloss.search.vector.lagrangian import solution

CALIBRATED = "classification_calibrated"
SOFTMAX = "exp(v[y])/sum(exp(v[j]) for j)"
SQUARES = "sum((v[j] - ind(j == y))^2 for j)"
COSTS = {"cost": [[0, 2], [1, 0]]}  # Class 1 is the better decision where 2 p_2 < p_1.


@pytest.mark.parametrize(
    ("loss", "domain", "link", "risk"),
    [
        (SQUARES, "sum(v[j]^2 for j) == 1", "p[y]/sqrt(sum(p[i]^2 for i))", "2 - 2*sqrt(sum(p[i]^2 for i))"),
        (
            "-v[y]",
            "sum(v[j]^4 for j) <= 1",
            "p[y]^(1/3)/sum(p[i]^(4/3) for i)^(1/4)",
            "-sum(p[i]^(4/3) for i)^(3/4)",
        ),
        (SQUARES, "0 <= v[i] <= 1/2", "min(p[y], 1/2)", "1 + sum(pos(p[i] - 1/2)^2 - p[i]^2 for i)"),
    ],
)
def test_a_sum_of_curves_is_minimised_score_by_score(loss, domain, link, risk):
    subject = study(score_loss=loss, domain=domain)
    assert_result(subject, "link", link)
    assert_result(subject, "bayes_risk", risk)
    assert find(subject, CALIBRATED).status == "proved"


def test_a_box_keeps_calibration_while_only_one_score_can_reach_its_top():
    table = {"score_loss": "sum(v[j]^2 for j)/2 - v[y]", "domain": "-a <= v[i] <= a", "parameters": {"a": "a > 0"}}
    condition = find(study(**table), CALIBRATED).condition
    assert [bool(evaluate(condition, {"n": 3}, {"a": a})) for a in (0.49, 0.5, 2)] == [False, True, True]


@pytest.mark.parametrize(
    ("table", "key", "status"),
    [
        ({"score_loss": f"-{SQUARES}", "domain": "0 <= v[i] <= 1"}, CALIBRATED, "refuted"),
        ({"score_loss": SQUARES, "domain": "v[3] == 0", "classes": 3}, CALIBRATED, "refuted"),
        ({"margin": "-(1 - v)^2"}, CALIBRATED, "refuted"),
        ({"loss": "2*p[y] - sum(p[j]^2 for j)", "inverse_link": SOFTMAX, "classes": 3}, CALIBRATED, "refuted"),
        ({"loss": "-(1 - p[y] + max(p[j] for j if j != y))^2*log(p[y])", "classes": 3}, CALIBRATED, "refuted"),
        ({"score_loss": "log(sum(exp(tanh(v[j])) for j)) - tanh(v[y])", "classes": 3}, CALIBRATED, "refuted"),
        ({"loss": "-log(p[y])", "inverse_link": f"{SOFTMAX}/2 + 1/(2*n)"}, CALIBRATED, "proved"),
        ({"loss": "-log(p[y])", "inverse_link": f"{SOFTMAX}/2 + 1/4", "classes": 2}, "proper_composite", "refuted"),
        ({"score_loss": "-log(v[y])", "domain": "v[i] > 0 and sum(v[j] for j) == 1"}, "proper_composite", "proved"),
        ({"weight": "exp(c^2)", "target": COSTS | {"decode": "1 if p[1] > 2/3 else 2"}}, "calibrated", "proved"),
        (
            {"loss": "(1 - p[y])^2", "link": "log(eta/(1 - eta))", "classes": 2, "target": COSTS},
            "calibrated",
            "refuted",
        ),
    ],
)
def test_verdicts(table, key, status):
    assert find(study(**table), key).status == status


def test_normalised_cross_entropy_is_paid_by_the_rarest_class():
    assert_result(study(loss="log(p[y])/sum(log(p[j]) for j)"), "bayes_risk", "min(p[i] for i)")


def test_a_cap_above_the_brier_risk_leaves_its_mixability():
    subject = study(bayes_risk="min(eta*(1 - eta), a)", classes=2, parameters={"a": "a > 0"})
    constant = find(subject, "mixability").formula
    assert [evaluate(constant, {}, {"a": a}) for a in (0.2, 0.25, 1)] == [0, 2, 2]


def test_the_page_names_the_multiplier():
    page = told("link", score_loss="1 - v[y]", domain="sum(v[j]^2 for j) == 1")
    assert "Put μ = ‖p‖₂/2" in page


def test_poly_one_is_calibrated_while_its_slope_at_the_centre_is_negative():
    subject = study(loss="-log(p[y]) + a*(1 - p[y])", parameters={"a": "real"})
    condition = find(subject, CALIBRATED).condition
    assert [bool(evaluate(condition, {"n": 3}, {"a": a})) for a in (-4, -3, -2.5, 1)] == [False, False, True, True]


def test_listed_classes_have_no_common_curves():
    subject = study(bayes_risk="1 - p[1]^2 - p[2]^2 - p[3]^2 + abs(p[1] - 2*p[2])/100", classes=3)
    assert solution(predictions(subject.loss)) is None
