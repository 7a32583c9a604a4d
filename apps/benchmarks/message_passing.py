"""Benchmarks loopy belief propagation against compiled PGMax, and prints a Markdown table.

The models are grids with a random table on each edge. Both programs get the same tables and run
the parallel schedule in float32 without damping, PGMax on one core. A time is the median of one
sweep over all messages, without set-up or compilation. The run fails if the beliefs differ.
The other local engines, among them one chain of Gibbs sampling, are timed on the same grids.

Needs GNU time and requirements.txt.
A case is rows x columns x labels; the last needs 10 GB.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from command_line import CommandLine
from machine import describe_machine
from process import Argument, run
from table import Row, time_row

HERE = Path(__file__).resolve().parent
HEADER = "| Case | Measure | sepset | PGMax | Ratio |\n|---|---|--:|--:|--:|"
PEER_SWEEPS = 5
LARGEST_DIFFERENCE = 1e-4
SAME_AS_PEER = "bp-parallel-float32"
OTHER_ENGINES = ["bp-sequential-float32", "bp-sequential-float64", "mean-field", "gibbs-trees"]


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    labels: int
    sweeps: int

    @property
    def edges(self) -> int:
        return 2 * self.rows * self.columns - self.rows - self.columns


@dataclass(frozen=True)
class Case:
    grid: Grid
    peer_rows: int | None = None  # Set if PGMax cannot hold all rows: it needs 300 bytes an entry.


CASES = {
    "100x100x2": Case(Grid(100, 100, 2, sweeps=200)),
    "100x100x16": Case(Grid(100, 100, 16, sweeps=50)),
    "1000x1000x2": Case(Grid(1000, 1000, 2, sweeps=50)),
    "1000x1000x16": Case(Grid(1000, 1000, 16, sweeps=6), peer_rows=20),
}


def our_sweep(program: Path, engine: str, grid: Grid, threads: int = 1, *folder: Path) -> float:
    size: list[Argument] = [grid.rows, grid.columns, grid.labels]
    output = run([program, engine, *size, threads, grid.sweeps, *folder]).output
    return float(json.loads(output)["sweep"])


def peer_sweep(program: Path, grid: Grid) -> float:
    with tempfile.TemporaryDirectory() as folder:
        # Our beliefs come from one more round of the messages into the variables.
        our_sweep(program, SAME_AS_PEER, replace(grid, sweeps=PEER_SWEEPS - 1), 1, Path(folder))
        child = run([sys.executable, HERE / "pgmax_child.py", folder, grid.labels, PEER_SWEEPS])
    figures = json.loads(child.output)
    if not figures["difference"] <= LARGEST_DIFFERENCE:
        raise SystemExit(f"PGMax's beliefs differ from ours by {figures['difference']}.")
    return float(figures["sweep"])


def two_threads(program: Path, engine: str, grid: Grid, one: float) -> Row:
    two = our_sweep(program, engine, grid, threads=2)
    return replace(time_row(f"{engine}, two threads", two), ratio=f"{one / two:.2f}× one thread")


def measure(program: Path, case: Case, with_peer: bool) -> Iterator[Row]:
    grid = case.grid
    ours = our_sweep(program, SAME_AS_PEER, grid)
    if with_peer:
        part = replace(grid, rows=case.peer_rows or grid.rows)
        note = f" (PGMax scaled up from {part.rows} rows)" if case.peer_rows else ""
        peer = peer_sweep(program, part) * grid.edges / part.edges
        yield time_row(SAME_AS_PEER + note, ours, peer)
    else:
        yield time_row(SAME_AS_PEER, ours)
    yield two_threads(program, SAME_AS_PEER, grid, ours)
    gibbs = our_sweep(program, "gibbs", grid)
    yield replace(time_row("gibbs", gibbs), ratio=f"{gibbs / ours:.2f} of a BP sweep")
    yield two_threads(program, "gibbs", grid, gibbs)
    if case.peer_rows is None:
        for engine in OTHER_ENGINES:
            yield time_row(engine, our_sweep(program, engine, grid))


def describe_peer() -> str:
    try:
        return f"PGMax {metadata.version('pgmax')} with JAX {metadata.version('jax')}"
    except metadata.PackageNotFoundError:
        raise SystemExit(f"The peer is missing: pip install -r {HERE}/requirements.txt") from None


def main() -> None:
    parser = CommandLine(__doc__, CASES)
    parser.add_argument("--no-peer", action="store_true", help="measure sepset alone")
    arguments = parser.parse("sweeps")
    peer = "No peer" if arguments.no_peer else describe_peer()
    print(f"{peer}, on {describe_machine()}.\n\n{HEADER}", flush=True)
    for name in arguments.cases:
        for row in measure(arguments.program, CASES[name], not arguments.no_peer):
            print(f"| {name} | {row.measure} | {row.ours} | {row.peer} | {row.ratio} |", flush=True)


if __name__ == "__main__":
    main()
