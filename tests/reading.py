"""Comparing two definitions by their values at seeded points."""

import random

import pytest

from symloss.numeric.evaluate import evaluate
from symloss.syntax import tree as t


def points(definition, count=6):
    """Variables and parameters at which a definition's formula can be evaluated."""
    chooser = random.Random(7)
    for n in [definition.classes] if definition.classes else [3, 4]:
        for _ in range(count):
            weights = [chooser.uniform(0.1, 1) for _ in range(n)]
            p = [weight / sum(weights) for weight in weights]
            v = chooser.uniform(-3, 3) if definition.scalar_score else [chooser.uniform(-2, 2) for _ in range(n)]
            parameters = {
                x.name: evaluate(x.value)
                if x.value
                else [chooser.uniform(1.1, 2) for _ in range(n**x.arity)]
                if x.arity
                else chooser.uniform(1.1, 2)
                for x in definition.parameters
            }
            yield {"n": n, "y": chooser.randint(1, n), "p": p, "eta": p[0], "c": p[0], "v": v}, parameters


def value(formula, variables, parameters):
    entry = formula[variables["y"] - 1] if isinstance(formula, tuple) else formula
    return evaluate(entry, variables, parameters)


def assert_same_values(found, expected):
    assert (found.kind, found.classes) == (expected.kind, expected.classes)
    for variables, parameters in points(expected):
        for key in ("formula", "link", "inverse_link"):
            if getattr(expected, key) is not None:
                right = value(getattr(expected, key), variables, parameters)
                assert value(getattr(found, key), variables, parameters) == pytest.approx(right, abs=1e-12)
    assert all(isinstance(entry, t.Node) for entry in t.entries(found.formula))
