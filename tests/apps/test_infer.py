import csv
import io
import itertools
import json
import math
import signal
import time
from pathlib import Path

import pytest

approx = pytest.approx

GARDEN = """
network garden { }
variable rain { type discrete [ 2 ] { yes, no }; }
variable hose { type discrete [ 2 ] { on, =off }; }
variable wet { type discrete [ 2 ] { yes, no }; }
probability ( rain ) { table 0.2, 0.8; }
probability ( hose | rain ) { (yes) 0.1, 0.9; (no) 0.5, 0.5; }
probability ( wet | rain, hose ) {
  (yes, on) 1, 0; (no, on) 0.9, 0.1; (yes, =off) 0.8, 0.2; (no, =off) 0, 1;
}
"""
WET = 0.2 * 0.1 + 0.2 * 0.9 * 0.8 + 0.8 * 0.5 * 0.9
RAIN_IF_WET = (0.2 * 0.1 + 0.2 * 0.9 * 0.8) / WET
TRIANGLE = "MARKOV 3 2 2 2 3 2 0 1 2 1 2 2 0 2" + " 4 2 1 1 2" * 3
SUMS = ["auto", "exact", "enumeration", "bp", "trw", "mean-field", "join-graph", "mini-buckets"]


@pytest.fixture
def infer(sepset):
    Path("garden.bif").write_text(GARDEN)
    Path("triangle.uai").write_text(TRIANGLE)
    return lambda arguments: sepset.json(f"infer {arguments}")


def test_posteriors_and_the_probability_of_evidence(infer, sepset):
    answer = infer("garden.bif --given wet=yes")
    assert (answer["method"], answer["quality"], answer["converged"]) == ("exact", "exact", True)
    assert answer["variables"] == ["rain", "hose", "wet"]
    assert answer["log_z"] == approx(math.log(WET))
    assert answer["marginals"][0][0] == approx(RAIN_IF_WET)
    assert f"rain  yes  {RAIN_IF_WET:.6}" in sepset("infer garden.bif --given wet=yes --query rain")
    soft = infer("garden.bif --given wet=1,0.5 --task logz")
    assert soft["log_z"] == approx(math.log(WET + (1 - WET) / 2))


def test_joint_and_factor_marginals(infer):
    answer = infer("garden.bif --query hose,rain --joint --factors")
    assert answer["joint"] == approx([0.02, 0.4, 0.18, 0.4])
    assert answer["factors"][1] == approx([0.02, 0.18, 0.4, 0.4])


@pytest.mark.parametrize("method", ["auto", "exact", "enumeration", "bp", "trws", "search"])
def test_map(infer, method):
    answer = infer(f"garden.bif --given wet=yes --task map --method {method}")
    assert answer["assignment"] == [1, 0, 0]
    assert answer["log_score"] == approx(math.log(0.36))


@pytest.mark.parametrize("method", ["auto", "cut", "expansion", "swap"])
def test_map_by_graph_cuts(infer, method):
    answer = infer(f"triangle.uai --given 1=1 --task map --method {method}")
    assert answer["method"] == method.replace("auto", "cut")
    assert answer["assignment"] == [1, 1, 1]
    assert answer["log_score"] == approx(math.log(8))


@pytest.mark.parametrize("method", ["auto", "search"])
def test_marginal_map_differs_from_map(infer, method):
    Path("wet.query").write_text("1 2")
    assert infer("garden.bif --task map")["assignment"][2] == 1
    for query in ("wet", "wet.query"):
        answer = infer(f"garden.bif --task mmap --query {query} --method {method}")
        assert (answer["variables"], answer["assignment"]) == (["wet"], [0])
        assert answer["log_score"] == approx(math.log(WET))


@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_samples_are_a_spreadsheet_in_which_names_stay_text(infer, sepset, method):
    command = f"infer garden.bif --given wet=yes --task sample --samples 2000 --method {method}"
    text = sepset(command)
    rows = list(csv.DictReader(io.StringIO(text)))
    assert sum(row["rain"] == "yes" for row in rows) == approx(2000 * RAIN_IF_WET, abs=100)
    assert {row["hose"] for row in rows} == {"on", "'=off"}
    assert sepset(command) == text != sepset(command + " --seed 1")


@pytest.mark.parametrize("method", [*SUMS, "tree", "importance", "gibbs"])
def test_every_method_takes_unconnected_variables(infer, method):
    Path("apart.uai").write_text("MARKOV 3 2 2 3 2 1 0 1 1 2 1 3 2 2 2")
    assert infer(f"apart.uai --method {method}")["marginals"][2] == approx([1 / 3] * 3, abs=1e-6)
    assert infer(f"apart.uai --method {method} --task logz")["log_z"] == approx(math.log(48))


def test_the_quality_says_where_log_z_stands(infer):
    bp, upper, lower = (infer(f"triangle.uai --method {m}") for m in ("bp", "trw", "mean-field"))
    assert (bp["quality"], bp["converged"]) == ("estimate", True)
    assert bp["log_z"] == approx(math.log(27))
    assert (lower["quality"], upper["quality"]) == ("lower-bound", "upper-bound")
    assert lower["log_z"] < infer("triangle.uai")["log_z"] == approx(math.log(28))
    assert math.log(28) < upper["log_z"]


@pytest.mark.parametrize("method", [*SUMS, "importance", "gibbs"])
def test_impossible_evidence(infer, sepset, method):
    arguments = f"garden.bif --given rain=no --given hose==off --given wet=yes --method {method}"
    assert "impossible evidence" in sepset.error(f"infer {arguments}")
    assert infer(f"{arguments} --task logz")["log_z"] == -math.inf


def test_gibbs_warns_of_zeros(infer, sepset):
    Path("same.uai").write_text("MARKOV 2 2 2 1 2 0 1 4 1 0 0 1")
    assert b"may not mix" in sepset.run("infer same.uai --method gibbs").stderr
    assert not infer("same.uai --method gibbs --scheme colours --sweeps 200")["converged"]


def test_several_sets_of_evidence_and_result_files(infer, sepset):
    Path("sets.json").write_text(json.dumps([{"wet": "yes"}, {"rain": "no"}]))
    answers = infer("garden.bif --evidence sets.json --task logz")["results"]
    assert [answer["log_z"] for answer in answers] == approx([math.log(WET), math.log(0.8)])
    sepset("infer triangle.uai --task logz --uai -o triangle.PR")
    task, value = Path("triangle.PR").read_text().split()
    assert (task, float(value)) == ("PR", approx(math.log10(28)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--given rain=true", "yes"),
        ("--query snow", "rain"),
        ("--query rain,rain", "twice"),
        ("--task mmap", "needs --query"),
        ("--task sample --method bp", "These have: auto, exact, gibbs"),
        ("--damping 0.5", "These have: bp, trw"),
        ("--method bp --damping 1", "damping"),
        ("--method tree", "not a tree"),
        ("--time-limit -1", "time limit"),
        ("-o garden.bif", "would be lost"),
    ],
)
def test_mistakes_are_named(infer, sepset, arguments, message):
    assert message in sepset.error(f"infer garden.bif {arguments}")


def test_a_wide_grid_is_refused_exactly_and_answered_automatically(infer, sepset):
    sepset("graph --generate grid --size 60 --coupling 0.3 -o wide.uai")
    message = sepset.error("infer wide.uai --method exact -o answer")
    assert "width 60" in message
    assert "of memory" in message
    assert not Path("answer").exists()
    answer = infer("wide.uai --time-limit 3")
    assert answer["quality"] == "estimate"
    assert "width 60" in answer["notes"][0] or "time limit" in answer["notes"][0]
    reference = infer("wide.uai --method bp")
    flat = itertools.chain.from_iterable
    assert list(flat(answer["marginals"])) == approx(list(flat(reference["marginals"])), abs=0.05)


@pytest.mark.parametrize(("task", "size"), [("logz", 14), ("map", 14), ("mmap --query 0,5,77", 12)])
def test_auto_comes_near_the_exact_answer_without_the_memory(infer, sepset, task, size):
    sepset(f"graph --generate torus --size {size} --coupling 0.3 -o torus.uai")
    exact = infer(f"torus.uai --task {task}")
    rough = infer(f"torus.uai --task {task} --memory 80K --time-limit 1")
    assert rough["method"] != exact["method"] == "exact"
    key = "log_z" if task == "logz" else "log_score"
    assert rough[key] == approx(exact[key], abs=0.5)


def test_auto_answers_however_short_the_time(infer, sepset):
    sepset("graph --generate torus --size 30 -o torus.uai")
    assert infer("torus.uai --time-limit 0")["iterations"] > 0
    assert len(infer("torus.uai --time-limit 0 --task sample")["samples"]) == 1


def test_auto_keeps_its_estimate_when_no_sampler_fits(infer, sepset):
    sepset("graph --generate torus --size 20 -o torus.uai")
    assert len(infer("torus.uai --memory 100K --time-limit 2")["marginals"]) == 400


def test_interrupting_leaves_no_output(sepset):
    sepset("graph --generate torus --size 30 -o torus.uai")
    process = sepset.start("infer torus.uai --method gibbs --sweeps 1000000000 -o answer")
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    assert [path.name for path in Path().iterdir()] == ["torus.uai"]
