"""Files as people have them: each is read rightly, or refused with its line and the cause."""

import gzip
from pathlib import Path

import pytest

FEATURES = "features - --template words.template"
READY_MADE = "features - --format crfsuite"

SAME_CONTENT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "tabs": lambda text: text.replace(" ", "\t"),
    "lined up": lambda text: text.replace(" ", "   "),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "more empty lines": lambda text: "\n" + text.replace("\n\n", "\n\n\n"),
    "comments": lambda text: "# id = 1\n" + text.replace("\n\n", "\n\n#next\n"),
    "documents": lambda text: "-DOCSTART- -X- O\n" + text.replace("\n\n", "\n-DOCSTART-\n"),
    "header": lambda text: "word pos label\n" + text,
    "title": lambda text: ("Names  \nword pos label\n" + text).replace(" ", "\t"),
}


@pytest.mark.parametrize("change", SAME_CONTENT.values(), ids=SAME_CONTENT)
def test_the_form_of_a_file_does_not_matter(sepset, names, change):
    assert sepset(FEATURES, change(names)) == sepset(FEATURES, names)
    tagged = sepset("tag names.model", change(names))
    assert sepset.json("eval --tagged -", tagged) == sepset.json("eval names.model names.txt")


def test_features_are_in_crfsuites_format(sepset):
    Path("words.template").write_text("U0:%x[-1,0]/%x[0,0]\nB\n")
    assert sepset(FEATURES, "9:45 A\n\\ B\n") == "A\tU0\\:_B-1/9\\:45\nB\tU0\\:9\\:45/\\\\\n\n"


def test_ready_made_attributes_keep_their_escapes_values_and_weights(sepset):
    text = "@weight:2\nA\tt=9\\:45:2\tv:-0.5\nB\n\n"
    assert sepset(READY_MADE, text.replace("\n", "\r\n")) == text
    sepset("train - -o m --format crfsuite", text)
    assert {w.get("attribute") for w in sepset.records("inspect m --weights")} >= {"t=9:45", "v"}


@pytest.mark.parametrize(("form", "row"), [("columns", "w{0} {1}"), ("crfsuite", "{1}\tw{0}")])
def test_labels_are_kept_whole(sepset, form, row):
    labels = ["nmod:poss", "nmod", ":", "B-città", "地名"]
    text = "".join(row.format(*pair) + "\n\n" for pair in enumerate(labels))
    sepset(f"train - -o m --format {form} --l2 0.01", text)
    assert sepset.json("inspect m")["labels"] == labels
    assert [record["labels"][0] for record in sepset.records("tag m", text)] == labels


def test_a_hash_sign_can_be_a_token(sepset, names):
    assert sepset.json("train - -o m", "# # O\n#tag N O\n5 N O\n")["tokens"] == 3
    assert sepset(FEATURES, "# a comment\n#\t#\tO\n5\tN\tO\n").count("U0") == 2


def test_between_tabs_a_word_may_hold_spaces(sepset, names):
    assert "U0\\:New York\t" in sepset(FEATURES, "in\tP\tO\nNew York\tN\tB-LOC\n")
    assert sepset.json("tag names.model", "New York\tN\n")["tokens"] == ["New York"]


@pytest.mark.parametrize("column", ["0", "-2", "TAG"])
def test_the_label_may_be_in_any_column(sepset, column):
    header = "tag word\n" if column == "TAG" else ""
    sepset(f"train - -o m --l2 0.1 --label-column={column}", header + "A x\nB y\n")
    assert sepset("tag m", "x\ny\n") == "x\tA\ny\tB\n"


def test_another_encoding_must_be_named(sepset, names):
    text = "a N O\ncafé N O\n".encode("latin-1")
    message = sepset.error(FEATURES, text)
    assert ":2:" in message
    assert "--encoding" in message
    assert "café" in sepset(f"{FEATURES} --encoding latin1", text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "", ": the file has no tokens"),
        ("a.txt", "\n \n\n", ": the file has no tokens"),
        ("a.txt", "a\nb\n", ": the rows have 1 column"),
        ("a.txt", "a N O\nb O\nc N O\n", ":2: this row has 2 columns, but the others have 3"),
        ("a.txt", "a N O\n\n" * 20000 + "b O\n", ":40001: this row has 2 columns"),
        ("a.txt", "a\tO\nb\t\nc\tO\n", ":2: the label is empty"),
        ("a.txt", "a O\n\n# remark\nb O\n", ":3: this may be a comment"),
        ("a.txt", "A\tw=a\tp=b\nB\tw=b\tp=c\n", ":1: this looks like CRFsuite's format"),
        ("a.csv", "word,tag\na,O\nb,O\n", ":1: this looks like CSV"),
        ("a.csv", "a; O\nb; O\nc; O\n", ":1: this looks like CSV"),
        ("a.tsv", '"a"\t"O"\n' * 3, ":1: this looks like a table with its fields in quotes"),
        ("a.jsonl", '{"tokens": ["a"], "tags": ["O"]}\n', ":1: this looks like JSON"),
        ("a.crfsuite", "A\tx\nA\tw:abc\n", ':2: in "w:abc"'),
        ("a.crfsuite", "A\tw:nan\n", ':1: in "w:nan"'),
        ("a.crfsuite", "A\tw:1e999\n", ':1: in "w:1e999"'),
        ("a.crfsuite", "A w=a\n", ":1: this row has no tab"),
        ("a.crfsuite", "A,w=a\n", ":1: this row has no tab"),
        ("a.crfsuite", "@weight:-1\nA\tx\n", ":1: a sequence's weight is"),
        ("a.conllu", "1\ta\t_\tX\n", ":1: this row has 4 columns"),
        ("a.conllu", ("1" + "\tX" * 9 + "\n") * 2, ':2: the ID is "1" where 2 is due'),
        ("a.conllu", "1" + "\t_" * 9, ":1: UPOS is not set"),
        ("a.conllu", "1.0" + "\t_" * 9, ':1: the ID is "1.0"'),
    ],
    ids=lambda text: text[:24],
)
def test_bad_data_are_refused_and_leave_no_model(sepset, name, text, cause):
    Path(name).write_text(text)
    assert name + cause in sepset.error(f"train {name} -o m")
    assert [path.name for path in Path().iterdir()] == [name]


def test_naming_the_format_overrules_a_suspicion(sepset, names):
    assert "1,000" in sepset(f"{FEATURES} --format columns", "1,000 N O\n" * 3)


def test_a_cut_gzip_file_is_refused(sepset, names):
    assert "gzip" in sepset.error("train - -o m", gzip.compress(names.encode())[:-9])


@pytest.mark.parametrize("command", ["train names.txt -o m", "features names.txt"])
def test_a_template_must_fit_the_data(sepset, names, command):
    Path("t").write_text("B\nU0:%x[0,5]\n")
    message = sepset.error(f"{command} --template t")
    assert all(part in message for part in ("t:2:", "5", "3"))
    Path("t").write_text("U0:%x[0,2]\n")
    assert "label" in sepset.error(f"{command} --template t")


CONLLU = """\
# text = Don't go
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVBP\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
3\tgo on\tgo\tVERB\tVB\t_\t0\troot\t_\t_
3.1\tgone\tgo\tX\tX\t_\t_\t_\t_\t_

"""


@pytest.mark.parametrize(
    ("option", "labels"),
    [("", ["AUX", "PART", "VERB"]), ("--label-column xpos", ["VBP", "RB", "VB"])],
)
def test_conllu_is_tagged_by_its_words_alone(sepset, option, labels):
    sepset(f"train - -o m --l2 0.1 {option}", CONLLU)
    unlabelled = CONLLU
    for label in labels:
        unlabelled = unlabelled.replace(f"\t{label}\t", "\t_\t")
    assert sepset.json("tag m", unlabelled) == {"tokens": ["Do", "n't", "go on"], "labels": labels}
    assert sepset("tag m --fill", unlabelled) == CONLLU
    assert sepset("tag m", "Do\nn't\n").split()[1::2] == labels[:2]
    scores = sepset.json(f"eval --tagged - {option}", sepset("tag m", CONLLU))
    assert (scores["tokens"], scores["accuracy"]) == (3, 1)


def test_each_of_the_best_paths_is_a_whole_conllu_sentence(sepset):
    sepset("train - -o m", CONLLU)
    output = sepset("tag m --nbest 2", CONLLU).splitlines()
    ids = ["#", "1-2", "1", "2", "3", "3.1", ""]
    assert [line.split()[0] if line else "" for line in output] == ["#", *ids, *ids]


def test_a_template_cannot_read_the_label_of_conllu(sepset):
    Path("t").write_text("U0:%x[0,2]\n")
    message = sepset.error("features - --template t", CONLLU)
    assert "t:1:" in message
    assert "label" in message
