"""Near misses for chords, curvature and better reports, and for the value of a loss at a point."""

from loss_goals import free, named, numbers, reports, shows
from refusals import loss, near_misses
from terms import term

from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.losses.goals import Holds, Shows

LOG, BRIER, TENT = "-log(p[y])", "sum((p[i] - ind(i == y))^2 for i)", "min(eta, 1 - eta)"
CENTRE, THIRD, FIRST, SECOND = numbers("1/2", "1/2"), numbers("1/3", "2/3"), numbers(1, 0), numbers(0, 1)
EDGE, ALONG = numbers("1/2", "1/2", 0), numbers(1, -1)
FREE = {"parameters": {"a": "0 < a < 1"}}
DROPS_AT_A_VERTEX = "eta*(1 - eta) - ind(eta == 1)"


def fails(key, **table):
    return lambda: Holds(loss(**table), key, ZERO)


def better(p, q):
    return {"p": p, "q": q, "chord": 0}


def chord(p, q, y=None):
    return {"p": p, "q": q, "chord": 1, "y": y}


test_points = near_misses(
    ("the entries do not sum to 1", "two_points", fails("proper", loss=LOG, classes=2), better(CENTRE, numbers(1, 1))),
    ("the vector does not fit the classes", "two_points", fails("proper", loss=LOG, classes=2), better(CENTRE, EDGE)),
    ("the vector does not fit the predictions", "two_points", fails("convex", score_loss="v[y]^2"),
     chord(FIRST, SECOND, ONE)),
    ("a term mentions a variable that it must not", "two_points", fails("proper", loss=LOG, classes=2),
     better(CENTRE, THIRD) | {"lemmas": ((term("p[1]"), ">"),)}),
    ("a point must be exact numbers", "counterexample",
     lambda: shows(reports(LOG, classes=2), "proper", p=("1/2", "1/2"), q=("t", "1 - t")), {}),
    ("the witness has no q", "counterexample", lambda: shows(reports(LOG, classes=2), "proper", p=("1/2", "1/2")), {}),
    ("the witness has no p with one entry a class", "counterexample",
     lambda: Shows(reports(LOG, classes=20), "proper", named(p=("1", "0"), q=("1", "0"))), {}),
)  # fmt: skip

test_what_a_verdict_is_about = near_misses(
    ("no class is named", "two_points", fails("convex", loss=LOG, classes=2), chord(CENTRE, THIRD, 3 * ONE)),
    ("no class is named", "unfair", fails("fair", loss=LOG), {"y": term("k")}),
    ("the loss is not given by formulas on the simplex", "two_points", fails("proper", weight="1"),
     better(CENTRE, THIRD)),
    ("the loss is not given by a risk", "two_points", fails("concave", loss=LOG, classes=2), chord(CENTRE, THIRD)),
    ("the loss is not given by a risk", "fails_weaker", fails("proper", loss=LOG), {}),
    ("a better report refutes only properness", "two_points", fails("concave", bayes_risk=TENT), better(THIRD, FIRST)),
    ("properness is refuted by a better report", "counterexample",
     lambda: shows(reports("p[y]", classes=2), "proper", p=("1", "0"), q=("0", "1")), {"chord": 1}),
    # On the line v_2 = 0 this loss is convex, though it bends down across it.
    ("the domain has an edge", "wrong_curvature",
     lambda: Holds(free("v[1]^2 - v[2]^2", classes=2, domain="v[2] == 0"), "convex", ZERO),
     {"y": ONE, "p": numbers(0, 0), "d": SECOND}),
    ("the loss is not given in terms of the scores", "two_points",
     fails("convex", loss=BRIER, classes=2, link="2*eta - 1"), chord((ZERO,), (ONE,), ONE)),
)  # fmt: skip

test_jumps = near_misses(
    ("the risk may jump", "two_points", fails("proper", bayes_risk=DROPS_AT_A_VERTEX), chord(FIRST, CENTRE)),
    ("the risk may jump", "fails_weaker", fails("proper", bayes_risk=DROPS_AT_A_VERTEX), {}),
    ("the binary inputs may jump", "fails_on_edge", fails("proper", pairwise_bayes_risk=DROPS_AT_A_VERTEX),
     {"pair": None}),
    ("a binary input is infinite on its own class", "fails_on_edge",
     fails("proper", pairwise_loss=["-log(1 - eta)", "-log(eta)"]), {"pair": None}),
    ("the formula may jump at the boundary", "constant_sum",
     lambda: Holds(reports("1 - p[y] + ind(p[y] == 0)"), "symmetric"), {"total": term("n - 1")}),
    ("the formula jumps at an end", "wrong_curvature",
     fails("convex", loss="-log(p[y]) if p[y] > 0 else 0", classes=2), {"p": CENTRE, "d": ALONG, "y": ONE}),
)  # fmt: skip

test_infinite_values = near_misses(
    ("a value is not finite", "two_points", fails("convex", loss=LOG, classes=2), chord(SECOND, CENTRE, ONE)),
    ("a value is not finite", "two_points", fails("proper", bayes_risk="log(eta)"), better(SECOND, CENTRE)),
    ("the risk is infinite", "two_points", fails("proper", loss=LOG, classes=2), better(CENTRE, FIRST)),
    ("the risk is infinite", "two_points", fails("proper", loss="-sum(log(p[i]) for i)"),
     better(term("1/n"), FIRST)),
)  # fmt: skip

test_reports_at_which_a_risk_has_no_gradient = near_misses(
    ("the point is on the boundary", "two_points", fails("proper", bayes_risk=TENT), better(THIRD, FIRST)),
    ("the point is at a kink", "two_points", fails("proper", bayes_risk=TENT), better(THIRD, CENTRE)),
    ("the risk may not be smooth at the point", "two_points",
     fails("proper", bayes_risk="eta if eta < 1/2 else 1 - eta"), better(THIRD, CENTRE)),
    ("it is not evident which piece applies", "two_points",
     fails("proper", bayes_risk="eta*(1 - a) if eta < a else (1 - eta)*a", **FREE), better(THIRD, CENTRE)),
    ("the risk has an integral", "two_points", fails("proper", bayes_risk="integral(exp(-t^4), t, 0, eta)"),
     better(THIRD, CENTRE)),
    ("the risk may not be smooth", "two_points", fails("proper", bayes_risk="-sum((p[i] - 1/n)^2 for i)^(1/2)"),
     better(term("1/n"), term("1/n"))),
    ("the classes are not listed", "two_points", fails("concave", pairwise_bayes_risk=TENT), chord(FIRST, EDGE)),
    ("the mass of a pair may be zero", "two_points",
     lambda: Holds(loss(pairwise_bayes_risk=f"a*{TENT}", classes=3, parameters={"a": "0 <= a <= 1"}).written_out(),
                   "concave", ZERO),
     chord((term("a"), term("1 - a"), ZERO), EDGE)),
)  # fmt: skip
