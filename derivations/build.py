"""Rebuild the book: evaluate the calls in text/ and write the chapters to book/."""

from __future__ import annotations

import argparse
import sys
import time

from builder import pdf, statements, templates
from builder.places import BOOK, chapter_names


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", metavar="CHAPTER", help=f"any of {', '.join(chapter_names())}")
    parser.add_argument("--check", action="store_true", help="write no LaTeX, and fail if that in book/ is stale")
    parser.add_argument("--pdf", action="store_true", help="also draw the figures and compile build/book.pdf")
    options = parser.parse_args()
    if unknown := sorted(set(options.chapters) - set(chapter_names())):
        parser.error(f"there is no chapter {unknown[0]}")
    chosen, faults = options.chapters or chapter_names(), []

    def deliver(name: str, latex: str) -> None:
        path = BOOK / name
        if not options.check:
            path.write_text(latex, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != latex:
            faults.append(f"book/{name} is stale: run python derivations/build.py")

    for name in chosen:
        start = time.monotonic()
        latex, failed = templates.filled(name)
        faults += failed
        if not failed:
            deliver(f"{name}.tex", latex)
        print(f"{name}: {'failed' if failed else 'done'} in {time.monotonic() - start:.0f} s", flush=True)
    table, missing = statements.table()
    faults += missing
    deliver("statements.tex", table)
    deliver("references.bib", statements.references())
    if options.pdf:
        faults += pdf.compiled(redrawn=chosen)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
