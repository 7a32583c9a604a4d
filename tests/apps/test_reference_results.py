"""The figures and outputs of CRFsuite and CRF++ on public corpora."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("corpora")

PEER_COLUMNS = "peer-models/train.columns.txt --template peer-models/short.template"


def blocks(path):
    text = Path(path).read_text().strip()
    return [[line.split() for line in block.splitlines()] for block in text.split("\n\n")]


def test_conll2000_chunking(sepset):
    result = sepset.json(
        "train conll2000/train.txt.gz -o m --template conll2000/chunking.template"
        " --l2 1 --unseen-weights none"
    )
    assert (result["weights"], result["converged"]) == (456_468, True)
    assert 0 <= result["objective"] - 12_887.1178 <= min(result["gap"] + 1e-3, 0.129)
    scores = sepset.json("eval m conll2000/test.txt.gz --unconstrained")
    assert (scores["tokens"], scores["gold"]) == (47_377, 23_852)
    assert (scores["accuracy"], scores["f1"]) == pytest.approx((0.95941, 0.93565), abs=3e-4)


def test_handwriting(sepset):
    result = sepset.json("train ocr/train.crfsuite.txt.gz -o m --l2 1 --unseen-weights none")
    assert result["weights"] == 3_359
    assert result["objective"] == pytest.approx(2_484.586, rel=2e-5)
    assert sepset.json("eval m ocr/test.crfsuite.txt.gz")["accuracy"] == pytest.approx(
        0.79091, abs=5e-4
    )


@pytest.mark.parametrize(
    ("path", "sequences", "tokens"),
    [("ewt/train.conllu.gz", 12_544, 204_577), ("wnut17/train.conll.gz", 3_394, 62_730)],
)
def test_corpora_have_their_published_sizes(sepset, path, sequences, tokens):
    Path("t").write_text("B\n")
    result = sepset.json(f"train {path} -o m --template t --max-iterations 0")
    assert (result["sequences"], result["tokens"]) == (sequences, tokens)


def test_templates_expand_as_in_crfpp(sepset):
    Path("ours").write_text(sepset(f"features {PEER_COLUMNS}"))
    assert blocks("ours") == blocks("peer-models/train.crfsuite.txt")


@pytest.mark.parametrize("source", [PEER_COLUMNS, "peer-models/train.crfsuite.txt"])
@pytest.mark.parametrize(
    ("unseen", "weights", "optimum", "output"),
    [("none", 1_951, 920.038338, "crfsuite"), ("all", 19_460, 822.525287, "crfsuite-full")],
)
def test_crfsuites_optimum_labels_and_marginals(sepset, source, unseen, weights, optimum, output):
    result = sepset.json(f"train {source} -o m --l2 1 --unseen-weights {unseen} --tolerance 1e-11")
    assert (result["weights"], result["objective"]) == (weights, pytest.approx(optimum, abs=1e-6))
    test = source.split()[0].replace("train", "test")
    ours = sepset.records(f"tag m {test} --marginals --nbest 1 --unconstrained")
    for record, rows in zip(ours, blocks(f"peer-models/{output}.tag.txt"), strict=True):
        labels, marginals = zip(*(row[0].split(":") for row in rows[2:]), strict=True)
        assert tuple(record["labels"]) == labels
        assert record["nbest"][0]["probability"] == pytest.approx(float(rows[1][1]), abs=1e-4)
        found = [p[label] for p, label in zip(record["marginals"], labels, strict=True)]
        assert found == pytest.approx([float(p) for p in marginals], abs=1e-4)


def test_crfpps_best_paths(sepset):
    sepset(f"train {PEER_COLUMNS} -o m --l2 1 --unseen-weights all --tolerance 1e-11")
    records = sepset.records("tag m peer-models/test.columns.txt --nbest 3 --unconstrained")
    ours = [path for record in records for path in record["nbest"]]
    for path, (heading, *rows) in zip(ours, blocks("peer-models/crfpp.n3.txt"), strict=True):
        assert path["labels"] == [row[-1] for row in rows]
        assert path["probability"] == pytest.approx(float(heading[2]), abs=1e-4)
