"""Why a probability loss is proper, strictly proper, fair or convex, or its Bayes risk concave."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context
from symloss.algebra.terms import ETA, ONE, Entry, K, P, Q
from symloss.kernel.core.goals import Concave, Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.properness import LINE, unfolded
from symloss.record.prose import Block, Items, Table, Text
from symloss.tell.core.signs import established, is_routine, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named, primed
from symloss.tell.page.phrases import joined, say, supposed, text
from symloss.tell.page.relations import form_of, inline
from symloss.tell.page.telling import Telling, argued, narrator, source
from symloss.tidy.printing import is_short, neat

REPRESENTATION, STATIONARITY = "[@vernet2011, Proposition 11]", "[@vernet2011, Corollary 10]"
_MOST_REGIONS = 14


def risk_head(page: Telling, loss: Loss) -> str:
    """A binary input of a pairwise construction has a name of its own, with its pair if the inputs differ."""
    pair = page.names.get(loss.definition)
    return r"\BayesRisk" if pair is None else f"g_{{{pair}}}" if pair else "g"


def loss_head(page: Telling, loss: Loss, y: Expr | str) -> str:
    pair = page.names.get(loss.definition)
    return (r"\ell" if pair is None else rf"\lambda^{{{pair}}}" if pair else r"\lambda") + f"_{{{y}}}"


def name_inputs(page: Telling, loss: Loss) -> None:
    for pair, binary in reversed(loss.pairs.items()):
        page.names[binary.definition] = ",".join(map(str, pair or ()))


def _outcome(page: Telling, loss: Loss, concave: Checked) -> str:
    noun = "the binary loss" if loss.definition in page.names else "the loss"
    return f"{noun} is {'strictly proper' if concave.goal.strictness else 'proper'}"


@narrator("concave_inside")
def _concave(page: Telling, step: Checked) -> list[Block]:
    *conditions, inside = step.premises
    return [*side_conditions(page, conditions), *page.tell(inside, Subject(risk_head(page, step.goal.loss)))]


@narrator("supergradient", idea=f"A concave risk is the Bayes risk of the loss that it generates {REPRESENTATION}.")
def _supergradient(page: Telling, step: Checked, strict: Checked | None = None) -> list[Block]:
    *conditions, concave = step.premises
    head = risk_head(page, step.goal.loss)
    blocks = page.tell(strict, Subject(head)) if strict else page.tell(concave)
    shape = "strictly proper" if strict else "proper"
    last = say(f"As ${head}$ is also bounded below, the loss that it generates is {shape} {REPRESENTATION}.")
    return [*blocks, *side_conditions(page, conditions), last]


def _slopes(page: Telling, loss: Loss) -> list[Function]:
    partials = (tm.plug(unfolded(loss.partial(y), loss.inside), LINE) for y in loss.classes)
    return [Function(loss_head(page, loss, y), ETA, x).derivative() for y, x in zip(loss.classes, partials)]


def _balance(page: Telling, loss: Loss) -> Text:
    one, two = (primed(loss_head(page, loss, y), 1) for y in (1, 2))
    return text(rf"$\eta\, {one}(\eta) + (1 - \eta)\, {two}(\eta) = 0$")


def stationarity_shown(page: Telling, loss: Loss) -> list[Block]:
    """The calculation that an author would show."""
    if loss.ctx.explicit and loss.n == 2:
        ctx, slopes = loss.ctx.between(ETA, 0, 1), _slopes(page, loss)
        blocks: list[Block] = [say(r"Write $p = (\eta, 1 - \eta)$.")] if page.is_new("on the line") else []
        if not all(is_short(neat(x.term, ctx)) for x in slopes):
            return [*blocks, say("Differentiating gives #1.", _balance(page, loss))]
        both = joined([inline(ctx, x.named, "==", neat(x.term, ctx)) for x in slopes])
        return [*blocks, say("As #1, we have #2.", both, _balance(page, loss))]
    ctx = loss.inside

    def mean_slope(k: Expr) -> Expr:
        return loss.total(lambda y: Entry(P, y) * partial(unfolded(loss.partial(y), ctx), P, k))

    places = loss.classes if ctx.explicit and loss.n <= 6 else (ONE if ctx.explicit else K,)
    forms = {neat(mean_slope(k), ctx) for k in places}
    mean, level = Named(r"\sum_y p_y\, \partial_k \ell_y(p)", mean_slope(places[0])), next(iter(forms))
    if len(forms) > 1 or K in tm.symbols(level) or not is_short(level, 60) or (ctx.explicit and loss.n > 6):
        return [say("Inside the simplex, #1 is the same for every $k$.", mean.text)]
    blocks = []
    if not ctx.explicit and is_short(slope := neat(partial(unfolded(loss.partial(tm.Y), ctx), P, K), ctx), 60):
        named = Named(r"\partial_k \ell_y(p)", partial(unfolded(loss.partial(tm.Y), ctx), P, K))
        blocks.append(say("Inside the simplex #1.", inline(ctx, named, "==", slope)))
    return [
        *blocks,
        say("#1 #2 for every $k$.", "Thus" if blocks else "Inside the simplex,", inline(ctx, mean, "==", level)),
    ]


def honest_risk(page: Telling, loss: Loss, concave: Checked) -> Block:
    head, x, ctx = risk_head(page, loss), concave.goal.expr, loss.inside
    name, lead = Named(f"{head}(p)", loss.risk), text("The")
    if loss.ctx.explicit and loss.n == 2:
        ctx = loss.ctx.between(ETA, 0, 1)
        name, x = Named(rf"{head}(\eta)", tm.plug(loss.risk, LINE)), neat(tm.plug(x, LINE), ctx)
    if not is_short(x):
        return say(f"Let ${head}$ be the risk of the honest report.")
    if ETA in tm.symbols(name.term) and page.is_new("on the line"):
        lead = text(r"With $p = (\eta, 1 - \eta)$, the")
    return say("#1 risk of the honest report is #2.", lead, inline(ctx, name, "==", x))


@narrator(
    "stationary", idea=f"The conditional risk is stationary at the honest report, whose risk is concave {STATIONARITY}."
)
def _stationary(page: Telling, step: Checked, strict: Checked | None = None) -> list[Block]:
    loss, (*conditions, concave) = step.goal.loss, step.premises
    concave = strict or concave
    return [
        *stationarity_shown(page, loss),
        say("So the conditional risk is stationary at the honest report."),
        honest_risk(page, loss, concave),
        *page.tell(concave, Subject(risk_head(page, loss), near=True)),
        *side_conditions(page, conditions),
        say(f"Stationarity and concavity together show that {_outcome(page, loss, concave)} {STATIONARITY}."),
    ]


@narrator(
    "binary_pieces", idea=f"The difference of the partial losses is a supergradient of a concave risk {REPRESENTATION}."
)
def _binary_pieces(page: Telling, step: Checked, strict: Checked | None = None) -> list[Block]:
    loss, (*conditions, concave) = step.goal.loss, step.premises
    one, two, head = loss_head(page, loss, 1), loss_head(page, loss, 2), risk_head(page, loss)
    points = joined([text("$#1$", x) for x in step.certificate["points"]])
    page.is_new("on the line")
    where = text("Away from #1", points) if points else text("Inside $(0, 1)$")
    blocks = [
        say(rf"Write $p = (\eta, 1 - \eta)$ and ${head}(\eta) = \eta\, {one}(\eta) + (1 - \eta)\, {two}(\eta)$."),
        *page.tell(strict or concave, Subject(head)),
        say(f"#1 we have #2, so that ${one} - {two}$ is the slope of ${head}$.", where, _balance(page, loss)),
    ]
    if points:
        blocks.append(say("At #1 it lies between the two one-sided slopes.", points))
    ends = "Reporting $0$ or $1$ costs the limit from inside on the class predicted, and no less than it on the other."
    outcome = _outcome(page, loss, strict or concave)
    last = say(f"So every report gives a line that supports ${head}$, and {outcome} {REPRESENTATION}.")
    return [*blocks, *side_conditions(page, conditions), say(ends), last]


_BY_CONCAVITY = {"supergradient": _supergradient, "stationary": _stationary, "binary_pieces": _binary_pieces}


@narrator("strictly_concave", idea="The loss is proper, and its Bayes risk is strictly concave.")
def _strictly(page: Telling, step: Checked) -> list[Block]:
    """An author proves the strict form once, so the proof of properness is told with the strict concavity in it."""
    loss, (*conditions, concave) = step.goal.loss, step.premises
    proper = next(x for x in conditions if isinstance(x.goal, Holds))
    if (inner := argued(proper)).rule in _BY_CONCAVITY and inner.goal.loss == loss:
        return [*_BY_CONCAVITY[inner.rule](page, inner, concave), *side_conditions(page, conditions)]
    blocks = page.tell(proper)
    if loss.kind == "loss":
        blocks.append(honest_risk(page, loss, concave))
    blocks += page.tell(concave, Subject(risk_head(page, loss), near=loss.kind == "loss"))
    last = say("A proper loss with a strictly concave Bayes risk is strictly proper.")
    return [*blocks, *side_conditions(page, conditions), last]


@narrator("weight_sign", idea="The loss is the integral of its weight, whose sign decides.")
def _weight(page: Telling, step: Checked) -> list[Block]:
    goal = step.goal
    if goal.key == "fair":
        partials = source(step.premises[-1]) or ("the partial losses",)
        return [say(r"The integrals in #1 converge, and they start from $\ell_1(1) = \ell_2(0) = 0$.", partials)]
    sign = "not negative" if goal.key == "proper" else "positive unless $p = q$"
    lead = text(rf"The regret is $L(p, q) - L(p, p) = \int_{{p_1}}^{{q_1}} (c - p_1)\, w(c)\, dc$. It is {sign}, as ")
    return established(page, lead, step.premises[-1], Function("w", C, goal.loss.weight))


_INHERITED = {
    "concave": r"The term of each pair in $\BayesRisk$ is the perspective of a concave function, so $\BayesRisk$ is "
    "concave [@vernet2011, Lemma 20].",
    "proper": "The regret of the whole is the sum of the binary regrets, weighted by $p_i + p_j$, so the loss is "
    "proper [@vernet2011, Lemma 21].",
    "strictly_proper": "The regret of the whole is the sum of the binary regrets, weighted by $p_i + p_j$ "
    "[@vernet2011, Lemma 21]. So it vanishes only if $q$ has the same ratios as $p$, that is, if $q = p$.",
}


@narrator(
    "pairwise",
    idea="A pairwise construction inherits the property from its binary inputs [@vernet2011, Lemmas 20 and 21].",
)
def _pairwise(page: Telling, step: Checked) -> list[Block]:
    goal, inputs = step.goal, [x for x in step.premises if isinstance(x.goal, Holds)]
    name_inputs(page, goal.loss)
    page.is_new("on the line")
    told = [tuple(page.tell(x)) for x in inputs]
    blocks: list[Block] = [say("We look at each pair."), Items(tuple(told))] if told[1:] else list(told[0])
    if len(inputs) < len(goal.loss.pairs):
        blocks.append(say("The other pairs repeat these inputs."))
    return [*blocks, *side_conditions(page, step.premises), say(_INHERITED[goal.key])]


@narrator("vertex_values", idea="Evaluate each partial loss at its own vertex.")
def _fair(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    if loss.kind.startswith("pairwise"):
        lead = "At the vertex $e_y$, the pairs with $y$ report $y$ with certainty, and their losses sum to zero."
    elif loss.kind == "bayes_risk":
        lead = r"At a vertex $\ell_y(e_y) = \BayesRisk(e_y)$, and $\BayesRisk$ vanishes at every vertex."
    else:
        valued = all(loss.given(y, loss.ctx, {P: loss.vertex(y)})[0] != tm.UNDEFINED for y in loss.classes)
        lead = r"Put $p = e_y$ in $\ell_y(p)$" + ("." if valued else ", or take the limit where that has no value.")
    return [say(lead), *side_conditions(page, step.premises)]


@narrator("convex_inside")
def _convex(page: Telling, step: Checked) -> list[Block]:
    loss, parts = step.goal.loss, [x for x in step.premises if isinstance(x.goal, Concave)]
    conditions = side_conditions(page, step.premises)
    if len(parts) > 2:
        alike = {tuple(page.branch().tell(part, Subject(loss_head(page, loss, "y"), -1))) for part in parts}
        if len(alike) == 1:
            return [say("Let $y$ be any class."), *alike.pop(), *conditions]
    blocks: list[Block] = []
    seen, same = set[object](), list[Text]()
    for y, part in zip(loss.classes, parts):
        steps = _ingredients(part)
        if len(parts) > 2 and seen and steps <= seen:
            same.append(text(f"${loss_head(page, loss, y)}$"))
        else:
            blocks += page.tell(part, Subject(loss_head(page, loss, y), -1))
        seen |= steps
    if same:
        blocks.append(say("The same functions and rules serve for #1.", joined(same)))
    return [*blocks, *conditions]


@narrator("convex_by_symmetry")
def _convex_by_symmetry(page: Telling, step: Checked) -> list[Block]:
    second = loss_head(page, step.goal.loss, 2)
    return [*_convex(page, step), say(f"Exchanging the two classes gives the same for ${second}$.")]


def _skeleton(step: Checked) -> Iterator[Checked]:
    """The steps of a proof, down to its inequalities."""
    yield step
    for premise in step.premises if not isinstance(step.goal, Sign) else ():
        yield from _skeleton(premise)


def _ingredients(step: Checked) -> set[object]:
    """What a proof of convexity rests on, apart from the affine maps and the constants that put it together."""
    steps = [x for x in _skeleton(step) if not (isinstance(x.goal, Sign) and is_routine(x))]
    combining = ("affine", "concave_sum", "scale", "compose", "separable", "each_concave", "perspective", "norm")
    return {x.rule if x.rule in combining else x.goal for x in steps if x.rule not in combining[:3]}


@narrator("by_definition", idea="The regret is compared with zero directly.")
def _by_definition(page: Telling, step: Checked) -> list[Block]:
    *conditions, regret = step.premises
    lead = "We check the definition on the closed simplex, with the last entries of $p$ and $q$ eliminated."
    regions = list(_regions(regret))
    rows = _regret_by_region(regret) if len(regions) <= _MOST_REGIONS and is_routine(regret) else []
    if len(rows) > 1:
        each = "In each row of the table, the conditions on the left make the regret non-negative."
        blocks: list[Block] = [say(each), Table((("Pieces that apply",), text("$L(p, q) - L(p, p)$")), tuple(rows))]
    elif len(regions) <= 4:
        blocks = established(page, "We have ", regret, Named("L(p, q) - L(p, p)", regret.goal.expr))
    else:
        each = f"In each of the {len(regions)} cases for the pieces that apply"
        blocks = [say(f"{each}, their conditions give $L(p, q) \\ge L(p, p)$.")]
    if len(regions) > 4 and any(x.rule == "z3" for x in regret):
        blocks.append(say("Some of these inequalities rest on z3."))
    return [say(lead), *blocks, *side_conditions(page, conditions)]


def _regions(step: Checked) -> Iterator[Checked]:
    if step.rule == "cases":
        for case in step.premises[-len(step.certificate["relations"]) :]:
            yield from _regions(case)
    elif step.rule != "impossible":
        yield step


def _regret_by_region(step: Checked) -> list[tuple[Text, Text]]:
    """The rows of a table on which the regret is not zero, and one for the rest; none if it would be too long."""
    rows, known = [], step.goal.ctx.facts
    for x, ctx in (part for region in _regions(step) for part in _pieces(region.goal.expr, region.goal.ctx, 3)):
        if not is_short(x, 30) or pieces.varies_in_pieces(x, P) or pieces.varies_in_pieces(x, Q):
            return []
        if x != 0:
            rows.append((supposed(fact for fact in ctx.facts if fact not in known), form_of(step.goal.expr, x, ctx)))
    return [*rows, (("otherwise",), text("$0$"))] if 0 < len(rows) <= _MOST_REGIONS else []


def _pieces(x: Expr, ctx: Context, depth: int) -> Iterator[tuple[Expr, Context]]:
    """The kernel sees the sign of a small term in pieces at once; a reader is shown each piece."""
    x = pieces.resolve(x, ctx)
    switch = next((s for s in pieces.switches(x) if not s.has(*pieces.PIECEWISE)), None)
    if switch is None or not depth:
        yield neat(x, ctx), ctx
        return
    for relations in ((">=", "<"), (">", "<="), (">", "==", "<")):
        parts = [ctx.assume((switch, relation)) for relation in relations]
        if all(switch not in pieces.switches(pieces.resolve(x, part)) for part in parts):
            break
    for part in parts:
        yield from _pieces(x, part, depth - 1)
