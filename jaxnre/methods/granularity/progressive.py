"""`embed` in stages, each of which gives an answer."""

import dataclasses
import time
from collections.abc import Iterator
from typing import Annotated, Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxnre import proximity
from jaxnre.base import mesh
from jaxnre.base.errors import InputError
from jaxnre.base.settings import Count, Number, Order, Size
from jaxnre.base.tracing import is_concrete, repeat
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.linalg import Operator, normalize
from jaxnre.methods.decorator import warn_of_direction
from jaxnre.methods.factorization.embed import from_cells, joined, settled
from jaxnre.methods.granularity.cost import Prices, stage_work
from jaxnre.proximity.cells import RoughPass, regrouped, rough_vectors, seeded_cells

Seconds = Annotated[float, Number("a number of seconds, 0 or more", 0, static=True)]

_LAZINESS = 0.25


def progressive(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 128,
    seconds: Seconds | None = None,
    window: Order | None = None,
    num_cells: Size | None = None,
) -> Iterator[Embedding]:
    """Coarse embeddings and then finer ones, of which the last is `embed`'s, to the bit.

    Stage 1 smooths the cells that grow from a few seeds. Stage 2 is the rough embedding that
    `embed` makes on its way, and small graphs skip it. Both fill at most 96 columns, and leave
    zeros in the rest. Each stage has a space of its own. Nothing runs until the next is asked for.

    Args:
        key: As in `embed`, like the other settings.
        graph: Undirected, or taken as A + A^T.
        dim: The width of the vectors.
        seconds: A budget, which the caller's time between stages does not count against. A stage
            is not begun if its estimate, compilation included, would overrun it. The first always
            runs.
        window: See `embed`.
        num_cells: See `embed`.

    Example:
        >>> for embedding in progressive(jax.random.key(0), nre.ring(9), dim=4):
        ...     print(embedding.settings["stage"], embedding.dim)
        1 4
        3 4
    """
    given = Signature(progressive).bind(**locals())
    if not is_concrete(given):
        raise InputError("Stages need a plain call. Under `jit` or `vmap`, use `embed`.")
    warn_of_direction("progressive", graph)
    settings = settled(given | {"route": None})
    return _within(seconds, key, graph, given["dim"], settings)


def _within(
    seconds: float | None, key: Array, graph: Graph, dim: int, settings: dict[str, Any]
) -> Iterator[Embedding]:
    count, window = settings["num_cells"] or graph.num_nodes, int(settings["window"])
    work = stage_work(graph, dim, count, window)
    stages, spent, prices = _stages(key, graph.anonymous(), dim, count, window, work), 0.0, None
    for stage, needed in work.items():
        began = time.perf_counter()
        if seconds is not None and spent:
            if spent >= seconds:
                return
            prices = prices or Prices.measured(graph)
            cost = prices.running(needed) + prices.compiling(needed)
            if spent + time.perf_counter() - began + cost > seconds:
                return
        embedding = dataclasses.replace(
            jax.block_until_ready(next(stages)),
            ids=graph.ids,
            method="progressive",
            traced_settings={"window": settings["window"]},
            static_settings=(("dim", dim), ("num_cells", settings["num_cells"]), ("stage", stage)),
            fingerprint=graph.fingerprint,
        )
        spent += time.perf_counter() - began
        yield embedding.check()


def _stages(
    key: Array, graph: Graph, dim: int, count: int, window: int, work: dict[int, Any]
) -> Iterator[Embedding]:
    step, rough = proximity.undirected_step(graph), RoughPass.of(graph.num_nodes, count)

    def answer(vectors: Array) -> Embedding:
        return joined([vectors], [0], (min(rough.width, dim),), dim)

    _, cells = seeded_cells(key, graph, rough.num_seeds, min(rough.width, max(dim, 2)))
    yield answer(_spread(graph, step, cells, rough.width, work[1].num_smoothings))
    if count < graph.num_nodes:
        vectors = rough_vectors(key, graph, step, count)
        yield answer(proximity.smooth(step, vectors, work[2].num_smoothings))
        cells = regrouped(key, graph, vectors, count)
        del vectors
    else:
        cells = proximity.cells(key, graph, count)
    yield from_cells(key, graph, step, cells, count, dim, window)


@compiled
def _spread(graph: Graph, step: Operator, cells: Array, count: Size, num_steps: Count) -> Array:
    """Which cell each node is in, spread over the edges."""
    linked = (graph.total_degrees > 0)[:, None]

    def once(vectors: Array) -> Array:
        vectors = _LAZINESS * vectors + step @ vectors
        # Without centring, every row would drift to the same direction.
        return normalize(linked * (vectors - vectors.sum(axis=0) / jnp.maximum(linked.sum(), 1)))

    members = mesh.split(jax.nn.one_hot(cells, count, dtype=jnp.float32) * linked)
    return mesh.split_result(repeat(once, members, num_steps, None))
