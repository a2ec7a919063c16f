"""HOPE."""

from typing import Any, Literal

import jax.numpy as jnp
from jax import Array

from jaxnre import linalg, proximity as proximities
from jaxnre.base.errors import InputError, Status
from jaxnre.base.settings import Fraction, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import sources_and_targets
from jaxnre.proximity.series import converges


@method()
def hope(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    proximity: Literal["katz", "rooted_pagerank", "common_neighbours", "adamic_adar"] = "katz",
    decay: Positive | None = None,
    restart: Fraction = 0.15,
    tolerance: Fraction = 1e-3,
) -> Embedding:
    """Source and target vectors from the SVD of a proximity that is never formed.

    The first half of a row is the node as a source, `scale(1)`, and the second half the node as a
    target, `scale(2)`. Their product is the proximity. If `dim` is odd, the last column is zero.

    Paper: Ou et al., KDD 2016.
    Cost: m d a term of the series, and n d².
    Departures: `dim` covers both halves. Adamic-Adar divides by log degree, as Adamic and Adar do.

    Args:
        key: Starts the solver.
        graph: Any graph.
        dim: The width of both halves together; the paper's K is per half.
        proximity: The function of `jaxnre.proximity` to factorize.
        decay: For Katz: see `proximity.katz`. Traced.
        restart: For rooted PageRank. Traced.
        tolerance: See `linalg.svd`.
    """
    if dim < 2:
        raise InputError("HOPE's two halves need a `dim` of at least 2.")
    settings: Any = {"katz": [decay], "rooted_pagerank": [restart]}.get(proximity, [])
    matrix = getattr(proximities, proximity)(graph, *settings)
    symmetric = not graph.directed and proximity != "rooted_pagerank"
    found = linalg.svd(key, matrix, dim // 2, symmetric=symmetric, tolerance=tolerance)
    status = found.status
    if proximity == "katz" and decay is not None:
        status = jnp.where(converges(matrix), status, Status.SERIES_DIVERGED)
    return sources_and_targets(graph, found.factors(), dim, status=status)
