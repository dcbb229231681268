"""Files as people save them: any common encoding and line ending, typographic quotes, LaTeX in double quotes."""

from __future__ import annotations

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from symloss.read.core import limits
from symloss.syntax.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‘’‚", "'")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b")
)  # fmt: skip
_PIECE = re.compile(
    r"""(?P<as_typed> \#.* | '{3}(?s:.*?)'{3} | "{3}(?s:\\.|[^\\])*?"{3}
                    | (?:'[^'\n]*' | "(?:\\.|[^"\\\n])*") (?=[^\S\n]*(?:[,\]}=.\#]|$)) )
      | (?: ["“”„‟«»][^"“”„‟«»\n]*["“”„‟«»] | ['‘’‚][^'‘’‚\n]*['‘’‚] )
      | [^\x00-\x7f]""",
    re.VERBOSE | re.MULTILINE,
)
"""A comment or a well-formed string; else a string with typographic quotes; else a character that TOML lacks."""
_STRING = re.compile(r"""#.*|'''(?s:.*?)'''|'.*?'|(\"\"\"(?s:\\.|[^\\])*?\"\"\"|"(?:\\.|[^"\\\n])*")""")
_ESCAPE = re.compile(r"\\(?:u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|[A-Za-z]+|[ \t]*\n|.)")
_LATEX_LIKE_ESCAPE = re.compile(r"\\(?:[bfr][A-Za-z]+|t(?:au|heta|imes|ext\w*|frac|anh?|op|ilde)|n(?:u|eq?|abla|ot))")


def read_text(path: Path, most: int = limits.FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > most:
        raise InputError(f"the file is larger than {most // 1000} kB")
    data = data.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    try:
        text = data.decode(_encoding_of(data)).lstrip("\ufeff")
    except UnicodeDecodeError:
        raise InputError("this is not a text file in a known encoding; save it as UTF-8") from None
    if "\0" in text:
        raise InputError("this is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:
        return "ascii"
    import chardet  # which is slow to load, and most files do without

    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"] or "utf-8"


def _without_typography(match: re.Match[str]) -> str:
    """What a word processor did to the file's syntax is undone. A well-formed string keeps its text."""
    if match["as_typed"]:
        return match[0]
    return "-" if match[0] in "−–" else match[0].translate(_TYPOGRAPHY)


def _keep_latex(match: re.Match[str]) -> str:
    """Give the backslashes of a double-quoted string their LaTeX meaning, if that is how they were all meant."""
    escapes = _ESCAPE.findall(match[1] or "")
    valid = r'\\(?:[btnfr"\\].*|[uU][0-9A-Fa-f]{4,}|\s*\n)'
    latex = any(_LATEX_LIKE_ESCAPE.fullmatch(x) or not re.fullmatch(valid, x) for x in escapes)
    if not latex or re.search(r'\\\\[A-Za-z]|\\"(?!$)', match[0]):
        return match[0]
    return match[0].replace("\\", "\\\\")


def parse_toml(text: str) -> dict[str, Any]:
    if re.search(r"""(?m)^[ \t\[]*(?:[\w"' -]+\.){20}""", text):
        raise InputError("a key is nested too deeply")
    text = re.sub(r"(?m)\A\s*```\w*[ \t]*$|^```\s*\Z", "", text)  # pasted with its Markdown fence
    try:
        return tomllib.loads(_STRING.sub(_keep_latex, _PIECE.sub(_without_typography, text)), parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explained(str(error), text)) from None
    except RecursionError:
        raise InputError("lists or tables are nested too deeply") from None
    except (ValueError, ArithmeticError):
        raise InputError("a number is too large") from None


def _explained(problem: str, text: str) -> str:
    place = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    line = "".join(c if c.isprintable() else " " for c in line.strip()[:100])
    hint = ""
    if "overwrite" in problem or "twice" in problem:
        hint = "a key or a table is given twice"
    elif "\\" in line and '"' in line:
        hint = "LaTeX belongs in single quotes"
    elif re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        hint = "write true and false in lower case"
    elif re.match(r"""[^=]+=\s*[^\s"'\[]""", line):
        hint = 'a formula, a fraction or a word needs quotes, as in gamma = "1/2"'
    elif "=" not in line:
        hint = 'each line is key = "value", and a comment starts with #'
    elif not line.partition("=")[0].isascii():
        hint = "a key that is not in Latin letters needs quotes"
    advice = f"; {hint}" if hint else ""
    return f"not valid TOML: {problem[:200]}{advice}\n    {line}"
