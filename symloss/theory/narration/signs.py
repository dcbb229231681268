"""Inequalities. A routine one is stated and no more; a hard one is followed by the steps that the kernel checked."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, SIGNS, Context
from symloss.algebra.normal import is_zero, normal
from symloss.kernel.goals import Sign
from symloss.kernel.proofs import Proof
from symloss.kernel.rules.signs import interval
from symloss.record.prose import Block, Items, Math, Text, say, text
from symloss.search.gather import length
from symloss.search.prover import is_parametric
from symloss.theory.narration import wording as w
from symloss.theory.narration.points import joined
from symloss.theory.narration.registry import NARRATORS, current, narrate, narrator, telling

_HARD = ("monotone", "bisection", "no_roots", "z3")
_BOOKKEEPING = ("evident", "have", "termwise", "cases", "eliminate", "impossible", "between")


@dataclass(frozen=True)
class Function:
    """The name under which a term was printed: `sign` times the term is this derivative of `head`."""

    head: str
    variable: Expr
    order: int = 0
    sign: int = 1

    @property
    def math(self) -> Math:
        primes = "'" * self.order if self.order < 4 else f"^{{({self.order})}}"
        return Math(f"{self.head}{primes}(#1)", (w.tree(self.variable),))


def is_routine(proof: Proof) -> bool:
    """Whether a reader needs no argument: each step only rearranges or splits, and none brings in a new bound."""
    if proof.rule == "between" and proof.certificate["scaled"] or proof.rule == "have" and "form" in proof.certificate:
        return all(x.rule == "evident" for x in proof.premises) and w.is_short(proof.goal.expr, 16)
    return proof.rule in _BOOKKEEPING and all(map(is_routine, proof.premises))


def _visible(x: Expr, ctx: Context) -> int:
    """The signs that a reader can read off the term as it is written."""
    if w.is_short(x, 9):
        return signs.sign(x, ctx)
    if x.is_Add:
        masks = [_visible(arg, ctx) for arg in x.args]
        either = reduce(int.__or__, masks)
        return ANY if either & POSITIVE and either & NEGATIVE else signs.sign(x, ctx)
    if x.is_Mul or x.is_Pow and not x.exp.is_even:
        hidden = any(_visible(arg, ctx) | NULL == ANY for arg in (x.args if x.is_Mul else x.args[:1]))
        return ANY if hidden else signs.sign(x, ctx)
    return signs.sign(x, ctx)


def _plainest(x: Expr, relation: str, ctx: Context) -> Expr:
    """Of the forms of a term, a short one that shows its sign."""
    tidy = w.neat(x, ctx)
    if not w.is_short(tidy) or not _visible(tidy, ctx) & ~SIGNS[relation]:
        return tidy
    forms = (form for form in (normal(x, ctx), x) if length(form) <= 2 * length(tidy) + 10)
    return next((form for form in forms if not _visible(form, ctx) & ~SIGNS[relation]), tidy)


def because(proof: Proof) -> Text:
    """`, because alpha > 1`: the hypotheses on the parameters without which an evident sign would not be so."""
    goal = proof.goal
    own = {s for s in tm.symbols(goal.expr) if is_parametric(s)} if proof.rule == "evident" else set()
    facts = [f for f in goal.ctx.facts if is_parametric(f[0]) and own & tm.symbols(f[0]) and w.is_short(f[0], 12)]
    ctx, needed = goal.ctx, []
    for fact in facts if len(facts) <= 4 and w.is_short(goal.expr) and goal.relation != "==" else ():
        fewer = replace(ctx, facts=tuple(other for other in ctx.facts if other != fact))
        if signs.evident(goal.expr, goal.relation, fewer):
            ctx = fewer
        else:
            needed.append(fact)
    return text(", because #1", w.stated(needed)) if needed else ()


def inequality(proof: Proof, left: Math | None = None, sign: int = 1, factor: Expr = tm.ONE) -> Text:
    """`left = term > 0`, where left is the goal's term times `sign` and a positive `factor`."""
    goal = proof.goal
    relation = goal.relation if sign > 0 else w.MIRRORED[goal.relation]
    x = _plainest(sign * factor * goal.expr, relation, goal.ctx)
    relation = {">=": ">", "<=": "<"}.get(relation, relation) if x.is_Rational and x else relation
    if left is None:
        if not w.is_short(x):
            return text(f"a term that is too long to print is {w.SIGN_WORDS[relation]}")
        return text("$#1$", w.compared(x, relation)) if w.is_short(x, 7) else _against_zero("", (), x, relation)
    if x == 0 or not w.is_short(x):
        return (Math(f"{left.template} {'=' if x == 0 else w.LATEX[relation]} 0", left.args),)
    return _against_zero(left.template + " = ", left.args, x, relation)


def _against_zero(lead: str, args: tuple, x: Expr, relation: str) -> Text:  # type: ignore[type-arg]
    return (Math(f"{lead}#{len(args) + 1} {w.LATEX[relation]} 0", (*args, w.tree(x))),)


def established(
    lead: str | Text, proof: Proof, left: Function | Math | None = None, sign: int = 1, factor: Expr = tm.ONE
) -> list[Block]:
    """A sentence that starts with `lead` and states the inequality on its range, and then the argument for it."""
    goal = proof.goal
    name = replace(left, sign=sign) if isinstance(left, Function) and factor == 1 else None
    claim = inequality(proof, left.math if isinstance(left, Function) else left, sign, factor)
    where = w.over(goal.ctx, goal.expr)
    where = where if where != current().names.get("range") else ()
    with telling() as now:
        now.printed[goal.expr, goal.ctx] = left, sign, factor
        now.names["range"] = where or now.names.get("range")
        if reason := _in_a_clause(proof):
            return [say("#1#2#3, #4.", lead, claim, where, reason)]
        return [say("#1#2#3#4.", lead, claim, where, because(proof)), *argument(proof, name)]


def restated(lead: Text, proofs: list[Proof]) -> list[Block]:
    """Inequalities that an earlier proposition printed in a weaker form; nothing, unless it printed them all."""
    printed = [current().printed.get((x.goal.expr, x.goal.ctx)) for x in proofs]
    if not all(printed):
        return []
    leads = [text("#1the inequality is in fact strict: ", lead), *[("Likewise ",)] * len(proofs)]
    return [block for own, x, how in zip(leads, proofs, printed) for block in established(own, x, *how)]


def _in_a_clause(proof: Proof) -> Text:
    """The reason, if it is one appeal to a decision procedure."""
    while (inner := _passed_on(proof)) is not None:
        proof = inner
    if proof.rule == "z3":
        return ("as z3 confirms",)
    if proof.rule == "bisection":
        return ("by interval arithmetic on a subdivision of that range",)
    if proof.rule == "no_roots":
        span = bounds(proof.certificate["variable"], proof.goal.ctx)
        return (f"as Sturm's theorem finds no {'root there' if span[:2] != (-sp.oo, sp.oo) else 'real root'}",)
    return ()


def _passed_on(proof: Proof) -> Proof | None:
    """The one hard premise, if it is the goal itself up to a constant factor."""
    hard = [x for x in proof.premises if not is_routine(x)]
    if proof.rule != "have" or len(hard) != 1 or "form" in proof.certificate:
        return None
    return hard[0] if normal(hard[0].goal.expr / proof.goal.expr, proof.goal.ctx).is_Rational else None


def argument(proof: Proof, name: Function | None = None) -> list[Block]:
    """Why an inequality that has just been stated holds."""
    with telling() as now:
        if is_routine(proof) or not now.is_new(proof.goal):
            return []
        if reason := _in_a_clause(proof):
            return [say("This holds, #1.", reason)]
        step = _STEPS.get(proof.rule)
        return step(proof, name) if step else narrate(proof) if NARRATORS.get(proof.rule) is not _sign else []


def hard(proofs: tuple[Proof, ...] | list[Proof]) -> list[Proof]:
    """Those inequalities among the proofs that need an argument and have not had one."""
    signs_only = (x for x in proofs if isinstance(x.goal, Sign))
    return [x for x in signs_only if not is_routine(x) and x.goal not in current().told]


def side_conditions(proofs: tuple[Proof, ...] | list[Proof], lead: str = "Here ") -> list[Block]:
    return [block for x in hard(proofs) if hard([x]) for block in established(lead, x)]


@narrator(*_HARD, *_BOOKKEEPING)
def _sign(proof: Proof) -> list[Block]:
    return side_conditions([proof], "We have ")


def _have(proof: Proof, name: Function | None) -> list[Block]:
    goal, (*lemmas, last) = proof.goal, proof.premises
    if (inner := _passed_on(proof)) is not None:
        ratio = normal(inner.goal.expr / goal.expr, goal.ctx)
        return argument(inner, replace(name, sign=name.sign * int(ratio)) if name and abs(ratio) == 1 else None)
    if "form" not in proof.certificate:
        needed = hard(lemmas)
        lead = "Indeed, the other factors have evident signs, and " if len(needed) == 1 else "Among its factors, "
        blocks = [x for k, own in enumerate(needed) for x in established("Further, " if k else lead, own)]
        return blocks + argument(last, name)
    form = proof.certificate["form"] * (name.sign if name else 1)
    if not w.is_short(form):
        return [say("Indeed, expand it."), *side_conditions(lemmas), *argument(last)]
    subject = (Math(f"{name.math.template} = #2", (*name.math.args, w.tree(form))),) if name else ()
    lead = say("Indeed, #1.", subject or text("up to a constant factor the term equals $#1$", w.tree(form)))
    return [lead, *side_conditions(lemmas), *argument(last, name)]


def _termwise(proof: Proof, name: Function | None) -> list[Block]:
    return established("Term by term, ", proof.premises[0])


def _cases(proof: Proof, name: Function | None) -> list[Block]:
    on, relations = proof.certificate["on"], proof.certificate["relations"]
    cases = [(text("$#1$", w.compared(on, to)), x) for to, x in zip(relations, proof.premises[-len(relations) :])]
    easy = [label for label, x in cases if is_routine(x)]
    items = []
    for label, own in (case for case in cases if not is_routine(case[1])):
        if own.goal.expr == proof.goal.expr:
            current().names["range"] = w.over(own.goal.ctx, own.goal.expr)
            reason = _in_a_clause(own)
            items.append([say("It holds for #1, #2.", label, reason)] if reason else [say("Let #1.", label)])
            items[-1] += [] if reason else argument(own, name)
        else:
            items.append(established(text("If #1, it reads ", label), own))
    blocks: list[Block] = [say("This is clear if #1.", joined(easy, " or "))] * bool(easy)
    return blocks + (items[0] if len(items) == 1 else [Items(tuple(map(tuple, items)))] * bool(items))


def _eliminate(proof: Proof, name: Function | None) -> list[Block]:
    equation, unknown = (proof.certificate[key] for key in ("equation", "unknown"))
    lead = text("Once $#1$ is eliminated by $#2$, it reads ", w.tree(unknown), w.compared(equation, "=="))
    return established(lead, proof.premises[0])


def _impossible(proof: Proof, name: Function | None) -> list[Block]:
    facts = w.stated((x, relation) for _, x, relation in proof.certificate["combination"])
    return [say("This case is empty, since #1 cannot hold together.", facts), *side_conditions(proof.premises)]


def _monotone(proof: Proof, name: Function | None) -> list[Block]:
    goal, x, side = proof.goal, proof.certificate["variable"], proof.certificate["side"]
    *conditions, start, slope = proof.premises
    if name is None or name.variable != x:
        name = Function(current().letter("hGHFKJ"), x)
        known = w.is_short(goal.expr) and not is_zero(goal.expr, goal.ctx)
        lead = text("Indeed, $#1(#2) = #3$".replace("#1", name.head), "", w.tree(x), w.shown(goal.expr, goal.ctx))
        lead = lead if known else text("Indeed, this term, #1,", (name.math,))
    else:
        lead = text("Indeed, #1", (name.math,))
    end = interval(x, goal.ctx)[side < 0]
    limit = w.shown(name.sign * start.goal.expr, start.goal.ctx)
    opening = text(r"#1 tends to $#2$ as $#3 \to #4$, and ", lead, limit, w.tree(x), w.tree(end))
    derivative = established(opening, slope, replace(name, order=name.order + 1), name.sign * side)
    return [*derivative, *side_conditions([start], "As for the limit, "), *side_conditions(conditions)]


def _between(proof: Proof, name: Function | None) -> list[Block]:
    *conditions, last = proof.premises
    term, new, low, high, relation = (proof.certificate[key] for key in ("term", "name", "low", "high", "relation"))
    if not proof.certificate["scaled"]:
        if is_routine(last):
            return side_conditions(conditions)
        renamed = replace(name, variable=new) if name and name.variable == term else None
        put = say("Put $#1 = #2$.", w.tree(new), w.tree(term))
        return [*side_conditions(conditions), put, *argument(last, renamed)]
    less, ctx = w.LATEX[w.MIRRORED[relation]], proof.goal.ctx
    chain = [x for x in (low, term, high) if not x.is_infinite]
    bound = Math(f" {less} ".join(f"#{k + 1}" for k in range(len(chain))), tuple(w.shown(x, ctx) for x in chain))
    value = (high - new) if low.is_infinite else low + new * (1 if high.is_infinite else w.neat(high - low, ctx))
    blocks: list[Block] = [say("Use the #1 #2.", "bounds" if len(chain) == 3 else "bound", (bound,))]
    for condition in hard(conditions):
        reason = _in_a_clause(condition)
        blocks += established("Here ", condition) if reason or len(chain) == 3 else argument(condition)
    current().names["range"] = None
    return blocks + established(text("With $#1 = #2$, the claim becomes ", w.tree(term), w.tree(value)), last)


_STEPS = {
    "have": _have, "termwise": _termwise, "cases": _cases, "eliminate": _eliminate, "impossible": _impossible,
    "monotone": _monotone, "between": _between,
}  # fmt: skip
