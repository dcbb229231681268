"""The rules for chains of inequalities and for descriptions accept a true instance and refuse near misses."""

import pytest
import sympy as sp
from engine import accepts, study
from refusals import refused

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import N
from symloss.kernel.core.goals import Sign
from symloss.kernel.losses.goals import Describes, HasNone, Holds
from symloss.kernel.losses.polyhedra.hinges import expansion
from symloss.kernel.losses.polyhedra.programme import ENDS_APART, FIRST_APART, LAST_APART, LISTED
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.simplex_code import inner_products
from symloss.kernel.rulebook import premises_of
from symloss.syntax import tree as t
from symloss.syntax.plain import parse

LLW, NAIVE = "sum(pos(1 + v[j]) for j if j != y)", "pos(1 - v[y])"


def loss_of(formula, classes="n", scores="sum-to-zero", **more):
    return study(score_loss=formula, classes=classes, scores=scores, **more).loss


def numbers(text):
    return tuple(map(sp.sympify, text.split()))


def weights(loss, in_blocks, *rows):
    """For each hinge, the weights of its argument and of zero, as coefficients of the probabilities and of 1."""
    shares = []
    for h, (hinge, row) in enumerate(zip(expansion(loss, in_blocks).hinges, rows, strict=True)):
        places = sorted(range(2), key=lambda k: not any(hinge.pieces[k]))
        shares += [(h, k, numbers(weight)) for k, weight in zip(places, row)]
    return (tuple(shares),)


@pytest.mark.parametrize(
    ("scores", "optimal", "others", "right"),
    [
        ("sum-to-zero", "n-1 -1", ("-1 0 1", "1 -1 0"), True),
        ("free", "n-1 -1", ("-1 0 1", "1 -1 0"), False),
        ("sum-to-zero", "0 0", ("-1 0 1", "1 -1 0"), False),
        ("sum-to-zero", "n -1", ("-1 0 1", "1 -1 0"), False),
        ("sum-to-zero", "n-1 -1", ("0 -1 1",), False),
        ("sum-to-zero", "n-1 -1", ("-1 0 1",), False),
    ],
)
def test_the_weights_must_add_up_be_tight_and_cancel_the_scores(scores, optimal, others, right):
    loss = loss_of(LLW, scores=scores)
    goal = AmongOptimal(loss, (numbers(optimal),), FIRST_APART, unique=True)
    assert accepts("bound_attained", goal, weights=weights(loss, FIRST_APART, ("-1 0 1",), others)) == right


@pytest.mark.parametrize(
    ("reason", "first", "others"),
    [
        ("a weight of one class depends on the others", ("0 -1 1",), ("-1 0 1", "1 -1 0")),
        ("the weights of a maximum do not add up", ("-1 0 1",), ("-1 0 1",)),
        ("the bound depends on the scores", ("-1 0 1",), ("0 -1 1",)),
    ],
)
def test_a_wrong_weight_is_named(reason, first, others):
    goal = AmongOptimal(loss_of(LLW), (numbers("n-1 -1"),), FIRST_APART)
    refused(reason, "bound_attained", goal, weights=weights(goal.loss, FIRST_APART, first, others))


def test_one_class_stands_apart_and_for_a_ranking_it_is_the_most_probable():
    loss = loss_of(NAIVE)
    goal = AmongOptimal(loss, (numbers("1 1 1-n"),), ENDS_APART)
    refused("one class must stand apart", "bound_attained", goal, weights=((),))
    shares = weights(loss, LAST_APART, ("0 1 0", "1 -1 0"), ("0 1 0",))
    bound = {"optimal": (numbers("1 1-n"),), "in_blocks": LAST_APART, "weights": shares}
    calibrated = Holds(loss, "classification_calibrated")
    refused("the most probable class must be known", "wrong_rankings_lose", calibrated, **bound)


def test_a_weight_must_not_be_negative():
    loss = loss_of(NAIVE)
    last, first = (
        AmongOptimal(loss, (numbers("1 1-n"),), LAST_APART),
        AmongOptimal(loss, (numbers("1-n 1"),), FIRST_APART),
    )
    assert accepts("bound_attained", last, weights=weights(loss, LAST_APART, ("0 1 0", "1 -1 0"), ("0 1 0",)))
    assert not accepts("bound_attained", first, weights=weights(loss, FIRST_APART, ("1 0 0",), ("1 0 0", "-1 1 0")))


def test_equality_must_determine_the_scores_and_keep_a_wrong_class_from_the_top():
    loss, optimal = loss_of(LLW, scores="free"), (numbers("-1 -1"),)
    to_zero = weights(loss, FIRST_APART, ("0 0 0", "-1 0 1"), ("0 0 0", "0 -1 1"))
    assert accepts("bound_attained", AmongOptimal(loss, optimal, FIRST_APART), weights=to_zero)
    assert not accepts("bound_attained", AmongOptimal(loss, optimal, FIRST_APART, unique=True), weights=to_zero)
    calibrated = Holds(loss, "classification_calibrated")
    assert not accepts("wrong_rankings_lose", calibrated, optimal=optimal, in_blocks=FIRST_APART, weights=to_zero)


def test_the_naive_hinge_attains_its_bound_but_is_not_calibrated():
    loss, optimal = loss_of(NAIVE, 3), (numbers("1 1 -2"),)
    shares = weights(loss, LISTED, ("0 0 1 0", "1 0 -1 0"), ("0 0 1 0", "0 1 -1 0"), ("0 0 1 0",))
    assert accepts("bound_attained", AmongOptimal(loss, optimal, LISTED, unique=True), weights=shares)
    calibrated = Holds(loss, "classification_calibrated")
    assert not accepts("wrong_rankings_lose", calibrated, optimal=optimal, in_blocks=LISTED, weights=shares)


def test_only_a_piece_is_below_its_maximum():
    x, w = sp.symbols("x w")
    hinge, ctx = tm.Greatest(x, 0), Context().assume((w, ">="))
    for weight, piece, right in ((w, x, True), (w, 2 * x, False), (-w, x, False)):
        goal = Sign(weight * (hinge - piece), ">=", ctx)
        assert accepts("pieces_below", goal, gaps=((weight, hinge, piece),)) == right


@pytest.mark.parametrize(
    ("v", "formula", "right"),
    [
        ("1 1 -2", "3*min(p[i] for i)", True),
        ("0 0 0", "3*min(p[i] for i)", False),
        ("0 0 0", "1 if p[1] == 2/5 else 3*min(p[i] for i)", False),
    ],
)
def test_a_counterexample_must_have_the_bayes_risk_by_a_continuous_formula(v, formula, right):
    goal = Holds(loss_of(NAIVE, 3), "classification_calibrated", tm.ZERO)
    point = {"p": numbers("2/5 7/20 1/4"), "v": numbers(v), "y": 1, "likelier": 0}
    assert accepts("wrong_vertex_optimal", goal, **point, bayes_risk=parse(formula, [], [])) == right


@pytest.mark.parametrize(("formula", "right"), [(LLW, True), ("exp(-v[y])", False), ("ind(v[y] <= 0)", False)])
def test_only_a_continuous_piecewise_linear_loss_is_denied_an_inverse_link(formula, right):
    assert accepts("vertex_serves_many", HasNone(loss_of(formula), "inverse_link")) == right


def test_the_code_must_be_regular():
    a, b, c = 1 / sp.sqrt(N - 1), (1 + sp.sqrt(N)) / (N - 1) ** sp.Rational(3, 2), sp.sqrt(N) / sp.sqrt(N - 1)
    loss = loss_of(NAIVE, scores="simplex-coded")
    right, wrong = (Describes(loss, "simplex_code", "vertices", tuple(map(to_tree, (a, x, c)))) for x in (b, 2 * b))
    assert not premises_of("regular_simplex", right, {}) and premises_of("regular_simplex", wrong, {})


@pytest.mark.parametrize(
    ("formula", "scores", "right"),
    [
        (LLW, "sum-to-zero", True),
        (LLW, "free", False),
        (f"y*{LLW}", "sum-to-zero", False),
        ("sum(pos(1 + v[j] - v[y]) for j if j != y)", "sum-to-zero", False),
        ("sum(pos(1 + v[j])^2 for j if j != y)", "sum-to-zero", False),
    ],
)
def test_the_linear_form_needs_a_loss_that_is_affine_under_the_constraints(formula, scores, right):
    goal = Describes(loss_of(formula, scores=scores), "objective", "linear_under_constraints", t.Const("true"))
    assert accepts("objective_linear", goal) == right


def test_the_inner_products_are_those_of_the_vectors():
    a, b, c = sp.symbols("a b c")
    first, second, third = a * sp.ones(1, 3), *(c * sp.eye(3).row(j) - b * sp.ones(1, 3) for j in range(2))
    expected = [first.dot(first), second.dot(second), first.dot(second), second.dot(third)]
    assert [sp.expand(x.subs(N, 4) - y) for (x, _), y in zip(inner_products(a, b, c), expected)] == [0] * 4
