"""The sources that proofs cite, as references and as BibTeX."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symloss.record.prose import Cite
from symloss.syntax.frozen import frozen

_ENTRY_START = re.compile(r"@\s*(?!string\b|preamble\b)[a-z]+\s*[{(]\s*([^\s,{}]+)\s*[,}]", re.IGNORECASE)
_COMMENT_START = re.compile(r"@\s*comment\s*([{(])", re.IGNORECASE)


@frozen
class Source:
    """`kind` is BibTeX's entry type; `venue` is the journal, the proceedings or the publisher."""

    kind: str
    authors: tuple[str, ...]
    title: str
    venue: str
    year: int
    volume: str = ""
    pages: str = ""

    @property
    def short(self) -> str:
        names = [author.split(",")[0] for author in self.authors]
        return f"{names[0]} et al." if len(names) > 2 else " and ".join(names)

    @property
    def reference(self) -> tuple[str, str, str]:
        """The text before the part in italics, that part, and the text after it."""
        names = []
        for author in self.authors:
            family, given = author.split(", ")
            names.append(" ".join([*(word[0] + "." for word in given.split()), family]))
        people = f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]
        title = self.title.replace("{", "").replace("}", "")
        if self.kind == "book":
            return f"{people}. ", title, f". {self.venue}, {self.year}."
        if self.kind == "article":
            return f"{people}. {title}. ", self.venue, f", {self.volume}:{self.pages}, {self.year}."
        pages = f", pages {self.pages}" if self.pages else ""
        return f"{people}. {title}. In ", self.venue, f"{pages}, {self.year}."


_JMLR, _JASA = "Journal of Machine Learning Research", "Journal of the American Statistical Association"
_REID, _WILLIAMSON, _VERNET, _BARTLETT = (
    "Reid, Mark D.",
    "Williamson, Robert C.",
    "Vernet, Elodie",
    "Bartlett, Peter L.",
)
SOURCES = {
    "vernet2011": Source(
        "inproceedings", (_VERNET, _WILLIAMSON, _REID), "Composite multiclass losses",
        "Advances in Neural Information Processing Systems 24", 2011, pages="1224–1232"),
    "reid2010": Source("article", (_REID, _WILLIAMSON), "Composite binary losses", _JMLR, 2010, "11", "2387–2422"),
    "williamson2016": Source(
        "article", (_WILLIAMSON, _VERNET, _REID), "Composite multiclass losses", _JMLR, 2016, "17(222)", "1–52"),
    "vanerven2012": Source(
        "article", ("van Erven, Tim", _REID, _WILLIAMSON),
        "Mixability is {Bayes} risk curvature relative to log loss", _JMLR, 2012, "13", "1639–1663"),
    "bartlett2006": Source(
        "article", (_BARTLETT, "Jordan, Michael I.", "McAuliffe, Jon D."),
        "Convexity, classification, and risk bounds", _JASA, 2006, "101(473)", "138–156"),
    "zhang2004": Source(
        "article", ("Zhang, Tong",), "Statistical analysis of some multi-category large margin classification methods",
        _JMLR, 2004, "5", "1225–1251"),
    "tewari2007": Source(
        "article", ("Tewari, Ambuj", _BARTLETT), "On the consistency of multiclass classification methods",
        _JMLR, 2007, "8", "1007–1025"),
    "ghosh2017": Source(
        "inproceedings", ("Ghosh, Aritra", "Kumar, Himanshu", "Sastry, P. S."),
        "Robust loss functions under label noise for deep neural networks",
        "Proceedings of the AAAI Conference on Artificial Intelligence", 2017),
    "lee2004": Source(
        "article", ("Lee, Yoonkyung", "Lin, Yi", "Wahba, Grace"),
        "Multicategory support vector machines: theory and application to the classification of microarray data "
        "and satellite radiance data", _JASA, 2004, "99(465)", "67–81"),
    "liu2007": Source(
        "inproceedings", ("Liu, Yufeng",), "{Fisher} consistency of multicategory support vector machines",
        "Proceedings of the Eleventh International Conference on Artificial Intelligence and Statistics",
        2007),
    "zhang2014": Source(
        "article", ("Zhang, Chong", "Liu, Yufeng"), "Multicategory angle-based large-margin classification",
        "Biometrika", 2014, "101(3)", "625–640"),
    "gneiting2007": Source(
        "article", ("Gneiting, Tilmann", "Raftery, Adrian E."),
        "Strictly proper scoring rules, prediction, and estimation", _JASA, 2007, "102(477)", "359–378"),
    "boyd2004": Source(
        "book", ("Boyd, Stephen", "Vandenberghe, Lieven"), "Convex Optimization", "Cambridge University Press", 2004),
}  # fmt: skip


def in_words(cite: Cite) -> str:
    """`Vernet et al. 2011, Proposition 11`."""
    source = SOURCES.get(cite.source)
    name = f"{source.short} {source.year}" if source else cite.source
    return f"{name}, {cite.place}" if cite.place else name


def bibtex(keys: Iterable[str]) -> str:
    entries = []
    for key in keys:
        source = SOURCES[key]
        volume, _, number = source.volume.rstrip(")").partition("(")
        fields = {
            "author": " and ".join(source.authors),
            "title": source.title,
            {"article": "journal", "book": "publisher"}.get(source.kind, "booktitle"): source.venue,
            "volume": volume,
            "number": number,
            "pages": source.pages.replace("–", "--"),
            "year": str(source.year),
        }
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@{source.kind}{{{key},\n{body}}}\n")
    return "\n".join(entries)


def additions(bibliography: bytes, texts: Iterable[str]) -> tuple[bytes, dict[str, str]]:
    """The bytes to append so that a user's bibliography has every entry of these texts from `bibtex`.

    Also the titles of the sources whose keys it has given to another title. `UnicodeError` if it is not text.
    """
    # The keys and the new entries are ASCII, so Latin-1 serves for every encoding that agrees with ASCII.
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(bibliography[:2], "latin-1")
    old = bibliography.decode(encoding)
    if "\0" in old:
        raise UnicodeError
    present, cited = _entries(old), _entries("\n".join(texts))
    new = bibtex(key for key in cited if key not in present)
    if new and old:
        new = ("\n" if old.endswith(("\n", "\r")) else "\n\n") + new
    line_end = re.search(r"\r\n|\r|\n", old)
    titles = {key: re.sub("[{}]", "", SOURCES[key].title) for key in cited if key in present}
    other_works = {key: title for key, title in titles.items() if _letters(title) not in _letters(present[key])}
    return new.replace("\n", line_end[0] if line_end else "\n").encode(encoding), other_works


def _entries(text: str) -> dict[str, str]:
    """Each entry's fields by its key, in lower case: to BibTeX, a key in another case is a repeated entry."""
    _, *parts = _ENTRY_START.split(_without_comments(text))
    return {key.lower(): fields for key, fields in zip(parts[::2], parts[1::2])}


def _without_comments(text: str) -> str:
    text = re.sub(r"(?<![^\r\n])[^\w@%\r\n]*%[^\r\n]*", "", text.removeprefix("\xef\xbb\xbf"))
    while comment := _COMMENT_START.search(text):
        depth, end = 1, comment.end()  # one that is never closed hides nothing
        for bracket in re.compile("[{}]" if comment[1] == "{" else "[()]").finditer(text, comment.end()):
            depth += 1 if bracket[0] == comment[1] else -1
            if depth == 0:
                end = bracket.end()
                break
        text = text[: comment.start()] + text[end:]
    return text


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())
