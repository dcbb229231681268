"""Quadratic forms in a direction d: sums of squares, the Cauchy-Schwarz inequality, minors and pivots."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, D, Entry
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.quadratic_forms import matrix_of, over_classes
from symloss.record.prose import Block, Text
from symloss.syntax.frozen import frozen
from symloss.tell.core.inequalities import because
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import Line, chain, equations, inline, matrix
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.gather import length
from symloss.tidy.printing import is_short, neat, tree

_LARGEST_MATRIX, _LONGEST_CLAUSE = 3, 45
_D = Entry(D, EACH)
_CAUCHY_SCHWARZ = (
    r"As every $a_i > 0$, the Cauchy–Schwarz inequality gives $(\sum_i u_i\, d_i)^2 \le S \sum_i a_i\, d_i^2$ "
    r"with $S = \sum_i u_i^2/a_i$."
)


@frozen
class Form:
    """What the text calls the goal's form times a `factor`, which is not negative."""

    name: Named
    factor: Expr = ONE


def _form(page: Telling, step: Checked) -> Form:
    return page.subject or Form(Named("Q(d)", step.goal.form))


def _for_d(step: Checked) -> Text:
    return text(r"For $d$ with $\sum_i d_i = 0$" if D in step.goal.ctx.centred else "For every $d$")


def _folded(page: Telling, step: Checked) -> tuple[Named, Expr, Text]:
    """The name of the form, the factor that goes into its coefficients, and the words that lead up to it."""
    form = _form(page, step)
    if evident(form.factor, ">", step.goal.ctx):
        return form.name, form.factor, text("#1,", _for_d(step))
    lead = text("#1, the form #2 is a non-negative multiple of", _for_d(step), form.name.text)
    return Named("Q(d)", step.goal.form), ONE, lead


def _where(ctx: Context, *names: Named) -> list[Block]:
    """The clause that ends a sentence with these definitions, displayed if they are long."""
    pairs = [(name, neat(name.term, ctx)) for name in names]
    if sum(length(x) for _, x in pairs) <= _LONGEST_CLAUSE:
        return [say("where #1.", joined([inline(ctx, name, "==", x) for name, x in pairs]))]
    return [say("where"), equations(ctx, pairs)]


@narrator("diagonal")
def _diagonal(page: Telling, step: Checked) -> list[Block]:
    goal, c, (left, factor, lead) = step.goal, step.certificate, _folded(page, step)
    weights, rest = neat(factor * c["weights"], goal.ctx), factor * c["rest"]
    number, varying = weights.as_independent(EACH, as_Add=False)
    squares = rest + (number * tm.total(varying * _D**2) if weights != 0 else 0)
    if squares == 0:
        return [say("#1 #2 vanishes.", lead, left.text)]
    reason = next((because(page, x) for x in step.premises if x.goal.expr == c["weights"]), ())
    signs = text(f"every coefficient is {'positive' if goal.strict else 'non-negative'}#1", reason)
    if is_short(weights + rest):
        blocks: list[Block] = [
            say("#1", lead),
            chain(goal.ctx, left, Line("==", squares), end=","),
            say("in which #1.", signs),
        ]
    else:
        blocks = [say("#1 #2 is a sum of squares, in which #3.", lead, left.text, signs)]
    return [*blocks, *side_conditions(page, step.premises)]


@narrator("cauchy_schwarz")
def _cauchy_schwarz(page: Telling, step: Checked) -> list[Block]:
    ctx, certificate, (left, factor, lead) = step.goal.ctx, step.certificate, _folded(page, step)
    a, u, c, rest = (certificate[name] for name in ("weights", "vector", "factor", "rest"))
    is_tight = step.goal.strict and certificate.get("tight")
    slack = step.premises[-2 if is_tight else -1]
    latex = r"\sum_i a_i\, d_i^2 - c \left(\sum_i u_i\, d_i\right)^2"
    term = factor * (over_classes(a * _D**2, ctx) - c * over_classes(u * _D, ctx) ** 2 + rest)
    form = Named(latex + " + #1", term, (tree(factor * rest),)) if rest != 0 else Named(latex, term)
    blocks: list[Block] = [say("#1", lead), chain(ctx, left, Line("==", form), end=",")]
    blocks += _where(ctx, Named("a_i", factor * a), Named("u_i", u), Named("c", factor * c))
    if rest != 0:
        blocks.append(say("The last term is not negative."))
    blocks += [*side_conditions(page, (x for x in step.premises if x is not slack)), say(_CAUCHY_SCHWARZ)]
    remainder = Named(r"1 - c\, S", 1 - c * over_classes(u**2 / a, ctx))
    blocks += established(page, "It remains to note that ", slack, remainder)
    if is_tight:
        equality = "Equality in the Cauchy–Schwarz inequality would need $d$ to be a multiple of $(u_i/a_i)_i$"
        blocks.append(say(f"{equality}, whose entries do not sum to zero."))
    return blocks


@narrator("one_exception")
def _one_exception(page: Telling, step: Checked) -> list[Block]:
    ctx, c, (left, factor, lead) = step.goal.ctx, step.certificate, _folded(page, step)
    *conditions, bounded, last = step.premises
    a, b = Named("a_i", factor * c["weights"]), Named("b_i", c["bound"] / factor)
    form = Named(r"\sum_i a_i\, d_i^2", tm.total(a.term * _D**2))
    blocks: list[Block] = [say("#1", lead), chain(ctx, left, Line("==", form), end=","), *_where(ctx, a)]
    others = next(x for x in conditions if x.goal.expr == c["weights"] and x.goal.ctx != ctx)
    lead = text(r"Let $m$ be a most probable class. If $a_m \ge 0$ we are done, as then for $i \ne m$ we have ")
    blocks += established(page, lead, others, a, 1, factor)
    blocks += side_conditions(page, (x for x in conditions if x is not others))
    lead = text(r"Otherwise put #1, which is positive for $i \ne m$. Then ", inline(ctx, b, "==", neat(b.term, ctx)))
    blocks += established(page, lead, bounded, Named(r"a_i\, b_i - 1", a.term * b.term - 1))
    lead = text(
        r"As $d_m = -\sum_{i \ne m} d_i$, the Cauchy–Schwarz inequality gives "
        r"$d_m^2 \le B \sum_{i \ne m} a_i\, d_i^2$ with $B = \sum_{i \ne m} b_i$. "
        rf"It remains to note that, for ${c['vector'].name}_m \ge 1/n$ and $a_m < 0$, "
    )
    return blocks + established(page, lead, last, Named(r"1 + a_m\, B", last.goal.expr))


@narrator("running_totals")
def _running_totals(page: Telling, step: Checked) -> list[Block]:
    ctx, c, (left, factor, lead) = step.goal.ctx, step.certificate, _folded(page, step)
    before = r"j \le i" if c["inclusive"] else "j < i"
    form = Named(rf"\sum_i a_i \left(\sum_{{{before}}} d_j\right)^2", factor * step.goal.form)
    blocks: list[Block] = [say("#1", lead), chain(ctx, left, Line("==", form), end=",")]
    blocks += established(page, "where ", step.premises[-1], Named("a_i", factor * c["weights"]), 1, factor)
    blocks += side_conditions(page, step.premises)
    if step.goal.strict:
        blocks.append(say("The running totals determine $d$, so the form vanishes only at $d = 0$."))
    return blocks


def _matrix(page: Telling, step: Checked) -> list[Block]:
    """The sentence that introduces the matrix of the form, with the matrix if it is small."""
    ctx, form, entries = step.goal.ctx, _form(page, step), matrix_of(step.goal)
    size = len(entries)
    lead = text("Let $M$ be the matrix of the form #1", form.name.text)
    if form.factor != 1:
        lead += (", up to a positive factor",)
    if size < ctx.n:
        lead += text(rf", with $d_{{{size + 1}}}$ eliminated by $\sum_i d_i = 0$")
    if size > _LARGEST_MATRIX or not all(is_short(neat(x, ctx), 36 // size) for row in entries for x in row):
        return [say("#1.", lead)]
    return [say("#1:", lead), matrix("M", entries, ctx)]


def _signs(page: Telling, what: str, steps: tuple[Checked, ...], end: str) -> list[Block]:
    """The numbers or terms that have to be positive: in a line if they are short, and one by one otherwise."""
    if all(x.rule == "evident" and is_short(neat(x.goal.expr, x.goal.ctx), 14) for x in steps):
        values = joined([text("$#1$", neat(x.goal.expr, x.goal.ctx)) for x in steps])
        reason = next(filter(None, (because(page, x) for x in steps[::-1])), ())
        sign = "positive" if all(x.goal.relation == ">" or x.goal.expr.is_positive for x in steps) else "not negative"
        return [say(f"Its {what} are #1, which are {sign}#2. {end}", values, reason)]
    names = "$D_1, D_2$, and so on" if len(steps) > 2 else "$D_1$ and $D_2$"
    blocks: list[Block] = [say(f"Call its {what} {names}.")]
    for k, step in enumerate(steps, 1):
        lead = "Then " if k == 1 else "Finally, " if k == len(steps) > 2 else "Next, "
        blocks += established(page, lead, step, Named(f"D_{{{k}}}", step.goal.expr))
    return [*blocks, say(end)]


def _definite(step: Checked) -> str:
    return "positive definite" if step.goal.strict else "positive semidefinite"


@narrator("minors")
def _minors(page: Telling, step: Checked) -> list[Block]:
    goal, form = step.goal, _form(page, step)
    if len(step.premises) == 1 and goal.ctx.n - (D in goal.ctx.centred) == 1:
        lead = text("#1, #2 is $d_1^2$ times ", _for_d(step), form.name.text)
        return established(page, lead, step.premises[0], factor=form.factor, as_value=True)
    what = "leading principal minors" if step.certificate["leading"] else "principal minors"
    end = f"By Sylvester's criterion $M$ is {_definite(step)}."
    return [*_matrix(page, step), *_signs(page, what, step.premises, end)]


@narrator("pivots")
def _pivots(page: Telling, step: Checked) -> list[Block]:
    if not step.premises:
        return [*_matrix(page, step), say("It is zero.")]
    end = f"Thus $M$ is {_definite(step)}."
    return [*_matrix(page, step), *_signs(page, "pivots in Gaussian elimination", step.premises, end)]
