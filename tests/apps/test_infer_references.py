"""Default settings against the published answers of the UAI, bnlearn and libDAI models."""

import gzip
import math
import re
from pathlib import Path

import pytest

UAI = """
ChestClinic Promedus_24 Promedus_13 Promedus_28 Promedus_11 Promedus_14 Grids_12 Grids_11 Grids_14
Grids_15 Grids_18 CSP_12 CSP_11 Alchemy_11 DBN_11 DBN_16 Pedigree_11 Segmentation_12
ObjectDetection_74 ObjectDetection_14 linkage_24 relational_3 relational_2
"""
WIDE = "linkage_11 linkage_13 linkage_14 linkage_16"
BIF = "asia child alarm insurance water hailfinder hepar2 win95pts pathfinder andes pigs"


@pytest.fixture
def graphs(data_folder, sepset):
    Path("graphs").symlink_to(data_folder / "graphs")
    return Path("graphs")


def find(path):
    return path if path.exists() else path.with_name(path.name + ".gz")


def read(path):
    data = find(path).read_bytes()
    return (data if path.exists() else gzip.decompress(data)).decode()


def listed_figures(graphs, name):
    """The table in the README has more digits than the result files."""
    row = re.search(rf"^\| {name} \|.*", read(graphs / "README.md"), re.MULTILINE).group()
    return [cell.strip() for cell in row.split("|")]


def check_marginals(answer, model):
    published = [float(word) for word in read(Path(f"{model}.MAR")).split()[2:]]
    ours = [x for row in answer["marginals"] for x in (len(row), *row)]
    assert answer["quality"] == "exact"
    assert ours == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("name", UAI.split())
def test_uai(sepset, graphs, name):
    model = graphs / f"uai/{name}.uai"
    command = f"infer {find(model)} --evidence {model}.evid"
    log10_z, log10_map = map(float, listed_figures(graphs, name)[9:11])
    answer = sepset.json(command)
    check_marginals(answer, model)
    assert answer["log_z"] / math.log(10) == pytest.approx(log10_z, abs=1e-6)
    best = sepset.json(f"{command} --task map")
    assert best["log_score"] / math.log(10) == pytest.approx(log10_map, abs=1e-6)


@pytest.mark.parametrize("name", WIDE.split())
def test_wide_linkage(sepset, graphs, name):
    model = graphs / f"uai/{name}.uai"
    check_marginals(sepset.json(f"infer {model} --memory 1G"), model)


@pytest.mark.parametrize(("memory", "size"), [("1G", 2**30), ("16M", 2**24)])
def test_a_grid_of_width_20_in_little_memory(sepset, graphs, memory, size):
    model = graphs / "uai/Grids_15.uai"
    answer = sepset.json(f"infer {model} --memory {memory}")
    check_marginals(answer, model)
    assert answer["table_bytes"] <= size


@pytest.mark.parametrize("name", BIF.split())
def test_bif(sepset, graphs, name):
    rows = [line.split("\t") for line in read(graphs / f"bif/{name}.posterior.tsv").splitlines()]
    given = " ".join(f"--given {row[1]}={row[2]}" for row in rows if row[0] == "evidence")
    answer = sepset.json(f"infer {find(graphs / f'bif/{name}.bif')} {given}")
    (log10_pe,) = (float(row[1]) for row in rows if row[0] == "log10_pe")
    assert answer["log_z"] / math.log(10) == pytest.approx(log10_pe, abs=1e-9)
    marginals = dict(zip(answer["variables"], answer["marginals"], strict=True))
    for _, variable, *posterior in (row for row in rows if row[0] == "posterior"):
        assert marginals[variable] == pytest.approx([float(p) for p in posterior], abs=1e-9)


@pytest.mark.parametrize("name", ["alarm", "testfast", "hoi1", "zeroes1"])
def test_libdai(sepset, graphs, name):
    first, *rows = (line.split() for line in read(graphs / f"fg/{name}.exact.tsv").splitlines())
    answer = sepset.json(f"infer {graphs}/fg/{name}.fg")
    assert answer["log_z"] == pytest.approx(float(first[-1]), abs=1e-8)
    assert answer["variables"] == [row[0] for row in rows]
    for ours, (_, *theirs) in zip(answer["marginals"], rows, strict=True):
        assert ours == pytest.approx([float(p) for p in theirs], abs=1e-8)
