"""Answering questions about one loss. What the search finds is replayed, cross-checked, and only then told."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from symloss.derive.core.study import Study
from symloss.derive.methods import study_of
from symloss.derive.readings import rule_on_claim
from symloss.kernel import replay, validity
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Checked
from symloss.numeric.crosscheck import cross_check, is_checked
from symloss.record.faults import fault, tolerate
from symloss.record.findings import OUT_OF_TIME, UNTOLD, Absent, CrossCheck, Finding, Named, Result, Ruling, Verdict
from symloss.record.prose import Block, Ref, parts_of
from symloss.record.questions import PROPERTIES, QUANTITIES, QUESTIONS
from symloss.report.tasks import Task
from symloss.syntax import tree as t
from symloss.syntax.claims import Claim
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError

Asked = tuple[str, Named]


class Inquiry:
    def __init__(self, definition: Definition, digits: int = 50) -> None:
        self.digits = digits
        self.definition = (
            _with_canonical_link(definition, digits) if definition.link == t.Var("canonical") else definition
        )
        self._lemmas: dict[Goal, Checked] = {}
        self._replays: dict[Asked, tuple[Finding, tuple[Checked, ...]]] = {}
        self._vetted: dict[Asked, Finding] = {}
        self._told: dict[Asked, Finding] = {}

    @cached_property
    def study(self) -> Study:
        return study_of(self.definition)

    def answers(self, task: Task) -> Iterator[Finding | Ruling]:
        """The answer, after provisional ones that may stand if the cross-check or the prose runs out of time."""
        try:
            if task.claimed is not None:
                yield self._ruling(task, task.claimed)
                return
            finding, proofs = self.replayed(task.key, task.given)
            if proofs and not isinstance(finding, Absent) and is_checked(finding):
                yield replace(finding, check=CrossCheck("inconclusive", note=OUT_OF_TIME))
            finding = self.vetted(task.key, task.given)
            yield replace(finding, text=UNTOLD) if task.is_told and proofs else finding
            if task.is_told:
                yield self.told(task.key, task.given)
        except Exception as error:
            tolerate(error)
            yield task.unanswered(f"the derivation stopped on {fault(error)}")

    def answer(self, task: Task) -> Finding | Ruling:
        return list(self.answers(task))[-1]

    def replayed(self, key: str, given: Named = ()) -> tuple[Finding, tuple[Checked, ...]]:
        """The finding and its checked proofs; withheld if the kernel rejects them."""
        if (key, given) not in self._replays:
            self._replays[key, given] = self._replay(self.study.find(key, given))
        return self._replays[key, given]

    def _replay(self, finding: Finding) -> tuple[Finding, tuple[Checked, ...]]:
        is_open = isinstance(finding, Absent) or getattr(finding, "status", "") == "undecided"
        if finding.proof is None and is_open:
            return finding, ()
        try:
            proofs = replay.check(self.definition, finding, self._lemmas)
        except Rejected as error:
            return _withheld(finding, f"the kernel rejected its proof: {error}"), ()
        self._lemmas.update((x.goal, x) for x in proofs)
        finding = replace(finding, proof=replay.sealed(self.definition, finding, proofs))  # What is saved was checked.
        return validity.spelt_out(finding, proofs[0]) if isinstance(finding, Result) else finding, proofs

    def vetted(self, key: str, given: Named = ()) -> Finding:
        """The replayed finding, withheld if the cross-check disagrees with it or with anything that it rests on."""
        if (key, given) not in self._vetted:
            finding, proofs = self.replayed(key, given)
            self._vetted[key, given] = finding  # so that two findings that imply each other do not wait on each other
            for other in (self.vetted(*asked) for asked in self._grounds(finding, proofs)):
                if getattr(other, "withheld", ""):
                    finding = _withheld(finding, f"it rests on {QUESTIONS[other.key].noun}, which is withheld")
            if not isinstance(finding, Absent) and not finding.withheld and (check := self._cross_check(finding)):
                objection = _disagreement(check) if check.outcome == "disagrees" else ""
                finding = replace(finding, check=check, withheld=objection)
            self._vetted[key, given] = finding
        return self._vetted[key, given]

    def _grounds(self, finding: Finding, proofs: tuple[Checked, ...]) -> list[Asked]:
        """The findings that fall, if this one is to stand: those that it cites, and those that it implies."""
        grounds = [(goal.key, goal.given) for proof in proofs for goal in proof.uses]
        if isinstance(finding, Verdict) and finding.status in ("proved", "conditional"):
            implied = PROPERTIES[finding.key].implies
            grounds += [(key, ()) for key in implied if QUESTIONS[key].about.holds(self.definition)]
        return list(dict.fromkeys(grounds))

    def told(self, key: str, given: Named = ()) -> Finding:
        """The vetted finding with its prose, and with the findings that this refers to."""
        if (key, given) not in self._told:
            finding, proofs = self.vetted(key, given), self.replayed(key, given)[1]
            self._told[key, given] = finding
            if proofs and not getattr(finding, "withheld", ""):
                from symloss.tell.findings import text_of  # JSON needs no prose, so the narrators load on first use.

                finding = replace(finding, text=text_of(self.definition, finding, proofs))
            self._told[key, given] = replace(finding, cited=self._cited(finding.text, proofs, key))
        return self._told[key, given]

    def _cited(self, text: tuple[Block, ...], proofs: tuple[Checked, ...], key: str = "") -> tuple[Finding, ...]:
        points = {goal.key: goal.given for proof in proofs for goal in proof.uses}
        labels = dict.fromkeys(x.label for x in parts_of(text) if isinstance(x, Ref))
        cited = (self.told(label, points.get(label, ())) for label in labels if label in QUESTIONS and label != key)
        return tuple(x for x in cited if x.text)

    def _cross_check(self, finding: Finding) -> CrossCheck | None:
        try:
            return cross_check(self.definition, finding, self.digits)
        except Exception as error:
            tolerate(error)
            return CrossCheck("inconclusive", note=f"the check stopped on {fault(error)}")

    def _ruling(self, task: Task, claim: Claim) -> Ruling:
        ruling = self._with_limits(rule_on_claim(self.study, task.key, claim, task.given))
        if ruling.status == "undecided":
            return ruling
        try:
            proof = replay.check_ruling(self.definition, ruling, self._lemmas)
            objection = self._objection(ruling, proof)
        except Rejected as error:
            objection = f"the kernel rejected its proof: {error}"
        if objection:
            withheld = Ruling(task.key, ruling.claimed, "undecided", reason=f"withheld: {objection}")
            return replace(withheld, convention=ruling.convention, entries=ruling.entries)
        ruling = replace(ruling, proof=replay.sealed(self.definition, ruling, [proof]))
        if not task.is_told:
            return ruling
        from symloss.tell.findings import text_of_ruling

        text = text_of_ruling(self.definition, ruling, proof)
        return replace(ruling, text=text, cited=self._cited(text, (proof,)))

    def _with_limits(self, ruling: Ruling) -> Ruling:
        """The right formula is that of the result, so it holds only where that does, and falls if that is withheld."""
        if ruling.correct is None or ruling.key not in QUANTITIES:
            return ruling
        result = self.vetted(ruling.key, ruling.given)
        if not isinstance(result, Result) or result.withheld or result.rests_on:
            return replace(ruling, correct=None)
        where = t.conjunction([None if result.domain == self.definition.domain else result.domain, result.where])
        return replace(ruling, correct_where=where, correct_off_ties=result.off_ties is not None)

    def _objection(self, ruling: Ruling, proof: Checked) -> str:
        for finding in (self.vetted(goal.key, goal.given) for goal in proof.uses):
            if cause := getattr(finding, "withheld", ""):
                return cause
        if ruling.status == "proved" and ruling.key in QUANTITIES and not ruling.entries:
            where = t.conjunction(proof.certificate.get(name) for name in ("where", "inside"))
            check = self._cross_check(Result(ruling.key, ruling.claimed, where))
            return _disagreement(check) if check and check.outcome == "disagrees" else ""
        return ""


def _withheld(finding: Finding, cause: str) -> Finding:
    return (
        Absent(finding.key, f"withheld: {cause}") if isinstance(finding, Absent) else replace(finding, withheld=cause)
    )


def _disagreement(check: CrossCheck) -> str:
    return f"the numerical cross-check disagrees ({check.note})"


def _with_canonical_link(definition: Definition, digits: int) -> Definition:
    """Replace `link = "canonical"` by the canonical link of the loss that it composes."""
    from symloss.read.loss_file import definition_from, table_of  # a worker reads nothing else

    bare = replace(definition, link=None, domain=None, scores="free", claims=())
    found = Inquiry(bare, digits).answer(Task("canonical_link", is_told=False))
    if not isinstance(found, Result) or found.withheld or found.rests_on:
        reason = getattr(found, "withheld", "") or getattr(found, "reason", "") or "it rests on an undecided verdict"
        raise InputError(f"link: the canonical link of this loss was not found ({reason}); give the link as a formula")
    link = found.formula
    if definition.classes == 2:
        link = _in_eta(t.substitute(t.entries(link)[0], {"y": t.number(1)}))
    resolved = definition_from({**table_of(replace(definition, claims=())), "link": link})
    return replace(definition, link=resolved.link)


def _in_eta(node: t.Node) -> t.Node:
    """A formula for two classes, with `p[1]` and `p[2]` written in `eta` wherever the index is known."""
    if isinstance(node, t.Var) and node.name == "p" and node.indices in ((t.number(1),), (t.number(2),)):
        eta = t.Var("eta")
        return eta if node.indices == (t.number(1),) else t.Add((t.number(1), t.Neg(eta)))
    return t.map_children(node, _in_eta)
