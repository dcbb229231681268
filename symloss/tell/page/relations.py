"""Equalities and inequalities for a page. Each is read back from the very tree that is printed, and put to the kernel.

A side is a term, a formula as a finding states it, or a name for a term. `by` holds the checked steps that prove the
signs which are not evident. A line that does not follow raises `Rejected`, and the page does without its narrator.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TypeAlias

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, leading
from symloss.algebra.lowering import Scope, lower, variable
from symloss.kernel.core.chains import check_line
from symloss.kernel.core.goals import require
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Display, Math, Row, Text, text
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined
from symloss.tidy import numerals
from symloss.tidy.printing import is_short, names_in, neat, tree

Side: TypeAlias = Named | Expr | t.Node | int
LATEX = {">": ">", ">=": r"\ge", "<": "<", "<=": r"\le", "==": "=", "!=": r"\ne"}
_LONGEST_NUMBER = 70


@frozen
class Line:
    """One step of a chain: how the side before it relates to this one, and in words why."""

    relation: str
    side: Side
    reason: Text = ()


def inline(ctx: Context, *parts: Side | str, by: Iterable[Checked] = ()) -> Text:
    """`inline(ctx, g, "==", x, "<", 0)` is g = x < 0, for running text. A side that repeats the last is left out."""
    sides = [part for part in parts if not isinstance(part, str)]
    lines = [Line(relation, side) for relation, side in zip((x for x in parts if isinstance(x, str)), sides[1:])]
    first, rest = _checked(ctx, sides[0], lines, tuple(by))
    return (_side_by_side(first, *(x for line, math in rest for x in (Math(LATEX[line.relation]), math))),)


def chain(ctx: Context, first: Side, *lines: Line, by: Iterable[Checked] = (), end: str = ".") -> Display:
    """A display with one line for each step."""
    left, rest = _checked(ctx, first, lines, tuple(by))
    rows = (Row(None if k else left, LATEX[line.relation], math, line.reason) for k, (line, math) in enumerate(rest))
    return Display(tuple(rows) or (Row(None, "", left),), end)


def equations(ctx: Context, pairs: Iterable[tuple[Side, Side]], end: str = ".") -> Display:
    """A display of equations, one under the other."""
    return Display(tuple(row for left, right in pairs for row in chain(ctx, left, Line("==", right)).rows), end)


def displayed(side: Side, end: str = ".") -> Display:
    """One formula on a line of its own, which asserts nothing."""
    return Display((Row(None, "", _printed(side, _names([side]))),), end)


def _checked(
    ctx: Context, first: Side, lines: Sequence[Line], reasons: tuple[Checked, ...]
) -> tuple[Math, list[tuple[Line, Math]]]:
    names = _names([first, *(line.side for line in lines)])
    left = before = _printed(first, names)
    meant, kept = _meaning(first, left, names, ctx), []
    for line in lines:
        math = _printed(line.side, names)
        if line.relation != "==" or math != before:
            term = _meaning(line.side, math, names, ctx)
            check_line(meant, line.relation, term, ctx, reasons)
            kept.append((line, math))
            before, meant = math, term
    return left, kept


def _names(sides: Iterable[Side]) -> dict[Expr, str]:
    """A name with the subscript i reserves that letter, even if its term does not depend on the class."""
    terms = []
    for side in sides:
        if isinstance(side, Named):
            terms += [side.term, tm.EACH] if re.search(r"_\{?i\b", side.latex) else [side.term]
        elif isinstance(side, Expr):
            terms.append(side)
    return names_in(*terms)


def _printed(side: Side, names: dict[Expr, str]) -> Math:
    if isinstance(side, Named):
        return side.math
    return Math("#1", (side if isinstance(side, t.Node) else tree(side, names),))


def _meaning(side: Side, printed: Math, names: dict[Expr, str], ctx: Context) -> Expr:
    """The term that a reader takes the side for."""
    if isinstance(side, Named):
        return side.term
    values: dict[Expr, Expr] = {tm.N: ctx.n}
    if ctx.n == 2 and tm.P in ctx.simplex and tm.ETA not in ctx.symbols:
        values[tm.ETA] = tm.Entry(tm.P, 1)
    if isinstance(side, Expr):
        letters = {x: names.get(x, "z" if x == tm.ABSENT else x.name) for x in tm.symbols(side) - {tm.N}}
        letters = {x: name for x, name in letters.items() if x == tm.ABSENT or not isinstance(x, tm.Parameter)}
        require(len(set(letters.values())) == len(letters), "two variables would be printed as one letter")
        values |= {variable(name): x for x, name in letters.items()}
    term = lower(printed.args[0], Scope(values))
    return tm.write_out(term, int(ctx.n)) if ctx.explicit else term


def _side_by_side(*parts: Math) -> Math:
    templates, args = [], tuple[t.Node, ...]()
    for part in parts:
        templates.append(re.sub(r"#(\d)", lambda match: f"#{int(match[1]) + len(args)}", part.template))  # noqa: B023
        args += part.args
    require(len(args) <= 9, "a line has too many formulas")
    return Math(" ".join(templates), args)


def values(ctx: Context, quantities: Sequence[Named], end: str = ",") -> Display:
    """Named numbers, each exactly if that is short, and in as many decimals as tell them apart."""
    numbers = [x.term if x.term.is_infinite else neat(x.term, ctx) for x in quantities]
    if len(numbers) == 2 and numbers[0] == numbers[1] and is_short(numbers[0], _LONGEST_NUMBER):
        (line,) = inline(ctx, quantities[1], "==", numbers[0])
        check_line(quantities[0].term, "==", quantities[1].term, ctx)
        assert isinstance(line, Math)
        return Display((Row(quantities[0].math, "=", line),), end)
    rows = []
    is_plain = all(x.is_Rational for x in numbers) and len({x.q for x in numbers} - {1}) <= 1
    for quantity, x, decimal in zip(quantities, numbers, decimals([x.term for x in quantities])):
        forms: list[Math] = []
        if decimal is None or is_short(x, _LONGEST_NUMBER) and all(map(_has_few_digits, x.atoms(sp.Rational))):
            exact = _fraction(x) if x.is_Rational and x.q > 100 else x
            forms += [Math("="), _checked(ctx, quantity, [Line("==", exact)], ())[1][0][1]]
        if decimal is not None and not (forms and (x.is_Integer or is_plain)):
            is_exact = x.is_Rational and "cdot" not in decimal and sp.Rational(decimal) == x
            forms += [Math("=" if is_exact else r"\approx"), Math(decimal)]
        rows.append(Row(quantity.math, forms[0].template, _side_by_side(*forms[1:])))
    return Display(tuple(rows), end)


def _has_few_digits(x: Expr) -> bool:
    """A power of ten is short, and so is a whole number minus one."""
    digits = [len(str(abs(k)).rstrip("0")) for k in (x.q, x.p, x.q - x.p % x.q)]
    return digits[0] <= 8 and (digits[1] <= 8 or x.q > 1 and digits[0] == digits[2] == 1)


def _fraction(x: Expr) -> t.Node:
    """A rational number that is to be printed as a fraction, though a decimal would be shorter."""
    return t.Div(t.Mul((t.number(x.p),)), t.number(x.q)) if x > 0 else t.Neg(_fraction(-x))


def decimals(numbers: Sequence[Expr]) -> list[str | None]:
    """LaTeX for each number, to enough digits to tell apart those that differ."""
    return [None if x is None else _decimal_latex(x) for x in numerals.decimals(numbers)]


def _decimal_latex(number: Decimal) -> str:
    if not number or -5 < number.adjusted() < 7:
        return f"{number:f}"
    mantissa, _, power = f"{number:e}".partition("e")
    return rf"{mantissa} \cdot 10^{{{int(power)}}}"


def point(name: str, entries: tm.Vector, ctx: Context) -> Text:
    r"""The choice `p = (1 - e, e/(n - 1), \dots)`. Unless the classes are listed, the last entry fills the vector."""
    if not isinstance(entries, tuple):
        return inline(ctx, Named(f"{name}_i", entries), "==", neat(entries, ctx))
    if ctx.n.is_Integer:
        entries = tuple(tm.entry(entries, min(k + 1, len(entries))) for k in range(min(int(ctx.n), 200)))
    small = all(x.is_Rational and x.q <= 1000 for x in entries)
    nodes = []
    for x in entries:
        form = _fraction(x) if small and x.q > 100 else neat(x, ctx)
        nodes.append(_checked(ctx, Named(name, x), [Line("==", form)], ())[1][0][1].args[0])
    return exact_point(Written(name), nodes, is_filled=not ctx.n.is_Integer or len(nodes) < ctx.n)


def exact_point(letter: Written, entries: Sequence[t.Node], is_filled: bool = False) -> Text:
    """A vector as a finding states it; a long run at the end is written with dots."""
    name, kept = letter.math, list(entries)
    while (len(entries) > 6 or is_filled) and len(kept) > 1 and kept[-1] == kept[-2]:
        kept.pop()
    if len(kept) + len(name.args) > 9:
        return (name, " with the entries ", *joined([text("$#1$", x) for x in entries]))
    places = [f"#{k + 1}" for k in range(len(kept))]
    if is_filled or len(kept) < len(entries):
        places += [r"\dots", places[-1]]
    return (_side_by_side(name, Math("="), Math(f"({', '.join(places)})", tuple(kept))),)


def with_dots(name: str, places: Sequence[Expr | None]) -> Text:
    """A vector, with dots for each None; as the choice `name = (...)` if it has a name."""
    lead, shown = f"{name} = " if name else "", list(dict.fromkeys(x for x in places if x is not None))
    if len(places) == 1:
        return (Math(f"{lead}#1", (tree(shown[0]),)),)
    if len(shown) > 9:  # A template has nine places.
        parts = [part for x in places for part in (", ", Math(r"\dots") if x is None else Math("#1", (tree(x),)))]
        return (Math(f"{lead}("), *parts[1:], Math(")"))
    template = ", ".join(r"\dots" if x is None else f"#{shown.index(x) + 1}" for x in places)
    return (Math(f"{lead}({template})", tuple(map(tree, shown))),)


def chosen(named: Iterable[tuple[str, t.Formula]], kind: type[t.Var] | type[t.Param] = t.Var) -> list[Text]:
    """The values that a witness gives its letters."""
    return [
        exact_point(Written("#1", (kind(name),)), value)
        if isinstance(value, tuple)
        else text("$#1 = #2$", kind(name), value)
        for name, value in named
    ]


def matrix(name: str, entries: Sequence[Sequence[Expr]], ctx: Context) -> Display:
    """A matrix of at most nine entries, each in a tidy form."""
    cells = [_checked(ctx, Named(name, x), [Line("==", neat(x, ctx))], ())[1][0][1] for row in entries for x in row]
    width = len(entries[0])
    places = r" \\ ".join(" & ".join(f"#{width * i + j + 1}" for j in range(width)) for i in range(len(entries)))
    latex = Math(rf"\begin{{bmatrix}} {places} \end{{bmatrix}}", tuple(cell.args[0] for cell in cells))
    return Display((Row(Math(name), "=", latex),))


def result_rows(step: Checked, symbol: str) -> Display:
    """The formula that a step has proved to be a result; `_y` in its symbol is the class."""
    formula = step.goal.formula
    if not isinstance(formula, tuple):
        return Display((Row(Math(symbol), "=", Math("#1", (formula,))),))
    sides = (Math(re.sub(r"_y(?![a-z])", f"_{{{k}}}", symbol)) for k in range(1, len(formula) + 1))
    return Display(tuple(Row(side, "=", Math("#1", (entry,))) for side, entry in zip(sides, formula)))


@frozen
class Written:
    """LaTeX, with #1, #2, ... for `args`, that has no term behind it: part of what a goal or a rule itself states."""

    latex: str
    args: tuple[t.Node, ...] = ()

    @property
    def math(self) -> Math:
        return Math(self.latex, self.args)


def restated(first: Written, *rest: tuple[str, Written], end: str = ".") -> Display:
    """A display of what the goal or the rule of a step states, or of a definition. It is no step of an argument."""
    rows = (Row(None if k else first.math, LATEX[to], side.math) for k, (to, side) in enumerate(rest))
    return Display(tuple(rows) or (Row(None, "", first.math),), end)


def stacked(displays: Iterable[Display], end: str = ".") -> Display:
    """Several displays as one."""
    return Display(tuple(row for display in displays for row in display.rows), end)


def listed_lines(lines: Iterable[Text]) -> Display:
    """Formulas that were made for running text, one under the other."""
    return Display(tuple(Row(None, "", x) for line in lines for x in line if isinstance(x, Math)))


def substituting(old: Expr, new: Expr) -> Text:
    """A change of variable that a rule makes. It defines the new variable, and so asserts nothing."""
    return text("$#1 = #2$", tree(old), tree(new))


def form_of(term: Expr, form: Side, ctx: Context) -> Text:
    """One form of a term, where the words around it say which term it is, as in a table."""
    return (_checked(ctx, Named("", term), [Line("==", form)], ())[1][0][1],)


@frozen
class Approach:
    """How a page writes the kernel's small parameter e, log(1/e), the limit at e = 0, and `for small e`."""

    small: Expr
    logarithm: Expr
    limit: str
    words: str

    def of(self, x: Expr) -> Expr:
        return tm.substitute(tm.substitute(x, {sp.log(SMALL): -self.logarithm}), {SMALL: self.small})


NEAR_ZERO = Approach(SMALL, sp.log(1 / SMALL), r"$\varepsilon \to 0$", r"small $\varepsilon > 0$")


def asymptotic(left: Named, ctx: Context, letter: str = "", way: Approach = NEAR_ZERO) -> Text:
    """`left ~ c e^k`, by the kernel's expansion at e = 0; a limit if k is 0. A `letter` stands for c."""
    term = leading(left.term, ctx)
    base, exponent = way.small.as_base_exp()
    order = base ** (exponent * neat(term.power, ctx)) * way.logarithm**term.logs
    check_line(neat(term.power, ctx), "==", term.power, ctx)
    check_line(neat(term.coefficient, ctx), "==", term.coefficient, ctx)
    like = (sp.Symbol(letter) if letter else neat(term.coefficient, ctx)) * order
    relation = r"\to" if order == 1 and term.coefficient != 0 else r"\sim"
    return (_side_by_side(left.math, Math(relation), Math("#1", (tree(like),))),)
