"""Corners of the trusted algebra: zeros in disguise, empty ranges, terms without a value, and captured indices."""

import pytest
import sympy as sp
from terms import context, term

from symloss.algebra.normal import normal


@pytest.mark.parametrize("zero", ["sin((t + 1)^2 - t^2 - 2*t - 1)", "acos(sin(t)^2 + cos(t)^2)"])
@pytest.mark.parametrize(("relation", "truth"), [("==", 1), ("!=", 0), (">=", 1), ("<=", 1), (">", 0), ("<", 0)])
def test_a_zero_that_only_the_normal_form_reveals_is_compared_as_zero(zero, relation, truth):
    assert normal(term(f"ind({zero} {relation} 0)"), context()) == sp.Integer(truth)
