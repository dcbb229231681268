import random
from fractions import Fraction

import pytest
from sample_reports import PARAMETERS, f, ugly

from symloss.numeric.evaluate import evaluate
from symloss.read.core.scope import Scope
from symloss.read.formula import read_node
from symloss.record.prose import math
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.write.box_latex import TEXT, to_latex
from symloss.write.box_unicode import to_unicode
from symloss.write.boxes import parse
from symloss.write.breaking import break_lines
from symloss.write.latex_formula import formula_latex
from symloss.write.measure import Ruler
from symloss.write.naming import Namer
from symloss.write.notation import Notation
from symloss.write.printer import Name
from symloss.write.style import Style
from symloss.write.templates import fill

SCOPE = Scope("regret", vectors=("p", "q"), indices=("y",), parameters=PARAMETERS)


def value(node):
    p, q = ([Fraction(x, 23) for x in entries] for entries in ((3, 7, 13), (11, 2, 10)))
    parameters = {"alpha": Fraction(13, 7), "scale": Fraction(5, 11)}
    return float(evaluate(node, {"n": 3, "y": 2, "p": p, "q": q}, parameters))


def read(latex):
    # The reader does not guess what an undeclared sigma is, and knows that cases are taken in order.
    latex = latex.replace(r"\sigma", r"\operatorname{sigmoid}").replace("else if", "if")
    return read_node(latex, SCOPE)


@pytest.mark.parametrize(
    ("source", "latex"),
    [
        ("1 - sum(p[i]^2 for i)", r"1 - \sum_{i=1}^{n} p_i^2"),
        ("-sum(p[i]*log(p[i]) for i)", r"-\sum_{i=1}^{n} p_i \log p_i"),
        ("log(p[y])^2", r"\log^2 p_y"),
        ("log(p[y]^2)", r"\log(p_y^2)"),
        ("log(p[y]/q[y])", r"\log \frac{p_y}{q_y}"),
        ("log(p[y])*q[y]", r"(\log p_y)\, q_y"),
        ("sum(pos(1 + v[j]) for j if j != y)", r"\sum_{j \ne y} (1 + v_j)_+"),
        ("sum(p[i]*p[j] for i for j if i < j)", r"\sum_{i < j} p_i\, p_j"),
        ("sum(p[j] for j if j < y)", r"\sum_{j=1}^{y-1} p_j"),
        ("sum(p[i] for i)*p[y]", r"\Bigl(\sum_{i=1}^{n} p_i\Bigr)\, p_y"),
        ("p[y]/sqrt(sum(p[i]^2 for i))", r"\frac{p_y}{\lVert p \rVert_2}"),
        ("sum((p[i] - q[i])^2 for i)", r"\lVert p - q \rVert_2^2"),
        ("2*ind(y == k)", r"2 \cdot \mathbf{1}[y = k]"),
        ("exp(-v/2)", "e^{-v/2}"),
        ("exp(v)^2", "(e^v)^2"),
        ("1/2*p[y]^(3/2)", r"\tfrac{1}{2} p_y^{3/2}"),
        ("a - (b - c) + (-d)", "a - (b - c) - d"),
        ("0.000000000001*gamma", r"10^{-12}\, \gamma"),
        ("2*3*scale", r"2 \cdot 3\, \mathrm{scale}"),
        ("n == 2 or n > 3 and gamma <= 1", r"n = 2 \text{ or } (n > 3 \text{ and } \gamma \le 1)"),
        ("integral(1/t, t, eta, 1)", r"\int_{\eta}^{1} \frac{1}{t}\,dt"),
    ],
)
def test_a_formula_is_printed_as_an_author_would(source, latex):
    assert formula_latex(f(source)) == latex


def test_the_conditions_of_cases_do_not_overlap_silently():
    assert r"\text{if } 0 \le v < 1" in formula_latex(f("1 if v < 0 else (2 if v < 1 else 3)"))
    assert r"\text{if } 0 < v \le 1" in formula_latex(f("1 if v > 1 else (2 if v > 0 else 3)"))
    assert r"\text{if } v > 1" in formula_latex(f("1 if v < 0 else (2 if v > 1 else 3)"))
    assert r"\text{if } v \ge 0 \text{ and } c < 1" in formula_latex(f("1 if v < 0 else (2 if c < 1 else 3)"))


def test_sums_run_to_a_fixed_number_of_classes():
    assert formula_latex(f("sum(p[i] for i)"), classes=3) == r"\sum_{i=1}^{3} p_i"


@pytest.mark.parametrize(
    ("template", "source", "latex"),
    [
        ("1 - #1", "a + b", "1 - (a + b)"),
        ("1 + #1", "a + b", "1 + a + b"),
        ("1 + #1", "-a + b", "1 - a + b"),
        ("1 + #1 x", "-a", "1 + (-a) x"),
        ("#1 < 0", "-a + b", "-a + b < 0"),
        (r"#1\, x", "a + b", r"(a + b)\, x"),
        (r"#1\, x", "log(a)", r"(\log a)\, x"),
        ("x #1", "2*a", r"x \cdot 2a"),
        ("#1^2", "p[y]", "p_y^2"),
        ("#1^2", "a^3", "(a^3)^2"),
        ("1/#1", "a*b", r"1/(a\, b)"),
        (r"\sum_i #1", "p[i] - 1", r"\sum_i (p_i - 1)"),
        (r"\log #1", "a*b", r"\log (a\, b)"),
        ("g(#1)", "a + b", "g(a + b)"),
        ("t^#1", "a/2", "t^{a/2}"),
        (r"x \approx #1", "0.25", r"x \approx 0.25"),
    ],
)
def test_a_formula_in_a_template_is_bracketed_where_its_neighbours_need_it(template, source, latex):
    assert to_latex(fill(math(template, f(source)), Notation(), TEXT)) == latex


def test_letters_give_way_to_parameters_in_templates_and_formulas_alike():
    notation = Notation(("t", "g"), {"n": "K", "bayes_risk": "H"}, used=("s",))
    template = math(
        r"\BayesRisk + g(t) + \text{at } \mathrm{tg} \Delta^n = #1", t.Add((t.Var("t"), t.Param("t"), f("n")))
    )
    assert to_latex(fill(template, notation)) == r"H + h(u) + \text{at } \mathrm{tg} \Delta^K = u + t + K"


def test_a_notation_cannot_make_two_things_look_alike():
    assert formula_latex(f("w[y]*n + k"), style=Style(notation={"w": r"\pi_0", "n": "k"})) == r"{\pi_0}_y\, k + r"
    with pytest.raises(InputError, match="two different things"):
        formula_latex(f("alpha*n"), style=Style(notation={"n": r"\alpha"}))


@pytest.mark.parametrize(
    ("latex", "unicode"),
    [
        (r"\frac{a + b}{2c} x", "((a + b)/(2c)) x"),
        (r"\log \frac{p_i}{q_i} \le \infty", "log(pᵢ/qᵢ) ≤ ∞"),
        (r"\sum_{i=1}^{n} p_i^{\alpha - 1} + \sum_{j=1}^{y} \sqrt{1 - p_j}", "∑ᵢ pᵢ^(α−1) + ∑_{j=1..y} √(1 − pⱼ)"),
        (r"v^\top \nabla^2 \hat{g} \in \mathbb R^n", "vᵀ ∇² ĝ ∈ ℝⁿ"),
        (r"\bigl\langle a, -b \bigr\rangle \Big\| x \Big\|", "⟨a, −b⟩ ‖x‖"),
        (r"\mathrm{my\_scale}\, p_y q_y", "my_scale p_y q_y"),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", "(1, 2; 3, 4)"),
    ],
)
def test_templates_as_unicode(latex, unicode):
    assert to_unicode(parse(latex)) == unicode


@pytest.mark.parametrize("seed", range(60))
def test_a_printed_formula_reads_back_to_its_value(seed):
    node = ugly(random.Random(seed), 8 + seed)
    for inline in (False, True):
        latex = formula_latex(node, inline=inline)
        assert value(read(latex)) == pytest.approx(value(node), rel=1e-7), latex


@pytest.mark.parametrize("seed", range(20))
def test_broken_lines_read_back_to_the_same_value(seed):
    node = ugly(random.Random(seed), 60)
    lines = break_lines(fill(math("#1", node), Notation(PARAMETERS)), 16, Ruler())
    assert value(read(" ".join(map(to_latex, lines)))) == pytest.approx(value(node), rel=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_names_stand_for_what_they_replace(seed):
    rng = random.Random(seed)
    shared = ugly(rng, 25)
    others = t.Over("sum", t.substitute(shared, {"y": t.Var("m")}), ("m",))
    node = t.Add(
        (
            t.Div(ugly(rng, 150), t.Add((t.number(1), t.Pow(shared, t.number(2))))),
            others,
            t.Num(Fraction(7**70, 11**57)),
        )
    )
    namer = Namer(Notation(PARAMETERS), Ruler())
    short, meanings = namer.fit(namer.shorten_repeats([node])[0], 12), {}
    while namer.pending:
        name, body = namer.pending.pop()
        meanings[name.latex] = (name.indices, namer.fit(body, 12))

    def expanded(x):
        if not isinstance(x, Name):
            return t.map_children(x, expanded)
        indices, body = meanings[x.latex]
        return t.substitute(expanded(body), {a.name: b for a, b in zip(indices, x.indices)})

    assert meanings
    assert value(expanded(short)) == pytest.approx(value(node), rel=1e-9)
