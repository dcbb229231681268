"""Files as people save them: any common encoding and line ending, typographic quotes, LaTeX in double quotes."""

from __future__ import annotations

import codecs
import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from symloss.read import limits
from symloss.syntax.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‘’‚", "'")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ") | dict.fromkeys("\ufeff\u200b\x1a")
)  # fmt: skip
_STRING = re.compile(r"""#.*|'''(?s:.*?)'''|'.*?'|(\"\"\"(?s:\\.|[^\\])*?\"\"\"|"(?:\\.|[^"\\\n])*")""")
_ESCAPE = re.compile(r"\\(?:u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|[A-Za-z]+|[ \t]*\n|.)")
_LATEX_LIKE_ESCAPE = re.compile(r"\\(?:[bfr][A-Za-z]+|t(?:au|heta|imes|ext\w*|frac|anh?|op|ilde)|n(?:u|eq?|abla|ot))")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"the file cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"the file is larger than {limits.FILE_BYTES // 1000} kB")
    text = _decode(data).lstrip("\ufeff")
    if "\0" in text:
        raise InputError("this is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    marked = [encoding for mark, encoding in _MARKS if data.startswith(mark)]
    wide = ["utf-16-le"] if data[1:4:2] == b"\0\0" else ["utf-16-be"] if data[0:4:2] == b"\0\0" else []
    for encoding in marked[:1] or wide or ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError("the file's encoding is not understood; save it as UTF-8")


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
    problem = ""
    plainer = text.translate(_TYPOGRAPHY)
    for attempt in dict.fromkeys((text, plainer, re.sub("[−–]", "-", plainer))):
        try:
            return tomllib.loads(_STRING.sub(_keep_latex, attempt), parse_float=Decimal)
        except tomllib.TOMLDecodeError as error:
            problem = str(error)
        except RecursionError:
            raise InputError("lists or tables are nested too deeply") from None
        except (ValueError, ArithmeticError):
            raise InputError("a number is too large") from None
    raise InputError(_explained(problem, text))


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
    return f"not valid TOML: {problem[:200]}" + f"; {hint}" * bool(hint) + f"\n    {line}"
