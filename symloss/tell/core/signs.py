"""Proofs of inequalities. A routine one is stated and no more; a hard one is followed by its checked steps."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import RELATION, SIGNS
from symloss.algebra.normal import normal
from symloss.algebra.raising import MIRRORED
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.signs import interval
from symloss.record.prose import Block, Items, Text
from symloss.syntax.frozen import frozen
from symloss.tell.core.inequalities import because, completed_square, from_the_ends, inequality, shows_its_sign
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, over, say, supposed, text
from symloss.tell.page.relations import Side, form_of, inline, substituting
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import SIGN_WORDS, is_short, neat, tree

_DECIDED = ("bisection", "no_roots", "z3")
_BY_Z3: Text = ("which z3 confirms",)
_BOOKKEEPING = ("evident", "have", "termwise", "cases", "eliminate", "impossible", "between")


@frozen
class _Called:
    """`sign` times a goal's term has been printed as this function, though perhaps in another form."""

    function: Function
    sign: int = 1

    def of(self, goal: Sign) -> Function:
        return replace(self.function, term=self.sign * goal.expr)


def is_routine(step: Checked) -> bool:
    """Whether a reader needs no argument: each step only rearranges or splits, and none brings in a new bound."""
    if step.rule == "between" and step.certificate["scaled"] or step.rule == "have" and _form(step) is not None:
        return all(x.rule == "evident" for x in step.premises) and is_short(step.goal.expr, 16)
    if step.rule == "no_roots":
        return completed_square(step.goal.expr) is not None
    return step.rule in _BOOKKEEPING and all(map(is_routine, step.premises))


def _form(step: Checked) -> Expr | None:
    return step.certificate.get("form")


def _range(goal: Sign, left: Function | Named | None) -> Text:
    """A constant needs no range, unless it is the derivative of one piece of a function."""
    x = left.variable if isinstance(left, Function) else tm.ZERO
    piece = any(tm.symbols(x) & tm.symbols(fact) and fact not in (x, 1 - x) for fact, _ in goal.ctx.facts)
    return over(goal.ctx, neat(goal.expr, goal.ctx), x if piece else tm.ZERO)


def _grows_in(step: Checked) -> Expr | None:
    """The variable, if the argument is by the monotonicity of this very term, which then needs a name."""
    if step.rule == "monotone":
        return step.certificate["variable"]
    rest = [x for x in step.premises if not is_routine(x)] if step.rule in ("have", "cases") else []
    found = {_grows_in(x) if _ratio(x, step) in (1, -1) else None for x in rest}
    return found.pop() if len(found) == 1 and _form(step) is None else None


def established(
    page: Telling,
    lead: str | Text,
    step: Checked,
    left: Function | Named | None = None,
    sign: int = 1,
    factor: Expr = tm.ONE,
    as_value: bool = False,
) -> list[Block]:
    """A sentence that starts with `lead` and states the inequality on its range, and then the argument for it.

    `left` is a name for the goal's term times `sign` and a positive `factor`. With `as_value`, the lead names it.
    """
    goal, where = step.goal, _range(step.goal, left)
    if left is None and not as_value and goal not in page.told and (variable := _grows_in(step)) is not None:
        left = Function(page.letter("hGHFKJ"), variable, sign * factor * goal.expr)
    name = _Called(left, sign) if isinstance(left, Function) and factor == 1 else None
    claim = inequality(step, left.named if isinstance(left, Function) else left, sign, factor, as_value)
    if claim:
        claim = text("#1#2#3", lead, claim, where if where != page.range else ())
    elif as_value:
        claim = text(f"#1a term that is too long to print, and this is {SIGN_WORDS[goal.relation]}", lead)
    else:
        claim = text("What remains is an inequality that is too long to print")
    if not is_routine(step) and shows_its_sign(step):
        return [say("#1.", claim)]
    if not is_routine(step) and (reason := _in_a_clause(step)):
        page.told.add(goal)
        return [say("#1, #2.", claim, reason)]
    return [say("#1#2.", claim, because(page, step)), *argument(page.within(where), step, name)]


def _in_a_clause(step: Checked) -> Text:
    """The reason, if it is one comparison of squares or one appeal to a decision procedure."""
    inner = _reduced(step)
    if inner.rule == "by_squaring" and all(map(is_routine, inner.premises)):
        return _by_squares(inner)
    if inner.rule == "between" and inner.certificate["term"].func in (sp.Symbol, tm.Parameter, tm.Entry):
        # Rescaling a variable tells the reader nothing if a machine takes over afterwards.
        rest = _in_a_clause(inner.premises[-1]) if all(map(is_routine, inner.premises[:-1])) else ()
        return rest if rest == _BY_Z3 else ()
    if inner.rule == "z3":
        return _BY_Z3
    if inner.rule not in _DECIDED or _ratio(inner, step) is None:
        return ()
    if inner.rule == "no_roots":
        if forms := from_the_ends(inner.goal.expr, inner.goal.ctx):
            return text("because #1", forms[0])
        whole_line = bounds(inner.certificate["variable"], inner.goal.ctx)[:2] == (-inf, inf)
        return (f"as Sturm's theorem shows that it has no {'real root' if whole_line else 'root there'}",)
    return ("by interval arithmetic on a subdivision of that range",)


def _by_squares(step: Checked) -> Text:
    ctx = step.goal.ctx
    terms = step.certificate["large"], step.certificate["small"], step.premises[-1].goal.expr
    forms = [neat(x, ctx) for x in terms]
    if not all(is_short(x, 40) for x in forms):
        return ("as squaring shows",)
    return text("as the square of #1 exceeds that of #2 by #3", *(form_of(*pair, ctx) for pair in zip(terms, forms)))


def _reduced(step: Checked) -> Checked:
    """The one hard inequality that is left when the factors of evident sign are cancelled."""
    while step.rule == "have" and _form(step) is None:
        rest = [x for x in step.premises if not is_routine(x)]
        if len(rest) != 1:
            break
        step = rest[0]
    return step


def _ratio(a: Checked, b: Checked) -> Expr | None:
    ratio = tm.ONE if a is b else normal(a.goal.expr / b.goal.expr, b.goal.ctx)
    return ratio if ratio.is_Rational else None


def argument(page: Telling, step: Checked, name: _Called | None = None) -> list[Block]:
    """Why an inequality that has just been stated holds."""
    if is_routine(step) or not page.is_new(step.goal):
        return []
    if reason := _in_a_clause(step):
        return [say("This holds, #1.", reason)]
    return _STEPS[step.rule](page, step, name) if step.rule in _STEPS else page.tell(step)


def hard(page: Telling, steps: Iterable[Checked]) -> list[Checked]:
    """Those inequalities among the steps that need an argument and have not had one."""
    return [x for x in steps if isinstance(x.goal, Sign) and not is_routine(x) and x.goal not in page.told]


def side_conditions(page: Telling, steps: Iterable[Checked], lead: str | Text = "Here ") -> list[Block]:
    """Each inequality among the steps that needs an argument in every form, with that argument."""
    blocks: list[Block] = []
    for step in steps:
        if hard(page, [step]) and not shows_its_sign(step):
            blocks += established(page, "Also " if blocks else lead, step)
    return blocks


@narrator("monotone", *_DECIDED, *_BOOKKEEPING)
def _sign(page: Telling, step: Checked) -> list[Block]:
    return side_conditions(page, [step], "We have ")


def _have(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    if (inner := _reduced(step)) is not step:
        if (ratio := _ratio(inner, step)) is None:
            return established(page, "Up to factors of known sign this is ", inner)
        return argument(page, inner, replace(name, sign=name.sign * int(ratio)) if name and abs(ratio) == 1 else None)
    *lemmas, last = step.premises
    if (form := _form(step)) is None:
        restated = [x for x in hard(page, lemmas) if (_ratio(x, step) or 0) > 0]  # They have just been stated.
        blocks = side_conditions(page, [x for x in lemmas if x not in restated], "Indeed, ")
        return [*blocks, *(block for x in restated for block in argument(page, x)), *argument(page, last, name)]
    if last.rule == "have" and _form(last) is not None and not hard(page, lemmas):
        return _have(page, last, name)
    if not is_short(form):
        return [say("Multiply it out."), *side_conditions(page, lemmas), *argument(page, last)]
    rewritten = inline(step.goal.ctx, form, step.goal.relation, 0, by=[step])
    if last.rule == "termwise" and not hard(page, lemmas):
        term = last.premises[0]
        why = [] if is_routine(term) else established(page, "Indeed, ", _reduced(term))
        return [say("This can be written as #1, which holds term by term.", rewritten), *why]
    weakly = step.goal.relation[0] + "="
    is_termwise = form.is_Add and weakly != "!=" and all(evident(x, weakly, step.goal.ctx) for x in form.args)
    reason = ", where each term has that sign" if is_termwise and not any(x.is_Add for x in form.args) else ""
    return [
        say("This can be written as #1#2.", rewritten, reason),
        *side_conditions(page, lemmas, "In particular "),
        *argument(page, last, name),
    ]


def _termwise(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    return established(page, "This holds term by term, as ", _reduced(step.premises[0]))


def _cases(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    on, relations = step.certificate["on"], step.certificate["relations"]
    cases = list(zip(relations, step.premises[-len(relations) :]))
    easy = sum(SIGNS[to] for to, case in cases if is_routine(case))
    items = []
    for label, case in ((supposed([(on, to)]), case) for to, case in cases if not is_routine(case)):
        inside = page.within(over(case.goal.ctx, case.goal.expr))
        if case.goal.expr != step.goal.expr:
            items.append(established(inside, text("If #1, it reads ", label), case))
        elif reason := _in_a_clause(case):
            items.append([say("It holds for #1, #2.", label, reason)])
        elif case.rule == "monotone" and name:
            items.append(_monotone(inside, case, name, text("For #1, ", label)))
        else:
            items.append([say("Let #1.", label), *argument(inside, case, name)])
    blocks: list[Block] = [say("This is clear if #1.", supposed([(on, RELATION[easy])]))] if easy in RELATION else []
    if len(items) == 1 or all(len(item) == 1 for item in items):
        return blocks + [block for item in items for block in item]
    return [*blocks, Items(tuple(map(tuple, items)))]


def _eliminate(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    equation = supposed([(step.certificate["equation"], "==")])
    lead = text("Once $#1$ is eliminated by #2, it reads ", step.certificate["unknown"], equation)
    return established(page, lead, step.premises[0])


def _impossible(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    facts = supposed((x, relation) for _, x, relation in step.certificate["combination"])
    return [say("This case is empty, since #1 cannot hold together.", facts), *side_conditions(page, step.premises)]


def _monotone(page: Telling, step: Checked, name: _Called | None, lead: Text = ("Indeed, ",)) -> list[Block]:
    goal, x, side = step.goal, step.certificate["variable"], step.certificate["side"]
    blocks: list[Block] = []
    if name is None or name.function.variable != x:
        name = _Called(Function(page.letter("hGHFKJ"), x, goal.expr))
        named = name.function.named
        formula = inline(goal.ctx, named, "==", neat(goal.expr, goal.ctx)) if is_short(goal.expr) else named.text
        blocks, lead = [say("Call it #1.", formula)], ("Then ",)
    end, function, sign = interval(x, goal.ctx)[side < 0], name.of(goal), name.sign
    limits, starts, conditions = list[Text](), list[Checked](), list[Checked]()
    # Of a chain of derivatives only the limits are printed, and the last derivative.
    while step.rule == "monotone" and (step.certificate["variable"], step.certificate["side"]) == (x, side):
        *more, start, step = step.premises
        limits.append(_limit(function.beside(end, side, start.goal.ctx), start, sign))
        conditions, starts, sign = [*conditions, *more], [*starts, start], sign * side
        function = replace(function, term=sign * step.goal.expr, order=function.order + 1)
    blocks += established(page, text("#1#2, and ", lead, joined(limits, ", ")), step, function, sign)
    return [*blocks, *side_conditions(page, starts, "As for the limit, "), *side_conditions(page, conditions)]


def _limit(limit: Named, start: Checked, sign: int) -> Text:
    goal = start.goal
    x = neat(sign * goal.expr, goal.ctx)
    rest: tuple[Side | str, ...] = () if x.is_Rational else (goal.relation if sign > 0 else MIRRORED[goal.relation], 0)
    return inline(goal.ctx, limit, "==", x, *rest, by=[start])


def _between(page: Telling, step: Checked, name: _Called | None) -> list[Block]:
    *conditions, last = step.premises
    term, new, low, high, relation = (step.certificate[key] for key in ("term", "name", "low", "high", "relation"))
    if not step.certificate["scaled"] or (low, high) in ((0, 1), (0, sp.oo)):
        blocks = side_conditions(page, conditions)
        if is_routine(last):
            return blocks
        letter = inline(step.goal.ctx, Named("#1", term, (tree(new),)), "==", term)
        return [*blocks, *established(page, text("With #1 this is ", letter), last)]
    less, ctx = MIRRORED[relation], step.goal.ctx
    below: tuple[Side | str, ...] = () if low.is_infinite else (neat(low, ctx), less)
    above: tuple[Side | str, ...] = () if high.is_infinite else (less, neat(high, ctx))
    bound = inline(ctx, *below, neat(term, ctx), *above, by=conditions)
    blocks = [say("Use the #1 #2.", "bounds" if below and above else "bound", bound)]
    if not (below and above) and len(hard(page, conditions)) == 1:
        blocks += argument(page, hard(page, conditions)[0])
    value = (high - new) if low.is_infinite else low + new * (1 if high.is_infinite else neat(high - low, ctx))
    change = text("With #1, the claim becomes ", substituting(term, value))
    return [*blocks, *side_conditions(page, conditions), *established(page, change, last)]


_STEPS = {
    "have": _have, "termwise": _termwise, "cases": _cases, "eliminate": _eliminate, "impossible": _impossible,
    "monotone": _monotone, "between": _between,
}  # fmt: skip
