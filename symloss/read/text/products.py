r"""Rows of factors: how far `\log`, `\sum`, an exponent or a slash reaches. Where authors differ, it is refused."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.core.values import Value, Vector
from symloss.read.text import arguments
from symloss.read.text.arguments import RANGING
from symloss.read.text.grammar import Branch, Part, core, leaves, parts
from symloss.read.text.meaning import Meaning, located
from symloss.read.text.ranges import Range
from symloss.read.text.spelling import Misread
from symloss.read.text.tokens import Token
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_TRIGONOMETRIC = ("sin", "cos", "tan")
_POWER_OF_ARGUMENT = "this power is of the logarithm or of its argument"
Row = deque[Part]


def atom_of(factor: Part) -> Part:
    return parts(factor)[0] if factor.kind == "factor" else factor


def _is_bracket(part: Part) -> bool:
    return part.kind == "group" and parts(part)[0].text in ("(", "[", "{", "\\{")


def _loops(group: Part) -> tuple[Part, ...]:
    """The `for` clauses of a generator in brackets."""
    inside = parts(group)[1:-1]
    return parts(inside[0])[1:] if len(inside) == 1 and inside[0].kind == "generator" else ()


def _mentions(row: Sequence[Part], names: Sequence[str]) -> bool:
    return any(token.text in names for part in row for token in leaves(part))


class Reader(Meaning):
    def is_part_of(self, what: str, part: Part, usually: bool, is_settled: bool = False) -> bool:
        """The answer where authors differ. `usually` is that of most, and if it `is_settled`, of nearly all."""
        return self.is_meant(f"this is part of {what}", part)

    def raises_argument(self, group: Part, script: Part) -> bool:
        r"""Whether the power in `\log(x)^2` is that of x."""
        return self.is_meant(_POWER_OF_ARGUMENT, script)

    def sum(self, part: Part) -> Value:
        rows: list[Row] = [deque()]
        for item in parts(part) if part.kind == "sum" else (part,):
            if item.kind != "SIGN":
                rows[-1].extend(parts(item) if item.kind == "term" else (item,))
            elif rows[-1] and rows[-1][-1].kind == "factor" and atom_of(rows[-1][-1]).kind != "FUNCTION":
                rows.append(deque([item]))
            else:
                rows[-1].append(item)
        terms = [self.product(row) for row in rows]
        return v.add(*terms) if len(terms) > 1 else terms[0]

    def signs(self, row: Row) -> bool:
        negative = False
        while row[0].kind == "SIGN":
            negative ^= row.popleft().text == "-"
        return negative

    def product(self, row: Row) -> Value:
        negative = self.signs(row)
        previous = row[0]
        value = self.operand_of(row, linear=True)
        count = 0
        while row:
            operator = row.popleft().text if row[0].kind == "OPERATOR" else ""
            flipped = self.signs(row)
            factor = row[0]
            if not operator:
                self.check_adjacent(previous, factor)
            right = self.denominator(previous, row) if operator == "/" else self.operand_of(row, linear=True)
            right = v.negate(right) if flipped else right
            with located(factor):
                value, previous, count = self.combine(value, operator, right), factor, count + 1
                if count > limits.FACTORS:
                    raise InputError(f"a product has more than {limits.FACTORS} factors")
        return v.negate(value) if negative else value

    def denominator(self, numerator: Part, row: Row) -> Value:
        first = row[0]
        value = self.operand_of(row, linear=False)
        while row and row[0].kind == "factor":
            is_coefficient = core(numerator).kind == core(first).kind == "NUMBER" or atom_of(row[0]).kind == "FUNCTION"
            usually = next(leaves(row[0])).glued or not is_coefficient
            if self.ends_fraction(numerator, first, row[0]) or not self.is_part_of("the denominator", row[0], usually):
                break
            value = v.multiply(value, self.operand_of(row, linear=False))
        return value

    def combine(self, left: Value, operator: str, right: Value) -> Value:
        if operator == "/":
            return v.divide(left, right)
        vectors = isinstance(left, Vector) and isinstance(right, Vector)
        if operator == "@" or (isinstance(left, Vector) and left.transposed) or (vectors and operator == "\\cdot"):
            return self.inner(left, right)
        return v.multiply(left, right)

    def ends_fraction(self, numerator: Part, denominator: Part, following: Part) -> bool:
        """Whether, as in `1/n \\sum` and `1/2 (1 - v)^2`, nobody would put what follows under the line."""
        first = next(leaves(following))
        if first.glued or core(numerator).kind != "NUMBER":
            return False
        return first.text in RANGING or (core(denominator).kind == "NUMBER" and first.kind == "OPEN")

    def check_adjacent(self, left: Part, right: Part) -> None:
        first = next(leaves(right))
        if core(right).kind == "NUMBER" and core(right).text != "1" or core(left).kind == core(right).kind == "NUMBER":
            raise Misread("an operator is missing before this number", right.position)
        if (
            core(left).kind == "NUMBER"
            and core(right).kind == "fraction"
            and not any(token.kind == "NAME" for token in leaves(right))
        ):
            raise Misread("this could be a mixed number or a product; write + or *", right.position)
        script = parts(left)[-1]
        if script.kind == "script" and parts(script)[0].text == "^" and parts(script)[-1].kind in ("NAME", "NUMBER"):
            exponent = parts(script)[-1]
            if exponent.text == "+" or self.is_transpose(exponent):
                return
            letter = first.kind == "NAME" and first.glued and not first.command
            if len(parts(script)) > 2 or (letter and (atom_of(left).text == "e" or len(parts(right)) == 1)):
                raise Misread("it is unclear whether this is part of the exponent; add brackets", right.position)

    def operand_of(self, row: Row, linear: bool) -> Value:
        """Take one operand off the row. It is `linear` if a factor after it may as well be multiplied into it."""
        factor = row.popleft()
        atom, *scripts = parts(factor)
        following = atom_of(row[0]) if row else atom
        bracketed = bool(row) and _is_bracket(following)
        if scripts and parts(scripts[-1])[-1].kind == "FUNCTION" and bracketed:
            # An exponent such as e^sqrt(v) continues into the next factor.
            *head, function = parts(scripts[-1])
            call = Branch("term", (Branch("factor", (function,)), row.popleft()))
            scripts[-1] = Branch("script", (*head, call))
        with located(atom):
            if (
                self.is_indicator(atom)
                and not scripts
                and bracketed
                and (atom.text != "\\indicator" or any(token.kind in ("RELATION", "IN") for token in leaves(following)))
            ):
                return self.with_scripts(self.indicator(atom.text, following), parts(row.popleft())[1:])
            if atom.kind == "FUNCTION" and isinstance(atom, Token):
                if not row or row[0].kind == "OPERATOR":
                    raise InputError(f"`{atom.text}` has no argument")
                value = self.function(atom, scripts, row, linear)
                opener = next(leaves(row[0])) if row else atom
                if isinstance(value, Vector) and opener.text == "[" and opener.glued:  # as in softmax(v)[n + 1]
                    index, *after = parts(row.popleft())
                    return self.with_scripts(self.entry(value, index), after)
                return value
            value = self.with_scripts(atom, scripts)
            if row and not self.is_indicator(atom):
                arguments.check_no_call(factor, row[0], self.names.unknown)
            return value

    def function(self, head: Token, scripts: Sequence[Part], row: Row, linear: bool) -> Value:
        name = head.text
        marks = {parts(script)[0].text: parts(script)[-1] for script in scripts if len(parts(script)) == 2}
        if len(marks) < len(scripts) or set(marks) - {"_", "^"}:
            raise InputError(f"these scripts on `{name}` are not understood")
        group = atom_of(row[0])
        bracketed = _is_bracket(group)
        if name == "sum" and self.sums_examples(marks, row):
            return self.sum_of_examples(head, marks, row)
        if name in RANGING and (marks or not bracketed or (head.command and name in ("sum", "prod"))):
            return self.ranging(name, marks, row, linear)
        if name in RANGING and len(parts(group)) == 3 and parts(group)[1].kind != "generator":
            over = Range(self)
            over.infer([group] if not any(token.text in RANGING for token in leaves(group)) else [])
            if over.indices:
                return self.with_scripts(over.close(name, lambda: self.value(group)), parts(row.popleft())[1:])
        after = parts(row.popleft())[1:] if bracketed else ()
        is_raised = head.command and name in ("log", "ln") and after and parts(after[0])[0].text == "^"
        if is_raised and self.raises_argument(group, after[0]):
            value, after = self.applied(name, self.with_scripts(group, after)), ()
        else:
            value = self.bracketed(name, group) if bracketed else self.applied(name, self.bare_argument(name, row))
        if "_" in marks:
            if name == "log" and not (bracketed and len(parts(group)) != 3):
                base = self.value(marks["_"])
                value = value if base == t.Const("e") else v.divide(value, v.call("log", base))
            else:
                value = self.entry(value, marks["_"])
        if "^" in marks:
            exponent = self.scalar(marks["^"])
            if isinstance(exponent, t.Neg):
                raise Misread("this could be the inverse function or a reciprocal; write it out", marks["^"].position)
            value = v.power(value, exponent)
        return self.with_scripts(value, after)

    def sums_examples(self, marks: dict[str, Part], row: Row) -> bool:
        batch = self.names.batch
        if batch is None or not batch.index or self.names.in_batch:
            return False
        if "_" in marks:
            return _mentions([marks["_"]], [batch.index]) and not _mentions([marks["_"]], ["y"])
        loops = _loops(atom_of(row[0]))
        return _mentions([parts(loop)[0] for loop in loops] or list(row), [batch.index])

    def sum_of_examples(self, head: Token, marks: dict[str, Part], row: Row) -> Value:
        """One term of a sum over all the examples."""
        assert self.names.batch
        size, group = self.names.batch.size, atom_of(row[0])
        ranges = [*marks.values(), *_loops(group)]
        words = [x.text for part in ranges for x in leaves(part) if x.kind not in ("OPEN", "CLOSE", "CLASSES")]
        counted = not size or (size.isalpha() and size not in self.scope.parameters)
        if not counted or set(words) - {self.names.batch.index, "=", "1", size}:
            raise InputError(r"a sum over the examples must run over all of them, as \sum_{i=1}^N does")
        if head.command or marks or not _is_bracket(group):
            return self.over_examples(lambda: self.product(row))
        term = parts(parts(group)[1])[0] if _loops(group) else group
        return self.with_scripts(self.over_examples(lambda: self.value(term)), parts(row.popleft())[1:])

    def applied(self, name: str, argument: Value) -> Value:
        if name.rstrip("'") in self.scope.functions:
            return v.arithmetic(lambda x: t.Unknown(name.rstrip("'"), name.count("'"), x), argument)
        if name == "sigma" and isinstance(argument, Vector):
            raise InputError("sigma of a vector could be the softmax or the sigmoid; write that name")
        return self.function_value("sigmoid" if name == "sigma" else name, [argument], {})

    def bracketed(self, name: str, group: Part) -> Value:
        inside = parts(group)[1:-1]
        if name in RANGING and len(inside) == 1 and inside[0].kind == "generator":
            over = Range(self)
            over.read_loops(parts(inside[0])[1:])
            return over.close(name, lambda: self.value(parts(inside[0])[0]))
        if name == "integral" and len(inside) == 4 and core(inside[1]).kind == "NAME":
            low, high, variable = self.scalar(inside[2]), self.scalar(inside[3]), core(inside[1]).text
            self.names.bound.append(variable)
            body = self.scalar(inside[0])
            self.names.bound.pop()
            return t.Integral(body, variable, low, high)
        if len(inside) == 1 and parts(group)[0].text == "{" and _is_bracket(core(inside[0])):
            return self.bracketed(name, core(inside[0]))
        if len(inside) == 1:
            return self.applied(name, self.value(group))
        return self.call(name, group)

    def bare_argument(self, name: str, row: Row) -> Value:
        if row[0].kind != "factor":
            raise Misread(f"put the argument of `{name}` in brackets", row[0].position)
        previous = row[0]
        argument = self.operand_of(row, linear=False)
        while row:
            operator = row[0].text if row[0].kind == "OPERATOR" else ""
            following = row[1] if operator else row[0]
            if not self.continues_argument(name, argument, operator, following):
                break
            if operator:
                row.popleft()
            if row[0].kind != "factor":
                raise Misread(f"put the argument of `{name}` in brackets", row[0].position)
            right = self.denominator(previous, row) if operator == "/" else self.operand_of(row, linear=False)
            argument, previous = self.combine(argument, operator, right), following
        return argument

    def continues_argument(self, name: str, argument: Value, operator: str, following: Part) -> bool:
        atom, what = atom_of(following), f"the argument of `{name}`"
        if self.is_indicator(atom):
            return False
        if operator == "/" and argument == v.ONE and name != "sqrt":  # nobody divides log 1 by anything
            return True
        if atom.kind == "FUNCTION" and arguments.is_next_function(name, argument, atom.text):
            return False
        if operator not in ("", "/"):
            is_scaled = name != "sqrt" and arguments.is_normalising(argument) and atom.text in (*RANGING, "exp", "e")
            return is_scaled and self.is_part_of(what, following, usually=False, is_settled=True)
        if name in _TRIGONOMETRIC and not operator and atom.kind == "NAME" and not t.free_names(v.scalar(argument)):
            has_power = any(parts(script)[0].text == "^" for script in parts(following)[1:])
            if arguments.is_numeral(argument) or not has_power:  # sin 2 pi x, but not sin x e^x
                return True
        if name != "sqrt" and arguments.usually_goes_on(argument, operator, following):
            return self.is_part_of(what, following, usually=True, is_settled=True)
        return self.is_part_of(what, following, usually=operator == "/" or atom.kind != "FUNCTION")

    def ranging(self, name: str, marks: dict[str, Part], row: Row, linear: bool) -> Value:
        over = Range(self)
        if "_" in marks:
            over.read_limits(marks["_"], marks.get("^"), list(row))
        elif marks:
            raise InputError("this has an upper limit and no index")
        else:
            over.infer(list(row))
        if not over.indices:
            return v.reduce(name, self.product(row) if linear and name == "sum" else self.bare_argument(name, row))
        body = self.reach(name, over.indices, row, linear)
        value = over.close(name, lambda: self.product(body))
        if isinstance(value, t.Over) and not over.has_end:
            self.check_over_classes(value)
        return value

    def check_over_classes(self, over: t.Over) -> None:
        r"""With no end, `\min_t` may be over the real numbers, and `\sum_j x^j` a series."""
        nodes = list(t.walk(over))
        for name in over.indices:
            index = t.Var(name)
            is_picking = any(index in x.indices for x in nodes if isinstance(x, t.Var | t.Param))
            is_tested = any(isinstance(x, t.Compare) and {index, v.Y} <= set(x.operands) for x in nodes)
            is_exponent = any(isinstance(x, t.Pow) and name in t.free_names(x.exponent) for x in nodes)
            is_real = name[0] not in "ijklmy" or (is_exponent and over.operator in ("sum", "prod"))
            if is_real and not (is_picking or is_tested):
                raise InputError(
                    f"`{name}` picks no entry, and only a {over.operator} over the classes is read; "
                    f"if it is one, write \\{over.operator}_{{{name}=1}}^n"
                )

    def depends_on(self, row: Sequence[Part], indices: Sequence[str]) -> bool:
        return _mentions(row, indices)

    def reach(self, name: str, indices: Sequence[str], row: Row, linear: bool) -> Row:
        """Take the body of a sum, product or extremum off the row: all of it, or up to an unrelated sum."""
        items = list(row)
        row.clear()
        inner = next((k for k, x in enumerate(items) if atom_of(x).text in RANGING and len(parts(x)) > 1), None)
        if inner is None:
            last = items[-1]
            harmless = linear and (name == "sum" or (name != "prod" and core(last).kind == "NUMBER"))
            alone = sum(x.kind == "factor" for x in items) == 1
            is_whole = harmless or alone or self.depends_on([last], indices)
            if not (is_whole or self.is_part_of(f"the {name}", last, usually=True)):
                cut = 1 + max((k for k, x in enumerate(items) if self.depends_on([x], indices)), default=len(items))
                row.extend(items[cut:])
                return deque(items[:cut])
        elif self.depends_on(items[:inner], indices):
            rebound = [token.text for token in leaves(items[inner]) if token.kind == "NAME"][:1]
            if not self.depends_on(items[inner:], [index for index in indices if index not in rebound]):
                if not (linear and name == "sum") and self.is_part_of(f"the {name}", items[inner], usually=False):
                    return deque(items)
                cut = inner - (items[inner - 1].kind == "OPERATOR")
                if atom_of(items[cut - 1]).kind != "FUNCTION" and items[cut - 1].kind == "factor":
                    row.extend(items[cut:])
                    return deque(items[:cut])
        return deque(items)
