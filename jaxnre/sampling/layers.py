"""Walks across several graphs on the same nodes."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxnre.base.bits import Stream, philox, uniform
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Mixture, Positive, Size
from jaxnre.base.tracing import is_concrete, pytree
from jaxnre.graph import Graph, Ids, compiled
from jaxnre.graph.labels import training_labels
from jaxnre.proximity import guided
from jaxnre.sampling.arcs import ArcTable
from jaxnre.sampling.walks import WalkSampler, checked_rows, walks_from


@pytree
class Layers:
    """Several tables of arcs, and how often a step uses each."""

    tables: tuple[ArcTable, ...]
    mixing: Array

    @property
    def num_arcs(self) -> Array:
        """The mean over the layers, as they are used."""
        counts = jnp.array([table.num_arcs for table in self.tables], jnp.float32)
        return jnp.sum(counts * self.mixing) / self.mixing.sum()

    def step(self, nodes: Array, word: Array, second_word: Array) -> Array:
        """A step in one of the layers where each node has arcs, or -1 if it has none."""
        steps = jnp.stack([table.step(nodes, word) for table in self.tables])
        shares = jnp.maximum(self.mixing / self.mixing.sum(), 1e-20)[:, None] * (steps >= 0)
        ends = jnp.cumsum(shares, axis=0)
        level = uniform(second_word) * ends[-1]
        chosen = jnp.sum(ends[:-1] < level, axis=0, keepdims=True)
        return jnp.take_along_axis(steps, chosen, axis=0)[0]


@pytree
class Relays:
    """Steps that, on reaching a labelled node, may go on from another node with its label.

    The walk lists neither of the two. If it did, the labelled nodes' vectors would give their
    labels away as no others do, and a classifier fitted on them would fail on the rest.
    """

    steps: Layers
    to_class: ArcTable
    to_member: ArcTable
    chance: Array

    @classmethod
    def of(cls, steps: Layers, labels: Array, chance: Array) -> Relays:
        """`labels` is a boolean matrix of nodes by classes."""
        return cls(steps, ArcTable.of_mask(labels), ArcTable.of_mask(labels.T), chance)

    @property
    def num_arcs(self) -> Array:
        """Those of the layers."""
        return self.steps.num_arcs

    def step(self, nodes: Array, word: Array, second_word: Array) -> Array:
        """A successor of each node, or -1 if it has none."""
        reached = self.steps.step(nodes, word, second_word)
        coin, class_word = philox(word, second_word)
        member_word, _ = philox(word, ~second_word)
        relay = self.to_member.step(self.to_class.step(reached, class_word), member_word)
        onward = self.steps.step(relay, *philox(~word, second_word))
        return jnp.where((uniform(coin) < self.chance) & (onward >= 0), onward, reached)


def cross_layer_walks(
    key: Array,
    layers: Sequence[Graph],
    starts: ArrayLike,
    *,
    mixing: Mixture | None = None,
    walk_length: Size = 80,
    labels: Any = None,
    label_boost: Positive = 1.5,
) -> Array:
    """Walks whose every step picks a layer, then follows one of its arcs by weight.

    A change of layer adds nothing to a walk. A layer in which the node has no arc is passed over,
    and a layer of weight 0 is used only if no other has one.

    Args:
        key: Decides the walks.
        layers: Graphs with the same ids in the same order.
        starts: Rows, not ids.
        mixing: One weight per layer; by default all alike. Traced.
        walk_length: The number of nodes in a walk, its start included.
        labels: The training labels only, as in `Dataset.labels` or by id. Every layer is then
            `proximity.guided`. And with the chance `1 - 1 / label_boost`, a step that would reach a
            labelled node is instead taken from a random node with its label.
        label_boost: 1 for none. Traced.

    Returns:
        Rows, of shape `(len(starts), walk_length)`, with -1 after a dead end.
    """
    sampler = cross_layer_sampler(
        layers,
        mixing=mixing,
        num_walks=1,
        walk_length=walk_length,
        labels=labels,
        label_boost=label_boost,
    )
    return _walks(key, sampler, checked_rows(layers[0], starts, "starts"))


@compiled
def _walks(key: Array, sampler: WalkSampler, starts: Array) -> Array:
    starts = jnp.where((starts >= 0) & (starts < sampler.num_nodes), starts, -1)
    return walks_from(Stream.of(key), sampler.arcs, None, starts, sampler.length)


def cross_layer_sampler(
    layers: Sequence[Graph],
    *,
    mixing: Mixture | None = None,
    num_walks: Size = 10,
    walk_length: Size = 80,
    labels: Any = None,
    label_boost: Positive = 1.5,
) -> WalkSampler:
    """A corpus of `num_walks` of `cross_layer_walks` from every node, for `fit_tables`."""
    if not isinstance(layers, list | tuple) or {type(layer) for layer in layers} != {Graph}:
        raise InputError("`layers` must be a list of one or more graphs.")
    sizes = [layer.num_nodes for layer in layers]
    if len(set(sizes)) > 1:
        raise InputError(f"The layers have {sizes} nodes. Build them all with the same `ids`.")
    if len({layer.ids for layer in layers} - {Ids(range(sizes[0]))}) > 1:
        raise InputError("The layers' ids differ, or their order. Build them with the same `ids`.")
    weights: Any = np.ones(len(layers)) if mixing is None else mixing
    if np.shape(weights) != (len(layers),) or (is_concrete(weights) and not np.any(weights)):
        raise InputError(f"`mixing` must hold {len(layers)} weights, one a layer, not all zero.")
    member = None if labels is None else training_labels(layers[0].ids, labels)
    anonymous = [layer.anonymous() for layer in layers]
    return _sampler(anonymous, weights, num_walks, walk_length, member, label_boost)


@compiled
def _sampler(
    layers: list[Graph],
    mixing: Mixture,
    num_walks: Size,
    walk_length: Size,
    labels: Array | None,
    label_boost: Positive,
) -> WalkSampler:
    n = layers[0].num_nodes
    if labels is not None:
        layers = [guided(layer, labels, label_boost) for layer in layers]
    steps = Layers(tuple(map(ArcTable.of, layers)), mixing)
    arcs = steps if labels is None else Relays.of(steps, labels, 1 - 1 / jnp.asarray(label_boost))
    return WalkSampler(arcs, None, n, n * num_walks, walk_length)
