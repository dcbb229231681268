"""A broken pass is caught by the kernel alone, and by the cross-check alone."""

from dataclasses import replace

import pytest

from symloss.kernel import replay
from symloss.numeric.crosscheck import cross_check
from symloss.read.loss_file import definition_from
from symloss.record.findings import Absent, CrossCheck, Report, Result, was_cut_short
from symloss.report import inquiry
from symloss.report.inquiry import Inquiry
from symloss.report.tasks import Task
from symloss.syntax.plain import parse
from symloss.write.json_report import to_json

BRIER = definition_from({"bayes_risk": "1 - sum(p[i]^2 for i)"})
CUBIC = definition_from({"bayes_risk": "1 - sum(p[i]^2 for i) + 3*sum(p[i]^3 for i)"})
BREAKAGES = [
    (BRIER, "partial_loss", {"formula": parse("1 - 2*p[y] - sum(p[i]^2 for i)")}),
    (BRIER, "regret", {"formula": parse("sum((p[i] - q[i])^2 for i)*(1 + 10^(-30))")}),
    (BRIER, "bayes_risk", {"formula": parse("1 - sum(p[i]^2 for i) + (n - 2)*(n - 3)")}),
    (CUBIC, "concave", {}),
    (CUBIC, "proper", {}),
    (BRIER, "mixability", {"formula": parse("11/10")}),
    (definition_from({"loss": "-y*log(p[y])"}), "classification_calibrated", {}),
]


@pytest.fixture(params=BREAKAGES, ids=lambda breakage: breakage[1])
def broken(request, monkeypatch):
    """The pass gives a wrong statement with the steps that proved a right one, sealed as if they proved this one."""
    definition, key, change = request.param
    sound = Inquiry(BRIER).answer(Task(key))
    assert not sound.withheld and sound.check.outcome == "agrees"
    wrong = replace(sound, check=None, **change)
    seal = replay.sealed(definition, wrong, [])
    wrong = replace(wrong, proof=replace(seal, premises=sound.proof.premises))
    monkeypatch.setattr(inquiry.Study, "find", lambda _, asked, given=(): wrong if asked == key else Absent(asked, ""))
    return Inquiry(definition), Task(key)


def assert_withheld(asked, task, cause):
    finding = asked.answer(task)
    assert cause in finding.withheld
    printed = to_json(Report(asked.definition, (finding,)))
    assert not printed["results"] and all(x["status"] == "undecided" for x in printed["verdicts"].values())


def test_the_kernel_alone_catches_it(broken, monkeypatch):
    monkeypatch.setattr(inquiry, "cross_check", lambda *_: None)
    assert_withheld(*broken, "the kernel rejected")


def test_the_cross_check_alone_catches_it(broken, monkeypatch):
    monkeypatch.setattr(Inquiry, "_replay", lambda _, finding: (finding, ()))
    assert_withheld(*broken, "cross-check disagrees")


@pytest.mark.parametrize("key", ["strictly_proper", "bayes_risk", "regret", "classification_calibrated"])
def test_a_veto_reaches_all_that_rests_on_it(key, monkeypatch):
    def doubt_properness(_, finding, digits):
        return CrossCheck("disagrees" if finding.key == "proper" else "agrees")

    monkeypatch.setattr(inquiry, "cross_check", doubt_properness)
    cause = Inquiry(BRIER).answer(Task(key)).withheld
    assert "it rests on" in cause
    assert not Inquiry(BRIER).answer(Task("partial_loss")).withheld


def test_a_finding_without_a_proof_is_withheld(monkeypatch):
    bare = replace(Inquiry(BRIER).answer(Task("regret")), proof=None)
    monkeypatch.setattr(inquiry.Study, "find", lambda *_: bare)
    assert "no proof" in Inquiry(BRIER).answer(Task("regret")).withheld


@pytest.mark.parametrize(
    ("table", "inverse"),
    [({"loss": "-log(p[y])", "classes": 2}, "sigmoid(v)"), ({"bayes_risk": "eta*(1 - eta)"}, "(1 + v)/2")],
)
def test_the_canonical_link_is_derived_before_composing(table, inverse):
    definition = Inquiry(definition_from(table | {"link": "canonical"})).definition
    assert definition.scalar_score
    assert cross_check(definition, Result("inverse_link", parse(inverse))).outcome == "agrees"


def test_an_answer_is_not_whole_until_its_proof_is_written_out():
    *earlier, last = Inquiry(definition_from({"loss": "-log(p[y])"})).answers(Task("proper"))
    assert earlier and all(map(was_cut_short, earlier)) and not was_cut_short(last)
