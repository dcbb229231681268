"""The plain language: printing and parsing keep a formula's value, and its text."""

import random
from fractions import Fraction

import pytest

from symloss.numeric.evaluate import evaluate
from symloss.syntax import tree as t
from symloss.syntax.plain import parse, to_text


def formula(chooser, depth):
    if not depth:
        return chooser.choice([t.Var("v"), t.Param("a"), t.number(3), t.number(Fraction(-2, 7))])
    a, b, c = (formula(chooser, chooser.randrange(depth)) for _ in range(3))
    quotient = t.Div(a, t.Call("cosh", (t.Call("tanh", (b,)),)))
    choices = [t.Neg(a), t.Add((a, b, c)), t.Mul((a, b, c)), quotient, t.Pow(a, t.number(2))]
    return chooser.choice([*choices, t.If(t.Compare(("<",), (t.Var("v"), t.Param("a"))), a, b)])


def test_text_is_read_back_to_the_same_value_and_text():
    chooser, at = random.Random(1), ({"v": 0.37}, {"a": -1.3})
    for _ in range(400):
        node = formula(chooser, 4)
        back = parse(to_text(node), ["a"])
        assert to_text(back) == to_text(node)
        assert evaluate(back, *at) == pytest.approx(evaluate(node, *at))
