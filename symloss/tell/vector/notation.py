"""How a page writes vectors: entry by entry, with s for a report, and with a large t for scores that move."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.lowering import Scope, lower
from symloss.algebra.terms import EACH, K, P, V, Vector, Y
from symloss.kernel.core.chains import check_line
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import listed
from symloss.kernel.losses.witnesses import witnessed_class, witnessed_vector
from symloss.record.findings import Result
from symloss.record.prose import Block, Text, notation
from symloss.record.shares import with_shares_named
from symloss.syntax import tree as t
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import equations, inline, result_rows
from symloss.tell.page.results import opening
from symloss.tidy.gather import length
from symloss.tidy.printing import LONGEST, is_short, neat
from symloss.tidy.vectors import in_running_totals

S = sp.Symbol("s")
MOST_ROWS = 6


def noun(space: Space) -> str:
    return space.loss.definition.noun


def inside(space: Predictions) -> str:
    """What is proved of all predictions is proved of the reports inside the simplex."""
    return " inside the simplex" if space.are_reports else ""


def up_to_a_shift(space: Predictions) -> str:
    return " up to a shift" if space.ignores_shifts else ""


def by_class(latex: str, vector: Vector, index: Expr = Y) -> list[Named]:
    """The entries under a name in which `@` stands for the class: one for each if they are listed, else one for all."""
    if isinstance(vector, tuple):
        return [Named(latex.replace("@", f"{{{k}}}"), x) for k, x in enumerate(vector, 1)]
    return [Named(latex.replace("@", index.name), tm.entry(vector, index))]


def is_printable(vector: Vector, most: int = LONGEST) -> bool:
    return len(listed(vector)) <= MOST_ROWS and sum(map(length, listed(vector))) <= most


def spelt(latex: str, vector: Vector, ctx: Context, index: Expr = Y) -> Text:
    """`v_y = log p_y`, which defines the entries; or just their name, if they are too long."""
    if not is_printable(vector):
        return text(f"${latex.replace('@', index.name)}$")
    return joined([inline(ctx, x, "==", x.term) for x in by_class(latex, vector, index)])


def subscript(space: Space, score: Expr) -> str:
    """LaTeX for the place of a score; nothing if there is only one."""
    if score == V:
        return ""
    if space.coordinates:
        return f"_{{{space.coordinates.index(score) + 1}}}"
    return "_{n + 1}" if score == tm.LAST_SCORE else f"_{score.args[1]}"


def entries(space: Space, name: str, vector: Vector, ctx: Context) -> Text:
    """`v_k = log p_k and v_{n+1} = log w`, which defines them."""
    parts = []
    for score, guard in space.scores(K):
        x = in_running_totals(neat(space.at(score, vector), ctx.when(guard)), K, ctx.when(guard))
        parts.append(inline(ctx.when(guard), Named(name + subscript(space, score), x), "==", x))
    return joined(parts)


def slopes(space: Space) -> Text:
    """The derivatives of the conditional risk."""
    parts = []
    for score, guard in space.scores(K):
        ctx = space.ctx.inside(P).when(guard)
        rate = Named(rf"\partial{subscript(space, score) or '_v'} L(p, v)", space.risk_derivative(score, ctx))
        form = in_running_totals(neat(rate.term, ctx), K, ctx)
        parts.append(inline(ctx, rate, "==", form) if is_short(form, 90) else rate.text)
    return joined(parts)


def confirmed(step: Checked, form: Vector, true: Vector, ctx: Context) -> Vector:
    """The `form` of a vector, which one of the step's premises shows to be the `true` one."""
    for y in map(sp.Integer, range(1, len(form) + 1)) if isinstance(form, tuple) else (Y,):
        a, b = tm.entry(form, y), tm.entry(true, y)
        if not any(isinstance(x.goal, Sign) and x.goal in (Sign(a - b, "==", ctx), Sign(b - a, "==", ctx))
                   for x in step.premises):  # fmt: skip
            check_line(a, "==", b, ctx)
    return form


def report_named(report: Vector, ctx: Context, letter: str = "s") -> Block:
    """The page gives this before the first proposition that uses it."""
    return notation(
        letter, say("Write", fresh=True), equations(ctx, ((x, x.term) for x in by_class(f"{letter}_@", report)))
    )


def in_shares(nodes: Sequence[t.Node], ctx: Context) -> tuple[list[Block], list[t.Node]]:
    """Formulas in v with s for the shares that they are made of, and what says so. A lone share needs no name."""
    short, share = with_shares_named(nodes, lambda index: t.Var("s", (index,)))
    if share is None or ctx.explicit or isinstance(short[0], t.Var):
        return [], list(nodes)
    scope = Scope({tm.N: ctx.n})
    report = tm.substitute(lower(share, scope), {Y: EACH})
    if any(tm.plug(lower(x, scope), {S: report}) != lower(node, scope) for x, node in zip(short, nodes)):
        return [], list(nodes)
    return [report_named(report, ctx)], short


def stated_in_shares(result: Result, step: Checked, subject: Text, symbol: str) -> list[Block]:
    """A result in v, and its condition, with s for their shares."""
    names: list[Block] = []
    if isinstance(result.formula, t.Node):
        names, (formula, *where) = in_shares([result.formula, *t.conjuncts(result.where)], step.goal.loss.ctx)
        result = replace(result, where=t.conjunction(where))
        step = replace(step, goal=replace(step.goal, formula=formula))
    return [*names, *opening(result, subject), result_rows(step, symbol)]


def identity(loss: Loss) -> object:
    """The same for two goals about one loss, though a witness's fixes n once more."""
    return loss.definition, loss.ctx, [item for item in loss.values if item[0] != tm.N]


def given(step: Checked, name: str) -> Vector:
    """A point or a class, of the witness or of the certificate."""
    if not isinstance(step.goal, Shows):
        return step.certificate[name]
    return witnessed_class(step.goal, name) if name in ("y", "k") else witnessed_vector(step.goal, name)
