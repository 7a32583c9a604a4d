"""Measures python-crfsuite, each job in a process of its own (peer_child.py)."""

import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from process import Argument, Run, run


@dataclass(frozen=True)
class PeerTraining:
    seconds: float  # Of the train() call alone.
    peak_bytes: int  # Above that of an idle interpreter.
    model_bytes: int
    weights: int
    objective: float | None  # None if no iteration was completed.
    iteration_seconds: list[float]  # From its log, as is the next.
    optimiser_seconds: float

    @property
    def seconds_per_iteration(self) -> float:
        """Leaves out the first, which also evaluates the starting point."""
        return statistics.mean(self.iteration_seconds[1:])


@dataclass(frozen=True)
class Crfsuite:
    """`tag_seconds` and `accuracy` use the model of the latest `train`."""

    scratch: Path

    @property
    def model(self) -> Path:
        return self.scratch / "crfsuite.model"

    def train(self, features: Path, algorithm: str = "lbfgs", **parameters: float) -> PeerTraining:
        process = _child("train", features, self.model, algorithm, json.dumps(parameters))
        return PeerTraining(
            peak_bytes=process.peak_bytes - _child("idle").peak_bytes,
            model_bytes=self.model.stat().st_size,
            **json.loads(process.output),
        )

    def tag_seconds(self, features: Path, repeats: int) -> float:
        """The median time of tag() over sequences that are already in memory."""
        times: list[float] = json.loads(_child("tag", features, self.model, repeats).output)
        return statistics.median(times)

    def accuracy(self, features: Path) -> float:
        return float(_child("accuracy", features, self.model).output)


def _child(*arguments: Argument) -> Run:
    return run([sys.executable, Path(__file__).with_name("peer_child.py"), *arguments])
