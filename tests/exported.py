"""Reports with formulas derived on paper, in several algebraic shapes, and the modules exported from them."""

import sys
import types

import pytest
from needs import need_module

from symloss.kernel import replay, validity
from symloss.read import catalogue
from symloss.read.core.files import parse_toml
from symloss.read.formula import read_claim
from symloss.read.loss_file import definition_from
from symloss.record.findings import Report, Result
from symloss.report.inquiry import Inquiry
from symloss.syntax.claims import first_formula
from symloss.write.code import export_module

TARGETS = ("numpy", "torch")
S = "sum(exp(v[j]) for j)"
PK, PM, PY = (f"(exp(v[{index}])/{S})" for index in "kmy")
DK, DM = f"(ind(k == y) - {PK})", f"(ind(m == y) - {PM})"
SOFTMAX = {
    "inverse_link": PY,
    "gradient": f"{PK} - ind(k == y)",
    "hessian": f"{PK}*(ind(k == m) - {PM})",
}
# The focal loss as a function of log p[y] has these first and second derivatives.
FOCAL_1 = f"(gamma*{PY}*(1 - {PY})^(gamma - 1)*log({PY}) - (1 - {PY})^gamma)"
FOCAL_2 = f"gamma*{PY}*((1 - {PY})^(gamma - 1)*(2 + log({PY})) - (gamma - 1)*{PY}*(1 - {PY})^(gamma - 2)*log({PY}))"
UP, DOWN = "sigmoid(v)", "(1 - sigmoid(v))"
DENSITY, CDF = "(exp(-v^2/2)/sqrt(2*pi))", "((1 + erf(v/sqrt(2)))/2)"
ADJUSTED = ("3*exp(v[1])", "2*exp(v[2])", "exp(v[3])")
TEMPERED = "sum(exp(v[j]/tau) for j)"

LOSSES = {
    "softmax": ({"score_loss": f"log({S}) - v[y]"}, SOFTMAX),
    "softmax-expanded": (
        {"loss": "-log(p[y])", "inverse_link": "softmax"},
        {
            "gradient": f"(exp(v[k]) - ind(k == y)*{S})/{S}",
            "hessian": f"(ind(k == m)*exp(v[k])*{S} - exp(v[k] + v[m]))/{S}^2",
        },
    ),
    "softmax-chain-rule": (
        {"score_loss": "log(1 + sum(ind(j != y)*exp(v[j] - v[y]) for j))"},
        {
            "inverse_link": "1/sum(exp(v[j] - v[y]) for j)",
            "gradient": f"-(ind(k == y)*{PK} - {PY}*{PK})/{PY}",
            "hessian": f"ind(k == m)*exp(v[k])*{S}^(-1) - exp(v[k])*exp(v[m])/{S}^2",
        },
    ),
    "temperature": (
        {"score_loss": f"log({TEMPERED}) - v[y]/tau", "parameters": {"tau": "1/4"}},
        {"gradient": f"(exp(v[k]/tau)/{TEMPERED} - ind(k == y))/tau"},
    ),
    "focal": (
        {"loss": "-(1 - p[y])^gamma*log(p[y])", "inverse_link": "softmax", "parameters": {"gamma": "1/2"}},
        {"gradient": f"{FOCAL_1}*{DK}", "hessian": f"{FOCAL_2}*{DK}*{DM} - {FOCAL_1}*{PK}*(ind(k == m) - {PM})"},
    ),
    "brier-softmax": (
        {"loss": "sum((ind(i == y) - p[i])^2 for i)", "inverse_link": "softmax"},
        {"gradient": f"2*{PK}*({PK} - ind(k == y) + {PY} - sum(exp(2*v[j]) for j)/{S}^2)"},
    ),
    "adjusted": (
        {"score_loss": [f"-log({term}/({' + '.join(ADJUSTED)}))" for term in ADJUSTED]},
        {"gradient": "(4 - k)*exp(v[k])/sum((4 - j)*exp(v[j]) for j) - ind(k == y)"},
    ),
    "one-vs-all": (
        {"score_loss": "log(1 + exp(-v[y])) + sum(log(1 + exp(v[j])) for j if j != y)"},
        {"gradient": "1/(1 + exp(-v[k])) - ind(k == y)", "hessian": "ind(k == m)*exp(v[k])/(1 + exp(v[k]))^2"},
    ),
    "angle-logistic": (
        {"score_loss": "log(1 + exp(-v[y]))", "scores": "simplex-coded"},
        {
            "inverse_link": "(1 + exp(v[y]))/sum(1 + exp(v[j]) for j)",
            "gradient": "-ind(k == y)/(1 + exp(v[y]))",
            "hessian": "ind(k == y)*ind(m == y)*sigmoid(v[y])*(1 - sigmoid(v[y]))",
        },
    ),
    "weighted-hinge": (
        {
            "score_loss": "lambda*w[y]*sum(C[y, j]*pos(1 + v[j] - v[y]) for j if j != y) + max(v[j] - j for j)/n",
            "parameters": {"lambda": "lambda > 0", "w": "w[i] > 0", "C": "real"},
        },
        {},
    ),
    "logistic": (
        {"margin": "log(1 + exp(-v))"},
        {
            "inverse_link": "exp(v)/(1 + exp(v))",
            "gradient": ["-1/(1 + exp(v))", "1/(1 + exp(-v))"],
            "hessian": "exp(v)/(1 + exp(v))^2",
        },
    ),
    "logistic-by-link": (
        {"loss": ["-log(eta)", "-log(1 - eta)"], "link": "log(eta/(1 - eta))/2"},
        {
            "inverse_link": "(1 + tanh(v))/2",
            "gradient": "2*(sigmoid(2*v) - ind(y == 1))",
            "hessian": "4*exp(2*v)/(exp(4*v) + 2*exp(2*v) + 1)",
        },
    ),
    "log-cosh": (
        {"margin": "log(2*cosh(v)) - v"},
        {"gradient": ["sinh(v)/cosh(v) - 1", "tanh(v) + 1"], "hessian": "1/cosh(v)^2"},
    ),
    "savage": (
        {"bayes_risk": "eta*(1 - eta)", "link": "logit"},
        {"partial_loss": "(1 - p[y])^2", "gradient": ["-2*exp(v)/(1 + exp(v))^3", "2*exp(2*v)/(1 + exp(v))^3"],
         "hessian": ["2*exp(v)*(2*exp(v) - 1)/(1 + exp(v))^4", "(4*exp(2*v) - 2*exp(3*v))/(1 + exp(v))^4"]},
    ),
    "focal-sigmoid": (
        {"loss": "-(1 - p[y])^gamma*log(p[y])", "link": "logit", "parameters": {"gamma": "1/10"}},
        {"gradient": [f"(gamma*{DOWN}^(gamma - 1)*log({UP}) - {DOWN}^gamma/{UP})*{UP}*{DOWN}",
                      f"{UP}^gamma*({UP} - gamma*{DOWN}*log({DOWN}))"]},
    ),
    "probit": (
        {"loss": "-log(p[y])", "link": "probit"},
        {"gradient": [f"-{DENSITY}/{CDF}", f"{DENSITY}/(1 - {CDF})"]},
    ),
    "unified": (
        {"margin": "1 - v if v < 0 else (a/(a + v))^a", "parameters": {"a": "1/2"}},
        {"gradient": ["-1 if v < 0 else -(a/(a + v))^(a + 1)", "1 if -v < 0 else (a/(a - v))^(a + 1)"]},
    ),
}  # fmt: skip


def report_of(table, results):
    definition = definition_from(table)
    formulas = {key: first_formula(read_claim(definition, key, text)) for key, text in results.items()}
    return Report(definition, tuple(Result(key, formula) for key, formula in formulas.items()))


def listed(name, **changes):
    return parse_toml(catalogue.text(name)) | changes


def derived_report(table):
    """With the engine's own formulas."""
    subject = Inquiry(definition_from(table)).study
    keys = ["inverse_link"] if subject.definition.is_score_loss else []
    if subject.definition.kind not in ("loss", "margin", "score_loss"):
        keys.append("partial_loss")
    d, found = subject.definition, [subject.find(key, ()) for key in keys]
    proved = (x for x in found if isinstance(x, Result) and not x.rests_on)
    return Report(d, tuple(validity.spelt_out(x, replay.check(d, x)[0]) for x in proved))


def module_of(report, target):
    for name in ("numpy", "scipy", target):
        need_module(name)
    module = types.ModuleType("exported")
    sys.modules[module.__name__] = module  # where pickle looks for it
    exec(compile(export_module(report, target), "exported.py", "exec"), module.__dict__)
    return module


def difference(function, v, indices, step):
    """The derivative by these entries in turn, as a central difference."""
    if not indices:
        return function(tuple(v))
    k, *rest = indices
    ahead, behind = ([x + sign * step * (j == k) for j, x in enumerate(v)] for sign in (1, -1))
    return (difference(function, ahead, rest, step) - difference(function, behind, rest, step)) / (2 * step)


def agree(found, expected, place):
    """Entry by entry to nine digits, except for entries that are rounding beside the largest or beside 1."""
    expected = [float(x) for x in expected]
    scale = max(1, *(abs(x) for x in expected if abs(x) < float("inf")), 1)
    assert found.reshape(-1).tolist() == pytest.approx(expected, rel=1e-9, abs=1e-11 * scale), place
