"""The rules for a piecewise-linear loss and its target refuse near misses."""

import pytest
import sympy as sp
from engine import study

from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Rejected, are_evident
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.rulebook import RULES
from symloss.syntax.plain import parse

BOTH_SIGNS = ((ONE,), (-ONE,))
HINGE = study(margin="pos(1 - v)").loss
UNEVEN = study(margin="pos(1 - v)", target={"cost": [[0, 1], [2, 0]]}).loss


def numbers(text):
    return tuple(map(sp.Rational, text.split()))


def accepts(rule, goal, **certificate):
    try:
        RULES.apply(rule, goal, certificate)
    except Rejected:
        return False
    return True


@pytest.mark.parametrize(
    ("loss", "rows", "optimal", "multiple", "accepted"),
    [
        (HINGE, "0 2 2 0", BOTH_SIGNS, 2 * ONE, True),
        (HINGE, "0 2 2 0", BOTH_SIGNS, ONE, False),
        (HINGE, "0 2 2 0", BOTH_SIGNS, ZERO, False),
        (UNEVEN, "0 2 2 0", BOTH_SIGNS, ZERO, True),
        (HINGE, "0 2 0 2", BOTH_SIGNS, None, False),
        (HINGE, "0 2 2 0 1 1", (*BOTH_SIGNS, (ZERO,)), None, False),
    ],
)
def test_each_row_must_be_a_vertex(loss, rows, optimal, multiple, accepted):
    goal = Equals(loss, "embeds", tuple(map(parse, rows.split())))
    assert accepts("rows_are_vertices", goal, optimal=optimal, multiple=multiple) == accepted


def test_only_the_right_costs_are_decided_well():
    assert accepts("optimal_vertices_decide_well", Holds(HINGE, "calibrated"), optimal=BOTH_SIGNS)
    assert not accepts("optimal_vertices_decide_well", Holds(UNEVEN, "calibrated"), optimal=BOTH_SIGNS)


@pytest.mark.parametrize(
    ("v", "p", "inside", "accepted"),
    [
        ("-1", "2/5 3/5", "2/5 3/5", True),
        ("-1", "1/4 3/4", "1/4 3/4", False),  # The decision is right.
        ("-1", "3/5 2/5", "2/5 3/5", False),  # The score is not optimal.
        ("-1", "2/5 3/5", "0 1", False),
        ("1", "1/2 1/2", "1/2 1/2", False),  # It leads to the other decision.
    ],
)
def test_a_bad_decision_needs_an_optimal_score_in_its_region(v, p, inside, accepted):
    vectors = {"v": numbers(v), "p": numbers(p), "inside": numbers(inside)}
    goal = Holds(UNEVEN, "calibrated", ZERO)
    assert (
        accepts("optimal_vertex_decides_badly", goal, optimal=BOTH_SIGNS, decision=1, better=0, **vectors) == accepted
    )


@pytest.mark.parametrize(
    ("formula", "end", "where", "accepted"),
    [
        ("theta", "1 1", None, True),
        ("theta/2", "1 1/2", None, False),
        ("2*theta", "1 1", None, False),
        ("theta", "1 1", "theta <= 2", False),
    ],
)
def test_psi_is_the_polygon_through_attained_points(formula, end, where, accepted):
    goal = Equals(HINGE, "psi_transform", parse(formula), where and parse(where))
    assert accepts("envelope_of_corners", goal, optimal=BOTH_SIGNS, knots=(numbers("0 0"), numbers(end))) == accepted


@pytest.mark.parametrize(
    ("formula", "cost", "accepted"),
    [
        ("abs(v - y)", "2*abs(d - y)", True),
        ("abs(v - y)", "ind(d != y)", False),
        ("abs(v - y)", "max(d - y, 2*(y - d))", False),
        ("pos(abs(v - y) - 1)", "abs(d - y)", False),
        ("abs(v - 2*y)", "abs(d - y)", False),
    ],
)
def test_a_quantile_has_one_kink_at_the_class(formula, cost, accepted):
    target = {"cost": cost, "decode": "1 + sum(ind(v > j + 1/2) for j if j < n)"}
    loss = study(dimension=1, score_loss=formula, target=target).loss
    assert accepts("rounded_quantile", Holds(loss, "calibrated")) == accepted


@pytest.mark.parametrize(
    ("f", "threshold", "accepted"),
    [
        ("pos(1 - LEAD)", "1/2", True),
        ("pos(1 - LEAD)", "0", False),
        ("abs(1 - LEAD)", "1/2", False),
        ("min(2, pos(1 - LEAD))", "1/2", False),
        ("pos(1 - LEAD)", "1/n", False),
        ("pos(1 - LEAD - v[y])", "1/2", False),
    ],
)
def test_two_classes_decide_only_for_a_falling_convex_loss_of_the_lead(f, threshold, accepted):
    target = {
        "decisions": "n + 1",
        "cost": "1/2 if d == n + 1 else ind(d != y)",
        "decode": f"min((i if v[i] > {threshold} + max(v[j] for j if j != i) else n + 1) for i)",
    }
    goal = Holds(
        study(score_loss=f.replace("LEAD", "(v[y] - max(v[j] for j if j != y))"), target=target).loss, "calibrated"
    )
    assert accepts("lead_is_binary", goal) == accepted
    assert not accepted or are_evident(RULES.apply("lead_is_binary", goal, {})[:-1])


@pytest.mark.parametrize(("operator", "accepted"), [("max", True), ("min", False), ("-max", False)])
def test_a_maximum_over_pairs_is_convex(operator, accepted):
    loss = study(score_loss=f"pos({operator}(v[i] + v[j] for i for j if i < j) - v[y])").loss
    assert accepts("maxima_of_affine", Holds(loss, "convex")) == accepted
