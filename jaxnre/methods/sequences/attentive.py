"""What DySAT, DyHAN and DyHATR share: attention within snapshots, then across them."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array, lax

from jaxnre import nn, training
from jaxnre.base.bits import Stream, quick_key
from jaxnre.base.errors import TooLargeError
from jaxnre.base.memory import require_room
from jaxnre.base.tracing import look_up, pytree, static
from jaxnre.graph import Embedding, Graph, Snapshots, as_undirected
from jaxnre.graph.cuts import MAX_KINDS
from jaxnre.graph.edges import at_mean_weight_one
from jaxnre.methods.fitted import flattened, nested
from jaxnre.methods.timed import on_fitted_ids
from jaxnre.nn.autoencoder import Affine
from jaxnre.nn.layers import Layer
from jaxnre.nn.messages import holding
from jaxnre.nn.projection import dropped, glorot
from jaxnre.sampling import ArcTable
from jaxnre.sampling.edges import NoiseTable
from jaxnre.sampling.walks import first_order_walks

_MAX_WALKS, _NEGATIVES = 2**10, 64


class Attentive(Layer):
    """From the arcs of `Snapshots.recent`, a set for each kind, to `(snapshots, rows, dim)`.

    Attributes:
        num_rows: Of one snapshot.
        positions: Whether a vector for each place in time is added.
        recurrent: Whether an LSTM comes before the attention over time.
        every_step: DySAT's head: an output for each snapshot, with a residual layer.
    """

    num_rows: int
    dim: int
    num_heads: int
    positions: bool
    recurrent: bool
    every_step: bool

    @linen.compact
    def __call__(self, arcs: list[Any], dropout: Any = None) -> Array:
        dim, heads = self.dim, int(np.gcd(self.dim, self.num_heads))
        count = arcs[0].incoming.shape[0] // self.num_rows
        table = (
            self.param("nodes", glorot, (self.num_rows, dim)) * (self.num_rows / dim + 1) ** 0.5 / 4
        )
        rows = jnp.tile(table, (count, 1))
        rows = rows if dropout is None else dropped(self.make_rng("dropout"), dropout, rows)
        by_kind: Any = [
            nn.GraphAttention(dim // heads, heads)(holding(rows, x)).nodes for x in arcs
        ]
        hidden = jax.nn.elu(jnp.stack(by_kind))
        if len(arcs) > 1:
            has = jnp.stack([x.incoming.row_sums() > 0 for x in arcs])
            hidden = nn.AttentionPool()(hidden, has | ~has.any(axis=0))[0]
        hidden = hidden.reshape(count, self.num_rows, dim)
        if self.recurrent:
            hidden = jnp.stack(nn.LSTM(dim)(list(hidden)))
        if self.positions:
            hidden += self.param("positions", glorot, (count, dim))[:, None]
        hidden = nn.SelfAttention(heads, causal=True, last_only=not self.every_step)(hidden)
        if self.every_step:
            hidden += jax.nn.relu(Affine(dim)(hidden.reshape(-1, dim))).reshape(hidden.shape)
        return hidden


Design = functools.partial[Attentive]  # lacks the three sizes


@pytree
class Contexts:
    """The `data` of `training.fit_model`: skip-gram's loss in each snapshot with outputs."""

    arcs: list[Any]
    steps: ArcTable
    degrees: Array
    dropout: Any
    num_negatives: Any
    model: Attentive = static()
    window: int = static()

    def loss(self, parameters: Any, key: Array, _: Array) -> Array:
        """For pairs from short walks, which start in proportion to degree."""
        rngs, stream = {"dropout": quick_key(key)}, Stream.of(key)
        vectors: Any = self.model.apply({"params": parameters}, self.arcs, self.dropout, rngs=rngs)
        count, size, dim = vectors.shape
        latest = jnp.argmax(jnp.arange(len(self.degrees)) * self.degrees.any(axis=1))
        skipped = (latest * (count == 1)).astype(jnp.int32)  # an empty snapshot has no walks
        first, degrees = skipped * size, lax.dynamic_slice_in_dim(self.degrees, skipped, count)

        def drawn(power: float, number: int, turn: int) -> Array:
            words = stream.words(jnp.arange(count * number).reshape(count, -1), turn)
            rows = jax.vmap(lambda x, *w: NoiseTable.of(x, power).draw(*w))(degrees, *words)
            return (
                jnp.where(rows < 0, size - 1, rows) + size * jnp.arange(count, dtype="i4")[:, None]
            )

        starts, table = drawn(1, min(size, _MAX_WALKS), -1), vectors.reshape(-1, dim)
        walks = first_order_walks(stream, self.steps, starts.ravel() + first, self.window + 1).T
        rows, real = jnp.maximum(walks - first, 0), walks[1:] >= 0
        own = look_up(table, rows[0])
        dots = lax.map(jax.checkpoint(lambda x: jnp.sum(own * look_up(table, x), 1)), rows[1:])
        shares = np.arange(self.window, 0, -1, dtype=np.float32)[:, None]
        pulls = jnp.sum(jax.nn.softplus(-dots) * real * shares, axis=0)
        others = look_up(table, drawn(0.75, _NEGATIVES, -2))
        scores = own.reshape(count, -1, dim) @ others.swapaxes(1, 2)
        pushes = jax.nn.softplus(scores).mean(axis=2).ravel() * real[0]
        return jnp.mean(pulls / shares.sum() + self.num_negatives * pushes)


def recent_kinds(snapshots: Snapshots, count: int, typed: bool) -> list[Graph]:
    """`Snapshots.recent` for each kind of edge, or for all edges together."""
    if typed and len(snapshots.kind_names or ()) > MAX_KINDS:
        raise TooLargeError(f"At most {MAX_KINDS} kinds of edge are attended to. Merge some.")
    kinds = snapshots.kinds if typed and snapshots.kinds else [snapshots.arcs]
    return [dataclasses.replace(snapshots, arcs=x).recent(count) for x in kinds]


def fit_attentive(
    key: Array,
    model: Attentive,
    snapshots: Snapshots,
    history: int,
    window: int,
    weights: Any,
    **loop: Any,
) -> Embedding:
    """Train on the last snapshots. `weights` are the dropout and the weight of negatives."""
    count = min(history, len(snapshots))
    graphs = recent_kinds(snapshots, count, not model.every_step)
    size = model.num_rows * count * (12 + 6 * len(graphs) + count * model.every_step)
    require_room(lambda d: size * d, "`dim`", model.dim, f"Attention over {count} snapshots")
    task, start = _started(key, graphs, snapshots.recent(count), weights, model, window)
    fit = training.fit_model(key, Contexts.loss, task, start, **loop)
    parameters = flattened({"layers": fit.parameters}) | {"count": jnp.zeros(count, jnp.int32)}
    vectors = _vectors(graphs, fit.parameters, model)
    kinds = snapshots.kind_names if len(graphs) > 1 else None
    return Embedding(
        vectors,
        snapshots.ids,
        None,
        fit.status,
        fit.losses,
        parameters=parameters,
        vocabulary=kinds,
    )


def apply_attentive(design: Design, snapshots: Snapshots, fitted: Embedding) -> Embedding:
    """The vectors of other snapshots."""
    model = design(len(fitted.ids) + 1, fitted.dim, fitted.settings["num_heads"])
    count, typed = len(fitted.parameters["count"]), fitted.vocabulary is not None
    graphs = recent_kinds(on_fitted_ids(snapshots, fitted), count, typed)
    return dataclasses.replace(fitted, vectors=_vectors(graphs, nested(fitted)["layers"], model))


def _arcs(graphs: list[Graph]) -> list[Any]:
    return [nn.tiled(at_mean_weight_one(as_undirected(x))).edges for x in graphs]


@functools.partial(jax.jit, static_argnums=(4, 5))
def _started(
    key: Array, graphs: Any, whole: Graph, weights: Any, model: Attentive, window: int
) -> Any:
    whole, arcs = as_undirected(whole), _arcs(graphs)
    degrees = whole.degrees.reshape(-1, model.num_rows)
    task = Contexts(arcs, ArcTable.of(whole), degrees, weights[0], weights[1], model, window)
    return task, model.init(quick_key(key), arcs)["params"]


@functools.partial(jax.jit, static_argnames="model")
def _vectors(graphs: list[Graph], parameters: Any, model: Attentive) -> Any:
    vectors: Any = model.apply({"params": parameters}, _arcs(graphs))
    return vectors[-1, :-1]
