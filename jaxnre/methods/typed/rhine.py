"""RHINE."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxnre import sampling, training
from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Names, Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, static
from jaxnre.graph import Embedding, Graph, as_undirected
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import at_usual_length
from jaxnre.methods.typed.relations import links_of, members, relations_of
from jaxnre.training import Folder, Optimizer, Progress

Paths = tuple[tuple[int, ...], ...]

_MAX_LONGER_PATHS = 8
_START_LENGTH = 0.1


@method(staged=True, undirected=True, needs=("types",))
def rhine(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    meta_paths: Names | None = None,
    affiliation_ratio: Positive = 10.0,
    margin: Positive = 64.0,
    samples_per_node: Size = 400,
    learning_rate: Positive = 0.01,
    optimizer: Optimizer = optax.sgd,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Put members close to their hubs, and peers a translation apart.

    A relation whose two types differ much in mean degree is an affiliation, scored by squared
    distance. The others are interactions, scored by the L1 length of `head + relation - tail`. Each
    pair must beat, by a margin, one with its head or its tail replaced within its type. The
    settings not listed here are those of `line`.

    Paper: Lu et al., AAAI 2019.
    Cost: d a sample.
    Departures: One negative and the L1 norm, as in the authors' code. Pairs are drawn by weight
        rather than weighted, and every relation gets equally many. A ratio of 10 makes an
        affiliation. The margin is 64, not 1. Vectors are centred and about 2 long.

    Args:
        graph: With types.
        meta_paths: The relations, such as "author-paper-venue". By default every link and, unless
            there are over 8, every path of two steps through three types.
        affiliation_ratio: The ratio of mean degrees from which a relation is one. Traced.
        margin: The paper's is 1, which leaves most pairs without a pull early on. Traced.
    """
    types = graph.require("types", "rhine")
    try:
        paths = tuple(map(types.path, meta_paths)) if meta_paths else default_paths(graph)
    except InputError as error:
        raise InputError(f"In `meta_paths`: {error}") from None
    task, table, shifts = _started(key, graph, affiliation_ratio, margin, paths, dim)
    fit = training.fit_rows(
        key,
        task,
        table,
        shifts,
        num_steps=ceil_div(samples_per_node * graph.num_nodes, task.batch_size),
        learning_rate=learning_rate,
        optimizer=optimizer,
        progress=progress,
        checkpoint=checkpoint,
    )
    return _result(graph, task, fit)


def default_paths(graph: Graph) -> Paths:
    """The codes of the types along each."""
    links = links_of(graph)
    longer = [(a, b, c) for a, b in links for x, c in links if x == b and a < c and b not in (a, c)]
    return (*relations_of(graph), *(longer if len(longer) <= _MAX_LONGER_PATHS else ()))


@pytree
class Triples:
    """A `training.RowTask`, whose other parameters are the relations' vectors."""

    paths: sampling.PathPairs
    members: sampling.ArcTable
    end_types: Array
    ratios: Array  # of the larger mean degree to the smaller
    affiliation_ratio: Any
    margin: Any
    batch_size: int = static()

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """The heads, the tails and the stand-ins, each by pair and relation."""
        pairs = self.paths.pairs(stream, self.batch_size // len(self.ratios))
        places = jnp.arange(self.batch_size).reshape(pairs.shape[:2])
        word, coin = stream.words(places, -2)
        for_head = coin & 1 == 1
        others = self.members.step(jnp.where(for_head, self.end_types[0], self.end_types[1]), word)
        real = (pairs[..., 0] >= 0) & (others != jnp.where(for_head, pairs[..., 0], pairs[..., 1]))
        rows = jnp.stack([pairs[..., 0], pairs[..., 1], others])
        return jnp.where(real, rows, -1), (for_head, real)

    def loss(self, vectors: Array, shifts: Array, batch: Any) -> Array:
        """The margin loss of both kinds of relation."""
        (heads, tails, others), (for_head, real) = vectors, batch
        affiliation = (self.ratios >= self.affiliation_ratio)[:, None]

        def distance(gaps: Array) -> Array:
            return jnp.sum(jnp.where(affiliation, gaps**2, jnp.abs(gaps + shifts)), axis=-1)

        wrong = jnp.where(for_head[..., None], others - tails, heads - others)
        return jnp.sum(
            training.margin_loss(distance(heads - tails), distance(wrong), self.margin) * real
        )


@functools.partial(jax.jit, static_argnames=("paths", "dim"))
def _started(
    key: Array, graph: Graph, ratio: Any, margin: Any, paths: Paths, dim: int
) -> tuple[Triples, Array, Array]:
    graph, ends = as_undirected(graph), np.array([(x[0], x[-1]) for x in paths], np.int32).T
    table, by_type = training.random_table(key, graph.num_nodes, dim, _START_LENGTH), members(graph)
    sizes = jnp.diff(by_type.offsets)[ends].astype(jnp.float32)
    pairs, ratios = sampling.PathPairs.of_types(graph, paths), sizes.max(axis=0) / sizes.min(axis=0)
    batch_size = training.rows_per_step(graph.num_nodes, len(paths))
    task = Triples(pairs, by_type, jnp.asarray(ends), ratios, ratio, margin, batch_size)
    return task, table, jnp.zeros((len(paths), dim), jnp.float32)


@jax.jit
def _result(graph: Graph, task: Triples, fit: training.Fit) -> Embedding:
    table, shifts = fit.parameters
    kept = {"relations": shifts, "degree_ratios": task.ratios}
    vectors = at_usual_length((table - table.mean(axis=0)) * (graph.total_degrees > 0)[:, None])
    return Embedding(vectors, graph.ids, None, fit.status, fit.losses, parameters=kept)
