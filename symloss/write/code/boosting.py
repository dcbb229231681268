"""The parts of an exported module that fit a model: its map from outputs to scores, and the boosting objective."""

from __future__ import annotations

_SUM_TO_ZERO = '''
def code(n):
    """The n by n matrix that takes a model's free outputs to scores that sum to zero."""
    return np.eye(n) - 1 / n


def scores(outputs):
    """The scores v for a model's outputs: outputs @ code(n).T. The predicted class is that of the largest score."""
    outputs = _floats(outputs)
    return outputs - outputs.mean(-1)[..., None]
'''

_SIMPLEX_CODED = '''
def code(n):
    """The unit vertices of a regular simplex, one a row. They take a model's n - 1 outputs to n scores."""
    first, own, shared = _code_entries(n)
    return np.vstack([np.full((1, n - 1), first), own * np.eye(n - 1) - shared])


def scores(outputs):
    """The scores v for a model's n - 1 outputs: outputs @ code(n).T. The predicted class has the largest score.

    A scikit-learn classifier has one output for each class instead. Less their mean, those are the scores already.
    """
    outputs = _floats(outputs)
    first, own, shared = _code_entries(outputs.shape[-1] + 1)
    total = outputs.sum(-1)[..., None]
    return xp.concatenate([first * total, own * outputs - shared * total], -1)


def _code_entries(n):
    return (n - 1) ** -0.5, (n / (n - 1)) ** 0.5, (1 + n**0.5) * (n - 1) ** -1.5
'''

_OBJECTIVE = '''
def make_objective({signature}min_hessian=1e-6, max_step=10.0):
    """An objective for LightGBM or XGBoost. See Objective."""
    return Objective(dict({passed}), min_hessian, max_step)


class Objective:
    """The gradient by a model's outputs, and a curvature to divide it by.

    The curvature is the Hessian's diagonal where that is positive, raised so that no example asks for a step beyond
    max_step. Where the loss is straight or bends down, Newton's step does not exist and a gradient step is taken.
    """

    def __init__(self, parameters, min_hessian, max_step):
        self.parameters, self.min_hessian, self.max_step = parameters, min_hessian, max_step
        self.__name__ = "objective"

    def __call__(self, first, second, sample_weight=None):
        """It takes (outputs, dataset), as train() calls it, or (labels, outputs), as the scikit-learn classes do."""
        is_train = hasattr(second, "get_label")
        y, outputs = (second.get_label(), first) if is_train else (first, second)
        sample_weight = second.get_weight() if is_train else sample_weight
        y, f = np.asarray(y), np.asarray(outputs, dtype=float)
{by_outputs}
        h = np.maximum(h, self.min_hessian)
        if sample_weight is not None and len(sample_weight):
            g, h = (g.T * sample_weight).T, (h.T * sample_weight).T
        return g.reshape(np.shape(outputs)), h.reshape(np.shape(outputs))

    def by_scores(self, v, y):
{derivatives}
        g = self.off_plateau(g, v, y)
        return g, np.where(h > 0, np.maximum(h, abs(g) / self.max_step), np.maximum(abs(g), 1))

    def off_plateau(self, g, v, y):
        """A class with no slope at any example would never be learnt, so it steps towards itself where that helps."""
        stuck = ~np.isin(y, y[g.reshape(len(y), -1).any(1)])
        if not stuck.any():
            return g
        v, y, g = v[stuck], y[stuck], g.copy()
        towards = {towards}
        here, there = (np.asarray(loss({allowed}, y, **self.parameters)) for x in (v, v + 10 * towards))
        g[stuck] = -(towards.T * (there < here)).T
        return g
'''

_SINGLE = """\
        g, h = self.by_scores(f.ravel(), y)"""

_FREE = """\
        f = f.reshape(len(y), -1)
        if f.shape[1] == 1:  # two classes with one output, which is the lead of class 1
            g, h = self.by_scores(f * [-0.5, 0.5], y)
            g, h = g @ [-0.5, 0.5], h.sum(1) / 2
        else:
            g, h = self.by_scores(f, y)"""

_CENTRED = """\
        f = f.reshape(len(y), -1)
{coded}f.shape[1] == 1:  # two classes with one output, which is the lead of class 1
            g, h = self.by_scores(f * [-0.5, 0.5], y)
            g, h = g @ [-0.5, 0.5], h.sum(1) / 2
        else:
            n = f.shape[1]
            g, h = self.by_scores(f - f.mean(1, keepdims=True), y)
            g, h = g - g.mean(1, keepdims=True), (1 - 2 / n) * h + h.sum(1, keepdims=True) / n**2"""

_CODED = """\
        if is_train or f.shape[1] not in (1, y.max() + 1):  # a classifier has one output a class, not n - 1
            g, h = self.by_scores(np.asarray(scores(f)), y)
            top, own, shared = _code_entries(g.shape[1])
            g = top * g[:, :1] + own * g[:, 1:] - shared * g[:, 1:].sum(1, keepdims=True)
            h = top**2 * h[:, :1] + own * (own - 2 * shared) * h[:, 1:] + shared**2 * h[:, 1:].sum(1, keepdims=True)
        elif """

_DERIVATIVES = """\
        g, h = (np.asarray(derivative(v, y, **self.parameters)) for derivative in (gradient, {hessian}))"""

_DERIVATIVES_IN_RANGE = """\
        inside = into_range(v, **self.parameters)
        g, h = (np.asarray(derivative(inside, y, **self.parameters)) for derivative in (gradient, {hessian}))
        # At an edge where the loss is infinite Newton's step is nil, so a unit step is taken.
        steep = ~(abs(g) < 1e4)
        g, h = np.where(steep, np.sign(np.nan_to_num(g)), g), np.where(steep | ~np.isfinite(h), 1, h){along_equations}
        # Trees cannot keep to the range. Scores beyond it count as on its edge, and are not pushed further out.
        beyond, flat = (v - inside).reshape(len(y), -1), g.reshape(len(y), -1)
        outward = np.minimum((flat * beyond).sum(1), 0) / np.maximum((beyond**2).sum(1), 1e-300)
        g = (flat - outward[:, None] * beyond).reshape(g.shape)"""

_ALONG_EQUATIONS = """
        v, g = _onto_equations(v, self.parameters), _along_equations(g, inside, self.parameters)"""


def scores_text(scores: str, torch: bool) -> str:
    return (_SUM_TO_ZERO if scores == "sum-to-zero" else _SIMPLEX_CODED).replace("xp.", "torch." if torch else "np.")


def objective_text(scores: str, single: bool, has_range: bool, has_equations: bool, parameters: list[str]) -> str:
    centred = _CENTRED.format(coded=_CODED if scores == "simplex-coded" else "        if ")
    derivatives = _DERIVATIVES_IN_RANGE if has_range else _DERIVATIVES
    text = _OBJECTIVE.format(
        signature="".join(f"{x}, " for x in ["*", *parameters]),
        passed=", ".join(f"{x}={x}" for x in parameters),
        by_outputs=_SINGLE if single else _FREE if scores == "free" else centred,
        towards="np.where(y == 1, 1.0, -1.0)" if single else "(np.arange(v.shape[1]) == y[:, None]) - 1 / v.shape[1]",
        allowed="into_range(x, **self.parameters)" if has_range else "x",
        derivatives=derivatives.format(
            hessian="hessian" if single else "hessian_diagonal",
            along_equations=_ALONG_EQUATIONS if has_equations else "",
        ),
    )
    return text if parameters else text + "\n\nobjective = make_objective()"
