"""The parts of an exported module that do not depend on the loss: helpers, the decoder and the boosting objective."""

NUMPY_HELPERS = {
    "_pick": '''
def _pick(x, y):
    """The entry of each row for its class y."""
    y = np.broadcast_to(y, x.shape[:-1])
    return np.take_along_axis(x, y[..., None], -1)[..., 0]
''',
    "_softplus": '''
def _softplus(x):
    """log(1 + exp(x))"""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
''',
    "_logsumexp": """
def _logsumexp(x):
    top = np.maximum(x.max(-1), np.finfo(float).min)
    return top + np.log(np.exp(x - top[..., None]).sum(-1))
""",
    "_softmax": """
def _softmax(x):
    e = x - x.max(-1, keepdims=True)
    np.exp(e, out=e)
    e /= e.sum(-1, keepdims=True)
    return e
""",
    "_times_exp": '''
def _times_exp(x, exponent):
    """x * exp(exponent), also where the second factor alone would overflow."""
    half = np.exp(np.minimum(exponent / 2, 709))
    return x * half * half
''',
}

TORCH_HELPERS = {
    "_pick": '''
def _pick(x, y):
    """The entry of each row for its class y."""
    return x.gather(-1, y.expand(x.shape[:-1])[..., None])[..., 0]
''',
    "_softplus": '''
def _softplus(x):
    """log(1 + exp(x))"""
    return -torch.nn.functional.logsigmoid(-x)
''',
    "_times_exp": '''
def _times_exp(x, exponent):
    """x * exp(exponent), also where the second factor alone would overflow."""
    half = torch.exp((exponent / 2).clamp(max=709 if exponent.dtype == torch.float64 else 88))
    return x * half * half
''',
    "_gamma": """
def _gamma(x):
    return torch.where((x < 0) & (torch.floor(x) % 2 == 1), -1, 1) * torch.exp(torch.lgamma(x))
""",
    "_lambertw": '''
def _lambertw(x):
    """The principal branch of Lambert's W, by Newton's method."""
    w = torch.log1p(x.detach())
    for _ in range(50):
        w = w - (w - x * torch.exp(-w)) / (1 + w)
    return w
''',
}

CODES = {
    "sum-to-zero": '''
def code(n):
    """The n by n matrix that takes a model's free outputs to scores that sum to zero."""
    return np.eye(n) - 1 / n
''',
    "simplex-coded": '''
def code(n):
    """The unit vertices of a regular simplex, one a row. They take a model's n - 1 outputs to n scores."""
    first = np.full((1, n - 1), (n - 1) ** -0.5)
    others = (n / (n - 1)) ** 0.5 * np.eye(n - 1) - (1 + n**0.5) * (n - 1) ** -1.5
    return np.vstack([first, others])
''',
}

SCORES = '''
def scores(outputs):
    """The scores v for a model's outputs. The predicted class is that of the largest score."""
    outputs = {convert}
    return outputs @ {matrix}.T
'''

OBJECTIVE = '''
def make_objective({signature}min_hessian=1e-6):
    """An objective for LightGBM or XGBoost: the gradient, and the Hessian's diagonal raised to min_hessian.

    It takes (outputs, dataset), as train() calls it, or (labels, outputs), as the scikit-learn classes do.
    """

    def objective(first, second, sample_weight=None):
        y, outputs = first, second
        if hasattr(second, "get_label"):
            outputs, y, sample_weight = first, second.get_label(), second.get_weight()
{derivatives}
        h = np.maximum(h, min_hessian)
        if sample_weight is not None and len(sample_weight):
            g, h = (g.T * sample_weight).T, (h.T * sample_weight).T
        return g.reshape(np.shape(outputs)), h.reshape(np.shape(outputs))

    return objective
'''
