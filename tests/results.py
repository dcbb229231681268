"""Comparing results with formulas from the literature, and putting a claim to one rule."""

from fractions import Fraction

import pytest
from engine import find

from symloss.kernel import replay
from symloss.kernel.losses.goals import Equals
from symloss.numeric.evaluate import evaluate
from symloss.record.findings import Result
from symloss.syntax import tree as t
from symloss.syntax.plain import parse

_MASSES = ((3, 11, 5, 17, 7, 2), (13, 2, 19, 3, 5, 11), (6, 5, 1, 9, 4, 7))


def formula(text, parameters=()):
    names = dict.fromkeys(parameters)
    return parse(text, names) if isinstance(text, str) else tuple(parse(entry, names) for entry in text)


def chord(start, end):
    points = (tuple(t.number(Fraction(x)) for x in point.split(",")) for point in (start, end))
    return tuple(zip(("from", "to"), points))


def _value(node, at, parameters):
    return evaluate(node[at["y"] - 1] if isinstance(node, tuple) else node, at, parameters)


def assert_result(subject, key, expected, given=(), **parameters):
    """The result is proved, and has the values of the expected formula away from ties."""
    found = find(subject, key, given)
    assert isinstance(found, Result), found
    assert found.proof is not None
    for n in [subject.definition.classes] if subject.definition.classes else [2, 4]:
        points = [[mass / sum(masses[:n]) for mass in masses[:n]] for masses in _MASSES]
        for p, q in zip(points, points[1:] + points[:1]):
            for y in (1, 2) if key == "line_loss" else range(1, n + 1):
                at = {"n": n, "y": y, "p": p, "q": q, "eta": p[0], "c": p[0], "k": 1, "m": n}
                right = _value(formula(expected, parameters), at, parameters)
                assert _value(found.formula, at, parameters) == pytest.approx(right, abs=1e-7)
    return found


def accepts(subject, rule, goal, /, **certificate):
    """Whether the rule leads to a proof of the goal that the kernel can replay."""
    subject.prover.restart(300)
    proof = subject.prover.by(rule, goal, **certificate)
    if proof is not None:
        replay.check_proof(proof)
    return proof is not None


def claim(subject, key, text, given=(), where=None):
    names = [x.name for x in subject.definition.parameters]
    return Equals(subject.loss, key, formula(text, names), where and formula(where, names), given)
