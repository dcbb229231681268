"""Near misses for the rules on concavity and on quadratic forms."""

from dataclasses import replace

import pytest
import sympy as sp
from refusals import refused
from terms import context, term

from symloss.algebra import terms as tm
from symloss.algebra.terms import ABSENT, EACH, ONE, ZERO, D, P, V
from symloss.kernel.core.goals import STRICT, STRICT_ON_FACES, WEAK, Concave, Definite

t, s, oo = *sp.symbols("t s"), sp.oo
p = tm.Entry(P, EACH)
GINI = "1 - sum(p[i]^2 for i)"


def in_t(text, *conditions, strictness=WEAK):
    return Concave(term(text), t, context(*conditions), strictness)


def in_v(text, *conditions, **more):
    return Concave(term(text), V, context(*conditions, **more))


def in_p(text, *conditions, strictness=WEAK, **more):
    return Concave(term(text), P, context(*conditions, simplex=True, **more), strictness)


def on_faces(text, *conditions, **more):
    return in_p(text, *conditions, strictness=STRICT_ON_FACES, **more)


def declared(goal, shape):
    return replace(goal, ctx=replace(goal.ctx, shapes=(("g", shape),)))


def composed(outer, inner, **changes):
    return {"outer": outer, "name": s, "inner": inner, "low": -oo, "high": oo, "relation": ">", "slope": 0} | changes


def perspective(outer, part=t):
    return {"outer": outer, "name": s, "part": part, "mass": ONE}


STEP_AT_ZERO = "1 if t == 0 else 0"
BEST = tm.ArgMax.of(EACH, tm.Entry(V, EACH))

COMPOSITION = [
    ("is not affine", "affine", in_t("t^2"), {}),
    ("is not affine", "affine", in_t("t", strictness=STRICT), {}),
    ("is not affine", "affine", Concave(tm.Entry(term("w"), 1, BEST), V, context()), {}),
    ("the parts do not add up", "concave_sum", in_t("t + t^2"), {"parts": (t, -(t**2))}),
    ("the factor is not constant", "scale", in_t("t^2", "t > 0"), {"factor": t, "function": t}),
    ("the product is another function", "scale", in_t("t^2"), {"factor": ONE, "function": -(t**2)}),
    ("the sign is 1 or -1", "each_concave", in_t("max(t, 0)"), {"sign": 0}),
    ("of the wrong kind", "each_concave", in_t("max(t, 0)"), {"sign": 1}),
    ("the choice depends on the variable", "each_concave", in_t("t if t > 0 else 0"), {"sign": 1}),
    ("not a sum or an extremum", "each_concave", in_v("max(v[i] for i)"), {"sign": 1}),
    ("the range depends on the variable", "each_concave", in_v("sum(v[i] for i if v[i] > 0)"), {"sign": 1}),
    ("the new variable is not new", "compose", in_t("s*t^2"), composed(-(s**2), t)),
    ("the outer function depends on the variable", "compose", in_t("t^2"), composed(t * s, t)),
    ("the composition is another function", "compose", in_t("t^2"), composed(-(s**2), t)),
    ("not an interval", "compose", in_t("-1/t^2", "t != 0"), composed(-1 / s**2, t, low=ZERO, relation="!=")),
    ("the inner function is not affine", "compose", in_t("t^2"), composed(s, t**2)),
    (
        "may jump at an end",
        "compose",
        in_t("-1 if t^2 == 0 else 0"),
        composed(term("-1 if s == 0 else 0"), t**2, low=ZERO, relation=">=", slope=-1),
    ),
    ("the arguments are not affine", "perspective", in_t("t^2", "0 < t < 1"), perspective(s, t**2)),
    ("the outer function depends on the variable", "perspective", in_t("t^2", "0 < t < 1"), perspective(t * s)),
    ("another function", "perspective", in_t("t^2", "0 < t < 1"), perspective(s)),
    ("the function is not a norm", "norm", in_t("-sqrt(t^2)", strictness=STRICT), {}),
    ("a term is a product of functions", "norm", in_v("-sqrt(v[1]^2*v[2]^2 + 1)"), {}),
    ("the range depends on the variable", "norm", in_v("-sqrt(sum(v[i]^2 for i if v[i] > 1))"), {}),
    ("not a power of an affine function", "norm", in_t("-sqrt(1 + (t^2 - 1)^2)"), {}),
    ("not a power of an affine function", "norm", in_t("-sqrt(1 + t)", "t > 0"), {}),
    ("depends on other entries", "separable", in_p("sum(p[i]*p[1] for i)"), {"terms": (s * term("p[1]"),), "name": s}),
    ("one term a class", "separable", in_p("-p[1]^2", n=3, strictness=STRICT), {"terms": (-(s**2),), "name": s}),
    ("the index is not new", "separable", in_p("sum(w[i]*p[i]^2 for i)", "w[each] < 0"), {"terms": (s,), "name": s}),
    ("the sum is another function", "separable", in_p("sum(p[i]^2 for i)"), {"terms": (-(s**2),), "name": s}),
    (
        "no argument of an extremum",
        "idle_clipping",
        in_t("max(t, 0)"),
        {"extremum": term("max(t, 0)"), "kept": t**2 + 1},
    ),
    (
        "stands under a sum",
        "idle_clipping",
        in_v("sum(max(v[i], 0) for i)"),
        {"extremum": term("sum(max(v[i], 0) for i)").args[1], "kept": ZERO},
    ),
]

CALCULUS = [
    ("the variable is not a number", "second_derivative", in_v("v[1]^2"), {}),
    ("may jump at an end", "second_derivative", in_t(STEP_AT_ZERO, "0 <= t < 1"), {}),
    ("may not be analytic", "analytic", in_t("g(t)", "0 < t < 1", strictness=STRICT), {"point": ONE / 2}),
    ("not an unspecified function", "declared", declared(in_t("g(t^2)", "0 < t < 1"), "concave"), {"sign": 1}),
    ("was not declared so", "declared", declared(in_t("g(t)", "0 < t < 1"), "convex"), {"sign": 1}),
    ("was not declared so", "declared", declared(in_t("g(t)", "0 < t < 1", strictness=STRICT), "concave"), {"sign": 1}),
    ("the point is not a constant", "glue", in_t("abs(t)"), {"point": t}),
    ("a limit at the kink is infinite", "glue", in_t("sqrt(abs(t))"), {"point": ZERO}),
    ("there are not two classes", "on_the_line", in_p("(p[1] + p[2])^2", n=3), {}),
    ("not the whole simplex", "on_the_line", in_p("sqrt(p[1] - 1/2)", "p[1] > 1/2", n=2), {}),
    ("the variable is not a vector", "hessian", in_t("t^2"), {}),
    # It is strictly concave inside the simplex, and zero on every face.
    ("it is not quadratic", "hessian", on_faces("(p[1]*p[2]*p[3])^(1/4)", n=3), {}),
]

FACES = [
    ("not the whole simplex", on_faces(GINI, "p[1] > 1/2")),
    ("too many faces", on_faces(GINI, n=7)),
    ("the classes are not listed", on_faces("-p[y]^2", n=3)),
    ("infinite on a face", on_faces("log(p[1]*p[2]*p[3])", n=3)),
    ("the classes are not alike", on_faces("-sum(w[i]*p[i]^2 for i)", "w[1] > 0")),
    ("the count of absent classes is not new", replace(on_faces(GINI), expr=(1 + ABSENT) * term(GINI))),
    ("an entry stands outside the sums", on_faces(f"{GINI} + 2*p[1]^2")),
    ("not a sum or product over all classes", on_faces("min(sqrt(p[i]) for i)")),
    ("not a sum or product over all classes", on_faces("-sum(p[i]^2 for i if i > 2)")),
    ("more than the entries of its class", on_faces("sum((i - 3)*p[i]^2 for i)")),
    ("no limit at 0", on_faces("sum(log(p[i]) for i)")),
    ("no limit at 0", on_faces("prod(p[i]^(1/(2*n)) for i)")),
    ("the absent classes differ", on_faces("-sum(w[i]*(1 - p[i])^2 for i)", "w[i] > 0")),
    ("an assumption runs over the classes", on_faces(f"(a - 2)*({GINI})", "a > sum(1/i for i)")),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), COMPOSITION + CALCULUS)
def test_a_rule_for_concavity_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)


@pytest.mark.parametrize(("reason", "goal"), FACES)
def test_a_face_is_a_simplex_of_its_own_only_if_the_classes_are_alike(reason, goal):
    refused(reason, "faces", goal)


def form(text, *conditions, centred=False, strict=False, **more):
    ctx = context(*conditions, **more)
    return Definite(term(text), ctx.summing_to_zero(D) if centred else ctx, strict)


SQUARES, SQUARE_OF_SUM = "sum(d[i]^2 for i)", "sum(d[i] for i)^2"
EXCEPTION = {"weights": ONE, "bound": ONE, "vector": P}
FORMS = [
    ("the index is not new", "diagonal", form("sum(w[i]*d[i]^2 for i)", "w[each] > 0"), {"weights": ONE, "rest": ZERO}),
    (
        "a coefficient depends on the direction",
        "diagonal",
        form("sum(d[i]^4 for i)"),
        {"weights": tm.Entry(D, EACH) ** 2, "rest": ZERO},
    ),
    ("the form is another", "diagonal", form(f"-{SQUARES}"), {"weights": ONE, "rest": ZERO}),
    (
        "depends on the class",
        "cauchy_schwarz",
        form(SQUARES),
        {"weights": ONE, "factor": p, "vector": ZERO, "rest": ZERO},
    ),
    # It vanishes at d = (1, ..., 1).
    (
        "need not sum to zero",
        "cauchy_schwarz",
        form(f"{SQUARES} - {SQUARE_OF_SUM}/n", strict=True),
        {"weights": ONE, "factor": 1 / tm.N, "vector": ONE, "rest": ZERO, "tight": 1},
    ),
    ("need not sum to zero", "one_exception", form(SQUARES, simplex=True), EXCEPTION),
    ("the index is not new", "one_exception", form(SQUARES, "p[m] < 1/n", centred=True, simplex=True), EXCEPTION),
    # It vanishes at d = e_n.
    (
        "need not sum to zero",
        "running_totals",
        form("sum(sum(d[j] for j if j < i)^2 for i)", strict=True),
        {"weights": ONE, "inclusive": 0},
    ),
    ("the classes are not listed", "pivots", form(SQUARES), {}),
    ("the matrix is too large", "pivots", form("d[1]^2", n=13), {}),
    ("a pivot is zero", "pivots", form("d[1]*d[2]", n=2), {}),
    ("needs the leading minors", "minors", form("d[1]^2", n=2, strict=True), {"leading": 0}),
]


@pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), FORMS)
def test_a_rule_for_quadratic_forms_names_the_hypothesis_that_fails(reason, rule, goal, certificate):
    refused(reason, rule, goal, **certificate)
