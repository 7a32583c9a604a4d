"""From equal starting values, Baum-Welch follows hmmlearn iteration by iteration."""

import json
from pathlib import Path

import pytest

hmm = pytest.importorskip("hmmlearn.hmm")
np = pytest.importorskip("numpy")

ITERATIONS = 8
LENGTHS = [700, 30, 1, 269]


def categorical(random, states, settings):
    peer = hmm.CategoricalHMM(states, **settings)
    peer.emissionprob_ = random.dirichlet(np.ones(5), states)
    return peer, {"symbols": list(range(5)), "probabilities": peer.emissionprob_.tolist()}


def poisson(random, states, settings):
    peer = hmm.PoissonHMM(states, **settings)
    peer.lambdas_ = random.uniform(1, 9, (states, 2))
    return peer, {"rates": peer.lambdas_.tolist()}


def gaussian(random, states, settings, covariance="diagonal"):
    kind = "diag" if covariance == "diagonal" else covariance
    peer = hmm.GaussianHMM(states, kind, **{"covars_prior": 0} | settings)
    peer.n_features, peer.means_ = 2, random.normal(size=(states, 2))
    matrix = np.array([[1, 0.3], [0.3, 2]])
    peer.covars_ = {
        "diag": np.tile([1.0, 2.0], (states, 1)),
        "spherical": np.ones(states),
        "full": np.tile(matrix, (states, 1, 1)),
        "tied": matrix,
    }[kind]
    model = {"covariance": covariance, "means": peer.means_.tolist()}
    if kind in ("full", "tied"):
        return peer, model | {"covariances": peer.covars_.tolist()}
    return peer, model | {"variances": peer.covars_.diagonal(axis1=1, axis2=2).tolist()}


def mixture(random, states, settings):
    """hmmlearn takes a mixture's variances about the old means, so here the means are frozen."""
    peer = hmm.GMMHMM(states, n_mix=2, params="stcw", **settings)
    peer.weights_ = random.dirichlet([5, 5], states)
    peer.means_, peer.covars_ = random.normal(size=(states, 2, 2)), np.ones((states, 2, 2))
    model = {"weights": peer.weights_, "means": peer.means_, "variances": peer.covars_}
    return peer, {key: array.tolist() for key, array in model.items()}


def compare(sepset, make, states, options="", **settings):
    random = np.random.default_rng(0)
    settings |= {"n_iter": ITERATIONS, "tol": -np.inf, "init_params": ""}
    peer, model = make(random, states, settings)
    peer.startprob_ = random.dirichlet(np.ones(states))
    peer.transmat_ = random.dirichlet(np.ones(states), states)
    model |= {"start": peer.startprob_.tolist(), "transitions": peer.transmat_.tolist()}
    Path("start.json").write_text(json.dumps(model))
    data, _ = peer.sample(sum(LENGTHS), random_state=1)
    table = np.column_stack([np.repeat(range(len(LENGTHS)), LENGTHS), data])
    np.savetxt("d.csv", table, fmt="%.17g", delimiter=",")
    reading = "d.csv --sequence-column 0"
    peer.fit(data, LENGTHS)
    fit = sepset.json(
        f"hmm fit {reading} -o m.json --init start.json --tolerance 0 "
        f"--max-iterations {ITERATIONS} {options}"
    )
    assert fit["log_likelihood"] == pytest.approx(peer.score(data, LENGTHS), rel=1e-9)
    decoded = sepset.json(f"hmm decode m.json {reading}")["sequences"]
    best = sum(sequence["log_probability"] for sequence in decoded)
    assert best == pytest.approx(peer.decode(data, LENGTHS)[0], rel=1e-9)
    return fit, peer, data


@pytest.mark.parametrize("states", [2, 5, 14])
@pytest.mark.parametrize("make", [categorical, poisson, gaussian, mixture])
def test_each_iteration_agrees(sepset, make, states):
    fit, peer, _ = compare(sepset, make, states, "--freeze means" if make is mixture else "")
    assert fit["objectives"][:-1] == pytest.approx(list(peer.monitor_.history), rel=1e-9)


@pytest.mark.parametrize("covariance", ["full", "spherical", "tied"])
def test_other_covariances_and_their_criteria_agree(sepset, covariance):
    fit, peer, data = compare(sepset, lambda *given: gaussian(*given, covariance), 3)
    assert fit["objectives"][:-1] == pytest.approx(list(peer.monitor_.history), rel=1e-9)
    assert fit["aic"] == pytest.approx(peer.aic(data, LENGTHS))
    assert fit["bic"] == pytest.approx(peer.bic(data, LENGTHS))


def test_priors_agree(sepset):
    options = "--start-prior 1 --transition-prior 2 --emission-prior 3"
    compare(
        sepset, categorical, 3, options, startprob_prior=2, transmat_prior=3, emissionprob_prior=4
    )
    options = "--mean-prior 1 --mean-weight 9 --scatter-prior 4 --scatter-weight 6"
    compare(
        sepset, gaussian, 3, options, means_prior=1, means_weight=9, covars_prior=4, covars_weight=7
    )
