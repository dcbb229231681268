"""Corners of the trusted algebra: zeros in disguise, empty ranges, terms without a value, and captured indices."""

import pytest
import sympy as sp
from terms import context, term

from symloss.algebra import terms as tm
from symloss.algebra.normal import normal
from symloss.algebra.signs import evident


@pytest.mark.parametrize("zero", ["sin((t + 1)^2 - t^2 - 2*t - 1)", "acos(sin(t)^2 + cos(t)^2)"])
@pytest.mark.parametrize(("relation", "truth"), [("==", 1), ("!=", 0), (">=", 1), ("<=", 1), (">", 0), ("<", 0)])
def test_a_zero_that_only_the_normal_form_reveals_is_compared_as_zero(zero, relation, truth):
    assert normal(term(f"ind({zero} {relation} 0)"), context()) == sp.Integer(truth)


def test_a_product_that_may_be_empty_asks_nothing_of_its_factor():
    x = term("t*prod((1 + sqrt(t))*a^2 for i if i < y)")  # It is t for y = 1.
    assert not evident(x, ">=", context())
    assert evident(x, ">=", context("t >= 0"))


@pytest.mark.parametrize("text", ["sum(a^(i - y) for i)", "sum(a^(i - 1)*v[j] for i for j if j < i)"])
def test_no_index_escapes_from_its_sum(text):
    assert tm.symbols(normal(term(text), context("a >= 0"))) <= tm.symbols(term(text)) | {tm.N}
