"""A piecewise-linear loss beside its target: the embedded loss, calibration and the regret bound, by tables."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr

from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.decoding import Decoding, Face, decoding
from symloss.kernel.losses.polyhedra.field import Form, Number, dot
from symloss.kernel.losses.polyhedra.programme import whole_programme
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.targets import corners_out_of_proportion
from symloss.record.findings import Result
from symloss.record.prose import Block, Text
from symloss.syntax.definition import ZERO_ONE
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tell.polyhedral.vectors import entries, number, tabled, vector
from symloss.tell.polyhedral.vertices import MAX_ROWS

_MOST_CORNERS = 48


def _task(step: Checked) -> Decoding:
    return decoding(step.goal.loss, step.certificate["optimal"], step.goal.key != "embeds")


def _optima(page: Telling, step: Checked) -> list[Block]:
    return page.tell_all(x for x in step.premises if isinstance(x.goal, AmongOptimal))


def _decision(task: Decoding, k: int) -> Text:
    d = task.decisions[k]
    return text(rf"$\{{{', '.join(map(str, d))}\}}$" if isinstance(d, tuple) else f"${d}$")


def _point(task: Decoding, form: Sequence[Number], name: str = "") -> Text:
    return entries([task.field.term(x) for x in form], (), name)


def _target(step: Checked) -> str:
    return "the 0-1 loss" if step.goal.loss.definition.target == ZERO_ONE else "the target"


def _multiple(step: Checked) -> Expr | None:
    """The one that every case of the proof has."""
    cases = [
        x for x in step if x.rule == "rows_are_vertices" and any(isinstance(p.goal, AmongOptimal) for p in x.premises)
    ]
    multiples = [x.certificate.get("multiple") for x in cases]
    first = next((x for x in multiples if x is not None), None)
    same = first is not None and all(m == x.goal.loss.known(first) for m, x in zip(multiples, cases))
    return first if same else None


@statement("embeds")
def _embeds(page: Telling, result: Result, step: Checked) -> list[Block]:
    rows = result.rows(step.goal.loss.definition.classes)
    header = [rf"$\ell_{{{y + 1}}}$" for y in range(len(rows[0]))]
    cells = [[text("$#1$", x) for x in row] for row in rows]
    count = "the following loss vectors"
    if step.rule == "rows_are_vertices":
        task = _task(step)
        by_losses = {x.losses: x for x in task.best}
        if len(rows) > MAX_ROWS // 2 and whole_programme(step.goal.loss).symmetric:
            by_losses = {
                x.losses: x for x in (task.table.at(task.field.vector(v)) for v in step.certificate["optimal"])
            }
            count = f"the {len(rows)} permutations of the following loss vectors"
        cells = [[vector(task.table, x.scores), *(number(task.field, a) for a in row)] for row, x in by_losses.items()]
        header.insert(0, "$v$")
    lead = text("For #1, the", condition(result.where)) if result.where else text("The")
    blocks = [
        say(
            f"#1 loss embeds the finite loss that consists of {count}, the vertices of the convex hull of its "
            "superprediction set.",
            lead,
        ),
        tabled(header, cells),
    ]
    multiple = _multiple(step)
    if multiple is None:
        return blocks
    if multiple == 0:
        return [*blocks, say(f"It embeds no multiple of {_target(step)}: their Bayes risks are not proportional.")]
    if multiple == 1:
        return [*blocks, say(f"Its Bayes risk is that of {_target(step)}, which it therefore embeds.")]
    factor = text("$(#1)$" if multiple.is_Add else "$#1$", multiple)
    return [*blocks, say(f"Its Bayes risk is #1 times that of {_target(step)}, so it embeds that multiple.", factor)]


@narrator("rows_are_vertices", idea="The Bayes risk is the least of finitely many linear risks, and each is needed.")
def _rows(page: Telling, step: Checked) -> list[Block]:
    blocks = _optima(page, step)
    if not any(isinstance(x.goal, AmongOptimal) for x in step.premises):
        return [say("Nothing is claimed here.")]
    task, multiple = _task(step), step.certificate.get("multiple")
    blocks.append(say(
        r"So $\BayesRisk$ is the least of the risks of these loss vectors. Each is the only best one at the centre of "
        "the cell on which it is optimal, and hence a vertex."
    ))  # fmt: skip
    if multiple is None:
        return blocks
    shown = corners_out_of_proportion(task) if multiple == 0 else task.common_corners
    rows = [[_point(task, x[:-2]), number(task.field, x[-2]), number(task.field, x[-1])] for x in shown]
    table = tabled(("$p$", r"$\BayesRisk(p)$", "Least expected cost"), rows)
    if multiple == 0:
        return [
            *blocks,
            say(f"It is no positive multiple of the Bayes risk of {_target(step)}, as these values show."),
            table,
        ]
    lead = f"Cut the simplex into cells on which it and the Bayes risk of {_target(step)} are both linear. They are in "
    if len(rows) > MAX_ROWS // 2:
        return [*blocks, say(lead + "proportion at each of the #1 corners, in exact arithmetic.", str(len(rows)))]
    return [*blocks, say(lead + "proportion at the corners, and so everywhere."), table]


def _face_rows(task: Decoding, faces: list[Face]) -> list[list[Text]]:
    """Vertices that are optimal for the same p share a row."""
    alike: dict[tuple[int, tuple[Form, ...]], list[Text]] = {}
    for face in faces:
        alike.setdefault((face.decision, face.corners), []).append(vector(task.table, face.vertex.scores))
    return [
        [_decision(task, k), joined(vertices, ", "), joined([_point(task, p) for p in corners], ", ")]
        for (k, corners), vertices in alike.items()
    ]


@narrator(
    "optimal_vertices_decide_well", idea="Wherever a vertex of a decision's region is optimal, so is the decision."
)
def _decides_well(page: Telling, step: Checked) -> list[Block]:
    task = _task(step)
    faces = [face for k in range(len(task.decisions)) for face in task.faces(k)]
    blocks = [
        *_optima(page, step),
        say(
            "On the closure of the scores that are decoded to $d$, the risk is least at a vertex of a cell on which "
            "the loss is affine. The $p$ at which such a vertex has the Bayes risk form a polytope.",
            fresh=True,
        ),
    ]
    header, first = (
        ("$d$", "Vertex $v$", "Optimal for the mixtures of"),
        [x for x in faces if x.decision == faces[0].decision],
    )
    if sum(len(x.corners) for x in faces) <= _MOST_CORNERS:
        blocks += [
            say("These are all whose polytope reaches inside the simplex."),
            tabled(header, _face_rows(task, faces)),
        ]
    elif sum(len(x.corners) for x in first) <= _MOST_CORNERS:
        lead = "For #1 vertices it reaches inside the simplex; those of the decision #2 are shown."
        blocks += [
            say(lead, str(len(faces)), _decision(task, first[0].decision)),
            tabled(header, _face_rows(task, first)),
        ]
    else:
        blocks.append(say("For #1 vertices it reaches inside the simplex; they were listed exactly.", str(len(faces))))
    return [
        *blocks,
        say(
            "In each case $d$ has the least expected cost at every corner of the polytope, and so throughout. Hence, "
            "at an interior $p$ for which $d$ is not optimal, each of the finitely many vertices for $d$ has more than "
            "the Bayes risk."
        ),
    ]


@narrator("optimal_vertex_decides_badly", idea="For some $p$, optimal scores lead to a decision that is not optimal.")
def _decides_badly(page: Telling, step: Checked) -> list[Block]:
    task, k, better = _task(step), step.certificate["decision"], step.certificate["better"]
    v, p, inside = (task.field.vector(step.certificate[name]) for name in ("v", "p", "inside"))
    losses = task.table.at(v).losses
    risk = Named("L(p, v)", task.field.term(dot(losses, p)))
    how = "is decoded to" if task.leads_to(v, k) else "is a limit of predictions that are decoded to"
    if task.target.task.decode is None and sum(task.leads_to(v, x) for x in range(len(task.costs))) > 1:
        how = "has a tie that may be broken in favour of"
    blocks = [
        *_optima(page, step),
        say("Take #1 and #2.", _point(task, p, "p"), vector(task.table, v, "v"), fresh=True),
        say(
            "Then #1, which is the Bayes risk. Yet $v$ #2 the decision #3, whose expected cost #4 exceeds the #5 of "
            "the decision #6.",
            inline(task.field.ctx, risk, "==", risk.term),
            how,
            _decision(task, k),
            number(task.field, dot(task.costs[k], p)),
            number(task.field, dot(task.costs[better], p)),
            _decision(task, better),
        ),
    ]
    if inside != p:
        blocks.append(say(
            "As $v$ is optimal at #1 too, the same holds at the points between the two that are near $p$, and these "
            "lie inside the simplex.", _point(task, inside),
        ))  # fmt: skip
    return blocks


@narrator("envelope_of_corners", idea="Both regrets are linear on each cell, so the cells' corners decide.")
def _envelope(page: Telling, step: Checked) -> list[Block]:
    task = _task(step)
    knots = [task.field.vector(x) for x in step.certificate["knots"]]
    at_knots = [next(x for x in task.excesses if (x.regret, x.risk) == knot) for knot in knots]
    rows = [
        [
            *(number(task.field, a) for a in (x.regret, x.risk)),
            *(_point(task, x.p), _decision(task, x.decision), vector(task.table, x.vertex.scores)),
        ]
        for x in at_knots
    ]
    return [
        say(
            r"Cut the simplex into cells on which $\BayesRisk$ and the least expected cost are linear. On the closure "
            "of the scores that are decoded to $d$, the risk is least at one of finitely many vertices $v$. The regret "
            "of $d$ and the excess risk of $v$ are linear on each cell, so the best convex bound is the lower convex "
            "envelope of these pairs at the corners $p$ of the cells."
        ),
        *_optima(page, step),
        say("The cells have #1 corners, which give these pairs among others.", str(len(task.common_corners))),
        tabled(("Regret", "Excess risk", "$p$", "$d$", "$v$"), rows),
        say("In exact arithmetic, no pair lies below the polygon through these, so that is the envelope."),
    ]
