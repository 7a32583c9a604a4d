"""Trees, skip-chains and factorial CRFs, on data that only the right structure can label."""

import random
from pathlib import Path

import pytest


def conllu(*sentences):
    """Each sentence is a list of (word, label, head)."""
    rows = []
    for number, sentence in enumerate(sentences, 1):
        rows.append(f"# sent_id = s{number}")
        for k, (word, label, head) in enumerate(sentence, 1):
            rows.append(f"{k}\t{word}\t_\t{label}\t{label.lower()}\t_\t{head}\tdep\t_\t_")
        rows.append("")
    return "\n".join(rows) + "\n"


def trees(count, seed):
    """A word agrees with its head, and only the two words that have none show their labels."""
    pick = random.Random(seed)
    sentences = []
    for _ in range(count):
        heads = [pick.choice([1, 2]) for _ in range(5)]
        words = [("x", "AB"[head - 1], head) for head in heads]
        sentences.append([("a", "A", 0), ("b", "B", 0), *words])
    return conllu(*sentences)


def documents(count, seed, mark="-DOCSTART-\n\n"):
    """A name shows its type once, and comes again without a hint."""
    pick = random.Random(seed)
    text = ""
    for _ in range(count):
        name = "N" + "".join(pick.choices("abcdefgh", k=10))
        hint, label = pick.choice([("mr", "B-PER"), ("in", "B-LOC")])
        text += f"{mark}{hint} O\n{name} {label}\n\nso O\n\nsee O\n{name} {label}\n\n"
    return text


def two_layers(count, seed):
    pick = random.Random(seed)
    phrases = ["the D B-NP\ncan N I-NP\n", "we P B-NP\ncan M B-VP\ngo V I-VP\n", "so R O\n"]
    return "".join("".join(pick.choices(phrases, k=3)) + "\n" for _ in range(count))


MAKERS = {"tree": trees, "skip-chain": documents, "factorial": two_layers}
EACH = pytest.mark.parametrize("structure", MAKERS)


def train(sepset, structure, options=""):
    Path("train").write_text(MAKERS[structure](60, 1))
    Path("test").write_text(MAKERS[structure](40, 2))
    Path("template").write_text("U0:%x[0,0]\nU1:%x[-1,0]\nB\n")
    return sepset.json(
        f"train train -o model --template template --structure {structure} {options}"
    )


@pytest.mark.parametrize("structure", ["tree", "skip-chain"])
def test_the_structure_learns_what_a_chain_cannot(sepset, structure):
    assert train(sepset, structure)["converged"]
    assert sepset.json("eval model test")["accuracy"] == 1
    sepset("train train -o chain --template template")
    assert sepset.json("eval chain test")["accuracy"] < 0.95


LOSSES = "exact bethe trw mean-field pseudo-likelihood piecewise contrastive-divergence"


@pytest.mark.parametrize("loss", [*LOSSES.split(), "perceptron", "max-margin"])
def test_every_loss_fits_a_factorial_model(sepset, loss):
    train(sepset, "factorial", f"--loss {loss}")
    scores = sepset.json("eval model test")
    assert (scores["f1"], scores["second"]["accuracy"]) == (1, 1)


@EACH
def test_optimisers_and_threads_reach_one_optimum(sepset, structure):
    optimum = train(sepset, structure, "--l1 0.1 --algorithm lbfgs --threads 1")["objective"]
    other = train(sepset, structure, "--l1 0.1 --algorithm dual --threads 3")["objective"]
    assert other == pytest.approx(optimum, rel=1e-3)


@EACH
@pytest.mark.parametrize(
    "aid",
    [
        "--dev test --patience 5",
        "--l2 auto --folds 2",
        "--min-count 3",
        "--unseen-weights all",
        "--algorithm perceptron",
        "--checkpoint saved --checkpoint-every 0",
    ],
)
def test_training_aids(sepset, structure, aid):
    train(sepset, structure, aid)
    assert sepset.json("eval model test")["accuracy"] > 0.95


@EACH
def test_a_continued_model_keeps_its_structure_and_learns_a_new_label(sepset, structure):
    train(sepset, structure)
    new = {"tree": conllu([("new", "NEW", 0)]), "skip-chain": "new B-NEW\n\n"}
    Path("more").write_text(new.get(structure, "new W B-NEW\n\n") * 5)
    assert sepset.json("train more -o grown --continue model")["structure"] == structure
    assert sepset.json("eval grown more")["accuracy"] == 1
    assert sepset.json("eval grown test")["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--structure tree --model hmm", "tree cannot make a model hmm"),
        ("--structure tree --topology seen", "tree cannot follow a topology"),
        ("--structure tree --max-links 2", "tree has no limit on links"),
        ("--loss bethe", "chain cannot take the loss bethe"),
        ("--structure tree", "a tree needs the HEAD field of CoNLL-U"),
        ("--second-label-column 1", "only the structure factorial"),
        ("--structure factorial --second-label-column 2 --label-column 2", "both labels"),
        ("--structure factorial --second-label-column 7", "the second label column is 7"),
        ("--structure factorial --template words.template", "column 1, which is the label's"),
    ],
)
def test_what_a_structure_cannot_do_is_refused(sepset, names, arguments, message):
    assert message in sepset.error(f"train names.txt -o model {arguments}")
    assert not Path("model").exists()


def test_a_tree_refuses_the_queries_of_a_chain(sepset):
    train(sepset, "tree")
    assert "tree cannot list the best paths" in sepset.error("tag model --nbest 2")
    assert "tree cannot give the probabilities of spans" in sepset.error("tag model --spans")


@pytest.mark.parametrize(
    ("structure", "place", "reason"),
    [
        ("tree", "--sequence 1 --token 5", "earlier head"),
        ("skip-chain", "--sequence 3 --token 2", "earlier repeat"),
        ("factorial", "--sequence 1 --token 1", "second label"),
    ],
)
def test_an_explanation_names_the_links(sepset, structure, place, reason):
    train(sepset, structure)
    (token,) = sepset.json(f"inspect model --explain test {place}")["tokens"]
    (link,) = (each for each in token["reasons"] if each["feature"].startswith(reason))
    assert link["for_label"] > link["for_rival"] + 1


@pytest.mark.parametrize("structure", ["skip-chain", "factorial"])
def test_a_topology_holds_in_training_and_in_tagging(sepset, structure):
    Path("train").write_text("Al p A\nAl q B\n\n" * 3)
    # With one path left, a skip-chain has nothing to learn, and a factorial CRF only second labels.
    trained = sepset.json(f"train train -o model --structure {structure} --topology seen")
    free = sepset.json(f"train train -o free --structure {structure}")
    assert trained["objective"] < (1e-6 if structure == "skip-chain" else free["objective"])
    assert "allows no labels" in sepset.error("tag model", "Al p\nAl q\nAl q\n")
    assert sepset.json("tag model --marginals", "x p\ny p\n")["marginals"][0]["A"] == 1


@pytest.mark.parametrize(
    ("heads", "line", "cause"),
    [
        ([0, 3, 2], 6, "the heads form a cycle, 2 -> 3 -> 2"),
        ([0, 1, 3], 7, "word 3 is its own head"),
        ([0, 4, 1], 6, "the head of word 2 is 4, but the last word is 3"),
        (["_", 1, 1], 5, 'the head of word 1 is "_"'),
        ([0, -1, 1], 6, 'the head of word 2 is "-1"'),
    ],
)
def test_a_broken_tree_is_named(sepset, heads, line, cause):
    train(sepset, "tree")
    Path("bad").write_text(conllu([("a", "A", 0)], [("x", "A", head) for head in heads]))
    for command in ("train bad -o other --structure tree", "tag model bad", "eval model bad"):
        assert f'bad:{line}: sentence "s2" is no tree: {cause}' in sepset.error(command)


@pytest.mark.parametrize("mark", ["-DOCSTART- O\n", "# newdoc\n", "# newdoc id = 7\n"])
def test_no_link_crosses_a_document_mark(sepset, mark):
    train(sepset, "skip-chain")

    def answer(hint, between):
        text = f"{hint}\nZed\n\n{between}see\nZed\n"
        return sepset.records("tag model --marginals", text)[-1]["marginals"]

    assert answer("mr", "")[1]["B-PER"] > 0.5 > answer("in", "")[1]["B-PER"]
    assert answer("mr", mark) == answer("in", mark)


@pytest.mark.parametrize("mark", ["", "# newdoc\n"])
def test_a_skip_chain_tags_alike_however_the_file_is_cut(sepset, mark):
    train(sepset, "skip-chain", "--document-length 33")
    # Several blocks of lines. No name has its two sentences in different documents.
    parts = [mark + documents(7, seed, "") for seed in range(700)]
    Path("long").write_text("".join(parts))
    whole = sepset("tag model long --threads 1")
    assert sepset("tag model long --threads 3") == whole
    assert sepset("tag model -", "".join(parts)) == whole
    # eval takes the file in one piece.
    Path("tagged").write_text(whole)
    assert sepset.json("eval --tagged tagged") == sepset.json("eval model long")
    assert sepset.json("eval model long")["accuracy"] == 1


def test_a_pipe_gets_a_document_when_the_next_begins(sepset):
    train(sepset, "skip-chain")
    with sepset.start("tag model") as process:
        for part in ("mr\nZed\n\n", "see\nZed\n\n", "# newdoc\nso\n\n"):
            process.stdin.write(part)
            process.stdin.flush()
        lines = [process.stdout.readline() for _ in range(5)]
        assert lines[4] == "Zed\tB-PER\n"
        assert process.communicate()[0].endswith("so\tO\n\n")


def test_a_graph_too_wide_for_the_exact_loss_is_named(sepset):
    Path("wide").write_text("so O\n\n" + "".join(f"Zed L{k % 9}\n" for k in range(40)))
    message = sepset.error("train wide -o m --structure skip-chain --max-links 30 --loss exact")
    assert 'the graph of sequence 2, which begins "Zed Zed' in message


def test_the_summary_names_the_losses_that_ran(sepset):
    cycle = "Ann L0\nso O\nAnn L0\n\n"
    command = "train - -o m --structure skip-chain --max-links 30 --max-iterations 1"
    assert "The loss was exact. " in sepset(command, cycle)
    wide = "".join(f"Zed L{k % 9}\n" for k in range(40))
    assert "The loss was exact on 1 and bethe on 1 of the graphs" in sepset(command, cycle + wide)


@pytest.mark.parametrize("structure", ["tree", "skip-chain"])
def test_unknown_labels_and_class_weights(sepset, structure):
    rare = {"tree": "B", "skip-chain": "B-LOC"}[structure]
    train(sepset, structure, f"--class-weight {rare}=1e-6")
    assert sepset.json("eval model test")["labels"][rare]["predicted"] == 0
    text = Path("train").read_text()
    Path("partial").write_text(text.replace(rare, "{?}", 10))
    sepset(f"train partial -o model --template template --structure {structure}")
    assert sepset.json("eval model test")["accuracy"] > 0.95


def test_links_leave_spans_well_formed(sepset):
    Path("train").write_text("the B-X\nRex I-X\n\nthe B-X\nRex I-X\n\n-DOCSTART-\nso O\n\n" * 20)
    sepset("train train -o model --structure skip-chain")
    text = "the\nRex\n\nRex\n"
    assert sepset.records("tag model --unconstrained", text)[1]["labels"] == ["I-X"]
    assert sepset.records("tag model", text)[1]["labels"] != ["I-X"]


def test_factorial_tags_both_columns_and_reads_neither(sepset):
    Path("train").write_text(two_layers(60, 1))
    sepset("train train -o model --structure factorial")
    assert "%x[0,1]" not in sepset("inspect model --template")
    assert sepset("tag model", "the\ncan\n") == "the\tD\tB-NP\ncan\tN\tI-NP\n"
    assert sepset("tag model", "the V O\ncan V O\n") == "the V O D B-NP\ncan V O N I-NP\n"
    assert sepset("tag model", "the V\ncan V\n") == "the V D B-NP\ncan V N I-NP\n"
    assert sepset("tag model --fill", "the V O\ncan V O\n") == "the D B-NP\ncan N I-NP\n"
    record = sepset.json("tag model --marginals --spans", "the\ncan\n")
    assert record["second_labels"] == ["D", "N"]
    assert record["second_marginals"][1]["N"] > 0.9
    assert [span["text"] for span in record["spans"]] == ["the can"]
    assert "6 second labels: " in sepset("inspect model")
    assert "The second labels\nAccuracy 100.00%" in sepset("eval model train")
    assert "labels with the token's second label" in sepset.json("inspect model")["groups"]


def test_factorial_takes_its_labels_from_any_columns(sepset):
    Path("train").write_text("N x a B-X\nV y b O\n\n" * 5)
    sepset("train train -o model --structure factorial --second-label-column 0")
    assert sepset("tag model", "x a\ny b\n") == "x a N B-X\ny b V O\n"
    Path("trees").write_text(trees(5, 1))
    sepset("train trees -o model --structure factorial")
    assert sepset("tag model", "a\n") == "a\ta\tA\n"
