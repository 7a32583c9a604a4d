"""train, tag, eval and inspect on graphs in JSON Lines."""

import itertools
import json
import math
import random
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "apps/examples/graphs"
SAVED = Path(__file__).parent / "saved/graphs"
PAIR = {"nodes": [{"id": "a", "label": "X"}, {"id": "b", "label": "Y"}], "edges": [["a", "b"]]}


def lines(*graphs):
    return "".join(json.dumps(graph) + "\n" for graph in graphs)


def train(sepset, graphs, options=""):
    return sepset.json(f"train - --format jsonl -o m {options}", lines(*graphs))


def grid(side):
    nodes = [{"label": "XY"[v % 3 % 2]} for v in range(side * side)]
    edges = [[v, v + 1] for v in range(side * side) if (v + 1) % side]
    return {"nodes": nodes, "edges": edges + [[v, v + side] for v in range(side * (side - 1))]}


def test_a_chain_reaches_the_objective_of_the_sequence_model(sepset):
    draw = random.Random(1)
    graphs, rows = [], ""
    for _ in range(150):
        nodes = []
        for _ in range(draw.randint(1, 6)):
            label = draw.randrange(4)
            features = {f"w{label + draw.randrange(5)}": 1, "x": round(draw.gauss(label, 2), 2)}
            nodes.append({"label": f"L{label}", "features": features})
            rows += "\t".join([f"L{label}", *(f"{k}:{x}" for k, x in features.items())]) + "\n"
        rows += "\n"
        graphs.append({"nodes": nodes, "edges": [[t - 1, t] for t in range(1, len(nodes))]})
    for options in ("--l2 0.5", "--l1 0.3 --l2 0.1 --unseen-weights all"):
        chain = sepset.json(f"train - --format crfsuite -o c --tolerance 1e-8 {options}", rows)
        graph = train(sepset, graphs, f"--tolerance 1e-8 {options}")
        assert graph["weights"] == chain["weights"]
        assert graph["objective"] == pytest.approx(chain["objective"], rel=1e-7)


def random_graph(draw, name):
    kinds = {"a": "PQ", "b": "PQR"}
    nodes = [
        {"id": f"n{v}", "kind": k, "features": {"x": draw.random()}, "label": draw.choice(kinds[k])}
        for v, k in enumerate("aabb")
    ]
    factors = [
        {"nodes": ["n0", "n1"], "group": "pair", "features": {"y": draw.random()}},
        {"nodes": ["n1", "n2"], "group": "pair"},
        {"nodes": ["n3", "n2", "n0"], "group": "three"},
    ]
    return {"id": name, "weight": draw.uniform(0.5, 2), "factors": factors, "nodes": nodes}


def scored_labellings(graph, model, weights):
    """Each labelling with its score, from the weights that `inspect` lists."""
    nodes = graph["nodes"]
    own = [{"nodes": [n["id"]], "group": "node", "features": n["features"]} for n in nodes]
    for labels in itertools.product(*(model["kinds"][n["kind"]] for n in nodes)):
        score = 0
        for factor in own + graph["factors"]:
            scope = [int(name[1:]) for name in factor["nodes"]]
            key = factor["group"], [nodes[v]["kind"] for v in scope], [labels[v] for v in scope]
            for w in weights:
                if (w["group"], w["kinds"], w["labels"]) == key:
                    score += (
                        w["weight"] * ({None: 1} | factor.get("features", {}))[w.get("feature")]
                    )
        yield list(labels), score


def test_objective_labels_and_marginals_match_enumeration(sepset):
    draw = random.Random(2)
    graphs = [random_graph(draw, f"g{k}") for k in range(12)]
    for graph in graphs[::2]:
        graph["nodes"][2]["label"] = None
    result = train(sepset, graphs, "--l2 0.1")
    model, weights = sepset.json("inspect m"), sepset.records("inspect m --weights")
    free = sepset.records("tag m --marginals", lines(*graphs))
    held = sepset.records("tag m --marginals --keep-labels", lines(*graphs))
    objective = 0.1 * sum(w["weight"] ** 2 for w in weights)
    for graph, *taggings in zip(graphs, free, held, strict=True):
        known = [node["label"] for node in graph["nodes"]]
        every = list(scored_labellings(graph, model, weights))
        fitting = [
            e for e in every if all(k in (None, x) for k, x in zip(known, e[0], strict=True))
        ]
        totals = [sum(math.exp(score) for _, score in some) for some in (every, fitting)]
        objective += graph["weight"] * math.log(totals[0] / totals[1])
        for some, total, tagging in zip((every, fitting), totals, taggings, strict=True):
            assert (tagging["id"], tagging["quality"]) == (graph["id"], "exact")
            assert tagging["labels"] == max(some, key=lambda e: e[1])[0]
            for v, marginal in enumerate(tagging["marginals"]):
                for label, p in marginal.items():
                    mass = sum(math.exp(score) for labels, score in some if labels[v] == label)
                    assert p == pytest.approx(mass / total, abs=1e-5)
    assert result["objective"] == pytest.approx(objective, rel=1e-5)


@pytest.mark.parametrize(
    "loss",
    [
        "auto",
        "bethe",
        "trw",
        "mean-field",
        "pseudo-likelihood",
        "piecewise",
        "contrastive-divergence",
        "max-margin",
    ],
)
def test_edges_help_on_the_example(sepset, loss):
    data, test = EXAMPLES / "train.jsonl", EXAMPLES / "test.jsonl"
    train(sepset, [json.loads(line) | {"edges": []} for line in data.read_text().splitlines()])
    bare = lines(*(json.loads(line) | {"edges": []} for line in test.read_text().splitlines()))
    alone = sepset.json("eval m -", bare)["accuracy"]
    result = sepset.json(f"train {data} -o m --dev {test} --loss {loss} --quiet")
    scores = sepset.json(f"eval m {test}")
    assert scores["accuracy"] == result["dev_accuracy"] > alone
    assert scores["graphs"] == 20
    assert "venue:journal" in scores["labels"]


def test_patience_keeps_the_best_iteration(sepset):
    test = EXAMPLES / "test.jsonl"
    result = sepset.json(f"train {EXAMPLES}/train.jsonl -o m --dev {test} --patience 2")
    assert result["iterations"] == result["best_iteration"] + 2
    assert sepset.json(f"eval m {test}")["accuracy"] == result["dev_accuracy"]


def test_every_way_to_write_features_gives_its_names(sepset):
    features = {"n": 2, "t": True, "f": False, "w": "é\n", "in": {"x": 1}, "v": [1, 2], "s": ["p"]}
    nodes = [{"features": each, "label": 1.0} for each in (features, ["a", "b"], [0.5, 2], None)]
    train(sepset, [{"nodes": [*nodes, {"features": [], "label": "2"}]}])
    weights = sepset.records("inspect m --weights")
    names = {"n", "t", "w=é\n", "in.x", "v.0", "v.1", "s=p", "a", "b", "0", "1", "bias"}
    assert {w["feature"] for w in weights} == names
    assert sepset.json("inspect m")["kinds"] == {"node": ["1", "2"]}


def test_an_undirected_graph_does_not_depend_on_the_order_of_an_edge(sepset):
    def objective(ends):
        nodes = [{"label": "X"}, {"label": "Y"}, {"kind": "k", "label": "Z"}, {"label": "Y"}]
        links = [{"source": u, "target": v} for u, v in ends]
        graph = {
            "directed": False,
            "multigraph": False,
            "graph": {},
            "nodes": nodes,
            "links": links,
        }
        return train(sepset, [graph])["objective"]

    assert objective([(0, 1), (0, 3), (0, 2), (1, 2)]) == pytest.approx(
        objective([(0, 1), (3, 0), (2, 0), (1, 2)])
    )


def test_a_hidden_kind_learns_what_no_visible_one_can(sepset):
    def graph(x, y):
        hidden = {"kind": "h", "features": {"x": x, "y": y, "bias": 1}}
        nodes = [hidden, {"label": x == y}]
        return {"kinds": {"h": 4}, "nodes": nodes, "edges": [[0, 1]], "weight": 50}

    graphs = [graph(x, y) for x in (-1, 1) for y in (-1, 1)]
    train(sepset, graphs)
    scores = sepset.json("eval m -", lines(*graphs))
    assert (scores["tokens"], scores["accuracy"]) == (4, 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edges": [["a", "c"]]}, 'names the node "c", which is missing'),
        ({"edges": [["a", "a"]]}, 'names the node "a" twice'),
        ({"edges": [["a"]]}, "an edge lists 1 nodes"),
        ({"edges": [{"source": "a"}]}, '"source" and "target"'),
        ({"nodes": [{"id": "a"}, {"id": "a"}]}, 'two nodes have the id "a"'),
        ({"nodes": [{"lable": "X"}]}, 'unknown key "lable"'),
        ({"edegs": []}, 'unknown key "edegs"'),
        ({"nodes": None}, 'needs the key "nodes"'),
        ({"weight": -1}, "the weight is -1"),
        ({"nodes": [{"features": {"x": math.nan}}]}, "a finite number"),
        ({"nodes": [{"features": "x"}]}, "a list in [ ] or an object"),
        ({"nodes": [{"kind": "h"}], "edges": []}, 'no node of kind "h" has a label'),
        ({"directed": False}, "the tying symmetric here, but none before"),
        (grid(40), "too wide for the loss exact"),
        (grid(5) | {"factors": [list(range(25))]}, 'group "factor" has a table of 3.36e+07'),
        ({"edges": [{"nodes": ["a", "b"], "tying": "pots"}]}, '"pots" is not one of'),
        ({"nodes": [{"kind": "k", "label": k} for k in range(4000)], "edges": [[0, 1]]}, "1.6e+07"),
        ({"nodes": [{"label": ""}]}, '"label": null'),
        ({"edges": [{"nodes": ["a", "b"], "weight": 2}]}, '"features": {"weight"'),
    ],
    ids=range(19),
)
def test_a_fault_is_reported_with_its_line_and_example(sepset, change, message):
    Path("d.jsonl").write_text(lines(PAIR) + "\n" + lines({"id": "bad"} | PAIR | change, PAIR))
    error = sepset.error("train d.jsonl -o m --loss exact")
    assert error.startswith('sepset: d.jsonl:3: example "bad": ')
    assert message in error
    assert not Path("m").exists()


def test_an_undirected_factor_whose_order_would_matter_is_refused(sepset):
    graph = {"directed": False, "nodes": [{"kind": kind, "label": 0} for kind in "ABA"]}
    error = sepset.error("train - --format jsonl -o m", lines(graph | {"factors": [[0, 1, 2]]}))
    assert 'input:1: "directed" is false' in error
    assert 'several nodes of kind "A"' in error
    train(sepset, [graph | {"factors": [[0, 1], {"nodes": [0, 1, 2], "tying": "none"}]}])


def test_the_summary_names_the_losses_that_ran(sepset):
    summary = sepset("train - --format jsonl -o m --max-iterations 1", lines(grid(2), grid(30)))
    assert "1 of 2 graphs; the loss is exact on those and bethe on the others" in summary


def test_files_that_are_not_json_lines_are_refused(sepset):
    command = "train - --format jsonl -o m"
    assert "input:1: the line ends before" in sepset.error(command, json.dumps(PAIR, indent=1))
    assert "input:2: the line ends before" in sepset.error(command, lines(PAIR, PAIR)[:-3])
    assert "input:1: expected a graph in { }" in sepset.error(command, json.dumps([PAIR]))
    Path("d.jsonl").write_text(json.dumps(PAIR, indent=1))
    assert "d.jsonl:1: the line ends before" in sepset.error("train d.jsonl -o m")
    assert "no graphs" in sepset.error(command, "\n")
    assert 'no node has a "label"' in sepset.error(command, lines({"nodes": [{}]}))


def test_tagging_refuses_unknown_names_but_not_unknown_features(sepset, names):
    train(sepset, [PAIR])
    assert sepset.json("tag m", lines({"nodes": [{"features": ["new"]}]}))["nodes"] == ["0"]
    assert sepset.json("tag m", lines({"nodes": []}))["labels"] == []
    assert sepset("tag m", "") == ""
    assert 'no kind "k"' in sepset.error("tag m", lines({"nodes": [{"kind": "k"}]}))
    other = PAIR | {"edges": [{"nodes": ["a", "b"], "group": "g"}]}
    assert 'input:2: the model has no group "g"' in sepset.error("tag m", lines(PAIR, other))
    unseen = lines({"nodes": [{"label": "Z"}]})
    assert 'label "Z", which the model lacks' in sepset.error("tag m --keep-labels", unseen)
    assert sepset.json("eval m -", unseen)["accuracy"] == 0
    assert "--nbest does not apply to graphs" in sepset.error("tag m --nbest 2")
    assert "gone: cannot read" in sepset.error(f"tag gone {EXAMPLES}/test.jsonl")
    assert "holds graphs" in sepset.error(f"tag names.model {EXAMPLES}/test.jsonl")


def test_tagging_answers_each_line_as_it_arrives(sepset):
    train(sepset, [PAIR])
    with sepset.start("tag m") as process:
        for _ in range(2):
            print(json.dumps(PAIR), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["labels"] == ["X", "Y"]


def test_a_file_of_many_blocks_is_read_in_order(sepset):
    graphs = [PAIR | {"id": k, "meta": "x" * 1000} for k in range(3000)]
    Path("no-extension").write_text(lines(*graphs))
    assert sepset.json("train no-extension -o m --threads 3")["graphs"] == 3000
    tagged = sepset.records("tag m no-extension --threads 3")
    assert [int(each["id"]) for each in tagged] == list(range(3000))
    assert "input:3001: " in sepset.error("tag m --threads 3", lines(*graphs) + "{}\n{}\n")


def test_a_saved_model_tags_as_before_and_a_damaged_one_is_refused(sepset):
    first = (EXAMPLES / "test.jsonl").read_text().splitlines()[0]
    new = sepset.json(f"tag {SAVED}/version-1.model --marginals", first)
    old = json.loads((SAVED / "version-1.tagged").read_text())
    assert new["labels"] == old["labels"]
    assert new["marginals"] == [pytest.approx(each, abs=1e-5) for each in old["marginals"]]
    saved = (SAVED / "version-1.model").read_bytes()
    for damaged in (saved[:-9], saved[:200] + bytes([saved[200] ^ 1]) + saved[201:]):
        Path("m").write_bytes(damaged)
        assert sepset.error("inspect m").startswith("sepset: m: ")
