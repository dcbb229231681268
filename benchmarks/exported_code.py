"""The speed of exported NumPy code, against the same formulas written directly with SciPy."""

import timeit
import types
from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

from symloss.read.formula import read_claim
from symloss.read.loss_file import read_source
from symloss.record.findings import Report, Result
from symloss.write.code import export_module


def exported(name: str, **results: object) -> types.ModuleType:
    definition, module = read_source(name), types.ModuleType(name)
    findings = tuple(Result(key, read_claim(definition, key, text)) for key, text in results.items())
    exec(export_module(Report(definition, findings), "numpy"), module.__dict__)
    return module


def row(label: str, v: np.ndarray, y: np.ndarray, *functions: Callable[..., object]) -> None:
    times = (min(timeit.repeat(lambda f=f: f(v, y), number=1, repeat=9)) for f in functions)
    print(f"| {label} | " + " | ".join(f"{1000 * time:.0f}" for time in times) + " |")


def main() -> None:
    random = np.random.default_rng(0)
    print("| function | exported | direct SciPy |\n| --- | --- | --- |")
    share = "exp(v[{}])/sum(exp(v[j]) for j)".format
    ours = exported(
        "softmax", gradient=f"{share('k')} - ind(k == y)", hessian=f"{share('k')}*(ind(k == m) - {share('m')})"
    )
    v, y = random.normal(size=(100_000, 10)), random.integers(10, size=100_000)
    row("softmax loss, 100,000 by 10", v, y, ours.loss, lambda v, y: logsumexp(v, -1) - v[np.arange(len(y)), y])
    row("its gradient", v, y, ours.gradient, lambda v, y: softmax(v, -1) - np.eye(10)[y])
    row("its Hessian's diagonal", v, y, ours.hessian_diagonal, lambda v, y: (p := softmax(v, -1)) * (1 - p))
    ours = exported("logistic", gradient=["-sigmoid(-v)", "sigmoid(v)"], hessian="exp(v)/(1 + exp(v))^2")
    v, y = random.normal(size=1_000_000), random.integers(2, size=1_000_000)
    row("logistic loss, 1,000,000", v, y, ours.loss, lambda v, y: -log_expit((2 * y - 1) * v))
    row("its gradient", v, y, ours.gradient, lambda v, y: expit(v) - y)
    row("its Hessian", v, y, ours.hessian, lambda v, y: (p := expit(v)) * (1 - p))


if __name__ == "__main__":
    main()
