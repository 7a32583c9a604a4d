"""`sepset convert` on graph files."""

import gzip
import json
from pathlib import Path

import pytest

NETWORK = {
    "directed": True,
    "variables": {"rain": ["yes", "no"], "wet grass": ["<5", ">=7.5"]},
    "factors": [
        {"scope": ["rain"], "weights": [0.2, 0.8]},
        {"scope": ["rain", "wet grass"], "weights": [[0.9, 0.1], [0, 1]]},
    ],
}


@pytest.fixture(autouse=True)
def network(sepset):
    Path("rain.json").write_text(json.dumps(NETWORK, sort_keys=True))


def test_a_network_survives_compressed_bif(sepset):
    assert sepset.run("convert rain.json RAIN.BIF.GZ").stderr == b""
    assert b"(yes) 0.9, 0.1;" in gzip.decompress(Path("RAIN.BIF.GZ").read_bytes())
    assert json.loads(sepset("convert RAIN.BIF.GZ -")) == NETWORK


@pytest.mark.parametrize("kind", ["uai", "bif", "fg", "json"])
def test_standard_input_is_known_by_its_first_word(sepset, kind):
    text = sepset(f"convert rain.json - --to {kind}")
    tables = [factor["weights"] for factor in json.loads(sepset("convert - -", text))["factors"]]
    assert tables == [[0.2, 0.8], [[0.9, 0.1], [0, 1]]]


def test_lost_names_are_reported_unless_quiet(sepset):
    assert b"UAI has no names" in sepset.run("convert rain.json rain.uai").stderr
    assert sepset.run("convert rain.json rain.uai --quiet").stderr == b""


def test_another_encoding_must_be_named(sepset):
    Path("old.json").write_text('{"variables": {"été": 2}}', encoding="latin-1")
    assert "--encoding" in sepset.error("convert old.json -")
    assert "été" in sepset("convert old.json - --encoding latin1")


def test_a_failure_leaves_the_old_output(sepset):
    Path("out.bif").write_text("old")
    assert "only Bayesian networks" in sepset.error("convert - out.bif", "MARKOV 1 2 1 1 0 2 1 3")
    assert "standard input:2:" in sepset.error("convert - out.bif", "MARKOV 1 2 1 1 0\n2 1 nan")
    assert Path("out.bif").read_text() == "old"


def test_wrong_requests_are_refused(sepset):
    assert "would be lost" in sepset.error("convert rain.json rain.json")
    assert ".uai, .bif" in sepset.error("convert rain.json rain.txt")
    assert "use --format json" in sepset.error("convert rain.json - --format bif")
    assert "--to" in sepset.error("convert rain.json - --to xml", status=2)
