"""Benchmarks graph cuts against PyMaxflow, gco and OpenCV's grabCut, and prints a Markdown table.

A time is the least of several calls on arrays in memory, set-up included, on one thread. Memory is
the peak beyond that of the same program with the input loaded. gco's expansion aborts on Venus's
pair costs, which are no metric, so there our expansion meets its swap, and both programs expand on
`venus-metric`, which has truncated linear costs. The box cases time one call on each image; the
defaults were chosen on `box-tuning`, which is every other name in sorted order.

Needs GNU time, requirements.txt, and SEPSET_DATA.
"""

import csv
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from command_line import CommandLine, data_folder
from cut_problems import Array, Problem, noisy_blobs, photograph, stereo
from machine import describe_machine
from PIL import Image
from process import Argument, run
from table import size_row, time_row

HEADER = """\
| Case | Measure | sepset | Peer | Ratio | sepset's energy or IoU | Peer's |
|---|---|--:|--:|--:|--:|--:|"""
IMAGES = Path(os.environ.get("SEPSET_DATA", "")) / "images"


@dataclass(frozen=True)
class Case:
    make: Callable[[], Problem]
    method: str = "cut"
    peer_method: str = "cut"


SOLVER_CASES = {
    "photo-0.3": Case(lambda: photograph(IMAGES, "banana1", 640, 480)),
    "photo-4": Case(lambda: photograph(IMAGES, "banana1", 2304, 1728)),
    "noise-0.3": Case(lambda: noisy_blobs(1, 480, 640)),
    "noise-4": Case(lambda: noisy_blobs(1, 2000, 2000)),
    "volume": Case(lambda: noisy_blobs(128, 128, 128)),
    "tsukuba": Case(lambda: stereo(IMAGES, "tsukuba"), "expansion", "expansion"),
    "venus": Case(lambda: stereo(IMAGES, "venus", power=2), "expansion", "swap"),
    "venus-metric": Case(lambda: stereo(IMAGES, "venus"), "expansion", "expansion"),
    "tsukuba-swap": Case(lambda: stereo(IMAGES, "tsukuba"), "swap", "swap"),
}
BOX_CASES = {"box-tuning": slice(0, None, 2), "box-held-out": slice(1, None, 2)}


@dataclass(frozen=True)
class Timing:
    seconds: float
    energy: float
    peak_bytes: int


def time_child(program: list[Argument], repeats: int, *job: Argument) -> Timing:
    child = run([*program, repeats, *job])
    seconds, energy = map(float, child.output.split())
    return Timing(seconds, energy, child.peak_bytes)


def compare_solvers(driver: Path, name: str, folder: Path, threads: int) -> None:
    case = SOLVER_CASES[name]
    case.make().save(folder)
    ours: list[Argument] = [driver, threads]
    peer: list[Argument] = [sys.executable, Path(__file__).with_name("cut_child.py")]
    repeats = 3 if case.method == "cut" else 2
    mine = time_child(ours, repeats, case.method, folder)
    theirs = time_child(peer, repeats, case.peer_method, folder)
    row = time_row(case.method, mine.seconds, theirs.seconds)
    print(row.with_objectives(mine.energy, theirs.energy).markdown(name), flush=True)
    if case.method != "cut":
        return
    if not math.isclose(mine.energy, theirs.energy, rel_tol=1e-10):
        raise SystemExit("The energies differ.")
    idle = [time_child(program, 0, "cut", folder).peak_bytes for program in (ours, peer)]
    print(size_row("memory", mine.peak_bytes - idle[0], theirs.peak_bytes - idle[1]).markdown(name))


def iou(is_object: Array, truth: Array) -> float:
    known = truth != 128
    return float((is_object & (truth == 255)).sum() / ((is_object | (truth == 255)) & known).sum())


def compare_boxes(driver: Path, name: str, folder: Path, threads: int) -> None:
    with (IMAGES / "grabcut/boxes.tsv").open() as lines:
        boxes = sorted(list(csv.reader(lines, delimiter="\t"))[1:])[BOX_CASES[name]]
    cv2.setNumThreads(1)
    results = []
    for image_name, *box in boxes:
        path = IMAGES / f"grabcut/images/{image_name}.png"
        truth = cv2.imread(str(IMAGES / f"grabcut/truth/{image_name}.png"), cv2.IMREAD_GRAYSCALE)
        mine = time_child([driver, threads], 1, "box", path, *box, folder / "labels.png")
        labels = np.array(Image.open(folder / "labels.png"))

        image = cv2.imread(str(path))
        x0, y0, x1, y1 = map(int, box)
        mask, models = np.zeros_like(truth), np.zeros((2, 1, 65))
        cv2.setRNGSeed(1)
        start = time.perf_counter()
        cv2.grabCut(image, mask, (x0, y0, x1 - x0, y1 - y0), *models, 5, cv2.GC_INIT_WITH_RECT)
        seconds = time.perf_counter() - start
        results.append((mine.seconds, seconds, iou(labels == 1, truth), iou(mask % 2 == 1, truth)))
    means = np.mean(results, 0)
    print(time_row("mean", *means[:2]).with_objectives(*means[2:]).markdown(name), flush=True)


def main() -> None:
    parser = CommandLine(__doc__, [*SOLVER_CASES, *BOX_CASES])
    parser.add_argument("--threads", type=int, default=1, help="for sepset (default: 1)")
    arguments = parser.parse("cuts")
    data_folder("images")
    print(f"On {describe_machine()}.\n\n{HEADER}")
    for name in arguments.cases:
        compare = compare_boxes if name in BOX_CASES else compare_solvers
        with tempfile.TemporaryDirectory() as folder:
            compare(arguments.program, name, Path(folder), arguments.threads)


if __name__ == "__main__":
    main()
