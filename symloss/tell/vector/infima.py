"""A floor under the risk that one prediction reaches, or that a wrong class comes down to."""

from __future__ import annotations

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.limits import near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, Entry, P, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.rules.vector.infima import at_even_prediction
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.curves import far_out, point
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import NEAR_ZERO, Approach, asymptotic, inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.notation import given
from symloss.tidy.printing import neat


@narrator("best_for_every_class", idea="One prediction is the best whatever the class.")
def _best(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    pairs, ctx, _ = at_even_prediction(loss)
    letter, even = ("v", "zero scores") if loss.definition.is_score_loss else ("p", "the uniform report")
    named = [
        (Named(rf"\ell_{{{y}}}({letter})", x), neat(floor, loss.ctx)) for y, (x, floor) in zip(loss.classes, pairs)
    ]
    if all(tm.symbols(x).isdisjoint({P, V}) for x, _ in pairs):
        values = joined([inline(ctx, x, "==", floor) for x, floor in named])
        return [say("Here #1, whatever the prediction.", values)]
    signs = step.premises[-len(pairs) :]
    bounds = joined([inline(ctx, x, ">=", floor, by=signs) for x, floor in named])
    return [
        say(f"Every prediction has #1, with equality at {even}.", bounds),
        *side_conditions(page, signs),
        say("So that prediction is optimal whatever the probabilities."),
    ]


def _curve(step: Checked) -> tuple[str, Approach, Text]:
    """The prediction's letter, how it moves, and the sentence that chooses it and p."""
    ctx, v = step.goal.loss.ctx, step.certificate["v"]
    letter, way = ("v", far_out(v)) if step.goal.loss.definition.is_score_loss else ("q", NEAR_ZERO)
    p = given(step, "p")
    if not isinstance(p, tuple):
        p = (*(tm.entry(p, k) for k in (1, 2, 3)), pieces.resolve(p, ctx.assume((EACH - 3, ">"))))
    return letter, way, text("Take #1 and #2.", point("p", p, ctx), point(letter, v, ctx, way))


def _yet(step: Checked, letter: str) -> Block:
    y, k = given(step, "y"), given(step, "k")
    return say(f"Yet ${letter}$ ranks class {y} first, ties included, although $p_{{{k}}} > p_{{{y}}}$.")


@narrator("unbounded_for_wrong_class", idea="The risk is unbounded below among predictions of a wrong class.")
def _unbounded(page: Telling, step: Checked) -> list[Block]:
    space, ctx = predictions(step.goal.loss), step.goal.loss.ctx
    letter, way, take = _curve(step)
    risk = normal(tm.plug(space.risk, {P: given(step, "p"), V: step.certificate["v"]}), near_zero(ctx))
    like = asymptotic(Named(f"L(p, {letter})", risk), ctx, way=way)
    return [say(rf"#1 Then #2 as {way.limit}, so the risk tends to $-\infty$.", take, like), _yet(step, letter)]


@narrator("least_likely_pays_all", idea="The losses have a constant sum, and it is best to put it on a rare class.")
def _pays_all(page: Telling, step: Checked) -> list[Block]:
    m, total = step.certificate["least"], step.certificate["total"]
    letter, way, take = _curve(step)
    return [
        say("The partial losses are not negative, and their sum is $#1$.", total),
        *side_conditions(page, step.premises),
        say(f"#1 As class {m} is the least likely, no risk is below $#2$.", take, total * Entry(P, m)),
        say(
            rf"As {way.limit}, $\ell_{{{m}}}({letter})$ tends to $#1$, so the other partial losses tend to $0$, and "
            "the risk to that bound.",
            total,
        ),
        _yet(step, letter),
    ]
