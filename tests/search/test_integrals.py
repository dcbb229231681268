"""Antiderivatives against quadrature, and the points at which a formula changes."""

import mpmath
import pytest
import sympy as sp
from results import formula

from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.raising import to_tree
from symloss.kernel.losses.loss import C
from symloss.numeric.evaluate import evaluate
from symloss.search.core.integrals import antiderivative, breakpoints

INSIDE = Context().between(C, 0, 1)


@pytest.mark.parametrize(
    "text",
    [
        "1/(c*(1 - c))",
        "c/(1 + c^2)",
        "c*log(c)",
        "c*sin(pi*c)",
        "c^2*exp(3*c)",
        "c/(c*(1 - c))^(3/2)",
        "sqrt(c*(1 - c))",
        "1/sqrt(1 + c^2)",
        "c/(c^2 + (1 - c)^2)^(3/2)",
        "c*exp(-(c - 1/2)^2)",
    ],
)
def test_antiderivatives(text):
    found = to_tree(antiderivative(lower(formula(text)), C, INSIDE))
    area = mpmath.quad(lambda c: evaluate(formula(text), {"c": float(c)}), [0.2, 0.7])
    assert evaluate(found, {"c": 0.7}) - evaluate(found, {"c": 0.2}) == pytest.approx(float(area))


def test_no_antiderivative_is_made_up():
    assert antiderivative(lower(formula("exp(c^3)")), C, INSIDE) is None


def test_breakpoints_are_in_order_and_inside():
    term = lower(formula("max(c, 2/3) + abs(4*c - 1) + ind(c > 2)"))
    assert breakpoints(term, C, Context()) == [sp.Rational(1, 4), sp.Rational(2, 3)]
