"""A hypothesis about every class, taken at one."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.context import indices_in
from symloss.kernel.core.goals import Goal, Sign, require
from symloss.kernel.core.proofs import rule


def is_instance(goal: Sign) -> bool:
    indices = indices_in(goal.expr) if goal.ctx.universal else ()
    facts = (fact for fact, relation in goal.ctx.universal if relation == goal.relation)
    return len(indices) == 1 and any(
        tm.substitute(fact, dict.fromkeys(indices_in(fact), indices[0])) == goal.expr for fact in facts
    )


@rule(Sign)
def assumed_of_every_class(goal: Sign) -> list[Goal]:
    """What is assumed of every class holds for any one."""
    require(is_instance(goal), "no hypothesis says so")
    return []
