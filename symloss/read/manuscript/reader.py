"""What the letters of a formula stand for on a page: numbers, vectors and classes."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count

from symloss.read.core import values as v
from symloss.read.core.scope import Scope
from symloss.read.core.values import Value, Vector
from symloss.read.manuscript.page import (
    SIMPLEX,
    Definition,
    Page,
    arguments_in,
    labelled,
    letter_name,
    names_in,
    script_of,
    spelling,
    subscript_items,
    without_script,
)
from symloss.read.manuscript.scanner import INDICATOR, LETTERS, ONWARDS, PRIME
from symloss.read.text.arguments import is_one_symbol
from symloss.read.text.grammar import Part, core, leaves, parts
from symloss.read.text.meaning import located
from symloss.read.text.names import Names
from symloss.read.text.products import Reader, Row, atom_of
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

RARELY = "it holds only if "
"""Starts a question about a reading that few authors mean, and that therefore proves nothing."""
_WORD = re.compile(r"[A-Za-z]{3,}|[A-Z]{2}|cal_[A-KM-Z]")
"""What is surely no number: a word, or a set such as \\mathcal{H}."""


def shown(name: str) -> str:
    return name.removesuffix("_").replace(PRIME, "'").replace("_star", "^*")


class _Indices(Names):
    def __init__(self, reader: PageReader, scope: Scope) -> None:
        super().__init__(scope, (), (), {}, False, False)
        self.reader = reader

    def vector_of(self, name: str) -> str:
        return name if self.reader.is_vector(name) else ""

    def is_free(self, name: str) -> bool:
        page = self.reader.page
        is_taken = name in (*self.bound, *self.reader.given, page.count) or name in page.roles
        return not is_taken and not self.vector_of(name)

    def index(self, name: str) -> t.Node:
        return v.scalar(self.reader.named(name, (), deque()))


class PageReader(Reader):
    """Reads the sides of one step in one way.

    Where authors differ, it notes the question in `asked`, and answers yes if that is among the `choices`. `vectors`
    are taken for such though no comment says so, and `numbers` are known to be no functions.
    """

    sums_constants = True

    def __init__(
        self, page: Page, vectors: Collection[str], numbers: Collection[str], choices: Collection[str]
    ) -> None:
        self.page, self.vectors, self.numbers, self.choices = page, vectors, numbers, choices
        self.asked: dict[str, None] = {}
        self.doubt, self.is_ambiguous = "", False
        self.given: dict[str, Value] = {}
        """The values of arguments, and of letters that a derivative moves. They hold inside the definitions used."""
        self.in_derivative = False
        self.derivatives: list[tuple[frozenset[str], frozenset[str]]] = []  # the letters that each moves, and the rest
        self.active: list[Definition] = []
        self.serials = count()
        super().__init__(_Indices(self, Scope("manuscript", classes=page.classes)))

    def chooses(self, question: str) -> bool:
        """Where no answer is the usual one. If they give different statements, neither proves the step."""
        self.asked[question] = None
        return question in self.choices

    def is_meant(self, question: str, part: Part, remedy: str = "") -> bool:
        return self.chooses(question)

    def is_rarely_meant(self, reading: str) -> bool:
        return self.chooses(RARELY + reading)

    def goes_on(self, what: str, part: Part, usually: bool) -> bool:
        """Whether `what` takes in this part. The less usual answer would make a truth of many a slip."""
        reach = "ends before" if usually else "goes on over"
        start = shown(next(leaves(part)).text)  # so that two places of a step may be read in two ways
        return usually != self.is_rarely_meant(f"{what} {reach} `{start}`; brackets would say so")

    def is_part_of(self, what: str, part: Part, usually: bool, is_settled: bool = False) -> bool:
        self.is_ambiguous |= not is_settled
        return self.goes_on(what, part, usually)

    def raises_argument(self, group: Part, script: Part) -> bool:
        """Around one symbol, the brackets are the logarithm's. A letter as the power is mostly the argument's."""
        is_lone = is_one_symbol(core(parts(group)[1]))
        if is_lone or names_in(script):
            self.is_ambiguous, other = True, "the argument of `log`" if is_lone else "the logarithm"
            return is_lone == self.is_rarely_meant(f"the power is that of {other}; brackets would say so")
        return super().raises_argument(group, script)

    def depends_on(self, row: Sequence[Part], indices: Sequence[str]) -> bool:
        """Also through a definition."""
        return super().depends_on(row, indices) or any(self.page.reached_from(x) & set(indices) for x in row)

    def check_adjacent(self, left: Part, right: Part) -> None:
        if core(left).kind == core(right).kind == "NUMBER":
            raise InputError("an operator is missing between two numbers")
        if core(left).kind == "NUMBER" and core(right).kind == "fraction" and not names_in(right):
            self.doubt = self.doubt or "a number before a fraction may be a mixed number"
        bracket = parts(atom_of(right))
        if len(bracket) == 3 and bracket[0].text == "(" and bracket[1].kind in ("comparison", "interval"):
            self.doubt = self.doubt or "a condition in brackets was read as a factor; a `\\quad` would set it apart"

    def is_probability(self, node: t.Node) -> bool:
        return isinstance(node, t.Var) and self.page.roles.get(node.name) == SIMPLEX

    def is_indicator(self, part: Part) -> bool:
        return part.text == INDICATOR

    def is_transpose(self, part: Part) -> bool:
        word = spelling(part)
        return word == "\\top" or (word == "T" and word not in (*self.page.declared, *self.given))

    def is_vector(self, name: str) -> bool:
        if name in self.given:
            return isinstance(self.given[name], Vector)
        return self.page.is_vector(name) or (name in self.vectors and name not in self.page.roles)

    def is_index(self, part: Part) -> bool:
        name = core(part).text if core(part).kind == "NAME" else ""
        if isinstance(value := self.given.get(name), t.Node) and name not in self.names.bound:
            return isinstance(value, t.Num) or (isinstance(value, t.Var) and not value.indices)
        return name in self.names.bound or self.page.is_index_letter(name)

    def operand(self, part: Part) -> Value:
        return self.value(part)

    def order(self, script: Part) -> t.Node:
        if self.is_index(script) and core(script).text not in self.given:
            raise InputError("the subscript of a norm could be an entry or its order")
        return self.scalar(script)

    def unlocated(self, part: Part) -> Value:
        if part.kind == "NAME" and part.text != INDICATOR:
            return self.named(part.text, (), deque())
        if part.kind == "comparison" and any(x.text == "~" for x in parts(part)):
            raise InputError("a distribution is read only under an expectation")
        return super().unlocated(part)

    def group(self, part: Part) -> Value:
        """A point is a vector, if it is known to have one entry a class."""
        opener, *entries, _ = parts(part)
        if opener.text != "(" or len(entries) < 2:
            value = super().group(part)
            if opener.text == "|" and isinstance(value, Vector):
                raise InputError("single bars around a vector may give its length or act on each entry")
            return value
        page, is_filled = self.page, spelling(entries[-1]) == ONWARDS
        values: list[Value] = [self.scalar(x) for x in (entries[:-1] if is_filled else entries)]
        if len(values) - 1 > (page.classes or page.min_classes) if is_filled else len(values) != page.classes:
            raise InputError("it has a list that is not known to have one entry a class")
        return by_number(Vector(v.SLOT), values) if values[1:] else Vector(v.scalar(values[0]))

    def combine(self, left: Value, operator: str, right: Value) -> Value:
        is_product = operator in ("", "\\cdot") and isinstance(left, Vector) != isinstance(right, Vector)
        for x in (left, right) if is_product else ():
            if isinstance(x, t.Var) and not x.indices and x.name[0].isupper() and x.name not in self.page.declared:
                raise InputError(f"`{shown(x.name)}` may be a matrix")
        if not operator and isinstance(left, Vector) and isinstance(right, Vector) and not left.transposed:
            if right.transposed:
                raise InputError("matrices are not read")
            self.doubt = self.doubt or "two vectors are multiplied, which was read entry by entry"
        return super().combine(left, operator, right)

    def operand_of(self, row: Row, linear: bool) -> Value:
        if not row or row[0].kind != "factor":
            raise InputError("a factor is missing; brackets may help")
        atom, *scripts = parts(row[0])
        inner = core(atom)
        if inner.kind == "factor" and core(parts(inner)[0]).kind == "NAME" and not script_of(parts(inner)[1:], "^"):
            inner, *scripts = (*parts(inner), *scripts)
        if inner.kind != "NAME" or inner.text == INDICATOR:
            return super().operand_of(row, linear)
        row.popleft()
        with located(atom):
            return self.named(inner.text, scripts, row)

    def fresh(self) -> t.Var:
        return t.Var(f"#{next(self.serials)}")

    def with_values(self, values: Mapping[str, Value], read: Callable[[], Value]) -> Value:
        """What is read while some letters have these values. No sum in it captures one of their indices."""
        nodes = [x.entry if isinstance(x, Vector) else x for x in values.values()]
        hidden = {name: self.fresh() for x in nodes for name in sorted(t.free_names(x) - {"n", v.SLOT.name})}
        outer, bound = self.given, self.names.bound
        self.given = outer | {name: _substituted(x, hidden) for name, x in values.items()}
        self.names.bound = [name for name in bound if name not in values]
        try:
            return v.bounded(_substituted(read(), {x.name: t.Var(name) for name, x in hidden.items()}))
        finally:
            self.given, self.names.bound = outer, bound

    def each_class(self, entry: Callable[[t.Node], Value]) -> Vector:
        index = self.fresh()
        return Vector(t.substitute(v.scalar(entry(index)), {index.name: v.SLOT}))

    def named(self, name: str, scripts: Sequence[Part], row: Row) -> Value:
        """The value of a name with its scripts, and with the brackets after it if they hold its arguments."""
        if name in self.names.bound:
            return self.with_scripts(t.Var(name), scripts)
        subscript = script_of(scripts, "_")
        if subscript and labelled(name, subscript) in self.given:
            name, scripts = labelled(name, subscript), without_script(scripts, "_")
        elif not self.is_given(name, subscript) and (value := self.defined(name, scripts, row)) is not None:
            return value
        if not self.is_given(name, script_of(scripts, "_")):
            return self.operator(name, scripts, row) or self.letter(name, scripts, row)
        return self.letter(name, scripts, row)

    def is_given(self, name: str, subscript: Part | None) -> bool:
        if name not in self.given or subscript is None:
            return name in self.given
        return self.is_vector(name) and (self.is_index(subscript) or spelling(subscript).isdigit())

    @abstractmethod
    def defined(self, name: str, scripts: Sequence[Part], row: Row) -> Value | None:
        """None if the name is not used as any of its definitions is."""

    @abstractmethod
    def operator(self, name: str, scripts: Sequence[Part], row: Row) -> Value | None:
        """The value of a name that is no letter, such as that of an expectation."""

    def letter(self, name: str, scripts: Sequence[Part], row: Row) -> Value:
        page, subscript = self.page, script_of(scripts, "_")
        is_entry = subscript is not None and any(map(self.is_index, subscript_items(subscript)))
        if subscript and self.is_vector(name):
            is_entry = is_entry or spelling(subscript) in (page.count, "t", "Y") or spelling(subscript).isdigit()
        is_known = name in page.declared or name in self.given
        if name == "e" and not is_known:
            constant: Value = v.one_hot(self.scalar(subscript)) if subscript else t.Const("e")
            return self.with_scripts(constant, without_script(scripts, "_"))
        if subscript and is_entry and name == "delta" and not self.is_vector(name):
            return self.with_scripts(self.indicator(name, subscript), without_script(scripts, "_"))
        if subscript and not is_entry and spelling(subscript) != "+":
            name, scripts = labelled(name, subscript), without_script(scripts, "_")
        elif _WORD.fullmatch(name) and name not in LETTERS and not is_known:
            raise InputError(f"the page does not define `{shown(name)}`")
        if name in self.given:
            value = self.given[name]
        elif name == page.count:
            value = v.N
        elif name == "oo" or (name == "pi" and not is_known and not is_entry and not self.is_vector(name)):
            value = t.Const(name)
        else:
            value = v.vector(name) if is_entry or self.is_vector(name) else t.Var(name)
        is_number = name in (*self.numbers, *page.declared, *page.used, *self.given, page.count, "pi") or is_entry
        return self.before_brackets(name, self.with_scripts(value, scripts), row, is_number)

    def before_brackets(self, name: str, value: Value, row: Row, is_number: bool) -> Value:
        """Brackets after a letter hold an index or a factor. If they may hold an argument, nothing is known."""
        arguments = arguments_in(row[0]) if row else None
        if arguments is None:
            return value
        group = atom_of(row[0])
        is_lone = len(arguments) != 1 or core(arguments[0]).kind in ("NAME", "NUMBER")
        is_test = len(arguments) == 1 and arguments[0].kind == "comparison"
        if name in ("I", "chi") and any(x.kind == "RELATION" for x in leaves(group)):
            return self.with_scripts(self.indicator(name, group), parts(row.popleft())[1:])
        if is_lone and len(arguments) == 1 and (picked := self.picked(name, value, core(arguments[0]), is_number)):
            return self.with_scripts(picked, parts(row.popleft())[1:])
        if is_lone or not is_number or (is_test and parts(group)[0].text == "("):
            raise InputError(f"the page does not define the function `{shown(name)}`")
        return value

    def picked(self, name: str, value: Value, argument: Part, is_number: bool) -> Value | None:
        """The entry in p(k), or the number itself in \\eta(x), where x is an input that the page leaves fixed."""
        is_input = argument.text == "x" and "x" not in (*self.page.declared, *self.given, *self.names.bound)
        if self.is_index(argument) and value == t.Var(name) and not is_number:
            value = v.vector(name)
        if isinstance(value, Vector) and (self.picks_entry(argument) or argument.text in ("x", "X", "Y")):
            return value.at(self.scalar(argument))
        return value if is_input and isinstance(value, t.Var) and name in self.page.declared else None

    def picks_entry(self, part: Part) -> bool:
        return self.is_index(part) or spelling(part) in ("1", "2", "3", self.page.count)


def by_number(index: Value, values: Sequence[Value]) -> Value:
    """The value for the class at the index. The last is that of all later classes too."""
    chosen = values[-1]
    for number in range(len(values) - 1, 0, -1):
        chosen = v.choose(v.compare(["=="], [index, t.number(number)]), values[number - 1], chosen)
    return chosen


def numbers_in(part: Part) -> set[str]:
    """The letters that somewhere have no bracket after them, and so are no functions."""
    inside = parts(part)
    found = set[str]().union(*map(numbers_in, inside))
    for factor, following in zip(inside, (*inside[1:], None)) if part.kind == "term" else ():
        if factor.kind == "factor" and (following is None or arguments_in(following) is None):
            found.add(letter_name(factor) or core(atom_of(factor)).text)
    return found


def _substituted(value: Value, values: Mapping[str, t.Node]) -> Value:
    if isinstance(value, Vector):
        return Vector(t.substitute(value.entry, values), value.only, value.transposed)
    return t.substitute(value, values)
