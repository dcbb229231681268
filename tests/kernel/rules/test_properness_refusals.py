"""Near misses for the rules that prove a loss proper, fair or convex, and for those that change its hypotheses."""

import pytest
from refusals import loss, refused
from results import formula
from terms import proves, term

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import EACH, ETA, ONE, ZERO, Entry, N, P, Q
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss

HALF = ONE / 2
p, q = Entry(P, EACH), Entry(Q, EACH)
BRIER = "sum((ind(i == y) - p[i])^2 for i)"


def holds(key, text=None, truth=ONE, **table):
    return Holds(loss(**table) if text is None else loss(loss=text, **table), key, truth)


def listed(goal):
    return Holds(goal.loss.written_out(), goal.key)


VERDICTS = [
    ("the risk is infinite at a vertex", "supergradient", holds("proper", bayes_risk="sum(log(p[i]) for i)"), {}),
    # With two classes this loss is proper.
    ("not two classes", "binary_pieces", listed(holds("proper", "(1 - p[y])^2", classes=3)), {"points": ()}),
    ("a point is not a constant", "binary_pieces", holds("proper", ["1 - eta", "eta"]), {"points": (ETA,)}),
    (
        "the loss is infinite inside the simplex",
        "binary_pieces",
        holds("proper", ["0 if eta == 1/2 else 1/(2*eta - 1)^2", "0"]),
        {"points": (HALF,)},
    ),
    ("infinite on its own class", "binary_pieces", holds("proper", "log(1 - p[y])", classes=2), {"points": ()}),
    ("the classes are not listed", "by_definition", holds("proper", "1 - p[y]"), {}),
    # The report e_1 costs no more than any other where class 3 has no mass.
    (
        "the Bayes risk may jump at the boundary",
        "strictly_concave",
        holds("strictly_proper", bayes_risk="0 if min(p[i] for i) == 0 else 1 - sum(p[i]^2 for i)"),
        {"risk": term("1 - sum(p[i]^2 for i)")},
    ),
    (
        "the risk may jump at a vertex",
        "vertex_values",
        holds("fair", bayes_risk="ind(0 < eta < 1)", classes=2),
        {},
    ),
    (
        "the risk is infinite at a vertex",
        "vertex_values",
        holds("fair", bayes_risk="log(min(eta, 1/2))", classes=2),
        {},
    ),
    ("a binary input is infinite", "vertex_values", holds("fair", pairwise_loss=["-log(1 - eta)", "log(eta)"]), {}),
    ("the loss is infinite on its own class", "vertex_values", holds("fair", "1/(1 - p[y])"), {}),
    ("not two classes", "convex_by_symmetry", listed(holds("convex", "p[y]^2*(5 - 2*y)", classes=3)), {}),
    ("the loss is not symmetric", "convex_by_symmetry", holds("convex", ["(1 - eta)^2", "sqrt(eta)"]), {}),
]

FAMILY = holds("proper", "-a*log(p[y])", assume="a > 0")
SQUARES = formula(["p[2]^2/2", "p[1]^2/2"])
HYPOTHESES = [
    # What is defined for two classes is claimed for every n.
    (
        "the classes are others",
        "special_case",
        Holds(Loss(loss(loss="(1 - p[y])^2", classes=2).definition, Context()), "proper"),
        {},
    ),
    ("the condition has a variable", "special_case", FAMILY, {"truth": term("p[1] > 0")}),
    (
        "counts all the classes",
        "special_case",
        Holds(loss(pairwise_bayes_risk="(5/2 - n)*eta*(1 - eta)").pairs[None], "concave"),
        {},
    ),
    ("not one in the free parameters", "parameter_cases", FAMILY, {"on": term("p[1]"), "relations": (">", "<=")}),
    (
        "not one in the free parameters",
        "parameter_cases",
        holds("proper", BRIER, classes=3),
        {"on": N - 2, "relations": (">", "==")},
    ),
    ("may have no value without them", "fewer_hypotheses", Holds(FAMILY.loss, "fair", term("log(a) > 0")), {"kept": 0}),
    ("a truth value is 0 or 1", "truth_value", FAMILY, {"value": 2}),
    ("the hypotheses name classes", "every_n", holds("proper", "-w[y]*log(p[y])", classes=3, assume="w[1] > 0"), {}),
    ("two classes only", "every_n", holds("concave", bayes_risk="eta^2", classes=2), {}),
    ("is about a given Bayes risk", "integrated", holds("concave", weight="1"), {"partial_losses": SQUARES}),
    # Away from 1/2 these are the partial losses, which are convex.
    (
        "the partial losses may jump",
        "integrated",
        holds("convex", weight="1", truth=ZERO),
        {"partial_losses": formula(["p[2]^2/2 + ind(p[1] == 1/2)", "p[1]^2/2"])},
    ),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), VERDICTS + HYPOTHESES)
def test_a_rule_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


def test_a_binary_input_without_n_is_a_loss_of_its_own():
    assert proves("special_case", Holds(loss(pairwise_bayes_risk="eta*(1 - eta)").pairs[None], "concave"))


t = tm.T
GEOMETRIC_MEAN = term("prod(q[i]^(1/n) for i)")


@pytest.mark.parametrize(
    ("reason", "name", "terms", "multiplier"),
    [
        ("does not compare q with p", "gibbs", (ONE + (p - q) ** 2, p * q), ONE),
        ("the squares are not those of p - q", "squares", (p - q, p * q), ONE),
        ("the tangents are not at q", "tangents", (t**2, t, ZERO, ONE, p, q, p * q), ONE),
        ("the case of equality on the boundary is not known", "means", (p / q, ONE), ONE),
        ("p and q enter differently", "cauchy_schwarz", (p, 1 / q, ZERO), ONE),
        ("the term is not a power", "cauchy_schwarz", (p * (1 - p), q * (1 - q), ZERO), ONE),
        ("the multiplier may vanish on the boundary", "squares", (p - q, ONE), GEOMETRIC_MEAN),
    ],
)
def test_a_gap_that_may_vanish_on_the_boundary_shows_no_strictness(reason, name, terms, multiplier):
    refused(reason, "by_regret", holds("strictly_proper", BRIER), name=name, terms=terms, multiplier=multiplier)


def test_a_regret_shows_strictness_only_for_a_continuous_formula():
    goal = holds("strictly_proper", "(1 - p[y])^2 if p[y]^3 + p[y] < 3 else 0", classes=2)
    refused("the loss may jump at the boundary", "by_regret", goal, name="squares", terms=(p - q, ONE), multiplier=HALF)
