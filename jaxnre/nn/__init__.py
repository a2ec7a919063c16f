"""`flax.linen` layers. Those that pass messages take and give a `jraph.GraphsTuple`."""

from jaxnre.nn.autoencoder import Autoencoder, laplacian_penalty, weighted_error
from jaxnre.nn.layers import GraphAttention, GraphConvolution, MixHopConvolution, SageConvolution
from jaxnre.nn.messages import Arcs, SampledArcs, tiled
from jaxnre.nn.networks import GAT, GCN, GraphSAGE, MixHop

__all__ = [
    "GAT",
    "GCN",
    "Arcs",
    "Autoencoder",
    "GraphAttention",
    "GraphConvolution",
    "GraphSAGE",
    "MixHop",
    "MixHopConvolution",
    "SageConvolution",
    "SampledArcs",
    "laplacian_penalty",
    "tiled",
    "weighted_error",
]
