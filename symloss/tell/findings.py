"""A checked finding as a proposition with its proof. The narrators are all those of this package."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from symloss import tell
from symloss.kernel.core.proofs import Checked, modules_in
from symloss.record.faults import tolerate
from symloss.record.findings import Absent, Description, Finding, Result, Ruling
from symloss.record.prose import Block, Items, Paragraph, Remark, Theorem
from symloss.syntax.definition import Definition
from symloss.tell import rulings
from symloss.tell.formulas import kinks
from symloss.tell.page import results, verdicts
from symloss.tell.page.phrases import on_its_own, say
from symloss.tell.page.telling import Narrator, Telling, argued

_FUNCTIONS = [function for module in modules_in(tell) for function in vars(module).values()]
NARRATORS: dict[str, Narrator] = {rule: f for f in _FUNCTIONS for rule in getattr(f, "tells", ())}
_STATEMENTS: dict[str, Callable[..., list[Block]]] = {key: f for f in _FUNCTIONS for key in getattr(f, "states", ())}
_STATEMENTS_BY_RULE = {rule: f for f in _FUNCTIONS for rule in getattr(f, "states_rules", ())}


def page_for(key: str, definition: Definition) -> Telling:
    letters = {x.name for x in definition.parameters} | {x.name for x in definition.functions}
    if definition.kind.startswith("pairwise"):
        letters.add("g")
    return Telling(key, NARRATORS, letters)


def text_of(definition: Definition, finding: Finding, proofs: Sequence[Checked]) -> tuple[Block, ...]:
    """`proofs` are those of the finding's goals. If a verdict has a witness beside a general proof, that is told.

    A formula that needs no argument is running text. If the statement cannot be told, the writers give a bare one.
    A description is stated and proved clause by clause. The remarks of a statement follow the proposition.
    """
    if preamble := kinks.smooth_form(proofs[0]):
        inner = kinks.beneath(proofs)
        blocks = list(text_of(inner[0].goal.loss.definition, finding, inner))
        return (*preamble, *blocks) if blocks else ()
    page, step = page_for(finding.key, definition), proofs[0]
    steps = proofs if isinstance(finding, Description) else [step]
    try:
        blocks = [block for x in steps for block in _statement(page, finding, x)]
    except Exception as error:
        tolerate(error)
        return ()
    statement: list[Block] = [block for block in blocks if not isinstance(block, Remark)]
    remarks = [block for block in blocks if isinstance(block, Remark)]
    proof = _varied(page.tell_all(steps))
    if not proof and isinstance(finding, Result):
        return (*on_its_own(statement), *remarks)
    return (Theorem(finding.key, tuple(statement), proof, page.idea(step)), *remarks)


def text_of_ruling(definition: Definition, ruling: Ruling, proof: Checked) -> tuple[Block, ...]:
    """Nothing if it cannot be told: the writers then give the point and the values that the ruling holds."""
    try:
        return tuple(rulings.told(page_for(ruling.key, definition), ruling, proof))
    except Exception as error:
        tolerate(error)
        return ()


def _statement(page: Telling, finding: Finding, step: Checked) -> list[Block]:
    if state := _STATEMENTS_BY_RULE.get(argued(step).rule):
        return state(page, finding, step)
    if isinstance(finding, Absent) and not isinstance(finding, Description):
        return [say("There is no #1: #2.", results.missing(finding, step), finding.reason)]
    usual = results.stated if isinstance(finding, Result) else verdicts.stated
    return _STATEMENTS.get(finding.key, usual)(page, finding, step)


def _varied(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Narrators conclude with `So`; of two such sentences in a row, the second starts otherwise."""
    out: list[Block] = []
    repeated = False
    for block in blocks:
        first = block.text[0] if isinstance(block, Paragraph) and block.text else None
        concludes = isinstance(first, str) and first.startswith("So ")
        if isinstance(block, Items):
            block = Items(tuple(map(_varied, block.items)))
        elif isinstance(block, Paragraph) and concludes and repeated:
            block = replace(block, text=("Hence" + str(first)[2:], *block.text[1:]))
        repeated = concludes and not repeated
        out.append(block)
    return tuple(out)
