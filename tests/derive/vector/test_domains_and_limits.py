"""Scores under a domain, infima at the edge, vanishing parameters and many classes. Expected values are by hand."""

import pytest
from engine import find, study
from pages import told
from results import assert_result, formula

from symloss.derive.claims import rule_on
from symloss.kernel import replay
from symloss.numeric.evaluate import evaluate
from symloss.syntax.claims import Reading

CALIBRATED = "classification_calibrated"
CROSS_ENTROPY, ENTROPY = "log(sum(exp(v[j]) for j)) - v[y]", "-sum(p[i]*log(p[i]) for i)"
LENGTH = "sqrt(sum(v[k]^2 for k))"
LOGIT_NORM = {"score_loss": f"log(sum(exp(v[j]/{LENGTH}) for j)) - v[y]/{LENGTH}", "domain": "sum(v[k]^2 for k) > 0"}
NORMALISED = {"loss": "log(p[y])/sum(log(p[j]) for j)"}
BALL = {"score_loss": "-v[y]", "domain": "sum(v[j]^2 for j) <= 1"}
PINNED = {"score_loss": CROSS_ENTROPY, "domain": "v[n] == 0"}
BOX = {"score_loss": CROSS_ENTROPY, "domain": "-1 <= v[i] <= 1"}


@pytest.mark.parametrize(
    ("table", "link", "risk"),
    [
        (BALL, "p[y]/sqrt(sum(p[i]^2 for i))", "-sqrt(sum(p[i]^2 for i))"),  # Cauchy and Schwarz
        (PINNED, "log(p[y]/p[n])", ENTROPY),
        (
            {"score_loss": "log(1 + exp(v[1]) + exp(v[2])) - v[y]", "classes": 3, "domain": "v[3] == 0"},
            "log(p[y]/p[3])",
            ENTROPY,
        ),
        ({"score_loss": "-log(v[y])", "domain": "v[i] > 0 and sum(v[j] for j) <= 1"}, "p[y]", ENTROPY),
        ({"score_loss": f"{CROSS_ENTROPY} + sum(v[j] for j)^2"}, "log(p[y]) - sum(log(p[i]) for i)/n", ENTROPY),
    ],
)
def test_optima_under_a_domain_or_a_penalty(table, link, risk):
    subject = study(**table)
    assert_result(subject, "link", link)
    assert_result(subject, "bayes_risk", risk)
    assert find(subject, CALIBRATED).status == "proved"


@pytest.mark.parametrize(("a", "risk"), [(0, "log(n)"), (-2, ENTROPY)])
def test_a_scale_that_may_vanish(a, risk):
    subject = study(score_loss="log(sum(exp(a*v[j]) for j)) - a*v[y]", parameters={"a": "real"})
    assert_result(subject, "bayes_risk", risk, a=a)


def test_generous_ties_cost_nothing():
    assert_result(study(loss="ind(p[y] < max(p[i] for i))"), "bayes_risk", "0")


@pytest.mark.parametrize(
    ("table", "key", "holds", "fails"),
    [
        (NORMALISED, CALIBRATED, {"n": 2}, {"n": 3}),
        (BOX, CALIBRATED, {"n": 2}, {"n": 3}),
        ({"loss": "-2*log(p[y]) + sum(log(p[j]) for j)/n"}, CALIBRATED, {"n": 2}, {"n": 3}),
        ({"weight": "a/(c*(1 - c))", "parameters": {"a": "real"}}, CALIBRATED, {"a": 0.1}, {"a": 0}),
        ({"bayes_risk": "min(eta*(1 - eta), a)", "classes": 2, "parameters": {"a": "a > 0"}}, "strictly_proper",
         {"a": 0.25}, {"a": 0.249}),
        ({"score_loss": "(sum(exp(v[j] - v[y]) for j)^(1 - a) - 1)/(1 - a)", "parameters": {"a": "a >= 0 and a != 1"}},
         "convex", {"a": 0.99}, {"a": 1.01}),
        ({"bayes_risk": f"a*({ENTROPY}) + b*(1 - sum(p[i]^2 for i))", "parameters": {"a": "a >= 0", "b": "b >= 0"}},
         "strictly_proper", {"a": 0, "b": 0.1}, {"a": 0, "b": 0}),
    ],
)  # fmt: skip
def test_exact_conditions(table, key, holds, fails):
    verdict = find(study(**table), key)
    assert verdict.status == "conditional"
    assert [bool(evaluate(verdict.condition, {"n": at.get("n", 3)}, at)) for at in (holds, fails)] == [True, False]


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"score_loss": "exp(-v[y])", "classes": 1000}, CALIBRATED),
        ({"score_loss": "exp(-v[y])", "classes": 1000}, "proper_composite"),
        ({"score_loss": "1 - exp(v[y])/sum(exp(v[j]) for j)", "classes": 100}, "convex"),
        ({"loss": "-y*log(p[y])", "classes": 10}, CALIBRATED),
        (NORMALISED | {"classes": 100}, CALIBRATED),
    ],
)
def test_counterexamples_among_many_classes(table, key):
    verdict = find(study(**table), key)
    assert (verdict.status, verdict.witness_classes) == ("refuted", table["classes"])


@pytest.mark.parametrize("error", ["p[1]/10^100", "pos(n - 50)", "(n - 2)*(n - 3)*(n - 4)*(n - 5)*(n - 6)*(n - 7)"])
def test_a_claim_is_refuted_however_small_or_late_its_error(error):
    subject = study(loss="-log(p[y])")
    ruling = rule_on(subject, "bayes_risk", Reading(formula(f"{ENTROPY} + {error}")))
    assert ruling.status == "refuted"
    replay.check_ruling(subject.definition, ruling)


@pytest.mark.parametrize(
    ("table", "key", "words"),
    [
        (LOGIT_NORM, CALIBRATED, "consists of spheres around 0 of radius at most 1"),
        (BALL, "link", "put μ = ‖p‖₂/2"),
        (PINNED, "proper_composite", "Adding −vₙ to all scores"),
        (NORMALISED | {"classes": 3}, CALIBRATED, "their sum is 1"),
        ({"loss": "log(p[y])"}, CALIBRATED, "the risk tends to −∞"),
    ],
)
def test_the_proofs_are_told(table, key, words):
    assert words in told(key, **table)
