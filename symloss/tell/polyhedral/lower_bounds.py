"""The chain of inequalities that gives the least risk, and what equality in it says of optimal scores."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import MIRRORED
from symloss.algebra.signs import evident
from symloss.algebra.terms import Entry, P, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.field import UNIT, Form, Ratio, scaled
from symloss.kernel.losses.polyhedra.hinges import Expansion, Hinge, LowerBound, Share, conditions
from symloss.kernel.losses.rules.polyhedral.lower_bounds import Inequality, bounds_of, context_of, inequalities
from symloss.record.prose import Block, Display, Items, Text
from symloss.syntax import tree as t
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import Line, chain, form_of, stacked
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.polyhedral.vectors import number, vector
from symloss.tidy.printing import compared, neat, tree


def _bounds(step: Checked) -> list[LowerBound]:
    return bounds_of(step.goal.loss, step.goal.optimal, step.goal.in_blocks, step.certificate["weights"])


def _needed(forms: list[Form], suffice: Callable[[list[Form]], bool]) -> list[Form]:
    """Without those that the others can do without."""
    for form in reversed(forms):
        others = [x for x in forms if x != form]
        try:
            forms = others if suffice(others) else forms
        except tm.Unsupported:
            continue
    return forms


def _comparison(risk: Expansion, form: Form, vector: Expr, relation: str = ">=") -> Text:
    lead = next((x for x in form if x), UNIT)
    places = [k for k, x in enumerate(form[:-1]) if x]
    if vector == V and len(places) == 1 and (risk.field.holds(lead, ">") or risk.field.holds(lead, "<")):
        sides = tree(Entry(V, risk.classes[places[0]])), tree(risk.field.term(-form[-1] / lead))
        return condition(t.Compare((relation if risk.field.holds(lead, ">") else MIRRORED[relation],), sides))
    if isinstance(lead, Ratio) and risk.field.holds(lead, "!=") and not any(isinstance(x / lead, Ratio) for x in form):
        form = scaled(risk.field.side(lead) / lead, form)
    x, ctx = risk.term(form, vector), context_of(risk)
    if len(entries := x.atoms(Entry)) == 1:
        (entry,) = entries
        constant = tm.substitute(x, {entry: 0})
        slope = tm.substitute(x, {entry: 1}) - constant
        for sign, to in ((">", relation), ("<", MIRRORED[relation])) if tm.symbols(slope) else ():
            if evident(slope, sign, ctx):
                return condition(t.Compare((to,), (tree(entry), tree(neat(-constant / slope, ctx)))))
    return condition(compared(x, relation))


def _region(bound: LowerBound) -> Text:
    corners = set(bound.risk.corners(bound.walls))
    walls = _needed(bound.walls, lambda fewer: set(bound.risk.corners(fewer)) == corners)
    return joined([_comparison(bound.risk, wall, P) for wall in walls])


def _by_region(bounds: list[LowerBound], told: list[list[Block]]) -> list[Block]:
    if all(blocks == told[0] for blocks in told):
        return told[0]
    regions = [(_region(bound), blocks) for bound, blocks in zip(bounds, told) if blocks]
    return [Items(tuple((say("Let #1.", region or text("$p$ be arbitrary")), *blocks) for region, blocks in regions))]


def _setting(risk: Expansion) -> list[Block]:
    if risk.apart is not None:
        return [say(f"Let $#1$ be a {'least' if risk.apart else 'most'} probable class.", risk.classes[risk.apart])]
    if not risk.order:
        return []
    order = r" \ge ".join(f"p_{k}" for k in risk.classes)
    return [say(f"The loss treats the classes alike, so we may take ${order}$.")]


def _over_classes(risk: Expansion, terms: list[Expr]) -> Expr:
    """The sum of the term of the class apart and those of the others."""
    assert risk.apart is not None
    (k, single), (j, other) = ((risk.classes[b], terms[b]) for b in (risk.apart, 1 - risk.apart))
    if _is_alike(risk, terms):
        return tm.total(other, j)
    return single + tm.ClassSum.of(j, other, 1 - tm.IsZero(j - k))


def _is_alike(risk: Expansion, terms: list[Expr]) -> bool:
    """Whether the term of the other classes serves the class apart too."""
    assert risk.apart is not None
    at_single = tm.substitute(terms[1 - risk.apart], {risk.classes[1 - risk.apart]: risk.classes[risk.apart]})
    return is_zero(at_single - terms[risk.apart], context_of(risk))


def _whole(risk: Expansion) -> Named:
    if risk.apart is None:
        return Named("L(p, v)", risk.total(risk.hinges))
    terms = [risk.total(x for x in risk.hinges if x.block == block) for block in range(2)]
    return Named("L(p, v)", _over_classes(risk, terms))


def _classes_in(x: Expr) -> list[str]:
    return sorted(map(str, x.atoms(Entry)))


def _why(bound: LowerBound, shares: list[Share]) -> Text:
    """The weights whose signs come from the order of p, and the constraints that are used."""
    risk, ctx = bound.risk, context_of(bound.risk)
    weights = sorted(dict.fromkeys(risk.term(x.weight, P) for x in shares), key=_classes_in)
    reasons = []
    if doubtful := [text("$#1$", x) for x in weights if not evident(x, ">=", ctx)]:
        reasons.append(text("#1 #2 not negative", joined(doubtful), "are" if doubtful[1:] else "is"))
    reasons += [_comparison(risk, x.piece, V, "<=") for x in shares if x.hinge.factor is None]
    return text(", as #1", joined(reasons)) if reasons else ()


def _rows(lines: list[Inequality], step: Checked) -> Display:
    shown = (chain(x.ctx, x.left, Line(">=", x.right), by=step.premises) for x in lines)
    return stacked(shown)


def _least(bound: LowerBound) -> Expr:
    """The risk of the vertex. For sorted p it is written in the extremes, as the formula of the Bayes risk is."""
    risk, form = bound.risk, bound.risk.risk(bound.vertex)
    if risk.apart is None and risk.order and risk.dimension > 2:
        middle = form[risk.dimension // 2]
        return risk.as_written((*(x - middle for x in form[:-1]), middle), P)
    return neat(risk.term(form, P), context_of(risk))


def _class_by_class(bound: LowerBound, step: Checked, single: int) -> list[Block]:
    risk, lines, other = bound.risk, inequalities(bound), 1 - single
    j, k, lowered = risk.classes[other], risk.classes[single], [x.right for x in lines]
    blocks: list[Block]
    if _is_alike(risk, lowered):
        why = _why(bound, [x for x in bound.shares if x.hinge.block == other])
        blocks = [say("For every class $#1$#2,", j, why), _rows([lines[other]], step)]
    else:
        lead = say("For $#1$ and for every other class $#2$#3,", k, j, _why(bound, bound.shares))
        blocks = [lead, _rows([lines[single], lines[other]], step)]
    reason = ", and as the scores sum to zero" if risk.is_centred else ""
    blocks.append(say(f"Adding up{reason}, $L(p, v)$ is at least"))
    blocks.append(chain(context_of(risk), _over_classes(risk, lowered), Line("==", _least(bound))))
    scores = [number(risk.field, bound.vertex.scores[block]) for block in (single, other)]
    if scores[0] == scores[1]:
        return [*blocks, say("This is attained by giving every class the score #1.", scores[0])]
    return [*blocks, say("This is attained by giving class $#1$ the score #2, and the others #3.", k, *scores)]


def _one_bound(bound: LowerBound, step: Checked) -> list[Block]:
    if bound.risk.apart is not None:
        return _class_by_class(bound, step, bound.risk.apart)
    risk, lines, whole, least = bound.risk, inequalities(bound), _whole(bound.risk), _least(bound)
    why = _why(bound, bound.shares)
    lead = say("Then#1,", why) if why else say("Then")
    attained = say("This is attained at #1.", vector(risk.table, bound.vertex.scores, "v"))
    if len(lines) == 1 and lines[0].left == whole.term:
        last = Line("==", least, text("as the scores sum to zero") if risk.is_centred else ())
        return [lead, chain(lines[0].ctx, whole, Line(">=", lines[0].right), last, by=step.premises), attained]
    value = form_of(whole.term + sum(x.right - x.left for x in lines), least, context_of(risk))
    return [lead, _rows(lines, step), say("In $L(p, v)$ the scores now cancel, which leaves #1.", value), attained]


def _principle(hinge: Hinge) -> str:
    if hinge.is_absolute_value:
        return "An absolute value is at least its argument times any number between $-1$ and $1$."
    if len(hinge.pieces) == 2 and not all(map(any, hinge.pieces)):
        return "A hinge is at least its argument times any number between $0$ and $1$."
    return "A maximum is at least any weighted mean of its terms."


def _argument(step: Checked) -> list[Block]:
    bounds = _bounds(step)
    risk, whole = bounds[0].risk, _whole(bounds[0].risk)
    blocks = [*_setting(risk), say("The conditional risk is"), chain(context_of(risk), whole, Line("==", whole.term))]
    blocks += map(say, dict.fromkeys(_principle(x) for x in risk.hinges if len(x.pieces) > 1))
    return [*blocks, *_by_region(bounds, [_one_bound(bound, step) for bound in bounds])]


def _chain(page: Telling, step: Checked) -> list[Block]:
    """If an earlier proof has the chain, this one recalls as much of it as it needs."""
    argument, bounds = _argument(step), _bounds(step)
    risk, setting = bounds[0].risk, text("")
    if risk.apart is not None:
        setting = text(
            f", where $#1$ is a {'least' if risk.apart else 'most'} probable class", risk.classes[risk.apart]
        )
    elif risk.order:
        setting = text(", for $p$ in decreasing order")
    if page.key == "bayes_risk":
        risks = [text("$#1$", x) for x in dict.fromkeys(map(_least, bounds))]
        claim = text("the least risk is the smallest of #1" if risks[1:] else "the least risk is #1", joined(risks))
    elif page.key == "partial_loss":
        scores = [vector(risk.table, x.scores) for x in step.goal.vertices]
        claim = text("one of #1 is optimal" if scores[1:] else "#1 is optimal", joined(scores))
        setting = text(", for $p$ in decreasing order") if risk.order else ()
    else:
        return once(argument, lambda: argument, "We use the inequalities in the proof of [=there]#1.", setting)
    return once(argument, lambda: argument, "By the proof of [=there], #1#2.", claim, setting)


def _demands(bound: LowerBound, shares: list[Share], suffice: Callable[[list[Form]], bool]) -> Text:
    """Which weights are positive, and what equality then needs; nothing if the constraints alone suffice."""
    risk, needed = bound.risk, _needed(conditions(shares), suffice)
    used = [x for x in shares if any(form in needed for form in conditions([x]))]
    weights = [text("$#1$", x) for x in dict.fromkeys(risk.term(x.weight, P) for x in used) if not x.is_Rational]
    demands = []
    for place, form in enumerate(needed):
        opposite = scaled(-UNIT, form)
        is_constraint = any(x.factor is None and x.pieces[0] == form for x in risk.hinges)
        if opposite not in needed[:place]:
            demands.append(_comparison(risk, form, V, "==" if opposite in needed or is_constraint else ">="))
    if not demands:
        return ()
    if not weights:
        return text("equality needs #1", joined(demands))
    verb = "weights #1 are" if weights[1:] else "weight #1 is"
    return text(f"the {verb} positive, so equality needs #2", joined(weights), joined(demands))


def _determined(bound: LowerBound) -> list[Block]:
    risk = bound.risk
    demands = _demands(bound, bound.forced_off_ties(), risk.leave_one_prediction)
    if not demands:
        return [say("No other scores are allowed.")]
    if risk.apart is not None:
        demands += text(" for every class $#1$ but $#2$", risk.classes[1 - risk.apart], risk.classes[risk.apart])
    if risk.table.shifts:
        return [say("Away from ties #1. This determines the scores up to a shift.", demands)]
    subject = "With their zero sum, this" if risk.is_centred else "This"
    return [say(f"Away from ties #1. {subject} determines the scores.", demands)]


@narrator("bound_attained", idea="Lowering each maximum to a mean of its terms gives a bound that is attained.")
def _attained(page: Telling, step: Checked) -> list[Block]:
    if not step.goal.unique:
        return _chain(page, step)
    bounds = _bounds(step)
    lead = [say("It remains to see when equality holds.")] if bounds[1:] else []
    return [*_chain(page, step), *lead, *_by_region(bounds, [_determined(bound) for bound in bounds])]


@narrator("pieces_below")
def _pieces_below(page: Telling, step: Checked) -> list[Block]:
    return []


def _mistakes(bound: LowerBound) -> list[Block]:
    risk, blocks = bound.risk, list[Block]()
    for y, likelier, shares in bound.forced_by_mistakes():
        demands = _demands(bound, shares, partial(risk.keep_from_the_top, y=y))
        less = condition(compared(Entry(P, risk.classes[y]) - Entry(P, risk.classes[likelier]), "<"))
        reason = "As the scores sum to zero," if risk.is_centred else "So"
        if not demands:
            blocks.append(say("No allowed scores rank class $#1$ first.", risk.classes[y]))
            continue
        blocks.append(say(f"If #1, then #2. {reason} class $#3$ is not ranked first.", less, demands, risk.classes[y]))
    return blocks


@narrator(
    "wrong_rankings_lose", idea="Equality in the lower bound on the risk keeps a less probable class from the top."
)
def _wrong_rankings(page: Telling, step: Checked) -> list[Block]:
    goal, certificate = step.goal, step.certificate
    bounds = bounds_of(goal.loss, certificate["optimal"], certificate["in_blocks"], certificate["weights"])
    return [
        *page.tell(step.premises[0]),
        say("Let $v$ be optimal, so that it attains the bound."),
        *_by_region(bounds, [_mistakes(bound) for bound in bounds]),
        ATTAINED,
    ]


ATTAINED = say(
    "This is enough, since a piecewise-linear risk attains its infimum on the scores that rank a given class first."
)
