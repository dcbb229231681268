"""Which symbol stands for each parameter and variable, so that no two things in a document look alike.

A parameter keeps its own name and the user's notation is obeyed; a letter of ours gives way to both, and to
what looks like it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count

from symloss.syntax.errors import InputError
from symloss.write.boxes import Boxes, Group, Sym, descendants, map_parts, parse
from symloss.write.symbols import GREEK, LITERAL, UPRIGHT, symbol

_ALIASES = {"bayes_risk": r"\BayesRisk", "BayesRisk": r"\BayesRisk", "loss": r"\ell", "partial_loss": r"\ell"}
_SPELLED = {entry.unicode: command[1:] for command, entry in GREEK.items()}
_STANDARD = r"p q v y n i j k m c e d L w W \eta \theta \ell \sigma \psi \phi \Delta \Gamma"
_SUBSTITUTES = {
    "i": "jlrs", "j": "lrsh", "k": "lrsh", "m": "lrsh", "l": "rsh", "y": "zhl", "n": "KN", "t": "suxz", "s": "tuxz",
    "c": "tsux", "p": ("r", r"\pi"), "q": "rsu", "v": "zfu", "g": "hfu", "f": "hgu", "h": "gfu", "w": (r"\omega",),
    "L": "RJ", "d": (r"\mathrm{d}",), "e": (r"\mathrm{e}",), r"\sigma": (r"\operatorname{sigm}",),
    r"\eta": ("x", "u", r"\xi"), r"\theta": ("x", "z", r"\xi"), r"\phi": ("f", "h"), r"\psi": (r"\Psi",),
}  # fmt: skip
_SPARE = r"u x z s r b a h \xi \zeta \nu \rho \kappa \tau \mu \chi"
_CAPITALS = "ABCDEFGHJMNQRTUVXYZ"
_SPARE_GREEK = r"\xi \zeta \kappa \tau \mu \chi \omega \delta"
_LONGEST_NAME = 20
LOOK_ALIKES = (
    (r"\varepsilon", r"\epsilon"), (r"\phi", r"\varphi"), (r"\theta", r"\vartheta"), (r"\rho", r"\varrho"),
    (r"\sigma", r"\varsigma"), (r"\pi", r"\varpi"), (r"\ell", "l"), ("v", r"\nu"), ("v", r"\upsilon"),
)  # fmt: skip
"""Pairs that a reader takes for one letter. If both are ours, the second gives way."""
_THE_LOSS_ITSELF = (r"\ell", "v")


def spell(name: str) -> str:
    """The usual symbol for a name: `alpha`, `w1`, `c_min`, `margin`."""
    name = "".join(_SPELLED.get(character, character) for character in name)
    if "\\" + name in GREEK:
        return "\\" + name
    if len(name) == 1:
        return name
    parts = re.fullmatch(r"([A-Za-z]+)(?:_?(\d+)|_([A-Za-z0-9]+))", name)
    if parts and (len(parts[1]) == 1 or "\\" + parts[1] in GREEK):
        return f"{spell(parts[1])}_{{{parts[2] or spell(parts[3])}}}"
    return _upright(name)


def _upright(name: str) -> str:
    return r"\mathrm{" + re.sub(r"[^A-Za-z0-9]", r"\\_", name) + "}"


def letters(latex: str) -> set[str]:
    return {box.latex for box in letters_in(parse(latex))}


def letters_in(boxes: Boxes) -> list[Sym]:
    """Every symbol, but for the letters that spell a name."""
    return [box for box in descendants(_without_names(boxes)) if isinstance(box, Sym)]


def _twins(symbols: Iterable[str]) -> set[str]:
    """The symbols that look like one of these."""
    symbols = set(symbols)
    return {b for pair in LOOK_ALIKES for a, b in (pair, pair[::-1]) if a in symbols}


def _head(latex: str) -> str:
    """`w`, for `w_{1}`."""
    return latex.partition("_{")[0]


def _without_names(boxes: Boxes) -> Boxes:
    return tuple(map_parts(box, _without_names) for box in boxes if not _is_name(box))


def _is_name(box: object) -> bool:
    return isinstance(box, Group) and box.command in (*UPRIGHT, r"\mathbb", r"\mathcal")


def _substitutes(latex: str, ours: Collection[str]) -> Iterable[str]:
    """Letters of the same sort, the most fitting first."""
    # With no integral about, our d is a direction and not a differential.
    wishes = (r"\delta", r"\xi") if latex == "d" and r"\int" not in ours else _SUBSTITUTES.get(latex, ())
    if symbol(latex).unicode.isupper():
        return chain(wishes, _CAPITALS)
    return chain(wishes, _SPARE_GREEK.split() if latex in GREEK else (), _SPARE.split())


class Notation:
    """The symbols of one document. `used` holds the letters that its templates and variables already have.

    A `slashed` document, such as the terminal's, has no built-up fractions.
    """

    def __init__(
        self,
        parameters: Collection[str] = (),
        chosen: Mapping[str, str] | None = None,
        classes: int | None = None,
        used: Iterable[str] = (),
        slashed: bool = False,
    ) -> None:
        chosen = dict(chosen or {})
        self.classes, self.slashed = classes, slashed
        self.parameters: dict[str, str] = {}
        self.shortened: list[str] = []
        used = set(used)
        ours = {*used, *_STANDARD.split()}
        self._renamed = {_ALIASES.get(k) or spell(k): latex for k, latex in chosen.items() if k not in parameters}
        self._taken = ours | {*chosen.values()} | {x for name in parameters for x in letters(spell(name))}
        self._taken |= _twins(self._taken)
        for name in sorted(parameters):
            self.parameters[name] = chosen.get(name) or self._parameter(name)
        claimed = [*self.parameters.values(), *self._renamed.values()]
        for latex in claimed:
            if claimed.count(latex) > 1:
                raise InputError(f"the notation gives the symbol {latex} to two different things")
        heads = {_head(latex) for name, latex in self.parameters.items() if name not in chosen}
        clashing = {*claimed, *heads} | (_twins({*claimed, *heads}) & used - {*_THE_LOSS_ITSELF})
        clashing |= {second for first, second in LOOK_ALIKES if {first, second} <= used}
        for latex in sorted(clashing - self._renamed.keys()):
            self._renamed[latex] = self.fresh(_substitutes(latex, ours), keep=latex in ours)
            if latex == "L":
                self._renamed.setdefault(r"\BayesRisk", rf"\underline{{{self._renamed[latex]}}}")

    def _parameter(self, name: str) -> str:
        latex = spell(name)
        is_like_euler = name == "e" and self.slashed  # Plain text has no upright e to tell them apart.
        if is_like_euler or len(name) > _LONGEST_NAME or not all(x.isascii() or x in _SPELLED for x in name):
            self.shortened.append(name)
            return self.fresh(reversed(_SPARE.split()))
        entry = re.match(r"[pqv]_", latex)
        return _upright(name) if entry or latex in self.parameters.values() else latex

    def fresh(self, wishes: Iterable[str] = _CAPITALS, keep: bool = True) -> str:
        """A symbol that the document does not use yet."""
        numbered = (f"A^{{({k})}}" for k in count(1))
        latex = next(x for x in chain(wishes, numbered) if x not in self._taken)
        if keep:
            self._taken.add(latex)
        return latex

    def parameter(self, name: str) -> str:
        return self.parameters.get(name) or spell(name)

    def letter(self, latex: str) -> str:
        return self._renamed.get(latex, latex)

    def variable(self, name: str) -> str:
        return self.letter(spell(name))

    def function(self, name: str) -> str:
        """One of ours. In a family such as g_i, the head gives way as a plain g does."""
        latex = self.variable(name)
        head = _head(latex)
        return latex if head not in self._renamed or head == latex else f"{{{self.letter(head)}}}{latex[len(head) :]}"

    def rename(self, boxes: Boxes) -> Boxes:
        """A template's own letters in this notation."""
        out: Boxes = ()
        for box in boxes:
            if isinstance(box, Sym) and box.latex in self._renamed:
                new = parse(self._renamed[box.latex])
                out += new if len(new) == 1 else (Group(new),)
            elif isinstance(box, Group) and box.command == LITERAL:
                out += box.body
            else:
                out += (box if _is_name(box) else map_parts(box, self.rename),)
        return out
