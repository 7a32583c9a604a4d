"""The experiments on sequences, against what can be worked out by hand."""

import math
from pathlib import Path
from statistics import mean

import pytest

ADDRESSES = Path(__file__).resolve().parents[2] / "apps/examples/addresses"


def average(rows, key, **values):
    return mean(row[key] for row in rows if values.items() <= row.items())


def test_a_memm_ignores_the_middle_letter_and_a_crf_does_not(sepset):
    rows = sepset.json("experiment label-bias --runs 6")["rows"]
    assert average(rows, "least_error", rib_share=0.5) == pytest.approx(1 / 16 * 2 / 3)
    for share, model, error, margin in [
        (0.5, "crf", 1 / 24, 0.01),
        (0.5, "memm", 1 / 3, 0.025),
        (0.75, "crf", 1 / 32, 0.01),
        (0.75, "memm", 1 / 6, 0.025),
    ]:
        found = average(rows, "error", rib_share=share, model=model)
        assert found == pytest.approx(error, abs=margin)
    for row in rows:
        gain = row["rib_given_rib"] - row["rib_given_rob"]
        assert abs(gain) < 1e-5 if row["model"] == "memm" else gain > 0.8


def test_the_crf_gains_on_the_hmm_as_the_order_rises(sepset):
    rows = sepset.json("experiment mixed-order --alphas 0,1 --sources 4")["rows"]
    first, second = (average(rows, "excess_error", model="hmm", alpha=a) for a in (0, 1))
    assert abs(first) < 0.003 < second
    assert average(rows, "excess_error", model="memm") > 0.003


def test_a_softmax_knows_only_the_roll_at_hand(sepset):
    rows = {row["model"]: row for row in sepset.json("experiment casino")["rows"]}
    # The entropy of the die given one roll: it is loaded a third of the time.
    joint = [(2 / 18, 1 / 6), (10 / 18, 1 / 6)]
    entropy = -sum(p * math.log(p / sum(pair)) for pair in joint for p in pair)
    assert rows["logistic"]["log_loss"] == pytest.approx(entropy, abs=0.02)
    assert rows["crf"]["log_loss"] == pytest.approx(rows["hmm"]["log_loss"], abs=0.002)
    assert rows["crf"]["log_loss"] < rows["memm"]["log_loss"] < rows["logistic"]["log_loss"]


def test_spelling_helps_with_unknown_words(sepset):
    words = [(f"w{k}ing", "V") if k * k % 7 < 2 else (f"W{k}", "N") for k in range(400)]
    rows = (f"{word} {tag}\n" + "\n" * (k % 4 == 3) for k, (word, tag) in enumerate(words))
    Path("tags.txt").write_text("".join(rows))
    result = sepset.json("experiment pos tags.txt --max-sentences 30")
    assert result["settings"]["training_sentences"] == 30
    assert [row["unknown_accuracy"] == 1 for row in result["rows"]] == [False] * 3 + [True] * 3


def test_optimisers_end_at_the_objective_that_train_reaches(sepset):
    Path("train.txt").symlink_to(ADDRESSES / "train.txt")
    Path("words").write_text("U0:%x[0,0|shape:1]\nB\n")
    best = sepset.json("train train.txt -o m --template words --l2 1 --tolerance 1e-9")
    options = "--template words --algorithms gd,lbfgs,dual --time-limit 100"
    rows = sepset.json(f"experiment optimisers train.txt {options}")["rows"]
    ends = {row["algorithm"]: row for row in rows if "ended" in row}
    assert list(ends) == ["gd", "lbfgs", "dual"]
    for row in ends.values():
        assert row["objective"] == pytest.approx(best["objective"], rel=1e-5)
        assert row["passes"] >= row["iteration"]
    assert next(row for row in rows if row["algorithm"] == "dual")["passes"] == 1


def test_the_seed_alone_decides_the_data(sepset):
    def rows(options):
        return sepset.json(f"experiment label-bias --runs 2 {options}")["rows"]

    assert rows("--threads 1") == rows("--threads 3") != rows("--seed 1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("label-bias --noise 0.5", "the noise must be from 0 to 0.25, not 0.5"),
        ("mixed-order --alphas 0,2", "an alpha must be from 0 to 1"),
        ("casino --rolls 0", "the rolls must be"),
        ("optimisers --algorithms sgd,pa", '"pa" is not one of'),
        ("pos names.txt --csv names.txt", "would be lost"),
    ],
)
def test_mistakes_are_named(sepset, arguments, message):
    Path("names.txt").write_text("a A\n")
    assert message in sepset.error(f"experiment {arguments}")
