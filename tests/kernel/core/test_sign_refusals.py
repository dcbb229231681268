"""Near misses for the rules on the sign of a term. Each goal is false, unless the flaw is one of size or form."""

import pytest
import sympy as sp
from refusals import refused
from terms import context, proves, term

from symloss.algebra import terms as tm
from symloss.algebra.context import differs
from symloss.algebra.terms import EACH, ONE, ZERO, K, N, P, Y
from symloss.kernel.core.chains import check_line
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Checked

t, s, oo = *sp.symbols("t s"), sp.oo
p, v = tm.Entry(P, EACH), tm.Entry(tm.V, EACH)
LARGEST = term("max(v[i] for i)")


def sign(text, relation, *conditions, **more):
    return Sign(term(text), relation, context(*conditions, **more))


def combination(*parts):
    return {"combination": tuple((sp.Integer(c), x, relation) for c, x, relation in parts)}


def rising(variable=t):
    return {"variable": variable, "side": 1, "strict": 0}


def between(**changes):
    return {"term": t, "name": s, "low": ZERO, "high": oo, "relation": ">", "scaled": 0} | changes


def at_bound(**changes):
    return {"term": t, "bound": ONE, "side": 1, "variable": s, "low": ZERO, "high": oo} | changes


SIGNS = [
    ("the sign is not evident", "evident", sign("t*(1 - t)", ">", "0 <= t < 1"), {}),
    ("the two forms are not evidently equal", "have", sign("t^2 - 1", ">="), {"form": t**2}),
    ("is not a sum over the classes", "termwise", sign("prod(-p[i] for i)", "<", simplex=True), {}),
    ("is not a sum over the classes", "termwise", sign("sum(w[i] for i)", "!=", "w[i] != 0"), {}),
    ("it is empty", "termwise", sign("sum(p[i] for i if i < y)", ">", simplex=True), {}),
    ("the cases are not exhaustive", "cases", sign("abs(t)", ">"), {"on": t, "relations": (">", "<")}),
    ("the equation is not a fact", "eliminate", sign("log(t)", "==", "t >= 1"), {"equation": t - 1, "unknown": t}),
    ("not linear in the unknown", "eliminate", sign("t", ">", "t^2 == 1"), {"equation": t**2 - 1, "unknown": t}),
    (
        "a class must stay a class",
        "eliminate",
        Sign(Y - 1, ">", context().assume((t - Y, "=="))),
        {"equation": t - Y, "unknown": Y},
    ),
    ("may be negative", "impossible", sign("0", ">", "t > 0"), combination((1, t, ">"), (-1, t, ">"))),
    ("may be negative", "impossible", sign("0", ">", "t > 0"), combination((1, t, ">"), (1, -t, "<"))),
    ("no term is positive", "impossible", sign("0", ">", "t == 0"), combination((1, t, ">="), (1, -t, ">="))),
    ("is not zero", "impossible", sign("0", ">", "0 < t < 1"), combination((1, t, ">"), (1, 1 - t, ">"))),
    # The sum grows with n, though its derivative by the letter n is zero.
    ("not a real number", "monotone", sign("2 - sum(1 for i)", ">="), rising(N)),
    ("the variable is a vector", "monotone", sign("-p[1]", ">=", simplex=True), rising(P)),
    ("tied to the classes", "monotone", sign("w[1] - 1", ">=", "w[i] > a"), rising(term("a"))),
    ("not an inequality", "monotone", sign("t", "==", "t > 0"), rising()),
    ("the limit is infinite", "monotone", sign("log(t)", ">=", "t > 0"), rising()),
    ("the new variable is not new", "between", sign("t - s", "==", "t > 0"), between()),
    ("not an interval", "between", sign("t", ">", "t != 0"), between(relation="!=", scaled=1)),
    ("not an interval", "between", sign("t", ">"), between(low=oo)),
    ("not a real number", "between", sign("p[y] - 1/2", ">", simplex=True), between(term=Y)),
    ("has a sum over the classes", "bisection", sign("3 - sum(1 for i)", ">"), {"boxes": 9}),
    ("does not settle the sign", "bisection", sign("t - 1/2", ">", "0 < t < 1"), {"boxes": 999}),
    ("needs too many boxes", "bisection", sign("t - 1/2", ">", "0 < t < 1"), {"boxes": 1}),
]

ESTIMATES = [
    ("not an inequality", "subtract", sign("t^2", "<="), {"gap": t**2, "multiplier": ONE, "rest": ZERO}),
    ("do not add up", "subtract", sign("t^2 - 1", ">="), {"gap": t**2, "multiplier": ONE, "rest": ZERO}),
    ("not an inequality", "at_bound", sign("t - 1", "==", "t >= 1"), at_bound()),
    ("not an inequality", "at_bound", sign("1 - t", ">=", "t >= 1"), at_bound(side=0)),
    ("not an interval", "at_bound", sign("t - 1", ">=", "t >= 1"), at_bound(low=oo)),
    ("the term is not a real number", "at_bound", sign("n - sum(1 for i) - 1", ">="), at_bound(term=N)),
    ("the variable is not new", "at_bound", sign("t - s", ">=", "t >= 1"), at_bound()),
    (
        "not a small whole number",
        "rescale",
        sign("t - 1", "==", "t > 0"),
        {"term": t, "unit": ONE, "power": 0, "variable": s},
    ),
    ("the term is no extremum", "attained", sign("sum(v[i] for i)", ">"), {"extremum": tm.total(v), "index": K}),
    ("the class is not new", "attained", sign("v[y] - max(v[i] for i)", ">="), {"extremum": LARGEST, "index": Y}),
    ("not an inequality", "above_its_chord", sign("t*(1 - t)", "!=", "0 < t < 1"), {"variable": t}),
    ("the interval or a limit is infinite", "above_its_chord", sign("log(t)", ">=", "0 < t < 1"), {"variable": t}),
    ("not an inequality", "by_squaring", sign("t + 1", "==", "t == 1"), {"large": t, "small": -ONE}),
    ("not the difference of the two", "by_squaring", sign("t - 2", ">=", "t >= 1"), {"large": t, "small": ONE}),
    # The slope is 1 on either side of the jump.
    ("a kink or a jump", "monotone", sign("t - ind(t > 1/2)", ">=", "t > 0"), rising()),
]

POLYNOMIALS = [
    ("not a polynomial in one variable", "no_roots", sign("1 + t^2 - s", ">"), {"variable": t}),
    ("the coefficients are not rational", "no_roots", sign("t^2 - pi", ">"), {"variable": t}),
    ("the polynomial is zero", "no_roots", sign("(t + 1)^2 - t^2 - 2*t - 1", "<"), {"variable": t}),
    ("an end of the interval is a root", "no_roots", sign("t", "<", "0 < t < 1"), {"variable": t}),
    ("has a root in the interval", "no_roots", sign("1 - 2*t", ">", "0 < t < 1"), {"variable": t}),
    ("has the other sign", "no_roots", sign("1 + t^2", "<="), {"variable": t}),
    ("z3 did not confirm", "z3", sign("t^2 + s^2 - 3*t*s", ">="), {"work": 10**5}),
    ("an exponent is too large", "z3", sign("max(t^61, 0)", ">"), {"work": 10**5}),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), SIGNS + ESTIMATES + POLYNOMIALS)
def test_a_rule_for_signs_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


SQUARES = sign("sum(v[i]^2 for i)", ">=")
CLASSICAL = [
    ("not an inequality of this kind", sign("sum(v[i]^2 for i)", ">"), "squares", (v, ONE), ONE),
    ("not the difference of the inequality's sides", sign("sum(v[i]^2 for i) - 1", ">="), "squares", (v, ONE), ONE),
    ("there is no such inequality", SQUARES, "cubes", (v, ONE), ONE),
    ("there is no such inequality", SQUARES, "squares", (v, ONE), -ONE),
    ("the index of the sums is taken", sign("sum(v[i] for i)", ">=", "v[each] > 0"), "some_terms", (v,), ONE),
    ("the variable is not new", sign("s^3", ">=", "t > 0"), "tangent", (t**3, t, -oo, oo, s, ZERO), ONE),
    ("not an interval", sign("s^3", ">="), "tangent", (t**3, t, oo, oo, s, ZERO), ONE),
    ("no sum to restrict", sign("s^2", ">="), "tangent", (t**2, t, -oo, oo, s, ZERO), differs(EACH, Y)),
    ("a side depends on the class", sign("v[each]^2", ">="), "tangent", (t**2, t, -oo, oo, v, ZERO), ONE),
    ("the function depends on the class", SQUARES, "jensen", (p * t**2, t, -oo, oo, v, ONE), ONE),
    ("the exponent depends on the class", SQUARES, "holder", (p, 1 - p, p), ONE),
    # There need not be a third class.
    ("the term is not a class", sign("max(v[i] for i) - v[3]", ">="), "maximum", (v, 3 * ONE), ONE),
]


@pytest.mark.parametrize(("reason", "goal", "name", "terms", "guard"), CLASSICAL)
def test_a_classical_inequality_names_the_hypothesis_that_fails(reason, goal, name, terms, guard):
    refused(reason, "classical", goal, name=name, terms=terms, guard=guard)


def test_a_bound_must_have_a_value_even_if_it_cancels_against_the_term():
    bounds = between(term=1 / t, low=1 / t - 1)
    assert proves("between", sign("t^2", ">", "t != 0"), **bounds)
    assert not proves("between", sign("t^2", ">"), **bounds)


@pytest.mark.parametrize(
    "known", [sign("t*(1 + sqrt(t)) - t^(3/2)", ">="), sign("t", ">=", "sqrt(t) >= 0")], ids=["term", "hypothesis"]
)
def test_a_proved_sign_supports_a_line_only_where_it_has_a_value(known):
    reasons = [Checked("evident", known, {})]
    check_line(t, ">=", ZERO, context("t >= 0"), reasons)
    with pytest.raises(Rejected):
        check_line(t, ">=", ZERO, context(), reasons)


def test_a_line_may_show_in_another_form_that_a_proved_sign_has_a_value():
    root, known = term("sqrt(1 + (1 - t)^2)"), sign("sqrt(t^2 - 2*t + 2) + 1 - t", ">")
    check_line(root, ">", t - 1, context(), [Checked("evident", known, {})])
    with pytest.raises(Rejected):
        check_line(root, ">", t - 1, context())


def test_a_line_may_show_a_denominator_rescaled():
    known = Checked("evident", Sign(term("(t + a)/(a*t + 1)"), ">", context()), {})
    check_line(term("(t + a)/(2*a*t + 2)"), ">", ZERO, context(), [known])
