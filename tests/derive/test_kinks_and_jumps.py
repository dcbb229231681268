"""Kinks that cancel, losses that jump, unbounded risks and top-k hinges, for every number of classes."""

import pytest
from engine import find, study
from results import assert_result

from symloss.kernel import replay
from symloss.record.findings import UNTOLD
from symloss.tell.findings import text_of

TOP = "max(p[i] for i)"
SHARED = f"1 - ind(p[y] == {TOP})/sum(ind(p[j] == {TOP}) for j)"
MEAN_OF_TWO = "pos(1 + (largest(v, 1) + largest(v, 2))/2 - v[y])"
BEYOND_TWO = "pos(1 + largest(v, 3) - v[y])"
CLASSES = "classification_calibrated"


@pytest.mark.parametrize(
    ("table", "key", "status"),
    [
        ({"loss": "-log(p[y]) + abs(p[y] - 1/2) - 2*pos(p[y] - 1/2) + p[y]"}, "strictly_proper", "proved"),
        ({"bayes_risk": "sum(max(p[i], p[j])*min(p[i], p[j]) for i for j if i < j)"}, "concave", "proved"),
        ({"score_loss": "pos(log(sum(exp(v[j]) for j)) - v[y])"}, CLASSES, "proved"),
        ({"loss": "pos(p[y]) - pos(-p[y]) + abs(p[y] - 1/2)^2"}, "proper", "refuted"),
        ({"loss": SHARED}, "proper", "proved"),
        ({"loss": f"ind(y != min(j for j if p[j] == {TOP}))"}, "proper", "proved"),
        ({"loss": f"-log(p[y]) + {SHARED}"}, "strictly_proper", "proved"),
        ({"loss": "ind(p[y] <= 1/2) + sum(ind(p[j] > 1/2) for j if j != y)"}, "proper", "proved"),
        ({"loss": "ind(p[y] <= 1/2)"}, CLASSES, "proved"),
        ({"bayes_risk": "sum(log(p[i]) for i)"}, "proper", "proved"),
        ({"bayes_risk": "sum(log(p[i]) for i)"}, "fair", "refuted"),
        ({"score_loss": MEAN_OF_TWO}, "convex", "proved"),
        # Yang and Koyejo (2020): the hinge on the (k+1)-th score is top-k calibrated, and the convex ones are not.
        ({"score_loss": BEYOND_TWO, "classes": "n >= 3", "target": {"top": 2}}, "calibrated", "proved"),
        ({"score_loss": MEAN_OF_TWO, "classes": 20, "target": {"top": 2}}, "calibrated", "refuted"),
        ({"score_loss": BEYOND_TWO, "classes": 20}, CLASSES, "refuted"),
    ],
)
def test_a_verdict_is_decided_and_told(table, key, status):
    subject = study(**table)
    verdict = find(subject, key)
    assert verdict.status == status
    assert text_of(subject.definition, verdict, replay.check(subject.definition, verdict)) not in ((), UNTOLD)


@pytest.mark.parametrize(
    "table",
    [
        {"loss": "ind(p[y] <= max(p[j] for j if j != y))"},
        {"loss": "1 - prod(ind(p[y] > p[j]) for j if j != y)"},
        {"score_loss": "min(1, pos(1 - (v[y] - max(v[j] for j if j != y))/3))"},
        {"score_loss": "pos(1 + largest(v, 2) - v[y])"},
    ],
)
def test_the_bayes_risk_of_the_zero_one_loss(table):
    assert_result(study(**table), "bayes_risk", f"1 - {TOP}")


def test_a_failure_that_starts_at_eleven_classes_has_a_witness():
    """The optimal scores are (11 - n) p/2."""
    verdict = find(study(score_loss="sum(v[j]^2 for j) - (11 - n)*v[y]"), CLASSES)
    assert (verdict.status, verdict.witness_classes) == ("conditional", 11)
