"""Link prediction: telling held-out edges from as many pairs that are no edge."""

import dataclasses
from collections.abc import Callable
from typing import Any, Literal, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError, raise_on_failure
from jaxnre.base.settings import Positive, Size, StaticFraction
from jaxnre.base.tracing import take
from jaxnre.evaluate.groups import Groups, node_masks, pair_masks
from jaxnre.evaluate.inputs import as_embedding, single, usable
from jaxnre.evaluate.linear import fit_linear
from jaxnre.evaluate.scores import Scores, in_group, penalty_of, seed_of
from jaxnre.evaluate.splits import EdgeSplit, absent_pairs, host_rng, split_edges
from jaxnre.graph import Embedding, Graph, compiled
from jaxnre.graph.compiled import Signature
from jaxnre.linalg import dot, normalize, pair_dots

Similarity = Literal["fitted", "dot", "cosine", "distance"]
EdgeOperator = Literal["hadamard", "average", "l1", "l2"]
PairScore = Literal[EdgeOperator, Similarity]

OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "hadamard": lambda u, v: u * v,
    "average": lambda u, v: (u + v) / 2,
    "l1": lambda u, v: abs(u - v),
    "l2": lambda u, v: (u - v) ** 2,
}
_MAX_TRAINING_EDGES = 2**16
_PAIRS_AT_A_TIME = 2**12


@compiled
def auc(positives: Array, negatives: Array) -> Array:
    """The chance that a positive scores above a negative. A tie counts half."""
    return area_of(jnp, jnp.asarray(positives), jnp.asarray(negatives))


@compiled
def average_precision(positives: Array, negatives: Array) -> Array:
    """The mean over the positives of the share of positives among all that score as high."""
    return precision_of(jnp, jnp.asarray(positives), jnp.asarray(negatives))


def area_of(numpy: Any, positives: Any, negatives: Any) -> Any:
    """`auc` with NumPy's functions or JAX's."""
    ordered = numpy.sort(negatives)
    below, up_to = (numpy.searchsorted(ordered, positives, side=x) for x in ("left", "right"))
    return numpy.mean(below / len(ordered) + up_to / len(ordered)) / 2


def precision_of(numpy: Any, positives: Any, negatives: Any) -> Any:
    """`average_precision` likewise."""
    positives, negatives = numpy.sort(positives), numpy.sort(negatives)
    hits, misses = (len(x) - numpy.searchsorted(x, positives) for x in (positives, negatives))
    return numpy.mean(hits / (hits + misses))


@compiled
def edge_features(vectors: Array, pairs: Array, operator: EdgeOperator = "hadamard") -> Array:
    """One row for each `(source, target)` line of `pairs`, by one of node2vec's operators."""
    return OPERATORS[operator](take(vectors, pairs[..., 0]), take(vectors, pairs[..., 1]))


@compiled
def factors(embedding: Embedding, similarity: Similarity, directed: bool) -> tuple[Array, Array]:
    """Two matrices, whose rows u and v have the similarity of u to v as their inner product."""
    vectors, context = embedding.vectors, embedding.context
    if similarity == "fitted" and context is not None:
        if directed:
            return vectors, context
        return jnp.hstack([vectors, context]) / 2, jnp.hstack([context, vectors])
    if similarity == "distance" or (similarity == "fitted" and embedding.by_distance):
        vectors -= vectors.mean(axis=0)
        squares = -jnp.sum(vectors**2, axis=1, keepdims=True)
        ones = jnp.ones_like(squares)
        return jnp.hstack([2 * vectors, squares, ones]), jnp.hstack([vectors, ones, squares])
    return (normalize(vectors),) * 2 if similarity == "cosine" else (vectors, vectors)


def similarity_name(embedding: Embedding, similarity: str) -> str:
    """For a protocol."""
    if similarity != "fitted":
        return f"{similarity} similarity"
    if "links/left" in embedding.parameters:
        return "fitted similarity (the decoder)"
    plain = "distances" if embedding.by_distance else "products"
    return f"fitted similarity ({plain if embedding.context is None else 'products with contexts'})"


def fitted_on_train(given: Embedding | ArrayLike, split: EdgeSplit) -> tuple[Embedding, Array]:
    """The embedding in the split's row order, and whether it may be scored on that split."""
    if not isinstance(split, EdgeSplit):
        raise InputError("`split` must come from `split_edges`, which also gives the graph to fit.")
    for pairs in map(np.asarray, split[1:]):
        if pairs.shape[1:] != (2,) or not pairs.size or np.any(pairs // split.train.num_nodes):
            raise InputError("A split's positives and negatives must be pairs of rows, one a line.")
    embedding = single(as_embedding(given, split.train.ids))
    seen = embedding.fingerprint
    return embedding, usable(
        embedding,
        np.False_ if seen is None else seen != split.train.fingerprint,
        "This embedding was not fitted on `split.train` alone, so it may have seen the test edges. "
        "Fit it on that graph, with no `roles` or vectors from another, or use `link_prediction`.",
    )


def score_links(
    key: Array,
    embedding: Embedding | ArrayLike,
    split: EdgeSplit,
    *,
    operator: PairScore = "hadamard",
    c: Positive = 1.0,
    groups: Groups | None = None,
) -> Scores:
    """The `auc` and `ap` of an embedding of `split.train` on the split's test pairs.

    An embedding of any other graph is refused. Under `jit` or `vmap` it scores NaN.

    Args:
        key: Decides the classifier's training pairs: up to 65,536 training edges, and as many other
            pairs, none of them a test pair.
        embedding: An embedding, or its vectors.
        split: From `split_edges`.
        operator: With "hadamard", "average", "l1" or "l2", logistic regression on `edge_features`
            scores a pair. The others need no training: "dot", "cosine", minus the "distance", and
            "fitted", which is `vectors @ context.T` if there is a context, and else "distance" or
            "dot", as the method was trained.
        c: The inverse strength of the classifier's penalty.
        groups: As in `node_classification`. A pair counts for the first group that has one of its
            ends: with `degree_groups`, for that of its end of lower degree.
    """
    Signature(score_links).bind(key, embedding, split, operator=operator, c=c)
    embedding, sound = fitted_on_train(embedding, split)
    tested = np.vstack([split.positives, split.negatives])
    masks = pair_masks(node_masks(groups, embedding.ids), tested)
    if operator in OPERATORS:
        pairs, linked, tested = jax.device_put((*_training_pairs(key, split.train, tested), tested))
        scores, status = _classified(
            embedding.vectors, pairs, linked, tested, cast(EdgeOperator, operator), c
        )
        raise_on_failure(status, "The classifier", "Lower `c`, or rescale the vectors")
        words = f"logistic regression on {operator} features, {penalty_of(c)}, {seed_of(key)}"
    elif operator == "fitted" and "links/left" in embedding.parameters:
        raise InputError("This model has its own decoder. Score the pairs by `link_scores`.")
    else:
        scores = _products(*factors(embedding, operator, split.train.directed), tested)  # type: ignore[arg-type]
        words = similarity_name(embedding, operator)
    is_edge = np.arange(len(tested)) < len(split.positives)

    def metrics(among: Any) -> dict[str, Any]:
        both = scores[among & is_edge], scores[among & ~is_edge]
        return {
            name: jnp.where(sound, metric(*both), jnp.nan) if all(map(len, both)) else np.nan
            for name, metric in {"auc": auc, "ap": average_precision}.items()
        }

    values = metrics(True)
    for group, mask in masks.items():
        values |= {in_group(name, group): value for name, value in metrics(mask).items()}
    sizes = f"{len(split.positives):,} test edges against {len(split.negatives):,} non-edges"
    return Scores.of(values, f"{sizes}; {words}")


def _training_pairs(key: Array, train: Graph, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rng, edges = host_rng(key, train).spawn(1)[0], np.column_stack(train.to_edges()[:2])
    edges = edges[edges[:, 0] != edges[:, 1]]
    count = min(len(edges), _MAX_TRAINING_EDGES)
    others = absent_pairs(rng, train, np.vstack([edges, tested]), count)
    pairs = np.vstack([rng.choice(edges, count, replace=False), others])
    return pairs, np.arange(len(pairs))[:, None] < count


@compiled
def _classified(
    vectors: Array, pairs: Array, linked: Array, tested: Array, operator: EdgeOperator, c: Positive
) -> tuple[Array, Array]:
    weights, status = fit_linear(edge_features(vectors, pairs, operator), linked, c=c)

    def score(pair: Array) -> Array:
        return dot(edge_features(vectors, pair, operator), weights[:-1, 0])

    return lax.map(score, tested, batch_size=_PAIRS_AT_A_TIME), status


@compiled
def _products(left: Array, right: Array, pairs: Array) -> Array:
    return pair_dots(left, right, *pairs.T)


def link_prediction(
    key: Array,
    method: Callable[[Array, Graph], Any],
    graph: Graph,
    *,
    test_ratio: StaticFraction = 0.3,
    num_splits: Size = 3,
    keep_connected: bool = False,
    operator: PairScore = "hadamard",
    c: Positive = 1.0,
    groups: Groups | None = None,
) -> Scores:
    """Split the edges, fit a method on the training graph, and score it, once for each split.

    `method(key, graph)` gives an embedding; bind its settings with `functools.partial`. The other
    settings are those of `split_edges` and `score_links`.
    """
    Signature(link_prediction).bind(key, method, graph, num_splits=num_splits, operator=operator)
    if not callable(method):
        raise InputError(
            "`link_prediction` takes a method, since an embedding of the whole graph has seen the "
            "test edges. For an embedding of `split_edges(...).train`, use `score_links`."
        )
    runs, groups = [], node_masks(groups, graph.ids)
    for split_key, method_key, score_key in jax.random.split(key, (num_splits, 3)):
        split = split_edges(split_key, graph, test_ratio, keep_connected=keep_connected)
        embedding = method(method_key, split.train)
        runs.append(score_links(score_key, embedding, split, operator=operator, c=c, groups=groups))
    scoring = runs[0].protocol.partition("; ")[2].partition(", key")[0]
    return dataclasses.replace(
        runs[0],
        values=jnp.hstack([run.values for run in runs]),
        protocol=f"{held_out(test_ratio, keep_connected)} against as many non-edges, "
        f"{num_splits} splits from {seed_of(key)}; {scoring}",
    )


def held_out(test_ratio: float, keep_connected: bool) -> str:
    """A split of the edges, in words."""
    return f"{100 * test_ratio:g}% of edges held out{', none a bridge,' * keep_connected}"
