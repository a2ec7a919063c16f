"""Block Lanczos with thick restarts and full reorthogonalisation."""

import functools
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base import mesh
from jaxnre.base.bits import Stream
from jaxnre.base.tracing import ceil_div
from jaxnre.linalg.chebyshev import Filter
from jaxnre.linalg.operators import Operator, dot

Which = Literal["largest", "magnitude", "ends"]
_ROUNDING = 1e-6  # residuals below this share of the largest eigenvalue are beyond float32
_MAX_PASSES = 6
_PATIENCE = 4  # restarts between tests for a stalled search


class Plan(NamedTuple):
    """The static sizes of a run, all multiples of the block size."""

    block: int
    locked: int  # the wanted pairs, rounded up
    kept: int  # pairs that survive a restart
    basis: int

    @classmethod
    def of(cls, dim: int, block_size: int) -> Plan:
        """Sizes for `dim` eigenpairs."""
        block = min(block_size, max(dim, 4))
        locked = ceil_div(dim, block)
        kept = locked + max(ceil_div(locked, 4), ceil_div(16, block))
        basis = kept + max(locked, 4, ceil_div(64, block))
        return cls(block, locked * block, kept * block, basis * block)


class _Krylov(NamedTuple):
    basis: Array  # orthonormal rows, then rows of zeros
    projected: Array  # the operator in that basis; only the upper triangle is filled
    previous: Array  # the basis's last block
    pending: Array  # the block that joins the basis next
    coupling: Array  # how the operator maps `previous` onto `pending`
    turn: Array


class _Search(NamedTuple):
    krylov: _Krylov
    filter: Filter
    filled: Array  # rows of the basis that survived the restart
    values: Array
    before_reseeding: Array  # the wanted values when a random block last came in; NaN if never
    lowest: Array  # the lowest eigenvalue seen
    restarts: Array
    done: Array


def wanted_first(values: Array, which: Which, converged: ArrayLike = True) -> Array:
    """The positions of ascending eigenvalues, in the order that they are wanted."""
    size = len(values)
    if which == "largest":
        return jnp.arange(size)[::-1]
    if which == "ends":
        turn = jnp.arange(size)
        return jnp.where(turn % 2, turn // 2, size - 1 - turn // 2)
    # Of two values that are opposite up to rounding, the positive one comes first.
    return jnp.argsort(-jnp.abs(values) * jnp.where((values > 0) & converged, 1 + 2e-5, 1))


def lanczos(
    key: Array,
    operator: Operator,
    dim: int,
    which: Which,
    plan: Plan,
    tolerance: ArrayLike,
    max_restarts: ArrayLike,
) -> tuple[Array, Array, Array]:
    """Eigenvalues, eigenvectors, and whether the search ended by itself.

    A block of b vectors finds at most b copies of a repeated eigenvalue. Whenever it has found that
    many, the converged pairs are locked and the search goes on from a new random block, until such
    a round changes nothing.

    If the wanted values are so crowded that little converges, as on grids and road networks, the
    search starts over on a Chebyshev polynomial of the operator.
    """
    stream, n = Stream.of(key), operator.shape[0]

    def cycle(search: _Search) -> _Search:
        def extend(step: Array, krylov: _Krylov) -> _Krylov:
            return _extend(krylov, operator, search, stream, step * plan.block)

        first = search.filled // plan.block - (search.filled < plan.kept)
        krylov = lax.fori_loop(first, plan.basis // plan.block, extend, search.krylov)
        return _restart(search._replace(krylov=krylov), dim, which, plan, tolerance)

    def unfinished(search: _Search) -> Array:
        return ~search.done & (search.restarts < max_restarts) & jnp.isfinite(search.values).all()

    block, zero = mesh.split(jnp.zeros((n, plan.block), jnp.float32)), jnp.int32(0)
    square = jnp.zeros((plan.basis, plan.basis), jnp.float32)
    basis = mesh.split(jnp.zeros((plan.basis, n), jnp.float32), axis=1)
    krylov = _Krylov(basis, square, block, block, square[: plan.block, : plan.block], zero)
    values, never = jnp.zeros(dim, jnp.float32), jnp.full(dim, jnp.nan, jnp.float32)
    start = _Search(
        krylov, Filter.identity(), zero, values, never, jnp.float32(jnp.inf), zero, jnp.array(False)
    )
    search = lax.while_loop(unfinished, cycle, start)
    return search.values, search.krylov.basis[:dim].T, search.done


def _restart(search: _Search, dim: int, which: Which, plan: Plan, tolerance: ArrayLike) -> _Search:
    """Shrink a full basis to its best Ritz vectors, and decide how the search goes on."""
    krylov = search.krylov
    filtered, mixing = jnp.linalg.eigh(krylov.projected, UPLO="U", symmetrize_input=False)
    values, size = search.filter.invert(filtered), jnp.abs(filtered).max()
    lowest = jnp.minimum(search.lowest, values[0])

    allowed = tolerance * jnp.abs(values) + _ROUNDING * jnp.maximum(jnp.abs(values).max(), -lowest)
    unit = jnp.where(size > 0, size, 1)  # keeps the squares within float32
    residuals = unit * jnp.linalg.norm(dot(krylov.coupling / unit, mixing[-plan.block :]), axis=0)
    limit = jnp.maximum(allowed * search.filter.residual_gain(filtered), _ROUNDING * size)
    converged = residuals <= limit

    order = wanted_first(values, which, converged)[: plan.kept]
    filtered, values, allowed, converged, mixing = (
        x[..., order] for x in (filtered, values, allowed, converged, mixing)
    )
    num_converged = jnp.argmin(jnp.append(converged, False))
    wanted, margin = values[:dim], 2 * allowed[:dim]
    merit = jnp.abs(wanted) if which == "magnitude" else wanted
    copies = jnp.sum(jnp.abs(wanted[:, None] - wanted) <= margin, axis=0)
    least_wanted = merit[-2 if which == "ends" else -1 :, None]
    at_boundary = jnp.any(jnp.abs(least_wanted - merit) <= margin, axis=0)
    changed = ~jnp.all(jnp.abs(merit - search.before_reseeding) <= margin)
    incomplete = changed & jnp.any((copies >= plan.block) & ~at_boundary)
    # After reseeding, one more converged pair shows that the new block has been explored.
    fresh = jnp.isnan(search.before_reseeding[0])
    needed = jnp.where(fresh, dim, plan.locked + 1)
    reseed = incomplete & (num_converged >= jnp.maximum(needed, plan.locked))

    steeper = Filter.damping(*_unwanted_band(values, lowest, which), values)
    stalled = fresh & (search.restarts % _PATIENCE == _PATIENCE - 1) & (2 * converged.sum() < dim)
    refilter = stalled & (steeper.degree >= 2 * search.filter.degree + 1)

    filled = jnp.where(refilter, 0, jnp.where(reseed, plan.locked, plan.kept))
    stays, spare = jnp.arange(plan.kept) < filled, plan.basis - plan.kept
    rotation = lax.optimization_barrier((mixing * stays).T)
    return _Search(
        krylov._replace(
            basis=jnp.pad(dot(rotation, krylov.basis), ((0, spare), (0, 0))),
            projected=jnp.diag(jnp.pad(filtered * stays, (0, spare))),
            previous=jnp.zeros_like(krylov.previous),
        ),
        filter=jax.tree.map(functools.partial(jnp.where, refilter), steeper, search.filter),
        filled=filled.astype(jnp.int32),
        values=wanted,
        before_reseeding=jnp.where(reseed, merit, search.before_reseeding),
        lowest=lowest,
        restarts=search.restarts + 1,
        done=(num_converged >= needed) & ~incomplete,
    )


def _unwanted_band(values: Array, lowest: Array, which: Which) -> tuple[Array, Array]:
    """An interval that holds no wanted eigenvalue: Ritz values approach theirs from the inside."""
    if which == "largest":
        low, high = lowest - 0.1 * (values[0] - lowest), values[-1]
    elif which == "ends":
        low, high = values[-2:].min(), values[-2:].max()
    else:
        low, high = -jnp.abs(values[-1]), jnp.abs(values[-1])
    margin = 1e-4 * (high - low)
    return low + margin, high - margin


def _extend(
    krylov: _Krylov, operator: Operator, search: _Search, stream: Stream, at: Array
) -> _Krylov:
    """Put the pending block into the basis at row `at`, and find the next one.

    If that row is taken, the basis stays as it is and the next block is random.
    """
    joins = at >= search.filled
    block, width = krylov.pending * joins, krylov.pending.shape[1]
    rows = jnp.where(joins, at, search.filled)
    basis = lax.dynamic_update_slice_in_dim(krylov.basis, block.T, rows, 0)
    image = search.filter._replace(degree=search.filter.degree * joins).apply(operator, block)
    scale = jnp.abs(image).max()
    image /= jnp.where(scale > 0, scale, 1)

    # Nearly all of the image's overlap with the basis is with its last two blocks.
    recent = jnp.concatenate([krylov.previous, block], axis=1)
    near = dot(recent.T, image)
    image -= dot(recent, near)
    pending, overlap = _orthonormalise(image, basis, stream.noise(block.shape, krylov.turn))
    overlap = overlap.at[rows - width + jnp.arange(2 * width)].add(
        near, mode="drop", wrap_negative_indices=False
    )
    projected = lax.dynamic_update_slice_in_dim(krylov.projected, overlap * scale, rows, 1)
    coupling = dot(pending.T, image) * scale
    return _Krylov(basis, projected, block, pending, coupling, krylov.turn + 1)


def _orthonormalise(block: Array, basis: Array, noise: Array) -> tuple[Array, Array]:
    """Orthonormal columns for what the block adds to the basis, and the block's overlap with it.

    One pass is enough unless the block has nearly lost rank. Then later passes blow up a trace of
    noise, which supplies the missing directions.
    """
    noise *= 1e-7 / len(block) ** 0.5

    def one_pass(state: tuple[Array, ...]) -> tuple[Array, ...]:
        block, first_overlap, passes, _ = state
        overlap = dot(basis, block)
        block = block - dot(overlap.T, basis).T + noise
        squares, directions = jnp.linalg.eigh(dot(block.T, block))
        block = dot(block, directions * lax.rsqrt(jnp.maximum(squares, 1e-6 * squares[-1])))
        accurate = squares[0] > jnp.maximum(0.02 * squares[-1], 10 * jnp.sum(overlap**2) + 1e-3)
        return block, jnp.where(passes == 0, overlap, first_overlap), passes + 1, accurate

    overlap = jnp.zeros((len(basis), block.shape[1]), jnp.float32)
    start: tuple[Array, ...] = block, overlap, jnp.int32(0), jnp.array(False)
    block, overlap, *_ = lax.while_loop(lambda s: ~s[3] & (s[2] < _MAX_PASSES), one_pass, start)
    return block, overlap
