"""Every `--algorithm`, through the program."""

from pathlib import Path

import pytest

LIKELIHOOD = ["dual", "lbfgs", "owlqn", "bfgs", "newton", "gd", "gis", "iis", "sgd", "adagrad"]
MISTAKE_DRIVEN = ["perceptron", "pa", "arow"]
PEER_PROBLEM = "peer-models/train.crfsuite.txt -o m --l2 1 --unseen-weights all --threads 1"


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize("model", ["crf", "memm", "logistic"])
def test_all_reach_one_optimum_which_for_the_crf_is_the_peers(sepset, model):
    train = f"train {PEER_PROBLEM} --model {model}"
    tight = sepset.json(f"{train} --tolerance 1e-10")["objective"]
    optimum = 822.525287 if model == "crf" else tight
    for algorithm in LIKELIHOOD:
        result = sepset.json(f"{train} --algorithm {algorithm} --max-iterations 3000")
        assert result["objective"] == pytest.approx(optimum, rel=1e-5), algorithm
        assert result["converged"] or algorithm in ("sgd", "adagrad"), algorithm


@pytest.mark.parametrize("algorithm", LIKELIHOOD + MISTAKE_DRIVEN)
@pytest.mark.parametrize(
    "text",
    [
        "A\tv:-1\n\nB\tu:-1\n",
        "A\tv:1e6\n\nB\tu:1e6\n",
        "A\tv\n",
        "A\tv\nB\tu\n",
        "A\tv\nA\tu\n",
    ],
    ids=["negative", "huge", "one token", "two tokens", "one label"],
)
def test_tiny_and_extreme_data(sepset, algorithm, text):
    Path("d").write_text(text)
    train = f"train d -o m --format crfsuite --unseen-weights all --algorithm {algorithm}"
    if "-1" in text and algorithm in ("gis", "iis"):
        assert "never negative. Use auto or lbfgs" in sepset.error(train)
        assert not Path("m").exists()
        return
    assert 0 <= sepset.json(train)["objective"] < 2
    assert sepset.json("eval m d --format crfsuite")["accuracy"] == 1
    for record in sepset.records("tag m d --format crfsuite --marginals"):
        assert all(sum(p.values()) == pytest.approx(1, abs=1e-4) for p in record["marginals"])


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize("algorithm", MISTAKE_DRIVEN)
def test_learning_from_mistakes_chunks_nearly_as_well_as_likelihood(sepset, algorithm):
    data = "conll2000/train.txt.gz --template conll2000/chunking.template"
    assert "Made 10 passes" in sepset(f"train {data} -o m --algorithm {algorithm}")
    assert sepset.json("eval m conll2000/test.txt.gz")["f1"] > 0.93
