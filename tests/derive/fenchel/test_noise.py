"""Symmetric losses (Ghosh, Kumar and Sastry 2017), and corrections for label noise (Natarajan et al. 2013)."""

import pytest
from engine import find, study
from pages import told
from results import accepts

from symloss.algebra.terms import ONE
from symloss.kernel.losses.goals import Holds
from symloss.numeric.losses import NumericLoss
from symloss.numeric.samples import Setting
from symloss.read.loss_file import definition_from
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

MATRIX = [[0.8, 0.2, 0], [0, 0.7, 0.3], [0.1, 0, 0.9]]
UNIFORM = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
BRIER = "sum((p[i] - ind(i == y))^2 for i)"
MODELS = [({"matrix": MATRIX}, MATRIX), ({"flip": 0.2}, UNIFORM), ({"uniform": 0.3}, UNIFORM)]
REPORT = [0.5, 0.3, 0.2]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"loss": "1 - p[y]"}, "proved"),
        ({"loss": "log(p[y])/sum(log(p[i]) for i)"}, "proved"),
        ({"bayes_risk": "1 - max(p[i] for i)"}, "proved"),
        ({"margin": "max(0, min(1, (1 - v)/2))"}, "proved"),
        ({"loss": "1 - p[y]", "inverse_link": "softmax"}, "proved"),
        ({"margin": "pos(1 - v)"}, "refuted"),
        ({"weight": "1/c"}, "refuted"),
        ({"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}, "refuted"),
        ({"loss": "(1 - p[y]^a)/a", "assume": "a > 0"}, "a == 1"),
        ({"margin": "sigmoid(b - v)", "assume": "b >= 0"}, "b == 0"),
    ],
)
def test_symmetry(table, expected):
    verdict = find(study(**table), "symmetric")
    assert (to_text(verdict.condition) if verdict.condition else verdict.status) == expected


def test_rules_refuse_near_misses():
    hinge, unhinged = study(margin="pos(1 - v)"), study(margin="1 - v")
    assert not accepts(hinge, "constant_sum", Holds(hinge.loss, "symmetric"), total=2 * ONE)
    assert not accepts(unhinged, "sums_differ", Holds(unhinged.loss, "symmetric", 0 * ONE), u=(ONE,), v=(2 * ONE,))


def test_the_page_says_what_symmetry_gives():
    assert "this noise changes no optimal report" in told("symmetric", loss="1 - p[y]")
    assert "noise" not in told("symmetric", loss="-log(p[y])")


def losses(at, **table):
    return NumericLoss(definition_from(table), Setting(len(at))).vector(at)


def times(matrix, vector):
    return [sum(a * b for a, b in zip(row, vector)) for row in matrix]


@pytest.mark.parametrize(("noise", "matrix"), MODELS)
def test_each_way_to_apply_a_matrix(noise, matrix):
    clean = losses(REPORT, loss=BRIER)
    assert losses(REPORT, loss=BRIER, noise=noise) == pytest.approx(times(matrix, clean))
    assert times(matrix, losses(REPORT, loss=BRIER, noise=noise | {"correction": "backward"})) == pytest.approx(clean)
    forward = losses(REPORT, loss=BRIER, noise=noise | {"correction": "forward"})
    assert forward == pytest.approx(losses(times(zip(*matrix), REPORT), loss=BRIER))


def test_the_forward_correction_is_proper_for_the_clean_class():
    noise = {"uniform": "a", "correction": "forward", "averaged": True}
    assert find(study(loss="-log(p[y])", assume="0 < a < 1", noise=noise), "proper").status == "proved"


def test_the_unbiased_hinge_is_not_convex():
    subject = study(margin="pos(1 - v)", noise={"flip": "1/5", "correction": "backward"})
    assert find(subject, "convex").status == "refuted"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"loss": BRIER, "noise": {"matrix": [[1, 1], [0, 1]]}}, "class 1 have the shares 1, 1"),
        ({"loss": BRIER, "noise": {"matrix": [[1, 0], [0]]}}, "row 2 needs 2 entries"),
        ({"loss": BRIER, "classes": 2, "noise": {"matrix": MATRIX}}, "differ in their classes"),
        ({"loss": "1 - p[y]", "noise": {"flip": 0.99, "correction": "backward"}}, "singular"),  # for n = 100
        ({"loss": "1 - p[y]", "assume": "0 < a <= 1", "noise": {"uniform": "a", "correction": "backward"}}, "singular"),
        ({"margin": "exp(-v)", "noise": {"flip": 0.5, "correction": "backward"}}, "singular"),
        ({"margin": "exp(-v)", "noise": {"flip": 0.1, "correction": "forward"}}, "acts on probabilities"),
        ({"weight": "1", "noise": {"flip": 0.1}}, "acts on partial losses"),
        ({"loss": BRIER, "noise": {"correction": "forward"}}, "exactly one of"),
    ],
)
def test_bad_noise(table, message):
    with pytest.raises(InputError, match=message):
        definition_from(table)
