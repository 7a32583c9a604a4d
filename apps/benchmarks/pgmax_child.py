"""Times compiled PGMax on one core, on the grid that `sweeps` wrote, and prints JSON.

Usage: pgmax_child.py FOLDER LABELS ITERATIONS
"""

import json
import os
import statistics
import sys
import time
from pathlib import Path

import jax
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup

REPEATS = 3


def main(folder: Path, labels: int, iterations: int) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Before JAX starts its threads.
    jax.config.update("jax_platforms", "cpu")
    unary = np.fromfile(folder / "unary", np.float32).reshape(-1, labels)
    edges = np.fromfile(folder / "edges", np.uint32).reshape(-1, 2)
    tables = np.fromfile(folder / "tables", np.float32).reshape(-1, labels, labels)
    ours = np.fromfile(folder / "beliefs", np.float32).reshape(-1, labels)

    variables = vgroup.NDVarArray(num_states=labels, shape=(len(unary),))
    names = variables[:]
    graph = fgraph.FactorGraph(variable_groups=variables)
    graph.add_factors(
        fgroup.PairwiseFactorGroup(
            variables_for_factors=[[names[a], names[b]] for a, b in edges.tolist()],
            log_potential_matrix=tables,
        )
    )
    bp = infer.build_inferer(graph.bp_state, backend="bp")
    start = bp.init(evidence_updates={variables: unary})
    inputs = jax.device_put((start.log_potentials, start.ftov_msgs, start.evidence))

    def run(*arrays: jax.Array) -> jax.Array:
        end = bp.run(infer.BPArrays(*arrays), num_iters=iterations, damping=0.0, temperature=1.0)
        messages: jax.Array = end.ftov_msgs
        return messages

    compiled = jax.jit(run).lower(*inputs).compile()
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        messages = compiled(*inputs).block_until_ready()
        times.append(time.perf_counter() - began)
    arrays = infer.BPArrays(start.log_potentials, messages, start.evidence)
    theirs = np.asarray(infer.get_marginals(bp.get_beliefs(arrays))[variables])
    difference = float(np.abs(theirs - ours).max())
    print(json.dumps({"sweep": statistics.median(times) / iterations, "difference": difference}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
