"""Near misses for the rules that compare a claim with a finding, and for those that rule on it."""

from dataclasses import replace

import pytest
import sympy as sp
from engine import study
from loss_goals import named, numbers
from refusals import loss, refused
from results import accepts, formula
from terms import context, term

from symloss.algebra.terms import ONE, ZERO, P, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.rules.claims import Agrees, Differs, piece_around
from symloss.kernel.losses.rules.rulings import Claimed, Covers

SOFTMAX = "log(sum(exp(v[j]) for j)) - v[y]"
LOGISTIC, HINGE = loss(margin="log(1 + exp(-v))"), loss(margin="pos(1 - v)")
TWO_SCORES, SCORES = loss(score_loss=SOFTMAX, classes=2), loss(score_loss=SOFTMAX)
BRIER, THREE = loss(loss="(1 - p[y])^2", classes=2), loss(bayes_risk="1 - max(p[i] for i)", classes=3)
SCALED = loss(loss="-a*log(p[y])", parameters={"a": "real"})
RISK, LOGIT, PREDICTED = "eta*(1 - eta)", "log(eta/(1 - eta))", "exp(v[y])/sum(exp(v[j]) for j)"
FIRST = (("y", 1),)
CENTRE, OFF_CENTRE = {P: numbers("1/2", "1/2")}, {P: numbers("1/3", "2/3")}


def agrees(subject, key, claimed, proved):
    return Agrees(subject, key, formula(claimed), formula(proved))


def differs(subject, key, claimed, proved, place, classes=(), where=None):
    compared = formula(claimed), formula(proved), where and formula(where)
    return Differs(subject, key, *compared, None, tuple(place.items()), classes)


AGREEMENT = [
    (
        "only for one score a class",
        "same_formula",
        agrees(loss(score_loss="exp(v[3]) - v[y]", classes=2, dimension=3), "gradient", "-ind(k == y)", "0"),
        {},
    ),
    ("the link is one number", "same_formula", agrees(LOGISTIC, "link", [LOGIT, "7"], LOGIT), {}),
    # Only the first class, or the first entry, would be looked at.
    ("depends on no class", "same_formula", agrees(BRIER, "bayes_risk", f"y*{RISK}", RISK), {}),
    ("depends on no class", "same_formula", agrees(BRIER, "bayes_risk", [RISK, "7"], RISK), {}),
    ("the claimed formula has no value", "same_formula", agrees(BRIER, "bayes_risk", "1/0", RISK), {}),
    (
        "a shift may leave the allowed scores",
        "harmless_shift",
        agrees(loss(score_loss=SOFTMAX, domain="v[i] <= 0"), "link", "log(p[y]) + 1", "log(p[y])"),
        {"shift": ONE},
    ),
    (
        "the shift depends on the class",
        "harmless_shift",
        agrees(SCORES, "link", "log(p[y]) + p[y]", "log(p[y])"),
        {"shift": term("p[y]")},
    ),
    (
        "the loss has no formula in the scores",
        "harmless_shift",
        agrees(loss(loss="-log(p[y])", link="log(p[y])"), "link", "log(p[y]) + 1", "log(p[y])"),
        {"shift": ONE},
    ),
]

WRONG_RISK = differs(BRIER, "bayes_risk", "eta", RISK, OFF_CENTRE)
THIRDS = {P: numbers("1/3", "1/3", "1/3")}
DIFFERENCE = [
    # A result says nothing at a tie, at a lone pole, outside its domain or outside its condition.
    ("may be at a tie", differs(BRIER, "bayes_risk", f"{RISK} + ind(eta == 1/2)", RISK, CENTRE)),
    ("only at this point", differs(BRIER, "bayes_risk", "(eta - eta^2)*(2*eta - 1)/(4*eta - 2)", RISK, CENTRE)),
    ("the classes are not listed", differs(THREE, "bayes_risk", "ind(min(p[i] for i) == 1/3)", "0", THIRDS)),
    ("not evident which piece applies", differs(BRIER, "bayes_risk", "1 if 2 else 0", RISK, OFF_CENTRE)),
    ("the point is outside the domain", differs(BRIER, "bayes_risk", "p[1]^2", "p[1]*abs(p[1])", {P: numbers(-1, 2)})),
    ("the point is outside the domain", differs(BRIER, "bayes_risk", "p[1]*p[2]", RISK, {P: numbers(1, 1)})),
    ("no real number", differs(loss(margin="v^3"), "gradient", "3*sqrt(v^4)", "3*v^2", {V: sp.I}, FIRST)),
    ("nothing was proved at the point", replace(WRONG_RISK, where=formula("eta > 1/2"))),
    (
        "nothing was proved at the point",
        differs(TWO_SCORES, "inverse_link", PREDICTED, "1/2", {V: numbers(0, 1)}, FIRST, "v[1] == v[2]"),
    ),
    ("the setting is not one of this loss", replace(WRONG_RISK, setting=HINGE)),
    ("the point has other variables", replace(WRONG_RISK, place=((V, ONE),))),
    ("the classes are not listed", differs(THREE, "partial_loss", "0", "1", THIRDS, where="p[1] > 0")),
    ("the point has the wrong length", replace(WRONG_RISK, place=tuple(THIRDS.items()))),
    ("not made for these classes", differs(BRIER, "partial_loss", "ind(y > 2)", "0", OFF_CENTRE, (("y", 3),))),
    # Every score from 1 on is optimal for this loss.
    ("another value may be right", differs(loss(score_loss=["pos(1 - v)"] * 2), "link", "2", "1", OFF_CENTRE, FIRST)),
]

OPTIMA = [
    (
        "need not be stationary",
        "risk_not_stationary",
        differs(
            loss(score_loss=SOFTMAX, classes=2, domain="0 <= v[i] <= 1"),
            *("inverse_link", ["1/9", "8/9"], PREDICTED, {V: numbers(0, 1)}, FIRST),
        ),
        {},
    ),
    (
        "only one of two scores",
        "worse_prediction",
        differs(TWO_SCORES, "link", LOGIT, "log(p[y])", OFF_CENTRE, FIRST),
        {},
    ),
    # Its one value need not be 1, as the sum of a vector must.
    (
        "the inverse link is one number",
        "not_a_prediction",
        differs(LOGISTIC, "inverse_link", "sigmoid(v)", "sigmoid(v)", {V: ZERO}, FIRST),
        {"broken": 0},
    ),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), AGREEMENT + OPTIMA)
def test_a_comparison_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


@pytest.mark.parametrize(("reason", "goal"), DIFFERENCE)
def test_two_values_refute_a_claim_only_where_the_result_speaks(reason, goal):
    refused(reason, "other_value", goal)


def claimed(subject, key, text, is_true, entries=""):
    return Claimed(subject, key, formula(text, ["a"]), is_true, entries)


SETTING = {"n": 2, "parameters": named(a="0")}
RULINGS = [
    ("gives the other ruling", "claim_is_result", claimed(BRIER, "bayes_risk", RISK, False), {}),
    ("about some entries only", "claim_is_result", claimed(SCORES, "hessian", "0", True, "diagonal"), {}),
    # A loss has many regret bounds, so one of them refutes no other.
    (
        "answers another question",
        "claim_differs",
        claimed(HINGE, "regret_bound", "0", False),
        {"proved": formula("-1"), "where": None, "n": 2, "parameters": (), "place": (), "classes": ()},
    ),
    ("not a constant", "claim_of_other_kind", claimed(BRIER, "bayes_risk", "oo", False), {"proved": formula(RISK)}),
    ("both may be finite", "claim_of_other_kind", claimed(BRIER, "mixability", "2", False), {"proved": formula("2")}),
    ("both infinite", "claim_of_other_kind", claimed(BRIER, "mixability", "oo", False), {"proved": formula("2*oo")}),
    (
        "not the inverse link of one score",
        "claim_agrees",
        claimed(HINGE, "bayes_risk", "eta", True),
        {"proved": formula("2*min(eta, 1 - eta)"), "inside": formula("eta < 0")},
    ),
    (
        "beyond the target's largest regret",
        "claim_differs",
        claimed(
            loss(margin="pos(1 - v)", target={"cost": [[0, 2], [2, 0]]}), "psi_transform", "min(theta/2, 1)", False
        ),
        {
            "proved": formula("theta/2"),
            "where": None,
            "n": 2,
            "parameters": (),
            "place": ((sp.Symbol("theta"), 9),),
            "classes": (),
        },
    ),
    ("a verdict has no entries", "claim_by_verdict", claimed(BRIER, "proper", "true", True, "diagonal"), {}),
    ("the claim is no condition", "claim_by_verdict", claimed(BRIER, "proper", "p[1] > 0", True), {}),
    ("does not contradict the claim", "claim_by_verdict", claimed(BRIER, "proper", "true", False), {}),
    (
        "does not contradict the claim",
        "claim_by_verdict",
        claimed(SCALED, "proper", "false", False),
        {"proved": formula("a >= 0", ["a"])},
    ),
    ("needs a counterexample", "claim_by_verdict", claimed(SCALED, "fair", "false", True), {}),
    ("one setting cannot show this", "claim_at_setting", claimed(SCALED, "strictly_proper", "true", True), SETTING),
    ("one setting cannot show this", "claim_at_setting", claimed(SCALED, "proper", "false", False), SETTING),
    ("has no evident value there", "claim_at_setting", claimed(SCALED, "proper", "1/a > 0", False), SETTING),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), RULINGS)
def test_a_ruling_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


@pytest.mark.parametrize(("condition", "is_true"), [("sqrt(1 + v^2) >= 0", True), ("sqrt(v) >= 0", False)])
def test_a_condition_leaves_out_the_scores_at_which_it_has_no_value(condition, is_true):
    subject, inverse = study(margin="log(1 + exp(-v))"), formula("sigmoid(v)")
    covers = Covers(subject.loss, formula(condition))
    assert accepts(subject, "link_lands_inside", covers, link=formula(LOGIT)) == is_true
    claim = Claimed(subject.loss, "inverse_link", inverse, True)
    assert accepts(subject, "claim_agrees", claim, proved=inverse, inside=formula(condition)) == is_true


@pytest.mark.parametrize("wrong", ["(1 + v)/2", "sqrt(1 - v^2)"])
@pytest.mark.parametrize("score", [-2, 2])
def test_a_clipped_inverse_link_refutes_nothing_where_it_is_clipped(wrong, score):
    huber, clipped = loss(margin="pos(1 - v)^2 if v >= -1 else -4*v"), "min(1, pos((1 + v)/2))"
    beyond = differs(huber, "inverse_link", wrong, clipped, {V: score * ONE}, FIRST)
    refused("optimal for no interior p", "other_value", beyond)


def test_a_piece_is_not_chosen_while_another_is_larger():
    """It is not evident that b > a, so the search for the largest passes b over."""
    with pytest.raises(Rejected, match="not evident which piece applies"):
        piece_around(term("max(a, b, w[1])"), (), context(), context("b > w[1]", "w[1] > a"))
