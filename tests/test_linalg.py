import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg

import jaxnre as nre
from jaxnre import linalg, proximity
from jaxnre.linalg.subspace import positive_eigenpairs
from tests.graphs import KEY, SMALL, clique, dense, inverse, random_adjacency, truncated

N = 400
SPECTRA = {
    "random": random_adjacency(N, 8),
    "star": dense(nre.star(N - 1)),
    "ring": dense(nre.ring(N)),
    "bipartite": np.kron([[0, 1], [1, 0]], random_adjacency(N // 2, 6)),
    "components": scipy.linalg.block_diag(*[clique(4)] * 50, *[clique(5)] * 40),
    "empty": np.zeros((N, N)),
}


def operator(adjacency):
    return proximity.adjacency(nre.from_scipy(adjacency))


@pytest.mark.parametrize("degree", [2, 10, 40])
@pytest.mark.parametrize("directed", [False, True])
def test_the_sparse_product_matches_numpy(degree, directed):
    adjacency = random_adjacency(150, degree, directed=directed)
    adjacency[7] = adjacency[:, 7] = 1  # a hub, which spans many tiles
    block = np.random.default_rng(0).normal(size=(150, 5))
    matrix = operator(adjacency)
    np.testing.assert_allclose(matrix @ block, adjacency @ block, atol=1e-4)
    np.testing.assert_allclose(matrix.T @ block, adjacency.T @ block, atol=1e-4)


def test_a_product_that_takes_several_chunks_matches_scipy():
    graph = nre.block_model(KEY, 5001).graph
    block = np.random.default_rng(0).normal(size=(5001, 300)).astype(np.float32)
    actual = proximity.adjacency(graph) @ block
    np.testing.assert_allclose(actual, graph.to_scipy() @ block, atol=1e-3)


def test_the_product_maps_and_differentiates_over_blocks_and_weights():
    adjacency = SMALL["directed_with_sink"]
    graph, blocks = nre.from_scipy(adjacency), jax.random.normal(KEY, (3, 12, 2))
    weights = graph.weights * jnp.arange(1.0, 4.0)[:, None]

    def sparse_loss(weights, block):
        return jnp.sum((proximity.adjacency(graph.with_weights(weights)) @ block) ** 2)

    def dense_loss(weights, block):
        return jnp.sum(
            (jnp.zeros((12, 12)).at[graph.sources, graph.targets].set(weights) @ block) ** 2
        )

    for axes, chosen in ((0, 0), weights), ((None, 0), weights[0]):
        actual, expected = (
            jax.jit(jax.vmap(jax.value_and_grad(loss, (0, 1)), axes))(chosen, blocks)
            for loss in (sparse_loss, dense_loss)
        )
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, 1e-4, 1e-3), actual, expected)


def test_operator_algebra_stays_lazy_and_right():
    a, b = SMALL["directed_with_sink"], SMALL["weighted"]
    lazy = ((operator(a) @ operator(b) - 2 * linalg.Dense(jnp.asarray(a))) / 4).T ** 2
    assert isinstance(lazy, linalg.Operator)
    expected = np.linalg.matrix_power(((a @ b - 2 * a) / 4).T, 2)
    np.testing.assert_allclose(lazy.dense(), expected, rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(np.ones(12) @ lazy, expected.sum(axis=0), rtol=1e-4, atol=1e-3)


def test_a_dense_matrix_that_cannot_fit_is_refused():
    with pytest.raises(nre.TooLargeError, match="GiB"):
        linalg.identity(10**7).dense()


@pytest.mark.parametrize("which", ["largest", "magnitude"])
@pytest.mark.parametrize("name", SPECTRA)
def test_eigh_matches_numpy_on_hard_spectra(name, which):
    matrix, dim = SPECTRA[name], 48
    found = linalg.eigh(KEY, matrix, dim, which=which)
    merit = np.abs if which == "magnitude" else np.asarray
    expected = np.sort(merit(np.linalg.eigvalsh(matrix)))[::-1][:dim]
    vectors, scale = np.asarray(found.vectors, np.float64), max(expected[0], 1)
    assert found.status == nre.Status.OK
    np.testing.assert_allclose(merit(found.values), expected, atol=1e-4 * scale)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(dim), atol=1e-4)
    residuals = np.linalg.norm(matrix @ vectors - vectors * np.asarray(found.values), axis=0)
    np.testing.assert_allclose(found.residuals, residuals, atol=1e-5 * scale)


def test_signs_do_not_depend_on_the_key():
    first, second = (linalg.eigh(jax.random.key(k), SPECTRA["random"], 48) for k in (0, 1))
    np.testing.assert_allclose(first.vectors[:, :4], second.vectors[:, :4], atol=1e-3)


def test_repeated_and_opposite_eigenvalues_come_in_a_stable_order():
    triangles = nre.from_scipy(scipy.linalg.block_diag(clique(3), clique(3)))
    laplacian = linalg.identity(6) - proximity.normalized_adjacency(triangles)
    values = linalg.eigh(KEY, laplacian, 8).values
    np.testing.assert_allclose(values, [1.5] * 4 + [0] * 4, atol=1e-5)
    cycle = linalg.eigh(KEY, proximity.adjacency(nre.ring(4)), 2, which="magnitude")
    np.testing.assert_allclose(cycle.values, [2, -2], atol=1e-5)


def test_a_search_that_is_cut_short_says_so():
    found = linalg.eigh(KEY, SPECTRA["ring"], 48, max_restarts=1)
    assert found.status == nre.Status.NOT_CONVERGED


@pytest.mark.parametrize("shape", [(300, 450), (9, 5)])
def test_svd_matches_numpy(shape):
    matrix = np.random.default_rng(0).normal(size=shape) * 0.97 ** np.arange(shape[1])
    found = linalg.svd(KEY, matrix, 8)
    left, values, right = truncated(matrix, min(8, *shape))
    assert found.status == nre.Status.OK
    np.testing.assert_allclose(found.values[: len(values)], values, rtol=1e-4)
    sources, targets = found.factors()
    np.testing.assert_allclose(sources @ targets.T, left * values @ right.T, atol=5e-3)
    assert not np.any(sources[:, len(values) :])


@pytest.mark.parametrize("rank", [0, 3, 600])
def test_subspace_svd_fits_nearly_as_well_as_the_exact_one(rank):
    rng = np.random.default_rng(rank)
    spectrum = 1 / np.arange(1, rank + 1)
    matrix = rng.normal(size=(700, rank)) * spectrum @ rng.normal(size=(rank, 600))
    found = linalg.subspace_svd(KEY, matrix, 20)
    values = np.linalg.svd(matrix, compute_uv=False)
    sources, targets = found.factors()
    error = np.linalg.norm(matrix - sources @ targets.T)
    assert found.status == nre.Status.OK
    assert error <= 1.01 * np.linalg.norm(values[20:]) + 1e-4 * values[0]
    np.testing.assert_allclose(found.values[:3], values[:3], rtol=1e-3)
    assert np.count_nonzero(found.values) == min(rank, 20)


@pytest.mark.parametrize("name", ["random", "bipartite", "components", "star"])
def test_positive_eigenpairs_approach_the_top_of_the_spectrum(name):
    scale = inverse(SPECTRA[name].sum(axis=1), 0.5)
    matrix = scale[:, None] * SPECTRA[name] * scale
    solve = jax.jit(positive_eigenpairs, static_argnums=2)
    values, vectors, settled = solve(KEY, linalg.as_operator(matrix), 32, 1e-3)
    assert settled
    np.testing.assert_allclose(values[:24], np.linalg.eigvalsh(matrix)[:-25:-1].clip(0), atol=0.01)
    np.testing.assert_allclose(matrix @ vectors[:, 0], values[0] * vectors[:, 0], atol=1e-3)
