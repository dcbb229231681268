"""Saved proofs go on verifying. Never regenerate these files: add a migration, or a new rule.

Each line of `every-rule.jsonl` is one proof file. Together they use every rule that format 1 can hold, and where a rule
has been seen with a side condition that is not evident, one of those too. `format-2.jsonl` has proofs by later rules.
"""

import json
from pathlib import Path

import pytest

from symloss.kernel import replay
from symloss.kernel.core import goals
from symloss.record.findings import Ruling
from symloss.report import format1, proof_file
from symloss.report.verification import verifications
from symloss.tell.findings import text_of

FOLDER = Path(__file__).parent / "saved"
SAVED = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted(FOLDER.glob("*.json"))}
LINES = (FOLDER / "every-rule.jsonl").read_text(encoding="utf-8").splitlines()
SAVED |= {f"every-rule-{number}": json.loads(line) for number, line in enumerate(LINES, 1)}


def failures(saved):
    replays = list(verifications(saved))[-1].replays
    assert len(replays) == len(saved["findings"])
    return [(replay.key, replay.sentence) for replay in replays if not replay.holds]


def steps(step):
    yield step
    for premise in step.get("premises", []):
        yield from steps(premise)


def all_steps(saved):
    return [step for finding in saved["findings"] for step in steps(finding["proof"])]


def copy_of(name):
    return json.loads(json.dumps(SAVED[name]))


@pytest.mark.parametrize("name", SAVED)
def test_a_released_proof_still_holds(name):
    assert failures(SAVED[name]) == []


LATER = (FOLDER / "format-2.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("number", range(len(LATER)))
def test_a_proof_of_format_2_still_holds(number):
    assert list(verifications(json.loads(LATER[number])))[-1]


def test_the_frozen_proofs_use_every_rule_of_format_1():
    """Five more rules compare a claim with a result, and format 1 holds no rulings."""
    assert len({step["rule"] for saved in SAVED.values() for step in all_steps(saved)} - {"claim"}) == 220


@pytest.mark.parametrize("name", ["logistic", "softmax"])
def test_a_proof_survives_an_algebra_that_finds_less_evident(name, monkeypatch):
    monkeypatch.setattr(goals, "evident", lambda *need: False)
    assert failures(SAVED[name]) == []


@pytest.mark.parametrize("name", ["focal", "softmax", "tsallis"])
def test_a_step_for_a_side_condition_that_has_become_evident_is_passed_over(name):
    saved = copy_of(name)
    for step in all_steps(saved):
        step["premises"] = [{"rule": "monotone", "certificate": {"side": 1}}, *step.get("premises", [])]
    assert failures(saved) == []


def test_a_missing_step_is_not_made_up_for():
    saved = copy_of("tsallis")
    for step in all_steps(saved):
        step["premises"] = [x for x in step.get("premises", []) if x["rule"] != "separable"]
    assert "strictly_proper" in dict(failures(saved))


def test_the_conclusion_is_compared_as_formulas_and_not_as_text():
    saved = copy_of("focal")
    for finding in saved["findings"]:
        finding["proof"]["conclusion"] = finding["proof"]["conclusion"].replace("^gamma*", "**(gamma) * ")
    assert saved != SAVED["focal"] and failures(saved) == []
    for finding in saved["findings"]:
        finding["proof"]["conclusion"] = finding["proof"]["conclusion"].replace("(gamma)", "(2*gamma)")
    assert len(failures(saved)) == len(saved["findings"])


@pytest.mark.parametrize("saved", [x for x in map(json.loads, (*LINES, *LATER)) if "findings" in x], ids=lambda x: "")
def test_each_saved_proof_can_be_told(saved):
    """So each narrator is run, and the kernel checks the lines that it prints."""
    saved = format1.migrated(saved) if saved["symloss_proof"] == 1 else saved
    definition = proof_file.definition_in(saved)
    steps = proof_file.steps_in(saved, definition)
    for finding in (proof_file.finding_from(entry, definition, steps) for entry in saved["findings"]):
        if not isinstance(finding, Ruling):  # A saved ruling lacks the point that its page shows.
            assert text_of(definition, finding, replay.check(definition, finding))
