"""Near misses for the rules on regularizers, separation margins, prediction maps and symmetry."""

import pytest
from engine import study
from loss_goals import each, numbers, reports, result, shows
from refusals import loss, refused
from results import formula
from terms import term

from symloss.algebra.limits import SMALL
from symloss.algebra.terms import EACH, ONE, ZERO, Y
from symloss.kernel.core.goals import Sign
from symloss.kernel.losses.goals import Describes, Holds
from symloss.kernel.losses.predictions import Converges, Optima, Optimal
from symloss.kernel.losses.regularizer import Regular
from symloss.kernel.rulebook import premises_of

CALIBRATED, COMPOSITE, MARGIN = "classification_calibrated", "proper_composite", "separation_margin"
SHANNON, SQUARES = "sum(p[i]*log(p[i]) for i)", "sum(p[i]^2 for i)/2"
WEIGHTED = "sum(i*p[i]^2 for i)/2"
CANCELLING = "sum(p[i]^2 - sqrt(p[i]) + sqrt(1 - p[i]) for i)"
"""With two classes the roots cancel, and the loss is that of sparsemax."""
BETHE = "sum(p[i]*log(p[i]) - (1 - p[i])*log(1 - p[i]) for i)"


def young(text, **more):
    return loss(regularizer=text, **more)


@pytest.mark.parametrize(
    ("reason", "text", "link"),
    [
        ("the loss may jump", "ind(p[y] < 1/2)", "ind(p[n] < 1/2) - ind(p[y] < 1/2)"),
        ("the range of the link is not flat", "-log(p[y])", "log(p[y])"),
    ],
)
def test_a_canonical_link_makes_a_continuous_loss_convex_on_a_flat_range(reason, text, link):
    refused(reason, "part_of_conjugate", Holds(reports(text, link=link, classes=3), "convex"))


def test_a_regularizer_is_continuous_on_the_boundary():
    jumping = young(f"{SQUARES} + ind(min(p[i] for i) == 0)", classes=2)
    refused("the regularizer may jump", "convex_regularizer", Regular(jumping))


def test_scores_are_compared_with_the_gradient_for_every_two_classes():
    subject = young(SHANNON)
    goal = Optimal(subject, each("p[y]"), term("log(p[each]) + ind(each == y) + ind(each == k)"), subject.inside)
    refused("a class is free", "gradient_is_optimal", goal)


@pytest.mark.parametrize(
    ("reason", "text", "classes"),
    [
        ("a slope at 0 is finite", SQUARES, "n"),
        ("two infinite slopes may cancel", CANCELLING, 2),
        ("two infinite slopes may cancel", BETHE, 3),
    ],
)
def test_a_regularizer_that_is_not_steep_leaves_scores_without_an_interior_point(reason, text, classes):
    refused(reason, "legendre_type", Holds(young(text, classes=classes), COMPOSITE))
    refused(reason, "subgradients", Optima(young(text, classes=classes), "served"))


def test_sparsemax_in_disguise_is_not_proper_composite():
    assert study(regularizer=CANCELLING, classes=2).find(COMPOSITE).status == "refuted"


def test_subgradients_settle_four_claims():
    refused("the rule proves another claim", "subgradients", Optima(young(SHANNON), "bounded"))


def test_a_gradient_is_the_only_subgradient_of_a_convex_regularizer():
    subject = young(SHANNON)
    assert Regular(subject) in premises_of("only_subgradient", Converges(subject, each("log(p[y])")), {})


def test_scores_lie_beyond_a_finite_margin():
    rule = "beyond_the_margin"
    refused("the margin may be infinite", rule, Holds(young(SHANNON), COMPOSITE, ZERO), margin=formula("oo"))
    tied = shows(young(SQUARES, classes=2), COMPOSITE, v=("2", "2"))  # It is the one optimum for the centre.
    refused("the witness is no multiple of e_1", rule, tied, margin=formula("1"))


def test_calibration_follows_from_the_centre_for_two_classes_or_by_symmetry():
    refused("does not treat the classes alike", "symmetric_regularizer", Holds(young(WEIGHTED), CALIBRATED))
    third_is_tilted = Holds(young(f"{SQUARES} + p[3]", classes=3), CALIBRATED)
    refused("there are not two classes", "level_at_centre", third_is_tilted)
    goal = Holds(young("sum((1 + pos(i - n))*p[i]^2 for i)"), CALIBRATED, ZERO)  # Only a class beyond n is tilted.
    refused("no class is named", "tilted_at_centre", goal, y=ONE, k=3 * ONE)


@pytest.mark.parametrize(
    ("reason", "text", "margin", "where", "at"),
    [
        ("the margin has a condition", SQUARES, "1", "n == 2", ()),
        ("the margin is one formula", SQUARES, ["1", "2"], None, ()),
        ("the margin is a constant", SQUARES, "y", None, ()),
        ("it is not evident whether the margin is finite", SQUARES, "1 if n == 2 else oo", None, ()),
        ("only one of the two is infinite", SHANNON, "1", None, ()),
        ("only one of the two is infinite", SQUARES, "oo", None, ()),
        ("no classes are named", WEIGHTED, "n + 1", None, (term("n + 1"), ONE)),
        ("two infinite slopes cancel", BETHE, "oo", None, ()),
    ],
)
def test_the_margin_is_the_largest_jump_of_the_slopes(reason, text, margin, where, at):
    refused(reason, "separable_margin", result(young(text), MARGIN, margin, where), at=at)


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("the regularizer may have a kink", "max(p[i] for i)"),
        ("a formula has no value", "sum(p[i]^2*sqrt(1 - log(p[i])) for i)"),
    ],
)
def test_the_gradient_at_a_vertex_gives_the_margin_of_a_smooth_regularizer(reason, text):
    refused(reason, "smooth_margin", result(young(text, classes=2), MARGIN, "1"))


def test_the_line_from_the_centre_is_steepest_only_by_symmetry():
    """Towards e_1 from e_2 the slope is 2, and from the centre 3/2."""
    goal = result(young(f"{SQUARES} - p[2]", classes=3), MARGIN, "3/2")
    refused("another direction may be steeper", "radial_margin", goal)


@pytest.mark.parametrize(
    ("reason", "table", "curve"),
    [
        ("no class is named", {"margin": "pos(1 - v)"}, (3 * ONE, 2 * ONE, (-2 * ONE,))),
        ("a term is infinite", {"margin": "pos(1 - v)"}, (ONE, -1 / SMALL, (ZERO,))),
        (
            "is not given in terms of the scores",
            {"loss": "1 - p[y]", "classes": 2, "link": "eta"},
            (ONE, ZERO, (ZERO,)),
        ),
        (
            "an extremum over pairs of classes",
            {"score_loss": "pos(1 + max(v[i] + v[j] for i for j if i < j) - 2*v[y])"},
            (Y, ZERO, term("ind(each == y)")),
        ),
    ],
)
def test_a_loss_remains_on_a_curve_of_scores_for_a_class(reason, table, curve):
    refused(reason, "zero_beyond_margin", result(loss(**table), MARGIN, "2"), curves=(curve,))


SOFTMAX = "exp(v[y])/sum(exp(v[j]) for j)"


def test_the_softmax_is_the_map_of_an_entropy_with_one_temperature():
    rule = "entropic_map"
    refused("the map has a condition", rule, result(young(SHANNON), "inverse_link", SOFTMAX, "v[1] > 0"), a=ONE, b=ONE)
    goal = result(young("sum(i*p[i]*log(p[i]) for i)"), "inverse_link", "exp(v[y]/y - 1)/sum(exp(v[j]/j - 1) for j)")
    refused("the factor depends on the class", rule, goal, a=EACH, b=EACH)


def test_the_sets_of_many_classes_are_not_listed():
    goal = result(young(SQUARES, classes=5).written_out(), "inverse_link", "v[y]")
    refused("there are too many sets of classes", "quadratic_map", goal, a=(ONE,) * 5, b=(ZERO,) * 5)


def clause(text, name, stated):
    return Describes(young(text), "prediction_map", name, formula(stated))


def test_slopes_are_not_their_own_inverse():
    refused("the rule proves another clause", "rising_slopes", clause(SHANNON, "inverse", "log(p[y]) + 1"))
    goal = clause(SHANNON, "inverse", "exp(v[y] - 1)")
    refused("the slopes do not increase", "inverted_slopes", goal, a=ONE, power=ZERO, b=ONE, side=-1)


def test_an_inverse_of_the_slopes_has_a_value_below_the_threshold():
    """Without the positive part, no threshold gives every share a value and the sum 1 if the scores are far apart."""
    goal = clause("sum(p[i]^3 for i)/3", "inverse", "sqrt(v[y])")
    premises = premises_of("inverted_slopes", goal, {"a": ONE, "power": 2 * ONE, "b": ZERO, "side": 1})
    assert Sign(term("v[y]"), ">=", goal.loss.ctx) in premises


def test_a_witness_against_symmetry_has_two_different_sums():
    goal = shows(reports("-log(p[y])", classes=2), "symmetric", p=("1/3", "2/3"), q=("2/3", "1/3"))
    refused("the witness is not the centre and a report", "strict_at_centre", goal)
    goal = shows(young(SHANNON, classes=2), "symmetric", direction=("1", "1"))
    refused("the witness is not e_1", "unbounded_sum", goal)
    refused(
        "the loss has no value there",
        "sums_differ",
        Holds(reports("-log(p[y])", classes=2), "symmetric", ZERO),
        u=numbers(0, 1),
        v=numbers("1/2", "1/2"),
    )
