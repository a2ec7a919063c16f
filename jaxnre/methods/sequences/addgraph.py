"""AddGraph."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array, lax

from jaxnre import nn, training
from jaxnre.base.bits import Stream, index_below, quick_key, uniform
from jaxnre.base.memory import require_room
from jaxnre.base.settings import NotNegative, Positive, Size
from jaxnre.base.tracing import look_up, pytree, static, take
from jaxnre.evaluate.decoders import distance_factors
from jaxnre.graph import Embedding, Graph, Snapshots, as_undirected
from jaxnre.graph.edges import at_mean_weight_one, from_arcs, mean_weight
from jaxnre.graph.snapshots import graph_at
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import flattened, nested
from jaxnre.nn.layers import Layer
from jaxnre.sampling import ArcTable
from jaxnre.sampling.pools import Pool
from jaxnre.training import Folder, Progress

_EDGES = 2**11
_RARITY = 16  # arcs for each false edge
_OFFSET = 0.3  # the paper's mu


@method(staged=True, undirected=True)
def addgraph(
    key: Array,
    snapshots: Snapshots,
    *,
    dim: Size = 32,
    lookback: Size = 2,
    margin: NotNegative = 0.03,
    selective: bool = False,
    num_epochs: Size = 40,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Carry each node's state through a GCN and a GRU, to tell odd edges.

    `edge_anomalies` scores the edges of the last snapshot, which the states have seen: this is
    detection, not forecasting. `infer` applies it to any snapshots.

    Paper: Zheng et al., IJCAI 2019.
    Cost: m d + n d² a snapshot, an epoch.
    Departures: Our reconstruction. False edges are in the graph in training too, there is no
        dropout or L2 penalty, all nodes start alike, an absent node's state rests, and gradients
        span one snapshot. A score is the mean of both ways, without the edge's weight as a factor.
        The margin is 0.03 for 0.6, and no pair is dropped unless `selective`.

    Args:
        key: Decides the starting weights and the false edges.
        snapshots: Usually disjoint ones. Undirected, or taken as A + A^T.
        dim: The width of the states.
        lookback: How many of a node's last states its attention pools.
        margin: By which a false edge should outscore a real one. Traced.
        selective: Whether a pair in which the real edge scores higher is dropped, as in the paper.
        num_epochs: Passes over the snapshots.
        learning_rate: Of Adam. It falls linearly. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    size = snapshots.num_nodes * (24 + 4 * lookback)
    require_room(lambda d: size * d, "`dim`", dim, f"The states of {snapshots.num_nodes:,} nodes")
    task, start = _started(key, snapshots, margin, Recurrence(dim, lookback), selective)
    fit = training.fit_sequence(
        key,
        task,
        start,
        num_epochs=num_epochs,
        learning_rate=learning_rate,
        progress=progress,
        checkpoint=checkpoint,
    )
    vectors, links = _outputs(snapshots.arcs, len(snapshots), fit.parameters, task.model)
    parameters = flattened({"layers": fit.parameters, "links": links})
    return Embedding(vectors, snapshots.ids, None, fit.status, fit.losses, parameters=parameters)


def _apply(snapshots: Snapshots, fitted: Embedding) -> Embedding:
    model = Recurrence(fitted.dim, fitted.settings["lookback"])
    vectors, links = _outputs(snapshots.arcs, len(snapshots), nested(fitted)["layers"], model)
    parameters = fitted.parameters | flattened({"links": links})
    return dataclasses.replace(fitted, vectors=vectors, ids=snapshots.ids, parameters=parameters)


applies(addgraph, _apply)


class Recurrence(Layer):
    """From the last states, newest first, to the next, and the two sides of an edge's score."""

    dim: int
    lookback: int

    def start(self, num_nodes: int) -> Array:
        """The states before the first snapshot."""
        return jnp.full((self.lookback, num_nodes, self.dim), self.dim**-0.5, jnp.float32)

    @linen.compact
    def __call__(self, graph: Graph, states: Array) -> tuple[Array, Array, Array]:
        messages: Any = nn.tiled(dataclasses.replace(at_mean_weight_one(graph), features=states[0]))
        for _ in range(3):
            messages = nn.GraphConvolution(self.dim)(messages)
            messages = messages._replace(nodes=jax.nn.relu(messages.nodes))
        short = nn.AttentionPool()(states)[0]
        new = nn.gru_step(nn.gru_weights(self, self.dim, self.dim), messages.nodes, short)
        new = jnp.where(graph.degrees[:, None] > 0, new, states[0])
        sides = (new * (1 + self.bias(self.dim, name)) for name in ("source", "target"))
        return jnp.concatenate([new[None], states[:-1]]), next(sides), next(sides)


def oddness(left: Array, right: Array) -> Array:
    """The paper's score of each edge, from 0 to 1."""
    return jax.nn.sigmoid(jnp.sum((left + right) ** 2, axis=-1) - _OFFSET)


@pytree
class Corruptions:
    """A `training.SequenceTask`. The carry is the states and the number of the next snapshot."""

    snapshots: Snapshots
    nodes: Pool
    margin: Any
    model: Recurrence = static()
    selective: bool = static()

    def start(self) -> Any:
        """See `SequenceTask`."""
        return self.model.start(self.snapshots.num_nodes), jnp.int32(0)

    def has_more(self, carry: Any) -> Array:
        """See `SequenceTask`."""
        return jnp.asarray(carry[1] < len(self.snapshots))

    def advance(self, parameters: Any, carry: Any, stream: Stream) -> tuple[Any, Any]:
        """A snapshot with a few false edges in it, and edges to set against them.

        A false edge is a real one with an end replaced, more often that of higher degree.
        """
        (states, step), graph = carry, as_undirected(self.snapshots[carry[1]])
        (word, second), few = (
            stream.words(jnp.arange(_EDGES)),
            min(_EDGES, graph.capacity // _RARITY),
        )
        arcs = index_below(word, graph.num_arcs)
        ends = jnp.stack([take(graph.sources, arcs), take(graph.targets, arcs)])
        degrees = take(graph.degrees, ends[:, :few])
        first = uniform(second[:few]) * degrees.sum(axis=0) < degrees[0]
        others = self.nodes.draw(stream.words(jnp.arange(few), 1)[0])
        false = jnp.where(jnp.stack([first, ~first]), others, ends[:, :few])
        usable = (
            ~ArcTable.of(graph).locate(*false)[1] & (false[0] != false[1]) & (graph.num_arcs > 0)
        )
        added = false, false[::-1], jnp.tile(usable, 2) * mean_weight(graph)
        sources, targets, weights = map(
            jnp.append, (graph.sources, graph.targets, graph.weights), added, strict=True
        )
        graph = dataclasses.replace(
            from_arcs(sources, targets, weights, graph.num_nodes), by_target=None
        )
        false, usable = jnp.resize(false.T, (_EDGES, 2)).T, jnp.resize(usable, (_EDGES,))
        following = self.model.apply({"params": parameters}, graph, states)[0]
        return (following, step + 1), (graph, states, ends, false, usable)

    def loss(self, parameters: Any, batch: Any) -> Array:
        """The margin loss."""
        graph, states, ends, false, usable = batch
        _, left, right = self.model.apply({"params": parameters}, graph, states)  # type: ignore[misc]
        real, fake = (oddness(look_up(left, x[0]), look_up(right, x[1])) for x in (ends, false))
        usable &= real <= fake if self.selective else True
        return jnp.mean(training.margin_loss(real, fake, self.margin) * usable)


@functools.partial(jax.jit, static_argnums=(3, 4))
def _started(
    key: Array, snapshots: Snapshots, margin: Any, model: Recurrence, selective: bool
) -> Any:
    task = Corruptions(
        snapshots, Pool.of(Stream.of(key), snapshots.ever_present), margin, model, selective
    )
    return task, model.init(quick_key(key), snapshots[0], task.start()[0])["params"]


@functools.partial(jax.jit, static_argnames="model")
def _outputs(arcs: Any, count: int, parameters: Any, model: Recurrence) -> Any:
    states = model.start(len(arcs.rows.starts) - 1)

    def step(number: Array, last: Any) -> Any:
        return model.apply(
            {"params": parameters}, as_undirected(graph_at(arcs, None, None, number)), last[0]
        )

    states, left, right = lax.fori_loop(0, count, step, (states, states[0], states[0]))
    return states[0], distance_factors(left, -right)
