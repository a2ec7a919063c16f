"""Progressive answers and estimates of cost. These are timed, so run nothing else meanwhile."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import jax

import jaxnre as nre
from experiments.report import KEY, header, row
from experiments.scale import score_of_sample

GRAPHS: dict[str, Callable[[], nre.Dataset]] = {
    "dblp_authors": lambda: nre.datasets.load("dblp_authors"),
    "deezer_hu": lambda: nre.datasets.load("deezer_hu"),
    "100,000 nodes, mixing 0.5": lambda: nre.block_model(KEY, 10**5, num_blocks=30, mixing=0.5),
    "1,000,000 nodes": lambda: nre.block_model(KEY, 10**6),
}


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    began = time.perf_counter()
    result = jax.block_until_ready(run())
    return time.perf_counter() - began, result


def _arrivals(graph: nre.Graph) -> Iterator[tuple[float, nre.Embedding]]:
    began = time.perf_counter()
    for embedding in nre.progressive(KEY, graph):
        yield time.perf_counter() - began, embedding


def stages() -> None:
    """When each stage of `progressive` arrives, and its Micro-F1 on one split."""
    header("Graph", "Stage", "Cold s", "Share", "Warm s", "Share", "Micro-F1", "Share")
    for name, load in GRAPHS.items():
        graph, labels = load()
        jax.clear_caches()
        cold, (warm, fits) = [x for x, _ in _arrivals(graph)], zip(*_arrivals(graph), strict=True)
        scores = [score_of_sample(fit.vectors, labels) for fit in fits]
        for k in range(len(fits)):
            pairs = ((f"{x[k]:.1f}", f"{x[k] / x[-1]:.0%}") for x in (cold, warm, scores))
            row(name, k + 1, *(cell for pair in pairs for cell in pair))


def estimates() -> None:
    """`estimate_seconds` beside the clock."""
    graphs = {x: lambda x=x: nre.datasets.load(x) for x in ("cora", "blogcatalog")}
    jobs = [(nre.embed, name, load) for name, load in (graphs | GRAPHS).items()]
    jobs += [(m, x, graphs[x]) for m in (nre.deepwalk, nre.line) for x in graphs]
    header("Method", "Graph", "Cold s", "Estimate", "Warm s", "Estimate", "Estimating took")
    for method, name, load in jobs:
        graph = load().graph
        jax.clear_caches()
        seconds, estimate = timed(lambda: nre.estimate_seconds(method, KEY, graph))  # noqa: B023
        jax.clear_caches()
        cold, warm = (timed(lambda: method(KEY, graph))[0] for _ in range(2))  # noqa: B023
        cells = cold, sum(estimate), warm, estimate.running, seconds
        row(method.__name__, name, *(f"{x:.1f}" for x in cells))
