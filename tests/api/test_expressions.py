"""SymPy expressions in and out, without the engine."""

import pickle

import pytest
import sympy as sp

import symloss
from symloss import InputError, class_max, class_sum, i, j, n, p, q, y
from symloss.api.findings import Result
from symloss.record import findings as record
from symloss.syntax.plain import parse

a, x, k, K, p1, p2, p3 = sp.symbols("a x k K p1 p2 p3")
P, w, f = map(sp.IndexedBase, "Pwf")
g = sp.Function("g")


def result(loss, text, key="regret"):
    definition = loss._definition
    formula = parse(text, [x.name for x in definition.parameters], [x.name for x in definition.functions])
    return Result(record.Result(key, formula), definition, loss._vocabulary)


@pytest.mark.parametrize(
    ("make", "formula", "options", "reading"),
    [
        (
            symloss.from_bayes_risk,
            1 - sp.Sum(P[k] ** 2, (k, 1, K)),
            {},
            "classes='n', bayes_risk='1 - sum(p[i]^2 for i)'",
        ),
        (
            symloss.from_bayes_risk,
            1 - sp.Sum(p[k] ** 2, (k, 1, 3)),
            {},
            "classes=3, bayes_risk='1 - sum(p[i]^2 for i)'",
        ),
        (symloss.from_bayes_risk, sp.Sum(p[i] * p[j], (j, i + 1, n), (i, 1, n)), {}, "for i for j if i < j)"),
        (symloss.from_bayes_risk, p1 * p2 * p3, {}, "classes=3, bayes_risk='p[1]*p[2]*p[3]'"),
        (symloss.from_bayes_risk, class_sum(p[i] ** (1 / 3) * 0.1), {}, "p[i]^(1/3)"),
        (symloss.from_loss, -w[k] * sp.log(p[k]), {"assume": w[i] > 0}, "-log(p[y])*w[y]', assume=['w[i] > 0']"),
        (symloss.from_loss, -(p[y] ** sp.Symbol(r"\lambda", positive=True)), {}, "assume=['lambda > 0']"),
        (symloss.from_margin, sp.exp(-a * x), {"parameters": [a]}, "margin='exp(-a*v)'"),
        (symloss.from_weight, 1 / x, {}, "weight='1/c'"),
        (symloss.from_score_loss, class_sum(sp.exp(f[j]), where=sp.Ne(j, y)), {}, "sum(exp(v[j]) for j if j != y)"),
        (symloss.from_pairwise_bayes_risk, {(1, 2): x * (1 - x)}, {}, "{'1,2': 'eta*(1 - eta)'}"),
    ],
)
def test_how_an_expression_is_read(make, formula, options, reading):
    assert reading in repr(make(formula, **options))


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        (sp.Sum(p[k] ** 2, (k, 0, K - 1)), {}, "numbered from 1"),
        (sp.Sum(p[k] ** 2, (k, 1, 4)), {"classes": 3}, "past the last"),
        (p1 * p2 * (1 - p1 - p2), {}, "number of classes"),
        (a * x, {}, "which of a, x"),
        (class_sum(g(p[i])), {}, "functions="),
        (class_sum(sp.zeta(p[i])), {}, "outside"),
        (sp.Piecewise((p1 * p2, p1 > 0)), {}, "True"),
        (class_sum(p[i] ** a), {"assume": a != 1}, "sympy.Ne"),
    ],
)
def test_what_is_ambiguous_is_refused(formula, options, cause):
    with pytest.raises(InputError, match=cause):
        symloss.from_bayes_risk(formula, **options)


def test_text_never_reaches_sympify():
    with pytest.raises(InputError):
        class_sum("p[i]", i)
    with pytest.raises(InputError):
        result(symloss.load("log"), "p[y]").at(y="1")


def test_results_come_back_in_the_users_symbols():
    own = result(symloss.from_bayes_risk(a - sp.Sum(P[k] ** 2, (k, 1, K))), "a*n + sum(p[i]*q[i] for i)")
    assert own.to_sympy() == a * K + sp.Sum(P[i] * q[i], (i, 1, K))
    assert result(symloss.from_bayes_risk(p1 * p2 * p3), "p[y]/sum(p[i] for i if i != y)").expr[0] == p1 / (p2 + p3)
    assert result(symloss.from_bayes_risk(x * (1 - x)), "p[y]").expr == (x, 1 - x)
    unspecified = symloss.from_bayes_risk(class_sum(g(p[i])), functions={g: "concave"})
    assert result(unspecified, "g'(p[y])").expr.replace(g, sp.sin).doit() == sp.cos(p[y])


def test_a_variable_gives_way_to_a_parameter_of_its_name():
    c = sp.Symbol("c")
    weight = result(symloss.from_bayes_risk(c * x * (1 - x), assume=c > 0), "c*c_", "weight")
    assert weight.expr == c * sp.Symbol("c_") and weight.at(c=2, c_=0.25) == sp.S.Half


def test_values_are_exact_and_checked():
    found = result(symloss.load("focal"), "max(p[i] for i)^gamma - p[y]")
    assert found.at(p=[0.1, 0.2, 0.7], y=1, gamma=2) == sp.Rational(39, 100)
    for bad in ({"p": [0.5, 0.6]}, {"gamma": -1}, {"z": 1}, {"p": [0.5, 0.5], "n": 3}):
        with pytest.raises(InputError):
            found.at(**bad)
    with pytest.raises(ValueError, match="number of classes"):
        found.to_sympy()
    assert found.to_sympy(2).has(sp.Max(p[1], p[2]))


def test_an_index_is_neither_captured_nor_leaked():
    total = class_sum(p[i] * p[y])
    assert total.subs(y, i).subs(n, 2).doit().expand() == (p[i] * (p[1] + p[2])).expand()
    assert total.subs(i, 1) == total and i not in total.free_symbols
    assert class_sum(p[i] ** 2).diff(p[i]) == 2 * p[i]
    count = class_sum(sp.Piecewise((1, p[i] < class_max(p[j])), (0, True)), i)
    assert i not in sp.piecewise_fold(2 * count).free_symbols
    assert count.subs(n, 3).doit().subs({p[1]: 1, p[2]: 5, p[3]: 2}) == 2
    assert pickle.loads(pickle.dumps(count)) == count and r"\sum_{i=1}^{n} \begin{cases}" in sp.latex(count)


def test_a_series_is_written_out_and_says_nothing_of_the_classes():
    taylor = symloss.from_loss(sp.Sum((1 - p[y]) ** k / k, (k, 1, 2)))
    assert taylor.classes == symloss.from_loss(1 - p[y]).classes
    assert taylor.partial_loss.at(p=[0.5, 0.25, 0.25], y=1) == sp.Rational(5, 8)
    assert symloss.prove(sp.Eq(sp.Sum(x**k, (k, 0, 3)), x**3 + x**2 + x + 1)).status == "proved"
    with pytest.raises(InputError, match="runs over no classes"):
        symloss.from_loss(sp.Sum((1 - p[y]) ** k / k, (k, 1, K)), parameters={K: 2})


def test_a_named_entry_beside_the_true_class_leaves_n_free():
    assert symloss.from_loss(-sp.log(p[y]) + p[1] ** 2).classes == symloss.from_loss(1 - p[y]).classes


def test_an_inner_sum_keeps_its_own_index_under_a_derivative():
    nested = class_sum(p[i] * class_sum(p[i] * q[j] * p[j], i, j))
    assert sp.expand(nested.diff(p[1]).subs(n, 2).doit() - nested.subs(n, 2).doit().diff(p[1])) == 0
