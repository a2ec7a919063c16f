"""TADW."""

import jax.numpy as jnp
from jax import Array, lax

from jaxnre import linalg, proximity
from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError
from jaxnre.base.memory import require_room
from jaxnre.base.settings import Fraction, Order, Positive, Size
from jaxnre.graph import Embedding, Graph
from jaxnre.linalg import dot, ridge
from jaxnre.methods.decorator import method
from jaxnre.methods.scales import at_usual_length


@method(needs=("features",))
def tadw(
    key: Array,
    graph: Graph,
    *,
    dim: Size = 160,
    text_rank: Size = 200,
    weight_decay: Positive = 0.2,
    num_rounds: Order = 10,
    tolerance: Fraction = 0.01,
) -> Embedding:
    """Factorize two-step proximity through the nodes' text.

    Minimises `|M - W^T H T|^2 + lambda / 2 (|W|^2 + |H|^2)` for `M = (P + P^2) / 2`, where T holds
    the leading singular vectors of the features. Scale 1 is W, and scale 2 the features through H.

    Paper: Yang et al., IJCAI 2015.
    Cost: r for each edge and stored feature, and n r², where r is `text_rank`. Rounds add little.
    Departures: The columns have equal lengths as in the authors' code, but such that rows are about
        2 long. T comes from subspace iteration.

    Args:
        key: Decides the start.
        graph: With features. Sparse ones are weighted by tf-idf, and dense ones are standardised.
        dim: The width of both scales together.
        text_rank: The rows of T.
        weight_decay: lambda. Traced.
        num_rounds: Exact steps for W, then for H. Traced.
        tolerance: See `linalg.subspace_svd`.
    """
    if dim < 2:
        raise InputError("TADW's two halves need a `dim` of at least 2.")
    require_room(lambda d: graph.num_nodes * (3 * d + 6 * text_rank), "`dim`", dim, "TADW")
    words, half = proximity.feature_matrix(graph, idf=True), dim // 2
    text = linalg.subspace_svd(key, words, min(text_rank, *words.shape), tolerance=tolerance)
    # T has orthonormal rows, so M matters only as M T^T, and the rounds need only its Gram matrix.
    image = proximity.mean_power(proximity.transition(graph), 2) @ text.left
    gram, filled = dot(image.T, image), text.values > 0

    def alternate(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        to_w = ridge(dot(state[1].T, state[1]), state[1], weight_decay / 2)
        return to_w, ridge(dot(to_w.T, dot(gram, to_w)), dot(gram, to_w), weight_decay / 2)

    start = Stream.of(key).noise((len(gram), half), 1) * filled[:, None] / len(gram) ** 0.5
    start *= jnp.arange(half) < filled.sum()
    to_w, h = lax.fori_loop(0, num_rounds, alternate, (start, start))
    halves = dot(image, to_w), dot(text.left * text.values, h)
    vectors = jnp.pad(linalg.normalize(jnp.hstack(halves), axis=0), ((0, 0), (0, dim % 2)))
    return Embedding(
        at_usual_length(vectors), graph.ids, None, text.status, scale_widths=(half, dim - half)
    )
