"""Corners of the trusted algebra: zeros in disguise, empty ranges, terms without a value, and captured indices."""

from dataclasses import replace

import pytest
import sympy as sp
from refusals import loss
from terms import PARAMETERS, context, term

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.limits import limit
from symloss.algebra.lowering import lower_checked
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident
from symloss.kernel.losses.space import Space
from symloss.syntax.plain import parse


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


@pytest.mark.parametrize(
    ("text", "has_value"),
    [
        ("integral(sqrt(u)^2, u, -1, 0)", False),
        ("integral(sqrt(u)^2, u, 0, -1)", False),
        ("integral(sqrt(u)^2, u, 0, 1)", True),
        ("integral(exp(log(u - t)), u, 0, 1)", False),
        ("integral(1/u - 1/u, u, -1, 1)", False),
        ("integral(1/(2*u*(1 - u)), u, 1/3, 1/2)", True),
        ("integral(log(u), u, 0, t)", True),
    ],
)
def test_an_integrand_needs_a_value_as_it_was_typed(text, has_value):
    needs = lower_checked(parse(text, PARAMETERS), context("t > 0"))[1]
    assert all(evident(*need) for need in needs) == has_value


def test_roots_of_negative_numbers_do_not_multiply_to_a_value():
    x = term("t^(1/3)*(t - 7)^(2/3)")
    assert tm.substitute(x, {tm.T: -1}) == tm.UNDEFINED
    assert tm.substitute(x, {tm.T: 8}) == 2


@pytest.mark.parametrize("text", ["sqrt(-t)", "t*log(-t)", "t*sqrt(t - 1)", "(t - 1)^t"])
def test_no_limit_is_given_from_a_side_without_values(text):
    with pytest.raises(tm.Unsupported, match="no real value"):
        limit(term(text), tm.T, 0, 1, context())


def test_a_derivative_may_be_taken_at_the_index_of_a_vector():
    assert is_zero(partial(term("sum(v[i]^2 for i)"), tm.V, tm.EACH) - term("2*v[each]"), context())
    brier = loss(bayes_risk="1 - sum(p[i]^2 for i)")
    assert is_zero(brier.partial(tm.EACH) - term("1 - 2*p[each] + sum(p[i]^2 for i)"), brier.inside)


@pytest.mark.parametrize("index", ["i", "k"])
def test_a_domain_binds_every_score_whatever_its_index_is_called(index):
    space = Space(loss(score_loss="sum(v[i]^2 for i) - v[y]", domain=f"v[{index}] >= 0"))
    for favoured in ("k", "y"):
        goals = space.allow(term(f"2*ind(each == {favoured}) - 1"), space.loss.ctx)
        assert not all(evident(goal.expr, goal.relation, goal.ctx) for goal in goals)


def test_an_equation_that_holds_on_an_open_set_is_no_tie():
    best = tm.ArgMax.of(tm.K, term("v[k]"))
    assert not is_zero(tm.IsZero(tm.Entry(tm.Parameter("w"), best) - 1), replace(context(), generic=True))
    binary = replace(context("y != 1", n=2, simplex=True), generic=True)
    assert not is_zero(term("ind(p[y] + p[1] == 1)"), binary)
    assert is_zero(term("ind(p[y] == p[1])"), binary)


def test_a_bound_that_is_a_quotient_gives_a_sign():
    assert evident(term("v[1]"), ">", context("v[1] >= 1/n"))
    assert evident(term("1 - v[1]"), ">", context("v[1] <= 1 - 1/n"))
    assert not evident(term("v[1]"), ">", context("v[1] >= -1/n"))
    assert not evident(term("v[1]"), ">", context("v[1] <= 1/n"))
