"""JODIE."""

import dataclasses
from typing import Any, Literal

import jax.numpy as jnp
from jax import Array, lax

from jaxnre.base.settings import Positive, Size
from jaxnre.evaluate.decoders import distance_factors
from jaxnre.graph import Embedding, Events, from_events
from jaxnre.linalg import normalize
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.fitted import result_of
from jaxnre.methods.streams.clocks import at_time, time_type
from jaxnre.methods.streams.fitting import (
    fit_memory,
    in_several_windows,
    link_objective,
    link_outputs,
    link_shapes,
    taking_in,
)
from jaxnre.methods.streams.memory import (
    Batch,
    Dynamics,
    Rows,
    Seen,
    Weights,
    by_role,
    codes,
    of_role,
    softened,
)
from jaxnre.training import Folder, Progress


@method(staged=True, prepare=in_several_windows)
def jodie(
    key: Array,
    events: Events,
    *,
    dim: Size = 128,
    objective: Literal["links", "next_item"] = "links",
    batch_size: Size = 200,
    num_epochs: Size = 10,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Renew two nodes' vectors from each other, and project them in time.

    Weights are not used, nor are kinds. `infer` takes in later events, and `vectors_at` looks
    ahead.

    Paper: Kumar et al., KDD 2019.
    Cost: d² an event, an epoch.
    Departures: By default a cross-entropy on links; `objective="next_item"` is the paper's, with
        fixed random codes for one-hot rows and the last item as it was then. Users and items start
        from one vector. Times enter by their logarithms. There are no event features and no state
        labels. Gradients span one renewal.

    Args:
        key: Decides the starting weights and the negatives.
        events: Sources are the paper's users and targets its items. A node can be both.
        dim: The width of the vectors.
        objective: A perceptron's cross-entropy against random targets; or the paper's squared
            error in predicting the target's vector and code.
        batch_size: Events per step, at most an eighth of all. They are scored before any counts.
        num_epochs: Passes over the events.
        learning_rate: Of Adam. It falls linearly. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    loop = {"num_epochs": num_epochs, "learning_rate": learning_rate}
    model = Jodie(dim, objective)
    return fit_memory(
        key, model, events, batch_size, progress=progress, checkpoint=checkpoint, **loop
    )


apply_jodie = applies(jodie, taking_in(lambda x: Jodie(x.dim, x.settings["objective"])))


def vectors_at(fitted: Embedding, time: Any) -> Embedding:
    """A result of `jodie` projected to a time after its last event, link scores included."""
    now = at_time(result_of(fitted, "jodie"), time)
    nothing = from_events([(fitted.ids[0], fitted.ids[0], 0)])[:0]
    return apply_jodie(dataclasses.replace(nothing, time_type=time_type(fitted)), fitted, now)


@dataclasses.dataclass(frozen=True)
class Jodie(Dynamics):
    """Two coupled recurrent cells."""

    objective: str

    def shapes(self) -> dict[str, tuple[int, ...]]:
        d = self.dim
        cell = {"cell": (2, 2 * d, d), "gap": (2, d), "bias": (2 * d,), "start": (1, d)}
        cell |= {"drift": (d,), "shift": (d,)}
        guess = {"guess": (4 * d, 2 * d), "guess_bias": (2 * d,)}
        return cell | (link_shapes(d) if self.objective == "links" else guess)

    def start(self, weights: Weights, nodes: Array) -> Array:
        return jnp.broadcast_to(normalize(weights["start"]), (len(nodes), self.dim))

    def renewed(self, weights: Weights, record: Rows) -> Array:
        inputs = jnp.hstack([record["own"], record["other"]])
        timed = softened(record["gap"]) * of_role(record, weights["gap"])
        return normalize(
            jnp.tanh(by_role(record, inputs, weights["cell"], weights["bias"]) + timed)
        )

    def projected(self, weights: Weights, seen: Seen) -> Array:
        """The vectors after the time that their nodes have been idle."""
        return seen.states * (1 + softened(seen.idle) * weights["drift"] + weights["shift"])

    def guessed(self, weights: Weights, seen: Seen) -> Array:
        """The vector and the code of the next target. The last one's are as the two parted."""
        rows = seen.rows
        last = self.renewed(
            weights, rows | {"own": rows["other"], "other": rows["own"], "role": 1 - rows["role"]}
        )
        known = jnp.hstack([lax.stop_gradient(last), codes(rows["partner"] - 1, self.dim)])
        own = [self.projected(weights, seen), codes(seen.nodes, self.dim)]
        inputs = jnp.hstack([*own, known * (rows["partner"] > 0)[:, None]])
        return inputs @ weights["guess"] + weights["guess_bias"]

    def described(self, seen: Seen) -> Array:
        """What `guessed` aims at."""
        return jnp.hstack([lax.stop_gradient(seen.states), codes(seen.nodes, self.dim)])

    def loss(self, weights: Weights, batch: Batch) -> Array:
        if self.objective == "links":
            return link_objective(
                weights, batch, lambda x: self.projected(weights, x) * self.dim**0.5
            )
        miss = self.guessed(weights, batch.sources) - self.described(batch.targets)
        moves = [(x.states - x.rows["own"]) * (x.rows["partner"] > 0)[:, None] for x in batch[:2]]
        return jnp.sum(jnp.hstack([miss, *moves]) ** 2, axis=1)

    def outputs(self, weights: Weights, seen: Seen) -> tuple[Array, Rows]:
        vectors = self.projected(weights, seen)
        if self.objective == "links":
            return vectors, link_outputs(weights, vectors * self.dim**0.5)
        return vectors, distance_factors(self.guessed(weights, seen), self.described(seen))
