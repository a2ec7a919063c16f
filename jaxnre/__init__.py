"""A functional JAX toolkit for network representation learning."""

from jaxnre import datasets, evaluate, linalg, methods, proximity, sampling, training
from jaxnre.base.errors import (
    ComputationError,
    InputError,
    JaxnreError,
    Status,
    TooLargeError,
    UnknownIdError,
)
from jaxnre.graph import (
    Dataset,
    Embedding,
    Graph,
    Ids,
    block_model,
    from_arcs,
    from_edges,
    from_jraph,
    from_networkx,
    from_scipy,
    join_labels,
    karate_club,
    ring,
    star,
)
from jaxnre.io import load, read_graph, save
from jaxnre.methods import (
    DirectionDropped,
    adjacency_pca,
    adjacency_svd,
    arope,
    deepwalk,
    grarep,
    hope,
    laplacian_eigenmaps,
    line,
    netmf,
    neu,
    node2vec,
    walklets,
)
