"""What the functions that apply a fitted model share."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax import Array

from jaxnre.base.errors import InputError
from jaxnre.evaluate.linear import with_intercept
from jaxnre.graph import Embedding, Graph
from jaxnre.sampling.walks import checked_rows


def flattened(model: dict[str, Any]) -> dict[str, Any]:
    """Nested dictionaries of arrays as `Embedding.parameters`."""
    return traverse_util.flatten_dict(model, sep="/")  # type: ignore[no-untyped-call]


def nested(fitted: Embedding) -> Any:
    """The inverse of `flattened`."""
    return traverse_util.unflatten_dict(fitted.parameters, sep="/")  # type: ignore[no-untyped-call]


def link_factors(hidden: Array, head: dict[str, Array]) -> dict[str, Array]:
    """The parameters by which links are scored, if a row's logits are a linear map of `hidden`."""
    right = jnp.column_stack([head["kernel"].T, head["bias"]])
    return {"links/left": with_intercept(hidden), "links/right": right}


def result_of(fitted: Any, *methods: str) -> Embedding:
    """One result of one of these methods, with its parameters."""
    if getattr(fitted, "method", "") not in methods:
        raise InputError(
            f"This takes a result of {', '.join(methods)}, with its parameters, which text files "
            "drop. To give other vectors new nodes, use `extend`."
        )
    if all(name.startswith("links/") for name in fitted.check().parameters):
        raise InputError(
            f"This result of {fitted.method} has lost its parameters, as by `align`, `select` or "
            "`extend`. Use the original."
        )
    if fitted.vectors.ndim != 2:
        raise InputError("This is a sweep. Pick a member first, with `jax.tree.map`.")
    return fitted


def with_known_words(graph: Graph, fitted: Embedding) -> Graph:
    """The graph without its ids, and with its texts by the word numbers of a fitted model."""
    texts = graph.require("texts", fitted.method).in_vocabulary(fitted.vocabulary)
    return dataclasses.replace(graph, texts=texts).anonymous()


def fitted_rows(graph: Graph, fitted: Embedding, values: Any) -> np.ndarray:
    """A row of `values` for each node, by id. A new node or one without edges gets zeros."""
    rows = np.where(np.asarray(graph.total_degrees) > 0, fitted.ids.find(graph.ids), -1)
    return np.pad(np.asarray(values), ((0, 1), (0, 0)))[rows]


def checked_pairs(nodes: Any, pairs: Any) -> Any:
    """Pairs of rows of a graph or an embedding, one a line."""
    if np.ndim(pairs) != 2 or np.shape(pairs)[1] != 2:
        raise InputError(f"`pairs` must have two rows in each line, got shape {np.shape(pairs)}.")
    return checked_rows(nodes, np.ravel(pairs), "pairs").reshape(-1, 2)


def padded_rows(table: Any, num_nodes: int, axis: int = 0) -> Any:
    """A table with zeros for new nodes."""
    spare = num_nodes - table.shape[axis]
    return jnp.pad(table, [(0, spare * (k == axis)) for k in range(table.ndim)]) if spare else table
