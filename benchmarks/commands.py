"""Whole commands, from the start of Python to its end, and one long session."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import psutil
from measure import Cost, command, python, resident

import symloss
from symloss.read import catalogue

BINARY_RISKS = ("eta*(1 - eta)", "-eta*log(eta) - (1 - eta)*log(1 - eta)", "sqrt(eta*(1 - eta))")


def import_of_sympy() -> Cost:
    return python("-c", "import sympy")


def start() -> Iterator[str]:
    runs = [(import_of_sympy(), command("derive", "log"), command("--help")) for _ in range(9)]
    unit, *own = (statistics.median(cost.seconds for cost in column) for column in zip(*runs))
    yield f"import sympy: {unit:.2f} s"
    for name, seconds in zip(("derive log", "--help"), own):
        yield f"{name}: {seconds:.2f} s, ratio {seconds / unit:.2f}"


def _sources(folder: Path | None, scratch: Path) -> dict[str, str]:
    """What follows a line `[expect]` in a file holds a test's answers, and is left out."""
    if folder is None:
        return {name: name for name in catalogue.names()}
    for path in (paths := sorted(folder.glob("*.toml"))):
        (scratch / path.name).write_text(path.read_text("utf-8").partition("\n[expect]")[0], "utf-8")
    return {path.stem: str(scratch / path.name) for path in paths}


def losses(folder: Path | None, budget: float, verifying: bool = False) -> Iterator[str]:
    """The import is timed all along, so that a change in the machine's speed touches both sides."""
    units, costs, shares = list[float](), dict[str, Cost](), dict[str, float]()
    with tempfile.TemporaryDirectory() as scratch:
        proof = str(Path(scratch, "proof.json"))
        for name, source in _sources(folder, Path(scratch)).items():
            units += [import_of_sympy().seconds] if len(costs) % 5 == 0 else []
            cost = costs[name] = command(
                "derive", source, "--json", f"--budget={budget}", *("--proof", proof) * verifying
            )
            line = f"  {name}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB"
            unfinished = json.loads(cost.output)["unfinished"]
            if verifying and not unfinished:
                shares[name] = command("verify", proof, f"--budget={budget}").seconds / cost.seconds
                line += f", verify {shares[name]:.2f} of that"
            yield line + "".join(f", UNFINISHED {key}" for key in unfinished)
    unit, median = statistics.median(units), statistics.median(cost.seconds for cost in costs.values())
    yield f"{len(costs)} losses: median {median:.2f} s, import sympy {unit:.2f} s, ratio {median / unit:.2f}"
    slowest = max(costs, key=lambda name: costs[name].seconds)
    yield f"slowest: {slowest}, ratio {costs[slowest].seconds / unit:.1f}"
    yield f"longest: {max(cost.wall for cost in costs.values()):.1f} s on the clock, of a budget of {budget:g}"
    yield f"peak memory: {max(cost.megabytes for cost in costs.values()):.0f} MB"
    if shares:
        yield f"verify over derive: median {statistics.median(shares.values()):.2f}, most {max(shares.values()):.2f}"


def classes() -> Iterator[str]:
    sources = {name: [name] for name in ("log", "brier", "spherical", "tsallis", "softmax")}
    sources["smoothed log"] = ["--loss", "-0.9*log(p[y]) - 0.1*sum(log(p[i]) for i)/n"]
    sources["smoothed softmax"] = ["label-smoothing", "--set", "epsilon=0.1"]
    for name, source in sources.items():
        few, many = (command("derive", *source, "--classes", n, "--json", "--budget", "600") for n in ("3", "1000"))
        settled = [len(json.loads(cost.output)["cross_checks"]) for cost in (few, many)]
        yield (
            f"{name}: {few.seconds:.2f} s at n = 3, {many.seconds:.2f} s at n = 1000, "
            f"ratio {many.seconds / few.seconds:.2f}; {settled[0]} and {settled[1]} findings"
        )


def _table(n: int) -> Cost:
    """Three binary risks in turn, with weights that make all entries differ."""
    entries = (
        f'"{i},{j}" = "{k + 1}*({BINARY_RISKS[k % len(BINARY_RISKS)]})"'
        for k, (i, j) in enumerate(combinations(range(1, n + 1), 2))
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.toml")
        path.write_text("\n".join((f"classes = {n}", "[pairwise_bayes_risk]", *entries)))
        return command("derive", str(path), "--json", "--only", "partial_loss,regret,concave", "--budget", "600")


def pairs() -> Iterator[str]:
    small, large = _table(10), _table(30)
    for n, cost in ((10, small), (30, large)):
        report = json.loads(cost.output)
        yield f"  n = {n}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {len(report['cross_checks'])} findings"
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    yield f"{435 / 45:.1f} times the pairs: {time:.1f} times the time, {memory:.1f} times the memory"


def session() -> Iterator[str]:
    """500 different losses through the Python API."""
    for k in range(1, 501):
        loss = symloss.from_bayes_risk(f"1 - {k}*sum(p[i]^{2 + k % 5} for i)", budget=120)
        if not (loss.partial_loss.latex() and loss.regret.latex() and loss.concave.status == "proved"):
            raise RuntimeError(f"derivation {k} failed")
        if k in (10, 100, 200, 300, 400, 500):
            yield f"after {k} derivations: {resident(psutil.Process()):.0f} MB"
