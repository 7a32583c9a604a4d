"""Does one job with python-crfsuite, and prints the result as JSON."""

import itertools
import json
import re
import sys
import time
from collections.abc import Iterator

import pycrfsuite

Item = dict[str, float]

ATTRIBUTE = re.compile(r"((?:[^\\:\t]+|\\.)+)(?::([^\t]+))?")  # name or name:value
ESCAPE = re.compile(r"\\(.)")


def parse_item(attributes: str) -> Item:
    item: Item = {}
    for escaped, value in ATTRIBUTE.findall(attributes):
        name = ESCAPE.sub(lambda match: match[1], escaped)
        item[name] = item.get(name, 0.0) + float(value or 1)
    return item


def read_sequences(path: str) -> Iterator[tuple[list[Item], list[str]]]:
    """One at a time, so that the memory measured is CRFsuite's and not Python's."""
    with open(path, encoding="utf-8", newline="\n") as file:
        for is_break, lines in itertools.groupby(file, lambda line: line == "\n"):
            if not is_break:
                rows = [line.rstrip("\n").partition("\t") for line in lines]
                yield [parse_item(rest) for _, _, rest in rows], [label for label, _, _ in rows]


def train(
    features: str, model: str, algorithm: str, parameters: dict[str, float]
) -> dict[str, object]:
    trainer = pycrfsuite.Trainer(algorithm, parameters, verbose=False)
    for items, labels in read_sequences(features):
        trainer.append(items, labels)
    start = time.perf_counter()
    trainer.train(model)
    seconds = time.perf_counter() - start
    log = trainer.logparser
    return {
        "seconds": seconds,
        "weights": log.featgen_num_features,
        "objective": log.iterations[-1]["loss"] if log.iterations else None,
        "iteration_seconds": [iteration["time"] for iteration in log.iterations],
        "optimiser_seconds": log.training_seconds,
    }


def tag(features: str, model: str, repeats: int) -> list[float]:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    sequences = [pycrfsuite.ItemSequence(items) for items, _ in read_sequences(features)]
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        for sequence in sequences:
            tagger.tag(sequence)
        times.append(time.perf_counter() - start)
    return times


def accuracy(features: str, model: str) -> float:
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    hits = [
        found == label
        for items, labels in read_sequences(features)
        for found, label in zip(tagger.tag(items), labels, strict=True)
    ]
    return sum(hits) / len(hits)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", features, model, algorithm, parameters]:
            print(json.dumps(train(features, model, algorithm, json.loads(parameters))))
        case ["tag", features, model, repeats]:
            print(json.dumps(tag(features, model, int(repeats))))
        case ["accuracy", features, model]:
            print(accuracy(features, model))
        case ["idle"]:
            pass
        case arguments:
            sys.exit(f"Expected a job and its arguments, but got {arguments}.")
