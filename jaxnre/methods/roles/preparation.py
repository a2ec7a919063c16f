"""The host preparation of the role methods."""

from typing import Any

import numpy as np

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import is_concrete
from jaxnre.proximity import graphlet_degrees, role_features
from jaxnre.proximity.graphlets.degrees import quick_size


def with_roles(arguments: dict[str, Any]) -> dict[str, Any]:
    """Count graphlets unless `roles` is given."""
    graph, roles, size = arguments["graph"], arguments["roles"], arguments["size"]
    if roles is None:
        if not is_concrete(graph):
            raise InputError(
                "Graphlets are counted on the host. Before `jit`, compute "
                "`proximity.role_features(graphlet_degrees(graph, size=4))` and pass it as `roles`."
            )
        size = size or quick_size(graph)
        roles = graphlet_degrees(graph, size)
    if np.ndim(roles) != 2 or len(roles) != graph.num_nodes:
        raise InputError(f"`roles` must have shape ({graph.num_nodes}, k), got {np.shape(roles)}.")
    if is_concrete(roles) and np.all((np.mod(roles, 1) == 0) & (np.asarray(roles) >= 0)):
        roles = role_features(roles)
    return {"roles": roles, "size": size}
