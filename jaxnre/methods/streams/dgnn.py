"""DGNN."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxnre import training
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import add_at, set_at
from jaxnre.graph import Embedding, Events
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.streams.fitting import (
    fit_memory,
    in_several_windows,
    taking_in,
)
from jaxnre.methods.streams.memory import (
    Batch,
    Dynamics,
    Rows,
    Seen,
    Weights,
    by_role,
    promoted,
    remembered,
    rows_of,
    since,
)
from jaxnre.nn.sequences import lstm_step, masked_softmax
from jaxnre.training import Folder, Progress


@method(staged=True, prepare=in_several_windows)
def dgnn(
    key: Array,
    events: Events,
    *,
    dim: Size = 64,
    num_neighbours: Size = 8,
    batch_size: Size = 200,
    num_epochs: Size = 10,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Renew two LSTMs at each event, and pass it on to both nodes' neighbours.

    Weights are not used, nor are kinds. `infer` takes in later events.

    Paper: Ma et al., SIGIR 2020.
    Cost: As `dyrep`.
    Departures: A node keeps only its latest neighbours, attention is by plain inner products, and
        an event is not passed on to its own two nodes. Decay is per mean gap between events, the
        forget gate has a bias of 1, and negatives replace the target alone. Gradients span one
        renewal.

    Args:
        key: Decides the starting weights and the negatives.
        events: A node has one state as a source and one as a target.
        dim: The width of the vectors.
        num_neighbours: How many a node keeps.
        batch_size: Events per step, at most an eighth of all. They are scored before any counts.
        num_epochs: Passes over the events.
        learning_rate: Of Adam. It falls linearly. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    loop = {"num_epochs": num_epochs, "learning_rate": learning_rate}
    model = Dgnn(dim, num_neighbours)
    return fit_memory(
        key, model, events, batch_size, progress=progress, checkpoint=checkpoint, **loop
    )


applies(dgnn, taking_in(lambda x: Dgnn(x.dim, x.settings["num_neighbours"])))


def fading(gaps: Array) -> Array:
    """1 at a gap of 0."""
    return 1 / jnp.log(jnp.e + gaps)


@dataclasses.dataclass(frozen=True)
class Dgnn(Dynamics):
    """A state is a cell and an output as a source, then both as a target.

    A node keeps its `neighbours`, as 2 (1 plus the row) plus their role, and when it `met` them.
    Its `inbox` sums the events that reached it, for each of its roles and of the sender's.
    """

    num_neighbours: int
    reaches_neighbours = True

    @property
    def width(self) -> int:
        return 4 * self.dim

    def shapes(self) -> dict[str, tuple[int, ...]]:
        d = self.dim
        merging = {"merge": (2 * d, d), "merge_bias": (d,), "left": (d, d), "right": (d, d)}
        event = {"event": (2, 2 * d, d), "event_bias": (2 * d,), "passed": (2, 2 * d, d)}
        cell = {"short": (2, d, d), "short_bias": (2 * d,), "gates": (2, 2 * d, 4 * d)}
        return merging | event | cell | {"gates_bias": (8 * d,)}

    def extras(self) -> dict[str, tuple[Any, ...]]:
        k = self.num_neighbours
        return {"neighbours": ("i4", k), "met": ("f4", k, 2), "inbox": ("f4", 4, self.dim)}

    def merged(self, weights: Weights, states: Array) -> Array:
        """The vectors."""
        outputs = jnp.hstack(jnp.split(states, 4, axis=1)[1::2])
        return jnp.tanh(outputs @ weights["merge"] + weights["merge_bias"])

    def message(self, weights: Weights, record: Rows) -> Array:
        """What an event says to one of its nodes."""
        both = jnp.hstack([self.merged(weights, record[x]) for x in ("own", "other")])
        return jnp.tanh(by_role(record, both, weights["event"], weights["event_bias"]))

    def renewed(self, weights: Weights, record: Rows) -> Array:
        as_target, halves = record["role"][:, None] > 0, jnp.split(record["own"], 2, axis=1)
        cell, output = jnp.split(jnp.where(as_target, halves[1], halves[0]), 2, axis=1)
        short = jnp.tanh(by_role(record, cell, weights["short"], weights["short_bias"]))
        cell -= short * (1 - fading(record["gap"]))[:, None]
        inputs = jnp.hstack([self.message(weights, record), output])
        gates = by_role(record, inputs, weights["gates"], weights["gates_bias"])
        new = jnp.hstack(lstm_step(gates, cell))
        return jnp.hstack(
            [jnp.where(as_target, halves[0], new), jnp.where(as_target, new, halves[1])]
        )

    def settled(self, weights: Weights, states: Array, rows: Rows) -> Array:
        parts, inbox = jnp.split(states, 4, axis=1), rows["inbox"].reshape(len(states), 2, -1)
        for role in range(2):
            parts[2 * role] += inbox[:, role] @ weights["passed"][role]
            reached = inbox[:, role].any(axis=1, keepdims=True)
            parts[2 * role + 1] = jnp.where(reached, jnp.tanh(parts[2 * role]), parts[2 * role + 1])
        return jnp.hstack(parts)

    def around(self, weights: Weights, memory: Rows, event: Any) -> tuple[Rows, Rows]:
        known, met = event["before"]["neighbours"], event["before"]["met"]
        nodes, roles = known // 2 - 1, known % 2
        real = (
            (known > 0) & (nodes + 1 != event["partner"][:, None]) & (event["nodes"] >= 0)[:, None]
        )
        rows = rows_of(memory, nodes.ravel())
        vectors = self.merged(weights, self.settled(weights, rows["state"], rows))
        own = self.merged(weights, event["own"])[:, None]
        likeness = jnp.sum(vectors.reshape(*known.shape, -1) * own, axis=2)
        shares = sum(masked_softmax(likeness, real & (roles == role)) for role in range(2))
        shares *= fading(since(event["clock"][:, None], met) * event["pace"])
        sent = shares[..., None] * self.message(weights, event)[:, None]
        # A node that has an event of its own in this batch starts its inbox anew.
        inbox = set_at(memory["inbox"], event["nodes"], 0 * sent[0, 0, 0])
        inbox = add_at(
            inbox, (jnp.where(real, nodes, -1), 2 * roles + event["role"][:, None]), sent
        )
        partner = 2 * event["partner"] + 1 - event["role"]
        slots = remembered(known, partner)[0]
        more = {
            "neighbours": promoted(known, slots, partner),
            "met": promoted(met, slots, event["clock"]),
        }
        return memory | {"inbox": inbox}, more

    def loss(self, weights: Weights, batch: Batch) -> Array:
        sources, targets, others = (self.merged(weights, x.states) for x in batch[:3])
        asking = sources @ weights["left"] @ weights["right"].T
        return training.link_loss(jnp.sum(asking * targets, axis=1), others @ asking.T)

    def outputs(self, weights: Weights, seen: Seen) -> tuple[Array, Rows]:
        vectors = self.merged(weights, seen.states)
        return vectors, {name: vectors @ weights[name] for name in ("left", "right")}
