"""Calibration for a target, of losses that are not piecewise linear, and results for any number of scores.

Each expected condition compares the decision at the optimal prediction with the best decision, worked out by hand.
"""

import math
from fractions import Fraction
from itertools import product

import pytest
import sympy as sp
from pages import told

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.hypotheses import integrated
from symloss.kernel.losses.rules.targets.signs import Follows
from symloss.kernel.rulebook import premises_of
from symloss.numeric.evaluate import evaluate
from symloss.read.loss_file import definition_from
from symloss.report.inquiry import Inquiry
from symloss.report.tasks import Task
from symloss.search.vector import formulas
from symloss.syntax import tree as t

SOFTMAX = "log(sum(exp(v[j]) for j)) - v[y]"
ABSTAIN = {"decisions": "n + 1", "cost": "r if d == n + 1 else ind(d != y)"}
ROUNDED = "1 + sum(ind(v > j + 1/2) for j if j < n)"
DEFERRAL = {"dimension": "n + 1", "score_loss": "(1 + w)*log(sum(exp(v[j]) for j in scores)) - v[y] - w*v[n + 1]"}
THRESHOLDS = {
    "dimension": "n - 1",
    "score_loss": "sum(log(1 + exp(v[j])) - ind(y > j)*v[j] for j in scores)",
    "target": {"cost": "abs(d - y)", "decode": "1 + sum(ind(v[j] > 0) for j in scores)"},
}
LEAST_SQUARES = {"classes": "n", "dimension": 1, "score_loss": "(v - y)^2"}


def found(key, **table):
    finding = Inquiry(definition_from(table)).answer(Task(key))
    assert finding.proof and not finding.withheld, finding
    assert finding.check is None or finding.check.outcome == "agrees"
    return finding


CALIBRATED = {
    "all thresholds (Pedregosa et al. 2017)": THRESHOLDS,
    "top 2 (Lapin et al. 2016)": {"score_loss": SOFTMAX, "target": {"top": 2}},
    "top 2, with no link": {"score_loss": "sum(log(1 + exp(v[j] - v[y])) for j if j != y)", "target": {"top": 2}},
    "the mean, rounded": {**LEAST_SQUARES, "target": {"cost": "(d - y)^2", "decode": ROUNDED}},
    "any class weights": {
        "score_loss": f"w[y]*({SOFTMAX})",
        "parameters": {"w": "w[i] > 0"},
        "target": {"cost": "w[y]*ind(d != y)"},
    },
    "costs as weights (Lee, Lin and Wahba 2004)": {
        "classes": 3,
        "scores": "sum-to-zero",
        "score_loss": "sum(abs(j - y)*exp(v[j]) for j)",
        "target": {"cost": "abs(d - y)"},
    },
    "the median of a proper report": {
        "classes": 3,
        "loss": "sum((p[j] - ind(j == y))^2 for j)",
        "target": {"cost": "abs(d - y)", "decode": "1 + ind(p[1] < 1/2) + ind(p[3] > 1/2)"},
    },
    "the 0-1 loss": {"score_loss": SOFTMAX},
}


@pytest.mark.parametrize("table", CALIBRATED.values(), ids=CALIBRATED)
def test_calibrated(table):
    assert found("calibrated", **table).status == "proved"


QUARTERS = [Fraction(k, 4) for k in (1, 2, 3)]
CONDITIONS = {
    "deferral (Mozannar and Sontag 2020)": (
        {**DEFERRAL, "parameters": {"w": "w > 0", "r": "0 < r < 1"}, "target": ABSTAIN},
        {"n": (2, 3, 4), "w": QUARTERS, "r": [*QUARTERS, Fraction(4, 5)]},
        lambda n, w, r: w == 1 - r or w * n < 1 and r * n >= n - 1,
    ),
    "the mean is not the median": (
        {**LEAST_SQUARES, "target": {"cost": "abs(d - y)", "decode": ROUNDED}},
        {"n": (2, 3, 4)},
        lambda n: n == 2,
    ),
    "class weights upset a ranking": (
        {"classes": "n >= 3", "loss": "-y^a*log(p[y])", "parameters": {"a": "a >= 0"}, "target": {"top": 2}},
        {"n": (3, 4), "a": (0, 1)},
        lambda n, a: a == 0,
    ),
    "a weighted exponential loss": (
        {
            "classes": 2,
            "score_loss": ["a*exp(-v)", "exp(v)"],
            "parameters": {"a": "a > 0", "t": "0 < t < 1"},
            "target": {"cost": [["0", "t"], ["1 - t", "0"]]},
        },
        {"n": (2,), "a": (1, 3), "t": QUARTERS},
        lambda n, a, t: a == (1 - t) / t,
    ),
}


@pytest.mark.parametrize(("table", "values", "expected"), CONDITIONS.values(), ids=CONDITIONS)
def test_exact_condition(table, values, expected):
    verdict = found("calibrated", **table)
    for setting in (dict(zip(values, row)) for row in product(*values.values())):
        parameters = {name: x for name, x in setting.items() if name != "n"}
        assert bool(evaluate(verdict.condition, {"n": setting["n"]}, parameters)) == expected(**setting), setting


def test_a_tie_alone_refutes():
    """At the uniform p all four optimal scores agree, and abstaining costs 3/4, which is more than 2/3."""
    verdict = found("calibrated", classes=3, **DEFERRAL, parameters={"w": "1/3", "r": "3/4"}, target=ABSTAIN)
    assert verdict.status == "refuted"
    assert [evaluate(x, {}, {}) for x in dict(verdict.witness)["p"]] == pytest.approx([1 / 3] * 3)


def entropy(*masses):
    return -sum(x * math.log(x / sum(masses)) for x in masses)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (THRESHOLDS, entropy(0.5, 0.5) + entropy(0.8, 0.2)),
        ({**DEFERRAL, "parameters": {"w": "1/4"}}, entropy(0.5, 0.3, 0.2, 0.25)),
        (LEAST_SQUARES, 3.5 - 1.7**2),
    ],
)
def test_bayes_risk(table, expected):
    risk = found("bayes_risk", **table).formula
    assert float(evaluate(risk, {"n": 3, "p": [0.5, 0.3, 0.2]}, {"w": 0.25})) == pytest.approx(expected)


@pytest.mark.parametrize(("k", "expected"), [(1, -0.5), (2, 0.5), (3, 0)])
def test_gradient_covers_the_last_score(k, expected):
    gradient = found("gradient", dimension="n + 1", score_loss=DEFERRAL["score_loss"].replace("w", "2")).formula
    scores = [0, 0, math.log(4)]  # The softmax is (1/6, 1/6, 2/3).
    assert float(evaluate(gradient, {"n": 2, "y": 1, "k": k, "v": scores}, {})) == pytest.approx(expected)


def test_convexity_is_joint():
    """It is convex in each score alone."""
    loss = "v[y]^2 + v[n + 1]^2 + 3*v[y]*v[n + 1]"
    verdict = Inquiry(definition_from({"dimension": "n + 1", "score_loss": loss})).answer(Task("convex"))
    assert verdict.status != "proved"


def test_a_decoder_that_sees_idle_shifts_has_no_link_to_follow():
    loss = Loss.of(definition_from({"score_loss": SOFTMAX}))
    goal = Follows(loss, tm.Entry(tm.V, 1), tm.Entry(tm.P, 1) - 1, loss.inside)
    with pytest.raises(Rejected, match="shift"):
        premises_of("sign_at_link", goal, {"link": sp.log(tm.Entry(tm.P, tm.EACH))})


def ruling(key, claimed, **table):
    definition = definition_from({**table, "claims": {key: claimed}})
    return Inquiry(definition).answer(Task(key, claimed=dict(definition.claims)[key]))


@pytest.mark.parametrize(("claimed", "is_right"), [("log(p[y]) + 1", True), ("2*log(p[y])", False)])
def test_a_claimed_link_is_substituted(monkeypatch, claimed, is_right):
    monkeypatch.setattr(formulas, "links", lambda space: ())
    assert (ruling("link", claimed, score_loss=SOFTMAX).status == "proved") == is_right


def test_a_claim_must_hold_for_the_last_score_too():
    table = {"dimension": "n + 1", "score_loss": DEFERRAL["score_loss"].replace("w", "1")}
    for_classes = "2*exp(v[k])/(sum(exp(v[j]) for j) + exp(v[n + 1])) - ind(k == y)"
    assert ruling("gradient", for_classes, **table).status != "proved"
    assert ruling("link", "0 if y == n + 1 else log(p[y])", **table).status == "proved"
    assert ruling("link", "1 if y == n + 1 else log(p[y])", **table).status != "proved"


def test_cases_share_one_argument():
    page = told("calibrated", loss="-y^a*log(p[y])", parameters={"a": "a >= 0"}, target={"cost": "y*ind(d != y)"})
    assert "if and only if a = 1" in page
    assert page.count("swapping") == 1


def test_a_running_total_is_below_one_only_before_the_last_class():
    rest = 1 - tm.ClassSum.of(tm.EACH, tm.Entry(tm.P, tm.EACH), tm.IsNonnegative(tm.K - tm.EACH))
    anywhere = Context().inside(tm.P)
    assert evident(rest, ">", anywhere.assume((tm.N - tm.K, ">")))
    assert not evident(rest, ">", anywhere)


def test_a_weight_keeps_its_target_when_it_is_integrated():
    table = {"weight": "1", "target": {"cost": [[0, 3], [1, 0]]}}
    loss, squares = Loss.of(definition_from(table)), definition_from({"loss": ["(1 - eta)^2/2", "eta^2/2"]}).formula
    _, verdict = integrated(Holds(loss, "calibrated"), squares)
    assert verdict.loss.definition.target == loss.definition.target


def test_one_score_for_three_classes_is_not_told_in_eta():
    page = told("link", **LEAST_SQUARES | {"classes": 3})
    assert "optimal score for p is" in page
    assert "η" not in page


def test_a_constant_decoder_needs_no_reason():
    assert "All predictions lead to the decision 1" in told("calibrated", margin="exp(-v)", target={"decode": "1"})


@pytest.mark.parametrize(("key", "loss"), [("calibrated", "1 - p[y]"), ("psi_transform", "(1 - p[y])^2")])
def test_a_report_on_the_boundary_is_decoded_too(key, loss):
    """The report (1, 0) is decoded to 2. It is optimal for p = (1, 0), and for the linear loss for p = (2/3, 1/3)."""
    table = {"classes": 2, "loss": loss, "target": {"decode": "2 if p[1] == 1 or p[1] < 1/2 else 1"}}
    finding = Inquiry(definition_from(table)).answer(Task(key))
    assert not getattr(finding, "withheld", "")
    assert getattr(finding, "status", "") != "proved"
    assert getattr(finding, "formula", None) in (None, t.number(0))
