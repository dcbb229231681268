"""Regret bounds and strong properness, against the literature and sums done by hand."""

import math

import pytest
from needs import need_module
from pages import Unchecked, report, told

from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals
from symloss.kernel.rulebook import premises_of
from symloss.numeric.crosscheck import cross_check
from symloss.numeric.evaluate import evaluate
from symloss.read.loss_file import definition_from
from symloss.record.findings import Absent, Result
from symloss.record.questions import report_keys
from symloss.report.tasks import Task
from symloss.syntax import tree as t
from symloss.write.figures import plates

SOFTMAX = "log(sum(exp(v[j]) for j)) - v[y]"
BRIER = "sum((ind(i == y) - p[i])^2 for i)"
COSTS = {"cost": [[0, 1], [3, 0]], "decode": "1 if p[1] > 1/4 else 2"}
THRESHOLDS = {
    "dimension": "n - 1",
    "score_loss": "sum(log(1 + exp(v[j])) - ind(y > j)*v[j] for j in scores)",
    "target": {"cost": "abs(d - y)", "decode": "1 + sum(ind(v[j] > 0) for j in scores)"},
}


def inquiry(table):
    return Unchecked(definition_from(table))


def found(key, table):
    """With its proof replayed, and told with no narrator failing."""
    finding = inquiry(table).told(key)
    assert isinstance(finding, Result) and not finding.withheld and finding.text
    return finding


def at(finding, **values):
    return float(evaluate(finding.formula, values))


def divergence(a, b):
    return a * math.log(a / b) + (1 - a) * math.log((1 - a) / (1 - b))


def logistic(theta, n=2):
    return divergence((1 + theta) / 2, 1 / 2)


def formula(text):
    return definition_from({"margin": "v", "claims": {"psi_transform": text}}).claims[0][1]


TRANSFORMS = [
    ({"score_loss": SOFTMAX}, logistic),
    ({"loss": BRIER}, lambda x, n: x**2 / 2),
    ({"regularizer": "sum(p[i]^2 for i)/2"}, lambda x, n: x**2 / 4),
    ({"bayes_risk": "1 - sum(p[i]^(3/2) for i)"}, lambda x, n: ((1 + x) ** 1.5 + (1 - x) ** 1.5 - 2) / 2**1.5),
    ({"regularizer": "0"}, lambda x, n: 0),
    ({"score_loss": "sum(log(1 + exp(v[j])) for j) - v[y]"}, lambda x, n: 2 * logistic(x)),
    ({"score_loss": "sum(exp(v[j] - v[y]) for j if j != y)"}, lambda x, n: 1 - math.sqrt(1 - x**2)),
    ({"score_loss": "exp(-v[y])", "scores": "sum-to-zero"}, lambda x, n: 0 if n > 2 else 1 - math.sqrt(1 - x**2)),
    ({"loss": "1 - p[y]"}, lambda x, n: x / 2 if n == 2 else max(x / 4, (2 * x - 1 / 3) / 4, (2 * x - 1 / 2) / 3)),
    ({"classes": 2, "loss": "-log(p[y])", "link": "log(eta/(1 - eta))"}, logistic),
    ({"classes": 2, "loss": "-log(p[y])", "target": COSTS}, lambda x, n: divergence((1 + x) / 4, 1 / 4)),
    # Not calibrated: the score 0 is optimal at eta = 2/3, and the Bayes risk is 8 eta (1 - eta)/(2 - eta).
    (
        {"classes": 2, "score_loss": ["(1 - v)^2", "2*(1 + v)^2"]},
        lambda x, n: (3 - x) / 2 - 4 * (1 - x**2) / (3 - x) if x > 1 / 3 else 0,
    ),
    ({"classes": "n >= 4", "score_loss": SOFTMAX, "target": {"top": 2}}, logistic),
    (THRESHOLDS, lambda x, n: (n - 1) * logistic(x / (n - 1))),
]


@pytest.mark.parametrize(("table", "true"), TRANSFORMS)
def test_the_transform(table, true):
    finding = found("psi_transform", table)
    for n in (2, 4):
        for theta in (0.2, 0.45, 0.9):
            assert at(finding, theta=theta, n=n) == pytest.approx(true(theta, n), abs=1e-12)


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ({"loss": "-log(p[y])"}, {2: 1, 5: 1}),  # Pinsker's inequality
        ({"loss": BRIER}, {2: 1, 4: 1 / 2, 5: 5 / 12}),
        ({"classes": 2, "loss": "1 - p[y]/sqrt(p[1]^2 + p[2]^2)"}, {2: 1 / 4}),  # Agarwal (2014), over 4
        ({"margin": "exp(-v)"}, {2: 1}),
        ({"bayes_risk": "1 - sum(p[i]^3 for i)"}, {2: 3 / 2, 3: 0}),
    ],
)
def test_strong_properness(table, values):
    finding = found("strong_properness", table)
    assert {n: at(finding, n=n) for n in values} == pytest.approx(values)


def test_strong_properness_is_for_proper_losses():
    finding = inquiry({"loss": "1 - p[y]"}).told("strong_properness")
    assert isinstance(finding, Absent) and "only to a proper loss" in finding.reason


@pytest.mark.parametrize(
    ("table", "value"),
    [
        ({"classes": "n >= 3", "score_loss": SOFTMAX, "target": {"top": 2}}, logistic(0.5)),
        ({"bayes_risk": "1 - sum(p[i]^3 for i)"}, 6 / (2 * 3) * 0.25 / 8),
        ({"classes": 2, "loss": "1 - p[y]/sqrt(p[1]^2 + p[2]^2)", "target": COSTS}, 0.25 / 32),
    ],
)
def test_where_two_classes_are_not_the_worst_case_there_is_only_a_bound(table, value):
    assert isinstance(inquiry(table).told("psi_transform"), Absent)
    assert at(found("regret_bound", table), theta=0.5, n=3) == pytest.approx(value)
    assert "may not be tight" in told("regret_bound", **table)


def test_the_reason_names_the_range_on_which_the_transform_is_found():
    table = {"loss": "(1 - p[y]^a)/a", "parameters": {"a": "0 < a < 1"}}
    assert "assume a <= 1/2" in inquiry(table).told("psi_transform").reason


def test_the_page_bounds_the_excess_risk_of_the_target():
    page = told("psi_transform", score_loss=SOFTMAX)
    assert "h(t) = t log t" in page and "E₀ is at most √(2E)" in page


def test_a_whole_report_asks_for_a_margin_or_a_target_alone():
    tables = {"margin": "exp(-v)"}, {"score_loss": SOFTMAX}, THRESHOLDS
    assert ["psi_transform" in report_keys(definition_from(x)) for x in tables] == [True, False, True]


@pytest.mark.parametrize(("claim", "status"), [("theta^2/8", "proved"), ("theta^2/8 if theta < 2 else 1", "refuted")])
def test_a_claim_is_compared_on_the_whole_range_of_the_target(claim, status):
    table = {"classes": 2, "loss": BRIER, "target": COSTS}
    assert inquiry(table).answer(Task("psi_transform", claimed=formula(claim), is_told=False)).status == status


@pytest.mark.parametrize(
    ("proved", "other"),
    [
        ({"classes": "n >= 4", "score_loss": SOFTMAX, "target": {"top": 2}}, {"classes": "n >= 3"}),
        ({"score_loss": SOFTMAX}, {"target": {"cost": "abs(d - y)"}}),
        ({"score_loss": SOFTMAX}, {"score_loss": "log(sum(exp(-v[j]) for j)) + v[y]"}),
        ({"loss": "1 - p[y]"}, {"loss": "p[y]"}),
        ({"margin": "exp(-v)"}, {"target": {"cost": [[0, 1], [3, 0]]}}),
        ({"classes": 2, "loss": "-log(p[y])", "target": COSTS}, {"target": {"cost": COSTS["cost"]}}),
        (THRESHOLDS, {"target": {**THRESHOLDS["target"], "cost": "(d - y)^2"}}),
    ],
)
def test_no_rule_carries_a_transform_to_a_loss_that_it_does_not_fit(proved, other):
    step = inquiry(proved).replayed("psi_transform")[1][0]
    step = step.premises[-1] if step.rule == "above_a_power" else step
    study = inquiry(proved | other).study
    goal = Equals(study.loss, "psi_transform", step.goal.formula, step.goal.where)
    try:
        premises = premises_of(step.rule, goal, step.certificate)
    except Rejected:
        premises = None
    assert premises is None or not all(map(study.prover.prove, premises))


@pytest.mark.parametrize(
    ("key", "claim", "outcome"),
    [
        ("psi_transform", formula("theta^2/2"), "agrees"),
        ("psi_transform", formula("theta^2/4"), "inconclusive"),
        ("regret_bound", formula("theta^2/4"), "agrees"),
        ("regret_bound", formula("3*theta^2/5"), "disagrees"),
        ("strong_properness", t.Div(t.number(3), t.number(4)), "agrees"),
        ("strong_properness", t.number(1), "disagrees"),
    ],
)
def test_the_cross_check(key, claim, outcome):
    assert cross_check(definition_from({"classes": 3, "loss": BRIER}), Result(key, claim)).outcome == outcome


@pytest.mark.parametrize("table", [{"loss": BRIER}, THRESHOLDS])
def test_the_figure_draws_the_bound_under_its_samples(table):
    need_module("mpltern")
    sheet = plates.Sheet(plates.drawings(report("psi_transform", **table), ["psi_transform"]), definition_from(table))
    samples, curve = (line.get_xydata() for line in sheet.painted().axes[0].lines)
    slack = samples[:, 1] - need_module("numpy").interp(samples[:, 0], *curve.T)
    assert slack.min() > -1e-3 and slack[samples[:, 0] > 0.5].min() < 1e-2
