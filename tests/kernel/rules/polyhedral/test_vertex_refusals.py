"""Near misses for the optimal vertices of a piecewise-linear loss, and for the verdicts that they decide."""

from loss_goals import centred, free, numbers, result, shows
from refusals import near_misses
from results import formula

from symloss.algebra.terms import ONE, ZERO, N
from symloss.kernel.losses.goals import HasNone, Holds
from symloss.kernel.losses.polyhedra.programme import ENDS_APART, FIRST_APART
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED, COMPOSITE

LLW, NAIVE = "sum(pos(1 + v[j]) for j if j != y)", "pos(1 - v[y])"
LISTED, IN_BLOCKS = {"optimal": (numbers(2, -1, -1),)}, {"optimal": ((N - 1, -ONE, -ONE),), "in_blocks": ENDS_APART}
WRONG = {"p": numbers("1/2", "1/3", "1/6"), "v": numbers(1, 1, -2), "y": 1, "likelier": 0}
SHOWN = {"p": ("1/2", "1/3", "1/6"), "v": ("1", "1", "-2"), "y": "2"}


def equals(key, text, classes=3):
    return lambda: result(centred(LLW, classes=classes), key, text)


def not_calibrated():
    return Holds(centred(NAIVE, classes=3), CALIBRATED, ZERO)


def shown(**changes):
    return lambda: shows(centred(NAIVE, classes=3), CALIBRATED, **SHOWN | changes)


test_formulas = near_misses(
    ("the ends apart, and no other blocks, need a cutoff", "vertices_dominated",
     lambda: AmongOptimal(centred(LLW, classes=3), (numbers(2, -1),), FIRST_APART), {"mixtures": (), "cutoff": 2}),
    ("a link has one score a class", "optimal_on_regions",
     lambda: result(free("abs(v[1] - y) + abs(v[2])", classes=3, dimension=2), "link", "0"), LISTED),
    ("there are no predictions, or too many", "optimal_on_regions", equals("bayes_risk", "0"), {"optimal": ()}),
    ("the class has no place here", "optimal_on_regions", equals("bayes_risk", "3*(1 - p[y])"), LISTED),
    ("on some region the formula is not that of the optimal prediction", "optimal_on_regions",
     equals("bayes_risk", "3*(1 - p[1])"), LISTED),
    ("the formula has a stray variable", "optimal_on_regions", equals("bayes_risk", "n*(1 - q[1])", "n >= 3"),
     IN_BLOCKS),
    ("the formula needs more of p than its extremes", "optimal_on_regions",
     equals("bayes_risk", "n*(1 - p[1])", "n >= 3"), IN_BLOCKS),
)  # fmt: skip

test_counterexamples = near_misses(
    ("the blocks do not make up the classes", "wrong_vertex_optimal", not_calibrated,
     WRONG | {"blocks": numbers(1, 1, 2)}),
    ("a vector does not fit the classes", "wrong_vertex_optimal", not_calibrated, WRONG | {"v": numbers(1, 1)}),
    ("the probabilities do not add up to one", "wrong_vertex_optimal", not_calibrated, WRONG | {"p": numbers(3, 2, 1)}),
    ("there is no such class", "wrong_vertex_optimal", not_calibrated, WRONG | {"y": -2}),
    ("the witness has another v", "wrong_vertex_optimal", shown(v=("0", "0", "0")), WRONG),
    ("the witness names another class", "wrong_vertex_optimal", shown(y="3"), WRONG),
    ("the formula may jump at a tie", "wrong_vertex_optimal", not_calibrated,
     WRONG | {"bayes_risk": formula("3*min(p[i] for i) + ind(p[1] == 1/2)")}),
    ("no cell has this ray", "falling_ray", lambda: Holds(centred(LLW, classes=3), COMPOSITE, ZERO),
     {"p": WRONG["p"], "direction": numbers(7, -3, -4)}),
    ("the two probability vectors are the same", "shared_optimum",
     lambda: shows(centred(NAIVE, classes=3), COMPOSITE, p=SHOWN["p"], q=SHOWN["p"], v=SHOWN["v"]),
     {"p": WRONG["p"], "q": WRONG["p"], "v": WRONG["v"]}),
)  # fmt: skip

test_losses_that_are_not_polyhedral = near_misses(
    ("the loss is not piecewise linear", "finitely_many_optima", lambda: Holds(centred("exp(-v[y])"), COMPOSITE, ZERO),
     {}),
    ("the loss is not piecewise linear", "maxima_of_affine", lambda: Holds(free("-v[y]^2"), "convex"), {}),
    ("the loss is not continuous and piecewise linear", "vertex_serves_many",
     lambda: HasNone(centred("exp(-v[y])"), "inverse_link"), {}),
    ("the domain may be empty", "vertex_serves_many",
     lambda: HasNone(centred(NAIVE, domain="v[i] >= a", parameters={"a": "real"}), "inverse_link"), {}),
)  # fmt: skip
