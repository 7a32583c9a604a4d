from pathlib import Path

import pytest


def tagged(gold, predicted):
    return "".join(f"w {g} {p}\n" for g, p in zip(gold.split(), predicted.split(), strict=True))


def test_a_gold_label_that_the_model_lacks_still_counts(sepset):
    sepset("train - -o m", "x A\n")
    scores = sepset.json("eval m -", "x A\ny Z\n")
    assert scores["accuracy"] == 0.5
    assert (scores["labels"]["A"]["precision"], scores["labels"]["Z"]["recall"]) == (0.5, 0)
    assert scores["confusion"] == {"A": {"A": 1}, "Z": {"A": 1}}
    assert "f1" not in scores


def test_spans_are_scored_by_their_ends(sepset):
    text = tagged("B-X E-X B-X I-X E-X S-X", "B-X I-X I-X I-X E-X S-X")
    scores = sepset.json("eval --tagged -", text)
    assert [scores[key] for key in ("gold", "predicted", "correct", "f1")] == [3, 2, 1, 0.4]
    assert "precision 50.00%, recall 33.33%, F1 40.00" in sepset("eval --tagged -", text)


@pytest.mark.parametrize(
    ("flag", "mode", "f1"), [("", "lenient", 1), ("--strict", "strict IOB2", 0)]
)
def test_the_mode_of_scoring_is_named(sepset, flag, mode, f1):
    command, text = f"eval --tagged - {flag}", tagged("O B-X", "O I-X")
    assert sepset.json(command, text).items() >= {"mode": mode, "f1": f1}.items()
    assert mode in sepset(command, text)


@pytest.mark.parametrize(
    ("option", "cause"), [("--marginals", "none in common"), ("--nbest 2", "--nbest")]
)
def test_output_that_does_not_end_in_one_prediction_is_not_scored(sepset, names, option, cause):
    assert cause in sepset.error("eval --tagged -", sepset(f"tag names.model names.txt {option}"))


def test_data_without_gold_labels_are_not_scored(sepset, names):
    text = "Bob N\nleft V\n\n" * 5
    assert "the label included" in sepset.error("eval names.model -", text)
    assert "none in common" in sepset.error("eval --tagged -", sepset("tag names.model", text))


@pytest.mark.parametrize(("form", "option"), [("columns", "--spans"), ("crfsuite", "")])
def test_tag_feeds_eval(sepset, names, form, option):
    text = names if form == "columns" else sepset("features names.txt")
    sepset(f"train - -o m --format {form} --l2 30", text)
    piped = sepset.json(f"eval --tagged - --format {form}", sepset(f"tag m {option}", text))
    assert piped == sepset.json("eval m -", text)


def test_inspect_shows_the_strongest_of_all_weights(sepset, names):
    overview = sepset.json("inspect names.model --top 3 --label O")
    weights = sepset.records("inspect names.model --weights")
    assert (overview["scheme"], overview["tokens"], overview["l2"]) == ("IOB2", 11, 0.1)
    assert overview["active_weights"] == len(weights)
    states = [w for w in weights if "attribute" in w and w["label"] == "O"]
    assert overview["state_features"] == sorted(states, key=lambda w: -abs(w["weight"]))[:3]
    assert "U1:V" in sepset("inspect names.model")
    assert sepset("inspect names.model --template") == Path("words.template").read_text()
    assert 'no label "Q"' in sepset.error("inspect names.model --label Q")


def test_inspect_explains_a_token(sepset, names):
    command = "inspect names.model --explain names.txt --sequence 2 --token"
    (why,) = sepset.json(f"{command} 2")["tokens"]
    marginals = sepset.records("tag names.model names.txt --marginals")[1]["marginals"][1]
    assert (why["word"], why["label"], why["probability"]) == (
        "left",
        "O",
        pytest.approx(marginals["O"]),
    )
    features = {reason["feature"] for reason in why["reasons"]}
    assert features == {"U0:left", "U1:V", "after B-PER", "before B-LOC"}
    assert "no token 4" in sepset.error(f"{command} 4")


def test_a_dump_escapes_control_characters(sepset):
    sepset("train - -o m --format crfsuite", "A\tred\x1b[31m\nC\tplain\n")
    assert "red\\x1b[31m\t\tA\t" in sepset("inspect m --weights")
