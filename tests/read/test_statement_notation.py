"""A statement is read as its plain twin is, or is refused with the cause."""

import pytest

from symloss.read.statements import read_statement
from symloss.syntax.errors import InputError


@pytest.mark.parametrize(
    ("text", "plain", "assumed"),
    [
        ("a(b + c) = ab + ac", "a*(b + c) == a*b + a*c", []),
        ("x(1 - x) <= 1/4", "x*(1 - x) <= 1/4", []),
        ("a(-b) = -ab", "a*(-b) == -a*b", []),
        (r"c(a + b)^2 \ge 0", "c*(a + b)^2 >= 0", ["c > 0"]),
        (r"\sum_i w_i(x_i - z_i)^2 \ge 0", "sum(w[i]*(x[i] - z[i])^2 for i) >= 0", []),
        (r"\sqrt[3]{x} \le \sqrt[4]{z}", "sign(x)*abs(x)^(1/3) <= z^(1/4)", []),
        (r"\sin \omega t \le 1", "sin(omega*t) <= 1", []),
        (r"\sum_{j \ne k, y} p_j < 1", "sum(p[j] for j if j != k and j != y) < 1", []),
        (r"x^2 \ge 0 \quad \text{and} \quad e^x > 0", "x^2 >= 0 and exp(x) > 0", []),
        (r"0 \le x^2 \quad \le \max(1, x^4) \le 1 + x^4", "0 <= x^2 <= max(1, x^4) <= 1 + x^4", []),
    ],
)
def test_reads_as_its_plain_twin(text, plain, assumed):
    found, expected = (read_statement(x, None, {"assume": assumed}) for x in (text, plain))
    assert found == expected


@pytest.mark.parametrize(
    ("text", "table", "cause"),
    [
        (r"\log \frac{1}{n} \sum_{i=1}^n e^{x_i} \le 0", {}, r"(?s)either log\(1/n\*sum.*or +log\(1/n\)\*sum"),
        (r"\sin x e^x \le 1", {}, "argument of `sin`"),
        ("phi(v) + phi(-v) == 0", {"margin": "pos(1 - v)"}, "could be a function phi"),
        ("f((a+b)/2) <= (f(a)+f(b))/2", {}, "could be a function f"),
        ("u(x + 1) + u(x - 1) = u(2x)", {}, "could be a function u"),
        ("f(x + 1) > f(x - 1)", {"assume": "f > 0"}, "could be a function f"),
        (r"E[X^2] \ge E[X]^2", {}, "could be a function E"),
        (r"\sum_i f_i(x + 1) \ge 0", {}, "could be a function f"),
        ("x > 0", {"assume": "g(x) > 0"}, "could be a function g"),
        (r"\frac{d}{dx} x^2 = x", {"assume": "x > 0"}, "derivative"),
        (r"\frac{2e-1}{e} < 1", {}, "power of ten"),
        ("min(p[i] for i) >= 1/2", {"assume": "p[i] > 1/2"}, "contradict"),
        (r"x^{(2)} \ge 0", {}, "a label"),
        (r"\max_x x(1 - x) \le 0", {}, "picks no entry"),
        (r"x^2 > x \quad (x > 1)", {}, "--assume"),
        (r"x^2 > x, \quad x > 1", {}, "--assume"),
        (r"x^2 > x \tag{for $x > 1$}", {}, "--assume"),
    ],
)
def test_what_has_two_readings_is_refused(text, table, cause):
    with pytest.raises(InputError, match=cause):
        read_statement(text, None, table)
