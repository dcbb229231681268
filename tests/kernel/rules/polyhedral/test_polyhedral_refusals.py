"""Near misses for the rules on hinges, targets, ordinal scores, lower bounds and objectives."""

import pytest
import sympy as sp
from loss_goals import centred, free, numbers, result, shows
from refusals import loss, refused
from results import formula
from terms import proves, term

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import ONE, ZERO, N
from symloss.kernel.core.goals import Sign
from symloss.kernel.losses.goals import Describes, Holds
from symloss.kernel.losses.polyhedra.hinges import expansion
from symloss.kernel.losses.polyhedra.programme import LISTED
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal

CALIBRATED = "classification_calibrated"
LLW, NAIVE = "sum(pos(1 + v[j]) for j if j != y)", "pos(1 - v[y])"
BOTH_SIGNS = ((ONE,), (-ONE,))
LEAD = "(v[y] - max(v[j] for j if j != y))"
ROUNDED = "1 + sum(ind(v > j + 1/2) for j if j < n)"
X = sp.Symbol("x")


def hinge(**more):
    return loss(margin="pos(1 - v)", **more)


def uneven_hinge():
    """Its decision changes at eta = 1/2, and the target's at 1/3."""
    return hinge(target={"cost": [[0, 1], [2, 0]]})


@pytest.mark.parametrize(
    ("reason", "clause", "a"),
    [("the rule proves another clause", "edges", "1"), ("a coefficient depends on more than n", "vertices", "v[1]")],
)
def test_a_simplex_code_has_vertices_that_depend_on_n_alone(reason, clause, a):
    goal = Describes(free(NAIVE, scores="simplex-coded"), "simplex_code", clause, formula([a, "1", "1"]))
    refused(reason, "regular_simplex", goal)


def test_the_greatest_score_avoids_the_kinks_only_if_it_is_not_negative():
    reason = "the scores are not just those that sum to zero"
    refused(reason, "no_kink_on_top", Holds(free(LLW), CALIBRATED))  # All scores may be -1.
    refused(reason, "no_kink_on_top", Holds(centred(LLW, domain="v[i] <= 0"), CALIBRATED))
    refused("the greatest score may lie on a kink", "no_kink_on_top", Holds(centred(NAIVE), CALIBRATED))


@pytest.mark.parametrize(
    ("reason", "text", "more"),
    [
        ("the score of the true class counts", f"{LLW} + pos(v[y])", {}),
        ("the term is no hinge", "sum(abs(1 + v[j]) for j if j != y)", {}),
        ("the target is another", LLW, {"target": {"cost": "2*ind(d != y)"}}),
        ("n is fixed", LLW, {"classes": 3}),
    ],
)
def test_only_hinges_on_the_other_classes_are_a_linear_loss(reason, text, more):
    refused(reason, "hinges_are_linear", result(centred(text, **more), "psi_transform", "theta"))


@pytest.mark.parametrize(
    ("reason", "subject", "rows", "where", "multiple"),
    [
        ("the formula has a stray variable", hinge, "0 2*y 2 0", None, None),
        ("the formula has a stray variable", hinge, "0 q[1] 2 0", None, None),
        ("nothing is claimed here", hinge, "0 2 2 0", "1 < 0", ONE),
        ("the rows are not the losses", hinge, "0 2 1 0", None, None),
        ("the rows are not the losses", hinge, "0 2 2 0 1 1", None, None),
        ("the Bayes risk may be a multiple", hinge, "0 2 2 0", None, ZERO),
        ("the Bayes risk is not that multiple", uneven_hinge, "0 2 2 0", None, 2 * ONE),
    ],
)
def test_the_hinge_embeds_twice_the_zero_one_loss_and_nothing_else(reason, subject, rows, where, multiple):
    goal = result(subject(), "embeds", rows.split(), where)
    refused(reason, "rows_are_vertices", goal, optimal=BOTH_SIGNS, multiple=multiple)


def bad_decision(v=-1, decision=1, p=("2/5", "3/5")):
    """As it stands, it refutes the calibration of `uneven_hinge`."""
    vectors = {"v": numbers(v), "p": numbers(*p), "inside": numbers(*p)}
    return {"optimal": BOTH_SIGNS, "decision": decision, "better": 1 - decision, **vectors}


@pytest.mark.parametrize(
    ("reason", "certificate"),
    [
        ("there is no such decision", bad_decision(decision=-1)),
        ("v is no vertex of the region", bad_decision(decision=0)),
        ("p is no probability vector", bad_decision(p=(2, 3))),
    ],
)
def test_a_calibrated_loss_takes_no_bad_decision(reason, certificate):
    refused(reason, "optimal_vertex_decides_badly", Holds(hinge(), "calibrated", ZERO), **certificate)


def test_a_bad_decision_is_the_one_that_the_witness_shows():
    goal = shows(uneven_hinge(), "calibrated", p=("1/4", "3/4"), v=("-1",), d=("2",))  # There it is the right one.
    refused("the witness is another", "optimal_vertex_decides_badly", goal, **bad_decision())


@pytest.mark.parametrize(
    ("reason", "psi", "where", "knots"),
    [
        ("the formula is a list", ["theta", "0"], None, [(0, 0), (1, 1)]),
        ("a knot is not attained", "theta/2", None, [(0, 0), (1, "1/2")]),
        ("the range of theta is another", "theta", "theta <= 2", [(0, 0), (1, 1)]),
        ("the formula may jump", "theta + ind(theta == 1/2)", None, [(0, 0), (1, 1)]),
        ("the formula is not the polygon", "max(theta, 2*theta - 1/2)", None, [(0, 0), (1, 1)]),
    ],
)
def test_the_psi_transform_of_the_hinge_is_theta_up_to_one(reason, psi, where, knots):
    goal, knots = result(hinge(), "psi_transform", psi, where), tuple(numbers(*knot) for knot in knots)
    refused(reason, "envelope_of_corners", goal, optimal=BOTH_SIGNS, knots=knots)


def abstaining(text=f"pos(1 - {LEAD})", price="1/2", decode=None, **more):
    """As it stands, the loss of Ramaswamy, Tewari and Agarwal, which is calibrated."""
    decode = decode or "min((i if v[i] > 1/2 + max(v[j] for j if j != i) else n + 1) for i)"
    target = {"decisions": "n + 1", "cost": f"{price} if d == n + 1 else ind(d != y)", "decode": decode}
    return free(text, target=target, **more)


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("a term depends on more than the lead", {"text": f"pos(n - 1 - {LEAD})"}),
        ("the scores or the decisions are others", {"domain": "v[i] >= 0 and v[i] <= (1 if n == 2 else 0)"}),
        ("another decoder", {"decode": "min((i if v[i] > 1/2 + max(v[j] for j if j != i) else 3) for i)"}),
        ("the cost of abstaining is not constant", {"price": "1/n"}),
        ("a hypothesis depends on the classes", {"price": "a", "parameters": {"a": "a > 1/n"}}),
    ],
)
def test_what_changes_with_n_is_not_decided_by_two_classes(reason, change):
    refused(reason, "lead_is_binary", Holds(abstaining(**change), "calibrated"))


def test_a_condition_on_n_is_not_decided_by_two_classes():
    refused("the verdict has a condition", "lead_is_binary", Holds(abstaining(), "calibrated", tm.IsZero(N - 2)))


def described(subject, clause):
    return Describes(subject, "objective", clause, formula("true"))


def test_a_gradient_does_not_make_an_objective_convex():
    refused("the rule proves another clause", "objective_gradient", described(free("sin(v[y])"), "strictly_convex"))


@pytest.mark.parametrize(
    ("reason", "kind", "text", "more"),
    [
        ("two scores need not be opposite", free, NAIVE, {}),
        ("two scores need not be opposite", centred, NAIVE, {"classes": 3}),
        ("the scores have a domain", centred, NAIVE, {"domain": "v[1] >= 0", "classes": 2}),
        ("the loss does not treat the two classes alike", centred, f"y*{NAIVE}", {}),
    ],
)
def test_a_margin_loss_has_two_opposite_scores_that_it_treats_alike(reason, kind, text, more):
    refused(reason, "objective_of_margins", described(kind(text, **more), "margin_loss"))


@pytest.mark.parametrize(
    ("reason", "kind", "text"),
    [
        ("the loss has a maximum over pairs", centred, f"{LLW} + max(v[i] + v[j] for i for j if i < j)"),
        ("the scores are free", free, LLW),
        ("there is no hinge", centred, "1 - v[y]"),
        ("the loss depends on the class", centred, f"y*{NAIVE}"),
        ("the loss is not affine in the score of its class", centred, "sum(pos(1 + v[j])^2 for j if j != y)"),
    ],
)
def test_an_objective_is_linear_only_if_one_slope_is_left(reason, kind, text):
    refused(reason, "objective_linear", described(kind(text), "linear_under_constraints"))


@pytest.mark.parametrize(
    ("reason", "claimed", "weight", "piece"),
    [
        ("the term is not the sum of the gaps", X, 1, X),
        ("a weight may be negative", X - tm.Greatest(X, 0), -1, X),
        ("a term is not a piece of its maximum", tm.Greatest(X, 0) - 2 * X, 1, 2 * X),
    ],
)
def test_gaps_add_up_to_a_term_that_is_not_negative(reason, claimed, weight, piece):
    refused(reason, "pieces_below", Sign(claimed, ">=", Context()), gaps=((weight * ONE, tm.Greatest(X, 0), piece),))


def test_a_gap_says_nothing_where_it_has_no_value():
    """The piece is x where that is not negative, and has no value elsewhere."""
    piece = term("x^(1/4)*(x^(3/4) + x^(5/4))/(1 + sqrt(x))")
    assert not proves("pieces_below", Sign(term("x"), ">=", Context()), gaps=((ONE, tm.Greatest(piece, 0), ZERO),))


def all_to_zero(subject):
    """With two listed classes, the whole weight of each hinge goes to its piece 0."""
    hinges = expansion(subject, LISTED).hinges
    places = (next(k for k, piece in enumerate(x.pieces) if not any(piece)) for x in hinges)
    return (tuple((h, k, numbers(*map(str, x.factor))) for h, (x, k) in enumerate(zip(hinges, places))),)


def test_a_lower_bound_has_predictions_and_weights_that_fit():
    subject, rule = free(LLW, classes=2), "bound_attained"
    refused("there are no predictions", rule, AmongOptimal(subject, (), LISTED), weights=())
    goal = AmongOptimal(subject, (numbers(-1, -1),), LISTED)
    refused("only the greatest probability may be compared with 1/2", rule, goal, weights=2 * all_to_zero(subject))
    refused("a weight does not fit the classes", rule, goal, weights=(((0, 0, numbers(1, 0)),),))


def test_all_scores_below_the_kink_are_optimal_for_free_hinges():
    subject, lowest = free(LLW, classes=2), (numbers(-1, -1),)
    goal, weights = AmongOptimal(subject, lowest, LISTED, unique=True), all_to_zero(subject)
    refused("equality does not determine the scores", "bound_attained", goal, weights=weights)
    certificate = {"optimal": lowest, "in_blocks": LISTED, "weights": weights}
    refused("a wrong ranking may be optimal", "wrong_rankings_lose", Holds(subject, CALIBRATED), **certificate)


def test_of_scores_that_differ_by_a_shift_the_unique_one_sums_to_zero():
    subject = free("pos(v[1] - v[2]) + pos(v[2] - v[1])", classes=2)
    goal = AmongOptimal(subject, (numbers(1, 1),), LISTED, unique=True)
    refused("the scores do not sum to zero", "bound_attained", goal, weights=all_to_zero(subject))


def ordinal(text="abs(v - y)", cost="abs(d - y)", decode=ROUNDED, decisions="n", **more):
    return free(text, dimension=1, target={"cost": cost, "decode": decode, "decisions": decisions}, **more)


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("the term depends on the class in another way", {"text": "y*abs(v - y)"}),
        ("the term has another kink", {"text": "min(abs(v - y), 1)"}),
        ("the prediction is not one free number", {"domain": "v <= 1"}),
        ("the decisions are not the classes", {"decisions": "n + 1", "cost": "abs(d - y)"}),
        ("the decoder does not count thresholds", {"decode": f"n + 1 - ({ROUNDED})"}),
        ("one threshold between each two classes", {"decode": "1 + sum(ind(v > j + 1/2) for j if j < n - 1)"}),
        ("the rule proves the opposite", {"cost": "max(d - y, 2*(y - d))"}),
        ("the rule proves the opposite", {"decode": "1 + sum(ind(v > j) for j if j < n)"}),
    ],
)
def test_a_rounded_score_is_calibrated_only_for_its_own_quantile(reason, change):
    refused(reason, "rounded_quantile", Holds(ordinal(**change), "calibrated"))


def test_the_bound_for_the_median_is_not_that_for_another_quantile():
    skewed = ordinal("max(v - y, 2*(y - v))")
    goal = result(skewed, "psi_transform", "max(theta/2, theta - 1/2)", "theta <= n - 1")
    refused("the loss does not ask for the median", "rounded_median", goal)


def test_a_bayes_risk_does_not_depend_on_the_class():
    goal = result(ordinal(), "bayes_risk", "y*min(sum(p[i]*abs(j - i) for i) for j)")  # It is right for y = 1.
    refused("the class has no place here", "kinks_at_the_classes", goal)
