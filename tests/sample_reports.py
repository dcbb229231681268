"""Reports made by hand, and random ugly formulas, for testing the writers without the engine."""

import random
from fractions import Fraction

from symloss.record.findings import Absent, CrossCheck, Report, Result, Ruling, Step, Verdict
from symloss.record.prose import Items, Table, Theorem, display, math, row, say, text
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition, Parameter
from symloss.syntax.plain import parse

PARAMETERS = ("alpha", "gamma", "scale", "w")


def f(source, parameters=PARAMETERS):
    return parse(source, parameters)


def holding(*blocks, definition=None):
    """A report whose one finding has this text."""
    definition = definition or Definition("loss", f("-log(p[y])"))
    return Report(definition, (Result("regret", f("0"), text=blocks),))


def tsallis(name="Tsallis loss"):
    risk = f("(1 - sum(p[i]^alpha for i))/(alpha - 1)")
    loss = f("(1 - alpha*p[y]^(alpha - 1))/(alpha - 1) + sum(p[i]^alpha for i)")
    regret = f("sum(p[i]^alpha - alpha*p[i]*q[i]^(alpha - 1) + (alpha - 1)*q[i]^alpha for i)/(alpha - 1)")
    slope, mean = f("alpha*p[y]^(alpha - 1)/(alpha - 1)"), f("alpha*sum(p[i]^alpha for i)/(alpha - 1)")
    chain = display(
        row(r"\ell_y(p)", r"\BayesRisk(p) + \partial_y \BayesRisk(p) - \sum_{i=1}^{n} p_i\, \partial_i \BayesRisk(p)"),
        row(None, math(r"\BayesRisk(p) - #1 + #2", slope, mean), text(r"as $\partial_y \BayesRisk = -#1$", slope)),
        row(None, loss, text("collecting the sums")),
    )
    concave = Theorem(
        "concave",
        (say(r"The risk $\BayesRisk$ is strictly concave on $\Delta^n$."),),
        (say("Each term is $g(p_i)$, where $g''(t) = #1 < 0$ on $(0, 1)$.", f("-alpha*t^(alpha - 2)")),),
        text("It is a sum of concave functions of one variable."),
    )
    partial = Theorem(
        "partial_loss",
        (say("The partial losses are"), display(row(r"\ell_y(p)", loss))),
        (say("By [=concave] and [@vernet2011, Proposition 11], and apart from [=convex],"), chain),
    )
    cases = Items(((say("If $y = 1$, the claim is clear."),), (say("Otherwise"), display(row("x", f("pos(1 - t)"))))))
    divergence = Theorem("regret", (say("The regret is"), display(row(r"L(p, q) - \BayesRisk(p)", regret))), (cases,))
    witness = (("p", (f("3/4"), f("1/4"))), ("q", (f("2/3"), f("1/3"))))
    findings = (
        Verdict("concave", "proved", proof=Step("z3", ""), text=(concave,)),
        Result("partial_loss", loss, text=(partial,), check=CrossCheck("agrees", (2, 3, 5), 36, 50, "3.1e-49")),
        Result("regret", regret, rests_on=("proper",), text=(divergence,), check=CrossCheck("inconclusive", note="x")),
        Verdict("fair", "conditional", f("alpha <= 2"), witness, 2, (("alpha", f("3")),)),
        Verdict("convex", "undecided", reason="no sign was found for p[i]^(alpha - 3)"),
        Result("weight", f("987654*c"), text=(say("$#1$", f("987654*c")),), withheld="the cross-check disagrees"),
        Absent("mixability", "no closed form"),
    )
    ruling = Ruling("bayes_risk", f("1 - p[1]"), "refuted", risk, witness[:1], (), ("0.25", "1.5e-7"), "check the sign")
    definition = Definition(
        "bayes_risk", risk, parameters=(Parameter("alpha"),), assumptions=(f("alpha > 1"),), name=name
    )
    return Report(definition, findings, (ruling,), ("classification_calibrated",))


def ugly(rng, size, indices=("y",)):
    """A formula of about `size` nodes. It has a real value wherever `p`, `q` and the parameters are positive."""

    def part(share, bound=indices):
        return ugly(rng, int(size * share), bound)

    def positive(share):
        return t.Add((t.number(rng.randint(1, 3)), t.Pow(part(share), t.number(2))))

    def entry():
        return t.Var(rng.choice("pq"), (t.Var(rng.choice(indices)),))

    if size <= 1:
        number = t.Num(Fraction(rng.choice([1, 2, 3, 17, 1234]), rng.choice([1, 1, 2, 7, 10**6])))
        return rng.choice([entry(), entry(), number, t.Param("alpha"), t.Param("scale"), t.Var("n")])
    count, index = rng.randint(2, 4), t.unused_name(set(indices))
    match rng.randrange(13):
        case 0 | 1 | 2:
            return t.Add(tuple(rng.choice([t.Neg, lambda x: x])(part(1 / count)) for _ in range(count)))
        case 3 | 4:
            return t.Mul(tuple(part(1 / count) for _ in range(count)))
        case 5:
            return t.Div(part(0.5), positive(0.4))
        case 6:
            return t.Div(part(0.9), rng.choice([entry(), t.Param("alpha"), t.number(3)]))
        case 7:
            return t.Call(rng.choice(["log", "sqrt"]), (rng.choice([positive(0.8), t.Div(entry(), entry()), entry()]),))
        case 8:
            return t.Call(rng.choice(["sin", "abs", "pos", "sigmoid", "atan", "tanh"]), (part(0.9),))
        case 9:
            return t.Pow(rng.choice([entry(), t.Const("e")]), t.Call("cos", (part(0.7),)))
        case 10 if len(indices) < 3:
            others = t.Compare(("!=",), (t.Var(index), t.Var("y")))
            body = t.Mul((t.Var("q", (t.Var(index),)), part(0.9, (*indices, index))))
            return t.Over(rng.choice(["sum", "sum", "max", "prod"]), body, (index,), rng.choice([None, others]))
        case 11:
            return t.If(t.Compare(("<",), (entry(), part(0.2))), part(0.4), part(0.3))
    return t.Call(rng.choice(["min", "max"]), (part(0.5), part(0.4)))


def stress(seed, sizes=(12, 40, 120, 500)):
    """Ugly formulas in every place where a formula can stand."""
    rng, blocks = random.Random(seed), []
    for size in sizes:
        a, b, c = (ugly(rng, size) for _ in range(3))
        reason = text("because $#1 > 0$ and so on, for quite a while longer [@boyd2004, Section 3.2]", ugly(rng, 10))
        rows = (row(r"L(p, q) - \BayesRisk(p)", a, reason), row(None, math(r"\frac{#1}{1 + #2}", b, c), reason))
        table = Table((("A",), ("B",), ("C" * 40,)), ((text("$#1$", b), ("word " * 30,), text("$#1$", f("p[y]"))),))
        proof = (say("Since $#1 = 0$, we have", c), Items(((say("First"), display(*rows)),)), table, display(row(b, c)))
        blocks.append(Theorem("ugly", (say("It holds that"), display(row(None, a, relation=""))), proof))
    return holding(*blocks)
