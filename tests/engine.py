"""The engine in this process, with the kernel's replay and without the worker."""

from symloss.derive.methods import study_of
from symloss.kernel import replay
from symloss.kernel.core.goals import Rejected
from symloss.kernel.rulebook import premises_of
from symloss.read.loss_file import definition_from
from symloss.record.findings import Result


def study(**table):
    """A study of the loss that these keys of a loss file define."""
    return study_of(definition_from(table))


def find(subject, key, given=()):
    """A finding of a study, whose proof, if it has one, has been replayed."""
    finding = subject.find(key, given)
    if isinstance(finding, Result) or finding.proof:
        replay.check(subject.definition, finding)
    return finding


def accepts(rule, goal, **certificate):
    try:
        premises_of(rule, goal, certificate)
    except Rejected:
        return False
    return True
