"""Markdown as the LaTeX that has the same mathematics and comments on the same lines."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt

from symloss.read.manuscript.tex import blanked

_IN_PARAGRAPH = r"(?:(?!\n[ \t]*\n)[^$`])"
_PIECE = re.compile(
    r"<!--(?P<comment>.*?)-->|(?P<code>(?P<ticks>`+)[^\n]*?(?P=ticks))"
    r"|\$\$(?P<display>.+?)\$\$|(?P<slashes>\\\\?)\[(?P<bracketed>.+?)(?P=slashes)]"
    r"|(?P<environment>\\begin\{(?P<name>[A-Za-z]+\*?)\}.+?\\end\{(?P=name)\})"
    rf"|(?P<inline>\${_IN_PARAGRAPH}+\$(?!\d)|\\\({_IN_PARAGRAPH}+?\\\))|\\[^\n]|[%${{}}]",
    re.DOTALL,
)


def as_latex(text: str) -> str:
    text = re.sub(r"(?s)\A---\n.*?\n---\n", lambda front_matter: blanked(front_matter[0]), text)
    return _PIECE.sub(_translated, _without_code(text))


def _without_code(text: str) -> str:
    """A block of code that is marked `math` is a display."""
    lines = text.split("\n")
    for block in MarkdownIt().disable("inline").parse(text):
        if block.type == "fence" and block.map:
            start, end = block.map
            if block.info.strip() in ("math", "{math}"):
                lines[start], lines[end - 1] = lines[start].partition(block.markup)[0] + "$$", "$$"
            else:
                lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def _unquoted(text: str, before: str) -> str:
    """Each line loses as many `>` as open the line on which the text begins. One more is a sign."""
    depth = re.split(r"[^-*+>\d.)\s]", before)[0].count(">")
    return re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", text)


def _translated(match: re.Match[str]) -> str:
    before = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    if match["comment"] is not None and (directive := re.fullmatch(r"\s*symloss\s*:(.*)", match["comment"], re.DOTALL)):
        return f"\\symloss{{{_unquoted(directive[1], before)}}}"
    if (formula := match["display"] or match["bracketed"]) is None:
        kept = match["environment"] or match["inline"]
        return _unquoted(kept, before) if kept else blanked(match[0])
    in_sentence = re.search(r"\w ?$", before) and re.match(r"[,.]? ?[A-Za-z]", match.string[match.end() :][:3])
    if in_sentence and "\n" not in formula:  # as kramdown writes inline mathematics
        return f"${formula}$"
    formula = re.sub(r"\\(?=[_*^])", "", formula)  # escaped for Markdown's sake
    formula = _unquoted(formula, before).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return "\\[" + re.sub(r"\n(?=[ \t]*\n)", r"\n\\relax", formula) + "\\]"
