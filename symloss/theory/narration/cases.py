"""Cases on the parameters and on n: a tree of splits is told as one list, with the empty cases left out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.context import Fact
from symloss.algebra.signs import evident
from symloss.kernel.goals import Holds, Sign
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.record.prose import Block, Items, Ref, Text, say, text
from symloss.theory.narration import wording as w
from symloss.theory.narration.points import joined
from symloss.theory.narration.registry import citation, current, narrate, narrate_all, narrator, telling
from symloss.theory.narration.signs import side_conditions

Case = tuple[tuple[Fact, ...], Proof]


def _leaves(proof: Proof, facts: tuple[Fact, ...] = ()) -> Iterator[Case]:
    if proof.rule == "parameter_cases" and not (facts and citation(proof)):
        on, relations = proof.certificate["on"], proof.certificate["relations"]
        for relation, part in zip(relations, proof.premises[-len(relations) :]):
            yield from _leaves(part, (*facts, (on, relation)))
    elif proof.rule == "truth_value":
        yield from _leaves(proof.premises[-1], facts)
    elif proof.rule != "no_such_parameters":
        yield facts, proof


def _heading(facts: tuple[Fact, ...], whole: Loss, part: Loss) -> Text:
    """The hypotheses of a case, without those that the others imply."""
    kept = [_sharp(fact) for fact in facts]
    if part.n != whole.n:
        kept = [(tm.N - part.n, "=="), *(fact for fact in kept if tm.symbols(fact[0]) != {tm.N})]
    for fact in list(kept):
        others = [other for other in kept if other != fact]
        if others and fact[1] != "==" and evident(*fact, whole.ctx.assume(*others)):
            kept = others
    return w.stated(kept)


def _sharp(fact: Fact) -> Fact:
    """`n >= 3` for `n > 2`."""
    x, relation = fact
    return (x - 1, ">=") if relation == ">" and (x - tm.N).is_Integer else fact


@narrator("parameter_cases")
def _cases(proof: Proof) -> list[Block]:
    outer, groups = current(), dict[tuple[Block, ...], list[Text]]()
    for facts, leaf in _leaves(proof):
        # Each case stands alone: it may use the same letters, and repeats nothing but itself.
        with telling(replace(outer, letters=set(outer.letters), told=set(outer.told), names=dict(outer.names))):
            blocks = tuple(narrate(leaf))
        groups.setdefault(blocks, []).append(_heading(facts, proof.goal.loss, leaf.goal.loss))
    items = tuple((say("Let #1.", joined(headings, ", or ")), *blocks) for blocks, headings in groups.items())
    if len(items) == 1:
        return list(next(iter(groups)))
    return [say("We distinguish cases."), Items(items)]


@narrator("no_such_parameters")
def _empty(proof: Proof) -> list[Block]:
    return [say("No allowed value of the parameters falls under this case."), *side_conditions(proof.premises)]


@narrator("truth_value", "list_classes", "every_n")
def _unsaid(proof: Proof) -> list[Block]:
    return narrate_all(x for x in proof.premises if not isinstance(x.goal, Sign))


@narrator("integrated")
def _integrated(proof: Proof) -> list[Block]:
    lead = text("The partial losses are those of #1.", (Ref("partial_loss"),))
    own = isinstance(proof.goal, Holds) and citation(proof.premises[-1])
    return [*[say("#1", lead)] * (not own and current().is_new("integrated")), *narrate(proof.premises[-1])]
