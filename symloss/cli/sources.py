"""From flags and sources to definitions, and the work on several sources at once."""

from __future__ import annotations

import re
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from symloss.cli.arguments import FORMULA_FLAGS, NOISE_FLAGS, PLAIN_FLAGS, TARGET_FLAGS
from symloss.read.formula import read_point
from symloss.read.sources import files_of
from symloss.record.findings import Report
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.worker.reading import read
from symloss.worker.schedule import Deadline, Done, within
from symloss.worker.session import BUDGET, Session, checked_budget

Work = Callable[[Session, Deadline], Report]
_LEAST_SHARE = 3.0


@frozen
class Outcome:
    """What came of one source: a report, or the reason why it could not be read."""

    source: str | None
    report: Report | None = None
    error: str = ""


def assignments(items: Iterable[str] | None, flag: str) -> list[tuple[str, str]]:
    pairs = []
    for item in items or ():
        name, equals, value = item.partition("=")
        if not equals or not name.strip() or not value.strip():
            raise InputError(f"{flag} takes NAME=VALUE, unlike `{item[:60]}`")
        pairs.append((name.strip(), value.strip()))
    return pairs


def chosen_keys(options: Namespace, flag: str = "only") -> list[str] | None:
    if (items := getattr(options, flag)) is None:
        return None
    keys = [key.replace("-", "_") for item in items for key in re.split(r"[,\s]+", item) if key]
    if not keys:
        raise InputError(f"--{flag} needs at least one {'result or verdict' if flag == 'only' else 'kind of figure'}")
    return keys


def chosen_figures(options: Namespace) -> dict[str, Any]:
    """The keywords of `plates.drawings`."""
    texts = {name: getattr(options, name, None) for name in ("p", "q", "cost", "start", "end")}
    points = {name: read_point(text) for name, text in texts.items() if text is not None}
    kinds = chosen_keys(options, "figure") or (["line"] if options.command == "line" else None)
    return {"kinds": kinds, "about": options.about and options.about.replace("-", "_"), **points}


def overrides_of(options: Namespace) -> dict[str, object]:
    given: dict[str, object] = {key: getattr(options, key) for key in (*PLAIN_FLAGS, "set", "assume")}
    for key in FORMULA_FLAGS:
        formulas = getattr(options, key)
        given[key] = formulas[0] if formulas and len(formulas) == 1 else formulas
    target = {key.removeprefix("target_"): getattr(options, key) for key in TARGET_FLAGS}
    given["target"] = {key: value for key, value in target.items() if value is not None} or None
    noise = {key.removeprefix("noise_"): getattr(options, key) for key in (*NOISE_FLAGS, "averaged")}
    given["noise"] = {key: value for key, value in noise.items() if value is not None} or None
    given["functions"] = dict(assignments(options.function, "--function")) or None
    return {key: value for key, value in given.items() if value is not None}


def input_files(options: Namespace) -> list[str]:
    """Every file that the command reads."""
    return [file for source in options.sources or [None] for file in files_of(source, overrides_of(options))]


def outcomes(options: Namespace, work: Work) -> list[Outcome]:
    """Do the work on each source. Bad input raises if there is only one, and else does not stop the rest."""
    sources: list[str | None] = list(options.sources) or [None]
    overrides, jobs = overrides_of(options), 1 if getattr(options, "jobs", None) is None else options.jobs
    budget = None if options.budget is None else checked_budget(options.budget)
    if len(sources) > 1 and not options.several:
        raise InputError(f"`{options.command}` takes one source, and got {len(sources)}; quote a formula with spaces")
    if sources == [None] and overrides.keys().isdisjoint(FORMULA_FLAGS):
        raise InputError('name a loss file or a loss of `symloss catalog`, or define one, as in --loss "-log(p[y])"')
    if jobs < 1:
        raise InputError("--jobs must be at least 1")
    if len(sources) == 1:
        deadline = Deadline(options.started + (budget or BUDGET))
        session = Session(_read(sources[0], overrides, deadline, options.may_run), options.digits)
        return [Outcome(sources[0], work(session, deadline))]
    cancelled = threading.Event()

    def one(position: int) -> Outcome:
        seconds = BUDGET
        if budget is not None:
            left = options.started + budget - time.monotonic()
            seconds = min(left, max(_LEAST_SHARE, left * jobs / (len(sources) - position)))
        source, deadline = sources[position], Deadline(time.monotonic() + seconds, cancelled)
        try:
            definition = _read(source, overrides, deadline, options.may_run)
            return Outcome(source, work(Session(definition, options.digits), deadline))
        except InputError as error:
            return Outcome(source, error=str(error) if str(source) in str(error) else f"{source}: {error}")

    return _in_parallel(one, len(sources), jobs, cancelled)


def _read(source: str | None, overrides: dict[str, object], deadline: Deadline, may_run: bool) -> Definition:
    return read_within(deadline, partial(read, source, overrides, deadline, may_run), may_run)


def read_within(deadline: Deadline, reading: Callable[[], Done], may_run: bool = False) -> Done:
    if may_run:  # A worker reads it, and keeps the budget.
        return reading()
    try:
        return within(deadline, reading)
    except TimeoutError:
        raise InputError("the time budget ran out while the input was read; raise --budget") from None


def within_budget(options: Namespace, work: Callable[[], Done]) -> Done:
    """What a command makes of a report itself: figures or code. It raises `TimeoutError` when the budget is gone."""
    return within(Deadline(options.started + options.budget) if options.budget else Deadline.after(BUDGET), work)


def _in_parallel(one: Callable[[int], Outcome], count: int, jobs: int, cancelled: threading.Event) -> list[Outcome]:
    from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(min(jobs, count))
    try:
        futures = [pool.submit(one, position) for position in range(count)]
        with progress("losses", count) as advance:
            waiting = set(futures)
            while waiting:  # a wait without a timeout would not notice Ctrl-C on Windows
                done, waiting = wait(waiting, 0.1, FIRST_COMPLETED)
                advance(len(done))
        return [future.result() for future in futures]
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


@contextmanager
def progress(what: str, count: int) -> Iterator[Callable[[int], None]]:
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = what, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=count)
        yield lambda steps: bar.advance(task, steps)
