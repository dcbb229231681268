"""Formulas from the literature must pass the cross-check, and the same formulas slightly wrong must not."""

import subprocess
import sys

import pytest

from symloss.numeric.crosscheck import cross_check
from symloss.read.formula import read_point
from symloss.read.loss_file import definition_from
from symloss.record.findings import Absent, Result, Verdict
from symloss.syntax.plain import parse

LOG = {"loss": "-log(p[y])"}
BRIER = {"bayes_risk": "1 - sum(p[i]^2 for i)"}
FOCAL = {"loss": "-(1 - p[y])^gamma*log(p[y])", "assume": ["gamma >= 0"]}
TSALLIS = {"bayes_risk": "(1 - sum(p[i]^a for i))/(a - 1)", "assume": ["a > 1"]}
WEIGHTED = {"loss": "-w[y]*log(p[y])", "assume": ["w[i] > 0"]}
SOFTMAX = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
HINGE, LOGISTIC = {"margin": "pos(1 - v)"}, {"margin": "log(1 + exp(-v))"}
LOGIT = LOG | {"link": "log(eta/(1 - eta))"}
LOG_RATIOS = LOG | {"classes": 3, "link": "log(p[y]/p[3])"}
CONCAVE_G = {"bayes_risk": "sum(g(p[i]) for i)", "functions": {"g": "concave"}}
LEE_LIN_WAHBA = {"score_loss": "sum(pos(1 + v[j]) for j if j != y)", "scores": "sum-to-zero", "classes": 3}
SHARE = "(exp(v[{}])/sum(exp(v[j]) for j))".format

KNOWN = [
    (LOG, "regret", "sum(p[i]*log(p[i]/q[i]) for i)"),
    (LOG, "conditional_risk", "-sum(p[i]*log(q[i]) for i)"),
    (LOG, "canonical_link", "log(p[y]/p[n])"),
    (LOG, "line_weight", "sum((q[i] - p[i])^2/(p[i] + eta*(q[i] - p[i])) for i)"),
    (LOG, "line_loss", [f"-sum({x}[i]*log(p[i] + eta*(q[i] - p[i])) for i)" for x in "qp"]),
    (LOG | {"classes": 1000}, "bayes_risk", "-sum(p[i]*log(p[i]) for i)"),
    (LOG | {"classes": 1000, "loss": "(p[y] - 1/n)^2"}, "partial_loss", "(p[y] - 1/1000)^2"),
    (BRIER, "mixability", "1"),
    (BRIER | {"classes": 2}, "weight", "4"),
    (BRIER | {"classes": 20}, "partial_loss", "1 - 2*p[y] + sum(p[i]^2 for i)"),
    (TSALLIS, "partial_loss", "(1 - a*p[y]^(a - 1))/(a - 1) + sum(p[i]^a for i)"),
    (CONCAVE_G, "partial_loss", "g'(p[y]) + sum(g(p[i]) - p[i]*g'(p[i]) for i)"),
    (WEIGHTED, "link", "w[y]*p[y]/sum(w[i]*p[i] for i)"),
    (WEIGHTED, "inverse_link", "(v[y]/w[y])/sum(v[i]/w[i] for i)"),
    (WEIGHTED, "bayes_risk", "-sum(w[i]*p[i]*log(w[i]*p[i]/sum(w[j]*p[j] for j)) for i)"),
    ({"loss": "1 - p[y]", "classes": 3}, "bayes_risk", "1 - max(p[i] for i)"),
    ({"loss": "1 - p[y]", "classes": 3}, "link", "ind(p[y] == max(p[i] for i))"),
    ({"loss": "log(p[y])", "orientation": "reward"}, "partial_loss", "-log(p[y])"),
    ({"weight": "1/(c*(1 - c))"}, "partial_loss", "-log(p[y])"),
    ({"weight": "exp(c^2)"}, "partial_loss", ["integral((1 - t)*exp(t^2), t, eta, 1)", "(exp(eta^2) - 1)/2"]),
    ({"weight": "1000*ind(abs(c - 3/10) < 1/1000)"}, "bayes_risk", "2*min(7*eta/10, 3*(1 - eta)/10)"),
    ({"pairwise_bayes_risk": "eta*(1 - eta)"}, "partial_loss", "sum((p[j]/(p[y] + p[j]))^2 for j if j != y)"),
    ({"pairwise_loss": ["(1 - eta)^2", "eta^2"]}, "bayes_risk", "sum(p[i]*p[j]/(p[i] + p[j]) for i for j if i < j)"),
    (HINGE, "link", "sign(2*eta - 1)"),
    ({"loss": ["(1 - eta)^2", "eta^2"], "inverse_link": "min(pos(1 + v)/2, 1)"}, "bayes_risk", "eta*(1 - eta)"),
    ({"loss": ["(1 - eta)^2", "eta^2"], "inverse_link": "min(pos(1 + v)/2, 1)"}, "weight", "2"),
    (HINGE, "psi_transform", "theta"),
    (HINGE, "mixability", "0"),
    ({"margin": "sigmoid(-v)"}, "mixability", "0"),
    (LOGISTIC, "weight", "1/(c*(1 - c))"),
    (LOGISTIC, "regret", "sum(p[i]*log(p[i]/q[i]) for i)"),
    (LOGISTIC, "hessian", "sigmoid(v)*sigmoid(-v)"),
    ({"margin": "exp(-v)"}, "psi_transform", "1 - sqrt(1 - theta^2)"),
    ({"margin": "(1 - v)^2"}, "inverse_link", "(1 + v)/2"),
    ({"margin": "sigmoid(-v)"}, "bayes_risk", "min(eta, 1 - eta)"),
    (LOGIT, "inverse_link", "sigmoid(v)"),
    (LOGIT, "gradient", ["-sigmoid(-v)", "sigmoid(v)"]),
    (LOGIT, "link", "log(eta/(1 - eta))"),
    (LOG_RATIOS, "gradient", f"{SHARE('k')} - ind(k == y)"),
    (LOG_RATIOS, "inverse_link", SHARE("y")),
    (BRIER | {"inverse_link": "sigmoid(v)"}, "gradient", ["-4*sigmoid(v)*sigmoid(-v)^2", "4*sigmoid(v)^2*sigmoid(-v)"]),
    (LOG | {"inverse_link": "1 - exp(-exp(v))"}, "gradient", ["-exp(v)/(exp(exp(v)) - 1)", "exp(v)"]),
    ({"margin": "1 - v", "domain": "-a <= v <= a", "assume": ["a > 0"]}, "bayes_risk", "1 - a*abs(2*eta - 1)"),
    ({"bayes_risk": "sum(p[i]^2 for i)"}, "bayes_risk", "2*min(p[i] for i) - 1"),
    ({"score_loss": "sum(log(1 + exp(v[j])) for j) - v[y]", "classes": 3}, "inverse_link", "sigmoid(v[y])"),
    ({"margin": "1 - exp(-(v - 300)^2)"}, "bayes_risk", "min(eta, 1 - eta)"),
    (SOFTMAX, "link", "log(p[y]) - sum(log(p[i]) for i)/n"),
    (SOFTMAX, "hessian", f"{SHARE('k')}*(ind(k == m) - {SHARE('m')})"),
    (LEE_LIN_WAHBA, "partial_loss", "0 if p[y] == max(p[i] for i) else 3"),
]


def formula(definition, text):
    if isinstance(text, list):
        return tuple(formula(definition, entry) for entry in text)
    return parse(text, [x.name for x in definition.parameters], [x.name for x in definition.functions])


def checked(table, key, text, digits=50, **fields):
    definition = definition_from(table)
    fields |= {"where": formula(definition, fields["where"])} if "where" in fields else {}
    return cross_check(definition, Result(key, formula(definition, text), **fields), digits)


@pytest.mark.parametrize(("table", "key", "text"), KNOWN)
def test_a_known_formula_agrees_and_a_changed_one_does_not(table, key, text):
    assert checked(table, key, text).outcome == "agrees"
    changed = [f"({x})*11/10 + 1/50" for x in text] if isinstance(text, list) else f"({text})*11/10 + 1/50"
    assert checked(table, key, changed).outcome == "disagrees"


@pytest.mark.parametrize("digits", [15, 50, 80])
def test_the_digits_are_real(digits):
    right = checked(SOFTMAX | {"classes": 3}, "bayes_risk", "-sum(p[i]*log(p[i]) for i)", digits)
    assert (right.outcome, right.digits) == ("agrees", digits) and float(right.error) < 10.0**-digits
    wrong = checked(BRIER, "partial_loss", f"1 - 2*p[y] + sum(p[i]^2 for i) + 10^(2 - {digits})", digits)
    assert wrong.outcome == "disagrees"


@pytest.mark.parametrize(
    "wrong",
    [
        "-(1 - p[y])^gamma*log(p[y]) + gamma*(gamma - 1)*(gamma - 2)",  # right at the usual values of gamma
        "-(1 - p[y])^gamma*log(p[y]) + (n - 2)*(n - 3)",  # right for few classes
        "-(1 - p[y])^gamma*log(max(p[y], 1/1000))",  # right away from the boundary
        "-(1 - p[y])^gamma*log(p[y])*gamma/gamma",  # no value at the end of gamma's range
    ],
)
def test_errors_that_hide(wrong):
    assert checked(FOCAL, "partial_loss", wrong).outcome == "disagrees"


@pytest.mark.parametrize(
    ("table", "key", "cost", "outcome"),
    [
        (FOCAL, "classification_calibrated", None, "agrees"),
        ({"bayes_risk": "-sum((p[i] - 1/n)^80 for i)"}, "classification_calibrated", None, "agrees"),
        ({"loss": ["-log(eta)", "-11*log(1 - eta)/10"]}, "classification_calibrated", None, "disagrees"),
        ({"loss": ["-11*log(eta)/10", "-log(1 - eta)"]}, "classification_calibrated", None, "disagrees"),
        ({"score_loss": "pos(1 - v[y])", "scores": "sum-to-zero"}, "classification_calibrated", None, "disagrees"),
        (LOG, "cost_calibrated", "1/4,3/4", "agrees"),
        ({"loss": "1 - p[y]"}, "cost_calibrated", "1/4,3/4", "disagrees"),
        ({"bayes_risk": "1 - max(p[i] for i)"}, "strictly_proper", None, "disagrees"),
        ({"bayes_risk": "1 - max(p[i] for i) - sum(p[i]^2 for i)"}, "strictly_proper", None, "agrees"),
    ],
)
def test_calibration_and_strictness_are_attacked(table, key, cost, outcome):
    given = (("cost", read_point(cost)),) if cost else ()
    assert cross_check(definition_from(table), Verdict(key, "proved", given=given)).outcome == outcome


@pytest.mark.parametrize(("level", "outcome"), [("1/4", "agrees"), ("1/2", "disagrees")])
def test_a_flat_chord_of_the_bayes_risk_is_recomputed(level, outcome):
    witness = (("p", read_point("3/5,2/5")), ("q", read_point("2/5,3/5")))
    verdict = Verdict("prediction_calibrated", "refuted", witness=witness, witness_classes=2)
    assert cross_check(definition_from({"bayes_risk": f"min(eta, 1 - eta, {level})"}), verdict).outcome == outcome


def test_the_last_of_many_classes_is_tried_as_the_last_of_few():
    check = checked(BRIER | {"classes": 1000}, "canonical_link", "2*(p[y] - p[1000])")
    assert (check.outcome, check.classes) == ("agrees", (3, 4))


def test_a_stationary_point_that_is_no_minimum_is_vetoed():
    assert checked({"margin": "1 - erf(v - 1)"}, "link", "-log(eta/(1 - eta))/4").outcome == "disagrees"
    assert checked(FOCAL, "bayes_risk", "-sum(p[i]*(1 - p[i])^gamma*log(p[i]) for i)").outcome == "disagrees"


def test_an_infimum_that_is_approached_slowly_is_not_vetoed():
    slow = {"margin": "1/log(e + v) if v > 0 else 1"}
    assert checked(slow, "bayes_risk", "min(eta, 1 - eta)").outcome != "disagrees"


def test_where_is_honoured():
    table = {"margin": "pos(1 - v)^2"}
    assert checked(table, "gradient", ["2*(v - 1)", "2*(v + 1)"], where="-1 <= v <= 1").outcome == "agrees"
    assert checked(table, "gradient", ["2*(v - 1)", "2*(v + 1)"]).outcome == "disagrees"
    assert checked(table, "gradient", "0", where="v > 10^9").outcome == "inconclusive"


def test_many_classes_are_checked_at_few_and_the_note_says_so():
    check = checked(BRIER | {"classes": 1000}, "regret", "sum((p[i] - q[i])^2 for i)")
    assert (check.outcome, check.classes) == ("agrees", (3, 4)) and "not at 1000" in check.note


@pytest.mark.parametrize(
    ("table", "end", "losses"),
    [
        (LOG, "0,1/2,1/2", ["-log(eta/2)", "-log(1 - eta)"]),
        (LOG, "0,1,0", ["-log(eta)", "-log(1 - eta)"]),
        (BRIER, "0,1,0", ["2*(1 - eta)^2", "2*eta^2"]),
    ],
)
def test_a_given_line_may_lie_in_a_face(table, end, losses):
    given = (("from", read_point("1,0,0")), ("to", read_point(end)))
    assert checked(table, "line_loss", losses, given=given).outcome == "agrees"
    assert checked(table, "line_loss", losses[::-1], given=given).outcome == "disagrees"


def refutation(table, key, n, parameters=(), condition=None, **witness):
    definition = definition_from(table)
    verdict = Verdict(
        key,
        "conditional" if condition else "refuted",
        condition and formula(definition, condition),
        tuple((name, formula(definition, text.split(",") if "," in text else text)) for name, text in witness.items()),
        n,
        tuple((name, parse(value)) for name, value in parameters),
    )
    return cross_check(definition, verdict).outcome


def test_witnesses_are_recomputed():
    two, points = [("gamma", "2")], {"p": "3/4,1/4", "q": "2/3,1/3"}
    assert refutation(FOCAL, "proper", 2, two, "gamma == 0", **points) == "agrees"
    assert refutation(FOCAL, "proper", 2, two, p="2/3,1/3", q="3/4,1/4") == "disagrees"
    assert refutation(FOCAL, "proper", 2, [("gamma", "-1")], **points) == "disagrees"
    assert refutation(FOCAL, "proper", 2, two, "gamma >= 2", **points) == "disagrees"
    assert refutation(FOCAL, "proper", 2, two, "gamma < 2", **points) == "disagrees"
    assert refutation({"bayes_risk": "sum(p[i]^2 for i)"}, "concave", 2, p="1,0", q="0,1") == "agrees"
    assert refutation(BRIER, "concave", 2, p="1,0", q="0,1") == "disagrees"
    assert refutation(BRIER, "fair", 3, y="1") == "disagrees"
    assert refutation({"loss": "2 - p[y]"}, "fair", 3, y="1") == "agrees"
    assert refutation({"bayes_risk": "1 - max(p[i] for i)"}, "strictly_proper", 2, **points) == "agrees"
    assert refutation({"bayes_risk": "1/sum(1/p[i] for i)"}, "strictly_proper", 3, p="1,0,0", q="0,1,0") == "agrees"
    assert refutation(BRIER, "strictly_proper", 3, p="1,0,0", q="0,1,0") == "disagrees"
    assert refutation({"margin": "sigmoid(-v)"}, "convex", 2, v="-2", w="0") == "agrees"
    assert refutation(LOGISTIC, "convex", 2, v="-2", w="0") == "disagrees"


def test_the_naive_hinge_ties_two_classes_and_lee_lin_wahba_does_not():
    naive = LEE_LIN_WAHBA | {"score_loss": "pos(1 - v[y])"}
    assert refutation(naive, "classification_calibrated", 3, p="2/5,7/20,1/4") == "agrees"
    assert refutation(LEE_LIN_WAHBA, "classification_calibrated", 3, p="2/5,7/20,1/4") == "disagrees"


@pytest.mark.parametrize(
    ("key", "sound", "unsound"),
    [
        ("proper", TSALLIS, FOCAL),
        ("concave", TSALLIS, {"bayes_risk": "sum(p[i]^3 - p[i]^2 for i)"}),
        ("convex", SOFTMAX, BRIER | {"inverse_link": "sigmoid(v)"}),
        ("fair", LOG, {"loss": "-2*p[y] + sum(p[i]^2 for i)"}),
    ],
)
def test_a_proved_verdict_is_attacked(key, sound, unsound):
    outcomes = [cross_check(definition_from(table), Verdict(key, "proved")).outcome for table in (sound, unsound)]
    assert outcomes == ["agrees", "disagrees"]


def test_what_claims_nothing_has_no_check():
    definition = definition_from(LOG)
    assert cross_check(definition, Absent("link", "none")) is None
    assert cross_check(definition, Verdict("proper", "undecided")) is None


def test_the_cross_check_owes_nothing_to_sympy():
    script = "import sys, symloss.numeric.crosscheck; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(("loss", "outcome"), [("(1 - p[y])^999", "agrees"), ("1 + (1 - p[y])^999", "agrees"),
                                               ("1 - log(p[y])/10^300", "disagrees"), ("1", "disagrees")])  # fmt: skip
def test_a_tiny_gain_is_told_from_a_tie_and_from_a_tiny_loss(loss, outcome):
    witness = (("p", read_point("2/3,1/3")), ("q", read_point("1/2,1/2")))
    verdict = Verdict("proper", "refuted", witness=witness, witness_classes=2)
    assert cross_check(definition_from({"loss": loss}), verdict).outcome == outcome


def test_an_envelope_may_lie_just_below_the_excess():
    """The excess is theta + (1 - eta)^2/(4 eta) for eta >= 2/3, and is 0 at theta = 0."""
    table = {"margin": "(1 - v)^2 if v >= 0 else 1 - v"}
    assert checked(table, "psi_transform", "theta").outcome == "agrees"
    assert checked(table, "psi_transform", "9*theta/10").outcome == "disagrees"
    assert checked(HINGE, "psi_transform", "theta*(1 - 1/10^8)").outcome == "disagrees"


@pytest.mark.parametrize("relation", ["<=", "=="])
def test_a_bayes_risk_on_a_curved_domain_is_vetoed_if_too_high_or_too_low(relation):
    ball = {"score_loss": "-v[y]", "domain": f"sum(v[j]^2 for j) {relation} 1", "classes": 3}
    assert checked(ball, "bayes_risk", "-sqrt(sum(p[i]^2 for i))").outcome == "agrees"
    assert checked(ball, "bayes_risk", "-sqrt(sum(p[i]^2 for i)) - 1/1000").outcome == "disagrees"
    assert checked(ball, "bayes_risk", "-sum(p[i]^2 for i)").outcome == "disagrees"


def test_a_stalled_search_does_not_veto_the_mixability_of_the_spherical_score():
    sphere = {"score_loss": "1 - v[y]", "domain": "sum(v[j]^2 for j) == 1", "classes": 2}
    assert checked(sphere, "mixability", "sqrt(2)").outcome != "disagrees"  # van Erven, Reid and Williamson


@pytest.mark.parametrize(
    ("link", "outcome"),
    [
        ("9*p[y]/10 + 1/10000", "agrees"),
        ("p[y]", "disagrees"),
        ("9*p[y]/10 + (y - 1)/4995000", "disagrees"),
    ],
)
def test_a_formula_with_a_large_n_in_its_numbers_is_checked_at_that_n(link, outcome):
    smoothed = {"loss": "-0.9*log(p[y]) - 0.1*sum(log(p[i]) for i)/n", "classes": 1000}
    check = checked(smoothed, "link", link)
    assert (check.outcome, check.classes) == (outcome, (1000,))


def test_a_rough_optimum_beside_a_joint_does_not_veto_mixability():
    # The weight is 6 sqrt(2) c (1 - c)/(1 - 2c + 2c^2)^(5/2), and c (1 - c) times it is at most 3.
    assert checked({"margin": "pos(1 - v)^(3/2)"}, "mixability", "1/3").outcome == "agrees"


def test_an_inverse_link_is_not_tried_at_a_report_on_the_boundary():
    # For t = 1 the optimal report is a vertex, and every interior report is optimal for the uniform p.
    table = {"loss": "-(1 - t)*log(p[y]) + t*(1 - p[y])", "assume": "0 <= t <= 1"}
    inverse = "v[y]/((1 - t + t*v[y])*sum(v[i]/(1 - t + t*v[i]) for i))"
    assert checked(table, "inverse_link", inverse).outcome == "agrees"


def test_a_minimum_at_a_corner_of_a_box_is_found():
    # The scores (1/2, 0, 0) have the losses 1/2, 1 and 1.
    table = {"score_loss": "pos(1 + largest(v, 2) - v[y])", "domain": "0 <= v[i] <= 1/2", "classes": 3}
    assert checked(table, "bayes_risk", "1 - max(p[i] for i)/2").outcome != "disagrees"


def test_pinning_a_class_does_not_veto_the_transform_of_softmax():
    table = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]", "domain": "v[n] == 0"}
    psi = "((1 + theta)*log(1 + theta) + (1 - theta)*log(1 - theta))/2"  # log 2 less the entropy
    assert checked(table, "psi_transform", psi).outcome != "disagrees"
