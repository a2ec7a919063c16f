"""Counter-based random bits for inner loops.

On a CPU `jax.random` costs about 10 ns a word, more than a whole step of a walk. Philox2x32-10
(Salmon et al., 2011) written with array operations fuses into the code that uses it.
"""

from typing import Any

import jax
import jax.extend.random
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from jaxnre.base.platforms import platform
from jaxnre.base.tracing import pytree

_MULTIPLIER = np.uint32(0xD256D193)
_ROUND_KEYS = np.arange(10, dtype=np.uint32) * np.uint32(0x9E3779B9)


def _high_product(left: Array, right: Array) -> Array:
    """The upper word of a 64-bit product. XLA's own operation cannot be split among devices."""
    if platform().native_products and jax.device_count() == 1:
        return lax.mulhi(left, right)
    (a, b), (c, d) = ((x >> 16, x & 0xFFFF) for x in (left, right))
    middle = a * d + (b * d >> 16)
    return a * c + (middle >> 16) + (b * c + (middle & 0xFFFF) >> 16)


@jax.jit
def philox(left: Array, right: Array) -> tuple[Array, Array]:
    """Two random uint32 words for each counter `(left, right)`, under the key 0."""
    left, right = jnp.broadcast_arrays(left, right)
    multiplier = jnp.full_like(left, _MULTIPLIER)
    for key in _ROUND_KEYS:
        mixed = lax.bitwise_xor(_high_product(left, multiplier), lax.bitwise_xor(right, key))
        left, right = mixed, lax.mul(left, multiplier)
    return left, right


@pytree
class Stream:
    """Random words, addressed by position: a random 64-bit offset into Philox's counters."""

    offset: Array

    @classmethod
    def of(cls, key: Array) -> Stream:
        """The stream of a JAX key."""
        return cls(jax.random.key_data(key)[-2:]).fork(0)

    def fork(self, number: ArrayLike) -> Stream:
        """An independent stream for each number."""
        return Stream(self.words(np.array([-1, -2], np.int32) << 28, number)[0])

    def key(self) -> Array:
        """A JAX key that the stream decides."""
        return jax.random.wrap_key_data(self.offset, impl="threefry2x32")

    def shifted(self, start: Array) -> Stream:
        """The same words, with the index counted from `start`."""
        return Stream(self.offset.at[0].add(start.astype(jnp.uint32)))

    def words(self, index: ArrayLike, turn: ArrayLike = 0) -> tuple[Array, Array]:
        """Two independent uint32 words for each pair of an index and a turn."""
        index, turn = (jnp.asarray(x).astype(jnp.uint32) for x in (index, turn))
        return philox(self.offset[0] + index, self.offset[1] + turn)

    def noise(self, shape: tuple[int, ...], turn: ArrayLike = 0) -> Array:
        """A matrix of floats that are uniform on [-1, 1]."""
        rows, columns = (lax.broadcasted_iota(jnp.uint32, shape, axis) for axis in (0, 1))
        word, _ = self.words(rows * shape[1] + columns, turn)
        return lax.bitcast_convert_type(word, jnp.int32).astype(jnp.float32) * 2.0**-31

    def shuffled(self, index: Array, size: int, turn: ArrayLike = 0) -> Array:
        """Where a random permutation of `range(size)`, one for each turn, sends each index.

        This is the swap-or-not shuffle (Hoang, Morris and Rogaway, 2012). It needs no table.
        """
        num_rounds = size.bit_length() + 12

        def swap_or_not(number: Array, value: Array) -> Array:
            label = jnp.asarray(turn, jnp.int32) * num_rounds + number
            partner = index_below(self.words(size, label)[0], size) - value
            partner = jnp.where(partner < 0, partner + size, partner)
            return jnp.where(self.words(jnp.maximum(value, partner), label)[0] & 1, partner, value)

        return lax.fori_loop(0, num_rounds, swap_or_not, index)


def hashed(key: Array, *indices: ArrayLike) -> Array:
    """A word for each combination of indices, in a fifth of Philox's work. Enough for dropout.

    The mixing function is Wellons's `lowbias32`.
    """
    word, salt = jax.random.key_data(key)[-2:]
    for index in indices:
        word = (word + salt) ^ jnp.asarray(index).astype(jnp.uint32)
        word = (word ^ word >> 16) * np.uint32(0x7FEB352D)
        word = (word ^ word >> 15) * np.uint32(0x846CA68B)
        word ^= word >> 16
    return word


def _folded(words: Array, number: Any) -> Array:
    """Enough where the number is a digest, as flax's are, and every draw mixes the key."""
    return words + number.astype(jnp.uint32) * _ROUND_KEYS[1:3]


def _only_folds(*_: object) -> Array:
    raise NotImplementedError("Draw from a quick key with `Stream` or `hashed`.")


_QUICK = jax.extend.random.define_prng_impl(
    key_shape=(2,), seed=_only_folds, split=_only_folds, random_bits=_only_folds, fold_in=_folded
)


def quick_key(key: Array) -> Array:
    """A key for jaxnre's own layers. Flax folds it for each, and Threefry is slow to compile."""
    return jax.random.wrap_key_data(jax.random.key_data(key)[-2:], impl=_QUICK)


def below(word: Array, bound: Array, second_word: Array | None = None) -> Array:
    """Scale random words to `range(bound)`, with chances right to 2^-32 (two words: 2^-64)."""
    word, bound = jnp.broadcast_arrays(word, bound.astype(jnp.uint32))
    scaled = _high_product(word, bound)
    if second_word is None:
        return scaled
    fraction = word * bound
    return scaled + (fraction + _high_product(second_word, bound) < fraction).astype(jnp.uint32)


def index_below(word: Array, bound: ArrayLike, second_word: Array | None = None) -> Array:
    """`below`, as int32."""
    return below(word, jnp.asarray(bound, jnp.int32), second_word).astype(jnp.int32)


def uniform(word: Array) -> Array:
    """Floats strictly between 0 and 1 from random words."""
    return ((word >> 9).astype(jnp.float32) + 0.5) * 2.0**-23


def exponentials(word: Array) -> Array:
    """Waiting times of mean 1 from random words. None is 0, so at rate 0 the wait never ends."""
    share = (word >> 1).astype(jnp.int32).astype(jnp.float32) * 2.0**-31 + 2.0**-32
    return jnp.maximum(-jnp.log(share), 2.0**-26)
