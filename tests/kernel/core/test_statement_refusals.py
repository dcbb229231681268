"""Near misses for statements: their form, their rules, their witnesses, and the losses that they call."""

import re
from dataclasses import replace

import pytest
import sympy as sp
from refusals import loss, refused
from results import formula
from terms import proves

from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel import statements
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.statements import Counterexample, FailsThroughout, Statement, check_form
from symloss.record.decision import Decision
from symloss.record.findings import Result
from symloss.search.statements import statement_prover
from symloss.syntax import tree as t
from symloss.syntax.plain import parse
from symloss.syntax.statement import LOSS_FUNCTIONS, Assertion, Letters

LETTERS = Letters(("p", "q"), ("d",), ("y", "k", "m", "j"))


def says(text, *hypotheses, where_defined=False, **letters):
    relation = parse(text, (), ("g",), LOSS_FUNCTIONS)
    return Assertion(relation, replace(LETTERS, **letters), tuple(map(parse, hypotheses)), where_defined)


@pytest.mark.parametrize(
    ("reason", "assertion"),
    [
        ("fewer than two classes", says("p[1] < 1", classes=1)),
        ("a letter has two roles", says("p[1] < 0", centred=("p",))),
        ("an infinity or an unspecified function", says("x + oo > oo")),
        ("an infinity or an unspecified function", says("g(1/2) > 0")),
        ("x is used in two ways", says("x > x[1]")),
        ("epsilon cannot name a letter", says("epsilon < 1")),
        ("p is not used as it was declared", says("p > 0")),
        # To suppose that its first part fails would be to suppose it of every class.
        ("not declared to be a class", says("w[i] > 0 or w[1] <= 0", where_defined=True)),
    ],
)
def test_the_form_of_a_statement(reason, assertion):
    with pytest.raises(Rejected, match=reason):
        check_form(assertion)


@pytest.mark.parametrize(
    ("reason", "rule", "assertion", "certificate"),
    [
        ("it is not one comparison", "two_sides", says("0 < p[y] < 1/2"), {}),
        ("a side has no value", "two_sides", says("1/0 > 0", where_defined=True), {}),
        ("there are no alternatives", "one_alternative", says("x > 0 and x <= 0"), {"kept": 0}),
        ("there is no such alternative", "one_alternative", says("x > 1 or x > 0"), {"kept": -1}),
        ("the classes are not few", "each_class", says("p[y] < 1", classes=13), {}),
        ("too many letters are classes", "each_class", says("p[y] + p[k] < p[m] + p[j]", classes=2), {}),
    ],
)
def test_the_rules_that_prove_a_statement(reason, rule, assertion, certificate):
    refused(reason, rule, Statement(assertion), **certificate)


@pytest.mark.parametrize(
    ("text", "kept", "is_true"),
    [
        ("x < 0 or sqrt(x) >= 0", 1, True),
        ("sqrt(x) >= 0 or x < 0", 0, False),
        ("x < -1 or sqrt(x) >= 0 or x < 0", 1, False),
        ("x >= 0 and sqrt(x) >= 0 or x < 0", 0, True),
    ],
)
def test_an_alternative_needs_a_value_wherever_those_before_it_fail(text, kept, is_true):
    assert proves("one_alternative", Statement(says(text)), statement_prover(), kept=kept) == is_true


@pytest.mark.parametrize(
    ("reason", "assertion", "n", "witness"),
    [
        ("the number of classes is wrong", says("n >= 3", min_classes=3), 2, {}),
        ("the number of classes is wrong", says("n == 3", classes=3), 4, {}),
        ("does not give each letter a value", says("x^2 >= 0"), 2, {}),
        ("x has no exact value of its shape", says("x^2 >= 0"), 2, {"x": "sqrt(-1)"}),
        ("p has no exact value of its shape", says("p[1] + p[2] == 1", classes=2), 2, {"p": ["1/3", "1/3", "1/3"]}),
        ("p is not inside the simplex", says("p[1] > 0"), 2, {"p": ["0", "1"]}),
        ("p is not inside the simplex", says("p[1] < 1"), 2, {"p": ["1", "1"]}),
        ("d does not sum to zero", says("sum(d[i] for i) == 0"), 2, {"d": ["1", "1"]}),
        ("y is not a class", says("y <= n"), 2, {"y": "3"}),
        ("the witness breaks a hypothesis", says("x > 0", "x > 1"), 2, {"x": "0"}),
        ("not seen to fail at the witness", says("x > 0"), 2, {"x": "1"}),
        # The two angles add up to pi/4.
        ("unknown if a formula has a value", says("1/(atan(x/2) + atan(x/3) - pi/4) > 0"), 2, {"x": "1"}),
    ],
)
def test_a_witness(reason, assertion, n, witness):
    values = tuple((name, formula(x)) for name, x in witness.items())
    refused(reason, "at_the_point", Counterexample(assertion, n, values))


@pytest.mark.parametrize(
    ("reason", "assertion", "path"),
    [
        ("the path has other letters", says("x^2 + z^2 >= 0"), {"x": SMALL}),
        ("x has another shape", says("x > 0"), {"x": (-SMALL, SMALL)}),
        ("x depends on another letter", says("x > z"), {"x": sp.Symbol("z"), "z": ONE}),
        ("y is not a class", says("y <= n"), {"y": 3 * ONE}),
        ("a formula has no value on the path", says("x^2 > 0", "1/x > 0"), {"x": ZERO}),
        ("not an inequality", says("x > 0", "x^2 == 1"), {"x": -SMALL}),
        ("the sides may have no value on the path", says("sqrt(x)^2 >= 0", where_defined=True), {"x": -SMALL}),
    ],
)
def test_a_path(reason, assertion, path):
    refused(reason, "near_the_end", FailsThroughout(assertion, ()), path=tuple(path.items()))


def about(text, letters=None, **table):
    definition = loss(**table).definition
    return replace(says(text, **{"classes": definition.classes, **(letters or {})}), loss=definition)


LOG = {"loss": "-log(p[y])"}
SOFTMAX = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
ONE_ARGUMENT = t.Compare((">",), (t.Call("risk", (t.Var("p"),)), t.number(0)))


@pytest.mark.parametrize(
    ("reason", "assertion"),
    [
        ("risk has the wrong number of arguments", replace(about("n > 0", **LOG), relation=ONE_ARGUMENT)),
        ("a distribution is expected", about("loss(y, x) > 0", **LOG)),
        ("must be called v", about("loss(1, x) >= 0", margin="1 - v", domain="-1 <= v <= 1")),
        ("a vector of scores is expected", about("loss(y, v[1]) > 0", **SOFTMAX)),
        ("a letter is a variable of integration", about("loss(y, t) > 0", score_loss="integral(exp(t^2), t, v[y], 0)")),
        ("has an unspecified function", about("n > 0", bayes_risk="sum(g(p[i]) for i)", functions={"g": "concave"})),
        ("the loss has other classes", about("risk(p, q) > 0", {"classes": 3}, classes=2, **LOG)),
        ("the first argument of loss is not a class", about("loss(3, p) > 0", **LOG)),
        ("the first argument of loss is not a class", about("loss(x, p) > 0", **LOG)),
    ],
)
def test_the_calls_of_a_loss(reason, assertion):
    with pytest.raises(Rejected, match=re.escape(reason)):
        statements.check(Decision(assertion, "proved"))


@pytest.mark.parametrize(
    ("reason", "status", "condition"),
    [
        ("an undecided statement has no proof", "undecided", None),
        ("the condition does not fit the status", "proved", parse("x > 1")),
        ("the condition does not fit the status", "conditional", None),
    ],
)
def test_the_status_of_a_decision(reason, status, condition):
    with pytest.raises(Rejected, match=reason):
        statements.check(Decision(says("x > 0"), status, condition))


def test_grounds_are_results_about_the_loss_of_the_statement():
    decision = Decision(says("x > 0"), "proved", grounds=(Result("bayes_risk", parse("0")),))
    with pytest.raises(Rejected, match="about nothing that the statement calls"):
        statements.with_checked_grounds(decision)
