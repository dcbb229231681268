"""Refutations for whole families, and exact conditions. The formulas are worked out by hand."""

from fractions import Fraction

import pytest
from engine import study
from pages import report, told

from symloss.kernel.losses.goals import Holds
from symloss.numeric.evaluate import evaluate


def test_generalised_cross_entropy_is_never_proper():
    table = {"loss": "(1 - p[y]^a)/a", "parameters": {"a": "0 < a <= 1"}}
    page = told("proper", **table)
    assert "For every allowed n and a, the loss is not proper" in page and "mₖ = −pₖ^a" in page
    assert "m(η) = (1 − η)^a − η^a" in told("proper", classes=2, **table)


def test_the_tsallis_loss_is_convex_on_its_exact_range():
    # With two classes the second derivative has the sign of 1 + (a - 1) r^(a - 2) - (a - 2) r, for r = p_2/p_1.
    # That is (1 + r)(2r - 1)^2 at a = 5, and negative for large r if 2 < a < 3.
    subject = study(bayes_risk="(1 - sum(p[i]^a for i))/(a - 1)", parameters={"a": "a > 1"})
    condition = subject.find("convex").condition
    for n, a in ((n, Fraction(k, 4)) for n in (2, 3, 7) for k in range(5, 26)):
        assert evaluate(condition, {"n": n}, {"a": float(a)}) == (a <= 2 or n == 2 and 3 <= a <= 5)


def test_a_curve_comes_with_the_formula_that_is_evaluated_on_it():
    page = told("convex", loss="sqrt(1 - p[y])")
    assert "Q(p) = −1/(4(1 − p₁)^(3/2))" in page


def test_two_classes_come_first_and_are_then_padded():
    assert report("proper", loss="min(1, (1 - p[y])/4 - log(p[y]))").findings[0].fails_always
    page = told("proper", loss="min(1, (1 - p[y])/4 - log(p[y]))")
    assert "For n = 2, take p = (1/2, 1/2) and q = (1, 0)" in page and "tends to log 2 − 3/8 > 0" in page


def test_a_sum_over_padded_entries_is_worked_out():
    assert "∑" not in told("proper", loss="-log(max(p[y], 1/100))").partition("Proof.")[2]


@pytest.mark.parametrize(("second", "expected"), [("eta^2", True), ("sqrt(eta)", False)])
def test_convexity_carries_over_only_to_the_mirror_image(second, expected):
    subject = study(loss=["(1 - eta)^2", second])
    assert (subject.prover.by("convex_by_symmetry", Holds(subject.loss, "convex")) is not None) == expected
