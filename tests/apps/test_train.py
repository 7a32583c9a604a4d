import math
import os
import random
import resource
import signal
from pathlib import Path

import pytest

TRAIN = "train - -o m --format crfsuite --l2 1"


def noisy_corpus(sequences, seed=0):
    """In CRFsuite's format, with real and negative values and weighted sequences."""
    draw = random.Random(seed)
    lines = []
    for _ in range(sequences):
        lines.append(f"@weight:{draw.choice([0.5, 1, 3])}")
        for _ in range(draw.randint(1, 9)):
            word = draw.randrange(200)
            label = word % 5 if draw.random() < 0.8 else draw.randrange(5)
            lines.append(f"L{label}\tw={word}\tv:{draw.gauss(label - 2, 1):.3f}")
        lines.append("")
    return "\n".join(lines)


@pytest.mark.parametrize("value", ["-1", "1e6"])
def test_negative_and_huge_values_are_learnt(sepset, value):
    text = f"A\tv:{value}\n\nB\tu:{value}\n"
    assert sepset.json(TRAIN, text)["objective"] < 2 * math.log(2)
    records = sepset.records("tag m --marginals", text)
    assert [record["labels"] for record in records] == [["A"], ["B"]]
    assert [sum(record["marginals"][0].values()) for record in records] == pytest.approx([1, 1])


@pytest.mark.parametrize("text", ["A\tx", "A\tx\nA\ty", "A\nA\n"])
def test_with_one_label_there_is_no_loss(sepset, text):
    result = sepset.json(TRAIN, text)
    assert (result["objective"], result["converged"]) == (0, True)
    assert sepset.json("tag m --marginals", "A\tx")["marginals"] == [{"A": 1}]


def test_runs_repeat_and_threads_agree(sepset):
    text = noisy_corpus(2500)
    objectives = []
    for threads in (1, 8):
        objectives.append(sepset.json(f"{TRAIN} --threads {threads}", text)["objective"])
        first = Path("m").read_bytes()
        sepset(f"{TRAIN} --threads {threads}", text)
        assert Path("m").read_bytes() == first
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-5)


@pytest.mark.parametrize(("l1", "l2"), [(0, 1), (0.5, 0.1), (1, 0)])
def test_crfsuite_finds_the_same_optimum_on_real_values(sepset, l1, l2):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    text = noisy_corpus(500)
    trainer = pycrfsuite.Trainer(verbose=False)
    # It has no sequence weights, so sequences are repeated, and the whole objective is doubled.
    settings = {"c1": 2 * l1, "c2": 2 * l2, "epsilon": 1e-8, "delta": 1e-9}
    trainer.set_params(settings | {"feature.possible_transitions": 1, "feature.minfreq": -1e9})
    for block in sepset("features - --format crfsuite", text).strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines()]
        weight = float(rows.pop(0)[0].split(":")[1]) if block.startswith("@") else 1
        pairs = [[field.partition(":") for field in row[1:]] for row in rows]
        items = [{name: float(value or 1) for name, _, value in row} for row in pairs]
        for _ in range(round(2 * weight)):
            trainer.append(items, [row[0] for row in rows])
    trainer.train("peer")
    ours = sepset.json(f"train - -o m --format crfsuite --l1 {l1} --l2 {l2}", text)
    assert ours["objective"] == pytest.approx(
        trainer.logparser.last_iteration["loss"] / 2, rel=1e-5
    )


def test_crfsuite_finds_the_same_optimum_on_the_built_in_features(sepset, names):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    trainer = pycrfsuite.Trainer(params={"c2": 0.5, "epsilon": 1e-8}, verbose=False)
    for block in sepset("features names.txt").strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines()]
        trainer.append([row[1:] for row in rows], [row[0] for row in rows])
    trainer.train("peer")
    ours = sepset.json("train names.txt -o m --l1 0 --l2 0.5 --unseen-weights none")
    assert ours["weights"] == trainer.logparser.featgen_num_features
    assert ours["objective"] == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-5)


def test_one_sequence_of_a_million_tokens(sepset):
    Path("t").write_text("U0:%x[0,0]\nB\n")
    text = "a A\nb B\nb B\na B\n" * 250_000
    result = sepset.json("train - -o m --template t --max-iterations 5", text)
    assert 0 < result["objective"] < 1e6 * math.log(2)
    assert sepset.json("eval m -", text)["tokens"] == 1_000_000
    last_row = sepset("tag m --marginals", text).rsplit("\n", 2)[1].split()
    assert sum(float(field[2:]) for field in last_row[-2:]) == pytest.approx(1, abs=1e-4)


def test_too_many_weights_are_refused_with_the_size(sepset):
    text = "".join(f"L{k % 3000}\tw{k}\n\n" for k in range(1_500_000))
    assert " GB" in sepset.error(f"{TRAIN} --unseen-weights all", text)


def test_it_says_why_it_stopped(sepset, names):
    command = "train names.txt -o m --max-iterations"
    result = sepset.json(f"{command} 1")
    assert (result["iterations"], result["converged"]) == (1, False)
    assert "iteration limit" in result["stop_reason"]
    assert "iteration limit" in sepset(f"{command} 1")
    assert sepset(f"{command} 1000").startswith("Converged")


def test_held_out_scores_are_those_of_eval(sepset):
    Path("dev").write_text(noisy_corpus(100, seed=1))
    text = noisy_corpus(500)
    result = sepset.json(f"{TRAIN} --dev dev", text)
    assert result["dev_accuracy"] == pytest.approx(sepset.json("eval m dev")["accuracy"], abs=0.005)
    assert sepset.error(f"{TRAIN} --dev dev", text, 0).count("dev accuracy") == result["iterations"]
    assert sepset.error(f"{TRAIN} --dev dev --quiet", text, 0) == ""


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_the_old_model_and_nothing_else(sepset, sign, status):
    Path("m").write_text("old")
    Path("a.crfsuite").write_text(noisy_corpus(2000))
    with sepset.start("train a.crfsuite -o m --l2 0 --tolerance 0 --dev a.crfsuite") as process:
        assert any(line.startswith("iteration") for line in process.stderr)
        process.send_signal(sign)
        assert process.wait(timeout=30) == status
    assert Path("m").read_text() == "old"
    assert sorted(os.listdir()) == ["a.crfsuite", "m"]


def test_the_output_is_checked_before_the_data_are_read(sepset):
    assert "no/folder/m" in sepset.error("train missing.txt -o no/folder/m")


def test_a_full_disk_is_an_error_that_spares_the_old_model(sepset, names):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    before = Path("names.model").read_bytes(), sorted(os.listdir())
    assert "names.model" in sepset.error("train names.txt -o names.model", preexec_fn=limit_files)
    assert (Path("names.model").read_bytes(), sorted(os.listdir())) == before
    with open("/dev/full", "w") as full:
        for command in ("tag names.model", "eval names.model", "features"):
            assert "space" in sepset.error(f"{command} names.txt", stdout=full)


@pytest.mark.parametrize("command", ["train", "tag names.model", "features"])
def test_an_input_is_never_overwritten(sepset, names, command):
    assert "is an input" in sepset.error(f"{command} names.txt -o ./names.txt")
    assert Path("names.txt").read_text() == names


@pytest.mark.parametrize("option", ["--threads -1", "--algorithm best", "--l2 much", "--nothing"])
def test_wrong_usage_names_the_option(sepset, option):
    assert option.split()[0] in sepset.error(f"train a -o m {option}", status=2)
