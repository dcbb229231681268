"""The helpers that an exported module may call. In those that serve both libraries, `xp` stands for the library."""

from __future__ import annotations

import re

_SHARED = '''
def _require(holds, message):
    if not holds.all():
        raise ValueError(message)


def _at_most(a, b):
    """a <= b, up to rounding."""
    gap = a - b
    return (a <= b) | ((gap < xp.inf) & (gap <= 256 * xp.finfo(gap.dtype).eps * (1 + abs(b))))


def _close(a, b):
    """a == b, up to the rounding of a sum in single precision."""
    gap = abs(a - b)
    return gap <= max(5e-6, 2 * xp.finfo(gap.dtype).eps) * (1 + abs(b))


def _in_simplex(p):
    return _at_most(-p, 0).all(-1) & _close(p.sum(-1), 1)


def _shaped(x, shape, name):
    """The array, if it has this shape. No other is broadcast, since that would pair the wrong entries."""
    if tuple(x.shape) != tuple(shape):
        raise ValueError(f"{name} must have the shape {tuple(shape)}, not {tuple(x.shape)}")
    return x


def _parameter(x, name, like, shape=()):
    x = _shaped(_like(x, like), shape, name)
    _require(xp.isfinite(x), f"{name} must be finite")
    return x


def _labels(y, v):
    """One class for each example, counted from 0. A single number is the class of them all."""
    y, n = _array(y, v), v.shape[-1]
    if y.ndim:
        _shaped(y, v.shape[:-1], "y, with one class for each example,")
    _require((y >= 0) & (y < n), f"each label must be a class from 0 to {n - 1}")
    whole = _integers(y)
    _require(whole == y, "each label must be a whole number: a class, not a probability")
    return xp.broadcast_to(whole, v.shape[:-1])


def _positive(y, v):
    """Whether each example is of the positive class. A single number is the label of them all."""
    y = _array(y, v)
    if y.ndim:
        _shaped(y, v.shape, "y, with one label for each example,")
    positive = y == 1
    if not (positive | (y == 0)).all():
        _require(positive | (y < 0) & (y == -1), "the labels must be 0 and 1, or -1 and 1")
    return xp.broadcast_to(positive, v.shape)


def _nudge(v, y):
    """The direction that breaks ties: against the true class, with no simple relation between its entries."""
    classes = _array(np.arange(v.shape[-1]), v)
    size = _like(2 + np.sin(np.arange(1, v.shape[-1] + 1)), v)
    return xp.where(classes == y[..., None], -size, size)


def _leader(x, slope):
    """The class with the largest x; of several, the one whose x grows fastest."""
    return xp.where(x == xp.amax(x, -1)[..., None], slope, -xp.inf).argmax(-1)


def _running(operation, x, relation):
    """For each class k, the sum (or product, ...) of x[j] over the classes j that stand in this relation to k."""
    accumulate, combine, empty = _operations(operation)
    if relation == "!=":
        return combine(_running(operation, x, "<"), _running(operation, x, ">"))
    if relation in (">", ">="):
        return xp.flip(_running(operation, xp.flip(x, (-1,)), relation.replace(">", "<")), (-1,))
    totals = accumulate(x)
    if relation == "<=":
        return totals
    return xp.concatenate([xp.full_like(x[..., :1], empty), totals[..., :-1]], -1)


def _fold(operation, term, classes):
    """The sum (or product, ...) of term(j) over the classes, with one term in memory at a time."""
    combine = xp.logical_and if operation == "all" else _operations(operation)[1]
    total = term(classes[0])
    for j in classes[1:]:
        total = combine(total, term(j))
    return total


def _log_softmax(x):
    """Exact also near 0, where one entry dwarfs the rest."""
    is_top = _array(np.arange(x.shape[-1]), x) == x.argmax(-1)[..., None]
    x = x - xp.where(is_top, x, 0).sum(-1)[..., None]
    return x - xp.log1p(xp.where(is_top, 0, xp.exp(x)).sum(-1))[..., None]


def _capped_exp(x):
    return xp.exp(xp.clip(x, None, float(np.log(xp.finfo(x.dtype).max)) - 1))


def _times_exp(x, exponent):
    """x * exp(exponent), also where the second factor alone would overflow."""
    half = _capped_exp(exponent / 2)
    return x * half * half


def _sum_exp(*terms):
    """The sum of x * exp(exponent) over the pairs (x, exponent), also where several terms would overflow."""
    exponents = [xp.where(x == 0, -xp.inf, exponent) for x, exponent in terms]
    top = exponents[0]
    for exponent in exponents[1:]:
        top = xp.maximum(top, exponent)
    top = xp.where(xp.isfinite(top), top, 0)
    return _times_exp(sum(x * xp.exp(exponent - top) for (x, _), exponent in zip(terms, exponents)), top)


def _log_softplus(x):
    return xp.where(x < -40, x, xp.log(_softplus(xp.clip(x, -40, None))))


def _gamma_sign(x):
    return xp.where((x < 0) & (xp.floor(x) % 2 == 1), -1, xp.ones_like(x))


def _mills(x):
    """The derivative of log_ndtr: the normal density over the distribution function."""
    return (2 / xp.pi) ** 0.5 / special.erfcx(-x / 2**0.5)


def _mills_slope(x):
    """The derivative of _mills. Far to the left x + _mills(x) cancels, and its asymptotic series takes over."""
    ratio, u = _mills(x), 1 / xp.clip(-x, 1, None)
    series = u * (1 - u**2 * (2 - u**2 * (10 - u**2 * (74 - 706 * u**2))))
    return -ratio * xp.where(x < -0.5 * xp.finfo(x.dtype).eps ** (-1 / 8), series, x + ratio)


def _log_cloglog(x):
    """log(1 - exp(-exp(x)))"""
    e = xp.exp(xp.clip(x, -40, 7))
    small = xp.where(x < -40, x, xp.log(-xp.expm1(-e)))
    return xp.where(x < 0, small, xp.log1p(-xp.exp(-xp.clip(e, 0.5, None))))


def _cloglog_rate(x):
    """The derivative of _log_cloglog."""
    e = xp.exp(xp.clip(x, -40, 7))
    return e * xp.exp(-e) / -xp.expm1(-e)


def _cloglog_rate_slope(x):
    """The derivative of _cloglog_rate, by a series where the formula cancels."""
    e, rate = xp.exp(xp.clip(x, None, 7)), _cloglog_rate(x)
    return -rate * xp.where(e < 0.03, e / 2 + e**2 / 12 - e**4 / 720 + e**6 / 30240, e + rate - 1)


def _limit(inside, wanted):
    """The limit of inside(step) as the step tends to 0, for the wanted entries."""
    limit = last = inside(1e-20)
    rise, diverges, unsettled = 0, wanted & False, wanted
    for digits in range(40, 301, 20):
        value = inside(10.0**-digits)
        value = xp.where(diverges & (value == 0), xp.nan, value)  # an underflow
        change = value - last
        settled = (value == last) | (abs(change) <= 1e-13 * abs(value)) | (abs(value) + abs(last) < 1e-19)
        limit = xp.where(unsettled & settled, xp.where(abs(value) < 1e-19, 0, value), limit)
        unsettled = unsettled & ~settled
        if not unsettled.any():
            return limit
        # What grows as fast as log(1 / step) has no bound. Values that overflow to nan say nothing.
        known = change == change
        keeps_pace = (change * rise > 0) & (abs(change) >= 0.999999 * abs(rise))
        diverges = xp.where(known, keeps_pace, diverges)
        rise, last = xp.where(known, change, rise), xp.where(known, value, last)
    _require(diverges | ~unsettled, "the loss has no value here, and no limit from the centre was found")
    return xp.where(unsettled, rise * xp.inf, limit)


def _steady_limit(inside, wanted):
    """The limit of a formula that may oscillate. A few values may agree or grow by chance, so many must agree."""
    limit = inside(1e-70)
    for digits in range(80, 140):
        gap = abs(inside(10.0 ** (-digits / 2)) - limit)
        is_steady = (gap < xp.inf) & (gap <= 1e-13 * abs(limit) + 1e-19)
        _require(is_steady | ~wanted, "the loss has no value here, and no limit from the centre was found")
    return xp.where(abs(limit) < 1e-19, 0, limit)
'''

_NUMPY = '''
def _array(x, like):
    return np.asarray(x)


def _like(x, like):
    return np.asarray(x, dtype=float)


def _integers(x):
    return x.astype(int, copy=False)


def _signs(positive):
    return 2 * positive.view(np.int8) - 1


def _floats(x):
    x = np.asarray(x, dtype=float)
    _require(x == x, "a prediction is nan")
    return x


def _pick(x, y):
    """The entry of each row for its class y."""
    return np.take_along_axis(x, y[..., None], -1)[..., 0]


def _sigmoid(x):
    """1/(1 + exp(-x)). In one array, this is quicker than SciPy's expit, and as accurate."""
    s = np.negative(x, out=np.empty(np.shape(x)))
    with np.errstate(over="ignore", under="ignore"):
        np.exp(s, out=s)
        s += 1
        return np.reciprocal(s, out=s)[()]


def _softplus(x):
    """log(1 + exp(x))"""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _logsumexp(x):
    top = np.clip(x.max(-1), np.finfo(float).min, np.finfo(float).max)
    return top + np.log(np.exp(x - top[..., None]).sum(-1))


def _softmax(x):
    e = x - x.max(-1, keepdims=True)
    np.exp(e, out=e)
    e /= e.sum(-1, keepdims=True)
    return e


def _trigamma(x):
    return special.polygamma(1, x)


def _operations(name):
    combine, empty = {
        "sum": (np.add, 0),
        "prod": (np.multiply, 1),
        "max": (np.maximum, -np.inf),
        "min": (np.minimum, np.inf),
        "logsumexp": (np.logaddexp, -np.inf),
    }[name]
    return lambda x: combine.accumulate(x, -1), combine, empty


def _or_limit(formula, inside, x, limit_of):
    """The formula where it has a value, and on the boundary of the simplex its limit from the centre."""
    value = formula(x)
    missing = np.isnan(value)
    return np.where(missing, limit_of(lambda step: inside(x, step), missing), value) if missing.any() else value
'''

_TORCH = '''
def _array(x, like):
    return torch.as_tensor(x, device=like.device)


def _like(x, like):
    return torch.as_tensor(x, dtype=like.dtype, device=like.device)


def _integers(x):
    return x.long()


def _signs(positive):
    return 2 * positive.to(torch.int8) - 1


def _floats(x):
    x = x if torch.is_tensor(x) else torch.as_tensor(np.array(x))
    _require(x == x, "a prediction is nan")
    return x if x.is_floating_point() else x.double()


def _pick(x, y):
    """The entry of each row for its class y."""
    return x.gather(-1, y[..., None])[..., 0]


def _softplus(x):
    """log(1 + exp(x))"""
    return -torch.nn.functional.logsigmoid(-x)


def _power(x, exponent):
    """x ** exponent, which passes no infinite derivative back from x = 0."""
    return torch.where((x == 0) & (exponent < 1), x.detach(), x) ** exponent


def _with_slope(value, piece):
    """The value of the first, with the derivative of the second."""
    return value.detach() + torch.where(piece.isfinite(), piece - piece.detach(), 0)


def _flat(value, x):
    """A value that is constant on pieces, of which autograd finds the derivative 0 by x."""
    return value + x[..., None][..., :0].sum()


def _gamma(x):
    return _gamma_sign(x) * torch.exp(torch.lgamma(x))


def _trigamma(x):
    return torch.special.zeta(2, x)


def _lambertw(x):
    """The principal branch of Lambert's W, by Newton's method."""
    w = torch.log1p(x.detach())
    for _ in range(50):
        w = w - (w - x * torch.exp(-w)) / (1 + w)
    return w


def _operations(name):
    return {
        "sum": (lambda x: x.cumsum(-1), torch.add, 0),
        "prod": (lambda x: x.cumprod(-1), torch.mul, 1),
        "max": (lambda x: x.cummax(-1).values, torch.maximum, -torch.inf),
        "min": (lambda x: x.cummin(-1).values, torch.minimum, torch.inf),
        "logsumexp": (lambda x: x.logcumsumexp(-1), torch.logaddexp, -torch.inf),
    }[name]


def _or_limit(formula, inside, x, limit_of):
    """The formula where it has a value, and on the boundary of the simplex its limit from the centre."""
    value = formula(x)
    missing = value.isnan()
    if not missing.any():
        return value
    with torch.no_grad():
        limit = torch.where(missing, limit_of(lambda step: inside(x.double(), step), missing), value)
    # The slope is that just inside the simplex, where the formula has one.
    return _with_slope(limit, inside(x.double(), 1e-20)).to(x.dtype)
'''


def called_by(body: str, torch: bool) -> list[str]:
    """The definitions of the helpers that this code needs."""
    library = "torch" if torch else "np"
    shared = _SHARED.replace("xp.", f"{library}.").replace("special.", "torch.special." if torch else "special.")
    texts = [x.strip() for source in (shared, _TORCH if torch else _NUMPY) for x in source.split("\n\n\n")]
    needed: list[str] = []
    while new := [x for x in texts if x not in needed and re.search(rf"\b{x[4 : x.index('(')]}[()]", body)]:
        needed += new
        body = "\n".join(new)
    return [x for x in texts if x in needed]
