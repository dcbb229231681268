"""Near misses of the rules for kinks that cancel, jumps, unbounded risks and the largest scores."""

from dataclasses import replace

import pytest
import sympy as sp
from engine import study
from refusals import loss, refused
from results import accepts, claim, formula
from terms import context, proves, term

from symloss.algebra.lowering import lower
from symloss.algebra.terms import ONE, ZERO, P, V
from symloss.kernel.core.goals import Sign
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.leaders import depends_on_order_alone

TOP = "max(p[i] for i)"
SHARED = f"1 - ind(p[y] == {TOP})/sum(ind(p[j] == {TOP}) for j)"
BEYOND_TWO = {"score_loss": "pos(1 + largest(v, 3) - v[y])", "classes": "n >= 3"}
MEAN_OF_TWO = {"score_loss": "pos(1 + (largest(v, 1) + largest(v, 2))/2 - v[y])", "classes": 5, "target": {"top": 2}}
CLASSES = "classification_calibrated"


@pytest.mark.parametrize(
    ("reason", "table", "key", "text"),
    [
        ("the formulas differ", {"loss": "pos(p[y] - 1/2) + pos(1/2 - p[y])"}, "proper", "p[y] - 1/2"),
        ("the formulas differ", {"score_loss": "pos(sum(v[j] for j))", "scores": "sum-to-zero"}, "convex", "0"),
        ("may jump at the boundary", {"loss": "ind(p[y] > 0)"}, "proper", "1"),
        ("may have no value", {"loss": "abs(p[y])"}, "proper", "exp(log(p[y] - 1/2)) + 1/2"),
        ("only one formula is a list", {"loss": "abs(p[y])", "classes": 2}, "proper", ["p[1]", "p[2]"]),
        ("off the simplex", {"loss": "abs(p[y])"}, "jacobian", "p[y]"),
    ],
)
def test_kinks_that_stay(reason, table, key, text):
    refused(reason, "kinks_cancel", Holds(loss(**table), key), formula=formula(text), is_listed=1)


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("does not pay a constant", "1 - p[y]"),
        ("more than who leads", f"ind(p[y] < {TOP}) + ind(y == 1)"),
        ("not that of the entries", "ind(p[y] > min(p[i] for i))"),
        ("depends on another", "sum(sum(ind(p[i] > p[j]) for i) for j)"),
        ("neither 0 nor 1", "prod(1 + ind(p[j] > p[y]) for j)"),
        ("the classes that are behind", "sum(p[j] - 1/2 for j)"),
        ("the number of its class", "sum(j*ind(p[j] < p[y]) for j)"),
    ],
)
def test_a_loss_that_depends_on_more_than_the_leaders(reason, text):
    refused(reason, "leaders_share", Holds(loss(loss=text), "proper"))


@pytest.mark.parametrize("text", [f"ind(p[y] < {TOP})", "ind(p[y] <= max(p[j] for j if j != y))", f"-({SHARED})"])
def test_ties_must_share_the_rebate(text):
    subject = study(loss=text)
    assert not accepts(subject, "leaders_share", Holds(subject.loss, "proper"))


def test_generous_ties_lower_the_bayes_risk():
    subject = study(loss=f"ind(p[y] < {TOP})")
    assert not accepts(subject, "only_leaders_gain", claim(subject, "bayes_risk", f"1 - {TOP}"), lead=ONE)


def test_leaders():
    shared, on_scores = loss(loss=SHARED), loss(score_loss="ind(v[y] < max(v[j] for j))")
    first = loss(loss=f"ind(y != min(j for j if p[j] == {TOP}))")
    refused("is on scores", "leaders_share", Holds(on_scores, "proper"))
    refused("at no cost", "only_leaders_gain", Holds(first, CLASSES), lead=ONE)
    refused("leads by 1", "only_leaders_gain", Holds(shared, CLASSES), lead=2 * ONE)
    refused("not a constant", "only_leaders_gain", Holds(on_scores, CLASSES), lead=V)
    refused("of another kind", "only_leaders_gain", Holds(shared, "bayes_risk"), lead=ONE)
    refused("one formula", "only_leaders_gain", claim(study(loss=SHARED), "bayes_risk", ["0", "0"]), lead=ONE)
    refused("is not free", "in_every_place", Sign(sp.Symbol("top"), ">", shared.inside), vector=P)


def test_the_top_k_error():
    top_two = loss(**BEYOND_TWO, target={"top": 2})
    refused("not the top-k error", "tight_on_top", Holds(top_two, CLASSES), k=2, lead=ONE)
    refused("of another kind", "tight_on_top", Holds(top_two, "bayes_risk"), k=2, lead=ONE)
    refused("no scores beyond", "tight_on_top", Holds(top_two, "calibrated"), k=3, lead=ONE)
    for reason, text in (("not one of the scores", "max(2*v[j] for j)"), ("more than the top", "sum(v[j] for j)")):
        refused(reason, "tight_on_top", Holds(loss(score_loss=text), CLASSES), k=1, lead=ONE)
    refused("ties with no other", "top_classes_tie", Holds(top_two, CLASSES, ZERO), k=1, lead=ONE)
    three = loss(**BEYOND_TWO | {"classes": 3})
    refused("witness is another", "top_classes_tie", Shows(three, CLASSES, (("y", formula("1")),)), k=2, lead=ONE)
    subject = study(**MEAN_OF_TWO)
    assert not accepts(subject, "tight_on_top", Holds(subject.loss, "calibrated"), k=2, lead=2 * ONE)


def test_sums_of_the_largest_scores():
    for text in ("largest(v, 1) + 2*largest(v, 2)", "largest(v, 2)", "pos(-largest(v, 1)) + pos(-largest(v, 2))"):
        refused("convex by the rules", "sums_of_largest", Holds(loss(score_loss=f"{text} - v[y]"), "convex"))
    refused("not piecewise linear", "sums_of_largest", Holds(loss(score_loss="exp(largest(v, 2)) - v[y]"), "convex"))


def test_wrong_top_classes():
    goal, blocks = Holds(loss(**MEAN_OF_TWO), "calibrated", ZERO), (ONE, ONE, 3 * ONE)
    right = {"p": (ONE / 4, ONE / 4, ONE / 6), "v": (ZERO,) * 3, "blocks": blocks, "rival": 1}
    for reason, change in (
        ("not the top k classes", {"blocks": (ONE, 4 * ONE)}),
        ("not among the top", {"rival": 2}),
        ("not the least probable", {"p": (ONE / 5,) * 3}),
        ("keep the top classes apart", {"v": (ONE, ONE, ZERO)}),
        ("not optimal", {"v": (ZERO, ZERO, ONE)}),
    ):
        refused(reason, "wrong_top_optimal", goal, **right | change)
    points = ("p", formula(["1/4"] * 2 + ["1/6"] * 3)), ("v", formula(["0"] * 5)), ("d", formula(["1", "2"]))
    refused("no wrong set", "wrong_top_optimal", Shows(goal.loss, "calibrated", points), **right)


def test_sums_of_proper_losses():
    limits = loss(loss="p[y]*log(p[y]) + ind(p[y] <= 1/2)")
    refused("add up on the boundary", "sum_of_proper", Holds(limits, "proper"), jumping=(1,))
    refused("no sum of two parts", "sum_of_proper", Holds(limits, "proper"), jumping=())
    refused("no value on the boundary", "each_against_the_rest", Holds(limits, "proper"))
    refused("number of classes", "each_against_the_rest", Holds(loss(loss="ind(p[y] < 1/n)"), "proper"))
    refused("class by class", "each_against_the_rest", Holds(loss(loss=["p[2]", "p[1]"]), "proper"))
    weighted = loss(loss="w[y]*ind(p[y] < 1/2)", parameters={"w": "w[i] > 0"})
    refused("depends on the classes", "each_against_the_rest", Holds(weighted, "proper"))


def test_unbounded_risks():
    burg, gini = Holds(loss(bayes_risk="sum(log(p[i]) for i)"), "proper"), loss(bayes_risk="-sum(p[i]^2 for i)")
    rule, risk = "tangents_of_unbounded_risk", lower(formula("sum(log(p[i]) for i)"))
    refused("minus infinity", rule, replace(burg, key="strictly_proper"), risk=risk)
    refused("not infinite at a vertex", rule, Holds(gini, "proper"), risk=gini.risk)
    inputs = ["1/eta + log(eta*(1 - eta))", "1/(1 - eta) + log(eta*(1 - eta))"]
    refused("infinite at an end", "pairwise", Holds(loss(pairwise_loss=inputs, classes=3), "strictly_proper"))


def test_one_leader_is_no_tie():
    """Behind a single leader the term is 1, and that happens on an open set."""
    behind_one = term("ind(v[y] < max(v[j] for j))*ind(sum(ind(v[j] == max(v[i] for i)) for j) == 1)")
    assert not proves("in_every_place", Sign(behind_one, "==", replace(context(), generic=True)), vector=V)


def test_an_entry_may_be_picked_by_more_than_the_order():
    assert depends_on_order_alone(term(f"ind(p[min(j for j if p[j] == {TOP})] > p[y])"))
    assert not depends_on_order_alone(term("ind(p[min(j for j if p[j] <= 1/2)] > p[y])"))
