"""Each rule for a loss with one prediction accepts a true instance, and refuses a near miss."""

import pytest
import sympy as sp
from engine import study

from symloss.algebra.terms import ETA, ONE, ZERO, Parameter, V
from symloss.derive.binary.results import result
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals, HasNone, Holds, Shows
from symloss.kernel.losses.rules.binary.curve import Curve, Traced
from symloss.kernel.losses.rules.binary.links import redefined
from symloss.kernel.losses.rules.binary.optimum import Arc, MinimumAt, NotOptimal, Root, Slope
from symloss.kernel.replay import check_proof
from symloss.kernel.rulebook import RULES
from symloss.read.loss_file import definition_from
from symloss.search.binary.verdicts import witness
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax import tree as t

R, HALF = sp.Rational, sp.S.Half
ALL, UPPER, LOWER = (ZERO, ONE), (HALF, ONE), (ZERO, HALF)
NONE, AT_0, AT_1 = (), (ZERO,), (-ONE, ONE)
EXP, HINGE, SQUARE, SIGMOID = "exp(-v)", "pos(1 - v)", "(1 - v)^2", "1/(1 + exp(v))"
KINKED = "1 - 2*v if v < 0 else exp(-v)"
LOGIT = sp.log(ETA / (1 - ETA))
LOG = {"classes": 2, "loss": "-log(p[y])"}
BRIER = {"classes": 2, "loss": "(1 - p[y])^2"}


def loss(source):
    return study(**({"margin": source} if isinstance(source, str) else source)).loss


def curve(source, knots=NONE):
    return Curve(loss(source), knots)


def formula(key, text):
    table = {"margin": "exp(-v)", "claims": {key: text}}
    return definition_from(table).claims[0][1]


def equals(source, key, text, where=None):
    condition = where and definition_from({"margin": "v", "domain": where}).domain
    return Equals(loss(source), key, formula(key, text), condition)


def holds(source, key, truth=1):
    return Holds(loss(source), key, sp.Integer(truth))


def convex(source, truth=1):
    return holds(source, "convex", truth)


def composite(source, truth=0):
    return holds(source, "proper_composite", truth)


def calibrated(source, truth=1):
    return holds(source, "classification_calibrated", truth)


def shows(source, key, **points):
    return Shows(loss(source), key, witness(**points))


def within(margin, domain):
    return {"margin": margin, "domain": domain}


# The reader would refuse v/v, so it is put in place afterwards.
HOLE = redefined(loss(EXP), formula=t.Div(t.Var("v"), t.Var("v")))
EXP_WINNERS = ((ONE, 1, LOGIT / 2),)
HINGE_WINNERS = ((HALF, 2, None), (ONE, 4, None))
SQUARE_WINNERS = ((ONE, 1, 2 * ETA - 1),)
PSI = {"knots": AT_0, "winners": ((ONE, 3, LOGIT / 2),), "wrong": ((ONE, 2, None),)}
CLIFF = "(1 - v)^2 if v < 1 else 5"
RAMP, EXCESS = "min(3/2, pos(1 - v))", "min(3*theta/2, (1 + 3*theta)/4)"
RAMP_PSI = {
    "knots": (-ONE, -HALF, ZERO, HALF, ONE),
    "winners": ((R(2, 3), 10, None), (ONE, 10, None)),
    "wrong": ((R(2, 3), 2, None), (ONE, 6, None)),
}

# For each rule: its certificate, a true goal, and false goals that differ from it a little.
CASES = [
    ("smooth_between_knots", {}, lambda: Traced(curve(HINGE, AT_1)),
     lambda: [Traced(curve(HINGE, (ONE,))), Traced(curve(HINGE, AT_1[::-1])), Traced(Curve(HOLE, NONE)),
              Traced(curve("sqrt(v^2)", NONE)), Traced(curve(within(EXP, "v != 0"), AT_0))]),
    ("monotone_ratio", {}, lambda: Arc(curve("1 - erf(v + 1)").cell(1)),
     lambda: [Arc(curve("1 - erf(v - 1)").cell(1))]),
    ("opposed_convex_losses", {"scale": ONE}, lambda: Arc(curve(EXP).cell(1)),
     lambda: [Arc(curve("1 - erf(v - 1)").cell(1)), Arc(curve("v^4").cell(1))]),
    ("through_inner_function", {"place": 0, "rising": 1}, lambda: Arc(curve("exp(-sinh(v))").cell(1)),
     lambda: [Arc(curve({"classes": 2, "score_loss": ["exp(-cosh(v))", "exp(cosh(v))"]}).cell(1)),
              Arc(curve("1 - erf(sinh(v) - 1)").cell(1))]),
    ("slope_at_band_ends", {}, lambda: Slope(curve(HINGE, AT_1).cell(3), UPPER, -1),
     lambda: [Slope(curve(HINGE, AT_1).cell(3), (R(49, 100), ONE), -1),
              Slope(curve("ind(v < 0)", AT_0).cell(1), ALL, 1)]),
    ("ratio_misses_band", {}, lambda: Slope(curve(KINKED, AT_0).cell(3), (ZERO, R(2, 3)), 1),
     lambda: [Slope(curve(KINKED, AT_0).cell(3), (ZERO, R(7, 10)), 1)]),
    ("on_a_slope", {"cell": 3, "sign": -1}, lambda: NotOptimal(curve(HINGE, AT_1), UPPER, 2),
     lambda: [NotOptimal(curve(HINGE, AT_1), UPPER, 4)]),
    ("descent_from_spot", {"side": 1}, lambda: NotOptimal(curve(KINKED, AT_0), (R(2, 3), ONE), 2),
     lambda: [NotOptimal(curve(KINKED, AT_0), (R(3, 5), ONE), 2)]),
    ("infinite_risk", {}, lambda: NotOptimal(curve(EXP), ALL, 0),
     lambda: [NotOptimal(curve("1 - v"), ALL, 0), NotOptimal(curve(SIGMOID), ALL, 0)]),
    ("only_maxima", {}, lambda: NotOptimal(curve("1 - erf(v - 1)"), ALL, 1),
     lambda: [NotOptimal(curve("1 - erf(v + 1)"), ALL, 1), NotOptimal(curve(SIGMOID), ALL, 1)]),
    ("worse_than_spot", {"rival": 2, "strict": 1}, lambda: NotOptimal(curve(SIGMOID), UPPER, 0),
     lambda: [NotOptimal(curve(SIGMOID), (R(2, 5), ONE), 0), NotOptimal(curve(SIGMOID), UPPER, 2)]),
    ("worse_than_spot", {"rival": 2, "strict": 0}, lambda: NotOptimal(curve("pos(-v)", AT_0), UPPER, 2, 2),
     lambda: [NotOptimal(curve("pos(-v)", AT_0), UPPER, 3)]),
    ("worse_than_score", {"rival": 3, "score": 2 * ETA - 1, "own": None},
     lambda: NotOptimal(curve(SQUARE, AT_0), UPPER, 2),
     lambda: [NotOptimal(curve(SQUARE, AT_0), UPPER, 3), NotOptimal(curve(SQUARE, AT_0), ALL, 2)]),
    ("worse_than_mirror", {"rival": 3}, lambda: NotOptimal(curve(EXP, AT_0), UPPER, 1),
     lambda: [NotOptimal(curve("v^2", AT_0), UPPER, 1),
              NotOptimal(curve(within(EXP, "v < 1"), (ZERO, ONE)), UPPER, 1)]),
    ("convex_risk", {}, lambda: MinimumAt(curve(EXP), ALL, 1, True),
     lambda: [MinimumAt(curve("1/(1 + exp(v))^2"), ALL, 1, True), MinimumAt(curve(KINKED, AT_0), UPPER, 3, True)]),
    ("convex_risk", {}, lambda: MinimumAt(curve(KINKED, AT_0), (R(1, 3), R(2, 3)), 2, True),
     lambda: [MinimumAt(curve(KINKED, AT_0), (R(1, 4), R(2, 3)), 2, True), MinimumAt(curve(HINGE, AT_1), ALL, 4, False),
              MinimumAt(curve("pos(1 - abs(v))", (-ONE, ZERO, ONE)), UPPER, 6, True),
              MinimumAt(curve("pos(abs(v) - 1)", AT_1), UPPER, 4, True)]),
    ("only_minimum", {}, lambda: MinimumAt(curve(HINGE, AT_1), UPPER, 4, False),
     lambda: [MinimumAt(curve(HINGE, AT_1), UPPER, 2, False)]),
    ("both_losses_agree", {}, lambda: Slope(curve(HINGE, AT_1).cell(5), ALL, 1),
     lambda: [Slope(curve(HINGE, AT_1).cell(3), ALL, 1), Slope(curve("pos(abs(v) - 1)", AT_1).cell(3), ALL, 1)]),
    ("part_of_an_arc", {"low": -ONE, "high": ONE}, lambda: Arc(curve(within(EXP, "-1 < v < 0"), (-ONE, ZERO)).cell(1)),
     lambda: [Arc(curve(EXP, AT_0).cell(1)), Arc(curve(within("1 - erf(v - 1)", "0 < v < 1"), (ZERO, ONE)).cell(1))]),
    ("infimum_not_attained", {"knots": NONE, "winners": ((HALF, 0, None), (ONE, 2, None)), "place": 0},
     lambda: HasNone(loss(SIGMOID), "link"),
     lambda: [HasNone(loss(EXP), "link"), HasNone(loss(SIGMOID), "bayes_risk"), HasNone(loss("1 + 0*v"), "link")]),
    ("piecewise_affine_risk", {"knots": AT_1, "winners": ((HALF, 2, None), (ONE, 4, None))},
     lambda: HasNone(loss(HINGE), "inverse_link"),
     lambda: [HasNone(loss(HINGE), "link"), HasNone(loss("pos(1 - v)^2"), "inverse_link")]),
    ("all_else_is_beaten", {}, lambda: MinimumAt(curve(KINKED, AT_0), (R(1, 3), R(2, 3)), 2, True),
     lambda: [MinimumAt(curve(KINKED, AT_0), (R(1, 4), R(2, 3)), 2, True),
              MinimumAt(curve(KINKED, AT_0), UPPER, 3, True),
              MinimumAt(curve("min(1, pos(1 - v))", (-ONE, ZERO, ONE)), UPPER, 6, True)]),
    ("score_has_the_ratio", {}, lambda: Root(curve(EXP).cell(1), ALL, LOGIT / 2),
     lambda: [Root(curve(EXP).cell(1), ALL, LOGIT), Root(curve(EXP, AT_0).cell(3), ALL, LOGIT / 2)]),
    ("score_undoes_the_ratio", {}, lambda: Root(curve(SQUARE).cell(1), ALL, 2 * ETA - 1),
     lambda: [Root(curve(SQUARE).cell(1), ALL, sp.sqrt((2 * ETA - 1) ** 2)), Root(curve(SQUARE).cell(1), ALL, V)]),
    ("derivative_by_cells", {"knots": NONE}, lambda: equals(EXP, "gradient", ["-exp(-v)", "exp(v)"]),
     lambda: [equals(EXP, "gradient", ["-exp(-v)", "-exp(v)"]), equals(HINGE, "gradient", ["-1", "1"])]),
    ("at_the_optimum", {"knots": NONE, "winners": EXP_WINNERS}, lambda: equals(EXP, "link", "log(eta/(1 - eta))/2"),
     lambda: [equals(EXP, "link", "log(eta/(1 - eta))"), equals(EXP, "bayes_risk", "sqrt(eta*(1 - eta))"),
              equals("exp(-2*v)", "link", "log(eta/(1 - eta))/2")]),
    ("at_the_optimum", {"knots": NONE, "winners": ((HALF, 0, None), (ONE, 2, None))},
     lambda: equals(SIGMOID, "bayes_risk", "min(eta, 1 - eta)"),
     lambda: [equals(SIGMOID, "partial_loss", "ind(p[y] < 1/2)"), equals(SIGMOID, "bayes_risk", "eta")]),
    ("at_the_optimum", {"knots": AT_1, "winners": HINGE_WINNERS[:1]}, None,
     lambda: [equals(HINGE, "link", "-1")]),
    ("ratio_is_inverse_link", {"knots": NONE, "winners": SQUARE_WINNERS},
     lambda: equals(SQUARE, "inverse_link", "(1 + v)/2", "-1 <= v <= 1"),
     lambda: [equals(SQUARE, "inverse_link", "(1 + v)/2"), equals(SQUARE, "inverse_link", "(1 + v)/2", "-1 <= v <= 2"),
              equals(SQUARE, "inverse_link", "(1 - v)/2", "-1 <= v <= 1")]),
    ("at_the_optimum", {"knots": AT_0, "winners": ((HALF, 2, None), (ONE, 4, None))},
     lambda: equals("ind(v <= 0)", "partial_loss", "ind(p[y] < 1/2)"),
     lambda: [equals("1 if v <= 0 else v/(1 + v)/9", "partial_loss", "ind(p[y] < 1/2)")]),
    ("ratio_is_inverse_link", {"knots": AT_1, "winners": ((ONE, 4, 2 * ETA - 1),)},
     lambda: equals(CLIFF, "inverse_link", "(1 + v)/2", "-1 < v < 1"),
     lambda: [equals(CLIFF, "inverse_link", "(1 + v)/2", "-1 < v <= 1")]),
    ("ratio_is_inverse_link", {"knots": (ZERO, R(3)), "winners": ((HALF, 1, None), (ONE, 3, None))}, None,
     lambda: [equals(SQUARE, "inverse_link", "1/7", "v == 3")]),
    ("excess_of_wrong_sign", {**RAMP_PSI, "chords": ((0, 1),)}, lambda: equals(RAMP, "psi_transform", "theta"),
     lambda: [equals(RAMP, "psi_transform", "theta/2"), equals(RAMP, "psi_transform", EXCESS)]),
    ("excess_of_wrong_sign", {**RAMP_PSI, "chords": ((0, 0),)}, None, lambda: [equals(RAMP, "psi_transform", EXCESS)]),
    ("excess_of_wrong_sign", {**PSI, "chords": ((0, 0),)}, None, lambda: [equals(EXP, "psi_transform", "theta")]),
    ("excess_of_wrong_sign", PSI, lambda: equals(EXP, "psi_transform", "1 - sqrt(1 - theta^2)"),
     lambda: [equals(EXP, "psi_transform", "theta^2/2")]),
    ("excess_of_wrong_sign", {**PSI, "knots": (-ONE, ZERO)}, None,
     lambda: [equals(within(EXP, "v >= -1"), "psi_transform", "1 - sqrt(1 - theta^2)")]),
    ("convex_by_cells", {"knots": AT_0}, lambda: convex(KINKED),
     lambda: [convex("1 - v/2 if v < 0 else exp(-v)"), convex("2 - v if v < 0 else exp(-v)"), convex(KINKED, 0),
              convex({"classes": 2, "score_loss": [EXP, "-exp(v)"]})]),
    ("above_a_chord", {"knots": NONE, "y": 1, "v": R(-2), "w": ZERO},
     lambda: shows(SIGMOID, "convex", y=ONE, v=R(-2), w=ZERO),
     lambda: [convex("1 - v", 0), shows(SIGMOID, "convex", y=ONE, v=R(2), w=ZERO),
              convex(within(SIGMOID, "v > -1"), 0)]),
    ("bends_down", {"knots": NONE, "y": 1, "k": 1, "v": None, "end": -1, "scale": 1}, lambda: convex(SIGMOID, 0),
     lambda: [convex("log(1 + exp(-v))", 0), convex("1 - v", 0)]),
    ("ratio_is_bijection", {"knots": AT_1}, lambda: composite(within(SQUARE, "-1 <= v <= 1"), 1),
     lambda: [composite(SQUARE, 1), composite(within(EXP, "-1 <= v <= 1"), 1),
              composite("2 - v if v <= 1 else exp(1 - v)", 1)]),
    ("dominated_score", {"knots": NONE, "v": R(2), "w": ONE}, lambda: composite(SQUARE), lambda: [composite(EXP)]),
    ("one_probability_two_scores", {"knots": NONE, "v": ONE, "w": R(2)}, lambda: composite("1 - atan(v - 1)/pi"),
     lambda: [composite(EXP), shows("1 - atan(v - 1)/pi", "proper_composite", v=ONE, w=R(3))]),
    ("matched_at_its_ratio", {"knots": NONE, "v": ZERO, "w": ONE}, lambda: composite("1 - erf(v - 1)"),
     lambda: [composite("1 - erf(v + 1)")]),
    ("both_losses_fall", {"knots": NONE, "v": R(2)}, lambda: composite(SQUARE), lambda: [composite("(2 - v)^2")]),
    ("ratio_overshoots", {"knots": AT_1, "k": 1, "end": 1}, lambda: composite(within("(1 - 2*v)^2", "-1 <= v <= 1")),
     lambda: [composite(within(SQUARE, "-1 <= v <= 1"))]),
    ("stationary_maximum", {"knots": NONE, "v": ZERO}, lambda: composite("1 - erf(v - 1)"),
     lambda: [composite("1 - erf(v + 1)")]),
    ("affine_bayes_risk", {"knots": AT_0, "band": (R(2, 5), R(3, 5)), "k": 2}, lambda: composite(KINKED),
     lambda: [composite("1 - v if v < 0 else exp(-v)")]),
    ("no_optimal_score", {"knots": NONE, "band": UPPER}, lambda: composite(SIGMOID),
     lambda: [composite("1/(1 + exp(v))^2")]),
    ("convex_and_falling_at_zero", {"knots": AT_0}, lambda: calibrated(EXP),
     lambda: [calibrated(KINKED), calibrated("v^2"), calibrated("pos(-v)"), calibrated("-v - v^2"),
              calibrated({"classes": 2, "score_loss": [EXP, "exp(2*v)"]})]),
    ("decreasing_and_falling_at_zero", {"knots": AT_0}, lambda: calibrated(SIGMOID),
     lambda: [calibrated("-exp(v)"), calibrated("cos(1 + v)"), calibrated(KINKED),
              calibrated({"classes": 2, "score_loss": [SIGMOID, "exp(v)/4"]})]),
    ("wrong_sign_is_beaten", {"knots": AT_0}, lambda: calibrated("ind(v <= 0)"),
     lambda: [calibrated("ind(v < 0)"), calibrated(KINKED), calibrated("exp(v)")]),
    ("right_sign_is_beaten", {"knots": AT_0, "favoured": 1, "band": (HALF, R(2, 3)), "tie": None},
     lambda: calibrated(KINKED, 0), lambda: [calibrated(EXP, 0)]),
    ("right_sign_is_beaten", {"knots": AT_0, "favoured": 1, "band": LOWER, "tie": None}, None,
     lambda: [calibrated(EXP, 0)]),
    ("link_inverted", {"inverse": t.Call("sigmoid", (t.Var("v"),)), "direction": 1},
     lambda: calibrated({**LOG, "link": "log(eta/(1 - eta))"}),
     lambda: [calibrated({**LOG, "link": "1 + log(eta/(1 - eta))"}),
              calibrated({**LOG, "link": "log((1 - eta)/eta)"})]),
    ("link_inverted", {"inverse": formula("inverse_link", "max((1 + v)/2, 1/2 + v/4)"), "direction": 1},
     lambda: calibrated({**BRIER, "link": "min(2*eta - 1, 4*eta - 2)"}),
     lambda: [calibrated({**BRIER, "link": "max(2*eta - 1, 4*eta - 2)"}),
              calibrated({**BRIER, "link": "4*eta - 2 if eta < 1/2 else 2*eta"})]),
    ("link_straightened", {"direction": 1, "centre": HALF}, lambda: calibrated({**LOG, "link": "eta^3 - 1/8"}),
     lambda: [calibrated({**LOG, "link": "eta^3 - 1/7"}), convex({**BRIER, "link": "log(eta/(1 - eta))"}),
              composite({**LOG, "link": "(eta - 1/4)^2"}, 1)]),
    ("convex_through_link", {"direction": 1}, lambda: convex({**LOG, "link": "log(eta/(1 - eta))"}),
     lambda: [convex({**BRIER, "link": "log(eta/(1 - eta))"})]),
]  # fmt: skip


def accepted(rule, goal, certificate):
    proof = Prover(TACTICS).by(rule, goal, **certificate)
    if proof:
        check_proof(proof)
    return proof is not None


@pytest.mark.parametrize(("rule", "certificate", "true", "false"), CASES, ids=[case[0] for case in CASES])
def test_rule(rule, certificate, true, false):
    assert true is None or accepted(rule, true(), certificate)
    assert [k for k, goal in enumerate(false()) if accepted(rule, goal, certificate)] == []


def test_weight_integrated():
    subject = study(weight="2", link="logit")
    assert result(subject, "bayes_risk", ()).proof.premises[0].rule == "weight_integrated"
    goal = Holds(subject.loss, "proper_composite")
    assert subject.prover.by("weight_integrated", goal, partial_losses=formula("partial_loss", "(1 - p[y])^2"))
    assert not subject.prover.by("weight_integrated", goal, partial_losses=formula("partial_loss", "-log(p[y])"))


def test_none_in_a_case():
    a, subject = Parameter("a"), loss({"margin": "sigmoid(-v)^a", "parameters": {"a": "a > 0"}})

    def premises(value):
        certificate = {"case": ((a - 1, "<"),), "example": ((a, value),)}
        return RULES.apply("none_in_a_case", HasNone(subject, "link"), certificate)

    assert premises(HALF) == [HasNone(subject.assuming(a - 1, "<"), "link")]
    for outside in (-ONE, 2 * ONE):
        with pytest.raises(Rejected):
            premises(outside)


def test_every_rule_has_a_case():
    rules = {name for name, rule in RULES.items() if ".binary." in rule.function.__module__}
    assert rules == {case[0] for case in CASES} | {"weight_integrated", "none_in_a_case"}
