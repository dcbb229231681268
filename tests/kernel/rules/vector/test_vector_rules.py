"""Each rule on vectors accepts a true instance and refuses a near miss."""

from dataclasses import replace

import pytest
import sympy as sp
from loss_goals import centred, each, free, numbers, optimal, reports, result, shows
from results import formula
from terms import proves, term

from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO, Unspecified, V
from symloss.kernel.core.goals import STRICT, Concave, Rejected, Sign
from symloss.kernel.losses.goals import Describes, Equals, Holds
from symloss.kernel.losses.predictions import Optima, Optimal, spelt_out
from symloss.kernel.losses.rules.vector.calculus import without_idle_tests
from symloss.kernel.losses.rules.vector.links import with_inverse
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.vectors import only
from symloss.kernel.rulebook import RULES
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax.tree import Const

SOFTMAX, CENTRED_LOG = "exp(v[y])/sum(exp(v[j]) for j)", "log(p[y]) - sum(log(p[i]) for i)/n"
CROSS_ENTROPY = "log(sum(exp(v[j]) for j)) - v[y]"
SQUARED_LOG = "log(sum(exp(v[j]) for j))^2"
BRIER, LOG = "sum((p[i] - ind(i == y))^2 for i)", "-log(p[y])"
KINKED = "1 - 2*v[y] if v[y] < 0 else exp(-v[y])"
CALIBRATED, COMPOSITE = "classification_calibrated", "proper_composite"


def described(loss, clause):
    return Describes(loss, "superprediction_set", clause, Const("true"))


def at_kink(*p):
    loss = centred(KINKED, classes=3).written_out()
    return Optimal(loss, numbers(*p), numbers(0, 0, 0), loss.ctx)


def concave(text, *strictness, ctx=Context()):  # noqa: B008
    return Concave(-term(text), V, ctx, *strictness)


def through(report=SOFTMAX, section="log(p[y])", **more):
    return {"report": each(report), "inner": None, "section": each(section), **more}


def curves(a, b="0", **more):
    return {"a": term(a), "b": term(b), **more}


def composed(inner, inverse=SOFTMAX):
    return reports(inner, inverse_link=inverse)


def linked(inner, link, **more):
    return reports(inner, link=link, **more)


def smoothed(share, **more):
    return free(f"log(sum(exp(v[j]) for j)) - (1 - {share})*v[y] - {share}*sum(v[j] for j)/n", **more)


KINK_CURVES = {"a": (term(KINKED.replace("v[y]", "t")),) * 3, "b": (ZERO,) * 3, "multiplier": sp.Rational(-9, 20)}
UNEVEN, EVEN = ("2/5", "7/20", "1/4"), ("0", "0", "0")
SIGMOIDS = "sigmoid(v[y])/sum(sigmoid(v[j]) for j)"
BY_SOFTMAX = {"report": formula(SOFTMAX), "inner": None, "inverse": formula("v[y]^2/sum(v[i]^2 for i)")}
SHARPENED = spelt_out(BY_SOFTMAX["inverse"], "v", BY_SOFTMAX["report"])
PENALTY = {"rest": formula(CROSS_ENTROPY), "penalty": term(SQUARED_LOG)}
ONE_VERSUS_ALL = "(1 - v[y])^2 + sum(v[j]^2 for j if j != y)"
SAVAGE = "sigmoid(-v[y])^2 + sum(sigmoid(v[j])^2 for j if j != y)"
RESIDUAL = formula("p[k] - ind(k == y)")
FIRST = term("ind(each == 1)")
MASS, NORMALISED, RARE_FIRST = "sum(v[j] for j)", "log(p[y])/sum(log(p[j]) for j)", ("1/10", "2/5", "1/2")

# For each rule: a goal as a function of one detail, the certificate, the right detail and a wrong one.
CASES = {
    "score_derivative": (lambda x: result(free(CROSS_ENTROPY), "gradient", f"exp(v[k])/sum(exp(v[j]) for j) {x}"), {},
                         "- ind(k == y)", "+ ind(k == y)"),
    "derivative_of_curves": (lambda x: result(free("exp(-v[y])"), "gradient", f"{x}ind(k == y)*exp(-v[k])"),
                             curves("exp(-t)"), "-", ""),
    "derivative_through_report": (lambda x: Equals(composed(x), "gradient", spelt_out(RESIDUAL, "p", formula(SOFTMAX))),
                                  {"report": formula(SOFTMAX), "inner": None, "short": RESIDUAL}, LOG, BRIER),
    "only_the_truth": (lambda x: optimal(reports(x), "p[y]"), {}, BRIER, "sum(p[i] for i)"),
    "convex_superprediction_set": (lambda x: described(free(x), "convex"), {}, "exp(-v[y])", "sigmoid(-v[y])"),
    "one_supporting_plane": (lambda x: described(x("exp(-v[y])"), "strictly_convex_and_smooth"), {}, centred, free),
    "convex_in_scores": (lambda x: Holds(free("v[y]^2", domain=x), "convex"), {}, "v[i] > 0", "v[i]^2 > 1"),
    "counterexample": (lambda x: shows(free(x, classes=2), "convex", y="1", v=("0", "0"), u=("2", "0")), {},
                           "sigmoid(v[y])", "sigmoid(-v[y])"),
    "wrong_curvature": (lambda x: Holds(free(x), "convex", ZERO), {"y": ONE, "p": FIRST, "d": FIRST},
                         "sigmoid(v[y])", "sigmoid(v[y] - 1)"),
    "log_convex": (concave, {}, "log(1 + sum(exp(v[j]) for j))", "log(sum(exp(-v[j]^2) for j))"),
    "laplacian_hessian": (lambda x: concave("log(sum(exp(v[j]) for j))", STRICT, ctx=x), {},
                          Context().summing_to_zero(V), Context()),
    "exponentiated": (lambda x: Sign(term(f"{CROSS_ENTROPY} - {x}"), ">=", Context()), {"scale": ONE}, "0", "1/100"),
    "optimal_link": (lambda x: result(free(CROSS_ENTROPY), "link", x), {}, CENTRED_LOG, "log(p[y])"),
    "optimal_for": (lambda x: result(smoothed("1/2"), "inverse_link", f"2*{SOFTMAX} - 1/n", x), {},
                    "min(2*exp(v[i])/sum(exp(v[j]) for j) - 1/n for i) > 0",
                    "max(2*exp(v[i])/sum(exp(v[j]) for j) - 1/n for i) > 0"),
    "loss_at_link": (lambda x: result(free(CROSS_ENTROPY), "bayes_risk", f"{x}sum(p[i]*log(p[i]) for i)"),
                     {"link": each("log(p[y])"), "proper_loss": each(LOG)}, "-", ""),
    "identity_link": (lambda x: result(reports(x), "link", "p[y]"), {}, LOG, "1/p[y]"),
    "best_vertex": (lambda x: result(reports(x), "bayes_risk", "1 - max(p[i] for i)"), {"cost": ONE, "gain": ONE},
                    "1 - p[y]^2", "(1 - p[y])^2"),
    "stationary_prediction": (lambda x: optimal(x("exp(-v[y])"), CENTRED_LOG), {"slope": each("-p[y]*exp(-v[y])")},
                              centred, free),
    "truth_is_optimal": (lambda x: optimal(reports(x), "p[y]"), {}, BRIER, "1 - p[y]"),
    "through_report": (lambda x: optimal(composed(x), "log(p[y])"),
                       {"report": each(SOFTMAX), "inner": None, "image": each("p[y]")}, BRIER, "1/p[y]"),
    "without_penalty": (lambda x: optimal(free(f"{CROSS_ENTROPY} + {SQUARED_LOG}"), x), PENALTY,
                        "log(p[y])", "log(p[y]) + 1"),
    "inverse_through_report": (lambda x: Equals(composed(x), "inverse_link", SHARPENED), BY_SOFTMAX,
                               "1/p[y]", "1/p[y]^2"),
    "one_optimum_suffices": (lambda x: Optima(x("y*log(1 + exp(-v[y]))"), "attained"), {"floor": ZERO}, centred, free),
    "strictly_proper_optima": (lambda x: Optima(reports(x), "single"), {}, BRIER, "1 - p[y]"),
    "optima_through_report": (lambda x: Optima(composed(LOG, SIGMOIDS), x), through(SIGMOIDS, "log(p[y]/(1 - p[y]))"),
                              "attained", "single"),
    "attained_at_link": (lambda x: Optima(x("exp(-v[y])"), "attained"), {"link": each(CENTRED_LOG)}, centred, free),
    "symmetric_recession": (lambda x: Optima(x("log(1 + exp(-v[y]))"), "attained"), {"floor": ZERO}, centred, free),
    "strictly_convex_risk": (lambda x: Optima(centred(x), "single"), {"risk": term("sum(p[i]*exp(-v[i]) for i)")},
                             "exp(-v[y])", "pos(1 - v[y])"),
    "strictly_convex_partial": (lambda x: Optima(free(x), "single"), {}, CROSS_ENTROPY, "pos(1 - v[y])^2"),
    "link_undoes": (lambda x: Optima(composed(LOG, x), "single"), {"inverse": each(SOFTMAX), "link": each(CENTRED_LOG)},
                    SOFTMAX, SIGMOIDS),
    "diagonal_slopes": (lambda x: Optima(centred("exp(-v[y])", **x), "identified"),
                        {"diagonal": each("exp(-v[y])"), "column": ONE}, {}, {"domain": "v[i] <= 1"}),
    "markov_slopes": (lambda x: Optima(free(f"sum({x} for j if j != y)"), "identified"), {},
                      "exp(v[j] - v[y])", "pos(v[j] - v[y])^2"),
    "served_by_inverse": (lambda x: Optima(smoothed(x), "served"), {"inverse": each(SOFTMAX)}, "0", "1/100"),
    "scores_match_probabilities": (lambda x: Holds(smoothed(x), COMPOSITE), {}, "0", "1/100"),
    "dominated_scores": (lambda x: Holds(smoothed(x), COMPOSITE, ZERO), {"v": -sp.log(SMALL) * FIRST, "u": ZERO},
                         "1/100", "0"),
    "two_optimal_scores": (lambda x: shows(reports("1 - p[y]", inverse_link=SOFTMAX, classes=2), COMPOSITE,
                                           p=("1/2", "1/2"), v=("0", "0"), u=x), {}, ("1", "0"), ("1", "1")),
    "one_score_two_probabilities": (lambda x: shows(centred(KINKED, classes=3), COMPOSITE, p=UNEVEN, q=x, v=EVEN), {},
                                    ("1/3", "1/3", "1/3"), ("3/5", "1/5", "1/5")),
    "slope_at_ties": (lambda x: Holds(smoothed(x), CALIBRATED), {}, "9/10", "1"),
    "increasing_link": (lambda x: Holds(free(x), CALIBRATED), {"link": each("p[y]"), "curve": term("t")},
                        ONE_VERSUS_ALL, "(1 + v[y])^2 + sum(v[j]^2 for j if j != y)"),
    "same_ranking": (lambda x: Holds(composed(x), CALIBRATED), through(curve=term("exp(t)/sum(exp(v[j]) for j)")),
                     BRIER, "-y*log(p[y])"),
    "penalised_shift": (lambda x: Holds(free(f"{CROSS_ENTROPY} {x} {SQUARED_LOG}"), CALIBRATED),
                        {**PENALTY, "shift": term("-log(sum(exp(v[j]) for j))")}, "+", "-"),
    "wrong_decision_optimal": (lambda x: shows(centred(KINKED, classes=3), CALIBRATED, p=UNEVEN, v=EVEN, y=x, k="1"),
                            {}, "2", "1"),
    "ties_reach_floor": (lambda x: shows(free(x, classes=3), CALIBRATED, p=UNEVEN, y="2", k="1"), {"level": 1 / SMALL},
                         "exp(-v[y])", CROSS_ENTROPY),
    "walls_of_terms": (lambda x: Optima(x("exp(-v[y])"), "attained"), curves("exp(-t)"), centred, free),
    "least_term_by_term": (lambda x: optimal(free(ONE_VERSUS_ALL), x), curves("(1 - t)^2", "t^2", multiplier=ZERO),
                           "p[y]", "2*p[y] - 1"),
    "slopes_enclose_multiplier": (lambda x: at_kink(*x), KINK_CURVES, UNEVEN, ("2/5", "2/5", "1/5")),
    "falling_terms": (lambda x: Holds(x("exp(-v[y])"), CALIBRATED), curves("exp(-t)"), centred, free),
    "turning_terms": (lambda x: Holds(x(SAVAGE), CALIBRATED), curves("sigmoid(-t)^2", "sigmoid(t)^2"), free, centred),
    "slope_at_zero": (lambda x: Holds(x("pos(1 - v[y])^2"), CALIBRATED), curves("pos(1 - t)^2"), centred, free),
    "inverted_vector_link": (lambda x: Holds(linked(LOG, x), "convex"), {"inverse": formula(SOFTMAX), "restricted": 0},
                             "log(p[y]/p[n])", "log(p[y])"),
    "one_to_one_link": (lambda x: Holds(linked(x, "log(p[y])"), COMPOSITE), {"inverse": formula("exp(v[y])")},
                        BRIER, "1 - p[y]"),
    "proper_behind_link": (lambda x: result(linked(x, "log(p[y])"), "link", "log(p[y])"),
                           {"inverse": formula("exp(v[y])")}, BRIER, "1/p[y]"),
    "canonical_scores": (lambda x: Holds(linked(x, "canonical"), COMPOSITE), {}, BRIER, "1 - p[y]"),
    "link_keeps_order": (lambda x: Holds(linked(LOG, x), CALIBRATED), {"curve": term("log(t)")},
                         "log(p[y])", "log(p[y]) + y"),
    "without_domain": (lambda x: optimal(free(CROSS_ENTROPY, domain="v[n] == 0"), x), {},
                       "log(p[y]/p[n])", "log(p[y])"),
    "shifted_into_domain": (lambda x: Holds(free(CROSS_ENTROPY, domain=f"v[n] {x} 0"), COMPOSITE),
                            {"shift": term("-v[n]")}, "==", ">="),
    "either_class_may_lead": (lambda x: Holds(free(CROSS_ENTROPY, classes=2, domain=x), CALIBRATED),
                              {"v": numbers(1, 0), "u": numbers(0, 1)}, "0 <= v[i] <= 1", "v[1] >= v[2]"),
    "lagrange_multipliers": (lambda x: optimal(free("-log(v[y])", domain=f"v[i] > 0 and {MASS} {x} 1"), "p[y]"),
                             {"multipliers": (ONE,)}, "<=", ">="),
    "order_on_spheres": (lambda x: Holds(free("-v[y]", domain=f"sum(v[j]^2 for j) {x}"), CALIBRATED),
                         {"curve": term("-t"), "scale": ONE, "bound": ONE, "holds_origin": 1}, "<= 1", "<= 0"),
    "best_for_every_class": (lambda x: result(reports(f"ind(p[y] {x} max(p[i] for i))"), "bayes_risk", "0"), {},
                             "<", "=="),
    "unbounded_for_wrong_class": (lambda x: shows(smoothed(x, classes=3), CALIBRATED, p=RARE_FIRST, y="2", k="3"),
                                  {"v": (sp.log(SMALL), ZERO, ZERO)}, "(-1)", "(-1/10)"),
    "least_likely_pays_all": (lambda x: shows(reports(NORMALISED, classes=3), CALIBRATED, p=x, y="2", k="3"),
                              {"v": (SMALL / 3, (3 - SMALL) / 6, (3 - SMALL) / 6), "least": ONE, "total": ONE},
                              RARE_FIRST, ("1/4", "1/5", "11/20")),
}  # fmt: skip


def test_every_rule_has_a_case():
    ours = {name for name, rule in RULES.items() if ".rules.vector." in rule.function.__module__}
    assert ours <= {*CASES, "risk_through_report"}


@pytest.mark.parametrize("rule", CASES)
def test_rule_accepts_the_truth_and_refuses_a_near_miss(rule):
    goal, certificate, right, wrong = CASES[rule]
    assert proves(rule, goal(right), **certificate)
    assert not proves(rule, goal(wrong), **certificate)


@pytest.mark.parametrize("curve", [KINKED, "2 - v[y] if v[y] < 1 else (1 + exp(1 - v[y]))/2"])
@pytest.mark.parametrize("rule", ["falling_terms", "slope_at_zero", "slope_at_ties"])
def test_the_consistency_theorems_need_a_derivative_everywhere(rule, curve):
    """Both curves are convex and strictly decreasing, and neither loss is calibrated for three classes."""
    certificate = {} if rule == "slope_at_ties" else curves(curve.replace("v[y]", "t"))
    assert not proves(rule, Holds(centred(curve, classes=3), CALIBRATED), **certificate)


@pytest.mark.parametrize(("inverse", "onto"), [(SOFTMAX, True), (f"{SOFTMAX}/2 + 1/(2*n)", False)])
def test_a_bayes_risk_passes_only_through_a_map_onto_the_simplex(inverse, onto):
    prover, goal = Prover(TACTICS), result(composed(LOG, inverse), "bayes_risk", "-sum(p[i]*log(p[i]) for i)")

    def prove(premise):
        if isinstance(premise, Equals):
            return prover.by("loss_at_link", premise, link=each("p[y]"), proper_loss=each(LOG))
        return prover.prove(premise)

    assert bool(prover.using("risk_through_report", goal, through(inverse), prove)) == onto


def test_the_consistency_theorem_needs_symmetry():
    assert not proves("slope_at_ties", Holds(free(f"y*({CROSS_ENTROPY})"), CALIBRATED))


@pytest.mark.parametrize(
    ("text", "joins"),
    [
        ("pos(1 - v[y])^2", True),
        ("abs(v[y])^3", True),
        ("(1 - v[y])^2 if v[y] > -1 else -4*v[y]", True),
        ("v[y]^(3/2) if v[y] > 0 else 0", True),
        ("pos(1 - v[y])", False),
        ("(v[y] - n)^2/(n*(v[y] + 1) - n^2 - n) if v[y] > n else 0", False),
        ("max(v[y], 1)^2", False),
        ("(1 - v[y])^2 if v[y] > -1 else 1 - 3*v[y]", False),
        ("(1 - v[y])^2 if v[y] > -1 else 1 - 4*v[y]", False),
    ],
)
def test_pieces_must_join_to_first_order(text, joins):
    try:
        assert (differentiable(term(text), V, Context()) == []) == joins
    except Rejected:
        assert not joins


def test_a_hessian_is_checked_off_the_constraint_too():
    goal = result(centred("v[y]*sum(v[j] for j) + v[y]^2"), "hessian", "2*ind(k == y)*ind(m == y)")
    assert not proves("score_derivative", goal)
    right = "2*ind(k == y)*ind(m == y) + ind(k == y) + ind(m == y)"
    assert proves("score_derivative", replace(goal, formula=formula(right)))


def test_an_inner_loss_may_not_mention_the_scores():
    """As a loss on p, 1 - v[y] is constant and so proper. The loss 1 - p[y] on a softmax has no optimum."""
    certificate = {"report": each(SOFTMAX), "inner": formula("1 - v[y]"), "image": each("p[y]")}
    assert not proves("through_report", optimal(composed("1 - p[y]"), "log(p[y])"), **certificate)


def test_a_variable_cannot_pass_for_a_function():
    with pytest.raises(Rejected):
        only(Unspecified(V, 0, sp.S.Half) + term("v[1]"))


@pytest.mark.parametrize("link", ["log(p[y]) - max(log(p[j]) for j)", "log(p[y]) - min(log(p[1]), log(p[2]))"])
def test_a_link_whose_range_has_a_crease_is_not_proved_convex(link):
    """The ranges are the scores with max(v) = 0 and with min(v[1], v[2]) = 0, and neither set is convex."""
    goal = Holds(linked(LOG, link, classes=3).written_out(), "convex")
    assert not proves("inverted_vector_link", goal, inverse=formula(SOFTMAX), restricted=0)


def test_a_listed_inverse_restricts_each_entry_with_its_own_class():
    loss = with_inverse(linked(LOG, "y*p[y]", classes=2), formula(["v[1]/y", "v[2]/y"]), 1)
    assert loss.definition.domain == formula("v[1]/1 > 0 and v[2]/2 > 0")


def test_a_test_is_idle_only_if_its_branch_always_has_a_value():
    guarded = term("pos(v[y])*(log(v[y]) if v[y] > 0 else 0)")
    assert without_idle_tests(guarded, Context()) == guarded
    assert without_idle_tests(term("pos(v[y])*(2 if v[y] > 0 else 0)"), Context()) == term("2*pos(v[y])")


def one_versus_all(a, b):
    text = f"{a.replace('T', 'v[y]')} + sum({b.replace('T', 'v[j]')} for j if j != y)"
    return text, curves(a.replace("T", "t"), b.replace("T", "t"))


def test_terms_that_never_turn_are_refused():
    """With sigmoids each term of the risk is monotone: if every p_k < 1/2, all scores fall together."""
    text, certificate = one_versus_all("sigmoid(-T)", "sigmoid(T)")
    assert not proves("turning_terms", Holds(free(text), CALIBRATED), **certificate)


@pytest.mark.parametrize(
    ("a", "b", "accepted"),
    [("(1 - T)^2", "3*T^2", True), ("(1 + T)^2", "3*T^2", False), ("(1 - T)^2", "3*(T - 1/3)^2", False)],
)
def test_two_convex_curves_need_slopes_in_order_at_zero(a, b, accepted):
    text, certificate = one_versus_all(a, b)
    assert proves("slope_at_zero", Holds(centred(text), CALIBRATED), **certificate) == accepted


@pytest.mark.parametrize(("extra", "sign", "accepted"), [("0", -1, True), ("0", 1, False), ("1/9", -1, False)])
def test_a_penalty_must_fade_along_the_shift(extra, sign, accepted):
    penalty = f"1/sum(exp(v[j]) for j) + {extra}"
    certificate = {"rest": formula(CROSS_ENTROPY), "penalty": term(penalty), "shift": sign * sp.log(SMALL)}
    assert proves("penalised_shift", Holds(free(f"{CROSS_ENTROPY} + {penalty}"), CALIBRATED), **certificate) == accepted


@pytest.mark.parametrize(("curve", "accepted"), [("sigmoid(-v[y])", True), ("exp(-v[y])", False)])
def test_scores_may_be_beaten_on_average(curve, accepted):
    rivals = {"u1": ("-2", "1", "1"), "u2": ("1", "-2", "1"), "u3": ("1", "1", "-2")}
    assert proves("dominated_scores", shows(centred(curve, classes=3), COMPOSITE, v=EVEN, y="1", **rivals)) == accepted


@pytest.mark.parametrize(("p", "accepted"), [(UNEVEN, True), (("3/5", "1/5", "1/5"), False)])
def test_ties_may_reach_the_floor_of_the_risk_alone(p, accepted):
    goal = shows(free(one_versus_all("sigmoid(-T)", "sigmoid(T)")[0], classes=3), CALIBRATED, p=p, y="2", k="1")
    assert proves("ties_reach_floor", goal, level=sp.log(SMALL), pooled=1) == accepted
