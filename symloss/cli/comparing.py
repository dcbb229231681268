"""The command `compare`."""

from __future__ import annotations

import re
from argparse import Namespace
from functools import partial

from symloss.cli.exits import DONE, FALSE, UNDECIDED, complain, harmless
from symloss.cli.output import print_json
from symloss.cli.sources import read_within
from symloss.read.core.consistency import all_parts, arities
from symloss.read.sources import Shared
from symloss.record.findings import OUT_OF_TIME
from symloss.syntax.errors import InputError
from symloss.worker import comparing
from symloss.worker.schedule import Deadline
from symloss.worker.session import BUDGET, checked_budget
from symloss.write import sameness


def compare(options: Namespace) -> int:
    deadline = Deadline(options.started + (2 * BUDGET if options.budget is None else checked_budget(options.budget)))
    given = {key: getattr(options, key) for key in ("classes", "set", "assume", "takes", "labels")}
    flags = {key: value for key, value in given.items() if value is not None} | {"shared": Shared()}
    readings = (partial(comparing.read_one, source, flags, deadline, options.may_run) for source in options.sources)
    first, second = (read_within(deadline, reading, options.may_run) for reading in readings)
    used = arities(formula for d in (first, second) for _, formula in all_parts(d))
    named = re.findall(r"\w+", " ".join([*(options.set or ()), *(options.assume or ())]))
    for name in {x.name for x in first.parameters} & {x.name for x in second.parameters}:
        if name in named and name not in used:
            raise InputError(f"neither loss has a parameter `{name}`")
    found = comparing.compare(first, second, deadline)
    if found.reason == OUT_OF_TIME:
        complain("the time budget ran out; --budget gives more")
    if options.json:
        print_json(sameness.to_json(found))
    else:
        print(harmless(sameness.in_words(found)))
    return {"different": FALSE, "undecided": UNDECIDED}.get(found.status, DONE)
