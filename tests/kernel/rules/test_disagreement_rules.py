"""Near misses of the rules that refute a claim without a listed value of a proved formula."""

from dataclasses import replace

import pytest
import sympy as sp
from refusals import loss, refused

from symloss.kernel.losses.rules.rulings import Claimed
from symloss.syntax.plain import parse

SOFTMAX = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
TOTAL = "log(1 + exp(v[1]) + exp(v[2]))"
BASELINE = {"classes": 3, "dimension": 2, "score_loss": [f"{TOTAL} - v[1]", f"{TOTAL} - v[2]", TOTAL]}
THRESHOLD = {"classes": 3, "dimension": 1, "score_loss": "(v - y)^2"}
ONE = parse("1")


def denial(table, key, claimed="0"):
    return Claimed(
        loss(**table), key, tuple(map(parse, claimed)) if isinstance(claimed, list) else parse(claimed), False
    )


def point(*entries):
    return tuple(map(sp.Rational, entries))


@pytest.mark.parametrize(
    ("reason", "goal", "n"),
    [
        ("another question", denial(SOFTMAX, "link"), 20),  # A link may differ by a shift.
        ("another claim", replace(denial(SOFTMAX, "hessian"), entries="diagonal"), 20),
        ("may be empty", denial(SOFTMAX | {"domain": "sum(v[j]^2 for j) <= 10 - n"}, "gradient"), 20),
        ("no finite value", denial(SOFTMAX, "mixability", "oo"), 20),
        ("can be listed", denial(SOFTMAX, "gradient"), 3),
    ],
)
def test_a_difference_throughout_needs_a_point(reason, goal, n):
    refused(reason, "claim_differs_throughout", goal, proved=ONE, n=n, parameters=())


@pytest.mark.parametrize(
    ("reason", "table", "changes"),
    [
        ("not exact", SOFTMAX, {"v": (sp.Symbol("t"), sp.S.Zero)}),
        ("does not fit", SOFTMAX, {"p": point(1)}),
        ("no vector", {"margin": "exp(-v)"}, {}),
    ],
)
def test_a_missed_optimum_is_exact(reason, table, changes):
    certificate = {"n": 2, "parameters": (), "v": point(0, 0), "p": point("1/2", "1/2")}
    refused(reason, "claim_misses_optimum", denial(table, "inverse_link"), **certificate | changes)


@pytest.mark.parametrize(
    ("reason", "goal", "changes"),
    [
        ("not listed", denial(SOFTMAX, "gradient"), {}),
        ("another order", denial(BASELINE, "hessian"), {}),
        ("does not fit", denial(BASELINE, "gradient"), {"scores": (3,)}),
        ("one formula a class", denial(BASELINE, "gradient", ["0", "0"]), {}),
        ("at a tie", denial(BASELINE, "gradient", "ind(v[1] != 1)"), {}),
        ("no value", denial(BASELINE, "gradient", "1/v[2]"), {}),
    ],
)
def test_derivatives_are_compared_away_from_ties(reason, goal, changes):
    certificate = {"proved": ONE, "n": 3, "parameters": (), "v": point(1, 0), "y": 1, "scores": (1,)}
    refused(reason, "claim_other_derivative", goal, **certificate | changes)


@pytest.mark.parametrize(
    ("reason", "goal"),
    [
        ("one formula", denial(BASELINE, "link", ["0", "0", "0"])),
        ("one number", denial(THRESHOLD, "link", "p[y]")),
        ("no value", denial(BASELINE, "link", "1/(2*p[1] - 1)")),
    ],
)
def test_a_beaten_link_has_a_value(reason, goal):
    refused(reason, "claim_beaten_by_scores", goal, n=3, parameters=(), p=point("1/2", "1/3", "1/6"), rival=point(0, 0))
