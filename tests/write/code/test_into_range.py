"""From a model's outputs to allowed scores, and the objective on such a domain."""

import math

import pytest
from exported import TARGETS, module_of, report_of
from needs import need_module

SOFTMAX = "log(sum(exp(v[j]) for j)) - v[y]"
OUTPUTS = [3, -2, 0.5]
SPHERE, SIMPLEX = "sum(v[i]^2 for i) == 1", "v[i] >= 0 and sum(v[i] for i) == 1"


def exported(domain, target="numpy", **table):
    return module_of(report_of({"score_loss": SOFTMAX, "domain": domain} | table, {}), target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("domain", "scores", "expected"),
    [
        ("v[n] == 0", "free", [2.5, -2.5, 0]),
        ("max(v[i] for i) == 0", "free", [0, -5, -2.5]),
        ("sum(exp(v[i]) for i) == 1", "free", [x - math.log(sum(map(math.exp, OUTPUTS))) for x in OUTPUTS]),
        (SIMPLEX, "free", [2 / 3, 0, 1 / 3]),
        (SPHERE, "free", [x / math.hypot(*OUTPUTS) for x in OUTPUTS]),
        (SPHERE, "sum-to-zero", [0.5**0.5, -(0.5**0.5), 0]),
        (f"{SPHERE} and v[i] >= 0", "free", [2 / 5**0.5, 0, 1 / 5**0.5]),
        ("-1 <= v[i] <= 1", "sum-to-zero", [1, -1, 0]),
        ("-1 <= v[i] <= 1", "free", [1, -2 / 3, 1 / 6]),
    ],
)
def test_outputs_reach_the_domain_in_their_order(target, domain, scores, expected):
    module = exported(domain, target, scores=scores)
    inside = module.into_range([OUTPUTS, [0, 0, 0]])
    assert inside[0] == pytest.approx(expected, abs=1e-5)
    assert all(map(math.isfinite, module.loss(inside, [0, 1]).tolist()))
    assert module.into_range(inside) == pytest.approx(inside, abs=1e-12)


def test_a_domain_whose_equal_scores_lie_on_its_edge_keeps_outputs_apart():
    first, second = exported("v[1] <= v[2] and v[2] <= v[3]", classes=3).into_range([[3, -2, 5], [0, 2, 1]])
    assert first[0] == pytest.approx(first[1], abs=1e-5) and first[2] > first[1] + 0.01
    assert second[1] == pytest.approx(second[2], abs=1e-5) and second[1] > second[0] + 0.01


def test_one_score_goes_to_the_interval_beside_it():
    module = module_of(report_of({"margin": "exp(-v)", "domain": "abs(v) >= 1"}, {}), "numpy")
    assert module.into_range([-0.5, 0.5, 3]) == pytest.approx([-1, 1, 3], abs=1e-5)


@pytest.mark.parametrize("domain", ["v[1] == v[2]", "v[i]^2 == 1", "v[n] >= 0 and v[n] <= 0"])
def test_a_domain_that_is_out_of_reach_is_refused(domain):
    with pytest.raises(ValueError, match="the model itself must keep to it"):
        exported(domain).into_range([OUTPUTS])


@pytest.mark.parametrize(
    ("loss", "domain", "optimum"),
    [
        (SOFTMAX, "v[n] == 0", [math.log(5 / 2), math.log(3 / 2), 0]),
        ("-log(v[y])", SIMPLEX, [0.5, 0.3, 0.2]),
        ("-v[y]", SPHERE, [x / 38**0.5 for x in (5, 3, 2)]),
    ],
)
def test_boosting_one_leaf_finds_the_optimal_scores(loss, domain, optimum):
    numpy, module = need_module("numpy"), exported(domain, score_loss=loss)
    y, outputs = numpy.repeat([0, 1, 2], [5, 3, 2]), numpy.zeros((10, 3))
    for _ in range(80):
        g, h = module.objective(y, outputs)
        outputs -= 0.3 * g.sum(0) / h.sum(0)
    assert module.into_range(outputs[0]) == pytest.approx(optimum, abs=2e-3)
