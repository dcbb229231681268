"""Cases on the parameters and on n, and citations. Cases are told as a list, and what they share is said once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Fact
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.record.prose import Block, Display, Items, Paragraph, Text
from symloss.tell.core.signs import side_conditions
from symloss.tell.entries import equations_for_all
from symloss.tell.page.phrases import condition, say, supposed
from symloss.tell.page.specialising import specialises
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.page.verdicts import asserted
from symloss.tidy.conditions import separating

Blocks = tuple[Block, ...]


@dataclass(frozen=True, eq=False)
class _Case:
    facts: tuple[Fact, ...]
    step: Checked
    blocks: Blocks

    @property
    def holds(self) -> bool:
        return bool(getattr(self.step.goal, "truth", 1) != 0)


def _branches(step: Checked) -> list[tuple[str, Checked]]:
    relations = step.certificate["relations"] if step.rule == "parameter_cases" else ()
    branches = zip(relations, step.premises[-len(relations) :])
    return [(relation, x.premises[-1] if x.rule == "truth_value" else x) for relation, x in branches]


def _leaves(page: Telling, step: Checked, told: dict[object, Blocks], facts: tuple[Fact, ...] = ()) -> Iterator[_Case]:
    """Cases that rest on one proof, under a hypothesis that covers them all, get the same text."""
    for relation, branch in _branches(step):
        case = (*facts, (step.certificate["on"], relation))
        if _branches(branch):
            yield from _leaves(page, branch, told, case)
        elif branch.rule != "no_such_parameters":
            inner = branch.premises[0] if branch.rule == "fewer_hypotheses" else branch
            if inner.goal not in told:
                blocks = page.branch(case if inner is branch else ()).tell(branch)
                told[inner.goal] = (*equations_for_all(case), *blocks)
            yield _Case(case, branch, told[inner.goal])


def _splitters(step: Checked) -> Iterator[Expr]:
    if _branches(step):
        yield step.certificate["on"]
    for _, branch in _branches(step):
        yield from _splitters(branch)


def _heading(root: Checked, cases: list[_Case], every: list[_Case]) -> Text:
    """The hypotheses under which one of these cases applies."""
    if len(cases) == 1:
        return supposed(_essential(cases[0].facts, root.goal.loss, cases[0].step.goal.loss))
    inside, outside = ([x.step.goal.loss for x in every if (x in cases) is side] for side in (True, False))
    return condition(separating(list(dict.fromkeys(_splitters(root))), inside, outside, root.goal.loss.ctx))


def _essential(facts: tuple[Fact, ...], whole: Loss, part: Loss) -> list[Fact]:
    """Without the hypotheses that the others imply."""
    kept = list(facts)
    if part.n != whole.n:
        kept = [(tm.N - part.n, "=="), *(fact for fact in kept if tm.symbols(fact[0]) != {tm.N})]
    for fact in list(kept):
        others = [other for other in kept if other != fact]
        if others and fact[1] != "==" and evident(*fact, whole.ctx.assume(*others)):
            kept = others
    return kept


def _ends_sentence(block: Block) -> bool:
    if isinstance(block, Paragraph):
        return isinstance(block.text[-1], str) and block.text[-1].endswith(".")
    return not isinstance(block, Display) or block.end == "."


def shared_ends(texts: list[Blocks]) -> tuple[Blocks, list[Blocks], Blocks]:
    """The whole sentences with which all the texts start, what is left of each, and those with which all end."""
    first, room = texts[0], min(map(len, texts)) - 1
    start = max(
        k
        for k in range(max(room, 0) + 1)
        if not k or _ends_sentence(first[k - 1]) and all(x[:k] == first[:k] for x in texts)
    )
    end = max(
        k
        for k in range(max(room - start, 0) + 1)
        if not k or all(x[-k:] == first[-k:] and _ends_sentence(x[-k - 1]) for x in texts)
    )
    return first[:start], [x[start : len(x) - end] for x in texts], first[len(first) - end :]


def _widest(case: _Case, cases: list[_Case]) -> Blocks:
    """The text of a case that fixes a parameter, or that of another case which says the same with the letter in it."""
    values = _fixed(case)
    for other in cases if values else ():
        if not _fixed(other) and specialises(other.blocks, case.blocks, values, case.step.goal.loss.n):
            return other.blocks
    return case.blocks


def _fixed(case: _Case) -> dict[Expr, Expr]:
    values = {}
    for x in (x for x, relation in case.facts if relation == "=="):
        constant, rest = x.as_coeff_Add()
        slope, letter = rest.as_coeff_Mul()
        if isinstance(letter, tm.Parameter):
            values[letter] = -constant / slope
    return values


def _after_first(first: Blocks, later: Blocks) -> Blocks:
    """A later case does not repeat the sentences with which the first begins and ends."""
    start, (_, rest), end = shared_ends([first, later])
    opening = (say("We begin as in the first case."),) if len(start) > 1 else start
    closing = (say("We conclude as in the first case."),) if len(end) > 1 else end
    return (*opening, *rest, *closing)


def _listed(root: Checked, cases: list[_Case], every: list[_Case], lead: list[Block]) -> list[Block]:
    """What the cases say before they part, an item for each that differs, and what they say afterwards."""
    groups: dict[Blocks, list[_Case]] = {}
    for case in cases:
        groups.setdefault(_widest(case, cases), []).append(case)
    if len(groups) == 1:
        return list(next(iter(groups)))
    start, middles, end = shared_ends(list(groups))
    middles[1:] = [_after_first(middles[0], rest) for rest in middles[1:]]
    items = ((say("Case #1.", _heading(root, alike, every)), *rest) for alike, rest in zip(groups.values(), middles))
    return [*start, *lead, Items(tuple(items)), *end]


@narrator("parameter_cases")
def _cases(page: Telling, step: Checked) -> list[Block]:
    in_every_case = page.tell_all(x for x in step if x.rule == "for_all_parameters")
    return [*in_every_case, *_by_cases(page, step)]


def _by_cases(page: Telling, step: Checked) -> list[Block]:
    cases = list(_leaves(page, step, {}))
    holding, failing = ([case for case in cases if case.holds is truth] for truth in (True, False))
    if not holding or not failing:
        return _listed(step, cases, cases, [say("We distinguish cases.")])
    return [
        say("Suppose that #1.", _heading(step, holding, cases)),
        *_listed(step, holding, cases, []),
        say("Conversely, suppose that #1.", _heading(step, failing, cases), fresh=True),
        *_listed(step, failing, cases, []),
    ]


@narrator("no_such_parameters")
def _empty(page: Telling, step: Checked) -> list[Block]:
    return [say("No allowed value of the parameters falls under this case."), *side_conditions(page, step.premises)]


@narrator("truth_value", "list_classes", "every_n", "fewer_hypotheses", "integrated")
def _unsaid(page: Telling, step: Checked) -> list[Block]:
    return page.tell_all(x for x in step.premises if not isinstance(x.goal, Sign))


@narrator("cite", "special_case")
def _cited(page: Telling, step: Checked) -> list[Block]:
    """A cited formula goes unsaid here: the step that uses it refers to it."""
    if not source(step) or isinstance(step.goal, Shows):
        return page.tell(step.premises[-1])
    if isinstance(step.goal, Holds) and step.goal.truth in (0, 1) and page.is_new(step.goal):
        return [say("By #1, #2.", source(step), asserted(step.goal))]
    return []
