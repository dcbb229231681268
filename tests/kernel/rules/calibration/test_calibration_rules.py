"""Each rule on calibration and mixability accepts a true instance and refuses a near miss."""

from dataclasses import replace

import pytest
import sympy as sp
from engine import study

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, N, P, T
from symloss.kernel.core.goals import Definite, Rejected
from symloss.kernel.losses.costs import CLASSES, COST, DECODED
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.predictions import BestReport
from symloss.kernel.losses.rules.calibration.premises import bounded_by_risk
from symloss.kernel.replay import check_proof
from symloss.kernel.rulebook import premises_of
from symloss.read.formula import read_point
from symloss.syntax.plain import parse

HALF, THIRD, S = sp.S.Half, ONE / 3, sp.Symbol("s1")
SQUARES = tm.total(Entry(P, EACH) ** 2)
BRIER = {"bayes_risk": "1 - sum(p[i]^2 for i)"}
ZERO_ONE = {"bayes_risk": "1 - max(p[i] for i)"}
TENT = {"bayes_risk": "min(eta, 1 - eta)"}
ROOF = {"bayes_risk": "min(eta, 1 - eta, 49/100)"}
ABSTAIN = {"bayes_risk": "min(1 - max(p[1], p[2], p[3]), 2/5)", "classes": 3}
WEIGHTED = {"loss": ["-log(eta)", "-2*log(1 - eta)"]}
LOG = {"loss": ["-log(eta)", "-log(1 - eta)"]}


def point(*entries):
    return tuple(map(sp.Rational, entries))


def accepts(subject, rule, goal, **certificate):
    if certificate.get("risk") == "found":
        certificate["risk"] = subject.find("bayes_risk").formula
    proof = subject.prover.by(rule, goal, **certificate)
    if proof:
        check_proof(proof)
    return proof is not None


def form(outer, sums=(), each=ZERO, **window):
    return {"outer": outer, "sums": sums, "each": each, **window}


def in_pairs(curve):
    return {"pairwise_loss": [curve.replace("@", share) for share in ("eta", "(1 - eta)")]}


SECOND = {"p": point("2/3", "1/3"), "y": 2 * ONE, "rival": ONE}
PAIRS = [
    ("calibrated_if_strict", CLASSES, 1, {}, BRIER, ROOF),
    ("changes_at_threshold", CLASSES, 1, {}, TENT, ROOF),
    ("changes_at_threshold", CLASSES, 1, {}, TENT, {"loss": ["ind(eta < 1/2)", "ind(eta >= 1/2)"]}),
    ("changes_at_threshold", CLASSES, 0, {}, {"weight": "ind(c > 1/2)"}, {"weight": "ind(c > 49/100)"}),
    ("optimal_threshold", CLASSES, 1, {}, {"loss": ["(1 - eta)^2", "4*eta^3/3"]}, {"loss": ["(1 - eta)^2", "eta^3"]}),
    ("calibrated_pairs", CLASSES, 1, {}, *({"pairwise_bayes_risk": x["bayes_risk"]} for x in (TENT, ROOF))),
    ("pairs_keep_order", CLASSES, 1, {}, *({"pairwise_loss": ["1 - eta", x]} for x in ("eta", "2*eta"))),
    ("pairs_keep_order", CLASSES, 1, {}, *map(in_pairs, ("1 - 2*@", "(1 - 2*@)^3"))),
    ("pairs_keep_order", CLASSES, 1, {}, *map(in_pairs, ("-log(@)", "log(1 - @)"))),
    ("zero_one_part", CLASSES, 1, {"rate": ONE, "rest": ONE}, ZERO_ONE, ABSTAIN),
    ("exchange_is_free", CLASSES, 0, SECOND, WEIGHTED, LOG),
    ("wrong_decision_optimal", CLASSES, 0, {"p": SECOND["p"], "v": (HALF, HALF), "d": 2 * ONE}, WEIGHTED, LOG),
    ("strictly_concave_risk", DECODED, 1, {"risk": "found"}, BRIER, ZERO_ONE),
    ("zero_one_risk", DECODED, 1, {"risk": "found", "rate": ONE, "rest": ONE}, ZERO_ONE, ABSTAIN),
    ("exposed_at_half", DECODED, 1, {"risk": "found"}, TENT, {"bayes_risk": "-pos(eta - 1/2)^2"}),
    ("exposed_at_half", DECODED, 0, {"risk": "found"}, ROOF, TENT),
    ("calibrated_margin", DECODED, 1, {}, {"margin": "exp(-v)"}, {"margin": "pos(-v)"}),
    (
        "flat_across_classes", DECODED, 0,
        {"risk": "found", "p": point("1/2", "1/4", "1/4"), "q": point("1/4", "1/2", "1/4")},
        ABSTAIN, {"bayes_risk": "min(1 - max(p[1], p[2], p[3]), 3/5)", "classes": 3},
    ),
    (
        "wrong_class_costs", CLASSES, 1, {"rate": ONE / 100, "power": 2},
        {"loss": ["(1 - sign(2*eta - 1))/2", "(1 + sign(2*eta - 1))/2"]},
        {"loss": ["ind(eta < 1/2)", "ind(eta > 1/2)"]},
    ),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "key", "truth", "certificate", "good", "bad"), PAIRS)
def test_a_rule_tells_two_losses_apart(rule, key, truth, certificate, good, bad):
    for table, expected in ((good, True), (bad, False)):
        subject = study(**table)
        assert accepts(subject, rule, Holds(subject.loss, key, ONE * truth), **certificate) == expected


@pytest.mark.parametrize(
    ("loss", "certificate", "expected"),
    [
        ("-log(p[y])", form(-sp.log(T)), True),
        ("-y*log(p[y])", form(-sp.log(T)), False),
        ("1 - 2*p[y]/(1 + sum(p[i]^2 for i))", form(1 - 2 * T / (1 + S), (SQUARES,)), True),
        ("log(1 - p[y])", form(sp.log(1 - T)), False),  # not bounded below
        ("-p[y] + sum(log(p[i]) for i)", form(-T, each=sp.log(T)), False),
        ("-(p[y] - 1/2)^3", form(-((T - HALF) ** 3)), False),  # a tie at 1/2 is stationary
        ("-p[y] + sum(abs(p[i] - 1/2) for i)", form(-T, each=tm.absolute(T - HALF)), False),
        ("-p[y] + p[1]", form(-T + Entry(P, 1)), False),
        ("-min(p[y], 3/5)", form(-tm.Least(T, ONE * 3 / 5), high=ONE * 3 / 5), True),
        ("-min(p[y], 2/5)", form(-tm.Least(T, ONE * 2 / 5), high=ONE * 2 / 5), False),
        ("-max(p[y], 1/10)", form(-tm.Greatest(T, ONE / 10), low=ONE / 10), False),  # flat at 1/n for large n
        ("-max(p[y], 2*p[y] - 1/3)", form(-tm.Greatest(T, 2 * T - THIRD), joints=(THIRD,)), True),
        ("-min(p[y], 2*p[y] - 1/3)", form(-tm.Least(T, 2 * T - THIRD), joints=(THIRD,)), False),  # ties stick at 1/3
        ("-max(p[y], 2*p[y] - 1/3)", form(-tm.Greatest(T, 2 * T - THIRD)), False),
        ("-p[y] + sum(abs(p[i] - 1/3) for i)", form(-T, each=tm.absolute(T - THIRD), joints=(THIRD,)), False),
    ],
)
def test_keeping_the_order(loss, certificate, expected):
    subject = study(loss=loss)
    assert accepts(subject, "keeps_order", Holds(subject.loss, CLASSES), **certificate) == expected


def test_reversing_the_order():
    for loss, outer, expected in (("p[y]^2", T**2, True), ("(p[y] - 2)^2", (T - 2) ** 2, False)):
        subject = study(loss=loss)
        assert accepts(subject, "reverses_order", Holds(subject.loss, CLASSES, ZERO), **form(outer)) == expected


def test_strict_concavity_inside_needs_a_proper_loss():
    for table, expected in ((BRIER, True), ({"loss": "1 - p[y]"}, False)):
        subject = study(**table)
        assert accepts(subject, "strict_inside", Holds(subject.loss, CLASSES), risk=1 - SQUARES) == expected


def test_a_symmetric_argument_says_nothing_of_another_cost():
    subject = study(loss="1 - p[y]")
    for cost, expected in (("1/2,1/2", True), ("1/4,3/4", False)):
        goal = Holds(subject.loss, COST, given=(("cost", read_point(cost)),))
        assert accepts(subject, "keeps_order", goal, **form(1 - T)) == expected
        assert (subject.prover.by("classes_of_cost", goal) is not None) == expected


def test_a_finding_carries_over_only_to_cases_that_it_covers():
    subject = study(bayes_risk="a*sum(p[i]^2 for i)", parameters={"a": "a < 0"})
    a, whole = tm.Parameter("a"), subject.loss
    wider = replace(whole, ctx=replace(whole.ctx, facts=()))
    for loss, expected in ((whole.assuming(a + 1, "=="), True), (wider, False)):
        assert accepts(subject, "special_case", Holds(loss, "proper")) == expected


@pytest.mark.parametrize(
    ("table", "rule", "certificate", "best", "other"),
    [
        (ROOF, "as_good_as_truth", {}, point("3/5", "2/5"), point("1/2", "1/2")),
        ({"weight": "ind(c < 1/2)"}, "as_good_as_truth", {}, point("1/2", "1/2"), point("49/100", "51/100")),
        (WEIGHTED, "stationary_report", {"convex": 1}, (HALF, HALF), point("2/3", "1/3")),
        (WEIGHTED, "stationary_report", {"convex": 0}, (HALF, HALF), point("2/3", "1/3")),
        ({"loss": ["1 - eta", "3*eta"]}, "no_better_report", {"closed": 0}, (ZERO, ONE), (ONE, ZERO)),
        ({"loss": ["ind(eta < 1/2)", "ind(eta > 1/2)"]}, "no_better_report", {"closed": 1}, (HALF, HALF), (ONE, ZERO)),
    ],
)
def test_optimal_reports(table, rule, certificate, best, other):
    subject = study(**table)
    for q, expected in ((best, True), (other, False)):
        assert accepts(subject, rule, BestReport(subject.loss, point("2/3", "1/3"), q), **certificate) == expected


def test_a_stationary_maximum_is_no_optimal_report():
    subject = study(loss=["-(1 - eta)^2", "-eta^2"])
    goal = BestReport(subject.loss, point("2/3", "1/3"), point("2/3", "1/3"))
    assert not any(accepts(subject, "stationary_report", goal, convex=k) for k in (0, 1))


EDGE = {"p": ((1 - SMALL) / 2 + SMALL / N,) * 2 + (SMALL / N,), "d": (ONE, -ONE, ZERO)}
CENTRE = {"p": (1 / N,) * 3, "d": (ONE, -ONE, ZERO)}
ARCH = C * (1 - C)
SKEW, UNIMODAL = {"bayes_risk": "eta - eta^3"}, {"ratio": 6 * C * ARCH, "side": 1, "unimodal": 1}
KINKED = {"bayes_risk": "eta*(1 - eta) - abs(eta - 1/3)/100"}


@pytest.mark.parametrize(
    ("table", "rate", "rule", "certificate", "expected"),
    [
        (BRIER | {"classes": 2}, "1", "greatest_weight", {"ratio": 4 * ARCH, "peak": HALF, "side": 1}, True),
        (BRIER | {"classes": 2}, "9/10", "greatest_weight", {"ratio": 4 * ARCH, "peak": HALF, "side": 1}, False),
        (BRIER | {"classes": 2}, "9/8", "greatest_weight", {"ratio": 4 * ARCH, "peak": ONE / 3, "side": 1}, False),
        (KINKED, "2", "greatest_weight", {"ratio": 2 * ARCH, "peak": HALF, "side": 1}, False),
        (KINKED, "2", "greatest_weight", {"ratio": 2 * ARCH, "peak": HALF, "side": 1, "points": (ONE / 3,)}, False),
        (SKEW, "9/8", "greatest_weight", UNIMODAL | {"peak": ONE * 2 / 3}, True),
        (SKEW, "4/3", "greatest_weight", UNIMODAL | {"peak": HALF}, False),
        (KINKED, "0", "kinked_risk", {"p": point("1/3", "2/3"), "d": (ONE, -ONE)}, True),
        (KINKED, "0", "kinked_risk", {"p": (HALF, HALF), "d": (ONE, -ONE)}, False),
        (ZERO_ONE, "0", "kinked_risk", {"p": (1 / N,) * 2, "d": (N - 1, -ONE)}, True),
        (BRIER, "1", "greatest_curvature", EDGE, True),
        (BRIER, "n/2", "greatest_curvature", CENTRE, False),
        (BRIER, "0", "greatest_curvature", EDGE, False),
    ],
)  # fmt: skip
def test_mixability(table, rate, rule, certificate, expected):
    subject = study(**table)
    goal = Equals(subject.loss, "mixability", parse(rate))
    assert accepts(subject, rule, goal, risk="found", **certificate) == expected


def test_two_classes_at_a_time():
    subject, squares = study(**BRIER), tm.total(Entry(D, EACH) ** 2)
    ctx, entropy = subject.loss.inside.summing_to_zero(D), tm.total(Entry(D, EACH) ** 2 / Entry(P, EACH))
    for factor, expected in ((2 * ONE, True), (ONE * 201 / 100, False)):
        goal = Definite(entropy - factor * squares, ctx)
        assert accepts(subject, "two_classes_at_a_time", goal, share=ONE, form=factor * squares) == expected


@pytest.mark.parametrize(
    ("level", "power", "shape", "expected"),
    [(HALF, 1, 1, True), (ONE * 49 / 100, 1, 1, False), (ONE / 4, 2, 2, True), (ONE / 4, 2, 1, False)]
    + [(ONE / 8, 3, 0, True), *((ONE / 32, 5, shape, False) for shape in range(3))],
)
def test_worst_on_an_edge(level, power, shape, expected):
    subject, entry = study(**BRIER), Entry(P, EACH)
    goal = Definite(
        tm.total((level - entry**power) * Entry(D, EACH) ** 2 / entry), subject.loss.inside.summing_to_zero(D)
    )
    certificate = {"level": level, "weights": entry**power, "curve": C**power, "centred": 0, "shape": shape}
    assert accepts(subject, "worst_on_an_edge", goal, **certificate) == expected
    assert not accepts(subject, "worst_on_an_edge", goal, **certificate | {"curve": C**power / 2})


@pytest.mark.parametrize(("jump", "expected"), [("+", True), ("-", False)])
def test_a_sure_report_may_not_beat_the_limit_of_the_risk(jump, expected):
    # With the bonus, the loss is still proper with the same risk inside, but mixable at no rate.
    subject = study(loss=[f"-log(eta) {jump} ind(eta == 1)", "-log(1 - eta)"])
    assert all(subject.prover.prove(goal) for goal in bounded_by_risk(subject.loss)) == expected


def test_a_decoder_needs_a_risk_that_is_bounded_below():
    subject, logs = study(**ZERO_ONE), tm.total(sp.log(Entry(P, EACH)))
    risk = parse("sum(log(p[i]) for i) - max(p[i] for i)")
    with pytest.raises(Rejected):
        premises_of("zero_one_risk", Holds(subject.loss, DECODED), {"risk": risk, "rate": ONE, "rest": logs})
