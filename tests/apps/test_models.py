"""The five models and topologies, from the command line."""

import math
import random
from pathlib import Path

import pytest

MODELS = ["crf", "memm", "hmm", "logistic", "naive-bayes"]
CHAINS = MODELS[:3]
BRANCHES = "# Two words\n<s> -> 1 4\n1 -> 2\n2 -> 3\n4 -> 5\n5 -> 3\n3 -> </s>\n"


@pytest.fixture
def ribs(sepset):
    Path("ribs.txt").write_text("r 1\ni 2\nb 3\n\n" * 3 + "r 4\no 5\nb 3\n\n")
    Path("branches.txt").write_text(BRANCHES)


@pytest.mark.parametrize("model", MODELS)
def test_every_command_works_alike(sepset, names, model):
    summary = sepset.json(f"train names.txt -o m --model {model} --dev names.txt")
    assert (summary["model"], summary["converged"], summary["dev_f1"]) == (model, True, 1)
    assert sepset.json("eval m names.txt")["f1"] == 1
    assert sepset.json("inspect m")["model"] == model
    assert "B-PER" in sepset("inspect m --weights")
    assert len(sepset.json("inspect m --explain names.txt")["tokens"]) == 5
    tagged = sepset.json("tag m --marginals --nbest 2 --spans", "Bob N\nvisits V\nYork N\n")
    assert tagged["labels"][:2] == ["B-PER", "O"]
    assert tagged["nbest"][0]["labels"] == tagged["labels"]
    assert all(sum(row.values()) == pytest.approx(1, abs=1e-4) for row in tagged["marginals"])


@pytest.mark.parametrize("model", MODELS[1:])
@pytest.mark.parametrize("value", [-1, 1e6])
def test_negative_and_huge_values(sepset, model, value):
    Path("a.crfsuite").write_text(f"A\tv:{value}\n\nB\tu:{value}\n")
    command = f"train a.crfsuite -o m --model {model}"
    if value < 0 and model in ("hmm", "naive-bayes"):
        assert "has the value -1" in sepset.error(command)
        return
    assert math.isfinite(sepset.json(command)["objective"])
    tagged = sepset.records("tag m a.crfsuite --marginals")
    assert [each["labels"] for each in tagged] == [["A"], ["B"]]
    assert sum(tagged[0]["marginals"][0].values()) == pytest.approx(1)


@pytest.mark.parametrize("model", MODELS[1:])
@pytest.mark.parametrize("text", ["a X\n", "a X\na X\n"])
def test_with_one_label_every_marginal_is_1(sepset, model, text):
    summary = sepset.json(f"train - -o m --model {model}", text)
    assert model == "naive-bayes" or summary["objective"] == pytest.approx(0, abs=1e-6)
    assert sepset.json("tag m --marginals", "a\nb\n")["marginals"] == [{"X": 1}] * 2


@pytest.mark.parametrize("model", MODELS)
def test_labels_without_any_attribute(sepset, model):
    Path("a.crfsuite").write_text("A\nB\n\nA\n")
    sepset(f"train a.crfsuite -o m --model {model}")
    assert sepset.json("eval m a.crfsuite")["tokens"] == 3


def noisy_rows(tokens, length):
    draw = random.Random(0).randrange
    rows = (f"w{(k % 3) * 5 + draw(9)} L{k % 3}\n" for k in range(tokens))
    return "".join(row + "\n" * (k % length == length - 1) for k, row in enumerate(rows))


@pytest.mark.parametrize("model", MODELS[1:])
def test_runs_repeat_and_threads_agree(sepset, model):
    Path("a.txt").write_text(noisy_rows(20000, 5))
    Path("t").write_text("U0:%x[0,0]\nU1:%x[-1,0]\nB\n")
    command = f"train a.txt --model {model} --template t -o"
    one, eight, _ = (sepset.json(f"{command} {k} --threads {n}") for k, n in enumerate((1, 8, 8)))
    assert Path("1").read_bytes() == Path("2").read_bytes()
    assert one["objective"] == pytest.approx(eight["objective"], rel=3e-5, abs=1e-4)


@pytest.mark.parametrize("model", MODELS[1:])
def test_one_sequence_of_a_million_tokens(sepset, model):
    Path("a.txt").write_text("a A\nb B\n" * 500_000)
    Path("t").write_text("U:%x[0,0]\nB\n")
    summary = sepset.json(f"train a.txt -o m --model {model} --template t --max-iterations 3")
    assert math.isfinite(summary["objective"])
    assert sepset.json("eval m a.txt")["accuracy"] == 1


@pytest.mark.parametrize("model", CHAINS)
@pytest.mark.parametrize("topology", ["branches.txt", "seen"])
def test_a_topology_is_kept_and_obeyed(sepset, ribs, model, topology):
    sepset(f"train ribs.txt -o m --model {model} --topology {topology}")
    assert sorted(sepset("inspect m --topology").splitlines()) == sorted(BRANCHES.splitlines()[1:])
    paths = sepset.json("tag m --nbest 10", "b\nb\nb\n")["nbest"]
    assert sorted("".join(path["labels"]) for path in paths) == ["123", "453"]
    assert "topology may have no path" in sepset.error("tag m", "r\ni\n")


@pytest.mark.parametrize(
    "model", ["logistic", "memm", "memm --topology seen", "crf --topology seen"]
)
def test_every_optimiser_serves(sepset, model):
    Path("a.txt").write_text(noisy_rows(60, 4) + "w1 L0\nw7 L0\n")
    Path("t").write_text("U:%x[0,0]\nB\n")
    train = f"train a.txt -o m --template t --model {model} --algorithm"
    optimum = sepset.json(f"{train} lbfgs --l2 0.5 --tolerance 1e-10")["objective"]
    for name in ["dual", "bfgs", "newton", "gd", "gis", "iis", "sgd", "adagrad"]:
        objective = sepset.json(f"{train} {name} --l2 0.5")["objective"]
        assert objective == pytest.approx(optimum, rel=1e-3), name
    for name in ["perceptron", "pa", "arow"]:
        sepset(f"{train} {name}")
        assert sepset.json("eval m a.txt")["accuracy"] > 0.6, name


def test_a_topology_may_be_saved_on_windows_and_name_any_label(sepset):
    Path("t").write_bytes("\ufeff# A remark\r\n\r\n#\t->\t$\ta b\r\n$ -> #\r\n".encode())
    sepset("train - -o m --topology t", "x\t#\ny\t$\nx\t#\nz\ta b\n")
    assert "#\t->\t$\ta b\t</s>\n" in sepset("inspect m --topology")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (BRANCHES.replace("4 -> 5", "4 5"), "t:5: a rule is"),
        (BRANCHES.replace("4 -> 5", "4 -> 5 6"), "t:5: the data have no label"),
        (BRANCHES.replace("4 -> 5", "4 -> <s>"), "t:5: "),
        (BRANCHES.replace("4 -> 5", ""), "no rule 4 -> 5, which sequence 4 of the data needs"),
        ("# Nothing\n", "no rules"),
    ],
)
def test_a_wrong_topology_is_named(sepset, ribs, rules, message):
    Path("t").write_text(rules)
    assert message in sepset.error("train ribs.txt -o m --topology t")
    assert not Path("m").exists()


def test_options_that_do_not_suit_the_model(sepset, ribs):
    train = "train ribs.txt -o m --model"
    assert "no transitions" in sepset.error(f"{train} logistic --topology seen")
    assert "Rename the label" in sepset.error("train - -o m --topology seen", "a <s>\n")
    assert "smoothing is -1" in sepset.error(f"{train} hmm --smoothing -1")
    assert b"no effect on hmm" in sepset.run(f"{train} hmm --l2 3").stderr
    Path("t").write_text("B:%x[0,0]\n")
    assert "cannot depend on the input" in sepset.error(f"{train} hmm --template t")


def test_without_smoothing_the_unseen_is_impossible(sepset, ribs):
    sepset("train ribs.txt -o m --model hmm --smoothing 0")
    assert "Without smoothing" in sepset.error("tag m", "i\nr\n")


@pytest.mark.parametrize(
    ("model", "floor"), [("hmm", 0.92), ("naive-bayes", 0.92), ("logistic", 0.95), ("memm", 0.95)]
)
def test_parts_of_speech(sepset, corpora, model, floor):
    sepset(f"train ewt/train.conllu.gz -o m --model {model} --tolerance 1e-2")
    assert sepset.json("eval m ewt/dev.conllu.gz")["accuracy"] > floor
