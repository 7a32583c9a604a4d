"""Benchmarks the fully connected CRF against pydensecrf, and prints a Markdown table.

The image is a mosaic of the GrabCut photographs, so that it has real detail at every size. The
costs are those of a made-up classifier, which is right about regions and noisy at each pixel. Both
programs use pydensecrf's example kernels, and are timed from costs in memory to marginals, set-up
included; sepset also finds the labels. The run fails if under 99 % of the labels agree.

Needs GNU time, requirements.txt, and the data that SEPSET_DATA names.
"""

import tempfile
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from command_line import CommandLine, data_folder
from machine import describe_machine
from PIL import Image
from process import run
from pydensecrf import densecrf

HEADER = """\
| Megapixels | Labels | Iterations | pydensecrf | One thread | Two threads | Same label |
|--:|--:|--:|--:|--:|--:|--:|"""
SIZES = {"0.2": (500, 400), "2": (1600, 1250)}
TILE = 320
REGION = 100  # Pixels across, roughly.
REPEATS = 3


@dataclass(frozen=True)
class Case:
    megapixels: str
    labels: int
    iterations: int


CASES = {
    f"{size}mp-{labels}-{iterations}": Case(size, labels, iterations)
    for size in SIZES
    for labels in (2, 21)
    for iterations in (5, 10)
}


def mosaic(folder: Path, width: int, height: int) -> Any:
    image = Image.new("RGB", (width, height))
    corners = [(x, y) for y in range(0, height, TILE) for x in range(0, width, TILE)]
    for corner, path in zip(corners, sorted(folder.glob("*.png")), strict=False):
        image.paste(Image.open(path), corner)
    return image


def made_up_costs(labels: int, width: int, height: int) -> Any:
    """Minus log-probabilities, as (labels, height, width)."""
    random = np.random.default_rng(0)
    logits = random.standard_normal((labels, height, width), dtype=np.float32)
    for plane in logits:
        coarse = random.normal(0, 2, (height // REGION, width // REGION)).astype(np.float32)
        plane += np.asarray(Image.fromarray(coarse).resize((width, height)))
    return np.log(np.exp(logits).sum(axis=0)) - logits


def run_peer(image: Any, costs: Any, iterations: int) -> tuple[float, Any]:
    labels, height, width = costs.shape
    colours = np.array(image)
    start = time.perf_counter()
    field = densecrf.DenseCRF2D(width, height, labels)
    field.setUnaryEnergy(costs.reshape(labels, -1))
    field.addPairwiseGaussian(sxy=3, compat=3)
    field.addPairwiseBilateral(sxy=80, srgb=13, rgbim=colours, compat=10)
    marginals = field.inference(iterations)
    seconds = time.perf_counter() - start
    return seconds, np.argmax(marginals, axis=0).reshape(height, width)


def measure(program: Path, photographs: Path, case: Case, scratch: Path) -> list[str]:
    image = mosaic(photographs, *SIZES[case.megapixels])
    costs = made_up_costs(case.labels, *SIZES[case.megapixels])
    files = [scratch / "image.ppm", scratch / "costs.npy", scratch / "labels.png"]
    image.save(files[0])
    np.save(files[1], costs)

    peer_repeats = REPEATS if case.megapixels == "0.2" else 1
    peer_runs = [run_peer(image, costs, case.iterations) for _ in range(peer_repeats)]
    peer = min(seconds for seconds, _ in peer_runs)
    cells = [case.megapixels, str(case.labels), str(case.iterations), f"{1000 * peer:,.0f} ms"]
    agreement = 1.0
    for threads in (1, 2):
        ours = float(run([program, *files, case.iterations, threads, REPEATS]).output)
        cells.append(f"{1000 * ours:,.1f} ms, {peer / ours:.1f}×")
        agreement = min(agreement, np.mean(np.asarray(Image.open(files[2])) == peer_runs[0][1]))
    if agreement < 0.99:
        raise SystemExit(f"Only {agreement:.2%} of the labels agree in {case}.")
    return [*cells, f"{100 * agreement:.3f} %"]


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse("dense_runs")
    photographs = data_folder("images") / "grabcut/images"
    print(f"sepset / pydensecrf2 {metadata.version('pydensecrf2')}, on {describe_machine()}.")
    print(f"\n{HEADER}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases:
            cells = measure(arguments.program, photographs, CASES[name], Path(scratch))
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
