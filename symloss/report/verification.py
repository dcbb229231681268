"""Replaying a saved proof against the loss that it states, with the kernel alone: nothing is searched for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from symloss.record.faults import debugging, fault
from symloss.record.findings import Ruling, Step
from symloss.report import format1, proof_file, statement_file
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen


@frozen
class Replay:
    """One statement: what was proved if it `holds`, and else why not."""

    key: str
    holds: bool
    sentence: str


@frozen
class Verification:
    """The outcome of replaying a proof file. It is true exactly when every statement in the file holds."""

    definition: Definition | None = None
    replays: tuple[Replay, ...] = ()
    failure: str = ""

    def __bool__(self) -> bool:
        return not self.failure and bool(self.replays) and all(replay.holds for replay in self.replays)


def verifications(saved: dict[str, Any]) -> Iterator[Verification]:
    """The outcome so far after each statement; only the last can be true."""
    if "statement" in saved:
        yield _of_statement(saved)
        return
    try:
        saved = format1.migrated(saved) if saved.get("symloss_proof") == 1 else saved
        definition = proof_file.definition_in(saved)
        steps = proof_file.steps_in(saved, definition)
    except InputError as error:
        yield Verification(failure=f"the file cannot be read: {error}")
        return
    outcome = Verification(definition, failure="the replay was cut short")
    entries = saved["findings"] if isinstance(saved["findings"], list) else []
    for position, entry in enumerate(entries, 1):
        outcome = replace(outcome, replays=(*outcome.replays, _replayed(definition, entry, steps, position)))
        yield outcome
    yield replace(outcome, failure="" if entries else "the file holds no proof")


def _replayed(definition: Definition, entry: Any, steps: list[Step], position: int) -> Replay:
    from symloss.kernel import replay  # it brings SymPy, which the process that prints the outcome does without
    from symloss.kernel.conclusions import sentence
    from symloss.kernel.core.goals import Rejected

    key = f"entry {position}"
    try:
        finding = proof_file.finding_from(entry, definition, steps)
        key = finding.key
        if isinstance(finding, Ruling):
            replay.check_ruling(definition, finding)
        else:
            replay.check(definition, finding)
        return Replay(key, True, sentence(finding))
    except (Rejected, InputError) as error:
        return Replay(key, False, str(error))
    except Exception as error:
        if debugging():
            raise
        return Replay(key, False, f"the kernel could not follow the proof: {fault(error)}")


def _of_statement(saved: dict[str, Any]) -> Verification:
    from symloss.kernel import statements
    from symloss.kernel.core.goals import Rejected

    try:
        decision = statement_file.decision_in(saved)
    except InputError as error:
        return Verification(failure=f"the file cannot be read: {error}")
    try:
        statements.check(statements.with_checked_grounds(decision))
        replay = Replay("statement", True, statement_file.sentence(decision))
    except (Rejected, InputError) as error:
        replay = Replay("statement", False, str(error))
    return Verification(decision.assertion.loss, (replay,))
