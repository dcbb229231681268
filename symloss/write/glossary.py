"""The sentence that introduces each standard symbol which a page uses and its definition has not introduced."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from symloss.record.prose import Block, Math, Text, listed, say, text
from symloss.record.questions import LINE_KEYS
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, Definition
from symloss.write.boxes import Boxes, Script, Sym, descendants, parse
from symloss.write.notation import spell

_FUNCTIONS = {
    "sigmoid": r"$\sigma(x) = 1/(1 + e^{-x})$ is the logistic function",
    "pos": r"$(x)_+ = \max\{x, 0\}$",
    "ind": r"$\mathbf{1}[\,\cdot\,]$ is $1$ if its condition holds and $0$ otherwise",
    "lambertw": "$W$ is the principal branch of Lambert's function",
    "Gamma": r"$\Gamma$ is the gamma function",
}
_IN_TEMPLATES = {"pos": ")_+", "ind": r"\mathbf{1}["}


class _Usage:
    """The symbols of ours in some mathematics, as LaTeX before any letter gives way to a parameter."""

    def __init__(self, maths: Sequence[Math]) -> None:
        nodes = [node for math in maths for node in math.args]
        inner = [x for node in nodes for x in t.walk(node)]
        self.templates = " ".join({math.template for math in maths})
        boxes = parse(self.templates)
        free = {name for node in nodes for name in t.free_names(node)}
        self.letters = _symbols(boxes) | set(map(spell, free))
        self.subscripts = {name for x in inner if isinstance(x, t.Var | t.Param) for name in _names(x.indices)} & free
        self.subscripts |= {name for x in descendants(boxes) if isinstance(x, Script) for name in _symbols(x.sub)}
        self.functions = {x.name for x in inner if isinstance(x, t.Call)}
        self.functions |= {name for name, latex in _IN_TEMPLATES.items() if latex in self.templates}


def _symbols(boxes: Boxes) -> set[str]:
    return {box.latex for box in descendants(boxes) if isinstance(box, Sym)}


def _names(nodes: Sequence[t.Node]) -> set[str]:
    return {name for node in nodes for name in t.free_names(node)}


def glossary(
    d: Definition, opening: Sequence[Math], rest: Sequence[Math], keys: Collection[str], shortened: Sequence[str]
) -> Iterator[Block]:
    """`keys` are those of the page's findings, and `shortened` the parameters that were given a letter."""
    defined, used = _Usage(opening), _Usage([*opening, *rest])
    items = [*_variables(d, defined, used, keys), *_risks(d, defined, used)]
    items += [text(entry) for name, entry in _FUNCTIONS.items() if name in used.functions]
    items += [text("$#1$ stands for the parameter #2", t.Param(name), name) for name in shortened]
    if items:
        yield say("Throughout, #1.", listed(items, ", and "))


def _each(letters: Sequence[str], one: str, several: str) -> Iterator[Text]:
    if letters:
        yield text("#1 #2", listed([(Math(x),) for x in letters]), several if letters[1:] else one)


def _variables(d: Definition, defined: _Usage, used: _Usage, keys: Collection[str]) -> Iterator[Text]:
    is_on_line = any(key in LINE_KEYS for key in keys)
    yield from _each([x for x in "ykm" if x in used.subscripts], "is a class", "are classes")
    if not is_on_line:
        distributions = [x for x in "pq" if x in used.letters or (x == "p" and r"\eta" in used.letters)]
        if d.kind.startswith("pairwise"):  # Its definition has said what p is.
            distributions = [x for x in distributions if x != "p"]
        yield from _each(distributions, "is a distribution on the classes", "are distributions on the classes")
    if r"\eta" in used.letters - defined.letters and d.classes == 2 and not is_on_line:
        yield text(r"$\eta = p_1$ may stand for $p$")
    if "inverse_link" in keys and "v" in used.letters and not d.is_score_loss:
        yield text("$v$ is a report")
    if "weight" in keys and "c" in used.letters - defined.letters:
        yield text("$c$ is a probability of class $1$")
    if ("psi_transform" in keys or "regret_bound" in keys) and r"\theta" in used.letters:
        yield text(rf"$\theta$ is an excess {'0-1 risk' if d.target == ZERO_ONE else 'risk for the target'}")
    if "e_" in used.templates:
        yield text("$e_y$ is the distribution that is sure of class $y$")


def _risks(d: Definition, defined: _Usage, used: _Usage) -> Iterator[Text]:
    x = d.letter()
    has_bayes_risk = r"\BayesRisk" in used.letters - defined.letters
    has_risk = has_bayes_risk or "L(" in used.templates
    if (has_risk or r"\ell" in used.letters) and (r"\ell" not in defined.letters or d.is_composed):
        yield text(rf"$\ell_y({x})$ is the loss of the {d.noun} ${x}$ on class $y$")
    if has_risk:
        yield text(rf"$L(p, {x}) = \sum_y p_y\, \ell_y({x})$ is the conditional risk")
    if has_bayes_risk and not d.kind.endswith("bayes_risk"):
        yield text(rf"$\BayesRisk(p) = \inf_{x} L(p, {x})$ is the Bayes risk")
    if r"\partial_" in used.templates:
        yield text(r"$\partial_k$ is the derivative by the $k$th argument")
