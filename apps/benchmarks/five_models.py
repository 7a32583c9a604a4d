"""Times and scores the five sequence models with their defaults, and prints a Markdown table.

Times are of whole processes on one thread. Needs GNU time, and SEPSET_DATA set to the folder that
holds sequences/.
"""

import tempfile
from pathlib import Path

from command_line import CommandLine, data_folder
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
    parser = CommandLine(__doc__, CASES)
    parser.add_argument("--repeats", type=int, default=3, help="of each training run")
    arguments = parser.parse()
    data = data_folder("sequences")
    print(f"On {describe_machine()}.\n")
    print("| Case | Model | Training | Tagging the test set | Score |\n|---|---|--:|--:|--:|")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            corpora = Corpora(data, Path(folder))
            sepset = Sepset(arguments.program, Path(folder))
            *files, measure = CASES[name]
            train, test = map(corpora.plain, files)
            for model in MODELS:
                training = sepset.train(Task(train), "--model", model, repeats=arguments.repeats)
                times = (time_row("", each.seconds).ours for each in (training, sepset.tag(test)))
                score = f"{measure} {100 * sepset.score(test, measure):.2f}"
                print("| " + " | ".join([name, model, *times, score]) + " |", flush=True)


if __name__ == "__main__":
    main()
