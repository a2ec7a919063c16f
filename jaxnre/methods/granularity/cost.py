"""The work in each stage of `embed`, and what that work costs on this machine."""

import time
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxnre import linalg, proximity
from jaxnre.graph import Graph
from jaxnre.linalg.solvers import sample_size
from jaxnre.methods.factorization.embed import scale_widths
from jaxnre.proximity.cells import ROUGH_WINDOW, SMOOTHINGS, RoughPass

_GROWING_COLUMNS = 30  # growing cells from seeds costs about as much as multiplying these
_ENTRY_FLOPS = 200  # and so does filling an entry of nodes by cells, and taking its log
_SVD_PRODUCTS = 10
_PROBE_SIDE = 768


class Work(NamedTuple):
    """What a stage does."""

    num_smoothings: int
    columns: float  # that are multiplied by the sparse matrix
    flops: float
    lowerings: float  # its compilation, in units of the probe's lowering


def stage_work(graph: Graph, dim: int, count: int, window: int) -> dict[int, Work]:
    """The stages of `progressive`. The second and the third are those of `embed`."""
    n, rough = graph.num_nodes, RoughPass.of(graph.num_nodes, count)
    widths = scale_widths(n, dim)

    def factorizing(count: int, width: int) -> float:
        svd = _SVD_PRODUCTS * min(n, sample_size(count)) * (width + 8)
        return count * (2 * svd + n * (2 * width + _ENTRY_FLOPS))

    def smoothing(steps: int, width: int) -> float:
        return _GROWING_COLUMNS + steps * width

    # The first stage gets about a tenth of the time. A narrow product costs more per column.
    first = max(int(0.36 * count * window / (rough.width + 16)), 4)
    second = max(window - ROUGH_WINDOW, 0)
    regrouping = rough.num_turns * n * count * (2 * rough.width + _ENTRY_FLOPS / 2)
    stages = {
        1: Work(first, smoothing(first, rough.width), 0, 45),
        2: Work(
            second,
            smoothing(SMOOTHINGS + second, rough.width) + rough.num_cells * (ROUGH_WINDOW - 1),
            factorizing(rough.num_cells, rough.width),
            50,
        ),
        3: Work(
            SMOOTHINGS,
            smoothing(SMOOTHINGS, widths[-1]) + count * (window - 1),
            regrouping * (count < n) + min(len(widths), 2) * factorizing(count, widths[-1]),
            50,
        ),
    }
    return {stage: work for stage, work in stages.items() if stage != 2 or count < n}


class Prices(NamedTuple):
    """Seconds for each unit of `Work`."""

    column: float
    flop: float
    lowering: float

    @classmethod
    def measured(cls, graph: Graph) -> Prices:
        """From a sparse product on this graph, a dense one, and tracing a small solver."""
        n, step = graph.num_nodes, proximity.undirected_step(graph)
        block = jax.device_put(np.ones((n, RoughPass.of(n, 1).width), np.float32))
        square = jax.device_put(np.ones((_PROBE_SIDE,) * 2, np.float32))
        copying = _quickest(lambda: proximity.smooth(step, block, 0), 2)
        sparse = _quickest(lambda: proximity.smooth(step, block, 1), 1 + 2**22 // block.size)
        dense = _quickest(lambda: linalg.dot(square, square), 3)
        lowering = _quickest(lambda: jax.jit(lambda x: _probe(x)).lower(square), 3)
        column = max(sparse - copying, sparse / 2) / block.shape[1]
        return cls(column, dense / (2 * _PROBE_SIDE**3), lowering)

    def running(self, work: Work) -> float:
        """The seconds that some work takes once it is compiled."""
        return self.column * work.columns + self.flop * work.flops

    def compiling(self, work: Work) -> float:
        """The seconds that compiling it takes."""
        return self.lowering * work.lowerings


def _probe(matrix: jax.Array) -> jax.Array:
    for _ in range(8):
        matrix = linalg.normalize(jnp.log1p(linalg.dot(matrix, matrix)))
    return matrix


def _quickest(run: Callable[[], object], count: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        jax.block_until_ready(run())
        return time.perf_counter() - began

    return min(once() for _ in range(min(count, 3)))
