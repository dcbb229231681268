r"""Conditions as authors write them: `a, b > 0`, `\eta \in (0, 1)`, `y \in \{-1, 1\}`, `k = 1, \dots, K`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from symloss.read.core import values as v
from symloss.read.core.conform import is_condition
from symloss.read.core.values import Vector
from symloss.read.manuscript.atoms import SIGNS, Atom, atoms_of, head, joined
from symloss.read.manuscript.calls import SET_TO
from symloss.read.manuscript.decoration import GAP, undecorated
from symloss.read.manuscript.operators import StepReader
from symloss.read.manuscript.page import Page
from symloss.read.manuscript.reader import RARELY, numbers_in
from symloss.read.manuscript.tex import Tokens, text_of, tokens_of
from symloss.read.manuscript.words import LETTER, letters_of
from symloss.read.statements import without_infinity
from symloss.read.text.grammar import Branch, parts
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_REALS = r"\\math(?:bb|bf) ?\{? ?R ?\}?"
_DIRECTIONS = {"<": "up", "\\le": "up", ">": "down", "\\ge": "down"}
_COUNTING = r"1 ?, ?(?:2 ?, ?)?\\dots ?,? ?([A-Za-z])"
_CLASSES = rf"\[ ?([A-Za-z]) ?]|\\\{{ ?{_COUNTING} ?\\\}}|\\mathcal ?\{{? ?[XYC] ?\}}?"
_SETS = {
    rf"{_REALS}(?: ?\^ ?\{{?\w\}}?)?": "",
    rf"{_REALS} ?(?:\^ ?\w ?)?_ ?\{{ ?(?:> ?0|\+\+) ?\}}": "# > 0",
    rf"{_REALS} ?(?:\^ ?\w ?)?(?:_ ?\{{ ?\\ge ?0 ?\}}|_ ?\+|_ ?\{{ ?\+ ?\}})": "# \\ge 0",
    _CLASSES: "",
}


def tokens_from(text: str) -> Tokens:
    return undecorated(tokens_of(text))


def between_commas(tokens: Tokens) -> list[list[Atom]]:
    pieces: list[list[Atom]] = [[]]
    for atom in atoms_of(tokens):
        if head(atom) in (",", ";"):
            pieces.append([])
        elif head(atom) != GAP:
            pieces[-1].append(atom)
    return [piece for piece in pieces if piece]


def _with_sets(text: str) -> str:
    r"""With `\in` for `k = 1, \dots, K`, for `x = 1, 1/2` and for `y = \pm 1`."""
    text = re.sub(rf"= ?{_COUNTING}\b", r"\\in [\1]", text_of(tokens_from(text)).rstrip(". "))
    pieces = [text_of(joined(x)) for x in between_commas(tokens_from(text))]
    is_related = [any(head(x) in SIGNS for x in atoms_of(tokens_from(piece))) for piece in pieces]
    kept, at = [], 0
    while at < len(pieces):
        piece, at = pieces[at], at + 1
        subject, *values = re.split(r"(?<!:)=", piece)
        is_equation = len(values) == 1 and "=" in map(head, atoms_of(tokens_from(piece)))
        while is_equation and at < len(pieces) and not is_related[at]:
            if letters_of(pieces[at]) and any(is_related[at:]):  # it belongs to the next relation
                break
            values, at = [*values, pieces[at]], at + 1
        if is_equation and (len(values) > 1 or "\\pm" in values[0]):
            piece = f"{subject} \\in \\{{{', '.join(values)}\\}}"
        kept.append(piece)
    return ", ".join(kept)


def ranges_in(text: str) -> Iterator[tuple[str, str]]:
    """The letters that run over what may be the classes, each with the letter at which it ends, if there is one."""
    for found in re.finditer(rf"((?:{LETTER} ?, ?)*{LETTER}) ?\\in ?(?:{_CLASSES})", _with_sets(text)):
        yield from ((x.strip(), found[2] or found[3] or "") for x in found[1].split(","))


def single_conditions(text: str) -> Iterator[str]:
    """Those that say something: a letter alone, or one that ranges over the reals or the classes, does not."""
    for word in ("and", "or"):
        text = re.sub(rf"\\text ?\{{ *{word} *\}}|(?<![\\A-Za-z]){word}(?![A-Za-z])", rf" \\l{word} ", text)
    if "\\lor" in text:
        yield text
        return
    text = re.sub(r"\\land|\\wedge", ",", text)
    text = _with_sets(text)
    if re.search(r"(?:\d|\\\}) ?, ?\\dots(?![^{}]*\\\})", text):
        raise InputError("dots cannot be filled in")
    letters: list[str] = []
    subjects, sign, rest = list[str](), "", ""  # of the last relation
    for piece in between_commas(tokens_from(text)):
        signs = [k for k, atom in enumerate(piece) if head(atom) in SIGNS]
        if not signs:
            if len(joined(piece)) > 6:
                raise InputError("a condition such as x > 0 is expected")
            letters.append(text_of(joined(piece)))
            continue
        before = (subjects, sign, rest)
        subjects = [*letters, text_of(joined(piece[: signs[0]]))]
        sign, rest = head(piece[signs[0]]), text_of(joined(piece[signs[0] + 1 :]))
        if _starts_with_bound(*before) and len(signs) == 1 and _DIRECTIONS.get(sign) == _DIRECTIONS[before[1]]:
            if all(map(_is_letter, subjects)):  # 0 < a, b < 1
                yield from (f"{before[0][0]} {before[1]} {x}" for x in subjects)
                subjects.append(before[2])
        elif before[1] == "\\ne" and letters:
            raise InputError("it is unclear to which condition a letter between commas belongs")
        for subject in subjects:
            if condition := _membership(subject, rest) if sign == "\\in" else f"{subject} {sign} {rest}":
                yield condition
        letters = []
    if sign == "\\ne" or _starts_with_bound(subjects, sign, rest):  # j != k, y and 0 < a, b
        yield from (f"{subject} {sign} {letter}" for subject in subjects for letter in letters)
    elif not all(map(letters_of, letters)):
        raise InputError("it is unclear to which condition a number after a comma belongs")


def _is_letter(text: str) -> bool:
    return bool(re.fullmatch(LETTER, text))


def _starts_with_bound(subjects: list[str], sign: str, rest: str) -> bool:
    """Whether a number comes first, and one letter after it, as in `0 < a`."""
    is_number = len(subjects) == 1 and bool(re.fullmatch(r"-? ?[\d./]+", subjects[0]))
    return is_number and sign in _DIRECTIONS and _is_letter(rest)


def _membership(subject: str, whole: str) -> str:
    for pattern, condition in _SETS.items():
        if re.fullmatch(pattern, whole):
            return condition.replace("#", subject)
    if listed := re.fullmatch(r"\\\{(.*)\\\}", whole):
        values = [text_of(joined(x)) for x in between_commas(tokens_from(listed[1]))]
        if re.search(r"\\dots|\\[{}]|[:|]|\\mp", listed[1]) or any(x.count("\\pm") > 1 for x in values):
            raise InputError("this set is not read")
        signed = dict.fromkeys(x.replace("\\pm", sign) for x in values for sign in "-+")
        return " \\lor ".join(f"{subject} = {value.removeprefix('+')}" for value in signed)
    return subject + " \\in " + re.sub(r"(?<=[)\]]) ?\^ ?\{?\w\}?$", "", whole)


def hypotheses_of(page: Page, condition: Branch, vectors: Collection[str]) -> list[t.Node]:
    """A condition on a whole vector is one on each entry, but two vectors differ if one entry does."""
    reader = StepReader(page, vectors, numbers_in(condition), ())
    value = reader.value(parts(condition)[0])
    if isinstance(value, Vector):
        entry = value.entry
        if isinstance(entry, t.Compare) and entry.operators == ("!=",):
            gap = Vector(v.scalar(v.subtract(*entry.operands)))
            value = t.Compare((">",), (v.inner(gap, gap), v.ZERO))
        else:
            value = value.at(t.Var("each1"))
    if reader.is_ambiguous or any(x != SET_TO and not x.startswith(RARELY) for x in reader.asked):
        raise InputError("it can be read in several ways")
    if not is_condition(value):
        raise InputError("a condition such as x > 0 is expected")
    return without_infinity(value)
