import select
import subprocess
from pathlib import Path

import pytest


def test_rows_and_comments_are_kept_and_the_label_is_added(sepset, names):
    text = "-DOCSTART- -X- O\n\n# id = 1\nBob  N O\nleft V O\n\n\nParis N O\n"
    expected = "-DOCSTART- -X- O\n\n# id = 1\nBob  N O B-PER\nleft V O O\n\n\nParis N O B-LOC\n"
    assert sepset("tag names.model", text) == expected


def test_the_label_column_may_be_missing_or_filled(sepset, names):
    assert sepset("tag names.model", "Bob\tN\nleft\tV\n") == "Bob\tN\tB-PER\nleft\tV\tO\n"
    assert sepset("tag names.model --fill", "Bob N ?\nleft V ?\n") == "Bob N B-PER\nleft V O\n"
    assert "1 column, but the model was trained on 3" in sepset.error("tag names.model", "Bob\n")


def test_a_header_names_the_new_columns(sepset, names):
    header, row = sepset("tag names.model --marginals", "word pos\nBob N\n").splitlines()
    assert header == "word pos predicted B-PER I-PER O B-LOC I-LOC"
    assert len(row.split()) == len(header.split())


@pytest.mark.parametrize("text", ["", "\n\n"])
def test_no_input_gives_no_output(sepset, names, text):
    assert sepset("tag names.model", text) == ""


def test_tokens_without_known_attributes_follow_the_transitions(sepset):
    sepset("train - -o m --format crfsuite --l2 0.1", "A\tfirst\nB\nC\n")
    assert sepset.json("tag m", "?\tfirst\n?\tunseen\n?\n")["labels"] == ["A", "B", "C"]


def test_with_no_weights_all_labels_tie_and_the_first_wins(sepset):
    sepset("train - -o m --max-iterations 0", "x C\ny A\nz B\n")
    record = sepset.json("tag m --marginals --nbest 1", "z\ny\nz\ny\n")
    assert record["labels"] == ["C"] * 4
    assert record["marginals"] == [pytest.approx(dict.fromkeys("ABC", 1 / 3))] * 4
    assert record["nbest"][0]["probability"] == pytest.approx(3**-4, rel=1e-5)


def test_asking_for_more_paths_than_exist_gives_all(sepset):
    sepset("train - -o m", "x A\ny C\n")
    record = sepset.json("tag m --nbest 10 --marginals", "x\ny\n")
    paths = {"".join(path["labels"]): path["probability"] for path in record["nbest"]}
    assert sorted(paths) == ["AA", "AC", "CA", "CC"]
    assert list(paths.values()) == sorted(paths.values(), reverse=True)
    assert sum(paths.values()) == pytest.approx(1)
    assert record["marginals"][0]["A"] == pytest.approx(paths["AA"] + paths["AC"])


def test_text_and_json_say_the_same(sepset, names):
    command, text = "tag names.model --marginals --spans --nbest 2", "New N\nYork N\nleft V\n"
    record = sepset.json(command, text)
    (span,) = record["spans"]
    assert (span["begin"], span["end"], span["type"], span["text"]) == (0, 2, "LOC", "New York")
    lines = sepset(command, text).splitlines()
    assert lines[0] == f"# span = 1 2 LOC {span['confidence']:.6f} New York"
    assert lines[1] == f"# rank = 1 probability = {record['nbest'][0]['probability']:.6g}"
    marginals = [f"{label}/{p:.6f}" for label, p in record["marginals"][0].items()]
    assert lines[2].split() == ["New", "N", "B-LOC", *marginals]


def test_spans_are_well_formed_unless_that_is_waived(sepset, names):
    assert sepset.json("tag names.model --unconstrained", "York N\n")["labels"] == ["I-LOC"]
    assert sepset.json("tag names.model --marginals", "York N\n")["marginals"][0]["I-LOC"] == 0


def test_a_sequence_without_a_legal_path_is_an_error(sepset):
    sepset("train - -o m", "a B-X\nb E-X\n")
    assert ":4: the model allows no labels" in sepset.error("tag m", "a\nb\n\na\n")


@pytest.mark.parametrize("threads", [1, 4])
def test_a_pipe_is_answered_sentence_by_sentence(sepset, names, threads):
    with sepset.start(f"tag names.model --threads {threads}") as process:
        for row, label in [("Bob N", "B-PER"), ("Paris N", "B-LOC"), ("left V", "O")] * 3:
            print(row + "\n", file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 20)[0], "no answer"
            assert process.stdout.readline() + process.stdout.readline() == f"{row} {label}\n\n"


def test_memory_does_not_grow_with_the_input(sepset, names):
    def peak_kilobytes(process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    peaks = []
    with sepset.start("tag names.model --threads 2", stdout=subprocess.DEVNULL) as process:
        for part in range(10):
            process.stdin.write("".join(f"w{part}-{k} N\nleft V\n\n" for k in range(200_000)))
            peaks.append(peak_kilobytes(process))
    assert process.returncode == 0
    assert peaks[-1] < 1.5 * peaks[2]


def test_threads_keep_the_order(sepset, names):
    text = "".join(f"w{k} N\nleft V\n\n" for k in range(30_000))
    tagged = sepset("tag names.model --threads 4", text)
    assert tagged.split()[::3] == text.split()[::2]
    assert tagged == sepset("tag names.model --threads 1", text)


@pytest.mark.parametrize("command", ["tag bad names.txt", "eval bad names.txt", "inspect bad"])
def test_a_damaged_model_is_refused(sepset, names, command):
    whole = Path("names.model").read_bytes()
    flipped = whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:]
    for content in (b"", whole[:-1], flipped, names.encode()):
        Path("bad").write_bytes(content)
        assert sepset.error(command).startswith("sepset: bad: ")


def test_a_column_file_is_no_input_for_a_model_of_ready_made_attributes(sepset):
    Path("train.crfsuite").write_text("A\tw=a\nB\tw=b\n")
    sepset("train train.crfsuite -o model")
    assert "knows none of these attributes" in sepset.error("tag model", "a\tA\nb\tB\n\n" * 30)
