"""GraphSAGE."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxnre import nn, sampling, training
from jaxnre.base.bits import Stream, below, quick_key
from jaxnre.base.settings import DropRate, NotNegative, Order, Positive, Size
from jaxnre.base.tracing import pytree, static, take
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import Sparse
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.networks.fitting import Classification, finished, started
from jaxnre.methods.networks.inference import apply_network
from jaxnre.nn.layers import Aggregator
from jaxnre.sampling import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.walks import first_order_walks
from jaxnre.training import Folder, Optimizer, Progress

_WALK_LENGTH, _NUM_NEGATIVES = 5, 20
_NUM_SHARED = 512  # negatives, which share the weight of 20: so few would make the steps noisy
_WITH_LABELS, _WITHOUT = (100, 0.01), (20, 0.001)  # the epochs and the rate


@method(staged=True, needs=("features",), predicts=True)
def graphsage(
    key: Array,
    graph: Graph,
    *,
    labels: Any = None,
    train: Any = None,
    validation: Any = None,
    dim: Size = 256,
    aggregator: Aggregator = "mean",
    num_neighbours: Size = 10,
    num_second_neighbours: Size = 25,
    dropout: DropRate = 0.5,
    weight_decay: NotNegative = 5e-3,
    num_epochs: Size | None = None,
    batch_size: Size = 512,
    patience: Order = 20,
    learning_rate: Positive | None = None,
    optimizer: Optimizer = optax.adam,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Learn from features and sampled neighbours, for new nodes too.

    With labels it learns classes. Without, it learns to tell a node met on a short walk from 20
    random ones. `infer` applies it to another graph. The result, and the settings not listed here,
    are as in `gcn`.

    Paper: Hamilton et al., NeurIPS 2017.
    Cost: d times the features for each sampled neighbour; sparse features are all mapped each step.
    Departures: Neighbours are drawn afresh at every step, by weight, and the result uses all. There
        is dropout and weight decay. The weight of 20 negatives is spread over up to 512. There is
        no LSTM aggregator.

    Args:
        dim: The width of both layers. Rows have length 1.
        aggregator: The mean of the neighbours, or their maximum after a learned layer.
        num_neighbours: Drawn for each node of a batch.
        num_second_neighbours: Drawn for each of those.
        num_epochs: Passes over the training nodes. By default 100 or, without labels, 20 passes
            over all nodes.
        batch_size: Nodes per step.
        learning_rate: By default 0.01 or, without labels, 0.001. Traced.
    """
    num_classes = 0 if labels is None else labels.shape[1]
    labels = jnp.zeros((graph.num_nodes, 0), bool) if labels is None else labels
    network = nn.GraphSAGE(dim, num_classes, aggregator)
    task, start = started(key, network, graph, labels, train, validation, dropout, weight_decay)
    incoming, noise = _tables(graph)
    epochs, rate = _WITH_LABELS if num_classes else _WITHOUT
    fit = training.fit_model(
        key,
        _Batches.label_loss if num_classes else _Batches.walk_loss,
        _Batches(task, incoming, noise, (num_neighbours, num_second_neighbours)),
        start,
        num_examples=len(train) if num_classes else graph.num_nodes,
        batch_size=batch_size,
        num_epochs=num_epochs or epochs,
        learning_rate=rate if learning_rate is None else learning_rate,
        optimizer=optimizer,
        validate=None if validation is None else _Batches.validate,
        patience=patience,
        progress=progress,
        checkpoint=checkpoint,
    )
    return finished(task, fit)


@jax.jit
def _tables(graph: Graph) -> tuple[ArcTable, NoiseTable]:
    return ArcTable.of(graph.reverse()), NoiseTable.of(graph.total_degrees)


@pytree
class _Batches:
    task: Classification
    incoming: ArcTable
    noise: NoiseTable
    counts: tuple[int, int] = static()

    def forward(self, parameters: Any, key: Array, rows: Array) -> Any:
        """The network on sampled neighbours. A layer that would outgrow the graph takes it all."""
        nodes: Any = self.task.graph.nodes
        n, stream, samples = nodes.shape[0], Stream.of(key), []
        for depth, count in enumerate(self.counts):
            senders = sampling.neighbours(stream.fork(depth).key(), self.incoming, rows, count)
            below_it = jnp.append(rows, senders)
            if len(below_it) >= n or (depth and isinstance(nodes, Sparse)):
                samples.append(nn.SampledArcs(rows, senders))
                rows = jnp.arange(n, dtype=jnp.int32)
            else:
                places = jnp.where(below_it < 0, -1, jnp.arange(len(below_it), dtype=jnp.int32))
                own, others = jnp.split(places, [len(rows)])
                samples.append(nn.SampledArcs(own, others.reshape(senders.shape)))
                rows = below_it
        graph = self.task.graph._replace(nodes=nodes if len(rows) == n else take(nodes, rows))
        batch = dataclasses.replace(self.task, graph=graph)
        return batch.forward(
            parameters, batch.dropout, samples[::-1], rngs={"dropout": quick_key(key)}
        )

    def label_loss(self, parameters: Any, key: Array, places: Array) -> Array:
        rows, task = take(self.task.train, places), self.task
        _, logits = self.forward(parameters, key, rows)
        return task.error(logits, take(task.labels, rows)) + task.penalty(parameters)

    def walk_loss(self, parameters: Any, key: Array, rows: Array) -> Array:
        stream, places = Stream.of(key).fork(-1), jnp.arange(len(rows))
        walks = first_order_walks(stream, self.incoming, rows, _WALK_LENGTH)
        steps = below(stream.words(places, -1)[0], jnp.int32(_WALK_LENGTH - 1))
        met = walks[places, 1 + steps]
        others = self.noise.draw(*stream.words(jnp.arange(min(_NUM_SHARED, len(rows))), -2))
        vectors, _ = self.forward(parameters, key, jnp.concatenate([rows, met, others]))
        own, near, far = jnp.split(vectors, [len(rows), 2 * len(rows)])
        errors = jax.nn.softplus(-jnp.sum(own * near, 1)) + _NUM_NEGATIVES * jax.nn.softplus(
            own @ far.T
        ).mean(axis=1)
        return jnp.mean(errors * ((met >= 0) & (met != rows))) + self.task.penalty(parameters)

    def validate(self, parameters: Any) -> Array:
        return self.task.validate(parameters)


applies(graphsage, apply_network)
