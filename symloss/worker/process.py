"""The parent's handle on a worker: a subprocess, pickles over pipes, and `kill`. No signals and no fork."""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

ENGINE, KERNEL = "symloss.report.inquiry", "symloss.kernel.replay"
_START = "import sys; sys.path[:] = sys.argv[2:]; from symloss.worker.child import main; main(sys.argv[1])"
_MOST_IDLE = 4
_MOST_REQUESTS = 2000  # SymPy's caches only grow, so a long-lived worker is replaced now and then


class WorkerError(RuntimeError):
    """The worker could not start, or raised an exception under SYMLOSS_DEBUG=1."""


class Worker:
    """`preload` is the module that the worker imports while the parent is still reading its input."""

    def __init__(self, preload: str) -> None:
        self.preload, self.owner, self.debug = preload, os.getpid(), os.environ.get("SYMLOSS_DEBUG")
        self.ready_at: float | None = None
        self.busy, self.requests = False, 0
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        package_root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        # The working directory is left out: a user's `random.py` there must not replace the library's.
        paths = [str(path) for path in sys.path if path and path != os.getcwd()] + [package_root]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, preload, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if self.debug == "1" else subprocess.DEVNULL,
            env={**os.environ, "PYTHONHASHSEED": "0"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        with _lock:
            _alive.append(self)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with suppress(Exception), self.process.stdout as stream:  # a kill can cut a pickle anywhere
            while True:
                kind, value = pickle.load(stream)
                if kind == "ready":
                    self.ready_at = time.monotonic()
                else:
                    self._messages.put((kind, value))
        self._messages.put(("died", None) if self.ready_at else ("broken", "it ended before it was ready"))

    def send(self, seconds: float, *request: Any) -> None:
        assert self.process.stdin
        self.busy, self.requests, data = True, self.requests + 1, pickle.dumps((max(seconds, 0), request))
        with suppress(OSError, ValueError):  # the listener reports a worker that has died
            self.process.stdin.write(len(data).to_bytes(8, "big") + data)
            self.process.stdin.flush()

    def receive(self, seconds: float) -> tuple[str, Any]:
        """The next message: a `reply`, or the request's end as `done`, `refused`, `failed` or `died`; or `waiting`."""
        try:
            kind, value = self._messages.get(timeout=max(seconds, 0))
        except queue.Empty:
            return "waiting", None
        if kind == "broken" or (kind == "failed" and self.debug == "1"):
            raise WorkerError(value if kind == "failed" else f"the worker process could not start: {value}")
        self.busy = kind in ("reply", "died")
        return kind, value

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError, ValueError):
            assert self.process.stdin
            self.process.stdin.close()
        with _lock:
            if self in _alive:
                _alive.remove(self)


_lock = threading.RLock()
_alive: list[Worker] = []
_idle: list[Worker] = []


def acquire(preload: str) -> Worker:
    """A warm worker if one is idle, and else a new one. The caller has it to itself until `release`."""
    with _lock:
        for worker in reversed(_idle):
            if (worker.preload, worker.owner, worker.debug) == (preload, os.getpid(), os.environ.get("SYMLOSS_DEBUG")):
                _idle.remove(worker)
                if worker.process.poll() is None:
                    return worker
                worker.kill()
    return Worker(preload)


def release(worker: Worker) -> None:
    """Keep a worker for the next call, unless it is in the middle of a request."""
    with _lock:
        if worker.busy or worker.requests > _MOST_REQUESTS:
            worker.kill()
            return
        _idle.append(worker)
        if len(_idle) > max(_MOST_IDLE, os.cpu_count() or 1) and (oldest := _idle.pop(0)).owner == os.getpid():
            oldest.kill()


def warm_up(preload: str) -> None:
    """Start a worker now, so that it imports SymPy while the caller does something else."""
    release(acquire(preload))


@atexit.register
def kill_all() -> None:
    with _lock:
        _idle.clear()
        for worker in [worker for worker in _alive if worker.owner == os.getpid()]:
            worker.kill()
