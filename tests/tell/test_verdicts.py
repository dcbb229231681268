"""The expected formulas and numbers are worked out by hand, or in the tests with fractions and floats."""

import re
from fractions import Fraction
from math import log

import pytest
import sympy as sp
from engine import study
from pages import flat, report, told

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.derive.core.obstacles import describe_goal
from symloss.kernel.core.goals import Concave, Sign
from symloss.kernel.losses.goals import Holds
from symloss.kernel.replay import check_proof
from symloss.kernel.rulebook import RULES
from symloss.record.prose import Paragraph
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax.plain import to_text
from symloss.tell.findings import NARRATORS
from symloss.tell.page.telling import Telling
from symloss.write.compose import report_page, typeset
from symloss.write.style import Style

T = tm.T
UNIT = Context().between(T, 0, 1)
TSALLIS = {"bayes_risk": "(1 - sum(p[i]^alpha for i))/(alpha - 1)", "parameters": {"alpha": "alpha > 1"}}


def narrate(proof):
    return Telling("", NARRATORS).tell(check_proof(proof))


def argued(x, relation=">", ctx=UNIT):
    return flat(typeset("", narrate(Prover(TACTICS).sign(x, relation, ctx)), [], Style(), 2000))


def test_every_narrator_tells_a_rule():
    assert [name for name in NARRATORS if name not in RULES] == []


def test_the_strict_form_is_proved_once_and_covers_the_weaker_ones():
    page = told("concave proper strictly_proper", **TSALLIS)
    assert "g′′(t) = −α t^(α−2) < 0 for 0 < t < 1, because α > 1" in page
    assert page.count("g(t) =") == 1 and page.count("Proof.") == 1


def test_a_verdict_that_is_asked_for_alone_has_its_whole_proof():
    page = told("proper", **TSALLIS)
    assert "g(t) = −t^α/(α − 1)" in page and "the result on" not in page
    assert "L(p, q) =" in told("strictly_proper", loss="1 - p[y]", classes=2).partition("Proof.")[2]


def test_each_proof_has_an_idea():
    page = told("strictly_proper fair", detail="ideas", **TSALLIS)
    assert page.count("Idea of the proof.") == 2 and "g′′" not in page


def test_a_counterexample_has_its_points_and_both_risks():
    found = report("proper", loss="-(1 - p[y])^2 * log(p[y])", classes=2)
    verdict = found.findings[0]
    p, q = ([Fraction(to_text(x)) for x in dict(verdict.witness)[name]] for name in "pq")
    page = flat(report_page(found, Style(), 2000))
    assert f"p = ({p[0]}, {p[1]}) and q = ({q[0]}, {q[1]})" in page
    for name, said in (("p", p), ("q", q)):
        printed = re.search(rf"L\(p, {name}\) = [^≈∑]*log[^≈∑]*≈ ([\d.]*\d)", page)[1]
        risk = -sum(a * (1 - b) ** 2 * log(b) for a, b in zip(p, said))
        assert float(printed) == pytest.approx(risk, rel=1e-3)


def test_risks_that_are_close_get_the_digits_that_tell_them_apart():
    page = told("proper", loss=["(1 - eta)^2 + eta/10^6", "eta^2"], classes=2)
    honest, better = (re.search(rf"L\(p, {x}\) [^,]*?([\d.]+(?: · 10\S+)?),", page)[1] for x in "pq")
    assert honest != better


def test_an_exact_condition_is_proved_both_ways():
    page = told("concave", bayes_risk="eta*(1 - eta)*(1 + a*eta)", classes=2, parameters={"a": "real"})
    # The second derivative 2a - 2 - 6a eta is affine, with the values 2a - 2 and -4a - 2 at the ends.
    assert "concave if and only if −1/2 ≤ a ≤ 1." in page
    assert page.index("Suppose that −1/2 ≤ a ≤ 1") < page.index("Conversely")
    assert "Case a > 1." in page and "Case a < −1/2." in page


def test_a_refutation_says_for_which_members_of_the_family_it_holds():
    page = told("fair", bayes_risk="2 - sum(p[i]^2 for i)")
    assert "For every n, the loss is not fair: ℓ_y(e_y) ≠ 0" in page and "= 1 > 0" in page


def test_no_internal_symbol_reaches_the_page():
    page = told("concave proper strictly_proper", bayes_risk="-log(sum(exp(p[i]) for i))")
    assert "Cauchy–Schwarz" in page
    assert not re.search(r"z_|each_|_each|epsilon|_\d|Entry|ClassSum|Dummy", page)


def test_a_kink_is_told_by_its_slopes():
    page = told("concave", bayes_risk="2*eta if eta < 1/3 else 1 - eta", classes=2)
    assert "At 1/3 it is continuous, and L̲′((1/3)⁻) = 2 ≥ −1 = L̲′((1/3)⁺)." in page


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
    assert narrate(Prover(TACTICS).sign(T * (1 - T), ">", UNIT)) == []


def test_a_hard_sign_is_argued():
    page = argued(sp.log(T) + 2 / T - 2)
    assert "h(1⁻) = 0" in page and "(t − 2)/t² < 0" in page


def test_a_decision_procedure_is_named():
    assert "Sturm" in argued(T**4 - 3 * T**3 + 3 * T**2 - T + sp.Rational(1, 9))
    s = sp.Symbol("s")
    proof = Prover(TACTICS).by("z3", Sign(s**2 - s * T + T**2, ">=", Context()), work=10**5)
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
