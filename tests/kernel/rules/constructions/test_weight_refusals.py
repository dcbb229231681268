"""Near misses for the rules on a loss that is given by its weight."""

from loss_goals import named, result
from refusals import loss, near_misses
from results import formula
from terms import term

from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.losses.goals import HasNone, Holds, Shows

SQUARES = ["(1 - eta)^2/2", "eta^2/2"]
GIVEN = {"partial_losses": formula(SQUARES)}


def equals(weight, *statement):
    return lambda: result(loss(weight=weight), *statement)


def chord(y, p, q):
    return lambda: Shows(loss(weight="1"), "convex", named(y=y, p=p, q=q))


def diverges():
    return HasNone(loss(weight="1/c^2"), "partial_loss")


test_integrals = near_misses(
    ("the condition is not one on the parameters", "integrals_of_weight",
     equals("1", "partial_loss", SQUARES, "eta < 1/2"), {}),
    ("a point is not a constant", "integrals_of_weight", equals("1", "partial_loss", SQUARES),
     {"points": (term("eta"),)}),
    ("there is a stray variable", "integrals_of_weight",
     equals("1", "partial_loss", ["(1 - eta)^2/2 + c - eta", "eta^2/2"]), {}),
    ("an integral diverges", "integrals_of_weight",
     equals("1/c^2", "partial_loss", ["1/eta + log(eta) - 1", "log(eta)"]), {}),
    ("there is no such class", "divergent_integral", diverges, {"y": 3}),
    ("a binary loss has two partial losses", "divergent_integral", diverges,
     {"y": 2, "unfair": (formula("1/eta + log(eta)"),)}),
    ("the formula is another", "regret_of_weight", equals("1", "regret", "0"), {}),
)  # fmt: skip

test_convexity = near_misses(
    # The weight 2 - c gives l_2 the second derivative 2 - 2c, which is negative only beyond the simplex.
    ("there is no such class or point", "weight_bends_down", lambda: Holds(loss(weight="2 - c"), "convex", ZERO),
     GIVEN | {"y": 2, "at": 2 * ONE}),
    ("there is no such class", "weight_concave_between", chord("0", ("1/3", "2/3"), ("1/2", "1/2")), GIVEN),
    ("the reports are not two rational points", "weight_concave_between",
     chord("1", ("1/2", "1/2"), ("1/2", "1/2")), GIVEN),
)  # fmt: skip
