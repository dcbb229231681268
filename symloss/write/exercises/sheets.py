"""The three files of an exercise. Problem k has the same number in each."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from symloss.read.formula import UNANSWERED
from symloss.read.loss_file import table_of
from symloss.record.findings import Report
from symloss.record.prose import Ref, say
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write import documents, outline
from symloss.write.compose import loss_page
from symloss.write.exercises import questions
from symloss.write.figures import embedding
from symloss.write.figures.plates import Sheet
from symloss.write.files import Batch, File, saving
from symloss.write.page import Draft, Heading, Page
from symloss.write.sharing import covered, in_reading_order, with_grounds
from symloss.write.style import Style


def paths_beside(path: File) -> tuple[Path, Path]:
    """Where the solutions and the answer file of this problem sheet go."""
    sheet = Path(path)
    if sheet.suffix.lower() in (".json", ".bib"):
        raise InputError("an exercise is written as .pdf, .tex, .typ, .html, .md or .txt")
    return sheet.with_name(f"{sheet.stem}-solutions{sheet.suffix}"), sheet.with_name(f"{sheet.stem}-answers.toml")


@frozen
class Exercise:
    report: Report

    def __post_init__(self) -> None:
        if not questions.problems(self.report):
            raise InputError("nothing was proved about this loss that is worth a problem; --only can name one")

    def problems(self, style: Style, columns: int = 0) -> Page:
        d, asked = self.report.definition, questions.problems(self.report)
        blocks: list[Draft] = [say("#1", questions.instructions(d, asked), fresh=True)]
        for k, finding in enumerate(asked, 1):
            blocks += (Heading(f"Problem {k}"), say("#1", questions.question(finding, d), fresh=True))
        return self._page("Problems", blocks, style, columns)

    def solutions(self, style: Style, columns: int = 0) -> Page:
        """What a solution cites stands before it, under the first problem that needs it."""
        d, asked, blocks = self.report.definition, questions.problems(self.report), list[Draft]()
        findings = with_grounds(asked, style.detail)
        texts = {x.key: outline.finding_blocks(x, d, style) for x in in_reading_order(findings)}
        labels, cover, unprinted = outline.labels_of(texts, findings), covered(findings), list(texts)
        for k, finding in enumerate(asked, 1):
            blocks += (Heading(f"Problem {k}"), say("#1", questions.question(finding, d), fresh=True))
            home = cover.get(finding.key, finding.key)
            if home not in unprinted:
                blocks.append(say("This is settled by #1.", (Ref(home),), fresh=True))
            while home in unprinted:
                blocks += texts[unprinted.pop(0)]
        return self._page("Solutions", blocks, style, columns, labels)

    def _page(
        self, kind: str, blocks: Sequence[Draft], style: Style, columns: int, labels: Mapping[str, str] | None = None
    ) -> Page:
        d, keys = self.report.definition, [x.key for x in questions.problems(self.report)]
        title = f"{d.name}: {kind.lower()}" if d.name else f"{kind} on a loss"
        return loss_page(title, d, blocks, keys, style, columns, labels)

    def save(
        self, path: File, style: Style, figures: Sheet | None = None, *, force: bool = False
    ) -> list[documents.Saved]:
        with saving(path, [self.report], force) as batch:
            return self.add_to(batch, path, style, figures)

    def add_to(self, batch: Batch, path: File, style: Style, figures: Sheet | None) -> list[documents.Saved]:
        """The problems go to `path`. Figures go with the solutions, since they show some of the answers."""
        format, (solutions_path, answers_path) = documents.format_of(path, style), paths_beside(path)
        columns = documents.columns_for(format)
        problems = documents.Document(path, documents.render_page(self.problems(style, columns), format, style))
        solved = self.solutions(style, columns)
        if figures:
            solutions = embedding.document(solved, figures, solutions_path)
        else:
            solutions = documents.Document(solutions_path, documents.render_page(solved, format, style))
        sheets = documents.add(batch, problems, solutions)
        return [*sheets, documents.Saved(batch.add(answers_path, self.answers(), "toml"))]

    def answers(self) -> str:
        """A loss file whose claims are left blank."""
        d = self.report.definition
        table = table_of(replace(d, claims=()))
        lines = [f'# Write each answer in place of its "{UNANSWERED}". Then `symloss check` on this file marks them.']
        lines += [f"{key} = {_toml(value)}" for key, value in table.items() if not isinstance(value, dict)]
        for key, entries in ((key, value) for key, value in table.items() if isinstance(value, dict)):
            lines += ["", f"[{key}]", *(f"{_key(name)} = {_toml(value)}" for name, value in entries.items())]
        lines += ["", "[claims]", '# A formula is plain, as in "1 - sum(p[i]^2 for i)", or LaTeX in single quotes.']
        for k, finding in enumerate(questions.problems(self.report), 1):
            lines += ["", f"# Problem {k}: {questions.answer_form(finding, d)}", f'{finding.key} = "{UNANSWERED}"']
        return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name, re.ASCII) else _toml(name)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
