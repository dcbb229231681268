"""The goal at which a search got stuck, in the plain language."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra.context import Context, indices_in
from symloss.algebra.terms import Unsupported, symbols
from symloss.kernel.core.goals import Concave, Definite, Sign
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.record.questions import PROPERTIES
from symloss.syntax import tree as t
from symloss.syntax.plain import to_text
from symloss.tidy.gather import is_parametric
from symloss.tidy.printing import SIGN_WORDS, conditions, is_short, neat, tree


def describe_goal(goal: object) -> str:
    """A clause in the plain language, to follow `no proof was found that`."""
    try:
        return _described(goal)
    except Unsupported:
        return "an auxiliary inequality holds"


def _described(goal: object) -> str:
    match goal:
        case Sign(expr, relation, ctx):
            x = neat(expr, ctx)
            claim = f"{_plain(x)} {relation} 0" if is_short(x, 80) else f"{_plain(x)} is {SIGN_WORDS[relation]}"
            return claim + _under(expr, ctx)
        case Concave(expr, variable, ctx, strictness):
            shape = "strictly concave" if strictness else "concave"
            return f"{_plain(neat(expr, ctx))} is {shape} in {_plain(variable)}{_under(expr, ctx)}"
        case Definite(form, ctx, strict):
            kind = "definite" if strict else "semidefinite"
            return f"the quadratic form {_plain(neat(form, ctx))} in d is positive {kind}"
        case Holds(_, key, truth):
            return PROPERTIES[key].clause(truth != 0)
        case Shows(_, key):
            return f"the point found shows that {PROPERTIES[key].clause(False)}"
        case Equals(_, key, formula):
            return f"the {key.replace('_', ' ')} is {', '.join(map(to_text, t.entries(formula)))}"
    return "an auxiliary statement about the loss holds"


def _plain(x: Expr) -> str:
    if is_short(x, 80):
        return to_text(tree(x))
    return "a long term in " + ", ".join(sorted({to_text(tree(s)) for s in symbols(x)}))


def _under(x: Expr, ctx: Context) -> str:
    free = {s for s in symbols(x) if s not in indices_in(x)}
    facts = [(f, to) for f, to in ctx.facts if free & symbols(f) and is_short(f, 12)]
    parts = [to_text(node) for node in conditions(sorted(facts, key=lambda f: is_parametric(f[0])))][:4]
    parts += [f"{s.name} inside the simplex" for s in sorted(free & ctx.simplex, key=str)]
    return " for " + " and ".join(parts) if parts else ""
