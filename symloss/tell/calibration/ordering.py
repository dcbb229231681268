"""A loss that falls with the true class's entry: exchanging two entries, or parting equal ones, lowers the risk."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Fact
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, Q, T
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.costs import DECODED
from symloss.kernel.losses.rules.calibration.ordering import exceeded, names_of, pair_curve
from symloss.record.prose import Block, Text
from symloss.syntax.frozen import frozen
from symloss.tell.core.inequalities import because, plainest, shows_its_sign
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, over, say, supposed, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tidy.printing import neat

_IDEA = "Exchanging two entries of a report, or parting two equal ones, lowers the risk."
_DECODER = (
    "Decode a mixture $z$ of loss vectors as a class with the least entry. By the same exchange, at an optimal report "
    "a less probable class $k$ has no smaller loss than any most probable one, and it exceeds their mean loss by a "
    "fixed margin. This inequality is linear in the loss vector, so it passes to every nearly optimal mixture, which "
    "is therefore not decoded as $k$."
)


@frozen
class _Form:
    """l_y(q) = outer(q_y, sums) + sum_i each(q_i). `letters` maps the kernel's names of the sums to the page's."""

    outer: Function
    letters: dict[Expr, sp.Symbol]
    each: Function | None

    @property
    def sums(self) -> list[str]:
        return [x.name if len(x.name) == 1 else f"s_{x.name[1:]}" for x in self.letters.values()]

    def at(self, entry: str) -> str:
        return f"{self.outer.head}({', '.join([entry, *self.sums])})"

    def slope_at(self, entry: str) -> str:
        return rf"\partial_t {self.at(entry)}" if self.letters else f"{self.outer.head}'({entry})"


def _form_of(page: Telling, step: Checked, slopes: tuple[Checked, ...]) -> _Form:
    names, each = names_of(step.certificate["sums"]), step.certificate["each"]
    letters: dict[Expr, sp.Symbol] = dict(zip(names, names))
    # An argument for a sign is in the kernel's letters.
    if len(names) == 1 and all(x.rule == "evident" and shows_its_sign(x) for x in slopes):
        letters = {names[0]: sp.Symbol(page.letter("sSZ"))}
    outer = Function(page.letter("gGF"), T, step.certificate["outer"])
    return _Form(outer, letters, Function(page.letter("hHK"), T, each) if each != 0 else None)


def _written(step: Checked, form: _Form) -> Block:
    ctx = replace(step.goal.loss.ctx, explicit=False)
    outer = tm.substitute(form.outer.term, form.letters)
    parts = [inline(ctx, Named(form.at("t"), outer), "==", outer)]
    for name, total in zip(form.sums, step.certificate["sums"]):
        in_report = tm.plug(total, {P: Entry(Q, EACH)})
        parts.append(inline(ctx, Named(name, in_report), "==", in_report))
    shared = ""
    if form.each:
        line = ctx.between(T, 0, 1)
        parts.append(inline(line, form.each.named, "==", neat(form.each.term, line)))
        shared = rf" + \sum_i {form.each.head}(q_i)"
    return say(rf"Write $\ell_y(q) = {form.at('q_y')}{shared}$ with #1.", joined(parts))


def _slope(page: Telling, lead: str, sign: Checked, form: _Form, turn: int, bounds: list[Fact]) -> list[Block]:
    """The sign of the derivative in t. `bounds` are the lower bounds on the sums that the step may use."""
    goal = sign.goal
    if not form.letters:
        return established(page, lead, sign, replace(form.outer, term=turn * goal.expr, order=1), turn)
    ctx = replace(goal.ctx, facts=tuple(fact for fact in goal.ctx.facts if fact not in bounds))
    is_free = evident(goal.expr, goal.relation, ctx)
    if all(old == new for old, new in form.letters.items()):
        blocks = established(page, lead, sign, Named(form.slope_at("t"), turn * goal.expr), turn)
    else:
        facts = (ctx if is_free else goal.ctx).facts
        ctx = replace(ctx, facts=tuple((tm.substitute(x, form.letters), to) for x, to in facts))
        slope, relation = tm.substitute(turn * goal.expr, form.letters), "<" if turn < 0 else ">="
        claim = inline(ctx, Named(form.slope_at("t"), slope), "==", plainest(slope, relation, ctx), relation, 0)
        blocks = [say("#1#2#3#4.", lead, claim, over(ctx, slope, T), because(page, sign))]
    if bounds and not is_free:
        used = supposed((tm.substitute(x, form.letters), to) for x, to in bounds)
        blocks.append(say("We do have #1 for $t$ below the largest entry of $q$, or at a tie.", used))
    return blocks


def _outside_window(step: Checked, form: _Form) -> list[Block]:
    low, high = step.certificate.get("low", ZERO), step.certificate.get("high", ONE)
    sides = []
    if low != 0:
        sides.append(text("no lower to the left of $#1$", low))
    if high != 1:
        sides.append(text("no higher to the right of $#1$", high))
    return [say(f"Compared with these values, ${form.outer.head}$ is #1.", joined(sides))] if sides else []


def _unchanged(form: _Form) -> Text:
    """The sums over all classes that this loss has."""
    shared = [text(rf"$\sum_i {form.each.head}(q_i)$")] if form.each else []
    return joined([*(text(f"${name}$") for name in form.sums), *shared])


def _better_report(step: Checked, form: _Form) -> list[Block]:
    loss, sums = step.goal.loss, _unchanged(form)
    gain = rf"(p_y - p_k)\, ({form.at('q_y')} - {form.at('q_k')})"
    rate = rf"(p_y - p_k)\, {form.slope_at('q_y')}"
    kept = text(" leaves #1 unchanged and", sums) if sums else ()
    is_smooth = not step.certificate.get("joints")
    cancels = text(" leaves #1 unchanged to first order, and", sums) if sums and is_smooth else ()
    speed = f"the rate ${rate} < 0$" if is_smooth else f"a rate of at most ${rate} < 0$, with the slope from the right"
    is_partial = step.certificate.get("low", ZERO) != 0 or step.certificate.get("high", ONE) != 1
    place = text(", then both lie in $[#1, 1/2]$, where that slope applies, and", 1 / loss.n) if is_partial else ","
    if loss.n == 2:
        place = ","
    if loss.is_continuous:
        start = (
            "Let $p_k < p_y$. On the compact set of reports that rank $k$ first the risk has a minimiser $q$, and it "
            "suffices to find a better report."
        )
        close = ""
    else:
        start = "Let $p_k < p_y$, and let $q$ rank $k$ first."
        close = " The second step also serves near the tie, so the gain is bounded away from zero."
    return [
        say(start),
        say(f"If $q_k > q_y$, swapping the two#1 lowers the risk by ${gain} > 0$.", kept),
        say(f"If $q_k = q_y$#1 moving mass from $k$ to $y$#2 changes the risk at {speed}.{close}", place, cancels),
    ]


@narrator("keeps_order", idea=_IDEA)
def _keeps_order(page: Telling, step: Checked) -> list[Block]:
    joints = step.certificate.get("joints", ())
    conditions, slopes = step.premises[: -len(joints) - 1], step.premises[-len(joints) - 1 :]
    form, bounds = _form_of(page, step, slopes), exceeded(step.certificate["sums"], step.goal.loss.ctx)
    blocks = [_written(step, form)]
    for k, sign in enumerate(slopes):
        blocks += _slope(page, "Also " if k else "Then ", sign, form, -1, bounds)
    if joints:
        blocks.append(say("At #1 the pieces meet, and no slope rises.", joined([text("$#1$", x) for x in joints])))
    blocks += [*_outside_window(step, form), *side_conditions(page, conditions), *_better_report(step, form)]
    recall = "The proof of [=there] shows, for every $p$, that no optimal report ranks a less probable class first."
    argument = blocks if page.case else once(blocks, lambda: blocks, recall)
    return [*argument, say(_DECODER)] if step.goal.key == DECODED else argument


@narrator("pairs_keep_order", idea=_IDEA)
def _pairs_keep_order(page: Telling, step: Checked) -> list[Block]:
    *conditions, falls = step.premises
    curve = Function(page.letter("GF"), T, pair_curve(step.goal.loss))
    g, ctx = curve.head, falls.goal.ctx
    middle = curve.derivative().at(sp.S.Half)
    return [
        say(
            rf"Write $\ell_y(q) = \sum_{{i \ne y}} {g}(q_y/(q_y + q_i))$ with #1.",
            inline(ctx, curve.named, "==", curve.term),
        ),
        *established(page, "Then ", falls, curve.derivative(), -1),
        say("In particular #1.", inline(ctx, middle, "==", neat(middle.term, ctx), "<", 0, by=conditions)),
        *side_conditions(page, conditions),
        say(
            "Let $p_k < p_y$, let $q$ rank $k$ first, and put $t = q_y/(q_y + q_k)$. Swapping $q_y$ and $q_k$ lowers "
            rf"the risk by at least $(p_y - p_k)\, ({g}(t) - {g}(1 - t))$, which is bounded away from zero unless $t$ "
            r"is near $1/2$. There, raising $\log q_y$ and lowering $\log q_k$ at unit speed lowers the risk at a rate "
            rf"of nearly $(p_y - p_k)\, |{g}'(1/2)|/2$ or more. The second derivative is bounded on the reports of "
            "bounded risk, so this too gains a fixed amount."
        ),
    ]


@narrator("reverses_order", idea="Giving the largest entry of a report to the least probable class costs nothing.")
def _reverses_order(page: Telling, step: Checked) -> list[Block]:
    *conditions, rises = step.premises
    form = _form_of(page, step, (rises,))
    close = say(
        "Let $k$ be the only least probable class, and $q_y$ the largest entry of a report. Swapping $q_y$ and $q_k$ "
        rf"changes the risk by $(p_y - p_k)\, ({form.at('q_k')} - {form.at('q_y')}) \le 0$. So the reports that rank "
        "$k$ first do as well as any."
    )
    return [_written(step, form), *_slope(page, "Then ", rises, form, 1, []), *side_conditions(page, conditions), close]
