"""A statement, in plain formulas or LaTeX, with what `--classes`, `--assume` and a loss say of its letters."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from symloss.read.core import labels, limits
from symloss.read.core.assumptions import with_values
from symloss.read.core.satisfy import is_impossible
from symloss.read.core.scope import Scope, placed
from symloss.read.formula import read_node
from symloss.read.loss_file import classes_from, read_source
from symloss.read.parameters import listed, names_in, separated
from symloss.read.sources import KINDS
from symloss.read.text.spelling import FUNCTION_LETTERS, GREEK, parameter_name
from symloss.read.text.tokens import tokenize
from symloss.syntax import plain
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.statement import LOSS_FUNCTIONS, Assertion, Letters, free_occurrences, negation

SIMPLEX, CLASSES = ("p", "q"), ("y", "k", "m")
_FUNCTION = r"(bayes\\?_risk|risk|regret|loss)"
_CALL = re.compile(
    rf"(?:\\(?:operatorname|mathrm|text|textrm|mathit) ?\{{{_FUNCTION}\}}|(?<![\w\\]){_FUNCTION}) *(?:\\left)?\("
)
_D = r"(?:(?<![A-Za-z\\])d|\\(?:mathrm|text|operatorname) ?\{d\}|\\mathrm d)"
_DERIVATIVE = re.compile(
    rf"\\[dt]?frac ?\{{ ?{_D}[^{{}}]*\}} ?\{{ ?{_D} ?[\\A-Za-z]|{_D}(?:\^\d)? ?\w? ?/ ?\(?{_D}[\\A-Za-z]"
)
_RELATION = re.compile(r"[<>=≤≥≠∈]|\\(?:[lgn]eq?|in)(?![A-Za-z])")
_GAP = re.compile(r"(?:(?:,|\\q?quad|\\tag\*?)(?:\s|\\[,; ])*)+")
_JOINING = re.compile(r"[-+*/<>=≤≥≠&]|\\(?:[lgn]eq?|cdot|times|land|lor)(?![A-Za-z])|\b(?:and|or|not|if|else)\b")
_LABEL = re.compile(r"(?<=[A-Za-z])\^ ?\{ ?\( ?\w ?\) ?\}")
_STAND_IN = "called"
_NOT_LETTERS = {"n", "e", "pi", "p", "q", "v", *CLASSES, *t.CONSTANTS}


def read_statement(text: object, source: str | None = None, overrides: Mapping[str, object] | None = None) -> Assertion:
    """The `overrides` are keys of a loss file. `assume` and `set` may be about its parameters or other letters."""
    table = dict(overrides or {})
    assumed = [part for item in listed(table.pop("assume", None)) for part in _conjuncts(item)]
    settings = [str(item) for item in listed(table.pop("set", None))]
    if source is None and table.keys().isdisjoint(KINDS):
        if extra := sorted(table.keys() - {"classes"}):
            raise InputError(f"`{extra[0]}` is about a loss, and none is given")
        classes, least = classes_from(table.get("classes", "n"))
        return assertion_from(text, None, assumed, settings, Letters(SIMPLEX, (), CLASSES, classes, least))
    return about_loss(text, _loss(source, table, assumed, settings), assumed, settings)


def about_loss(
    text: object, loss: Definition, assumed: Sequence[object] = (), settings: Sequence[str] = ()
) -> Assertion:
    if loss.functions:
        raise InputError("a statement cannot be about a loss with an unspecified function")
    return assertion_from(text, loss, assumed, settings, Letters(SIMPLEX, (), CLASSES, loss.classes, loss.min_classes))


def _conjuncts(condition: object) -> list[object]:
    if not isinstance(condition, str) or re.search(r"\b(or|not|if)\b", condition):
        return [condition]
    pieces = condition.split(" and ")
    is_balanced = all(x.count("(") == x.count(")") for x in pieces)
    return [one for piece in (pieces if is_balanced else [condition]) for one in separated(piece)]


def _loss(
    source: str | None, table: dict[str, object], assumed: Sequence[object], settings: Sequence[str]
) -> Definition:
    """The loss is given the assumptions on those letters that it cannot be read without, or has as parameters."""

    def given(names: set[str]) -> Definition:
        ours = [x for x in assumed if (about := set(names_in(x))) and about <= names]
        values = [x for x in settings if parameter_name(x.partition("=")[0].strip()) in names]
        return read_source(source, table | {key: x for key, x in (("assume", ours), ("set", values)) if x})

    mentioned = {name for x in assumed for name in names_in(x)} - {"p", "q", "v", "y"}
    mentioned |= {parameter_name(x.partition("=")[0].strip()) for x in settings}
    errors = []
    for size in range(len(mentioned) + 1) if len(mentioned) <= 6 else (0, len(mentioned)):
        for names in combinations(sorted(mentioned), size):
            try:
                loss = given(set(names))
            except InputError as error:
                errors.append(error)
                continue
            more = mentioned & {x.name for x in loss.parameters} - set(names)
            return given({*names, *more}) if more else loss
    raise errors[-1]


def assertion_from(
    text: object, loss: Definition | None, assumed: Sequence[object], settings: Sequence[str], letters: Letters
) -> Assertion:
    numbers = {name for x in assumed for name in names_in(x)} - set(FUNCTION_LETTERS)
    numbers |= {parameter_name(x.partition("=")[0].strip()) for x in settings}
    reader, relation = _first_reading(text, letters, loss, numbers)
    try:
        hypotheses = [x for item in assumed for x in without_infinity(reader.read(item, is_hypothesis=True))]
    except InputError as error:
        raise placed("--assume", error) from None
    values = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        if (name := parameter_name(name.strip())) not in reader.parameters:
            if t.Param(name) not in t.walk(relation):
                raise InputError(f"--set gives a value to `{name[:40]}`, which is not a number of the statement")
            values[name] = read_node(value, Scope(""))
    relation, *hypotheses = (reader.with_variables(with_values(x, values)) for x in (relation, *hypotheses))
    if any(x == t.Const("oo") for node in (relation, *hypotheses) for x in t.walk(node)):
        raise InputError("the sides of a statement are real numbers, so `oo` cannot stand in one")
    if loss is None and letters.classes is None:  # x[3] speaks of at least three entries
        indices = (k for node in (relation, *hypotheses) for x in t.walk(node) for k in _indices_of(x))
        named = [int(k.value) for k in indices if isinstance(k, t.Num)]
        letters = replace(letters, min_classes=max([letters.min_classes, *named]))
    assertion = Assertion(relation, letters, tuple(hypotheses), loss=loss)
    _check_hypotheses(assertion, reader.parameters)
    _check_classes(assertion)
    return assertion


def _first_reading(
    text: object, letters: Letters, loss: Definition | None, declared: set[str]
) -> tuple[_Reader, t.Node]:
    """Unless a loss says what v is, it is a vector if it can be one."""
    errors = []
    for is_number in (loss.scalar_score,) if loss and loss.is_score_loss else (False, True):
        reader = _Reader(letters, loss, is_number, declared)
        try:
            return reader, _positive(reader.read(text))
        except InputError as error:
            errors.append(error)
    raise placed("the statement", errors[0])


def _indices_of(node: t.Node) -> tuple[t.Node, ...]:
    if isinstance(node, t.Call) and node.name == "loss":
        return node.args[:1]
    return node.indices if isinstance(node, t.Var | t.Param) else ()


def _check_classes(assertion: Assertion) -> None:
    """In `x*y >= 0` or `sum(p[i]^m for i) <= 1`, where it picks nothing, a letter is hardly meant as a class."""
    nodes = [x for node in (assertion.relation, *assertion.hypotheses) for x in t.walk(node)]
    classes: set[t.Node] = {t.Var("n"), *(k for x in nodes for k in _indices_of(x) if isinstance(k, t.Var))}
    classes |= {t.Var(name) for x in nodes if isinstance(x, t.Over) for name in x.indices}
    for x in (x for x in nodes if isinstance(x, t.Compare | t.Add)):
        operands = {child.operand if isinstance(child, t.Neg) else child for child in t.children(x)}
        if operands & classes:
            classes |= operands
    for name in assertion.letters.indices:
        if t.Var(name) in nodes and t.Var(name) not in classes:
            raise InputError(f"`{name}` is a letter for a class; for a real number use another, such as a, b, x or z")
    relation = t.map_children(assertion.relation, _without_calls_of_loss)
    if assertion.letters.classes == 2 and labels.is_number(relation) and not labels.counts_classes(relation):
        raise InputError(
            "y is the class, 1 or 2; write a label that is 1 or 0 as ind(y == 1), and one that is 1 or -1 as "
            "(1 if y == 1 else -1)"
        )


def _without_calls_of_loss(node: t.Node) -> t.Node:
    if isinstance(node, t.Call) and node.name == "loss":
        return node.args[1]
    return t.map_children(node, _without_calls_of_loss)


def _check_hypotheses(assertion: Assertion, parameters: Sequence[str]) -> None:
    """Contradictory hypotheses would prove anything, and one about no letter of the statement is a slip."""
    used = {x.name for x in free_occurrences(assertion.relation)} | {"n", *parameters}
    about = [{x.name for x in free_occurrences(assertion.for_all(node))} for node in assertion.hypotheses]
    if assertion.letters.classes == 2 and {"eta", "p"} <= used - set(parameters) and not any("eta" in x for x in about):
        raise InputError("if `eta` is the probability p[1], write p[1]; if it is another number, --assume its range")
    has_sums = any(isinstance(x, t.Over) for x in t.walk(assertion.relation))
    if has_sums and "K" in used - set(parameters) and not any("K" in x for x in about):
        raise InputError("if `K` is the number of classes, write n; if it is another number, --assume its range")
    for _ in about:
        used = used.union(*(names for names in about if names & used))
    for node, names in zip(assertion.hypotheses, about):
        if not names and any(x in (t.Const("pi"), t.Const("e")) for x in t.walk(node)):
            raise InputError("`pi` and `e` are the constants; for a number of your own use another letter")
        if names and names.isdisjoint(used):
            raise InputError(f"the assumption {plain.to_text(node)[:60]} is about no letter of the statement")
    if conditions := [x for node in assertion.hypotheses for x in t.conjuncts(node)]:
        least = t.Compare((">=",), (t.Var("n"), t.number(assertion.letters.min_classes)))
        entries = [x for node in conditions for x in t.walk(node) if isinstance(x, t.Var) and x.name in SIMPLEX]
        inside = [t.Compare(("<", "<"), (t.number(0), x, t.number(1))) for x in entries]
        inside += [t.Compare(("<=", "<="), (t.number(1), t.Var(x), t.Var("n"))) for x in assertion.letters.indices]
        variants = [[*conditions, x] for x in assertion.small_entries()] or [conditions]
        if any(is_impossible([least, *inside, *x], assertion.letters.classes) for x in variants):
            raise InputError("the assumptions contradict one another, or the range of a letter")


def _positive(node: t.Node) -> t.Node:
    """With no `not` outside the comparisons."""
    if isinstance(node, t.Logic) and node.operator == "not":
        return negation(_positive(node.operands[0]))
    if not isinstance(node, t.Compare | t.Logic):
        raise InputError("a relation between formulas is expected, such as log(x) <= x - 1")
    return node if isinstance(node, t.Compare) else t.map_children(node, _positive)


def without_infinity(hypothesis: t.Node) -> list[t.Node]:
    """Without the comparisons with infinity that an interval such as (0, oo) brings."""
    kept = []
    for node in t.conjuncts(hypothesis):
        if isinstance(node, t.Compare) and len(node.operands) > 2 and set(node.operators) <= {"<", "<="}:
            start, end = (
                node.operands[0] == t.Neg(t.Const("oo")),
                len(node.operands) - (node.operands[-1] == t.Const("oo")),
            )
            node = t.Compare(node.operators[start : end - 1], node.operands[start:end])
        if not isinstance(node, t.Compare) or node.operators:
            kept.append(node)
    return kept


class _Reader:
    """The formula readers know no function of a loss, so each call is read as a parameter and then put back."""

    def __init__(self, letters: Letters, loss: Definition | None, is_number: bool, declared: set[str]) -> None:
        """`is_number` says that v is no vector. The `declared` letters are known to be no functions."""
        self.letters, self.loss, self.declared = letters, loss, declared
        self.parameters = tuple(x.name for x in loss.parameters) if loss else ()
        self.calls: dict[str, tuple[str, list[str]]] = {}
        self.vectors = (*letters.simplex, *(() if is_number else ("v",)))
        self.numbers = ("v",) if is_number else ()

    def read(self, text: object, is_hypothesis: bool = False) -> t.Node:
        if isinstance(text, t.Node):
            text = plain.to_text(text)
        if not isinstance(text, str) or len(text) > limits.FORMULA_CHARACTERS:
            raise InputError(f"a relation of at most {limits.FORMULA_CHARACTERS:,} characters is expected")
        if is_hypothesis and _CALL.search(text):
            raise InputError("an assumption cannot call the loss's functions; write A implies B as `not A or B`")
        if _DERIVATIVE.search(text) and "d" not in (*self.parameters, *self.declared):
            raise InputError("a derivative is not read in a statement; write it out, or `check` it in a manuscript")
        if label := _LABEL.search(text):
            raise InputError(f"`{label[0]}` could be a power, a derivative or a label; for a power, drop the brackets")
        if not is_hypothesis and (aside := _set_apart(text)):
            raise InputError(
                f"`{aside[:40]}` could be a condition or a second claim; give a condition with --assume, "
                "and join claims with `and`"
            )
        return self._with_calls(self._node(self._without_calls(text), condition=True, free_indices=is_hypothesis))

    def _node(self, text: str, condition: bool = False, free_indices: bool = False) -> t.Node:
        indices = tuple(x for x in self.letters.indices if x not in self.parameters)
        letters = self._letters_in(text)
        names = dict.fromkeys((*self.parameters, *self.numbers, *self.calls, *letters))
        scope = Scope("statement", self.vectors, (), indices, parameters=tuple(names), classes=self.letters.classes)
        if not free_indices:
            scope = replace(
                scope, undeclared=tuple(sorted({*letters} - {*self.parameters, *self.calls, *self.declared}))
            )
        node = read_node(text, replace(scope, condition=condition, free_indices=True, labels="index"))
        if not free_indices and (loose := sorted(t.free_names(node) - {*self.vectors, *indices, "n"})):
            raise InputError(
                f"`{loose[0]}` belongs to no sum, or a vector ({', '.join(self.vectors)}) stands for a number; "
                f"the letters for a class are {', '.join(indices)}"
            )
        return node

    def _letters_in(self, text: str) -> list[str]:
        """In plain text every free name is a letter. In LaTeX, `ab` is a product."""
        with suppress(InputError):
            node = plain.parse(re.sub(r"(?<![<>=!])=(?!=)", "==", text))
            entries = (x for x in t.walk(node) if isinstance(x, t.Var))
            running = {index.name for x in entries for index in x.indices if isinstance(index, t.Var)}
            names = {x.name for x in free_occurrences(node)} - running - _NOT_LETTERS
            if all(_is_name(name) or name in (*self.calls, *self.parameters) for name in names):
                return sorted(names)
        words = re.findall(r"[A-Za-z]+", re.sub(r"\\[A-Za-z]+", " ", text))
        guessed = sorted({letter for word in words if len(word) <= 3 for letter in word} - _NOT_LETTERS)
        tokens = tokenize(text, Scope("statement", self.vectors, parameters=(*self.parameters, *self.calls, *guessed)))
        spelt = " ".join(token.text for token in tokens)
        bound = {
            "i",
            "j",
            *re.findall(r"(?:sum|prod|max|min) _ (?:\{ )?(\w+)", spelt),
            *re.findall(r"\bfor (\w+)", text),
        }
        counts = re.findall(r"(?:sum|prod|max|min) _ \{[^{}]*\} \^ (?:\{ )?(\w+)", spelt)
        names = {token.text for token in tokens if token.kind == "NAME" and _is_name(token.text)}
        return sorted(names - bound - set(counts) - _NOT_LETTERS)

    def _without_calls(self, text: str) -> str:
        while match := _CALL.search(text):
            function = (match[1] or match[2]).replace("\\", "")
            if self.loss is None:
                raise InputError(f"`{function}` needs a loss: name one after the statement, as in `log`")
            arguments, end = _arguments(text, match.end())
            if len(arguments) != LOSS_FUNCTIONS[function] or len(self.calls) >= 26:
                prediction = self.loss.letter()
                usual = {"loss": f"y, {prediction}", "bayes_risk": "p"}.get(function, f"p, {prediction}")
                raise InputError(f"`{function}` is called as {function}({usual})")
            name = _STAND_IN + chr(ord("A") + len(self.calls))
            self.calls[name] = function, arguments
            index = f"[{arguments[0]}]" if function == "loss" else ""
            text = f"{text[: match.start()]} ({name}{index}) {text[end:]}"
        return text

    def _with_calls(self, node: t.Node) -> t.Node:
        if not (isinstance(node, t.Param) and node.name in self.calls):
            return t.map_children(node, self._with_calls)
        assert self.loss
        function, arguments = self.calls[node.name]
        if function == "loss" and not node.indices:
            raise InputError(f"`{arguments[0][:40]}` is no class: the classes are numbered from 1")
        first = node.indices[0] if function == "loss" else self._vector(arguments[0], self.letters.simplex, function)
        if function == "bayes_risk":
            return t.Call(function, (first,))
        if self.loss.is_score_loss and self.loss.scalar_score:
            if re.search(r"\b[pq]\b(?!\s*[\[_])", arguments[1]):
                raise InputError(f"this is a loss on a score, so `{function}` takes the number v")
            return t.Call(function, (first, self._node(arguments[1])))
        allowed = ("v",) if self.loss.is_score_loss else self.letters.simplex
        return t.Call(function, (first, self._vector(arguments[1], allowed, function)))

    def _vector(self, text: str, allowed: Sequence[str], function: str) -> t.Node:
        if text not in allowed:
            raise InputError(f"`{function}` takes {' or '.join(allowed)} there, not `{text[:40]}`")
        return t.Var(text)

    def with_variables(self, node: t.Node) -> t.Node:
        """Only the loss's own letters stay parameters, and epsilon, which as a variable is the algebra's own."""
        node = t.map_children(node, self.with_variables)
        if isinstance(node, t.Param) and node.name not in (*self.parameters, "epsilon"):
            if len(node.indices) > 1:
                raise InputError(f"`{node.name}` has two indices, and a vector takes one")
            return t.Var(node.name, node.indices)
        return node


def _set_apart(text: str) -> str:
    r"""A relation that follows another after no more than a gap, as in `x^2 > x \quad (x > 1)`."""
    for gap in _GAP.finditer(text):
        before, after = text[: gap.start()], text[gap.end() :]
        depth = sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))
        is_inside = depth > 0 or before.count("\\begin") > before.count("\\end") or before.endswith("\\")
        is_inside |= before.count("\\langle") > before.count("\\rangle") or before.count("⟨") > before.count("⟩")
        if is_inside or not (_RELATION.search(before) and _RELATION.search(after)):
            continue
        last = next(reversed(list(_JOINING.finditer(before))), None)
        is_joined = last is not None and not before[last.end() :].strip(" }")
        if not is_joined and not _JOINING.match(re.sub(r"^\\(?:text|mathrm|mbox) ?\{ *", "", after)):
            return after.strip()
    return ""


def _is_name(word: str) -> bool:
    stem = word.rstrip("0123456789")
    return len(stem) == 1 and stem.isalpha() or stem in GREEK.values() or stem in ("eps", "lam")


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """The arguments of the call whose bracket opens before `start`, and the place after it."""
    depth, commas = 0, [start - 1]
    for place in range(start, len(text)):
        depth += (text[place] in "([{") - (text[place] in ")]}")
        if depth < 0 or depth == 0 and text[place] == "," and text[place - 1] != "\\":
            commas.append(place)
        if depth < 0:
            found = (text[a + 1 : b].removesuffix("\\right") for a, b in zip(commas, commas[1:]))
            return [x.replace("\\,", "").strip() for x in found], place + 1
    raise InputError("a bracket is not closed")
