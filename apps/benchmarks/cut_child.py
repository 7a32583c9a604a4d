"""The peers' side of cuts.py: `cut_child.py REPEATS cut|expansion|swap PROBLEM_FOLDER`.

Prints the least time of that many runs, and the energy.
"""

import sys
import time
from pathlib import Path

import gco
import maxflow
import numpy as np
from cut_problems import Array, Problem


def by_pymaxflow(problem: Problem) -> Array:
    steps = problem.weights.shape[-1]
    shape = problem.costs.shape[3 - steps : 3]
    graph = maxflow.Graph[float](np.prod(shape), steps * np.prod(shape))
    nodes = graph.add_grid_nodes(shape)
    for step in range(steps):
        structure = np.zeros((3,) * steps)
        structure[tuple(1 + (axis == steps - 1 - step) for axis in range(steps))] = 1
        graph.add_grid_edges(nodes, problem.weights[..., step].reshape(shape), structure, True)
    graph.add_grid_tedges(nodes, *(problem.costs[..., label].reshape(shape) for label in (1, 0)))
    graph.maxflow()
    return graph.get_grid_segments(nodes).view("u1")


def by_gco(problem: Problem, method: str) -> Array:
    right, down = problem.weights[0, :, :-1, 0].copy(), problem.weights[0, :-1, :, 1].copy()
    return gco.cut_grid_graph(problem.costs[0], problem.pairs[0, 0], down, right, algorithm=method)


def main() -> None:
    repeats, method, folder = sys.argv[1:]
    problem = Problem.load(Path(folder))
    seconds, energy = [], 0.0
    for _ in range(int(repeats)):
        start = time.perf_counter()
        labels = by_pymaxflow(problem) if method == "cut" else by_gco(problem, method)
        seconds.append(time.perf_counter() - start)
        energy = problem.energy(labels.reshape(problem.costs.shape[:3]))
    print(min(seconds, default=0), energy)


if __name__ == "__main__":
    main()
