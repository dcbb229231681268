"""One step as statements: its sides under each way of reading them, with the hypotheses that bear on its letters."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.core.values import Value, Vector
from symloss.read.manuscript.calls import SET_TO
from symloss.read.manuscript.conditions import hypotheses_of
from symloss.read.manuscript.operators import WHOLE_PRODUCT, StepReader
from symloss.read.manuscript.page import CLASS, SIMPLEX, Page, names_in
from symloss.read.manuscript.reader import RARELY, shown
from symloss.read.manuscript.scanner import LETTERS
from symloss.read.manuscript.ties import Tie, check_is_untied
from symloss.read.text.grammar import Branch, parts
from symloss.record.manuscript import SLOPE, Reading
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import Assertion, Letters, free_occurrences

_MOST_READINGS = 64


@frozen
class Setting:
    """`conditions` stand beside the chain. `vectors` are guessed, `numbers` are no functions, and the letters that are
    `in_prose` are given a meaning there."""

    page: Page
    conditions: Sequence[Branch]
    vectors: Collection[str]
    numbers: Collection[str]
    in_prose: Collection[str]
    is_declared: bool
    ties: Sequence[Tie]


def readings_of(setting: Setting, left: Branch, operator: str, right: Branch) -> tuple[list[Reading], str]:
    """The readings, and the doubt if there is one. Raises if there is no reading."""
    pending, readings, doubts, errors = [frozenset[str]()], dict[Assertion, Reading](), list[str](), list[InputError]()
    usual: dict[frozenset[str], Assertion] = {}  # for each set of answers to the questions that have no usual one
    for choices in pending:
        if len(pending) > _MOST_READINGS:
            raise InputError("it can be read in too many ways; add brackets")
        reader = StepReader(setting.page, setting.vectors, setting.numbers, choices)
        try:
            relation = _relation(reader, left, operator, right)
            assertion, doubt = _assertion(setting, relation)
            for moved, fixed in reader.derivatives:
                classes = _indices_in([relation, *assertion.hypotheses], ()) | {"n", setting.page.count}
                check_is_untied(setting.ties, moved, fixed, classes)
            guess = "it holds only with a value that a letter was given" if SET_TO in choices else ""
            rare = sorted(x for x in choices if x.startswith(RARELY))
            if assertion not in readings or not (guess or rare):
                readings[assertion] = Reading(assertion, rare[0] if rare else guess)
            if not (guess or rare):
                usual.setdefault(choices - {WHOLE_PRODUCT}, assertion)
            if not rare:
                doubts.append(reader.doubt or doubt)
        except InputError as error:
            errors.append(error)
        pending += [more for question in reader.asked if (more := choices | {question}) not in pending]
    if not usual:
        raise errors[0]
    if len(set(usual.values())) > 1:
        guess = f"it holds in one reading, but it is unclear whether {min(frozenset[str]().union(*usual))}"
        readings = {x: Reading(x, reading.guess or guess) for x, reading in readings.items()}
    return list(readings.values()), "" if "" in doubts else doubts[0]


def _relation(reader: StepReader, left: Branch, operator: str, right: Branch) -> t.Compare:
    if len(parts(left)) > 1 or len(parts(right)) > 1:
        raise InputError("a side is a list")
    sides: list[Value] = [reader.value(parts(side)[0]) for side in (left, right)]
    if len({isinstance(x, Vector) for x in sides}) > 1 and v.ZERO not in sides:
        raise InputError("one side is a vector and the other a number")
    index = t.Var("entry")
    nodes = [v.as_number(x.at(index) if isinstance(x, Vector) else x) for x in sides]
    return t.Compare((operator,), tuple(nodes))


def _indices_in(nodes: Sequence[t.Node], known: Collection[str]) -> set[str]:
    """The letters that pick an entry, are known to be classes, or are tested for being one of those."""
    inner = [x for node in nodes for x in t.walk(node)]
    found = {y.name for x in inner if isinstance(x, t.Var) for y in x.indices if isinstance(y, t.Var)}
    found |= {*known, "entry", *(name for x in inner if isinstance(x, t.Over) for name in x.indices)}
    for x in inner:
        if isinstance(x, t.Compare) and set(x.operators) <= {"==", "!="}:
            letters = {y.name for y in x.operands if isinstance(y, t.Var) and not y.indices}
            found |= letters if letters & found else set()
    return found - {"n"}


def _free(node: t.Node) -> set[str]:
    steps = {x.args[1] for x in t.walk(node) if isinstance(x, t.Call) and x.name == SLOPE}
    return {x.name for x in free_occurrences(node) if x not in steps}


def _assertion(setting: Setting, relation: t.Compare) -> tuple[Assertion, str]:
    page = setting.page
    limits.check_shape(relation)
    limits.check_growth(relation)
    least = _check_classes(relation, page)
    classes = [name for name, role in page.roles.items() if role == CLASS]
    indices = _indices_in([relation], classes) & _free(relation)
    hypotheses, doubt = _hypotheses(setting, relation, indices)
    letters = {name for x in (relation, *hypotheses) for name in _free(x)}
    indices |= {x for x in _indices_in([relation, *hypotheses], classes) & letters if not x.startswith("each")}
    simplex = tuple(sorted(name for name in letters if page.roles.get(name) == SIMPLEX))
    ranges = Letters(simplex, (), tuple(sorted(indices)), page.classes, least)
    is_restated = relation.operands[0] == relation.operands[1]  # a definition says nothing of where it has a value
    assertion = Assertion(relation, ranges, tuple(hypotheses), where_defined=is_restated or not setting.is_declared)
    return assertion, doubt or next(_doubts(setting, relation, indices), "")


def _check_classes(relation: t.Node, page: Page) -> int:
    """The least number of classes for which all its entries are there."""
    least = page.min_classes
    for x in t.walk(relation):
        if x == t.Const("oo"):
            raise InputError("a side has an infinity in it")
        for index in x.indices if isinstance(x, t.Var) else ():
            if not (isinstance(index, t.Var) and not index.indices or isinstance(index, t.Num)):
                raise InputError("an index is neither a letter nor a number")
            if isinstance(index, t.Num):
                if index.value not in range(1, (page.classes or 9) + 1):
                    raise InputError(f"there is no class {index.value}; they are numbered from 1")
                least = max(least, int(index.value))
        running = [t.Var(name) for name in x.indices] if isinstance(x, t.Over) else []
        for test in t.conjuncts(x.condition) if isinstance(x, t.Over) else ():
            if isinstance(test, t.Compare) and any(y in running for y in test.operands):
                bounds = {name for y in test.operands for name in t.free_names(y)} - {"n"}
                strange = bounds - _indices_in([relation], page.roles) - {y for y in bounds if page.is_index_letter(y)}
                if strange:
                    raise InputError(f"a sum runs to `{shown(min(strange))}`, which is not the number of classes")
    return least


def _hypotheses(setting: Setting, relation: t.Node, indices: set[str]) -> tuple[list[t.Node], str]:
    """Those that share a letter with the step, or with another that does."""
    page, found, doubt = setting.page, list[t.Node](), ""
    on_entries: dict[t.Node, set[str]] = {}  # the indices that run in each
    for condition in (*page.assumptions, *setting.conditions):
        is_local = any(condition is x for x in setting.conditions)
        try:
            nodes = hypotheses_of(page, condition, setting.vectors)
        except InputError as error:
            if is_local or names_in(condition) & _free(relation):
                doubt = f"a condition on its letters is not read: {error}"
            continue
        for node in nodes:
            if is_local:
                _check_spares_sums(node, relation)
            entries = (x for x in t.walk(node) if isinstance(x, t.Var))
            running = {y.name for x in entries for y in x.indices if isinstance(y, t.Var)} & t.free_names(node)
            running -= {"n", *page.roles, *(indices if is_local else ())}
            found.append(t.substitute(node, {name: t.Var(f"each{k}") for k, name in enumerate(sorted(running), 1)}))
            on_entries[found[-1]] = running
            if is_local and (others := _indices_in([node], ()) & page.roles.keys() - _free(relation)):
                doubt = doubt or f"its condition may be about every class `{shown(min(others))}`"
    # In "z_j > 0 for j != y", the second condition says for which entries the first one holds.
    restricted = {name for x in found for name in _free(x)} - _free(relation)
    for node in (x for x, running in on_entries.items() if running & restricted):
        found = [x for x in found if x != node]
        if _free(node) & _free(relation) - {"n"}:
            doubt = doubt or "a condition on some of the entries is not read"
    about = [{name for name in _free(x) if not name.startswith("each")} for x in found]
    used = _free(relation) - {"n"}
    for _ in about:
        used = used.union(*(names - {"n"} for names in about if names & used))
    return [x for x, names in dict(zip(found, about)).items() if names & used or names == {"n"}], doubt


def _check_spares_sums(condition: t.Node, relation: t.Node) -> None:
    r"""`(j \ne y)` beside a sum over j may be meant to stand under it."""
    bound = {name for x in t.walk(relation) if isinstance(x, t.Over) for name in x.indices} - _free(relation)
    for name in sorted(bound):
        if isinstance(condition, t.Compare) and t.Var(name) in condition.operands:
            raise InputError(f"its condition on `{shown(name)}` may belong under the sum")


def _doubts(setting: Setting, relation: t.Compare, indices: set[str]) -> Iterator[str]:
    """Reasons to think that a letter is more than the comments say."""
    page, (left, right) = setting.page, map(_free, relation.operands)
    vectors = {x.name for x in t.walk(relation) if isinstance(x, t.Var) and x.indices}
    local = {name for x in setting.conditions for name in names_in(x)}
    tests = (x.condition for x in t.walk(relation) if isinstance(x, t.Over) and x.condition)
    ends = {name for x in tests for name in t.free_names(x) if page.is_index_letter(name)}
    terms = [x for side in relation.operands if isinstance(side, t.Add) for x in side.terms]
    for name in sorted(left | right):
        if name in page.unclear:
            yield f"what line {page.unclear[name].line} says about `{shown(name)}` is not read"
        if name in (*page.declared, *page.roles, "entry", "n"):
            continue
        is_plain = name.rstrip("0123456789_") in LETTERS or bool(re.fullmatch(r"[A-Za-z]\d*_?(_prime)*", name))
        is_alone = t.Var(name) in relation.operands and name not in page.used
        is_one_sided = (name in left) != (name in right) and name not in local
        is_constant = bool(re.fullmatch(r"c\d*(_prime)*", name)) and t.Var(name) in terms  # as in "+ c"
        if name in indices or name in ends:
            if name not in local:
                yield f"no comment says that `{shown(name)}` is any class"
        elif name in vectors or not is_plain:
            yield f"no comment says what `{shown(name)}` ranges over"
        elif is_one_sided and (is_alone or is_constant or name[0].isupper() or name in setting.in_prose):
            yield f"no comment says what `{shown(name)}` is, and it stands on one side only"
