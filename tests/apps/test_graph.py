"""`sepset graph`: reports, lists, queries, generators and drawings."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

SHAPES = [
    "chain",
    "tree",
    "grid",
    "torus",
    "k-tree",
    "complete",
    "regular",
    "erdos-renyi",
    "small-world",
    "scale-free",
]
PICTURES = ["graph", "moral", "triangulation", "factor-graph", "junction-tree"]


def write_uai(path, size, scopes, kind="MARKOV", table=None):
    """Binary variables; every weight is 0.5 unless `table` gives those of the one factor."""
    tables = [table] if table else [[0.5] * 2 ** len(scope) for scope in scopes]
    rows = [[kind], [size, *[2] * size], [len(scopes)], *([len(r), *r] for r in scopes + tables)]
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def write_named(path, names):
    """A ring of variables with these names."""
    ring = zip(names, names[1:] + names[:1], strict=True)
    variables = dict.fromkeys(names, 2)
    factors = [{"scope": pair, "weights": [2, 1, 1, 2]} for pair in ring]
    Path(path).write_text(json.dumps({"variables": variables, "factors": factors}))


@pytest.fixture
def house(sepset):
    """A square 1-2-5-3, a roof 2-5-6, a tail 2-4, and 0 on its own."""
    write_uai("house.uai", 7, [[1, 2], [1, 3], [2, 4], [2, 5], [2, 6], [3, 5], [5, 6]])


@pytest.fixture
def collider(sepset):
    """0 -> 2 <- 1, and 2 -> 3."""
    write_uai("collider.uai", 4, [[0], [1], [0, 1, 2], [2, 3]], "BAYES")


def test_report(sepset, house):
    report = sepset.json("graph house.uai")
    expected = {
        "num_variables": 7, "num_edges": 7, "num_components": 2, "min_degree": 0, "max_degree": 4,
        "num_maximal_cliques": 6, "largest_clique": 3, "cliques_complete": True, "chordal": False,
        "num_colours": 3, "treewidth_lower": 2, "treewidth_upper": 2, "largest_table": 8,
    }  # fmt: skip
    assert {key: report[key] for key in expected} == expected
    assert sorted(report["chordless_cycle"]) == list("1235")
    assert re.search(r"^treewidth +2$", sepset("graph house.uai"), re.MULTILINE)


def test_report_says_when_it_stopped_counting(sepset, house):
    assert "at least" in sepset("graph house.uai --time-limit 0")
    assert "time ran out" in sepset.error("graph house.uai --list cliques --time-limit 0")


def test_lists(sepset, house):
    cliques = "{0}\n{1, 2}\n{1, 3}\n{2, 4}\n{2, 5, 6}\n{3, 5}\n"
    assert sepset("graph house.uai --list cliques") == cliques
    assert len(sepset.json("graph house.uai --list all-cliques")["cliques"]) == 7 + 7 + 1
    assert sepset.json("graph house.uai --list components")["components"] == [["0"], list("123456")]
    assert len(sepset.json("graph house.uai --list colours")["colours"]) == 3
    assert sorted(sepset("graph house.uai --list order").split()) == list("0123456")
    tree = sepset.json("graph house.uai --list junction-tree")
    assert sorted(map(len, tree["cliques"])) == [1, 2, 3, 3, 3]
    assert sorted(map(len, tree["sepsets"])) == [0, 0, 1, 2, 2]
    assert tree["parents"].count(None) == 2


def test_separation(sepset, house):
    assert sepset("graph --blanket 1,3 house.uai") == "{2, 5}\n"
    query = "graph house.uai --separate 1 --from 6 --given 2"
    assert sepset(query) == "{1} and {6} are not separated given {2}: 1 - 3 - 5 - 6\n"
    assert sepset.json(query + " --given 3")["separated"]
    assert "overlap" in sepset.error(query + ",6")
    assert "rain" in sepset.error(query + ",rain")


def test_d_separation(sepset, collider):
    query = "graph collider.uai --separate 0 --from 1"
    assert sepset(query) == "{0} and {1} are d-separated\n"
    assert sepset(query + " --given 3").endswith(": 0 -> 2 <- 1\n")
    assert sepset.json(query + " --moral")["path"] == ["0", "1"]
    assert sepset.json("graph collider.uai --blanket 0") == {"blanket": ["1", "2"]}
    assert sepset("graph collider.uai --draw graph").count("->") == 3
    assert sepset("graph collider.uai --draw moral").count("--") == 4


def test_a_name_may_hold_a_comma(sepset):
    write_named("ring.json", ["a,b", "a", "c", "b"])
    assert sepset.json("graph ring.json --blanket a,b")["blanket"] == ["a", "b"]


def test_moussouris(sepset):
    table = [int(state in (0, 8, 12, 14, 1, 3, 7, 15)) for state in range(16)]
    write_uai("joint.uai", 4, [[0, 1, 2, 3]], table=table)
    write_uai("path.uai", 4, [[0, 1], [1, 2], [2, 3]])
    query = "graph joint.uai --markov --against path.uai"
    assert sepset.json(query)["pairwise"] == {
        "holds": False, "first": ["0"], "second": ["3"], "given": ["1", "2"]
    }  # fmt: skip
    square = sepset.json(query + " --edge 3 0")
    assert square["global"]["holds"]
    assert not square["factorises"]["holds"]
    assert "no clique rules it out" in sepset(query + " --edge 3 0")
    assert sepset.json(query + " --edge 3 0 --edge 0 2 --edge 1 3")["factorises"]["holds"]


@pytest.mark.parametrize("shape", SHAPES)
def test_generators_are_seeded(sepset, shape):
    first, again, other = (sepset(f"graph --generate {shape} --seed {s}") for s in (1, 1, 2))
    assert first == again != other
    assert sepset.json("graph -", first)["num_variables"] in (10, 100)


@pytest.mark.parametrize("name", ["grid.uai", "grid.fg", "grid.json.gz"])
def test_generating_a_file(sepset, name):
    sepset(f"graph --generate grid --size 3x5 --states 3 --potentials random -o {name}")
    report = sepset.json(f"graph {name}")
    assert (report["num_edges"], report["num_entries"]) == (22, 15 * 3 + 22 * 9)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 1, "needs a GRAPH"),
        ("--generate grid --size 3x", 1, "--size"),
        ("--generate grid --degree 3", 1, "no --degree"),
        ("--generate tree --size 3x3", 1, "no columns"),
        ("--generate complete --size 1000000", 1, "limit"),
        ("house.uai --generate grid", 2, "excludes"),
        ("house.uai --states 3", 2, "--generate"),
        ("house.uai --given 3", 2, "--separate"),
        ("house.uai --markov --draw graph", 2, "at most 1"),
        ("house.uai --time-limit -1", 1, "time limit"),
    ],
)
def test_bad_requests_write_nothing(sepset, house, arguments, status, message):
    assert message in sepset.error(f"graph {arguments} -o out.uai", status=status)
    assert not Path("out.uai").exists()


def test_a_drawing_does_not_replace_its_graph(sepset, house):
    sepset.error("graph house.uai --draw graph -o house.uai")
    assert Path("house.uai").read_text().startswith("MARKOV")


def test_names_are_escaped_in_drawings(sepset):
    write_named("ring.json", ['"a"\\', "&lt;\\N", "b\nc"])
    labels = re.findall(r"label=(.*)\];", sepset("graph ring.json --draw graph"))
    assert labels == [r'"\"a\"\\"', r'"&amp;lt;\\N"', r'"b\nc"']


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("picture", PICTURES)
def test_graphviz_shows_names_as_they_are(sepset, picture):
    names = ['say "hi"', "a\\N\\", "<b>x</b>", "&lt;&#65;", "node", "];{|}", "é雨", "two\nlines"]
    write_named("ring.json", names)
    sepset(f"graph ring.json --draw {picture} -o ring.dot")
    svg = subprocess.run(["dot", "-Tsvg", "ring.dot"], capture_output=True, check=True).stdout
    shown = "\n".join(node.text for node in ElementTree.fromstring(svg).findall(".//{*}text"))
    assert [name for name in names if name not in shown] == []


@pytest.mark.parametrize(("name", "arcs", "width"), [("asia", 8, 2), ("alarm", 46, 4)])
def test_published_networks(sepset, data_folder, name, arcs, width):
    report = sepset.json(f"graph {data_folder}/graphs/bif/{name}.bif")
    assert (report["num_arcs"], report["treewidth_lower"]) == (arcs, width)
    assert report["treewidth_upper"] == width
