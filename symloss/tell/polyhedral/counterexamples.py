"""Why a piecewise-linear loss is not calibrated, is not proper composite, or has no inverse link."""

from __future__ import annotations

from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.field import UNIT, Form
from symloss.kernel.losses.polyhedra.programme import Programme, programme
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED, bayes_risk_at
from symloss.record.prose import Block, Text
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.polyhedral.vectors import number, tabled, vector
from symloss.tell.polyhedral.vertices import MAX_ROWS


def _table(step: Checked) -> Programme:
    return programme(step.goal.loss, step.certificate["blocks"])


def _form(step: Checked, entry: str) -> Form:
    return _table(step).field.vector(step.certificate[entry])


def _shown(step: Checked, entry: str, letter: str = "") -> Text:
    return vector(_table(step), _form(step, entry), letter or entry)


def _classes(step: Checked) -> list[Text]:
    """The class that is ranked first, and the more probable one."""
    table = _table(step)
    return [number(table.field, sum(table.sizes[: step.certificate[x]], UNIT)) for x in ("y", "likelier")]


def optimal_scores(step: Checked, points: str) -> list[Block]:
    """That the scores v are optimal at the probabilities with these names."""
    table, formula = _table(step), step.certificate.get("bayes_risk")
    field, vertex, blocks = table.field, table.at(_form(step, "v")), list[Block]()
    if formula is None:
        blocks.append(say("The risk is piecewise linear and falls along no ray, so it is least at a vertex of a cell."))
        if step.certificate["blocks"]:
            blocks.append(say("As the loss is convex, equally probable classes may be given equal scores."))
    blocks.append(say("Take #1.", _shown(step, "v")))
    for name in points:
        risk = Named(f"L({name}, v)", field.term(table.risk(vertex, _form(step, name))))
        sides: list[Named | str] = []
        if formula is not None:
            least = bayes_risk_at(step.goal.loss, step.certificate["blocks"], formula, _form(step, name))
            sides = ["==", Named(rf"\BayesRisk({name})", field.term(least))]
        blocks.append(say("At #1 we have #2.", _shown(step, name), inline(field.ctx, risk, "==", risk.term, *sides)))
    if formula is not None:
        return [
            *blocks,
            say("So $v$ is optimal#1.", text(", by #1", cited) if (cited := source(step.premises[0])) else ""),
        ]
    if len(table.contenders) > MAX_ROWS:
        return [*blocks, say("In exact arithmetic, none of the #1 does better than $v$.", str(len(table.contenders)))]
    rows = []
    ordered = [table.in_order(_form(step, name)) for name in points]
    for rival in table.contenders:
        rows.append((vector(table, rival.scores), *(number(field, table.risk(rival, p)) for p in ordered)))
    best = ", each in its best order for decreasing probabilities" if table.symmetric else ""
    header = ("Vertex", *(f"Risk at ${name}$" for name in points))
    return [
        *blocks,
        say(f"These are the vertices{best}."),
        tabled(header, rows),
        say("None does better than $v$."),
    ]


@narrator("wrong_vertex_optimal", idea="For some $p$, optimal scores rank a less probable class first.")
def _wrong_vertex(page: Telling, step: Checked) -> list[Block]:
    v, certificate = _form(step, "v"), step.certificate
    is_tie = v[certificate["y"]] == v[certificate["likelier"]]
    wrong = "ties class #1 for the first place with" if is_tie else "ranks class #1 first, above"
    return [
        *optimal_scores(step, "p"),
        say(f"Yet $v$ {wrong} the more probable class #2.", *_classes(step)),
    ]


@narrator("falling_ray", idea="For some $p$ the risk is unbounded below.")
def _falling_ray(page: Telling, step: Checked) -> list[Block]:
    table, p, direction = _table(step), _form(step, "p"), _form(step, "direction")
    slope = next(
        table.risk(ray, p)
        for ray in table.rays
        if ray.scores == direction and table.field.holds(table.risk(ray, p), "<")
    )
    lead = say(
        r"At #1, along a ray with the direction #2, the risk has the slope #3 and so tends to $-\infty$.",
        _shown(step, "p"),
        vector(table, direction),
        number(table.field, slope),
    )
    if step.goal.key != CALIBRATED:
        return [lead, say("So no scores are optimal there.")]
    return [lead, say("On that ray class #1 is ranked first, although class #2 is more probable.", *_classes(step))]


@narrator("shared_optimum", idea="The same scores are optimal for two probability vectors.")
def _shared_optimum(page: Telling, step: Checked) -> list[Block]:
    return [*optimal_scores(step, "pq"), say("Thus one score vector is optimal for both $p$ and $q$.")]


@narrator("finitely_many_optima", idea="Only finitely many scores can be the one optimum for some $p$.")
def _finitely_many(page: Telling, step: Checked) -> list[Block]:
    return [say(
        r"Each $\ell_y$ is piecewise linear, so scores that are the only optimal ones for some $p$ are a vertex of a "
        "cell on which the loss is affine. There are finitely many of these, too few to tell all $p$ apart."
    )]  # fmt: skip


@narrator("vertex_serves_many", idea="One of finitely many vertices is always optimal.")
def _serves_many(page: Telling, step: Checked) -> list[Block]:
    cited = source(step.premises[0])
    bounded = text("bounded below by #1", cited) if cited else text("bounded below")
    return [say(
        "The risk is continuous, piecewise linear and #1, so it is least at a vertex of a cell on which the loss is "
        "affine. There are finitely many of these, so one of them is optimal for infinitely many $p$.", bounded
    )]  # fmt: skip
