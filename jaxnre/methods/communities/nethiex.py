"""NetHiex."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.bits import Stream
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Length, Order, Positive, Size
from jaxnre.base.tracing import safe_power, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import dot
from jaxnre.methods.communities.taxonomy import Taxonomy
from jaxnre.methods.decorator import method
from jaxnre.sampling.edges import NoiseTable

_WINDOW, _PAIRS_PER_NODE = 3, 1080  # of 10 walks of 20 nodes, in both orders
_STEPS, _NUM_NEGATIVES, _DAMPING = 5, 64, 0.7
_NEAREST = 0.1  # the least z, since log(1 - e^-z) has a pole at 0


@method(undirected=True, predicts=True)
def nethiex(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    num_levels: Length = 4,
    branching: Length = 3,
    concentration: Positive = 1.0,
    spread: Positive = 0.5,
    reach: Positive = 2.0,
    num_rounds: Order = 20,
) -> Embedding:
    """Learn vectors together with a tree of categories that explains them.

    A vector has a block for each level, which is normal about its category's centre, and a free
    rest. Two nodes meet on a walk with chance `exp(-|x_i - x_j|^2 / reach^2)`, so compare vectors
    by distance. `memberships` holds the chance of each path from the root, such as `(0, 2, 1)`; a
    shorter path leaves the known tree there.

    Paper: Ma et al., KDD 2018.
    Cost: m d a round.
    Departures: Follows the author's example program, but a category has at most `branching`
        children, and one that empties is opened again elsewhere. Pairs on walks enter by their
        expected counts, and the vectors take a few Jacobi steps a round in place of a
        conjugate-gradient step.

    Args:
        key: Decides the start, the negatives and where categories open.
        graph: Undirected, or taken as A + A^T. Isolated nodes get zeros.
        dim: The width of the vectors.
        num_levels: Of the tree, the root included.
        branching: The most children of a category.
        concentration: Of the nested Chinese restaurant process; more gives more categories. Traced.
        spread: The deviation of a block about its centre. Traced.
        reach: The distance at which links fade. Traced.
        num_rounds: Of EM. Traced.
    """
    n, stream, degrees = graph.num_nodes, Stream.of(key), graph.total_degrees
    paths = float(branching) ** (num_levels - 1)
    require_room(lambda d: n * (8 * d + 8 * paths + 3 * _NUM_NEGATIVES), "`dim`", dim, "NetHiex")
    near, noise = proximity.mean_power(proximity.undirected_step(graph), _WINDOW), degrees**0.75
    total = 2 / reach**2 * _PAIRS_PER_NODE * n
    pulls = 2 * total * degrees * safe_power(degrees.sum(), -1)
    pushes, table = pulls / 2 + total * noise * safe_power(noise.sum(), -1), NoiseTable.of(degrees)
    empty = Taxonomy.empty(num_levels, branching, dim // (num_levels + 1))
    precision = (jnp.arange(dim) < num_levels * empty.width) / spread**2

    def em_round(turn: Array, state: tuple[Array, Taxonomy]) -> tuple[Array, Taxonomy]:
        vectors, tree = state
        posterior = tree.posterior(vectors, spread)
        expected = tree.expected(posterior, dim)

        def ascend(step: Array, x: Array) -> Array:
            rows = table.draw(*stream.fork(turn).words(jnp.arange(_NUM_NEGATIVES), step))
            others = take(x, rows)
            gaps = jnp.sum(x**2, 1, keepdims=True) + jnp.sum(others**2, 1) - 2 * dot(x, others.T)
            force = 1 / jnp.expm1(jnp.clip(gaps / reach**2, _NEAREST, 50)) / _NUM_NEGATIVES
            slope = pushes[:, None] * (force.sum(axis=1, keepdims=True) * x - dot(force, others))
            slope += pulls[:, None] * (near @ x - x) + precision * (expected - x)
            return x + _DAMPING * slope * safe_power(pulls[:, None] + precision, -1)

        vectors = lax.fori_loop(0, _STEPS, ascend, vectors)
        return vectors, tree.refitted(stream.fork(~turn), vectors, posterior, concentration)

    start = 3**0.5 * stream.noise((n, dim)) * (degrees > 0)[:, None]
    vectors, tree = lax.fori_loop(0, num_rounds, em_round, (start, empty))
    vectors *= (degrees > 0)[:, None]
    chances = jnp.hstack(tree.posterior(vectors, spread).ends)
    return Embedding(
        vectors, graph.ids, memberships=chances, classes=tree.paths(), by_distance=True
    )
