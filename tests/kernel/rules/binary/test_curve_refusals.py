"""Near misses for the rules on the curve of a two-class loss, its optimum, its links and its psi-transform."""

import pytest
import sympy as sp
from loss_goals import reports, result, shows
from refusals import loss, refused
from results import formula

from symloss.algebra.terms import ETA, ONE, ZERO, Parameter, V
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import HasNone, Holds
from symloss.kernel.losses.rules.binary.curve import Curve, Traced
from symloss.kernel.losses.rules.binary.optimum import Arc, MinimumAt, NotOptimal, Root

HALF, A = sp.S.Half, Parameter("a")
WHOLE, UPPER = (ZERO, ONE), (HALF, ONE)
LOG, LOGIT = "-log(p[y])", "log(eta/(1 - eta))"
HINGE = "pos(1 - v)"


def curve(margin, *knots, **more):
    """Its parts are the limit at the lower end (0), the first cell (1), the next endpoint (2), and so on."""
    return Curve(loss(margin=margin, **more), tuple(map(sp.sympify, knots)))


@pytest.mark.parametrize(
    ("reason", "table", "knots"),
    [
        ("the loss is not a formula for two classes", {"loss": LOG, "classes": 3}, (0, 1)),
        ("the loss is not given in one number", {"loss": LOG, "classes": 2, "link": LOGIT}, ()),
        ("there are too many knots", {"margin": HINGE}, range(-9, 9)),
        ("a term is not a constant", {"margin": HINGE}, (ETA,)),
        ("a constant is not finite", {"margin": HINGE}, (sp.oo,)),
        ("the allowed predictions are not an interval", {"margin": "v^2", "domain": "v^2 >= 1"}, (-1, 1)),
        ("the allowed predictions are not an interval", {"margin": "v^2", "domain": "v != 0"}, (0,)),
        ("the allowed predictions are not an interval", {"margin": "v^2", "domain": "v >= 1 or v == 0"}, (0, 1)),
        ("the loss has no value at a knot", {"margin": "sin(v - 997)/(v - 997)"}, (-997, 997)),
    ],
)
def test_a_curve_has_values_on_an_interval_that_constants_cut(reason, table, knots):
    refused(reason, "smooth_between_knots", Traced(Curve(loss(**table), tuple(map(sp.sympify, knots)))))


@pytest.mark.parametrize(
    ("reason", "point"), [("the prediction has no value", sp.log(A)), ("the prediction is not evidently allowed", ONE)]
)
def test_a_curve_has_losses_only_at_its_predictions(reason, point):
    with pytest.raises(Rejected, match=reason):
        curve("a*v", -1, 1, domain="-1 < v < 1", parameters={"a": "real"}).at(point)


@pytest.mark.parametrize(
    ("reason", "margin", "k"),
    [
        ("there is no such endpoint", "exp(-v)", 3),
        ("a partial loss is infinite there", "exp(-v)", 0),
        ("the two partial losses have the same slope", "v^2", 1),
    ],
)
def test_the_minimum_is_at_a_finite_endpoint_or_a_stationary_point(reason, margin, k):
    refused(reason, "all_else_is_beaten", MinimumAt(curve(margin), WHOLE, k, False))


def test_a_convex_risk_is_least_at_a_prediction_with_finite_slopes():
    rule = "convex_risk"
    refused("the loss is not continuous in a score", rule, MinimumAt(curve("ind(v <= 0)", 0), UPPER, 3, False))
    refused("the endpoint is no prediction", rule, MinimumAt(curve("1"), UPPER, 2, True))
    circle = curve("-v - sqrt(1 - v^2)", -1, 1, domain="-1 <= v <= 1")
    refused("a slope is infinite there", rule, MinimumAt(circle, UPPER, 2, False))


def test_an_only_minimum_is_not_its_own_premise():
    refused("nothing would be gained", "only_minimum", MinimumAt(curve("1"), WHOLE, 2, True))


def test_an_arc_is_shown_on_the_cell_itself():
    exponential, wavy = Arc(curve("exp(-v)").cell(1)), Arc(curve("sin(v)", 0, 1).cell(3))
    refused("m has another variable", "opposed_convex_losses", exponential, scale=ETA)
    refused("there is no such inner function", "through_inner_function", wavy, place=9, rising=1)
    nested = Arc(curve("exp(-sinh(v))").cell(1))
    refused("the spread has the other sign", "through_inner_function", nested, place=0, rising=-1)
    refused("the interval is not a wider one", "part_of_an_arc", wavy, low=ZERO, high=ONE)
    refused("an infinite value is on the wrong side", "part_of_an_arc", exponential, low=ZERO, high=ONE)


def test_the_optimum_of_the_hinge_is_not_ruled_out():
    """Above 1/2 it is the knot 1, which is part 4. The risk falls towards it across the cell 3."""
    optimum = NotOptimal(curve(HINGE, -1, 1), UPPER, 4)
    refused("the part is not on the slope or at its top", "on_a_slope", optimum, cell=3, sign=-1)
    refused("there is no such cell", "on_a_slope", optimum, cell=4, sign=1)
    refused("the risk is not evidently infinite", "infinite_risk", optimum)


def test_a_descent_starts_from_a_prediction_and_is_not_outweighed():
    rule = "descent_from_spot"
    refused("the endpoint is at infinity", rule, NotOptimal(curve("sigmoid(-v)"), UPPER, 2), side=-1)
    # At 0 the first loss rises infinitely fast and the second falls so. Above 1/2 that score is optimal.
    roots = Curve(loss(score_loss=["sqrt(v)", "-sqrt(v)"], classes=2, domain="v >= 0"), (ZERO,))
    refused("the risk may rise infinitely fast", rule, NotOptimal(roots, UPPER, 0), side=1)


def test_a_rival_score_has_a_loss():
    barrier = curve("-log(1 + v)", -1, 1, domain="-1 < v < 1")
    refused(
        "the loss has no value there", "worse_than_score", NotOptimal(barrier, UPPER, 1), rival=1, score=ONE, own=None
    )


def test_the_optimal_score_of_the_squared_loss_is_not_eta():
    goal = Root(curve("(1 - v)^2").cell(1), WHOLE, ETA)
    refused("the ratio there is not evidently eta", "score_has_the_ratio", goal)
    refused("it is not evidently the inverse", "score_undoes_the_ratio", goal)


def linked(link, text=LOG, **more):
    return reports(text, link=link, classes=2, **more)


@pytest.mark.parametrize(
    ("reason", "link", "inverse", "direction"),
    [
        ("the loss is not composed with a scalar link", "log(p[y])", "exp(v)", 1),
        ("there is no such direction", "eta", "v", 2),
        ("the link may jump", "eta + ind(eta > 1/2)", "min(v, max(1/2, v - 1))", 1),
        ("the inverse is not a formula in the score", "eta", "eta", 1),
        ("the inverse may jump", "eta", "v if v < 1 else 0", 1),
    ],
)
def test_a_continuous_link_has_a_continuous_inverse(reason, link, inverse, direction):
    goal = Holds(linked(link), "proper_composite")
    refused(reason, "link_inverted", goal, inverse=formula(inverse), direction=direction)


def test_only_a_strictly_monotone_link_on_all_reports_is_straightened():
    rule, straight = "link_straightened", {"direction": 1, "centre": HALF}
    refused("the link has pieces", rule, Holds(linked("min(eta, 1/2)"), "proper_composite"), **straight)
    refused("the scores are restricted", rule, Holds(linked(LOGIT, domain="v >= 0"), "proper_composite"), **straight)
    valued = Holds(linked(LOGIT, parameters={"a": 2}), "proper_composite")
    refused("a term does not read back", rule, valued, direction=1, centre=A)


def test_what_names_a_score_changes_with_the_link():
    rule, straight, logit = "link_straightened", {"direction": 1, "centre": HALF}, linked(LOGIT)
    refused("the witness names a score", rule, shows(logit, "proper_composite", v="0"), **straight)
    refused("the formula is not the given link", rule, result(logit, "link", "eta"), **straight)
    refused("the finding depends on the link", rule, HasNone(logit, "bayes_risk"), **straight)
    negative = Holds(linked("log(eta)"), "classification_calibrated")
    refused("the link has no value at the centre", rule, negative, direction=1, centre=ZERO)


def test_a_loss_that_jumps_at_an_end_is_not_read_from_the_inside():
    dented = linked("eta", ["(1 - eta)^2 - ind(eta == 0)", "eta^2"])
    refused("the loss may jump", "convex_through_link", Holds(dented, "convex"), direction=1)
    goal = Holds(loss(weight="2", link="eta"), "convex", ZERO)
    partial_losses = formula(["(1 - eta)^2 - ind(eta == 0)", "eta^2"])
    refused("the partial losses may jump", "weight_integrated", goal, partial_losses=partial_losses)


HINGE_OPTIMA = {"knots": (-ONE, ONE), "winners": ((HALF, 2, None), (ONE, 4, None))}


def test_the_hinge_has_a_link_and_the_exponential_loss_an_inverse():
    rule, goal = "infimum_not_attained", HasNone(loss(margin=HINGE), "link")
    refused("the infimum is attained", rule, goal, **HINGE_OPTIMA, place=1)
    refused("there is no such band", rule, goal, **HINGE_OPTIMA, place=-1)
    given = HasNone(reports(["1 - eta if eta < 1 else 1", "eta"]), "partial_loss")
    refused("a probability loss has its partial losses", rule, given, knots=WHOLE, winners=((ONE, 2, None),), place=0)
    goal = HasNone(loss(margin="exp(-v)"), "inverse_link")
    refused(
        "the optimum moves with the probability", "piecewise_affine_risk", goal, knots=(), winners=((ONE, 1, None),)
    )


@pytest.mark.parametrize(
    ("reason", "more", "example"),
    [
        ("the hypotheses are not listed", {"classes": "n"}, {A: -ONE}),
        ("the example is not in numbers", {}, {A: sp.I}),
        ("the example is not of the parameters", {}, {A: ONE, V: ONE}),
        ("a parameter has a value already", {"parameters": {"a": 1}}, {A: -ONE}),
        ("the example leaves a hypothesis open", {}, {}),
        ("the example breaks a hypothesis", {}, {A: -ONE}),
    ],
)
def test_an_empty_case_shows_nothing(reason, more, example):
    """The loss has a link for every positive a."""
    subject = loss(**{"loss": "-a*log(p[y])", "classes": 2, "parameters": {"a": "a > 0"}} | more)
    refused(reason, "none_in_a_case", HasNone(subject, "link"), case=((A, "<"),), example=tuple(example.items()))


def excess(**changes):
    """As it stands, the certificate for the hinge. The knots 0 and 1 are the parts 4 and 6."""
    return {"knots": (-ONE, ZERO, ONE), "winners": ((ONE, 6, None),), "wrong": ((ONE, 4, None),), **changes}


@pytest.mark.parametrize(
    ("reason", "more", "psi", "where", "certificate"),
    [
        ("not one formula in theta", {}, "y*theta", None, excess()),
        ("the result has a condition", {}, "theta", "theta <= 2", excess()),
        ("the loss is not cut at zero", {}, "theta", None, excess(knots=(-ONE, ONE))),
        ("the domain is not symmetric", {"domain": "v >= 0"}, "theta", None, excess()),
        ("the two lists of bands differ", {}, "theta", None, excess(wrong=((ONE * 3 / 4, 4, None), (ONE, 4, None)))),
        ("the optimal score is not given", {}, "theta", None, excess(winners=((ONE, 5, None),))),
        ("the Bayes risk is not a formula in eta", {}, "theta", None, excess(bayes_risk=formula("2*y*(1 - eta)"))),
        ("there is no such run of bands", {}, "theta", None, excess(chords=((0, 1),))),
        (
            "an optimal score has cases",
            {},
            "theta",
            None,
            excess(bayes_risk=formula("min(2 - 2*eta, 1/2)"), chords=((0, 0),)),
        ),
        ("the excess is not bounded", {}, "theta", None, excess(bayes_risk=formula("log(1 - eta)"), chords=((0, 0),))),
    ],
)
def test_psi_is_the_excess_of_the_wrong_sign_on_a_symmetric_domain(reason, more, psi, where, certificate):
    goal = result(loss(margin=HINGE, **more), "psi_transform", psi, where)
    refused(reason, "excess_of_wrong_sign", goal, **certificate)
