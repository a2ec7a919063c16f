"""Groups of nodes, by which any evaluation can be broken down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Graph, Ids
from jaxnre.graph.compiled import Signature

Groups = Mapping[str, Any]


class _Mask(np.ndarray):
    """A mask that knows whose rows it is of, and so fits an embedding in any order."""

    ids: Any = None


def degree_groups(graph: Graph, count: Size = 4) -> dict[str, np.ndarray]:
    """Masks of the quantiles by number of edges, lowest first, to pass as an evaluator's `groups`.

    Nodes of one degree stay together, so there can be fewer groups, of unequal sizes.

    Example:
        >>> list(degree_groups(nre.karate_club().graph))
        ['degree 1-2', 'degree 3', 'degree 4-5', 'degree 6-17']
    """
    Signature(degree_groups).bind(graph, count)
    if not is_concrete(graph):
        raise InputError("Groups are made on the host. Make them before `jit` or `vmap`.")
    linked = graph.to_scipy() != 0
    degrees = linked.sum(axis=1) + graph.directed * linked.sum(axis=0)
    tops = np.unique(np.quantile(degrees, np.linspace(0, 1, count + 1)[1:], method="inverted_cdf"))
    quantiles, groups = np.searchsorted(tops, degrees), {}
    for k in range(len(tops)):
        mask, own = (quantiles == k).view(_Mask), degrees[quantiles == k]
        mask.ids = graph.ids
        groups["degree " + "-".join(map(str, np.unique([own.min(), own.max()])))] = mask
    return groups


def node_masks(groups: Groups | None, ids: Ids, named: bool = True) -> dict[str, np.ndarray]:
    """Each group as a mask of the rows. `named` is false for bare vectors, which have no ids."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping) or not is_concrete(list(groups.values())):
        raise InputError(
            "`groups` must map names to masks or to lists of ids, as `degree_groups` does, and "
            "cannot be traced."
        )
    return {str(name): _mask(name, nodes, ids, named) for name, nodes in groups.items()}


def _mask(name: str, nodes: Any, ids: Ids, named: bool) -> np.ndarray:
    if isinstance(nodes, _Mask) and named and nodes.ids not in (None, ids):
        return np.asarray(nodes)[nodes.ids.rows(ids)]
    if isinstance(nodes, str) or not np.iterable(nodes):
        raise InputError(f"The group {name!r} must be a mask or a list of ids, got {nodes!r}.")
    by_id = dict(nodes.items()) if hasattr(nodes, "items") else {}
    values = list(by_id.values()) or (nodes.tolist() if hasattr(nodes, "tolist") else list(nodes))
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        if by_id:
            values = [node for node, inside in by_id.items() if inside]
        elif len(values) == len(ids):
            return np.array(values)
        else:
            raise InputError(f"The mask {name!r} needs {len(ids)} entries, and has {len(values)}.")
    rows = ids.rows(values)
    if len(set(rows)) < len(rows):
        raise InputError(f"The group {name!r} repeats an id. If it is a mask, make it boolean.")
    return np.isin(np.arange(len(ids)), rows)


def pair_masks(masks: dict[str, np.ndarray], pairs: np.ndarray) -> dict[str, np.ndarray]:
    """Each pair goes to the first group that has one of its ends."""
    chosen, free = {}, np.ones(len(pairs), bool)
    for name, mask in masks.items():
        chosen[name] = free & mask[pairs].any(axis=1)
        free = free & ~chosen[name]
    return chosen
