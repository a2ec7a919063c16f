"""Splitting work and arrays among devices. Outside `sharded`, each helper does the plain thing."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import AxisType, Mesh, PartitionSpec
lazy from jax.experimental.multihost_utils import process_allgather

from jaxnre.base.bits import Stream
from jaxnre.base.errors import InputError
from jaxnre.base.tracing import ceil_div, is_concrete, take

AXIS = "jaxnre"
SPLIT, WHOLE = PartitionSpec(AXIS), PartitionSpec()


@contextlib.contextmanager
def sharded(mesh: Mesh | Sequence[Any] | None = None) -> Iterator[None]:
    """Within this block, methods, solvers, samplers and sweeps share their work among devices.

    Tables and blocks of columns are split by rows, walks by walker and sweeps by member. Every
    device holds the graph. With several processes, each makes the same calls on the same data.

    Args:
        mesh: A mesh of any shape, or a list of devices. By default all devices of all processes.

    Example:
        >>> with sharded(jax.devices()[:1]):
        ...     nre.embed(jax.random.key(0), nre.ring(8), dim=2).vectors.shape
        (8, 2)
    """
    given: Any = mesh.devices if isinstance(mesh, Mesh) else mesh
    devices = np.ravel(jax.devices() if given is None else given)
    if not devices.size or not all(isinstance(device, jax.Device) for device in devices):
        raise InputError(f"Give a mesh, or devices such as `jax.devices()[:2]`, got {mesh!r}.")
    with jax.set_mesh(Mesh(devices, (AXIS,), axis_types=(AxisType.Auto,))):
        yield


def num_shards() -> int:
    """Among how many devices work is split here. Within one device's part it is 1."""
    mesh = jax.sharding.get_abstract_mesh()
    return mesh.size if AXIS in mesh.auto_axes else 1


def padded_size(size: int) -> int:
    """The least size from this one on that splits evenly."""
    return int(ceil_div(size, num_shards()) * num_shards())


def padded(array: Array, fill: int = 0) -> Array:
    """An array with rows added until they split evenly."""
    spare = padded_size(len(array)) - len(array)
    widths = [(0, spare)] + [(0, 0)] * (array.ndim - 1)
    return jnp.pad(array, widths, constant_values=fill) if spare else array


def split(array: Array, axis: int = 0) -> Array:
    """Under `jit`, have each device hold one stretch of an axis."""
    if num_shards() == 1:
        return array
    return lax.with_sharding_constraint(array, PartitionSpec(*[None] * axis, AXIS))


def whole(array: Array) -> Array:
    """Under `jit`, have every device hold all of an array."""
    return array if num_shards() == 1 else lax.with_sharding_constraint(array, WHOLE)


def split_result(matrix: Array) -> Array:
    """`split` for what leaves `jit`, whose parts must be equal: by rows, or else by columns."""
    even = [axis for axis, size in enumerate(matrix.shape) if size % num_shards() == 0]
    return split(matrix, even[0]) if even else matrix


def on_each[T](function: Callable[..., T], takes: Any, gives: Any) -> Callable[..., T]:
    """Run a function on each device's part of its arguments, which are `SPLIT` or `WHOLE`."""
    if num_shards() == 1:
        return function
    return jax.shard_map(function, in_specs=takes, out_specs=gives, check_vma=False)


def by_start[T](sample: Callable[..., T], stream: Stream, starts: Array, *shared: Any) -> T:
    """`sample(stream, starts, *shared)`, with the starts dealt out. A start of -1 must be idle."""
    if num_shards() == 1 or len(starts) == 0:
        return sample(stream, starts, *shared)

    def part(stream: Stream, starts: Array, shared: Any) -> T:
        return sample(stream.shifted(lax.axis_index(AXIS) * len(starts)), starts, *shared)

    found = on_each(part, (WHOLE, SPLIT, WHOLE), SPLIT)(stream, padded(starts, -1), shared)
    return jax.tree.map(lambda lines: lines[: len(starts)], found)


def read_rows(table: Array, rows: Array) -> Array:
    """`take`, from a table that is split by rows. Only the rows that are asked for travel."""
    if num_shards() == 1:
        return take(table, rows)

    def part(table: Array, rows: Array) -> Array:
        own = _own(table, jnp.maximum(rows, 0))
        return lax.psum(jnp.where(own[..., None] >= 0, take(table, own), 0), AXIS)

    return on_each(part, (SPLIT, WHOLE), WHOLE)(table, rows)


def write_rows(write: Callable[..., Array], table: Array, rows: Array, values: Array) -> Array:
    """`add_at` or `set_at`, on a table that is split by rows."""
    if num_shards() == 1:
        return write(table, rows, values)

    def part(table: Array, rows: Array, values: Array) -> Array:
        return write(table, _own(table, rows), values)

    return on_each(part, (SPLIT, WHOLE, WHOLE), SPLIT)(table, rows, values)


def _own(part: Array, rows: Array) -> Array:
    """Where rows lie in this device's part of a table, or -1."""
    places = rows - lax.axis_index(AXIS) * len(part)
    return jnp.where((places >= 0) & (places < len(part)), places, -1)


def gathered[T](tree: T) -> T:
    """The same arrays, whole and off their mesh. All processes must call this together."""

    def gather(leaf: Any) -> Any:
        if not isinstance(leaf, Array) or not is_concrete(leaf) or leaf.sharding.num_devices == 1:
            return leaf
        if leaf.is_fully_addressable:
            return np.asarray(leaf)
        return process_allgather(leaf, tiled=True)

    return jax.tree.map(gather, tree)
