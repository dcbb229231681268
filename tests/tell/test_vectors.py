"""Pages on losses whose prediction is a vector. The expected formulas are worked out by hand."""

import json

import pytest
from pages import flat, report, told

from symloss.kernel.rulebook import RULES
from symloss.report import proof_file
from symloss.report.verification import verifications
from symloss.tell.findings import NARRATORS
from symloss.write.compose import report_page
from symloss.write.json_report import to_json
from symloss.write.style import Style

TOTAL = "sum(exp(v[j]) for j)"
CROSS_ENTROPY = f"log({TOTAL}) - v[y]"
ZERO_SUM = {"scores": "sum-to-zero"}
OPTIMA = "link inverse_link partial_loss bayes_risk proper_composite classification_calibrated"


def test_every_rule_on_vectors_has_a_narrator():
    assert [name for name, x in RULES.items() if ".vector." in x.function.__module__ and name not in NARRATORS] == []


def test_the_softmax_is_named_once_and_its_optimum_is_argued_once():
    page = told(f"gradient hessian {OPTIMA}", "softmax")
    assert page.count("s_y = e^(v_y)/(∑ᵢ e^(vᵢ))") == 1
    assert page.index("s_y = e^(v_y)") < page.index("Proposition 1.")
    assert page.count("Since log t ≤ t − 1") == 1
    assert "the loss is strictly proper" not in page  # Only the probability loss behind it is.


@pytest.mark.parametrize("key", OPTIMA.split())
def test_a_finding_on_the_softmax_stands_alone(key):
    page = told(key, "softmax")
    assert "s_y = e^(v_y)/(∑ᵢ e^(vᵢ))" in page and "Since log t ≤ t − 1" in page
    assert "By the proof of" not in page


def test_a_link_is_called_the_only_optimum_just_where_that_is_proved():
    assert "if and only if s = p" in told("link", "softmax")
    page = told("link", score_loss="pos(1 - v[y])^2", **ZERO_SUM)
    assert "An optimal score vector" in page and "only" not in page


def test_a_link_shows_its_stationarity_condition_and_a_risk_its_substitution():
    page = told("link bayes_risk", score_loss="exp(-v[y])", **ZERO_SUM)
    assert "∂ₖ L(p, v) = −pₖ e^(−vₖ) agree" in page
    assert "= (∏ᵢ pᵢ)^(1/n)/p_y" in page and "= n (∏ᵢ pᵢ)^(1/n)" in page


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ({"loss": "1 - p[y]", "inverse_link": "softmax"}, "∂ₖ ℓ_y(v) = g′(s_y) ∂ₖ s_y"),
        ({"score_loss": "sum(exp(v[j]) for j if j != y)"}, "∂ₖ ℓ_y(v) = 1[k ≠ y] b′(vₖ)"),
        ({"score_loss": "sum(exp(v[j] - v[y]) for j if j != y)"}, "(1[j = k] − 1[k = y]) g′(vⱼ − v_y)"),
        ({"score_loss": f"log(1 + {TOTAL}) - v[y]"}, "∂ₖ (∑ᵢ e^(vᵢ)) = e^(vₖ)"),
    ],
)
def test_a_gradient_shows_its_chain_rule(table, line):
    assert line in told("gradient hessian", **table)


def test_the_summary_uses_the_name_of_the_softmax_too():
    page = flat(report_page(report("gradient hessian", "softmax"), Style(), 2000))
    assert page.count("e^(v_y)/") == 1 and page.index("s_y = ") < page.index("Gradient")
    assert page.count("= sₖ (1[k = m] − sₘ)") >= 2


def test_the_latex_of_the_json_names_a_softmax_that_repeats():
    latex = to_json(report("hessian", "softmax"))["results"]["hessian"]["latex"]
    formula, definition = latex.split(r"\text{where }")
    assert "e^" not in formula and definition.count(r"\sum") == 1


@pytest.mark.parametrize(
    ("key", "table", "words"),
    [
        ("classification_calibrated", {"score_loss": "exp(-v[y])"}, "along v = (t, …, t)"),
        ("classification_calibrated", {"score_loss": "pos(1 - v[y])^2", **ZERO_SUM}, "a′(0) = −2"),
        ("classification_calibrated", {"score_loss": f"{CROSS_ENTROPY} + log({TOTAL})^2"}, "removes the penalty"),
        ("classification_calibrated", {"score_loss": "log(sum(exp(-v[j]) for j)) + v[y]"}, "ranks class 2 first"),
        ("proper_composite", {"score_loss": "log(1 + sum(exp(1 + v[j] - v[y]) for j if j != y))"}, "Markov chain"),
        ("proper_composite", {"score_loss": "sum((v[j] - ind(j == y))^2 for j)"}, "is never the only optimum"),
        ("proper_composite", {"loss": "-log(p[y])", "link": "log(p[y]/p[n])"}, "The link is one-to-one"),
        ("proper_composite", {"score_loss": "exp(-v[y]) + c*sum(v[j]^2 for j)", "parameters": {"c": "c > 0"}}, "t → ∞"),
        ("bayes_risk", {"loss": "1 - p[y]", "inverse_link": "softmax"}, "L̃(p, eₖ) = 1 − pₖ"),
    ],
)
def test_a_proof_names_the_facts_of_its_loss(key, table, words):
    assert words in told(key, **table)


def test_the_superprediction_set_has_a_saved_proof_that_states_no_more():
    saved = json.loads(proof_file.dumps(report("superprediction_set", score_loss="sum((v[j] - ind(j == y))^2 for j)")))
    assert list(verifications(saved))[-1]
    (entry,) = saved["findings"]
    entry["clauses"] = {"strictly_convex_and_smooth": "true"}
    entry["conclusion"] = entry["conclusion"].replace("convex", "strictly_convex_and_smooth")
    assert not list(verifications(saved))[-1]


def test_the_convexity_of_the_set_is_a_remark_unless_the_loss_is_convex():
    page = told("superprediction_set", loss="sum((p[i] - ind(i == y))^2 for i)", inverse_link="softmax")
    proposition, _, remark = page.partition("Remark")
    assert "strictly convex and smooth" in proposition and "S is convex" not in proposition
    assert "the closure of S is convex" in remark
