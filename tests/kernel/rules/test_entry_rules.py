"""Near misses of the rules for indexed parameters, and for a steep Bayes risk."""

from dataclasses import replace

import pytest
import sympy as sp
from refusals import loss, refused

from symloss.algebra import terms as tm
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, K, P, T, Y
from symloss.kernel.core.goals import STRICT_ON_FACES, Concave
from symloss.kernel.losses.entries import FIRST, SECOND, extremum, narrowed
from symloss.kernel.losses.goals import Holds
from symloss.kernel.rulebook import premises_of

W, C = tm.Parameter("w"), tm.Parameter("C")
LEAST = extremum(tm.ClassMin, Entry(W, FIRST))
SPREAD = extremum(tm.ClassMax, Entry(W, FIRST)) - LEAST
WEIGHTED = {"loss": "-w[y]*log(p[y])", "parameters": {"w": "real"}}


def negative_somewhere(key="convex", **changes):
    return Holds(narrowed(loss(**WEIGHTED | changes), LEAST, "<"), key, ZERO)


def test_some_class_may_be_taken_for_the_first():
    (premise,) = premises_of("first_classes", negative_somewhere(), {"on": LEAST, "relation": "<"})
    assert premise.loss.ctx.facts == ((Entry(W, 1), "<"),)


@pytest.mark.parametrize(
    "goal",
    [
        negative_somewhere(loss="-y*w[y]*log(p[y])"),
        negative_somewhere(loss="-w[y]*log(p[y]) + p[1]"),
        negative_somewhere(loss="sum(w[j]*p[j] for j if j < y)"),
        negative_somewhere(assume=["w[1] > 0"]),
        negative_somewhere(assume=["w[i] < i"]),
        negative_somewhere("calibrated", target={"cost": "abs(d - y)"}),
        negative_somewhere("calibrated", classes=3, target={"cost": [[0, 1, 1], [2, 0, 1], [1, 1, 0]]}),
    ],
)
def test_classes_that_are_not_alike_keep_their_numbers(goal):
    refused("not alike", "first_classes", goal, on=LEAST, relation="<")


def test_only_a_hypothesis_about_some_class_names_one():
    goal = negative_somewhere()
    refused("no hypothesis", "first_classes", goal, on=LEAST, relation="<=")
    refused(
        "may name classes", "first_classes", replace(goal, truth=tm.IsPositive(Entry(W, 1))), on=LEAST, relation="<"
    )
    everywhere = replace(goal, loss=loss(**WEIGHTED).assuming(LEAST, ">"))
    refused("not about some class", "first_classes", everywhere, on=LEAST, relation=">")


def test_an_equation_fixes_only_the_entries_that_it_is_about():
    assert narrowed(loss(**WEIGHTED), SPREAD, "==").partial(Y) == -Entry(W, 1) * sp.log(Entry(P, Y))
    costs = loss(loss="sum(C[y, j]*p[j] for j)", parameters={"C": "real"})
    for entry, expected in (
        (Entry(C, FIRST, SECOND), [Entry(C, 2, 2), 0]),
        (Entry(C, FIRST, FIRST), [0, Entry(C, 1, 2)]),
    ):
        part = narrowed(costs, extremum(tm.ClassMax, tm.absolute(entry)), "==")
        assert [part.known(Entry(C, k, 2)) for k in (2, 1)] == expected


SQUARES = -tm.total(Entry(W, EACH) * Entry(P, EACH) ** 2)
STRICT = Concave(SQUARES, P, loss(**WEIGHTED).inside, STRICT_ON_FACES)


@pytest.mark.parametrize(
    ("reason", "goal", "changes"),
    [
        ("not in the simplex", replace(STRICT, ctx=loss(**WEIGHTED).ctx), {}),
        ("not new", STRICT, {"name": P}),
        ("singled out", replace(STRICT, expr=SQUARES + Entry(P, K)), {"rest": Entry(P, K)}),
        ("not those of the classes", STRICT, {"weights": Entry(W, EACH) * Entry(P, EACH), "curve": -T}),
        ("more than its variable", STRICT, {"curve": -T * Entry(P, EACH)}),
        ("another function", STRICT, {"curve": -(T**4)}),
    ],
)
def test_a_weighted_sum_must_be_one(reason, goal, changes):
    certificate = {"weights": Entry(W, EACH), "curve": -(T**2), "name": T, "rest": ZERO}
    assert premises_of("all_but_one_strict", STRICT, certificate)
    refused(reason, "all_but_one_strict", goal, **certificate | changes)


@pytest.mark.parametrize(
    ("reason", "curve", "rest"),
    [
        ("more than t", -T * sp.log(Entry(P, ONE)), ZERO),
        ("no polynomial", -T * sp.log(T), tm.total(Entry(P, EACH) * sp.log(Entry(P, EACH)))),
        ("may be finite", -(T**2), tm.total(Entry(P, EACH) ** 2)),
    ],
)
def test_an_affine_risk_is_not_steep(reason, curve, rest):
    goal = Holds(loss(bayes_risk="p[1]"), "strictly_proper")
    refused(reason, "steep_at_the_boundary", goal, curve=curve, rest=rest)
