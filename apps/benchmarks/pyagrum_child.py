"""Times pyAgrum on all marginals of one model: pyagrum_child.py MODEL [VARIABLE STATE]..."""

import json
import os
import resource
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import pyagrum as gum

MEMORY = 8 << 30


def read_uai(path: str) -> Any:
    """pyAgrum's own reader orders the entries of a table otherwise than the format does."""
    words = iter(Path(path).read_text().split()[1:])

    def counted() -> list[str]:
        return [next(words) for _ in range(int(next(words)))]

    field = gum.MarkovRandomField()
    for v, states in enumerate(counted()):
        field.add(gum.RangeVariable(str(v), "", 0, int(states) - 1))
    scopes = [counted() for _ in range(int(next(words)))]
    products: dict[frozenset[str], Any] = {}  # It takes one factor for each set of variables.
    for scope in scopes:
        table = gum.Tensor()
        for name in reversed(scope):
            table.add(field.variable(name))
        table.fillWith([float(word) for word in counted()])
        key = frozenset(scope)
        products[key] = products[key] * table if key in products else table
    for table in products.values():
        field.addFactor(table)
    return field


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    gum.setNumberOfThreads(1)
    path, *words = sys.argv[1:]
    is_network = path.endswith(".bif")
    model = gum.loadBN(path) if is_network else read_uai(path)
    engine = gum.LazyPropagation if is_network else gum.ShaferShenoyMRFInference
    evidence = {int(v): int(state) for v, state in zip(words[::2], words[1::2], strict=True)}

    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        inference = engine(model)
        inference.setEvidence(evidence)
        inference.makeInference()
        posteriors = [inference.posterior(v) for v in range(model.size())]
        times.append(time.perf_counter() - start)
    marginals = [posterior.tolist() for posterior in posteriors]
    print(json.dumps({"seconds": statistics.median(times), "marginals": marginals}))


if __name__ == "__main__":
    main()
