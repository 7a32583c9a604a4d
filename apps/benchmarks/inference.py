"""Benchmarks `sepset infer` on the UAI models and bnlearn networks, and prints Markdown tables.

  exact     all marginals, the search for an order included and reading left out, against pyAgrum
  threads   large exact runs on one thread and on two
  small     auto with --memory 16M --time-limit 10, against the published marginals
  map       MAP with --time-limit 10, against the best known values

Needs GNU time, requirements.txt, and SEPSET_DATA set to the folder that holds graphs/.
"""

import gzip
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from command_line import CommandLine, data_folder
from machine import describe_machine
from process import Argument, run
from table import time_row

HERE = Path(__file__).resolve().parent
PEER_SECONDS = 8
Marginals = list[list[float]]


@dataclass(frozen=True)
class Model:
    name: str
    stem: Path  # Its path without any ".gz".
    cells: list[str]  # Its row in the data's README.

    @property
    def is_narrow(self) -> bool:
        return self.stem.suffix == ".bif" or len(self.cells) == 12

    def text(self, suffix: str = "") -> str | None:
        plain, packed = Path(f"{self.stem}{suffix}"), Path(f"{self.stem}{suffix}.gz")
        if packed.exists():
            return gzip.decompress(packed.read_bytes()).decode()
        return plain.read_text() if plain.exists() else None

    def observations(self) -> list[str]:
        words = (self.text(".evid") or "0").split()
        return words[2 - len(words) % 2 :]


@dataclass(frozen=True)
class Bench:
    program: Path
    models: list[Model]

    def infer(self, model: Model, *options: Argument, threads: int = 1) -> dict[str, Any]:
        path = model.stem if model.stem.exists() else f"{model.stem}.gz"
        evidence = ["--evidence", f"{model.stem}.evid"] if model.text(".evid") else []
        command = [self.program, "infer", path, *evidence, *options, "--threads", threads]
        return dict(json.loads(run([*command, "--json", "--quiet"]).output))

    def median_seconds(self, model: Model, threads: int = 1) -> float:
        runs = [self.infer(model, threads=threads) for _ in range(3)]
        return statistics.median(float(each["seconds"]) for each in runs)

    def uai_models(self) -> list[Model]:
        return [model for model in self.models if model.stem.suffix == ".uai"]


def list_models(graphs: Path) -> Iterator[Model]:
    for line in (graphs / "README.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        for kind in ("uai", "bif") if len(cells) > 6 else ():
            stem = graphs / kind / f"{cells[0]}.{kind}"
            if stem.exists() or Path(f"{stem}.gz").exists():
                yield Model(cells[0], stem, cells)


def run_peer(model: Model) -> dict[str, Any] | str:
    with tempfile.NamedTemporaryFile("w", suffix=model.stem.suffix) as file:
        file.write(model.text() or "")
        file.flush()
        command = [sys.executable, f"{HERE}/pyagrum_child.py", file.name, *model.observations()]
        try:
            child = subprocess.run(command, capture_output=True, timeout=PEER_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            return f"over {PEER_SECONDS} s"
    return dict(json.loads(child.stdout)) if child.returncode == 0 else "failed"


def mean_hellinger(ours: Marginals, theirs: Marginals, observed: int = 0) -> float:
    pairs = zip(ours, theirs, strict=True)
    total = sum(math.dist([*map(math.sqrt, p)], [*map(math.sqrt, q)]) for p, q in pairs)
    return total / math.sqrt(2) / (len(ours) - observed)


def exact(bench: Bench) -> Iterator[list[str]]:
    yield ["Model", "sepset", "pyAgrum", "Ratio", "Same marginals"]
    ratios, slow_ratios = [], []
    for model in (model for model in bench.models if model.is_narrow):
        ours, peer = bench.median_seconds(model), run_peer(model)
        if isinstance(peer, str):
            yield [model.name, time_row("", ours).ours, peer, "", ""]
            continue
        agrees = mean_hellinger(bench.infer(model)["marginals"], peer["marginals"]) < 1e-5
        row = time_row("", ours, peer["seconds"])
        yield [model.name, row.ours, row.peer, row.ratio, "yes" if agrees else "no"]
        ratios.append(peer["seconds"] / ours)
        slow_ratios += ratios[-1:] if peer["seconds"] > 0.1 else []
    mean = statistics.geometric_mean(slow_ratios)
    yield ["geometric mean where pyAgrum needs over 0.1 s", "", "", f"{mean:.1f}× as fast", ""]
    yield ["least", "", "", f"{min(ratios):.1f}× as fast", ""]


def threads(bench: Bench) -> Iterator[list[str]]:
    yield ["Model", "Two threads", "One thread", "Ratio"]
    for model in bench.models:
        if model.name in ("DBN_16", "linkage_11", "linkage_23", "2bitcomp_5.cnf"):
            row = time_row("", bench.median_seconds(model, 2), bench.median_seconds(model))
            yield [model.name, row.ours, row.peer, row.ratio]


def small(bench: Bench) -> Iterator[list[str]]:
    yield ["Model", "Method", "Time", "Hellinger error", "libDAI's BP"]
    for model in bench.uai_models():
        words = iter((model.text(".MAR") or "").split()[2:])
        published = [[float(next(words)) for _ in range(int(count))] for count in words]
        if not published:
            continue
        answer = bench.infer(model, "--memory", "16M", "--time-limit", 10)
        error = mean_hellinger(answer["marginals"], published, len(model.observations()) // 2)
        seconds = time_row("", answer["seconds"]).ours
        yield [model.name, answer["method"], seconds, f"{error:.2g}", model.cells[-1].rstrip("*")]


def best_assignments(bench: Bench) -> Iterator[list[str]]:
    yield ["Model", "Method", "Time", "log10 weight", "Best known"]
    reached = 0
    for model in bench.uai_models():
        answer = bench.infer(model, "--task", "map", "--time-limit", 10)
        ours, known = answer["log_score"] / math.log(10), model.cells[-3]
        reached += ours > float(known) - 1e-6
        seconds = time_row("", answer["seconds"]).ours
        yield [model.name, answer["method"], seconds, f"{ours:.6f}", known]
    yield [f"reached on {reached} of {len(bench.uai_models())}", "", "", "", ""]


CASES = {"exact": exact, "threads": threads, "small": small, "map": best_assignments}


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse()
    bench = Bench(arguments.program, list(list_models(data_folder("graphs"))))
    print(f"On {describe_machine()}.")
    for name in arguments.cases:
        print()
        for number, row in enumerate(CASES[name](bench)):
            print("| " + " | ".join(row) + " |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
