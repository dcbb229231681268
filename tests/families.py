"""Losses whose verdicts are known by construction, with disguises that keep them and dents that spoil them."""

from hypothesis import strategies as st

WEIGHTS = st.sampled_from(["1", "2", "1/3", "5/2"])
TINY = st.sampled_from(["1/10", "1/1000", "1/10^7", "1/10^30"])
PLACES = st.integers(20, 77).map("{}/97".format)

# None of these curves more sharply at the boundary than a square root does.
_SMOOTH = [
    "-sum(p[i]*log(p[i]) for i)", "1 - sum(p[i]^2 for i)", "1 - sum(p[i]^3 for i)", "sum(sqrt(p[i]) for i)",
    "-sqrt(sum(p[i]^2 for i))", "-log(sum(exp(p[i]) for i))", "sum(p[i]/(1 + p[i]) for i)", "-sum(i*p[i] for i)^2",
    "sum(i*p[i] for i)", "-sum((p[i] - 1/n)^4 for i)", "-sum(p[i]^(3/2) for i)", "log(1 + p[1])", "-(p[1] - p[2])^2",
]  # fmt: skip
_KINKED = ["-max(p[i] for i)", "min(p[1], p[2])", "-abs(p[1] - 1/2)", "-sum(pos(p[i] - 1/3)^2 for i)"]
_DISGUISES = [
    "{0}", "({0})*sum(p[k] for k)", "{0} + (sum(p[k] for k) - 1)*exp(p[1])", "7*({0})/3 + 2*p[2] - 5",
    "{0} + (p[1] + 1)^2 - p[1]^2", "{0} + sqrt((p[1] + 1)^2)", "{0} + log(p[1]*p[2]) - log(p[1]) - log(p[2])",
]  # fmt: skip
_DENTS = [
    "{e}*abs(p[1] - {c})", "{e}*sqrt((p[1] - {c})^2)", "{e}*pos({e} - abs(p[1] - {c}))", "{e}*ind(p[1] > {c})",
    "-{e}*ind(p[1] == {c})", "{e}*ind(p[1] == 0)", "-{e}*p[1]^(1/4)", "-{e}*sum(p[k]^(1/4) for k)",
    "-{e}*exp(-10^5*(p[1] - {c})^2/({e}))", "{e}*sum(abs(p[k] - {c}) for k)", "{e}*sin(10^3*p[1]/({e}))",
]  # fmt: skip


def _mixture(parts):
    terms = st.builds("{}*({})".format, WEIGHTS, st.sampled_from(parts))
    return st.lists(terms, min_size=1, max_size=2).map(" + ".join)


def _disguised(risks):
    return st.builds(str.format, st.sampled_from(_DISGUISES), risks)


_dents = st.builds(lambda dent, e, c: dent.format(e=e, c=c), st.sampled_from(_DENTS), TINY, PLACES)
CLASSES = st.sampled_from([2, 2, 3, "n"])
CONCAVE_RISKS = _disguised(_mixture(_SMOOTH + _KINKED))
# Where a logarithm leaves the formula without a value, its limit counts, and a dent on the boundary alone is none.
DENTED_RISKS = _disguised(st.builds("{} + {}".format, _mixture(_SMOOTH + _KINKED), _dents)).filter(
    lambda risk: not ("== 0)" in risk and "log(p" in risk)
)

_PROPER = [
    "-log(p[y])", "sum((ind(i == y) - p[i])^2 for i)", "1 - p[y]/sqrt(sum(p[i]^2 for i))",
    "2*sum(p[i]^3 for i) - 3*p[y]^2", "(y - sum(i*p[i] for i))^2", "(ind(y == 1) - p[1])^2",
]  # fmt: skip
_TILTS = ["{e}*p[y]", "{e}*p[1]", "{e}*ind(p[y] > {c})", "-{e}*ind(p[1] == {c})", "{e}*pos(p[1] - {c})^3"]
_tilts = st.builds(lambda tilt, e, c: tilt.format(e=e, c=c), st.sampled_from(_TILTS), TINY, PLACES)
PROPER_LOSSES = st.builds(str.format, st.sampled_from(_DISGUISES[:3] + ["3*({0}) + y"]), _mixture(_PROPER))
TILTED_LOSSES = st.builds("{} + {}".format, _mixture(_PROPER), _tilts)

# A convex margin loss is calibrated exactly if it has a negative derivative at 0 (Bartlett, Jordan and McAuliffe).
_MARGINS = ["exp(-v)", "log(1 + exp(-v))", "pos(1 - v)", "pos(1 - v)^2", "(1 - v)^2", "sqrt(1 + v^2) - v", "exp(-2*v)"]
CALIBRATED_MARGINS = _mixture(_MARGINS)
KINKED_MARGINS = st.builds("{} + {}*pos(-v)".format, CALIBRATED_MARGINS, TINY)
NONCONVEX_MARGINS = st.builds("{} - {}*abs(v - {})".format, CALIBRATED_MARGINS, TINY, PLACES)

# Each is calibrated, and unequal class weights move the decision boundary.
_SCORES = [
    ("log(sum(exp({0}*v[j]) for j)) - {0}*v[y]", "free"),
    ("sum((ind(j == y) - {0}*v[j])^2 for j)", "free"),
    ("exp(-{0}*v[y])", "sum-to-zero"),
    ("sum(exp({0}*v[j]) for j if j != y)", "sum-to-zero"),
    ("sum(pos({0} + v[j]) for j if j != y)", "sum-to-zero"),
    ("log(1 + exp(-{0}*v[y])) + sum(log(1 + exp({0}*v[j])) for j if j != y)", "free"),
    ("log(1 + exp(-{0}*v[y]))", "simplex-coded"),
]
CALIBRATED_SCORES = st.builds(lambda row, k: (row[0].format(f"({k})"), row[1]), st.sampled_from(_SCORES), WEIGHTS)
BIASED_SCORES = st.builds(lambda row, e: (f"(1 + {e}*ind(y == 1))*({row[0]})", row[1]), CALIBRATED_SCORES, TINY)
