"""Why properness, concavity or convexity fails: at exact points, or along a curve for a whole range of parameters."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, leading, near_zero
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import MIRRORED
from symloss.algebra.signs import evident
from symloss.algebra.terms import ETA, D, N, P, Vector
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.rules import counterexamples as rules
from symloss.kernel.losses.rules.properness import LINE, at_own_vertex, stationarity
from symloss.kernel.losses.witnesses import witnessed_class
from symloss.record.prose import Block, Text
from symloss.tell.core.inequalities import because, plainest
from symloss.tell.core.signs import argument, established, hard, side_conditions
from symloss.tell.page import curves
from symloss.tell.page.names import Named, primed
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import NEAR_ZERO, Approach, asymptotic, inline, point, values
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.probability.properness import STATIONARITY, loss_head, name_inputs, risk_head
from symloss.tidy.gather import is_parametric
from symloss.tidy.printing import is_short, neat, tree

_LONGEST_FORMULA = 70
_NEEDS_CONCAVITY = "whereas the risk of the honest report is concave for every proper loss."


def _notation(loss: Loss, *points: Vector) -> tuple[tuple[str, str], Approach]:
    """The letters for two predictions, and how they move."""
    return (("p", "q"), NEAR_ZERO) if space_of(loss).are_reports else (("v", "u"), curves.far_out(*points))


def _point(loss: Loss, name: str, x: Vector, ctx: Context, way: Approach) -> Text:
    return point(name, x, ctx) if space_of(loss).are_reports else curves.prediction(name, x, ctx, way)


def _compared(page: Telling, step: Checked, loss: Loss, p: Vector, q: Vector, y: Expr | None) -> list[Named]:
    """The two sides of the inequality that fails, the one that is too large first."""
    key, ctx = step.goal.key, near_zero(step.premises[-1].goal.ctx if loss == step.goal.loss else loss.ctx)
    is_chord = key == "convex" or bool(step.certificate.get("chord"))
    names = ["L(p, p)", "L(p, q)"]
    if is_chord:
        head, (a, b) = loss_head(page, loss, y) if key == "convex" else risk_head(page, loss), _notation(loss)[0]
        middle = rf"{head}\left(\tfrac{{1}}{{2}} ({a} + {b})\right)"
        mean = rf"\tfrac{{1}}{{2}} \left({head}({a}) + {head}({b})\right)"
        names = [middle, mean] if key == "convex" else [mean, middle]
    return [Named(name, x) for name, x in zip(names, rules.compared(loss, key, p, q, y, is_chord, ctx))]


def _moral(page: Telling, step: Checked, y: Expr | None, gap: str) -> Text:
    loss, key = step.goal.loss, step.goal.key
    if key == "convex":
        return text(f"${loss_head(page, loss, y)}$ lies above its chord at the midpoint")
    if not step.certificate.get("chord"):
        verb = {"=": "does as well as", ">=": "does no worse than", ">": "beats"}[gap]
        return text(f"the report $q$ {verb} the truth $p$")
    head, side = risk_head(page, loss), {"=": "on", ">=": "on or below", ">": "below"}[gap]
    position = f"${head}$ lies {side} its chord at the midpoint"
    if key == "concave":
        return text(position)
    strictly = "strictly " if key == "strictly_proper" else ""
    return text(f"{position}, whereas it is {strictly}concave for a {strictly}proper loss")


def _decisive(page: Telling, step: Checked) -> tuple[list[Checked], Checked]:
    """The side conditions and the decisive sign. If that was proved as a lemma and is then evident, it is the lemma."""
    *conditions, last = step.premises
    for lemma in hard(page, conditions) if last.rule == "evident" else ():
        if lemma.goal.relation == last.goal.relation and is_zero(lemma.goal.expr - last.goal.expr, last.goal.ctx):
            return [x for x in conditions if x is not lemma], lemma
    return conditions, last


def _two_points(page: Telling, step: Checked, p: Vector, q: Vector, y: Expr | None) -> list[Block]:
    key, (conditions, last) = step.goal.key, _decisive(page, step)
    ctx = near_zero(step.premises[-1].goal.ctx)
    sides = _compared(page, step, step.goal.loss, p, q, y)
    larger, smaller = sides = [replace(x, term=normal(x.term, ctx)) if x.term.has(tm.Over) else x for x in sides]
    letters, way = _notation(step.goal.loss, p, q)
    take = text("Take #1 and #2.", *(_point(step.goal.loss, name, x, ctx, way) for name, x in zip(letters, (p, q))))
    gap = rules.on_curve(step.goal.loss, larger.term - smaller.term, ctx)
    if step.certificate.get("chord") and key != "convex" and step.goal.loss.kind == "loss":
        take = text(f"Let ${risk_head(page, step.goal.loss)}$ be the risk of the honest report. #1", take)
    is_tie = not gap.is_infinite and key == "strictly_proper" and is_zero(gap, ctx)
    may_tie = key == "strictly_proper" and last.goal.relation == ">=" and not evident(gap, ">", ctx)
    moral = _moral(page, step, y, "=" if is_tie else ">=" if may_tie else ">")
    if not tm.symbols(gap) or is_tie and all(is_short(x.term, 40) for x in sides):
        return [say("#1 Then", take), values(ctx, sides), say("so #1.", moral), *side_conditions(page, conditions)]
    difference = Named(f"{larger.latex} - {smaller.latex}", gap)
    if step.goal.loss.n == N and not may_tie and (simple := _for_fewest_classes(page, step, p, q, y, moral)):
        general = eventually(page, ("Then ",), difference, last, step.premises[-1].goal.ctx)
        return [*simple, *general, *side_conditions(page, conditions)]
    blocks = [say("#1", take), *eventually(page, ("Then ",), difference, last, step.premises[-1].goal.ctx, way=way)]
    moving = text(f" for {way.words},") if SMALL in tm.symbols(gap) else ()
    return [*blocks, *side_conditions(page, conditions), say("So#1 #2.", moving, moral)]


def _for_fewest_classes(page: Telling, step: Checked, p: Vector, q: Vector, y: Expr | None, moral: Text) -> list[Block]:
    """The numbers for the fewest classes, and how they are padded; nothing unless p and q are so made."""
    loss, ctx = step.goal.loss, near_zero(step.goal.loss.ctx)
    count = ctx.fewest_classes
    if not all(isinstance(x, tuple) and len(x) == count + 1 and x[-1] == p[-1] for x in (p, q)):
        return []
    heads = [tuple(normal(tm.substitute(entry, {N: count, SMALL: 0}), ctx) for entry in x[:-1]) for x in (p, q)]
    entries = [(a, b) for x, head in zip((p, q), heads) for a, b in zip(x, (*head, tm.ZERO))]
    if all(is_zero(a - (1 - SMALL) * b - SMALL / N, ctx) for a, b in entries):
        padding = text(r"pad both with zeros, and move them the fraction $\varepsilon$ of the way to the centre")
    elif all(is_zero(a - (1 - (N - count) * p[-1]) * b, ctx) for a, b in entries if a != p[-1]):
        scaled = ", and scale the rest to match" if p[-1] != 0 else ""
        padding = text(f"give each of the others the probability $#1${scaled}", p[-1])
    else:
        return []
    small = text(r" and for small $\varepsilon > 0$") if SMALL in tm.symbols(p[-1]) else ()
    few = loss.fixing({N: sp.Integer(count)}).written_out()
    sides = _compared(page, step, few, heads[0], heads[1], y)
    gap = sides[0].term - sides[1].term
    if tm.symbols(gap) or not evident(gap, ">", few.ctx):
        return []
    return [
        say(f"For $n = {count}$, take #1 and #2. Then", point("p", heads[0], few.ctx), point("q", heads[1], few.ctx)),
        values(few.ctx, sides),
        say("so #1. For more classes#2, #3.", moral, small, padding),
    ]


def eventually(
    page: Telling, lead: Text, left: Named, sign: Checked, ctx: Context, turn: int = 1, way: Approach = NEAR_ZERO
) -> list[Block]:
    """`left` has `turn` times the sign that is proved of it, or of its leading coefficient along a curve."""
    if SMALL not in tm.symbols(left.term):
        return established(page, lead, sign, left, turn)
    term = leading(left.term, ctx)
    coefficient = neat(term.coefficient, ctx)
    if coefficient == 0:
        return [say(f"#1#2 vanishes for all {way.words}.", lead, left.text)]
    if term.power == 0 and term.logs == 0 and is_short(coefficient):
        relation = sign.goal.relation if turn > 0 else MIRRORED[sign.goal.relation]
        limit = inline(sign.goal.ctx, plainest(coefficient, relation, sign.goal.ctx), relation, 0, by=[sign])
        sentence = say(f"#1#2 tends to #3 as {way.limit}#4.", lead, left.text, limit, because(page, sign))
        return [sentence, *argument(page, sign)]
    if not tm.symbols(coefficient) or coefficient.as_coeff_Mul()[1].is_Symbol and sign.rule == "evident":
        return [say(f"#1#2 as {way.limit}.", lead, asymptotic(left, ctx, way=way))]
    letter = page.letter("CDE")
    like = text(f"#1#2 as {way.limit}, where ", lead, asymptotic(left, ctx, letter, way))
    return established(page, like, sign, Named(letter, sign.goal.expr * turn), turn)


@narrator("two_points", idea="Two points violate the defining inequality.")
def _chosen_points(page: Telling, step: Checked) -> list[Block]:
    return _two_points(page, step, step.certificate["p"], step.certificate["q"], step.certificate.get("y"))


@narrator("counterexample", idea="Exact numbers violate the definition.")
def _witness(page: Telling, step: Checked) -> list[Block]:
    y = witnessed_class(step.goal, "y") if "y" in dict(step.goal.witness) else None
    if step.goal.key == "fair":
        return _at_vertex(page, step, y)
    return _two_points(page, step, *rules.witnessed_points(step.goal), y)


@narrator("unfair", idea="A partial loss does not vanish at its own vertex.")
def _unfair(page: Telling, step: Checked) -> list[Block]:
    return _at_vertex(page, step, step.certificate["y"])


def _at_vertex(page: Telling, step: Checked, y: Expr) -> list[Block]:
    left = Named(rf"\ell_{{{y}}}(e_{{{y}}})", at_own_vertex(step.goal.loss, y))
    lead = text(f"At the vertex $e_{{{y}}}$, ")
    if left.term.is_infinite:
        return [say("#1#2 is infinite.", lead, left.text)]
    return established(page, lead, step.premises[-1], left)


def _is_on_line(step: Checked) -> bool:
    """Whether the step is about two classes, and can be told with a function of eta."""
    return step.goal.loss.ctx.explicit and step.certificate["d"] == (1, -1)


def _with_formula(name: Named, ctx: Context) -> Text:
    """`name = formula`; nothing if the formula is too long to help."""
    if not is_short(name.term, 8 * _LONGEST_FORMULA):
        return ()
    # Without the hypotheses on the parameters, all the cases of a proof share one tidying.
    general = replace(ctx, facts=tuple(fact for fact in ctx.facts if not is_parametric(fact[0])))
    formula = neat(normal(name.term, ctx), general)
    return inline(ctx, name, "==", formula) if is_short(formula, _LONGEST_FORMULA) else ()


def _at_place(page: Telling, step: Checked, name: Named, turn: int = 1) -> list[Block]:
    """A term in p has the wrong sign at the certificate's point. With two classes, #1 in its name is the place."""
    (conditions, last), ctx, p = _decisive(page, step), step.premises[-1].goal.ctx, step.certificate["p"]
    value = tm.plug(name.term, {P: p})
    if _is_on_line(step):
        lead, left = (
            text("But " if step.rule == "not_stationary" else "Then "),
            Named(name.latex, value, (tree(neat(p[0], ctx)),)),
        )
    else:
        lead, left = text("Take #1. There ", point("p", p, near_zero(ctx))), Named(name.latex, value)
    return [*eventually(page, lead, left, last, ctx, turn), *side_conditions(page, conditions)]


def _on_line(page: Telling, step: Checked, name: Named) -> list[Block]:
    """The formula in eta for a term in p."""
    in_eta = Named(name.latex, tm.plug(name.term, LINE), (tree(ETA),))
    formula = _with_formula(in_eta, step.goal.loss.ctx.between(ETA, 0, 1))
    return [say("Here #1.", formula)] if formula else []


@narrator("not_stationary", idea=f"The conditional risk is not stationary at the honest report {STATIONARITY}.")
def _not_stationary(page: Telling, step: Checked) -> list[Block]:
    loss, d, m = step.goal.loss, step.certificate["d"], page.letter("mMu")
    slope = tm.plug(rules.flat(stationarity(loss, tm.Entry(D, tm.EACH)), loss), {D: d})
    rule = rf"For a proper loss, $L(p, q)$ is stationary in $q$ at $q = p$ {STATIONARITY}, so that"
    if _is_on_line(step):
        one, two = (primed(loss_head(page, loss, y), 1) for y in (1, 2))
        name = Named(f"{m}(#1)", slope)
        vanishes = say(rf"{rule} ${m}(\eta) = \eta\, {one}(\eta) + (1 - \eta)\, {two}(\eta)$ vanishes.")
        return [vanishes, *_on_line(page, step, name), *_at_place(page, step, name)]
    mean = rf"\sum_y p_y\, \partial_k {loss_head(page, loss, 'y')}(p)"
    blocks: list[Block] = [say(f"{rule} ${m}_k = {mean}$ is the same for all $k$.")]
    if not loss.ctx.explicit:
        each = Named(f"{m}_k", stationarity(loss, tm.IsZero(tm.EACH - tm.K)))
        if formula := _with_formula(each, loss.inside):
            blocks.append(say("Here #1.", formula))
    if pair := _exchanged(d):
        return [*blocks, *_at_place(page, step, Named(f"{m}_{{{pair[0]}}} - {m}_{{{pair[1]}}}", slope))]
    blocks.append(say("Let #1, which sums to zero.", point("d", d, loss.ctx)))
    return [*blocks, *_at_place(page, step, Named(rf"\sum_k d_k\, {m}_k", slope))]


def _exchanged(d: Vector) -> tuple[int, int] | None:
    """j and k, if the direction is e_j - e_k."""
    if isinstance(d, tuple) and sorted(map(str, (x for x in d if x != 0))) == ["-1", "1"]:
        return d.index(1) + 1, d.index(-1) + 1
    return None


@narrator("wrong_curvature", idea="A second derivative has the wrong sign.")
def _wrong_curvature(page: Telling, step: Checked) -> list[Block]:
    loss, key, y, d = step.goal.loss, step.goal.key, step.certificate.get("y"), step.certificate["d"]
    head, turn = (loss_head(page, loss, y), -1) if key == "convex" else (risk_head(page, loss), 1)
    form, variable, _ = rules.bend(loss, key, y)
    if variable != P:
        v, way, ctx = step.certificate["p"], curves.far_out(step.certificate["p"]), step.premises[-1].goal.ctx
        there = Named(rf"d^\top \nabla^2 {head}(v)\, d", -rules.on_curve(loss, tm.plug(form, {variable: v, D: d}), ctx))
        take = say("Take #1 and #2.", curves.point("v", v, ctx, way), curves.point("d", d, ctx))
        return [take, *eventually(page, ("Then ",), there, step.premises[-1], ctx, turn, way), _not_curved(key, head)]
    bend = turn * tm.plug(form, {D: d})
    blocks: list[Block] = []
    if key == "proper" and loss.kind == "loss":
        blocks.append(say(f"Let ${head}$ be the risk of the honest report."))
    if _is_on_line(step):
        name = Named(f"{primed(head, 2)}(#1)", bend)
        if page.is_new("on the line"):
            blocks.append(say(r"Write $p = (\eta, 1 - \eta)$."))
        blocks += _on_line(page, step, name)
    else:
        name = Named(f"{page.letter('QHF')}(p)", bend)
        if P not in tm.symbols(bend) and SMALL not in tm.symbols(bend):
            lead = text(f"Along #1, the second derivative of ${head}$ is ", point("d", d, loss.ctx))
            return [*blocks, *established(page, lead, step.premises[-1], name, turn), _not_curved(key, head)]
        subject = _with_formula(name, loss.inside) or name.text
        blocks.append(say(f"Let #2 be the second derivative of ${head}$ along #1.", point("d", d, loss.ctx), subject))
    return [*blocks, *_at_place(page, step, name, turn), _not_curved(key, head)]


def _not_curved(key: str, head: str) -> Block:
    return say(f"So ${head}$ is not concave, {_NEEDS_CONCAVITY}" if key == "proper" else f"So ${head}$ is not {key}.")


@narrator("fails_weaker")
def _weaker(page: Telling, step: Checked) -> list[Block]:
    weaker = step.premises[0]
    if step.goal.key == "proper":
        if source(weaker):
            head = risk_head(page, step.goal.loss)
            return [say(f"By #1, ${head}$ is not concave, {_NEEDS_CONCAVITY}", source(weaker))]
        return [say("The Bayes risk of a proper loss is concave."), *page.tell(weaker)]
    if source(weaker):
        return [say("By #1 the loss is not even proper.", source(weaker))]
    return [say("The loss is not even proper."), *page.tell(weaker)]


@narrator("fails_on_edge", idea="On an edge the construction is its binary input, which fails.")
def _on_edge(page: Telling, step: Checked) -> list[Block]:
    goal, pair = step.goal, step.certificate["pair"]
    name_inputs(page, goal.loss)
    edge = f"the edge between the classes {pair[0]} and {pair[1]}" if pair else "an edge"
    lead = f"On {edge} the construction is its binary input plus an affine function, so it is enough that this input"
    return [say(f"{lead} is not {goal.key.replace('_', ' ')}."), *page.tell(step.premises[0])]
