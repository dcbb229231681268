"""Bounds that can be negative, and values that change after they are bound: each is read rightly, or refused."""

import runpy

import pytest
from needs import need_module
from reading import value

from symloss.read.loss_file import definition_from, read_source, table_of
from symloss.syntax.errors import InputError

FLAGS = {"takes": "probabilities", "labels": "index"}


def written(tmp_path, source):
    (path := tmp_path / "loss.py").write_text(f"import numpy as np\n{source}\n")
    return path


def assert_read_as_it_runs(path, **flags):
    numpy, function = need_module("numpy"), runpy.run_path(str(path))["f"]
    definition = definition_from(table_of(read_source(f"{path}:f", FLAGS | flags)))
    for n in [definition.classes] if definition.classes else [2, 3, 5]:
        p = numpy.arange(1, n + 1) ** 2 / (numpy.arange(1, n + 1) ** 2).sum()
        for y in range(n):
            found = value(definition.formula, {"n": n, "y": y + 1, "p": list(p)}, {})
            assert found == pytest.approx(function(p.copy(), y)), (n, y)


@pytest.mark.parametrize(
    "term",
    [
        "p[:y - 1].sum()",
        "p[:y - 4].sum()",
        "p[1:y - 1].sum()",
        "p[y:y - 2].sum()",
        "p[:len(p) - 3].sum()",
        "p[:-3].sum()",
        "len(p[:y - 1])",
        "sum(p[:i - 1].sum() ** 2 for i in range(len(p)))",
        "sum(p[i] for i in range(y - 1))",
        "p[np.arange(len(p)) != 2].mean()",
    ],
)
@pytest.mark.parametrize("flags", [{}, {"classes": 2}, {"classes": 4}])
def test_a_negative_bound_counts_from_the_end_of_a_slice_but_not_of_a_range(tmp_path, term, flags):
    assert_read_as_it_runs(written(tmp_path, f"def f(p, y):\n    return -np.log(p[y]) + {term}"), **flags)


@pytest.mark.parametrize("term", ["p[y - 1]", "p[y - 1:].sum()", "p[2:3].sum()", "np.arange(0.5, len(p)).sum()"])
def test_a_place_that_may_be_outside_the_classes_is_refused(tmp_path, term):
    path = written(tmp_path, f"def f(p, y):\n    return -np.log(p[y]) + {term}")
    with pytest.raises(InputError, match="line 3 .*(index|range)"):
        read_source(f"{path}:f", FLAGS)


DICTIONARY, ARRAY = 'C = {"g": 2.0}\n', "W = np.array([1.0, 2.0])\n"
CLASS = "class K:\n    g = 2.0\n"
NESTED = 'C = {"a": {"g": 2.0}}\n'
CHANGES = [
    *(
        (DICTIONARY + change, 'C["g"]')
        for change in (
            "C.update(g=0.0)",
            "_ = C.update(g=0.0)",
            'B = C\nB["g"] = 0.0',
            'B = C\nB |= {"g": 0.0}',
            'B = [C]\nB[0]["g"] = 0.0',
            'for d in (C,):\n    d["g"] = 0.0',
            'def setup():\n    C["g"] = 0.0\nsetup()',
            'def setup(d):\n    d["g"] = 0.0\n    return 1\nX = setup(C)',
            "def setup(d=C):\n    d.update(g=0.0)\ndef main():\n    setup()\nmain()",
            'def get():\n    return C\nget()["g"] = 0.0',
            'class S:\n    def __init__(self):\n        C["g"] = 0.0\ns = S()',
            'class S:\n    def __init__(self, d):\n        self.d = d\n        self.d["g"] = 0.0\ns = S(C)',
            'class S:\n    C["g"] = 0.0',
            'def mark(h):\n    C["g"] = 0.0\n    return h\n@mark\ndef other():\n    pass',
            'if __name__ != "__main__":\n    C["g"] = 0.0',
            'if __name__ == "__main__":\n    pass\nelse:\n    C["g"] = 0.0',
            "change = C.update\nchange(g=0.0)",
            "dict.update(C, g=0.0)",
        )
    ),
    (NESTED + 'C["a"]["g"] = 0.0', 'C["a"]["g"]'),
    (DICTIONARY + 'D = {}\nD["c"] = C\nD["c"]["g"] = 0.0', 'C["g"]'),
    *(
        (ARRAY + change, "W[y]")
        for change in (
            "V = np.ravel(W)\nV[0] = 3",
            "V = W[:]\nV *= 2",
            "V = np.multiply(W, 2, out=W)",
            "V = np.exp(W, W)",
            "V = W.fill(3)",
        )
    ),
    ("from random import shuffle\nW = [1.0, 2.0]\nshuffle(W)", "W[y]"),
    (DICTIONARY + 'L = []\nL.append(C)\nL[0]["g"] = 0.0', 'C["g"]'),
    (CLASS + "    def __init__(self):\n        type(self).g = 0.0\nk = K()", "K.g"),
    ("W = [1.0, 2.0, 3.0]\nlast = W.pop()", "W[-1]"),
    *(
        (CLASS + change, "K.g")
        for change in ('setattr(K, "g", 0.0)', "L = K\nL.g = 0.0", "def setup(k):\n    k.g = 0.0\nsetup(K)")
    ),
    ('class K:\n    c = {"g": 2.0}\nK.c.update(g=0.0)', 'K.c["g"]'),
    ('class K:\n    c = {"g": 2.0}\nK().c["g"] = 0.0', 'K.c["g"]'),
    ("g = 2.0\nclass K:\n    g = 0.0\n    h = g", "K.h"),
    ("G = 2.0\nglobals().update(G=0.0)", "G"),
    ("G = 2.0\nH = (G := 0.0)", "G"),
    ("e = 2.0\nfrom math import *", "e"),
    ("def g():\n    return 2.0\nG = g()\ndef g():\n    return 0.0", "G"),
    ("def g():\n    return 2.0\nh = g\ng = lambda: 0.0", "h()"),
    (
        "class K:\n    def __init__(self):\n        self.g = 2.0\n    @property\n    def g(self):\n"
        "        return self.h\n    @g.setter\n    def g(self, x):\n        self.h = x / 2",
        "K().g",
    ),
    (
        "class K:\n    def __init__(self):\n        self.g = 2.0\n"
        "    def __setattr__(self, name, x):\n        self.__dict__[name] = x / 2",
        "K().g",
    ),
    (
        "class K:\n    def __init__(self, p):\n        self.g = 0\n        for x in p:\n            self.g += 1",
        "K(p).g",
    ),
    ("def g(p):\n    terms = (x for x in p)\n    return sum(terms) + sum(terms)", "g(p)"),
]


@pytest.mark.parametrize(("opening", "factor"), CHANGES)
def test_a_value_that_changes_after_it_is_bound_is_refused(tmp_path, opening, factor):
    path = written(tmp_path, f"{opening}\ndef f(p, y):\n    return -{factor} * np.log(p[y])")
    with pytest.raises(InputError, match="not known|not followed|setter|__setattr__|assigns an attribute|generator"):
        read_source(f"{path}:f", FLAGS)


@pytest.mark.parametrize(
    ("opening", "factor"),
    [
        (DICTIONARY + 'print(C)\nG = C.get("g")\nOTHER = {}\nOTHER.update(g=0.0)', 'C["g"]'),
        (DICTIONARY + 'if __name__ == "__main__":\n    C["g"] = 0.0', 'C["g"]'),
        (ARRAY + "V = W / W.sum()\nU = np.log(W)\nU = 2 * U", "V[y]"),
        (ARRAY + "def g(p):\n    q = p * W\n    q[0] = 1\n    return q\nprint(g(np.ones(2)))", "W[y]"),
        (ARRAY + "class K:\n    def __init__(self, w):\n        self.w = w\nk = K(W)", "k.w[y]"),
        (CLASS + "k = K()\nk.g = 0.0", "K.g"),
        ("G = 2.0\nH = G\nH += 1", "G"),
        ("def g():\n    return 2.0\ndef g():\n    return 3.0\nG = g()", "G"),
    ],
)
def test_a_value_that_is_only_used_is_read(tmp_path, opening, factor):
    assert_read_as_it_runs(written(tmp_path, f"{opening}\ndef f(p, y):\n    return -{factor} * np.log(p[y])"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(p, y):\n    w = np.ones(len(p))\n    w.fill(0.5)\n    return 1 - (w * p)[y]", "`fill`"),
        (
            "class A:\n    def g(self):\n        return 1\nclass B(A):\n    def g(self):\n        return 2\n"
            "class f(B):\n    def forward(self, p, y):\n        return -super(B, self).g() * p[y]",
            "`super`",
        ),
    ],
)
def test_a_call_with_another_effect_than_its_namesake_is_refused(tmp_path, source, cause):
    with pytest.raises(InputError, match=cause):
        read_source(f"{written(tmp_path, source)}:f", FLAGS)


def test_the_maximum_of_jax_lax_takes_no_axis(tmp_path):
    path = written(tmp_path, "from jax import lax\ndef f(p, y):\n    return lax.max(0.5 - p, 0.0)[y]")
    definition = read_source(f"{path}:f", FLAGS)
    assert [value(definition.formula, {"n": 2, "y": y, "p": [0.25, 0.75]}, {}) for y in (1, 2)] == [0.25, 0]
