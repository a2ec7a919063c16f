"""Walklets' picture of what each scale holds."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path

import jaxnre as nre
from experiments.report import KEY, header, row

SCALES = 1, 3, 5


def walklets() -> Any:
    """Walklets' heat maps on Cora: the distance from one paper at scales 1, 3 and 5."""
    adjacency = nre.datasets.load("cora").graph.to_scipy()
    components = connected_components(adjacency)[1]
    largest = components == np.bincount(components).argmax()
    graph = nre.from_scipy(adjacency[largest][:, largest])
    node = int(np.flatnonzero(np.asarray(graph.degrees) == 10)[0])  # well cited, and no hub
    embedding = nre.walklets(KEY, graph, dim=5 * 128, order=5)

    hops = shortest_path(graph.to_scipy(), unweighted=True, indices=node)
    header("Mean cosine distance at", *(f"{k} hops" for k in range(1, 7)))
    for scale in SCALES:
        unit = np.asarray(nre.linalg.normalize(embedding.scale(scale).vectors))
        gaps = 1 - unit @ unit[node]
        row(f"scale {scale}", *(f"{gaps[hops == k].mean():.2f}" for k in range(1, 7)))
    print("\nAfter Perozzi et al., ASONAM 2017, of which we have no numbers to compare with.")
    figure = nre.plot.distances(graph, embedding, node, scales=SCALES)[0].figure
    figure.set_size_inches(12, 4)
    return figure
