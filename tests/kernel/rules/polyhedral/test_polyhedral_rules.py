"""Each rule for piecewise-linear losses accepts a true instance and refuses near misses."""

from dataclasses import replace

import pytest
import sympy as sp
from engine import accepts, study

from symloss.algebra.terms import ONE, ZERO, N
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.polyhedra.duality import contests
from symloss.kernel.losses.polyhedra.programme import programme
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED, COMPOSITE
from symloss.kernel.rulebook import premises_of
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.calibration import calibration
from symloss.search.polyhedral.counterexamples import witness_of
from symloss.search.tactics import TACTICS

LLW, NAIVE = "sum(pos(1 + v[j]) for j if j != y)", "pos(1 - v[y])"


def loss_of(formula, classes=3, scores="sum-to-zero", **more):
    return study(score_loss=formula, classes=classes, scores=scores, **more).loss


def numbers(text):
    return tuple(map(sp.Rational, text.split()))


def one_dominates(loss, scores, unique=False, weight=ONE):
    cutoff = 2 * (loss.n == N)
    goal = AmongOptimal(loss, (scores,), bool(cutoff), unique)
    tables = [contest.table for contest in contests(loss, goal.optimal, cutoff)]
    mixtures = tuple((((0, weight),),) * len(table.contenders) for table in tables)
    return accepts("vertices_dominated", goal, mixtures=mixtures, cutoff=cutoff)


def test_one_vertex_dominates_only_if_it_is_optimal():
    assert one_dominates(loss_of(LLW), numbers("2 -1 -1"), unique=True)
    assert not one_dominates(loss_of(LLW), numbers("1 0 -1"))
    assert not one_dominates(loss_of(LLW), numbers("-1 -1 2"))
    assert not one_dominates(loss_of(LLW), numbers("-1 -1 2"), weight=ZERO)
    assert not one_dominates(loss_of("-v[y]"), numbers("0 0 0"))


def test_an_optimum_with_a_flat_ray_or_a_twin_is_not_unique():
    free, flat = loss_of(LLW, scores="free"), loss_of("pos(-1 - v[y])")
    assert one_dominates(free, numbers("-1 -1 -1")) and not one_dominates(free, numbers("-1 -1 -1"), unique=True)
    assert one_dominates(flat, numbers("2 -1 -1")) and not one_dominates(flat, numbers("2 -1 -1"), unique=True)


def test_blocks_see_what_depends_on_the_middle_classes():
    assert one_dominates(loss_of(LLW, "n >= 3"), (N - 1, -ONE, -ONE), unique=True)
    # In a box the better half of the classes gets the top score, which three blocks alone would not show.
    box = loss_of("-v[y]", "n >= 4", domain="-1 <= v[i] <= 1")
    goal = AmongOptimal(box, (numbers("1 0 -1"),), True)
    assert not accepts("vertices_dominated", goal, mixtures=((((0, ONE),),) * 6,) * 3, cutoff=2)
    fixed = AmongOptimal(loss_of("-v[y]", 4, domain="-1 <= v[i] <= 1"), (numbers("1 0 -1"),), True)
    mixtures = tuple((((0, ONE),),) * len(x.table.contenders) for x in contests(fixed.loss, fixed.optimal, 2))
    assert not accepts("vertices_dominated", fixed, mixtures=mixtures, cutoff=2)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("min(2, pos(1 - v[y]))", "convex"),
        ("0 if v[y] < 1 else 1 - v[y]", "convex"),
        ("sum(pos(v[j]) for j) - 2*pos(v[y])", "convex"),
        ("y*pos(1 - v[y])", "rational function"),
    ],
)
def test_blocks_need_a_convex_loss_that_treats_the_classes_alike(formula, reason):
    goal = AmongOptimal(loss_of(formula, "n >= 3"), ((ONE, ONE, 1 - N),), True)
    with pytest.raises(Rejected, match=reason):
        premises_of("vertices_dominated", goal, {"mixtures": (), "cutoff": 2})


@pytest.mark.parametrize("classes", [3, "n >= 3"])
@pytest.mark.parametrize(
    ("key", "formula", "right"),
    [
        ("bayes_risk", "n*(1 - max(p[i] for i))", True),
        ("bayes_risk", "n*(1 - min(p[i] for i))", False),
        ("bayes_risk", "n*min(1 - max(p[i] for i), 3/5)", False),
        ("link", "n - 1 if p[y] == max(p[i] for i) else -1", True),
        ("link", "n - 1 if p[y] > 1/2 else -1", False),
        ("link", "n - 1 if y == 1 else -1", False),
        ("partial_loss", "n*ind(p[y] != max(p[i] for i))", True),
        ("partial_loss", "n*ind(p[y] == min(p[i] for i))", False),
    ],
)
def test_a_formula_must_be_right_on_every_region(classes, key, formula, right):
    subject = study(score_loss=LLW, classes=classes, scores="sum-to-zero", claims={key: formula})
    goal, optimal = Equals(subject.loss, key, subject.definition.claims[0][1]), ((subject.loss.n - 1, -ONE, -ONE),)
    assert accepts("optimal_on_regions", goal, optimal=optimal, in_blocks=int(classes != 3)) == right


@pytest.mark.parametrize(("formula", "right"), [("1 - p[1]", False), ("min(1 - p[1], p[1] + p[3], 1 - p[3])", True)])
def test_a_formula_that_names_classes_must_be_right_in_every_order(formula, right):
    subject = study(score_loss=LLW, classes=3, scores="sum-to-zero", claims={"bayes_risk": f"3*({formula})"})
    goal = Equals(subject.loss, "bayes_risk", subject.definition.claims[0][1])
    assert accepts("optimal_on_regions", goal, optimal=(numbers("2 -1 -1"),)) == right


def test_a_wrong_ranking_must_be_strictly_worse():
    proof = calibration(Prover(TACTICS), loss_of("min(1, pos(1 + max(v[j] for j if j != y) - v[y]))", scores="free"))
    assert accepts("wrong_vertices_dominated", proof.goal, **proof.certificate)
    assert not accepts("wrong_vertices_dominated", replace(proof.goal, truth=ZERO), **proof.certificate)
    # Every prediction is as good as the zero vector or worse, but the zero vector ties all classes.
    perceptron = loss_of("max(v[j] for j) - v[y]")
    mixtures = ((((0, ONE),),) * len(programme(perceptron).vertices),) * 2
    goal = Holds(perceptron, CALIBRATED)
    assert not accepts("wrong_vertices_dominated", goal, rivals=(numbers("0 0 0"),), mixtures=mixtures)


def test_calibration_for_every_n_refuses_the_naive_hinge():
    good, bad = (Holds(loss_of(formula, "n >= 3"), CALIBRATED) for formula in (LLW, NAIVE))
    assert accepts("wrong_blocks_worse", good, optimal=(N - 1, -ONE, -ONE), cutoff=2)
    assert not accepts("wrong_blocks_worse", bad, optimal=(ONE, ONE, 1 - N), cutoff=2)


WRONG = {"p": numbers("2/5 7/20 1/4"), "v": numbers("1 1 -2"), "y": 1, "likelier": 0, "blocks": ()}


@pytest.mark.parametrize(
    "change",
    [
        {"p": numbers("2/5 2/5 1/5")},
        {"p": numbers("3/5 2/5 0")},
        {"p": numbers("2/5 1/4 7/20")},
        {"p": numbers("1/2 2/5 1/5")},
        {"v": numbers("1 1 -1")},
        {"v": numbers("0 0 0")},
        {"y": 2},
        {"blocks": numbers("1 1 2"), "p": numbers("1/2 1/3 1/12"), "v": numbers("1 1 -1")},
    ],
)
def test_a_counterexample_to_calibration_is_checked_in_every_part(change):
    goal = Holds(loss_of(NAIVE), CALIBRATED, ZERO)
    assert accepts("wrong_vertex_optimal", goal, **WRONG)
    assert not accepts("wrong_vertex_optimal", goal, **WRONG | change)


def test_the_witness_must_be_the_point_that_was_checked():
    assert accepts("wrong_vertex_optimal", Shows(loss_of(NAIVE), CALIBRATED, witness_of(WRONG)), **WRONG)
    for change in ({"p": numbers("1/2 1/3 1/6")}, {"y": 2}):
        goal = Shows(loss_of(NAIVE), CALIBRATED, witness_of(WRONG | change))
        assert not accepts("wrong_vertex_optimal", goal, **WRONG)


def test_a_ray_refutes_only_where_the_risk_falls():
    def falls(loss, key, p):
        ray = next(x for x in programme(loss).rays if x.scores[0] == x.scores[1])
        direction = tuple(map(programme(loss).field.term, ray.scores))
        return accepts("falling_ray", Holds(loss, key, ZERO), p=numbers(p), direction=direction, y=0, likelier=1)

    assert falls(loss_of("-v[y]"), CALIBRATED, "2/5 1/2 1/10") and falls(loss_of("-v[y]"), COMPOSITE, "1/2 2/5 1/10")
    assert not falls(loss_of("-v[y]"), CALIBRATED, "1/2 2/5 1/10")
    assert not falls(loss_of("-v[y]"), CALIBRATED, "1/10 1/5 7/10")
    assert not falls(loss_of(NAIVE), COMPOSITE, "2/5 1/2 1/10")


@pytest.mark.parametrize(("q", "right"), [("3/5 1/5 1/5", True), ("1/2 1/4 1/4", False), ("1/5 3/5 1/5", False)])
def test_a_shared_optimum_needs_two_probabilities(q, right):
    certificate = {"p": numbers("1/2 1/4 1/4"), "q": numbers(q), "v": numbers("2 -1 -1"), "blocks": ()}
    assert accepts("shared_optimum", Shows(loss_of(LLW), COMPOSITE, witness_of(certificate)), **certificate) == right


@pytest.mark.parametrize(
    ("formula", "right"),
    [(LLW, True), ("pos(1 - v[y])^2", False), ("v[y]*pos(v[y])", False), ("exp(-v[y])", False)],
)
def test_only_a_piecewise_linear_loss_has_finitely_many_optima(formula, right):
    assert accepts("finitely_many_optima", Holds(loss_of(formula, "n"), COMPOSITE, ZERO)) == right


@pytest.mark.parametrize(
    ("formula", "scores", "right"),
    [
        ("sum(pos(1 + v[j]) + pos(2 + v[j]) for j if j != y)", "sum-to-zero", True),
        ("sum(pos(1 + v[j]) + pos(2 + v[j]) for j if j != y)", "free", False),
        ("sum(pos(1 + v[j]) + pos(v[j]) for j if j != y)", "sum-to-zero", False),
        ("sum(pos(1 + v[j]) + pos(v[j] - 1) for j if j != y)", "sum-to-zero", False),
        ("sum(pos(1 + v[j]) for j)", "sum-to-zero", False),
        ("sum(v[j] for j if j != y)", "sum-to-zero", False),
        ("sum(y*pos(1 + v[j]) for j if j != y)", "sum-to-zero", False),
        ("sum(pos(1 + v[j] - v[y]) for j if j != y)", "sum-to-zero", False),
        ("sum(pos(1 + v[j]) + min(1, pos(3 + v[j])) for j if j != y)", "sum-to-zero", False),
    ],
)
def test_the_greatest_score_must_avoid_the_kinks(formula, scores, right):
    assert accepts("no_kink_on_top", Holds(loss_of(formula, "n", scores), CALIBRATED)) == right
