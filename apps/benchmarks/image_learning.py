"""Learns each kind of CRF from the MSRC images, and compares it with the same cues without edges.

    SEPSET_DATA=... python3 apps/benchmarks/image_learning.py [--cross-validate] [CASE...]

Settings are to be chosen with --cross-validate, which reads only the training images.
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from command_line import CommandLine, data_folder
from machine import describe_machine
from process import run

CASES = ("none", "grid", "superpixel", "dense")
FOLDS = 4
HEADER = """\
| CRF | Mean IoU | Pixel accuracy | Training, 1 thread | Peak memory | Reading and labelling one |
|---|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Split:
    train: Path
    test: Path


@dataclass(frozen=True)
class Trial:
    confusion: list[list[int]]
    training_seconds: float
    peak_bytes: int
    seconds_per_image: float


def linked(source: Path, names: list[str], folder: Path) -> Path:
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
        for k, name in enumerate(names):
            (folder / part / f"{k:05}.png").symlink_to(source / part / name)
    return folder


def folds(source: Path, scratch: Path) -> list[Split]:
    names = sorted(path.name for path in (source / "images").iterdir())
    return [
        Split(
            linked(source, [n for n in names if n not in names[k::FOLDS]], scratch / f"train{k}"),
            linked(source, names[k::FOLDS], scratch / f"test{k}"),
        )
        for k in range(FOLDS)
    ]


def trial(program: Path, crf: str, split: Split, model: Path) -> Trial:
    training = run([program, "train", split.train, "-o", model, "--crf", crf, "--threads", 1, "-q"])
    scoring = run([program, "eval", model, split.test, "--threads", 1, "--json"])
    scores = json.loads(scoring.output)
    per_image = scoring.seconds / scores["images"]
    return Trial(scores["confusion"], training.seconds, training.peak_bytes, per_image)


def row(crf: str, trials: list[Trial]) -> str:
    classes = range(len(trials[0].confusion))
    counts = [[sum(t.confusion[a][b] for t in trials) for b in classes] for a in classes]
    unions = [sum(counts[a]) + sum(counts[b][a] for b in classes) - counts[a][a] for a in classes]
    cells = [
        crf,
        f"{100 * sum(counts[a][a] / unions[a] for a in classes) / len(classes):.1f} %",
        f"{100 * sum(counts[a][a] for a in classes) / sum(map(sum, counts)):.1f} %",
        f"{sum(t.training_seconds for t in trials) / len(trials):.1f} s",
        f"{max(t.peak_bytes for t in trials) / 1e6:.0f} MB",
        f"{1000 * sum(t.seconds_per_image for t in trials) / len(trials):.1f} ms",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = CommandLine(__doc__, CASES)
    parser.add_argument(
        "--cross-validate", action="store_true", help=f"score {FOLDS} folds of the training images"
    )
    arguments = parser.parse()
    msrc = data_folder("images").resolve() / "msrc"
    scored = "folds of the training images" if arguments.cross_validate else "test images"
    print(f"MSRC, the {scored}, on {describe_machine()}.\n\n{HEADER}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        splits = [Split(msrc / "train", msrc / "test")]
        if arguments.cross_validate:
            splits = folds(msrc / "train", scratch)
        for crf in arguments.cases:
            trials = [trial(arguments.program, crf, split, scratch / "model") for split in splits]
            print(row(crf, trials), flush=True)


if __name__ == "__main__":
    main()
