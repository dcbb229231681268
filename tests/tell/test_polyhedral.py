"""Proofs about piecewise-linear losses show their chains. The expected lines are those of Liu (2007), by hand."""

import json

import pytest
from pages import report, told

from symloss.report import proof_file
from symloss.report.verification import verifications

LLW = {"score_loss": "sum(pos(1 + v[j]) for j if j != y)", "classes": "n", "scores": "sum-to-zero"}
NAIVE = LLW | {"score_loss": "pos(1 - v[y])"}
REINFORCED = LLW | {"score_loss": f"g*pos(n - 1 - v[y]) + (1 - g)*{LLW['score_loss']}"}


@pytest.mark.parametrize(
    ("table", "line", "bound"),
    [(LLW, "(1 − pⱼ)(1 + vⱼ)₊ ≥ (1 − pₖ)(1 + vⱼ)", "= n (1 − pₖ)"), (NAIVE, "pⱼ (1 − vⱼ)₊ ≥ pₖ (1 − vⱼ)", "= n pₖ")],
)
def test_the_bayes_risk_is_one_chain_for_every_n(table, line, bound):
    page = told("bayes_risk", **table)
    assert line in page and bound in page and "Case" not in page


def test_the_chain_is_printed_once_and_equality_in_it_gives_the_rest():
    page = told("bayes_risk link classification_calibrated", **LLW)
    assert page.count("≥ (1 − pₖ)(1 + vⱼ)") == 1 and "needs vⱼ = −1" in page and "needs vⱼ ≤ −1" in page


def test_the_reinforced_hinge_has_a_chain_for_every_n():
    page = told("classification_calibrated", **REINFORCED, parameters={"g": "0 < g <= 1/2"})
    assert "pₖ ≥ 1/2" in page and "vertex" not in page


def test_scores_that_may_be_shifted_are_unique_only_up_to_that():
    assert "up to a shift" in told(
        "link", detail="statements", score_loss="max(v[j] + ind(j != y) for j) - v[y]", classes=3
    )
    assert "up to a shift" not in told("link", **LLW)


def test_a_counterexample_cites_the_bayes_risk():
    assert "So v is optimal, by Proposition 1" in told("classification_calibrated", **NAIVE | {"classes": 3})


def test_without_a_chain_the_vertices_are_listed():
    page = told("bayes_risk", score_loss="min(3, sum(pos(1 + v[j] - v[y]) for j if j != y))", classes=3)
    assert "vertex" in page and "saved proof" not in page


def test_the_objective_is_linear_under_the_constraints():
    page = told("objective", **LLW | {"score_loss": "sum(max(0, 3 + 2*v[j]) for j if j != y)"})
    assert "vⱼ ≥ −3/2" in page and "− 2v_y" in page and "Remark" in page


def test_descriptions_and_a_missing_inverse_link_are_saved_and_replayed():
    found = report("simplex_code objective inverse_link", **LLW | {"scores": "simplex-coded"})
    saved = json.loads(proof_file.dumps(found))
    outcome = list(verifications(saved))[-1]
    assert outcome and [x.key for x in outcome.replays] == ["simplex_code", "objective", "inverse_link"]
    saved["findings"][0]["clauses"]["vertices"][0] = "1"
    assert not list(verifications(saved))[-1]


def test_an_embedding_says_whether_it_is_a_multiple_of_the_target():
    assert "2 times that of the 0-1 loss" in told("embeds", margin="pos(1 - v)")
    assert "no multiple of the target" in told("embeds", margin="pos(1 - v)", target={"cost": [[0, 1], [2, 0]]})


def test_a_limit_of_wrong_scores_is_called_one():
    target = {"cost": "abs(d - y)", "decode": "1 + ind(v > 1) + ind(v > 5/2)"}
    page = told("calibrated", classes=3, dimension=1, score_loss="abs(v - y)", target=target)
    assert "v = 1" in page and "is a limit of predictions that are decoded to the decision 2" in page
