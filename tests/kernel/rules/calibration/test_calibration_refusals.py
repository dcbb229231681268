"""Near misses for the rules on calibration in cells, on decoders and on mixability."""

from dataclasses import replace

import pytest
import sympy as sp
from engine import study
from loss_goals import free, named, numbers, reports, result, shows
from refusals import loss, refused
from results import accepts, formula
from terms import term

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, K, N, P, T
from symloss.kernel.core.goals import Definite
from symloss.kernel.losses.costs import CLASSES, COST, DECODED
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.calibration.mixability import edge_form

HALF = sp.S.Half
BRIER, BRIER_RISK = "sum((p[i] - ind(i == y))^2 for i)", formula("1 - sum(p[i]^2 for i)")
ZERO_ONE = "1 - max(p[i] for i)"
ZERO_ONE_LOSSES = ["(1 - sign(2*eta - 1))/2", "(1 + sign(2*eta - 1))/2"]
CUSP = "-sqrt(abs(eta - 1/2))"


def off_centre(subject):
    return Holds(subject, COST, ONE, named(cost=("1/3", "2/3")))


def test_a_cost_has_as_many_entries_as_the_assumptions_allow():
    goal = off_centre(reports(BRIER, classes="n >= 3"))
    refused("the assumptions exclude so many classes", "classes_of_cost", goal)


def test_strict_concavity_is_that_of_a_formula_in_p():
    refused("the risk is not given by a formula", "strict_inside", Holds(loss(weight="1"), CLASSES), risk=ONE)
    goal = Holds(reports(BRIER), CLASSES)
    refused("a term mentions a variable that it must not", "strict_inside", goal, risk=term("1 - p[y]^2"))


@pytest.mark.parametrize(
    ("reason", "table", "truth"),
    [
        ("there are not two classes", {"bayes_risk": f"min({ZERO_ONE}, 2/5)", "classes": 3}, ONE),
        ("the loss is built from pairs", {"pairwise_bayes_risk": "min(eta, 1 - eta)", "classes": 2}, ONE),
        ("the loss is not finite at the threshold", {"bayes_risk": CUSP}, ONE),
        ("the verdict is conditional", {"weight": "1", "parameters": {"a": "real"}}, term("ind(a > 0)")),
    ],
)
def test_a_threshold_decides_for_two_classes(reason, table, truth):
    refused(reason, "changes_at_threshold", Holds(loss(**table), CLASSES, truth))


def test_the_zero_one_loss_is_calibrated_at_the_centre_alone():
    reason = "c is not the centre"
    refused(reason, "zero_one_part", off_centre(loss(bayes_risk=ZERO_ONE, classes=2)), rate=ONE, rest=ONE)
    refused(reason, "wrong_class_costs", off_centre(reports(ZERO_ONE_LOSSES)), rate=ONE / 100, power=2)
    refused(reason, "keeps_order", off_centre(reports("1 - p[y]", classes=2)), outer=1 - T, sums=(), each=ZERO)


def test_every_active_class_has_a_share_only_in_a_maximum():
    goal = Holds(loss(bayes_risk="eta if eta <= 1/2 else 1 - eta"), CLASSES)
    refused("the pieces are not those of a maximum", "zero_one_part", goal, rate=ONE, rest=ONE)


@pytest.mark.parametrize(
    ("reason", "classes", "rate"),
    [("the partial losses are not listed", "n", ONE), ("the bound is not positive", 2, ZERO)],
)
def test_a_constant_loss_does_not_make_a_wrong_class_costly(reason, classes, rate):
    refused(reason, "wrong_class_costs", Holds(reports("1", classes=classes), CLASSES), rate=rate, power=1)


def form(outer, *sums, each="0", **window):
    return {"outer": term(outer), "sums": tuple(map(term, sums)), "each": term(each), **window}


@pytest.mark.parametrize(
    ("reason", "text", "certificate"),
    [
        ("not a sum over all classes", "sum(p[i] for i if i < n) - p[y]", form("s1 - t", "sum(p[i] for i if i < n)")),
        (
            "a function may jump",
            "9*sum(sqrt(p[i]) for i) - p[y]",
            form("9*s1 - t", "sum(sqrt(p[i]) + ind(p[i] == 1/2) for i)"),
        ),
        ("a function is not bounded", "sum(log(p[i]) for i) - p[y]", form("s1 - t", "sum(log(p[i]) for i)")),
        ("the loss may not be bounded below", "log(1 - p[y])", form("log(1 - t)")),
        (
            "a limit at a joint is not finite",
            "sqrt(abs(p[y] - 1/3)) - 9*p[y]",
            form("sqrt(abs(t - 1/3)) - 9*t", joints=(ONE / 3,)),
        ),
        ("the loss is infinite inside the simplex", "-p[y]", form("-t + log(abs(t - 3/5))", high=ONE * 3 / 5)),
    ],
)
def test_the_order_is_kept_by_a_tame_loss_of_symmetric_sums(reason, text, certificate):
    refused(reason, "keeps_order", Holds(reports(text), CLASSES), **certificate)


def test_pairs_keep_the_order_with_one_binary_loss_that_is_bounded_below():
    table = {"1,2": ["1 - eta", "eta"], "1,3": ["1 - eta", "2*eta"], "2,3": ["1 - eta", "eta"]}
    goal = Holds(loss(pairwise_loss=table, classes=3), CLASSES)
    refused("the pairs have no common binary loss", "pairs_keep_order", goal)
    goal = Holds(loss(pairwise_loss=["log(1 - eta)", "log(eta)"]), CLASSES)
    refused("the loss is not bounded below", "pairs_keep_order", goal)


@pytest.mark.parametrize(
    ("reason", "risk"),
    [
        ("the Bayes risk is one formula", ["1 - sum(p[i]^2 for i)", "0"]),
        ("the Bayes risk is not finite", "sum(log(p[i]) for i)"),
        ("the formula for the Bayes risk may jump", "1 - sum(p[i]^2 for i) + ind(p[1] == 1/2)"),
    ],
)
def test_a_decoder_needs_a_finite_and_continuous_risk(reason, risk):
    refused(reason, "strictly_concave_risk", Holds(reports(BRIER, classes=2), DECODED), risk=formula(risk))


@pytest.mark.parametrize(
    ("reason", "risk", "classes", "truth"),
    [
        ("there are not two classes", f"min({ZERO_ONE}, 2/5)", 3, ONE),
        ("the verdict is conditional", ZERO_ONE, 2, tm.IsZero(N - 3)),
        ("the Bayes risk is not finite", CUSP, 2, ONE),
    ],
)
def test_a_supporting_line_at_one_half_decides_for_two_classes(reason, risk, classes, truth):
    goal = Holds(loss(bayes_risk=risk, classes=classes), DECODED, truth)
    refused(reason, "exposed_at_half", goal, risk=formula(risk))


def test_classification_calibration_gives_a_decoder_only_for_one_score():
    refused("the prediction is not a number", "calibrated_margin", Holds(free("pos(1 - v[y])^2"), DECODED))


@pytest.mark.parametrize(
    ("reason", "p", "q"),
    [
        ("the points do not fit", numbers(1, 0, 0), (SMALL, 1 - SMALL, ZERO)),
        ("the entries do not sum to 1", numbers(1, 0, 0), numbers(0, 2, 0)),
        ("may share a most probable class", numbers(1, 0, 0), numbers("3/4", "1/4", 0)),
        ("may share a most probable class", numbers(1, 0, 0), numbers("1/2", "1/2", 0)),
    ],
)
def test_the_zero_one_risk_is_flat_only_within_a_class(reason, p, q):
    goal = Holds(loss(bayes_risk=ZERO_ONE, classes=3), DECODED, ZERO)
    refused(reason, "flat_across_classes", goal, risk=formula(ZERO_ONE), p=p, q=q)


def test_a_witness_to_a_flat_risk_has_both_points():
    goal = shows(loss(bayes_risk="0", classes=2), DECODED, p=("1", "0"))
    refused("the witness has no q", "flat_across_classes", goal, risk=formula("0"), q=numbers(0, 1))


def greatest(**changes):
    """As it stands, the certificate for the Brier loss with two classes, whose constant is 1."""
    return {"risk": BRIER_RISK, "ratio": 4 * C * (1 - C), "peak": HALF, "side": 1, **changes}


@pytest.mark.parametrize(
    ("reason", "classes", "constant", "certificate"),
    [
        ("the constant is one formula", 2, ["1", "2"], greatest()),
        ("there are not two classes", 3, "1", greatest()),
        ("there is no such side", 2, "1", greatest(side=0)),
        ("the loss is not given by a weight", 2, "1", greatest(risk=None)),
        ("the risk is not concave", 2, "0", greatest(risk=formula("-log(eta)"), ratio=(C - 1) / C, peak=ZERO)),
        ("a slope is infinite", 2, "1", greatest(risk=formula(CUSP), points=(HALF,))),
        ("the weight has several pieces", 2, "1", greatest(points=(ONE / 3,), unimodal=1)),
    ],
)
def test_mixability_is_read_from_the_weight_of_two_classes(reason, classes, constant, certificate):
    refused(reason, "greatest_weight", result(reports(BRIER, classes=classes), "mixability", constant), **certificate)


def test_a_ratio_has_no_limit_where_it_has_no_value():
    """The test is passed wherever it has a value, which is up to 1/2."""
    subject, test = study(loss=BRIER, classes=2), term("(1/2 - c)^(1/4)*((1/2 - c)^(3/4) + (1/2 - c)^(7/4))")
    right = greatest(risk=subject.find("bayes_risk").formula)
    assert accepts(subject, "greatest_weight", result(subject.loss, "mixability", "1"), **right)
    wrong = right | {"ratio": tm.If(tm.IsNonnegative(test), right["ratio"], 1 / (C - HALF))}
    assert not accepts(subject, "greatest_weight", result(subject.loss, "mixability", "0"), **wrong)


@pytest.mark.parametrize(
    ("reason", "rule", "risk", "p", "d"),
    [
        ("the direction may be zero", "greatest_curvature", BRIER_RISK, (HALF, HALF), (ZERO, ZERO)),
        ("the point and the direction do not fit", "kinked_risk", BRIER_RISK, (HALF, HALF), (1 / SMALL, -1 / SMALL)),
        ("the vector does not fit", "kinked_risk", BRIER_RISK, (HALF, HALF, ONE), (ONE, -ONE, ZERO)),
        ("a slope is infinite", "kinked_risk", formula(CUSP), (HALF, HALF), (ONE, -ONE)),
    ],
)
def test_the_brier_loss_is_mixable(reason, rule, risk, p, d):
    refused(reason, rule, result(reports(BRIER, classes=2), "mixability", "0"), risk=risk, p=p, d=d)


TANGENT = Context().inside(P).summing_to_zero(D)
SQUARES, BY_ENTROPY = tm.total(Entry(D, EACH) ** 2), tm.total(Entry(D, EACH) ** 2 / Entry(P, EACH))


@pytest.mark.parametrize(
    ("reason", "claimed", "ctx"),
    [
        # At d = e_1 the form is 1/(2 p_1) - 1.
        ("the direction need not sum to zero", BY_ENTROPY / 2 - SQUARES, Context().inside(P)),
        ("an index is not new", BY_ENTROPY / 2 - SQUARES, TANGENT.assume((K - 1, "=="))),
        ("the direction is restricted", BY_ENTROPY / 2 - SQUARES, TANGENT.assume((Entry(D, 1), "=="))),
        ("the form is another", BY_ENTROPY / 3 - SQUARES, TANGENT),
    ],
)
def test_two_classes_at_a_time_stand_for_all_tangent_directions(reason, claimed, ctx):
    refused(reason, "two_classes_at_a_time", Definite(claimed, ctx), share=HALF, form=SQUARES)


@pytest.mark.parametrize(
    ("reason", "level", "ctx"),
    [
        ("the direction need not sum to zero", HALF, replace(TANGENT, centred=frozenset())),
        ("a variable is not new", HALF, TANGENT.assume((C - HALF, "=="))),
        ("the form is another", ONE / 3, TANGENT),
    ],
)
def test_an_edge_is_worst_for_tangent_directions(reason, level, ctx):
    goal = Definite(edge_form(level, Entry(P, EACH), 0), ctx)
    refused(reason, "worst_on_an_edge", goal, level=HALF, weights=Entry(P, EACH), curve=C, centred=0, shape=0)
