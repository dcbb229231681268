"""A display without what does not change its meaning: labels, spaces, colours, sizes and marks over its signs."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable

from symloss.read.manuscript.tex import (
    Stream,
    Token,
    Tokens,
    made,
    take_argument,
    take_if,
    take_option,
    text_of,
    tokens_of,
)

IMPOSED, GAP, NEW_ROW, WORDS, EVALUATED = "\\imposed", "\\quad", "\\\\", "\\text", "\\left."
BETWEEN_ROWS = "\\intertext"
_SPELLINGS = {
    "\\le": r"\leq \leqslant \leqq ≤ ⩽",
    "\\ge": r"\geq \geqslant \geqq ≥ ⩾",
    "<": r"\lt",
    ">": r"\gt",
    "\\ne": r"\neq ≠",
    "\\in": "∈",
    "\\approx": "≈",
    ":=": r"\coloneqq \coloneq \triangleq \doteq \defeq \eqdef \colonequals ≔ ≜ ≝",
    "=:": r"\eqqcolon \eqcolon \equalscolon",
    ":": r"\colon \vcentcolon",
    "\\Rightarrow": r"\implies \Longrightarrow \Leftarrow \Longleftarrow \impliedby \Leftrightarrow \Longleftrightarrow"
    r" \iff \leftrightarrow \longleftrightarrow \therefore \leadsto \rightsquigarrow ⇒ ⟹ ⇔ ⟺",
    "\\to": r"\rightarrow \longrightarrow →",
    "\\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    "\\dots": r"\ldots \cdots \dotsc \dotsb …",
    "\\|": r"\Vert \parallel ‖ ∥",
    "|": r"\vert \mid ∣",
    "-": "−",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "\\{": r"\lbrace",
    "\\}": r"\rbrace",
    GAP: r"\qquad \hfill",
    NEW_ROW: r"\cr \newline",
    WORDS: r"\textrm \mbox \textnormal \textit \textbf \textsf \textsc \texttt \textup \hbox \emph",
}
_USUAL = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}
_SILENT = re.compile(
    r"~|\\(?:[,;:! >/]|nonumber|notag|qed(?:here)?|(?:display|text|script)style|(?:no)?limits|qedsymbol"
    r"|(?:en|thin|med|thick)space|allowbreak|(?:math)?strut|relax|small|footnotesize|large|Large|hline|blacksquare|square|Box"
    r"|middle|delimsize|IEEEnonumber|IEEEyesnumber|[bB]igg?m?|par|protect|fi)"
)
_WITH_ARGUMENT = re.compile(r"\\(?:label|tag|[hv]?phantom|vspace|mspace|color|footnote|noalign|eqno|marginpar)")
_WRAPPERS = re.compile(
    r"\\(?:A?boxed|[bx]?cancel|lefteqn|smash|math(?:rel|bin|op|ord|open|close|[lrc]lap)|shove(?:left|right)|textcolor"
    r"|cancelto|(?:under|over)(?:brace|bracket))"
)
_LAYOUT = re.compile(
    r"\\(begin|end)\{(aligned|split|gathered|multlined|(?:alignedat|array)|align|equation|eqnarray)\*?\}"
)
_SIZED = re.compile(r"\\(?:m?(l)eft|m?(r)ight|[bB]igg?([lr]))")
_RELATIONS = ("=", "<", ">", "\\le", "\\ge", "\\ne", "\\in", "\\notin", "\\to")
_SIGNS = ("=", "<", ">", "\\le", "\\ge", ":=", ":", "+", "-", ",", IMPOSED)


def undecorated(tokens: Iterable[Token]) -> Tokens:
    """Each sign has one spelling, `:=` is one token, and a sign that is marked `!` or `set` is `IMPOSED`."""
    stream, kept = deque(tokens), list[Token]()
    arrays: list[bool] = []  # for each open array, whether it stands in brackets
    notes: Tokens = []  # what tags and marks say, which belongs at the end of their row
    noted_at, marks = 0, set[str]()
    while stream:
        token = stream.popleft()
        token = token._replace(text=_USUAL.get(token.text, token.text))
        text, last = token.text, kept[-1].text if kept else ""
        if _SILENT.fullmatch(text):
            _space(stream)
        elif text in ("\\displaybreak", "\\MoveEqLeft"):
            take_option(stream)
        elif _WITH_ARGUMENT.fullmatch(text) or text in ("\\hspace", "\\intertext", "\\shortintertext"):
            take_if(stream, "*")
            take_option(stream)
            argument = take_argument(stream)
            if text == "\\hspace" and "-" not in text_of(argument):
                kept.append(token._replace(text=GAP))
            elif text in ("\\tag", "\\footnote"):
                notes, noted_at = notes + _as_remark(argument, token), len(kept)
            elif text.endswith("intertext"):
                kept += [token._replace(text=x) for x in (NEW_ROW, BETWEEN_ROWS, "{")]
                kept += [*argument, *(token._replace(text=x) for x in ("}", NEW_ROW))]
        elif _WRAPPERS.fullmatch(text):
            stream.extendleft(reversed(_unwrapped(token, stream)))
        elif text in ("\\overset", "\\underset", "\\stackrel"):
            mark, marked = take_argument(stream), undecorated(take_argument(stream))
            stream.extendleft(reversed(_marked(marked, text_of(mark))))
            if _is_one_sign(marked) and (remark := _said_by(mark, marks)):
                notes, noted_at = notes + made(f"{GAP}{WORDS}{{{remark}}}", token), len(kept)
            marks.add(_bare(text_of(mark)))
        elif layout := _LAYOUT.fullmatch(text):
            if layout[2] == "array" and layout[1] == "begin":
                arrays.append(last in ("\\{", "(", "["))
            if layout[2] == "array" and arrays and (arrays[-1] if layout[1] == "begin" else arrays.pop()):
                kept.append(token)
            elif layout[1] == "begin" and layout[2] in ("array", "alignedat"):
                take_option(stream)
                take_argument(stream)
            elif layout[1] == "begin" and text_of(list(stream)[:3]) in ("[t]", "[b]", "[c]"):
                take_option(stream)
        elif (sized := _SIZED.fullmatch(text)) and stream:
            kept += _bracket(sized[1] or sized[2] or sized[3], stream.popleft())
        elif text == NEW_ROW:
            take_if(stream, "*")
            if re.match(r"\[-?[\d.]* ?(pt|em|ex|mm|cm|in|\\\w+)]", text_of(list(stream)[:12])):
                take_option(stream)
            if notes and not _opens_a_group(kept[noted_at:]):
                kept, notes = kept + notes, []
            kept.append(token)
        elif text == WORDS:
            words = take_argument(stream)
            is_lead = text_of(words).split(" ")[-1] in ("if", "for", "when", "and")
            kept += [token, *made("{", token), *words, token._replace(text="}", spaced=is_lead)]
        elif text == "{" and stream and stream[0].text == "\\color" and last not in ("_", "^", "}", "\\frac"):
            stream.appendleft(token)
            stream.extendleft(reversed(_as_printed(undecorated(take_argument(stream)), token)))
        elif text == "}" and last == "{" and _stands_alone(kept[-2:-1]):
            kept.pop()
        elif text == "}" and last in _SIGNS and kept[-2:-1] and kept[-2].text == "{" and _stands_alone(kept[-3:-2]):
            stream.appendleft(kept.pop())
            kept.pop()
        elif joined := {":=": ":=", "=:": "=:", "<=": "\\le", ">=": "\\ge", "==": "=", "\\not=": "\\ne"}.get(
            last + text
        ):
            kept[-1] = token._replace(text=joined, spaced=True)
        else:
            kept.append(token)
    return kept + notes


def has_relation(tokens: Iterable[Token]) -> bool:
    return any(_USUAL.get(x.text, x.text) in _RELATIONS for x in tokens)


def _as_remark(tag: Tokens, like: Token) -> Tokens:
    """A tag that is more than a label, as if it were written beside its row."""
    text = text_of(tag)
    words = re.sub(r"\$[^$]*\$|\\\(.*?\\\)", "", text)
    if re.search(r"(?<![\\A-Za-z])[A-Za-z]{2}", words) and WORDS not in words:
        return made(f"{GAP}{WORDS}{{({text})}}", like) if " " in text else []
    formula = undecorated(x for x in tag if x.text not in ("$", "\\(", "\\)"))
    return [*made(f"{GAP}(", like), *formula, *made(")", like)] if has_relation(tag) else []


def _opens_a_group(tokens: Tokens) -> bool:
    opened = sum(x.text == "{" or x.text.startswith("\\begin{") for x in tokens)
    return opened > sum(x.text == "}" or x.text.startswith("\\end{") for x in tokens)


def _space(stream: Stream) -> None:
    if stream:
        stream[0] = stream[0]._replace(spaced=True)


def _stands_alone(before: Tokens) -> bool:
    """Whether braces after this are no argument."""
    return not before or before[0].text not in ("_", "^", "\\frac", "\\sqrt")


def _unwrapped(command: Token, stream: Stream) -> Tokens:
    take_option(stream)
    if command.text in ("\\textcolor", "\\cancelto"):
        take_argument(stream)
    inside = take_argument(stream)
    while command.text.startswith(("\\under", "\\over")) and take_if(stream, "_", "^"):
        if text_of(take_argument(stream)) in (WORDS, "\\mathclap", "\\substack"):
            take_argument(stream)
    if command.text.endswith("cancel") and _is_one_sign(undecorated(inside)):
        return made("\\ne", command)  # whichever sign is struck out, it is no step
    return inside if command.text.startswith("\\math") else _as_printed(undecorated(inside), command)


def _as_printed(inside: Tokens, like: Token) -> Tokens:
    """A brace under a sum of terms is no bracket, while one under a product does end a `\\log` or a `\\sum`."""
    depth = 0
    for token in inside:
        depth += (token.text in ("{", "(", "[")) - (token.text in ("}", ")", "]"))
        if depth == 0 and token.text in (*_SIGNS, "&", "\\cdot", "\\times"):
            return inside
    return [*made("{", like), *inside, *made("}", like)] if len(inside) > 1 else inside


def _said_by(mark: Tokens, earlier: set[str]) -> str:
    """The words for a mark over a sign, if it qualifies the sign."""
    if has_relation(mark) and len(mark) > 1:
        pieces = re.split(r"\$|\\(?:text[a-z]*|mbox) ?\{[^{}$]*\}", text_of(mark))
        return "as " + ", ".join(f"${x.strip()}$" for x in pieces if has_relation(tokens_of(x)))
    if "b" in earlier:  # then c is the next label
        return ""
    return "up to a constant" if _bare(text_of(mark)) in ("c", "+", "+c", "const", "+const", "\\times") else ""


def _bare(mark: str) -> str:
    return re.sub(r"\\(?:text|math|script|tiny|rm|mbox|operatorname|normalfont)[a-z]*|[{}.\s]", "", mark).lower()


def _is_one_sign(tokens: Tokens) -> bool:
    return [x.text for x in tokens] in (["="], ["<"], [">"], ["\\le"], ["\\ge"])


def _marked(sign: Tokens, mark: str) -> Tokens:
    if not _is_one_sign(sign):
        return sign
    words = _bare(mark)
    if sign[0].text == "=" and words in ("def", "defn", "df", "\\triangle", "\\delta", "\\vartriangle"):
        return [sign[0]._replace(text=":=")]
    return [sign[0]._replace(text=IMPOSED)] if words in ("!", "set", "want", "d") else sign


def _bracket(side: str, bracket: Token) -> Tokens:
    """A sized bar says whether it opens. A bracket that is not printed goes, but for the start of an evaluation."""
    text = _USUAL.get(bracket.text, bracket.text)
    if text == ".":
        return [bracket._replace(text=EVALUATED)] if side == "l" else []
    sided = {"|": f"\\{side}vert", "\\|": f"\\{side}Vert", "<": "\\langle", ">": "\\rangle"}
    return [bracket._replace(text=sided.get(text, text))]
