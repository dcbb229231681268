"""Sharing one budget among tasks, so that a slow one neither starves the others nor loses its own work.

The first worker takes the tasks in order. When a third of the budget is gone and it has been on one task for a slice, a
second worker starts on the rest, and is killed and replaced whenever a task outlasts a slice there too. Such tasks are
taken up again last, with longer slices. The second worker must derive again what its tasks rest on, and may share a
core with the first, so it starts no sooner.
"""

from __future__ import annotations

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import field
from typing import Any, TypeVar

from symloss.record.findings import CRASHED, Finding, Ruling
from symloss.report.tasks import Task
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.worker import process

_POLL, _LEAST_TIME = 0.05, 2.0
Done = TypeVar("Done")
_SLICE, _SHORTEST_SLICE = 0.15, 0.3


@frozen
class Deadline:
    """A moment on the monotonic clock, which another thread may bring forward by setting `cancelled`."""

    at: float
    cancelled: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def after(cls, seconds: float) -> Deadline:
        return cls(time.monotonic() + seconds)

    @property
    def left(self) -> float:
        if self.cancelled.is_set():
            raise KeyboardInterrupt
        return self.at - time.monotonic()


def within(deadline: Deadline, work: Callable[[], Done]) -> Done:
    """Work that a command does itself, such as reading or drawing. It gets a little time even if none is left.

    After a `TimeoutError` the work goes on in the background, so this is for a process that is about to end.
    """
    outcome = Future[Done]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    end = time.monotonic() + max(deadline.left, _LEAST_TIME)
    while time.monotonic() < end and not wait([outcome], _POLL).done:  # a long wait would miss Ctrl-C on Windows
        pass
    return outcome.result(0)


def last_reply(deadline: Deadline, preload: str, *request: Any) -> Any:
    """The last reply to one request that came in time, or None."""
    return last_reply_of(process.acquire(preload), deadline, *request)


def last_reply_of(worker: process.Worker, deadline: Deadline, *request: Any) -> Any:
    """The same from a worker that the caller has acquired, and that is released here."""
    reply = None
    try:
        worker.send(deadline.left, *request)
        while deadline.left > 0:
            kind, value = worker.receive(min(deadline.left, _POLL))
            if kind == "refused":
                raise InputError(value)
            if kind == "reply":
                reply = value
            elif kind != "waiting":
                break
        return reply
    finally:
        process.release(worker)


class _Lane:
    """One worker and the task that it is on."""

    def __init__(self) -> None:
        self.worker: process.Worker | None = None
        self.task: Task | None = None
        self.started = 0.0

    def start(self, task: Task, seconds: float, context: tuple[Any, ...]) -> None:
        self.worker = self.worker or process.acquire(process.ENGINE)
        self.task, self.started = task, time.monotonic()
        self.worker.send(seconds, "answer", *context, task)

    @property
    def elapsed(self) -> float:
        """The time on the task, without the worker's start."""
        ready_at = self.worker.ready_at if self.worker and self.task else None
        return time.monotonic() - max(self.started, ready_at) if ready_at else 0

    def collect(self, answers: dict[Task, Finding | Ruling], seconds: float) -> None:
        while self.worker and self.task:
            kind, value = self.worker.receive(seconds)
            if kind == "waiting":
                return
            if kind == "refused":
                raise InputError(value)
            if kind == "reply":
                answers[self.task] = value
                continue
            if kind != "done":
                reason = f"the derivation stopped on {value}" if value else CRASHED
                answers.setdefault(self.task, self.task.unanswered(reason))
                self.stop()
            self.task = None

    def stop(self) -> None:
        if self.worker:
            process.release(self.worker)
        self.worker = self.task = None


def run(tasks: Sequence[Task], deadline: Deadline, *context: Any) -> dict[Task, Finding | Ruling]:
    """The answers that came in time. `context` tells the worker which loss the tasks are about."""
    answers: dict[Task, Finding | Ruling] = {}
    pending, postponed = deque(tasks), deque[Task]()
    first, second = _Lane(), _Lane()
    share = max(_SHORTEST_SLICE, min(deadline.left, 60) * _SLICE)
    setbacks, late = Counter[Task](), time.monotonic() + min(deadline.left, 60) / 3

    def allowance(task: Task) -> float:
        return share * 3 ** setbacks[task] if setbacks[task] else min(share, max(_SHORTEST_SLICE, deadline.left / 4))

    try:
        while deadline.left > 0:
            if first.task is None:
                if second.task:  # the first worker now knows what took so long, and the rest may well need it
                    postponed.appendleft(second.task)
                    second.stop()
                if not postponed and not pending:
                    break
                first.start((postponed or pending).popleft(), deadline.left, context)
            elif second.task and (pending or postponed) and second.elapsed > allowance(second.task):
                postponed.append(second.task)
                setbacks[second.task] += 1
                second.stop()
            elif second.task is None and (pending or postponed) and first.elapsed > share and time.monotonic() > late:
                second.start((pending or postponed).popleft(), deadline.left, context)
            (second if second.task else first).collect(answers, min(deadline.left, _POLL))
            first.collect(answers, 0)
        return answers
    finally:
        second.stop()
        first.stop()
