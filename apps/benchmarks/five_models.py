"""Times and scores the five sequence models with their defaults, and prints a Markdown table.

Times are of whole processes on one thread. Needs GNU time, and SEPSET_DATA set to the folder that
holds sequences/.
"""

import argparse
import os
import tempfile
from pathlib import Path

from corpora import Corpora, Task
from machine import describe_machine
from ours import Sepset
from table import time_row

MODELS = ("naive-bayes", "logistic", "hmm", "memm", "crf")
CASES = {  # The training file, the test file and the score.
    "pos": ("ewt/train.conllu", "ewt/test.conllu", "accuracy"),
    "chunking": ("conll2000/train.txt", "conll2000/test.txt", "f1"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    built = Path(__file__).resolve().parents[2] / "build/release/bin/sepset"
    parser.add_argument("--program", type=Path, default=built, help="the program to measure")
    parser.add_argument("--repeats", type=int, default=3, help="of each training run")
    arguments = parser.parse_args()
    data = os.environ.get("SEPSET_DATA")
    if not data:
        print("Skipped the benchmarks: set SEPSET_DATA to the folder that holds sequences/.")
        return

    print(f"On {describe_machine()}.\n")
    print("| Case | Model | Training | Tagging the test set | Score |\n|---|---|--:|--:|--:|")
    for name in arguments.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            corpora = Corpora(Path(data) / "sequences", Path(folder))
            sepset = Sepset(arguments.program.resolve(), Path(folder))
            *files, measure = CASES[name]
            train, test = map(corpora.plain, files)
            for model in MODELS:
                training = sepset.train(Task(train), "--model", model, repeats=arguments.repeats)
                times = (time_row("", each.seconds).ours for each in (training, sepset.tag(test)))
                score = f"{measure} {100 * sepset.score(test, measure):.2f}"
                print("| " + " | ".join([name, model, *times, score]) + " |", flush=True)


if __name__ == "__main__":
    main()
