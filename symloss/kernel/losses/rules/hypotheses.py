"""Rules that change the hypotheses of a statement about a loss, or the form in which the loss is given."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, mentions
from symloss.algebra.terms import ONE, N
from symloss.kernel.core.goals import Goal, Sign, defined, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.signs import branches
from symloss.kernel.losses.entries import narrowed
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import COUNT, Loss
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import given_by
from symloss.syntax.tree import Formula, entries, free_names


def _with_loss(goal: Holds | Equals, loss: object) -> Goal:
    changed = replace(goal, loss=loss)  # type: ignore[arg-type]
    return replace(changed, truth=changed.loss.known(changed.truth)) if isinstance(changed, Holds) else changed


@rule(Goal)
def cite(goal: Goal) -> list[Goal]:
    """The goal is a finding of its own, which a page proves once and then refers to."""
    return [goal]


@theorem(Holds, Equals)
def special_case(goal: Holds | Equals, truth: Expr = ONE) -> list[Goal]:
    """What holds under the assumptions of the definition, or there exactly where `truth` is 1, carries over to
    hypotheses that imply them."""
    loss, whole = goal.loss, Loss.of(goal.loss.definition)
    require(whole.n in (N, loss.n) and (loss.ctx.explicit or not whole.ctx.explicit), "the classes are others")
    require((N, COUNT) not in loss.values, "the n of a binary input counts all the classes, and not its own two")
    facts = [*whole.ctx.facts, *whole.ctx.universal, *((name - value, "==") for name, value in whole.values)]
    if loss.ctx.explicit and not whole.ctx.explicit:
        facts = [*facts[: len(whole.ctx.facts)], *whole.fixing({N: loss.n}).written_out().ctx.facts]
        facts += [(name - value, "==") for name, value in whole.values]
    kept = ((loss.known(x), to) for x, to in facts)
    goals: list[Goal] = [Sign(x, to, loss.ctx) for x, to in kept if (x, to) not in loss.ctx.facts + loss.ctx.universal]
    if isinstance(goal, Equals):
        return [*goals, replace(goal, loss=whole)]
    require(all(isinstance(s, tm.Parameter) or s == N for s in tm.symbols(truth)), "the condition has a variable")
    return [
        *goals,
        *defined(loss.known(truth), loss.ctx),
        Sign(loss.known(truth) - goal.truth, "==", loss.ctx),
        Holds(whole, goal.key, truth, goal.given),
    ]


@theorem(Holds, Equals)
def parameter_cases(goal: Holds | Equals, on: Expr, relations: tuple[str, ...], solved: int = 0) -> list[Goal]:
    """Distinguish cases by the sign of a term in the parameters and n. If `solved`, what a case says of the entries
    of an indexed parameter is put into the loss."""
    loss = goal.loss
    fixed = {symbol for symbol, _ in loss.values}
    free = all(isinstance(s, tm.Parameter) or s == tm.N for s in tm.symbols(on)) and fixed.isdisjoint(tm.subterms(on))
    require(free and not (loss.ctx.explicit and mentions(on, tm.Over)), "the term is not one in the free parameters")
    branches(on, relations, loss.ctx)
    parts = (narrowed(loss, on, relation) if solved else loss.assuming(on, relation) for relation in relations)
    return [*defined(on, loss.ctx), *(_with_loss(goal, part) for part in parts)]


@theorem(Holds, Equals)
def no_such_parameters(goal: Holds | Equals) -> list[Goal]:
    """The hypotheses on the parameters contradict one another."""
    return [Sign(tm.ZERO, ">", goal.loss.ctx)]


@theorem(Holds)
def fewer_hypotheses(goal: Holds, kept: int) -> list[Goal]:
    """What holds under some of the hypotheses holds under all."""
    ctx = goal.loss.ctx
    require(goal.truth in (0, 1), "the condition may have no value without them")
    return [replace(goal, loss=replace(goal.loss, ctx=replace(ctx, facts=ctx.facts[:kept])))]


@theorem(Holds)
def truth_value(goal: Holds, value: int) -> list[Goal]:
    """Under the hypotheses at hand the condition is true throughout, or false throughout."""
    require(value in (0, 1), "a truth value is 0 or 1")
    return [Sign(goal.truth - value, "==", goal.loss.ctx), replace(goal, truth=tm.ONE * value)]


@theorem(Holds, Equals)
def list_classes(goal: Holds | Equals) -> list[Goal]:
    """For a fixed n, write out every sum over the classes."""
    return [_with_loss(goal, goal.loss.written_out())]


@theorem(Holds, Equals)
def every_n(goal: Holds | Equals, smaller: int = 0) -> list[Goal]:
    """What holds for every n from the one at hand, or for the `smaller` ones too, holds for the n at hand."""
    loss = goal.loss
    alone = not loss.ctx.universal and not any(mentions(x, tm.Entry) for x, _ in loss.ctx.facts)
    require(alone and not loss.definition.table and loss.n != tm.N, "the hypotheses name classes")
    d = loss.definition
    formulas = (d.link, d.inverse_link, None if d.kind.startswith("pairwise") else d.formula)
    in_eta = any("eta" in free_names(x) for formula in formulas for x in entries(formula or ()))
    require(d.kind not in ("margin", "weight") and not d.scalar_score and not in_eta, "two classes only")
    ctx = Context(facts=loss.ctx.facts, shapes=loss.ctx.shapes)
    ctx = ctx if smaller else ctx.assume((tm.N - loss.n, ">="))
    values = tuple(item for item in loss.values if item[0] != tm.N)
    return [replace(goal, loss=replace(loss, ctx=ctx, values=values))]


@theorem(Holds, Shows, about=given_by("weight"))
def integrated(goal: Holds | Shows, partial_losses: Formula) -> list[Goal]:
    """The loss with a given weight is the one whose continuous partial losses are its integrals."""
    loss = goal.loss.redefined("loss", partial_losses)
    loss = replace(loss, definition=replace(loss.definition, target=goal.loss.definition.target))
    require(goal.key != "concave", "the verdict is about a given Bayes risk")
    require(loss.is_continuous, "the partial losses may jump")
    return [Equals(goal.loss, "partial_loss", partial_losses), replace(goal, loss=loss)]
