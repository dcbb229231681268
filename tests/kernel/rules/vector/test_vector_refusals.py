"""Near misses for the rules on vectors of scores: curves, optima, links, domains and infima."""

from dataclasses import replace

import pytest
import sympy as sp
from loss_goals import centred, each, free, numbers, optimal, reports, result, shows
from refusals import loss, refused
from results import formula
from terms import term

from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO, T, V
from symloss.kernel.losses.goals import Describes, Holds
from symloss.kernel.losses.predictions import Optima, Optimal

CALIBRATED, COMPOSITE = "classification_calibrated", "proper_composite"
LOG, EXPONENTIAL = "-log(p[y])", "exp(-v[y])"
SOFTMAX, CENTRED_LOG = "exp(v[y])/sum(exp(v[j]) for j)", "log(p[y]) - sum(log(p[i]) for i)/n"
CROSS_ENTROPY = "log(sum(exp(v[j]) for j)) - v[y]"
SQUARES = "(1 - v[y])^2 + sum(v[j]^2 for j if j != y)"
LENGTH = "sum(v[j]^2 for j)"


def curves(a, b="0"):
    return {"a": term(a), "b": term(b)}


@pytest.mark.parametrize(
    ("reason", "kind", "text", "a"),
    [
        ("the loss is not bounded below", centred, "-v[y]", "-t"),
        ("the risk may stay bounded along a ray", free, EXPONENTIAL, "exp(-t)"),
        ("the risk may stay bounded along a ray", centred, "sigmoid(-v[y])", "sigmoid(-t)"),
        ("the risk may stay bounded along a ray", reports, "1 - p[y]", "1 - t"),
    ],
)
def test_a_least_risk_is_attained_only_between_walls(reason, kind, text, a):
    refused(reason, "walls_of_terms", Optima(kind(text), "attained"), **curves(a))


def test_walls_do_not_make_an_optimum_single():
    goal = Optima(centred("pos(-v[y] - 1)^2"), "single")  # All scores above -1 are optimal.
    refused("the rule proves another claim", "walls_of_terms", goal, **curves("pos(-t - 1)^2"))


def test_a_multiplier_needs_a_constraint():
    """The score log p minimises p exp(-t) + t, but on free scores the exponential loss has no optimum."""
    goal = optimal(free(EXPONENTIAL), "log(p[y])")
    refused("free scores have no multiplier", "least_term_by_term", goal, **curves("exp(-t)"), multiplier=-ONE)


def test_a_term_is_compared_with_its_values_at_every_score():
    goal = optimal(free(SQUARES), "0")
    goal = replace(goal, ctx=goal.ctx.assume((T, "==")))
    refused("the variable is not new", "least_term_by_term", goal, **curves("(1 - t)^2", "t^2"), multiplier=ZERO)


def test_one_sided_slopes_are_taken_for_listed_classes_and_are_finite():
    rule, general = "slopes_enclose_multiplier", free(SQUARES)
    goal = Optimal(general, term("1/n"), ZERO, general.ctx)
    refused("the classes are not listed", rule, goal, **curves("(1 - t)^2", "t^2"), multiplier=ZERO)
    cusp, curve = free("-sqrt(abs(v[y]))", classes=2), term("-sqrt(abs(t))")
    goal = Optimal(cusp, numbers("1/2", "1/2"), numbers(0, 0), cusp.ctx)
    refused("a slope is infinite", rule, goal, a=(curve, curve), b=(ZERO, ZERO), multiplier=ZERO)


def test_falling_terms_are_alike_and_on_all_scores():
    only_zero = Holds(centred(EXPONENTIAL, domain="v[i] <= 0"), CALIBRATED)
    refused("the scores are restricted", "falling_terms", only_zero, **curves("exp(-t)"))
    weighted = Holds(centred(f"y*{EXPONENTIAL}"), CALIBRATED)
    refused("a curve depends on the class", "falling_terms", weighted, **curves("each*exp(-t)"))
    scaled = Holds(centred(f"w[n]*{EXPONENTIAL}", parameters={"w": "w[i] > 0"}), CALIBRATED)
    refused("a curve has an entry of a parameter", "falling_terms", scaled, **curves("w[n]*exp(-t)"))


def test_terms_turn_on_free_scores_and_at_both_ends():
    savage = Holds(centred("sigmoid(-v[y])^2 + sum(sigmoid(v[j])^2 for j if j != y)"), CALIBRATED)
    refused("the scores are not free", "turning_terms", savage, **curves("sigmoid(-t)^2", "sigmoid(t)^2"))
    unbounded = Holds(free("v[y] - exp(v[y]) + sum(v[j] for j if j != y)"), CALIBRATED)
    refused("the risk falls towards one end", "turning_terms", unbounded, **curves("t - exp(t)", "t"))


def test_the_slope_at_zero_decides_only_if_the_scores_sum_to_zero():
    goal = Holds(free("pos(1 - v[y])^2"), CALIBRATED)  # All scores may be 1.
    refused("the scores need not sum to zero", "slope_at_zero", goal, **curves("pos(1 - t)^2"))


@pytest.mark.parametrize(
    ("reason", "clause", "condition"),
    [
        ("the rule proves another clause", "strictly_convex_and_smooth", "true"),
        ("the condition is a list", "convex", ["1", "0"]),
    ],
)
def test_convexity_describes_the_superprediction_set_only_as_convex(reason, clause, condition):
    goal = Describes(centred("pos(1 - v[y])", classes=2), "superprediction_set", clause, formula(condition))
    refused(reason, "convex_superprediction_set", goal)


def test_a_shift_of_the_scores_may_leave_the_range_of_a_link():
    rule, inverse = "inverted_vector_link", {"inverse": formula(SOFTMAX), "restricted": 0}
    refused("the link is not onto", rule, result(reports(LOG, link="log(p[y]/p[n])"), "link", CENTRED_LOG), **inverse)
    refused("the range of the link is not flat", rule, Holds(reports(LOG, link="log(p[y])"), "convex"), **inverse)


def test_a_one_to_one_link_gives_just_its_inverse():
    rule, linked, inverse = "one_to_one_link", reports(LOG, link="log(p[y])"), formula("exp(v[y])")
    refused("the formula is not the inverse", rule, result(linked, "inverse_link", "v[y]"), inverse=inverse)
    refused("the inverse link is no verdict", rule, Holds(linked, "inverse_link"), inverse=inverse)
    capped = reports(LOG, link="log(p[y])", domain="v[i] <= -1/2")  # No score is left for p[y] = 9/10.
    refused("the scores are restricted", rule, Holds(capped, COMPOSITE), inverse=inverse)


def test_only_the_canonical_link_needs_no_inverse():
    coarse = reports(LOG, link="ind(p[y] > 1/n)")
    refused("the link may not be one-to-one", "proper_behind_link", result(coarse, "partial_loss", LOG), inverse=None)
    refused("the link is not the canonical one", "canonical_scores", Holds(coarse, COMPOSITE))


def test_only_a_domain_can_be_dropped():
    refused("the scores have no domain", "without_domain", optimal(free(CROSS_ENTROPY), "p[y]"))


@pytest.mark.parametrize(
    ("reason", "text", "domain", "key"),
    [
        # The optimal scores p lie outside, and their nearest allowed neighbours are all 2.
        ("a shift changes the loss", SQUARES, "v[i] >= 2", CALIBRATED),
        ("the domain is not one affine equation", CROSS_ENTROPY, "v[n]^2 == 1", COMPOSITE),
    ],
)
def test_scores_are_shifted_into_a_domain_at_no_cost(reason, text, domain, key):
    shift = term("2 - min(v[j] for j)" if key == CALIBRATED else "1 - v[n]")
    refused(reason, "shifted_into_domain", Holds(free(text, domain=domain), key), shift=shift)


@pytest.mark.parametrize(
    ("text", "domain", "v", "u"),
    [
        (CROSS_ENTROPY, "v[3] >= v[1] and v[3] >= v[2]", (1, 0, 1), (0, 1, 1)),  # The third class always leads.
        (SQUARES, "v[i] >= 2", (3, 2), (2, 3)),  # The optimum is the tie (2, 2).
    ],
)
def test_two_leads_suffice_only_for_a_loss_of_one_difference(text, domain, v, u):
    goal = Holds(free(text, domain=domain, classes=len(v)), CALIBRATED)
    refused("no function of the difference of two scores", "either_class_may_lead", goal, v=numbers(*v), u=numbers(*u))


def test_each_joint_constraint_has_a_multiplier_and_a_gradient():
    rule, budget = "lagrange_multipliers", free("-log(v[y])", domain="v[i] > 0 and sum(v[j] for j) <= 1")
    refused("there is not one multiplier a constraint", rule, optimal(budget, "p[y]/2"), multipliers=())
    goal = optimal(budget, "1/n")  # With v fixed in advance, the other allowed scores would not be compared.
    goal = replace(goal, ctx=goal.ctx.inside(V))
    refused("the prediction is not a given one", rule, goal, multipliers=(ONE,))
    box = free("-v[y]", domain="max(v[j] for j) <= 1")
    refused("a constraint may have a kink", rule, optimal(box, "1"), multipliers=(ONE,))


@pytest.mark.parametrize(
    ("reason", "text", "radius", "curve", "scale"),
    [
        ("the loss does not treat the classes alike", "-v[y] - v[n]", 1, "-t - v[n]", "1"),
        ("the scale may jump", f"-v[y]/(1 + ind({LENGTH} > 0))", 1, "-t", "1 + ind(t > 0)"),
        ("the domain may not hold all short scores", "-v[y]", 0, "-t", "1"),
    ],
)
def test_scores_on_spheres_are_free_to_turn_and_to_leave_the_origin(reason, text, radius, curve, scale):
    goal = Holds(free(text, domain=f"{LENGTH} {'<=' if radius else '=='} {radius}"), CALIBRATED)
    refused(reason, "order_on_spheres", goal, curve=term(curve), scale=term(scale), bound=ONE, holds_origin=1)


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        # The scores may drift along (1, -1, 0, ...), where only the loss of the first class changes.
        ("the loss does not treat the classes alike", "exp(v[2] - v[1]) if y == 1 else 0"),
        ("equal scores may cost little", EXPONENTIAL),
    ],
)
def test_a_convex_risk_may_fall_for_ever_along_a_ray(reason, text):
    refused(reason, "symmetric_recession", Optima(free(text, classes=3), "attained"), floor=ZERO)


def test_a_strictly_convex_risk_has_two_minimisers_beside_a_hole():
    goal = Optima(free("sum(v[j]^2 for j)", domain="v[i]^2 >= 1"), "single")
    refused("the predictions may not form a convex set", "strictly_convex_risk", goal, risk=term(LENGTH))


def test_a_prediction_on_the_edge_is_optimal_for_many_probabilities():
    reason = "an optimal prediction need not be stationary"
    capped = Optima(centred(EXPONENTIAL, domain="v[i] <= 1"), "identified")
    refused(reason, "diagonal_slopes", capped, diagonal=each(EXPONENTIAL), column=ONE)
    refused(reason, "markov_slopes", Optima(free(CROSS_ENTROPY, domain="0 <= v[i] <= 1"), "identified"))


def test_a_diagonal_is_compared_with_the_slopes_and_not_with_a_multiple():
    goal = Optima(centred(EXPONENTIAL), "identified")
    refused("the sign is 1 or -1", "diagonal_slopes", goal, diagonal=each(EXPONENTIAL), column=ONE, sign=0)


def test_one_optimum_gives_others_only_in_a_linear_space():
    """The optimal scores are p, which is allowed only near the centre."""
    goal = Optima(free("-log(v[y]) + sum(v[j] for j)", domain="v[i] > 1/(2*n)"), "attained")
    refused("the scores do not form a linear space", "one_optimum_suffices", goal, floor=ZERO)


@pytest.mark.parametrize("witness", [{"y": "1"}, {"y": "3", "u": ("1", "1")}])
def test_dominated_scores_have_a_rival_and_a_class(witness):
    goal = shows(free(CROSS_ENTROPY, classes=2), COMPOSITE, v=("0", "0"), **witness)
    refused("no class or no rival is named", "dominated_scores", goal)


def test_a_best_prediction_for_every_class_is_read_from_given_losses():
    rule = "best_for_every_class"
    # The formula is least at the centre, but it is no partial loss.
    refused(
        "the partial losses are not given",
        rule,
        result(loss(bayes_risk="sum((p[i] - 1/n)^2 for i)"), "bayes_risk", "0"),
    )
    refused("the result has a condition", rule, result(free("v[y]^2"), "bayes_risk", "0", "p[1] > 1/2"))


def test_a_wrong_class_must_have_an_unbounded_risk():
    rule, calibrated = "unbounded_for_wrong_class", free(CROSS_ENTROPY, classes=2)
    witness, curve = {"p": ("1/4", "3/4"), "y": "1", "k": "2"}, (1 / SMALL, ZERO)
    refused("the risk is bounded along the curve", rule, shows(calibrated, CALIBRATED, **witness), v=(ZERO, ZERO))
    named_optimum = shows(free("-v[y]", classes=2), CALIBRATED, **witness, v=("1", "0"))
    refused("the rule shows no prediction to be optimal", rule, named_optimum, v=curve)


@pytest.mark.parametrize(
    ("reason", "text", "least"), [("no class is named", "1 - p[y]", 3), ("the loss has no finite limit", LOG, 2)]
)
def test_the_least_likely_class_is_a_class_and_pays_a_finite_total(reason, text, least):
    goal = shows(reports(text, classes=2), CALIBRATED, p=("1/4", "3/4"), y="1", k="2")
    refused(reason, "least_likely_pays_all", goal, v=(1 - SMALL, SMALL), least=sp.Integer(least), total=ONE)
