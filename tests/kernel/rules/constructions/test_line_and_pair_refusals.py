"""Near misses for the rules that restrict a loss to a line, and for those that add up its pairs."""

from dataclasses import replace

import pytest
import sympy as sp
from loss_goals import numbers, result
from refusals import loss, refused
from results import chord, formula
from terms import term

from symloss.algebra.terms import ETA, ONE
from symloss.kernel.losses.goals import HasNone

LOG, BINARY, LINEAR = loss(loss="-log(p[y])"), loss(loss="(1 - p[y])^2", classes=2), loss(loss="1 - p[y]")
SOFTMAX = loss(score_loss="log(sum(exp(v[j]) for j)) - v[y]")
EDGE, MEDIAN, FACE = chord("0,1", "1,0"), chord("1,0,0", "0,1/2,1/2"), chord("0,1,0", "1,0,0")
SQUARES, LOGS = ["(1 - eta)^2", "eta^2"], ["-log(eta)", "-log(1 - eta)"]
SOMEWHERE = "eta < 1/2"


def on(subject, given, key="line_loss", text=LOGS, where=None):
    return replace(result(subject, key, text, where), given=given)


def ends(start, end):
    return ("from", formula(start)), ("to", formula(end))


@pytest.mark.parametrize(
    ("reason", "subject", "given"),
    [
        ("needs its two end points", LOG, EDGE[::-1]),
        ("not two vectors of numbers", LOG, ends(["t", "1 - t"], ["1", "0"])),
        ("not two vectors of numbers", LOG, chord("0,1", "1,0,0")),
        ("an end point is outside the simplex", LOG, chord("0,1", "2,0")),
        ("an end point is outside the simplex", LOG, chord("0,1", "2,-1")),
        ("the end points are the same", LOG, chord("1/2,1/2", "1/2,1/2")),
        ("the wrong number of entries", BINARY, FACE),
        ("the assumptions exclude this number of classes", loss(loss="-log(p[y])", classes="n >= 3"), EDGE),
        ("the loss is infinite on the chord", loss(loss="-log(p[3])", classes=3), FACE),
        ("the Bayes risk may jump", loss(bayes_risk="ind(p[3] > 0)", classes=3), FACE),
        # On the face it is zero, but its slope towards the centre has no limit.
        ("the Bayes risk may oscillate", loss(bayes_risk="p[3]*sin(p[1]/p[3])", classes=3), FACE),
        ("the Bayes risk is infinite on the chord", loss(bayes_risk="sum(log(p[i]) for i)"), FACE),
    ],
)
def test_a_chord_joins_two_points_between_which_the_loss_is_finite(reason, subject, given):
    refused(reason, "chord_restriction", on(subject, given))


def weight(text="2", subject=BINARY, **more):
    return on(subject, EDGE, "line_weight", text, **more)


SQUARED = {"losses": formula(SQUARES)}
CHORDS = [
    ("the result has a condition", "chord_restriction", on(LOG, EDGE, where=SOMEWHERE), {}),
    ("has two partial losses", "chord_restriction", on(LOG, EDGE, text=[*LOGS, "7"]), {}),
    ("has a stray variable", "chord_restriction", on(LOG, EDGE, text=["-y*log(eta)", "-log(1 - eta)"]), {}),
    # The loss is 2 all along the median.
    (
        "has to start from the definition",
        "chord_restriction",
        on(loss(loss="1 + ind(p[2] == p[3])", classes=3), MEDIAN, text=["1", "1"]),
        {"partial_losses": formula("1")},
    ),
    (
        "known only inside the simplex",
        "chord_restriction",
        on(SOFTMAX, FACE),
        {"partial_losses": formula("-log(p[y])")},
    ),
    (
        "may run along a tie",
        "chord_restriction",
        on(loss(score_loss="sum(pos(1 + v[j]) for j if j != y)", scores="sum-to-zero"), MEDIAN),
        {"partial_losses": formula("n*ind(p[y] < max(p[i] for i))")},
    ),
    ("the result has a condition", "chord_weight", weight(where=SOMEWHERE), SQUARED),
    ("the result is not a list", "chord_weight", weight(["2", "7"]), SQUARED),
    ("the sign is not one of a weight", "chord_weight", weight(), SQUARED | {"sign": "!="}),
    ("a score loss has no such verdict", "chord_weight", weight(subject=SOFTMAX), SQUARED | {"sign": "proper"}),
    (
        "the risk is unbounded",
        "chord_weight",
        weight(),
        {"losses": formula(["1/(2*eta - 1)^2"] * 2), "points": (ONE / 2,)},
    ),
]


def no_weight(subject=LINEAR, given=EDGE, **changes):
    certificate = {"losses": formula(["1 - eta", "eta"]), "span": numbers(0, "1/2")} | changes
    return "not_stationary_on_chord", HasNone(subject, "line_weight", given), certificate


NO_WEIGHT = [
    ("has two partial losses", *no_weight(losses=formula("eta"))),
    ("an end point is on the boundary", *no_weight(given=(), ends=EDGE)),
    ("the span is not one of (0, 1)", *no_weight(span=numbers(1, 3))),
    ("not a value", *no_weight(values=((ETA, ONE),))),
    ("not a value", *no_weight(values=((term("a"), sp.I),))),
    ("only a parameter can be given a value", *no_weight(values=((term("a^2"), -ONE),))),
    ("may break an assumption", *no_weight(loss(loss="a*p[y]", assume="a^2 <= 0"), values=((term("a"), ONE),))),
]

RISK, CURVATURE = formula("-sum(p[i]*log(q[i]) for i)"), formula("sum(d[i]^2/p[i] for i)")
LINE_WEIGHT = "sum((q[i] - p[i])^2/(p[i] + eta*(q[i] - p[i])) for i)"
GENERAL_WEIGHT, PARTIALS = result(LOG, "line_weight", LINE_WEIGHT), {"partial_losses": formula("-log(p[y])")}
LINES = [
    ("not one for every line", "general_restriction", on(LOG, EDGE), {"risk": RISK}),
    # Its eta is p_1, and would turn into the place on the line.
    ("not a formula in p and q", "general_restriction", on(BINARY, ()), {"risk": formula("eta - 2*eta*q[1] + q[1]^2")}),
    ("the formulas are not the risks at r", "general_restriction", on(LOG, ()), {"risk": RISK}),
    ("the result has a condition", "stationary_curvature", result(LOG, "curvature", "0", "p[1] < 1/2"), PARTIALS),
    ("a stray variable", "stationary_curvature", result(BINARY, "curvature", "2*y*d[1]^2"), PARTIALS),
    ("not one for every line", "general_line_weight", replace(GENERAL_WEIGHT, given=EDGE), {"curvature": CURVATURE}),
    (
        "the curvature uses the name eta",
        "general_line_weight",
        result(loss(loss="-log(p[y])", classes=2), "line_weight", "(q[1] - p[1])^2/(eta*(1 - eta))"),
        {"curvature": formula("d[1]^2/(eta*(1 - eta))")},
    ),
    ("the formula is another", "general_line_weight", result(LOG, "line_weight", "1"), {"curvature": CURVATURE}),
    ("the sign is not one of a weight", "general_line_weight", GENERAL_WEIGHT, {"curvature": CURVATURE, "sign": "<"}),
    (
        "not built from pairs",
        "general_line_weight",
        GENERAL_WEIGHT,
        {"curvature": CURVATURE, "sign": ">", "view": "pairs"},
    ),
]

PAIRS = loss(pairwise_bayes_risk="eta*(1 - eta)")
SUM, TERM = "sum(p[i]*p[j]/(p[i] + p[j]) for i for j if i < j)", "p[1]*p[2]/(p[1] + p[2])"


def summed(*terms, text=SUM, where=None, **more):
    return "pair_by_pair", result(PAIRS, "bayes_risk", text, where), {"terms": tuple(map(formula, terms)), **more}


def edges(text, where=None, subject=PAIRS):
    return "edge_restriction", result(subject, "pairwise_edges", text, where), {}


PAIRWISE = [
    ("the result has a condition", *summed([TERM], where="p[1] < 1/2")),
    ("each binary input needs its terms", *summed()),
    # Within the input n is 2, and in the sum it counts all the classes.
    ("a term is malformed", *summed([f"(n - 1)*{TERM}"])),
    ("only partial losses treat two classes alike", *summed([TERM], alike=1)),
    ("the formula is not the sum of the terms", *summed([TERM], text=f"2*{SUM}")),
    ("the result has a condition", *edges("eta*(1 - eta)", SOMEWHERE)),
    ("each edge needs a formula", *edges(["eta*(1 - eta)", "7"])),
    ("the formula has a stray variable", *edges("y*eta*(1 - eta)")),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), CHORDS + NO_WEIGHT + LINES + PAIRWISE)
def test_a_rule_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)
