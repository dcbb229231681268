"""Each rule on structure accepts a true instance and refuses a near miss."""

from fractions import Fraction

import pytest
import sympy as sp
from engine import study

from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.replay import check_proof
from symloss.read.formula import read_claim
from symloss.syntax import tree as t

HALF = sp.Rational(1, 2)
BRIER = {"loss": ["(1 - eta)^2", "eta^2"]}
LINEAR = {"loss": ["1 - eta", "eta"]}
TENT = {"bayes_risk": "min(eta, 1 - eta)", "classes": 2}
ROOF = {"bayes_risk": "min(eta, 1/4, 1 - eta)", "classes": 2}


def accepts(subject, rule, goal, **certificate):
    proof = subject.prover.by(rule, goal, **certificate)
    if proof:
        check_proof(proof)
    return proof is not None


def points(**named):
    return tuple((name, (t.number(Fraction(x)), t.number(1 - Fraction(x)))) for name, x in named.items())


def formula(subject, key, text):
    return read_claim(subject.definition, key, text)


@pytest.mark.parametrize(
    ("rule", "key", "certificate", "good", "bad"),
    [
        ("implied_by_properness", "monotone", {}, TENT, LINEAR),
        ("implied_by_properness", "invertible", {}, BRIER, TENT),
        ("falling_along_lines", "monotone", {}, LINEAR, {"loss": ["(9/10 - eta)^2", "0"]}),
        ("falling_along_lines", "monotone", {}, LINEAR, {"loss": ["1 - eta + ind(eta > 1/2)", "eta"]}),
        ("falling_along_lines", "invertible", {"side": 1}, {"loss": ["eta", "0"]}, {"loss": ["1", "0"]}),
        ("one_monotone_partial", "invertible", {"y": sp.S.One, "side": -1}, BRIER, {"loss": ["pos(1/2 - eta)", "0"]}),
        ("order_sensitivity", "order_sensitive", {}, TENT, LINEAR),
        ("order_sensitivity", "strictly_order_sensitive", {}, BRIER, TENT),
        ("vanishing_slope", "stationary", {}, BRIER, {"loss": ["(1 - eta)^2", "eta^2*1001/1000"]}),
        ("continuous_formulas", "continuous", {}, {"loss": ["abs(eta - 1/2)", "0"]}, TENT),
        ("continuous_formulas", "continuous", {}, BRIER, {"bayes_risk": "-sqrt((eta - 1/2)^2)", "classes": 2}),
        ("arcs_meet", "continuous", {"points": (HALF,)}, {**TENT, "bayes_risk": "-pos(eta - 1/2)^2"}, TENT),
        ("arcs_meet", "continuous", {"points": (HALF,)}, BRIER, {"loss": ["ind(eta == 1/2)", "0"]}),
        ("continuous_formulas", "continuous", {}, BRIER, {"loss": ["1 if eta == 1/2 else 0", "0"]}),
    ],
)
def test_proofs(rule, key, certificate, good, bad):
    for table, expected in ((good, True), (bad, False)):
        subject = study(**table)
        assert accepts(subject, rule, Holds(subject.loss, key), **certificate) == expected


def test_a_rising_loss_is_not_monotone():
    subject = study(loss=["eta", "0"])
    assert not accepts(subject, "falling_along_lines", Holds(subject.loss, "monotone"), side=1)


def test_continuity_says_nothing_of_the_risk_of_an_improper_loss():
    # The linear loss is smooth, and its Bayes risk is the tent.
    for table, expected in ((BRIER, True), (LINEAR, False), (TENT, False)):
        subject = study(**table)
        assert accepts(subject, "one_supergradient", Holds(subject.loss, "risk_differentiable")) == expected


@pytest.mark.parametrize(
    ("rule", "key", "table", "good", "bad"),
    [
        (
            "two_reports",
            "monotone",
            {"loss": ["(eta - 1/2)^2", "0"]},
            points(p="3/4", q="1/2"),
            points(p="3/4", q="1/4"),
        ),
        ("two_reports", "invertible", TENT, points(p="1/4", q="1/3"), points(p="1/4", q="1/4")),
        ("two_reports", "invertible", TENT, points(p="1/4", q="1/3"), points(p="1/4", q="2/3")),
        ("slope_at_truth", "stationary", LINEAR, points(p="1/3", q=1), points(p="1/2", q=1)),
        ("two_limits", "continuous", TENT, points(p="1/2", q=1, r=0), points(p="1/2", q=1, r="3/4")),
        ("two_limits", "continuous", TENT, points(p="1/2", q=1, r=0), points(p="2/5", q=1, r=0)),
    ],
)
def test_witnesses(rule, key, table, good, bad):
    subject = study(**table)
    assert accepts(subject, rule, Shows(subject.loss, key, good))
    assert not accepts(subject, rule, Shows(subject.loss, key, bad))


def test_jacobian_has_a_zero_last_column():
    subject = study(loss=["1 - eta", "1 - eta"])
    first = t.Call("ind", (t.Compare(("==",), (t.Var("k"), t.number(1))),))
    for claim, expected in ((t.Neg(first), True), (t.number(-1), False)):
        goal = Equals(subject.loss, "jacobian", claim)
        partials = subject.find("partial_loss").formula
        assert accepts(subject, "jacobian_on_simplex", goal, partial_losses=partials) == expected


def test_fair_part_subtracts_each_class_its_own_constant():
    subject = study(loss=["3 - eta", "1 + eta"])
    for claim, expected in ((["1 - eta", "eta"], True), (["2 - eta", "eta"], False)):
        goal = Equals(subject.loss, "fair_part", formula(subject, "partial_loss", claim))
        partials = subject.find("partial_loss").formula
        assert accepts(subject, "less_vertex_losses", goal, partial_losses=partials) == expected


@pytest.mark.parametrize(
    ("claim", "kinks", "expected"),
    [("2*ind(c == 1/2)", (HALF,), True), ("ind(c == 1/2)", (HALF,), False), ("2", (HALF,), False), ("0", (), False)],
)
def test_mixture_needs_every_kink(claim, kinks, expected):
    subject = study(**TENT)
    known = {"risk": subject.find("bayes_risk").formula, "weight": subject.find("weight").formula}
    goal = Equals(subject.loss, "point_masses", formula(subject, "weight", claim))
    assert accepts(subject, "cost_weighted_mixture", goal, points=kinks, **known) == expected


def extremal(table, rule, witness=None, **certificate):
    subject = study(**table)
    if isinstance(witness, str):
        witness = (("summand", formula(subject, "bayes_risk", witness)),)
    goal = Shows(subject.loss, "extremal", witness) if witness else Holds(subject.loss, "extremal")
    return accepts(subject, rule, goal, risk=subject.find("bayes_risk").formula, **certificate)


def test_one_kink():
    assert extremal(TENT, "one_kink", points=(HALF,))
    assert not extremal(ROOF, "one_kink", points=(HALF / 2,))
    assert not extremal(ROOF, "one_kink", points=(HALF / 2, 3 * HALF / 2))


def test_simplicial_fan():
    assert extremal({"bayes_risk": "3*min(p[i] for i) + 1"}, "simplicial_fan", side=1)
    assert not extremal({"bayes_risk": "min(p[i] for i) - sum(p[i]^2 for i)"}, "simplicial_fan", side=1)
    assert not extremal({"bayes_risk": "min(min(p[i] for i), 1/(2*n))"}, "simplicial_fan", side=1)
    assert not extremal({"bayes_risk": "min(min(p[i], 1/(2*n)) for i)"}, "simplicial_fan", side=1)


def test_rank_test():
    assert extremal(TENT, "rank_test")
    assert not extremal(ROOF, "rank_test")
    assert not extremal(BRIER, "rank_test")


def test_concave_summand():
    assert extremal(ROOF, "concave_summand", "min(eta, 1/4)")
    for near_miss in ("2*min(eta, 1/4)", "min(eta, 1/4, 1 - eta)/2 + eta", "min(eta, 1/3)/9", "max(eta, 1/4)"):
        assert not extremal(ROOF, "concave_summand", near_miss)


def test_curved_somewhere():
    assert extremal(BRIER, "curved_somewhere", points(p="1/2"))
    assert not extremal(BRIER, "curved_somewhere", points(p=1))
    assert not extremal(TENT, "curved_somewhere", points(p="1/2"))
    assert not extremal(TENT, "curved_somewhere", points(p="1/3"))
