"""Targets, and more or fewer scores than classes."""

import math
from fractions import Fraction

import pytest
import sympy as sp

from symloss.algebra import terms as tm
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.target import Target
from symloss.numeric.evaluate import evaluate
from symloss.read.loss_file import definition_from, table_of
from symloss.record.findings import Report
from symloss.syntax.errors import InputError
from symloss.write.json_report import to_json

SOFTMAX = "log(sum(exp(v[j]) for j in scores)) - v[y]"
THRESHOLDS = "sum((pos(1 - v[j]) if y > j else pos(1 + v[j])) for j in scores)"
ORDINAL = {"cost": "abs(d - y)", "decode": "1 + sum(ind(v[j] > 0) for j in scores)"}
DEFERRAL = {
    "score_loss": SOFTMAX,
    "dimension": "n + 1",
    "target": {"decisions": "n + 1", "cost": "1/4 if d == n + 1 else ind(d != y)"},
}


@pytest.mark.parametrize(
    ("keys", "v", "value"),
    [
        ({"score_loss": SOFTMAX, "dimension": "n + 1"}, [0, 1, 2, 3], math.log(sum(map(math.exp, range(4)))) - 1),
        (
            {"score_loss": SOFTMAX, "dimension": 4, "classes": 3},
            [0, 1, 2, 3],
            math.log(sum(map(math.exp, range(4)))) - 1,
        ),
        ({"score_loss": r"\log \sum_{j=1}^{n+1} e^{v_j} - v_y", "dimension": "n+1"}, [0, 0, 0, 0], math.log(4)),
        ({"score_loss": "max(v[j] for j in scores if j != y) - v[y]", "dimension": "n + 1"}, [0, 9, 2, 3], -6),
        ({"score_loss": "-log(softmax(v)[y])", "dimension": "n + 1"}, [0, 0, 0, 0], math.log(4)),
        ({"score_loss": "max(v) - v[y]", "dimension": "n + 1"}, [0, 1, 2, 9], 8),
        ({"score_loss": "y*softmax(v)[n+1]^2", "dimension": "n + 1"}, [0, 0, 0, 0], 1 / 8),
        ({"score_loss": r"\|v - e_y\|^2", "dimension": "n + 1"}, [0, 1, 2, 3], 13),
        ({"score_loss": "v^T v - y*v[1]", "dimension": "n - 1"}, [1, 3], 8),
        ({"score_loss": "mean(v) - v[y]", "dimension": 5, "classes": 3}, [0, 1, 2, 3, 9], 2),
        ({"score_loss": THRESHOLDS, "dimension": "n - 1"}, [Fraction(1, 2), 2], 3.5),
        ({"score_loss": "sum((v[j] - j*y)^2 for j in scores)", "dimension": 5, "classes": 3}, [0] * 5, 220),
        ({"score_loss": "abs(v - y)", "dimension": 1, "classes": "n"}, 7, 5),
    ],
)
def test_the_loss_of_class_2_of_3(keys, v, value):
    definition = definition_from(keys)
    assert evaluate(definition.formula, {"n": 3, "y": 2, "v": v}) == pytest.approx(value)
    space = space_of(Loss.of(definition).fixing({tm.N: sp.Integer(3)}).written_out())
    point = tuple(map(sp.Rational, v if isinstance(v, list) else [v]))
    assert float(space.at(space.partial(sp.Integer(2)), point)) == pytest.approx(value)


@pytest.mark.parametrize(
    "keys",
    [
        DEFERRAL,
        {"score_loss": THRESHOLDS, "dimension": 3, "classes": 4, "target": ORDINAL},
        {"score_loss": SOFTMAX, "target": {"top": 2}},
        {"margin": "pos(1 - v)", "target": {"cost": [[0, "t"], ["1 - t", 0]]}, "assume": "0 < t < 1"},
        {"loss": "-log(p[y])", "target": {"cost": "0, 1, 4; 2, 0, 1; 3, 2, 0"}},
        {"score_loss": "abs(v - y)", "dimension": 1, "target": {"decode": "1 + sum(ind(v > j + 1/2) for j if j < n)"}},
    ],
)
def test_a_definition_reads_back(keys):
    definition = definition_from(keys)
    assert definition_from(table_of(definition)) == definition


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": {"cost": [[0, 1], [1, 0], [1, 1]]}}, "3 rows, one a decision, but there are 2"),
        ({"classes": 3, "target": {"cost": [[0, 1], [1, 0], [1, 1]]}}, "have 2 entries, one for each class"),
        ({"target": {"cost": [[0, 1], [1]]}}, "row 2 of `cost` has 1 entries"),
        ({"target": {"decode": "sum(ind(v[j] > 0) for j)"}}, "without a decision"),
        ({"target": {"decisions": "n + 1", "cost": "ind(d != y)"}}, "give a `decode` formula"),
        ({"target": {"cost": "y"}}, "does not depend on the decision"),
        ({"target": {"costs": "y"}}, "Did you mean `cost`"),
        ({"classes": 2, "target": {"top": 2}}, "more than 2 classes"),
        ({"dimension": "n - 1"}, r"asks for v\[y\]"),
        ({"score_loss": r"\log \sum_j e^{v_j} - v_y", "dimension": "n + 1"}, "classes or over all the scores"),
        ({"score_loss": "sum(v[j]^2 for j in range(len(v))) - v[y]", "dimension": "n + 1"}, "for j in scores"),
        ({"score_loss": lambda v, y: v[-1] - v[y], "dimension": "n + 1"}, "one score a class"),
        ({"parameters": {"K": 3}, "target": {"decisions": "K", "cost": "abs(d - y)"}}, "must be a positive integer"),
        ({"score_loss": "y*exp(-v) + (1 - y)*exp(v)", "target": {"cost": "3*y*(1 - d) + (1 - y)*d"}}, "count from 1"),
        ({"score_loss": "exp(-y*v)", "labels": "-1/1", "target": {"cost": "ind(d != y)*(1 + ind(y > 0))"}}, "from 1"),
        ({"classes": 2, "target": {"cost": "ind(d*y < 0)"}}, "count from 1"),
        ({"dimension": "2n"}, "must be a positive integer"),
        ({"score_loss": "v[n + 1] - v[y]"}, 'dimension = "n \\+ 1"'),
        ({"score_loss": "log(1 + exp(-y*v))", "dimension": 1}, "give classes = 2"),
    ],
)
def test_a_refusal_names_its_cause(keys, message):
    with pytest.raises(InputError, match=message):
        definition_from({"score_loss": SOFTMAX} | keys)


def test_the_json_shows_the_scores_and_the_target():
    shown = to_json(Report(definition_from(DEFERRAL)))["definition"]
    assert (shown["dimension"], shown["target"]) == ("n + 1", DEFERRAL["target"])


def test_the_risk_and_the_region_of_abstaining():
    definition = definition_from(DEFERRAL | {"classes": 2})
    space = space_of(Loss.of(definition))
    target, abstain = Target(space, definition.target), sp.Integer(3)
    assert target.decisions == (1, 2, 3)
    p = {tm.P: (sp.Rational(1, 3), sp.Rational(2, 3))}
    risks = [tm.plug(target.risk(d, space.ctx)[0], p) for d in target.decisions]
    assert risks == [sp.Rational(2, 3), sp.Rational(1, 3), sp.Rational(1, 4)]
    points = [tuple(map(sp.Integer, v)) for v in ((0, 0, 1), (1, 0, 1), (2, 0, 1))]
    assert [space.at(target.region(abstain)[0], v) for v in points] == [1, 1, 0]


@pytest.mark.parametrize("k", [1, 2, 3, 4])
@pytest.mark.parametrize("v", [[3, -1, 7, 2, 5], [2, 2, 0, 2, -4]])
def test_the_kth_largest_score(k, v):
    definition = definition_from({"score_loss": f"largest(v, {k}) - v[y]", "classes": 5})
    assert evaluate(definition.formula, {"n": 5, "y": 2, "v": v}) == sorted(v)[-k] - v[1]
