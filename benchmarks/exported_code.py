"""The speed of exported NumPy code, against the same formulas written directly with SciPy."""

import time
import timeit
import types
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

import symloss

ROWS = 1_000_000


def exported(name: str) -> types.ModuleType:
    module = types.ModuleType(name)
    exec(symloss.load(name, budget=120).export("numpy"), module.__dict__)
    return module


def row(label: str, v: np.ndarray, y: np.ndarray, *functions: Callable[..., object]) -> str:
    assert np.allclose(*(f(v, y) for f in functions))
    ours, direct = (min(timeit.repeat(lambda f=f: f(v, y), timer=time.process_time, number=1)) for f in functions)
    return f"{label}: {1000 * ours:.0f} ms, SciPy {1000 * direct:.0f} ms, ratio {ours / direct:.2f}"


def softmax_gradient(v: np.ndarray, y: np.ndarray) -> np.ndarray:
    gradient = softmax(v, -1)
    gradient[np.arange(len(y)), y] -= 1
    return gradient


def rows() -> Iterator[str]:
    random = np.random.default_rng(0)
    ours, v, y = exported("softmax"), random.normal(size=(ROWS, 10)), random.integers(10, size=ROWS)
    yield row("softmax loss, 10 classes", v, y, ours.loss, lambda v, y: logsumexp(v, -1) - v[np.arange(len(y)), y])
    yield row("its gradient", v, y, ours.gradient, softmax_gradient)
    yield row("its Hessian's diagonal", v, y, ours.hessian_diagonal, lambda v, y: (p := softmax(v, -1)) * (1 - p))
    ours, v, y = exported("logistic"), random.normal(size=ROWS), random.integers(2, size=ROWS)
    yield row("logistic loss", v, y, ours.loss, lambda v, y: -log_expit((2 * y - 1) * v))
    yield row("its gradient", v, y, ours.gradient, lambda v, y: expit(v) - y)
    yield row("its Hessian", v, y, ours.hessian, lambda v, y: (p := expit(v)) * (1 - p))
