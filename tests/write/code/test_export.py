"""Exported code against mpmath and autograd, at ordinary and at extreme scores."""

import ast
import random

import pytest
from exported import LOSSES, TARGETS, difference, module_of, report_of
from needs import need_module

from symloss.numeric.evaluate import compile_formula, evaluate, precise
from symloss.syntax.errors import InputError
from symloss.write.code import export_module

pytestmark = pytest.mark.filterwarnings("error")


def arrays(target, *values):
    numpy = need_module("numpy")
    need_module("scipy")
    return [need_module("torch").tensor(numpy.array(x)) if target == "torch" else numpy.array(x) for x in values]


def examples(definition, n, size):
    """Scores of about that size with each label, and the values of the free parameters, flat and as arrays."""
    chooser = random.Random(size)
    signs = [[1] + [-1] * (n - 1), [-1] + [1] * (n - 1), [1] * n, [-1] * n]
    rows = [[sign * (size - chooser.random()) for sign in row] for row in signs]
    rows = [row[0] for row in rows] if definition.scalar_score else rows
    flat = {
        x.name: [chooser.uniform(1, 2) for _ in range(n**x.arity)] for x in definition.parameters if x.value is None
    }
    shaped = {
        name.replace("lambda", "lambda_"): need_module("numpy").reshape(flat[name], (n,) * x.arity)
        for x in definition.parameters
        if (name := x.name) in flat
    }
    flat = {name: tuple(values) if len(values) > 1 else values[0] for name, values in flat.items()}
    return [(row, y) for row in rows for y in (1, 2)], flat, shaped


def labels(definition, cases):
    return [2 - y if definition.scalar_score else y - 1 for _, y in cases]


def reference_loss(report, variables, parameters, arithmetic):
    """The loss in mpmath, by evaluating the probabilities first and the formula as it is written."""
    d, results = report.definition, {x.key: x.formula for x in report.findings}
    formula, y = results.get("partial_loss", d.formula), variables["y"]
    if d.kind == "margin":
        variables = {"v": variables["v"] * (1 if y == 1 else -1)}
    if d.is_composed:
        inverse = d.inverse_link or results["inverse_link"]
        p = [evaluate(inverse, variables | {"y": j + 1}, parameters, arithmetic) for j in range(variables["n"])]
        variables = variables | {"p": [p[0], 1 - p[0]] if d.scalar_score else p, "eta": p[0]}
    return evaluate(formula[y - 1] if isinstance(formula, tuple) else formula, variables, parameters, arithmetic)


@pytest.mark.parametrize("size", [1, 30, 700])
@pytest.mark.parametrize("name", LOSSES)
def test_values_agree_with_mpmath(name, size):
    report = report_of(*LOSSES[name])
    d = report.definition
    size = min(size, 30) if name == "probit" else size  # the reference would need 100,000 digits
    n, arithmetic = (
        d.classes or 3,
        precise(2600 if name == "temperature" else 60 + size + 200 * (name == "probit")),
    )
    cases, flat, shaped = examples(d, n, size)
    parameters = flat | {x.name: evaluate(x.value, arithmetic=arithmetic) for x in d.parameters if x.value}
    expected = {"loss": []}
    for v, y in cases:
        expected["loss"].append(reference_loss(report, {"n": n, "v": v, "y": y}, parameters, arithmetic))
        for result in (x for x in report.findings if x.key != "partial_loss"):
            index = {"inverse_link": "y", "gradient": "k", "hessian": "km"}[result.key]
            node = result.formula[y - 1] if isinstance(result.formula, tuple) else result.formula
            for at in [()] if d.scalar_score else need_module("numpy").ndindex((n,) * len(index)):
                variables = {"n": n, "v": v, "y": y} | {letter: k + 1 for letter, k in zip(index, at)}
                if result.key == "inverse_link" and d.scores != "free":  # It is defined on centred scores.
                    variables["v"] = [x - sum(v) / n for x in v]
                expected.setdefault(result.key, []).append(evaluate(node, variables, parameters, arithmetic))
    for target in TARGETS:
        module, (v, y) = module_of(report, target), arrays(target, [v for v, _ in cases], labels(d, cases))
        for key, values in expected.items():
            found = getattr(module, key)(*([v] if key == "inverse_link" else [v, y]), **shaped)
            assert found.reshape(-1).tolist() == pytest.approx(list(map(float, values)), rel=1e-9, abs=1e-11), (
                target,
                key,
            )


@pytest.mark.parametrize("size", [2, 700])
@pytest.mark.parametrize("name", [name for name, (_, results) in LOSSES.items() if "gradient" in results])
def test_derivatives_agree_with_autograd(name, size):
    torch, report = need_module("torch"), report_of(*LOSSES[name])
    d, module = report.definition, module_of(report, "torch")
    cases, _, _ = examples(d, d.classes or 5, size)
    v, y = arrays("torch", [v for v, _ in cases], labels(d, cases))
    (gradient,) = torch.autograd.grad(module.loss(v.requires_grad_(), y).sum(), v, create_graph=True)
    torch.testing.assert_close(module.gradient(v, y), gradient, rtol=1e-4 if name == "probit" else 1e-9, atol=1e-11)
    if hasattr(module, "hessian") and size < 700:
        rows = [gradient] if d.scalar_score else gradient.unbind(-1)
        hessian = torch.stack([torch.autograd.grad(row.sum(), v, retain_graph=True)[0] for row in rows], -1).squeeze(-1)
        torch.testing.assert_close(module.hessian(v, y), hessian)
        if not d.scalar_score:
            torch.testing.assert_close(module.hessian_diagonal(v, y), hessian.diagonal(0, -2, -1))


@pytest.mark.parametrize("target", TARGETS)
def test_any_batch_shape_and_any_number_of_classes(target):
    numpy, module = need_module("numpy"), module_of(report_of(*LOSSES["softmax"]), target)
    for shape in [(2,), (4, 4), (2, 3, 17)]:
        v, y = arrays(target, numpy.zeros(shape), numpy.ones(shape[:-1], dtype=int))
        assert module.loss(v, y).reshape(-1).tolist() == pytest.approx([numpy.log(shape[-1])] * y.reshape(-1).shape[0])
        assert (module.gradient(v, y).shape, module.hessian(v, y).shape) == (shape, (*shape, shape[-1]))


def test_single_precision_stays_single_and_finite():
    torch, module = need_module("torch"), module_of(report_of(*LOSSES["focal"]), "torch")
    v, y = torch.tensor([[700.0, -700, 0], [-700, 700, 1]]), torch.tensor([0, 0])
    for function in (module.loss, module.gradient, module.hessian):
        assert function(v, y).dtype == torch.float32 and function(v, y).isfinite().all()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("table", "results", "prediction", "label", "expected"),
    [
        ({"loss": "p[y]/sqrt(sum(p[i]^2 for i))", "orientation": "reward"}, {}, [3 / 7, 4 / 7], 1, -0.8),
        ({"loss": ["(1 - eta)^4", "eta^4"]}, {}, 0.1, -1, 1e-4),
        ({"loss": "sum((sum(p[j] for j if j <= i) - ind(y <= i))^2 for i)"}, {}, [0.2, 0.3, 0.5], 1, 0.29),
        ({"loss": "sum(1 for i for j if i < j) + p[n]*y + ind(not 1 < y < n)"}, {}, [0.2, 0.3, 0.5], 1, 4),
        ({"weight": "2"}, {"partial_loss": "(1 - p[y])^2"}, 0.25, 1, 0.5625),
        (
            {"bayes_risk": "1 - sum(p[i]^2 for i)"},
            {"partial_loss": "1 - 2*p[y] + sum(p[i]^2 for i)"},
            [0.5, 0.5],
            0,
            0.5,
        ),
        ({"margin": "lambertw(exp(v))*Gamma(v - 3/2)/sqrt(pi)"}, {}, 1.0, 1, -2),
        ({"loss": "-log(p[y])", "link": "canonical", "classes": 2}, {"inverse_link": "sigmoid(v)"}, -900.0, 1, 900),
    ],
)
def test_other_kinds_of_loss(target, table, results, prediction, label, expected):
    module = module_of(report_of(table, results), target)
    assert module.loss(*arrays(target, prediction, label)).item() == pytest.approx(expected)


@pytest.mark.parametrize("target", TARGETS)
def test_constant_derivatives_have_the_shape_of_the_batch(target):
    report = report_of({"score_loss": "-v[y]", "scores": "sum-to-zero"}, {"gradient": "-ind(k == y)", "hessian": "0"})
    module, (v, y) = module_of(report, target), arrays(target, [[0.0, 0.0]] * 3, [0, 1, 1])
    assert module.gradient(v, y).tolist() == [[-1, 0], [0, -1], [0, -1]]
    assert module.hessian(v, y).tolist() == [[[0, 0], [0, 0]]] * 3


def test_a_name_stays_text():
    name = '50% \\input{x} <script> """; raise SystemExit # \\'
    tree = ast.parse(export_module(report_of({"name": name, "margin": "exp(-v)"}, {}), "numpy"))
    assert ast.get_docstring(tree).startswith(name)
    assert not any(isinstance(x, ast.Name) and x.id == "SystemExit" for x in ast.walk(tree))


@pytest.mark.parametrize(
    ("table", "results", "cause"),
    [
        ({"bayes_risk": "sum(g(p[i]) for i)", "functions": {"g": "concave"}}, {}, "unspecified"),
        ({"weight": "exp(c^2)/c"}, {"partial_loss": "integral(exp(t^2), t, 0, p[y])"}, "closed form"),
        ({"loss": "-log(p[y])", "link": "eta + eta^5"}, {}, "inverse of the link"),
        # An improper loss: the probability for which v is optimal does not invert the link.
        ({"loss": "(1 - p[y])^3", "link": "log(eta/(1 - eta))"}, {"inverse_link": "sigmoid(2*v)"}, "in terms of v"),
    ],
)
def test_what_has_no_code_is_refused(table, results, cause):
    with pytest.raises(InputError, match=cause):
        export_module(report_of(table, results), "numpy")


def random_formula(chooser, depth, indices):
    index, pick = chooser.choice(indices), chooser.choice
    if not depth:
        return pick(
            ["exp(v[#])", "exp(-2*v[#])", "sigmoid(v[#])", "v[#]", "ind(# == y)", "1", "a", "3/2", "#"]
        ).replace("#", index)
    a, b = (random_formula(chooser, depth - 1, indices) for _ in range(2))
    j = f"j{depth}"
    inner = random_formula(chooser, depth - 1, [*indices, j, j])
    guard = pick(["", "", f" if {j} != {index}"])
    forms = [f"({a} + {b})", f"({a} - {b})", f"(1 - {a})", f"{a}*{b}", f"{a}/(1 + ({b})^2)", f"log(2 + abs({a}))"]
    forms += [f"sqrt(1 + ({a})^2)", f"(1 + ({a})^2)^(a - 2)", f"({a} if v[{index}] > 0 else {b})"]
    forms += [f"(exp(v[{index}])/sum(exp(v[i]) for i))*{a}"]
    return pick(forms + [f"{pick(['sum', 'sum', 'prod', 'max'])}({inner} for {j}{guard})"] * 3)


def test_random_formulas_keep_their_values_and_have_their_derivatives():
    chooser, numpy, arithmetic = random.Random(3), need_module("numpy"), precise(50)
    for _ in range(20):
        text = f"v[y] + {random_formula(chooser, 3, ['y', 'y', '2'])}"
        report = report_of({"score_loss": text, "parameters": {"a": "3/4"}}, {})
        row, y = [chooser.uniform(-1, 1) for _ in range(3)], chooser.randrange(3)
        run = compile_formula(report.definition.formula, arithmetic)

        def loss(v, run=run, y=y):
            return run({"n": 3, "v": v, "y": y + 1, "$a": arithmetic.number(0.75)})

        point, step = [arithmetic.number(x) for x in row], arithmetic.number(1e-12)
        value, gradient, hessian = (
            numpy.array([float(difference(loss, point, at, step)) for at in numpy.ndindex((3,) * k)]) for k in range(3)
        )
        for target in TARGETS:
            module, (v,) = module_of(report, target), arrays(target, row)
            expected = {"loss": value, "gradient": gradient, "hessian": hessian, "hessian_diagonal": hessian[::4]}
            for name, right in expected.items():
                found = getattr(module, name)(v, y).reshape(-1).tolist()
                assert found == pytest.approx(right, rel=1e-9, abs=1e-9), (name, text)


def test_a_parameter_with_a_value_is_no_argument():
    """The derivatives hold for that value alone."""
    module = module_of(report_of({"margin": "exp(-a*v)", "parameters": {"a": 2}}, {"hessian": "4*exp(2*v)"}), "numpy")
    assert module.loss(0.5, 0) == pytest.approx(2.718281828) and "a = 2" in module.__doc__
    with pytest.raises(TypeError):
        module.hessian(0.5, 0, a=3)
