"""Quality on large graphs, and by the routes that are made for them."""

import numpy as np

import jaxnre as nre
from experiments.defaults import fitted, score
from experiments.report import KEY, header, row


def score_of_sample(vectors: np.ndarray, labels: np.ndarray) -> float:
    """Micro-F1 with 10% of the labels of the first 200,000 nodes, which are in random order."""
    vectors, labels = vectors[:200_000], labels[:200_000]
    return 100 * float(
        nre.evaluate.node_classification(KEY, vectors, labels, num_splits=1).micro_f1
    )


def routes() -> None:
    """The sketches (3 keys) beside the exact routes (1 key). `github` needs 13 GiB for those."""
    header("Graph", "Method", "Exact", "Sketch")
    for name in "blogcatalog", "ppi", "github":
        graph, labels = nre.datasets.load(name)
        for method in nre.netmf, nre.grarep:
            exact = np.asarray(method(KEY, graph, route="exact").vectors)
            sketches = fitted(method, graph, route="sketch")
            row(name, method.__name__, score(exact, labels), score(sketches, labels))
