"""MOANA."""

from collections.abc import Mapping
from typing import Annotated, Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnre import proximity
from jaxnre.base.bits import hashed, uniform
from jaxnre.base.errors import InputError, Status, raise_on_failure
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Fraction, whole_number
from jaxnre.base.tracing import pytree, safe_power, static
from jaxnre.graph import Graph, Ids, as_undirected, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.methods.decorator import warn_of_direction
from jaxnre.proximity.attributes import unit_rows
from jaxnre.proximity.rotations import Multiresolution

Depth = Annotated[int, whole_number(0, static=True)]

_CORE = 4096


@pytree
class Matching:
    """The result of `moana`.

    Attributes:
        similarity: The second graph's nodes by the first's.
        matches: For each row of the first graph, one of the second, or -1 if none is left.
        status: A `Status`.
        ids: Those of the first graph, and of the second.
    """

    similarity: Array
    matches: Array
    status: Array
    ids: tuple[Ids, Ids] = static()

    def pairs(self) -> dict[Any, Any]:
        """The matches, from the first graph's ids to the second's."""
        raise_on_failure(self.status, "moana")
        rows = zip(self.ids[0], np.asarray(self.matches).tolist(), strict=True)
        return {node: self.ids[1][row] for node, row in rows if row >= 0}


def moana(
    key: Array,
    first: Graph,
    second: Graph,
    *,
    prior: Any = None,
    consistency: Fraction = 0.5,
    num_levels: Depth | None = None,
) -> Matching:
    """Match the nodes of two graphs so that neighbours match neighbours.

    Solves `S = alpha N2 S N1 + (1 - alpha) H`, for the normalised adjacencies N and a prior H, on
    coarsened matrices. It then takes one exact step, and matches greedily by the largest entries. S
    is dense, so time and memory are at least those of `n1 * n2`.

    Paper: Zhang et al., WWW 2019.
    Cost: At least n² time, and about 40 n² bytes.
    Departures: A node is paired among all active ones, not within a cluster, and the coarse problem
        is solved in closed form. Only nodes are matched, not clusters.

    Args:
        key: Breaks ties.
        first: Undirected, or taken as A + A^T, like `second`.
        second: It may have another size.
        prior: H, the second graph's nodes by the first's; or known matches, from the first's ids to
            the second's. By default the cosine of the features if both have some, or else the
            ratio of the smaller degree to the larger.
        consistency: The paper's alpha. Traced.
        num_levels: Each halves the nodes. With 0, S is exact. By default, down to 4,096 or fewer.
    """
    Signature(moana).bind(key, first, second, consistency=consistency, num_levels=num_levels)
    shape = second.num_nodes, first.num_nodes
    need = 6 * max(shape) ** 2 + 4 * shape[0] * shape[1]
    require_floats(need, "Matching these graphs", "Match smaller parts of them")
    if num_levels is None:
        num_levels = ((max(shape) - 1) // _CORE).bit_length()
    warn_of_direction("moana", first, second)
    if isinstance(prior, Mapping):
        known, prior = prior, np.zeros(shape, np.float32)
        prior[second.ids.rows(known.values()), first.ids.rows(known)] = 1
    prior = _usual_prior(first, second) if prior is None else jnp.asarray(prior, jnp.float32)
    if prior.shape != shape:
        raise InputError(f"`prior` must have shape {shape}: the second graph's nodes are its rows.")
    similarity, matches, status = _moana(key, first, second, prior, consistency, num_levels)
    raise_on_failure(status, "moana", "Give a finite `prior` that is not all zeros")
    return Matching(similarity, matches, status, (first.ids, second.ids))


@compiled
def _usual_prior(first: Graph, second: Graph) -> Array:
    if first.features is None or second.features is None:
        one, other = first.total_degrees, second.total_degrees[:, None]
        return jnp.minimum(one, other) * safe_power(jnp.maximum(one, other), -1)
    if type(first.features) is not type(second.features) or (
        first.features.shape[1] != second.features.shape[1]
    ):
        raise InputError("The two graphs have features of different kinds. Give a `prior`.")
    rows, columns = (unit_rows(proximity.feature_matrix(x)) for x in (second, first))
    return jnp.maximum((rows @ columns.T).dense(), 0)


@compiled
def _moana(
    key: Array, first: Graph, second: Graph, prior: Array, alpha: Fraction, num_levels: Depth
) -> tuple[Array, Array, Array]:
    def coarsened(graph: Graph) -> Multiresolution:
        ranks = proximity.row_sums(proximity.rooted_pagerank(as_undirected(graph)).T)
        return Multiresolution.of(proximity.normalized_adjacency(graph).dense(), ranks, num_levels)

    one, other = coarsened(first), coarsened(second)
    products = jnp.outer(jnp.clip(other.values, -1, 1), jnp.clip(one.values, -1, 1))
    coarse = (1 - alpha) * other.forward(one.forward(prior.T).T) / (1 - alpha * products)
    fine = proximity.normalized_adjacency(first) @ one.backward(other.backward(coarse).T)
    similarity = alpha * (proximity.normalized_adjacency(second) @ fine.T) + (1 - alpha) * prior
    sound = jnp.isfinite(similarity.sum()) & similarity.any()
    return similarity, greedy_matches(key, similarity), Status.NOT_FINITE.unless(sound)


def greedy_matches(key: Array, similarity: Array) -> Array:
    """For each column, its row if the largest entries are taken first, or -1.

    A chain goes from a column to its best free row, to that row's best free column, and so on. When
    it turns back, its last two lead each other and are matched. So each line is read a few times.
    """
    rows, columns = (jnp.arange(size, dtype=jnp.int32) for size in similarity.shape)
    scores = jnp.nan_to_num(similarity * safe_power(jnp.abs(similarity).max(), -1))
    scores += (jnp.abs(scores) * 1e-5 + 1e-30) * uniform(hashed(key, rows[:, None], columns))
    size = max(similarity.shape)

    def line_of(side: Array, place: Array) -> Array:
        """Side 0 is the columns."""
        both = scores[:, place], scores[place]
        return lax.select_n(side, *(jnp.pad(x, (0, size - len(x))) for x in both))

    def advance(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        partners, chain, depth = state
        chain = chain.at[0].set(jnp.argmax(partners[0] < 0).astype(jnp.int32))
        side, last, before = depth % 2, chain[depth], chain[depth - 1]
        line = jnp.where(partners[1 - side] < 0, line_of(side, last), -jnp.inf)
        mutual = (depth > 0) & (line[before] >= line.max())
        matched = partners.at[side, last].set(before).at[1 - side, before].set(last)
        chain = chain.at[depth + 1].set(line.argmax().astype(jnp.int32))
        depth = jnp.where(mutual, jnp.maximum(depth - 2, 0), depth + 1)
        return jnp.where(mutual, matched, partners), chain, depth

    # The padding counts as matched.
    free = np.where(np.arange(size) < [[len(columns)], [len(rows)]], -1, 0).astype(np.int32)
    start = jnp.asarray(free), jnp.zeros(2 * size + 1, jnp.int32), jnp.int32(0)
    partners = lax.while_loop(lambda s: (s[0] < 0).any(axis=1).all(), advance, start)[0]
    return partners[0, : len(columns)]
