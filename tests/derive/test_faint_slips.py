"""Claims that are wrong by very little, only for very many classes, or where no derived formula reaches."""

import pytest

from symloss.read.formula import read_claim
from symloss.read.loss_file import definition_from
from symloss.report.inquiry import Inquiry
from symloss.report.tasks import Task

LOG = {"loss": "-log(p[y])"}
SOFTMAX = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
DISTANCE_WEIGHTED = {"score_loss": "1 - v[y] if v[y] <= 1/2 else 1/(4*v[y])", "scores": "sum-to-zero"}
TOTAL = "log(1 + exp(v[1]) + exp(v[2]))"
BASELINE = {"classes": 3, "dimension": 2, "score_loss": [f"{TOTAL} - v[1]", f"{TOTAL} - v[2]", TOTAL]}


@pytest.mark.parametrize(
    ("table", "key", "claim", "status"),
    [
        (LOG, "bayes_risk", "-sum(p[i]*log(p[i]) for i) + exp(-1000)", "refuted"),
        (LOG, "partial_loss", "-log(p[y])*(1 + exp(-1000))", "refuted"),
        (LOG, "partial_loss", "-log(p[y]) + p[1]*pos(n - 500)", "refuted"),
        (LOG, "partial_loss", "-log(p[y]) + ind(n > 5000000)", "refuted"),
        (SOFTMAX | {"classes": 100, "scores": "sum-to-zero"}, "link", "log(p[y])", "refuted"),
        (SOFTMAX | {"classes": 100}, "link", "log(p[y])", "proved"),
        # It is right only where every score is below 1/2.
        (DISTANCE_WEIGHTED, "inverse_link", "1/n", "refuted"),
        (BASELINE, "link", "log(p[y])", "refuted"),
        (BASELINE, "link", "log(p[y]/p[3])", "proved"),
        (BASELINE, "gradient", "exp(v[k])/(exp(v[1]) + exp(v[2])) - ind(k == y)", "refuted"),
    ],
)
def test_the_ruling_is_checked_and_told(table, key, claim, status):
    inquiry = Inquiry(definition_from(table))
    ruling = inquiry.answer(Task(key, claimed=read_claim(inquiry.definition, key, claim)))
    assert ruling.status == status, ruling.reason
    assert ruling.text
    assert len(set(ruling.values)) == len(ruling.values)
