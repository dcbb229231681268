"""Undoing one equation."""

import pytest
import sympy as sp
from terms import context, term

from symloss.algebra.terms import T
from symloss.search.vector.solving import solutions


@pytest.mark.parametrize(
    "left",
    ["exp(2*t)/3", "1/(1 + exp(-t))", "(1 - t)^3", "t^(5/2)/t", "exp(t) - exp(-t)", "t/(1 + 4*t)", "log(1 + exp(t))"],
)
def test_a_solution_is_among_the_candidates(left):
    found = solutions(term(left), sp.Rational(1, 7), T, context("t > 0"))
    assert any(abs(term(left).subs(T, root).evalf() - 1 / 7) < 1e-12 for root in found)


def test_an_equation_without_a_closed_form_has_no_candidates():
    assert solutions(term("t + exp(t)"), sp.Integer(2), T, context()) == []
