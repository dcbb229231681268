"""Whether the partial losses have a constant sum, and what that gives under label noise."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.context import mentions
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.pieces import PIECEWISE
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.rules.fenchel.symmetry import KEY, compared, sum_at, whole_sum, witness_names
from symloss.kernel.losses.vectors import listed
from symloss.record.findings import Verdict
from symloss.record.prose import Block
from symloss.tell.page.curves import prediction
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import Line, Side, asymptotic, chain, inline
from symloss.tell.page.telling import Telling, narrator, source, statement
from symloss.tell.page.verdicts import stated
from symloss.tidy.printing import is_short, neat


@statement(KEY)
def _stated(page: Telling, verdict: Verdict, step: Checked) -> list[Block]:
    blocks, d = stated(page, verdict, step), step.goal.loss.definition
    if verdict.status == "refuted":
        return blocks
    taken = {x.name for x in d.parameters}
    rate = next(name for name in ("rho", "delta", "kappa", "nu", "xi") if name not in taken)
    words = (
        r"Let $\RATE < 1$. If each label is redrawn uniformly with this probability, a symmetric loss's risk is "
        r"multiplied by $1 - \RATE$ and shifted by a constant. "
        f"So this noise changes no optimal {d.noun}, and no best model in "
        "any class of models [@ghosh2017]."
    )
    return [*blocks, say(words.replace("RATE", rate))]


@narrator("constant_sum", idea="The partial losses are added up.")
def _constant(page: Telling, step: Checked) -> list[Block]:
    loss, total = step.goal.loss, step.certificate["total"]
    space, x = space_of(loss), whole_sum(loss)[0]
    ctx, letter = space.ctx, "v"
    if space.are_reports:
        x, ctx, letter = tm.plug(x, {tm.V: tm.Entry(tm.P, tm.EACH)}), loss.inside, "p"
    argument = page.tell(step.premises[-1]) if step.premises and x.has(tm.If, tm.Extreme) else []
    lines = [Line("==", x)] if is_short(x, 60) else []
    display = chain(ctx, Named(rf"\sum_y \ell_y({letter})", x), *lines, Line("==", total), by=step.premises)
    return [*argument, say(f"For every {loss.definition.noun} ${letter}$,"), display]


@narrator("constant_off_ties", idea="The partial losses are added up.")
def _off_ties(page: Telling, step: Checked) -> list[Block]:
    loss, proper = step.goal.loss, step.premises[-1]
    total = Named(r"\sum_y \ell_y(p)", loss.total(loss.partial))
    equal = inline(replace(loss.inside, generic=True), total, "==", step.certificate["total"], by=step.premises)
    known = [say("By #1 the loss is proper.", source(proper))] if source(proper) else page.tell(proper)
    words = "Away from ties #1. At a tie the loss comes from a supergradient, which is a mean of limits of gradients."
    return [*known, say(words, equal)]


@narrator("sums_differ", idea="The partial losses have different sums at two predictions.")
def _differ(page: Telling, step: Checked) -> list[Block]:
    loss, names = step.goal.loss, witness_names(step.goal.loss)
    u, v = compared(step.goal, step.certificate.get("u", ()), step.certificate.get("v", ()))
    moves = any(SMALL in tm.symbols(x) for x in listed(v))
    ctx = near_zero(loss.ctx) if moves else loss.ctx
    gap = sum_at(loss, v, ctx)[0] - sum_at(loss, u, loss.ctx)[0]
    left = Named(rf"\sum_y \ell_y({names[1]}) - \sum_y \ell_y({names[0]})", normal(gap, ctx))
    points = prediction(names[0], u, loss.ctx), prediction(names[1], v, ctx)
    if SMALL in tm.symbols(left.term):
        words = r"Take #1 and #2. As $\varepsilon \to 0$, #3, so the sums differ for small $\varepsilon$."
        return [say(words, *points, asymptotic(left, loss.ctx))]
    # Tidied, a term in pieces would no longer be the one whose sign was proved.
    form = neat(left.term if mentions(gap, *PIECEWISE) else gap, ctx)
    value: tuple[Side | str, ...] = () if mentions(left.term, *PIECEWISE) else ("==", form)
    return [say("Take #1 and #2. Then #3.", *points, inline(ctx, left, *value, "!=", 0, by=step.premises))]


@narrator("strict_at_centre", idea="Under the uniform distribution a symmetric loss would make all reports optimal.")
def _strict(page: Telling, step: Checked) -> list[Block]:
    (strict,) = step.premises
    known = [say("By #1 the loss is strictly proper.", source(strict))] if source(strict) else page.tell(strict)
    words = r"For the uniform $p$ and any other report $q$, this gives $\sum_y \ell_y(q) = n L(p, q) > n L(p, p)$"
    return [*known, say(words + r", and that is $\sum_y \ell_y(p)$.")]


@narrator("sum_behind_link")
def _behind_link(page: Telling, step: Checked) -> list[Block]:
    return [
        say("The link only renames the reports, so we add up the partial losses of a report."),
        *page.tell(step.premises[-1]),
    ]


@narrator("unbounded_sum", idea="The sum of the partial losses is unbounded.")
def _unbounded(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"At $v = s e_1$ we have $\Omega^*(v) \ge s - \Omega(e_1)$, so the partial losses add up to at least "
        r"$(n - 1) s$ plus a constant, which is unbounded in $s$."
    )
    return [*page.tell(step.premises[-1]), say(words)]
