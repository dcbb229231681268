"""Where an author needs one line, so does the page. The expected formulas were worked out by hand."""

import pytest
import sympy as sp
from pages import told

from symloss.algebra.lowering import lower
from symloss.algebra.terms import N, T, Unsupported
from symloss.syntax import tree as t
from symloss.tell import findings
from symloss.tell.core.inequalities import completed_square
from symloss.tell.page.phrases import say
from symloss.tell.page.specialising import specialises

POLY = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y] + a*(1 - exp(v[y])/sum(exp(v[j]) for j))"}


def test_a_square_is_completed_only_if_there_is_no_real_root():
    assert completed_square(T**2 + 2 * T + 2) == 1 + (T + 1) ** 2
    assert sp.expand(completed_square(12 * T - 12 * T**2 - 6)) == 12 * T - 12 * T**2 - 6
    assert [completed_square(x) for x in (T**2 - 1, T**2 - 2 * T + 1, T**3 + 1, sp.exp(T) + T**2)] == [None] * 4


def test_a_positive_quadratic_is_printed_as_a_square():
    page = told("convex", pairwise_bayes_risk="eta*(1 - eta)*(2 - eta*(1 - eta))", classes=2)
    assert "2 + 4(2 − 3η)² ≥ 0" in page and "Sturm" not in page


def test_a_root_is_compared_by_its_square():
    page = told("proper_composite", margin="sqrt(1 + (1 - v)^2) + 1 - v")
    assert "exceeds that of v − 1 by 1" in page and "Sturm" not in page and "z3 confirms" not in page


@pytest.mark.parametrize(
    ("table", "kinds"),
    [
        ({"score_loss": "pos(1 - v[y]) + 2*sum(pos(1 + v[j]) for j if j != y)"}, "hinges"),
        ({"score_loss": "3*(v[y] - 1)^2 + sum(v[j]^2 for j if j != y)"}, "squares"),
        ({"score_loss": "sum(exp(v[j]) for j) - v[y]"}, "exponentials"),
    ],
)
def test_familiar_convex_functions_take_one_sentence(table, kinds):
    page = told("convex", **table)
    assert f"a non-negative combination of {kinds} of affine functions" in page and "g(" not in page


def test_the_entries_of_a_hessian_show_their_sign():
    page = told("convex", **POLY, parameters={"a": "0 < a < 1"})
    assert "−sₖ sₘ (1 + 2a s_y) ≤ 0" in page and "(1 − a + 2a s_y) ≤ 0" in page


def test_a_regret_shows_the_conditional_risk():
    assert "∑_y p_y ℓ_y(q) = " in told("regret", bayes_risk="sum(sqrt(p[i]) for i)^2 - 1")


def test_a_parameter_is_not_positive_because_it_is():
    table = {"score_loss": "c*(v[y] - 1)^2 + sum(v[j]^2 for j if j != y)", "parameters": {"c": "c > 0"}}
    page = told("proper_composite", **table)
    assert "∼ c t²" in page and "because c > 0" not in page


def test_no_fault_of_a_narrator_is_hidden_from_a_developer(monkeypatch):
    def too_large(page, step):
        raise Unsupported("too large")

    monkeypatch.setitem(findings.NARRATORS, "second_derivative", too_large)
    with pytest.raises(Unsupported):
        told("strictly_proper", "tsallis")


def test_a_single_value_of_a_parameter_is_no_case_if_the_argument_covers_it():
    hinges = "a*pos(1 - v[y]) + sum(pos(1 + v[j]) for j if j != y)"
    page = told("bayes_risk", score_loss=hinges, classes=3, parameters={"a": "a > 2"})
    assert "Case" not in page and "p₂ ≤ 1/(1 + a)" in page


def test_only_the_same_words_and_values_make_a_special_case():
    a = lower(t.Param("a"))
    general = (say("It is $#1$.", a * T + 1),)
    assert specialises(general, (say("It is $#1$.", 2 * T + 1),), {a: sp.Integer(2)}, N)
    assert not specialises(general, (say("It is $#1$.", 3 * T + 1),), {a: sp.Integer(2)}, N)
    assert not specialises(general, (say("It is not $#1$.", 2 * T + 1),), {a: sp.Integer(2)}, N)


def test_the_derivatives_of_a_hinge_on_a_maximum_are_told():
    page = told("gradient hessian", score_loss="pos(1 + max(v[j] for j if j != y) - v[y])")
    assert "attained by one term" in page and "is piecewise affine" in page


def test_a_binary_hessian_is_derived_from_the_slope():
    page = told("hessian", margin="sqrt(1 + v^2) - v")
    assert "Differentiating again" in page and "= 1/(1 + v²)^(3/2)" in page and "ℓ₂′′(v) = ϕ′′(−v)" in page


def test_a_margin_is_shown_to_be_least_by_the_loss_just_short_of_it():
    assert "ℓ₁(1 − ε) = ε³ > 0" in told("separation_margin", margin="pos(1 - v)^3")
    page = told("separation_margin", classes="n", score_loss="sum(exp(v[j]) for j) - v[y]")
    assert "v = (0, −t, …, −t), class 1 leads by t, and yet ℓ₁(v) → 1 as t → ∞" in page


def test_sums_that_differ_are_added_up_for_every_n():
    page = told("symmetric", classes="n", score_loss="(1 - v[y])^2 + sum((1 + v[j])^2 for j if j != y)")
    assert "= 3n − 4 ≠ 0" in page


def test_a_parabola_that_would_need_z3_is_left_out():
    page = told("psi_transform", margin="pos(1 - v)^3")
    assert "√(1 − θ²)" in page and "z3" not in page and "at most" not in page


def test_a_range_keeps_its_ends_however_long_they_are():
    # The optimal score log(c/(1 - c))/2 lies between -1 and 2 for these c.
    page = told("mixability", margin="exp(-v)", domain="-1 <= v <= 2")
    assert "ρ(c) = 0 for e⁴/(1 + e⁴) < c < 1" in page and "for c > 1/(1 + e²)" not in page
