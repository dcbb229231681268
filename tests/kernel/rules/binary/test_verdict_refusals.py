"""Near misses for the verdicts and the formulas of a loss whose prediction is one number."""

import sympy as sp
from loss_goals import named, result, unchecked
from refusals import loss, near_misses
from terms import term

from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.losses.goals import Holds, Shows

R, HALF = sp.Rational, sp.S.Half
CONVEX, COMPOSITE, CALIBRATED = "convex", "proper_composite", "classification_calibrated"
EXP, HINGE, SQUARE, SIGMOID = "exp(-v)", "pos(1 - v)", "(1 - v)^2", "1/(1 + exp(v))"
KINKED, CUSP = "1 - 2*v if v < 0 else exp(-v)", "sqrt(abs(v))"
NONE, AT_0, AT_1 = {"knots": ()}, {"knots": (ZERO,)}, {"knots": (-ONE, ONE)}
BEND = {"y": 1, "k": 1, "v": None, "end": 1, "scale": 0}
BEATEN = AT_0 | {"favoured": 1, "band": (HALF, R(2, 3)), "tie": None}
AFFINE = AT_0 | {"band": (R(2, 5), R(3, 5)), "k": 2}
ANY_A = {"parameters": {"a": "real"}}
EVERYWHERE = NONE | {"winners": ((ONE, 1, None),)}
AT_ENDS = NONE | {"winners": ((HALF, 0, None), (ONE, 2, None))}


def subject(source):
    return loss(margin=source) if isinstance(source, str) else loss(**source)


def holds(source, key):
    return lambda: Holds(subject(source), key)


def fails(source, key):
    return lambda: Holds(subject(source), key, ZERO)


def shown(source, key, **witness):
    return lambda: Shows(subject(source), key, named(**witness))


def equals(source, *statement):
    return lambda: result(subject(source), *statement)


def with_pole(key):
    return lambda: Holds(unchecked("1/v^2 + v", margin=EXP), key, ZERO)


def pair(first, second, **more):
    return {"classes": 2, "score_loss": [first, second], **more}


def kinked_risk(risk, eta="1/2 + v/(2 + 2*abs(v))"):
    return {"bayes_risk": risk, "inverse_link": eta}


test_kinks_of_a_risk = near_misses(
    ("the Bayes risk may jump", "convex_by_cells", holds(kinked_risk("ind(eta > 1/2)"), CONVEX), AT_0),
    ("more than two pieces of the risk may meet", "convex_by_cells",
     holds(kinked_risk("min(eta, 1 - eta, 2*eta*(1 - eta))"), CONVEX), AT_0),
    ("two pieces of the risk may not cross", "convex_by_cells",
     lambda: Holds(unchecked("min(0, (2*eta - 1)^(1/3))", **kinked_risk("eta", "1/2 + 0*v")), CONVEX), AT_0),
)  # fmt: skip

test_convexity = near_misses(
    ("the loss may jump", "convex_by_cells", holds("ind(v <= 0)", CONVEX), AT_0),
    ("a slope is infinite at a knot", "convex_by_cells", holds(f"-{CUSP}", CONVEX), AT_0),
    ("there is no such class", "above_a_chord", fails(pair(EXP, "exp(v)"), CONVEX),
     NONE | {"y": 0, "v": -ONE, "w": ONE}),
    ("there is no such class or end", "bends_down", fails(EXP, CONVEX), NONE | BEND | {"end": 0}),
    # The cubic piece would bend down at -1, where the loss is flat.
    ("the score is not evidently in the cell", "bends_down", fails("pos(v)^3", CONVEX),
     AT_0 | BEND | {"k": 3, "v": -ONE}),
    ("the second derivative has no value", "bends_down", with_pole(CONVEX), NONE | BEND | {"v": ZERO}),
    ("the witness is of another kind", "above_a_chord", shown(SIGMOID, CONVEX, v="-2", w="0"),
     NONE | {"y": 1, "v": R(-2), "w": ZERO}),
    ("the witness is another point", "above_a_chord", shown(SIGMOID, CONVEX, y="1", v="2", w="0"),
     NONE | {"y": 1, "v": R(-2), "w": ZERO}),
)  # fmt: skip

test_composite_representations = near_misses(
    ("the loss may jump or turn back", "ratio_is_bijection", holds(f"{EXP} + ind(v < 0)", COMPOSITE), AT_0),
    ("the ratio is not bounded", "ratio_is_bijection", holds(SQUARE, COMPOSITE), NONE),
    ("a derivative has no value", "both_losses_fall", with_pole(COMPOSITE), NONE | {"v": ZERO}),
    ("the two slopes are equal", "matched_at_its_ratio", fails("v^2", COMPOSITE), NONE | {"v": ONE, "w": ZERO}),
    ("there is no such end", "ratio_overshoots", fails(EXP, COMPOSITE), NONE | {"k": 1, "end": 2}),
    ("there is no such endpoint", "affine_bayes_risk", fails(EXP, COMPOSITE), NONE | {"band": (ZERO, ONE), "k": 1}),
    ("a witness names two probabilities", "affine_bayes_risk",
     shown(KINKED, COMPOSITE, p=("1/2", "1/2"), q=("1/2", "1/2")), AFFINE | {"etas": (HALF, HALF)}),
    ("eta is not in the band", "affine_bayes_risk", shown(KINKED, COMPOSITE, p=("1/2", "1/2"), q=("9/10", "1/10")),
     AFFINE | {"etas": (HALF, R(9, 10))}),
)  # fmt: skip

test_calibration = near_misses(
    ("a slope is infinite at 0", "convex_and_falling_at_zero", holds(CUSP, CALIBRATED), AT_0),
    ("the partial losses are not evidently mirror images", "decreasing_and_falling_at_zero",
     holds(pair(SIGMOID, "exp(v)/4"), CALIBRATED), AT_0),
    ("the loss is not bounded below", "decreasing_and_falling_at_zero", holds("-exp(v)", CALIBRATED), AT_0),
    ("there is no such sign", "right_sign_is_beaten", fails(EXP, CALIBRATED), BEATEN | {"favoured": 0}),
    ("no score has the wrong sign", "right_sign_is_beaten", fails(EXP, CALIBRATED), BEATEN | {"tie": 3}),
    ("the score has no evident sign on a part", "wrong_sign_is_beaten", holds("exp(v)", CALIBRATED), NONE),
    ("a knot may be 0", "wrong_sign_is_beaten",
     holds(pair(EXP, "exp(v)", domain="v >= a", parameters={"a": "a >= 0"}), CALIBRATED), {"knots": (term("a"),)}),
)  # fmt: skip

test_formulas = near_misses(
    ("the formula has another variable", "derivative_by_cells", equals(EXP, "gradient", "-exp(-v) + 0*t"), NONE),
    ("the formula has no value", "derivative_by_cells", equals(EXP, "gradient", "1/0"), NONE),
    ("the result is one formula", "at_the_optimum", equals(EXP, "bayes_risk", ["2*sqrt(eta*(1 - eta))", "0"]),
     EVERYWHERE),
    ("the formula has no value", "at_the_optimum", equals(EXP, "bayes_risk", "1/0"), EVERYWHERE),
    ("the bands do not reach 1", "at_the_optimum", equals(HINGE, "link", "-1"), AT_1 | {"winners": ((HALF, 2, None),)}),
    ("a probability loss has its partial losses by definition", "at_the_optimum",
     equals({"loss": "1 - p[y]", "classes": 2}, "partial_loss", "ind(p[y] < 1/2)"), AT_ENDS | {"knots": (ZERO, ONE)}),
    ("the infimum is not attained", "at_the_optimum", equals(SIGMOID, "partial_loss", "ind(p[y] < 1/2)"), AT_ENDS),
    ("the condition has another variable", "ratio_is_inverse_link",
     equals(EXP, "inverse_link", "sigmoid(2*v)", "eta > 0"), EVERYWHERE),
    ("the cell is not shown to be optimal", "ratio_is_inverse_link", equals(SQUARE, "inverse_link", "(1 + v)/2"),
     AT_1 | {"winners": ((ONE, 3, None),)}),
)  # fmt: skip
