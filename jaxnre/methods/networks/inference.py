"""Applying a fitted network to another graph."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np
from flax import traverse_util
from jax import Array

from jaxnre import nn
from jaxnre.base.errors import InputError
from jaxnre.graph import Embedding, Graph, SparseFeatures
from jaxnre.graph.compiled import Signature
from jaxnre.methods.networks.fitting import chances, network_inputs
from jaxnre.methods.supervision import Supervision
from jaxnre.nn.networks import Network
from jaxnre.proximity.attributes import Scaling, features_of

_NETWORKS: dict[str, Any] = {
    kind.__name__.lower(): kind for kind in (nn.GCN, nn.GAT, nn.MixHop, nn.GraphSAGE)
}


def infer(graph: Graph, fitted: Embedding) -> Embedding:
    """The vectors and classes that a fitted network gives the nodes of any graph, with no training.

    Args:
        graph: Its features must be the same columns, in the same order.
        fitted: A result of `graphsage`, `gcn`, `gat` or `mixhop`, which may come from an `.npz`.
    """
    Signature(infer).bind(graph, fitted)
    if getattr(fitted, "method", "") not in _NETWORKS or not fitted.check().parameters:
        raise InputError(
            f"`infer` takes a result of {', '.join(_NETWORKS)}, with its weights, which text "
            "files and `align` drop. For other vectors, use `extend`."
        )
    kept: Any = traverse_util.unflatten_dict(fitted.parameters, sep="/")  # type: ignore[no-untyped-call]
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
        ids=graph.ids,
        memberships=memberships if len(taught) else None,
        classes=(),
        fingerprint=graph.fingerprint * (graph.fingerprint == fitted.fingerprint),
        labels_seen=fitted.labels_seen_among(graph.ids),
    )
    return Supervision({}, None, fitted.classes, taught, fitted.multi_label).named(result)


@functools.partial(jax.jit, static_argnames="network")
def _applied(
    network: Network, graph: Graph, scaling: Scaling, parameters: Any, multi_label: Array
) -> tuple[Array, Array]:
    found: Any = network.apply({"params": parameters}, network_inputs(network, graph, scaling))
    return found[0], chances(found[1], multi_label) if network.num_classes else found[1]
