"""Near misses for the rules on confined scores, bounded maps, maxima and kinks."""

from dataclasses import replace

import pytest
import sympy as sp
from loss_goals import each, free, numbers, optimal, reports, result, shows
from refusals import loss, refused
from results import formula
from terms import context, proves, term

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO, T
from symloss.kernel.core.goals import Sign
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import BestReport, Converges

CALIBRATED, LINE, HALF = "classification_calibrated", (-sp.oo, sp.oo), sp.S.Half
BOX = free("sum(v[j]^2 for j)/2 - v[y]", domain="v[i] <= 1/2")
PARTS = {"a": T**2 / 2 - T, "b": T**2 / 2, "stationary": each("p[y]"), "ends": (-sp.oo, HALF), "span": LINE}
CLIPPED = optimal(BOX, "min(p[y], 1/2)")
DUAL_FOCAL = "-(1 - p[y] + max(p[j] for j if j != y))^2*log(p[y])"
CENTRE = numbers("1/3", "1/3", "1/3")


def fails(subject, key=CALIBRATED):
    return Holds(subject, key, ZERO)


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("an interval is empty", {"span": (sp.oo, sp.oo)}),
        ("a curve may jump", {"a": term("ind(t > 0)")}),
        ("a curve holds a sum", {"a": term("sum(exp(t*w[j]) for j)")}),
        ("the relation unknown", {"constraint": (T, ONE, "<=")}),
    ],
)
def test_the_scores_part_only_for_plain_curves(reason, change):
    refused(reason, "least_score_by_score", CLIPPED, **PARTS | change)


def test_scores_that_are_right_for_one_class_only_are_not_optimal():
    for v in (tm.If(tm.IsZero(tm.EACH - tm.Y), CLIPPED.v, ZERO), T):
        refused("a letter is not new", "least_score_by_score", replace(CLIPPED, v=v), **PARTS)


def test_a_clipped_point_is_optimal_only_at_the_domains_own_end():
    assert proves("least_score_by_score", CLIPPED, **PARTS)
    assert not proves("least_score_by_score", optimal(BOX, "min(p[y], 1/3)"), **PARTS | {"ends": (-sp.oo, ONE / 3)})


def test_the_stationary_point_on_the_far_side_of_a_sphere_is_no_minimum():
    sphere, length = free("-v[y]", domain="sum(v[j]^2 for j) == 1"), "sqrt(sum(p[i]^2 for i))"
    for side in (1, -1):
        goal = optimal(sphere, f"{side}*p[y]/{length}")
        parts = {"a": -T, "b": ZERO, "stationary": goal.v, "ends": LINE, "span": LINE, "constraint": (T**2, ONE, "==")}
        assert proves("least_score_by_score", goal, **parts, multiplier=side * term(length) / 2) == (side == 1)


def test_clipping_needs_an_end():
    refused("an interval is empty", "clipping_keeps_the_lead", Holds(BOX, CALIBRATED), curve=T, ends=(sp.oo, ONE))
    refused("no end on that side", "clipping_makes_a_tie", fails(BOX), curve=T, ends=(-sp.oo, HALF), side=ONE)
    assert not proves("clipping_makes_a_tie", fails(BOX), curve=T, ends=(-sp.oo, HALF), side=-ONE)


def test_squashed_scores_fill_a_box_on_which_the_loss_is_continuous():
    subject, given = free("-tanh(v[y])", classes=2), {"curve": sp.tanh(T), "formula": formula("-v[y]")}
    refused("the scores are not free", "squashed_scores", fails(BOX), **given)
    refused("are not rational numbers", "squashed_scores", fails(subject), **given | {"curve": sp.exp(T)})
    refused("the loss may jump", "squashed_scores", fails(subject), **given | {"formula": formula("ind(v[y] < 1)")})
    witness = shows(subject, CALIBRATED, p=["2/3", "1/3"], v=["0", "0"])
    refused("the witness names a prediction", "squashed_scores", witness, **given)


def test_a_probability_out_of_range_comes_with_a_class():
    subject, rule = free("exp(-v[y])", classes=2), "probability_out_of_range"
    witness = shows(subject, "proper_composite", p=["2/3", "1/3"])
    refused("not a probability and a class", rule, witness, inverse=(HALF, HALF))
    refused("no class is named", rule, fails(subject, "proper_composite"), inverse=(HALF, HALF), y=3 * ONE)


def test_an_exchange_needs_classes_that_are_alike():
    rule, subject = "larger_score_costs_more", free("v[y]", classes=2)
    refused("does not treat the classes alike", rule, fails(free("v[y]", domain="v[1] >= v[2]")), allowed=ZERO)
    refused("no prediction to be optimal", rule, shows(subject, CALIBRATED, p=["2/3", "1/3"]), allowed=(ZERO, ZERO))
    witness = shows(subject, CALIBRATED, p=["2/3", "1/3"], y="3", k="1")
    refused("no class is named", rule, witness, allowed=(ZERO, ZERO))


def test_an_unbounded_risk_refutes_only_on_the_wrong_side():
    rule, concave, eta = "unbounded_for_wrong_sign", loss(margin="-(1 - v)^2"), 2 * ONE / 3
    refused("not one free score", rule, fails(loss(margin="-(1 - v)^2", domain="v >= -1")), eta=eta)
    refused("no class is the more probable", rule, fails(concave), eta=HALF)
    refused("the witness is another", rule, shows(concave, CALIBRATED, p=["1/2", "1/2"]), eta=eta)
    refused("bounded on that side", rule, fails(loss(margin="-v")), eta=eta)


def test_the_rarest_class_pays_only_a_finite_sum_that_any_class_could():
    rule, risk, far = "rarest_class_pays_all", "min(p[i] for i)", {"v": sp.log(SMALL), "total": ONE}
    refused("does not treat the classes alike", rule, result(free("y*exp(v[y])"), "bayes_risk", risk), **far)
    refused("no finite limit", rule, result(free("-v[y]"), "bayes_risk", risk), **far)


@pytest.mark.parametrize(
    ("reason", "subject", "p"),
    [
        ("there are not three classes", reports(DUAL_FOCAL, classes=2), (HALF, HALF)),
        ("is not in numbers", reports("a*p[y]", classes=3, parameters={"a": "a > 0"}), CENTRE),
        ("the risk may jump", reports("ind(p[y] < 1/3)", classes=3), CENTRE),
        ("the boxes did not settle", reports("1 - p[y]", classes=3), numbers("1/2", "1/4", "1/4")),
    ],
)
def test_rays_from_a_report(reason, subject, p):
    refused(reason, "rises_along_rays", BestReport(subject.written_out(), p, CENTRE))


def test_the_limit_of_a_proper_binary_loss_is_the_truth_under_its_link():
    rule, linked = "towards_the_linked_truth", {"classes": 2, "link": "2*eta - 1"}
    refused("the link is not the truth", rule, Converges(loss(weight="1"), (HALF, HALF)))
    refused("the link is not the given one", rule, Converges(reports("-log(p[y])", **linked), (ZERO,)))
    refused("the scores are restricted", rule, Converges(reports("-log(p[y])", **linked, domain="v >= 0"), (ZERO,)))


def test_only_a_hypothesis_is_taken_at_a_class():
    goal = Sign(term("w[y]"), ">=", context("w[i] >= 0"))
    assert proves("assumed_of_every_class", goal)
    refused("no hypothesis says so", "assumed_of_every_class", replace(goal, relation=">"))


def test_the_slope_at_the_centre_decides_only_for_a_convex_curve():
    rule, wavy = "slope_at_centre", reports("sin(9*p[y])", classes=3)
    refused("the verdict has a condition", rule, Holds(wavy, CALIBRATED, term("ind(n > 2)")), curve=sp.sin(9 * T))
    assert not proves(rule, Holds(wavy, CALIBRATED), curve=sp.sin(9 * T))
