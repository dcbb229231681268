import math
from fractions import Fraction as F

import mpmath
import pytest

from symloss.numeric.evaluate import FLOATS, NoValue, evaluate, precise
from symloss.syntax.plain import parse

POINT = {"n": 3, "y": 2, "p": (F(1, 10), F(2, 10), F(7, 10))}
both = pytest.mark.parametrize("digits", [None, 40])


def value(text, digits=None, **parameters):
    return evaluate(parse(text, parameters), POINT, parameters, precise(digits) if digits else FLOATS)


@both
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(p[i]*p[j] for i for j if i < j)", 0.23),
        ("max(p[j] for j if j != 3) + prod(i for i)", 6.2),
        ("p[y + 1]/n", 0.7 / 3),
        ("(-2)^3 + 0^0 + 2^(-1)", -6.5),
        ("sigmoid(-800) + sigmoid(800)", 1),
        ("log(0) if y == 1 else erfinv(erf(1/2))", 0.5),
        ("lambertw(e) + Gamma(5)", 25),
        ("integral(1/sqrt(t), t, 0, 4)", 4),
        ("integral(log(1 - t), t, 0, 1)", -1),
    ],
)
def test_values(text, expected, digits):
    assert math.isclose(value(text, digits), expected, rel_tol=1e-8)


@both
@pytest.mark.parametrize(
    "text",
    ["log(0)", "sqrt(-1)", "(-8)^(1/3)", "0^(-1)", "1/(p[1] + p[2] - 3/10)", "asin(2)", "atanh(1)", "Gamma(0)",
     "lambertw(-1)", "erfinv(1)", "p[4]", "oo - oo", "exp(exp(exp(9)))"],
)  # fmt: skip
def test_no_real_value(text, digits):
    with pytest.raises(NoValue):
        value(text, digits)


@both
@pytest.mark.parametrize(
    "text", ["p[1] + p[2] == 3/10", "sign(7*p[1] - p[3]) == 0", "sqrt(2)^2 == 2", "1e-99 > 0 > -oo"]
)
def test_rounding_breaks_no_tie(text, digits):
    assert value(text, digits) is True


def test_parameters_are_apart_from_variables_and_stored_row_by_row():
    assert value("C[y_, 3] + y", C=tuple(range(9)), y=100) == 105


def test_precision_is_private():
    assert str(value("pi", 40)).startswith("3.14159265358979323846264338327950288419")
    assert mpmath.mp.dps == 15


RUNS = (F(3), *[F(2)] * 38, F(5))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(p[i]^2 for i)", 9 + 38 * 4 + 25),
        ("prod(p[i] for i if i != y)", 15 * 2**37),
        ("sum(ind(i == y) + 2*ind(i == n) for i)", 3),
        ("sum(p[i]*sum(p[j] for j if j != i) for i)", 84**2 - 186),
        ("sum(i*p[i] for i)", 2 * 820 + 1 + 120),
        ("sum(p[i] for i if i < y)", 3 + 5 * 2),
        ("sum(p[i] for i if i != 20)", 82),
        ("sum(sum(p[j] for j if j < i) for i)", 3 * 39 + 38 * 39),
        ("sum(p[i + 1] - p[i] for i if i != n)", 2),
        ("sum(w[i]*p[i] for i)", 2 * 820 + 1 + 120),
    ],
)
def test_many_classes_with_equal_entries(text, expected):
    parameters = {"w": tuple(range(1, 41))}
    assert evaluate(parse(text, parameters), {"n": 40, "y": 7, "p": RUNS}, parameters) == expected
