"""Formulas as papers write them, against the same formulas written in Python."""

import random
from math import exp

import pytest
from papers import CASES, NUMBERS

from symloss.numeric.evaluate import evaluate
from symloss.read.loss_file import definition_from
from symloss.syntax.errors import InputError


@pytest.mark.parametrize(("key", "text", "names", "meaning"), [(k, *x) for k, cases in CASES.items() for x in cases])
def test_a_formula_is_read_right_or_refused_with_the_cause(key, text, names, meaning):
    table = {key: text, "parameters": dict.fromkeys(names.split(), "positive")}
    if isinstance(meaning, str):
        with pytest.raises(InputError) as refusal:
            definition_from(table)
        assert meaning in str(refusal.value).split("\n")[0]
        return
    formula, chooser = definition_from(table).formula, random.Random(3)
    for n in (3, 4, 5) * 4:
        weights, y = [chooser.uniform(0.05, 1) for _ in range(n)], chooser.randrange(n)
        p, v = [a / sum(weights) for a in weights], [chooser.uniform(-2, 2) for _ in range(n)]
        args = {"loss": (p, y), "bayes_risk": (p,), "margin": (v[0],), "score_loss": (v, y)}[key]
        variables = {"n": n, "y": y + 1, "p": p, "v": v[0] if key == "margin" else v}
        assert evaluate(formula, variables, NUMBERS) == pytest.approx(float(meaning(*args)), abs=1e-12)


@pytest.mark.parametrize(
    "text", [r"e^{-\langle W_y, f \rangle}", r"\exp(-\left\langle f(x), \mathbf{W}_{y}\right\rangle)"]
)
def test_an_inner_product_with_a_code_vector_is_a_coded_score(text):
    formula = definition_from({"score_loss": text, "scores": "simplex-coded"}).formula
    assert evaluate(formula, {"n": 3, "y": 2, "v": [1, 2, -3]}) == pytest.approx(exp(-2))
