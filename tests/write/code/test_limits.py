"""What exported code refuses, and how much memory it takes."""

import math
import tracemalloc
from dataclasses import replace

import pytest
from exported import TARGETS, derived_report, listed, module_of, report_of
from needs import need_module

from symloss.read.formula import read_claim
from symloss.syntax import tree as t

ROWS = [[0.0, 1.0, 2.0], [1.0, 0.0, 0.0]]
BRIER = "sum((ind(i == y) - p[i])^2 for i)"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("name", "prediction", "labels"),
    [
        *(("softmax", ROWS, y) for y in ([0, 3], [-1, 0], [0.5, 1], [0, math.nan], [0], [[0], [1]], [0, 1, 2], ROWS)),
        *(("logistic", [0.0, 1.0], y) for y in ([0, 2], [0.9, 0.1], [-1, 0], [[0], [1]], [1], [0, math.nan])),
        ("softmax", [0.0], 0),
        ("softmax", [0.0, math.nan], 0),
        ("reinforced-hinge", [0.0, 0.0], 0),
        ("log", [0.5, 0.6], 0),
        ("log", [1.5, -0.5], 0),
        ("boosting", 1.5, 1),
    ],
)
def test_bad_labels_and_predictions_raise(target, name, prediction, labels):
    table = listed(name, set=["gamma=1/2"]) if name == "reinforced-hinge" else listed(name)
    module = module_of(report_of(table, {}), target)
    for function in {"loss", "gradient", "hessian", "hessian_diagonal"} & set(vars(module)):
        with pytest.raises(ValueError, match="must|nan"):
            getattr(module, function)(prediction, labels)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("w", [[1, 2], [1, 2, -1], [1, 2, math.inf], 1])
def test_bad_parameters_raise(target, w):
    module = module_of(report_of({"score_loss": "w[y]*exp(-v[y])", "parameters": {"w": "w[i] > 0"}}, {}), target)
    with pytest.raises(ValueError, match="w"):
        module.loss(ROWS, [0, 1], w=w)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("table", "inside", "probabilities", "value", "outside"),
    [
        ({"loss": BRIER, "link": "canonical", "classes": 2}, 1.0, 0.75, 0.125, 2.1),
        ({"loss": BRIER, "link": "canonical", "classes": 2}, -2.0, 0, 2, -700.0),
        ({"loss": BRIER, "link": "canonical"}, [0.5, 0.5, 0], [5 / 12, 5 / 12, 1 / 6], 13 / 24, [20.0, 0, 0]),
        ({"loss": "-log(p[y])", "link": "eta^2", "classes": 2}, 0.25, 0.5, math.log(2), -0.25),
        ({"loss": "-log(p[y])", "link": "sqrt(eta)", "classes": 2}, 0.5, 0.25, math.log(4), -0.5),
        ({"loss": "-log(p[y])", "link": "log(eta)", "classes": 2}, -1.0, 1 / math.e, 1, 3.0),
        ({"loss": "-log(p[y])", "inverse_link": "exp(v)", "classes": 2, "domain": "v <= 0"}, 0.0, 1, 0, 0.1),
        ({"margin": "(1 - v)^2", "domain": "-1 <= v <= 1"}, -1.0, 0, 4, 1.01),
    ],
)
def test_outside_the_range_of_a_link_every_function_raises(target, table, inside, probabilities, value, outside):
    module = module_of(derived_report(table), target)
    assert module.inverse_link(inside).tolist() == pytest.approx(probabilities)
    assert module.loss(inside, 1).item() == pytest.approx(value)
    for function, labels in ((module.inverse_link, []), (module.loss, [1]), (module.gradient, [1])):
        with pytest.raises(ValueError, match="range|domain"):
            function(outside, *labels)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("field", ["where", "domain"])
def test_a_formula_is_used_only_where_it_was_derived(target, field):
    table = {"weight": "a", "link": "logit", "parameters": {"a": "real"}}
    report = report_of(table, {"partial_loss": "a*(1 - p[y])^2/2", "inverse_link": "sigmoid(v)"})
    condition = t.Compare((">",), (t.Param("a"), t.number(0)))
    for restricted in report.findings:
        findings = tuple(replace(x, **{field: condition}) if x is restricted else x for x in report.findings)
        module = module_of(replace(report, findings=findings), target)
        assert module.loss(0.0, 1, a=8).item() == 1
        with pytest.raises(ValueError, match="a > 0"):
            module.inverse_link(0.0, a=0)


@pytest.mark.parametrize("target", TARGETS)
def test_a_formula_that_fails_at_a_tie_still_gives_the_loss(target):
    report = report_of({"weight": "2"}, {"partial_loss": "(1 - p[y])^2*(ind(p[y] < 1/2) + ind(p[y] > 1/2))"})
    off_ties = t.Compare(("!=",), (t.Var("eta"), read_claim(report.definition, "partial_loss", "1/2")))
    module = module_of(replace(report, findings=(replace(report.findings[0], off_ties=off_ties),)), target)
    assert module.loss([0.5, 0.5], [0, 1]).tolist() == [0.25, 0.25]


RANKED = "sum((sum(p[j] for j if j <= i) - ind(y <= i))^2 for i)"


@pytest.mark.parametrize(
    "table",
    [
        listed("angle-logistic"),
        listed("multiclass-exponential"),
        listed("crammer-singer"),
        {"loss": RANKED},
        {"loss": RANKED, "inverse_link": "softmax"},
        {"loss": "-log(p[y]) - sum(log(1 - p[j]) for j if j != y)", "inverse_link": "softmax"},
        {"loss": "sum(p[i]*p[j] for i for j if i < j) - p[y]"},
        {"loss": "sum(p[i]*p[j] for i for j if i != j) - p[y]", "inverse_link": "softmax"},
        {"loss": "sum((sum(p[j] - ind(j == y) for j if j <= i))^2 for i)"},
        {"score_loss": "sum(log(sum(exp(v[j]) for j if j >= i)) for i if i <= y) - v[y]"},
        {"score_loss": "sum((v[i] - v[j])^2 for i for j) - v[y]"},
        {"score_loss": "sum(exp(v[i] - v[j]) for i for j if i != j) - v[y]"},
    ],
    ids=lambda table: table.get("name") or " ".join(table.values()),
)
def test_memory_is_linear_in_the_classes(table):
    numpy, module = need_module("numpy"), module_of(derived_report(table), "numpy")
    x, y = numpy.full((10, 1000), 0.001), numpy.arange(10)
    calls = {"loss": (x, y), "gradient": (x, y), "hessian_diagonal": (x, y), "objective": (y, x)}
    calls |= {"inverse_link": (0 * x,), "scores": (x,)}
    for name in calls.keys() & vars(module).keys():
        tracemalloc.start()
        getattr(module, name)(*calls[name])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 60 * x.nbytes, name  # one n by n matrix is 100 times x


@pytest.mark.parametrize("target", TARGETS)
def test_a_product_of_many_probabilities_does_not_underflow(target):
    module = module_of(report_of({"loss": "prod(p[i] for i)^(1/n)/p[y] - log(prod(p[i] for i))"}, {}), target)
    assert module.loss([0.001] * 1000, 0).item() == pytest.approx(1 + 1000 * math.log(1000))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("loss", ["sin(1/p[y])", "cos(log(p[y]))", "sin(1/p[y])/p[y]^5", "pos(sin(3/p[y]))"])
def test_a_loss_that_oscillates_has_no_limit(target, loss):
    with pytest.raises(ValueError, match="no limit"):
        module_of(report_of({"loss": loss}, {}), target).loss([[1.0, 0, 0]], [2])


@pytest.mark.parametrize("target", TARGETS)
def test_a_damped_oscillation_has_its_limit(target):
    module = module_of(report_of({"loss": "2 + p[y]*sin(1/p[y])"}, {}), target)
    assert module.loss([[1.0, 0, 0]] * 2, [2, 0]).tolist() == pytest.approx([2, 2 + math.sin(1)])
