"""Verdicts on probability losses whose answers follow from a second derivative taken by hand, or are classical."""

from fractions import Fraction

import pytest
from engine import find, study

from symloss.numeric.evaluate import evaluate

GINI = "1 - sum(p[i]^2 for i)"
STRICTLY_CONCAVE = {
    "Shannon": "-sum(p[i]*log(p[i]) for i)",
    "Gini": GINI,
    "spherical": "1 - sqrt(sum(p[i]^2 for i))",
    "Tsallis": "(1 - sum(p[i]^a for i))/(a - 1)",
    "pseudospherical": "1 - sum(p[i]^a for i)^(1/a)",
    "Renyi": "2*log(sum(sqrt(p[i]) for i))",
    "flat at the centre": "-sum((p[i] - 1/n)^4 for i)",
}


@pytest.mark.parametrize("name", STRICTLY_CONCAVE)
def test_textbook_risks_give_strictly_proper_losses_for_every_n(name):
    risk = STRICTLY_CONCAVE[name]
    subject = study(bayes_risk=risk, assume=["a > 1"] * ("^a" in risk))
    assert [find(subject, key).status for key in ("concave", "proper", "strictly_proper")] == ["proved"] * 3


def test_the_ranked_probability_score_is_strictly_proper_for_every_n():
    subject = study(loss="sum((sum(p[j] for j if j <= i) - ind(y <= i))^2 for i)")
    assert find(subject, "strictly_proper").status == "proved"


CONDITIONS = [
    ("proper", {"loss": "-(1 - p[y])^a*log(p[y])", "assume": "a >= 0"}, lambda n, a: a == 0),
    ("proper", {"loss": "(1 - p[y])^2"}, lambda n, a: n == 2),
    ("strictly_proper", {"bayes_risk": "sum(i^2*p[i] for i) - sum(i*p[i] for i)^2"}, lambda n, a: n == 2),
    ("concave", {"bayes_risk": "-log(sum(p[i]^2 for i))"}, lambda n, a: n == 2),
    # The second derivative is 6 a eta - 1/(eta (1 - eta)), and eta^2 (1 - eta) is at most 4/27.
    (
        "concave",
        {"bayes_risk": "a*eta^3 - eta*log(eta) - (1 - eta)*log(1 - eta)", "classes": 2, "assume": "a >= 0"},
        lambda n, a: a <= Fraction(9, 8),
    ),
    ("concave", {"pairwise_bayes_risk": "(eta*(1 - eta))^a", "assume": "a > 0"}, lambda n, a: a <= 1),
]


@pytest.mark.parametrize(("key", "table", "truth"), CONDITIONS)
def test_exact_conditions(key, table, truth):
    verdict = find(study(**table), key)
    assert verdict.status == "conditional"
    for n, a in ((n, Fraction(k, 8)) for n in (2, 3, 7) for k in (0, 1, 8, 9, 10, 24)):
        assert bool(evaluate(verdict.condition, {"n": n}, {"a": float(a)})) == truth(n, a)


@pytest.mark.parametrize(
    ("key", "table"),
    [
        ("concave", {"bayes_risk": "-log(sum(p[i]^3 for i))/2"}),
        ("concave", {"bayes_risk": f"{GINI} + 7*p[1]*p[2]*p[3]", "classes": 3}),
        ("concave", {"bayes_risk": "eta*(1 - eta) + pos(eta - 37/100)/10^6", "classes": 2}),
        ("proper", {"bayes_risk": "eta*(1 - eta) + pos(eta - 37/100)/10^6", "classes": 2}),
        ("proper", {"loss": "-log(max(p[y], 10^(-12)))"}),
        ("proper", {"loss": ["(1 - eta)^2", "eta^2 - ind(eta == 1)"], "classes": 2}),
        ("strictly_proper", {"bayes_risk": "(p[1]*p[2]*p[3])^(1/3)", "classes": 3}),
    ],
)
def test_failures_that_hide_are_found(key, table):
    assert find(study(**table), key).status == "refuted"


@pytest.mark.parametrize(("risk", "status"), [("eta*(1 - eta)", "refuted"), ("-eta*log(eta)", "proved")])
def test_a_jump_on_the_boundary_counts_only_where_the_formula_has_a_value(risk, status):
    assert find(study(bayes_risk=f"{risk} + ind(eta == 0)/10", classes=2), "concave").status == status


@pytest.mark.parametrize("n", [2, 3, 4])
def test_a_small_multiple_of_a_logarithm_is_not_taken_for_finite_at_a_vertex(n):
    """The best report is 9p/10 + 1/(10n). At a vertex the honest risk is infinite, so no witness lies there."""
    smoothed = study(classes=n, loss="-0.9*log(p[y]) - 0.1*sum(log(p[i]) for i)/n")
    assert [find(smoothed, key).status for key in ("proper", "strictly_proper")] == ["refuted"] * 2
