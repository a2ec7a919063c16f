"""Applying a fitted network to another graph."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnre import nn
from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Graph, SparseFeatures
from jaxnre.methods.fitted import nested
from jaxnre.methods.networks.fitting import chances, network_inputs
from jaxnre.methods.supervision import Supervision
from jaxnre.nn.networks import Network
from jaxnre.proximity.attributes import Scaling, features_of

_NETWORKS: dict[str, Any] = {
    kind.__name__.lower(): kind for kind in (nn.GCN, nn.GAT, nn.MixHop, nn.GraphSAGE)
}


def apply_network(graph: Graph, fitted: Embedding) -> Embedding:
    """`infer` for the neural networks."""
    kept = nested(fitted)
    scaling, features = Scaling(**kept["scaling"]), features_of(graph)
    if scaling.scale.shape != features.shape[1:]:
        raise InputError(
            f"The network was fitted on features of shape {('nodes', *scaling.scale.shape)}, and "
            f"these have {features.shape}. Give one network, and the same columns."
        )
    if isinstance(features, SparseFeatures) != kept["sparse"]:  # take them as it did
        features = SparseFeatures.of(features) if kept["sparse"] else np.asarray(features)  # type: ignore[assignment]
    kind, taught = _NETWORKS[fitted.method], kept.get("taught", ())
    settings = fitted.settings | {"num_classes": len(taught)}
    network = kind(**{k: v for k, v in settings.items() if k in kind.__dataclass_fields__})
    inputs = dataclasses.replace(graph.anonymous(), features=features)
    vectors, memberships = _applied(network, inputs, scaling, kept["network"], kept["multi_label"])
    result = dataclasses.replace(
        fitted,
        vectors=vectors,
        memberships=memberships if len(taught) else None,
        classes=(),
    )
    return Supervision({}, None, fitted.classes, taught, fitted.multi_label).named(result)


@functools.partial(jax.jit, static_argnames="network")
def _applied(
    network: Network, graph: Graph, scaling: Scaling, parameters: Any, multi_label: Array
) -> tuple[Array, Array]:
    found: Any = network.apply({"params": parameters}, network_inputs(network, graph, scaling))
    return found[0], chances(found[1], multi_label) if network.num_classes else found[1]
