"""Random walks, edges and negatives."""

from jaxnre.sampling.edges import edge_sampler, edges, negatives
from jaxnre.sampling.walks import walk_sampler, walks

__all__ = ["edge_sampler", "edges", "negatives", "walk_sampler", "walks"]
