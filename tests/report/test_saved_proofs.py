"""Proofs saved in format 1 go on verifying. Never regenerate these files: add a migration, or a new rule."""

import json
from pathlib import Path

import pytest

from symloss.report.verification import verifications

SAVED = sorted((Path(__file__).parent / "saved").glob("*.json"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_released_proof_still_holds(path):
    saved = json.loads(path.read_text(encoding="utf-8"))
    verification = list(verifications(saved))[-1]
    assert [replay.holds for replay in verification.replays] == [True] * len(saved["findings"])
