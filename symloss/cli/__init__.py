"""The `symloss` command: arguments, exit codes and progress. This process never imports SymPy."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import time

from symloss.cli.arguments import parse

_YOUNG_OBJECTS = 200_000


def main(argv: list[str] | None = None) -> int:
    started = time.monotonic()
    if argv is None:  # The process is ours and short-lived, and nearly all of its objects are imported code.
        gc.set_threshold(_YOUNG_OBJECTS)
        atexit.register(gc.freeze)
    options = parse(sys.argv[1:] if argv is None else argv)
    options.started = started
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")

    from symloss.cli.exits import BAD_INPUT, INTERNAL, INTERRUPTED, PIPE_CLOSED, complain
    from symloss.syntax.errors import InputError
    from symloss.worker import process

    try:
        if options.command != "catalog":
            process.warm_up(process.KERNEL if options.command == "verify" else process.ENGINE)
        from symloss.cli import commands

        code: int = getattr(commands, options.command)(options)
        sys.stdout.flush()
        return code
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        process.kill_all()
        complain("interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # as in `symloss derive log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        from symloss.record.faults import debugging, fault

        if debugging():
            raise
        what = str(error) if isinstance(error, process.WorkerError) else f"stopped on {fault(error)}"
        complain(f"{what}\nThis is a fault in symloss or its installation; SYMLOSS_DEBUG=1 shows the traceback.")
        return INTERNAL
