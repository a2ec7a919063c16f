"""FMGE."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jraph import GraphsTuple

from jaxnre.base.errors import InputError, Status
from jaxnre.base.memory import require_floats
from jaxnre.base.settings import Length
from jaxnre.base.tracing import is_concrete, safe_power, sum_by
from jaxnre.graph import Embedding, Graph, Ids
from jaxnre.graph.batches import batch_of
from jaxnre.graph.compiled import checked
from jaxnre.graph.labels import row_mask
from jaxnre.methods.decorator import warn_of_direction

Columns = dict[str, Array]

_ROUNDING = 1e-4  # values within this share of each other are one


@checked
def fmge(
    graphs: GraphsTuple | Sequence[Graph],
    *,
    num_bins: Length = 5,
    resemblances: bool = True,
    train: Any = None,
    bins: Any = None,
) -> Embedding:
    """One vector for each whole graph: its size, then fuzzy histograms.

    The histograms are of the degrees, of each attribute, of how alike the two ends of an edge are,
    and of how alike a node's edges are, which is 1 if it has under two. Each is a `scale` of the
    result, in the sorted order of `parameters`, which holds the bins.

    Paper: Luqman et al., Pattern Recognition 2013.
    Cost: m times the attributes.
    Departures: The paper was not available, so this follows an unofficial program. The number of
        bins is ours.

    Args:
        graphs: A list, or a batch with every edge in both directions. Its `nodes` and `edges` are
            arrays or dictionaries of them: floats are numbers, and integers are symbols.
        num_bins: For each number. A symbol has a bin for each value in the training graphs.
        resemblances: Whether to have the histograms of likeness.
        train: The graphs on which the bins are learnt, as rows or a mask. By default all.
        bins: An earlier result, or its `parameters`, for new graphs and under `jit`.
    """
    if not isinstance(graphs, GraphsTuple):
        listed, graphs = graphs, batch_of(graphs)
        warn_of_direction("fmge", *listed)
    if is_concrete(graphs):
        _check(graphs)
    columns, owners = _columns(graphs._replace(globals=None), _num_nodes(graphs), resemblances)
    bins = bins.parameters if isinstance(bins, Embedding) else bins
    if bins is None:
        if not is_concrete((columns, train)):
            raise InputError("Bins are learnt on the host. Under `jit`, pass a result's as `bins`.")
        chosen = row_mask(len(graphs.n_node), train, "train")
        bins = {
            name: _bins(np.asarray(x)[chosen[np.asarray(owners[name[:4]])]], num_bins)
            for name, x in columns.items()
        }
    if not isinstance(bins, Mapping) or bins.keys() != columns.keys():
        raise InputError(f"`bins` must come from graphs like these, with {', '.join(columns)}.")
    size = sum(len(columns[name]) * len(x) for name, x in bins.items())
    require_floats(2 * size, "Binning", "Give attributes with many values as floats")
    scales = _histograms(columns, owners, dict(bins), len(graphs.n_node))
    vectors = jnp.hstack(scales)
    return Embedding(
        vectors,
        Ids(range(len(vectors))),
        status=Status.NOT_FINITE.unless(jnp.isfinite(vectors.sum())),
        scale_widths=tuple(scale.shape[1] for scale in scales),
        method="fmge",
        static_settings=(("num_bins", num_bins), ("resemblances", resemblances)),
        parameters=dict(bins),
    ).check()


def _check(graphs: GraphsTuple) -> None:
    n, ends = int(np.sum(graphs.n_node)), np.array([graphs.senders, graphs.receivers], np.int64)
    if np.any(ends // n) or not np.array_equal(*np.sort(ends * n + ends[::-1])):
        raise InputError("The batch must list each edge in both directions, by its nodes' rows.")
    for count, tree in (n, graphs.nodes), (ends.shape[1], graphs.edges):
        if not all(len(x) == count and np.isfinite(x).all() for x in jax.tree.leaves(tree)):
            raise InputError("Attributes must be finite, with a row for each node or each arc.")


def _num_nodes(graphs: GraphsTuple) -> int:
    if attributes := jax.tree.leaves(graphs.nodes):
        return len(attributes[0])
    if not is_concrete(graphs.n_node):
        raise InputError("Under `jit`, a batch needs `nodes` for its size. Give it no columns.")
    return int(np.sum(graphs.n_node))


@functools.partial(jax.jit, static_argnames=("n", "resemblances"))
def _columns(graphs: GraphsTuple, n: int, resemblances: bool) -> tuple[Columns, Columns]:
    """Every value to count, by a name that starts with node or edge, and the graph that has it."""
    senders, receivers = jnp.asarray(graphs.senders), jnp.asarray(graphs.receivers)
    degrees = sum_by(senders, jnp.ones(len(senders), jnp.float32), n)
    nodes, edges = _named(graphs.nodes) | {"degree": degrees}, _named(graphs.edges)
    columns = {f"node {k}": x for k, x in nodes.items()} | {
        f"edge {k}": x for k, x in edges.items()
    }
    if resemblances:
        for name, x in nodes.items():
            columns[f"edge resemblance in {name}"] = _resemblance(x[senders], x[receivers])
        for name, x in edges.items():
            columns[f"node resemblance in {name}"] = _mean_resemblance(x, senders, degrees)
    owners = jnp.repeat(jnp.arange(len(graphs.n_node)), graphs.n_node, total_repeat_length=n)
    return columns, {"node": owners, "edge": owners[senders]}


def _named(tree: Any) -> Columns:
    named: Columns = {}
    for path, array in jax.tree.leaves_with_path(tree):
        name, array = jax.tree_util.keystr(path, simple=True) or "values", jnp.asarray(array)
        lines = array.reshape(len(array), math.prod(array.shape[1:])).T
        lines = lines.astype("f4" if _is_number(array) else "i4")
        named |= {f"{name} {k}": line for k, line in enumerate(lines)}
    return named


def _is_number(values: Any) -> bool:
    return bool(jnp.issubdtype(values.dtype, jnp.floating))


def _resemblance(one: Array, other: Array) -> Array:
    """The smaller magnitude over the larger or, for symbols, whether they are equal."""
    if not _is_number(one):
        return (one == other).astype(jnp.int32)
    low, high = jnp.sort(jnp.abs(jnp.stack([one, other])), axis=0)
    return jnp.where(high == 0, 1, low * safe_power(high, -1))


def _mean_resemblance(values: Array, senders: Array, degrees: Array) -> Array:
    """Over the pairs of each node's edges. In sorted order, each meets all earlier ones at once."""
    numeric = _is_number(values)
    senders, values = lax.sort((senders, jnp.abs(values) if numeric else values), num_keys=2)

    def add(run: Any, arc: tuple[Array, Array]) -> tuple[Any, Array]:
        (node, last, total, equals), (sender, value) = run, arc
        total, equals = total * (node == sender), equals * ((node == sender) & (last == value))
        summed = jnp.where(value == 0, equals, total / value) if numeric else equals
        return (sender, value, total + value * numeric, equals + 1), summed

    start = (
        -jnp.ones((), senders.dtype),
        jnp.zeros((), values.dtype),
        jnp.float32(0),
        jnp.float32(0),
    )
    sums = sum_by(senders, lax.scan(add, start, (senders, values))[1], len(degrees))
    return jnp.where(degrees < 2, 1, 2 * sums * safe_power(degrees * (degrees - 1), -1))


def _bins(values: np.ndarray, count: int) -> Any:
    """The symbols, or the ends of `2 * count - 1` equal intervals."""
    if not _is_number(values):
        return np.unique(values)
    low, high = (values.min(), values.max()) if values.size else (0, 0)
    return np.linspace(
        low,
        high if high - low > _ROUNDING * abs(high) else low + 1 + abs(low),
        2 * count,
        dtype=np.float32,
    )


@functools.partial(jax.jit, static_argnames="count")
def _histograms(columns: Columns, owners: Columns, bins: Columns, count: int) -> list[Array]:
    def summed(kind: str, shares: Array) -> Array:
        return sum_by(owners[kind], shares.astype(jnp.float32), count) / (1 + (kind == "edge"))

    sizes = [summed(kind, jnp.ones((len(owners[kind]), 1))) for kind in ("node", "edge")]
    scales = [jnp.hstack(sizes)]
    for name, cuts in sorted(bins.items()):
        values = columns[name][:, None]
        if _is_number(cuts):  # every other interval is a ramp from one bin to the next
            risen = jnp.clip((values - cuts[1:-1:2]) / (cuts[2::2] - cuts[1:-1:2]), 0, 1)
            shares = -jnp.diff(risen, axis=1, prepend=1, append=0)
        else:
            shares = values == cuts
        scales.append(summed(name[:4], shares))
    return scales
