"""FSADA."""

import dataclasses
from typing import Any, Literal

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import linalg, nn, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Order, Positive, Share, Size
from jaxnre.graph import Embedding, Graph, SparseFeatures, as_undirected, compiled
from jaxnre.methods.autoencoders.fitting import View, fit_autoencoder, over_largest
from jaxnre.methods.decorator import method
from jaxnre.methods.factorization.embed import usual_cells
from jaxnre.methods.scales import join_scales, part_of, share_width
from jaxnre.proximity.attributes import features_of
from jaxnre.training import Folder, Optimizer, Progress

_LENGTH = 2.0  # of a pre-processed row
_LEAST_EPOCHS, _LEAST_STEPS = 4, {"walks": 100, "learned": 300, "none": 300}


@method(staged=True, undirected=True, needs=("features",))
def fsada(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    preprocessing: Literal["walks", "learned", "none"] = "walks",
    joint: bool = True,
    smoothness: NotNegative = 3.0,
    views: Literal["both", "structure", "attributes"] = "both",
    attribute_target: Literal["similarity", "features"] = "similarity",
    num_neighbours: Size = 30,
    num_constraints: Size = 10,
    structure_share: Share = 0.5,
    window: Order = 10,
    hidden_dim: Size = 256,
    attribute_weight: NotNegative = 1.0,
    emphasis: Positive = 10.0,
    weight_decay: NotNegative = 0.01,
    num_epochs: Size | None = None,
    batch_size: Size = 256,
    learning_rate: Positive = 0.002,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fuse structure and features in one deep autoencoder.

    The features become a second graph, of like nodes. Each graph is pre-processed into dense rows.
    One autoencoder takes both and rebuilds each node's neighbours in both graphs, while the pairs
    that are most alike in both views are held close. The settings not listed here are those of
    `sdne`.

    Paper: Pan et al., Neurocomputing 2022.
    Cost: n times the edges and the stored features once, then n² `hidden_dim` an epoch.
    Departures: All of it is our reconstruction, since the equations were not available.

    Args:
        graph: With features. Undirected, or taken as A + A^T.
        preprocessing: The first module: the leading factors of where walks go, with those of the
            features averaged once over the edges; a learned layer for each view; or none, which
            feeds in the rows as they are.
        joint: The second module. If off, each view has an autoencoder and half of `dim`.
        smoothness: The third module: the weight of the pairwise constraints, 0 for none. Traced.
        views: Which to use, in the autoencoder and in the constraints.
        attribute_target: What the attribute head rebuilds: like nodes, or the features.
        num_neighbours: The nodes that each is linked to by its features.
        num_constraints: The nodes that each is held close to.
        structure_share: The share of structure in the likeness that picks those. Traced.
        window: The longest walk of the pre-processing, in steps. Traced.
        hidden_dim: The width of a pre-processed view and of the hidden layers.
        attribute_weight: The weight of the attribute head's error. Traced.
        num_epochs: By default 4, or more to make 100 steps, or 300 without the walks. Longer
            training fits single edges.
    """
    require_room(
        lambda d: graph.num_nodes * (2 * d + _num_cells(graph, hidden_dim)), "`dim`", dim, "FSADA"
    )
    structure_share = {"both": structure_share, "structure": 1.0, "attributes": 0.0}[views]
    links, likes, ties = _graphs(graph, num_neighbours, num_constraints, structure_share)
    statuses: list[Array] = []

    def input_of(own: Graph, averaged_over: Graph | None) -> View:
        if preprocessing != "walks":
            return _rows(own)
        factors, status = _walk_factors(key, own, hidden_dim, window)
        statuses.append(status)
        return View(_rescaled(factors, averaged_over), hidden_dim)

    parts: list[tuple[View, View, Any]] = []
    if views != "attributes":
        parts.append((input_of(links, None), _rows(links), 1.0))
    if views != "structure":
        target = _rows(likes) if attribute_target == "similarity" else _feature_rows(graph)
        parts.append(
            (input_of(likes, links if views == "both" else None), target, attribute_weight)
        )
    groups = [parts] if joint else [[part] for part in parts]
    scales = []
    for k, (group, width) in enumerate(zip(groups, share_width(dim, len(groups)), strict=True)):
        inputs, targets, shares = zip(*group, strict=True)
        own_layer = hidden_dim * (preprocessing == "learned")
        scales.append(
            fit_autoencoder(
                jax.random.fold_in(key, k),
                nn.Autoencoder(tuple(x.width for x in targets), (hidden_dim, width), own_layer),
                (inputs, targets, shares),
                ties,
                (emphasis, smoothness, weight_decay),
                (num_epochs, _LEAST_EPOCHS, _LEAST_STEPS[preprocessing]),
                batch_size=batch_size,
                learning_rate=learning_rate,
                optimizer=optimizer,
                **part_of(progress, checkpoint, k, len(groups)),
            )
        )
    fitted = join_scales(scales) if len(scales) > 1 else scales[0]
    return dataclasses.replace(fitted, status=jnp.stack([fitted.status, *statuses]).max())


@compiled
def _graphs(graph: Graph, count: Size, num_ties: Size, structure_share: Share) -> tuple[Graph, ...]:
    """The edges, the graph of like features, and the constrained pairs."""
    links = dataclasses.replace(as_undirected(graph), features=None)
    by_features = proximity.cosine(proximity.feature_matrix(graph, idf=True))
    by_links = proximity.cosine(linalg.Sparse.of(links))
    ties = proximity.strongest(
        structure_share * by_links + (1 - structure_share) * by_features, num_ties
    )
    # With one shape, the two views share their compiled code.
    views = links, proximity.strongest(by_features, count)
    capacity = max(x.capacity for x in views)
    padded = (x.with_weights(x.weights).pad(capacity) for x in views)
    return *padded, ties.with_weights(ties.weights > 0)


_rows = jax.jit(View.of)


@jax.jit
def _feature_rows(graph: Graph) -> View:
    """The features, brought within 0 and 1."""
    features = features_of(graph)
    if not isinstance(features, SparseFeatures):
        return View(jax.nn.sigmoid(proximity.feature_matrix(graph).dense()), features.shape[1])
    (_, columns, values), width = features.rows, features.shape[1]
    values = over_largest(jnp.abs(values), columns, width)
    return View(features.rows._replace(values=values), width)


def _num_cells(graph: Graph, width: int) -> int:
    return min(usual_cells(graph.num_nodes, width), graph.num_nodes)


def _walk_factors(key: Array, graph: Graph, width: int, window: Any) -> tuple[Array, Array]:
    count, step = _num_cells(graph, width), proximity.undirected_step(graph)
    cells = proximity.cells(key, graph, count, step)
    return proximity.cell_factors(key, graph, step, cells, count, width, window)


@jax.jit
def _rescaled(factors: Array, other: Graph | None) -> Array:
    rows = linalg.normalize(factors)
    return _LENGTH * (
        proximity.smooth(proximity.undirected_step(other), rows, 1) if other else rows
    )
