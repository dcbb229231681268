"""The definition at the head of a report, which shows how the input was read."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.record.prose import Block, Display, Math, Row, Table, Text, listed, say, text
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE, Definition
from symloss.write.boxes import Grid, Sym, Words, descendants, parse
from symloss.write.breaking import rigid_width
from symloss.write.measure import Ruler
from symloss.write.symbols import LITERAL, SYMBOLS
from symloss.write.vocabulary import equations

_SCORES = {
    "free": r"for scores $v \in \mathbb{R}^#1$",
    "sum-to-zero": r"for scores $v \in \mathbb{R}^#1$ with $\sum_i v_i = 0$",
    "simplex-coded": r"for the scores $v_j = \langle f, u_j \rangle$ of $f \in \mathbb{R}^#2$, where the $u_j$ are the "
    "unit vertices of a regular simplex,",
}
_WRONG_CLASS = t.Call("ind", (t.Compare(("!=",), (t.Var("d"), t.Var("y"))),))


def opening(d: Definition) -> Iterator[Block]:
    hypotheses = list(_hypotheses(d))
    lead = text("Let #1, and define", listed(hypotheses))
    if d.kind == "regularizer":
        yield from _fenchel_young(d, lead)
    else:
        yield from _score_loss(d, lead) if d.kind in ("margin", "score_loss") else _probability_loss(d, lead)
    for function in d.functions:
        head = t.Param(function.name)
        yield say("The function $#1$ is #2, continuous on $[0, 1]$ and smooth inside.", head, function.shape)
    if d.orientation == "reward":
        yield say("The formula was given as a reward, so the loss is its negative.")
    if d.is_composed:
        yield from _composition(d)
    if d.target != ZERO_ONE:
        yield from _target(d)


def as_written(d: Definition, width: float) -> Iterator[Block]:
    """The user's Python function, unless its lines are too long for the column."""
    if d.as_written and is_safe(d.as_written) and rigid_width(parse(d.as_written), Ruler()) < width - 3:
        yield say("As written in Python, the function is", fresh=True)
        yield Display((Row(None, "", Math(f"{LITERAL}{{{d.as_written}}}")),), "")


def is_safe(latex: str) -> bool:
    """Whether LaTeX made from a user's code holds only mathematics that we know."""
    for box in descendants(parse(latex)):
        if isinstance(box, Sym) and box.latex not in SYMBOLS and not box.latex[:1].isdigit():
            return False
        if isinstance(box, Words) and not box.latex.replace(" ", "").isalnum():
            return False
        if isinstance(box, Grid) and box.name not in ("array", "cases", "bmatrix"):
            return False
    return "#" not in latex


def _for_all(condition: t.Node, fixed: tuple[str, ...]) -> Text:
    indices = [text("$#1$", t.Var(name)) for name in sorted(t.free_names(condition)) if name not in fixed]
    return text("$#1$ for all #2", condition, listed(indices)) if indices else text("$#1$", condition)


def _hypotheses(d: Definition) -> Iterator[Text]:
    yield text("$n = #1$", t.number(d.classes)) if d.classes else text(r"$n \ge #1$", t.number(d.min_classes))
    constrained = {x.name for condition in d.assumptions for x in t.walk(condition) if isinstance(x, t.Param)}
    for parameter in d.parameters:
        head = t.Param(parameter.name, tuple(map(t.Var, "ijkl"[: parameter.arity])))
        if parameter.value is not None:
            yield text("$#1 = #2$", head, parameter.value)
        elif parameter.name not in constrained:
            yield text(r"$#1 \in \mathbb{R}$", head)
    for condition in d.assumptions:
        yield _for_all(condition, ("n",))


def _classes(d: Definition) -> t.Node:
    return t.number(d.classes) if d.classes else t.Var("n")


def _signed(d: Definition, left: str) -> str:
    return "-" + left if d.orientation == "reward" else left


def _probability_loss(d: Definition, lead: Text) -> Iterator[Block]:
    formula = d.formula or ()
    if d.kind in ("loss", "bayes_risk"):
        what, left = ("partial losses", r"\ell_y(p)") if d.kind == "loss" else ("risk", r"\BayesRisk(p)")
        binary = any("eta" in t.free_names(entry) for entry in t.entries(formula))
        note = text(r", with $\eta = p_1$,") if binary else ()
        yield say(r"#1 on the simplex $\Delta^#2$#3 the #4", lead, _classes(d), note, what)
        yield Display(equations(_signed(d, left), formula))
    elif d.kind == "weight":
        yield say("#1 for $0 < c < 1$ the weight", lead)
        yield Display(equations(_signed(d, "w(c)"), formula))
        yield say(r"The partial losses have the slopes $\ell_1'(c) = -(1 - c)\, w(c)$ and $\ell_2'(c) = c\, w(c)$.")
    else:
        risks = d.kind == "pairwise_bayes_risk"
        what = "Bayes risk" if risks else "partial losses"
        share = text(r"with $\eta = p_i/(p_i + p_j)$ for a distribution $p$")
        yield say("#1 for each pair of classes $i < j$, #2, the binary #3", lead, share, what)
        rows: list[Row] = []
        for pair, entry in d.table or [((), formula)]:
            head = "g" if risks else r"\lambda_y"
            if pair:
                mark = f"{{{','.join(map(str, pair))}}}"
                head = f"g_{mark}" if risks else rf"\lambda^{mark}_y"
            rows += equations(_signed(d, head + r"(\eta)"), entry)
        yield Display(tuple(rows))


def _scores(d: Definition) -> Text:
    n = _classes(d)
    if d.scalar_score:
        return text("for scores $v$ with $#1$", d.domain) if d.domain else text(r"for a score $v \in \mathbb{R}$")
    fewer = t.number(d.classes - 1) if d.classes else t.Add((n, t.number(-1)))
    scores = text(_SCORES[d.scores], d.counted(d.dimension), fewer)
    joint = "and" if d.scores == "sum-to-zero" else "with"
    return text("#1 #2 #3", scores, joint, _for_all(d.domain, ("n", "v"))) if d.domain else scores


def _score_loss(d: Definition, lead: Text) -> Iterator[Block]:
    margin = d.kind == "margin"
    yield say("#1 #2 the #3", lead, _scores(d), "margin function" if margin else "partial losses")
    yield Display(equations(_signed(d, r"\phi(v)" if margin else r"\ell_y(v)"), d.formula or ()))
    if margin:
        yield say(r"The partial losses are $\ell_1(v) = \phi(v)$ and $\ell_2(v) = \phi(-v)$.")


def _fenchel_young(d: Definition, lead: Text) -> Iterator[Block]:
    binary = any("eta" in t.free_names(entry) for entry in t.entries(d.formula or ()))
    note = text(r", with $\eta = p_1$,") if binary else ()
    yield say(r"#1 on the simplex $\Delta^#2$#3 the regularizer", lead, _classes(d), note)
    yield Display(equations(r"\Omega(p)", d.formula or ()))
    yield say(
        r"Its conjugate $\Omega^*(v)$ is the maximum of $p \cdot v - \Omega(p)$ over the simplex. With the vertices "
        r"$e_y$, its Fenchel-Young loss #1 is $\ell_y(v) = \Omega^*(v) + \Omega(e_y) - v_y$.",
        _scores(d),
    )


def _composition(d: Definition) -> Iterator[Block]:
    formula = d.inverse_link or d.link or ()
    one = d.scalar_score and not isinstance(formula, tuple) and "y" not in t.free_names(formula)
    left = (r"\eta" if one else "p_y") if d.inverse_link else ("v" if one else "v_y")
    if d.inverse_link:
        yield say("This loss is composed, #1, with the inverse link", _scores(d))
    elif d.domain:
        allowed = _for_all(d.domain, ("n", "v"))
        yield say("This loss is composed with a link. The scores are those with #1 among the values of", allowed)
    else:
        yield say("This loss is composed with a link. The scores are the values of")
    yield Display(equations(left, formula))


def _target(d: Definition) -> Iterator[Block]:
    target, prediction = d.target, d.letter("p")
    if target.top:
        yield say(
            r"The target is the top-#1 error: a decision $d$ is a set of #1 classes, and its cost $C(d, y)$ is $0$ if "
            r"$y \in d$ and $1$ if not. A prediction is decoded to its #1 largest entries, with ties broken in "
            "any way.",
            str(target.top),
            fresh=True,
        )
        return
    count = d.counted(target.decisions)
    between = {t.number(2): "", t.number(3): "2, "}.get(count, r"\dots, ")
    lead = text(f"The target has the decisions $d = 1, {between}#1$", count)
    if target.table:
        yield say("#1, whose costs $C(d, y)$ are", lead, fresh=True)
        header = (text("$d$"), *(text("$y = #1$", t.number(y)) for y in range(1, len(target.table[0]) + 1)))
        rows = (tuple(text("$#1$", x) for x in (t.number(k), *row)) for k, row in enumerate(target.table, 1))
        yield Table(header, tuple(rows))
    else:
        yield say("#1, with the costs", lead, fresh=True)
        yield Display(equations("C(d, y)", target.cost or _WRONG_CLASS))
    if target.decode is not None:
        yield say("A prediction is decoded to the decision")
        yield Display(equations(f"d({prediction})", target.decode))
    elif d.scalar_score:
        yield say("A score is decoded to $1$ if it is positive, to $2$ if it is negative, and to either if it is $0$.")
    else:
        yield say("A prediction is decoded to the place of its largest entry, with ties broken in any way.")
