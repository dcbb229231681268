"""The proofs about a loss with one prediction name the facts of that loss, and give the optimum's argument once."""

import pytest
from pages import told

RESULTS = "link inverse_link partial_loss bayes_risk proper_composite psi_transform"


def test_a_convex_margin_is_convex_then_stationary_then_solved():
    page = told("link", margin="exp(-v)")
    steps = ["ϕ′′(v) = e^(−v)", "is convex in v", "−η e^(−v) + (1 − η) e^v", "= e^(2v), so the solution is"]
    places = [page.index(step) for step in steps]
    assert places == sorted(places)


def test_the_hinge_is_clipped_and_then_linear():
    page = told("bayes_risk", margin="pos(1 - v)")
    assert "nearest point with −1 ≤ v ≤ 1 raises neither partial loss" in page
    assert "L(η, v) = 1 + (1 − 2η) v" in page


@pytest.mark.parametrize("margin", ["exp(-v)", "pos(1 - v)", "1/(1 + exp(v))^2", "1/(1 + exp(v))"])
def test_the_optimum_is_argued_once_and_each_result_stands_alone(margin):
    opening = "L(η, v) = η ϕ(v) + (1 − η) ϕ(−v)"
    assert told(RESULTS, margin=margin).count(opening) == 1
    assert opening in told("partial_loss", margin=margin)


def test_the_bayes_risk_shows_its_substitution():
    page = told("bayes_risk", margin="(1 - v)^2")
    assert "Substituting v = 2η − 1" in page and "4η (1 − η)² + 4(1 − η) η²" in page


def test_calibration_names_convexity_and_the_slope_at_zero():
    page = told("classification_calibrated", margin="log(1 + exp(-3*v))")
    assert "ϕ is convex" in page and "ϕ′(0) = −3/2 < 0" in page


def test_a_gradient_goes_through_the_given_link():
    page = told("gradient", classes=2, loss="(1 - p[y])^2", link="logit")
    assert "ℓ₂(v) = u² with u = σ(v), so by the chain rule" in page


def test_that_there_is_no_link_is_said_of_its_case_only():
    page = told("link", margin="sigmoid(-v)^a", parameters={"a": "a > 0"})
    assert "For a < 1, there is no link" in page


def test_the_ratio_leaves_a_parameter_its_letter():
    page = told("link", margin="exp(-r*v)", parameters={"r": "r > 0"})
    assert "R(v) = σ(2r v)" in page and "r(v)" not in page


def test_a_band_with_irrational_ends_keeps_the_entropy():
    assert "−η log η − (1 − η) log(1 − η)" in told("bayes_risk", margin="log(1 + exp(-v))", domain="-2 <= v <= 2")


def test_a_missing_link_is_not_explained_in_other_scores_without_saying_so():
    page = told("link", classes=2, loss="1 - p[y]", link="eta + log(eta/(1 - eta))")
    assert page.index("relabel the scores") < page.index("no score is optimal")


def test_the_transform_cites_the_bayes_risk_also_where_it_needs_a_chord():
    page = told("psi_transform", margin="1 - exp(-pos(1 - v))")
    assert "with L̲ from Proposition 1" in page and "lies above its chord" in page


def test_a_case_along_the_ratio_names_its_range():
    page = told("bayes_risk", loss="-log(p[y])", inverse_link="1/4 + sigmoid(v)/2")
    assert "For 1/4 < η < 3/4, with η" in page
