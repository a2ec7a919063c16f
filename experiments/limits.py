"""How far the core jobs are from this machine's limits. Run nothing else meanwhile."""

import jax
import jax.numpy as jnp
import numpy as np

import jaxnre as nre
from experiments.report import KEY, header, row
from experiments.throughput import timed

_LINE = 64  # bytes in a line of the cache


def limits() -> None:
    """Warm seconds on BlogCatalog, beside those of the job's arithmetic and its traffic alone."""
    square, long = jax.random.normal(KEY, (2048, 2048)), jnp.arange(2.0**27)
    flops = 2 * len(square) ** 3 / timed(lambda: square @ square)[1]
    add = jax.jit(lambda x: jax.lax.fori_loop(0, 8, lambda _, x: x + 1, x))
    bandwidth = 16 * long.nbytes / timed(lambda: add(long))[1]
    print(f"\n{flops / 1e9:.0f} GFLOP/s in a dense product, {bandwidth / 1e9:.0f} GB/s in memory.")

    graph = nre.datasets.load("blogcatalog").graph
    n, arcs, matrix = graph.num_nodes, graph.capacity, nre.proximity.adjacency(graph)
    block, sources = jax.random.normal(KEY, (n, 128)), np.arange(5 * n) % n
    tokens, basis, infections = 800 * n, 640, 80 * len(sources)
    jobs = {  # the job, its operations and its bytes
        "Sparse product": (lambda: matrix @ block, 256 * arcs, 8 * arcs + 2 * block.nbytes),
        # 3 products within blocks of 11 and 4 with 8 negatives; 2 rows are read and written.
        "DeepWalk": (lambda: nre.deepwalk(KEY, graph), tokens * 256 * 65, tokens * 4 * 512),
        # A basis of 640 vectors, each orthogonalised once against the earlier ones.
        "128 eigenpairs": (
            lambda: nre.linalg.eigh(KEY, matrix, 128),
            2 * basis * (arcs + n * basis),
            basis / 16 * (8 * arcs + 4 * n * basis),
        ),
        # For each of 5 dense scales, one sparse product and 4 with 136 columns.
        "GraRep": (
            lambda: nre.grarep(KEY, graph),
            5 * 2 * n * (arcs + 4 * 136 * n),
            5 * 8 * 4 * n**2,
        ),
        "Cascades": (
            lambda: nre.sampling.cascades(KEY, graph, sources, max_size=80),
            0,
            infections * (2 * _LINE + 8),
        ),
        # A delay for each arc is written once, and read in each of about 13 sweeps.
        "64 outbreaks": (
            lambda: nre.sampling.infection_times(KEY, graph, sources[:64]),
            64 * arcs * 13 * 2,
            64 * arcs * 14 * 4,
        ),
    }
    header("Job", "Seconds", "Arithmetic alone", "Traffic alone", "Over the larger")
    for name, (run, operations, traffic) in jobs.items():
        seconds, floors = timed(run)[1], (operations / flops, traffic / bandwidth)
        row(name, *(f"{x:.2g}" for x in (seconds, *floors)), f"{seconds / max(floors):.1f}")
