"""`sepset compare`, checked against separate runs of `train` and `eval`."""

import csv
import json
import math
import re
from pathlib import Path

import pytest

ADDRESSES = Path(__file__).resolve().parents[2] / "apps/examples/addresses"
FIVE = ["naive-bayes", "logistic", "hmm", "memm", "crf"]


def sentences_of(path):
    return Path(path).read_text(encoding="utf-8").strip().split("\n\n")


def write(path, sentences):
    Path(path).write_text("\n\n".join(sentences) + "\n", encoding="utf-8")


def without_times(rows):
    return [{k: v for k, v in row.items() if not k.endswith("seconds")} for row in rows]


@pytest.fixture(autouse=True)
def addresses(sepset):
    write("train.txt", sentences_of(ADDRESSES / "train.txt")[:60])
    write("test.txt", sentences_of(ADDRESSES / "test.txt"))


def test_each_row_is_what_train_and_eval_give(sepset):
    rows = sepset.json("compare train.txt test.txt")["rows"]
    assert [row["model"] for row in rows] == FIVE
    known = {line.split()[0] for line in Path("train.txt").read_text("utf-8").split("\n") if line}
    for row in rows:
        setting = "l2" if "l2" in row else "smoothing"
        sepset(
            f"train train.txt -o m --threads 1 --model {row['model']} --{setting} {row[setting]}"
        )
        scores = sepset.json("eval m test.txt")
        for key in ("accuracy", "precision", "recall", "f1"):
            assert row[f"{key}_low"] < row[key] == pytest.approx(scores[key])
        assert row["sentence_accuracy"] == pytest.approx(scores["sequence_accuracy"])
        assert row["model_bytes"] == Path("m").stat().st_size
        tagged = [line.split() for line in sepset("tag m test.txt").split("\n") if line]
        right = [gold == guess for word, gold, guess in tagged if word not in known]
        assert row["unknown_accuracy"] == pytest.approx(sum(right) / len(right))
    (best,) = (row for row in rows if row["best"])
    assert best["f1"] == max(row["f1"] for row in rows)
    assert rows[0]["difference"] == pytest.approx(rows[0]["f1"] - best["f1"])


def test_log_loss_and_calibration_of_a_model_that_knows_nothing(sepset):
    write("train.txt", ["x A", "x A", "x A", "x B"])
    write("test.txt", ["x A", "x B"])
    Path("words").write_text("U0:%x[0,0]\n")
    command = "compare train.txt test.txt --models naive-bayes --smoothing 0 --template words"
    (row,) = sepset.json(command)["rows"]
    assert row["log_loss"] == pytest.approx(-(math.log(0.75) + math.log(0.25)) / 2, abs=1e-6)
    assert row["calibration_error"] == pytest.approx(0.25, abs=1e-6)


def test_tuning_never_sees_the_test_file(sepset):
    def choices(test):
        rows = sepset.json(f"compare train.txt {test} --models crf,hmm")["rows"]
        return rows[0]["l2"], rows[1]["smoothing"]

    assert choices("test.txt") == choices("train.txt")


@pytest.mark.parametrize("model", ["crf", "hmm", "naive-bayes"])
def test_cross_validation_scores_each_sentence_by_a_model_of_the_others(sepset, model):
    sentences = sentences_of("train.txt")[:18]
    write("all.txt", sentences)
    right = 0
    for fold in range(2):
        write("rest.txt", sentences[1 - fold :: 2])
        write("fold.txt", sentences[fold::2])
        sepset(f"train rest.txt -o m --threads 1 --model {model}")
        scores = sepset.json("eval m fold.txt")
        right += scores["accuracy"] * scores["tokens"]
    setting = "l2" if model == "crf" else "smoothing"
    command = f"compare all.txt --folds 2 --models {model} --{setting} 0.1"
    (row,) = sepset.json(command)["rows"]
    assert row["accuracy"] == pytest.approx(right / sum(s.count("\n") + 1 for s in sentences))


def test_only_the_times_depend_on_the_threads(sepset):
    command = "compare train.txt --folds 2 --models memm,hmm --learning-curves=2 --threads"
    one, three = (without_times(sepset.json(f"{command} {n}")["rows"]) for n in (1, 3))
    assert one == three
    assert [row["training_share"] for row in one] == [1, 1, 0.5, 0.5, 0.25, 0.25]
    assert one[4]["accuracy"] < one[0]["accuracy"]


def test_learning_curves_are_printed_and_drawn(sepset):
    command = "compare train.txt test.txt --models hmm --charts charts"
    assert "With less training data" in sepset(f"{command} --learning-curves")
    charts = len(list(Path("charts").iterdir()))
    sepset(command)
    assert len(list(Path("charts").iterdir())) == charts - 1


def test_the_words_may_follow_the_label(sepset):
    Path("swapped.txt").write_text(
        re.sub(r"(\S+)[ \t]+(\S+)", r"\2\t\1", Path("train.txt").read_text())
    )
    rows = [
        without_times(sepset.json(f"compare {data} --models hmm")["rows"])[0]
        for data in ("train.txt", "swapped.txt --label-column 0")
    ]
    assert rows[0]["unknown_accuracy"] == rows[1]["unknown_accuracy"]


def test_listed_variants_join_in_and_a_failure_is_a_row(sepset):
    write("train.txt", sentences_of(ADDRESSES / "train.txt"))
    Path("words").write_text("U0:%x[0,0]\nB\n")
    variants = "--templates words --algorithms pa,bfgs --structures skip-chain"
    rows = sepset.json(f"compare train.txt test.txt --models crf --l2 1 {variants}")["rows"]
    by_name = {row["model"]: row for row in rows}
    assert by_name["crf words"]["p_value"] < 0.05
    assert "aggressiveness" in by_name["crf pa"]
    assert "log_loss" not in by_name["crf pa"]
    assert by_name["crf skip-chain"]["accuracy"] > 0.5
    assert "weights" in by_name["crf bfgs"]["error"]


def test_the_csv_has_the_rows_and_the_settings(sepset):
    Path("train.txt").rename("=1+1")
    result = sepset.json("compare =1+1 test.txt --models hmm --seed 7 --csv out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert float(row["accuracy"]) == result["rows"][0]["accuracy"]
    assert (row["seed"], row["training"]) == ("7", "'=1+1")
    assert json.loads(row["best"]) is True


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--models crf,svm", '"svm" is not one of'),
        ("--models crf,crf", "two models are named"),
        ("--structures tree", "needs the HEAD field"),
        ("--models hmm --l2 1", "--l2 applies to none"),
        ("--csv out --report ./out", "the same file"),
        ("--folds 61", "no more than the 60 sequences"),
        ("--report train.txt", "would be lost"),
        ("--report missing/page.html", "missing/page.html"),
        ("other.txt", "next to none in common"),
    ],
)
def test_mistakes_are_named(sepset, arguments, message):
    write("other.txt", ["a X\nb Y"])
    assert message in sepset.error(f"compare train.txt {arguments}")
