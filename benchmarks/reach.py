"""How many known answers symloss finds: `python benchmarks/reach.py FOLDER...`.

A case is a loss file that ends with a table `[expect]`, which symloss is not shown. See docs/reach.md.
"""

from __future__ import annotations

import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from symloss.numeric.evaluate import evaluate
from symloss.read.loss_file import read_source
from symloss.record.questions import PROPERTIES, QUANTITIES, QUESTIONS, report_keys
from symloss.syntax.plain import parse

Table = dict[str, Any]


def value(formula: Any, variables: Table, parameters: Table) -> Any:
    text = formula[variables["y"] - 1] if isinstance(formula, list) else formula
    return evaluate(parse(str(text), parameters), variables, parameters)


def settings(case: Table) -> Iterator[tuple[int, Table]]:
    classes = case.get("classes", 2 if {"margin", "weight"} & case.keys() else "n")
    choices = {name: [fixed] for name, fixed in case.get("parameters", {}).items() if "[" not in str(fixed)}
    choices |= {"n": [classes] if isinstance(classes, int) else [2, 3, 5]} | case["expect"].get("samples", {})
    for chosen in itertools.product(*choices.values()):
        numbers = {name: value(x, {}, {}) for name, x in zip(choices, chosen)}
        yield int(numbers.pop("n")), numbers


def points(case: Table, n: int) -> Iterator[Table]:
    rng = random.Random(n)
    on_scores = " ".join(str(case[key]) for key in ("margin", "score_loss", "link", "inverse_link") if key in case)
    low, high = (value(end, {}, {}) for end in case["expect"].get("v_range", [-2, 2]))

    def distribution() -> list[float]:
        weights = [rng.uniform(0.05, 1) ** 2 for _ in range(n)]
        return [weight / sum(weights) for weight in weights]

    for y in list(range(1, n + 1)) * 8:
        p, q, scores = distribution(), distribution(), [rng.uniform(low, high) for _ in range(n)]
        shift = sum(scores) / n if case.get("scores", "free") != "free" else 0
        is_vector = "v[" in on_scores or "p[y]" in on_scores
        v = distribution() if not on_scores else [x - shift for x in scores] if is_vector else scores[0]
        indices = {"n": n, "y": y, "k": rng.randint(1, n), "m": rng.randint(1, n)}
        yield {"p": p, "q": q, "v": v, "eta": p[0], "c": q[0], "theta": q[0]} | indices


def result_outcome(case: Table, key: str, found: Table) -> str:
    for n, parameters in settings(case):
        for point in points(case, n):
            pair = (value(formula, point, parameters) for formula in (found["expr"], case["expect"][key]))
            if not math.isclose(*pair, rel_tol=1e-7, abs_tol=1e-8):
                return "wrong"
    return "right"


def verdict_outcome(case: Table, key: str, found: Table) -> str:
    def truths(condition: bool | str) -> list[bool]:
        rows = settings(case)
        return [condition if isinstance(condition, bool) else bool(value(condition, {"n": n}, x)) for n, x in rows]

    expected, status = case["expect"][key], found["status"]
    if status == "refuted":
        return "wrong" if expected is True else "open" if any(truths(expected)) else "right"
    if status == "undecided":
        return "open"
    return "right" if truths(found.get("condition", True)) == truths(expected) else "wrong"


def outcomes(path: Path) -> Iterator[tuple[str, str]]:
    text = path.read_text(encoding="utf-8")
    case = tomllib.loads(text)
    with tempfile.TemporaryDirectory() as folder:
        loss = Path(folder, "loss.toml")
        loss.write_text(text.partition("\n[expect]")[0], encoding="utf-8")
        command = [sys.executable, "-m", "symloss", "derive", str(loss), "--json"]
        expected = [key for key in case["expect"] if key in QUESTIONS]
        if not set(expected) <= set(report_keys(read_source(str(loss), {}))):  # Some come only on request.
            command += ["--only", ",".join(expected)]
        report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for keys, table, judge in ((QUANTITIES, "results", result_outcome), (PROPERTIES, "verdicts", verdict_outcome)):
        for key in (key for key in keys if key in case["expect"]):
            yield key, judge(case, key, report[table][key]) if key in report[table] else "open"


def main(folders: list[str]) -> int:
    tally: Counter[str] = Counter()
    for path in (path for folder in folders for path in sorted(Path(folder).glob("*.toml"))):
        for key, outcome in outcomes(path):
            tally[outcome] += 1
            if outcome != "right":
                print(f"{outcome:5} {path.stem} {key}", flush=True)
    print(f"{tally['right']} right, {tally['open']} open, {tally['wrong']} wrong")
    return int(tally["wrong"] > 0 or not tally)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
