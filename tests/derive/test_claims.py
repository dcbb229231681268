"""Rulings on claims: right formulas in disguise are proved, and wrong ones get a point, both values and a hint."""

import json
from functools import cache

import pytest

from symloss.numeric.evaluate import evaluate
from symloss.read.formula import read_claim
from symloss.read.loss_file import definition_from
from symloss.record.findings import Report
from symloss.report import proof_file
from symloss.report.inquiry import Inquiry
from symloss.report.tasks import Task
from symloss.report.verification import verifications

LOSSES = {
    "tsallis": {"bayes_risk": "(1 - sum(p[i]^a for i))/(a - 1)", "assume": ["a > 1"]},
    "focal": {"loss": "-(1 - p[y])^gamma*log(p[y])", "assume": ["gamma >= 0"]},
    "focal margin": {"margin": "-(1 - sigmoid(v))^gamma*log(sigmoid(v))", "assume": ["gamma >= 0"]},
    "softmax": {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"},
    "exponential": {"margin": "exp(-v)"},
    "exponential by class": {"score_loss": ["exp(-v)", "exp(v)"]},
    "squared hinge": {"margin": "pos(1 - v)^2"},
    "hinge": {"margin": "pos(1 - v)"},
    "brier": {"loss": "sum((ind(i == y) - p[i])^2 for i)"},
}
SHARE = "exp(v[k])/sum(exp(v[j]) for j)"


@cache
def inquiry(name):
    return Inquiry(definition_from(LOSSES[name]))


def ruling(name, key, claim):
    return inquiry(name).answer(Task(key, claimed=read_claim(inquiry(name).definition, key, claim)))


def focal_slopes(base):
    slope = "{base}^gamma*(gamma*sigmoid({v})*log(sigmoid({v})) - 1 + sigmoid({v}))"
    return [sign + slope.format(base=base.format(v), v=v) for sign, v in (("", "v"), ("-", "-v"))]


@pytest.mark.parametrize(
    ("name", "key", "claim"),
    [
        ("tsallis", "regret", "sum(p[i]^a - a*p[i]*q[i]^(a - 1) + (a - 1)*q[i]^a for i)/(a - 1)"),
        ("tsallis", "strictly_proper", True),
        ("focal", "proper", "gamma <= 0"),
        ("focal margin", "gradient", focal_slopes("(1 - sigmoid({}))")),
        ("softmax", "gradient", f"{SHARE} - ind(k == y)"),
        ("softmax", "link", "log(p[y]/p[n])"),
        ("exponential", "link", "atanh(2*eta - 1)"),
        ("exponential", "psi_transform", "1 - sqrt((1 - theta)*(1 + theta))"),
        ("squared hinge", "inverse_link", "(1 + v)/2"),  # beyond the margin the probability is 0 or 1
        ("hinge", "bayes_risk", "1 - abs(2*eta - 1)"),
        ("brier", "bayes_risk", "sum(p[i]*p[j] for i for j if i != j)"),
        ("brier", "mixability", "1"),
    ],
)
def test_right_claims_are_proved(name, key, claim):
    assert ruling(name, key, claim).status == "proved"


@pytest.mark.parametrize(
    ("name", "key", "claim", "hint"),
    [
        ("tsallis", "partial_loss", "(1 - a*p[y]^(a - 1))/(a - 1) - sum(p[i]^a for i)", "has the wrong sign"),
        ("tsallis", "regret", "sum(q[i]^a - a*q[i]*p[i]^(a - 1) + (a - 1)*p[i]^a for i)/(a - 1)", "wrong way round"),
        ("softmax", "gradient", f"ind(k == y) - {SHARE}", "it has the wrong sign"),
        ("softmax", "link", "2*log(p[y])", "factor 2"),
        ("exponential", "link", "log(eta/(1 - eta))", "factor 2"),
        ("exponential", "inverse_link", "sigmoid(v)", "2*v in the place of the score"),
        ("exponential by class", "gradient", "-exp(-v)", "class 1 only"),
        ("hinge", "link", "2*eta - 1", ""),
        ("squared hinge", "inverse_link", "(1 - v)/2", "wrong way round"),
        ("brier", "bayes_risk", "-sum(p[i]^2 for i)", "constant -1"),
        ("brier", "bayes_risk", "2*p[1]*(1 - p[1])", ""),  # right for two classes
    ],
)
def test_wrong_claims_get_both_values_the_right_formula_and_a_hint(name, key, claim, hint):
    found = ruling(name, key, claim)
    assert found.status == "refuted" and found.point and len(set(found.values)) == 2 and hint in found.hint
    assert inquiry(name).answer(Task(key, claimed=found.correct)).status == "proved"


def test_a_sign_error_that_is_invisible_at_even_exponents_is_caught():
    found = ruling("focal margin", "gradient", focal_slopes("(sigmoid({}) - 1)"))
    assert found.status == "refuted" and evaluate(dict(found.point_parameters)["gamma"]) % 2 != 0


@pytest.mark.parametrize(
    ("key", "claim"), [("link", "p[y]"), ("bayes_risk", "-sum(p[i]*(1 - p[i])^gamma*log(p[i]) for i)")]
)
def test_a_better_report_refutes_a_claim_that_has_no_formula_to_be_compared_with(key, claim):
    found = ruling("focal", key, claim)
    point, gamma = dict(found.point), {"gamma": evaluate(dict(found.point_parameters)["gamma"])}
    p, q = ([evaluate(x) for x in point[name]] for name in "pq")
    formula = inquiry("focal").definition.formula

    def risk(report):
        return sum(x * evaluate(formula, {"n": len(p), "p": report, "y": y}, gamma) for y, x in enumerate(p, 1))

    assert found.status == "refuted" and risk(q) < risk(p)


@pytest.mark.parametrize(("claim", "values"), [("gamma < 1", ("true", "false")), ("gamma > 5", None), (True, ())])
def test_a_wrong_condition_gets_a_setting_and_the_right_condition(claim, values):
    found = ruling("focal", "proper", claim)
    assert found.status == "refuted" and found.point_parameters and values in (None, found.values)
    assert [evaluate(found.correct, {}, {"gamma": x}) for x in (0, 0.5)] == [True, False]


@pytest.mark.parametrize("claim", [["atanh(2*eta - 1)", "7"], "y*atanh(2*eta - 1)"])
def test_a_link_to_one_number_is_not_proved_from_its_first_entry(claim):
    assert ruling("exponential", "link", claim).status != "proved"


def decided(key, claim, **table):
    asked = Inquiry(definition_from(table))
    return asked.answer(Task(key, claimed=read_claim(asked.definition, key, claim)))


def test_an_inverse_link_that_is_right_on_one_piece_is_not_proved():
    """v = (1, -1) is optimal for p = (4/5, 1/5)."""
    loss = {"score_loss": "1 - v[y] if v[y] <= 1/2 else 1/(4*v[y])", "scores": "sum-to-zero"}
    assert decided("inverse_link", "1/n", **loss).status != "proved"


def test_an_inverse_link_needs_to_be_right_only_at_optimal_scores():
    loss = {"score_loss": "sum((ind(j == y) - v[j])^2 for j)"}
    assert [decided("inverse_link", claim, **loss).status for claim in ("v[y]", "v[y]^2")] == ["proved", "refuted"]


@pytest.mark.parametrize(("classes", "status"), [(3, "refuted"), (10000, "refuted")])
def test_a_link_must_give_scores_that_are_allowed(classes, status):
    loss = LOSSES["softmax"] | {"scores": "sum-to-zero", "classes": classes}
    assert decided("link", "log(p[y])", **loss).status == status


@pytest.mark.parametrize(
    ("key", "claim", "status"),
    [("monotone", True, "proved"), ("order_sensitive", False, "refuted"), ("prediction_calibrated", True, "proved")],
)
def test_any_verdict_can_be_claimed(key, claim, status):
    assert ruling("brier", key, claim).status == status


@pytest.mark.parametrize(
    ("name", "key", "claim"),
    [
        ("softmax", "link", "log(p[y]/p[n])"),
        ("exponential", "link", "log(eta/(1 - eta))"),
        ("focal", "link", "p[y]"),
        ("focal", "proper", "gamma < 1"),
        ("focal", "proper", "gamma > 5"),
        ("focal", "proper", False),
    ],
)
def test_a_ruling_is_saved_and_verified_and_cannot_be_turned_round(name, key, claim):
    saved = json.loads(proof_file.dumps(Report(inquiry(name).definition, rulings=(ruling(name, key, claim),))))
    assert list(verifications(saved))[-1]
    (entry,) = saved["findings"]
    other = {"proved": "refuted", "refuted": "proved"}[entry["status"]]
    entry |= {"status": other, "conclusion": entry["conclusion"].replace(entry["status"], other)}
    assert not list(verifications(saved))[-1]
