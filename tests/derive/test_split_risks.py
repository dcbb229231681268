"""Risks that split by class or by pair, kinks that bend opposite ways, and weights in pieces."""

import pytest
from engine import find, study
from results import assert_result

from symloss.kernel import replay
from symloss.record.findings import UNTOLD
from symloss.syntax.plain import to_text
from symloss.tell.findings import text_of

RARER = "sum(min(p[i], p[j]) for i for j if i < j)"
PESSIMISTIC_RANK = "sum(ind(p[j] >= p[y]) for j if j != y)"
CLASSES = "classification_calibrated"


def assert_told(subject, finding):
    assert text_of(subject.definition, finding, replay.check(subject.definition, finding)) not in ((), UNTOLD)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        # Each score is best at one of two kinks, or on one of two plateaus.
        (
            {"score_loss": "pos(1 - v[y]) + a*sum(pos(v[j]) for j)", "parameters": {"a": "a > 0"}},
            "sum(min(p[i], 3/10) for i)",
        ),
        (
            {"score_loss": "ind(v[y] <= 0) + sum(ind(v[j] > 0) for j if j != y)/n"},
            "sum(min(p[i], (1 - p[i])/n) for i)",
        ),
        # Of each pair, the rarer class is ranked behind.
        ({"loss": PESSIMISTIC_RANK}, RARER),
        ({"loss": "sum(sign(p[j] - p[y]) for j)", "classes": 4}, f"2*{RARER} - 3"),
        ({"score_loss": "sum(min(1, pos(1 + v[j] - v[y])) for j)"}, f"1 + {RARER}"),
    ],
)
def test_the_bayes_risk_is_a_sum_of_binary_ones(table, expected):
    subject = study(**table)
    assert_told(subject, assert_result(subject, "bayes_risk", expected, a=0.3))


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({"loss": PESSIMISTIC_RANK}, CLASSES),
        ({"loss": "sum(ind(p[j] > p[y]) + ind(p[j] == p[y])/2 for j)"}, "proper"),
        ({"bayes_risk": "1 - sum(p[i]^2 for i) - abs(p[1] - p[2])", "classes": 3}, "strictly_proper"),
    ],
)
def test_a_verdict_is_proved(table, key):
    subject = study(**table)
    verdict = find(subject, key)
    assert verdict.status == "proved"
    assert_told(subject, verdict)


@pytest.mark.parametrize(
    ("table", "condition"),
    [
        # The multiple of |p_1 - p_2| is a/2 - 1, and 1 - a/2.
        ({"bayes_risk": "1 - sum(p[i]^2 for i) - abs(p[1] - p[2]) + a*max(p[1], p[2])", "classes": 3}, "a <= 2"),
        ({"bayes_risk": "1 - sum(p[i]^2 for i) + abs(p[1] - p[2]) + a*min(p[1], p[2])"}, "a >= 2"),
    ],
)
def test_kinks_on_one_hyperplane_add_up(table, condition):
    subject = study(**table, parameters={"a": "real"})
    verdict = find(subject, "concave")
    assert to_text(verdict.condition) == condition
    assert_told(subject, verdict)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"weight": "1 + abs(2*c - 1)"}, "1/4"),
        ({"weight": "3 if c <= 1/3 else 1 + 3*c"}, "1/2"),
        # Below 1/2 the weight is 1/(c (1 - c)^2), which is least at 1/3.
        ({"margin": "exp(-v) if v > 0 else 1 - v"}, "27/16"),
    ],
)
def test_strong_properness_is_a_quarter_of_the_lowest_piece(table, expected):
    subject = study(**table, classes=2)
    assert_told(subject, assert_result(subject, "strong_properness", expected))
