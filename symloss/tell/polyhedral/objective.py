"""The regularised empirical risk of a linear model: its gradient, its convexity, and its form under constraints."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.signs import evident
from symloss.algebra.terms import Entry, T, V, Y
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.rules.polyhedral.objective import linear_form, margin_forms
from symloss.record.findings import Description
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import Line, Written, chain, inline, restated
from symloss.tell.page.telling import Telling, narrator, source, statement
from symloss.tell.polyhedral.remarks import CONSTRAINTS_RESTRICT
from symloss.tidy.printing import compared, neat, tree

MAX_SIZE = 34
"""A longer formula is referred to, and not repeated."""


@frozen
class _Letters:
    """Names that no parameter has: of the weights, the penalty's factor, the sample size and an example."""

    weights: str
    penalty: str
    count: str
    example: str

    @classmethod
    def of(cls, d: Definition) -> _Letters:
        nodes = [x for entry in t.entries(d.formula or ()) for x in t.walk(entry)]
        taken = {x.name for x in d.parameters} | {name for x in nodes if isinstance(x, t.Over) for name in x.indices}
        wishes = (("theta", "beta", "omega", "xi"), ("rho", "mu", "kappa", "tau"), "NMTS", "srlu")
        weights, penalty, count, example = (next((x for x in names if x not in taken), names[0]) for names in wishes)
        return cls("\\" + weights, "\\" + penalty, count, example)

    def filled(self, template: str) -> str:
        """`@w`, `@r`, `@N` and `@s` stand for the four letters, and `@mean` for the mean over the examples."""
        template = template.replace("@mean", r"\frac{1}{@N} \sum_{@s=1}^{@N}")
        for mark, letter in zip(("@w", "@r", "@N", "@s"), (self.weights, self.penalty, self.count, self.example)):
            template = template.replace(mark, letter)
        return template

    def math(self, template: str, *args: t.Node) -> Written:
        return Written(self.filled(template), args)

    def at_example(self, node: t.Node) -> t.Node:
        node = t.map_children(node, self.at_example)
        if isinstance(node, t.Var) and node.name in ("v", "y"):
            return t.Var(node.name, (t.Var(self.example), *node.indices))
        return node


@frozen
class _Model:
    """How the scores depend on the weights, the gradient of J, and the reason for it."""

    scores: str
    left: str = r"\nabla_{@w_k} J"
    gradient: str = r"g_{@s,k}\, x_@s + 2 @r\, @w_k"
    slope: str = r"g_{@s,k} = \partial_k \ell_{y_@s}(v_@s)"
    reason: str = r"$v_{@s,k}$ has the gradient $x_@s$ in $@w_k$"


_BY_CLASS = r"the scores $v_{@s,j} = \langle @w_j, x_@s \rangle$"
_ONE_SCORE = _Model(
    r"the score $v_@s = \langle @w, x_@s \rangle$",
    r"\nabla J",
    r"g_@s\, x_@s + 2 @r\, @w",
    r"g_@s = \ell_{y_@s}'(v_@s)",
    "$v_@s$ has the gradient $x_@s$",
)
_MODELS = {
    "free": _Model(_BY_CLASS),
    "sum-to-zero": _Model(
        _BY_CLASS + r" with $\sum_j @w_j = 0$",
        gradient=r"\left( g_{@s,k} - \frac{1}{n} \sum_{j=1}^{n} g_{@s,j} \right) x_@s + 2 @r\, @w_k",
        reason=_Model.reason + ", and subtracting the mean over the classes keeps to the constraint",
    ),
    "simplex-coded": _Model(
        r"the scores $v_{@s,j} = \langle @w x_@s, u_j \rangle$, for the simplex's vertices $u_j$",
        r"\nabla J",
        r"\sum_{k=1}^{n} g_{@s,k}\, u_k\, x_@s^\top + 2 @r\, @w",
        reason=r"$v_{@s,k}$ has the gradient $u_k\, x_@s^\top$",
    ),
}


def _model(d: Definition) -> _Model:
    return _ONE_SCORE if d.scalar_score else _MODELS[d.scores]


def _defined(d: Definition, letters: _Letters) -> list[Block]:
    lead = (
        rf"Given examples $(x_@s, y_@s)$ for $@s = 1, \dots, @N$, let a linear model with the weights $@w$ have "
        f"{_model(d).scores}. With $@r > 0$, its regularised empirical risk is"
    )
    penalty = r" + @r\, \|@w\|^2"
    name, rows = letters.math("J(@w)"), [("==", letters.math(r"@mean \ell_{y_@s}(v_@s)" + penalty))]
    is_as_given = d.kind == "score_loss" and not d.is_composed and d.orientation == "loss"
    if is_as_given and isinstance(d.formula, t.Node) and t.size(d.formula) <= MAX_SIZE:
        term = r"\left( #1 \right)" if isinstance(d.formula, t.Add | t.Neg | t.If) else "#1"
        rows.append(("==", letters.math(f"@mean {term}{penalty}", letters.at_example(d.formula))))
    if d.domain is None:
        return [say(letters.filled(lead)), restated(name, *rows)]
    domain = say(letters.filled("for those $@w$ that keep every $v_@s$ in the domain."))
    return [say(letters.filled(lead)), restated(name, *rows, end=","), domain]


def _gradient(step: Checked, letters: _Letters) -> list[Block]:
    model = _model(step.goal.loss.definition)
    cited = text(" is given by #1", source(step.premises[0])) if step.premises and source(step.premises[0]) else ()
    return [
        say("Wherever the loss is differentiable,"),
        restated(letters.math(model.left), ("==", letters.math(f"@mean {model.gradient}")), end=","),
        say(letters.filled(f"where ${model.slope}$#1."), cited),
    ]


def _constraint(argument: Expr, loss: Loss) -> Text:
    score, slope = Entry(V, tm.Index("j")), derivative(argument, T)
    for relation in (">=", "<="):
        if evident(slope, relation[0], loss.ctx):
            root = neat(-tm.substitute(argument, {T: 0}) / slope, loss.ctx)
            return condition(t.Compare((relation,), (tree(score), tree(root))))
    return condition(compared(tm.substitute(argument, {T: score}), ">="))


def _linear(loss: Loss, letters: _Letters) -> list[Block]:
    arguments, _, _, slope = linear_form(loss)
    limits = joined([_constraint(x, loss) for x in arguments])
    scores = r"-\sum_{@s=1}^{@N} v_{@s,y_@s}"
    if slope == 1:
        reduced = letters.math(scores + r" + @N @r\, \|@w\|^2")
    else:
        reduced = letters.math(scores + r" + \frac{@N @r}{#1}\, \|@w\|^2", tree(neat(slope, loss.ctx)))
    return [
        say("Under the constraints #1 on all scores of all examples, to minimise $J$ is to minimise", limits),
        restated(reduced),
        CONSTRAINTS_RESTRICT,
    ]


@statement("objective")
def _stated(page: Telling, finding: Description, step: Checked) -> list[Block]:
    loss, letters = step.goal.loss, _Letters.of(step.goal.loss.definition)
    if step.goal.clause == "gradient":
        return [*_defined(loss.definition, letters), *_gradient(step, letters)]
    if step.goal.clause == "strictly_convex":
        return [say("The function $J$ is strictly convex, and has at most one minimiser.")]
    if step.goal.clause == "margin_loss":
        margin = margin_forms(loss)[0]
        shown = inline(loss.ctx, Named(r"\phi(t)", margin), "==", margin)
        return [say("With two classes, the loss is the margin loss #1 of the first score.", shown)]
    return _linear(loss, letters)


@narrator("objective_gradient", idea="The gradient follows by the chain rule.")
def _chain_rule(page: Telling, step: Checked) -> list[Block]:
    d = step.goal.loss.definition
    return [say(_Letters.of(d).filled(f"The gradient follows by the chain rule: {_model(d).reason}."))]


@narrator("objective_strictly_convex")
def _strictly_convex(page: Telling, step: Checked) -> list[Block]:
    sum_of = say("The scores are linear in the weights, so $J$ is a convex function plus a strictly convex penalty.")
    return [*page.tell(step.premises[0]), sum_of]


@narrator("objective_of_margins")
def _of_margins(page: Telling, step: Checked) -> list[Block]:
    return [say(r"Two scores that sum to zero are $(t, -t)$, and their losses are $\phi(t)$ and $\phi(-t)$.")]


@narrator("objective_linear")
def _is_linear(page: Telling, step: Checked) -> list[Block]:
    _, affine, constant, slope = linear_form(step.goal.loss)
    ctx, reduced = unlisted(step.goal.loss).ctx.summing_to_zero(V), constant - slope * Entry(V, Y)
    return [
        say("Under the constraints each hinge equals its argument, and as the scores sum to zero,"),
        chain(ctx, Named(r"\ell_y(v)", affine), Line("==", affine), Line("==", reduced)),
        say("Drop the constant and rescale; the penalty is rescaled too."),
    ]
