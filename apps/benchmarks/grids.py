"""Times TRW-S, belief propagation, mean field and Gibbs on grids, and prints a Markdown table.

A segmentation case is a made-up image with noisy scores and contrast-sensitive Potts edges between
four neighbours. Each engine makes ten iterations. Set-up is the rest of the call: reading the
arrays, and giving the result. Memory is the process's peak, with its input. The stereo cases run
TRW-S until it stops by itself, and need SEPSET_DATA.

Needs GNU time, and 3 GB for the largest case.
"""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path

from command_line import CommandLine
from machine import describe_machine
from process import Argument, run
from table import size_row, time_row

HEADER = """\
| Case | Engine | Threads | An iteration | Set-up | Memory | Result |
|---|---|--:|--:|--:|--:|---|"""
ENGINES = ["trws", "max-product", "bp", "mean-field", "gibbs"]
ITERATIONS = 10
SEGMENTATIONS = {
    "0.3MP-2": (640, 480, 2),
    "0.3MP-21": (640, 480, 21),
    "4MP-2": (2304, 1728, 2),
    "4MP-21": (2304, 1728, 21),
}
CASES = [*SEGMENTATIONS, "tsukuba", "venus"]


def measure(program: Path, engine: str, threads: int, iterations: int, grid: list[Argument]) -> str:
    child = run([program, engine, threads, iterations, *grid])
    figures = json.loads(child.output)
    set_up = figures["seconds"] - figures["iterations"] * figures["iteration"]
    result = ""
    if iterations == 0:
        result = (
            f"energy {figures['energy']:,.0f}, bound {figures['bound']:,.1f}, "
            f"{figures['iterations']} iterations, {figures['seconds']:.2f} s"
        )
    times = [time_row("", max(seconds, 0)).ours for seconds in (figures["iteration"], set_up)]
    return " | ".join([engine, str(threads), *times, size_row("", child.peak_bytes).ours, result])


def rows(case: str, arguments: argparse.Namespace) -> Iterator[str]:
    if case in SEGMENTATIONS:
        for engine in arguments.engines:
            for threads in arguments.threads:
                yield measure(
                    arguments.program, engine, threads, ITERATIONS, [*SEGMENTATIONS[case]]
                )
    elif "SEPSET_DATA" in os.environ:
        folder = Path(os.environ["SEPSET_DATA"], "images/stereo", case)
        for threads in arguments.threads:
            yield measure(arguments.program, "trws", threads, 0, [folder])
    else:
        yield "trws | | | | | skipped: SEPSET_DATA is not set"


def main() -> None:
    parser = CommandLine(__doc__, CASES)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    arguments = parser.parse("grid_runs")
    print(f"On {describe_machine()}.\n\n{HEADER}", flush=True)
    for case in arguments.cases:
        for row in rows(case, arguments):
            print(f"| {case} | {row} |", flush=True)


if __name__ == "__main__":
    main()
