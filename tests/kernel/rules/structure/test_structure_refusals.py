"""Near misses for the rules on order, continuity, mixtures and extremality."""

import pytest
from loss_goals import named, result, shows
from refusals import loss, refused
from results import formula

from symloss.algebra.terms import ONE
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.polyhedra.field import UNIT
from symloss.kernel.losses.rules.structure.cells import MAX_UNKNOWNS, Cells

HALF = ONE / 2
SQUARES, PARABOLA, TENT, ROOF = (
    formula(x) for x in (["p[2]^2", "p[1]^2"], "eta*(1 - eta)", "min(eta, 1 - eta)", "min(eta, 1/4, 1 - eta)")
)
BRIER, THREE = loss(loss=["(1 - eta)^2", "eta^2"]), loss(bayes_risk="min(p[i] for i)", classes=3).written_out()
CENTRE, LEFT, RIGHT = ["1/2", "1/2"], ["1/4", "3/4"], ["3/4", "1/4"]
POLE = loss(loss=["0 if eta == 1/2 else 1/(2*eta - 1)^2", "0"])


def of_risk(text, **more):
    return loss(bayes_risk=text, **{"classes": 2} | more)


def extremal(subject):
    return Holds(subject, "extremal")


def fan(text):
    return "simplicial_fan", extremal(loss(bayes_risk=text)), {"risk": formula(text), "side": 1}


def mixture(goal, risk=PARABOLA, points=()):
    return "cost_weighted_mixture", goal, {"risk": risk, "weight": formula("2"), "points": points}


ORDER = [
    ("the witness lacks a point", "two_reports", shows(BRIER, "monotone", p=LEFT), {}),
    ("a monotone loss falls", "falling_along_lines", Holds(loss(loss=["eta", "0"]), "monotone"), {"side": 1}),
    # It is invertible on the edge between the first two classes alone.
    (
        "not a class of two",
        "one_monotone_partial",
        Holds(loss(loss="p[1]", classes=3), "invertible"),
        {"y": ONE, "side": 1},
    ),
    ("no finite value", "two_reports", shows(loss(loss="-log(p[y])", classes=2), "monotone", p=["1", "0"], q=LEFT), {}),
    ("has a condition", "jacobian_on_simplex", result(BRIER, "jacobian", "0", "eta < 1"), {"partial_losses": SQUARES}),
    ("a stray variable", "jacobian_on_simplex", result(BRIER, "jacobian", "q[k]"), {"partial_losses": SQUARES}),
]

CONTINUITY = [
    ("a formula may jump", "continuous_formulas", Holds(of_risk("min(eta, 1 - eta)"), "continuous"), {}),
    (
        "for two classes",
        "arcs_meet",
        Holds(loss(loss="ind(p[1] + p[2] > 1/2)", classes=3), "continuous"),
        {"points": ()},
    ),
    ("a limit is not finite", "arcs_meet", Holds(POLE, "continuous"), {"points": (HALF,)}),
    ("a limit is not finite", "two_limits", shows(POLE, "continuous", p=CENTRE, q=LEFT, r=RIGHT), {}),
    ("a point is not a constant", "arcs_meet", Holds(POLE, "continuous"), {"points": (C,)}),
]

CUSP = "-sqrt(abs(2*eta - 1))"
MIXTURES = [
    (
        "so it has no fair part",
        "less_vertex_losses",
        result(loss(loss="1/(1 - p[y])"), "fair_part", "0"),
        {"partial_losses": formula("1/(1 - p[y])")},
    ),
    ("has a condition", "less_vertex_losses", result(BRIER, "fair_part", "0", "eta < 1"), {"partial_losses": SQUARES}),
    (
        "a slope is infinite",
        "curvature_and_kinks",
        result(of_risk(CUSP), "weight", "0"),
        {"risk": formula(CUSP), "points": (HALF,)},
    ),
    ("the rule is for two classes", *mixture(result(THREE, "point_masses", "0"), formula("min(p[i] for i)"))),
    ("the Bayes risk is unbounded", *mixture(result(of_risk("log(eta)"), "point_masses", "0"), formula("log(eta)"))),
    ("the result has a condition", *mixture(result(BRIER, "point_masses", "0", "c < 1/2"))),
    ("the result is not a list", *mixture(result(BRIER, "point_masses", ["0", "7"]))),
    ("the formula has a stray variable", *mixture(result(BRIER, "point_masses", "ind(p[1] > 1)"))),
]

ROOFED = of_risk("min(eta, 1/4, 1 - eta)")
EXTREMALITY = [
    ("more than one kink", "one_kink", extremal(ROOFED), {"risk": ROOF, "points": (ONE / 4, 3 * ONE / 4)}),
    ("not one extremum over all classes", *fan("min(p[i] for i) - max(p[i] for i)")),
    ("the formula is not affine", *fan("min(sqrt(p[i]) for i)")),
    ("the formula is not affine", *fan("min(min(p[i] for i), 1/(2*n))")),
    ("a piece depends on other classes", *fan("min(p[i] + i*p[1] for i)")),
    ("a side is 1 or -1", *fan("min(p[i] for i)")[:2], {"risk": formula("min(p[i] for i)"), "side": 0}),
    ("the cells leave more freedom", "rank_test", extremal(ROOFED), {"risk": ROOF}),
    (
        "the risk has parameters",
        "rank_test",
        extremal(of_risk("min(eta, a, 1 - eta)", assume="a > 0")),
        {"risk": formula("min(eta, a, 1 - eta)", ["a"])},
    ),
    ("the witness has no summand", "concave_summand", shows(ROOFED, "extremal", p=LEFT), {"risk": ROOF}),
    (
        "a multiple of the risk",
        "concave_summand",
        shows(of_risk("min(eta, 1 - eta)"), "extremal", summand="min(eta, 1 - eta)/2 + eta"),
        {"risk": TENT},
    ),
    # The rest of the risk would bend the wrong way at 1/4.
    (
        "the function is not concave",
        "concave_summand",
        shows(of_risk("min(eta, 1 - eta)"), "extremal", summand="min(eta, 1/4)"),
        {"risk": TENT},
    ),
    ("the witness has no point", "curved_somewhere", Shows(BRIER, "extremal", named(q=LEFT)), {"risk": PARABOLA}),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), ORDER + CONTINUITY + MIXTURES + EXTREMALITY)
def test_a_rule_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


def test_the_rank_of_a_large_matrix_is_not_computed():
    with pytest.raises(Rejected, match="too many cells"):
        Cells(((UNIT, UNIT),) * (MAX_UNKNOWNS // 2 + 1), ()).freedom()
