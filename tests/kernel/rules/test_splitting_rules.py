"""Near misses of the rules for risks that split into binary problems, and for kinks and weights in pieces."""

import pytest
import sympy as sp
from engine import study
from refusals import loss, refused
from results import accepts, claim, formula

from symloss.algebra import terms as tm
from symloss.algebra.terms import ONE, Entry, P
from symloss.kernel.core.goals import Concave
from symloss.kernel.losses.goals import Equals, Holds

CLASSES = "classification_calibrated"
HINGES = "pos(1 - v[y]) + sum(pos(1 + v[j]) for j if j != y)"
RARER = "sum(min(p[i], p[j]) for i for j if i < j)"
RANK = "sum(ind(p[j] >= p[y]) for j if j != y)"
RAMPS = "sum(min(1, pos(1 + v[j] - v[y])) for j if j != y)"


@pytest.mark.parametrize(
    ("reason", "table"),
    [
        ("with no fixed sum", {"score_loss": HINGES, "scores": "sum-to-zero"}),
        ("no indexed parameter", {"score_loss": f"w[y] + {HINGES}", "parameters": {"w": "w[i] > 0"}}),
        ("does not bound each score alike", {"score_loss": HINGES, "domain": "sum(v[j] for j) <= 1"}),
        ("more than one score", {"score_loss": HINGES, "domain": "v[i] - v[j] <= 1"}),
        ("more than one score", {"score_loss": "sum(pos(1 + v[j] - v[y]) for j if j != y)"}),
        ("runs over the classes", {"score_loss": "pos(sum(1/j for j) - v[y])"}),
    ],
)
def test_scores_that_are_not_chosen_on_their_own(reason, table):
    goal = Equals(loss(**table), "bayes_risk", formula("2*sum(min(p[i], 1 - p[i]) for i)"))
    refused(reason, "risk_class_by_class", goal, binary_risk=formula("2*min(p[1], p[2])"))


@pytest.mark.parametrize(
    ("reason", "table", "key"),
    [
        ("not linear in a sum", {"loss": f"ind({RANK} > 0)"}, CLASSES),
        ("a variable that it must not", {"loss": f"y*{RANK}"}, CLASSES),
        ("a variable that it must not", {"loss": f"p[y] + {RANK}"}, CLASSES),
        ("a variable that it must not", {"loss": "sum(ind(p[j] >= p[y]) for j if j > y)"}, CLASSES),
        ("more than the lead", {"loss": "sum(ind(2*p[j] >= p[y]) for j if j != y)"}, CLASSES),
        ("a term is unbounded", {"score_loss": "sum(pos(1 + v[j] - v[y]) for j)"}, CLASSES),
        ("the loss is on scores", {"score_loss": RAMPS}, "proper"),
        ("of another kind", {"loss": RANK}, "bayes_risk"),
    ],
)
def test_a_loss_that_is_no_sum_over_rivals(reason, table, key):
    refused(reason, "risk_pair_by_pair", Holds(loss(**table), key))


def test_the_bayes_risk_is_one_formula():
    goal = Equals(loss(loss=RANK), "bayes_risk", formula([RARER, RARER]))
    refused("is one formula", "risk_pair_by_pair", goal)


@pytest.mark.parametrize(
    "table",
    [
        {"loss": "sum(ind(p[j] > p[y]) for j)"},  # Ties cost nothing.
        {"loss": "sum(ind(p[j] + 1/2 >= p[y]) for j if j != y)"},  # Not every class can lead by enough.
        {"score_loss": "sum(ind(v[j] >= v[y]) - ind(v[y] - v[j] == 1) + ind(v[j] - v[y] == 1) for j if j != y)"},
    ],
)
def test_a_pair_may_cost_something_else(table):
    subject = study(**table)
    assert not accepts(subject, "risk_pair_by_pair", claim(subject, "bayes_risk", RARER))


def test_a_rank_is_proper_only_if_a_tie_is_shared():
    subject = study(loss=RANK)
    assert not accepts(subject, "risk_pair_by_pair", Holds(subject.loss, "proper"))


def test_a_pair_that_gains_by_the_wrong_order():
    subject = study(score_loss="sum(ind(v[j] >= v[y]) - ind(v[j] - v[y] == 1) + ind(v[y] - v[j] == 1) for j if j != y)")
    assert not accepts(subject, "risk_pair_by_pair", Holds(subject.loss, CLASSES))


def test_a_maximum_is_not_a_mean_less_a_distance():
    a, b = Entry(P, 1), Entry(P, 2)
    goal = Concave(tm.Greatest(a, b), P, loss(loss="p[1]", classes=3).inside)
    refused("the parts do not add up", "concave_sum", goal, parts=((a + b) / 2, -tm.absolute(a - b) / 2))


@pytest.mark.parametrize(
    ("value", "place", "points", "holds"),
    [("1/4", "1/2", ["1/2"], True), ("1/2", "0", ["1/2"], False), ("1/2", "0", ["0", "1"], False)],
)
def test_every_piece_of_a_weight_counts(value, place, points, holds):
    subject = study(weight="2 if c < 1/2 else 1", classes=2)
    where = {"place": ONE * sp.Rational(place), "side": 1, "points": tuple(map(sp.Rational, points)), "unimodal": 0}
    certificate = {"risk": None, "weight": subject.loss.weight, "proper_loss": None, **where}
    assert accepts(subject, "least_weight", claim(subject, "strong_properness", value), **certificate) == holds
