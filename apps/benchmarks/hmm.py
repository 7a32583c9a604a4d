"""Benchmarks Baum-Welch, scoring and Viterbi against hmmlearn, and prints a Markdown table.

Both programs get the same data, drawn from a random model, and the same starting values. hmmlearn
runs in its faster mode, "scaling", on one thread. A time is the least of several calls on data in
memory, per position, and for Baum-Welch per iteration. The run fails if the answers differ.

Needs GNU time and requirements.txt.
"""

import json
import logging
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from command_line import CommandLine
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from machine import describe_machine
from process import run
from threadpoolctl import threadpool_limits

HEADER = """\
| Case | Baum-Welch | Two threads | Scoring | Viterbi |
|---|--:|--:|--:|--:|"""
ITERATIONS = 10  # hmmlearn's default.
PEER_REPEATS = 2
THREADS_SCALE = 5  # Threads are timed on more data, which hmmlearn would take minutes over.
SYMBOLS = 20
DIMENSIONS = 3
POSITIONS = {2: 200_000, 8: 100_000, 32: 20_000, 128: 4_000}
SHORT_LENGTHS = (20, 80)


@dataclass(frozen=True)
class Case:
    emissions: str
    states: int
    is_long: bool


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: float


CASES = {
    f"{emissions}-{states}-{shape}": Case(emissions, states, shape == "long")
    for emissions in ("categorical", "gaussian")
    for states in POSITIONS
    for shape in ("short", "long")
}


def random_model(case: Case, seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    states = case.states
    model: dict[str, Any] = {
        "start": random.dirichlet(np.ones(states)).tolist(),
        "transitions": (0.8 * np.eye(states) + 0.2 * random.dirichlet(np.ones(states), states)),
    }
    model["transitions"] = model["transitions"].tolist()
    if case.emissions == "categorical":
        model["symbols"] = list(range(SYMBOLS))
        model["probabilities"] = random.dirichlet(np.ones(SYMBOLS), states).tolist()
    else:
        model["means"] = random.normal(size=(states, DIMENSIONS)).tolist()
        model["variances"] = random.uniform(0.5, 1.5, size=(states, DIMENSIONS)).tolist()
    return model


def peer_model(model: dict[str, Any]) -> Any:
    states = len(model["start"])
    settings = {"n_iter": ITERATIONS, "tol": -1, "init_params": "", "implementation": "scaling"}
    if "symbols" in model:
        peer = CategoricalHMM(states, n_features=SYMBOLS, **settings)
        peer.emissionprob_ = np.array(model["probabilities"])
    else:
        peer = GaussianHMM(states, covars_prior=0, **settings)
        peer.means_, peer.covars_ = np.array(model["means"]), np.array(model["variances"])
    peer.startprob_, peer.transmat_ = np.array(model["start"]), np.array(model["transitions"])
    return peer


def least_seconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return min(once() for _ in range(PEER_REPEATS))


def time_peer(model: dict[str, Any], data: Any, lengths: Any) -> dict[str, Timing]:
    peer = peer_model(model)
    fresh = [peer_model(model) for _ in range(PEER_REPEATS)]
    fitted = fresh[0]
    fit_seconds = least_seconds(lambda: fresh.pop().fit(data, lengths))
    return {
        "fit": Timing(fit_seconds, fitted.score(data, lengths)),
        "score": Timing(
            least_seconds(lambda: peer.score(data, lengths)), peer.score(data, lengths)
        ),
        "viterbi": Timing(
            least_seconds(lambda: peer.decode(data, lengths)), peer.decode(data, lengths)[0]
        ),
    }


def time_ours(programs: Path, folder: Path, threads: int) -> dict[str, Timing]:
    files = [folder / "start.json", folder / "data.csv"]
    output = run([programs / "hmm_passes", *files, threads, ITERATIONS]).output
    records = [json.loads(line) for line in output.splitlines()]
    return {record["call"]: Timing(record["seconds"], record["answer"]) for record in records}


def write_data(programs: Path, case: Case, folder: Path, scale: int = 1) -> tuple[Any, Any]:
    """Cuts one sample into sequences. Gives hmmlearn's X and lengths."""
    size = scale * POSITIONS[case.states]
    truth, file = folder / "truth.json", folder / "data.csv"
    truth.write_text(json.dumps(random_model(case, seed=1)))
    run([programs / "sepset", "hmm", "sample", truth, "--length", size, "-o", file])
    header = file.read_text().partition("\n")[0]
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    if not case.is_long:
        lengths = np.random.default_rng(0).integers(*SHORT_LENGTHS, size=size, endpoint=True)
        table[:, 0] = np.searchsorted(np.cumsum(lengths), np.arange(size), side="right")
        np.savetxt(file, table, fmt="%.17g", delimiter=",", header=header, comments="")
    data = table[:, 1:].astype(int if case.emissions == "categorical" else float)
    return data, np.unique(table[:, 0], return_counts=True)[1]


def measure(programs: Path, case: Case) -> list[str]:
    model = random_model(case, seed=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data, lengths = write_data(programs, case, folder)
        (folder / "start.json").write_text(json.dumps(model))
        ours = time_ours(programs, folder, 1)
        write_data(programs, case, folder, THREADS_SCALE)
        one, two = (time_ours(programs, folder, threads) for threads in (1, 2))
    peer = time_peer(model, data, lengths)

    def cell(call: str, passes: int = 1) -> str:
        if not math.isclose(ours[call].answer, peer[call].answer, rel_tol=1e-8):
            raise SystemExit(f"{call} gave {ours[call].answer}, but hmmlearn {peer[call].answer}.")
        mine, theirs = (1e9 * each[call].seconds / passes / len(data) for each in (ours, peer))
        return f"{mine:,.1f} / {theirs:,.0f} ns, {theirs / mine:.1f}×"

    gain = one["fit"].seconds / two["fit"].seconds
    return [cell("fit", ITERATIONS), f"{gain:.2f}×", cell("score"), cell("viterbi")]


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse("hmm_passes")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(f"sepset / hmmlearn {metadata.version('hmmlearn')}, on {describe_machine()}.\n\n{HEADER}")
    with threadpool_limits(1):
        for name in arguments.cases:
            cells = measure(arguments.programs, CASES[name])
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
