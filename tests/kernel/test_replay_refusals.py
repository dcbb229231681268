"""Near misses for what stands around the rules: findings, certificates, the rulebook, scopes and witnesses' members."""

import re
from dataclasses import replace
from types import ModuleType

import pytest
import sympy as sp
from loss_goals import named
from refusals import loss, refused
from terms import context

from symloss.algebra import terms as tm
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel import replay
from symloss.kernel.core.certificates import decode, encode
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Rulebook, rule
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.members import member
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES, given_by
from symloss.record.findings import Description, Ruling, Verdict
from symloss.syntax.plain import parse

LOG, HINGE, SCALED = (
    loss(loss="-log(p[y])"),
    loss(margin="pos(1 - v)"),
    loss(loss="-a*log(p[y])", parameters={"a": "real"}),
)
WEIGHTED = loss(loss="-w[y]*log(p[y])", parameters={"w": "real"})
PROPER = Verdict("proper", "proved")
RULING = Ruling("proper", parse("true"), "proved")


def rejected(reason):
    return pytest.raises(Rejected, match=re.escape(reason))


def sealed(finding, subject=SCALED):
    return replace(finding, proof=replay.sealed(subject.definition, finding, []))


@pytest.mark.parametrize(
    ("reason", "finding"),
    [
        ("does not start from the claim", replace(PROPER, proof=replace(sealed(PROPER).proof, rule="cite"))),
        ("made for another statement or loss", replace(sealed(PROPER), key="fair")),
        ("made for another statement or loss", sealed(PROPER, LOG)),
        ("the description states nothing", sealed(Description("objective"))),
        ("an undecided verdict has no proof", sealed(Verdict("proper", "undecided"))),
        ("the condition does not fit the status", sealed(replace(PROPER, condition=parse("a < 0", ["a"])))),
        ("only a refuted verdict fails always", sealed(replace(PROPER, fails_always=True))),
        (
            "the condition may have no value",
            sealed(Verdict("proper", "conditional", parse("sqrt(a) >= 0", ["a"]), (), 2, named(a="-1"))),
        ),
    ],
)
def test_a_finding_must_say_what_its_proof_is_of(reason, finding):
    with rejected(reason):
        replay.check(SCALED.definition, finding)


@pytest.mark.parametrize(
    ("reason", "ruling"),
    [
        ("made for another claim or loss", replace(sealed(RULING), status="refuted")),
        ("an undecided claim has no proof", sealed(replace(RULING, status="undecided"))),
    ],
)
def test_a_ruling_must_say_what_its_proof_is_of(reason, ruling):
    with rejected(reason):
        replay.check_ruling(SCALED.definition, ruling)


@pytest.mark.parametrize(
    ("reason", "value"),
    [
        ("a term in a certificate is malformed", "=(t s)"),
        ("a term in a certificate is malformed", "=((at p #_1))"),
        ("a name in a certificate is malformed", "=(1/0)"),
        ("a word in a certificate is malformed", "f(x)"),
        ("has the wrong arguments", "=((if t 0 1))"),
        ("a number stands where a condition is needed", parse("0 if 2 else 1")),
        ("a vector has one index", parse("p[1, 2]")),
    ],
)
def test_a_certificate_holds_only_what_the_algebra_reads_rightly(reason, value):
    with rejected(reason):
        decode(value)


def test_an_operation_that_cannot_be_read_back_is_not_written():
    with rejected("floor cannot stand in a certificate"):
        encode(sp.floor(tm.T))


def test_a_step_names_a_rule_for_its_kind_of_goal():
    refused("there is no rule named 'obvious'", "obvious", Sign(ONE, ">", context()))
    refused("does not prove a statement of this kind", "evident", Holds(LOG, "proper"))


def test_two_rules_cannot_share_a_name():
    modules = [ModuleType("first"), ModuleType("second")]
    for module in modules:
        module.twin = rule(Sign)(lambda goal: [])
        module.twin.__module__ = module.__name__
    assert list(Rulebook(modules[0])) == ["twin"]
    with rejected("two rules are named twin"):
        Rulebook(*modules)


@pytest.mark.parametrize(
    ("reason", "family", "n", "parameters"),
    [
        ("the wrong number of classes", LOG, 1, {}),
        ("the wrong number of classes", loss(loss="-log(p[y])", classes=3), 2, {}),
        ("the witness has no value for a", SCALED, 2, {}),
        ("the witness has no exact value for a", SCALED, 2, {"a": "1/0"}),
        ("the witness has no exact value for w", WEIGHTED, 3, {"w": ["1", "2"]}),
        ("too many classes for an indexed parameter", WEIGHTED, 13, {"w": ["1"] * 13}),
        ("the witness breaks an assumption", loss(loss="-a*log(p[y])", assume="a > 0"), 2, {"a": "0"}),
        ("the witness breaks an assumption", loss(loss="-a*log(p[y])", assume="sqrt(a) >= 0"), 2, {"a": "-1"}),
        ("the witness breaks an assumption", loss(loss="-log(p[y])", classes="n >= 3"), 2, {}),
    ],
)
def test_a_witness_is_for_a_member_of_the_family(reason, family, n, parameters):
    with rejected(reason):
        member(family, n, named(**parameters))


def within(**scope):
    return theorem(Holds, Shows, Equals, **scope)(lambda goal, premise=None: [premise])


@pytest.mark.parametrize(
    ("reason", "scope", "inside", "outside"),
    [
        ("answers another question", {"proves": "proper fair"}, Holds(LOG, "fair"), Holds(LOG, "strictly_proper")),
        ("answers another question", {"answers": "link"}, Equals(LOG, "link", ()), Equals(LOG, "inverse_link", ())),
        (
            "takes no argument",
            {"answers": "proper cost_calibrated"},
            Holds(LOG, "cost_calibrated", ONE, named(cost=["1/2", "1/2"])),
            Holds(LOG, "proper", ONE, named(cost=["1/2", "1/2"])),
        ),
        ("gives the other answer", {"proves": "proper"}, Holds(LOG, "proper"), Holds(LOG, "proper", ZERO)),
        ("gives the other answer", {"proves": "proper"}, Holds(LOG, "proper"), Shows(LOG, "proper", ())),
        ("gives the other answer", {"refutes": "proper"}, Shows(LOG, "proper", ()), Holds(LOG, "proper")),
        (
            "gives the other answer",
            {"refutes": "proper"},
            Holds(SCALED, "proper", ZERO),
            Holds(SCALED, "proper", tm.IsPositive(tm.Parameter("a"))),
        ),
        ("is for a loss on probabilities", {"about": ON_PROBABILITIES}, Holds(LOG, "convex"), Holds(HINGE, "convex")),
        (
            "is given by `loss`",
            {"about": given_by("loss")},
            Holds(LOG, "convex"),
            Holds(loss(loss="-log(p[y])", classes=2, inverse_link="sigmoid(v)"), "convex"),
        ),
    ],
)
def test_a_theorem_applies_only_within_its_scope(reason, scope, inside, outside):
    assert within(**scope)(inside, premise=outside) == [outside]
    with rejected(reason):
        within(**scope)(outside)
