"""Optimal scores and calibration where no chain of inequalities was found: by a table of the vertices of the cells."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import Entry, P, T
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.duality import Contest, Mixture, contests, surplus
from symloss.kernel.losses.polyhedra.field import scaled
from symloss.kernel.losses.polyhedra.programme import Vertex, programme
from symloss.kernel.losses.polyhedra.reading import SCORE, SPARE, separated
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.verdicts import mistakes
from symloss.record.prose import Block, Text
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import equations
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.polyhedral.lower_bounds import ATTAINED
from symloss.tell.polyhedral.vectors import entries, mixed, tabled, vector

MAX_ROWS = 24


def _names(goal: AmongOptimal) -> list[str]:
    return [f"v^{{({k + 1})}}" for k in range(len(goal.optimal))] if goal.optimal[1:] else ["v^*"]


def _risk(goal: AmongOptimal, vertex: Vertex) -> Text:
    """In the entries of p. As they add up to one, those with the commonest loss are left out."""
    field, losses = goal.table.field, vertex.losses
    classes = (1, 0, goal.loss.n) if goal.in_blocks else range(1, len(losses) + 1)
    base = losses[1] if goal.in_blocks else max(losses[::-1], key=lambda x: (losses.count(x), not x))
    risk = field.term(base) + sum(field.term(x - base) * Entry(P, k) for k, x in zip(classes, losses) if k)
    return text("$#1$", sp.factor_terms(risk))


def _candidates(goal: AmongOptimal) -> list[Block]:
    rows = [(vector(goal.table, x.scores, name), _risk(goal, x)) for x, name in zip(goal.vertices, _names(goal))]
    if len(rows) == 1:
        return [say("The scores #1 have the risk #2.", *rows[0])]
    return [say("Consider these scores."), tabled(("Scores", "Risk"), rows)]


def _comparisons(
    goal: AmongOptimal, contest: Contest, mixtures: tuple[Mixture, ...], letters: dict[Expr, Expr]
) -> list[list[Text]]:
    """Each vertex that is no candidate, the mixture that does as well, and the excess at the corners."""
    field, rows = contest.table.field, []
    names = [text(f"${name}$") for name in _names(goal)]
    for vertex, mixture in zip(contest.table.contenders, mixtures):
        if vertex.scores not in contest.scores:
            mass = sum(field.of(weight) for _, weight in mixture)
            excess = scaled(1 / mass, surplus(field, contest.row(vertex), contest.rows, mixture))
            scores, excesses = (
                entries([sp.factor(tm.substitute(field.term(x), letters)) for x in form])
                for form in (vertex.scores, excess)
            )
            rows.append([scores, mixed(field, mixture, names), excesses] if names[1:] else [scores, excesses])
    return rows


def _comparison_table(goal: AmongOptimal, rows: list[list[Text]], first: tuple[str, ...] = ()) -> list[Block]:
    if len(rows) > MAX_ROWS:
        return [say("This was checked in exact arithmetic for each of the #1 other vertices.", str(len(rows)))]
    header = ("Vertex", "Compared with", "Excess") if goal.optimal[1:] else ("Vertex", "Excess")
    return [tabled((*first, *header), rows)] if rows else []


def _listed(step: Checked) -> list[Block]:
    goal, table, blocks = step.goal, step.goal.table, list[Block]()
    if table.symmetric:
        blocks.append(say("The loss treats the classes alike, so we may take $p$ in decreasing order."))
    blocks.append(say(
        "The risk is piecewise linear in $v$ and falls along no ray, so it is least at a vertex of one of its cells#1.",
        ", up to a shift of all scores" if table.shifts else "",
    ))  # fmt: skip
    blocks += _candidates(goal)
    rows = _comparisons(goal, contests(goal.loss, goal.optimal, 0)[0], step.certificate["mixtures"][0], {})
    if not rows:
        return [
            *blocks,
            say("There is no other vertex#1.", ", but for the order of the classes" if table.symmetric else ""),
        ]
    corners = r"$(1, 0, \dots, 0), \dots, (1, \dots, 1)$" if table.symmetric else "the unit vectors"
    rival = "a mixture of these" if goal.optimal[1:] else "$v^*$"
    lead = f"No other vertex does better than {rival}: its excess risk is linear in $p$, and not negative at {corners}."
    return [*blocks, say(lead), *_comparison_table(goal, rows)]


def _in_blocks(page: Telling, step: Checked) -> list[Block]:
    goal, (a, b) = step.goal, (page.branch().letter(wishes) for wishes in ("arA", "bsB"))
    rows = []
    for contest, mixtures in zip(
        contests(goal.loss, goal.optimal, step.certificate["cutoff"]), step.certificate["mixtures"]
    ):
        letters, sizes = {}, []
        for size, spare, letter in zip(contest.blocks[::2], SPARE, (a, b)):
            fewest = size.as_coeff_Add()[0]
            letters[spare] = sp.Symbol(letter) - fewest
            sizes.append(text(f"${fewest}$" if size.is_Integer else rf"$\ge {fewest}$"))
        rows += [[*sizes, *row] for row in _comparisons(goal, contest, mixtures, letters)]
    rival = "a mixture of the candidates" if goal.optimal[1:] else "$v^*$"
    return [
        say(r"The loss treats the classes alike, so we may take $p_1 \ge \dots \ge p_n$."),
        *_candidates(goal),
        say(
            f"With $p_1$ and $p_n$ fixed, $p$ is a mixture of vectors that have ${a}$ entries $p_1$, one entry in "
            f"between and ${b}$ entries $p_n$. As the Bayes risk is concave, it is enough to treat those. The loss is "
            "convex, so the scores may then be averaged over these three blocks of classes, and the risk is least at a "
            f"vertex of a cell on which it is affine in the three scores. The excess risk of such a vertex over "
            f"{rival} is linear in $p$, and not negative when $p$ is $1$ on the first one, two or three blocks and $0$ "
            "elsewhere."
        ),
        *_comparison_table(goal, rows, (f"${a}$", f"${b}$")),
    ]


@narrator("vertices_dominated", idea="The risk is least at a vertex of one of its cells, and a few of these suffice.")
def _dominated(page: Telling, step: Checked) -> list[Block]:
    argument = _in_blocks(page, step) if step.goal.in_blocks else _listed(step)
    names = joined([text(f"${name}$") for name in _names(step.goal)], " or ")
    blocks = once(argument, lambda: argument, "By the proof of [=there], the least risk is that of #1.", names)
    if step.goal.unique:
        blocks.append(say(
            "No optimal vertex shares its risk, as a function of $p$, with another vertex, and the risk is constant "
            "along no ray from one#1. So away from ties nothing else is optimal.",
            ", other than a shift" if step.goal.table.shifts else "",
        ))  # fmt: skip
    return blocks


@narrator("maxima_of_affine")
def _maxima(page: Telling, step: Checked) -> list[Block]:
    return [say(r"Each $\ell_y$ is built from affine functions of $v$ by maxima, sums and positive multiples.")]


@narrator("optimal_on_regions")
def _on_regions(page: Telling, step: Checked) -> list[Block]:
    optima = [x for x in step.premises if isinstance(x.goal, AmongOptimal)]
    if not optima:
        return [say("Nothing is claimed here.")]
    if step.goal.key == "partial_loss":
        return [*page.tell_all(optima), *_losses(optima[0].goal)]
    return page.tell_all(optima)


def _losses(goal: AmongOptimal) -> list[Block]:
    rows = [(vector(goal.table, x.scores), vector(goal.table, x.losses)) for x in goal.vertices]
    if len(rows) == 1:
        return [say("The losses of these scores are #1.", rows[0][1])]
    return [say("These are their losses."), tabled(("Scores", "Losses"), rows)] if len(rows) <= MAX_ROWS else []


@narrator(
    "wrong_vertices_dominated", idea="Each vertex that ranks a less probable class first is worse than other scores."
)
def _wrong_vertices(page: Telling, step: Checked) -> list[Block]:
    whole, rivals = programme(step.goal.loss), [entries(v) for v in step.certificate["rivals"]]
    rows = [
        (text(f"${y + 1}$"), text(f"${k + 1}$"), vector(table, vertex.scores), mixed(whole.field, mixture, rivals))
        for (table, y, k), mixtures in zip(mistakes(step.goal.loss), step.certificate["mixtures"])
        for vertex, mixture in zip(table.vertices, mixtures)
    ]
    lead = (
        r"By symmetry, let the scores be decreasing, so that they rank $y = 1$ first"
        if whole.symmetric
        else "Let the scores rank class $y$ first"
    )
    argument = say(
        f"{lead}, and let $p_k > p_y$. Among such scores the risk is least at a vertex of a cell on which it is "
        "affine. Each vertex is worse than one fixed mixture of other scores: the difference is linear in $p$, "
        "nowhere negative on the edges of the cone of these $p$, and positive on one."
    )
    if len(rows) > MAX_ROWS:
        return [argument, say("This was checked in exact arithmetic for each of the #1 cases.", str(len(rows)))]
    return [argument, tabled(("$y$", "$k$", "Vertex", "Worse than"), rows)]


@narrator("wrong_blocks_worse", idea="It is enough to treat probabilities that take two values.")
def _wrong_blocks(page: Telling, step: Checked) -> list[Block]:
    argument = say(
        "So the Bayes risk is linear on the decreasing $p$. Hence scores that are optimal for an interior $p$ are "
        "also optimal for the $q$ that gives its most probable classes twice the weight of the others. Suppose that "
        "they rank another class $y$ first. By convexity they stay optimal when averaged over the most probable "
        "classes, and over the rest but for $y$. Yet every vertex of such scores has a greater risk at $q$ than $v^*$."
    )
    return [*page.tell(step.premises[0]), argument, ATTAINED]


@narrator(
    "no_kink_on_top", idea="Moving some score from a less probable leader to a more probable class lowers the risk."
)
def _no_kink(page: Telling, step: Checked) -> list[Block]:
    f, h = page.letter("fFG"), page.letter("hHK")
    terms = (tm.substitute(x, {SCORE: T}) for x in separated(step.goal.loss))
    return [
        say(rf"Here $\ell_y(v) = {f}(v_y) + \sum_{{j \ne y}} {h}(v_j)$, with the convex functions"),
        equations(step.goal.loss.ctx, [(Named(f"{name}(t)", x), x) for name, x in zip((f, h), terms)]),
        say(
            rf"Both are bounded below, and affine on a neighbourhood of $[0, \infty)$, where ${f}' < {h}'$. Let "
            r"$v_y$ be the greatest score, so that $v_y \ge 0$, and let $p_k > p_y$. By convexity, as $v_k$ rises "
            f"and $v_y$ falls, the risk changes at a rate of at most $(p_k - p_y)({f}' - {h}') < 0$. So $v$ is "
            "not optimal."
        ),
        ATTAINED,
    ]
