"""What a manuscript's prose and formulas suggest about its letters. A guess never refutes a step."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from symloss.read.manuscript.conditions import tokens_from
from symloss.read.manuscript.document import Display
from symloss.read.manuscript.tex import text_of
from symloss.read.manuscript.words import is_about_equality, may_restrict
from symloss.record.manuscript import Place

_LETTER = r"(?:\\(?:wide)?(?:hat|bar|tilde) ?)?(?:\\[A-Za-z]+|(?<![A-Za-z])[A-Za-z])"
_FONT = re.compile(r"\\(?:mathbf|bm|boldsymbol|vec|mathrm) ?\{ ?(\\?[A-Za-z]+) ?\}")
_NO_LETTER = re.compile(r"\\(?:sum|prod|max|min|log|int|delta|partial|nabla|.?[vV]ert|mathbb|sup|inf|lim)$|e$|E$")
_UPPER_LIMIT = re.compile(
    r"\\(?:sum|prod|max|min) ?_ ?\{ ?\w+ ?= ?1 ?\} ?\^ ?\{? ?([A-Za-z]) ?(?:\}|(?<!\{.)(?!-))|\\in ?\[ ?([A-Za-z]) ?]"
)
_DISTRIBUTION = re.compile(
    r"(?i)simplex|distribution|probabilit(?:y vector|ies)|proportions|soft label|\\Delta|drawn from|sum to|pmf"
)
_HYPOTHESIS = re.compile(
    r"(?i)\b(?:(?:suppose|assum(?:e|ing))(?: \w+){0,2}|(?:such|provided) that|provided|subject to|whenever|when|if|iff"
    r"|(?:constraint|condition|requirement|equation|hypothesis|assumption)s?(?: is| are| that| reads| becomes)?"
    r"|solv(?:es?|ing)|requires?(?: that)?|must (?:have|satisfy)|needs?)\W*$"
)
_SOLVING = re.compile(
    r"(?i)\bto (?:be )?(?:zero|\$0\$)|first.order|stationar|\bsolv|rearrang|vanish|equating|critical point|KKT"
)
_RESTRICTING = re.compile(
    r"(?i)\b(?:for|if|when|whenever|where|with|case|suppose|assum\w+|provided|at|on|since|as|because|let|fix|given|once)\b"
)
_DENIAL = re.compile(r"(?i)\b(?:not (?:\w+ )?(?:true|the case|have|hold|follow)|false|wrong|cannot \w+)(?: that)?\W*$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z\\])|\\par\b(?=.*\w)")
_DEFINING = re.compile(r"(?i)\b(?:let|define[sd]?|redefine|consider|take|put|write|denote[sd]?|instead|choose)\b")


def plain(latex: str) -> str:
    return _FONT.sub(r" \1 ", text_of(tokens_from(latex)))


def last_sentence(prose: str) -> str:
    return _SENTENCE_END.split(prose)[-1]


def announces_hypothesis(prose: str) -> bool:
    return bool(_HYPOTHESIS.search(prose[-80:]))


def denies(prose: str) -> bool:
    return bool(_DENIAL.search(prose[-80:]))


def announces_equation(prose: str) -> bool:
    return bool(_SOLVING.search(last_sentence(prose)))


def announces_definition(prose: str) -> bool:
    return bool(_DEFINING.search(last_sentence(prose)))


def bounds_around(before: str, after: str) -> list[str]:
    """Those in the sentence that a display is part of, as in "For $x > 1$ we have", or in "Let $x > 1$. Then"."""
    *earlier, lead = _SENTENCE_END.split(before)
    sentences = [] if lead.rstrip().endswith(".") else [lead]
    if re.match(r"(?i)\W*(?:then|hence|thus|so|therefore|we|it follows|in (?:this|that) case)\b", lead):
        sentences = [*earlier[-1:], lead]
    rest = _SENTENCE_END.split(after)[0].lstrip(" ,>")
    if rest[:1].islower() and _RESTRICTING.match(rest):
        sentences.append(rest)
    restricting = (x for x in sentences if _RESTRICTING.search(x) and not is_about_equality(x))
    return [x for sentence in restricting for x in inline_formulas(sentence) if may_restrict(x)]


def counts_in(formula: str) -> list[str]:
    return [a or b for a, b in _UPPER_LIMIT.findall(formula)]


def vectors_in(formula: str) -> list[str]:
    """The letters that have an index, or stand in a norm or an inner product."""
    formula = _FONT.sub(r" \1 ", formula)
    bound = "".join(re.findall(r"\\sum ?_ ?\{? ?([a-z])", formula))
    found = re.findall(rf"({_LETTER}) ?(?:\^ ?\S ?)?_ ?(?:\{{ ?)?[ijkcy{bound}](?![A-Za-z]|,)", formula)
    found += re.findall(rf"({_LETTER}) ?\( ?[{bound or 'i'}] ?\)", formula) if bound else []
    found += [
        x for pair in re.findall(rf"({_LETTER}) ?\^ ?\{{? ?(?:\\top|T) ?\}}? ?({_LETTER})", formula) for x in pair
    ]
    for inside in re.findall(r"\\lVert(.*?)\\rVert|\\\|([^|()]*?)\\\||\\langle(.*?)\\rangle", formula):
        found += (x.strip() for x in re.split("[-+,]", "".join(inside)) if re.fullmatch(_LETTER, x.strip()))
    return [x for x in dict.fromkeys(found) if not _NO_LETTER.match(x)]


def inline_formulas(prose: str) -> list[str]:
    return [plain(x).strip() for x in prose.split("$")[1::2]]


def defined_in(prose: str) -> Iterator[str]:
    """The letters that inline mathematics sets equal to something."""
    for formula in inline_formulas(prose):
        if found := re.match(r"\\?([A-Za-z]+) ?:?=", formula):
            yield found[1]


def suggestions(displays: Sequence[Display]) -> list[tuple[Place, str]]:
    """Comments to paste, each with the place before which it belongs."""
    formulas = [plain(text_of(x.tokens)) for x in displays]
    everything = " ".join(formulas)
    if not everything.strip():
        return []
    defined = {x[1].strip() for x in re.finditer(rf"({_LETTER}) ?(?:_\w)? ?&? ?:=", everything)}
    vectors = [x for x in vectors_in(everything) if x not in defined]
    prose = " ".join(x.prose for x in displays)
    stated = re.findall(r"\$ ?([A-Za-z])[^$]{0,12}\$ (?:classes|outcomes|labels|experts|categories|arms)", prose)
    count = next(iter([*stated, *(x for x, _ in Counter(counts_in(everything)).most_common())]), "")
    found: dict[str, Place] = {}
    for display, formula in zip(displays, formulas):
        for text in _said_in(display.prose, everything, vectors, count):
            found.setdefault(text, display.prose_place)
        if formula and announces_hypothesis(display.prose):
            found[f"skip{' ' * len(found)}"] = Place(
                display.tokens[0].place.file, max(display.tokens[0].place.line - 1, 1)
            )
    said = {x.split(" ", 1)[1] for x in found if x.startswith("simplex")}
    said |= {x[1] for text in found if (x := re.match(rf"define ({_LETTER})", text))}
    bound = set(re.findall(r"\\(?:sum|prod|max|min) ?_ ?\{? ?([a-z])", everything))
    first = [f"classes {count}"] if count else []
    if rest := [x for x in vectors if x not in said]:
        first.append(f"vector {', '.join(rest)}")
    free = [x for x in "ykm" if re.search(rf"_ ?\{{? ?\w?{x}\b", everything) and (x not in bound or f"${x}$" in prose)]
    first += [f"class {', '.join(free)}"] if free and vectors else []
    return [(displays[0].prose_place, text) for text in first] + [
        (place, text.strip()) for text, place in found.items()
    ]


def _said_in(prose: str, displayed: str, vectors: Sequence[str], count: str) -> Iterator[str]:
    number = r"-? ?(?:[\d.]+(?:/\d+)?|\\infty)"
    subject = rf"{_LETTER}(?:_\w)?(?: ?, ?{_LETTER}(?:_\w)?)*"
    sign = r" ?(?:<|>|\\le|\\ge|\\ne) ?"
    bounds = rf"(?:{number}{sign})?({subject})(?:{sign}{number}| ?\\in ?[(\[] ?{number} ?, ?{number} ?[)\]])"
    for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z\\])", prose):
        for formula in inline_formulas(sentence):
            letters = re.findall(_LETTER, re.split(r"\\in|=|\\sim", formula)[0])
            if _DISTRIBUTION.search(sentence) and "=" not in formula:
                yield from (f"simplex {x}" for x in letters if x in vectors and x not in ("z", "x", "v", "u"))
            if letters == [formula] and formula not in vectors and _is_called_a_probability(sentence, formula):
                yield f"assume 0 < {formula} < 1"
            is_used = bool(letters) and re.search(rf"(?<![A-Za-z]){re.escape(letters[0])}", displayed)
            if (found := re.fullmatch(bounds, formula)) and found[1] != count and is_used:
                yield f"assume {formula}"
            elif is_used and _is_definition(formula, letters[0]):
                yield f"define {formula.replace(':=', '=')}"


def _is_definition(formula: str, letter: str) -> bool:
    found = re.fullmatch(rf"{_LETTER}(?:_\w|\({_LETTER}\))? ?:?=([^=]*[(\\^/][^=]*)", formula)
    if found is None or "\\dots" in formula or "\\{" in formula:
        return False
    return not re.search(rf"(?<![A-Za-z]){re.escape(letter)}(?![A-Za-z])", found[1])


def _is_called_a_probability(sentence: str, letter: str) -> bool:
    named = rf"\$ ?{re.escape(letter)} ?\$"
    pattern = rf"probability {named}|{named} (?:for|be|is|denotes?) (?:the|a) (?:\w+ )?probability"
    return bool(re.search(pattern, sentence))
