"""Near misses for the rules by which a test on the prediction follows a term in p, and for calibration from that."""

from dataclasses import replace

import pytest
from loss_goals import centred, each, free, optimal, reports, shows
from refusals import loss, refused
from terms import term

from symloss.algebra.terms import ONE, ZERO, Entry, K, P, V
from symloss.kernel.losses.decoding import J
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.targets.signs import Follows

KEY = "calibrated"
CROSS_ENTROPY, SQUARES = "log(sum(exp(v[j]) for j)) - v[y]", "(1 - v[y])^2 + sum(v[j]^2 for j if j != y)"
LOG, EXPONENTIAL = "-log(p[y])", "exp(-v[y])"
COUNT = "1 + sum(ind(v[j] > 0) for j if j < n)"
THRESHOLDS = "sum(exp(-v[j]) if y > j else exp(v[j]) for j if j < n)"
TRUE_CLASS = ((term("ind(k == y)"),),)


def follows(subject, test="v[k] - v[m]", form="p[k] - p[m]"):
    return Follows(subject, term(test), term(form), subject.inside)


@pytest.mark.parametrize(
    ("reason", "form", "guard"),
    [("the indices are others", "p[m] - p[k]", "ind(k == m)"), ("the statement is another", "p[k] - p[m]", "1")],
)
def test_a_general_statement_carries_over_as_it_stands(reason, form, guard):
    goal = follows(free(CROSS_ENTROPY), form="p[m] - p[k]")
    refused(reason, "for_all_parameters", goal, test=goal.test, form=term(form), guard=term(guard))


def test_a_test_has_its_sign_near_the_link_if_it_is_continuous_and_ignores_idle_shifts():
    at_zero = follows(free("v[y]^2"), "2*ind(v[k] == 0) - 1", "1")
    refused("the test may jump", "sign_at_link", at_zero, link=ZERO)
    shifting = follows(free(CROSS_ENTROPY), "v[k]", "-1")
    refused("a shift that leaves the loss unchanged", "sign_at_link", shifting, link=each("log(p[y])"))


@pytest.mark.parametrize(
    ("reason", "table", "test", "form"),
    [
        ("there are not two classes", {"loss": LOG, "classes": 3}, "v[1] - 1/2", "p[1] - 1/2"),
        ("the scores act together", {"score_loss": CROSS_ENTROPY}, "v[k]", "p[k] - 1/n"),
        ("the test is no threshold on one score", {"margin": "(1 - v)^2"}, "v*(1/2 - v)", "p[1] - 1/2"),
        # Every risk falls without bound, in a score that the test does not see.
        ("the risk is not bounded below", {"score_loss": "v[1]^2 - v[2]^2", "classes": 2}, "v[1]", "1"),
    ],
)
def test_the_slope_at_a_threshold_decides_for_a_score_that_acts_alone(reason, table, test, form):
    refused(reason, "slope_at_threshold", follows(loss(**table), test, form))


@pytest.mark.parametrize(
    ("reason", "test"),
    [
        ("the test does not compare two scores", "v[k] - v[m] + 1"),
        ("no scores are compared", "v[k] - 2*v[m]"),
        ("not two classes", "v[k] - v"),
    ],
)
def test_the_order_that_is_kept_is_that_of_two_scores(reason, test):
    refused(reason, "order_is_kept", follows(free(CROSS_ENTROPY), test))


@pytest.mark.parametrize(
    ("reason", "kind", "text", "more", "curve", "weights"),
    [
        ("the shares are not those of a report", centred, EXPONENTIAL, {}, "exp(-t)", TRUE_CLASS),
        ("the loss is not bounded below", reports, "log(1 - p[y])", {}, "log(1 - t)", TRUE_CLASS),
        ("no shares", free, CROSS_ENTROPY, {"domain": "v[k] == 0"}, "-log(t)", TRUE_CLASS),
        ("a wrong size", reports, LOG, {}, "-log(t)", ()),
        ("the loss is not of that form", reports, "-y*log(p[y])", {}, "-log(t)", TRUE_CLASS),
        # All but the likeliest class get the share 0.
        ("shares may vanish", reports, "1 - p[y]", {}, "1 - t", TRUE_CLASS),
    ],
)
def test_a_heavier_weight_gets_a_larger_share(reason, kind, text, more, curve, weights):
    refused(reason, "heavier_share", follows(kind(text, **more)), curve=term(curve), weights=weights)


@pytest.mark.parametrize(
    ("reason", "kind", "curve"),
    [("the scores do not sum to zero", free, "exp(-t)"), ("the risk may have no minimum", centred, "sigmoid(-t)")],
)
def test_a_heavier_weight_gets_a_larger_score_if_the_risk_has_a_minimum(reason, kind, curve):
    goal = follows(kind(curve.replace("t)", "v[y])")))
    refused(reason, "heavier_score", goal, curve=term(curve), weights=TRUE_CLASS, side=-1)


def test_marginal_gains_are_compared_for_every_class():
    rule, certificate = "equal_marginal_gains", {"curve": term("-log(t)"), "weights": TRUE_CLASS, "level": -ONE}
    refused(
        "a name is not new", rule, optimal(reports(LOG), "p[k] if each == k else (1 - p[k])/(n - 1)"), **certificate
    )
    goal = optimal(reports(LOG), "p[1] if each == 1 else (1 - p[1])/(n - 1)")
    refused("an index is not new", rule, replace(goal, ctx=goal.ctx.assume((K - 1, "=="))), **certificate)


def test_each_test_of_the_decoder_has_a_form():
    goal = Holds(loss(margin="exp(v)"), KEY)
    refused("a test of the decoder has no form", "decisions_are_best", goal, forms=(), combinations=((0, (ONE,)),) * 2)


@pytest.mark.parametrize(
    ("reason", "table"),
    [
        (
            "the decision is not named",
            {"margin": "exp(-v)", "parameters": {"a": "real"}, "target": {"decode": "1 + ind(a > 0)"}},
        ),
        (
            "the decisions are not listed",
            {
                "score_loss": SQUARES,
                "classes": "n >= 3",
                "target": {"decisions": "n - 1", "cost": "abs(d - y)", "decode": "1"},
            },
        ),
    ],
)
def test_a_decision_is_compared_with_all_others(reason, table):
    refused(reason, "decisions_are_best", Holds(loss(**table), KEY), forms=(), combinations=((0, ()),))


def test_a_ranking_is_right_only_for_the_top_classes():
    ranking = ((term("v[k] - v[m]"), term("p[k] - p[m]")),)
    costly = Holds(free(CROSS_ENTROPY, target={"cost": "y*ind(d != y)"}), KEY)
    refused("the target is not the top-k error", "top_classes_are_likeliest", costly, forms=ranking)
    reversing = Holds(free("exp(v[y]) + sum(v[j]^2 for j)", classes="n >= 3", target={"top": 2}), KEY)
    refused("the tests are not those of a ranking", "top_classes_are_likeliest", reversing, forms=())


@pytest.mark.parametrize(
    ("reason", "target", "form"),
    [
        ("the cost is not one formula", {"decode": COUNT}, Entry(P, J)),
        ("the decoder does not count", {"cost": "abs(d - y)", "decode": "1"}, Entry(P, J)),
        ("the form is not affine", {"cost": "abs(d - y)", "decode": COUNT}, Entry(P, J) ** 2),
    ],
)
def test_a_count_is_best_if_each_test_follows_an_expected_saving(reason, target, form):
    goal = Holds(free(THRESHOLDS, dimension="n - 1", target=target), KEY)
    refused(reason, "count_is_best", goal, form=form, scale=ONE)


def test_a_forced_decision_is_the_one_of_the_witness_and_needs_no_tie():
    rule, forms = "wrong_decision_is_forced", ((V, term("p[1] - p[2]")),)
    uneven = loss(margin="exp(-v)", target={"cost": [[0, 2], [1, 0]]})
    refused(
        "the witness names another decision",
        rule,
        shows(uneven, KEY, p=("3/5", "2/5"), d="2"),
        forms=forms,
        way=0,
        better=2 * ONE,
    )
    only_at_zero = Holds(loss(margin="exp(-v)", target={"decode": "2 if v == 0 else 1"}), KEY, ZERO)
    refused("the decision needs a tie", rule, only_at_zero, forms=forms, way=0, better=ONE, p=(ONE, ZERO))
