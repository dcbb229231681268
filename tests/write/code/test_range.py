"""Ordinary values whose parts leave the range of floats, or cancel, against mpmath."""

import itertools

import mpmath
import pytest
from exported import TARGETS, derived_report, difference, listed, module_of, report_of
from needs import need_module

mp = mpmath.mp.clone()
mp.dps = 200


def others(x, y):
    return x[:y] + x[y + 1 :]


def total(x, a):
    return mp.fsum(entry**a for entry in x)


def softmax(v):
    return [mp.exp(x) / mp.fsum(map(mp.exp, v)) for x in v]


def in_turn(formulas):
    """Both targets are written from the same stable formula."""
    return list(zip(formulas, itertools.cycle(TARGETS)))


def assert_agrees(table, truth, points, target, **parameters):
    """In single precision for PyTorch, where the derivatives are autograd's too."""
    module, rel = module_of(report_of(table, {}), target), 1e-9 if target == "numpy" else 3e-4
    for x, y in points:
        given = need_module("torch").tensor(x, requires_grad=True) if target == "torch" else x
        exact = [mp.mpf(entry) for entry in x]
        found = module.loss(given, y, **parameters)
        assert found.item() == pytest.approx(float(truth(exact, y)), rel=rel, abs=rel / 100), (x[:4], y)
        if len(x) > 9:
            continue
        slopes = [module.gradient(given, y, **parameters)] if hasattr(module, "gradient") else []
        if target == "torch":
            slopes += need_module("torch").autograd.grad(found, given)
        step = mp.mpf(10) ** -20
        gradient = [float(difference(lambda v, y=y: truth(list(v), y), exact, [k], step)) for k in range(len(x))]
        for slope in slopes:
            assert slope.tolist() == pytest.approx(gradient, rel=rel, abs=rel * max(1, *map(abs, gradient))), (x, y)
        if target == "numpy" and slopes:
            bends = [float(difference(lambda v, y=y: truth(list(v), y), exact, [k, k], step)) for k in range(len(x))]
            assert module.hessian_diagonal(x, y, **parameters).tolist() == pytest.approx(bends, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("target", TARGETS)
def test_the_pseudospherical_loss_of_many_classes(target):
    module = module_of(derived_report(listed("pseudospherical")), target)
    p = need_module("torch").full((1000,), 1e-3) if target == "torch" else [1e-3] * 1000
    for alpha in (1.5, 15.0, 400.0):
        assert module.loss(p, 0, alpha=alpha).item() == pytest.approx(1 - 1000 ** (1 / alpha - 1))
        assert module.loss([[0, 1.0], [0, 1.0]], [0, 1], alpha=alpha).tolist() == [1, 0]


A = 120
POWERS = {
    "log(sum(p[i]^a for i))/(1 - a) - p[y]": lambda p, y: mp.log(total(p, A)) / (1 - A) - p[y],
    "-log(p[y]^a/sum(p[i]^a for i))": lambda p, y: -mp.log(p[y] ** A / total(p, A)),
    "(sum(p[i]^a for i)/n)^(1/a) - p[y]": lambda p, y: mp.root(total(p, A) / len(p), A) - p[y],
    "sum(p[i]^(-a) for i)^(-1/a) - p[y]": lambda p, y: 1 / mp.root(total(p, -A), A) - p[y],
    "(sum(p[i]^(a + 1) for i) - p[y]^a)/sum(p[i]^a for i)": lambda p, y: (total(p, A + 1) - p[y] ** A) / total(p, A),
    "sum(p[j]^a/(p[j]^a + p[y]^a) for j)": lambda p, y: mp.fsum(x**A / (x**A + p[y] ** A) for x in p),
    "log(1 + sum((p[j]/p[y])^a for j if j != y))": lambda p, y: mp.log(total(p, A) / p[y] ** A),
    "-log(p[y]^a*p[1])": lambda p, y: -A * mp.log(p[y]) - mp.log(p[0]),
    "(prod(p[i] for i)/p[y])^(1/n)": lambda p, y: mp.root(mp.fprod(p) / p[y], len(p)),
    "-log(prod(p[i] + 1/10 for i)) - p[y]": lambda p, y: -mp.log(mp.fprod(x + mp.mpf(1) / 10 for x in p)) - p[y],
}


@pytest.mark.parametrize(("formula", "target"), in_turn(POWERS))
def test_high_powers_of_probabilities(target, formula):
    points = [([2.0**-9] * 512, 0), ([2.0**-12, 0.25 - 2.0**-12, 0.75], 0), ([0.25, 0.375, 0.375], 1)]
    for declared, given in (("a > 1", {"a": A}), (str(A), {})):
        assert_agrees({"loss": formula, "parameters": {"a": declared}}, POWERS[formula], points, target, **given)


NORMS = {
    "sum(pos(1 + v[j] - v[y])^a for j)^(1/a)": lambda v, y: mp.root(total([max(1 + x - v[y], 0) for x in v], A), A),
    "sum(abs(v[j])^a for j)^(1/a) - v[y]": lambda v, y: mp.root(total(v, A), A) - v[y],
    "(1 + abs(v[y])^a)^(1/a) - v[y]": lambda v, y: mp.root(1 + v[y] ** A, A) - v[y],
    "log(prod((1 + v[j]^2)^50 for j)) - v[y]": lambda v, y: 50 * mp.log(mp.fprod(1 + x**2 for x in v)) - v[y],
}


@pytest.mark.parametrize(("formula", "target"), in_turn(NORMS))
def test_norms_of_high_order(target, formula):
    points = [([900.0, -890.0, 3.0], 1), ([0.001, -0.00101, 0.0005], 0), ([0.5, 0.25, -1.0], 0)]
    assert_agrees({"score_loss": formula, "parameters": {"a": "a > 1"}}, NORMS[formula], points, target, a=A)


COMPLEMENTS = {
    "-log(1 - max(p[j] for j if j != y))": lambda p, y: -mp.log(1 - max(others(p, y))),
    "-log(1 + p[y] - max(p[j] for j))": lambda p, y: -mp.log(1 + p[y] - max(p)),
    "-log(1 - max(p[1], p[2])) - p[y]": lambda p, y: -mp.log(1 - max(p[:2])) - p[y],
    "-log(1 - sum(p[j] for j if j != y))": lambda p, y: -mp.log(p[y]),
    "-log(1 - sum(p[j] for j if j < y))": lambda p, y: -mp.log(mp.fsum(p[y:])),
    "-log(1 - sum(p[j]^2 for j)) - p[y]": lambda p, y: -mp.log(1 - total(p, 2)) - p[y],
    "-log(1 - sqrt(p[1])) - p[y]": lambda p, y: -mp.log(1 - mp.sqrt(p[0])) - p[y],
    "-log(1 - p[1]^3) - p[y]": lambda p, y: -mp.log(1 - p[0] ** 3) - p[y],
    "-log(1 - p[1] - p[2]) - p[y]": lambda p, y: -mp.log(p[2]) - p[y],
    "-log(min(p[y], 9/10))": lambda p, y: -mp.log(min(p[y], mp.mpf(9) / 10)),
    "-log(1 - (1 - p[y])^2)": lambda p, y: -mp.log(p[y] * (2 - p[y])),
    "-log(1 - (1 - p[y])^(3/2))": lambda p, y: -mp.log(1 - (1 - p[y]) ** 1.5),
    "-log(log(1 + p[y]))": lambda p, y: -mp.log(mp.log1p(p[y])),
    "log(-log(p[y]))": lambda p, y: mp.log(-mp.log(p[y])),
}


@pytest.mark.parametrize(("formula", "target"), in_turn(COMPLEMENTS))
def test_the_complement_of_a_probability_near_one(target, formula):
    far = 120.0  # whose exponential is beyond single precision
    points = [([0.5, -1.0, 0.25], 1), ([40.0, 0.0, 1.0], 1), ([far, 0.0, 1.0], 1), ([far, 0.0, 1.0], 0)]
    table = {"loss": formula, "inverse_link": "softmax"} | ({"classes": 3} if "p[2]" in formula else {})
    assert_agrees(table, lambda v, y: COMPLEMENTS[formula](softmax(v), y), points, target)


SCORES = {
    "-log(sigmoid(v[y]) - sigmoid(v[y] - 1))": lambda x: -mp.log(mp.sigmoid(x) - mp.sigmoid(x - 1)),
    "-log(erf(v[y]/4) - erf(v[y]/4 - 1))": lambda x: -mp.log(mp.erf(x / 4) - mp.erf(x / 4 - 1)),
    "log(Gamma(2 + v[y]^2)/Gamma(3/2 + v[y]^2/2))": lambda x: mp.loggamma(2 + x**2) - mp.loggamma(1.5 + x**2 / 2),
}


@pytest.mark.parametrize(("formula", "target"), in_turn(SCORES))
def test_differences_of_distribution_functions_and_ratios_of_gammas(formula, target):
    points = [([x, 0.0], 0) for x in (0.75, 2.0, 40.0, -40.0)]
    assert_agrees({"score_loss": formula}, lambda v, y: SCORES[formula](v[y]), points, target)


@pytest.mark.parametrize("target", TARGETS)
def test_raw_outputs_are_centred_before_they_become_probabilities(target):
    need_module(target)
    table = {"score_loss": "sum((1 + v[j])^2 for j if j != y)", "scores": "sum-to-zero"}
    p = module_of(derived_report(table), target).inverse_link([[0.1, 0.2, 0.3]])
    # Stationarity gives 1 - p_y in proportion to 1/(1 + v_y), at v = (-0.1, 0, 0.1).
    shares = [1 / 0.9, 1, 1 / 1.1]
    assert [float(x) for x in p[0]] == pytest.approx([1 - 2 * x / sum(shares) for x in shares], rel=1e-5)
