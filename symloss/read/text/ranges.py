"""What a sum, product or extremum runs over: `_i`, `_{i=1}^{K}`, `_{j \\neq y}`, `_{i<j}`, or `for i if ...`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from symloss.read.core import limits
from symloss.read.core import values as v
from symloss.read.core.assumptions import with_values
from symloss.read.core.dimension import may_exceed_classes
from symloss.read.text.grammar import Branch, Part, core, items, leaves, parts
from symloss.read.text.meaning import Meaning, located
from symloss.read.text.spelling import Misread
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

_ALL_DIFFERENT = "the first and the last of these must differ too"


def _is_comparison(part: Part) -> bool:
    """Whether it has two sides and no more."""
    return part.kind == "comparison" and len(parts(part)) == 3


@dataclass
class Range:
    """Indices, bound in `reader` until `close`, and the conditions on them."""

    reader: Meaning
    indices: list[str] = field(default_factory=list)
    conditions: list[t.Node] = field(default_factory=list)
    from_zero: bool = False
    series: range | None = None
    """The values of an index that runs between two numbers. It may count terms, and not classes."""
    as_classes: InputError | None = None
    """Why that index cannot run over the classes."""
    has_end: bool = False
    """Whether the text says how far the indices run."""
    in_terms: set[str] = field(default_factory=set)
    """The letters in what follows the limits."""

    def bind(self, part: Part) -> None:
        name = core(part)
        if name.kind != "NAME" or not name.text[0].isalpha():
            raise Misread("the name of an index was expected", part.position)
        if name.text in self.reader.scope.parameters:
            raise Misread(f"`{name.text}` is a parameter; use another letter for the index", part.position)
        if name.text not in self.indices:
            self.indices.append(name.text)
            self.reader.names.bound.append(name.text)

    def close(self, operator: str, body: Callable[[], v.Value]) -> t.Node:
        node = v.as_number(v.scalar(body()))
        del self.reader.names.bound[-len(self.indices) :]
        for name in () if self.reader.sums_constants else self.indices:
            if name not in t.free_names(node) and (len(self.indices) > 1 or limits.rational(node) is None):
                raise InputError(
                    f"the terms do not depend on the index `{name}`; an entry is written p_{name} or p[{name}]"
                )
        if self.series is not None and self.as_classes is not None:
            return self.written_out(operator, node, self.series, self.as_classes)
        self.check_scores(node)
        over = t.Over(operator, node, tuple(self.indices), v.conjunction(self.conditions))
        if self.from_zero:
            names = [t.Var(name) for name in (*self.indices, "y")]
            places = [x.indices for x in t.walk(over) if isinstance(x, t.Var | t.Param)]
            places += [x.operands for x in t.walk(over) if isinstance(x, t.Compare) and set(x.operands) & set(names)]
            numbered = any(isinstance(x, t.Num) for place in places for x in place)
            if numbered or any(v.is_label_arithmetic(over, name) for name in names):
                refusal = InputError("this sum counts the classes from 0, but they are numbered from 1")
                if self.series is not None:
                    return self.written_out(operator, node, self.series, refusal)
                raise refusal
        return over

    def check_scores(self, body: t.Node) -> None:
        """With more scores than classes, an index of v that has no end may run over either."""
        scope = self.reader.scope
        if self.has_end or scope.dimension is None or not may_exceed_classes(scope.dimension, scope.classes):
            return
        for name in self.indices:
            if t.Var("v", (t.Var(name),)) in t.walk(body):
                raise InputError(
                    f"`{name}` may run over the classes or over all the scores; "
                    f"give it the upper limit n or {to_text(scope.dimension)}"
                )

    def written_out(self, operator: str, node: t.Node, values: range, refusal: InputError) -> t.Node:
        """A finite series such as a Taylor polynomial, term by term."""
        index = t.Var(self.indices[0])
        places = [x.indices for x in t.walk(node) if isinstance(x, t.Var | t.Param)]
        places += [x.operands for x in t.walk(node) if isinstance(x, t.Compare)]
        if self.conditions or any(index in place for place in places):
            raise refusal
        terms = tuple(t.substitute(node, {index.name: t.number(k)}) for k in values)
        whole = t.Add(terms) if operator == "sum" else t.Mul(terms) if operator == "prod" else t.Call(operator, terms)
        return v.scalar(v.bounded(whole if len(terms) > 1 else terms[0]))

    def read_loops(self, loops: Sequence[Part]) -> None:
        self.has_end = True
        for loop in loops:
            self.bind(parts(loop)[0])
            for part in parts(loop)[1:]:
                if part.kind == "CLASSES" and part.text == "scores":
                    self.conditions.append(t.among_scores(self.indices[-1]))
                elif part.kind == "CLASSES":
                    self.from_zero |= part.text.startswith("from 0")
                else:
                    self.conditions.append(self.reader.scalar(part))

    def read_limits(self, below: Part, above: Part | None, terms: Sequence[Part]) -> None:
        start: t.Node | None = None
        self.has_end = above is not None
        self.in_terms = {token.text for part in terms for token in leaves(part)}
        for item in self.separate([core(x) for x in items(below)]):
            inside = parts(item)
            if item.kind == "NAME":
                self.bind(item)
            elif item.kind == "member":
                self.has_end = True
                self.bind(inside[0])
                for left_out in items(inside[2]) if len(inside) > 2 else ():
                    self.conditions.append(t.Compare(("!=",), (t.Var(self.indices[-1]), self.reader.scalar(left_out))))
            elif item.kind == "comparison" and inside[1].text == "=" and core(inside[0]).text not in self.indices:
                value = self.reader.scalar(inside[2])
                if len(inside) > 3 or start not in (None, value):
                    raise Misread("one starting value was expected", inside[-1].position)
                start = value
                self.bind(inside[0])
            else:
                self.read_condition(item)
        if above is None and start is not None and start != v.ONE:
            raise Misread("this range has a start and no end", below.position)
        end = v.N if above is None else self.reader.scalar(above)
        end = with_values(end, dict(self.reader.scope.lengths))
        first, last = limits.rational(start or v.ONE), limits.rational(end)
        if first is not None and last is not None and first.denominator == last.denominator == len(self.indices) == 1:
            self.series = range(int(first), int(last) + 1) if 0 <= last - first < limits.FACTORS else None
        try:
            with located(above or below):
                self.limit(start or v.ONE, end)
        except Misread as error:
            if self.series is None:
                raise
            self.as_classes = error

    def separate(self, listed: Sequence[Part]) -> list[Part]:
        r"""One item for each letter that shares a condition, as in `i, j \ne y`, `j \ne k, y` and `1 < i, j < k`."""
        found: list[Part] = []
        for item in listed:
            inside, before = parts(item), found[-1] if found else None
            if before is not None and _is_comparison(before) and item.kind in ("NAME", "NUMBER"):
                found.append(self.after_comparison(before, item))
                continue
            seen = {token.text for x in found for token in leaves(x)}
            is_shared = item.kind == "member" or (_is_comparison(item) and inside[1].text != "=")
            if is_shared and core(inside[0]).kind == "NAME" and core(inside[0]).text not in seen:
                found = self.before_condition(found, item)
            found.append(item)
        return found

    def after_comparison(self, comparison: Part, symbol: Part) -> Part:
        left, sign, right = parts(comparison)
        is_index = symbol.kind == "NAME" and symbol.text in self.in_terms and self.reader.names.is_free(symbol.text)
        if symbol.kind == "NAME" and self.bounds_from_left(comparison):
            return Branch("comparison", (left, sign, symbol))
        if is_index:
            return symbol
        if sign.text == "!=" and not (self.may_run(right) and self.reader.names.is_free(core(right).text)):
            return Branch("comparison", (left, sign, symbol))
        if sign.text == "=" and symbol.kind == "NAME" and self.reader.names.is_free(symbol.text):
            return symbol
        raise Misread("it is unclear what this belongs to; give each condition in full", symbol.position)

    def before_condition(self, earlier: Sequence[Part], condition: Part) -> list[Part]:
        """The earlier items, with the condition on each letter that is listed just before its own."""
        subject, *rest = parts(condition)
        first = len(earlier)
        while first and earlier[first - 1].kind == "NAME":
            first -= 1
        letters, added = list(earlier[first:]), list[Part]()
        if first and _is_comparison(lower := earlier[first - 1]) and self.bounds_from_left(lower):
            low, sign, letter = parts(lower)
            if sign.text[0] == rest[0].text[0] and sign.text[0] in "<>":
                letters.append(letter)
                added.append(Branch("comparison", (low, sign, subject)))
                letters += [parts(x)[2] for x in earlier[: first - 1] if parts(x)[:2] == (low, sign)]
        mentioned = {token.text for part in rest for token in leaves(part)}
        is_restricting = condition.kind != "member" or len(rest) > 1
        if not (letters and is_restricting) or any(core(x).text in mentioned for x in letters):
            return list(earlier)
        if self.reader.is_rarely_meant("a condition under a sum is about the last of its indices alone"):
            return list(earlier)
        return [*earlier, *(Branch(condition.kind, (x, *rest)) for x in letters), *added]

    def may_run(self, part: Part) -> bool:
        letter = core(part)
        is_taken = letter.text in ("y", "Y", *self.reader.names.bound, *self.reader.scope.parameters)
        return letter.kind == "NAME" and letter.text in self.in_terms and not is_taken

    def bounds_from_left(self, comparison: Part) -> bool:
        """Whether, as in `1 < i`, the index is on the right."""
        left, _, right = map(core, parts(comparison))
        is_fixed = left.kind != "NAME" or left.text in ("y", "Y", *self.reader.names.bound)
        return is_fixed and self.may_run(right)

    def read_condition(self, item: Part) -> None:
        names = self.reader.names
        letters = [core(side) for side in parts(item)[::2] if core(side).kind == "NAME"]
        new = [x for x in letters if names.is_free(x.text)]
        if not new and not any(token.text in self.indices for token in leaves(item)):
            candidates = [x for x in letters if self.may_run(x)]
            is_on_right = _is_comparison(item) and self.bounds_from_left(item)
            new = candidates[:1] if self.indices or is_on_right else letters[:1]
        for letter in new:
            self.bind(letter)
        for letter in letters:  # a letter for a free class, as k may be in a sum over the pairs j < k
            if self.may_run(letter) and self.reader.is_rarely_meant(f"a sum runs over the class `{letter.text}` too"):
                self.bind(letter)
        if not self.indices:
            raise Misread("this range names no index", item.position)
        test = self.reader.scalar(item)
        if isinstance(test, t.Compare):
            running = [t.Var(name) for name in self.indices]
            operators, operands = list(test.operators), list(test.operands)
            if operators == ["!=", "!="] and self.reader.is_meant(_ALL_DIFFERENT, item, "give each condition"):
                self.conditions.append(t.Compare(("!=",), (operands[0], operands[2])))
            if operators[0] == "<=" and operands[0] == v.ONE and operands[1] in running:
                del operators[0], operands[0]
            if operators[-1:] == ["<="] and operands[-1] == v.N and operands[-2] in running:
                del operators[-1], operands[-1]
                self.has_end = True
            if not operators:
                return
            test = t.Compare(tuple(operators), tuple(operands))
        self.conditions.append(test)

    def limit(self, start: t.Node, end: t.Node) -> None:
        classes, last = self.reader.scope.classes, limits.rational(end)
        if start == v.ONE and end == self.reader.scope.dimension:
            self.conditions += map(t.among_scores, self.indices)
            return
        if start == v.ZERO:
            if end != v.subtract(v.N, v.ONE) and (last is None or last + 1 != classes):
                raise InputError("this sum starts at 0, but the classes are numbered from 1")
            self.from_zero = True
            return
        if last is not None and classes is None:
            raise InputError(f"this sum ends at {last}, so give the number of classes (the key `classes`)")
        if (last is not None and classes and last > classes) or end == t.Const("oo"):
            raise InputError("this sum runs past the last class")
        if lengths := [x.name for x in t.walk(end) if isinstance(x, t.Param)]:
            raise InputError(
                "this sum ends at a parameter; end it at n for the classes. A series is written out, "
                f'so give its length a value, as with --set "{lengths[0]}=3"'
            )
        if isinstance(end, t.Add) and any(not isinstance(x, t.Neg) for x in end.terms[1:]):
            raise InputError("this sum may run past the last class")
        for index in map(t.Var, self.indices):
            if start != v.ONE:
                self.conditions.append(t.Compare((">=",), (index, start)))
            if end != v.N and (last is None or last != classes):
                self.conditions.append(t.Compare(("<=",), (index, end)))

    def infer(self, body: Sequence[Part]) -> None:
        """Bind the one free index of a sum that is written without limits."""
        tokens = [token for part in body for token in leaves(part) if token.text not in ("{", "[")]
        found = {
            b.text: b
            for before, a, b in zip(tokens, tokens[1:], tokens[2:])
            if a.text == "_" and before.kind != "FUNCTION" and len(b.text) == 1 and b.text in "ijklc"
            if self.reader.names.is_free(b.text)
        }
        if len(found) > 1:
            raise InputError(f"say which of the indices {', '.join(found)} this runs over")
        for token in found.values():
            self.bind(token)
