"""What a manuscript has said so far about its letters: their ranges, their definitions, and assumptions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from symloss.read.manuscript.scanner import GIVEN, PRIME, parsed
from symloss.read.manuscript.tex import Token
from symloss.read.text.grammar import Branch, Part, core, items, leaves, parts
from symloss.record.manuscript import Place
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

SIMPLEX, VECTOR, CLASS = "simplex", "vector", "class"
_INDEX_LETTER = re.compile(rf"[ijklmcy](?:{PRIME})*")


def spelling(part: Part) -> str:
    """The same for two formulas that differ in braces, spaces and fonts alone."""
    return "".join(x.text or "," for x in leaves(part) if x.text not in ("{", "}"))


def names_in(part: Part) -> set[str]:
    """With `x0` or `x_max` beside `x` where the letter has such a subscript."""
    named = {name} if (name := letter_name(part) if part.kind in ("factor", "NAME") else "") else set()
    return named.union(*map(names_in, parts(part)))


def labelled(name: str, subscript: Part) -> str:
    label = re.sub(r"\W", "", spelling(subscript).replace("+", "plus").replace("-", "minus"))
    return name + label if label.isdigit() else f"{name}_{label}"


def letter_name(part: Part) -> str:
    """The name of a lone letter, which may have a subscript; for anything else, nothing."""
    part = core(part)
    if part.kind == "NAME":
        return part.text
    atom, *scripts = parts(part) if part.kind == "factor" else (part,)
    subscript = script_of(scripts, "_")
    return labelled(core(atom).text, subscript) if core(atom).kind == "NAME" and subscript else ""


def script_of(scripts: Sequence[Part], mark: str) -> Part | None:
    return next((parts(x)[-1] for x in scripts if parts(x)[0].text == mark), None)


def without_script(scripts: Sequence[Part], mark: str) -> list[Part]:
    first = next((x for x in scripts if parts(x)[0].text == mark), None)
    return [x for x in scripts if x is not first]


def subscript_items(subscript: Part | None) -> list[Part]:
    """`{i,j}` and `{ij}` both have two."""
    found = [core(x) for x in items(subscript)] if subscript else []
    if len(found) == 1 and found[0].kind == "term" and all(core(x).kind == "NAME" for x in parts(found[0])):
        return [core(x) for x in parts(found[0])]
    return found


def arguments_in(factor: Part) -> list[Part] | None:
    """What stands in round or square brackets. Of `Y = k` that is k, and the input of p(y | x) is left out."""
    group = parts(factor)[0] if factor.kind == "factor" else factor
    if group.kind != "group" or parts(group)[0].text not in ("(", "["):
        return None
    found = []
    for item in parts(group)[1:-1]:
        inside = parts(item)
        is_value = (
            item.kind == "comparison" and inside[1].text == "=" and letter_name(inside[0]).split("_")[-1].isupper()
        )
        if spelling(item) != GIVEN:
            found.append(inside[2] if is_value and len(inside) == 3 else item)
    return found


@frozen
class Slot:
    """A subscript or argument in the head of a definition. A `formal` one is a variable, and any other a label."""

    text: str
    formal: bool = False
    is_index: bool = False


@frozen
class Definition:
    """`body` is a formula, or why it cannot be read. `power` is a label, as in \\chi^2.

    One that `is_informal` was written with `=`. One that `is_tentative` gives a value to a letter that was free.
    """

    name: str
    subscripts: tuple[Slot, ...]
    power: str
    arguments: tuple[Slot, ...]
    body: Branch | str
    place: Place
    is_informal: bool = False
    is_tentative: bool = False

    @property
    def is_labelled(self) -> bool:
        """Whether it has a subscript that is no index, and so leaves the letter itself free."""
        return bool(self.subscripts) and not self.subscripts[0].is_index

    @property
    def shape(self) -> tuple[object, ...]:
        def labels(slots: tuple[Slot, ...]) -> tuple[object, ...]:
            return tuple(x.is_index if x.formal else x.text for x in slots)

        return self.name, self.power, labels(self.subscripts), tuple(x.formal or x.text for x in self.arguments)


@frozen
class Head:
    """What could be the left side of a definition."""

    name: str
    subscripts: list[Part]
    power: str
    arguments: list[Part]


@dataclass
class Page:
    """`count` is the letter for the number of classes. `declared` are the names that a comment mentions, and `used`
    those that were free in a step. Of the `unclear` ones, something was said that could not be read."""

    count: str = "n_"
    classes: int | None = None
    min_classes: int = 2
    roles: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, list[Definition]] = field(default_factory=dict)
    assumptions: list[Branch] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    unclear: dict[str, Place] = field(default_factory=dict)
    in_sight: set[str] = field(default_factory=set)
    """The letters that stand alone in the display at hand."""

    def parse(self, tokens: Sequence[Token], is_head: bool = False) -> Branch:
        known = {*self.definitions, *self.declared, *self.used, *self.in_sight}
        return parsed(tokens, known, self.count, is_head)

    def is_vector(self, name: str) -> bool:
        return self.roles.get(name) in (SIMPLEX, VECTOR)

    def is_index_letter(self, name: str) -> bool:
        return self.roles[name] == CLASS if name in self.roles else bool(_INDEX_LETTER.fullmatch(name))

    def firm(self, name: str) -> list[Definition]:
        return [x for x in self.definitions.get(name, ()) if not x.is_tentative]

    def reached_from(self, part: Part) -> set[str]:
        """The names in a formula and in the definitions that it uses, but for the arguments of those."""
        found, pending = set[str](), names_in(part)
        while pending:
            found.add(name := pending.pop())
            for definition in self.firm(name.replace(PRIME, "")):
                inner = set() if isinstance(definition.body, str) else names_in(definition.body)
                pending |= inner - found - {x.text for x in definition.subscripts if x.formal}
        return found

    def head_of(self, tokens: Sequence[Token]) -> Head | None:
        try:
            whole = parts(self.parse(tokens, is_head=True))
        except InputError:
            return None
        term = core(whole[0])
        first, *rest = parts(term) if term.kind == "term" else (term,)
        atom, *scripts = parts(first) if first.kind == "factor" else (first,)
        if core(atom).kind == "factor":  # as in \hat{p_k}
            atom, *scripts = (*parts(core(atom)), *scripts)
        arguments = arguments_in(rest[0]) if rest else []
        if len(whole) > 1 or core(atom).kind != "NAME" or len(rest) > 1 or arguments is None:
            return None
        after = parts(rest[0])[1:] if rest else ()
        if without_script(after, "_"):
            return None
        subscripts = [x for attached in (scripts, after) for x in subscript_items(script_of(attached, "_"))]
        power = script_of(scripts, "^")
        return Head(core(atom).text, subscripts, spelling(power) if power else "", arguments)

    def definition(self, head: Head, tokens: Sequence[Token], place: Place) -> Definition:
        body: Branch | str
        try:
            body = self.parse(tokens)
            reached, indices = self.reached_from(body), set(_subscripts_in(body))
        except InputError as error:
            body, reached, indices = str(error), set(), set()

        def slot(part: Part, is_subscript: bool) -> Slot:
            name = letter_name(part)
            is_function = any(x.arguments for x in self.firm(name))
            is_label = is_subscript and (is_function or name == self.count or core(part).kind != "NAME")
            is_entry = core(part).kind != "NAME" and self.is_vector(next(leaves(part)).text)
            if name and (name in reached or isinstance(body, str)) and not is_label and not is_entry:
                return Slot(name, True, name in indices or self.is_index_letter(name) and is_subscript)
            return Slot(spelling(part))

        subscripts = tuple(slot(x, True) for x in head.subscripts)
        if not any(x.formal for x in subscripts) or any(x.text.isupper() and len(subscripts) > 1 for x in subscripts):
            subscripts = (Slot("".join(map(spelling, head.subscripts))),) if subscripts else ()
        arguments = tuple(slot(x, False) for x in head.arguments)
        if len({x.text for x in arguments}) < len(arguments):  # as in L(p, p)
            arguments = tuple(Slot(x.text) for x in arguments)
        return Definition(head.name, subscripts, head.power, arguments, body, place)

    def define(self, definition: Definition) -> None:
        self.definitions[definition.name] = [*self.definitions.get(definition.name, ()), definition]

    def copy(self) -> Page:
        tables = {"roles": dict(self.roles), "unclear": dict(self.unclear), "definitions": dict(self.definitions)}
        sets = {"declared": set(self.declared), "used": set(self.used)}
        return replace(self, assumptions=list(self.assumptions), **tables, **sets)  # type: ignore[arg-type]


def _subscripts_in(part: Part) -> Iterator[str]:
    """The letters that pick an entry, as in p_k and p(k)."""
    inside = parts(part)
    if part.kind == "script" and inside[0].text == "_":
        yield from (x.text for x in subscript_items(inside[-1]) if x.kind == "NAME")
    for inner in inside:
        yield from _subscripts_in(inner)
