"""Score the methods on real graphs, and print Markdown tables.

Scores are means over 3 keys and 10 splits with 10% of the labels, unless a row says otherwise.
"""

import argparse
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxnre as nre
from experiments.contest import Contender, contend
from jaxnre.methods import METHODS

KEYS = [jax.random.key(seed) for seed in range(3)]


def score(vectors: Any, labels: np.ndarray, **protocol: Any) -> str:
    """Micro- and Macro-F1. The splits are the same for everyone."""
    scores = nre.evaluate.node_classification(KEYS[0], np.asarray(vectors), labels, **protocol)
    return f"{100 * scores.micro_f1.mean():.2f} / {100 * scores.macro_f1.mean():.2f}"


def fitted(method: Callable[..., nre.Embedding], graph: nre.Graph, **settings: Any) -> list[Any]:
    """The vectors for each key."""
    return [method(key, graph, **settings).vectors for key in KEYS]


def row(*cells: str) -> None:
    """Print a line of a table."""
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells: str) -> None:
    """Start a table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def papers() -> None:
    """The papers' settings. The benchmark scores GraRep and NetMF, whose defaults are those."""
    header("Method", "Graph", "Micro / Macro-F1")
    graph, labels = nre.datasets.load("blogcatalog")
    vectors = fitted(nre.deepwalk, graph, num_walks=80, walk_length=40)
    row("DeepWalk, 80 walks of 40", "BlogCatalog", score(vectors, labels))
    for num_walks in 10, 20:
        vectors = fitted(nre.node2vec, graph, p=0.25, q=0.25, num_walks=num_walks)
        name = f"node2vec (0.25, 0.25), {num_walks} walks of 80, 50% of labels"
        row(name, "BlogCatalog", score(vectors, labels, train_ratio=0.5))
    graph, labels = nre.datasets.load("cora")
    vectors = fitted(nre.deepwalk, graph)
    row("DeepWalk", "Cora", score(vectors, labels))
    row("DeepWalk + NEU", "Cora", score([nre.neu(graph, v).vectors for v in vectors], labels))


def gensim() -> None:
    """DeepWalk beside PecanPy and gensim (one seed), both with their defaults."""
    header("Graph", "jaxnre", "PecanPy + gensim")
    for name in "cora", "wiki", "ppi", "github":
        graph, labels = nre.datasets.load(name)
        theirs = contend(Contender("", "peers", "pecanpy", {}, 1), graph).results
        row(name, score(fitted(nre.deepwalk, graph), labels), score(theirs, labels))


def methods() -> None:
    """Every method with its defaults and one key, beside the node's degree alone."""
    sets = {name: nre.datasets.load(name) for name in ("cora", "wiki", "ppi", "airports_europe")}
    header("Method", *sets)
    row("log degree", *(score(np.log1p(g.degrees)[:, None], y) for g, y in sets.values()))
    for name, entry in METHODS.items():
        if entry.takes == "graph":
            row(name, *(score(entry.function(KEYS[0], g).vectors, y) for g, y in sets.values()))
    rescaled(sets)


def rescaled(sets: dict[str, nre.Dataset]) -> None:
    """The methods whose vectors, as their papers define them, are too short for C = 1."""
    for method in nre.hope, nre.laplacian_eigenmaps:
        unit = [(nre.linalg.normalize(method(KEYS[0], g).vectors), y) for g, y in sets.values()]
        row(f"{method.__name__}, rows of length 1", *(score(*pair) for pair in unit))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (papers, gensim, methods)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()
