"""Input that could pass for something else gives the right result or a message, never a guess."""

import subprocess
from pathlib import Path

import pytest


def rows(sequences):
    return "".join(s.replace(" ", "\n").replace("/", "\t") + "\n\n" for s in sequences)


def test_a_label_that_only_ends_sequences_does_not_stall_training_without_a_penalty(sepset):
    Path("data.txt").write_text(rows(["a/A b/B c/END", "b/B a/A c/END", "a/B b/B c/END"] * 30))
    train = "train data.txt -o model --l2 0 --tolerance 1e-3 --unseen-weights"
    # More weights cannot make the optimum worse.
    fewer, more = (sepset.json(f"{train} {unseen}") for unseen in ("none", "transitions"))
    assert more["converged"]
    assert more["objective"] <= fewer["objective"] * 1.01


def test_real_valued_attributes_are_not_taken_for_columns(sepset):
    Path("data.txt").write_text("X\ta:0.5\tb:-1.2\nY\ta:0.1\tb:2\n")
    assert "--format crfsuite" in sepset.error("train data.txt -o model")


def test_prose_in_a_template_is_no_feature(sepset, names):
    Path("plain").write_text("U0:%x[0,0]\nB\n")
    Path("chatty").write_text("Based on CRF++\nUse for names\nU0:%x[0,0]\nB  # transitions\n")
    plain, chatty = (
        sepset.json(f"train names.txt -o m --template {t}") for t in ("plain", "chatty")
    )
    assert chatty["objective"] == plain["objective"]
    Path("bias").write_text("bias:\nB\n")
    assert "bias:1" in sepset.error("train names.txt -o m --template bias")


@pytest.mark.parametrize(
    "sequences",
    [["Ann/B-PER Lee/I-PER"] * 40 + ["in/O Rome/I-LOC"], ["x/B y/M"] * 40 + ["y/M x/B"]],
    ids=["a type with no B", "classes named B and M"],
)
def test_span_rules_never_rule_a_training_label_out(sepset, sequences):
    Path("data.txt").write_text(rows(sequences))
    sepset("train data.txt -o model")
    assert sepset.json("eval model data.txt")["accuracy"] == 1


def test_tag_sets_that_share_a_rare_label_are_not_compared(sepset):
    tagged = "dog\tNOUN\tNN\n" * 50 + "$\tSYM\tSYM\n"
    assert "--label-column" in sepset.error("eval --tagged -", tagged)


def test_words_with_spaces_are_tagged_without_labels(sepset):
    Path("data.txt").write_text("New York\tN\nis\tV\nbig\tA\n")
    sepset("train data.txt -o model")
    assert sepset("tag model", "New York\nis\nbig\n") == "New York\tN\nis\tV\nbig\tA\n"


def test_held_out_data_that_cannot_be_well_formed_do_not_end_training(sepset):
    Path("data.txt").write_text(rows(["a/B-X b/E-X"] * 3))
    Path("dev.txt").write_text(rows(["a/B-X"]))
    assert "dev_accuracy" in sepset.json("train data.txt -o model --dev dev.txt")
    assert "--unconstrained" in sepset.error("eval model dev.txt")


def test_an_error_does_not_wait_for_the_pipe_to_close(sepset, names):
    with sepset.start("tag names.model --threads 2", stdout=subprocess.DEVNULL) as process:
        process.stdin.write("Anna N\nBob N\nleft V\nfar too many columns here\n\n")
        process.stdin.flush()
        assert process.wait(timeout=60) == 1
