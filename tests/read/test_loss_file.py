"""Loss files: their keys, the forms that they are saved in, the limits, and the message for each kind of mistake."""

import json
import subprocess
import sys
import tomllib

import pytest
from reading import assert_same_values

from symloss.read import catalogue
from symloss.read.formula import read_claim, read_point
from symloss.read.loss_file import definition_from, read_source, table_of
from symloss.syntax import tree as t
from symloss.syntax.definition import Parameter
from symloss.syntax.errors import InputError
from symloss.syntax.plain import parse

LOG = "-log(p[y])"
CLEAN = 'name = "Tempered"\nloss = "-tau*log(p[y])/beta"\n\n[parameters]\ntau = "tau > 0"\nbeta = 0.1\n'


@pytest.mark.parametrize("name", catalogue.names())
def test_catalogue_entries_hold_definitions_only_and_round_trip(name):
    assert not {"claims", "expect"} & set(tomllib.loads(catalogue.text(name)))
    definition = read_source(name)
    assert definition_from(json.loads(json.dumps(table_of(definition)))) == definition


@pytest.mark.parametrize(
    "table",
    [
        {"weight": "c*t", "parameters": {"c": "c > 0"}},
        {"bayes_risk": "sum(i*g(p[j]) for j)", "parameters": {"i": "i > 0"}, "functions": {"g": "concave"}},
        {"pairwise_loss": dict.fromkeys(("1,2", "1,3", "2,3"), ["1 - eta", "eta"]), "orientation": "reward"},
        {"loss": LOG, "link": "canonical", "classes": "n >= 3", "claims": {"proper": True, "link": "log(p[y])"}},
        {"score_loss": "-e*v[y]", "scores": "sum-to-zero", "domain": "v_i ≥ −1", "assume": ["e > 0"]},
        {"loss": "sum(C[y, j]*p[j] for j)", "parameters": {"C": ["C[i, j] >= 0", "C[i, i] == 0"]}},
    ],
)
def test_tables_round_trip(table):
    definition = definition_from(table)
    assert definition_from(json.loads(json.dumps(table_of(definition)))) == definition


@pytest.mark.parametrize(
    ("table", "classes"),
    [
        ({"margin": "exp(-v)"}, 2),
        ({"weight": "1"}, 2),
        ({"bayes_risk": "eta*(1 - eta)"}, 2),
        ({"loss": ["p[2]", "p[3]", "p[1]"]}, 3),
        ({"loss": LOG, "classes": "n", "link": "probit"}, 2),
        ({"loss": LOG, "link": "softmax"}, None),
        ({"loss": LOG, "assume": ["n == 5"]}, 5),
        ({"pairwise_bayes_risk": "eta*(1 - eta)"}, None),
    ],
)
def test_the_number_of_classes_is_filled_in(table, classes):
    assert definition_from(table).classes == classes


def test_flags_override_the_source():
    d = read_source("focal", {"set": ["γ = 1/2"], "classes": "4"})
    assert (d.classes, d.parameters, d.assumptions) == (4, (Parameter("gamma", 0, parse("1/2")),), ())
    d = read_source(None, {"loss": "-w[y]*p[y]^alpha", "assume": [r"\alpha \in (0, 1]", "w_i>0", "n>2"]})
    assert (d.min_classes, d.parameters) == (3, (Parameter("alpha"), Parameter("w", 1)))
    assert d.assumptions == (parse("0 < alpha <= 1", ["alpha"]), parse("w[i] > 0", ["w"]))
    assert read_source("log", {"bayes_risk": "1 - max(p[i] for i)"}).kind == "bayes_risk"


def test_a_matrix_of_values_is_put_into_the_formula():
    found = definition_from({"loss": "sum(C[y, j]*p[j] for j)", "set": ["C=[[0, 2], [3, 0]]"]})
    assert_same_values(found, definition_from({"loss": ["2*p[2]", "3*p[1]"]}))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        CLEAN.encode() + b"\x1a",
        CLEAN.replace('= "', "= “").encode(),
        CLEAN.replace('"\n', "”\n").encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("loss", "Loss").replace("parameters", "PARAMETERS").encode(),
        CLEAN.replace("-", "–").encode("cp1252"),
        CLEAN.replace('= "', "= “").replace('"', "”").replace("-", "−").replace(" = ", "\u00a0= ").encode(),
        CLEAN.replace("-tau*log(p[y])/beta", r"-\frac{\tau \log p_y}{\beta}").encode(),
        CLEAN.replace("-tau*log(p[y])/beta", r"-\tau*log(p[y])/\beta").encode(),
        CLEAN.replace("-tau*log(p[y])/beta", r"-\\tau*log(p[y])/\\beta").encode(),
        f"```toml\n{CLEAN}```\n".encode(),
        (CLEAN + "[expect]\nproper = true\n").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "loss.toml").write_bytes(data)
    assert read_source(str(tmp_path / "loss.toml")) == definition_from(tomllib.loads(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "cp1252"])
def test_typography_is_undone_in_the_syntax_and_kept_in_a_name(tmp_path, encoding):
    text = 'name = "Müller’s “squared” loss"\nmargin = “(a – v)²”\n[parameters]\na = –1\n'
    (tmp_path / "loss.toml").write_bytes(text.encode(encoding))
    expected = {"name": "Müller’s “squared” loss", "margin": "(a - v)^2", "parameters": {"a": -1}}
    assert read_source(str(tmp_path / "loss.toml")) == definition_from(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no loss is defined"),
        ('loss = "-a*p[y]"\n[parameters]\na = 1/2', "line 3.*needs quotes"),
        (r'loss = "\\frac{\beta}{p_y}"', "control character"),
        ('[parameters]\na = 1\nloss = "p[y]"', "move it above"),
        ('loss = "p[y]"\nLOSS = "1"', "given twice"),
        ("\0\1\2", "not a text file"),
        ("loss = " + "[" * 10_000, "nested too deeply"),
        ("a." * 50_000 + "a = 1", "nested too deeply"),
        ("#" * 300_000, "larger than 250 kB"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "loss.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_source(str(tmp_path / "loss.toml"))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"bayes_risc": "1"}, "Did you mean `bayes_risk`"),
        ({"loss": LOG, "margin": "v"}, "both `loss` and `margin`"),
        ({"loss": LOG, "classes": 1}, "integer >= 2"),
        ({"loss": ["p[1]", "p[2]"], "classes": 3}, "has 2 formulas.*3 classes"),
        ({"loss": "p[4] - p[y]", "classes": 3}, "no class 4"),
        ({"bayes_risk": "p[1]*p[3]"}, "does not exist for every n"),
        ({"bayes_risk": "p[y]"}, "unknown name `y`"),
        ({"bayes_risk": "eta", "classes": 3}, "uses eta"),
        ({"pairwise_bayes_risk": {"1,2": "eta", "2,3": "eta"}}, 'no entry "1,3"'),
        ({"pairwise_bayes_risk": {"2,1": "eta"}}, "i < j"),
        ({"pairwise_loss": "eta"}, "list of two"),
        ({"margin": "v", "link": "logit"}, "takes no link"),
        ({"loss": LOG, "link": "logti"}, "Did you mean `logit`"),
        ({"loss": LOG, "scores": "sum-to-zero"}, "loss on scores"),
        ({"loss": LOG, "parameters": {"n": 3}}, "number of classes"),
        ({"loss": "w*w[y]", "parameters": {"w": "real"}}, "both with 0 and with 1"),
        ({"loss": LOG, "set": ["gama=2"]}, "no parameter `gama`"),
        ({"margin": "exp(-v)", "assume": ["v > 0"]}, "is a `domain`"),
        ({"loss": LOG, "claims": {"propper": True}}, "Did you mean `proper`"),
        ({"loss": "a*p[y]", "assume": ["a > 1", "a^2 < 1"]}, "contradictory"),
        ({"loss": "a*p[y]", "parameters": {"a": "a > 0"}, "set": ["a=-1"]}, "contradictory.*a = -1; a > 0"),
        ({"loss": "w[y]*p[y]", "assume": ["w[i] > 0", "w[2] < 0"]}, "contradictory"),
        ({"loss": "a*p[y]", "parameters": {"a": "b", "b": "a"}}, "refers to itself"),
        ({"loss": "log(p[y] - 1/2)"}, "is complex at p = "),
        ({"loss": "sqrt(a)*p[y]", "parameters": {"a": "real"}}, "is complex at .*a = -"),
        ({"bayes_risk": "1/(p[1] - p[2])", "classes": 3}, "is undefined"),
        ({"bayes_risk": "sum(1/(p[i] - 3/10) for i)"}, "is undefined between"),
        ({"loss": "p[y]/(a - 1)", "parameters": {"a": 1}}, "is undefined at"),
        ({"margin": "-log(1 + v)"}, "a `domain` for v may be missing"),
        ({"margin": "v", "domain": "1 < v < 0"}, "no score meets"),
        ({"score_loss": "-v[y]", "domain": "sum(v[i]^2 for i) <= -1"}, "no score meets"),
        ({"score_loss": "-v[y]", "domain": "v[i] >= 1", "scores": "sum-to-zero"}, "no score meets"),
        ({"loss": LOG, "inverse_link": "exp(v)"}, "not between 0 and 1"),
        ({"loss": LOG, "inverse_link": "sigmoid(v[y])"}, "not to 1"),
        ({"margin": "9^9^9"}, "1,000 digits"),
        ({"margin": "a^a^a*v", "parameters": {"a": 9}}, "1,000 digits"),
        ({"margin": "9^(9^(19/2))*v"}, "1,000 digits"),
        ({"margin": "exp(exp(exp(9)))*v"}, "1,000 digits"),
        ({"score_loss": "softmax(" * 30 + "v" + ")" * 30 + "_y"}, "8 sums"),
        ({"margin": "logit(" * 15 + "v" + ")" * 15}, "20,000 operations"),
        ({"margin": "1e999999999*v"}, "1,000 digits"),
        ({"margin": "((1 + v)^100)^100"}, "exponent"),
        ({"bayes_risk": "(1 + p[1] + p[2] + p[3] + p[4])^900", "classes": 4}, "multiplied out"),
        ({"margin": "(" * 9_000 + "v" + ")" * 9_000}, "nested more than 40"),
        ({"margin": r"\exp " * 3_000 + "v"}, "nested"),
        ({"margin": "v/" * 150 + "v"}, "nested"),
        ({"margin": "v+" * 20_000 + "v"}, "longer than"),
    ],
)
def test_each_mistake_has_its_own_message(table, cause):
    with pytest.raises(InputError, match=cause):
        definition_from(table)


@pytest.mark.parametrize(
    "table",
    [
        {"margin": "-log((1 + erf(9*v))/2)"},
        {"margin": "-log(1 + v)", "domain": "-1 <= v <= 1"},
        {"margin": "1/v if v > 1 else 2 - v"},
        {"weight": "1/sqrt(abs(c - 1/2))"},
        {"loss": "(1 - p[y]^a)/a", "parameters": {"a": "real"}},
    ],
)
def test_a_loss_that_is_defined_is_not_refused(table):
    assert definition_from(table).kind in table


def test_claims_are_read_in_their_own_variables():
    log = read_source("log")
    assert read_claim(log, "regret", r"\sum_k p_k \log\frac{p_k}{\hat p_k}") == parse("sum(p[k]*log(p[k]/q[k]) for k)")
    assert read_claim(read_source("focal"), "proper", "γ = 0") == parse("gamma == 0", ["gamma"])
    assert read_claim(log, "fair", False) == t.Const("false")
    gradient = read_claim(read_source("softmax"), "gradient", r"\frac{e^{z_k}}{\sum_k e^{z_k}} - \delta_{ky}")
    assert gradient == parse("exp(v[k])/sum(exp(v[i]) for i) - ind(k == y)")
    with pytest.raises(InputError, match="two classes only"):
        read_claim(log, "bayes_risk", "eta")


def test_points_are_exact_and_in_the_simplex():
    assert [x.value * 10 for x in read_point("(0, 1/2, 0.5)")] == [0, 5, 5]
    for text, cause in [("0.33,0.33,0.33", "sum to 99/100"), ("2,-1", "negative"), ("1", "two or more"), ("a,b", "a")]:
        with pytest.raises(InputError, match=cause):
            read_point(text)


def test_a_plain_file_loads_neither_the_grammar_nor_sympy():
    script = "import sys; from symloss.read.loss_file import read_source as r; r('focal'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lark", "sympy", "z3"} & set(modules)


@pytest.mark.parametrize(
    "table",
    [
        {"loss": "-w[y]*log(p[y])", "assume": ["w[i] > 0", "sum(w[i] for i) == 1"]},
        {"loss": "-w[y]*log(p[y])", "assume": ["0 < w[i] < sum(w[i] for i)/2"]},
        {"score_loss": "exp(-v[y])", "domain": "sum(v[i]^2 for i) <= 1"},
        {"loss": "w[y]*p[y]", "set": ["w=[1,2,3]"], "assume": ["w[i] > 0"]},
        {"loss": "-j*log(p[y])", "inverse_link": "softmax", "assume": ["j > 0"]},
        {"loss": "a*p[y] - a", "set": ["a=-1/n"]},
    ],
)
def test_a_definition_keeps_its_text_when_read_back(table):
    """A saved proof is tied to the text of its loss."""
    written = table_of(definition_from(table))
    assert table_of(definition_from(written)) == written


def test_every_entry_of_a_list_of_values_must_meet_the_condition():
    with pytest.raises(InputError, match="contradictory"):
        definition_from({"loss": "w[y]*p[y]", "set": ["w=[1,2,3,4,-5]"], "assume": ["w[i] > 0"]})


@pytest.mark.parametrize(
    "table",
    [
        {"score_loss": "log(sum(exp(v[j]) for j) - exp(v[y])) - v[y]"},
        {"score_loss": "v[y]/(sum(cosh(v[j]) for j) - cosh(v[y]))"},
        {"loss": "log(sum(p[j]^50 for j) - p[y]^50)"},
    ],
)
def test_a_positive_sum_that_is_lost_in_rounding_is_no_fault(table):
    assert definition_from(table).kind in table
