"""NEU."""

from typing import Any

from jax import Array

from jaxnre import linalg, proximity
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Count, Real, Size
from jaxnre.base.tracing import is_concrete, repeat, safe_power
from jaxnre.graph import Embedding, Graph
from jaxnre.methods.decorator import method


def _differentiable(arguments: dict[str, Any]) -> dict[str, Any]:
    """Under a transform, a fixed order is its own bound, which `jax.grad` needs."""
    if arguments["max_order"] or is_concrete(arguments) or not is_concrete(arguments["order"]):
        return {}
    return {"max_order": max(int(arguments["order"]), 1)}


@method(order="order", prepare=_differentiable)
def neu(
    graph: Graph,
    embedding: Embedding,
    *,
    order: Count = 3,
    one_step: Real = 0.5,
    two_step: Real = 0.25,
    max_order: Size | None = None,
    normalize: bool = True,
) -> Embedding:
    """Mix higher-order proximity into any embedding.

    Repeats `R <- R + one_step * P R + two_step * P P R`.

    Paper: Yang et al., IJCAI 2017.
    Cost: m d a repeat.
    Departures: The columns have the root mean square length of the input's, not length 1, so that a
        classifier's penalty weighs the same before and after.

    Args:
        graph: Any graph. A node takes in the vectors of the nodes that it points to.
        embedding: Joined to the graph by id.
        order: The number of repeats, the paper's T. Traced.
        one_step: The paper's lambda_1. Traced.
        two_step: The paper's lambda_2. Traced.
        max_order: An upper bound on `order`. `jax.grad` needs it if that is traced.
        normalize: Whether to give all columns one length before and after, as the paper does.
    """
    require_room(lambda d: 4 * graph.num_nodes * d, "the width", embedding.dim, "NEU")
    transition, start = proximity.transition(graph), embedding.vectors.astype("float32")
    length = safe_power((start**2).sum() / embedding.dim, 0.5)

    def scaled(vectors: Array) -> Array:
        return length * linalg.normalize(vectors, axis=0) if normalize else vectors

    def update(vectors: Array) -> Array:
        return scaled(vectors + proximity.polynomial(transition, [one_step, two_step]) @ vectors)

    vectors = repeat(update, scaled(start), order, max_order)
    return Embedding(
        vectors,
        graph.ids,
        status=embedding.status,
        scale_widths=embedding.scale_widths,
        by_distance=embedding.by_distance,
    )
