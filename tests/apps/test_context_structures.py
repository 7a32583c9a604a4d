"""Second-order and semi-Markov chains, on data that a plain chain cannot label."""

import itertools
import random
from pathlib import Path

import pytest

EACH = pytest.mark.parametrize("structure", ["chain2", "semi-markov"])
NAMES = ["anna/PER", "anna meyer/PER", "new york/LOC", "york/LOC", "left/", "for/", "new/"]


def spelt(words, kind, scheme, before=None):
    labels = ["I"] * len(words)
    if scheme != "IOB1" or kind == before:
        labels[0] = "B"
    if scheme == "IOBES":
        labels[-1] = "E" if len(words) > 1 else "S"
    rows = zip(words, labels, strict=True)
    return [f"{word} {label}-{kind}" if kind else f"{word} O" for word, label in rows]


def named(count, scheme="IOB2"):
    pick = random.Random(count)
    text = ""
    for _ in range(count):
        before = None
        for name in pick.choices(NAMES, k=4):
            words, kind = name.split("/")
            text += "\n".join(spelt(words.split(), kind, scheme, before)) + "\n"
            before = kind
        text += "\n"
    return text


def train(sepset, structure, text, options="", template="U0:%x[0,0]\nB\n"):
    Path("train").write_text(text)
    Path("template").write_text(template)
    return sepset.json(
        f"train train -o model --template template --structure {structure} {options}"
    )


def labels_of(sepset, words, options=""):
    return sepset(f"tag model {options}", "\n".join(words) + "\n").split()[1::2]


def accuracy(sepset):
    return sepset.json("eval model train")["accuracy"]


def test_chain2_sees_two_labels_back(sepset):
    text = "".join("s A\n" + "x A\nx B\nx B\nx A\n" * n + "\n" for n in range(1, 9))
    train(sepset, "chain", text)
    assert accuracy(sepset) < 0.8
    assert train(sepset, "chain2", text)["converged"]
    assert accuracy(sepset) == 1
    assert "A -> B" in sepset("inspect model")


@pytest.mark.parametrize("labels", ["B-{0} I-{0} I-{0} I-{0}", "{0} {0} {0} {0}"])
def test_semi_markov_sees_both_ends_of_a_segment(sepset, labels):
    text = ""
    for first, last in [*itertools.product("ab", "cd")] * 5:
        kind = "X" if first + last in ("ac", "bd") else "Y"
        rows = zip([first, "x", "x", last], labels.format(kind).split(), strict=True)
        text += "".join(f"{word} {label}\n" for word, label in rows) + "so O\n\n"
    train(sepset, "chain", text)
    assert accuracy(sepset) < 0.9
    train(sepset, "semi-markov", text, "--max-segment 3")
    assert accuracy(sepset) < 0.9
    assert train(sepset, "semi-markov", text)["converged"]
    assert accuracy(sepset) == 1
    assert "lower[first]/lower[last]: a c" in sepset("inspect model --top 200")


@EACH
def test_unseen_pairs_and_lengths_stay_possible(sepset, structure):
    train(sepset, structure, "".join("a B-X\n" + "b I-X\n" * n + "\nc O\n\n" for n in range(20)))
    assert labels_of(sepset, "cca") == ["O", "O", "B-X"]
    assert labels_of(sepset, "a" + "b" * 300) == ["B-X"] + ["I-X"] * 300
    assert labels_of(sepset, "b") != ["I-X"]


@EACH
@pytest.mark.parametrize("scheme", ["IOB1", "IOB2", "IOBES"])
def test_marginals_and_spans_are_sums_over_paths(sepset, structure, scheme):
    train(sepset, structure, named(12, scheme), "--l2 3")
    words = "new\nyork\nanna\nmeyer\n"
    answer = sepset.json("tag model --marginals --spans --nbest 9999", words)
    paths = [(path["labels"], path["probability"]) for path in answer["nbest"]]
    assert paths[0][0] == answer["labels"]
    assert len({tuple(labels) for labels, _ in paths}) == len(paths)
    assert sum(p for _, p in paths) == pytest.approx(1, abs=1e-4)
    for t, row in enumerate(answer["marginals"]):
        for label, marginal in row.items():
            total = sum(p for labels, p in paths if labels[t] == label)
            assert marginal == pytest.approx(total, abs=1e-4)

    def joins(left, right):
        return left[0] in "BI" and right[0] in "IE" and left[2:] == right[2:]

    def has(labels, span):
        padded = ["O", *labels, "O"][span["begin"] : span["end"] + 2]
        inner = [True] * (span["end"] - span["begin"] - 1)
        links = [joins(*pair) for pair in itertools.pairwise(padded)]
        return padded[1][2:] == span["type"] and links == [False, *inner, False]

    assert answer["spans"]
    for span in answer["spans"]:
        total = sum(p for labels, p in paths if has(labels, span))
        assert span["confidence"] == pytest.approx(total, abs=1e-4)


@EACH
@pytest.mark.parametrize("text", ["a X\n", "a X\nb X\n", "a O\nb I-X\n\nc B-X\nd I-X\n"])
def test_tiny_and_ill_formed_corpora(sepset, structure, text):
    train(sepset, structure, text, template="U0:%x[0,0]\nB0:%x[0,0]\nB\n")
    assert accuracy(sepset) == 1


@EACH
def test_edge_attributes(sepset, structure):
    """Only the word in between says whether the label changes."""
    pick = random.Random(1)
    text = ""
    for _ in range(60):
        label = pick.choice("AB")
        text += f"{label.lower()} _ {label}\n"
        for word in pick.choices(["keep", "swap"], k=4):
            label = label if word == "keep" else "AB".replace(label, "")
            text += f"x {word} {label}\n"
        text += "\n"
    train(sepset, structure, text, template="U0:%x[0,0]\nB1:%x[0,1]\nB\n")
    assert accuracy(sepset) == 1


@EACH
def test_topology_label_sets_and_class_weights(sepset, structure):
    text = "a A\nb B\n\na A\nb {A|B}\nc {?}\n\nb B\nc C\n\n" * 4
    Path("rules").write_text("A -> A B\nB -> C\nC -> C\n")
    train(sepset, structure, text, "--topology rules")
    assert labels_of(sepset, "abc") == ["A", "B", "C"]
    assert labels_of(sepset, "ca") != ["C", "A"]

    text = "x A\n\nx A\n\nx B\n\n" * 9
    train(sepset, structure, text)
    assert labels_of(sepset, "x") == ["A"]
    train(sepset, structure, text, "--class-weight B=5")
    assert labels_of(sepset, "x") == ["B"]


@EACH
@pytest.mark.parametrize(
    "options",
    ["--algorithm perceptron", "--algorithm arow", "--l1 0.1", "--l2 auto", "--dev train"],
)
def test_ways_to_train(sepset, structure, options):
    train(sepset, structure, named(60), options)
    assert accuracy(sepset) > 0.9


@EACH
def test_threads_give_the_same_optimum_and_each_the_same_bytes(sepset, structure):
    one = train(sepset, structure, named(2500), "--threads 1 --l2 1")
    models = set()
    for _ in range(2):
        two = train(sepset, structure, named(2500), "--threads 2 --l2 1")
        assert two["objective"] == pytest.approx(one["objective"], rel=1e-4)
        models.add(Path("model").read_bytes())
    assert len(models) == 1


@EACH
def test_attributes_that_come_ready_made(sepset, structure):
    Path("train").write_text("A\tu:0.5\nA\tu\nB\tv:-2\n\nB\tv:-1\nA\tu\n\n" * 9)
    sepset(f"train train --format crfsuite -o model --structure {structure}")
    assert accuracy(sepset) == 1


@EACH
def test_continuing_keeps_every_weight_and_takes_new_labels(sepset, structure):
    train(sepset, structure, named(30), template="U0:%x[0,0]\nB0:%x[0,0]\nB\n")
    Path("more").write_text("acme B-ORG\nnew I-ORG\ninc I-ORG\nleft O\n\n" * 9)
    sepset("train more -o adapted --continue model")
    assert sepset.json("eval adapted more")["accuracy"] == 1
    assert sepset.json("eval adapted train")["accuracy"] > 0.9

    Path("some").write_text("zoe B-PER\nleft O\n")
    sepset("train some -o held --continue model --l2 1e9")
    before, after = (
        sepset.json(f"tag {model} --nbest 9", "for\nnew\nyork\nanna\nmeyer\n")["nbest"]
        for model in ("model", "held")
    )
    for old, new in zip(before, after, strict=True):
        assert new["labels"] == old["labels"]
        assert new["probability"] == pytest.approx(old["probability"], rel=1e-3)


def test_what_they_cannot_do_is_refused(sepset):
    train(sepset, "chain2", named(9))
    assert "chain2 cannot" in sepset.error("train train -o other --structure chain2 --loss bethe")
    assert "semi-markov" in sepset.error("train train -o other --structure chain2 --max-segment 4")
    assert not Path("other").exists()
