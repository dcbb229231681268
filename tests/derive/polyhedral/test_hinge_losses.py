"""Piecewise-linear losses against the literature, and against a brute-force search on a grid of scores."""

import re
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from engine import find, study

from symloss.numeric.evaluate import evaluate
from symloss.record.findings import Absent
from symloss.syntax.plain import to_text

LLW, NAIVE = "sum(pos(1 + v[j]) for j if j != y)", "pos(1 - v[y])"
WW, CS = "sum(pos(1 + v[j] - v[y]) for j if j != y)", "pos(1 + max(v[j] for j if j != y) - v[y])"
REINFORCED = f"g*pos(n - 1 - v[y]) + (1 - g)*{LLW}"
ZERO_SUM = {"scores": "sum-to-zero"}


def function(formula, n):
    """A plain formula as a Python function of exact numbers."""
    source = formula if isinstance(formula, str) else to_text(formula)
    code = compile(re.sub(r"for (\w)\b", r"for \1 in classes", re.sub(r"\b(\d+)/", r"F(\1)/", source)), "", "eval")
    names = {"F": Fraction, "n": Fraction(n), "classes": range(1, n + 1), "pos": lambda x: max(x, 0), "ind": int}
    return lambda **values: eval(code, names | values)


def probabilities(n, count=6):
    rng = Random(n)
    for k in range(count):
        weights = [x ** (1 + k % 3) for x in rng.sample(range(11, 97), n)]
        yield {y: Fraction(x, sum(weights)) for y, x in enumerate(weights, 1)}


@pytest.mark.parametrize(
    ("table", "risk", "link"),
    [
        ({"score_loss": LLW, **ZERO_SUM}, "n*(1 - max(p.values()))", "n - 1 if p[y] == max(p.values()) else -1"),
        ({"score_loss": NAIVE, **ZERO_SUM}, "n*min(p.values())", "1 - n if p[y] == min(p.values()) else 1"),
        ({"score_loss": CS}, "min(1, 2 - 2*max(p.values()))", "ind(p[y] > 1/2) - ind(max(p.values()) > 1/2)/n"),
    ],
)
@pytest.mark.parametrize("classes", ["n", 9, 50])
def test_the_known_minimisers(table, risk, link, classes):
    subject = study(classes=classes, **table)
    for n in (2, 3, 6) if classes == "n" else (classes,):
        for key, expected in (("bayes_risk", risk), ("link", link)):
            found, true = function(find(subject, key).formula, n), function(expected, n)
            assert all(found(p=p, y=y) == true(p=p, y=y) for p in probabilities(n, 3) for y in p)


@pytest.mark.parametrize(
    ("table", "condition"),
    [
        ({"score_loss": NAIVE, **ZERO_SUM}, "n == 2"),
        ({"score_loss": WW}, "n == 2"),
        ({"score_loss": CS}, "n == 2"),
        ({"score_loss": LLW, **ZERO_SUM}, "True"),
        ({"score_loss": NAIVE, "domain": "v[i] >= -1/(n - 1)", **ZERO_SUM}, "True"),
        ({"score_loss": REINFORCED, "parameters": {"g": "0 <= g <= 1"}, **ZERO_SUM}, "n == 2 or g <= 1/2"),
    ],
)
def test_the_known_conditions_for_fisher_consistency(table, condition):
    verdict = find(study(classes="n", **table), "classification_calibrated")
    assert verdict.status == ("proved" if condition == "True" else "conditional")
    for n, g in product((2, 3, 4, 40), (0, Fraction(1, 2), Fraction(51, 100), 1)):
        assert function(verdict.condition or "True", n)(g=g) == function(condition, n)(g=g)


@pytest.mark.parametrize(
    "formula", ["sum(pos(1 + v[j]) for j) - pos(1 + v[y])", "sum((1 + v[j] if v[j] > -1 else 0) for j if j != y)"]
)
def test_convexity_is_seen_through_a_disguise(formula):
    assert find(study(classes="n", score_loss=formula, **ZERO_SUM), "classification_calibrated").status == "proved"


def test_class_weights_must_be_equal():
    subject = study(classes=3, score_loss=f"w[y]*{LLW}", parameters={"w": "w[i] > 0"}, **ZERO_SUM)
    holds = function(find(subject, "classification_calibrated").condition, 3)
    assert all(holds(w=dict(enumerate(w, 1))) == (len(set(w)) == 1) for w in product((1, 2, 3), repeat=3))


@pytest.mark.parametrize(
    ("n", "formula", "scores", "calibrated"),
    [
        (4, WW, "free", False),
        (3, "max(abs(j - y) + v[j] - v[y] for j)", "free", False),
        (3, f"min(1, {CS})", "free", True),
        (3, f"{NAIVE} - pos(-v[y])", "sum-to-zero", False),
        (3, f"{NAIVE} + {LLW}", "sum-to-zero", True),
        (3, f"y*{LLW}", "sum-to-zero", False),
    ],
)
def test_against_a_grid_that_holds_every_vertex(n, formula, scores, calibrated):
    subject, loss = study(classes=n, score_loss=formula, scores=scores), function(formula, n)
    grid = [dict(enumerate((*v, 0 if scores == "free" else -sum(v)), 1)) for v in product(range(-3, 4), repeat=n - 1)]
    table = [(v, {y: loss(v=v, y=y) for y in v}) for v in grid]

    def least(p, top=None):
        return min(sum(p[y] * own[y] for y in p) for v, own in table if not top or v[top] == max(v.values()))

    risk, verdict = function(find(subject, "bayes_risk").formula, n), find(subject, "classification_calibrated")
    assert all(risk(p=p) == least(p) for p in probabilities(n))
    assert verdict.status == ("proved" if calibrated else "refuted")
    if calibrated:
        assert all(least(p, y) > least(p) for p in probabilities(n) for y in p if p[y] < max(p.values()))
    else:
        witness = dict(verdict.witness)
        p, y = {k: function(x, n)() for k, x in enumerate(witness["p"], 1)}, function(witness["y"], n)()
        assert p[y] < max(p.values()) and least(p, y) == least(p)


def test_a_link_is_given_only_where_it_is_unique():
    margin = study(classes=3, score_loss=LLW.replace("1 +", "g +"), parameters={"g": "real"}, **ZERO_SUM)
    where = function(find(margin, "link").where, 3)
    assert where(g=1) and where(g=0) and not where(g=-1)
    assert isinstance(find(study(classes=3, score_loss=LLW), "link"), Absent)


def test_an_unbounded_risk_has_no_formula():
    subject = study(classes=3, score_loss="-v[y]", **ZERO_SUM)
    assert "unbounded" in find(subject, "bayes_risk").reason
    assert [find(subject, key).status for key in ("classification_calibrated", "proper_composite")] == ["refuted"] * 2


def test_no_hinge_loss_is_proper_composite():
    verdict = find(study(classes="n", score_loss=WW), "proper_composite")
    assert verdict.status == "refuted" and dict(verdict.witness)["p"] != dict(verdict.witness)["q"]


def test_a_maximum_over_pairs_of_classes_ends_the_search():
    boxed = study(classes=4, score_loss="1 - v[y]", scores="sum-to-zero", domain="-1 <= v[i] <= 1")
    assert evaluate(find(boxed, "mixability").formula) == 0  # No polyhedral loss is mixable.


def test_a_maximum_over_pairs_has_no_curvature():
    pairs = study(classes=3, score_loss="max((v[i] + v[j] + 1)/2 for i for j if i < j) - v[y]")
    assert evaluate(find(pairs, "hessian").formula) == 0
