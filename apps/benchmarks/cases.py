"""What each benchmark runs. A case yields its rows as it measures them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from corpora import TEMPLATES, Corpora, Task
from ours import REPEATS, Sepset, Training, seconds_per_iteration
from peer import Crfsuite, PeerTraining
from table import Row, size_row, time_row

# CRFsuite's default model: a weight only for the pairs that occur in training.
SEEN_PAIRS = ("--unseen-weights", "none")
PEER_DEFAULTS = (*SEEN_PAIRS, "--l2", "1")
LBFGS_UP_TO = (*PEER_DEFAULTS, "--algorithm", "lbfgs", "--max-iterations")

THREADS = {1: "1 thread", 2: "2 threads"}


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    sepset: Sepset
    crfsuite: Crfsuite


def conll(bench: Bench) -> Iterator[Row]:
    """CoNLL-2000 chunking: training, one L-BFGS iteration, tagging, memory and model size."""
    sepset, crfsuite = bench.sepset, bench.crfsuite
    train, test = bench.corpora.chunking("train"), bench.corpora.chunking("test")
    peer = crfsuite.train(sepset.features(train), c2=1)

    for threads, on_threads in THREADS.items():
        ours = sepset.train(train, *PEER_DEFAULTS, threads=threads)
        yield _training_row(f"training, {on_threads}", ours, peer)
        yield size_row(f"peak memory, {on_threads}", ours.peak_bytes, peer.peak_bytes)
    yield Row("weights", f"{ours.weights:,}", f"{peer.weights:,}")
    yield size_row("model size", ours.model_bytes, peer.model_bytes)

    peer_tagging = crfsuite.tag_seconds(sepset.features(test), REPEATS)
    yield time_row("tagging, 1 thread", sepset.tag(test.data).seconds, peer_tagging)

    for threads, on_threads in THREADS.items():
        shorter, longer = (sepset.train(train, *LBFGS_UP_TO, n, threads=threads) for n in (10, 40))
        seconds = seconds_per_iteration(shorter, longer)
        yield time_row(f"L-BFGS iteration, {on_threads}", seconds, peer.seconds_per_iteration)


def elastic(bench: Bench) -> Iterator[Row]:
    """CoNLL-2000 with an elastic net: to within 1 % of the optimum, against 100 iterations."""
    task = bench.corpora.chunking("train")
    peer = bench.crfsuite.train(bench.sepset.features(task), c1=0.1, c2=0.1, max_iterations=100)
    ours = bench.sepset.train(task, *SEEN_PAIRS, "--l1", 0.1, "--l2", 0.1, "--tolerance", 0.01)
    yield _training_row("training, 1 thread", ours, peer)


def perceptron(bench: Bench) -> Iterator[Row]:
    """CoNLL-2000 with the averaged perceptron."""
    return _race_from_mistakes(bench, "perceptron", "ap")


def pa(bench: Bench) -> Iterator[Row]:
    """CoNLL-2000 with passive-aggressive."""
    return _race_from_mistakes(bench, "pa", "pa")


def arow(bench: Bench) -> Iterator[Row]:
    """CoNLL-2000 with AROW."""
    return _race_from_mistakes(bench, "arow", "arow")


def ewt(bench: Bench) -> Iterator[Row]:
    """Parts of speech of English web text."""
    data = bench.corpora.plain("ewt/train.conllu")
    return _race(bench, Task(data, TEMPLATES / "words.template"))


def wnut(bench: Bench) -> Iterator[Row]:
    """Named entities in social media."""
    data = bench.corpora.plain("wnut17/train.conll")
    return _race(bench, Task(data, TEMPLATES / "words.template"))


def chinese(bench: Bench) -> Iterator[Row]:
    """Word segmentation, by labelling characters."""
    data = bench.corpora.segmentation("chinese/dev.conllu")
    return _race(bench, Task(data, TEMPLATES / "characters.template"))


def ocr(bench: Bench) -> Iterator[Row]:
    """Handwritten letters: few features, and dense."""
    return _race(bench, Task(bench.corpora.plain("ocr/train.crfsuite.txt")))


def brown(bench: Bench) -> Iterator[Row]:
    """A million tokens and 461 tags: the first few iterations only, each run once."""
    sepset = bench.sepset
    task = Task(bench.corpora.plain("brown/train.txt"), TEMPLATES / "window.template")

    # One evaluation of the objective takes CRFsuite minutes. Allowed one line-search trial, it
    # stops after exactly two: the starting point and that trial. An iteration needs at least one.
    peer = bench.crfsuite.train(sepset.features(task), c2=1, max_iterations=1, max_linesearch=1)
    shorter, longer = (sepset.train(task, *LBFGS_UP_TO, n, repeats=1) for n in (1, 4))
    yield time_row(
        "L-BFGS iteration (CRFsuite: one evaluation), 1 thread",
        seconds_per_iteration(shorter, longer),
        peer.optimiser_seconds / 2,
    )
    yield size_row("peak memory, L-BFGS, 1 thread", longer.peak_bytes, peer.peak_bytes)

    default = sepset.train(task, "--max-iterations", 3, threads=2, repeats=1)
    yield size_row("peak memory, 3 passes with default settings, 2 threads", default.peak_bytes)


def accuracy(bench: Bench) -> Iterator[Row]:
    """Test scores with built-in features and default settings; sepset alone."""
    for name, pattern, measure in [
        ("CoNLL-2000 chunk F1", "conll2000/{}.txt", "f1"),
        ("EWT UPOS accuracy", "ewt/{}.conllu", "accuracy"),
    ]:
        train, test = (bench.corpora.plain(pattern.format(split)) for split in ("train", "test"))
        ours = bench.sepset.train(Task(train), threads=2, repeats=1)
        score = bench.sepset.score(test, measure)
        yield Row(name, f"{100 * score:.2f} %").with_objectives(ours.objective)


def scale(bench: Bench) -> Iterator[Row]:
    """How time and memory grow with copies of CoNLL-2000; sepset alone."""
    for copies in (1, 10):
        ours = bench.sepset.train(bench.corpora.chunking("train", copies), *PEER_DEFAULTS)
        name = f"training on {copies}× the data"
        row = time_row(f"{name}, {ours.iterations} passes, 1 thread", ours.seconds)
        yield row.with_objectives(ours.objective)
        yield size_row(f"{name}, peak memory", ours.peak_bytes)
    for copies in (1, 100):
        tagging = bench.sepset.tag(bench.corpora.chunking("test", copies).data)
        name = f"tagging {copies}× the test file"
        yield time_row(f"{name}, 1 thread", tagging.seconds)
        yield size_row(f"{name}, peak memory", tagging.peak_bytes)


def _race(bench: Bench, task: Task) -> Iterator[Row]:
    """Both train the same model, each to its default stopping rule."""
    peer = bench.crfsuite.train(bench.sepset.features(task), c2=1)
    yield _training_row("training, 1 thread", bench.sepset.train(task, *PEER_DEFAULTS), peer)


def _race_from_mistakes(bench: Bench, algorithm: str, peer_algorithm: str) -> Iterator[Row]:
    """Both make as many passes as we do by default."""
    sepset, crfsuite = bench.sepset, bench.crfsuite
    train, test = bench.corpora.chunking("train"), bench.corpora.chunking("test")
    ours = sepset.train(train, "--algorithm", algorithm)
    peer = crfsuite.train(sepset.features(train), peer_algorithm, max_iterations=ours.iterations)
    yield time_row(f"training, {ours.iterations} passes, 1 thread", ours.seconds, peer.seconds)
    scores = sepset.score(test.data, "accuracy"), crfsuite.accuracy(sepset.features(test))
    yield Row("test accuracy", *(f"{100 * score:.2f} %" for score in scores))


def _training_row(measure: str, ours: Training, peer: PeerTraining) -> Row:
    row = time_row(measure, ours.seconds, peer.seconds)
    return row.with_objectives(ours.objective, peer.objective)


CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    case.__name__: case
    for case in (
        conll,
        elastic,
        perceptron,
        pa,
        arow,
        ewt,
        wnut,
        chinese,
        ocr,
        brown,
        accuracy,
        scale,
    )
}
