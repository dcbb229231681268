"""Near misses for the readings that rules share: of a decoder as inequalities, and of a regularizer."""

import re
from dataclasses import replace

import pytest
from refusals import loss
from results import formula
from terms import term

from symloss.algebra.terms import ONE
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.decoding import Condition, necessary, sufficient
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.regularizer import regularizer_of
from symloss.kernel.losses.target import target_of
from symloss.syntax.definition import TargetTask
from symloss.syntax.tree import ONE_MORE

SOFTMAX, ENTROPY = "log(sum(exp(v[j]) for j)) - v[y]", "sum(p[i]*log(p[i]) for i)"
ABSTAINING = {"decisions": "n + 1", "cost": "1/3 if d == n + 1 else ind(d != y)"}


def rejected(reason):
    return pytest.raises(Rejected, match=re.escape(reason))


def target(task, **more):
    return target_of(Holds(loss(**{"score_loss": SOFTMAX, "target": task} | more), "calibrated"))


def first_to_pass(test):
    return target(ABSTAINING | {"decode": f"min(k if {test} else n + 1 for k)"})


@pytest.mark.parametrize(
    ("reason", "test", "relation"),
    [
        ("is no inequality", "v[k]", "!="),
        # That a score is the largest does not make it equal to each of the others.
        ("is too deep", "v[k] - max(v[i] for i)", "=="),
        ("is too deep", "v[j] - max(v[i] for i)", ">="),
    ],
)
def test_a_condition_is_an_inequality_for_each_class(reason, test, relation):
    with rejected(reason):
        Condition.of(term(test), relation)


@pytest.mark.parametrize(
    ("reason", "ways", "decoded"),
    [
        ("the decisions are not listed", necessary, lambda: target({"top": 2}, classes="n >= 3")),
        ("the scores are not decisions", necessary, lambda: replace(target({}), task=TargetTask(decisions=ONE_MORE))),
        (
            "not those of the classes",
            sufficient,
            lambda: replace(target(ABSTAINING, dimension="n + 1"), task=TargetTask(top=2)),
        ),
        # If no class passes both tests, the best need not fail the first.
        ("just one test of its own", necessary, lambda: first_to_pass("0 < v[k] < 1")),
        ("is no inequality", necessary, lambda: first_to_pass("v[k] == 0")),
        (
            "too many cases",
            necessary,
            lambda: target({"decode": " + ".join(["1", *(f"ind(v[{k}] > 0)" for k in range(1, 8))])}, classes=8),
        ),
    ],
)
def test_a_decoder_is_read_only_in_a_form_that_is_known(reason, ways, decoded):
    subject = decoded()
    with rejected(reason):
        ways(subject)


def test_a_regularizer_defines_a_loss_on_free_scores():
    with rejected("not given by a regularizer"):
        regularizer_of(loss(bayes_risk=ENTROPY))
    entropy = loss(regularizer=ENTROPY)
    with rejected("it is no loss on free scores"):
        regularizer_of(replace(entropy, definition=replace(entropy.definition, scores="sum-to-zero")))


def test_a_regularizer_is_finite_at_the_vertices():
    barrier = loss(regularizer=ENTROPY).redefined("regularizer", formula("-sum(log(p[i]) for i)"))
    with rejected("Omega(e_y) is infinite"):
        regularizer_of(barrier).at_vertex(ONE)


def test_only_a_separable_regularizer_has_a_slope_for_each_class():
    with rejected("not a sum with one term for each class"):
        regularizer_of(loss(regularizer="sqrt(sum(p[i]^2 for i))")).slope(ONE)
