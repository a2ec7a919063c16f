"""Know-Evolve."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxnre import training
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import look_up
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
    softened,
)
from jaxnre.training import Folder, Progress

_LEAST_WAIT = 0.01
_LARGEST_LOG = 20


@method(staged=True, prepare=in_several_windows)
def know_evolve(
    key: Array,
    events: Events,
    *,
    dim: Size = 64,
    batch_size: Size = 200,
    num_epochs: Size = 10,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Fit a Rayleigh process to timed facts, whose entities evolve.

    An event's kind is its relation. Weights are not used. `infer` takes in later events. Pairs are
    ranked by their bilinear score alone, since the paper's ranking by density ties at a wait of 0.

    Paper: Trivedi et al., ICML 2017.
    Cost: As `jodie`.
    Departures: Entities start from fixed random codes, and gaps enter the update by their
        logarithms. A wait is at least a hundredth of the time for 1,000 events, and survival is
        sampled. Pairs are ranked by their bilinear score, by the mean relation if no `kind` is
        named. Gradients span one renewal.

    Args:
        key: Decides the starting weights and the negatives.
        events: From subjects to objects.
        dim: The width of the vectors. That of a relation's is half of it.
        batch_size: Events per step, at most an eighth of all. They are scored before any counts.
        num_epochs: Passes over the events.
        learning_rate: Of Adam. It falls linearly. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    loop = {"num_epochs": num_epochs, "learning_rate": learning_rate}
    model = KnowEvolve(dim, len(events.kind_names or "1"))
    return fit_memory(
        key, model, events, batch_size, progress=progress, checkpoint=checkpoint, **loop
    )


applies(know_evolve, taking_in(lambda x: KnowEvolve(x.dim, len(x.vocabulary or "1"))))


def rayleigh(scores: Array, waits: Array) -> tuple[Array, Array]:
    """The log of the intensity `exp(score) * wait`, and its integral over the wait."""
    return scores + jnp.log(waits), jnp.exp(jnp.minimum(scores, _LARGEST_LOG)) * waits**2 / 2


@dataclasses.dataclass(frozen=True)
class KnowEvolve(Dynamics):
    """A node keeps the `relation` that it took part in before its last."""

    num_kinds: int

    def shapes(self) -> dict[str, tuple[int, ...]]:
        d, half = self.dim, (self.dim + 1) // 2
        cell = {"kinds": (self.num_kinds, half), "inner": (2 * d + half, d), "outer": (d, d)}
        return cell | {"gap": (2, 1, d), "relations": (self.num_kinds, d, d)}

    def extras(self) -> dict[str, tuple[Any, ...]]:
        return {"relation": ("i4",)}

    def around(self, weights: Weights, memory: Rows, event: Any) -> tuple[Rows, Rows]:
        return memory, {"relation": event["before"]["kind"]}

    def renewed(self, weights: Weights, record: Rows) -> Array:
        inputs = jnp.hstack(
            [record["own"], record["other"], look_up(weights["kinds"], record["relation"])]
        )
        timed = by_role(record, softened(record["gap"]), weights["gap"])
        return jnp.tanh(timed + jnp.tanh(inputs @ weights["inner"]) @ weights["outer"])

    def loss(self, weights: Weights, batch: Batch) -> Array:
        (subjects, objects, others), matrices = (
            batch[:3],
            look_up(weights["relations"], batch.kinds),
        )
        asking = jnp.einsum("bi,bij->bj", subjects.states, matrices)
        answering = jnp.einsum("bij,bj->bi", matrices, objects.states)

        def process(scores: Array, idle: Array, other_idle: Array) -> tuple[Array, Array]:
            waits = (jnp.minimum(idle, other_idle) + batch.delays) / 1000
            return rayleigh(scores, jnp.maximum(waits, _LEAST_WAIT))

        happened, own = process(
            jnp.sum(asking * objects.states, axis=1), subjects.idle, objects.idle
        )
        sides = (asking, subjects.idle), (answering, objects.idle)
        rest = [process(others.states @ x.T, idle, others.idle[:, None])[1] for x, idle in sides]
        return training.point_process_loss(happened, own + rest[0] + rest[1])

    def outputs(self, weights: Weights, seen: Seen) -> tuple[Array, Rows]:
        return seen.states, {
            "left": seen.states,
            "right": seen.states,
            "kinds": weights["relations"],
        }
