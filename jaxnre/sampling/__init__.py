"""Random walks, cascades, edges and negatives."""

from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.batches import event_batches
from jaxnre.sampling.cascades import Cascades, cascade_sampler, cascades
from jaxnre.sampling.edges import edge_sampler, edges, negatives
from jaxnre.sampling.epidemic import even_rates
from jaxnre.sampling.layers import cross_layer_sampler, cross_layer_walks
from jaxnre.sampling.neighbours import neighbours
from jaxnre.sampling.outbreaks import infection_times
from jaxnre.sampling.pairs import Cooccurrences, Holdings, PairSampler, WalkPairs
from jaxnre.sampling.paths import PathPairs, meta_path_walks
from jaxnre.sampling.temporal import temporal_sampler, temporal_walks
from jaxnre.sampling.walks import walk_sampler, walks

__all__ = [
    "ArcTable",
    "Cascades",
    "Cooccurrences",
    "Holdings",
    "PairSampler",
    "PathPairs",
    "WalkPairs",
    "cascade_sampler",
    "cascades",
    "cross_layer_sampler",
    "cross_layer_walks",
    "edge_sampler",
    "edges",
    "even_rates",
    "event_batches",
    "infection_times",
    "meta_path_walks",
    "negatives",
    "neighbours",
    "temporal_sampler",
    "temporal_walks",
    "walk_sampler",
    "walks",
]
