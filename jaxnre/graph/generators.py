"""Graphs that need no download."""

from typing import Annotated

import jax
import numpy as np
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Number, Size, StaticFraction
from jaxnre.graph.compiled import Signature
from jaxnre.graph.edges import from_edges, from_rows
from jaxnre.graph.graph import Graph
from jaxnre.graph.ids import Ids
from jaxnre.graph.labels import Dataset

_KARATE_FRIENDS = {
    0: (1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 17, 19, 21, 31),
    1: (2, 3, 7, 13, 17, 19, 21, 30),
    2: (3, 7, 8, 9, 13, 27, 28, 32),
    3: (7, 12, 13),
    4: (6, 10),
    5: (6, 10, 16),
    6: (16,),
    8: (30,),
    23: (25, 27, 29),
    24: (25, 27, 31),
    26: (29,),
    31: (25, 28),
    32: (8, 14, 15, 18, 20, 22, 23, 29, 30, 31),
    33: (8, 9, 13, 14, 15, 18, 19, 20, 22, 23, 26, 27, 28, 29, 30, 31, 32),
}
_KARATE_INSTRUCTORS_CLUB = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 16, 17, 19, 21)


def karate_club() -> Dataset:
    """Zachary's karate club (1977), unweighted, labelled by the club that each member joined.

    Example:
        >>> karate_club().graph
        Graph(34 nodes, 78 edges, undirected, unweighted)
    """
    edges = [(member, friend) for member, known in _KARATE_FRIENDS.items() for friend in known]
    labels = np.isin(np.arange(34), _KARATE_INSTRUCTORS_CLUB, invert=True).astype(np.int32)
    return Dataset(from_edges(edges), labels)


def ring(num_nodes: int) -> Graph:
    """A cycle."""
    nodes = np.arange(num_nodes)
    return from_rows(nodes, np.roll(nodes, -1), None, Ids(range(num_nodes)), directed=False)


def star(num_leaves: int) -> Graph:
    """Node 0, joined to `num_leaves` others."""
    leaves = np.arange(1, num_leaves + 1)
    return from_rows(0 * leaves, leaves, None, Ids(range(num_leaves + 1)), directed=False)


def block_model(
    key: Array,
    num_nodes: Size,
    *,
    num_blocks: Size = 10,
    mean_degree: Annotated[float, Number("above 0", 0, low_included=False, static=True)] = 20,
    mixing: StaticFraction = 0.3,
    exponent: Annotated[float, Number("above 2", 2, low_included=False, static=True)] = 2.5,
) -> Dataset:
    """A degree-corrected block model (Karrer and Newman, 2011), labelled by block.

    Runs on the host, in time near linear in the edges. Loops and repeats are dropped, so the mean
    degree falls a little short of the one asked for.

    Args:
        key: Decides the graph.
        num_nodes: The number of nodes.
        num_blocks: The number of blocks, all of one size to within a node.
        mean_degree: The mean degree.
        mixing: The share of edges that ignore the blocks.
        exponent: Expected degrees follow a power law with this exponent. Lower gives larger hubs.
    """
    Signature(block_model).bind(**locals())
    if num_blocks > num_nodes:
        raise InputError(f"{num_nodes} nodes cannot fill {num_blocks} blocks. Lower `num_blocks`.")
    rng = np.random.default_rng(np.asarray(jax.random.key_data(key)))
    # Nodes are sorted by block along one line, each with a length that is its expected degree.
    blocks = np.arange(num_nodes) * num_blocks // num_nodes
    quantiles = (rng.permutation(num_nodes) + 0.5) / num_nodes
    ends = np.cumsum(quantiles ** (-1 / (exponent - 1)))
    bounds = np.append(0, ends)[np.searchsorted(blocks, np.arange(num_blocks + 1))]
    num_edges = round(num_nodes * mean_degree / 2)
    sources = np.searchsorted(ends, np.sort(rng.uniform(0, ends[-1], num_edges)))
    inside = rng.random(num_edges) >= mixing
    low = np.where(inside, bounds[blocks[sources]], 0)
    high = np.where(inside, bounds[blocks[sources] + 1], ends[-1])
    targets = np.searchsorted(ends, rng.uniform(low, high))
    row = rng.permutation(num_nodes)  # so that a row's number says nothing about its block
    sources, targets = row[sources[sources != targets]], row[targets[sources != targets]]
    graph = from_rows(sources, targets, None, Ids(range(num_nodes)), directed=False)
    return Dataset(graph.anonymous(), blocks[np.argsort(row)].astype(np.int32))
