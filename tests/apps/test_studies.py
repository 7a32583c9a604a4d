"""Studies of inference, and the experiments on graphs."""

import csv
import itertools
import json
import math
import time
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "apps/examples/studies/damping.json"
GRID = {"family": "grid", "size": 3}
# A loop of three binary variables.
TABLES = {(0, 1): [3, 1, 1, 3], (1, 2): [1, 4, 2, 1], (0, 2): [5, 1, 1, 2]}


def write_loop(tables=TABLES):
    scopes = "".join(f"2 {a} {b}\n" for a, b in tables)
    entries = "".join(f"4 {' '.join(map(str, table))}\n" for table in tables.values())
    Path("loop.uai").write_text(f"MARKOV\n3\n2 2 2\n3\n{scopes}{entries}")


def loop_log_z(tables, first):
    states = itertools.product([first], [0, 1], [0, 1])
    weights = (math.prod(t[2 * x[a] + x[b]] for (a, b), t in tables.items()) for x in states)
    return math.log(sum(weights))


def study(sepset, flags="", **keys):
    Path("study.json").write_text(json.dumps(keys))
    return sepset.json(f"experiment study study.json {flags}")


def untimed(report):
    return [row | {"seconds": None} for row in report["rows"]]


def resumed(report):
    last = report["findings"][-1]
    return int(last.split()[0]) if "journal" in last else 0


def test_bp_is_exact_on_trees_and_bounds_fall_on_their_side(sepset):
    rows = sepset.json("experiment inference --sizes 16 --couplings 1 --runs 2 --sweeps 50")["rows"]
    assert len(rows) == 3 * 2 * 9
    assert {row["status"] for row in rows} == {"ok"}
    assert {row["graph"]: row["width"] for row in rows if row["graph"] != "regular"} == {
        "tree": 1,
        "grid": 4,
    }
    for row in rows:
        if row["method"] == "bp":
            assert (row["max_marginal_error"] < 1e-7) == (row["graph"] == "tree")
        if row["method"] == "mean-field":
            assert row["log_z"] < row["exact_log_z"]
        if row["method"] in ("trw", "mini-buckets"):
            assert row["log_z"] > row["exact_log_z"] - 1e-7


def test_no_assignment_beats_the_exact_one_and_a_cut_finds_it(sepset):
    flags = "--task map --interaction attractive --families grid --sizes 25 --couplings 1 --runs 3"
    rows = sepset.json(f"experiment inference {flags}")["rows"]
    assert all(row["log_score"] < row["exact_log_score"] + 1e-9 for row in rows)
    assert [row["log_score_gap"] < 1e-6 for row in rows if row["method"] == "cut"] == [True] * 3


def test_two_commands_repeat_a_row(sepset):
    methods = [{"method": "gibbs", "sweeps": 50}, {"method": "bp", "damping": 0.25}]
    graphs = {"family": "regular", "size": 10, "degree": 3, "states": 3, "coupling": 2}
    rows = study(sepset, graphs=graphs, methods=methods, seeds=1)["rows"]
    for row, tuning in zip(rows, ["--sweeps 50", "--damping 0.25"], strict=True):
        settings = " ".join(f"--{key} {row[key]}" for key in ["seed", *list(graphs)[1:]])
        sepset(f"graph --generate {row['graph']} {settings} -o graph.json")
        exact = sepset.json("infer graph.json --method enumeration")
        found = sepset.json(
            f"infer graph.json --method {row['method']} {tuning} --seed {row['seed']} --threads 1"
        )
        distances = [
            sum(abs(p - q) for p, q in zip(ours, true, strict=True)) / 2
            for ours, true in zip(found["marginals"], exact["marginals"], strict=True)
        ]
        assert row["marginal_error"] == pytest.approx(sum(distances) / 10)
        assert row["max_marginal_error"] == pytest.approx(max(distances))
        assert row["exact_log_z"] == pytest.approx(exact["log_z"])


def test_lists_and_ranges_give_every_combination(sepset):
    graphs = {
        "family": "chain",
        "size": {"from": 2, "to": 9, "times": 2},
        "coupling": {"from": 0.1, "to": 0.3, "step": 0.1},
    }
    methods = {"method": "bp", "damping": [0, 0.5], "max-iterations": 99}
    study(sepset, "--csv rows.csv", graphs=graphs, methods=methods, seeds=[7, 9])
    rows = csv.DictReader(Path("rows.csv").read_text().splitlines())
    names = ["bp (damping 0)", "bp (damping 0.5)"]
    assert [(row["size"], row["coupling"], row["seed"], row["name"]) for row in rows] == list(
        itertools.product("248", ["0.1", "0.2", "0.3"], "79", names)
    )


def test_runs_that_go_wrong_are_rows(sepset):
    endless = {"method": "gibbs", "sweeps": 10**8, "time_limit": 0.05}
    graphs = [GRID, {"family": "complete", "size": 70, "coupling": 0.1}]
    methods = ["tree", "exact", endless, "bp"]
    report = study(
        sepset, graphs=graphs, methods=methods, seeds=1, exact_time_limit=2, time_limit=2
    )
    small, large = report["rows"][:4], report["rows"][4:]
    assert [row["status"] for row in small] == ["failed", "ok", "timed out", "ok"]
    assert "not a tree" in small[0]["note"]
    assert small[0]["seconds"] is None
    assert [row["status"] for row in large] == ["failed", "too large", "timed out", "ok"]
    assert (large[3]["marginal_error"], large[3]["width"]) == (None, 69)
    assert large[3]["log_z"] > 0
    assert "no exact answer" in large[3]["note"]
    assert any("1 of 2 graphs have no exact answer" in line for line in report["findings"])


def test_changed_files_and_settings_reuse_no_rows(sepset):
    def run(tables, first, flags="", method="bp", **keys):
        write_loop(tables)
        Path("given.txt").write_text(f"0={first}\n")
        graphs = {"file": "loop.uai", "evidence": "given.txt"}
        report = study(sepset, flags, graphs=graphs, methods=method, **{"seeds": 2} | keys)
        for row in report["rows"]:
            assert row["log_z"] == pytest.approx(loop_log_z(tables, first))
        return resumed(report)

    assert run(TABLES, 0) == 0
    assert run(TABLES, 0) == 2
    assert run(TABLES, 0, seeds=3) == 2
    assert run(TABLES, 1) == 0
    assert run(TABLES | {(0, 1): [9, 1, 1, 3]}, 0) == 0
    assert run(TABLES, 0, method={"method": "bp", "damping": 0.1}) == 0
    assert run(TABLES, 0, time_limit=5) == 0
    assert run(TABLES, 0, "--seed 1") == 0
    assert run(TABLES, 0, "--no-journal") == 0
    assert run(TABLES, 0) == 2
    assert run(TABLES, 0, "--fresh") == 0
    assert "loop.uai" in sepset.error("experiment study study.json --csv loop.uai")


def test_a_killed_study_resumes_to_the_same_rows(sepset):
    methods = ["bp", {"method": "gibbs", "chains": 8, "sweeps": 10000}]
    whole = study(sepset, "--no-journal --threads 2", graphs=GRID, methods=methods, seeds=30)
    journal = Path("study.json.journal")
    with sepset.start("experiment study study.json --threads 1") as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 1500):
            time.sleep(0.001)
        process.kill()
    lines = journal.read_bytes().splitlines()[:-1]
    journal.write_bytes(b"\n".join(lines)[:-25])
    report = sepset.json("experiment study study.json")
    assert 0 < resumed(report) == len(lines) - 1 < 60
    assert untimed(report) == untimed(whole)
    again = sepset.json("experiment study study.json")
    assert (resumed(again), again["rows"]) == (60, report["rows"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"method": "bp"}, ['unknown key "method"', '"methods"']),
        ({"methods": ["bp", "gibs"]}, [':3: "method": "gibs"', "gibbs"]),
        ({"methods": {"method": "bp", "sweeps": 5}}, [':3: "methods"', "sweeps", "gibbs"]),
        ({"methods": {"method": "bp", "damping": 1}}, ["damping is 1"]),
        ({"methods": ["bp", "BP"]}, ['"methods" has this twice']),
        ({"methods": []}, ['"methods" is missing']),
        ({"methods": "cut"}, ["no task marginals"]),
        ({"task": "sample"}, ['"task"', "logz"]),
        ({"time_limit": 0}, ['"time_limit"']),
        ({"seeds": 10**6}, ["1000000 runs", "100000"]),
        ({"graphs": {"family": "gird"}}, [':2: "family": "gird"', "grid"]),
        ({"graphs": GRID | {"size": [3, 2.5]}}, ['"size": "2.5"']),
        ({"graphs": GRID | {"size": {"from": 1, "to": 1e12}}}, ['"size": a range has at most']),
        ({"graphs": GRID | {"degree": 3}}, ['takes no "degree"']),
        ({"graphs": GRID | {"potentials": "ising", "states": 3}}, ["2 states"]),
        ({"graphs": {"family": "regular", "size": [6, 3]}}, ["size 3 and degree 4"]),
        ({"graphs": [GRID, "absent.uai"]}, ['"file"', "absent.uai"]),
    ],
)
def test_a_mistake_is_named_before_any_run(sepset, change, words):
    keys = {"graphs": GRID, "methods": "bp"} | change
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in keys.items())
    Path("study.json").write_text(f"{{\n{lines}}}")
    message = sepset.error("experiment study study.json")
    assert all(word in message for word in ["study.json", *words]), message
    assert not Path("study.json.journal").exists()


def test_the_example_reads_the_same_from_windows(sepset):
    text = (
        EXAMPLE.read_text().replace('"seeds": 10', '"seeds": 1').replace('"size": 6', '"size": 3')
    )
    Path("clean.json").write_text(text)
    Path("windows.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    clean, windows = (sepset.json(f"experiment study {name}.json") for name in ("clean", "windows"))
    assert len(clean["rows"]) == 2 * 6 * 5
    assert untimed(clean) == untimed(windows)


def test_models_near_the_true_graph_win_as_the_samples_grow(sepset):
    flags = "--family grid --size 9 --samples 100,5000 --runs 2"
    rows = sepset.json(f"experiment structures {flags}")["rows"]
    for seed in {row["seed"] for row in rows}:
        few, many = (
            {row["model"]: row for row in rows if (row["seed"], row["samples"]) == (seed, count)}
            for count in (100, 5000)
        )
        divergence = {model: row["divergence"] for model, row in many.items()}
        assert divergence["true"] < divergence["chow-liu"] < divergence["none"]
        assert divergence["grid"] == pytest.approx(divergence["true"])
        # A fit of k parameters to n samples is off by about k / 2n.
        assert 0 < divergence["true"] < 3 * 21 / 10000 < few["true"]["divergence"]
        assert (many["chain"]["recall"], many["chain"]["false_edges"]) == (6 / 12, 2)
        assert (many["tree"]["edges"], many["tree"]["precision"]) == (8, 1)
        assert many["neighbourhood"]["recall"] > few["neighbourhood"]["recall"]
        assert many["neighbourhood"]["false_edges"] == 0


def test_fair_coins_have_their_known_likelihood(sepset):
    flags = "--size 6 --coupling 0 --field 0 --samples 50 --runs 1 --models none"
    (row,) = sepset.json(f"experiment structures {flags}")["rows"]
    assert row["true_log_likelihood"] == pytest.approx(-6 * math.log(2))
    assert row["log_likelihood"] < row["true_log_likelihood"]
