"""Each classical inequality holds at random points, and each rule that estimates refuses a near miss."""

import pytest
import sympy as sp
from terms import context, proves, term

from symloss.algebra import terms as tm
from symloss.algebra.context import differs
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.rules.inequalities import INEQUALITIES, Classes
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.rulebook import RULES
from symloss.read.loss_file import definition_from
from symloss.search.core.samples import looks, points

t, ONE, ZERO, oo = sp.Symbol("t"), tm.ONE, tm.ZERO, sp.oo
p, q, v = (tm.Entry(x, tm.EACH) for x in (tm.P, tm.Q, tm.V))
CTX = context().inside(tm.P, tm.Q)
OTHERS = differs(tm.EACH, tm.Y)

# The name, terms for which it holds, and terms that break one hypothesis.
INSTANCES = [
    ("tangent", (t**3, t, ZERO, oo, term("p[1]"), ONE), (t**3, t, -oo, oo, term("v[1]"), ONE)),
    ("tangents", (t**3, t, ZERO, ONE, p, q, ONE), (t**3, t, ZERO, ONE, p, q, v)),
    ("tangents", (t**3, t, ZERO, oo, p, q, p), (t**3, t, ZERO, oo, v, q, p)),
    ("jensen", (sp.exp(t), t, -oo, oo, v, p), (-sp.exp(t), t, -oo, oo, v, p)),
    ("jensen", (t**2, t, -oo, oo, v, p), (q * t**2, t, -oo, oo, v, p)),
    ("gibbs", (q / p, p), (q / p, p - q)),
    ("log_sum", (p, q), (-p, -q)),
    ("means", (q, p), (q, p - q / 2)),
    ("squares", (p - q, p), (p - q, v)),
    ("cauchy_schwarz", (v, q, ZERO), (v, sp.sqrt(v), ZERO)),
    ("cauchy_schwarz", (v, q, ONE), (v, 1 / v, ONE)),
    ("absolute_products", (v, q, ZERO), (v, 1 / v, ZERO)),
    ("square_of_sum", (v,), (sp.log(v),)),
    ("holder", (p, q, ONE / 3), (p, q, 3 * ONE / 2)),
    ("pinsker", (p, q), (p, 2 * q)),
    ("cross_terms", (v, p), (q, v)),
    ("some_terms", (v**2, tm.Y), (v, tm.Y)),
    ("some_terms", (p, ONE, 2 * ONE), (p, tm.Y, tm.K)),
    ("maximum", (v, tm.Y), (v, 3 * ONE)),
    ("minimum", (v, tm.Y), (v, t)),
]


def gap(name, terms, guard=ONE):
    return INEQUALITIES[name](Classes(CTX, guard), *terms).gap


def holds(name, terms, guard=ONE, relation=">=", ctx=CTX, **more):
    try:
        goal = Sign(gap(name, terms, guard), relation, ctx)
    except Rejected:
        return False
    return proves("classical", goal, name=name, terms=terms, guard=guard, **more)


@pytest.mark.parametrize(("name", "terms", "near_miss"), INSTANCES)
def test_a_classical_inequality_holds_at_sample_points_and_needs_its_hypotheses(name, terms, near_miss):
    assert holds(name, terms)
    assert len(points(CTX, gap(name, terms))) > 20
    assert looks(gap(name, terms), ">=", CTX)
    assert not holds(name, near_miss)


def test_every_inequality_is_tested():
    assert {name for name, _, _ in INSTANCES} == set(INEQUALITIES)


def test_sums_may_leave_out_a_class_but_then_it_is_no_term():
    assert holds("log_sum", (p, q), OTHERS)
    assert looks(gap("log_sum", (p, q), OTHERS), ">=", CTX)
    assert not holds("maximum", (v, tm.Y), OTHERS)
    assert not holds("pinsker", (p, q), OTHERS)


def test_it_is_strict_only_where_the_case_of_equality_fails():
    apart = CTX.assume((term("p[1] - q[1]"), ">"))
    assert holds("gibbs", (q / p, p), relation=">", ctx=apart, strict_at=ONE)
    assert not holds("gibbs", (q / p, p), relation=">", strict_at=ONE)
    assert not holds("gibbs", (q / p, p), relation=">", ctx=apart)
    assert not holds("tangents", (t, t, ZERO, ONE, p, q, ONE), relation=">", ctx=apart, strict_at=ONE)


def test_another_term_than_the_gap_is_refused():
    assert not proves("classical", Sign(gap("pinsker", (p, q)) - ONE / 10**9, ">=", CTX), name="pinsker", terms=(p, q))


def test_only_a_non_negative_multiple_may_be_taken_away():
    parts = {"gap": t**2, "multiplier": term("a"), "rest": ONE}
    assert proves("subtract", Sign(term("a*t^2 + 1"), ">", context("a >= 0")), **parts)
    assert not proves("subtract", Sign(term("a*t^2 + 1"), ">", context("a >= -1")), **parts)


def test_a_bound_may_be_put_in_only_where_the_formula_is_monotone():
    s, bound = sp.Symbol("s"), {"term": t, "side": 1, "high": oo}
    assert proves("at_bound", Sign(t**2 - 1, ">=", context("t >= 1")), **bound, variable=s, bound=ONE, low=ZERO)
    for low in (ZERO, -oo):
        goal = Sign(t**2 - 1, ">=", context("t >= -1"))
        assert not proves("at_bound", goal, **bound, variable=s, bound=-ONE, low=low)
    assert not proves("at_bound", Sign(t**2 - 1, ">", context("t >= 1")), **bound, variable=s, bound=ONE, low=ZERO)


def test_only_a_positive_term_is_rescaled():
    change = {"term": t, "unit": ONE, "power": 2, "variable": sp.Symbol("s")}
    assert proves("rescale", Sign(t + 1, ">", context("t > 0")), **change)
    assert not proves("rescale", Sign(t + 1, ">", context()), **change)


def test_only_a_non_negative_side_may_be_squared():
    assert proves("by_squaring", Sign(t - 1, ">=", context("t >= 1")), large=t, small=ONE)
    assert not proves("by_squaring", Sign(t - 1, ">=", context("t <= -1")), large=t, small=ONE)


def test_an_extremum_is_attained_at_a_new_class():
    largest = term("max(v[i] for i)")
    goal = Sign(largest - term("v[y]"), ">=", CTX)
    assert proves("attained", goal, extremum=largest, index=tm.K)
    assert not proves("attained", Sign(-goal.expr, ">=", CTX), extremum=largest, index=tm.Y)
    rivals = term("max(v[i] for i if i != y)")
    assert not proves("attained", Sign(rivals - term("v[y]"), ">=", CTX), extremum=rivals, index=tm.K)


def verdict(formula, key="strictly_proper"):
    return Holds(Loss.of(definition_from({"loss": formula})), key)


def test_a_regret_shows_properness_only_if_it_is_that_multiple():
    gibbs = {"name": "gibbs", "terms": (q / p, p), "multiplier": ONE}
    assert proves("by_regret", verdict("-log(p[y])"), **gibbs)
    assert not proves("by_regret", verdict("-log(p[y]) - p[y]/1000"), **gibbs)
    assert not proves("by_regret", verdict("log(p[y])"), **gibbs | {"multiplier": -ONE})
    assert not proves("by_regret", verdict("-log(p[y]) if p[y] < 1 else 1", "proper"), **gibbs)


def test_strictness_inside_the_simplex_is_not_enough():
    """The Bayes risk of this loss is the geometric mean, which is zero on every face."""
    formula, mean = "prod(p[i]^(1/n) for i)/p[y]", term("prod(q[i]^(1/n) for i)")
    with pytest.raises(Rejected, match="boundary"):
        RULES.apply("by_regret", verdict(formula), {"name": "means", "terms": (p / q, ONE), "multiplier": mean})
    with pytest.raises(Rejected, match="boundary"):
        RULES.apply("by_regret", verdict(formula), {"name": "gibbs", "terms": (q / p, p), "multiplier": mean})
