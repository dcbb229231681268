"""`symloss plot`: one sheet for each source, one file for each figure, or the list of what there is to draw."""

from __future__ import annotations

import os
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from symloss.cli.exits import BAD_INPUT, DONE, complain, harmless
from symloss.cli.output import check_targets, name_of, notation_of, warn
from symloss.cli.sources import chosen_figures, outcomes
from symloss.syntax.errors import InputError
from symloss.write.figures import KINDS, plates
from symloss.write.files import write_atomically
from symloss.write.style import Style


def plot_all(options: Namespace) -> int:
    chosen, style = chosen_figures(options), Style(width=options.width, notation=notation_of(options.notation))
    verdicts, patterns = plates.verdicts_needed(chosen["kinds"], chosen["about"]), _patterns(options)
    code, several = DONE, len(options.sources) > 1
    for k, outcome in enumerate(outcomes(options, lambda session, deadline: session.for_figures(deadline, verdicts))):
        if outcome.report is None:
            complain(outcome.error)
            code = BAD_INPUT
            continue
        warn(outcome, several)
        try:
            drawings = plates.drawings(outcome.report, **chosen)
            if not drawings:
                raise InputError("this loss has no figure; --figure KIND says why not")
        except InputError as error:
            complain(f"{outcome.source}: " * several + str(error))
            code = BAD_INPUT
            continue
        sheet = plates.Sheet(drawings, outcome.report.definition, style, options.grey)
        if several and not patterns:
            print(harmless(f"{outcome.source}:"))
        _deliver(sheet, patterns[k] if patterns else None)
    if not patterns and code == DONE:
        print("\nAdd -o FILE.pdf to draw these on one sheet, or -o 'FILE-{figure}.pdf' for one file each.")
    return code


def _patterns(options: Namespace) -> Sequence[str]:
    """For each source, the name of its file or files."""
    if (pattern := options.output) is None:
        return ()
    if os.path.isdir(pattern):
        pattern = os.path.join(pattern, "{name}-{figure}." + (options.format or "pdf"))
    if options.format not in (None, plates.format_of(pattern)):
        raise InputError(f"--format {options.format} does not fit the name {pattern}")
    patterns = [pattern.replace("{name}", name) for name in [name_of(x) for x in options.sources] or ["loss"]]
    check_targets([x.replace("{figure}", next(iter(KINDS))) for x in patterns], options.sources)
    return patterns


def _deliver(sheet: plates.Sheet, pattern: str | None) -> None:
    """The captions are printed, since they give the values that were chosen for the parameters."""
    apart = pattern is not None and "{figure}" in pattern
    if pattern is not None and not apart:
        print(f"wrote {write_atomically(pattern, sheet.encoded(plates.format_of(pattern)))}")
    for drawing in sheet.drawings:
        single = replace(sheet, drawings=[drawing])
        if pattern is not None and apart:
            path = pattern.replace("{figure}", drawing.kind)
            print(f"wrote {write_atomically(path, single.encoded(plates.format_of(path)))}")
        caption = " ".join(single.caption("text").split())
        print(harmless(textwrap.fill(caption, 100, initial_indent=f"  {drawing.kind:21}", subsequent_indent=" " * 23)))
