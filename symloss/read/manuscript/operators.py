"""Expectations, probabilities and derivatives in a manuscript, and sums whose terms stand without brackets."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from symloss.read.core import values as v
from symloss.read.core.values import Value, Vector
from symloss.read.manuscript.calls import CallReader
from symloss.read.manuscript.page import (
    CLASS,
    arguments_in,
    labelled,
    letter_name,
    names_in,
    script_of,
    spelling,
    subscript_items,
    without_script,
)
from symloss.read.manuscript.reader import shown
from symloss.read.manuscript.scanner import PRIME
from symloss.read.text.grammar import Branch, Part, core, items, leaves, parts
from symloss.read.text.products import Row, atom_of
from symloss.read.text.tokens import Token
from symloss.record.manuscript import SLOPE
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

Read = Callable[[], Value]
_MOMENTS = {"E": "E", "Ex": "E", "Var": "Var", "var": "Var", "cal_V": "Var", "Cov": "Cov", "cov": "Cov", "P": "P"}
_BINDERS = ("sum", "prod", "max", "min", "E")
_HIGHEST_ORDER = 4
WHOLE_PRODUCT = "a derivative applies to all of a product"
"""Asked of a product in which one factor varies, so the answers that can be read agree."""


def _factors(part: Part) -> list[Part]:
    """Those of a product; none if it is a sum."""
    part = core(part)
    if part.kind in ("term", "factor", "NAME", "NUMBER", "group", "fraction"):
        return (
            list(parts(part)) if part.kind == "term" else [part if part.kind == "factor" else Branch("factor", (part,))]
        )
    return []


def _in_brackets(inside: Part) -> Part:
    opener, closer = Token("OPEN", "(", inside.position), Token("CLOSE", ")", inside.position)
    return Branch("factor", (Branch("group", (opener, inside, closer)),))


def _bound_by(factor: Part, operators: Sequence[str]) -> str:
    """The index that the factor binds, if it is one of these operators."""
    subscript = script_of(parts(factor)[1:], "_") if atom_of(factor).text in operators else None
    return next((x.text for x in leaves(subscript) if x.kind == "NAME"), "") if subscript else ""


def _has_free(part: Part, index: str) -> bool:
    if part.kind != "term":
        return part.text == index or any(_has_free(x, index) for x in parts(part))
    for factor in parts(part):
        if _bound_by(factor, _BINDERS) == index:
            return False
        if _has_free(factor, index):
            return True
    return False


class StepReader(CallReader):
    def sum(self, part: Part) -> Value:
        """A sum reaches past a + or -, if the terms after it have its index and nothing else binds that."""
        terms = list(parts(part)) if part.kind == "sum" else []
        for at, term in enumerate(terms):
            for place, factor in enumerate(parts(term)):
                index, name = _bound_by(factor, _BINDERS), atom_of(factor).text
                if not index or index in (*self.names.bound, *self.given) or self.is_vector(index):
                    continue
                last = max((k for k in range(at + 1, len(terms)) if _has_free(terms[k], index)), default=at)
                if last == at:
                    continue
                is_argument = place > 0 and atom_of(parts(term)[place - 1]).text in ("log", "ln", "/")
                # A free class gives the later terms a meaning outside the sum.
                is_settled = name != "sum" or self.page.roles.get(index) == CLASS
                if self.is_part_of(f"the {name}", terms[at + 1], not (is_argument or is_settled), is_settled):
                    body = Branch("sum", (Branch("term", parts(term)[place + 1 :]), *terms[at + 1 : last + 1]))
                    wider = Branch("term", (*parts(term)[: place + 1], _in_brackets(body)))
                    return self.sum(Branch("sum", (*terms[:at], wider, *terms[last + 1 :])))
        return super().sum(part)

    def check_over_classes(self, over: t.Over) -> None:
        for index in over.indices:
            is_picking = any(t.Var(index) in x.indices for x in t.walk(over) if isinstance(x, t.Var))
            is_exponent = any(isinstance(x, t.Pow) and index in t.free_names(x.exponent) for x in t.walk(over))
            if not is_picking and (is_exponent or not self.page.is_index_letter(index) or over.operator != "sum"):
                raise InputError(f"the {over.operator} over `{shown(index)}` is not one over the classes")

    def operator(self, name: str, scripts: Sequence[Part], row: Row) -> Value | None:
        subscript, is_called = script_of(scripts, "_"), bool(row) and arguments_in(row[0]) is not None
        if name in ("O", "o", "cal_O", "Theta", "tilde_O") and is_called and name not in self.page.declared:
            raise InputError("it has an order of magnitude, whose constant the page does not give")
        if name in _MOMENTS and not (self.is_vector(name) and not subscript) and row:
            is_drawn = subscript is not None and "~" in spelling(subscript)
            if subscript and (is_drawn or (is_called and not self.is_index(subscript) and name != "P")):
                return self.moment(_MOMENTS[name], subscript, without_script(scripts, "_"), row)
            if is_called and name != "P" and name not in self.page.declared:
                raise InputError("the page does not say over what this expectation is taken")
        if self.is_vector(name) and is_called and not scripts and (event := self.event(row[0])):
            return self.probability(self.named(name, (), deque()), event, row)
        if name == "evaluated" and subscript:
            return self.evaluated(subscript, row.popleft())
        if name in ("partial", "nabla"):
            return self.by_subscript(name, scripts, row)
        base, order = name.replace(PRIME, ""), name.count(PRIME)
        if order and any(x.arguments for x in self.page.firm(base)):
            return self.of_argument(base, scripts, row, order)
        return None

    def event(self, factor: Part) -> str:
        r"""The random class in P(Y \ne k)."""
        test = (arguments_in(factor) or [factor])[0]
        name = letter_name(parts(test)[0]) if test.kind == "comparison" else ""
        return name if name.isupper() and name not in (*self.page.declared, *self.names.bound) else ""

    def probability(self, weights: Value, variable: str, row: Row) -> Value:
        test, after = (arguments_in(row[0]) or [row[0]])[0], parts(row.popleft())[1:]
        chances = self.each_class(lambda k: self.with_values({variable: k}, lambda: self.value(test)))
        return self.with_scripts(v.inner(weights, chances), after)

    def moment(self, kind: str, subscript: Part, scripts: Sequence[Part], row: Row) -> Value:
        if scripts:
            raise InputError("an expectation has a power on its sign")
        group = atom_of(row[0])
        if group.kind == "group" and parts(group)[0].text in ("(", "[", "\\{"):
            operands, after = list(parts(group)[1:-1]), parts(row.popleft())[1:]
            is_product = parts(group)[0].text == "(" and (after or row) and kind == "E"
            is_sum = len(operands) == 1 and core(operands[0]).kind == "sum"  # E(X - m)^2, unlike E(X)^2
            if is_product and self.is_part_of("the expectation", (*after, *row)[0], usually=is_sum):
                operands, after = [Branch("term", (Branch("factor", (group, *after)), *row))], ()
                row.clear()
        else:
            operands, after = [Branch("term", tuple(row))], ()
            row.clear()
        if len(operands) != 1 + (kind == "Cov"):
            raise InputError("this expectation has the wrong number of arguments")
        drawn, tables = self.drawn(subscript, operands[0]), list[Value]()
        names = set[str]().union(*map(self.page.reached_from, operands))
        is_constant = all(variable and variable not in names for variable, _ in drawn)
        if is_constant and names - {*self.page.declared, *self.page.definitions, *self.given, *self.names.bound}:
            raise InputError("the page does not say how what is averaged depends on what is drawn")

        def over(place: int, values: dict[str, Value], operand: Part) -> Value:
            """The table of the operand by the class drawn at this place, averaged over the later ones."""
            if place == len(drawn):
                return self.with_values(values, lambda: self.value(operand))
            variable, weights = drawn[place]
            if not variable:
                return v.whole(self.value(operand))
            table = self.each_class(lambda k: over(place + 1, values | {variable: k}, operand))
            return table if place == 0 else v.inner(weights, table)

        if kind in ("Var", "Cov") and len(drawn) > 1:
            raise InputError("a variance over several draws is not read")
        tables, weights = [over(0, {}, x) for x in operands], drawn[0][1]
        if kind in ("Var", "Cov"):
            first, second = (v.subtract(x, v.inner(weights, x)) for x in (tables[0], tables[-1]))
            tables = [v.power(first, v.TWO) if kind == "Var" else v.multiply(first, second)]
        return self.with_scripts(v.inner(weights, tables[0]), after)

    def drawn(self, subscript: Part, operand: Part) -> list[tuple[str, Value]]:
        """Each random class, with its distribution. It has no name if the operand is a vector of its values."""
        found, waiting = list[tuple[str, Value]](), list[str]()
        for item in map(core, items(subscript)):
            inside = parts(item)
            if item.kind == "comparison" and [x.text for x in inside[1::2]] == ["~"] and letter_name(inside[0]):
                weights = self.distribution(inside[2])
                found += [(name, weights) for name in (*waiting, letter_name(inside[0]))]
                waiting = []
            elif len(items(subscript)) > 1:
                waiting.append(letter_name(item))
            else:
                known = {*self.page.declared, *self.page.definitions, *self.given, *self.names.bound}
                random = names_in(operand) & {"X", "Y", "I", "J", "Z", "A", "x"} - known - set(self.vectors)
                if len(random) > 1:
                    raise InputError("it is unclear which letter of this expectation is random")
                found.append((next(iter(random), ""), self.distribution(item)))
        if waiting:
            raise InputError("the page does not say over what this expectation is taken")
        return found

    def distribution(self, part: Part) -> Value:
        name = core(part).text if core(part).kind == "NAME" else ""
        is_known = name in (*self.page.declared, *self.page.definitions, *self.given)
        value = v.vector(name) if len(name) == 1 and name.islower() and not is_known else self.value(part)
        if not isinstance(value, Vector):
            raise InputError("this expectation is over a distribution that the page does not give")
        return value

    def evaluated(self, subscript: Part, operand: Part) -> Value:
        values = {}
        for item in map(core, items(subscript)):
            inside = parts(item)
            if item.kind != "comparison" or len(inside) != 3 or core(inside[0]).kind != "NAME":
                raise InputError("only a letter can be given a value under a bar")
            values[core(inside[0]).text] = self.value(inside[2])
        return self.with_values(values, lambda: self.value(operand))

    def slope(self, moved: Callable[[t.Node], Value]) -> Value:
        """The derivative at 0 of what `moved` gives for a step of that length."""
        step, was_inside = t.Var(f"step{next(self.serials)}_"), self.in_derivative
        self.in_derivative = True
        try:
            value = moved(step)
        finally:
            self.in_derivative = was_inside
        if step not in t.walk(value.entry if isinstance(value, Vector) else value):
            raise InputError("the page does not say how what is differentiated depends on the variable")
        return v.arithmetic(lambda x: t.Call(SLOPE, (x, step)), value)

    def along(self, at: Value, index: t.Node | None, read: Callable[[Value], Value]) -> Value:
        """The derivative by a number or by one entry of a vector; with no index, the gradient."""
        if isinstance(at, Vector) and index is None:
            return self.each_class(lambda k: self.along(at, k, read))
        direction = v.ONE if index is None else v.one_hot(index)
        value = self.slope(lambda step: read(v.add(v.whole(at) if index else at, v.multiply(step, direction))))
        self.derivatives.append((_unknowns(at), _unknowns(value) - _unknowns(at)))
        return value

    def by_variable(self, variable: Part, read: Read) -> Value:
        atom, *scripts = parts(variable)
        if core(atom).kind == "factor":
            atom, *scripts = (*parts(core(atom)), *scripts)
        name, subscript, index = core(atom).text, script_of(scripts, "_"), None
        if core(atom).kind != "NAME" or name in (*self.names.bound, self.page.count):
            raise InputError("a derivative is read only by a letter or by an entry")
        if subscript and (self.is_index(subscript) or self.is_vector(name)):
            index = self.scalar(subscript)
        elif subscript:
            name = labelled(name, subscript)
        is_defined = name not in self.given and bool(self.page.firm(name))
        at = v.vector(name) if index and not (is_defined or name in self.given) else self.named(name, (), deque())
        if is_defined:
            rest = self.with_values({name: Vector(v.ONE) if isinstance(at, Vector) else v.ONE}, read)
            if _unknowns(rest) & _unknowns(at) - {"n", v.SLOT.name} - self.page.roles.keys() | _vectors(
                rest
            ) & _vectors(at):
                self.doubt = self.doubt or f"it is unclear what stays fixed while `{shown(name)}` varies"
        return self.along(at, index, lambda moved: self.with_values({name: moved}, read))

    def by_variables(self, variables: Sequence[Part], read: Read) -> Value:
        if not variables:
            return read()
        return self.by_variable(variables[0], lambda: self.by_variables(variables[1:], read))

    def differentiated(self, row: Row) -> Read:
        """Take what a derivative applies to off the row: its first factor, or all of the product."""
        if not row or row[0].kind != "factor":
            raise InputError("a derivative applies to nothing; brackets may help")
        rest, doubt, was_inside = deque(row), self.doubt, self.in_derivative
        self.in_derivative = True
        self.operand_of(rest, linear=True)
        self.doubt, self.in_derivative = doubt, was_inside
        size = len(row) - len(rest)
        first, later = (self.page.reached_from(Branch("term", tuple(x))) for x in (list(row)[:size], rest))
        # If a later factor may vary too, to stop short of it is to forget the product rule.
        if first.isdisjoint(later):
            is_whole = bool(rest) and self.chooses(WHOLE_PRODUCT)
        else:
            is_whole = self.goes_on("the derivative", rest[0], usually=True)
        taken = [row.popleft() for _ in range(len(row) if is_whole else size)]
        return lambda: self.product(deque(taken))

    def operand_of(self, row: Row, linear: bool) -> Value:
        atom = core(atom_of(row[0])) if row else None
        if atom is None or atom.kind != "fraction":
            return super().operand_of(row, linear)
        above, below = _factors(parts(atom)[1]), _factors(parts(atom)[2])
        marks = {core(atom_of(x)).text for x in (*above[:1], *below[::2])}
        is_leibniz = marks == {"partial"} or (marks == {"d"} and "d" not in (*self.page.declared, *self.given))
        if not is_leibniz or not above or not below or len(below) % 2:
            return super().operand_of(row, linear)
        variables = [x for factor in below[1::2] for x in [factor] * _order(factor)]
        if _order(above[0]) != len(variables) or any(script_of(parts(x)[1:], "^") for x in below[::2]):
            raise InputError("the order of this derivative is not the same above and below")
        scripts = parts(row.popleft())[1:]
        if len(above) == 1:
            return self.with_scripts(self.by_variables(variables, self.differentiated(row)), scripts)

        def read() -> Value:
            return self.by_variables(variables, lambda: self.product(deque(above[1:])))

        arguments = arguments_in(row[0]) if row and len(above) == 2 else None
        for definition in self.page.firm(core(atom_of(above[1])).text)[-1:] if arguments else ():
            assert arguments
            is_sure = len(arguments) > 1 or letter_name(arguments[0]) or core(arguments[0]).kind == "NUMBER"
            if len(arguments) == len(definition.arguments) and (is_sure or self.chooses("brackets hold an argument")):
                values = {x.text: self.value(y) for x, y in zip(definition.arguments, arguments)}
                return self.with_scripts(self.with_values(values, read), parts(row.popleft())[1:])
        return self.with_scripts(read(), scripts)

    def by_subscript(self, name: str, scripts: Sequence[Part], row: Row) -> Value:
        r"""As in \partial_v, \nabla_z, \partial_k, and \nabla alone."""
        subscript, power = script_of(scripts, "_"), script_of(scripts, "^")
        marks = subscript_items(subscript)
        if power and len(marks) < 2:
            if name == "nabla" or spelling(power) not in ("2", "3"):
                raise InputError("matrices are not read")
            marks *= int(spelling(power))
        if marks and not any(map(self.picks_entry, marks)):
            return self.by_variables([_factors(x)[0] for x in marks if _factors(x)], self.differentiated(row))
        if (name == "partial" and not marks) or not row:
            raise InputError("the page does not say by what this is a derivative")
        indices: list[t.Node | None] = [self.scalar(x) for x in marks] or [None]
        function = core(atom_of(row[0])).text
        is_called = len(row) > 1 and len(arguments_in(row[1]) or ()) == 1
        if is_called and len(indices) == 1 and any(len(x.arguments) == 1 for x in self.page.firm(function)):
            return self.of_argument(function, parts(row.popleft())[1:], row, 1, indices[0], is_gradient=True)
        read = self.differentiated(row)
        was_inside, self.in_derivative = self.in_derivative, True
        vectors, self.in_derivative = _vectors(read()), was_inside
        if len(vectors) != 1 or not all(isinstance(self.given.get(x, v.vector(x)), Vector) for x in vectors):
            raise InputError("the page does not say by which vector this is a derivative")
        (vector,) = vectors

        def by(rest: Sequence[t.Node | None]) -> Value:
            if not rest:
                return read()
            at = self.given.get(vector, v.vector(vector))
            return self.along(at, rest[0], lambda moved: self.with_values({vector: moved}, lambda: by(rest[1:])))

        return by(indices)

    def of_argument(
        self,
        name: str,
        scripts: Sequence[Part],
        row: Row,
        order: int,
        index: t.Node | None = None,
        is_gradient: bool = False,
    ) -> Value:
        """The derivative of a defined function of one argument, at the point in the brackets that follow."""
        arguments = arguments_in(row[0]) if row else None
        if not arguments or len(arguments) > 1 or order > _HIGHEST_ORDER:
            raise InputError(f"a derivative of `{shown(name)}` is read only at one argument")
        at, after, stand_in = self.value(arguments[0]), parts(row.popleft())[1:], f"argument{next(self.serials)}"
        if isinstance(at, Vector) and not is_gradient:
            raise InputError(f"a prime on `{shown(name)}` at a vector could mean several things")
        bracket = _in_brackets(Token("NAME", stand_in, 0))

        def derived(point: Value, times: int) -> Value:
            if times:
                return self.along(point, index, lambda moved: derived(moved, times - 1))
            return self.with_values({stand_in: point}, lambda: self.named(name, labels, deque([bracket])))

        is_labelled = any(x.power for x in self.page.firm(name)) or is_gradient
        labels = list(scripts) if is_labelled else without_script(scripts, "^")
        return self.with_scripts(derived(at, order), [*(x for x in scripts if x not in labels), *after])


def _order(factor: Part) -> int:
    power = script_of(parts(factor)[1:], "^")
    if power and spelling(power) not in map(str, range(1, _HIGHEST_ORDER + 1)):
        raise InputError(f"a derivative is read up to the order {_HIGHEST_ORDER}")
    return int(spelling(power)) if power else 1


def _unknowns(value: Value) -> frozenset[str]:
    return t.free_names(value.entry if isinstance(value, Vector) else value)


def _vectors(value: Value) -> set[str]:
    node = value.entry if isinstance(value, Vector) else value
    return {x.name for x in t.walk(node) if isinstance(x, t.Var) and x.indices}
