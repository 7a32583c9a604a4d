"""Measures the sepset program. Every time is that of a whole process, from file to file."""

import json
from dataclasses import dataclass
from pathlib import Path

from corpora import Task
from process import Argument, Run, run

REPEATS = 5


@dataclass(frozen=True)
class Training:
    seconds: float
    peak_bytes: int
    model_bytes: int
    weights: int
    objective: float
    iterations: int


@dataclass(frozen=True)
class Sepset:
    """`tag` and `score` use the model of the latest `train`."""

    program: Path
    scratch: Path

    @property
    def model(self) -> Path:
        return self.scratch / "sepset.model"

    def train(
        self, task: Task, *options: Argument, threads: int = 1, repeats: int = REPEATS
    ) -> Training:
        command = [*self._command("train", task), *options, "--threads", threads]
        process = run([*command, "--json", "-o", self.model], repeats)
        summary = json.loads(process.output)
        return Training(
            seconds=process.seconds,
            peak_bytes=process.peak_bytes,
            model_bytes=self.model.stat().st_size,
            weights=summary["weights"],
            objective=summary["objective"],
            iterations=summary["iterations"],
        )

    def tag(self, data: Path) -> Run:
        tagged = self.scratch / "tagged.txt"
        return run([self.program, "tag", self.model, data, "--threads", 1, "-o", tagged], REPEATS)

    def score(self, data: Path, measure: str) -> float:
        scores = json.loads(run([self.program, "eval", self.model, data, "--json"]).output)
        return float(scores[measure])

    def features(self, task: Task) -> Path:
        """The task's features, in CRFsuite's text format."""
        path = self.scratch / f"{task.data.name}.features"
        run([*self._command("features", task), "-o", path])
        return path

    def _command(self, name: str, task: Task) -> list[Argument]:
        template: list[Argument] = ["--template", task.template] if task.template else []
        return [self.program, name, task.data, *template, "--quiet"]


def seconds_per_iteration(shorter: Training, longer: Training) -> float:
    """Reading, expanding and saving cancel in the difference of two runs."""
    return (longer.seconds - shorter.seconds) / (longer.iterations - shorter.iterations)
