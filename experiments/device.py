"""Check and time jaxnre on whatever device JAX finds. This needs no data files.

The benchmark's graph is a block model of the size of YouTube's, 1.1 million nodes and 4.9 million
edges. PyTorch Geometric runs beside it if it is installed.
"""

import argparse
import importlib.util
import os
import sys
import time
from collections.abc import Iterator

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leaves room for the peer

import jax
import numpy as np
import scipy.sparse.linalg

import jaxnre as nre
from experiments.contest import Contender, contend
from experiments.jobs import JOBS
from experiments.report import KEY, OWN_DATA, header, row
from experiments.scale import score_of_sample
from experiments.shapes import Inputs
from jaxnre.methods import METHODS

Check = tuple[str, float, float]  # what is measured, its error, and the error allowed


def parts() -> Iterator[Check]:
    """The product, the solver and the samplers, against SciPy and exact laws."""
    graph = nre.block_model(KEY, 5000).graph
    matrix, operator = graph.to_scipy().astype(float), nre.proximity.adjacency(graph)
    block = np.random.default_rng(0).random((5000, 32))
    yield (
        "Sparse product",
        np.max(abs(operator @ block - matrix @ block) / (matrix @ block + 1)),
        1e-5,
    )
    values = scipy.sparse.linalg.eigsh(matrix, 16, which="LA")[0][::-1]
    yield "Eigenvalues", np.abs(nre.linalg.eigh(KEY, operator, 16).values / values - 1).max(), 1e-4

    path, starts = nre.from_edges([(0, 1, 1.0), (1, 2, 3.0)]), np.zeros(100_000, int)
    rates = {"infection_rate": 2.0, "recovery_rate": 1.0}
    laws = {
        "Walks": (nre.sampling.walks(KEY, path, starts, walk_length=3)[:, 2] == 0, 1 / 4),
        "Biased walks": (
            nre.sampling.walks(KEY, path, starts, walk_length=3, p=0.5)[:, 2] == 0,
            0.4,
        ),
        "Cascades": (nre.sampling.cascades(KEY, path, starts, **rates).nodes[:, 1] == 1, 2 / 3),
        "Outbreaks": (
            nre.sampling.infection_times(KEY, path, starts, **rates)[:, 1] < np.inf,
            2 / 3,
        ),
    }
    for name, (happened, chance) in laws.items():
        yield name, abs(happened.mean() - chance), 0.006


def methods() -> Iterator[Check]:
    """Each method for a plain or attributed graph gives the same bits twice, and finds blocks."""
    graph, labels = nre.block_model(KEY, 2000, num_blocks=4, mixing=0.2)
    start = nre.embed(KEY, graph, dim=16)
    graph = graph.with_features(start.vectors)
    for name, entry in METHODS.items():
        if entry.family in OWN_DATA:
            continue
        arguments = (KEY, graph) if entry.takes == "graph" else (graph, start)
        settings = {"dim": 24} if entry.takes == "graph" else {}
        if "labels" in entry.needs:
            settings |= {"labels": labels, "train": np.arange(200)}
        first, second = (entry.function(*arguments, **settings).vectors for _ in range(2))
        yield f"{name}: entries that differ between two runs", np.sum(first != second), 0
        wrong = 100 - score_of_sample(np.asarray(nre.linalg.normalize(first)), labels)
        yield f"{name}: % of nodes misclassified", wrong, 10
        jax.clear_caches()


def other_methods() -> Iterator[Check]:
    """Each of the others gives the same bits twice."""
    inputs = Inputs("bipartite", 300)
    for name, entry in METHODS.items():
        if entry.family in OWN_DATA:
            run = JOBS[name].prepare(inputs)
            differing = np.sum(run().vectors != run().vectors)
            yield f"{name}: entries that differ between two runs", differing, 0
            jax.clear_caches()


def benchmark(num_nodes: int) -> None:
    """`embed` and DeepWalk with their defaults. The time includes fetching the vectors."""
    graph, labels = nre.block_model(KEY, num_nodes, mean_degree=9)
    print(f"\n{graph}")
    header("Method", "Cold s", "Warm s", "Micro-F1", "Same bits")
    for method in nre.embed, nre.deepwalk:
        seconds, results = [], []
        for _ in range(2):
            start = time.perf_counter()
            results.append(np.asarray(method(KEY, graph).vectors))
            seconds.append(f"{time.perf_counter() - start:.1f}")
        score = f"{score_of_sample(results[0], labels):.2f}"
        row(method.__name__, *seconds, score, str(np.array_equal(*results)))
    if importlib.util.find_spec("torch_geometric"):
        peer = contend(Contender("", "installed", "pytorch_geometric", {}, 1, limit=3600), graph)
        cells = ["stopped after an hour", "", ""]
        if peer.seconds:
            cells = [
                f"{peer.seconds[0]:.1f}",
                "",
                f"{score_of_sample(peer.results[0], labels):.2f}",
            ]
        row("PyTorch Geometric's Node2Vec, one epoch", *cells, "")


def main() -> int:
    """Print both tables. The exit status is 1 if a check fails."""
    parser = argparse.ArgumentParser(prog="python -m experiments.device", description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_100_000, help="of the benchmark's graph")
    options, failed = parser.parse_args(), False
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    header("Check", "Error", "Allowed", "Verdict")
    for group in parts, methods, other_methods:
        for name, error, allowed in group():
            failed |= not (passed := bool(error <= allowed))
            row(name, f"{float(error):.2g}", f"{allowed:g}", "ok" if passed else "FAILED")
    benchmark(options.nodes)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
