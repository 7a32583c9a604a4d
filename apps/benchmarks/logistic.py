"""Benchmarks logistic regression against scikit-learn's L-BFGS, and prints a Markdown table.

Both get the same features, a weight for each with every label, the same penalty, one thread and
their default tolerance. Our time is the whole process, from the file of features to the saved
model, as the median of three runs. The peer's is one fit() call on a matrix already in memory.

Needs GNU time, requirements.txt, and SEPSET_DATA set to the folder that holds sequences/.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sklearn
from command_line import CommandLine, data_folder
from corpora import TEMPLATES, Corpora, Task
from machine import describe_machine
from ours import Sepset
from peer_child import read_sequences
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from table import HEADER, Row, time_row
from threadpoolctl import threadpool_limits

L2 = 0.5  # scikit-learn's default, C = 1 / (2 l2).
DENSE_BELOW = 1000  # Attributes. With fewer, the peer is also tried on a dense matrix.

CASES: dict[str, Callable[[Corpora], Task]] = {
    "letters": lambda corpora: Task(corpora.plain("ocr/test.crfsuite.txt")),
    "chunking": lambda corpora: corpora.chunking("test"),
    "pos": lambda corpora: Task(corpora.plain("ewt/train.conllu"), TEMPLATES / "window.template"),
}


def fit_peer(features: Path) -> tuple[float, float]:
    """The seconds and the objective of its faster layout."""
    sequences = list(read_sequences(str(features)))
    labels = [label for _, each in sequences for label in each]
    sparse = DictVectorizer().fit_transform([item for each, _ in sequences for item in each])
    sparse.indices, sparse.indptr = sparse.indices.astype(np.int32), sparse.indptr.astype(np.int32)
    runs = []
    for matrix in [sparse, sparse.toarray()] if sparse.shape[1] < DENSE_BELOW else [sparse]:
        model = LogisticRegression(C=1 / (2 * L2), fit_intercept=False, max_iter=10000)
        with threadpool_limits(1):
            start = time.perf_counter()
            model.fit(matrix, labels)
            seconds = time.perf_counter() - start
        loss = log_loss(labels, model.predict_proba(matrix), normalize=False)
        runs.append((seconds, float(loss + L2 * np.square(model.coef_).sum())))
    return min(runs)


def race(sepset: Sepset, task: Task) -> Row:
    features = sepset.features(task) if task.template else task.data
    options = ("--format", "crfsuite", "--model", "logistic", "--unseen-weights", "all")
    ours = sepset.train(Task(features), *options, "--l2", L2, repeats=3)
    seconds, objective = fit_peer(features)
    row = time_row(f"training {ours.weights:,} weights", ours.seconds, seconds)
    return row.with_objectives(ours.objective, objective)


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse()
    data = data_folder("sequences")
    print(f"Against scikit-learn {sklearn.__version__}, on {describe_machine()}.\n")
    print(HEADER.replace("CRFsuite", "scikit-learn"), flush=True)
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            task = CASES[name](Corpora(data, Path(folder)))
            row = race(Sepset(arguments.program, Path(folder)), task)
            print(row.markdown(name), flush=True)


if __name__ == "__main__":
    main()
