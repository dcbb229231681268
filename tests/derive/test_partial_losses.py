"""Partial losses, risks, regrets, canonical links and weights, against the textbook formulas."""

import pytest
from engine import find, study
from results import assert_result

from symloss.derive.methods import study_of
from symloss.kernel import replay
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition, UnknownFunction
from symloss.syntax.plain import to_text

TSALLIS = {"bayes_risk": "(1 - sum(p[i]^a for i))/(a - 1)", "parameters": {"a": "a > 1"}}


def test_log_loss():
    log = study(loss="-log(p[y])")
    assert_result(log, "bayes_risk", "-sum(p[i]*log(p[i]) for i)")
    assert_result(log, "conditional_risk", "-sum(p[i]*log(q[i]) for i)")
    assert to_text(find(log, "regret").formula) == "sum(p[i]*log(p[i]/q[i]) for i)"
    assert to_text(find(log, "canonical_link").formula) == "log(p[y]/p[n])"


def test_the_regret_of_a_listed_brier_risk_is_a_squared_norm():
    brier = study(classes=3, bayes_risk="1 - p[1]^2 - p[2]^2 - p[3]^2")
    assert_result(brier, "partial_loss", "sum((ind(i == y) - p[i])^2 for i)")
    assert to_text(find(brier, "regret").formula) == "sum((p[i] - q[i])^2 for i)"


def test_tsallis():
    tsallis = study(**TSALLIS)
    assert_result(tsallis, "partial_loss", "(1 - a*p[y]^(a - 1))/(a - 1) + sum(p[i]^a for i)", a=2.5)
    assert_result(tsallis, "regret", "sum(p[i]^a - a*p[i]*q[i]^(a - 1) + (a - 1)*q[i]^a for i)/(a - 1)", a=2.5)


def test_many_classes_are_not_written_out():
    assert find(study(classes=1000, **TSALLIS), "regret").formula == find(study(**TSALLIS), "regret").formula


def test_an_indexed_parameter():
    weighted = study(classes=4, bayes_risk="-sum(w[i]*p[i]*log(p[i]) for i)", parameters={"w": "w[i] > 0"})
    assert_result(weighted, "partial_loss", "sum(w[i]*p[i] for i) - w[y]*(1 + log(p[y]))", w=[1, 2, 0.5, 3])


def test_an_unspecified_function():
    risk = t.Unknown("g", 0, t.Var("eta"))
    savage = study_of(Definition("bayes_risk", risk, classes=2, functions=(UnknownFunction("g", "concave"),)))
    assert list(map(to_text, find(savage, "partial_loss").formula)) == [
        "g(eta) + (1 - eta)*g'(eta)",
        "g(eta) - eta*g'(eta)",
    ]
    assert to_text(find(savage, "weight").formula) == "-g''(c)"


@pytest.mark.parametrize(
    ("classes", "risk", "losses"),
    [
        ("n", "1 - max(p[i] for i)", "ind(p[y] < max(p[i] for i))"),
        (5, "1 - max(p[1], p[2], p[3], p[4], p[5])", "ind(p[y] < max(p[i] for i))"),
        ("n", "min(1 - max(p[i] for i), 0.45)", "0.45 if max(p[i] for i) < 0.55 else ind(p[y] < max(p[i] for i))"),
        (3, "1 - max(p[i] + p[j] for i for j if i < j)", "ind(p[y] == min(p[i] for i))"),
        (3, "min(p[1], 2*p[2], 3*p[3])", "y*ind(y*p[y] == min(i*p[i] for i))"),
    ],
)
def test_risks_with_kinks(classes, risk, losses):
    assert_result(study(classes=classes, bayes_risk=risk), "partial_loss", losses)


def test_the_weight_away_from_a_kink():
    assert_result(study(classes=2, bayes_risk="min(eta, 1 - eta) + eta*(1 - eta)"), "weight", "2")


@pytest.mark.parametrize(
    ("key", "formula"),
    [
        ("bayes_risk", "-sum(p[i]*log(p[i]) for i)"),
        ("regret", "sum(p[i]*log(p[i]/q[i]) for i)"),
        ("weight", "1/(c*(1 - c))"),
    ],
)
def test_a_result_under_the_exact_condition_for_properness_assumes_nothing(key, formula):
    focal = study(classes=2, loss="-(1 - p[y])^gamma*log(p[y])", parameters={"gamma": "gamma >= 0"})
    found = assert_result(focal, key, formula, gamma=0)
    assert to_text(found.where) == "gamma == 0" and found.rests_on == ("proper",)
    assert not replay.check(focal.definition, found)[0].assumes


def test_a_score_loss_has_those_of_its_proper_loss():
    exponential = study(margin="exp(-v)")
    assert_result(exponential, "weight", "1/(2*(c*(1 - c))^(3/2))")
    assert_result(exponential, "regret", "p[1]*sqrt(q[2]/q[1]) + p[2]*sqrt(q[1]/q[2]) - 2*sqrt(p[1]*p[2])")


def test_the_honest_risk_of_an_improper_loss_is_not_its_bayes_risk():
    assert_result(study(classes=2, loss="1 - p[y]"), "bayes_risk", "min(p[1], p[2])")
