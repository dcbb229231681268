"""What the parts of a definition must agree on: the number of classes, the form of the scores, parameters' indices."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from symloss.read.core.scope import Scope, suggestion
from symloss.syntax import tree as t
from symloss.syntax.definition import SCORE_KINDS, Definition
from symloss.syntax.errors import InputError

_Y, _ETA, _V = t.Var("y"), t.Var("eta"), t.Var("v")
CANONICAL = t.Var("canonical")


def nodes(formula: t.Formula | None) -> Iterator[t.Node]:
    for entry in () if formula is None else t.entries(formula):
        yield from t.walk(entry)


def parts(definition: Definition) -> list[tuple[str, t.Formula]]:
    """Every formula that defines the loss, with its key."""
    d = definition
    keyed = [(d.kind, d.formula), *((d.kind, entry) for _, entry in d.table), ("link", d.link)]
    keyed += [("inverse_link", d.inverse_link), ("domain", d.domain)]
    return [(key, formula) for key, formula in keyed if formula is not None]


def all_parts(definition: Definition) -> list[tuple[str, t.Formula]]:
    """Those of the loss, and those of its target."""
    return [*parts(definition), *definition.target.formulas]


def arities(formulas: Iterable[t.Formula]) -> dict[str, int]:
    found: dict[str, int] = {}
    for x in (node for formula in formulas for node in nodes(formula)):
        if isinstance(x, t.Param) and found.setdefault(x.name, len(x.indices)) != len(x.indices):
            few, many = sorted((found[x.name], len(x.indices)))
            raise InputError(f"the parameter `{x.name}` is used both with {few} and with {many} class indices")
    return found


def settle(definition: Definition, classes_given: bool) -> Definition:
    """Check the parts against each other, and fill in the number of classes where they imply it."""
    d = definition
    if d.classes is None and _link_classes(d):
        d = replace(d, classes=_link_classes(d))
    for count, reason in _implied_classes(d):
        if d.classes is None and not classes_given:
            d = replace(d, classes=count)
        elif d.classes != count:
            have = f"{d.classes} classes" if d.classes else "any number of classes (classes = n)"
            raise InputError(f"{reason}, but the loss has {have}")
    if d.classes is not None and d.classes < d.min_classes:
        raise InputError(f"the assumption n >= {d.min_classes} contradicts the loss's {d.classes} classes")
    for key, formula in [*all_parts(d), *(("parameters", assumption) for assumption in d.assumptions)]:
        try:
            _check_range(d, formula)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
    _check_table(d)
    _check_scores(d)
    return replace(d, min_classes=2) if d.classes else d


def _link_classes(d: Definition) -> int | None:
    """A link to one score narrows a loss for every n to two classes."""
    link = d.link or d.inverse_link
    return 2 if isinstance(link, t.Node) and link != CANONICAL and _Y not in nodes(link) else None


def _implied_classes(d: Definition) -> Iterator[tuple[int, str]]:
    pairwise = d.kind.startswith("pairwise")
    if d.kind in ("margin", "weight"):
        yield 2, f"`{d.kind}` defines a loss for two classes"
    if d.table:
        largest = max(j for (_, j), _ in d.table)
        yield max(largest, d.classes or 0), f"the table `{d.kind}` goes up to class {largest}"
    if rows := d.target.table:
        yield len(rows[0]), f"the rows of the target's `cost` have {len(rows[0])} entries, one for each class"
    for key, formula in all_parts(d):
        if key == "pairwise_loss":
            if not isinstance(formula, tuple) or len(formula) != 2:
                raise InputError("`pairwise_loss` takes a list of two formulas in eta, one for each class of a pair")
        elif isinstance(formula, tuple):
            if key not in ("loss", "score_loss", "link", "inverse_link"):
                raise InputError(f"`{key}` takes one formula, not a list")
            if len(formula) < 2:
                raise InputError(f"the list `{key}` needs one formula for each class, and it has {len(formula)}")
            yield len(formula), f"the list `{key}` has {len(formula)} formulas, one for each class"
        if _ETA in nodes(formula) and not (pairwise and key == d.kind):
            yield 2, f"`{key}` uses eta, which is p[1] for two classes"
        if _V in nodes(formula) and key not in ("domain", "decode") and d.score_per_class:
            yield 2, f"`{key}` uses v without an index, which is the single score for two classes"
    if d.link not in (None, CANONICAL) and d.scalar_score:
        yield 2, "a `link` without y gives the single score for two classes"


def _check_range(d: Definition, formula: t.Formula) -> None:
    for x in nodes(formula):
        labels = x.indices if isinstance(x, t.Var | t.Param) else ()
        if isinstance(x, t.Var) and x.name == "v" and isinstance(d.dimension, t.Num):
            continue  # These are numbers of scores, which were checked as they were read.
        if isinstance(x, t.Compare) and x.operators in (("==",), ("!=",)) and x.operands[0] == _Y and d.classes:
            labels = x.operands[1:]
        for label in labels:
            if isinstance(label, t.Num) and label.value > (d.classes or d.min_classes):
                if d.classes:
                    raise InputError(f"there is no class {label.value}: the loss has {d.classes} classes")
                raise InputError(
                    f"class {label.value} does not exist for every n >= {d.min_classes}; give the number of "
                    f'classes, as in classes = {label.value} or classes = "n >= {label.value}" (the flag is --classes)'
                )


def _check_table(d: Definition) -> None:
    given = {pair for pair, _ in d.table}
    for i, j in combinations(range(1, (d.classes or 0) + 1), 2) if given else ():
        if (i, j) not in given:
            raise InputError(f'the table `{d.kind}` has no entry "{i},{j}"; every pair of classes needs one')


def _has_score_vector(formula: t.Formula | None) -> bool:
    return any(isinstance(x, t.Var) and x.name == "v" and x.indices for x in nodes(formula))


def _check_scores(d: Definition) -> None:
    if d.is_composed and d.kind in SCORE_KINDS:
        raise InputError(f"`{d.kind}` is a loss on scores already, and takes no link; a link can go under [claims]")
    if d.kind == "regularizer" and (d.domain is not None or d.scores != "free" or d.orientation != "loss"):
        raise InputError(
            "`regularizer` defines a loss on free scores, and takes no `domain`, `scores` or `orientation`"
        )
    if not d.is_score_loss and (d.domain is not None or d.scores != "free"):
        key = "domain" if d.domain is not None else "scores"
        raise InputError(f"`{key}` applies to a loss on scores, and `{d.kind}` without a link is one on probabilities")
    for key, formula in parts(d):
        if _V in nodes(formula) and _has_score_vector(formula):
            raise InputError(f"`{key}` uses v both as a number and as a vector")
    if d.link == CANONICAL or not d.is_score_loss:
        return
    if (
        d.inverse_link is not None
        and not isinstance(d.inverse_link, tuple)
        and _Y not in nodes(d.inverse_link)
        and not d.scalar_score
    ):
        raise InputError("`inverse_link` must give p[y] in terms of v and y, or eta in terms of the number v")
    if d.scalar_score and d.scores != "free":
        raise InputError(f'scores = "{d.scores}" applies to a vector of scores, and here v is a number')
    for key, formula in all_parts(d):
        if d.scalar_score and _has_score_vector(formula):
            raise InputError(f"`{key}` indexes v, but here v is a number")
        if not d.scalar_score and _V in nodes(formula):
            hint = "write the condition on v[i]" if key == "domain" else "give it an index"
            raise InputError(f"`{key}` uses v as a number, but here v is a vector; {hint}")


def check_claim(definition: Definition, key: str, formula: t.Formula) -> None:
    d = definition
    if isinstance(formula, tuple):
        if key not in ("partial_loss", "link", "inverse_link", "canonical_link", "gradient", "hessian"):
            raise InputError("this result is one formula, not a list")
        if len(formula) != d.classes:
            have = f"{d.classes} classes" if d.classes else "any number of classes; write one formula in y"
            raise InputError(f"the list has {len(formula)} formulas, but the loss has {have}")
    if d.classes != 2 and _ETA in nodes(formula):
        raise InputError("eta is p[1] for two classes only")
    if _V in nodes(formula) and not (d.scalar_score if d.is_score_loss else d.classes == 2):
        raise InputError("v is a vector here, and needs an index")
    if _has_score_vector(formula) and d.scalar_score and d.link != CANONICAL:
        raise InputError("v is a number here, and takes no index")
    _check_range(d, formula)
    arities([formula, *(t.Param(x.name, (_Y,) * x.arity) for x in d.parameters)])


def check_use(definition: Definition, from_flags: Sequence[str], assumptions: Sequence[t.Node]) -> None:
    """Catch a mistyped name in a flag, and a parameter that has taken the place of the loss's variable."""
    used = arities(formula for _, formula in all_parts(definition))
    related = [names for x in assumptions if (names := set(arities([x]))) & set(used)]
    for name in from_flags:
        if name not in used and not any(name in names for names in related):
            raise InputError(f"the loss has no parameter `{name}`.{suggestion(name, used)}")
    for key, formula in parts(definition):
        hidden = [name for name in ("v", "c", "eta") if name in used and t.Param(name) in nodes(formula)]
        scope = Scope("").at(key)
        if not any(t.free_names(entry) for entry in t.entries(formula)) and set(hidden) & {*scope.scalars}:
            raise InputError(
                f"`{key}` has no variable, as `{hidden[0]}` is declared a parameter; a condition on v is a `domain`"
            )
