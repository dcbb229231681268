"""Exact conditions on indexed parameters and at the thresholds of mixtures. Each follows from a derivative by hand."""

from itertools import product

import pytest
from engine import find, study

from symloss.numeric.evaluate import evaluate

WEIGHTED_LOG = "-w[y]*log(p[y])"
ENTROPY = "-sum(p[i]*log(p[i]) for i)"


def are_equal(w):
    return len(set(w)) == 1


@pytest.mark.parametrize(
    ("key", "table", "assumption", "values", "expected"),
    [
        # The optimal report is proportional to w p.
        ("strictly_proper", {"loss": WEIGHTED_LOG}, "w[i] > 0", (1, 2), are_equal),
        ("proper", {"loss": WEIGHTED_LOG, "classes": 2}, "w[i] > 0", (1, 2), are_equal),
        ("proper", {"loss": WEIGHTED_LOG}, "real", (-1, 0, 1), lambda w: are_equal(w) and w[0] >= 0),
        ("convex", {"loss": WEIGHTED_LOG}, "real", (-1, 0, 1), lambda w: min(w) >= 0),
        ("classification_calibrated", {"loss": WEIGHTED_LOG}, "w[i] > 0", (1, 2), are_equal),
        ("fair", {"loss": "w[y] - log(p[y])"}, "real", (-1, 0, 1), lambda w: not any(w)),
        # The risk is affine on the edge between two classes of weight zero.
        (
            "strictly_proper",
            {"bayes_risk": "-sum(w[i]*p[i]*log(p[i]) for i)"},
            "w[i] >= 0",
            (0, 1),
            lambda w: w.count(0) <= 1,
        ),
    ],
)
def test_a_condition_on_weights_is_exact(key, table, assumption, values, expected):
    verdict = find(study(**table, parameters={"w": assumption}), key)
    assert verdict.status == "conditional"
    for n in [table["classes"]] if "classes" in table else [2, 3]:
        for w in product(values, repeat=n):
            assert bool(evaluate(verdict.condition, {"n": n}, {"w": list(w)})) == expected(w), w


def test_a_matrix_of_costs_gives_a_fair_loss_if_its_diagonal_is_zero():
    verdict = find(study(loss="sum(C[y, j]*p[j] for j)", parameters={"C": "C[i, j] >= 0"}), "fair")
    for a, b, c, d in product((0, 1), repeat=4):
        assert bool(evaluate(verdict.condition, {"n": 2}, {"C": [a, b, c, d]})) == (a == d == 0)


def test_a_mixture_with_the_entropy_is_strict_even_at_its_threshold():
    # At a = 2 the second derivative 2 a - 1/(p_1 (1 - p_1)) vanishes only where p_1 = 1/2.
    verdict = find(study(bayes_risk=ENTROPY + " + a*p[1]^2", parameters={"a": "real"}), "strictly_proper")
    assert [bool(evaluate(verdict.condition, {"n": 3}, {"a": a})) for a in (-1, 0, 2, 2.01)] == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("key", "table", "expected"),
    [
        # At the optimum p_i (1/q_i + a) is the same for all i, and it is positive just if a > -n.
        ("classification_calibrated", {"loss": "-log(p[y]) + a*(1 - p[y])"}, lambda n, a: a > -n),
        # The curvature along (1, ..., 1) is 2 n - 2 a n^2.
        ("convex", {"score_loss": "sum((v[j] - ind(j == y))^2 for j) - a*sum(v[j] for j)^2"}, lambda n, a: a * n <= 1),
    ],
)
def test_a_threshold_may_tie_a_parameter_to_n(key, table, expected):
    verdict = find(study(**table, parameters={"a": "real"}), key)
    for n, a in product((2, 4, 8), (-8, -4, -3, 0, 0.25, 0.5, 1)):
        assert bool(evaluate(verdict.condition, {"n": n}, {"a": a})) == expected(n, a), (n, a)


def test_a_threshold_in_n_may_lie_beyond_the_samples():
    verdict = find(study(score_loss="sum((v[j] - ind(j == y))^2 for j) - sum(v[j] for j)^2/100"), "convex")
    assert [bool(evaluate(verdict.condition, {"n": n})) for n in (2, 100, 101)] == [True, True, False]
