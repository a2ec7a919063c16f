"""THIGE."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array, lax

from jaxnre import nn, training
from jaxnre.base.bits import Stream, index_below, quick_key
from jaxnre.base.errors import TooLargeError
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import ceil_div, pytree, safe_power, static, sum_by, take
from jaxnre.graph import Embedding, Events
from jaxnre.graph.cuts import MAX_KINDS
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import flattened, nested, padded_rows
from jaxnre.methods.streams.clocks import clock_of, continuing
from jaxnre.methods.streams.memory import since
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.nn.projection import glorot
from jaxnre.nn.sequences import masked_softmax
from jaxnre.sampling.pools import Pool
from jaxnre.sampling.timeline import Timeline
from jaxnre.training import Folder, Progress

_AGES = 16
_LEAST_SAMPLES = 32_000
_BATCH, _AT_A_TIME = 64, 256


def _prepare(arguments: dict[str, Any]) -> dict[str, Any]:
    usual = max(2 * arguments["events"].num_events, _LEAST_SAMPLES)
    return {"num_samples": arguments["num_samples"] or usual}


@method(staged=True, prepare=_prepare)
def thige(
    key: Array,
    events: Events,
    *,
    dim: Size = 32,
    short_term: Size = 10,
    long_term: Size = 20,
    num_samples: Size | None = None,
    learning_rate: Positive = 0.05,
    shared_rate: Positive = 0.003,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Recommend the next item from both sides' habits and latest events.

    Both histories end strictly before the event that is scored. Weights are not used. `infer` takes
    in later events, and `next_links` recommends.

    Paper: Ji et al., ECML-PKDD 2020.
    Cost: d² times `long_term` a sample.
    Departures: Nodes have learned vectors for features, users and items share one encoder, and
        there is no dropout or L2 penalty. Habits come from 20 events for 400.

    Args:
        key: Decides the starting weights and the samples.
        events: From users to items, of at most 16 kinds.
        dim: The width of the vectors.
        short_term: How many of a node's last events a GRU reads.
        long_term: How many make its habits.
        num_samples: Events drawn. By default twice as many as there are, and at least 32,000.
        learning_rate: Of the nodes' vectors, by SGD. Traced.
        shared_rate: Of the encoder, by Adam. Traced.
        progress: Called with the rounds done and the rounds in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    n, model = events.num_nodes, Habits(dim, len(events.kind_names or "1"), short_term, long_term)
    if model.num_kinds > MAX_KINDS:
        raise TooLargeError(f"thige takes at most {MAX_KINDS} kinds of event. Merge some.")
    table, line = training.random_table(key, n, dim, 0.1), _both_ways(events)
    task, start = _started(key, events, line, model)
    fit = training.fit_rows(
        key,
        task,
        table,
        start,
        num_steps=ceil_div(num_samples, _BATCH),
        learning_rate=learning_rate,
        shared_rate=shared_rate,
        progress=progress,
        checkpoint=checkpoint,
    )
    clock = clock_of(events)
    vectors, kept = _outputs(task, *fit.parameters, None, clock["time/now"])
    return Embedding(
        vectors,
        events.ids,
        None,
        fit.status,
        fit.losses,
        parameters=kept | clock,
        vocabulary=events.kind_names,
    )


def _apply(events: Events, fitted: Embedding) -> Embedding:
    (events, clock), kept, given = continuing(events, fitted), nested(fitted), fitted.settings
    model = Habits(
        fitted.dim, len(fitted.vocabulary or "1"), given["short_term"], given["long_term"]
    )
    task = NextItems(events.anonymous(), _both_ways(events), None, kept["time"]["span"], model)
    table, past = jax.tree.map(
        lambda x: padded_rows(x, events.num_nodes), (kept["table"], kept["past"])
    )
    parameters = fitted.parameters | clock
    vectors, new = _outputs(task, table, kept["layers"], Past(**past), parameters["time/now"])
    return dataclasses.replace(fitted, vectors=vectors, ids=events.ids, parameters=parameters | new)


applies(thige, _apply)


def _both_ways(events: Events) -> Timeline:
    return Timeline.of(dataclasses.replace(events, directed=False))


class Past(NamedTuple):
    """Some nodes' last events, newest first. `partners` has 1 plus the rows, and 0 for none."""

    partners: Array
    kinds: Array
    clocks: Array


class Habits(Layer):
    """From a node's vector, its last partners', their kinds and their ages, to its embedding."""

    dim: int
    num_kinds: int
    short_term: int
    long_term: int

    @property
    def length(self) -> int:
        """Of a history."""
        return max(self.short_term, self.long_term)

    @linen.compact
    def __call__(self, own: Array, partners: Array, kinds: Array, ages: Array, real: Array) -> Any:
        d = self.dim

        def dense(rows: Array) -> Array:
            mapped = Affine(d)(rows.reshape(-1, rows.shape[-1]))
            return jax.nn.leaky_relu(mapped).reshape(*rows.shape[:-1], d)

        kinds = jax.nn.one_hot(kinds, self.num_kinds, dtype=jnp.float32) * real[..., None]
        ages = jax.nn.one_hot(ages, _AGES, dtype=jnp.float32) @ self.param(
            "ages", glorot, (_AGES, d)
        )
        base, aged = dense(own), partners + ages
        long = slice(self.long_term)
        counts = kinds[:, long].sum(axis=1).T
        means = jnp.einsum("blk,bld->kbd", kinds[:, long], dense(aged[:, long]))
        by_kind = jnp.stack([dense(x) for x in means * safe_power(counts, -1)[..., None]])
        habit = nn.masked_mean(nn.SelfAttention()(by_kind, counts > 0).swapaxes(0, 1), counts.T > 0)
        short = slice(self.short_term - 1, None, -1)
        typed = aged[:, short] + kinds[:, short] @ self.param("kinds", glorot, (self.num_kinds, d))
        states = nn.GRU(d)(dense(typed), real[:, short])
        asked = self.mapped(jnp.hstack([habit, base]), d, "query")
        shares = masked_softmax(jnp.sum(states * asked[:, None], axis=2), real[:, short])
        vectors = dense(
            jnp.hstack([base, habit, jnp.sum(shares[..., None] * dense(states), axis=1)])
        )
        left, right = Affine(d)(vectors), self.mapped(vectors, d, "right")
        return vectors, {
            "left": left,
            "right": right,
            "weights": self.param("out", glorot, (d, 1))[:, 0],
        }


@pytree
class NextItems:
    """The `RowTask` of THIGE. `span` is the duration of the stream that it was trained on."""

    events: Events
    line: Timeline
    items: Pool | None
    span: Array
    model: Habits = static()
    batch_size: int = static(default=_BATCH)

    def past(self, nodes: Array, ends: Array) -> Past:
        """Each node's events before one of its arcs."""
        arcs = ends[:, None] - 1 - np.arange(self.model.length, dtype=np.int32)
        numbers, real = (
            take(self.line.numbers, arcs),
            arcs >= take(self.line.offsets, nodes)[:, None],
        )
        kinds = 0 * numbers if self.events.kinds is None else take(self.events.kinds, numbers)
        clocks = take(jnp.asarray(self.events.elapsed), numbers)
        return Past(
            (take(self.line.targets, arcs) + 1) * real, kinds * real, clocks * real[..., None]
        )

    def described(self, past: Past, now: Array) -> tuple[Array, Array, Array]:
        """The kinds, the ages by halvings of the span, and which events are real."""
        shares = since(now[..., None, :], past.clocks) * safe_power(self.span, -1)
        ages = jnp.clip(-jnp.log2(shares + 2.0**-_AGES), 0, _AGES - 1).astype(jnp.int32)
        return past.kinds, ages, past.partners > 0

    def draw(self, stream: Stream, done: Array) -> tuple[Array, Any]:
        """Users, their items and random items, as they were just before the events' times."""
        events, (word, second) = self.events, stream.words(jnp.arange(self.batch_size))
        numbers = index_below(word, events.live_count)
        ends = [take(x, numbers) for x in (events.sources, events.targets)]
        nodes = jnp.maximum(jnp.hstack([*ends, self.items.draw(second)]), 0)  # type: ignore[union-attr]
        ranks = take(events.ranks, numbers)
        past = self.past(nodes, self.line.since(nodes, jnp.tile(ranks, 3)))
        before = jnp.searchsorted(jnp.where(events.sources < 0, 2**31 - 1, events.ranks), ranks) - 1
        now = take(events.elapsed, jnp.tile(jnp.maximum(before, 0), 3))
        rows = jnp.column_stack([nodes, past.partners - 1])
        return rows, (self.described(past, now), take(events.contacts, numbers))

    def loss(self, vectors: Array, parameters: Any, batch: Any) -> Array:
        """The cross-entropy of a perceptron on the two embeddings."""
        links: Any = self.model.apply(
            {"params": parameters}, vectors[:, 0], vectors[:, 1:], *batch[0]
        )[1]
        left, right = (links[x].reshape(3, self.batch_size, -1) for x in ("left", "right"))
        logits = jax.nn.relu(left[0] + right[1:]) @ links["weights"]
        return jnp.sum(training.link_loss(logits[0], logits[1:]) * batch[1])


@functools.partial(jax.jit, static_argnames="model")
def _started(key: Array, events: Events, line: Timeline, model: Habits) -> Any:
    items = sum_by(events.targets, jnp.ones_like(events.targets), events.num_nodes) > 0
    span = since(clock_of(events)["time/now"], events.elapsed[0])
    task = NextItems(events, line, Pool.of(Stream.of(key), items), span, model)
    rows, (described, _) = task.draw(Stream.of(key), span)
    vectors = jnp.zeros((*rows.shape, model.dim), jnp.float32)
    return task, model.init(quick_key(key), vectors[:, 0], vectors[:, 1:], *described)["params"]


@jax.jit
def _outputs(task: NextItems, table: Array, layers: Any, old: Past | None, now: Array) -> Any:
    n, offsets = len(table), task.line.offsets
    past = task.past(jnp.arange(n, dtype=jnp.int32), offsets[1:])
    if old is not None:
        places = jnp.arange(task.model.length) - jnp.diff(offsets)[:, None]

        def joined(new: Array, earlier: Array) -> Array:
            shifted = earlier[jnp.arange(n)[:, None], jnp.maximum(places, 0)]
            return jnp.where(jnp.expand_dims(places < 0, range(2, new.ndim)), new, shifted)

        past = jax.tree.map(joined, past, old)

    def some(rows: Array) -> Any:
        part = jax.tree.map(lambda x: take(x, rows), past)
        inputs = take(table, rows), take(table, part.partners - 1), *task.described(part, now)
        return task.model.apply({"params": layers}, *inputs)

    size = min(n, _AT_A_TIME)
    vectors, links = lax.map(some, jnp.arange(size * ceil_div(n, size)).reshape(-1, size))
    vectors, left, right = (
        x.reshape(-1, x.shape[2])[:n] for x in (vectors, links["left"], links["right"])
    )
    links = {"left": left, "right": right, "weights": links["weights"][0]}
    kept = {"table": table, "layers": layers, "past": past._asdict(), "links": links}
    return vectors, flattened(kept | {"time": {"span": task.span}})
