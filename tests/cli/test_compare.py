"""The command `compare`, and the same from Python."""

import json
import math
from fractions import Fraction

import pytest

import symloss


def compared(run, line):
    code, out, _ = run(f"compare {line} --json --budget 200")
    return code, json.loads(out)["comparison"]


@pytest.mark.parametrize(
    ("line", "status", "scale"),
    [
        (r"'-\sum_k y_k \log p_k' log", "equal", "1"),
        ("focal log --set gamma=0", "equal", "1"),
        ("brier 'sum(p[i]^2 for i)/2 - p[y]'", "equal_up_to_scale", "2"),
        ("brier 'bayes_risk: (1 - sum(p[i]^2 for i))/n'", "equal_up_to_scale", "n"),
        ("log softmax", "same_proper_loss", "1"),
        ("exponential boosting", "same_proper_loss", "1"),
        ("logistic 'log(1 + exp(-2*v))/2'", "same_proper_loss", "2"),
        ("'1 - p[y]' '1 - softmax(z)_y'", "same_under_link", "1"),
    ],
)
def test_the_senses_in_which_two_losses_are_the_same(run, line, status, scale):
    code, found = compared(run, line)
    assert (code, found["status"], found["scale"]) == (0, status, scale)
    assert all(x["status"] == "proved" for x in found["statements"])


def test_different_losses_differ_at_the_witness(run):
    code, found = compared(run, "log brier")
    p, y = [Fraction(x) for x in found["witness"]["p"]], found["witness"]["y"] - 1
    assert code == 1 and abs(-math.log(p[y]) - (1 - 2 * p[y] + sum(x * x for x in p))) > 1e-6


@pytest.mark.parametrize("line", ["log 'log(p[y])'", "log '-y*log(p[y])' --labels index", "logistic exponential"])
def test_a_negative_scale_one_that_depends_on_the_class_or_another_proper_loss_is_different(run, line):
    assert compared(run, line)[1]["status"] == "different"


def test_code_on_scores_against_a_formula_in_the_probabilities(run, tmp_path):
    code = "def focal(logits, target, gamma=2.0):\n    ce = F.cross_entropy(logits, target, reduction='none')\n"
    code += "    return ((1 - torch.exp(-ce)) ** gamma * ce).mean()\n"
    (tmp_path / "losses.py").write_text("import torch\nimport torch.nn.functional as F\n" + code)
    assert compared(run, "focal losses.py:focal --set gamma=2")[1]["status"] == "same_under_link"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("log brier --set gamma=2", "neither loss has a parameter `gamma`"),
        (r"log '\sum_k (y_k - \hat y_k)^2' --labels one-hot", "probabilities or on scores"),
        ("log '1 - sum(p[i]^2 for i)'", "bayes_risk: ..."),
        ("log bryer", "Did you mean `brier`"),
    ],
)
def test_bad_input(run, line, cause):
    code, _, error = run(f"compare {line}")
    assert code == 2 and cause in error


def test_from_python():
    log = symloss.load("log", budget=200)
    assert log.compare(symloss.from_bayes_risk("-sum(p[i]*log(p[i]) for i)")).status == "equal"
    found = log.compare("spherical")
    assert not found and sum(found.witness["p"]) == 1


@pytest.mark.parametrize(
    "line", ["'-log(p[y]) if p[y] > 0 else 100' log", "brier '1 - 2*p[y] + sum(p[j]^2 for j) - 5*ind(p[y] == 0)'"]
)
def test_losses_that_differ_on_the_boundary_are_not_equal(run, line):
    assert compared(run, line)[1]["status"] == "undecided"


def test_losses_in_proportion_for_two_classes_are_called_unrelated_only_for_more(run):
    assert "into the other for n = 3." in run("compare '(1 - p[y])^2' brier --budget 200")[1]
