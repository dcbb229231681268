"""The LaTeX vocabulary of formulas and templates: each symbol's Unicode, its class in TeX and its width.

Widths are those of Computer Modern, in hundredths of an em, as pdflatex measures them.
"""

from __future__ import annotations

from typing import NamedTuple

_GREEK = r"""
alpha:α:64 beta:β:62 gamma:γ:57 delta:δ:48 epsilon:ϵ:41 varepsilon:ε:47 zeta:ζ:51 eta:η:53 theta:θ:50 vartheta:ϑ:59
iota:ι:35 kappa:κ:58 lambda:λ:58 mu:μ:60 nu:ν:56 xi:ξ:48 pi:π:61 varpi:ϖ:86 rho:ρ:52 varrho:ϱ:52 sigma:σ:61
varsigma:ς:44 tau:τ:55 upsilon:υ:58 phi:ϕ:60 varphi:φ:65 chi:χ:63 psi:ψ:69 omega:ω:66 Gamma:Γ:63 Delta:Δ:83
Theta:Θ:78 Lambda:Λ:69 Xi:Ξ:67 Pi:Π:75 Sigma:Σ:72 Upsilon:Υ:78 Phi:Φ:72 Psi:Ψ:78 Omega:Ω:72 ell:ℓ:42
"""
_ORD = r"""
infty:∞:100 partial:∂:59 nabla:∇:83 top:⊤:78 bot:⊥:78 prime:′:27 dots:…:133 ldots:…:117 cdots:⋯:133 vdots:⋮:28
ddots:⋱:117 emptyset:∅:50 varnothing:∅:78 forall:∀:56 exists:∃:56 neg:¬:67 lnot:¬:67 angle:∠:72 backslash:\:50
dagger:†:44 square:□:78
"""
_BIN = r"""
cdot:·:28 times:×:78 circ:∘:50 pm:±:78 mp:∓:78 cup:∪:67 cap:∩:67 setminus:∖:50 otimes:⊗:78 odot:⊙:78 oplus:⊕:78
wedge:∧:67 land:∧:67 vee:∨:67 lor:∨:67 ast:∗:50 star:⋆:50 div:÷:78
"""
_REL = r"""
le:≤:78 leq:≤:78 ge:≥:78 geq:≥:78 ne:≠:78 neq:≠:78 approx:≈:78 equiv:≡:78 sim:∼:78 simeq:≃:78 propto:∝:78 in:∈:67
notin:∉:67 ni:∋:67 subset:⊂:78 subseteq:⊆:78 supset:⊃:78 supseteq:⊇:78 succeq:⪰:78 preceq:⪯:78 succ:≻:78 prec:≺:78
ll:≪:100 gg:≫:100 to:→:100 rightarrow:→:100 leftarrow:←:100 gets:←:100 mapsto:↦:100 uparrow:↑:50 downarrow:↓:50
nearrow:↗:100 searrow:↘:100 Rightarrow:⇒:100 Leftarrow:⇐:100 Leftrightarrow:⇔:100 leftrightarrow:↔:100 implies:⟹:217
iff:⟺:239 Longrightarrow:⟹:161 Longleftrightarrow:⟺:183 longrightarrow:⟶:161 mid:∣:28 perp:⊥:78 parallel:∥:50
"""
_ITALIC = """
a53 b43 c43 d52 e47 f60 g51 h58 i34 j47 k55 l32 m88 n60 o48 p50 q48 r48 s47 t36 u57 v52 w74 x57 y53 z51 A75 B81 C79
D86 E80 F78 G79 H91 I52 J65 K92 L68 M108 N91 O79 P78 Q79 R77 S67 T72 U79 V81 W108 X91 Y80 Z75
"""
_ROMAN = """
a50 b56 c44 d56 e44 f38 g51 h56 i28 j31 k53 l28 m83 n56 o50 p56 q53 r39 s39 t39 u56 v54 w74 x53 y54 z44 A75 B71 C72
D76 E68 F65 G78 H75 I36 J51 K78 L63 M92 N75 O78 P68 Q78 R74 S56 T72 U75 V76 W104 X75 Y78 Z61
"""
_FUNCTIONS = "log ln exp sin cos tan cot sinh cosh tanh coth arcsin arccos arctan arg dim ker deg"
_LIMITS = "lim liminf limsup inf sup min max det Pr"


class Symbol(NamedTuple):
    """`kind` is `ord`, `bin`, `rel`, `punct`, `open`, `close`, `bar`, `space`, `function`, `limit` or `large`."""

    unicode: str
    kind: str
    width: int


def _table(rows: str, kind: str) -> dict[str, Symbol]:
    cells = (row.split(":") for row in rows.split())
    return {"\\" + name: Symbol(character, kind, int(width)) for name, character, width in cells}


ROMAN = {cell[0]: int(cell[1:]) for cell in _ROMAN.split()} | dict.fromkeys(".,:;!'[]", 28)
ROMAN |= {" ": 34, "-": 34, "(": 39, ")": 39, "?": 48} | dict.fromkeys("0123456789/", 50)
GREEK = _table(_GREEK, "ord")
SYMBOLS = {
    **GREEK,
    **_table(_ORD, "ord"),
    **_table(_BIN, "bin"),
    **_table(_REL, "rel"),
    **_table("sum:∑:145 prod:∏:128 int:∫:100 bigcup:⋃:112 bigcap:⋂:112", "large"),
    **_table("{:{:50 langle:⟨:39 lvert:|:28 lVert:‖:50 lfloor:⌊:45 lceil:⌈:45", "open"),
    **_table("}:}:50 rangle:⟩:39 rvert:|:28 rVert:‖:50 rfloor:⌋:45 rceil:⌉:45", "close"),
    **_table("|:‖:50 Vert:‖:50 vert:|:28", "bar"),
    **_table("_:_:50 %:%:84 #:#:84 &:&:78", "ord"),
    **{cell[0]: Symbol(cell[0], "ord", int(cell[1:])) for cell in _ITALIC.split()},
    **{digit: Symbol(digit, "ord", 50) for digit in "0123456789/"},
    **{sign: Symbol(sign, "rel", 78) for sign in "=<>"},
    **{
        "\\" + name: Symbol(name, kind, sum(ROMAN[letter] for letter in name) + 2)
        for names, kind in ((_FUNCTIONS, "function"), (_LIMITS, "limit"))
        for name in names.split()
    },
    **{
        "\\" + name: Symbol(blank, "space", width)
        for name, blank, width in (
            (",", " ", 17), (":", " ", 23), (";", " ", 28), (" ", " ", 34), ("!", "", -17),
            ("quad", "  ", 100), ("qquad", "    ", 200),
        )
    },
    " ": Symbol(" ", "space", 0),
    "~": Symbol(" ", "space", 34),
    "+": Symbol("+", "bin", 78),
    "-": Symbol("−", "bin", 78),
    "*": Symbol("*", "bin", 50),
    ":": Symbol(":", "rel", 28),
    ",": Symbol(",", "punct", 28),
    ";": Symbol(";", "punct", 28),
    ".": Symbol(".", "ord", 28),
    "!": Symbol("!", "ord", 28),
    "'": Symbol("′", "ord", 28),
    "(": Symbol("(", "open", 39),
    ")": Symbol(")", "close", 39),
    "[": Symbol("[", "open", 28),
    "]": Symbol("]", "close", 28),
    "|": Symbol("|", "bar", 28),
    r"\colon": Symbol(":", "punct", 56),
    r"\BayesRisk": Symbol("L\u0332", "ord", 68),
}  # fmt: skip

ACCENTS = {
    r"\tilde": "\u0303", r"\widetilde": "\u0303", r"\hat": "\u0302", r"\widehat": "\u0302", r"\bar": "\u0304",
    r"\overline": "\u0305", r"\underline": "\u0332", r"\dot": "\u0307", r"\ddot": "\u0308", r"\vec": "\u20d7",
    r"\check": "\u030c", r"\mathring": "\u030a",
}  # fmt: skip
UPRIGHT = (r"\mathrm", r"\operatorname", r"\operatorname*", r"\mathsf", r"\mathtt", r"\mathit")
LITERAL = r"\mathnormal"
"""Marks a part of a template whose letters are the user's own, and are never renamed."""
FONTS = (*UPRIGHT, LITERAL, r"\mathbf", r"\boldsymbol", r"\mathbb", r"\mathcal")


def symbol(latex: str) -> Symbol:
    """A number, or a command from outside the vocabulary, is an ordinary symbol of a likely width."""
    return SYMBOLS.get(latex) or Symbol(latex.lstrip("\\"), "ord", 100 if latex[:1] == "\\" else 50 * len(latex))
