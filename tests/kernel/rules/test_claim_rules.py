"""Each rule that compares a claim accepts a true instance and refuses a near miss."""

import pytest
import sympy as sp
from engine import study

from symloss.algebra.terms import Entry, P
from symloss.kernel.losses.rules.claims import Agrees, Differs
from symloss.kernel.replay import check_proof
from symloss.syntax.plain import parse

HINGE = {"margin": "pos(1 - v)"}
BOUNDED = {"margin": "1 - v", "domain": "-1 <= v <= 1"}


def accepts(subject, rule, goal, **certificate):
    proof = subject.prover.by(rule, goal, **certificate)
    if proof:
        check_proof(proof)
    return proof is not None


@pytest.mark.parametrize(
    ("claim", "expected"),
    [("1 - abs(2*eta - 1)", True), ("2*eta", False), ("2*min(eta, 1 - eta) + 0*log(eta - 1/4)", False)],
)
def test_the_same_formula_must_have_a_value_throughout(claim, expected):
    subject = study(**HINGE)
    goal = Agrees(subject.loss, "bayes_risk", parse(claim), parse("2*min(eta, 1 - eta)"))
    assert accepts(subject, "same_formula", goal) == expected


@pytest.mark.parametrize(("penalty", "expected"), [("", True), (" + sum(v[j] for j)^2", False)])
def test_a_shift_is_harmless_only_if_the_loss_ignores_it(penalty, expected):
    subject = study(score_loss="log(sum(exp(v[j]) for j)) - v[y]" + penalty)
    goal = Agrees(subject.loss, "link", parse("log(p[y]) + p[1]"), parse("log(p[y])"))
    assert accepts(subject, "harmless_shift", goal, shift=Entry(P, 1)) == expected


@pytest.mark.parametrize(
    ("table", "rule", "key", "claimed", "proved", "eta", "certificate", "expected"),
    [
        (HINGE, "other_value", "bayes_risk", "2*eta", "2*min(eta, 1 - eta)", "2/3", {}, True),
        (HINGE, "other_value", "bayes_risk", "2*eta", "2*min(eta, 1 - eta)", "1/3", {}, False),
        (HINGE, "other_value", "bayes_risk", "ind(eta != 1/2)", "1", "1/2", {}, False),  # at a tie
        (HINGE, "other_value", "bayes_risk", "2*eta", "2*min(eta, 1 - eta)", "3/2", {}, False),
        (HINGE, "worse_prediction", "link", "2*eta - 1", "1", "2/3", {}, True),
        (HINGE, "worse_prediction", "link", "0", "1", "1/2", {}, False),  # as good as the other
        (BOUNDED, "worse_prediction", "bayes_risk", "1", "1", "2/3", {}, True),
        (BOUNDED, "worse_prediction", "bayes_risk", "2/3", "2", "2/3", {}, False),  # the rival is not allowed
        (BOUNDED, "not_a_prediction", "link", "2", "1", "2/3", {"broken": None}, True),
        (BOUNDED, "not_a_prediction", "link", "1/2", "1", "2/3", {"broken": None}, False),
    ],
)
def test_differences(table, rule, key, claimed, proved, eta, certificate, expected):
    subject, eta = study(**table), sp.Rational(eta)
    classes = (("y", 1),) * (key == "link")
    goal = Differs(subject.loss, key, parse(claimed), parse(proved), None, None, ((P, (eta, 1 - eta)),), classes)
    certificates = [{"broken": k} for k in range(2)] if certificate else [{}]
    assert any(accepts(subject, rule, goal, **own) for own in certificates) == expected
