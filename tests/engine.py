"""The engine in this process, with the kernel's replay and without the worker."""

from symloss.kernel import replay
from symloss.read.loss_file import definition_from
from symloss.record.findings import Result, Verdict
from symloss.theory.study import Study


def study(**table):
    """A study of the loss that these keys of a loss file define."""
    return Study(definition_from(table))


def find(subject, key, given=()):
    """A finding of a study, whose proof, if it has one, has been replayed."""
    finding = subject.find(key, given)
    if isinstance(finding, Result) and not finding.rests_on or isinstance(finding, Verdict) and finding.proof:
        replay.check(subject.definition, finding)
    return finding
