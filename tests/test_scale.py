"""The routes, kernels and limits that only large graphs and accelerators meet."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import jaxnre as nre
from jaxnre import proximity, sampling, training
from jaxnre.base import bits, memory, tracing
from jaxnre.linalg import panels, solvers
from tests.graphs import KEY, gram, random_adjacency

ADJACENCY = random_adjacency(60, 8) * (1 - np.eye(60))
GRAPH, DEGREES = nre.from_scipy(ADJACENCY), ADJACENCY.sum(axis=1)
STEP = ADJACENCY / DEGREES[:, None]


def members(graph, count=12):
    return np.eye(count)[np.asarray(proximity.cells(KEY, graph, count))]


def best_fit(matrix, dim):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    return left[:, :dim] * values[:dim] ** 0.5, right[:dim].T * values[:dim] ** 0.5


def test_the_netmf_sketch_factorizes_the_matrix_of_shared_contexts():
    cells = members(GRAPH)
    visits = np.mean([np.linalg.matrix_power(STEP, k) for k in (1, 2, 3)], axis=0) @ cells
    ratios = visits * DEGREES.sum() / (0.8 * DEGREES @ cells)
    left, right = best_fit(np.log(np.maximum(ratios, 1)) @ cells.T, 5)
    found = nre.netmf(KEY, GRAPH, dim=5, window=3, num_negatives=0.8, num_cells=12)
    np.testing.assert_allclose(gram(found.vectors), gram(left), atol=1e-3)
    np.testing.assert_allclose(found.vectors @ found.context.T, left @ right.T, atol=1e-3)


@pytest.mark.slow
def test_the_grarep_sketch_pools_the_columns_of_each_power():
    cells, found = members(GRAPH), nre.grarep(KEY, GRAPH, dim=12, order=3, num_cells=12)
    for order in 2, 3:
        pooled = np.linalg.matrix_power(STEP, order) @ cells
        left, _ = best_fit(np.log(np.maximum(pooled / pooled.mean(axis=0), 1)) @ cells.T, 4)
        left /= np.linalg.norm(left, axis=1, keepdims=True)
        np.testing.assert_allclose(gram(found.scale(order).vectors), gram(left), atol=2e-3)


def test_the_route_follows_the_size_and_the_result_names_it():
    def route(method, num_nodes, **settings):
        run = jax.eval_shape(lambda graph: method(KEY, graph, **settings), nre.ring(num_nodes))
        return dict(run.static_settings)["route"], dict(run.static_settings)["num_cells"]

    assert route(nre.netmf, 5000) == ("exact", None)
    assert route(nre.netmf, 20_001) == route(nre.grarep, 20_001) == ("sketch", 1024)
    assert route(nre.netmf, 20_001, window=1) == ("exact", None)
    assert route(nre.embed, 600_000) == ("sketch", 256)
    with pytest.raises(nre.InputError, match="`num_cells` is a setting of the sketch"):
        route(nre.embed, 50, route="exact", num_cells=5)
    with pytest.raises(nre.InputError, match="Raise `num_cells`"):
        route(nre.embed, 50, dim=8, num_cells=5)


def test_a_sample_of_rows_fits_a_tall_matrix_nearly_as_well_as_all():
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(40_000, 70)) * 0.9 ** np.arange(70)) @ rng.normal(size=(70, 70))
    found = solvers.tall_panel_svd(KEY, panels.split(jnp.asarray(matrix)), 8)
    error = np.linalg.norm(matrix - (found.left * found.values) @ found.right[:70].T)
    assert error < 1.005 * np.linalg.norm(np.linalg.svd(matrix, compute_uv=False)[8:])


@pytest.mark.slow
def test_embed_tells_the_regions_of_a_grid_apart():
    rows = np.arange(200 * 200).reshape(200, 200)
    pairs = [np.stack([x[:-1].ravel(), x[1:].ravel()], axis=1) for x in (rows, rows.T)]
    regions = (rows // 200 // 40 * 5 + rows % 200 // 40).ravel()
    embedding = nre.embed(KEY, nre.from_edges(np.concatenate(pairs)))
    assert nre.evaluate.node_classification(KEY, embedding, regions, num_splits=1).micro_f1 > 0.7


def test_trees_find_neighbours_almost_as_near_as_the_true_ones():
    rng = np.random.default_rng(0)
    points = np.tanh(rng.normal(size=(5003, 4)) @ rng.normal(size=(4, 15))) / 3
    found = np.asarray(proximity.nearest(KEY, jnp.asarray(points), 5))
    distances = cdist(points, points)
    true = np.argsort(distances, axis=1)[:, 1:6]
    assert (found[:, :, None] == true[:, None]).any(axis=2).mean() > 0.97
    assert np.all(np.diff(np.sort(np.column_stack([found, np.arange(5003)]))) > 0)


def test_the_kernels_of_a_gpu_give_the_same_sums_and_random_bits(kernels_of):
    rng = np.random.default_rng(0)
    rows, values = rng.integers(-1, 9, (150, 4)), rng.random((150, 4, 3))
    left, right = rng.integers(2**32, size=(2, 1000), dtype=np.uint32)
    expected = np.zeros((9, 3))
    np.add.at(expected, rows[rows >= 0], values[rows >= 0])
    words = bits.philox(left, right)
    kernels_of("gpu")
    np.testing.assert_allclose(
        jax.jit(tracing.add_at)(jnp.zeros((8, 3)), rows, values), expected[:8], 1e-5
    )
    np.testing.assert_array_equal(bits.philox(left, right), words)
    np.testing.assert_array_equal(bits.below(left, right), left.astype("u8") * right >> 32)
    product = nre.proximity.adjacency(GRAPH) @ np.eye(60, dtype=np.float32)
    np.testing.assert_allclose(product, ADJACENCY, rtol=1e-5)
    matrix = jax.jit(panels.of, static_argnums=2)(GRAPH, jnp.arange(60) % 7, 7)[0, :, :7]
    np.testing.assert_allclose(matrix, ADJACENCY @ np.eye(7)[np.arange(60) % 7], rtol=1e-5)


def test_a_corpus_may_hold_more_sequences_than_int32_counts():
    edges = sampling.edge_sampler(GRAPH, num_samples=2**32 + 5)
    trainer, stream = training.Trainer(edges, training.pairs()), bits.Stream.of(KEY)
    first, wrapped, last = (
        np.asarray(trainer._sample(stream, jnp.int32(turn)))
        for turn in (0, 2**30 // trainer.round_size, trainer.num_rounds - 1)
    )
    assert np.all(ADJACENCY[*wrapped.T] > 0)
    assert np.mean(first == wrapped) < 0.05
    assert np.sum(last[:, 0] >= 0) == (2**32 + 5) - (trainer.num_rounds - 1) * trainer.round_size


@pytest.mark.slow
@pytest.mark.parametrize("weighted", [False, True])
def test_sampling_is_exact_past_2_to_the_24_arcs(weighted):
    # One node points at all others, so one row alone is past where a float32 sum stalls.
    count, draws = 2**24 + 2**23, 2**20
    weights = 1 + jnp.arange(count) % 2 * 2.0 if weighted else None
    offsets = jnp.full(count + 2, count).at[0].set(0)
    arcs = jnp.arange(count)
    graph = nre.Graph(offsets, arcs + 1, weights, arcs, None, nre.Ids(range(count + 1)))
    starts = np.zeros(draws, int)
    samples = [
        sampling.edges(KEY, graph, draws),
        sampling.walks(KEY, graph, starts, walk_length=2),
        sampling.walks(KEY, graph, starts, walk_length=2, q=0.5),
        sampling.cascades(KEY, graph, starts, max_size=2).nodes,
    ]
    law = np.tile([1, 3] if weighted else [1, 1], 4) / (16 if weighted else 8)
    for sample in samples:
        arc = np.asarray(sample)[:, 1] - 1
        for low_bits in arc % 8, arc // (count // 4) * 2 + arc % 2:  # and the quarter of the row
            assert np.abs(np.bincount(low_bits) / draws - law).max() < 0.002


CAPPED = """
import resource, jax, numpy as np, psutil, jaxnre as nre
key = jax.random.key(0)
star, ring = nre.star(100_000), nre.ring(500_000)
cap = psutil.Process().memory_info().data + 4 * 2**30
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for p in 0.01, 1, 100:
    for q in 0.01, 1, 100:
        walks = np.asarray(nre.sampling.walks(key, star, np.arange(1, 2001), p=p, q=q))
        back = (1 / p) / (1 / p + 99_999 / q)
        assert abs(np.mean(walks[:, 2::2] == walks[:, :-2:2]) - back) < 0.005
for method in nre.embed, nre.netmf:
    assert np.any(method(key, ring, dim=16).vectors)
try:
    nre.deepwalk(key, ring, dim=1024)
except nre.TooLargeError as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_large_star_and_a_long_ring_run_under_a_memory_cap():
    said = subprocess.run([sys.executable, "-c", CAPPED], check=True, stdout=subprocess.PIPE).stdout
    assert b"which would fit" in said


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
def test_a_containers_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "job" / "step").mkdir(parents=True)
    files = {
        "cgroup": "0::/job/step\n",
        "job/step/memory.max": "max\n",
        "job/memory.max": "1000\n",
        "job/memory.current": "700\n",
        "job/memory.stat": "anon 500\ninactive_file 200\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    assert memory.available_memory() == 500
    with pytest.raises(nre.TooLargeError, match="Lower `dim` to 11, which would fit"):
        memory.require_room(lambda dim: 10 * dim, "`dim`", 128, "This")
