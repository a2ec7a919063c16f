"""What the methods for typed graphs share."""

import jax.numpy as jnp
from jax import Array

from jaxnre.graph import Graph
from jaxnre.sampling import ArcTable


def links_of(graph: Graph) -> tuple[tuple[int, int], ...]:
    """Each direction of each relation. A graph without edges has one that is empty."""
    return graph.require("types", "This method").links or ((0, 0),)


def relations_of(graph: Graph) -> tuple[tuple[int, int], ...]:
    """One direction of each."""
    return tuple((a, b) for a, b in links_of(graph) if a <= b)


def members(graph: Graph) -> ArcTable:
    """A table whose row t leads to each node of type t, all equally likely."""
    types = graph.require("types", "This method")
    sizes = types.masks.sum(axis=1, dtype=jnp.int32)
    order: Array = jnp.argsort(types.codes, stable=True).astype(jnp.int32)
    return ArcTable(jnp.pad(jnp.cumsum(sizes, dtype=jnp.int32), (1, 0)), order, None, jnp.int32(0))
