"""Benchmarks learning on graphs, on one thread, and prints Markdown tables.

edges    Neighbourhood selection on an 8 by 8 Ising grid, beside scikit-learn's L1 logistic
         regression of each variable on the rest. Our time is the whole process, with the choice of
         penalty and the fitted tables. The peer's is one fit() a variable, in memory, at the fixed
         penalty sqrt(log(variables) / samples) on spins, with the "and" rule.
weights  The error of that grid's fitted couplings, by loss.
large    1,000 variables and 100,000 samples. The peer fits 3 variables, and its time is scaled up.
chain    CoNLL-2000's test split as a chain corpus, and as graphs in JSON Lines. Needs SEPSET_DATA.

Needs GNU time and requirements.txt.
"""

import json
import math
import os
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from command_line import CommandLine
from corpora import Corpora
from machine import describe_machine
from ours import Sepset
from peer_child import read_sequences
from process import Argument, Run, run
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

Edge = tuple[int, int]
SEEDS = range(3)


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path

    def sepset(self, *arguments: Argument) -> Run:
        return run([self.program, *arguments, "--quiet", "--threads", 1])

    def ising(self, rows: int, columns: int, samples: int, seed: int) -> dict[Edge, float]:
        """Writes true.json and exact samples of it. Couplings are 0.2 to 0.6, of either sign."""
        draw = random.Random(seed)
        count = rows * columns
        edges = [(v, v + 1) for v in range(count) if (v + 1) % columns]
        edges += [(v, v + columns) for v in range(count - columns)]
        couplings = {edge: draw.choice([-1, 1]) * draw.uniform(0.2, 0.6) for edge in edges}
        fields = [draw.uniform(-0.2, 0.2) for _ in range(count)]
        factors = [{"scope": [v], "log_weights": [-h, h]} for v, h in enumerate(fields)]
        factors += [{"scope": list(e), "log_weights": [j, -j, -j, j]} for e, j in couplings.items()]
        graph = self.folder / "true.json"
        graph.write_text(json.dumps({"variables": [2] * count, "factors": factors}))
        drawn = self.sepset(
            "infer", graph, "--task", "sample", "--samples", samples, "--seed", seed
        )
        (self.folder / "samples.csv").write_text(drawn.output)
        return couplings

    def learn(self, *options: Argument) -> tuple[Run, dict[Edge, float]]:
        """The process, and the couplings that it found."""
        learnt = self.folder / "learnt.json"
        process = self.sepset(
            "learn", self.folder / "samples.csv", "-o", learnt, "--json", *options
        )
        couplings = {}
        for factor in json.loads(learnt.read_text())["factors"]:
            if len(factor["scope"]) == 2:
                table = factor.get("log_weights") or np.log(factor["weights"])
                u, v = map(int, factor["scope"])
                couplings[u, v] = float(np.dot(np.ravel(table), [1, -1, -1, 1])) / 4
        return process, couplings

    def peer(self, targets: range) -> tuple[float, set[Edge]]:
        """The seconds, and each (variable, neighbour) that it chose."""
        spins = (
            2.0 * np.loadtxt(self.folder / "samples.csv", np.int8, delimiter=",", skiprows=1) - 1
        )
        samples, count = spins.shape
        seconds, chosen = 0.0, set()
        for v in targets:
            rest = np.delete(spins, v, axis=1)
            strength = 1 / math.sqrt(samples * math.log(count))
            model = LogisticRegression(l1_ratio=1, C=strength, solver="liblinear", random_state=0)
            with threadpool_limits(1):
                start = time.perf_counter()
                model.fit(rest, spins[:, v])
                seconds += time.perf_counter() - start
            chosen |= {(v, int(u + (u >= v))) for u in np.flatnonzero(model.coef_)}
        return seconds, chosen


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def scores(found: set[Edge], truth: set[Edge]) -> tuple[float, float]:
    return len(found & truth) / max(len(found), 1), len(found & truth) / len(truth)


def edges(bench: Bench) -> None:
    header("Samples", "Precision", "Recall", "Time", "scikit-learn: precision", "recall", "time")
    for samples in (250, 500, 1000, 2000, 10000):
        trials = []
        for seed in SEEDS:
            truth = set(bench.ising(8, 8, samples, seed))
            process, found = bench.learn()
            seconds, chosen = bench.peer(range(64))
            agreed = {(u, v) for u, v in chosen if u < v and (v, u) in chosen}
            ours = (*scores(set(found), truth), process.seconds)
            trials.append((*ours, *scores(agreed, truth), seconds))
        means = np.mean(trials, axis=0)
        row(f"{samples:,}", *(f"{x:.3f}" + " s" * (k % 3 == 2) for k, x in enumerate(means)))


def weights(bench: Bench) -> None:
    losses = ("exact", "pseudo-likelihood", "contrastive-divergence")
    header("Samples", *(f"{loss}: RMS error, time" for loss in losses))
    for samples in (100, 1000, 10000, 100000):
        truth = bench.ising(8, 8, samples, seed=0)
        cells = []
        for loss in losses:
            process, found = bench.learn("--graph", bench.folder / "true.json", "--loss", loss)
            error = math.sqrt(sum((found[e] - j) ** 2 for e, j in truth.items()) / len(truth))
            cells.append(f"{error:.4f}, {process.seconds:.2f} s")
        row(f"{samples:,}", *cells)


def large(bench: Bench) -> None:
    header("1,000 × 100,000", "Precision", "Recall", "Reading", "Edges", "In all", "Memory")
    truth = set(bench.ising(125, 8, 100000, seed=0))
    for structure in ("chow-liu", "neighbourhood"):
        process, found = bench.learn("--structure", structure)
        summary = json.loads(process.output)
        times = summary["read_seconds"], summary["structure_seconds"], process.seconds
        row(
            structure,
            *(f"{x:.3f}" for x in scores(set(found), truth)),
            *(f"{x:.2f} s" for x in times),
            f"{process.peak_bytes / 1e6:.0f} MB",
        )
    seconds, _ = bench.peer(range(500, 503))
    row("scikit-learn, scaled from 3 variables", "", "", "", f"{seconds * 1000 / 3:.0f} s", "", "")


def chain(bench: Bench) -> None:
    data = os.environ.get("SEPSET_DATA")
    if not data:
        print("\nSkipped the chain: set SEPSET_DATA to the folder that holds sequences/.")
        return
    task = Corpora(Path(data) / "sequences", bench.folder).chunking("test")
    features = Sepset(bench.program, bench.folder).features(task)
    graphs = bench.folder / "chains.jsonl"
    with graphs.open("w") as out:
        for items, labels in read_sequences(str(features)):
            nodes: list[dict[str, Any]] = [
                {"features": list(item), "label": label}
                for item, label in zip(items, labels, strict=True)
            ]
            links = [[t - 1, t] for t in range(1, len(nodes))]
            print(json.dumps({"nodes": nodes, "edges": links}), file=out)
    header("Format", "Size", "Weights", "Objective", "Training", "Tagging")
    for name, path in (("crfsuite", features), ("jsonl", graphs)):
        model = bench.folder / "chain.model"
        training = bench.sepset("train", path, "--format", name, "--l2", 1, "-o", model, "--json")
        tagging = bench.sepset("tag", model, path, "--format", name, "-o", bench.folder / "tagged")
        summary = json.loads(training.output)
        row(
            name,
            f"{path.stat().st_size / 1e6:.0f} MB",
            f"{summary['weights']:,}",
            f"{summary['objective']:,.3f}",
            *(f"{each.seconds:.2f} s" for each in (training, tagging)),
        )


CASES: dict[str, Callable[[Bench], None]] = {
    case.__name__: case for case in (edges, weights, large, chain)
}


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse()
    print(f"On {describe_machine()}.")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](Bench(arguments.program, Path(folder)))


if __name__ == "__main__":
    main()
