"""`sepset learn`: Markov random fields from samples."""

import itertools
import json
import math
import random
from collections import Counter
from pathlib import Path

import pytest

DAYS = Path(__file__).parents[2] / "apps/examples/graphs/days.csv"
TABLE = "a,b\n" + "x,0\n" * 6 + "x,1\n" * 2 + "y,0\n" + "y,1\n" * 7


def factors(path):
    return json.loads(Path(path).read_text())["factors"]


def log_table(factor):
    return factor.get("log_weights") or [[math.log(x) for x in row] for row in factor["weights"]]


def couplings(path):
    found = {}
    for factor in factors(path):
        if len(factor["scope"]) == 2:
            (a, b), (c, d) = log_table(factor)
            found[tuple(map(int, factor["scope"]))] = (a - b - c + d) / 4
    return found


def ising(sepset, samples):
    """Writes an 8 by 8 grid and exact samples of it, and gives its couplings."""
    draw = random.Random(7)
    edges = [(v, v + 1) for v in range(64) if v % 8 < 7] + [(v, v + 8) for v in range(56)]
    truth = {edge: draw.choice([-1, 1]) * draw.uniform(0.2, 0.6) for edge in edges}
    tables = [{"scope": [v], "log_weights": [0, draw.uniform(-0.4, 0.4)]} for v in range(64)]
    tables += [{"scope": edge, "log_weights": [j, -j, -j, j]} for edge, j in truth.items()]
    Path("true.json").write_text(json.dumps({"variables": [2] * 64, "factors": tables}))
    Path("samples.csv").write_text(sepset(f"infer true.json --task sample --samples {samples}"))
    return truth


def test_selection_recovers_an_ising_grid_on_any_number_of_threads(sepset):
    truth = ising(sepset, 5000)
    found = []
    for threads in (1, 3):
        sepset(f"learn samples.csv -o learnt.json --threads {threads}")
        found.append(set(couplings("learnt.json")))
    assert found[0] == found[1] >= set(truth)
    assert len(found[0]) <= len(truth) + 1  # Of the 1,904 other pairs.


@pytest.mark.parametrize("loss", ["exact", "pseudo-likelihood", "contrastive-divergence"])
def test_the_error_of_the_weights_falls_as_samples_grow(sepset, loss):
    errors = []
    for samples in (200, 2000, 20000):
        truth = ising(sepset, samples)
        sepset(f"learn samples.csv --graph true.json -o learnt.json --loss {loss}")
        found = couplings("learnt.json")
        errors.append(math.sqrt(sum((found[e] - j) ** 2 for e, j in truth.items()) / len(truth)))
    assert errors[0] > 2 * errors[1] > 4 * errors[2]
    assert errors[2] < 0.015


def test_a_fixed_penalty_selects_what_a_plain_lasso_does(sepset):
    np = pytest.importorskip("numpy")
    ising(sepset, 400)
    data = np.loadtxt("samples.csv", delimiter=",", skiprows=1)[:, :24]
    np.savetxt("samples.csv", data, fmt="%d", delimiter=",")
    x, spread, penalty = (data - data.mean(0)) / data.std(0), data.std(0), 0.08
    weights, bias = np.zeros((24, 24)), np.zeros(24)
    for _ in range(1000):  # Proximal gradient, for all variables at once.
        error = 1 / (1 + np.exp(-x @ weights - bias)) - data
        bias -= 0.5 * error.mean(0)
        weights -= 0.5 * x.T @ error / len(x)
        weights = np.sign(weights) * np.maximum(abs(weights) - 0.5 * penalty * spread, 0)
        np.fill_diagonal(weights, 0)
    pull = abs(x.T @ error) / len(x) / (penalty * spread)
    for rule, join in (("and", np.logical_and), ("or", np.logical_or)):
        sepset(f"learn samples.csv -o learnt.json --no-header --penalty {penalty} --rule {rule}")
        sure, possible = (
            {(u, v) for u, v in np.argwhere(join(chosen, chosen.T)) if u < v}
            for chosen in (abs(weights) > 0.01, pull > 0.98)
        )
        assert sure <= set(couplings("learnt.json")) <= possible
        assert len(sure) > 0.8 * len(possible)


def test_the_example_gives_a_graph_with_names(sepset):
    test = DAYS.with_name("days-test.csv")
    full = sepset.json(f"learn {DAYS} -o days.json --test {test}")
    edges = {"-".join(f["scope"]) for f in factors("days.json") if len(f["scope"]) == 2}
    assert edges == {
        *("season-sky", "season-heating", "sky-umbrella", "sky-traffic"),
        *("workday-traffic", "workday-heating", "traffic-late"),
    }
    answer = sepset.json("infer days.json --given sky=rain")
    assert answer["marginals"][answer["variables"].index("umbrella")][1] > 0.7
    tree = sepset.json(f"learn {DAYS} -o tree.uai --structure chow-liu --test {test}")
    assert tree["edges"] == 6
    assert tree["test_log_likelihood"] < full["test_log_likelihood"]


def test_a_saturated_fit_has_the_entropy_of_the_samples(sepset):
    Path("t.csv").write_text(TABLE)
    result = sepset.json("learn t.csv -o t.json --structure chow-liu --l2 1e-8 --test t.csv")
    shares = [count / 16 for count in Counter(TABLE.split()[1:]).values()]
    expected = sum(p * math.log(p) for p in shares)
    assert result["test_log_likelihood"] == pytest.approx(expected, abs=1e-5)
    assert result["objective"] == pytest.approx(-16 * expected, abs=1e-4)


def test_missing_cells_are_summed_out(sepset):
    Path("t.csv").write_text(TABLE + "x,\n" * 8 + "x,NA\n" * 8)
    sepset("learn t.csv -o t.json --structure chow-liu --l2 1e-8")
    a, b = sepset.json("infer t.json")["marginals"]
    assert a[0] == pytest.approx(24 / 32, abs=2e-3)
    assert b[0] == pytest.approx(24 / 32 * 6 / 8 + 8 / 32 * 1 / 8, abs=2e-3)


SAME = {
    "crlf and mark": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "semicolons and title": "Survey;\n;\n" + TABLE.replace(",", ";"),
    "spaces": TABLE.replace(",", "  "),
    "quotes and empty rows": TABLE.replace("x", '"x"').replace("\ny", "\n,\n y"),
    "floats": TABLE.replace("y,1", "y,1.0"),
    "index": "".join(f"{k or ''},{line}\n" for k, line in enumerate(TABLE.split())),
}


@pytest.mark.parametrize("name", SAME)
def test_tables_read_alike_however_they_were_saved(sepset, name):
    command = "learn - -o - --structure chow-liu"
    assert sepset(command, SAME[name]) == sepset(command, TABLE)


def test_a_weight_stands_for_repeats(sepset):
    weighted = "n,a,b\n6,x,0\n2,x,1\n1,y,0\n7,y,1\n0,y,0\n"
    first = sepset.json("learn - -o t.json --weight-column n", weighted)
    second = sepset.json("learn - -o t.json", TABLE)
    assert (first["samples"], first["edges"]) == (16, 1)
    assert first["objective"] == pytest.approx(second["objective"], rel=1e-5)


def test_a_given_graph_is_matched_by_name_and_keeps_its_zeros(sepset):
    variables = {"b": ["NA", "-x", "TRUE"], "a": ["1", "0"]}
    table = {"scope": ["b", "a"], "weights": [[1, 0], [1, 1], [1, 1]]}
    Path("g.json").write_text(json.dumps({"variables": variables, "factors": [table]}))
    rows = "note,A,b,count\nhi,1,NA,4\nho,0.0,'-x,1\nhu,1,true,3\n"
    sepset("learn - --graph g.json -o fit.json --l2 1e-6", rows)
    b, a = sepset.json("infer fit.json")["marginals"]
    assert b + a == pytest.approx([4 / 8, 1 / 8, 3 / 8, 7 / 8, 1 / 8], abs=1e-3)
    assert sepset.json("infer fit.json --given b=NA")["marginals"][1] == [1, 0]
    for bad, message in [
        ("a,b\n1,NA\n0,NA\n", "input:3: the graph's factor 0 forbids b=NA a=0"),
        ("a,b\n1,NA\n1,maybe\n", 'input:3: "maybe" is not among the states of variable "b"'),
        ("a,c\n1,NA\n", 'variable "b" has no column'),
    ]:
        assert message in sepset.error("learn - --graph g.json -o bad.json", bad)


def gate_beside_a_clique(table, coins):
    """Writes a graph with `table` on 0, 1 and 2, and samples in which 2 is 0 OR 1."""
    size = 3 + coins
    tables = [{"scope": [0, 1, 2], "weights": table}]
    tables += [{"scope": p, "weights": [1] * 4} for p in itertools.combinations(range(3, size), 2)]
    Path("g.json").write_text(json.dumps({"variables": [2] * size, "factors": tables}))
    draw = random.Random(0)
    gates = [[0, 0, 0]] * 360 + [[0, 1, 1], [1, 0, 1]] * 19 + [[1, 1, 1]] * 2
    rows = [range(size)] + [gate + draw.choices([0, 1], k=coins) for gate in gates]
    Path("t.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


OR_GATE = [1, 0, 0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize(("coins", "loss"), [(4, "exact"), (30, "bethe")])
def test_the_default_loss_fits_states_that_no_single_move_connects(sepset, coins, loss):
    gate_beside_a_clique(OR_GATE, coins)
    assert sepset.json("learn t.csv --graph g.json -o fit.json --tolerance 1e-6")["loss"] == loss
    marginals = sepset.json("infer fit.json --method bp")["marginals"]
    assert marginals[0][1] == pytest.approx(21 / 400, abs=5e-3)


@pytest.mark.parametrize(
    ("table", "loss"), [([1] * 8, "pseudo-likelihood"), (OR_GATE, "exact")], ids=["free", "gate"]
)
def test_a_dense_clique_is_dear_but_worth_it_without_single_moves(sepset, table, loss):
    gate_beside_a_clique(table, 21)
    assert sepset.json("learn t.csv --graph g.json -o fit.json --max-iterations 0")["loss"] == loss


@pytest.mark.parametrize("loss", ["pseudo-likelihood", "contrastive-divergence"])
def test_losses_of_single_moves_need_connected_states(sepset, loss):
    command = f"learn t.csv --graph g.json -o fit.json --loss {loss}"
    gate_beside_a_clique(OR_GATE, 2)
    assert "Use auto, exact or bethe" in sepset.error(command)
    assert not Path("fit.json").exists()
    gate_beside_a_clique([1, 1, 0, 1, 0, 1, 0, 1], 2)  # With 0 0 1, there is a way from 0 0 0.
    sepset(command)
    assert sepset.json("infer fit.json")["marginals"][0][0] > 0.5


def test_piecewise_names_the_first_missing_cell(sepset):
    error = sepset.error("learn - -o t.json --loss piecewise", TABLE + "x,\n,1\n")
    assert 'input:18: column "b" has no value' in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no samples"),
        ("a,b\n", "a header, but no samples"),
        (TABLE + "x\n", "input:18: this row has 1 cells, but line 1 has 2"),
        (TABLE + '"x,1\n', "input:18: a quotation mark is never closed"),
        (TABLE + "X,1\n", 'input:18: column "a" has both "x" and "X"'),
        (TABLE + "Total,9\n", "input:18: this looks like a total"),
        (TABLE + TABLE, "repeat of the header"),
        (TABLE[4:], "--no-header"),
        (TABLE.replace("b", "a"), 'two columns are named "a"'),
        (TABLE.replace("b", "weight"), "--weight-column none"),
        ("a,b\nx,\ny,?\n", 'column "b" has no values'),
        ("id,b\n" + "".join(f"{k},0\n" for k in range(20)), "differs in every row"),
        ("t,b\n" + "".join(f"{k / 7},0\n" for k in range(999)), "more than 100 different"),
    ],
    ids=range(13),
)
def test_a_doubtful_table_is_refused(sepset, text, message):
    assert message in sepset.error("learn - -o t.json", text)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o t.bif", ".json, .uai or .fg"),
        ("-o nowhere/t.json", "nowhere/t.json"),
        ("-o t.json --structure chow-liu --rule and", "--structure neighbourhood"),
        ("-o t.json --format uai", "--graph file"),
        ("-o t.json --penalty 0", "above 0"),
        ("-o t.json --weight-column a", 'input:2: the weight "x"'),
        ("-o t.json --ignore c", 'no column "c"'),
    ],
)
def test_bad_options_are_refused(sepset, options, message):
    assert message in sepset.error(f"learn - {options}", TABLE)
