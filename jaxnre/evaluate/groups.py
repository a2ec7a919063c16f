"""Groups of nodes, by which any evaluation can be broken down."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Size
from jaxnre.base.tracing import is_concrete
from jaxnre.graph import Graph, Ids
from jaxnre.graph.compiled import checked

Groups = Mapping[str, Any]


@checked
def degree_groups(graph: Graph, count: Size = 4) -> dict[str, np.ndarray]:
    """Masks of the quantiles by number of edges, lowest first, to pass as an evaluator's `groups`.

    Nodes of one degree stay together, so there can be fewer groups, of unequal sizes.

    Example:
        >>> list(degree_groups(nre.karate_club().graph))
        ['degree 1-2', 'degree 3', 'degree 4-5', 'degree 6-17']
    """
    if not is_concrete(graph):
        raise InputError("Groups are made on the host. Make them before `jit` or `vmap`.")
    linked = graph.to_scipy() != 0
    degrees = linked.sum(axis=1) + graph.directed * linked.sum(axis=0)
    tops = np.unique(np.quantile(degrees, np.linspace(0, 1, count + 1)[1:], method="inverted_cdf"))
    masks = np.searchsorted(tops, degrees) == np.arange(len(tops))[:, None]
    spans = (dict.fromkeys([degrees[mask].min(), degrees[mask].max()]) for mask in masks)
    return {f"degree {'-'.join(map(str, x))}": mask for x, mask in zip(spans, masks, strict=True)}


def node_masks(groups: Groups | None, ids: Ids) -> dict[str, np.ndarray]:
    """Each group as a mask of the rows, whether it came as that or as ids."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping) or not is_concrete(list(groups.values())):
        raise InputError(
            "`groups` must map names to masks or to lists of ids, as `degree_groups` does, and "
            "cannot be traced."
        )
    masks = {}
    for name, nodes in groups.items():
        if isinstance(nodes, str) or not np.iterable(nodes):
            raise InputError(f"The group {name!r} must be a mask or a list of ids, got {nodes!r}.")
        nodes = nodes.tolist() if hasattr(nodes, "tolist") else list(nodes)
        if not nodes or not all(isinstance(node, bool | np.bool_) for node in nodes):
            masks[str(name)] = np.isin(np.arange(len(ids)), ids.rows(nodes))
        elif len(nodes) == len(ids):
            masks[str(name)] = np.array(nodes)
        else:
            raise InputError(f"The mask {name!r} needs {len(ids)} entries, and has {len(nodes)}.")
    return masks


def pair_masks(masks: dict[str, np.ndarray], pairs: np.ndarray) -> dict[str, np.ndarray]:
    """Each pair goes to the first group that has one of its ends."""
    chosen, free = {}, np.ones(len(pairs), bool)
    for name, mask in masks.items():
        chosen[name] = free & mask[pairs].any(axis=1)
        free = free & ~chosen[name]
    return chosen
