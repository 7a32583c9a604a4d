"""Runs a command and measures its time and memory."""

import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | int | float | Path


@dataclass(frozen=True)
class Run:
    seconds: float  # By the wall clock, from start to exit.
    peak_bytes: int  # Resident.
    output: str


def run(command: Sequence[Argument], repeats: int = 1) -> Run:
    """The median time and the highest peak of several runs, and the last one's output."""
    runs = [_run_once([str(argument) for argument in command]) for _ in range(repeats)]
    return Run(
        seconds=statistics.median(each.seconds for each in runs),
        peak_bytes=max(each.peak_bytes for each in runs),
        output=runs[-1].output,
    )


def _run_once(command: list[str]) -> Run:
    # On Linux a child's peak starts from its parent's size, so the parent must be something much
    # smaller than this interpreter: GNU time.
    with tempfile.NamedTemporaryFile("r") as kibibytes:
        watched = ["time", "--format=%M", f"--output={kibibytes.name}", *command]
        start = time.perf_counter()
        child = subprocess.run(watched, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        seconds = time.perf_counter() - start
        if child.returncode != 0:
            raise SystemExit(f"Failed with status {child.returncode}: {shlex.join(command)}")
        return Run(seconds, 1024 * int(kibibytes.read()), child.stdout)
