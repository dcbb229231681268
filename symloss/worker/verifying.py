"""Replaying a saved proof within a budget. Imports no SymPy."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from symloss.record.findings import OUT_OF_TIME
from symloss.report import proof_file
from symloss.report.verification import Verification
from symloss.worker import process, schedule
from symloss.worker.schedule import Deadline


def verify(path: str | Path, deadline: Deadline) -> Verification:
    outcome = schedule.last_reply(deadline, process.KERNEL, "verify", proof_file.load(path))
    outcome = Verification(failure="the replay was cut short") if outcome is None else outcome
    return replace(outcome, failure=OUT_OF_TIME) if outcome.failure and deadline.left <= 0 else outcome
