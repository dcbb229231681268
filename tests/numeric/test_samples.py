from fractions import Fraction

import pytest

from symloss.numeric.samples import settings
from symloss.read.loss_file import definition_from


def values(formula, *assumptions, **keys):
    found = settings(definition_from({"loss": formula, "assume": list(assumptions), **keys}))
    assert len(found) >= 2
    return [dict(setting.parameters, n=setting.n) for setting in found]


def test_closed_ends_of_a_range_are_sampled_and_open_ones_are_not():
    found = [x["a"] for x in values("a*p[y]", "0 <= a < 1/100")]
    assert 0 in found and all(0 <= a < Fraction(1, 100) for a in found) and len(set(found)) > 2


def test_a_bound_may_depend_on_n():
    found = values("a*p[y]", "a > 0", "a*(n - 1) <= n", classes="n >= 3")
    assert all(x["n"] >= 3 and 0 < x["a"] * (x["n"] - 1) <= x["n"] for x in found)
    assert any(x["a"] * (x["n"] - 1) == x["n"] for x in found)


@pytest.mark.parametrize(
    ("formula", "assumptions", "holds"),
    [
        ("a*p[y] + b", ["a + b == 1", "a > 0", "b > 0"], lambda a, b, n: a + b == 1 and min(a, b) > 0),
        ("a*p[y] + b", ["b > a > 100"], lambda a, b, n: b > a > 100),
        ("w[y]*p[y]", ["w[i] > 0", "sum(w[i] for i) == 1"], lambda w, n: sum(w) == 1 and min(w) > 0 and len(w) == n),
        (
            "sum(C[y, j]*p[j] for j)",
            ["C[i, j] >= 0", "C[i, i] == 0"],
            lambda C, n: min(C) >= 0 and not any(C[:: n + 1]) and any(C),
        ),
    ],
)
def test_joint_assumptions_are_met(formula, assumptions, holds):
    assert all(holds(**setting) for setting in values(formula, *assumptions))
