"""Proximities that sum over paths of many lengths."""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.errors import InputError
from jaxnre.base.settings import Coefficients, Fraction, Order, Positive
from jaxnre.base.tracing import is_concrete, pytree, repeat, safe_power
from jaxnre.graph import Graph, compiled
from jaxnre.linalg import Operator, Sparse
from jaxnre.linalg.operators import square
from jaxnre.proximity.matrices import adjacency, as_matrix, transition

_MAX_TERMS = 20_000
_POWER_STEPS = 100


@pytree
class Polynomial(Operator):
    """`weights[0] * base + weights[1] * base**2 + ...`, by Horner's rule."""

    base: Operator
    weights: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def T(self) -> Operator:
        return Polynomial(self.base.T, self.weights)

    def apply(self, block: Array) -> Array:
        def step(total: Array, weight: Array) -> tuple[Array, None]:
            return self.base.apply(total + weight * block), None

        return lax.scan(step, jnp.zeros_like(block), self.weights, reverse=True)[0]


@pytree
class MeanPower(Operator):
    """`(base + base**2 + ... + base**order) / order`."""

    base: Operator
    order: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def T(self) -> Operator:
        return MeanPower(self.base.T, self.order)

    def apply(self, block: Array) -> Array:
        total = repeat(
            lambda x: self.base.apply(x + block), jnp.zeros_like(block), self.order, None
        )
        return total / self.order


@pytree
class Geometric(Operator):
    """`I + base + base**2 + ...`, the inverse of `I - base`. NaN if the series diverges."""

    base: Operator

    @property
    def shape(self) -> tuple[int, int]:
        return self.base.shape

    @property
    def T(self) -> Operator:
        return Geometric(self.base.T)

    def apply(self, block: Array) -> Array:
        return _sum_powers(self.base, block)


@jax.custom_vjp
def _sum_powers(base: Operator, block: Array) -> Array:
    def matters(term: Array, total: Array) -> Array:
        return jnp.any(jnp.abs(term).max(axis=0) > 1e-7 * jnp.abs(total).max(axis=0))

    def add_term(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        term = base.apply(state[0])
        return term, state[1] + term, state[2] + 1

    _, total, count = lax.while_loop(
        lambda s: matters(s[0], s[1]) & (s[2] < _MAX_TERMS), add_term, (block, block, jnp.int32(0))
    )
    return jnp.where((count < _MAX_TERMS) & jnp.isfinite(total).all(), total, jnp.nan)


def _forward(base: Operator, block: Array) -> tuple[Array, tuple[Operator, Array]]:
    total = _sum_powers(base, block)
    return total, (base, total)


def _backward(saved: tuple[Operator, Array], cotangent: Array) -> tuple[Operator, Array]:
    """Differentiate the fixed point `total = block + base @ total`."""
    base, total = saved
    pulled = _sum_powers(base.T, cotangent)
    return jax.vjp(lambda base: base.apply(total), base)[1](pulled)[0], pulled


_sum_powers.defvjp(_forward, _backward)


@compiled
def polynomial(base: Graph | Operator, weights: Coefficients) -> Operator:
    """`weights[0] * B + weights[1] * B^2 + ...`, for an operator B or a graph's adjacency matrix.

    Example:
        >>> polynomial(nre.ring(3), [1.0, 0.5]).dense()[0].tolist()
        [1.0, 1.5, 1.5]
    """
    return Polynomial(square(as_matrix(base)), weights)


@compiled
def mean_power(base: Graph | Operator, order: Order) -> Operator:
    """The mean of `B, B^2, ..., B^order`, for a traced order: what a window of that size sees."""
    return MeanPower(square(as_matrix(base)), jnp.asarray(order))


@compiled
def path_growth(graph: Graph) -> Array:
    """The factor by which the weight of paths grows per step: an estimate of the spectral radius.

    An acyclic graph has radius 0; there this is the fastest mean growth from the first step on. The
    result is never below the largest weight of an arc.
    """
    largest = graph.weights.max()
    matrix = Sparse.of(graph) * safe_power(largest, -1)

    def step(vector: Array, _: None) -> tuple[Array, Array]:
        vector = matrix @ vector
        norm = jnp.linalg.norm(vector)
        return vector * safe_power(norm, -1), jnp.log(norm)

    start = jnp.full(graph.num_nodes, graph.num_nodes**-0.5, jnp.float32)
    _, logs = lax.scan(step, start, length=_POWER_STEPS)
    settled = logs[-_POWER_STEPS // 2 :].mean()
    early = jnp.max(jnp.cumsum(logs) / jnp.arange(1, _POWER_STEPS + 1))
    return largest * jnp.exp(jnp.maximum(jnp.where(jnp.isfinite(settled), settled, early), 0))


def katz(graph: Graph, decay: Positive | None = None) -> Operator:
    """Katz's index, `decay * A + decay^2 * A^2 + ...`.

    Args:
        graph: Any graph.
        decay: Below 1 / spectral radius; under `jit`, a larger value makes every product NaN. By
            default `0.5 / path_growth(graph)`.
    """
    matrix = _katz(graph, decay)
    if decay is not None and is_concrete(matrix) and not converges(matrix):
        limit = 1 / path_growth(graph)
        raise InputError(
            f"Katz's series diverges for `decay` {decay:g}. Keep it below {limit:.3g}."
        )
    return matrix


@compiled
def _katz(graph: Graph, decay: Positive | None) -> Operator:
    if decay is None:
        decay = 0.5 * safe_power(lax.stop_gradient(path_growth(graph)), -1)
    step = adjacency(graph) * decay
    return Geometric(step) @ step


@compiled
def converges(series: Operator) -> ArrayLike:
    """Whether a series of non-negative matrices has a finite sum."""
    return jnp.isfinite(series @ jnp.ones(series.shape[1], jnp.float32)).all()


@compiled
def rooted_pagerank(graph: Graph | Operator, restart: Fraction = 0.15) -> Operator:
    """`restart * (I - (1 - restart) * P)^-1`: row i is where a walk that restarts at i is found.

    The mass that reaches a dead end is lost, so such rows sum to less than 1.
    """
    return Geometric(transition(graph) * (1 - restart)) * restart
