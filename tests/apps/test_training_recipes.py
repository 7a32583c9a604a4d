"""Partial labels, weights, the cut-off, vectors, continuing, early stops, searches, checkpoints."""

import gzip
import math
import os
import random
import signal
from pathlib import Path

import pytest

LOG_LINEAR = ["crf", "memm", "logistic"]
COUNTED = ["hmm", "naive-bayes"]
EXACT = "--tolerance 1e-9 --template words.template"


def sequences(count, seed=0, noise=0.2, words=30):
    """Lists of (word, label), in which the word decides the label but for the noise."""
    rng = random.Random(seed)

    def token():
        word = rng.randrange(1 + rng.randrange(words))
        return f"w{word}", "XYZ"[rng.randrange(3) if rng.random() < noise else word % 3]

    return [[token() for _ in range(rng.randint(1, 6))] for _ in range(count)]


def text_of(sequence):
    return "".join(f"{word}\t{label}\n" for word, label in sequence) + "\n"


def write(name, data):
    Path(name).write_text("".join(map(text_of, data)))


def weights(sepset, model):
    rows = (line.rsplit("\t", 1) for line in sepset(f"inspect {model} --weights").splitlines())
    return {key: float(value) for key, value in rows if value[-1].isdigit()}


def marginals(sepset, model, data):
    """Of every token, label after label in order of name."""
    records = sepset.records(f"tag {model} {data} --marginals")
    return [p for r in records for token in r["marginals"] for _, p in sorted(token.items())]


@pytest.fixture(autouse=True)
def files(sepset):
    Path("words.template").write_text("U0:%x[0,0]\nU1:%x[-1,0]\nB\n")
    write("a.txt", sequences(60))


@pytest.mark.parametrize("model", ["crf", "logistic"])
def test_the_loss_of_a_set_is_that_of_its_summed_probability(sepset, model):
    base = f"train a.txt -o base --model {model} {EXACT}"
    sepset(base)
    Path("one.txt").write_text("w1 {?}\nw2 {Z|X}\nw3 {?}\n")
    x, _, z = marginals(sepset, "base", "one.txt")[3:6]
    result = sepset.json("train one.txt -o m --continue base --max-iterations 0")
    assert result["objective"] == pytest.approx(-math.log(x + z), abs=1e-4)
    assert (result["labels"], result["gap"]) == (3, None)


def test_tokens_with_any_label_teach_logistic_regression_nothing(sepset):
    Path("words.template").write_text("U0:%x[0,0]\n")
    write("b.txt", [[*sequence, ("w1", "{?}"), ("new", "{?}")] for sequence in sequences(60)])
    plain, padded = (sepset.json(f"train {n}.txt -o m --model logistic {EXACT}") for n in "ab")
    assert padded["objective"] == pytest.approx(plain["objective"], rel=1e-7)
    assert padded["weights"] == plain["weights"]


def test_a_topology_fills_in_the_labels_between_known_ones(sepset):
    Path("rules").write_text("A -> B\nB -> C\nC -> A\n")
    Path("b.txt").write_text("a A\nb {?}\nc C\n\nx B\n")
    sepset("train b.txt -o m --topology rules")
    assert sepset("tag m", "a\nb\nc\n").split()[1::2] == ["A", "B", "C"]
    Path("b.txt").write_text("x B\n\na A\nb {A|C}\nc C\n")
    assert "sequence 2" in sepset.error("train b.txt -o m --topology rules")


def test_spans_are_recognised_among_unknown_labels(sepset):
    Path("b.txt").write_text("a B-X\nb I-X\nc O\n\na {?}\nb I-X\nc O\n\nd B-X\n")
    assert b"IOB2" in sepset.run("train b.txt -o m").stderr


@pytest.mark.parametrize("label", ["?", "X|Y", "{unknown}", "{a|b}", "{"])
def test_other_labels_are_no_sets(sepset, label):
    write("b.txt", [*sequences(9), [("w", label)]])
    assert sepset.json("train b.txt -o m")["labels"] == 4


@pytest.mark.parametrize("label", ["{X|W}", "{X,Y}", "{X|}", "{*}", "{}", "{X Y}"])
def test_a_wrongly_written_set_is_refused(sepset, label):
    write("b.txt", [*sequences(9), [("w", "X"), ("w", label)]])
    assert "token 2 of sequence 10" in sepset.error("train b.txt -o m")


def test_sets_alone_are_nothing_to_learn_from(sepset):
    assert "no labelled tokens" in sepset.error("train - -o m", "a {?}\n")


def test_sets_are_refused_where_they_have_no_meaning(sepset):
    write("b.txt", [*sequences(9), [("w", "{?}")]])
    sepset("train a.txt -o m")
    commands = [f"train b.txt -o n --model {model}" for model in ["memm", *COUNTED]]
    commands += ["eval m b.txt", "train a.txt -o n --dev b.txt", "train b.txt -o n --topology seen"]
    for command in commands:
        assert "needs the label of every token" in sepset.error(command)


@pytest.mark.parametrize("model", LOG_LINEAR + COUNTED)
@pytest.mark.parametrize("more", ["", "--min-count 3", "--min-count 3 --unseen-weights all"])
def test_a_whole_weight_is_the_same_as_repeating(sepset, model, more):
    data = [(sequence, (k + 1) % 4) for k, sequence in enumerate(sequences(40))]
    Path("weighted.txt").write_text("".join(f"# weight = {n}\n{text_of(s)}" for s, n in data))
    write("repeated.txt", [s for s, n in data for _ in range(n)])
    results = [
        sepset.json(f"train {name}.txt -o {name} --model {model} {EXACT} {more}")
        for name in ("weighted", "repeated")
    ]
    assert results[0]["objective"] == pytest.approx(results[1]["objective"], rel=1e-6)
    expected = marginals(sepset, "repeated", "a.txt")
    assert marginals(sepset, "weighted", "a.txt") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("weight", ["-1", "two", "1,5", "", "nan"])
def test_a_bad_weight_is_refused_with_its_line(sepset, weight):
    Path("b.txt").write_text(f"a X\n\n# Weight={weight}\nb Y\n")
    assert "b.txt:3: a sequence's weight" in sepset.error("train b.txt -o m")


def test_a_weight_without_its_sequence_is_refused(sepset):
    Path("b.txt").write_text("# weight = 2\n\na X\n")
    assert "b.txt:2: no sequence follows" in sepset.error("train b.txt -o m")


@pytest.mark.parametrize("model", LOG_LINEAR + COUNTED)
def test_a_class_weight_multiplies_the_odds(sepset, model):
    Path("b.txt").write_text("w X\n\n" * 30 + "w Y=1\n\n" * 10)
    settings = "--smoothing 1e-9" if model in COUNTED else "--l2 1e-6"
    sepset(f"train --class-weight Y=1=6 b.txt -o m --model {model} {EXACT} {settings}")
    assert marginals(sepset, "m", "b.txt")[:2] == pytest.approx([1 / 3, 2 / 3], abs=1e-3)


@pytest.mark.parametrize("count", [2, 5])
def test_the_cut_off_is_that_of_crfsuite(sepset, count):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set_params({"c2": 1, "feature.minfreq": count, "epsilon": 1e-8, "delta": 0})
    for sequence in sequences(25):
        trainer.append([[word] for word, _ in sequence], [label for _, label in sequence])
    trainer.train("peer")
    write("b.crfsuite", [[(label, word) for word, label in s] for s in sequences(25)])
    options = f"--l2 1 --min-count {count} --unseen-weights none --tolerance 1e-9"
    ours = sepset.json(f"train b.crfsuite -o m {options}")
    assert ours["weights"] == trainer.logparser.featgen_num_features
    assert ours["objective"] == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-6)


def test_with_all_weights_the_cut_off_counts_attributes(sepset):
    Path("b.crfsuite").write_text("X\ta\tb\nY\ta\nZ\tc\n")
    result = sepset.json("train b.crfsuite -o m --min-count 2 --unseen-weights all")
    assert result["weights"] == 3 * 3 + 3


def vector_table():
    """Whole numbers with a peak of 127, which a byte holds exactly."""
    rng = random.Random(1)
    table = {f"w{k}": [rng.randint(-40, 40) for _ in range(3)] for k in range(1, 60)}
    for word, vector in table.items():
        vector[int(word[1:]) % 3] = 127
    return table


def vector_lines():
    return [f"{w} {' '.join(str(x / 100) for x in v)}\n" for w, v in vector_table().items()]


@pytest.mark.parametrize("model", LOG_LINEAR)
def test_vectors_are_the_features_that_they_stand_for(sepset, model):
    table = vector_table()
    lines = []
    for sequence in sequences(60):
        for t, (_, label) in enumerate(sequence):
            near = {k - t: table.get(w) for k, (w, _) in enumerate(sequence) if abs(k - t) <= 1}
            features = [
                f"\tv{offset},{k}:{2 * x / math.hypot(*vector)}"
                for offset, vector in near.items()
                for k, x in enumerate(vector or [])
            ]
            lines.append(f"{label}{''.join(features)}\n")
        lines.append("\n")
    Path("b.crfsuite").write_text("".join(lines))
    Path("words.template").write_text("B\n")
    Path("v.txt").write_text("".join(vector_lines()))
    vectors = "--vectors v.txt --vector-window 1 --vector-scale 2"
    ours = sepset.json(f"train a.txt -o m --model {model} {EXACT} {vectors}")
    truth = sepset.json(f"train b.crfsuite -o n --model {model} {EXACT}")
    assert ours["objective"] == pytest.approx(truth["objective"], rel=1e-6)
    Path("v.txt").unlink()
    assert sepset("tag m", "w57\n\nW58\n\nw59\n").split()[1::2] == ["X", "Y", "Z"]


def test_every_text_form_of_vectors_gives_the_same_model(sepset):
    lines = vector_lines()
    text = "".join(lines)
    forms = {
        "glove.txt": text.encode(),
        "word2vec.vec": f"{len(lines)} 3\n{text}".replace("\n", " \n").encode(),
        "glove.gz": gzip.compress(text.encode()),
        "windows.txt": text.replace(" ", "\t").replace("\n", "\r\n\r\n").encode("utf-16"),
        "repeats.txt": f"{text}w1 1 2 3\nnothing 0 0 0\n".encode(),
    }
    for name, content in forms.items():
        Path(name).write_bytes(content)
        sepset(f"train a.txt -o {name}.model --vectors {name}")
    Path("long.txt").write_text(f"1000 3\n{text}. . . 1 2 3\nbroken\n")
    sepset(f"train a.txt -o long.model --vectors long.txt --max-vectors {len(lines)}")
    sepset(f"train a.txt -o spaces --vectors long.txt --max-vectors {len(lines) + 1}")
    assert len({path.read_bytes() for path in Path().glob("*.model")}) == 1


def test_an_accent_finds_its_vector_in_either_spelling(sepset):
    Path("v.txt").write_text("Jose\u0301 1 0\nZo\u00eb 0 1\n")
    Path("b.txt").write_text("Jos\u00e9 X\nZoe\u0308 Y\n")
    assert b"Tokens that have one: 2" in sepset.run("train b.txt -o m --vectors v.txt").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nb 1\n", ":2: 'b' has 1 numbers"),
        ("a 1 2\nb 1 2 3\n", ":2: 'b' has 3 numbers"),
        ("a 1 2\nb 1 nan\n", ":2: in the vector of"),
        ("a 0,5 0,25\n", ":1: in the vector of"),
        ("a,1,2\n", ":1: a line must be a word"),
        ("3 2\na 1 2\n", ":1: this line declares 3 words, but 1 follow"),
        ("9 99999999999\n", ":1: a line must be a word"),
        ("\n", "no vectors"),
    ],
)
def test_bad_vectors_are_refused(sepset, text, message):
    Path("v.txt").write_text(text)
    assert message in sepset.error("train a.txt -o m --vectors v.txt").replace('"', "'")


@pytest.mark.parametrize("model", LOG_LINEAR)
def test_continuing_starts_as_the_old_model_and_learns_a_new_label(sepset, model):
    Path("words.template").write_text("U0:%x[0,0]\nB0:%x[-1,0]\nU1:%x[1,0]\nB\n")
    Path("v.txt").write_text("".join(vector_lines()))
    write("a.txt", sequences(200, noise=0))
    sepset(f"train a.txt -o old --model {model} {EXACT} --vectors v.txt")
    Path("v.txt").unlink()
    write("b.txt", [[("new", "N"), ("w0", "X"), ("other", "N")]] * 5)
    sepset("train b.txt -o same --continue old --max-iterations 0")
    assert weights(sepset, "same") == weights(sepset, "old")

    sepset("train b.txt -o new --continue old")
    assert sepset.json("eval new b.txt")["accuracy"] == 1
    assert sepset.json("eval new a.txt")["accuracy"] > 0.97


@pytest.mark.parametrize("algorithm", ["perceptron", "pa", "arow"])
def test_methods_without_a_penalty_continue_too(sepset, algorithm):
    write("a.txt", sequences(200, noise=0))
    sepset(f"train a.txt -o old --template words.template --algorithm {algorithm}")
    write("b.txt", [[("new", "N")]] * 5)
    sepset(f"train b.txt -o new --continue old --algorithm {algorithm}")
    assert sepset.json("eval new b.txt")["accuracy"] == 1
    assert sepset.json("eval new a.txt")["accuracy"] > 0.95


@pytest.mark.parametrize("algorithm", ["dual", "bfgs", "newton", "gd", "sgd", "adagrad"])
def test_optimisers_agree_on_label_sets_with_class_weights(sepset, algorithm):
    hidden = {"w1": "{?}", "w2": "{X|Z}"}
    write("b.txt", [[(w, hidden.get(w, label)) for w, label in s] for s in sequences(150)])
    train = "train b.txt -o m --template words.template --l2 1 --class-weight Y=2 --algorithm"
    truth = sepset.json(f"{train} lbfgs")["objective"]
    assert sepset.json(f"{train} {algorithm}")["objective"] == pytest.approx(truth, rel=1e-3)


def test_continuing_penalises_the_change(sepset):
    sepset(f"train a.txt -o old {EXACT}")
    write("b.txt", sequences(20, seed=1, words=50))
    result = sepset.json("train b.txt -o new --continue old --l2 0.5")
    loss = sepset.json("train b.txt -o m --continue new --max-iterations 0")["objective"]
    old, new = weights(sepset, "old"), weights(sepset, "new")
    change = sum((new.get(key, 0) - old.get(key, 0)) ** 2 for key in old | new)
    assert result["objective"] == pytest.approx(loss + 0.5 * change, rel=1e-4)


@pytest.mark.parametrize("model", LOG_LINEAR)
def test_early_stopping_keeps_the_best_iteration(sepset, model):
    write("dev.txt", sequences(200, seed=1))
    train = f"train a.txt --model {model} {EXACT} --l2 0.001 --dev dev.txt"
    log = sepset.run(f"{train} -o m --max-iterations 30").stderr.decode()
    scores = [float(line.split()[-1][:-1]) for line in log.splitlines() if "dev accuracy" in line]
    stop = next(n for n in range(4, 30) if max(scores[n - 3 : n]) <= max(scores[: n - 3]))
    result = sepset.json(f"{train} -o early --patience 3")
    assert (result["iterations"], result["best_iteration"]) == (stop, stop - 3)
    assert result["dev_accuracy"] == sepset.json("eval early dev.txt")["accuracy"]
    cut = sepset.json(f"{train} -o cut --max-iterations {stop - 3}")
    assert result["objective"] == pytest.approx(cut["objective"])
    assert weights(sepset, "early") == weights(sepset, "cut")


@pytest.mark.parametrize("model", LOG_LINEAR)
def test_cross_validation_scores_are_those_of_separate_runs(sepset, model):
    data = sequences(36)
    write("a.txt", data)
    settings = f"--model {model} {EXACT}"
    result = sepset.json(f"train a.txt -o m {settings} --l1 auto --l2 auto --folds 2 --threads 2")
    again = sepset.json(f"train a.txt -o m {settings} --l1 auto --l2 auto --folds 2 --threads 1")
    assert result["trials"] == again["trials"]
    top = max(result["trials"], key=lambda trial: trial["score"])
    near = [
        trial for trial in result["trials"] if trial["score"] >= top["score"] - top["error"] / 2
    ]
    best = max(near, key=lambda trial: (trial["l1"], trial["l2"]))
    assert (result["l1"], result["l2"]) == (best["l1"], best["l2"])
    settings += f" --l1 {best['l1']} --l2 {best['l2']}"
    direct = sepset.json(f"train a.txt -o m {settings}")
    assert result["objective"] == direct["objective"]
    right = 0
    for fold in range(2):
        write("held.txt", data[fold::2])
        write("rest.txt", data[1 - fold :: 2])
        scores = sepset.json(f"train rest.txt -o m {settings} --dev held.txt")
        right += scores["dev_accuracy"] * sum(map(len, data[fold::2]))
    assert best["score"] == pytest.approx(right / result["tokens"], abs=0.03)


def kill_after_a_checkpoint(sepset, command, sign=signal.SIGKILL):
    """The tolerance of 0 keeps it running, and the dev scores tell how far it is."""
    with sepset.start(f"{command} --checkpoint-every 0 --tolerance 0 --dev a.txt") as process:
        assert any(line.startswith("iteration 4 ") for line in process.stderr)
        process.send_signal(sign)
        assert process.wait(timeout=30) != 0


@pytest.mark.parametrize("model", LOG_LINEAR)
@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(sepset, model, sign):
    write("a.txt", sequences(3000, words=2000))
    train = f"train a.txt --model {model} --template words.template"
    Path("m").write_text("old")
    kill_after_a_checkpoint(sepset, f"{train} -o m --checkpoint state", sign)
    assert Path("m").read_text() == "old"
    resumed = sepset.run(f"{train} -o m --checkpoint state --dev a.txt").stderr.decode()
    assert "Resuming from state" in resumed
    assert "iteration 3 " not in resumed
    assert not Path("state").exists()
    unbroken = sepset.json(f"{train} -o n")["objective"]
    assert sepset.json("inspect m")["objective"] == pytest.approx(unbroken, rel=2e-5)


def test_a_checkpoint_of_anything_else_is_refused_and_kept(sepset):
    data = sequences(3000, words=2000)
    write("a.txt", data)
    write("b.txt", [*data[:-1], [(word, "X") for word, _ in data[-1]]])
    train = "train -o m --checkpoint state"
    kill_after_a_checkpoint(sepset, f"{train} a.txt")
    state = Path("state").read_bytes()
    for change in ["--l2 1", "--model memm", "--min-count 2", "--l1 auto"]:
        assert "other settings" in sepset.error(f"{train} a.txt {change}")
    for change in ["b.txt", "a.txt --template words.template", "a.txt --class-weight X=2"]:
        assert "other data" in sepset.error(f"{train} {change}")
    assert Path("state").read_bytes() == state
    for damaged in [state[:-9], state[:200] + bytes([state[200] ^ 1]) + state[201:]]:
        Path("state").write_bytes(damaged)
        assert "damaged" in sepset.error(f"{train} a.txt")
    assert "not a sepset checkpoint" in sepset.error("train a.txt -o m --checkpoint a.txt")
    assert "is the output" in sepset.error("train a.txt -o m --checkpoint ./m")
    assert "cannot write" in sepset.error("train a.txt -o m --checkpoint no/folder")
    assert "m" not in os.listdir()


@pytest.mark.parametrize("model", COUNTED)
def test_counting_refuses_what_needs_an_optimiser(sepset, model):
    Path("v.txt").write_text("a 1 2\n")
    for option in ["--vectors v.txt", "--l2 auto", "--dev a.txt --patience 2", "--checkpoint c"]:
        assert "fitted by counting" in sepset.error(f"train a.txt -o m --model {model} {option}")
    sepset(f"train a.txt -o m --model {model}")
    assert "cannot continue" in sepset.error("train a.txt -o n --continue m")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--class-weight W=2", "is not a label"),
        ("--class-weight X=0", "from 1e-6 to 1e6"),
        ("--min-count -1", "from 0 to 1e12"),
        ("--l2 auto --folds 61", "the 60 sequences"),
        ("--algorithm pa --l2 auto", "no penalty"),
        ("--algorithm arow --class-weight X=2", "no odds"),
        ("--algorithm perceptron --checkpoint state", "no optimum"),
    ],
)
def test_bad_settings_are_refused(sepset, options, message):
    assert message in sepset.error(f"train a.txt -o m {options}")
