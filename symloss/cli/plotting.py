"""`symloss plot`: one sheet for each source, one file for each figure, or the list of what there is to draw."""

from __future__ import annotations

import os
import textwrap
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symloss.cli.exits import BAD_INPUT, CUT_SHORT, DONE, complain, harmless
from symloss.cli.output import SLOW_FIGURES, notation_of, warn
from symloss.cli.sources import chosen_figures, outcomes, within_budget
from symloss.cli.targets import announce, batch_for, complain_of_unwritten, source_names
from symloss.syntax.errors import InputError
from symloss.write.figures import plates
from symloss.write.files import Batch
from symloss.write.style import Style


def plot_all(options: Namespace) -> int:
    chosen, style = chosen_figures(options), Style(width=options.width, notation=notation_of(options.notation))
    verdicts, patterns = plates.verdicts_needed(chosen["kinds"], chosen["about"]), _patterns(options)
    batch, code, several, sheets = batch_for(options), DONE, len(options.sources) > 1, []
    batch.check([path for pattern in patterns for path in _known_paths(pattern, chosen["kinds"])])
    for k, outcome in enumerate(outcomes(options, lambda session, deadline: session.for_figures(deadline, verdicts))):
        if outcome.report is None:
            complain(outcome.error)
            code = BAD_INPUT
            continue
        warn(outcome, several)
        if patterns and outcome.report.cut_short:
            complain_of_unwritten([patterns[k]])
            code = code or CUT_SHORT
            continue
        try:
            drawings = within_budget(options, partial(plates.drawings, outcome.report, **chosen))
            if not drawings:
                raise InputError("this loss has no figure; --figure KIND says why not")
        except TimeoutError:
            complain(SLOW_FIGURES)
            code = code or CUT_SHORT
            break
        except InputError as error:
            complain(f"{outcome.source}: {error}" if several else str(error))
            code = BAD_INPUT
            continue
        sheet = plates.Sheet(drawings, outcome.report.definition, style, options.grey)
        sheets.append((outcome.source, sheet))
        if patterns:
            _add_files(batch, sheet, patterns[k])
    announce(batch, batch.write())
    for source, sheet in sheets:
        if several:
            print(harmless(f"{source}:"))
        _print_captions(sheet)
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
    return [pattern.replace("{name}", name) for name in source_names(options)]


def _known_paths(pattern: str, kinds: Sequence[str] | None) -> list[str]:
    """Only the work tells which figures a loss has. Until then the pattern itself shows a missing folder or a clash."""
    if not kinds:
        return [pattern] if "{figure}" not in os.path.dirname(pattern) else []
    return list(dict.fromkeys(pattern.replace("{figure}", kind) for kind in kinds))


def _add_files(batch: Batch, sheet: plates.Sheet, pattern: str) -> None:
    format = plates.format_of(pattern)
    if "{figure}" not in pattern:
        batch.add(pattern, sheet.encoded(format), format)
        return
    for drawing in sheet.drawings:
        single = replace(sheet, drawings=[drawing])
        batch.add(pattern.replace("{figure}", drawing.kind), single.encoded(format), format)


def _print_captions(sheet: plates.Sheet) -> None:
    """They give the values that were chosen for the parameters."""
    for drawing in sheet.drawings:
        single = replace(sheet, drawings=[drawing])
        caption = " ".join(single.caption("text").split())
        print(harmless(textwrap.fill(caption, 100, initial_indent=f"  {drawing.kind:21}", subsequent_indent=" " * 23)))
