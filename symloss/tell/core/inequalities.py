"""An inequality as it is printed: in a form that shows its sign, with the hypotheses and the bounds that it needs."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import reduce
from math import floor, inf

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, SIGNS, Context, mentions
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.pieces import PIECEWISE
from symloss.algebra.raising import MIRRORED
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Text
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, text
from symloss.tell.page.relations import Side, inline
from symloss.tell.page.telling import Telling
from symloss.tidy.gather import atoms, coefficients, is_parametric, length
from symloss.tidy.printing import LONGEST, conditions, is_short, neat

_AT_A_GLANCE = 9


def _visible(x: Expr, ctx: Context) -> int:
    """The signs that a reader can read off the term as it is written."""
    if is_short(x, _AT_A_GLANCE):
        return signs.sign(x, ctx)
    if x.is_Add:
        simple = [arg for arg in x.args if is_parametric(arg) and is_short(arg, 3)]
        terms = [sp.Add(*simple), *(arg for arg in x.args if arg not in simple)] if len(simple) == 2 else x.args
        either = reduce(int.__or__, (_visible(arg, ctx) for arg in terms))
        return ANY if either & POSITIVE and either & NEGATIVE else signs.sign(x, ctx)
    if x.is_Mul or x.is_Pow and x.exp.is_odd:
        hidden = any(_is_hidden(arg, ctx) for arg in (x.args if x.is_Mul else x.args[:1]))
        return ANY if hidden else signs.sign(x, ctx)
    return signs.sign(x, ctx)


def _is_hidden(x: Expr, ctx: Context) -> bool:
    return _visible(x, ctx) | NULL == ANY


def _is_printable(x: Expr) -> bool:
    return is_short(x, 40 if mentions(x, *PIECEWISE) else LONGEST)


def completed_square(x: Expr) -> Expr | None:
    """A quadratic in one variable that has no real root, as a number plus a square of the same sign."""
    variables = x.atoms(tm.Entry) or tm.symbols(x)
    if not x.is_Add or len(variables) != 1 or not is_short(x, 24) or x.has(tm.Binder):
        return None
    (variable,), u = variables, sp.Dummy()
    polynomial = x.xreplace({variable: u}).as_poly(u)
    if polynomial is None or polynomial.degree() != 2 or not all(c.is_Rational for c in polynomial.coeffs()):
        return None
    a, b, c = polynomial.all_coeffs()
    if b * b >= 4 * a * c:
        return None
    centre = -b / (2 * a)
    return c - a * centre**2 + a / centre.q**2 * (centre.q * variable - centre.p) ** 2


def _with_squares(x: Expr) -> Expr:
    return tm.substitute(x, {term: form for term in tm.subterms(x) if (form := completed_square(term)) is not None})


def plainest(x: Expr, relation: str, ctx: Context, by_factors: bool = True) -> Expr:
    """Of the forms of a term, a short one that shows its sign, or else, if the reason goes `by_factors`, that one."""
    tidy = neat(x, ctx)
    if not _is_printable(tidy) or relation == "==" or not _is_hidden(tidy, ctx):
        return tidy
    candidates = normal(x, ctx), x, _with_squares(tidy), _with_squares(normal(x, ctx))
    forms = [form for form in candidates if length(form) <= 2 * length(tidy) + 10]
    plain = [form for form in forms if not _is_hidden(form, ctx)]
    products = [form for form in forms if form.is_Mul and by_factors]
    return [*plain, *products, tidy][0]


def shows_its_sign(step: Checked) -> bool:
    """Whether the printed form makes the inequality plain, though the form in the goal needed an argument."""
    goal = step.goal
    x = plainest(goal.expr, goal.relation, goal.ctx)
    return is_short(x) and goal.relation != "==" and not _visible(x, goal.ctx) & ~SIGNS[goal.relation]


def inequality(
    step: Checked, left: Named | None = None, sign: int = 1, factor: Expr = tm.ONE, as_value: bool = False
) -> Text:
    """`left = term > 0`, where left is the goal's term times `sign` and a positive `factor`.

    With no name on the left, a short one is rearranged unless the words before it speak of the term `as_value`; and
    one that is too long to print is nothing.
    """
    goal, ctx = step.goal, step.goal.ctx
    relation = goal.relation if sign > 0 else MIRRORED[goal.relation]
    x = plainest(sign * factor * goal.expr, relation, ctx, step.rule == "evident")
    if x.is_Rational and x:
        relation = ">" if x > 0 else "<"
    if left is not None:
        middle: tuple[Side | str, ...] = ("==", x) if x != 0 and _is_printable(x) else ()
        return inline(ctx, left, *middle, "==" if x == 0 else relation, 0, by=[step])
    if not _is_printable(x):
        return ()
    subtracted = -sp.Add(*(term for term in sp.Add.make_args(x) if term.could_extract_minus_sign()))
    if as_value or not is_short(x, 7) or not tm.symbols(x):
        return inline(ctx, x, relation, 0, by=[step])
    if not tm.symbols(x + subtracted):
        return inline(ctx, subtracted, MIRRORED[relation], x + subtracted, by=[step])
    return inline(ctx, x + subtracted, relation, subtracted, by=[step])


def because(page: Telling, step: Checked) -> Text:
    """`, because alpha > 1`: what a reader needs in order to see a sign that the kernel finds evident."""
    goal = step.goal
    if step.rule != "evident" or goal.relation == "==":
        return ()
    if not is_short(goal.expr, 4 * LONGEST) or not is_short(x := plainest(goal.expr, goal.relation, goal.ctx)):
        return (", as the signs of its coefficients show",)
    reasons = [*_hypotheses(page, step), *(_evidence(goal.expr, goal.ctx) if _is_hidden(x, goal.ctx) else ())]
    return text(", because #1", joined(reasons)) if reasons else ()


def _hypotheses(page: Telling, step: Checked) -> list[Text]:
    """Those on the parameters without which the sign is not evident, unless they have just been stated as a case."""
    goal = step.goal
    parameters = {s for s in tm.symbols(goal.expr) if is_parametric(s)}
    facts = [fact for fact in goal.ctx.facts if is_parametric(fact[0]) and parameters & tm.symbols(fact[0])]
    ctx, needed = goal.ctx, []
    for fact in facts if len(facts) <= 5 else ():
        fewer = replace(ctx, facts=tuple(other for other in ctx.facts if other != fact))
        if signs.evident(goal.expr, goal.relation, fewer):
            ctx = fewer
        else:
            needed.append(fact)
    if is_parametric(goal.expr) and all(fact[0].is_Symbol for fact in needed):
        return []  # It would read `c > 0, because c > 0`.
    if any(fact in page.case or not is_short(fact[0], 16) for fact in needed):
        return []
    return [condition(node) for node in conditions(needed)]


def _evidence(x: Expr, ctx: Context) -> list[Text]:
    """For each factor whose sign does not show: a form of it that shows it, or the bounds on its atoms."""
    found: list[Text] = []
    for factor, k, mask in factored(x, ctx)[1]:
        if k % 2 and mask | NULL != ANY and _is_hidden(factor, ctx) and is_short(factor, 60):
            found += from_the_ends(factor, ctx) or _ranges(factor, ctx)
    return list(dict.fromkeys(found))


def from_the_ends(x: Expr, ctx: Context) -> list[Text]:
    """x as a polynomial in the distances of one atom from the ends of its range, if that shows its sign."""
    u = sp.Dummy()
    for atom in sorted(atoms(x, ctx), key=is_parametric):
        parts, span = coefficients(x, atom, ctx), bounds(atom, ctx)
        degree = max(parts)
        if span.low == -inf or degree > 4 or not (atom.is_Symbol or isinstance(atom, tm.Entry)):
            continue
        low = sp.Rational(span.low)
        high, far = (1, 0) if span.high == inf else (sp.Rational(span.high), 1)
        shifted = sum(c * (low + high * u) ** k * (1 + far * u) ** (degree - k) for k, c in parts.items())
        terms = coefficients(shifted / (high - low) ** (far * degree), u, ctx).items()
        form = sp.Add(*(normal(c, ctx) * (atom - low) ** k * (high - atom) ** (far * (degree - k)) for k, c in terms))
        if is_short(form, 70) and not _is_hidden(form, ctx) and is_zero(form - x, ctx):
            return [inline(ctx, x, "==", form)]
    return []


def _outwards(end: Fraction | float, side: int) -> Expr:
    """A lower (`side` 1) or upper bound with at most three decimals."""
    end = Fraction(end)
    return sp.Rational(end if end.denominator < 100 else Fraction(side * floor(side * end * 1000), 1000))


def _ranges(x: Expr, ctx: Context) -> list[Text]:
    found = []
    for atom in (atom for atom in atoms(x, ctx) if not atom.is_Symbol and not isinstance(atom, tm.Entry)):
        span = bounds(atom, ctx)
        above = ("<" if span.high_open else "<=", _outwards(span.high, -1)) if span.high != inf else ()
        if span.low != -inf and above:
            found.append(inline(ctx, _outwards(span.low, 1), "<" if span.low_open else "<=", atom, *above))
        elif span.low != -inf:
            found.append(inline(ctx, atom, ">" if span.low_open else ">=", _outwards(span.low, 1)))
        elif above:
            found.append(inline(ctx, atom, *above))
    return found[:3]
