"""A manuscript's steps, in order. Each is a question of its own, or is skipped with the reason."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from symloss.read.core import limits
from symloss.read.manuscript import guesses
from symloss.read.manuscript.atoms import STEPS
from symloss.read.manuscript.chains import Chain, chains_of, gives_value
from symloss.read.manuscript.comments import declare, keyword_of
from symloss.read.manuscript.conditions import hypotheses_of, ranges_in, single_conditions, tokens_from
from symloss.read.manuscript.decoration import EVALUATED, IMPOSED
from symloss.read.manuscript.definitions import define, define_anew, is_defined
from symloss.read.manuscript.document import Comment, Display, Document
from symloss.read.manuscript.hypotheses import why_no_claim
from symloss.read.manuscript.page import Definition, Page
from symloss.read.manuscript.questions import Setting, readings_of
from symloss.read.manuscript.reader import numbers_in, shown
from symloss.read.manuscript.scanner import GIVEN, own_name
from symloss.read.manuscript.tex import Tokens, text_of
from symloss.read.manuscript.ties import Tie, ties_in, ties_of
from symloss.read.manuscript.words import LETTER, letters_of
from symloss.read.text.grammar import Branch, leaves
from symloss.record.faults import tolerate
from symloss.record.manuscript import Manuscript, Outcome, Place, Question, Reading, Step
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.statement import Assertion, free_occurrences

_DISPLAYS_FOR_A_VALUE = 2
_UNDECLARED = "the file does not say what its letters range over"


def read_manuscript(path: str | Path) -> Manuscript:
    document = Document(Path(path))
    parts = list(document.parts())
    displays = [x for x in parts if isinstance(x, Display)]
    is_declared = _has_own_comments(y for x in parts for y in (x.comments if isinstance(x, Display) else (x,)))
    walk = _Walk(displays, is_declared)
    for part in parts:
        if isinstance(part, Comment):
            walk.comment(part)
        elif part.tokens:
            try:
                walk.display(part)
            except Exception as error:  # one display never stops the rest
                if not isinstance(error, InputError | RecursionError):
                    tolerate(error)
                walk.notes.append((part.tokens[0].place, "this display could not be read, so it is not checked"))
                walk.comments_up_to(None)
                walk.last, walk.is_skipping = None, False
        if len(walk.steps) > limits.MANUSCRIPT_STEPS:
            raise InputError(f"{path}: the manuscript has more than {limits.MANUSCRIPT_STEPS:,} steps")
    is_declared = is_declared or walk.outside == 0
    suggestions = () if is_declared else tuple(guesses.suggestions(displays))
    return Manuscript(
        tuple(document.files), tuple(walk.steps), is_declared, (*document.notes, *walk.notes), suggestions
    )


def _has_own_comments(comments: Iterable[Comment]) -> bool:
    """Those between `begin` and `end`, as in a proof that was pasted, say nothing about the rest of the file."""
    depth = 0
    for keyword, _ in map(keyword_of, comments):
        if depth <= 0 and keyword not in ("begin", "end"):
            return True
        depth += (keyword == "begin") - (keyword == "end")
    return False


class _Walk:
    def __init__(self, displays: Sequence[Display], is_declared: bool) -> None:
        self.page, self.is_declared = Page(), is_declared
        self.steps: list[Step] = []
        self.notes: list[tuple[Place, str]] = []
        self.is_skipping = self.has_count = False
        self.last: Chain | None = None
        self.scopes: list[tuple[Page, bool, bool, set[str]]] = []  # what held before each `begin`
        self.outside = 0  # the steps in none of them
        self.pending: list[Comment] = []  # those inside the display at hand
        self.displays, self.lapsing = 0, dict[int, list[Definition]]()
        self.in_prose = {own_name(name) for x in displays for name in guesses.defined_in(x.prose)}
        self.prose_after = {id(x): following.prose for x, following in zip(displays, displays[1:])}
        self.ties_in_prose: dict[str, Tie] = {}  # the last equation for each letter
        self.vectors: set[str] = set()
        everything = " ".join(text_of(x.tokens) for x in displays)
        self.upper_limits = set(guesses.counts_in(everything))
        self.count_from(everything, first_only=True)
        if not is_declared:
            self.vectors = self.vectors_in(guesses.plain(everything))

    def count_from(self, formula: str, first_only: bool = False) -> None:
        """Unless a comment names it, the number of classes is where the sums end."""
        # Beside a fixed number of classes, a sum up to N or n runs over something else.
        counts = [x for x in guesses.counts_in(formula) if not self.page.classes or x in "KC"]
        counts = [x for x in counts if own_name(x) not in self.page.roles]
        if counts and not self.has_count and (first_only or self.page.count.removesuffix("_") not in counts):
            self.page.count = own_name(counts[0])

    def vectors_in(self, formula: str) -> set[str]:
        heads = (self.page.head_of(tokens_from(x)) for x in guesses.vectors_in(formula))
        return {x.name for x in heads if x} - self.page.declared

    def comment(self, comment: Comment) -> None:
        keyword, rest = keyword_of(comment)
        if keyword == "begin":
            self.scopes.append((self.page, self.is_declared, self.has_count, self.vectors))
            self.page, self.is_declared, self.vectors = self.page.copy(), True, set()
        elif keyword == "end" and self.scopes:
            self.page, self.is_declared, self.has_count, self.vectors = self.scopes.pop()
        elif keyword == "end":
            self.notes.append((comment.place, "this `end` has no `begin`"))
        self.is_skipping |= keyword == "skip"
        self.has_count |= keyword == "classes" and not rest.isdigit()
        if keyword == "classes" and not self.has_count and self.page.count not in ("K", "C"):
            self.page.count = "K"
        try:
            declare(self.page, comment)
        except (InputError, RecursionError) as error:
            self.notes.append((comment.place, f"this comment is not read: {error}"))

    def comments_up_to(self, place: Place | None) -> None:
        while self.pending and (place is None or self.pending[0].place.line <= place.line):
            self.comment(self.pending.pop(0))

    def display(self, display: Display) -> None:
        page, self.pending = self.page, list(display.comments)
        for lapsed in self.lapsing.pop(self.displays, ()):
            page.definitions[lapsed.name] = [x for x in page.definitions.get(lapsed.name, ()) if x is not lapsed]
        define_anew(page, display.prose, display.prose_place)
        self.ties_in_prose |= {x.subject: x for x in ties_in(page, guesses.inline_formulas(display.prose)) if x.subject}
        chains = chains_of(display.tokens, display.environment)
        formula = " ".join(text_of(side) for chain in chains for side in chain.sides)
        self.count_from(formula)
        page.in_sight = set(re.findall(r"(?<![A-Za-z\\])[A-Za-z](?![A-Za-z])", formula))
        signs = [sign for chain in chains for sign in chain.signs]
        self.comments_up_to(signs[0].token.place if signs else None)
        if chains and not chains[0].sides[0] and self.last is not None:
            chains[0].go_on_from(self.last)
        for chain in chains:
            chain.bounds += guesses.bounds_around(display.prose, self.prose_after.get(id(display), ""))
        firsts = [define(page, x, display.prose, self.is_imposed(x, chains[:k])) for k, x in enumerate(chains)]
        for chain, first in zip(chains, firsts):
            self.chain(chain, first, display.prose, self.vectors_in(formula))
        self.comments_up_to(None)
        self.last, self.is_skipping, self.displays = chains[-1] if chains else None, False, self.displays + 1

    def is_imposed(self, chain: Chain, earlier: Sequence[Chain]) -> bool:
        """Whether a letter that it sets equal to something has that value for the moment only, as a solution has."""
        before = letters_of(" ".join(text_of(side) for x in earlier for side in x.sides))
        is_solution = len(chain.sides) == 2 and (chain.is_concluded or gives_value(*chain.sides))
        is_solution = is_solution and text_of(chain.sides[0]) in before
        return self.is_skipping or chain.follows or chain.is_existential or is_solution

    def chain(self, chain: Chain, first: Definition | None, prose: str, vectors: set[str]) -> None:
        """`first` is the definition that its first sign is, or may be."""
        sides = [self.side(x) for x in chain.sides]
        numbers = {name for x in sides if isinstance(x, Branch) for name in numbers_in(x)}
        for place, sign in enumerate(chain.signs):
            if sign.token.text not in STEPS:
                continue
            self.comments_up_to(sign.token.place)
            left, right = (text_of(x for x in side if x.text != EVALUATED) for side in chain.sides[place : place + 2])
            shown_sign = "=" if sign.token.text == IMPOSED else sign.token.text
            step = Step(sign.token.place, left, shown_sign, right, count=shown(self.page.count))
            try:
                self.check_is_claimed(chain, place, first)
                question = self.question(chain, place, sides, vectors, numbers)
                step = replace(step, question=self.hedged(question, chain, place, first, prose))
            except InputError as error:
                step = replace(step, outcome=Outcome("skipped", str(error)))
            except RecursionError:
                step = replace(step, outcome=Outcome("skipped", "it is nested too deeply"))
            self.steps.append(step)
            self.outside += not self.scopes
        if first is not None and first.is_tentative:
            self.give_value(first)

    def give_value(self, definition: Definition) -> None:
        """A letter that was free is so again a little later. After `skip`, a comment would say if it were not."""
        is_free = definition.name in (*self.page.declared, *self.page.used)
        if not (is_free and self.is_skipping):
            self.page.define(definition)
        if is_free:
            self.lapsing.setdefault(self.displays + 1 + _DISPLAYS_FOR_A_VALUE, []).append(definition)

    def side(self, tokens: Tokens) -> Branch | str:
        try:
            return self.page.parse(tokens)
        except (InputError, RecursionError) as error:
            return str(error)

    def check_is_claimed(self, chain: Chain, place: int, first: Definition | None) -> None:
        if self.is_skipping:
            raise InputError("a comment says to skip it")
        if chain.follows:
            raise InputError("it is a consequence of another relation, and no claim about all values")
        if chain.is_existential:
            raise InputError("it is said of some values, or of none, and is no claim about all")
        if chain.signs[place].token.text == IMPOSED:
            raise InputError("it is marked as an equation to solve")
        if place > 0 and _is_next_case(chain, place):
            raise InputError("its row may be another case of the row above, and not its continuation")
        if place == 0 and first is not None and not first.is_tentative:
            raise InputError(f"it is taken as the definition of `{shown(first.name)}`")

    def question(
        self, chain: Chain, place: int, sides: Sequence[Branch | str], vectors: set[str], numbers: set[str]
    ) -> Question:
        left, right = sides[place : place + 2]
        if isinstance(left, str) or isinstance(right, str):
            raise InputError(left if isinstance(left, str) else str(right))
        if _mixes_conditions((left, right)):
            raise InputError("it has a distribution both with and without a condition")
        conditions, doubt = self.conditions(chain, chain.signs[place].row)
        ties = [*ties_of(self.page, chain), *self.ties_in_prose.values()]
        operator, errors = STEPS[chain.signs[place].token.text], []
        for guessed in dict.fromkeys(map(frozenset, (vectors | self.vectors, vectors, ()))):
            setting = Setting(self.page, conditions, guessed, numbers, self.in_prose, self.is_declared, ties)
            try:
                readings, unsure = readings_of(setting, left, operator, right)
            except InputError as error:
                errors.append(error)
                continue
            written = " ".join(map(text_of, chain.sides[place : place + 2]))
            _check_spellings(written, readings[0].assertion.relation)
            _check_ranges(written, self.has_count)
            self.page.used |= {x.name for x in t.walk(readings[0].assertion.relation) if isinstance(x, t.Var)} - {"n"}
            known = {x.assertion for x in readings}
            bounded = self.within_bounds(chain, setting, left, operator, right)
            readings += [x for x in bounded if x.assertion not in known]
            doubt = doubt or self.unread_range(chain, readings[0].assertion) or self.unread_bound(chain)
            return Question(tuple(map(self.with_guessed_count, readings)), chain.doubt or doubt or unsure)
        raise errors[0]

    def unread_range(self, chain: Chain, assertion: Assertion) -> str:
        r"""A range such as `m = 1, \dots, K` says nothing new only of a class, and if it runs over all of them."""
        texts = (*chain.bounds, *(text for _, text in chain.conditions))
        free = {x.name for x in free_occurrences(assertion.relation)}
        for letter, end in (x for text in texts for x in ranges_in(text)):
            name = own_name(letter.lstrip("\\"))
            is_class = name in assertion.letters.indices and (not end or own_name(end) == self.page.count)
            if name in free and not is_class:
                return f"the range of `{shown(name)}` is not read"
        return ""

    def unread_bound(self, chain: Chain) -> str:
        r"""One on a letter of the chain, such as `y = \arg\max_j p_j`."""
        letters = letters_of(" ".join(map(text_of, chain.sides)))
        for text in chain.bounds:
            subject = re.match(rf"({LETTER}) ?(?:[=<>]|\\(?:le|ge|ne|in)\b)", text)
            try:
                if subject and letters_of(subject[1]) <= letters:
                    for single in single_conditions(text):
                        hypotheses_of(self.page, self.page.parse(tokens_from(single)), self.vectors)
            except InputError:
                return f"`{text[:40]}` may be a condition for it, and is not read"
        return ""

    def within_bounds(
        self, chain: Chain, setting: Setting, left: Branch, operator: str, right: Branch
    ) -> list[Reading]:
        """A bound in a reason is no hypothesis, but a step that holds under it is not called wrong."""
        bounds, conditions = list[str](), list[Branch]()
        for text in dict.fromkeys(chain.bounds):
            with suppress(InputError):
                conditions += [self.page.parse(tokens_from(x)) for x in single_conditions(text)]
                bounds.append(text)
        try:
            bounded = replace(setting, conditions=[*setting.conditions, *conditions])
            readings = readings_of(bounded, left, operator, right)[0] if bounds else []
        except InputError:
            return []
        guess = f"it holds if `{', '.join(bounds)}`, as the words beside it say, but no comment assumes that"
        return [replace(x, guess=guess) for x in readings]

    def with_guessed_count(self, reading: Reading) -> Reading:
        """With no `classes` comment, a sum may have one term, or may stop short of the last class."""
        assertion, letter = reading.assertion, shown(self.page.count)
        parts = [x for node in (assertion.relation, *assertion.hypotheses) for x in t.walk(node)]
        if self.has_count or self.page.classes or not any(isinstance(x, t.Over) or x == t.Var("n") for x in parts):
            return reading
        if not assertion.letters.simplex:
            return replace(reading, count=letter)
        if len(self.upper_limits) > 1 and not reading.guess:
            return replace(reading, guess=f"it holds if `{letter}` is the number of classes, which no comment says")
        return reading

    def conditions(self, chain: Chain, row: int) -> tuple[list[Branch], str]:
        """A condition beside one row is about the whole chain. Beside several rows, they may be cases."""
        found, doubt = [], ""
        rows = {at for at, _ in chain.conditions}
        if len(rows) > 1:
            doubt = "its rows may be separate cases"
        for at, text in chain.conditions:
            try:
                if at > row and _is_value(self.page, text):
                    doubt = f"`{text}` may be about the last rows only"
                elif len(rows) == 1 or at == row:
                    found += [self.page.parse(tokens_from(x)) for x in single_conditions(text)]
            except InputError:
                doubt = f"the condition `{text[:40]}` is not read"
        return found, doubt

    def hedged(self, question: Question, chain: Chain, place: int, first: Definition | None, prose: str) -> Question:
        """With the reasons not to call the step wrong if it fails."""
        relation = question.readings[0].assertion.relation
        assert isinstance(relation, t.Compare)
        condition, doubt = why_no_claim(chain, place, relation, prose), question.doubt
        if place == 0 and first is not None and not is_defined(self.page, first):
            condition = f"it gives `{shown(first.name)}` a value"
        has_decimal = any(re.search(r"\d\.\d\d", text_of(side)) for side in chain.sides[place : place + 2])
        has_long_decimal = any(re.search(r"\d\.0*[1-9]\d\d", text_of(x)) for x in chain.sides[place : place + 2])
        if relation.operators == ("==",) and (has_long_decimal or has_decimal and not t.free_names(relation)):
            doubt = doubt or "a decimal in it may be rounded"
        written = " ".join(map(text_of, chain.sides[place : place + 2]))
        if "\\log" in written and "\\ln" in written:
            doubt = doubt or "beside `\\ln`, its `\\log` may have another base"
        if re.search(r"1 ?- ?\\pi\b", written) and t.Const("pi") in t.walk(relation):
            doubt = doubt or "no comment says that `pi` is a probability, so it was read as the constant"
        return replace(question, condition=condition, doubt=doubt if self.is_declared else _UNDECLARED)


def _is_next_case(chain: Chain, place: int) -> bool:
    """Whether two rows of equations have different conditions on the same letters."""
    signs = chain.signs[place - 1 : place + 1]
    above, here = (" ".join(text for row, text in chain.conditions if row == sign.row) for sign in signs)
    return all(x.token.text == "=" for x in signs) and above != here and letters_of(above) == letters_of(here)


def _is_value(page: Page, condition: str) -> bool:
    """Whether it gives a number a value, as in "at x = 0". One for a class or their count is a case of the chain."""
    found = re.fullmatch(r"\\?([A-Za-z]+) ?=(?:[-\d./, {}]|\\frac|\\pm)+", condition.strip())
    return found is not None and not page.is_index_letter(found[1]) and own_name(found[1]) != page.count


def _check_spellings(written: str, relation: t.Node) -> None:
    """The reader sees no fonts, but a bold letter is no number, and the two epsilons are two letters."""
    for letter in re.findall(r"\\(?:mathbf|bm|boldsymbol|vec)(?: ?\{ ?| |(?=\\))\\?([A-Za-z]+)", written):
        if t.Var(own_name(letter)) in (x for x in free_occurrences(relation) if not x.indices):
            raise InputError(f"`{letter}` is printed as a vector or a matrix, and no comment says that it is a vector")
    if "\\epsilon" in written and "\\varepsilon" in written:
        raise InputError("it has both `\\epsilon` and `\\varepsilon`, which are read as one letter")


def _check_ranges(written: str, has_count: bool) -> None:
    """All sets are read as that of the classes, so a step may speak of only one."""
    if len(set(re.findall(r"\\(?:mathcal|mathscr|cal) ?\{? ?([XYCK])", written))) > 1:
        raise InputError("it has two sets, which need not have one size")
    has_bare_sum = re.search(r"\\sum ?_ ?(?:\{ ?\w ?\}|\w)(?! ?\^)", written)
    if not has_count and has_bare_sum and "N" in guesses.counts_in(written):
        raise InputError("its sum up to N may run over examples, and another over classes")


def _mixes_conditions(sides: Sequence[Branch]) -> bool:
    """Whether a name is used both as in p(y | x) and as in p(y)."""
    tokens, opened, calls = [x for side in sides for x in leaves(side)], list[int](), set[tuple[str, bool]]()
    for at, token in enumerate(tokens):
        if token.kind == "OPEN":
            opened.append(at)
        elif token.kind == "CLOSE" and (start := opened.pop()) and token.text == ")":
            calls.add((tokens[start - 1].text, tokens[at - 1].text == GIVEN))
    return any((name, False) in calls for name, is_conditional in calls if is_conditional)
