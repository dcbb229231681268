"""The catalogue's losses and links, exported, against mpmath's values of each as the literature has it."""

import functools
import itertools

import mpmath
import pytest
from exported import TARGETS, agree, derived_report, difference, listed, module_of
from needs import need_module

from symloss.read import catalogue

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
mp = mpmath.mp.clone()
mp.dps = 380
STEP = mp.mpf(10) ** -25
GIVEN = {
    "epsilon": 0.125, "a": 1.5, "gamma": 0.25, "t": 0.25, "tsallis": {"alpha": 1.5}, "renyi": {"alpha": 0.75},
    "pseudospherical": {"alpha": 2.5}, "r": 0.25, "delta": 0.5,
}  # fmt: skip


def softplus(x):
    return mp.log(1 + mp.exp(x))


def pos(x):
    return max(x, 0)


def others(x, y):
    return [entry for j, entry in enumerate(x) if j != y]


def normalised(x):
    return [entry / mp.fsum(x) for entry in x]


def softmax(v):
    return normalised([mp.exp(x) for x in v])


def power_sum(p, alpha):
    return mp.fsum(x**alpha for x in p)


def focal_inverse(p):
    """Charoenphakdee et al. (2021), with the logarithm of a probability near 1 taken from the others."""
    rests = [mp.fsum(others(p, y)) for y in range(len(p))]
    logs = [mp.log1p(-rest) if rest < 0.5 else mp.log(x) for x, rest in zip(p, rests)]
    return normalised([x / (rest**0.25 - rest**-0.75 * x * log / 4) for x, rest, log in zip(p, rests, logs)])


def clipped(v):
    return (1 + v) / 2 if abs(v) < 1 else None


# A margin loss and its inverse link. None is a score at which the inverse link is not compared.
MARGINS = {
    "double-hinge": (lambda v: max(0, 1 - v, 1 - 3 * v), None),
    "exponential": (lambda v: mp.exp(-v), lambda v: mp.sigmoid(2 * v)),
    "hinge": (lambda v: pos(1 - v), None),
    "large-margin-unified": (
        lambda v: 1 - v if v < 0 else (1.5 / (1.5 + v)) ** 1.5,
        lambda v: mp.sigmoid(mp.sign(v) * 2.5 * mp.log1p(abs(v) / 1.5)),
    ),
    "logistic": (lambda v: softplus(-v), mp.sigmoid),
    "modified-huber": (lambda v: -4 * v if v < -1 else pos(1 - v) ** 2, clipped),
    "savage": (lambda v: mp.sigmoid(-v) ** 2, mp.sigmoid),
    "sigmoid": (lambda v: mp.sigmoid(-v), None),
    "squared-hinge": (lambda v: pos(1 - v) ** 2, clipped),
    "squared-margin": (lambda v: (1 - v) ** 2, clipped),
}
SCORES = {
    "angle-exponential": (lambda v, y: mp.exp(-v[y]), softmax),
    "angle-hinge": (lambda v, y: pos(1 - v[y]), None),
    "angle-logistic": (lambda v, y: softplus(-v[y]), lambda v: normalised([1 + mp.exp(x) for x in v])),
    "crammer-singer": (lambda v, y: pos(1 + max(others(v, y)) - v[y]), None),
    "crammer-singer-abstain": (lambda v, y: pos(1 + max(others(v, y)) - v[y]), None),
    "label-smoothing": (
        lambda v, y: -mp.fsum((7 * (j == y) + mp.mpf(1) / 3) / 8 * mp.log(x) for j, x in enumerate(softmax(v))),
        lambda v: [(8 * x - mp.mpf(1) / 3) / 7 for x in softmax(v)] if max(v) - min(v) < 2.2 else None,
    ),
    "lee-lin-wahba": (lambda v, y: mp.fsum(pos(1 + x) for x in others(v, y)), None),
    "multiclass-exponential": (lambda v, y: mp.exp(-v[y] / 2), lambda v: softmax([x / 2 for x in v])),
    "one-vs-all-logistic": (lambda v, y: softplus(-v[y]) + mp.fsum(map(softplus, others(v, y))), None),
    "reinforced-hinge": (lambda v, y: (pos(2 - v[y]) + 3 * mp.fsum(pos(1 + x) for x in others(v, y))) / 4, None),
    "softmax": (lambda v, y: -mp.log(softmax(v)[y]), softmax),
    "sum-exponential": (
        lambda v, y: mp.fsum(mp.exp(x - v[y]) for x in others(v, y)),
        lambda v: softmax([2 * x for x in v]),
    ),
    "weston-watkins": (lambda v, y: mp.fsum(pos(1 + x - v[y]) for x in others(v, y)), None),
}
PROBABILITIES = {
    "absolute": lambda p, y: mp.fsum(others(p, y)),
    "beta-family": lambda p, y: p[1 - y] ** 3 / 3 - p[1 - y] ** 4 / 4,  # alpha = beta = 2
    "boosting": lambda p, y: mp.sqrt(p[1 - y] / p[y]),
    "brier": lambda p, y: 1 - 2 * p[y] + power_sum(p, 2),
    "cost-weighted": lambda p, y: 0.75 * (p[0] < 0.25) if y == 0 else 0.25 * (p[0] >= 0.25),
    "focal": lambda p, y: -(mp.fsum(others(p, y)) ** 0.25) * mp.log(p[y]),
    "generalized-cross-entropy": lambda p, y: 4 * (1 - p[y] ** 0.25),
    "log": lambda p, y: -mp.log(p[y]),
    "pairwise-log": lambda p, y: mp.fsum(mp.log(1 + x / p[y]) for x in others(p, y)),
    "pairwise-square": lambda p, y: mp.fsum((x / (x + p[y])) ** 2 for x in others(p, y)),
    "pseudospherical": lambda p, y: 1 - p[y] ** 1.5 / power_sum(p, 2.5) ** (mp.mpf(3) / 5),
    "ranked-probability": lambda p, y: mp.fsum((mp.fsum(p[: i + 1]) - (y <= i)) ** 2 for i in range(len(p))),
    "renyi": lambda p, y: 3 * p[y] ** -0.25 / power_sum(p, 0.75) - 3 + 4 * mp.log(power_sum(p, 0.75)),
    "spherical": lambda p, y: 1 - p[y] / mp.sqrt(power_sum(p, 2)),
    "tsallis": lambda p, y: 2 - 3 * mp.sqrt(p[y]) + power_sum(p, 1.5),
    "zero-one": lambda p, y: 1 - mp.mpf(p[y] == max(p)) / p.count(max(p)),
}
LINKS = {
    "logit": lambda v: [mp.sigmoid(v[0]), mp.sigmoid(-v[0])],
    "sigmoid": lambda v: [mp.sigmoid(v[0]), mp.sigmoid(-v[0])],
    "probit": lambda v: [mp.ncdf(v[0]), mp.ncdf(-v[0])],
    "cloglog": lambda v: [-mp.expm1(-mp.exp(v[0])), mp.exp(-mp.exp(v[0]))],
    "softmax": softmax,
}
BINARY = ("beta-family", "boosting", "cost-weighted")
COMPOSED = [
    ("log", "sigmoid"),
    *((name, "softmax") for name in PROBABILITIES if name not in BINARY),
    *itertools.product(
        ("log", "brier", "focal", "boosting", "spherical", "tsallis", "beta-family"), ("logit", "probit", "cloglog")
    ),
]
NUMBERS = [[x] for x in (0.3, -0.7, 2.5, -4, 10, -10, 40, -40, 700, -700)]
VECTORS = [
    [0.3, -1.2, 0.9, 0.1],
    [700, -700, 0.5, 9],
    [-700, 349, 351, 0],
    [-600, 700, -690, 2],
    [-698.5, -700, -690, -695],
]


def table_of(name, **changes):
    return listed(name, **changes, **({"set": ["alpha=2", "beta=2"]} if name == "beta-family" else {}))


def arguments(name, report):
    free = (x.name for x in report.definition.parameters if x.value is None)
    return GIVEN.get(name) if name in GIVEN else {x: GIVEN[x] for x in free}


def compare(name, table, loss, inverse_link):
    numpy, torch, report = need_module("numpy"), need_module("torch"), derived_report(table)
    d, given = report.definition, arguments(name, report)
    rows = NUMBERS if d.scalar_score else [row[: d.classes or 3] for row in VECTORS]
    modules = [module_of(report, target) for target in TARGETS]
    for row in rows[:2] if d.domain else rows:
        v, array = [mp.mpf(x) for x in row], numpy.array(row[0] if d.scalar_score else row, float)
        for y in (0, 1):
            label, partial = 1 - y if d.scalar_score else y, functools.cache(functools.partial(loss, y=y))
            values = [
                [difference(partial, v, at, STEP) for at in numpy.ndindex((len(v),) * order)] for order in range(3)
            ]
            for module in modules:
                for function, expected in zip((module.loss, module.gradient, module.hessian), values):
                    agree(function(array, label, **given), expected, (row, y, function))
                if not d.scalar_score:
                    agree(module.hessian_diagonal(array, label, **given), values[2][:: len(v) + 1], (row, y))
            x = torch.tensor(array, requires_grad=True)
            if abs(values[0][0]) < 1e300:
                agree(*torch.autograd.grad(modules[1].loss(x, label, **given), x), values[1], (row, y, "autograd"))
        allowed = v if d.scores == "free" else [x - sum(v) / len(v) for x in v]
        if inverse_link and (expected := inverse_link(allowed)) and expected[0] is not None:
            for module in modules:
                agree(module.inverse_link(array, **given), expected[: len(v)], (row, "inverse link"))


def test_every_loss_and_link_of_the_catalogue_is_here():
    regularizers = {name for name in catalogue.names() if "regularizer" in listed(name)}  # They have their own file.
    unexported = {name for name in catalogue.names() if "dimension" in listed(name)}
    assert {*MARGINS, *SCORES, *PROBABILITIES, *regularizers, *unexported} == set(catalogue.names())
    assert set(LINKS) == set(catalogue.link_names())


@pytest.mark.parametrize("name", MARGINS)
def test_margin_losses(name):
    phi, inverse = MARGINS[name]
    compare(name, listed(name), lambda v, y: phi(-v[0] if y else v[0]), inverse and (lambda v: [inverse(v[0])]))


@pytest.mark.parametrize("name", SCORES)
def test_score_losses(name):
    compare(name, listed(name), *SCORES[name])


@pytest.mark.parametrize(("name", "link"), COMPOSED)
def test_probability_losses_with_a_link(name, link):
    probabilities = functools.cache(lambda v: LINKS[link](v))

    def inverse(v):
        p = probabilities(tuple(v))
        if name == "generalized-cross-entropy":
            return normalised([x**0.75 for x in p])
        return focal_inverse(p) if name == "focal" else None if name == "absolute" else p

    has_inverse = name != "focal" or link in ("logit", "softmax")
    table = table_of(name, inverse_link=link)
    compare(name, table, lambda v, y: PROBABILITIES[name](probabilities(v), y), inverse if has_inverse else None)


def test_the_canonical_link_of_the_log_loss():
    compare("log", listed("log", link="canonical"), *SCORES["softmax"])


@pytest.mark.parametrize("name", PROBABILITIES)
def test_probability_losses_inside_and_on_the_boundary(name):
    torch, report = need_module("torch"), derived_report(table_of(name))
    n, given, small = report.definition.classes or 3, arguments(name, report), mp.mpf(10) ** -3000
    points = [[1, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0], [1, 3, 0, 0], [1, 1, 1, 1], [5, 2, 1, 0], [1e-300, 1, 0, 0]]
    for module, weights, y in itertools.product([module_of(report, x) for x in TARGETS], points, range(n)):
        p = normalised([mp.mpf(x) for x in weights[:n]])
        expected = PROBABILITIES[name]([x or small for x in p], y)
        if name in ("log", "focal", "pairwise-log") and not p[y]:
            expected = mp.inf  # these grow as a logarithm
        x = torch.tensor(float(p[0]) if name in BINARY else [float(x) for x in p], dtype=torch.float64)
        label = 1 - y if name in BINARY else y
        if hasattr(module, "torch"):
            value = module.loss(x.requires_grad_(), label, **given)
            if abs(expected) < 1e6 and weights[0] != 1e-300:
                assert not torch.autograd.grad(value, x)[0].isnan().any(), (weights, y)
        else:
            value = module.loss(x.numpy(), label, **given)
        agree(value, [expected], (weights, y))
