"""Goals about a loss, and vectors for certificates, from plain formulas."""

from dataclasses import replace

import sympy as sp
from refusals import loss
from results import formula
from terms import term

from symloss.kernel.losses.goals import Equals, Shows
from symloss.kernel.losses.predictions import Optimal


def free(text, **more):
    return loss(score_loss=text, **more)


def centred(text, **more):
    return free(text, scores="sum-to-zero", **more)


def reports(text, **more):
    return loss(loss=text, **more)


def each(text):
    """A vector from a formula in y."""
    return term(text.replace("[y]", "[each]"))


def numbers(*entries):
    return tuple(map(sp.Rational, entries))


def named(**formulas):
    return tuple((name, formula(x if isinstance(x, str) else list(x))) for name, x in formulas.items())


def shows(loss, key, **witness):
    return Shows(loss.written_out(), key, named(**witness))


def result(loss, key, text, where=None):
    names = [x.name for x in loss.definition.parameters]
    return Equals(loss, key, formula(text, names), where and formula(where, names))


def optimal(loss, link):
    return Optimal(loss, each("p[y]"), each(link), loss.inside)


def unchecked(text, **table):
    """The loss with another formula, which a reader would refuse for having no value somewhere."""
    known = loss(**table)
    return replace(known, definition=replace(known.definition, formula=formula(text)))
