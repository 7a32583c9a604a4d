"""sepset hmm: its files, its formats and its messages."""

import json
import math
from pathlib import Path

import pytest

BOXES = {
    "states": ["one", "two", "three"],
    "start": [0.2, 0.4, 0.4],
    "transitions": [[0.5, 0.2, 0.3], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5]],
    "symbols": ["red", "white"],
    "probabilities": [["1/2", "1/2"], [0.4, 0.6], [0.7, 0.3]],
}
LEVELS = {"start": [0.5, 0.5], "transitions": [[0.9, 0.1], [0.2, 0.8]]}
LEVELS |= {"means": [0, 5], "variances": [1, 2]}


@pytest.fixture(autouse=True)
def models(sepset):
    Path("boxes.json").write_text(json.dumps(BOXES))
    Path("levels.json").write_text(json.dumps(LEVELS))


def saved(name="m.json"):
    return json.loads(Path(name).read_text())


def test_a_typed_model_gives_the_textbook_answers(sepset):
    balls = "red white red\n"
    score = sepset.json("hmm score boxes.json", balls)
    assert math.exp(score["log_likelihood"]) == pytest.approx(0.130218)
    assert sepset("hmm decode boxes.json --segments", balls).split()[1:] == ["1,1,3,three"]
    (decoded,) = sepset.json("hmm decode boxes.json --posterior --marginals", balls)["sequences"]
    assert decoded["path"] == ["three", "two", "three"]
    assert decoded["marginals"][1] == pytest.approx([0.319311, 0.415426, 0.265263], abs=1e-6)


def test_an_unknown_symbol_is_named_or_missing(sepset):
    sepset("hmm fit - -o m.json --states 2", "a b a\n")
    assert ':1: the model has no symbol "z"' in sepset.error("hmm decode m.json", "a z\n")
    missing = sepset("hmm score m.json", "a ?\n")
    assert sepset("hmm score m.json --unknown-as-missing", "a z\n") == missing


def test_a_declared_alphabet_is_kept(sepset):
    Path("init.json").write_text('{"states": 2, "symbols": ["z", "a", "b"]}')
    sepset("hmm fit - -o m.json --init init.json", "a b a\n")
    assert saved()["symbols"] == ["z", "a", "b"]
    assert sepset.json("hmm score m.json", "a z\n")["log_likelihood"] == "-inf"
    assert "sequence 1 is impossible" in sepset.error("hmm decode m.json", "a z\n")


@pytest.mark.parametrize(
    "options", ["", "--covariance full", "--components 2 --covariance tied", "--emissions poisson"]
)
def test_a_saved_model_reads_back_exactly(sepset, options):
    Path("d.csv").write_text("a,b\n" + "".join(f"{k * k % 7},{k % 5}\n" for k in range(60)))
    fit = sepset.json(f"hmm fit d.csv -o m.json --states 2 {options}")
    assert sepset.json("hmm score m.json d.csv")["log_likelihood"] == fit["log_likelihood"]
    sepset("hmm fit d.csv -o again.json --init m.json --max-iterations 0")
    assert saved("again.json") == saved()
    sepset("hmm sample m.json -o s.csv --sequences 3 --length 4 --with-states")
    assert [s["length"] for s in sepset.json("hmm score m.json s.csv")["sequences"]] == [4, 4, 4]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x\n0.5\nNA\n4\n\n", ""),
        ('\ufeff"x"\r\n"0.5"\r\n""\r\n4', "--empty-rows missing"),
        (",x\n0,0.5\n1,\n2,4\n", ""),
        ("day;x\nMo;0,5\nTu;\nWe;4\n", "--decimal-comma --columns X"),
        ("0.5,\nNA,\n4,\n", ""),
        ("1 0.5\n2  nan\n3 4\n", "--columns 1"),
    ],
)
def test_csv_as_people_save_it(sepset, text, options):
    expected = sepset("hmm score levels.json", "0.5\n?\n4\n")
    assert sepset(f"hmm score levels.json {options}", text) == expected


def test_the_rows_of_sequences_may_be_mixed(sepset):
    mixed = sepset("hmm decode levels.json --sequence-column id", 'id,x\n"a,b",0\nc,5\n"a,b",9\n')
    assert mixed.split()[1:] == ['"a,b",1,s1', '"a,b",2,s2', "c,1,s2"]


def test_known_states_name_and_bind_the_states(sepset):
    sepset("hmm fit - -o m.json --state-separator /", "a/x a a b/y b b a a\n")
    assert saved()["states"] == ["x", "y"]
    assert saved()["probabilities"][1][1] == pytest.approx(1, abs=1e-3)
    decoded = sepset("hmm decode levels.json --state-column state", "x,state\n0,s2\n-3,\n")
    assert decoded.split()[1:] == ["1,1,s2", "1,2,s1"]


def test_n_is_missing_in_dna_but_not_in_a_protein(sepset):
    sepset("hmm fit - -o m.json --states 1", ">x y\nacgt\nNNAC\n")
    assert saved()["symbols"] == list("ACGT")
    assert sepset("hmm score m.json", ">gap\nNNN\n").split()[1] == "gap,3,0.000000"
    sepset("hmm fit - -o m.json --states 1", ">p\nMKNXL\n")
    assert saved()["symbols"] == list("KLMN")


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("score levels.json", "x\n1\n\n2\n", ":4: an empty row"),
        ("score levels.json", "x\n1\n1e999\n", ':3: "1e999" in column "x"'),
        ("score levels.json", "x\n1\n2,5\n", ":3: this row has 2 fields"),
        ("score levels.json", "1,2\n", "emits 1 numbers at a time, but the data have 2"),
        ("fit - -o m.json --states 2", "a\nb\na\n", "every line has one word"),
        ("score levels.json", "sequence,x\na,1\na,2\nTotal,3\n", "looks like a total"),
        ("fit - -o m.json --states 2 --format csv", "x,y\n1,\n2,\n", "2 of 2 has no values"),
        (
            "fit - -o m.json --states 2 --format csv",
            "time,x\n" + "".join(f"{t},{t % 3}\n" for t in range(20)),
            'column "time" rises in every row',
        ),
        ("fit - -o m.json --states 2", "", "no observations"),
        ("fit - -o m.json --states 99999999", "a b\n", "from 1 to 10000 states"),
        ("fit - -o m.json --states 2 --tolerance -1", "a b\n", "not -1"),
    ],
)
def test_bad_data_is_explained(sepset, command, text, message):
    assert message in sepset.error(f"hmm {command}", text)
    assert not Path("m.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0.5, 0.2]}, "add up to 0.7"),
        ({"transitions": [[1, 0], [1]]}, "a list of 1 where a list of 2"),
        ({"variances": [1, 0]}, "state 2 must be above 0"),
        ({"varience": 1}, 'unknown key "varience"'),
    ],
)
def test_a_bad_model_is_explained(sepset, change, message):
    Path("m.json").write_text(json.dumps(LEVELS | change))
    assert message in sepset.error("hmm sample m.json")


def test_names_stay_text_in_a_spreadsheet(sepset):
    model = {"states": ["=A1"], "start": [1], "transitions": [[1]]}
    Path("m.json").write_text(json.dumps(model | {"symbols": ["@x"], "probabilities": [[1]]}))
    sepset("hmm sample m.json --length 2 --with-states -o drawn.csv")
    assert "'@x" in Path("drawn.csv").read_text()
    assert "'=A1" in sepset("hmm decode m.json drawn.csv --state-column state")


@pytest.mark.usefixtures("corpora")
def test_phage_lambda_falls_into_long_regions(sepset):
    sepset("hmm fit lambda/lambda_virus.fa -o m.json --states 2")
    regions = sepset("hmm decode m.json lambda/lambda_virus.fa --segments").split()[1:]
    assert 2 <= len(regions) < 20
