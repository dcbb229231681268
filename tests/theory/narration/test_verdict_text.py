"""The expected formulas and numbers are worked out by hand, or in the tests with fractions and floats."""

import importlib
import pkgutil
import re
from fractions import Fraction
from math import log

import pytest
import sympy as sp
from engine import find, study

import symloss.theory
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.kernel.goals import Concave, Definite, Holds, Shows, Sign
from symloss.kernel.proofs import RULES
from symloss.record.findings import Report
from symloss.record.prose import Paragraph
from symloss.search.prover import Prover
from symloss.syntax.plain import to_text
from symloss.theory.narration import describe_goal, narrate
from symloss.theory.narration.registry import NARRATORS
from symloss.write.compose import report_page, typeset
from symloss.write.style import Style
from symloss.write.text import write_text

T = tm.T
UNIT = Context().between(T, 0, 1)
TSALLIS = {"bayes_risk": "(1 - sum(p[i]^alpha for i))/(alpha - 1)", "parameters": {"alpha": "alpha > 1"}}


def flat(page):
    return " ".join(write_text(page, 2000).split())


def told(keys, detail="proofs", **table):
    subject = study(**table)
    findings = tuple(find(subject, key) for key in keys.split())
    return flat(report_page(Report(subject.definition, findings), Style(detail=detail, summary=False), 2000))


def argued(x, relation=">", ctx=UNIT):
    return flat(typeset("", narrate(Prover().sign(x, relation, ctx)), [], Style(), 2000))


def test_every_rule_for_a_verdict_or_an_inequality_has_a_narrator():
    for module in pkgutil.walk_packages(symloss.theory.__path__, "symloss.theory."):
        importlib.import_module(module.name)
    printed = {Holds, Shows, Concave, Definite, Sign}
    # The passes on structure write their propositions whole, and narrate only the inequalities in them.
    told_by_steps = {name: kinds for name, (kinds, rule, _) in RULES.items() if ".structure." not in rule.__module__}
    assert [name for name, kinds in told_by_steps.items() if printed & set(kinds) and name not in NARRATORS] == []
    assert [name for name in NARRATORS if name not in RULES] == []


def test_a_separable_risk_is_told_by_one_second_derivative_and_then_cited():
    page = told("concave proper strictly_proper", **TSALLIS)
    assert "g′′(t) = −α t^(α−2) ≤ 0 for 0 < t < 1, because α > 1" in page
    assert "concave by Proposition 1" in page and "g′′(t) = −α t^(α−2) < 0" in page
    assert page.count("g(t) =") == 1


def test_a_verdict_that_is_asked_for_alone_has_its_whole_proof():
    page = told("strictly_proper", **TSALLIS)
    assert "g(t) = −t^α/(α − 1)" in page and "the result on" not in page
    assert page.count("g(t) =") == 1 and "in fact strict" in page
    assert "L(p, q) =" in told("strictly_proper", loss="1 - p[y]", classes=2).partition("Proof.")[2]


def test_each_proof_has_an_idea():
    page = told("concave proper strictly_proper fair", "ideas", **TSALLIS)
    assert page.count("Idea of the proof.") == 4 and "g′′" not in page


def test_a_counterexample_has_its_points_and_both_risks():
    subject = study(loss="-(1 - p[y])^2 * log(p[y])", classes=2)
    verdict = find(subject, "proper")
    p, q = ([Fraction(to_text(x)) for x in dict(verdict.witness)[name]] for name in "pq")
    page = flat(report_page(Report(subject.definition, (verdict,)), Style(), 2000))
    assert f"p = ({p[0]}, {p[1]}) and q = ({q[0]}, {q[1]})" in page
    for name, report in (("p", p), ("q", q)):
        printed = re.search(rf"L\(p, {name}\) = [^≈∑]*log[^≈∑]*≈ ([\d.]*\d)", page)[1]
        risk = -sum(a * (1 - b) ** 2 * log(b) for a, b in zip(p, report))
        assert float(printed) == pytest.approx(risk, rel=1e-3)


def test_risks_that_are_close_get_the_digits_that_tell_them_apart():
    page = told("proper", loss=["(1 - eta)^2 + eta/10^6", "eta^2"], classes=2)
    honest, better = (re.search(rf"L\(p, {x}\) [^,]*?([\d.]+(?: · 10\S+)?),", page)[1] for x in "pq")
    assert honest != better


def test_an_exact_condition_is_proved_both_ways_and_has_an_example():
    page = told("concave", bayes_risk="eta*(1 - eta)*(1 + a*eta)", classes=2, parameters={"a": "real"})
    # The second derivative 2a - 2 - 6a eta is affine, with the values 2a - 2 and -4a - 2 at the ends.
    assert "concave if and only if −1/2 ≤ a ≤ 1." in page
    assert page.index("Suppose that −1/2 ≤ a ≤ 1") < page.index("Conversely") < page.index("For a counterexample")
    assert "Case a > 1." in page and "Case a < −1/2." in page


def test_a_refutation_claims_no_more_than_its_witness():
    page = told("fair", bayes_risk="2 - sum(p[i]^2 for i)")
    assert "For n = 2, the loss is not fair." in page and "= 1 ≠ 0" in page


def test_no_internal_symbol_reaches_the_page():
    page = told("concave proper strictly_proper", bayes_risk="-log(sum(exp(p[i]) for i))")
    assert "Cauchy–Schwarz" in page
    assert not re.search(r"z_|each_|_each|epsilon|_\d|Entry|ClassSum|Dummy", page)


def test_a_kink_is_told_by_its_slopes():
    page = told("concave", bayes_risk="2*eta if eta < 1/3 else 1 - eta", classes=2)
    assert "At η = 1/3 it is continuous, and its slope falls from 2 to −1." in page


def test_a_matrix_is_printed_with_its_minors():
    page = told("concave", bayes_risk="p[1]*p[2] + 2*p[1]*p[3] + p[2]*p[3]", classes=3)
    # With d_3 = -d_1 - d_2, minus the second derivative is 4 d_1^2 + 4 d_1 d_2 + 2 d_2^2.
    assert "M = [4, 2; 2, 2]" in page and "minors are 4 and 4" in page


def test_a_pairwise_table_names_each_input():
    table = {"1,2": "eta*(1 - eta)", "1,3": "eta - eta^3", "2,3": "2*eta*(1 - eta)"}
    page = told("concave", pairwise_bayes_risk=table, classes=3)
    assert "g_{1,3}′′(η) = −6η" in page and "g_{2,3}′′(η) = −4" in page


def test_a_regret_in_pieces_is_tabulated():
    page = told("proper", loss="abs(y - (1 if p[1] >= 1/2 else 2 if p[1] + p[2] >= 1/2 else 3))", classes=3)
    # The median is 1 and the report says 2: class 1 pays 1 more, and the others 1 less.
    assert "p₁ ≥ 1/2, q₁ < 1/2 and q₁ + q₂ ≥ 1/2 2p₁ − 1" in page


def test_a_sum_over_the_other_classes_is_told_without_cases():
    page = told("convex", loss="(1 - p[y])^a + sum(p[j]^a for j if j != y)", parameters={"a": "a > 1"})
    assert "∑_{j≠y} g(pⱼ)" in page and "otherwise" not in page


def test_a_routine_sign_is_not_argued():
    assert narrate(Prover().sign(T * (1 - T), ">", UNIT)) == []


def test_a_hard_sign_is_argued():
    page = argued(sp.log(T) + 2 / T - 2)
    assert "tends to 0 as t → 1" in page and "(t − 2)/t² < 0" in page


def test_a_decision_procedure_is_named():
    assert "Sturm" in argued(T**4 - 3 * T**3 + 3 * T**2 - T + sp.Rational(1, 9))
    s = sp.Symbol("s")
    proof = Prover().by("z3", Sign(s**2 - s * T + T**2, ">=", Context()), work=10**5)
    (sentence,) = narrate(proof)
    assert isinstance(sentence, Paragraph) and "which z3 confirms" in sentence.text


def test_an_open_goal_is_a_plain_formula():
    a = tm.Parameter("a")
    assert describe_goal(Sign(T**a - sp.log(T), ">", UNIT.assume((a - 1, ">")))).endswith(
        "t^a - log(t) > 0 for 0 < t < 1 and a > 1"
    )
    squares = tm.total(tm.Entry(tm.P, tm.EACH) ** 2)
    assert describe_goal(Concave(-squares, tm.P, Context().inside(tm.P))) == (
        "-sum(p[i]^2 for i) is concave in p for p inside the simplex"
    )
    assert describe_goal(Holds(study(**TSALLIS).loss, "strictly_proper", tm.ZERO)) == "the loss is not strictly proper"
