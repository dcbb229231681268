"""The uses of an author's definitions: which one a name means, and its value at these arguments."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.core.values import Value, Vector
from symloss.read.manuscript.page import (
    CLASS,
    SIMPLEX,
    Definition,
    Slot,
    arguments_in,
    names_in,
    script_of,
    spelling,
    subscript_items,
    without_script,
)
from symloss.read.manuscript.reader import PageReader, by_number, numbers_in, shown
from symloss.read.manuscript.scanner import LETTERS
from symloss.read.text.grammar import Branch, Part, core, leaves, parts
from symloss.read.text.products import Row, atom_of
from symloss.read.text.tokens import Token
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

SET_TO = "a letter has the value that it was given"
_MOST_CALLS = 2000


class CallReader(PageReader):
    def defined(self, name: str, scripts: Sequence[Part], row: Row) -> Value | None:
        arguments = arguments_in(row[0]) if row else None
        fitting = [x for x in self.page.definitions.get(name, ()) if self.fits(x, scripts, row, arguments)]
        if any(x.is_tentative for x in fitting):
            is_set = fitting[-1].is_tentative and fitting[-1] not in self.active and self.chooses(SET_TO)
            fitting = fitting[-1:] if is_set else [x for x in fitting if not x.is_tentative]
        if not fitting:
            value = self.by_class(name, scripts, row)
            subscript = script_of(scripts, "_")
            is_own_letter = name in self.page.roles or (subscript is not None and not self.is_index(subscript))
            if value is None and not is_own_letter and not all(x.is_labelled for x in self.page.firm(name)):
                raise InputError(f"`{shown(name)}` is not used as it was defined")
            return value

        def closeness(x: Definition) -> tuple[bool, ...]:
            has_subscript = bool(script_of(scripts, "_"))
            return bool(x.arguments) == bool(arguments), bool(x.subscripts) == has_subscript, bool(x.power)

        definition = max(reversed(fitting), key=closeness)
        older = [x for x in fitting if x.shape == definition.shape and self.precedes_its_user(x)]
        if older and older[-1] is not definition and self.chooses("a name keeps the meaning that it had"):
            definition = older[-1]
        return self.use(definition, scripts, row, arguments)

    def precedes_its_user(self, definition: Definition) -> bool:
        """Whether it was there when the definition that is being written out was made."""
        user = self.active[-1].place if self.active else None
        return user is not None and user.file == definition.place.file and definition.place.line <= user.line

    def fits(self, definition: Definition, scripts: Sequence[Part], row: Row, arguments: list[Part] | None) -> bool:
        power = script_of(scripts, "^")
        if definition.power and (power is None or spelling(power) != definition.power):
            return False
        if definition.arguments and arguments is not None and not self.is_own_factor(definition, row):
            if len(arguments) != len(definition.arguments):
                return False
            if any(not x.formal and x.text != spelling(y) for x, y in zip(definition.arguments, arguments)):
                return False
        slots, found = definition.subscripts, self.subscripts_for(definition, scripts, row, arguments)
        if not slots:
            return not script_of(scripts, "_") or (not definition.arguments and self.picks_entry(found[0]))
        if not any(x.formal for x in slots):
            return "".join(map(spelling, found)) == slots[0].text
        if not found:
            return len(slots) == 1 and slots[0].is_index
        return len(found) == len(slots) and all(map(self.fills, slots, found))

    def fills(self, slot: Slot, part: Part) -> bool:
        if not slot.formal or slot.text == spelling(part):
            return slot.text == spelling(part)
        if slot.is_index:
            return self.picks_entry(part) or spelling(part) == "Y"
        words = [x.text for x in leaves(part) if x.kind in ("NAME", "FUNCTION")]
        is_index = part.kind == "NAME" and part.text not in self.given and self.is_index(part)
        return not is_index and all(len(x) == 1 or x in LETTERS for x in words)

    def is_own_factor(self, definition: Definition, row: Row) -> bool:
        r"""As in \sigma(1 - \sigma), where the function's argument is left out."""
        words = [x.text for x in leaves(atom_of(row[0]))]
        return any(a == definition.name and b in (")", "]", "+", "-") for a, b in zip(words, words[1:]))

    def subscripts_for(
        self, definition: Definition, scripts: Sequence[Part], row: Row, arguments: list[Part] | None
    ) -> list[Part]:
        """Those before the arguments and, if the definition has more, those after them."""
        found = subscript_items(script_of(scripts, "_"))
        if arguments is not None and definition.arguments and len(found) < len(definition.subscripts):
            found += subscript_items(script_of(parts(row[0])[1:], "_"))
        return found

    def use(self, definition: Definition, scripts: Sequence[Part], row: Row, arguments: list[Part] | None) -> Value:
        found, values = self.subscripts_for(definition, scripts, row, arguments), dict[str, Value]()
        is_called = bool(definition.arguments) and arguments is not None and not self.is_own_factor(definition, row)
        rest = without_script(scripts, "^") if definition.power else list(scripts)
        if is_called:
            if (power := script_of(rest, "^")) and spelling(power).startswith("-"):
                raise InputError(f"the inverse of `{shown(definition.name)}` is not read")
            after = list(parts(row.popleft())[1:])
            if len(found) > len(subscript_items(script_of(scripts, "_"))):
                after = without_script(after, "_")
            values = {x.text: self.argument(x, y) for x, y in zip(definition.arguments, arguments or ()) if x.formal}
        if definition.subscripts:
            rest = without_script(rest, "_")
            values |= {x.text: self.value(y) for x, y in zip(definition.subscripts, found) if x.formal}
        missing = definition.subscripts if not found else ()
        if definition.arguments and not is_called and not missing:
            missing = definition.arguments if self.is_table(definition) else ()
            if not missing and not self.in_derivative:
                self.doubt = self.doubt or f"`{shown(definition.name)}` stands without its arguments"
        if missing:
            value: Value = self.each_class(lambda k: self.at(definition, values | {missing[0].text: k}))
        else:
            value = self.at(definition, values)
        if is_called:
            return self.with_scripts(self.with_scripts(value, rest), after)
        if arguments is not None and not definition.arguments and not isinstance(definition.body, str):
            inner = self.page.reached_from(definition.body)
            if all(core(x).kind == "NAME" and core(x).text in inner and not self.is_index(x) for x in arguments):
                return self.with_scripts(self.with_scripts(value, rest), parts(row.popleft())[1:])
            if not rest and not found and names_in(atom_of(row[0])) & inner - {definition.name}:
                self.doubt = self.doubt or f"the brackets after `{shown(definition.name)}` may hold an argument"
        return self.before_brackets(definition.name, self.with_scripts(value, rest), row, True)

    def argument(self, slot: Slot, part: Part) -> Value:
        """With two classes, the probability eta of the first may stand for a distribution, and the other way round."""
        value, roles = self.value(part), self.page.roles
        if self.page.classes == 2 and isinstance(value, t.Node) and roles.get(slot.text) == SIMPLEX:
            return by_number(Vector(v.SLOT), [value, v.subtract(v.ONE, value)])
        if self.page.classes == 2 and slot.text == "eta" and roles.get(spelling(part)) == SIMPLEX:
            return v.whole(value).at(v.ONE)
        return value

    def by_class(self, name: str, scripts: Sequence[Part], row: Row) -> Value | None:
        """A name that has one definition for each of a few classes, with an index in place of the number."""
        labels = {x.subscripts[0].text for x in self.page.firm(name) if len(x.subscripts) == 1}
        numbers = [str(k + 1) for k in range(min(self.page.classes or 0, 10))]
        subscript = script_of(scripts, "_")
        if not numbers or not labels >= set(numbers) or (subscript and not self.is_index(subscript)):
            return None
        values, others = [], without_script(scripts, "_")
        for number in numbers:
            rest, label = deque(row), Branch("script", (Token("SCRIPT", "_", 0), Token("NUMBER", number, 0)))
            values.append(self.named(name, [label, *others], rest))
        while len(row) > len(rest):
            row.popleft()
        return by_number(self.value(subscript) if subscript else Vector(v.SLOT), values)

    def is_table(self, definition: Definition) -> bool:
        """Whether it gives the entries of a vector, as m(x) = (p(x) + q(x))/2 does."""
        if len(definition.arguments) != 1 or not definition.arguments[0].formal:
            return False
        index = self.fresh()
        try:
            value = self.at(definition, {definition.arguments[0].text: index})
        except InputError:
            return False
        return isinstance(value, t.Node) and any(index in getattr(x, "indices", ()) for x in t.walk(value))

    def at(self, definition: Definition, values: Mapping[str, Value]) -> Value:
        name, body = shown(definition.name), definition.body
        if isinstance(body, str):
            raise InputError(f"the definition of `{name}` on line {definition.place.line} is not read: {body}")
        if next(self.serials) > _MOST_CALLS or len(self.active) > limits.MACRO_DEPTH:
            raise InputError("its definitions, written out, are too long")
        if any(x is definition for x in self.active):
            raise InputError(f"`{name}` is defined in terms of itself")
        outer, formal = self.names.bound, {x.text for x in (*definition.subscripts, *definition.arguments)}
        # A class that is free in the definition is the one of the sum around it; another letter is not.
        classes = {x: t.Var(x) for x in outer if x not in formal and self.page.roles.get(x) == CLASS}
        self.names.bound, numbers = [], self.numbers
        self.active.append(definition)
        self.numbers = {*numbers, *numbers_in(body)}
        try:
            value = self.with_values({**classes, **values}, lambda: self.value(parts(body)[0]))
        finally:
            self.names.bound, self.numbers = outer, numbers
            self.active.pop()
        passed = {x for y in values.values() for x in t.free_names(y.entry if isinstance(y, Vector) else y)}
        if len(parts(body)) > 1 or _numbers_of(value) & set(outer) - passed - set(classes):
            raise InputError(f"it is unclear what the letters in the definition of `{name}` mean here")
        return value


def _numbers_of(value: Value) -> set[str]:
    node = value.entry if isinstance(value, Vector) else value
    return set(t.free_names(node)) - {x.name for x in t.walk(node) if isinstance(x, t.Var) and x.indices}
