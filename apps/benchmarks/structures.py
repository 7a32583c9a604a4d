"""Scores and times each structure beside the plain chain, and prints a Markdown table.

Times are on one thread. A pass is an iteration of training with the default optimiser, from the
difference of a long and a short run. Needs GNU time, and SEPSET_DATA set to the folder that holds
sequences/. The case chain2-and-peer needs python-crfsuite.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cases import PEER_DEFAULTS
from command_line import CommandLine, data_folder
from corpora import Corpora, Task
from machine import describe_machine
from ours import Sepset, seconds_per_iteration
from peer import Crfsuite
from process import Argument, run
from table import time_row

HEADER = """\
| Case | Model | Score | Training | Passes | A pass | In chain passes | Tagging |
|---|---|---|--:|--:|--:|--:|--:|"""
FOLDS = 4


@dataclass(frozen=True)
class Result:
    model: str
    score: str
    training: float  # Seconds, like the next two.
    tagging: float
    one_pass: float
    passes: int


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    sepset: Sepset
    repeats: int

    def measure(self, name: str, task: Task, test: Path, *options: Argument) -> Result:
        """Leaves the trained model in place."""
        short = self.sepset.train(task, *options, "--max-iterations", 1, repeats=self.repeats)
        whole = self.sepset.train(task, *options, repeats=self.repeats)
        tagging = run([*self.command("tag", test), "-o", os.devnull], self.repeats).seconds
        one_pass = seconds_per_iteration(short, whole)
        return Result(name, self.score(test), whole.seconds, tagging, one_pass, whole.iterations)

    def command(self, name: str, data: Path) -> list[Argument]:
        return [self.sepset.program, name, self.sepset.model, data, "--threads", 1]

    def score(self, test: Path) -> str:
        scores = json.loads(run([*self.command("eval", test), "--json"]).output)
        return ", ".join(
            f"F1 {100 * each['f1']:.2f}" if "f1" in each else f"{100 * each['accuracy']:.2f} %"
            for each in (scores, scores.get("second"))
            if each
        )

    def write(self, name: str, sentences: list[list[list[str]]], *columns: int) -> Path:
        path = self.corpora.scratch / name
        with path.open("w", encoding="utf-8") as out:
            for rows in sentences:
                out.writelines(" ".join(row[c] for c in columns) + "\n" for row in rows)
                out.write("\n")
        return path

    def tagged(self, data: Path) -> list[list[list[str]]]:
        return sentences_of(run(self.command("tag", data)).output)


def sentences_of(text: str) -> list[list[list[str]]]:
    return [[row.split() for row in rows.splitlines()] for rows in text.strip().split("\n\n")]


def beside_chain(bench: Bench, structure: str, train: str, test: str) -> Iterator[Result]:
    task, test_file = Task(bench.corpora.plain(train)), bench.corpora.plain(test)
    for name in ("chain", structure):
        yield bench.measure(name, task, test_file, "--structure", name)


def chain2(bench: Bench) -> Iterator[Result]:
    return beside_chain(bench, "chain2", "conll2000/train.txt", "conll2000/test.txt")


def chain2_and_peer(bench: Bench) -> Iterator[Result]:
    """With the template and settings of chain_crf.py. CRFsuite's model is of the first order."""
    train, test = (bench.corpora.chunking(split) for split in ("train", "test"))
    for name in ("chain", "chain2"):
        yield bench.measure(name, train, test.data, "--structure", name, *PEER_DEFAULTS)
    crfsuite = Crfsuite(bench.corpora.scratch)
    peer = crfsuite.train(bench.sepset.features(train), c2=1)
    features = bench.sepset.features(test)
    yield Result(
        model="python-crfsuite",
        score=f"{100 * crfsuite.accuracy(features):.2f} %",
        training=peer.seconds,
        tagging=crfsuite.tag_seconds(features, bench.repeats),
        one_pass=peer.seconds_per_iteration,
        passes=len(peer.iteration_seconds),
    )


def semi_markov(bench: Bench) -> Iterator[Result]:
    return beside_chain(bench, "semi-markov", "conll2000/train.txt", "conll2000/test.txt")


def tree(bench: Bench) -> Iterator[Result]:
    return beside_chain(bench, "tree", "ewt/train.conllu", "ewt/test.conllu")


def skip_chain(bench: Bench) -> Iterator[Result]:
    return beside_chain(bench, "skip-chain", "wnut17/train.conll", "wnut17/test.conll")


def conll2000(bench: Bench) -> Iterator[list[list[list[str]]]]:
    for split in ("train", "test"):
        path = bench.corpora.plain(f"conll2000/{split}.txt")
        yield sentences_of(path.read_text(encoding="utf-8"))


def factorial(bench: Bench) -> Iterator[Result]:
    """Chunks and parts of speech together, from the words alone."""
    train, test = conll2000(bench)
    for name, columns in (("chain", (0, 2)), ("factorial", (0, 1, 2))):
        task = Task(bench.write("train", train, *columns))
        yield bench.measure(name, task, bench.write("test", test, *columns), "--structure", name)


def cascade(bench: Bench) -> Iterator[Result]:
    """The same by two chains, of which the second reads what the first has found."""
    train, test = conll2000(bench)

    def chain(name: str, *columns: int) -> Result:
        task = Task(bench.write("train", train, *columns))
        return bench.measure(name, task, bench.write("test", test, *columns))

    yield chain("chain: parts of speech", 0, 1)
    test = bench.tagged(bench.write("test", test, 0, 2))

    # The second chain learns from parts of speech that are as often wrong as those it will get.
    guessed = []
    for fold in range(FOLDS):
        first, end = (len(train) * k // FOLDS for k in (fold, fold + 1))
        rest = bench.write("rest", train[:first] + train[end:], 0, 1)
        bench.sepset.train(Task(rest), "--tolerance", 0.01, repeats=1)
        guessed += bench.tagged(bench.write("fold", train[first:end], 0, 2))
    train = guessed
    yield chain("chain: chunks, given those", 0, 2, 1)


# The first result of each is the chain that the others are compared with.
CASES: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "chain2": chain2,
    "chain2-and-peer": chain2_and_peer,
    "tree": tree,
    "skip-chain": skip_chain,
    "factorial": factorial,
    "cascade": cascade,
    "semi-markov": semi_markov,
}


def print_case(name: str, results: Iterator[Result]) -> None:
    chain_pass = 0.0
    for result in results:
        chain_pass = chain_pass or result.one_pass
        training, one_pass, tagging = (
            time_row("", seconds).ours
            for seconds in (result.training, result.one_pass, result.tagging)
        )
        ratio = f"{result.one_pass / chain_pass:.1f}"
        cells = [name, result.model, result.score, training, str(result.passes), one_pass, ratio]
        print("| " + " | ".join([*cells, tagging]) + " |", flush=True)


def main() -> None:
    parser = CommandLine(__doc__, CASES)
    parser.add_argument("--repeats", type=int, default=1, help="of each run")
    arguments = parser.parse()
    data = data_folder("sequences")
    print(f"On {describe_machine()}.\n\n{HEADER}")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            corpora = Corpora(data, Path(folder))
            sepset = Sepset(arguments.program, Path(folder))
            print_case(name, CASES[name](Bench(corpora, sepset, arguments.repeats)))


if __name__ == "__main__":
    main()
