"""What stands beside a step, or before it, must neither prove a false one nor raise an alarm at a true one."""

import pytest

from symloss.read.manuscript.steps import read_manuscript
from symloss.report.steps import rule_on

VECTOR = "% symloss: vector z\n% symloss: class y, k\n"
NO_COUNT = "% symloss: vector z\n% symloss: simplex p\n"
ALL = "% symloss: classes K\n% symloss: simplex p, q\n" + VECTOR
OPEN = {"undecided", "skipped"}


@pytest.fixture
def rulings_of(tmp_path):
    def rulings(text):
        path = tmp_path / "paper.tex"
        path.write_text(text if text.startswith("%") else "% symloss: classes K\n" + text, encoding="utf-8")
        steps = read_manuscript(path).steps
        return [(next(rule_on(x.question, 30)) if x.question else x.outcome).status for x in steps]

    return rulings


@pytest.mark.parametrize(
    ("text", "rulings"),
    [
        (r"\[ \log x \ge x - 1 \quad \text{for } x > 0, \text{ with equality iff } x = 1 \]", ["refuted"]),
        (r"\[ \log x \le x - 1 \quad \text{for $x > 0$, with equality iff $x = 1$} \]", ["proved"]),
        (r"\[ x^2 + 1 \le 2x, \quad \text{where equality holds only at } x = 1 \]", ["refuted"]),
        (r"\[ x^2 \le 1 \quad \text{for } x = 0, 1, 2 \]", ["refuted"]),
        (r"\[ x^2 \le 2x \quad \text{for } x = 0, 1, 2 \]", ["proved"]),
        (r"\[ x^2 \ge 0, \qquad e^x \ge 3 + x \]", ["proved", "refuted"]),
        (r"\[ x^2 \le x \quad \text{(by convexity)} \]", ["refuted"]),
        (r"\newif\ifa \atrue \ifa \def\two{2} \else \def\two{3} \fi \[ \two x = x + x \]", ["proved"]),
        (r"\newif\ifa \ifa \[ 1 < 1 \] \else \[ 1 < 2 \] \fi \[ 1 < 3 \]", ["proved", "proved"]),
        (r"\def\c{2} {\renewcommand\c{3} \[ \c = 1 + 2 \]} \[ \c x = x + x \]", ["proved", "proved"]),
        (r"\def\c{2} \begin{proof}\def\c{3}\end{proof} \[ \c x = 3x \]", ["refuted"]),
        (r"\def\c{2} \begingroup\global\def\c{3}\endgroup \[ \c x = 3x \]", ["proved"]),
        (r"\def\c{2} \AtBeginDocument{\def\c{3}} \[ \c x = 3x \]", ["proved"]),
        (r"\[ x^2 \le 2x - 2 \quad \text{since } x > 0 \]", ["refuted"]),
        (r"\[ x^2 \ge x \quad \text{since } x^2 \ge x \]", ["refuted"]),
        (r"\begin{align} (x+1)^2 &= x^2 + 2x + 1 \intertext{and so} &\ge 2x + 2 \end{align}", ["proved", "refuted"]),
        (NO_COUNT + r"\[ \sum_{i=1}^m z_i^2 \ge \frac1m \Big(\sum_{i=1}^m z_i\Big)^2 \]", ["proved"]),
        (NO_COUNT + r"\[ \frac{1}{m-1} \sum_{i=1}^m (m - 1) z_i = \sum_{i=1}^m z_i \]", ["proved"]),
        (NO_COUNT + r"\[ \sum_{i=1}^m p_i = 1 \]", ["proved"]),
        (NO_COUNT + r"\[ \sum_{i=1}^m e^{z_i} > e^{z_2} \]", ["proved"]),
        (r"\[ \pdv{(x^2 z)}{x} = 2xz \]", ["proved"]),
        (r"\[ f(v) := v^2 \] Now take $f(v) = v^3$. \[ f'(v) = 7 \]", ["refuted"]),
    ],
)
def test_a_step_is_read_as_its_author_meant_it(rulings_of, text, rulings):
    assert rulings_of(text) == rulings


@pytest.mark.parametrize(
    "text",
    [
        r"\[ |x| = x, \quad \text{where the last equality needs } x > 0 \]",
        VECTOR + r"\[ \sum_j z_j \ge 0 \quad \text{if } z_j \ge 0 \text{ for some } j \]",
        VECTOR + r"\[ \sum_j z_j \ge 0 \quad \text{if } z_k \ge 0 \text{ for all } k \]",
        VECTOR + r"\[ z_y \ge 0 \quad \text{if } z_j \ge 0 \text{ for } j \ne y \]",
        r"\[ x \log 2 = 0.693 x \]",
        r"\[ x^2 \le 0 \quad \text{unless } x = 0 \]",
        r"\[ x^2 \le 1 \quad \text{if } x > -1 \text{ or } x < 1 \]",
        r"\[ x^2 \le x \quad \text{for } x > 0 \text{ and for } x < 1 \]",
        r"\[ x^2 \le x \quad \text{for } x = 0, 1, \dots \]",
        r"\begin{align} (1 + x)^2 &= 1 + x^2 \\ &\approx 1 \quad \text{at } x = 0 \end{align}",
        r"\[ (x - 1)^2 = x^2 - 2x \quad \text{up to a constant} \]",
        r"\[ x^2 \le x \quad \text{(valid for $0 < x < 1$)} \]",
        r"\[ e^x = 1 + x \quad \text{as } x \to 0 \]",
        r"\[ f(v) = v^2 \] For the cubic loss, \[ f(v) = v^3 \] so \[ f'(v) = 3v^2 \]",
        r"\[ f(v) := v^2 \] Now take $f(v) = v^3$. Then \[ f'(v) = 3v^2 \]",
        "% symloss: classes 2\n" r"\[ \Big(\sum_{i=1}^N x_i\Big)^2 \le 2 \sum_{i=1}^N x_i^2 \]",
        r"\[ (\mathbf{a} \cdot \mathbf{b})^2 = (\mathbf{a} \cdot \mathbf{a}) (\mathbf{b} \cdot \mathbf{b}) \]",
        r"\[ \mathbf{A}\mathbf{B} - \mathbf{B}\mathbf{A} = 0 \]",
        r"\[ 2\epsilon = \epsilon + \varepsilon \]",
        r"\[ \log 8 = \frac{\ln 8}{\ln 2} \]",
        r"\[ \pi (1 - \pi) \ge 0 \]",
        r"\[ \pdv{(x^2 z)}{x}{z} = 2x \]",
        r"\[ \log |\mathcal{X}| \le \log |\mathcal{Y}| \]",
        NO_COUNT + r"\[ \frac1N \sum_{i=1}^N \sum_{k} x = N x \]",
        r"\[ 2\frac12 x = \frac{5x}{2} \]",
        r"\[ |x| = x \quad \text{since } x > 0 \]",
        r"\[ x^2 \le x \quad \text{(because $x \in [0, 1]$)} \]",
        r"\begin{align} |x| \intertext{which, if $x \geq 0$, is} &= x \end{align}",
        NO_COUNT + r"\[ \sum_{i=1}^m e^{z_i} > e^{z_1} \]",
        NO_COUNT + r"\[ \sum_{i=1}^k p_i = 1 \] \[ \sum_{i=1}^m p_i = 1 \]",
        "% symloss: classes 3\n% symloss: simplex p\n" r"\[ \sum_{i=1}^k p_i = 1 \]",
        r"\[ \dv{x} x^2 = 2x \]",
    ],
)
def test_a_step_that_the_page_leaves_open_is_neither_proved_nor_refuted(rulings_of, text):
    rulings = rulings_of(text)
    assert rulings and set(rulings) <= OPEN


@pytest.mark.parametrize(
    "display",
    [
        r"\log \frac{1}{K} \sum_{k=1}^K e^{z_k} = \log \sum_k e^{z_k} - \log K",
        r"\log \frac{1}{\sqrt{2\pi}} \exp(-t^2/2) = -\frac12 \log(2\pi) - \frac{t^2}{2}",
        r"\log 2\cosh x = \log(e^x + e^{-x})",
        r"-\log e^{z_y} / \sum_k e^{z_k} = \log \sum_k e^{z_k} - z_y",
        r"\sum_k z_k \log K = \log K \sum_k z_k",
        r"\text{For } x > 1: \quad x^2 > x",
        r"\text{If } x > 1, \text{ then } x^2 > x",
        r"\text{If $x \geq 2$, then } x^2 > x",
        r"\text{When } k \ne y: \quad p_k + p_y \le 1",
        r"\text{Case } k = y: \quad p_k - p_y = 0",
        r"\text{Case 1 } (k = y): \quad p_k - p_y = 0",
        r"\text{Suppose } x > 1. \quad x^2 > x, \quad x^3 > x",
        r"\forall x > 1,\ x^2 > x",
        r"x > 1: \quad x^2 > x",
        r"(x > 1) \quad x^2 > x",
        r"\text{if } x > 0: & \quad |x| = x \\ \text{if } x < 0: & \quad |x| = -x",
        r"x^3 &> x^2 \\ &> x \\ & \text{for } x > 1",
        r"x^2 > x \tag{for $x > 1$}",
        r"x^2 > x \tag{$x > 1$}",
        r"ab < 1 \quad \text{for } 0 < a, b < 1",
        r"x^2 (x - 1)^2 > 0 \quad \text{for } x \ne 0, 1",
        r"\sum_{k \ne y} \sum_{j \ne k, y} p_j = (K-2)(1-p_y)",
        r"\sum_{i,j \ne y} p_i p_j = (1-p_y)^2",
        r"\sum_{j \ne y, k \ne y} p_j p_k = (1-p_y)^2",
    ],
)
def test_a_true_step_is_proved_with_its_arguments_conditions_and_ranges(rulings_of, display):
    assert set(rulings_of(rf"{ALL}\begin{{align}} {display} \end{{align}}")) == {"proved"}


@pytest.mark.parametrize(
    ("display", "rulings"),
    [
        (r"\log 1/p_y \le 0", ["refuted"]),
        (r"\log 2\cosh x = x", ["refuted"]),
        (r"\text{For } x > 0: \quad x^2 > x", ["refuted"]),
        (r"\text{if } x > 0: && |x| &= x \\ \text{if } x < 0: && |x| &= x", ["proved", "refuted"]),
        (r"x^2 > x \tag{by Jensen}", ["refuted"]),
        (r"x^2 > x \tag{$*$}", ["refuted"]),
        (r"x^2 + 1 \le 2x \tag{as equality holds at $x = 1$}", ["refuted"]),
        (r"\log \frac{1}{K} \sum_{k=1}^K e^{z_k} \le 0", ["undecided"]),
        (r"\log \frac12 (e^x + e^{-x}) \le 0", ["undecided"]),
        (r"\sum_{i,j \ne y} p_i p_j = 1 - p_y", ["undecided"]),
        (r"\sum_{j \ne k} p_j p_k = 1 - \sum_j p_j^2", ["undecided"]),
        (r"x^2 \overset{x > 1}{>} x", ["undecided"]),
        (r"(x - 1)^2 \stackrel{c}{=} x^2 - 2x", ["undecided"]),
        (r"(x - 1)^2 = x^2 - 2x + c", ["undecided"]),
        (r"x^2 > \frac12 \; (x > 1)", ["undecided"]),
        (r"\text{For large } x: \quad x^2 > x", ["undecided"]),
        (r"x^2 &> x \\ \text{For all } x > 1.", ["undecided"]),
        (r"\text{Fix } x > 1. \quad x^2 > x", ["skipped", "undecided"]),
        (r"x > 1 \to x^2 > x", ["undecided", "undecided"]),
        (r"&\text{Up to a constant,} \\ (x-1)^2 &= x^2 - 2x", ["undecided"]),
        (r"\text{Binary case } K = 2: \quad p_1 + p_2 = 1", ["proved"]),
        (r"\exists x: x^2 - x < 0", ["skipped"]),
        (r"\exists x \text{ such that } x^2 < x", ["skipped"]),
        (r"\nexists x: x^2 \ge 0", ["skipped"]),
        (r"\forall a > 0 \; \exists x: x^2 < a", ["skipped"]),
        (r"\sum_{j \ge 1} 2^{-j} = 1", ["skipped"]),
    ],
)
def test_no_step_is_ruled_on_by_a_reading_that_its_author_did_not_mean(rulings_of, display, rulings):
    assert rulings_of(rf"{ALL}\begin{{align}} {display} \end{{align}}") == rulings


def test_a_bound_in_the_sentence_that_leads_to_a_step_keeps_it_from_being_refuted(rulings_of):
    assert rulings_of(r"For $x > 1$ we have \[ x^2 > x \] and always \[ x^3 > x \]") == ["undecided", "refuted"]


POSITIVE = ALL + "% symloss: assume x > 0\n% symloss: assume T > 0\n"


@pytest.mark.parametrize(
    "display",
    [
        r"\frac{d}{dx} x e^x = e^x",
        r"\frac{d}{dx} x \cdot \log x = \log x",
        r"\frac{\partial}{\partial p_k} p_k \log p_k = \log p_k",
        r"\nabla_x x^2 / (1 + x) = 2x / (1 + x)",
        r"\log p_k/q_k = \frac{1}{q_k} \log p_k",
        r"\log xT = T \log x",
        r"\log(x)^2 = 2 \log x",
        r"\log(1+x)^2 = 2 \log(1+x)",
        r"1/xT = T/x",
        r"\prod_i p_i x = x \prod_i p_i",
        r"\max_i z_i \cdot (-1) = -\max_i z_i",
        r"\mathbb{E}_{Y \sim p}(z_Y^2) = \mathbb{E}_{Y \sim p}(z_Y)^2",
    ],
)
def test_a_reading_that_makes_a_truth_of_a_slip_proves_nothing(rulings_of, display):
    assert rulings_of(rf"{POSITIVE}\[ {display} \]") == ["undecided"]


@pytest.mark.parametrize(
    ("text", "rulings"),
    [
        (r"\[ \frac{d}{dx} x e^x = (1 + x) e^x \]", ["proved"]),
        (r"\[ \frac{d}{dx} x^2 T = 2xT \]", ["proved"]),
        (r"\[ \log(1 + x)^T = T \log(1 + x) \]", ["proved"]),
        (r"\[ f(x) := e^x \] \[ \frac{df}{dx}(2) = 2e^x \]", ["refuted"]),
        (r"\[ \sqrt[3]{a^3} = |a| \] \[ \sqrt[3]{-8} = -2 \]", ["refuted", "proved"]),
        (r"\[ r(1-r) = \tfrac14 \quad \text{at } r = 1/2 \] \[ r(1-r) = r^2 \]", ["proved", "undecided"]),
        (r"\[ r(1-r) = \tfrac14, \quad r = \frac{1}{2} \] \[ r(1-r) = r^2 \]", ["proved", "undecided"]),
        (r"\[ 2r - 1 = 0, \quad \text{so } r = 1/2 \] \[ r(1-r) = r^2 \]", ["skipped", "skipped", "undecided"]),
        (r"\[ ux = 1 \quad \text{if } u = 1/x \] \[ u^2 x = u \]", ["proved", "undecided"]),
        (r"\[ ux = 1 \quad \text{where } u = 1/x \] \[ u^2 x = u \]", ["proved", "proved"]),
        (r"\[ b^2 = 1 \quad \text{for } b = \pm 1 \] \[ (b+1)^2 = b^2 + 1 \]", ["proved", "refuted"]),
        (r"\[ t^2 \ge t, \quad t = 1, \dots, T \] \[ (t+1)^2 = t^2 + 1 \]", ["undecided", "refuted"]),
        (r"\[ a^3 \ge 0, \quad \text{hence } a \ge 0 \]", ["refuted", "undecided"]),
        (r"\[ a^3 \ge 0 \quad \text{but} \quad a \ge 0 \]", ["refuted", "refuted"]),
        (r"\[ \sum_i p_i = 1 \quad \text{and} \quad p_k \ge 1/K \]", ["proved", "refuted"]),
        (r"\[ a \ge 1 \text{ for } a > 0, \text{ so } a \ge 2 \]", ["refuted", "refuted"]),
        (r"\[ ab > 0 \quad \text{for } a > 0 \quad \text{and} \quad b > 0 \]", ["proved"]),
        (r"\[ ab > 0, \quad a, b > 0 \]", ["proved"]),
        (r"\[ ab \ge 1 \quad \text{for } a \text{ and } b \ge 1 \]", ["undecided"]),
        (r"\[ x^2 \ge x, \quad x^3 \ge 1 \]", ["undecided", "undecided"]),
        (r"\[ m \le K \quad \text{for } m = 1, \dots, K \]", ["undecided"]),
        ("% symloss: assume m \\in [K]\n" r"\[ m^2 \ge m \]", ["undecided"]),
        (r"\[ p_k \le 1/K \quad \text{for } k = 1, \dots, K \]", ["refuted"]),
        (r"\[ x^2 \ge x/2 \quad \text{since } x \ge \frac{1}{2} \]", ["undecided"]),
        (r"\[ x^2 \ge x \quad (\text{because } \sqrt{x} \ge 1) \]", ["undecided"]),
        (r"\[ x^2 \ge x \quad \because x \ge 1, x < 2 \]", ["undecided"]),
        (r"\[ x^2 \ge x \quad \text{near } x = 2 \]", ["undecided"]),
        (r"\[ t^2 \ge t \quad \text{for } t = 1, 0.5 \]", ["refuted"]),
        (r"\[ t^2 \ge t \quad \text{for } t = 1, \frac32, 2.5 \]", ["proved"]),
        (r"\[ t^2 \ge t \quad \text{for } t = 1 \text{ and } 1/2 \]", ["refuted"]),
        (r"\[ \sum_k p_k^2 - 2 p_k q_k + q_k^2 = \|p-q\|^2 \]", ["undecided"]),
        (r"\[ \mathbb{E}_{y \sim p} z_y + z_y^2 = \sum_i p_i (z_i + z_i^2) \]", ["undecided"]),
        (r"\[ x + x^2 \big|_{x=1} = 2 \] \[ \left. x + x^2 \right|_{x=1} = 2 \]", ["skipped", "proved"]),
        (r"\[ x \frac{d}{dx} x^2 \Big|_{x=1} = 2x \] \[ T \frac{d}{dx} x^2 \Big|_{x=1} = 2T \]", ["skipped", "proved"]),
        (r"\[ x^2 \ge x \text{ for } x > 0, \text{ then } x \ge 1 \]", ["undecided"]),
        (r"\[ x^2 \ge x \quad \text{where we conclude } x \ge 1 \]", ["undecided"]),
        (r"\[ p_1 + p_2 = 1, \quad K = 2 \]", ["undecided", "undecided"]),
        (r"\[ x^2 &\ge x \quad \text{and} \\ x^3 &\ge x^2 \quad \text{for } x \ge 1 \]", ["undecided", "proved"]),
        (r"\[ p_1 = 1 - p_2 \quad (K = 2) \]", ["undecided"]),
        (r"\[ p_1 = 1 - p_2 \quad \text{(binary case)} \]", ["undecided"]),
        (r"\[ p_y \ge 1/K \quad (p_y = \max_j p_j) \]", ["undecided"]),
        (r"\[ p_y \ge 1/K, \quad y = \arg\max_j p_j \]", ["undecided", "skipped"]),
        (r"\[ x^2 \le x, \quad x \le \min(1, K) \]", ["undecided", "undecided"]),
        (r"\[ x^2 \le x \quad \text{in } (0,1) \]", ["undecided"]),
        (r"\[ |z + p|^2 = |z|^2 + |p|^2 + 2 z \cdot p \]", ["skipped"]),
        (r"\[ x^2 \stackrel{\text{if } x \ge 1}{\ge} x \]", ["undecided"]),
        (r"\[ x \cancel{=} x + 1 \]", []),
        (r"Since $x \ge 1$, we have \[ x^2 \ge x \]", ["undecided"]),
        (r"For $p_k \le 1/K$, we have \[ K p_k^2 \le p_k \]", ["undecided"]),
        (r"Let $x \ge 1$. Then \[ x^2 \ge x \]", ["undecided"]),
        (r"We have \[ x^2 \ge x \] for all $x \ge 1$.", ["undecided"]),
        (r"We have \[ x^2 \ge x. \] For $x \ge 1$ there is more.", ["refuted"]),
        (r"It is not true that \[ x^2 \ge x \]", ["skipped"]),
        (r"\[ \mathbb{E}_{Y \sim p}[X^2] = (\mathbb{E}_{Y \sim p}[X])^2 \]", ["skipped"]),
        (r"\[ \frac{d}{da} (ab) = 1 - 2a \quad \text{where } b = 1 - a \]", ["proved"]),
        (r"\[ \frac{d}{dx} (x + e^u) = 1 \quad \text{with } u = 2x \]", ["refuted"]),
        (r"\[ \frac{d}{dx} (xT) = T \quad \text{where } T = \log x \]", ["skipped"]),
        ("% symloss: assume a + b = 1\n" r"\[ \frac{d}{da} (ab) = b \]", ["skipped"]),
        (r"\[ \partial_{z_k} \sum_i p_i z_i = p_k \quad \text{where } p = \mathrm{softmax}(z) \]", ["skipped"]),
        (r"\[ \frac{d}{dx} (x - T)^2 = 0 \quad \text{at } x = T \]", ["proved"]),
        (r"\[ \frac{\partial}{\partial z_k} p_y z_y = p_y \quad \text{if } k = y \]", ["proved"]),
        (r"\[ x^3 \ge x, \qquad x^2 \ge 1 \quad \text{for } x > 1 \]", ["proved", "proved"]),
        (r"Let $w = x/T$. \[ \frac{d}{dx} (xT) = T \] \[ \frac{d}{dx} (xw) = w \]", ["proved", "skipped"]),
        (r"\[ x^2 = 4 \quad \text{for no } x = 2 \]", ["undecided"]),
        (r"\[ \sum_i z_i > 0 \quad \text{if one } z_j > 0 \]", ["undecided"]),
        (r"\[ \sum_i z_i > 0 \quad \text{if any } z_j > 0 \]", ["undecided"]),
        (r"\[ \min_i p_i \ge 1/2 \quad \text{if } p_j > 1/2 \]", ["undecided"]),
        (r"\[ \sum_j p_j = 1 \quad (j \ne y) \]", ["skipped"]),
        (r"\[ x^2 \ge x \quad \text{with minimum at } x = 1 \]", ["undecided"]),
        (r"\[ x^2 \ge x \quad \text{for all } x \text{, in particular } x > 1 \]", ["undecided"]),
        (r"\[ x + 1e-3 > x \]", ["skipped"]),
        (r"\[ a = a^+ - a^- \] \[ a^2 < 0 \]", ["skipped", "refuted"]),
        (r"\[ t^2 \ge t, \quad t = 1, \frac12 \]", ["refuted"]),
        (r"\[ t^2 \ge t \quad \text{for } t = 1, x \]", ["refuted"]),
        (r"\[ \text{If } a > 1, \text{ then } a^2 > 1; \text{ otherwise } a^2 > 1 \]", ["proved", "undecided"]),
        (r"\[ |a| &= a \quad \text{if } a > 0 \\ &= a \quad \text{if } a < 0 \]", ["proved", "skipped"]),
    ],
)
def test_conditions_values_and_conclusions_reach_as_far_as_they_are_meant_to(rulings_of, text, rulings):
    assert rulings_of(POSITIVE + text) == rulings


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("> $$\n> (x+1)^2\n> = x^2 + 1\n> $$", ["="]),
        ("> $$\n> x^2 + 1\n> > x\n> $$", [">"]),
        ("> $$ x &lt; x + 1 $$", ["<"]),
        ("$$\nx^2 + 1\n> x\n$$", [">"]),
        ("> > $$\n> > x\n> > \\le x^2\n> > $$", ["\\le"]),
        ("1. > ```math\n   > x\n   > = x\n   > ```", ["="]),
        ("> \\begin{align}\n> x &= x \\\\\n> &< 2\n> \\end{align}", ["=", "<"]),
    ],
)
def test_the_marks_of_a_block_quote_are_no_signs(tmp_path, text, signs):
    path = tmp_path / "notes.md"
    path.write_text(text + "\n", encoding="utf-8")
    assert [step.sign for step in read_manuscript(path).steps] == signs


@pytest.mark.parametrize(
    "text",
    [
        "% symloss: assume a \\ge 0\n% symloss: assume a \\le 0\n" r"\[ |a| = a \]",
        r"\[ b = 3 \quad \text{or} \quad b = 4 \] \[ b^2 = 9 \]",
        r"\[ w(v) := 0 \text{ if } v > 1 \] \[ w(v) := 1 - v \text{ if } v \le 1 \] \[ w(3) = -2 \]",
        VECTOR + r"\[ m_k := 0 \text{ for } k = y \] \[ m_k := 1 \text{ for } k \ne y \] \[ \sum_k m_k = K \]",
        VECTOR + "% symloss: simplex p\n" r"\[ u_k := \delta_{ky} \] \[ \sum_y p_y \sum_k u_k z_k = z_y \]",
    ],
)
def test_a_case_proves_nothing_beyond_itself(rulings_of, text):
    assert rulings_of(text)[-1] != "proved"
