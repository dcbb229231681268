"""Formulas as papers print them: each has the value of its plain twin, or is refused with the cause."""

import re

import pytest
from reading import assert_same_values, value

from symloss.read.loss_file import definition_from
from symloss.syntax.claims import first_formula
from symloss.syntax.errors import InputError

LOG, BRIER = "-log(p[y])", "sum((ind(i == y) - p[i])^2 for i)"
FOCAL, ENTROPY = "-(1 - p[y])^gamma*log(p[y])", "-sum(p[i]*log(p[i]) for i)"
SOFTMAX, LOGISTIC = "log(sum(exp(v[j]) for j)) - v[y]", "log(1 + exp(-v))"
WATKINS, WAHBA = "sum(pos(1 + v[j] - v[y]) for j if j != y)", "sum(pos(1 + v[j]) for j if j != y)"
PAIRS, SPHERICAL = "sum(p[i]*p[j] for i for j if i < j)", "1 - p[y]/sqrt(sum(p[i]^2 for i))"
HUBER = "-4*v if v < -1 else pos(1 - v)^2"

READ = {
    "loss": [
        (r"-\log p_y", LOG),
        (r"-\ln \hat{p}_y.", LOG),
        (r"\[ \ell(y, q) := -\log q_y , \]", LOG),
        (r"\ell_k(\mathbf{p}) = -\log p_k", LOG),
        (r"-\sum_{c=1}^{C} y_c \log(\hat{y}_c)", LOG),
        (r"\mathcal{L}_{\mathrm{CE}} = -\mathbf{y}^\top \log \mathbf{p}", LOG),
        (r"-\log p(y \mid x)", LOG),
        (r"-\sum_{k} \mathbb{1}[y = k] \log p_k", LOG),
        (r"-\langle e_y, \log p \rangle", LOG),
        (r"\log \frac{1}{p_y(x)}", LOG),
        (r"-\\log p_y", LOG),
        ("−ln p̂_y", LOG),
        ("-torch.log(p[y])", LOG),
        (r"-\log_2 p_y", "-log(p[y])/log(2)"),
        (r"\log^2 p_y", "log(p[y])^2"),
        (r"\|e_y - p\|_2^2", BRIER),
        (r"\left\lVert \mathbf{p} - \mathbf{e}_y \right\rVert^2", BRIER),
        (r"||y - p||^2_2", BRIER),
        (r"\sum_{i=1}^{K} (\delta_{iy} - p_i)^2", BRIER),
        (r"\sum_{j \in \mathcal{Y}} \bigl(p_j - \mathbf{1}_{\{j = y\}}\bigr)^2", BRIER),
        (r"\sum_{k=0}^{K-1} (p_k - [k = y])^2", BRIER),
        (r"1 - 2p_y + p^T p", BRIER),
        (r"(1-p_y)^2 + \sum_{j \in [K] \setminus \{y\}} p_j^2", BRIER),
        (r"(1-q_y)^2 + \sum_{y' \neq y} q_{y'}^2", BRIER),
        ("‖p − e_y‖²", BRIER),
        ("1 - 2*p[y] + (p**2).sum()", BRIER),
        (r"$\ell_y(p) = -(1-p_y)^{\gamma}\log p_y$", FOCAL),
        (r"\mathrm{FL}(p_\mathrm{t}) = -(1 - p_\mathrm{t})^\gamma \log(p_\mathrm{t})", FOCAL),
        ("−(1 − p_y)^γ · ln(p_y)", FOCAL),
        (r"-w_y \log p_y", "-w[y]*log(p[y])"),
        (r"\sum_j M_{yj} p_j", "sum(M[y, j]*p[j] for j)"),
        (r"\frac{1 - p_y^q}{q}", "(1 - p[y]^q)/q"),
        (r"1 - \frac{p_y}{\|p\|}", SPHERICAL),
        ("1 - p[y]/np.linalg.norm(p, ord=2)", SPHERICAL),
        (r"1 - p_y \Big/ \sqrt{\sum p_i^2}", SPHERICAL),
        (r"-\frac{p_y^{\alpha-1}}{\|p\|_\alpha^{\alpha-1}}", "-(p[y]/sum(p[i]^alpha for i)^(1/alpha))^(alpha - 1)"),
        (r"\tfrac12\|p - e_y\|_1", "1 - p[y]"),
        (r"\mathbb{I}\{p_y < \max_j p_j\}", "ind(p[y] < max(p[j] for j))"),
        (
            r"\sum_{k=1}^{K-1}\Big(\sum_{j=1}^{k} p_j - \mathbb{1}(y \le k)\Big)^2",
            "sum((sum(p[j] for j if j <= k) - ind(y <= k))^2 for k)",
        ),
    ],
    "bayes_risk": [
        (r"H(p) = -\sum_i p_i \log p_i", ENTROPY),
        (r"H(\pi) = \sum_{y} -\pi_y \ln \pi_y", ENTROPY),
        (r"\sum\limits_{j=1}^k p_j \log\frac1{p_j}", ENTROPY),
        ("-sum(p[i]*ln(p[i]) for i in range(n))", ENTROPY),
        ("-Σᵢ pᵢ log pᵢ", ENTROPY),
        ("1 − √(∑ᵢ pᵢ²)", "1 - sqrt(sum(p[i]^2 for i))"),
        (r"1-\max_{i} p_i", "1 - max(p[i] for i)"),
        (r"1 - \|p\|_\infty", "1 - max(p[i] for i)"),
        (r"\frac{1}{\alpha-1}\left(1-\sum_{k=1}^{K} p_k^\alpha\right)", "(1 - sum(p[i]^alpha for i))/(alpha - 1)"),
        (r"\frac{1}{1-\alpha}\log\sum_i p^\alpha_i", "log(sum(p[i]^alpha for i))/(1 - alpha)"),
        (r"\sum_{i<j} p_ip_j", PAIRS),
        (r"\sum_{1 \le i < j \le n} p_i p_j", PAIRS),
        (r"\sum_{i=1}^{n}\sum_{j=i+1}^{n} p_i p_j", PAIRS),
        (r"\frac12 \sum_{i \ne j} p_i p_j", PAIRS),
        (r"K \prod_{k} p_k^{1/K}", "n*prod(p[k]^(1/n) for k)"),
        (r"\sum_i p_i(1 - p_i)", "1 - sum(p[i]^2 for i)"),
        (r"\frac1\pi \sum_i \sin \pi p_i", "sum(sin(pi*p[i]) for i)/pi"),
        (r"2\sqrt{\eta(1-\eta)}", "2*sqrt(eta*(1 - eta))"),
        (r"\min\{\eta, 1-\eta\}", "min(eta, 1 - eta)"),
        (r"\min_j \sum_i |i-j| p_i", "min(sum(abs(i - j)*p[i] for i) for j)"),
        (r"\sum_i p_i^2 / \sum_i p_i^3", "sum(p[i]^2 for i)/sum(p[i]^3 for i)"),
        (r"\sum_i p_i \sum_j |i - j| p_j", "sum(abs(i - j)*p[i]*p[j] for i for j)"),
        (r"\sqrt[3]{\sum_i p_i^3}", "sum(p[i]^3 for i)^(1/3)"),
    ],
    "margin": [
        ("ln(1 + e^(-x))", LOGISTIC),
        ("log(1+e^-v)", LOGISTIC),
        (r"\phi(\alpha) = \ln\left(1 + \mathrm{e}^{-\alpha}\right)", LOGISTIC),
        (r"\log\big(1 + \exp\{-y f(x)\}\big)", LOGISTIC),
        (r"\log(1 + e^{-yf(\mathbf{x})})", LOGISTIC),
        (r"-\log \sigma(z)", LOGISTIC),
        (r"\operatorname{softplus}(-m)", LOGISTIC),
        (r"\max(0, 1 - y \cdot \hat{y})", "pos(1 - v)"),
        (r"[1 - u]_+", "pos(1 - v)"),
        (r"(1 - t)^+", "pos(1 - v)"),
        ("(1 − z)₊²", "pos(1 - v)^2"),
        (r"\max\{1 - z, 0\}^2", "pos(1 - v)^2"),
        ("v_+ - v", "pos(-v)"),
        (r"\frac{1}{2}\left|1-v\right|^2", "(1 - v)^2/2"),
        ("1/2 (1 - v)^2", "(1 - v)^2/2"),
        ("||v| - 1|", "abs(abs(v) - 1)"),
        (r"(2\arctan v - 1)^2", "(2*atan(v) - 1)^2"),
        (r"1 - \tanh(kz)", "1 - tanh(k*v)"),
        (r"e^{-\lambda s}", "exp(-lambda*v)"),
        (r"\Phi(-u)", "(1 - erf(v/sqrt(2)))/2"),
        ("e^sqrt(1 + v^2) - 2^3^2", "exp(sqrt(1 + v^2)) - 512"),
        (
            r"\begin{cases} 1-v & \text{if } v<0 \\ \left(\frac{a}{a+v}\right)^a & \text{otherwise} \end{cases}",
            "1 - v if v < 0 else (a/(a + v))^a",
        ),
        (r"\begin{cases} -4z, & z < -1, \\[2pt] (1-z)^2, & -1 \le z \le 1, \\ 0, & z > 1. \end{cases}", HUBER),
        (r"\left\{\begin{array}{ll} (1-u)_+^2 & \mbox{for } u \geq -1 \\ -4u & \mbox{else}\end{array}\right.", HUBER),
    ],
    "score_loss": [
        (r"-\log\frac{e^{z_y}}{\sum_j e^{z_j}}", SOFTMAX),
        (r"L_i = -f_{y_i} + \log\sum_j e^{f_j}", SOFTMAX),
        (r"-\log \operatorname{softmax}(\mathbf{z})_y", SOFTMAX),
        (r"-\log\left(\exp(s_y) / \sum_{k=1}^K \exp(s_k)\right)", SOFTMAX),
        (r"\log\Big[1 + \sum_{y' \ne y} e^{f_{y'}(x) - f_y(x)}\Big]", SOFTMAX),
        ("logsumexp(z) - z[y]", SOFTMAX),
        (r"\sum_{j\neq Y}(1+f_j)_+", WAHBA),
        (r"\sum_{\substack{j=1 \\ j \ne y}}^{k} [1 + f_j(x)]_+", WAHBA),
        (r"\sum_{j \neq y_i} \max(0, s_j - s_{y_i} + 1)", WATKINS),
        (r"\sum_{j: j \not= y} (1 - (v_y - v_j))_{+}", WATKINS),
        (r"\max_{j \ne y} (1 + z_j - z_y)_+", "pos(1 + max(v[j] for j if j != y) - v[y])"),
        (r"\exp\left(-\frac{f_y}{K-1}\right)", "exp(-v[y]/(n - 1))"),
        (r"\tau \log \sum_j e^{z_j/\tau} - z_y", "tau*log(sum(exp(v[j]/tau) for j)) - v[y]"),
    ],
    "weight": [
        (r"\omega(t) = t^{\alpha-1}(1-t)^{\beta-1}", "c^(alpha - 1)*(1 - c)^(beta - 1)"),
        (r"\frac{1}{c(1-c)}", "1/(c*(1 - c))"),
    ],
}
CONDITIONS = {"w": "w[i] > 0", "M": "M[i, j] > 0"}


def parameters_of(plain):
    names = re.findall(r"\b(alpha|beta|gamma|lambda|tau|a|q|w|M|k(?=\*v))\b", plain)
    return {name: CONDITIONS.get(name, f"{name} > 1") for name in names}


@pytest.mark.parametrize(("key", "text", "plain"), [(key, *pair) for key, pairs in READ.items() for pair in pairs])
def test_reads_to_the_value_of_its_plain_twin(key, text, plain):
    parameters = parameters_of(plain)
    found, expected = (definition_from({key: x, "parameters": parameters}) for x in (text, plain))
    assert_same_values(found, expected)


@pytest.mark.parametrize(
    ("table", "plain"),
    [
        ({"loss": [r"-\ln p", r"-\ln(1-p)"]}, {"loss": ["-log(eta)", "-log(1 - eta)"]}),
        ({"loss": "−ln pᵧ"}, {"loss": "-log(p[y])"}),
        ({"loss": r"\sum_{y'} p(y')^2 - 2p(y)"}, {"loss": "sum(p[i]^2 for i) - 2*p[y]"}),
        ({"loss": r"\sum_{t=1}^{3} \frac{(1-p_y)^t}{t}"}, {"loss": "1 - p[y] + (1 - p[y])^2/2 + (1 - p[y])^3/3"}),
        ({"loss": r"\sum_{k=0}^{2} (1-p_y)^k", "classes": 3}, {"loss": "2 - p[y] + (1 - p[y])^2", "classes": 3}),
        ({"margin": r"\prod_{k=1}^{3} (k - v)"}, {"margin": "(1 - v)*(2 - v)*(3 - v)"}),
        ({"margin": r"\log(1 + e^{-y w^\top x})"}, {"margin": "log(1 + exp(-v))"}),
        ({"margin": r"(1 - y_i \langle \theta, x_i \rangle)_+"}, {"margin": "pos(1 - v)"}),
        ({"score_loss": r"\sum_{j \in [L]} e^{f_j - f_y}"}, {"score_loss": "sum(exp(v[j] - v[y]) for j)"}),
        (
            {"loss": r"L_q(f(x), e_j) = \frac{1 - f_j(x)^q}{q}", "parameters": {"q": 0.7}},
            {"loss": "(1 - p[y]^q)/q", "parameters": {"q": 0.7}},
        ),
        ({"bayes_risk": "p(1-p)", "classes": 2}, {"bayes_risk": "eta*(1 - eta)"}),
        ({"bayes_risk": "p1 p2 p3", "classes": 3}, {"bayes_risk": "p[1]*p[2]*p[3]", "classes": 3}),
        ({"score_loss": ["e^{-f}", "e^{2f}"]}, {"score_loss": ["exp(-v)", "exp(2*v)"]}),
        ({"loss": LOG, "inverse_link": r"\frac{1}{1+e^{-f}}"}, {"loss": LOG, "link": "logit"}),
        ({"loss": LOG, "inverse_link": "softmax(z)"}, {"loss": LOG, "inverse_link": "softmax"}),
        ({"loss": LOG, "link": r"v = \log\frac{\eta}{1-\eta}"}, {"loss": LOG, "link": "log(eta/(1 - eta))"}),
        ({"loss": r"-w_y\ln p_y", "parameters": {"w": [1, 2.5]}}, {"loss": ["-log(p[1])", "-5/2*log(p[2])"]}),
    ],
)
def test_the_other_keys_decide_what_a_letter_is(table, plain):
    assert_same_values(definition_from(table), definition_from(plain))


@pytest.mark.parametrize(
    "name", ["q", "e", "E", "N", "K", "C", "c", "k", "t", "s", "lambda", "gamma", "pi", "eta", "T"]
)
def test_a_declared_parameter_wins(name):
    found = definition_from({"loss": rf"-{name} \cdot p_y^{name}", "parameters": {name: 3}})
    assert_same_values(found, definition_from({"loss": "-3*p[y]^3", "parameters": {name: 3}}))


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("loss", r"-\log p_y (1-p_y)^2", "argument of `log`"),
        ("loss", r"-\log p_y / 2", "argument of `log`"),
        ("loss", r"\log(1-p_y)^2", "of the logarithm or of its argument"),
        ("loss", r"1/2p_y", "denominator"),
        ("loss", r"-(1-p_y)^\gama \log p_y", "Did you mean `gamma`"),
        ("loss", "-lgo(p_y)", "Did you mean `log`"),
        ("loss", r"-p_y \log q_y", "cannot both stand for p"),
        ("loss", r"\sum_i p_i^2 - p_i", "belongs to no sum"),
        ("loss", r"\mathbb{1}[\arg\max_j p_j \ne y]", "ties"),
        ("loss", r"-\log p", "vector where a number"),
        ("loss", r"-\log p_0", "numbered from 1"),
        ("loss", r"-\log py", "unknown name `py`"),
        ("loss", r"0,5 p_y", "decimal point"),
        ("loss", r"-\log p_y = \log(1/p_y) = 1/p_y", "do not have the same values"),
        ("loss", r"-\ell(p) = \log p_y", "left-hand side"),
        ("loss", "-\x0crac{1}{p_y}", "control character"),
        ("loss", "-\tau p_y", "control character"),
        ("bayes_risk", "1 - sum_i pi^2", "do not depend on the index"),
        ("bayes_risk", r"1 - \sum_{i=1}^{3} p_i^2", "number of classes"),
        ("bayes_risk", r"\sum_{i=0}^{K-1} i p_i", "counts the classes from 0"),
        ("bayes_risk", r"\prod_i p_i / K", "part of the prod"),
        ("bayes_risk", r"p_1^2 + \dots + p_n^2", "dots"),
        ("bayes_risk", r"\frac{1}{2", "never closed"),
        ("bayes_risk", r"\log \sum_i p_i^2 \log \sum_i p_i^3", "part of the sum"),
        ("bayes_risk", r"-p\log p - (1-p)\log(1-p)", "write eta for two"),
        ("loss", r"-\log(p_y) / n_y", "count of each class"),
        ("score_loss", r"\sum_{j \ne y} (f_j + \frac{1}{k-1})_+", "number of classes is n"),
        ("weight", "1/c(1-c)", "denominator"),
        ("margin", "e^-2v", "exponent"),
        ("margin", "e^2v", "exponent"),
        ("margin", r"\tan^{-1} v", "inverse function or a reciprocal"),
        ("margin", r"(1 - a x)_+", "cannot both stand for"),
        ("margin", "(y - f)^2", "only in the product"),
        ("margin", "|2|v|-1|", "which bars"),
        ("margin", r"1\frac12 v", "mixed number"),
        ("margin", r"\begin{cases} 1 & v < 0 \\ 0 & v > 0 \end{cases}", "leave some values out"),
        ("score_loss", r"\sum_{j < k} (1 + f_j - f_k)_+", "does not depend on the true class"),
        ("score_loss", r"-\log \sigma(z)_y", "softmax or the sigmoid"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(key, text, cause):
    with pytest.raises(InputError, match=cause):
        definition_from({key: text})


@pytest.mark.parametrize(
    ("key", "text", "written"),
    [
        ("loss", "-w[y]*log(p[y])", ["-log(p[1])", "-2*log(p[2])", "-5*log(p[3])"]),
        ("loss", "sum(w[j]*p[j] for j if j != y)", ["2*p[2] + 5*p[3]", "p[1] + 5*p[3]", "p[1] + 2*p[2]"]),
        ("bayes_risk", "sum(w[i]*ind(i > 1)*p[i] for i)", "2*p[2] + 5*p[3]"),
        ("bayes_risk", "min(w[i]*p[i] for i)", "min(p[1], 2*p[2], 5*p[3])"),
        ("bayes_risk", "sum(w[j]*p[i]*p[j] for i for j if i < j)", "2*p[1]*p[2] + 5*p[1]*p[3] + 5*p[2]*p[3]"),
    ],
)
def test_a_list_of_values_is_written_out_by_class(key, text, written):
    found = definition_from({key: text, "parameters": {"w": [1, 2, 5]}})
    assert found.formula == definition_from({key: written, "classes": 3}).formula


def test_several_names_share_a_condition():
    found = definition_from({"weight": "c^a*(1 - c)^beta", "assume": [r"a, \beta \in (0, 1]"]})
    assert found == definition_from({"weight": "c^a*(1 - c)^beta", "assume": ["0 < a <= 1", "0 < beta <= 1"]})


@pytest.mark.parametrize(
    "text", [r"2(\eta - q)^2", r"2(\eta - \hat\eta)^2", "2(p - q)^2", r"\|p - q\|^2", r"2(\eta - q_1)^2"]
)
def test_a_binary_regret_keeps_its_two_predictions_apart(text):
    claim = dict(definition_from({"loss": LOG, "classes": 2, "claims": {"regret": text}}).claims)["regret"]
    assert value(claim, {"n": 2, "eta": 0.75, "p": [0.75, 0.25], "q": [0.25, 0.75]}, {}) == pytest.approx(0.5)


SOFTMAX = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
GRADIENT = "exp(v[k])/sum(exp(v[i]) for i) - ind(k == y)"


@pytest.mark.parametrize(
    ("key", "text", "plain"),
    [
        ("gradient", r"\frac{\partial \ell}{\partial z_j} = \mathrm{softmax}(z)_j - y_j", GRADIENT),
        ("gradient", r"\frac{\partial \ell_i}{\partial v_j} = \mathrm{softmax}(v)_j - \delta_{ji}", GRADIENT),
        ("gradient", r"\nabla_v \ell = \mathrm{softmax}(v) - e_y", GRADIENT),
        ("hessian", r"\frac{\partial^2 \ell}{\partial v_i \partial v_j} = v_i [i = j]", "v[k]*ind(k == m)"),
        ("regret", r"D(p \| q) = \sum_i p_i \log(p_i/q_i)", "sum(p[i]*log(p[i]/q[i]) for i)"),
        ("link", r"f^*_j(p) = \log p_j", "log(p[y])"),
    ],
)
def test_a_claim_takes_its_letters_from_its_left_hand_side(key, text, plain):
    found, expected = (definition_from(SOFTMAX | {"claims": {key: x}}).claims for x in (text, plain))
    assert first_formula(found[0][1]) == expected[0][1]


@pytest.mark.parametrize(
    "text", [r"\frac{\partial \ell}{\partial v_y} = v_y", r"\frac{\partial \ell_k}{\partial v_j} = v_j - v_k"]
)
def test_a_derivative_whose_letters_clash_is_refused(text):
    with pytest.raises(InputError, match="one entry|cannot both stand"):
        definition_from(SOFTMAX | {"claims": {"gradient": text}})


def test_the_caret_stands_under_the_unknown_name():
    with pytest.raises(InputError) as error:
        definition_from({"loss": r"−\left(1 − p_y\right)^{gama}", "parameters": {"gamma": 2}})
    _, line, caret = str(error.value).split("\n")
    assert line[caret.index("^") :].startswith("gama")


@pytest.mark.parametrize(
    ("key", "text", "wide", "narrow"),
    [
        ("score_loss", r"\log \frac{1}{K} \sum_{k=1}^K e^{z_k} - z_y", "log(1/n*sum(", "log(1/n)*sum("),
        ("score_loss", r"\log \frac1K \cdot \sum_k e^{z_k} - z_y", "log(1/n*sum(", "log(1/n)*sum("),
        ("score_loss", r"-\log e^{z_y} / \sum_k e^{z_k}", "log(exp(v[y])/sum(", "log(exp(v[y]))/sum("),
        ("score_loss", r"\exp \frac1K \max_k z_k - z_y", "exp(1/n*max(", "exp(1/n)*max("),
        ("margin", r"\log 2\cosh v - v", "log(2*cosh(v))", "log(2)*cosh(v)"),
        ("margin", r"-\tanh \frac12 \exp v", "tanh(1/2*exp(v))", "tanh(1/2)*exp(v)"),
        ("loss", r"-\log 2\sqrt{p_y}", "log(2*sqrt(p[y]))", "log(2)*sqrt(p[y])"),
        ("loss", r"1/2p_y", "1/(2*p[y])", "1/2*p[y]"),
        ("loss", r"\log(1-p_y)^2", "log((1 - p[y])^2)", "log(1 - p[y])^2"),
    ],
)
def test_a_refusal_shows_both_readings(key, text, wide, narrow):
    with pytest.raises(InputError, match="unclear") as error:
        definition_from({key: text})
    either, other = str(error.value).split("\n")[-2:]
    assert wide in either and narrow in other


@pytest.mark.parametrize(
    ("key", "text", "plain"),
    [
        ("loss", r"\log 1/p_y", LOG),
        ("loss", r"\log 1/\sqrt{p_y}", "-log(p[y])/2"),
        ("loss", r"-\log p_y / \log K", "-log(p[y])/log(n)"),
        ("loss", r"\log p_y \log p_y", "log(p[y])^2"),
        ("loss", r"-\sum_k \log p_k \mathbb{1}[k = y]", LOG),
        ("margin", r"\sin v \cos v + \tanh v \exp v", "sin(2*v)/2 + tanh(v)*exp(v)"),
        ("loss", r"\sum_{i,j \ne y} p_i p_j", "(1 - p[y])^2"),
        ("loss", r"\sum_{y \ne i, j} p_i p_j", "(1 - p[y])^2"),
        ("loss", r"\sum_{i,j \in [K] \setminus \{y\}} p_i p_j", "(1 - p[y])^2"),
        ("loss", r"\sum_{y < i, j \le K} p_i p_j", "sum(p[i] for i if i > y)^2"),
        ("loss", r"\sum_{2 \le i, j < y} p_i p_j", "sum(p[i] for i if 2 <= i < y)^2"),
        ("loss", r"\sum_{i, j: j \ne y} p_i p_j", "1 - p[y]"),
        ("loss", r"\sum_{i \ne y, j} p_i p_j", "1 - p[y]"),
        ("loss", r"\sum_{i, j \ne i} p_i p_j - p_y", "1 - sum(p[i]^2 for i) - p[y]"),
        ("loss", r"\sum_{i=1, j=1}^K p_i p_j^2 - p_y", "sum(p[i]^2 for i) - p[y]"),
        ("loss", r"\sum_{k \ne y} \sum_{j \ne k, y} p_j p_k", "(1 - p[y])^2 - sum(p[k]^2 for k if k != y)"),
        ("loss", r"\sum_{j \ne y, 1} p_j", "sum(p[j] for j if j != y and j != 1)"),
    ],
)
def test_an_argument_and_a_range_reach_as_far_as_everyone_takes_them(key, text, plain):
    assert_same_values(definition_from({key: text}), definition_from({key: plain}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"-a(y) \log p_y", "could be a function"),
        (r"-\pi(y) \log p_y", "could be a function"),
        (r"-(1 - p_y)^{a(p_y)} \log p_y", "could be a function"),
        (r"\sum_{i \ne j, y} p_i p_j", "each condition in full"),
        (r"\sum_{i \ne j \ne y} p_i p_j", "must differ too"),
        (r"\sum_{j \ge 1} \frac{(1 - p_y)^j}{j}", "picks no entry"),
        (r"\min_t (t^2 - t p_y)", "picks no entry"),
    ],
)
def test_a_call_or_a_range_that_is_unclear_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        definition_from({"loss": text, "parameters": {"a": "a > 0"}})


def test_several_names_share_two_bounds():
    found = definition_from({"weight": "c^a*(1 - c)^beta", "assume": [r"0 < a, \beta \le 1"]})
    assert found == definition_from({"weight": "c^a*(1 - c)^beta", "assume": ["0 < a <= 1", "0 < beta <= 1"]})
