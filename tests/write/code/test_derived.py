"""Code exported from what the engine derives, against mpmath's derivatives of each loss as the literature has it."""

import mpmath
import pytest
from exported import derived_report, module_of
from needs import need_module

from symloss.read import catalogue
from symloss.read.files import parse_toml

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
mp = mpmath.mp.clone()
mp.dps = 110


def share(v, y):
    return mp.exp(v[y]) / mp.fsum(map(mp.exp, v))


def softplus(x):
    return mp.log1p(mp.exp(x))


def focal(p, gamma=2):
    return -((1 - p) ** gamma) * mp.log(p)


def listed(name, **changes):
    return parse_toml(catalogue.text(name)) | changes


# With one score, a loss is a function of the margin v[0].
LOSSES = {
    "softmax": (listed("softmax"), lambda v, y: -mp.log(share(v, y))),
    "focal-softmax": (listed("focal", inverse_link="softmax", set=["gamma=2"]), lambda v, y: focal(share(v, y))),
    "angle-logistic": (listed("angle-logistic"), lambda v, y: softplus(-v[y])),
    "logistic": (listed("logistic"), lambda v, y: softplus(-v[0])),
    "focal-sigmoid": (listed("focal", link="logit", set=["gamma=2"]), lambda v, y: focal(mp.sigmoid(v[0]))),
    "focal-symbolic": (listed("focal", inverse_link="softmax"), lambda v, y: focal(share(v, y), mp.mpf(1) / 4)),
    "by-risk": ({"bayes_risk": "eta*(1 - eta)", "link": "logit"}, lambda v, y: mp.sigmoid(-v[0]) ** 2),
}


def derivative(function, v, *indices):
    if not indices:
        return function(v)
    step, (k, *rest) = mp.mpf(10) ** -20, indices
    ahead, behind = ([x + sign * step * (j == k) for j, x in enumerate(v)] for sign in (1, -1))
    return (derivative(function, ahead, *rest) - derivative(function, behind, *rest)) / (2 * step)


@pytest.mark.parametrize("name", LOSSES)
def test_derived_code_agrees_with_mpmath_up_to_scores_of_700(name):
    numpy, (table, loss) = need_module("numpy"), LOSSES[name]
    report = derived_report(table)
    given = {"gamma": 0.25} if name == "focal-symbolic" else {}
    single = report.definition.scalar_score
    rows = (
        [[0.3], [-2.0], [700.0], [-700.0]]
        if single
        else [[0.3, -1.2, 0.9], [700, -700, 0], [-700, 349, 351], [35, 0, 1]]
    )
    need_module("torch")
    for module in (module_of(report, "numpy"), module_of(report, "torch")):
        for row, y in ((row, y) for row in rows for y in (0, 1)):
            v, sign = [mp.mpf(x) for x in row], 2 * y - 1 if single else 1
            for order, function in enumerate((module.loss, module.gradient, module.hessian)):
                places = numpy.ndindex((len(row),) * order)
                expected = [derivative(lambda x: loss([sign * a for a in x], y), v, *at) for at in places]  # noqa: B023
                found = function(numpy.array(row[0] if single else row, float), y, **given).reshape(-1).tolist()
                assert found == pytest.approx(list(map(float, expected)), rel=1e-9, abs=1e-11), (row, y, order)
