"""`flax.linen` layers. Those that pass messages take and give a `jraph.GraphsTuple`."""

from jaxnre.nn.attention import AttentionPool, SelfAttention
from jaxnre.nn.autoencoder import Autoencoder, laplacian_penalty, weighted_error
from jaxnre.nn.layers import GraphAttention, GraphConvolution, MixHopConvolution, SageConvolution
from jaxnre.nn.messages import Arcs, SampledArcs, tiled
from jaxnre.nn.networks import GAT, GCN, GraphSAGE, MixHop
from jaxnre.nn.sequences import (
    GRU,
    LSTM,
    Convolution,
    MutualAttention,
    gru_step,
    gru_weights,
    masked_mean,
)

__all__ = [
    "GAT",
    "GCN",
    "GRU",
    "LSTM",
    "Arcs",
    "AttentionPool",
    "Autoencoder",
    "Convolution",
    "GraphAttention",
    "GraphConvolution",
    "GraphSAGE",
    "MixHop",
    "MixHopConvolution",
    "MutualAttention",
    "SageConvolution",
    "SampledArcs",
    "SelfAttention",
    "gru_step",
    "gru_weights",
    "laplacian_penalty",
    "masked_mean",
    "tiled",
    "weighted_error",
]
