"""M-NMF."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Order, Positive, Size
from jaxnre.base.tracing import safe_power
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.linalg import Sparse, dot, normalize
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import USUAL_LENGTH

_SECOND_ORDER = 5
_LEAST, _FLOOR = 1e-10, 1e-20  # of an entry, which could never leave 0, and of a denominator


class Factors(NamedTuple):
    """The paper's M, U, C and H."""

    basis: Array
    vectors: Array
    centres: Array
    members: Array


@method(undirected=True, predicts=True)
def mnmf(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 100,
    num_communities: Size = 10,
    consensus: NotNegative = 1.0,
    modularity: NotNegative = 1.0,
    orthogonality: Positive = 1.0,
    num_rounds: Order = 200,
) -> Embedding:
    """Factorize proximity without negatives, in line with modular communities.

    Minimises `|S - M U^T|^2 + a |H - U C^T|^2 - b tr(H^T B H) + l |H^T H - I|^2`, where S is A plus
    5 times the cosines of its rows, and B is the modularity matrix. `vectors` is U, and
    `memberships` is H with rows that sum to 1: see `predicted`.

    Paper: Wang et al., AAAI 2017.
    Cost: m d + n d² a round.
    Departures: The three weights are relative to the size of S, so that they carry over between
        graphs; the paper's l = 1e9 would leave the other two with no effect on H. Rows have length
        2.

    Args:
        key: Decides the start.
        graph: Undirected, or taken as A + A^T. Its weights are rescaled to a mean of 1.
        dim: The width of the vectors.
        num_communities: The columns of H.
        consensus: a, in units of `sum(A) / num_communities`. With 0, this is plain NMF. Traced.
        modularity: b, in that unit over the mean degree. Traced.
        orthogonality: l, in that unit. It is raised to a / 2, as the updates need. Traced.
        num_rounds: Of multiplicative updates. Traced.
    """
    graph, n, count = at_mean_weight_one(as_undirected(graph)), graph.num_nodes, num_communities
    require_room(lambda d: n * (10 * d + 8 * count), "`dim`", dim, "M-NMF")
    shapes = (n, dim), (n, dim), (count, dim), (n, count)
    start = Factors(*(jnp.abs(Stream.of(key).noise(x, k)) for k, x in enumerate(shapes)))
    unit = (graph.degrees.sum() + 1) / count
    strict = jnp.maximum(orthogonality, consensus / 2)
    weights = consensus * unit, modularity * jnp.float32(n / count), strict * unit
    found = updated(graph, start, weights, num_rounds)
    linked = (graph.degrees > 0)[:, None]
    memberships = found.members / found.members.sum(axis=1, keepdims=True)
    vectors = (
        USUAL_LENGTH * normalize(found.vectors * jnp.linalg.norm(found.basis, axis=0)) * linked
    )
    return Embedding(vectors, graph.ids, memberships=memberships, classes=tuple(range(count)))


def updated(graph: Graph, start: Factors, weights: tuple[Any, ...], num_rounds: Any) -> Factors:
    """The factors after some rounds, under the weights a, b and l. S and B stay lazy."""
    (a, b, strict), matrix, degrees = weights, Sparse.of(graph), graph.degrees
    similarity = matrix + _SECOND_ORDER * proximity.cosine(matrix)

    def scaled(factor: Array, gain: Array, loss: Array) -> Array:
        return jnp.maximum(factor * gain / (loss + _FLOOR), _LEAST)

    def update(_: Array, factors: Factors) -> Factors:
        m, u, c, h = factors
        m = scaled(m, similarity @ u, dot(m, dot(u.T, u)))
        u = scaled(u, similarity @ m + a * dot(h, c), dot(u, dot(m.T, m) + a * dot(c.T, c)))
        c = scaled(c, dot(h.T, u), dot(c, dot(u.T, u)))
        chance = 2 * b / strict * jnp.outer(degrees * safe_power(degrees.sum(), -1), degrees @ h)
        pull = 2 * (b * (matrix @ h) + a * dot(u, c.T)) / strict + (4 - 2 * a / strict) * h
        # The paper's root of a quadratic, in the form that does not cancel.
        root = jnp.sqrt(chance**2 + 16 * dot(h, dot(h.T, h)) * pull)
        return Factors(m, u, c, scaled(h, jnp.sqrt(2 * pull), jnp.sqrt(root + chance)))

    return lax.fori_loop(0, num_rounds, update, start)
