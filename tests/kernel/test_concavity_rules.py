"""Each rule for concavity and for quadratic forms proves a true statement, and refuses a false one close to it."""

from dataclasses import replace

import pytest
import sympy as sp
from terms import context, proves, term

from symloss.algebra.terms import ABSENT, D, P, substitute
from symloss.kernel.core.goals import STRICT, STRICT_ON_FACES, WEAK, Concave, Definite, Sign
from symloss.kernel.rulebook import premises_of

t, u = sp.symbols("t u")
HALF = sp.S.Half


def curve(text, *conditions, strictness=WEAK):
    return Concave(term(text), t, context(*conditions or ("0 < t < 1",)), strictness)


def risk(text, *conditions, n=None, strictness=WEAK):
    return Concave(term(text), P, context(*conditions, n=n, simplex=True), strictness)


def form(text, *conditions, n=None, strict=False, centred=True):
    ctx = context(*conditions, n=n, simplex=True)
    return Definite(term(text), ctx.summing_to_zero(D) if centred else ctx, strict)


def declared(shape, strictness):
    goal = curve("g(t)", strictness=strictness)
    return replace(goal, ctx=replace(goal.ctx, shapes=(("g", shape),)))


GINI = "1 - sum(p[i]^2 for i)"
HARMONIC = "1/(1/p[1] + 1/p[2] + 1/p[3])"
SQUARES = "sum(d[i]^2 for i)"
TOTALS = "sum(sum(d[j] for j if j < i)^2 for i)"
CASES = {
    "affine": ("affine", {}, risk("sum(i*p[i] for i)"), risk("sum(i*p[i] for i)", strictness=STRICT)),
    "affine: a choice": ("affine", {}, curve("t if a > 0 else -t"), curve("t if t > 1/2 else -t")),
    "concave_sum": (
        "concave_sum", {"parts": (term("-t^2"), t)}, curve("t - t^2"), curve("t - t^2 + t^3"),
    ),
    "scale": (
        "scale", {"factor": term("a"), "function": term("-t^2")},
        curve("-a*t^2", "a > 0", strictness=STRICT), curve("-a*t^2", "a >= 0", strictness=STRICT),
    ),
    "each_concave": ("each_concave", {"sign": 1}, risk("min(p[i] for i)"), risk("max(p[i] for i)")),
    "each_concave: a moving range": (
        "each_concave", {"sign": 1}, risk("sum(p[i] for i if i > 1)"), risk("sum(p[i] for i if p[i] > 1/3)"),
    ),
    "compose": (
        "compose",
        {"outer": term("-a*u"), "name": u, "inner": term("t^2"), "low": -sp.oo, "high": sp.oo}
        | {"relation": ">", "slope": -1},
        curve("-a*t^2", "a > 0"), curve("-a*t^2", "a < 0"),
    ),
    "perspective": (
        "perspective", {"outer": term("u^a"), "name": u, "part": term("p[1]"), "mass": term("p[1] + p[2]")},
        risk("(p[1] + p[2])*(p[1]/(p[1] + p[2]))^a", "0 < a < 1", n=3),
        risk("(p[1] + p[2])*(p[1]/(p[1] + p[2]))^a", "0 < a < 11/10", n=3),
    ),
    "norm": (
        "norm", {},
        risk("-sum(abs(p[i] - 1/n)^a for i)^(1/a)", "a >= 1"), risk("-sum(abs(p[i] - 1/n)^a for i)^(1/a)", "a > 0"),
    ),
    "norm: a negative term": (
        "norm", {}, risk("-sqrt(p[1]^2 + (p[2] - 1)^2)", n=3), risk("-sqrt(4 - p[1]^2 + (p[2] - 1)^2)", n=3),
    ),
    "separable": (
        "separable", {"terms": (term("-t^2"), term("-a*t^2"), sp.S.Zero), "name": t},
        risk("-p[1]^2 - a*p[2]^2", "a > 0", n=3, strictness=STRICT),
        risk("-p[1]^2 - a*p[2]^2", "a >= 0", n=3, strictness=STRICT),
    ),
    "second_derivative: a kink": ("second_derivative", {}, curve("-t^2"), curve("abs(t - 1/2)/100 - t^2")),
    "second_derivative: a hidden kink": (
        "second_derivative", {}, curve("sqrt((t + 1/2)^2) - t^2"), curve("sqrt((t - 1/2)^2) - t^2"),
    ),
    "second_derivative: a pole": (
        "second_derivative", {}, curve("-1/t^2", "t > 0"), curve("-1/t^2", "t > -1", "t != 0"),
    ),
    "analytic": (
        "analytic", {"point": sp.Rational(1, 3)},
        curve("-(t - 1/2)^4", strictness=STRICT), curve("-pos(1/2 - t)^4", strictness=STRICT),
    ),
    "declared": ("declared", {"sign": 1}, declared("strictly concave", STRICT), declared("concave", STRICT)),
    "glue: the slope": (
        "glue", {"point": HALF}, curve("t if t < 1/2 else 1/2"), curve("t if t < 1/2 else 2*t - 1/2"),
    ),
    "glue: the value at the point": (
        "glue", {"point": HALF}, curve("1/2 if t == 1/2 else min(t, 1 - t)"), curve("0 if t == 1/2 else min(t, 1 - t)"),
    ),
    "on_the_line": ("on_the_line", {}, risk("p[1]*p[2]", n=2), risk("p[1]*p[2]", n=3)),
    "hessian": ("hessian", {}, risk(GINI), risk(GINI + " + max(p[i] for i)")),
    "hessian: the faces": (
        "hessian", {},
        risk("-1 + 1/sum(1/p[i] for i)", strictness=STRICT), risk("1/sum(1/p[i] for i)", strictness=STRICT_ON_FACES),
    ),
    "faces: listed": (
        "faces", {},
        risk("-sqrt(p[1]^2 + p[2]^2 + p[3]^2)", n=3, strictness=STRICT_ON_FACES),
        risk("(p[1]*p[2]*p[3])^(1/3)", n=3, strictness=STRICT_ON_FACES),
    ),
    "faces: for every n": (
        "faces", {},
        risk("-sqrt(sum(w[i]*p[i]^2 for i))", "w[i] > 0", strictness=STRICT_ON_FACES),
        risk("1/sum(w[i]/p[i] for i)", "w[i] > 0", strictness=STRICT_ON_FACES),
    ),
    "faces: n counts all the classes": (
        "faces", {},
        risk(f"{HARMONIC} + (n - 4)*sum(p[i]^2 for i)", n=3, strictness=STRICT_ON_FACES),
        risk(f"{HARMONIC} + (n - 3)*sum(p[i]^2 for i)", n=3, strictness=STRICT_ON_FACES),
    ),
    "faces: the count of absent classes is new": (
        "faces", {}, risk(GINI), replace(risk(GINI), expr=(1 + ABSENT) * term(GINI)),
    ),
    "idle_clipping": (
        "idle_clipping", {"extremum": term("max(t^2, 1)"), "kept": sp.S.One},
        curve("max(t^2, 1)"), curve("max(t^2, 1)", "0 < t < 11/10"),
    ),
    "diagonal": (
        "diagonal", {"weights": term("a"), "rest": sp.S.Zero},
        form(f"a*{SQUARES}", "a > 0", strict=True), form(f"a*{SQUARES}", "a >= 0", strict=True),
    ),
    "cauchy_schwarz": (
        "cauchy_schwarz", {"weights": term("1/p[each]"), "factor": term("a"), "vector": sp.S.One, "rest": sp.S.Zero},
        form("sum(d[i]^2/p[i] for i) - a*sum(d[i] for i)^2", "a <= 1", centred=False),
        form("sum(d[i]^2/p[i] for i) - a*sum(d[i] for i)^2", "a <= 101/100", centred=False),
    ),
    "one_exception": (
        "one_exception", {"weights": term("1/p[each] - a"), "bound": term("p[each]/(1 - a*(1 - p[m]))"), "vector": P},
        form("sum((1/p[i] - a)*d[i]^2 for i)", "0 < a < 2"), form("sum((1/p[i] - a)*d[i]^2 for i)", "0 < a < 201/100"),
    ),
    "running_totals": (
        "running_totals", {"weights": sp.S.One, "inclusive": 0},
        form(TOTALS, strict=True), form(TOTALS, strict=True, centred=False),
    ),
    "minors": (
        "minors", {"leading": 1},
        form("d[1]^2 + a*d[2]^2", "a >= 0", n=3), form("b*d[1]^2 + a*d[2]^2", "b == 0", "a >= -1", n=3),
    ),
    "pivots": (
        "pivots", {},
        form("d[1]^2 + 2*d[1]*d[2] + d[2]^2", n=3), form("d[1]^2 + 2*d[1]*d[2] + d[2]^2", n=3, strict=True),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_rule_refuses_a_near_miss(name):
    rule, certificate, true, false = CASES[name]
    assert proves(rule, true, **certificate)
    assert not proves(rule, false, **certificate)


def test_a_slope_without_a_value_shows_no_growth():
    """The outer function is flat from 1 on, where the formula for its derivative divides by zero."""
    certificate = {"name": u, "inner": term("2 - t^2"), "low": sp.S.Zero, "high": sp.oo, "relation": ">", "slope": 1}
    goal = curve("-sqrt(pos(t^2 - 1)^4)", "0 < t < 7/5", strictness=STRICT)
    premises = premises_of("compose", goal, certificate | {"outer": term("-sqrt(pos(1 - u)^4)")})
    at_two = [substitute(x.expr, {u: 2}) for x in premises if isinstance(x, Sign) and x.relation == ">"]
    assert sp.S.Zero in at_two
