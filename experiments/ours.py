"""jaxnre's side of the benchmark."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import scipy.linalg  # noqa: F401  (JAX imports it on first use, and imports are not timed)
from worker import features_in, serve

import jaxnre as nre

Run = Callable[[int], Any]


def method(adjacency: Any, name: str, **settings: Any) -> Run:
    """Any method, called plainly."""
    graph, function = nre.from_scipy(adjacency), getattr(nre, name)
    return lambda seed: np.asarray(function(jax.random.key(seed), graph, **settings).vectors)


def attributed(adjacency: Any, path: str, name: str, seeds: int = 0, **settings: Any) -> Run:
    """A method for features. A network gives its classes; with `seeds`, that many under `vmap`."""
    given, function = np.load(path), getattr(nre, name)
    graph = nre.from_scipy(adjacency, features_in(given))
    if "num_epochs" not in settings:
        return lambda seed: np.asarray(function(jax.random.key(seed), graph, **settings).vectors)
    labels, train = given["labels"], given["train"]

    def classes(key: jax.Array) -> Any:
        return function(key, graph, labels=labels, train=train, **settings).memberships

    if not seeds:
        return lambda seed: np.asarray(classes(jax.random.key(seed)))
    return lambda seed: np.asarray(jax.vmap(classes)(jax.random.split(jax.random.key(seed), seeds)))


def neu(adjacency: Any) -> Run:
    """NEU, of random vectors."""
    graph = nre.from_scipy(adjacency)
    vectors = jax.random.normal(jax.random.key(0), (graph.num_nodes, 128))
    return lambda seed: np.asarray(nre.neu(graph, vectors).vectors)


def walks(adjacency: Any, p: float = 1, q: float = 1) -> Run:
    """Ten walks of 80 from every node."""
    graph = nre.from_scipy(adjacency)
    starts = np.tile(np.arange(graph.num_nodes), 10)
    return lambda seed: np.asarray(
        nre.sampling.walks(jax.random.key(seed), graph, starts, p=p, q=q)
    )


def eigenpairs(adjacency: Any) -> Run:
    """The 128 eigenvalues of largest magnitude, with their vectors."""
    graph = nre.from_scipy(adjacency)

    def run(seed: int) -> Any:
        matrix = nre.proximity.adjacency(graph)
        return np.asarray(
            nre.linalg.eigh(jax.random.key(seed), matrix, 128, which="magnitude").values
        )

    return run


def arope_sweep(adjacency: Any, count: int) -> Run:
    """A plain `vmap` over weight vectors."""
    graph, weights = nre.from_scipy(adjacency), np.geomspace(0.001, 1, count)[:, None] ** [0, 1, 2]

    def run(seed: int) -> Any:
        key = jax.random.key(seed)
        return np.asarray(jax.vmap(lambda w: nre.arope(key, graph, weights=w))(weights).vectors)

    return run


def outbreaks(adjacency: Any) -> Run:
    """A whole SIR outbreak from each of the first 64 nodes, at rates 0.1 and 1."""
    graph, sources = nre.from_scipy(adjacency), np.arange(64)
    return lambda seed: np.asarray(
        nre.sampling.infection_times(jax.random.key(seed), graph, sources)
    )


def cascades(adjacency: Any) -> Run:
    """Five SI cascades of 80 nodes from every node."""
    graph = nre.from_scipy(adjacency)
    sources = np.tile(np.arange(graph.num_nodes), 5)

    def run(seed: int) -> Any:
        found = nre.sampling.cascades(jax.random.key(seed), graph, sources, max_size=80)
        return np.asarray(found.times)

    return run


def graphlets(adjacency: Any) -> Run:
    """All 73 orbits."""
    graph = nre.from_scipy(adjacency)
    return lambda seed: nre.graphlet_degrees(graph)


def tokens(adjacency: Any, name: str, guided: bool = False, **settings: Any) -> Run:
    """A trained method on 800 tokens a node, with its graphlets counted beforehand."""
    graph = nre.from_scipy(adjacency)
    if name == "cl_walk":
        settings["roles"] = nre.proximity.role_features(nre.graphlet_degrees(graph, size=4))
    if guided:
        labels = nre.datasets.load("blogcatalog").labels
        settings |= {"labels": labels, "train": np.arange(0, len(labels), 100)}
    return method(adjacency, name, **settings)


def read(adjacency: Any, path: str) -> Run:
    """A file of edges, with nothing said about it."""
    import polars  # noqa: F401  (imports are not timed)

    def run(seed: int) -> Any:
        graph = nre.read_graph(path)
        return graph.num_nodes, int(graph.num_arcs)

    return run


def sweep(adjacency: Any, path: str, name: str) -> Run:
    """Micro-F1 at orders 1 to 8."""
    data, orders = nre.Dataset(nre.from_scipy(adjacency), np.load(path)), range(1, 9)
    grid = {
        "netmf": {"window": orders},
        "grarep": {"order": orders, "dim": [8 * 128]},
        "arope": {"weights": np.tri(8) * 0.01 ** np.arange(8)},
    }[name]

    def run(seed: int) -> Any:
        table = nre.evaluate.sweep(getattr(nre, name), data, grid, seeds=[seed], num_splits=5)
        return nre.evaluate.summarize(table)["micro_f1"].to_numpy()

    return run


if __name__ == "__main__":
    serve(globals())
