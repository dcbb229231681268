"""The trusted algebra against mpmath, which evaluates the formula as it was typed."""

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from terms import PARAMETERS, context, term

from symloss.algebra import domain
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import partial
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import sign
from symloss.algebra.terms import K, P, Unsupported
from symloss.numeric.evaluate import evaluate
from symloss.syntax.plain import parse

INSIDE = context("a > 0", simplex=True)


def formulas(leaves):
    def grown(x):
        shapes = ["({} + {})", "({} - {})", "{}*{}", "{}/({})", "max({}, {})", "({} if y < 2 else {})"]
        functions = ["({})^2", "sqrt(({})^2)", "exp({})", "log(1 + ({})^2)", "abs({})^a", "(1 + ({})^2)^(-1/2)"]
        pairs = st.builds(str.format, st.sampled_from(shapes), x, x)
        return pairs | st.builds(str.format, st.sampled_from(functions), x)

    return st.recursive(st.sampled_from(leaves), grown, max_leaves=4)


BODIES = formulas(["p[i]", "p[y]", "i", "a", "ind(i == y)", "ind(i <= y)", "(1 - p[i])", "sum(p[j] for j if j <= i)"])
RANGES = ["sum({} for i)", "sum({} for i if i != y)", "sum({} for i if i < y)", "max({} for i)", "prod({} for i)"]
AGGREGATES = st.builds(str.format, st.sampled_from(RANGES), BODIES)
FORMULAS = AGGREGATES | formulas(["p[y]", "p[1]", "n", "a", "1/2", "sum(p[i]^2 for i)", "log(p[y])"])
POINTS = [([1, 3], 1, 0.5), ([5, 1], 2, 3), ([1, 2, 4], 2, 1.5), ([9, 1, 1, 2], 4, 0.25)]


def at(node, weights, y, a):
    p = [mpmath.mpf(w) / sum(weights) for w in weights]
    return evaluate(node, {"n": len(p), "y": y, "p": p}, {"a": mpmath.mpf(a)})


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(FORMULAS)
@mpmath.workdps(40)
def test_normal_form_signs_and_bounds_agree_with_values(text):
    x = term(text)
    try:
        if not domain.has_value(x, INSIDE):
            return
        rewritten, mask, span = to_tree(normal(x, INSIDE)), sign(x, INSIDE), bounds(x, INSIDE)
    except Unsupported:
        return
    for point in POINTS:
        value = at(parse(text, PARAMETERS), *point)
        slack = 1e-9 * (1 + abs(value))
        assert abs(at(rewritten, *point) - value) <= slack
        assert mask & (4 if value > slack else 1 if value < -slack else 7)
        assert span.low - slack <= value <= span.high + slack


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum(p[i]*(1 + log(p[i])) for i)", "1 + sum(p[j]*log(p[j]) for j)"),
        ("sum((ind(i == y) - p[i])^2 for i)", "1 - 2*p[y] + sum(p[i]^2 for i)"),
        ("2*sum(p[i]*p[j] for i for j if i < j)", "1 - sum(p[i]^2 for i)"),
        ("sum(i for i if i < y)", "y*(y - 1)/2"),
        ("log(prod(p[i]^a for i))", "a*sum(log(p[i]) for i)"),
    ],
)
def test_identities_on_the_simplex(left, right):
    assert is_zero(term(left) - term(right), INSIDE)
    assert not is_zero(term(left) - term(right) + term("p[y] - p[1]"), INSIDE)


def test_a_derivative_does_not_capture_the_bound_index():
    assert is_zero(partial(term("sum(p[k]^2 for k)*p[k]"), P, K) - term("2*p[k]^2 + sum(p[i]^2 for i)"), context())


@pytest.mark.parametrize(
    ("text", "end", "side", "value"),
    [
        ("t*log(t)", 0, 1, "0"),
        ("(1 - cos(t))/t^2", 0, 1, "1/2"),
        ("t^t", 0, 1, "1"),
        ("(t^a - 1)/(t - 1)", 1, -1, "a"),
        ("(1 + a/t)^t", sp.oo, -1, "exp(a)"),
        ("ind(t > 0)", 0, -1, "0"),
    ],
)
def test_textbook_limits(text, end, side, value):
    ctx = context("a > 0")
    assert is_zero(limit(term(text), sp.Symbol("t"), end, side, ctx) - term(value), ctx)


@pytest.mark.parametrize("text", ["sin(1/t)", "t^a"])
def test_no_limit_is_given_where_there_is_none_for_some_parameter(text):
    with pytest.raises(Unsupported):
        limit(term(text), sp.Symbol("t"), 0, 1, context("a >= 0"))
