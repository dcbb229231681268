"""The value of each rule of the grammar. Products are in products.py, and sums over the classes in ranges.py."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal, InvalidOperation

from symloss.read.core import functions, labels, limits
from symloss.read.core import values as v
from symloss.read.core.conform import is_condition
from symloss.read.core.satisfy import is_impossible
from symloss.read.core.values import Value, Vector
from symloss.read.text.examples import OVER_EXAMPLES, without_index
from symloss.read.text.grammar import Part, core, items, leaves, parts
from symloss.read.text.names import Names
from symloss.read.text.spelling import Misread, Unclear
from symloss.read.text.tokens import PAIRS
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_INDICATORS = ("\\indicator", "I", "chi", "delta")


@contextmanager
def located(part: Part) -> Iterator[None]:
    try:
        yield
    except (Misread, v.LabelMeetsVector):
        raise
    except InputError as error:
        raise Misread(str(error), part.position) from None


def _is_nonnegative(node: t.Node, is_probability: Callable[[t.Node], bool]) -> bool:
    """Whether its form shows that."""
    match node:
        case t.Num(value):
            return value >= 0
        case t.Call("exp" | "abs" | "sqrt" | "pos" | "sigmoid" | "cosh") | t.Const() | t.Var("n"):
            return True
        case t.Pow(base, exponent):
            return (isinstance(exponent, t.Num) and exponent.value % 2 == 0) or _is_nonnegative(base, is_probability)
        case t.Add((one, t.Neg(other))) if one == v.ONE:
            return is_probability(other)
        case t.Over():
            return _is_nonnegative(node.body, is_probability)
        case t.Add() | t.Mul() | t.Div():
            return all(_is_nonnegative(x, is_probability) for x in t.children(node))
    return is_probability(node)


class Meaning(ABC):
    """Everything that needs no decision on how far an operator reaches."""

    sums_constants = False
    """Whether the terms of a sum may lack its index. In a loss that is a slip."""

    def __init__(self, names: Names, answer: bool | None = None) -> None:
        """The `answer` to every question is given only to show the readings of a formula that is refused."""
        self.names, self.scope, self.answer = names, names.scope, answer

    def is_meant(self, question: str, part: Part, remedy: str = "add brackets") -> bool:
        """The answer where authors differ. A loss has one meaning, so it is refused."""
        if self.answer is None:
            raise Unclear(f"it is unclear whether {question}; {remedy}", part.position)
        return self.answer

    def is_rarely_meant(self, reading: str) -> bool:
        """Whether to go against a convention. That is tried only before a step of a manuscript is called wrong."""
        return False

    @abstractmethod
    def sum(self, part: Part) -> Value: ...

    def value(self, part: Part) -> Value:
        with located(part):
            value = self.unlocated(part)
            if self.names.single and isinstance(value, Vector):
                raise InputError("a vector cannot be used where the prediction is one number")
            return value

    def scalar(self, part: Part) -> t.Node:
        with located(part):
            return v.scalar(self.value(part))

    def unlocated(self, part: Part) -> Value:
        inside = parts(part)
        match part.kind:
            case "NUMBER":
                try:
                    return limits.exact(Decimal(part.text))
                except InvalidOperation:
                    raise InputError("this number is too large") from None
            case "NAME":
                return self.names.value(part.text, False)
            case "sum" | "term" | "factor":
                return self.sum(part)
            case "conditional":
                return v.choose(self.value(inside[1]), self.value(inside[0]), self.value(inside[2]))
            case "disjunction" | "conjunction":
                return v.logic(inside[1].kind.lower(), [self.value(x) for x in inside[::2]])
            case "negated":
                return v.logic("not", [self.value(inside[1])])
            case "comparison":
                operators = ["==" if x.text == "=" else x.text for x in inside[1::2]]
                return v.compare(operators, [self.operand(x) for x in inside[::2]])
            case "interval" if len(ends := parts(inside[2])) == 4 and ends[0].text in "([":
                chain = [
                    (ends[1], "<=" if ends[0].text == "[" else "<"),
                    (ends[2], "<=" if ends[3].text == "]" else "<"),
                ]
                low, middle, high = (self.value(x) for x in (ends[1], inside[0], ends[2]))
                return v.compare([operator for _, operator in chain], [low, middle, high])
            case "fraction":
                return v.divide(self.value(inside[1]), self.value(inside[2]))
            case "root":
                return self.root(self.value(inside[2]), self.value(inside[1]))
            case "cases":
                return self.cases(inside[1:])
            case "group":
                return self.group(part)
            case "FUNCTION":
                raise InputError(f"`{part.text}` needs an argument in brackets here")
            case "generator":
                raise InputError("`for` belongs inside sum(...), prod(...), min(...) or max(...)")
        raise InputError("this set is not understood; write a condition such as j != y or 0 < a < 1")

    def root(self, radicand: Value, degree: Value) -> Value:
        """Unlike a power, an odd root has a value at a negative number."""
        exponent = v.divide(v.ONE, degree)
        is_odd = isinstance(degree, t.Num) and degree.value % 2 == 1
        entry = radicand.entry if isinstance(radicand, Vector) else radicand
        if not is_odd or _is_nonnegative(entry, self.is_probability):
            return v.power(radicand, exponent)
        return v.multiply(v.call("sign", radicand), v.power(v.call("abs", radicand), exponent))

    def is_probability(self, node: t.Node) -> bool:
        return isinstance(node, t.Var) and node.name in ("p", "q", "eta", "c")

    def operand(self, part: Part) -> Value:
        """One side of a comparison, where y_i with a free i is the label of the i-th example."""
        words = [token.text for token in leaves(part) if token.text not in ("{", "}")]
        examples = (self.names.batch.index,) if self.names.batch else ("i", "n")
        classes = (*self.names.bound, *self.names.by)
        if words[:2] == ["y", "_"] and len(words) == 3 and words[2] in examples and words[2] not in classes:
            return self.names.index("y")
        if (
            len(words) == 1
            and words[0] in (*self.names.heading, "t")
            and self.scope.indices
            and self.names.bound
            and words[0] not in self.scope.parameters
            and not self.names.vector_of(words[0])
        ):
            return self.names.index(words[0])
        return self.value(part)

    def group(self, part: Part) -> Value:
        opener, *inside, closer = parts(part)
        if PAIRS[opener.text] != closer.text:
            raise Misread(f"`{closer.text}` does not match the `{opener.text}` before it", closer.position)
        if opener.text == "<" and len(inside) == 2:
            return self.inner(self.value(inside[0]), self.value(inside[1]))
        if len(inside) != 1 or opener.text == "<":
            raise InputError("these brackets are empty" if not inside else "one formula was expected in these brackets")
        value = v.bounded(self.value(inside[0]))
        if opener.text == "[" and isinstance(value, t.Node) and is_condition(value) and not self.scope.condition:
            return v.as_number(value)
        return v.norm(value) if opener.text == "||" else v.call("abs", value) if opener.text == "|" else value

    def cases(self, rows: Sequence[Part]) -> Value:
        tests: list[t.Node] = []
        for row in rows:
            guards = parts(row)[1:]
            if guards[0].kind != "OTHERWISE":
                tests.append(v.conjunction([self.scalar(guard) for guard in guards]) or v.ZERO)
                if not is_condition(tests[-1]):
                    raise Misread("a condition was expected", guards[0].position)
            elif row is not rows[-1]:
                raise Misread("`otherwise` must be the last case", guards[0].position)
        if len(tests) == len(rows) and not self.covers(tests):
            raise InputError("these cases may leave some values out; make the last one `otherwise`")
        result = self.value(parts(rows[-1])[0])
        for row, test in reversed(list(zip(rows[:-1], tests))):
            result = v.choose(test, self.value(parts(row)[0]), result)
        return result

    def covers(self, tests: Sequence[t.Node]) -> bool:
        none_holds = [t.Logic("not", (x,)) for x in tests]
        if not any(map(labels.is_number, tests)):
            return is_impossible(none_holds, self.scope.classes)
        for code in [self.scope.labels] if self.scope.labels else labels.BINARY:
            with suppress(InputError):
                by_class = zip(*(labels.for_two_classes(labels.decoded(x, code)) for x in none_holds))
                if all(is_impossible(conditions, 2) for conditions in by_class):
                    return True
        return False

    def over_examples(self, term: Callable[[], Value]) -> t.Node:
        self.names.in_batch = True
        node = v.as_number(v.scalar(term()))
        self.names.in_batch = False
        return t.Call(OVER_EXAMPLES, (node,))

    def is_array_of_examples(self, *values: Value) -> bool:
        """Whether these are numbers for one example, and so arrays in the text."""
        return bool(self.names.batch) and not self.names.in_batch and all(isinstance(x, t.Node) for x in values)

    def inner(self, left: Value, right: Value) -> t.Node:
        if self.names.single and self.is_array_of_examples(left, right):
            return self.over_examples(lambda: v.multiply(left, right))
        return v.inner(left, right)

    def function_value(self, name: str, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
        if name in ("sum", "mean") and len(args) == 1 and not keywords and self.is_array_of_examples(*args):
            return self.over_examples(lambda: args[0])
        if name == "dot" and len(args) == 2 and not keywords:
            return self.inner(*args)
        return functions.apply(name, args, keywords)

    def of_one_example(self, atom: Part | Value, scripts: Sequence[Part]) -> list[Part]:
        """The scripts without the index of the example."""
        if self.names.batch is None:
            return list(scripts)
        kept = [x for script in scripts if (x := without_index(script, self.names.batch.index))]
        name = "" if isinstance(atom, t.Node | Vector) else atom.text
        if name in self.scope.parameters and len(kept) < len(scripts):
            raise InputError(f"`{name}` has a value for each example; a parameter may have one for each class")
        return kept

    def indices(self, part: Part) -> list[t.Node]:
        """The indices in a subscript: `y`, `{y,j}` or `{yj}`."""
        found: list[t.Node] = []
        for item in items(part):
            item = core(item)
            run = parts(item) if item.kind == "term" and all(x.kind == "factor" for x in parts(item)) else (item,)
            for entry in map(core, run):
                with located(entry):
                    found.append(
                        self.names.index(entry.text) if entry.kind == "NAME" else v.scalar(self.operand(entry))
                    )
        return found

    def is_indicator(self, part: Part) -> bool:
        return part.kind == "NAME" and part.text in _INDICATORS and part.text not in self.scope.parameters

    def indicator(self, name: str, part: Part) -> Value:
        """An indicator or a Kronecker delta, with its subscript or its argument."""
        if any(token.kind in ("RELATION", "IN") for token in leaves(part)):
            tests = [self.scalar(item) for item in items(part)]
            tests = [x.args[0] if isinstance(x, t.Call) and x.name == "ind" else x for x in tests]
            return t.Call("ind", (v.conjunction(tests) or v.ZERO,))
        indices = self.indices(part)
        if len(indices) == 2:
            return v.one_hot(indices[1]).at(indices[0])
        if len(indices) == 1:
            return v.one_hot(indices[0])
        raise InputError(f"`{name}` needs a condition, or two indices")

    def subscripted(self, atom: Part, script: Part) -> Value:
        atom = core(atom) if core(atom).kind == "NAME" else atom
        name = atom.text if atom.kind == "NAME" else ""
        with located(atom):
            bars = parts(atom)[0].text if atom.kind == "group" and len(parts(atom)) == 3 else ""
            if script.text == "+":  # |x|_+ is the positive part of x, and not of its absolute value
                return v.call("pos", self.value(parts(atom)[1] if bars == "|" else atom))
            if bars in ("|", "||"):
                return v.norm(self.value(parts(atom)[1]), self.order(script))
            unit = name == "e" and name not in self.scope.parameters
            if self.is_indicator(atom) or unit or (atom.kind == "NUMBER" and atom.text == "1"):
                return self.indicator(name or "1", script)
            base = self.names.value(name, True) if name else self.value(atom)
            if isinstance(base, t.Param) and not base.indices:
                return t.Param(base.name, tuple(self.parameter_indices(script)))
            if base == v.N:
                raise InputError(f"`{name}` is the number of classes; for a count of each class declare m[i] > 0")
        return self.entry(base, script)

    def order(self, script: Part) -> t.Node:
        order = self.scalar(script)
        if t.free_names(order) - {"n"}:
            raise Misread("this could be an entry or the order of a norm; an entry is |p_y|", script.position)
        return order

    def parameter_indices(self, script: Part) -> list[t.Node]:
        digits = core(script).text
        if digits.isdigit() and len(digits) == 2 and (self.scope.classes or 99) < 10:
            return [t.number(int(digit)) for digit in digits]
        return self.indices(script)

    def entry(self, base: Value, script: Part) -> Value:
        with located(script):
            if script.text == "+":
                return v.call("pos", base)
            if not isinstance(base, Vector):
                raise InputError("this is a subscript on a number; only vectors and indexed parameters take one")
            indices = self.indices(script)
            if len(indices) != 1:
                raise InputError("a vector takes one index; give the loss of one example")
            return base.at(indices[0])

    def is_transpose(self, part: Part) -> bool:
        word = core(part).text
        return word == "\\top" or (word == "T" and word not in self.scope.parameters)

    def with_scripts(self, atom: Part | Value, scripts: Sequence[Part]) -> Value:
        """An atom, or the value of a call, with its subscripts, powers and method calls."""
        rest = self.of_one_example(atom, scripts)
        if len(rest) > limits.DEPTH:
            raise InputError(f"the formula is nested more than {limits.DEPTH} levels deep")
        marks = [parts(script)[0].text for script in rest]
        if marks[:2] == ["^", "_"] and not self.owns_subscript(parts(rest[0])[-1]):
            if parts(rest[1])[-1].text == "+":
                raise Misread(
                    "it is unclear whether the power or the positive part comes first; write (x)_+^2", rest[1].position
                )
            rest[:2], marks[:2] = rest[1::-1], ["_", "^"]
        if isinstance(atom, t.Node | Vector):
            value = atom
        elif marks[:1] == ["_"] and len(parts(rest[0])) == 2 or marks[:1] == ["^"] and parts(rest[0])[-1].text == "+":
            value = self.subscripted(atom, parts(rest.pop(0))[-1])
        elif atom.text == "\\indicator":
            value = Vector(v.ONE)
        else:
            value = self.value(atom)
        while rest:
            script = rest.pop(0)
            mark, *signs, argument = parts(script)
            with located(script):
                if script.kind == "method":
                    value = self.call(mark.text, argument, value)
                elif mark.text == "_" and signs:
                    raise InputError("a subscript cannot have a sign")
                elif mark.text == "_" or argument.text == "+":
                    value = self.entry(value, argument)
                elif self.is_transpose(argument):
                    if self.names.single and self.is_array_of_examples(value):
                        continue
                    if value == v.Y:
                        raise v.LabelMeetsVector("y is the true class, and cannot be transposed")
                    value = Vector(v.whole(value).entry, transposed=True, of_scores=v.whole(value).of_scores)
                else:
                    if (
                        rest
                        and isinstance(value, t.Node)
                        and argument.kind == "group"
                        and parts(argument)[0].text == "{"
                    ):
                        raise Misread("a second script needs brackets", rest[0].position)
                    exponent, rest = self.with_scripts(argument, rest), []
                    value = v.power(value, v.negate(exponent) if signs and signs[0].text == "-" else exponent)
        return value

    def owns_subscript(self, exponent: Part) -> bool:
        """Whether, as in e^z_y and unlike in p^2_i, the subscript after an exponent belongs to it."""
        if exponent.kind != "NAME":
            return False
        return bool(self.names.vector_of(exponent.text)) and exponent.text not in self.scope.parameters

    def call(self, name: str, group: Part, receiver: Value | None = None) -> Value:
        if name not in functions.NAMES:
            raise InputError(f"unknown function `{name}`")
        args = [] if receiver is None else [receiver]
        keywords: dict[str, Value] = {}
        for item in parts(group)[1:-1]:
            inside = parts(item)
            keyword = "".join(token.text for token in leaves(inside[0])) if item.kind == "comparison" else ""
            if keyword in ("ord", "min", "max", "axis", "dim") and len(inside) == 3 and inside[1].text == "=":
                keywords[keyword] = self.value(inside[2])
            else:
                args.append(self.value(item))
        for keyword in ("axis", "dim"):
            if name in functions.OVER_CLASSES and keywords.get(keyword) in (v.ONE, t.number(-1)):
                del keywords[keyword]
                v.whole(args[0] if args else v.ZERO)
        return self.function_value(name, args, keywords)
