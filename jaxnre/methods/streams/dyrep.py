"""DyRep."""

import dataclasses
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import training
from jaxnre.base.settings import Positive, Size
from jaxnre.base.tracing import safe_power, take
from jaxnre.graph import Embedding, Events
from jaxnre.methods.decorator import applies, method
from jaxnre.methods.streams.fitting import (
    dealt,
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
    promoted,
    remembered,
    softened,
)
from jaxnre.nn.sequences import masked_softmax
from jaxnre.training import Folder, Progress


@method(staged=True, prepare=in_several_windows)
def dyrep(
    key: Array,
    events: Events,
    *,
    dim: Size = 32,
    objective: Literal["links", "point_process"] = "links",
    num_neighbours: Size = 8,
    batch_size: Size = 200,
    num_epochs: Size = 10,
    learning_rate: Positive = 0.001,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Embedding:
    """Renew a node from its partner's neighbours, by their intensities.

    An event between neighbours is a communication, and any other makes them neighbours. Weights are
    not used, nor are kinds. `infer` takes in later events.

    Paper: Trivedi et al., ICLR 2019.
    Cost: As `jodie`, times `num_neighbours`.
    Departures: By default a cross-entropy; `objective="point_process"` is the paper's. A node
        starts from a fixed random code and keeps only its latest neighbours, its cell knows its
        role, and times enter by their logarithms. A pair's first event is its association.
        Gradients span one renewal.

    Args:
        key: Decides the starting weights and the negatives.
        events: Any.
        dim: The width of the vectors.
        objective: A perceptron's cross-entropy against random targets; or the paper's likelihood,
            under which every source ranks the targets alike.
        num_neighbours: How many a node keeps.
        batch_size: Events per step, at most an eighth of all. They are scored before any counts.
        num_epochs: Passes over the events.
        learning_rate: Of Adam. It falls linearly. Traced.
        progress: Called with the epochs done and the epochs in all, in place of the bar.
        checkpoint: A folder to resume from and to save into, or a `Checkpoint`.
    """
    loop = {"num_epochs": num_epochs, "learning_rate": learning_rate}
    model = DyRep(dim, objective, num_neighbours)
    return fit_memory(
        key, model, events, batch_size, progress=progress, checkpoint=checkpoint, **loop
    )


applies(
    dyrep, taking_in(lambda x: DyRep(x.dim, x.settings["objective"], x.settings["num_neighbours"]))
)


def intensities(weights: Weights, sources: Array, targets: Array) -> Array:
    """Of a new edge and of a communication, on a last axis."""
    scales = jnp.exp(weights["log_scales"])
    return scales * jax.nn.softplus(
        (sources @ weights["source"] + targets @ weights["target"]) / scales
    )


@dataclasses.dataclass(frozen=True)
class DyRep(Dynamics):
    """A node keeps 1 plus its `neighbours`, their `strengths`, and what its partner's showed it."""

    objective: str
    num_neighbours: int
    reaches_neighbours = True

    def shapes(self) -> dict[str, tuple[int, ...]]:
        d = self.dim
        cell = {"near": (d, d), "near_bias": (d,), "cell": (2 * d, d), "gap": (2, d), "bias": (d,)}
        rates = {"source": (d, 2), "target": (d, 2), "log_scales": (2,)}
        return cell | rates | (link_shapes(d) if self.objective == "links" else {})

    def extras(self) -> dict[str, tuple[Any, ...]]:
        k = self.num_neighbours
        own = {"neighbours": ("i4", k), "strengths": ("f4", k)}
        return own | {"shown": ("f4", k, self.dim), "attention": ("f4", k)}

    def renewed(self, weights: Weights, record: Rows) -> Array:
        shares = record["attention"][..., None]
        heard = jax.nn.sigmoid(shares * (record["shown"] @ weights["near"] + weights["near_bias"]))
        inputs = jnp.hstack([jnp.max(heard * (shares > 0), axis=1), record["own"]]) - 0.5
        timed = (
            jnp.column_stack([softened(record["gap"]), record["role"].astype("f4") - 0.5])
            @ weights["gap"]
        )
        return jax.nn.sigmoid(inputs @ weights["cell"] + timed + weights["bias"])

    def around(self, weights: Weights, memory: Rows, event: Any) -> tuple[Rows, Rows]:
        known, strengths = event["before"]["neighbours"], event["before"]["strengths"]
        (slots, new), half = remembered(known, event["partner"]), len(known) // 2
        rates = jnp.tile(intensities(weights, event["own"][:half], event["other"][:half]), (2, 1))
        neighbours, had = promoted(known, slots, event["partner"]), jnp.sum(known > 0, axis=1)
        share = 1 / jnp.sum(neighbours > 0, axis=1, dtype=jnp.float32).clip(1)
        lowered = strengths - (new * (1 / jnp.maximum(had, 1).astype("f4") - share))[:, None]
        own = share + jnp.where(new, rates[:, 0], rates[:, 1])
        raised = promoted(jnp.maximum(lowered, 0), slots, own) * (neighbours > 0)
        theirs = jnp.roll(known, half, axis=0)
        return memory, {
            "neighbours": neighbours,
            "strengths": raised * safe_power(raised.sum(axis=1, keepdims=True), -1),
            "shown": take(memory["state"], theirs - 1),
            "attention": masked_softmax(jnp.roll(strengths, half, axis=0), theirs > 0),
        }

    def loss(self, weights: Weights, batch: Batch) -> Array:
        if self.objective == "links":
            return link_objective(weights, batch, lambda seen: 4 * seen.states - 2)
        sources, targets = batch.sources.states, batch.targets.states
        new = remembered(batch.sources.rows["neighbours"], batch.targets.nodes + 1)[1]
        rates, others = intensities(weights, sources, targets), dealt(batch.others.states, len(new))
        idle = intensities(weights, sources, others) + intensities(weights, others, targets)
        happened = jnp.log(jnp.where(new, rates[:, 0], rates[:, 1]) + 1e-10)
        return training.point_process_loss(happened, idle.sum(axis=2))

    def outputs(self, weights: Weights, seen: Seen) -> tuple[Array, Rows]:
        if self.objective == "links":
            return seen.states, link_outputs(weights, 4 * seen.states - 2)
        left, right = ((seen.states @ weights[x]).T for x in ("source", "target"))
        ones = jnp.ones_like(left)
        return seen.states, {
            "left": jnp.stack([left, ones], 2),
            "right": jnp.stack([ones, right], 2),
        }
