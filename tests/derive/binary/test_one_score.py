"""Losses whose prediction is one number, against their textbook answers."""

from math import asinh, erf, exp, log, pi, sqrt, tan

import pytest
from engine import find, study
from sympy import S

from symloss.kernel import replay
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.rules.binary.curve import Curve
from symloss.numeric.arithmetic import FLOATS
from symloss.numeric.evaluate import compile_formula, scope_of
from symloss.record.findings import Absent
from symloss.syntax.plain import to_text
from symloss.syntax.tree import entries

ETAS = (0.07, 0.3, 0.45, 0.62, 0.91)
SCORES = (-2.3, -0.8, -0.2, 0.4, 0.9, 1.7)
LOG = {"classes": 2, "loss": "-log(p[y])"}
LUM = {"margin": "1 - v if v < 0 else (a/(a + v))^a", "parameters": {"a": "a > 0"}}
HUBER = {"margin": "-4*v if v < -1 else pos(1 - v)^2"}
KINKED = {"margin": "1 - 2*v if v < 0 else exp(-v)"}
ARCTAN = {"margin": "1 - atan(v - 1)/pi"}
ALPHA = {"margin": "a/(a - 1)*(1 - sigmoid(v)^(1 - 1/a))", "parameters": {"a": "a > 0 and a != 1"}}
CAPPED = {"classes": 2, "bayes_risk": "min(eta*(1 - eta), 3/16)", "link": "logit"}
LAPLACE = "log(2*eta) if eta < 1/2 else -log(2 - 2*eta)"
A = 2.5


def value(formula, y=1, **variables):
    if "eta" in variables:
        variables["p"] = [variables["eta"], 1 - variables["eta"]]
    node = entries(formula)[(y - 1) % len(entries(formula))]
    return compile_formula(node)(scope_of({"n": 2, "y": y, **variables}, {"a": A}, FLOATS))


def sigmoid(x):
    return 1 / (1 + exp(-x))


def logit(eta):
    return log(eta / (1 - eta))


def entropy(eta):
    return -eta * log(eta) - (1 - eta) * log(1 - eta)


def odds(eta):
    return max(eta, 1 - eta) / min(eta, 1 - eta)


def side(eta):
    return 1 if eta > 0.5 else -1


@pytest.mark.parametrize(
    ("table", "link", "risk"),
    [
        ({"margin": "log(1 + exp(-2*v))"}, lambda e: logit(e) / 2, entropy),
        ({"margin": "exp(-v)"}, lambda e: logit(e) / 2, lambda e: 2 * sqrt(e * (1 - e))),
        ({"margin": "pos(1 - v)"}, side, lambda e: 2 * min(e, 1 - e)),
        ({"margin": "1/(1 + exp(v))^2"}, logit, lambda e: e * (1 - e)),
        ({"margin": "(2*atan(v) - 1)^2"}, lambda e: tan(e - 0.5), lambda e: 4 * e * (1 - e)),
        ({"margin": "sqrt(1 + v^2) - v"}, lambda e: (e - 0.5) / sqrt(e * (1 - e)), lambda e: 2 * sqrt(e * (1 - e))),
        ({"margin": "1 - v", "domain": "-1 <= v <= 1"}, side, lambda e: 2 * min(e, 1 - e)),
        (HUBER, lambda e: 2 * e - 1, lambda e: 4 * e * (1 - e)),
        (LUM, lambda e: side(e) * A * (odds(e) ** (1 / (A + 1)) - 1), None),
        (KINKED, lambda e: side(e) * max(log(odds(e) / 2), 0), None),
        (ALPHA, lambda e: A * logit(e), lambda e: A / (A - 1) * (1 - (e**A + (1 - e) ** A) ** (1 / A))),
        ({**LOG, "link": "cloglog"}, lambda e: log(-log(1 - e)), entropy),
        ({**LOG, "inverse_link": "1/2 + atan(v)/pi"}, lambda e: tan(pi * (e - 0.5)), entropy),
        ({**LOG, "link": "eta + log(eta/(1 - eta))"}, lambda e: e + logit(e), entropy),
        ({"weight": "2", "link": "logit"}, logit, lambda e: e * (1 - e)),
        ({"classes": 2, "score_loss": ["exp(-v)", "exp(2*v)/2"]}, lambda e: logit(e) / 3, None),
        ({**LOG, "inverse_link": "sigmoid(sinh(v))"}, lambda e: asinh(logit(e)), entropy),
        ({**LOG, "inverse_link": "sigmoid(v)^a", "parameters": {"a": "a > 0"}}, lambda e: logit(e ** (1 / A)), entropy),
        ({**LOG, "link": LAPLACE}, lambda e: -side(e) * log(2 * min(e, 1 - e)), entropy),
        (CAPPED, None, lambda e: min(e * (1 - e), 3 / 16)),
        (ARCTAN, None, lambda e: 0.5 + min(e, 1 - e)),
        ({"margin": "ind(v <= 0)"}, None, lambda e: min(e, 1 - e)),
    ],
)
def test_link_and_bayes_risk(table, link, risk):
    subject = study(**table)
    for key, true in (("link", link), ("bayes_risk", risk)):
        if true:
            found = find(subject, key)
            assert [value(found.formula, eta=e) for e in ETAS] == pytest.approx([true(e) for e in ETAS])


@pytest.mark.parametrize(
    ("table", "true", "where"),
    [
        ({"margin": "-log((1 + erf(v/sqrt(2)))/2)"}, lambda v: (1 + erf(v / sqrt(2))) / 2, None),
        ({"margin": "(1 - v)^2"}, lambda v: (1 + v) / 2, "-1 <= v <= 1"),
        (HUBER, lambda v: min(max((1 + v) / 2, 0), 1), None),
        ({"margin": "(1 - v)^2 if v < 1 else 5"}, lambda v: (1 + v) / 2, "-1 < v < 1"),
        ({"margin": "2 if v == 0 else exp(-v)"}, lambda v: sigmoid(2 * v), "v != 0"),
        ({**LOG, "link": LAPLACE}, lambda v: exp(v) / 2 if v < 0 else 1 - exp(-v) / 2, None),
        ({"margin": "pi - 2*atan(v) - 1/sqrt(1 + v^2)"}, lambda v: 0.5 + v / (4 * sqrt(1 + v * v)), None),
        ({**LOG, "link": "log(eta/(1 - eta))/3"}, lambda v: sigmoid(3 * v), None),
    ],
)
def test_inverse_link(table, true, where):
    found = find(study(**table), "inverse_link")
    assert [value(found.formula, v=v) for v in SCORES] == pytest.approx([true(v) for v in SCORES])
    assert (found.where and to_text(found.where)) == where


def test_focal_gradient_matches_differences_and_the_link_has_no_closed_form():
    subject = study(classes=2, loss="-(1 - p[y])^a*log(p[y])", link="logit", parameters={"a": "a > 0"})
    gradient, step = find(subject, "gradient").formula, 1e-6

    def loss(v):
        return -(sigmoid(-v) ** A) * log(sigmoid(v))

    for v in SCORES:
        slope = (loss(v + step) - loss(v - step)) / (2 * step)
        assert [value(gradient, v=v), value(gradient, 2, v=-v)] == pytest.approx([slope, -slope])
    assert find(subject, "inverse_link").proof
    assert "no closed form" in find(subject, "link").reason


def test_derivatives_in_pieces():
    subject = study(**HUBER)
    assert [value(find(subject, "gradient").formula, v=v) for v in (-2, 0.5, 2)] == [-4, -1, 0]
    assert [value(find(subject, "hessian").formula, 2, v=v) for v in (-2, 0.5, 2)] == [0, 2, 0]


def test_proper_loss_behind_an_uneven_loss():
    found = find(study(classes=2, score_loss=["exp(-v)", "exp(2*v)/2"]), "partial_loss")
    assert [value(found.formula, y, eta=1 / 9) for y in (1, 2)] == pytest.approx([2, 1 / 8])


@pytest.mark.parametrize(
    ("margin", "true"),
    [
        ("pos(1 - v)", lambda x: x),
        ("(1 - v)^2", lambda x: x * x),
        ("exp(-v)", lambda x: 1 - sqrt(1 - x * x)),
        ("log(1 + exp(-v))", lambda x: log(2) - entropy((1 + x) / 2)),
        ("1 - tanh(v)", lambda x: x),
        ("pos(-v)", lambda x: 0),
        # The excess is concave, so its envelope is the chord from 0 to phi(0) - inf phi.
        ("min(3/2, pos(1 - v))", lambda x: x),
        ("1 - exp(-pos(1 - v))", lambda x: (1 - exp(-1)) * x),
    ],
)
def test_psi_transform(margin, true):
    found = find(study(margin=margin), "psi_transform")
    assert [value(found.formula, theta=x) for x in ETAS] == pytest.approx([true(x) for x in ETAS])


@pytest.mark.parametrize(
    ("table", "convex", "composite", "calibrated"),
    [
        (LUM, True, True, True),
        (KINKED, True, False, False),
        (ARCTAN, False, False, True),
        ({"margin": "(1 - v)^2"}, True, False, True),
        ({"margin": "(1 - v)^2", "domain": "-1 <= v <= 1"}, True, True, True),
        ({"margin": "exp(-v)", "domain": "-1 <= v <= 1"}, True, False, True),
        ({"margin": "2 - v if v <= 1 else exp(1 - v)"}, True, False, True),
        ({"margin": "1 - erf(v - 1)"}, False, False, True),
        ({"margin": "1 - erf(v + 1)"}, False, True, True),
        ({"margin": "ind(v <= 0)"}, False, False, True),
        ({"margin": "ind(v < 0)"}, False, False, False),
        ({"margin": "log(1 + exp(v))"}, True, True, False),
        ({**LOG, "link": "cloglog"}, True, True, False),
        ({"classes": 2, "loss": "(1 - p[y])^2", "link": "log(eta/(1 - eta))"}, False, True, True),
        ({"classes": 2, "loss": "(1 - p[y])^2", "link": "2*eta - 1"}, True, True, True),
    ],
)
def test_verdicts(table, convex, composite, calibrated):
    subject = study(**table)
    for key, true in (("convex", convex), ("proper_composite", composite), ("classification_calibrated", calibrated)):
        found = find(subject, key)
        assert found.status == ("proved" if true else "refuted")
        assert bool(found.witness) != true and found.proof


@pytest.mark.parametrize(
    ("table", "key", "holds", "fails"),
    [
        ({**LOG, "inverse_link": "sigmoid(v)^a", "parameters": {"a": "a > 0"}},
         "classification_calibrated", (1,), (0.5, 2)),
        (ALPHA, "convex", (0.5, 0.99), (1.01, 3)),
        ({"margin": "pos(a - v)", "parameters": {"a": "real"}}, "classification_calibrated", (0.1,), (0, -1)),
        ({"margin": "sigmoid(-v)^a", "parameters": {"a": "a > 0"}}, "proper_composite", (1.1,), (0.5, 1)),
        ({"classes": 2, "score_loss": ["a*exp(-v)", "exp(2*v)"], "parameters": {"a": "a > 0"}},
         "classification_calibrated", (2,), (1, 2.1)),
    ],
)  # fmt: skip
def test_exact_conditions(table, key, holds, fails):
    condition = compile_formula(find(study(**table), key).condition)
    truths = [bool(condition(scope_of({"n": 2}, {"a": a}, FLOATS))) for a in (*holds, *fails)]
    assert truths == [True] * len(holds) + [False] * len(fails)


def test_a_result_in_cases_of_a_parameter():
    found = find(study(margin="pos(a - v)", parameters={"a": "real"}), "bayes_risk")
    risk = compile_formula(found.formula)
    values = [risk(scope_of({"n": 2, "eta": 0.25, "p": [0.25, 0.75]}, {"a": a}, FLOATS)) for a in (-1, 0, 3)]
    assert values == pytest.approx([0, 0, 1.5])


def test_the_arctangent_loss_has_two_scores_for_one_probability_and_no_link():
    subject = study(**ARCTAN)
    v, w = (value(x) for _, x in find(subject, "proper_composite").witness)
    assert v != w and (v * v - 2 * v + 2) / (2 * v * v + 4) == pytest.approx((w * w - 2 * w + 2) / (2 * w * w + 4))
    assert isinstance(find(subject, "link"), Absent)


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        ({"margin": "pos(1 - v)"}, "inverse_link"),
        (ARCTAN, "link inverse_link partial_loss"),
        ({"margin": "sigmoid(-v)^a", "parameters": {"a": "a > 0"}}, "link"),
        ({"classes": 2, "loss": "1 - p[y]", "link": "eta + log(eta/(1 - eta))"}, "link partial_loss"),
    ],
)
def test_that_there_is_none_is_proved(table, keys):
    subject = study(**table)
    for key in keys.split():
        found = subject.find(key)
        assert isinstance(found, Absent) and replay.check(subject.definition, found)


def test_what_an_improper_probability_loss_elicits():
    subject = study(classes=2, loss=["(1 - eta)^4", "eta^4"])
    link, inverse, risk = (find(subject, key).formula for key in ("link", "inverse_link", "bayes_risk"))
    assert [value(link, y, eta=1 / 9) for y in (1, 2)] == pytest.approx([1 / 3, 2 / 3])
    assert value(inverse, v=[1 / 3, 2 / 3]) == pytest.approx(1 / 9)
    assert value(risk, eta=1 / 9) == pytest.approx((16 + 8) / 729)


def test_an_optimum_on_an_open_flat_piece_is_attained():
    subject = study(margin="ind(v <= 0)")
    assert [value(find(subject, "partial_loss").formula, eta=e) for e in (0.3, 0.7)] == [1, 0]
    assert "unique" in find(subject, "link").reason


def test_a_link_that_is_not_unique_is_not_said_not_to_exist():
    clipped = ["(1 - max(eta, 1/4))^2", "max(eta, 1/4)^2"]
    found = find(study(classes=2, loss=clipped, link="log(eta/(1 - eta))"), "link")
    assert isinstance(found, Absent) and found.proof is None


def test_a_composed_risk_has_the_mean_loss_at_its_kink():
    # The two pieces give the losses (3, 0) and (0, 1).
    loss = study(classes=2, bayes_risk="min(3*eta, 1 - eta)", inverse_link="v", domain="0 <= v <= 1").loss
    assert Curve(loss, (S(0), S(1) / 4, S(1))).at(S(1) / 4) == (S(3) / 2, S(1) / 2)


def test_three_pieces_that_meet_are_not_taken_for_two():
    loss = study(classes=2, bayes_risk="min(6*eta - 3, 0, 1 - 2*eta)", link="logit").loss
    with pytest.raises(Rejected):
        Curve(loss, (S(0),)).at(S(0))


def test_no_bayes_risk_where_the_risk_is_unbounded_below():
    assert isinstance(find(study(margin="1 - v"), "bayes_risk"), Absent)


def test_a_ramp_of_any_height_is_calibrated():
    subject = study(margin="min(a, pos(a - v))", parameters={"a": "a > 0"})
    assert find(subject, "classification_calibrated").status == "proved"
